//! The profile of RISC-V.

use isasim_core::{Cpu, Endian, Illegal, Insn, Regs, Trap};

use crate::OracleKind::{Native, Qemu, Unicorn};
use crate::layout::{DATA, DATA_SIZE};
use crate::{Disagreement, Disassembler, Draw, KnownFault, KnownMismatch, Profile};

pub static PROFILE: Profile = Profile {
    cpus: |_, oracle| if oracle == Unicorn { &["rv64gc"] } else { &["max", "max,vlen=512"] },
    // Zama16b would allow misaligned atomics.
    qemu_cpu: |cpu| format!("max,zama16b=false,vlen={}", 8 * vlenb(cpu).max(16)),
    harness: |_| include_bytes!("../../harness/riscv64.elf"),
    mode: |cpu| vlenb(cpu) as u32,
    state,
    wide_order: |_| Endian::Little,
    spare: &["tp"],
    filler: 0,
    filler_advance: 0,
    encoding,
    adjust,
    known: KNOWN,
    disassembler: Disassembler { arguments, normalise, known: KNOWN_MISMATCHES },
};

fn state(cpu: Cpu) -> Vec<String> {
    let floats = (0..32).map(|n| format!("f{n}")).chain(["fcsr".into()]);
    let vectors =
        ["vl", "vtype", "vstart", "vcsr"].map(String::from).into_iter().chain((0..32).map(|n| format!("v{n}")));
    let integers = (1..32).map(|n| format!("x{n}"));
    integers.chain(floats.filter(|_| cpu.has("f"))).chain(vectors.filter(|_| cpu.has("v"))).collect()
}

/// The bytes in a vector register, or zero.
fn vlenb(cpu: Cpu) -> usize {
    cpu.register("v0").map_or(0, |register| register.size())
}

fn word(insn: &Insn) -> u32 {
    Endian::Little.read(insn.bytes()) as u32
}

/// The lowest bits of the fields that name vector registers.
fn vector_fields(cpu: Cpu, insn: &Insn) -> Vec<u32> {
    let fields = cpu.isa().decoder.fields(cpu, insn);
    let present = |(name, _): &(&str, u32)| fields.iter().any(|field| field.name == *name);
    [("vd", 7), ("vs1", 15), ("vs2", 20)].into_iter().filter(present).map(|(_, lsb)| lsb).collect()
}

const VECTOR_CSRS: &[u32] = &[0x008, 0x009, 0x00a, 0x00f, 0xc20, 0xc21, 0xc22];

/// Nearly all CSR numbers are illegal, and which others a machine has is its own affair.
fn encoding(draw: &mut Draw<'_>, insn: &Insn) -> Option<Vec<u8>> {
    const CSRS: &[u32] = &[0x001, 0x002, 0x003, 0x001, 0x002, 0x003, 0xc00, 0xc01, 0xc02, 0x300];
    let mut word = word(insn);
    if word & 0x7f == 0x73 && word >> 12 & 3 != 0 {
        // Unicorn runs in machine mode.
        let scalar = if draw.oracle == Unicorn { &CSRS[..3] } else { CSRS };
        let numbers = if draw.cpu.has("v") && draw.one_in(2) { VECTOR_CSRS } else { scalar };
        let csr = draw.pick(numbers);
        return Some((word & 0xf_ffff | csr << 20).to_le_bytes().into());
    }
    // Most random register groups are misaligned, most segments too long, and most values of `vtype` reserved.
    let alignment = draw.pick(&[0, 1, 1, 3, 7]);
    vector_fields(draw.cpu, insn).into_iter().for_each(|lsb| word &= !(alignment << lsb));
    let name = draw.name(insn);
    if name.starts_with('v') && word & 0x5f == 0x07 && insn.bytes().len() == 4 && draw.one_in(2) {
        word &= draw.pick(&[0x1fff_ffff, 0x3fff_ffff]);
    }
    // Only the oracle can read the code that `tp` points to, and this load would not show that by a fault.
    if name.ends_with("ff.v") && word >> 15 & 31 == 4 {
        return None;
    }
    if name.starts_with("vset") && name.ends_with('i') && !draw.one_in(8) {
        word &= !(0x320 << 20 | u32::from(name == "vsetvli") << 30);
    }
    Some(word.to_le_bytes()[..insn.bytes().len()].into())
}

