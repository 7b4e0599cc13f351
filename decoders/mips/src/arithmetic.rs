//! Arithmetic, logical, shift and bit-field instructions.

use isasim_core::BinOp::{self, Add, And, Nor, Or, Rotr, Sar, Shl, Shr, Sub, Xor};
use isasim_core::Width::{self, S32, W64};
use isasim_core::{Builder, Cond, Extension, Features, Fields, Reg, Trap, UnOp, Val, row};

use crate::features::{CONDMOVE, GP64, R1, R2};
use crate::shapes::*;

const SIGNED: &str = "{r rt}, {r rs}, {s imm}";
const UNSIGNED: &str = "{r rt}, {r rs}, {u uimm}";
const SHIFT: &str = "{r rd}, {r rt}, {u sa}";
const SHIFT_BY: &str = "{r rd}, {r rt}, {r rs}";
const RD_RS: &str = "{r rd}, {r rs}";
const RD_RT: &str = "{r rd}, {r rt}";
const BIT_FIELD: &str = "{r rt}, {r rs}, {bit_field}";

#[rustfmt::skip]
pub const WORD: Extension = Extension { name: "arithmetic", needs: Features::empty(), rows: &[
    row("add",   "000000 rs:5 rt:5 rd:5 00000 100000", RD_RS_RT, |b, i| checked(b, i, Add, S32)),
    row("addu",  "000000 rs:5 rt:5 rd:5 00000 100001", RD_RS_RT, |b, i| op(b, i, Add, S32)).alias(as_move),
    row("sub",   "000000 rs:5 rt:5 rd:5 00000 100010", RD_RS_RT, |b, i| checked(b, i, Sub, S32)).alias(|i| as_negation(i, "neg")),
    row("subu",  "000000 rs:5 rt:5 rd:5 00000 100011", RD_RS_RT, |b, i| op(b, i, Sub, S32)).alias(|i| as_negation(i, "negu")),
    row("and",   "000000 rs:5 rt:5 rd:5 00000 100100", RD_RS_RT, |b, i| logical(b, i, And)),
    row("or",    "000000 rs:5 rt:5 rd:5 00000 100101", RD_RS_RT, |b, i| logical(b, i, Or)).alias(as_move),
    row("xor",   "000000 rs:5 rt:5 rd:5 00000 100110", RD_RS_RT, |b, i| logical(b, i, Xor)),
    row("nor",   "000000 rs:5 rt:5 rd:5 00000 100111", RD_RS_RT, |b, i| logical(b, i, Nor)).alias(|i| alias_if(!i.flag("rt"), "not {r rd}, {r rs}")),
    row("slt",   "000000 rs:5 rt:5 rd:5 00000 101010", RD_RS_RT, |b, i| set_if(b, i, Cond::LtS)),
    row("sltu",  "000000 rs:5 rt:5 rd:5 00000 101011", RD_RS_RT, |b, i| set_if(b, i, Cond::LtU)),
    row("movz",  "000000 rs:5 rt:5 rd:5 00000 001010", RD_RS_RT, |b, i| move_if(b, i, Cond::Eq)).needs(CONDMOVE),
    row("movn",  "000000 rs:5 rt:5 rd:5 00000 001011", RD_RS_RT, |b, i| move_if(b, i, Cond::Ne)).needs(CONDMOVE),

    row("addi",  "001000 rs:5 rt:5 imm:16",  SIGNED, |b, i| checked(b, i, Add, S32)),
    row("addiu", "001001 rs:5 rt:5 imm:16",  SIGNED, |b, i| op(b, i, Add, S32)),
    row("slti",  "001010 rs:5 rt:5 imm:16",  SIGNED, |b, i| set_if(b, i, Cond::LtS)),
    row("sltiu", "001011 rs:5 rt:5 imm:16",  SIGNED, |b, i| set_if(b, i, Cond::LtU)),
    row("andi",  "001100 rs:5 rt:5 uimm:16", UNSIGNED, |b, i| logical(b, i, And)),
    row("ori",   "001101 rs:5 rt:5 uimm:16", UNSIGNED, |b, i| logical(b, i, Or)),
    row("xori",  "001110 rs:5 rt:5 uimm:16", UNSIGNED, |b, i| logical(b, i, Xor)),
    row("lui",   "001111 00000 rt:5 imm:16", "{r rt}, {u imm}", |b, i| b.set(rt(i), i.s("imm") << 16)),

    row("nop",   "000000 00000 00000 00000 00000 000000", "", no_effect),
    row("ssnop", "000000 00000 00000 00000 00001 000000", "", no_effect),
    row("ehb",   "000000 00000 00000 00000 00011 000000", "", no_effect),
    row("pause", "000000 00000 00000 00000 00101 000000", "", no_effect),
    row("sll",   "000000 00000 rt:5 rd:5 sa:5 000000", SHIFT, |b, i| shift(b, i, Shl, S32, i.u("sa"))),
    row("srl",   "000000 00000 rt:5 rd:5 sa:5 000010", SHIFT, |b, i| shift(b, i, Shr, S32, i.u("sa"))),
    row("rotr",  "000000 00001 rt:5 rd:5 sa:5 000010", SHIFT, |b, i| shift(b, i, Rotr, S32, i.u("sa"))).needs(R2),
    row("sra",   "000000 00000 rt:5 rd:5 sa:5 000011", SHIFT, |b, i| shift(b, i, Sar, S32, i.u("sa"))),
    row("sllv",  "000000 rs:5 rt:5 rd:5 00000 000100", SHIFT_BY, |b, i| shift(b, i, Shl, S32, rs(i))),
    row("srlv",  "000000 rs:5 rt:5 rd:5 00000 000110", SHIFT_BY, |b, i| shift(b, i, Shr, S32, rs(i))),
    row("rotrv", "000000 rs:5 rt:5 rd:5 00001 000110", SHIFT_BY, |b, i| shift(b, i, Rotr, S32, rs(i))).needs(R2),
    row("srav",  "000000 rs:5 rt:5 rd:5 00000 000111", SHIFT_BY, |b, i| shift(b, i, Sar, S32, rs(i))),

    row("clz",   "011100 rs:5 rt:5 rd:5 00000 100000", RD_RS, |b, i| count_leading(b, i, S32, 0)).needs(R1),
    row("clo",   "011100 rs:5 rt:5 rd:5 00000 100001", RD_RS, |b, i| count_leading(b, i, S32, u64::MAX)).needs(R1),
    row("ext",   "011111 rs:5 rt:5 msbd:5 lsb:5 000000", BIT_FIELD, |b, i| extract(b, i, S32)).needs(R2).when(|i| fits(i, 32)),
    row("ins",   "011111 rs:5 rt:5 msb:5 lsb:5 000100",  BIT_FIELD, |b, i| insert(b, i, S32)).needs(R2).when(|i| fits(i, 32)),
    row("wsbh",  "011111 00000 rt:5 rd:5 00010 100000", RD_RT, swap_word_bytes).needs(R2),
    row("seb",   "011111 00000 rt:5 rd:5 10000 100000", RD_RT, |b, i| sign_extend(b, i, 8)).needs(R2),
    row("seh",   "011111 00000 rt:5 rd:5 11000 100000", RD_RT, |b, i| sign_extend(b, i, 16)).needs(R2),
]};

