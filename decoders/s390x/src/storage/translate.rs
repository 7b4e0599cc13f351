//! Translation through tables.

use isasim_core::{Builder, Context, Extension, Fields, Mem, Trap, row};

use super::{CPU_DETERMINED, Field, Stream, on_fields, step};
use crate::cc;
use crate::exceptions::{BAD_LENGTH, ensure};
use crate::features::BASE;
use crate::operands::{U8, U16, r2};
use crate::registers::r;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("tr",    "11011100 l1:8 b1:4 d1:12 b2:4 d2:12",   "{d1}, {d2}",       |b, i| on_fields(b, i, translate)),
    row("trt",   "11011101 l1:8 b1:4 d1:12 b2:4 d2:12",   "{d1}, {d2}",       |b, i| on_fields(b, i, |cx, bytes, table| and_test(cx, bytes, table, Direction::Right))),
    row("trtr",  "11010000 l1:8 b1:4 d1:12 b2:4 d2:12",   "{d1}, {d2}",       |b, i| on_fields(b, i, |cx, bytes, table| and_test(cx, bytes, table, Direction::Left))),
    row("trte",  "10111001 10111111 m3:4 ---- r1:4 r2:4", "{r1}, {r2}, {m3}", |b, i| and_test_extended(b, i, Direction::Right)),
    row("trtre", "10111001 10111101 m3:4 ---- r1:4 r2:4", "{r1}, {r2}, {m3}", |b, i| and_test_extended(b, i, Direction::Left)),
    row("tre",   "10110010 10100101 -------- r1:4 r2:4",  "{r1}, {r2}",       translate_extended),
    row("troo",  "10111001 10010011 m3:4 ---- r1:4 r2:4", "{r1}, {r2}, {m3}", |b, i| translate_characters(b, i, U8, U8)),
    row("trot",  "10111001 10010010 m3:4 ---- r1:4 r2:4", "{r1}, {r2}, {m3}", |b, i| translate_characters(b, i, U8, U16)),
    row("trto",  "10111001 10010001 m3:4 ---- r1:4 r2:4", "{r1}, {r2}, {m3}", |b, i| translate_characters(b, i, U16, U8)),
    row("trtt",  "10111001 10010000 m3:4 ---- r1:4 r2:4", "{r1}, {r2}, {m3}", |b, i| translate_characters(b, i, U16, U16)),
]};

#[derive(Clone, Copy)]
enum Direction {
    Right,
    Left,
}

impl Direction {
    /// What moves an address by `bytes` this way.
    fn offset(self, bytes: u64) -> u64 {
        match self {
            Self::Right => bytes,
            Self::Left => bytes.wrapping_neg(),
        }
    }
}

fn look_up(cx: &mut Context<'_>, table: u64, entry: Mem, index: u64) -> Result<u64, Trap> {
    Ok(cx.load(entry, table.wrapping_add(index * u64::from(entry.size)))?)
}

fn translate(cx: &mut Context<'_>, field: Field, table: Field) -> Result<(), Trap> {
    let mut buffer = [0; 256];
    let bytes = field.read(cx, &mut buffer)?;
    for index in 0..field.len {
        let entry = table.at(bytes[index].into());
        bytes[index] = match field.index_of(entry) {
            Some(overlap) => bytes[overlap],
            None => cx.load(U8, entry)? as u8,
        };
    }
    field.write(cx, bytes)
}

/// Stops at the first byte whose entry is not zero, with its address in register 1 and the entry in register 2.
fn and_test(cx: &mut Context<'_>, field: Field, table: Field, direction: Direction) -> Result<(), Trap> {
    for index in 0..field.len {
        let address = field.address.wrapping_add(direction.offset(index as u64));
        let argument = cx.load(U8, address)?;
        let function = look_up(cx, table.address, U8, argument)?;
        if function != 0 {
            cx.set(r(1), address);
            cx.set(r(2), cx.get(r(2)) & !0xff | function);
            cc::set(cx, if index + 1 < field.len { 1 } else { 2 });
            return Ok(());
        }
    }
    cc::set(cx, 0);
    Ok(())
}

/// Runs `unit`, which handles `size` bytes, until it gives a condition code or the CPU has done enough.
pub fn repeat(
    cx: &mut Context<'_>,
    size: u8,
    mut unit: impl FnMut(&mut Context<'_>) -> Result<Option<u8>, Trap>,
) -> Result<(), Trap> {
    let code = (0..CPU_DETERMINED / u64::from(size)).find_map(|_| unit(cx).transpose()).unwrap_or(Ok(3))?;
    cc::set(cx, code);
    Ok(())
}

fn and_test_extended(b: &mut Builder, i: Fields, direction: Direction) {
    let (operand, result, controls) = (Stream::new(b, i, "r1"), r2(i), i.u("m3"));
    let [argument, function] = [8, 4].map(|wide| if controls & wide != 0 { U16 } else { U8 });
    let (limited, size) = (controls & 2 != 0, u64::from(argument.size));
    b.helper(move |cx| {
        ensure(operand.len(cx).is_multiple_of(size), BAD_LENGTH)?;
        let table = cx.get(r(1));
        repeat(cx, argument.size, |cx| {
            if operand.len(cx) == 0 {
                cx.set(result, 0);
                return Ok(Some(0));
            }
            let character = operand.peek(cx, 0, argument)?;
            let code = if limited && character > 255 { 0 } else { look_up(cx, table, function, character)? };
            if code != 0 {
                cx.set(result, code);
                return Ok(Some(1));
            }
            step(cx, operand.address, direction.offset(size));
            step(cx, operand.len, size.wrapping_neg());
            Ok(None)
        })
    });
}

/// Translates in place, up to the test byte in register 0.
fn translate_extended(b: &mut Builder, i: Fields) {
    let (operand, table) = (Stream::new(b, i, "r1"), r2(i));
    b.helper(move |cx| {
        let (table, test) = (cx.get(table), cx.get(r(0)) & 0xff);
        repeat(cx, 1, |cx| {
            if operand.len(cx) == 0 {
                return Ok(Some(0));
            }
            let byte = operand.peek(cx, 0, U8)?;
            if byte == test {
                return Ok(Some(1));
            }
            let translated = look_up(cx, table, U8, byte)?;
            cx.store(U8, operand.address(cx), translated)?;
            operand.advance(cx, 1);
            Ok(None)
        })
    });
}

/// The length beside the destination's address is the source's. Register 1 has the table, and register 0 a result to
/// stop at unless M3 says not to.
fn translate_characters(b: &mut Builder, i: Fields, from: Mem, to: Mem) {
    let (destination, source, tested) = (Stream::new(b, i, "r1"), r2(i), i.u("m3") & 1 == 0);
    let size = u64::from(from.size);
    b.helper(move |cx| {
        ensure(destination.len(cx).is_multiple_of(size), BAD_LENGTH)?;
        let (table, test) = (cx.get(r(1)) & !7, cx.get(r(0)) % (1 << to.bits()));
        if [destination.address, destination.len].contains(&source) {
            cx.unpredictable("the operands of a translation share a register");
        }
        repeat(cx, from.size, |cx| {
            if destination.len(cx) == 0 {
                return Ok(Some(0));
            }
            let character = cx.load(from, cx.get(source))?;
            let translated = look_up(cx, table, to, character)?;
            if tested && translated == test {
                return Ok(Some(1));
            }
            cx.store(to, destination.address(cx), translated)?;
            step(cx, destination.address, to.size.into());
            step(cx, destination.len, size.wrapping_neg());
            step(cx, source, size);
            Ok(None)
        })
    });
}
