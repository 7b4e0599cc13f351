//! The floating-point functions of the manual's pseudocode that IEEE 754 does not have.

use isasim_core::float::{Env, Flags, Format, Int, Negate, Rounding};

fn power_of_two(f: Format, negative: bool, exponent: i32) -> u128 {
    f.pack(negative, (f.bias() + exponent) as u32, 0)
}

fn is_zero_times_infinity(env: &mut Env, f: Format, a: u128, b: u128) -> bool {
    let (a, b) = (env.flush_input(f, a), env.flush_input(f, b));
    f.is_zero(a) && f.is_infinite(b) || f.is_infinite(a) && f.is_zero(b)
}

/// `FPMulX`
pub fn multiply_extended(env: &mut Env, f: Format, [a, b]: [u128; 2]) -> u128 {
    if is_zero_times_infinity(env, f, a, b) { power_of_two(f, f.is_negative(a ^ b), 1) } else { env.mul(f, a, b) }
}

/// `constant - a * b`, where zero times infinity is zero.
fn step(env: &mut Env, f: Format, constant: u128, a: u128, b: u128) -> u128 {
    if is_zero_times_infinity(env, f, a, b) {
        return constant;
    }
    env.mul_add(f, a ^ f.sign_bit(), b, constant, Negate::empty())
}

/// `FPRecipStepFused`: `2 - a * b`.
pub fn reciprocal_step(env: &mut Env, f: Format, [a, b]: [u128; 2]) -> u128 {
    step(env, f, power_of_two(f, false, 1), a, b)
}

/// `FPRSqrtStepFused`: `(3 - a * b) / 2`, rounded once.
pub fn reciprocal_root_step(env: &mut Env, f: Format, [mut a, mut b]: [u128; 2]) -> u128 {
    // Where neither factor can be halved exactly, the product is infinite or so small that only its sign counts.
    if let Some(factor) = [&mut a, &mut b].into_iter().find(|x| f.is_normal(**x) && f.biased_exponent(**x) > 1) {
        *factor -= 1 << f.fraction_bits();
    }
    step(env, f, f.one() | f.quiet_bit(), a, b)
}

/// `RecipEstimate`: from 256..512 in units of 1/512, to 256..512 in units of 1/256.
fn reciprocal_of(a: u32) -> u32 {
    ((1 << 19) / (2 * a + 1)).div_ceil(2)
}

/// `RecipSqrtEstimate`: from 128..512 in units of 1/512, to 256..512 in units of 1/256.
fn reciprocal_root_of(a: u32) -> u32 {
    let a = if a < 256 { 2 * a + 1 } else { 2 * (a | 1) };
    (((1 << 28) - 1) / a).isqrt().div_ceil(2)
}

pub fn unsigned_reciprocal(a: u32) -> u32 {
    if a >> 31 == 0 { u32::MAX } else { reciprocal_of(a >> 23) << 23 }
}

pub fn unsigned_reciprocal_root(a: u32) -> u32 {
    if a >> 30 == 0 { u32::MAX } else { reciprocal_root_of(a >> 23) << 23 }
}

/// `FPRecipEstimate`. Packing the estimate is exact unless it overflows or is flushed, with the manual's flags.
pub fn reciprocal_estimate(env: &mut Env, f: Format, [a, _]: [u128; 2]) -> u128 {
    let a = env.flush_input(f, a);
    let Some(x) = f.unpack(a) else { return env.div(f, f.one(), a) };
    env.round_pack(f, x.negative, -x.exponent - 9, reciprocal_of((x.significand >> 119) as u32).into())
}

/// `FPRSqrtEstimate`
pub fn reciprocal_root_estimate(env: &mut Env, f: Format, [a, _]: [u128; 2]) -> u128 {
    let a = env.flush_input(f, a);
    let Some(x) = f.unpack(a).filter(|x| !x.negative) else {
        let root = env.sqrt(f, a);
        return env.div(f, f.one(), root);
    };
    let scaled = (x.significand >> (120 - (x.exponent & 1))) as u32;
    env.round_pack(f, false, (-1 - x.exponent).div_euclid(2) - 8, reciprocal_root_of(scaled).into())
}

/// `FPRecpX`
pub fn reciprocal_exponent(env: &mut Env, f: Format, [a, _]: [u128; 2]) -> u128 {
    let a = env.flush_input(f, a);
    if f.is_nan(a) {
        return env.pick_nan(f, &[a]);
    }
    f.pack(f.is_negative(a), f.max_biased_exponent() - f.biased_exponent(a).max(1), 0)
}

/// `FPRoundIntN`: what does not fit a signed integer of `bits` becomes the least one.
pub fn round_to_fit(env: &mut Env, f: Format, a: u128, bits: u8) -> u128 {
    env.to_int(f, a, Int { bits, signed: true });
    if env.flags.contains(Flags::INVALID) {
        return power_of_two(f, true, i32::from(bits) - 1);
    }
    env.round_to_integral(f, a, false)
}

/// `FPToFixedJS`: the truncated value modulo 2^32, and in bit 32 whether that is exactly the operand.
pub fn to_javascript_integer(env: &mut Env, f: Format, [a, _]: [u128; 2]) -> u128 {
    env.rounding = Rounding::TowardZero;
    env.to_int(f, a, Int::I32);
    let exact = !env.flags.intersects(Flags::IEEE | Flags::FLUSHED_INPUT) && a != f.zero(true);
    let wrapped = f.unpack(a).map_or(0, |x| {
        let magnitude = u32::try_from(127 - x.exponent).map_or(0, |shift| x.significand.unbounded_shr(shift)) as u32;
        if x.negative { magnitude.wrapping_neg() } else { magnitude }
    });
    u128::from(exact) << 32 | u128::from(wrapped)
}

const HALF: Format = Format::Half;
/// Adding this to a normal half-precision number doubles it.
const HALF_DOUBLING: u128 = 1 << HALF.fraction_bits();

/// Converts from the alternative half-precision format, whose top exponent is that of ordinary numbers.
pub fn from_alternative_half(env: &mut Env, to: Format, a: u128) -> u128 {
    if HALF.biased_exponent(a) != HALF.max_biased_exponent() {
        return env.convert(HALF, to, a);
    }
    let halved = env.convert(HALF, to, a - HALF_DOUBLING);
    env.scale(to, halved, 1)
}

pub fn to_alternative_half(env: &mut Env, from: Format, a: u128) -> u128 {
    let zero = HALF.zero(from.is_negative(a));
    if from.abs(a) < from.one() {
        return env.convert(from, HALF, a);
    }
    if from.is_normal(a) {
        let halved = env.convert(from, HALF, a - (1 << from.fraction_bits()));
        if !env.flags.contains(Flags::OVERFLOW) {
            return halved + HALF_DOUBLING;
        }
    }
    env.flags = Flags::INVALID;
    if from.is_nan(a) { zero } else { zero | (HALF.sign_bit() - 1) }
}

/// The single-precision number that a half-precision factor of `fmlal` stands for. A NaN stays as signalling as it is.
pub fn widen_factor(env: &mut Env, _: Format, [a, _]: [u128; 2]) -> u128 {
    const SINGLE: Format = Format::Single;
    if !HALF.is_nan(a) {
        return env.convert(HALF, SINGLE, a);
    }
    let payload = HALF.fraction(a) << (SINGLE.fraction_bits() - HALF.fraction_bits());
    SINGLE.pack(HALF.is_negative(a), SINGLE.max_biased_exponent(), payload)
}
