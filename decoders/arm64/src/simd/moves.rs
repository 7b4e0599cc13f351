//! Copies of elements, permutations, table look-ups and constants.

use isasim_core::lanes::LaneOp::{self, Interleave, Pick};
use isasim_core::lanes::{Bound, Lane, Part, Sign, V128};
use isasim_core::{BinOp, Builder, Extension, Features, Fields, Val, Width, row};

use super::{THREE, concatenated};
use crate::aliases::provided;
use crate::features;
use crate::float::move_immediate;
use crate::operands::{ones, reg, vreg, width};
use crate::registers::v;
use crate::shape::sets::*;
use crate::shape::{Extent, Shape, fits, write_scalar};

const TABLE: &str = "{bytes rd}, {table}, {bytes rm}";

#[rustfmt::skip]
pub const MOVES: Extension = Extension { name: "AdvSIMD", needs: Features::empty(), rows: &[
    row("dup",  "0 q:1 0 scalar:1 1110000 imm5:5 0 0000 1 rn:5 rd:5", "{v rd}, {lane rn}", duplicate_element).when(fits::<ALL>).alias(|i| provided(i.flag("scalar"), "mov {v rd}, {lane rn}")),
    row("dup",  "0 q:1 0 0 1110000 imm5:5 0 0001 1 rn:5 rd:5", "{v rd}, {general rn}", |b, i| duplicate(b, i, reg(i, "rn").into())).when(fits::<VECTORS>),
    row("ins",  "0 1 0 0 1110000 imm5:5 0 0011 1 rn:5 rd:5",   "", |b, i| insert(b, i, reg(i, "rn").into())).when(fits::<SCALARS>).alias(|_| Some("mov {lane rd}, {general rn}".into())),
    row("ins",  "0 1 1 0 1110000 imm5:5 0 imm4:4 1 rn:5 rd:5", "", insert_element).when(fits::<SCALARS>).alias(|_| Some("mov {lane rd}, {source}".into())),
    row("smov", "0 sf:1 0 0 1110000 imm5:5 0 0101 1 rn:5 rd:5", "{r rd}, {lane rn}", move_signed).when(|i| lane_log2(i) < 2 + i.u("sf")),
    row("umov", "0 sf:1 0 0 1110000 imm5:5 0 0111 1 rn:5 rd:5", "{r rd}, {lane rn}", move_unsigned).when(|i| lane_log2(i).max(2) == 2 + i.u("sf")).alias(|i| provided(lane_log2(i) >= 2, "mov {r rd}, {lane rn}")),

    row("uzp1", "0 q:1 001110 size:2 0 rm:5 0 001 10 rn:5 rd:5", THREE, |b, i| concatenated(b, i, Pick(Part::Even))).when(fits::<VECTORS>),
    row("trn1", "0 q:1 001110 size:2 0 rm:5 0 010 10 rn:5 rd:5", THREE, |b, i| interleave(b, i, Part::Even)).when(fits::<VECTORS>),
    row("zip1", "0 q:1 001110 size:2 0 rm:5 0 011 10 rn:5 rd:5", THREE, |b, i| interleave(b, i, Part::Low)).when(fits::<VECTORS>),
    row("uzp2", "0 q:1 001110 size:2 0 rm:5 0 101 10 rn:5 rd:5", THREE, |b, i| concatenated(b, i, Pick(Part::Odd))).when(fits::<VECTORS>),
    row("trn2", "0 q:1 001110 size:2 0 rm:5 0 110 10 rn:5 rd:5", THREE, |b, i| interleave(b, i, Part::Odd)).when(fits::<VECTORS>),
    row("zip2", "0 q:1 001110 size:2 0 rm:5 0 111 10 rn:5 rd:5", THREE, |b, i| interleave(b, i, Part::High)).when(fits::<VECTORS>),

    row("ext", "0 q:1 101110 000 rm:5 0 imm4:4 0 rn:5 rd:5",  "{bytes rd}, {bytes rn}, {bytes rm}, #{u imm4}", extract).when(|i| i.u("imm4") >> 3 <= i.u("q")),
    row("tbl", "0 q:1 001110 000 rm:5 0 len:2 0 00 rn:5 rd:5", TABLE, |b, i| look_up(b, i, OutOfRange::Zero)),
    row("tbx", "0 q:1 001110 000 rm:5 0 len:2 1 00 rn:5 rd:5", TABLE, |b, i| look_up(b, i, OutOfRange::Keep)),

    row("movi", "0 q:1 0 0111100000 imm8:3 cmode:4 01 imm8:5 rd:5", "{constant}", |b, i| constant(b, i, Constant::of(i).bits())).when(is_move),
    row("mvni", "0 q:1 1 0111100000 imm8:3 cmode:4 01 imm8:5 rd:5", "{constant}", |b, i| constant(b, i, !Constant::of(i).bits())).when(is_inverted),
    row("orr",  "0 q:1 0 0111100000 imm8:3 cmode:4 01 imm8:5 rd:5", "{constant}", |b, i| combine(b, i, BinOp::Or)).when(is_logical),
    row("bic",  "0 q:1 1 0111100000 imm8:3 cmode:4 01 imm8:5 rd:5", "{constant}", |b, i| combine(b, i, BinOp::AndNot)).when(is_logical),
    row("movi", "0 q:1 1 0111100000 imm8:3 1110 01 imm8:5 rd:5", "{mask}", |b, i| constant(b, i, byte_mask(i))),
    row("fmov", "0 q:1 sz:1 0111100000 imm8:3 1111 01 imm8:5 rd:5", "{v rd}, {float}", move_immediate).when(fits::<{ S | D }>),
    row("fmov", "0 q:1 0 0111100000 imm8:3 1111 11 imm8:5 rd:5", "{v rd}, {float}", move_immediate).needs(features::FP16),
]};

