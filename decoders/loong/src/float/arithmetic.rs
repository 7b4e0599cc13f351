//! Scalar floating-point arithmetic, comparisons and conversions.

use isasim_core::FloatOp::{self, Add, Convert, Div, FromInt, MinMax, Mul, Sqrt, Sub, ToInt};
use isasim_core::float::Format::{self, Double, Single};
use isasim_core::float::Int;
use isasim_core::float::MinMax::{MaxNum, MaxNumMag, MinNum, MinNumMag};
use isasim_core::float::Rounding::{self, Down, NearestEven, TowardZero, Up};
use isasim_core::{Builder, Extension, Features, Fields, Val, row};

use super::operations::*;
use super::*;
use crate::features::FRECIPE;
use crate::registers::{f, fcc};

const FD_FJ_FK_FA: &str = "{f fd}, {f fj}, {f fk}, {f fa}";

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "FP", needs: Features::empty(), rows: &[
    row("fadd.{fmt}",    "000000010000000 fmt:2 fk:5 fj:5 fd:5", FD_FJ_FK, |b, i| arithmetic(b, i, Add)).when(is_format),
    row("fsub.{fmt}",    "000000010000001 fmt:2 fk:5 fj:5 fd:5", FD_FJ_FK, |b, i| arithmetic(b, i, Sub)).when(is_format),
    row("fmul.{fmt}",    "000000010000010 fmt:2 fk:5 fj:5 fd:5", FD_FJ_FK, |b, i| arithmetic(b, i, Mul)).when(is_format),
    row("fdiv.{fmt}",    "000000010000011 fmt:2 fk:5 fj:5 fd:5", FD_FJ_FK, |b, i| arithmetic(b, i, Div)).when(is_format),
    row("fmax.{fmt}",    "000000010000100 fmt:2 fk:5 fj:5 fd:5", FD_FJ_FK, |b, i| arithmetic(b, i, MinMax(MaxNum))).when(is_format),
    row("fmin.{fmt}",    "000000010000101 fmt:2 fk:5 fj:5 fd:5", FD_FJ_FK, |b, i| arithmetic(b, i, MinMax(MinNum))).when(is_format),
    row("fmaxa.{fmt}",   "000000010000110 fmt:2 fk:5 fj:5 fd:5", FD_FJ_FK, |b, i| arithmetic(b, i, MinMax(MaxNumMag))).when(is_format),
    row("fmina.{fmt}",   "000000010000111 fmt:2 fk:5 fj:5 fd:5", FD_FJ_FK, |b, i| arithmetic(b, i, MinMax(MinNumMag))).when(is_format),
    row("fscaleb.{fmt}", "000000010001000 fmt:2 fk:5 fj:5 fd:5", FD_FJ_FK, |b, i| peculiar(b, i, scale)).when(is_format),

    row("fmadd.{fmt}",  "0000100000 fmt:2 fa:5 fk:5 fj:5 fd:5", FD_FJ_FK_FA, |b, i| arithmetic(b, i, MADD)).when(is_format),
    row("fmsub.{fmt}",  "0000100001 fmt:2 fa:5 fk:5 fj:5 fd:5", FD_FJ_FK_FA, |b, i| arithmetic(b, i, MSUB)).when(is_format),
    row("fnmadd.{fmt}", "0000100010 fmt:2 fa:5 fk:5 fj:5 fd:5", FD_FJ_FK_FA, |b, i| arithmetic(b, i, NMADD)).when(is_format),
    row("fnmsub.{fmt}", "0000100011 fmt:2 fa:5 fk:5 fj:5 fd:5", FD_FJ_FK_FA, |b, i| arithmetic(b, i, NMSUB)).when(is_format),

    row("fsqrt.{fmt}",   "00000001000101000100 fmt:2 fj:5 fd:5", FD_FJ, |b, i| arithmetic(b, i, Sqrt)).when(is_format),
    row("frint.{fmt}",   "00000001000111100100 fmt:2 fj:5 fd:5", FD_FJ, |b, i| arithmetic(b, i, RINT)).when(is_format),
    row("flogb.{fmt}",   "00000001000101000010 fmt:2 fj:5 fd:5", FD_FJ, |b, i| peculiar(b, i, logarithm)).when(is_format),
    row("frecip.{fmt}",  "00000001000101000101 fmt:2 fj:5 fd:5", FD_FJ, |b, i| peculiar(b, i, reciprocal)).when(is_format),
    row("frsqrt.{fmt}",  "00000001000101000110 fmt:2 fj:5 fd:5", FD_FJ, |b, i| peculiar(b, i, reciprocal_root)).when(is_format),
    row("frecipe.{fmt}", "00000001000101000111 fmt:2 fj:5 fd:5", FD_FJ, |b, i| peculiar(b, i, reciprocal)).when(is_format).needs(FRECIPE),
    row("frsqrte.{fmt}", "00000001000101001000 fmt:2 fj:5 fd:5", FD_FJ, |b, i| peculiar(b, i, reciprocal_root)).when(is_format).needs(FRECIPE),
    row("fclass.{fmt}",  "00000001000101000011 fmt:2 fj:5 fd:5", FD_FJ, classify).when(is_format),

    row("fcmp.{cond}.{fmt}", "0000110000 fmt:2 cond:5 fk:5 fj:5 00 cd:3", "{fcc cd}, {f fj}, {f fk}", compare).when(is_comparison),

    row("fcvt.s.d",  "0000000100011001000110 fj:5 fd:5", FD_FJ, |b, i| convert(b, i, Convert(Single), Double, 32)),
    row("fcvt.d.s",  "0000000100011001001001 fj:5 fd:5", FD_FJ, |b, i| convert(b, i, Convert(Double), Single, 64)),
    row("ffint.s.w", "0000000100011101000100 fj:5 fd:5", FD_FJ, |b, i| convert(b, i, FromInt(Int::I32), Single, 32)),
    row("ffint.s.l", "0000000100011101000110 fj:5 fd:5", FD_FJ, |b, i| convert(b, i, FromInt(Int::I64), Single, 32)),
    row("ffint.d.w", "0000000100011101001000 fj:5 fd:5", FD_FJ, |b, i| convert(b, i, FromInt(Int::I32), Double, 64)),
    row("ffint.d.l", "0000000100011101001010 fj:5 fd:5", FD_FJ, |b, i| convert(b, i, FromInt(Int::I64), Double, 64)),

    row("ftint.w.{fmt}",    "00000001000110110000 fmt:2 fj:5 fd:5", FD_FJ, |b, i| to_integer(b, i, Int::I32, None)).when(is_format),
    row("ftint.l.{fmt}",    "00000001000110110010 fmt:2 fj:5 fd:5", FD_FJ, |b, i| to_integer(b, i, Int::I64, None)).when(is_format),
    row("ftintrm.w.{fmt}",  "00000001000110100000 fmt:2 fj:5 fd:5", FD_FJ, |b, i| to_integer(b, i, Int::I32, Some(Down))).when(is_format),
    row("ftintrm.l.{fmt}",  "00000001000110100010 fmt:2 fj:5 fd:5", FD_FJ, |b, i| to_integer(b, i, Int::I64, Some(Down))).when(is_format),
    row("ftintrp.w.{fmt}",  "00000001000110100100 fmt:2 fj:5 fd:5", FD_FJ, |b, i| to_integer(b, i, Int::I32, Some(Up))).when(is_format),
    row("ftintrp.l.{fmt}",  "00000001000110100110 fmt:2 fj:5 fd:5", FD_FJ, |b, i| to_integer(b, i, Int::I64, Some(Up))).when(is_format),
    row("ftintrz.w.{fmt}",  "00000001000110101000 fmt:2 fj:5 fd:5", FD_FJ, |b, i| to_integer(b, i, Int::I32, Some(TowardZero))).when(is_format),
    row("ftintrz.l.{fmt}",  "00000001000110101010 fmt:2 fj:5 fd:5", FD_FJ, |b, i| to_integer(b, i, Int::I64, Some(TowardZero))).when(is_format),
    row("ftintrne.w.{fmt}", "00000001000110101100 fmt:2 fj:5 fd:5", FD_FJ, |b, i| to_integer(b, i, Int::I32, Some(NearestEven))).when(is_format),
    row("ftintrne.l.{fmt}", "00000001000110101110 fmt:2 fj:5 fd:5", FD_FJ, |b, i| to_integer(b, i, Int::I64, Some(NearestEven))).when(is_format),
]};

