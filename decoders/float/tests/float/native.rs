//! Comparisons with Rust's `f32` and `f64`, and with the definitions of the modes that they lack.

use fastrand::Rng;
use isasim_float::Format::{BFloat16, Double, Single};
use isasim_float::{Env, Flags, Int, MinMax, Negate, Policy, Quotient, Rounding};

use crate::inputs::{operand, operands, pattern};

fn env(rounding: Rounding) -> Env {
    Env { rounding, ..Env::new(&Policy::RISCV) }
}

macro_rules! agrees_with {
    ($test:ident, $float:ty, $f:expr) => {
        #[test]
        fn $test() {
            let mut rng = Rng::with_seed(1);
            let bits = |x: $float| if x.is_nan() { Policy::RISCV.default_nan($f) } else { x.to_bits().into() };
            for _ in 0..20_000 {
                let [a, b, c] = operands(&mut rng, $f, $f);
                let [x, y, z] = [a, b, c].map(|bits| <$float>::from_bits(bits as _));
                let n = pattern(&mut rng, 128) >> rng.u32(..128);
                let mut even = env(Rounding::NearestEven);
                let mut truncating = Env { policy: &Policy::ARM, ..env(Rounding::TowardZero) };
                let results = [
                    (even.add($f, a, b), bits(x + y)),
                    (even.sub($f, a, b), bits(x - y)),
                    (even.mul($f, a, b), bits(x * y)),
                    (even.div($f, a, b), bits(x / y)),
                    (even.sqrt($f, a), bits(x.sqrt())),
                    (even.mul_add($f, a, b, c, Negate::empty()), bits(x.mul_add(y, z))),
                    (even.mul_add($f, a, b, c, Negate::PRODUCT), bits((-x).mul_add(y, z))),
                    (even.mul_add($f, a, b, c, Negate::ADDEND | Negate::RESULT), bits(-x.mul_add(y, -z))),
                    (even.remainder($f, a, b, Quotient::Truncated).value, bits(x % y)),
                    (even.from_int($f, n, Int::U128), bits(n as $float)),
                    (even.from_int($f, n, Int::I128), bits(n as i128 as $float)),
                    (even.from_int($f, n, Int::U32), bits(n as u32 as $float)),
                    (even.from_fixed($f, n, Int::I16, 4), bits(n as i16 as $float / 16.0)),
                    (env(Rounding::NearestAway).round_to_integral($f, a, true), bits(x.round())),
                    (truncating.to_int($f, a, Int::U128), x as u128),
                    (truncating.to_int($f, a, Int::I128), x as i128 as u128),
                    (truncating.to_int($f, a, Int::U64), (x as u64).into()),
                    (truncating.to_int($f, a, Int::I32), (x as i32 as u32).into()),
                    (truncating.to_fixed($f, a, Int::U16, 4), ((x * 16.0) as u16).into()),
                ];
                for (index, (ours, theirs)) in results.into_iter().enumerate() {
                    assert_eq!(ours, theirs, "result {index} of {a:#x} {b:#x} {c:#x} {n:#x}");
                }
                if !x.is_nan() && !y.is_nan() {
                    let least = if x.total_cmp(&y).is_le() { a } else { b };
                    assert_eq!(even.min_max($f, a, b, MinMax::Minimum), least, "{a:#x} {b:#x}");
                }
            }
        }
    };
}

agrees_with!(single_agrees_with_f32, f32, Single);
agrees_with!(double_agrees_with_f64, f64, Double);

#[test]
fn rounding_to_odd_is_truncation_with_a_sticky_bit() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..20_000 {
        let [a, b, c] = operands(&mut rng, Double, Double);
        let (mut odd, mut truncating) = (env(Rounding::Odd), env(Rounding::TowardZero));
        let truncated = truncating.mul_add(Double, a, b, c, Negate::empty());
        let expected = truncated | u128::from(truncating.flags.contains(Flags::INEXACT));
        assert_eq!(odd.mul_add(Double, a, b, c, Negate::empty()), expected, "{a:#x} {b:#x} {c:#x}");
        assert_eq!(odd.flags & Flags::IEEE, truncating.flags & Flags::IEEE);
    }
}

#[test]
fn bfloat16_is_the_rounded_top_half_of_a_single() {
    let mut rng = Rng::with_seed(3);
    for a in (0..20_000).map(|_| operand(&mut rng, Single, Single)).filter(|&a| !Single.is_nan(a)) {
        assert_eq!(env(Rounding::NearestAway).convert(Single, BFloat16, a), (a + 0x8000) >> 16);
        assert_eq!(env(Rounding::NearestEven).convert(Single, BFloat16, a), (a + 0x7fff + (a >> 16 & 1)) >> 16);
    }
}
