//! Integer instructions that lengthen or narrow their elements.

use isasim_core::lanes::LaneOp::{self, *};
use isasim_core::lanes::Rounding::{self, Floor, HalfUp};
use isasim_core::lanes::Sign::{self, Signed, Unsigned};
use isasim_core::lanes::{Lane, Narrowing, Part, Signs};
use isasim_core::{Builder, Extension, Features, Fields, Vector, row};

use super::shift::shift_right;
use super::{NARROW, apply, second};
use crate::features;
use crate::operands::vreg;
use crate::shape::sets::*;
use crate::shape::{Extent, Shape, fits};

const LONG: &str = "{wide rd}, {v rn}, {v rm}";
const LONG_ELEMENT: &str = "{wide rd}, {v rn}, {element}";
const WIDE: &str = "{wide rd}, {wide rn}, {v rm}";
const HIGH_HALF: &str = "{v rd}, {wide rn}, {wide rm}";
const PAIRS: &str = "{paired rd}, {v rn}";

#[rustfmt::skip]
pub const WIDENING: Extension = Extension { name: "AdvSIMD", needs: Features::empty(), rows: &[
    row("saddl{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 0000 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideAdd(Signs::Signed, part(i)))).when(fits::<BHS>),
    row("uaddl{upper}",   "0 q:1 1 0 1110 size:2 1 rm:5 0000 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideAdd(Signs::Unsigned, part(i)))).when(fits::<BHS>),
    row("saddw{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 0001 00 rn:5 rd:5",        WIDE, |b, i| wide(b, i, Add, Signed)).when(fits::<BHS>),
    row("uaddw{upper}",   "0 q:1 1 0 1110 size:2 1 rm:5 0001 00 rn:5 rd:5",        WIDE, |b, i| wide(b, i, Add, Unsigned)).when(fits::<BHS>),
    row("ssubl{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 0010 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideSub(Signed, part(i)))).when(fits::<BHS>),
    row("usubl{upper}",   "0 q:1 1 0 1110 size:2 1 rm:5 0010 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideSub(Unsigned, part(i)))).when(fits::<BHS>),
    row("ssubw{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 0011 00 rn:5 rd:5",        WIDE, |b, i| wide(b, i, Sub, Signed)).when(fits::<BHS>),
    row("usubw{upper}",   "0 q:1 1 0 1110 size:2 1 rm:5 0011 00 rn:5 rd:5",        WIDE, |b, i| wide(b, i, Sub, Unsigned)).when(fits::<BHS>),
    row("addhn{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 0100 00 rn:5 rd:5",        HIGH_HALF, |b, i| high_half(b, i, Add, Floor)).when(fits::<BHS>),
    row("raddhn{upper}",  "0 q:1 1 0 1110 size:2 1 rm:5 0100 00 rn:5 rd:5",        HIGH_HALF, |b, i| high_half(b, i, Add, HalfUp)).when(fits::<BHS>),
    row("sabal{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 0101 00 rn:5 rd:5",        LONG, |b, i| long_accumulate(b, i, WideAbsDiff(Signed, part(i)))).when(fits::<BHS>),
    row("uabal{upper}",   "0 q:1 1 0 1110 size:2 1 rm:5 0101 00 rn:5 rd:5",        LONG, |b, i| long_accumulate(b, i, WideAbsDiff(Unsigned, part(i)))).when(fits::<BHS>),
    row("subhn{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 0110 00 rn:5 rd:5",        HIGH_HALF, |b, i| high_half(b, i, Sub, Floor)).when(fits::<BHS>),
    row("rsubhn{upper}",  "0 q:1 1 0 1110 size:2 1 rm:5 0110 00 rn:5 rd:5",        HIGH_HALF, |b, i| high_half(b, i, Sub, HalfUp)).when(fits::<BHS>),
    row("sabdl{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 0111 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideAbsDiff(Signed, part(i)))).when(fits::<BHS>),
    row("uabdl{upper}",   "0 q:1 1 0 1110 size:2 1 rm:5 0111 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideAbsDiff(Unsigned, part(i)))).when(fits::<BHS>),
    row("smlal{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 1000 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideMulAdd(Signs::Signed, part(i)))).when(fits::<BHS>),
    row("umlal{upper}",   "0 q:1 1 0 1110 size:2 1 rm:5 1000 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideMulAdd(Signs::Unsigned, part(i)))).when(fits::<BHS>),
    row("sqdmlal{upper}", "0 q:1 0 scalar:1 1110 size:2 1 rm:5 1001 00 rn:5 rd:5", LONG, |b, i| doubling(b, i, Some(AddSat(Signed)))).when(fits::<{ HS | SCALAR_HS }>),
    row("smlsl{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 1010 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideMulSub(Signed, part(i)))).when(fits::<BHS>),
    row("umlsl{upper}",   "0 q:1 1 0 1110 size:2 1 rm:5 1010 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideMulSub(Unsigned, part(i)))).when(fits::<BHS>),
    row("sqdmlsl{upper}", "0 q:1 0 scalar:1 1110 size:2 1 rm:5 1011 00 rn:5 rd:5", LONG, |b, i| doubling(b, i, Some(SubSat(Signed)))).when(fits::<{ HS | SCALAR_HS }>),
    row("smull{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 1100 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideMul(Signs::Signed, part(i)))).when(fits::<BHS>),
    row("umull{upper}",   "0 q:1 1 0 1110 size:2 1 rm:5 1100 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideMul(Signs::Unsigned, part(i)))).when(fits::<BHS>),
    row("sqdmull{upper}", "0 q:1 0 scalar:1 1110 size:2 1 rm:5 1101 00 rn:5 rd:5", LONG, |b, i| doubling(b, i, None)).when(fits::<{ HS | SCALAR_HS }>),
    row("pmull{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 1110 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideClmul(part(i)))).when(fits::<B>),
    row("pmull{upper}",   "0 q:1 0 0 1110 size:2 1 rm:5 1110 00 rn:5 rd:5",        LONG, |b, i| long(b, i, WideClmul(part(i)))).when(fits::<{ ONE_D | D }>).needs(features::PMULL),

    row("smlal{upper}",   "0 q:1 0 0 1111 size:2 l:1 m:1 rm:4 0010 h:1 0 rn:5 rd:5",        LONG_ELEMENT, |b, i| long(b, i, WideMulAdd(Signs::Signed, part(i)))).when(fits::<HS>),
    row("umlal{upper}",   "0 q:1 1 0 1111 size:2 l:1 m:1 rm:4 0010 h:1 0 rn:5 rd:5",        LONG_ELEMENT, |b, i| long(b, i, WideMulAdd(Signs::Unsigned, part(i)))).when(fits::<HS>),
    row("sqdmlal{upper}", "0 q:1 0 scalar:1 1111 size:2 l:1 m:1 rm:4 0011 h:1 0 rn:5 rd:5", LONG_ELEMENT, |b, i| doubling(b, i, Some(AddSat(Signed)))).when(fits::<{ HS | SCALAR_HS }>),
    row("smlsl{upper}",   "0 q:1 0 0 1111 size:2 l:1 m:1 rm:4 0110 h:1 0 rn:5 rd:5",        LONG_ELEMENT, |b, i| long(b, i, WideMulSub(Signed, part(i)))).when(fits::<HS>),
    row("umlsl{upper}",   "0 q:1 1 0 1111 size:2 l:1 m:1 rm:4 0110 h:1 0 rn:5 rd:5",        LONG_ELEMENT, |b, i| long(b, i, WideMulSub(Unsigned, part(i)))).when(fits::<HS>),
    row("sqdmlsl{upper}", "0 q:1 0 scalar:1 1111 size:2 l:1 m:1 rm:4 0111 h:1 0 rn:5 rd:5", LONG_ELEMENT, |b, i| doubling(b, i, Some(SubSat(Signed)))).when(fits::<{ HS | SCALAR_HS }>),
    row("smull{upper}",   "0 q:1 0 0 1111 size:2 l:1 m:1 rm:4 1010 h:1 0 rn:5 rd:5",        LONG_ELEMENT, |b, i| long(b, i, WideMul(Signs::Signed, part(i)))).when(fits::<HS>),
    row("umull{upper}",   "0 q:1 1 0 1111 size:2 l:1 m:1 rm:4 1010 h:1 0 rn:5 rd:5",        LONG_ELEMENT, |b, i| long(b, i, WideMul(Signs::Unsigned, part(i)))).when(fits::<HS>),
    row("sqdmull{upper}", "0 q:1 0 scalar:1 1111 size:2 l:1 m:1 rm:4 1011 h:1 0 rn:5 rd:5", LONG_ELEMENT, |b, i| doubling(b, i, None)).when(fits::<{ HS | SCALAR_HS }>),

    row("saddlp",        "0 q:1 0 0 1110 size:2 10000 00010 10 rn:5 rd:5",        PAIRS, |b, i| add_pairs(b, i, Signed, None)).when(fits::<BHS>),
    row("uaddlp",        "0 q:1 1 0 1110 size:2 10000 00010 10 rn:5 rd:5",        PAIRS, |b, i| add_pairs(b, i, Unsigned, None)).when(fits::<BHS>),
    row("sadalp",        "0 q:1 0 0 1110 size:2 10000 00110 10 rn:5 rd:5",        PAIRS, |b, i| add_pairs(b, i, Signed, Some(vreg(i, "rd")))).when(fits::<BHS>),
    row("uadalp",        "0 q:1 1 0 1110 size:2 10000 00110 10 rn:5 rd:5",        PAIRS, |b, i| add_pairs(b, i, Unsigned, Some(vreg(i, "rd")))).when(fits::<BHS>),
    row("xtn{upper}",    "0 q:1 0 0 1110 size:2 10000 10010 10 rn:5 rd:5",        NARROW, |b, i| narrow(b, i, Narrowing::Truncate, vreg(i, "rn"))).when(fits::<BHS>),
    row("sqxtun{upper}", "0 q:1 1 scalar:1 1110 size:2 10000 10010 10 rn:5 rd:5", NARROW, |b, i| narrow(b, i, Narrowing::SignedToUnsigned, vreg(i, "rn"))).when(fits::<{ BHS | SCALAR_BHS }>),
    row("sqxtn{upper}",  "0 q:1 0 scalar:1 1110 size:2 10000 10100 10 rn:5 rd:5", NARROW, |b, i| narrow(b, i, Narrowing::Signed, vreg(i, "rn"))).when(fits::<{ BHS | SCALAR_BHS }>),
    row("uqxtn{upper}",  "0 q:1 1 scalar:1 1110 size:2 10000 10100 10 rn:5 rd:5", NARROW, |b, i| narrow(b, i, Narrowing::Unsigned, vreg(i, "rn"))).when(fits::<{ BHS | SCALAR_BHS }>),
]};

#[rustfmt::skip]
pub const DOT_PRODUCT: Extension = Extension { name: "DotProd", needs: features::DOTPROD, rows: &[
    row("sdot", "0 q:1 0 0 1110 size:2 0 rm:5 1 0010 1 rn:5 rd:5", "{v rd}, {bytes rn}, {bytes rm}", |b, i| dot(b, i, Signed)).when(fits::<S>),
    row("udot", "0 q:1 1 0 1110 size:2 0 rm:5 1 0010 1 rn:5 rd:5", "{v rd}, {bytes rn}, {bytes rm}", |b, i| dot(b, i, Unsigned)).when(fits::<S>),

    row("sdot", "0 q:1 0 0 1111 size:2 l:1 m:1 rm:4 1110 h:1 0 rn:5 rd:5", "{v rd}, {bytes rn}, {group}", |b, i| dot(b, i, Signed)).when(fits::<S>),
    row("udot", "0 q:1 1 0 1111 size:2 l:1 m:1 rm:4 1110 h:1 0 rn:5 rd:5", "{v rd}, {bytes rn}, {group}", |b, i| dot(b, i, Unsigned)).when(fits::<S>),
]};

/// The half of its narrow sources that a lengthening instruction reads.
pub fn part(i: Fields) -> Part {
    if Shape::of(i).extent == Extent::Full { Part::High } else { Part::Low }
}

fn long_result(b: &mut Builder, i: Fields, op: LaneOp) -> Vector {
    let lane = Shape::of(i).lane;
    let rm = second(b, i, lane);
    match op {
        WideMulAdd(..) | WideMulSub(..) => b.lanes(op, lane, &[vreg(i, "rn"), rm, vreg(i, "rd")]),
        _ => b.lanes(op, lane, &[vreg(i, "rn"), rm]),
    }
}

fn long(b: &mut Builder, i: Fields, op: LaneOp) {
    let result = long_result(b, i, op);
    b.set_vector(vreg(i, "rd"), result);
}

fn long_accumulate(b: &mut Builder, i: Fields, op: LaneOp) {
    let term = long_result(b, i, op);
    let sum = b.lanes(Add, Shape::of(i).wide().lane, &[vreg(i, "rd"), term]);
    b.set_vector(vreg(i, "rd"), sum);
}

/// The doubled product saturates, and then so does its sum with `rd`.
fn doubling(b: &mut Builder, i: Fields, accumulate: Option<LaneOp>) {
    let (wide, product) = (Shape::of(i).wide(), long_result(b, i, WideMul(Signs::Signed, part(i))));
    let doubled = apply(b, AddSat(Signed), wide.lane, &[product, product], wide);
    let result = accumulate.map_or(doubled, |op| apply(b, op, wide.lane, &[vreg(i, "rd"), doubled], wide));
    wide.write(b, i, result);
}

fn wide(b: &mut Builder, i: Fields, op: LaneOp, sign: Sign) {
    let shape = Shape::of(i);
    let extended = b.lanes(Extend(sign, part(i)), shape.lane, &[vreg(i, "rm")]);
    let result = b.lanes(op, shape.wide().lane, &[vreg(i, "rn"), extended]);
    b.set_vector(vreg(i, "rd"), result);
}

pub fn narrow(b: &mut Builder, i: Fields, narrowing: Narrowing, source: Vector) {
    let shape = Shape::of(i);
    let packed = apply(b, Pack(narrowing), shape.lane, &[source, source], shape.narrow());
    shape.write_narrowed(b, i, packed.low().into());
}

fn high_half(b: &mut Builder, i: Fields, op: LaneOp, rounding: Rounding) {
    let shape = Shape::of(i);
    let whole = b.lanes(op, shape.wide().lane, &[vreg(i, "rn"), vreg(i, "rm")]);
    let high = shift_right(b, shape.wide().lane, whole, shape.lane.bits(), Unsigned, rounding);
    narrow(b, i, Narrowing::Truncate, high);
}

fn add_pairs(b: &mut Builder, i: Fields, sign: Sign, accumulator: Option<Vector>) {
    let shape = Shape::of(i);
    let sums = b.lanes(HorizontalAdd(sign), shape.lane, &[vreg(i, "rn"); 2]);
    let result = accumulator.map_or(sums, |accumulator| b.lanes(Add, shape.paired().lane, &[accumulator, sums]));
    shape.write(b, i, result);
}

/// A product of two bytes fits a halfword, though a sum of two such products does not.
fn dot(b: &mut Builder, i: Fields, sign: Sign) {
    let rm = second(b, i, Lane::W);
    let result = [Part::Even, Part::Odd].into_iter().fold(vreg(i, "rd"), |total, part| {
        let products = b.lanes(WideMul(sign.into(), part), Lane::B, &[vreg(i, "rn"), rm]);
        let sums = b.lanes(HorizontalAdd(sign), Lane::H, &[products; 2]);
        b.lanes(Add, Lane::W, &[total, sums])
    });
    Shape::of(i).write(b, i, result);
}
