//! Data processing on general registers.

use isasim_core::BinOp::{self, *};
use isasim_core::lanes::{Sign, crypto};
use isasim_core::op::Pure;
use isasim_core::{Builder, Cond, Extension, Features, Fields, Reg, UnOp, Val, Width, row};

use crate::aliases::{self, discarded, from_zero, no_addend};
use crate::operands::{ones, reg, reg_or_sp, width};
use crate::{features, flags};

const TWO: &str = "{r rd}, {r rn}";
const THREE: &str = "{r rd}, {r rn}, {r rm}";
const SHIFTED: &str = "{r rd}, {r rn}, {second}";
const STACK: &str = "{rsp rd}, {rsp rn}, {second}";
const FROM_STACK: &str = "{r rd}, {rsp rn}, {second}";
const TO_STACK: &str = "{rsp rd}, {r rn}, {second}";
const WIDE: &str = "{r rd}, #{u imm16}{hw}";
const BITFIELD: &str = "{r rd}, {r rn}, #{u immr}, #{u imms}";
const SELECT: &str = "{r rd}, {r rn}, {r rm}, {cond}";
const MULTIPLY: &str = "{r rd}, {r rn}, {r rm}, {r ra}";
const LONG: &str = "{x rd}, {w rn}, {w rm}, {x ra}";
const WORDS: &str = "{w rd}, {w rn}, {w rm}";

#[rustfmt::skip]
pub const IMMEDIATE: Extension = Extension { name: "Base", needs: Features::empty(), rows: &[
    row("adr",  "0 imm[1:0] 10000 imm[20:2] rd:5",    "{x rd}, {rel imm}", |b, i| b.set(reg(i, "rd"), i.relative("imm"))),
    row("adrp", "1 imm[13:12] 10000 imm[32:14] rd:5", "{x rd}, {page}",    |b, i| b.set(reg(i, "rd"), page(i))),

    row("add",  "sf:1 00 100010 sh:1 imm12:12 rn:5 rd:5", STACK, |b, i| arithmetic(b, i, Add)).alias(aliases::move_stack),
    row("adds", "sf:1 01 100010 sh:1 imm12:12 rn:5 rd:5", FROM_STACK, |b, i| flagged(b, i, flags::add)).alias(|i| discarded(i, "cmn {rsp rn}, {second}")),
    row("sub",  "sf:1 10 100010 sh:1 imm12:12 rn:5 rd:5", STACK, |b, i| arithmetic(b, i, Sub)),
    row("subs", "sf:1 11 100010 sh:1 imm12:12 rn:5 rd:5", FROM_STACK, |b, i| flagged(b, i, flags::subtract)).alias(|i| discarded(i, "cmp {rsp rn}, {second}")),

    row("and",  "sf:1 00 100100 n:1 immr:6 imms:6 rn:5 rd:5", TO_STACK, |b, i| logical(b, i, And)).when(has_bitmask),
    row("orr",  "sf:1 01 100100 n:1 immr:6 imms:6 rn:5 rd:5", TO_STACK, |b, i| logical(b, i, Or)).when(has_bitmask).alias(aliases::move_bitmask),
    row("eor",  "sf:1 10 100100 n:1 immr:6 imms:6 rn:5 rd:5", TO_STACK, |b, i| logical(b, i, Xor)).when(has_bitmask),
    row("ands", "sf:1 11 100100 n:1 immr:6 imms:6 rn:5 rd:5", SHIFTED, |b, i| test_bits(b, i, And)).when(has_bitmask).alias(aliases::test),

    row("movn", "sf:1 00 100101 hw:2 imm16:16 rd:5", WIDE, |b, i| write(b, i, (!wide(i)).into())).when(wide_fits).alias(aliases::move_inverted),
    row("movz", "sf:1 10 100101 hw:2 imm16:16 rd:5", WIDE, |b, i| write(b, i, wide(i).into())).when(wide_fits).alias(aliases::move_wide),
    row("movk", "sf:1 11 100101 hw:2 imm16:16 rd:5", WIDE, move_keep).when(wide_fits),

    row("sbfm", "sf:1 00 100110 n:1 immr:6 imms:6 rn:5 rd:5", BITFIELD, |b, i| move_field(b, i, Sign::Signed)).when(field_fits).alias(|i| aliases::field(i, Sign::Signed)),
    row("bfm",  "sf:1 01 100110 n:1 immr:6 imms:6 rn:5 rd:5", BITFIELD, insert_field).when(field_fits).alias(aliases::insert),
    row("ubfm", "sf:1 10 100110 n:1 immr:6 imms:6 rn:5 rd:5", BITFIELD, |b, i| move_field(b, i, Sign::Unsigned)).when(field_fits).alias(|i| aliases::field(i, Sign::Unsigned)),
    row("extr", "sf:1 00 100111 n:1 0 rm:5 imms:6 rn:5 rd:5", "{r rd}, {r rn}, {r rm}, #{u imms}", extract).when(field_fits).alias(aliases::rotate),
]};

