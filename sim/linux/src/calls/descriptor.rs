//! Making, copying, closing and locking descriptors.

use super::{Answer, Syscall, call};
use crate::Process;
use crate::descriptors::{Descriptor, Kind, Reach};
use crate::host::{self, HostFd, host};
use crate::paths::CWD;
use crate::record::Record;
use crate::threads::Wait;
use libc::{O_CLOEXEC, O_NONBLOCK};
use syscalls::Errno;

pub const CALLS: &[Syscall] = &[
    call("close", "d", |p, a| Ok(p.close(a[0]).map(|()| 0)?)),
    call("close_range", "uux", close_range),
    call("dup", "d", |p, a| Ok(p.install(copy(p, a[0], 0)?)?)),
    call("dup2", "dd", |p, a| if a[0] == a[1] { Ok(p.files.get(a[0]).map(|_| a[1])?) } else { dup3(p, a[0], a[1], 0) }),
    call("dup3", "ddx", |p, a| dup3(p, a[0], a[1], p.open_flags(a[2]))),
    call("pipe", "x", |p, a| pipe(p, a[0], 0)),
    call("pipe2", "xx", |p, a| pipe(p, a[0], p.open_flags(a[1]))),
    call("eventfd", "u", |p, a| eventfd(p, a[0], 0)),
    call("eventfd2", "ux", |p, a| eventfd(p, a[0], p.open_flags(a[1]))),
    call("memfd_create", "sx", memfd_create),
    call("inotify_init", "", |p, _| inotify_init(p, 0)),
    call("inotify_init1", "x", |p, a| inotify_init(p, p.open_flags(a[0]))),
    call("inotify_add_watch", "dsx", |p, a| {
        Ok(host!(p, inotify_add_watch, p.files.host(a[0])?, &p.path_at(CWD, a[1])?.path, a[2])?)
    }),
    call("inotify_rm_watch", "dd", |p, a| Ok(host!(p, inotify_rm_watch, p.files.host(a[0])?, a[1])?)),
    call("fcntl", "ddx", fcntl),
    call("fcntl64", "ddx", fcntl),
    call("flock", "dx", |p, a| match host!(p, flock, p.files.host(a[0])?, a[1] as i32 | libc::LOCK_NB) {
        Err(Errno::EAGAIN) if a[1] as i32 & libc::LOCK_NB == 0 => Err(Wait::recheck().into()),
        result => Ok(result?),
    }),
];

fn copy(p: &Process, fd: u64, flags: i32) -> Result<Descriptor, Errno> {
    let open = p.files.get(fd)?;
    Ok(Descriptor::new(p.copy_host_fd(open.host)?, open.kind, open.reach, flags))
}

fn dup3(p: &mut Process, old: u64, new: u64, flags: i32) -> Answer {
    if old == new || flags & !O_CLOEXEC != 0 {
        return Err(Errno::EINVAL.into());
    }
    if new >= p.limits.descriptors() {
        return Err(Errno::EBADF.into());
    }
    p.install_at(new, copy(p, old, flags)?);
    Ok(new)
}

fn close_range(p: &mut Process, a: [u64; 6]) -> Answer {
    let (range, flags) = (a[0] as u32..=a[1] as u32, a[2] as u32);
    if range.is_empty() || flags & !(libc::CLOSE_RANGE_CLOEXEC | libc::CLOSE_RANGE_UNSHARE) != 0 {
        return Err(Errno::EINVAL.into());
    }
    for fd in p.files.iter().map(|(fd, _)| fd).filter(|&fd| range.contains(&(fd as u32))).collect::<Vec<_>>() {
        if flags & libc::CLOSE_RANGE_CLOEXEC != 0 {
            p.files.entry_mut(fd)?.close_on_exec = true;
        } else {
            p.close(fd)?;
        }
    }
    Ok(0)
}

