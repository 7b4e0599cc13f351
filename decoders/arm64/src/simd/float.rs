//! Floating point on vectors, and the scalar instructions that share their encodings.

use isasim_core::float::Format::{Half, Single};
use isasim_core::float::MinMax::{MaxNum, Maximum, MinNum, Minimum};
use isasim_core::float::Negate;
use isasim_core::float::Rounding::{self, Down, NearestAway, NearestEven, Odd, TowardZero, Up};
use isasim_core::lanes::Lane;
use isasim_core::lanes::Sign::{self, Signed, Unsigned};
use isasim_core::{Builder, Extension, Features, Fields, FloatOp, Val, row};

use super::shift::{RIGHT, right_amount};
use super::{ELEMENT, NARROW, THREE, TWO};
use crate::features::{self, FRINTTS};
use crate::float::element::*;
use crate::float::special::*;
use crate::float::{binary, multiply_add, unary};
use crate::operands::{ones, vreg};
use crate::registers::v;
use crate::shape::sets::*;
use crate::shape::{Extent, Shape, fits, indexed, second_element, write_scalar};

const ZERO: &str = "{v rd}, {v rn}, #0.0";
const ACROSS: &str = "{scalar rd}, {v rn}";
const PAIR: &str = "{v rd}, {two rn}";
const REDUCIBLE: u16 = H | FOUR_S;

// Whether each comparison holds for less, equal, greater and unordered.
const EQUAL: [u8; 4] = [0, 1, 0, 0];
const AT_LEAST: [u8; 4] = [0, 1, 1, 0];
const GREATER: [u8; 4] = [0, 0, 1, 0];
const AT_MOST: [u8; 4] = [1, 1, 0, 0];
const LESS: [u8; 4] = [1, 0, 0, 0];

