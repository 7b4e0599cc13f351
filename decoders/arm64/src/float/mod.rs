//! Scalar floating point.

pub mod control;
pub mod element;
pub mod special;

use isasim_core::float::Format::{self, Double, Half, Single};
use isasim_core::float::MinMax::{MaxNum, Maximum, MinNum, Minimum};
use isasim_core::float::Negate;
use isasim_core::float::Rounding::{self, Down, NearestAway, NearestEven, TowardZero, Up};
use isasim_core::lanes::Sign::{self, Signed, Unsigned};
use isasim_core::{Builder, Extension, Features, Fields, FloatOp, Val, row};

use self::element::*;
use crate::operands::{reg, vreg, width};
use crate::shape::{Shape, second_element, write_scalar};
use crate::{features, flags};

const TWO: &str = "{v rd}, {v rn}";
const THREE: &str = "{v rd}, {v rn}, {v rm}";
const FOUR: &str = "{v rd}, {v rn}, {v rm}, {v ra}";
const TO_GENERAL: &str = "{r rd}, {v rn}";
const FROM_GENERAL: &str = "{v rd}, {r rn}";

/// The rows that every precision has, by the bits of `ftype`; then those of that precision alone.
#[rustfmt::skip]
macro_rules! precision_rows {
    ($t:literal, $($more:expr),* $(,)?) => {&[
        row("fmov",   concat!("00011110 ", $t, " 1 000000 10000 rn:5 rd:5"), TWO, |b, i| unary(b, i, copy)),
        row("fabs",   concat!("00011110 ", $t, " 1 000001 10000 rn:5 rd:5"), TWO, |b, i| unary(b, i, absolute)),
        row("fneg",   concat!("00011110 ", $t, " 1 000010 10000 rn:5 rd:5"), TWO, |b, i| unary(b, i, negate)),
        row("fsqrt",  concat!("00011110 ", $t, " 1 000011 10000 rn:5 rd:5"), TWO, |b, i| unary(b, i, square_root)),
        row("frintn", concat!("00011110 ", $t, " 1 001000 10000 rn:5 rd:5"), TWO, |b, i| unary(b, i, integral(Some(NearestEven)))),
        row("frintp", concat!("00011110 ", $t, " 1 001001 10000 rn:5 rd:5"), TWO, |b, i| unary(b, i, integral(Some(Up)))),
        row("frintm", concat!("00011110 ", $t, " 1 001010 10000 rn:5 rd:5"), TWO, |b, i| unary(b, i, integral(Some(Down)))),
        row("frintz", concat!("00011110 ", $t, " 1 001011 10000 rn:5 rd:5"), TWO, |b, i| unary(b, i, integral(Some(TowardZero)))),
        row("frinta", concat!("00011110 ", $t, " 1 001100 10000 rn:5 rd:5"), TWO, |b, i| unary(b, i, integral(Some(NearestAway)))),
        row("frintx", concat!("00011110 ", $t, " 1 001110 10000 rn:5 rd:5"), TWO, |b, i| unary(b, i, integral_exact)),
        row("frinti", concat!("00011110 ", $t, " 1 001111 10000 rn:5 rd:5"), TWO, |b, i| unary(b, i, integral(None))),

        row("fmul",   concat!("00011110 ", $t, " 1 rm:5 0000 10 rn:5 rd:5"), THREE, |b, i| binary(b, i, basic(FloatOp::Mul))),
        row("fdiv",   concat!("00011110 ", $t, " 1 rm:5 0001 10 rn:5 rd:5"), THREE, |b, i| binary(b, i, basic(FloatOp::Div))),
        row("fadd",   concat!("00011110 ", $t, " 1 rm:5 0010 10 rn:5 rd:5"), THREE, |b, i| binary(b, i, basic(FloatOp::Add))),
        row("fsub",   concat!("00011110 ", $t, " 1 rm:5 0011 10 rn:5 rd:5"), THREE, |b, i| binary(b, i, basic(FloatOp::Sub))),
        row("fmax",   concat!("00011110 ", $t, " 1 rm:5 0100 10 rn:5 rd:5"), THREE, |b, i| binary(b, i, extreme(Maximum))),
        row("fmin",   concat!("00011110 ", $t, " 1 rm:5 0101 10 rn:5 rd:5"), THREE, |b, i| binary(b, i, extreme(Minimum))),
        row("fmaxnm", concat!("00011110 ", $t, " 1 rm:5 0110 10 rn:5 rd:5"), THREE, |b, i| binary(b, i, extreme(MaxNum))),
        row("fminnm", concat!("00011110 ", $t, " 1 rm:5 0111 10 rn:5 rd:5"), THREE, |b, i| binary(b, i, extreme(MinNum))),
        row("fnmul",  concat!("00011110 ", $t, " 1 rm:5 1000 10 rn:5 rd:5"), THREE, |b, i| binary(b, i, negated_product)),

        row("fmadd",  concat!("00011111 ", $t, " 0 rm:5 0 ra:5 rn:5 rd:5"), FOUR, |b, i| multiply_add(b, i, "ra", Negate::empty())),
        row("fmsub",  concat!("00011111 ", $t, " 0 rm:5 1 ra:5 rn:5 rd:5"), FOUR, |b, i| multiply_add(b, i, "ra", Negate::PRODUCT)),
        row("fnmadd", concat!("00011111 ", $t, " 1 rm:5 0 ra:5 rn:5 rd:5"), FOUR, |b, i| multiply_add(b, i, "ra", Negate::PRODUCT | Negate::ADDEND)),
        row("fnmsub", concat!("00011111 ", $t, " 1 rm:5 1 ra:5 rn:5 rd:5"), FOUR, |b, i| multiply_add(b, i, "ra", Negate::ADDEND)),

        row("fcvtns", concat!("sf:1 0011110 ", $t, " 1 00 000 000000 rn:5 rd:5"), TO_GENERAL, |b, i| to_general(b, i, Signed, NearestEven)),
        row("fcvtnu", concat!("sf:1 0011110 ", $t, " 1 00 001 000000 rn:5 rd:5"), TO_GENERAL, |b, i| to_general(b, i, Unsigned, NearestEven)),
        row("fcvtas", concat!("sf:1 0011110 ", $t, " 1 00 100 000000 rn:5 rd:5"), TO_GENERAL, |b, i| to_general(b, i, Signed, NearestAway)),
        row("fcvtau", concat!("sf:1 0011110 ", $t, " 1 00 101 000000 rn:5 rd:5"), TO_GENERAL, |b, i| to_general(b, i, Unsigned, NearestAway)),
        row("fcvtps", concat!("sf:1 0011110 ", $t, " 1 01 000 000000 rn:5 rd:5"), TO_GENERAL, |b, i| to_general(b, i, Signed, Up)),
        row("fcvtpu", concat!("sf:1 0011110 ", $t, " 1 01 001 000000 rn:5 rd:5"), TO_GENERAL, |b, i| to_general(b, i, Unsigned, Up)),
        row("fcvtms", concat!("sf:1 0011110 ", $t, " 1 10 000 000000 rn:5 rd:5"), TO_GENERAL, |b, i| to_general(b, i, Signed, Down)),
        row("fcvtmu", concat!("sf:1 0011110 ", $t, " 1 10 001 000000 rn:5 rd:5"), TO_GENERAL, |b, i| to_general(b, i, Unsigned, Down)),
        row("fcvtzs", concat!("sf:1 0011110 ", $t, " 1 11 000 000000 rn:5 rd:5"), TO_GENERAL, |b, i| to_general(b, i, Signed, TowardZero)),
        row("fcvtzu", concat!("sf:1 0011110 ", $t, " 1 11 001 000000 rn:5 rd:5"), TO_GENERAL, |b, i| to_general(b, i, Unsigned, TowardZero)),
        row("scvtf",  concat!("sf:1 0011110 ", $t, " 1 00 010 000000 rn:5 rd:5"), FROM_GENERAL, |b, i| from_general(b, i, Signed)),
        row("ucvtf",  concat!("sf:1 0011110 ", $t, " 1 00 011 000000 rn:5 rd:5"), FROM_GENERAL, |b, i| from_general(b, i, Unsigned)),
        row("fcvtzs", concat!("sf:1 0011110 ", $t, " 0 11 000 scale:6 rn:5 rd:5"), "{r rd}, {v rn}, {fbits}", |b, i| to_general(b, i, Signed, TowardZero)).when(fraction_fits),
        row("fcvtzu", concat!("sf:1 0011110 ", $t, " 0 11 001 scale:6 rn:5 rd:5"), "{r rd}, {v rn}, {fbits}", |b, i| to_general(b, i, Unsigned, TowardZero)).when(fraction_fits),
        row("scvtf",  concat!("sf:1 0011110 ", $t, " 0 00 010 scale:6 rn:5 rd:5"), "{v rd}, {r rn}, {fbits}", |b, i| from_general(b, i, Signed)).when(fraction_fits),
        row("ucvtf",  concat!("sf:1 0011110 ", $t, " 0 00 011 scale:6 rn:5 rd:5"), "{v rd}, {r rn}, {fbits}", |b, i| from_general(b, i, Unsigned)).when(fraction_fits),
        row("fmov",   concat!("sf:1 0011110 ", $t, " 1 00 110 000000 rn:5 rd:5"), TO_GENERAL, move_to_general).when(sizes_agree),
        row("fmov",   concat!("sf:1 0011110 ", $t, " 1 00 111 000000 rn:5 rd:5"), FROM_GENERAL, move_from_general).when(sizes_agree),

        row("fcmp{e}",  concat!("00011110 ", $t, " 1 rm:5 00 1000 rn:5 e:1 0 000"), "{v rn}, {v rm}", compare),
        row("fcmp{e}",  concat!("00011110 ", $t, " 1 ----- 00 1000 rn:5 e:1 1 000"), "{v rn}, #0.0", compare),
        row("fccmp{e}", concat!("00011110 ", $t, " 1 rm:5 cond:4 01 rn:5 e:1 nzcv:4"), "{v rn}, {v rm}, #{u nzcv}, {cond}", conditional_compare),
        row("fcsel",    concat!("00011110 ", $t, " 1 rm:5 cond:4 11 rn:5 rd:5"), "{v rd}, {v rn}, {v rm}, {cond}", select),
        row("fmov",     concat!("00011110 ", $t, " 1 imm8:8 100 00000 rd:5"), "{v rd}, {float}", move_immediate),
        $($more),*
    ]};
}

