//! The seven-bit estimates of `vfrec7` and `vfrsqrt7`.
//!
//! Each entry of the manual's tables is the function's value at the middle of its interval, rounded to nearest.

use isasim_core::float::{Env, Format};

/// The exponent of a number that is finite and not zero, and the first seven bits of its normalised fraction.
fn split(format: Format, x: u128) -> Option<(i32, u128)> {
    format.unpack(x).map(|finite| (finite.exponent, finite.significand >> 120 & 127))
}

pub fn reciprocal(env: &mut Env, format: Format, x: u128) -> u128 {
    // Zeros, infinities and NaNs give what a division does.
    let Some((exponent, index)) = split(format, x) else { return env.div(format, format.one(), x) };
    let significand = ((1_u128 << 17) / (257 + 2 * index)).div_ceil(2);
    // It is exact, even as a subnormal number, unless it overflows.
    env.round_pack(format, format.is_negative(x), -exponent - 8, significand)
}

pub fn reciprocal_root(env: &mut Env, format: Format, x: u128) -> u128 {
    let Some((exponent, index)) = split(format, x).filter(|_| !format.is_negative(x)) else {
        let root = env.sqrt(format, x);
        return env.div(format, format.one(), root);
    };
    let middle = (128 + (index | 1)) << (exponent & 1);
    let significand = ((1_u128 << 25) / middle).isqrt().div_ceil(2);
    env.round_pack(format, false, -(exponent >> 1) - 8, significand)
}
