//! The profile of MIPS.

use isasim_core::float::{Flags, Format, Policy};
use isasim_core::op::Flow;
use isasim_core::{Builder, Cause, Cpu, Endian, Insn, Port, Regs, Trap, Width};

use crate::OracleKind::{self, Engines, Qemu, Unicorn};
use crate::{Disagreement, Disassembler, Draw, KnownFault, KnownMismatch, Mismatch, Profile, Signal};

pub static PROFILE: Profile = Profile {
    cpus,
    qemu_cpu,
    harness,
    mode: |cpu| u32::from(has_vectors(cpu)),
    state,
    wide_order: |_| Endian::Little,
    spare: &["k0", "k1"],
    filler: 0xec,
    filler_advance: 0,
    encoding,
    adjust,
    known: KNOWN,
    disassembler: Disassembler { arguments, normalise, known: KNOWN_MISMATCHES },
};

fn is_wide(port: Port) -> bool {
    port.word_size() == 8
}

fn has_vectors(cpu: Cpu) -> bool {
    cpu.has("msa") && cpu.has("fr1")
}

fn cpus(port: Port, oracle: OracleKind) -> &'static [&'static str] {
    match (is_wide(port), oracle) {
        (true, Unicorn) => &["mips64r2", "max"],
        (true, _) => &["max", "mips64r2"],
        (false, Unicorn) => &["mips32r2", "max,+fr1"],
        (false, _) => &["mips32r2", "mips32r2,+fr1", "max,+fr1"],
    }
}

fn qemu_cpu(cpu: Cpu) -> String {
    match (is_wide(cpu.port()), has_vectors(cpu)) {
        (true, true) => "Loongson-3A4000",
        (true, false) => "MIPS64R2-generic",
        (false, true) => "P5600",
        (false, false) => "24Kf",
    }
    .into()
}

fn harness(cpu: Cpu) -> &'static [u8] {
    match (cpu.port(), cpu.has("fr1"), cpu.has("msa")) {
        (Port::Mips, false, _) => include_bytes!("../../harness/mips.elf"),
        (Port::Mips, true, false) => include_bytes!("../../harness/mips-fr1.elf"),
        (Port::Mips, true, true) => include_bytes!("../../harness/mips-msa.elf"),
        (Port::Mipsle, false, _) => include_bytes!("../../harness/mipsle.elf"),
        (Port::Mipsle, true, false) => include_bytes!("../../harness/mipsle-fr1.elf"),
        (Port::Mipsle, true, true) => include_bytes!("../../harness/mipsle-msa.elf"),
        (Port::Mips64, ..) => include_bytes!("../../harness/mips64.elf"),
        _ => include_bytes!("../../harness/mips64le.elf"),
    }
}

fn state(cpu: Cpu) -> Vec<String> {
    let mut names: Vec<_> = (1..32).map(|n| format!("r{n}")).chain(["hi", "lo", "fcsr"].map(String::from)).collect();
    if has_vectors(cpu) {
        names.push("msacsr".into());
        names.extend((0..32).map(|n| format!("w{n}")));
    } else {
        names.extend((0..32).step_by(if cpu.has("fr1") { 1 } else { 2 }).map(|n| format!("f{n}")));
    }
    names
}

fn word(cpu: Cpu, bytes: &[u8]) -> u32 {
    cpu.port().endian().read(bytes) as u32
}

/// Most CPUs with MSA have the 2008 NaNs, and unicorn's 64-bit one is of release 6, with no condition codes.
fn runs_only_msa(draw: &Draw<'_>) -> bool {
    has_vectors(draw.cpu) && (draw.oracle == Unicorn || draw.oracle != Engines && !is_wide(draw.cpu.port()))
}

fn encoding(draw: &mut Draw<'_>, insn: &Insn) -> Option<Vec<u8>> {
    let (cpu, word) = (draw.cpu, word(draw.cpu, insn.bytes()));
    if runs_only_msa(draw) && cpu.isa().decoder.form(insn.form).extension != "MSA" {
        return None;
    }
    let with_field = |lsb: u32, value: u32| word & !(31 << lsb) | value << lsb;
    let word = match draw.name(insn).as_str() {
        "clz" | "clo" | "dclz" | "dclo" => with_field(16, word >> 11 & 31),
        "ctcmsa" if !draw.one_in(8) => with_field(6, 1),
        "cfcmsa" if !draw.one_in(8) => with_field(11, 1),
        _ => word,
    };
    let mut bytes = vec![0; 4];
    cpu.port().endian().write(&mut bytes, word.into());
    Some(bytes)
}

