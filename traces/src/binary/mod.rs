//! The compact format, before compression. `docs/traces.md` has its grammar.
//!
//! Both ends keep the same [`Model`] of what is likely to come next, and the stream holds only the surprises.

mod decoder;
mod encoder;
mod wire;

use std::hint::select_unpredictable;
use std::io::{self, BufRead};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{EventKind, Place, Site};
pub(crate) use decoder::Decoder;
pub(crate) use encoder::Encoder;
use wire::{get, put, put_short};

// The bits of a record's first byte, each of which says that a part follows.
const NUMBER: u8 = 1;
const THREAD: u8 = 2;
const SITE: u8 = 4;
const SHAPE: u8 = 8;
const EVENTS: u8 = 16;
/// The model starts afresh before this record.
const RESET: u8 = 32;
/// In place of a record, the end of a whole trace.
pub(crate) const END: u8 = 0x80;

/// The model starts afresh when it has this many sites, which bounds its memory.
const MAX_SITES: usize = 1 << 18;
const EVENT_KINDS: [EventKind; 3] = [EventKind::Syscall, EventKind::Signal, EventKind::Fault];

struct Model {
    entries: Vec<Entry>,
    /// The site of the record before.
    current: usize,
    number: u64,
    thread: u32,
    registers: FxHashMap<Rc<str>, usize>,
    values: Values,
}

struct Entry {
    site: Rc<Site>,
    /// The site that came after it last time.
    next: usize,
    shape: Vec<Slot>,
}

/// One effect of a site.
struct Slot {
    place: Place,
    len: usize,
    /// Its place in [`Values::streams`].
    stream: usize,
    address: u64,
    words: [u64; 4],
}

struct Values {
    /// The last value of each stream: addresses, data, and then each register.
    streams: Vec<u64>,
    previous: u64,
    recent: [u64; 256],
}

const ADDRESSES: usize = 0;
const DATA: usize = 1;

impl Values {
    fn hash(value: u64) -> usize {
        (value.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize
    }

    #[inline(always)]
    fn learn(&mut self, own: &mut u64, stream: usize, value: u64) -> u64 {
        (*own, self.streams[stream], self.previous, self.recent[Self::hash(value)]) = (value, value, value, value);
        value
    }

    #[inline(always)]
    fn encode(&mut self, out: &mut Vec<u8>, own: &mut u64, stream: usize, value: u64) {
        let from = |base: u64| {
            let delta = value.wrapping_sub(base) as i64;
            (delta << 1 ^ delta >> 63) as u64
        };
        let deltas = [from(*own), from(self.streams[stream]), from(self.previous)];
        let (least, hash) = (deltas[0].min(deltas[1]).min(deltas[2]), Self::hash(value));
        let tag = u64::from(least != deltas[0]) << u64::from(least != deltas[1]);
        let is_recent = (least >= 1 << 12) & (self.recent[hash] == value);
        let (rest, tag) = select_unpredictable(is_recent, (hash as u64, 3), (least, tag));
        if rest < 1 << 54 {
            put_short(out, rest << 2 | tag);
        } else {
            out.push(0x80 | (rest << 2 | tag) as u8);
            put(out, (rest >> 5).into());
        }
        self.learn(own, stream, value);
    }

    fn decode(&mut self, input: &mut impl BufRead, own: &mut u64, stream: usize) -> io::Result<u64> {
        let code: u128 = get(input)?;
        let rest = (code >> 2) as u64;
        let value = match [*own, self.streams[stream], self.previous].get(code as usize & 3) {
            Some(base) => base.wrapping_add(rest >> 1 ^ (rest & 1).wrapping_neg()),
            None => self.recent[rest as usize % 256],
        };
        Ok(self.learn(own, stream, value))
    }
}

impl Model {
    fn new() -> Self {
        let values = Values { streams: vec![0; 2], previous: 0, recent: [0; 256] };
        Self { entries: Vec::new(), current: 0, number: 0, thread: 0, registers: FxHashMap::default(), values }
    }

    fn predicted(&self) -> usize {
        self.entries.get(self.current).map_or(0, |entry| entry.next)
    }

    fn go_to(&mut self, index: usize) {
        self.entries[self.current].next = index;
        self.current = index;
    }

    fn slot(&mut self, place: Place, len: usize) -> Slot {
        let streams = &mut self.values.streams;
        let stream = match &place {
            Place::Register(name) => *self.registers.entry(name.clone()).or_insert_with(|| {
                streams.push(0);
                streams.len() - 1
            }),
            _ => DATA,
        };
        Slot { place, len, stream, address: 0, words: [0; 4] }
    }
}
