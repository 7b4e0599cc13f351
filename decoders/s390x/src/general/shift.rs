//! Shifts, rotations, and the rotations that work on selected bits.

use isasim_core::BinOp::{self, And, Or, Xor};
use isasim_core::{Builder, Cond, Extension, Fields, Reg, Val, Width, row};

use crate::cc::{self, bit};
use crate::features::BASE;
use crate::operands::Part::{self, Full, High, Low};
use crate::operands::{Address, I32, U32, extended, pair, r1, r2, r3};
use crate::registers::CC;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("sll",  "10001001 r1:4 ---- b2:4 d2:12",                 "{r1}, {d2}",       |b, i| single(b, i, Low, left)),
    row("sllk", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11011111", "{r1}, {r3}, {d2}", |b, i| single(b, i, Low, left)),
    row("sllg", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00001101", "{r1}, {r3}, {d2}", |b, i| single(b, i, Full, left)),
    row("sldl", "10001101 r1:4 ---- b2:4 d2:12",                 "{r1}, {d2}",       |b, i| double(b, i, left)),
    row("srl",  "10001000 r1:4 ---- b2:4 d2:12",                 "{r1}, {d2}",       |b, i| single(b, i, Low, right)),
    row("srlk", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11011110", "{r1}, {r3}, {d2}", |b, i| single(b, i, Low, right)),
    row("srlg", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00001100", "{r1}, {r3}, {d2}", |b, i| single(b, i, Full, right)),
    row("srdl", "10001100 r1:4 ---- b2:4 d2:12",                 "{r1}, {d2}",       |b, i| double(b, i, right)),
    row("sla",  "10001011 r1:4 ---- b2:4 d2:12",                 "{r1}, {d2}",       |b, i| single(b, i, Low, left_arithmetic)),
    row("slak", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11011101", "{r1}, {r3}, {d2}", |b, i| single(b, i, Low, left_arithmetic)),
    row("slag", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00001011", "{r1}, {r3}, {d2}", |b, i| single(b, i, Full, left_arithmetic)),
    row("slda", "10001111 r1:4 ---- b2:4 d2:12",                 "{r1}, {d2}",       |b, i| double(b, i, left_arithmetic)),
    row("sra",  "10001010 r1:4 ---- b2:4 d2:12",                 "{r1}, {d2}",       |b, i| single(b, i, Low, right_arithmetic)),
    row("srak", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11011100", "{r1}, {r3}, {d2}", |b, i| single(b, i, Low, right_arithmetic)),
    row("srag", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00001010", "{r1}, {r3}, {d2}", |b, i| single(b, i, Full, right_arithmetic)),
    row("srda", "10001110 r1:4 ---- b2:4 d2:12",                 "{r1}, {d2}",       |b, i| double(b, i, right_arithmetic)),
    row("rll",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00011101", "{r1}, {r3}, {d2}", |b, i| single(b, i, Low, rotate)),
    row("rllg", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00011100", "{r1}, {r3}, {d2}", |b, i| single(b, i, Full, rotate)),

    row("risbg",  "11101100 r1:4 r2:4 i3:8 i4:8 i5:8 01010101", "{r1}, {r2}, {u i3}, {u i4}, {u i5}", insert_and_test),
    row("risbgn", "11101100 r1:4 r2:4 i3:8 i4:8 i5:8 01011001", "{r1}, {r2}, {u i3}, {u i4}, {u i5}", |b, i| insert_selected(b, i, Full)),
    row("risbhg", "11101100 r1:4 r2:4 i3:8 i4:8 i5:8 01011101", "{r1}, {r2}, {u i3}, {u i4}, {u i5}", |b, i| insert_selected(b, i, High)),
    row("risblg", "11101100 r1:4 r2:4 i3:8 i4:8 i5:8 01010001", "{r1}, {r2}, {u i3}, {u i4}, {u i5}", |b, i| insert_selected(b, i, Low)),
    row("rnsbg",  "11101100 r1:4 r2:4 i3:8 i4:8 i5:8 01010100", "{r1}, {r2}, {u i3}, {u i4}, {u i5}", |b, i| combine_selected(b, i, And)),
    row("rosbg",  "11101100 r1:4 r2:4 i3:8 i4:8 i5:8 01010110", "{r1}, {r2}, {u i3}, {u i4}, {u i5}", |b, i| combine_selected(b, i, Or)),
    row("rxsbg",  "11101100 r1:4 r2:4 i3:8 i4:8 i5:8 01010111", "{r1}, {r2}, {u i3}, {u i4}, {u i5}", |b, i| combine_selected(b, i, Xor)),
]};

/// Shifts a value of a width by the low six bits of a count, which may be more than a word has.
type Shift = fn(&mut Builder, Width, Val, Val) -> Val;

fn count(b: &mut Builder, i: Fields) -> Val {
    match Address::second(b, i) {
        Address { base: Val::Imm(_), offset } => Val::Imm(offset as u64 % 64),
        address => address.value(b),
    }
}

fn single(b: &mut Builder, i: Fields, part: Part, shift: Shift) {
    let (source, count) = (if i.get("r3").is_some() { r3(i) } else { r1(i) }, count(b, i));
    let result = shift(b, part.width(), source.into(), count);
    part.write(b, r1(i), result);
}

fn double(b: &mut Builder, i: Fields, shift: Shift) {
    let (even, odd) = pair(b, i, "r1");
    let (value, count) = (b.insert(odd, even, 32, 32), count(b, i));
    let result = shift(b, Width::W64, value, count);
    let high = b.shr(result, 32);
    Low.write(b, even, high);
    Low.write(b, odd, result);
}

fn left(b: &mut Builder, _: Width, value: Val, count: Val) -> Val {
    b.shl(value, count)
}

fn right(b: &mut Builder, width: Width, value: Val, count: Val) -> Val {
    if width == Width::W64 || matches!(count, Val::Imm(..32)) {
        return b.binary(BinOp::Shr, width, value, count);
    }
    let value = extended(b, value, U32);
    b.shr(value, count)
}

fn right_arithmetic(b: &mut Builder, width: Width, value: Val, count: Val) -> Val {
    let result = if width == Width::W64 || matches!(count, Val::Imm(..32)) {
        b.binary(BinOp::Sar, width, value, count)
    } else {
        let value = extended(b, value, I32);
        b.sar(value, count)
    };
    cc::sign(b, width, result);
    result
}

/// The sign stays, and it is an overflow if a bit unlike it leaves.
fn left_arithmetic(b: &mut Builder, width: Width, value: Val, count: Val) -> Val {
    let unused = 64 - width.bits();
    let value = b.shl(value, unused);
    let shifted = b.shl(value, count);
    let (restored, signed) = (b.sar(shifted, count), b.insert(value, shifted, 0, 63));
    cc::sign_or_overflow(b, Width::W64, signed, Cond::Ne.of(restored, value));
    b.shr(signed, unused)
}

fn rotate(b: &mut Builder, width: Width, value: Val, count: Val) -> Val {
    b.binary(BinOp::Rotl, width, value, count)
}

/// Ones from bit `start` to bit `end` of a number of `bits`, counted from the left and wrapping round.
pub fn bit_range(start: u32, end: u32, bits: u32) -> u64 {
    let all = u64::MAX >> (64 - bits);
    let (from, past) = (all >> (start % bits), all >> (end % bits) >> 1);
    if start % bits <= end % bits { from & !past } else { from | all & !past }
}

/// The bits of `mask` from `source` rotated left, in as few micro-ops as its shape allows.
fn rotate_and_mask(b: &mut Builder, source: Reg, rotation: u32, mask: u64) -> Val {
    let (lsb, len) = ((64 - rotation) % 64, mask.trailing_ones());
    if rotation == 0 {
        b.and(source, mask)
    } else if mask == u64::MAX << rotation {
        b.shl(source, rotation)
    } else if len == mask.count_ones() && lsb + len <= 64 {
        b.extract(source, lsb, len)
    } else {
        let rotated = b.rotl(source, rotation);
        b.and(rotated, mask)
    }
}

fn insert_selected(b: &mut Builder, i: Fields, part: Part) {
    let (lsb, bits) = (if part == High { 32 } else { 0 }, part.width().bits());
    let mask = bit_range(i.u("i3"), i.u("i4"), bits) << lsb;
    let replaced = if i.u("i4") & 0x80 != 0 { bit_range(0, 63, bits) << lsb } else { mask };
    let (selected, kept) = (rotate_and_mask(b, r2(i), i.u("i5") % 64, mask), b.and(r1(i), !replaced));
    let result = b.or(selected, kept);
    b.set(r1(i), result);
}

fn insert_and_test(b: &mut Builder, i: Fields) {
    insert_selected(b, i, Full);
    cc::sign(b, Width::W64, r1(i).into());
}

fn combine_selected(b: &mut Builder, i: Fields, op: BinOp) {
    let mask = bit_range(i.u("i3"), i.u("i4"), 64);
    let selected = rotate_and_mask(b, r2(i), i.u("i5") % 64, mask);
    let operand = if op == And { b.or(selected, !mask) } else { selected };
    let result = b.binary(op, Width::W64, r1(i), operand);
    let test_only = i.u("i3") & 0x80 != 0;
    if !test_only {
        b.set(r1(i), result);
    }
    let code = b.select(Cond::NoBits.of(result, mask), bit(0), bit(1));
    b.set(CC, code);
}
