//! V: floating point. Zvfhmin and Zvfh add no encodings, only a SEW of 16.

use isasim_core::float::Relation::{self, Equal, Greater, Less, Unordered};
use isasim_core::float::Rounding::{self, Odd, TowardZero};
use isasim_core::float::{Env, Format, Int, MinMax, Negate};
use isasim_core::{Builder, Extension, Fields, row};

use super::elementwise::{Lane, MASK, Rules, lower};
use super::estimate::{reciprocal, reciprocal_root};
use super::forms::{BINARY, MULTIPLY_ADD, UNARY, rows};
use super::integer::merge;
use super::unit::format;
use crate::features::{self, ZVFH, ZVFHMIN};
use crate::float::class_mask;

#[rustfmt::skip]
pub const V: Extension = Extension { name: "V", needs: features::V, rows: rows! {
    "vfadd.v"   "000000" [fv ff] BINARY |b, i| plain::<0, 0>(b, i, add);
    "vfsub.v"   "000010" [fv ff] BINARY |b, i| plain::<0, 0>(b, i, |e| binary(e, Env::sub));
    "vfrsub.v"  "100111" [ff]    BINARY |b, i| plain::<0, 0>(b, i, |e| binary(e, |env, f, x, y| env.sub(f, y, x)));
    "vfmul.v"   "100100" [fv ff] BINARY |b, i| plain::<0, 0>(b, i, |e| binary(e, Env::mul));
    "vfdiv.v"   "100000" [fv ff] BINARY |b, i| plain::<0, 0>(b, i, |e| binary(e, Env::div));
    "vfrdiv.v"  "100001" [ff]    BINARY |b, i| plain::<0, 0>(b, i, |e| binary(e, |env, f, x, y| env.div(f, y, x)));
    "vfmin.v"   "000100" [fv ff] BINARY |b, i| plain::<0, 0>(b, i, minimum);
    "vfmax.v"   "000110" [fv ff] BINARY |b, i| plain::<0, 0>(b, i, maximum);
    "vfsgnj.v"  "001000" [fv ff] BINARY |b, i| plain::<0, 0>(b, i, |e| with_sign(e.b, e));
    "vfsgnjn.v" "001001" [fv ff] BINARY |b, i| plain::<0, 0>(b, i, |e| with_sign(!e.b, e));
    "vfsgnjx.v" "001010" [fv ff] BINARY |b, i| plain::<0, 0>(b, i, |e| with_sign(e.a ^ e.b, e));
    "vfmerge.v" "010111" [ffm]   BINARY |b, i| plain::<0, 0>(b, i, merge);
    "vfwadd.v"  "110000" [fv ff] BINARY |b, i| plain::<1, 0>(b, i, add);
    "vfwsub.v"  "110010" [fv ff] BINARY |b, i| plain::<1, 0>(b, i, |e| binary(e, Env::sub));
    "vfwadd.w"  "110100" [fv ff] BINARY |b, i| plain::<1, 1>(b, i, add);
    "vfwsub.w"  "110110" [fv ff] BINARY |b, i| plain::<1, 1>(b, i, |e| binary(e, Env::sub));
    "vfwmul.v"  "111000" [fv ff] BINARY |b, i| plain::<1, 0>(b, i, |e| binary(e, Env::mul));

    "vmfeq.v" "011000" [fv ff] BINARY |b, i| plain::<MASK, 0>(b, i, |e| relates(e, false, &[Equal]));
    "vmfle.v" "011001" [fv ff] BINARY |b, i| plain::<MASK, 0>(b, i, |e| relates(e, true, &[Less, Equal]));
    "vmflt.v" "011011" [fv ff] BINARY |b, i| plain::<MASK, 0>(b, i, |e| relates(e, true, &[Less]));
    "vmfne.v" "011100" [fv ff] BINARY |b, i| plain::<MASK, 0>(b, i, |e| relates(e, false, &[Less, Greater, Unordered]));
    "vmfgt.v" "011101" [ff]    BINARY |b, i| plain::<MASK, 0>(b, i, |e| relates(e, true, &[Greater]));
    "vmfge.v" "011111" [ff]    BINARY |b, i| plain::<MASK, 0>(b, i, |e| relates(e, true, &[Greater, Equal]));

    "vfmadd.v"   "101000" [fv ff] MULTIPLY_ADD |b, i| fused::<0>(b, i, |e| multiply_vd(e, NEITHER));
    "vfnmadd.v"  "101001" [fv ff] MULTIPLY_ADD |b, i| fused::<0>(b, i, |e| multiply_vd(e, BOTH));
    "vfmsub.v"   "101010" [fv ff] MULTIPLY_ADD |b, i| fused::<0>(b, i, |e| multiply_vd(e, Negate::ADDEND));
    "vfnmsub.v"  "101011" [fv ff] MULTIPLY_ADD |b, i| fused::<0>(b, i, |e| multiply_vd(e, Negate::PRODUCT));
    "vfmacc.v"   "101100" [fv ff] MULTIPLY_ADD |b, i| fused::<0>(b, i, |e| add_to_vd(e, NEITHER));
    "vfnmacc.v"  "101101" [fv ff] MULTIPLY_ADD |b, i| fused::<0>(b, i, |e| add_to_vd(e, BOTH));
    "vfmsac.v"   "101110" [fv ff] MULTIPLY_ADD |b, i| fused::<0>(b, i, |e| add_to_vd(e, Negate::ADDEND));
    "vfnmsac.v"  "101111" [fv ff] MULTIPLY_ADD |b, i| fused::<0>(b, i, |e| add_to_vd(e, Negate::PRODUCT));
    "vfwmacc.v"  "111100" [fv ff] MULTIPLY_ADD |b, i| fused::<1>(b, i, |e| add_to_vd(e, NEITHER));
    "vfwnmacc.v" "111101" [fv ff] MULTIPLY_ADD |b, i| fused::<1>(b, i, |e| add_to_vd(e, BOTH));
    "vfwmsac.v"  "111110" [fv ff] MULTIPLY_ADD |b, i| fused::<1>(b, i, |e| add_to_vd(e, Negate::ADDEND));
    "vfwnmsac.v" "111111" [fv ff] MULTIPLY_ADD |b, i| fused::<1>(b, i, |e| add_to_vd(e, Negate::PRODUCT));
    ..[
        row("vfmv.v.f",   "010111 1 00000 fs1:5 101 vd:5 1010111", "v{u vd}, {source}", |b, i| plain::<0, 0>(b, i, |e| e.b)),
        row("vfsqrt.v",   "010011 vm:1 vs2:5 00000 001 vd:5 1010111", UNARY, |b, i| plain::<0, 0>(b, i, |e| unary(e, Env::sqrt))),
        row("vfrsqrt7.v", "010011 vm:1 vs2:5 00100 001 vd:5 1010111", UNARY, |b, i| plain::<0, 0>(b, i, |e| unary(e, reciprocal_root))),
        row("vfrec7.v",   "010011 vm:1 vs2:5 00101 001 vd:5 1010111", UNARY, |b, i| plain::<0, 0>(b, i, |e| unary(e, reciprocal))),
        row("vfclass.v",  "010011 vm:1 vs2:5 10000 001 vd:5 1010111", UNARY, |b, i| plain::<0, 0>(b, i, |e| class_mask(format(e.sew), e.a))),

        row("vfcvt.xu.f.v",      "010010 vm:1 vs2:5 00000 001 vd:5 1010111", UNARY, to_integer::<0, 0>),
        row("vfcvt.x.f.v",       "010010 vm:1 vs2:5 00001 001 vd:5 1010111", UNARY, to_integer::<0, 0>),
        row("vfcvt.f.xu.v",      "010010 vm:1 vs2:5 00010 001 vd:5 1010111", UNARY, from_integer::<0, 0>),
        row("vfcvt.f.x.v",       "010010 vm:1 vs2:5 00011 001 vd:5 1010111", UNARY, from_integer::<0, 0>),
        row("vfcvt.rtz.xu.f.v",  "010010 vm:1 vs2:5 00110 001 vd:5 1010111", UNARY, to_integer::<0, 0>),
        row("vfcvt.rtz.x.f.v",   "010010 vm:1 vs2:5 00111 001 vd:5 1010111", UNARY, to_integer::<0, 0>),
        row("vfwcvt.xu.f.v",     "010010 vm:1 vs2:5 01000 001 vd:5 1010111", UNARY, to_integer::<1, 0>),
        row("vfwcvt.x.f.v",      "010010 vm:1 vs2:5 01001 001 vd:5 1010111", UNARY, to_integer::<1, 0>),
        row("vfwcvt.f.xu.v",     "010010 vm:1 vs2:5 01010 001 vd:5 1010111", UNARY, from_integer::<1, 0>),
        row("vfwcvt.f.x.v",      "010010 vm:1 vs2:5 01011 001 vd:5 1010111", UNARY, from_integer::<1, 0>),
        row("vfwcvt.f.f.v",      "010010 vm:1 vs2:5 01100 001 vd:5 1010111", UNARY, |b, i| convert::<1, 0>(b, i, None)),
        row("vfwcvt.rtz.xu.f.v", "010010 vm:1 vs2:5 01110 001 vd:5 1010111", UNARY, to_integer::<1, 0>),
        row("vfwcvt.rtz.x.f.v",  "010010 vm:1 vs2:5 01111 001 vd:5 1010111", UNARY, to_integer::<1, 0>),
        row("vfncvt.xu.f.w",     "010010 vm:1 vs2:5 10000 001 vd:5 1010111", UNARY, to_integer::<0, 1>),
        row("vfncvt.x.f.w",      "010010 vm:1 vs2:5 10001 001 vd:5 1010111", UNARY, to_integer::<0, 1>),
        row("vfncvt.f.xu.w",     "010010 vm:1 vs2:5 10010 001 vd:5 1010111", UNARY, from_integer::<0, 1>),
        row("vfncvt.f.x.w",      "010010 vm:1 vs2:5 10011 001 vd:5 1010111", UNARY, from_integer::<0, 1>),
        row("vfncvt.f.f.w",      "010010 vm:1 vs2:5 10100 001 vd:5 1010111", UNARY, |b, i| convert::<0, 1>(b, i, None)),
        row("vfncvt.rod.f.f.w",  "010010 vm:1 vs2:5 10101 001 vd:5 1010111", UNARY, |b, i| convert::<0, 1>(b, i, Some(Odd))),
        row("vfncvt.rtz.xu.f.w", "010010 vm:1 vs2:5 10110 001 vd:5 1010111", UNARY, to_integer::<0, 1>),
        row("vfncvt.rtz.x.f.w",  "010010 vm:1 vs2:5 10111 001 vd:5 1010111", UNARY, to_integer::<0, 1>),
    ]
}};