fn lane_log2(i: Fields) -> u32 {
    i.u("imm5").trailing_zeros()
}

/// The index that stands above the lowest set bit of `imm5`.
pub fn index(i: Fields) -> usize {
    i.index("imm5") >> (lane_log2(i) + 1)
}

/// The index of the element that `ins` reads.
pub fn source_index(i: Fields) -> usize {
    i.index("imm4") >> lane_log2(i)
}

fn duplicate(b: &mut Builder, i: Fields, value: Val) {
    let shape = Shape::of(i);
    let result = b.splat(shape.lane, value);
    shape.write(b, i, result);
}

fn duplicate_element(b: &mut Builder, i: Fields) {
    let value = Shape::of(i).element(b, vreg(i, "rn"), index(i));
    duplicate(b, i, value);
}

fn insert(b: &mut Builder, i: Fields, value: Val) {
    b.set_lane(vreg(i, "rd"), Shape::of(i).lane, index(i), value);
}

fn insert_element(b: &mut Builder, i: Fields) {
    let value = Shape::of(i).element(b, vreg(i, "rn"), source_index(i));
    insert(b, i, value);
}

fn move_unsigned(b: &mut Builder, i: Fields) {
    let value = b.lane(vreg(i, "rn"), Shape::of(i).lane, index(i));
    b.set(reg(i, "rd"), value);
}

fn move_signed(b: &mut Builder, i: Fields) {
    let shape = Shape::of(i);
    let element = shape.element(b, vreg(i, "rn"), index(i));
    let extended = b.extract_signed(element, 0, shape.lane.bits());
    let value = b.extend(width(i), extended);
    b.set(reg(i, "rd"), value);
}

fn interleave(b: &mut Builder, i: Fields, part: Part) {
    let (shape, args) = (Shape::of(i), [vreg(i, "rn"), vreg(i, "rm")]);
    if (shape.extent, part) == (Extent::Half, Part::High) {
        let both = b.lanes(Interleave(Part::Low), shape.lane, &args);
        return write_scalar(b, vreg(i, "rd"), both.high().into());
    }
    let result = b.lanes(Interleave(part), shape.lane, &args);
    shape.write(b, i, result);
}

