//! Where the registers live, and what they are called.

use isasim_core::RegisterClass::{self, Control, Flags, Float, Integer};
use isasim_core::{Cpu, Reg, Register, Vector};

use crate::float::control;
use crate::{features, flags};

/// A general register where 31 means zero.
pub const fn x(number: usize) -> Reg {
    if number == 31 { Reg::ZERO } else { Reg::new(number) }
}

/// A general register where 31 means the stack pointer.
pub const fn x_or_sp(number: usize) -> Reg {
    Reg::new(number)
}

/// Register lists wrap round from `v31` to `v0`.
pub const fn v(number: usize) -> Vector {
    Vector::at(Reg::new(64 + 2 * (number % 32)))
}

pub const LR: Reg = x(30);
pub const SP: Reg = x_or_sp(31);
/// What NZCV is worked out from; see [`flags`].
pub const FLAG_SLOTS: [Reg; 4] = [Reg::new(32), Reg::new(33), Reg::new(34), Reg::new(35)];
pub const TPIDR: Reg = Reg::new(36);
/// FPCR's AHP and FZ16 bits, in their places.
pub const HALF_MODES: Reg = Reg::new(37);
/// FPSR.QC is set when this is not zero.
pub const SATURATED: Reg = Reg::new(38);
/// The `DIT` and `SSBS` special registers, each with its one bit in place.
pub const DIT: Reg = Reg::new(39);
pub const SSBS: Reg = Reg::new(40);
/// What the core's reservation does not cover of the last exclusive load: a pair's second half, or a misaligned value.
pub const RESERVED_REST: Reg = Reg::new(41);

pub const DIT_BIT: u8 = 24;
pub const SSBS_BIT: u8 = 12;

const NZCV_FIELDS: &[(&str, u8, u8)] = &[("N", 31, 1), ("Z", 30, 1), ("C", 29, 1), ("V", 28, 1)];
const FPCR_FIELDS: &[(&str, u8, u8)] =
    &[("AHP", 26, 1), ("DN", 25, 1), ("FZ", 24, 1), ("RMode", 22, 2), ("FZ16", 19, 1)];
const FPSR_FIELDS: &[(&str, u8, u8)] =
    &[("QC", 27, 1), ("IDC", 7, 1), ("IXC", 4, 1), ("UFC", 3, 1), ("OFC", 2, 1), ("DZC", 1, 1), ("IOC", 0, 1)];

fn general(n: usize) -> Register {
    let register = Register::new(format!("x{n}"), Integer, 64, x(n)).go(format!("R{n}")).dwarf(n);
    match n {
        28 => register.alias("g"),
        29 => register.alias("fp"),
        30 => register.alias("lr"),
        _ => register,
    }
}

fn vector(n: usize) -> Register {
    let register = Register::new(format!("v{n}"), RegisterClass::Vector, 128, v(n).low());
    register.alias(format!("q{n}")).go(format!("V{n}")).dwarf(64 + n)
}

/// A special register that holds one bit of PSTATE.
fn state_bit<const SLOT: usize, const BIT: u8>(name: &str) -> Register {
    Register::computed(
        name,
        Control,
        32,
        &[Reg::new(SLOT)],
        |regs| regs[Reg::new(SLOT)],
        |regs, value| regs[Reg::new(SLOT)] = value & 1 << BIT,
    )
}

pub fn describe(cpu: Cpu) -> Vec<Register> {
    let mut registers: Vec<_> = (0..31).map(general).collect();
    registers.push(Register::new("sp", Integer, 64, SP).go("RSP").dwarf(31));
    registers.push(Register::computed("nzcv", Flags, 32, &FLAG_SLOTS, flags::get, flags::set).fields(NZCV_FIELDS));
    registers.extend((0..32).map(vector));
    let set_fpcr = control::fpcr_setter(cpu);
    registers.extend([
        Register::computed("fpsr", Control, 32, control::FPSR_SLOTS, control::fpsr, control::set_fpsr)
            .fields(FPSR_FIELDS),
        Register::computed("fpcr", Control, 32, control::FPCR_SLOTS, control::fpcr, set_fpcr).fields(FPCR_FIELDS),
        Register::new("tpidr_el0", Integer, 64, TPIDR).alias("tpidr"),
    ]);
    if cpu.supports(features::DIT) {
        registers.push(state_bit::<{ DIT.index() }, DIT_BIT>("dit").fields(&[("DIT", DIT_BIT, 1)]));
    }
    if cpu.supports(features::SSBS) {
        registers.push(state_bit::<{ SSBS.index() }, SSBS_BIT>("ssbs").fields(&[("SSBS", SSBS_BIT, 1)]));
    }
    registers.push(Register::new("xzr", Integer, 64, Reg::ZERO).go("ZR").view());
    registers.extend((0..31).map(|n| Register::new(format!("w{n}"), Integer, 32, x(n)).view()));
    registers.extend((0..32).map(|n| Register::new(format!("d{n}"), Float, 64, v(n).low()).go(format!("F{n}")).view()));
    registers.extend((0..32).map(|n| Register::new(format!("s{n}"), Float, 32, v(n).low()).view()));
    registers
}
