//! Binary addition and subtraction, and the loads that test or change a sign.

use isasim_core::{BinOp, Builder, Cond, Extension, Fields, Mem, Val, Width, row, sign_extend};

use super::{binary, binary_high, update};
use crate::cc::{self, bit, test};
use crate::features::{BASE, MIE2};
use crate::operands::Part::{self, Full, High, Low};
use crate::operands::{I8, I16, I32, Place, U32, U64, r1, second};
use crate::registers::CC;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("ar",    "00011010 r1:4 r2:4",                            "{r1}, {r2}",         |b, i| binary(b, i, Low, I32, add)),
    row("ark",   "10111001 11111000 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}",   |b, i| binary(b, i, Low, I32, add)),
    row("a",     "01011010 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",         |b, i| binary(b, i, Low, I32, add)),
    row("ay",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01011010", "{r1}, {d2}",         |b, i| binary(b, i, Low, I32, add)),
    row("afi",   "11000010 r1:4 1001 i2:32",                      "{r1}, {s i2}",       |b, i| binary(b, i, Low, I32, add)),
    row("ah",    "01001010 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",         |b, i| binary(b, i, Low, I16, add)),
    row("ahy",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01111010", "{r1}, {d2}",         |b, i| binary(b, i, Low, I16, add)),
    row("ahi",   "10100111 r1:4 1010 i2:16",                      "{r1}, {s i2}",       |b, i| binary(b, i, Low, I16, add)),
    row("ahik",  "11101100 r1:4 r3:4 i2:16 -------- 11011000",    "{r1}, {r3}, {s i2}", |b, i| binary(b, i, Low, I16, add)),
    row("agr",   "10111001 00001000 -------- r1:4 r2:4",          "{r1}, {r2}",         |b, i| binary(b, i, Full, U64, add)),
    row("agrk",  "10111001 11101000 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}",   |b, i| binary(b, i, Full, U64, add)),
    row("ag",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00001000", "{r1}, {d2}",         |b, i| binary(b, i, Full, U64, add)),
    row("agfr",  "10111001 00011000 -------- r1:4 r2:4",          "{r1}, {r2}",         |b, i| binary(b, i, Full, I32, add)),
    row("agf",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00011000", "{r1}, {d2}",         |b, i| binary(b, i, Full, I32, add)),
    row("agfi",  "11000010 r1:4 1000 i2:32",                      "{r1}, {s i2}",       |b, i| binary(b, i, Full, I32, add)),
    row("aghi",  "10100111 r1:4 1011 i2:16",                      "{r1}, {s i2}",       |b, i| binary(b, i, Full, I16, add)),
    row("aghik", "11101100 r1:4 r3:4 i2:16 -------- 11011001",    "{r1}, {r3}, {s i2}", |b, i| binary(b, i, Full, I16, add)),
    row("agh",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00111000", "{r1}, {d2}",         |b, i| binary(b, i, Full, I16, add)).needs(MIE2),
    row("aih",   "11001100 r1:4 1000 i2:32",                      "{r1}, {s i2}",       |b, i| binary(b, i, High, I32, add)),
    row("ahhhr", "10111001 11001000 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}",   |b, i| binary_high(b, i, High, add)),
    row("ahhlr", "10111001 11011000 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}",   |b, i| binary_high(b, i, Low, add)),
    row("asi",   "11101011 i2:8 b1:4 dl1:12 dh1:8 01101010",      "{d1}, {s i2}",       |b, i| update(b, i, U32, I8, add)),
    row("agsi",  "11101011 i2:8 b1:4 dl1:12 dh1:8 01111010",      "{d1}, {s i2}",       |b, i| update(b, i, U64, I8, add)),

    row("alr",     "00011110 r1:4 r2:4",                            "{r1}, {r2}",         |b, i| binary(b, i, Low, U32, add_logical)),
    row("alrk",    "10111001 11111010 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}",   |b, i| binary(b, i, Low, U32, add_logical)),
    row("al",      "01011110 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",         |b, i| binary(b, i, Low, U32, add_logical)),
    row("aly",     "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01011110", "{r1}, {d2}",         |b, i| binary(b, i, Low, U32, add_logical)),
    row("alfi",    "11000010 r1:4 1011 i2:32",                      "{r1}, {u i2}",       |b, i| binary(b, i, Low, U32, add_logical)),
    row("alhsik",  "11101100 r1:4 r3:4 i2:16 -------- 11011010",    "{r1}, {r3}, {s i2}", |b, i| binary(b, i, Low, I16, add_logical)),
    row("algr",    "10111001 00001010 -------- r1:4 r2:4",          "{r1}, {r2}",         |b, i| binary(b, i, Full, U64, add_logical)),
    row("algrk",   "10111001 11101010 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}",   |b, i| binary(b, i, Full, U64, add_logical)),
    row("alg",     "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00001010", "{r1}, {d2}",         |b, i| binary(b, i, Full, U64, add_logical)),
    row("algfr",   "10111001 00011010 -------- r1:4 r2:4",          "{r1}, {r2}",         |b, i| binary(b, i, Full, U32, add_logical)),
    row("algf",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00011010", "{r1}, {d2}",         |b, i| binary(b, i, Full, U32, add_logical)),
    row("algfi",   "11000010 r1:4 1010 i2:32",                      "{r1}, {u i2}",       |b, i| binary(b, i, Full, U32, add_logical)),
    row("alghsik", "11101100 r1:4 r3:4 i2:16 -------- 11011011",    "{r1}, {r3}, {s i2}", |b, i| binary(b, i, Full, I16, add_logical)),
    row("alsih",   "11001100 r1:4 1010 i2:32",                      "{r1}, {s i2}",       |b, i| binary(b, i, High, I32, add_logical)),
    row("alsihn",  "11001100 r1:4 1011 i2:32",                      "{r1}, {s i2}",       |b, i| binary(b, i, High, I32, add_quietly)),
    row("alhhhr",  "10111001 11001010 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}",   |b, i| binary_high(b, i, High, add_logical)),
    row("alhhlr",  "10111001 11011010 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}",   |b, i| binary_high(b, i, Low, add_logical)),
    row("alsi",    "11101011 i2:8 b1:4 dl1:12 dh1:8 01101110",      "{d1}, {s i2}",       |b, i| update(b, i, U32, I8, add_logical)),
    row("algsi",   "11101011 i2:8 b1:4 dl1:12 dh1:8 01111110",      "{d1}, {s i2}",       |b, i| update(b, i, U64, I8, add_logical)),
    row("alcr",    "10111001 10011000 -------- r1:4 r2:4",          "{r1}, {r2}",         |b, i| binary(b, i, Low, U32, add_with_carry)),
    row("alc",     "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10011000", "{r1}, {d2}",         |b, i| binary(b, i, Low, U32, add_with_carry)),
    row("alcgr",   "10111001 10001000 -------- r1:4 r2:4",          "{r1}, {r2}",         |b, i| binary(b, i, Full, U64, add_with_carry)),
    row("alcg",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10001000", "{r1}, {d2}",         |b, i| binary(b, i, Full, U64, add_with_carry)),

    row("sr",    "00011011 r1:4 r2:4",                            "{r1}, {r2}",       |b, i| binary(b, i, Low, I32, subtract)),
    row("srk",   "10111001 11111001 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary(b, i, Low, I32, subtract)),
    row("s",     "01011011 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",       |b, i| binary(b, i, Low, I32, subtract)),
    row("sy",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01011011", "{r1}, {d2}",       |b, i| binary(b, i, Low, I32, subtract)),
    row("sh",    "01001011 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",       |b, i| binary(b, i, Low, I16, subtract)),
    row("shy",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01111011", "{r1}, {d2}",       |b, i| binary(b, i, Low, I16, subtract)),
    row("sgr",   "10111001 00001001 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| binary(b, i, Full, U64, subtract)),
    row("sgrk",  "10111001 11101001 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary(b, i, Full, U64, subtract)),
    row("sg",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00001001", "{r1}, {d2}",       |b, i| binary(b, i, Full, U64, subtract)),
    row("sgfr",  "10111001 00011001 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| binary(b, i, Full, I32, subtract)),
    row("sgf",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00011001", "{r1}, {d2}",       |b, i| binary(b, i, Full, I32, subtract)),
    row("sgh",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00111001", "{r1}, {d2}",       |b, i| binary(b, i, Full, I16, subtract)).needs(MIE2),
    row("shhhr", "10111001 11001001 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary_high(b, i, High, subtract)),
    row("shhlr", "10111001 11011001 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary_high(b, i, Low, subtract)),

    row("slr",    "00011111 r1:4 r2:4",                            "{r1}, {r2}",       |b, i| binary(b, i, Low, U32, subtract_logical)),
    row("slrk",   "10111001 11111011 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary(b, i, Low, U32, subtract_logical)),
    row("sl",     "01011111 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",       |b, i| binary(b, i, Low, U32, subtract_logical)),
    row("sly",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01011111", "{r1}, {d2}",       |b, i| binary(b, i, Low, U32, subtract_logical)),
    row("slfi",   "11000010 r1:4 0101 i2:32",                      "{r1}, {u i2}",     |b, i| binary(b, i, Low, U32, subtract_logical)),
    row("slgr",   "10111001 00001011 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| binary(b, i, Full, U64, subtract_logical)),
    row("slgrk",  "10111001 11101011 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary(b, i, Full, U64, subtract_logical)),
    row("slg",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00001011", "{r1}, {d2}",       |b, i| binary(b, i, Full, U64, subtract_logical)),
    row("slgfr",  "10111001 00011011 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| binary(b, i, Full, U32, subtract_logical)),
    row("slgf",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00011011", "{r1}, {d2}",       |b, i| binary(b, i, Full, U32, subtract_logical)),
    row("slgfi",  "11000010 r1:4 0100 i2:32",                      "{r1}, {u i2}",     |b, i| binary(b, i, Full, U32, subtract_logical)),
    row("slhhhr", "10111001 11001011 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary_high(b, i, High, subtract_logical)),
    row("slhhlr", "10111001 11011011 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary_high(b, i, Low, subtract_logical)),
    row("slbr",   "10111001 10011001 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| binary(b, i, Low, U32, subtract_with_borrow)),
    row("slb",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10011001", "{r1}, {d2}",       |b, i| binary(b, i, Low, U32, subtract_with_borrow)),
    row("slbgr",  "10111001 10001001 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| binary(b, i, Full, U64, subtract_with_borrow)),
    row("slbg",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10001001", "{r1}, {d2}",       |b, i| binary(b, i, Full, U64, subtract_with_borrow)),

    row("ltr",   "00010010 r1:4 r2:4",                            "{r1}, {r2}", |b, i| unary(b, i, Low, I32, load_and_test)),
    row("lt",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00010010", "{r1}, {d2}", |b, i| unary(b, i, Low, I32, load_and_test)),
    row("ltgr",  "10111001 00000010 -------- r1:4 r2:4",          "{r1}, {r2}", |b, i| unary(b, i, Full, U64, load_and_test)),
    row("ltg",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00000010", "{r1}, {d2}", |b, i| unary(b, i, Full, U64, load_and_test)),
    row("ltgfr", "10111001 00010010 -------- r1:4 r2:4",          "{r1}, {r2}", |b, i| unary(b, i, Full, I32, load_and_test)),
    row("ltgf",  "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00110010", "{r1}, {d2}", |b, i| unary(b, i, Full, I32, load_and_test)),
    row("lcr",   "00010011 r1:4 r2:4",                            "{r1}, {r2}", |b, i| unary(b, i, Low, I32, complement)),
    row("lcgr",  "10111001 00000011 -------- r1:4 r2:4",          "{r1}, {r2}", |b, i| unary(b, i, Full, U64, complement)),
    row("lcgfr", "10111001 00010011 -------- r1:4 r2:4",          "{r1}, {r2}", |b, i| unary(b, i, Full, I32, complement)),
    row("lpr",   "00010000 r1:4 r2:4",                            "{r1}, {r2}", |b, i| unary(b, i, Low, I32, positive)),
    row("lpgr",  "10111001 00000000 -------- r1:4 r2:4",          "{r1}, {r2}", |b, i| unary(b, i, Full, U64, positive)),
    row("lpgfr", "10111001 00010000 -------- r1:4 r2:4",          "{r1}, {r2}", |b, i| unary(b, i, Full, I32, positive)),
    row("lnr",   "00010001 r1:4 r2:4",                            "{r1}, {r2}", |b, i| unary(b, i, Low, I32, negative)),
    row("lngr",  "10111001 00000001 -------- r1:4 r2:4",          "{r1}, {r2}", |b, i| unary(b, i, Full, U64, negative)),
    row("lngfr", "10111001 00010001 -------- r1:4 r2:4",          "{r1}, {r2}", |b, i| unary(b, i, Full, I32, negative)),
]};

fn most_negative(width: Width) -> i64 {
    i64::MIN >> (64 - width.bits())
}

/// Writes `x op y` to its place, and gives it.
fn deliver(b: &mut Builder, to: Place, op: BinOp, x: Val, y: Val) -> Val {
    let result = b.binary(op, to.width(), x, y);
    to.write(b, result);
    result
}

pub fn add(b: &mut Builder, to: Place, x: Val, y: Val) {
    let (width, y) = (to.width(), b.copy(y));
    let x_is_negative = b.extract(x, width.bits() - 1, 1);
    let sum = deliver(b, to, BinOp::Add, x, y);
    let overflow = match y {
        // With a constant, only a sum that wrapped can lie this close to the far end of the range.
        Val::Imm(y) => {
            let y = sign_extend(y, width.bits());
            test(if y < 0 { Cond::GeS } else { Cond::LtS }, width, sum, most_negative(width).wrapping_add(y))
        }
        Val::Reg(_) => Cond::Ne.of(b.compare(test(Cond::LtS, width, sum, y)), x_is_negative),
    };
    cc::sign_or_overflow(b, width, sum, overflow);
}

fn add_quietly(b: &mut Builder, to: Place, x: Val, y: Val) {
    deliver(b, to, BinOp::Add, x, y);
}

/// The code's left bit is the carry, and its right bit says that the sum is not zero.
fn logical_code(b: &mut Builder, width: Width, sum: Val, carry: Val) {
    let [without, with] =
        [0, 2].map(|code| b.order(test(Cond::LtU, width, sum, 0), [bit(code), bit(code), bit(code + 1)]));
    let code = b.select(Cond::Ne.of(carry, 0), with, without);
    b.set(CC, code);
}

pub fn add_logical(b: &mut Builder, to: Place, x: Val, y: Val) {
    let (width, y) = (to.width(), b.copy(y));
    let sum = deliver(b, to, BinOp::Add, x, y);
    let carry = b.compare(test(Cond::LtU, width, sum, y));
    logical_code(b, width, sum, carry);
}

fn add_with_carry(b: &mut Builder, to: Place, x: Val, y: Val) {
    let (width, carry) = (to.width(), b.compare(Cond::AnyBits.of(CC, bit(2) | bit(3))));
    let (sum, carry) = b.add_with_carry(width, x, y, carry);
    to.write(b, sum);
    logical_code(b, width, sum, carry);
}

fn subtract(b: &mut Builder, to: Place, x: Val, y: Val) {
    let width = to.width();
    let true_sign = b.order(test(Cond::LtS, width, x, y), cc::ORDER);
    let difference = deliver(b, to, BinOp::Sub, x, y);
    let sign = b.order(test(Cond::LtS, width, difference, 0), cc::ORDER);
    let code = b.select(Cond::Eq.of(sign, true_sign), sign, bit(3));
    b.set(CC, code);
}

fn subtract_logical(b: &mut Builder, to: Place, x: Val, y: Val) {
    let code = b.order(test(Cond::LtU, to.width(), x, y), [bit(1), bit(2), bit(3)]);
    b.set(CC, code);
    deliver(b, to, BinOp::Sub, x, y);
}

fn subtract_with_borrow(b: &mut Builder, to: Place, x: Val, y: Val) {
    let inverted = b.not(y);
    add_with_carry(b, to, x, inverted);
}

fn unary(b: &mut Builder, i: Fields, part: Part, shape: Mem, operation: fn(&mut Builder, Place, Val)) {
    let x = second(b, i, part, shape);
    operation(b, Place::Register(part, r1(i)), x);
}

fn load_and_test(b: &mut Builder, to: Place, x: Val) {
    to.write(b, x);
    cc::sign(b, to.width(), x);
}

fn complement(b: &mut Builder, to: Place, x: Val) {
    let (width, result) = (to.width(), deliver(b, to, BinOp::Sub, Val::Imm(0), x));
    cc::sign_or_overflow(b, width, result, test(Cond::Eq, width, result, most_negative(width)));
}

fn positive(b: &mut Builder, to: Place, x: Val) {
    let negated = b.sub(0, x);
    let result = deliver(b, to, BinOp::MaxS, x, negated);
    let code = b.order(test(Cond::LtS, to.width(), result, 0), [bit(3), bit(0), bit(2)]);
    b.set(CC, code);
}

fn negative(b: &mut Builder, to: Place, x: Val) {
    let negated = b.sub(0, x);
    let result = deliver(b, to, BinOp::MinS, x, negated);
    cc::sign(b, to.width(), result);
}
