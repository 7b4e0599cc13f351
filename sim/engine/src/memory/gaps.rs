//! The parts of the address space where nothing is mapped, so that finding room passes no mapping.

use std::collections::BTreeMap;
use std::ops::Range;

use super::ADDRESS_LIMIT;

/// The end of each gap, by its start. No two touch.
pub(super) struct Gaps(BTreeMap<u64, u64>);

impl Gaps {
    pub fn everything() -> Self {
        Self([(0, ADDRESS_LIMIT)].into())
    }

    /// The highest address within `bounds` that has `len` free bytes.
    pub fn highest(&self, len: u64, bounds: Range<u64>) -> Option<u64> {
        let mut gaps = self.0.range(..bounds.end).rev().take_while(|(_, end)| **end > bounds.start);
        gaps.find_map(|(start, end)| bounds.end.min(*end).checked_sub(len).filter(|at| *at >= bounds.start.max(*start)))
    }

    /// `range` lies within one gap.
    pub fn fill(&mut self, range: &Range<u64>) {
        let Some((&start, &end)) = self.0.range(..=range.start).next_back() else { return };
        self.0.remove(&start);
        self.0.extend([(start, range.start), (range.end, end)].into_iter().filter(|(start, end)| start < end));
    }

    /// `range` overlaps no gap.
    pub fn open(&mut self, range: &Range<u64>) {
        let before = self.0.range(..range.start).next_back().filter(|(_, end)| **end == range.start);
        let start = before.map_or(range.start, |(start, _)| *start);
        let end = self.0.remove(&range.end).unwrap_or(range.end);
        self.0.insert(start, end);
    }
}
