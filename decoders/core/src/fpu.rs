//! Floating-point micro-ops, and the modes and flags that they share.
//!
//! The state lives in the core's slots in one layout for every port. A front end's control register is a view of it.

use isasim_float::{Env, Flags, Format, Int, MinMax, Negate, Policy, Rounding};

use crate::{Reg, Regs, Trap};

/// What a front end says of its floating-point unit.
#[derive(Clone, Copy)]
pub struct FloatUnit {
    pub policy: &'static Policy,
    /// Whether a register shows the flags of the last operation alone ([`Regs::last_float_flags`]).
    pub shows_last: bool,
    /// Whether a register shows that an operand was subnormal.
    pub shows_subnormal_inputs: bool,
    /// Updates the status for an operation that traps. Its result is dropped, and the core makes no flag sticky.
    pub on_trap: fn(&mut Regs, Flags),
}

impl FloatUnit {
    pub const fn new(policy: &'static Policy) -> Self {
        Self { policy, shows_last: false, shows_subnormal_inputs: false, on_trap: |_, _| {} }
    }
}

/// The content of [`Reg::FLOAT_CONTROL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatControl {
    pub sticky: Flags,
    pub rounding: Rounding,
    /// The guest chose a rounding mode that is none, so an [`Op::Float`](crate::op::Op::Float) that uses it is illegal.
    pub reserved_rounding: bool,
    pub flush_inputs: bool,
    pub flush_outputs: bool,
    pub default_nan: bool,
    /// An operation that raises one of these traps.
    pub traps: Flags,
    /// See [`Env::unfused`]. No guest can set or see it.
    pub unfused: bool,
}

impl FloatControl {
    const ROUNDING_SHIFT: u32 = 24;
    const FLUSH_INPUTS: u64 = 1 << 27;
    const FLUSH_OUTPUTS: u64 = 1 << 28;
    const DEFAULT_NAN: u64 = 1 << 29;
    const RESERVED_ROUNDING: u64 = 1 << 30;
    const UNFUSED: u64 = 1 << 31;
    const TRAPS_SHIFT: u32 = 32;
    const FLAGS: u32 = (1 << Self::ROUNDING_SHIFT) - 1;

    /// The host's arithmetic may stand in when the slot's bits under this mask equal [`Self::PLAIN`]: rounding is to
    /// nearest, nothing is flushed or trapped, and inexact is already sticky.
    pub const PLAIN_MASK: u64 = !(Self::FLAGS as u64 | Self::DEFAULT_NAN) | Self::PLAIN;
    pub const PLAIN: u64 = Flags::INEXACT.bits() as u64;

    #[inline]
    fn unpack(bits: u64) -> Self {
        use Rounding::*;
        Self {
            sticky: Flags::from_bits_retain(bits as u32 & Self::FLAGS),
            rounding: [NearestEven, TowardZero, Down, Up, NearestAway, Odd, Odd, Odd]
                [(bits >> Self::ROUNDING_SHIFT & 7) as usize],
            reserved_rounding: bits & Self::RESERVED_ROUNDING != 0,
            flush_inputs: bits & Self::FLUSH_INPUTS != 0,
            flush_outputs: bits & Self::FLUSH_OUTPUTS != 0,
            default_nan: bits & Self::DEFAULT_NAN != 0,
            traps: Flags::from_bits_retain((bits >> Self::TRAPS_SHIFT) as u32),
            unfused: bits & Self::UNFUSED != 0,
        }
    }

    fn pack(self) -> u64 {
        let when = |on, bit| if on { bit } else { 0 };
        u64::from(self.sticky.bits())
            | (self.rounding as u64) << Self::ROUNDING_SHIFT
            | when(self.reserved_rounding, Self::RESERVED_ROUNDING)
            | when(self.flush_inputs, Self::FLUSH_INPUTS)
            | when(self.flush_outputs, Self::FLUSH_OUTPUTS)
            | when(self.default_nan, Self::DEFAULT_NAN)
            | when(self.unfused, Self::UNFUSED)
            | u64::from(self.traps.bits()) << Self::TRAPS_SHIFT
    }

    /// These modes, with no flags raised.
    #[inline]
    pub fn env(self, policy: &'static Policy) -> Env {
        let mut env = Env::new(policy);
        env.rounding = self.rounding;
        env.flush_inputs = self.flush_inputs;
        env.flush_outputs = self.flush_outputs;
        env.default_nan = self.default_nan;
        env.unfused = self.unfused;
        env
    }
}

impl Regs {
    #[inline]
    pub fn float_control(&self) -> FloatControl {
        FloatControl::unpack(self[Reg::FLOAT_CONTROL])
    }

