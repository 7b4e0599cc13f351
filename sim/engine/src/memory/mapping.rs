//! Making, changing and removing mappings.

use std::io;
use std::ops::Range;
use std::os::fd::BorrowedFd;

use super::window::regular_file_size;
use super::{ADDRESS_LIMIT, Memory, PAGE_SIZE, Page, Permissions, pages_of};

/// Whether writes to a mapping reach its file, or a forked process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Private,
    Shared,
}

/// Where a region's content comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backing {
    Anonymous,
    File,
    /// A shared mapping of a file that was not opened for writing.
    ReadOnlyFile,
    /// Pages that lay past the end of the file when it was mapped. Every access faults.
    BeyondFile,
}

/// Adjacent pages that are mapped alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub range: Range<u64>,
    pub permissions: Permissions,
    pub sharing: Sharing,
    pub backing: Backing,
}

impl Region {
    pub(super) fn page_flags(&self) -> Page {
        let mut flags = Page::from_bits_retain(self.permissions.bits());
        // No port has pages that can be written and not read.
        flags.set(Page::READ, self.permissions.intersects(Permissions::READ_WRITE));
        if self.backing == Backing::BeyondFile { Page::empty() } else { flags }
    }

    fn writable_size(&self) -> u64 {
        if self.permissions.contains(Permissions::WRITE) { self.range.end - self.range.start } else { 0 }
    }

    pub(super) fn is_private_anonymous(&self) -> bool {
        (self.sharing, self.backing) == (Sharing::Private, Backing::Anonymous)
    }
}

/// Why the address space could not be changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MapError {
    #[error("cannot reserve 1 TiB of address space for the guest ({0}); it takes no memory, so lift any `ulimit -v`")]
    Reserve(io::Error),
    #[error("the address {0:#x} is not on a page boundary")]
    Misaligned(u64),
    #[error("{len:#x} bytes at {address:#x} lie outside the guest's address space, which ends at {ADDRESS_LIMIT:#x}")]
    OutOfRange { address: u64, len: u64 },
    #[error("nothing is mapped at {0:#x}")]
    NotMapped(u64),
    #[error("the host refused a mapping: {0}")]
    Host(#[from] io::Error),
}

/// `len` bytes from `address`, rounded up to whole pages.
fn whole_pages(address: u64, len: u64) -> Result<Range<u64>, MapError> {
    if !address.is_multiple_of(PAGE_SIZE) {
        return Err(MapError::Misaligned(address));
    }
    let end = address.checked_add(len).filter(|end| *end <= ADDRESS_LIMIT);
    Ok(address..end.ok_or(MapError::OutOfRange { address, len })?.next_multiple_of(PAGE_SIZE))
}

fn denied() -> MapError {
    io::Error::from_raw_os_error(libc::EACCES).into()
}

/// Addresses are multiples of [`PAGE_SIZE`], and lengths are rounded up to one.
impl Memory {
    /// The mapped regions, in order.
    pub fn regions(&self) -> impl DoubleEndedIterator<Item = &Region> {
        self.regions.values()
    }

    pub fn region_at(&self, address: u64) -> Option<&Region> {
        self.regions.range(..=address).next_back().map(|(_, region)| region).filter(|region| address < region.range.end)
    }

    /// Whether nothing is mapped in a range, and it lies within the address space.
    pub fn is_free(&self, address: u64, len: u64) -> bool {
        whole_pages(address, len).is_ok_and(|range| {
            self.regions.range(..range.end).next_back().is_none_or(|(_, region)| region.range.end <= range.start)
        })
    }

    /// The highest address within `bounds` that has `len` free bytes.
    pub fn find_free(&self, len: u64, bounds: Range<u64>) -> Option<u64> {
        let len = len.checked_next_multiple_of(PAGE_SIZE)?;
        self.gaps.highest(len, bounds.start..bounds.end / PAGE_SIZE * PAGE_SIZE)
    }

    /// How many writable bytes lie outside two ranges that do not overlap.
    pub fn writable_outside(&self, ranges: [&Range<u64>; 2]) -> u64 {
        let inside = ranges.into_iter().flat_map(|range| self.within(range));
        self.writable.saturating_sub(inside.map(|region| region.writable_size()).sum())
    }