/// Mostly a configuration under which the instructions are legal, with indices and strides that stay near.
fn adjust_vectors(draw: &mut Draw<'_>, insns: &[Insn], regs: &mut Regs) {
    let (cpu, sew) = (draw.cpu, draw.pick(&[0, 1, 1, 2, 2, 3]));
    let numbers = insns.iter().flat_map(|insn| vector_fields(cpu, insn).into_iter().map(|lsb| word(insn) >> lsb));
    let aligned = numbers.fold(8, |all, number| all | number).trailing_zeros() as i32;
    let most = if draw.one_in(8) { 3 } else { aligned };
    let lmul = draw.rng.i32(sew - 3..=most);
    let vlmax = (vlenb(cpu) as u64) << 3 >> (3 + sew - lmul);
    let vtype = draw.rng.u64(..4) << 6 | (sew << 3 | lmul & 7) as u64;
    let vl = if draw.one_in(2) { vlmax } else { draw.rng.u64(..=vlmax) };
    let (vtype, vl) = if draw.one_in(64) { (1 << 63, 0) } else { (vtype, vl) };
    let vstart = if draw.one_in(8) { draw.rng.u64(..vlmax) } else { 0 };
    for (name, value) in [("vtype", vtype), ("vl", vl), ("vstart", vstart)] {
        draw.register(name).set(regs, value);
    }
    for insn in insns {
        let (name, word) = (draw.name(insn), word(insn));
        if name.ends_with("ff.v") {
            // qemu often dies when the page ends within an element or a segment.
            let segment = (u64::from(word >> 29) + 1) << (word >> 12 & 3);
            let step = if draw.oracle == Qemu && !draw.one_in(16) { segment } else { 1 };
            let near_the_end = DATA + DATA_SIZE as u64 - draw.rng.u64(..4 * vlenb(cpu) as u64) / step * step;
            draw.register(&format!("x{}", word >> 15 & 31)).set(regs, near_the_end);
        }
        // It also dies when a whole-register load starts past its last element.
        if draw.oracle == Qemu && word & 0x1ff0_007f == 0x0280_0007 && name.starts_with('v') {
            let elements = ((u64::from(word >> 29) + 1) * vlenb(cpu) as u64) >> (word >> 12 & 3);
            draw.keep(regs, "vstart", elements - 1);
        }
        if !name.starts_with('v') || draw.one_in(8) {
            continue;
        }
        let is_access = word & 0x5f == 0x07;
        let small = |draw: &mut Draw<'_>, regs: &mut Regs, lsb: u32, range| {
            draw.register(&format!("x{}", word >> lsb & 31)).set(regs, draw.rng.i64(range) as u64);
        };
        match name.as_str() {
            _ if is_access && word >> 26 & 1 == 1 => small_indices(draw, regs, word >> 20, word >> 12 & 3, 255),
            _ if is_access && word >> 27 & 1 == 1 => small(draw, regs, 20, -24..25),
            "vrgather.vv" => small_indices(draw, regs, word >> 15, sew as u32, vlmax),
            "vrgatherei16.vv" => small_indices(draw, regs, word >> 15, 1, vlmax),
            "vrgather.vx" | "vslideup.vx" | "vslidedown.vx" | "vsetvli" => small(draw, regs, 15, 0..vlmax as i64 + 2),
            "vsetvl" => small(draw, regs, 20, 0..256),
            _ => {}
        }
    }
}

