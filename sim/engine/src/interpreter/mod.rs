//! The threaded interpreter: each block becomes an array of cells whose handlers call one another in turn.

mod cache;
mod cell;
mod control;
mod float;
mod integer;
mod memory;
mod translate;
mod vector;

use cache::Cache;
use cell::Exit;
use isasim_core::{Cpu, Regs, Trap};

use crate::Memory;

/// How many instructions run before the handlers return. Where their tail calls are not made jumps, it bounds the stack.
const SLICE: u64 = if cfg!(optimised) { 4096 } else { 64 };

/// Why the interpreter hands back.
pub(crate) enum Pause {
    /// The next block is longer than what is left of the limit.
    Limit,
    /// The next instruction needs the stepper.
    Step,
    Trap(Trap),
}

pub(crate) struct Interpreter {
    cpu: Cpu,
    cache: Cache,
}

impl Interpreter {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, cache: Cache::new(cpu) }
    }

    /// Runs whole blocks for as long as `instructions` stays within `end`.
    pub fn run(&mut self, regs: &mut Regs, memory: &mut Memory, instructions: &mut u64, end: u64) -> Pause {
        while *instructions < end {
            self.cache.sweep(memory);
            let fuel = (end - *instructions).min(SLICE) as i64;
            let entry = match self.cache.prepare(memory, regs.pc) {
                Ok(entry) if entry.cost() > fuel => break,
                Ok(entry) => entry,
                Err(trap) => return Pause::Trap(trap),
            };
            match cell::run(entry, fuel, self.cpu, regs, memory, &mut self.cache, instructions) {
                Exit::Continue => {}
                Exit::Step => return Pause::Step,
                Exit::Trap(trap) => return Pause::Trap(trap),
            }
        }
        Pause::Limit
    }
}
