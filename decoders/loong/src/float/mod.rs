//! Scalar floating point, and the fields that it shares with the vector units.

pub mod arithmetic;
pub mod moves;
pub mod operations;
pub mod status;

use isasim_core::float::Format;
use isasim_core::{Builder, Fields, FloatOp, Reg, Val};

use crate::registers::f;

const FD_FJ: &str = "{f fd}, {f fj}";
const FD_FJ_FK: &str = "{f fd}, {f fj}, {f fk}";

/// Whether the `fmt` field names a format.
pub fn is_format(i: Fields) -> bool {
    matches!(i.u("fmt"), 1 | 2)
}

pub fn format(i: Fields) -> Format {
    if i.u("fmt") == 1 { Format::Single } else { Format::Double }
}

/// The relations that a `cond` field names, above its lowest bit, which makes it signalling.
const RELATIONS: [&str; 16] =
    ["af", "lt", "eq", "le", "un", "ult", "ueq", "ule", "ne", "", "or", "", "une", "", "", ""];

pub fn is_comparison(i: Fields) -> bool {
    is_format(i) && !RELATIONS[i.index("cond") >> 1].is_empty()
}

pub fn condition_name(i: Fields) -> String {
    ["c", "s"][i.index("cond") & 1].to_owned() + RELATIONS[i.index("cond") >> 1]
}

/// From bit 1 up, `cond` accepts less, equal, unordered, and less or greater.
pub fn comparison(i: Fields) -> FloatOp {
    let [signalling, less, equal, unordered, unequal] = [0, 1, 2, 3, 4].map(|bit| i.u("cond") >> bit & 1 != 0);
    FloatOp::Compare { signalling, results: [less || unequal, equal, unequal, unordered].map(u8::from) }
}

fn fd(i: Fields) -> Reg {
    f(i.index("fd"))
}

fn fj(i: Fields) -> Reg {
    f(i.index("fj"))
}

fn fk(i: Fields) -> Reg {
    f(i.index("fk"))
}

/// Says that the rest of a vector register may hold anything once its low `bits` are written.
pub fn undefined_above(b: &mut Builder, first: Reg, bits: u32) {
    b.note(move |cx| {
        for slot in bits / 64..4 {
            cx.undefined(first.plus(slot as usize), u64::MAX << bits.saturating_sub(64 * slot));
        }
    });
}

/// Puts a result of `bits` in `fd`.
fn write(b: &mut Builder, i: Fields, bits: u32, value: Val) {
    b.set(fd(i), value);
    undefined_above(b, fd(i), bits);
}
