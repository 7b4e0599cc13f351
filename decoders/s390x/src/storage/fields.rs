//! Moves, comparisons and Boolean operations on fields of up to 256 bytes.

use isasim_core::{Builder, Cond, Context, Endian, Extension, Fields, Mem, Trap, Val, row};

use super::{Field, on_fields};
use crate::cc::{self, bit};
use crate::features::{BASE, MIE3};
use crate::operands::{Address, U8};
use crate::registers::{CC, r};

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("mvc",   "11010010 l1:8 b1:4 d1:12 b2:4 d2:12",     "{d1}, {d2}", lower_move),
    row("clc",   "11010101 l1:8 b1:4 d1:12 b2:4 d2:12",     "{d1}, {d2}", lower_compare),
    row("xc",    "11010111 l1:8 b1:4 d1:12 b2:4 d2:12",     "{d1}, {d2}", lower_exclusive_or),
    row("nc",    "11010100 l1:8 b1:4 d1:12 b2:4 d2:12",     "{d1}, {d2}", |b, i| on_fields(b, i, |cx, to, from| boolean(cx, to, from, |x, y| x & y))),
    row("oc",    "11010110 l1:8 b1:4 d1:12 b2:4 d2:12",     "{d1}, {d2}", |b, i| on_fields(b, i, |cx, to, from| boolean(cx, to, from, |x, y| x | y))),
    row("mvn",   "11010001 l1:8 b1:4 d1:12 b2:4 d2:12",     "{d1}, {d2}", |b, i| on_fields(b, i, |cx, to, from| combine(cx, to, from, |x, y| x & 0xf0 | y & 0x0f).map(drop))),
    row("mvz",   "11010011 l1:8 b1:4 d1:12 b2:4 d2:12",     "{d1}, {d2}", |b, i| on_fields(b, i, |cx, to, from| combine(cx, to, from, |x, y| x & 0x0f | y & 0xf0).map(drop))),
    row("mvcin", "11101000 l1:8 b1:4 d1:12 b2:4 d2:12",     "{d1}, {d2}", |b, i| on_fields(b, i, move_inverse)),
    row("mvcrl", "11100101 00001010 b1:4 d1:12 b2:4 d2:12", "{d1}, {d2}", |b, i| on_fields(b, i, move_right_to_left)).needs(MIE3),
]};

/// The length of an operand that one micro-op can load or store.
fn short_length(i: Fields) -> Option<u8> {
    Some(i.u("l1") + 1).filter(|len| len.is_power_of_two() && *len <= 32).map(|len| len as u8)
}

/// Stores a copy of `from`, or else zeros, with one access to each.
fn move_short(b: &mut Builder, to: Address, from: Option<Address>, len: u8) {
    if len <= 8 {
        let mem = Mem::unsigned(len.into());
        let value = from.map_or(Val::Imm(0), |from| from.load(b, mem));
        return to.store(b, mem, value);
    }
    let (value, _rest) = (b.temporary_vector(), b.temporary_vector());
    match from {
        Some(from) => b.load_vector_into(value, len, Endian::Little, from.base, from.offset),
        None => (0..usize::from(len / 8)).for_each(|slot| b.set(value.low().plus(slot), 0)),
    }
    b.store_vector(value, len, Endian::Little, to.base, to.offset);
}

fn lower_move(b: &mut Builder, i: Fields) {
    let Some(len) = short_length(i) else { return on_fields(b, i, move_characters) };
    let (to, from) = (Address::first(i), Address::second(b, i));
    let bases = if to.base == from.base { Val::Imm(0) } else { b.sub(to.base, from.base) };
    let propagates = Cond::LtU.of(b.add(bases, to.offset - from.offset - 1), len - 1);
    b.when(propagates.negated(), |b| move_short(b, to, Some(from), len));
    b.when(propagates, |b| on_fields(b, i, move_characters));
}

fn lower_compare(b: &mut Builder, i: Fields) {
    let Some(len @ ..=8) = short_length(i) else { return on_fields(b, i, compare) };
    let mem = Mem::unsigned(len.into());
    let low = Cond::LtU.of(Address::first(i).load(b, mem), Address::second(b, i).load(b, mem));
    cc::compare(b, low);
}

