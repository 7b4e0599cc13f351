//! Keeping what it takes to put memory back as it was.
//!
//! While there is a journal, a page lacks its write flag until its old content has been saved, so only the first write
//! to it after each [`Memory::seal`] is slow.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Backing, Memory, PAGE_SIZE, Page, Region, Sharing, pages_of};

/// Pages are noted as used in groups of this many.
const GROUP: usize = 64;
/// What the record of a page costs beside its content.
const OVERHEAD: usize = 32;
static ZEROS: [u8; PAGE_SIZE as usize] = [0; PAGE_SIZE as usize];

/// What memory was like at the start of a stretch of time, as far as it changed in that stretch.
#[derive(Default)]
pub struct Undo {
    /// By page number. `None` is a page of zeros, which is also what an unmapped page holds.
    pages: FxHashMap<usize, Option<Box<[u8]>>>,
    regions: BTreeMap<u64, Region>,
    page_bytes: usize,
}

impl Undo {
    /// The memory that it takes, in bytes.
    pub fn size(&self) -> usize {
        self.page_bytes + self.regions.len() * 2 * size_of::<Region>()
    }

    /// Makes it reach to the end of the stretch that follows its own.
    pub fn extend(&mut self, later: Self) {
        later.pages.into_iter().for_each(|(number, content)| self.keep(number, content));
    }

    fn keep(&mut self, number: usize, content: Option<Box<[u8]>>) {
        self.pages.entry(number).or_insert_with(|| {
            self.page_bytes += OVERHEAD + content.as_ref().map_or(0, |bytes| bytes.len());
            content
        });
    }
}

pub(super) struct Journal {
    undo: Undo,
    /// The groups of pages that may have held anything but zeros, so that a huge reservation is never read.
    used: BTreeSet<usize>,
    limit: usize,
}

fn bytes_of(page: usize) -> Range<u64> {
    page as u64 * PAGE_SIZE..(page as u64 + 1) * PAGE_SIZE
}

fn groups_of(pages: &Range<usize>) -> Range<usize> {
    pages.start / GROUP..pages.end.div_ceil(GROUP)
}

impl Memory {
    /// Starts a journal, unless a write could be seen outside the process. It ends when one stretch needs more than
    /// `limit` bytes, and when a file or shared memory is mapped.
    pub fn start_journal(&mut self, limit: usize) -> bool {
        self.end_journal();
        let is_outside = |region: &Region| {
            region.sharing == Sharing::Shared && matches!(region.backing, Backing::File | Backing::Anonymous)
        };
        if self.regions().any(is_outside) {
            return false;
        }
        let (regions, mut used) = (self.regions.clone(), BTreeSet::new());
        for region in regions.values().filter(|region| !region.page_flags().is_empty()) {
            used.extend(groups_of(&pages_of(&region.range)));
            self.change_pages(pages_of(&region.range), |page| page - Page::WRITE - Page::SAVED);
        }
        self.journal = Some(Journal { undo: Undo { regions, ..Undo::default() }, used, limit });
        true
    }

    pub fn has_journal(&self) -> bool {
        self.journal.is_some()
    }

    /// Whether the current stretch has used so much of its limit that it should be sealed.
    pub fn is_journal_heavy(&self) -> bool {
        self.journal.as_ref().is_some_and(|journal| journal.undo.page_bytes > journal.limit / 2)
    }

    pub fn end_journal(&mut self) {
        self.journal = None;
    }

    /// Ends the current stretch of the journal and starts the next.
    pub fn seal(&mut self) -> Option<Undo> {
        let next = Undo { regions: self.regions.clone(), ..Undo::default() };
        let ended = std::mem::replace(&mut self.journal.as_mut()?.undo, next);
        let mut undo = Undo { regions: ended.regions, ..Undo::default() };
        for (number, saved) in ended.pages {
            if self.page(number).intersects(Page::WRITE | Page::SAVED) {
                self.change_pages(number..number + 1, |page| page - Page::WRITE - Page::SAVED);
            }
            if saved.as_deref().unwrap_or(&ZEROS) != self.content(number) {
                undo.keep(number, saved);
            }
        }
        Some(undo)
    }

    /// Takes back the stretch that has just been sealed or, after that, the one before it.
    pub fn undo(&mut self, undo: Undo) {
        for (number, saved) in &undo.pages {
            let range = bytes_of(*number);
            if self.is_committed(*number) || self.window.commit(range.clone()).is_ok() {
                self.unmark_code(&range);
                self.window.bytes_mut(range).copy_from_slice(saved.as_deref().unwrap_or(&ZEROS));
            }
        }
        let missing = |from: &BTreeMap<u64, Region>, other: &BTreeMap<u64, Region>| -> Vec<Region> {
            from.values().filter(|region| other.get(&region.range.start) != Some(region)).cloned().collect()
        };
        let (added, removed) = (missing(&self.regions, &undo.regions), missing(&undo.regions, &self.regions));
        for region in added {
            self.take(&region.range);
        }
        for region in removed {
            if !region.page_flags().is_empty() {
                // The host refuses only for a file that is still mapped for reading, which is as it should be.
                let _ = self.window.commit(region.range.clone());
            }
            self.insert(region);
        }
        if let Some(journal) = &mut self.journal {
            journal.undo.regions = undo.regions;
        }
    }

    fn is_committed(&self, page: usize) -> bool {
        let is_open = |region: &Region| !region.page_flags().is_empty() && region.backing != Backing::ReadOnlyFile;
        self.region_at(bytes_of(page).start).is_some_and(is_open)
    }

    /// What a page holds, whatever its permissions.
    fn content(&mut self, page: usize) -> &[u8] {
        let range = bytes_of(page);
        let is_readable = match self.region_at(range.start) {
            None | Some(Region { backing: Backing::BeyondFile, .. }) => false,
            Some(region) if region.is_private_anonymous() && region.permissions.is_empty() => {
                self.window.commit(range.clone()).is_ok()
            }
            Some(_) => true,
        };
        if is_readable { self.window.bytes(range) } else { &ZEROS }
    }

    /// Saves a page that is about to change.
    pub(super) fn save(&mut self, page: usize) {
        if self.journal.as_ref().is_none_or(|journal| journal.undo.pages.contains_key(&page)) {
            return;
        }
        let content = Some(self.content(page)).filter(|bytes| *bytes != ZEROS).map(Box::from);
        if let Some(journal) = &mut self.journal {
            journal.undo.keep(page, content);
            journal.used.insert(page / GROUP);
            if journal.undo.size() > journal.limit {
                self.end_journal();
            }
        }
    }

    /// The pages of a range that may hold something.
    fn used_pages(&self, range: &Range<u64>) -> Vec<Range<usize>> {
        let pages = pages_of(range);
        let groups = self.journal.iter().flat_map(|journal| journal.used.range(groups_of(&pages)));
        groups.map(|group| (group * GROUP).max(pages.start)..((group + 1) * GROUP).min(pages.end)).collect()
    }

    /// Saves a range that is about to lose its content.
    pub(super) fn save_range(&mut self, range: &Range<u64>) {
        self.used_pages(range).into_iter().flatten().for_each(|page| self.save(page));
    }

    /// Saves both ends of a move.
    pub(super) fn save_move(&mut self, from: &Range<u64>, to: u64) {
        for page in self.used_pages(from).into_iter().flatten() {
            self.save(page);
            self.save(page - pages_of(from).start + (to / PAGE_SIZE) as usize);
        }
    }
}
