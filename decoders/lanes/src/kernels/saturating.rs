//! Operations that saturate. One definition gives both the result and the mask of saturated lanes.

use crate::{Element, Kernel, Lane, LaneOp, Narrowing, Rounding, V128};

/// With `MASK`, the kernel marks the lanes that saturate instead of giving the result.
pub(super) fn kernel<const MASK: bool>(op: LaneOp, lane: Lane) -> Option<Kernel> {
    /// A closure over the lanes `$x` that gives `$result`, or the mask of `$saturated`.
    macro_rules! either {
        (|$($x:ident),*| $result:expr, $saturated:expr) => {
            |$($x),*| if !MASK { $result } else if $saturated { !0 } else { 0 }
        };
    }
    /// Clamps a wide value to the type `$t`.
    macro_rules! clamp {
        ($t:ty) => {
            either!(|x| x.max(<$t>::MIN as _).min(<$t>::MAX as _) as $t, x < <$t>::MIN as _ || x > <$t>::MAX as _)
        };
    }
    /// Combines `$c << (w - 1)` with the product by `$combine`. The sum needs 2w bits, so it cannot wrap.
    macro_rules! q_format {
        ($rounding:expr, $combine:ident, $weight:literal) => {
            match $rounding {
                Rounding::Floor => q_format!(@ 0, $combine, $weight),
                Rounding::HalfUp => q_format!(@ 1 << (U::BITS - 2), $combine, $weight),
            }
        };
        (@ $half:expr, $combine:ident, $weight:literal) => {
            narrow!(lane, |a, b, c| a.zip3::<S>(b, c, |x, y, z| {
                let start = WS::from(z.wrapping_mul($weight)) << (U::BITS - 1) | $half;
                let fit: fn(WS) -> S = clamp!(S);
                fit(start.$combine(WS::from(x).wrapping_mul(y.into())) >> (U::BITS - 1))
            }))
        };
    }
    match op {
        LaneOp::AddSat(sign) => all!(
            lane,
            signed!(sign, |a, b, _| a
                .zip::<T>(b, either!(|x, y| x.saturating_add(y), x.saturating_add(y) != x.wrapping_add(y))))
        ),
        LaneOp::SubSat(sign) => all!(
            lane,
            signed!(sign, |a, b, _| a
                .zip::<T>(b, either!(|x, y| x.saturating_sub(y), x.saturating_sub(y) != x.wrapping_sub(y))))
        ),
        LaneOp::NegSat => all!(lane, |a, _, _| a.map::<S>(either!(|x| x.saturating_neg(), x == S::MIN))),
        LaneOp::AbsSat => all!(lane, |a, _, _| a.map::<S>(either!(|x| x.saturating_abs(), x == S::MIN))),
        LaneOp::AddAbsSat => all!(lane, |a, b, _| {
            let sum = a.map(S::wrapping_abs).zip(b.map(S::wrapping_abs), U::saturating_add);
            sum.map::<U>(either!(|x| x.min(S::MAX as U), x > S::MAX as U))
        }),
        LaneOp::MulQ(rounding) => q_format!(rounding, wrapping_add, 0),
        LaneOp::MulQAdd(rounding) => q_format!(rounding, wrapping_add, 1),
        LaneOp::MulQSub(rounding) => q_format!(rounding, wrapping_sub, 1),
        LaneOp::Pack(Narrowing::Truncate) if !MASK => narrow!(lane, |a, b, _| pack(a, b, |x: WU| x as U)),
        LaneOp::Pack(Narrowing::Signed) => narrow!(lane, |a, b, _| pack::<WS, S>(a, b, clamp!(S))),
        LaneOp::Pack(Narrowing::SignedToUnsigned) => narrow!(lane, |a, b, _| pack::<WS, U>(a, b, clamp!(U))),
        LaneOp::Pack(Narrowing::Unsigned) => narrow!(lane, |a, b, _| pack::<WU, U>(a, b, clamp!(U))),
        _ => None,
    }
}

#[inline(always)]
fn pack<W: Element, N: Element>(a: V128, b: V128, fit: impl Fn(W) -> N) -> V128 {
    let wide = [a.to_array::<W>(), b.to_array::<W>()];
    V128::build(|i| fit(wide[i / W::COUNT][i % W::COUNT]))
}
