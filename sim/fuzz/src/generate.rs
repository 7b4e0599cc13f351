//! Makes batches of cases.

use fastrand::Rng;
use isasim_core::op::Flow;
use isasim_core::{Insn, Regs};

use crate::case::{Case, Code, PROLOGUE};
use crate::forms::instruction;
use crate::layout::{CODE, CODE_SIZE, MAX_CODE, SLOT_SIZE};
use crate::steer::Draft;
use crate::subject::{Expected, Subject};
use crate::values::{Values, float_format};
use crate::{Draw, OracleKind, Profile};

pub(crate) const SLOTS: u64 = CODE_SIZE / SLOT_SIZE;
/// Both sides take longer to translate code than to run it, so each piece of code runs from several states.
const STATES: usize = 6;

pub(crate) struct Generator<'a> {
    pub subject: &'a mut Subject,
    pub profile: &'static Profile,
    pub oracle: OracleKind,
    pub forms: &'a [usize],
    /// What delay slots are filled from.
    pub all_forms: &'a [usize],
    pub rng: Rng,
}

impl Generator<'_> {
    /// The cases of one batch. Successive batches take the forms in turn, so a short run covers them all.
    pub fn batch(&mut self, number: u64) -> Vec<(Case, Expected)> {
        let mut cases = Vec::with_capacity(SLOTS as usize * STATES);
        for slot in 0..SLOTS {
            let turn = (number.wrapping_mul(SLOTS).wrapping_add(slot) % self.forms.len() as u64) as usize;
            let (before, in_sequence) = (cases.len(), self.rng.u32(..4) == 0);
            for attempt in 0..16 {
                if let Some(code) = self.code(CODE + slot * SLOT_SIZE, turn, in_sequence && attempt < 2) {
                    self.add_cases(code, &mut cases);
                }
                if cases.len() > before {
                    break;
                }
            }
        }
        cases
    }

    fn draw(&mut self) -> Draw<'_> {
        Draw { cpu: self.subject.cpu, oracle: self.oracle, rng: &mut self.rng }
    }

    /// An instruction of the form at `turn`, alone or among others. Those are often of forms close to it in the
    /// table, which tend to work on the same state.
    fn code(&mut self, slot: u64, turn: usize, in_sequence: bool) -> Option<Code> {
        let (profile, alignment) = (self.profile, self.subject.cpu.isa().alignment);
        let count = if in_sequence { self.rng.usize(2..=4) } else { 1 };
        let (main, mut insns) = (self.rng.usize(..count), Vec::new());
        let mut pc = slot + PROLOGUE + self.rng.u64(..MAX_CODE as u64 / 2) / alignment * alignment;
        for index in 0..count {
            let turn = match self.rng.bool() {
                _ if index == main => turn,
                true => (turn + self.rng.usize(..5)).saturating_sub(2) % self.forms.len(),
                false => self.rng.usize(..self.forms.len()),
            };
            let form = self.forms[turn];
            let insn = instruction(&mut self.draw(), profile, form, pc)?;
            insns.push(insn);
            if self.subject.has_delay_slot(&insn) {
                insns.push(self.delay_slot(insn.next_pc())?);
            }
            pc = insns[insns.len() - 1].next_pc();
        }
        Code::of(&insns).filter(|code| self.subject.is_safe(code))
    }

    fn delay_slot(&mut self, pc: u64) -> Option<Insn> {
        let (profile, form) = (self.profile, self.all_forms[self.rng.usize(..self.all_forms.len())]);
        instruction(&mut self.draw(), profile, form, pc).filter(|insn| self.subject.lower(insn).flow == Flow::Next)
    }

    fn add_cases(&mut self, mut code: Code, cases: &mut Vec<(Case, Expected)>) {
        let hint = code.insns().iter().find_map(|insn| float_format(&self.subject.lower(insn).ops));
        let (mut regs, mut failures) = (self.subject.layout.initial.clone(), 0);
        for round in 0..STATES {
            let values = Values::new(self.subject.cpu, hint, &mut self.rng);
            self.fill(&code, &values, &mut regs);
            let mut draft = Draft::new(self.subject, &mut self.rng, &values, code.clone(), &mut regs);
            match draft.settle(round == 0) {
                Some((case, expected)) => {
                    code = case.code.clone();
                    cases.push((case, expected));
                }
                None if failures == 1 && round == 1 => return,
                None => failures += 1,
            }
        }
    }

    fn fill(&mut self, code: &Code, values: &Values, regs: &mut Regs) {
        let layout = &self.subject.layout;
        regs.clone_from(&layout.initial);
        layout.cells.iter().for_each(|cell| values.fill(cell.register, regs, &mut self.rng));
        (self.profile.adjust)(&mut self.draw(), code.insns(), regs);
        self.subject.layout.start_at(regs, code.start());
    }
}
