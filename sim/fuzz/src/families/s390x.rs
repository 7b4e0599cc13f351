//! The profile of s390x.

use isasim_core::op::Flow;
use isasim_core::{Builder, Cpu, Endian, FieldSpan, Illegal, Insn, Regs, Trap};

use crate::OracleKind::{Qemu, Unicorn};
use crate::{Disagreement, Disassembler, Draw, KnownFault, KnownMismatch, Profile, Signal};

pub static PROFILE: Option<Profile> = Some(Profile {
    cpus: |_, oracle| if oracle == Unicorn { &["z13"] } else { &["max"] },
    qemu_cpu: |_| "max".into(),
    harness: |_| include_bytes!("../../harness/s390x.elf"),
    mode: |_| 0,
    state,
    wide_order: |_| Endian::Big,
    spare: &["r13"],
    filler: 0,
    filler_advance: 2,
    encoding,
    adjust,
    known: KNOWN,
    disassembler: Disassembler { arguments, normalise, known: KNOWN_MISMATCHES },
});

fn state(_: Cpu) -> Vec<String> {
    let bank = |prefix, count| (0..count).map(move |n| format!("{prefix}{n}"));
    bank("r", 16).chain(bank("v", 32)).chain(bank("a", 16)).chain(["cc".into(), "fpc".into()]).collect()
}

fn is_one_of(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

fn fields(cpu: Cpu, insn: &Insn) -> Vec<FieldSpan> {
    cpu.isa().decoder.fields(cpu, insn)
}

fn field(cpu: Cpu, insn: &Insn, name: &str) -> u64 {
    fields(cpu, insn).iter().find(|field| field.name == name).map_or(0, |field| field.value)
}

/// What these give describes the machine or the time, or they leave the addressing mode or run what is in memory.
const REFUSED: &str = "stfle stck stckf stcke ecag epsw bsm bassm ex exrl";

/// The emulators lack these. They would only seem to agree, where isasim's exception is a SIGILL too.
const NOT_EMULATED: &str =
    "ap sp zap cp mp dp srp ed edmk cpya vlrl vlrlr vstrl vstrlr km kmc kmf kmo kmctr kmac pcc kma";

/// Whether its fields alone make it a specification exception.
fn is_invalid(cpu: Cpu, insn: &Insn) -> bool {
    matches!(Builder::new(cpu).lower(insn).flow, Flow::Trap(Trap::Illegal(Illegal::Invalid(_))))
}

/// Most values of a vector instruction's masks are reserved, and half of all register pairs, so likely ones are drawn
/// more often.
fn encoding(draw: &mut Draw<'_>, insn: &Insn) -> Option<Vec<u8>> {
    let name = draw.name(insn);
    if is_one_of(REFUSED, &name) || matches!(draw.oracle, Qemu | Unicorn) && is_one_of(NOT_EMULATED, &name) {
        return None;
    }
    let (cpu, mut bytes) = (draw.cpu, insn.bytes().to_vec());
    let is_vector = matches!(bytes[0], 0xe6 | 0xe7);
    for _ in 0..if draw.one_in(8) { 0 } else { 32 } {
        if !is_invalid(cpu, &cpu.decode(0, &bytes).ok()?) {
            break;
        }
        let word = fields(cpu, insn).into_iter().fold(0, |word, FieldSpan { name, width, value }| {
            let value = match name.as_bytes() {
                [b'm', _] => draw.pick(&[0, 0, 0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 12]),
                [b'i', _] if is_vector => draw.rng.u64(..8),
                [b'r', _] if !is_vector => draw.rng.u64(..16),
                _ => value,
            };
            word << width | value
        });
        bytes = word.to_be_bytes()[8 - bytes.len()..].into();
    }
    // The length of a digest's message cannot be set in the spare register.
    (!name.ends_with("md") || field(cpu, &cpu.decode(0, &bytes).ok()?, "r2") != 12).then_some(bytes)
}

/// Instructions with a length in the odd register of each pair.
const LONG_OPERANDS: &str = "mvcl mvcle mvclu clcl clcle clclu cuse cksm tre trte trtre troo trot trto trtt \
    cu12 cu14 cu21 cu24 cu41 cu42";

fn adjust(draw: &mut Draw<'_>, insns: &[Insn], regs: &mut Regs) {
    const MODES_AND_FLAGS: u64 = 0x00f8_0077;
    draw.keep(regs, "pm", 0);
    let mask = if draw.one_in(2) { MODES_AND_FLAGS } else { 0x77 };
    draw.keep(regs, "fpc", mask);
    for insn in insns {
        let (name, cpu) = (draw.name(insn), draw.cpu);
        let mut set = |number: u64, value| crate::profile::register(cpu, &format!("r{number}")).set(regs, value);
        let [r1, r2, r3] = ["r1", "r2", "r3"].map(|name| field(cpu, insn, name));
        if is_one_of(LONG_OPERANDS, &name) {
            [r1, r2, r3].into_iter().filter(|r| r | 1 != 13).for_each(|r| set(r | 1, draw.rng.u64(..24)));
        }
        match name.as_str() {
            "mvst" | "clst" | "srst" | "srstu" if !draw.one_in(16) => set(0, draw.pick(&[0, 0, 0xff, 0x80])),
            "kimd" | "klmd" if r2 != 13 => {
                // SHA-512 is the one function that qemu has.
                set(r2 | 1, if name == "kimd" { 128 } else { draw.rng.u64(..200) });
                set(0, 3);
            }
            "sfpc" | "sfasr" if r1 != 13 && !draw.one_in(8) => set(r1, draw.rng.u64(..) & MODES_AND_FLAGS),
            _ => {}
        }
    }
}

/// A field of the first of these instructions.
fn field_of(d: &Disagreement<'_>, patterns: &str, name: &str) -> Option<u64> {
    d.find(patterns).map(|insn| field(d.cpu(), insn, name))
}

fn we_fault(d: &Disagreement<'_>) -> bool {
    matches!(d.our_trap(), Some(Trap::Memory(_)))
}

fn only_they_fault(d: &Disagreement<'_>) -> bool {
    d.their_signal() == Some(Signal::Memory) && !we_fault(d)
}

const INVALID_FLAG: u64 = 0x80_0000;
const INEXACT_FLAG: u64 = 0x08_0000;

const fn emulators(rule: &'static str, applies: fn(&Disagreement<'_>) -> bool) -> KnownFault {
    KnownFault { oracles: &[Qemu, Unicorn], rule, applies }
}

