//! Guest memory: checked accesses to one flat window.

mod gaps;
mod journal;
mod mapping;
mod watch;
mod window;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gaps::Gaps;
use isasim_core::{Access, Cause, MemoryFault};
use journal::Journal;
pub use journal::Undo;
pub use mapping::{Backing, MapError, Region, Sharing};
pub use watch::Watch;
use watch::Watches;
pub(crate) use window::PAGES;
use window::Window;

pub const PAGE_SIZE: u64 = 4096;
/// Every guest address lies below this.
pub const ADDRESS_LIMIT: u64 = 1 << 40;

bitflags::bitflags! {
    /// What the guest may do with a page. The bits are those of `mmap`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Permissions: u8 {
        const READ = 1;
        const WRITE = 2;
        const EXECUTE = 4;
        const READ_WRITE = 3;
    }
}

bitflags::bitflags! {
    /// The byte that every access looks at. It may allow less than the page's region does, so that a journal or a
    /// watch hears of an access.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Page: u8 {
        const READ = 1;
        const WRITE = 2;
        const EXECUTE = 4;
        /// Instructions on it have been decoded, so a write must be noticed.
        const CODE = 8;
        /// It and the next page can be read, so a load that starts on it needs no other check.
        const QUICK_READ = 16;
        /// It and the next page can be written, and hold no decoded instructions.
        const QUICK_WRITE = 32;
        /// It lacks `WRITE`, but a write that starts on the page before may run on into it unnoticed.
        const SAVED = 64;
    }
}

/// The address space of a guest.
pub struct Memory {
    window: Window,
    /// By start address.
    regions: BTreeMap<u64, Region>,
    gaps: Gaps,
    /// The size of all writable regions.
    writable: u64,
    journal: Option<Journal>,
    watches: Watches,
    /// Pages whose decoded instructions no longer hold.
    stale_code: Vec<u64>,
    /// The addresses that no block may hold.
    breakpoints: BTreeSet<u64>,
}

/// The numbers of the pages that a range touches, within the window.
fn pages_of(range: &Range<u64>) -> Range<usize> {
    let end = if range.is_empty() { range.start / PAGE_SIZE } else { range.end.div_ceil(PAGE_SIZE) };
    ((range.start / PAGE_SIZE) as usize).min(PAGES)..(end as usize).min(PAGES)
}

impl Memory {
    /// Reserves an empty address space.
    pub fn new() -> Result<Self, MapError> {
        let window = Window::reserve().map_err(MapError::Reserve)?;
        let (regions, watches, stale_code, breakpoints) = Default::default();
        Ok(Self {
            window,
            regions,
            gaps: Gaps::everything(),
            writable: 0,
            journal: None,
            watches,
            stale_code,
            breakpoints,
        })
    }

    pub(crate) fn base(&self) -> *mut u8 {
        self.window.base()
    }

    #[inline]
    fn page(&self, number: usize) -> Page {
        Page::from_bits_retain(self.window.flags().get(number).copied().unwrap_or(0))
    }

    /// Changes the flags of some pages, and brings the quick ones up to date.
    fn change_pages(&mut self, pages: Range<usize>, change: impl Fn(Page) -> Page) {
        let mut next = self.page(pages.end);
        for number in (pages.start.saturating_sub(1)..pages.end).rev() {
            let old = self.page(number);
            let mut new = if number < pages.start { old } else { change(old) };
            if old.contains(Page::CODE) && !new.contains(Page::CODE) {
                self.stale_code.push(number as u64);
            }
            new.set(Page::QUICK_READ, (new & next).contains(Page::READ));
            let writable = new.contains(Page::WRITE) && next.intersects(Page::WRITE | Page::SAVED);
            new.set(Page::QUICK_WRITE, writable && !(new | next).contains(Page::CODE));
            self.window.flags_mut()[number] = new.bits();
            next = new;
        }
    }

    /// Notes that the instructions in a range have been decoded.
    pub(crate) fn mark_code(&mut self, range: Range<u64>) {
        if pages_of(&range).any(|number| !self.page(number).contains(Page::CODE)) {
            self.change_pages(pages_of(&range), |page| page | Page::CODE);
        }
    }

    #[inline]
    fn unmark_code(&mut self, range: &Range<u64>) {
        if pages_of(range).any(|number| self.page(number).contains(Page::CODE)) {
            self.change_pages(pages_of(range), |page| page - Page::CODE);
        }
    }

    /// Gets a range ready to be written.
    #[inline]
    fn before_write(&mut self, range: &Range<u64>) {
        if pages_of(range).any(|number| self.page(number) & (Page::WRITE | Page::CODE) != Page::WRITE) {
            self.open_for_writing(range);
        }
    }

    #[cold]
    fn open_for_writing(&mut self, range: &Range<u64>) {
        self.unmark_code(range);
        self.watches.note_write(range);
        for number in pages_of(range) {
            if !self.page(number).contains(Page::WRITE) {
                self.save(number);
                self.open_page(number, Page::WRITE);
                // The page's quick flag vouches for the next one too.
                self.open_page(number + 1, Page::SAVED);
            }
        }
    }

    fn open_page(&mut self, number: usize, flag: Page) {
        let region = self.region_at(number as u64 * PAGE_SIZE);
        if region.is_some_and(|region| region.page_flags().contains(Page::WRITE)) && !self.watches.covers(number) {
            self.save(number);
            self.change_pages(number..number + 1, |page| page | flag);
        }
    }

