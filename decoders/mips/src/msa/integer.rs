//! MSA's integer, fixed-point and bitwise instructions.

use isasim_core::lanes::Count::Modulo;
use isasim_core::lanes::LaneOp::{self, *};
use isasim_core::lanes::Rounding::{Floor, HalfUp};
use isasim_core::lanes::Shift::{Arithmetic, Left, Right};
use isasim_core::lanes::Sign::{Signed, Unsigned};
use isasim_core::lanes::V128;
use isasim_core::{Builder, Extension, Fields, Vector, row};

use super::{NEEDS, THREE, TWO, bit_number, lane, narrow, second, wd, ws, wt};

const SIGNED: &str = "{w wd}, {w ws}, {s s5}";
const UNSIGNED: &str = "{w wd}, {w ws}, {u u5}";
const BYTE: &str = "{w wd}, {w ws}, {u i8}";
const BIT: &str = "{w wd}, {w ws}, {m}";

#[rustfmt::skip]
pub const INTEGER: Extension = Extension { name: "MSA", needs: NEEDS, rows: &[
    row("addv.{df}",  "011110 000 df:2 wt:5 ws:5 wd:5 001110", THREE, |b, i| op(b, i, Add)),
    row("subv.{df}",  "011110 001 df:2 wt:5 ws:5 wd:5 001110", THREE, |b, i| op(b, i, Sub)),
    row("max_s.{df}", "011110 010 df:2 wt:5 ws:5 wd:5 001110", THREE, |b, i| op(b, i, Max(Signed))),
    row("max_u.{df}", "011110 011 df:2 wt:5 ws:5 wd:5 001110", THREE, |b, i| op(b, i, Max(Unsigned))),
    row("min_s.{df}", "011110 100 df:2 wt:5 ws:5 wd:5 001110", THREE, |b, i| op(b, i, Min(Signed))),
    row("min_u.{df}", "011110 101 df:2 wt:5 ws:5 wd:5 001110", THREE, |b, i| op(b, i, Min(Unsigned))),
    row("max_a.{df}", "011110 110 df:2 wt:5 ws:5 wd:5 001110", THREE, |b, i| by_magnitude(b, i, Gt(Unsigned))),
    row("min_a.{df}", "011110 111 df:2 wt:5 ws:5 wd:5 001110", THREE, |b, i| by_magnitude(b, i, Lt(Unsigned))),

    row("addvi.{df}",  "011110 000 df:2 u5:5 ws:5 wd:5 000110", UNSIGNED, |b, i| op(b, i, Add)),
    row("subvi.{df}",  "011110 001 df:2 u5:5 ws:5 wd:5 000110", UNSIGNED, |b, i| op(b, i, Sub)),
    row("maxi_s.{df}", "011110 010 df:2 s5:5 ws:5 wd:5 000110", SIGNED, |b, i| op(b, i, Max(Signed))),
    row("maxi_u.{df}", "011110 011 df:2 u5:5 ws:5 wd:5 000110", UNSIGNED, |b, i| op(b, i, Max(Unsigned))),
    row("mini_s.{df}", "011110 100 df:2 s5:5 ws:5 wd:5 000110", SIGNED, |b, i| op(b, i, Min(Signed))),
    row("mini_u.{df}", "011110 101 df:2 u5:5 ws:5 wd:5 000110", UNSIGNED, |b, i| op(b, i, Min(Unsigned))),

    row("add_a.{df}",  "011110 000 df:2 wt:5 ws:5 wd:5 010000", THREE, |b, i| op(b, i, AddAbs)),
    row("adds_a.{df}", "011110 001 df:2 wt:5 ws:5 wd:5 010000", THREE, |b, i| op(b, i, AddAbsSat)),
    row("adds_s.{df}", "011110 010 df:2 wt:5 ws:5 wd:5 010000", THREE, |b, i| op(b, i, AddSat(Signed))),
    row("adds_u.{df}", "011110 011 df:2 wt:5 ws:5 wd:5 010000", THREE, |b, i| op(b, i, AddSat(Unsigned))),
    row("ave_s.{df}",  "011110 100 df:2 wt:5 ws:5 wd:5 010000", THREE, |b, i| op(b, i, Average(Signed, Floor))),
    row("ave_u.{df}",  "011110 101 df:2 wt:5 ws:5 wd:5 010000", THREE, |b, i| op(b, i, Average(Unsigned, Floor))),
    row("aver_s.{df}", "011110 110 df:2 wt:5 ws:5 wd:5 010000", THREE, |b, i| op(b, i, Average(Signed, HalfUp))),
    row("aver_u.{df}", "011110 111 df:2 wt:5 ws:5 wd:5 010000", THREE, |b, i| op(b, i, Average(Unsigned, HalfUp))),

    row("subs_s.{df}",   "011110 000 df:2 wt:5 ws:5 wd:5 010001", THREE, |b, i| op(b, i, SubSat(Signed))),
    row("subs_u.{df}",   "011110 001 df:2 wt:5 ws:5 wd:5 010001", THREE, |b, i| op(b, i, SubSat(Unsigned))),
    row("subsus_u.{df}", "011110 010 df:2 wt:5 ws:5 wd:5 010001", THREE, subtract_signed_from_unsigned),
    row("subsuu_s.{df}", "011110 011 df:2 wt:5 ws:5 wd:5 010001", THREE, subtract_unsigned_to_signed),
    row("asub_s.{df}",   "011110 100 df:2 wt:5 ws:5 wd:5 010001", THREE, |b, i| op(b, i, AbsDiff(Signed))),
    row("asub_u.{df}",   "011110 101 df:2 wt:5 ws:5 wd:5 010001", THREE, |b, i| op(b, i, AbsDiff(Unsigned))),

    row("mulv.{df}",  "011110 000 df:2 wt:5 ws:5 wd:5 010010", THREE, |b, i| op(b, i, Mul)),
    row("maddv.{df}", "011110 001 df:2 wt:5 ws:5 wd:5 010010", THREE, |b, i| op(b, i, MulAdd)),
    row("msubv.{df}", "011110 010 df:2 wt:5 ws:5 wd:5 010010", THREE, |b, i| op(b, i, MulSub)),
    row("div_s.{df}", "011110 100 df:2 wt:5 ws:5 wd:5 010010", THREE, |b, i| divide(b, i, Div(Signed))),
    row("div_u.{df}", "011110 101 df:2 wt:5 ws:5 wd:5 010010", THREE, |b, i| divide(b, i, Div(Unsigned))),
    row("mod_s.{df}", "011110 110 df:2 wt:5 ws:5 wd:5 010010", THREE, |b, i| divide(b, i, Rem(Signed))),
    row("mod_u.{df}", "011110 111 df:2 wt:5 ws:5 wd:5 010010", THREE, |b, i| divide(b, i, Rem(Unsigned))),

    row("dotp_s.{df}",  "011110 000 df:2 wt:5 ws:5 wd:5 010011", THREE, |b, i| widening(b, i, Dot(Signed))).when(is_wide),
    row("dotp_u.{df}",  "011110 001 df:2 wt:5 ws:5 wd:5 010011", THREE, |b, i| widening(b, i, Dot(Unsigned))).when(is_wide),
    row("dpadd_s.{df}", "011110 010 df:2 wt:5 ws:5 wd:5 010011", THREE, |b, i| widening(b, i, DotAdd(Signed))).when(is_wide),
    row("dpadd_u.{df}", "011110 011 df:2 wt:5 ws:5 wd:5 010011", THREE, |b, i| widening(b, i, DotAdd(Unsigned))).when(is_wide),
    row("dpsub_s.{df}", "011110 100 df:2 wt:5 ws:5 wd:5 010011", THREE, |b, i| widening(b, i, DotSub(Signed))).when(is_wide),
    row("dpsub_u.{df}", "011110 101 df:2 wt:5 ws:5 wd:5 010011", THREE, |b, i| widening(b, i, DotSub(Unsigned))).when(is_wide),
    row("hadd_s.{df}",  "011110 100 df:2 wt:5 ws:5 wd:5 010101", THREE, |b, i| widening(b, i, HorizontalAdd(Signed))).when(is_wide),
    row("hadd_u.{df}",  "011110 101 df:2 wt:5 ws:5 wd:5 010101", THREE, |b, i| widening(b, i, HorizontalAdd(Unsigned))).when(is_wide),
    row("hsub_s.{df}",  "011110 110 df:2 wt:5 ws:5 wd:5 010101", THREE, |b, i| widening(b, i, HorizontalSub(Signed))).when(is_wide),
    row("hsub_u.{df}",  "011110 111 df:2 wt:5 ws:5 wd:5 010101", THREE, |b, i| widening(b, i, HorizontalSub(Unsigned))).when(is_wide),

    row("mul_q.{df}",   "011110 0100 df_hw:1 wt:5 ws:5 wd:5 011100", THREE, |b, i| op(b, i, MulQ(Floor))),
    row("madd_q.{df}",  "011110 0101 df_hw:1 wt:5 ws:5 wd:5 011100", THREE, |b, i| op(b, i, MulQAdd(Floor))),
    row("msub_q.{df}",  "011110 0110 df_hw:1 wt:5 ws:5 wd:5 011100", THREE, |b, i| op(b, i, MulQSub(Floor))),
    row("mulr_q.{df}",  "011110 1100 df_hw:1 wt:5 ws:5 wd:5 011100", THREE, |b, i| op(b, i, MulQ(HalfUp))),
    row("maddr_q.{df}", "011110 1101 df_hw:1 wt:5 ws:5 wd:5 011100", THREE, |b, i| op(b, i, MulQAdd(HalfUp))),
    row("msubr_q.{df}", "011110 1110 df_hw:1 wt:5 ws:5 wd:5 011100", THREE, |b, i| op(b, i, MulQSub(HalfUp))),

    row("ceq.{df}",    "011110 000 df:2 wt:5 ws:5 wd:5 001111", THREE, |b, i| op(b, i, Eq)),
    row("clt_s.{df}",  "011110 010 df:2 wt:5 ws:5 wd:5 001111", THREE, |b, i| op(b, i, Lt(Signed))),
    row("clt_u.{df}",  "011110 011 df:2 wt:5 ws:5 wd:5 001111", THREE, |b, i| op(b, i, Lt(Unsigned))),
    row("cle_s.{df}",  "011110 100 df:2 wt:5 ws:5 wd:5 001111", THREE, |b, i| op(b, i, Le(Signed))),
    row("cle_u.{df}",  "011110 101 df:2 wt:5 ws:5 wd:5 001111", THREE, |b, i| op(b, i, Le(Unsigned))),
    row("ceqi.{df}",   "011110 000 df:2 s5:5 ws:5 wd:5 000111", SIGNED, |b, i| op(b, i, Eq)),
    row("clti_s.{df}", "011110 010 df:2 s5:5 ws:5 wd:5 000111", SIGNED, |b, i| op(b, i, Lt(Signed))),
    row("clti_u.{df}", "011110 011 df:2 u5:5 ws:5 wd:5 000111", UNSIGNED, |b, i| op(b, i, Lt(Unsigned))),
    row("clei_s.{df}", "011110 100 df:2 s5:5 ws:5 wd:5 000111", SIGNED, |b, i| op(b, i, Le(Signed))),
    row("clei_u.{df}", "011110 101 df:2 u5:5 ws:5 wd:5 000111", UNSIGNED, |b, i| op(b, i, Le(Unsigned))),

    row("sll.{df}",   "011110 000 df:2 wt:5 ws:5 wd:5 001101", THREE, |b, i| op(b, i, Shift(Left, Modulo))),
    row("sra.{df}",   "011110 001 df:2 wt:5 ws:5 wd:5 001101", THREE, |b, i| op(b, i, Shift(Arithmetic, Modulo))),
    row("srl.{df}",   "011110 010 df:2 wt:5 ws:5 wd:5 001101", THREE, |b, i| op(b, i, Shift(Right, Modulo))),
    row("bclr.{df}",  "011110 011 df:2 wt:5 ws:5 wd:5 001101", THREE, |b, i| op(b, i, BitClear)),
    row("bset.{df}",  "011110 100 df:2 wt:5 ws:5 wd:5 001101", THREE, |b, i| op(b, i, BitSet)),
    row("bneg.{df}",  "011110 101 df:2 wt:5 ws:5 wd:5 001101", THREE, |b, i| op(b, i, BitFlip)),
    row("binsl.{df}", "011110 110 df:2 wt:5 ws:5 wd:5 001101", THREE, insert_left),
    row("binsr.{df}", "011110 111 df:2 wt:5 ws:5 wd:5 001101", THREE, insert_right),
    row("srar.{df}",  "011110 001 df:2 wt:5 ws:5 wd:5 010101", THREE, |b, i| op(b, i, ShiftRightRound(Signed))),
    row("srlr.{df}",  "011110 010 df:2 wt:5 ws:5 wd:5 010101", THREE, |b, i| op(b, i, ShiftRightRound(Unsigned))),

    row("slli.{df}",   "011110 000 dfm:7 ws:5 wd:5 001001", BIT, |b, i| op(b, i, Shift(Left, Modulo))).when(has_bit),
    row("srai.{df}",   "011110 001 dfm:7 ws:5 wd:5 001001", BIT, |b, i| op(b, i, Shift(Arithmetic, Modulo))).when(has_bit),
    row("srli.{df}",   "011110 010 dfm:7 ws:5 wd:5 001001", BIT, |b, i| op(b, i, Shift(Right, Modulo))).when(has_bit),
    row("bclri.{df}",  "011110 011 dfm:7 ws:5 wd:5 001001", BIT, |b, i| op(b, i, BitClear)).when(has_bit),
    row("bseti.{df}",  "011110 100 dfm:7 ws:5 wd:5 001001", BIT, |b, i| op(b, i, BitSet)).when(has_bit),
    row("bnegi.{df}",  "011110 101 dfm:7 ws:5 wd:5 001001", BIT, |b, i| op(b, i, BitFlip)).when(has_bit),
    row("binsli.{df}", "011110 110 dfm:7 ws:5 wd:5 001001", BIT, insert_left).when(has_bit),
    row("binsri.{df}", "011110 111 dfm:7 ws:5 wd:5 001001", BIT, insert_right).when(has_bit),
    row("sat_s.{df}",  "011110 000 dfm:7 ws:5 wd:5 001010", BIT, saturate_signed).when(has_bit),
    row("sat_u.{df}",  "011110 001 dfm:7 ws:5 wd:5 001010", BIT, saturate_unsigned).when(has_bit),
    row("srari.{df}",  "011110 010 dfm:7 ws:5 wd:5 001010", BIT, |b, i| op(b, i, ShiftRightRound(Signed))).when(has_bit),
    row("srlri.{df}",  "011110 011 dfm:7 ws:5 wd:5 001010", BIT, |b, i| op(b, i, ShiftRightRound(Unsigned))).when(has_bit),

    row("pcnt.{df}", "011110 11000001 df:2 ws:5 wd:5 011110", TWO, |b, i| op(b, i, Popcount)),
    row("nloc.{df}", "011110 11000010 df:2 ws:5 wd:5 011110", TWO, |b, i| op(b, i, LeadingOnes)),
    row("nlzc.{df}", "011110 11000011 df:2 ws:5 wd:5 011110", TWO, |b, i| op(b, i, LeadingZeros)),

    row("and.v",  "011110 00000 wt:5 ws:5 wd:5 011110", THREE, |b, i| op(b, i, And)),
    row("or.v",   "011110 00001 wt:5 ws:5 wd:5 011110", THREE, |b, i| op(b, i, Or)),
    row("nor.v",  "011110 00010 wt:5 ws:5 wd:5 011110", THREE, |b, i| op(b, i, Nor)),
    row("xor.v",  "011110 00011 wt:5 ws:5 wd:5 011110", THREE, |b, i| op(b, i, Xor)),
    row("bmnz.v", "011110 00100 wt:5 ws:5 wd:5 011110", THREE, move_if_not_zero),
    row("bmz.v",  "011110 00101 wt:5 ws:5 wd:5 011110", THREE, move_if_zero),
    row("bsel.v", "011110 00110 wt:5 ws:5 wd:5 011110", THREE, select),

    row("andi.b",  "011110 00 i8:8 ws:5 wd:5 000000", BYTE, |b, i| op(b, i, And)),
    row("ori.b",   "011110 01 i8:8 ws:5 wd:5 000000", BYTE, |b, i| op(b, i, Or)),
    row("nori.b",  "011110 10 i8:8 ws:5 wd:5 000000", BYTE, |b, i| op(b, i, Nor)),
    row("xori.b",  "011110 11 i8:8 ws:5 wd:5 000000", BYTE, |b, i| op(b, i, Xor)),
    row("bmnzi.b", "011110 00 i8:8 ws:5 wd:5 000001", BYTE, move_if_not_zero),
    row("bmzi.b",  "011110 01 i8:8 ws:5 wd:5 000001", BYTE, move_if_zero),
    row("bseli.b", "011110 10 i8:8 ws:5 wd:5 000001", BYTE, select),
]};

