//! Calls that change the address space.

use super::limits::Bound;
use super::{Answer, Halt, Syscall, call};
use crate::descriptors::Kind;
use crate::host::host;
use crate::space::LOWEST_ADDRESS;
use crate::{Exit, Failure, Options, Process};
use isasim_engine::{Backing, MapError, PAGE_SIZE, Permissions, Region, Sharing};
use std::ffi::{CString, OsString};
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use syscalls::Errno;

pub const CALLS: &[Syscall] = &[
    call("brk", "x", brk),
    call("mmap", "xuxxdu", mmap),
    call("mmap2", "xuxxdu", |p, a| mmap(p, [a[0], a[1], a[2], a[3], a[4], a[5].wrapping_mul(4096)])),
    call("munmap", "xu", |p, a| {
        let range = pages(p, a[0], a[1]).ok().filter(|range| !range.is_empty()).ok_or(Errno::EINVAL)?;
        Ok(unmap(p, range).map(|()| 0)?)
    }),
    call("mprotect", "xux", mprotect),
    call("mremap", "xuuxx", mremap),
    call("madvise", "xud", madvise),
    call("mincore", "xux", mincore),
    call("msync", "xux", |p, a| done(p.machine.memory.sync(a[0], a[1]))),
    // Nothing tells a guest whether its pages are locked.
    call("mlock", "xu", lock),
    call("mlock2", "xux", lock),
    call("munlock", "xu", lock),
    call("mlockall", "x", |_, _| Ok(0)),
    call("munlockall", "", |_, _| Ok(0)),
];

fn errno(error: MapError) -> Errno {
    match error {
        MapError::Misaligned(_) => Errno::EINVAL,
        MapError::Host(error) => Errno::from_io_error(error).unwrap_or(Errno::ENOMEM),
        _ => Errno::ENOMEM,
    }
}

fn done(result: Result<(), MapError>) -> Answer {
    Ok(result.map(|()| 0).map_err(errno)?)
}

/// The whole pages of `length` bytes at `address`.
fn pages(p: &Process, address: u64, length: u64) -> Result<Range<u64>, Errno> {
    if !address.is_multiple_of(PAGE_SIZE) {
        return Err(Errno::EINVAL);
    }
    let end = address.checked_add(length).filter(|&end| end <= p.space.limit).ok_or(Errno::ENOMEM)?;
    Ok(address..end.next_multiple_of(PAGE_SIZE))
}

fn unmap(p: &mut Process, range: Range<u64>) -> Result<(), Errno> {
    p.space.set_file(range.clone(), None);
    p.machine.memory.unmap(range.start, range.end - range.start).map_err(errno)
}

/// Fails if giving `range` these permissions would take the process past its limit. The first stack is free.
fn charge(p: &mut Process, range: &Range<u64>, permissions: Permissions) -> Result<(), Halt> {
    let most = p.options.max_memory.unwrap_or(Options::DEFAULT_MAX_MEMORY);
    if !permissions.contains(Permissions::WRITE)
        || p.machine.memory.writable_outside([range, &p.space.stack]) + (range.end - range.start) <= most
    {
        return Ok(());
    }
    if p.options.max_memory.is_none() {
        p.warn_of_limit(Bound::Memory, &Failure::MemoryLimit(most).to_string());
        return Err(Errno::ENOMEM.into());
    }
    p.end(Exit::Failure(Failure::MemoryLimit(most)));
    Err(Halt::NoResult)
}

fn brk(p: &mut Process, [wanted, ..]: [u64; 6]) -> Answer {
    let heap = p.space.heap.clone();
    if !(heap.start..p.space.mapping_area().end).contains(&wanted) {
        return Ok(heap.end);
    }
    let (old, new) = (heap.end.next_multiple_of(PAGE_SIZE), wanted.next_multiple_of(PAGE_SIZE));
    if new < old {
        unmap(p, new..old)?;
    } else if new > old {
        if !p.machine.memory.is_free(old, new - old) {
            return Ok(heap.end);
        }
        match charge(p, &(old..new), Permissions::READ_WRITE) {
            Err(Halt::Error(_)) => return Ok(heap.end),
            charged => charged?,
        }
        if p.machine.memory.map(old, new - old, Permissions::READ_WRITE).is_err() {
            return Ok(heap.end);
        }
    }
    p.space.heap.end = wanted;
    Ok(wanted)
}

/// Free pages for `length` bytes: at `hint` if they are there.
fn find_room(p: &Process, hint: u64, length: u64) -> Result<Range<u64>, Errno> {
    let area = p.space.mapping_area();
    let hinted = pages(p, hint & !(PAGE_SIZE - 1), length).ok().filter(|range| {
        area.contains(&range.start) && range.end <= area.end && p.machine.memory.is_free(range.start, length)
    });
    hinted.map_or_else(|| pages(p, p.machine.memory.find_free(length, area).ok_or(Errno::ENOMEM)?, length), Ok)
}

