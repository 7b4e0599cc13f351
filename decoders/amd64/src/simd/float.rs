//! Floating-point arithmetic and comparisons. One lowering serves both precisions, packed and scalar.

use iced_x86::{Instruction, Mnemonic};
use isasim_core::float::{Format, Negate, Relation, Rounding};
use isasim_core::lanes::Lane;
use isasim_core::op::Pure;
use isasim_core::{Builder, Cond, FloatOp, Val, Vector};

use super::shapes::*;
use crate::flags::{self, CF, PF, ZF};
use crate::registers::MXCSR_MODES;
use crate::{Lowering, mxcsr};

const PLUS: Negate = Negate::empty();
const MINUS: Negate = Negate::ADDEND;
const NEGATED: Negate = Negate::PRODUCT;

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic::*;
    Some(match mnemonic {
        Addps | Vaddps | Addpd | Vaddpd | Addss | Vaddss | Addsd | Vaddsd => |b, i| arithmetic(b, i, FloatOp::Add),
        Subps | Vsubps | Subpd | Vsubpd | Subss | Vsubss | Subsd | Vsubsd => |b, i| arithmetic(b, i, FloatOp::Sub),
        Mulps | Vmulps | Mulpd | Vmulpd | Mulss | Vmulss | Mulsd | Vmulsd => |b, i| arithmetic(b, i, FloatOp::Mul),
        Divps | Vdivps | Divpd | Vdivpd | Divss | Vdivss | Divsd | Vdivsd => |b, i| arithmetic(b, i, FloatOp::Div),
        Sqrtps | Vsqrtps | Sqrtpd | Vsqrtpd | Sqrtss | Vsqrtss | Sqrtsd | Vsqrtsd => {
            |b, i| map(b, i, |b, format, x| b.float(FloatOp::Sqrt, format, &[x]))
        }
        Minps | Vminps | Minpd | Vminpd | Minss | Vminss | Minsd | Vminsd => |b, i| choose(b, i, Relation::Less),
        Maxps | Vmaxps | Maxpd | Vmaxpd | Maxss | Vmaxss | Maxsd | Vmaxsd => |b, i| choose(b, i, Relation::Greater),
        Roundps | Vroundps | Roundpd | Vroundpd | Roundss | Vroundss | Roundsd | Vroundsd => round,
        Rcpps | Vrcpps | Rcpss | Vrcpss => |b, i| estimate(b, i, |x, _, _, _| reciprocal(x, f64::recip)),
        Rsqrtps | Vrsqrtps | Rsqrtss | Vrsqrtss => {
            |b, i| estimate(b, i, |x, _, _, _| reciprocal(x, |x| x.sqrt().recip()))
        }
        Addsubps | Vaddsubps | Addsubpd | Vaddsubpd => {
            |b, i| zip(b, i, |b, format, xy, index| b.float([FloatOp::Sub, FloatOp::Add][index % 2], format, &xy))
        }
        Haddps | Vhaddps | Haddpd | Vhaddpd => |b, i| horizontal(b, i, FloatOp::Add),
        Hsubps | Vhsubps | Hsubpd | Vhsubpd => |b, i| horizontal(b, i, FloatOp::Sub),
        Dpps | Vdpps | Dppd | Vdppd => dot_product,
        Cmpps | Vcmpps | Cmppd | Vcmppd | Cmpss | Vcmpss | Cmpsd | Vcmpsd => compare,
        Comiss | Vcomiss | Comisd | Vcomisd => compare_to_flags::<true>,
        Ucomiss | Vucomiss | Ucomisd | Vucomisd => compare_to_flags::<false>,

        Vfmadd132ps | Vfmadd132pd | Vfmadd132ss | Vfmadd132sd => |b, i| fused(b, i, [1, 3, 2], [PLUS; 2]),
        Vfmadd213ps | Vfmadd213pd | Vfmadd213ss | Vfmadd213sd => |b, i| fused(b, i, [2, 1, 3], [PLUS; 2]),
        Vfmadd231ps | Vfmadd231pd | Vfmadd231ss | Vfmadd231sd => |b, i| fused(b, i, [2, 3, 1], [PLUS; 2]),
        Vfmsub132ps | Vfmsub132pd | Vfmsub132ss | Vfmsub132sd => |b, i| fused(b, i, [1, 3, 2], [MINUS; 2]),
        Vfmsub213ps | Vfmsub213pd | Vfmsub213ss | Vfmsub213sd => |b, i| fused(b, i, [2, 1, 3], [MINUS; 2]),
        Vfmsub231ps | Vfmsub231pd | Vfmsub231ss | Vfmsub231sd => |b, i| fused(b, i, [2, 3, 1], [MINUS; 2]),
        Vfnmadd132ps | Vfnmadd132pd | Vfnmadd132ss | Vfnmadd132sd => |b, i| fused(b, i, [1, 3, 2], [NEGATED; 2]),
        Vfnmadd213ps | Vfnmadd213pd | Vfnmadd213ss | Vfnmadd213sd => |b, i| fused(b, i, [2, 1, 3], [NEGATED; 2]),
        Vfnmadd231ps | Vfnmadd231pd | Vfnmadd231ss | Vfnmadd231sd => |b, i| fused(b, i, [2, 3, 1], [NEGATED; 2]),
        Vfnmsub132ps | Vfnmsub132pd | Vfnmsub132ss | Vfnmsub132sd => {
            |b, i| fused(b, i, [1, 3, 2], [NEGATED | MINUS; 2])
        }
        Vfnmsub213ps | Vfnmsub213pd | Vfnmsub213ss | Vfnmsub213sd => {
            |b, i| fused(b, i, [2, 1, 3], [NEGATED | MINUS; 2])
        }
        Vfnmsub231ps | Vfnmsub231pd | Vfnmsub231ss | Vfnmsub231sd => {
            |b, i| fused(b, i, [2, 3, 1], [NEGATED | MINUS; 2])
        }
        Vfmaddsub132ps | Vfmaddsub132pd => |b, i| fused(b, i, [1, 3, 2], [MINUS, PLUS]),
        Vfmaddsub213ps | Vfmaddsub213pd => |b, i| fused(b, i, [2, 1, 3], [MINUS, PLUS]),
        Vfmaddsub231ps | Vfmaddsub231pd => |b, i| fused(b, i, [2, 3, 1], [MINUS, PLUS]),
        Vfmsubadd132ps | Vfmsubadd132pd => |b, i| fused(b, i, [1, 3, 2], [PLUS, MINUS]),
        Vfmsubadd213ps | Vfmsubadd213pd => |b, i| fused(b, i, [2, 1, 3], [PLUS, MINUS]),
        Vfmsubadd231ps | Vfmsubadd231pd => |b, i| fused(b, i, [2, 3, 1], [PLUS, MINUS]),
        _ => return None,
    })
}

