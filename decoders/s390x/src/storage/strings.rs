//! Strings that end with the character in register 0.

use isasim_core::{Builder, Context, Extension, Fields, Mem, Reg, Trap, row};

use super::CPU_DETERMINED;
use crate::cc;
use crate::exceptions::{RESERVED_R0, ensure};
use crate::features::BASE;
use crate::operands::{U8, U16, r1, r2};
use crate::registers::r;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("mvst",  "10110010 01010101 -------- r1:4 r2:4", "{r1}, {r2}", |b, i| lower(b, i, U8, move_string)),
    row("clst",  "10110010 01011101 -------- r1:4 r2:4", "{r1}, {r2}", |b, i| lower(b, i, U8, compare_string)),
    row("srst",  "10110010 01011110 -------- r1:4 r2:4", "{r1}, {r2}", |b, i| lower(b, i, U8, search_string)),
    row("srstu", "10111001 10111110 -------- r1:4 r2:4", "{r1}, {r2}", |b, i| lower(b, i, U16, search_string)),
]};

#[derive(Clone, Copy)]
struct Strings {
    registers: [Reg; 2],
    addresses: [u64; 2],
    character: Mem,
    end: u64,
}

impl Strings {
    fn at(self, offset: u64) -> [u64; 2] {
        self.addresses.map(|address| address.wrapping_add(offset))
    }

    /// Leaves both registers `offset` bytes on.
    fn stop(self, cx: &mut Context<'_>, offset: u64) {
        self.registers.into_iter().zip(self.at(offset)).for_each(|(reg, address)| cx.set(reg, address));
    }
}

/// The operation gives the condition code.
fn lower(b: &mut Builder, i: Fields, character: Mem, operation: fn(&mut Context<'_>, Strings) -> Result<u8, Trap>) {
    let registers = [r1(i), r2(i)];
    b.helper(move |cx| {
        let end = cx.get(r(0)) & 0xffff_ffff;
        ensure(end >> character.bits() == 0, RESERVED_R0)?;
        let strings = Strings { registers, addresses: registers.map(|reg| cx.get(reg)), character, end };
        operation(cx, strings).map(|code| cc::set(cx, code))
    });
}

fn move_string(cx: &mut Context<'_>, strings: Strings) -> Result<u8, Trap> {
    let ([to, from], mut bytes) = (strings.addresses, Vec::new());
    let ended = |bytes: &[u8]| bytes.last() == Some(&(strings.end as u8));
    while !ended(&bytes) && (bytes.len() as u64) < CPU_DETERMINED {
        bytes.push(cx.load(U8, strings.at(bytes.len() as u64)[1])? as u8);
    }
    let len = bytes.len() as u64;
    if (1..len).contains(&to.wrapping_sub(from)) {
        cx.unpredictable("the destination of MVST starts within its source");
    }
    cx.bus().write(to, &bytes)?;
    if ended(&bytes) {
        cx.set(strings.registers[0], strings.at(len - 1)[0]);
        return Ok(1);
    }
    strings.stop(cx, len);
    Ok(3)
}

fn compare_string(cx: &mut Context<'_>, strings: Strings) -> Result<u8, Trap> {
    for offset in 0..CPU_DETERMINED {
        // The ending character is lower than any other.
        let mut next = |address| cx.load(U8, address).map(|byte| (byte != strings.end).then_some(byte));
        let [first, second] = strings.at(offset);
        let (x, y) = (next(first)?, next(second)?);
        if x != y {
            strings.stop(cx, offset);
            return Ok(cc::of_ordering(x.cmp(&y)));
        } else if x.is_none() {
            return Ok(0);
        }
    }
    strings.stop(cx, CPU_DETERMINED);
    Ok(3)
}

/// The first register has the address past the string, and the second its start.
fn search_string(cx: &mut Context<'_>, strings: Strings) -> Result<u8, Trap> {
    let len = strings.addresses[0].wrapping_sub(strings.addresses[1]);
    for offset in (0..CPU_DETERMINED).step_by(strings.character.size.into()) {
        let address = strings.at(offset)[1];
        if offset >= len {
            return Ok(2);
        } else if cx.load(strings.character, address)? == strings.end {
            cx.set(strings.registers[0], address);
            return Ok(1);
        }
    }
    cx.set(strings.registers[1], strings.at(CPU_DETERMINED)[1]);
    Ok(3)
}