#[rustfmt::skip]
pub const REGISTER: Extension = Extension { name: "Base", needs: Features::empty(), rows: &[
    row("and",  "sf:1 00 01010 shift:2 0 rm:5 imm6:6 rn:5 rd:5", SHIFTED, |b, i| logical(b, i, And)).when(shift_fits),
    row("bic",  "sf:1 00 01010 shift:2 1 rm:5 imm6:6 rn:5 rd:5", SHIFTED, |b, i| logical(b, i, AndNot)).when(shift_fits),
    row("orr",  "sf:1 01 01010 shift:2 0 rm:5 imm6:6 rn:5 rd:5", SHIFTED, |b, i| logical(b, i, Or)).when(shift_fits).alias(aliases::move_register),
    row("orn",  "sf:1 01 01010 shift:2 1 rm:5 imm6:6 rn:5 rd:5", SHIFTED, |b, i| logical(b, i, OrNot)).when(shift_fits).alias(|i| from_zero(i, "mvn {r rd}, {second}")),
    row("eor",  "sf:1 10 01010 shift:2 0 rm:5 imm6:6 rn:5 rd:5", SHIFTED, |b, i| logical(b, i, Xor)).when(shift_fits),
    row("eon",  "sf:1 10 01010 shift:2 1 rm:5 imm6:6 rn:5 rd:5", SHIFTED, |b, i| logical(b, i, Xnor)).when(shift_fits),
    row("ands", "sf:1 11 01010 shift:2 0 rm:5 imm6:6 rn:5 rd:5", SHIFTED, |b, i| test_bits(b, i, And)).when(shift_fits).alias(aliases::test),
    row("bics", "sf:1 11 01010 shift:2 1 rm:5 imm6:6 rn:5 rd:5", SHIFTED, |b, i| test_bits(b, i, AndNot)).when(shift_fits),

    row("add",  "sf:1 00 01011 shift:2 0 rm:5 imm6:6 rn:5 rd:5", SHIFTED, |b, i| arithmetic(b, i, Add)).when(does_not_rotate),
    row("adds", "sf:1 01 01011 shift:2 0 rm:5 imm6:6 rn:5 rd:5", SHIFTED, |b, i| flagged(b, i, flags::add)).when(does_not_rotate).alias(|i| discarded(i, "cmn {r rn}, {second}")),
    row("sub",  "sf:1 10 01011 shift:2 0 rm:5 imm6:6 rn:5 rd:5", SHIFTED, |b, i| arithmetic(b, i, Sub)).when(does_not_rotate).alias(|i| from_zero(i, "neg {r rd}, {second}")),
    row("subs", "sf:1 11 01011 shift:2 0 rm:5 imm6:6 rn:5 rd:5", SHIFTED, |b, i| flagged(b, i, flags::subtract)).when(does_not_rotate).alias(aliases::compare_or_negate),

    row("add",  "sf:1 00 01011 001 rm:5 option:3 imm3:3 rn:5 rd:5", STACK, |b, i| arithmetic(b, i, Add)).when(scale_fits),
    row("adds", "sf:1 01 01011 001 rm:5 option:3 imm3:3 rn:5 rd:5", FROM_STACK, |b, i| flagged(b, i, flags::add)).when(scale_fits).alias(|i| discarded(i, "cmn {rsp rn}, {second}")),
    row("sub",  "sf:1 10 01011 001 rm:5 option:3 imm3:3 rn:5 rd:5", STACK, |b, i| arithmetic(b, i, Sub)).when(scale_fits),
    row("subs", "sf:1 11 01011 001 rm:5 option:3 imm3:3 rn:5 rd:5", FROM_STACK, |b, i| flagged(b, i, flags::subtract)).when(scale_fits).alias(|i| discarded(i, "cmp {rsp rn}, {second}")),

    row("adc",  "sf:1 00 11010000 rm:5 000000 rn:5 rd:5", THREE, |b, i| with_carry(b, i, Add, add_carry)),
    row("adcs", "sf:1 01 11010000 rm:5 000000 rn:5 rd:5", THREE, |b, i| with_carry(b, i, Add, flags::add_with_carry)),
    row("sbc",  "sf:1 10 11010000 rm:5 000000 rn:5 rd:5", THREE, |b, i| with_carry(b, i, Sub, add_carry)).alias(|i| from_zero(i, "ngc {r rd}, {r rm}")),
    row("sbcs", "sf:1 11 11010000 rm:5 000000 rn:5 rd:5", THREE, |b, i| with_carry(b, i, Sub, flags::add_with_carry)).alias(|i| from_zero(i, "ngcs {r rd}, {r rm}")),

    row("ccmn", "sf:1 01 11010010 rm:5 cond:4 00 rn:5 0 nzcv:4",   "{r rn}, {r rm}, #{u nzcv}, {cond}",    |b, i| conditional_compare(b, i, Add)),
    row("ccmp", "sf:1 11 11010010 rm:5 cond:4 00 rn:5 0 nzcv:4",   "{r rn}, {r rm}, #{u nzcv}, {cond}",    |b, i| conditional_compare(b, i, Sub)),
    row("ccmn", "sf:1 01 11010010 imm5:5 cond:4 10 rn:5 0 nzcv:4", "{r rn}, #{u imm5}, #{u nzcv}, {cond}", |b, i| conditional_compare(b, i, Add)),
    row("ccmp", "sf:1 11 11010010 imm5:5 cond:4 10 rn:5 0 nzcv:4", "{r rn}, #{u imm5}, #{u nzcv}, {cond}", |b, i| conditional_compare(b, i, Sub)),

    row("csel",  "sf:1 00 11010100 rm:5 cond:4 00 rn:5 rd:5", SELECT, |b, i| select(b, i, |_, m| m)),
    row("csinc", "sf:1 00 11010100 rm:5 cond:4 01 rn:5 rd:5", SELECT, |b, i| select(b, i, |b, m| b.add(m, 1))).alias(|i| aliases::select(i, Some("cset"), "cinc")),
    row("csinv", "sf:1 10 11010100 rm:5 cond:4 00 rn:5 rd:5", SELECT, |b, i| select(b, i, |b, m| b.not(m))).alias(|i| aliases::select(i, Some("csetm"), "cinv")),
    row("csneg", "sf:1 10 11010100 rm:5 cond:4 01 rn:5 rd:5", SELECT, |b, i| select(b, i, |b, m| b.sub(0, m))).alias(|i| aliases::select(i, None, "cneg")),

    row("udiv", "sf:1 00 11010110 rm:5 000010 rn:5 rd:5", THREE, |b, i| divide(b, i, DivU)),
    row("sdiv", "sf:1 00 11010110 rm:5 000011 rn:5 rd:5", THREE, |b, i| divide(b, i, DivS)),
    row("lsl",  "sf:1 00 11010110 rm:5 001000 rn:5 rd:5", THREE, |b, i| binary(b, i, Shl)),
    row("lsr",  "sf:1 00 11010110 rm:5 001001 rn:5 rd:5", THREE, |b, i| binary(b, i, Shr)),
    row("asr",  "sf:1 00 11010110 rm:5 001010 rn:5 rd:5", THREE, |b, i| binary(b, i, Sar)),
    row("ror",  "sf:1 00 11010110 rm:5 001011 rn:5 rd:5", THREE, |b, i| binary(b, i, Rotr)),

    row("rbit",  "sf:1 10 11010110 00000 000000 rn:5 rd:5", TWO, |b, i| unary(b, i, UnOp::ReverseBits)),
    row("rev16", "sf:1 10 11010110 00000 000001 rn:5 rd:5", TWO, reverse_in_halfwords),
    row("rev32", "1 10 11010110 00000 000010 rn:5 rd:5", "{x rd}, {x rn}", reverse_in_words),
    row("rev",   "sf:1 10 11010110 00000 00001 opc:1 rn:5 rd:5", TWO, |b, i| unary(b, i, UnOp::SwapBytes)).when(|i| i.u("sf") == i.u("opc")),
    row("clz",   "sf:1 10 11010110 00000 000100 rn:5 rd:5", TWO, |b, i| unary(b, i, UnOp::LeadingZeros)),
    row("cls",   "sf:1 10 11010110 00000 000101 rn:5 rd:5", TWO, leading_sign_bits),

    row("madd",   "sf:1 00 11011 000 rm:5 0 ra:5 rn:5 rd:5", MULTIPLY, |b, i| multiply(b, i, Add)).alias(|i| no_addend(i, "mul {r rd}, {r rn}, {r rm}")),
    row("msub",   "sf:1 00 11011 000 rm:5 1 ra:5 rn:5 rd:5", MULTIPLY, |b, i| multiply(b, i, Sub)).alias(|i| no_addend(i, "mneg {r rd}, {r rn}, {r rm}")),
    row("smaddl", "1 00 11011 001 rm:5 0 ra:5 rn:5 rd:5", LONG, |b, i| multiply_long(b, i, Width::S32, Add)).alias(|i| no_addend(i, "smull {x rd}, {w rn}, {w rm}")),
    row("smsubl", "1 00 11011 001 rm:5 1 ra:5 rn:5 rd:5", LONG, |b, i| multiply_long(b, i, Width::S32, Sub)).alias(|i| no_addend(i, "smnegl {x rd}, {w rn}, {w rm}")),
    row("umaddl", "1 00 11011 101 rm:5 0 ra:5 rn:5 rd:5", LONG, |b, i| multiply_long(b, i, Width::U32, Add)).alias(|i| no_addend(i, "umull {x rd}, {w rn}, {w rm}")),
    row("umsubl", "1 00 11011 101 rm:5 1 ra:5 rn:5 rd:5", LONG, |b, i| multiply_long(b, i, Width::U32, Sub)).alias(|i| no_addend(i, "umnegl {x rd}, {w rn}, {w rm}")),
    row("smulh",  "sf:1 00 11011 010 rm:5 0 11111 rn:5 rd:5", THREE, |b, i| binary(b, i, MulHighS)).when(|i| i.flag("sf")),
    row("umulh",  "sf:1 00 11011 110 rm:5 0 11111 rn:5 rd:5", THREE, |b, i| binary(b, i, MulHighU)).when(|i| i.flag("sf")),
]};

