//! Binary multiplication and division.

use isasim_core::{BinOp, Builder, Cond, Extension, Fields, Mem, Trap, Val, Width, row};

use super::binary;
use crate::cc;
use crate::features::{BASE, MIE2};
use crate::operands::Part::{Full, Low};
use crate::operands::{I16, I32, Place, U32, U64, extended, pair, r3, second};

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("msr",    "10110010 01010010 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| binary(b, i, Low, I32, single)),
    row("ms",     "01110001 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",       |b, i| binary(b, i, Low, I32, single)),
    row("msy",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01010001", "{r1}, {d2}",       |b, i| binary(b, i, Low, I32, single)),
    row("msfi",   "11000010 r1:4 0001 i2:32",                      "{r1}, {s i2}",     |b, i| binary(b, i, Low, I32, single)),
    row("mh",     "01001100 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",       |b, i| binary(b, i, Low, I16, single)),
    row("mhy",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01111100", "{r1}, {d2}",       |b, i| binary(b, i, Low, I16, single)),
    row("mhi",    "10100111 r1:4 1100 i2:16",                      "{r1}, {s i2}",     |b, i| binary(b, i, Low, I16, single)),
    row("msgr",   "10111001 00001100 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| binary(b, i, Full, U64, single)),
    row("msg",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00001100", "{r1}, {d2}",       |b, i| binary(b, i, Full, U64, single)),
    row("msgfr",  "10111001 00011100 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| binary(b, i, Full, I32, single)),
    row("msgf",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00011100", "{r1}, {d2}",       |b, i| binary(b, i, Full, I32, single)),
    row("msgfi",  "11000010 r1:4 0000 i2:32",                      "{r1}, {s i2}",     |b, i| binary(b, i, Full, I32, single)),
    row("mghi",   "10100111 r1:4 1101 i2:16",                      "{r1}, {s i2}",     |b, i| binary(b, i, Full, I16, single)),
    row("mgh",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00111100", "{r1}, {d2}",       |b, i| binary(b, i, Full, I16, single)).needs(MIE2),
    row("msrkc",  "10111001 11111101 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary(b, i, Low, I32, single_with_code)).needs(MIE2),
    row("msc",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01010011", "{r1}, {d2}",       |b, i| binary(b, i, Low, I32, single_with_code)).needs(MIE2),
    row("msgrkc", "10111001 11101101 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| binary(b, i, Full, U64, single_with_code)).needs(MIE2),
    row("msgc",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10000011", "{r1}, {d2}",       |b, i| binary(b, i, Full, U64, single_with_code)).needs(MIE2),
    row("mr",     "00011100 r1:4 r2:4",                            "{r1}, {r2}",       |b, i| multiply_words(b, i, I32)),
    row("m",      "01011100 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",       |b, i| multiply_words(b, i, I32)),
    row("mfy",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01011100", "{r1}, {d2}",       |b, i| multiply_words(b, i, I32)),
    row("mlr",    "10111001 10010110 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| multiply_words(b, i, U32)),
    row("ml",     "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10010110", "{r1}, {d2}",       |b, i| multiply_words(b, i, U32)),
    row("mgrk",   "10111001 11101100 r3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {r3}", |b, i| multiply_doublewords(b, i, BinOp::MulHighS)).needs(MIE2),
    row("mg",     "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10000100", "{r1}, {d2}",       |b, i| multiply_doublewords(b, i, BinOp::MulHighS)).needs(MIE2),
    row("mlgr",   "10111001 10000110 -------- r1:4 r2:4",          "{r1}, {r2}",       |b, i| multiply_doublewords(b, i, BinOp::MulHighU)),
    row("mlg",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10000110", "{r1}, {d2}",       |b, i| multiply_doublewords(b, i, BinOp::MulHighU)),

    row("dr",    "00011101 r1:4 r2:4",                            "{r1}, {r2}", |b, i| divide_words(b, i, I32)),
    row("d",     "01011101 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}", |b, i| divide_words(b, i, I32)),
    row("dlr",   "10111001 10010111 -------- r1:4 r2:4",          "{r1}, {r2}", |b, i| divide_words(b, i, U32)),
    row("dl",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10010111", "{r1}, {d2}", |b, i| divide_words(b, i, U32)),
    row("dsgr",  "10111001 00001101 -------- r1:4 r2:4",          "{r1}, {r2}", |b, i| divide_single(b, i, U64)),
    row("dsg",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00001101", "{r1}, {d2}", |b, i| divide_single(b, i, U64)),
    row("dsgfr", "10111001 00011101 -------- r1:4 r2:4",          "{r1}, {r2}", |b, i| divide_single(b, i, I32)),
    row("dsgf",  "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00011101", "{r1}, {d2}", |b, i| divide_single(b, i, I32)),
    row("dlgr",  "10111001 10000111 -------- r1:4 r2:4",          "{r1}, {r2}", divide_logical),
    row("dlg",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10000111", "{r1}, {d2}", divide_logical),
]};

fn single(b: &mut Builder, to: Place, x: Val, y: Val) {
    let product = b.mul(x, y);
    to.write(b, product);
}

fn single_with_code(b: &mut Builder, to: Place, x: Val, y: Val) {
    let width = to.width();
    let (high, product) = (b.binary(BinOp::MulHighS, width, x, y), b.mul(x, y));
    to.write(b, product);
    let sign = b.binary(BinOp::Sar, width, product, width.bits() - 1);
    cc::sign_or_overflow(b, width, product, Cond::Ne.of(high, sign));
}

fn multiply_words(b: &mut Builder, i: Fields, shape: Mem) {
    let (even, odd) = pair(b, i, "r1");
    let (x, y) = (extended(b, odd, shape), second(b, i, Full, shape));
    let product = b.mul(x, y);
    let high = b.shr(product, 32);
    Low.write(b, even, high);
    Low.write(b, odd, product);
}

fn multiply_doublewords(b: &mut Builder, i: Fields, high_half: BinOp) {
    let (even, odd) = pair(b, i, "r1");
    let (x, y) = (if i.get("r3").is_some() { r3(i) } else { odd }, second(b, i, Full, U64));
    let (high, low) = (b.binary(high_half, Width::W64, x, y), b.mul(x, y));
    b.set(odd, low);
    b.set(even, high);
}

fn remainder(b: &mut Builder, dividend: impl Into<Val>, divisor: Val, quotient: Val) -> Val {
    let product = b.mul(quotient, divisor);
    b.sub(dividend, product)
}

fn divide_words(b: &mut Builder, i: Fields, shape: Mem) {
    let (even, odd) = pair(b, i, "r1");
    let (dividend, divisor) = (b.insert(odd, even, 32, 32), second(b, i, Full, shape));
    b.trap_if(Cond::Eq.of(divisor, 0), Trap::IntegerDivide);
    let quotient = b.binary(if shape.signed { BinOp::DivS } else { BinOp::DivU }, Width::W64, dividend, divisor);
    let fitted = extended(b, quotient, shape);
    b.trap_if(Cond::Ne.of(fitted, quotient), Trap::IntegerDivide);
    let rest = remainder(b, dividend, divisor, quotient);
    Low.write(b, even, rest);
    Low.write(b, odd, quotient);
}

fn divide_single(b: &mut Builder, i: Fields, shape: Mem) {
    let (even, odd) = pair(b, i, "r1");
    let divisor = second(b, i, Full, shape);
    b.trap_if(Cond::Eq.of(divisor, 0), Trap::IntegerDivide);
    b.when(Cond::Eq.of(divisor, -1), |b| b.trap_if(Cond::Eq.of(odd, i64::MIN), Trap::IntegerDivide));
    let quotient = b.binary(BinOp::DivS, Width::W64, odd, divisor);
    let rest = remainder(b, odd, divisor, quotient);
    b.set(even, rest);
    b.set(odd, quotient);
}

fn divide_logical(b: &mut Builder, i: Fields) {
    fn divide(high: u64, low: u64, divisor: u64, _: u64) -> u64 {
        (u128::from(high) << 64 | u128::from(low)).checked_div(divisor.into()).unwrap_or(0) as u64
    }
    let (even, odd) = pair(b, i, "r1");
    let divisor = second(b, i, Full, U64);
    b.trap_if(Cond::GeU.of(even, divisor), Trap::IntegerDivide);
    let quotient = b.pure(divide, &[even.into(), odd.into(), divisor]);
    let rest = remainder(b, odd, divisor, quotient);
    b.set(even, rest);
    b.set(odd, quotient);
}
