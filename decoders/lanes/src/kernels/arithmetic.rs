//! Wrapping arithmetic and comparisons, with results as wide as the operands.

use crate::{Kernel, Lane, LaneOp, Rounding};

pub(super) fn kernel(op: LaneOp, lane: Lane) -> Option<Kernel> {
    macro_rules! binary {
        ($f:expr) => {
            all!(lane, |a, b, _| a.zip::<U>(b, $f))
        };
        ($sign:expr, $f:expr) => {
            all!(lane, signed!($sign, |a, b, _| a.zip::<T>(b, $f)))
        };
    }
    macro_rules! ternary {
        ($f:expr) => {
            all!(lane, |a, b, c| a.zip3::<U>(b, c, $f))
        };
    }
    match op {
        LaneOp::Add => binary!(U::wrapping_add),
        LaneOp::Sub => binary!(U::wrapping_sub),
        LaneOp::Neg => all!(lane, |a, _, _| a.map(U::wrapping_neg)),
        LaneOp::Abs => all!(lane, |a, _, _| a.map(S::wrapping_abs)),
        LaneOp::AddAbs => binary!(|x, y| (x as S).unsigned_abs().wrapping_add((y as S).unsigned_abs())),
        LaneOp::AddExtended => ternary!(|x, y, z| x.wrapping_add(y).wrapping_add(z & 1)),
        LaneOp::SubExtended => ternary!(|x, y, z| x.wrapping_add(!y).wrapping_add(z & 1)),
        LaneOp::Carry => binary!(|x, y| U::from(x > !y)),
        LaneOp::Borrow => binary!(|x, y| U::from(x < y)),
        LaneOp::NoBorrow => binary!(|x, y| U::from(x >= y)),
        LaneOp::AddExtendedCarry => ternary!(|x, y, z| U::from(x > !y) | U::from(x == !y) & z),
        LaneOp::SubExtendedCarry => ternary!(|x, y, z| U::from(x > y) | U::from(x == y) & z),
        // x + y = 2 (x & y) + (x ^ y) = 2 (x | y) - (x ^ y), which halves without a wider type.
        LaneOp::Average(sign, Rounding::Floor) => binary!(sign, |x, y| (x & y).wrapping_add((x ^ y) >> 1)),
        LaneOp::Average(sign, Rounding::HalfUp) => binary!(sign, |x, y| (x | y).wrapping_sub((x ^ y) >> 1)),
        LaneOp::HalvingSub(sign) => binary!(sign, |x, y| (x >> 1).wrapping_sub(y >> 1).wrapping_sub(!x & y & 1)),
        LaneOp::AbsDiff(sign) => binary!(sign, |x, y| x.abs_diff(y) as T),
        LaneOp::AbsDiffAdd(sign) => {
            all!(lane, signed!(sign, |a, b, c| a.zip3::<T>(b, c, |x, y, z| z.wrapping_add(x.abs_diff(y) as T))))
        }
        LaneOp::Min(sign) => binary!(sign, T::min),
        LaneOp::Max(sign) => binary!(sign, T::max),

        LaneOp::Eq => binary!(|x, y| if x == y { !0 } else { 0 }),
        LaneOp::Ne => binary!(|x, y| if x != y { !0 } else { 0 }),
        LaneOp::Lt(sign) => binary!(sign, |x, y| if x < y { !0 } else { 0 }),
        LaneOp::Le(sign) => binary!(sign, |x, y| if x <= y { !0 } else { 0 }),
        LaneOp::Gt(sign) => binary!(sign, |x, y| if x > y { !0 } else { 0 }),
        LaneOp::Ge(sign) => binary!(sign, |x, y| if x >= y { !0 } else { 0 }),
        LaneOp::TestBits => binary!(|x, y| if x & y != 0 { !0 } else { 0 }),

        LaneOp::Mul => binary!(U::wrapping_mul),
        LaneOp::MulAdd => ternary!(|x, y, z| z.wrapping_add(x.wrapping_mul(y))),
        LaneOp::MulSub => ternary!(|x, y, z| z.wrapping_sub(x.wrapping_mul(y))),
        LaneOp::MulHigh(sign) => narrow!(
            lane,
            signed!(sign, |a, b, _| a.zip::<T>(b, |x, y| ((x as WU).wrapping_mul(y as WU) >> U::BITS) as T))
        ),
        LaneOp::Div(sign) => binary!(sign, |x, y| if y == 0 { !0 } else { x.wrapping_div(y) }),
        LaneOp::Rem(sign) => binary!(sign, |x, y| if y == 0 { x } else { x.wrapping_rem(y) }),
        _ => None,
    }
}
