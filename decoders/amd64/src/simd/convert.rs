//! Conversions between integers and floating-point formats, with F16C.

use iced_x86::{Instruction, Mnemonic};
use isasim_core::float::Format::{self, Double, Half, Single};
use isasim_core::float::{Flags, Int, Rounding};
use isasim_core::lanes::Lane::{self, D, H, W};
use isasim_core::{Access, Builder, FloatOp, Val};

use super::float::immediate_rounding;
use super::shapes::*;
use crate::Lowering;
use crate::operands::{Address, Place, Size, bytes, is_memory};

const I32: Int = Int::I32;
const TRUNCATE: Option<Rounding> = Some(Rounding::TowardZero);

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use FloatOp::{Convert, FromInt, ToInt};
    use Mnemonic::*;
    Some(match mnemonic {
        Cvtsi2ss | Vcvtsi2ss => |b, i| scalar(b, i, FromInt(int(i, last(i))), Single, W),
        Cvtsi2sd | Vcvtsi2sd => |b, i| scalar(b, i, FromInt(int(i, last(i))), Double, D),
        Cvtss2sd | Vcvtss2sd => |b, i| scalar(b, i, Convert(Double), Single, D),
        Cvtsd2ss | Vcvtsd2ss => |b, i| scalar(b, i, Convert(Single), Double, W),
        Cvtss2si | Vcvtss2si => |b, i| to_general(b, i, Single, None),
        Cvtsd2si | Vcvtsd2si => |b, i| to_general(b, i, Double, None),
        Cvttss2si | Vcvttss2si => |b, i| to_general(b, i, Single, TRUNCATE),
        Cvttsd2si | Vcvttsd2si => |b, i| to_general(b, i, Double, TRUNCATE),
        Cvtdq2ps | Vcvtdq2ps => |b, i| packed(b, i, [W, W], FromInt(I32), Single, None),
        Cvtdq2pd | Vcvtdq2pd => |b, i| packed(b, i, [W, D], FromInt(I32), Double, None),
        Cvtps2dq | Vcvtps2dq => |b, i| packed(b, i, [W, W], ToInt(I32), Single, None),
        Cvtpd2dq | Vcvtpd2dq => |b, i| packed(b, i, [D, W], ToInt(I32), Double, None),
        Cvttps2dq | Vcvttps2dq => |b, i| packed(b, i, [W, W], ToInt(I32), Single, TRUNCATE),
        Cvttpd2dq | Vcvttpd2dq => |b, i| packed(b, i, [D, W], ToInt(I32), Double, TRUNCATE),
        Cvtps2pd | Vcvtps2pd => |b, i| packed(b, i, [W, D], Convert(Double), Single, None),
        Cvtpd2ps | Vcvtpd2ps => |b, i| packed(b, i, [D, W], Convert(Single), Double, None),
        Vcvtph2ps => |b, i| each(b, i, [H, W], |b, x| with_half(b, x, Half, Single, None)),
        Vcvtps2ph => |b, i| each(b, i, [W, H], |b, x| with_half(b, x, Single, Half, immediate_rounding(i))),
        _ => return None,
    })
}

fn int(i: &Instruction, operand: u32) -> Int {
    if Size::of(i, operand) == Size::Qword { Int::I64 } else { I32 }
}

fn scalar(b: &mut Builder, i: &Instruction, op: FloatOp, format: Format, to: Lane) {
    let x = read_scalar(b, i, last(i));
    let result = b.float(op, format, &[x]);
    write_element(b, i, register(i, last(i) - 1), to, 0, result);
}

fn to_general(b: &mut Builder, i: &Instruction, format: Format, rounding: Option<Rounding>) {
    let x = read_scalar(b, i, 1);
    let result = b.float_rounded(FloatOp::ToInt(int(i, 0)), format, rounding, &[x]);
    Place::of(b, i, 0).write(b, result);
}

/// Converts as many elements as both operands have room for.
fn each(b: &mut Builder, i: &Instruction, [from, to]: [Lane; 2], convert: impl Fn(&mut Builder, Val) -> Val) {
    if is_memory(i, 0) {
        // A store that faults leaves MXCSR alone.
        let Address { base, offset } = Address::of(b, i);
        b.probe(Access::Write, base, offset, bytes(i, 0));
    }
    let (x, count) = (read(b, i, 1), (bytes(i, 1) / from.bytes()).min(bytes(i, 0) / to.bytes()));
    let result = |index| {
        let value = element(b, x, from, index);
        convert(b, value)
    };
    let results: Vec<_> = (0..count).map(result).collect();
    write_elements(b, i, to, &results);
}

fn packed(b: &mut Builder, i: &Instruction, lanes: [Lane; 2], op: FloatOp, format: Format, rounding: Option<Rounding>) {
    each(b, i, lanes, |b, x| b.float_rounded(op, format, rounding, &[x]));
}

/// A subnormal of half precision is never flushed, and is no denormal operand.
fn with_half(b: &mut Builder, x: Val, from: Format, to: Format, rounding: Option<Rounding>) -> Val {
    let (x, result) = (b.extract(x, 0, from.bits()), b.temporary());
    b.helper(move |cx| {
        let x = cx.get(x).into();
        let converted = cx.float(|env| {
            env.rounding = rounding.unwrap_or(env.rounding);
            env.flush_inputs &= from != Half;
            env.flush_outputs = false;
            let converted = env.convert(from, to, x);
            if from == Half {
                env.flags -= Flags::DENORMAL_INPUT;
            }
            converted
        })?;
        cx.set(result, converted as u64);
        Ok(())
    });
    result.into()
}