fn is_wide(i: Fields) -> bool {
    i.flag("df")
}

fn has_bit(i: Fields) -> bool {
    bit_number(i).is_some()
}

fn finish(b: &mut Builder, i: Fields, op: LaneOp, args: &[Vector]) {
    let result = b.lanes(op, lane(i), args);
    b.set_vector(wd(i), result);
}

/// `wd` is the accumulator of the operations that have one.
fn op(b: &mut Builder, i: Fields, op: LaneOp) {
    let second = second(b, i);
    let accumulates = matches!(op, MulAdd | MulSub | MulQAdd(_) | MulQSub(_));
    finish(b, i, op, &[ws(i), second, if accumulates { wd(i) } else { ws(i) }]);
}

/// The mnemonic names the width of the result.
fn widening(b: &mut Builder, i: Fields, op: LaneOp) {
    let accumulates = matches!(op, DotAdd(_) | DotSub(_));
    let result = b.lanes(op, narrow(i), &[ws(i), wt(i), if accumulates { wd(i) } else { ws(i) }]);
    b.set_vector(wd(i), result);
}

fn divide(b: &mut Builder, i: Fields, op: LaneOp) {
    let (lane, dst, divisors) = (lane(i), wd(i), wt(i));
    b.note(move |cx| {
        let by_zero = V128::from_fn(lane, |n| if cx.vector(divisors).lane(lane, n) == 0 { u64::MAX } else { 0 });
        cx.undefined(dst.low(), by_zero.0[0]);
        cx.undefined(dst.high(), by_zero.0[1]);
    });
    finish(b, i, op, &[ws(i), divisors]);
}