pub fn mmap(p: &mut Process, [address, length, protection, flags, fd, offset]: [u64; 6]) -> Answer {
    use libc::*;
    const MAP_32BIT: i32 = 0x40;
    let flags = p.abi.mmap_flags.to_generic(flags as u32) as i32;
    let permissions = Permissions::from_bits_truncate(protection as u8);
    let sharing = match flags & MAP_TYPE {
        _ if length == 0 || !offset.is_multiple_of(PAGE_SIZE) => return Err(Errno::EINVAL.into()),
        MAP_PRIVATE => Sharing::Private,
        MAP_SHARED | MAP_SHARED_VALIDATE => Sharing::Shared,
        _ => return Err(Errno::EINVAL.into()),
    };
    let file = (flags & MAP_ANONYMOUS == 0).then(|| p.files.get(fd)).transpose()?;
    let range = if flags & (MAP_FIXED | MAP_FIXED_NOREPLACE) != 0 {
        Some(pages(p, address, length)?).filter(|range| range.start >= LOWEST_ADDRESS).ok_or(Errno::EPERM)?
    } else if flags & MAP_32BIT != 0 && p.port() == isasim_core::Port::Amd64 {
        pages(p, p.machine.memory.find_free(length, LOWEST_ADDRESS..1 << 31).ok_or(Errno::ENOMEM)?, length)?
    } else {
        find_room(p, address, length)?
    };
    if flags & MAP_FIXED_NOREPLACE != 0 && !p.machine.memory.is_free(range.start, length) {
        return Err(Errno::EEXIST.into());
    }
    charge(p, &range, permissions)?;
    let source = file.and_then(|file| Some((host_path(p, file.host)?, offset)));
    let memory = &mut p.machine.memory;
    done(match (file, sharing) {
        (None, Sharing::Private) => memory.map(range.start, length, permissions),
        (None, Sharing::Shared) => memory.map_shared(range.start, length, permissions),
        (Some(file), _) if file.kind != Kind::File => return Err(Errno::ENODEV.into()),
        (Some(_), _) => {
            memory.map_file(range.start, length, permissions, sharing, p.files.entry(fd)?.host.borrow(), offset)
        }
    })?;
    p.space.set_file(range.clone(), source);
    // That flag is how the dynamic linker maps libraries, which nobody truncates.
    if flags & MAP_DENYWRITE == 0 {
        p.space.mark_data(range.start);
    }
    Ok(range.start)
}

/// Where the host's descriptor `fd` was opened.
pub fn host_path(p: &Process, fd: i32) -> Option<PathBuf> {
    let (link, mut path) = (CString::new(format!("/proc/self/fd/{fd}")).ok()?, vec![0; libc::PATH_MAX as usize]);
    let length = host!(p, readlinkat, libc::AT_FDCWD, &link, &mut path[..]).ok()?;
    path.truncate(length as usize);
    Some(OsString::from_vec(path).into())
}

/// Maps `region` anew from the file at `path`, which the guest has mapped before.
fn map_again(p: &mut Process, region: &Region, path: &Path, offset: u64) -> Result<(), Errno> {
    // Closing a descriptor of our own would drop the guest's locks on the file, so one of its is used if it has any.
    let held = p.files.iter().map(|(_, entry)| &entry.host).find(|fd| host_path(p, fd.raw()).as_deref() == Some(path));
    let opened;
    let file = match held {
        Some(file) => file,
        None => {
            let path = CString::new(path.as_os_str().as_bytes()).map_err(|_| Errno::ENOMEM)?;
            let writes = region.sharing == Sharing::Shared && region.permissions.contains(Permissions::WRITE);
            let flags = libc::O_CLOEXEC | libc::O_NONBLOCK | if writes { libc::O_RDWR } else { libc::O_RDONLY };
            opened = p.host.adopt(host!(p, openat, libc::AT_FDCWD, &path, flags).map_err(|_| Errno::ENOMEM)?);
            &opened
        }
    };
    let Region { range, permissions, sharing, .. } = region;
    p.machine
        .memory
        .map_file(range.start, range.end - range.start, *permissions, *sharing, file.borrow(), offset)
        .map_err(errno)
}

impl Process {
    /// After a call, makes the pages fault that mapped files have lost. Another process may have cut them too, and the
    /// guest can know of that only through a call.
    pub(crate) fn follow_truncations(&mut self, call: &str) {
        /// With more mappings than this, only the calls that are likely to matter are followed by a look.
        const FEW: usize = 48;
        let is_likely = || ["trunc", "open", "creat", "fallocate", "wait"].iter().any(|name| call.contains(name));
        if self.space.file_count() <= FEW || is_likely() {
            for range in self.space.data_files().take_while(|_| !self.host.log.is_replaying()) {
                self.machine.memory.follow_truncation(&range);
            }
        }
    }

    /// After a fault at `address`, past the end of a mapped file: tells whether the file has grown to hold it.
    pub(crate) fn follow_file_growth(&mut self, address: u64) -> bool {
        let Some(region) = self.machine.memory.region_at(address).cloned() else { return false };
        let source = self.space.file_at(region.range.start).map(|(path, offset)| (path.to_owned(), offset));
        source.is_some_and(|(path, offset)| map_again(self, &region, &path, offset).is_ok())
            && self.machine.memory.region_at(address).is_some_and(|region| region.backing != Backing::BeyondFile)
    }
}

