//! Records to bytes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use isasim_core::Endian;
use rustc_hash::FxHashMap;

use super::wire::{put, put_bytes, put_named};
use super::{EVENT_KINDS, EVENTS, Entry, MAX_SITES, Model, NUMBER, RESET, SHAPE, SITE, THREAD};
use crate::pattern::order_of;
use crate::{Effect, Pattern, Place, Record, Site};

/// A site's index and the serial number of its shape. While the site has that shape, nothing need be compared.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    index: usize,
    serial: u64,
}

impl Default for Mark {
    fn default() -> Self {
        Self { index: usize::MAX, serial: 0 }
    }
}

pub(crate) struct Encoder {
    model: Model,
    endian: Endian,
    by_address: FxHashMap<u64, usize>,
    values: Vec<u64>,
}

impl Encoder {
    pub fn new(endian: Endian) -> Self {
        Self { model: Model::new(endian), endian, by_address: FxHashMap::default(), values: Vec::new() }
    }

    pub fn push(&mut self, out: &mut Vec<u8>, record: &Record) {
        let start = out.len();
        let mut flags = self.push_place(out, record.number, record.thread) | self.push_site(out, &record.site);
        // A record leaves out a register's high words while they are zero. A new shape would cost the fields their rules.
        let fits = |((place, len), effect): (&(Place, usize), Effect<'_>)| {
            let is_register = matches!(place, Place::Register(_));
            place == effect.place && (*len == effect.bytes.len() || is_register && *len > effect.bytes.len())
        };
        let shape = &self.model.entries[self.model.current].shape;
        if shape.len() != record.effects.iter().len() || !shape.iter().zip(record.effects.iter()).all(fits) {
            flags |= self.push_shape(out, record.effects.entries.iter().map(|(place, _, len)| (place, *len)));
        }
        let mut values = std::mem::take(&mut self.values);
        values.clear();
        for (effect, (place, len)) in record.effects.iter().zip(&self.model.entries[self.model.current].shape) {
            values.extend((!matches!(place, Place::Register(_))).then_some(effect.address));
            let end = values.len() + len.div_ceil(8);
            values.extend(effect.bytes.chunks(8).map(|word| order_of(place, self.endian).read(word)));
            values.resize(end, 0);
        }
        self.push_values(out, &values);
        self.values = values;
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

    #[inline]
    pub fn push_pattern(&mut self, out: &mut Vec<u8>, number: u64, thread: u32, pattern: &Pattern, values: &[u64]) {
        let (model, Mark { index, serial }) = (&mut self.model, pattern.mark.get());
        let is_marked = model.entries.get(index).is_some_and(|entry| entry.serial == serial);
        if is_marked && index == model.predicted() && (number, thread) == (model.number, model.thread) {
            (model.current, model.number) = (index, number.wrapping_add(1));
            out.push(0);
        } else {
            self.push_head(out, number, thread, pattern, is_marked);
        }
        self.push_values(out, values);
    }

    /// All that comes before the values.
    #[inline(never)]
    fn push_head(&mut self, out: &mut Vec<u8>, number: u64, thread: u32, pattern: &Pattern, is_marked: bool) {
        static SERIALS: AtomicU64 = AtomicU64::new(1);
        let start = out.len();
        let mut flags = self.push_place(out, number, thread);
        if is_marked {
            flags |= self.push_known_site(out, pattern.mark.get().index);
        } else {
            flags |= self.push_site(out, &pattern.site);
            flags |= self.push_shape(out, pattern.shape.iter().map(|(place, len)| (place, *len)));
            let (index, entry) = (self.model.current, &mut self.model.entries[self.model.current]);
            if entry.serial == 0 {
                entry.serial = SERIALS.fetch_add(1, Relaxed);
            }
            pattern.mark.set(Mark { index, serial: entry.serial });
        }
        out[start] = flags;
    }

    /// Starts a record, with room for its flags.
    fn push_place(&mut self, out: &mut Vec<u8>, number: u64, thread: u32) -> u8 {
        let mut flags = 0;
        out.push(0);
        if number != self.model.number {
            flags |= NUMBER;
            put(out, number.wrapping_sub(self.model.number).into());
        }
        if thread != self.model.thread {
            flags |= THREAD;
            put(out, thread.into());
        }
        (self.model.number, self.model.thread) = (number.wrapping_add(1), thread);
        flags
    }

    fn push_known_site(&mut self, out: &mut Vec<u8>, index: usize) -> u8 {
        let is_predicted = index == self.model.predicted();
        self.model.go_to(index);
        if is_predicted {
            return 0;
        }
        put(out, index as u128 + 1);
        SITE
    }

    fn push_site(&mut self, out: &mut Vec<u8>, site: &Arc<Site>) -> u8 {
        let is_it = |entry: &Entry| Arc::ptr_eq(&entry.site, site) || entry.site == *site;
        let holds = |index: &usize| self.model.entries.get(*index).is_some_and(is_it);
        let looked_up = || self.by_address.get(&site.pc).copied().filter(holds);
        if let Some(index) = Some(self.model.predicted()).filter(holds).or_else(looked_up) {
            return self.push_known_site(out, index);
        }
        let (model, mut flags) = (&mut self.model, SITE);
        if model.entries.len() >= MAX_SITES {
            model.forget_sites();
            self.by_address.clear();
            flags |= RESET;
        }
        out.push(0);
        put(out, site.pc.wrapping_sub(model.entries.get(model.current).map_or(0, |entry| entry.site.pc)).into());
        put_bytes(out, &site.bytes);
        put_bytes(out, site.text.as_bytes());
        put_named(out, site.symbol.as_ref().map(|(name, offset)| (name, *offset)));
        put_named(out, site.line.as_ref().map(|(file, line)| (file, u64::from(*line))));
        let index = model.add_site(site.clone());
        self.by_address.insert(site.pc, index);
        model.go_to(index);
        flags
    }

    fn push_shape<'a>(
        &mut self,
        out: &mut Vec<u8>,
        shape: impl ExactSizeIterator<Item = (&'a Place, usize)> + Clone,
    ) -> u8 {
        let old = &self.model.entries[self.model.current].shape;
        if shape.len() == old.len() && shape.clone().zip(old).all(|(new, old)| new == (&old.0, old.1)) {
            return 0;
        }
        put(out, shape.len() as u128);
        for (place, len) in shape.clone() {
            match place {
                Place::Read => out.push(0),
                Place::Write => out.push(1),
                Place::Register(name) => {
                    out.push(2);
                    put_bytes(out, name.as_bytes());
                }
            }
            put(out, len as u128);
        }
        self.model.reshape(shape.map(|(place, len)| (place.clone(), len)).collect());
        SHAPE
    }

    #[inline(always)]
    fn push_values(&mut self, out: &mut Vec<u8>, values: &[u64]) {
        let Model { entries, current, values: model, .. } = &mut self.model;
        let fields = &mut entries[*current].fields;
        if fields.len() == values.len() {
            return fields.iter_mut().zip(values).for_each(|(field, &value)| model.encode(out, field, value));
        }
        let mut values = values.iter().copied();
        for field in fields {
            (0..field.count).for_each(|_| model.encode(out, field, values.next().unwrap_or(0)));
        }
    }
}
