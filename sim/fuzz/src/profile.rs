//! What the fuzzer must be told about one family of ports.

use fastrand::Rng;
use isasim_core::{Cpu, Endian, Insn, Port, Register, Regs};

use crate::{Disagreement, Mismatch, OracleKind};

/// A family's share of the fuzzer, beside its assembly file in `harness`.
pub struct Profile {
    /// The `--cpu` values that match an oracle, the default first. None if it cannot run the port.
    pub cpus: fn(Port, OracleKind) -> &'static [&'static str],
    /// The value of qemu's `-cpu`.
    pub qemu_cpu: fn(Cpu) -> String,
    pub harness: fn(Cpu) -> &'static [u8],
    /// Tells the assembly file which registers there are to move.
    pub mode: fn(Cpu) -> u32,
    /// The registers in the state block, in order. Each takes its size rounded up to a power of two, four bytes at
    /// least, and is aligned to that or to 16. Those left out start as in a new process, and are not compared.
    pub state: fn(Cpu) -> Vec<String>,
    /// Which 64 bits of a wider register come first in the block. Each 64 are in the port's byte order.
    pub wide_order: fn(Port) -> Endian,
    /// Registers that the harness needs: they start as the case's address, and are not compared.
    pub spare: &'static [&'static str],
    /// A byte that, repeated, is an illegal instruction.
    pub filler: u8,
    /// How far past the filler the program counter is in its signal.
    pub filler_advance: u64,
    /// Keeps a random instruction, gives a more telling one in its place, or refuses it.
    pub encoding: fn(&mut Draw<'_>, &Insn) -> Option<Vec<u8>>,
    /// Turns random registers into a state that the harness can load and that suits the instructions.
    pub adjust: fn(&mut Draw<'_>, &[Insn], &mut Regs),
    pub known: &'static [KnownFault],
    pub disassembler: Disassembler,
}

/// A place where an oracle departs from the manual, or makes another choice that the manual allows.
pub struct KnownFault {
    pub oracles: &'static [OracleKind],
    /// What the oracle does, and what the manual says.
    pub rule: &'static str,
    pub applies: fn(&Disagreement<'_>) -> bool,
}

/// How to check the decoder against `llvm-mc`.
pub struct Disassembler {
    /// Its arguments, beside `--disassemble`.
    pub arguments: fn(Cpu) -> Vec<String>,
    /// Rewrites the text of either side. Case, spacing, comments and the base of numbers never matter. Instructions
    /// are decoded at address zero.
    pub normalise: fn(&Insn, &str) -> String,
    pub known: &'static [KnownMismatch],
}

/// A place where `llvm-mc` departs from the manual, or knows an extension that isasim does not claim.
pub struct KnownMismatch {
    pub rule: &'static str,
    pub applies: fn(&Mismatch) -> bool,
}

/// What a profile draws with.
pub struct Draw<'a> {
    pub cpu: Cpu,
    pub oracle: OracleKind,
    pub rng: &'a mut Rng,
}

impl Draw<'_> {
    /// True once in `n` times.
    pub fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// The name of an instruction's form.
    pub fn name(&self, insn: &Insn) -> String {
        self.cpu.isa().decoder.form_name(insn.form)
    }

    /// A register that the CPU has.
    pub fn register(&self, name: &str) -> &'static Register {
        register(self.cpu, name)
    }

    /// Clears a register's bits outside `mask`.
    pub fn keep(&self, regs: &mut Regs, name: &str, mask: u64) {
        let register = self.register(name);
        register.set(regs, register.get(regs) & mask);
    }
}

pub(crate) fn register(cpu: Cpu, name: &str) -> &'static Register {
    cpu.register(name).unwrap_or_else(|| panic!("the fuzzer's profile names {name}, which {cpu:?} lacks"))
}
