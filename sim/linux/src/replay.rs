//! What a debugger needs: running tick by tick, snapshots of the kernel's state, and repeating what has run.
//!
//! A tick is an instruction that completes, a fault, or the delivery of a fault's signal. All other work of the kernel
//! belongs to the tick before it, so between ticks the current thread stands at the instruction that runs next.

use crate::calls::Dispatch;
use crate::calls::limits::{Bound, Limits};
use crate::calls::spawn::Family;
use crate::clock::Clock;
use crate::descriptors::Descriptors;
use crate::host::{HostFd, Position, host};
use crate::report::Fault;
use crate::scheduler::Scheduler;
use crate::signal::{SignalInfo, Signals};
use crate::space::Space;
use crate::threads::Threads;
use crate::timers::{Timer, TimerId};
use crate::{Exit, Process, Signal, Statistics};
use isasim_core::{Insn, Regs, Trap};
use isasim_engine::{Observer, Step, Stop};
use std::collections::BTreeMap;
use std::ffi::CString;
use std::io;
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

/// Says whether the user wants the guest stopped.
pub type Interrupt = Arc<dyn Fn() -> bool + Send + Sync>;

/// Why [`Process::advance`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The time has come, or a fault or the end of the process came first.
    Settled,
    /// The next instruction has a breakpoint.
    Breakpoint,
    /// Watched bytes may have been touched on the way here. The kernel may have work left.
    Touched,
    /// Memory's journal has ended. The kernel may have work left.
    JournalEnded,
    /// The user interrupted a wait for the host.
    Waiting,
}

macro_rules! snapshot_of {
    ($($field:ident: $type:ty,)*) => {
        /// A process at one time, without its memory.
        pub struct Snapshot {
            regs: Box<Regs>,
            instructions: u64,
            position: Position,
            $($field: $type,)*
        }

        impl Process {
            /// There is none between a branch and its delay slot.
            pub fn snapshot(&self) -> Option<Snapshot> {
                self.machine.pending_branch().is_none().then(|| Snapshot {
                    regs: self.machine.regs.clone(),
                    instructions: self.instructions(),
                    position: self.host.log.position(),
                    $($field: self.$field.clone(),)*
                })
            }

            fn restore_kernel(&mut self, snapshot: &Snapshot) {
                $(self.$field.clone_from(&snapshot.$field);)*
            }
        }
    };
}

snapshot_of! {
    dispatch: Dispatch,
    space: Space,
    family: Family,
    limits: Limits,
    warned: Vec<Bound>,
    files: Descriptors,
    threads: Threads,
    scheduler: Scheduler,
    signals: Signals,
    clock: Clock,
    timers: BTreeMap<TimerId, Timer>,
    timers_created: i32,
    random: fastrand::Rng,
    handled_fault: Option<Fault>,
    raised: Option<Trap>,
    fault_ticks: u64,
    statistics: Statistics,
    exit: Option<Exit>,
}

impl Snapshot {
    pub fn time(&self) -> u64 {
        self.instructions + self.fault_ticks
    }

    /// About how much memory it takes, in bytes.
    pub fn size(&self) -> usize {
        const THREAD: usize = size_of::<Regs>() + 512;
        size_of::<Self>() + (self.threads.count() + 2) * THREAD + self.files.bound() * 128
    }
}

/// Pauses after one instruction.
struct Single<'a, 'b>(&'a mut (dyn Observer + 'b));

impl Observer for Single<'_, '_> {
    fn before(&mut self, insn: &Insn, regs: &Regs) -> ControlFlow<()> {
        let _ = self.0.before(insn, regs);
        ControlFlow::Continue(())
    }

    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let _ = self.0.after(step);
        ControlFlow::Break(())
    }
}

impl Process {
    /// Keeps the host's answers from now on. Under `interrupt`, a wait for the host can be broken off.
    pub fn start_recording(&mut self, interrupt: Interrupt) {
        self.host.log.switch(true);
        self.interrupt = Some(interrupt);
    }

    /// Lets the process go on by itself. It must not be in its past.
    pub fn stop_recording(&mut self) {
        self.host.log.switch(false);
        self.interrupt = None;
        self.machine.memory.stop_debugging();
    }

    /// How many ticks have passed.
    pub fn ticks(&self) -> u64 {
        self.instructions() + self.fault_ticks
    }

    /// The fault that the last tick was, whose signal the next one delivers.
    pub fn fault(&self) -> Option<Trap> {
        self.raised.filter(|trap| *trap != Trap::Syscall)
    }

    /// The signal that most ports make of it.
    pub fn fault_signal(&self) -> Option<Signal> {
        self.fault().map(|trap| SignalInfo::for_trap(trap, self.pc()).signal)
    }

    /// Lets the instruction that has faulted run again.
    pub fn cancel_fault(&mut self) {
        self.raised.take_if(|trap| *trap != Trap::Syscall);
    }

    pub fn exit(&self) -> Option<Exit> {
        self.exit
    }

