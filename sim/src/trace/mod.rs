//! Recording what a process does, instruction by instruction.

mod choice;
mod registers;
mod relay;
mod scribe;
mod sites;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;
use std::path::Path;

use isasim_core::op::Flow;
use isasim_core::{Access, Insn, JumpKind, Regs, Trap};
use isasim_engine::{Observer, Step, Tape};
use isasim_linux::{Exit, Outcome, Process, Until};
use isasim_traces::{Effects, Event, EventKind, Header, Layout, Pattern, Place, Record, Writer};
use rustc_hash::FxHashMap;

use crate::Error;
pub use choice::TraceFilter;
use choice::{Candidate, return_address};
use registers::RegisterMap;
use relay::Relay;
use scribe::{Note, Scribe};
use sites::Sites;

/// Writes the trace of one process.
pub struct Tracer {
    relay: Relay,
    /// The names of the functions to record.
    symbols: Vec<String>,
    sites: Sites,
    /// How many plans of the tapes of an edition the scribe has been told of.
    plans: usize,
    edition: u64,
    registers: RegisterMap,
    header: Header,
    /// The process's instruction count when the trace started.
    origin: u64,
    thread: u32,
    threads: FxHashMap<i32, u32>,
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
            sites: Sites::new(process, &filter.symbols),
            symbols: filter.symbols.clone(),
            relay: Relay::new(Scribe::new(writer, filter)),
            plans: 0,
            edition: 0,
            registers: RegisterMap::new(cpu),
            header,
            origin: process.instructions(),
            thread: 0,
            threads: [(process.current_thread(), 0)].into_iter().collect(),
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
        self.relay.push(Note::Event(Event { kind, thread, text: text.into() }), text.len() / 8);
    }

    /// Keeps up with a system call that has changed the program or the CPU's mode.
    fn follow_program(&mut self, process: &Process) -> Result<(), Error> {
        let cpu = process.machine().cpu();
        if cpu.port() != self.header.port {
            return Err(Error::Input(format!("a {} trace cannot follow an exec to {}", self.header.port, cpu.port())));
        }
        let is_replaced = process.note().1.starts_with("execve") && process.note().1.ends_with("= ?");
        if is_replaced {
            self.relay.push(Note::ForgetCalls, 0);
        }
        if is_replaced || cpu != self.registers.cpu {
            (self.registers, self.sites) = (RegisterMap::new(cpu), Sites::new(process, &self.symbols));
            self.forget_plans();
        }
        Ok(())
    }

    /// Ends the trace, and says how many instructions it has.
    pub fn finish(self, process: &mut Process) -> Result<u64, Error> {
        process.keep_notes(false);
        self.relay.finish().map_err(Error::input)
    }

    fn record(&mut self, step: &Step<'_>) -> Result<(), isasim_traces::Error> {
        let (number, known) = (step.number - self.origin, self.sites.current());
        let call = step.transfer.filter(|transfer| transfer.kind == JumpKind::Call && transfer.target.is_some());
        let returns_to = call.map(|call| return_address(step.insn, call.delay));
        let candidate = Candidate { pc: step.insn.pc, chosen: known.chosen, returns_to };
        let (mut effects, mut bytes) = (Effects::default(), 0);
        for access in step.accesses() {
            effects.push(place_of(access.access), access.address, access.bytes);
            bytes += access.bytes.len();
        }
        self.registers.record(step, &mut effects);
        let words = 6 * effects.iter().len() + bytes / 8;
        let record = Record { number, thread: self.thread, site: known.site.clone(), effects, events: Vec::new() };
        self.relay.push(Note::Step(record, candidate), words);
        // A system call may never come back: it may wait for ever, or replace this process.
        if step.trap == Some(Trap::Syscall) { self.relay.catch_up()?.flush() } else { self.relay.pass_on() }
    }

    fn forget_plans(&mut self) {
        self.plans = 0;
        self.relay.push(Note::ForgetPlans, 0);
    }

    /// Makes patterns of the tape's new plans.
    fn learn_plans(&mut self, process: &Process, tape: &Tape<'_>) {
        if std::mem::replace(&mut self.edition, tape.edition) != tape.edition {
            self.forget_plans();
        }
        for plan in &tape.plans[std::mem::replace(&mut self.plans, tape.plans.len())..] {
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
            self.relay.push(Note::Plan(pattern, Candidate { pc: plan.insn.pc, chosen: known.chosen, returns_to }), 0);
        }
    }

    /// Records a tape whose plans are all known.
    fn play(&mut self, tape: &Tape<'_>) -> Result<(), isasim_traces::Error> {
        let (numbers, len) = (tape.numbers.start - self.origin..tape.numbers.end - self.origin, tape.words.len());
        self.relay.push(Note::Tape { numbers, thread: self.thread, len }, len);
        self.relay.push_words(tape.words);
        self.relay.pass_on()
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
        let is_known = (tape.edition, tape.plans.len()) == (self.edition, self.plans);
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
