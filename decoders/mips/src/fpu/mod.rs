//! The floating-point unit, and how its registers hold values in each FR mode.

pub mod arithmetic;
pub mod control;
pub mod moves;

use isasim_core::float::Format;
use isasim_core::{Builder, Cond, Fields, Illegal, Reg, Test, Val};

use crate::features::{CONDMOVE, FR1, MSA};
use crate::registers::{f, fcc};

/// How much of a register an operand takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Size {
    Word,
    Doubleword,
}

impl From<Format> for Size {
    fn from(format: Format) -> Self {
        if format == Format::Double { Self::Doubleword } else { Self::Word }
    }
}

fn format(i: Fields) -> Format {
    if i.flag("fmt") { Format::Double } else { Format::Single }
}

/// The slot of the register that the field `name` numbers, and the operand's lowest bit in it.
fn locate(b: &mut Builder, i: Fields, name: &str, size: Size) -> (Reg, u32) {
    let number = i.index(name);
    if number.is_multiple_of(2) || i.cpu.supports(FR1) {
        return (f(number), 0);
    }
    if size == Size::Doubleword {
        const WHY: &str = "with FR=0 a 64-bit value needs an even register; code for FR=1 needs --cpu max,+fr1";
        b.note(|cx| cx.unpredictable(WHY));
        b.trap(Illegal::Invalid(WHY));
    }
    (f(number - 1), 32)
}

/// A source operand. A word has anything above it.
fn read(b: &mut Builder, i: Fields, name: &str, size: impl Into<Size>) -> Val {
    match locate(b, i, name, size.into()) {
        (slot, 0) => slot.into(),
        (slot, lsb) => b.shr(slot, lsb),
    }
}

/// Checks a destination, before anything else can fault or raise a flag.
fn destination(b: &mut Builder, i: Fields, name: &str, size: impl Into<Size>) -> Destination {
    let size = size.into();
    let (slot, lsb) = locate(b, i, name, size);
    Destination { slot, lsb, size }
}

#[derive(Clone, Copy)]
struct Destination {
    slot: Reg,
    lsb: u32,
    size: Size,
}

impl Destination {
    /// The rest of the register keeps its bits, though with FR=1 the manual lets them be anything.
    fn write(self, b: &mut Builder, value: Val) {
        let Self { slot, lsb, size } = self;
        let value = if size == Size::Word { b.insert(slot, value, lsb, 32) } else { value };
        b.set(slot, value);
        b.note(move |cx| {
            if size == Size::Word && cx.cpu().supports(FR1) {
                cx.undefined(slot, u64::MAX << 32);
            }
            if cx.cpu().supports(MSA | FR1) {
                cx.undefined(slot.plus(1), u64::MAX);
            }
        });
    }
}

/// The condition code that the instruction names. Before MIPS IV there is only the first.
fn condition_code(b: &mut Builder, i: Fields) -> Reg {
    if i.flag("cc") && !i.cpu.supports(CONDMOVE) {
        b.trap(Illegal::Needs(CONDMOVE));
    }
    fcc(i.index("cc"))
}

/// Whether the condition code equals the `tf` bit.
fn condition(b: &mut Builder, i: Fields) -> Test {
    let cond = if i.word >> 16 & 1 == 0 { Cond::Eq } else { Cond::Ne };
    cond.of(condition_code(b, i), 0)
}