    /// Forgets what was decoded in a range, for instructions that changed through another mapping of their pages.
    pub fn invalidate_code(&mut self, address: u64, len: u64) {
        self.unmark_code(&(address..address.saturating_add(len)));
    }

    pub(crate) fn set_breakpoint(&mut self, address: u64, on: bool) {
        if if on { self.breakpoints.insert(address) } else { self.breakpoints.remove(&address) } {
            self.invalidate_code(address, 1);
        }
    }

    /// Clears the breakpoints and watches, and ends the journal.
    pub fn stop_debugging(&mut self) {
        std::mem::take(&mut self.breakpoints).into_iter().for_each(|address| self.invalidate_code(address, 1));
        self.set_watches(&[]);
        self.end_journal();
    }

    #[inline]
    pub(crate) fn has_breakpoint(&self, address: u64) -> bool {
        self.breakpoints.contains(&address)
    }

    #[inline]
    pub(crate) fn has_stale_code(&self) -> bool {
        !self.stale_code.is_empty()
    }

    /// The numbers of the pages with decoded instructions that have changed since the last call.
    pub(crate) fn take_stale_code(&mut self) -> Vec<u64> {
        std::mem::take(&mut self.stale_code)
    }

    /// Checks that the guest may make an access, and gives its range.
    #[inline]
    pub fn probe(&self, address: u64, len: u64, access: Access) -> Result<Range<u64>, MemoryFault> {
        let needed = match access {
            Access::Read => Page::READ,
            Access::Write => Page::WRITE,
            Access::Execute => Page::EXECUTE,
        };
        if len == 0 {
            return Ok(0..0);
        }
        let last = address.saturating_add(len - 1);
        if (address / PAGE_SIZE..last / PAGE_SIZE + 1).any(|number| !self.page(number as usize).contains(needed)) {
            self.probe_regions(address, last, access, needed)?;
        }
        Ok(address..last + 1)
    }

    #[cold]
    fn probe_regions(&self, address: u64, last: u64, access: Access, needed: Page) -> Result<(), MemoryFault> {
        if access == Access::Read {
            self.watches.note_read(&(address..last.saturating_add(1)));
        }
        let mut reached = address;
        while reached <= last {
            let region = self.region_at(reached).filter(|region| region.page_flags().contains(needed));
            reached = region.ok_or_else(|| self.fault(reached, access))?.range.end;
        }
        Ok(())
    }

    #[cold]
    fn fault(&self, address: u64, access: Access) -> MemoryFault {
        let cause = match self.region_at(address) {
            None => Cause::Unmapped,
            Some(region) if region.backing == Backing::BeyondFile && !region.permissions.is_empty() => {
                Cause::BeyondFile
            }
            Some(_) => Cause::Protected,
        };
        MemoryFault { address, access, cause }
    }

    /// Bytes that the guest may read.
    #[inline]
    pub fn slice(&self, address: u64, len: u64) -> Result<&[u8], MemoryFault> {
        Ok(self.window.bytes(self.probe(address, len, Access::Read)?))
    }

    /// Bytes that the guest may write.
    #[inline]
    pub fn slice_mut(&mut self, address: u64, len: u64) -> Result<&mut [u8], MemoryFault> {
        let range = self.probe(address, len, Access::Write)?;
        self.before_write(&range);
        Ok(self.window.bytes_mut(range))
    }

    #[inline]
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryFault> {
        self.slice(address, bytes.len() as u64).map(|source| bytes.copy_from_slice(source))
    }

    /// Writes all of `bytes`, or on a fault none.
    #[inline]
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryFault> {
        self.slice_mut(address, bytes.len() as u64).map(|destination| destination.copy_from_slice(bytes))
    }

    /// Copies between ranges that may overlap.
    pub fn copy(&mut self, to: u64, from: u64, len: u64) -> Result<(), MemoryFault> {
        let source = self.probe(from, len, Access::Read)?;
        let destination = self.probe(to, len, Access::Write)?;
        self.before_write(&destination);
        self.window.copy(destination.start, source);
        Ok(())
    }

    /// The executable bytes at `address`: `len` of them, or those up to the first page that is not executable.
    pub fn code(&self, address: u64, len: u64) -> &[u8] {
        match self.probe(address, len, Access::Execute) {
            Ok(range) => self.window.bytes(range),
            Err(fault) if fault.address == address => &[],
            Err(fault) => self.window.bytes(address..fault.address),
        }
    }

    /// Reads whatever the permissions are, as a debugger does. A page with none at all cannot be read.
    pub fn peek(&self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryFault> {
        let range = self.accessible(address, bytes.len(), Access::Read)?;
        bytes.copy_from_slice(self.window.bytes(range));
        Ok(())
    }

    /// Writes whatever the permissions are, as a loader or debugger does. A page with none at all cannot be written.
    pub fn poke(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryFault> {
        let range = self.accessible(address, bytes.len(), Access::Write)?;
        self.before_write(&range);
        self.window.bytes_mut(range).copy_from_slice(bytes);
        Ok(())
    }

    fn accessible(&self, address: u64, len: usize, access: Access) -> Result<Range<u64>, MemoryFault> {
        let (mut reached, end) = (address, address.saturating_add(len as u64));
        while reached < end || len > 0 && reached == address {
            let usable = |region: &&Region| {
                !region.page_flags().is_empty() && (access != Access::Write || region.backing != Backing::ReadOnlyFile)
            };
            reached = self.region_at(reached).filter(usable).ok_or_else(|| self.fault(reached, access))?.range.end;
        }
        Ok(if len == 0 { 0..0 } else { address..end })
    }
}
