//! How a signal gets from its sender to a handler's frame.

use super::{Detail, Signal, SignalInfo, SignalSet, code};
use crate::abi::Stack;
use crate::descriptors::Kind;
use crate::host::{self, HostAction};
use crate::record::Record;
use crate::threads::{Event, ThreadId};
use crate::{Exit, Process};
use isasim_core::Trap;
use syscalls::Errno;

const SIG_DFL: u64 = 0;
const SIG_IGN: u64 = 1;
const SA_RESTORER: i32 = 0x0400_0000;
const SS_AUTODISARM: i32 = 1 << 31;

/// The most real-time signals that may wait in one queue.
const MAX_QUEUED: usize = 1 << 14;

/// What the guest has asked for with `sigaction`. The flags are generic.
#[derive(Clone, Copy, Default)]
pub struct Action {
    pub handler: u64,
    pub flags: i32,
    pub restorer: u64,
    pub mask: SignalSet,
}

impl Action {
    pub fn has_handler(self) -> bool {
        !matches!(self.handler, SIG_DFL | SIG_IGN)
    }
}

/// A thread's alternate signal stack; it has none while `size` is zero.
#[derive(Clone, Copy, Default)]
pub struct AltStack {
    base: u64,
    size: u64,
    disarms: bool,
}

impl AltStack {
    fn holds(self, sp: u64) -> bool {
        !self.disarms && sp > self.base && sp - self.base <= self.size
    }
}

/// Signals that wait for delivery, oldest first.
#[derive(Clone, Default)]
pub struct Pending(Vec<SignalInfo>);

impl Pending {
    pub fn set(&self) -> SignalSet {
        self.0.iter().map(|info| info.signal).collect()
    }

    /// The position of the next signal in `wanted`: faults come first, then the lowest number.
    fn next(&self, wanted: SignalSet) -> Option<usize> {
        let is_fault = |signal| matches!(signal, Signal::SEGV | Signal::BUS | Signal::ILL | Signal::TRAP | Signal::FPE);
        let candidates = self.0.iter().enumerate().filter(|(_, info)| wanted.contains(info.signal));
        candidates.min_by_key(|(_, info)| (!is_fault(info.signal), info.signal)).map(|(index, _)| index)
    }

    fn discard(&mut self, unwanted: impl Fn(Signal) -> bool) {
        self.0.retain(|info| !unwanted(info.signal));
    }

    fn add(&mut self, info: SignalInfo) -> Result<(), Errno> {
        for earlier in self.0.iter_mut().filter(|earlier| earlier.signal == info.signal) {
            match (&mut earlier.detail, info.detail) {
                (Detail::Timer { id, overrun, .. }, Detail::Timer { id: same, overrun: more, .. }) if *id == same => {
                    *overrun = overrun.saturating_add(more).saturating_add(1);
                    return Ok(());
                }
                _ if !info.signal.is_realtime() => return Ok(()),
                _ => {}
            }
        }
        if self.0.len() >= MAX_QUEUED && info.signal.is_realtime() {
            return Err(Errno::EAGAIN);
        }
        self.0.push(info);
        Ok(())
    }
}

/// The signal state that all threads share.
#[derive(Clone)]
pub struct Signals {
    actions: [Action; 128],
    pub pending: Pending,
    /// Whether the guest has ever made a signalfd.
    pub has_descriptors: bool,
}

impl Default for Signals {
    fn default() -> Self {
        Self { actions: [Action::default(); 128], pending: Pending::default(), has_descriptors: false }
    }
}

impl Signals {
    pub fn action(&self, signal: Signal) -> Action {
        self.actions[usize::from(signal.0) - 1]
    }

    /// The signals whose action is `SIG_IGN`.
    pub fn ignored(&self) -> SignalSet {
        SignalSet::ALL.iter().filter(|&signal| self.action(signal).handler == SIG_IGN).collect()
    }

    fn has_no_effect(&self, signal: Signal) -> bool {
        match self.action(signal).handler {
            SIG_DFL => matches!(signal, Signal::CHLD | Signal::CONT | Signal::URG | Signal::WINCH),
            handler => handler == SIG_IGN,
        }
    }
}

