//! Rotates and shifts.

use isasim_core::BinOp::{self, MinU, Rotl, Shl, Shr};
use isasim_core::Width::{self, S32, U32, W64};
use isasim_core::{Builder, Cond, Extension, Fields, Val, row};

use super::arithmetic::set_carry;
use crate::aliases;
use crate::condition::set_result;
use crate::features::{BASE, V3_0};
use crate::operands::*;

#[rustfmt::skip]
pub const ROTATE: Extension = Extension { name: "fixed-point rotates", needs: BASE, rows: &[
    row("rlwinm{Rc}", "010101 RS:5 RA:5 SH:5 MB:5 ME:5 Rc:1", "{RA}, {RS}, {SH}, {MB}, {ME}",
        |b, i| rotate(b, i, U32, word_mask(i))).alias(aliases::rlwinm),
    row("rlwnm{Rc}",  "010111 RS:5 RA:5 RB:5 MB:5 ME:5 Rc:1", "{RA}, {RS}, {RB}, {MB}, {ME}",
        |b, i| rotate(b, i, U32, word_mask(i))).alias(aliases::rlwnm),
    row("rlwimi{Rc}", "010100 RS:5 RA:5 SH:5 MB:5 ME:5 Rc:1", "{RA}, {RS}, {SH}, {MB}, {ME}",
        |b, i| insert(b, i, U32, word_mask(i))),
    row("rldicl{Rc}", "011110 RS:5 RA:5 SH[4:0] MB[4:0|5] 000 SH[5] Rc:1", "{RA}, {RS}, {SH}, {MB}",
        |b, i| rotate(b, i, W64, mask(i.u("MB"), 63))).alias(aliases::rldicl),
    row("rldicr{Rc}", "011110 RS:5 RA:5 SH[4:0] ME[4:0|5] 001 SH[5] Rc:1", "{RA}, {RS}, {SH}, {ME}",
        |b, i| rotate(b, i, W64, mask(0, i.u("ME")))).alias(aliases::rldicr),
    row("rldic{Rc}",  "011110 RS:5 RA:5 SH[4:0] MB[4:0|5] 010 SH[5] Rc:1", "{RA}, {RS}, {SH}, {MB}",
        |b, i| rotate(b, i, W64, mask(i.u("MB"), 63 - i.u("SH")))),
    row("rldcl{Rc}",  "011110 RS:5 RA:5 RB:5 MB[4:0|5] 1000 Rc:1", "{RA}, {RS}, {RB}, {MB}",
        |b, i| rotate(b, i, W64, mask(i.u("MB"), 63))).alias(aliases::rldcl),
    row("rldcr{Rc}",  "011110 RS:5 RA:5 RB:5 ME[4:0|5] 1001 Rc:1", "{RA}, {RS}, {RB}, {ME}",
        |b, i| rotate(b, i, W64, mask(0, i.u("ME")))),
    row("rldimi{Rc}", "011110 RS:5 RA:5 SH[4:0] MB[4:0|5] 011 SH[5] Rc:1", "{RA}, {RS}, {SH}, {MB}",
        |b, i| insert(b, i, W64, mask(i.u("MB"), 63 - i.u("SH")))),

    row("slw{Rc}",      "011111 RS:5 RA:5 RB:5 0000011000 Rc:1", "{RA}, {RS}, {RB}", shift_word_left),
    row("srw{Rc}",      "011111 RS:5 RA:5 RB:5 1000011000 Rc:1", "{RA}, {RS}, {RB}", shift_word_right),
    row("sld{Rc}",      "011111 RS:5 RA:5 RB:5 0000011011 Rc:1", "{RA}, {RS}, {RB}", |b, i| shift(b, i, Shl)),
    row("srd{Rc}",      "011111 RS:5 RA:5 RB:5 1000011011 Rc:1", "{RA}, {RS}, {RB}", |b, i| shift(b, i, Shr)),
    row("sraw{Rc}",     "011111 RS:5 RA:5 RB:5 1100011000 Rc:1", "{RA}, {RS}, {RB}", |b, i| algebraic(b, i, S32)),
    row("srad{Rc}",     "011111 RS:5 RA:5 RB:5 1100011010 Rc:1", "{RA}, {RS}, {RB}", |b, i| algebraic(b, i, W64)),
    row("srawi{Rc}",    "011111 RS:5 RA:5 SH:5 1100111000 Rc:1", "{RA}, {RS}, {SH}",
        |b, i| algebraic_immediate(b, i, S32)),
    row("sradi{Rc}",    "011111 RS:5 RA:5 SH[4:0] 110011101 SH[5] Rc:1", "{RA}, {RS}, {SH}",
        |b, i| algebraic_immediate(b, i, W64)),
    row("extswsli{Rc}", "011111 RS:5 RA:5 SH[4:0] 110111101 SH[5] Rc:1", "{RA}, {RS}, {SH}",
        extend_and_shift).needs(V3_0),
]};

