//! Reading and writing descriptors without ever blocking the host thread.

use super::{Answer, Halt, Syscall, call, socket};
use crate::Process;
use crate::access::Buffers;
use crate::descriptors::{Kind, Open, Reach};
use crate::host::{Question, host};
use crate::record::{Record, reorder_all};
use crate::threads::Wait;
use libc::{POLLIN, POLLOUT};
use syscalls::Errno;

pub const CALLS: &[Syscall] = &[
    call("read", "dxu", |p, a| read(p, a[0], &Buffers::one(a[1], a[2]), None)),
    call("write", "dbu", |p, a| write(p, a[0], &Buffers::one(a[1], a[2]), None)),
    call("readv", "dxd", |p, a| read(p, a[0], &p.buffers(a[1], a[2])?, None)),
    call("writev", "dxd", |p, a| write(p, a[0], &p.buffers(a[1], a[2])?, None)),
    call("pread64", "dxuq", |p, a| read(p, a[0], &Buffers::one(a[1], a[2]), Some(a[3]))),
    call("pwrite64", "dbuq", |p, a| write(p, a[0], &Buffers::one(a[1], a[2]), Some(a[3]))),
    call("preadv", "dxduu", |p, a| read(p, a[0], &p.buffers(a[1], a[2])?, Some(position(p, a[3], a[4])))),
    call("pwritev", "dxduu", |p, a| write(p, a[0], &p.buffers(a[1], a[2])?, Some(position(p, a[3], a[4])))),
    call("preadv2", "dxduux", |p, a| read(p, a[0], &p.buffers(a[1], a[2])?, optional_position(p, a)?)),
    call("pwritev2", "dxduux", |p, a| write(p, a[0], &p.buffers(a[1], a[2])?, optional_position(p, a)?)),
    call("lseek", "dld", lseek),
    call("_llseek", "duuxd", |p, a| {
        let offset = seek(p, a[0], a[1] << 32 | a[2], a[4])?;
        p.store_number(a[3], 8, offset)?;
        Ok(0)
    }),
    call("sendfile", "ddxu", |p, a| sendfile(p, a, p.word_size())),
    call("sendfile64", "ddxu", |p, a| sendfile(p, a, 8)),
    call("copy_file_range", "dxdxux", |p, a| transfer(p, a, syscalls::Sysno::copy_file_range)),
    call("splice", "dxdxux", |p, a| transfer(p, a, syscalls::Sysno::splice)),
    call("ftruncate", "dl", ftruncate),
    call("ftruncate64", "dq", ftruncate),
    call("fallocate", "dxqq", |p, a| Ok(host!(p, fallocate, p.files.host(a[0])?, a[1], a[2], a[3])?)),
    call("fsync", "d", |p, a| Ok(host!(p, fsync, p.files.host(a[0])?)?)),
    call("fdatasync", "d", |p, a| Ok(host!(p, fdatasync, p.files.host(a[0])?)?)),
    call("syncfs", "d", |p, a| Ok(host!(p, syncfs, p.files.host(a[0])?)?)),
    call("sync", "", |p, _| Ok(host!(p, sync)?)),
    call("sync_file_range", "dqqx", |p, a| Ok(host!(p, sync_file_range, p.files.host(a[0])?, a[1], a[2], a[3])?)),
    call("sync_file_range2", "dxqq", |p, a| Ok(host!(p, sync_file_range, p.files.host(a[0])?, a[2], a[3], a[1])?)),
    // Advice may be ignored.
    call("fadvise64", "dqqd", |p, a| Ok(p.files.get(a[0]).map(|_| 0)?)),
    call("readahead", "dqu", |p, a| Ok(p.files.get(a[0]).map(|_| 0)?)),
];

/// The most that one host call carries, which bounds our own buffers.
pub const CHUNK: usize = 4 << 20;

/// The most that an isolated guest's output may amount to, on each stream.
const MAX_CAPTURED: usize = 64 << 20;

fn position(p: &Process, low: u64, high: u64) -> u64 {
    if p.word_size() == 4 { high << 32 | low } else { low }
}

fn optional_position(p: &Process, a: [u64; 6]) -> Result<Option<u64>, Errno> {
    if a[5] != 0 {
        return Err(Errno::EOPNOTSUPP);
    }
    Ok(Some(position(p, a[3], a[4])).filter(|&position| position != u64::MAX))
}

impl Process {
    pub(crate) fn is_nonblocking(&self, file: Open) -> bool {
        host!(self, fcntl, file.host, libc::F_GETFL).is_ok_and(|flags| flags as i32 & libc::O_NONBLOCK != 0)
    }

