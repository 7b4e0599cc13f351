//! MXCSR, as a view of the core's floating-point modes and flags.

use isasim_core::float::{Flags, Policy, Rounding};
use isasim_core::{FloatControl, FloatUnit, Reg, Regs};

use crate::registers::MXCSR_MODES;

pub const UNIT: FloatUnit = FloatUnit { shows_subnormal_inputs: true, on_trap, ..FloatUnit::new(&Policy::X86_SSE) };

pub const SLOTS: [Reg; 2] = [Reg::FLOAT_CONTROL, MXCSR_MODES];
pub const INITIAL: u64 = 0x1f80;
/// The bits that are not reserved.
pub const MASK: u64 = 0xffff;
pub const DAZ: u64 = 1 << 6;
const FZ: u64 = 1 << 15;

#[rustfmt::skip]
pub const FIELDS: &[(&str, u8, u8)] = &[
    ("FZ", 15, 1), ("RC", 13, 2), ("PM", 12, 1), ("UM", 11, 1), ("OM", 10, 1), ("ZM", 9, 1), ("DM", 8, 1), ("IM", 7, 1),
    ("DAZ", 6, 1), ("PE", 5, 1), ("UE", 4, 1), ("OE", 3, 1), ("ZE", 2, 1), ("DE", 1, 1), ("IE", 0, 1),
];

/// The exceptions in the order of their bits, here and in the x87's words.
const EXCEPTIONS: [Flags; 6] =
    [Flags::INVALID, Flags::DENORMAL_INPUT, Flags::DIVIDE_BY_ZERO, Flags::OVERFLOW, Flags::UNDERFLOW, Flags::INEXACT];

/// The exceptions that the low six bits name.
pub fn exceptions(bits: u64) -> Flags {
    EXCEPTIONS.into_iter().enumerate().filter(|(bit, _)| bits >> bit & 1 != 0).map(|(_, flag)| flag).collect()
}

pub fn exception_bits(flags: Flags) -> u64 {
    EXCEPTIONS.into_iter().enumerate().map(|(bit, flag)| u64::from(flags.contains(flag)) << bit).sum()
}

/// The mode that the low two bits name.
pub fn rounding(bits: u64) -> Rounding {
    [Rounding::NearestEven, Rounding::Down, Rounding::Up, Rounding::TowardZero][bits as usize & 3]
}

pub fn get(regs: &Regs) -> u64 {
    regs[MXCSR_MODES] | exception_bits(regs.float_control().sticky)
}

pub fn set(regs: &mut Regs, value: u64) {
    regs[MXCSR_MODES] = value & MASK & !0x3f;
    let mut traps = exceptions(!value >> 7);
    // Unmasked, underflow needs no loss of accuracy, and nothing is flushed.
    traps.set(Flags::TINY, traps.contains(Flags::UNDERFLOW));
    regs.set_float_control(FloatControl {
        sticky: exceptions(value),
        rounding: rounding(value >> 13),
        flush_inputs: value & DAZ != 0,
        flush_outputs: value & FZ != 0 && !traps.contains(Flags::UNDERFLOW),
        traps,
        ..regs.float_control()
    });
}

fn on_trap(regs: &mut Regs, mut flags: Flags) {
    let control = regs.float_control();
    let before_computing = flags & (Flags::INVALID | Flags::DENORMAL_INPUT | Flags::DIVIDE_BY_ZERO);
    if control.traps.intersects(before_computing) {
        flags = before_computing;
    } else if (control.traps & flags).contains(Flags::TINY) {
        flags |= Flags::UNDERFLOW;
    }
    regs.set_float_control(FloatControl { sticky: control.sticky | flags, ..control });
}
