//! Logical operations, bit counts and permutations, and the assists for binary-coded decimal.

use isasim_core::BinOp::{self, And, AndNot, Nor, Or, OrNot, Xnor, Xor};
use isasim_core::UnOp::{self, CountOnes, LeadingZeros, SwapBytes, TrailingZeros};
use isasim_core::Width::{self, U32, W64};
use isasim_core::{Builder, Extension, Fields, Val, row};

use crate::aliases;
use crate::condition::{set_recorded, set_result};
use crate::features::{BASE, V3_0, V3_1};
use crate::operands::*;

#[rustfmt::skip]
pub const LOGICAL: Extension = Extension { name: "fixed-point logic", needs: BASE, rows: &[
    row("andi.",    "011100 RS:5 RA:5 UI:16", "{RA}, {RS}, {UI}", |b, i| and_immediate(b, i, 0)),
    row("andis.",   "011101 RS:5 RA:5 UI:16", "{RA}, {RS}, {UI}", |b, i| and_immediate(b, i, 16)),
    row("ori",      "011000 RS:5 RA:5 UI:16", "{RA}, {RS}, {UI}", |b, i| immediate(b, i, Or, 0)).alias(aliases::ori),
    row("xori",     "011010 RS:5 RA:5 UI:16", "{RA}, {RS}, {UI}", |b, i| immediate(b, i, Xor, 0)).alias(aliases::xori),
    row("oris",     "011001 RS:5 RA:5 UI:16", "{RA}, {RS}, {UI}", |b, i| immediate(b, i, Or, 16)),
    row("xoris",    "011011 RS:5 RA:5 UI:16", "{RA}, {RS}, {UI}", |b, i| immediate(b, i, Xor, 16)),
    row("pnop",     "000001 11 0000 -- 00000000000000000 ---------------------------------", "",
        |b, _| check_prefix(b)).needs(V3_1),
    row("and{Rc}",  "011111 RS:5 RA:5 RB:5 0000011100 Rc:1", "{RA}, {RS}, {RB}", |b, i| logical(b, i, And)),
    row("andc{Rc}", "011111 RS:5 RA:5 RB:5 0000111100 Rc:1", "{RA}, {RS}, {RB}", |b, i| logical(b, i, AndNot)),
    row("orc{Rc}",  "011111 RS:5 RA:5 RB:5 0110011100 Rc:1", "{RA}, {RS}, {RB}", |b, i| logical(b, i, OrNot)),
    row("xor{Rc}",  "011111 RS:5 RA:5 RB:5 0100111100 Rc:1", "{RA}, {RS}, {RB}", |b, i| logical(b, i, Xor)),
    row("eqv{Rc}",  "011111 RS:5 RA:5 RB:5 0100011100 Rc:1", "{RA}, {RS}, {RB}", |b, i| logical(b, i, Xnor)),
    row("or{Rc}",   "011111 RS:5 RA:5 RB:5 0110111100 Rc:1", "{RA}, {RS}, {RB}", or).alias(aliases::or),
    row("nor{Rc}",  "011111 RS:5 RA:5 RB:5 0001111100 Rc:1", "{RA}, {RS}, {RB}",
        |b, i| logical(b, i, Nor)).alias(aliases::nor),
    row("nand{Rc}", "011111 RS:5 RA:5 RB:5 0111011100 Rc:1", "{RA}, {RS}, {RB}", nand),

    row("extsb{Rc}",  "011111 RS:5 RA:5 ----- 1110111010 Rc:1", "{RA}, {RS}", |b, i| extend(b, i, 8)),
    row("extsh{Rc}",  "011111 RS:5 RA:5 ----- 1110011010 Rc:1", "{RA}, {RS}", |b, i| extend(b, i, 16)),
    row("extsw{Rc}",  "011111 RS:5 RA:5 ----- 1111011010 Rc:1", "{RA}, {RS}", |b, i| extend(b, i, 32)),
    row("cntlzw{Rc}", "011111 RS:5 RA:5 ----- 0000011010 Rc:1", "{RA}, {RS}", |b, i| unary(b, i, LeadingZeros, U32)),
    row("cntlzd{Rc}", "011111 RS:5 RA:5 ----- 0000111010 Rc:1", "{RA}, {RS}", |b, i| unary(b, i, LeadingZeros, W64)),
    row("cnttzw{Rc}", "011111 RS:5 RA:5 ----- 1000011010 Rc:1", "{RA}, {RS}",
        |b, i| unary(b, i, TrailingZeros, U32)).needs(V3_0),
    row("cnttzd{Rc}", "011111 RS:5 RA:5 ----- 1000111010 Rc:1", "{RA}, {RS}",
        |b, i| unary(b, i, TrailingZeros, W64)).needs(V3_0),
    row("popcntd",    "011111 RS:5 RA:5 ----- 0111111010 -", "{RA}, {RS}", |b, i| unary(b, i, CountOnes, W64)),
    row("brd",        "011111 RS:5 RA:5 ----- 0010111011 -", "{RA}, {RS}",
        |b, i| unary(b, i, SwapBytes, W64)).needs(V3_1),
    row("popcntb",    "011111 RS:5 RA:5 ----- 0001111010 -", "{RA}, {RS}",
        |b, i| function(b, i, |s, _, _, _| parts(s, 8, |part| part.count_ones().into()))),
    row("popcntw",    "011111 RS:5 RA:5 ----- 0101111010 -", "{RA}, {RS}",
        |b, i| function(b, i, |s, _, _, _| parts(s, 32, |part| part.count_ones().into()))),
    row("prtyw",      "011111 RS:5 RA:5 ----- 0010011010 -", "{RA}, {RS}",
        |b, i| function(b, i, |s, _, _, _| parts(s, 32, byte_parity))),
    row("prtyd",      "011111 RS:5 RA:5 ----- 0010111010 -", "{RA}, {RS}",
        |b, i| function(b, i, |s, _, _, _| parts(s, 64, byte_parity))),
    row("brh",        "011111 RS:5 RA:5 ----- 0011011011 -", "{RA}, {RS}",
        |b, i| function(b, i, |s, _, _, _| parts(s, 16, |half| half.swap_bytes() >> 48))).needs(V3_1),
    row("brw",        "011111 RS:5 RA:5 ----- 0010011011 -", "{RA}, {RS}", reverse_words).needs(V3_1),
    row("cmpb",       "011111 RS:5 RA:5 RB:5 0111111100 -", "{RA}, {RS}, {RB}",
        |b, i| function(b, i, |s, b, _, _| parts(s ^ b, 8, |difference| if difference == 0 { 0xff } else { 0 }))),
    row("bpermd",     "011111 RS:5 RA:5 RB:5 0011111100 -", "{RA}, {RS}, {RB}",
        |b, i| function(b, i, |s, b, _, _| permute_bits(s, b))),
    row("pdepd",      "011111 RS:5 RA:5 RB:5 0010011100 -", "{RA}, {RS}, {RB}",
        |b, i| function(b, i, |s, mask, _, _| deposit(s, mask))).needs(V3_1),
    row("pextd",      "011111 RS:5 RA:5 RB:5 0010111100 -", "{RA}, {RS}, {RB}",
        |b, i| function(b, i, |s, mask, _, _| gather(s, mask))).needs(V3_1),
    row("cfuged",     "011111 RS:5 RA:5 RB:5 0011011100 -", "{RA}, {RS}, {RB}",
        |b, i| function(b, i, |s, mask, _, _| centrifuge(s, mask))).needs(V3_1),
    row("cntlzdm",    "011111 RS:5 RA:5 RB:5 0000111011 -", "{RA}, {RS}, {RB}",
        |b, i| function(b, i, |s, mask, _, _| leading_zeros_under(s, mask))).needs(V3_1),
    row("cnttzdm",    "011111 RS:5 RA:5 RB:5 1000111011 -", "{RA}, {RS}, {RB}",
        |b, i| function(b, i, |s, mask, _, _| trailing_zeros_under(s, mask))).needs(V3_1),

    row("cdtbcd", "011111 RS:5 RA:5 ----- 0100011010 -", "{RA}, {RS}",
        |b, i| function(b, i, |s, _, _, _| parts(s, 32, |word| digits(word >> 10) << 12 | digits(word)))),
    row("cbcdtd", "011111 RS:5 RA:5 ----- 0100111010 -", "{RA}, {RS}",
        |b, i| function(b, i, |s, _, _, _| parts(s, 32, |word| declet(word >> 12) << 10 | declet(word)))),
    row("addg6s", "011111 RT:5 RA:5 RB:5 - 001001010 -", "{RT}, {RA}, {RB}", generate_sixes),
]};

