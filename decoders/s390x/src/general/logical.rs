//! Boolean operations, tests under mask, and counts of bits.

use isasim_core::BinOp::{self, And, AndNot, Nor, Or, OrNot, Xnor, Xor};
use isasim_core::{Builder, Cond, Extension, Fields, UnOp, Val, Width, row};

use super::{binary, update};
use crate::cc::{self, bit};
use crate::features::{BASE, MIE3};
use crate::operands::Part::{Full, Low};
use crate::operands::{Address, Place, U8, U32, U64, pair, r1, r2};
use crate::registers::CC;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("nr",   "00010100 r1:4 r2:4",                            "{r1}, {r2}",       |b, i| binary(b, i, Low, U32, and)),
    row("nrk",  "10111001 11110100 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary(b, i, Low, U32, and)),
    row("n",    "01010100 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",       |b, i| binary(b, i, Low, U32, and)),
    row("ny",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01010100", "{r1}, {d2}",       |b, i| binary(b, i, Low, U32, and)),
    row("ngr",  "10111001 10000000 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| binary(b, i, Full, U64, and)),
    row("ngrk", "10111001 11100100 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary(b, i, Full, U64, and)),
    row("ng",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10000000", "{r1}, {d2}",       |b, i| binary(b, i, Full, U64, and)),
    row("ni",   "10010100 i2:8 b1:4 d1:12",                      "{d1}, {u i2}",     |b, i| update(b, i, U8, U8, and)),
    row("niy",  "11101011 i2:8 b1:4 dl1:12 dh1:8 01010100",      "{d1}, {u i2}",     |b, i| update(b, i, U8, U8, and)),
    row("nihf", "11000000 r1:4 1010 i2:32",                      "{r1}, {u i2}",     |b, i| immediate(b, i, And, 32, 32)),
    row("nilf", "11000000 r1:4 1011 i2:32",                      "{r1}, {u i2}",     |b, i| immediate(b, i, And, 0, 32)),
    row("nihh", "10100101 r1:4 0100 i2:16",                      "{r1}, {u i2}",     |b, i| immediate(b, i, And, 48, 16)),
    row("nihl", "10100101 r1:4 0101 i2:16",                      "{r1}, {u i2}",     |b, i| immediate(b, i, And, 32, 16)),
    row("nilh", "10100101 r1:4 0110 i2:16",                      "{r1}, {u i2}",     |b, i| immediate(b, i, And, 16, 16)),
    row("nill", "10100101 r1:4 0111 i2:16",                      "{r1}, {u i2}",     |b, i| immediate(b, i, And, 0, 16)),

    row("or",   "00010110 r1:4 r2:4",                            "{r1}, {r2}",       |b, i| binary(b, i, Low, U32, or)),
    row("ork",  "10111001 11110110 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary(b, i, Low, U32, or)),
    row("o",    "01010110 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",       |b, i| binary(b, i, Low, U32, or)),
    row("oy",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01010110", "{r1}, {d2}",       |b, i| binary(b, i, Low, U32, or)),
    row("ogr",  "10111001 10000001 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| binary(b, i, Full, U64, or)),
    row("ogrk", "10111001 11100110 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary(b, i, Full, U64, or)),
    row("og",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10000001", "{r1}, {d2}",       |b, i| binary(b, i, Full, U64, or)),
    row("oi",   "10010110 i2:8 b1:4 d1:12",                      "{d1}, {u i2}",     |b, i| update(b, i, U8, U8, or)),
    row("oiy",  "11101011 i2:8 b1:4 dl1:12 dh1:8 01010110",      "{d1}, {u i2}",     |b, i| update(b, i, U8, U8, or)),
    row("oihf", "11000000 r1:4 1100 i2:32",                      "{r1}, {u i2}",     |b, i| immediate(b, i, Or, 32, 32)),
    row("oilf", "11000000 r1:4 1101 i2:32",                      "{r1}, {u i2}",     |b, i| immediate(b, i, Or, 0, 32)),
    row("oihh", "10100101 r1:4 1000 i2:16",                      "{r1}, {u i2}",     |b, i| immediate(b, i, Or, 48, 16)),
    row("oihl", "10100101 r1:4 1001 i2:16",                      "{r1}, {u i2}",     |b, i| immediate(b, i, Or, 32, 16)),
    row("oilh", "10100101 r1:4 1010 i2:16",                      "{r1}, {u i2}",     |b, i| immediate(b, i, Or, 16, 16)),
    row("oill", "10100101 r1:4 1011 i2:16",                      "{r1}, {u i2}",     |b, i| immediate(b, i, Or, 0, 16)),

    row("xr",   "00010111 r1:4 r2:4",                            "{r1}, {r2}",       |b, i| binary(b, i, Low, U32, xor)),
    row("xrk",  "10111001 11110111 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary(b, i, Low, U32, xor)),
    row("x",    "01010111 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",       |b, i| binary(b, i, Low, U32, xor)),
    row("xy",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01010111", "{r1}, {d2}",       |b, i| binary(b, i, Low, U32, xor)),
    row("xgr",  "10111001 10000010 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| binary(b, i, Full, U64, xor)),
    row("xgrk", "10111001 11100111 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary(b, i, Full, U64, xor)),
    row("xg",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10000010", "{r1}, {d2}",       |b, i| binary(b, i, Full, U64, xor)),
    row("xi",   "10010111 i2:8 b1:4 d1:12",                      "{d1}, {u i2}",     |b, i| update(b, i, U8, U8, xor)),
    row("xiy",  "11101011 i2:8 b1:4 dl1:12 dh1:8 01010111",      "{d1}, {u i2}",     |b, i| update(b, i, U8, U8, xor)),
    row("xihf", "11000000 r1:4 0110 i2:32",                      "{r1}, {u i2}",     |b, i| immediate(b, i, Xor, 32, 32)),
    row("xilf", "11000000 r1:4 0111 i2:32",                      "{r1}, {u i2}",     |b, i| immediate(b, i, Xor, 0, 32)),

    row("ncrk",  "10111001 11110101 r3:4 ---- r1:4 r2:4", "{r1}, {r2}, {r3}", |b, i| binary(b, i, Low, U32, |b, to, x, y| boolean(b, to, AndNot, x, y))).needs(MIE3),
    row("ncgrk", "10111001 11100101 r3:4 ---- r1:4 r2:4", "{r1}, {r2}, {r3}", |b, i| binary(b, i, Full, U64, |b, to, x, y| boolean(b, to, AndNot, x, y))).needs(MIE3),
    row("ocrk",  "10111001 01110101 r3:4 ---- r1:4 r2:4", "{r1}, {r2}, {r3}", |b, i| binary(b, i, Low, U32, |b, to, x, y| boolean(b, to, OrNot, x, y))).needs(MIE3),
    row("ocgrk", "10111001 01100101 r3:4 ---- r1:4 r2:4", "{r1}, {r2}, {r3}", |b, i| binary(b, i, Full, U64, |b, to, x, y| boolean(b, to, OrNot, x, y))).needs(MIE3),
    row("nork",  "10111001 01110110 r3:4 ---- r1:4 r2:4", "{r1}, {r2}, {r3}", |b, i| binary(b, i, Low, U32, |b, to, x, y| boolean(b, to, Nor, x, y))).needs(MIE3),
    row("nogrk", "10111001 01100110 r3:4 ---- r1:4 r2:4", "{r1}, {r2}, {r3}", |b, i| binary(b, i, Full, U64, |b, to, x, y| boolean(b, to, Nor, x, y))).needs(MIE3),
    row("nxrk",  "10111001 01110111 r3:4 ---- r1:4 r2:4", "{r1}, {r2}, {r3}", |b, i| binary(b, i, Low, U32, |b, to, x, y| boolean(b, to, Xnor, x, y))).needs(MIE3),
    row("nxgrk", "10111001 01100111 r3:4 ---- r1:4 r2:4", "{r1}, {r2}, {r3}", |b, i| binary(b, i, Full, U64, |b, to, x, y| boolean(b, to, Xnor, x, y))).needs(MIE3),
    row("nnrk",  "10111001 01110100 r3:4 ---- r1:4 r2:4", "{r1}, {r2}, {r3}", |b, i| binary(b, i, Low, U32, nand)).needs(MIE3),
    row("nngrk", "10111001 01100100 r3:4 ---- r1:4 r2:4", "{r1}, {r2}, {r3}", |b, i| binary(b, i, Full, U64, nand)).needs(MIE3),

    row("tm",     "10010001 i2:8 b1:4 d1:12",                 "{d1}, {u i2}",     test_byte),
    row("tmy",    "11101011 i2:8 b1:4 dl1:12 dh1:8 01010001", "{d1}, {u i2}",     test_byte),
    row("tmhh",   "10100111 r1:4 0010 i2:16",                 "{r1}, {u i2}",     |b, i| test_halfword(b, i, 48)),
    row("tmhl",   "10100111 r1:4 0011 i2:16",                 "{r1}, {u i2}",     |b, i| test_halfword(b, i, 32)),
    row("tmlh",   "10100111 r1:4 0000 i2:16",                 "{r1}, {u i2}",     |b, i| test_halfword(b, i, 16)),
    row("tmll",   "10100111 r1:4 0001 i2:16",                 "{r1}, {u i2}",     |b, i| test_halfword(b, i, 0)),
    row("flogr",  "10111001 10000011 -------- r1:4 r2:4",     "{r1}, {r2}",       find_leftmost_one),
    row("popcnt", "10111001 11100001 m3:4 ---- r1:4 r2:4",    "{r1}, {r2}, {m3}", population_count),
]};

fn boolean(b: &mut Builder, to: Place, op: BinOp, x: Val, y: Val) {
    // A register's exclusive or with itself is the usual way to clear it.
    let result = if op == Xor && x == y { Val::Imm(0) } else { b.binary(op, Width::W64, x, y) };
    to.write(b, result);
    cc::nonzero(b, to.width(), result);
}

pub fn and(b: &mut Builder, to: Place, x: Val, y: Val) {
    boolean(b, to, And, x, y);
}

pub fn or(b: &mut Builder, to: Place, x: Val, y: Val) {
    boolean(b, to, Or, x, y);
}

pub fn xor(b: &mut Builder, to: Place, x: Val, y: Val) {
    boolean(b, to, Xor, x, y);
}

fn nand(b: &mut Builder, to: Place, x: Val, y: Val) {
    let inverted = b.not(x);
    boolean(b, to, OrNot, inverted, y);
}

/// Works on the `len` bits from `lsb` up, which alone decide the code.
fn immediate(b: &mut Builder, i: Fields, op: BinOp, lsb: u32, len: u32) {
    let (field, operand) = (u64::MAX >> (64 - len) << lsb, i.u64("i2") << lsb);
    let result = b.binary(op, Width::W64, r1(i), if op == And { operand | !field } else { operand });
    b.set(r1(i), result);
    let code = b.select(Cond::NoBits.of(result, field), bit(0), bit(1));
    b.set(CC, code);
}

/// 0 if the selected bits are zeros, 3 if they are ones, and else `mixed`.
fn test_under_mask(b: &mut Builder, value: Val, mask: u64, mixed: impl FnOnce(&mut Builder) -> Val) {
    let not_zeros = if mask.count_ones() <= 1 {
        bit(3).into()
    } else {
        let (selected, mixed) = (b.and(value, mask), mixed(b));
        b.select(Cond::Eq.of(selected, mask), bit(3), mixed)
    };
    let code = b.select(Cond::NoBits.of(value, mask), bit(0), not_zeros);
    b.set(CC, code);
}

fn test_byte(b: &mut Builder, i: Fields) {
    let value = Address::first(i).load(b, U8);
    test_under_mask(b, value, i.u64("i2"), |_| bit(1).into());
}

/// Mixed bits give 2 if the leftmost is one.
fn test_halfword(b: &mut Builder, i: Fields, lsb: u32) {
    let mask = i.u64("i2") << lsb;
    test_under_mask(b, r1(i).into(), mask, |b| b.select(Cond::AnyBits.of(r1(i), 1u64 << mask.ilog2()), bit(2), bit(1)));
}

fn find_leftmost_one(b: &mut Builder, i: Fields) {
    let (even, odd) = pair(b, i, "r1");
    let code = b.select(Cond::Eq.of(r2(i), 0), bit(0), bit(2));
    b.set(CC, code);
    let position = b.unary(UnOp::LeadingZeros, Width::W64, r2(i));
    let found = b.shr(i64::MIN, position);
    let rest = b.and_not(r2(i), found);
    b.set(odd, rest);
    b.set(even, position);
}

/// Counts within each byte, unless M3 asks for one count and the machine knows that field.
fn population_count(b: &mut Builder, i: Fields) {
    cc::nonzero(b, Width::W64, r2(i).into());
    let counts = if i.u("m3") & 8 != 0 && b.cpu().supports(MIE3) {
        b.unary(UnOp::CountOnes, Width::W64, r2(i))
    } else {
        b.pure(|x, _, _, _| u64::from_le_bytes(x.to_le_bytes().map(|byte| byte.count_ones() as u8)), &[r2(i).into()])
    };
    b.set(r1(i), counts);
}
