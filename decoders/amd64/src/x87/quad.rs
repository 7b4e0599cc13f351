//! Elementary functions in quadruple precision, whose 49 spare bits absorb the errors of plain series.

use std::ops::{Add, Div, Mul, Neg, Sub};

use isasim_core::float::{Env, Format, Int, Policy, Relation};

use super::unit::F80;

const F128: Format = Format::Quad;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Quad(pub u128);

/// `significand` has its leading one at bit 127, which is worth `2^exponent`.
const fn constant(exponent: i32, significand: u128) -> Quad {
    Quad(F128.pack(false, (exponent + F128.bias()) as u32, significand >> (128 - F128.precision())))
}

pub const ZERO: Quad = Quad(0);
pub const ONE: Quad = Quad(F128.one());
pub const PI: Quad = constant(1, 0xc90f_daa2_2168_c234_c4c6_628b_80dc_1cd1);
/// Half of the 66-bit value of pi by which the x87 reduces arguments.
pub const RIGHT_ANGLE: Quad = constant(0, 0xc90f_daa2_2168_c234_c000 << 48);
pub const LN_2: Quad = constant(-1, 0xb172_17f7_d1cf_79ab_c9e3_b398_03f2_f6af);
pub const LOG2_E: Quad = constant(0, 0xb8aa_3b29_5c17_f0bb_be87_fed0_691d_3e88);
pub const LOG2_10: Quad = constant(1, 0xd49a_784b_cd1b_8afe_492b_f6ff_4daf_db4c);
pub const LOG10_2: Quad = constant(-2, 0x9a20_9a84_fbcf_f798_8f89_59ac_0b7c_9178);

pub fn env() -> Env {
    Env::new(&Policy::X87)
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Quad {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(env().$method(F128, self.0, other.0))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Quad {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0 ^ F128.sign_bit())
    }
}

impl From<i32> for Quad {
    fn from(n: i32) -> Self {
        Self(env().from_int(F128, n as u128, Int::I32))
    }
}

/// Adds terms until they change nothing.
fn sum(mut terms: impl Iterator<Item = Quad>) -> Quad {
    let mut total = terms.next().unwrap_or(ZERO);
    for term in terms {
        let next = total + term;
        if next == total {
            break;
        }
        total = next;
    }
    total
}

/// The series whose terms start at `first`, and go on by a factor of `ratio / divisor(n)` for `n` from one.
fn series(first: Quad, ratio: Quad, divisor: fn(i32) -> i32) -> Quad {
    sum((1..).scan(first, |term, n| Some(std::mem::replace(term, *term * ratio / divisor(n).into()))))
}

/// `1 + ratio/3 + ratio^2/5 + ...`, which is `atanh(x)/x` for `x^2`, and `atan(x)/x` for `-x^2`.
fn odd_series(ratio: Quad) -> Quad {
    sum((1..).step_by(2).scan(ONE, |power, n: i32| Some(std::mem::replace(power, *power * ratio) / n.into())))
}

impl Quad {
    /// An extended value, exactly.
    pub fn of(x: u128) -> Self {
        Self(env().convert(F80, F128, x))
    }

    pub fn abs(self) -> Self {
        Self(F128.abs(self.0))
    }

    pub fn is_less(self, other: Self) -> bool {
        env().compare(F128, self.0, other.0, false) == Relation::Less
    }

    pub fn scaled(self, by: i32) -> Self {
        Self(env().scale(F128, self.0, by))
    }

    /// `(e^x - 1) / x`
    pub fn exp_m1_over_x(self) -> Self {
        series(ONE, self, |n| n + 1)
    }

    /// `log2(1 + x) / x`, for `x` of at most a half in size.
    pub fn log2_1p_over_x(self) -> Self {
        let two_plus = self + 2.into();
        let z = self / two_plus;
        odd_series(z * z) * LOG2_E.scaled(1) / two_plus
    }

    /// For a positive number.
    pub fn log2(self) -> Self {
        // This puts the significand between 3/4 and 3/2.
        let exponent = F128.unpack((self.scaled(-1) / 3.into()).0).map_or(0, |parts| parts.exponent + 3);
        let x = self.scaled(-exponent) - ONE;
        x * x.log2_1p_over_x() + exponent.into()
    }

    pub fn sin(self) -> Self {
        series(self, -(self * self), |n| 2 * n * (2 * n + 1))
    }

    pub fn cos(self) -> Self {
        series(ONE, -(self * self), |n| 2 * n * (2 * n - 1))
    }

    /// `atan(x) / x`, for `x` of at most one in size.
    pub fn atan_over_x(self) -> Self {
        let shrink = ONE + Self(env().sqrt(F128, (ONE + self * self).0));
        let tan_of_half = self / shrink;
        odd_series(-(tan_of_half * tan_of_half)).scaled(1) / shrink
    }
}
