//! FPCR and FPSR, as views of the core's floating-point state. Exceptions never trap, so their enables read as zero.

use isasim_core::float::{Flags, Rounding};
use isasim_core::{Cpu, FloatControl, Reg, Regs};

use crate::features;
use crate::registers::{HALF_MODES, SATURATED};

pub const FPCR_SLOTS: &[Reg] = &[Reg::FLOAT_CONTROL, HALF_MODES];
pub const FPSR_SLOTS: &[Reg] = &[Reg::FLOAT_CONTROL, SATURATED];

pub const AHP: u64 = 1 << 26;
pub const FZ16: u64 = 1 << 19;
const DN: u64 = 1 << 25;
const FZ: u64 = 1 << 24;
const RMODE_SHIFT: u32 = 22;
const QC: u64 = 1 << 27;

/// By their numbers in FPCR.RMode.
const ROUNDINGS: [Rounding; 4] = [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero];

const CUMULATIVE: [(Flags, u64); 6] = [
    (Flags::INVALID, 1),
    (Flags::DIVIDE_BY_ZERO, 1 << 1),
    (Flags::OVERFLOW, 1 << 2),
    (Flags::UNDERFLOW, 1 << 3),
    (Flags::INEXACT, 1 << 4),
    (Flags::FLUSHED_INPUT, 1 << 7),
];

fn when(on: bool, bit: u64) -> u64 {
    if on { bit } else { 0 }
}

pub fn fpcr(regs: &Regs) -> u64 {
    let control = regs.float_control();
    let rmode = ROUNDINGS.iter().position(|&rounding| rounding == control.rounding).unwrap_or(0) as u64;
    regs[HALF_MODES] | when(control.default_nan, DN) | when(control.flush_outputs, FZ) | rmode << RMODE_SHIFT
}

fn set_fpcr(regs: &mut Regs, value: u64) {
    regs[HALF_MODES] = value & (AHP | FZ16);
    regs.set_float_control(FloatControl {
        rounding: ROUNDINGS[(value >> RMODE_SHIFT & 3) as usize],
        flush_inputs: value & FZ != 0,
        flush_outputs: value & FZ != 0,
        default_nan: value & DN != 0,
        ..regs.float_control()
    });
}

/// FZ16 exists only with half-precision arithmetic.
pub fn fpcr_setter(cpu: Cpu) -> fn(&mut Regs, u64) {
    if cpu.supports(features::FP16) { set_fpcr } else { |regs, value| set_fpcr(regs, value & !FZ16) }
}

pub fn fpsr(regs: &Regs) -> u64 {
    let sticky = regs.float_control().sticky;
    CUMULATIVE.iter().fold(when(regs[SATURATED] != 0, QC), |fpsr, &(flag, bit)| fpsr | when(sticky.contains(flag), bit))
}

pub fn set_fpsr(regs: &mut Regs, value: u64) {
    regs[SATURATED] = value & QC;
    let sticky = CUMULATIVE.iter().filter(|(_, bit)| value & bit != 0).map(|(flag, _)| *flag).collect();
    regs.set_float_control(FloatControl { sticky, ..regs.float_control() });
}
