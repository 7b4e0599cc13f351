//! New threads and processes, and their exits. A child process is a fork of isasim.

use super::limits::Bound;
use super::{Answer, Halt, Syscall, call};
use crate::descriptors::{Descriptor, Kind, Open, Reach};
use crate::host::{Host, HostFd, host};
use crate::options::{ClockMode, HostAccess};
use crate::record::Record;
use crate::signal::Pending;
use crate::threads::{Interruption, Thread, ThreadId, Wait};
use crate::{Exit, Process};
use isasim_core::Access;
use isasim_engine::{Observer, Step};
use libc::*;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use syscalls::{Errno, Sysno};

pub const CALLS: &[Syscall] = &[
    call("clone", "xxxxx", clone),
    call("clone3", "xu", clone3),
    call("fork", "", |p, _| spawn(p, &Request { flags: SIGCHLD, ..Request::default() })),
    call("vfork", "", |p, _| spawn(p, &Request { flags: CLONE_VM | CLONE_VFORK | SIGCHLD, ..Request::default() })),
    call("exit", "d", exit),
    call("exit_group", "d", |p, a| {
        p.end(Exit::Status(a[0] as u8));
        Err(Halt::NoResult)
    }),
    call("pidfd_open", "dx", |p, a| Ok(open_pidfd(p, p.identity.to_host(a[0] as i32), p.open_flags(a[1]))?)),
];

/// Who the process is.
pub struct Identity {
    /// As the guest sees it.
    pub pid: i32,
    pub uid: u32,
    /// The host's and the guest's ID for the first process. They differ under the virtual clock, so that runs repeat.
    first: (i32, i32),
}

impl Identity {
    pub fn new(host: &Host, clock: ClockMode) -> Self {
        /// No host process can have it.
        const VIRTUAL_PID: i32 = 5_000_000;
        let ask = |name| host.call(name, &mut []).unwrap_or(0);
        let real = ask(Sysno::getpid) as i32;
        let pid = if clock == ClockMode::Virtual { VIRTUAL_PID } else { real };
        Self { pid, uid: ask(Sysno::getuid) as u32, first: (real, pid) }
    }

    /// The host's ID for a process, or with a minus sign for a group.
    pub fn to_host(&self, id: i32) -> i32 {
        if id.wrapping_abs() == self.first.1 { id.signum() * self.first.0 } else { id }
    }

    pub fn to_guest(&self, id: i32) -> i32 {
        if id.wrapping_abs() == self.first.0 { id.signum() * self.first.1 } else { id }
    }
}

/// The process's ties to its parent and children.
#[derive(Clone, Default)]
pub struct Family {
    /// Whether the host process is a fork, and so has no caller to return to.
    is_fork: bool,
    /// The children that have not been waited for.
    pub children: BTreeSet<i32>,
    /// The children that were asked not to send SIGCHLD, which the host does anyway.
    silent: BTreeSet<i32>,
    /// In a `vfork` child, until it execs or exits.
    pub loan: Option<Loan>,
    /// The `vfork` children that threads wait for.
    borrowers: BTreeMap<ThreadId, Borrower>,
}

impl Family {
    pub fn is_unattended(&self) -> bool {
        self.is_fork
    }

    pub fn has_children(&self) -> bool {
        !self.children.is_empty()
    }

    pub fn hosts_mut(&mut self) -> impl Iterator<Item = &mut HostFd> {
        self.borrowers.values_mut().flat_map(|borrower| [&mut borrower.journal, &mut borrower.lifeline])
    }

    pub fn ends_silently(&mut self, pid: i32) -> bool {
        self.silent.remove(&pid)
    }
}

/// A `vfork` child should run in its parent's memory. It runs in a copy, and hands back what it has written.
#[derive(Clone)]
pub struct Loan {
    /// Start addresses and lengths.
    writes: BTreeSet<(u64, usize)>,
    journal: HostFd,
    /// The parent waits for this end of a pipe to close.
    _lifeline: HostFd,
}

impl Loan {
    pub fn note_write(&mut self, address: u64, length: usize) {
        self.writes.insert((address, length));
    }
}

impl Observer for Loan {
    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        for write in step.accesses().filter(|access| access.access == Access::Write) {
            self.note_write(write.address, write.bytes.len());
        }
        ControlFlow::Continue(())
    }
}

/// The parent's side of a [`Loan`].
#[derive(Clone)]
struct Borrower {
    pid: i32,
    journal: HostFd,
    lifeline: HostFd,
}

