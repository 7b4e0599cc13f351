//! The log of the host's answers, from which a stretch of a run is repeated without asking again.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::CString;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use syscalls::{Errno, Sysno};

/// What an entry costs beside the bytes that its answer holds.
const OVERHEAD: usize = size_of::<Entry>() + 64;

/// What the host was asked. A replay that asks anything else has gone astray.
#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    /// With its first argument, if that is a number.
    Call(Sysno, i32),
    Clock,
    Interrupted,
    /// Something of isasim's own that must not happen twice, such as a message.
    Act,
}

struct Entry {
    question: Question,
    answer: Box<dyn Any + Send>,
    size: usize,
    /// For a call that moves or closes a descriptor, how that was before.
    file: Option<Box<FileState>>,
}

struct FileState {
    serial: u64,
    offset: Option<i64>,
    /// The path and flags of a file that was closed.
    source: Option<(CString, i32)>,
}

/// A place in the log.
#[derive(Clone, Copy, Default)]
pub struct Position {
    entries: usize,
    descriptors: u64,
}

#[derive(Default)]
struct State {
    is_on: bool,
    entries: VecDeque<Entry>,
    /// How many entries have been dropped from the front.
    forgotten: usize,
    size: usize,
    now: Position,
    has_diverged: bool,
    /// The descriptors that are really open, with their serial numbers. In the past, the guest holds others.
    open: BTreeMap<i32, (u64, OwnedFd)>,
    /// The serial number of the last one that was really opened.
    last_opened: u64,
}

/// It also owns the host's descriptors, since a replay must neither open nor close any.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<State>>);

impl State {
    fn is_replaying(&self) -> bool {
        self.is_on && self.now.entries < self.forgotten + self.entries.len()
    }

    fn file_state(&self, question: Question) -> Option<Box<FileState>> {
        let Question::Call(name @ (Sysno::read | Sysno::lseek | Sysno::getdents64 | Sysno::close), fd) = question
        else {
            return None;
        };
        let serial = self.open.get(&fd)?.0;
        // SAFETY: both calls only ask about an open descriptor.
        let (offset, flags) = unsafe { (libc::lseek(fd, 0, libc::SEEK_CUR), libc::fcntl(fd, libc::F_GETFL)) };
        let path =
            || CString::new(std::fs::read_link(format!("/proc/self/fd/{fd}")).ok()?.into_os_string().into_vec()).ok();
        let source = (name == Sysno::close && offset >= 0).then(path).flatten().map(|path| (path, flags));
        Some(Box::new(FileState { serial, offset: (offset >= 0).then_some(offset), source }))
    }
}

/// Opens a closed file again under the number `fd`, or failing that `/dev/null`.
fn reopen(fd: i32, source: Option<&(CString, i32)>) -> Result<OwnedFd, Errno> {
    // SAFETY: each descriptor has just been opened, so nothing else owns it.
    let own = |fd: i32| Errno::result(fd).map(|fd| unsafe { OwnedFd::from_raw_fd(fd) });
    // SAFETY: the path is a C string. The flags create and truncate nothing.
    let open = |path: &std::ffi::CStr, flags: i32| own(unsafe { libc::open(path.as_ptr(), flags | libc::O_CLOEXEC) });
    let kept = libc::O_ACCMODE | libc::O_APPEND | libc::O_NONBLOCK;
    let again = source.ok_or(Errno::ENOENT).and_then(|(path, flags)| open(path, flags & kept));
    let file = again.or_else(|_| open(c"/dev/null", libc::O_RDWR))?;
    if file.as_raw_fd() == fd {
        return Ok(file);
    }
    // SAFETY: no memory is involved.
    let copy = own(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_DUPFD_CLOEXEC, fd) })?;
    if copy.as_raw_fd() == fd { Ok(copy) } else { Err(Errno::EBUSY) }
}

impl Log {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts or ends the keeping of answers.
    pub fn switch(&self, on: bool) {
        self.state().is_on = on;
    }

    pub fn is_on(&self) -> bool {
        self.state().is_on
    }

    /// Whether answers come from the log just now.
    pub fn is_replaying(&self) -> bool {
        self.state().is_replaying()
    }

    pub fn has_diverged(&self) -> bool {
        self.state().has_diverged
    }

    /// The memory that it takes, in bytes.
    pub fn size(&self) -> usize {
        self.state().size
    }

