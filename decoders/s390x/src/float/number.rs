//! Operations on numbers of any of the three formats, for the scalar and the vector instructions alike.

use isasim_core::float::Format::{self, Quad};
use isasim_core::float::{Class, Env, Flags, Int, Policy, Rounding};
use isasim_core::{Builder, Context, FloatOp, Val};

use crate::cc::bit;
use crate::exceptions::{RESERVED_FIELD, require};

/// A number's bits. Only an extended one has any in `high`.
#[derive(Clone, Copy)]
pub struct Number {
    pub high: Val,
    pub low: Val,
}

impl From<Val> for Number {
    fn from(low: Val) -> Self {
        Self { high: Val::Imm(0), low }
    }
}

impl Number {
    pub const ZERO: Self = Self { high: Val::Imm(0), low: Val::Imm(0) };

    /// Its value in a helper.
    pub fn get(self, cx: &Context<'_>) -> u128 {
        u128::from(cx.get(self.high)) << 64 | u128::from(cx.get(self.low))
    }

    /// Changes the doubleword that has the sign, which `change` is given with a mask of the format made to fit it.
    pub fn map_top(self, format: Format, mask: u128, change: impl FnOnce(Val, u64) -> Val) -> Self {
        match format {
            Quad => Self { high: change(self.high, (mask >> 64) as u64), ..self },
            _ => change(self.low, mask as u64).into(),
        }
    }
}

/// How an instruction's mask fields change an operation.
#[derive(Clone, Copy, Default)]
pub struct Method {
    /// Overrides the FPC's mode.
    pub rounding: Option<Rounding>,
    pub suppress_inexact: bool,
}

impl Method {
    pub fn new(b: &mut Builder, rounding: u32, controls: u32) -> Self {
        use Rounding::{Down, NearestAway, NearestEven, Odd, TowardZero, Up};
        require(b, rounding != 2 && rounding < 8, RESERVED_FIELD);
        let modes =
            [None, Some(NearestAway), None, Some(Odd), Some(NearestEven), Some(TowardZero), Some(Up), Some(Down)];
        Self { rounding: modes[rounding as usize % 8], suppress_inexact: controls & 4 != 0 }
    }

    pub fn apply<T>(self, env: &mut Env, operation: impl FnOnce(&mut Env) -> T) -> T {
        env.rounding = self.rounding.unwrap_or(env.rounding);
        let result = operation(env);
        if self.suppress_inexact {
            env.flags -= Flags::INEXACT;
        }
        result
    }
}

/// Works out a number from up to three in a helper.
pub fn compute(
    b: &mut Builder,
    args: &[Number],
    function: impl Fn(&mut Env, [u128; 3]) -> u128 + Send + Sync + 'static,
) -> Number {
    let args: [Number; 3] = std::array::from_fn(|index| args.get(index).copied().unwrap_or(Number::ZERO));
    let (high, low) = (b.temporary(), b.temporary());
    b.helper(move |cx| {
        let args = args.map(|arg| arg.get(cx));
        let result = cx.float(|env| function(env, args))?;
        cx.set(high, (result >> 64) as u64);
        cx.set(low, result as u64);
        Ok(())
    });
    Number { high: high.into(), low: low.into() }
}

/// One micro-op where there is one for it, and else a helper.
pub fn operate(b: &mut Builder, mut op: FloatOp, format: Format, mut method: Method, args: &[Number]) -> Number {
    if let FloatOp::RoundToIntegral { signal_inexact } = &mut op {
        *signal_inexact &= !std::mem::take(&mut method.suppress_inexact);
    }
    if format != Quad && !matches!(op, FloatOp::Convert(Quad) | FloatOp::ToInt(_)) && !method.suppress_inexact {
        let args: Vec<_> = args.iter().map(|arg| arg.low).collect();
        return b.float_rounded(op, format, method.rounding, &args).into();
    }
    compute(b, args, move |env, [x, y, z]| {
        method.apply(env, |env| match op {
            FloatOp::Add => env.add(format, x, y),
            FloatOp::Sub => env.sub(format, x, y),
            FloatOp::Mul => env.mul(format, x, y),
            FloatOp::Div => env.div(format, x, y),
            FloatOp::Sqrt => env.sqrt(format, x),
            FloatOp::MulAdd(negate) => env.mul_add(format, x, y, z, negate),
            FloatOp::Compare { signalling, results } => results[env.compare(format, x, y, signalling) as usize].into(),
            FloatOp::MinMax(kind) => env.min_max(format, x, y, kind),
            FloatOp::Convert(to) => env.convert(format, to, x),
            FloatOp::ToInt(int) => to_integer(env, format, x, int),
            FloatOp::FromInt(int) => env.from_int(format, x, int),
            FloatOp::RoundToIntegral { signal_inexact } => env.round_to_integral(format, x, signal_inexact),
        })
    })
}

/// Beyond IEEE 754, the manual's table of results has an invalid conversion inexact as well.
pub fn to_integer(env: &mut Env, format: Format, x: u128, int: Int) -> u128 {
    let result = env.to_int(format, x, int);
    if env.flags.contains(Flags::INVALID) {
        env.flags |= Flags::INEXACT;
    }
    result
}

/// The condition codes for low, equal, high and unordered, as their slot holds them.
pub const CODES: [u8; 4] = [bit(1), bit(0), bit(2), bit(3)];

/// COMPARE, which only a signalling NaN makes invalid.
pub const COMPARE: FloatOp = FloatOp::Compare { signalling: false, results: CODES };
pub const COMPARE_AND_SIGNAL: FloatOp = FloatOp::Compare { signalling: true, results: CODES };

/// The code for zero, negative, positive or NaN. It raises nothing.
pub fn sign_code(format: Format, x: u128) -> u8 {
    match x {
        _ if format.is_nan(x) => 3,
        _ if format.is_zero(x) => 0,
        _ => 2 - u8::from(format.is_negative(x)),
    }
}

/// What an instruction does to a sign.
#[derive(Clone, Copy)]
pub enum SignChange {
    Complement,
    Negative,
    Positive,
}

impl SignChange {
    pub fn apply(self, b: &mut Builder, value: Val, sign: u64) -> Val {
        match self {
            Self::Complement => b.xor(value, sign),
            Self::Negative => b.or(value, sign),
            Self::Positive => b.and(value, !sign),
        }
    }
}

/// Whether the twelve bits of a data-class mask select a number.
pub fn in_classes(b: &mut Builder, format: Format, x: Number, classes: Val) -> Val {
    fn selects(high: u64, low: u64, bits: u64, classes: u64) -> u64 {
        let (format, x) = (format_of(bits), u128::from(high) << 64 | u128::from(low));
        let positive = match format.classify(x, &Policy::S390X) {
            Class::Zero => 11,
            Class::Normal => 9,
            Class::Subnormal => 7,
            Class::Infinite => 5,
            Class::QuietNan => 3,
            Class::SignallingNan | Class::Unsupported => 1,
        };
        classes >> (positive - u32::from(format.is_negative(x))) & 1
    }
    b.pure(selects, &[x.high, x.low, format.bits().into(), classes])
}

/// [`sign_code`], as its slot holds it.
pub fn lower_sign_code(b: &mut Builder, format: Format, x: Number) -> Val {
    let code = |high, low, bits, _| bit(sign_code(format_of(bits), u128::from(high) << 64 | u128::from(low))).into();
    b.pure(code, &[x.high, x.low, format.bits().into()])
}

fn format_of(bits: u64) -> Format {
    match bits {
        32 => Format::Single,
        64 => Format::Double,
        _ => Quad,
    }
}
