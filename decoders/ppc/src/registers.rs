//! Where the registers live, and what they are called.

use isasim_core::RegisterClass::{self, Control, Flags, Float, Integer, System};
use isasim_core::{Cpu, Reg, Register, Regs, Vector};

use crate::condition;
use crate::features::V3_0;
use crate::float::status;

pub const fn gpr(number: usize) -> Reg {
    Reg::new(number)
}

/// A field of CR, as [`condition`] keeps it.
pub const fn cr(field: usize) -> Reg {
    Reg::new(32 + field)
}

pub const LR: Reg = Reg::new(40);
pub const CTR: Reg = Reg::new(41);
pub const TAR: Reg = Reg::new(42);
pub const VRSAVE: Reg = Reg::new(43);
pub const DSCR: Reg = Reg::new(44);
/// Stands for XER's SO; see [`condition`].
pub const SO_MASK: Reg = Reg::new(45);
pub const OV: Reg = Reg::new(46);
pub const OV32: Reg = Reg::new(47);
pub const CA: Reg = Reg::new(48);
pub const CA32: Reg = Reg::new(49);
/// XER's low bits, which end in the length of a string move.
pub const XER_LOW: Reg = Reg::new(50);
/// The three slots of [`status`].
pub const FPSCR_WRITTEN: Reg = Reg::new(51);
pub const FP_RESULT: Reg = Reg::new(52);
pub const FPCC: Reg = Reg::new(53);
/// VSCR's NJ.
pub const NON_JAVA: Reg = Reg::new(54);
/// The second doubleword that a quadword reservation loaded.
pub const RESERVED_SECOND: Reg = Reg::new(55);
/// VSCR's SAT is set if any of these bits is.
pub const SATURATED: Vector = Vector::at(Reg::new(56));

/// They lie in falling order, which makes an even-odd pair one 256-bit number.
pub const fn vsr(number: usize) -> Vector {
    Vector::at(Reg::new(64 + 2 * (63 - number)))
}

pub const fn vr(number: usize) -> Vector {
    vsr(32 + number)
}

/// The bits of XER that hold something in every version.
pub const XER_BITS: u64 = 0xe003_ffff;
/// OV32 and CA32, which came with version 3.0.
pub const XER_BITS_3_0: u64 = 0xc_0000;
pub const XER_SLOTS: &[Reg] = &[SO_MASK, OV, CA, OV32, CA32, XER_LOW];
const XER_FLAGS: [(Reg, u32); 4] = [(OV, 30), (CA, 29), (OV32, 19), (CA32, 18)];

pub fn xer(regs: &Regs) -> u64 {
    let rest = u64::from(condition::summary_overflow(regs)) << 31 | regs[XER_LOW];
    XER_FLAGS.iter().fold(rest, |xer, &(slot, bit)| xer | regs[slot] << bit)
}

fn set_xer(regs: &mut Regs, value: u64) {
    condition::set_summary_overflow(regs, value >> 31 & 1 != 0);
    XER_FLAGS.iter().for_each(|&(slot, bit)| regs[slot] = value >> bit & 1);
    regs[XER_LOW] = value & 0x3_ffff;
}

pub fn xer_setter(cpu: Cpu) -> fn(&mut Regs, u64) {
    if cpu.supports(V3_0) { set_xer } else { |regs, value| set_xer(regs, value & XER_BITS) }
}

pub const VSCR_SLOTS: &[Reg] = &[NON_JAVA, SATURATED.low(), SATURATED.high()];

pub fn vscr(regs: &Regs) -> u64 {
    regs[NON_JAVA] << 16 | u64::from(regs[SATURATED.low()] | regs[SATURATED.high()] != 0)
}

pub fn set_vscr(regs: &mut Regs, value: u64) {
    (regs[NON_JAVA], regs[SATURATED.low()], regs[SATURATED.high()]) = (value >> 16 & 1, value & 1, 0);
}

pub fn reset(_: Cpu, regs: &mut Regs) {
    regs[SO_MASK] = condition::SO;
    regs[NON_JAVA] = 1;
    status::set_fpscr(regs, 0);
}

type Bits = &'static [(&'static str, u8, u8)];

const XER_FIELDS: Bits = &[("SO", 31, 1), ("OV", 30, 1), ("CA", 29, 1), ("OV32", 19, 1), ("CA32", 18, 1)];
const CR_FIELD_BITS: Bits = &[("LT", 3, 1), ("GT", 2, 1), ("EQ", 1, 1), ("SO", 0, 1)];
#[rustfmt::skip]
const CR_FIELDS: Bits = &[
    ("cr0", 28, 4), ("cr1", 24, 4), ("cr2", 20, 4), ("cr3", 16, 4),
    ("cr4", 12, 4), ("cr5", 8, 4), ("cr6", 4, 4), ("cr7", 0, 4),
];

fn cr_field<const N: usize>() -> Register {
    let get = |regs: &Regs| condition::field(regs, N);
    let register = Register::computed(format!("cr{N}"), Flags, 4, &[cr(N)], get, |regs, value| regs[cr(N)] = value);
    register.go(format!("CR{N}")).dwarf(68 + N).fields(CR_FIELD_BITS).view()
}

pub fn describe(cpu: Cpu) -> Vec<Register> {
    let general = |n| {
        let register = Register::new(format!("r{n}"), Integer, 64, gpr(n)).go(format!("R{n}")).dwarf(n);
        match n {
            1 => register.alias("sp"),
            2 => register.alias("toc"),
            30 => register.alias("g"),
            _ => register,
        }
    };
    let float = |n| Register::new(format!("f{n}"), Float, 64, vsr(n).high()).go(format!("F{n}")).dwarf(32 + n).view();
    let wide =
        |name: String, at: Vector| Register::new(&name, RegisterClass::Vector, 128, at.low()).go(name.to_uppercase());
    let fields = [
        cr_field::<0>,
        cr_field::<1>,
        cr_field::<2>,
        cr_field::<3>,
        cr_field::<4>,
        cr_field::<5>,
        cr_field::<6>,
        cr_field::<7>,
    ];

    let mut registers: Vec<_> = (0..32).map(general).collect();
    registers.extend([
        Register::new("lr", Integer, 64, LR).go("LR").dwarf(65),
        Register::new("ctr", Integer, 64, CTR).go("CTR").dwarf(66),
        Register::new("tar", Integer, 64, TAR),
        Register::computed("cr", Flags, 32, &condition::FIELDS, condition::cr_value, condition::set_cr)
            .go("CR")
            .fields(CR_FIELDS),
        Register::computed("xer", Flags, 32, XER_SLOTS, xer, xer_setter(cpu)).go("XER").dwarf(76).fields(XER_FIELDS),
    ]);
    registers.extend(fields.map(|field| field()));
    registers.extend((0..32).map(float));
    registers.extend((0..32).map(|n| wide(format!("vs{n}"), vsr(n))));
    registers.extend((0..32).map(|n| wide(format!("v{n}"), vr(n)).alias(format!("vs{}", 32 + n)).dwarf(77 + n)));
    registers.extend([
        Register::computed("fpscr", Control, 64, status::SLOTS, status::fpscr, status::set_fpscr)
            .go("FPSCR")
            .fields(status::FIELDS),
        Register::computed("vscr", Control, 32, VSCR_SLOTS, vscr, set_vscr)
            .dwarf(110)
            .fields(&[("NJ", 16, 1), ("SAT", 0, 1)]),
        Register::new("vrsave", Control, 32, VRSAVE),
        Register::new("dscr", System, 64, DSCR),
    ]);
    registers
}
