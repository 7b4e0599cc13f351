//! Floating-point arithmetic, conversions and comparisons.

use isasim_core::float::Format::{self, Double, Single};
use isasim_core::float::Rounding::{self, Down, NearestEven, TowardZero, Up};
use isasim_core::float::{Env, Int, Policy};
use isasim_core::{BinOp, Builder, Cond, Extension, Features, Fields, FloatOp, Row, Val, Width, row};

use super::{Size, condition_code, destination, format, read};
use crate::features::{COP1X, FR1};

const TWO: &str = "{f fd}, {f fs}";
const THREE: &str = "{f fd}, {f fs}, {f ft}";
const FOUR: &str = "{f fd}, {f fr}, {f fs}, {f ft}";

#[rustfmt::skip]
pub const ARITHMETIC: Extension = Extension { name: "FPU", needs: Features::empty(), rows: &[
    row("add.{fmt}",   "010001 1000 fmt:1 ft:5 fs:5 fd:5 000000",  THREE, |b, i| binary(b, i, FloatOp::Add)),
    row("sub.{fmt}",   "010001 1000 fmt:1 ft:5 fs:5 fd:5 000001",  THREE, |b, i| binary(b, i, FloatOp::Sub)),
    row("mul.{fmt}",   "010001 1000 fmt:1 ft:5 fs:5 fd:5 000010",  THREE, |b, i| binary(b, i, FloatOp::Mul)),
    row("div.{fmt}",   "010001 1000 fmt:1 ft:5 fs:5 fd:5 000011",  THREE, |b, i| binary(b, i, FloatOp::Div)),
    row("sqrt.{fmt}",  "010001 1000 fmt:1 00000 fs:5 fd:5 000100", TWO, |b, i| unary(b, i, |b, f, x| b.float(FloatOp::Sqrt, f, &[x]))),
    row("abs.{fmt}",   "010001 1000 fmt:1 00000 fs:5 fd:5 000101", TWO, |b, i| unary(b, i, |b, f, x| change_sign(b, f, x, BinOp::AndNot))),
    row("neg.{fmt}",   "010001 1000 fmt:1 00000 fs:5 fd:5 000111", TWO, |b, i| unary(b, i, |b, f, x| change_sign(b, f, x, BinOp::Xor))),
    row("recip.{fmt}", "010001 1000 fmt:1 00000 fs:5 fd:5 010101", TWO, |b, i| unary(b, i, reciprocal)).needs(COP1X),
    row("rsqrt.{fmt}", "010001 1000 fmt:1 00000 fs:5 fd:5 010110", TWO, |b, i| unary(b, i, reciprocal_root)).needs(COP1X),

    row("madd.{fmt}",  "010011 fr:5 ft:5 fs:5 fd:5 100 00 fmt:1", FOUR, |b, i| multiply_add(b, i, Env::add, 0)).needs(COP1X),
    row("msub.{fmt}",  "010011 fr:5 ft:5 fs:5 fd:5 101 00 fmt:1", FOUR, |b, i| multiply_add(b, i, Env::sub, 0)).needs(COP1X),
    row("nmadd.{fmt}", "010011 fr:5 ft:5 fs:5 fd:5 110 00 fmt:1", FOUR, |b, i| multiply_add(b, i, Env::add, sign_bit(i))).needs(COP1X),
    row("nmsub.{fmt}", "010011 fr:5 ft:5 fs:5 fd:5 111 00 fmt:1", FOUR, |b, i| multiply_add(b, i, Env::sub, sign_bit(i))).needs(COP1X),

    long(row("round.l.{fmt}", "010001 1000 fmt:1 00000 fs:5 fd:5 001000", TWO, |b, i| to_integer(b, i, Int::I64, Some(NearestEven)))),
    long(row("trunc.l.{fmt}", "010001 1000 fmt:1 00000 fs:5 fd:5 001001", TWO, |b, i| to_integer(b, i, Int::I64, Some(TowardZero)))),
    long(row("ceil.l.{fmt}",  "010001 1000 fmt:1 00000 fs:5 fd:5 001010", TWO, |b, i| to_integer(b, i, Int::I64, Some(Up)))),
    long(row("floor.l.{fmt}", "010001 1000 fmt:1 00000 fs:5 fd:5 001011", TWO, |b, i| to_integer(b, i, Int::I64, Some(Down)))),
    long(row("cvt.l.{fmt}",   "010001 1000 fmt:1 00000 fs:5 fd:5 100101", TWO, |b, i| to_integer(b, i, Int::I64, None))),
    long(row("cvt.{fmt}.l",   "010001 10101 00000 fs:5 fd:5 10000 fmt:1", TWO, |b, i| from_integer(b, i, Int::I64))),
    row("round.w.{fmt}", "010001 1000 fmt:1 00000 fs:5 fd:5 001100", TWO, |b, i| to_integer(b, i, Int::I32, Some(NearestEven))),
    row("trunc.w.{fmt}", "010001 1000 fmt:1 00000 fs:5 fd:5 001101", TWO, |b, i| to_integer(b, i, Int::I32, Some(TowardZero))),
    row("ceil.w.{fmt}",  "010001 1000 fmt:1 00000 fs:5 fd:5 001110", TWO, |b, i| to_integer(b, i, Int::I32, Some(Up))),
    row("floor.w.{fmt}", "010001 1000 fmt:1 00000 fs:5 fd:5 001111", TWO, |b, i| to_integer(b, i, Int::I32, Some(Down))),
    row("cvt.w.{fmt}",   "010001 1000 fmt:1 00000 fs:5 fd:5 100100", TWO, |b, i| to_integer(b, i, Int::I32, None)),
    row("cvt.{fmt}.w",   "010001 10100 00000 fs:5 fd:5 10000 fmt:1", TWO, |b, i| from_integer(b, i, Int::I32)),
    row("cvt.s.d",       "010001 10001 00000 fs:5 fd:5 100000", TWO, |b, i| convert(b, i, Double, Single)),
    row("cvt.d.s",       "010001 10000 00000 fs:5 fd:5 100001", TWO, |b, i| convert(b, i, Single, Double)),

    row("c.{cond}.{fmt}", "010001 1000 fmt:1 ft:5 fs:5 cc:3 00 11 cond:4", "{cc}{f fs}, {f ft}", compare),
]};