const KNOWN: &[KnownFault] = &[
    emulators(
        "the oracle fetches an operand that the condition leaves unused, which the manual leaves to the model",
        |d| d.is("loc locg locfh bic") && only_they_fault(d),
    ),
    emulators(
        "the oracle stops fetching at the first unequal byte; the manual lets the rest be accessed or not",
        |d| d.is("clm clmy clmh") && we_fault(d) && d.their_signal().is_none(),
    ),
    emulators("the oracle stops early with condition code 3, after an amount that the manual leaves to the CPU", |d| {
        d.is("mvst clst srst srstu mvcle mvclu clcle clclu cksm tre cu12 cu14 cu21 cu24 cu41 cu42 klmd")
            && d.theirs("cc") == 3
            && (d.ours("cc") != 3 || we_fault(d) && d.their_signal().is_none())
    }),
    emulators(
        "at an access exception the oracle has made part of the change; the manual nullifies or suppresses it all",
        |d| {
            d.is("stm stmy stmg stmh stam stamy vstm vstl vst vstbr vster icm icmy icmh stcm stcmy stcmh lm lmy lmg lmh lam \
            lamy vlm tr cvd cvdy cvdg nc oc xc mvc mvn mvz mvo mvcin mvcrl pack unpk pka pku unpka unpku mvst kimd klmd")
            && we_fault(d)
            && d.same_ending()
        },
    ),
    emulators(
        "at an access exception the oracle's registers lag; in the manual they show the units that are done",
        |d| {
            d.is("mvcl mvcle mvclu clcl clcle clclu tre troo trot trto trtt cu12 cu14 cu21 cu24 cu41 cu42")
                && we_fault(d)
                && d.same_ending()
        },
    ),
    emulators("the oracle misses a specification exception that the instruction's description names", |d| {
        d.is("ldxbra lexbra clst mvclu clclu troo trot trto trtt")
            && matches!(d.our_trap(), Some(Trap::Illegal(Illegal::Invalid(_))))
    }),
    emulators(
        "the oracle reports one operand's access exception before the other's misalignment; either may come first",
        |d| d.is("lpd lpdg") && d.our_trap().is_some() && only_they_fault(d),
    ),
    emulators("the oracle translates one character of an empty operand; the manual accesses nothing", |d| {
        field_of(d, "troo trot trto trtt", "r1").is_some_and(|r1| d.before(&format!("r{}", r1 | 1)) == 0)
    }),
    emulators("the oracle's STMH stores zeros; the manual stores bits 0-31", |d| {
        d.is("stmh") && d.same_ending() && d.registers().next().is_none()
    }),
    emulators("the oracle drops the source's leftmost character or byte; the manual converts them all", |d| {
        d.is("pka pku unpk") && d.same_ending() && d.registers().next().is_none()
    }),
    emulators("the oracle takes the test character's size from the source; the manual takes it from the result", |d| {
        d.is("trot trto") && [d.ours("cc"), d.theirs("cc")].contains(&1) && d.before("r0") & 0xff00 != 0
    }),
    emulators(
        "the oracle lengthens the factors first, so a quiet NaN beats a signalling one; in the manual it loses",
        |d| d.is("mdebr mdeb mxdbr mxdb") && d.ours("fpc") as u64 & INVALID_FLAG != 0 && d.only_in(&[("v*", u64::MAX)]),
    ),
    emulators("the oracle's LOAD AND TEST passes a signalling NaN; the manual makes it quiet, and invalid", |d| {
        d.is("ltebr ltdbr ltxbr") && d.only_in(&[("fpc", INVALID_FLAG), ("v*", 1 << 54 | 1 << 51 | 1 << 47)])
    }),
    emulators("the oracle converts a NaN to an integer exactly; the manual's table of results has it inexact", |d| {
        d.is("cf*bra cg*bra clf*br clg*br vcsfp vclfp")
            && d.ours("fpc") as u64 & (INVALID_FLAG | INEXACT_FLAG) == INVALID_FLAG | INEXACT_FLAG
            && d.only_in(&[("fpc", INEXACT_FLAG)])
    }),
    emulators(
        "the oracle sets the inexact flag under a vector instruction's XxC; the manual recognises no exception",
        |d| {
            field_of(d, "vcfps vcfpl vcsfp vclfp vfi vflr", "m4").is_some_and(|m4| m4 & 4 != 0)
                && d.theirs("fpc") as u64 & INEXACT_FLAG != 0
                && d.only_in(&[("fpc", INEXACT_FLAG)])
        },
    ),
    emulators(
        "the oracle negates a fused result before a directed rounding; the manual inverts the rounded one",
        |d| {
            d.is("vfnma vfnms")
                && matches!(d.before("fpc") & 7, 2 | 3)
                && d.only_in(&[("v*", u64::MAX), ("fpc", 0x30_0000)])
        },
    ),
];

