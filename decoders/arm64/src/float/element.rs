//! Floating-point operations on one element, which scalar and vector instructions share.
//!
//! An operand is the low bits of a value, under anything. A result is zero-extended.

use isasim_core::float::{Env, Flags, Format, Int, MinMax, Negate, Rounding};
use isasim_core::fpu::Float;
use isasim_core::lanes::Sign;
use isasim_core::{BinOp, Builder, FloatOp, Val, Width};

use super::control::{AHP, FZ16};
use super::special;
use crate::operands::ones;
use crate::registers::HALF_MODES;

/// An operation on one element.
pub trait Unary: Fn(&mut Builder, Format, Val) -> Val {}
impl<T: Fn(&mut Builder, Format, Val) -> Val> Unary for T {}

/// An operation on two elements.
pub trait Binary: Fn(&mut Builder, Format, Val, Val) -> Val {}
impl<T: Fn(&mut Builder, Format, Val, Val) -> Val> Binary for T {}

/// A function of one or two elements, worked out in a helper.
pub trait Function: Fn(&mut Env, Format, [u128; 2]) -> u128 + Copy + Send + Sync + 'static {}
impl<T: Fn(&mut Env, Format, [u128; 2]) -> u128 + Copy + Send + Sync + 'static> Function for T {}

/// Calls `function` with the current modes, the half-precision ones, and the operands.
fn in_helper(
    b: &mut Builder,
    args: &[Val],
    function: impl Fn(&mut Env, u64, [u64; 3]) -> u128 + Send + Sync + 'static,
) -> Val {
    let (result, mut all) = (b.temporary(), [Val::Imm(0); 3]);
    all[..args.len()].copy_from_slice(args);
    b.helper(move |cx| {
        let (half_modes, args) = (cx.get(HALF_MODES), all.map(|arg| cx.get(arg)));
        let value = cx.float(|env| function(env, half_modes, args))?;
        cx.set(result, value as u64);
        Ok(())
    });
    result.into()
}

/// Runs `operation` in the modes of a format. Half precision is flushed by FZ16 rather than FZ, and with no IDC.
fn in_modes(env: &mut Env, format: Format, half_modes: u64, operation: impl FnOnce(&mut Env) -> u128) -> u128 {
    if format != Format::Half {
        return operation(env);
    }
    (env.flush_inputs, env.flush_outputs) = (half_modes & FZ16 != 0, half_modes & FZ16 != 0);
    let result = operation(env);
    env.flags -= Flags::FLUSHED_INPUT;
    result
}

pub fn call(b: &mut Builder, format: Format, args: &[Val], function: impl Function) -> Val {
    in_helper(b, args, move |env, half_modes, [x, y, _]| {
        let args = [x, y].map(|arg| u128::from(arg & ones(format.bits())));
        in_modes(env, format, half_modes, |env| function(env, format, args))
    })
}

/// One of the core's operations, with `rounding` in place of the current mode if it is given.
pub fn operate(b: &mut Builder, op: FloatOp, format: Format, rounding: Option<Rounding>, args: &[Val]) -> Val {
    if format != Format::Half {
        return b.float_rounded(op, format, rounding, args);
    }
    in_helper(b, args, move |env, half_modes, args| {
        in_modes(env, format, half_modes, |env| Float { op, format, rounding }.compute(env, args).into())
    })
}

pub fn basic(op: FloatOp) -> impl Binary {
    move |b: &mut Builder, format, x, y| operate(b, op, format, None, &[x, y])
}

pub fn extreme(kind: MinMax) -> impl Binary {
    basic(FloatOp::MinMax(kind))
}

pub fn of_one(function: impl Function) -> impl Unary {
    move |b: &mut Builder, format, x| call(b, format, &[x], function)
}

pub fn of_two(function: impl Function) -> impl Binary {
    move |b: &mut Builder, format, x, y| call(b, format, &[x, y], function)
}

pub fn copy(b: &mut Builder, format: Format, x: Val) -> Val {
    b.extract(x, 0, format.bits())
}

pub fn absolute(b: &mut Builder, format: Format, x: Val) -> Val {
    b.extract(x, 0, format.bits() - 1)
}

/// `FPNeg`, which changes the sign of a NaN too.
pub fn negate(b: &mut Builder, format: Format, x: Val) -> Val {
    let x = if format == Format::Half { copy(b, format, x) } else { x };
    b.binary(BinOp::Xor, if format == Format::Single { Width::U32 } else { Width::W64 }, x, format.sign_bit() as u64)
}

