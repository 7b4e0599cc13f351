//! The floating-point operations that the core lacks, for scalars and vectors alike.

use isasim_core::FloatOp;
use isasim_core::float::{Class, Env, Flags, Format, Int, Negate, Policy};
use isasim_core::sign_extend;

/// An operation on one or two values, each zero-extended from its format.
pub type Operation = fn(&mut Env, Format, u128, u128) -> u128;

pub const MADD: FloatOp = FloatOp::MulAdd(Negate::empty());
pub const MSUB: FloatOp = FloatOp::MulAdd(Negate::ADDEND);
pub const NMADD: FloatOp = FloatOp::MulAdd(Negate::RESULT);
pub const NMSUB: FloatOp = FloatOp::MulAdd(Negate::RESULT.union(Negate::ADDEND));
pub const RINT: FloatOp = FloatOp::RoundToIntegral { signal_inexact: true };

pub fn reciprocal(env: &mut Env, format: Format, x: u128, _: u128) -> u128 {
    env.div(format, format.one(), x)
}

/// The manual rounds twice: the root, then the quotient.
pub fn reciprocal_root(env: &mut Env, format: Format, x: u128, _: u128) -> u128 {
    let root = env.sqrt(format, x);
    env.div(format, format.one(), root)
}

pub fn scale(env: &mut Env, format: Format, x: u128, power: u128) -> u128 {
    let power = sign_extend(power as u64, format.bits()).clamp(i16::MIN.into(), i16::MAX.into());
    env.scale(format, x, power as i32)
}

/// The base-2 logarithm, rounded down. Unlike the standard's logB, hardware finds a negative operand invalid.
pub fn logarithm(env: &mut Env, format: Format, x: u128, _: u128) -> u128 {
    let exponent = match format.classify(x, env.policy) {
        class if class.is_nan() => return env.add(format, x, x),
        Class::Zero => {
            env.flags |= Flags::DIVIDE_BY_ZERO;
            return format.signed_infinity(true);
        }
        _ if format.is_negative(x) => return env.invalid(format, Flags::empty()),
        Class::Infinite => return x,
        Class::Subnormal => format.min_exponent() - (format.fraction_bits() - x.ilog2()) as i32,
        _ => format.biased_exponent(x) as i32 - format.bias(),
    };
    env.from_int(format, exponent as u128, Int::I32)
}

/// The one-hot result of `fclass` for the low `bits` of `value`.
pub fn class_mask(value: u64, bits: u32) -> u64 {
    let format = if bits == 32 { Format::Single } else { Format::Double };
    let x = u128::from(value & u64::MAX >> (64 - bits));
    let from_infinity = match format.classify(x, &Policy::LOONGARCH) {
        Class::Infinite => 0,
        Class::Normal => 1,
        Class::Subnormal => 2,
        Class::Zero => 3,
        Class::QuietNan => return 2,
        _ => return 1,
    };
    1 << (from_infinity + if format.is_negative(x) { 2 } else { 6 })
}
