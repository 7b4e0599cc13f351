//! The s390x front end of isasim: z/Architecture in the problem state and the 64-bit addressing mode.

mod abi;
mod absent;
mod cc;
mod crypto;
mod exceptions;
mod features;
mod float;
mod general;
mod operands;
mod registers;
mod storage;
mod text;
mod vector;

use isasim_core::{Endian, Extension, Isa, Layout, Table};

pub static ISA: Isa = Isa {
    decoder: &text::ExtendedMnemonics(&TABLE),
    alignment: 2,
    features: features::FEATURES,
    models: |_| features::MODELS,
    registers: registers::describe,
    reset: |_, regs| cc::put(regs, 0),
    float: float::control::UNIT,
    abi: |_| &abi::ABI,
    demo: |_| include_bytes!("../demo/s390x.elf"),
};

/// The two leftmost bits of an instruction give its length in bytes.
fn instruction_length(first_byte: u8) -> usize {
    [2, 4, 4, 6][usize::from(first_byte >> 6)]
}

const LAYOUT: Layout =
    Layout { unit: 2, length: |halfword| instruction_length((halfword >> 8) as u8), order: Endian::Big };

static TABLE: Table = Table::new(LAYOUT, EXTENSIONS, text::operand);

const EXTENSIONS: &[Extension] = &[
    general::load_store::ROWS,
    general::arithmetic::ROWS,
    general::multiply::ROWS,
    general::logical::ROWS,
    general::shift::ROWS,
    general::compare::ROWS,
    general::branch::ROWS,
    general::interlocked::ROWS,
    general::status::ROWS,
    storage::fields::ROWS,
    storage::execute::ROWS,
    storage::long::ROWS,
    storage::strings::ROWS,
    storage::translate::ROWS,
    storage::unicode::ROWS,
    storage::decimal::ROWS,
    storage::zoned::ROWS,
    float::support::ROWS,
    float::control::ROWS,
    float::arithmetic::ROWS,
    float::convert::ROWS,
    vector::load_store::ROWS,
    vector::permute::ROWS,
    vector::integer::ROWS,
    vector::string::ROWS,
    vector::float::ROWS,
    crypto::cipher::ROWS,
    crypto::digest::ROWS,
    absent::GENERAL,
    absent::HEXADECIMAL,
    absent::DECIMAL_FLOAT,
    absent::TRANSACTIONS,
    absent::GUARDED_STORAGE,
    absent::VECTOR_DECIMAL,
    absent::LATER,
    absent::CONTROL,
];
