//! Micro-ops: what an instruction does, in terms that know no instruction set.

use std::sync::Arc;

use isasim_lanes::{Kernel, Lane, LaneOp};

use crate::fpu::Float;
use crate::{Access, BinOp, Context, Endian, Reg, Test, Trap, UnOp, Val, Vector, Width};

/// The shape of a scalar access, in the port's byte order unless reversed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mem {
    /// 1, 2, 4 or 8 bytes.
    pub size: u8,
    pub signed: bool,
    /// Whether an address that is no multiple of the size faults.
    pub aligned: bool,
    pub(crate) reversed: bool,
}

impl Mem {
    pub const U8: Self = Self::unsigned(1);
    pub const U16: Self = Self::unsigned(2);
    pub const U32: Self = Self::unsigned(4);
    pub const U64: Self = Self::unsigned(8);
    pub const I8: Self = Self::signed(1);
    pub const I16: Self = Self::signed(2);
    pub const I32: Self = Self::signed(4);

    pub const fn unsigned(size: usize) -> Self {
        assert!(size.is_power_of_two() && size <= 8);
        Self { size: size as u8, signed: false, aligned: false, reversed: false }
    }

    pub const fn signed(size: usize) -> Self {
        Self { signed: size < 8, ..Self::unsigned(size) }
    }

    pub const fn aligned(self) -> Self {
        Self { aligned: true, ..self }
    }

    /// In the byte order that the port does not use.
    pub const fn reversed(self) -> Self {
        Self { reversed: true, ..self }
    }

    pub const fn bits(self) -> u32 {
        self.size as u32 * 8
    }
}

/// `base + offset`, wrapping at 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Val,
    pub offset: i64,
}

/// Which end of a register a partial access moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The most significant bytes: in memory, those from the address to the aligned word's least significant byte.
    Left,
    /// The least significant bytes: in memory, those from the address to the aligned word's most significant byte.
    Right,
}

/// An access to the part of an aligned word that lies on one side of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partial {
    /// 4 or 8 bytes. A 4-byte result is sign-extended.
    pub size: u8,
    pub side: Side,
    pub endian: Endian,
}

impl Partial {
    /// The first address and the number of the bytes that move.
    #[inline(always)]
    pub fn extent(self, address: u64) -> (u64, usize) {
        let within = address % u64::from(self.size);
        if (self.side == Side::Left) == (self.endian == Endian::Big) {
            (address, usize::from(self.size) - within as usize)
        } else {
            (address - within, within as usize + 1)
        }
    }

    /// How far up the register the `len` bytes that move lie, in bits.
    #[inline(always)]
    pub fn shift(self, len: usize) -> u32 {
        if self.side == Side::Left { 8 * (u32::from(self.size) - len as u32) } else { 0 }
    }

    /// `old` with the `len` bytes of `part` in their place.
    #[inline(always)]
    pub fn merge(self, old: u64, part: u64, len: usize) -> u64 {
        let merged = Bits { lsb: self.shift(len) as u8, len: 8 * len as u8 }.insert(old, part);
        if self.size == 4 { Width::S32.extend(merged) } else { merged }
    }
}

/// A run of 1 to 64 bits within a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub lsb: u8,
    pub len: u8,
}

impl Bits {
    #[inline(always)]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.len) << self.lsb
    }

    #[inline(always)]
    pub fn extract(self, value: u64, signed: bool) -> u64 {
        let top = value << (64 - self.lsb - self.len);
        if signed { ((top as i64) >> (64 - self.len)) as u64 } else { top >> (64 - self.len) }
    }

    #[inline(always)]
    pub fn insert(self, base: u64, field: u64) -> u64 {
        base & !self.mask() | field << self.lsb & self.mask()
    }
}

/// One of the two results of an addition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SumPart {
    Sum,
    /// The carry out of the width, as zero or one.
    Carry,
}

impl SumPart {
    #[inline(always)]
    pub fn apply(self, width: Width, [a, b, carry]: [u64; 3]) -> u64 {
        let mask = u64::MAX >> (64 - width.bits());
        let sum = u128::from(a & mask) + u128::from(b & mask) + u128::from(carry & 1);
        if self == Self::Sum { width.extend(sum as u64) } else { (sum >> width.bits()) as u64 }
    }
}

/// A function of up to four slots with no other effect.
pub type Pure = fn(u64, u64, u64, u64) -> u64;

