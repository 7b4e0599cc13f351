//! Interval timers, POSIX timers and timerfds, all kept on the guest's own clocks.

use crate::Process;
use crate::clock::ClockId;
use crate::descriptors::Kind;
use crate::signal::{Detail, Signal, SignalInfo, Target, code};
use crate::threads::ThreadId;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TimerId {
    /// `setitimer`'s, by the signal that it sends.
    Interval(Signal),
    Posix(i32),
    Descriptor(i32),
}

/// The signal of a POSIX timer.
#[derive(Clone, Copy)]
pub struct Notice {
    pub signal: Signal,
    pub value: u64,
    pub thread: Option<ThreadId>,
}

#[derive(Clone, Copy)]
pub struct Timer {
    pub clock: ClockId,
    /// On the base of `clock`.
    pub expiry: Option<u64>,
    pub interval: u64,
    pub notice: Option<Notice>,
    /// How many expiries were merged into the signal that was delivered last.
    pub overrun: i32,
}

impl Timer {
    pub fn new(clock: ClockId, notice: Option<Notice>) -> Self {
        Self { clock, expiry: None, interval: 0, notice, overrun: 0 }
    }
}

impl Process {
    /// The earliest expiry that can come while no thread runs.
    pub(crate) fn next_timer(&self) -> Option<u64> {
        self.timers
            .values()
            .filter(|timer| timer.clock.base() == ClockId::Monotonic)
            .filter_map(|timer| timer.expiry)
            .min()
    }

    pub(crate) fn expire_timers(&mut self) {
        let due = self.timers.iter().filter_map(|(&id, &timer)| {
            let expiry = timer.expiry?;
            Some((id, timer, expiry, self.time(timer.clock.base()).checked_sub(expiry)?))
        });
        for (id, timer, expiry, late) in due.collect::<Vec<_>>() {
            let missed = late.checked_div(timer.interval).unwrap_or(0);
            let next = expiry.saturating_add(timer.interval.saturating_mul(missed + 1));
            self.timers.insert(id, Timer { expiry: (timer.interval != 0).then_some(next), ..timer });
            self.notify(id, &timer, missed);
        }
    }

    fn notify(&mut self, id: TimerId, timer: &Timer, missed: u64) {
        // Profiling signals go to the thread that used the time.
        let current = Target::Process { prefer: self.threads.current_id() };
        let anyone = if timer.clock == ClockId::ProcessCpu { current } else { self.whole_process() };
        // The thread may be gone, or its queue full; then the signal is lost, as in Linux.
        let _ = match (id, timer.notice) {
            (TimerId::Interval(signal), _) => self.raise(anyone, SignalInfo::from_kernel(signal)),
            (TimerId::Posix(id), Some(Notice { signal, value, thread })) => {
                let detail = Detail::Timer { id, overrun: missed.try_into().unwrap_or(i32::MAX), value };
                self.raise(thread.map_or(anyone, Target::Thread), SignalInfo { signal, code: code::SI_TIMER, detail })
            }
            (TimerId::Posix(_), None) => return,
            (TimerId::Descriptor(_), _) => {
                if let Some((_, entry)) = self.files.iter().find(|(_, entry)| entry.kind == Kind::Timer(id)) {
                    self.add_to_counter(entry.host.raw(), missed + 1);
                }
                return;
            }
        };
    }

    pub(crate) fn note_overrun(&mut self, id: i32, overrun: i32) {
        self.timers.entry(TimerId::Posix(id)).and_modify(|timer| timer.overrun = overrun);
    }
}
