//! The process, and the loop that runs it.

use crate::abi::KernelAbi;
use crate::calls::limits::{Bound, Limits};
use crate::calls::spawn::{Family, Identity};
use crate::calls::{Attempt, Dispatch};
use crate::clock::Clock;
use crate::descriptors::Descriptors;
use crate::host::{self, Host};
use crate::options::{Command, HostAccess, Options};
use crate::program::{Loaded, Program, Purpose, StartError};
use crate::replay::Interrupt;
use crate::report::Fault;
use crate::scheduler::Scheduler;
use crate::signal::{Signal, Signals};
use crate::space::Space;
use crate::threads::{Thread, Threads};
use crate::timers::{Timer, TimerId};
use isasim_core::{Cause, Insn, Regs, Trap};
use isasim_engine::{Machine, Observer, Step, Stop};
use isasim_loader::Image;
use std::collections::{BTreeMap, VecDeque};
use std::io::Write;
use std::ops::ControlFlow;

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Status(u8),
    Signal(Signal),
    /// isasim ended it.
    Failure(Failure),
}

/// Why isasim ended a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    #[error("the guest has run for {0} instructions; raise --max-insns to let it go on")]
    InstructionLimit(u64),
    #[error("the guest wants more than {0} bytes of writable memory; raise --max-memory to let it have that")]
    MemoryLimit(u64),
    #[error("all of the guest's threads wait for each other")]
    Deadlock,
}

impl Exit {
    /// The exit status of isasim's own errors and limits.
    pub const FAILURE_STATUS: u8 = 125;

    /// Ends the host process in the same way. Nothing is flushed or dropped.
    pub fn imitate(self) -> ! {
        match self {
            Self::Status(status) => host::exit(status, None),
            Self::Signal(signal) => host::exit(128 | signal.number() as u8, Some(signal)),
            Self::Failure(_) => host::exit(Self::FAILURE_STATUS, None),
        }
    }
}

/// When [`Process::resume`] is to return, if the process has not ended by then.
#[derive(Clone, Copy, Debug, Default)]
pub struct Until {
    /// After this many more instructions.
    pub instructions: Option<u64>,
    /// When any thread is about to run the instruction here, unless that is the very first one to run. Instructions
    /// are observed meanwhile, which is slower.
    pub address: Option<u64>,
    /// At a trap, before it becomes a signal. Resuming runs the instruction again.
    pub trap: bool,
}

/// Why [`Process::resume`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    Exited(Exit),
    /// The instructions have been run.
    Counted,
    /// The current thread is at the address.
    Reached,
    Trapped(Trap),
    /// The observer asked for it.
    Paused,
    /// Another thread is about to run. This and those below come only under [`Process::keep_notes`].
    Switched,
    /// A system call has ended or begun to wait. [`Process::note`] says more of this and those below.
    Called,
    /// A signal has been delivered.
    Signalled,
    /// A trap has become a signal.
    Faulted,
}

/// What the kernel has done that the caller is still to hear of.
struct Notes {
    waiting: VecDeque<(Outcome, i32, String)>,
    /// The thread and text of the one that it heard of last.
    last: (i32, String),
    /// The thread that it takes to be running.
    thread: i32,
    /// Whether the user asked for `--strace`, whose lines notes are made from.
    strace: bool,
}

#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Statistics {
    pub system_calls: u64,
    /// The signals that were delivered to a handler.
    pub signals: u64,
    /// Those beyond the first.
    pub threads_created: u64,
    pub thread_switches: u64,
}

/// A guest program under Linux. Its threads take turns on the calling host thread.
///
/// When the guest forks, so does the host process; the child runs to its end unobserved and never returns to the
/// caller.
pub struct Process {
    pub(crate) machine: Machine,
    pub(crate) abi: &'static KernelAbi,
    pub(crate) dispatch: Dispatch,
    pub(crate) program: Program,
    pub(crate) space: Space,
    pub(crate) options: Options,
    pub(crate) host: Host,
    pub(crate) identity: Identity,
    pub(crate) family: Family,
    pub(crate) limits: Limits,
    /// The limits that the user has been told of.
    pub(crate) warned: Vec<Bound>,
    pub(crate) files: Descriptors,
    pub(crate) threads: Threads,
    pub(crate) scheduler: Scheduler,
    pub(crate) signals: Signals,
    pub(crate) clock: Clock,
    pub(crate) timers: BTreeMap<TimerId, Timer>,
    pub(crate) timers_created: i32,
    /// The source of the guest's random bytes under the virtual clock.
    pub(crate) random: fastrand::Rng,
    /// The state of the call that is being handled.
    pub(crate) attempt: Attempt,
    /// An isolated guest's standard output and standard error.
    pub(crate) captured: [Vec<u8>; 2],
    /// The last trap, while its handler has not returned.
    pub(crate) handled_fault: Option<Fault>,
    /// A trap that [`Self::advance`] has left for later.
    pub(crate) raised: Option<Trap>,
    /// The ticks that were no instructions.
    pub(crate) fault_ticks: u64,
    pub(crate) interrupt: Option<Interrupt>,
    pub(crate) statistics: Statistics,
    pub(crate) exit: Option<Exit>,
    notes: Option<Notes>,
}

