//! The message-security assist (CPACF).
//!
//! Register 0 holds a function code and its flags, and register 1 the address of a parameter block. Function 0 is a
//! query, which is answered from the same list that the other functions are found in.

pub mod cipher;
pub mod digest;

use isasim_core::{Access, Builder, Context, Features, Fields, Illegal, Trap};

use crate::cc;
use crate::exceptions::{BAD_LENGTH, ensure, require};
use crate::features::{BASE, bit_list};
use crate::registers::r;
use crate::storage::{CPU_DETERMINED, Stream};

const UNKNOWN_FUNCTION: Illegal =
    Illegal::Invalid("specification exception: the query does not list the function code in %r0");
const BAD_REGISTER: Illegal = Illegal::Invalid("specification exception: an operand cannot be in these registers");

/// The bit of register 0 that asks to decipher.
const MODIFIER: u64 = 0x80;
const FUNCTION_CODE: u64 = 0x7f;

/// An instruction's functions: the code, the feature that it needs, and what it stands for.
type Functions<T> = &'static [(usize, Features, T)];

/// The operand whose pair a field names, which registers 0 and 1 cannot be.
fn operand(b: &mut Builder, i: Fields, name: &str) -> Stream {
    require(b, i.flag(name), BAD_REGISTER);
    Stream::new(b, i, name)
}

/// Runs the function that register 0 names. `run` gives the condition code.
fn dispatch<T: Copy + Sync>(
    b: &mut Builder,
    functions: Functions<T>,
    run: impl Fn(&mut Context<'_>, T) -> Result<u8, Trap> + Send + Sync + 'static,
) {
    b.helper(move |cx| {
        let (cpu, wanted) = (cx.cpu(), (cx.get(r(0)) & FUNCTION_CODE) as usize);
        let code = if wanted == 0 {
            let codes = functions.iter().map(|&(code, needs, _)| (code, needs)).chain([(0, BASE)]);
            write_parameter(cx, 0, &bit_list::<16>(cpu, codes)).map(|()| 0)?
        } else {
            let found = functions.iter().find(|(code, needs, _)| *code == wanted && cpu.supports(*needs));
            run(cx, found.ok_or(UNKNOWN_FUNCTION)?.2)?
        };
        cc::set(cx, code);
        Ok(())
    });
}

/// Refuses the modifier bit, for an instruction that only works one way.
fn forbid_modifier(b: &mut Builder) {
    b.trap_if(isasim_core::Cond::AnyBits.of(r(0), MODIFIER), crate::exceptions::RESERVED_R0);
}

fn read(cx: &mut Context<'_>, address: u64, len: u64) -> Result<Vec<u8>, Trap> {
    let mut bytes = vec![0; len as usize];
    if len > 0 {
        cx.bus().read(address, &mut bytes)?;
    }
    Ok(bytes)
}

fn write(cx: &mut Context<'_>, address: u64, bytes: &[u8]) -> Result<(), Trap> {
    if bytes.is_empty() { Ok(()) } else { Ok(cx.bus().write(address, bytes)?) }
}

fn read_parameter(cx: &mut Context<'_>, offset: u64, len: u64) -> Result<Vec<u8>, Trap> {
    read(cx, cx.get(r(1)).wrapping_add(offset), len)
}

/// Reads a part of the parameter block that will be stored again, so that the store cannot be the access that faults.
fn read_state(cx: &mut Context<'_>, offset: u64, len: u64) -> Result<Vec<u8>, Trap> {
    let address = cx.get(r(1)).wrapping_add(offset);
    cx.bus().probe(address, len, Access::Write)?;
    read(cx, address, len)
}

fn write_parameter(cx: &mut Context<'_>, offset: u64, bytes: &[u8]) -> Result<(), Trap> {
    write(cx, cx.get(r(1)).wrapping_add(offset), bytes)
}

/// As much of an operand as one execution handles: all that is left, or else whole blocks.
fn next_piece(cx: &mut Context<'_>, operand: Stream, block: u64) -> Result<Vec<u8>, Trap> {
    read(cx, operand.address(cx), operand.len(cx).min(CPU_DETERMINED / block * block))
}

/// The same of an operand that must be whole blocks.
fn next_blocks(cx: &mut Context<'_>, operand: Stream, block: u64) -> Result<Vec<u8>, Trap> {
    ensure(operand.len(cx).is_multiple_of(block), BAD_LENGTH)?;
    next_piece(cx, operand, block)
}

/// Passes the bytes that were handled, and gives the condition code.
fn finish(cx: &mut Context<'_>, operand: Stream, handled: usize) -> u8 {
    operand.advance(cx, handled as u64);
    if operand.len(cx) == 0 { 0 } else { 3 }
}

/// Up to 16 bytes, filled out with zeros, as a big-endian number.
fn block(bytes: &[u8]) -> u128 {
    let mut block = [0; 16];
    block[..bytes.len()].copy_from_slice(bytes);
    u128::from_be_bytes(block)
}

/// Adds `bytes`, filled out to whole blocks, to a GHASH value.
fn ghash(hash: u128, subkey: u128, bytes: &[u8]) -> u128 {
    bytes.chunks(16).fold(hash, |hash, next| isasim_core::lanes::crypto::ghash_multiply(hash ^ block(next), subkey))
}
