//! The interruptible instructions whose operands have their lengths in registers.

use isasim_core::{Builder, Context, Extension, Fields, Mem, Trap, row};

use super::{CPU_DETERMINED, Stream};
use crate::cc;
use crate::exceptions::{BAD_LENGTH, ensure};
use crate::features::BASE;
use crate::operands::Part::Low;
use crate::operands::{Address, U8, U16, r1};
use crate::registers::r;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("mvcl",  "00001110 r1:4 r2:4",                            "{r1}, {r2}",       |b, i| basic(b, i, move_unless_destructive)),
    row("mvcle", "10101000 r1:4 r3:4 b2:4 d2:12",                 "{r1}, {r3}, {d2}", |b, i| extended(b, i, U8, move_long)),
    row("mvclu", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 10001110", "{r1}, {r3}, {d2}", |b, i| extended(b, i, U16, move_long)),
    row("clcl",  "00001111 r1:4 r2:4",                            "{r1}, {r2}",       |b, i| basic(b, i, compare_long)),
    row("clcle", "10101001 r1:4 r3:4 b2:4 d2:12",                 "{r1}, {r3}, {d2}", |b, i| extended(b, i, U8, compare_long)),
    row("clclu", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 10001111", "{r1}, {r3}, {d2}", |b, i| extended(b, i, U16, compare_long)),
    row("cuse",  "10110010 01010111 -------- r1:4 r2:4",          "{r1}, {r2}",       compare_until_substring_equal),
    row("cksm",  "10110010 01000001 -------- r1:4 r2:4",          "{r1}, {r2}",       checksum),
]};

const PAGE: u64 = 4096;

/// Two operands, of which the shorter is extended with a padding character.
#[derive(Clone, Copy)]
struct Padded {
    first: Stream,
    second: Stream,
    character: Mem,
    pad: u64,
    /// How many bytes one execution handles.
    limit: u64,
}

