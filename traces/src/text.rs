//! The format for people.

use std::io::{self, Write};

use crate::{Effect, EventKind, FORMAT, Header, Place, Record, VERSION};

pub(crate) fn push_hex(out: &mut Vec<u8>, bytes: impl IntoIterator<Item = u8>) {
    for byte in bytes {
        out.extend([byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
    }
}

/// A number whose least significant byte is first, with `0x` and no leading zeros.
pub(crate) fn push_number(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend(b"0x");
    let (start, top) = (out.len(), bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0));
    push_hex(out, bytes[..=top].iter().rev().copied());
    if out[start] == b'0' {
        out.remove(start);
    }
}

pub(crate) fn push_effect(out: &mut Vec<u8>, effect: Effect<'_>) {
    if let Place::Register(name) = effect.place {
        out.extend(name.bytes().chain(*b"="));
        return push_number(out, effect.bytes);
    }
    out.extend_from_slice(if *effect.place == Place::Read { b"read[" } else { b"write[" });
    push_number(out, &effect.address.to_le_bytes());
    out.extend(b"]=");
    push_hex(out, effect.bytes.iter().copied());
}

/// Turns records into lines of text.
#[derive(Default)]
pub struct Listing {
    thread: u32,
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
        let (site, start) = (&record.site, out.len());
        let pad = |out: &mut Vec<u8>, column: usize| out.resize((start + column).max(out.len() + 2), b' ');
        write!(out, "{:>7}  {:#x}  ", record.number, site.pc)?;
        if let Some((name, offset)) = &site.symbol {
            write!(out, "{name}+{offset:#x}")?;
        }
        if let Some((file, line)) = &site.line {
            write!(out, " ({file}:{line})")?;
        }
        pad(out, 40);
        let column = out.len() - start;
        push_hex(out, site.bytes.iter().copied());
        pad(out, column + 14);
        out.extend(site.text.bytes());
        for (index, effect) in record.effects.iter().enumerate() {
            if index == 0 {
                pad(out, column + 44);
                out.push(b'|');
            }
            out.push(b' ');
            push_effect(out, effect);
        }
        end_line(out, start);
        for event in &record.events {
            let kind = match event.kind {
                EventKind::Syscall => "syscall",
                EventKind::Signal => "signal",
                EventKind::Fault => "fault",
            };
            let start = out.len();
            write!(out, "# {kind} in thread {}: {}", event.thread, event.text)?;
            end_line(out, start);
        }
        Ok(())
    }
}

/// Names come from the guest's file, so their control characters are kept from the terminal.
fn end_line(out: &mut Vec<u8>, start: usize) {
    out[start..].iter_mut().filter(|byte| byte.is_ascii_control()).for_each(|byte| *byte = b'?');
    out.push(b'\n');
}