const SIGN: u64 = 1 << 63;

/// Ones from bit `begin` to bit `end`, counted from the most significant and wrapping around.
fn mask(begin: u32, end: u32) -> u64 {
    let (from, to) = (u64::MAX >> begin, u64::MAX << (63 - end));
    if begin <= end { from & to } else { from | to }
}

fn word_mask(i: Fields) -> u64 {
    mask(i.u("MB") + 32, i.u("ME") + 32)
}

/// RS rotated and masked, as one shift or extraction where it amounts to one.
fn rotated(b: &mut Builder, i: Fields, width: Width, mask: u64) -> Val {
    let (bits, all) = (width.bits(), width.extend(u64::MAX));
    let count = match i.get("SH") {
        None => rb(i).into(),
        Some(0) if mask <= all => return b.and(rs(i), mask),
        Some(count) if mask == all << count & all => return b.binary(Shl, width, rs(i), count),
        Some(count) if mask & mask.wrapping_add(1) == 0 && mask.count_ones() <= count => {
            return b.extract(rs(i), bits - count, mask.count_ones());
        }
        Some(count) => Val::from(count),
    };
    let mut value = b.binary(Rotl, width, rs(i), count);
    if mask > all {
        // A rotated word stands in both halves.
        value = b.add_scaled(value, value, 32);
    }
    if mask == all { value } else { b.and(value, mask) }
}

fn rotate(b: &mut Builder, i: Fields, width: Width, mask: u64) {
    let value = rotated(b, i, width, mask);
    set_result(b, i, ra(i), value);
}

fn insert(b: &mut Builder, i: Fields, width: Width, mask: u64) {
    let (count, len) = (i.u("SH"), mask.count_ones());
    let value = if count + len <= width.bits() && mask == u64::MAX >> (64 - len) << count {
        b.insert(ra(i), rs(i), count, len)
    } else {
        let (new, kept) = (rotated(b, i, width, mask), b.and(ra(i), !mask));
        b.or(new, kept)
    };
    set_result(b, i, ra(i), value);
}

fn shift_word_left(b: &mut Builder, i: Fields) {
    let shifted = b.shl(rs(i), rb(i));
    let value = b.extend(U32, shifted);
    set_result(b, i, ra(i), value);
}

fn shift_word_right(b: &mut Builder, i: Fields) {
    let word = b.extend(U32, rs(i));
    let value = b.shr(word, rb(i));
    set_result(b, i, ra(i), value);
}

fn shift(b: &mut Builder, i: Fields, op: BinOp) {
    let shifted = b.binary(op, W64, rs(i), rb(i));
    let value = b.select(Cond::NoBits.of(rb(i), 64), shifted, 0);
    set_result(b, i, ra(i), value);
}

/// The carry says that a negative number lost a one.
fn algebraic(b: &mut Builder, i: Fields, width: Width) {
    let (source, count) = (b.extend(width, rs(i)), b.and(rb(i), 2 * width.bits() - 1));
    let bounded = b.binary(MinU, W64, count, 63);
    let (value, kept) = (b.sar(source, bounded), b.shl(u64::MAX, bounded));
    let kept = b.select(Cond::NoBits.of(count, 64), kept, 0);
    let lost = b.and_not(source, kept);
    let sign = b.sar(source, 63);
    let carry = b.compare(Cond::AnyBits.of(lost, sign));
    set_carry(b, [carry; 2]);
    set_result(b, i, ra(i), value);
}

fn algebraic_immediate(b: &mut Builder, i: Fields, width: Width) {
    let (count, sign) = (i.u("SH"), SIGN >> (64 - width.bits()));
    let sign_and_lost = b.and(rs(i), sign | !(u64::MAX << count));
    let carry = b.compare(Cond::GtU.of(sign_and_lost, sign));
    set_carry(b, [carry; 2]);
    let value = b.binary(BinOp::Sar, width, rs(i), count);
    set_result(b, i, ra(i), value);
}

fn extend_and_shift(b: &mut Builder, i: Fields) {
    let word = b.extend(S32, rs(i));
    let value = b.shl(word, i.u("SH"));
    set_result(b, i, ra(i), value);
}
