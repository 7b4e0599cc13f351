//! The flat register file that micro-ops work on.

use std::ops::{Index, IndexMut, Range};

use isasim_lanes::V128;

/// One 64-bit slot of the register file.
///
/// A front end lays out slots `0..Reg::ISA_SLOTS` as it likes. The rest belong to the core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u16);

impl Reg {
    pub const COUNT: usize = 1024;
    pub const ISA_SLOTS: usize = 768;
    /// Values that live for one instruction.
    pub(crate) const TEMPORARIES: Range<usize> = Self::ISA_SLOTS..1000;

    /// Reads as zero; writes to it are dropped.
    pub const ZERO: Self = Self(1000);
    /// The address of the last load-linked plus one, or zero for none.
    pub(crate) const RESERVED_ADDRESS: Self = Self(1001);
    pub(crate) const RESERVED_VALUE: Self = Self(1002);
    /// The floating-point modes and sticky flags; see [`crate::FloatControl`].
    pub const FLOAT_CONTROL: Self = Self(1003);
    /// The flags of the last floating-point operation, or the means to work them out.
    pub const FLOAT_LAST: Self = Self(1004);
    pub const FLOAT_LAST_OPERANDS: [Self; 3] = [Self(1005), Self(1006), Self(1007)];
    /// Where an engine keeps a branch's operands while its delay slot runs.
    pub const HELD: [Self; 3] = [Self(1008), Self(1009), Self(1010)];
    /// Where an engine puts the constant operands of one micro-op.
    pub const SCRATCH: [Self; 4] = [Self(1011), Self(1012), Self(1013), Self(1014)];

    pub const fn new(index: usize) -> Self {
        assert!(index < Self::COUNT);
        Self(index as u16)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The slot `count` places further on.
    pub const fn plus(self, count: usize) -> Self {
        Self::new(self.index() + count)
    }

    pub fn is_temporary(self) -> bool {
        Self::TEMPORARIES.contains(&self.index())
    }
}

/// Two adjacent slots that hold 128 bits, the low half first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector(Reg);

impl Vector {
    pub const fn at(low: Reg) -> Self {
        assert!(low.index() + 1 < Reg::COUNT);
        Self(low)
    }

    pub const fn low(self) -> Reg {
        self.0
    }

    pub const fn high(self) -> Reg {
        self.0.plus(1)
    }

    /// The next 128 bits of a wider register.
    pub const fn next(self) -> Self {
        Self::at(self.0.plus(2))
    }
}

/// An operand: whatever a slot holds when the micro-op runs, or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Val {
    Reg(Reg),
    Imm(u64),
}

impl Val {
    /// The slot, unless it is a constant.
    #[inline]
    pub fn reg(self) -> Option<Reg> {
        match self {
            Self::Reg(reg) => Some(reg),
            Self::Imm(_) => None,
        }
    }
}

impl From<Reg> for Val {
    fn from(reg: Reg) -> Self {
        if reg == Reg::ZERO { Self::Imm(0) } else { Self::Reg(reg) }
    }
}

macro_rules! constants_from {
    ($($integer:ty),*) => {$(
        /// Signed types are sign-extended.
        impl From<$integer> for Val {
            fn from(value: $integer) -> Self {
                Self::Imm(value as u64)
            }
        }
    )*};
}
constants_from!(u8, u16, u32, u64, usize, i32, i64, bool);

/// The registers of one guest thread.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub struct Regs {
    slots: [u64; Reg::COUNT],
    pub pc: u64,
}

impl Default for Regs {
    fn default() -> Self {
        Self { slots: [0; Reg::COUNT], pc: 0 }
    }
}

impl Regs {
    #[inline]
    pub fn value(&self, val: Val) -> u64 {
        match val {
            Val::Reg(reg) => self[reg],
            Val::Imm(value) => value,
        }
    }

    #[inline]
    pub fn vector(&self, vector: Vector) -> V128 {
        V128([self[vector.low()], self[vector.high()]])
    }

    #[inline]
    pub fn set_vector(&mut self, vector: Vector, value: V128) {
        [self[vector.low()], self[vector.high()]] = value.0;
    }

    /// `len` bytes from `first` on, the least significant byte of each slot first.
    #[inline]
    pub fn bytes(&self, first: Reg, len: usize) -> &[u8] {
        &bytemuck::cast_slice(&self.slots[first.index()..])[..len]
    }

    #[inline]
    pub fn bytes_mut(&mut self, first: Reg, len: usize) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.slots[first.index()..])[..len]
    }

    /// Makes the next store-conditional fail, as a return from the kernel does.
    pub fn clear_reservation(&mut self) {
        self[Reg::RESERVED_ADDRESS] = 0;
    }
}

const _: () = assert!(cfg!(target_endian = "little"), "isasim needs a little-endian host");

impl Index<Reg> for Regs {
    type Output = u64;

    #[inline]
    fn index(&self, reg: Reg) -> &u64 {
        &self.slots[reg.index() % Reg::COUNT]
    }
}

impl IndexMut<Reg> for Regs {
    #[inline]
    fn index_mut(&mut self, reg: Reg) -> &mut u64 {
        &mut self.slots[reg.index() % Reg::COUNT]
    }
}

/// A set of slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SlotSet([u64; Reg::COUNT / 64]);

impl SlotSet {
    pub const ALL: Self = Self([u64::MAX; Reg::COUNT / 64]);
    pub const TEMPORARIES: Self = {
        let (mut words, mut slot) = ([0; Reg::COUNT / 64], Reg::TEMPORARIES.start);
        while slot < Reg::TEMPORARIES.end {
            words[slot / 64] |= 1 << (slot % 64);
            slot += 1;
        }
        Self(words)
    };

    #[inline]
    pub fn insert(&mut self, reg: Reg) {
        self.0[reg.index() % Reg::COUNT / 64] |= 1 << (reg.index() % 64);
    }

    #[inline]
    pub fn remove(&mut self, reg: Reg) {
        self.0[reg.index() % Reg::COUNT / 64] &= !(1 << (reg.index() % 64));
    }

    #[inline]
    pub fn contains(&self, reg: Reg) -> bool {
        self.0[reg.index() % Reg::COUNT / 64] >> (reg.index() % 64) & 1 != 0
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, more)| *word |= more);
    }

    #[inline]
    pub fn retain_all_in(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, kept)| *word &= kept);
    }

    pub fn iter(&self) -> impl Iterator<Item = Reg> {
        self.0.into_iter().enumerate().flat_map(|(index, word)| {
            std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|rest| *rest != 0)
                .map(move |rest| Reg::new(index * 64 + rest.trailing_zeros() as usize))
        })
    }
}
