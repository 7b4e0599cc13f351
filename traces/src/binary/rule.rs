//! Rules, which predict a value from earlier ones. They are part of the format, and know no instruction set.

/// How many streams there are. Each holds the last value of something.
pub(super) const STREAMS: usize = 1024;

/// In the order of their numbers in the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    /// The field's own last value.
    Own,
    /// What was last seen in memory at the field's address.
    Memory,
    Copy,
    SwapBytes,
    SwapBytesOfHalves,
    Add,
    Sub,
    Xor,
    And,
    Or,
    AndNot,
    Mul,
    MulHigh,
    MulHighOfWords,
    AddHalves,
    /// The high half of `a` below the low half of `b`.
    Straddle,
    /// From here on, `b` is a count rather than a stream.
    ShiftLeft,
    ShiftRight,
    RotateRight,
    ShiftWordRight,
    RotateWordRight,
}

impl Operation {
    #[rustfmt::skip]
    pub const ALL: [Self; 21] = {
        use Operation::*;
        [
            Own, Memory, Copy, SwapBytes, SwapBytesOfHalves, Add, Sub, Xor, And, Or, AndNot, Mul, MulHigh,
            MulHighOfWords, AddHalves, Straddle, ShiftLeft, ShiftRight, RotateRight, ShiftWordRight, RotateWordRight,
        ]
    };

    pub fn takes_count(self) -> bool {
        self as u8 >= Self::ShiftLeft as u8
    }

    /// The first two give `a`, which the caller has fetched from where they say.
    #[inline(always)]
    pub fn apply(self, a: u64, b: u64, count: u32) -> u64 {
        let (word_a, word_b) = (a as u32, b as u32);
        match self {
            Self::Own | Self::Memory | Self::Copy => a,
            Self::SwapBytes => a.swap_bytes(),
            Self::SwapBytesOfHalves => a.swap_bytes().rotate_left(32),
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Xor => a ^ b,
            Self::And => a & b,
            Self::Or => a | b,
            Self::AndNot => a & !b,
            Self::Mul => a.wrapping_mul(b),
            Self::MulHigh => ((u128::from(a) * u128::from(b)) >> 64) as u64,
            Self::MulHighOfWords => (u64::from(word_a) * u64::from(word_b)) >> 32,
            Self::AddHalves => ((a >> 32) + (b >> 32)) << 32 | u64::from(word_a.wrapping_add(word_b)),
            Self::Straddle => a >> 32 | b << 32,
            Self::ShiftLeft => a.wrapping_shl(count),
            Self::ShiftRight => a.wrapping_shr(count),
            Self::RotateRight => a.rotate_right(count),
            Self::ShiftWordRight => word_a.wrapping_shr(count).into(),
            Self::RotateWordRight => word_a.rotate_right(count).into(),
        }
    }
}

/// What is kept of an operation's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    Whole,
    ZeroExtendedWord,
    SignExtendedWord,
}

impl Width {
    /// The narrowest that holds `value`.
    pub fn of(value: u64) -> Self {
        let mut narrow = [Self::ZeroExtendedWord, Self::SignExtendedWord].into_iter();
        narrow.find(|width| width.apply(value) == value).unwrap_or(Self::Whole)
    }

    #[inline(always)]
    pub fn apply(self, value: u64) -> u64 {
        let shift = if self == Self::Whole { 0 } else { 32 };
        let extended = ((value << shift) as i64 >> shift) as u64;
        if self == Self::ZeroExtendedWord { value & 0xffff_ffff } else { extended }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Rule {
    pub operation: Operation,
    pub width: Width,
    pub a: u16,
    pub b: u16,
}

impl Rule {
    pub fn plain(operation: Operation) -> Self {
        Self { operation, width: Width::Whole, a: 0, b: 0 }
    }

    pub fn number(self) -> u64 {
        self.operation as u64 | (self.width as u64) << 5 | u64::from(self.a) << 7 | u64::from(self.b) << 17
    }

    pub fn from_number(number: u64) -> Option<Self> {
        Some(Self {
            operation: *Operation::ALL.get(number as usize & 31)?,
            width: *[Width::Whole, Width::ZeroExtendedWord, Width::SignExtendedWord].get(number as usize >> 5 & 3)?,
            a: (number >> 7) as u16 % STREAMS as u16,
            b: u16::try_from(number >> 17).ok().filter(|b| usize::from(*b) < STREAMS)?,
        })
    }
}