/// Takes `ws` where its magnitude has this relation to that of `wt`.
fn by_magnitude(b: &mut Builder, i: Fields, relation: LaneOp) {
    let magnitudes = [ws(i), wt(i)].map(|source| b.lanes(Abs, lane(i), &[source]));
    let first = b.lanes(relation, lane(i), &magnitudes);
    finish(b, i, Select, &[wt(i), ws(i), first]);
}

fn sign_bits(b: &mut Builder, i: Fields) -> Vector {
    b.splat(lane(i), 1u64 << (lane(i).bits() - 1))
}

/// Flipping the sign bit maps the unsigned range onto the signed one, in order.
fn subtract_signed_from_unsigned(b: &mut Builder, i: Fields) {
    let bias = sign_bits(b, i);
    let minuend = b.lanes(Xor, lane(i), &[ws(i), bias]);
    let difference = b.lanes(SubSat(Signed), lane(i), &[minuend, wt(i)]);
    finish(b, i, Xor, &[difference, bias]);
}

fn subtract_unsigned_to_signed(b: &mut Builder, i: Fields) {
    let bias = sign_bits(b, i);
    let biased = [ws(i), wt(i)].map(|source| b.lanes(Xor, lane(i), &[source, bias]));
    finish(b, i, SubSat(Signed), &biased);
}

