//! The amd64 front end of isasim.

mod abi;
mod cpuid;
mod decoder;
mod features;
mod flags;
mod general;
mod mxcsr;
mod operands;
mod registers;
mod simd;
mod x87;
pub mod xsave;

pub use cpuid::CPUID_1_EDX;
use isasim_core::{Builder, Isa, Trap};

pub static ISA: Isa = Isa {
    decoder: &decoder::Iced,
    alignment: 1,
    features: features::FEATURES,
    models: |_| features::MODELS,
    registers: registers::describe,
    reset: |_, regs| xsave::reset(regs),
    float: mxcsr::UNIT,
    abi: |_| &abi::ABI,
    demo: |_| include_bytes!("../demo/amd64.elf"),
};

/// #GP, for an operand that the instruction does not accept.
const GENERAL_PROTECTION: Trap = Trap::Architectural { name: "general-protection fault", code: 13 };

/// The meaning of every form of a mnemonic.
type Lowering = fn(&mut Builder, &iced_x86::Instruction);

/// The rows of one chapter of the manual.
type Chapter = fn(iced_x86::Mnemonic) -> Option<Lowering>;
