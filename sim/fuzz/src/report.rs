//! What a run found.

use std::collections::BTreeMap;

use isasim_core::Cpu;

use crate::CaseFile;
use crate::case::Case;

/// The outcome of a [`Campaign`](crate::Campaign).
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Cases that both sides executed, and that were compared.
    pub cases: u64,
    /// Cases that the oracle could not execute.
    pub skipped: u64,
    /// Those of the skipped cases on which it crashed or hung.
    pub lost: u64,
    /// How many cases each known fault of the oracle explained. They are neither compared nor skipped.
    pub known: BTreeMap<&'static str, u64>,
    /// One for each instruction that disagrees.
    pub findings: Vec<Finding>,
    /// How many forms of instruction the port implements, of those asked for.
    pub implemented: usize,
    /// The names of those that did their work in no case that agreed.
    pub uncompared: Vec<String>,
}

impl Report {
    pub fn compared(&self) -> usize {
        self.implemented - self.uncompared.len()
    }
}

/// A disagreement, shrunk.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finding {
    pub instruction: String,
    /// Lines that show the code, the inputs and both outputs.
    pub description: String,
    pub case: CaseFile,
    /// How many cases disagreed on this instruction.
    pub count: u64,
}

impl Finding {
    pub(crate) fn new(case: &Case, cpu: Cpu, description: String, file: CaseFile) -> Self {
        let texts: Vec<_> = case.code.insns().iter().map(|insn| cpu.text(insn)).collect();
        Self { instruction: texts.join("; "), description, case: file, count: 1 }
    }
}
