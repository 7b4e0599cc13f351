//! Optional parts of an architecture, and the CPU models that have them.

use std::ops::BitOr;

use crate::Port;

bitflags::bitflags! {
    /// A set of one front end's features. Each front end names the bits itself.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Features: u128 {
        const _ = !0;
    }
}

impl Features {
    pub const fn bit(index: u32) -> Self {
        Self::from_bits_retain(1 << index)
    }

    /// The union of `sets`, for constants.
    pub const fn of(sets: &[Self]) -> Self {
        match sets {
            [] => Self::empty(),
            [first, rest @ ..] => first.union(Self::of(rest)),
        }
    }
}

/// A feature as `--cpu` and reports name it.
#[derive(Clone, Copy, Debug)]
pub struct Feature {
    pub bit: Features,
    /// In lower case; the first is the one shown.
    pub names: &'static [&'static str],
    pub description: &'static str,
    /// The features that it directly builds on.
    pub requires: Features,
    /// Whether only the 64-bit ports can have it.
    pub is_wide: bool,
}

impl Feature {
    pub const fn new(bit: Features, names: &'static [&'static str], description: &'static str) -> Self {
        Self { bit, names, description, requires: Features::empty(), is_wide: false }
    }

    pub const fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    pub(crate) fn suits(&self, port: Port) -> bool {
        !self.is_wide || port.word_size() == 8
    }

    pub const fn requires(self, requires: Features) -> Self {
        Self { requires, ..self }
    }
}

/// A CPU that `--cpu` can name.
#[derive(Clone, Copy, Debug)]
pub struct Model {
    /// In lower case; the first is the one shown.
    pub names: &'static [&'static str],
    pub features: Features,
}

/// `set` with everything that it builds on.
pub(crate) fn with_requirements(all: &[Feature], set: Features) -> Features {
    let grown = all.iter().filter(|f| set.contains(f.bit)).map(|f| f.requires).fold(set, BitOr::bitor);
    if grown == set { set } else { with_requirements(all, grown) }
}

/// `set` without the features whose requirements it lacks.
pub(crate) fn without_orphans(all: &[Feature], set: Features) -> Features {
    let pruned = all.iter().filter(|f| !set.contains(f.requires)).fold(set, |set, f| set - f.bit);
    if pruned == set { set } else { without_orphans(all, pruned) }
}
