//! Binary floating-point arithmetic, comparisons and tests.

use isasim_core::FloatOp::{self, Add, Div, Mul, Sqrt, Sub};
use isasim_core::float::Format::{self, Double, Quad, Single};
use isasim_core::float::{Env, Flags, Negate, Operation, Rounding};
use isasim_core::{Builder, Cond, Extension, Fields, Illegal, row};

use super::number::SignChange::{self, Complement, Negative, Positive};
use super::number::{COMPARE, COMPARE_AND_SIGNAL, Method, Number, compute, in_classes, lower_sign_code, operate};
use super::{read, register, register_number, second, unsettle, write};
use crate::cc::{self, bit};
use crate::exceptions::require;
use crate::features::BASE;
use crate::operands::Address;
use crate::operands::Part::{Full, High};
use crate::registers::CC;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "binary floating point", needs: BASE, rows: &[
    row("aebr",  "10110011 00001010 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| binary(b, i, Add, Single)),
    row("aeb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00001010",  "{f1}, {d2}",             |b, i| binary(b, i, Add, Single)),
    row("adbr",  "10110011 00011010 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| binary(b, i, Add, Double)),
    row("adb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00011010",  "{f1}, {d2}",             |b, i| binary(b, i, Add, Double)),
    row("axbr",  "10110011 01001010 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| binary(b, i, Add, Quad)),
    row("sebr",  "10110011 00001011 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| binary(b, i, Sub, Single)),
    row("seb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00001011",  "{f1}, {d2}",             |b, i| binary(b, i, Sub, Single)),
    row("sdbr",  "10110011 00011011 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| binary(b, i, Sub, Double)),
    row("sdb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00011011",  "{f1}, {d2}",             |b, i| binary(b, i, Sub, Double)),
    row("sxbr",  "10110011 01001011 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| binary(b, i, Sub, Quad)),
    row("meebr", "10110011 00010111 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| binary(b, i, Mul, Single)),
    row("meeb",  "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00010111",  "{f1}, {d2}",             |b, i| binary(b, i, Mul, Single)),
    row("mdbr",  "10110011 00011100 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| binary(b, i, Mul, Double)),
    row("mdb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00011100",  "{f1}, {d2}",             |b, i| binary(b, i, Mul, Double)),
    row("mxbr",  "10110011 01001100 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| binary(b, i, Mul, Quad)),
    row("mdebr", "10110011 00001100 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| multiply_longer(b, i, Single, Double)),
    row("mdeb",  "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00001100",  "{f1}, {d2}",             |b, i| multiply_longer(b, i, Single, Double)),
    row("mxdbr", "10110011 00000111 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| multiply_longer(b, i, Double, Quad)),
    row("mxdb",  "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00000111",  "{f1}, {d2}",             |b, i| multiply_longer(b, i, Double, Quad)),
    row("debr",  "10110011 00001101 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| binary(b, i, Div, Single)),
    row("deb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00001101",  "{f1}, {d2}",             |b, i| binary(b, i, Div, Single)),
    row("ddbr",  "10110011 00011101 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| binary(b, i, Div, Double)),
    row("ddb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00011101",  "{f1}, {d2}",             |b, i| binary(b, i, Div, Double)),
    row("dxbr",  "10110011 01001101 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| binary(b, i, Div, Quad)),
    row("diebr", "10110011 01010011 r3:4 m4:4 r1:4 r2:4",            "{f1}, {f3}, {f2}, {m4}", |b, i| divide_to_integer(b, i, Single)),
    row("didbr", "10110011 01011011 r3:4 m4:4 r1:4 r2:4",            "{f1}, {f3}, {f2}, {m4}", |b, i| divide_to_integer(b, i, Double)),
    row("sqebr", "10110011 00010100 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| square_root(b, i, Single)),
    row("sqeb",  "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00010100",  "{f1}, {d2}",             |b, i| square_root(b, i, Single)),
    row("sqdbr", "10110011 00010101 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| square_root(b, i, Double)),
    row("sqdb",  "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00010101",  "{f1}, {d2}",             |b, i| square_root(b, i, Double)),
    row("sqxbr", "10110011 00010110 -------- r1:4 r2:4",             "{f1}, {f2}",             |b, i| square_root(b, i, Quad)),
    row("maebr", "10110011 00001110 r1:4 ---- r3:4 r2:4",            "{f1}, {f3}, {f2}",       |b, i| fused(b, i, Single, Negate::empty())),
    row("maeb",  "11101101 r3:4 x2:4 b2:4 d2:12 r1:4 ---- 00001110", "{f1}, {f3}, {d2}",       |b, i| fused(b, i, Single, Negate::empty())),
    row("madbr", "10110011 00011110 r1:4 ---- r3:4 r2:4",            "{f1}, {f3}, {f2}",       |b, i| fused(b, i, Double, Negate::empty())),
    row("madb",  "11101101 r3:4 x2:4 b2:4 d2:12 r1:4 ---- 00011110", "{f1}, {f3}, {d2}",       |b, i| fused(b, i, Double, Negate::empty())),
    row("msebr", "10110011 00001111 r1:4 ---- r3:4 r2:4",            "{f1}, {f3}, {f2}",       |b, i| fused(b, i, Single, Negate::ADDEND)),
    row("mseb",  "11101101 r3:4 x2:4 b2:4 d2:12 r1:4 ---- 00001111", "{f1}, {f3}, {d2}",       |b, i| fused(b, i, Single, Negate::ADDEND)),
    row("msdbr", "10110011 00011111 r1:4 ---- r3:4 r2:4",            "{f1}, {f3}, {f2}",       |b, i| fused(b, i, Double, Negate::ADDEND)),
    row("msdb",  "11101101 r3:4 x2:4 b2:4 d2:12 r1:4 ---- 00011111", "{f1}, {f3}, {d2}",       |b, i| fused(b, i, Double, Negate::ADDEND)),

    row("cebr",  "10110011 00001001 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| compare(b, i, COMPARE, Single)),
    row("ceb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00001001", "{f1}, {d2}", |b, i| compare(b, i, COMPARE, Single)),
    row("cdbr",  "10110011 00011001 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| compare(b, i, COMPARE, Double)),
    row("cdb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00011001", "{f1}, {d2}", |b, i| compare(b, i, COMPARE, Double)),
    row("cxbr",  "10110011 01001001 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| compare(b, i, COMPARE, Quad)),
    row("kebr",  "10110011 00001000 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| compare(b, i, COMPARE_AND_SIGNAL, Single)),
    row("keb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00001000", "{f1}, {d2}", |b, i| compare(b, i, COMPARE_AND_SIGNAL, Single)),
    row("kdbr",  "10110011 00011000 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| compare(b, i, COMPARE_AND_SIGNAL, Double)),
    row("kdb",   "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00011000", "{f1}, {d2}", |b, i| compare(b, i, COMPARE_AND_SIGNAL, Double)),
    row("kxbr",  "10110011 01001000 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| compare(b, i, COMPARE_AND_SIGNAL, Quad)),
    row("tceb",  "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00010000", "{f1}, {d2}", |b, i| test_data_class(b, i, Single)),
    row("tcdb",  "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00010001", "{f1}, {d2}", |b, i| test_data_class(b, i, Double)),
    row("tcxb",  "11101101 r1:4 x2:4 b2:4 d2:12 -------- 00010010", "{f1}, {d2}", |b, i| test_data_class(b, i, Quad)),
    row("ltebr", "10110011 00000010 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| load_and_test(b, i, Single)),
    row("ltdbr", "10110011 00010010 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| load_and_test(b, i, Double)),
    row("ltxbr", "10110011 01000010 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| load_and_test(b, i, Quad)),
    row("lcebr", "10110011 00000011 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| change_sign(b, i, Complement, Single)),
    row("lcdbr", "10110011 00010011 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| change_sign(b, i, Complement, Double)),
    row("lcxbr", "10110011 01000011 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| change_sign(b, i, Complement, Quad)),
    row("lnebr", "10110011 00000001 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| change_sign(b, i, Negative, Single)),
    row("lndbr", "10110011 00010001 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| change_sign(b, i, Negative, Double)),
    row("lnxbr", "10110011 01000001 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| change_sign(b, i, Negative, Quad)),
    row("lpebr", "10110011 00000000 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| change_sign(b, i, Positive, Single)),
    row("lpdbr", "10110011 00010000 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| change_sign(b, i, Positive, Double)),
    row("lpxbr", "10110011 01000000 -------- r1:4 r2:4",            "{f1}, {f2}", |b, i| change_sign(b, i, Positive, Quad)),
]};

const SAME_REGISTER: Illegal = Illegal::Invalid("specification exception: the three registers must differ");

fn set_code(b: &mut Builder, comparison: FloatOp, format: Format, x: Number, y: Number) {
    let code = operate(b, comparison, format, Method::default(), &[x, y]);
    b.set(CC, code.low);
}

fn binary(b: &mut Builder, i: Fields, op: FloatOp, format: Format) {
    let args = [read(b, i, "r1", format), second(b, i, format)];
    let result = operate(b, op, format, Method::default(), &args);
    write(b, i, format, result);
    if matches!(op, Add | Sub) {
        // A result is never a signalling NaN, so this raises nothing.
        set_code(b, COMPARE, format, result, Number::ZERO);
    }
}

fn multiply_longer(b: &mut Builder, i: Fields, from: Format, to: Format) {
    register_number(b, i, "r1", to);
    let args = [read(b, i, "r1", from), second(b, i, from)];
    let product = compute(b, &args, move |env, args| env.narrowing(Operation::Mul, from, to, args));
    write(b, i, to, product);
}

fn square_root(b: &mut Builder, i: Fields, format: Format) {
    register_number(b, i, "r1", format);
    let x = second(b, i, format);
    let root = operate(b, Sqrt, format, Method::default(), &[x]);
    write(b, i, format, root);
}

fn fused(b: &mut Builder, i: Fields, format: Format, negate: Negate) {
    let args = [read(b, i, "r3", format), second(b, i, format), read(b, i, "r1", format)];
    let result = operate(b, FloatOp::MulAdd(negate), format, Method::default(), &args);
    write(b, i, format, result);
}

fn compare(b: &mut Builder, i: Fields, comparison: FloatOp, format: Format) {
    let (x, y) = (read(b, i, "r1", format), second(b, i, format));
    set_code(b, comparison, format, x, y);
}

fn test_data_class(b: &mut Builder, i: Fields, format: Format) {
    let (x, classes) = (read(b, i, "r1", format), Address::second(b, i).value(b));
    let selected = in_classes(b, format, x, classes);
    let code = b.shr(bit(0), selected);
    b.set(CC, code);
}

/// A signalling NaN is invalid, and is made quiet.
fn load_and_test(b: &mut Builder, i: Fields, format: Format) {
    register_number(b, i, "r1", format);
    let x = second(b, i, format);
    set_code(b, COMPARE, format, x, Number::ZERO);
    let result = x.map_top(format, format.quiet_bit(), |top, quiet| {
        let quieted = b.or(top, quiet);
        b.select(Cond::Eq.of(CC, bit(3)), quieted, top)
    });
    write(b, i, format, result);
}

fn change_sign(b: &mut Builder, i: Fields, change: SignChange, format: Format) {
    register_number(b, i, "r1", format);
    let result = second(b, i, format).map_top(format, format.sign_bit(), |top, sign| change.apply(b, top, sign));
    write(b, i, format, result);
    let code = lower_sign_code(b, format, result);
    b.set(CC, code);
}

fn divide_to_integer(b: &mut Builder, i: Fields, format: Format) {
    let [first, divisor, third] = ["r1", "r2", "r3"].map(|name| register(i, name));
    require(b, first != divisor && first != third && divisor != third, SAME_REGISTER);
    let rounding = Method::new(b, i.u("m4"), 0).rounding;
    let (x, y, part) = (read(b, i, "r1", format), second(b, i, format), if format == Single { High } else { Full });
    b.helper(move |cx| {
        let (x, y) = (x.get(cx), y.get(cx));
        let (remainder, quotient, code) = cx.float(|env| integer_division(env, format, rounding, x, y))?;
        part.put(cx, first, remainder as u64);
        part.put(cx, third, quotient as u64);
        cc::set(cx, code);
        Ok(())
    });
    unsettle(b, i.index("r1"));
    unsettle(b, i.index("r3"));
}

/// The remainder, the quotient and the condition code. A quotient with more digits than the format is cut short, and
/// leaves a partial remainder.
fn integer_division(env: &mut Env, format: Format, rounding: Option<Rounding>, x: u128, y: u128) -> (u128, u128, u8) {
    if format.is_nan(x) || format.is_nan(y) {
        let nan = env.pick_nan(format, &[x, y]);
        return (nan, nan, 1);
    } else if format.is_infinite(x) || format.is_zero(y) {
        let nan = env.invalid(format, Flags::empty());
        return (nan, nan, 1);
    } else if format.is_infinite(y) {
        return (x, format.zero(format.is_negative(x ^ y)), 0);
    }
    // Extended numbers rounded to odd have the range and the digits for every later rounding to be right.
    let mut wide = Env { rounding: Rounding::Odd, ..Env::new(env.policy) };
    let (dividend, divisor) = (wide.convert(format, Quad, x), wide.convert(format, Quad, y));
    let ratio = wide.div(Quad, dividend, divisor);
    let exponent = Quad.biased_exponent(ratio) as i32 - Quad.bias();
    let partial = exponent >= format.precision() as i32;
    let quotient = if partial {
        ratio & u128::MAX << (Quad.precision() - format.precision())
    } else {
        Env { rounding: rounding.unwrap_or(env.rounding), ..wide }.round_to_integral(Quad, ratio, false)
    };
    let rest = wide.mul_add(Quad, quotient, divisor, dividend, Negate::PRODUCT);
    let remainder = if Quad.is_zero(rest) { x & format.sign_bit() } else { env.convert(Quad, format, rest) };
    let overflow = exponent > format.bias();
    let scaled = wide.scale(Quad, quotient, if overflow { -3 * (format.bias() + 1) / 2 } else { 0 });
    (remainder, wide.convert(Quad, format, scaled), 2 * u8::from(partial && !Quad.is_zero(rest)) + u8::from(overflow))
}
