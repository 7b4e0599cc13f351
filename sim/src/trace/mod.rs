//! Recording what a process does, instruction by instruction.

mod choice;
mod registers;
mod sites;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;
use std::path::Path;

use isasim_core::op::Flow;
use isasim_core::{Access, Insn, JumpKind, Regs, Trap};
use isasim_engine::{Observer, Step, Tape};
use isasim_linux::{Exit, Outcome, Process, Until};
use isasim_traces::{Event, EventKind, Header, Layout, Pattern, Place, Record, Writer};
use rustc_hash::FxHashMap;

use crate::Error;
pub use choice::TraceFilter;
use choice::{Candidate, Choice, return_address};
use registers::RegisterMap;
use sites::Sites;

/// Writes the trace of one process.
pub struct Tracer {
    writer: Writer,
    choice: Choice,
    sites: Sites,
    /// One for each plan of the tapes of an edition.
    patterns: Vec<(Pattern, Candidate)>,
    edition: u64,
    registers: RegisterMap,
    header: Header,
    /// The process's instruction count when the trace started.
    origin: u64,
    thread: u32,
    threads: FxHashMap<i32, u32>,
    /// The last instruction, which is held back for the events that follow it.
    record: Record,
    holding: bool,
    recorded: u64,
    stop_at: Option<u64>,
    pause: Option<Pause>,
}

/// Why the tracer has paused the process.
enum Pause {
    /// It needs the process to describe this instruction.
    Unknown(Insn),
    /// Likewise for some on the machine's tape.
    NewPlans,
    Failed(isasim_traces::Error),
}

impl Tracer {
    /// Starts a trace in the format that the ending of `path` picks: `.txt`, `.jsonl` or `.trace`.
    pub fn create(path: &Path, filter: TraceFilter, process: &mut Process) -> Result<Self, Error> {
        let program = &process.images()[0];
        // A dynamic program's libraries are still to come.
        if program.interpreter().is_none() {
            filter.symbols.iter().try_for_each(|name| program.symbol(name).map(drop)).map_err(Error::input)?;
        }
        let cpu = process.machine().cpu();
        let end = program.segments().map(|segment| segment.address.wrapping_add(segment.memory_size)).max();
        let stack = cpu.register(cpu.abi().stack_pointer).map_or(0, |register| register.get(&process.machine().regs));
        let layout = end.map(|end| Layout { program: [program.span().start, end], stack });
        let header = Header { port: cpu.port(), cpu: cpu.spec().into(), layout };
        let writer = Writer::create(path, &header).map_err(Error::input)?;
        process.keep_notes(true);
        Ok(Self {
            writer,
            sites: Sites::new(process, &filter.symbols),
            choice: Choice { filter, calls: Vec::new() },
            patterns: Vec::new(),
            edition: 0,
            registers: RegisterMap::new(cpu),
            header,
            origin: process.instructions(),
            thread: 0,
            threads: [(process.current_thread(), 0)].into_iter().collect(),
            record: Record::default(),
            holding: false,
            recorded: 0,
            stop_at: None,
            pause: None,
        })
    }

    /// Runs the process to its end.
    pub fn run(&mut self, process: &mut Process) -> Result<Exit, Error> {
        loop {
            if let Outcome::Exited(exit) = self.resume(process, Until::default(), None)? {
                return Ok(exit);
            }
        }
    }

    /// As [`Process::resume`], and pauses before any instruction at `stop_at`, where the machine has a breakpoint.
    pub(crate) fn resume(
        &mut self,
        process: &mut Process,
        until: Until,
        stop_at: Option<u64>,
    ) -> Result<Outcome, Error> {
        self.resume_beside(process, until, stop_at, None)
    }