#[rustfmt::skip]
pub const DOUBLEWORD: Extension = Extension { name: "arithmetic", needs: GP64, rows: &[
    row("dadd",    "000000 rs:5 rt:5 rd:5 00000 101100", RD_RS_RT, |b, i| checked(b, i, Add, W64)),
    row("daddu",   "000000 rs:5 rt:5 rd:5 00000 101101", RD_RS_RT, |b, i| op(b, i, Add, W64)).alias(as_move),
    row("dsub",    "000000 rs:5 rt:5 rd:5 00000 101110", RD_RS_RT, |b, i| checked(b, i, Sub, W64)).alias(|i| as_negation(i, "dneg")),
    row("dsubu",   "000000 rs:5 rt:5 rd:5 00000 101111", RD_RS_RT, |b, i| op(b, i, Sub, W64)).alias(|i| as_negation(i, "dnegu")),
    row("daddi",   "011000 rs:5 rt:5 imm:16", SIGNED, |b, i| checked(b, i, Add, W64)),
    row("daddiu",  "011001 rs:5 rt:5 imm:16", SIGNED, |b, i| op(b, i, Add, W64)),

    row("dsll",    "000000 00000 rt:5 rd:5 sa:5 111000", SHIFT, |b, i| shift(b, i, Shl, W64, i.u("sa"))),
    row("dsrl",    "000000 00000 rt:5 rd:5 sa:5 111010", SHIFT, |b, i| shift(b, i, Shr, W64, i.u("sa"))),
    row("drotr",   "000000 00001 rt:5 rd:5 sa:5 111010", SHIFT, |b, i| shift(b, i, Rotr, W64, i.u("sa"))).needs(R2),
    row("dsra",    "000000 00000 rt:5 rd:5 sa:5 111011", SHIFT, |b, i| shift(b, i, Sar, W64, i.u("sa"))),
    row("dsll32",  "000000 00000 rt:5 rd:5 sa:5 111100", SHIFT, |b, i| shift(b, i, Shl, W64, i.u("sa") + 32)),
    row("dsrl32",  "000000 00000 rt:5 rd:5 sa:5 111110", SHIFT, |b, i| shift(b, i, Shr, W64, i.u("sa") + 32)),
    row("drotr32", "000000 00001 rt:5 rd:5 sa:5 111110", SHIFT, |b, i| shift(b, i, Rotr, W64, i.u("sa") + 32)).needs(R2),
    row("dsra32",  "000000 00000 rt:5 rd:5 sa:5 111111", SHIFT, |b, i| shift(b, i, Sar, W64, i.u("sa") + 32)),
    row("dsllv",   "000000 rs:5 rt:5 rd:5 00000 010100", SHIFT_BY, |b, i| shift(b, i, Shl, W64, rs(i))),
    row("dsrlv",   "000000 rs:5 rt:5 rd:5 00000 010110", SHIFT_BY, |b, i| shift(b, i, Shr, W64, rs(i))),
    row("drotrv",  "000000 rs:5 rt:5 rd:5 00001 010110", SHIFT_BY, |b, i| shift(b, i, Rotr, W64, rs(i))).needs(R2),
    row("dsrav",   "000000 rs:5 rt:5 rd:5 00000 010111", SHIFT_BY, |b, i| shift(b, i, Sar, W64, rs(i))),

    row("dclz",    "011100 rs:5 rt:5 rd:5 00000 100100", RD_RS, |b, i| count_leading(b, i, W64, 0)).needs(R1),
    row("dclo",    "011100 rs:5 rt:5 rd:5 00000 100101", RD_RS, |b, i| count_leading(b, i, W64, u64::MAX)).needs(R1),
    row("dextm",   "011111 rs:5 rt:5 msbd:5 lsb:5 000001", BIT_FIELD, |b, i| extract(b, i, W64)).needs(R2).when(|i| fits(i, 64)).alias(as_dext),
    row("dextu",   "011111 rs:5 rt:5 msbd:5 lsb:5 000010", BIT_FIELD, |b, i| extract(b, i, W64)).needs(R2).when(|i| fits(i, 64)).alias(as_dext),
    row("dext",    "011111 rs:5 rt:5 msbd:5 lsb:5 000011", BIT_FIELD, |b, i| extract(b, i, W64)).needs(R2),
    row("dinsm",   "011111 rs:5 rt:5 msb:5 lsb:5 000101",  BIT_FIELD, |b, i| insert(b, i, W64)).needs(R2).alias(as_dins),
    row("dinsu",   "011111 rs:5 rt:5 msb:5 lsb:5 000110",  BIT_FIELD, |b, i| insert(b, i, W64)).needs(R2).when(|i| fits(i, 64)).alias(as_dins),
    row("dins",    "011111 rs:5 rt:5 msb:5 lsb:5 000111",  BIT_FIELD, |b, i| insert(b, i, W64)).needs(R2).when(|i| fits(i, 64)),
    row("dsbh",    "011111 00000 rt:5 rd:5 00010 100100", RD_RT, |b, i| swap_halfword_bytes(b, i, rt(i).into())).needs(R2),
    row("dshd",    "011111 00000 rt:5 rd:5 00101 100100", RD_RT, reverse_halfwords).needs(R2),
]};