/// Fields of FCSR and MSACSR.
const FLAGS: u64 = 0x1f << 2;
const ENABLES: u64 = 0x1f << 7;
const CAUSE: u64 = 0x3f << 12;
const NON_TRAPPING: u64 = 1 << 18;
const FLUSH: u64 = 1 << 24;

fn adjust(draw: &mut Draw<'_>, insns: &[Insn], regs: &mut Regs) {
    // Word arithmetic is defined only on sign-extended words.
    if is_wide(draw.cpu.port()) && draw.one_in(2) {
        for register in &draw.cpu.registers()[..32] {
            register.set(regs, Width::S32.extend(register.get(regs)));
        }
    }
    for name in if has_vectors(draw.cpu) { &["fcsr", "msacsr"][..] } else { &["fcsr"] } {
        let mut sometimes = |n, bits| if draw.one_in(n) { 0 } else { bits };
        let cleared = sometimes(2, FLAGS) | sometimes(8, ENABLES) | sometimes(8, FLUSH);
        draw.keep(regs, name, !cleared);
        // Loading a cause beside its enable would trap, as would the cause that is always enabled.
        let enabled = draw.register(name).get(regs) & ENABLES | 1 << 12;
        draw.keep(regs, name, !(enabled << 5));
    }
    if runs_only_msa(draw) {
        draw.keep(regs, "fcsr", 0);
    }
    // qemu-user aborts on an MSA floating-point exception.
    if has_vectors(draw.cpu) && draw.oracle == Qemu {
        let msacsr = draw.register("msacsr");
        msacsr.set(regs, msacsr.get(regs) | NON_TRAPPING);
        for insn in insns.iter().filter(|insn| draw.name(insn) == "ctcmsa") {
            draw.keep(regs, &format!("r{}", field(draw.cpu, insn.bytes(), 11)), !CAUSE);
        }
    }
}

/// The five bits of an instruction from `lsb` up.
fn field(cpu: Cpu, bytes: &[u8], lsb: u32) -> u32 {
    word(cpu, bytes) >> lsb & 31
}

/// The bits of the Flags and Cause fields for some exceptions.
const fn status(exceptions: u64) -> u64 {
    exceptions << 2 | exceptions << 12
}

/// Bits of an exception field.
const INEXACT: u64 = 1;
const UNDERFLOW: u64 = 2;
const OVERFLOW: u64 = 4;
const DIVIDE_BY_ZERO: u64 = 8;
const INVALID: u64 = 16;

/// The name under which the state has the register in an instruction's `fd` or `wd` field.
fn destination(d: &Disagreement<'_>, insn: &Insn) -> String {
    let number = field(d.cpu(), insn.bytes(), 6);
    match (has_vectors(d.cpu()), d.cpu().has("fr1")) {
        (true, _) => format!("w{number}"),
        (_, true) => format!("f{number}"),
        _ => format!("f{}", number & !1),
    }
}

/// Whether one of the instructions differs in nothing but its destination and these bits of `csr`, and `holds`.
fn result_differs(d: &Disagreement<'_>, patterns: &str, csr: (&str, u64), holds: impl Fn(&Insn) -> bool) -> bool {
    d.find(patterns).is_some_and(|insn| holds(insn) && d.only_in(&[(&destination(d, insn), u64::MAX), csr]))
}

fn scalar_format(d: &Disagreement<'_>, insn: &Insn) -> Format {
    let text = d.cpu().text(insn);
    if text.split(['.', ' ']).nth(1) == Some("d") { Format::Double } else { Format::Single }
}

const ARITHMETIC: &str = "add.* sub.* mul.* div.* sqrt.* recip.* rsqrt.* madd.* msub.* nmadd.* nmsub.* cvt.s.d cvt.d.s";

fn traps_on(d: &Disagreement<'_>, raised: impl Fn(Flags) -> bool) -> bool {
    matches!(d.our_trap(), Some(Trap::Float(flags)) if raised(flags))
}

