//! FPSCR, and the instructions that move it.
//!
//! The exception bits, FR and FI are the core's. [`FPSCR_WRITTEN`] is the register as it was last written outright: it
//! keeps the bits that the core has no place for, and FX is set once an exception bit has been added to it. FPRF is
//! the class of the double in [`FP_RESULT`], but with the condition code in [`FPCC`] unless that is [`OF_RESULT`].

use isasim_core::float::{Class, Flags, Format, Policy, Rounding};
use isasim_core::{Builder, Context, Extension, Fields, FloatControl, FloatUnit, Reg, Regs, Trap, Val, row};

use crate::aliases;
use crate::condition::{EQ, GT, LT, SO};
use crate::features::{BASE, V3_0};
use crate::operands::*;
use crate::registers::{FP_RESULT, FPCC, FPSCR_WRITTEN, cr};

#[rustfmt::skip]
pub const STATUS: Extension = Extension { name: "floating-point status", needs: BASE, rows: &[
    row("mffs{Rc}",   "111111 FRT:5 00000 ----- 1001000111 Rc:1", "{FRT}", |b, i| read(b, i, u64::MAX, 0, 0)),
    row("mffsce",     "111111 FRT:5 00001 ----- 1001000111 -", "{FRT}",
        |b, i| read(b, i, u64::MAX, ENABLES, 0)).needs(V3_0),
    row("mffsl",      "111111 FRT:5 11000 ----- 1001000111 -", "{FRT}",
        |b, i| read(b, i, CONTROLS | FR | FI | FPRF, 0, 0)).needs(V3_0),
    row("mffscrn",    "111111 FRT:5 10110 FRB:5 1001000111 -", "{FRT}, {FRB}",
        |b, i| read(b, i, CONTROLS, RN, sources(i)[0].high())).needs(V3_0),
    row("mffscdrn",   "111111 FRT:5 10100 FRB:5 1001000111 -", "{FRT}, {FRB}",
        |b, i| read(b, i, CONTROLS, DRN, sources(i)[0].high())).needs(V3_0),
    row("mffscrni",   "111111 FRT:5 10111 --- RM:2 1001000111 -", "{FRT}, {RM}",
        |b, i| read(b, i, CONTROLS, RN, i.u("RM"))).needs(V3_0),
    row("mffscdrni",  "111111 FRT:5 10101 -- DRM:3 1001000111 -", "{FRT}, {DRM}",
        |b, i| read(b, i, CONTROLS, DRN, i.u64("DRM") << 32)).needs(V3_0),
    row("mcrfs",      "111111 BF:3 -- BFA:3 ------- 0001000000 -", "{BF}, {BFA}", move_to_cr),
    row("mtfsf{Rc}",  "111111 L:1 FLM:8 W:1 FRB:5 1011000111 Rc:1", "{FLM}, {FRB}, {L}, {W}",
        move_to_fields).alias(aliases::mtfsf),
    row("mtfsfi{Rc}", "111111 BF:3 ------ W:1 U:4 - 0010000110 Rc:1", "{BF}, {U}, {W}",
        move_to_field).alias(aliases::mtfsfi),
    row("mtfsb0{Rc}", "111111 BT:5 ---------- 0001000110 Rc:1", "{BT}", |b, i| write(b, i, 1 << (31 - i.u("BT")), 0)),
    row("mtfsb1{Rc}", "111111 BT:5 ---------- 0000100110 Rc:1", "{BT}", set_bit),
]};

const DRN: u64 = 7 << 32;
const FX: u64 = 1 << 31;
const FEX: u64 = 1 << 30;
const VX: u64 = 1 << 29;
pub const XX: u64 = 1 << 25;
pub const FR: u64 = 1 << 18;
pub const FI: u64 = 1 << 17;
pub const FPRF: u64 = 31 << 12;
const VXSOFT: u64 = 1 << 10;
const ENABLES: u64 = 31 << 3;
const NI: u64 = 4;
const RN: u64 = 3;
const CONTROLS: u64 = DRN | ENABLES | NI | RN;
/// The causes of an invalid operation.
const CAUSES: u64 = 0x3f << 19 | 7 << 8;
const EXCEPTIONS: u64 = 15 << 25 | CAUSES;
/// From VX, OX, UX, ZX and XX to the bits that enable them.
const ENABLE_SHIFT: u32 = 22;
/// FPRF's class bit, beside the condition code.
const CLASS: u64 = 16;
pub const OF_RESULT: u64 = 16;

