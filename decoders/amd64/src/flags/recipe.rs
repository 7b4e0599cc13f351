//! How the status flags are worked out from what the last instruction that set them left behind.

use super::{AF, CF, OF, PF, SF, STATUS, ZF};
use crate::operands::Size;

/// The operation that set the flags, and what it left in the slots `A` and `B`. A short value is sign-extended there,
/// and a doubleword lies under anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// `A` holds the flags in their places.
    Bits,
    /// `A` is the result, and CF, OF and AF are clear.
    Logic,
    /// `A` is the sum, and `B` an addend.
    Add,
    /// `A` is the minuend, and `B` the subtrahend.
    Sub,
    /// `A` is the result of ADC or SBB, `B` the exclusive or of the operands, and `C` the carry out.
    Carried,
    /// `A` is the result.
    Inc,
    Dec,
    /// `A` is the upper half of an unsigned product.
    Mul,
    /// `A` and `B` are signed factors.
    Imul,
    /// `A` is the operand.
    Shl,
    Shr,
    Sar,
    /// `A` is the result, and `B` what the destination held.
    Shld,
    Shrd,
}

/// Where CF, and perhaps OF, come from. An instruction that sets only these leaves the source alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carry {
    Source,
    /// `C` is CF.
    Bit,
    /// `C` is CF and `B` is OF, over a source that has no use for `B`.
    Split,
    /// `C` is the result of a rotation, which gives CF and OF.
    Rol(Size),
    Ror(Size),
}

/// The content of the slot `RECIPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub source: Source,
    pub size: Size,
    pub carry: Carry,
    /// A shift's count, which is not zero.
    pub count: u32,
}

/// SF differs from OF. With this bit beside the flags, each condition is a test of a mask.
pub const LESS: u64 = 1 << 32;

impl Recipe {
    pub const BITS: Self = Self::new(Source::Bits, Size::Byte);
    pub const SPLIT: Self = Self { carry: Carry::Split, ..Self::BITS };
    pub const COUNT_SHIFT: u32 = 16;
    const SIZE_BITS: u64 = 3 << 4;

    pub const fn new(source: Source, size: Size) -> Self {
        Self { source, size, carry: Carry::Source, count: 0 }
    }

    pub fn pack(self) -> u64 {
        let carry = match self.carry {
            Carry::Source => 0,
            Carry::Bit => 1,
            Carry::Split => 2,
            Carry::Rol(size) => 3 | (size as u64) << 3,
            Carry::Ror(size) => 4 | (size as u64) << 3,
        };
        self.source as u64 | (self.size as u64) << 4 | carry << 8 | u64::from(self.count) << Self::COUNT_SHIFT
    }

    #[inline]
    pub fn unpack(bits: u64) -> Self {
        use Source::*;
        const SOURCES: [Source; 16] =
            [Bits, Logic, Add, Sub, Carried, Inc, Dec, Mul, Imul, Shl, Shr, Sar, Shld, Shrd, Bits, Bits];
        let size = |shift: u32| Size::ALL[(bits >> shift & 3) as usize];
        let carry = match bits >> 8 & 7 {
            0 => Carry::Source,
            1 => Carry::Bit,
            2 => Carry::Split,
            3 => Carry::Rol(size(11)),
            _ => Carry::Ror(size(11)),
        };
        Self {
            source: SOURCES[bits as usize & 15],
            size: size(4),
            carry,
            count: (bits >> Self::COUNT_SHIFT) as u32 & 63,
        }
    }

