//! The `engines` oracle: whole programs in the interpreter and the compiled tier, against the reference engine.

mod program;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow;

use fastrand::Rng;
use isasim_core::{Cpu, Regs, Trap};
use isasim_engine::{Engine, Machine, Observer, Permissions, Step, Stop};
use program::Author;

use crate::case::{Case, Code, Data, Ending, Outcome};
use crate::judge::Verdict;
use crate::layout::{CODE, DATA, DATA_SIZE};
use crate::state::StateLayout;
use crate::{CaseFile, Disagreement, Error, Finding};

/// A program lies in two pages, which it may also store to.
const PROGRAM_SPACE: u64 = 0x2000;
const MAX_INSTRUCTIONS: usize = 48;
/// How many times a program is stopped, by a limit or a trap, and compared.
const STOPS: usize = 6;
/// The limit for a run that a trap will end: compiled code is entered only while much of the limit is left.
const LONG_RUN: u64 = 4000;
const PROGRAMS_IN_BATCH: u64 = 64;

/// Notes which instructions of the program did their work.
struct Coverage<'a> {
    code: &'a Code,
    executed: u64,
}

impl Observer for Coverage<'_> {
    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let insns = self.code.insns();
        if let Ok(index) = insns.binary_search_by_key(&step.insn.pc, |insn| insn.pc)
            && insns[index].form == step.insn.form
            && !matches!(step.trap, Some(Trap::Memory(_) | Trap::Illegal(_)))
        {
            self.executed |= 1 << index;
        }
        ControlFlow::Continue(())
    }
}

fn machine(cpu: Cpu, engine: Engine) -> Result<Machine, Error> {
    let mut machine = Machine::new(cpu)?;
    machine.set_engine(engine);
    machine.memory.map(CODE, PROGRAM_SPACE, Permissions::all())?;
    machine.memory.map(DATA, DATA_SIZE as u64, Permissions::READ_WRITE)?;
    Ok(machine)
}

fn bytes(machine: &Machine, start: u64, len: u64) -> &[u8] {
    machine.memory.slice(start, len).expect("the code and the data are mapped")
}

/// Code that is already there is not written again, so that its translation is used again.
fn load(machine: &mut Machine, image: &[u8], regs: &Regs, page: &[u8]) {
    if bytes(machine, CODE, PROGRAM_SPACE) != image {
        machine.memory.write(CODE, image).expect("the code is mapped");
    }
    machine.memory.write(DATA, page).expect("the data is mapped");
    Regs::clone_from(&mut machine.regs, regs);
    machine.set_instructions(0);
    machine.forget_branch();
}