/// The rows that every precision has. The arguments are the bits that tell half precision from the others: on each
/// side of `rm` with three registers, with two registers, by element, across lanes (U, then `sz`), and in `immh`.
#[rustfmt::skip]
macro_rules! precision_rows {
    ($above:literal, $below:literal, $two:literal, $element:literal, $u:literal, $sz:literal, $fixed:ident, $($more:expr),* $(,)?) => {&[
        row("fmaxnm",  concat!("0 q:1 0 0 1110 0 ", $above, " rm:5 ", $below, " 000 1 rn:5 rd:5"),        THREE, |b, i| binary(b, i, extreme(MaxNum))).when(fits::<VECTORS>),
        row("fminnm",  concat!("0 q:1 0 0 1110 1 ", $above, " rm:5 ", $below, " 000 1 rn:5 rd:5"),        THREE, |b, i| binary(b, i, extreme(MinNum))).when(fits::<VECTORS>),
        row("fmaxnmp", concat!("0 q:1 1 0 1110 0 ", $above, " rm:5 ", $below, " 000 1 rn:5 rd:5"),        THREE, |b, i| pairwise(b, i, extreme(MaxNum))).when(fits::<VECTORS>),
        row("fminnmp", concat!("0 q:1 1 0 1110 1 ", $above, " rm:5 ", $below, " 000 1 rn:5 rd:5"),        THREE, |b, i| pairwise(b, i, extreme(MinNum))).when(fits::<VECTORS>),
        row("fmla",    concat!("0 q:1 0 0 1110 0 ", $above, " rm:5 ", $below, " 001 1 rn:5 rd:5"),        THREE, |b, i| multiply_add(b, i, "rd", Negate::empty())).when(fits::<VECTORS>),
        row("fmls",    concat!("0 q:1 0 0 1110 1 ", $above, " rm:5 ", $below, " 001 1 rn:5 rd:5"),        THREE, |b, i| multiply_add(b, i, "rd", Negate::PRODUCT)).when(fits::<VECTORS>),
        row("fadd",    concat!("0 q:1 0 0 1110 0 ", $above, " rm:5 ", $below, " 010 1 rn:5 rd:5"),        THREE, |b, i| binary(b, i, basic(FloatOp::Add))).when(fits::<VECTORS>),
        row("fsub",    concat!("0 q:1 0 0 1110 1 ", $above, " rm:5 ", $below, " 010 1 rn:5 rd:5"),        THREE, |b, i| binary(b, i, basic(FloatOp::Sub))).when(fits::<VECTORS>),
        row("faddp",   concat!("0 q:1 1 0 1110 0 ", $above, " rm:5 ", $below, " 010 1 rn:5 rd:5"),        THREE, |b, i| pairwise(b, i, basic(FloatOp::Add))).when(fits::<VECTORS>),
        row("fabd",    concat!("0 q:1 1 scalar:1 1110 1 ", $above, " rm:5 ", $below, " 010 1 rn:5 rd:5"), THREE, |b, i| binary(b, i, absolute_difference)).when(fits::<ALL>),
        row("fmulx",   concat!("0 q:1 0 scalar:1 1110 0 ", $above, " rm:5 ", $below, " 011 1 rn:5 rd:5"), THREE, |b, i| binary(b, i, of_two(multiply_extended))).when(fits::<ALL>),
        row("fmul",    concat!("0 q:1 1 0 1110 0 ", $above, " rm:5 ", $below, " 011 1 rn:5 rd:5"),        THREE, |b, i| binary(b, i, basic(FloatOp::Mul))).when(fits::<VECTORS>),
        row("fcmeq",   concat!("0 q:1 0 scalar:1 1110 0 ", $above, " rm:5 ", $below, " 100 1 rn:5 rd:5"), THREE, |b, i| binary(b, i, mask(EQUAL))).when(fits::<ALL>),
        row("fcmge",   concat!("0 q:1 1 scalar:1 1110 0 ", $above, " rm:5 ", $below, " 100 1 rn:5 rd:5"), THREE, |b, i| binary(b, i, mask(AT_LEAST))).when(fits::<ALL>),
        row("fcmgt",   concat!("0 q:1 1 scalar:1 1110 1 ", $above, " rm:5 ", $below, " 100 1 rn:5 rd:5"), THREE, |b, i| binary(b, i, mask(GREATER))).when(fits::<ALL>),
        row("facge",   concat!("0 q:1 1 scalar:1 1110 0 ", $above, " rm:5 ", $below, " 101 1 rn:5 rd:5"), THREE, |b, i| binary(b, i, mask_of_magnitudes(AT_LEAST))).when(fits::<ALL>),
        row("facgt",   concat!("0 q:1 1 scalar:1 1110 1 ", $above, " rm:5 ", $below, " 101 1 rn:5 rd:5"), THREE, |b, i| binary(b, i, mask_of_magnitudes(GREATER))).when(fits::<ALL>),
        row("fmax",    concat!("0 q:1 0 0 1110 0 ", $above, " rm:5 ", $below, " 110 1 rn:5 rd:5"),        THREE, |b, i| binary(b, i, extreme(Maximum))).when(fits::<VECTORS>),
        row("fmin",    concat!("0 q:1 0 0 1110 1 ", $above, " rm:5 ", $below, " 110 1 rn:5 rd:5"),        THREE, |b, i| binary(b, i, extreme(Minimum))).when(fits::<VECTORS>),
        row("fmaxp",   concat!("0 q:1 1 0 1110 0 ", $above, " rm:5 ", $below, " 110 1 rn:5 rd:5"),        THREE, |b, i| pairwise(b, i, extreme(Maximum))).when(fits::<VECTORS>),
        row("fminp",   concat!("0 q:1 1 0 1110 1 ", $above, " rm:5 ", $below, " 110 1 rn:5 rd:5"),        THREE, |b, i| pairwise(b, i, extreme(Minimum))).when(fits::<VECTORS>),
        row("frecps",  concat!("0 q:1 0 scalar:1 1110 0 ", $above, " rm:5 ", $below, " 111 1 rn:5 rd:5"), THREE, |b, i| binary(b, i, of_two(reciprocal_step))).when(fits::<ALL>),
        row("frsqrts", concat!("0 q:1 0 scalar:1 1110 1 ", $above, " rm:5 ", $below, " 111 1 rn:5 rd:5"), THREE, |b, i| binary(b, i, of_two(reciprocal_root_step))).when(fits::<ALL>),
        row("fdiv",    concat!("0 q:1 1 0 1110 0 ", $above, " rm:5 ", $below, " 111 1 rn:5 rd:5"),        THREE, |b, i| binary(b, i, basic(FloatOp::Div))).when(fits::<VECTORS>),

        row("fmla",  concat!("0 q:1 0 scalar:1 1111 ", $element, " l:1 m:1 rm:4 0001 h:1 0 rn:5 rd:5"), ELEMENT, |b, i| multiply_add(b, i, "rd", Negate::empty())).when(fits::<ALL>),
        row("fmls",  concat!("0 q:1 0 scalar:1 1111 ", $element, " l:1 m:1 rm:4 0101 h:1 0 rn:5 rd:5"), ELEMENT, |b, i| multiply_add(b, i, "rd", Negate::PRODUCT)).when(fits::<ALL>),
        row("fmul",  concat!("0 q:1 0 scalar:1 1111 ", $element, " l:1 m:1 rm:4 1001 h:1 0 rn:5 rd:5"), ELEMENT, |b, i| binary(b, i, basic(FloatOp::Mul))).when(fits::<ALL>),
        row("fmulx", concat!("0 q:1 1 scalar:1 1111 ", $element, " l:1 m:1 rm:4 1001 h:1 0 rn:5 rd:5"), ELEMENT, |b, i| binary(b, i, of_two(multiply_extended))).when(fits::<ALL>),

        row("fcmgt",   concat!("0 q:1 0 scalar:1 1110 1 ", $two, " 01100 10 rn:5 rd:5"), ZERO, |b, i| compare_with_zero(b, i, GREATER)).when(fits::<ALL>),
        row("fcmge",   concat!("0 q:1 1 scalar:1 1110 1 ", $two, " 01100 10 rn:5 rd:5"), ZERO, |b, i| compare_with_zero(b, i, AT_LEAST)).when(fits::<ALL>),
        row("fcmeq",   concat!("0 q:1 0 scalar:1 1110 1 ", $two, " 01101 10 rn:5 rd:5"), ZERO, |b, i| compare_with_zero(b, i, EQUAL)).when(fits::<ALL>),
        row("fcmle",   concat!("0 q:1 1 scalar:1 1110 1 ", $two, " 01101 10 rn:5 rd:5"), ZERO, |b, i| compare_with_zero(b, i, AT_MOST)).when(fits::<ALL>),
        row("fcmlt",   concat!("0 q:1 0 scalar:1 1110 1 ", $two, " 01110 10 rn:5 rd:5"), ZERO, |b, i| compare_with_zero(b, i, LESS)).when(fits::<ALL>),
        row("fabs",    concat!("0 q:1 0 0 1110 1 ", $two, " 01111 10 rn:5 rd:5"),        TWO, |b, i| unary(b, i, absolute)).when(fits::<VECTORS>),
        row("fneg",    concat!("0 q:1 1 0 1110 1 ", $two, " 01111 10 rn:5 rd:5"),        TWO, |b, i| unary(b, i, negate)).when(fits::<VECTORS>),
        row("frintn",  concat!("0 q:1 0 0 1110 0 ", $two, " 11000 10 rn:5 rd:5"),        TWO, |b, i| unary(b, i, integral(Some(NearestEven)))).when(fits::<VECTORS>),
        row("frintp",  concat!("0 q:1 0 0 1110 1 ", $two, " 11000 10 rn:5 rd:5"),        TWO, |b, i| unary(b, i, integral(Some(Up)))).when(fits::<VECTORS>),
        row("frinta",  concat!("0 q:1 1 0 1110 0 ", $two, " 11000 10 rn:5 rd:5"),        TWO, |b, i| unary(b, i, integral(Some(NearestAway)))).when(fits::<VECTORS>),
        row("frintm",  concat!("0 q:1 0 0 1110 0 ", $two, " 11001 10 rn:5 rd:5"),        TWO, |b, i| unary(b, i, integral(Some(Down)))).when(fits::<VECTORS>),
        row("frintz",  concat!("0 q:1 0 0 1110 1 ", $two, " 11001 10 rn:5 rd:5"),        TWO, |b, i| unary(b, i, integral(Some(TowardZero)))).when(fits::<VECTORS>),
        row("frintx",  concat!("0 q:1 1 0 1110 0 ", $two, " 11001 10 rn:5 rd:5"),        TWO, |b, i| unary(b, i, integral_exact)).when(fits::<VECTORS>),
        row("frinti",  concat!("0 q:1 1 0 1110 1 ", $two, " 11001 10 rn:5 rd:5"),        TWO, |b, i| unary(b, i, integral(None))).when(fits::<VECTORS>),
        row("fcvtns",  concat!("0 q:1 0 scalar:1 1110 0 ", $two, " 11010 10 rn:5 rd:5"), TWO, |b, i| to_integer(b, i, Signed, NearestEven)).when(fits::<ALL>),
        row("fcvtnu",  concat!("0 q:1 1 scalar:1 1110 0 ", $two, " 11010 10 rn:5 rd:5"), TWO, |b, i| to_integer(b, i, Unsigned, NearestEven)).when(fits::<ALL>),
        row("fcvtps",  concat!("0 q:1 0 scalar:1 1110 1 ", $two, " 11010 10 rn:5 rd:5"), TWO, |b, i| to_integer(b, i, Signed, Up)).when(fits::<ALL>),
        row("fcvtpu",  concat!("0 q:1 1 scalar:1 1110 1 ", $two, " 11010 10 rn:5 rd:5"), TWO, |b, i| to_integer(b, i, Unsigned, Up)).when(fits::<ALL>),
        row("fcvtms",  concat!("0 q:1 0 scalar:1 1110 0 ", $two, " 11011 10 rn:5 rd:5"), TWO, |b, i| to_integer(b, i, Signed, Down)).when(fits::<ALL>),
        row("fcvtmu",  concat!("0 q:1 1 scalar:1 1110 0 ", $two, " 11011 10 rn:5 rd:5"), TWO, |b, i| to_integer(b, i, Unsigned, Down)).when(fits::<ALL>),
        row("fcvtzs",  concat!("0 q:1 0 scalar:1 1110 1 ", $two, " 11011 10 rn:5 rd:5"), TWO, |b, i| to_integer(b, i, Signed, TowardZero)).when(fits::<ALL>),
        row("fcvtzu",  concat!("0 q:1 1 scalar:1 1110 1 ", $two, " 11011 10 rn:5 rd:5"), TWO, |b, i| to_integer(b, i, Unsigned, TowardZero)).when(fits::<ALL>),
        row("fcvtas",  concat!("0 q:1 0 scalar:1 1110 0 ", $two, " 11100 10 rn:5 rd:5"), TWO, |b, i| to_integer(b, i, Signed, NearestAway)).when(fits::<ALL>),
        row("fcvtau",  concat!("0 q:1 1 scalar:1 1110 0 ", $two, " 11100 10 rn:5 rd:5"), TWO, |b, i| to_integer(b, i, Unsigned, NearestAway)).when(fits::<ALL>),
        row("scvtf",   concat!("0 q:1 0 scalar:1 1110 0 ", $two, " 11101 10 rn:5 rd:5"), TWO, |b, i| from_integer(b, i, Signed)).when(fits::<ALL>),
        row("ucvtf",   concat!("0 q:1 1 scalar:1 1110 0 ", $two, " 11101 10 rn:5 rd:5"), TWO, |b, i| from_integer(b, i, Unsigned)).when(fits::<ALL>),
        row("frecpe",  concat!("0 q:1 0 scalar:1 1110 1 ", $two, " 11101 10 rn:5 rd:5"), TWO, |b, i| unary(b, i, of_one(reciprocal_estimate))).when(fits::<ALL>),
        row("frsqrte", concat!("0 q:1 1 scalar:1 1110 1 ", $two, " 11101 10 rn:5 rd:5"), TWO, |b, i| unary(b, i, of_one(reciprocal_root_estimate))).when(fits::<ALL>),
        row("fsqrt",   concat!("0 q:1 1 0 1110 1 ", $two, " 11111 10 rn:5 rd:5"),        TWO, |b, i| unary(b, i, square_root)).when(fits::<VECTORS>),

        row("frecpx", concat!("01 0 1 1110 1 ", $two, " 11111 10 rn:5 rd:5"), TWO, |b, i| unary(b, i, of_one(reciprocal_exponent))),

    row("scvtf",  "0 q:1 0 scalar:1 1111 0 immh:4 immb:3 11100 1 rn:5 rd:5", RIGHT, |b, i| from_integer(b, i, Signed)).when(fits::<$fixed>),
    row("ucvtf",  "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 11100 1 rn:5 rd:5", RIGHT, |b, i| from_integer(b, i, Unsigned)).when(fits::<$fixed>),
    row("fcvtzs", "0 q:1 0 scalar:1 1111 0 immh:4 immb:3 11111 1 rn:5 rd:5", RIGHT, |b, i| to_integer(b, i, Signed, TowardZero)).when(fits::<$fixed>),
    row("fcvtzu", "0 q:1 1 scalar:1 1111 0 immh:4 immb:3 11111 1 rn:5 rd:5", RIGHT, |b, i| to_integer(b, i, Unsigned, TowardZero)).when(fits::<$fixed>),

        row("fmaxnmv", concat!("0 q:1 ", $u, " 0 1110 0 ", $sz, " 11000 01100 10 rn:5 rd:5"), ACROSS, |b, i| reduce(b, i, extreme(MaxNum))).when(fits::<REDUCIBLE>),
        row("fminnmv", concat!("0 q:1 ", $u, " 0 1110 1 ", $sz, " 11000 01100 10 rn:5 rd:5"), ACROSS, |b, i| reduce(b, i, extreme(MinNum))).when(fits::<REDUCIBLE>),
        row("fmaxv",   concat!("0 q:1 ", $u, " 0 1110 0 ", $sz, " 11000 01111 10 rn:5 rd:5"), ACROSS, |b, i| reduce(b, i, extreme(Maximum))).when(fits::<REDUCIBLE>),
        row("fminv",   concat!("0 q:1 ", $u, " 0 1110 1 ", $sz, " 11000 01111 10 rn:5 rd:5"), ACROSS, |b, i| reduce(b, i, extreme(Minimum))).when(fits::<REDUCIBLE>),

        row("fmaxnmp", concat!("01 ", $u, " 1 1110 0 ", $sz, " 11000 01100 10 rn:5 rd:5"), PAIR, |b, i| reduce(b, i, extreme(MaxNum))),
        row("fminnmp", concat!("01 ", $u, " 1 1110 1 ", $sz, " 11000 01100 10 rn:5 rd:5"), PAIR, |b, i| reduce(b, i, extreme(MinNum))),
        row("faddp",   concat!("01 ", $u, " 1 1110 0 ", $sz, " 11000 01101 10 rn:5 rd:5"), PAIR, |b, i| reduce(b, i, basic(FloatOp::Add))),
        row("fmaxp",   concat!("01 ", $u, " 1 1110 0 ", $sz, " 11000 01111 10 rn:5 rd:5"), PAIR, |b, i| reduce(b, i, extreme(Maximum))),
        row("fminp",   concat!("01 ", $u, " 1 1110 1 ", $sz, " 11000 01111 10 rn:5 rd:5"), PAIR, |b, i| reduce(b, i, extreme(Minimum))),
        $($more),*
    ]};
}

