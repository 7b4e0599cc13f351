//! Integer arithmetic, logic and comparison whose sources and result have elements of one size.

use isasim_core::lanes::LaneOp::{self, *};
use isasim_core::lanes::Rounding::{Floor, HalfUp};
use isasim_core::lanes::Sign::{self, Signed, Unsigned};
use isasim_core::lanes::{Fold, Kernel, Lane};
use isasim_core::{Builder, Extension, Features, Fields, row};

use super::{BYTES, ELEMENT, Fit, THREE, TWO, apply, concatenated, exactly, join_halves, second};
use crate::aliases::provided;
use crate::features;
use crate::float::special::{unsigned_reciprocal, unsigned_reciprocal_root};
use crate::operands::vreg;
use crate::shape::sets::*;
use crate::shape::{Extent, Shape, fits, write_scalar};

const ZERO: &str = "{v rd}, {v rn}, #0";
const TWO_BYTES: &str = "{bytes rd}, {bytes rn}";
const ACROSS: &str = "{scalar rd}, {v rn}";
/// The shapes that have at least four elements to reduce.
const REDUCIBLE: u16 = B | H | FOUR_S;

#[rustfmt::skip]
pub const INTEGER: Extension = Extension { name: "AdvSIMD", needs: Features::empty(), rows: &[
    row("shadd",    "0 q:1 0 0 1110 size:2 1 rm:5 00000 1 rn:5 rd:5",        THREE, |b, i| same(b, i, Average(Signed, Floor))).when(fits::<BHS>),
    row("uhadd",    "0 q:1 1 0 1110 size:2 1 rm:5 00000 1 rn:5 rd:5",        THREE, |b, i| same(b, i, Average(Unsigned, Floor))).when(fits::<BHS>),
    row("sqadd",    "0 q:1 0 scalar:1 1110 size:2 1 rm:5 00001 1 rn:5 rd:5", THREE, |b, i| same(b, i, AddSat(Signed))).when(fits::<ALL>),
    row("uqadd",    "0 q:1 1 scalar:1 1110 size:2 1 rm:5 00001 1 rn:5 rd:5", THREE, |b, i| same(b, i, AddSat(Unsigned))).when(fits::<ALL>),
    row("srhadd",   "0 q:1 0 0 1110 size:2 1 rm:5 00010 1 rn:5 rd:5",        THREE, |b, i| same(b, i, Average(Signed, HalfUp))).when(fits::<BHS>),
    row("urhadd",   "0 q:1 1 0 1110 size:2 1 rm:5 00010 1 rn:5 rd:5",        THREE, |b, i| same(b, i, Average(Unsigned, HalfUp))).when(fits::<BHS>),
    row("shsub",    "0 q:1 0 0 1110 size:2 1 rm:5 00100 1 rn:5 rd:5",        THREE, |b, i| same(b, i, HalvingSub(Signed))).when(fits::<BHS>),
    row("uhsub",    "0 q:1 1 0 1110 size:2 1 rm:5 00100 1 rn:5 rd:5",        THREE, |b, i| same(b, i, HalvingSub(Unsigned))).when(fits::<BHS>),
    row("sqsub",    "0 q:1 0 scalar:1 1110 size:2 1 rm:5 00101 1 rn:5 rd:5", THREE, |b, i| same(b, i, SubSat(Signed))).when(fits::<ALL>),
    row("uqsub",    "0 q:1 1 scalar:1 1110 size:2 1 rm:5 00101 1 rn:5 rd:5", THREE, |b, i| same(b, i, SubSat(Unsigned))).when(fits::<ALL>),
    row("cmgt",     "0 q:1 0 scalar:1 1110 size:2 1 rm:5 00110 1 rn:5 rd:5", THREE, |b, i| same(b, i, Gt(Signed))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("cmhi",     "0 q:1 1 scalar:1 1110 size:2 1 rm:5 00110 1 rn:5 rd:5", THREE, |b, i| same(b, i, Gt(Unsigned))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("cmge",     "0 q:1 0 scalar:1 1110 size:2 1 rm:5 00111 1 rn:5 rd:5", THREE, |b, i| same(b, i, Ge(Signed))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("cmhs",     "0 q:1 1 scalar:1 1110 size:2 1 rm:5 00111 1 rn:5 rd:5", THREE, |b, i| same(b, i, Ge(Unsigned))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("smax",     "0 q:1 0 0 1110 size:2 1 rm:5 01100 1 rn:5 rd:5",        THREE, |b, i| same(b, i, Max(Signed))).when(fits::<BHS>),
    row("umax",     "0 q:1 1 0 1110 size:2 1 rm:5 01100 1 rn:5 rd:5",        THREE, |b, i| same(b, i, Max(Unsigned))).when(fits::<BHS>),
    row("smin",     "0 q:1 0 0 1110 size:2 1 rm:5 01101 1 rn:5 rd:5",        THREE, |b, i| same(b, i, Min(Signed))).when(fits::<BHS>),
    row("umin",     "0 q:1 1 0 1110 size:2 1 rm:5 01101 1 rn:5 rd:5",        THREE, |b, i| same(b, i, Min(Unsigned))).when(fits::<BHS>),
    row("sabd",     "0 q:1 0 0 1110 size:2 1 rm:5 01110 1 rn:5 rd:5",        THREE, |b, i| same(b, i, AbsDiff(Signed))).when(fits::<BHS>),
    row("uabd",     "0 q:1 1 0 1110 size:2 1 rm:5 01110 1 rn:5 rd:5",        THREE, |b, i| same(b, i, AbsDiff(Unsigned))).when(fits::<BHS>),
    row("saba",     "0 q:1 0 0 1110 size:2 1 rm:5 01111 1 rn:5 rd:5",        THREE, |b, i| accumulate(b, i, AbsDiffAdd(Signed))).when(fits::<BHS>),
    row("uaba",     "0 q:1 1 0 1110 size:2 1 rm:5 01111 1 rn:5 rd:5",        THREE, |b, i| accumulate(b, i, AbsDiffAdd(Unsigned))).when(fits::<BHS>),
    row("add",      "0 q:1 0 scalar:1 1110 size:2 1 rm:5 10000 1 rn:5 rd:5", THREE, |b, i| same(b, i, Add)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("sub",      "0 q:1 1 scalar:1 1110 size:2 1 rm:5 10000 1 rn:5 rd:5", THREE, |b, i| same(b, i, Sub)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("cmtst",    "0 q:1 0 scalar:1 1110 size:2 1 rm:5 10001 1 rn:5 rd:5", THREE, |b, i| same(b, i, TestBits)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("cmeq",     "0 q:1 1 scalar:1 1110 size:2 1 rm:5 10001 1 rn:5 rd:5", THREE, |b, i| same(b, i, Eq)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("mla",      "0 q:1 0 0 1110 size:2 1 rm:5 10010 1 rn:5 rd:5",        THREE, |b, i| accumulate(b, i, MulAdd)).when(fits::<BHS>),
    row("mls",      "0 q:1 1 0 1110 size:2 1 rm:5 10010 1 rn:5 rd:5",        THREE, |b, i| accumulate(b, i, MulSub)).when(fits::<BHS>),
    row("mul",      "0 q:1 0 0 1110 size:2 1 rm:5 10011 1 rn:5 rd:5",        THREE, |b, i| same(b, i, Mul)).when(fits::<BHS>),
    row("pmul",     "0 q:1 1 0 1110 size:2 1 rm:5 10011 1 rn:5 rd:5",        THREE, |b, i| same(b, i, Clmul)).when(fits::<B>),
    row("smaxp",    "0 q:1 0 0 1110 size:2 1 rm:5 10100 1 rn:5 rd:5",        THREE, |b, i| concatenated(b, i, Pairwise(Fold::Max(Signed)))).when(fits::<BHS>),
    row("umaxp",    "0 q:1 1 0 1110 size:2 1 rm:5 10100 1 rn:5 rd:5",        THREE, |b, i| concatenated(b, i, Pairwise(Fold::Max(Unsigned)))).when(fits::<BHS>),
    row("sminp",    "0 q:1 0 0 1110 size:2 1 rm:5 10101 1 rn:5 rd:5",        THREE, |b, i| concatenated(b, i, Pairwise(Fold::Min(Signed)))).when(fits::<BHS>),
    row("uminp",    "0 q:1 1 0 1110 size:2 1 rm:5 10101 1 rn:5 rd:5",        THREE, |b, i| concatenated(b, i, Pairwise(Fold::Min(Unsigned)))).when(fits::<BHS>),
    row("sqdmulh",  "0 q:1 0 scalar:1 1110 size:2 1 rm:5 10110 1 rn:5 rd:5", THREE, |b, i| same(b, i, MulQ(Floor))).when(fits::<{ HS | SCALAR_HS }>),
    row("sqrdmulh", "0 q:1 1 scalar:1 1110 size:2 1 rm:5 10110 1 rn:5 rd:5", THREE, |b, i| same(b, i, MulQ(HalfUp))).when(fits::<{ HS | SCALAR_HS }>),
    row("addp",     "0 q:1 0 0 1110 size:2 1 rm:5 10111 1 rn:5 rd:5",        THREE, |b, i| concatenated(b, i, Pairwise(Fold::Add))).when(fits::<VECTORS>),

    row("and", "0 q:1 0 0 1110 00 1 rm:5 00011 1 rn:5 rd:5", BYTES, |b, i| bytewise(b, i, And, &["rn", "rm"])),
    row("bic", "0 q:1 0 0 1110 01 1 rm:5 00011 1 rn:5 rd:5", BYTES, |b, i| bytewise(b, i, AndNot, &["rn", "rm"])),
    row("orr", "0 q:1 0 0 1110 10 1 rm:5 00011 1 rn:5 rd:5", BYTES, or).alias(|i| provided(i.u("rn") == i.u("rm"), "mov {bytes rd}, {bytes rn}")),
    row("orn", "0 q:1 0 0 1110 11 1 rm:5 00011 1 rn:5 rd:5", BYTES, |b, i| bytewise(b, i, OrNot, &["rn", "rm"])),
    row("eor", "0 q:1 1 0 1110 00 1 rm:5 00011 1 rn:5 rd:5", BYTES, |b, i| bytewise(b, i, Xor, &["rn", "rm"])),
    row("bsl", "0 q:1 1 0 1110 01 1 rm:5 00011 1 rn:5 rd:5", BYTES, |b, i| bytewise(b, i, Select, &["rm", "rn", "rd"])),
    row("bit", "0 q:1 1 0 1110 10 1 rm:5 00011 1 rn:5 rd:5", BYTES, |b, i| bytewise(b, i, Select, &["rd", "rn", "rm"])),
    row("bif", "0 q:1 1 0 1110 11 1 rm:5 00011 1 rn:5 rd:5", BYTES, |b, i| bytewise(b, i, Select, &["rn", "rd", "rm"])),

    row("mla",      "0 q:1 1 0 1111 size:2 l:1 m:1 rm:4 0000 h:1 0 rn:5 rd:5",        ELEMENT, |b, i| accumulate(b, i, MulAdd)).when(fits::<HS>),
    row("mls",      "0 q:1 1 0 1111 size:2 l:1 m:1 rm:4 0100 h:1 0 rn:5 rd:5",        ELEMENT, |b, i| accumulate(b, i, MulSub)).when(fits::<HS>),
    row("mul",      "0 q:1 0 0 1111 size:2 l:1 m:1 rm:4 1000 h:1 0 rn:5 rd:5",        ELEMENT, |b, i| same(b, i, Mul)).when(fits::<HS>),
    row("sqdmulh",  "0 q:1 0 scalar:1 1111 size:2 l:1 m:1 rm:4 1100 h:1 0 rn:5 rd:5", ELEMENT, |b, i| same(b, i, MulQ(Floor))).when(fits::<{ HS | SCALAR_HS }>),
    row("sqrdmulh", "0 q:1 0 scalar:1 1111 size:2 l:1 m:1 rm:4 1101 h:1 0 rn:5 rd:5", ELEMENT, |b, i| same(b, i, MulQ(HalfUp))).when(fits::<{ HS | SCALAR_HS }>),

    row("rev64",  "0 q:1 0 0 1110 size:2 10000 00000 10 rn:5 rd:5",        TWO, |b, i| reverse(b, i, Lane::D)).when(fits::<BHS>),
    row("rev32",  "0 q:1 1 0 1110 size:2 10000 00000 10 rn:5 rd:5",        TWO, |b, i| reverse(b, i, Lane::W)).when(fits::<{ B | H }>),
    row("rev16",  "0 q:1 0 0 1110 size:2 10000 00001 10 rn:5 rd:5",        TWO, |b, i| reverse(b, i, Lane::H)).when(fits::<B>),
    row("suqadd", "0 q:1 0 scalar:1 1110 size:2 10000 00011 10 rn:5 rd:5", TWO, |b, i| add_other_sign(b, i, Signed, Unsigned)).when(fits::<ALL>),
    row("usqadd", "0 q:1 1 scalar:1 1110 size:2 10000 00011 10 rn:5 rd:5", TWO, |b, i| add_other_sign(b, i, Unsigned, Signed)).when(fits::<ALL>),
    row("cls",    "0 q:1 0 0 1110 size:2 10000 00100 10 rn:5 rd:5",        TWO, |b, i| unary(b, i, LeadingSignBits)).when(fits::<BHS>),
    row("clz",    "0 q:1 1 0 1110 size:2 10000 00100 10 rn:5 rd:5",        TWO, |b, i| unary(b, i, LeadingZeros)).when(fits::<BHS>),
    row("cnt",    "0 q:1 0 0 1110 size:2 10000 00101 10 rn:5 rd:5",        TWO, |b, i| unary(b, i, Popcount)).when(fits::<B>),
    row("sqabs",  "0 q:1 0 scalar:1 1110 size:2 10000 00111 10 rn:5 rd:5", TWO, |b, i| unary(b, i, AbsSat)).when(fits::<ALL>),
    row("sqneg",  "0 q:1 1 scalar:1 1110 size:2 10000 00111 10 rn:5 rd:5", TWO, |b, i| unary(b, i, NegSat)).when(fits::<ALL>),
    row("cmgt",   "0 q:1 0 scalar:1 1110 size:2 10000 01000 10 rn:5 rd:5", ZERO, |b, i| same(b, i, Gt(Signed))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("cmge",   "0 q:1 1 scalar:1 1110 size:2 10000 01000 10 rn:5 rd:5", ZERO, |b, i| same(b, i, Ge(Signed))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("cmeq",   "0 q:1 0 scalar:1 1110 size:2 10000 01001 10 rn:5 rd:5", ZERO, |b, i| same(b, i, Eq)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("cmle",   "0 q:1 1 scalar:1 1110 size:2 10000 01001 10 rn:5 rd:5", ZERO, |b, i| same(b, i, Le(Signed))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("cmlt",   "0 q:1 0 scalar:1 1110 size:2 10000 01010 10 rn:5 rd:5", ZERO, |b, i| same(b, i, Lt(Signed))).when(fits::<{ VECTORS | SCALAR_D }>),
    row("abs",    "0 q:1 0 scalar:1 1110 size:2 10000 01011 10 rn:5 rd:5", TWO, |b, i| unary(b, i, Abs)).when(fits::<{ VECTORS | SCALAR_D }>),
    row("neg",    "0 q:1 1 scalar:1 1110 size:2 10000 01011 10 rn:5 rd:5", TWO, |b, i| unary(b, i, Neg)).when(fits::<{ VECTORS | SCALAR_D }>),

    row("mvn",  "0 q:1 1 0 1110 00 10000 00101 10 rn:5 rd:5", TWO_BYTES, |b, i| bytewise(b, i, Not, &["rn"])),
    row("rbit", "0 q:1 1 0 1110 01 10000 00101 10 rn:5 rd:5", TWO_BYTES, |b, i| bytewise(b, i, ReverseBits, &["rn"])),

    row("urecpe",  "0 q:1 0 0 1110 1 sz:1 10000 11100 10 rn:5 rd:5", TWO, |b, i| estimate(b, i, |x, _, _| x.map(unsigned_reciprocal))).when(fits::<S>),
    row("ursqrte", "0 q:1 1 0 1110 1 sz:1 10000 11100 10 rn:5 rd:5", TWO, |b, i| estimate(b, i, |x, _, _| x.map(unsigned_reciprocal_root))).when(fits::<S>),

    row("saddlv", "0 q:1 0 0 1110 size:2 11000 00011 10 rn:5 rd:5", "{sum rd}, {v rn}", |b, i| reduce(b, i, WideSum(Signed))).when(fits::<REDUCIBLE>),
    row("uaddlv", "0 q:1 1 0 1110 size:2 11000 00011 10 rn:5 rd:5", "{sum rd}, {v rn}", |b, i| reduce(b, i, WideSum(Unsigned))).when(fits::<REDUCIBLE>),
    row("smaxv",  "0 q:1 0 0 1110 size:2 11000 01010 10 rn:5 rd:5", ACROSS, |b, i| reduce(b, i, Reduce(Fold::Max(Signed)))).when(fits::<REDUCIBLE>),
    row("umaxv",  "0 q:1 1 0 1110 size:2 11000 01010 10 rn:5 rd:5", ACROSS, |b, i| reduce(b, i, Reduce(Fold::Max(Unsigned)))).when(fits::<REDUCIBLE>),
    row("sminv",  "0 q:1 0 0 1110 size:2 11000 11010 10 rn:5 rd:5", ACROSS, |b, i| reduce(b, i, Reduce(Fold::Min(Signed)))).when(fits::<REDUCIBLE>),
    row("uminv",  "0 q:1 1 0 1110 size:2 11000 11010 10 rn:5 rd:5", ACROSS, |b, i| reduce(b, i, Reduce(Fold::Min(Unsigned)))).when(fits::<REDUCIBLE>),
    row("addv",   "0 q:1 0 0 1110 size:2 11000 11011 10 rn:5 rd:5", ACROSS, |b, i| reduce(b, i, Reduce(Fold::Add))).when(fits::<REDUCIBLE>),
    row("addp", "01 0 1 1110 11 11000 11011 10 rn:5 rd:5", "d{u rd}, v{u rn}.2d", add_halves),
]};

#[rustfmt::skip]
pub const RDM: Extension = Extension { name: "RDM", needs: features::RDM, rows: &[
    row("sqrdmlah", "0 q:1 1 scalar:1 1110 size:2 0 rm:5 1 0000 1 rn:5 rd:5", THREE, |b, i| accumulate(b, i, MulQAdd(HalfUp))).when(fits::<{ HS | SCALAR_HS }>),
    row("sqrdmlsh", "0 q:1 1 scalar:1 1110 size:2 0 rm:5 1 0001 1 rn:5 rd:5", THREE, |b, i| accumulate(b, i, MulQSub(HalfUp))).when(fits::<{ HS | SCALAR_HS }>),

    row("sqrdmlah", "0 q:1 1 scalar:1 1111 size:2 l:1 m:1 rm:4 1101 h:1 0 rn:5 rd:5", ELEMENT, |b, i| accumulate(b, i, MulQAdd(HalfUp))).when(fits::<{ HS | SCALAR_HS }>),
    row("sqrdmlsh", "0 q:1 1 scalar:1 1111 size:2 l:1 m:1 rm:4 1111 h:1 0 rn:5 rd:5", ELEMENT, |b, i| accumulate(b, i, MulQSub(HalfUp))).when(fits::<{ HS | SCALAR_HS }>),
]};

fn same(b: &mut Builder, i: Fields, op: LaneOp) {
    let shape = Shape::of(i);
    let rm = second(b, i, shape.lane);
    let result = apply(b, op, shape.lane, &[vreg(i, "rn"), rm], shape);
    shape.write(b, i, result);
}

fn accumulate(b: &mut Builder, i: Fields, op: LaneOp) {
    let shape = Shape::of(i);
    let rm = second(b, i, shape.lane);
    let result = apply(b, op, shape.lane, &[vreg(i, "rn"), rm, vreg(i, "rd")], shape);
    shape.write(b, i, result);
}

fn unary(b: &mut Builder, i: Fields, op: LaneOp) {
    let shape = Shape::of(i);
    let result = apply(b, op, shape.lane, &[vreg(i, "rn")], shape);
    shape.write(b, i, result);
}

/// An operation on the bytes of the registers that `sources` name.
fn bytewise(b: &mut Builder, i: Fields, op: LaneOp, sources: &[&str]) {
    let args: Vec<_> = sources.iter().map(|name| vreg(i, name)).collect();
    let result = b.lanes(op, Lane::B, &args);
    Shape::with_lane(i, Lane::B).write(b, i, result);
}

fn or(b: &mut Builder, i: Fields) {
    if i.u("rn") == i.u("rm") {
        Shape::with_lane(i, Lane::B).write(b, i, vreg(i, "rn"))
    } else {
        bytewise(b, i, Or, &["rn", "rm"])
    }
}

/// Reverses the order of the elements within each `container`.
fn reverse(b: &mut Builder, i: Fields, container: Lane) {
    let shape = Shape::of(i);
    let reversed = b.lanes(ReverseBytes, container, &[vreg(i, "rn")]);
    let result = if shape.lane == Lane::B { reversed } else { b.lanes(ReverseBytes, shape.lane, &[reversed]) };
    shape.write(b, i, result);
}

fn add_other_sign(b: &mut Builder, i: Fields, accumulator: Sign, addend: Sign) {
    exactly(b, i, [(vreg(i, "rd"), accumulator), (vreg(i, "rn"), addend)], Fit::Saturate(accumulator), |x, y| x + y);
}

fn estimate(b: &mut Builder, i: Fields, kernel: Kernel) {
    let result = b.kernel(kernel, &[vreg(i, "rn")]);
    Shape::of(i).write(b, i, result);
}

fn reduce(b: &mut Builder, i: Fields, op: LaneOp) {
    let (shape, rn) = (Shape::of(i), vreg(i, "rn"));
    // The half that a short vector lacks is filled with what changes nothing.
    let source = match op {
        _ if shape.extent == Extent::Full => rn,
        Reduce(Fold::Max(_) | Fold::Min(_)) => join_halves(b, rn, rn),
        _ => b.vector(rn.low(), 0),
    };
    let result = b.lanes(op, shape.lane, &[source]);
    b.set_vector(vreg(i, "rd"), result);
}

fn add_halves(b: &mut Builder, i: Fields) {
    let sum = b.add(vreg(i, "rn").low(), vreg(i, "rn").high());
    write_scalar(b, vreg(i, "rd"), sum);
}