impl Process {
    /// In a `vfork` child, writes the journal: an address, a length and the bytes for each write so far.
    pub(crate) fn repay_loan(&self) {
        let Some(loan) = &self.family.loan else { return };
        let mut journal = Record::host(0);
        for &(address, length) in &loan.writes {
            if let Ok(data) = self.fetch(address, length) {
                journal = journal.with_words(&[address, length as u64]);
                journal.bytes.extend(data.bytes);
            }
        }
        // Without its journal the child is still a good `fork`, which is all that POSIX promises.
        let _ = host!(self, pwrite64, &loan.journal, &journal.bytes[..], 0);
    }
}

fn apply_journal(p: &mut Process, file: &HostFd) -> Result<(), Errno> {
    let mut journal = Record::host(host!(p, lseek, file, 0, SEEK_END)? as usize);
    host!(p, pread64, file, &mut journal.bytes[..], 0)?;
    let mut at = 0;
    while at + 16 <= journal.bytes.len() {
        let (address, length) = (journal.get(at, 8), journal.get(at + 8, 8) as usize);
        let Some(bytes) = journal.bytes[at + 16..].get(..length) else { break };
        // What the child mapped for itself is not here.
        let _ = p.store_bytes(address, bytes);
        at += 16 + length;
    }
    Ok(())
}

/// The arguments of `clone` or `clone3`. The low byte of the flags is the exit signal.
#[derive(Default)]
struct Request {
    flags: i32,
    stack: u64,
    tls: u64,
    parent_tid: u64,
    child_tid: u64,
    pidfd: u64,
}

impl Request {
    fn has(&self, flags: i32) -> bool {
        self.flags & flags == flags
    }
}

fn clone(p: &mut Process, a: [u64; 6]) -> Answer {
    let order = p.abi.clone_order;
    let (flags, stack, parent_tid) = (a[order.flags] as i32, a[order.stack], a[order.parent_tid]);
    spawn(p, &Request { flags, stack, tls: a[order.tls], parent_tid, child_tid: a[order.child_tid], pidfd: parent_tid })
}

fn clone3(p: &mut Process, [address, size, ..]: [u64; 6]) -> Answer {
    const CLEAR_SIGHAND: u64 = 1 << 32;
    if size < 64 {
        return Err(Errno::EINVAL.into());
    }
    let record = p.fetch(address, 64)?;
    let [flags, pidfd, child_tid, parent_tid, signal, stack, stack_size, tls] =
        std::array::from_fn(|i| record.get(8 * i, 8));
    // glibc takes this to mean that it should use `clone`.
    if flags >= CLEAR_SIGHAND {
        return Err(Errno::ENOSYS.into());
    }
    let (flags, stack) = (flags as i32 & !CSIGNAL | signal as i32 & CSIGNAL, stack.wrapping_add(stack_size));
    spawn(p, &Request { flags, stack, tls, parent_tid, child_tid, pidfd })
}

fn spawn(p: &mut Process, request: &Request) -> Answer {
    const THREAD: i32 = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
    const HARMLESS: i32 = CSIGNAL | CLONE_SYSVSEM | CLONE_DETACHED | CLONE_UNTRACED | CLONE_IO;
    const SETUP: i32 = CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID;
    if p.attempt.resumed {
        return await_borrower(p, request);
    }
    match request.flags & !(HARMLESS | SETUP) {
        THREAD => spawn_thread(p, request),
        flags if flags & !(CLONE_VFORK | CLONE_PIDFD) == 0 => fork(p, request),
        flags if flags & !CLONE_PIDFD == CLONE_VM | CLONE_VFORK => fork(p, request),
        _ => Err(Errno::EINVAL.into()),
    }
}

/// Turns the current registers into the child's.
fn set_child_registers(p: &mut Process, request: &Request) {
    p.set_result(Ok(0));
    p.machine.regs.clear_reservation();
    if request.stack != 0 {
        p.set(p.abi.stack_pointer, request.stack);
    }
    if request.has(CLONE_SETTLS) {
        (p.abi.set_tls)(p, request.tls);
    }
}

/// Stores a child's ID if `flag` asks for it. Linux overlooks a bad address.
fn store_id(p: &mut Process, request: &Request, flag: i32, id: i32) {
    if request.has(flag) {
        let _ = p.store_number(
            if flag == CLONE_PARENT_SETTID { request.parent_tid } else { request.child_tid },
            4,
            id as u64,
        );
    }
}

