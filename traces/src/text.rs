//! The format for people.

use std::io::{self, Write};

use crate::spelling::{Spellings, push_decimal, push_hex, push_number};
use crate::{Effect, EventKind, FORMAT, Header, Place, Record, Site, VERSION};

pub(crate) fn push_effect(out: &mut Vec<u8>, effect: Effect<'_>) {
    if let Place::Register(name) = effect.place {
        out.extend(name.bytes().map(printable));
        out.push(b'=');
        return push_number(out, effect.bytes);
    }
    out.extend_from_slice(if *effect.place == Place::Read { b"read[" } else { b"write[" });
    push_number(out, &effect.address.to_le_bytes());
    out.extend(b"]=");
    push_hex(out, effect.bytes);
}

/// Turns records into lines of text.
#[derive(Default)]
pub struct Listing {
    thread: u32,
    spellings: Spellings,
}

impl Listing {
    /// The last line of a whole trace.
    pub const END: &str = "# end";

    /// The first line of a trace.
    pub fn heading(header: &Header) -> String {
        format!("# {FORMAT} {VERSION} {} --cpu {}", header.port, header.cpu.escape_debug())
    }

    /// Appends the lines of `record`.
    pub fn push(&mut self, out: &mut Vec<u8>, record: &Record) -> io::Result<()> {
        if std::mem::replace(&mut self.thread, record.thread) != record.thread {
            writeln!(out, "# switch to thread {}", record.thread)?;
        }
        let ([place, code], start) = (self.spellings.of(&record.site, spell)?, out.len());
        push_decimal(out, record.number, 7);
        out.extend_from_slice(place);
        pad(out, start + 40);
        let column = out.len();
        out.extend_from_slice(code);
        for (index, effect) in record.effects.iter().enumerate() {
            if index == 0 {
                pad(out, column + 44);
                out.push(b'|');
            }
            out.push(b' ');
            push_effect(out, effect);
        }
        out.push(b'\n');
        for event in &record.events {
            let kind = match event.kind {
                EventKind::Syscall => "syscall",
                EventKind::Signal => "signal",
                EventKind::Fault => "fault",
            };
            write!(out, "# {kind} in thread {}: ", event.thread)?;
            out.extend(event.text.bytes().map(printable));
            out.push(b'\n');
        }
        Ok(())
    }
}

/// Adds spaces up to a length, and at least two.
fn pad(out: &mut Vec<u8>, len: usize) {
    out.resize(len.max(out.len() + 2), b' ');
}

/// Where an instruction is, and what it is.
fn spell(site: &Site, parts: &mut [Vec<u8>; 2]) -> io::Result<()> {
    let [place, code] = parts;
    write!(place, "  {:#x}  ", site.pc)?;
    if let Some((name, offset)) = &site.symbol {
        write!(place, "{name}+{offset:#x}")?;
    }
    if let Some((file, line)) = &site.line {
        write!(place, " ({file}:{line})")?;
    }
    push_hex(code, &site.bytes);
    pad(code, 14);
    code.extend(site.text.bytes());
    parts.iter_mut().flatten().for_each(|byte| *byte = printable(*byte));
    Ok(())
}

/// Names come from the guest's file, so their control characters are kept from the terminal.
fn printable(byte: u8) -> u8 {
    if byte.is_ascii_control() { b'?' } else { byte }
}
