//! The host mapping behind guest memory: a byte of flags for each page, then the pages themselves.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd};

use super::{ADDRESS_LIMIT, PAGE_SIZE, Sharing};

/// The number of guest pages, which is also how far below guest address zero their flags start.
pub(crate) const PAGES: usize = (ADDRESS_LIMIT / PAGE_SIZE) as usize;
const TOTAL: usize = PAGES + ADDRESS_LIMIT as usize;
const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;
const SPARSE: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;

pub(super) struct Window {
    /// The host address of guest address zero.
    base: *mut u8,
}

// SAFETY: the window owns its mapping, and hands out references to it only under its own borrows.
unsafe impl Send for Window {}

fn check(succeeded: bool) -> io::Result<()> {
    if succeeded { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// The size of the file, unless it is a device. Closing a copy of the descriptor would drop the guest's locks on it.
pub(super) fn regular_file_size(fd: BorrowedFd<'_>) -> io::Result<Option<u64>> {
    // SAFETY: the descriptor is open for as long as it is borrowed, and is not closed here.
    let file = ManuallyDrop::new(unsafe { File::from_raw_fd(fd.as_raw_fd()) });
    file.metadata().map(|metadata| metadata.is_file().then_some(metadata.len()))
}

impl Window {
    pub fn reserve() -> io::Result<Self> {
        // SAFETY: sysconf has no preconditions.
        if unsafe { libc::sysconf(libc::_SC_PAGESIZE) } != PAGE_SIZE as libc::c_long {
            return Err(io::Error::other("the host's pages are not 4 KiB"));
        }
        // SAFETY: a new mapping at an address that the kernel picks disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), TOTAL, libc::PROT_NONE, SPARSE, -1, 0) };
        check(start != libc::MAP_FAILED)?;
        let window = Self { base: start.cast::<u8>().wrapping_add(PAGES) };
        // SAFETY: the flags are the first part of the mapping just made.
        check(unsafe { libc::mprotect(start, PAGES, READ_WRITE) } == 0)?;
        Ok(window)
    }

    pub fn base(&self) -> *mut u8 {
        self.base
    }

    #[inline]
    pub fn flags(&self) -> &[u8] {
        // SAFETY: the flags are readable for the window's whole life.
        unsafe { std::slice::from_raw_parts(self.base.sub(PAGES), PAGES) }
    }

    #[inline]
    pub fn flags_mut(&mut self) -> &mut [u8] {
        // SAFETY: the flags are writable for the window's whole life, and `self` is borrowed uniquely.
        unsafe { std::slice::from_raw_parts_mut(self.base.sub(PAGES), PAGES) }
    }

    /// The host address and length of a range, which is checked to lie inside.
    #[inline]
    fn host(&self, range: Range<u64>) -> (*mut libc::c_void, usize) {
        assert!(range.start <= range.end && range.end <= ADDRESS_LIMIT);
        (self.base.wrapping_add(range.start as usize).cast(), (range.end - range.start) as usize)
    }

    /// The bytes of a range that is committed.
    #[inline]
    pub fn bytes(&self, range: Range<u64>) -> &[u8] {
        let (start, len) = self.host(range);
        // SAFETY: the range lies in the window, so at worst the host faults on it.
        unsafe { std::slice::from_raw_parts(start.cast(), len) }
    }

    #[inline]
    pub fn bytes_mut(&mut self, range: Range<u64>) -> &mut [u8] {
        let (start, len) = self.host(range);
        // SAFETY: as for `bytes`, and `self` is borrowed uniquely.
        unsafe { std::slice::from_raw_parts_mut(start.cast(), len) }
    }

    /// Copies between committed ranges, which may overlap.
    pub fn copy(&mut self, to: u64, from: Range<u64>) {
        let (source, len) = self.host(from);
        let (destination, _) = self.host(to..to + len as u64);
        // SAFETY: both ranges lie in the window.
        unsafe { std::ptr::copy(source.cast::<u8>(), destination.cast(), len) }
    }

    fn replace(&mut self, range: Range<u64>, protection: i32, flags: i32, fd: i32, offset: u64) -> io::Result<()> {
        let (start, len) = self.host(range);
        // SAFETY: only pages of the window are replaced, and no reference to them is alive.
        let mapped = unsafe { libc::mmap(start, len, protection, flags | libc::MAP_FIXED, fd, offset as libc::off_t) };
        check(mapped != libc::MAP_FAILED)
    }

    /// Gives pages back to the host. They are zero when next committed.
    pub fn release(&mut self, range: Range<u64>) -> io::Result<()> {
        self.replace(range, libc::PROT_NONE, SPARSE, -1, 0)
    }

    pub fn commit(&mut self, range: Range<u64>) -> io::Result<()> {
        let (start, len) = self.host(range);
        // SAFETY: only pages of the window are affected.
        check(unsafe { libc::mprotect(start, len, READ_WRITE) } == 0)
    }

    /// Commits zeroed pages that a forked child shares.
    pub fn share(&mut self, range: Range<u64>) -> io::Result<()> {
        self.replace(range, READ_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1, 0)
    }

    /// Maps a file, and says whether the host lets the pages be written.
    pub fn map_file(
        &mut self,
        range: Range<u64>,
        fd: BorrowedFd<'_>,
        offset: u64,
        sharing: Sharing,
    ) -> io::Result<bool> {
        let flags = if sharing == Sharing::Shared { libc::MAP_SHARED } else { libc::MAP_PRIVATE | libc::MAP_NORESERVE };
        match self.replace(range.clone(), READ_WRITE, flags, fd.as_raw_fd(), offset) {
            Ok(()) => Ok(true),
            Err(_) => self.replace(range, libc::PROT_READ, flags, fd.as_raw_fd(), offset).map(|()| false),
        }
    }

    /// Drops the private content of pages, so that they read as zero or as their file again.
    pub fn discard(&mut self, range: Range<u64>) -> io::Result<()> {
        let (start, len) = self.host(range);
        // SAFETY: only pages of the window are affected, and no reference to them is alive.
        check(unsafe { libc::madvise(start, len, libc::MADV_DONTNEED) } == 0)
    }

    /// Whether a page can be touched, which one beyond the end of its file cannot.
    pub fn is_backed(&self, page: u64) -> bool {
        let (start, _) = self.host(page..page + PAGE_SIZE);
        // SAFETY: the kernel reads a signal set there, and then refuses the invalid first argument.
        unsafe { libc::syscall(libc::SYS_rt_sigprocmask, -1, start, std::ptr::null_mut::<u64>(), 8) };
        io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT)
    }

    pub fn sync(&self, range: Range<u64>) -> io::Result<()> {
        let (start, len) = self.host(range);
        // SAFETY: writing pages back to their file changes no memory.
        check(unsafe { libc::msync(start, len, libc::MS_SYNC) } == 0)
    }

    /// Moves pages without copying them. The old ones stay reserved.
    pub fn transfer(&mut self, from: Range<u64>, to: u64) -> io::Result<()> {
        let (source, len) = self.host(from);
        let (destination, _) = self.host(to..to + len as u64);
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED | libc::MREMAP_DONTUNMAP;
        // SAFETY: both ranges lie in the window, and no hole is left in it.
        check(unsafe { libc::mremap(source, len, len, flags, destination) } != libc::MAP_FAILED)
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `reserve` made, and nothing borrows it any more.
        unsafe { libc::munmap(self.base.sub(PAGES).cast(), TOTAL) };
    }
}
