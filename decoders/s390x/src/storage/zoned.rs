//! Conversions between packed decimal and characters.

use isasim_core::{Context, Extension, Trap, row};

use super::decimal::is_minus;
use super::{Field, on_fields};
use crate::cc;
use crate::exceptions::{BAD_LENGTH, decimal_data, ensure};
use crate::features::BASE;
use crate::operands::U8;
use crate::registers::r;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "decimal", needs: BASE, rows: &[
    row("pack",  "11110010 l1:4 l2:4 b1:4 d1:12 b2:4 d2:12", "{d1}, {d2}", |b, i| on_fields(b, i, pack)),
    row("unpk",  "11110011 l1:4 l2:4 b1:4 d1:12 b2:4 d2:12", "{d1}, {d2}", |b, i| on_fields(b, i, unpack)),
    row("mvo",   "11110001 l1:4 l2:4 b1:4 d1:12 b2:4 d2:12", "{d1}, {d2}", |b, i| on_fields(b, i, move_with_offset)),
    row("pka",   "11101001 l2:8 b1:4 d1:12 b2:4 d2:12",      "{d1}, {d2}", |b, i| on_fields(b, i, |cx, to, from| pack_characters(cx, to, from, 1))),
    row("pku",   "11100001 l2:8 b1:4 d1:12 b2:4 d2:12",      "{d1}, {d2}", |b, i| on_fields(b, i, |cx, to, from| pack_characters(cx, to, from, 2))),
    row("unpka", "11101010 l1:8 b1:4 d1:12 b2:4 d2:12",      "{d1}, {d2}", |b, i| on_fields(b, i, |cx, to, from| unpack_characters(cx, to, from, 1))),
    row("unpku", "11100010 l1:8 b1:4 d1:12 b2:4 d2:12",      "{d1}, {d2}", |b, i| on_fields(b, i, |cx, to, from| unpack_characters(cx, to, from, 2))),
    row("ed",    "11011110 l1:8 b1:4 d1:12 b2:4 d2:12",      "{d1}, {d2}", |b, i| on_fields(b, i, |cx, pattern, source| edit(cx, pattern, source).map(drop))),
    row("edmk",  "11011111 l1:8 b1:4 d1:12 b2:4 d2:12",      "{d1}, {d2}", |b, i| on_fields(b, i, edit_and_mark)),
]};

/// Makes a result from right to left, one byte at a time, so that a source which overlaps it sees what was stored.
struct Leftwards {
    to: Field,
    from: Field,
    result: [u8; 16],
    source: [u8; 16],
    unwritten: usize,
    unread: usize,
}

impl Leftwards {
    fn run(cx: &mut Context<'_>, to: Field, from: Field, work: impl FnOnce(&mut Self)) -> Result<(), Trap> {
        let mut it = Self { to, from, result: [0; 16], source: [0; 16], unwritten: to.len, unread: from.len };
        from.read(cx, &mut it.source)?;
        work(&mut it);
        to.write(cx, &it.result[..to.len])
    }

    /// Zeros extend the source.
    fn take(&mut self) -> u8 {
        let Some(index) = self.unread.checked_sub(1) else { return 0 };
        self.unread = index;
        let stored = self.to.index_of(self.from.at(index)).filter(|overlap| *overlap >= self.unwritten);
        stored.map_or(self.source[index], |overlap| self.result[overlap])
    }

    fn put(&mut self, byte: u8) {
        if self.unwritten > 0 {
            self.unwritten -= 1;
            self.result[self.unwritten] = byte;
        }
    }

    /// The rightmost byte has its sign and its digit the other way round in the two formats.
    fn swap_sign(&mut self) {
        let byte = self.take();
        self.put(byte.rotate_left(4));
    }
}

fn pack(cx: &mut Context<'_>, to: Field, from: Field) -> Result<(), Trap> {
    Leftwards::run(cx, to, from, |it| {
        it.swap_sign();
        while it.unwritten > 0 {
            let byte = it.take() & 15 | it.take() << 4;
            it.put(byte);
        }
    })
}

fn unpack(cx: &mut Context<'_>, to: Field, from: Field) -> Result<(), Trap> {
    Leftwards::run(cx, to, from, |it| {
        it.swap_sign();
        while it.unwritten > 0 {
            let byte = it.take();
            it.put(0xf0 | byte);
            it.put(0xf0 | byte >> 4);
        }
    })
}