const HALVES: u16 = H | SCALAR_H;
const WIDER: u16 = S | D | SCALAR_S | SCALAR_D;

#[rustfmt::skip]
pub const FLOAT: Extension = Extension { name: "AdvSIMD", needs: Features::empty(), rows: precision_rows!("sz:1 1", "11", "sz:1 10000", "1 sz:1", "1", "sz:1", WIDER,
    row("frint32z", "0 q:1 0 0 1110 0 sz:1 10000 11110 10 rn:5 rd:5", TWO, |b, i| unary(b, i, integral_within(32, Some(TowardZero)))).when(fits::<VECTORS>).needs(FRINTTS),
    row("frint32x", "0 q:1 1 0 1110 0 sz:1 10000 11110 10 rn:5 rd:5", TWO, |b, i| unary(b, i, integral_within(32, None))).when(fits::<VECTORS>).needs(FRINTTS),
    row("frint64z", "0 q:1 0 0 1110 0 sz:1 10000 11111 10 rn:5 rd:5", TWO, |b, i| unary(b, i, integral_within(64, Some(TowardZero)))).when(fits::<VECTORS>).needs(FRINTTS),
    row("frint64x", "0 q:1 1 0 1110 0 sz:1 10000 11111 10 rn:5 rd:5", TWO, |b, i| unary(b, i, integral_within(64, None))).when(fits::<VECTORS>).needs(FRINTTS),

    row("fcvtn{upper}",  "0 q:1 0 0 1110 0 wide:1 10000 10110 10 rn:5 rd:5", NARROW, |b, i| narrow(b, i, None)),
    row("fcvtl{upper}",  "0 q:1 0 0 1110 0 wide:1 10000 10111 10 rn:5 rd:5", "{wide rd}, {v rn}", lengthen),
    row("fcvtxn{upper}", "0 q:1 1 scalar:1 1110 0 wide:1 10000 10110 10 rn:5 rd:5", NARROW, |b, i| narrow(b, i, Some(Odd))).when(fits::<{ S | SCALAR_S }>),
)};

