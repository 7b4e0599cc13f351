//! Message digests and signatures.

use isasim_core::lanes::crypto::{keccak_f1600, sha1_compress, sha256_compress, sha512_compress};
use isasim_core::{Builder, Context, Extension, Fields, Trap, row};

use self::Digest::{Ghash, Sha1, Sha3, Sha256, Sha512, Shake};
use super::{
    BAD_REGISTER, Functions, block, dispatch, finish, forbid_modifier, ghash, next_blocks, next_piece, operand,
};
use super::{read_parameter, read_state, write, write_parameter};
use crate::exceptions::{BAD_LENGTH, ensure};
use crate::features::{MSA, MSA6, MSA9};
use crate::registers::r;
use crate::storage::{CPU_DETERMINED, Stream};

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "message-security assist", needs: MSA, rows: &[
    row("kimd", "10111001 00111110 -------- r1:4 r2:4", "{r1}, {r2}", intermediate),
    row("klmd", "10111001 00111111 -------- r1:4 r2:4", "{r1}, {r2}", last),
    row("kdsa", "10111001 00111010 -------- r1:4 r2:4", "{r1}, {r2}", signature).needs(MSA9),
]};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Digest {
    Sha1,
    Sha256,
    Sha512,
    /// With its rate in bytes.
    Sha3(u64),
    Shake(u64),
    Ghash,
}

const INTERMEDIATE: Functions<Digest> = &[
    (1, MSA, Sha1),
    (2, MSA, Sha256),
    (3, MSA, Sha512),
    (32, MSA6, Sha3(144)),
    (33, MSA6, Sha3(136)),
    (34, MSA6, Sha3(104)),
    (35, MSA6, Sha3(72)),
    (36, MSA6, Shake(168)),
    (37, MSA6, Shake(136)),
    (65, MSA, Ghash),
];

/// GHASH has no padding, and so no last block.
const LAST: Functions<Digest> = INTERMEDIATE.split_at(INTERMEDIATE.len() - 1).0;

/// The bit of register 0 that says that a SHAKE function has padded its message, and is giving output.
const PADDED: u64 = 0x100;

impl Digest {
    fn block_len(self) -> u64 {
        match self {
            Sha1 | Sha256 => 64,
            Sha512 => 128,
            Sha3(rate) | Shake(rate) => rate,
            Ghash => 16,
        }
    }

    /// The length of the chaining value, which starts the parameter block.
    fn state_len(self) -> u64 {
        match self {
            Sha1 => 20,
            Sha256 => 32,
            Sha512 => 64,
            Sha3(_) | Shake(_) => 200,
            Ghash => 16,
        }
    }

    /// Adds whole blocks to the chaining value.
    fn absorb(self, cx: &mut Context<'_>, state: &mut [u8], blocks: &[u8]) -> Result<(), Trap> {
        let (from32, to32) = (u32::from_be_bytes, u32::to_be_bytes);
        match self {
            Sha1 => as_words(state, from32, to32, |h| blocks.as_chunks().0.iter().for_each(|m| sha1_compress(h, m))),
            Sha256 => {
                as_words(state, from32, to32, |h| blocks.as_chunks().0.iter().for_each(|m| sha256_compress(h, m)))
            }
            Sha512 => as_words(state, u64::from_be_bytes, u64::to_be_bytes, |h| {
                blocks.as_chunks().0.iter().for_each(|m| sha512_compress(h, m));
            }),
            Sha3(rate) | Shake(rate) => {
                for block in blocks.chunks(rate as usize) {
                    mix(state, block);
                    permute(state);
                }
            }
            Ghash => {
                let subkey = block(&read_parameter(cx, 16, 16)?);
                state.copy_from_slice(&ghash(block(state), subkey, blocks).to_be_bytes());
            }
        }
        Ok(())
    }

    /// Fills out the end of a message to whole blocks. SHA-1 and SHA-2 find its length after the chaining value.
    fn pad(self, cx: &mut Context<'_>, message: &mut Vec<u8>) -> Result<(), Trap> {
        let block_len = self.block_len() as usize;
        if let Sha3(_) | Shake(_) = self {
            message.push(if matches!(self, Sha3(_)) { 0x06 } else { 0x1f });
            let len = message.len().next_multiple_of(block_len);
            message.resize(len, 0);
            message[len - 1] |= 0x80;
        } else {
            let length = read_parameter(cx, self.state_len(), self.block_len() / 8)?;
            message.push(0x80);
            message.resize((message.len() + length.len()).next_multiple_of(block_len) - length.len(), 0);
            message.extend(length);
        }
        Ok(())
    }
}