    /// Passes if a call on `file` will not block the host, and otherwise parks the thread until `events`.
    pub(crate) fn await_ready(&self, file: Open, events: i16) -> Result<(), Halt> {
        // The wrong end of a pipe never becomes ready; the call itself will fail at once.
        let wrong_mode = if events == POLLIN { libc::O_WRONLY } else { libc::O_RDONLY };
        let would_wait =
            |flags: u64| flags as i32 & libc::O_NONBLOCK == 0 && flags as i32 & libc::O_ACCMODE != wrong_mode;
        if file.kind == Kind::File
            || self.host.poll(&[(file.host, events)], Some(0))?[0] != 0
            || !host!(self, fcntl, file.host, libc::F_GETFL).is_ok_and(would_wait)
        {
            return Ok(());
        }
        Err(Wait::descriptor(file, events).into())
    }

    /// Ends a transfer that cannot go on just now: with the count so far, unless it is to wait for more.
    pub(crate) fn cut_short(&mut self, halt: Halt) -> Answer {
        match halt {
            Halt::Block(_) if !self.is_interrupted() => Err(halt),
            _ if self.attempt.done > 0 => Ok(self.attempt.done as u64),
            _ => Err(halt),
        }
    }
}

fn read(p: &mut Process, fd: u64, buffers: &Buffers, position: Option<u64>) -> Answer {
    let file = p.files.get(fd)?;
    let length = p.writable_length(buffers)?;
    match file.kind {
        Kind::Socket if position.is_none() && length > 0 => return socket::receive_data(p, file, buffers),
        Kind::Signals(set) => return super::signal::read_signalfd(p, file, set, buffers),
        Kind::Captured(_) => return Err(Errno::EBADF.into()),
        _ if position.is_none() && length > 0 => p.await_ready(file, POLLIN)?,
        _ => {}
    }
    let mut data = vec![0; length.min(CHUNK)];
    loop {
        let done = p.attempt.done;
        let data = &mut data[..(length - done).min(CHUNK)];
        let result = match position {
            _ if file.kind == Kind::Random => p.fill_random(data).map(|()| data.len() as u64),
            Some(position) => host!(p, pread64, file.host, &mut *data, position.wrapping_add(done as u64)),
            None if file.reach == Reach::Outside => p.host.briefly(|| host!(p, read, file.host, &mut *data)),
            None => host!(p, read, file.host, &mut *data),
        };
        let count = match result {
            Ok(count) => count as usize,
            Err(Errno::EINTR) => return p.cut_short(Wait::descriptor(file, POLLIN).into()),
            Err(error) => return p.cut_short(error.into()),
        };
        convert(p, file.kind, &mut data[..count]);
        p.scatter(buffers, done, &data[..count])?;
        p.attempt.done += count;
        if count < CHUNK || p.attempt.done == length || !matches!(file.kind, Kind::File | Kind::Random) {
            return Ok(p.attempt.done as u64);
        }
    }
}

/// Puts the numbers that some descriptors carry into the other side's byte order.
fn convert(p: &Process, kind: Kind, data: &mut [u8]) {
    let endian = p.port().endian();
    match kind {
        Kind::Counter | Kind::Timer(_) => reorder_all(endian, data, 8),
        Kind::Inotify => {
            let mut rest = data;
            while let Some((event, after)) = rest.split_first_chunk_mut::<16>() {
                let name_length = u32::from_le_bytes([event[12], event[13], event[14], event[15]]) as usize;
                reorder_all(endian, event, 4);
                rest = after.get_mut(name_length..).unwrap_or_default();
            }
        }
        _ => {}
    }
}

fn write(p: &mut Process, fd: u64, buffers: &Buffers, position: Option<u64>) -> Answer {
    let file = p.files.get(fd)?;
    let length = p.readable_length(buffers)?;
    match file.kind {
        Kind::Socket if position.is_none() => return socket::send_data(p, file, buffers, &[], &[], 0),
        Kind::Timer(_) | Kind::Signals(_) => return Err(Errno::EINVAL.into()),
        Kind::ThreadName(id) => {
            let name = p.gather(buffers, 0, length.min(15))?;
            p.threads.get_mut(id).ok_or(Errno::ESRCH)?.name = name;
            return Ok(length as u64);
        }
        Kind::Captured(_) if length > MAX_CAPTURED => return Err(Errno::ENOSPC.into()),
        Kind::Captured(stream) => {
            let (data, captured) = (p.gather(buffers, 0, length)?, &mut p.captured[stream]);
            let capture = || ((captured.len() + length <= MAX_CAPTURED).then(|| captured.extend(data)), 0);
            p.host.log.once(Question::Act, capture)?.ok_or(Errno::ENOSPC)?;
            return Ok(length as u64);
        }
        _ => {}
    }
    // A pipe that polls as writable has room for PIPE_BUF bytes, and would block on more.
    let waits = file.kind != Kind::File && position.is_none() && length > 0 && !p.is_nonblocking(file);
    let chunk = if waits { libc::PIPE_BUF } else { CHUNK };
    loop {
        if waits && let Err(halt) = p.await_ready(file, POLLOUT) {
            return p.cut_short(halt);
        }
        let done = p.attempt.done;
        let mut data = p.gather(buffers, done, (length - done).min(chunk))?;
        convert(p, file.kind, &mut data);
        let result = match position {
            Some(position) => host!(p, pwrite64, file.host, &data[..], position.wrapping_add(done as u64)),
            None => host!(p, write, file.host, &data[..]),
        };
        match p.signal_failed_write(result) {
            Ok(count) if count as usize == chunk && done + chunk < length => p.attempt.done += chunk,
            Ok(count) => return Ok(done as u64 + count),
            Err(error) => return p.cut_short(error.into()),
        }
    }
}

