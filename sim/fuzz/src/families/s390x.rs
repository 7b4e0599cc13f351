//! The profile of s390x.

mod known;

use isasim_core::op::Flow;
use isasim_core::{Builder, Cpu, Endian, FieldSpan, Illegal, Insn, Regs, Support, Trap};

use crate::OracleKind::{Qemu, Unicorn};
use crate::{Disassembler, Draw, KnownMismatch, Profile};

pub static PROFILE: Profile = Profile {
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
    known: known::KNOWN,
    disassembler: Disassembler { arguments, normalise, known: KNOWN_MISMATCHES },
};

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
const NOT_EMULATED: &str = "ap sp zap cp mp dp srp ed edmk cpya vlrl vlrlr vstrl vstrlr km kmc kmf kmo kmctr kmac pcc kma kdsa cuse trte trtre";

/// Whether its fields alone make it a specification exception.
fn is_invalid(cpu: Cpu, insn: &Insn) -> bool {
    matches!(Builder::new(cpu).lower(insn).flow, Flow::Trap(Trap::Illegal(Illegal::Invalid(_))))
}

/// Most values of a vector instruction's masks are reserved, and half of all register pairs, so likely ones are drawn
/// more often.
fn encoding(draw: &mut Draw<'_>, insn: &Insn) -> Option<Vec<u8>> {
    let name = draw.name(insn);
    // Unicorn lacks CONVERT TO BINARY and SHA-512 too, and its misaligned relative stores can overwrite the code.
    // It dies on SQXBR, and on CKSM it can hang.
    if draw.oracle == Unicorn && is_one_of("cvb cvby cvbg kimd klmd strl stgrl sqxbr cksm", &name) {
        return None;
    }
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
    // The length of a digest's message, or of what is translated, cannot be set in the spare register.
    let pair = match name.as_str() {
        "kimd" | "klmd" => "r2",
        "troo" | "trot" | "trto" | "trtt" => "r1",
        _ => return Some(bytes),
    };
    (field(cpu, &cpu.decode(0, &bytes).ok()?, pair) != 12).then_some(bytes)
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
        "csp" | "cspg" | "esta" | "msta" => is_odd("r1"),
        "crdte" => is_odd("r1") || is_odd("r2"),
        _ => false,
    }
}

const KNOWN_MISMATCHES: &[KnownMismatch] = &[
    KnownMismatch {
        rule: "llvm-mc refuses a bad register pair or element index, which the manual makes a specification exception",
        applies: |m| {
            m.theirs.is_none()
                && m.insn.is_some_and(|insn| is_invalid(m.cpu, &insn) || has_odd_control_pair(m.cpu, &insn))
        },
    },
    KnownMismatch {
        rule: "llvm-mc leaves out the optional operands of a privileged instruction when they are zero",
        applies: |m| {
            let is_privileged = |insn: Insn| m.cpu.isa().decoder.form(insn.form).support == Support::Privileged;
            let rest = m.ours.as_ref().zip(m.theirs.as_ref()).and_then(|(ours, theirs)| ours.strip_prefix(theirs));
            m.insn.is_some_and(is_privileged) && matches!(rest, Some(", 0" | ", %r0" | ", %r0, 0"))
        },
    },
];
