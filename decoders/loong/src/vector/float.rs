//! Vector floating point. The exceptions of all lanes together are the instruction's cause.

use isasim_core::FloatOp::{self, Add, Convert, Div, FromInt, MinMax, Mul, Sqrt, Sub, ToInt};
use isasim_core::float::Format::{self, Double, Single};
use isasim_core::float::MinMax::{MaxNum, MaxNumMag, MinNum, MinNumMag};
use isasim_core::float::Rounding::{self, Down, NearestEven, TowardZero, Up};
use isasim_core::float::{Env, Int};
use isasim_core::fpu::Float;
use isasim_core::lanes::Part::{self, High, Low};
use isasim_core::{Extension, row};

use super::*;
use crate::features::{self, FRECIPE};
use crate::float::operations::*;
use crate::float::{comparison, format, is_comparison, is_format};

both_widths! {
    "vfadd.{fmt}",  "010011000 fmt:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| arithmetic(b, i, Add, None), if is_format;
    "vfsub.{fmt}",  "010011001 fmt:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| arithmetic(b, i, Sub, None), if is_format;
    "vfmul.{fmt}",  "010011100 fmt:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| arithmetic(b, i, Mul, None), if is_format;
    "vfdiv.{fmt}",  "010011101 fmt:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| arithmetic(b, i, Div, None), if is_format;
    "vfmax.{fmt}",  "010011110 fmt:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| arithmetic(b, i, MinMax(MaxNum), None), if is_format;
    "vfmin.{fmt}",  "010011111 fmt:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| arithmetic(b, i, MinMax(MinNum), None), if is_format;
    "vfmaxa.{fmt}", "010100000 fmt:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| arithmetic(b, i, MinMax(MaxNumMag), None), if is_format;
    "vfmina.{fmt}", "010100001 fmt:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| arithmetic(b, i, MinMax(MinNumMag), None), if is_format;

    "vfsqrt.{fmt}",    "10100111001110 fmt:2 vj:5 vd:5", VD_VJ, |b, i| arithmetic(b, i, Sqrt, None), if is_format;
    "vfrint.{fmt}",    "10100111010011 fmt:2 vj:5 vd:5", VD_VJ, |b, i| arithmetic(b, i, RINT, None), if is_format;
    "vfrintrm.{fmt}",  "10100111010100 fmt:2 vj:5 vd:5", VD_VJ, |b, i| arithmetic(b, i, RINT, Some(Down)), if is_format;
    "vfrintrp.{fmt}",  "10100111010101 fmt:2 vj:5 vd:5", VD_VJ, |b, i| arithmetic(b, i, RINT, Some(Up)), if is_format;
    "vfrintrz.{fmt}",  "10100111010110 fmt:2 vj:5 vd:5", VD_VJ, |b, i| arithmetic(b, i, RINT, Some(TowardZero)), if is_format;
    "vfrintrne.{fmt}", "10100111010111 fmt:2 vj:5 vd:5", VD_VJ, |b, i| arithmetic(b, i, RINT, Some(NearestEven)), if is_format;
    "vflogb.{fmt}",    "10100111001100 fmt:2 vj:5 vd:5", VD_VJ, |b, i| peculiar(b, i, logarithm), if is_format;
    "vfrecip.{fmt}",   "10100111001111 fmt:2 vj:5 vd:5", VD_VJ, |b, i| peculiar(b, i, reciprocal), if is_format;
    "vfrsqrt.{fmt}",   "10100111010000 fmt:2 vj:5 vd:5", VD_VJ, |b, i| peculiar(b, i, reciprocal_root), if is_format;
    "vfrecipe.{fmt}",  "10100111010001 fmt:2 vj:5 vd:5", VD_VJ, |b, i| peculiar(b, i, reciprocal), if is_format, needs FRECIPE;
    "vfrsqrte.{fmt}",  "10100111010010 fmt:2 vj:5 vd:5", VD_VJ, |b, i| peculiar(b, i, reciprocal_root), if is_format, needs FRECIPE;
    "vfclass.{fmt}",   "10100111001101 fmt:2 vj:5 vd:5", VD_VJ, classify, if is_format;

    "vfcvt.h.s",     "01010001100 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, Lane::W, Convert(Format::Half), Single, None);
    "vfcvt.s.d",     "01010001101 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, Lane::D, Convert(Single), Double, None);
    "vffint.s.l",    "01010010000 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, Lane::D, FromInt(Int::I64), Single, None);
    "vftint.w.d",    "01010010011 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| doubles_to_words(b, i, None);
    "vftintrm.w.d",  "01010010100 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| doubles_to_words(b, i, Some(Down));
    "vftintrp.w.d",  "01010010101 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| doubles_to_words(b, i, Some(Up));
    "vftintrz.w.d",  "01010010110 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| doubles_to_words(b, i, Some(TowardZero));
    "vftintrne.w.d", "01010010111 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| doubles_to_words(b, i, Some(NearestEven));

    "vffint.s.w",    "1010011110000000 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, FromInt(Int::I32), Single, None);
    "vffint.s.wu",   "1010011110000001 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, FromInt(Int::U32), Single, None);
    "vffint.d.l",    "1010011110000010 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, FromInt(Int::I64), Double, None);
    "vffint.d.lu",   "1010011110000011 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, FromInt(Int::U64), Double, None);
    "vftint.w.s",    "1010011110001100 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::I32), Single, None);
    "vftint.l.d",    "1010011110001101 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::I64), Double, None);
    "vftintrm.w.s",  "1010011110001110 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::I32), Single, Some(Down));
    "vftintrm.l.d",  "1010011110001111 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::I64), Double, Some(Down));
    "vftintrp.w.s",  "1010011110010000 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::I32), Single, Some(Up));
    "vftintrp.l.d",  "1010011110010001 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::I64), Double, Some(Up));
    "vftintrz.w.s",  "1010011110010010 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::I32), Single, Some(TowardZero));
    "vftintrz.l.d",  "1010011110010011 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::I64), Double, Some(TowardZero));
    "vftintrne.w.s", "1010011110010100 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::I32), Single, Some(NearestEven));
    "vftintrne.l.d", "1010011110010101 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::I64), Double, Some(NearestEven));
    "vftint.wu.s",   "1010011110010110 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::U32), Single, None);
    "vftint.lu.d",   "1010011110010111 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::U64), Double, None);
    "vftintrz.wu.s", "1010011110011100 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::U32), Single, Some(TowardZero));
    "vftintrz.lu.d", "1010011110011101 vj:5 vd:5", VD_VJ, |b, i| same_width(b, i, ToInt(Int::U64), Double, Some(TowardZero));

    "vfcvtl.s.h",     "1010011101111010 vj:5 vd:5", VD_VJ, |b, i| widen(b, i, Lane::H, Low, Convert(Single), Format::Half, None);
    "vfcvth.s.h",     "1010011101111011 vj:5 vd:5", VD_VJ, |b, i| widen(b, i, Lane::H, High, Convert(Single), Format::Half, None);
    "vfcvtl.d.s",     "1010011101111100 vj:5 vd:5", VD_VJ, |b, i| widen(b, i, Lane::W, Low, Convert(Double), Single, None);
    "vfcvth.d.s",     "1010011101111101 vj:5 vd:5", VD_VJ, |b, i| widen(b, i, Lane::W, High, Convert(Double), Single, None);
    "vffintl.d.w",    "1010011110000100 vj:5 vd:5", VD_VJ, |b, i| widen(b, i, Lane::W, Low, FromInt(Int::I32), Double, None);
    "vffinth.d.w",    "1010011110000101 vj:5 vd:5", VD_VJ, |b, i| widen(b, i, Lane::W, High, FromInt(Int::I32), Double, None);
    "vftintl.l.s",    "1010011110100000 vj:5 vd:5", VD_VJ, |b, i| singles_to_longs(b, i, Low, None);
    "vftinth.l.s",    "1010011110100001 vj:5 vd:5", VD_VJ, |b, i| singles_to_longs(b, i, High, None);
    "vftintrml.l.s",  "1010011110100010 vj:5 vd:5", VD_VJ, |b, i| singles_to_longs(b, i, Low, Some(Down));
    "vftintrmh.l.s",  "1010011110100011 vj:5 vd:5", VD_VJ, |b, i| singles_to_longs(b, i, High, Some(Down));
    "vftintrpl.l.s",  "1010011110100100 vj:5 vd:5", VD_VJ, |b, i| singles_to_longs(b, i, Low, Some(Up));
    "vftintrph.l.s",  "1010011110100101 vj:5 vd:5", VD_VJ, |b, i| singles_to_longs(b, i, High, Some(Up));
    "vftintrzl.l.s",  "1010011110100110 vj:5 vd:5", VD_VJ, |b, i| singles_to_longs(b, i, Low, Some(TowardZero));
    "vftintrzh.l.s",  "1010011110100111 vj:5 vd:5", VD_VJ, |b, i| singles_to_longs(b, i, High, Some(TowardZero));
    "vftintrnel.l.s", "1010011110101000 vj:5 vd:5", VD_VJ, |b, i| singles_to_longs(b, i, Low, Some(NearestEven));
    "vftintrneh.l.s", "1010011110101001 vj:5 vd:5", VD_VJ, |b, i| singles_to_longs(b, i, High, Some(NearestEven));
}