/// Lets `work` change bytes as an array of words.
fn as_words<T: Copy, const SIZE: usize, const COUNT: usize>(
    bytes: &mut [u8],
    from: fn([u8; SIZE]) -> T,
    to: fn(T) -> [u8; SIZE],
    work: impl FnOnce(&mut [T; COUNT]),
) {
    let chunks = bytes.as_chunks_mut().0;
    let mut words = std::array::from_fn(|index| from(chunks[index]));
    work(&mut words);
    chunks.copy_from_slice(&words.map(to));
}

fn mix(state: &mut [u8], block: &[u8]) {
    state.iter_mut().zip(block).for_each(|(byte, more)| *byte ^= more);
}

fn permute(state: &mut [u8]) {
    as_words(state, u64::from_le_bytes, u64::to_le_bytes, keccak_f1600);
}

/// None of the elliptic-curve functions is installed, which is what the query says.
fn signature(b: &mut Builder, i: Fields) {
    operand(b, i, "r2");
    forbid_modifier(b);
    dispatch(b, &[], |_, function: std::convert::Infallible| match function {});
}

fn intermediate(b: &mut Builder, i: Fields) {
    let message = operand(b, i, "r2");
    forbid_modifier(b);
    dispatch(b, INTERMEDIATE, move |cx, digest| {
        let blocks = next_blocks(cx, message, digest.block_len())?;
        if !blocks.is_empty() {
            let mut state = read_state(cx, 0, digest.state_len())?;
            digest.absorb(cx, &mut state, &blocks)?;
            write_parameter(cx, 0, &state)?;
        }
        Ok(finish(cx, message, blocks.len()))
    });
}

/// Only a SHAKE function has a first operand, which is its output.
fn last(b: &mut Builder, i: Fields) {
    let (message, first) = (operand(b, i, "r2"), i.index("r1"));
    forbid_modifier(b);
    dispatch(b, LAST, move |cx, digest| {
        let extendable = matches!(digest, Shake(_));
        ensure(!extendable || first != 0 && first.is_multiple_of(2), BAD_REGISTER)?;
        let padded = extendable && cx.get(r(0)) & PADDED != 0;
        ensure(!padded || message.len(cx) == 0, BAD_LENGTH)?;
        let (mut state, mut bytes) =
            (read_state(cx, 0, digest.state_len())?, next_piece(cx, message, digest.block_len())?);
        let (handled, ends) = (bytes.len(), bytes.len() as u64 == message.len(cx));
        if ends && !padded {
            digest.pad(cx, &mut bytes)?;
        }
        // The last block of a SHAKE function is permuted only when output is asked for.
        let held_back = if ends && extendable && !padded { digest.block_len() as usize } else { 0 };
        let (blocks, last_block) = bytes.split_at(bytes.len() - held_back);
        digest.absorb(cx, &mut state, blocks)?;
        mix(&mut state, last_block);
        if !(ends && extendable) {
            write_parameter(cx, 0, &state)?;
            return Ok(finish(cx, message, handled));
        }
        let output = Stream::at(first);
        let squeezed = squeeze(&mut state, digest.block_len(), output.len(cx));
        write(cx, output.address(cx), &squeezed)?;
        write_parameter(cx, 0, &state)?;
        cx.set(r(0), cx.get(r(0)) | PADDED);
        message.advance(cx, handled as u64);
        Ok(finish(cx, output, squeezed.len()))
    });
}

/// As much of `wanted` bytes as one execution gives. A permutation comes before each block.
fn squeeze(state: &mut [u8], rate: u64, wanted: u64) -> Vec<u8> {
    let mut output = vec![0; wanted.min(CPU_DETERMINED / rate * rate) as usize];
    for block in output.chunks_mut(rate as usize) {
        permute(state);
        block.copy_from_slice(&state[..block.len()]);
    }
    output
}
