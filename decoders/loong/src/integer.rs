//! Integer arithmetic, shifts, bit manipulation and checksums.

use isasim_core::BinOp::{self, *};
use isasim_core::UnOp::{self, LeadingZeros, ReverseBits, SwapBytes, TrailingZeros};
use isasim_core::Width::{self, S32, U32, W64};
use isasim_core::lanes::crypto::{crc32, crc32c};
use isasim_core::{Builder, Cond, Extension, Features, Fields, Illegal, Val, row};

use crate::features;
use crate::shapes::*;

const RD_RJ_UI: &str = "{r rd}, {r rj}, {u ui}";
const RD_SI: &str = "{r rd}, {s si}";
const SCALED: &str = "{r rd}, {r rj}, {r rk}, {plus1 sa}";
const PICK: &str = "{r rd}, {r rj}, {r rk}, {u sa}";
const STRING: &str = "{r rd}, {r rj}, {u msb}, {u lsb}";

#[rustfmt::skip]
pub const ARITHMETIC: Extension = Extension { name: "base", needs: Features::empty(), rows: &[
    row("add.w",     "00000000000100000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Add, S32)),
    row("add.d",     "00000000000100001 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Add, W64)),
    row("sub.w",     "00000000000100010 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Sub, S32)),
    row("sub.d",     "00000000000100011 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Sub, W64)),
    row("addi.w",    "0000001010 si:12 rj:5 rd:5",       RD_RJ_SI, |b, i| op(b, i, Add, S32)),
    row("addi.d",    "0000001011 si:12 rj:5 rd:5",       RD_RJ_SI, |b, i| op(b, i, Add, W64)),
    row("addu16i.d", "000100 si:16 rj:5 rd:5",           RD_RJ_SI, |b, i| compute(b, i, |b, x, _| b.add(x, i.s("si") << 16))),

    row("alsl.w",  "000000000000010 sa:2 rk:5 rj:5 rd:5", SCALED, |b, i| add_scaled(b, i, S32)),
    row("alsl.wu", "000000000000011 sa:2 rk:5 rj:5 rd:5", SCALED, |b, i| add_scaled(b, i, U32)),
    row("alsl.d",  "000000000010110 sa:2 rk:5 rj:5 rd:5", SCALED, |b, i| add_scaled(b, i, W64)),

    row("lu12i.w",   "0001010 si:20 rd:5",         RD_SI,    |b, i| b.set(rd(i), i.s("si") << 12)),
    row("lu32i.d",   "0001011 si:20 rd:5",         RD_SI,    load_upper_word),
    row("lu52i.d",   "0000001100 si:12 rj:5 rd:5", RD_RJ_SI, |b, i| compute(b, i, |b, x, upper| b.insert(x, upper, 52, 12))),
    row("pcaddi",    "0001100 si:20 rd:5",         RD_SI,    |b, i| b.set(rd(i), pc_plus(i, 2))),
    row("pcaddu12i", "0001110 si:20 rd:5",         RD_SI,    |b, i| b.set(rd(i), pc_plus(i, 12))),
    row("pcaddu18i", "0001111 si:20 rd:5",         RD_SI,    |b, i| b.set(rd(i), pc_plus(i, 18))),
    row("pcalau12i", "0001101 si:20 rd:5",         RD_SI,    |b, i| b.set(rd(i), pc_plus(i, 12) & !0xfff)),

    row("slt",   "00000000000100100 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| set_if(b, i, Cond::LtS)),
    row("sltu",  "00000000000100101 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| set_if(b, i, Cond::LtU)),
    row("slti",  "0000001000 si:12 rj:5 rd:5",       RD_RJ_SI, |b, i| set_if(b, i, Cond::LtS)),
    row("sltui", "0000001001 si:12 rj:5 rd:5",       RD_RJ_SI, |b, i| set_if(b, i, Cond::LtU)),
    row("and",   "00000000000101001 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, And, W64)),
    row("or",    "00000000000101010 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Or, W64)),
    row("nor",   "00000000000101000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Nor, W64)),
    row("xor",   "00000000000101011 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Xor, W64)),
    row("andn",  "00000000000101101 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, AndNot, W64)),
    row("orn",   "00000000000101100 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, OrNot, W64)),
    row("andi",  "0000001101 ui:12 rj:5 rd:5",       RD_RJ_UI, |b, i| op(b, i, And, W64)),
    row("ori",   "0000001110 ui:12 rj:5 rd:5",       RD_RJ_UI, |b, i| op(b, i, Or, W64)),
    row("xori",  "0000001111 ui:12 rj:5 rd:5",       RD_RJ_UI, |b, i| op(b, i, Xor, W64)),

    row("mul.w",     "00000000000111000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Mul, S32)),
    row("mulh.w",    "00000000000111001 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, MulHighS, S32)),
    row("mulh.wu",   "00000000000111010 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, MulHighU, S32)),
    row("mul.d",     "00000000000111011 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Mul, W64)),
    row("mulh.d",    "00000000000111100 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, MulHighS, W64)),
    row("mulh.du",   "00000000000111101 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, MulHighU, W64)),
    row("mulw.d.w",  "00000000000111110 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| multiply_words(b, i, S32)),
    row("mulw.d.wu", "00000000000111111 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| multiply_words(b, i, U32)),
    row("div.w",     "00000000001000000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| divide(b, i, DivS, S32)),
    row("mod.w",     "00000000001000001 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| divide(b, i, RemS, S32)),
    row("div.wu",    "00000000001000010 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| divide(b, i, DivU, S32)),
    row("mod.wu",    "00000000001000011 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| divide(b, i, RemU, S32)),
    row("div.d",     "00000000001000100 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| divide(b, i, DivS, W64)),
    row("mod.d",     "00000000001000101 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| divide(b, i, RemS, W64)),
    row("div.du",    "00000000001000110 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| divide(b, i, DivU, W64)),
    row("mod.du",    "00000000001000111 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| divide(b, i, RemU, W64)),
]};

#[rustfmt::skip]
pub const BITS: Extension = Extension { name: "base", needs: Features::empty(), rows: &[
    row("sll.w",   "00000000000101110 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Shl, S32)),
    row("srl.w",   "00000000000101111 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Shr, S32)),
    row("sra.w",   "00000000000110000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Sar, S32)),
    row("rotr.w",  "00000000000110110 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Rotr, S32)),
    row("sll.d",   "00000000000110001 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Shl, W64)),
    row("srl.d",   "00000000000110010 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Shr, W64)),
    row("sra.d",   "00000000000110011 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Sar, W64)),
    row("rotr.d",  "00000000000110111 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| op(b, i, Rotr, W64)),
    row("slli.w",  "00000000010000001 ui:5 rj:5 rd:5", RD_RJ_UI, |b, i| op(b, i, Shl, S32)),
    row("srli.w",  "00000000010001001 ui:5 rj:5 rd:5", RD_RJ_UI, |b, i| op(b, i, Shr, S32)),
    row("srai.w",  "00000000010010001 ui:5 rj:5 rd:5", RD_RJ_UI, |b, i| op(b, i, Sar, S32)),
    row("rotri.w", "00000000010011001 ui:5 rj:5 rd:5", RD_RJ_UI, |b, i| op(b, i, Rotr, S32)),
    row("slli.d",  "0000000001000001 ui:6 rj:5 rd:5",  RD_RJ_UI, |b, i| op(b, i, Shl, W64)),
    row("srli.d",  "0000000001000101 ui:6 rj:5 rd:5",  RD_RJ_UI, |b, i| op(b, i, Shr, W64)),
    row("srai.d",  "0000000001001001 ui:6 rj:5 rd:5",  RD_RJ_UI, |b, i| op(b, i, Sar, W64)),
    row("rotri.d", "0000000001001101 ui:6 rj:5 rd:5",  RD_RJ_UI, |b, i| op(b, i, Rotr, W64)),

    row("ext.w.b",   "0000000000000000010111 rj:5 rd:5", RD_RJ, |b, i| transform(b, i, |b, x| b.extract_signed(x, 0, 8))),
    row("ext.w.h",   "0000000000000000010110 rj:5 rd:5", RD_RJ, |b, i| transform(b, i, |b, x| b.extract_signed(x, 0, 16))),
    row("clo.w",     "0000000000000000000100 rj:5 rd:5", RD_RJ, |b, i| count_ones(b, i, LeadingZeros, S32)),
    row("clz.w",     "0000000000000000000101 rj:5 rd:5", RD_RJ, |b, i| unary(b, i, LeadingZeros, S32)),
    row("cto.w",     "0000000000000000000110 rj:5 rd:5", RD_RJ, |b, i| count_ones(b, i, TrailingZeros, S32)),
    row("ctz.w",     "0000000000000000000111 rj:5 rd:5", RD_RJ, |b, i| unary(b, i, TrailingZeros, S32)),
    row("clo.d",     "0000000000000000001000 rj:5 rd:5", RD_RJ, |b, i| count_ones(b, i, LeadingZeros, W64)),
    row("clz.d",     "0000000000000000001001 rj:5 rd:5", RD_RJ, |b, i| unary(b, i, LeadingZeros, W64)),
    row("cto.d",     "0000000000000000001010 rj:5 rd:5", RD_RJ, |b, i| count_ones(b, i, TrailingZeros, W64)),
    row("ctz.d",     "0000000000000000001011 rj:5 rd:5", RD_RJ, |b, i| unary(b, i, TrailingZeros, W64)),
    row("revb.2h",   "0000000000000000001100 rj:5 rd:5", RD_RJ, |b, i| reverse_within_halves(b, i, S32)),
    row("revb.4h",   "0000000000000000001101 rj:5 rd:5", RD_RJ, |b, i| transform(b, i, |b, x| swap_neighbours(b, x, 8))),
    row("revb.2w",   "0000000000000000001110 rj:5 rd:5", RD_RJ, |b, i| reverse_within_halves(b, i, W64)),
    row("revb.d",    "0000000000000000001111 rj:5 rd:5", RD_RJ, |b, i| unary(b, i, SwapBytes, W64)),
    row("revh.2w",   "0000000000000000010000 rj:5 rd:5", RD_RJ, |b, i| transform(b, i, |b, x| swap_neighbours(b, x, 16))),
    row("revh.d",    "0000000000000000010001 rj:5 rd:5", RD_RJ, reverse_halfwords),
    row("bitrev.4b", "0000000000000000010010 rj:5 rd:5", RD_RJ, |b, i| reverse_within_bytes(b, i, S32)),
    row("bitrev.8b", "0000000000000000010011 rj:5 rd:5", RD_RJ, |b, i| reverse_within_bytes(b, i, W64)),
    row("bitrev.w",  "0000000000000000010100 rj:5 rd:5", RD_RJ, |b, i| unary(b, i, ReverseBits, S32)),
    row("bitrev.d",  "0000000000000000010101 rj:5 rd:5", RD_RJ, |b, i| unary(b, i, ReverseBits, W64)),

    row("bytepick.w", "000000000000100 sa:2 rk:5 rj:5 rd:5", PICK,     |b, i| pick_bytes(b, i, S32)),
    row("bytepick.d", "00000000000011 sa:3 rk:5 rj:5 rd:5",  PICK,     |b, i| pick_bytes(b, i, W64)),
    row("bstrins.w",  "00000000011 msb:5 0 lsb:5 rj:5 rd:5", STRING,   |b, i| insert_string(b, i, S32)),
    row("bstrpick.w", "00000000011 msb:5 1 lsb:5 rj:5 rd:5", STRING,   |b, i| pick_string(b, i, S32)),
    row("bstrins.d",  "0000000010 msb:6 lsb:6 rj:5 rd:5",    STRING,   |b, i| insert_string(b, i, W64)),
    row("bstrpick.d", "0000000011 msb:6 lsb:6 rj:5 rd:5",    STRING,   |b, i| pick_string(b, i, W64)),
    row("maskeqz",    "00000000000100110 rk:5 rj:5 rd:5",    RD_RJ_RK, |b, i| mask_if(b, i, Cond::Eq)),
    row("masknez",    "00000000000100111 rk:5 rj:5 rd:5",    RD_RJ_RK, |b, i| mask_if(b, i, Cond::Ne)),
]};

#[rustfmt::skip]
pub const CRC: Extension = Extension { name: "CRC", needs: features::CRC, rows: &[
    row("crc.w.{t}.w",  "000000000010010 size:2 rk:5 rj:5 rd:5", RD_RJ_RK, checksum::<false>),
    row("crcc.w.{t}.w", "000000000010011 size:2 rk:5 rj:5 rd:5", RD_RJ_RK, checksum::<true>),
]};

/// `rd = transform(rj)`
fn transform(b: &mut Builder, i: Fields, transform: impl FnOnce(&mut Builder, Val) -> Val) {
    let result = transform(b, rj(i).into());
    b.set(rd(i), result);
}

/// `rd = compute(rj, rk or the immediate)`
fn compute(b: &mut Builder, i: Fields, compute: impl FnOnce(&mut Builder, Val, Val) -> Val) {
    let second = match (i.get("rk"), i.get("ui")) {
        (Some(_), _) => rk(i).into(),
        (_, Some(unsigned)) => unsigned.into(),
        _ => i.s("si").into(),
    };
    transform(b, i, |b, x| compute(b, x, second));
}

fn op(b: &mut Builder, i: Fields, op: BinOp, width: Width) {
    compute(b, i, |b, x, y| b.binary(op, width, x, y));
}

fn unary(b: &mut Builder, i: Fields, op: UnOp, width: Width) {
    transform(b, i, |b, x| b.unary(op, width, x));
}

fn add_scaled(b: &mut Builder, i: Fields, width: Width) {
    compute(b, i, |b, x, y| {
        let sum = b.add_scaled(y, x, i.u("sa") + 1);
        b.extend(width, sum)
    });
}

fn load_upper_word(b: &mut Builder, i: Fields) {
    let result = b.insert(rd(i), i.s("si"), 32, 32);
    b.set(rd(i), result);
}

fn pc_plus(i: Fields, shift: u32) -> u64 {
    i.pc.wrapping_add_signed(i.s("si") << shift)
}

fn set_if(b: &mut Builder, i: Fields, cond: Cond) {
    compute(b, i, |b, x, y| b.compare(cond.of(x, y)));
}

fn mask_if(b: &mut Builder, i: Fields, cond: Cond) {
    compute(b, i, |b, value, condition| b.select(cond.of(condition, 0), 0, value));
}

fn multiply_words(b: &mut Builder, i: Fields, width: Width) {
    compute(b, i, |b, x, y| {
        let (x, y) = (b.extend(width, x), b.extend(width, y));
        b.mul(x, y)
    });
}

/// The result may be anything for a zero divisor, and, before DIV32, for a word that is not sign-extended.
fn divide(b: &mut Builder, i: Fields, op: BinOp, width: Width) {
    let (dst, sources, div32) = (rd(i), [rj(i), rk(i)], b.cpu().supports(features::DIV32));
    b.note(move |cx| {
        let [x, y] = sources.map(|source| cx.get(source));
        if width.extend(y) == 0 || !div32 && (width.extend(x) != x || width.extend(y) != y) {
            cx.undefined(dst, u64::MAX);
        }
    });
    self::op(b, i, op, width);
}

fn count_ones(b: &mut Builder, i: Fields, count_zeros: UnOp, width: Width) {
    transform(b, i, |b, x| {
        let inverse = b.not(x);
        b.unary(count_zeros, width, inverse)
    });
}

/// Exchanges each even run of `bits` with the one above it.
fn swap_neighbours(b: &mut Builder, x: Val, bits: u32) -> Val {
    let even_runs = u64::MAX / ((1 << bits) + 1);
    let (even, lowered) = (b.and(x, even_runs), b.shr(x, bits));
    let odd = b.and(lowered, even_runs);
    b.add_scaled(odd, even, bits)
}

fn reverse_within_halves(b: &mut Builder, i: Fields, width: Width) {
    transform(b, i, |b, x| {
        let reversed = b.unary(SwapBytes, width, x);
        b.binary(Rotr, width, reversed, width.bits() / 2)
    });
}

fn reverse_halfwords(b: &mut Builder, i: Fields) {
    transform(b, i, |b, x| {
        let swapped = swap_neighbours(b, x, 16);
        b.rotr(swapped, 32)
    });
}

fn reverse_within_bytes(b: &mut Builder, i: Fields, width: Width) {
    transform(b, i, |b, x| {
        let reversed = b.unary(ReverseBits, width, x);
        b.unary(SwapBytes, width, reversed)
    });
}

/// The upper half of `rk:rj`, shifted left by `sa` bytes.
fn pick_bytes(b: &mut Builder, i: Fields, width: Width) {
    compute(b, i, |b, low, high| match 8 * i.u("sa") {
        0 => b.extend(width, high),
        shift => {
            let entering = b.extract(low, width.bits() - shift, shift);
            let joined = b.add_scaled(entering, high, shift);
            b.extend(width, joined)
        }
    });
}

/// `rd = compute(rj, lsb, length)`
fn bit_string(b: &mut Builder, i: Fields, compute: impl FnOnce(&mut Builder, Val, u32, u32) -> Val) {
    match i.u("msb").checked_sub(i.u("lsb")) {
        Some(span) => transform(b, i, |b, x| compute(b, x, i.u("lsb"), span + 1)),
        None => b.trap(Illegal::Invalid("its msb is below its lsb")),
    }
}

fn insert_string(b: &mut Builder, i: Fields, width: Width) {
    bit_string(b, i, |b, x, lsb, len| {
        let merged = b.insert(rd(i), x, lsb, len);
        b.extend(width, merged)
    });
}

fn pick_string(b: &mut Builder, i: Fields, width: Width) {
    // Only a string as wide as the operation reaches its sign bit.
    bit_string(b, i, |b, x, lsb, len| if len == width.bits() { b.extend(width, x) } else { b.extract(x, lsb, len) });
}

fn checksum<const CASTAGNOLI: bool>(b: &mut Builder, i: Fields) {
    let update = |message: u64, crc, bytes, _| {
        let update = if CASTAGNOLI { crc32c } else { crc32 };
        S32.extend(update(crc as u32, &message.to_le_bytes()[..bytes as usize]).into())
    };
    compute(b, i, |b, message, crc| b.pure(update, &[message, crc, Val::Imm(1 << i.u("size"))]));
}
