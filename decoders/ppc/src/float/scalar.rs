//! The floating-point facility.

use isasim_core::float::Operation::{Add, Div, Mul, Sqrt, Sub};
use isasim_core::float::Rounding::{Down, NearestAway, TowardZero, Up};
use isasim_core::{Builder, Extension, Fields, Mem, Val, row};

use super::compute::Cells::Scalar;
use super::compute::Comparison::{Ordered, Unordered};
use super::compute::Number::Widened;
use super::compute::*;
use super::parts::*;
use super::status;
use crate::features::{BASE, V3_1, VSX};
use crate::operands::*;
use crate::registers::vsr;
use crate::vector::memory::Stored::{self, Bits, Single};
use crate::vector::memory::{load_scalar, store_scalar};

#[rustfmt::skip]
pub const FLOAT: Extension = Extension { name: "floating point", needs: BASE, rows: &[
    row("lfs",    "110000 FRT:5 RA:5 D:16", "{FRT}, {D}({RA|0})", |b, i| load_scalar(b, i, Single)),
    row("lfsx",   "011111 FRT:5 RA:5 RB:5 1000010111 -", "{FRT}, {RA|0}, {RB}", |b, i| load_scalar(b, i, Single)),
    row("plfs",   "000001 10 0 -- R:1 -- D:18 110000 FRT:5 RA:5 D:16", "{FRT}, {D}({RA|0}), {R}",
        |b, i| load_scalar(b, i, Single)).needs(V3_1),
    row("lfd",    "110010 FRT:5 RA:5 D:16", "{FRT}, {D}({RA|0})", |b, i| load_scalar(b, i, Bits(Mem::U64))),
    row("lfdx",   "011111 FRT:5 RA:5 RB:5 1001010111 -", "{FRT}, {RA|0}, {RB}",
        |b, i| load_scalar(b, i, Bits(Mem::U64))),
    row("plfd",   "000001 10 0 -- R:1 -- D:18 110010 FRT:5 RA:5 D:16", "{FRT}, {D}({RA|0}), {R}",
        |b, i| load_scalar(b, i, Bits(Mem::U64))).needs(V3_1),
    row("lfiwax", "011111 FRT:5 RA:5 RB:5 1101010111 -", "{FRT}, {RA|0}, {RB}",
        |b, i| load_scalar(b, i, Bits(Mem::I32))),
    row("lfiwzx", "011111 FRT:5 RA:5 RB:5 1101110111 -", "{FRT}, {RA|0}, {RB}",
        |b, i| load_scalar(b, i, Bits(Mem::U32))),
    row("lfsu",   "110001 FRT:5 RA:5 D:16", "{FRT}, {D}({RA})", |b, i| load_update(b, i, Single)),
    row("lfsux",  "011111 FRT:5 RA:5 RB:5 1000110111 -", "{FRT}, {RA}, {RB}", |b, i| load_update(b, i, Single)),
    row("lfdu",   "110011 FRT:5 RA:5 D:16", "{FRT}, {D}({RA})", |b, i| load_update(b, i, Bits(Mem::U64))),
    row("lfdux",  "011111 FRT:5 RA:5 RB:5 1001110111 -", "{FRT}, {RA}, {RB}", |b, i| load_update(b, i, Bits(Mem::U64))),
    row("lfdp",   "111001 FRTp:5 RA:5 D[15:2] 00", "{FRTp}, {D}({RA|0})", load_pair),
    row("lfdpx",  "011111 FRTp:5 RA:5 RB:5 1100010111 -", "{FRTp}, {RA|0}, {RB}", load_pair),
    row("stfs",   "110100 FRS:5 RA:5 D:16", "{FRS}, {D}({RA|0})", |b, i| store_scalar(b, i, Single)),
    row("stfsx",  "011111 FRS:5 RA:5 RB:5 1010010111 -", "{FRS}, {RA|0}, {RB}", |b, i| store_scalar(b, i, Single)),
    row("pstfs",  "000001 10 0 -- R:1 -- D:18 110100 FRS:5 RA:5 D:16", "{FRS}, {D}({RA|0}), {R}",
        |b, i| store_scalar(b, i, Single)).needs(V3_1),
    row("stfd",   "110110 FRS:5 RA:5 D:16", "{FRS}, {D}({RA|0})", |b, i| store_scalar(b, i, Bits(Mem::U64))),
    row("stfdx",  "011111 FRS:5 RA:5 RB:5 1011010111 -", "{FRS}, {RA|0}, {RB}",
        |b, i| store_scalar(b, i, Bits(Mem::U64))),
    row("pstfd",  "000001 10 0 -- R:1 -- D:18 110110 FRS:5 RA:5 D:16", "{FRS}, {D}({RA|0}), {R}",
        |b, i| store_scalar(b, i, Bits(Mem::U64))).needs(V3_1),
    row("stfiwx", "011111 FRS:5 RA:5 RB:5 1111010111 -", "{FRS}, {RA|0}, {RB}",
        |b, i| store_scalar(b, i, Bits(Mem::U32))),
    row("stfsu",  "110101 FRS:5 RA:5 D:16", "{FRS}, {D}({RA})", |b, i| store_update(b, i, Single)),
    row("stfsux", "011111 FRS:5 RA:5 RB:5 1010110111 -", "{FRS}, {RA}, {RB}", |b, i| store_update(b, i, Single)),
    row("stfdu",  "110111 FRS:5 RA:5 D:16", "{FRS}, {D}({RA})", |b, i| store_update(b, i, Bits(Mem::U64))),
    row("stfdux", "011111 FRS:5 RA:5 RB:5 1011110111 -", "{FRS}, {RA}, {RB}",
        |b, i| store_update(b, i, Bits(Mem::U64))),
    row("stfdp",  "111101 FRSp:5 RA:5 D[15:2] 00", "{FRSp}, {D}({RA|0})", store_pair),
    row("stfdpx", "011111 FRSp:5 RA:5 RB:5 1110010111 -", "{FRSp}, {RA|0}, {RB}", store_pair),

    row("fmr{Rc}",    "111111 FRT:5 ----- FRB:5 0001001000 Rc:1", "{FRT}, {FRB}",
        |b, i| finish(b, i, sources(i)[0].high().into())),
    row("fabs{Rc}",   "111111 FRT:5 ----- FRB:5 0100001000 Rc:1", "{FRT}, {FRB}", |b, i| change_sign(b, i, DP, ABS)),
    row("fnabs{Rc}",  "111111 FRT:5 ----- FRB:5 0010001000 Rc:1", "{FRT}, {FRB}", |b, i| change_sign(b, i, DP, NABS)),
    row("fneg{Rc}",   "111111 FRT:5 ----- FRB:5 0000101000 Rc:1", "{FRT}, {FRB}", |b, i| change_sign(b, i, DP, NEG)),
    row("fcpsgn{Rc}", "111111 FRT:5 FRA:5 FRB:5 0000001000 Rc:1", "{FRT}, {FRA}, {FRB}", |b, i| copy_sign(b, i, DP)),
    row("fmrgew",     "111111 FRT:5 FRA:5 FRB:5 1111000110 -", "{FRT}, {FRA}, {FRB}", |b, i| merge_words(b, i, 32)).needs(VSX),
    row("fmrgow",     "111111 FRT:5 FRA:5 FRB:5 1101000110 -", "{FRT}, {FRA}, {FRB}", |b, i| merge_words(b, i, 0)).needs(VSX),
    row("fsel{Rc}",   "111111 FRT:5 FRA:5 FRB:5 FRC:5 10111 Rc:1", "{FRT}, {FRA}, {FRC}, {FRB}", select),

    row("fadd{Rc}",     "111111 FRT:5 FRA:5 FRB:5 ----- 10101 Rc:1", "{FRT}, {FRA}, {FRB}",
        |b, i| arithmetic(b, i, DP, Add)),
    row("fadds{Rc}",    "111011 FRT:5 FRA:5 FRB:5 ----- 10101 Rc:1", "{FRT}, {FRA}, {FRB}",
        |b, i| arithmetic(b, i, SP, Add)),
    row("fsub{Rc}",     "111111 FRT:5 FRA:5 FRB:5 ----- 10100 Rc:1", "{FRT}, {FRA}, {FRB}",
        |b, i| arithmetic(b, i, DP, Sub)),
    row("fsubs{Rc}",    "111011 FRT:5 FRA:5 FRB:5 ----- 10100 Rc:1", "{FRT}, {FRA}, {FRB}",
        |b, i| arithmetic(b, i, SP, Sub)),
    row("fmul{Rc}",     "111111 FRT:5 FRA:5 ----- FRC:5 11001 Rc:1", "{FRT}, {FRA}, {FRC}",
        |b, i| arithmetic(b, i, DP, Mul)),
    row("fmuls{Rc}",    "111011 FRT:5 FRA:5 ----- FRC:5 11001 Rc:1", "{FRT}, {FRA}, {FRC}",
        |b, i| arithmetic(b, i, SP, Mul)),
    row("fdiv{Rc}",     "111111 FRT:5 FRA:5 FRB:5 ----- 10010 Rc:1", "{FRT}, {FRA}, {FRB}",
        |b, i| arithmetic(b, i, DP, Div)),
    row("fdivs{Rc}",    "111011 FRT:5 FRA:5 FRB:5 ----- 10010 Rc:1", "{FRT}, {FRA}, {FRB}",
        |b, i| arithmetic(b, i, SP, Div)),
    row("fsqrt{Rc}",    "111111 FRT:5 ----- FRB:5 ----- 10110 Rc:1", "{FRT}, {FRB}", |b, i| arithmetic(b, i, DP, Sqrt)),
    row("fsqrts{Rc}",   "111011 FRT:5 ----- FRB:5 ----- 10110 Rc:1", "{FRT}, {FRB}", |b, i| arithmetic(b, i, SP, Sqrt)),
    row("fmadd{Rc}",    "111111 FRT:5 FRA:5 FRB:5 FRC:5 11101 Rc:1", "{FRT}, {FRA}, {FRC}, {FRB}",
        |b, i| fused(b, i, DP, MADD)),
    row("fmadds{Rc}",   "111011 FRT:5 FRA:5 FRB:5 FRC:5 11101 Rc:1", "{FRT}, {FRA}, {FRC}, {FRB}",
        |b, i| fused(b, i, SP, MADD)),
    row("fmsub{Rc}",    "111111 FRT:5 FRA:5 FRB:5 FRC:5 11100 Rc:1", "{FRT}, {FRA}, {FRC}, {FRB}",
        |b, i| fused(b, i, DP, MSUB)),
    row("fmsubs{Rc}",   "111011 FRT:5 FRA:5 FRB:5 FRC:5 11100 Rc:1", "{FRT}, {FRA}, {FRC}, {FRB}",
        |b, i| fused(b, i, SP, MSUB)),
    row("fnmadd{Rc}",   "111111 FRT:5 FRA:5 FRB:5 FRC:5 11111 Rc:1", "{FRT}, {FRA}, {FRC}, {FRB}",
        |b, i| fused(b, i, DP, NMADD)),
    row("fnmadds{Rc}",  "111011 FRT:5 FRA:5 FRB:5 FRC:5 11111 Rc:1", "{FRT}, {FRA}, {FRC}, {FRB}",
        |b, i| fused(b, i, SP, NMADD)),
    row("fnmsub{Rc}",   "111111 FRT:5 FRA:5 FRB:5 FRC:5 11110 Rc:1", "{FRT}, {FRA}, {FRC}, {FRB}",
        |b, i| fused(b, i, DP, NMSUB)),
    row("fnmsubs{Rc}",  "111011 FRT:5 FRA:5 FRB:5 FRC:5 11110 Rc:1", "{FRT}, {FRA}, {FRC}, {FRB}",
        |b, i| fused(b, i, SP, NMSUB)),
    row("fre{Rc}",      "111111 FRT:5 ----- FRB:5 ----- 11000 Rc:1", "{FRT}, {FRB}", |b, i| reciprocal(b, i, DP)),
    row("fres{Rc}",     "111011 FRT:5 ----- FRB:5 ----- 11000 Rc:1", "{FRT}, {FRB}", |b, i| reciprocal(b, i, SP)),
    row("frsqrte{Rc}",  "111111 FRT:5 ----- FRB:5 ----- 11010 Rc:1", "{FRT}, {FRB}", |b, i| reciprocal_root(b, i, DP)),
    row("frsqrtes{Rc}", "111011 FRT:5 ----- FRB:5 ----- 11010 Rc:1", "{FRT}, {FRB}", |b, i| reciprocal_root(b, i, SP)),
    row("ftdiv",        "111111 BF:3 -- FRA:5 FRB:5 0010000000 -", "{BF}, {FRA}, {FRB}", |b, i| test_divide(b, i, DP)),
    row("ftsqrt",       "111111 BF:3 ------- FRB:5 0010100000 -", "{BF}, {FRB}", |b, i| test_root(b, i, DP)),
    row("fcmpu",        "111111 BF:3 -- FRA:5 FRB:5 0000000000 -", "{BF}, {FRA}, {FRB}",
        |b, i| compare(b, i, DP, Unordered)),
    row("fcmpo",        "111111 BF:3 -- FRA:5 FRB:5 0000100000 -", "{BF}, {FRA}, {FRB}",
        |b, i| compare(b, i, DP, Ordered)),

    row("frsp{Rc}",    "111111 FRT:5 ----- FRB:5 0000001100 Rc:1", "{FRT}, {FRB}",
        |b, i| convert(b, i, Scalar, F64, Widened)),
    row("fcfid{Rc}",   "111111 FRT:5 ----- FRB:5 1101001110 Rc:1", "{FRT}, {FRB}",
        |b, i| convert(b, i, Scalar, I64, F64)),
    row("fcfidu{Rc}",  "111111 FRT:5 ----- FRB:5 1111001110 Rc:1", "{FRT}, {FRB}",
        |b, i| convert(b, i, Scalar, U64, F64)),
    row("fcfids{Rc}",  "111011 FRT:5 ----- FRB:5 1101001110 Rc:1", "{FRT}, {FRB}",
        |b, i| convert(b, i, Scalar, I64, Widened)),
    row("fcfidus{Rc}", "111011 FRT:5 ----- FRB:5 1111001110 Rc:1", "{FRT}, {FRB}",
        |b, i| convert(b, i, Scalar, U64, Widened)),
    row("fctid{Rc}",   "111111 FRT:5 ----- FRB:5 1100101110 Rc:1", "{FRT}, {FRB}",
        |b, i| convert(b, i, Scalar, F64, I64)),
    row("fctidu{Rc}",  "111111 FRT:5 ----- FRB:5 1110101110 Rc:1", "{FRT}, {FRB}",
        |b, i| convert(b, i, Scalar, F64, U64)),
    row("fctiw{Rc}",   "111111 FRT:5 ----- FRB:5 0000001110 Rc:1", "{FRT}, {FRB}",
        |b, i| convert(b, i, Scalar, F64, I32)),
    row("fctiwu{Rc}",  "111111 FRT:5 ----- FRB:5 0010001110 Rc:1", "{FRT}, {FRB}",
        |b, i| convert(b, i, Scalar, F64, U32)),
    row("fctidz{Rc}",  "111111 FRT:5 ----- FRB:5 1100101111 Rc:1", "{FRT}, {FRB}",
        |b, i| truncate(b, i, Scalar, F64, I64)),
    row("fctiduz{Rc}", "111111 FRT:5 ----- FRB:5 1110101111 Rc:1", "{FRT}, {FRB}",
        |b, i| truncate(b, i, Scalar, F64, U64)),
    row("fctiwz{Rc}",  "111111 FRT:5 ----- FRB:5 0000001111 Rc:1", "{FRT}, {FRB}",
        |b, i| truncate(b, i, Scalar, F64, I32)),
    row("fctiwuz{Rc}", "111111 FRT:5 ----- FRB:5 0010001111 Rc:1", "{FRT}, {FRB}",
        |b, i| truncate(b, i, Scalar, F64, U32)),
    row("frin{Rc}",    "111111 FRT:5 ----- FRB:5 0110001000 Rc:1", "{FRT}, {FRB}", |b, i| round(b, i, DP, NearestAway)),
    row("friz{Rc}",    "111111 FRT:5 ----- FRB:5 0110101000 Rc:1", "{FRT}, {FRB}", |b, i| round(b, i, DP, TowardZero)),
    row("frip{Rc}",    "111111 FRT:5 ----- FRB:5 0111001000 Rc:1", "{FRT}, {FRB}", |b, i| round(b, i, DP, Up)),
    row("frim{Rc}",    "111111 FRT:5 ----- FRB:5 0111101000 Rc:1", "{FRT}, {FRB}", |b, i| round(b, i, DP, Down)),
]};

