//! The loop of every instruction whose elements are independent.
//!
//! An operation is written once for a [`Lane`] of any width, and compiled for each SEW into a kernel over plain slices,
//! which the host can vectorise. The rest, which is the same for all, hands it runs of active elements.

use isasim_core::float::{Env, Rounding};
use isasim_core::{Builder, Context, Features, Fields, Trap, sign_extend};

use super::forms::{Source, V0};
use super::unit::{self, BIT, Group, Unit};
use crate::registers::VCSR;

/// The modes that an operation obeys, and the flags that it raises.
pub struct Status {
    pub env: Env,
    pub vxrm: u64,
    pub saturated: bool,
}

impl Status {
    pub fn new(cx: &Context<'_>) -> Self {
        Self { env: cx.float_env(), vxrm: cx.regs()[VCSR] >> 1, saturated: false }
    }

    pub fn commit(self, cx: &mut Context<'_>) -> Result<(), Trap> {
        if self.saturated {
            cx.set(VCSR, cx.regs()[VCSR] | 1);
        }
        if self.env.flags.is_empty() { Ok(()) } else { cx.raise(self.env.flags) }
    }
}

/// The operands of one element, zero-extended. Surplus bits of the result are dropped.
pub struct Lane<'a> {
    /// From `vs2`.
    pub a: u64,
    /// From `vs1`, or the scalar. It has SEW bits.
    pub b: u64,
    /// What the destination held, or the bit of `v0` where that is an operand.
    pub d: u64,
    pub a_bits: u32,
    pub sew: u32,
    pub d_bits: u32,
    pub status: &'a mut Status,
}

impl Lane<'_> {
    /// `a`, signed.
    #[inline]
    pub fn sa(&self) -> i64 {
        sign_extend(self.a, self.a_bits)
    }

    /// `b`, signed.
    #[inline]
    pub fn sb(&self) -> i64 {
        sign_extend(self.b, self.sew)
    }

    /// `b` as a shift count for the wider of `a` and the result.
    #[inline]
    pub fn shift(&self) -> u32 {
        self.b as u32 & (self.a_bits.max(self.d_bits) - 1)
    }
}

