//! Handlers for floating point. The host does an operation where it must give the same bits and flags, and the
//! core's evaluator does the rest.

use isasim_core::float::{Flags, Format, Int, Negate, Rounding};
use isasim_core::fpu::Float;
use isasim_core::op::Op;
use isasim_core::{FloatControl, FloatOp, Reg, Val, sign_extend};

use super::cell::{Cell, Handler, Slot, State, Word, evaluate, handler, specialise};
use super::translate::Translator;

const CONTROL: Slot = Slot::of(Reg::FLOAT_CONTROL);
const LAST: Slot = Slot::of(Reg::FLOAT_LAST);

/// Evaluates `$body` with `$host` the host's type for a format, and `$bits` the integer type of its size.
macro_rules! with_host_type {
    ($format:expr, $host:ident, $bits:ident => $body:expr) => {
        if $format == Format::Double {
            type $host = f64;
            type $bits = u64;
            $body
        } else {
            type $host = f32;
            type $bits = u32;
            $body
        }
    };
}

#[inline(always)]
fn is_plain(s: State) -> bool {
    s.get(CONTROL) & FloatControl::PLAIN_MASK == FloatControl::PLAIN
}

/// The modes are the default ones, though inexact may not be sticky.
#[inline(always)]
fn has_plain_modes(s: State) -> bool {
    s.get(CONTROL) & FloatControl::PLAIN_MASK & !FloatControl::PLAIN == 0
}

#[inline(always)]
fn slot_of(bits: impl Into<u64>) -> u64 {
    bits.into()
}

#[inline(always)]
fn finish_exact(s: State, value: u64) -> i64 {
    s.put(LAST, 0);
    s.finish(value)
}

/// Makes the handler of an operation that can raise nothing but inexact when `$safe` holds of its result.
macro_rules! arithmetic {
    ($t:expr, $format:expr, |$a:ident, $b:ident, $c:ident| $result:expr, |$r:ident| $safe:expr) => {
        with_host_type!($format, Host, Bits => specialise!(SHOWS_LAST: bool = $t.cpu.isa().float.shows_last =>
            specialise!(SHOWS_SUBNORMAL: bool = $t.cpu.isa().float.shows_subnormal_inputs => handler!(|s| {
                let operands = [s.a(), s.b(), s.c()];
                let [$a, $b, $c] = operands.map(|bits| Host::from_bits(bits as Bits));
                let $r: Host = $result;
                if !is_plain(s) || !$safe || SHOWS_SUBNORMAL && [$a, $b, $c].iter().any(|x| x.is_subnormal()) {
                    return s.defer_to(evaluate);
                }
                if SHOWS_LAST {
                    s.put(LAST, s.imm());
                    Reg::FLOAT_LAST_OPERANDS.into_iter().zip(operands).for_each(|(reg, bits)| s.put(Slot::of(reg), bits));
                }
                s.finish($r.to_bits().into())
            }))))
    };
}

/// Whether a result neither overflowed nor can have been tiny before rounding.
macro_rules! is_ordinary {
    ($r:expr) => {
        $r.abs() > Host::MIN_POSITIVE && $r.is_finite()
    };
}

fn arithmetic(t: &Translator, Float { op, format, .. }: Float) -> Option<Handler> {
    Some(match op {
        // A sum that is zero is exact.
        FloatOp::Add => arithmetic!(t, format, |a, b, c| a + b, |r| is_ordinary!(r) || r == 0.0),
        FloatOp::Sub => arithmetic!(t, format, |a, b, c| a - b, |r| is_ordinary!(r) || r == 0.0),
        FloatOp::Mul => {
            arithmetic!(t, format, |a, b, c| a * b, |r| is_ordinary!(r) || r == 0.0 && (a == 0.0 || b == 0.0))
        }
        FloatOp::Div => arithmetic!(t, format, |a, b, c| a / b, |r| is_ordinary!(r)),
        FloatOp::Sqrt => arithmetic!(t, format, |a, b, c| a.sqrt(), |r| r.is_finite()),
        FloatOp::MulAdd(negate) => specialise!(NEGATE: u8 = negate.bits(), [0, 1, 2, 3, 4, 5, 6, 7] =>
            arithmetic!(t, format, |a, b, c| {
                let signed = |part, x: Host| if Negate::from_bits_retain(NEGATE).contains(part) { -x } else { x };
                signed(Negate::RESULT, signed(Negate::PRODUCT, a).mul_add(b, signed(Negate::ADDEND, c)))
            }, |r| is_ordinary!(r))),
        _ => return None,
    })
}

