//! Tells an address that has moved between two builds from a value that has changed.

use isasim_core::Endian;
use rustc_hash::FxHashSet;

use crate::{Effect, Header, Layout, Place, Site};

const PAGE: u64 = 4096;
/// How far outside the program the high part of an address may lie before its low part is added.
const SLACK: u64 = 1 << 16;
/// How far from where it started the stack is taken to reach.
const STACK_REACH: u64 = 8 << 20;
/// No more distances or return addresses are learned than this.
const MOST_KNOWN: usize = 1 << 20;

pub(crate) struct Moves {
    endians: [Endian; 2],
    word: usize,
    layouts: Option<[Layout; 2]>,
    /// The distances that parts of the program have been seen to move.
    distances: FxHashSet<u64>,
    /// The addresses, in each trace, that calls return to.
    returns: FxHashSet<[u64; 2]>,
}

impl Moves {
    pub fn new([a, b]: [&Header; 2]) -> Self {
        let (endians, layouts) = ([a.port.endian(), b.port.endian()], a.layout.zip(b.layout).map(<[_; 2]>::from));
        Self { endians, word: a.port.word_size(), layouts, distances: Default::default(), returns: Default::default() }
    }

    /// Whether two effects of the same instruction differ only in addresses that have moved.
    pub fn explains(&mut self, sites: [&Site; 2], [a, b]: [Effect<'_>; 2]) -> bool {
        if (a.place, a.bytes.len()) != (b.place, b.bytes.len()) || !self.is_same(sites, [a.address, b.address], true) {
            return false;
        }
        let in_memory = !matches!(a.place, Place::Register(_));
        let (endians, unit) = if in_memory { (self.endians, self.word) } else { ([Endian::Little; 2], 8) };
        a.bytes.chunks(unit).zip(b.bytes.chunks(unit)).all(|(a, b)| {
            a == b || a.len() == unit && self.is_same(sites, [endians[0].read(a), endians[1].read(b)], in_memory)
        })
    }

    fn is_same(&mut self, sites: [&Site; 2], values @ [a, b]: [u64; 2], in_memory: bool) -> bool {
        // A call links to the next instruction, or to the one after its delay slot.
        let next = sites.map(|site| site.pc.wrapping_add(site.bytes.len() as u64));
        let is_link = values == next || values == next.map(|address| address.wrapping_add(4));
        if is_link && self.returns.len() < MOST_KNOWN {
            self.returns.insert(values);
        }
        if a == b || self.returns.contains(&values) {
            return true;
        }
        let (Some(layouts @ [first, second]), distance) = (self.layouts, b.wrapping_sub(a)) else { return false };
        if a.abs_diff(first.stack) < STACK_REACH && distance == second.stack.wrapping_sub(first.stack) {
            return true;
        }
        let pcs = sites.map(|site| site.pc);
        if pcs[0] == pcs[1] && first.program == second.program && self.distances.is_empty() {
            return false;
        }
        let is_inside = |(Layout { program: [start, end], .. }, value): (Layout, u64)| {
            (start.saturating_sub(SLACK).max(SLACK)..=end.saturating_add(SLACK)).contains(&value)
        };
        let (is_relocated, size) = (sites[0].bytes != sites[1].bytes, second.program[1].abs_diff(second.program[0]));
        if !layouts.into_iter().zip(values).all(is_inside) {
            // The high part of an offset from the global pointer is no address yet.
            let is_high_part = (a | b).is_multiple_of(SLACK) && (distance as i64).unsigned_abs() <= size.max(SLACK);
            return is_relocated && is_high_part && !in_memory;
        }
        // An address comes from memory, a relocated instruction, the program counter or its page, or the global
        // pointer, which moves about as far as the program's end.
        let follows_pc = [1, PAGE].iter().any(|n| distance == (pcs[1] / n * n).wrapping_sub(pcs[0] / n * n));
        let from_end = distance.wrapping_sub(second.program[1].wrapping_sub(first.program[1])) as i64;
        let follows_end =
            distance.is_multiple_of(8) && (0..16).any(|n| (from_end.wrapping_add((n - 8) << 16)).unsigned_abs() < PAGE);
        if (in_memory || is_relocated || follows_pc || follows_end) && self.distances.len() < MOST_KNOWN {
            self.distances.insert(distance);
        }
        self.distances.contains(&distance)
    }
}