/// The code of something rare or peculiar, which may reach any register and memory.
pub type Helper = dyn Fn(&mut Context<'_>) -> Result<(), Trap> + Send + Sync;

/// One micro-op. Each reads all of its operands before it writes.
#[derive(Clone)]
pub enum Op {
    Move {
        dst: Reg,
        src: Val,
    },
    Unary {
        op: UnOp,
        width: Width,
        dst: Reg,
        a: Val,
    },
    Binary {
        op: BinOp,
        width: Width,
        dst: Reg,
        a: Val,
        b: Val,
    },
    /// `a + (b << shift)`
    AddScaled {
        dst: Reg,
        a: Val,
        b: Val,
        shift: u8,
    },
    /// A part of `a + b + c`, where `c` is the lowest bit of the third operand.
    AddWithCarry {
        part: SumPart,
        width: Width,
        dst: Reg,
        args: [Val; 3],
    },
    Extract {
        dst: Reg,
        a: Val,
        bits: Bits,
        signed: bool,
    },
    Insert {
        dst: Reg,
        base: Val,
        field: Val,
        bits: Bits,
    },
    /// One if the test holds, else zero.
    Compare {
        dst: Reg,
        test: Test,
    },
    /// `results[0]` if `less` holds, `results[1]` if its operands are equal, else `results[2]`.
    Order {
        dst: Reg,
        less: Test,
        results: [u8; 3],
    },
    Select {
        dst: Reg,
        test: Test,
        then: Val,
        otherwise: Val,
    },
    Pure {
        function: Pure,
        dst: Reg,
        args: [Val; 4],
    },
    Load {
        mem: Mem,
        endian: Endian,
        dst: Reg,
        address: Address,
    },
    Store {
        mem: Mem,
        endian: Endian,
        src: Val,
        address: Address,
    },
    LoadPartial {
        partial: Partial,
        dst: Reg,
        old: Val,
        address: Address,
    },
    StorePartial {
        partial: Partial,
        src: Val,
        address: Address,
    },
    /// Loads 16 or 32 bytes as one number.
    LoadVector {
        size: u8,
        endian: Endian,
        dst: Vector,
        address: Address,
    },
    StoreVector {
        size: u8,
        endian: Endian,
        src: Vector,
        address: Address,
    },
    /// Faults as an access of `size` bytes would, or if the address is no multiple of `alignment`.
    Probe {
        access: Access,
        size: u16,
        alignment: u8,
        address: Address,
    },
    Float {
        float: Float,
        dst: Reg,
        args: [Val; 3],
    },
    MoveVector {
        dst: Vector,
        src: Vector,
    },
    Splat {
        lane: Lane,
        dst: Vector,
        src: Val,
    },
    /// `name` says which shared operation the kernel is, unless it is a front end's own.
    Lanes {
        kernel: Kernel,
        name: Option<(LaneOp, Lane)>,
        dst: Vector,
        args: [Vector; 3],
    },
    Helper(Arc<Helper>),
    TrapIf {
        test: Test,
        trap: Trap,
    },
    /// Skips to the matching `EndIf` unless the test holds.
    If(Test),
    EndIf,
}

/// Adjacent slots that one operand covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub first: Reg,
    pub len: usize,
}

impl Span {
    #[inline]
    pub fn slots(self) -> impl Iterator<Item = Reg> {
        (0..self.len).map(move |index| self.first.plus(index))
    }

    #[inline]
    pub fn contains(self, reg: Reg) -> bool {
        reg.index().wrapping_sub(self.first.index()) < self.len
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.contains(other.first) || other.contains(self.first)
    }
}

/// Visits the scalar operands of `$op`, by reference or by mutable reference.
macro_rules! each_operand {
    ($op:expr, $visit:ident, $($borrow:tt)+) => {
        match $op {
            Op::Move { src: a, .. } | Op::Unary { a, .. } | Op::Extract { a, .. } | Op::Splat { src: a, .. } => $visit(a),
            Op::Binary { a, b, .. } | Op::AddScaled { a, b, .. } | Op::Insert { base: a, field: b, .. } => {
                [a, b].into_iter().for_each($visit)
            }
            Op::Compare { test, .. } | Op::Order { less: test, .. } | Op::TrapIf { test, .. } | Op::If(test) => {
                [$($borrow)+ test.a, $($borrow)+ test.b].into_iter().for_each($visit)
            }
            Op::Select { test, then, otherwise, .. } => {
                [$($borrow)+ test.a, $($borrow)+ test.b, then, otherwise].into_iter().for_each($visit)
            }
            Op::Pure { args, .. } => args.into_iter().for_each($visit),
            Op::Float { args, .. } | Op::AddWithCarry { args, .. } => args.into_iter().for_each($visit),
            Op::Load { address, .. }
            | Op::LoadVector { address, .. }
            | Op::StoreVector { address, .. }
            | Op::Probe { address, .. } => $visit($($borrow)+ address.base),
            Op::Store { src, address, .. }
            | Op::StorePartial { src, address, .. }
            | Op::LoadPartial { old: src, address, .. } => [src, $($borrow)+ address.base].into_iter().for_each($visit),
            Op::MoveVector { .. } | Op::Lanes { .. } | Op::Helper(_) | Op::EndIf => {}
        }
    };
}

