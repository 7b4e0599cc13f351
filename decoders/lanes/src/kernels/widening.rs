//! Operations whose products or results are twice as wide as their operands.

use crate::crypto::clmul;
use crate::{Kernel, Lane, LaneOp, Sign, Signs, V128};

pub(super) fn kernel(op: LaneOp, lane: Lane) -> Option<Kernel> {
    /// Applies `$f` to the extended elements of a part of `a` and `b`, read as `$a` and `$b`, and to the wide `c`.
    macro_rules! widen {
        ($a:ty, $b:ty, $part:expr, $f:expr) => {
            parts!($part, |a, b, c| {
                let (a, b, c) = (a.to_array::<$a>(), b.to_array::<$b>(), c.to_array::<WU>());
                let f: fn(WU, WU, WU) -> WU = $f;
                V128::build(|i| f(a[at(i)] as WU, b[at(i)] as WU, c[i]))
            })
        };
    }
    macro_rules! same {
        ($sign:expr, $part:expr, $f:expr) => {
            narrow!(lane, signed!($sign, widen!(T, T, $part, $f)))
        };
    }
    macro_rules! mixed {
        ($signs:expr, $part:expr, $f:expr) => {
            match $signs {
                Signs::Signed => narrow!(lane, widen!(S, S, $part, $f)),
                Signs::Unsigned => narrow!(lane, widen!(U, U, $part, $f)),
                Signs::Mixed => narrow!(lane, widen!(U, S, $part, $f)),
            }
        };
    }
    /// Applies `$f` to the extended even and odd lanes of `a`, those of `b`, and the wide `c`.
    macro_rules! pairs {
        ($sign:expr, $f:expr) => {
            narrow!(
                lane,
                signed!($sign, |a, b, c| {
                    let halves = |x: WU| [x as T as WU, (x >> U::BITS) as T as WU];
                    let f: fn([WU; 2], [WU; 2], WU) -> WU = $f;
                    a.zip3(b, c, |x, y, z| f(halves(x), halves(y), z))
                })
            )
        };
    }
    macro_rules! dot {
        ($x:ident, $y:ident) => {
            $x[0].wrapping_mul($y[0]).wrapping_add($x[1].wrapping_mul($y[1]))
        };
    }
    match op {
        LaneOp::Extend(sign, part) => same!(sign, part, |x, _, _| x),
        LaneOp::WideAdd(signs, part) => mixed!(signs, part, |x, y, _| x.wrapping_add(y)),
        LaneOp::WideSub(sign, part) => same!(sign, part, |x, y, _| x.wrapping_sub(y)),
        LaneOp::WideAbsDiff(sign, part) => same!(sign, part, |x, y, _| (x as WS).abs_diff(y as WS)),
        LaneOp::WideMul(signs, part) => mixed!(signs, part, |x, y, _| x.wrapping_mul(y)),
        LaneOp::WideMulAdd(signs, part) => mixed!(signs, part, |x, y, z| z.wrapping_add(x.wrapping_mul(y))),
        LaneOp::WideMulSub(sign, part) => same!(sign, part, |x, y, z| z.wrapping_sub(x.wrapping_mul(y))),
        LaneOp::HorizontalAdd(sign) => pairs!(sign, |x, y, _| x[1].wrapping_add(y[0])),
        LaneOp::HorizontalSub(sign) => pairs!(sign, |x, y, _| x[1].wrapping_sub(y[0])),
        LaneOp::Dot(sign) => pairs!(sign, |x, y, _| dot!(x, y)),
        LaneOp::DotAdd(sign) => pairs!(sign, |x, y, z| z.wrapping_add(dot!(x, y))),
        LaneOp::DotSub(sign) => pairs!(sign, |x, y, z| z.wrapping_sub(dot!(x, y))),
        LaneOp::WideSum(sign) => narrow!(
            lane,
            signed!(sign, |a, _, _| {
                V128::from_u128(a.to_array::<T>().iter().fold(0, |sum: WU, &x| sum.wrapping_add(x as WU)) as u128)
            })
        ),
        LaneOp::Clmul => narrow!(lane, |a, b, _| a.zip::<U>(b, |x, y| clmul(x as u64, y as u64) as U)),
        LaneOp::WideClmul(part) => narrow!(lane, widen!(U, U, part, |x, y, _| clmul(x as u64, y as u64) as WU)),
        LaneOp::ClmulSum => {
            pairs!(Sign::Unsigned, |x, y, z| z
                ^ (clmul(x[0] as u64, y[0] as u64) ^ clmul(x[1] as u64, y[1] as u64)) as WU)
        }
        _ => None,
    }
}
