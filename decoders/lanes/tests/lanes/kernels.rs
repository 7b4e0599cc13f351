//! Every operation at every width, against the scalar model.

use fastrand::Rng;
use isasim_lanes::{Bound, Count, Fold, Lane, LaneOp, Narrowing, Part, Rounding, Shift, Sign, Signs, V128};
use isasim_lanes::{crypto, kernel, saturation};

use crate::model;

fn every_op() -> Vec<LaneOp> {
    use LaneOp::*;
    let parts = [Part::Low, Part::High, Part::Even, Part::Odd];
    let roundings = [Rounding::Floor, Rounding::HalfUp];
    let mut ops = vec![And, Or, Xor, AndNot, OrNot, Nor, Nand, Xnor, Not, Select, Xor3, Blend, Add, Sub, Neg, Abs];
    ops.extend([AddAbs, AddExtended, SubExtended, Carry, Borrow, NoBorrow, AddExtendedCarry, SubExtendedCarry]);
    ops.extend([NegSat, AbsSat, AddAbsSat, Eq, Ne, TestBits, Mul, MulAdd, MulSub, Clmul, RotateLeft, RotateRight]);
    ops.extend([BitClear, BitSet, BitFlip, LeadingZeros, TrailingZeros, LeadingOnes, LeadingSignBits, Popcount]);
    ops.extend([ReverseBytes, ReverseBits, ClmulSum, ReverseLanes, Broadcast, FunnelLeft, FunnelRight]);
    ops.extend([crypto::Sigma::Big0, crypto::Sigma::Big1, crypto::Sigma::Small0, crypto::Sigma::Small1].map(Sigma));
    ops.extend([Pairwise(Fold::Add), Reduce(Fold::Add)]);
    ops.extend([Narrowing::Truncate, Narrowing::Signed, Narrowing::SignedToUnsigned, Narrowing::Unsigned].map(Pack));
    for s in [Sign::Signed, Sign::Unsigned] {
        ops.extend([HalvingSub, AbsDiff, AbsDiffAdd, Min, Max, AddSat, SubSat, Lt, Le, Gt, Ge].map(|op| op(s)));
        ops.extend([MulHigh, Div, Rem, ShiftRightRound, HorizontalAdd, HorizontalSub].map(|op| op(s)));
        ops.extend([Dot, DotAdd, DotSub, WideSum].map(|op| op(s)));
        ops.extend([Fold::Min(s), Fold::Max(s)].into_iter().flat_map(|fold| [Pairwise(fold), Reduce(fold)]));
        ops.extend(roundings.map(|rounding| Average(s, rounding)));
        ops.extend(parts.into_iter().flat_map(|p| [Extend, WideSub, WideAbsDiff, WideMulSub].map(|op| op(s, p))));
    }
    for p in parts {
        ops.extend([WideClmul(p), Interleave(p), Pick(p)]);
        for signs in [Signs::Signed, Signs::Unsigned, Signs::Mixed] {
            ops.extend([WideAdd, WideMul, WideMulAdd].map(|op| op(signs, p)));
        }
    }
    ops.extend(roundings.into_iter().flat_map(|rounding| [MulQ, MulQAdd, MulQSub].map(|op| op(rounding))));
    for count in [Count::Modulo, Count::Whole, Count::Scalar] {
        ops.extend(SHIFTS.map(|shift| Shift(shift, count)));
    }
    for bound in [Bound::Modulo, Bound::Zero, Bound::ZeroIfNegative] {
        ops.extend([Lookup(bound), Lookup2(bound)]);
    }
    ops
}

const SHIFTS: [Shift; 3] = [Shift::Left, Shift::Right, Shift::Arithmetic];

fn edges(lane: Lane) -> [u128; 8] {
    let max = lane.mask() >> 1;
    [0, 1, lane.bits().into(), max / 2 + 1, max, max + 1, max + 2, lane.mask()]
}

fn vector(lane: Lane, mut f: impl FnMut() -> u128) -> V128 {
    (0..lane.count()).fold(0, |v: u128, _| v.unbounded_shl(lane.bits()) | f() & lane.mask()).into()
}

/// All triples of edge values, all small counts and indices, and seeded mixtures.
fn operands(lane: Lane) -> Vec<[V128; 3]> {
    let mut rng = Rng::with_seed(1);
    let splats = edges(lane).map(|edge| vector(lane, || edge));
    let mut cases: Vec<_> = (0..512).map(|n| [n % 8, n / 8 % 8, n / 64].map(|k| splats[k])).collect();
    for n in 0..130 {
        let (random, count) = (rng.u128(..).into(), V128::from(n));
        cases.extend([[random, count, count], [random, rng.u128(..).into(), count]]);
    }
    for _ in 0..500 {
        let lane = if rng.bool() { lane } else { lane.wider().unwrap_or(lane) };
        let near = edges(lane.narrower().unwrap_or(lane));
        let mut value = || match rng.u8(..6) {
            0 => edges(lane)[rng.usize(..8)],
            1 => near[rng.usize(..8)].wrapping_mul(if rng.bool() { 1 } else { u128::MAX }),
            2 => rng.u128(..34),
            3 => rng.u128(..) >> rng.u32(..128),
            _ => rng.u128(..),
        };
        cases.push([(); 3].map(|()| vector(lane, &mut value)));
    }
    cases
}

#[test]
fn kernels_match_the_scalar_model() {
    for lane in Lane::ALL {
        let cases = operands(lane);
        for op in every_op() {
            let (kernel, saturation) = (kernel(op, lane), saturation(op, lane));
            let exists = model::result_lane(op, lane).is_some();
            assert_eq!(kernel.is_some(), exists, "{op:?} {lane:?}");
            assert_eq!(saturation.is_some(), exists && model::saturates_to(op).is_some(), "{op:?} {lane:?}");
            let Some(kernel) = kernel else { continue };
            for &[a, b, c] in &cases {
                let got = (kernel(a, b, c), saturation.map_or(V128::ZERO, |f| f(a, b, c)));
                let expected = model::evaluate(op, lane, [a, b, c]);
                assert!(got == expected, "{op:?} {lane:?} of {:x?}: {got:x?}, not {expected:x?}", [a, b, c]);
            }
        }
    }
}
