//! The RISC-V front end of isasim.

mod abi;
mod atomic;
mod base;
mod bitmanip;
mod compressed;
mod csr;
mod features;
mod float;
mod hints;
mod left_out;
mod multiply;
mod registers;
mod shapes;
mod text;
mod vector;
mod zfa;

use isasim_core::float::Policy;
use isasim_core::{Endian, Extension, FloatUnit, Isa, Layout, Table};

pub static ISA: Isa = Isa {
    decoder: &TABLE,
    alignment: 2,
    features: features::FEATURES,
    models: |_| features::MODELS,
    registers: registers::describe,
    reset: |_, regs| regs[registers::VTYPE] = vector::config::VILL,
    float: FloatUnit::new(&Policy::RISCV),
    abi: |_| &abi::ABI,
    demo: |_| include_bytes!("../demo/riscv64.elf"),
};

const LAYOUT: Layout = Layout { unit: 2, length: |parcel| if parcel & 3 == 3 { 4 } else { 2 }, order: Endian::Little };

static TABLE: Table = Table::new(LAYOUT, EXTENSIONS, text::operand);

const EXTENSIONS: &[Extension] = &[
    base::I,
    base::ZIFENCEI,
    base::ZICOND,
    base::PRIVILEGED,
    csr::ZICSR,
    multiply::M,
    atomic::A,
    float::F,
    float::F_MOVES,
    float::D,
    float::D_MOVES,
    float::ZFH,
    float::ZFHMIN,
    zfa::CONSTANT_LOADS,
    zfa::SINGLE,
    zfa::DOUBLE,
    zfa::HALF,
    compressed::C,
    compressed::ZCB,
    bitmanip::ZBA,
    bitmanip::ZBB,
    bitmanip::ZBC,
    bitmanip::ZBS,
    hints::ZICBOM,
    hints::ZICBOZ,
    hints::ZICBOP,
    hints::ZAWRS,
    hints::ZIMOP,
    hints::ZCMOP,
    vector::config::V,
    vector::memory::V,
    vector::integer::V,
    vector::fixed::V,
    vector::float::V,
    vector::reduce::V,
    vector::mask::V,
    vector::permute::V,
    vector::bitmanip::ZVKB,
    vector::bitmanip::ZVBB,
    vector::bitmanip::ZVBC,
    left_out::VECTOR_CRYPTOGRAPHY,
];
