//! Records to bytes.

use std::rc::Rc;

use isasim_core::Endian;
use rustc_hash::FxHashMap;

use super::wire::{put, put_bytes, put_named};
use super::{ADDRESSES, DATA, EVENT_KINDS, EVENTS, Entry, MAX_SITES, Model, NUMBER, RESET, SHAPE, SITE, Slot, THREAD};
use crate::{Effects, Place, Record, Site};

pub(crate) struct Encoder {
    model: Model,
    endian: Endian,
    by_address: FxHashMap<u64, usize>,
}

impl Encoder {
    pub fn new(endian: Endian) -> Self {
        Self { model: Model::new(), endian, by_address: FxHashMap::default() }
    }

    #[inline]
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
        flags |= self.push_effects(out, &record.effects);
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

    #[inline(always)]
    fn push_site(&mut self, out: &mut Vec<u8>, site: &Rc<Site>) -> u8 {
        let predicted = self.model.predicted();
        if self.model.entries.get(predicted).is_some_and(|entry| Rc::ptr_eq(&entry.site, site)) {
            self.model.current = predicted;
            return 0;
        }
        self.push_other_site(out, site)
    }

    #[inline(never)]
    fn push_other_site(&mut self, out: &mut Vec<u8>, site: &Rc<Site>) -> u8 {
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

    #[inline(never)]
    fn push_shape(&mut self, out: &mut Vec<u8>, effects: &Effects) {
        put(out, effects.entries.len() as u128);
        for (place, _, len) in &effects.entries {
            match place {
                Place::Read => out.push(0),
                Place::Write => out.push(1),
                Place::Register(name) => {
                    out.push(2);
                    put_bytes(out, name.as_bytes());
                }
            }
            put(out, *len as u128);
        }
        let model = &mut self.model;
        let shape = effects.entries.iter().map(|(place, _, len)| model.slot(place.clone(), *len)).collect();
        model.entries[model.current].shape = shape;
    }

    #[inline(always)]
    fn push_effects(&mut self, out: &mut Vec<u8>, effects: &Effects) -> u8 {
        let fits = |(slot, (place, _, len)): (&Slot, &(Place, u64, usize))| {
            slot.len == *len
                && match (&slot.place, place) {
                    (Place::Register(ours), Place::Register(theirs)) => Rc::ptr_eq(ours, theirs) || ours == theirs,
                    (ours, theirs) => ours == theirs,
                }
        };
        let shape = &self.model.entries[self.model.current].shape;
        let same = shape.len() == effects.entries.len() && shape.iter().zip(&effects.entries).all(fits);
        if !same {
            self.push_shape(out, effects);
        }
        let (Model { entries, current, values, .. }, mut words) = (&mut self.model, effects.words.iter());
        for (slot, (_, address, _)) in entries[*current].shape.iter_mut().zip(&effects.entries) {
            let is_big = slot.stream == DATA && self.endian == Endian::Big;
            if slot.stream == DATA {
                values.encode(out, &mut slot.address, ADDRESSES, *address);
            }
            for (index, word) in (0..slot.len.div_ceil(8)).zip(&mut words) {
                let unused = 8 * (8 * index + 8).saturating_sub(slot.len);
                let value = if is_big { u64::from_be_bytes(*word) >> unused } else { u64::from_le_bytes(*word) };
                values.encode(out, &mut slot.words[index % 4], slot.stream, value);
            }
        }
        if same { 0 } else { SHAPE }
    }
}
