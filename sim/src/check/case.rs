//! One call of a sweep, as data.

use isasim_engine::PAGE_SIZE;

use crate::Recipe;

/// The part of a buffer that an argument stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub buffer: usize,
    pub offset: u64,
    pub len: u64,
    pub writable: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Case {
    /// What "smallest" goes by: usually the length in bytes.
    pub length: u64,
    pub buffers: Vec<Recipe>,
    pub spans: Vec<Span>,
    /// The bits of the arguments that are neither pointers nor lengths.
    pub numbers: Vec<u64>,
    /// The values of a contract file's variables.
    pub variables: Vec<i64>,
    /// Whether the answer depends on every byte of the first span.
    pub scans: bool,
    /// Whether its instruction count stands for its length in reports.
    pub typical: bool,
}

impl Case {
    /// Each buffer is an argument of its own, and can be written if it is paired with `true`.
    pub fn new(length: u64, buffers: impl IntoIterator<Item = (Recipe, bool)>) -> Self {
        let mut case = Self { length, ..Self::default() };
        for (buffer, (recipe, writable)) in buffers.into_iter().enumerate() {
            case.spans.push(Span { buffer, offset: 0, len: recipe.len, writable });
            case.buffers.push(recipe);
        }
        case
    }

    /// How far into its buffer's first page a span starts.
    pub fn start(&self, span: &Span) -> u64 {
        self.buffers[span.buffer].at + span.offset
    }
}

/// Where a buffer lies among its pages, which have an unmapped one on either side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// This far past an aligned address well inside a page.
    Inside(u64),
    Start,
    End,
    /// With a page boundary in its middle.
    Across,
}

impl Place {
    /// How far into its first page a buffer of `len` bytes starts.
    pub fn at(self, len: u64) -> u64 {
        match self {
            Self::Inside(offset) => PAGE_SIZE / 4 + offset,
            Self::Start => 0,
            Self::End => len.max(1).next_multiple_of(PAGE_SIZE) - len,
            Self::Across => PAGE_SIZE - len / 2 % PAGE_SIZE,
        }
    }

    /// The places for two buffers that matter whatever the length.
    pub const EDGES: [[Self; 2]; 5] = [
        [Self::End, Self::End],
        [Self::Start, Self::Start],
        [Self::End, Self::Start],
        [Self::Start, Self::End],
        [Self::Across, Self::Across],
    ];

    /// Number `index` of the 256 pairs of alignments within 16 bytes. The first is aligned; each 16 in a row have every
    /// alignment of the first buffer and every difference. The higher bits vary with `salt`.
    pub fn pair(index: u64, salt: u64) -> [Self; 2] {
        const ORDER: [u64; 16] = [0, 1, 8, 15, 4, 3, 12, 7, 2, 9, 6, 5, 10, 13, 14, 11];
        let first = ORDER[index as usize % 16];
        let second = (first + ORDER[(index * 3 + index / 16) as usize % 16]) % 16;
        let high = |other: u64| if index == 0 { 0 } else { 16 * ((other + salt) % 16) };
        [Self::Inside(first + high(second)), Self::Inside(second + high(first))]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Place;

    #[test]
    fn the_pairs_are_all_the_alignments() {
        let pairs: BTreeSet<_> = (0..256).map(|index| Place::pair(index, 5).map(|place| place.at(1) % 16)).collect();
        assert_eq!(pairs.len(), 256);
    }
}
