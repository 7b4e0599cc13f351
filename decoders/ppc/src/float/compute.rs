//! The arithmetic that every floating-point unit shares, over the shapes that its operands take.

use isasim_core::float::{Env, Flags, Format, Int, MinMax, Negate, Operation, Policy, Rounding};
use isasim_core::lanes::{Lane, V128};
use isasim_core::{Builder, Context, Fields, FloatOp, Reg, Trap, Val, Vector, sign_extend};

use super::parts::double_from_single;
use super::status::{self, FI, FPRF, FR, OF_RESULT, XX};
use crate::condition::{EQ, GT, LT, SO};
use crate::operands::*;
use crate::registers::{FP_RESULT, FPCC, NON_JAVA};
use crate::vector::shapes::{element, from_elements, record_comparison};

/// Which cells of a register hold numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cells {
    /// Doubleword 0.
    Scalar,
    Quadword,
    Doublewords,
    Words,
    /// Words, under VSCR in place of FPSCR.
    VmxWords,
}

impl Cells {
    pub fn lane(self) -> Lane {
        match self {
            Self::Scalar | Self::Doublewords => Lane::D,
            Self::Quadword => Lane::Q,
            Self::Words | Self::VmxWords => Lane::W,
        }
    }

    fn is_vector(self) -> bool {
        !matches!(self, Self::Scalar | Self::Quadword)
    }
}

/// What a cell holds. A number of half its size lies in its high half, and a 16-bit one at its low end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Number {
    Float(Format),
    /// Single precision in the double format.
    Widened,
    Integer(Int),
}

impl Number {
    pub fn format(self) -> Format {
        if let Self::Float(format) = self { format } else { Format::Single }
    }

    fn bits(self) -> u32 {
        match self {
            Self::Float(format) => format.bits(),
            Self::Widened => 64,
            Self::Integer(int) => int.bits.into(),
        }
    }

    fn read(self, lane: Lane, cell: u128) -> u128 {
        if self.bits() == 16 { cell & 0xffff } else { cell >> (lane.bits() - self.bits()) }
    }

    fn write(self, lane: Lane, value: u128) -> u128 {
        match (self, lane, self.bits()) {
            (Self::Widened, ..) => double_from_single(value as u64).into(),
            (Self::Integer(Int::I32), Lane::Q, _) => (sign_extend(value as u64, 32) as u128) << 64,
            (_, Lane::Q, ..=64) => value << 64,
            (_, Lane::D, 32) => value << 32 | value,
            _ => value,
        }
    }
}

pub const F16: Number = Number::Float(Format::Half);
pub const BF16: Number = Number::Float(Format::BFloat16);
pub const F32: Number = Number::Float(Format::Single);
pub const F64: Number = Number::Float(Format::Double);
pub const F128: Number = Number::Float(Format::Quad);
pub const I32: Number = Number::Integer(Int::I32);
pub const U32: Number = Number::Integer(Int::U32);
pub const I64: Number = Number::Integer(Int::I64);
pub const U64: Number = Number::Integer(Int::U64);
pub const I128: Number = Number::Integer(Int::I128);
pub const U128: Number = Number::Integer(Int::U128);

/// Where an instruction's numbers are, and what its operands and its results are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub cells: Cells,
    pub from: Number,
    pub to: Number,
}

pub const fn shape(cells: Cells, from: Number, to: Number) -> Shape {
    Shape { cells, from, to }
}

pub const DP: Shape = shape(Cells::Scalar, F64, F64);
pub const SP: Shape = shape(Cells::Scalar, F64, Number::Widened);
pub const QP: Shape = shape(Cells::Quadword, F128, F128);
pub const VDP: Shape = shape(Cells::Doublewords, F64, F64);
pub const VSP: Shape = shape(Cells::Words, F32, F32);
pub const VFP: Shape = shape(Cells::VmxWords, F32, F32);