    /// Maps private zeroed pages in place of whatever was there.
    pub fn map(&mut self, address: u64, len: u64, permissions: Permissions) -> Result<(), MapError> {
        let range = whole_pages(address, len)?;
        self.unmap(address, len)?;
        if !permissions.is_empty() {
            self.window.commit(range.clone())?;
        }
        self.insert(Region { range, permissions, sharing: Sharing::Private, backing: Backing::Anonymous });
        Ok(())
    }

    /// Maps zeroed pages that a forked process shares.
    pub fn map_shared(&mut self, address: u64, len: u64, permissions: Permissions) -> Result<(), MapError> {
        let range = whole_pages(address, len)?;
        self.end_journal();
        self.unmap(address, len)?;
        self.window.share(range.clone())?;
        self.insert(Region { range, permissions, sharing: Sharing::Shared, backing: Backing::Anonymous });
        Ok(())
    }

    /// Maps a file from `offset` on in place of whatever was there.
    pub fn map_file(
        &mut self,
        address: u64,
        len: u64,
        permissions: Permissions,
        sharing: Sharing,
        fd: BorrowedFd<'_>,
        offset: u64,
    ) -> Result<(), MapError> {
        let range = whole_pages(address, len)?;
        self.end_journal();
        let available = regular_file_size(fd)?.map_or(len, |size| size.saturating_sub(offset));
        let content_end = address + available.min(len).next_multiple_of(PAGE_SIZE);
        self.unmap(address, len)?;
        let writable = self.window.map_file(range.clone(), fd, offset, sharing)?;
        if !writable && permissions.contains(Permissions::WRITE) {
            self.window.release(range)?;
            return Err(denied());
        }
        let backing = if writable { Backing::File } else { Backing::ReadOnlyFile };
        self.insert(Region { range: address..content_end, permissions, sharing, backing });
        self.insert(Region { range: content_end..range.end, permissions, sharing, backing: Backing::BeyondFile });
        Ok(())
    }

    /// Removes whatever is mapped in a range.
    pub fn unmap(&mut self, address: u64, len: u64) -> Result<(), MapError> {
        let range = whole_pages(address, len)?;
        self.save_range(&range);
        if !self.take(&range).is_empty() {
            self.window.release(range)?;
        }
        Ok(())
    }

    /// Changes the permissions of a range that is wholly mapped.
    pub fn protect(&mut self, address: u64, len: u64, permissions: Permissions) -> Result<(), MapError> {
        let range = self.mapped(address, len)?;
        for region in self.within(&range) {
            if region.backing == Backing::ReadOnlyFile && permissions.contains(Permissions::WRITE) {
                return Err(denied());
            }
            if region.is_private_anonymous() && region.permissions.is_empty() && !permissions.is_empty() {
                self.window.commit(region.range)?;
            }
        }
        for region in self.take(&range) {
            self.insert(Region { permissions, ..region });
        }
        Ok(())
    }

    /// Drops the private content of a range that is wholly mapped, as `MADV_DONTNEED` does.
    pub fn discard(&mut self, address: u64, len: u64) -> Result<(), MapError> {
        let range = self.mapped(address, len)?;
        self.unmark_code(&range);
        self.save_range(&range);
        self.watches.note_write(&range);
        Ok(self.window.discard(range)?)
    }

    /// Writes the shared file mappings in a range that is wholly mapped back to their files.
    pub fn sync(&self, address: u64, len: u64) -> Result<(), MapError> {
        Ok(self.window.sync(self.mapped(address, len)?)?)
    }

    /// Makes the pages in a range fault that a truncation has cut from their file. The host would end isasim for
    /// touching them.
    pub fn follow_truncation(&mut self, range: &Range<u64>) {
        for region in self.within(range) {
            let Range { start: mut kept, end } = region.range;
            let is_file = matches!(region.backing, Backing::File | Backing::ReadOnlyFile);
            if !is_file || self.window.is_backed(end - PAGE_SIZE) {
                continue;
            }
            let mut lost = end - PAGE_SIZE;
            while kept < lost {
                let middle = kept.midpoint(lost) / PAGE_SIZE * PAGE_SIZE;
                if self.window.is_backed(middle) { kept = middle + PAGE_SIZE } else { lost = middle }
            }
            self.end_journal();
            self.take(&(lost..end));
            self.insert(Region { range: lost..end, backing: Backing::BeyondFile, ..region });
        }
    }