/// Fills up to eight registers from `first` on with elements of `2^width` bytes, none above `most`.
fn small_indices(draw: &mut Draw<'_>, regs: &mut Regs, first: u32, width: u32, most: u64) {
    for number in (first & 31..32).take(1 << (first | 8).trailing_zeros()) {
        let mut bytes = vec![0; vlenb(draw.cpu)];
        bytes.chunks_mut(1 << width).for_each(|element| Endian::Little.write(element, draw.rng.u64(..=most)));
        draw.register(&format!("v{number}")).write(regs, &bytes);
    }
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
    if draw.cpu.has("v") {
        adjust_vectors(draw, insns, regs);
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
        oracles: &[Qemu],
        rule: "qemu drops an FROUND whose result is overwritten, with its flags; the Zfa chapter has it raise them",
        applies: |d| {
            let rd = |insn: &Insn| word(insn) >> 7 & 31;
            let overwritten = |at: usize| {
                let (insn, later) = (&d.insns()[at], &d.insns()[at + 1..]);
                let may_write = |other: &Insn| rd(other) == rd(insn) || d.cpu().text(other).starts_with("c.fld");
                d.cpu().text(insn).starts_with("fround") && later.iter().any(may_write)
            };
            (0..d.insns().len()).any(overwritten)
                && d.only_in(&[("fcsr", 0x11)])
                && d.theirs("fcsr") & !d.ours("fcsr") == 0
        },
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "qemu lets some instructions read a register with two element widths; the V chapter reserves that",
        applies: |d| d.our_trap() == Some(Illegal::Invalid("a register is read with two element widths").into()),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "qemu supports some SEWs above LMUL * ELEN; the V chapter lets them set vill",
        applies: |d| {
            let too_wide = |vtype: u128| vtype & 7 > 4 && (vtype >> 3 & 7) + 5 > vtype & 7;
            d.is("vset*") && d.ours("vtype") == 1 << 63 && too_wide(d.theirs("vtype"))
        },
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "qemu keeps the upper bits of a write to vxrm; the V chapter gives it two, and wants the rest zero",
        applies: |d| d.insns().iter().any(|insn| word(insn) & 0xfff0_007f == 0x00a0_0073) && d.only_in(&[("vcsr", !7)]),
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "qemu traps past element zero of a masked or segment fault-only-first load; the V chapter trims vl",
        applies: |d| {
            d.find("vl*ff.v").is_some_and(|insn| word(insn) >> 25 & 1 == 0 || word(insn) >> 29 != 0)
                && d.our_trap().is_none()
                && d.their_signal().is_some()
                && d.ours("vl") < d.theirs("vl")
        },
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "qemu traps on the element at vstart of a fault-only-first load; the V chapter traps on element zero alone",
        applies: |d| {
            d.is("vl*ff.v")
                && d.before("vstart") != 0
                && d.ours("vl") == d.before("vstart")
                && d.our_trap().is_none()
                && d.their_signal().is_some()
        },
    },
    KnownFault {
        oracles: &[Qemu],
        rule: "qemu goes on with the whole vector after a fault-only-first load trims it; the V chapter obeys vl",
        applies: |d| {
            d.find("vl*ff.v").is_some_and(|load| Some(load) != d.insns().last())
                && d.ours("vl") < d.before("vl")
                && d.ours("vl") == d.theirs("vl")
                && d.same_ending()
        },
    },
    KnownFault {
        oracles: &[Qemu, Unicorn, Native],
        rule: "the oracle fails an SC whose size is not its LR's; the A chapter allows either outcome",
        applies: |d| (d.is("lr.d*") && d.is("sc.w*") || d.is("lr.w*") && d.is("sc.d*")) && d.same_ending(),
    },
    KnownFault {
        oracles: &[Qemu, Unicorn],
        rule: "the oracle fails a misaligned SC without a trap; the A chapter wants its address naturally aligned",
        applies: |d| d.is("sc.*") && matches!(d.our_trap(), Some(Trap::Memory(_))) && d.their_signal().is_none(),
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
    let csr = word(insn) >> 20;
    if text.starts_with("csrr") && !matches!(csr, 0x001..=0x003 | 0xc00..=0xc02) && !VECTOR_CSRS.contains(&csr) {
        parts[1] = csr.to_string();
    }
    if text == "pause" { "fence w, 0".into() } else { parts.join(", ") }
}

const KNOWN_MISMATCHES: &[KnownMismatch] = &[KnownMismatch {
    rule: "llvm-mc has a name for the zero parcel, which the C chapter defines as illegal",
    applies: |m| m.ours.is_none() && m.theirs_is("c.unimp"),
}];