fn load_update(b: &mut Builder, i: Fields, stored: Stored) {
    updating(b, i, |b, address| stored.load(b, xt(i), address));
}

fn store_update(b: &mut Builder, i: Fields, stored: Stored) {
    updating(b, i, |b, address| stored.store(b, xt(i), address));
}

/// The number of the first register of FRTp or FRSp.
fn pair(b: &mut Builder, i: Fields) -> usize {
    invalid_if(b, rt(i).index() % 2 == 1, "a register pair starts at an even register");
    rt(i).index() & !1
}

fn load_pair(b: &mut Builder, i: Fields) {
    let (first, (base, offset)) = (pair(b, i), address(b, i));
    let value = b.load_vector(endian(b), base, offset);
    set_scalar(b, vsr(first), value.high());
    set_scalar(b, vsr(first + 1), value.low());
}

fn store_pair(b: &mut Builder, i: Fields) {
    let (first, (base, offset)) = (pair(b, i), address(b, i));
    let value = b.vector(vsr(first + 1).high(), vsr(first).high());
    b.store_vector(value, 16, endian(b), base, offset);
}

fn finish(b: &mut Builder, i: Fields, value: Val) {
    set_scalar(b, xt(i), value);
    status::record(b, i);
}

/// Joins the words of FRA and FRB that start at bit `lsb`.
fn merge_words(b: &mut Builder, i: Fields, lsb: u32) {
    let [high, low, _] = three_sources(i).map(|source| b.extract(source.high(), lsb, 32));
    let value = b.add_scaled(low, high, 32);
    finish(b, i, value);
}

fn select(b: &mut Builder, i: Fields) {
    let choose = |test, otherwise, then, _| if f64::from_bits(test) >= 0.0 { then } else { otherwise };
    let value = b.pure(choose, &three_sources(i).map(|source| source.high().into()));
    finish(b, i, value);
}