#[rustfmt::skip]
pub const CRC: Extension = Extension { name: "CRC32", needs: features::CRC, rows: &[
    row("crc32b",  "0 00 11010110 rm:5 010 0 00 rn:5 rd:5", WORDS, |b, i| checksum(b, i, crc32::<1>)),
    row("crc32h",  "0 00 11010110 rm:5 010 0 01 rn:5 rd:5", WORDS, |b, i| checksum(b, i, crc32::<2>)),
    row("crc32w",  "0 00 11010110 rm:5 010 0 10 rn:5 rd:5", WORDS, |b, i| checksum(b, i, crc32::<4>)),
    row("crc32x",  "1 00 11010110 rm:5 010 0 11 rn:5 rd:5", "{w rd}, {w rn}, {x rm}", |b, i| checksum(b, i, crc32::<8>)),
    row("crc32cb", "0 00 11010110 rm:5 010 1 00 rn:5 rd:5", WORDS, |b, i| checksum(b, i, crc32c::<1>)),
    row("crc32ch", "0 00 11010110 rm:5 010 1 01 rn:5 rd:5", WORDS, |b, i| checksum(b, i, crc32c::<2>)),
    row("crc32cw", "0 00 11010110 rm:5 010 1 10 rn:5 rd:5", WORDS, |b, i| checksum(b, i, crc32c::<4>)),
    row("crc32cx", "1 00 11010110 rm:5 010 1 11 rn:5 rd:5", "{w rd}, {w rn}, {x rm}", |b, i| checksum(b, i, crc32c::<8>)),
]};

