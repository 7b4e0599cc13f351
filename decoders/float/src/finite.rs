//! Arithmetic on unpacked non-zero finite numbers, precise enough to be rounded once.
//!
//! An inexact result has at least two bits more than the operands' format, and its last bit is sticky.

use crate::Format;
use crate::wide::{U256, shift_right_sticky};

/// The number `significand * 2^(exponent - 127)`. Bit 127 of the significand is set, so `exponent` is its logB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finite {
    pub negative: bool,
    pub exponent: i32,
    pub significand: u128,
}

/// The low bits of an unpacked significand that even `Quad` leaves clear.
pub(crate) const SPARE_BITS: u32 = 128 - Format::Quad.precision();

/// Whether significands of `f` fit a machine word with room for guard bits.
#[inline(always)]
fn fits_word(f: Format) -> bool {
    f.precision() <= Format::Double.precision()
}

impl Finite {
    /// The number `significand * 2^(exponent - 127)` for any non-zero significand.
    #[inline(always)]
    pub(crate) const fn normalised(negative: bool, exponent: i32, significand: u128) -> Finite {
        let shift = significand.leading_zeros();
        Finite { negative, exponent: exponent - shift as i32, significand: significand << shift }
    }

    /// The sum, unless it is zero. Both operands must be exact in 113 bits.
    #[inline(always)]
    pub(crate) fn add(self, other: Finite) -> Option<Finite> {
        let exponent = self.exponent.max(other.exponent) + 1;
        let aligned = |x: Finite| shift_right_sticky(x.significand, exponent.abs_diff(x.exponent));
        let (a, b) = (aligned(self), aligned(other));
        let sum = if self.negative == other.negative { a + b } else { a.abs_diff(b) };
        let negative = if a > b { self.negative } else { other.negative };
        (sum != 0).then(|| Finite::normalised(negative, exponent, sum))
    }

    /// The product, which is exact if `f` fits a word.
    #[inline(always)]
    pub(crate) fn mul(self, other: Finite, f: Format) -> Finite {
        let product = if fits_word(f) {
            (self.significand >> 64) * (other.significand >> 64)
        } else {
            U256::product(self.significand, other.significand).shift_right_sticky(128).low
        };
        Finite::normalised(self.negative != other.negative, self.exponent + other.exponent + 1, product)
    }

    /// `self * factor + addend`, unless that is zero.
    #[inline(always)]
    pub(crate) fn mul_add(self, factor: Finite, addend: Finite, f: Format) -> Option<Finite> {
        if fits_word(f) { self.mul(factor, f).add(addend) } else { self.wide_mul_add(factor, addend) }
    }

    fn wide_mul_add(self, factor: Finite, addend: Finite) -> Option<Finite> {
        let product_negative = self.negative != factor.negative;
        let product_exponent = self.exponent + factor.exponent + 1;
        let exponent = product_exponent.max(addend.exponent) + 1;
        let a = U256::product(self.significand, factor.significand);
        let a = a.shift_right_sticky(exponent.abs_diff(product_exponent));
        let b = U256 { high: addend.significand, low: 0 }.shift_right_sticky(exponent.abs_diff(addend.exponent));
        let sum = if product_negative == addend.negative { a.plus(b) } else { a.distance(b) };
        let negative = if a > b { product_negative } else { addend.negative };
        let (zeros, significand) = sum.leading_bits();
        (significand != 0).then_some(Finite { negative, exponent: exponent - zeros as i32, significand })
    }

    #[inline(always)]
    pub(crate) fn div(self, divisor: Finite, f: Format) -> Finite {
        // Either way, the ratio of the significands times 2^126.
        let (quotient, remainder) = if fits_word(f) {
            let (dividend, divisor) = (self.significand >> 1, divisor.significand >> 64);
            let quotient = dividend / divisor;
            (quotient << 63, dividend - quotient * divisor)
        } else {
            long_divide(self.significand >> SPARE_BITS, 126, divisor.significand >> SPARE_BITS)
        };
        let exponent = self.exponent - divisor.exponent + 1;
        Finite::normalised(self.negative != divisor.negative, exponent, quotient | u128::from(remainder != 0))
    }

    /// The square root of the magnitude.
    #[inline(always)]
    pub(crate) fn sqrt(self, f: Format) -> Finite {
        let radicand = self.significand >> (!self.exponent & 1);
        let mut root = radicand.isqrt();
        let mut remainder = radicand - root * root;
        let extra_bits = (f.precision() + 2).saturating_sub(64);
        for _ in 0..extra_bits {
            let trial = root << 2 | 1;
            let fits = remainder << 2 >= trial;
            remainder = (remainder << 2) - if fits { trial } else { 0 };
            root = root << 1 | u128::from(fits);
        }
        let significand = root << (64 - extra_bits) | u128::from(remainder != 0);
        Finite { negative: false, exponent: self.exponent >> 1, significand }
    }
}

/// The low 128 bits of the quotient, and the remainder, of `dividend * 2^shift` by a divisor below 2^127.
pub(crate) fn long_divide(dividend: u128, mut shift: u32, divisor: u128) -> (u128, u128) {
    let (mut quotient, mut remainder) = (dividend / divisor, dividend % divisor);
    while shift > 0 {
        let step = shift.min(divisor.leading_zeros());
        let digit = (remainder << step) / divisor;
        quotient = quotient << step | digit;
        remainder = (remainder << step) - digit * divisor;
        shift -= step;
    }
    (quotient, remainder)
}
