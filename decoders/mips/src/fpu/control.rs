//! FCSR, which is a view of the core's floating-point state, and the other control registers.

use isasim_core::float::{Flags, Rounding};
use isasim_core::{Builder, Cpu, Extension, Features, Fields, FloatControl, Illegal, Reg, Regs, Trap, Width, row};

use crate::features::{CONDMOVE, FR1, R1, R2};
use crate::registers::fcc;
use crate::shapes::rt;

#[rustfmt::skip]
pub const CONTROL: Extension = Extension { name: "FPU", needs: Features::empty(), rows: &[
    row("cfc1", "010001 00010 rt:5 00000 00000000000", "{r rt}, $0",  read_implementation),
    row("cfc1", "010001 00010 rt:5 11001 00000000000", "{r rt}, $25", |b, i| read(b, i, FCCR)).needs(R1),
    row("cfc1", "010001 00010 rt:5 11010 00000000000", "{r rt}, $26", |b, i| read(b, i, FEXR)).needs(R1),
    row("cfc1", "010001 00010 rt:5 11100 00000000000", "{r rt}, $28", |b, i| read(b, i, FENR)).needs(R1),
    row("cfc1", "010001 00010 rt:5 11111 00000000000", "{r rt}, $31", |b, i| read(b, i, FCSR)),
    row("cfc1", "010001 00010 rt:5 fs:5 00000000000",  "{r rt}, ${u fs}", no_such_register),
    row("ctc1", "010001 00110 rt:5 11001 00000000000", "{r rt}, $25", |b, i| write(b, i, FCCR)).needs(R1),
    row("ctc1", "010001 00110 rt:5 11010 00000000000", "{r rt}, $26", |b, i| write(b, i, FEXR)).needs(R1),
    row("ctc1", "010001 00110 rt:5 11100 00000000000", "{r rt}, $28", |b, i| write(b, i, FENR)).needs(R1),
    row("ctc1", "010001 00110 rt:5 11111 00000000000", "{r rt}, $31", |b, i| write(b, i, FCSR)),
    row("ctc1", "010001 00110 rt:5 fs:5 00000000000",  "{r rt}, ${u fs}", no_such_register),
]};

/// The layout that FCSR and MSACSR share. Each field has the exceptions in the order of [`Flags`].
pub const FLAGS_SHIFT: u32 = 2;
pub const ENABLES_SHIFT: u32 = 7;
pub const CAUSE_SHIFT: u32 = 12;
pub const FLUSH: u64 = 1 << 24;
pub const ROUNDINGS: [Rounding; 4] = [Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down];
/// The Cause bit for an unimplemented operation, which is always enabled.
const CAUSE_E: u64 = 1 << 17;
/// Stands for that bit among the last operation's flags. Only a write to FCSR sets it.
const UNIMPLEMENTED: Flags = Flags::from_bits_retain(1 << 23);
const FCC_BITS: [u32; 8] = [23, 25, 26, 27, 28, 29, 30, 31];

#[rustfmt::skip]
pub const SLOTS: &[Reg] =
    &[Reg::FLOAT_CONTROL, Reg::FLOAT_LAST, fcc(0), fcc(1), fcc(2), fcc(3), fcc(4), fcc(5), fcc(6), fcc(7)];

pub fn exceptions(csr: u64, shift: u32) -> Flags {
    Flags::from_bits_retain((csr >> shift) as u32) & Flags::IEEE
}

pub fn field(flags: Flags, shift: u32) -> u64 {
    u64::from((flags & Flags::IEEE).bits()) << shift
}

/// A write that sets a Cause bit beside its Enable bit traps, after it takes effect.
pub fn check_cause(csr: u64) -> Result<(), Trap> {
    let cause = exceptions(csr, CAUSE_SHIFT) & exceptions(csr, ENABLES_SHIFT);
    if cause.is_empty() && csr & CAUSE_E == 0 { Ok(()) } else { Err(Trap::Float(cause)) }
}

