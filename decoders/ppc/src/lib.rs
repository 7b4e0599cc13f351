//! The POWER front end of isasim.

mod abi;
mod aliases;
mod branch;
mod condition;
mod features;
mod fixed;
mod float;
mod left_out;
mod operands;
mod registers;
mod storage;
mod text;
mod vector;

use isasim_core::{Endian, Extension, Isa, Layout, Port, Table};

pub static ISA: Isa = Isa {
    decoder: &TABLE,
    alignment: 4,
    features: features::FEATURES,
    models: |_| features::MODELS,
    registers: registers::describe,
    reset: registers::reset,
    float: float::status::UNIT,
    abi: |_| &abi::ABI,
    demo: |port| match port {
        Port::Ppc64 => include_bytes!("../demo/ppc64.elf"),
        _ => include_bytes!("../demo/ppc64le.elf"),
    },
};

/// Primary opcode 1 is a prefix, which comes before its suffix in either byte order.
const LAYOUT: Layout = Layout { unit: 4, length: |word| if word >> 26 == 1 { 8 } else { 4 }, order: Endian::Big };

static TABLE: Table = Table::new(LAYOUT, EXTENSIONS, text::operand);

const EXTENSIONS: &[Extension] = &[
    branch::BRANCH,
    condition::CONDITION,
    fixed::arithmetic::ARITHMETIC,
    fixed::logical::LOGICAL,
    fixed::memory::MEMORY,
    fixed::rotate::ROTATE,
    fixed::special::SPECIAL,
    storage::STORAGE,
    float::scalar::FLOAT,
    float::status::STATUS,
    float::vmx::FLOAT,
    float::vsx::SCALAR,
    float::vsx::VECTOR,
    float::vsx::QUAD,
    vector::bits::BITS,
    vector::crypto::CRYPTO,
    vector::crypto::POLYNOMIAL,
    vector::decimal::DECIMAL,
    vector::integer::INTEGER,
    vector::memory::VMX_MEMORY,
    vector::memory::VSX_MEMORY,
    vector::permute::PERMUTE,
    vector::vsx::MOVES,
    left_out::PRIVILEGED,
    left_out::DECIMAL_FLOAT,
    left_out::TRANSACTIONS,
    left_out::MMA,
    left_out::FACILITIES,
];
