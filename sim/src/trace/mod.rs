//! Recording what a process does, instruction by instruction.

mod registers;
mod sites;
#[cfg(test)]
mod tests;

use std::ops::{ControlFlow, Range};
use std::path::Path;

use isasim_core::{Access, Delay, Insn, JumpKind, Regs, Transfer, Trap};
use isasim_engine::{Observer, Step};
use isasim_linux::{Exit, Outcome, Process, Until};
use isasim_traces::{Event, EventKind, Header, Layout, Place, Record, Writer};
use rustc_hash::FxHashMap;

use crate::Error;
use registers::RegisterMap;
use sites::Sites;

/// Which instructions a trace records: those that meet every condition given.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TraceFilter {
    /// The functions to record, unless it is empty.
    pub symbols: Vec<String>,
    /// Whether what those functions call is recorded too.
    pub callees: bool,
    pub addresses: Option<Range<u64>>,
    /// By instruction number, where the first after the trace starts is zero.
    pub window: Option<Range<u64>>,
}

/// Writes the trace of one process.
pub struct Tracer {
    writer: Writer,
    filter: TraceFilter,
    sites: Sites,
    registers: RegisterMap,
    header: Header,
    /// The process's instruction count when the trace started.
    origin: u64,
    thread: u32,
    threads: FxHashMap<i32, u32>,
    /// The thread and return address of each open call that a chosen function has made.
    calls: Vec<(u32, u64)>,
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
            filter,
            registers: RegisterMap::new(cpu),
            header,
            origin: process.instructions(),
            thread: 0,
            threads: [(process.current_thread(), 0)].into_iter().collect(),
            calls: Vec::new(),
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

    /// As [`Process::resume`], and pauses before any instruction at `stop_at`.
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
        if cpu != self.registers.cpu {
            (self.registers, self.sites) = (RegisterMap::new(cpu), Sites::new(process, &self.filter.symbols));
        }
        if process.note().1.starts_with("execve") && process.note().1.ends_with("= ?") {
            self.sites = Sites::new(process, &self.filter.symbols);
            self.calls.clear();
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

    /// Notes the calls that a chosen function makes, and its being returned to.
    fn follow_calls(&mut self, step: &Step<'_>) {
        /// Goroutines do not return in the order of their calls, so this many are looked through.
        const REACH: usize = 16;
        const MAX_OPEN: usize = 1 << 20;
        if let Some(back) = self.calls.iter().rev().take(REACH).position(|call| call.1 == step.insn.pc) {
            self.calls.remove(self.calls.len() - 1 - back);
        }
        if let Some(Transfer { target: Some(_), kind: JumpKind::Call, delay }) = step.transfer
            && self.calls.len() < MAX_OPEN
        {
            let slot = if delay == Delay::None { 0 } else { step.insn.bytes().len() as u64 };
            self.calls.push((self.thread, step.insn.next_pc() + slot));
        }
    }

    fn record(&mut self, step: &Step<'_>) -> Result<(), isasim_traces::Error> {
        self.release()?;
        // The call may never come back: it may wait for ever, or replace this process.
        if step.trap == Some(Trap::Syscall) {
            self.writer.flush()?;
        }
        let (number, chosen) = (step.number - self.origin, self.sites.current().chosen);
        if chosen && self.filter.callees {
            self.follow_calls(step);
        }
        let within = |range: &Option<Range<u64>>, value| range.as_ref().is_none_or(|range| range.contains(&value));
        self.holding = (chosen || self.calls.iter().any(|call| call.0 == self.thread))
            && within(&self.filter.addresses, step.insn.pc)
            && within(&self.filter.window, number);
        if self.holding {
            let (record, known) = (&mut self.record, self.sites.current());
            (record.number, record.thread, record.site) = (number, self.thread, known.site.clone());
            record.events.clear();
            record.effects.clear();
            for access in step.accesses() {
                let place = if access.access == Access::Write { Place::Write } else { Place::Read };
                record.effects.push(place, access.address, access.bytes);
            }
            self.registers.record(step, &mut known.always_writes, &mut record.effects);
            self.recorded += 1;
        }
        Ok(())
    }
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
        let Err(error) = self.record(step) else { return ControlFlow::Continue(()) };
        self.pause = Some(Pause::Failed(error));
        ControlFlow::Break(())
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
