//! The integer operations and comparisons of micro-ops, with their meanings.

use crate::Val;

/// The low `bits` of `value` as a signed number.
#[inline]
pub const fn sign_extend(value: u64, bits: u32) -> i64 {
    ((value << (64 - bits)) as i64) >> (64 - bits)
}

/// How much of its operands an operation reads, and how its result fills a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    W64,
    /// The low 32 bits; the result is sign-extended.
    S32,
    /// The low 32 bits; the result is zero-extended.
    U32,
}

impl Width {
    pub const ALL: [Self; 3] = [Self::W64, Self::S32, Self::U32];

    #[inline]
    pub const fn bits(self) -> u32 {
        if matches!(self, Self::W64) { 64 } else { 32 }
    }

    #[inline]
    pub const fn extend(self, value: u64) -> u64 {
        match self {
            Self::W64 => value,
            Self::S32 => value as i32 as u64,
            Self::U32 => value as u32 as u64,
        }
    }
}

/// An operation on two integers.
///
/// Shift counts are taken modulo the width. Division never traps: by zero the quotient is all ones and the remainder
/// is the dividend, and on overflow the quotient is the dividend and the remainder zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinOp {
    Add,
    Sub,
    And,
    Or,
    Xor,
    /// `a & !b`
    AndNot,
    /// `a | !b`
    OrNot,
    Nor,
    Xnor,
    Shl,
    Shr,
    Sar,
    Rotl,
    Rotr,
    Mul,
    MulHighS,
    MulHighU,
    /// The high half of signed `a` times unsigned `b`.
    MulHighSU,
    DivS,
    DivU,
    RemS,
    RemU,
    MinS,
    MinU,
    MaxS,
    MaxU,
}

impl BinOp {
    #[inline(always)]
    pub fn apply(self, width: Width, a: u64, b: u64) -> u64 {
        let bits = width.bits();
        let (sa, sb) = (sign_extend(a, bits), sign_extend(b, bits));
        let (ua, ub) = (a & u64::MAX >> (64 - bits), b & u64::MAX >> (64 - bits));
        let count = b as u32 % bits;
        width.extend(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::AndNot => a & !b,
            Self::OrNot => a | !b,
            Self::Nor => !(a | b),
            Self::Xnor => !(a ^ b),
            Self::Shl => a << count,
            Self::Shr => ua >> count,
            Self::Sar => (sa >> count) as u64,
            Self::Rotl if bits == 32 => (a as u32).rotate_left(count).into(),
            Self::Rotl => a.rotate_left(count),
            Self::Rotr if bits == 32 => (a as u32).rotate_right(count).into(),
            Self::Rotr => a.rotate_right(count),
            Self::Mul => a.wrapping_mul(b),
            Self::MulHighS => ((i128::from(sa) * i128::from(sb)) >> bits) as u64,
            Self::MulHighU => ((u128::from(ua) * u128::from(ub)) >> bits) as u64,
            Self::MulHighSU => ((i128::from(sa) * i128::from(ub)) >> bits) as u64,
            Self::DivS | Self::DivU if ub == 0 => u64::MAX,
            Self::RemS | Self::RemU if ub == 0 => a,
            Self::DivS => sa.wrapping_div(sb) as u64,
            Self::DivU => ua / ub,
            Self::RemS => sa.wrapping_rem(sb) as u64,
            Self::RemU => ua % ub,
            Self::MinS => sa.min(sb) as u64,
            Self::MinU => ua.min(ub),
            Self::MaxS => sa.max(sb) as u64,
            Self::MaxU => ua.max(ub),
        })
    }

    pub fn commutes(self) -> bool {
        use BinOp::*;
        matches!(self, Add | And | Or | Xor | Nor | Xnor | Mul | MulHighS | MulHighU | MinS | MinU | MaxS | MaxU)
    }

    /// Whether `a op b` is `a` for this `b`.
    pub(crate) fn ignores(self, b: u64) -> bool {
        use BinOp::*;
        match self {
            Add | Sub | Or | Xor | AndNot | Shl | Shr | Sar | Rotl | Rotr => b == 0,
            And => b == u64::MAX,
            Mul => b == 1,
            _ => false,
        }
    }
}