/// Whom a signal is for.
#[derive(Clone, Copy)]
pub enum Target {
    /// Any thread that does not block it, and the given one if possible.
    Process {
        prefer: ThreadId,
    },
    Thread(ThreadId),
}

/// What a port needs to write a signal frame. The structures are in the guest's form.
pub struct Frame {
    /// The port's number for the signal.
    pub signal: u64,
    pub handler: u64,
    /// Whether the action has `SA_SIGINFO`.
    pub wants_info: bool,
    /// The action's `sa_restorer`, if it has `SA_RESTORER`.
    pub restorer: Option<u64>,
    /// Where the port's trampoline lies.
    pub trampoline: u64,
    /// The frame goes below this address, which allows for the red zone or the alternate stack. It is not aligned.
    pub stack: u64,
    /// The `siginfo_t`.
    pub info: Record,
    /// The `sigset_t` to restore afterwards.
    pub mask: Record,
    /// The `stack_t` for `uc_stack`.
    pub alt_stack: Record,
    /// The trap behind the signal, for the ports whose frames describe it.
    pub trap: Option<Trap>,
}

impl Process {
    pub(crate) fn whole_process(&self) -> Target {
        Target::Process { prefer: self.identity.pid }
    }

    pub(crate) fn set_action(&mut self, signal: Signal, action: Action) {
        self.signals.actions[usize::from(signal.0) - 1] = action;
        if self.signals.has_no_effect(signal) {
            self.discard_signals(|pending| pending == signal);
        }
        if matches!(signal, Signal::CHLD | Signal::TTIN | Signal::TTOU) {
            self.mirror_action(signal);
        }
    }

    fn mirror_action(&self, signal: Signal) {
        let action = self.signals.action(signal);
        let mirrored = match action.handler {
            SIG_IGN => HostAction::Ignore,
            _ if signal == Signal::CHLD => HostAction::ChildFlags(action.flags as u32 & 3),
            _ => HostAction::Default,
        };
        let stops = signal.stops() && action.handler == SIG_DFL && !self.threads.current().mask.contains(signal);
        self.host.mirror_action(signal, mirrored, stops);
    }

    /// Tells the host if the current thread has blocked or unblocked the terminal's stop signals since `former`.
    pub(crate) fn mirror_terminal_stops(&self, former: SignalSet) {
        for signal in [Signal::TTIN, Signal::TTOU] {
            if former.contains(signal) != self.threads.current().mask.contains(signal) {
                self.mirror_action(signal);
            }
        }
    }

    /// Forgets the handlers, as `exec` does, and ignores `ignored`.
    pub(crate) fn reset_actions(&mut self, ignored: SignalSet) {
        self.signals.actions = [Action::default(); 128];
        ignored.iter().for_each(|signal| self.signals.actions[usize::from(signal.0) - 1].handler = SIG_IGN);
        self.reset_host_actions();
    }

    /// Brings the host's actions into line with the guest's, where that matters.
    pub(crate) fn reset_host_actions(&self) {
        [Signal::CHLD, Signal::TTIN, Signal::TTOU].into_iter().for_each(|signal| self.mirror_action(signal));
    }

    fn discard_signals(&mut self, unwanted: impl Fn(Signal) -> bool) {
        self.signals.pending.discard(&unwanted);
        self.threads.all_mut().for_each(|thread| thread.pending.discard(&unwanted));
    }

    /// Sets the current thread's mask.
    pub(crate) fn set_mask(&mut self, mask: SignalSet) {
        let thread = self.threads.current_mut();
        thread.mask = mask.blockable();
        thread.has_news = true;
        self.reassign_signals();
    }

    /// Finds new takers for the process's pending signals that the current thread will not take.
    pub(crate) fn reassign_signals(&mut self) {
        for signal in self.signals.pending.set().iter() {
            self.alert(self.threads.current_id(), signal);
        }
    }

    /// Replaces the mask with the one at `address`, if that is not null, until the current call ends.
    pub(crate) fn wait_with_mask(&mut self, address: u64, size: u64) -> Result<(), Errno> {
        if address != 0 && !self.attempt.resumed {
            let mask = self.fetch_set(address, size)?;
            let thread = self.threads.current_mut();
            thread.saved_mask = Some(thread.mask);
            self.set_mask(mask);
        }
        Ok(())
    }

