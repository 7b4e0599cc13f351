//! Zba, Zbb, Zbc and Zbs: bit manipulation.

use isasim_core::BinOp::{self, AndNot, MaxS, MaxU, MinS, MinU, Or, OrNot, Rotl, Rotr, Xnor, Xor};
use isasim_core::UnOp::{self, CountOnes, LeadingZeros, SwapBytes, TrailingZeros};
use isasim_core::Width::{self, S32, U32, W64};
use isasim_core::lanes::crypto::clmul;
use isasim_core::op::Pure;
use isasim_core::{Builder, Extension, Fields, Mem, row};

use crate::features;
use crate::shapes::*;

#[rustfmt::skip]
pub const ZBA: Extension = Extension { name: "Zba", needs: features::ZBA, rows: &[
    row("sh1add",    "0010000 rs2:5 rs1:5 010 rd:5 0110011", RD_RS1_RS2, |b, i| shift_add(b, i, W64, 1)),
    row("sh2add",    "0010000 rs2:5 rs1:5 100 rd:5 0110011", RD_RS1_RS2, |b, i| shift_add(b, i, W64, 2)),
    row("sh3add",    "0010000 rs2:5 rs1:5 110 rd:5 0110011", RD_RS1_RS2, |b, i| shift_add(b, i, W64, 3)),
    row("add.uw",    "0000100 rs2:5 rs1:5 000 rd:5 0111011", RD_RS1_RS2, |b, i| shift_add(b, i, U32, 0)),
    row("sh1add.uw", "0010000 rs2:5 rs1:5 010 rd:5 0111011", RD_RS1_RS2, |b, i| shift_add(b, i, U32, 1)),
    row("sh2add.uw", "0010000 rs2:5 rs1:5 100 rd:5 0111011", RD_RS1_RS2, |b, i| shift_add(b, i, U32, 2)),
    row("sh3add.uw", "0010000 rs2:5 rs1:5 110 rd:5 0111011", RD_RS1_RS2, |b, i| shift_add(b, i, U32, 3)),
    row("slli.uw",   "000010 shamt:6 rs1:5 001 rd:5 0011011", RD_RS1_SHAMT, shift_unsigned_word),
]};