impl Shape {
    /// The operand in cell `n`, counted from the most significant.
    pub fn operand(self, register: V128, n: usize) -> u128 {
        self.from.read(self.cells.lane(), element(register.into(), self.cells.lane(), n))
    }

    pub fn count(self) -> usize {
        if self.cells.is_vector() { self.cells.lane().count() } else { 1 }
    }
}

/// What a scalar instruction leaves in FPSCR beside its exceptions. A vector one leaves nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reports {
    Nothing,
    /// FR and FI, and FPRF for a floating-point result.
    Result,
}

/// Raises exceptions, and leaves FR and FI alone.
fn raise_only(cx: &mut Context<'_>, flags: Flags) -> Result<(), Trap> {
    let last = cx.get(Reg::FLOAT_LAST);
    let outcome = cx.raise(flags);
    cx.set(Reg::FLOAT_LAST, last);
    outcome
}

/// VMX always rounds to nearest, and flushes subnormal numbers unless it is in Java mode.
pub fn vmx_env(cx: &Context<'_>) -> Env {
    let flush = cx.get(NON_JAVA) != 0;
    Env { flush_inputs: flush, flush_outputs: flush, ..Env::new(&Policy::POWER) }
}

/// Applies `operation` to each cell of the operands.
pub fn compute(
    b: &mut Builder,
    i: Fields,
    shape: Shape,
    reports: Reports,
    operands: [Vector; 3],
    operation: impl Fn(&mut Env, [u128; 3]) -> u128 + Send + Sync + 'static,
) {
    let (target, to_odd, lane) = (xt(i), has(i, "RO"), shape.cells.lane());
    b.helper(move |cx| {
        let mut env = if shape.cells == Cells::VmxWords { vmx_env(cx) } else { cx.float_env() };
        if to_odd {
            env.rounding = Rounding::Odd;
        }
        let (operands, mut last) = (operands.map(|operand| cx.vector(operand)), 0);
        let result = from_elements(lane, |n| {
            if n >= shape.count() {
                return 0;
            }
            last = operation(&mut env, operands.map(|operand| shape.operand(operand, n)));
            shape.to.write(lane, last)
        });
        if shape.cells.is_vector() || reports == Reports::Nothing {
            if shape.cells != Cells::VmxWords {
                raise_only(cx, env.flags)?;
            }
        } else {
            cx.raise(env.flags)?;
            if env.flags.contains(Flags::OVERFLOW) {
                cx.undefined_bits("fpscr", FR);
            }
            if !matches!(shape.to, Number::Integer(_)) {
                let class = status::class_of(shape.to.format(), last);
                status::class_slots(class).into_iter().for_each(|(slot, held)| cx.set(slot, held));
            }
        }
        cx.set_vector(target, result.into());
        Ok(())
    });
    if shape.cells == Cells::Scalar {
        undefined_before_3_1(b, target.low(), u64::MAX);
    }
    status::record(b, i);
}

/// The same for a double-precision operation that the core has, and so can do on the host.
fn compute_double(b: &mut Builder, i: Fields, op: FloatOp, operands: &[Vector]) {
    let operands: Vec<Val> = operands.iter().map(|operand| operand.high().into()).collect();
    let (result, target) = (b.float(op, Format::Double, &operands), xt(i));
    set_scalar(b, target, result);
    b.set(FP_RESULT, target.high());
    b.set(FPCC, OF_RESULT);
    b.note(|cx| {
        if cx.regs().last_float_flags().contains(Flags::OVERFLOW) {
            cx.undefined_bits("fpscr", FR);
        }
    });
    status::record(b, i);
}

fn rounded(b: &mut Builder, i: Fields, shape: Shape, operation: Operation, operands: [Vector; 3]) {
    if shape != DP {
        let (from, to) = (shape.from.format(), shape.to.format());
        return compute(b, i, shape, Reports::Result, operands, move |env, args| {
            env.narrowing(operation, from, to, args)
        });
    }
    let (op, count) = match operation {
        Operation::Add => (FloatOp::Add, 2),
        Operation::Sub => (FloatOp::Sub, 2),
        Operation::Mul => (FloatOp::Mul, 2),
        Operation::Div => (FloatOp::Div, 2),
        Operation::Sqrt => (FloatOp::Sqrt, 1),
        Operation::MulAdd(negate) => (FloatOp::MulAdd(negate), 3),
    };
    compute_double(b, i, op, &operands[..count]);
}

