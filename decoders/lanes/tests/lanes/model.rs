//! Each operation in plain scalar arithmetic, on 256-bit integers so that even quadword lanes cannot overflow.

use ethnum::I256 as Int;
use isasim_lanes::Sign::{Signed, Unsigned};
use isasim_lanes::crypto::Sigma;
use isasim_lanes::{Bound, Count, Fold, Lane, LaneOp, Narrowing, Part, Rounding, Shift, Sign, Signs, V128};

fn power(n: u32) -> Int {
    Int::ONE << n
}

fn read(v: V128, lane: Lane, sign: Sign, i: usize) -> Int {
    assert!(i < lane.count());
    let w = lane.bits();
    let x = (Int::from(v.to_u128()) >> (i as u32 * w)) & (power(w) - 1);
    if sign == Signed && x >= power(w - 1) { x - power(w) } else { x }
}

fn element(part: Part, lane: Lane, i: usize) -> usize {
    match part {
        Part::Low => i,
        Part::High => lane.count() / 2 + i,
        Part::Even => 2 * i,
        Part::Odd => 2 * i + 1,
    }
}

fn shift_right(x: Int, n: u32, rounding: Rounding) -> Int {
    (x + if rounding == Rounding::HalfUp { power(n) >> 1u32 } else { Int::ZERO }) >> n
}

fn clmul(x: Int, y: Int) -> Int {
    (0..64u32).filter(|&n| y & power(n) != 0).fold(Int::ZERO, |sum, n| sum ^ (x << n))
}

/// The sign that a saturating operation clamps its result to.
pub fn saturates_to(op: LaneOp) -> Option<Sign> {
    use LaneOp::*;
    match op {
        AddSat(sign) | SubSat(sign) => Some(sign),
        NegSat | AbsSat | AddAbsSat | MulQ(_) | MulQAdd(_) | MulQSub(_) | Pack(Narrowing::Signed) => Some(Signed),
        Pack(Narrowing::SignedToUnsigned | Narrowing::Unsigned) => Some(Unsigned),
        _ => None,
    }
}

/// The width of the result's lanes, or `None` if the operation does not exist at `lane`.
pub fn result_lane(op: LaneOp, lane: Lane) -> Option<Lane> {
    use LaneOp::*;
    match op {
        Extend(..) | WideAdd(..) | WideSub(..) | WideAbsDiff(..) | WideMul(..) | WideMulAdd(..) => lane.wider(),
        WideMulSub(..) | WideClmul(_) | HorizontalAdd(_) | HorizontalSub(_) | Dot(_) | DotAdd(_) => lane.wider(),
        DotSub(_) | ClmulSum | WideSum(_) => lane.wider(),
        MulHigh(_) | MulQ(_) | MulQAdd(_) | MulQSub(_) | Clmul | Pack(_) | Pairwise(_) | Reduce(_) | Interleave(_)
        | Pick(_) | ReverseLanes | Broadcast | Lookup(_) | Lookup2(_) => (lane != Lane::Q).then_some(lane),
        Sigma(_) => matches!(lane, Lane::W | Lane::D).then_some(lane),
        FunnelLeft | FunnelRight => (lane == Lane::B).then_some(lane),
        _ => Some(lane),
    }
}

/// The result, and the mask of saturated lanes.
pub fn evaluate(op: LaneOp, lane: Lane, operands: [V128; 3]) -> (V128, V128) {
    let out = result_lane(op, lane).unwrap();
    let w = out.bits();
    let (mut result, mut saturated) = (0, 0);
    for i in 0..out.count() {
        let exact = exact(op, lane, operands, i);
        let value = match saturates_to(op) {
            Some(Signed) => exact.clamp(-power(w - 1), power(w - 1) - 1),
            Some(Unsigned) => exact.clamp(Int::ZERO, power(w) - 1),
            None => exact,
        };
        result |= (value.as_u128() & out.mask()) << (i as u32 * w);
        saturated |= if value == exact { 0 } else { out.mask() << (i as u32 * w) };
    }
    (result.into(), saturated.into())
}