#[rustfmt::skip]
pub const FP: Extension = Extension { name: "FP", needs: Features::empty(), rows: precision_rows!("0 sz:1",
    row("fcvt", "00011110 00 1 0001 01 10000 rn:5 rd:5", "d{u rd}, s{u rn}", |b, i| change_precision(b, i, Single, Double)),
    row("fcvt", "00011110 00 1 0001 11 10000 rn:5 rd:5", "h{u rd}, s{u rn}", |b, i| change_precision(b, i, Single, Half)),
    row("fcvt", "00011110 01 1 0001 00 10000 rn:5 rd:5", "s{u rd}, d{u rn}", |b, i| change_precision(b, i, Double, Single)),
    row("fcvt", "00011110 01 1 0001 11 10000 rn:5 rd:5", "h{u rd}, d{u rn}", |b, i| change_precision(b, i, Double, Half)),
    row("fcvt", "00011110 11 1 0001 00 10000 rn:5 rd:5", "s{u rd}, h{u rn}", |b, i| change_precision(b, i, Half, Single)),
    row("fcvt", "00011110 11 1 0001 01 10000 rn:5 rd:5", "d{u rd}, h{u rn}", |b, i| change_precision(b, i, Half, Double)),
    row("fmov", "10011110 10 1 01 110 000000 rn:5 rd:5", "{x rd}, v{u rn}.d[1]", |b, i| b.set(reg(i, "rd"), vreg(i, "rn").high())),
    row("fmov", "10011110 10 1 01 111 000000 rn:5 rd:5", "v{u rd}.d[1], {x rn}", |b, i| b.set(vreg(i, "rd").high(), reg(i, "rn"))),
    row("fjcvtzs",  "00011110 01 1 11 110 000000 rn:5 rd:5", "{w rd}, d{u rn}", to_javascript).needs(features::JSCVT),
    row("frint32z", "00011110 0 sz:1 1 010000 10000 rn:5 rd:5", TWO, |b, i| unary(b, i, integral_within(32, Some(TowardZero)))).needs(features::FRINTTS),
    row("frint32x", "00011110 0 sz:1 1 010001 10000 rn:5 rd:5", TWO, |b, i| unary(b, i, integral_within(32, None))).needs(features::FRINTTS),
    row("frint64z", "00011110 0 sz:1 1 010010 10000 rn:5 rd:5", TWO, |b, i| unary(b, i, integral_within(64, Some(TowardZero)))).needs(features::FRINTTS),
    row("frint64x", "00011110 0 sz:1 1 010011 10000 rn:5 rd:5", TWO, |b, i| unary(b, i, integral_within(64, None))).needs(features::FRINTTS),
)};

