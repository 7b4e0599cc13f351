//! Binary floating point, and the support instructions that every kind of floating point shares.

pub mod arithmetic;
pub mod control;
pub mod convert;
pub mod number;
pub mod support;

use isasim_core::float::Format::{self, Double, Quad, Single};
use isasim_core::{Builder, Fields, Illegal, Reg, Val};

use self::number::Number;
use crate::exceptions::require;
use crate::features::VX;
use crate::operands::{Address, U32, U64};
use crate::registers::{f, v};

const BAD_PAIR: Illegal = Illegal::Invalid("specification exception: the register starts no floating-point pair");

/// The register that a field names. An extended number goes on in the register two further.
fn register_number(b: &mut Builder, i: Fields, name: &str, format: Format) -> usize {
    require(b, format != Quad || i.u(name) & 2 == 0, BAD_PAIR);
    i.index(name)
}

/// The manual lets the rest of the vector register change.
fn unsettle(b: &mut Builder, number: usize) {
    if b.cpu().supports(VX) {
        b.note(move |cx| cx.undefined(v(number).low(), u64::MAX));
    }
}

fn set_register(b: &mut Builder, number: usize, value: impl Into<Val>) {
    b.set(f(number), value);
    unsettle(b, number);
}

fn register(i: Fields, name: &str) -> Reg {
    f(i.index(name))
}

fn read(b: &mut Builder, i: Fields, name: &str, format: Format) -> Number {
    let number = register_number(b, i, name, format);
    match format {
        Single => b.shr(f(number), 32).into(),
        Quad => Number { high: f(number).into(), low: f(number + 2).into() },
        _ => Val::from(f(number)).into(),
    }
}

/// The second operand, in a register or in storage.
fn second(b: &mut Builder, i: Fields, format: Format) -> Number {
    if i.get("r2").is_some() {
        return read(b, i, "r2", format);
    }
    Address::second(b, i).load(b, if format == Double { U64 } else { U32 }).into()
}

/// Writes R1, which the caller has checked if it is a pair. A short number leaves the right half as it is.
fn write(b: &mut Builder, i: Fields, format: Format, value: Number) {
    let number = i.index("r1");
    match format {
        Single => {
            let merged = b.insert(f(number), value.low, 32, 32);
            set_register(b, number, merged);
        }
        Quad => {
            set_register(b, number, value.high);
            set_register(b, number + 2, value.low);
        }
        _ => set_register(b, number, value.low),
    }
}
