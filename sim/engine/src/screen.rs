//! Lets an observer that wants to see only a few instructions leave the rest to the fast engines.

use isasim_core::{Cause, Insn, Lowered, Trap};

use crate::Memory;

/// What a screen's micro-ops trap with, to have their instruction run again by the stepper. The guest never sees it.
pub const SUSPECT: Trap = Trap::Architectural { name: "suspect instruction", code: u32::MAX };

/// Picks the executions that an observer sees, by adding tests to instructions as they are put into blocks.
pub trait Screen: Send {
    /// Adds micro-ops that trap with [`SUSPECT`], or makes accesses fault when they are misaligned. Either must happen
    /// where the instruction can still be run again, and never in a branch that has a delay slot. Returns `false` to
    /// have every execution observed instead.
    fn guard(&mut self, insn: &Insn, lowered: &mut Lowered, memory: &Memory) -> bool;
}

/// Whether a trap may be a screen's rather than the guest's.
pub(crate) fn is_suspicion(trap: Trap) -> bool {
    trap == SUSPECT || matches!(trap, Trap::Memory(fault) if fault.cause == Cause::Misaligned)
}
