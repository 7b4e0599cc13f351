//! The profile of RISC-V.

use isasim_core::{Cpu, Endian, Insn, Regs, Trap};

use crate::OracleKind::{Native, Qemu, Unicorn};
use crate::{Disagreement, Disassembler, Draw, KnownFault, KnownMismatch, Profile};

pub static PROFILE: Option<Profile> = Some(Profile {
    cpus: |_, oracle| if oracle == Unicorn { &["rv64gc"] } else { &["max"] },
    // Zama16b would allow misaligned atomics.
    qemu_cpu: |_| "max,zama16b=false".into(),
    harness: |_| include_bytes!("../../harness/riscv64.elf"),
    mode: |_| 0,
    state,
    wide_order: |_| Endian::Little,
    spare: &["tp"],
    filler: 0,
    filler_advance: 0,
    encoding,
    adjust,
    known: KNOWN,
    disassembler: Disassembler { arguments, normalise, known: KNOWN_MISMATCHES },
});

fn state(cpu: Cpu) -> Vec<String> {
    let floats = (0..32).map(|n| format!("f{n}")).chain(["fcsr".into()]);
    (1..32).map(|n| format!("x{n}")).chain(floats.filter(|_| cpu.has("f"))).collect()
}

/// Nearly all CSR numbers are illegal, and which others a machine has is its own affair.
fn encoding(draw: &mut Draw<'_>, insn: &Insn) -> Option<Vec<u8>> {
    const CSRS: &[u32] = &[0x001, 0x002, 0x003, 0x001, 0x002, 0x003, 0xc00, 0xc01, 0xc02, 0x300];
    let word = Endian::Little.read(insn.bytes()) as u32;
    if word & 0x7f == 0x73 && word >> 12 & 3 != 0 {
        // Unicorn runs in machine mode.
        let csr = draw.pick(if draw.oracle == Unicorn { &CSRS[..3] } else { CSRS });
        return Some((word & 0xf_ffff | csr << 20).to_le_bytes().into());
    }
    Some(insn.bytes().into())
}

fn adjust(draw: &mut Draw<'_>, insns: &[Insn], regs: &mut Regs) {
    // Unicorn knows nothing of boxes, so other values would only show its known fault again.
    if draw.oracle == Unicorn && insns.iter().any(|insn| draw.name(insn).ends_with(".s")) {
        for register in (0..32).map(|n| draw.register(&format!("f{n}"))) {
            register.set(regs, register.get(regs) | BOX);
        }
    }
    if draw.cpu.has("f") {
        let frm = if draw.one_in(32) { draw.rng.u64(5..8) } else { draw.rng.u64(..5) };
        let flags = if draw.one_in(2) { 0 } else { draw.rng.u64(..32) };
        draw.register("fcsr").set(regs, frm << 5 | flags);
    }
}

const BOX: u64 = 0xffff_ffff << 32;

/// The values of the floating-point registers that the first instruction's source fields name.
fn float_sources<'a>(d: &'a Disagreement<'_>) -> impl Iterator<Item = u64> + 'a {
    let fields = d.cpu().isa().decoder.fields(d.cpu(), &d.insns()[0]);
    fields
        .into_iter()
        .filter(|field| field.name.starts_with("rs"))
        .map(|field| d.before(&format!("f{}", field.value)) as u64)
}

fn is_signalling(double: u64) -> bool {
    f64::from_bits(double).is_nan() && double & 1 << 51 == 0
}

const KNOWN: &[KnownFault] = &[
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle fails a misaligned SC without a trap; the A chapter wants its address naturally aligned",
        applies: |d| d.is("sc.*") && matches!(d.our_trap(), Some(Trap::Memory(_))) && d.their_signal().is_none(),
    },
    KnownFault {
        oracles: &[Qemu, Unicorn, Native],
        rule: "the oracle decides otherwise on an SC whose LR has another width; the A chapter lets it fail or succeed",
        applies: |d| d.is("lr.d*") && d.is("sc.w*") || d.is("lr.w*") && d.is("sc.d*"),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn does not box a single-precision result; the D chapter sets all of its upper bits",
        applies: |d| d.is("f*.s fcvt.s.* fmv.w.x") && d.only_in(&[("ft*", BOX), ("fs*", BOX), ("fa*", BOX)]),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn computes with a single that is not boxed; the D chapter takes it for the canonical NaN",
        applies: |d| d.insns().len() == 1 && d.is("f*.s") && float_sources(d).any(|value| value & BOX != BOX),
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn fuses infinity times zero with a quiet NaN silently; the F chapter signals invalid even then",
        applies: |d| {
            let value =
                |bits: u64| if d.is("f*.s") { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
            d.insns().len() == 1
                && d.is("fmadd.* fmsub.* fnmadd.* fnmsub.*")
                && matches!(float_sources(d).map(value).collect::<Vec<_>>()[..],
                    [addend, x, y] if addend.is_nan() && !x.is_nan() && !y.is_nan() && (x * y).is_nan())
                && d.only_in(&[("fcsr", 0x10), ("ft*", BOX), ("fs*", BOX), ("fa*", BOX)])
        },
    },
    KnownFault {
        oracles: &[Unicorn],
        rule: "unicorn's FMIN and FMAX give NaN for a signalling NaN; since F 2.2 they give the other operand",
        applies: |d| {
            let is_signalling_single = |value: u64| f32::from_bits(value as u32).is_nan() && value & 1 << 22 == 0;
            d.insns().len() == 1
                && (d.is("fmin.d fmax.d") && float_sources(d).any(is_signalling)
                    || d.is("fmin.s fmax.s") && float_sources(d).any(is_signalling_single))
        },
    },
];

fn arguments(cpu: Cpu) -> Vec<String> {
    let features: Vec<_> = cpu.describe(cpu.features()).map(|feature| format!("+{}", feature.names[0])).collect();
    let attributes = format!("-mattr=+zifencei,+zihintpause,{}", features.join(","));
    vec!["-triple=riscv64".into(), "-M".into(), "no-aliases".into(), attributes]
}

/// Without aliases, `llvm-mc` spells out the default rounding mode and `pause`. It also names privileged CSRs.
fn normalise(insn: &Insn, text: &str) -> String {
    let mut parts: Vec<String> = text.split(", ").filter(|part| *part != "dyn").map(str::to_owned).collect();
    let csr = Endian::Little.read(insn.bytes()) >> 20;
    if text.starts_with("csrr") && !matches!(csr, 0x001..=0x003 | 0xc00..=0xc02) {
        parts[1] = csr.to_string();
    }
    if text == "pause" { "fence w, 0".into() } else { parts.join(", ") }
}

const KNOWN_MISMATCHES: &[KnownMismatch] = &[KnownMismatch {
    rule: "llvm-mc has a name for the zero parcel, which the C chapter defines as illegal",
    applies: |m| m.ours.is_none() && m.theirs_is("c.unimp"),
}];
