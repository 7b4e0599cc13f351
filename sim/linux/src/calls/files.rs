//! Calls that take paths: opening, linking, renaming, permissions, directories and extended attributes.

use super::{Answer, Syscall, call};
use crate::Process;
use crate::descriptors::{Descriptor, Kind, Reach};
use crate::host::{self, Arg, HostFd, host};
use crate::options::HostAccess;
use crate::paths::{CWD, HostPath, OwnFile};
use crate::record::Record;
use crate::threads::Wait;
use libc::{AT_REMOVEDIR, AT_SYMLINK_NOFOLLOW, O_CLOEXEC, O_NONBLOCK};
use syscalls::{Errno, Sysno};

pub const CALLS: &[Syscall] = &[
    call("openat", "dsxo", |p, a| open(p, a[0], a[1], p.open_flags(a[2]), a[3])),
    call("open", "sxo", |p, a| open(p, CWD, a[0], p.open_flags(a[1]), a[2])),
    call("creat", "so", |p, a| open(p, CWD, a[0], libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC, a[1])),
    call("mkdirat", "dso", |p, a| at(p, Sysno::mkdirat, a[0], a[1], &[a[2]])),
    call("mkdir", "so", |p, a| at(p, Sysno::mkdirat, CWD, a[0], &[a[1]])),
    call("mknodat", "dsox", |p, a| at(p, Sysno::mknodat, a[0], a[1], &[a[2], a[3]])),
    call("mknod", "sox", |p, a| at(p, Sysno::mknodat, CWD, a[0], &[a[1], a[2]])),
    call("unlinkat", "dsx", |p, a| unlink(p, a[0], a[1], a[2])),
    call("unlink", "s", |p, a| unlink(p, CWD, a[0], 0)),
    call("rmdir", "s", |p, a| unlink(p, CWD, a[0], AT_REMOVEDIR as u64)),
    call("faccessat", "dso", |p, a| at(p, Sysno::faccessat, a[0], a[1], &[a[2]])),
    call("faccessat2", "dsox", |p, a| at(p, Sysno::faccessat2, a[0], a[1], &[a[2], a[3]])),
    call("access", "so", |p, a| at(p, Sysno::faccessat, CWD, a[0], &[a[1]])),
    call("fchmodat", "dso", |p, a| at(p, Sysno::fchmodat, a[0], a[1], &[a[2]])),
    call("fchmodat2", "dsox", |p, a| at(p, Sysno::fchmodat2, a[0], a[1], &[a[2], a[3]])),
    call("chmod", "so", |p, a| at(p, Sysno::fchmodat, CWD, a[0], &[a[1]])),
    call("fchmod", "do", |p, a| Ok(host!(p, fchmod, p.files.host(a[0])?, a[1])?)),
    call("fchownat", "dsddx", |p, a| at(p, Sysno::fchownat, a[0], a[1], &[a[2], a[3], a[4]])),
    call("chown", "sdd", |p, a| at(p, Sysno::fchownat, CWD, a[0], &[a[1], a[2], 0])),
    call("lchown", "sdd", |p, a| at(p, Sysno::fchownat, CWD, a[0], &[a[1], a[2], AT_SYMLINK_NOFOLLOW as u64])),
    call("fchown", "ddd", |p, a| Ok(host!(p, fchown, p.files.host(a[0])?, a[1], a[2])?)),
    call("renameat2", "dsdsx", |p, a| between(p, Sysno::renameat2, [a[0], a[1], a[2], a[3]], a[4])),
    call("renameat", "dsds", |p, a| between(p, Sysno::renameat2, [a[0], a[1], a[2], a[3]], 0)),
    call("rename", "ss", |p, a| between(p, Sysno::renameat2, [CWD, a[0], CWD, a[1]], 0)),
    call("linkat", "dsdsx", |p, a| between(p, Sysno::linkat, [a[0], a[1], a[2], a[3]], a[4])),
    call("link", "ss", |p, a| between(p, Sysno::linkat, [CWD, a[0], CWD, a[1]], 0)),
    call("symlinkat", "sds", |p, a| symlink(p, a[0], a[1], a[2])),
    call("symlink", "ss", |p, a| symlink(p, a[0], CWD, a[1])),
    call("readlinkat", "dsxd", |p, a| readlink(p, a[0], a[1], a[2], a[3])),
    call("readlink", "sxd", |p, a| readlink(p, CWD, a[0], a[1], a[2])),
    call("truncate", "sl", truncate),
    call("truncate64", "sq", truncate),
    call("chdir", "s", |p, a| Ok(host!(p, chdir, &p.path_at(CWD, a[0])?.path)?)),
    call("fchdir", "d", |p, a| Ok(host!(p, fchdir, p.files.host(a[0])?)?)),
    call("getcwd", "xu", getcwd),
    call("umask", "o", |p, a| Ok(host!(p, umask, a[0]).unwrap_or(0o022))),
    call("utimensat", "dsxx", |p, a| set_times(p, [a[0], a[1], a[2], a[3]], TimeFormat::Timespec)),
    call("futimesat", "dsx", |p, a| set_times(p, [a[0], a[1], a[2], 0], TimeFormat::Timeval)),
    call("utimes", "sx", |p, a| set_times(p, [CWD, a[0], a[1], 0], TimeFormat::Timeval)),
    call("utime", "sx", |p, a| set_times(p, [CWD, a[0], a[1], 0], TimeFormat::Seconds)),
    call("getdents64", "dxu", |p, a| getdents(p, a, Dirent::Modern)),
    call("getdents", "dxu", |p, a| getdents(p, a, Dirent::Legacy)),
    call("getxattr", "ssxu", |p, a| attribute(p, Sysno::getxattr, a)),
    call("lgetxattr", "ssxu", |p, a| attribute(p, Sysno::lgetxattr, a)),
    call("fgetxattr", "dsxu", |p, a| attribute(p, Sysno::fgetxattr, a)),
    call("setxattr", "ssxux", |p, a| attribute(p, Sysno::setxattr, a)),
    call("lsetxattr", "ssxux", |p, a| attribute(p, Sysno::lsetxattr, a)),
    call("fsetxattr", "dsxux", |p, a| attribute(p, Sysno::fsetxattr, a)),
    call("listxattr", "sxu", |p, a| attribute(p, Sysno::listxattr, a)),
    call("llistxattr", "sxu", |p, a| attribute(p, Sysno::llistxattr, a)),
    call("flistxattr", "dxu", |p, a| attribute(p, Sysno::flistxattr, a)),
    call("removexattr", "ss", |p, a| attribute(p, Sysno::removexattr, a)),
    call("lremovexattr", "ss", |p, a| attribute(p, Sysno::lremovexattr, a)),
    call("fremovexattr", "ds", |p, a| attribute(p, Sysno::fremovexattr, a)),
];