fn and_immediate(b: &mut Builder, i: Fields, shift: u32) {
    let value = b.and(rs(i), i.u("UI") << shift);
    set_recorded(b, ra(i), value);
}

fn immediate(b: &mut Builder, i: Fields, op: BinOp, shift: u32) {
    // This is the no-op, which writes nothing.
    if i.flag("UI") || ra(i) != rs(i) {
        let value = b.binary(op, W64, rs(i), i.u("UI") << shift);
        b.set(ra(i), value);
    }
}

fn logical(b: &mut Builder, i: Fields, op: BinOp) {
    let value = b.binary(op, W64, rs(i), rb(i));
    set_result(b, i, ra(i), value);
}

fn or(b: &mut Builder, i: Fields) {
    if rs(i) == rb(i) { set_result(b, i, ra(i), rs(i).into()) } else { logical(b, i, Or) }
}

fn nand(b: &mut Builder, i: Fields) {
    let both = b.binary(And, W64, rs(i), rb(i));
    let value = b.not(both);
    set_result(b, i, ra(i), value);
}

fn extend(b: &mut Builder, i: Fields, bits: u32) {
    let value = b.extract_signed(rs(i), 0, bits);
    set_result(b, i, ra(i), value);
}

fn unary(b: &mut Builder, i: Fields, op: UnOp, width: Width) {
    let value = b.unary(op, width, rs(i));
    set_result(b, i, ra(i), value);
}