pub const FP16: Extension = Extension { name: "FP16", needs: features::FP16, rows: precision_rows!("11",) };

fn format(i: Fields) -> Format {
    Shape::of(i).format()
}

fn low(i: Fields, name: &str) -> Val {
    vreg(i, name).low().into()
}

/// Applies an operation to each element of `rn`; a scalar has one.
pub fn unary(b: &mut Builder, i: Fields, operation: impl Unary) {
    let shape = Shape::of(i);
    shape.write_elements(b, i, |b, index| {
        let x = shape.element(b, vreg(i, "rn"), index);
        operation(b, shape.format(), x)
    });
}

/// Element `index` of `rn`, and the element of the second source that goes with it.
fn sources(b: &mut Builder, i: Fields, shape: Shape, index: usize) -> (Val, Val) {
    let (rm, second_index) = second_element(i, shape.lane, index);
    (shape.element(b, vreg(i, "rn"), index), shape.element(b, rm, second_index))
}

pub fn binary(b: &mut Builder, i: Fields, operation: impl Binary) {
    let shape = Shape::of(i);
    shape.write_elements(b, i, |b, index| {
        let (x, y) = sources(b, i, shape, index);
        operation(b, shape.format(), x, y)
    });
}

/// `addend` is the field that names the third source.
pub fn multiply_add(b: &mut Builder, i: Fields, addend: &str, negated: Negate) {
    let shape = Shape::of(i);
    shape.write_elements(b, i, |b, index| {
        let ((x, y), z) = (sources(b, i, shape, index), shape.element(b, vreg(i, addend), index));
        fused(b, shape.format(), negated, [x, y, z])
    });
}

