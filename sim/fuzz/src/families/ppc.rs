//! The profile of POWER.

mod known;

use isasim_core::{Cpu, Endian, FieldSpan, Insn, Port, Regs, Support};

use self::known::{DRN, FI, FPRF, FR, KNOWN, RN};
use crate::OracleKind::{Qemu, Unicorn};
use crate::{Disassembler, Draw, KnownMismatch, Mismatch, Profile};

pub static PROFILE: Profile = Profile {
    cpus: |_, oracle| if oracle == Unicorn { &["power9"] } else { &["max"] },
    qemu_cpu: |cpu| format!("power{}", generation(cpu)),
    harness: |cpu| match cpu.port() {
        Port::Ppc64 => include_bytes!("../../harness/ppc64.elf"),
        _ => include_bytes!("../../harness/ppc64le.elf"),
    },
    mode: |_| 0,
    state,
    wide_order: |_| Endian::Big,
    spare: &["r13"],
    filler: 0,
    filler_advance: 0,
    encoding,
    adjust,
    known: KNOWN,
    disassembler: Disassembler { arguments, normalise, known: KNOWN_MISMATCHES },
};

fn generation(cpu: Cpu) -> u32 {
    8 + u32::from(cpu.has("isa3.0")) + u32::from(cpu.has("isa3.1"))
}

fn state(_: Cpu) -> Vec<String> {
    let bank = |prefix: &'static str| (0..32).map(move |n| format!("{prefix}{n}"));
    let others = ["lr", "ctr", "tar", "fpscr", "cr", "xer", "vscr", "vrsave"].map(String::from);
    bank("vs").chain(bank("v")).chain(bank("r")).chain(others).collect()
}

/// Steers fields whose random values are mostly reserved, and keeps away from what is the system's to decide.
fn encoding(draw: &mut Draw<'_>, insn: &Insn) -> Option<Vec<u8>> {
    let (endian, mut bytes) = (draw.cpu.port().endian(), insn.bytes().to_vec());
    let word = endian.read(&bytes[..4]);
    let with = |lsb: u32, len: u32, value: u64| word & !(((1 << len) - 1) << lsb) | value << lsb;
    let word = match draw.name(insn).as_str() {
        "mfspr" | "mtspr" => {
            let number: u64 = draw.pick(&[1, 1, 8, 9, 256, 815, 26]);
            with(11, 10, (number & 31) << 5 | number >> 5)
        }
        "mfocrf" | "mtocrf" => with(12, 8, 1 << draw.rng.u32(..8)),
        "lwat" | "ldat" | "stwat" | "stdat" => with(11, 5, draw.pick(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 16, 24, 25, 28])),
        "xxgenpcvbm" | "xxgenpcvhm" | "xxgenpcvwm" | "xxgenpcvdm" => with(16, 5, draw.rng.u64(..5)),
        "mftb" | "wait" | "copy" | "paste" => return None,
        // qemu-user aborts on the alignment interrupt that these take in little-endian mode.
        "lmw" | "stmw" | "lswi" | "lswx" | "stswi" | "stswx" if draw.oracle == Qemu && endian == Endian::Little => {
            return None;
        }
        // It aborts on an odd pair here too.
        "plq" | "pstq" if draw.oracle == Qemu && endian.read(&bytes[4..]) >> 21 & 1 != 0 => return None,
        _ => word,
    };
    endian.write(&mut bytes[..4], word);
    Some(bytes)
}

/// FPSCR's VE, OE, UE, ZE and XE, and NI, whose effect is the implementation's to choose.
const ENABLES_AND_NI: u64 = 0xfc;

fn adjust(draw: &mut Draw<'_>, insns: &[Insn], regs: &mut Regs) {
    let names: Vec<_> = insns.iter().map(|insn| draw.name(insn)).collect();
    let any = |stem| names.iter().any(|name| name.starts_with(stem));
    let kept = if draw.one_in(2) { DRN | FR | FI | FPRF | RN } else { !ENABLES_AND_NI };
    draw.keep(regs, "fpscr", if any("mffs") || any("mtfs") { kept } else { kept & !DRN });
    if draw.oracle == Unicorn {
        // The harness cannot set FI there, DRN does not last, and VSCR's NJ has no effect.
        draw.keep(regs, "fpscr", !(DRN | FI));
        draw.keep(regs, "vscr", 1);
    }
    if any("bcd") {
        for n in 0..32 {
            let operand = decimal(draw);
            draw.register(&format!("v{n}")).write(regs, &operand.to_le_bytes());
        }
    }
}

