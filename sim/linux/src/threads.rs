//! Guest threads, and what parked ones wait for.

use crate::calls::Call;
use crate::descriptors::{Open, Reach};
use crate::signal::{AltStack, Pending, Signal, SignalSet};
use isasim_core::Regs;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// A thread's ID as the guest sees it. The first thread's is the process ID.
pub type ThreadId = i32;

/// Further threads are numbered from here, beyond any process ID that the host can have.
const FIRST_THREAD_ID: ThreadId = 5_000_001;

/// What a signal's handler does to a waiting call.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Interruption {
    /// It starts again under `SA_RESTART`, and otherwise fails with EINTR.
    #[default]
    Restartable,
    /// It fails with EINTR.
    Fails,
    /// It always starts again.
    Restarts,
    /// The handler waits for the call; only a fatal signal ends that.
    Deferred,
}

/// Something inside the process that ends a wait.
#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    Futex { address: u64, bits: u32 },
    Signals(SignalSet),
    Child,
}

/// The reasons for trying a parked call again. Any one is enough, and so is a signal.
#[derive(Clone, Default)]
pub struct Wait {
    /// Host descriptors, with the poll events of interest.
    pub descriptors: Vec<(i32, i16)>,
    pub reach: Reach,
    /// On the process's monotonic clock.
    pub deadline: Option<u64>,
    pub event: Option<Event>,
    /// For what the host gives no notice of: try again every so often.
    pub rechecks: bool,
    pub interruption: Interruption,
}

impl Wait {
    pub fn descriptor(file: Open, events: i16) -> Self {
        Self { descriptors: vec![(file.host, events)], reach: file.reach, ..Self::default() }
    }

    pub fn until(deadline: Option<u64>) -> Self {
        Self { deadline, interruption: Interruption::Fails, ..Self::default() }
    }

    pub fn recheck() -> Self {
        Self { rechecks: true, reach: Reach::Outside, ..Self::default() }
    }

    fn involves_host(&self) -> bool {
        self.rechecks || !self.descriptors.is_empty() || self.reach == Reach::Outside
    }
}

#[derive(Clone, Default)]
pub struct Thread {
    /// Stale while the thread is current, when its registers are the machine's.
    pub regs: Box<Regs>,
    /// The call to try again before the thread runs on.
    pub call: Option<Call>,
    /// Set while it is parked.
    wait: Option<Wait>,
    pub mask: SignalSet,
    /// The mask to go back to after a call such as `sigsuspend`.
    pub saved_mask: Option<SignalSet>,
    pub pending: Pending,
    /// Whether it should look at the pending signals.
    pub has_news: bool,
    pub alt_stack: AltStack,
    pub clear_tid_address: u64,
    pub robust_list: u64,
    /// Nanoseconds, up to when it last became current.
    pub cpu_time: u64,
    pub name: Vec<u8>,
    /// The current thread stays in the table after its exit, until another takes over.
    has_exited: bool,
}

impl Thread {
    /// Whether it would handle or accept `signal`.
    pub fn takes(&self, signal: Signal) -> bool {
        !self.mask.contains(signal) || self.accepts(signal)
    }

    fn accepts(&self, signal: Signal) -> bool {
        matches!(self.wait, Some(Wait { event: Some(Event::Signals(set)), .. }) if set.contains(signal))
    }
}

/// All threads. Each is current, ready or parked; the current one may be parked too while no other is ready.
#[derive(Clone)]
pub struct Threads {
    current: Thread,
    current_id: ThreadId,
    others: BTreeMap<ThreadId, Thread>,
    next_id: ThreadId,
    /// Those that can run, apart from the current one, in the order in which they became ready.
    ready: VecDeque<ThreadId>,
    deadlines: BTreeSet<(u64, ThreadId)>,
    futexes: BTreeMap<u64, VecDeque<ThreadId>>,
    host_waiters: BTreeSet<ThreadId>,
}

impl Threads {
    pub fn new(id: ThreadId, first: Thread) -> Self {
        let (others, ready, deadlines, futexes, host_waiters) = Default::default();
        Self {
            current: first,
            current_id: id,
            others,
            next_id: FIRST_THREAD_ID,
            ready,
            deadlines,
            futexes,
            host_waiters,
        }
    }

    /// Drops every thread but the current one, which becomes `id`, as after `fork` or `exec`.
    pub fn keep_only_current(&mut self, id: ThreadId) {
        *self = Self::new(id, std::mem::take(&mut self.current));
    }

    pub fn current(&self) -> &Thread {
        &self.current
    }

    pub fn current_mut(&mut self) -> &mut Thread {
        &mut self.current
    }

    pub fn current_id(&self) -> ThreadId {
        self.current_id
    }

    pub fn current_can_run(&self) -> bool {
        self.current.wait.is_none() && !self.current.has_exited
    }

    pub fn get(&self, id: ThreadId) -> Option<&Thread> {
        if id == self.current_id {
            Some(&self.current).filter(|thread| !thread.has_exited)
        } else {
            self.others.get(&id)
        }
    }