/// Each doubleword of the result comes from two adjacent ones of `rm:rn`.
fn extract(b: &mut Builder, i: Fields) {
    let (rn, rm, first, shift) = (vreg(i, "rn"), vreg(i, "rm"), i.index("imm4") / 8, i.u("imm4") % 8 * 8);
    let sources = [rn.low(), if i.flag("q") { rn.high() } else { rm.low() }, rm.low(), rm.high()];
    Shape::with_lane(i, Lane::D).write_elements(b, i, |b, index| {
        let low = b.shr(sources[first + index], shift);
        if shift == 0 { low } else { b.add_scaled(low, sources[first + index + 1], 64 - shift) }
    });
}

/// What an index beyond the table gives.
#[derive(PartialEq)]
enum OutOfRange {
    Zero,
    Keep,
}

fn look_up(b: &mut Builder, i: Fields, out_of_range: OutOfRange) {
    let (rn, len, indices) = (i.index("rn"), i.index("len") + 1, vreg(i, "rm"));
    let from = |b: &mut Builder, first: usize, indices| match len - first {
        1 => b.lanes(LaneOp::Lookup(Bound::Zero), Lane::B, &[v(rn + first), v(rn + first), indices]),
        _ => b.lanes(LaneOp::Lookup2(Bound::Zero), Lane::B, &[v(rn + first), v(rn + first + 1), indices]),
    };
    let mut result = from(b, 0, indices);
    if len > 2 {
        let skipped = b.splat(Lane::B, 32);
        let rest = b.lanes(LaneOp::Sub, Lane::B, &[indices, skipped]);
        let more = from(b, 2, rest);
        result = b.lanes(LaneOp::Or, Lane::B, &[result, more]);
    }
    if out_of_range == OutOfRange::Keep {
        let limit = b.splat(Lane::B, 16 * len);
        let found = b.lanes(LaneOp::Lt(Sign::Unsigned), Lane::B, &[indices, limit]);
        result = b.lanes(LaneOp::Select, Lane::B, &[vreg(i, "rd"), result, found]);
    }
    Shape::with_lane(i, Lane::B).write(b, i, result);
}

fn is_logical(i: Fields) -> bool {
    i.u("cmode") < 12 && i.u("cmode") & 1 != 0
}

fn is_move(i: Fields) -> bool {
    i.u("cmode") < 15 && !is_logical(i)
}

fn is_inverted(i: Fields) -> bool {
    i.u("cmode") < 14 && !is_logical(i)
}

/// A byte that is shifted within each element, as `cmode` says.
pub struct Constant {
    pub lane: Lane,
    pub byte: u64,
    pub shift: u32,
    pub shifts_in_ones: bool,
}

impl Constant {
    pub fn of(i: Fields) -> Self {
        let cmode = i.u("cmode");
        let (lane, bytes) = match cmode {
            0..8 => (Lane::W, cmode >> 1),
            8..12 => (Lane::H, cmode >> 1 & 1),
            12 | 13 => (Lane::W, cmode - 11),
            _ => (Lane::B, 0),
        };
        Self { lane, byte: i.u64("imm8"), shift: 8 * bytes, shifts_in_ones: matches!(cmode, 12 | 13) }
    }

    fn bits(self) -> u64 {
        V128::splat(self.lane, self.byte << self.shift | if self.shifts_in_ones { ones(self.shift) } else { 0 }).0[0]
    }
}

/// A byte of ones for each bit of `imm8`.
pub fn byte_mask(i: Fields) -> u64 {
    (0..8).map(|bit| ((i.u64("imm8") >> bit & 1) * 0xff) << (8 * bit)).sum()
}

fn constant(b: &mut Builder, i: Fields, bits: u64) {
    Shape::with_lane(i, Lane::D).write_elements(b, i, |_, _| bits.into());
}

fn combine(b: &mut Builder, i: Fields, op: BinOp) {
    let (rd, bits) = (vreg(i, "rd"), Constant::of(i).bits());
    Shape::with_lane(i, Lane::D).write_elements(b, i, |b, half| b.binary(op, Width::W64, rd.low().plus(half), bits));
}