fn mprotect(p: &mut Process, [address, length, protection, ..]: [u64; 6]) -> Answer {
    // PROT_SEM and ppc64's PROT_SAO change nothing here.
    if protection as i32 & !(0x1f | libc::PROT_GROWSDOWN) != 0 {
        return Err(Errno::EINVAL.into());
    }
    let (mut range, permissions) = (pages(p, address, length)?, Permissions::from_bits_truncate(protection as u8));
    if protection as i32 & libc::PROT_GROWSDOWN != 0 {
        range.start = Some(p.space.stack.start).filter(|_| p.space.stack.contains(&address)).ok_or(Errno::EINVAL)?;
    }
    charge(p, &range, permissions)?;
    done(p.machine.memory.protect(range.start, range.end - range.start, permissions))
}

fn mremap(p: &mut Process, [address, old_length, new_length, flags, target, _]: [u64; 6]) -> Answer {
    use libc::{MREMAP_FIXED, MREMAP_MAYMOVE};
    let flags = flags as i32;
    if ![0, MREMAP_MAYMOVE, MREMAP_MAYMOVE | MREMAP_FIXED].contains(&flags) || old_length == 0 || new_length == 0 {
        return Err(Errno::EINVAL.into());
    }
    let old = pages(p, address, old_length)?;
    let (old_size, new_size) = (old.end - old.start, pages(p, 0, new_length)?.end);
    let kept = old_size.min(new_size);
    p.machine.memory.mapped(address, kept).map_err(|_| Errno::EFAULT)?;
    let last = p.machine.memory.region_at(address + kept - 1).cloned().ok_or(Errno::EFAULT)?;
    let fits = new_size <= old_size
        || pages(p, address, new_size).is_ok() && p.machine.memory.is_free(old.end, new_size - old_size);
    let new = match flags {
        _ if flags & MREMAP_FIXED != 0 => {
            let apart =
                |new: &Range<u64>| new.start >= LOWEST_ADDRESS && (new.end <= old.start || old.end <= new.start);
            pages(p, target, new_size).ok().filter(apart).ok_or(Errno::EINVAL)?
        }
        _ if fits => address..address + new_size,
        MREMAP_MAYMOVE => find_room(p, 0, new_size)?,
        _ => return Err(Errno::ENOMEM.into()),
    };
    let added = new.start + kept..new.end;
    let source = p.space.file_at(address).map(|(path, offset)| (path.to_owned(), offset));
    if !added.is_empty() {
        charge(p, &added, last.permissions)?;
        match (&source, last.sharing) {
            (Some((path, offset)), _) if last.backing != Backing::Anonymous => {
                Ok(map_again(p, &Region { range: added.clone(), ..last }, path, offset.wrapping_add(kept))
                    .map(|()| 0)?)
            }
            (_, Sharing::Shared) => done(p.machine.memory.map_shared(added.start, new_size - kept, last.permissions)),
            (_, Sharing::Private) => done(p.machine.memory.map(added.start, new_size - kept, last.permissions)),
        }?;
    }
    if new.start != address {
        done(p.machine.memory.relocate(address, kept, new.start))?;
        unmap(p, old)?;
    } else if kept < old_size {
        unmap(p, new.end..old.end)?;
    }
    p.space.set_file(new.clone(), source);
    p.space.mark_data(new.start);
    Ok(new.start)
}

fn madvise(p: &mut Process, [address, length, advice, ..]: [u64; 6]) -> Answer {
    use libc::*;
    let memory = &mut p.machine.memory;
    done(match advice as i32 {
        MADV_DONTNEED | MADV_DONTNEED_LOCKED | MADV_FREE => memory.discard(address, length),
        // Hints, whose only effect is on speed or core files.
        MADV_NORMAL..=MADV_WILLNEED | MADV_DONTFORK..=MADV_DODUMP | MADV_COLD..=MADV_POPULATE_WRITE => {
            memory.mapped(address, length).map(drop)
        }
        _ => return Err(Errno::EINVAL.into()),
    })
}

/// Every mapped page counts as resident, so that the answer does not depend on the host.
fn mincore(p: &mut Process, [address, length, vector, ..]: [u64; 6]) -> Answer {
    let range = p.machine.memory.mapped(address, length).map_err(errno)?;
    let count = (range.end - range.start) / PAGE_SIZE;
    for first in (0..count).step_by(PAGE_SIZE as usize) {
        p.store_bytes(vector.wrapping_add(first), &vec![1; (count - first).min(PAGE_SIZE) as usize])?;
    }
    Ok(0)
}

fn lock(p: &mut Process, [address, length, ..]: [u64; 6]) -> Answer {
    let lead = address % PAGE_SIZE;
    done(p.machine.memory.mapped(address - lead, length.saturating_add(lead)).map(drop))
}