pub fn page(i: Fields) -> u64 {
    i.relative("imm") & !0xfff
}

/// The manual's `DecodeBitMasks`: a run of ones, rotated within an element that is then repeated.
pub fn bitmask(i: Fields) -> Option<u64> {
    let element = 1 << (i.u("n") << 6 | !i.u("imms") & 0x3f).checked_ilog2()?;
    let len = i.u("imms") % element + 1;
    let repeated = ones(len).wrapping_mul(u64::MAX / ones(element));
    (len < element && element <= width(i).bits()).then(|| width(i).extend(repeated.rotate_right(i.u("immr"))))
}

fn has_bitmask(i: Fields) -> bool {
    bitmask(i).is_some()
}

pub fn wide(i: Fields) -> u64 {
    i.u64("imm16") << (16 * i.u("hw"))
}

fn wide_fits(i: Fields) -> bool {
    16 * i.u("hw") < width(i).bits()
}

fn field_fits(i: Fields) -> bool {
    i.u("n") == i.u("sf") && i.u("imms") | i.get("immr").unwrap_or(0) < width(i).bits()
}

fn shift_fits(i: Fields) -> bool {
    i.u("imm6") < width(i).bits()
}

fn does_not_rotate(i: Fields) -> bool {
    shift_fits(i) && i.u("shift") != 3
}