/// The elements that an instruction works on. iced gives a memory operand's type even to a form with none.
#[derive(Clone, Copy)]
struct Shape {
    format: Format,
    lane: Lane,
    count: usize,
}

impl Shape {
    fn of(i: &Instruction) -> Self {
        let memory = i.memory_size();
        let (format, lane) =
            if memory.element_size() == 4 { (Format::Single, Lane::W) } else { (Format::Double, Lane::D) };
        Self { format, lane, count: memory.element_count() }
    }
}

/// Works out each element of the destination from those of `operands`. A scalar form takes the others from `rest`.
fn elementwise<const N: usize>(
    b: &mut Builder,
    i: &Instruction,
    operands: [u32; N],
    rest: u32,
    operation: impl Fn(&mut Builder, Format, [Val; N], usize) -> Val,
) {
    let Shape { format, lane, count } = Shape::of(i);
    if count == 1 {
        let values = operands.map(|operand| read_scalar(b, i, operand));
        let result = operation(b, format, values, 0);
        return write_element(b, i, register(i, rest), lane, 0, result);
    }
    let vectors = operands.map(|operand| read(b, i, operand));
    let result = |index| {
        let values = vectors.map(|vector| element(b, vector, lane, index));
        operation(b, format, values, index)
    };
    let results: Vec<_> = (0..count).map(result).collect();
    write_elements(b, i, lane, &results);
}

fn map(b: &mut Builder, i: &Instruction, operation: impl Fn(&mut Builder, Format, Val) -> Val) {
    elementwise(b, i, [last(i)], last(i) - 1, |b, format, [x], _| operation(b, format, x));
}

fn zip(b: &mut Builder, i: &Instruction, operation: impl Fn(&mut Builder, Format, [Val; 2], usize) -> Val) {
    elementwise(b, i, [last(i) - 1, last(i)], last(i) - 1, operation);
}

fn arithmetic(b: &mut Builder, i: &Instruction, op: FloatOp) {
    zip(b, i, |b, format, xy, _| b.float(op, format, &xy));
}

/// `order` numbers the factors and the addend as the mnemonic does. `negate` is for even and odd elements.
fn fused(b: &mut Builder, i: &Instruction, order: [u32; 3], negate: [Negate; 2]) {
    let operands = order.map(|number| number - 1);
    elementwise(b, i, operands, 0, |b, format, xyz, index| b.float(FloatOp::MulAdd(negate[index % 2]), format, &xyz));
}

/// The first source if it stands in that relation to the second, and else the second, even if that is a NaN.
fn choose(b: &mut Builder, i: &Instruction, relation: Relation) {
    fn operand<const BITS: u32>(x: u64, modes: u64, _: u64, _: u64) -> u64 {
        let (format, x) = (if BITS == 32 { Format::Single } else { Format::Double }, x << (64 - BITS) >> (64 - BITS));
        if modes & mxcsr::DAZ != 0 && format.is_subnormal(x.into()) { x & format.sign_bit() as u64 } else { x }
    }
    let results = std::array::from_fn(|index| u8::from(index == relation as usize));
    zip(b, i, |b, format, [x, y], _| {
        let holds = b.float(FloatOp::Compare { signalling: true, results }, format, &[x, y]);
        let chosen = b.select(Cond::Ne.of(holds, 0), x, y);
        b.pure(if format == Format::Single { operand::<32> } else { operand::<64> }, &[chosen, MXCSR_MODES.into()])
    });
}

