//! Conversions between the binary formats, and to and from integers.

use isasim_core::float::Format::{self, Double, Quad, Single};
use isasim_core::float::{Flags, Int};
use isasim_core::{Builder, Extension, Fields, FloatOp, Val, row};

use super::number::{Method, operate, sign_code, to_integer};
use super::{register_number, second, write};
use crate::cc;
use crate::features::BASE;
use crate::operands::Part::{Full, Low};
use crate::operands::{r1, r2};

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "binary floating point", needs: BASE, rows: &[
    row("ldebr",  "10110011 00000100 -------- r1:4 r2:4",            "{f1}, {f2}",             |b, i| convert(b, i, Single, Double)),
    row("ldeb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00000100", "{f1}, {d2}",             |b, i| convert(b, i, Single, Double)),
    row("lxebr",  "10110011 00000110 -------- r1:4 r2:4",            "{f1}, {f2}",             |b, i| convert(b, i, Single, Quad)),
    row("lxeb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00000110", "{f1}, {d2}",             |b, i| convert(b, i, Single, Quad)),
    row("lxdbr",  "10110011 00000101 -------- r1:4 r2:4",            "{f1}, {f2}",             |b, i| convert(b, i, Double, Quad)),
    row("lxdb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00000101", "{f1}, {d2}",             |b, i| convert(b, i, Double, Quad)),
    row("ledbra", "10110011 01000100 m3:4 m4:4 r1:4 r2:4",           "{f1}, {m3}, {f2}, {m4}", |b, i| convert(b, i, Double, Single)),
    row("lexbra", "10110011 01000110 m3:4 m4:4 r1:4 r2:4",           "{f1}, {m3}, {f2}, {m4}", |b, i| convert(b, i, Quad, Single)),
    row("ldxbra", "10110011 01000101 m3:4 m4:4 r1:4 r2:4",           "{f1}, {m3}, {f2}, {m4}", |b, i| convert(b, i, Quad, Double)),
    row("fiebra", "10110011 01010111 m3:4 m4:4 r1:4 r2:4",           "{f1}, {m3}, {f2}, {m4}", |b, i| load_integer(b, i, Single)),
    row("fidbra", "10110011 01011111 m3:4 m4:4 r1:4 r2:4",           "{f1}, {m3}, {f2}, {m4}", |b, i| load_integer(b, i, Double)),
    row("fixbra", "10110011 01000111 m3:4 m4:4 r1:4 r2:4",           "{f1}, {m3}, {f2}, {m4}", |b, i| load_integer(b, i, Quad)),

    row("cefbra", "10110011 10010100 m3:4 m4:4 r1:4 r2:4", "{f1}, {m3}, {r2}, {m4}", |b, i| from_fixed(b, i, Int::I32, Single)),
    row("cdfbra", "10110011 10010101 m3:4 m4:4 r1:4 r2:4", "{f1}, {m3}, {r2}, {m4}", |b, i| from_fixed(b, i, Int::I32, Double)),
    row("cxfbra", "10110011 10010110 m3:4 m4:4 r1:4 r2:4", "{f1}, {m3}, {r2}, {m4}", |b, i| from_fixed(b, i, Int::I32, Quad)),
    row("cegbra", "10110011 10100100 m3:4 m4:4 r1:4 r2:4", "{f1}, {m3}, {r2}, {m4}", |b, i| from_fixed(b, i, Int::I64, Single)),
    row("cdgbra", "10110011 10100101 m3:4 m4:4 r1:4 r2:4", "{f1}, {m3}, {r2}, {m4}", |b, i| from_fixed(b, i, Int::I64, Double)),
    row("cxgbra", "10110011 10100110 m3:4 m4:4 r1:4 r2:4", "{f1}, {m3}, {r2}, {m4}", |b, i| from_fixed(b, i, Int::I64, Quad)),
    row("celfbr", "10110011 10010000 m3:4 m4:4 r1:4 r2:4", "{f1}, {m3}, {r2}, {m4}", |b, i| from_fixed(b, i, Int::U32, Single)),
    row("cdlfbr", "10110011 10010001 m3:4 m4:4 r1:4 r2:4", "{f1}, {m3}, {r2}, {m4}", |b, i| from_fixed(b, i, Int::U32, Double)),
    row("cxlfbr", "10110011 10010010 m3:4 m4:4 r1:4 r2:4", "{f1}, {m3}, {r2}, {m4}", |b, i| from_fixed(b, i, Int::U32, Quad)),
    row("celgbr", "10110011 10100000 m3:4 m4:4 r1:4 r2:4", "{f1}, {m3}, {r2}, {m4}", |b, i| from_fixed(b, i, Int::U64, Single)),
    row("cdlgbr", "10110011 10100001 m3:4 m4:4 r1:4 r2:4", "{f1}, {m3}, {r2}, {m4}", |b, i| from_fixed(b, i, Int::U64, Double)),
    row("cxlgbr", "10110011 10100010 m3:4 m4:4 r1:4 r2:4", "{f1}, {m3}, {r2}, {m4}", |b, i| from_fixed(b, i, Int::U64, Quad)),

    row("cfebra", "10110011 10011000 m3:4 m4:4 r1:4 r2:4", "{r1}, {m3}, {f2}, {m4}", |b, i| to_fixed(b, i, Single, Int::I32)),
    row("cfdbra", "10110011 10011001 m3:4 m4:4 r1:4 r2:4", "{r1}, {m3}, {f2}, {m4}", |b, i| to_fixed(b, i, Double, Int::I32)),
    row("cfxbra", "10110011 10011010 m3:4 m4:4 r1:4 r2:4", "{r1}, {m3}, {f2}, {m4}", |b, i| to_fixed(b, i, Quad, Int::I32)),
    row("cgebra", "10110011 10101000 m3:4 m4:4 r1:4 r2:4", "{r1}, {m3}, {f2}, {m4}", |b, i| to_fixed(b, i, Single, Int::I64)),
    row("cgdbra", "10110011 10101001 m3:4 m4:4 r1:4 r2:4", "{r1}, {m3}, {f2}, {m4}", |b, i| to_fixed(b, i, Double, Int::I64)),
    row("cgxbra", "10110011 10101010 m3:4 m4:4 r1:4 r2:4", "{r1}, {m3}, {f2}, {m4}", |b, i| to_fixed(b, i, Quad, Int::I64)),
    row("clfebr", "10110011 10011100 m3:4 m4:4 r1:4 r2:4", "{r1}, {m3}, {f2}, {m4}", |b, i| to_fixed(b, i, Single, Int::U32)),
    row("clfdbr", "10110011 10011101 m3:4 m4:4 r1:4 r2:4", "{r1}, {m3}, {f2}, {m4}", |b, i| to_fixed(b, i, Double, Int::U32)),
    row("clfxbr", "10110011 10011110 m3:4 m4:4 r1:4 r2:4", "{r1}, {m3}, {f2}, {m4}", |b, i| to_fixed(b, i, Quad, Int::U32)),
    row("clgebr", "10110011 10101100 m3:4 m4:4 r1:4 r2:4", "{r1}, {m3}, {f2}, {m4}", |b, i| to_fixed(b, i, Single, Int::U64)),
    row("clgdbr", "10110011 10101101 m3:4 m4:4 r1:4 r2:4", "{r1}, {m3}, {f2}, {m4}", |b, i| to_fixed(b, i, Double, Int::U64)),
    row("clgxbr", "10110011 10101110 m3:4 m4:4 r1:4 r2:4", "{r1}, {m3}, {f2}, {m4}", |b, i| to_fixed(b, i, Quad, Int::U64)),
]};