#[rustfmt::skip]
pub const FIELDS: &[(&str, u8, u8)] = &[
    ("DRN", 32, 3), ("FX", 31, 1), ("FEX", 30, 1), ("VX", 29, 1), ("OX", 28, 1), ("UX", 27, 1), ("ZX", 26, 1),
    ("XX", 25, 1), ("VXSNAN", 24, 1), ("VXISI", 23, 1), ("VXIDI", 22, 1), ("VXZDZ", 21, 1), ("VXIMZ", 20, 1),
    ("VXVC", 19, 1), ("FR", 18, 1), ("FI", 17, 1), ("FPRF", 12, 5), ("VXSOFT", 10, 1), ("VXSQRT", 9, 1),
    ("VXCVI", 8, 1), ("VE", 7, 1), ("OE", 6, 1), ("UE", 5, 1), ("ZE", 4, 1), ("XE", 3, 1), ("NI", 2, 1), ("RN", 0, 2),
];

pub const SLOTS: &[Reg] = &[Reg::FLOAT_CONTROL, Reg::FLOAT_LAST, FPSCR_WRITTEN, FP_RESULT, FPCC];
pub const ROUNDINGS: [Rounding; 4] = [Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down];

type Places = [(Flags, u32)];

#[rustfmt::skip]
const STICKY: &Places = &[
    (Flags::OVERFLOW, 28), (Flags::UNDERFLOW, 27), (Flags::DIVIDE_BY_ZERO, 26), (Flags::INEXACT, 25),
    (Flags::INVALID_SNAN, 24), (Flags::INVALID_INF_MINUS_INF, 23), (Flags::INVALID_INF_DIV_INF, 22),
    (Flags::INVALID_ZERO_DIV_ZERO, 21), (Flags::INVALID_INF_TIMES_ZERO, 20), (Flags::INVALID_COMPARE, 19),
    (Flags::INVALID_SQRT, 9), (Flags::INVALID_CONVERT, 8),
];
const LAST: &Places = &[(Flags::ROUNDED_UP, 18), (Flags::INEXACT, 17)];
/// With underflow enabled, a tiny result is an exception even if it is exact.
#[rustfmt::skip]
const TRAPS: &Places = &[
    (Flags::INVALID, 7), (Flags::OVERFLOW, 6), (Flags::UNDERFLOW.union(Flags::TINY), 5), (Flags::DIVIDE_BY_ZERO, 4),
    (Flags::INEXACT, 3),
];

fn to_bits(places: &Places, flags: Flags) -> u64 {
    places.iter().fold(0, |bits, &(flag, at)| bits | u64::from(flags.contains(flag)) << at)
}

fn to_flags(places: &Places, bits: u64) -> Flags {
    places.iter().filter(|(_, at)| bits >> at & 1 != 0).map(|(flag, _)| *flag).collect()
}

pub const UNIT: FloatUnit = FloatUnit { shows_last: true, on_trap, ..FloatUnit::new(&Policy::POWER) };

fn on_trap(regs: &mut Regs, mut flags: Flags) {
    let mut control = regs.float_control();
    if control.traps.contains(Flags::INVALID) && flags.contains(Flags::INVALID_SNAN) {
        flags -= Flags::INVALID_COMPARE;
    }
    if control.traps.intersects(flags & Flags::TINY) {
        flags |= Flags::UNDERFLOW;
    }
    control.sticky |= flags;
    regs.set_float_control(control);
}

/// FPRF for a result.
pub fn class_of(format: Format, value: u128) -> u64 {
    let (negative, sign) = if format.is_negative(value) { (CLASS, LT) } else { (0, GT) };
    match format.classify(value, &Policy::POWER) {
        Class::Zero => negative | EQ,
        Class::Subnormal => CLASS | sign,
        Class::Normal => sign,
        Class::Infinite => sign | SO,
        _ => CLASS | SO,
    }
}

/// What [`FP_RESULT`] and [`FPCC`] hold for a value of FPRF.
pub fn class_slots(fprf: u64) -> [(Reg, u64); 2] {
    [(FP_RESULT, if fprf & CLASS == 0 { 0 } else { Format::Double.sign_bit() as u64 }), (FPCC, fprf & 15)]
}

