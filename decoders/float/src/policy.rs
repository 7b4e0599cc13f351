//! What IEEE 754 leaves to each architecture.

use crate::{Flags, Format};

/// Which of several NaN operands becomes the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NanChoice {
    /// None: the result is the default NaN.
    Default,
    /// The first NaN.
    First,
    /// The first signalling NaN, or else the first quiet one.
    SignallingFirst,
    /// A quiet NaN before a signalling one, then the larger significand, then the positive one.
    LargerSignificand,
}

/// The order in which the operands of `a * b + c` are searched for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NanOrder {
    Abc,
    Acb,
    Cab,
}

/// The outcome of infinity times zero plus a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InfTimesZeroPlusNan {
    /// The NaN propagates as if the product were valid.
    Propagate,
    /// Invalid, and the NaN propagates.
    InvalidPropagate,
    /// Invalid; a quiet NaN gives way to the default NaN and a signalling one propagates.
    InvalidDefaultIfQuiet,
    /// Invalid, with the default NaN.
    InvalidDefault,
}

/// The meaning of a NaN's top fraction bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NanEncoding {
    /// As IEEE 754-2008 recommends. The default NaN has no other fraction bit.
    QuietBitSet,
    /// Legacy MIPS. The default NaN has every other fraction bit, and replaces any NaN that must be quieted.
    QuietBitClear,
}

/// When a result is compared with the smallest normal number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tininess {
    BeforeRounding,
    /// After rounding as if the exponent were unbounded.
    AfterRounding,
}

/// An integer that stands in for a result that does not exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Zero,
    Min,
    Max,
}

/// The results of invalid conversions to an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InvalidInts {
    pub nan: Limit,
    pub too_big: Limit,
    pub too_small: Limit,
}

impl InvalidInts {
    const fn saturating(nan: Limit) -> Self {
        InvalidInts { nan, too_big: Limit::Max, too_small: Limit::Min }
    }

    const fn always(limit: Limit) -> Self {
        InvalidInts { nan: limit, too_big: limit, too_small: limit }
    }
}

/// One architecture's choices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    pub nan_choice: NanChoice,
    pub mul_add_nan_order: NanOrder,
    pub inf_times_zero_plus_nan: InfTimesZeroPlusNan,
    pub nan_encoding: NanEncoding,
    pub default_nan_negative: bool,
    /// Decides both which results underflow and which are flushed.
    pub tininess: Tininess,
    /// What flushing a result raises, beside `TINY` and `FLUSHED_OUTPUT`.
    pub flush_flags: Flags,
    pub invalid_signed: InvalidInts,
    pub invalid_unsigned: InvalidInts,
}

impl Policy {
    /// RISC-V F, D, Q, Zfh and V.
    pub const RISCV: Policy = Policy {
        nan_choice: NanChoice::Default,
        inf_times_zero_plus_nan: InfTimesZeroPlusNan::InvalidDefault,
        invalid_signed: InvalidInts::saturating(Limit::Max),
        invalid_unsigned: InvalidInts::saturating(Limit::Max),
        ..Policy::MIPS_2008
    };

    /// MIPS with FCSR.NAN2008 clear.
    pub const MIPS_LEGACY: Policy = Policy {
        mul_add_nan_order: NanOrder::Abc,
        inf_times_zero_plus_nan: InfTimesZeroPlusNan::InvalidDefault,
        nan_encoding: NanEncoding::QuietBitClear,
        invalid_signed: InvalidInts::always(Limit::Max),
        invalid_unsigned: InvalidInts::always(Limit::Max),
        ..Policy::MIPS_2008
    };

    /// MIPS with FCSR.NAN2008 set, and MSA.
    pub const MIPS_2008: Policy = Policy {
        nan_choice: NanChoice::SignallingFirst,
        mul_add_nan_order: NanOrder::Cab,
        inf_times_zero_plus_nan: InfTimesZeroPlusNan::InvalidPropagate,
        nan_encoding: NanEncoding::QuietBitSet,
        default_nan_negative: false,
        tininess: Tininess::AfterRounding,
        flush_flags: Flags::UNDERFLOW.union(Flags::INEXACT),
        invalid_signed: InvalidInts::saturating(Limit::Zero),
        invalid_unsigned: InvalidInts::saturating(Limit::Zero),
    };

    /// LoongArch, LSX and LASX, which keep the choices of MIPS.
    pub const LOONGARCH: Policy = Policy::MIPS_2008;

    /// POWER's FPU and VSX. In `a * b + c`, the operands are FRA, FRC and FRB.
    pub const POWER: Policy = Policy {
        nan_choice: NanChoice::First,
        mul_add_nan_order: NanOrder::Acb,
        tininess: Tininess::BeforeRounding,
        invalid_signed: InvalidInts::saturating(Limit::Min),
        ..Policy::MIPS_2008
    };

    /// z/Architecture BFP. In `a * b + c`, the operands are the third, the second and the first.
    pub const S390X: Policy = Policy {
        mul_add_nan_order: NanOrder::Abc,
        inf_times_zero_plus_nan: InfTimesZeroPlusNan::InvalidDefault,
        tininess: Tininess::BeforeRounding,
        invalid_signed: InvalidInts::saturating(Limit::Min),
        ..Policy::MIPS_2008
    };

    /// AArch64 with FPCR.AH clear.
    pub const ARM: Policy = Policy {
        inf_times_zero_plus_nan: InfTimesZeroPlusNan::InvalidDefaultIfQuiet,
        tininess: Tininess::BeforeRounding,
        flush_flags: Flags::UNDERFLOW,
        ..Policy::MIPS_2008
    };

    /// SSE, AVX and AVX-512.
    pub const X86_SSE: Policy = Policy {
        nan_choice: NanChoice::First,
        mul_add_nan_order: NanOrder::Abc,
        inf_times_zero_plus_nan: InfTimesZeroPlusNan::Propagate,
        default_nan_negative: true,
        invalid_signed: InvalidInts::always(Limit::Min),
        invalid_unsigned: InvalidInts::always(Limit::Max),
        ..Policy::MIPS_2008
    };

    /// The x87 FPU.
    pub const X87: Policy = Policy { nan_choice: NanChoice::LargerSignificand, ..Policy::X86_SSE };

    /// The NaN that invalid operations deliver.
    pub const fn default_nan(&self, f: Format) -> u128 {
        let fraction = match self.nan_encoding {
            NanEncoding::QuietBitSet => f.quiet_bit(),
            NanEncoding::QuietBitClear => f.quiet_bit() - 1,
        };
        f.pack(self.default_nan_negative, f.max_biased_exponent(), fraction)
    }

    /// The quiet form of `nan`.
    pub const fn quiet(&self, f: Format, nan: u128) -> u128 {
        match self.nan_encoding {
            NanEncoding::QuietBitSet => nan | f.quiet_bit(),
            NanEncoding::QuietBitClear if nan & f.quiet_bit() == 0 => nan,
            NanEncoding::QuietBitClear => self.default_nan(f),
        }
    }
}