/// Mostly a valid number in one of the decimal formats, or a count of digits.
fn decimal(draw: &mut Draw<'_>) -> u128 {
    let sign = draw.rng.u128(9..16);
    let (len, nines) = (draw.pick(&[0, 1, 2, 7, 8, 16, 17, 30, 31, 31, 32]), draw.one_in(4));
    let kind = draw.rng.u32(..10);
    let mut digits = |width: u32, zone: u128| {
        let mut digit = |place| {
            if place >= len {
                0
            } else if nines {
                9
            } else {
                draw.rng.u128(..10)
            }
        };
        (0..128 / width).map(|place| (zone | digit(place)) << (width * place)).sum::<u128>()
    };
    match kind {
        0 => digits(4, 0),
        1 => digits(16, 0x30) << 16 | (0x2b + (sign & 2)),
        2 => digits(8, 0x30) ^ (sign & 4) << 4,
        3 => digits(8, 0xf0) & !0xf0 | sign << 4,
        4 | 5 => u128::from(draw.rng.i8(-34..=34) as u8) << 64,
        _ => digits(4, 0) << 4 | sign,
    }
}

fn arguments(cpu: Cpu) -> Vec<String> {
    vec![format!("-triple={}", cpu.port().gnu_name()), format!("-mcpu=pwr{}", generation(cpu))]
}

/// `llvm-mc` gives a register as a bare number, and a branch target as an offset.
fn normalise(_: &Insn, text: &str) -> String {
    let Some((mnemonic, operands)) = text.split_once(' ') else { return text.into() };
    let operand = |operand: &str| {
        // It prints this one signed immediate as unsigned.
        if let ("addpcis", Ok(immediate)) = (mnemonic, operand.parse::<i16>()) {
            return (immediate as u16).to_string();
        }
        let bare = ["r", "f", "vs", "v", "cr", ".+", "."].into_iter().find_map(|prefix| operand.strip_prefix(prefix));
        bare.unwrap_or(operand).replace("(r", "(")
    };
    format!("{mnemonic} {}", operands.split(',').map(str::trim).map(operand).collect::<Vec<_>>().join(", "))
}

/// Whether a field of that name has a value for which `test` holds.
fn has_field(m: &Mismatch, name: &str, test: fn(u64) -> bool) -> bool {
    let mut fields = m.insn.iter().flat_map(|insn| m.cpu.isa().decoder.fields(m.cpu, insn));
    fields.any(|field| field.name == name && test(field.value))
}

const EMBEDDED_AND_OLDER: &str = "attn dcba dcbi dcb*ep icbiep icblc icblq. icbtls iccci dccci l*epx st*epx mfbr* mtbr* \
    mfdcr mtdcr mfpmr mtpmr mfsr mfsrin mtsr mtsrin mftb tlb* wrtee* rfi rfci rfdi rfmci nap";
const FUTURE: &str = "dm* pmdm* lxvpb32x stxvpb32x lxvrl* stxvrl* lxvprl* stxvprl* mtlpl paddis ptesyncio subfus* \
    vucmpr* vupk*sntob vupkint* xs*uqm xvaddu* xvsubu* xvmulu* xvmulh* xvrlw xxaes* xxgfmul* xxmulmul* xxssumudm*";

const KNOWN_MISMATCHES: &[KnownMismatch] = &[
    KnownMismatch {
        rule: "llvm-mc decodes embedded, 32-bit and future instructions whatever the CPU",
        applies: |m| m.insn.is_none() && (m.theirs_is(EMBEDDED_AND_OLDER) || m.theirs_is(FUTURE)),
    },
    KnownMismatch {
        rule: "llvm-mc lacks these instructions of Book I",
        applies: |m| {
            m.theirs.is_none()
                && m.ours_is("bctar* pnop prty* plq pstq lswx stswx lfdp* stfdp* fmrgew fmrgow mtfsb0. mtfsb1.")
        },
    },
    KnownMismatch {
        rule: "llvm-mc has fewer privileged instructions, or their older operands",
        applies: |m| m.insn.is_some_and(|insn| m.cpu.isa().decoder.form(insn.form).support == Support::Privileged),
    },
    KnownMismatch {
        rule: "llvm-mc names special registers that are privileged or belong to other processors",
        applies: |m| m.ours_is("mfspr mtspr") && m.theirs_is("mf* mt*") && !m.theirs_is("mfspr mtspr"),
    },
    KnownMismatch {
        rule: "llvm-mc refuses or misprints an invalid form, which isasim decodes and then refuses to run",
        applies: |m| {
            m.ours_is("p*") && has_field(m, "R", |r| r != 0) && has_field(m, "RA", |ra| ra != 0)
                || m.ours_is("xxgenpcv*") && has_field(m, "IMM", |mode| mode > 3)
                || m.ours_is("mfocrf mtocrf") && has_field(m, "FXM", |mask| !mask.is_power_of_two())
        },
    },
    KnownMismatch {
        rule: "llvm-mc reads reserved bits as an operand, or as the instruction of another processor",
        applies: |m| m.ours_is("vsplt* eieio dcbz dss*") && has_field(m, FieldSpan::RESERVED, |bits| bits != 0),
    },
    KnownMismatch {
        rule: "llvm-mc prints wait's operands with no comma, and knows version 2.07's waitimpl",
        applies: |m| m.ours_is("wait") && m.theirs_is("wait*"),
    },
];