fn flushes_silently(d: &Disagreement<'_>) -> bool {
    let flagged = d.ours("fcsr") as u64 & status(UNDERFLOW) != 0 && d.only_in(&[("fcsr", status(INEXACT | UNDERFLOW))]);
    let trapped = traps_on(d, |flags| flags.contains(Flags::FLUSHED_OUTPUT));
    d.is(ARITHMETIC) && d.before("fcsr") as u64 & FLUSH != 0 && (flagged || trapped)
}

fn misses_exact_underflow(d: &Disagreement<'_>) -> bool {
    d.is(ARITHMETIC) && traps_on(d, |flags| flags.contains(Flags::TINY) && !flags.contains(Flags::UNDERFLOW))
        || result_differs(d, "fexdo.h", ("msacsr", status(UNDERFLOW)), |_| msacsr_has(d, UNDERFLOW << 7))
}

fn traps_after_a_branch_never_taken(d: &Disagreement<'_>) -> bool {
    let same = |insn: &Insn| field(d.cpu(), insn.bytes(), 21) == field(d.cpu(), insn.bytes(), 16);
    let of_zero = |insn: &Insn| field(d.cpu(), insn.bytes(), 21) == 0;
    let never = d.find("bne").is_some_and(same) || d.find("bgtz bltz").is_some_and(of_zero);
    never && traps_elsewhere(d)
}

/// Both sides trap, and differ only in the address that they report.
fn traps_elsewhere(d: &Disagreement<'_>) -> bool {
    d.our_trap().is_some() && d.their_signal().is_some() && d.same_memory() && d.registers().next().is_none()
}

fn is_branch(cpu: Cpu, insn: &Insn) -> bool {
    matches!(Builder::new(cpu).lower(insn).flow, Flow::Jump { .. })
}

fn has_access_in_delay_slot(d: &Disagreement<'_>) -> bool {
    d.insns().windows(2).any(|pair| is_branch(d.cpu(), &pair[0]) && d.cpu().text(&pair[1]).ends_with(')'))
}

/// The trap may be one in a delay slot.
fn traps_beside_a_branch(d: &Disagreement<'_>) -> bool {
    let branches = |insn: &Insn| is_branch(d.cpu(), insn);
    d.our_trap().is_some() && d.their_signal().is_some() && d.insns().iter().any(branches)
}

fn loses_quiet_nan(d: &Disagreement<'_>) -> bool {
    // The product of a multiply-add may be flushed as well.
    let flushed = if d.before("fcsr") as u64 & FLUSH == 0 { 0 } else { status(INEXACT | UNDERFLOW) };
    result_differs(d, ARITHMETIC, ("fcsr", flushed), |insn| {
        let (format, name) = (scalar_format(d, insn), format!("f{}", field(d.cpu(), insn.bytes(), 6)));
        let magnitude = |value| value & (format.sign_bit() - 1);
        format.is_nan(magnitude(d.ours(&name))) && magnitude(d.theirs(&name)) == Policy::MIPS_LEGACY.default_nan(format)
    })
}

/// A delay slot that is also its branch's target runs again. If it has widened a quiet NaN in place, the low word of the
/// default NaN is then a signalling one.
fn widens_a_quiet_nan_twice(d: &Disagreement<'_>) -> bool {
    let [branch, slot] = d.insns() else { return false };
    let is_nan = Format::Single.is_nan(d.before(&destination(d, slot)) & 0xffff_ffff);
    let only_they_trap = d.is("cvt.d.s") && d.our_trap().is_none() && d.their_signal() == Some(Signal::Arithmetic);
    is_branch(d.cpu(), branch)
        && word(d.cpu(), branch.bytes()) & 0xffff == 0
        && field(d.cpu(), slot.bytes(), 6) == field(d.cpu(), slot.bytes(), 11)
        && is_nan
        && (only_they_trap || result_differs(d, "cvt.d.s", ("fcsr", status(INVALID)), |_| true))
        && d.theirs(&destination(d, slot)) as u64 == Policy::MIPS_LEGACY.default_nan(Format::Double) as u64
}

fn only_moves_the_sign(d: &Disagreement<'_>) -> bool {
    let Some(insn) = d.find("abs.* neg.*") else { return false };
    let (format, source) = (scalar_format(d, insn), d.before(&format!("f{}", field(d.cpu(), insn.bytes(), 11))));
    if !format.is_nan(source & (format.sign_bit() - 1)) {
        return d.only_in(&[("fcsr", CAUSE)]);
    }
    traps_on(d, |flags| flags.contains(Flags::INVALID))
        || result_differs(d, "abs.* neg.*", ("fcsr", CAUSE | status(INVALID)), |_| true)
}

