//! Conversions between UTF-8, UTF-16 and UTF-32.

use isasim_core::{Builder, Context, Extension, Fields, Trap, row};

use self::Encoding::{Utf8, Utf16, Utf32};
use super::Stream;
use super::translate::repeat;
use crate::features::BASE;
use crate::operands::{U8, U16, U32};

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("cu12", "10110010 10100111 m3:4 ---- r1:4 r2:4", "{r1}, {r2}, {m3}", |b, i| convert(b, i, Utf8, Utf16)),
    row("cu14", "10111001 10110000 m3:4 ---- r1:4 r2:4", "{r1}, {r2}, {m3}", |b, i| convert(b, i, Utf8, Utf32)),
    row("cu21", "10110010 10100110 m3:4 ---- r1:4 r2:4", "{r1}, {r2}, {m3}", |b, i| convert(b, i, Utf16, Utf8)),
    row("cu24", "10111001 10110001 m3:4 ---- r1:4 r2:4", "{r1}, {r2}, {m3}", |b, i| convert(b, i, Utf16, Utf32)),
    row("cu41", "10111001 10110010 -------- r1:4 r2:4",  "{r1}, {r2}",       |b, i| convert(b, i, Utf32, Utf8)),
    row("cu42", "10111001 10110011 -------- r1:4 r2:4",  "{r1}, {r2}",       |b, i| convert(b, i, Utf32, Utf16)),
]};

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

/// What comes next in the source.
enum Next {
    Character {
        value: u32,
        len: u64,
    },
    /// Less than a whole character.
    End,
    Invalid,
}

fn convert(b: &mut Builder, i: Fields, from: Encoding, to: Encoding) {
    let (destination, source) = (Stream::new(b, i, "r1"), Stream::new(b, i, "r2"));
    let well_formed = i.get("m3").is_some_and(|m3| m3 & 1 != 0);
    b.helper(move |cx| {
        let (start, source_len) = (source.address(cx), source.len(cx));
        repeat(cx, 1, |cx| {
            let next = match from {
                Utf8 => next_utf8(cx, source, well_formed)?,
                Utf16 => next_utf16(cx, source, well_formed)?,
                Utf32 => next_utf32(cx, source)?,
            };
            let (bytes, len) = match next {
                Next::Character { value, len } => (encode(to, value, len == 4 && !matches!(from, Utf32)), len),
                Next::End => return Ok(Some(0)),
                Next::Invalid => return Ok(Some(2)),
            };
            if destination.len(cx) < bytes.len() as u64 {
                return Ok(Some(1));
            }
            let address = destination.address(cx);
            if (0..bytes.len() as u64).any(|index| address.wrapping_add(index).wrapping_sub(start) < source_len) {
                cx.unpredictable("the result of a conversion overlaps its source");
            }
            cx.bus().write(address, &bytes)?;
            Stream::advance_all(cx, [(destination, bytes.len() as u64), (source, len)]);
            Ok(None)
        })
    });
}

fn next_utf8(cx: &mut Context<'_>, source: Stream, well_formed: bool) -> Result<Next, Trap> {
    if source.len(cx) == 0 {
        return Ok(Next::End);
    }
    let lead = source.peek(cx, 0, U8)? as u8;
    let len = match lead {
        ..0x80 => return Ok(Next::Character { value: lead.into(), len: 1 }),
        0x80..0xc0 | 0xf8.. => return Ok(Next::Invalid),
        0xc0 | 0xc1 | 0xf5.. if well_formed => return Ok(Next::Invalid),
        _ => lead.leading_ones() as usize,
    };
    if source.len(cx) < len as u64 {
        return Ok(Next::End);
    }
    let (mut bytes, address) = ([lead; 4], source.address(cx).wrapping_add(1));
    cx.bus().read(address, &mut bytes[1..len])?;
    if well_formed && str::from_utf8(&bytes[..len]).is_err() {
        return Ok(Next::Invalid);
    }
    let value =
        bytes[1..len].iter().fold(u32::from(lead & 0x7f >> len), |value, byte| value << 6 | u32::from(byte & 0x3f));
    Ok(Next::Character { value, len: len as u64 })
}

fn next_utf16(cx: &mut Context<'_>, source: Stream, well_formed: bool) -> Result<Next, Trap> {
    if source.len(cx) < 2 {
        return Ok(Next::End);
    }
    let high = source.peek(cx, 0, U16)? as u32;
    if high & 0xfc00 != 0xd800 {
        return Ok(Next::Character { value: high, len: 2 });
    } else if source.len(cx) < 4 {
        return Ok(Next::End);
    }
    let low = source.peek(cx, 2, U16)? as u32;
    if well_formed && low & 0xfc00 != 0xdc00 {
        return Ok(Next::Invalid);
    }
    Ok(Next::Character { value: 0x1_0000 + ((high & 0x3ff) << 10 | low & 0x3ff), len: 4 })
}

/// Only a high surrogate is refused, not a low one.
fn next_utf32(cx: &mut Context<'_>, source: Stream) -> Result<Next, Trap> {
    if source.len(cx) < 4 {
        return Ok(Next::End);
    }
    Ok(match source.peek(cx, 0, U32)? as u32 {
        0xd800..0xdc00 | 0x11_0000.. => Next::Invalid,
        value => Next::Character { value, len: 4 },
    })
}

/// A character that came in a four-byte form leaves in one, even if it is not well formed.
fn encode(encoding: Encoding, value: u32, long_form: bool) -> Vec<u8> {
    match encoding {
        Utf32 => value.to_be_bytes().into(),
        Utf16 if long_form || value > 0xffff => {
            let offset = value.wrapping_sub(0x1_0000);
            (0xd800_dc00 | (offset >> 10 & 0x3ff) << 16 | offset & 0x3ff).to_be_bytes().into()
        }
        Utf16 => (value as u16).to_be_bytes().into(),
        Utf8 => {
            let (marker, trailing) = match value {
                ..0x80 => (0, 0),
                0x80..0x800 => (0xc0, 1),
                0x800..0x1_0000 => (0xe0, 2),
                _ => (0xf0, 3),
            };
            let rest = (0..trailing).rev().map(|index| 0x80 | (value >> (6 * index)) as u8 & 0x3f);
            [marker | (value >> (6 * trailing)) as u8].into_iter().chain(rest).collect()
        }
    }
}