#[rustfmt::skip]
pub const ZBB: Extension = Extension { name: "Zbb", needs: features::ZBB, rows: &[
    row("andn",   "0100000 rs2:5 rs1:5 111 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, AndNot)),
    row("orn",    "0100000 rs2:5 rs1:5 110 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, OrNot)),
    row("xnor",   "0100000 rs2:5 rs1:5 100 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, Xnor)),
    row("min",    "0000101 rs2:5 rs1:5 100 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, MinS)),
    row("minu",   "0000101 rs2:5 rs1:5 101 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, MinU)),
    row("max",    "0000101 rs2:5 rs1:5 110 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, MaxS)),
    row("maxu",   "0000101 rs2:5 rs1:5 111 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, MaxU)),
    row("rol",    "0110000 rs2:5 rs1:5 001 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, Rotl)),
    row("ror",    "0110000 rs2:5 rs1:5 101 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, Rotr)),
    row("rolw",   "0110000 rs2:5 rs1:5 001 rd:5 0111011", RD_RS1_RS2, |b, i| op_word(b, i, Rotl)),
    row("rorw",   "0110000 rs2:5 rs1:5 101 rd:5 0111011", RD_RS1_RS2, |b, i| op_word(b, i, Rotr)),
    row("rori",   "011000 shamt:6 rs1:5 101 rd:5 0010011",  RD_RS1_SHAMT, |b, i| op(b, i, Rotr)),
    row("roriw",  "0110000 shamt:5 rs1:5 101 rd:5 0011011", RD_RS1_SHAMT, |b, i| op_word(b, i, Rotr)),
    row("clz",    "0110000 00000 rs1:5 001 rd:5 0010011", RD_RS1, |b, i| unary(b, i, LeadingZeros, W64)),
    row("ctz",    "0110000 00001 rs1:5 001 rd:5 0010011", RD_RS1, |b, i| unary(b, i, TrailingZeros, W64)),
    row("cpop",   "0110000 00010 rs1:5 001 rd:5 0010011", RD_RS1, |b, i| unary(b, i, CountOnes, W64)),
    row("clzw",   "0110000 00000 rs1:5 001 rd:5 0011011", RD_RS1, |b, i| unary(b, i, LeadingZeros, S32)),
    row("ctzw",   "0110000 00001 rs1:5 001 rd:5 0011011", RD_RS1, |b, i| unary(b, i, TrailingZeros, S32)),
    row("cpopw",  "0110000 00010 rs1:5 001 rd:5 0011011", RD_RS1, |b, i| unary(b, i, CountOnes, S32)),
    row("rev8",   "0110101 11000 rs1:5 101 rd:5 0010011", RD_RS1, |b, i| unary(b, i, SwapBytes, W64)),
    row("sext.b", "0110000 00100 rs1:5 001 rd:5 0010011", RD_RS1, |b, i| extend(b, rd(i), rs1(i), Mem::I8)),
    row("sext.h", "0110000 00101 rs1:5 001 rd:5 0010011", RD_RS1, |b, i| extend(b, rd(i), rs1(i), Mem::I16)),
    row("zext.h", "0000100 00000 rs1:5 100 rd:5 0111011", RD_RS1, |b, i| extend(b, rd(i), rs1(i), Mem::U16)),
    row("orc.b",  "0010100 00111 rs1:5 101 rd:5 0010011", RD_RS1, or_combine),
]};

#[rustfmt::skip]
pub const ZBC: Extension = Extension { name: "Zbc", needs: features::ZBC, rows: &[
    row("clmul",  "0000101 rs2:5 rs1:5 001 rd:5 0110011", RD_RS1_RS2, carryless::<0>),
    row("clmulr", "0000101 rs2:5 rs1:5 010 rd:5 0110011", RD_RS1_RS2, carryless::<63>),
    row("clmulh", "0000101 rs2:5 rs1:5 011 rd:5 0110011", RD_RS1_RS2, carryless::<64>),
]};

#[rustfmt::skip]
pub const ZBS: Extension = Extension { name: "Zbs", needs: features::ZBS, rows: &[
    row("bclr",  "0100100 rs2:5 rs1:5 001 rd:5 0110011",  RD_RS1_RS2,   |b, i| with_bit(b, i, AndNot)),
    row("bset",  "0010100 rs2:5 rs1:5 001 rd:5 0110011",  RD_RS1_RS2,   |b, i| with_bit(b, i, Or)),
    row("binv",  "0110100 rs2:5 rs1:5 001 rd:5 0110011",  RD_RS1_RS2,   |b, i| with_bit(b, i, Xor)),
    row("bext",  "0100100 rs2:5 rs1:5 101 rd:5 0110011",  RD_RS1_RS2,   extract_bit),
    row("bclri", "010010 shamt:6 rs1:5 001 rd:5 0010011", RD_RS1_SHAMT, |b, i| with_bit(b, i, AndNot)),
    row("bseti", "001010 shamt:6 rs1:5 001 rd:5 0010011", RD_RS1_SHAMT, |b, i| with_bit(b, i, Or)),
    row("binvi", "011010 shamt:6 rs1:5 001 rd:5 0010011", RD_RS1_SHAMT, |b, i| with_bit(b, i, Xor)),
    row("bexti", "010010 shamt:6 rs1:5 101 rd:5 0010011", RD_RS1_SHAMT, extract_bit),
]};

fn shift_add(b: &mut Builder, i: Fields, width: Width, shift: u32) {
    compute(b, i, |b, index, base| {
        let index = b.extend(width, index);
        b.add_scaled(base, index, shift)
    });
}

fn shift_unsigned_word(b: &mut Builder, i: Fields) {
    compute(b, i, |b, value, shamt| {
        let word = b.extend(U32, value);
        b.shl(word, shamt)
    });
}

fn unary(b: &mut Builder, i: Fields, op: UnOp, width: Width) {
    let result = b.unary(op, width, rs1(i));
    b.set(rd(i), result);
}

/// Extends the low part of `src` as a load of that shape would.
pub fn extend(b: &mut Builder, dst: isasim_core::Reg, src: isasim_core::Reg, part: Mem) {
    let result = if part.signed { b.extract_signed(src, 0, part.bits()) } else { b.extract(src, 0, part.bits()) };
    b.set(dst, result);
}

fn or_combine(b: &mut Builder, i: Fields) {
    let spread: Pure = |x, _, _, _| u64::from_le_bytes(x.to_le_bytes().map(|byte| if byte == 0 { 0 } else { 0xff }));
    let result = b.pure(spread, &[rs1(i).into()]);
    b.set(rd(i), result);
}

/// The product's 64 bits from bit `LOWEST` up.
fn carryless<const LOWEST: u32>(b: &mut Builder, i: Fields) {
    compute(b, i, |b, x, y| b.pure(|x, y, _, _| (clmul(x, y) >> LOWEST) as u64, &[x, y]));
}

fn with_bit(b: &mut Builder, i: Fields, op: BinOp) {
    compute(b, i, |b, value, index| {
        let bit = b.shl(1, index);
        b.binary(op, W64, value, bit)
    });
}

fn extract_bit(b: &mut Builder, i: Fields) {
    compute(b, i, |b, value, index| {
        let shifted = b.shr(value, index);
        b.and(shifted, 1)
    });
}