fn is_loongson(d: &Disagreement<'_>) -> bool {
    is_wide(d.cpu().port()) && has_vectors(d.cpu())
}

fn memory_fault(d: &Disagreement<'_>) -> Option<Cause> {
    if let Some(Trap::Memory(fault)) = d.our_trap() { Some(fault.cause) } else { None }
}

/// Whether MSACSR starts with any of these bits set.
fn msacsr_has(d: &Disagreement<'_>, bits: u64) -> bool {
    d.before("msacsr") as u64 & bits != 0
}

/// Whether each lane that differs is the least normal number in isasim, and zero in the oracle.
fn flushes_before_rounding(d: &Disagreement<'_>) -> bool {
    let rounded_up = |insn: &Insn| {
        let (name, format) = (destination(d, insn), scalar_format(d, insn));
        let lane =
            |value: u128, index: u32| format.abs(value >> (index * format.bits()) & ((format.sign_bit() << 1) - 1));
        let lanes = (0..128 / format.bits()).map(|index| (lane(d.ours(&name), index), lane(d.theirs(&name), index)));
        let differing: Vec<_> = lanes.filter(|(ours, theirs)| ours != theirs).collect();
        !differing.is_empty() && differing.iter().all(|lane| *lane == (format.pack(false, 1, 0), 0))
    };
    [("msacsr", "fmul.* fdiv.* fmadd.* fmsub.*"), ("fcsr", "cvt.s.d")].into_iter().any(|(csr, names)| {
        d.before(csr) as u64 & FLUSH != 0 && result_differs(d, names, (csr, status(INEXACT | UNDERFLOW)), rounded_up)
    })
}