/// The arithmetic outweighs a call, so these operations share their loops.
pub type Function = fn(Lane<'_>) -> u64;

const FLOAT: Rules = Rules { float: Some((0, ZVFH)), ..Rules::INTEGER };
const NEITHER: Negate = Negate::empty();
const BOTH: Negate = Negate::PRODUCT.union(Negate::ADDEND);

fn plain<const D: i32, const A: i32>(b: &mut Builder, i: Fields, op: Function) {
    lower::<D, A>(b, i, FLOAT, op);
}

fn fused<const D: i32>(b: &mut Builder, i: Fields, op: Function) {
    lower::<D, 0>(b, i, Rules { accumulates: true, ..FLOAT }, op);
}

/// `a` and `b` in the result's format.
fn widened(e: &mut Lane<'_>) -> [u128; 2] {
    [(e.a, e.a_bits), (e.b, e.sew)].map(|(value, bits)| match value.into() {
        value if bits == e.d_bits => value,
        value => e.status.env.convert(format(bits), format(e.d_bits), value),
    })
}

fn unary(e: Lane<'_>, op: impl Fn(&mut Env, Format, u128) -> u128) -> u64 {
    op(&mut e.status.env, format(e.a_bits), e.a.into()) as u64
}

fn binary(mut e: Lane<'_>, op: impl Fn(&mut Env, Format, u128, u128) -> u128) -> u64 {
    let [a, b] = widened(&mut e);
    op(&mut e.status.env, format(e.d_bits), a, b) as u64
}

pub fn add(e: Lane<'_>) -> u64 {
    binary(e, Env::add)
}

pub fn minimum(e: Lane<'_>) -> u64 {
    binary(e, |env, f, x, y| env.min_max(f, x, y, MinMax::MinimumNumber))
}

pub fn maximum(e: Lane<'_>) -> u64 {
    binary(e, |env, f, x, y| env.min_max(f, x, y, MinMax::MaximumNumber))
}

fn with_sign(sign: u64, e: Lane<'_>) -> u64 {
    e.a ^ (e.a ^ sign) & 1 << (e.sew - 1)
}

fn relates(e: Lane<'_>, signalling: bool, relations: &[Relation]) -> u64 {
    relations.contains(&e.status.env.compare(format(e.sew), e.a.into(), e.b.into(), signalling)).into()
}

fn multiply_vd(e: Lane<'_>, negate: Negate) -> u64 {
    let vd = e.d.into();
    binary(e, |env, f, a, b| env.mul_add(f, b, vd, a, negate))
}

fn add_to_vd(e: Lane<'_>, negate: Negate) -> u64 {
    let vd = e.d.into();
    binary(e, |env, f, a, b| env.mul_add(f, b, a, vd, negate))
}

/// In the `vs1` field of a conversion, bit 0 makes the integer signed, and bit 2 truncates.
fn is_signed(i: Fields) -> bool {
    i.word >> 15 & 1 != 0
}

fn to_integer<const D: i32, const A: i32>(b: &mut Builder, i: Fields) {
    fn op<const SIGNED: bool>(e: Lane<'_>) -> u64 {
        let int = Int { bits: e.d_bits as u8, signed: SIGNED };
        unary(e, |env, f, a| env.to_int(f, a, int))
    }
    let rules = Rules { float: Some((A, ZVFH)), rounding: (i.word >> 17 & 1 != 0).then_some(TowardZero), ..FLOAT };
    lower::<D, A>(b, i, rules, if is_signed(i) { op::<true> as Function } else { op::<false> });
}

fn from_integer<const D: i32, const A: i32>(b: &mut Builder, i: Fields) {
    fn op<const SIGNED: bool>(e: Lane<'_>) -> u64 {
        e.status.env.from_int(format(e.d_bits), e.a.into(), Int { bits: e.a_bits as u8, signed: SIGNED }) as u64
    }
    let rules = Rules { float: Some((D, ZVFH)), ..FLOAT };
    lower::<D, A>(b, i, rules, if is_signed(i) { op::<true> as Function } else { op::<false> });
}

/// Zvfhmin has the two that round as `frm` says.
fn convert<const D: i32, const A: i32>(b: &mut Builder, i: Fields, rounding: Option<Rounding>) {
    let op: Function = |e| e.status.env.convert(format(e.a_bits), format(e.d_bits), e.a.into()) as u64;
    let half = if rounding.is_none() { ZVFHMIN } else { ZVFH };
    lower::<D, A>(b, i, Rules { float: Some((0, half)), rounding, ..FLOAT }, op);
}
