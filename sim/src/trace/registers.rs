//! From the slots that an instruction wrote to the registers that a trace lists.

use std::rc::Rc;

use isasim_core::op::Op;
use isasim_core::{Cpu, Reg, Register};
use isasim_engine::Step;
use isasim_traces::{Effects, Place};

/// A register, with its slot if it is exactly one.
#[derive(Clone)]
pub(super) struct Written {
    name: Rc<str>,
    register: &'static Register,
    slot: Option<Reg>,
}

pub(super) struct RegisterMap {
    pub cpu: Cpu,
    registers: Vec<Written>,
    /// The registers that depend on each slot.
    by_slot: Vec<Vec<usize>>,
    indices: Vec<usize>,
    value: Vec<u8>,
}

impl Written {
    #[inline(always)]
    fn record(&self, step: &Step<'_>, value: &mut Vec<u8>, effects: &mut Effects) {
        match self.slot {
            Some(slot) => effects.push_register(&self.name, step.regs[slot]),
            None if self.register.bits <= 64 => effects.push_register(&self.name, self.register.get(step.regs)),
            None => {
                value.resize(self.register.size(), 0);
                self.register.read(step.regs, value);
                effects.push(Place::Register(self.name.clone()), 0, value);
            }
        }
    }
}

impl RegisterMap {
    pub fn new(cpu: Cpu) -> Self {
        let (mut registers, mut by_slot) = (Vec::new(), vec![Vec::new(); Reg::COUNT]);
        for register in cpu.registers().iter().filter(|register| !register.is_view && !register.is_zero()) {
            let slots = register.slots();
            slots.iter().for_each(|slot| by_slot[slot.index()].push(registers.len()));
            let slot = slots.first().copied().filter(|_| register.bits == 64 && !register.is_computed());
            registers.push(Written { name: register.name.as_str().into(), register, slot });
        }
        Self { cpu, registers, by_slot, indices: Vec::new(), value: Vec::new() }
    }

    /// `always` keeps the list for an instruction whose micro-ops leave no choice.
    #[inline]
    pub fn record(&mut self, step: &Step<'_>, always: &mut Option<Box<[Written]>>, effects: &mut Effects) {
        match always {
            Some(list) if step.trap.is_none() => list.iter().for_each(|one| one.record(step, &mut self.value, effects)),
            _ => self.work_out(step, always, effects),
        }
    }

    #[inline(never)]
    fn work_out(&mut self, step: &Step<'_>, always: &mut Option<Box<[Written]>>, effects: &mut Effects) {
        self.indices.clear();
        step.written.iter().for_each(|slot| self.indices.extend(&self.by_slot[slot.index()]));
        self.indices.sort_unstable();
        self.indices.dedup();
        let written = self.indices.iter().map(|&index| &self.registers[index]);
        written.clone().for_each(|one| one.record(step, &mut self.value, effects));
        if step.trap.is_none() && !step.lowered.ops.iter().any(|op| matches!(op, Op::Helper(_) | Op::If(_))) {
            *always = Some(written.cloned().collect());
        }
    }
}