#[rustfmt::skip]
pub const FP16: Extension = Extension { name: "FP16", needs: features::FP16, rows: precision_rows!("1 0", "00", "1 11100", "00", "0", "0", HALVES,) };

const LONG: &str = "{v rd}, {halves rn}, {halves rm}";

#[rustfmt::skip]
pub const FHM: Extension = Extension { name: "FHM", needs: features::FHM, rows: &[
    row("fmlal",  "0 q:1 0 0 1110 0 sz:1 1 rm:5 11101 1 rn:5 rd:5", LONG, |b, i| multiply_add_long(b, i, 0, Negate::empty())).when(fits::<S>),
    row("fmlsl",  "0 q:1 0 0 1110 1 sz:1 1 rm:5 11101 1 rn:5 rd:5", LONG, |b, i| multiply_add_long(b, i, 0, Negate::PRODUCT)).when(fits::<S>),
    row("fmlal2", "0 q:1 1 0 1110 0 sz:1 1 rm:5 11001 1 rn:5 rd:5", LONG, |b, i| multiply_add_long(b, i, 1, Negate::empty())).when(fits::<S>),
    row("fmlsl2", "0 q:1 1 0 1110 1 sz:1 1 rm:5 11001 1 rn:5 rd:5", LONG, |b, i| multiply_add_long(b, i, 1, Negate::PRODUCT)).when(fits::<S>),

    row("fmlal",  "0 q:1 0 0 1111 1 sz:1 l:1 m:1 rm:4 0000 h:1 0 rn:5 rd:5", "{v rd}, {halves rn}, {half}", |b, i| multiply_add_long(b, i, 0, Negate::empty())).when(fits::<S>),
    row("fmlsl",  "0 q:1 0 0 1111 1 sz:1 l:1 m:1 rm:4 0100 h:1 0 rn:5 rd:5", "{v rd}, {halves rn}, {half}", |b, i| multiply_add_long(b, i, 0, Negate::PRODUCT)).when(fits::<S>),
    row("fmlal2", "0 q:1 1 0 1111 1 sz:1 l:1 m:1 rm:4 1000 h:1 0 rn:5 rd:5", "{v rd}, {halves rn}, {half}", |b, i| multiply_add_long(b, i, 1, Negate::empty())).when(fits::<S>),
    row("fmlsl2", "0 q:1 1 0 1111 1 sz:1 l:1 m:1 rm:4 1100 h:1 0 rn:5 rd:5", "{v rd}, {halves rn}, {half}", |b, i| multiply_add_long(b, i, 1, Negate::PRODUCT)).when(fits::<S>),
]};