fn seek(p: &mut Process, fd: u64, offset: u64, whence: u64) -> Result<u64, Errno> {
    let entry = p.files.entry_mut(fd)?;
    match &mut entry.kind {
        Kind::DescriptorList { next } if whence as i32 == libc::SEEK_SET => *next = offset as u32 as usize,
        Kind::Captured(_) => return Err(Errno::ESPIPE),
        _ => {}
    }
    if offset == 0 && whence as i32 == libc::SEEK_SET {
        entry.directory_offsets.clear();
    }
    let host = entry.host.raw();
    match entry.directory_offsets.get((offset as usize).wrapping_sub(1)).copied() {
        Some(wide) if whence as i32 == libc::SEEK_SET => host!(p, lseek, host, wide, whence).map(|_| offset),
        _ => host!(p, lseek, host, offset, whence),
    }
}

fn lseek(p: &mut Process, a: [u64; 6]) -> Answer {
    let offset = seek(p, a[0], a[1], a[2])?;
    if p.word_size() == 4 && offset > i32::MAX as u64 {
        return Err(Errno::EOVERFLOW.into());
    }
    Ok(offset)
}

fn ftruncate(p: &mut Process, a: [u64; 6]) -> Answer {
    Ok(host!(p, ftruncate, p.files.host(a[0])?, a[1])?)
}

/// Waits until data can move from `source` to `sink`, and says how much can without blocking.
fn await_transfer(p: &Process, source: Open, sink: Open, length: u64) -> Result<u64, Halt> {
    if matches!(sink.kind, Kind::Captured(_)) || source.kind == Kind::Random {
        return Err(Errno::EINVAL.into());
    }
    p.await_ready(source, POLLIN)?;
    p.await_ready(sink, POLLOUT)?;
    Ok(if sink.kind == Kind::File || p.is_nonblocking(sink) { length } else { length.min(libc::PIPE_BUF as u64) })
}

fn fetch_offset(p: &Process, address: u64, width: usize) -> Result<Option<Record>, Errno> {
    (address != 0).then(|| Ok(Record::host_words(&[p.fetch(address, width)?.signed(0, width) as u64]))).transpose()
}

fn sendfile(p: &mut Process, a: [u64; 6], offset_width: usize) -> Answer {
    let (sink, source) = (p.files.get(a[0])?, p.files.get(a[1])?);
    let length = await_transfer(p, source, sink, a[3])?;
    let mut offset = fetch_offset(p, a[2], offset_width)?;
    let result = host!(p, sendfile, sink.host, source.host, offset.as_mut(), length);
    if let Some(offset) = offset {
        p.store_number(a[2], offset_width, offset.word(0))?;
    }
    Ok(p.signal_failed_write(result)?)
}

/// `splice` and `copy_file_range`, which take the same arguments.
fn transfer(p: &mut Process, a: [u64; 6], name: syscalls::Sysno) -> Answer {
    let (source, sink) = (p.files.get(a[0])?, p.files.get(a[2])?);
    let splices = name == syscalls::Sysno::splice;
    let waits = splices && a[5] as u32 & libc::SPLICE_F_NONBLOCK == 0;
    let length = if waits { await_transfer(p, source, sink, a[4])? } else { a[4] };
    let (mut from, mut to) = (fetch_offset(p, a[1], 8)?, fetch_offset(p, a[3], 8)?);
    let ends = [source.host.into(), from.as_mut().into(), sink.host.into(), to.as_mut().into()];
    let result = p.host.call(name, &mut ends.into_iter().chain([length.into(), a[5].into()]).collect::<Vec<_>>());
    for (address, offset) in [(a[1], from), (a[3], to)] {
        if let Some(offset) = offset {
            p.store_number(address, 8, offset.word(0))?;
        }
    }
    Ok(p.signal_failed_write(result)?)
}
