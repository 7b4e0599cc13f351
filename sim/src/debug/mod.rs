//! The debugger beneath the REPL and the GDB stub.
//!
//! Time is counted in ticks: an instruction, a fault, or the delivery of a fault's signal. Going back is a snapshot and
//! a replay, in which the host's answers come from a log.

mod backward;
mod buffers;
mod expression;
mod forward;
mod launch;
mod places;
mod points;
mod step;
mod timeline;
mod tracing;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

pub use backward::Writer;
use buffers::OpenCall;
pub use expression::{Datum, Expression, Reading};
use isasim_core::{Cpu, Register, Regs, Trap};
use isasim_linux::{Exit, Interrupt, Process};
pub use launch::Launch;
pub use places::Site;
pub use points::{Hit, Point, Trigger};
use step::Recorder;
pub use step::{Change, Executed, Touch};
use timeline::{Edit, Subject, Timeline};

use crate::Error;
use crate::unwind::Unwinder;

/// The most memory that history takes unless the user says otherwise, in bytes.
pub const DEFAULT_HISTORY: u64 = 512 << 20;
/// The most operators and brackets in an expression unless the user says otherwise.
pub const DEFAULT_EXPRESSION_SIZE: usize = 200;

/// Why the guest stands where it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It has gone as far as it was asked to.
    Done,
    Breakpoint(u32),
    /// Going forwards it stands after the tick, and going backwards before it.
    Watchpoint(Hit),
    /// The call that was started is back at its caller.
    Returned,
    /// The next tick delivers its signal.
    Fault(Trap),
    Exited(Exit),
    Interrupted,
    /// It has run for as many instructions as one command may.
    Limit(u64),
    HistoryStart,
}

/// How far back the guest can go.
#[derive(Clone, Copy, Debug)]
pub struct History {
    pub ticks: u64,
    /// In bytes.
    pub size: usize,
    pub cap: usize,
}

/// A program or a call that can be run in both directions.
pub struct Debugger {
    /// By their numbers.
    pub points: BTreeMap<u32, Point>,
    /// The most instructions that one command runs.
    pub max_instructions: Option<u64>,
    pub max_expression_size: usize,
    last_point: u32,
    timeline: Timeline,
    call: Option<OpenCall>,
    /// The thread to show, if it is not the one whose turn it is.
    selected: Option<i32>,
    recorder: Recorder,
    /// The times in which a watch may be hit.
    suspect: Range<u64>,
    unwinder: RefCell<Unwinder>,
}

impl Debugger {
    /// Takes charge of a process, and keeps up to `history` bytes of its past.
    pub fn attach(process: Process, history: u64, interrupt: Interrupt) -> Result<Self, Error> {
        Self::new(Subject::Program(process.into()), history, interrupt)
    }

    fn new(subject: Subject, history: u64, interrupt: Interrupt) -> Result<Self, Error> {
        let mut timeline = Timeline::new(subject, history as usize, interrupt);
        timeline.settle()?;
        Ok(Self {
            points: BTreeMap::new(),
            max_instructions: None,
            max_expression_size: DEFAULT_EXPRESSION_SIZE,
            last_point: 0,
            timeline,
            call: None,
            selected: None,
            recorder: Recorder::default(),
            suspect: 0..0,
            unwinder: RefCell::default(),
        })
    }

    /// Runs on to the end of the history, so that the host sees nothing twice when the process goes on by itself.
    pub fn catch_up(&mut self) -> Result<(), Error> {
        self.points.clear();
        while self.process().is_replaying() && self.process().exit().is_none() {
            self.timeline.seek(self.time() + (1 << 16))?;
            if self.is_waiting() {
                break;
            }
        }
        Ok(())
    }

    pub fn into_process(mut self) -> Process {
        self.timeline.process_mut().stop_recording();
        match self.timeline.subject {
            Subject::Program(process) => *process,
            Subject::Functions(guest) => guest.process,
        }
    }

    pub fn process(&self) -> &Process {
        self.timeline.process()
    }

    pub fn cpu(&self) -> Cpu {
        self.process().machine().cpu()
    }

    /// The number of ticks since the process began.
    pub fn time(&self) -> u64 {
        self.timeline.now()
    }

    pub fn history(&self) -> History {
        History { ticks: self.time() - self.timeline.start(), size: self.timeline.size(), cap: self.timeline.cap }
    }

    /// Whether the guest was interrupted while all its threads waited.
    pub fn is_waiting(&self) -> bool {
        self.timeline.is_waiting()
    }

    pub fn is_interrupted(&self) -> bool {
        (self.timeline.interrupt)()
    }

    /// Where the thread whose turn it is stands.
    fn pc(&self) -> u64 {
        self.process().machine().regs.pc
    }

    /// The thread that is shown.
    pub fn thread(&self) -> i32 {
        self.selected.unwrap_or(self.process().current_thread())
    }

    /// Shows another thread, until the guest moves.
    pub fn select_thread(&mut self, thread: i32) -> Result<(), Error> {
        self.regs_of(thread).ok_or_else(|| Error::Input(format!("there is no thread {thread}")))?;
        self.selected = Some(thread);
        Ok(())
    }

    pub fn regs_of(&self, thread: i32) -> Option<&Regs> {
        self.process().thread_registers().find(|(id, _)| *id == thread).map(|(_, regs)| regs)
    }

    /// The registers of the thread that is shown.
    pub fn regs(&self) -> &Regs {
        self.selected.and_then(|thread| self.regs_of(thread)).unwrap_or(&self.process().machine().regs)
    }

    /// A register of the thread that is shown, the least significant byte first.
    pub fn read_register(&self, register: &Register) -> Vec<u8> {
        step::bytes_of(register, self.regs())
    }

    /// Reads whatever the page's permissions are.
    pub fn read_memory(&self, address: u64, len: usize) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; len];
        self.process().machine().memory.peek(address, &mut bytes).map_err(Error::input)?;
        Ok(bytes)
    }

    /// Sets all of a register's bytes, the least significant first. This and the other changes drop the future.
    pub fn write_register(&mut self, thread: i32, register: &'static Register, bytes: Vec<u8>) -> Result<(), Error> {
        if bytes.len() != register.size() {
            return Err(Error::Input(format!("{} has {} bytes", register.name, register.size())));
        }
        self.edit(Edit::Register { thread, register, bytes })
    }

    pub fn write_memory(&mut self, address: u64, bytes: Vec<u8>) -> Result<(), Error> {
        let old = self.read_memory(address, bytes.len())?;
        self.timeline.process_mut().machine_mut().memory.poke(address, &old).map_err(Error::input)?;
        self.edit(Edit::Memory { address, bytes })
    }

    /// Lets the instruction that has just faulted run again, in place of its signal.
    pub fn retry(&mut self) -> Result<(), Error> {
        self.edit(Edit::Retry)
    }

    fn edit(&mut self, edit: Edit) -> Result<(), Error> {
        if self.process().exit().is_some() {
            return Err(Error::input("the program has ended; go back a step to change it"));
        }
        self.forget_later_writes();
        self.timeline.edit(edit)
    }
}