pub fn fpscr(regs: &Regs) -> u64 {
    let written = regs[FPSCR_WRITTEN];
    let (sticky, class) =
        (to_bits(STICKY, regs.float_control().sticky), class_of(Format::Double, regs[FP_RESULT].into()));
    let class = if regs[FPCC] == OF_RESULT { class } else { class & CLASS | regs[FPCC] };
    let mut value = written & (FX | VXSOFT | CONTROLS) | sticky | to_bits(LAST, regs.last_float_flags()) | class << 12;
    if sticky & !written != 0 {
        value |= FX;
    }
    if value & CAUSES != 0 {
        value |= VX;
    }
    if value >> ENABLE_SHIFT & value & ENABLES == 0 { value } else { value | FEX }
}

pub fn set_fpscr(regs: &mut Regs, value: u64) {
    let (sticky, traps, rounding) = (to_flags(STICKY, value), to_flags(TRAPS, value), ROUNDINGS[(value & RN) as usize]);
    regs.set_float_control(FloatControl { sticky, traps, rounding, ..regs.float_control() });
    regs.set_last_float_flags(to_flags(LAST, value));
    regs[FPSCR_WRITTEN] = value & (FX | EXCEPTIONS | CONTROLS);
    class_slots(value >> 12).into_iter().for_each(|(slot, held)| regs[slot] = held);
}

/// Replaces the bits under `mask`, and gives the old value.
fn replace(cx: &mut Context<'_>, mask: u64, bits: u64) -> u64 {
    let old = fpscr(cx.regs());
    if mask != 0 {
        set_fpscr(cx.regs_mut(SLOTS), old & !mask | bits & mask);
    }
    old
}

fn copy_summary(cx: &mut Context<'_>) {
    cx.set(cr(1), fpscr(cx.regs()) >> 28 & 15);
}

/// With Rc, copies the summary bits to CR1.
pub fn record(b: &mut Builder, i: Fields) {
    if has(i, "Rc") && i.get("FRT").is_some() {
        b.helper(|cx| {
            copy_summary(cx);
            Ok(())
        });
    }
}

/// Copies the `shown` bits to FRT, and then replaces the `changed` ones.
fn read(b: &mut Builder, i: Fields, shown: u64, changed: u64, bits: impl Into<Val>) {
    let (bits, old) = (bits.into(), b.temporary());
    b.helper(move |cx| {
        let value = replace(cx, changed, cx.get(bits));
        cx.set(old, value & shown);
        Ok(())
    });
    set_scalar(b, xt(i), old);
    record(b, i);
}

/// Traps, once it is done, if it has made an exception both raised and enabled.
fn write(b: &mut Builder, i: Fields, mask: u64, bits: impl Into<Val>) {
    let (bits, records) = (bits.into(), i.flag("Rc"));
    b.helper(move |cx| {
        let (old, new) = (replace(cx, mask, cx.get(bits)), fpscr(cx.regs()));
        if records {
            copy_summary(cx);
        }
        let pending = |value: u64| value >> ENABLE_SHIFT & value & ENABLES;
        match pending(new) & !pending(old) {
            0 => Ok(()),
            raised => Err(Trap::Float(to_flags(TRAPS, raised))),
        }
    });
}

fn move_to_cr(b: &mut Builder, i: Fields) {
    let (field, shift) = (bf(i), 28 - 4 * i.u("BFA"));
    b.helper(move |cx| {
        let old = replace(cx, 15 << shift & (FX | EXCEPTIONS), 0);
        cx.set(field, old >> shift & 15);
        Ok(())
    });
}

fn move_to_fields(b: &mut Builder, i: Fields) {
    let fields = (0..8).fold(0, |mask, n| mask | ((i.u64("FLM") >> n & 1) * 15) << (4 * n));
    write(b, i, if i.flag("L") { u64::MAX } else { fields << (32 * i.u("W")) }, sources(i)[0].high());
}

fn move_to_field(b: &mut Builder, i: Fields) {
    let shift = 32 * i.u("W") + 28 - 4 * i.u("BF");
    write(b, i, 15 << shift, i.u64("U") << shift);
}

/// Unlike the other moves, this sets FX when it raises an exception.
fn set_bit(b: &mut Builder, i: Fields) {
    let (bit, bits) = (1 << (31 - i.u("BT")), b.temporary());
    b.helper(move |cx| {
        let old = fpscr(cx.regs());
        cx.set(bits, old | bit | if bit & EXCEPTIONS & !old == 0 { 0 } else { FX });
        Ok(())
    });
    write(b, i, bit | FX, bits);
}