fn scale_fits(i: Fields) -> bool {
    i.u("imm3") <= 4
}

/// `rm`, extended as `option` says.
pub fn extended(b: &mut Builder, i: Fields) -> Val {
    let (rm, len) = (reg(i, "rm"), 8 << (i.u("option") & 3));
    if i.u("option") & 4 == 0 { b.extract(rm, 0, len) } else { b.extract_signed(rm, 0, len) }
}

/// The second source of an arithmetic or logical instruction, as a value and a left shift that is still to be done.
fn second_unscaled(b: &mut Builder, i: Fields) -> (Val, u32) {
    if let Some(shift) = i.get("shift") {
        let (rm, amount) = (reg(i, "rm"), i.u("imm6"));
        match [Shl, Shr, Sar, Rotr][shift as usize] {
            Shl => (rm.into(), amount),
            op => (b.binary(op, width(i), rm, amount), 0),
        }
    } else if let Some(imm12) = i.get("imm12") {
        (imm12.into(), 12 * i.u("sh"))
    } else if let Some(amount) = i.get("imm3") {
        (extended(b, i), amount)
    } else {
        (bitmask(i).expect("the row's guard has checked it").into(), 0)
    }
}

/// The second source. Its bits above the instruction's width may be anything.
fn second(b: &mut Builder, i: Fields) -> Val {
    match second_unscaled(b, i) {
        (value, 0) => value,
        (value, shift) => b.shl(value, shift),
    }
}

/// Register 31 is the stack pointer, except beside a shifted register.
fn stack_operand(i: Fields, name: &str) -> Reg {
    if i.get("shift").is_some() { reg(i, name) } else { reg_or_sp(i, name) }
}

fn arithmetic(b: &mut Builder, i: Fields, op: BinOp) {
    let x = stack_operand(i, "rn");
    let result = if (op, width(i)) == (Add, Width::W64) {
        let (y, shift) = second_unscaled(b, i);
        b.add_scaled(x, y, shift)
    } else {
        let y = second(b, i);
        b.binary(op, width(i), x, y)
    };
    b.set(stack_operand(i, "rd"), result);
}

type Operation = fn(&mut Builder, Width, Val, Val) -> Val;

