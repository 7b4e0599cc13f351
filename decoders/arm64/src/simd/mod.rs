//! Advanced SIMD, and what its integer instructions share.
//!
//! An instruction's vector and scalar forms are one row, with a `scalar` field. Its by-element form has a row of its
//! own and the same lowering.

pub mod crypto;
pub mod float;
pub mod integer;
pub mod moves;
pub mod shift;
pub mod structures;
pub mod text;
pub mod widening;

use isasim_core::lanes::{self, Lane, LaneOp, Sign, V128};
use isasim_core::{Builder, Fields, Vector};

use crate::operands::vreg;
use crate::registers::{SATURATED, v};
use crate::shape::{Extent, Shape, indexed};

const TWO: &str = "{v rd}, {v rn}";
const THREE: &str = "{v rd}, {v rn}, {v rm}";
const ELEMENT: &str = "{v rd}, {v rn}, {element}";
const BYTES: &str = "{bytes rd}, {bytes rn}, {bytes rm}";
const NARROW: &str = "{v rd}, {wide rn}";

fn zero(b: &mut Builder) -> Vector {
    b.splat(Lane::D, 0)
}

/// The second source: `rm`, one element of it in every lane, or else zero.
fn second(b: &mut Builder, i: Fields, lane: Lane) -> Vector {
    match (indexed(i, lane), i.get("rm")) {
        (Some((number, index)), _) => {
            let element = b.lane(v(number), lane, index);
            b.splat(lane, element)
        }
        (None, Some(_)) => vreg(i, "rm"),
        (None, None) => zero(b),
    }
}

/// A lane-wise operation that sets FPSR.QC if it saturates an element of `result`.
fn apply(b: &mut Builder, op: LaneOp, lane: Lane, args: &[Vector], result: Shape) -> Vector {
    if let Some(kernel) = lanes::saturation(op, lane) {
        let mask = b.kernel(kernel, args);
        let used = match result.extent {
            Extent::Full => b.or(mask.low(), mask.high()),
            _ => b.extract(mask.low(), 0, result.bits()),
        };
        let sticky = b.or(SATURATED, used);
        b.set(SATURATED, sticky);
    }
    b.lanes(op, lane, args)
}

/// How an exact result is made to fit its element.
#[derive(Clone, Copy)]
enum Fit {
    Wrap,
    Saturate(Sign),
}

/// Writes `rd` with an exact function of the elements of two vectors, which are read with the given signs.
fn exactly(
    b: &mut Builder,
    i: Fields,
    sources: [(Vector, Sign); 2],
    fit: Fit,
    function: impl Fn(i128, i128) -> i128 + Send + Sync + 'static,
) {
    let (shape, rd) = (Shape::of(i), vreg(i, "rd"));
    let (lane, half_range) = (shape.lane, 1i128 << (shape.lane.bits() - 1));
    let (min, max) = match fit {
        Fit::Wrap => (i128::MIN, i128::MAX),
        Fit::Saturate(Sign::Signed) => (-half_range, half_range - 1),
        Fit::Saturate(Sign::Unsigned) => (0, 2 * half_range - 1),
    };
    b.helper(move |cx| {
        let mut result = V128::ZERO;
        for index in 0..shape.count() {
            let [x, y] = sources.map(|(source, sign)| match sign {
                Sign::Signed => cx.vector(source).signed_lane(lane, index).into(),
                Sign::Unsigned => cx.vector(source).lane(lane, index).into(),
            });
            let exact = function(x, y);
            if !(min..=max).contains(&exact) {
                cx.set(SATURATED, 1);
            }
            result = result.with_lane(lane, index, exact.clamp(min, max) as u64);
        }
        cx.set_vector(rd, result);
        Ok(())
    });
}

/// The low halves of two vectors, side by side.
fn join_halves(b: &mut Builder, low: Vector, high: Vector) -> Vector {
    b.vector(low.low(), high.low())
}

/// Writes `rd` with an operation that reads `rm:rn` as one long vector.
fn concatenated(b: &mut Builder, i: Fields, op: LaneOp) {
    let (shape, rn, rm) = (Shape::of(i), vreg(i, "rn"), vreg(i, "rm"));
    let args = if shape.extent == Extent::Full { [rn, rm] } else { [join_halves(b, rn, rm); 2] };
    let result = b.lanes(op, shape.lane, &args);
    shape.write(b, i, result);
}