    /// Moves a range that is wholly mapped to an address that it does not overlap, in place of whatever was there.
    pub fn relocate(&mut self, from: u64, len: u64, to: u64) -> Result<(), MapError> {
        let range = self.mapped(from, len)?;
        if to < range.end && from < whole_pages(to, len)?.end {
            return Err(io::Error::from_raw_os_error(libc::EINVAL).into());
        }
        self.unmap(to, len)?;
        self.save_move(&range, to);
        for region in self.within(&range) {
            let moved = region.range.start - from + to..region.range.end - from + to;
            match self.window.transfer(region.range.clone(), moved.start) {
                // The host moves only what it holds as one mapping.
                Err(_) if region.sharing == Sharing::Private && region.backing != Backing::BeyondFile => {
                    self.window.commit(region.range.clone())?;
                    self.window.commit(moved.clone())?;
                    self.window.copy(moved.start, region.range.clone());
                }
                Err(error) if region.backing != Backing::BeyondFile => return Err(error.into()),
                _ => {}
            }
            self.insert(Region { range: moved, ..region });
        }
        self.unmap(from, len)
    }

    /// The range, if every page of it is mapped.
    pub fn mapped(&self, address: u64, len: u64) -> Result<Range<u64>, MapError> {
        let range = whole_pages(address, len)?;
        let mut reached = range.start;
        while reached < range.end {
            reached = self.region_at(reached).ok_or(MapError::NotMapped(reached))?.range.end;
        }
        Ok(range)
    }

    /// The parts of regions that lie in `range`.
    pub(super) fn within(&self, range: &Range<u64>) -> Vec<Region> {
        let overlapping =
            self.regions.range(..range.end).rev().take_while(|(_, region)| region.range.end > range.start);
        let clip = |region: &Region| Region {
            range: region.range.start.max(range.start)..region.range.end.min(range.end),
            ..region.clone()
        };
        overlapping.map(|(_, region)| clip(region)).filter(|region| !region.range.is_empty()).collect()
    }

    /// Removes and returns the parts of regions that lie in `range`. The host's pages stay as they are.
    pub(super) fn take(&mut self, range: &Range<u64>) -> Vec<Region> {
        let taken = self.within(range);
        for part in &taken {
            let Some(whole) = self.region_at(part.range.start).cloned() else { continue };
            self.regions.remove(&whole.range.start);
            for range in [whole.range.start..part.range.start, part.range.end..whole.range.end] {
                if !range.is_empty() {
                    self.regions.insert(range.start, Region { range, ..whole.clone() });
                }
            }
            self.gaps.open(&part.range);
            self.writable -= part.writable_size();
            if !part.page_flags().is_empty() {
                self.change_pages(pages_of(&part.range), |_| Page::empty());
            }
        }
        taken
    }

    /// Records a region where there is none, and joins it to like neighbours.
    pub(super) fn insert(&mut self, mut region: Region) {
        if region.range.is_empty() {
            return;
        }
        self.gaps.fill(&region.range);
        self.writable += region.writable_size();
        // The flags of a huge reservation are never touched, so it costs nothing.
        let flags = region.page_flags();
        if !flags.is_empty() {
            let flags = if self.has_journal() { flags - Page::WRITE } else { flags };
            self.change_pages(pages_of(&region.range), |_| flags);
            self.withhold_watched(pages_of(&region.range));
        }
        for neighbour in [region.range.start.wrapping_sub(1), region.range.end] {
            let alike = |other: &&Region| {
                other.is_private_anonymous() && region.is_private_anonymous() && other.permissions == region.permissions
            };
            if let Some(other) = self.region_at(neighbour).filter(alike).map(|other| other.range.clone()) {
                self.regions.remove(&other.start);
                region.range = other.start.min(region.range.start)..other.end.max(region.range.end);
            }
        }
        self.regions.insert(region.range.start, region);
    }
}
