//! Operations that move or combine values across lanes.

use crate::{Bound, Element, Fold, Kernel, Lane, LaneOp, V128};

pub(super) fn kernel(op: LaneOp, lane: Lane) -> Option<Kernel> {
    macro_rules! fold {
        ($fold:expr, $shape:ident) => {
            match $fold {
                Fold::Add => narrow!(lane, |a, b, _| $shape(a, b, U::wrapping_add)),
                Fold::Min(sign) => narrow!(lane, signed!(sign, |a, b, _| $shape(a, b, T::min))),
                Fold::Max(sign) => narrow!(lane, signed!(sign, |a, b, _| $shape(a, b, T::max))),
            }
        };
    }
    macro_rules! lookup {
        ($bound:expr, $length:expr) => {
            match $bound {
                Bound::Modulo => lookup!($length, _ => true),
                Bound::Zero => lookup!($length, i => i < $length as U),
                Bound::ZeroIfNegative => lookup!($length, i => i as S >= 0),
            }
        };
        ($length:expr, $i:pat => $valid:expr) => {
            narrow!(lane, |a, b, c| {
                let table: [U; 2 * U::COUNT] = bytemuck::must_cast([a.0, b.0]);
                c.map::<U>(|i| table[i as usize % $length]) & c.map::<U>(|$i| if $valid { !0 } else { 0 })
            })
        };
    }
    match op {
        LaneOp::Pairwise(fold) => fold!(fold, pairwise),
        LaneOp::Reduce(fold) => fold!(fold, reduce),
        LaneOp::Interleave(part) => narrow!(
            lane,
            parts!(part, |a, b, _| {
                let both = [a.to_array::<U>(), b.to_array::<U>()];
                V128::build(|i| both[i % 2][at(i / 2)])
            })
        ),
        LaneOp::Pick(part) => narrow!(
            lane,
            parts!(part, |a, b, _| {
                let both = [a.to_array::<U>(), b.to_array::<U>()];
                V128::build(|i| both[i / WU::COUNT][at(i % WU::COUNT)])
            })
        ),
        LaneOp::ReverseLanes => narrow!(lane, |a, _, _| a.swap_bytes().map(U::swap_bytes)),
        LaneOp::Broadcast => {
            narrow!(lane, |a, b, _| V128::from_array([a.to_array::<U>()[b.0[0] as usize % U::COUNT]; U::COUNT]))
        }
        LaneOp::Lookup(bound) => lookup!(bound, U::COUNT),
        LaneOp::Lookup2(bound) => lookup!(bound, 2 * U::COUNT),
        LaneOp::FunnelRight if lane == Lane::B => Some(|a, b, c| window([b, a, V128::ZERO], c.0[0].min(32))),
        LaneOp::FunnelLeft if lane == Lane::B => Some(|a, b, c| window([V128::ZERO, b, a], 32 - c.0[0].min(32))),
        _ => None,
    }
}

#[inline(always)]
fn pairwise<T: Element>(a: V128, b: V128, f: impl Fn(T, T) -> T) -> V128 {
    let both = [a.to_array::<T>(), b.to_array::<T>()];
    V128::build(|i| {
        let (lanes, even) = (&both[2 * i / T::COUNT], 2 * i % T::COUNT);
        f(lanes[even], lanes[even | 1])
    })
}

#[inline(always)]
fn reduce<T: Element>(a: V128, _: V128, f: impl Fn(T, T) -> T) -> V128 {
    let a = a.to_array::<T>();
    let total = (1..T::COUNT).fold(a[0], |total, i| f(total, a[i]));
    V128::build(|i| if i == 0 { total } else { T::zeroed() })
}

/// The 16 bytes from byte `start` (at most 32) of three vectors laid end to end.
#[inline]
fn window([low, middle, high]: [V128; 3], start: u64) -> V128 {
    let (low, high, start) = if start < 16 { (low, middle, start) } else { (middle, high, start - 16) };
    let bits = 8 * start as u32;
    V128::from_u128(low.to_u128().unbounded_shr(bits) | high.to_u128().unbounded_shl(128 - bits))
}
