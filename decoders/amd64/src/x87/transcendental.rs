//! The x87's transcendental instructions. The manual promises less than one unit in the last place, so the last bit,
//! and C1 with it, can differ between processors.

use isasim_core::float::{Env, Flags, Format, Operation, Quotient};

use super::arithmetic::{invalid, screen};
use super::quad::{self, LN_2, ONE, PI, Quad, RIGHT_ANGLE};
use super::unit::{C1, C2, Done, F80, Unit};
use crate::mxcsr::exception_bits;
use crate::registers::st;

#[derive(Clone, Copy)]
pub enum Circular {
    Sine,
    Cosine,
    Tangent,
    /// What FPTAN pushes.
    One,
}

/// Rounds the product or quotient of two approximations. Only this last step can leave the range of exponents.
fn finish(env: &mut Env, operation: Operation, x: Quad, y: Quad) -> u128 {
    let before = env.flags;
    env.flags = Flags::INEXACT;
    let result = env.narrowing(operation, Format::Quad, F80, [x.0, y.0, 0]);
    env.flags = before | (env.flags - Flags::DENORMAL_INPUT);
    if env.flags.contains(Flags::TINY) {
        env.flags |= Flags::UNDERFLOW;
    }
    result
}

/// `y * factor` where that is exact: if either is zero or infinite.
fn exact_product(env: &mut Env, y: u128, factor: Quad) -> Option<u128> {
    let is_plain = F80.unpack(y).is_some() && Format::Quad.unpack(factor.0).is_some();
    (!is_plain).then(|| {
        let product = quad::env().narrowing(Operation::Mul, Format::Quad, F80, [Quad::of(y).0, factor.0, 0]);
        if F80.is_nan(product) { invalid(env) } else { product }
    })
}

/// `y * log2(x)`
pub fn logarithm(env: &mut Env, x: u128, y: u128) -> u128 {
    let log = match x {
        _ if F80.is_zero(x) => {
            if F80.unpack(y).is_some() {
                env.flags = Flags::DIVIDE_BY_ZERO;
            }
            -Quad::of(F80.infinity())
        }
        _ if F80.is_negative(x) => return invalid(env),
        _ if F80.is_infinite(x) => Quad::of(x),
        _ => Quad::of(x).log2(),
    };
    exact_product(env, y, log).unwrap_or_else(|| finish(env, Operation::Mul, Quad::of(y), log))
}

/// `y * log2(1 + x)`
fn logarithm_of_sum(env: &mut Env, x: u128, y: u128) -> u128 {
    // Between them, the factors keep their precision however small `x` is.
    const HEADROOM: i32 = 128;
    let (x, factor) = (Quad::of(x), Quad::of(y));
    if !x.abs().is_less(ONE.scaled(-1)) {
        return logarithm(env, quad::env().convert(Format::Quad, F80, (ONE + x).0), y);
    }
    let shift = if ONE.is_less(factor.abs()) { HEADROOM } else { 0 };
    let log = x.scaled(shift) * x.log2_1p_over_x();
    exact_product(env, y, x).unwrap_or_else(|| finish(env, Operation::Mul, factor.scaled(-shift), log))
}

/// The angle of the point `(x, y)`.
pub fn angle(env: &mut Env, x: u128, y: u128) -> u128 {
    let (left, sign) = (F80.is_negative(x), if F80.is_negative(y) { -ONE } else { ONE });
    let (across, up) = (Quad::of(x).abs(), Quad::of(y).abs());
    let is_flat = F80.is_zero(y) || F80.is_infinite(x) && !F80.is_infinite(y);
    let atan = |ratio: Quad| ratio * ratio.atan_over_x();
    let first_quadrant = match () {
        () if is_flat && !left => return F80.zero(F80.is_negative(y)),
        () if is_flat => quad::ZERO,
        () if across == up => PI.scaled(-2),
        () if across.is_less(up) => PI.scaled(-1) - atan(across / up),
        () if !left => {
            // The quotient comes last, as it may underflow. Scaling keeps the divisor finite and normal.
            let shift = if ONE.is_less(across) { -1 } else { 128 };
            let divisor = across.scaled(shift) / (up / across).atan_over_x();
            return finish(env, Operation::Div, Quad::of(y).scaled(shift), divisor);
        }
        () => atan(up / across),
    };
    finish(env, Operation::Mul, if left { PI - first_quadrant } else { first_quadrant }, sign)
}