fn comparison(b: &mut Builder, i: Fields, results: [u8; 4]) -> Val {
    let y = i.get("rm").map_or(Val::Imm(0), |_| low(i, "rm"));
    operate(b, FloatOp::Compare { signalling: i.flag("e"), results }, format(i), None, &[low(i, "rn"), y])
}

fn compare(b: &mut Builder, i: Fields) {
    let relation = comparison(b, i, flags::FLOAT_RELATIONS);
    flags::record_relation(b, relation);
}

/// A comparison that is not made raises nothing.
fn conditional_compare(b: &mut Builder, i: Fields) {
    let (holds, nzcv) = (flags::condition(b, i.u("cond")), b.temporary());
    b.set(nzcv, i.u("nzcv"));
    b.when(holds, |b| {
        let compared = comparison(b, i, flags::FLOAT_FLAGS);
        b.set(nzcv, compared);
    });
    flags::record_plain(b, nzcv.into());
}

fn select(b: &mut Builder, i: Fields) {
    let holds = flags::condition(b, i.u("cond"));
    let chosen = b.select(holds, low(i, "rn"), low(i, "rm"));
    let value = copy(b, format(i), chosen);
    write_scalar(b, vreg(i, "rd"), value);
}

pub fn move_immediate(b: &mut Builder, i: Fields) {
    let value = expand_immediate(format(i), i.u("imm8"));
    Shape::of(i).write_elements(b, i, |_, _| value.into());
}

pub fn fraction_bits(i: Fields) -> u32 {
    i.get("scale").map_or(0, |scale| 64 - scale)
}

fn fraction_fits(i: Fields) -> bool {
    fraction_bits(i) <= width(i).bits()
}

fn to_general(b: &mut Builder, i: Fields, sign: Sign, rounding: Rounding) {
    let result = to_fixed(b, format(i), low(i, "rn"), int(width(i).bits(), sign), fraction_bits(i), rounding);
    b.set(reg(i, "rd"), result);
}

fn from_general(b: &mut Builder, i: Fields, sign: Sign) {
    let result = from_fixed(b, format(i), reg(i, "rn").into(), int(width(i).bits(), sign), fraction_bits(i));
    write_scalar(b, vreg(i, "rd"), result);
}

/// Half precision moves to and from either size of register.
fn sizes_agree(i: Fields) -> bool {
    i.get("sz").is_none_or(|sz| sz == i.u("sf"))
}

fn move_to_general(b: &mut Builder, i: Fields) {
    let value = copy(b, format(i), low(i, "rn"));
    b.set(reg(i, "rd"), value);
}

fn move_from_general(b: &mut Builder, i: Fields) {
    let value = copy(b, format(i), reg(i, "rn").into());
    write_scalar(b, vreg(i, "rd"), value);
}

fn change_precision(b: &mut Builder, i: Fields, from: Format, to: Format) {
    let result = convert(b, from, to, None, low(i, "rn"));
    write_scalar(b, vreg(i, "rd"), result);
}

fn to_javascript(b: &mut Builder, i: Fields) {
    let both = call(b, Double, &[low(i, "rn")], special::to_javascript_integer);
    let (value, exact) = (b.extract(both, 0, 32), b.shr(both, 32));
    let nzcv = b.mul(exact, flags::Z);
    flags::record_plain(b, nzcv);
    b.set(reg(i, "rd"), value);
}
