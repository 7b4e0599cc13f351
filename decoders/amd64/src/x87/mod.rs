//! The x87 floating-point unit. Each instruction is a helper that works on a copy of the [`Unit`].

mod arithmetic;
mod environment;
mod quad;
mod transcendental;
mod transfer;
mod unit;

use iced_x86::Mnemonic;
use isasim_core::float::Operation::{Add, Div, Mul, Sub};
use isasim_core::float::Quotient;
use transcendental::Circular;
pub use unit::{CONTROL_FIELDS, INITIAL_CONTROL, STATUS_FIELDS, set_control, set_status, status};
use unit::{control, numeric};

use self::arithmetic::Nans::{Quiet, Signal};
use self::arithmetic::Order::{Forward, Reversed};
use crate::Lowering;

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic as M;
    Some(match mnemonic {
        M::Fld | M::Fild | M::Fbld => |b, i| numeric(b, i, |u| u.load()),
        M::Fst | M::Fstp | M::Fstpnce => |b, i| numeric(b, i, |u| u.store()),
        M::Fist | M::Fistp | M::Fisttp | M::Fbstp => |b, i| numeric(b, i, |u| u.store()),
        M::Fxch => |b, i| numeric(b, i, |u| u.exchange()),
        M::Fcmovb | M::Fcmove | M::Fcmovbe | M::Fcmovu => |b, i| numeric(b, i, |u| u.move_if()),
        M::Fcmovnb | M::Fcmovne | M::Fcmovnbe | M::Fcmovnu => |b, i| numeric(b, i, |u| u.move_if()),
        M::Fldz => |b, i| numeric(b, i, |u| u.load_constant(quad::ZERO)),
        M::Fld1 => |b, i| numeric(b, i, |u| u.load_constant(quad::ONE)),
        M::Fldpi => |b, i| numeric(b, i, |u| u.load_constant(quad::PI)),
        M::Fldl2t => |b, i| numeric(b, i, |u| u.load_constant(quad::LOG2_10)),
        M::Fldl2e => |b, i| numeric(b, i, |u| u.load_constant(quad::LOG2_E)),
        M::Fldlg2 => |b, i| numeric(b, i, |u| u.load_constant(quad::LOG10_2)),
        M::Fldln2 => |b, i| numeric(b, i, |u| u.load_constant(quad::LN_2)),

        M::Fadd | M::Faddp | M::Fiadd => |b, i| numeric(b, i, |u| u.arithmetic(Add, Forward)),
        M::Fmul | M::Fmulp | M::Fimul => |b, i| numeric(b, i, |u| u.arithmetic(Mul, Forward)),
        M::Fsub | M::Fsubp | M::Fisub => |b, i| numeric(b, i, |u| u.arithmetic(Sub, Forward)),
        M::Fsubr | M::Fsubrp | M::Fisubr => |b, i| numeric(b, i, |u| u.arithmetic(Sub, Reversed)),
        M::Fdiv | M::Fdivp | M::Fidiv => |b, i| numeric(b, i, |u| u.arithmetic(Div, Forward)),
        M::Fdivr | M::Fdivrp | M::Fidivr => |b, i| numeric(b, i, |u| u.arithmetic(Div, Reversed)),
        M::Fabs => |b, i| numeric(b, i, |u| u.map(|_, x| unit::F80.abs(x))),
        M::Fchs => |b, i| numeric(b, i, |u| u.map(|_, x| x ^ unit::F80.sign_bit())),
        M::Fsqrt => |b, i| numeric(b, i, |u| u.square_root()),
        M::Frndint => |b, i| numeric(b, i, |u| u.map(|env, x| env.round_to_integral(unit::F80, x, true))),
        M::Fscale => |b, i| numeric(b, i, |u| u.scale()),
        M::Fxtract => |b, i| numeric(b, i, |u| u.extract()),
        M::Fprem => |b, i| numeric(b, i, |u| u.remainder(Quotient::Truncated)),
        M::Fprem1 => |b, i| numeric(b, i, |u| u.remainder(Quotient::NearestEven)),

        M::Fcom | M::Fcomp | M::Fcompp | M::Ficom | M::Ficomp | M::Ftst => |b, i| numeric(b, i, |u| u.compare(Signal)),
        M::Fucom | M::Fucomp | M::Fucompp => |b, i| numeric(b, i, |u| u.compare(Quiet)),
        M::Fcomi | M::Fcomip => |b, i| numeric(b, i, |u| u.compare_to_flags(Signal)),
        M::Fucomi | M::Fucomip => |b, i| numeric(b, i, |u| u.compare_to_flags(Quiet)),
        M::Fxam => |b, i| numeric(b, i, |u| u.examine()),

        M::F2xm1 => |b, i| numeric(b, i, |u| u.exponential()),
        M::Fyl2x => |b, i| numeric(b, i, |u| u.combine(transcendental::logarithm)),
        M::Fyl2xp1 => |b, i| numeric(b, i, |u| u.logarithm_near_one()),
        M::Fpatan => |b, i| numeric(b, i, |u| u.combine(transcendental::angle)),
        M::Fsin => |b, i| numeric(b, i, |u| u.circular(Circular::Sine, None)),
        M::Fcos => |b, i| numeric(b, i, |u| u.circular(Circular::Cosine, None)),
        M::Fsincos => |b, i| numeric(b, i, |u| u.circular(Circular::Sine, Some(Circular::Cosine))),
        M::Fptan => |b, i| numeric(b, i, |u| u.circular(Circular::Tangent, Some(Circular::One))),

        M::Fincstp => |b, i| numeric(b, i, |u| u.turn(1)),
        M::Fdecstp => |b, i| numeric(b, i, |u| u.turn(7)),
        M::Ffree | M::Ffreep => |b, i| numeric(b, i, |u| u.free()),
        M::Fnop | M::Wait => |b, i| numeric(b, i, |_| Ok(())),
        M::Fldcw => |b, i| numeric(b, i, |u| u.load_control()),
        M::Fldenv | M::Frstor => |b, i| numeric(b, i, |u| u.load_environment()),
        M::Fnstcw => |b, i| control(b, i, |u| u.store_control()),
        M::Fnstsw => |b, i| control(b, i, |u| u.store_status()),
        M::Fnstenv | M::Fnsave => |b, i| control(b, i, |u| u.store_environment()),
        M::Fninit => |b, i| control(b, i, |u| u.initialise()),
        M::Fnclex => |b, i| control(b, i, |u| u.clear_exceptions()),
        // These meant something to the 8087 and the 287.
        M::Fneni | M::Fndisi | M::Fnsetpm => |_, _| {},
        _ => return None,
    })
}
