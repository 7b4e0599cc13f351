//! The observer of a compared call: it learns the code's constants, and sees panics and divisions by zero.

use std::ops::ControlFlow;

use isasim_core::op::Op;
use isasim_core::{Access, BinOp, Insn, Reg, Regs, Trap, Val, Width};
use isasim_engine::{Observer, Step};
use isasim_loader::Image;
use rustc_hash::FxHashMap;

const MOST_CONSTANTS: usize = 256;

/// What has been seen of the current call.
#[derive(Clone, Copy, Default)]
pub(super) struct Sightings {
    pub panicked: bool,
    pub trapped: bool,
    /// It divided by zero, or trapped on an overflowing division. The first run of a division may go unseen.
    pub bad_division: bool,
    /// The goroutine has a record that points into its stack, so the call cannot be abandoned.
    deferred: bool,
}

pub(super) struct Watch {
    panic: Option<u64>,
    defers: Vec<u64>,
    /// Whether a panic is known to end the program, so that the call can be abandoned where it starts.
    pub panics_are_fatal: bool,
    /// Each instruction that has run, with its divisor if it divides.
    seen: FxHashMap<u64, Option<(Reg, Width)>>,
    /// Whether the instruction in progress is not among them.
    is_new: bool,
    pub constants: Vec<u64>,
    pub sightings: Sightings,
}

impl Watch {
    pub fn new(image: &Image) -> Self {
        let address = |name| image.find_symbol(name).map(|symbol| symbol.address + symbol.local_entry_offset);
        Self {
            panic: address("runtime.gopanic"),
            defers: ["runtime.deferproc", "runtime.deferprocStack"].into_iter().filter_map(address).collect(),
            panics_are_fatal: false,
            seen: FxHashMap::default(),
            is_new: false,
            constants: Vec::new(),
            sightings: Sightings::default(),
        }
    }

    fn learn(&mut self, step: &Step<'_>) {
        let divisor = step.lowered.ops.iter().find_map(|op| match *op {
            Op::Binary { op: BinOp::DivS | BinOp::DivU | BinOp::RemS | BinOp::RemU, width, b, .. } => {
                Some((b.reg().filter(|slot| !slot.is_temporary())?, width))
            }
            _ => None,
        });
        self.seen.insert(step.insn.pc, divisor);
        // A constant that takes several instructions or a load to make shows in what they write.
        let written = step.written.iter().filter(|slot| slot.index() < Reg::ISA_SLOTS);
        let mut values: Vec<_> = written.map(|slot| step.regs[slot]).collect();
        for op in &step.lowered.ops {
            op.operands(|val| values.extend(if let Val::Imm(value) = val { Some(*value) } else { None }));
        }
        for value in values {
            let is_address = step.memory.probe(value, 1, Access::Read).is_ok();
            if self.constants.len() < MOST_CONSTANTS && !is_address && !self.constants.contains(&value) {
                self.constants.push(value);
            }
        }
    }
}

impl Observer for Watch {
    fn before(&mut self, insn: &Insn, regs: &Regs) -> ControlFlow<()> {
        let known = self.seen.get(&insn.pc);
        self.is_new = known.is_none() && !self.sightings.panicked;
        if let Some(Some((divisor, width))) = known {
            self.sightings.bad_division |= width.extend(regs[*divisor]) == 0;
        }
        self.sightings.deferred |= self.defers.contains(&insn.pc);
        if self.panic == Some(insn.pc) {
            self.sightings.panicked = true;
            if self.panics_are_fatal && !self.sightings.deferred {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    }

    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        if self.is_new {
            self.learn(step);
        }
        self.sightings.trapped = step.trap.is_some_and(|trap| trap != Trap::Syscall);
        self.sightings.bad_division |= step.trap == Some(Trap::IntegerDivide);
        ControlFlow::Continue(())
    }
}