const KNOWN: &[KnownFault] = &[
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle flushes a result that rounds up to a normal number; the manual tests tininess after rounding",
        applies: flushes_before_rounding,
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "after an access or trap in a delay slot unicorn keeps the branch pending; in the manual the slot ends it",
        applies: |d| has_access_in_delay_slot(d) || traps_beside_a_branch(d),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn goes on with an access made of several after one faults; the manual's exceptions are precise",
        applies: |d| {
            let stores = d.is("swl swr sdl sdr st.*") && d.their_signal().is_some();
            memory_fault(d).is_some() && (stores || result_differs(d, "ld.*", ("pc", 0), |_| true))
        },
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn narrows a quiet NaN with a short payload to infinity; in the manual the result is a NaN",
        applies: |d| {
            result_differs(d, "cvt.s.d", ("fcsr", 0), |insn| {
                let name = format!("f{}", field(d.cpu(), insn.bytes(), 6));
                Format::Single.is_nan(d.ours(&name) & 0xffff_ffff)
                    && Format::Single.is_infinite(d.theirs(&name) & 0xffff_ffff)
            })
        },
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn's SAT_S.D to 64 bits gives the largest number; in the manual every value fits, and is kept",
        applies: |d| result_differs(d, "sat_s.d", ("msacsr", 0), |insn| d.cpu().text(insn).ends_with(", 63")),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn's FLOG2 of zero is no division by zero; IEEE 754's logB, which the manual names, signals one",
        applies: |d| {
            let csr = ("msacsr", status(DIVIDE_BY_ZERO | INVALID));
            let flagged = d.is("flog2.*") && d.ours("msacsr") as u64 & status(DIVIDE_BY_ZERO) != 0 && d.only_in(&[csr]);
            flagged || d.is("flog2.*") && msacsr_has(d, DIVIDE_BY_ZERO << 7)
        },
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle does not check the alignment of linked, conditional and indexed accesses; the manual does",
        applies: |d| d.is("ll lld sc scd lwxc1 ldxc1 swxc1 sdxc1") && memory_fault(d) == Some(Cause::Misaligned),
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle may fail a conditional store of another width than its load; the manual pairs only like ones",
        applies: |d| d.is("lld") && d.is("sc") || d.is("ll") && d.is("scd"),
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle keeps the link after a conditional store; in the manual each one needs a load of its own",
        applies: |d| {
            let stores = d.insns().iter().filter(|insn| d.cpu().text(insn).starts_with("sc"));
            d.is("ll lld") && stores.count() > 1
        },
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle drops a branch that is never taken; in the manual a trap in any delay slot reports the branch",
        applies: traps_after_a_branch_never_taken,
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle flushes a tiny result silently; in the manual FCSR.FS makes it inexact and an underflow",
        applies: flushes_silently,
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle lets an exact tiny result pass; with underflow enabled, the manual signals on tininess alone",
        applies: misses_exact_underflow,
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "qemu's only 64-bit CPU with MSA is a Loongson, which allows the misaligned accesses that release 2 traps",
        applies: |d| is_loongson(d) && memory_fault(d) == Some(Cause::Misaligned),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "that Loongson takes a load into $zero for a prefetch; in the manual it faults like any load",
        applies: |d| {
            let load = d.find("lb lbu lh lhu lw lwu ld lwl lwr ldl ldr ll lld");
            let shows = memory_fault(d).is_some() || d.is("ll lld") && d.is("sc scd");
            is_loongson(d) && shows && load.is_some_and(|insn| field(d.cpu(), insn.bytes(), 16) == 0)
        },
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle ignores SYNCI's address; the manual lists TLB and address exceptions for it",
        applies: |d| d.is("synci") && memory_fault(d).is_some(),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "qemu gives the default NaN for a quiet NaN operand; the manual passes the operand on when it can",
        applies: |d| loses_quiet_nan(d) || widens_a_quiet_nan_twice(d),
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle's ABS and NEG only change the sign; without FCSR.ABS2008 the manual makes them arithmetic",
        applies: only_moves_the_sign,
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle's FFQL and FFQR keep the old Cause; every MSA floating-point operation replaces it",
        applies: |d| d.is("ffql.* ffqr.*") && d.only_in(&[("msacsr", CAUSE | FLAGS)]),
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle calls FRCP and FRSQRT inexact and no more, as an approximation may be; isasim's are compliant",
        applies: |d| {
            let (names, rounding) = ("frcp.* frsqrt.*", INEXACT | UNDERFLOW | OVERFLOW);
            let csr = ("msacsr", status(rounding));
            d.is(names) && (d.only_in(&[csr]) || msacsr_has(d, rounding << 7))
        },
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle's FLOG2 refuses negative numbers; the manual's is IEEE 754's logB, which ignores the sign",
        applies: |d| {
            let negative = |insn: &Insn| {
                let source = d.before(&format!("w{}", field(d.cpu(), insn.bytes(), 11)));
                let doubles = field(d.cpu(), insn.bytes(), 16) & 1 != 0;
                // A delay slot that is also its branch's target runs again, on the logarithm of a number below one.
                let again = d.insns().first().is_some_and(|first| is_branch(d.cpu(), first))
                    && field(d.cpu(), insn.bytes(), 6) == field(d.cpu(), insn.bytes(), 11)
                    && word(d.cpu(), d.insns()[0].bytes()) & 0xffff == 0;
                let top_bits = |n: u32| source >> (32 * n - 2) & 3;
                (1..=4).any(|n| (n % 2 == 0 || !doubles) && (top_bits(n) >= 2 || again && top_bits(n) == 0))
            };
            let trapped = msacsr_has(d, INVALID << 7) && d.their_signal().is_some();
            trapped && d.find("flog2.*").is_some_and(negative)
                || result_differs(d, "flog2.*", ("msacsr", status(INVALID | DIVIDE_BY_ZERO)), negative)
        },
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle flushes 16-bit numbers; the manual says that MSACSR.FS does not affect them",
        applies: |d| {
            let (names, raised) = ("fexdo.h fexupl.w fexupr.w", INEXACT | UNDERFLOW);
            let trapped = d.is(names) && msacsr_has(d, raised << 7) && d.their_signal().is_some();
            (trapped || result_differs(d, names, ("msacsr", status(raised)), |_| true)) && msacsr_has(d, FLUSH)
        },
    },
];

