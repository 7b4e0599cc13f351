//! A CPU with its registers and memory.

use std::ops::{ControlFlow, Range};

use isasim_core::{Cpu, Insn, Regs, Trap};

use crate::block::fetch;
use crate::dispatcher::{Dispatcher, Pause};
use crate::stepper::Stepper;
use crate::{Engine, MapError, Memory, Observer, Screen, Tape};

/// The most instructions on one tape, which then stays in the host's cache.
const TAPE_LENGTH: u64 = 2048;

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It ran as many instructions as it was given.
    Limit,
    Trap(Trap),
    /// The observer asked for it, or the next instruction has a breakpoint.
    Paused,
}

/// Runs the instructions of one thread at a time. To switch threads, swap [`regs`](Self::regs).
pub struct Machine {
    pub regs: Box<Regs>,
    pub memory: Memory,
    cpu: Cpu,
    instructions: u64,
    dispatcher: Dispatcher,
    stepper: Stepper,
    /// The numbers of the instructions on the last tape.
    taped: Range<u64>,
}

impl Machine {
    /// A machine with nothing mapped.
    pub fn new(cpu: Cpu) -> Result<Self, MapError> {
        Ok(Self {
            regs: Box::new(cpu.initial_regs()),
            memory: Memory::new()?,
            cpu,
            instructions: 0,
            dispatcher: Dispatcher::new(cpu, Engine::Auto),
            stepper: Stepper::new(cpu),
            taped: 0..0,
        })
    }

    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    /// Changes the features, and keeps the registers and memory.
    pub fn set_cpu(&mut self, cpu: Cpu) {
        (self.cpu, self.stepper) = (cpu, Stepper::new(cpu));
        self.set_engine(self.dispatcher.engine());
    }

    pub fn set_engine(&mut self, engine: Engine) {
        self.dispatcher = Dispatcher::new(self.cpu, engine);
    }

    /// Lets `screen` pick what an observer that is not alert sees, until the CPU or the engine is changed.
    pub fn set_screen(&mut self, screen: Box<dyn Screen>) {
        self.dispatcher.set_screen(screen);
    }

    pub fn has_screen(&self) -> bool {
        self.dispatcher.has_screen()
    }

    /// How many instructions have completed. A system call counts; another instruction that traps does not.
    pub fn instructions(&self) -> u64 {
        self.instructions
    }

    pub fn set_instructions(&mut self, instructions: u64) {
        self.instructions = instructions;
    }

    /// Decodes the instruction at `pc`.
    pub fn fetch(&self, pc: u64) -> Result<Insn, Trap> {
        fetch(self.cpu, &self.memory, pc)
    }

    /// The address of the branch, if an observer paused between it and its delay slot.
    pub fn pending_branch(&self) -> Option<u64> {
        self.stepper.pending_branch(self.regs.pc)
    }

    /// Makes the next instruction run as if no branch came before it.
    pub fn forget_branch(&mut self) {
        self.stepper.forget_branch();
    }

    /// Sets or clears a breakpoint. [`run`](Self::run) never passes one; [`run_observed`](Self::run_observed) does.
    pub fn set_breakpoint(&mut self, address: u64, on: bool) {
        self.memory.set_breakpoint(address, on);
    }

    /// Runs until a trap, or for exactly `limit` instructions; one more if that would part a branch from its delay
    /// slot.
    pub fn run(&mut self, limit: u64) -> Stop {
        self.run_until(self.instructions.saturating_add(limit), None)
    }

    fn run_until(&mut self, end: u64, mut observer: Option<&mut (dyn Observer + '_)>) -> Stop {
        self.dispatcher.stop_taping();
        loop {
            let until = if self.pending_branch().is_some() {
                self.instructions
            } else if observer.as_ref().is_some_and(|observer| observer.is_alert()) {
                end.min(self.instructions + 1)
            } else {
                match self.dispatcher.run(&mut self.regs, &mut self.memory, &mut self.instructions, end) {
                    Pause::Trap(trap) => return Stop::Trap(trap),
                    Pause::Step if self.instructions < end => self.instructions + 1,
                    Pause::Step | Pause::Limit => end,
                }
            };
            match self.step_until(until, observer.as_deref_mut()) {
                Stop::Limit if self.instructions < end => {}
                stop => return stop,
            }
        }
    }

    /// The same, telling `observer` of every instruction, or of those that the screen picks.
    pub fn run_observed(&mut self, limit: u64, observer: &mut dyn Observer) -> Stop {
        let end = self.instructions.saturating_add(limit);
        if observer.takes_tapes() {
            self.tape_until(end, observer)
        } else if self.has_screen() {
            self.run_until(end, Some(observer))
        } else {
            self.step_until(end, Some(observer))
        }
    }

    /// The tape at which an observer has just paused the run.
    pub fn tape(&self) -> Option<Tape<'_>> {
        self.dispatcher.tape(self.taped.clone())
    }

    fn tape_until(&mut self, end: u64, observer: &mut dyn Observer) -> Stop {
        loop {
            let mut until = self.instructions;
            if self.pending_branch().is_none() {
                let (start, full) = (self.instructions, end.min(self.instructions + TAPE_LENGTH));
                self.dispatcher.start_tape();
                let pause = self.dispatcher.run(&mut self.regs, &mut self.memory, &mut self.instructions, full);
                self.taped = start..self.instructions;
                if start < self.instructions && self.tape().is_some_and(|tape| observer.taped(&tape).is_break()) {
                    return Stop::Paused;
                }
                until = match pause {
                    Pause::Limit if full < end => continue,
                    Pause::Limit => end,
                    Pause::Step | Pause::Trap(_) => end.min(self.instructions + 1),
                };
            }
            match self.step_until(until, Some(observer)) {
                Stop::Limit if self.instructions < end => {}
                stop => return stop,
            }
        }
    }

    fn step_until(&mut self, end: u64, mut observer: Option<&mut (dyn Observer + '_)>) -> Stop {
        while self.instructions < end || self.pending_branch().is_some() {
            if observer.is_none() && self.memory.has_breakpoint(self.regs.pc) {
                return Stop::Paused;
            }
            let (regs, memory) = (&mut self.regs, &mut self.memory);
            if let ControlFlow::Break(stop) =
                self.stepper.step(regs, memory, &mut self.instructions, observer.as_deref_mut())
            {
                return stop;
            }
        }
        Stop::Limit
    }
}
