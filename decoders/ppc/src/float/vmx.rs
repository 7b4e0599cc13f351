//! The vector facility's floating point, which has no exceptions.

use isasim_core::float::MinMax::{Maximum, Minimum};
use isasim_core::float::Operation::{Add, Sub};
use isasim_core::float::Rounding::{Down, NearestEven, TowardZero, Up};
use isasim_core::float::{Flags, Format, Int, Relation};
use isasim_core::{Builder, Extension, Fields, row};

use super::compute::*;
use crate::condition::{EQ, GT};
use crate::features::VMX;
use crate::operands::*;
use crate::registers::SATURATED;
use crate::vector::shapes::record_comparison;

#[rustfmt::skip]
pub const FLOAT: Extension = Extension { name: "VMX floating point", needs: VMX, rows: &[
    row("vaddfp",       "000100 VRT:5 VRA:5 VRB:5 00000001010", "{VRT}, {VRA}, {VRB}",
        |b, i| arithmetic(b, i, VFP, Add)),
    row("vsubfp",       "000100 VRT:5 VRA:5 VRB:5 00001001010", "{VRT}, {VRA}, {VRB}",
        |b, i| arithmetic(b, i, VFP, Sub)),
    row("vmaddfp",      "000100 VRT:5 VRA:5 VRB:5 VRC:5 101110", "{VRT}, {VRA}, {VRC}, {VRB}",
        |b, i| fused(b, i, VFP, MADD)),
    row("vnmsubfp",     "000100 VRT:5 VRA:5 VRB:5 VRC:5 101111", "{VRT}, {VRA}, {VRC}, {VRB}",
        |b, i| fused(b, i, VFP, NMSUB)),
    row("vmaxfp",       "000100 VRT:5 VRA:5 VRB:5 10000001010", "{VRT}, {VRA}, {VRB}",
        |b, i| min_max(b, i, VFP, Maximum)),
    row("vminfp",       "000100 VRT:5 VRA:5 VRB:5 10001001010", "{VRT}, {VRA}, {VRB}",
        |b, i| min_max(b, i, VFP, Minimum)),
    row("vrfin",        "000100 VRT:5 ----- VRB:5 01000001010", "{VRT}, {VRB}", |b, i| round(b, i, VFP, NearestEven)),
    row("vrfiz",        "000100 VRT:5 ----- VRB:5 01001001010", "{VRT}, {VRB}", |b, i| round(b, i, VFP, TowardZero)),
    row("vrfip",        "000100 VRT:5 ----- VRB:5 01010001010", "{VRT}, {VRB}", |b, i| round(b, i, VFP, Up)),
    row("vrfim",        "000100 VRT:5 ----- VRB:5 01011001010", "{VRT}, {VRB}", |b, i| round(b, i, VFP, Down)),
    row("vcfsx",        "000100 VRT:5 UIM:5 VRB:5 01101001010", "{VRT}, {VRB}, {UIM}",
        |b, i| from_fixed(b, i, Int::I32)),
    row("vcfux",        "000100 VRT:5 UIM:5 VRB:5 01100001010", "{VRT}, {VRB}, {UIM}",
        |b, i| from_fixed(b, i, Int::U32)),
    row("vctsxs",       "000100 VRT:5 UIM:5 VRB:5 01111001010", "{VRT}, {VRB}, {UIM}", |b, i| to_fixed(b, i, Int::I32)),
    row("vctuxs",       "000100 VRT:5 UIM:5 VRB:5 01110001010", "{VRT}, {VRB}, {UIM}", |b, i| to_fixed(b, i, Int::U32)),
    row("vcmpeqfp{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 0011000110", "{VRT}, {VRA}, {VRB}",
        |b, i| compare_to_mask(b, i, VFP, EQ)),
    row("vcmpgtfp{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 1011000110", "{VRT}, {VRA}, {VRB}",
        |b, i| compare_to_mask(b, i, VFP, GT)),
    row("vcmpgefp{Rc}", "000100 VRT:5 VRA:5 VRB:5 Rc:1 0111000110", "{VRT}, {VRA}, {VRB}",
        |b, i| compare_to_mask(b, i, VFP, GT | EQ)),
    row("vcmpbfp{Rc}",  "000100 VRT:5 VRA:5 VRB:5 Rc:1 1111000110", "{VRT}, {VRA}, {VRB}", compare_bounds),
    row("vrefp",        "000100 VRT:5 ----- VRB:5 00100001010", "{VRT}, {VRB}", |b, i| reciprocal(b, i, VFP)),
    row("vrsqrtefp",    "000100 VRT:5 ----- VRB:5 00101001010", "{VRT}, {VRB}", |b, i| reciprocal_root(b, i, VFP)),
    row("vexptefp",     "000100 VRT:5 ----- VRB:5 00110001010", "{VRT}, {VRB}", |b, i| estimate(b, i, f64::exp2)),
    row("vlogefp",      "000100 VRT:5 ----- VRB:5 00111001010", "{VRT}, {VRB}", |b, i| estimate(b, i, f64::log2)),
]};

const SINGLE: Format = Format::Single;

fn from_fixed(b: &mut Builder, i: Fields, int: Int) {
    let fraction_bits = i.u("UIM");
    unary(b, i, VFP, move |env, x| env.from_fixed(SINGLE, x, int, fraction_bits));
}

/// A NaN gives zero, and does not count as saturation.
fn to_fixed(b: &mut Builder, i: Fields, int: Int) {
    let (source, target, fraction_bits) = (sources(i)[0], xt(i), i.u("UIM"));
    b.helper(move |cx| {
        let mut env = vmx_env(cx);
        env.rounding = TowardZero;
        let convert = |x: u32| {
            if SINGLE.is_nan(x.into()) { 0 } else { env.to_fixed(SINGLE, x.into(), int, fraction_bits) as u32 }
        };
        cx.set_vector(target, cx.vector(source).map(convert));
        if env.flags.contains(Flags::INVALID) {
            cx.set(SATURATED.low(), 1);
        }
        Ok(())
    });
}

/// The top two bits say that A is not at most B, and not at least -B.
fn compare_bounds(b: &mut Builder, i: Fields) {
    choose(b, i, VFP, |env, format, x, bound| {
        let mut exceeds =
            |x| u128::from(!matches!(env.compare(format, x, bound, false), Relation::Less | Relation::Equal));
        exceeds(x) << 31 | exceeds(x ^ format.sign_bit()) << 30
    });
    record_comparison(b, i);
}

/// Hardware gives a few good bits; this gives the host's double-precision answer, rounded.
fn estimate(b: &mut Builder, i: Fields, function: fn(f64) -> f64) {
    unary(b, i, VFP, move |env, x| {
        let result = function(f32::from_bits(env.flush_input(SINGLE, x) as u32).into());
        if result.is_nan() {
            env.pick_nan(SINGLE, &[x])
        } else {
            env.convert(Format::Double, SINGLE, result.to_bits().into())
        }
    });
}
