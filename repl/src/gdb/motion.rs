//! Moving the guest as GDB asks, and stopping where GDB expects it to.

use gdbstub::common::{Signal, Tid};
use gdbstub::stub::MultiThreadStopReason as Reason;
use gdbstub::target::ext::base::multithread::{
    MultiThreadResume, MultiThreadSchedulerLocking, MultiThreadSchedulerLockingOps, MultiThreadSingleStep,
    MultiThreadSingleStepOps,
};
use gdbstub::target::ext::base::reverse_exec::{
    ReplayLogPosition, ReverseCont, ReverseContOps, ReverseStep, ReverseStepOps,
};
use gdbstub::target::ext::breakpoints::WatchKind;
use isasim_linux::Exit;
use isasim_sim::Error;
use isasim_sim::debug::{Hit, Stop, Trigger};

use super::Stub;

/// How GDB wants the guest to move.
#[derive(Default)]
pub struct Request {
    is_backwards: bool,
    stepped: Option<i32>,
    continued: Vec<i32>,
    /// Whether GDB wants the other threads to stand still. They cannot, or the run would change; but they stop nothing.
    is_locked: bool,
    passes_signal: bool,
}

pub fn tid(thread: i32) -> Tid {
    Tid::new(thread as usize).unwrap_or(Tid::MIN)
}

/// GDB's own number for a signal.
fn gdb_signal(signal: isasim_linux::Signal) -> Signal {
    const STANDARD: [u8; 31] = [
        1, 2, 3, 4, 5, 6, 10, 8, 9, 30, 11, 31, 13, 14, 15, 143, 20, 19, 17, 18, 21, 22, 16, 24, 25, 26, 27, 28, 23,
        32, 12,
    ];
    match signal.number() {
        number @ 1..=31 => Signal(STANDARD[number as usize - 1]),
        number @ 33..=63 => Signal(number as u8 + 12),
        _ => Signal::UNKNOWN,
    }
}

impl Stub {
    fn current(&self) -> i32 {
        self.debugger.process().current_thread()
    }

    /// GDB takes a branch and its delay slot for one instruction.
    fn is_in_delay_slot(&self) -> bool {
        self.debugger.process().machine().pending_branch().is_some()
    }

    fn leave_delay_slot(&mut self) -> Result<(), Error> {
        if self.is_in_delay_slot() && self.debugger.back(1)? != Stop::Done {
            self.debugger.step()?;
        }
        Ok(())
    }

    fn watch_reason(&self, thread: i32, Hit { point, address, .. }: Hit) -> Reason<u64> {
        let kind = match self.debugger.points.get(&point).map(|point| &point.trigger) {
            Some(Trigger::Memory(watch)) if watch.reads && watch.writes => WatchKind::ReadWrite,
            Some(Trigger::Memory(watch)) if watch.reads => WatchKind::Read,
            _ => WatchKind::Write,
        };
        Reason::Watch { tid: tid(thread), kind, addr: address }
    }

    fn go_forwards(&mut self) -> Result<(i32, Stop), Error> {
        if std::mem::take(&mut self.has_reported_fault) && !self.request.passes_signal {
            self.debugger.retry()?;
        }
        // Where GDB has left a breakpoint under the program counter, hardware would stop at once.
        let mut first = self.debugger.stop_at_entry().filter(|stop| matches!(stop, Stop::Breakpoint(_)));
        loop {
            let stop = match (self.request.stepped, first.take()) {
                (Some(thread), Some(stop)) if thread != self.current() => stop,
                (Some(thread), _) => match self.debugger.step_thread(thread)? {
                    Stop::Done | Stop::Breakpoint(_) if self.current() == thread && self.is_in_delay_slot() => continue,
                    stop => stop,
                },
                (None, Some(stop)) => stop,
                (None, None) => self.debugger.resume(u64::MAX)?,
            };
            let thread = match stop {
                Stop::Watchpoint(_) => self.debugger.last_tick().thread,
                Stop::Done => self.request.stepped.unwrap_or(self.current()),
                _ => self.current(),
            };
            let thread = if self.debugger.regs_of(thread).is_some() { thread } else { self.current() };
            let is_resumed = self.request.stepped == Some(thread) || self.request.continued.contains(&thread);
            if is_resumed || !self.request.is_locked || !matches!(stop, Stop::Breakpoint(_) | Stop::Watchpoint(_)) {
                if matches!(stop, Stop::Watchpoint(_)) && self.description.watches_stop_early {
                    self.debugger.back(1)?;
                    self.leave_delay_slot()?;
                }
                return Ok((thread, stop));
            }
        }
    }

