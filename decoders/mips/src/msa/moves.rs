//! MSA's loads, stores, moves, permutations, branches and control registers.

use isasim_core::lanes::LaneOp::{self, Broadcast, Interleave, Lookup, Lookup2, Pick};
use isasim_core::lanes::Part::{Even, High, Low, Odd};
use isasim_core::lanes::{Bound, Lane, V128};
use isasim_core::{BinOp, Builder, Cond, Delay, Endian, Extension, Fields, Val, Vector, Width, row};

use super::{NEEDS, THREE, TWO, element, lane, wd, ws, wt};
use crate::branch::branch;
use crate::features::{GP64, MSA};
use crate::fpu::control::check_cause;
use crate::registers::{MSACSR, MSACSR_MASK};
use crate::shapes::{expect_words, rd, rs, rt};

const ACCESS: &str = "{w wd}, {scaled s10}({r rs})";
const AT_REGISTER: &str = "{w wd}, {w ws}[{r rt}]";
const AT_INDEX: &str = "{w wd}, {w ws}[{n}]";
const COPY: &str = "{r rd}, {w ws}[{n}]";
const INSERT: &str = "{w wd}[{n}], {r rs}";
const BRANCH: &str = "{w wt}, {target}";
const SCALED_ADD: &str = "{r rd}, {r rs}, {r rt}, {plus_one sa}";

#[rustfmt::skip]
pub const MOVES: Extension = Extension { name: "MSA", needs: NEEDS, rows: &[
    row("ld.{df}",  "011110 s10:10 rs:5 wd:5 1000 df:2", ACCESS, load),
    row("st.{df}",  "011110 s10:10 rs:5 wd:5 1001 df:2", ACCESS, store),
    row("ldi.{df}", "011110 110 df:2 s10:10 wd:5 000111", "{w wd}, {s s10}", |b, i| fill(b, i, lane(i), i.s("s10").into())),

    row("move.v",      "011110 0010111110 ws:5 wd:5 011001", TWO, |b, i| b.set_vector(wd(i), ws(i))),
    row("fill.{df}",   "011110 11000000 df:2 rs:5 wd:5 011110", "{w wd}, {r rs}", |b, i| fill(b, i, lane(i), rs(i).into())),
    row("fill.d",      "011110 11000000 11 rs:5 wd:5 011110",   "{w wd}, {r rs}", |b, i| fill(b, i, Lane::D, rs(i).into())).needs(GP64),
    row("copy_s.{df}", "011110 0010 dfn:6 ws:5 rd:5 011001",     COPY, copy_signed).when(has_element),
    row("copy_s.d",    "011110 0010 11100 n:1 ws:5 rd:5 011001", COPY, copy_signed).needs(GP64),
    row("copy_u.{df}", "011110 0011 dfn:6 ws:5 rd:5 011001",     COPY, copy_unsigned).when(|i| has_element(i) && lane(i) < Lane::W),
    row("copy_u.w",    "011110 0011 1100 n:2 ws:5 rd:5 011001",  COPY, copy_unsigned).needs(GP64),
    row("insert.{df}", "011110 0100 dfn:6 rs:5 wd:5 011001",     INSERT, |b, i| insert(b, i, rs(i).into())).when(has_element),
    row("insert.d",    "011110 0100 11100 n:1 rs:5 wd:5 011001", INSERT, |b, i| insert(b, i, rs(i).into())).needs(GP64),
    row("insve.{df}",  "011110 0101 dfn:6 ws:5 wd:5 011001", "{w wd}[{n}], {w ws}[0]", |b, i| insert(b, i, ws(i).low().into())).when(has_element),

    row("sld.{df}",    "011110 000 df:2 rt:5 ws:5 wd:5 010100", AT_REGISTER, |b, i| slide(b, i, rt(i).into())),
    row("splat.{df}",  "011110 001 df:2 rt:5 ws:5 wd:5 010100", AT_REGISTER, splat),
    row("sldi.{df}",   "011110 0000 dfn:6 ws:5 wd:5 011001", AT_INDEX, |b, i| slide(b, i, place(i).1.into())).when(has_element),
    row("splati.{df}", "011110 0001 dfn:6 ws:5 wd:5 011001", AT_INDEX, splat_element).when(has_element),
    row("pckev.{df}",  "011110 010 df:2 wt:5 ws:5 wd:5 010100", THREE, |b, i| merge(b, i, Pick(Even))),
    row("pckod.{df}",  "011110 011 df:2 wt:5 ws:5 wd:5 010100", THREE, |b, i| merge(b, i, Pick(Odd))),
    row("ilvl.{df}",   "011110 100 df:2 wt:5 ws:5 wd:5 010100", THREE, |b, i| merge(b, i, Interleave(High))),
    row("ilvr.{df}",   "011110 101 df:2 wt:5 ws:5 wd:5 010100", THREE, |b, i| merge(b, i, Interleave(Low))),
    row("ilvev.{df}",  "011110 110 df:2 wt:5 ws:5 wd:5 010100", THREE, |b, i| merge(b, i, Interleave(Even))),
    row("ilvod.{df}",  "011110 111 df:2 wt:5 ws:5 wd:5 010100", THREE, |b, i| merge(b, i, Interleave(Odd))),
    row("vshf.{df}",   "011110 000 df:2 wt:5 ws:5 wd:5 010101", THREE, shuffle),
    row("shf.{df}",    "011110 df:2 i8:8 ws:5 wd:5 000010", "{w wd}, {w ws}, {u i8}", shuffle_fours).when(|i| lane(i) != Lane::D),

    row("bz.v",     "010001 01011 wt:5 offset[17:2]",    BRANCH, |b, i| branch_on_bits(b, i, wt(i), Cond::Eq)),
    row("bnz.v",    "010001 01111 wt:5 offset[17:2]",    BRANCH, |b, i| branch_on_bits(b, i, wt(i), Cond::Ne)),
    row("bz.{df}",  "010001 110 df:2 wt:5 offset[17:2]", BRANCH, |b, i| branch_on_zero_elements(b, i, Cond::Ne)),
    row("bnz.{df}", "010001 111 df:2 wt:5 offset[17:2]", BRANCH, |b, i| branch_on_zero_elements(b, i, Cond::Eq)),

    row("ctcmsa", "011110 0000111110 rs:5 cd:5 011001", "${u cd}, {r rs}", write_control),
    row("cfcmsa", "011110 0001111110 cs:5 rd:5 011001", "{r rd}, ${u cs}", read_control),
]};