/// `RA = function(RS, RB)`
fn function(b: &mut Builder, i: Fields, function: isasim_core::op::Pure) {
    let value = b.pure(function, &[rs(i).into(), i.get("RB").map_or(Val::Imm(0), |_| rb(i).into())]);
    b.set(ra(i), value);
}

/// Applies `f` to each run of `bits`.
fn parts(value: u64, bits: usize, f: impl Fn(u64) -> u64) -> u64 {
    (0..64).step_by(bits).fold(0, |result, at| result | f(value >> at & u64::MAX >> (64 - bits)) << at)
}

/// The parity of the bytes' low bits.
pub fn byte_parity(value: u64) -> u64 {
    u64::from((value & 0x0101_0101_0101_0101).count_ones() & 1)
}

fn reverse_words(b: &mut Builder, i: Fields) {
    let reversed = b.unary(SwapBytes, W64, rs(i));
    let value = b.rotl(reversed, 32);
    b.set(ra(i), value);
}

/// Each byte of `indexes` picks a bit of `source`, counted from the most significant.
pub fn permute_bits(indexes: u64, source: u64) -> u64 {
    indexes.to_be_bytes().into_iter().fold(0, |result, index| result << 1 | source.unbounded_shl(index.into()) >> 63)
}

fn ones(mask: u64) -> impl Iterator<Item = (usize, u32)> {
    (0..64).filter(move |at| mask >> at & 1 != 0).enumerate()
}

pub fn deposit(value: u64, mask: u64) -> u64 {
    ones(mask).fold(0, |result, (from, to)| result | (value >> from & 1) << to)
}

pub fn gather(value: u64, mask: u64) -> u64 {
    ones(mask).fold(0, |result, (to, from)| result | (value >> from & 1) << to)
}

pub fn centrifuge(value: u64, mask: u64) -> u64 {
    gather(value, !mask).unbounded_shl(mask.count_ones()) | gather(value, mask)
}

pub fn leading_zeros_under(value: u64, mask: u64) -> u64 {
    (gather(value, mask).leading_zeros() - mask.count_zeros()).into()
}

pub fn trailing_zeros_under(value: u64, mask: u64) -> u64 {
    gather(value, mask).trailing_zeros().min(mask.count_ones()).into()
}

/// The three decimal digits of a densely packed declet.
fn digits(declet: u64) -> u64 {
    let (pq, st, wx) = (declet >> 7 & 6, declet >> 4 & 6, declet & 6);
    let [high, middle, low] = match (declet >> 3 & 1, wx, st) {
        (0, ..) => [pq, st, wx],
        (_, 0, _) => [pq, st, 8],
        (_, 2, _) => [pq, 8, st],
        (_, 4, _) => [8, st, pq],
        (.., 0) => [8, 8, pq],
        (.., 2) => [8, pq, 8],
        (.., 4) => [pq, 8, 8],
        _ => [8, 8, 8],
    };
    (high | declet >> 7 & 1) << 8 | (middle | declet >> 4 & 1) << 4 | low | declet & 1
}

/// The densely packed declet of three decimal digits.
fn declet(digits: u64) -> u64 {
    let (high, middle, low) = (digits >> 8 & 6, digits >> 4 & 6, digits & 6);
    let [pq, st, vwx] = match digits & 0x888 {
        0x000 => [high, middle, low],
        0x008 => [high, middle, 8],
        0x080 => [high, low, 10],
        0x800 => [low, middle, 12],
        0x880 => [low, 0, 14],
        0x808 => [middle, 2, 14],
        0x088 => [high, 4, 14],
        _ => [0, 6, 14],
    };
    (pq | digits >> 8 & 1) << 7 | (st | digits >> 4 & 1) << 4 | vwx | digits & 1
}

/// A six for each digit of `RA + RB` that has no carry out.
fn generate_sixes(b: &mut Builder, i: Fields) {
    let sixes = |x, y, _, _| {
        let carries = ((u128::from(x) + u128::from(y)) ^ u128::from(x ^ y)) >> 4;
        (!carries as u64 & 0x1111_1111_1111_1111) * 6
    };
    let value = b.pure(sixes, &[ra(i).into(), rb(i).into()]);
    b.set(rt(i), value);
}