    /// Asks the host the first time through, and the log after that. `ask` gives an answer and the bytes that it
    /// holds, and must not come back to the log.
    pub fn once<T: Clone + Send + 'static>(
        &self,
        question: Question,
        ask: impl FnOnce() -> (T, usize),
    ) -> Result<T, Errno> {
        let mut state = self.state();
        if state.is_replaying() {
            let entry = &state.entries[state.now.entries - state.forgotten];
            let answer = entry.answer.downcast_ref::<T>().filter(|_| entry.question == question).cloned();
            state.has_diverged |= answer.is_none();
            state.now.entries += usize::from(answer.is_some());
            return answer.ok_or(Errno::EIO);
        }
        let (is_on, file) = (state.is_on, state.is_on.then(|| state.file_state(question)).flatten());
        drop(state);
        let (answer, size) = ask();
        if is_on {
            let (mut state, size) = (self.state(), size + OVERHEAD * (1 + usize::from(file.is_some())));
            state.entries.push_back(Entry { question, answer: Box::new(answer.clone()), size, file });
            state.now.entries += 1;
            state.size += size;
        }
        Ok(answer)
    }

    /// Does something with no answer, the first time through only.
    pub fn act(&self, action: impl FnOnce()) {
        let _ = self.once(Question::Act, || (action(), 0));
    }

    pub fn position(&self) -> Position {
        self.state().now
    }

    pub fn rewind(&self, position: Position) {
        self.state().now = position;
    }

    pub fn forget_before(&self, position: Position) {
        let mut state = self.state();
        let count = position.entries.saturating_sub(state.forgotten);
        let freed: usize = state.entries.drain(..count).map(|entry| entry.size).sum();
        (state.size, state.forgotten) = (state.size - freed, state.forgotten + count);
    }

    /// Drops the answers that lie ahead, and brings the host's descriptors back into line with those `held` now.
    pub fn forget_future<'a>(&self, held: impl Iterator<Item = &'a HostFd>) -> Result<(), Errno> {
        let mut state = self.state();
        let kept = state.now.entries - state.forgotten;
        let future = state.entries.split_off(kept);
        state.size -= future.iter().map(|entry| entry.size).sum::<usize>();
        state.last_opened = state.now.descriptors;
        let held: BTreeMap<_, _> = held.map(|fd| (fd.raw, fd.serial)).collect();
        state.open.retain(|fd, (serial, _)| held.get(fd) == Some(serial));
        let mut states = BTreeMap::<_, Vec<_>>::new();
        future.iter().flat_map(|entry| &entry.file).for_each(|file| states.entry(file.serial).or_default().push(file));
        for (fd, serial) in held {
            let Some(states) = states.get(&serial) else { continue };
            if let std::collections::btree_map::Entry::Vacant(place) = state.open.entry(fd) {
                place.insert((serial, reopen(fd, states.iter().find_map(|state| state.source.as_ref()))?));
            }
            if let Some(offset) = states[0].offset {
                // SAFETY: no memory is involved.
                unsafe { libc::lseek(fd, offset, libc::SEEK_SET) };
            }
        }
        Ok(())
    }

    /// Takes charge of the descriptor that a host call has just returned.
    pub fn adopt(&self, number: u64) -> HostFd {
        let (mut state, raw) = (self.state(), number as i32);
        state.now.descriptors += 1;
        let serial = state.now.descriptors;
        if serial > state.last_opened {
            state.last_opened = serial;
            // SAFETY: this is no replay, so the kernel has just opened it for the caller and nothing else owns it.
            state.open.insert(raw, (serial, unsafe { OwnedFd::from_raw_fd(raw) }));
        }
        HostFd { raw, serial, log: Some(self.clone()) }
    }
}

/// A host descriptor, closed when dropped. A clone only stands for it, as in a snapshot, and closes nothing.
pub struct HostFd {
    raw: i32,
    serial: u64,
    log: Option<Log>,
}

impl HostFd {
    pub fn raw(&self) -> i32 {
        self.raw
    }

    pub fn borrow(&self) -> BorrowedFd<'_> {
        // SAFETY: it is borrowed only to be mapped, which no replay does, and outside a replay it is open.
        unsafe { BorrowedFd::borrow_raw(self.raw) }
    }

    /// Makes this the one that closes the descriptor, or with `None` a mere clone.
    pub fn entrust(&mut self, log: Option<&Log>) {
        self.log = log.cloned();
    }
}

impl Clone for HostFd {
    fn clone(&self) -> Self {
        Self { log: None, ..*self }
    }
}

impl Drop for HostFd {
    fn drop(&mut self) {
        if let Some(log) = &self.log {
            let _ = log.once(Question::Call(Sysno::close, self.raw), || (drop(log.state().open.remove(&self.raw)), 0));
        }
    }
}
