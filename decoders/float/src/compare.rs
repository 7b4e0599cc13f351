//! Comparisons, minima and maxima.

use std::cmp::Ordering;

use crate::format::specialise;
use crate::{Class, Env, Flags, Format};

/// How a first operand relates to a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Less = 0,
    Equal = 1,
    Greater = 2,
    Unordered = 3,
}

/// The standard's minimum and maximum operations. All of them order -0 below +0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MinMax {
    /// IEEE 754-2008: a number beats a quiet NaN, but a signalling NaN propagates.
    MinNum,
    MaxNum,
    /// As `MinNum`, comparing magnitudes first.
    MinNumMag,
    MaxNumMag,
    /// IEEE 754-2019: any NaN propagates.
    Minimum,
    Maximum,
    /// IEEE 754-2019: a number beats any NaN.
    MinimumNumber,
    MaximumNumber,
}

impl MinMax {
    /// Whether a number is the result when the other operand is of `class`.
    fn ignores(self, class: Class) -> bool {
        match self {
            MinMax::Minimum | MinMax::Maximum => false,
            MinMax::MinimumNumber | MinMax::MaximumNumber => class.is_nan(),
            _ => class == Class::QuietNan,
        }
    }
}

/// An integer that orders numbers by magnitude.
#[inline(always)]
fn magnitude(f: Format, x: u128) -> i128 {
    // A pseudo-denormal equals the number with the same significand and a biased exponent of one.
    let pseudo_denormal = f == Format::Extended && f.abs(x) >> f.fraction_bits() == 1;
    (if pseudo_denormal { f.pack(false, 1, x) } else { f.abs(x) }) as i128
}

/// An integer that orders numbers by value, with both zeros equal.
#[inline(always)]
fn rank(f: Format, x: u128) -> i128 {
    if f.is_negative(x) { -magnitude(f, x) } else { magnitude(f, x) }
}

impl Env {
    /// Compares `a` with `b`. A `signalling` comparison is invalid for quiet NaNs too.
    pub fn compare(&mut self, f: Format, a: u128, b: u128, signalling: bool) -> Relation {
        specialise!(f => self.relation(f, a, b, signalling))
    }

    #[inline(always)]
    fn relation(&mut self, f: Format, a: u128, b: u128, signalling: bool) -> Relation {
        let ((a, a_class), (b, b_class)) = (self.operand(f, a), self.operand(f, b));
        if !a_class.is_number() || !b_class.is_number() {
            self.pick_nan(f, &[a, b]);
            if signalling {
                self.flags |= Flags::INVALID | Flags::INVALID_COMPARE;
            }
            return Relation::Unordered;
        }
        self.consume(&[a_class, b_class]);
        match rank(f, a).cmp(&rank(f, b)) {
            Ordering::Less => Relation::Less,
            Ordering::Equal => Relation::Equal,
            Ordering::Greater => Relation::Greater,
        }
    }

    pub fn min_max(&mut self, f: Format, a: u128, b: u128, kind: MinMax) -> u128 {
        let ((a, a_class), (b, b_class)) = (self.operand(f, a), self.operand(f, b));
        if !a_class.is_number() || !b_class.is_number() {
            let nan = self.pick_nan(f, &[a, b]);
            return match (a_class.is_number(), b_class.is_number()) {
                (true, _) if kind.ignores(b_class) => a,
                (_, true) if kind.ignores(a_class) => b,
                _ => nan,
            };
        }
        self.consume(&[a_class, b_class]);
        let by_value = |x| (rank(f, x), !f.is_negative(x));
        let by_magnitude = |x| (magnitude(f, x), !f.is_negative(x));
        let first = match kind {
            MinMax::MinNum | MinMax::Minimum | MinMax::MinimumNumber => by_value(a) <= by_value(b),
            MinMax::MaxNum | MinMax::Maximum | MinMax::MaximumNumber => by_value(a) >= by_value(b),
            MinMax::MinNumMag => by_magnitude(a) <= by_magnitude(b),
            MinMax::MaxNumMag => by_magnitude(a) >= by_magnitude(b),
        };
        if first { a } else { b }
    }
}
