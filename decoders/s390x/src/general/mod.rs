//! The general instructions that work on registers.

pub mod arithmetic;
pub mod branch;
pub mod compare;
pub mod interlocked;
pub mod load_store;
pub mod logical;
pub mod multiply;
pub mod shift;
pub mod status;

use isasim_core::{Builder, Fields, Mem, Val};

use crate::operands::{Address, Part, Place, extended, r1, r2, r3, second};

/// Works out a result from two operands, writes it to its place, and sets the condition code if it has one.
type Operation = fn(&mut Builder, Place, Val, Val);

/// `R1 = R1 op second`, or with distinct operands `R1 = R2 op R3` or `R1 = R3 op I2`.
fn binary(b: &mut Builder, i: Fields, part: Part, shape: Mem, operation: Operation) {
    let operand = second(b, i, part, shape);
    let (x, y) = match (i.get("r3"), i.get("r2")) {
        (None, _) => (part.read(b, r1(i)), operand),
        (Some(_), Some(_)) => (operand, r3(i).into()),
        (Some(_), None) => (r3(i).into(), operand),
    };
    operation(b, Place::Register(part, r1(i)), x, y);
}

/// The high word of R1 from that of R2 and a word of R3.
fn binary_high(b: &mut Builder, i: Fields, third: Part, operation: Operation) {
    let (x, y) = (Part::High.read(b, r2(i)), third.read(b, r3(i)));
    operation(b, Place::Register(Part::High, r1(i)), x, y);
}

/// Updates the first operand in storage with an immediate of that `shape`.
fn update(b: &mut Builder, i: Fields, mem: Mem, shape: Mem, operation: Operation) {
    let address = Address::first(i);
    let (x, y) = (address.load(b, mem), extended(b, i.u("i2"), shape));
    operation(b, Place::Storage(mem, address), x, y);
}