impl Process {
    /// Loads a program, ready to run its first instruction.
    pub fn start(command: &Command, options: Options) -> Result<Self, StartError> {
        Self::from_image(Image::open(&command.path)?, command, options)
    }

    /// The same for an `image` that has been read already.
    pub fn from_image(image: Image, command: &Command, options: Options) -> Result<Self, StartError> {
        Self::new(image, Purpose::Program, command, options)
    }

    /// Maps an image of any kind where it stands, without its dynamic linker, so that its functions can be called.
    /// The stack pointer is set; the program counter and the other registers are the caller's to set.
    pub fn without_start(image: Image, options: Options) -> Result<Self, StartError> {
        Self::new(image, Purpose::Functions, &Command::new("guest"), options)
    }

    fn new(image: Image, purpose: Purpose, command: &Command, options: Options) -> Result<Self, StartError> {
        let host = Host::new(options.host_access);
        let (identity, limits) = (Identity::new(&host, options.clock), Limits::inherit(&host, options.host_access));
        let Loaded { machine, abi, program, space } =
            Loaded::new(image, purpose, command, &options, &options.cpu, &limits)?;
        let mut process = Self {
            dispatch: Dispatch::new(machine.cpu(), abi),
            threads: Threads::new(identity.pid, Thread::default()),
            scheduler: Scheduler::new(options.seed),
            clock: Clock::new(options.clock),
            random: fastrand::Rng::with_seed(!options.seed),
            machine,
            abi,
            program,
            space,
            options,
            host,
            identity,
            limits,
            family: Family::default(),
            files: Descriptors::default(),
            signals: Signals::default(),
            timers: BTreeMap::new(),
            timers_created: 0,
            attempt: Attempt::default(),
            captured: Default::default(),
            handled_fault: None,
            raised: None,
            fault_ticks: 0,
            interrupt: None,
            warned: Vec::new(),
            statistics: Statistics::default(),
            exit: None,
            notes: None,
        };
        match purpose {
            Purpose::Program => process.begin_program(),
            Purpose::Functions => process.build_stack(),
        }
        .map_err(StartError::Setup)?;
        process.inherit_descriptors().map_err(StartError::Setup)?;
        if process.options.host_access == HostAccess::Owner {
            let (mask, ignored) =
                process.host.take_over_signals(process.clock.is_virtual()).map_err(StartError::Setup)?;
            process.set_mask(mask);
            process.reset_actions(ignored);
        }
        Ok(process)
    }

    /// The machine, whose registers are the current thread's.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    pub fn machine_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }

    /// The program and then its dynamic linker, if it has one, at the addresses where they are mapped.
    pub fn images(&self) -> &[Image] {
        &self.program.images
    }

    /// Gives up the process for its machine and images.
    pub fn into_parts(self) -> (Machine, Vec<Image>) {
        (self.machine, self.program.images)
    }

    pub fn current_thread(&self) -> i32 {
        self.threads.current_id()
    }

    /// Each thread's ID and registers, the current one's first.
    pub fn thread_registers(&self) -> impl Iterator<Item = (i32, &Regs)> {
        self.threads.ids().filter_map(|id| {
            Some((id, if id == self.current_thread() { &*self.machine.regs } else { &*self.threads.get(id)?.regs }))
        })
    }

