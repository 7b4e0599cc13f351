//! Logic, shifts, rotations and bit counts.

use crate::crypto::{Sha2Word, Sigma};
use crate::{Count, Kernel, Lane, LaneOp, Shift};

pub(super) fn kernel(op: LaneOp, lane: Lane) -> Option<Kernel> {
    macro_rules! unary {
        ($f:expr) => {
            all!(lane, |a, _, _| a.map::<U>($f))
        };
    }
    macro_rules! binary {
        ($f:expr) => {
            all!(lane, |a, b, _| a.zip::<U>(b, $f))
        };
    }
    macro_rules! shift {
        ($count:expr, $t:ty, $f:ident) => {
            match $count {
                Count::Modulo => binary!(|x, n| (x as $t).$f(n as u32 % U::BITS) as U),
                Count::Whole => binary!(|x, n| (x as $t).$f(n.min(U::BITS as U) as u32) as U),
                Count::Scalar => all!(lane, |a, b, _| a.map::<$t>(|x| x.$f(b.0[0].min(128) as u32))),
            }
        };
    }
    macro_rules! sigma {
        ($which:expr) => {
            widths!(lane, |a, _, _| a.map::<U>(|x| x.sigma($which)), W(u32, i32) D(u64, i64))
        };
    }
    match op {
        LaneOp::And => Some(|a, b, _| a & b),
        LaneOp::Or => Some(|a, b, _| a | b),
        LaneOp::Xor => Some(|a, b, _| a ^ b),
        LaneOp::AndNot => Some(|a, b, _| a & !b),
        LaneOp::OrNot => Some(|a, b, _| a | !b),
        LaneOp::Nor => Some(|a, b, _| !(a | b)),
        LaneOp::Nand => Some(|a, b, _| !(a & b)),
        LaneOp::Xnor => Some(|a, b, _| !(a ^ b)),
        LaneOp::Not => Some(|a, _, _| !a),
        LaneOp::Select => Some(|a, b, c| a & !c | b & c),
        LaneOp::Xor3 => Some(|a, b, c| a ^ b ^ c),
        LaneOp::Blend => all!(lane, |a, b, c| a.zip3::<S>(b, c, |x, y, z| if z < 0 { y } else { x })),

        LaneOp::Shift(Shift::Left, count) => shift!(count, U, unbounded_shl),
        LaneOp::Shift(Shift::Right, count) => shift!(count, U, unbounded_shr),
        LaneOp::Shift(Shift::Arithmetic, count) => shift!(count, S, unbounded_shr),
        LaneOp::ShiftRightRound(sign) => all!(
            lane,
            signed!(sign, |a, b, _| {
                a.zip::<T>(b, |x, n| x.wrapping_shr(n as u32).wrapping_add((x << 1).wrapping_shr(n as u32) & 1))
            })
        ),
        LaneOp::RotateLeft => binary!(|x, n| x.rotate_left(n as u32)),
        LaneOp::RotateRight => binary!(|x, n| x.rotate_right(n as u32)),
        LaneOp::BitClear => binary!(|x, n| x & !U::wrapping_shl(1, n as u32)),
        LaneOp::BitSet => binary!(|x, n| x | U::wrapping_shl(1, n as u32)),
        LaneOp::BitFlip => binary!(|x, n| x ^ U::wrapping_shl(1, n as u32)),

        LaneOp::LeadingZeros => unary!(|x| x.leading_zeros() as U),
        LaneOp::TrailingZeros => unary!(|x| x.trailing_zeros() as U),
        LaneOp::LeadingOnes => unary!(|x| x.leading_ones() as U),
        LaneOp::LeadingSignBits => unary!(|x| ((x ^ x << 1) | 1).leading_zeros() as U),
        LaneOp::Popcount => unary!(|x| x.count_ones() as U),
        LaneOp::ReverseBytes => unary!(U::swap_bytes),
        LaneOp::ReverseBits => unary!(U::reverse_bits),
        LaneOp::Sigma(Sigma::Big0) => sigma!(Sigma::Big0),
        LaneOp::Sigma(Sigma::Big1) => sigma!(Sigma::Big1),
        LaneOp::Sigma(Sigma::Small0) => sigma!(Sigma::Small0),
        LaneOp::Sigma(Sigma::Small1) => sigma!(Sigma::Small1),
        _ => None,
    }
}