/// The source registers that the encoding has.
fn sources(i: Fields) -> [Val; 3] {
    ["fj", "fk", "fa"].map(|name| i.get(name).map_or(Val::Imm(0), |number| f(number as usize).into()))
}

fn arithmetic(b: &mut Builder, i: Fields, op: FloatOp) {
    convert(b, i, op, format(i), format(i).bits());
}

fn convert(b: &mut Builder, i: Fields, op: FloatOp, format: Format, result_bits: u32) {
    let result = b.float(op, format, &sources(i));
    write(b, i, result_bits, result);
}

fn to_integer(b: &mut Builder, i: Fields, int: Int, rounding: Option<Rounding>) {
    let result = b.float_rounded(ToInt(int), format(i), rounding, &sources(i));
    write(b, i, int.bits.into(), result);
}

fn peculiar(b: &mut Builder, i: Fields, operation: Operation) {
    let (format, dst, sources) = (format(i), fd(i), sources(i));
    b.helper(move |cx| {
        let [x, y, _] = sources.map(|source| u128::from(cx.get(source) & u64::MAX >> (64 - format.bits())));
        let result = cx.float(|env| operation(env, format, x, y))?;
        cx.set(dst, result as u64);
        Ok(())
    });
    undefined_above(b, dst, format.bits());
}

fn classify(b: &mut Builder, i: Fields) {
    let bits = format(i).bits();
    let mask = b.pure(|value, bits, _, _| class_mask(value, bits as u32), &[fj(i).into(), bits.into()]);
    write(b, i, bits, mask);
}

fn compare(b: &mut Builder, i: Fields) {
    let holds = b.float(comparison(i), format(i), &sources(i));
    b.set(fcc(i.index("cd")), holds);
}
