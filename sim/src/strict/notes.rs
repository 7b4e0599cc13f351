//! What a front end's notes say of an instruction, and for which operands.

use isasim_core::op::Op;
use isasim_core::{
    Access, Builder, Bus, Cause, Context, Cpu, Insn, Lowered, MemoryFault, Reg, RegisterClass, Regs, Remark, SlotSet,
};

/// An operand that no note objects to: a word, not zero, and aligned for a stack pointer.
const ORDINARY: u64 = 16;
const NO_WORD: u64 = 1 << 40 | ORDINARY;
const LARGE_COUNT: u64 = 31;

/// The slots of the general and special integer registers, which can hold any value.
pub(super) fn integer_slots(cpu: Cpu) -> SlotSet {
    let mut slots = SlotSet::default();
    let plain = cpu.registers().iter().filter(|register| !register.is_computed() && !register.is_zero());
    let integers = plain.filter(|register| register.class == RegisterClass::Integer);
    integers.flat_map(|register| register.slots()).for_each(|slot| slots.insert(slot));
    slots
}

/// Whether a remark is about something that a program must not rely on.
///
/// Front ends also call the readings of clocks undefined, and the rest of a vector register beside a scalar, which
/// correct programs use and copy. So of undefined results only products and quotients count.
pub(super) fn matters(cpu: Cpu, insn: &Insn, integers: &SlotSet, remark: &Remark) -> bool {
    match *remark {
        // The others are about what the simulator lacks.
        Remark::Unpredictable(why) => !why.starts_with("isasim"),
        Remark::UndefinedSlot { slot, mask } if mask != 0 && integers.contains(slot) => {
            let name = cpu.isa().decoder.form_name(insn.form);
            ["mul", "div", "mod"].iter().any(|part| name.contains(part))
        }
        _ => false,
    }
}

/// The executions of an instruction for which its notes have something to say.
#[derive(Default)]
pub(super) struct Occasions {
    /// For ordinary operands, or for some that are not worth a test of their own.
    pub always: bool,
    pub when_zero: Vec<Reg>,
    /// When one of these is not a sign-extended word.
    pub when_no_word: Vec<Reg>,
}

/// Finds [`Occasions`] by trying instructions on registers of its own.
pub(super) struct Trial {
    builder: Builder,
    integers: SlotSet,
    stack_pointer: Reg,
    initial: Box<Regs>,
    regs: Box<Regs>,
}

impl Trial {
    pub fn new(cpu: Cpu) -> Self {
        let (integers, mut initial) = (integer_slots(cpu), Box::new(cpu.initial_regs()));
        integers.iter().for_each(|slot| initial[slot] = ORDINARY);
        let stack_pointer = super::slot(cpu, cpu.abi().stack_pointer);
        Self { builder: Builder::observed(cpu), integers, stack_pointer, regs: initial.clone(), initial }
    }

    /// `unobserved` is the instruction's lowering without notes.
    pub fn occasions(&mut self, insn: &Insn, unobserved: &Lowered) -> Occasions {
        let helpers = |lowered: &Lowered| lowered.ops.iter().filter(|op| matches!(op, Op::Helper(_))).count();
        let cpu = self.builder.cpu();
        let Self { builder, integers, stack_pointer, initial, regs } = self;
        let lowered = &*builder.lower(insn);
        if helpers(lowered) == helpers(unobserved) {
            return Occasions::default();
        }
        let mut remarks = |operand: Option<(Reg, u64)>| {
            let (mut listener, mut written) = (Listener(Vec::new()), SlotSet::default());
            if let Some((slot, value)) = operand {
                regs[slot] = value;
                written.insert(slot);
            }
            let _ = Context::new(cpu, regs, &mut listener, Some(&mut written)).execute(lowered);
            written.iter().for_each(|slot| regs[slot] = initial[slot]);
            listener.0.retain(|remark| matters(cpu, insn, integers, remark));
            listener.0
        };
        let mut operands = SlotSet::default();
        lowered.ops.iter().for_each(|op| op.reads(|span| span.slots().for_each(|slot| operands.insert(slot))));
        let usual = remarks(None);
        let mut which = |value| {
            let candidates = operands.iter().filter(|&slot| integers.contains(slot));
            candidates.filter(|&slot| remarks(Some((slot, value))) != usual).collect()
        };
        let (when_zero, when_no_word, when_large): (_, _, Vec<_>) = (which(0), which(NO_WORD), which(LARGE_COUNT));
        let always = !usual.is_empty() || when_large.iter().any(|&slot| slot != *stack_pointer);
        Occasions { always, when_zero, when_no_word }
    }
}

/// A world without memory, which keeps remarks.
struct Listener(Vec<Remark>);

pub(super) fn refuse(address: u64, access: Access) -> Result<(), MemoryFault> {
    Err(MemoryFault { address, access, cause: Cause::Unmapped })
}

impl Bus for Listener {
    fn read(&mut self, address: u64, _: &mut [u8]) -> Result<(), MemoryFault> {
        refuse(address, Access::Read)
    }

    fn write(&mut self, address: u64, _: &[u8]) -> Result<(), MemoryFault> {
        refuse(address, Access::Write)
    }

    fn fetch(&mut self, address: u64, _: &mut [u8]) -> Result<(), MemoryFault> {
        refuse(address, Access::Execute)
    }

    fn probe(&mut self, address: u64, _: u64, access: Access) -> Result<(), MemoryFault> {
        refuse(address, access)
    }

    fn copy(&mut self, _: u64, from: u64, _: u64) -> Result<(), MemoryFault> {
        refuse(from, Access::Read)
    }

    fn fill(&mut self, address: u64, _: u64, _: u8) -> Result<(), MemoryFault> {
        refuse(address, Access::Write)
    }

    fn instructions(&self) -> u64 {
        0
    }

    fn remark(&mut self, remark: Remark) {
        self.0.push(remark);
    }
}
