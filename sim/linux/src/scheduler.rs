//! Whose turn it is, for how long, and what happens while nobody can run.

use crate::Process;
use crate::calls::Call;
use crate::descriptors::Reach;
use crate::host::Question;
use crate::options::HostAccess;
use crate::threads::Wait;

/// While threads run, the host is asked for news at most once in this many instructions.
const POLL_INTERVAL: u64 = 200_000;

/// The longest stretch without a look at timers and the host, whatever the quantum.
const MAX_STRETCH: u64 = 2_000_000;

/// Nanoseconds between attempts at a call that the host gives no notice for, such as `flock`.
const RECHECK_INTERVAL: u64 = 2_000_000;

/// Nanoseconds between looks at whether a debugger's user wants a wait broken off.
const INTERRUPT_INTERVAL: u64 = 100_000_000;

/// Counts are of the process's instructions.
#[derive(Clone)]
pub struct Scheduler {
    random: fastrand::Rng,
    turn_ends: u64,
    /// When to look at timers and the host next; never after `turn_ends`.
    pub next_look: u64,
    next_poll: u64,
    /// On the host's monotonic clock.
    next_recheck: u64,
    /// The process's CPU time when the current thread became current.
    cpu_time_at_switch: u64,
    /// Whether a debugger's user has just broken off a wait.
    pub was_interrupted: bool,
}

impl Scheduler {
    pub fn new(seed: u64) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        Self {
            random,
            turn_ends: 0,
            next_look: 0,
            next_poll: 0,
            next_recheck: 0,
            cpu_time_at_switch: 0,
            was_interrupted: false,
        }
    }
}

/// No thread can run, and nothing can ever wake one.
pub struct Deadlock;

impl Process {
    pub(crate) fn park(&mut self, call: Call, wait: Wait) {
        self.threads.park_current(call, wait);
        self.end_turn();
    }

    pub(crate) fn end_turn(&mut self) {
        (self.scheduler.turn_ends, self.scheduler.next_look) = (0, 0);
    }

    /// Starts the current thread's CPU time afresh, in a new process.
    pub(crate) fn reset_cpu_time(&mut self) {
        (self.threads.current_mut().cpu_time, self.scheduler.cpu_time_at_switch) = (0, self.cpu_time());
    }

    /// The CPU time that the thread `id` has used.
    pub(crate) fn thread_cpu_time(&self, id: i32) -> Option<u64> {
        let running = || self.cpu_time().saturating_sub(self.scheduler.cpu_time_at_switch);
        Some(self.threads.get(id)?.cpu_time + if id == self.threads.current_id() { running() } else { 0 })
    }

    /// Sees to timers and the host, and makes a thread that can run current, waiting for one if need be.
    pub(crate) fn schedule(&mut self) -> Result<(), Deadlock> {
        let count = self.instructions();
        if count >= self.scheduler.next_poll {
            self.scheduler.next_poll = count + POLL_INTERVAL;
            self.poll_host(Some(0));
        }
        self.pass_time();
        while !self.threads.current_can_run() && self.threads.ready_count() == 0 {
            if let Some(interrupt) = &self.interrupt
                && self.host.log.once(Question::Interrupted, || (interrupt(), 0)).unwrap_or(true)
            {
                self.scheduler.was_interrupted = true;
                return Ok(());
            }
            self.idle()?;
            self.pass_time();
        }
        if count >= self.scheduler.turn_ends {
            self.switch_thread();
            self.scheduler.turn_ends = count.saturating_add(self.draw_turn());
        }
        // Under the virtual clock a deadline is met to the instruction.
        let until_deadline =
            self.next_deadline().filter(|_| self.clock.is_virtual()).map(|at| at.saturating_sub(self.now()));
        let stretch = until_deadline.unwrap_or(u64::MAX).clamp(1, MAX_STRETCH);
        self.scheduler.next_look = self.scheduler.turn_ends.min(count + stretch);
        Ok(())
    }