    /// The same with a second observer, which may pause the run.
    #[doc(hidden)]
    pub fn resume_beside(
        &mut self,
        process: &mut Process,
        until: Until,
        stop_at: Option<u64>,
        mut other: Option<&mut dyn Observer>,
    ) -> Result<Outcome, Error> {
        let end = until.instructions.map(|count| process.instructions().saturating_add(count));
        self.stop_at = stop_at;
        loop {
            let instructions = end.map(|end| end.saturating_sub(process.instructions()));
            let outcome = match other.as_deref_mut() {
                Some(other) => process.resume(Until { instructions, ..until }, Some(&mut Beside(self, other))),
                None => process.resume(Until { instructions, ..until }, Some(self)),
            };
            match (self.pause.take(), outcome) {
                (Some(Pause::Failed(error)), _) => return Err(Error::input(error)),
                (Some(Pause::Unknown(insn)), _) => self.sites.learn(process, &insn),
                (Some(Pause::NewPlans), _) => {
                    let tape = process.machine().tape().expect("the run was paused at a tape");
                    self.learn_plans(process, &tape);
                    self.play(&tape).map_err(Error::input)?;
                }
                (None, Outcome::Switched) => self.thread = self.thread_number(process.current_thread()),
                (None, Outcome::Called) => {
                    self.note(EventKind::Syscall, process.note());
                    self.follow_program(process)?;
                }
                (None, Outcome::Signalled) => self.note(EventKind::Signal, process.note()),
                (None, Outcome::Faulted) => self.note(EventKind::Fault, process.note()),
                // There need be no code at the place to stop at.
                (None, Outcome::Trapped(_)) if stop_at == Some(process.machine().regs.pc) => {
                    return Ok(Outcome::Paused);
                }
                (None, Outcome::Trapped(trap)) => {
                    self.note(EventKind::Fault, (process.current_thread(), &process.summarize_trap(trap)));
                    return Ok(outcome);
                }
                (None, _) => return Ok(outcome),
            }
        }
    }

    fn thread_number(&mut self, id: i32) -> u32 {
        let next = self.threads.len() as u32;
        *self.threads.entry(id).or_insert(next)
    }

    fn note(&mut self, kind: EventKind, (thread, text): (i32, &str)) {
        let thread = self.thread_number(thread);
        let event = Event { kind, thread, text: text.into() };
        // A fault that is reported to the caller comes again if it goes on to the guest's handler.
        if self.holding && (kind != EventKind::Fault || self.record.events.last() != Some(&event)) {
            self.record.events.push(event);
        }
    }

    /// Keeps up with a system call that has changed the program or the CPU's mode.
    fn follow_program(&mut self, process: &Process) -> Result<(), Error> {
        let cpu = process.machine().cpu();
        if cpu.port() != self.header.port {
            return Err(Error::Input(format!("a {} trace cannot follow an exec to {}", self.header.port, cpu.port())));
        }
        let is_replaced = process.note().1.starts_with("execve") && process.note().1.ends_with("= ?");
        if is_replaced {
            self.choice.calls.clear();
        }
        if is_replaced || cpu != self.registers.cpu {
            (self.registers, self.sites) = (RegisterMap::new(cpu), Sites::new(process, &self.choice.filter.symbols));
            self.patterns.clear();
        }
        Ok(())
    }

    /// Ends the trace, and says how many instructions it has.
    pub fn finish(mut self, process: &mut Process) -> Result<u64, Error> {
        process.keep_notes(false);
        self.release().and_then(|()| self.writer.finish()).map_err(Error::input)?;
        Ok(self.recorded)
    }

    fn release(&mut self) -> Result<(), isasim_traces::Error> {
        if std::mem::take(&mut self.holding) { self.writer.write(&self.record) } else { Ok(()) }
    }