pub fn arithmetic(b: &mut Builder, i: Fields, shape: Shape, operation: Operation) {
    rounded(b, i, shape, operation, three_sources(i));
}

pub const MADD: Negate = Negate::empty();
pub const MSUB: Negate = Negate::ADDEND;
pub const NMADD: Negate = Negate::RESULT;
pub const NMSUB: Negate = Negate::ADDEND.union(Negate::RESULT);

/// `A * C + B`; or, with no C, `A * B + T`.
pub fn fused(b: &mut Builder, i: Fields, shape: Shape, negate: Negate) {
    let operands = match sources(i)[..] {
        [x, addend, y] => [x, y, addend],
        _ => [three_sources(i)[0], three_sources(i)[1], xt(i)],
    };
    rounded(b, i, shape, Operation::MulAdd(negate), operands);
}

/// `A * T + B`
pub fn fused_by_target(b: &mut Builder, i: Fields, shape: Shape, negate: Negate) {
    let [x, addend, _] = three_sources(i);
    rounded(b, i, shape, Operation::MulAdd(negate), [x, xt(i), addend]);
}

/// Applies `operation` to the one operand.
pub fn unary(
    b: &mut Builder,
    i: Fields,
    shape: Shape,
    operation: impl Fn(&mut Env, u128) -> u128 + Send + Sync + 'static,
) {
    compute(b, i, shape, Reports::Result, three_sources(i), move |env, [x, ..]| operation(env, x));
}

/// `1 / denominator(x)`. It is as exact as division makes it, where hardware gives 14 bits or so.
fn estimate(b: &mut Builder, i: Fields, shape: Shape, denominator: fn(&mut Env, Format, u128) -> u128) {
    let (from, to) = (shape.from.format(), shape.to.format());
    if shape.cells == Cells::Scalar {
        b.note(|cx| cx.undefined_bits("fpscr", FR | FI | XX));
    }
    unary(b, i, shape, move |env, x| {
        let denominator = denominator(env, from, x);
        let result = env.narrowing(Operation::Div, from, to, [from.one(), denominator, 0]);
        env.flags -= Flags::INEXACT | Flags::ROUNDED_UP;
        result
    });
}

pub fn reciprocal(b: &mut Builder, i: Fields, shape: Shape) {
    estimate(b, i, shape, |_, _, x| x);
}

pub fn reciprocal_root(b: &mut Builder, i: Fields, shape: Shape) {
    estimate(b, i, shape, Env::sqrt);
}

/// Rounds to an integral value in a fixed mode, which is never inexact.
pub fn round(b: &mut Builder, i: Fields, shape: Shape, rounding: Rounding) {
    unary(b, i, shape, move |env, x| {
        env.rounding = rounding;
        env.round_to_integral(shape.from.format(), x, false)
    });
}

pub fn round_in_current_mode(b: &mut Builder, i: Fields, shape: Shape) {
    unary(b, i, shape, move |env, x| env.round_to_integral(shape.from.format(), x, true));
}

