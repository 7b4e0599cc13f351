//! Rounding and packing, with overflow, underflow and flushing.

use crate::{Env, Finite, Flags, Format, Rounding, Tininess};

/// An exponent this far from zero is out of every format's range, whatever the significand.
pub(crate) const EXPONENT_LIMIT: i32 = 1 << 20;

impl Rounding {
    /// Rounds `magnitude / 2^count` to an integer, with `INEXACT` and `ROUNDED_UP`. `count` is not zero.
    #[inline(always)]
    pub(crate) fn shift_right(self, negative: bool, magnitude: u128, count: u32) -> (u128, Flags) {
        const HALF: u128 = 1 << 127;
        let kept = magnitude.unbounded_shr(count);
        let lost = if count <= 128 { magnitude << (128 - count) } else { u128::from(magnitude != 0) };
        if lost == 0 {
            return (kept, Flags::empty());
        }
        let up = match self {
            Rounding::NearestEven => lost | (kept & 1) > HALF,
            Rounding::TowardZero => false,
            Rounding::Down => negative,
            Rounding::Up => !negative,
            Rounding::NearestAway => lost >= HALF,
            Rounding::Odd => kept & 1 == 0,
        };
        (kept + u128::from(up), Flags::INEXACT | if up { Flags::ROUNDED_UP } else { Flags::empty() })
    }

    /// Rounds to `precision` bits with an unbounded exponent.
    #[inline(always)]
    fn shorten(self, x: Finite, precision: u32) -> (Finite, Flags) {
        let (kept, flags) = self.shift_right(x.negative, x.significand, 128 - precision);
        let exponent = x.exponent + (kept >> precision) as i32;
        (Finite { negative: x.negative, exponent, significand: kept << (128 - precision) | 1 << 127 }, flags)
    }
}

#[inline(always)]
fn in_range(f: Format, exponent: i32) -> bool {
    (f.min_exponent()..=f.bias()).contains(&exponent)
}

#[inline(always)]
fn pack_normal(f: Format, x: Finite) -> u128 {
    f.pack(x.negative, (x.exponent + f.bias()) as u32, x.significand >> (128 - f.precision()))
}

impl Env {
    /// Rounds the number `significand * 2^exponent` to `f`. A caller that has lost low bits sets the last one.
    pub fn round_pack(&mut self, f: Format, negative: bool, exponent: i32, significand: u128) -> u128 {
        if significand == 0 {
            return f.zero(negative);
        }
        let exponent = exponent.clamp(-EXPONENT_LIMIT, EXPONENT_LIMIT) + 127;
        self.round_controlled(f, Finite::normalised(negative, exponent, significand))
    }

    /// Rounds to `f` under precision control.
    #[inline(always)]
    pub(crate) fn round_controlled(&mut self, f: Format, x: Finite) -> u128 {
        match self.precision {
            None => self.round(f, x),
            Some(bits) => self.round_in_general(f, u32::from(bits).clamp(1, f.precision()), x),
        }
    }

    /// Rounds to the full precision of `f`.
    #[inline(always)]
    pub(crate) fn round(&mut self, f: Format, x: Finite) -> u128 {
        if !(f.min_exponent()..f.bias()).contains(&x.exponent) {
            return self.round_in_general(f, f.precision(), x);
        }
        let (rounded, flags) = self.rounding.shorten(x, f.precision());
        self.flags |= flags;
        pack_normal(f, rounded)
    }

    #[inline(never)]
    fn round_in_general(&mut self, f: Format, precision: u32, x: Finite) -> u128 {
        let (mut rounded, flags) = self.rounding.shorten(x, precision);
        let tiny = match self.policy.tininess {
            Tininess::BeforeRounding => x.exponent < f.min_exponent(),
            Tininess::AfterRounding => rounded.exponent < f.min_exponent(),
        };
        let scale = 3 << (f.exponent_bits() - 2);
        if tiny {
            let trapped = self.scaled & Flags::UNDERFLOW;
            self.flags |= Flags::TINY | trapped;
            rounded.exponent += scale;
            if trapped.is_empty() || !in_range(f, rounded.exponent) {
                return self.underflow(f, precision, x);
            }
        } else if rounded.exponent > f.bias() {
            self.flags |= Flags::OVERFLOW;
            rounded.exponent -= scale;
            if !self.scaled.contains(Flags::OVERFLOW) || !in_range(f, rounded.exponent) {
                return self.overflow(f, precision, x.negative);
            }
        }
        self.flags |= flags;
        pack_normal(f, rounded)
    }

    fn underflow(&mut self, f: Format, precision: u32, x: Finite) -> u128 {
        if self.flush_outputs {
            self.flags |= Flags::FLUSHED_OUTPUT | self.policy.flush_flags;
            return f.zero(x.negative);
        }
        let count = 128 - precision + f.min_exponent().abs_diff(x.exponent);
        let (kept, flags) = self.rounding.shift_right(x.negative, x.significand, count);
        if !flags.is_empty() {
            self.flags |= flags | Flags::UNDERFLOW;
        }
        // A carry into the integer bit makes the smallest normal number.
        f.pack(x.negative, (kept >> (precision - 1)) as u32, kept << (f.precision() - precision))
    }

    fn overflow(&mut self, f: Format, precision: u32, negative: bool) -> u128 {
        let to_infinity = match self.rounding {
            Rounding::NearestEven | Rounding::NearestAway => true,
            Rounding::TowardZero | Rounding::Odd => false,
            Rounding::Down => negative,
            Rounding::Up => !negative,
        };
        self.flags |= Flags::INEXACT;
        if to_infinity {
            self.flags |= Flags::ROUNDED_UP;
            return f.signed_infinity(negative);
        }
        f.pack(negative, f.max_biased_exponent() - 1, u128::MAX << (f.precision() - precision))
    }
}