fn compare(format: Format) -> Handler {
    with_host_type!(format, Host, Bits => handler!(|s| {
        let [a, b] = [s.a(), s.b()].map(|bits| Host::from_bits(bits as Bits));
        if !has_plain_modes(s) || [a, b].iter().any(|x| x.is_nan() || x.is_subnormal()) {
            return s.defer_to(evaluate);
        }
        finish_exact(s, s.imm() >> (8 * (1 + u32::from(a > b) - u32::from(a < b))) & 0xff)
    }))
}

/// Converts an integer that the format holds exactly.
fn from_int(format: Format, int: Int) -> Handler {
    with_host_type!(format, Host, Bits => specialise!(BITS: u32 = u32::from(int.bits), [32, 64] =>
    specialise!(SIGNED: bool = int.signed => handler!(|s| {
        let value = sign_extend(s.a(), BITS);
        if !has_plain_modes(s) || value.unsigned_abs() >> Host::MANTISSA_DIGITS != 0 || !SIGNED && value < 0 {
            return s.defer_to(evaluate);
        }
        finish_exact(s, slot_of((value as Host).to_bits() as Bits))
    }))))
}

/// Truncates a number that fits a signed integer.
fn truncate(format: Format, int: Int) -> Handler {
    with_host_type!(format, Host, Bits => specialise!(BITS: u32 = u32::from(int.bits), [32, 64] => handler!(|s| {
        let a = Host::from_bits(s.a() as Bits);
        let fits = a.abs() < (1u64 << (BITS - 1)) as Host;
        if !is_plain(s) || !fits || a.is_subnormal() {
            return s.defer_to(evaluate);
        }
        s.put(LAST, if a as i64 as Host == a { 0 } else { Flags::INEXACT.bits().into() });
        s.finish(a as i64 as u64 & u64::MAX >> (64 - BITS))
    })))
}

fn widen() -> Handler {
    handler!(|s| {
        let a = f32::from_bits(s.a() as u32);
        if has_plain_modes(s) && (a.is_normal() || a == 0.0) {
            finish_exact(s, f64::from(a).to_bits())
        } else {
            s.defer_to(evaluate)
        }
    })
}

/// A handler that tries the host first, and its constant.
fn quick(t: &Translator, float: Float) -> Option<(Handler, u64)> {
    let format = Some(float.format).filter(|format| matches!(format, Format::Single | Format::Double))?;
    match float.op {
        FloatOp::Compare { results, .. } => Some((compare(format), u32::from_le_bytes(results).into())),
        FloatOp::FromInt(int @ Int { bits: 32 | 64, .. }) => Some((from_int(format, int), 0)),
        FloatOp::ToInt(int @ Int { bits: 32 | 64, signed: true }) if float.rounding == Some(Rounding::TowardZero) => {
            Some((truncate(format, int), 0))
        }
        FloatOp::Convert(Format::Double) if format == Format::Single => Some((widen(), 0)),
        _ => arithmetic(t, float).zip(float.deferred()),
    }
}

pub(super) fn float(t: &mut Translator, op: &Op, float: Float, dst: Reg, args: [Val; 3]) {
    let Some((handler, number)) = quick(t, float) else { return t.evaluated(op) };
    let ([a, b, c], aux) = (args.map(|arg| t.slot(arg)), t.slow_path(op));
    t.push(Cell { handler, d: Slot::of(dst), a, b, c, imm: Word { number }, aux });
}