/// The two scalar instructions that come with MSA, in either FR mode.
#[rustfmt::skip]
pub const ADDRESSES: Extension = Extension { name: "MSA", needs: MSA, rows: &[
    row("lsa",  "000000 rs:5 rt:5 rd:5 000 sa:2 000101", SCALED_ADD, |b, i| scaled_add(b, i, Width::S32)),
    row("dlsa", "000000 rs:5 rt:5 rd:5 000 sa:2 010101", SCALED_ADD, |b, i| scaled_add(b, i, Width::W64)).needs(GP64),
]};

fn has_element(i: Fields) -> bool {
    element(i).is_some()
}

/// The element of an instruction that has one.
fn place(i: Fields) -> (Lane, usize) {
    element(i).unwrap_or((Lane::B, 0))
}

pub fn offset(i: Fields) -> i64 {
    i.s("s10") << i.u("df")
}

/// Element zero has the lowest address on every port, and each element is in the port's byte order.
fn reorder(b: &mut Builder, i: Fields, vector: Vector) -> Vector {
    if i.cpu.port().endian() == Endian::Little || lane(i) == Lane::B {
        return vector;
    }
    b.lanes(LaneOp::ReverseBytes, lane(i), &[vector])
}

/// Unlike a scalar access, it may have any alignment.
fn load(b: &mut Builder, i: Fields) {
    let bytes = b.load_vector(Endian::Little, rs(i), offset(i));
    let elements = reorder(b, i, bytes);
    b.set_vector(wd(i), elements);
}

fn store(b: &mut Builder, i: Fields) {
    let bytes = reorder(b, i, wd(i));
    b.store_vector(bytes, 16, Endian::Little, rs(i), offset(i));
}

fn fill(b: &mut Builder, i: Fields, lane: Lane, value: Val) {
    let result = b.splat(lane, value);
    b.set_vector(wd(i), result);
}

fn copy_signed(b: &mut Builder, i: Fields) {
    let (lane, n) = place(i);
    let position = n as u32 * lane.bits();
    let value = b.extract_signed(ws(i).low().plus(position as usize / 64), position % 64, lane.bits());
    b.set(rd(i), value);
}

fn copy_unsigned(b: &mut Builder, i: Fields) {
    let (lane, n) = place(i);
    let value = b.lane(ws(i), lane, n);
    b.set(rd(i), value);
}

