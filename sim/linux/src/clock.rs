//! The guest's clocks, real or virtual, and its `timespec`s and `timeval`s. Times are in nanoseconds.

use crate::Process;
use crate::options::ClockMode;
use crate::record::Record;
use crate::threads::ThreadId;
use syscalls::Errno;

pub const SECOND: u64 = 1_000_000_000;

/// A virtual run starts this long after boot, since runtimes take a zero time for "none".
const VIRTUAL_UPTIME: u64 = 1000 * SECOND;

/// A virtual run starts at 2026-01-01 00:00:00 UTC.
const VIRTUAL_EPOCH: u64 = 1_767_225_600 * SECOND;

#[derive(Clone)]
pub struct Clock {
    mode: ClockMode,
    /// Virtual time that passed while no thread ran.
    idle: u64,
}

impl Clock {
    pub fn new(mode: ClockMode) -> Self {
        Self { mode, idle: 0 }
    }

    pub fn is_virtual(&self) -> bool {
        self.mode == ClockMode::Virtual
    }

    /// Moves the virtual clock on. Like the kernel's, it stops short of 2^63.
    pub fn skip(&mut self, time: u64) {
        self.idle = self.idle.saturating_add(time).min(i64::MAX as u64);
    }
}

/// One of the clocks that a guest can name.
#[derive(Clone, Copy, PartialEq)]
pub enum ClockId {
    Realtime,
    Monotonic,
    ProcessCpu,
    ThreadCpu(ThreadId),
}

impl ClockId {
    /// The clock on which waits for this one are kept.
    pub fn base(self) -> Self {
        if self == Self::Realtime { Self::Monotonic } else { self }
    }
}

impl Process {
    /// The monotonic clock, on which all deadlines lie.
    pub(crate) fn now(&self) -> u64 {
        match self.clock.mode {
            ClockMode::Real => self.host.now(libc::CLOCK_MONOTONIC),
            ClockMode::Virtual => VIRTUAL_UPTIME + self.instructions() + self.clock.idle,
        }
    }

    pub(crate) fn cpu_time(&self) -> u64 {
        match self.clock.mode {
            ClockMode::Real => self.host.now(libc::CLOCK_PROCESS_CPUTIME_ID),
            ClockMode::Virtual => self.instructions(),
        }
    }

    /// The time on `clock`. That of a thread which has exited stands at zero.
    pub(crate) fn time(&self, clock: ClockId) -> u64 {
        match clock {
            ClockId::Realtime if self.clock.is_virtual() => self.now() + (VIRTUAL_EPOCH - VIRTUAL_UPTIME),
            ClockId::Realtime => self.host.now(libc::CLOCK_REALTIME),
            ClockId::Monotonic => self.now(),
            ClockId::ProcessCpu => self.cpu_time(),
            ClockId::ThreadCpu(id) => self.thread_cpu_time(id).unwrap_or(0),
        }
    }

    pub(crate) fn clock_id(&self, number: u64) -> Result<ClockId, Errno> {
        use libc::*;
        // A negative number holds an inverted process or thread ID above three bits, of which 4 means a thread.
        let owner = !(number as i32 >> 3);
        match number as i32 {
            CLOCK_REALTIME | CLOCK_REALTIME_COARSE | CLOCK_TAI => Ok(ClockId::Realtime),
            CLOCK_MONOTONIC | CLOCK_MONOTONIC_RAW | CLOCK_MONOTONIC_COARSE | CLOCK_BOOTTIME => Ok(ClockId::Monotonic),
            CLOCK_PROCESS_CPUTIME_ID => Ok(ClockId::ProcessCpu),
            CLOCK_THREAD_CPUTIME_ID => Ok(ClockId::ThreadCpu(self.threads.current_id())),
            ..0 if number & 4 == 0 && (owner == 0 || owner == self.identity.pid) => Ok(ClockId::ProcessCpu),
            ..0 if number & 4 != 0 && owner == 0 => Ok(ClockId::ThreadCpu(self.threads.current_id())),
            ..0 if number & 4 != 0 && self.threads.get(owner).is_some() => Ok(ClockId::ThreadCpu(owner)),
            _ => Err(Errno::EINVAL),
        }
    }

    /// The current call's deadline, which is fixed on its first attempt.
    pub(crate) fn deadline_after(&mut self, duration: u64) -> u64 {
        let now = self.now();
        *self.attempt.deadline.get_or_insert(now.saturating_add(duration))
    }

    /// The current call's deadline, given as a `time` on `clock`.
    pub(crate) fn deadline_at(&mut self, clock: ClockId, time: u64) -> u64 {
        self.deadline_after(time.saturating_sub(self.time(clock)))
    }

    pub(crate) fn time_left(&self) -> u64 {
        self.attempt.deadline.map_or(0, |deadline| deadline.saturating_sub(self.now()))
    }

    /// The width of a `timespec`'s fields in the current call.
    pub(crate) fn time_width(&self) -> usize {
        if self.attempt.time64 { 8 } else { self.word_size() }
    }

    /// Seconds and a fraction, unchecked.
    pub(crate) fn fetch_time_pair(&self, address: u64) -> Result<[i64; 2], Errno> {
        let width = self.time_width();
        let pair = self.fetch(address, 2 * width)?;
        // In a 32-bit guest's 64-bit `timespec`, the fraction's upper half is padding.
        let fraction = pair.signed(width, width);
        Ok([pair.signed(0, width), if self.word_size() == 4 { (fraction as i32).into() } else { fraction }])
    }

    fn fetch_time(&self, address: u64, unit: u64) -> Result<u64, Errno> {
        match self.fetch_time_pair(address)? {
            [seconds, fraction] if seconds >= 0 && (fraction as u64) < SECOND / unit => {
                Ok((seconds as u64).saturating_mul(SECOND).saturating_add(fraction as u64 * unit))
            }
            _ => Err(Errno::EINVAL),
        }
    }

    pub(crate) fn fetch_timespec(&self, address: u64) -> Result<u64, Errno> {
        self.fetch_time(address, 1)
    }

    pub(crate) fn fetch_timeval(&self, address: u64) -> Result<u64, Errno> {
        self.fetch_time(address, 1000)
    }

    /// Each of `times` as seconds and a fraction in `unit`s.
    pub(crate) fn encode_times(&self, times: &[u64], unit: u64) -> Record {
        let mut record = self.record(0);
        for time in times {
            record.push(self.time_width(), time / SECOND);
            record.push(self.time_width(), time % SECOND / unit);
        }
        record
    }

    pub(crate) fn store_timespec(&mut self, address: u64, time: u64) -> Result<(), Errno> {
        self.store(address, &self.encode_times(&[time], 1))
    }

    pub(crate) fn store_timeval(&mut self, address: u64, time: u64) -> Result<(), Errno> {
        self.store(address, &self.encode_times(&[time], 1000))
    }
}