#[rustfmt::skip]
pub const LSX_FUSED_AND_COMPARE: Extension = Extension { name: "LSX", needs: features::LSX, rows: &[
    row("vfmadd.{fmt}",  "0000100100 fmt:2 va:5 vk:5 vj:5 vd:5", VD_VJ_VK_VA, |b, i| arithmetic(b, i, MADD, None)).when(is_format),
    row("vfmsub.{fmt}",  "0000100101 fmt:2 va:5 vk:5 vj:5 vd:5", VD_VJ_VK_VA, |b, i| arithmetic(b, i, MSUB, None)).when(is_format),
    row("vfnmadd.{fmt}", "0000100110 fmt:2 va:5 vk:5 vj:5 vd:5", VD_VJ_VK_VA, |b, i| arithmetic(b, i, NMADD, None)).when(is_format),
    row("vfnmsub.{fmt}", "0000100111 fmt:2 va:5 vk:5 vj:5 vd:5", VD_VJ_VK_VA, |b, i| arithmetic(b, i, NMSUB, None)).when(is_format),

    row("vfcmp.{cond}.{fmt}", "0000110001 fmt:2 cond:5 vk:5 vj:5 vd:5", VD_VJ_VK, compare).when(is_comparison),
]};

#[rustfmt::skip]
pub const LASX_FUSED_AND_COMPARE: Extension = Extension { name: "LASX", needs: features::LASX, rows: &[
    row("xvfmadd.{fmt}",  "0000101000 fmt:2 va:5 vk:5 vj:5 vd:5", VD_VJ_VK_VA, |b, i| arithmetic(b, i, MADD, None)).when(is_format),
    row("xvfmsub.{fmt}",  "0000101001 fmt:2 va:5 vk:5 vj:5 vd:5", VD_VJ_VK_VA, |b, i| arithmetic(b, i, MSUB, None)).when(is_format),
    row("xvfnmadd.{fmt}", "0000101010 fmt:2 va:5 vk:5 vj:5 vd:5", VD_VJ_VK_VA, |b, i| arithmetic(b, i, NMADD, None)).when(is_format),
    row("xvfnmsub.{fmt}", "0000101011 fmt:2 va:5 vk:5 vj:5 vd:5", VD_VJ_VK_VA, |b, i| arithmetic(b, i, NMSUB, None)).when(is_format),

    row("xvfcmp.{cond}.{fmt}", "0000110010 fmt:2 cond:5 vk:5 vj:5 vd:5", VD_VJ_VK, compare).when(is_comparison),
]};

