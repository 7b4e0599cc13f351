//! AES and its modes of operation.

use isasim_core::lanes::V128;
use isasim_core::lanes::crypto::aes::Cipher;
use isasim_core::{Builder, Context, Extension, Fields, Trap, row};

use super::{BAD_REGISTER, Functions, MODIFIER, UNKNOWN_FUNCTION, block, dispatch, finish, forbid_modifier, ghash};
use super::{next_blocks, next_piece, operand, read, read_parameter, read_state, write, write_parameter};
use crate::exceptions::{RESERVED_R0, ensure, require};
use crate::features::{MSA, MSA8};
use crate::registers::r;
use crate::storage::Stream;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "message-security assist", needs: MSA, rows: &[
    row("km",    "10111001 00101110 -------- r1:4 r2:4",  "{r1}, {r2}",       codebook),
    row("kmc",   "10111001 00101111 -------- r1:4 r2:4",  "{r1}, {r2}",       |b, i| chained(b, i, Chaining::Block)),
    row("kmf",   "10111001 00101010 -------- r1:4 r2:4",  "{r1}, {r2}",       |b, i| chained(b, i, Chaining::CipherFeedback)),
    row("kmo",   "10111001 00101011 -------- r1:4 r2:4",  "{r1}, {r2}",       |b, i| chained(b, i, Chaining::OutputFeedback)),
    row("kmctr", "10111001 00101101 r3:4 ---- r1:4 r2:4", "{r1}, {r3}, {r2}", counter),
    row("kmac",  "10111001 00011110 -------- r1:4 r2:4",  "{r1}, {r2}",       authentication_code),
    row("pcc",   "10111001 00101100 -------- --------",   "",                 compute_last_block),
    row("kma",   "10111001 00101001 r3:4 ---- r1:4 r2:4", "{r1}, {r3}, {r2}", galois_counter).needs(MSA8),
]};

/// Each with the length of its key.
const AES: Functions<u64> = &[(18, MSA, 16), (19, MSA, 24), (20, MSA, 32)];

/// AES on blocks that are big-endian numbers.
struct Aes(Cipher);

impl Aes {
    /// With the key that is in the parameter block.
    fn new(cx: &mut Context<'_>, offset: u64, key_len: u64) -> Result<Self, Trap> {
        Ok(Self(Cipher::new(&read_parameter(cx, offset, key_len)?).ok_or(UNKNOWN_FUNCTION)?))
    }

    fn encrypt(&self, block: u128) -> u128 {
        u128::from_be_bytes(self.0.encrypt(V128::from_bytes(block.to_be_bytes())).to_bytes())
    }

    fn decrypt(&self, block: u128) -> u128 {
        u128::from_be_bytes(self.0.decrypt(V128::from_bytes(block.to_be_bytes())).to_bytes())
    }
}

fn deciphers(cx: &Context<'_>) -> bool {
    cx.get(r(0)) & MODIFIER != 0
}

/// Replaces each `size` bytes with as many from the left of `function` of them.
fn transform(bytes: &mut [u8], size: u64, mut function: impl FnMut(u128) -> u128) {
    for chunk in bytes.chunks_mut(size as usize) {
        let result = function(block(chunk)).to_be_bytes();
        chunk.copy_from_slice(&result[..chunk.len()]);
    }
}

/// The first operand is the result, which may replace the second.
#[derive(Clone, Copy)]
struct Message {
    to: Stream,
    from: Stream,
}

impl Message {
    fn new(b: &mut Builder, i: Fields) -> Self {
        Self { to: operand(b, i, "r1"), from: operand(b, i, "r2") }
    }

    fn store(self, cx: &mut Context<'_>, bytes: &[u8]) -> Result<(), Trap> {
        if (1..bytes.len() as u64).contains(&self.to.address(cx).wrapping_sub(self.from.address(cx))) {
            cx.unpredictable("the result of a cipher starts within its source");
        }
        write(cx, self.to.address(cx), bytes)
    }