fn flagged(b: &mut Builder, i: Fields, operation: Operation) {
    let y = second(b, i);
    let result = operation(b, width(i), stack_operand(i, "rn").into(), y);
    b.set(reg(i, "rd"), result);
}

fn logical(b: &mut Builder, i: Fields, op: BinOp) {
    let y = second(b, i);
    let result = b.binary(op, width(i), reg(i, "rn"), y);
    b.set(stack_operand(i, "rd"), result);
}

fn test_bits(b: &mut Builder, i: Fields, op: BinOp) {
    let y = second(b, i);
    let result = b.binary(op, width(i), reg(i, "rn"), y);
    flags::record_logical(b, width(i), result);
    b.set(reg(i, "rd"), result);
}

/// Writes `rd`, whose upper half a 32-bit instruction clears.
fn write(b: &mut Builder, i: Fields, value: Val) {
    let value = b.extend(width(i), value);
    b.set(reg(i, "rd"), value);
}

fn move_keep(b: &mut Builder, i: Fields) {
    let merged = b.insert(reg(i, "rd"), i.u("imm16"), 16 * i.u("hw"), 16);
    write(b, i, merged);
}

/// A field is moved down to bit zero if `imms >= immr`, and else up from it.
fn move_field(b: &mut Builder, i: Fields, sign: Sign) {
    let (rn, r, s, width, signed) = (reg(i, "rn"), i.u("immr"), i.u("imms"), width(i), sign == Sign::Signed);
    let take =
        |b: &mut Builder, lsb, len| if signed { b.extract_signed(rn, lsb, len) } else { b.extract(rn, lsb, len) };
    let result = if s + 1 == width.bits() {
        b.binary(if signed { Sar } else { Shr }, width, rn, r)
    } else if s >= r {
        let field = take(b, r, s + 1 - r);
        if signed { b.extend(width, field) } else { field }
    } else {
        let field = if s + 1 == r { rn.into() } else { take(b, 0, s + 1) };
        b.binary(Shl, width, field, width.bits() - r)
    };
    b.set(reg(i, "rd"), result);
}

fn insert_field(b: &mut Builder, i: Fields) {
    let (rd, rn, r, s) = (reg(i, "rd"), reg(i, "rn"), i.u("immr"), i.u("imms"));
    let merged = if s >= r {
        let field = b.shr(rn, r);
        b.insert(rd, field, 0, s + 1 - r)
    } else {
        b.insert(rd, rn, width(i).bits() - r, s + 1)
    };
    write(b, i, merged);
}

fn extract(b: &mut Builder, i: Fields) {
    let (high, low, lsb, width) = (reg(i, "rn"), reg(i, "rm"), i.u("imms"), width(i));
    let result = if high == low || lsb == 0 {
        b.binary(Rotr, width, low, lsb)
    } else {
        let low = b.binary(Shr, width, low, lsb);
        b.insert(low, high, width.bits() - lsb, lsb)
    };
    b.set(reg(i, "rd"), result);
}

fn add_carry(b: &mut Builder, width: Width, x: Val, y: Val) -> Val {
    let (carry, partial) = (flags::carry(b), b.add(x, y));
    b.binary(Add, width, partial, carry)
}

/// Subtraction adds the complement.
fn with_carry(b: &mut Builder, i: Fields, op: BinOp, add: Operation) {
    let y = if op == Sub { b.not(reg(i, "rm")) } else { reg(i, "rm").into() };
    let result = add(b, width(i), reg(i, "rn").into(), y);
    b.set(reg(i, "rd"), result);
}

fn conditional_compare(b: &mut Builder, i: Fields, op: BinOp) {
    let flags_of: Pure = match (op, width(i)) {
        (Add, Width::W64) => |x, y, _, _| flags::of_sum(Width::W64, x, y, 0),
        (Add, _) => |x, y, _, _| flags::of_sum(Width::U32, x, y, 0),
        (_, Width::W64) => |x, y, _, _| flags::of_sum(Width::W64, x, !y, 1),
        _ => |x, y, _, _| flags::of_sum(Width::U32, x, !y, 1),
    };
    let y = i.get("imm5").map_or_else(|| reg(i, "rm").into(), Val::from);
    let (holds, compared) = (flags::condition(b, i.u("cond")), b.pure(flags_of, &[reg(i, "rn").into(), y]));
    let nzcv = b.select(holds, compared, i.u("nzcv"));
    flags::record_plain(b, nzcv);
}

