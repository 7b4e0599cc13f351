//! The profile of LoongArch.

use isasim_core::float::Flags;
use isasim_core::{Cause, Cpu, Endian, Insn, Regs, Trap};

use crate::OracleKind::{Qemu, Unicorn};
use crate::{Disagreement, Disassembler, Draw, KnownFault, Profile, Signal};

pub static PROFILE: Profile = Profile {
    cpus: |_, oracle| if oracle == Unicorn { &[] } else { &["max"] },
    qemu_cpu,
    harness: |_| include_bytes!("../../harness/loong64.elf"),
    mode: |cpu| widest(cpu).1,
    state,
    wide_order: |_| Endian::Little,
    spare: &["r21"],
    filler: 0,
    filler_advance: 0,
    encoding,
    adjust,
    known: KNOWN,
    disassembler: Disassembler { arguments, normalise: |_, text| text.into(), known: &[] },
};

fn qemu_cpu(cpu: Cpu) -> String {
    let missing = ["lasx", "lsx"].into_iter().filter(|name| !cpu.has(name));
    missing.fold("max".into(), |value, name| format!("{value},{name}=off"))
}

/// The prefix and the size of the widest floating-point or vector registers.
fn widest(cpu: Cpu) -> (&'static str, u32) {
    match (cpu.has("lasx"), cpu.has("lsx")) {
        (true, _) => ("xr", 32),
        (_, true) => ("vr", 16),
        _ => ("f", 8),
    }
}

fn state(cpu: Cpu) -> Vec<String> {
    let bank = |prefix: &'static str, numbers: std::ops::Range<u32>| numbers.map(move |n| format!("{prefix}{n}"));
    bank("r", 1..32).chain(bank("fcc", 0..8)).chain(["fcsr0".into()]).chain(bank(widest(cpu).0, 0..32)).collect()
}

/// What `cpucfg` reports is each machine's own affair, and an undefined result cannot be followed through the spare
/// register.
fn encoding(draw: &mut Draw<'_>, insn: &Insn) -> Option<Vec<u8>> {
    let name = draw.name(insn);
    let may_be_undefined = ["div", "mod", "rdtime"].iter().any(|prefix| name.starts_with(prefix));
    // qemu aborts on a reserved mode of VLDI.
    let aborts = draw.oracle == Qemu && name.ends_with("vldi") && Endian::Little.read(insn.bytes()) >> 13 & 31 > 0x1c;
    let refused = name == "cpucfg" || aborts || may_be_undefined && draw.cpu.text(insn).contains("$r21");
    (!refused).then(|| insn.bytes().into())
}

/// The name of the register in an instruction's `rk` field.
fn rk(insn: &Insn) -> String {
    format!("r{}", Endian::Little.read(insn.bytes()) >> 10 & 31)
}

/// The traps are mostly off, and the flags often clear. Bounds mostly hold, since an address is steered later.
fn adjust(draw: &mut Draw<'_>, insns: &[Insn], regs: &mut Regs) {
    for insn in insns {
        let bound = match draw.name(insn).trim_start_matches('f').get(..4) {
            Some("ldgt" | "stgt") => 0,
            Some("ldle" | "stle") => u64::MAX,
            _ => continue,
        };
        if rk(insn) != "r21" && !draw.one_in(8) {
            draw.register(&rk(insn)).set(regs, bound);
        }
    }
    let enables = if draw.one_in(8) { 0x1f } else { 0 };
    let flags = if draw.one_in(2) { 0x1f << 16 } else { 0 };
    draw.keep(regs, "fcsr0", 0x1f00_0300 | flags | enables);
}

const fn qemu(rule: &'static str, applies: fn(&Disagreement<'_>) -> bool) -> KnownFault {
    KnownFault { oracles: &[Qemu], rule, applies }
}

fn our_fault(d: &Disagreement<'_>) -> Option<Cause> {
    if let Some(Trap::Memory(fault)) = d.our_trap() { Some(fault.cause) } else { None }
}

fn our_float_trap(d: &Disagreement<'_>) -> Flags {
    if let Some(Trap::Float(flags)) = d.our_trap() { flags } else { Flags::empty() }
}

const KNOWN: &[KnownFault] = &[
    qemu("qemu lets atomic and bound-checked accesses be misaligned; the manual wants natural alignment", |d| {
        d.is("am* ll.* sc.* ldgt* ldle* stgt* stle* fldgt* fldle* fstgt* fstle*")
            && our_fault(d) == Some(Cause::Misaligned)
    }),
    qemu("qemu keeps a reservation past an SC, and isasim ends it; the manual pairs each SC with one LL", |d| {
        let stores = d.insns().iter().filter(|insn| d.cpu().text(insn).starts_with("sc."));
        d.is("ll.*") && stores.count() > 1
    }),
    qemu("qemu may fail an SC of another size than its LL; the manual defines only matching pairs", |d| {
        d.is("ll.d") && d.is("sc.w") || d.is("ll.w") && d.is("sc.d")
    }),
    qemu("qemu adds the bound to the address of a floating-point access; in the manual the address is rj", |d| {
        d.find("fldgt* fldle* fstgt* fstle*").is_some_and(|insn| d.before(&rk(insn)) != 0)
    }),
    qemu("qemu moves part of a vector before it faults on the next page; exceptions are precise", |d| {
        d.is("vld vldx vst vstx xvld xvldx xvst xvstx") && our_fault(d).is_some() && d.same_ending()
    }),
    qemu("qemu negates a fused result before it rounds; the manual negates the rounded result", |d| {
        let rounds_up_or_down = d.before("fcsr0") & 0x200 != 0;
        d.is("*fnmadd* *fnmsub*") && rounds_up_or_down
    }),
    qemu("qemu keeps the reserved bits of FCSR0; the manual writes only its fields", |d| {
        d.is("movgr2fcsr") && d.only_in(&[("fcsr0", !0x1f1f_031f)])
    }),
    qemu("qemu misses an exact tiny result; with underflow enabled, the manual traps on it", |d| {
        let flags = our_float_trap(d);
        d.before("fcsr0") & 2 != 0 && flags.contains(Flags::TINY) && !flags.contains(Flags::UNDERFLOW)
    }),
    qemu("qemu commits the lanes before one that traps; in the manual a trap changes no result or flag", |d| {
        let both_trap = !our_float_trap(d).is_empty() && d.their_signal() == Some(Signal::Arithmetic);
        d.is("vf* xvf*") && both_trap && d.only_in(&[("fcsr0", 0x1f1f_0000), ("vr*", u64::MAX), ("xr*", u64::MAX)])
    }),
    qemu("at a vector's trap qemu loses an earlier result that a later instruction replaces; traps are precise", |d| {
        let written = |insn: &Insn| format!("r{}", Endian::Little.read(insn.bytes()) & 31);
        let is_written_twice = |name: &str| {
            let is_it = |insn: &&Insn| d.cpu().register(&written(insn)).is_some_and(|register| register.name == name);
            d.insns().iter().filter(is_it).count() > 1 && d.theirs(name) == d.before(name)
        };
        let both_trap = !our_float_trap(d).is_empty() && d.same_ending() && d.same_memory();
        d.is("vf* xvf*") && both_trap && d.registers().all(is_written_twice)
    }),
];

fn arguments(_: Cpu) -> Vec<String> {
    ["-triple=loongarch64", "-M", "no-aliases"].map(String::from).into()
}
