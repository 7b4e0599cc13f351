//! The exact remainder of a division.

use crate::Class::{Infinite, Zero};
use crate::finite::{SPARE_BITS, long_divide};
use crate::{Env, Finite, Flags, Format};

/// How the quotient behind a remainder is rounded to an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quotient {
    /// IEEE 754's remainder.
    NearestEven,
    /// C's `fmod`.
    Truncated,
}

/// The result of [`Env::remainder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remainder {
    pub value: u128,
    /// The low bits of the quotient's magnitude.
    pub quotient: u64,
}

impl Env {
    /// `a - n * b`, where `n` is `a / b` rounded to an integer. The reduction is always complete.
    pub fn remainder(&mut self, f: Format, a: u128, b: u128, kind: Quotient) -> Remainder {
        let ((a, a_class), (b, b_class)) = (self.operand(f, a), self.operand(f, b));
        if !a_class.is_number() || !b_class.is_number() {
            return Remainder { value: self.pick_nan(f, &[a, b]), quotient: 0 };
        }
        if a_class == Infinite || b_class == Zero {
            return Remainder { value: self.invalid(f, Flags::empty()), quotient: 0 };
        }
        self.consume(&[a_class, b_class]);
        match (f.unpack(a), f.unpack(b)) {
            (None, _) => Remainder { value: a, quotient: 0 },
            (Some(x), Some(y)) if x.exponent >= y.exponent - 1 => self.reduce(f, x, y, kind),
            (Some(x), _) => Remainder { value: self.round(f, x), quotient: 0 },
        }
    }

    fn reduce(&mut self, f: Format, x: Finite, y: Finite, kind: Quotient) -> Remainder {
        // The unit is half of the divisor's last place, so that a dividend one binade lower is an integer too.
        let exponent = y.exponent - 1;
        let divisor = y.significand >> (SPARE_BITS - 1);
        let (quotient, rest) = long_divide(x.significand >> SPARE_BITS, x.exponent.abs_diff(exponent), divisor);
        let up = kind == Quotient::NearestEven && 2 * rest + (quotient & 1) > divisor;
        let value = match if up { divisor - rest } else { rest } {
            0 => f.zero(x.negative),
            rest => self.round(f, Finite::normalised(x.negative != up, y.exponent, rest << (SPARE_BITS - 1))),
        };
        Remainder { value, quotient: (quotient as u64).wrapping_add(up.into()) }
    }
}
