//! Shifts, by a constant or by the elements of a register.

use isasim_core::lanes::Rounding::{self, Floor, HalfUp};
use isasim_core::lanes::Sign::{self, Signed, Unsigned};
use isasim_core::lanes::{Count, Lane, LaneOp, Narrowing, Shift};
use isasim_core::{Builder, Extension, Features, Fields, Vector, row};

use super::widening::{narrow, part};
use super::{Fit, THREE, exactly};
use crate::operands::{ones, vreg};
use crate::shape::sets::*;
use crate::shape::{Shape, fits};

pub const RIGHT: &str = "{v rd}, {v rn}, {right}";
const LEFT: &str = "{v rd}, {v rn}, {left}";
const NARROW: &str = "{v rd}, {wide rn}, {right}";
const LONG: &str = "{wide rd}, {v rn}, {left}";

#[rustfmt::skip]
pub const SHIFTS: Extension = Extension { name: "AdvSIMD", needs: Features::empty(), rows: &[
    row("sshr",            "0 q:1 0 scalar:1 1111 0 immh:4 immb:3 00000 1 rn:5 rd:5", RIGHT, |b, i| right(b, i, Signed, Floor, None)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("ushr",            "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 00000 1 rn:5 rd:5", RIGHT, |b, i| right(b, i, Unsigned, Floor, None)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("ssra",            "0 q:1 0 scalar:1 1111 0 immh:4 immb:3 00010 1 rn:5 rd:5", RIGHT, |b, i| right(b, i, Signed, Floor, Some(vreg(i, "rd")))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("usra",            "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 00010 1 rn:5 rd:5", RIGHT, |b, i| right(b, i, Unsigned, Floor, Some(vreg(i, "rd")))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("srshr",           "0 q:1 0 scalar:1 1111 0 immh:4 immb:3 00100 1 rn:5 rd:5", RIGHT, |b, i| right(b, i, Signed, HalfUp, None)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("urshr",           "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 00100 1 rn:5 rd:5", RIGHT, |b, i| right(b, i, Unsigned, HalfUp, None)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("srsra",           "0 q:1 0 scalar:1 1111 0 immh:4 immb:3 00110 1 rn:5 rd:5", RIGHT, |b, i| right(b, i, Signed, HalfUp, Some(vreg(i, "rd")))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("ursra",           "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 00110 1 rn:5 rd:5", RIGHT, |b, i| right(b, i, Unsigned, HalfUp, Some(vreg(i, "rd")))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("sri",             "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 01000 1 rn:5 rd:5", RIGHT, |b, i| insert(b, i, Shift::Right, right_amount(i))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("shl",             "0 q:1 0 scalar:1 1111 0 immh:4 immb:3 01010 1 rn:5 rd:5", LEFT, left).when(fits::<{ VECTORS | SCALAR_D }>),
    row("sli",             "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 01010 1 rn:5 rd:5", LEFT, |b, i| insert(b, i, Shift::Left, left_amount(i))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("sqshlu",          "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 01100 1 rn:5 rd:5", LEFT, |b, i| left_saturating(b, i, Signed, Unsigned)).when(fits::<ALL>),
    row("sqshl",           "0 q:1 0 scalar:1 1111 0 immh:4 immb:3 01110 1 rn:5 rd:5", LEFT, |b, i| left_saturating(b, i, Signed, Signed)).when(fits::<ALL>),
    row("uqshl",           "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 01110 1 rn:5 rd:5", LEFT, |b, i| left_saturating(b, i, Unsigned, Unsigned)).when(fits::<ALL>),
    row("shrn{upper}",     "0 q:1 0 0 1111 0 immh:4 immb:3 10000 1 rn:5 rd:5",        NARROW, |b, i| right_narrow(b, i, Narrowing::Truncate, Floor)).when(fits::<BHS>),
    row("rshrn{upper}",    "0 q:1 0 0 1111 0 immh:4 immb:3 10001 1 rn:5 rd:5",        NARROW, |b, i| right_narrow(b, i, Narrowing::Truncate, HalfUp)).when(fits::<BHS>),
    row("sqshrun{upper}",  "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 10000 1 rn:5 rd:5", NARROW, |b, i| right_narrow(b, i, Narrowing::SignedToUnsigned, Floor)).when(fits::<{ BHS | SCALAR_BHS }>),
    row("sqrshrun{upper}", "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 10001 1 rn:5 rd:5", NARROW, |b, i| right_narrow(b, i, Narrowing::SignedToUnsigned, HalfUp)).when(fits::<{ BHS | SCALAR_BHS }>),
    row("sqshrn{upper}",   "0 q:1 0 scalar:1 1111 0 immh:4 immb:3 10010 1 rn:5 rd:5", NARROW, |b, i| right_narrow(b, i, Narrowing::Signed, Floor)).when(fits::<{ BHS | SCALAR_BHS }>),
    row("uqshrn{upper}",   "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 10010 1 rn:5 rd:5", NARROW, |b, i| right_narrow(b, i, Narrowing::Unsigned, Floor)).when(fits::<{ BHS | SCALAR_BHS }>),
    row("sqrshrn{upper}",  "0 q:1 0 scalar:1 1111 0 immh:4 immb:3 10011 1 rn:5 rd:5", NARROW, |b, i| right_narrow(b, i, Narrowing::Signed, HalfUp)).when(fits::<{ BHS | SCALAR_BHS }>),
    row("uqrshrn{upper}",  "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 10011 1 rn:5 rd:5", NARROW, |b, i| right_narrow(b, i, Narrowing::Unsigned, HalfUp)).when(fits::<{ BHS | SCALAR_BHS }>),
    row("sshll{upper}",    "0 q:1 0 0 1111 0 immh:4 immb:3 10100 1 rn:5 rd:5",        LONG, |b, i| left_long(b, i, Signed)).when(fits::<BHS>),
    row("ushll{upper}",    "0 q:1 1 0 1111 0 immh:4 immb:3 10100 1 rn:5 rd:5",        LONG, |b, i| left_long(b, i, Unsigned)).when(fits::<BHS>),

    row("shll{upper}", "0 q:1 1 0 1110 size:2 10000 10011 10 rn:5 rd:5", LONG, |b, i| left_long(b, i, Unsigned)).when(fits::<BHS>),

    row("sshl",   "0 q:1 0 scalar:1 1110 size:2 1 rm:5 01000 1 rn:5 rd:5", THREE, |b, i| by_register(b, i, Signed, Floor, Fit::Wrap)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("ushl",   "0 q:1 1 scalar:1 1110 size:2 1 rm:5 01000 1 rn:5 rd:5", THREE, |b, i| by_register(b, i, Unsigned, Floor, Fit::Wrap)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("sqshl",  "0 q:1 0 scalar:1 1110 size:2 1 rm:5 01001 1 rn:5 rd:5", THREE, |b, i| by_register(b, i, Signed, Floor, Fit::Saturate(Signed))).when(fits::<ALL>),
    row("uqshl",  "0 q:1 1 scalar:1 1110 size:2 1 rm:5 01001 1 rn:5 rd:5", THREE, |b, i| by_register(b, i, Unsigned, Floor, Fit::Saturate(Unsigned))).when(fits::<ALL>),
    row("srshl",  "0 q:1 0 scalar:1 1110 size:2 1 rm:5 01010 1 rn:5 rd:5", THREE, |b, i| by_register(b, i, Signed, HalfUp, Fit::Wrap)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("urshl",  "0 q:1 1 scalar:1 1110 size:2 1 rm:5 01010 1 rn:5 rd:5", THREE, |b, i| by_register(b, i, Unsigned, HalfUp, Fit::Wrap)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("sqrshl", "0 q:1 0 scalar:1 1110 size:2 1 rm:5 01011 1 rn:5 rd:5", THREE, |b, i| by_register(b, i, Signed, HalfUp, Fit::Saturate(Signed))).when(fits::<ALL>),
    row("uqrshl", "0 q:1 1 scalar:1 1110 size:2 1 rm:5 01011 1 rn:5 rd:5", THREE, |b, i| by_register(b, i, Unsigned, HalfUp, Fit::Saturate(Unsigned))).when(fits::<ALL>),
]};

/// `shll` has no field for it, and shifts by the element's size.
pub fn left_amount(i: Fields) -> u32 {
    let bits = Shape::of(i).lane.bits();
    i.get("immh").map_or(bits, |immh| (immh << 3 | i.u("immb")) - bits)
}

pub fn right_amount(i: Fields) -> u32 {
    Shape::of(i).lane.bits() - left_amount(i)
}

fn shift(b: &mut Builder, lane: Lane, source: Vector, amount: u32, direction: Shift) -> Vector {
    if amount == 0 {
        return source;
    }
    let count = b.splat(Lane::D, amount);
    b.lanes(LaneOp::Shift(direction, Count::Scalar), lane, &[source, count])
}

pub fn shift_right(b: &mut Builder, lane: Lane, source: Vector, amount: u32, sign: Sign, rounding: Rounding) -> Vector {
    let direction = if sign == Signed { Shift::Arithmetic } else { Shift::Right };
    if rounding == Floor {
        return shift(b, lane, source, amount, direction);
    }
    // The last place of the shift is a rounded mean with zero, which cannot overflow.
    let (doubled, zero) = (shift(b, lane, source, amount - 1, direction), super::zero(b));
    b.lanes(LaneOp::Average(sign, HalfUp), lane, &[doubled, zero])
}

fn right(b: &mut Builder, i: Fields, sign: Sign, rounding: Rounding, accumulator: Option<Vector>) {
    let shape = Shape::of(i);
    let shifted = shift_right(b, shape.lane, vreg(i, "rn"), right_amount(i), sign, rounding);
    let result = accumulator.map_or(shifted, |accumulator| b.lanes(LaneOp::Add, shape.lane, &[accumulator, shifted]));
    shape.write(b, i, result);
}

fn left(b: &mut Builder, i: Fields) {
    let shape = Shape::of(i);
    let result = shift(b, shape.lane, vreg(i, "rn"), left_amount(i), Shift::Left);
    shape.write(b, i, result);
}

/// The bits that the shift leaves empty keep what `rd` had.
fn insert(b: &mut Builder, i: Fields, direction: Shift, amount: u32) {
    let shape = Shape::of(i);
    let filled = if direction == Shift::Left { !ones(amount) } else { ones(shape.lane.bits() - amount) };
    let (shifted, mask) = (shift(b, shape.lane, vreg(i, "rn"), amount, direction), b.splat(shape.lane, filled));
    let result = b.lanes(LaneOp::Select, Lane::B, &[vreg(i, "rd"), shifted, mask]);
    shape.write(b, i, result);
}

fn left_saturating(b: &mut Builder, i: Fields, source: Sign, result: Sign) {
    let amount = left_amount(i);
    exactly(b, i, [(vreg(i, "rn"), source); 2], Fit::Saturate(result), move |x, _| x << amount);
}

fn right_narrow(b: &mut Builder, i: Fields, narrowing: Narrowing, rounding: Rounding) {
    let sign = if matches!(narrowing, Narrowing::Signed | Narrowing::SignedToUnsigned) { Signed } else { Unsigned };
    let shifted = shift_right(b, Shape::of(i).wide().lane, vreg(i, "rn"), right_amount(i), sign, rounding);
    narrow(b, i, narrowing, shifted);
}

fn left_long(b: &mut Builder, i: Fields, sign: Sign) {
    let shape = Shape::of(i);
    let extended = b.lanes(LaneOp::Extend(sign, part(i)), shape.lane, &[vreg(i, "rn")]);
    let result = shift(b, shape.wide().lane, extended, left_amount(i), Shift::Left);
    b.set_vector(vreg(i, "rd"), result);
}

/// The count is the signed low byte of an element, and a negative one shifts right.
fn by_register(b: &mut Builder, i: Fields, sign: Sign, rounding: Rounding, fit: Fit) {
    exactly(b, i, [(vreg(i, "rn"), sign), (vreg(i, "rm"), Signed)], fit, move |x, count| match count as i8 {
        // This keeps the sign, and that every bit of a non-zero element is shifted out.
        64.. => x.signum() << 64,
        left @ 0.. => x << left,
        right => {
            let doubled = x >> (right.unsigned_abs() - 1);
            (doubled + i128::from(rounding == HalfUp)) >> 1
        }
    });
}