fn method(b: &mut Builder, i: Fields) -> Method {
    Method::new(b, i.get("m3").unwrap_or(0), i.get("m4").unwrap_or(0))
}

/// R1 must start a pair if either format is the extended one.
fn convert(b: &mut Builder, i: Fields, from: Format, to: Format) {
    register_number(b, i, "r1", if from == Quad { from } else { to });
    let (method, x) = (method(b, i), second(b, i, from));
    let result = operate(b, FloatOp::Convert(to), from, method, &[x]);
    write(b, i, to, result);
}

fn load_integer(b: &mut Builder, i: Fields, format: Format) {
    register_number(b, i, "r1", format);
    let (method, x) = (method(b, i), second(b, i, format));
    let result = operate(b, FloatOp::RoundToIntegral { signal_inexact: true }, format, method, &[x]);
    write(b, i, format, result);
}

fn from_fixed(b: &mut Builder, i: Fields, int: Int, format: Format) {
    register_number(b, i, "r1", format);
    let method = method(b, i);
    let result = operate(b, FloatOp::FromInt(int), format, method, &[Val::from(r2(i)).into()]);
    write(b, i, format, result);
}

/// The code tells the source's sign, or is 3 if the result is invalid.
fn to_fixed(b: &mut Builder, i: Fields, format: Format, int: Int) {
    let (method, x, reg) = (method(b, i), second(b, i, format), r1(i));
    b.helper(move |cx| {
        let x = x.get(cx);
        let (result, invalid) = cx.float(|env| {
            method.apply(env, |env| (to_integer(env, format, x, int), env.flags.contains(Flags::INVALID)))
        })?;
        (if int.bits == 64 { Full } else { Low }).put(cx, reg, result as u64);
        cc::set(cx, if invalid { 3 } else { sign_code(format, x) });
        Ok(())
    });
}
