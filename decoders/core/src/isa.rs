//! What a front end provides.

use crate::{Abi, Builder, Cpu, Feature, Features, FloatUnit, Model, Port, Register, Regs};

/// No instruction of any port is longer.
pub const MAX_INSN_LEN: usize = 15;

/// One instruction set: data for everything but the decoder.
pub struct Isa {
    pub decoder: &'static dyn Decoder,
    /// Every instruction's address is a multiple of this.
    pub alignment: u64,
    pub features: &'static [Feature],
    /// The oldest first. One of them is `max`.
    pub models: fn(Port) -> &'static [Model],
    /// Everything that a program can see, but the program counter.
    pub registers: fn(Cpu) -> Vec<Register>,
    /// Sets the registers that are not zero when a process starts.
    pub reset: fn(Cpu, &mut Regs),
    pub float: FloatUnit,
    pub abi: fn(Port) -> &'static Abi,
    /// The project's own `memmove`, `memset` and `memcmp`, as an ELF executable.
    pub demo: fn(Port) -> &'static [u8],
}

/// Turns bytes into instructions, and those into micro-ops and text. It decodes whether or not the CPU has the
/// instruction, so that a refusal can name it.
pub trait Decoder: Sync {
    /// Decodes the instruction at the start of `bytes`.
    fn decode(&'static self, cpu: Cpu, pc: u64, bytes: &[u8]) -> Result<Insn, DecodeError>;
    /// Lowers an implemented instruction whose features the CPU has.
    fn lower(&'static self, b: &mut Builder, insn: &Insn);
    /// The instruction in GNU and LLVM syntax, with branch targets as absolute addresses.
    fn text(&'static self, cpu: Cpu, insn: &Insn) -> String;
    /// The parts of the encoding, in the order that the manual draws them.
    fn fields(&'static self, cpu: Cpu, insn: &Insn) -> Vec<FieldSpan>;
    /// How many forms there are. They are numbered from zero.
    fn form_count(&'static self) -> usize;
    fn form(&'static self, index: usize) -> Form;
    fn form_name(&'static self, index: usize) -> String;
    /// Tries to make a random encoding of a form. `None` means that this attempt was not a valid one.
    fn generate(&'static self, cpu: Cpu, form: usize, rng: &mut fastrand::Rng) -> Option<Vec<u8>>;
}

/// Why bytes are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The bytes end inside an instruction.
    Truncated,
    /// The first `len` bytes match nothing.
    Undefined { len: usize },
}

/// A decoded instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Insn {
    pub pc: u64,
    /// Its number for [`Decoder::form`].
    pub form: usize,
    len: u8,
    bytes: [u8; MAX_INSN_LEN],
}

impl Insn {
    pub fn new(pc: u64, form: usize, encoding: &[u8]) -> Self {
        let mut bytes = [0; MAX_INSN_LEN];
        bytes[..encoding.len()].copy_from_slice(encoding);
        Self { pc, form, len: encoding.len() as u8, bytes }
    }

    /// The encoding in memory order.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }

    /// The address of the instruction that follows it in memory.
    #[inline]
    pub fn next_pc(&self) -> u64 {
        self.pc.wrapping_add(self.len.into())
    }
}

/// One row of a decoder: an instruction, or one of its encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    /// The part of the architecture that it belongs to.
    pub extension: &'static str,
    pub needs: Features,
    pub support: Support,
}

/// What isasim does with a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Implemented,
    /// It traps, as it does in user mode on hardware.
    Privileged,
    /// It traps by name.
    Unimplemented,
}

/// A run of bits in an encoding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldSpan {
    /// The manual's name, [`Self::OPCODE`] or [`Self::RESERVED`].
    pub name: &'static str,
    pub width: u32,
    pub value: u64,
}

impl FieldSpan {
    /// The name of bits that pick the instruction.
    pub const OPCODE: &str = "opcode";
    /// The name of bits that hardware ignores, and that should be zero.
    pub const RESERVED: &str = "reserved";
}