fn arguments(cpu: Cpu) -> Vec<String> {
    let model = if cpu.has("mie3") {
        "z15"
    } else if cpu.has("mie2") {
        "z14"
    } else {
        "z13"
    };
    vec!["-triple=s390x".into(), format!("-mcpu={model}")]
}

/// `llvm-mc` writes `0` where register 0 stands for none, and `%f` in a WFC or WFK of no format.
fn normalise(insn: &Insn, text: &str) -> String {
    match insn.bytes() {
        [0x05 | 0x07 | 0x0b..=0x0d | 0x44 | 0xc6, ..] => text.replace("%r0", "0"),
        _ if text.starts_with("wfc ") || text.starts_with("wfk ") => text.replace("%f", "%v"),
        _ => text.into(),
    }
}

/// isasim refuses these as privileged before it looks at their pairs.
fn has_odd_control_pair(cpu: Cpu, insn: &Insn) -> bool {
    let is_odd = |name| field(cpu, insn, name) % 2 == 1;
    match cpu.isa().decoder.form_name(insn.form).as_str() {
        "csp" | "cspg" => is_odd("r1"),
        "crdte" => is_odd("r1") || is_odd("r2"),
        _ => false,
    }
}

const KNOWN_MISMATCHES: &[KnownMismatch] = &[KnownMismatch {
    rule: "llvm-mc refuses a bad register pair or element index, which the manual makes a specification exception",
    applies: |m| {
        m.theirs.is_none() && m.insn.is_some_and(|insn| is_invalid(m.cpu, &insn) || has_odd_control_pair(m.cpu, &insn))
    },
}];