fn insert(b: &mut Builder, i: Fields, value: Val) {
    let (lane, n) = place(i);
    b.set_lane(wd(i), lane, n, value);
}

fn finish(b: &mut Builder, i: Fields, op: LaneOp, args: &[Vector]) {
    let result = b.lanes(op, lane(i), args);
    b.set_vector(wd(i), result);
}

fn splat(b: &mut Builder, i: Fields) {
    let index = b.splat(Lane::D, rt(i));
    finish(b, i, Broadcast, &[ws(i), index]);
}

fn splat_element(b: &mut Builder, i: Fields) {
    let (lane, n) = place(i);
    let value = b.lane(ws(i), lane, n);
    fill(b, i, lane, value);
}

/// The vectors are rectangles of bytes, with a row for each byte of an element. Each row of `wd:ws` slides right.
fn slide(b: &mut Builder, i: Fields, count: Val) {
    let columns = lane(i).count();
    let count = b.and(count, columns - 1);
    let shape = b.vector(count, columns);
    let kernel = |low: V128, high: V128, V128([count, columns]): V128| {
        let (count, columns) = (count as usize, columns as usize);
        V128::from_fn(Lane::B, |n| match n % columns + count < columns {
            true => low.lane(Lane::B, n + count),
            false => high.lane(Lane::B, n + count - columns),
        })
    };
    let result = b.kernel(kernel, &[ws(i), wd(i), shape]);
    b.set_vector(wd(i), result);
}

/// `wt` gives the less significant elements.
fn merge(b: &mut Builder, i: Fields, op: LaneOp) {
    finish(b, i, op, &[wt(i), ws(i)]);
}

/// `wd` holds indices into `ws:wt`. One with bit 6 or 7 set gives zero.
fn shuffle(b: &mut Builder, i: Fields) {
    let picked = b.lanes(Lookup2(Bound::Modulo), lane(i), &[wt(i), ws(i), wd(i)]);
    let zeroing_bits = b.splat(lane(i), 0xc0);
    let zeroed = b.lanes(LaneOp::TestBits, lane(i), &[wd(i), zeroing_bits]);
    finish(b, i, LaneOp::AndNot, &[picked, zeroed]);
}

fn shuffle_fours(b: &mut Builder, i: Fields) {
    let order = i.u64("i8");
    let V128([low, high]) = V128::from_fn(lane(i), |n| n as u64 & !3 | order >> (n % 4 * 2) & 3);
    let indices = b.vector(low, high);
    finish(b, i, Lookup(Bound::Modulo), &[ws(i), ws(i), indices]);
}

fn branch_on_bits(b: &mut Builder, i: Fields, vector: Vector, cond: Cond) {
    let bits = b.or(vector.low(), vector.high());
    branch(b, i, cond.of(bits, 0), Delay::Always);
}

fn branch_on_zero_elements(b: &mut Builder, i: Fields, cond: Cond) {
    let zero = b.splat(Lane::D, 0);
    let zeros = b.lanes(LaneOp::Eq, lane(i), &[wt(i), zero]);
    branch_on_bits(b, i, zeros, cond);
}

/// The numbers of the control registers. Those that do not exist read as zero and ignore writes.
const IMPLEMENTATION: u32 = 0;
const CONTROL_AND_STATUS: u32 = 1;

fn read_control(b: &mut Builder, i: Fields) {
    let dst = rd(i);
    if i.u("cs") == IMPLEMENTATION {
        // The low half names the chip.
        b.note(move |cx| cx.undefined(dst, 0xffff));
    }
    b.set(dst, if i.u("cs") == CONTROL_AND_STATUS { MSACSR.into() } else { Val::Imm(0) });
}

fn write_control(b: &mut Builder, i: Fields) {
    let source = rs(i);
    if i.u("cd") == CONTROL_AND_STATUS {
        b.helper(move |cx| {
            let value = cx.get(source) & MSACSR_MASK;
            cx.set(MSACSR, value);
            check_cause(value)
        });
    }
}

fn scaled_add(b: &mut Builder, i: Fields, width: Width) {
    expect_words(b, width, [rs(i).into(), rt(i).into()]);
    let scaled = b.shl(rs(i), i.u("sa") + 1);
    let sum = b.binary(BinOp::Add, width, scaled, rt(i));
    b.set(rd(i), sum);
}