/// The rounding that an immediate asks for, unless that is the current mode.
pub fn immediate_rounding(i: &Instruction) -> Option<Rounding> {
    (i.immediate8() & 4 == 0).then(|| mxcsr::rounding(i.immediate8().into()))
}

fn round(b: &mut Builder, i: &Instruction) {
    let op = FloatOp::RoundToIntegral { signal_inexact: i.immediate8() & 8 == 0 };
    map(b, i, |b, format, x| b.float_rounded(op, format, immediate_rounding(i), &[x]));
}

/// An estimate ignores MXCSR, and takes subnormal operands and results as zeros.
fn reciprocal(x: u64, function: fn(f64) -> f64) -> u64 {
    const QUIET: u32 = Format::Single.quiet_bit() as u32;
    const INDEFINITE: u32 = 0xffc0_0000;
    let flushed = |x: f32| if x.is_subnormal() { 0f32.copysign(x) } else { x };
    let x = f32::from_bits(x as u32);
    let result = flushed(function(flushed(x).into()) as f32);
    u64::from(match () {
        () if x.is_nan() => x.to_bits() | QUIET,
        () if result.is_nan() => INDEFINITE,
        () => result.to_bits(),
    })
}

/// The manual only bounds the relative error, by 1.5 * 2^-12. isasim gives the rounded quotient.
fn estimate(b: &mut Builder, i: &Instruction, function: Pure) {
    const ERROR: u32 = 3 << 11;
    let (dst, count): (Vector, _) = (register(i, 0), Shape::of(i).count);
    map(b, i, |b, _, x| b.pure(function, &[x]));
    b.note(move |cx| {
        for index in 0..count {
            let (slot, shift) = (dst.low().plus(index / 2), 32 * (index % 2));
            let bits = (cx.get(slot) >> shift) as u32;
            if f32::from_bits(bits).is_normal() {
                let spread = (bits - ERROR) ^ (bits + ERROR);
                cx.undefined(slot, u64::from(u32::MAX >> spread.leading_zeros()) << shift);
            }
        }
    });
}

/// In each half, combines neighbours of the first source and then of the second.
fn horizontal(b: &mut Builder, i: &Instruction, op: FloatOp) {
    let (Shape { format, lane, count }, (x, y)) = (Shape::of(i), sources(b, i));
    let result = |index| {
        let (first, vector) = (2 * index % lane.count(), [x, y][2 * index / lane.count() % 2]);
        let pair = [first, first + 1].map(|place| element(b, half(vector, index / lane.count()), lane, place));
        b.float(op, format, &pair)
    };
    let results: Vec<_> = (0..count).map(result).collect();
    write_elements(b, i, lane, &results);
}

fn dot_product(b: &mut Builder, i: &Instruction) {
    let (Shape { format, lane, count }, (x, y)) = (Shape::of(i), sources(b, i));
    let chosen = |bit: usize| i.immediate8() >> bit & 1 != 0;
    let mut results = Vec::new();
    for first in (0..count).step_by(lane.count()) {
        let product = |index| {
            let factors = [x, y].map(|vector| element(b, vector, lane, first + index));
            if chosen(4 + index) { b.float(FloatOp::Mul, format, &factors) } else { Val::Imm(0) }
        };
        let mut terms: Vec<_> = (0..lane.count()).map(product).collect();
        while terms.len() > 1 {
            terms = terms.chunks(2).map(|pair| b.float(FloatOp::Add, format, pair)).collect();
        }
        results.extend((0..lane.count()).map(|index| if chosen(index) { terms[0] } else { Val::Imm(0) }));
    }
    write_elements(b, i, lane, &results);
}

fn compare(b: &mut Builder, i: &Instruction) {
    let predicate = i.immediate8() & if is_vex(i) { 31 } else { 7 };
    // EQ, LT, LE and UNORD. Bit 2 negates, bit 3 turns the unordered case over, and bit 4 whether quiet NaNs signal.
    let [less, equal, greater, unordered] =
        [[0, 1, 0, 0], [1, 0, 0, 0], [1, 1, 0, 0], [0, 0, 0, 1]][usize::from(predicate & 3)];
    let results = [less, equal, greater, unordered ^ predicate >> 3 & 1].map(|holds| holds ^ predicate >> 2 & 1);
    let signalling = matches!(predicate & 3, 1 | 2) != (predicate & 16 != 0);
    zip(b, i, |b, format, xy, _| {
        let holds = b.float(FloatOp::Compare { signalling, results }, format, &xy);
        b.mul(holds, u64::MAX >> (64 - format.bits()))
    });
}

fn compare_to_flags<const SIGNALLING: bool>(b: &mut Builder, i: &Instruction) {
    let xy = [0, 1].map(|operand| read_scalar(b, i, operand));
    let results = [CF, ZF, 0, ZF | PF | CF].map(|status| status as u8);
    let status = b.float(FloatOp::Compare { signalling: SIGNALLING, results }, Shape::of(i).format, &xy);
    flags::set_bits(b, status);
}