/// An operation on one integer. Zero has as many leading and trailing zeros as the width has bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnOp {
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    SwapBytes,
    ReverseBits,
}

impl UnOp {
    #[inline(always)]
    pub fn apply(self, width: Width, a: u64) -> u64 {
        let unused = 64 - width.bits();
        let a = a & u64::MAX >> unused;
        width.extend(match self {
            Self::LeadingZeros => (a.leading_zeros() - unused).into(),
            Self::TrailingZeros => a.trailing_zeros().min(width.bits()).into(),
            Self::CountOnes => a.count_ones().into(),
            Self::SwapBytes => a.swap_bytes() >> unused,
            Self::ReverseBits => a.reverse_bits() >> unused,
        })
    }
}

/// A relation between two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cond {
    Eq,
    Ne,
    LtS,
    GeS,
    LeS,
    GtS,
    LtU,
    GeU,
    LeU,
    GtU,
    /// `a & b == 0`
    NoBits,
    /// `a & b != 0`
    AnyBits,
    /// `a + b` does not fit, as signed numbers.
    SumOverflows,
    SumFits,
}

impl Cond {
    /// This relation between two whole slots.
    pub fn of(self, a: impl Into<Val>, b: impl Into<Val>) -> Test {
        Test { cond: self, narrow: false, a: a.into(), b: b.into() }
    }

    /// This relation between the low 32 bits of two slots.
    pub fn of32(self, a: impl Into<Val>, b: impl Into<Val>) -> Test {
        Test { narrow: true, ..self.of(a, b) }
    }

    #[inline(always)]
    pub fn holds(self, narrow: bool, a: u64, b: u64) -> bool {
        // Sign extension keeps the unsigned order too.
        let (a, b) = if narrow { (Width::S32.extend(a), Width::S32.extend(b)) } else { (a, b) };
        match self {
            Self::Eq => a == b,
            Self::Ne => a != b,
            Self::LtS => (a as i64) < b as i64,
            Self::GeS => a as i64 >= b as i64,
            Self::LeS => a as i64 <= b as i64,
            Self::GtS => a as i64 > b as i64,
            Self::LtU => a < b,
            Self::GeU => a >= b,
            Self::LeU => a <= b,
            Self::GtU => a > b,
            Self::NoBits => a & b == 0,
            Self::AnyBits => a & b != 0,
            Self::SumOverflows | Self::SumFits => {
                let overflows = if narrow {
                    (a as i32).overflowing_add(b as i32).1
                } else {
                    (a as i64).overflowing_add(b as i64).1
                };
                overflows == (self == Self::SumOverflows)
            }
        }
    }

    pub fn negated(self) -> Self {
        use Cond::*;
        [Ne, Eq, GeS, LtS, GtS, LeS, GeU, LtU, GtU, LeU, AnyBits, NoBits, SumFits, SumOverflows][self as usize]
    }

    /// The relation that holds with the operands exchanged.
    pub fn swapped(self) -> Self {
        use Cond::*;
        [Eq, Ne, GtS, LeS, GeS, LtS, GtU, LeU, GeU, LtU, NoBits, AnyBits, SumOverflows, SumFits][self as usize]
    }
}

/// A relation with its operands, made by [`Cond::of`] or [`Cond::of32`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub cond: Cond,
    pub narrow: bool,
    pub a: Val,
    pub b: Val,
}

impl Test {
    pub const ALWAYS: Self = Self { cond: Cond::Eq, narrow: false, a: Val::Imm(0), b: Val::Imm(0) };
    pub const NEVER: Self = Self { cond: Cond::Ne, ..Self::ALWAYS };

    pub fn negated(self) -> Self {
        Self { cond: self.cond.negated(), ..self }
    }

    /// The outcome, if it does not depend on the registers.
    pub fn constant(self) -> Option<bool> {
        match (self.a, self.b) {
            (Val::Imm(a), Val::Imm(b)) => Some(self.cond.holds(self.narrow, a, b)),
            _ => None,
        }
    }

    /// The same test, with a constant operand second.
    pub fn normalised(self) -> Self {
        match self.a {
            Val::Imm(_) => Self { cond: self.cond.swapped(), a: self.b, b: self.a, ..self },
            Val::Reg(_) => self,
        }
    }
}