impl Process {
    /// The generic form of the guest's `O_` flags.
    pub(crate) fn open_flags(&self, flags: u64) -> i32 {
        self.abi.open_flags.to_generic(flags as u32) as i32
    }

    /// A host file that holds `content`.
    fn file_holding(&self, content: &[u8]) -> Result<HostFd, Errno> {
        let file = self.host.adopt(host!(self, memfd_create, c"isasim", libc::MFD_CLOEXEC)?);
        host!(self, pwrite64, &file, content, 0)?;
        Ok(file)
    }
}

fn file_type(p: &Process, target: &HostPath) -> Result<(u32, u64), Errno> {
    let mut status = Record::host(256);
    host!(p, statx, target.directory, &target.path, 0, libc::STATX_TYPE, &mut status)?;
    Ok((status.get(28, 2) as u32 & libc::S_IFMT, status.get(128, 4)))
}

fn open(p: &mut Process, directory: u64, path: u64, flags: i32, mode: u64) -> Answer {
    let target = p.path_at(directory, path)?;
    if let Some(content) = target.own.and_then(|file| p.own_content(file)) {
        let file = p.file_holding(&content)?;
        let kind = if let Some(OwnFile::Comm(id)) = target.own { Kind::ThreadName(id) } else { Kind::File };
        return Ok(p.install(Descriptor::new(file, kind, Reach::Inside, flags))?);
    }
    // Merely opening a device or a FIFO is seen outside. Major 1 holds /dev/null and its like.
    if p.options.host_access == HostAccess::Isolated
        && !matches!(file_type(p, &target), Ok((libc::S_IFREG | libc::S_IFDIR, _) | (libc::S_IFCHR, 1)) | Err(_))
    {
        return Err(Errno::EPERM.into());
    }
    // Opening a FIFO would block the host thread without O_NONBLOCK.
    let host_flags = host::OPEN_FLAGS.to_guest(flags as u32) as i32;
    let blocking = flags & O_NONBLOCK == 0;
    let file = match host!(p, openat, target.directory, &target.path, host_flags | O_CLOEXEC | O_NONBLOCK, mode) {
        Err(Errno::ENXIO) if blocking && file_type(p, &target)?.0 == libc::S_IFIFO => {
            return Err(Wait::recheck().into());
        }
        result => p.host.adopt(result?),
    };
    if blocking && flags & libc::O_PATH == 0 {
        host!(p, fcntl, &file, libc::F_SETFL, host_flags)?;
    }
    let mut descriptor = p.describe(file, flags);
    if target.own == Some(OwnFile::Descriptors) {
        descriptor.kind = Kind::DescriptorList { next: 0 };
    }
    Ok(p.install(descriptor)?)
}

