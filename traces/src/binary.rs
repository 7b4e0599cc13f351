//! The compact format, before compression. `docs/traces.md` has its grammar.
//!
//! Both ends keep the same [`Model`] of what is likely to come next, and the stream holds only the surprises.

use std::io::{self, BufRead, Read};
use std::rc::Rc;

use isasim_core::Endian;
use rustc_hash::FxHashMap;

use crate::{Event, EventKind, Place, Record, Site, damaged};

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

    fn learn(&mut self, own: &mut u64, stream: usize, value: u64) -> u64 {
        (*own, self.streams[stream], self.previous, self.recent[Self::hash(value)]) = (value, value, value, value);
        value
    }

    fn encode(&mut self, out: &mut Vec<u8>, own: &mut u64, stream: usize, value: u64) {
        let from = |base: u64, tag: u128| {
            let delta = value.wrapping_sub(base) as i64;
            u128::from((delta << 1 ^ delta >> 63) as u64) << 2 | tag
        };
        let mut code = from(*own, 0).min(from(self.streams[stream], 1)).min(from(self.previous, 2));
        if code >= 1 << 14 && self.recent[Self::hash(value)] == value {
            code = (Self::hash(value) as u128) << 2 | 3;
        }
        put(out, code);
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

fn put(out: &mut Vec<u8>, mut value: u128) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put(out, bytes.len() as u128);
    out.extend_from_slice(bytes);
}

fn byte(input: &mut impl BufRead) -> io::Result<u8> {
    let byte = *input.fill_buf()?.first().ok_or(io::ErrorKind::UnexpectedEof)?;
    input.consume(1);
    Ok(byte)
}

fn get<T: TryFrom<u128>>(input: &mut impl BufRead) -> io::Result<T> {
    let mut value = 0;
    for shift in (0..70).step_by(7) {
        let byte = byte(input)?;
        value |= u128::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return value.try_into().map_err(|_| damaged("a number is too large"));
        }
    }
    Err(damaged("a number is too long"))
}