/// Result lane `i`, before it wraps or saturates.
fn exact(op: LaneOp, lane: Lane, [a, b, c]: [V128; 3], i: usize) -> Int {
    let (w, n) = (lane.bits(), lane.count());
    let get = |v, sign, i| read(v, lane, sign, i);
    let [x, y, z] = [a, b, c].map(|v| move |sign| get(v, sign, i));
    let [ux, uy, uz] = [x, y, z].map(|f| f(Unsigned));
    let [sx, sy, sz] = [x, y, z].map(|f| f(Signed));
    let not_y = power(w) - 1 - uy;
    let modulo = uy.as_u32() % w;
    let mask = |holds: bool| -Int::from(holds);
    let bit = |k: u32| ux & power(k) != 0;
    let leading = |from: u32, value: bool| Int::from((0..from).rev().take_while(|&k| bit(k) == value).count() as u32);
    let reverse = |unit: u32| (0..w / unit).fold(Int::ZERO, |r, k| r << unit | (ux >> (k * unit)) & (power(unit) - 1));
    let part = |v, sign, part| get(v, sign, element(part, lane, i));
    let parts = |signs, p| match signs {
        Signs::Signed => (part(a, Signed, p), part(b, Signed, p)),
        Signs::Unsigned => (part(a, Unsigned, p), part(b, Unsigned, p)),
        Signs::Mixed => (part(a, Unsigned, p), part(b, Signed, p)),
    };
    let product = |signs, p| parts(signs, p).0 * parts(signs, p).1;
    let dot = |sign: Sign| product(sign.into(), Part::Even) + product(sign.into(), Part::Odd);
    let wide_clmul = |p| clmul(part(a, Unsigned, p), part(b, Unsigned, p));
    let wide_z = || read(c, lane.wider().unwrap(), Unsigned, i);
    let half = || if i < n / 2 { (a, i) } else { (b, i - n / 2) };
    let fold = |fold, v, lanes: std::ops::Range<usize>| match fold {
        Fold::Add => lanes.map(|k| get(v, Unsigned, k)).sum(),
        Fold::Min(sign) => lanes.map(|k| get(v, sign, k)).min().unwrap(),
        Fold::Max(sign) => lanes.map(|k| get(v, sign, k)).max().unwrap(),
    };
    let entry = |low, high, k: Int| match usize::try_from(k) {
        Ok(k) if k < 2 * n => get([low, high][k / n], Unsigned, k % n),
        _ => Int::ZERO,
    };
    let lookup = |bound, length: usize| match bound {
        Bound::Zero if uz >= length as i128 => Int::ZERO,
        Bound::ZeroIfNegative if sz < 0 => Int::ZERO,
        _ => entry(a, b, uz % length as i128),
    };
    match op {
        LaneOp::And => ux & uy,
        LaneOp::Or => ux | uy,
        LaneOp::Xor => ux ^ uy,
        LaneOp::AndNot => ux & not_y,
        LaneOp::OrNot => ux | not_y,
        LaneOp::Nor => !ux & not_y,
        LaneOp::Nand => !ux | not_y,
        LaneOp::Xnor => ux ^ not_y,
        LaneOp::Not => !ux,
        LaneOp::Select => ux ^ ((ux ^ uy) & uz),
        LaneOp::Xor3 => ux ^ uy ^ uz,
        LaneOp::Blend => [ux, uy][usize::from(sz < 0)],
        LaneOp::Add => ux + uy,
        LaneOp::Sub => ux - uy,
        LaneOp::Neg | LaneOp::NegSat => -sx,
        LaneOp::Abs | LaneOp::AbsSat => sx.abs(),
        LaneOp::AddAbs | LaneOp::AddAbsSat => sx.abs() + sy.abs(),
        LaneOp::AddExtended => ux + uy + (uz & 1),
        LaneOp::SubExtended => ux + not_y + (uz & 1),
        LaneOp::Carry => (ux + uy) >> w,
        LaneOp::Borrow => -((ux - uy) >> w),
        LaneOp::NoBorrow => (ux + not_y + 1) >> w,
        LaneOp::AddExtendedCarry => (ux + uy + (uz & 1)) >> w,
        LaneOp::SubExtendedCarry => (ux + not_y + (uz & 1)) >> w,
        LaneOp::Average(s, rounding) => shift_right(x(s) + y(s), 1, rounding),
        LaneOp::HalvingSub(s) => (x(s) - y(s)) >> 1u32,
        LaneOp::AbsDiff(s) => (x(s) - y(s)).abs(),
        LaneOp::AbsDiffAdd(s) => uz + (x(s) - y(s)).abs(),
        LaneOp::Min(s) => x(s).min(y(s)),
        LaneOp::Max(s) => x(s).max(y(s)),
        LaneOp::AddSat(s) => x(s) + y(s),
        LaneOp::SubSat(s) => x(s) - y(s),
        LaneOp::Eq => mask(ux == uy),
        LaneOp::Ne => mask(ux != uy),
        LaneOp::Lt(s) => mask(x(s) < y(s)),
        LaneOp::Le(s) => mask(x(s) <= y(s)),
        LaneOp::Gt(s) => mask(x(s) > y(s)),
        LaneOp::Ge(s) => mask(x(s) >= y(s)),
        LaneOp::TestBits => mask(ux & uy != 0),
        LaneOp::Mul => sx * sy,
        LaneOp::MulAdd => sz + sx * sy,
        LaneOp::MulSub => sz - sx * sy,
        LaneOp::MulHigh(s) => (x(s) * y(s)) >> w,
        LaneOp::MulQ(rounding) => shift_right(sx * sy, w - 1, rounding),
        LaneOp::MulQAdd(rounding) => shift_right(sz * power(w - 1) + sx * sy, w - 1, rounding),
        LaneOp::MulQSub(rounding) => shift_right(sz * power(w - 1) - sx * sy, w - 1, rounding),
        LaneOp::Div(s) => x(s).checked_div(y(s)).unwrap_or(Int::MINUS_ONE),
        LaneOp::Rem(s) => x(s).checked_rem(y(s)).unwrap_or(ux),
        LaneOp::Clmul => clmul(ux, uy),
        LaneOp::Shift(shift, count) => {
            let count = match count {
                Count::Modulo => modulo,
                Count::Whole => uy.min(Int::new(200)).as_u32(),
                Count::Scalar => b.0[0].min(200) as u32,
            };
            match shift {
                Shift::Left => ux << count,
                Shift::Right => ux >> count,
                Shift::Arithmetic => sx >> count,
            }
        }
        LaneOp::ShiftRightRound(s) => shift_right(x(s), modulo, Rounding::HalfUp),
        LaneOp::RotateLeft => ux << modulo | ux >> (w - modulo),
        LaneOp::RotateRight => ux >> modulo | ux << (w - modulo),
        LaneOp::BitClear => ux & !power(modulo),
        LaneOp::BitSet => ux | power(modulo),
        LaneOp::BitFlip => ux ^ power(modulo),
        LaneOp::LeadingZeros => leading(w, false),
        LaneOp::LeadingOnes => leading(w, true),
        LaneOp::LeadingSignBits => leading(w - 1, sx < 0),
        LaneOp::TrailingZeros => Int::from((0..w).find(|&k| bit(k)).unwrap_or(w)),
        LaneOp::Popcount => (0..w).map(|k| Int::from(bit(k))).sum(),
        // FIPS 180-4, 4.1.2 and 4.1.3.
        LaneOp::Sigma(sigma) => {
            let rotr = |n: u32| ux >> n | ux << (w - n);
            match (sigma, w) {
                (Sigma::Big0, 32) => rotr(2) ^ rotr(13) ^ rotr(22),
                (Sigma::Big1, 32) => rotr(6) ^ rotr(11) ^ rotr(25),
                (Sigma::Small0, 32) => rotr(7) ^ rotr(18) ^ ux >> 3u32,
                (Sigma::Small1, 32) => rotr(17) ^ rotr(19) ^ ux >> 10u32,
                (Sigma::Big0, _) => rotr(28) ^ rotr(34) ^ rotr(39),
                (Sigma::Big1, _) => rotr(14) ^ rotr(18) ^ rotr(41),
                (Sigma::Small0, _) => rotr(1) ^ rotr(8) ^ ux >> 7u32,
                (Sigma::Small1, _) => rotr(19) ^ rotr(61) ^ ux >> 6u32,
            }
        }
        LaneOp::Sha256(_) => unreachable!("the fuzzer holds these against amd64's oracles"),
        LaneOp::ReverseBytes => reverse(8),
        LaneOp::ReverseBits => reverse(1),
        LaneOp::Extend(s, p) => part(a, s, p),
        LaneOp::WideAdd(signs, p) => parts(signs, p).0 + parts(signs, p).1,
        LaneOp::WideSub(s, p) => part(a, s, p) - part(b, s, p),
        LaneOp::WideAbsDiff(s, p) => (part(a, s, p) - part(b, s, p)).abs(),
        LaneOp::WideMul(signs, p) => product(signs, p),
        LaneOp::WideMulAdd(signs, p) => wide_z() + product(signs, p),
        LaneOp::WideMulSub(s, p) => wide_z() - product(s.into(), p),
        LaneOp::WideClmul(p) => wide_clmul(p),
        LaneOp::HorizontalAdd(s) => part(a, s, Part::Odd) + part(b, s, Part::Even),
        LaneOp::HorizontalSub(s) => part(a, s, Part::Odd) - part(b, s, Part::Even),
        LaneOp::Dot(s) => dot(s),
        LaneOp::DotAdd(s) => wide_z() + dot(s),
        LaneOp::DotSub(s) => wide_z() - dot(s),
        LaneOp::ClmulSum => wide_z() ^ wide_clmul(Part::Even) ^ wide_clmul(Part::Odd),
        LaneOp::Pack(Narrowing::Unsigned) => read(half().0, lane.wider().unwrap(), Unsigned, half().1),
        LaneOp::Pack(_) => read(half().0, lane.wider().unwrap(), Signed, half().1),
        LaneOp::Pairwise(f) => fold(f, half().0, 2 * half().1..2 * half().1 + 2),
        LaneOp::Reduce(_) | LaneOp::WideSum(_) if i > 0 => Int::ZERO,
        LaneOp::Reduce(f) => fold(f, a, 0..n),
        LaneOp::WideSum(s) => (0..n).map(|k| get(a, s, k)).sum(),
        LaneOp::Interleave(p) => get([a, b][i % 2], Unsigned, element(p, lane, i / 2)),
        LaneOp::Pick(p) => get(half().0, Unsigned, element(p, lane, half().1)),
        LaneOp::ReverseLanes => get(a, Unsigned, n - 1 - i),
        LaneOp::Broadcast => get(a, Unsigned, b.0[0] as usize % n),
        LaneOp::Lookup(bound) => lookup(bound, n),
        LaneOp::Lookup2(bound) => lookup(bound, 2 * n),
        LaneOp::FunnelRight => entry(b, a, Int::from(c.0[0]) + i as i128),
        LaneOp::FunnelLeft => entry(b, a, 16 + i as i128 - Int::from(c.0[0])),
    }
}
