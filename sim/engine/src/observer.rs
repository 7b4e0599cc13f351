//! The one interface through which tracers, debuggers and checkers see instructions run.

use std::ops::ControlFlow;

use isasim_core::{Access, Insn, Lowered, Regs, Remark, SlotSet, Transfer, Trap};

use crate::{Memory, Tape};

/// Watches [`Machine::run_observed`](crate::Machine::run_observed). It can pause the run.
pub trait Observer {
    /// Called before each instruction. If it pauses, the instruction has not run.
    fn before(&mut self, _insn: &Insn, _regs: &Regs) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Called after each instruction, also after one that traps.
    fn after(&mut self, _step: &Step<'_>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Whether it must see the next instruction, even if the machine has a [`Screen`](crate::Screen) that passes it.
    fn is_alert(&self) -> bool {
        true
    }

    /// Whether it would rather be told of plain instructions afterwards, many at a time, which is much quicker.
    fn takes_tapes(&self) -> bool {
        false
    }

    /// Called for those in place of the other two. If it pauses, [`Machine::tape`](crate::Machine::tape) has the tape.
    fn taped(&mut self, _tape: &Tape<'_>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// What one instruction did.
#[non_exhaustive]
pub struct Step<'a> {
    /// How many instructions came before it.
    pub number: u64,
    pub insn: &'a Insn,
    pub lowered: &'a Lowered,
    /// The registers after it.
    pub regs: &'a Regs,
    pub memory: &'a Memory,
    /// The slots that it wrote, even with the value that they had.
    pub written: &'a SlotSet,
    pub remarks: &'a [Remark],
    /// What it decided, if it is a branch.
    pub transfer: Option<Transfer>,
    pub trap: Option<Trap>,
    pub(crate) log: &'a AccessLog,
}

impl<'a> Step<'a> {
    /// Its accesses to memory, in order. One that faulted is not among them.
    #[inline]
    pub fn accesses(&self) -> impl Iterator<Item = MemoryAccess<'a>> + use<'a> {
        let mut rest = self.log.bytes.as_slice();
        self.log.entries.iter().map(move |&(access, address, len)| {
            let (bytes, after) = rest.split_at(len);
            rest = after;
            MemoryAccess { access, address, bytes }
        })
    }
}

/// A read or write, at its architectural address and width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryAccess<'a> {
    pub access: Access,
    pub address: u64,
    /// What was read or written, in memory order.
    pub bytes: &'a [u8],
}

/// The accesses of one instruction.
#[derive(Default)]
pub(crate) struct AccessLog {
    entries: Vec<(Access, u64, usize)>,
    bytes: Vec<u8>,
}

impl AccessLog {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.bytes.clear();
    }

    /// Records the low `len` bytes of a little-endian word, without a call to copy them.
    #[inline]
    pub fn record_word(&mut self, access: Access, address: u64, word: u64, len: usize) {
        let end = self.bytes.len() + len;
        self.entries.push((access, address, len));
        self.bytes.extend_from_slice(&word.to_le_bytes());
        self.bytes.truncate(end);
    }

    pub fn record(&mut self, access: Access, address: u64, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.entries.push((access, address, bytes.len()));
            self.bytes.extend_from_slice(bytes);
        }
    }
}