    pub fn get_mut(&mut self, id: ThreadId) -> Option<&mut Thread> {
        match id == self.current_id {
            true => Some(&mut self.current).filter(|thread| !thread.has_exited),
            false => self.others.get_mut(&id),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = ThreadId> {
        (!self.current.has_exited).then_some(self.current_id).into_iter().chain(self.others.keys().copied())
    }

    pub fn all(&self) -> impl Iterator<Item = &Thread> {
        [&self.current].into_iter().chain(self.others.values())
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Thread> {
        [&mut self.current].into_iter().chain(self.others.values_mut())
    }

    pub fn count(&self) -> usize {
        self.others.len() + usize::from(!self.current.has_exited)
    }

    pub fn ready_count(&self) -> usize {
        self.ready.len()
    }

    pub fn spawn(&mut self, thread: Thread) -> ThreadId {
        let id = self.next_id;
        self.next_id += 1;
        self.others.insert(id, thread);
        self.ready.push_back(id);
        id
    }

    pub fn exit_current(&mut self) {
        self.current.has_exited = true;
    }

    /// Makes the `index`th ready thread current, exchanging its registers with the machine's `regs`.
    pub fn switch(&mut self, index: usize, regs: &mut Box<Regs>) {
        let Some((id, next)) = self.ready.remove(index).and_then(|id| self.others.remove_entry(&id)) else { return };
        if self.current_can_run() {
            self.ready.push_back(self.current_id);
        }
        let (former_id, mut former) =
            (std::mem::replace(&mut self.current_id, id), std::mem::replace(&mut self.current, next));
        std::mem::swap(regs, &mut former.regs);
        std::mem::swap(regs, &mut self.current.regs);
        if !former.has_exited {
            self.others.insert(former_id, former);
        }
    }

    pub fn park_current(&mut self, call: Call, wait: Wait) {
        let id = self.current_id;
        self.deadlines.extend(wait.deadline.map(|deadline| (deadline, id)));
        self.host_waiters.extend(wait.involves_host().then_some(id));
        if let Some(Event::Futex { address, .. }) = wait.event {
            self.futexes.entry(address).or_default().push_back(id);
        }
        (self.current.call, self.current.wait) = (Some(call), Some(wait));
    }

    /// Lets a parked thread try its call again.
    pub fn wake(&mut self, id: ThreadId) {
        let Some(wait) = self.get_mut(id).and_then(|thread| thread.wait.take()) else { return };
        if let Some(deadline) = wait.deadline {
            self.deadlines.remove(&(deadline, id));
        }
        if let Some(Event::Futex { address, .. }) = wait.event {
            self.leave_futex(address, id);
        }
        self.host_waiters.remove(&id);
        if id != self.current_id {
            self.ready.push_back(id);
        }
    }

    fn leave_futex(&mut self, address: u64, id: ThreadId) {
        let Some(queue) = self.futexes.get_mut(&address) else { return };
        if let Some(index) = queue.iter().position(|&waiter| waiter == id) {
            queue.remove(index);
        }
        if queue.is_empty() {
            self.futexes.remove(&address);
        }
    }

    /// Tells a thread that `signal` is pending for it.
    pub fn alert(&mut self, id: ThreadId, signal: Signal) {
        let Some(thread) = self.get_mut(id).filter(|thread| thread.takes(signal)) else { return };
        thread.has_news = true;
        self.wake(id);
    }

    /// Wakes those of the threads that wait for the host whose wait is `concerned`.
    pub fn wake_all(&mut self, concerned: impl Fn(&Wait) -> bool) {
        let waiters: Vec<_> = self.host_waits().filter(|(_, wait)| concerned(wait)).map(|(id, _)| id).collect();
        waiters.into_iter().for_each(|id| self.wake(id));
    }

    pub fn host_waits(&self) -> impl Iterator<Item = (ThreadId, &Wait)> {
        self.host_waiters.iter().filter_map(|&id| Some((id, self.get(id)?.wait.as_ref()?)))
    }

    pub fn next_deadline(&self) -> Option<u64> {
        self.deadlines.first().map(|&(deadline, _)| deadline)
    }

    pub fn wake_overdue(&mut self, now: u64) {
        while let Some(&(_, id)) = self.deadlines.first().filter(|&&(deadline, _)| deadline <= now) {
            self.wake(id);
        }
    }

    /// The first `most` threads that wait on the futex at `address` with one of `mask`'s bits.
    fn futex_waiters(&self, address: u64, mask: u32, most: usize) -> Vec<ThreadId> {
        let matches = |id: &ThreadId| {
            let event = self.get(*id).and_then(|thread| thread.wait.as_ref()?.event);
            matches!(event, Some(Event::Futex { bits, .. }) if bits & mask != 0)
        };
        self.futexes.get(&address).into_iter().flatten().copied().filter(matches).take(most).collect()
    }

    pub fn has_futex_waiters(&self, address: u64) -> bool {
        self.futexes.contains_key(&address)
    }

    /// Wakes up to `most` waiters of a futex, and returns them.
    pub fn wake_futex(&mut self, address: u64, mask: u32, most: usize) -> Vec<ThreadId> {
        let waiters = self.futex_waiters(address, mask, most);
        for &id in &waiters {
            if let Some(call) = self.get_mut(id).and_then(|thread| thread.call.as_mut()) {
                call.attempt.woken = true;
            }
            self.wake(id);
        }
        waiters
    }

    /// Moves up to `most` waiters from one futex to another, and counts them.
    pub fn requeue_futex(&mut self, from: u64, to: u64, most: usize) -> usize {
        let waiters = self.futex_waiters(from, u32::MAX, most);
        for &id in &waiters {
            self.leave_futex(from, id);
            self.futexes.entry(to).or_default().push_back(id);
            if let Some(Event::Futex { address, .. }) =
                self.get_mut(id).and_then(|thread| thread.wait.as_mut()?.event.as_mut())
            {
                *address = to;
            }
        }
        waiters.len()
    }
}
