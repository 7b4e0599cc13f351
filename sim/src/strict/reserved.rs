//! Bits of an encoding that today's hardware ignores, and tomorrow's may not.

use isasim_core::{Cpu, FieldSpan, Insn};
use rustc_hash::FxHashSet;

pub(super) struct ReservedBits {
    cpu: Cpu,
    /// For each form that has been met, whether it has such bits.
    forms: Vec<Option<bool>>,
    /// Encodings of those forms that leave them clear.
    clean: FxHashSet<u128>,
}

impl ReservedBits {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, forms: vec![None; cpu.isa().decoder.form_count()], clean: FxHashSet::default() }
    }

    pub fn are_set(&mut self, insn: &Insn) -> bool {
        let key = || insn.bytes().iter().fold(1, |key, &byte| key << 8 | u128::from(byte));
        if self.forms[insn.form].is_some_and(|has_any| !has_any || self.clean.contains(&key())) {
            return false;
        }
        let mut fields = self.cpu.isa().decoder.fields(self.cpu, insn);
        fields.retain(|field| field.name == FieldSpan::RESERVED);
        self.forms[insn.form] = Some(!fields.is_empty());
        let set = fields.iter().any(|field| field.value != 0);
        if !set {
            self.clean.insert(key());
        }
        set
    }

    pub fn explain(&self, insn: &Insn) -> String {
        let hex: Vec<_> = insn.bytes().iter().map(|byte| format!("{byte:02x}")).collect();
        let (port, hex) = (self.cpu.port(), hex.concat());
        format!(
            "it sets reserved bits, which a later CPU may give a meaning; see `isasim decode --isa {port} --explain {hex}`"
        )
    }
}
