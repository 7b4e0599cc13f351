//! The profile of arm64.

use isasim_core::{Cause, Cpu, Endian, Insn, Regs, Support, Trap};

use crate::OracleKind::{Qemu, Unicorn};
use crate::{Disagreement, Disassembler, Draw, KnownFault, KnownMismatch, Mismatch, Profile};

pub static PROFILE: Profile = Profile {
    cpus: |_, oracle| match oracle {
        Qemu => &["max", "neoverse-n1", "cortex-a53"],
        Unicorn => &["max,-dit,-ssbs,-lse2"],
        _ => &["max"],
    },
    qemu_cpu,
    harness: |_| include_bytes!("../../harness/arm64.elf"),
    mode: |cpu| u32::from(cpu.has("ssbs")) | u32::from(cpu.has("ssbs") && cpu.has("dit")) << 1,
    state,
    wide_order: |_| Endian::Little,
    spare: &["x18"],
    filler: 0,
    filler_advance: 0,
    encoding,
    adjust,
    known: KNOWN,
    disassembler: Disassembler { arguments, normalise, known: KNOWN_MISMATCHES },
};

/// With pointer authentication, its hints would change x30.
fn qemu_cpu(cpu: Cpu) -> String {
    match cpu.spec() {
        core @ ("cortex-a53" | "cortex-a72" | "neoverse-n1") => core.into(),
        _ => "max,pauth=off,sve=off,sme=off".into(),
    }
}

/// The harness has a cell for `dit` only after one for `ssbs`.
fn state(cpu: Cpu) -> Vec<String> {
    let banks = (0..31).map(|n| format!("x{n}")).chain(["sp".into()]).chain((0..32).map(|n| format!("v{n}")));
    let special = ["tpidr_el0", "nzcv", "fpsr", "fpcr", "ssbs", "dit"];
    banks.chain(special.into_iter().take_while(|name| cpu.register(name).is_some()).map(str::to_owned)).collect()
}

/// What describes the machine is its own affair, as is the size of the block that `dc zva` clears.
fn encoding(draw: &mut Draw<'_>, insn: &Insn) -> Option<Vec<u8>> {
    const SHARED: [&str; 6] = ["NZCV", "FPCR", "FPSR", "TPIDR_EL0", "DIT", "SSBS"];
    let text = draw.cpu.text(insn);
    let is_shared = || text.split([' ', ',']).any(|word| SHARED.contains(&word));
    let refused = match draw.name(insn).as_str() {
        "mrs" | "msr" => !is_shared(),
        "sys" | "sysl" => true,
        // Unicorn runs in kernel mode, where `wfi` waits, and it cannot turn pointer authentication off.
        "dc" | "ic" | "hint" | "hvc" | "smc" | "eret" if draw.oracle == Unicorn => true,
        _ => text.starts_with("dc zva") && draw.cpu.spec() == "max",
    };
    (!refused).then(|| insn.bytes().into())
}

/// AHP, DN, FZ, RMode and FZ16. Other machines have more.
const FPCR_BITS: u64 = 0x07c8_0000;

fn adjust(draw: &mut Draw<'_>, insns: &[Insn], regs: &mut Regs) {
    for name in ["fpcr", "fpsr"] {
        if draw.one_in(2) {
            draw.keep(regs, name, 0);
        }
    }
    draw.keep(regs, "sp", !15);
    for text in insns.iter().map(|insn| draw.cpu.text(insn)) {
        if let Some(source) = text.strip_prefix("msr FPCR, ") {
            draw.keep(regs, source, FPCR_BITS);
        }
    }
}

/// Whether a store-exclusive has another size than the last load-exclusive before it.
fn pairs_unlike_sizes(d: &Disagreement<'_>) -> bool {
    let mut reserved = None;
    d.insns().iter().any(|insn| {
        let (text, size) = (d.cpu().text(insn), Endian::Little.read(insn.bytes()) & 0xc020_0000);
        if text.starts_with("ldx") || text.starts_with("ldax") {
            reserved = Some(size);
        }
        (text.starts_with("stx") || text.starts_with("stlx")) && reserved.is_some_and(|reserved| reserved != size)
    })
}

/// Whether the case is one instruction, whose text is as `test` wants.
fn is_alone(d: &Disagreement<'_>, test: impl Fn(&str) -> bool) -> bool {
    matches!(d.insns(), [insn] if test(&d.cpu().text(insn)))
}

fn faults(d: &Disagreement<'_>, causes: &[Cause]) -> bool {
    matches!(d.our_trap(), Some(Trap::Memory(fault)) if causes.contains(&fault.cause))
}

/// Whether both sides take the same abort, on an access that starts in the data page and runs out of it.
fn aborts_midway(d: &Disagreement<'_>) -> bool {
    let at_page_end = matches!(d.our_trap(), Some(Trap::Memory(fault)) if fault.address.is_multiple_of(4096));
    at_page_end && d.same_ending()
}