#[rustfmt::skip]
pub const FCMA: Extension = Extension { name: "FCMA", needs: features::FCMA, rows: &[
    row("fcmla", "0 q:1 1 0 1110 size:2 0 rm:5 1 10 rot:2 1 rn:5 rd:5",   "{v rd}, {v rn}, {v rm}, {rotation}", complex_multiply_add).when(fits::<{ S | D }>),
    row("fcmla", "0 q:1 1 0 1110 size:2 0 rm:5 1 10 rot:2 1 rn:5 rd:5",   "{v rd}, {v rn}, {v rm}, {rotation}", complex_multiply_add).when(fits::<H>).needs(features::FP16),
    row("fcadd", "0 q:1 1 0 1110 size:2 0 rm:5 1 11 odd:1 0 1 rn:5 rd:5", "{v rd}, {v rn}, {v rm}, {rotation}", complex_add).when(fits::<{ S | D }>),
    row("fcadd", "0 q:1 1 0 1110 size:2 0 rm:5 1 11 odd:1 0 1 rn:5 rd:5", "{v rd}, {v rn}, {v rm}, {rotation}", complex_add).when(fits::<H>).needs(features::FP16),

    row("fcmla", "0 q:1 1 0 1111 size:2 l:1 m:1 rm:4 0 rot:2 1 h:1 0 rn:5 rd:5", "{v rd}, {v rn}, {complex}, {rotation}", complex_multiply_add).when(names_complex::<FOUR_S>),
    row("fcmla", "0 q:1 1 0 1111 size:2 l:1 m:1 rm:4 0 rot:2 1 h:1 0 rn:5 rd:5", "{v rd}, {v rn}, {complex}, {rotation}", complex_multiply_add).when(names_complex::<H>).needs(features::FP16),
]};