fn spawn_thread(p: &mut Process, request: &Request) -> Answer {
    let most = p.options.max_threads.get();
    if p.threads.count() >= most {
        p.warn_of_limit(
            Bound::Threads,
            &format!("the guest has {most} threads; raise --max-threads to let it have more"),
        );
        return Err(Errno::EAGAIN.into());
    }
    let (own, mut thread) = (p.machine.regs.clone(), Thread::default());
    set_child_registers(p, request);
    thread.regs = std::mem::replace(&mut p.machine.regs, own);
    (thread.mask, thread.name) = (p.threads.current().mask, p.threads.current().name.clone());
    thread.clear_tid_address = if request.has(CLONE_CHILD_CLEARTID) { request.child_tid } else { 0 };
    let id = p.threads.spawn(thread);
    store_id(p, request, CLONE_PARENT_SETTID, id);
    store_id(p, request, CLONE_CHILD_SETTID, id);
    p.statistics.threads_created += 1;
    Ok(id as u64)
}

fn fork(p: &mut Process, request: &Request) -> Answer {
    let new_journal = || host!(p, memfd_create, c"vfork", MFD_CLOEXEC).map(|fd| p.host.adopt(fd));
    let ties = if request.has(CLONE_VFORK) { Some((new_journal()?, p.host_pipe(0)?)) } else { None };
    if request.has(CLONE_PIDFD) {
        p.store_number(request.pidfd, 4, u64::MAX)?;
    }
    let child_random = p.random.fork();
    let Some(pid) = p.host.fork()? else {
        p.random = child_random;
        become_child(p, request)?;
        p.family.loan = ties.map(|(journal, [_, _lifeline])| Loan { writes: BTreeSet::new(), journal, _lifeline });
        return Err(Halt::NoResult);
    };
    p.files.share_all();
    p.family.children.insert(pid);
    p.family.silent.extend((request.flags & CSIGNAL == 0).then_some(pid));
    store_id(p, request, CLONE_PARENT_SETTID, pid);
    if request.has(CLONE_PIDFD)
        && let Ok(fd) = open_pidfd(p, pid, 0)
    {
        p.store_number(request.pidfd, 4, fd)?;
    }
    let Some((journal, lifeline)) = ties.map(|(journal, [lifeline, _])| (journal, lifeline)) else {
        return Ok(pid as u64);
    };
    p.family.borrowers.insert(p.threads.current_id(), Borrower { pid, journal, lifeline });
    await_borrower(p, request)
}

fn become_child(p: &mut Process, request: &Request) -> Result<(), Errno> {
    p.stop_recording();
    p.keep_notes(false);
    p.family = Family { is_fork: true, ..Family::default() };
    p.identity.pid = host!(p, getpid)? as i32;
    p.threads.keep_only_current(p.identity.pid);
    p.reset_cpu_time();
    p.files.share_all();
    p.timers.clear();
    p.signals.pending = Pending::default();
    let thread = p.threads.current_mut();
    (thread.pending, thread.robust_list) = (Pending::default(), 0);
    thread.clear_tid_address = if request.has(CLONE_CHILD_CLEARTID) { request.child_tid } else { 0 };
    set_child_registers(p, request);
    store_id(p, request, CLONE_CHILD_SETTID, p.identity.pid);
    if std::mem::replace(&mut p.options.host_access, HostAccess::Owner) != HostAccess::Owner {
        p.host.take_over_signals(false)?;
    }
    Ok(())
}

/// Parks the parent of a `vfork` until its child has exec'd or exited.
fn await_borrower(p: &mut Process, request: &Request) -> Answer {
    let id = p.threads.current_id();
    let lifeline = p.family.borrowers.get(&id).ok_or(Errno::EINVAL)?.lifeline.raw();
    if p.host.poll(&[(lifeline, POLLIN)], Some(0))?[0] == 0 {
        let wait = Wait::descriptor(Open { host: lifeline, kind: Kind::Stream, reach: Reach::Outside }, POLLIN);
        return Err(Wait { interruption: Interruption::Deferred, ..wait }.into());
    }
    let borrower = p.family.borrowers.remove(&id).ok_or(Errno::EINVAL)?;
    if request.has(CLONE_VM) {
        apply_journal(p, &borrower.journal)?;
    }
    Ok(borrower.pid as u64)
}

fn open_pidfd(p: &mut Process, pid: i32, flags: i32) -> Result<u64, Errno> {
    let pidfd = p.host.adopt(host!(p, pidfd_open, pid, flags)?);
    p.install(Descriptor::new(pidfd, Kind::Stream, Reach::Outside, O_CLOEXEC))
}

fn exit(p: &mut Process, [status, ..]: [u64; 6]) -> Answer {
    if p.threads.count() == 1 {
        p.end(Exit::Status(status as u8));
    } else {
        p.release_robust_locks(p.threads.current_id());
        p.announce_thread_exit();
        p.threads.exit_current();
        p.reassign_signals();
        p.end_turn();
    }
    Err(Halt::NoResult)
}