    /// The instructions that all threads have run, also before an `exec`.
    pub fn instructions(&self) -> u64 {
        self.machine.instructions()
    }

    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// Takes what an isolated guest has written to standard output.
    pub fn take_stdout(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.captured[0])
    }

    /// Takes what an isolated guest has written to standard error, with isasim's own messages about it.
    pub fn take_stderr(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.captured[1])
    }

    /// Sets whether [`resume`](Self::resume) also returns for each system call, signal, fault and thread switch.
    pub fn keep_notes(&mut self, on: bool) {
        let (strace, thread) =
            (self.notes.take().map_or(self.options.strace, |notes| notes.strace), self.current_thread());
        self.notes = on.then(|| Notes { waiting: VecDeque::new(), last: Default::default(), thread, strace });
        self.options.strace = on || strace;
    }

    /// Takes the lines about the calls and signals that [`resume`](Self::resume) has not returned for.
    pub fn take_notes(&mut self) -> Vec<String> {
        let waiting = self.notes.iter_mut().flat_map(|notes| notes.waiting.drain(..));
        waiting.filter(|note| note.0 != Outcome::Faulted).map(|note| note.2).collect()
    }

    /// The thread that the last call, signal or fault was in, and a line about it.
    pub fn note(&self) -> (i32, &str) {
        self.notes.as_ref().map_or((0, ""), |notes| (notes.last.0, &notes.last.1))
    }

    /// One line about a trap that the current thread has just had.
    pub fn summarize_trap(&self, trap: Trap) -> String {
        let why = if let Trap::Illegal(why) = trap {
            format!(": {}", self.machine.cpu().explain(why))
        } else {
            String::new()
        };
        format!("at {:#x}, {trap}{why}", self.pc())
    }

    /// The shared library that is mapped at `address`, read afresh from its file and moved to where it is.
    pub fn library_at(&self, address: u64) -> Option<Image> {
        let (path, offset) = self.space.file_at(address)?;
        let mut image = Image::open(path).ok()?;
        let own = image.segments().find_map(|segment| {
            let inside = offset.checked_sub(segment.file_offset)?;
            (inside < segment.data.len() as u64).then(|| segment.address + inside)
        })?;
        image.rebase(address.wrapping_sub(own));
        Some(image)
    }

    /// Writes a line of isasim's own to standard error.
    pub(crate) fn say(&mut self, text: &str) {
        // The lines of `--strace` start with their thread in brackets.
        if let Some(notes) = &mut self.notes
            && let Some((thread, line)) = text.strip_prefix('[').and_then(|rest| rest.split_once("] "))
        {
            let signal = line.strip_prefix("--- ").and_then(|rest| rest.strip_suffix(" ---"));
            let outcome = if signal.is_some() { Outcome::Signalled } else { Outcome::Called };
            notes.waiting.push_back((outcome, thread.parse().unwrap_or(notes.thread), signal.unwrap_or(line).into()));
            if !notes.strace {
                return;
            }
        }
        let line = format!("{text}\n");
        self.host.log.act(|| match self.options.host_access {
            HostAccess::Isolated => self.captured[1].extend(line.bytes()),
            // There is nowhere to report that standard error is closed.
            _ => drop(std::io::stderr().write_all(line.as_bytes())),
        });
    }

    /// Runs the process to its end.
    pub fn run(&mut self) -> Exit {
        loop {
            if let Outcome::Exited(exit) = self.resume(Until::default(), None) {
                return exit;
            }
        }
    }

    /// Runs on. How a run is cut into calls of this has no effect on the guest.
    pub fn resume(&mut self, until: Until, mut observer: Option<&mut dyn Observer>) -> Outcome {
        let start = self.instructions();
        let end = until.instructions.map_or(u64::MAX, |count| start.saturating_add(count));
        let mut lookout = until.address.map(|address| Lookout { address, armed: false, reached: false });
        loop {
            if self.family.is_unattended() {
                self.run_child();
            }
            if let Some(notes) = &mut self.notes
                && let Some((outcome, thread, text)) = notes.waiting.pop_front()
            {
                notes.last = (thread, text);
                return outcome;
            }
            if let Some(exit) = self.exit {
                return Outcome::Exited(exit);
            }
            if self.instructions() >= end {
                return Outcome::Counted;
            }
            let Some(budget) = self.prepare() else { continue };
            let thread = self.current_thread();
            if self.notes.as_mut().is_some_and(|notes| std::mem::replace(&mut notes.thread, thread) != thread) {
                return Outcome::Switched;
            }
            let budget = budget.min(end - self.instructions());
            let stop = match (&mut lookout, observer.as_deref_mut()) {
                (Some(lookout), inner) => self.machine.run_observed(budget, &mut Both(lookout, inner)),
                (None, Some(observer)) => self.machine.run_observed(budget, observer),
                (None, None) => self.machine.run(budget),
            };
            match stop {
                _ if self.mends(stop) => {}
                Stop::Paused if lookout.as_ref().is_some_and(|lookout| lookout.reached) => return Outcome::Reached,
                Stop::Paused => return Outcome::Paused,
                Stop::Trap(trap) if until.trap && trap != Trap::Syscall => return Outcome::Trapped(trap),
                _ => self.handle(stop),
            }
        }
    }

    /// Runs a forked child to its end, which is also the end of the host process.
    pub(crate) fn run_child(&mut self) -> ! {
        loop {
            if let Some(exit) = self.exit {
                self.repay_loan();
                exit.imitate();
            }
            if let Some(budget) = self.prepare() {
                let stop = match &mut self.family.loan {
                    Some(loan) => self.machine.run_observed(budget, loan),
                    None => self.machine.run(budget),
                };
                if !self.mends(stop) {
                    self.handle(stop);
                }
            }
        }
    }

    /// Does one piece of the kernel's work. If there is none, says how many instructions the current thread may run.
    pub(crate) fn prepare(&mut self) -> Option<u64> {
        let (count, limit) = (self.instructions(), self.options.max_instructions.unwrap_or(u64::MAX));
        if let Some(trap) = self.raised {
            self.handle(Stop::Trap(trap));
        } else if self.machine.pending_branch().is_some() {
            return Some(1);
        } else if count >= limit {
            self.end(Exit::Failure(Failure::InstructionLimit(limit)));
        } else if count >= self.scheduler.next_look {
            if self.schedule().is_err() {
                self.end(Exit::Failure(Failure::Deadlock));
            }
        } else if let Some(call) = self.threads.current_mut().call.take() {
            self.attempt_call(call);
        } else if self.threads.current().has_news {
            self.deliver_signals();
        } else {
            return Some(self.scheduler.next_look.min(limit) - count);
        }
        None
    }

    /// Whether `stop` is a fault that the kernel has put right, so that the instruction can simply run again.
    pub(crate) fn mends(&mut self, stop: Stop) -> bool {
        matches!(stop, Stop::Trap(Trap::Memory(fault))
            if fault.cause == Cause::BeyondFile && self.follow_file_growth(fault.address))
    }

    fn handle(&mut self, stop: Stop) {
        let was_counted = self.raised.take().is_some();
        match stop {
            Stop::Trap(Trap::Syscall) => self.system_call(),
            Stop::Trap(trap) => {
                self.fault_ticks += if was_counted { 1 } else { 2 };
                let (pc, summary) = (self.pc(), self.notes.is_some().then(|| self.summarize_trap(trap)));
                if let Some((notes, summary)) = self.notes.as_mut().zip(summary) {
                    notes.waiting.push_back((Outcome::Faulted, notes.thread, summary));
                }
                let info = (self.abi.trap_signal)(self, trap);
                self.handled_fault = Some(Fault { pc, trap, signal: info.signal, thread: self.current_thread() });
                self.force_signal(info, Some(trap));
            }
            Stop::Limit | Stop::Paused => {}
        }
    }

    /// Ends the process, with a word on why if the guest cannot have said it.
    pub(crate) fn end(&mut self, exit: Exit) {
        if let Some(report) = self.last_words(exit) {
            self.say(&format!("isasim: {report}"));
        }
        for id in self.threads.ids().collect::<Vec<_>>() {
            self.release_robust_locks(id);
        }
        self.exit = Some(exit);
    }
}

/// Pauses at an address.
struct Lookout {
    address: u64,
    armed: bool,
    reached: bool,
}

/// The lookout, and then the caller's observer.
struct Both<'a, 'b>(&'a mut Lookout, Option<&'a mut (dyn Observer + 'b)>);

impl Observer for Both<'_, '_> {
    fn before(&mut self, insn: &Insn, regs: &Regs) -> ControlFlow<()> {
        self.0.reached = std::mem::replace(&mut self.0.armed, true) && insn.pc == self.0.address;
        match &mut self.1 {
            _ if self.0.reached => ControlFlow::Break(()),
            Some(observer) => observer.before(insn, regs),
            None => ControlFlow::Continue(()),
        }
    }

    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        self.1.as_mut().map_or(ControlFlow::Continue(()), |observer| observer.after(step))
    }
}