impl Process {
    /// A new host pipe: its reading end and its writing end.
    pub(crate) fn host_pipe(&self, flags: i32) -> Result<[HostFd; 2], Errno> {
        let mut ends = Record::host(8);
        host!(self, pipe2, &mut ends, host::OPEN_FLAGS.to_guest((flags | O_CLOEXEC) as u32))?;
        Ok([0, 4].map(|offset| self.host.adopt(ends.get(offset, 4))))
    }

    /// Installs both of `ends`, or neither.
    pub(crate) fn install_pair(&mut self, ends: [HostFd; 2], kind: Kind, flags: i32) -> Result<[u64; 2], Errno> {
        let [first, second] = ends.map(|end| Descriptor::new(end, kind, Reach::Inside, flags));
        let first = self.install(first)?;
        let second = self.install(second).or_else(|error| self.close(first).and(Err(error)))?;
        Ok([first, second])
    }

    /// Hands a new pair of descriptors to the guest as `int[2]`, or closes them.
    pub(crate) fn store_pair(&mut self, address: u64, pair: [u64; 2]) -> Answer {
        let mut record = self.record(0);
        pair.into_iter().for_each(|fd| record.push(4, fd));
        self.store(address, &record).or_else(|error| self.close(pair[0]).and(self.close(pair[1])).and(Err(error)))?;
        Ok(0)
    }

    /// Installs an event counter that backs a descriptor of `kind`.
    pub(crate) fn install_counter(&mut self, kind: Kind, flags: i32) -> Result<u64, Errno> {
        if flags & !(O_CLOEXEC | O_NONBLOCK) != 0 {
            return Err(Errno::EINVAL);
        }
        let counter = self.host.adopt(host!(self, eventfd2, 0, flags | O_CLOEXEC)?);
        self.install(Descriptor::new(counter, kind, Reach::Inside, flags))
    }

    /// Sets the host's event counter `fd` to zero.
    pub(crate) fn clear_counter(&self, fd: i32) {
        if self.host.poll(&[(fd, libc::POLLIN)], Some(0)).is_ok_and(|events| events[0] != 0) {
            let _ = host!(self, read, fd, &mut [0; 8][..]);
        }
    }

    /// Adds to the host's event counter `fd`, which cannot fail short of its overflow.
    pub(crate) fn add_to_counter(&self, fd: i32, amount: u64) {
        let _ = host!(self, write, fd, &amount.to_ne_bytes()[..]);
    }
}

fn pipe(p: &mut Process, address: u64, flags: i32) -> Answer {
    let pair = p.install_pair(p.host_pipe(flags)?, Kind::Stream, flags)?;
    p.store_pair(address, pair)
}

fn eventfd(p: &mut Process, value: u64, flags: i32) -> Answer {
    let counter = p.host.adopt(host!(p, eventfd2, value, flags | O_CLOEXEC)?);
    Ok(p.install(Descriptor::new(counter, Kind::Counter, Reach::Inside, flags))?)
}

fn memfd_create(p: &mut Process, a: [u64; 6]) -> Answer {
    let file = p.host.adopt(host!(p, memfd_create, &p.path_string(a[0])?, a[1] as u32 | libc::MFD_CLOEXEC)?);
    let flags = if a[1] as u32 & libc::MFD_CLOEXEC != 0 { O_CLOEXEC } else { 0 };
    Ok(p.install(Descriptor::new(file, Kind::File, Reach::Inside, flags))?)
}

fn inotify_init(p: &mut Process, flags: i32) -> Answer {
    let watcher = p.host.adopt(host!(p, inotify_init1, flags | O_CLOEXEC)?);
    Ok(p.install(Descriptor::new(watcher, Kind::Inotify, Reach::Outside, flags))?)
}