pub fn square_root(b: &mut Builder, format: Format, x: Val) -> Val {
    operate(b, FloatOp::Sqrt, format, None, &[x])
}

pub fn negated_product(b: &mut Builder, format: Format, x: Val, y: Val) -> Val {
    let product = basic(FloatOp::Mul)(b, format, x, y);
    negate(b, format, product)
}

pub fn absolute_difference(b: &mut Builder, format: Format, x: Val, y: Val) -> Val {
    let difference = basic(FloatOp::Sub)(b, format, x, y);
    absolute(b, format, difference)
}

/// `x * y + addend`. The manual negates the operands rather than the terms, which shows in the sign of a NaN.
pub fn fused(b: &mut Builder, format: Format, negated: Negate, [x, y, addend]: [Val; 3]) -> Val {
    let x = if negated.contains(Negate::PRODUCT) { negate(b, format, x) } else { x };
    let addend = if negated.contains(Negate::ADDEND) { negate(b, format, addend) } else { addend };
    operate(b, FloatOp::MulAdd(Negate::empty()), format, None, &[x, y, addend])
}

/// Rounds to an integral value, silently.
pub fn integral(rounding: Option<Rounding>) -> impl Unary {
    move |b: &mut Builder, format, x| {
        operate(b, FloatOp::RoundToIntegral { signal_inexact: false }, format, rounding, &[x])
    }
}

pub fn integral_exact(b: &mut Builder, format: Format, x: Val) -> Val {
    operate(b, FloatOp::RoundToIntegral { signal_inexact: true }, format, None, &[x])
}

/// Rounds to an integral value that fits a signed integer of `bits`.
pub fn integral_within(bits: u8, rounding: Option<Rounding>) -> impl Unary {
    of_one(move |env: &mut Env, format, [x, _]: [u128; 2]| {
        env.rounding = rounding.unwrap_or(env.rounding);
        special::round_to_fit(env, format, x, bits)
    })
}

pub fn int(bits: u32, sign: Sign) -> Int {
    Int { bits: bits as u8, signed: sign == Sign::Signed }
}

pub fn to_fixed(b: &mut Builder, format: Format, x: Val, int: Int, fraction_bits: u32, rounding: Rounding) -> Val {
    if fraction_bits == 0 {
        return operate(b, FloatOp::ToInt(int), format, Some(rounding), &[x]);
    }
    call(b, format, &[x], move |env: &mut Env, format, [x, _]: [u128; 2]| {
        env.rounding = rounding;
        env.to_fixed(format, x, int, fraction_bits)
    })
}

pub fn from_fixed(b: &mut Builder, format: Format, x: Val, int: Int, fraction_bits: u32) -> Val {
    if fraction_bits == 0 {
        return operate(b, FloatOp::FromInt(int), format, None, &[x]);
    }
    in_helper(b, &[x], move |env, half_modes, [x, ..]| {
        in_modes(env, format, half_modes, |env| env.from_fixed(format, x.into(), int, fraction_bits))
    })
}

/// `FPConvert`. Its half-precision side is never flushed, and follows FPCR.AHP.
pub fn convert(b: &mut Builder, from: Format, to: Format, rounding: Option<Rounding>, x: Val) -> Val {
    if from != Format::Half && to != Format::Half {
        return b.float_rounded(FloatOp::Convert(to), from, rounding, &[x]);
    }
    in_helper(b, &[x], move |env, half_modes, [x, ..]| {
        let x = u128::from(x & ones(from.bits()));
        env.flush_inputs &= from != Format::Half;
        env.flush_outputs &= to != Format::Half;
        match (half_modes & AHP != 0, from) {
            (false, _) => env.convert(from, to, x),
            (true, Format::Half) => special::from_alternative_half(env, to, x),
            (true, _) => special::to_alternative_half(env, from, x),
        }
    })
}

/// `VFPExpandImm`: a sign, three bits of exponent and four of fraction.
pub fn expand_immediate(format: Format, imm8: u32) -> u64 {
    let exponent = ((imm8 >> 4 & 7) ^ 4) as i32 - 3;
    let fraction = u128::from(imm8 & 15) << (format.fraction_bits() - 4);
    format.pack(imm8 & 0x80 != 0, (format.bias() + exponent) as u32, fraction) as u64
}