fn convert_rounding(b: &mut Builder, i: Fields, shape: Shape, rounding: Option<Rounding>) {
    let (Shape { cells, from, to }, target) = (shape, xt(i));
    if cells == Cells::Scalar && matches!(to, Number::Integer(_)) || cells == Cells::Quadword && rounding.is_some() {
        b.note(|cx| cx.undefined_bits("fpscr", FPRF));
    }
    match (cells, from, to) {
        (Cells::Scalar, Number::Integer(int), F64) => return compute_double(b, i, FloatOp::FromInt(int), &sources(i)),
        (Cells::Scalar, F64, I64) => {
            let value =
                b.float_rounded(FloatOp::ToInt(Int::I64), Format::Double, rounding, &[sources(i)[0].high().into()]);
            set_scalar(b, target, value);
            return status::record(b, i);
        }
        // Version 3.1 repeats a word in the other half of its doubleword, but not in an FPR.
        (Cells::Scalar, _, I32 | U32) if i.get("FRT").is_some() => undefined(b, target.high(), !0 << 32),
        (Cells::Scalar, _, I32 | U32) => undefined_before_3_1(b, target.high(), !0 << 32),
        (Cells::Scalar | Cells::Doublewords, _, F32 | I32 | U32) => {
            [target.high(), target.low()].into_iter().for_each(|slot| undefined_before_3_1(b, slot, u32::MAX.into()));
        }
        _ => {}
    }
    unary(b, i, shape, move |env, x| {
        env.rounding = rounding.unwrap_or(env.rounding);
        match (from, to) {
            (Number::Integer(int), _) => env.from_int(to.format(), x, int),
            (_, Number::Integer(int)) => env.to_int(from.format(), x, int),
            _ => env.convert(from.format(), to.format(), x),
        }
    });
}

pub fn convert(b: &mut Builder, i: Fields, cells: Cells, from: Number, to: Number) {
    convert_rounding(b, i, shape(cells, from, to), None);
}

pub fn truncate(b: &mut Builder, i: Fields, cells: Cells, from: Number, to: Number) {
    convert_rounding(b, i, shape(cells, from, to), Some(Rounding::TowardZero));
}

/// Applies `operation` to A and B, and reports only exceptions.
pub fn choose(
    b: &mut Builder,
    i: Fields,
    shape: Shape,
    operation: impl Fn(&mut Env, Format, u128, u128) -> u128 + Send + Sync + 'static,
) {
    let format = shape.from.format();
    compute(b, i, shape, Reports::Nothing, three_sources(i), move |env, [x, y, _]| operation(env, format, x, y));
}

pub fn min_max(b: &mut Builder, i: Fields, shape: Shape, kind: MinMax) {
    choose(b, i, shape, move |env, format, x, y| env.min_max(format, x, y, kind));
}

/// The bits of a CR field for less, equal, greater and unordered.
pub const RELATIONS: [u64; 4] = [LT, EQ, GT, SO];

/// All ones where A and B are in one of the `wanted` relations. Only a test for equality is quiet.
pub fn compare_to_mask(b: &mut Builder, i: Fields, shape: Shape, wanted: u64) {
    choose(b, i, shape, move |env, format, x, y| {
        let relation = env.compare(format, x, y, wanted != EQ);
        if RELATIONS[relation as usize] & wanted == 0 { 0 } else { shape.cells.lane().mask() }
    });
    record_comparison(b, i);
}

/// Whether a quiet NaN is an invalid operand of a comparison.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Ordered,
    Unordered,
}

pub fn compare(b: &mut Builder, i: Fields, shape: Shape, comparison: Comparison) {
    let ([x, y, _], signalling, field) = (three_sources(i), comparison == Comparison::Ordered, bf(i));
    if shape == DP {
        // A comparison leaves FR and FI alone.
        let (last, results) = (b.copy(Reg::FLOAT_LAST), RELATIONS.map(|bit| bit as u8));
        let order =
            b.float(FloatOp::Compare { signalling, results }, Format::Double, &[x.high().into(), y.high().into()]);
        b.set(field, order);
        b.set(Reg::FLOAT_LAST, last);
    } else {
        b.helper(move |cx| {
            let mut env = cx.float_env();
            let relation = env.compare(Format::Quad, cx.vector(x).into(), cx.vector(y).into(), signalling);
            raise_only(cx, env.flags)?;
            cx.set(field, RELATIONS[relation as usize]);
            Ok(())
        });
    }
    b.set(FPCC, field);
}