pub trait Operation: Fn(Lane<'_>) -> u64 + Copy + Send + Sync + 'static {}
impl<T: Fn(Lane<'_>) -> u64 + Copy + Send + Sync + 'static> Operation for T {}

/// What an instruction needs beside the widths of its operands.
#[derive(Clone, Copy)]
pub struct Rules {
    /// For floating point, the arguments of [`Unit::check_float`].
    pub float: Option<(i32, Features)>,
    /// In place of `frm`.
    pub rounding: Option<Rounding>,
    /// The destination is a source too.
    pub accumulates: bool,
    /// No SEW but 64 is defined.
    pub only_64: bool,
}

impl Rules {
    pub const INTEGER: Self = Self { float: None, rounding: None, accumulates: false, only_64: false };
}

/// As the scale of a destination, makes it a mask.
pub const MASK: i32 = -8;

/// Every operand has SEW bits.
pub fn single(b: &mut Builder, i: Fields, op: impl Operation) {
    lower::<0, 0>(b, i, Rules::INTEGER, op);
}

/// The result has twice as many.
pub fn widening(b: &mut Builder, i: Fields, op: impl Operation) {
    lower::<1, 0>(b, i, Rules::INTEGER, op);
}

/// The result and `vs2` have twice as many.
pub fn wide(b: &mut Builder, i: Fields, op: impl Operation) {
    lower::<1, 1>(b, i, Rules::INTEGER, op);
}

/// `vs2` has twice as many.
pub fn narrowing(b: &mut Builder, i: Fields, op: impl Operation) {
    lower::<0, 1>(b, i, Rules::INTEGER, op);
}

pub fn compare(b: &mut Builder, i: Fields, test: impl Fn(Lane<'_>) -> bool + Copy + Send + Sync + 'static) {
    lower::<MASK, 0>(b, i, Rules::INTEGER, move |e| test(e).into());
}

/// The elements of `vd` and `vs2` are `D` and `A` times doubled from SEW.
pub fn lower<const D: i32, const A: i32>(b: &mut Builder, i: Fields, rules: Rules, op: impl Operation) {
    let kernel = move |sew, status: &mut Status, d: &mut [u8], a: &[u8], b: &[u8]| match sew {
        0 => kernel::<0, D, A>(op, status, d, a, b),
        1 => kernel::<1, D, A>(op, status, d, a, b),
        2 => kernel::<2, D, A>(op, status, d, a, b),
        _ => kernel::<3, D, A>(op, status, d, a, b),
    };
    lower_kernel(b, i, rules, [D, A], Box::new(kernel));
}

type Kernel = dyn Fn(i32, &mut Status, &mut [u8], &[u8], &[u8]) + Send + Sync;

fn lower_kernel(b: &mut Builder, i: Fields, rules: Rules, scales: [i32; 2], kernel: Box<Kernel>) {
    unit::lower(b, i, move |cx, unit| run(cx, unit, rules, scales, &*kernel));
}

/// A mask's elements take a byte each here.
fn kernel<const SEW: i32, const D: i32, const A: i32>(
    op: impl Operation,
    status: &mut Status,
    d: &mut [u8],
    a: &[u8],
    b: &[u8],
) {
    let [d_size, a_size, b_size] = const { [size(SEW + D), size(SEW + A), size(SEW)] };
    let (d_bits, a_bits, sew) = (8 * d_size as u32, 8 * a_size as u32, 8 * b_size as u32);
    for ((d, a), b) in d.chunks_exact_mut(d_size).zip(a.chunks_exact(a_size)).zip(b.chunks_exact(b_size)) {
        let result = op(Lane { a: number(a), b: number(b), d: number(d), a_bits, sew, d_bits, status });
        d.copy_from_slice(&result.to_le_bytes()[..d_size]);
    }
}

const fn size(width: i32) -> usize {
    match width {
        ..=0 => 1,
        1 => 2,
        2 => 4,
        _ => 8,
    }
}

#[inline(always)]
fn number(bytes: &[u8]) -> u64 {
    let mut whole = [0; 8];
    whole[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(whole)
}

/// The checked groups `vd`, `vs2` and `vs1`.
fn groups(unit: &Unit, rules: Rules, [d, a]: [i32; 2]) -> Result<(Group, Option<Group>, Option<Group>), Trap> {
    let operands = unit.operands;
    let vd = if d == MASK { unit.mask(operands.vd) } else { unit.destination(operands.vd, d)? };
    let vs2 = operands.vs2.map(|first| unit.source(first, a)).transpose()?;
    let vs1 = if let Source::Vector(first) = operands.source { Some(unit.source(first, 0)?) } else { None };
    for source in [vs2, vs1].into_iter().flatten() {
        vd.may_overwrite(source)?;
        if rules.accumulates {
            vd.read_beside(source)?;
        }
    }
    if let (Some(vs2), Some(vs1)) = (vs2, vs1) {
        vs2.read_beside(vs1)?;
    }
    Ok((vd, vs2, vs1))
}

/// The most elements that a kernel gets at once.
const RUN: usize = 32;

/// Runs are written back in ascending order, in which no legal overlap destroys a source before it is read.
fn run(cx: &mut Context<'_>, unit: &Unit, rules: Rules, scales: [i32; 2], kernel: &Kernel) -> Result<(), Trap> {
    if let Some((scale, half)) = rules.float {
        unit.check_float(cx, scale, half)?;
    }
    unit::require(!rules.only_64 || unit.vtype.sew == 3, "this instruction needs a SEW of 64")?;
    let (vd, vs2, vs1) = groups(unit, rules, scales)?;
    let mut status = Status::new(cx);
    status.env.rounding = rules.rounding.unwrap_or(status.env.rounding);
    let ones = u64::MAX >> (64 - (8 << unit.vtype.sew));
    let copies = [0x0101_0101_0101_0101, 0x0001_0001_0001_0001, 0x1_0000_0001, 1][unit.vtype.sew as usize];
    let scalars = [((unit.scalar(cx) & ones) * copies).to_le_bytes(); RUN];
    let (scalars, mut buffer, d_size) = (scalars.as_flattened(), [0; 8 * RUN], size(vd.width));
    for word in unit.words() {
        let (active, mut bits) = (unit.active(cx, word), 0);
        let mut rest = active;
        while rest != 0 {
            let first = rest.trailing_zeros() as usize;
            let len = RUN.min((rest >> first).trailing_ones() as usize);
            rest &= u64::MAX.unbounded_shl((first + len) as u32);
            let (elements, d) = (64 * word + first..64 * word + first + len, &mut buffer[..len * d_size]);
            if unit.operands.v0 == V0::Operand {
                let carries = unit.mask(0).word(cx, word) >> first;
                d.fill(0);
                d.iter_mut().step_by(d_size).enumerate().for_each(|(n, low)| *low = (carries >> n & 1) as u8);
            } else if vd.width == BIT {
                d.fill(0);
            } else if rules.accumulates {
                d.copy_from_slice(vd.bytes(cx, elements.clone()));
            }
            let [a, b] = [vs2, vs1].map(|group| group.map_or(scalars, |group| group.bytes(cx, elements.clone())));
            kernel(unit.vtype.sew, &mut status, d, a, b);
            if vd.width == BIT {
                bits |= (pack(&buffer[..RUN]) & !(u64::MAX << len)) << first;
            } else {
                vd.bytes_mut(cx, elements).copy_from_slice(d);
            }
        }
        if vd.width == BIT {
            vd.set_word(cx, word, bits, active);
        }
    }
    status.commit(cx)
}

/// A bit for each byte, all of which are zero or one. The product gathers eight in its top byte.
fn pack(bytes: &[u8]) -> u64 {
    bytes
        .chunks_exact(8)
        .rev()
        .fold(0, |bits, eight| bits << 8 | number(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56)
}
