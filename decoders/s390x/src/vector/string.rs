//! The vector string instructions.

use isasim_core::lanes::{Lane, LaneOp, V128};
use isasim_core::{Builder, Cond, Extension, Fields, UnOp, Val, Vector, Width, row};

use super::{B_TO_F, constant, element, sets_code, size, v1, v2, v3, v4};
use crate::cc::{self, bit};
use crate::exceptions::{RESERVED_FIELD, require};
use crate::features::{VX, VXE2};
use crate::registers::CC;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "vector", needs: VX, rows: &[
    row("vfee",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m5:4 ---- m4:4 v1[4] v2[4] v3[4] - 10000000",        "{v1}, {v2}, {v3}, {m4}, {m5}",       find_equal),
    row("vfene", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m5:4 ---- m4:4 v1[4] v2[4] v3[4] - 10000001",        "{v1}, {v2}, {v3}, {m4}, {m5}",       find_not_equal),
    row("vfae",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m5:4 ---- m4:4 v1[4] v2[4] v3[4] - 10000010",        "{v1}, {v2}, {v3}, {m4}, {m5}",       find_any_equal),
    row("vstrc", "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 m6:4 ---- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10001010", "{v1}, {v2}, {v3}, {v4}, {m5}, {m6}", range_compare),
    row("vistr", "11100111 v1[3:0] v2[3:0] -------- m5:4 ---- m3:4 v1[4] v2[4] -- 01011100",                 "{v1}, {v2}, {m3}, {m5}",             isolate),
    row("vstrs", "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 m6:4 ---- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10001011", "{v1}, {v2}, {v3}, {v4}, {m5}, {m6}", search).needs(VXE2),
]};

/// The bits of the flags field.
const INVERT: u32 = 8;
const MASK_RESULT: u32 = 4;
const ZERO_SEARCH: u32 = 2;
const SET_CODE: u32 = 1;

/// The index of the first byte of a mask that is set, or 16.
fn first_set(b: &mut Builder, mask: Vector) -> Val {
    let [high, low] = [mask.high(), mask.low()].map(|half| b.unary(UnOp::LeadingZeros, Width::W64, half));
    let past_high = b.add(low, 64);
    let bits = b.select(Cond::Ne.of(mask.high(), 0), high, past_high);
    b.shr(bits, 3)
}

fn first_zero(b: &mut Builder, string: Vector, lane: Lane) -> Val {
    let zero = constant(b, V128::ZERO);
    let zeros = b.lanes(LaneOp::Eq, lane, &[string, zero]);
    first_set(b, zeros)
}

/// The byte indexes of the first match and of the string's end, either of them 16 if there is none.
fn positions(b: &mut Builder, i: Fields, matches: Vector, lane: Lane, flags: u32) -> (Val, Val) {
    (first_set(b, matches), if flags & ZERO_SEARCH != 0 { first_zero(b, v2(i), lane) } else { Val::Imm(16) })
}

/// The result is the lower index, in byte 7.
fn set_index(b: &mut Builder, i: Fields, found: Val, end: Val) {
    let index = if end == Val::Imm(16) { found } else { b.select(Cond::LtU.of(end, found), end, found) };
    b.set(v1(i).high(), index);
    b.set(v1(i).low(), 0);
}

/// The code is 0 for a zero that no match comes before, 1 for a match alone, 2 for a match and then a zero, and 3 for
/// neither.
fn report(b: &mut Builder, i: Fields, mut matches: Vector, lane: Lane, flags: u32) {
    if flags & INVERT != 0 {
        matches = b.lanes(LaneOp::Not, lane, &[matches]);
    }
    let (found, end) = positions(b, i, matches, lane, flags);
    if flags & SET_CODE != 0 {
        let unended = b.select(Cond::Eq.of(found, 16), bit(3), bit(1));
        let ended = b.select(Cond::LtU.of(found, end), bit(2), bit(0));
        let code = b.select(Cond::Eq.of(end, 16), unended, ended);
        b.set(CC, code);
    }
    if flags & MASK_RESULT != 0 { b.set_vector(v1(i), matches) } else { set_index(b, i, found, end) }
}

fn pairwise(b: &mut Builder, i: Fields, op: LaneOp) -> (Vector, Lane, u32) {
    let (lane, flags) = (size(b, i.u("m4"), B_TO_F), i.u("m5"));
    require(b, flags & (INVERT | MASK_RESULT) == 0, RESERVED_FIELD);
    (b.lanes(op, lane, &[v2(i), v3(i)]), lane, flags)
}

fn find_equal(b: &mut Builder, i: Fields) {
    let (matches, lane, flags) = pairwise(b, i, LaneOp::Eq);
    report(b, i, matches, lane, flags);
}

fn find_not_equal(b: &mut Builder, i: Fields) {
    let (matches, lane, flags) = pairwise(b, i, LaneOp::Ne);
    let (found, end) = positions(b, i, matches, lane, flags);
    if flags & SET_CODE != 0 {
        // The first elements that differ order the vectors as whole numbers.
        let low = b.order(Cond::LtU.of(v2(i).low(), v3(i).low()), [bit(1), bit(3), bit(2)]);
        let high = b.order(Cond::LtU.of(v2(i).high(), v3(i).high()), [bit(1), 0, bit(2)]);
        let order = b.select(Cond::Eq.of(high, 0), low, high);
        let code = b.select(Cond::LtU.of(end, found), bit(0), order);
        b.set(CC, code);
    }
    set_index(b, i, found, end);
}

/// A mask of the elements of V2 that `accepts`, which is given V3 and V4 too.
fn matching(b: &mut Builder, i: Fields, lane: Lane, accepts: fn(Lane, u64, V128, V128) -> bool) -> Vector {
    let (sources, mask) = ([v2(i), v3(i), if i.get("v4").is_some() { v4(i) } else { v3(i) }], b.temporary_vector());
    b.helper(move |cx| {
        let [string, x, y] = sources.map(|source| cx.vector(source));
        let accepted = |at| if accepts(lane, string.lane(lane, at), x, y) { u64::MAX } else { 0 };
        cx.set_vector(mask, V128::from_fn(lane, accepted));
        Ok(())
    });
    mask
}

fn find_any_equal(b: &mut Builder, i: Fields) {
    let lane = size(b, i.u("m4"), B_TO_F);
    let matches = matching(b, i, lane, |lane, x, set, _| (0..lane.count()).any(|at| set.lane(lane, at) == x));
    report(b, i, matches, lane, i.u("m5"));
}

/// A range is a pair of limits. The three leftmost bits of each one's control accept equal, low and high.
fn range_compare(b: &mut Builder, i: Fields) {
    let lane = size(b, i.u("m5"), B_TO_F);
    let matches = matching(b, i, lane, |lane, x, limits, controls| {
        let passes = |at| {
            let place = cc::of_ordering(x.cmp(&limits.lane(lane, at)));
            controls.lane(lane, at) >> (lane.bits() - 1 - u32::from(place)) & 1 != 0
        };
        (0..lane.count()).step_by(2).any(|at| passes(at) && passes(at + 1))
    });
    report(b, i, matches, lane, i.u("m6"));
}

/// Clears everything after the first zero.
fn isolate(b: &mut Builder, i: Fields) {
    let (lane, with_code) = (size(b, i.u("m3"), B_TO_F), sets_code(b, i.u("m5")));
    let end = first_zero(b, v2(i), lane);
    if with_code {
        let code = b.select(Cond::Eq.of(end, 16), bit(3), bit(0));
        b.set(CC, code);
    }
    let len = b.splat(Lane::D, end);
    let keep = |x: V128, len: V128, _| V128::from_u128(x.to_u128() & !u128::MAX.unbounded_shr(8 * len.0[0] as u32));
    super::permute::assign_kernel(b, i, keep, &[v2(i), len]);
}

/// Looks for a substring whose length is in byte 7 of V4. The code is 2 for a match, 3 for one that the vector's end
/// cuts short, and else 1 if the string ended and 0 if not.
fn search(b: &mut Builder, i: Fields) {
    let (lane, result, sources) = (size(b, i.u("m5"), B_TO_F), v1(i), [v2(i), v3(i), v4(i)]);
    require(b, i.u("m6") & !ZERO_SEARCH == 0, RESERVED_FIELD);
    let (zero_search, count) = (i.flag("m6"), lane.count());
    b.helper(move |cx| {
        let [string, wanted, lengths] = sources.map(|source| cx.vector(source));
        let end_of = |vector| (0..count).find(|&at| zero_search && element(vector, lane, at) == 0);
        let bytes = (element(lengths, Lane::B, 7) as usize).min(end_of(wanted).map_or(255, |end| end * lane.bytes()));
        if bytes > 16 || !bytes.is_multiple_of(lane.bytes()) {
            cx.unpredictable("the substring's length is no whole number of a vector's elements");
        }
        let (len, end) = (bytes / lane.bytes(), end_of(string));
        let agrees = |&start: &usize| {
            (start..count.min(start + len)).all(|at| element(string, lane, at) == element(wanted, lane, at - start))
        };
        let (index, code) = match (0..end.map_or(count, |end| end + 1)).find(agrees) {
            Some(start) => (start * lane.bytes(), if start + len <= count { 2 } else { 3 }),
            None => (16, end.is_some().into()),
        };
        cx.set_vector(result, V128([0, index as u64]));
        cc::set(cx, code);
        Ok(())
    });
}
