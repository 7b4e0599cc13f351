//! Multiplication and division, and their registers HI and LO.

use isasim_core::BinOp::{self, Add, DivS, DivU, Mul, MulHighS, MulHighU, RemS, RemU, Sub};
use isasim_core::Width::{self, S32, U32, W64};
use isasim_core::{Builder, Context, Extension, Features, Fields, row};

use crate::features::{GP64, R1};
use crate::registers::{HI, LO};
use crate::shapes::*;

const DIVIDE: &str = "$zero, {r rs}, {r rt}";

#[rustfmt::skip]
pub const MULTIPLY: Extension = Extension { name: "multiply", needs: Features::empty(), rows: &[
    row("mfhi",   "000000 00000 00000 rd:5 00000 010000", "{r rd}", |b, i| b.set(rd(i), HI)),
    row("mthi",   "000000 rs:5 00000 00000 00000 010001", "{r rs}", |b, i| b.set(HI, rs(i))),
    row("mflo",   "000000 00000 00000 rd:5 00000 010010", "{r rd}", |b, i| b.set(rd(i), LO)),
    row("mtlo",   "000000 rs:5 00000 00000 00000 010011", "{r rs}", |b, i| b.set(LO, rs(i))),
    row("mult",   "000000 rs:5 rt:5 00000 00000 011000", RS_RT, |b, i| pair(b, i, S32, MulHighS, Mul)),
    row("multu",  "000000 rs:5 rt:5 00000 00000 011001", RS_RT, |b, i| pair(b, i, S32, MulHighU, Mul)),
    row("div",    "000000 rs:5 rt:5 00000 00000 011010", DIVIDE, |b, i| divide(b, i, S32, RemS, DivS)),
    row("divu",   "000000 rs:5 rt:5 00000 00000 011011", DIVIDE, |b, i| divide(b, i, S32, RemU, DivU)),
    row("dmult",  "000000 rs:5 rt:5 00000 00000 011100", RS_RT, |b, i| pair(b, i, W64, MulHighS, Mul)).needs(GP64),
    row("dmultu", "000000 rs:5 rt:5 00000 00000 011101", RS_RT, |b, i| pair(b, i, W64, MulHighU, Mul)).needs(GP64),
    row("ddiv",   "000000 rs:5 rt:5 00000 00000 011110", DIVIDE, |b, i| divide(b, i, W64, RemS, DivS)).needs(GP64),
    row("ddivu",  "000000 rs:5 rt:5 00000 00000 011111", DIVIDE, |b, i| divide(b, i, W64, RemU, DivU)).needs(GP64),
    row("madd",   "011100 rs:5 rt:5 00000 00000 000000", RS_RT, |b, i| accumulate(b, i, Add, S32)).needs(R1),
    row("maddu",  "011100 rs:5 rt:5 00000 00000 000001", RS_RT, |b, i| accumulate(b, i, Add, U32)).needs(R1),
    row("msub",   "011100 rs:5 rt:5 00000 00000 000100", RS_RT, |b, i| accumulate(b, i, Sub, S32)).needs(R1),
    row("msubu",  "011100 rs:5 rt:5 00000 00000 000101", RS_RT, |b, i| accumulate(b, i, Sub, U32)).needs(R1),
    row("mul",    "011100 rs:5 rt:5 rd:5 00000 000010", RD_RS_RT, multiply).needs(R1),
]};

fn pair(b: &mut Builder, i: Fields, width: Width, high: BinOp, low: BinOp) {
    expect_words(b, width, [rs(i).into(), rt(i).into()]);
    for (dst, op) in [(HI, high), (LO, low)] {
        let result = b.binary(op, width, rs(i), rt(i));
        b.set(dst, result);
    }
}

fn spoil_hi_and_lo(cx: &mut Context<'_>) {
    cx.undefined(HI, u64::MAX);
    cx.undefined(LO, u64::MAX);
}

/// Division by zero does not trap; compilers test for it beside the division.
fn divide(b: &mut Builder, i: Fields, width: Width, remainder: BinOp, quotient: BinOp) {
    let divisor = rt(i);
    b.note(move |cx| {
        if cx.get(divisor) == 0 {
            spoil_hi_and_lo(cx);
        }
    });
    pair(b, i, width, remainder, quotient);
}

fn multiply(b: &mut Builder, i: Fields) {
    expect_words(b, S32, [rs(i).into(), rt(i).into()]);
    b.note(spoil_hi_and_lo);
    let product = b.binary(Mul, S32, rs(i), rt(i));
    b.set(rd(i), product);
}

/// `extension` says whether the factors are signed.
fn accumulate(b: &mut Builder, i: Fields, op: BinOp, extension: Width) {
    expect_words(b, S32, [rs(i).into(), rt(i).into()]);
    let (x, y) = (b.extend(extension, rs(i)), b.extend(extension, rt(i)));
    let (product, old) = (b.mul(x, y), b.insert(LO, HI, 32, 32));
    let total = b.binary(op, W64, old, product);
    for (dst, lsb) in [(HI, 32), (LO, 0)] {
        let half = b.extract_signed(total, lsb, 32);
        b.set(dst, half);
    }
}
