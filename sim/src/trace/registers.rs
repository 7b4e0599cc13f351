//! From the slots that an instruction wrote to the registers that a trace lists.

use std::sync::Arc;

use isasim_core::Cpu;
use isasim_engine::{RegisterIndex, Step};
use isasim_traces::{Effects, Place};

pub(super) struct RegisterMap {
    pub cpu: Cpu,
    index: RegisterIndex,
    names: Vec<Arc<str>>,
    places: Vec<usize>,
    value: Vec<u8>,
}

impl RegisterMap {
    pub fn new(cpu: Cpu) -> Self {
        let names = cpu.registers().iter().map(|register| register.name.as_str().into()).collect();
        Self { cpu, index: RegisterIndex::new(cpu), names, places: Vec::new(), value: Vec::new() }
    }

    pub fn record(&mut self, step: &Step<'_>, effects: &mut Effects) {
        self.index.find(step.written, &mut self.places);
        for &place in &self.places {
            let register = &self.cpu.registers()[place];
            self.value.resize(register.size(), 0);
            register.read(step.regs, &mut self.value);
            effects.push(Place::Register(self.names[place].clone()), 0, &self.value);
        }
    }
}