/// Picks the scalar destination of `$op`, by reference or by mutable reference.
macro_rules! scalar_destination {
    ($op:expr) => {
        match $op {
            Op::Move { dst, .. }
            | Op::Unary { dst, .. }
            | Op::Binary { dst, .. }
            | Op::AddScaled { dst, .. }
            | Op::AddWithCarry { dst, .. }
            | Op::Extract { dst, .. }
            | Op::Insert { dst, .. }
            | Op::Compare { dst, .. }
            | Op::Order { dst, .. }
            | Op::Select { dst, .. }
            | Op::Pure { dst, .. }
            | Op::Load { dst, .. }
            | Op::LoadPartial { dst, .. }
            | Op::Float { dst, .. } => Some(dst),
            _ => None,
        }
    };
}

impl Op {
    /// Visits the scalar operands.
    #[inline]
    pub fn operands(&self, mut visit: impl FnMut(&Val)) {
        each_operand!(self, visit, &)
    }

    #[inline]
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Val)) {
        each_operand!(self, visit, &mut)
    }

    /// Visits the vector operands.
    #[inline]
    pub fn vector_operands(&self, mut visit: impl FnMut(Span)) {
        match self {
            Self::StoreVector { size, src, .. } => visit(Span { first: src.low(), len: usize::from(size / 8) }),
            Self::MoveVector { src, .. } => visit(Span { first: src.low(), len: 2 }),
            Self::Lanes { args, .. } => args.iter().for_each(|arg| visit(Span { first: arg.low(), len: 2 })),
            _ => {}
        }
    }

    /// Visits the slots that the operands name. A helper may read any, and floating point its own state.
    #[inline]
    pub fn reads(&self, mut visit: impl FnMut(Span)) {
        self.operands(|val| {
            if let Val::Reg(first) = *val {
                visit(Span { first, len: 1 });
            }
        });
        self.vector_operands(visit);
    }

    /// The slots of the result. A helper may write any, and floating point its own state.
    #[inline]
    pub fn writes(&self) -> Option<Span> {
        match self {
            Self::LoadVector { size, dst, .. } => Some(Span { first: dst.low(), len: usize::from(size / 8) }),
            Self::MoveVector { dst, .. } | Self::Splat { dst, .. } | Self::Lanes { dst, .. } => {
                Some(Span { first: dst.low(), len: 2 })
            }
            _ => scalar_destination!(self).map(|&first| Span { first, len: 1 }),
        }
    }

    /// Sends the result to the slots from `first` on instead.
    pub(crate) fn redirect(&mut self, first: Reg) {
        match self {
            Self::LoadVector { dst, .. }
            | Self::MoveVector { dst, .. }
            | Self::Splat { dst, .. }
            | Self::Lanes { dst, .. } => *dst = Vector::at(first),
            _ => *scalar_destination!(self).expect("only a micro-op with a result is redirected") = first,
        }
    }

    #[inline]
    pub fn may_trap(&self) -> bool {
        self.may_store()
            || matches!(
                self,
                Self::Load { .. }
                    | Self::LoadPartial { .. }
                    | Self::LoadVector { .. }
                    | Self::Probe { .. }
                    | Self::Float { .. }
                    | Self::TrapIf { .. }
            )
    }

    #[inline]
    pub fn may_store(&self) -> bool {
        matches!(self, Self::Store { .. } | Self::StorePartial { .. } | Self::StoreVector { .. } | Self::Helper(_))
    }

    /// Whether the result is all that it does.
    #[inline]
    pub fn is_pure(&self) -> bool {
        !self.may_trap() && !matches!(self, Self::If(_) | Self::EndIf)
    }
}

/// What a jump is for. It changes no result, and guides prediction, backtraces and profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JumpKind {
    Plain,
    Call,
    Return,
}

/// Whether the instruction after a branch runs before the branch takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delay {
    None,
    Always,
    /// It is skipped when the branch is not taken.
    IfTaken,
}

/// Where control goes after an instruction's micro-ops. The operands are read at that point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Next,
    Jump {
        test: Test,
        target: Val,
        kind: JumpKind,
        delay: Delay,
    },
    Trap(Trap),
}

impl Flow {
    /// The scalar operands.
    #[inline]
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Val> {
        match self {
            Self::Jump { test, target, .. } => Some([&mut test.a, &mut test.b, target]),
            _ => None,
        }
        .into_iter()
        .flatten()
    }
}

/// The meaning of one instruction.
#[derive(Clone, Default)]
pub struct Lowered {
    pub ops: Vec<Op>,
    pub flow: Flow,
}

impl Lowered {
    /// Whether a fault leaves the registers as they were, so that the instruction can be run again.
    ///
    /// A helper answers for itself, and floating point traps only when the program asks for it.
    pub fn is_restartable(&self) -> bool {
        let faults = |op: &Op| op.may_trap() && !matches!(op, Op::Helper(_) | Op::Float { .. });
        let commits = |op: &Op| op.writes().is_some_and(|span| span.first.index() < Reg::ISA_SLOTS);
        self.ops.iter().position(commits).is_none_or(|first| !self.ops[first + 1..].iter().any(faults))
    }
}