    /// Runs until the time is `end`. With an observer every instruction is seen, and breakpoints and watches stop
    /// nothing. Without one, a branch at the very end takes its delay slot along.
    pub fn advance(&mut self, end: u64, mut observer: Option<&mut dyn Observer>) -> Progress {
        let had_journal = self.machine.memory.has_journal();
        loop {
            if self.family.is_unattended() {
                self.run_child();
            }
            if had_journal && !self.machine.memory.has_journal() {
                return Progress::JournalEnded;
            }
            if observer.is_none() && self.machine.memory.is_touched() {
                return Progress::Touched;
            }
            if std::mem::take(&mut self.scheduler.was_interrupted) {
                return Progress::Waiting;
            }
            if self.exit.is_some() || self.fault().is_some() && self.ticks() >= end {
                return Progress::Settled;
            }
            let Some(budget) = self.prepare() else { continue };
            let stop = match observer.as_deref_mut() {
                _ if self.ticks() >= end => return Progress::Settled,
                Some(observer) => {
                    let stop = self.machine.run_observed(1, &mut Single(observer));
                    // What is left is the kernel's.
                    self.machine.memory.forget_touches();
                    stop
                }
                None => self.machine.run(budget.min(end - self.ticks())),
            };
            match stop {
                _ if self.mends(stop) => {}
                Stop::Trap(Trap::Syscall) => self.raised = Some(Trap::Syscall),
                Stop::Trap(trap) => {
                    (self.raised, self.fault_ticks) = (Some(trap), self.fault_ticks + 1);
                    if observer.is_some() || !self.machine.memory.is_touched() {
                        return Progress::Settled;
                    }
                }
                Stop::Paused if observer.is_none() && !self.machine.memory.is_touched() => return Progress::Breakpoint,
                Stop::Paused | Stop::Limit => {}
            }
        }
    }

    /// Goes back to a snapshot. Memory is the caller's to put back.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        let log = self.host.log.clone();
        self.host_descriptors().for_each(|fd| fd.entrust(None));
        self.restore_kernel(snapshot);
        self.host_descriptors().for_each(|fd| fd.entrust(Some(&log)));
        log.rewind(snapshot.position);
        self.machine.regs.clone_from(&snapshot.regs);
        self.machine.set_instructions(snapshot.instructions);
        self.machine.forget_branch();
    }

    fn host_descriptors(&mut self) -> impl Iterator<Item = &mut HostFd> {
        self.files.hosts_mut().chain(self.family.hosts_mut())
    }

    /// Whether the host's next answer comes from the log.
    pub fn is_replaying(&self) -> bool {
        self.host.log.is_replaying()
    }

    /// Whether a replay has asked the host something other than the first run did.
    pub fn has_diverged(&self) -> bool {
        self.host.log.has_diverged()
    }

    /// The memory that the host's answers take, in bytes.
    pub fn log_size(&self) -> usize {
        self.host.log.size()
    }

    /// Drops the host's answers from before a snapshot, or else from before now.
    pub fn forget_past(&mut self, oldest: Option<&Snapshot>) {
        self.host.log.forget_before(oldest.map_or_else(|| self.host.log.position(), |snapshot| snapshot.position));
    }

    /// Drops the host's answers from after now, so that it is asked again. Files are opened again and moved back as far
    /// as they were read; whatever else has happened on the host stays.
    pub fn forget_future(&mut self) -> io::Result<()> {
        let log = self.host.log.clone();
        let held = self.files.hosts_mut().chain(self.family.hosts_mut()).map(|fd| &*fd);
        Ok(log.forget_future(held.chain(self.host.own_descriptor()))?)
    }

    pub fn thread_registers_mut(&mut self, id: i32) -> Option<&mut Regs> {
        if id == self.current_thread() {
            Some(&mut self.machine.regs)
        } else {
            Some(&mut self.threads.get_mut(id)?.regs)
        }
    }

    /// The system call that a thread waits in.
    pub fn waiting_call(&self, id: i32) -> Option<&'static str> {
        Some(self.threads.get(id)?.call.as_ref()?.name())
    }

    /// The auxiliary vector, as the guest has it.
    pub fn auxiliary_vector(&self) -> &[u8] {
        &self.program.auxv
    }

    /// The program's absolute path.
    pub fn program_path(&self) -> &Path {
        &self.program.path
    }

    /// Gives the guest a file as its standard input.
    pub fn redirect_input(&mut self, path: &Path) -> io::Result<()> {
        let path = CString::new(path.as_os_str().as_bytes())?;
        let flags = libc::O_RDONLY | libc::O_CLOEXEC | libc::O_NONBLOCK;
        let file = self.host.adopt(host!(self, openat, libc::AT_FDCWD, &path, flags)?);
        host!(self, fcntl, &file, libc::F_SETFL, 0)?;
        self.install_at(0, self.describe(file, 0));
        Ok(())
    }
}