/// A call that takes a directory, a path and then only numbers.
fn at(p: &mut Process, name: Sysno, directory: u64, path: u64, numbers: &[u64]) -> Answer {
    let target = p.path_at(directory, path)?;
    let mut args = vec![target.directory.into(), (&target.path).into()];
    args.extend(numbers.iter().map(|&number| Arg::Number(number)));
    Ok(p.host.call(name, &mut args)?)
}

/// Resolves a path whose directory entry is to change. `/proc/self/exe` is then the link, not the guest's program.
fn entry_at(p: &Process, directory: u64, path: u64) -> Result<HostPath, Errno> {
    Some(p.path_at(directory, path)?).filter(|target| target.own.is_none()).ok_or(Errno::EPERM)
}

fn unlink(p: &mut Process, directory: u64, path: u64, flags: u64) -> Answer {
    let target = entry_at(p, directory, path)?;
    Ok(host!(p, unlinkat, target.directory, &target.path, flags)?)
}

fn between(p: &mut Process, name: Sysno, ends: [u64; 4], flags: u64) -> Answer {
    let (old, new) = (entry_at(p, ends[0], ends[1])?, entry_at(p, ends[2], ends[3])?);
    let mut args = [old.directory.into(), (&old.path).into(), new.directory.into(), (&new.path).into(), flags.into()];
    Ok(p.host.call(name, &mut args)?)
}

fn symlink(p: &mut Process, content: u64, directory: u64, path: u64) -> Answer {
    let (content, link) = (p.path_string(content)?, p.path_at(directory, path)?);
    Ok(host!(p, symlinkat, &content, link.directory, &link.path)?)
}

fn readlink(p: &mut Process, directory: u64, path: u64, buffer: u64, size: u64) -> Answer {
    if size as i32 <= 0 {
        return Err(Errno::EINVAL.into());
    }
    let link = p.path_at(directory, path)?;
    let mut content = if link.own == Some(OwnFile::Executable) {
        link.path.into_bytes()
    } else {
        let mut content = vec![0; libc::PATH_MAX as usize];
        let length = host!(p, readlinkat, link.directory, &link.path, &mut content[..])?;
        content.truncate(length as usize);
        content
    };
    content.truncate(size as usize);
    p.store_bytes(buffer, &content)?;
    Ok(content.len() as u64)
}

fn truncate(p: &mut Process, a: [u64; 6]) -> Answer {
    Ok(host!(p, truncate, &p.path_at(CWD, a[0])?.path, a[1])?)
}

fn getcwd(p: &mut Process, a: [u64; 6]) -> Answer {
    let mut path = vec![0; a[1].min(libc::PATH_MAX as u64) as usize];
    let length = host!(p, getcwd, &mut path[..])?;
    p.store_bytes(a[0], &path[..length as usize])?;
    Ok(length)
}

#[derive(Clone, Copy)]
enum TimeFormat {
    Timespec,
    Timeval,
    Seconds,
}

fn set_times(p: &mut Process, [directory, path, address, flags]: [u64; 4], format: TimeFormat) -> Answer {
    let mut times = Record::host(0);
    for index in 0..if address == 0 { 0 } else { 2 } {
        let pair = address + index * 2 * p.time_width() as u64;
        let [seconds, nanoseconds] = match format {
            TimeFormat::Timespec => p.fetch_time_pair(pair)?,
            TimeFormat::Timeval => {
                p.fetch_time_pair(pair).map(|[seconds, micro]| [seconds, micro.saturating_mul(1000)])?
            }
            TimeFormat::Seconds => [p.fetch_time_pair(address)?[index as usize], 0],
        };
        times = times.with_words(&[seconds as u64, nanoseconds as u64]);
    }
    let times = (address != 0).then_some(&times);
    if path == 0 {
        return Ok(host!(p, utimensat, p.files.host(directory)?, 0, times, flags)?);
    }
    let target = p.path_at(directory, path)?;
    Ok(host!(p, utimensat, target.directory, &target.path, times, flags)?)
}

