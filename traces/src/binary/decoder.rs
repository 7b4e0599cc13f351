//! Bytes to records, in bounded memory whatever the bytes are.

use std::io::{self, BufRead};
use std::sync::Arc;

use isasim_core::Endian;

use super::values::{Field, WORDS};
use super::wire::{byte, get, get_bytes, get_named, get_string};
use super::{END, EVENT_KINDS, EVENTS, Entry, Model, NUMBER, RESET, SHAPE, SITE, THREAD};
use crate::pattern::fill;
use crate::{Event, Place, Record, Site, damaged, too_large};

/// The most that one effect of a shape takes.
const EFFECT_SIZE: usize = size_of::<(Place, usize)>() + (WORDS + 2) * size_of::<Field>();

pub(crate) struct Decoder {
    model: Model,
    endian: Endian,
    values: Vec<u64>,
    /// About how many bytes the model takes, and the most that it and a record may take together.
    held: u64,
    limit: u64,
}

impl Decoder {
    pub fn new(endian: Endian, limit: u64) -> Self {
        Self { model: Model::new(endian), endian, values: Vec::new(), held: 0, limit }
    }

    /// Refuses to need `more` bytes beside the model's, if that is too many.
    fn afford(&self, more: u64) -> io::Result<()> {
        if self.held.saturating_add(more) <= self.limit { Ok(()) } else { Err(too_large(self.limit)) }
    }

    fn hold(&mut self, more: usize) -> io::Result<()> {
        self.afford(more as u64).map(|()| self.held += more as u64)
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
            self.model.forget_sites();
            self.held = 0;
        }
        record.number = self.model.number.wrapping_add(if flags & NUMBER != 0 { get(input)? } else { 0 });
        record.thread = if flags & THREAD != 0 { get(input)? } else { self.model.thread };
        (self.model.number, self.model.thread) = (record.number.wrapping_add(1), record.thread);
        let index = if flags & SITE != 0 { self.site(input)? } else { self.model.predicted() };
        record.site = self.model.entries.get(index).ok_or_else(|| damaged("a site is not defined"))?.site.clone();
        self.model.go_to(index);
        if flags & SHAPE != 0 {
            let count = get::<u32>(input)? as usize;
            self.held -= (self.model.entries[index].shape.len() * EFFECT_SIZE) as u64;
            self.hold(count * EFFECT_SIZE)?;
            let shape: Box<[_]> = (0..count).map(|_| self.effect(input)).collect::<Result<_, _>>()?;
            // The bytes are held as values and as effects.
            self.afford(shape.iter().fold(0, |sum, (_, len)| sum.saturating_add(2 * *len as u64)))?;
            self.model.reshape(shape);
        }
        self.effects(input, record)?;
        record.events.clear();
        let mut size = 0;
        for _ in 0..if flags & EVENTS != 0 { get(input)? } else { 0u32 } {
            let kind = *EVENT_KINDS.get(get::<usize>(input)?).ok_or_else(|| damaged("an event is of no known kind"))?;
            let event = Event { kind, thread: get(input)?, text: get_string(input)? };
            size += (size_of::<Event>() + event.text.len()) as u64;
            self.afford(size)?;
            record.events.push(event);
        }
        Ok(true)
    }

    fn site(&mut self, input: &mut impl BufRead) -> io::Result<usize> {
        if let Some(known) = get::<usize>(input)?.checked_sub(1) {
            return Ok(known);
        }
        let entries = &self.model.entries;
        let site = Site {
            pc: entries.get(self.model.current).map_or(0, |entry| entry.site.pc).wrapping_add(get(input)?),
            bytes: get_bytes(input)?,
            text: get_string(input)?,
            symbol: get_named(input)?,
            line: get_named(input)?,
        };
        let names = site.symbol.as_ref().map_or(0, |(name, _)| name.len())
            + site.line.as_ref().map_or(0, |(file, _)| file.len());
        self.hold(size_of::<Entry>() + size_of::<Site>() + site.bytes.len() + site.text.len() + names)?;
        Ok(self.model.add_site(Arc::new(site)))
    }

    fn effect(&mut self, input: &mut impl BufRead) -> io::Result<(Place, usize)> {
        let place = match byte(input)? {
            0 => Place::Read,
            1 => Place::Write,
            2 => {
                let name = get_string(input)?;
                let known = self.model.registers.get_key_value(name.as_str()).map(|(name, _)| name.clone());
                self.hold(if known.is_some() { 0 } else { EFFECT_SIZE + name.len() })?;
                Place::Register(known.unwrap_or_else(|| name.into()))
            }
            _ => return Err(damaged("an effect is of no known kind")),
        };
        Ok((place, get::<u32>(input)? as usize))
    }

    fn effects(&mut self, input: &mut impl BufRead, record: &mut Record) -> io::Result<()> {
        let Model { entries, current, values: model, .. } = &mut self.model;
        self.values.clear();
        for field in &mut entries[*current].fields {
            for _ in 0..field.count {
                self.values.push(model.decode(input, field)?);
            }
        }
        let mut values = self.values.iter().copied();
        fill(&mut record.effects, &entries[*current].shape, self.endian, || values.next().unwrap_or(0));
        Ok(())
    }
}
