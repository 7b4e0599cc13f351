//! What a check finds out.

use std::fmt;

use isasim_core::Port;

use crate::{FindingKind, Guest};

/// How one kernel fared on one port.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict {
    pub port: Port,
    /// Without any `.abi0`.
    pub symbol: String,
    /// The contract's name.
    pub contract: String,
    /// One for each CPU on which it takes another path.
    pub sweeps: Vec<Sweep>,
    /// Where it breaks its contract, the smallest case first. At most three of a kind are kept.
    pub faults: Vec<Fault>,
    /// Reads outside a buffer that stay within the buffer's own pages, and so cannot fault.
    pub notes: Vec<Fault>,
    /// Its instructions in order of address, each with whether a case has reached it.
    pub instructions: Vec<(Instruction, bool)>,
}

/// The cases of a kernel on one CPU.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sweep {
    /// As `--cpu` spells it.
    pub cpu: String,
    pub cases: u64,
    /// It is cut short when several cases have not returned.
    pub is_complete: bool,
    /// Lengths, each with the instructions that it takes when the buffers are aligned and apart, and nothing is found.
    pub costs: Vec<(u64, u64)>,
}

/// A finding, with the smallest case that shows it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    pub kind: FindingKind,
    /// What went wrong.
    pub message: String,
    pub cpu: String,
    /// The one that is to blame. For a wrong value it is the last that wrote it, or else the return.
    pub instruction: Instruction,
    /// How many of the case's instructions ran before it.
    pub step: u64,
    /// The case's length in bytes; under a contract file, the sum of its variables.
    pub length: u64,
    /// The case in words.
    pub case: String,
    /// The case in the spelling that [`Argument`](crate::Argument) reads.
    pub arguments: Vec<String>,
    /// The REPL commands that stop at the case's first instruction.
    pub commands: Vec<String>,
    /// How many cases showed it.
    pub cases: u64,
}

/// An instruction at its place. The text in it comes from the guest's file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    pub address: u64,
    /// `SYMBOL+OFFSET`, or the address if no symbol holds it.
    pub place: String,
    pub bytes: Vec<u8>,
    /// In GNU syntax.
    pub text: String,
    /// The path of its source file, and its line there.
    pub source: Option<(String, u32)>,
}

impl Verdict {
    pub(super) fn new(port: Port, symbol: &str, contract: &str) -> Self {
        let (sweeps, faults, notes, instructions) = Default::default();
        Self { port, symbol: symbol.into(), contract: contract.into(), sweeps, faults, notes, instructions }
    }

    /// Whether it has no fault.
    pub fn passed(&self) -> bool {
        self.faults.is_empty()
    }

    /// How many cases ran on all CPUs.
    pub fn cases(&self) -> u64 {
        self.sweeps.iter().map(|sweep| sweep.cases).sum()
    }

    /// The instructions that no case has reached.
    pub fn unreached(&self) -> impl Iterator<Item = &Instruction> {
        self.instructions.iter().filter(|(_, is_reached)| !is_reached).map(|(instruction, _)| instruction)
    }
}

impl Instruction {
    pub(super) fn at(guest: &Guest, address: u64) -> Self {
        let (machine, image) = (guest.machine(), guest.image());
        let (bytes, text) = match machine.fetch(address) {
            Ok(insn) => (insn.bytes().to_vec(), machine.cpu().text(&insn)),
            Err(_) => (machine.memory.code(address, 4).to_vec(), "(no instruction)".into()),
        };
        let place = match image.symbolize(address) {
            Some((symbol, 0)) => symbol.name,
            Some((symbol, offset)) => format!("{}+{offset:#x}", symbol.name),
            None => format!("{address:#x}"),
        };
        let source = image.source_line(address).map(|line| (line.file, line.line));
        Self { address, place, bytes, text, source }
    }

    /// `FILE:LINE`, without the file's folder.
    pub fn line(&self) -> Option<String> {
        self.source.as_ref().map(|(path, line)| format!("{}:{line}", path.rsplit('/').next().unwrap_or(path)))
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line().map_or(String::new(), |line| format!(" ({line})"));
        write!(f, "{}{line}: {}", self.place, self.text)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}\n  at {}\n  case: {}", self.kind.name(), self.message, self.instruction, self.case)
    }
}
