//! The host memory that holds generated code, and the data that it reaches by relative addresses.
#![allow(unsafe_code)]

use std::io;

use isasim_core::lanes::V128;

use super::allocation::PINS;
use crate::PAGE_SIZE;

pub(super) const JUMPS: usize = 1 << 14;
const LINKS: usize = 1 << 19;
const CONSTANTS: usize = 1 << 18;
/// The cap on generated code. When it is reached, everything is dropped and compiled afresh.
const CODE_SIZE: usize = 96 << 20;
const DATA_SIZE: usize = size_of::<Data>().next_multiple_of(PAGE_SIZE as usize);

#[repr(C)]
pub(super) struct Data {
    pub constants: [V128; CONSTANTS],
    /// The host's stack pointer with no guest call on it.
    pub stack_base: u64,
    /// Guest calls that would take the host's stack below this are not predicted.
    pub stack_limit: u64,
    pub runtime: u64,
    /// The fuel and the pinned slots, while the runtime is at work.
    pub fuel: i64,
    pub pins: [u64; PINS],
    /// A direct-mapped table of guest addresses with their code.
    pub jumps: [[u64; 2]; JUMPS],
    /// The code for each address that regions jump to by name.
    pub links: [u64; LINKS],
}

pub(super) struct Arena {
    start: *mut u8,
    used: usize,
}

impl Arena {
    pub fn new() -> io::Result<Self> {
        let (protection, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE);
        // SAFETY: a new mapping at an address that the kernel picks disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), DATA_SIZE + CODE_SIZE, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            Err(io::Error::last_os_error())
        } else {
            Ok(Self { start: start.cast(), used: 0 })
        }
    }

    pub fn data_pointer(&self) -> *mut Data {
        self.start.cast()
    }

    pub fn data(&mut self) -> &mut Data {
        // SAFETY: the mapping starts with room for the data, for which zeros are a value, and no generated code is
        // running while the arena is borrowed.
        unsafe { &mut *self.data_pointer() }
    }

    /// Where the next code goes.
    pub fn cursor(&self) -> u64 {
        self.start as u64 + (DATA_SIZE + self.used) as u64
    }

    /// Whether another region of the largest size, with its links and constants, is sure to fit.
    pub fn has_room(&self, links: usize, constants: usize) -> bool {
        self.used < CODE_SIZE - (8 << 20) && links < LINKS - (16 << 10) && constants < CONSTANTS / 4
    }

    /// Adds code that was made for [`cursor`](Self::cursor). Its pages are never writable and executable at once.
    pub fn append(&mut self, code: &[u8]) -> io::Result<()> {
        assert!(self.used + code.len() <= CODE_SIZE);
        let first_page = self.used / PAGE_SIZE as usize * PAGE_SIZE as usize;
        let (pages, len) = (self.start.wrapping_add(DATA_SIZE + first_page), self.used + code.len() - first_page);
        // SAFETY: the pages lie in the code part of the mapping, and nothing runs from them meanwhile.
        let protect = |protection| match unsafe { libc::mprotect(pages.cast(), len, protection) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        };
        protect(libc::PROT_READ | libc::PROT_WRITE)?;
        // SAFETY: the bytes fit, as checked above, and their pages are writable now.
        unsafe { self.start.add(DATA_SIZE + self.used).copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        self.used = (self.used + code.len()).next_multiple_of(64);
        protect(libc::PROT_READ | libc::PROT_EXEC)
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and nothing runs from it any more.
        unsafe { libc::munmap(self.start.cast(), DATA_SIZE + CODE_SIZE) };
    }
}
