//! The MIPS front end of isasim: MIPS32 and MIPS64 to release 2, with the FPU and MSA.

mod abi;
mod arithmetic;
mod branch;
mod features;
mod fpu;
mod left_out;
mod memory;
mod msa;
mod multiply;
mod registers;
mod shapes;
mod system;
mod text;

use isasim_core::float::Policy;
use isasim_core::{Extension, FloatUnit, Isa, Layout, Port, Table};

pub static ISA: Isa = Isa {
    decoder: &TABLE,
    alignment: 4,
    features: features::FEATURES,
    models: features::models,
    registers: registers::describe,
    reset: |_, _| {},
    float: FloatUnit { shows_last: true, on_trap: fpu::control::on_trap, ..FloatUnit::new(&Policy::MIPS_LEGACY) },
    abi: |port| if port.word_size() == 8 { &abi::N64 } else { &abi::O32 },
    demo: |port| match port {
        Port::Mips => include_bytes!("../demo/mips.elf"),
        Port::Mipsle => include_bytes!("../demo/mipsle.elf"),
        Port::Mips64 => include_bytes!("../demo/mips64.elf"),
        _ => include_bytes!("../demo/mips64le.elf"),
    },
};

static TABLE: Table = Table::new(Layout::WORD, EXTENSIONS, text::operand);

const EXTENSIONS: &[Extension] = &[
    arithmetic::WORD,
    arithmetic::DOUBLEWORD,
    multiply::MULTIPLY,
    memory::MEMORY,
    branch::BRANCH,
    system::SYSTEM,
    fpu::arithmetic::ARITHMETIC,
    fpu::moves::MOVES,
    fpu::control::CONTROL,
    msa::integer::INTEGER,
    msa::float::FLOAT,
    msa::moves::MOVES,
    msa::moves::ADDRESSES,
    left_out::PRIVILEGED,
    left_out::UNIMPLEMENTED,
];