fn as_move(i: Fields) -> Option<String> {
    alias_if(!i.flag("rt"), "move {r rd}, {r rs}")
}

fn as_negation(i: Fields, mnemonic: &str) -> Option<String> {
    (!i.flag("rs")).then(|| format!("{mnemonic} {RD_RT}"))
}

fn as_dext(_: Fields) -> Option<String> {
    Some(format!("dext {BIT_FIELD}"))
}

fn as_dins(_: Fields) -> Option<String> {
    Some(format!("dins {BIT_FIELD}"))
}

/// The destination and the two sources, of the register form or an immediate one.
fn operands(i: Fields) -> (Reg, Val, Val) {
    match i.get("rd") {
        Some(_) => (rd(i), rs(i).into(), rt(i).into()),
        None => (rt(i), rs(i).into(), i.get("uimm").map_or_else(|| i.s("imm").into(), Val::from)),
    }
}

fn op(b: &mut Builder, i: Fields, op: BinOp, width: Width) {
    let (dst, x, y) = operands(i);
    expect_words(b, width, [x, y]);
    let result = b.binary(op, width, x, y);
    b.set(dst, result);
}

fn logical(b: &mut Builder, i: Fields, op: BinOp) {
    let (dst, x, y) = operands(i);
    let result = b.binary(op, W64, x, y);
    b.set(dst, result);
}