fn arguments(cpu: Cpu) -> Vec<String> {
    let level = match (is_wide(cpu.port()), ["r2", "r1", "cop1x"].map(|feature| cpu.has(feature))) {
        (true, [true, ..]) => "mips64r2",
        (true, [_, true, _]) => "mips64",
        (true, [.., true]) => "mips4",
        (true, _) => "mips3",
        (false, [true, ..]) => "mips32r2",
        (false, [_, true, _]) => "mips32",
        (false, _) => "mips2",
    };
    let mut arguments = vec![format!("-triple={}", cpu.port().gnu_name()), format!("-mcpu={level}")];
    arguments.extend(cpu.has("fr1").then(|| "-mattr=+fp64".into()));
    arguments.extend(has_vectors(cpu).then(|| "-mattr=+msa".into()));
    arguments
}

/// `llvm-mc` prints MSA's signed immediates as their unsigned fields, and wraps `rdhwr` in directives.
fn normalise(_: &Insn, text: &str) -> String {
    let text = text.trim_start_matches(".set push .set mips32r2 ").trim_end_matches(" .set pop");
    let modulus = match text.split('.').next() {
        Some("nal") => return "bltzal $zero, 0".into(),
        Some("maxi_s" | "mini_s" | "ceqi" | "clti_s" | "clei_s") => 1 << 5,
        Some("ldi") => 1 << 10,
        _ => return text.into(),
    };
    let wrapped =
        |(rest, last): (&str, &str)| Some(format!("{rest} {}", last.parse::<i32>().ok()?.rem_euclid(modulus)));
    text.rsplit_once(' ').and_then(wrapped).unwrap_or_else(|| text.into())
}

fn field_of(m: &Mismatch, lsb: u32) -> u32 {
    field(m.cpu, &m.bytes, lsb)
}

fn names_an_odd_register(text: &str) -> bool {
    let number = |rest: &str| rest.split(',').next()?.parse::<u32>().ok();
    text.split("$f").skip(1).filter_map(number).any(|number| number % 2 == 1)
}

const KNOWN_MISMATCHES: &[KnownMismatch] = &[
    KnownMismatch {
        rule: "llvm-mc merges rt and rd in a count of leading bits; the manual wants them equal, and writes rd",
        applies: |m| m.ours_is("clz clo dclz dclo") && field_of(m, 16) != field_of(m, 11),
    },
    KnownMismatch {
        rule: "llvm-mc lacks PREFX, the shadow-register moves, hardware registers other than 29, and MSA control registers above 7",
        applies: |m| {
            let missing = m.ours_is("prefx rdpgpr wrpgpr")
                || m.ours_is("rdhwr") && field_of(m, 11) != 29
                || m.ours_is("cfcmsa") && field_of(m, 11) > 7
                || m.ours_is("ctcmsa") && field_of(m, 6) > 7;
            missing && m.theirs.is_none()
        },
    },
    KnownMismatch {
        rule: "llvm-mc ignores bits of SYNC and RDHWR that must be zero in release 2",
        applies: |m| {
            let sync = m.theirs_is("sync") && word(m.cpu, &m.bytes) >> 11 != 0;
            m.insn.is_none()
                && (sync || m.theirs.as_ref().is_some_and(|text| text.contains("rdhwr")) && field_of(m, 6) != 0)
        },
    },
    KnownMismatch {
        rule: "llvm-mc reads a bit field that does not fit its register; the manual rules that out",
        applies: |m| m.insn.is_none() && m.theirs_is("ext ins dext dins"),
    },
    KnownMismatch {
        rule: "llvm-mc prints the size of a 64-bit insertion as zero",
        applies: |m| m.theirs_is("dins") && m.ours.as_ref().is_some_and(|text| text.ends_with(", 0, 64")),
    },
    KnownMismatch {
        rule: "with FR=0, llvm-mc refuses a 64-bit value in an odd register, which isasim does only when it runs",
        applies: |m| {
            let wide = m.ours_is("*.d cvt.d.* ldc1 sdc1 ldxc1 sdxc1 mfhc1 mthc1");
            !m.cpu.has("fr1") && wide && m.theirs.is_none() && m.ours.as_deref().is_some_and(names_an_odd_register)
        },
    },
    KnownMismatch {
        rule: "with FR=0, llvm-mc reads instructions that the manual defines only for FR=1, and cannot be given MSA",
        applies: |m| {
            let only_theirs = m.ours.is_none() && m.theirs_is("cvt.l.* luxc1 suxc1");
            !m.cpu.has("fr1") && (only_theirs || m.theirs.is_none() && m.ours_is("lsa"))
        },
    },
];