const KNOWN: &[KnownFault] = &[
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle keeps the part of a store that came before its abort; the manual leaves that memory UNKNOWN",
        applies: |d| aborts_midway(d) && d.is("st*") && d.registers().next().is_none(),
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle keeps the part of a load that came before its abort; the manual leaves its registers UNKNOWN",
        applies: |d| aborts_midway(d) && d.is("ld1* ld2* ld3* ld4* ldp ldnp") && d.only_in(&[("v*", u64::MAX)]),
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle fails a misaligned store-exclusive quietly; ExclusiveMonitorsPass checks the alignment first",
        applies: |d| d.is("stx* stlx*") && faults(d, &[Cause::Misaligned]) && d.their_signal().is_none(),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "qemu maintains the cache at any address; the manual translates it, and faults if it cannot be read",
        applies: |d| d.is("dc ic") && faults(d, &[Cause::Unmapped, Cause::Protected]) && d.their_signal().is_none(),
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle keeps FPSR and FPCR bits of AArch32, AFP and EBF16; without those the manual reserves them",
        applies: |d| d.is("msr") && d.only_in(&[("fpsr", 0xf000_0000), ("fpcr", 0x0037_2007)]),
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the two sides end an exclusive pair of unlike sizes differently; the manual lets it pass or fail",
        applies: |d| d.same_ending() && pairs_unlike_sizes(d),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn allows a misaligned acquire or release; without LSE2 the manual makes it an alignment fault",
        applies: |d| d.is("ldar* ldlar* ldap* stlr* stllr* stlur*") && faults(d, &[Cause::Misaligned]),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn's signed atomics do not extend an operand of under 64 bits; the manual compares signed values",
        applies: |d| {
            let is_narrow = |insn: &Insn| insn.bytes()[3] >> 6 != 3;
            d.find("ldsmax* ldsmin*").is_some_and(is_narrow) && d.same_ending() && d.registers().next().is_none()
        },
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn's FJCVTZS calls a flushed subnormal exact; FPToFixedJS clears Z for it",
        applies: |d| d.is("fjcvtzs") && d.before("fpcr") & 1 << 24 != 0 && d.only_in(&[("nzcv", 1 << 30)]),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn's by-element FCMLA on 4H raises flags for the unused half too; the manual has four elements",
        applies: |d| {
            is_alone(d, |text| text.starts_with("fcmla") && text.contains(".4h") && text.contains('['))
                && d.only_in(&[("fpsr", 0x1f)])
        },
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn sign-extends a scalar 16-bit fixed-point result; the manual clears the rest of the register",
        applies: |d| is_alone(d, |text| text.starts_with("fcvtzs h")) && d.only_in(&[("v*", 0xffff_0000)]),
    },
];

/// LLVM's names for each feature.
#[rustfmt::skip]
const ATTRIBUTES: &[(&str, &str)] = &[
    ("crc", "crc"), ("aes", "aes"), ("sha2", "sha2"), ("sha3", "sha3"), ("lse", "lse"), ("rdm", "rdm"), ("lor", "lor"),
    ("fp16", "fullfp16"), ("fhm", "fp16fml"), ("dotprod", "dotprod"), ("dpb", "v8.2a"), ("dpb2", "ccdp"),
    ("jscvt", "jsconv"), ("fcma", "complxnum"), ("rcpc", "rcpc"), ("rcpc2", "rcpc-immo"), ("flagm", "flagm"),
    ("flagm2", "altnzcv"), ("dit", "dit"), ("frintts", "fptoint"), ("sb", "sb"), ("ssbs", "ssbs"),
];

fn arguments(cpu: Cpu) -> Vec<String> {
    let present = ATTRIBUTES.iter().filter(|(ours, _)| cpu.has(ours)).map(|(_, theirs)| format!(",+{theirs}"));
    vec![
        "-triple=aarch64".into(),
        format!("-mattr=+neon,+bti,+ras,+el3,+pauth,+mte,+sm4{}", present.collect::<String>()),
    ]
}

/// `llvm-mc` writes a target as an offset.
fn normalise(_: &Insn, text: &str) -> String {
    text.replace('#', "")
}

fn is_privileged(m: &Mismatch) -> bool {
    m.insn.is_some_and(|insn| m.cpu.isa().decoder.form(insn.form).support == Support::Privileged)
}

/// Whether isasim decodes the word once the bits that should be ones are.
fn lacks_ones(m: &Mismatch, ones: u32) -> bool {
    let word = Endian::Little.read(&m.bytes) as u32;
    m.ours.is_none() && m.cpu.decode(0, &(word | ones).to_le_bytes()).is_ok()
}

const KNOWN_MISMATCHES: &[KnownMismatch] = &[
    KnownMismatch {
        rule: "llvm-mc ignores an unused register field that is not all ones; the manual lets that be undefined",
        applies: |m| {
            m.theirs_is("smulh umulh stxr* stlxr*") && lacks_ones(m, 31 << 10)
                || m.theirs_is("ldxp ldaxp") && lacks_ones(m, 31 << 16)
                || m.theirs_is("ldxr* ldaxr* ldar* ldlar* stlr* stllr*") && lacks_ones(m, 31 << 16 | 31 << 10)
        },
    },
    KnownMismatch {
        rule: "llvm-mc names system registers and operations that user code cannot reach; isasim gives their numbers",
        applies: |m| is_privileged(m) && m.ours_is("mrs msr sys sysl"),
    },
    KnownMismatch {
        rule: "llvm-mc names a hint or an ID register only with its extension, and knows some that came after v8.5",
        applies: |m| {
            let is_identification = Endian::Little.read(&m.bytes) >> 12 == 0xd5380;
            m.ours.is_some() && (m.ours_is("hint") || m.theirs_is("hint rprfm") || is_identification)
        },
    },
    KnownMismatch {
        rule: "llvm-mc gives the numbers of a system instruction that the CPU lacks; the manual leaves it undefined",
        applies: |m| m.insn.is_some() && m.ours.is_none() && m.theirs_is("sys mrs msr"),
    },
    KnownMismatch {
        rule: "llvm-mc prefers the alias BFC only from v8.2 on",
        applies: |m| m.ours_is("bfc") && !m.cpu.has("dpb") && m.theirs_is("bfi bfxil"),
    },
];
