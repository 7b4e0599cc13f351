//! The lowerings that many vector instructions share.

use std::cmp::Ordering;

use isasim_core::lanes::{self, Kernel, Lane, LaneOp, Sign, V128};
use isasim_core::{Builder, Context, Fields, Reg, Vector};

use crate::condition::{EQ, GT, LT};
use crate::operands::*;
use crate::registers::{SATURATED, cr, gpr};

/// Element `n`, counted from the most significant.
pub fn element(vector: u128, lane: Lane, n: usize) -> u128 {
    vector >> (128 - lane.bits() * (n as u32 + 1)) & lane.mask()
}

/// An element of a lane's width as a number. An unsigned quadword keeps its bits.
pub fn number(element: u128, lane: Lane, sign: Sign) -> i128 {
    let spare = if sign == Sign::Signed { 128 - lane.bits() } else { 0 };
    (element << spare) as i128 >> spare
}

/// The vector whose element `n` is the low bits of `f(n)`. It calls `f` in rising order.
pub fn from_elements(lane: Lane, mut f: impl FnMut(usize) -> u128) -> u128 {
    (0..lane.count()).fold(0, |vector, n| vector.unbounded_shl(lane.bits()) | f(n) & lane.mask())
}

/// The CR field for a comparison.
pub fn order<T: Ord>(x: T, y: T) -> u64 {
    match x.cmp(&y) {
        Ordering::Less => LT,
        Ordering::Equal => EQ,
        Ordering::Greater => GT,
    }
}

/// A shared operation on these operands, which sets SAT if it saturates.
pub fn lanes_of(b: &mut Builder, i: Fields, op: LaneOp, lane: Lane, operands: &[Vector]) {
    if let Some(saturation) = lanes::saturation(op, lane) {
        let saturated = b.kernel(saturation, operands);
        let sticky = b.lanes(LaneOp::Or, Lane::D, &[SATURATED, saturated]);
        b.set_vector(SATURATED, sticky);
    }
    let result = b.lanes(op, lane, operands);
    b.set_vector(xt(i), result);
}

pub fn lanes(b: &mut Builder, i: Fields, op: LaneOp, lane: Lane) {
    lanes_of(b, i, op, lane, &sources(i));
}

/// The same, with B before A.
pub fn swapped(b: &mut Builder, i: Fields, op: LaneOp, lane: Lane) {
    let [x, y, _] = three_sources(i);
    lanes_of(b, i, op, lane, &[y, x]);
}

/// A function of the vector operands, for instructions that are used in inner loops.
pub fn kernel(b: &mut Builder, i: Fields, kernel: Kernel) {
    let result = b.kernel(kernel, &sources(i));
    b.set_vector(xt(i), result);
}

pub fn set_constant(b: &mut Builder, i: Fields, V128([low, high]): V128) {
    b.set(xt(i).low(), low);
    b.set(xt(i).high(), high);
}

/// A general or a vector register.
#[derive(Clone, Copy)]
enum Operand {
    General(Reg),
    Vector(Vector),
}

/// An instruction's target, and those of its operands A, B and C that it has, in registers of any kind.
#[derive(Clone, Copy)]
pub struct Operands {
    target: Operand,
    sources: [Operand; 3],
}

impl Operands {
    pub fn of(i: Fields) -> Self {
        let general = |name| i.get(name).map(|number| Operand::General(gpr(number as usize)));
        let any = |(name, names)| general(name).or_else(|| wide(i, names).map(Operand::Vector));
        let mut present = ["RA", "RB", "RC"].into_iter().zip(SOURCE_NAMES).filter_map(any);
        Self {
            target: general("RT").unwrap_or_else(|| Operand::Vector(xt(i))),
            sources: std::array::from_fn(|_| present.next().unwrap_or(Operand::General(Reg::ZERO))),
        }
    }

    /// The same, with the target as the third operand.
    pub fn merging(i: Fields) -> Self {
        let Self { target, sources: [x, y, _] } = Self::of(i);
        Self { target, sources: [x, y, target] }
    }

    pub fn read(self, cx: &Context<'_>) -> [u128; 3] {
        self.sources.map(|source| match source {
            Operand::General(register) => cx.get(register).into(),
            Operand::Vector(register) => cx.vector(register).into(),
        })
    }

    pub fn write(self, cx: &mut Context<'_>, value: u128) {
        match self.target {
            Operand::General(register) => cx.set(register, value as u64),
            Operand::Vector(register) => cx.set_vector(register, value.into()),
        }
    }

    /// Says that these bits of the target are undefined.
    pub fn undefined(self, cx: &mut Context<'_>, mask: u128) {
        match self.target {
            _ if mask == 0 => {}
            Operand::General(register) => cx.undefined(register, mask as u64),
            Operand::Vector(register) => {
                cx.undefined(register.low(), mask as u64);
                cx.undefined(register.high(), (mask >> 64) as u64);
            }
        }
    }

    /// Sets the target to a function of the operands. Where that gives `None`, the target is undefined.
    pub fn compute(self, b: &mut Builder, f: impl Fn(u128, u128, u128) -> Option<u128> + Send + Sync + 'static) {
        b.helper(move |cx| {
            let [x, y, z] = self.read(cx);
            let result = f(x, y, z);
            if result.is_none() {
                self.undefined(cx, u128::MAX);
            }
            self.write(cx, result.unwrap_or(0));
            Ok(())
        });
    }
}

/// A function of whole registers.
pub fn whole(b: &mut Builder, i: Fields, f: impl Fn(u128, u128, u128) -> u128 + Send + Sync + 'static) {
    Operands::of(i).compute(b, move |x, y, z| Some(f(x, y, z)));
}

/// A function of the matching elements of two operands and the target.
pub fn each(b: &mut Builder, i: Fields, lane: Lane, f: impl Fn(u128, u128, u128) -> u128 + Send + Sync + 'static) {
    Operands::merging(i).compute(b, move |x, y, old| {
        Some(from_elements(lane, |n| f(element(x, lane, n), element(y, lane, n), element(old, lane, n))))
    });
}

/// With Rc, makes CR6 say whether a comparison held for all elements or for none.
pub fn record_comparison(b: &mut Builder, i: Fields) {
    if has(i, "Rc") {
        let summary =
            |low: u64, high, _, _| (LT * u64::from(low & high == u64::MAX)) | (EQ * u64::from(low | high == 0));
        let field = b.pure(summary, &[xt(i).low().into(), xt(i).high().into()]);
        b.set(cr(6), field);
    }
}
