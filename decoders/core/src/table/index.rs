//! A tree that finds the patterns which a word can match.

use std::cmp::Reverse;
use std::sync::OnceLock;

/// The bits that a pattern fixes.
#[derive(Clone, Copy)]
pub(super) struct Fixed {
    pub mask: u64,
    pub value: u64,
}

/// A node of the tree. It grows its children when first visited, so that a short run builds little of it.
pub(super) struct Index {
    /// Forms with their patterns, the most specific first.
    candidates: Vec<(usize, Fixed)>,
    /// The bits that the nodes above have looked at.
    decided: u64,
    split: OnceLock<Option<Split>>,
}

struct Split {
    shift: u32,
    children: Vec<Index>,
}

/// A list this short is quicker to scan than to split.
const LEAF: usize = 4;
const MAX_SPLIT_BITS: u32 = 6;

impl Index {
    pub fn new(mut candidates: Vec<(usize, Fixed)>) -> Self {
        candidates.sort_by_key(|(_, fixed)| Reverse(fixed.mask.count_ones()));
        Self { candidates, decided: 0, split: OnceLock::new() }
    }

    /// The forms that match `word`, the most specific first.
    pub fn matches(&self, word: u64) -> impl Iterator<Item = usize> {
        let mut node = self;
        while let Some(split) = node.split.get_or_init(|| node.grow()) {
            node = &split.children[(word >> split.shift) as usize & (split.children.len() - 1)];
        }
        node.candidates.iter().filter(move |(_, fixed)| word & fixed.mask == fixed.value).map(|(form, _)| *form)
    }

    fn grow(&self) -> Option<Split> {
        if self.candidates.len() <= LEAF {
            return None;
        }
        let (mut zeros, mut ones, mut common) = (0, 0, !self.decided);
        for (_, fixed) in &self.candidates {
            (zeros, ones, common) = (zeros | fixed.mask & !fixed.value, ones | fixed.value, common & fixed.mask);
        }
        let telling = zeros & ones & !self.decided;
        let (shift, width) = if telling & common != 0 {
            let shift = (telling & common).trailing_zeros();
            (shift, (common >> shift).trailing_ones().min(MAX_SPLIT_BITS))
        } else {
            // No bit is fixed by all, so those that leave the chosen one free go down both sides.
            let fixed_by = |bit: &u32| self.candidates.iter().filter(|(_, fixed)| fixed.mask >> bit & 1 != 0).count();
            ((0..64).filter(|bit| telling >> bit & 1 != 0).max_by_key(fixed_by)?, 1)
        };
        let mask = ((1 << width) - 1) << shift;
        let child = || Self { candidates: Vec::new(), decided: self.decided | mask, split: OnceLock::new() };
        let mut children: Vec<_> = (0..1 << width).map(|_| child()).collect();
        for &(form, fixed) in &self.candidates {
            children[((fixed.value & mask) >> shift) as usize].candidates.push((form, fixed));
            if fixed.mask & mask == 0 {
                children[1].candidates.push((form, fixed));
            }
        }
        Some(Split { shift, children })
    }
}