    /// Passes the bytes that were handled, and gives the condition code.
    fn finish(self, cx: &mut Context<'_>, handled: usize) -> u8 {
        let after = self.to.address(cx).wrapping_add(handled as u64);
        let code = finish(cx, self.from, handled);
        self.to.set_address(cx, after);
        code
    }
}

fn codebook(b: &mut Builder, i: Fields) {
    let message = Message::new(b, i);
    dispatch(b, AES, move |cx, key_len| {
        let (mut bytes, aes, deciphers) =
            (next_blocks(cx, message.from, 16)?, Aes::new(cx, 0, key_len)?, deciphers(cx));
        transform(&mut bytes, 16, |x| if deciphers { aes.decrypt(x) } else { aes.encrypt(x) });
        message.store(cx, &bytes)?;
        Ok(message.finish(cx, bytes.len()))
    });
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Chaining {
    Block,
    /// In segments whose length is in bits 32-39 of register 0.
    CipherFeedback,
    OutputFeedback,
}

/// The parameter block has the chaining value, and then the key.
fn chained(b: &mut Builder, i: Fields, chaining: Chaining) {
    let message = Message::new(b, i);
    dispatch(b, AES, move |cx, key_len| {
        let size = if chaining == Chaining::CipherFeedback { cx.get(r(0)) >> 24 & 0xff } else { 16 };
        ensure((1..=16).contains(&size), RESERVED_R0)?;
        let (mut bytes, deciphers) = (next_blocks(cx, message.from, size)?, deciphers(cx));
        let (mut chain, aes) = (block(&read_state(cx, 0, 16)?), Aes::new(cx, 16, key_len)?);
        transform(&mut bytes, size, |x| match chaining {
            Chaining::Block if deciphers => aes.decrypt(x) ^ std::mem::replace(&mut chain, x),
            Chaining::Block => {
                chain = aes.encrypt(x ^ chain);
                chain
            }
            Chaining::CipherFeedback => {
                let (result, bits) = (x ^ aes.encrypt(chain), 8 * size as u32);
                chain = chain.unbounded_shl(bits) | (if deciphers { x } else { result }) >> (128 - bits);
                result
            }
            Chaining::OutputFeedback => {
                chain = aes.encrypt(chain);
                x ^ chain
            }
        });
        message.store(cx, &bytes)?;
        write_parameter(cx, 0, &chain.to_be_bytes())?;
        Ok(message.finish(cx, bytes.len()))
    });
}

/// The third operand has a counter for each block.
fn counter(b: &mut Builder, i: Fields) {
    let (message, counters) = (Message::new(b, i), operand(b, i, "r3"));
    dispatch(b, AES, move |cx, key_len| {
        let (mut bytes, aes) = (next_blocks(cx, message.from, 16)?, Aes::new(cx, 0, key_len)?);
        let (address, len) = (counters.address(cx), bytes.len() as u64);
        let values = read(cx, address, len)?;
        let mut pads = values.chunks(16).map(|value| aes.encrypt(block(value)));
        transform(&mut bytes, 16, |x| x ^ pads.next().unwrap_or(0));
        message.store(cx, &bytes)?;
        let code = message.finish(cx, bytes.len());
        counters.set_address(cx, address.wrapping_add(len));
        Ok(code)
    });
}

fn authentication_code(b: &mut Builder, i: Fields) {
    let message = operand(b, i, "r2");
    forbid_modifier(b);
    dispatch(b, AES, move |cx, key_len| {
        let (bytes, chain, aes) = (next_blocks(cx, message, 16)?, read_state(cx, 0, 16)?, Aes::new(cx, 16, key_len)?);
        let chain = bytes.chunks(16).fold(block(&chain), |chain, next| aes.encrypt(chain ^ block(next)));
        write_parameter(cx, 0, &chain.to_be_bytes())?;
        Ok(finish(cx, message, bytes.len()))
    });
}

/// The last block of a CMAC. The parameter block has its length in bits, seven reserved bytes, the block, the chaining
/// value and the key.
fn compute_last_block(b: &mut Builder, _: Fields) {
    forbid_modifier(b);
    dispatch(b, AES, |cx, key_len| {
        let (head, chain, aes) = (read_parameter(cx, 0, 24)?, read_state(cx, 24, 16)?, Aes::new(cx, 40, key_len)?);
        let double = |x: u128| (x << 1) ^ ((x >> 127) * 0x87);
        let (subkey, message) = (double(aes.encrypt(0)), block(&head[8..]));
        let last = match u32::from(head[0]) {
            129.. => return Ok(2),
            128 => message ^ subkey,
            bits => (message & !(u128::MAX >> bits) | 1 << (127 - bits)) ^ double(subkey),
        };
        write_parameter(cx, 24, &aes.encrypt(block(&chain) ^ last).to_be_bytes()).map(|()| 0)
    });
}

/// Offsets in the parameter block of GCM.
const COUNTER: u64 = 12;
const TAG: u64 = 16;
const SUBKEY: u64 = 32;
const LENGTHS: u64 = 48;
const FIRST_COUNTER: u64 = 64;
const KEY: u64 = 80;

/// Flags of GCM in register 0.
const LAST_TEXT: u64 = 0x100;
const LAST_DATA: u64 = 0x200;
const HAS_SUBKEY: u64 = 0x400;

/// The third operand is the additional authenticated data, which is hashed first.
fn galois_counter(b: &mut Builder, i: Fields) {
    let (message, data) = (Message::new(b, i), operand(b, i, "r3"));
    require(b, i.u("r3") != i.u("r1") && i.u("r3") != i.u("r2"), BAD_REGISTER);
    dispatch(b, AES, move |cx, key_len| {
        let flags = cx.get(r(0));
        ensure(flags & (LAST_TEXT | LAST_DATA) != LAST_TEXT, RESERVED_R0)?;
        // Only the last piece of an operand may end in a part of a block.
        let piece = |cx: &mut Context<'_>, operand, last| {
            let mut bytes = next_piece(cx, operand, 16)?;
            bytes.truncate(if flags & last != 0 { bytes.len() } else { bytes.len() / 16 * 16 });
            Ok::<_, Trap>((operand.len(cx) - bytes.len() as u64, bytes))
        };
        let (data_left, header) = piece(cx, data, LAST_DATA)?;
        let (left, mut text) =
            if data_left == 0 { piece(cx, message.from, LAST_TEXT)? } else { (data_left, Vec::new()) };

        let (state, aes) = (read_state(cx, COUNTER, KEY - COUNTER)?, Aes::new(cx, KEY, key_len)?);
        let field = |offset: u64| block(&state[(offset - COUNTER) as usize..][..16]);
        let subkey = if flags & HAS_SUBKEY != 0 { field(SUBKEY) } else { aes.encrypt(0) };
        let (mut tag, mut counter) = (ghash(field(TAG), subkey, &header), (field(COUNTER) >> 96) as u32);
        let source = text.clone();
        transform(&mut text, 16, |x| {
            counter = counter.wrapping_add(1);
            x ^ aes.encrypt(field(FIRST_COUNTER) >> 32 << 32 | u128::from(counter))
        });
        tag = ghash(tag, subkey, if deciphers(cx) { &source } else { &text });
        if left == 0 && flags & LAST_TEXT != 0 {
            tag = ghash(tag, subkey, &field(LENGTHS).to_be_bytes()) ^ aes.encrypt(field(FIRST_COUNTER));
        }

        message.store(cx, &text)?;
        write_parameter(cx, COUNTER, &[&counter.to_be_bytes()[..], &tag.to_be_bytes()].concat())?;
        if flags & HAS_SUBKEY == 0 {
            write_parameter(cx, SUBKEY, &subkey.to_be_bytes())?;
        }
        data.advance(cx, header.len() as u64);
        message.finish(cx, text.len());
        Ok(match left {
            0 => 0,
            1..16 if flags & (if data_left == 0 { LAST_TEXT } else { LAST_DATA }) == 0 => 2,
            _ => 3,
        })
    });
}