    fn go_backwards(&mut self) -> Result<(i32, Stop), Error> {
        self.has_reported_fault = false;
        let stop = match self.request.stepped {
            Some(thread) => self.step_back(thread)?,
            None => self.debugger.reverse_continue()?,
        };
        let thread = self.current();
        if matches!(stop, Stop::Watchpoint(_)) && self.description.watches_stop_early {
            self.debugger.step()?;
        }
        self.leave_delay_slot()?;
        Ok((thread, stop))
    }

    fn step_back(&mut self, thread: i32) -> Result<Stop, Error> {
        match self.debugger.back_in_thread(thread)? {
            Stop::Done => Ok(self.debugger.next_hit()?.map_or(Stop::Done, Stop::Watchpoint)),
            stop => Ok(stop),
        }
    }

    /// Does what GDB has asked for. There is no reason if GDB has spoken meanwhile.
    pub(super) fn carry_out(&mut self) -> Result<Option<Reason<u64>>, Error> {
        let (thread, stop) = if self.request.is_backwards { self.go_backwards()? } else { self.go_forwards()? };
        let signalled = |signal| Reason::SignalWithThread { tid: tid(thread), signal };
        Ok(Some(match stop {
            Stop::Interrupted => return Ok(None),
            Stop::Breakpoint(_) => Reason::SwBreak(tid(thread)),
            Stop::Watchpoint(hit) => self.watch_reason(thread, hit),
            Stop::Fault(_) => {
                self.has_reported_fault = true;
                signalled(self.debugger.process().fault_signal().map_or(Signal::SIGTRAP, gdb_signal))
            }
            Stop::Exited(Exit::Status(status)) => Reason::Exited(status),
            Stop::Exited(Exit::Signal(signal)) => Reason::Terminated(gdb_signal(signal)),
            Stop::Exited(Exit::Failure(_)) => Reason::Exited(Exit::FAILURE_STATUS),
            Stop::HistoryStart => Reason::ReplayLog { tid: Some(tid(thread)), pos: ReplayLogPosition::Begin },
            Stop::Done | Stop::Returned | Stop::Limit(_) => signalled(Signal::SIGTRAP),
        }))
    }

    pub(super) fn interrupted(&mut self) -> Result<Reason<u64>, Error> {
        self.leave_delay_slot()?;
        let thread = self.debugger.process().thread_registers().next().map_or(self.current(), |(thread, _)| thread);
        Ok(Reason::SignalWithThread { tid: tid(thread), signal: Signal::SIGINT })
    }
}

impl MultiThreadResume for Stub {
    fn resume(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn clear_resume_actions(&mut self) -> Result<(), Error> {
        self.request = Request::default();
        Ok(())
    }

    fn set_resume_action_continue(&mut self, thread: Tid, signal: Option<Signal>) -> Result<(), Error> {
        self.request.continued.push(thread.get() as i32);
        self.request.passes_signal |= signal.is_some();
        Ok(())
    }

    fn support_single_step(&mut self) -> Option<MultiThreadSingleStepOps<'_, Self>> {
        Some(self)
    }

    fn support_reverse_step(&mut self) -> Option<ReverseStepOps<'_, Tid, Self>> {
        Some(self)
    }

    fn support_reverse_cont(&mut self) -> Option<ReverseContOps<'_, Tid, Self>> {
        Some(self)
    }

    fn support_scheduler_locking(&mut self) -> Option<MultiThreadSchedulerLockingOps<'_, Self>> {
        Some(self)
    }
}

impl MultiThreadSingleStep for Stub {
    fn set_resume_action_step(&mut self, thread: Tid, signal: Option<Signal>) -> Result<(), Error> {
        self.request.stepped = Some(thread.get() as i32);
        self.request.passes_signal |= signal.is_some();
        Ok(())
    }
}

impl MultiThreadSchedulerLocking for Stub {
    fn set_resume_action_scheduler_lock(&mut self) -> Result<(), Error> {
        self.request.is_locked = true;
        Ok(())
    }
}

impl ReverseStep<Tid> for Stub {
    fn reverse_step(&mut self, thread: Tid) -> Result<(), Error> {
        let stepped = Some(thread.get() as i32).filter(|&thread| self.debugger.regs_of(thread).is_some());
        self.request = Request { is_backwards: true, stepped: stepped.or(Some(self.current())), ..Request::default() };
        Ok(())
    }
}

impl ReverseCont<Tid> for Stub {
    fn reverse_cont(&mut self) -> Result<(), Error> {
        self.request = Request { is_backwards: true, ..Request::default() };
        Ok(())
    }
}
