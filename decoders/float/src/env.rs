//! The floating-point environment: modes, flags, and how operands enter an operation.

use crate::{Class, Format, Policy};

/// A rounding direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven = 0,
    TowardZero = 1,
    Down = 2,
    Up = 3,
    NearestAway = 4,
    /// Truncates, and sets the last bit of an inexact result.
    Odd = 5,
}

impl Rounding {
    /// Every mode, indexed by its discriminant.
    pub const ALL: [Rounding; 6] =
        [Self::NearestEven, Self::TowardZero, Self::Down, Self::Up, Self::NearestAway, Self::Odd];
}

bitflags::bitflags! {
    /// The five IEEE exceptions, and the details that some architectures report.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const INEXACT = 1;
        const UNDERFLOW = 1 << 1;
        const OVERFLOW = 1 << 2;
        const DIVIDE_BY_ZERO = 1 << 3;
        const INVALID = 1 << 4;
        /// Rounding increased the magnitude (POWER's FR, the x87's C1).
        const ROUNDED_UP = 1 << 5;
        /// The result was tiny, even if exact.
        const TINY = 1 << 6;
        /// A subnormal operand was consumed. As with x86's DE, NaNs, invalid operations and division by zero take
        /// priority, and neither conversion to an integer nor narrowing from `Extended` reports it.
        const DENORMAL_INPUT = 1 << 7;
        const FLUSHED_INPUT = 1 << 8;
        const FLUSHED_OUTPUT = 1 << 9;
        const INVALID_SNAN = 1 << 10;
        const INVALID_INF_MINUS_INF = 1 << 11;
        const INVALID_INF_DIV_INF = 1 << 12;
        const INVALID_ZERO_DIV_ZERO = 1 << 13;
        const INVALID_INF_TIMES_ZERO = 1 << 14;
        const INVALID_COMPARE = 1 << 15;
        const INVALID_SQRT = 1 << 16;
        const INVALID_CONVERT = 1 << 17;
    }
}

impl Flags {
    /// The five exceptions of the standard.
    pub const IEEE: Flags = Flags::from_bits_retain(0x1f);
}

/// The modes that operations obey and the flags that they have raised.
#[derive(Clone, Copy, Debug)]
pub struct Env {
    pub policy: &'static Policy,
    pub rounding: Rounding,
    /// Subnormal operands count as zeros.
    pub flush_inputs: bool,
    /// Tiny results become zeros.
    pub flush_outputs: bool,
    /// Every NaN result is the default NaN.
    pub default_nan: bool,
    /// Accumulates; no operation clears a flag.
    pub flags: Flags,
    /// The x87's precision control: the six arithmetic operations and `round_pack` keep at most this many
    /// significand bits, within the format's own exponent range.
    pub precision: Option<u8>,
    /// Which of `OVERFLOW` and `UNDERFLOW` are trap-enabled. Their results are scaled into range as in IEEE 754-1985
    /// (by 2^192, 2^1536 or 2^24576) where that suffices, and an exact tiny result underflows too.
    pub scaled: Flags,
    /// A multiply-add rounds its product, as no hardware does. It shows what a program would give without fusing.
    pub unfused: bool,
}

impl Env {
    /// Round to nearest even, with every other mode off and no flag raised.
    #[inline]
    pub const fn new(policy: &'static Policy) -> Env {
        Env {
            policy,
            rounding: Rounding::NearestEven,
            flush_inputs: false,
            flush_outputs: false,
            default_nan: false,
            flags: Flags::empty(),
            precision: None,
            scaled: Flags::empty(),
            unfused: false,
        }
    }

    /// `x` as an operation sees it: a zero, if it is subnormal and inputs are flushed.
    #[inline]
    pub fn flush_input(&mut self, f: Format, x: u128) -> u128 {
        if self.flush_inputs && f.is_subnormal(x) {
            self.flags |= Flags::FLUSHED_INPUT;
            return x & f.sign_bit();
        }
        x
    }

    /// Raises `INVALID` with its `cause` and returns the default NaN.
    pub fn invalid(&mut self, f: Format, cause: Flags) -> u128 {
        self.flags |= Flags::INVALID | cause;
        self.policy.default_nan(f)
    }

    /// Flushes and classifies an operand.
    #[inline(always)]
    pub(crate) fn operand(&mut self, f: Format, x: u128) -> (u128, Class) {
        let x = self.flush_input(f, x);
        (x, f.classify(x, self.policy))
    }

    /// Notes that operands of these classes took part in a valid operation.
    #[inline]
    pub(crate) fn consume(&mut self, classes: &[Class]) {
        if classes.contains(&Class::Subnormal) {
            self.flags |= Flags::DENORMAL_INPUT;
        }
    }
}