    pub(crate) fn end_temporary_mask(&mut self) {
        if let Some(mask) = self.threads.current_mut().saved_mask.take() {
            self.set_mask(mask);
        }
    }

    pub(crate) fn fetch_set(&self, address: u64, size: u64) -> Result<SignalSet, Errno> {
        if size != self.abi.sigset_size as u64 {
            return Err(Errno::EINVAL);
        }
        Ok(self.decode_set(&self.fetch(address, self.abi.sigset_size)?, 0))
    }

    /// Makes a signal pending, and rouses a thread for it.
    pub(crate) fn raise(&mut self, target: Target, info: SignalInfo) -> Result<(), Errno> {
        let (Target::Process { prefer: id } | Target::Thread(id)) = target;
        let signal = info.signal;
        if signal == Signal::CONT {
            self.discard_signals(Signal::stops);
        }
        let blocked = self.threads.get(id).is_none_or(|thread| thread.mask.contains(signal));
        if !blocked && self.signals.has_no_effect(signal) {
            return Ok(());
        }
        // A stop interrupts no call.
        if !blocked && signal.stops() && !self.signals.action(signal).has_handler() {
            self.deliver(info, None);
            return Ok(());
        }
        match target {
            Target::Thread(_) => {
                self.threads.get_mut(id).ok_or(Errno::ESRCH)?.pending.add(info)?;
                self.threads.alert(id, signal);
            }
            Target::Process { .. } => {
                self.signals.pending.add(info)?;
                self.alert(id, signal);
            }
        }
        self.refresh_signal_descriptors();
        Ok(())
    }

    /// Rouses one thread that would take `signal`.
    fn alert(&mut self, prefer: ThreadId, signal: Signal) {
        let mut candidates = [prefer, self.threads.current_id()].into_iter().chain(self.threads.ids());
        let taker = candidates.find(|&id| self.threads.get(id).is_some_and(|thread| thread.takes(signal)));
        drop(candidates);
        if let Some(id) = taker {
            self.threads.alert(id, signal);
        }
    }

    /// Makes each signalfd readable if, and only if, one of its signals is pending.
    pub(crate) fn refresh_signal_descriptors(&self) {
        if !self.signals.has_descriptors {
            return;
        }
        let pending =
            self.threads.all().map(|thread| thread.pending.set()).fold(self.signals.pending.set(), SignalSet::union);
        for (_, entry) in self.files.iter() {
            match entry.kind {
                Kind::Signals(set) if pending.without(set) != pending => self.add_to_counter(entry.host.raw(), 1),
                Kind::Signals(_) => self.clear_counter(entry.host.raw()),
                _ => {}
            }
        }
    }

    /// A signal that the guest sends to itself.
    pub(crate) fn own_signal(&self, signal: Signal, code: i32) -> SignalInfo {
        SignalInfo { signal, code, detail: Detail::Sender { pid: self.identity.pid, uid: self.identity.uid, value: 0 } }
    }

    /// Raises the signal that goes with a failed write, and passes the result on.
    pub(crate) fn signal_failed_write<T>(&mut self, result: Result<T, Errno>) -> Result<T, Errno> {
        match result {
            Err(Errno::EPIPE) => {
                self.raise(Target::Thread(self.threads.current_id()), self.own_signal(Signal::PIPE, code::SI_USER))?;
            }
            Err(Errno::EFBIG) => self.receive_host_signals(),
            _ => {}
        }
        result
    }

    /// Passes on the signals that the host has sent to isasim.
    pub(crate) fn receive_host_signals(&mut self) {
        while let Some(info) = self.host.next_signal() {
            let Some(signal) = Signal::new(info.int(0)) else { continue };
            let (code, pid, uid) = (info.int(8), self.identity.to_guest(info.int(12)), info.int(16) as u32);
            let detail = match signal {
                // The write that caused it has raised it already, for the right thread.
                Signal::PIPE if pid == self.identity.pid => continue,
                Signal::CHLD if code > 0 => Detail::Child { pid, uid, status: info.int(40) },
                _ => Detail::Sender { pid, uid, value: info.get(48, 8) },
            };
            if signal == Signal::CHLD {
                self.threads.wake_all(|wait| wait.event == Some(Event::Child));
                if code > 0 && self.family.ends_silently(pid) {
                    continue;
                }
            }
            // A full queue drops the signal.
            let _ = self.raise(self.whole_process(), SignalInfo { signal, code, detail });
        }
    }

