//! Seeded operands that crowd round the hard cases.

use fastrand::Rng;
use isasim_float::{Env, Format, Policy};

/// Random bits, or runs of ones and zeros that provoke ties and long carries.
pub fn pattern(rng: &mut Rng, bits: u32) -> u128 {
    let value = match rng.u8(..8) {
        0 => 0,
        1 => 1 << rng.u32(..bits),
        2 => (1 << rng.u32(..bits)) ^ (1 << rng.u32(..bits)),
        3 => u128::MAX << rng.u32(..bits),
        4 => rng.u128(..) << rng.u32(..bits),
        5 => rng.u128(..4),
        _ => rng.u128(..),
    };
    (if rng.u8(..3) == 0 { !value } else { value }) & (u128::MAX >> (128 - bits))
}

/// An operand of format `f`, often near the limits of format `limits`.
pub fn operand(rng: &mut Rng, f: Format, limits: Format) -> u128 {
    let (top, span) = (f.max_biased_exponent() as i32, limits.precision() as i32 + 2);
    let exponent = match rng.u8(..12) {
        0 => 0,
        1 => top,
        2 => f.bias() + limits.bias() + rng.i32(-2..2),
        3 => f.bias() - limits.bias() + rng.i32(-1..3),
        4 => f.bias() - limits.bias() + rng.i32(-span..span),
        5 | 6 => f.bias() + rng.i32(-2..2),
        7 => f.bias() + [15, 31, 63, 127][rng.usize(..4)] + rng.i32(-1..2),
        8 | 9 => f.bias() + rng.i32(-span..span),
        _ => rng.i32(0..top),
    };
    f.pack(rng.bool(), exponent.clamp(0, top) as u32, pattern(rng, f.fraction_bits()))
}

/// Three operands, which often all but cancel in `a + b` or in `a * b + c`.
pub fn operands(rng: &mut Rng, f: Format, limits: Format) -> [u128; 3] {
    let [a, b, c] = [(); 3].map(|()| operand(rng, f, limits));
    let noise = rng.u128(..4) | f.zero(rng.bool());
    match rng.u8(..8) {
        0 => [a, a ^ noise, c],
        1 | 2 => [a, b, Env::new(&Policy::X87).mul(f, a, b) ^ noise],
        _ => [a, b, c],
    }
}