fn lower_exclusive_or(b: &mut Builder, i: Fields) {
    let to = Address::first(i);
    let Some(len) = short_length(i).filter(|_| to == Address::second(b, i)) else {
        return on_fields(b, i, exclusive_or);
    };
    move_short(b, to, None, len);
    b.set(CC, bit(0));
}

/// Bytes move one at a time from the left, so a destination that starts within the source repeats its start.
pub fn move_characters(cx: &mut Context<'_>, to: Field, from: Field) -> Result<(), Trap> {
    let Some(period @ 1..) = from.index_of(to.address) else {
        return Ok(cx.bus().copy(to.address, from.address, to.len as u64)?);
    };
    let mut buffer = [0; 256];
    let bytes = from.read(cx, &mut buffer)?;
    (period..to.len).for_each(|index| bytes[index] = bytes[index - period]);
    to.write(cx, bytes)
}

pub fn compare(cx: &mut Context<'_>, first: Field, second: Field) -> Result<(), Trap> {
    let (mut left, mut right) = ([0; 256], [0; 256]);
    let ordering = match (first.read(cx, &mut left), second.read(cx, &mut right)) {
        (Ok(left), Ok(right)) => (*left).cmp(right),
        // Bytes past the first difference need not be accessible.
        _ => {
            let mut pairs = (0..first.len)
                .map(|index| Ok::<_, Trap>(cx.load(U8, first.at(index))?.cmp(&cx.load(U8, second.at(index))?)));
            pairs.find(|pair| !pair.is_ok_and(|order| order.is_eq())).unwrap_or(Ok(std::cmp::Ordering::Equal))?
        }
    };
    cc::set(cx, cc::of_ordering(ordering));
    Ok(())
}

pub fn exclusive_or(cx: &mut Context<'_>, to: Field, from: Field) -> Result<(), Trap> {
    if to.address != from.address {
        return boolean(cx, to, from, |x, y| x ^ y);
    }
    cx.bus().fill(to.address, to.len as u64, 0)?;
    cc::set(cx, 0);
    Ok(())
}

/// Combines bytes one at a time from the left, and says whether any result is not zero.
fn combine(cx: &mut Context<'_>, to: Field, from: Field, op: impl Fn(u8, u8) -> u8) -> Result<bool, Trap> {
    let (mut first, mut second) = ([0; 256], [0; 256]);
    let (first, second) = (to.read(cx, &mut first)?, from.read(cx, &mut second)?);
    for index in 0..to.len {
        let operand = to.index_of(from.at(index)).map_or(second[index], |overlap| first[overlap]);
        first[index] = op(first[index], operand);
    }
    to.write(cx, first)?;
    Ok(first.iter().any(|byte| *byte != 0))
}

fn boolean(cx: &mut Context<'_>, to: Field, from: Field, op: impl Fn(u8, u8) -> u8) -> Result<(), Trap> {
    combine(cx, to, from, op).map(|nonzero| cc::set(cx, nonzero.into()))
}

/// The second address is that of the source's rightmost byte.
fn move_inverse(cx: &mut Context<'_>, to: Field, last: Field) -> Result<(), Trap> {
    let from = Field { address: last.address.wrapping_sub(last.len as u64 - 1), ..last };
    let shared = (0..to.len).filter(|&index| from.index_of(to.at(index)).is_some()).count();
    if shared > 1 {
        cx.unpredictable("the operands of MVCIN overlap by more than one byte");
    }
    let mut buffer = [0; 256];
    let bytes = from.read(cx, &mut buffer)?;
    bytes.reverse();
    to.write(cx, bytes)
}

fn move_right_to_left(cx: &mut Context<'_>, to: Field, from: Field) -> Result<(), Trap> {
    let to = Field { len: usize::from(cx.get(r(0)) as u8) + 1, ..to };
    if to.index_of(from.address).is_some_and(|index| index > 0) {
        cx.unpredictable("the source of MVCRL starts within its destination");
    }
    Ok(cx.bus().copy(to.address, from.address, to.len as u64)?)
}