/// The L format exists only with 64-bit registers.
const fn long(row: Row) -> Row {
    row.needs(FR1)
}

fn sign_bit(i: Fields) -> u128 {
    format(i).sign_bit()
}

fn unary(b: &mut Builder, i: Fields, compute: fn(&mut Builder, Format, Val) -> Val) {
    let format = format(i);
    let (dst, x) = (destination(b, i, "fd", format), read(b, i, "fs", format));
    let result = compute(b, format, x);
    dst.write(b, result);
}

fn binary(b: &mut Builder, i: Fields, op: FloatOp) {
    let format = format(i);
    let (dst, x, y) = (destination(b, i, "fd", format), read(b, i, "fs", format), read(b, i, "ft", format));
    let result = b.float(op, format, &[x, y]);
    dst.write(b, result);
}

/// With legacy NaNs these are arithmetic: any NaN is an invalid operand, and the result is a quiet one.
fn change_sign(b: &mut Builder, format: Format, x: Val, op: BinOp) -> Val {
    let is_nan = b.float(FloatOp::Compare { signalling: true, results: [0, 0, 0, 1] }, format, &[x, x]);
    let changed = b.binary(op, Width::W64, x, format.sign_bit() as u64);
    let signalling_bit = b.mul(is_nan, format.quiet_bit() as u64);
    b.select(Cond::AnyBits.of(x, signalling_bit), Policy::MIPS_LEGACY.default_nan(format) as u64, changed)
}

fn reciprocal(b: &mut Builder, format: Format, x: Val) -> Val {
    b.float(FloatOp::Div, format, &[Val::Imm(format.one() as u64), x])
}

/// Several roundings whose exceptions are those of one instruction.
fn compound<const N: usize>(
    b: &mut Builder,
    format: Format,
    args: [Val; N],
    compute: impl Fn(&mut Env, [u128; N]) -> u128 + Send + Sync + 'static,
) -> Val {
    let (result, mask) = (b.temporary(), u64::MAX >> (64 - format.bits()));
    b.helper(move |cx| {
        let args = args.map(|arg| u128::from(cx.get(arg) & mask));
        let value = cx.float(|env| compute(env, args))?;
        cx.set(result, value as u64);
        Ok(())
    });
    result.into()
}

fn reciprocal_root(b: &mut Builder, format: Format, x: Val) -> Val {
    compound(b, format, [x], move |env, [x]| {
        let root = env.sqrt(format, x);
        env.div(format, format.one(), root)
    })
}

/// Before release 6 the product is rounded. `flip` is the sign bit for the negated forms.
fn multiply_add(b: &mut Builder, i: Fields, combine: fn(&mut Env, Format, u128, u128) -> u128, flip: u128) {
    let format = format(i);
    let (dst, args) = (destination(b, i, "fd", format), ["fs", "ft", "fr"].map(|name| read(b, i, name, format)));
    let result = compound(b, format, args, move |env, [x, y, z]| {
        let product = env.mul(format, x, y);
        combine(env, format, product, z) ^ flip
    });
    dst.write(b, result);
}

fn size_of(int: Int) -> Size {
    if int == Int::I64 { Size::Doubleword } else { Size::Word }
}

fn to_integer(b: &mut Builder, i: Fields, int: Int, rounding: Option<Rounding>) {
    let (dst, x) = (destination(b, i, "fd", size_of(int)), read(b, i, "fs", format(i)));
    let result = b.float_rounded(FloatOp::ToInt(int), format(i), rounding, &[x]);
    dst.write(b, result);
}

fn from_integer(b: &mut Builder, i: Fields, int: Int) {
    let (dst, x) = (destination(b, i, "fd", format(i)), read(b, i, "fs", size_of(int)));
    let result = b.float(FloatOp::FromInt(int), format(i), &[x]);
    dst.write(b, result);
}

fn convert(b: &mut Builder, i: Fields, from: Format, to: Format) {
    let (dst, x) = (destination(b, i, "fd", to), read(b, i, "fs", from));
    let result = b.float(FloatOp::Convert(to), from, &[x]);
    dst.write(b, result);
}

/// The bits of `cond` say, from the top: a quiet NaN is invalid; less, equal and unordered are true.
fn compare(b: &mut Builder, i: Fields) {
    let (format, cond) = (format(i), i.u("cond") as u8);
    let (dst, x, y) = (condition_code(b, i), read(b, i, "fs", format), read(b, i, "ft", format));
    let op = FloatOp::Compare { signalling: cond & 8 != 0, results: [cond >> 2 & 1, cond >> 1 & 1, 0, cond & 1] };
    let result = b.float(op, format, &[x, y]);
    b.set(dst, result);
}
