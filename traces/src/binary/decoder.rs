//! Bytes to records, in bounded memory whatever the bytes are.

use std::io::{self, BufRead};
use std::rc::Rc;

use isasim_core::Endian;

use super::wire::{byte, get, get_bytes, get_named, get_string};
use super::{ADDRESSES, DATA, END, EVENT_KINDS, EVENTS, Entry, Model, NUMBER, RESET, SHAPE, SITE, Slot, THREAD};
use crate::{Event, Place, Record, Site, damaged, too_large};

const SLOT_SIZE: usize = size_of::<Slot>();

pub(crate) struct Decoder {
    model: Model,
    endian: Endian,
    bytes: Vec<u8>,
    /// About how many bytes the model takes, and the most that it and a record may take together.
    held: u64,
    limit: u64,
}

impl Decoder {
    pub fn new(endian: Endian, limit: u64) -> Self {
        Self { model: Model::new(), endian, bytes: Vec::new(), held: 0, limit }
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
            (self.model, self.held) = (Model::new(), 0);
        }
        record.number = self.model.number.wrapping_add(if flags & NUMBER != 0 { get(input)? } else { 0 });
        record.thread = if flags & THREAD != 0 { get(input)? } else { self.model.thread };
        (self.model.number, self.model.thread) = (record.number.wrapping_add(1), record.thread);
        let index = if flags & SITE != 0 { self.site(input)? } else { self.model.predicted() };
        record.site = self.model.entries.get(index).ok_or_else(|| damaged("a site is not defined"))?.site.clone();
        self.model.go_to(index);
        if flags & SHAPE != 0 {
            let count = get::<u32>(input)? as usize;
            self.held -= (std::mem::take(&mut self.model.entries[index].shape).len() * SLOT_SIZE) as u64;
            self.hold(count * SLOT_SIZE)?;
            self.model.entries[index].shape = (0..count).map(|_| self.slot(input)).collect::<Result<_, _>>()?;
            self.afford(
                self.model.entries[index].shape.iter().fold(0, |sum, slot| sum.saturating_add(slot.len as u64)),
            )?;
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
        self.model.entries.push(Entry { site: Rc::new(site), next: 0, shape: Vec::new() });
        Ok(self.model.entries.len() - 1)
    }

    fn slot(&mut self, input: &mut impl BufRead) -> io::Result<Slot> {
        let place = match byte(input)? {
            0 => Place::Read,
            1 => Place::Write,
            2 => {
                let name = get_string(input)?;
                let known = self.model.registers.get_key_value(name.as_str()).map(|(name, _)| name.clone());
                self.hold(if known.is_some() { 0 } else { SLOT_SIZE + name.len() })?;
                Place::Register(known.unwrap_or_else(|| name.into()))
            }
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
