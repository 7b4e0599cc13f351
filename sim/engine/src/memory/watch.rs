//! Noticing accesses to chosen bytes. Their pages lack the flags that let an engine past without asking.

use std::cell::Cell;
use std::ops::Range;

use super::{Memory, Page, pages_of};

/// Bytes whose accesses are to be noticed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Watch {
    pub range: Range<u64>,
    pub reads: bool,
    pub writes: bool,
}

impl Watch {
    pub fn overlaps(&self, range: &Range<u64>) -> bool {
        self.range.start.max(range.start) < self.range.end.min(range.end)
    }

    fn withheld(&self) -> Page {
        // An engine may take a page that it can write for one that it can read.
        Page::WRITE | Page::SAVED | if self.reads { Page::READ } else { Page::empty() }
    }
}

#[derive(Default)]
pub(super) struct Watches {
    list: Vec<Watch>,
    maybe_read: Cell<bool>,
    /// Positions in the list.
    written: Vec<usize>,
}

impl Watches {
    pub fn covers(&self, page: usize) -> bool {
        self.list.iter().any(|watch| pages_of(&watch.range).contains(&page))
    }

    pub fn note_read(&self, range: &Range<u64>) {
        if self.list.iter().any(|watch| watch.reads && watch.overlaps(range)) {
            self.maybe_read.set(true);
        }
    }

    pub fn note_write(&mut self, range: &Range<u64>) {
        for (index, watch) in self.list.iter().enumerate() {
            if watch.writes && watch.overlaps(range) && !self.written.contains(&index) {
                self.written.push(index);
            }
        }
    }
}

impl Memory {
    /// Replaces the watches. No engine stops for one; [`is_touched`](Self::is_touched) tells afterwards.
    pub fn set_watches(&mut self, watches: &[Watch]) {
        self.forget_touches();
        if self.watches.list == watches {
            return;
        }
        for former in std::mem::replace(&mut self.watches.list, watches.to_vec()) {
            for region in self.within(&former.range) {
                let read = region.page_flags() & Page::READ;
                if !read.is_empty() {
                    self.change_pages(pages_of(&region.range), |page| page | read);
                }
            }
        }
        for watch in watches {
            for region in self.within(&watch.range).iter().filter(|region| !region.page_flags().is_empty()) {
                self.withhold_watched(pages_of(&region.range));
            }
        }
    }

    /// Takes the flags from those of `pages` that are watched.
    pub(super) fn withhold_watched(&mut self, pages: Range<usize>) {
        for watch in self.watches.list.clone() {
            let watched = pages_of(&watch.range);
            let both = watched.start.max(pages.start)..watched.end.min(pages.end);
            if !both.is_empty() {
                self.change_pages(both, |page| page - watch.withheld());
            }
        }
    }

    /// Whether watched bytes have been written, or may have been read.
    pub fn is_touched(&self) -> bool {
        self.watches.maybe_read.get() || !self.watches.written.is_empty()
    }

    /// The positions in the list of the watches that have been written to.
    pub fn written_watches(&self) -> &[usize] {
        &self.watches.written
    }

    pub fn forget_touches(&mut self) {
        self.watches.maybe_read.set(false);
        self.watches.written.clear();
    }
}