fn lane_of(format: Format) -> Lane {
    if format == Single { Lane::W } else { Lane::D }
}

/// Lane `n` of each half of `vd` takes `compute(env, [vj, vk, va], n)`. A trap leaves all of `vd` as it was.
fn each_lane(
    b: &mut Builder,
    i: Fields,
    lane: Lane,
    compute: impl Fn(&mut Env, &[V128; 3], usize) -> u64 + Send + Sync + 'static,
) {
    let registers = |half: Half| (half.vd(), ["vj", "vk", "va"].map(|name| half.get(name).unwrap_or(half.vj())));
    let halves: Vec<_> = Half::all(i).map(registers).collect();
    b.helper(move |cx| {
        let (mut env, mut results) = (cx.float_env(), [V128::ZERO; 2]);
        for ((_, sources), result) in halves.iter().zip(&mut results) {
            let sources = sources.map(|source| cx.vector(source));
            *result = V128::from_fn(lane, |n| compute(&mut env, &sources, n));
        }
        cx.raise(env.flags)?;
        halves.iter().zip(results).for_each(|((dst, _), result)| cx.set_vector(*dst, result));
        Ok(())
    });
    wrote_vd(b, i);
}

fn same_width(b: &mut Builder, i: Fields, op: FloatOp, format: Format, rounding: Option<Rounding>) {
    let (float, lane) = (Float { op, format, rounding }, lane_of(format));
    each_lane(b, i, lane, move |env, sources, n| float.compute(env, sources.map(|x| x.lane(lane, n))));
}