pub fn fcsr(regs: &Regs) -> u64 {
    let (control, last) = (regs.float_control(), regs.last_float_flags());
    let codes = FCC_BITS.iter().enumerate().fold(0, |codes, (n, bit)| codes | regs[fcc(n)] << bit);
    ROUNDINGS.iter().position(|&rounding| rounding == control.rounding).unwrap_or(0) as u64
        | field(control.sticky, FLAGS_SHIFT)
        | field(control.traps, ENABLES_SHIFT)
        | field(last, CAUSE_SHIFT)
        | if last.contains(UNIMPLEMENTED) { CAUSE_E } else { 0 }
        | if control.flush_outputs { FLUSH } else { 0 }
        | codes
}

pub fn set_fcsr(regs: &mut Regs, value: u64) {
    let (mut traps, mut last) = (exceptions(value, ENABLES_SHIFT), exceptions(value, CAUSE_SHIFT));
    // With its trap enabled, a tiny result underflows even if it is exact.
    traps.set(Flags::TINY, traps.contains(Flags::UNDERFLOW));
    last.set(UNIMPLEMENTED, value & CAUSE_E != 0);
    regs.set_float_control(FloatControl {
        sticky: exceptions(value, FLAGS_SHIFT),
        rounding: ROUNDINGS[value as usize & 3],
        flush_outputs: value & FLUSH != 0,
        traps,
        ..regs.float_control()
    });
    regs.set_last_float_flags(last);
    FCC_BITS.iter().enumerate().for_each(|(n, bit)| regs[fcc(n)] = value >> bit & 1);
}

pub fn on_trap(regs: &mut Regs, flags: Flags) {
    if (flags & regs.float_control().traps).contains(Flags::TINY) {
        regs.set_last_float_flags(flags | Flags::UNDERFLOW);
    }
}

/// A control register, as runs of FCSR's bits: a mask in the register, and how much higher they lie in FCSR.
type View = &'static [(u64, u32)];

const FCCR: View = &[(0x01, 23), (0xfe, 24)];
const FEXR: View = &[(0x0003_f07c, 0)];
const FENR: View = &[(0x0f83, 0), (0x04, 22)];
const FCSR: View = &[(0xff83_ffff, 0)];

fn read(b: &mut Builder, i: Fields, view: View) {
    let dst = rt(i);
    b.helper(move |cx| {
        let fcsr = fcsr(cx.regs());
        cx.set(dst, Width::S32.extend(view.iter().fold(0, |value, (mask, shift)| value | fcsr >> shift & mask)));
        Ok(())
    });
}

fn write(b: &mut Builder, i: Fields, view: View) {
    let source = rt(i);
    let present = if i.cpu.supports(CONDMOVE) { u64::MAX } else { (FLUSH << 1) - 1 };
    b.note(move |cx| {
        if view != FCSR && view.iter().fold(cx.get(source) & 0xffff_ffff, |rest, (mask, _)| rest & !mask) != 0 {
            cx.unpredictable("a write to FCCR, FEXR or FENR sets a bit that must be zero");
        }
    });
    b.helper(move |cx| {
        let value = cx.get(source);
        let new =
            view.iter().fold(fcsr(cx.regs()), |old, (mask, shift)| old & !(mask << shift) | (value & mask) << shift);
        set_fcsr(cx.regs_mut(SLOTS), new & present);
        check_cause(new)
    });
}

/// FIR. Its low half names the chip, and before release 1 that is all of it.
fn implementation(cpu: Cpu) -> u64 {
    const SINGLE_AND_DOUBLE: u64 = 0b11 << 16;
    const WORD_LONG_AND_F64: u64 = 0b111 << 20;
    let when = |present, bits| if present { bits } else { 0 };
    when(cpu.supports(R1), SINGLE_AND_DOUBLE) | when(cpu.supports(R2) || cpu.supports(R1 | FR1), WORD_LONG_AND_F64)
}

fn read_implementation(b: &mut Builder, i: Fields) {
    let dst = rt(i);
    b.set(dst, implementation(i.cpu));
    b.note(move |cx| cx.undefined(dst, u64::MAX));
}

fn no_such_register(b: &mut Builder, _: Fields) {
    const WHY: &str = "the FPU's control registers are 25, 26, 28, 31 and the read-only 0";
    b.note(|cx| cx.unpredictable(WHY));
    b.trap(Illegal::Invalid(WHY));
}
