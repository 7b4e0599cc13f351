//! Conversions between formats, to and from integers, to integral values, and scaling.

use crate::format::specialise;
use crate::round::EXPONENT_LIMIT;
use crate::{Class, Env, Finite, Flags, Format, Limit};

/// A two's complement or unsigned integer type of 1 to 128 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    pub bits: u8,
    pub signed: bool,
}

impl Int {
    pub const I16: Int = Int { bits: 16, signed: true };
    pub const U16: Int = Int { bits: 16, signed: false };
    pub const I32: Int = Int { bits: 32, signed: true };
    pub const U32: Int = Int { bits: 32, signed: false };
    pub const I64: Int = Int { bits: 64, signed: true };
    pub const U64: Int = Int { bits: 64, signed: false };
    pub const I128: Int = Int { bits: 128, signed: true };
    pub const U128: Int = Int { bits: 128, signed: false };

    fn mask(self) -> u128 {
        !u128::MAX.unbounded_shl(self.bits.into())
    }

    fn max(self) -> u128 {
        self.mask() >> u32::from(self.signed)
    }

    /// The encoding of the least value, which is also its magnitude.
    fn min(self) -> u128 {
        self.mask() - self.max()
    }

    fn negate_if(self, negate: bool, value: u128) -> u128 {
        (if negate { value.wrapping_neg() } else { value }) & self.mask()
    }
}

fn bounded(fraction_bits: u32) -> i32 {
    fraction_bits.min(EXPONENT_LIMIT as u32) as i32
}

impl Env {
    /// Converts `a` to another format.
    pub fn convert(&mut self, from: Format, to: Format, a: u128) -> u128 {
        specialise!(from => specialise!(to => self.rescale(from, to, a, 0)))
    }

    /// `a * 2^n`.
    pub fn scale(&mut self, f: Format, a: u128, n: i32) -> u128 {
        self.rescale(f, f, a, n.clamp(-EXPONENT_LIMIT, EXPONENT_LIMIT))
    }

    #[inline(always)]
    fn rescale(&mut self, from: Format, to: Format, a: u128, n: i32) -> u128 {
        let (a, class) = self.operand(from, a);
        match class {
            Class::Zero => to.zero(from.is_negative(a)),
            Class::Infinite => to.signed_infinity(from.is_negative(a)),
            Class::Normal | Class::Subnormal => {
                // The x87's stores have no denormal-operand exception.
                if from != Format::Extended || to == Format::Extended {
                    self.consume(&[class]);
                }
                let x = from.finite(a);
                self.round(to, Finite { exponent: x.exponent + n, ..x })
            }
            _ => self.propagate_nan(from, to, &[a]),
        }
    }

    /// Rounds `a` to an integer, zero-extended from `int.bits`. The policy gives the result if it does not fit.
    pub fn to_int(&mut self, f: Format, a: u128, int: Int) -> u128 {
        self.to_fixed(f, a, int, 0)
    }

    /// [`Env::to_int`] of `a * 2^fraction_bits`.
    pub fn to_fixed(&mut self, f: Format, a: u128, int: Int, fraction_bits: u32) -> u128 {
        specialise!(f => self.fixed(f, a, int, bounded(fraction_bits)))
    }

    #[inline(always)]
    fn fixed(&mut self, f: Format, a: u128, int: Int, fraction_bits: i32) -> u128 {
        let (a, class) = self.operand(f, a);
        let negative = f.is_negative(a);
        if class == Class::Zero {
            return 0;
        }
        if let Some(x) = f.unpack(a)
            && let Ok(count) = u32::try_from(127 - x.exponent - fraction_bits)
        {
            let (magnitude, flags) = match count {
                0 => (x.significand, Flags::empty()),
                _ => self.rounding.shift_right(negative, x.significand, count),
            };
            if magnitude <= if negative { int.min() } else { int.max() } {
                self.flags |= flags;
                return int.negate_if(negative, magnitude);
            }
        }
        self.flags |= Flags::INVALID | Flags::INVALID_CONVERT;
        if class == Class::SignallingNan {
            self.flags |= Flags::INVALID_SNAN;
        }
        let results = if int.signed { self.policy.invalid_signed } else { self.policy.invalid_unsigned };
        let limit = match (class.is_number(), negative) {
            (false, _) => results.nan,
            (true, false) => results.too_big,
            (true, true) => results.too_small,
        };
        match limit {
            Limit::Zero => 0,
            Limit::Min => int.min(),
            Limit::Max => int.max(),
        }
    }

    /// Rounds the integer in the low `int.bits` of `value` to `f`.
    pub fn from_int(&mut self, f: Format, value: u128, int: Int) -> u128 {
        self.from_fixed(f, value, int, 0)
    }

    /// [`Env::from_int`] of `value / 2^fraction_bits`.
    pub fn from_fixed(&mut self, f: Format, value: u128, int: Int, fraction_bits: u32) -> u128 {
        let negative = value & int.min() != 0;
        let magnitude = int.negate_if(negative, value);
        if magnitude == 0 {
            return 0;
        }
        let x = Finite::normalised(negative, 127 - bounded(fraction_bits), magnitude);
        specialise!(f => self.round(f, x))
    }

    /// Rounds `a` to an integral value of its own format. Only with `signal_inexact` does a change raise flags.
    pub fn round_to_integral(&mut self, f: Format, a: u128, signal_inexact: bool) -> u128 {
        specialise!(f => self.integral(f, a, signal_inexact))
    }

    #[inline(always)]
    fn integral(&mut self, f: Format, a: u128, signal_inexact: bool) -> u128 {
        let (a, class) = self.operand(f, a);
        if !class.is_number() {
            return self.pick_nan(f, &[a]);
        }
        // FRNDINT has a denormal-operand exception; ROUNDSS and its kin have none.
        if f == Format::Extended {
            self.consume(&[class]);
        }
        let Some(x) = f.unpack(a).filter(|x| x.exponent < f.fraction_bits() as i32) else {
            return a;
        };
        let (magnitude, flags) = self.rounding.shift_right(x.negative, x.significand, x.exponent.abs_diff(127));
        if signal_inexact {
            self.flags |= flags;
        }
        if magnitude == 0 { f.zero(x.negative) } else { self.round(f, Finite::normalised(x.negative, 127, magnitude)) }
    }
}