/// A sum or difference that traps on signed overflow.
fn checked(b: &mut Builder, i: Fields, op: BinOp, width: Width) {
    let (dst, x, y) = operands(i);
    expect_words(b, width, [x, y]);
    // `x - y` overflows exactly when `!x + y`, its complement, does.
    let first = if op == Add { b.copy(x) } else { b.not(x) };
    let overflows = if width == W64 { Cond::SumOverflows.of(first, y) } else { Cond::SumOverflows.of32(first, y) };
    b.trap_if(overflows, Trap::IntegerOverflow);
    let result = b.binary(op, width, x, y);
    b.set(dst, result);
}

fn set_if(b: &mut Builder, i: Fields, cond: Cond) {
    let (dst, x, y) = operands(i);
    let result = b.compare(cond.of(x, y));
    b.set(dst, result);
}

fn move_if(b: &mut Builder, i: Fields, cond: Cond) {
    let result = b.select(cond.of(rt(i), 0), rs(i), rd(i));
    b.set(rd(i), result);
}

fn shift(b: &mut Builder, i: Fields, op: BinOp, width: Width, count: impl Into<Val>) {
    // A left shift takes any value, which makes it the way to truncate one.
    if op != Shl {
        expect_words(b, width, [rt(i).into(), Val::Imm(0)]);
    }
    let result = b.binary(op, width, rt(i), count);
    b.set(rd(i), result);
}

/// Counts the leading bits that equal those of `fill`.
fn count_leading(b: &mut Builder, i: Fields, width: Width, fill: u64) {
    unpredictable_if(b, rt(i) != rd(i), "a count of leading bits must name its destination in both rt and rd");
    expect_words(b, width, [rs(i).into(), Val::Imm(0)]);
    let source = b.xor(rs(i), fill);
    let count = b.unary(UnOp::LeadingZeros, width, source);
    b.set(rd(i), count);
}

/// The position and size of a bit field. The `m` and `u` forms add 32 to one or both of the encoded numbers.
pub fn bit_field(i: Fields) -> (u32, u32) {
    let (middle, upper) = (u32::from(i.word & 3 == 1) * 32, u32::from(i.word & 3 == 2) * 32);
    let position = i.u("lsb") + upper;
    match i.get("msbd") {
        Some(msbd) => (position, msbd + middle + 1),
        None => (position, (i.u("msb") + middle + upper + 1).saturating_sub(position)),
    }
}

fn fits(i: Fields, bits: u32) -> bool {
    let (position, size) = bit_field(i);
    size > 0 && position + size <= bits
}

/// A word result needs extending only if the field reaches its sign bit.
fn extract(b: &mut Builder, i: Fields, width: Width) {
    let (position, size) = bit_field(i);
    expect_words(b, width, [rs(i).into(), Val::Imm(0)]);
    let field = if size == width.bits() { b.extend(width, rs(i)) } else { b.extract(rs(i), position, size) };
    b.set(rt(i), field);
}

fn insert(b: &mut Builder, i: Fields, width: Width) {
    let (position, size) = bit_field(i);
    expect_words(b, width, [rs(i).into(), rt(i).into()]);
    let merged = b.insert(rt(i), rs(i), position, size);
    let result = if position + size == width.bits() { b.extend(width, merged) } else { merged };
    b.set(rt(i), result);
}

fn sign_extend(b: &mut Builder, i: Fields, bits: u32) {
    expect_words(b, S32, [rt(i).into(), Val::Imm(0)]);
    let result = b.extract_signed(rt(i), 0, bits);
    b.set(rd(i), result);
}

fn swap_word_bytes(b: &mut Builder, i: Fields) {
    expect_words(b, S32, [rt(i).into(), Val::Imm(0)]);
    let reversed = b.unary(UnOp::SwapBytes, S32, rt(i));
    let result = b.binary(Rotr, S32, reversed, 16);
    b.set(rd(i), result);
}

fn swap_halfword_bytes(b: &mut Builder, i: Fields, source: Val) {
    const LOW_BYTES: u64 = 0x00ff_00ff_00ff_00ff;
    let result = b.pure(|x, _, _, _| (x & LOW_BYTES) << 8 | x >> 8 & LOW_BYTES, &[source]);
    b.set(rd(i), result);
}

fn reverse_halfwords(b: &mut Builder, i: Fields) {
    let reversed = b.unary(UnOp::SwapBytes, W64, rt(i));
    swap_halfword_bytes(b, i, reversed);
}
