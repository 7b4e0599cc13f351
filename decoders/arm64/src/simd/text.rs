//! The text of floating-point and Advanced SIMD operands.

use isasim_core::Fields;
use isasim_core::float::Format;
use isasim_core::lanes::Lane;

use super::moves::{self, Constant};
use super::{float, shift, structures};
use crate::float::element::expand_immediate;
use crate::shape::{Extent, Shape, indexed};
use crate::text::general;

pub fn operand(i: Fields, kind: &str, name: &str) -> String {
    let shape = || Shape::of(i);
    match kind {
        "v" => register(i.index(name), shape()),
        "wide" => register(i.index(name), shape().wide()),
        "paired" => register(i.index(name), shape().paired()),
        "scalar" => register(i.index(name), shape().scalar()),
        "sum" => register(i.index(name), shape().paired().scalar()),
        "bytes" => register(i.index(name), Shape::with_lane(i, Lane::B)),
        "two" => format!("v{}.2{}", i.u(name), letter(shape().lane)),
        "halves" => format!("v{}.{}h", i.u(name), shape().count()),
        "upper" => if shape().extent == Extent::Full { "2" } else { "" }.into(),
        "e" => if i.flag("e") { "e" } else { "" }.into(),
        "general" => general(i.u(name), shape().lane == Lane::D),
        "lane" => element(i.index(name), letter(shape().lane), moves::index(i)),
        "source" => element(i.index("rn"), letter(shape().lane), moves::source_index(i)),
        "element" => by_element(i, shape().lane, letter(shape().lane)),
        "half" => by_element(i, Lane::H, "h"),
        "group" => by_element(i, Lane::W, "4b"),
        "complex" => by_element(i, shape().paired().lane, letter(shape().lane)),
        "rotation" => format!("#{}", 90 * float::rotation(i)),
        "left" => format!("#{}", shift::left_amount(i)),
        "right" => format!("#{}", shift::right_amount(i)),
        "fbits" => format!("#{}", crate::float::fraction_bits(i)),
        "float" => format!("#{:.8}", f64::from_bits(expand_immediate(Format::Double, i.u("imm8")))),
        "constant" => constant(i),
        "mask" => byte_mask(i),
        "table" => list(i.index("rn"), i.index("len") + 1, |number| format!("v{number}.16b")),
        "registers" => list(i.index("rt"), structures::count(i), |number| register(number, shape())),
        "lanes" => structures::single_lane(i).map_or_else(String::new, |(lane, index)| {
            format!(
                "{}[{index}]",
                list(i.index("rt"), structures::count(i), |number| format!("v{number}.{}", letter(lane)))
            )
        }),
        "step" if !i.flag("post") => String::new(),
        "step" if i.u("rm") == 31 => format!(", #{}", structures::count(i) * structures::size(i)),
        "step" => format!(", x{}", i.u("rm")),
        _ => unreachable!("no operand is of kind {kind}"),
    }
}

fn letter(lane: Lane) -> &'static str {
    ["b", "h", "s", "d", "q"][lane as usize]
}

fn register(number: usize, shape: Shape) -> String {
    match shape.extent {
        Extent::Scalar => format!("{}{number}", letter(shape.lane)),
        _ => format!("v{number}.{}{}", shape.count(), letter(shape.lane)),
    }
}

fn element(number: usize, size: &str, index: usize) -> String {
    format!("v{number}.{size}[{index}]")
}

/// The second source of a by-element instruction, whose index counts in units of `lane`.
fn by_element(i: Fields, lane: Lane, size: &str) -> String {
    indexed(i, lane).map_or_else(String::new, |(number, index)| element(number, size, index))
}

fn list(first: usize, count: usize, show: impl Fn(usize) -> String) -> String {
    format!("{{ {} }}", (first..first + count).map(|number| show(number % 32)).collect::<Vec<_>>().join(", "))
}

fn constant(i: Fields) -> String {
    let Constant { lane, byte, shift, shifts_in_ones } = Constant::of(i);
    let shift = crate::text::shift(if shifts_in_ones { "msl" } else { "lsl" }, shift);
    format!("{}, #{byte}{shift}", register(i.index("rd"), Shape::with_lane(i, lane)))
}

fn byte_mask(i: Fields) -> String {
    let rd = register(
        i.index("rd"),
        Shape { lane: Lane::D, extent: if i.flag("q") { Extent::Full } else { Extent::Scalar } },
    );
    match moves::byte_mask(i) {
        0 => format!("{rd}, #{:016}", 0),
        mask => format!("{rd}, #{mask:#016x}"),
    }
}