    pub fn set_float_control(&mut self, control: FloatControl) {
        self[Reg::FLOAT_CONTROL] = control.pack();
    }

    /// The flags of the last floating-point operation, on a port whose unit [shows them](FloatUnit::shows_last).
    pub fn last_float_flags(&self) -> Flags {
        let last = self[Reg::FLOAT_LAST];
        let Some(float) = Float::from_deferred(last) else { return Flags::from_bits_retain(last as u32) };
        // Its result was normal and rounded to nearest, where all policies agree.
        let mut env = Env::new(&Policy::RISCV);
        float.compute(&mut env, Reg::FLOAT_LAST_OPERANDS.map(|reg| self[reg]));
        env.flags
    }

    pub fn set_last_float_flags(&mut self, flags: Flags) {
        self[Reg::FLOAT_LAST] = flags.bits().into();
    }
}

/// Records the flags of an operation, or traps on them.
#[inline]
pub fn raise(unit: &FloatUnit, regs: &mut Regs, flags: Flags) -> Result<(), Trap> {
    regs.set_last_float_flags(flags);
    if regs.float_control().traps.intersects(flags) {
        (unit.on_trap)(regs, flags);
        return Err(Trap::Float(flags));
    }
    regs[Reg::FLOAT_CONTROL] |= u64::from(flags.bits());
    Ok(())
}

/// A floating-point operation on values of up to 64 bits. Operands are the low bits of their slots, and results are
/// zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    /// `a * b + c`, fused.
    MulAdd(Negate),
    /// One of `results`, for less, equal, greater and unordered.
    Compare {
        signalling: bool,
        results: [u8; 4],
    },
    MinMax(MinMax),
    /// To this format.
    Convert(Format),
    ToInt(Int),
    FromInt(Int),
    RoundToIntegral {
        signal_inexact: bool,
    },
}

/// An operation with its format, and its rounding unless that is the current mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Float {
    pub op: FloatOp,
    pub format: Format,
    pub rounding: Option<Rounding>,
}

impl Float {
    const DEFERRED: u64 = 1 << 30;

    /// Works out the result, and adds the flags to `env`.
    #[inline]
    pub fn compute(self, env: &mut Env, args: [u64; 3]) -> u64 {
        let format = self.format;
        let [a, b, c] = args.map(|arg| u128::from(arg) & ((format.sign_bit() << 1) - 1));
        env.rounding = self.rounding.unwrap_or(env.rounding);
        let result = match self.op {
            FloatOp::Add => env.add(format, a, b),
            FloatOp::Sub => env.sub(format, a, b),
            FloatOp::Mul => env.mul(format, a, b),
            FloatOp::Div => env.div(format, a, b),
            FloatOp::Sqrt => env.sqrt(format, a),
            FloatOp::MulAdd(negate) => env.mul_add(format, a, b, c, negate),
            FloatOp::Compare { signalling, results } => results[env.compare(format, a, b, signalling) as usize].into(),
            FloatOp::MinMax(kind) => env.min_max(format, a, b, kind),
            FloatOp::Convert(to) => env.convert(format, to, a),
            FloatOp::ToInt(int) => env.to_int(format, a, int),
            FloatOp::FromInt(int) => env.from_int(format, args[0].into(), int),
            FloatOp::RoundToIntegral { signal_inexact } => env.round_to_integral(format, a, signal_inexact),
        };
        result as u64
    }

    /// The operations whose flags can be left to be worked out when they are asked for.
    const DEFERRABLE: [FloatOp; 5] = [FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Div, FloatOp::Sqrt];

    /// What an engine that used the host's arithmetic puts in [`Reg::FLOAT_LAST`], beside the operands in
    /// [`Reg::FLOAT_LAST_OPERANDS`]. `None` if the host's arithmetic cannot stand in for this operation.
    pub fn deferred(self) -> Option<u64> {
        let usable = matches!(self.format, Format::Single | Format::Double)
            && matches!(self.rounding, None | Some(Rounding::NearestEven));
        let op = match self.op {
            FloatOp::MulAdd(negate) => 8 + u64::from(negate.bits()),
            op => Self::DEFERRABLE.iter().position(|known| *known == op)? as u64,
        };
        usable.then_some(Self::DEFERRED | op << 1 | u64::from(self.format == Format::Double))
    }

    fn from_deferred(code: u64) -> Option<Self> {
        let format = if code & 1 == 0 { Format::Single } else { Format::Double };
        let op = match code.checked_sub(Self::DEFERRED)? >> 1 {
            index @ ..8 => *Self::DEFERRABLE.get(index as usize)?,
            negate => FloatOp::MulAdd(Negate::from_bits_truncate(negate as u8 - 8)),
        };
        Some(Self { op, format, rounding: None })
    }
}
