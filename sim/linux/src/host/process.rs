//! Host calls that act on isasim's own process: its signals, fork, exec and exit.

use super::{Host, HostFd, Question};
use crate::options::HostAccess;
use crate::record::Record;
use crate::signal::{Signal, SignalSet};
use std::ffi::{CStr, CString};
use syscalls::{Errno, Sysno};

/// What the host kernel should do with a signal, so that it behaves as the guest asked.
#[derive(Clone, Copy, PartialEq)]
pub enum HostAction {
    Default,
    Ignore,
    /// The default, with `SA_NOCLDSTOP` or `SA_NOCLDWAIT`.
    ChildFlags(u32),
}

/// Sets the host's action unless it is `None`, and tells whether the signal was ignored before.
fn swap_action(signal: Signal, action: Option<HostAction>) -> bool {
    let new = action.map(|action| match action {
        HostAction::Default => [libc::SIG_DFL as u64, 0, 0, 0],
        HostAction::Ignore => [libc::SIG_IGN as u64, 0, 0, 0],
        HostAction::ChildFlags(flags) => [libc::SIG_DFL as u64, flags.into(), 0, 0],
    });
    let new = new.as_ref().map_or(std::ptr::null(), |new| new.as_ptr());
    let mut old = [0u64; 4];
    // SAFETY: both arrays are as large as the kernel's `struct sigaction`, and no handler is installed.
    unsafe { libc::syscall(libc::SYS_rt_sigaction, signal.number(), new, old.as_mut_ptr(), 8) };
    old[0] == libc::SIG_IGN as u64
}

/// Changes the host's signal mask and returns the old one.
fn change_mask(how: i32, set: SignalSet) -> SignalSet {
    let (new, mut old) = (set.host_bits(), 0u64);
    // SAFETY: both addresses are those of a kernel signal set.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, how, &new, &mut old, 8) };
    SignalSet::from_host_bits(old)
}

/// Keeps signals from a helper thread, so that those meant for a guest reach it.
pub fn block_host_signals() {
    // SAFETY: zeros are a valid signal set. libc leaves out the signals that it needs in every thread.
    unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, std::ptr::null_mut());
    }
}

/// Takes the default action of `signal` at once: returns after a stop, and never after a fatal signal.
fn suffer(signal: Signal) {
    swap_action(signal, Some(HostAction::Default));
    let old = change_mask(libc::SIG_UNBLOCK, SignalSet::of(signal));
    // SAFETY: no memory is involved.
    unsafe { libc::kill(libc::getpid(), signal.number()) };
    change_mask(libc::SIG_SETMASK, old);
}

/// Stops this process as `signal` does, until it is continued.
pub fn stop_by(signal: Signal) {
    suffer(signal);
}

/// Ends this process with `status`, or by `signal` if there is one. No exit handler runs and no buffer is flushed:
/// in a forked child those are the parent's.
pub fn exit(status: u8, signal: Option<Signal>) -> ! {
    if let Some(signal) = signal {
        // SAFETY: no memory is involved. A core file would be isasim's, of no use for the guest.
        unsafe { libc::prctl(libc::PR_SET_DUMPABLE, 0) };
        suffer(signal);
    }
    // SAFETY: it does not return.
    unsafe { libc::_exit(status.into()) }
}

impl Host {
    /// Blocks the host's signals, so that they queue up for [`Self::next_signal`]. Returns the mask and the set of
    /// ignored signals that this process inherited.
    ///
    /// A run that `must_repeat` cannot depend on what started it: glibc's `posix_spawn`, for one, leaves two signals
    /// ignored. Both sets are then empty, and what was ignored never arrives.
    pub fn take_over_signals(&mut self, must_repeat: bool) -> Result<(SignalSet, SignalSet), Errno> {
        let mask = change_mask(libc::SIG_SETMASK, SignalSet::ALL);
        // Rust's runtime has ignored SIGPIPE before we could look, so it counts as not ignored.
        let signals = SignalSet::from_host_bits(u64::MAX).iter();
        let ignored: SignalSet =
            signals.filter(|&signal| signal != Signal::PIPE && swap_action(signal, None)).collect();
        let hidden = if must_repeat { ignored.without(SignalSet::of(Signal::CHLD)) } else { SignalSet::default() };
        let all = Record::host_words(&[!hidden.host_bits()]);
        let flags = libc::SFD_CLOEXEC | libc::SFD_NONBLOCK;
        let queue = self.call(Sysno::signalfd4, &mut [(-1).into(), (&all).into(), 8.into(), flags.into()])?;
        self.signals = Some(self.adopt(queue));
        Ok(if must_repeat { Default::default() } else { (mask, ignored) })
    }

    /// The descriptor that is readable while a host signal waits.
    pub fn signal_fd(&self) -> Option<i32> {
        self.signals.as_ref().map(HostFd::raw)
    }

    /// The next host signal, as a `struct signalfd_siginfo`.
    pub fn next_signal(&self) -> Option<Record> {
        let mut info = Record::host(128);
        self.call(Sysno::read, &mut [self.signal_fd()?.into(), (&mut info.bytes[..]).into()]).ok()?;
        Some(info)
    }

    /// Follows the guest in those actions that change what the host kernel does: whether children are reaped, and
    /// whether a terminal stops a background process.
    pub fn mirror_action(&self, signal: Signal, action: HostAction, stops: bool) {
        if self.signals.is_some() {
            swap_action(signal, Some(action));
            change_mask(if stops { libc::SIG_UNBLOCK } else { libc::SIG_BLOCK }, SignalSet::of(signal));
        }
    }

