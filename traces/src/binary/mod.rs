//! The compact format, before compression. `docs/traces.md` has its grammar.
//!
//! Both ends keep the same [`Model`] of what is likely to come next, and the stream holds only the surprises.

mod decoder;
mod encoder;
mod rule;
mod search;
#[cfg(test)]
mod tests;
mod values;
mod wire;

use std::sync::Arc;

use isasim_core::Endian;
use rustc_hash::FxHashMap;

use crate::pattern::Shape;
use crate::{EventKind, Place, Site};
pub(crate) use decoder::Decoder;
pub(crate) use encoder::{Encoder, Mark};
use values::{FIRST_REGISTER, Field, Values, WORDS};

// The bits of a record's first byte, each of which says that a part follows.
const NUMBER: u8 = 1;
const THREAD: u8 = 2;
const SITE: u8 = 4;
const SHAPE: u8 = 8;
const EVENTS: u8 = 16;
/// The sites and the names of registers are forgotten before this record.
const RESET: u8 = 32;
/// In place of a record, the end of a whole trace.
pub(crate) const END: u8 = 0x80;

/// The encoder has the sites forgotten when there are this many, which bounds their memory.
const MAX_SITES: usize = 1 << 18;
const EVENT_KINDS: [EventKind; 3] = [EventKind::Syscall, EventKind::Signal, EventKind::Fault];

struct Model {
    entries: Vec<Entry>,
    /// The site of the record before.
    current: usize,
    number: u64,
    thread: u32,
    /// Each one's first stream.
    registers: FxHashMap<Arc<str>, usize>,
    values: Values,
}

struct Entry {
    site: Arc<Site>,
    /// The site that came after it last time.
    next: usize,
    shape: Box<Shape>,
    fields: Vec<Field>,
    /// The encoder's alone: a number that no other shape has had, or zero.
    serial: u64,
}

impl Model {
    fn new(endian: Endian) -> Self {
        let (entries, registers) = Default::default();
        Self { entries, current: 0, number: 0, thread: 0, registers, values: Values::new(endian) }
    }

    fn forget_sites(&mut self) {
        (self.entries, self.current, self.registers) = Default::default();
    }

    fn add_site(&mut self, site: Arc<Site>) -> usize {
        self.entries.push(Entry { site, next: 0, shape: Box::default(), fields: Vec::new(), serial: 0 });
        self.entries.len() - 1
    }

    #[inline]
    fn predicted(&self) -> usize {
        self.entries.get(self.current).map_or(0, |entry| entry.next)
    }

    #[inline]
    fn go_to(&mut self, index: usize) {
        self.entries[self.current].next = index;
        self.current = index;
    }

    /// Gives the current site a shape, with fresh fields.
    fn reshape(&mut self, shape: Box<Shape>) {
        let entry = &mut self.entries[self.current];
        entry.fields.clear();
        for (place, len) in &shape {
            let next = FIRST_REGISTER + WORDS * self.registers.len();
            let stream = match place {
                Place::Register(name) => *self.registers.entry(name.clone()).or_insert(next),
                Place::Read | Place::Write => 0,
            };
            Field::add_all(&mut entry.fields, place, *len as u32, stream);
        }
        (entry.shape, entry.serial) = (shape, 0);
    }
}