fn get_bytes(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let (len, mut bytes) = (get::<u32>(input)?.into(), Vec::new());
    if (input.take(len).read_to_end(&mut bytes)? as u64) < len {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(bytes)
}

fn get_string(input: &mut impl BufRead) -> io::Result<String> {
    String::from_utf8(get_bytes(input)?).map_err(damaged)
}

fn put_named(out: &mut Vec<u8>, named: Option<(&String, u64)>) {
    let (name, number) = named.map_or(("", 0), |(name, number)| (name, number));
    put_bytes(out, name.as_bytes());
    put(out, number.into());
}

fn get_named<T: TryFrom<u128>>(input: &mut impl BufRead) -> io::Result<Option<(String, T)>> {
    Ok(Some((get_string(input)?, get(input)?)).filter(|(name, _)| !name.is_empty()))
}

pub(crate) struct Encoder {
    model: Model,
    endian: Endian,
    by_address: FxHashMap<u64, usize>,
}

impl Encoder {
    pub fn new(endian: Endian) -> Self {
        Self { model: Model::new(), endian, by_address: FxHashMap::default() }
    }

    pub fn push(&mut self, out: &mut Vec<u8>, record: &Record) {
        let (start, mut flags) = (out.len(), 0);
        out.push(0);
        if self.model.entries.len() >= MAX_SITES {
            (*self, flags) = (Self::new(self.endian), RESET);
        }
        if record.number != self.model.number {
            flags |= NUMBER;
            put(out, record.number.wrapping_sub(self.model.number).into());
        }
        if record.thread != self.model.thread {
            flags |= THREAD;
            put(out, record.thread.into());
        }
        (self.model.number, self.model.thread) = (record.number.wrapping_add(1), record.thread);
        flags |= self.push_site(out, &record.site);
        flags |= self.push_effects(out, record);
        if !record.events.is_empty() {
            flags |= EVENTS;
            put(out, record.events.len() as u128);
            for event in &record.events {
                put(out, EVENT_KINDS.iter().take_while(|kind| **kind != event.kind).count() as u128);
                put(out, event.thread.into());
                put_bytes(out, event.text.as_bytes());
            }
        }
        out[start] = flags;
    }

    fn push_site(&mut self, out: &mut Vec<u8>, site: &Rc<Site>) -> u8 {
        let model = &mut self.model;
        let holds = |index: &usize| model.entries.get(*index).is_some_and(|entry| entry.site == *site);
        if holds(&model.predicted()) {
            model.current = model.predicted();
            return 0;
        }
        let known = self.by_address.get(&site.pc).copied().filter(holds);
        put(out, known.map_or(0, |index| index as u128 + 1));
        let index = known.unwrap_or(model.entries.len());
        if known.is_none() {
            let before = model.entries.get(model.current).map_or(0, |entry| entry.site.pc);
            put(out, site.pc.wrapping_sub(before).into());
            put_bytes(out, &site.bytes);
            put_bytes(out, site.text.as_bytes());
            put_named(out, site.symbol.as_ref().map(|(name, offset)| (name, *offset)));
            put_named(out, site.line.as_ref().map(|(file, line)| (file, u64::from(*line))));
            self.by_address.insert(site.pc, index);
            model.entries.push(Entry { site: site.clone(), next: 0, shape: Vec::new() });
        }
        model.go_to(index);
        SITE
    }

    fn push_effects(&mut self, out: &mut Vec<u8>, record: &Record) -> u8 {
        let (model, effects) = (&mut self.model, || record.effects.iter());
        let shape = model.entries[model.current].shape.iter().map(|slot| (&slot.place, slot.len));
        let same = shape.eq(effects().map(|effect| (effect.place, effect.bytes.len())));
        if !same {
            put(out, effects().len() as u128);
            for effect in effects() {
                match effect.place {
                    Place::Read => out.push(0),
                    Place::Write => out.push(1),
                    Place::Register(name) => {
                        out.push(2);
                        put_bytes(out, name.as_bytes());
                    }
                }
                put(out, effect.bytes.len() as u128);
            }
            let shape = effects().map(|effect| model.slot(effect.place.clone(), effect.bytes.len())).collect();
            model.entries[model.current].shape = shape;
        }
        for (slot, effect) in model.entries[model.current].shape.iter_mut().zip(effects()) {
            let endian = if slot.stream == DATA { self.endian } else { Endian::Little };
            if slot.stream == DATA {
                model.values.encode(out, &mut slot.address, ADDRESSES, effect.address);
            }
            for (index, word) in effect.bytes.chunks(8).enumerate() {
                model.values.encode(out, &mut slot.words[index % 4], slot.stream, endian.read(word));
            }
        }
        if same { 0 } else { SHAPE }
    }
}

pub(crate) struct Decoder {
    model: Model,
    endian: Endian,
    bytes: Vec<u8>,
}

impl Decoder {
    pub fn new(endian: Endian) -> Self {
        Self { model: Model::new(), endian, bytes: Vec::new() }
    }

    /// Reads into `record`, unless the trace ends here.
    pub fn next(&mut self, input: &mut impl BufRead, record: &mut Record) -> io::Result<bool> {
        let flags = match byte(input)? {
            // Reading on makes the decompressor check its sum.
            END if input.fill_buf()?.is_empty() => return Ok(false),
            flags if flags >= 2 * RESET => return Err(damaged("a record is of no known kind")),
            flags => flags,
        };
        if flags & RESET != 0 {
            self.model = Model::new();
        }
        record.number = self.model.number.wrapping_add(if flags & NUMBER != 0 { get(input)? } else { 0 });
        record.thread = if flags & THREAD != 0 { get(input)? } else { self.model.thread };
        (self.model.number, self.model.thread) = (record.number.wrapping_add(1), record.thread);
        let index = if flags & SITE != 0 { self.site(input)? } else { self.model.predicted() };
        record.site = self.model.entries.get(index).ok_or_else(|| damaged("a site is not defined"))?.site.clone();
        self.model.go_to(index);
        if flags & SHAPE != 0 {
            self.model.entries[index].shape =
                (0..get(input)?).map(|_: u32| self.slot(input)).collect::<Result<_, _>>()?;
        }
        self.effects(input, record)?;
        record.events.clear();
        for _ in 0..if flags & EVENTS != 0 { get(input)? } else { 0u32 } {
            let kind = *EVENT_KINDS.get(get::<usize>(input)?).ok_or_else(|| damaged("an event is of no known kind"))?;
            record.events.push(Event { kind, thread: get(input)?, text: get_string(input)? });
        }
        Ok(true)
    }

    fn site(&mut self, input: &mut impl BufRead) -> io::Result<usize> {
        if let Some(known) = get::<usize>(input)?.checked_sub(1) {
            return Ok(known);
        }
        let entries = &mut self.model.entries;
        let site = Site {
            pc: entries.get(self.model.current).map_or(0, |entry| entry.site.pc).wrapping_add(get(input)?),
            bytes: get_bytes(input)?,
            text: get_string(input)?,
            symbol: get_named(input)?,
            line: get_named(input)?,
        };
        entries.push(Entry { site: Rc::new(site), next: 0, shape: Vec::new() });
        Ok(entries.len() - 1)
    }

    fn slot(&mut self, input: &mut impl BufRead) -> io::Result<Slot> {
        let place = match byte(input)? {
            0 => Place::Read,
            1 => Place::Write,
            2 => Place::Register(get_string(input)?.into()),
            _ => return Err(damaged("an effect is of no known kind")),
        };
        Ok(self.model.slot(place, get(input)?))
    }

    fn effects(&mut self, input: &mut impl BufRead, record: &mut Record) -> io::Result<()> {
        let model = &mut self.model;
        record.effects.clear();
        for slot in &mut model.entries[model.current].shape {
            let endian = if slot.stream == DATA { self.endian } else { Endian::Little };
            if slot.stream == DATA {
                model.values.decode(input, &mut slot.address, ADDRESSES)?;
            }
            self.bytes.clear();
            for start in (0..slot.len).step_by(8) {
                let word = model.values.decode(input, &mut slot.words[start / 8 % 4], slot.stream)?;
                self.bytes.resize(slot.len.min(start + 8), 0);
                endian.write(&mut self.bytes[start..], word);
            }
            record.effects.push(slot.place.clone(), slot.address, &self.bytes);
        }
        Ok(())
    }
}