fn move_with_offset(cx: &mut Context<'_>, to: Field, from: Field) -> Result<(), Trap> {
    let mut right = cx.load(U8, to.at(to.len - 1))? as u8 & 15;
    Leftwards::run(cx, to, from, |it| {
        while it.unwritten > 0 {
            let byte = it.take();
            it.put(byte << 4 | right);
            right = byte >> 4;
        }
    })
}

/// Checks a field of up to 32 characters, and gives the packed field of 16 bytes that goes with it.
fn packed_beside(cx: &mut Context<'_>, characters: Field, size: usize, address: u64) -> Result<Field, Trap> {
    ensure(characters.len <= 32 * size && characters.len.is_multiple_of(size), BAD_LENGTH)?;
    let packed = Field { address, len: 16 };
    if packed.index_of(characters.address).or(characters.index_of(address)).is_some() {
        cx.unpredictable("the packed and the unpacked operand overlap");
    }
    Ok(packed)
}

fn pack_characters(cx: &mut Context<'_>, to: Field, from: Field, size: usize) -> Result<(), Trap> {
    let (to, mut buffer) = (packed_beside(cx, from, size, to.address)?, [0; 64]);
    let characters = from.read(cx, &mut buffer)?.chunks(size);
    let digits = characters.fold(0, |digits, character| digits << 4 | u128::from(character[size - 1] & 15));
    to.write(cx, &(digits << 4 | 0xc).to_be_bytes())
}

fn unpack_characters(cx: &mut Context<'_>, to: Field, from: Field, size: usize) -> Result<(), Trap> {
    let mut bytes = [0; 16];
    packed_beside(cx, to, size, from.address)?.read(cx, &mut bytes)?;
    let (digits, sign) = (u128::from_be_bytes(bytes) >> 4, bytes[15] & 15);
    let mut characters = vec![0; to.len];
    for (place, character) in characters.rchunks_mut(size).enumerate() {
        character[size - 1] = b'0' | (digits >> (4 * place)) as u8 & 15;
    }
    to.write(cx, &characters)?;
    cc::set(cx, if sign < 10 { 3 } else { is_minus(sign).into() });
    Ok(())
}

/// Fills a pattern with digits. Gives the address of the last digit that turned significance on by not being zero.
fn edit(cx: &mut Context<'_>, pattern: Field, source: Field) -> Result<Option<u64>, Trap> {
    const DIGIT_SELECTOR: u8 = 0x20;
    const SIGNIFICANCE_STARTER: u8 = 0x21;
    const FIELD_SEPARATOR: u8 = 0x22;
    let mut buffer = [0; 256];
    let bytes = pattern.read(cx, &mut buffer)?;
    let (fill, mut significant, mut nonzero, mut mark) = (bytes[0], false, false, None);
    let (mut fetched, mut waiting) = (0, None);
    for (index, byte) in bytes.iter_mut().enumerate() {
        match *byte {
            DIGIT_SELECTOR | SIGNIFICANCE_STARTER => {
                let (digit, right) = match waiting.take() {
                    Some(digit) => (digit, None),
                    None => {
                        let both = cx.load(U8, source.at(fetched))? as u8;
                        fetched += 1;
                        (both >> 4, Some(both & 15))
                    }
                };
                if digit > 9 {
                    return Err(decimal_data(cx));
                } else if digit != 0 && !significant {
                    mark = Some(pattern.at(index));
                }
                let (shown, starts) = (significant || digit != 0, *byte == SIGNIFICANCE_STARTER);
                *byte = if shown { 0xf0 | digit } else { fill };
                let plus = right.is_some_and(|sign| sign > 9 && !is_minus(sign));
                (significant, nonzero) = ((shown || starts) && !plus, nonzero || digit != 0);
                waiting = right.filter(|digit| *digit <= 9);
            }
            FIELD_SEPARATOR => (*byte, significant, nonzero) = (fill, false, false),
            _ if significant => {}
            _ => *byte = fill,
        }
    }
    pattern.write(cx, bytes)?;
    cc::set(cx, if nonzero { 2 - u8::from(significant) } else { 0 });
    Ok(mark)
}

fn edit_and_mark(cx: &mut Context<'_>, pattern: Field, source: Field) -> Result<(), Trap> {
    if let Some(mark) = edit(cx, pattern, source)? {
        cx.set(r(1), mark);
    }
    Ok(())
}