pub(crate) struct Engines {
    pub layout: StateLayout,
    /// What lies around a program: bytes that end it.
    filler: u8,
    reference: Machine,
    fast: [(&'static str, Machine); 2],
}

impl Engines {
    pub fn new(cpu: Cpu) -> Result<Self, Error> {
        Ok(Self {
            layout: StateLayout::whole(cpu),
            filler: (0..=u8::MAX).find(|byte| cpu.decode(CODE, &[*byte; 16]).is_err()).unwrap_or(0),
            reference: machine(cpu, Engine::Interpreter)?,
            fast: [("interp", machine(cpu, Engine::Interpreter)?), ("compiled", machine(cpu, Engine::Compiled)?)],
        })
    }

    pub fn batch(&mut self, number: u64, forms: &[usize], all_forms: &[usize], rng: Rng) -> Vec<Verdict> {
        let mut author = Author::new(self.layout.cpu, forms, all_forms, rng);
        let mut verdicts = Vec::new();
        for index in 0..PROGRAMS_IN_BATCH {
            let turn = (number.wrapping_mul(PROGRAMS_IN_BATCH).wrapping_add(index) % forms.len() as u64) as usize;
            for case in author.cases(&self.layout, &mut self.reference, forms[turn]) {
                verdicts.push(self.judge(case));
            }
        }
        verdicts
    }

    /// A case from a file may be any code at all.
    pub fn replay(&mut self, case: Case) -> Result<Verdict, Error> {
        let code = &case.code;
        if code.start() < CODE || code.end() > CODE + PROGRAM_SPACE || code.insns().len() > u64::BITS as usize {
            return Err(Error::CaseFile(format!("its code is not a short program in the pages at {CODE:#x}")));
        }
        Ok(self.judge(case))
    }

    fn judge(&mut self, case: Case) -> Verdict {
        match self.run(&case) {
            Ok(executed) => Verdict::Agreed(case.code, executed),
            Err(description) => self.shrink(case, description),
        }
    }

    /// Gives a bit for each instruction that did its work, or else describes the first difference.
    fn run(&mut self, case: &Case) -> Result<u64, String> {
        let (layout, code) = (&self.layout, &case.code);
        let (regs, page) = (layout.unpack(&case.state, code.start()), case.data.page());
        let (mut image, encodings) = (vec![self.filler; PROGRAM_SPACE as usize], code.bytes());
        image[(code.start() - CODE) as usize..][..encodings.len()].copy_from_slice(&encodings);
        load(&mut self.reference, &image, &regs, &page);
        self.fast.iter_mut().for_each(|(_, machine)| load(machine, &image, &regs, &page));

        // The limits follow from the data, so that a saved case is all that a replay needs.
        let mut hasher = DefaultHasher::new();
        page.hash(&mut hasher);
        let (mut rng, mut coverage) = (Rng::with_seed(hasher.finish()), Coverage { code, executed: 0 });
        for _ in 0..STOPS {
            let longest = [4, 60, 400, 400][rng.usize(..4)];
            let limit = rng.u64(1..=longest);
            let stop = self.reference.run_observed(limit, &mut coverage);
            let limit = if stop != Stop::Limit && rng.u32(..8) != 0 { LONG_RUN } else { limit };
            let ours = &outcome(layout, &self.reference, stop);
            for (name, machine) in &mut self.fast {
                let stop = machine.run(limit);
                let theirs = &outcome(layout, machine, stop);
                let counts = [self.reference.instructions(), machine.instructions()];
                let same_code = bytes(machine, CODE, PROGRAM_SPACE) == bytes(&self.reference, CODE, PROGRAM_SPACE);
                if ours != theirs || counts[0] != counts[1] || !same_code {
                    let text = Disagreement::new(layout, case, [ours, theirs], None).describe("reference", name);
                    let stores = if same_code { "" } else { ", and their stores to the code differ" };
                    return Err(format!("{text}  after      {} and {} instructions{stores}\n", counts[0], counts[1]));
                }
            }
            // A program goes on after an instruction that traps, and somewhere within itself once it has left.
            let next = match (stop, code.index_of(self.reference.regs.pc)) {
                (Stop::Limit, _) => continue,
                (_, Some(index)) => code.insns()[index].next_pc(),
                (_, None) if code.insns().len() < STOPS => break,
                (_, None) => code.insns()[rng.usize(..code.insns().len())].pc,
            };
            self.reference.regs.pc = next;
            self.fast.iter_mut().for_each(|(_, machine)| machine.regs.pc = next);
        }
        Ok(coverage.executed)
    }

    /// Drops instructions and the values of registers for as long as the engines still differ.
    fn shrink(&mut self, mut case: Case, mut description: String) -> Verdict {
        let (cpu, initial) = (self.layout.cpu, self.layout.pack(&self.layout.initial));
        let mut attempt = |engines: &mut Self, case: &mut Case, simpler: Case| {
            engines.run(&simpler).map_err(|text| (*case, description) = (simpler, text)).is_err()
        };
        for _ in 0..2 {
            for index in (0..case.code.insns().len()).rev() {
                let mut insns = case.code.insns().to_vec();
                let start =
                    if index == 0 { insns.remove(0).next_pc() } else { insns.remove(index).pc.min(insns[0].pc) };
                if let Some(code) = Code::of(&insns).and_then(|code| Code::decode(cpu, start, &code.bytes())) {
                    let simpler = Case { code, ..case.clone() };
                    attempt(self, &mut case, simpler);
                }
            }
        }
        for range in self.layout.cells.iter().map(|cell| cell.range.clone()).collect::<Vec<_>>() {
            let mut simpler = case.clone();
            simpler.state[range.clone()].copy_from_slice(&initial[range]);
            attempt(self, &mut case, simpler);
        }
        let simpler = Case { data: Data::default(), ..case.clone() };
        attempt(self, &mut case, simpler);
        let finding = Finding::new(&case, cpu, description, CaseFile::new(&self.layout, "engines", &case, None));
        Verdict::Found(case.code, finding.into())
    }
}

fn outcome(layout: &StateLayout, machine: &Machine, stop: Stop) -> Outcome {
    let pc = machine.regs.pc;
    Outcome {
        ending: if let Stop::Trap(trap) = stop { Ending::Trap { trap, pc } } else { Ending::Next(pc) },
        state: layout.pack(&machine.regs),
        data: Data::trimmed(0, bytes(machine, DATA, DATA_SIZE as u64)),
    }
}
