//! The arm64 front end of isasim.

mod abi;
mod address;
mod aliases;
mod atomic;
mod branch;
mod features;
mod flags;
mod float;
mod identification;
mod integer;
mod memory;
mod operands;
mod registers;
mod shape;
mod simd;
mod system;
mod text;
mod unimplemented;

use isasim_core::float::Policy;
use isasim_core::{Extension, FloatUnit, Isa, Layout, Table};

pub static ISA: Isa = Isa {
    decoder: &TABLE,
    alignment: 4,
    features: features::FEATURES,
    models: |_| features::MODELS,
    registers: registers::describe,
    reset: |_, _| {},
    float: FloatUnit::new(&Policy::ARM),
    abi: |_| &abi::ABI,
    demo: |_| include_bytes!("../demo/arm64.elf"),
};

static TABLE: Table = Table::new(Layout::WORD, EXTENSIONS, text::operand);

const EXTENSIONS: &[Extension] = &[
    integer::IMMEDIATE,
    integer::REGISTER,
    branch::BRANCHES,
    memory::GENERAL,
    atomic::EXCLUSIVE,
    system::HINTS,
    system::REGISTERS,
    integer::CRC,
    atomic::LSE,
    atomic::RCPC,
    system::FLAG_MANIPULATION,
    memory::VECTOR,
    float::FP,
    float::FP16,
    simd::float::FP16,
    simd::structures::STRUCTURES,
    simd::moves::MOVES,
    simd::integer::INTEGER,
    simd::widening::WIDENING,
    simd::shift::SHIFTS,
    simd::float::FLOAT,
    simd::integer::RDM,
    simd::widening::DOT_PRODUCT,
    simd::float::FHM,
    simd::float::FCMA,
    simd::crypto::AES,
    simd::crypto::SHA1,
    simd::crypto::SHA256,
    simd::crypto::SHA512,
    simd::crypto::SHA3,
    unimplemented::PAUTH,
    unimplemented::MTE,
    unimplemented::SHANGMI,
    unimplemented::SCALABLE,
];