    /// Takes the current thread's next pending signal among `wanted`.
    pub(crate) fn take_signal(&mut self, wanted: SignalSet) -> Option<SignalInfo> {
        let queues = [&mut self.threads.current_mut().pending, &mut self.signals.pending];
        let info = queues.into_iter().find_map(|queue| Some(queue.0.remove(queue.next(wanted)?)))?;
        if let Detail::Timer { id, overrun, .. } = info.detail {
            self.note_overrun(id, overrun);
        }
        self.refresh_signal_descriptors();
        Some(info)
    }

    /// The signal that the current thread will act on next.
    fn next_signal(&self) -> Option<Signal> {
        let thread = self.threads.current();
        [&thread.pending, &self.signals.pending].into_iter().filter(|_| thread.has_news).find_map(|queue| {
            let effective: SignalSet = queue.set().iter().filter(|&s| !self.signals.has_no_effect(s)).collect();
            Some(queue.0[queue.next(effective.without(thread.mask))?].signal)
        })
    }

    /// Whether a signal keeps the current thread from waiting.
    pub(crate) fn is_interrupted(&self) -> bool {
        self.next_signal().is_some()
    }

    /// The action of the signal that interrupts the current thread.
    pub(crate) fn interrupting_action(&self) -> Option<Action> {
        self.next_signal().map(|signal| self.signals.action(signal))
    }

    /// Acts on the current thread's pending signals, before it runs again.
    pub(crate) fn deliver_signals(&mut self) {
        while self.exit.is_none()
            && let Some(info) = self.take_signal(SignalSet::ALL.without(self.threads.current().mask))
        {
            self.deliver(info, None);
        }
        self.threads.current_mut().has_news = false;
        self.end_temporary_mask();
    }

    /// Delivers a signal that the current instruction has caused, and that can be neither blocked nor ignored.
    pub(crate) fn force_signal(&mut self, info: SignalInfo, trap: Option<Trap>) {
        if self.threads.current().mask.contains(info.signal) || self.signals.action(info.signal).handler == SIG_IGN {
            self.set_action(info.signal, Action::default());
        }
        self.deliver(info, trap);
    }

    fn deliver(&mut self, info: SignalInfo, trap: Option<Trap>) {
        let (signal, action) = (info.signal, self.signals.action(info.signal));
        if self.signals.has_no_effect(signal) {
            return;
        }
        if self.options.strace {
            self.say(&format!("[{}] --- {signal} at {:#x} ---", self.threads.current_id(), self.pc()));
        }
        match action.handler {
            SIG_DFL if signal.stops() && self.host.signal_fd().is_some() => self.host.log.act(|| host::stop_by(signal)),
            SIG_DFL if signal.stops() => {}
            SIG_DFL => self.end(Exit::Signal(signal)),
            _ => {
                if self.enter_handler(info, action, trap).is_err() {
                    if signal == Signal::SEGV {
                        self.set_action(signal, Action::default());
                    }
                    self.force_signal(SignalInfo::from_kernel(Signal::SEGV), None);
                }
            }
        }
    }