/// All ones where the comparison holds. Only equality is quiet.
fn mask(results: [u8; 4]) -> impl Binary {
    move |b: &mut Builder, format, x, y| {
        let holds = operate(b, FloatOp::Compare { signalling: results != EQUAL, results }, format, None, &[x, y]);
        b.mul(holds, ones(format.bits()))
    }
}

fn mask_of_magnitudes(results: [u8; 4]) -> impl Binary {
    move |b: &mut Builder, format, x, y| {
        let (x, y) = (absolute(b, format, x), absolute(b, format, y));
        mask(results)(b, format, x, y)
    }
}

fn compare_with_zero(b: &mut Builder, i: Fields, results: [u8; 4]) {
    unary(b, i, |b: &mut Builder, format, x| mask(results)(b, format, x, Val::Imm(0)));
}

fn pairwise(b: &mut Builder, i: Fields, operation: impl Binary) {
    let shape = Shape::of(i);
    shape.write_elements(b, i, |b, index| {
        let (source, first) = (vreg(i, if 2 * index < shape.count() { "rn" } else { "rm" }), 2 * index % shape.count());
        let (x, y) = (shape.element(b, source, first), shape.element(b, source, first + 1));
        operation(b, shape.format(), x, y)
    });
}

/// Combines the elements as a balanced tree. The scalar form has two.
fn reduce(b: &mut Builder, i: Fields, operation: impl Binary) {
    let shape = Shape::of(i);
    let mut values: Vec<_> = (0..shape.count().max(2)).map(|index| shape.element(b, vreg(i, "rn"), index)).collect();
    while values.len() > 1 {
        values = values.chunks(2).map(|pair| operation(b, shape.format(), pair[0], pair[1])).collect();
    }
    write_scalar(b, vreg(i, "rd"), values[0]);
}