fn fcntl(p: &mut Process, [fd, guest_command, argument, ..]: [u64; 6]) -> Answer {
    use libc::*;
    const F_SETSIG: i32 = 10;
    const F_GETSIG: i32 = 11;
    const F_GETOWN_EX: i32 = 16;
    let file = p.files.host(fd)?;
    let command = p.abi.fcntl_commands.to_generic(guest_command as i32).ok_or(Errno::EINVAL)?;
    Ok(match command {
        F_DUPFD | F_DUPFD_CLOEXEC if u64::from(argument as u32) < p.limits.descriptors() => {
            let flags = if command == F_DUPFD { 0 } else { O_CLOEXEC };
            p.install_from((argument as u32).into(), copy(p, fd, flags)?)?
        }
        F_GETFD => p.files.entry(fd)?.close_on_exec.into(),
        F_SETFD => {
            p.files.entry_mut(fd)?.close_on_exec = argument as i32 & FD_CLOEXEC != 0;
            0
        }
        F_GETFL => {
            p.abi.open_flags.to_guest(host::OPEN_FLAGS.to_generic(host!(p, fcntl, file, command)? as u32)).into()
        }
        F_SETFL => host!(p, fcntl, file, command, host::OPEN_FLAGS.to_guest(p.open_flags(argument) as u32))?,
        F_GETLK | F_SETLK | F_SETLKW | F_OFD_GETLK | F_OFD_SETLK | F_OFD_SETLKW => {
            // A 32-bit port's commands for `struct flock64` are numbered from 33.
            return lock(p, file, command, argument, p.word_size() == 4 && guest_command < 33);
        }
        F_SETOWN => host!(p, fcntl, file, command, p.identity.to_host(argument as i32))?,
        F_GETOWN => p.identity.to_guest(host!(p, fcntl, file, command)? as i32) as u64,
        // glibc asks this way for F_GETOWN. The structure is a type and an ID.
        F_GETOWN_EX => {
            let mut owner = Record::host(8);
            host!(p, fcntl, file, command, &mut owner)?;
            p.store_number(argument, 4, owner.get(0, 4))?;
            p.store_number(argument + 4, 4, p.identity.to_guest(owner.int(4)) as u64).map(|()| 0)?
        }
        F_SETSIG => host!(p, fcntl, file, command, p.abi.signals.to_generic(argument as i32).ok_or(Errno::EINVAL)?)?,
        F_GETSIG => p.abi.signals.to_guest(host!(p, fcntl, file, command)? as i32) as u64,
        F_SETLEASE | F_GETLEASE | F_NOTIFY | F_SETPIPE_SZ | F_GETPIPE_SZ | F_ADD_SEALS | F_GET_SEALS => {
            host!(p, fcntl, file, command, argument)?
        }
        _ => return Err(Errno::EINVAL.into()),
    })
}

/// The record locks of `fcntl`. `narrow` is for MIPS o32's `struct flock`.
fn lock(p: &mut Process, file: i32, command: i32, address: u64, narrow: bool) -> Answer {
    // The type, whence, start, length and process ID.
    const WIDE: [(usize, usize); 5] = [(0, 2), (2, 2), (8, 8), (16, 8), (24, 4)];
    const NARROW: [(usize, usize); 5] = [(0, 2), (2, 2), (4, 4), (8, 4), (16, 4)];
    let (fields, size) = if narrow { (NARROW, 20) } else { (WIDE, 28) };
    let (mut guest, mut lock) = (p.fetch(address, size)?, Record::host(32));
    for (from, to) in fields.into_iter().zip(WIDE) {
        lock.put(to.0, to.1, guest.signed(from.0, from.1) as u64);
    }
    let attempt = match command {
        libc::F_SETLKW => libc::F_SETLK,
        libc::F_OFD_SETLKW => libc::F_OFD_SETLK,
        _ => command,
    };
    match host!(p, fcntl, file, attempt, &mut lock) {
        Err(Errno::EAGAIN | Errno::EACCES) if attempt != command => return Err(Wait::recheck().into()),
        result => result?,
    };
    if matches!(command, libc::F_GETLK | libc::F_OFD_GETLK) {
        lock.put(24, 4, p.identity.to_guest(lock.int(24)) as u64);
        for (to, from) in fields.into_iter().zip(WIDE) {
            guest.put(to.0, to.1, lock.get(from.0, from.1));
        }
        p.store(address, &guest)?;
    }
    Ok(0)
}