    fn enter_handler(&mut self, info: SignalInfo, action: Action, trap: Option<Trap>) -> Result<(), Errno> {
        let (sp, thread) = (self.stack_pointer(), self.threads.current());
        let (alt_stack, mask) = (thread.alt_stack, thread.mask);
        let switches = action.flags & libc::SA_ONSTACK != 0 && alt_stack.size != 0 && !alt_stack.holds(sp);
        let frame = Frame {
            signal: self.signal_for_guest(info.signal),
            handler: action.handler,
            wants_info: action.flags & libc::SA_SIGINFO != 0,
            restorer: (action.flags & SA_RESTORER != 0).then_some(action.restorer),
            trampoline: self.space.vdso + crate::vdso::TRAMPOLINE_OFFSET,
            stack: if switches {
                alt_stack.base.wrapping_add(alt_stack.size)
            } else {
                sp.wrapping_sub(self.abi.red_zone)
            },
            info: self.encode_info(&info),
            mask: self.encode_set(thread.saved_mask.unwrap_or(mask)),
            alt_stack: self.encode_alt_stack(),
            trap,
        };
        // This keeps the ports' address arithmetic from wrapping round.
        if !(1 << 16..=self.space.limit).contains(&frame.stack) {
            return Err(Errno::EFAULT);
        }
        (self.abi.enter_handler)(self, &frame)?;
        self.machine.regs.clear_reservation();
        self.statistics.signals += 1;
        let thread = self.threads.current_mut();
        thread.saved_mask = None;
        if alt_stack.disarms {
            thread.alt_stack = AltStack::default();
        }
        let own = if action.flags & libc::SA_NODEFER == 0 { SignalSet::of(info.signal) } else { SignalSet::default() };
        self.set_mask(mask.union(action.mask).union(own));
        if action.flags & libc::SA_RESETHAND != 0 {
            self.set_action(info.signal, Action { handler: SIG_DFL, ..action });
        }
        Ok(())
    }

    /// Returns from a handler. `restore` is the port's: it reads the frame, sets the registers, and then calls
    /// [`Self::restore_mask`] and, if the frame has one, [`Self::restore_alt_stack`]. A bad frame gives SIGSEGV.
    pub(crate) fn return_from_handler(
        &mut self,
        restore: impl FnOnce(&mut Self) -> Result<(), Errno>,
    ) -> crate::calls::Answer {
        self.handled_fault = None;
        self.machine.regs.clear_reservation();
        if restore(self).is_err() {
            self.force_signal(SignalInfo::from_kernel(Signal::SEGV), None);
        }
        Err(crate::calls::Halt::NoResult)
    }

    /// Sets the mask from the `sigset_t` at `offset` in a signal frame.
    pub(crate) fn restore_mask(&mut self, frame: &Record, offset: usize) {
        self.set_mask(self.decode_set(frame, offset));
    }

    /// Sets the alternate stack from the `stack_t` at `offset` in a signal frame. Linux overlooks a bad one.
    pub(crate) fn restore_alt_stack(&mut self, frame: &Record, offset: usize) {
        let mut stack = self.record(0);
        stack.bytes.extend(&frame.bytes[offset..offset + self.abi.stack.size()]);
        let _ = self.set_alt_stack(&stack);
    }

    /// The current thread's `stack_t`.
    pub(crate) fn encode_alt_stack(&self) -> Record {
        let stack = self.threads.current().alt_stack;
        let state = match stack.size {
            0 => libc::SS_DISABLE,
            _ if stack.holds(self.stack_pointer()) => libc::SS_ONSTACK,
            _ => 0,
        };
        self.abi.stack.encode(self.port(), |field| match field {
            Stack::Base => stack.base,
            Stack::Size => stack.size,
            Stack::Flags => (state | if stack.disarms { SS_AUTODISARM } else { 0 }) as u64,
            Stack::Pad => 0,
        })
    }

    pub(crate) fn set_alt_stack(&mut self, stack: &Record) -> Result<(), Errno> {
        const MINSIGSTKSZ: u64 = 2048;
        let [base, size, flags] =
            [Stack::Base, Stack::Size, Stack::Flags].map(|field| self.abi.stack.get(stack, field));
        if self.threads.current().alt_stack.holds(self.stack_pointer()) {
            return Err(Errno::EPERM);
        }
        self.threads.current_mut().alt_stack = match flags as i32 & !SS_AUTODISARM {
            libc::SS_DISABLE => AltStack::default(),
            0 | libc::SS_ONSTACK if size < MINSIGSTKSZ => return Err(Errno::ENOMEM),
            0 | libc::SS_ONSTACK => AltStack { base, size, disarms: flags as i32 & SS_AUTODISARM != 0 },
            _ => return Err(Errno::EINVAL),
        };
        Ok(())
    }
}
