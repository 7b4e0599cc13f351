//! The six arithmetic operations and their special cases.

use crate::Class::{Infinite, Zero};
use crate::format::specialise;
use crate::{Env, Finite, Flags, Format, Rounding};

bitflags::bitflags! {
    /// Sign changes within a fused multiply-add. None of them touches a NaN.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Negate: u8 {
        const PRODUCT = 1;
        const ADDEND = 2;
        /// Applied after rounding.
        const RESULT = 4;
    }
}

/// An operation for [`Env::narrowing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    MulAdd(Negate),
}

impl Env {
    pub fn add(&mut self, f: Format, a: u128, b: u128) -> u128 {
        specialise!(f => self.sum(f, f, a, b, false))
    }

    pub fn sub(&mut self, f: Format, a: u128, b: u128) -> u128 {
        specialise!(f => self.sum(f, f, a, b, true))
    }

    pub fn mul(&mut self, f: Format, a: u128, b: u128) -> u128 {
        specialise!(f => self.product(f, f, a, b))
    }

    pub fn div(&mut self, f: Format, a: u128, b: u128) -> u128 {
        specialise!(f => self.quotient(f, f, a, b))
    }

    pub fn sqrt(&mut self, f: Format, a: u128) -> u128 {
        specialise!(f => self.root(f, f, a))
    }

    /// `a * b + c`, rounded once.
    pub fn mul_add(&mut self, f: Format, a: u128, b: u128, c: u128, negate: Negate) -> u128 {
        specialise!(f => self.fused(f, f, [a, b, c], negate))
    }

    /// Applies `operation` to as many `operands` as it takes, in format `from`, and rounds once to format `to`.
    pub fn narrowing(&mut self, operation: Operation, from: Format, to: Format, operands: [u128; 3]) -> u128 {
        let [a, b, _] = operands;
        match operation {
            Operation::Add | Operation::Sub => self.sum(from, to, a, b, operation == Operation::Sub),
            Operation::Mul => self.product(from, to, a, b),
            Operation::Div => self.quotient(from, to, a, b),
            Operation::Sqrt => self.root(from, to, a),
            Operation::MulAdd(negate) => self.fused(from, to, operands, negate),
        }
    }

    /// Two factors whose exact product is that of `a` and `b`, rounded to `to`.
    #[cold]
    #[inline(never)]
    fn rounded_product(&mut self, from: Format, to: Format, a: u128, b: u128) -> [u128; 2] {
        let product = self.product(from, to, a, b);
        [self.convert(to, from, product), self.from_int(from, 1, crate::Int::I32)]
    }

    /// Rounds a sum of terms with the given signs. If it is zero, IEEE 754 section 6.3 gives its sign.
    #[inline(always)]
    fn round_sum(&mut self, to: Format, sum: Option<Finite>, a_negative: bool, b_negative: bool) -> u128 {
        match sum {
            Some(sum) => self.round_controlled(to, sum),
            None if a_negative == b_negative => to.zero(a_negative),
            None => to.zero(self.rounding == Rounding::Down),
        }
    }

    #[inline(always)]
    fn sum(&mut self, from: Format, to: Format, a: u128, b: u128, subtract: bool) -> u128 {
        let ((a, a_class), (b, b_class)) = (self.operand(from, a), self.operand(from, b));
        if !a_class.is_number() || !b_class.is_number() {
            return self.propagate_nan(from, to, &[a, b]);
        }
        self.consume(&[a_class, b_class]);
        let b = b ^ from.zero(subtract);
        let (a_negative, b_negative) = (from.is_negative(a), from.is_negative(b));
        let sum = match (a_class, b_class) {
            (Infinite, Infinite) if a_negative != b_negative => return self.invalid(to, Flags::INVALID_INF_MINUS_INF),
            (Infinite, _) => return to.signed_infinity(a_negative),
            (_, Infinite) => return to.signed_infinity(b_negative),
            (Zero, _) => from.unpack(b),
            (_, Zero) => from.unpack(a),
            _ => from.finite(a).add(from.finite(b)),
        };
        self.round_sum(to, sum, a_negative, b_negative)
    }