/// Gives the condition code.
type Operation = fn(&mut Context<'_>, Padded) -> Result<u8, Trap>;

/// Lengths of 24 bits, with the padding byte above the second.
fn basic(b: &mut Builder, i: Fields, operation: Operation) {
    let [first, second] = ["r1", "r2"].map(|name| Stream { len_mask: 0xff_ffff, ..Stream::new(b, i, name) });
    b.helper(move |cx| {
        let pad = cx.get(second.len) >> 24 & 0xff;
        operation(cx, Padded { first, second, character: U8, pad, limit: u64::MAX }).map(|code| cc::set(cx, code))
    });
}

/// Whole lengths, with the padding character in the second-operand address.
fn extended(b: &mut Builder, i: Fields, character: Mem, operation: Operation) {
    let (first, second, pad) = (Stream::new(b, i, "r1"), Stream::new(b, i, "r3"), Address::second(b, i));
    b.helper(move |cx| {
        ensure((first.len(cx) | second.len(cx)).is_multiple_of(character.size.into()), BAD_LENGTH)?;
        let pad = pad.get(cx) % (1 << character.bits());
        operation(cx, Padded { first, second, character, pad, limit: CPU_DETERMINED }).map(|code| cc::set(cx, code))
    });
}

impl Padded {
    /// The characters that lie `offset` bytes into each operand.
    fn peek(self, cx: &mut Context<'_>, offset: u64) -> Result<(u64, u64), Trap> {
        let mut peek =
            |it: Stream| if offset < it.len(cx) { it.peek(cx, offset, self.character) } else { Ok(self.pad) };
        Ok((peek(self.first)?, peek(self.second)?))
    }

    fn advance(self, cx: &mut Context<'_>, bytes: u64) {
        Stream::advance_all(cx, [self.first, self.second].map(|stream| (stream, stream.len(cx).min(bytes))));
    }

    fn longer(self, cx: &Context<'_>) -> u64 {
        self.first.len(cx).max(self.second.len(cx))
    }

    /// Whether a byte would be used as a source after it has been replaced.
    fn overlap_is_destructive(self, cx: &Context<'_>) -> bool {
        let distance = self.first.address(cx).wrapping_sub(self.second.address(cx));
        (1..self.first.len(cx).min(self.second.len(cx))).contains(&distance)
    }
}

fn move_unless_destructive(cx: &mut Context<'_>, operands: Padded) -> Result<u8, Trap> {
    if operands.overlap_is_destructive(cx) { Ok(3) } else { move_long(cx, operands) }
}

fn move_long(cx: &mut Context<'_>, operands: Padded) -> Result<u8, Trap> {
    let Padded { first, second, character, pad, mut limit } = operands;
    if operands.overlap_is_destructive(cx) {
        cx.unpredictable("the destination of a long move starts within its source");
    }
    let (code, size) = (cc::of_ordering(first.len(cx).cmp(&second.len(cx))), u64::from(character.size));
    // A piece stays within a page of each operand, so that a fault finds all that came before it done.
    let within_page = |address: u64| (PAGE - address % PAGE).next_multiple_of(size);
    while first.len(cx) > 0 {
        if limit == 0 {
            return Ok(3);
        }
        let (to, from) = (first.address(cx), second.address(cx));
        let mut piece = first.len(cx).min(limit).min(within_page(to));
        if second.len(cx) > 0 {
            piece = piece.min(second.len(cx)).min(within_page(from));
            cx.bus().copy(to, from, piece)?;
        } else if character == U8 {
            cx.bus().fill(to, piece, pad as u8)?;
        } else {
            cx.bus().write(to, &(pad as u16).to_be_bytes().repeat(piece as usize / 2))?;
        }
        operands.advance(cx, piece);
        limit -= piece;
    }
    Ok(code)
}

fn compare_long(cx: &mut Context<'_>, operands: Padded) -> Result<u8, Trap> {
    let size = u64::from(operands.character.size);
    for _ in 0..operands.longer(cx).min(operands.limit) / size {
        let (x, y) = operands.peek(cx, 0)?;
        if x != y {
            return Ok(cc::of_ordering(x.cmp(&y)));
        }
        operands.advance(cx, size);
    }
    Ok(if operands.longer(cx) == 0 { 0 } else { 3 })
}

/// Finds equal substrings at the same offset. Register 0 has their length, and register 1 the padding byte.
fn compare_until_substring_equal(b: &mut Builder, i: Fields) {
    let (first, second) = (Stream::new(b, i, "r1"), Stream::new(b, i, "r2"));
    b.helper(move |cx| {
        let (wanted, pad) = (cx.get(r(0)) & 0xff, cx.get(r(1)) & 0xff);
        // The lengths are signed, and a negative one counts as zero.
        let [first, second] = [first, second]
            .map(|stream| Stream { len_mask: if (stream.len(cx) as i64) < 0 { 0 } else { u64::MAX }, ..stream });
        let operands = Padded { first, second, character: U8, pad, limit: CPU_DETERMINED };
        let (mut equal, mut passed) = (0, 0);
        let code = loop {
            if equal == wanted {
                break 0;
            } else if equal == operands.longer(cx) {
                break if equal == 0 { 2 } else { 1 };
            } else if passed >= operands.limit {
                break 3;
            }
            let (x, y) = operands.peek(cx, equal)?;
            equal += 1;
            if x != y {
                operands.advance(cx, equal);
                (passed, equal) = (passed + equal, 0);
            }
        };
        cc::set(cx, code);
        Ok(())
    });
}

/// Adds words, the last filled out with zeros, and adds each carry back in.
fn checksum(b: &mut Builder, i: Fields) {
    let (total, operand) = (r1(i), Stream::new(b, i, "r2"));
    b.helper(move |cx| {
        let (address, len) = (operand.address(cx), operand.len(cx));
        let piece = len.min(CPU_DETERMINED);
        let mut bytes = vec![0; piece.next_multiple_of(4) as usize];
        cx.bus().read(address, &mut bytes[..piece as usize])?;
        let sum = bytes.as_chunks().0.iter().fold(cx.get(total) as u32, |sum, word| {
            let (sum, carry) = sum.overflowing_add(u32::from_be_bytes(*word));
            sum + u32::from(carry)
        });
        operand.advance(cx, piece);
        Low.put(cx, total, sum.into());
        cc::set(cx, if piece == len { 0 } else { 3 });
        Ok(())
    });
}