fn fraction_bits(i: Fields) -> u32 {
    i.get("immh").map_or(0, |_| right_amount(i))
}

fn to_integer(b: &mut Builder, i: Fields, sign: Sign, rounding: Rounding) {
    let int = int(Shape::of(i).lane.bits(), sign);
    unary(b, i, |b: &mut Builder, format, x| to_fixed(b, format, x, int, fraction_bits(i), rounding));
}

fn from_integer(b: &mut Builder, i: Fields, sign: Sign) {
    let int = int(Shape::of(i).lane.bits(), sign);
    unary(b, i, |b: &mut Builder, format, x| from_fixed(b, format, x, int, fraction_bits(i)));
}

fn narrow(b: &mut Builder, i: Fields, rounding: Option<Rounding>) {
    let (shape, wide) = (Shape::of(i), Shape::of(i).wide());
    let [result, _] = shape.narrow().gather(b, |b, index| {
        let x = wide.element(b, vreg(i, "rn"), index);
        convert(b, wide.format(), shape.format(), rounding, x)
    });
    shape.write_narrowed(b, i, result);
}

fn lengthen(b: &mut Builder, i: Fields) {
    let (shape, wide) = (Shape::of(i), Shape::of(i).wide());
    wide.write_elements(b, i, |b, index| {
        let x = shape.element(b, vreg(i, "rn"), shape.count() - wide.count() + index);
        convert(b, shape.format(), wide.format(), None, x)
    });
}