    /// The length of a turn: the quantum on average. Now and then a short one is drawn out, so that an LL/SC
    /// sequence gets through at any quantum.
    fn draw_turn(&mut self) -> u64 {
        const LONGEST_SEQUENCE: u64 = 64;
        let (quantum, random) = (self.options.quantum.get(), &mut self.scheduler.random);
        let turn = random.u64(quantum.div_ceil(2)..=quantum.saturating_add(quantum / 2));
        if turn < LONGEST_SEQUENCE && random.u8(..16) == 0 { LONGEST_SEQUENCE } else { turn }
    }

    fn switch_thread(&mut self) {
        // Threads take turns roughly in order, with more freedom the more CPUs they believe they have.
        let choices = self.threads.ready_count().min(self.options.cpus.get().max(2));
        if choices > 0 {
            let now = self.cpu_time();
            self.threads.current_mut().cpu_time += now.saturating_sub(self.scheduler.cpu_time_at_switch);
            self.scheduler.cpu_time_at_switch = now;
            self.machine.regs.clear_reservation();
            self.threads.switch(self.scheduler.random.u32(..choices as u32) as usize, &mut self.machine.regs);
            self.statistics.thread_switches += 1;
        }
    }

    fn pass_time(&mut self) {
        self.threads.wake_overdue(self.now());
        self.expire_timers();
    }

    fn next_deadline(&self) -> Option<u64> {
        // As in Linux, a time that takes more than 63 bits never comes.
        self.threads.next_deadline().into_iter().chain(self.next_timer()).min().filter(|&time| time < i64::MAX as u64)
    }

    /// Waits for the next deadline or for the host.
    fn idle(&mut self) -> Result<(), Deadlock> {
        let timeout = self.next_deadline().map(|deadline| deadline.saturating_sub(self.now()));
        if !self.clock.is_virtual() && timeout.is_some() {
            self.poll_host(timeout);
            return Ok(());
        }
        if self.poll_host(Some(0)) {
            return Ok(());
        }
        let depends_on_host =
            self.family.has_children() || self.threads.host_waits().any(|(_, wait)| wait.reach == Reach::Outside);
        match timeout {
            Some(timeout) if !depends_on_host => self.clock.skip(timeout),
            None if !depends_on_host && self.options.host_access != HostAccess::Owner => return Err(Deadlock),
            _ => {
                let start = self.host.now(libc::CLOCK_MONOTONIC);
                self.poll_host(timeout);
                let elapsed = self.host.now(libc::CLOCK_MONOTONIC) - start;
                self.clock.skip(elapsed.min(timeout.unwrap_or(u64::MAX)));
            }
        }
        Ok(())
    }

    /// Waits up to `timeout` for the host, and wakes the threads that it has news for. Tells whether it had any.
    fn poll_host(&mut self, mut timeout: Option<u64>) -> bool {
        let (mut wanted, mut owners, mut rechecking) = (Vec::new(), Vec::new(), Vec::new());
        for (id, wait) in self.threads.host_waits() {
            wanted.extend(&wait.descriptors);
            owners.resize(wanted.len(), id);
            rechecking.extend(wait.rechecks.then_some(id));
        }
        wanted.extend(self.host.signal_fd().map(|fd| (fd, libc::POLLIN)));
        if wanted.is_empty() && rechecking.is_empty() && timeout == Some(0) {
            return false;
        }
        if !rechecking.is_empty() {
            timeout = Some(timeout.unwrap_or(u64::MAX).min(RECHECK_INTERVAL));
        }
        if self.interrupt.is_some() {
            timeout = Some(timeout.unwrap_or(u64::MAX).min(INTERRUPT_INTERVAL));
        }
        // If the host cannot poll that many, each waiter finds out for itself.
        let events = self.host.poll(&wanted, timeout).unwrap_or_else(|_| vec![libc::POLLERR; wanted.len()]);
        for index in (0..events.len()).filter(|&index| events[index] != 0) {
            match owners.get(index) {
                Some(&id) => self.threads.wake(id),
                None => self.receive_host_signals(),
            }
        }
        if !rechecking.is_empty() && self.host.now(libc::CLOCK_MONOTONIC) >= self.scheduler.next_recheck {
            self.scheduler.next_recheck = self.host.now(libc::CLOCK_MONOTONIC) + RECHECK_INTERVAL;
            rechecking.into_iter().for_each(|id| self.threads.wake(id));
        }
        self.threads.current_can_run() || self.threads.ready_count() > 0
    }
}
