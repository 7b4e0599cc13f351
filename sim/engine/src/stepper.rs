//! Runs one instruction at a time: for observers, and for the part of a block that a limit leaves.

mod quick;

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

/// A lowered instruction.
#[derive(Clone)]
struct Entry {
    insn: Insn,
    lowered: Lowered,
    /// Its bytes as a little-endian number, and the bits that they take.
    code: u128,
    mask: u128,
    is_quick: bool,
}

impl Entry {
    #[cold]
    fn new(builder: &mut Builder, memory: &Memory, pc: u64) -> Result<Box<Self>, Trap> {
        let insn = fetch(builder.cpu(), memory, pc)?;
        let lowered = builder.lower(&insn).clone();
        let code = insn.bytes().iter().rfold(0, |code, &byte| code << 8 | u128::from(byte));
        let (mask, is_quick) = ((1 << (8 * insn.bytes().len())) - 1, quick::suits(&lowered));
        Ok(Box::new(Self { insn, lowered, code, mask, is_quick }))
    }

    /// Whether it is what lies at `pc`.
    #[inline(always)]
    fn is_at(&self, memory: &Memory, pc: u64) -> bool {
        let code = memory.code(pc, size_of::<u128>() as u64);
        self.insn.pc == pc
            && match code.first_chunk() {
                Some(&bytes) => u128::from_le_bytes(bytes) & self.mask == self.code,
                None => code.starts_with(self.insn.bytes()),
            }
    }
}

pub(crate) struct Stepper {
    builder: Builder,
    /// The low bits that are zero in every instruction's address.
    alignment_bits: u32,
    /// An entry is good while memory holds its bytes, so nothing needs to invalidate it.
    cache: Vec<Option<Box<Entry>>>,
    delayed: Option<Delayed>,
    record: Record,
}

impl Stepper {
    pub fn new(cpu: Cpu) -> Self {
        Self {
            builder: Builder::observed(cpu),
            alignment_bits: cpu.isa().alignment.trailing_zeros(),
            cache: vec![None; CACHED],
            delayed: None,
            record: Record::default(),
        }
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
        let cached = &mut self.cache[(pc >> self.alignment_bits) as usize % CACHED];
        let Entry { insn, lowered, is_quick, .. } = &**match cached {
            Some(entry) if entry.is_at(memory, pc) => entry,
            _ => match Entry::new(&mut self.builder, memory, pc) {
                Ok(entry) => cached.insert(entry),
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
        let (transfer, trap) = if delayed.is_some() && matches!(lowered.flow, Flow::Jump { .. }) {
            (None, Some(Illegal::Invalid("a delay slot may hold no branch").into()))
        } else if *is_quick && quick::run(lowered, regs, memory, &mut written, &mut self.record.accesses).is_some() {
            (quick::transfer(lowered, regs), None)
        } else {
            self.record.accesses.clear();
            let record = observer.is_some().then_some(&mut self.record);
            let mut bus = MemoryBus { memory, instructions: number, record };
            let outcome = Context::new(cpu, regs, &mut bus, Some(&mut written)).execute(lowered);
            (outcome.ok().flatten(), outcome.err())
        };
        let completed = matches!(trap, None | Some(Trap::Syscall));
        regs.pc = match transfer {
            _ if !completed => trap_pc,
            None => delayed.and_then(|delayed| delayed.target).unwrap_or(insn.next_pc()),
            Some(Transfer { target, delay: Delay::None, .. }) => target.unwrap_or(insn.next_pc()),
            Some(Transfer { target: None, delay: Delay::IfTaken, .. }) => insn.next_pc() + insn.bytes().len() as u64,
            Some(Transfer { target, .. }) => {
                self.delayed = Some(Delayed { branch: pc, slot: insn.next_pc(), target });
                insn.next_pc()
            }
        };
        *instructions += u64::from(completed);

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