    /// Makes a `call` that should not block, since its descriptor has just polled as ready. If another process got
    /// there first it blocks after all, and a timer soon makes it fail with EINTR.
    pub fn briefly<T>(&self, call: impl FnOnce() -> Result<T, Errno>) -> Result<T, Errno> {
        const PATIENCE: u64 = 5_000_000;
        extern "C" fn interrupt(_: i32) {}
        let alarm = Signal::LAST_OF_HOST;
        let (mut event, mut timer) = (Record::host(size_of::<libc::sigevent>()), Record::host(8));
        event.put(8, 4, alarm.number() as u64);
        let create = &mut [libc::CLOCK_MONOTONIC.into(), (&event).into(), (&mut timer).into()];
        if self.signals.is_none() || self.call(Sysno::timer_create, create).is_err() {
            return call();
        }
        // SAFETY: zeros are a valid `sigaction`, and the handler does nothing.
        unsafe {
            let action = libc::sigaction { sa_sigaction: interrupt as *const () as usize, ..std::mem::zeroed() };
            libc::sigaction(alarm.number(), &action, std::ptr::null_mut());
        }
        let (timer, times) = (timer.int(0), Record::host_words(&[0, PATIENCE, 0, PATIENCE]));
        let mask = change_mask(libc::SIG_UNBLOCK, SignalSet::of(alarm));
        let result =
            self.call(Sysno::timer_settime, &mut [timer.into(), 0.into(), (&times).into()]).and_then(|_| call());
        let _ = self.call(Sysno::timer_delete, &mut [timer.into()]);
        change_mask(libc::SIG_SETMASK, mask);
        result
    }

    /// The descriptors that this process inherited: those that are open without close-on-exec.
    pub fn inherited_descriptors(&self) -> Vec<i32> {
        let open: Vec<i32> = match std::fs::read_dir("/proc/self/fd") {
            Ok(entries) => entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect(),
            Err(_) => (0..256).collect(),
        };
        let flags = |fd: i32| self.call(Sysno::fcntl, &mut [fd.into(), libc::F_GETFD.into()]);
        open.into_iter().filter(|&fd| flags(fd) == Ok(0)).collect()
    }

    /// Forks. The result is the child's process ID in the parent, and `None` in the child.
    pub fn fork(&self) -> Result<Option<i32>, Errno> {
        if self.access == HostAccess::Isolated {
            return Err(Errno::EPERM);
        }
        // SAFETY: the child only goes on simulating, for which it needs no other thread, and libc keeps the
        // allocator usable across a fork.
        let pid = self.log.once(Question::Act, || (Errno::result(unsafe { libc::fork() }), 0))??;
        Ok((pid != 0).then_some(pid))
    }

    /// Replaces this process with a host program. Each `(host, guest)` pair in `descriptors` is open in it under
    /// the guest's number. Returns only on failure, with everything as it was.
    pub fn execute(
        &self,
        path: &CStr,
        [arguments, environment]: [&[CString]; 2],
        descriptors: &[(i32, i32)],
        mask: SignalSet,
        ignored: SignalSet,
    ) -> Errno {
        let undo = match self.renumber(descriptors) {
            Ok(undo) => undo,
            Err(error) => return error,
        };
        for signal in SignalSet::from_host_bits(u64::MAX).iter() {
            swap_action(signal, Some(if ignored.contains(signal) { HostAction::Ignore } else { HostAction::Default }));
        }
        let old_mask = change_mask(libc::SIG_SETMASK, mask);
        let [arguments, environment] = [arguments, environment].map(|strings| {
            Record::host_words(&strings.iter().map(|text| text.as_ptr() as u64).chain([0]).collect::<Vec<_>>())
        });
        let result = self.call(Sysno::execve, &mut [path.into(), (&arguments).into(), (&environment).into()]);
        change_mask(libc::SIG_SETMASK, old_mask);
        for (number, former) in undo {
            // Best effort: these calls reverse ones that have just worked.
            let _ = match former {
                Some((copy, flags)) => self.call(Sysno::dup3, &mut [(&copy).into(), number.into(), flags.into()]),
                None => self.call(Sysno::close, &mut [number.into()]),
            };
        }
        result.err().unwrap_or(Errno::EINVAL)
    }

    /// Arranges the host's descriptors as the guest numbers them. Returns what each number held before.
    fn renumber(&self, descriptors: &[(i32, i32)]) -> Result<Vec<(i32, Option<Displaced>)>, Errno> {
        let above = descriptors.iter().map(|pair| pair.1 + 1).fold(3, i32::max);
        let copy = |fd: i32| {
            self.call(Sysno::fcntl, &mut [fd.into(), libc::F_DUPFD_CLOEXEC.into(), above.into()])
                .map(|fd| self.adopt(fd))
        };
        let sources = descriptors.iter().map(|pair| copy(pair.0)).collect::<Result<Vec<_>, _>>()?;
        let closed = (0..3).filter(|&number| descriptors.iter().all(|pair| pair.1 != number));
        let mut undo = Vec::new();
        for number in descriptors.iter().map(|pair| pair.1).chain(closed.clone()) {
            undo.push(match self.call(Sysno::fcntl, &mut [number.into(), libc::F_GETFD.into()]) {
                Ok(flags) => (number, Some((copy(number)?, if flags == 0 { 0 } else { libc::O_CLOEXEC }))),
                Err(_) => (number, None),
            });
        }
        for (source, pair) in sources.iter().zip(descriptors) {
            self.call(Sysno::dup3, &mut [source.into(), pair.1.into(), 0.into()])?;
        }
        for number in closed {
            let _ = self.call(Sysno::close, &mut [number.into()]);
        }
        Ok(undo)
    }
}

/// A copy of a descriptor that had to make way, and the flags to put it back with.
type Displaced = (HostFd, i32);