/// The largest signed number of `m + 1` bits.
fn signed_limit(i: Fields) -> u64 {
    (1 << bit_number(i).map_or(0, |(_, m)| m)) - 1
}

fn saturate_signed(b: &mut Builder, i: Fields) {
    let (highest, lowest) = (b.splat(lane(i), signed_limit(i)), b.splat(lane(i), !signed_limit(i)));
    let capped = b.lanes(Min(Signed), lane(i), &[ws(i), highest]);
    finish(b, i, Max(Signed), &[capped, lowest]);
}

fn saturate_unsigned(b: &mut Builder, i: Fields) {
    let highest = b.splat(lane(i), signed_limit(i) << 1 | 1);
    finish(b, i, Min(Unsigned), &[ws(i), highest]);
}

/// Copies one more bit than the count says.
fn insert_left(b: &mut Builder, i: Fields) {
    let (top, count) = (sign_bits(b, i), second(b, i));
    let copied = b.lanes(Shift(Arithmetic, Modulo), lane(i), &[top, count]);
    finish(b, i, Select, &[wd(i), ws(i), copied]);
}

fn insert_right(b: &mut Builder, i: Fields) {
    let (all_but_one, count) = (b.splat(lane(i), !1u64), second(b, i));
    let kept = b.lanes(Shift(Left, Modulo), lane(i), &[all_but_one, count]);
    finish(b, i, Select, &[ws(i), wd(i), kept]);
}

fn move_if_not_zero(b: &mut Builder, i: Fields) {
    let mask = second(b, i);
    finish(b, i, Select, &[wd(i), ws(i), mask]);
}

fn move_if_zero(b: &mut Builder, i: Fields) {
    let mask = second(b, i);
    finish(b, i, Select, &[ws(i), wd(i), mask]);
}

fn select(b: &mut Builder, i: Fields) {
    let second = second(b, i);
    finish(b, i, Select, &[ws(i), second, wd(i)]);
}