/// `part` says which half of the half-precision sources is read.
fn multiply_add_long(b: &mut Builder, i: Fields, part: usize, negated: Negate) {
    let (shape, halves) = (Shape::of(i), Shape { lane: Lane::H, extent: Extent::Full });
    shape.write_elements(b, i, |b, index| {
        let source = part * shape.count() + index;
        let [x, y] = [(vreg(i, "rn"), source), second_element(i, Lane::H, source)].map(|(vector, index)| {
            let factor = halves.element(b, vector, index);
            call(b, Half, &[factor], widen_factor)
        });
        let addend = shape.element(b, vreg(i, "rd"), index);
        fused(b, Single, negated, [x, y, addend])
    });
}

/// Whether a by-element `fcmla` has a shape of the set, and an index within it.
fn names_complex<const SET: u16>(i: Fields) -> bool {
    fits::<SET>(i) && if i.u("size") == 1 { i.u("h") <= i.u("q") } else { !i.flag("l") }
}

/// In quarter turns.
pub fn rotation(i: Fields) -> usize {
    i.get("odd").map_or_else(|| i.index("rot"), |odd| 2 * odd as usize + 1)
}

/// Part `index` of the second source, whose complex numbers are rotated. Even parts are real, and odd ones imaginary.
fn rotated(b: &mut Builder, i: Fields, shape: Shape, index: usize) -> Val {
    let (rm, number) = indexed(i, shape.paired().lane).unwrap_or((i.index("rm"), index / 2));
    let (turns, imaginary) = (rotation(i), index % 2);
    let part = shape.element(b, v(rm), 2 * number + (imaginary ^ turns & 1));
    if matches!((imaginary, turns), (0, 1 | 2) | (1, 2 | 3)) { negate(b, shape.format(), part) } else { part }
}

fn complex_add(b: &mut Builder, i: Fields) {
    let shape = Shape::of(i);
    shape.write_elements(b, i, |b, index| {
        let (x, y) = (shape.element(b, vreg(i, "rn"), index), rotated(b, i, shape, index));
        basic(FloatOp::Add)(b, shape.format(), x, y)
    });
}

/// Both parts use the real part of `rn`, or after an odd number of quarter turns its imaginary part.
fn complex_multiply_add(b: &mut Builder, i: Fields) {
    let shape = Shape::of(i);
    shape.write_elements(b, i, |b, index| {
        let x = shape.element(b, vreg(i, "rn"), index & !1 | rotation(i) & 1);
        let (y, addend) = (rotated(b, i, shape, index), shape.element(b, vreg(i, "rd"), index));
        fused(b, shape.format(), Negate::empty(), [x, y, addend])
    });
}
