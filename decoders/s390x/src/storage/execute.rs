//! EXECUTE: runs one instruction from elsewhere, with its second byte changed.

use isasim_core::{Builder, Cond, Context, Extension, Fields, Illegal, Trap, row};

use super::{Field, FieldOperation, fields};
use crate::exceptions::EXECUTE;
use crate::features::BASE;
use crate::instruction_length;
use crate::operands::{Address, unless_r0};
use crate::registers::r;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("ex",   "01000100 r1:4 x2:4 b2:4 d2:12", "{r1}, {d2}",      lower),
    row("exrl", "11000110 r1:4 0000 ri2[32:1]",  "{r1}, {rel ri2}", lower),
]};

fn lower(b: &mut Builder, i: Fields) {
    let (address, modifier) = (Address::second(b, i).aligned(b, 2), unless_r0(i.u("r1")));
    let (next_pc, destination) = (b.next_pc(), b.temporary());
    b.helper(move |cx| {
        // The target uses the same temporaries, so ours are read before it runs and written after.
        let branch = execute(cx, address.get(cx), cx.get(modifier) as u8, next_pc)?;
        cx.set(destination, branch.unwrap_or(next_pc));
        Ok(())
    });
    b.branch(Cond::Ne.of(destination, next_pc), destination);
}

/// Gives the address that the target branches to, if it does.
fn execute(cx: &mut Context<'_>, address: u64, modifier: u8, next_pc: u64) -> Result<Option<u64>, Trap> {
    let mut bytes = [0; 6];
    if cx.bus().fetch(address, &mut bytes).is_err() {
        cx.bus().fetch(address, &mut bytes[..2])?;
        let len = instruction_length(bytes[0]);
        cx.bus().fetch(address, &mut bytes[..len])?;
    }
    bytes[1] |= modifier;
    // Nearly every target is one of these three with a variable length, so they are not decoded and lowered.
    let operation: FieldOperation = match bytes[0] {
        0xd2 => fields::move_characters,
        0xd5 => fields::compare,
        0xd7 => fields::exclusive_or,
        _ => return execute_any(cx, address, &bytes, next_pc),
    };
    let field = |at: usize| {
        let designator = u32::from(u16::from_be_bytes([bytes[at], bytes[at + 1]]));
        let address = cx.get(unless_r0(designator >> 12)).wrapping_add((designator & 0xfff).into());
        Field { address, len: usize::from(bytes[1]) + 1 }
    };
    let (first, second) = (field(2), field(4));
    operation(cx, first, second).map(|()| None)
}

/// Relative addresses count from the target, but a link is to the instruction after the EXECUTE.
fn execute_any(cx: &mut Context<'_>, address: u64, bytes: &[u8], next_pc: u64) -> Result<Option<u64>, Trap> {
    let cpu = cx.cpu();
    let insn = cpu.decode(address, bytes).map_err(|_| Illegal::Undefined)?;
    let link = match cpu.isa().decoder.form_name(insn.form).as_str() {
        "ex" | "exrl" => return Err(EXECUTE),
        "svc" => return Err(Illegal::Invalid("isasim does not implement SVC as the target of an EXECUTE").into()),
        "basr" | "bas" | "balr" | "bal" | "bras" | "brasl" => Some(next_pc),
        "bassm" => Some(next_pc | 1),
        _ => None,
    };
    let transfer = cx.execute(Builder::observed(cpu).lower(&insn))?;
    if let Some(link) = link {
        cx.set(r(usize::from(bytes[1] >> 4)), link);
    }
    Ok(transfer.and_then(|transfer| transfer.target))
}