    #[inline(always)]
    fn product(&mut self, from: Format, to: Format, a: u128, b: u128) -> u128 {
        let ((a, a_class), (b, b_class)) = (self.operand(from, a), self.operand(from, b));
        if !a_class.is_number() || !b_class.is_number() {
            return self.propagate_nan(from, to, &[a, b]);
        }
        self.consume(&[a_class, b_class]);
        let negative = from.is_negative(a ^ b);
        match (a_class, b_class) {
            (Infinite, Zero) | (Zero, Infinite) => self.invalid(to, Flags::INVALID_INF_TIMES_ZERO),
            (Infinite, _) | (_, Infinite) => to.signed_infinity(negative),
            (Zero, _) | (_, Zero) => to.zero(negative),
            _ => self.round_controlled(to, from.finite(a).mul(from.finite(b), from)),
        }
    }

    #[inline(always)]
    fn quotient(&mut self, from: Format, to: Format, a: u128, b: u128) -> u128 {
        let ((a, a_class), (b, b_class)) = (self.operand(from, a), self.operand(from, b));
        if !a_class.is_number() || !b_class.is_number() {
            return self.propagate_nan(from, to, &[a, b]);
        }
        if b_class != Zero {
            self.consume(&[a_class, b_class]);
        }
        let negative = from.is_negative(a ^ b);
        match (a_class, b_class) {
            (Infinite, Infinite) => self.invalid(to, Flags::INVALID_INF_DIV_INF),
            (Zero, Zero) => self.invalid(to, Flags::INVALID_ZERO_DIV_ZERO),
            (Infinite, _) => to.signed_infinity(negative),
            (Zero, _) | (_, Infinite) => to.zero(negative),
            (_, Zero) => {
                self.flags |= Flags::DIVIDE_BY_ZERO;
                to.signed_infinity(negative)
            }
            _ => self.round_controlled(to, from.finite(a).div(from.finite(b), from)),
        }
    }

    #[inline(always)]
    fn root(&mut self, from: Format, to: Format, a: u128) -> u128 {
        let (a, class) = self.operand(from, a);
        match class {
            _ if !class.is_number() => self.propagate_nan(from, to, &[a]),
            Zero => to.zero(from.is_negative(a)),
            _ if from.is_negative(a) => self.invalid(to, Flags::INVALID_SQRT),
            Infinite => to.infinity(),
            _ => {
                self.consume(&[class]);
                self.round_controlled(to, from.finite(a).sqrt(from))
            }
        }
    }

    #[inline(always)]
    fn fused(&mut self, from: Format, to: Format, [a, b, c]: [u128; 3], negate: Negate) -> u128 {
        let [a, b] = if self.unfused { self.rounded_product(from, to, a, b) } else { [a, b] };
        let ((a, a_class), (b, b_class)) = (self.operand(from, a), self.operand(from, b));
        let (c, c_class) = self.operand(from, c);
        if !a_class.is_number() || !b_class.is_number() || !c_class.is_number() {
            return self.mul_add_nan(from, to, [a, b, c]);
        }
        let a = a ^ from.zero(negate.contains(Negate::PRODUCT));
        let c = c ^ from.zero(negate.contains(Negate::ADDEND));
        let (product_negative, c_negative) = (from.is_negative(a ^ b), from.is_negative(c));
        let result = match (a_class, b_class, c_class) {
            (Infinite, Zero, _) | (Zero, Infinite, _) => return self.invalid(to, Flags::INVALID_INF_TIMES_ZERO),
            (Infinite, _, Infinite) | (_, Infinite, Infinite) if product_negative != c_negative => {
                return self.invalid(to, Flags::INVALID_INF_MINUS_INF);
            }
            (Infinite, _, _) | (_, Infinite, _) => to.signed_infinity(product_negative),
            (_, _, Infinite) => to.signed_infinity(c_negative),
            _ => {
                let sum = match (a_class, b_class, c_class) {
                    (Zero, _, _) | (_, Zero, _) => from.unpack(c),
                    (_, _, Zero) => Some(from.finite(a).mul(from.finite(b), from)),
                    _ => from.finite(a).mul_add(from.finite(b), from.finite(c), from),
                };
                self.round_sum(to, sum, product_negative, c_negative)
            }
        };
        self.consume(&[a_class, b_class, c_class]);
        result ^ to.zero(negate.contains(Negate::RESULT))
    }
}
