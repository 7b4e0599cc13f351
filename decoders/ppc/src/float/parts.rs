//! Operations on the sign, exponent and significand of numbers, which raise no exceptions.

use isasim_core::BinOp::{self, AndNot, Or, Xor};
use isasim_core::float::{Class, Format, Policy};
use isasim_core::lanes::{Lane, V128};
use isasim_core::{Builder, Fields, Val, Width};

use super::compute::{Cells, SP, Shape};
use super::status;
use crate::condition::{EQ, GT, LT, SO};
use crate::operands::*;
use crate::registers::FPCC;
use crate::vector::shapes::{element, from_elements, order, whole};

/// The manual's DOUBLE: the conversion of a load, which leaves a signalling NaN as it is.
pub fn double_from_single(word: u64) -> u64 {
    let single = f32::from_bits(word as u32);
    if single.is_nan() {
        (word >> 31 & 1) << 63 | 0x7ff << 52 | (word & 0x7f_ffff) << 29
    } else {
        f64::from(single).to_bits()
    }
}

/// The manual's SINGLE: the conversion of a store, which drops bits and does not round.
pub fn single_from_double(double: u64) -> u64 {
    match double >> 52 & 0x7ff {
        897.. => double >> 62 << 30 | double >> 29 & 0x3fff_ffff,
        exponent => double >> 63 << 31 | (double << 11 | 1 << 63).unbounded_shr(937 - exponent as u32),
    }
}

pub const ABS: BinOp = AndNot;
pub const NABS: BinOp = Or;
pub const NEG: BinOp = Xor;

/// Sets each doubleword of the target from the same one of the operands and the sign bits that it has.
fn with_signs(b: &mut Builder, i: Fields, shape: Shape, change: impl Fn(&mut Builder, [Val; 2], u64) -> Val) {
    let ([x, y, _], target) = (three_sources(i), xt(i));
    let signs = if shape.cells.lane() == Lane::W { 1 << 63 | 1 << 31 } else { 1 << 63 };
    let high = change(b, [x.high().into(), y.high().into()], signs);
    if shape.cells == Cells::Scalar {
        set_scalar(b, target, high);
    } else {
        let low = change(b, [x.low().into(), y.low().into()], if shape.cells == Cells::Quadword { 0 } else { signs });
        b.set(target.high(), high);
        b.set(target.low(), low);
    }
    status::record(b, i);
}

pub fn change_sign(b: &mut Builder, i: Fields, shape: Shape, op: BinOp) {
    with_signs(b, i, shape, |b, [x, _], signs| b.binary(op, Width::W64, x, signs));
}

pub fn copy_sign(b: &mut Builder, i: Fields, shape: Shape) {
    with_signs(b, i, shape, |b, [x, y], signs| {
        let (sign, magnitude) = (b.and(x, signs), b.and(y, !signs));
        b.or(sign, magnitude)
    });
}

/// Sets the field BF from the operands' registers.
fn test(b: &mut Builder, i: Fields, test: impl Fn(V128, V128) -> u64 + Send + Sync + 'static) {
    let ([x, y, _], field) = (three_sources(i), bf(i));
    b.helper(move |cx| {
        cx.set(field, test(cx.vector(x), cx.vector(y)));
        Ok(())
    });
}

fn exponent(format: Format, x: u128) -> i32 {
    format.biased_exponent(x) as i32 - format.bias()
}

/// Sets BF from the manual's `fe_flag` and `fg_flag` of every cell.
fn test_for_software(b: &mut Builder, i: Fields, shape: Shape, flags: fn(Format, u128, u128) -> (bool, bool)) {
    test(b, i, move |x, y| {
        let cells = (0..shape.count()).map(|n| flags(shape.from.format(), shape.operand(x, n), shape.operand(y, n)));
        cells.fold(LT, |field, (fe, fg)| field | (EQ * u64::from(fe)) | (GT * u64::from(fg)))
    });
}

/// Whether a remainder of `x` could be subnormal.
fn is_small(format: Format, x: u128) -> bool {
    exponent(format, x) <= format.min_exponent() + format.fraction_bits() as i32
}