    /// The flags as the source alone sets them.
    #[inline]
    fn of_source(self, a: u64, b: u64, c: u64) -> u64 {
        let Self { size, count, .. } = self;
        let top = |value: u64| value & size.sign_bit() != 0;
        let (ua, ub) = (a & size.mask(), b & size.mask());
        let out_of_top = |value: u64| (u128::from(value) << count >> size.bits()) & 1 != 0;
        let out_of_bottom = |value: u64| (u128::from(value) << 1 >> count) & 1 != 0;
        // `carries` has the carry into each bit.
        let (result, carry, overflow, carries) = match self.source {
            Source::Bits => return a & STATUS,
            Source::Logic => (a, false, false, 0),
            Source::Add => {
                let carries = a.wrapping_sub(b) ^ b ^ a;
                (a, ua < ub, top(carries) != (ua < ub), carries)
            }
            Source::Sub => {
                let difference = a.wrapping_sub(b);
                (difference, ua < ub, top((a ^ b) & (a ^ difference)), a ^ b ^ difference)
            }
            Source::Carried => (a, c & 1 != 0, top(a ^ b) != (c & 1 != 0), a ^ b),
            Source::Inc => (a, false, ua == size.sign_bit(), a ^ a.wrapping_sub(1)),
            Source::Dec => (a, false, ua == size.sign_bit() - 1, a ^ a.wrapping_add(1)),
            Source::Mul => (a, ua != 0, ua != 0, 0),
            Source::Imul => {
                let product = i128::from(size.signed(a)) * i128::from(size.signed(b));
                let lost = product != size.signed(product as u64).into();
                (product as u64, lost, lost, 0)
            }
            Source::Shl => (a << count, out_of_top(ua), top(a << count) != out_of_top(ua), 0),
            Source::Shr => (ua >> count, out_of_bottom(ua), top(a), 0),
            Source::Sar => ((size.signed(a) >> count) as u64, out_of_bottom(size.signed(a) as u64), false, 0),
            Source::Shld => (a, out_of_top(ub), top(a ^ b), 0),
            Source::Shrd => (a, out_of_bottom(ub), top(a ^ b), 0),
        };
        flag(carry, CF)
            | flag((result as u8).count_ones().is_multiple_of(2), PF)
            | carries & AF
            | flag(result & size.mask() == 0, ZF)
            | flag(top(result), SF)
            | flag(overflow, OF)
    }
}

#[inline]
pub fn flag(on: bool, bit: u64) -> u64 {
    if on { bit } else { 0 }
}

/// CF alone. INC, DEC and ADC ask for it at the head of many a loop, so the common recipes take no branch.
pub fn carry(recipe: u64, a: u64, b: u64, c: u64) -> u64 {
    let is = |common: Recipe| recipe & !Recipe::SIZE_BITS == common.pack();
    let [logic, add, sub] = [Source::Logic, Source::Add, Source::Sub].map(|source| is(Recipe::new(source, Size::Byte)));
    let is_kept = (recipe >> 8 & 7).wrapping_sub(1) < 2;
    if !(logic | add | sub | is_kept) {
        return status(recipe, a, b, c) & CF;
    }
    let unused = 64 - (8 << ((recipe & Recipe::SIZE_BITS) >> 4));
    u64::from((add | sub) & (a << unused < b << unused)) | u64::from(is_kept) & c
}

/// The six status flags and [`LESS`].
pub fn status(recipe: u64, a: u64, b: u64, c: u64) -> u64 {
    let recipe = Recipe::unpack(recipe);
    let flags = recipe.of_source(a, b, c);
    let rotated = |size: Size, carry_bit: u32, other_bit: u32| {
        let bit = |index: u32| c >> index & 1 != 0;
        flags & !(CF | OF) | flag(bit(carry_bit), CF) | flag(bit(size.bits() - 1) != bit(other_bit), OF)
    };
    let flags = match recipe.carry {
        Carry::Source => flags,
        Carry::Bit => flags & !CF | c & CF,
        Carry::Split => flags & !(CF | OF) | c & CF | flag(b != 0, OF),
        Carry::Rol(size) => rotated(size, 0, 0),
        Carry::Ror(size) => rotated(size, size.bits() - 1, size.bits() - 2),
    };
    flags | flag((flags & SF != 0) != (flags & OF != 0), LESS)
}
