//! Runs one instruction at a time: for observers, and for the part of a block that a limit leaves.

use std::ops::ControlFlow;

use isasim_core::op::Flow;
use isasim_core::{Builder, Context, Cpu, Delay, Illegal, Insn, Lowered, Regs, SlotSet, Transfer, Trap};

use crate::block::fetch;
use crate::bus::{MemoryBus, Record};
use crate::{Memory, Observer, Step, Stop};

/// The size of the direct-mapped cache of lowered instructions.
const CACHED: usize = 1 << 14;

/// A branch whose delay slot is still to run.
#[derive(Clone, Copy)]
struct Delayed {
    branch: u64,
    slot: u64,
    target: Option<u64>,
}

pub(crate) struct Stepper {
    builder: Builder,
    /// An entry is good while memory holds its bytes, so nothing needs to invalidate it.
    cache: Vec<Option<Box<(Insn, Lowered)>>>,
    delayed: Option<Delayed>,
    record: Record,
}

impl Stepper {
    pub fn new(cpu: Cpu) -> Self {
        Self { builder: Builder::observed(cpu), cache: vec![None; CACHED], delayed: None, record: Record::default() }
    }

    /// The address of the branch, if the instruction at `pc` is about to run as its delay slot.
    pub fn pending_branch(&self, pc: u64) -> Option<u64> {
        self.delayed.filter(|delayed| delayed.slot == pc).map(|delayed| delayed.branch)
    }

    pub fn forget_branch(&mut self) {
        self.delayed = None;
    }

    /// Runs the instruction at the program counter, and adds it to `instructions` if it completes.
    pub fn step(
        &mut self,
        regs: &mut Regs,
        memory: &mut Memory,
        instructions: &mut u64,
        mut observer: Option<&mut (dyn Observer + '_)>,
    ) -> ControlFlow<Stop> {
        let (cpu, pc, number) = (self.builder.cpu(), regs.pc, *instructions);
        let delayed = self.delayed.take().filter(|delayed| delayed.slot == pc);
        let trap_pc = delayed.map_or(pc, |delayed| delayed.branch);
        let cached = &mut self.cache[(pc >> cpu.isa().alignment.trailing_zeros()) as usize % CACHED];
        let holds = |insn: &Insn| insn.pc == pc && memory.code(pc, insn.bytes().len() as u64) == insn.bytes();
        let (insn, lowered) = &**match cached {
            Some(entry) if holds(&entry.0) => entry,
            _ => match fetch(cpu, memory, pc) {
                Ok(insn) => cached.insert(Box::new((insn, self.builder.lower(&insn).clone()))),
                Err(trap) => {
                    regs.pc = trap_pc;
                    return ControlFlow::Break(Stop::Trap(trap));
                }
            },
        };
        if observer.as_mut().is_some_and(|observer| observer.before(insn, regs).is_break()) {
            self.delayed = delayed;
            return ControlFlow::Break(Stop::Paused);
        }

        self.record.accesses.clear();
        self.record.remarks.clear();
        let mut written = SlotSet::default();
        let mut bus =
            MemoryBus { memory, instructions: number, record: observer.is_some().then_some(&mut self.record) };
        let outcome = match lowered.flow {
            Flow::Jump { .. } if delayed.is_some() => Err(Illegal::Invalid("a delay slot may hold no branch").into()),
            _ => Context::new(cpu, regs, &mut bus, Some(&mut written)).execute(lowered),
        };
        regs.pc = match outcome {
            Ok(None) | Err(Trap::Syscall) => delayed.and_then(|delayed| delayed.target).unwrap_or(insn.next_pc()),
            Ok(Some(Transfer { target, delay: Delay::None, .. })) => target.unwrap_or(insn.next_pc()),
            Ok(Some(Transfer { target: None, delay: Delay::IfTaken, .. })) => {
                insn.next_pc() + insn.bytes().len() as u64
            }
            Ok(Some(Transfer { target, .. })) => {
                self.delayed = Some(Delayed { branch: pc, slot: insn.next_pc(), target });
                insn.next_pc()
            }
            Err(_) => trap_pc,
        };
        *instructions += u64::from(matches!(outcome, Ok(_) | Err(Trap::Syscall)));

        let (transfer, trap) = (outcome.ok().flatten(), outcome.err());
        let Record { accesses: log, remarks } = &self.record;
        let step = Step { number, insn, lowered, regs, memory, written: &written, remarks, transfer, trap, log };
        let paused = observer.is_some_and(|observer| observer.after(&step).is_break());
        match trap {
            Some(trap) => ControlFlow::Break(Stop::Trap(trap)),
            None if paused => ControlFlow::Break(Stop::Paused),
            None => ControlFlow::Continue(()),
        }
    }
}