pub fn test_divide(b: &mut Builder, i: Fields, shape: Shape) {
    test_for_software(b, i, shape, |f, x, y| {
        let (divisor, quotient) = (exponent(f, y), exponent(f, x) - exponent(f, y));
        let awkward_divisor = divisor <= f.min_exponent() || divisor >= f.bias() - 2;
        let awkward_quotient = quotient >= f.bias() || quotient <= f.min_exponent() + 1 || is_small(f, x);
        let fe = f.abs(x) >= f.infinity() || awkward_divisor || !f.is_zero(x) && awkward_quotient;
        (fe, f.is_infinite(x) || f.is_infinite(y) || f.biased_exponent(y) == 0)
    });
}

pub fn test_root(b: &mut Builder, i: Fields, shape: Shape) {
    test_for_software(b, i, shape, |f, x, _| {
        (x >= f.infinity() || is_small(f, x), f.is_infinite(x) || f.biased_exponent(x) == 0)
    });
}

/// The bit of DCMX for a number's class.
fn class_bit(format: Format, class: Class, x: u128) -> u32 {
    let positive = match class {
        Class::Infinite => 0x20,
        Class::Zero => 8,
        Class::Subnormal => 2,
        _ => return if class.is_nan() { 0x40 } else { 0 },
    };
    positive >> u32::from(format.is_negative(x))
}

pub fn test_class(b: &mut Builder, i: Fields, shape: Shape) {
    let (wanted, format) = (i.u("DCMX"), shape.from.format());
    test(b, i, move |register, _| {
        let x = shape.operand(register, 0);
        let class = match format.classify(x, &Policy::POWER) {
            Class::Normal if shape == SP && exponent(format, x) < Format::Single.min_exponent() => Class::Subnormal,
            class => class,
        };
        let not_single = shape == SP && double_from_single(single_from_double(x as u64)) != x as u64;
        let matches = class_bit(format, class, x) & wanted != 0;
        (LT * u64::from(format.is_negative(x))) | (EQ * u64::from(matches)) | u64::from(not_single)
    });
    b.set(FPCC, bf(i));
}

/// Applies `f` to the cells of a vector shape.
fn map(b: &mut Builder, i: Fields, shape: Shape, f: impl Fn(Format, u128, u128) -> u128 + Send + Sync + 'static) {
    let lane = shape.cells.lane();
    whole(b, i, move |x, y, _| {
        from_elements(lane, |n| f(shape.from.format(), element(x, lane, n), element(y, lane, n)))
    });
}

pub fn test_classes(b: &mut Builder, i: Fields, shape: Shape) {
    let wanted = i.u("DCMX");
    map(b, i, shape, move |f, x, _| if class_bit(f, f.classify(x, &Policy::POWER), x) & wanted == 0 { 0 } else { !0 });
}

pub fn compare_exponents(b: &mut Builder, i: Fields, shape: Shape) {
    test(b, i, move |x, y| {
        let (f, x, y) = (shape.from.format(), shape.operand(x, 0), shape.operand(y, 0));
        if f.is_nan(x) || f.is_nan(y) { SO } else { order(exponent(f, x), exponent(f, y)) }
    });
    b.set(FPCC, bf(i));
}

pub fn significand(format: Format, x: u128) -> u128 {
    format.fraction(x) | u128::from(format.is_normal(x)) << format.fraction_bits()
}

pub fn with_exponent(format: Format, x: u128, exponent: u128) -> u128 {
    format.pack(format.is_negative(x), exponent as u32 & format.max_biased_exponent(), x)
}

pub fn extract_exponents(b: &mut Builder, i: Fields, shape: Shape) {
    map(b, i, shape, |format, x, _| format.biased_exponent(x).into());
}

pub fn extract_significands(b: &mut Builder, i: Fields, shape: Shape) {
    map(b, i, shape, |format, x, _| significand(format, x));
}

pub fn insert_exponents(b: &mut Builder, i: Fields, shape: Shape) {
    map(b, i, shape, with_exponent);
}
