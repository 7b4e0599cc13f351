//! Loads, stores and sign changes that do not look at a number's format.

use isasim_core::float::Format::{self, Double, Quad, Single};
use isasim_core::{Builder, Extension, Fields, row};

use super::number::Number;
use super::number::SignChange::{self, Complement, Negative, Positive};
use super::{read, register, register_number, second, set_register, write};
use crate::features::BASE;
use crate::operands::{Address, U32, U64, r1, r2};

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "floating-point support", needs: BASE, rows: &[
    row("ler",   "00111000 r1:4 r2:4",                              "{f1}, {f2}",       |b, i| load(b, i, Single)),
    row("le",    "01111000 r1:4 x2:4 b2:4 d2:12",                   "{f1}, {d2}",       |b, i| load(b, i, Single)),
    row("ley",   "11101101 r1:4 x2:4 b2:4 dl2:12 dh2:8 01100100",   "{f1}, {d2}",       |b, i| load(b, i, Single)),
    row("ldr",   "00101000 r1:4 r2:4",                              "{f1}, {f2}",       |b, i| load(b, i, Double)),
    row("ld",    "01101000 r1:4 x2:4 b2:4 d2:12",                   "{f1}, {d2}",       |b, i| load(b, i, Double)),
    row("ldy",   "11101101 r1:4 x2:4 b2:4 dl2:12 dh2:8 01100101",   "{f1}, {d2}",       |b, i| load(b, i, Double)),
    row("lxr",   "10110011 01100101 -------- r1:4 r2:4",            "{f1}, {f2}",       |b, i| load(b, i, Quad)),
    row("lzer",  "10110011 01110100 -------- r1:4 ----",            "{f1}",             |b, i| load_zero(b, i, Single)),
    row("lzdr",  "10110011 01110101 -------- r1:4 ----",            "{f1}",             |b, i| load_zero(b, i, Double)),
    row("lzxr",  "10110011 01110110 -------- r1:4 ----",            "{f1}",             |b, i| load_zero(b, i, Quad)),
    row("lder",  "10110011 00100100 -------- r1:4 r2:4",            "{f1}, {f2}",       load_lengthened),
    row("lde",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00100100", "{f1}, {d2}",       load_lengthened),
    row("ste",   "01110000 r1:4 x2:4 b2:4 d2:12",                   "{f1}, {d2}",       |b, i| store(b, i, Single)),
    row("stey",  "11101101 r1:4 x2:4 b2:4 dl2:12 dh2:8 01100110",   "{f1}, {d2}",       |b, i| store(b, i, Single)),
    row("std",   "01100000 r1:4 x2:4 b2:4 d2:12",                   "{f1}, {d2}",       |b, i| store(b, i, Double)),
    row("stdy",  "11101101 r1:4 x2:4 b2:4 dl2:12 dh2:8 01100111",   "{f1}, {d2}",       |b, i| store(b, i, Double)),
    row("ldgr",  "10110011 11000001 -------- r1:4 r2:4",            "{f1}, {r2}",       |b, i| set_register(b, i.index("r1"), r2(i))),
    row("lgdr",  "10110011 11001101 -------- r1:4 r2:4",            "{r1}, {f2}",       |b, i| b.set(r1(i), register(i, "r2"))),
    row("lcdfr", "10110011 01110011 -------- r1:4 r2:4",            "{f1}, {f2}",       |b, i| change_sign(b, i, Complement)),
    row("lndfr", "10110011 01110001 -------- r1:4 r2:4",            "{f1}, {f2}",       |b, i| change_sign(b, i, Negative)),
    row("lpdfr", "10110011 01110000 -------- r1:4 r2:4",            "{f1}, {f2}",       |b, i| change_sign(b, i, Positive)),
    row("cpsdr", "10110011 01110010 r3:4 ---- r1:4 r2:4",           "{f1}, {f3}, {f2}", copy_sign),
]};

fn load(b: &mut Builder, i: Fields, format: Format) {
    register_number(b, i, "r1", format);
    let value = second(b, i, format);
    write(b, i, format, value);
}

fn load_zero(b: &mut Builder, i: Fields, format: Format) {
    register_number(b, i, "r1", format);
    write(b, i, format, Number::ZERO);
}

/// This one is hexadecimal, but it only appends zeros, and compilers use it to load any short number.
fn load_lengthened(b: &mut Builder, i: Fields) {
    let short = second(b, i, Single);
    let long = b.shl(short.low, 32);
    set_register(b, i.index("r1"), long);
}

fn store(b: &mut Builder, i: Fields, format: Format) {
    let value = read(b, i, "r1", format);
    Address::second(b, i).store(b, if format == Double { U64 } else { U32 }, value.low);
}

fn change_sign(b: &mut Builder, i: Fields, change: SignChange) {
    let value = change.apply(b, register(i, "r2").into(), 1 << 63);
    set_register(b, i.index("r1"), value);
}

fn copy_sign(b: &mut Builder, i: Fields) {
    let value = b.insert(register(i, "r3"), register(i, "r2"), 0, 63);
    set_register(b, i.index("r1"), value);
}