/// `struct linux_dirent64`, or the older one with `long`s and the type in its last byte.
#[derive(Clone, Copy, PartialEq)]
enum Dirent {
    Modern,
    Legacy,
}

/// Appends one directory entry. It is never longer than the host's.
fn push_entry(out: &mut Record, format: Dirent, width: usize, [inode, next]: [u64; 2], kind: u8, name: &[u8]) {
    let width = if format == Dirent::Modern { 8 } else { width };
    let length = (2 * width + name.len() + 4).next_multiple_of(width);
    let end = out.bytes.len() + length;
    out.push(width, inode);
    out.push(width, next);
    out.push(2, length as u64);
    out.bytes.extend((format == Dirent::Modern).then_some(kind).iter().chain(name));
    out.bytes.resize(end, 0);
    if format == Dirent::Legacy {
        out.bytes[end - 1] = kind;
    }
}

fn getdents(p: &mut Process, a: [u64; 6], format: Dirent) -> Answer {
    let (directory, size) = (p.files.get(a[0])?, (a[2] as u32 as usize).min(1 << 20));
    let mut out = p.record(0);
    if let Kind::DescriptorList { mut next } = directory.kind {
        let start = next;
        for (fd, _) in p.files.iter().filter(|&(fd, _)| fd as usize >= start).take(size / 32) {
            push_entry(&mut out, format, p.word_size(), [fd + 1; 2], libc::DT_LNK, fd.to_string().as_bytes());
            next = fd as usize + 1;
        }
        p.files.entry_mut(a[0])?.kind = Kind::DescriptorList { next };
    } else {
        let mut entries = Record::host(size);
        let end = host!(p, getdents64, directory.host, &mut entries.bytes[..])? as usize;
        let mut at = 0;
        while at < end {
            let length = entries.get(at + 16, 2) as usize;
            let name = entries.bytes[at + 19..at + length].split(|&byte| byte == 0).next().unwrap_or_default();
            // A 32-bit libc fails with EOVERFLOW on the 64-bit hashes that some file systems use as offsets.
            let next = entries.get(at + 8, 8);
            let next = if p.word_size() == 4 { p.narrow_directory_offset(a[0], next)? } else { next };
            push_entry(&mut out, format, p.word_size(), [entries.get(at, 8), next], entries.bytes[at + 18], name);
            at += length;
        }
    }
    p.store(a[1], &out)?;
    Ok(out.bytes.len() as u64)
}

impl Process {
    /// A small number that stands for `offset` in the directory `fd`, and that `lseek` turns back.
    fn narrow_directory_offset(&mut self, fd: u64, offset: u64) -> Result<u64, Errno> {
        let offsets = &mut self.files.entry_mut(fd)?.directory_offsets;
        offsets.push(offset);
        Ok(offsets.len() as u64)
    }
}

/// The twelve calls on extended attributes.
fn attribute(p: &mut Process, name: Sysno, a: [u64; 6]) -> Answer {
    const MAX_VALUE: u64 = 64 << 10;
    let is = |verb: &str| name.name().contains(verb);
    let path = (!name.name().starts_with('f')).then(|| p.path_at(CWD, a[0])).transpose()?;
    let key = (!is("list")).then(|| p.path_string(a[1])).transpose()?;
    let [address, size] = if is("list") { [a[1], a[2]] } else { [a[2], a[3]] };
    let mut args = vec![match &path {
        Some(target) => Arg::from(&target.path),
        None => p.files.host(a[0])?.into(),
    }];
    args.extend(key.as_ref().map(Arg::from));
    if is("remove") {
        return Ok(p.host.call(name, &mut args)?);
    }
    if is("set") {
        let value = p.fetch(address, size.min(MAX_VALUE + 1) as usize)?;
        args.extend([Arg::InBuffer(&value.bytes), a[4].into()]);
        return Ok(p.host.call(name, &mut args)?);
    }
    let mut value = vec![0; size.min(MAX_VALUE) as usize];
    args.push(Arg::OutBuffer(&mut value));
    let length = p.host.call(name, &mut args)?;
    value.truncate(length as usize);
    p.store_bytes(address, &value)?;
    Ok(length)
}
