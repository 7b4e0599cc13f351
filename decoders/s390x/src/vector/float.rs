//! Vector floating point.

use isasim_core::FloatOp::{self, Add, Div, Mul, MulAdd, Sqrt, Sub};
use isasim_core::float::Format::{self, Double, Quad, Single};
use isasim_core::float::{Class, Env, Flags, Int, MinMax, Negate, Relation};
use isasim_core::{Builder, Extension, Fields, Val, Vector, row};

use super::{require_facility, set_summary, sets_code, v1, v2, v3, v4};
use crate::exceptions::{RESERVED_FIELD, require};
use crate::features::{VX, VXE, VXE2};
use crate::float::number::{COMPARE, COMPARE_AND_SIGNAL, Method, Number, SignChange, compute, in_classes, operate};
use crate::registers::CC;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "vector", needs: VX, rows: &[
    row("vfa",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- ---- m5:4 m4:4 v1[4] v2[4] v3[4] - 11100011",        "{v1}, {v2}, {v3}, {m4}, {m5}",       |b, i| binary(b, i, Add)),
    row("vfs",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- ---- m5:4 m4:4 v1[4] v2[4] v3[4] - 11100010",        "{v1}, {v2}, {v3}, {m4}, {m5}",       |b, i| binary(b, i, Sub)),
    row("vfm",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- ---- m5:4 m4:4 v1[4] v2[4] v3[4] - 11100111",        "{v1}, {v2}, {v3}, {m4}, {m5}",       |b, i| binary(b, i, Mul)),
    row("vfd",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- ---- m5:4 m4:4 v1[4] v2[4] v3[4] - 11100101",        "{v1}, {v2}, {v3}, {m4}, {m5}",       |b, i| binary(b, i, Div)),
    row("vfsq",  "11100111 v1[3:0] v2[3:0] -------- ---- m4:4 m3:4 v1[4] v2[4] -- 11001110",                 "{v1}, {v2}, {m3}, {m4}",             square_root),
    row("vfma",  "11100111 v1[3:0] v2[3:0] v3[3:0] m6:4 ---- m5:4 v4[3:0] v1[4] v2[4] v3[4] v4[4] 10001111", "{v1}, {v2}, {v3}, {v4}, {m5}, {m6}", |b, i| fused(b, i, Negate::empty())),
    row("vfms",  "11100111 v1[3:0] v2[3:0] v3[3:0] m6:4 ---- m5:4 v4[3:0] v1[4] v2[4] v3[4] v4[4] 10001110", "{v1}, {v2}, {v3}, {v4}, {m5}, {m6}", |b, i| fused(b, i, Negate::ADDEND)),
    row("vfnma", "11100111 v1[3:0] v2[3:0] v3[3:0] m6:4 ---- m5:4 v4[3:0] v1[4] v2[4] v3[4] v4[4] 10011111", "{v1}, {v2}, {v3}, {v4}, {m5}, {m6}", |b, i| fused(b, i, Negate::RESULT)).needs(VXE),
    row("vfnms", "11100111 v1[3:0] v2[3:0] v3[3:0] m6:4 ---- m5:4 v4[3:0] v1[4] v2[4] v3[4] v4[4] 10011110", "{v1}, {v2}, {v3}, {v4}, {m5}, {m6}", |b, i| fused(b, i, Negate::RESULT | Negate::ADDEND)).needs(VXE),
    row("vfmax", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m6:4 m5:4 m4:4 v1[4] v2[4] v3[4] - 11101111",        "{v1}, {v2}, {v3}, {m4}, {m5}, {m6}", |b, i| extreme(b, i, Relation::Greater)).needs(VXE),
    row("vfmin", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m6:4 m5:4 m4:4 v1[4] v2[4] v3[4] - 11101110",        "{v1}, {v2}, {v3}, {m4}, {m5}, {m6}", |b, i| extreme(b, i, Relation::Less)).needs(VXE),
    row("vfpso", "11100111 v1[3:0] v2[3:0] -------- m5:4 m4:4 m3:4 v1[4] v2[4] -- 11001100",                 "{v1}, {v2}, {m3}, {m4}, {m5}",       sign_operation),

    row("wfc",   "11100111 v1[3:0] v2[3:0] -------- ---- m4:4 m3:4 v1[4] v2[4] -- 11001011",          "{v1}, {v2}, {m3}, {m4}",             |b, i| compare_scalar(b, i, COMPARE)),
    row("wfk",   "11100111 v1[3:0] v2[3:0] -------- ---- m4:4 m3:4 v1[4] v2[4] -- 11001010",          "{v1}, {v2}, {m3}, {m4}",             |b, i| compare_scalar(b, i, COMPARE_AND_SIGNAL)),
    row("vfce",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m6:4 m5:4 m4:4 v1[4] v2[4] v3[4] - 11101000", "{v1}, {v2}, {v3}, {m4}, {m5}, {m6}", |b, i| compare(b, i, [0, 1, 0, 0])),
    row("vfch",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m6:4 m5:4 m4:4 v1[4] v2[4] v3[4] - 11101011", "{v1}, {v2}, {v3}, {m4}, {m5}, {m6}", |b, i| compare(b, i, [0, 0, 1, 0])),
    row("vfche", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m6:4 m5:4 m4:4 v1[4] v2[4] v3[4] - 11101010", "{v1}, {v2}, {v3}, {m4}, {m5}, {m6}", |b, i| compare(b, i, [0, 1, 1, 0])),
    row("vftci", "11100111 v1[3:0] v2[3:0] i3:12 m5:4 m4:4 v1[4] v2[4] -- 01001010",                  "{v1}, {v2}, {u i3}, {m4}, {m5}",     test_data_class),

    row("vcfps", "11100111 v1[3:0] v2[3:0] -------- m5:4 m4:4 m3:4 v1[4] v2[4] -- 11000011", "{v1}, {v2}, {m3}, {m4}, {m5}", |b, i| convert_integer(b, i, |bits| FloatOp::FromInt(Int { bits, signed: true }))),
    row("vcfpl", "11100111 v1[3:0] v2[3:0] -------- m5:4 m4:4 m3:4 v1[4] v2[4] -- 11000001", "{v1}, {v2}, {m3}, {m4}, {m5}", |b, i| convert_integer(b, i, |bits| FloatOp::FromInt(Int { bits, signed: false }))),
    row("vcsfp", "11100111 v1[3:0] v2[3:0] -------- m5:4 m4:4 m3:4 v1[4] v2[4] -- 11000010", "{v1}, {v2}, {m3}, {m4}, {m5}", |b, i| convert_integer(b, i, |bits| FloatOp::ToInt(Int { bits, signed: true }))),
    row("vclfp", "11100111 v1[3:0] v2[3:0] -------- m5:4 m4:4 m3:4 v1[4] v2[4] -- 11000000", "{v1}, {v2}, {m3}, {m4}, {m5}", |b, i| convert_integer(b, i, |bits| FloatOp::ToInt(Int { bits, signed: false }))),
    row("vfi",   "11100111 v1[3:0] v2[3:0] -------- m5:4 m4:4 m3:4 v1[4] v2[4] -- 11000111", "{v1}, {v2}, {m3}, {m4}, {m5}", load_integer),
    row("vfll",  "11100111 v1[3:0] v2[3:0] -------- ---- m4:4 m3:4 v1[4] v2[4] -- 11000100", "{v1}, {v2}, {m3}, {m4}",       load_lengthened),
    row("vflr",  "11100111 v1[3:0] v2[3:0] -------- m5:4 m4:4 m3:4 v1[4] v2[4] -- 11000101", "{v1}, {v2}, {m3}, {m4}, {m5}", load_rounded),
]};

/// The bits of a control field.
const SINGLE_ELEMENT: u32 = 8;
const SIGNAL_ON_QUIET_NAN: u32 = 4;
const SUPPRESS_INEXACT: u32 = 4;

/// The elements that an instruction works on, from element 0.
#[derive(Clone, Copy)]
struct Shape {
    format: Format,
    count: usize,
}

impl Shape {
    /// `allowed` has the bits that `controls` may have beside the single-element one.
    fn new(b: &mut Builder, format: u32, controls: u32, allowed: u32) -> Self {
        require(b, (2..=4).contains(&format) && controls & !(SINGLE_ELEMENT | allowed) == 0, RESERVED_FIELD);
        require_facility(b, format != 3, VXE);
        let format = [Single, Double, Quad][format.clamp(2, 4) as usize - 2];
        Self { format, count: if controls & SINGLE_ELEMENT != 0 { 1 } else { 128 / format.bits() as usize } }
    }

    /// Sets V1 to `function` of each element of the sources, and gives the results.
    fn map(
        self,
        b: &mut Builder,
        i: Fields,
        sources: &[Vector],
        function: impl Fn(&mut Builder, &[Number]) -> Number,
    ) -> Vec<Number> {
        let each = |index| {
            let args: Vec<_> = sources.iter().map(|&source| read(b, source, self.format, index)).collect();
            function(b, &args)
        };
        let results: Vec<_> = (0..self.count).map(each).collect();
        write(b, v1(i), self.format, results.iter().copied().enumerate());
        results
    }

    fn operate(self, b: &mut Builder, i: Fields, op: FloatOp, method: Method, sources: &[Vector]) {
        self.map(b, i, sources, |b, args| operate(b, op, self.format, method, args));
    }
}

/// The slot that a short or long element is in, and its lowest bit there.
fn locate(vector: Vector, format: Format, index: usize) -> (isasim_core::Reg, u32) {
    let position = 128 - format.bits() * (index as u32 + 1);
    (vector.low().plus(position as usize / 64), position % 64)
}

fn read(b: &mut Builder, vector: Vector, format: Format, index: usize) -> Number {
    if format == Quad {
        return Number { high: vector.high().into(), low: vector.low().into() };
    }
    let (slot, lsb) = locate(vector, format, index);
    b.extract(slot, lsb, format.bits()).into()
}

/// Elements without a result stay as they are here, and are unpredictable in the manual.
fn write(b: &mut Builder, vector: Vector, format: Format, results: impl Iterator<Item = (usize, Number)>) {
    let mut untouched = u128::MAX;
    for (index, result) in results {
        untouched &= !(u128::MAX << (128 - format.bits()) >> (format.bits() * index as u32));
        if format == Quad {
            b.set(vector.high(), result.high);
            b.set(vector.low(), result.low);
        } else {
            let (slot, lsb) = locate(vector, format, index);
            let merged = b.insert(slot, result.low, lsb, format.bits());
            b.set(slot, merged);
        }
    }
    if untouched != 0 {
        b.note(move |cx| {
            cx.undefined(vector.high(), (untouched >> 64) as u64);
            cx.undefined(vector.low(), untouched as u64);
        });
    }
}

fn binary(b: &mut Builder, i: Fields, op: FloatOp) {
    Shape::new(b, i.u("m4"), i.u("m5"), 0).operate(b, i, op, Method::default(), &[v2(i), v3(i)]);
}

fn square_root(b: &mut Builder, i: Fields) {
    Shape::new(b, i.u("m3"), i.u("m4"), 0).operate(b, i, Sqrt, Method::default(), &[v2(i)]);
}

/// As with the scalar forms, a NaN in the third operand comes before one in the second.
fn fused(b: &mut Builder, i: Fields, negate: Negate) {
    Shape::new(b, i.u("m6"), i.u("m5"), 0).operate(b, i, MulAdd(negate), Method::default(), &[v3(i), v2(i), v4(i)]);
}

/// The maximum or minimum of a language, by the low bits of M6.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    Ieee,
    Java,
    /// `a > b ? a : b`
    CMacro,
    /// `std::max`
    Cpp,
    /// `fmax`
    CLibrary,
}

/// `wins` is how the result relates to the other operand.
fn extreme(b: &mut Builder, i: Fields, wins: Relation) {
    use Language::{CLibrary, CMacro, Cpp, Ieee, Java};
    let (shape, magnitudes) = (Shape::new(b, i.u("m4"), i.u("m5"), 0), i.u("m6") & 8 != 0);
    let Some(&language) = [Ieee, Java, CMacro, Cpp, CLibrary].get(i.index("m6") % 8) else {
        return b.trap(RESERVED_FIELD);
    };
    let format = shape.format;
    shape.map(b, i, &[v2(i), v3(i)], |b, args| {
        compute(b, args, move |env, [x, y, _]| pick_extreme(env, format, (language, magnitudes), wins, x, y))
    });
}

fn pick_extreme(env: &mut Env, format: Format, function: (Language, bool), wins: Relation, x: u128, y: u128) -> u128 {
    let (language, magnitudes) = function;
    let [x, y] = [x, y].map(|it| if magnitudes && language != Language::Ieee { format.abs(it) } else { it });
    let either = |max, min| if wins == Relation::Greater { max } else { min };
    let kind = match language {
        Language::Ieee if magnitudes => either(MinMax::MaxNumMag, MinMax::MinNumMag),
        Language::Ieee => either(MinMax::MaxNum, MinMax::MinNum),
        Language::Java => either(MinMax::Maximum, MinMax::Minimum),
        Language::CMacro => return if env.compare(format, x, y, true) == wins { x } else { y },
        Language::Cpp => return if env.compare(format, y, x, true) == wins { y } else { x },
        // Of two NaNs it gives the first, without making it quiet.
        Language::CLibrary if format.is_nan(x) && format.is_nan(y) => {
            if [x, y].iter().any(|&nan| format.classify(nan, env.policy) == Class::SignallingNan) {
                env.flags |= Flags::INVALID;
            }
            return x;
        }
        Language::CLibrary => either(MinMax::MaximumNumber, MinMax::MinimumNumber),
    };
    env.min_max(format, x, y, kind)
}

fn sign_operation(b: &mut Builder, i: Fields) {
    let shape = Shape::new(b, i.u("m3"), i.u("m4"), 0);
    let Some(change) = [SignChange::Complement, SignChange::Negative, SignChange::Positive].get(i.index("m5")) else {
        return b.trap(RESERVED_FIELD);
    };
    let (format, sign) = (shape.format, shape.format.sign_bit());
    shape.map(b, i, &[v2(i)], |b, args| args[0].map_top(format, sign, |top, sign| change.apply(b, top, sign)));
}

fn compare_scalar(b: &mut Builder, i: Fields, comparison: FloatOp) {
    require(b, !i.flag("m4"), RESERVED_FIELD);
    let format = Shape::new(b, i.u("m3"), 0, 0).format;
    let args = [v1(i), v2(i)].map(|vector| read(b, vector, format, 0));
    let code = operate(b, comparison, format, Method::default(), &args);
    b.set(CC, code.low);
}

/// All ones for one, and zeros for zero.
fn mask(b: &mut Builder, truth: Val) -> Number {
    let bits = b.sub(0, truth);
    Number { high: bits, low: bits }
}

/// 0 if every mask is ones, 3 if none is, and else 1.
fn summarise(b: &mut Builder, masks: &[Number]) {
    let every = masks.iter().fold(Val::Imm(u64::MAX), |every, mask| b.and(every, mask.low));
    let any = masks.iter().fold(Val::Imm(0), |any, mask| b.or(any, mask.low));
    set_summary(b, every, any, [0, 3]);
}

fn compare(b: &mut Builder, i: Fields, results: [u8; 4]) {
    let (shape, with_code) = (Shape::new(b, i.u("m4"), i.u("m5"), SIGNAL_ON_QUIET_NAN), sets_code(b, i.u("m6")));
    let signalling = i.u("m5") & SIGNAL_ON_QUIET_NAN != 0;
    require_facility(b, signalling, VXE);
    let masks = shape.map(b, i, &[v2(i), v3(i)], |b, args| {
        let truth = operate(b, FloatOp::Compare { signalling, results }, shape.format, Method::default(), args);
        mask(b, truth.low)
    });
    if with_code {
        summarise(b, &masks);
    }
}

fn test_data_class(b: &mut Builder, i: Fields) {
    let shape = Shape::new(b, i.u("m4"), i.u("m5"), 0);
    let masks = shape.map(b, i, &[v2(i)], |b, args| {
        let truth = in_classes(b, shape.format, args[0], i.u("i3").into());
        mask(b, truth)
    });
    summarise(b, &masks);
}

/// M3 is the format, M4 the controls and M5 the rounding.
fn rounded(b: &mut Builder, i: Fields) -> (Shape, Method) {
    (Shape::new(b, i.u("m3"), i.u("m4"), SUPPRESS_INEXACT), Method::new(b, i.u("m5"), i.u("m4")))
}

/// The integers are as wide as the numbers.
fn convert_integer(b: &mut Builder, i: Fields, op: fn(u8) -> FloatOp) {
    require(b, i.u("m3") != 4, RESERVED_FIELD);
    require_facility(b, i.u("m3") == 2, VXE2);
    let (shape, method) = rounded(b, i);
    shape.operate(b, i, op(shape.format.bits() as u8), method, &[v2(i)]);
}

fn load_integer(b: &mut Builder, i: Fields) {
    let (shape, method) = rounded(b, i);
    shape.operate(b, i, FloatOp::RoundToIntegral { signal_inexact: true }, method, &[v2(i)]);
}

/// Lengthens the even elements. M3 names their format, but it is the result's that decides the facility.
fn load_lengthened(b: &mut Builder, i: Fields) {
    if i.u("m3") < 2 {
        return b.trap(RESERVED_FIELD);
    }
    let Shape { format: to, count } = Shape::new(b, i.u("m3") + 1, i.u("m4"), 0);
    let from = if to == Quad { Double } else { Single };
    let convert = |index| {
        let x = read(b, v2(i), from, 2 * index);
        (index, operate(b, FloatOp::Convert(to), from, Method::default(), &[x]))
    };
    let results: Vec<_> = (0..count).map(convert).collect();
    write(b, v1(i), to, results.into_iter());
}

/// Rounds into the even elements.
fn load_rounded(b: &mut Builder, i: Fields) {
    if i.u("m3") < 3 {
        return b.trap(RESERVED_FIELD);
    }
    let (Shape { format: from, count }, method) = rounded(b, i);
    let to = if from == Quad { Double } else { Single };
    let convert = |index| {
        let x = read(b, v2(i), from, index);
        (2 * index, operate(b, FloatOp::Convert(to), from, method, &[x]))
    };
    let results: Vec<_> = (0..count).map(convert).collect();
    write(b, v1(i), to, results.into_iter());
}