fn select(b: &mut Builder, i: Fields, alter: fn(&mut Builder, Val) -> Val) {
    let holds = flags::condition(b, i.u("cond"));
    let (then, otherwise) = (Val::from(reg(i, "rn")), alter(b, reg(i, "rm").into()));
    if (then, otherwise) == (Val::Imm(0), Val::Imm(1)) {
        let fails = b.compare(holds.negated());
        return b.set(reg(i, "rd"), fails);
    }
    let chosen = b.select(holds, then, otherwise);
    write(b, i, chosen);
}

fn binary(b: &mut Builder, i: Fields, op: BinOp) {
    let result = b.binary(op, width(i), reg(i, "rn"), reg(i, "rm"));
    b.set(reg(i, "rd"), result);
}

/// Division by zero gives zero.
fn divide(b: &mut Builder, i: Fields, op: BinOp) {
    let quotient = b.binary(op, width(i), reg(i, "rn"), reg(i, "rm"));
    let result = b.select(flags::test(Cond::Ne, width(i), reg(i, "rm"), 0), quotient, 0);
    b.set(reg(i, "rd"), result);
}

fn unary(b: &mut Builder, i: Fields, op: UnOp) {
    let result = b.unary(op, width(i), reg(i, "rn"));
    b.set(reg(i, "rd"), result);
}

fn reverse_in_halfwords(b: &mut Builder, i: Fields) {
    let (rn, low_bytes) = (reg(i, "rn"), width(i).extend(0x00ff_00ff_00ff_00ff));
    let (low, shifted) = (b.and(rn, low_bytes), b.shr(rn, 8));
    let high = b.and(shifted, low_bytes);
    let result = b.add_scaled(high, low, 8);
    b.set(reg(i, "rd"), result);
}

fn reverse_in_words(b: &mut Builder, i: Fields) {
    let reversed = b.unary(UnOp::SwapBytes, Width::W64, reg(i, "rn"));
    let result = b.rotr(reversed, 32);
    b.set(reg(i, "rd"), result);
}

fn leading_sign_bits(b: &mut Builder, i: Fields) {
    let shifted = b.binary(Sar, width(i), reg(i, "rn"), 1);
    let changes = b.xor(reg(i, "rn"), shifted);
    let run = b.unary(UnOp::LeadingZeros, width(i), changes);
    let result = b.sub(run, 1);
    b.set(reg(i, "rd"), result);
}

fn multiply(b: &mut Builder, i: Fields, op: BinOp) {
    let (product, ra) = (b.binary(Mul, width(i), reg(i, "rn"), reg(i, "rm")), reg(i, "ra"));
    let result = if (op, ra) == (Add, Reg::ZERO) { product } else { b.binary(op, width(i), ra, product) };
    b.set(reg(i, "rd"), result);
}

fn multiply_long(b: &mut Builder, i: Fields, source: Width, op: BinOp) {
    let [x, y] = ["rn", "rm"].map(|name| b.extend(source, reg(i, name)));
    let product = b.mul(x, y);
    let result = b.binary(op, Width::W64, reg(i, "ra"), product);
    b.set(reg(i, "rd"), result);
}

fn crc32<const BYTES: usize>(crc: u64, data: u64, _: u64, _: u64) -> u64 {
    crypto::crc32(crc as u32, &data.to_le_bytes()[..BYTES]).into()
}

fn crc32c<const BYTES: usize>(crc: u64, data: u64, _: u64, _: u64) -> u64 {
    crypto::crc32c(crc as u32, &data.to_le_bytes()[..BYTES]).into()
}

fn checksum(b: &mut Builder, i: Fields, update: Pure) {
    let result = b.pure(update, &[reg(i, "rn").into(), reg(i, "rm").into()]);
    b.set(reg(i, "rd"), result);
}