impl Unit<'_, '_> {
    /// Notes that the inexact results in the top `count` registers may be their neighbours on a processor.
    fn allow_last_place(&mut self, count: usize) {
        if !self.env.flags.contains(Flags::INEXACT) || self.has_stack_fault() {
            return;
        }
        self.cx.undefined_bits("fstat", C1);
        for (n, &x) in self.stack[..count].iter().enumerate() {
            let magnitude = F80.abs(x);
            // A step across a power of two changes the exponent too.
            let ordinal = u128::from(F80.biased_exponent(x)) << F80.fraction_bits() | F80.fraction(magnitude);
            let spread = u128::MAX >> (ordinal.saturating_sub(1) ^ (ordinal + 1) | 1).leading_zeros();
            if ordinal.abs_diff(1 << F80.fraction_bits()) <= 1 {
                self.cx.undefined_bits("fstat", exception_bits(Flags::UNDERFLOW));
            }
            self.cx.undefined(st(n).low(), spread as u64);
            self.cx.undefined(st(n).high(), (spread >> F80.fraction_bits()) as u64);
        }
    }

    pub fn exponential(&mut self) -> Done {
        let x = self.get(0);
        let result = screen(&mut self.env, &[x]).unwrap_or_else(|| match Quad::of(x) {
            _ if F80.is_zero(x) || x == F80.infinity() => x,
            _ if F80.is_infinite(x) => F80.one() | F80.sign_bit(),
            power if ONE.is_less(power.abs()) => {
                self.cx.unpredictable("the operand of F2XM1 lies outside -1 to 1");
                self.env.flags |= Flags::INEXACT;
                x
            }
            power => finish(&mut self.env, Operation::Mul, power, (power * LN_2).exp_m1_over_x() * LN_2),
        });
        self.deliver(0, result)?;
        self.allow_last_place(1);
        Ok(())
    }

    /// Replaces ST(0) and ST(1) with a function of them.
    pub fn combine(&mut self, function: fn(&mut Env, u128, u128) -> u128) -> Done {
        let (x, y) = (self.get(0), self.get(1));
        let result = screen(&mut self.env, &[x, y]).unwrap_or_else(|| function(&mut self.env, x, y));
        self.deliver(1, result)?;
        self.allow_last_place(1);
        Ok(())
    }

    pub fn logarithm_near_one(&mut self) -> Done {
        // Just above 1 - sqrt(2)/2.
        let limit = Quad::from(293) / 1000.into();
        if !self.is_empty(0) && limit.is_less(Quad::of(self.stack[0]).abs()) {
            self.cx.unpredictable("the operand of FYL2XP1 is too far from zero");
        }
        self.combine(logarithm_of_sum)
    }

    /// Replaces ST(0) with the `first` function of it, and pushes any `second`. C2 says that it is too big to reduce.
    pub fn circular(&mut self, first: Circular, second: Option<Circular>) -> Done {
        let x = self.get(0);
        if second.is_some() {
            self.expect_room();
        }
        let too_big = !self.has_stack_fault() && F80.unpack(x).is_some_and(|parts| parts.exponent >= 63);
        self.set_codes(C1 | C2, if too_big { C2 } else { 0 });
        if too_big {
            return Ok(());
        }
        let env = &mut self.env;
        let special = screen(env, &[x]).or_else(|| F80.is_infinite(x).then(|| invalid(env)));
        let mut value = |function| special.unwrap_or_else(|| circular(env, function, x));
        match (value(first), second.map(value)) {
            (first, None) => self.deliver(0, first)?,
            (first, Some(second)) => self.deliver_pair(first, second)?,
        }
        self.allow_last_place(1 + usize::from(second.is_some()));
        Ok(())
    }
}

fn circular(env: &mut Env, function: Circular, x: u128) -> u128 {
    match function {
        Circular::One => return F80.one(),
        Circular::Cosine if F80.is_zero(x) => return F80.one(),
        _ if F80.is_zero(x) => return x,
        _ => {}
    }
    let reduced = quad::env().remainder(Format::Quad, Quad::of(x).abs().0, RIGHT_ANGLE.0, Quotient::NearestEven);
    let (sin, cos) = (Quad(reduced.value).sin(), Quad(reduced.value).cos());
    let (sin, cos) = [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][reduced.quotient as usize % 4];
    let sin = if F80.is_negative(x) { -sin } else { sin };
    let (dividend, divisor) = match function {
        Circular::Sine => (sin, ONE),
        Circular::Cosine => (cos, ONE),
        _ => (sin, cos),
    };
    finish(env, Operation::Div, dividend, divisor)
}
