//! The FCSR, as a view of the core's modes and flags. Both order the five exceptions alike.

use isasim_core::float::{Flags, Policy, Rounding};
use isasim_core::{FloatControl, FloatUnit, Reg, Regs};

pub const UNIT: FloatUnit = FloatUnit { shows_last: true, on_trap, ..FloatUnit::new(&Policy::LOONGARCH) };

pub const SLOTS: &[Reg] = &[Reg::FLOAT_CONTROL, Reg::FLOAT_LAST];

pub const FIELDS: &[(&str, u8, u8)] = &[("Cause", 24, 5), ("Flags", 16, 5), ("RM", 8, 2), ("Enables", 0, 5)];

/// The bits of `fcsr0` that `fcsr0` to `fcsr3` show.
pub const ALIASES: [u64; 4] = [0x1f1f_031f, 0x1f, 0x1f1f_0000, 0x300];

const ROUNDINGS: [Rounding; 4] = [Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down];

pub fn fcsr(regs: &Regs) -> u64 {
    let (control, field) = (regs.float_control(), |flags: Flags| u64::from((flags & Flags::IEEE).bits()));
    let mode = ROUNDINGS.iter().position(|&rounding| rounding == control.rounding).unwrap_or(0) as u64;
    field(regs.last_float_flags()) << 24 | field(control.sticky) << 16 | mode << 8 | field(control.traps)
}

pub fn set_fcsr(regs: &mut Regs, value: u64) {
    let field = |lsb: u32| Flags::from_bits_retain((value >> lsb) as u32) & Flags::IEEE;
    let mut traps = field(0);
    // With its trap enabled, underflow takes exact tiny results too.
    traps.set(Flags::TINY, traps.contains(Flags::UNDERFLOW));
    let rounding = ROUNDINGS[value as usize >> 8 & 3];
    regs.set_float_control(FloatControl { sticky: field(16), rounding, traps, ..regs.float_control() });
    regs.set_last_float_flags(field(24));
}

fn on_trap(regs: &mut Regs, flags: Flags) {
    if (flags & regs.float_control().traps).contains(Flags::TINY) {
        regs.set_last_float_flags(flags | Flags::UNDERFLOW);
    }
}
