//! File and file system status. Every `stat` is answered from the host's `statx`.

use super::{Answer, Syscall, call};
use crate::Process;
use crate::abi::{GENERIC_STATFS, Layout, Stat, Statfs};
use crate::host::host;
use crate::paths::{CWD, HostPath};
use crate::record::{Record, reorder};
use libc::{AT_EMPTY_PATH, AT_SYMLINK_NOFOLLOW};
use syscalls::Errno;

pub const CALLS: &[Syscall] = &[
    call("statx", "dsxxx", statx),
    call("newfstatat", "dsxx", |p, a| stat(p, a, p.abi.stat)),
    call("fstatat", "dsxx", |p, a| stat(p, a, p.abi.stat)),
    call("stat", "sx", |p, a| stat(p, [CWD, a[0], a[1], 0, 0, 0], p.abi.stat)),
    call("lstat", "sx", |p, a| stat(p, [CWD, a[0], a[1], AT_SYMLINK_NOFOLLOW as u64, 0, 0], p.abi.stat)),
    call("fstat", "dx", |p, a| fstat(p, a, p.abi.stat)),
    call("fstatat64", "dsxx", |p, a| stat(p, a, p.abi.stat64)),
    call("stat64", "sx", |p, a| stat(p, [CWD, a[0], a[1], 0, 0, 0], p.abi.stat64)),
    call("lstat64", "sx", |p, a| stat(p, [CWD, a[0], a[1], AT_SYMLINK_NOFOLLOW as u64, 0, 0], p.abi.stat64)),
    call("fstat64", "dx", |p, a| fstat(p, a, p.abi.stat64)),
    call("statfs", "sx", |p, a| statfs(p, a[0], a[1], p.abi.statfs)),
    call("fstatfs", "dx", |p, a| fstatfs(p, a[0], a[1], p.abi.statfs)),
    call("statfs64", "sux", |p, a| statfs(p, a[0], a[2], p.abi.statfs64.unwrap_or(p.abi.statfs))),
    call("fstatfs64", "dux", |p, a| fstatfs(p, a[0], a[2], p.abi.statfs64.unwrap_or(p.abi.statfs))),
];

fn status(p: &Process, directory: u64, path: u64, flags: u64, mask: u32) -> Result<Record, Errno> {
    let empty = path == 0 && flags as i32 & AT_EMPTY_PATH != 0;
    let HostPath { directory, path, .. } = if empty { p.resolve(directory, b"")? } else { p.path_at(directory, path)? };
    let mut status = Record::host(256);
    host!(p, statx, directory, &path, flags, mask, &mut status)?;
    Ok(status)
}

fn statx(p: &mut Process, a: [u64; 6]) -> Answer {
    // Only the fields up to the direct I/O alignments are known here, and so only those are asked for and kept.
    const KNOWN: u32 = 0x3fff;
    let mut status = status(p, a[0], a[1], a[2], a[3] as u32 & KNOWN)?;
    status.put(0, 4, status.get(0, 4) & u64::from(KNOWN));
    status.bytes[160..].fill(0);
    let head = [(0, 4), (4, 4), (8, 8), (16, 4), (20, 4), (24, 4), (28, 2), (32, 8), (40, 8), (48, 8), (56, 8)];
    let times = [64, 80, 96, 112].into_iter().flat_map(|at| [(at, 8), (at + 8, 4)]);
    let tail = [(128, 4), (132, 4), (136, 4), (140, 4), (144, 8), (152, 4), (156, 4)];
    reorder(p.port().endian(), &mut status.bytes, head.into_iter().chain(times).chain(tail));
    p.store(a[4], &status)?;
    Ok(0)
}

fn fstat(p: &mut Process, a: [u64; 6], layout: Layout<Stat>) -> Answer {
    p.files.get(a[0])?;
    stat(p, [a[0], 0, a[1], AT_EMPTY_PATH as u64, 0, 0], layout)
}

fn stat(p: &mut Process, [directory, path, address, flags, ..]: [u64; 6], layout: Layout<Stat>) -> Answer {
    let status = status(p, directory, path, flags, libc::STATX_BASIC_STATS)?;
    let device = |at: usize| {
        let (major, minor) = (status.get(at, 4), status.get(at + 4, 4));
        minor & 0xff | major << 8 | (minor & !0xff) << 12
    };
    let record = layout.encode(p.port(), |field| match field {
        Stat::Dev => device(136),
        Stat::Rdev => device(128),
        Stat::Blksize => status.get(4, 4),
        Stat::Nlink => status.get(16, 4),
        Stat::Uid => status.get(20, 4),
        Stat::Gid => status.get(24, 4),
        Stat::Mode => status.get(28, 2),
        Stat::Ino => status.get(32, 8),
        Stat::Size => status.get(40, 8),
        Stat::Blocks => status.get(48, 8),
        Stat::Atime => status.get(64, 8),
        Stat::AtimeNsec => status.get(72, 4),
        Stat::Ctime => status.get(96, 8),
        Stat::CtimeNsec => status.get(104, 4),
        Stat::Mtime => status.get(112, 8),
        Stat::MtimeNsec => status.get(120, 4),
        Stat::Pad => 0,
    });
    if layout.get(&record, Stat::Size) != status.get(40, 8) {
        return Err(Errno::EOVERFLOW.into());
    }
    p.store(address, &record)?;
    Ok(0)
}

fn statfs(p: &mut Process, path: u64, address: u64, layout: Layout<Statfs>) -> Answer {
    let mut status = Record::host(GENERIC_STATFS.size());
    host!(p, statfs, &p.path_at(CWD, path)?.path, &mut status)?;
    store_statfs(p, &status, address, layout)
}

fn fstatfs(p: &mut Process, fd: u64, address: u64, layout: Layout<Statfs>) -> Answer {
    let mut status = Record::host(GENERIC_STATFS.size());
    host!(p, fstatfs, p.files.host(fd)?, &mut status)?;
    store_statfs(p, &status, address, layout)
}

fn store_statfs(p: &mut Process, status: &Record, address: u64, layout: Layout<Statfs>) -> Answer {
    let value = |field| if field == Statfs::Pad { 0 } else { GENERIC_STATFS.get(status, field) };
    p.store(address, &layout.encode(p.port(), value))?;
    Ok(0)
}