fn arithmetic(b: &mut Builder, i: Fields, op: FloatOp, rounding: Option<Rounding>) {
    same_width(b, i, op, format(i), rounding);
}

fn peculiar(b: &mut Builder, i: Fields, operation: Operation) {
    let (format, lane) = (format(i), lane_of(format(i)));
    each_lane(b, i, lane, move |env, [x, ..], n| operation(env, format, x.lane(lane, n).into(), 0) as u64);
}

fn compare(b: &mut Builder, i: Fields) {
    let (float, lane) = (Float { op: comparison(i), format: format(i), rounding: None }, lane_of(format(i)));
    each_lane(b, i, lane, move |env, sources, n| float.compute(env, sources.map(|x| x.lane(lane, n))).wrapping_neg());
}

fn classify(b: &mut Builder, i: Fields) {
    let kernel: isasim_core::lanes::Kernel = match format(i) {
        Single => |x, _, _| x.map(|value: u32| class_mask(value.into(), 32) as u32),
        _ => |x, _, _| x.map(|value: u64| class_mask(value, 64)),
    };
    each_half(b, i, |b, half| b.kernel(kernel, &[half.vj()]));
}

/// The results from the `wide` lanes of `vk` lie below those from `vj`.
fn narrow(b: &mut Builder, i: Fields, wide: Lane, op: FloatOp, format: Format, rounding: Option<Rounding>) {
    let float = Float { op, format, rounding };
    each_lane(b, i, Lane::ALL[wide as usize - 1], move |env, [vj, vk, _], n| {
        let source = if n < wide.count() { vk } else { vj };
        float.compute(env, [source.lane(wide, n), 0, 0])
    });
}

fn doubles_to_words(b: &mut Builder, i: Fields, rounding: Option<Rounding>) {
    narrow(b, i, Lane::D, ToInt(Int::I32), Double, rounding);
}

fn widen(
    b: &mut Builder,
    i: Fields,
    narrow: Lane,
    part: Part,
    op: FloatOp,
    format: Format,
    rounding: Option<Rounding>,
) {
    let (float, wide) = (Float { op, format, rounding }, Lane::ALL[narrow as usize + 1]);
    let first = if part == High { wide.count() } else { 0 };
    each_lane(b, i, wide, move |env, [vj, ..], n| float.compute(env, [vj.lane(narrow, first + n), 0, 0]));
}

fn singles_to_longs(b: &mut Builder, i: Fields, part: Part, rounding: Option<Rounding>) {
    widen(b, i, Lane::W, part, ToInt(Int::I64), Single, rounding);
}
