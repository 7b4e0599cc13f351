//! The binary formats: their fields, special values and classes.

use crate::{Finite, NanEncoding, Policy};

/// A binary floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Half,
    BFloat16,
    Single,
    Double,
    /// The x87's 80 bits, with an explicit integer bit.
    Extended,
    Quad,
}

/// What a bit pattern stands for, whatever its sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Zero,
    /// Includes the x87's pseudo-denormals.
    Subnormal,
    Normal,
    Infinite,
    QuietNan,
    SignallingNan,
    /// The x87's unnormals, pseudo-infinities and pseudo-NaNs: invalid as operands.
    Unsupported,
}

impl Class {
    /// Whether this is a quiet or a signalling NaN.
    #[inline]
    pub const fn is_nan(self) -> bool {
        matches!(self, Class::QuietNan | Class::SignallingNan)
    }

    /// Whether this has a place on the extended real line.
    #[inline]
    pub(crate) const fn is_number(self) -> bool {
        matches!(self, Class::Zero | Class::Subnormal | Class::Normal | Class::Infinite)
    }
}

impl Format {
    /// The width of the encoding.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Format::Half | Format::BFloat16 => 16,
            Format::Single => 32,
            Format::Double => 64,
            Format::Extended => 80,
            Format::Quad => 128,
        }
    }

    /// The width of the exponent field.
    #[inline]
    pub const fn exponent_bits(self) -> u32 {
        match self {
            Format::Half => 5,
            Format::BFloat16 | Format::Single => 8,
            Format::Double => 11,
            Format::Extended | Format::Quad => 15,
        }
    }

    /// The bits of the significand, counting the integer bit.
    #[inline]
    pub const fn precision(self) -> u32 {
        match self {
            Format::Half => 11,
            Format::BFloat16 => 8,
            Format::Single => 24,
            Format::Double => 53,
            Format::Extended => 64,
            Format::Quad => 113,
        }
    }

    /// The bits of the significand after the binary point.
    #[inline]
    pub const fn fraction_bits(self) -> u32 {
        self.precision() - 1
    }

    /// The exponent bias, which is also the largest exponent of a finite number.
    #[inline]
    pub const fn bias(self) -> i32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    /// The exponent of the smallest normal number.
    #[inline]
    pub const fn min_exponent(self) -> i32 {
        1 - self.bias()
    }

    /// The exponent field of infinities and NaNs.
    #[inline]
    pub const fn max_biased_exponent(self) -> u32 {
        (1 << self.exponent_bits()) - 1
    }

    #[inline]
    pub const fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    #[inline]
    pub const fn fraction_mask(self) -> u128 {
        self.integer_bit() - 1
    }

    /// The fraction's top bit, which tells quiet NaNs from signalling ones.
    #[inline]
    pub const fn quiet_bit(self) -> u128 {
        self.integer_bit() >> 1
    }

    #[inline]
    const fn integer_bit(self) -> u128 {
        1 << self.fraction_bits()
    }

    #[inline]
    const fn exponent_shift(self) -> u32 {
        self.bits() - 1 - self.exponent_bits()
    }

    /// Joins fields. Surplus bits of `fraction` are dropped, and an explicit integer bit follows from the exponent.
    #[inline]
    pub const fn pack(self, negative: bool, biased_exponent: u32, fraction: u128) -> u128 {
        let explicit = matches!(self, Format::Extended) && biased_exponent != 0;
        self.zero(negative)
            | (biased_exponent as u128) << self.exponent_shift()
            | (explicit as u128) << self.fraction_bits()
            | self.fraction(fraction)
    }

    #[inline]
    pub const fn zero(self, negative: bool) -> u128 {
        (negative as u128) << (self.bits() - 1)
    }

    #[inline]
    pub const fn one(self) -> u128 {
        self.pack(false, self.bias() as u32, 0)
    }

    /// Positive infinity.
    #[inline]
    pub const fn infinity(self) -> u128 {
        self.pack(false, self.max_biased_exponent(), 0)
    }

    #[inline]
    pub const fn signed_infinity(self, negative: bool) -> u128 {
        self.zero(negative) | self.infinity()
    }

    /// The largest finite number.
    #[inline]
    pub const fn max_finite(self) -> u128 {
        self.pack(false, self.max_biased_exponent() - 1, u128::MAX)
    }

    /// Whether the sign bit is set.
    #[inline]
    pub const fn is_negative(self, x: u128) -> bool {
        x & self.sign_bit() != 0
    }

    #[inline]
    pub const fn biased_exponent(self, x: u128) -> u32 {
        (x >> self.exponent_shift()) as u32 & self.max_biased_exponent()
    }

    #[inline]
    pub const fn fraction(self, x: u128) -> u128 {
        x & self.fraction_mask()
    }

    /// `x` with its sign bit clear.
    #[inline]
    pub const fn abs(self, x: u128) -> u128 {
        x & (self.sign_bit() - 1)
    }

    #[inline]
    pub const fn is_zero(self, x: u128) -> bool {
        self.abs(x) == 0
    }

    #[inline]
    pub const fn is_subnormal(self, x: u128) -> bool {
        self.biased_exponent(x) == 0 && !self.is_zero(x)
    }

    #[inline]
    pub const fn is_infinite(self, x: u128) -> bool {
        self.abs(x) == self.infinity()
    }

    #[inline]
    pub const fn is_nan(self, x: u128) -> bool {
        self.abs(x) > self.infinity()
    }

    #[inline]
    pub const fn is_normal(self, x: u128) -> bool {
        self.biased_exponent(x).wrapping_sub(1) < self.max_biased_exponent() - 1 && !self.is_unsupported(x)
    }

    #[inline]
    const fn is_unsupported(self, x: u128) -> bool {
        matches!(self, Format::Extended) && self.biased_exponent(x) != 0 && x & self.integer_bit() == 0
    }

    /// The class of `x`; the policy says which NaNs signal.
    #[inline]
    pub const fn classify(self, x: u128, policy: &Policy) -> Class {
        if self.is_normal(x) {
            Class::Normal
        } else if self.is_zero(x) {
            Class::Zero
        } else if self.is_subnormal(x) {
            Class::Subnormal
        } else if self.is_unsupported(x) {
            Class::Unsupported
        } else if self.is_infinite(x) {
            Class::Infinite
        } else if (x & self.quiet_bit() != 0) == matches!(policy.nan_encoding, NanEncoding::QuietBitSet) {
            Class::QuietNan
        } else {
            Class::SignallingNan
        }
    }

    /// The normalised value of a normal or subnormal `x`.
    #[inline]
    pub const fn unpack(self, x: u128) -> Option<Finite> {
        if self.is_normal(x) || self.is_subnormal(x) { Some(self.finite(x)) } else { None }
    }

    /// [`Format::unpack`] for callers that know the class.
    #[inline(always)]
    pub(crate) const fn finite(self, x: u128) -> Finite {
        let negative = self.is_negative(x);
        let significand = x << (128 - self.precision());
        match self.biased_exponent(x) {
            0 => Finite::normalised(negative, self.min_exponent(), significand),
            biased => Finite { negative, exponent: biased as i32 - self.bias(), significand: significand | 1 << 127 },
        }
    }
}

/// Evaluates `$body` with `$f` a constant if it is a common format, so that inlined field accesses fold.
macro_rules! specialise {
    ($f:ident => $body:expr) => {
        match $f {
            Format::Double => {
                let $f = Format::Double;
                $body
            }
            Format::Single => {
                let $f = Format::Single;
                $body
            }
            _ => $body,
        }
    };
}
pub(crate) use specialise;
