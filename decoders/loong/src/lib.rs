//! The LoongArch front end of isasim.

mod abi;
mod atomic;
mod branch;
mod features;
mod float;
mod integer;
mod left_out;
mod memory;
mod registers;
mod shapes;
mod system;
mod text;
mod vector;

use isasim_core::{Extension, Isa, Layout, Table};

pub static ISA: Isa = Isa {
    decoder: &TABLE,
    alignment: 4,
    features: features::FEATURES,
    models: |_| features::MODELS,
    registers: registers::describe,
    reset: |_, _| {},
    float: float::status::UNIT,
    abi: |_| &abi::ABI,
    demo: |_| include_bytes!("../demo/loong64.elf"),
};

static TABLE: Table = Table::new(Layout::WORD, EXTENSIONS, text::operand);

const EXTENSIONS: &[Extension] = &[
    integer::ARITHMETIC,
    integer::BITS,
    integer::CRC,
    branch::BRANCHES,
    memory::COMMON,
    memory::BOUND_CHECKED,
    atomic::BASE,
    atomic::LAM_BH,
    atomic::LAMCAS,
    atomic::LLACQ_SCREL,
    atomic::SCQ,
    system::MISCELLANEOUS,
    float::arithmetic::ROWS,
    float::moves::ROWS,
    vector::arithmetic::LSX,
    vector::arithmetic::LASX,
    vector::bits::LSX,
    vector::bits::LASX,
    vector::bits::LSX_SELECT,
    vector::bits::LASX_SELECT,
    vector::float::LSX,
    vector::float::LASX,
    vector::float::LSX_FUSED_AND_COMPARE,
    vector::float::LASX_FUSED_AND_COMPARE,
    vector::memory::LSX,
    vector::memory::LASX,
    vector::permute::LSX,
    vector::permute::LASX,
    vector::permute::LSX_ONLY,
    vector::permute::LASX_ONLY,
    left_out::PRIVILEGED,
    left_out::LBT,
];
