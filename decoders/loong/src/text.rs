//! The text of operands, and of the variable parts of mnemonics.

use isasim_core::Fields;
use isasim_core::float::Format;

use crate::registers::{F_NAMES, R_NAMES};
use crate::{float, vector};

const SIZES: [&str; 5] = ["b", "h", "w", "d", "q"];

pub fn operand(i: Fields, kind: &str, name: &str) -> String {
    match kind {
        "r" => format!("${}", R_NAMES[i.index(name)]),
        "f" => format!("${}", F_NAMES[i.index(name)]),
        "v" => format!("${}r{}", if vector::is_lasx(i) { 'x' } else { 'v' }, i.u(name)),
        "fcc" | "fcsr" => format!("${kind}{}", i.u(name)),
        "plus1" => (i.u(name) + 1).to_string(),
        "ui" => vector::unsigned_immediate(i).to_string(),
        // A size, and the sizes above and below it.
        "t" => SIZES[vector::lane(i) as usize].into(),
        "wide" => SIZES[vector::lane(i) as usize + 1].into(),
        "narrow" => SIZES[vector::lane(i) as usize - 1].into(),
        // A one-bit size.
        "bh" => SIZES[i.index("size")].into(),
        "wd" => SIZES[2 + i.index("size")].into(),
        "fmt" => if float::format(i) == Format::Single { "s" } else { "d" }.into(),
        "cond" => float::condition_name(i),
        _ => unreachable!("no operand is of kind {kind}"),
    }
}