    fn record(&mut self, step: &Step<'_>) -> Result<(), isasim_traces::Error> {
        self.release()?;
        // The call may never come back: it may wait for ever, or replace this process.
        if step.trap == Some(Trap::Syscall) {
            self.writer.flush()?;
        }
        let (number, known) = (step.number - self.origin, self.sites.current());
        let call = step.transfer.filter(|transfer| transfer.kind == JumpKind::Call && transfer.target.is_some());
        let returns_to = call.map(|call| return_address(step.insn, call.delay));
        let candidate = Candidate { pc: step.insn.pc, chosen: known.chosen, returns_to };
        self.holding = self.choice.takes(&candidate, number, self.thread);
        if self.holding {
            let record = &mut self.record;
            (record.number, record.thread, record.site) = (number, self.thread, known.site.clone());
            record.events.clear();
            record.effects.clear();
            for access in step.accesses() {
                record.effects.push(place_of(access.access), access.address, access.bytes);
            }
            self.registers.record(step, &mut record.effects);
            self.recorded += 1;
        }
        Ok(())
    }

    /// Makes patterns of the tape's new plans.
    fn learn_plans(&mut self, process: &Process, tape: &Tape<'_>) {
        if std::mem::replace(&mut self.edition, tape.edition) != tape.edition {
            self.patterns.clear();
        }
        for plan in &tape.plans[self.patterns.len()..] {
            if !self.sites.select(&plan.insn) {
                self.sites.learn(process, &plan.insn);
            }
            let known = self.sites.current();
            let returns_to = match plan.flow {
                Flow::Jump { kind: JumpKind::Call, delay, .. } => Some(return_address(&plan.insn, delay)),
                _ => None,
            };
            let accesses = plan.accesses.iter().map(|&(access, len)| (place_of(access), len));
            let registers = plan.registers.iter().map(|one| (Place::Register(one.name.as_str().into()), one.size()));
            let pattern = Pattern::new(known.site.clone(), self.header.port.endian(), accesses.chain(registers));
            self.patterns.push((pattern, Candidate { pc: plan.insn.pc, chosen: known.chosen, returns_to }));
        }
    }

    /// Records a tape whose plans are all known.
    fn play(&mut self, tape: &Tape<'_>) -> Result<(), isasim_traces::Error> {
        self.release()?;
        let (mut words, last) = (tape.words, tape.numbers.end - 1 - self.origin);
        for number in tape.numbers.start - self.origin..last + 1 {
            let (pattern, candidate) = &self.patterns[words[0] as usize];
            let values;
            (values, words) = words[1..].split_at(pattern.values());
            if !self.choice.takes(candidate, number, self.thread) {
                continue;
            }
            self.recorded += 1;
            if number == last {
                pattern.fill(&mut self.record, number, self.thread, values);
                self.holding = true;
            } else {
                self.writer.write_pattern(number, self.thread, pattern, values)?;
            }
        }
        Ok(())
    }

    fn go_on_unless(&mut self, pause: Option<Pause>) -> ControlFlow<()> {
        self.pause = pause;
        if self.pause.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

fn place_of(access: Access) -> Place {
    if access == Access::Write { Place::Write } else { Place::Read }
}

impl Observer for Tracer {
    fn before(&mut self, insn: &Insn, _: &Regs) -> ControlFlow<()> {
        if self.stop_at == Some(insn.pc) || self.pause.is_some() {
            return ControlFlow::Break(());
        }
        if !self.sites.select(insn) {
            self.pause = Some(Pause::Unknown(*insn));
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }

    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let failure = self.record(step).err();
        self.go_on_unless(failure.map(Pause::Failed))
    }

    fn takes_tapes(&self) -> bool {
        true
    }

    fn taped(&mut self, tape: &Tape<'_>) -> ControlFlow<()> {
        let is_known = (tape.edition, tape.plans.len()) == (self.edition, self.patterns.len());
        let pause = if is_known { self.play(tape).err().map(Pause::Failed) } else { Some(Pause::NewPlans) };
        self.go_on_unless(pause)
    }
}

struct Beside<'a>(&'a mut Tracer, &'a mut dyn Observer);

impl Observer for Beside<'_> {
    fn before(&mut self, insn: &Insn, regs: &Regs) -> ControlFlow<()> {
        self.0.before(insn, regs)?;
        self.1.before(insn, regs)
    }

    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let own = self.0.after(step);
        self.1.after(step)?;
        own
    }
}
