//! String instructions. A whole REP is one instruction, and a fault leaves the registers at the element that faulted.

use iced_x86::{Instruction, Mnemonic, OpKind};
use isasim_core::{Builder, Context, MemoryFault, Reg, Val};

use crate::Lowering;
use crate::flags::{self, CONTROL, DF, ZF};
use crate::operands::{Size, segment_base};
use crate::registers::{RAX, RCX, RDI, RSI};

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic::*;
    Some(match mnemonic {
        Movsb | Movsw | Movsd | Movsq => |b, i| lower(b, i, Operation::Move),
        Stosb | Stosw | Stosd | Stosq => |b, i| lower(b, i, Operation::Store),
        Lodsb | Lodsw | Lodsd | Lodsq => |b, i| lower(b, i, Operation::Load),
        Cmpsb | Cmpsw | Cmpsd | Cmpsq => |b, i| lower(b, i, Operation::Compare),
        Scasb | Scasw | Scasd | Scasq => |b, i| lower(b, i, Operation::Scan),
        _ => return None,
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Move,
    Store,
    Load,
    Compare,
    Scan,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Repeat {
    Once,
    /// REP too: only a comparison can be unequal.
    WhileEqual,
    WhileUnequal,
}

#[derive(Clone, Copy)]
struct Strings {
    operation: Operation,
    repeat: Repeat,
    size: Size,
    address_size: Size,
    source_segment: Val,
}

/// The most elements that one bulk access takes, which keeps its length from overflowing.
const LONGEST_RUN: u64 = 1 << 32;

fn lower(b: &mut Builder, i: &Instruction, operation: Operation) {
    let short = i.op_kinds().any(|kind| matches!(kind, OpKind::MemorySegESI | OpKind::MemoryESEDI));
    let strings = Strings {
        operation,
        repeat: match (i.has_repe_prefix(), i.has_repne_prefix()) {
            (true, _) => Repeat::WhileEqual,
            (_, true) => Repeat::WhileUnequal,
            _ => Repeat::Once,
        },
        size: Size::of_bytes(i.memory_size().size()),
        address_size: if short { Size::Dword } else { Size::Qword },
        source_segment: segment_base(i),
    };
    b.helper(move |cx| Ok(strings.run(cx)?));
}

fn is_backward(cx: &Context<'_>) -> bool {
    cx.get(CONTROL) & DF != 0
}

impl Strings {
    fn run(self, cx: &mut Context<'_>) -> Result<(), MemoryFault> {
        let mut left = if self.repeat == Repeat::Once { 1 } else { self.get(cx, RCX) };
        let (mut status, mut longest) = (None, if self.address_size == Size::Qword { LONGEST_RUN } else { 1 });
        while left > 0 {
            let run = self.run_length(cx).min(left).min(longest);
            if run == 1 {
                status = self.element(cx)?;
            } else if self.bulk(cx, run).is_err() {
                // Close in on the element that faults.
                longest = run / 2;
                continue;
            }
            left -= run;
            self.advance(cx, run, left);
            if status.is_some_and(|status| (status & ZF != 0) != (self.repeat == Repeat::WhileEqual)) {
                break;
            }
        }
        // A fault leaves the flags as they were before the first element.
        if let Some(status) = status {
            flags::assign(cx, status);
        }
        Ok(())
    }

    fn get(self, cx: &Context<'_>, register: Reg) -> u64 {
        cx.get(register) & self.address_size.mask()
    }

    /// The addresses of the current destination and source.
    fn addresses(self, cx: &Context<'_>) -> (u64, u64) {
        (self.get(cx, RDI), self.get(cx, RSI).wrapping_add(cx.get(self.source_segment)))
    }

    /// How many elements one bulk access can stand for.
    fn run_length(self, cx: &Context<'_>) -> u64 {
        let (to, from) = self.addresses(cx);
        match self.operation {
            Operation::Move => {
                // A run must not read what it writes.
                let ahead = if is_backward(cx) { from.wrapping_sub(to) } else { to.wrapping_sub(from) };
                if ahead == 0 { u64::MAX } else { (ahead / self.size.bytes() as u64).max(1) }
            }
            Operation::Store if (cx.get(RAX) ^ u64::from_le_bytes([cx.get(RAX) as u8; 8])) & self.size.mask() == 0 => {
                u64::MAX
            }
            _ => 1,
        }
    }

    fn bulk(self, cx: &mut Context<'_>, run: u64) -> Result<(), MemoryFault> {
        let ((to, from), len, byte) = (self.addresses(cx), run * self.size.bytes() as u64, cx.get(RAX) as u8);
        let below = if is_backward(cx) { len - self.size.bytes() as u64 } else { 0 };
        match self.operation {
            Operation::Move => cx.bus().copy(to.wrapping_sub(below), from.wrapping_sub(below), len),
            _ => cx.bus().fill(to.wrapping_sub(below), len, byte),
        }
    }

    /// Does one element, and gives the flags if it compares.
    fn element(self, cx: &mut Context<'_>) -> Result<Option<u64>, MemoryFault> {
        let ((to, from), mem) = (self.addresses(cx), self.size.mem());
        let value = if self.reads_source() { cx.load(mem, from)? } else { cx.get(RAX) };
        match self.operation {
            Operation::Move | Operation::Store => cx.store(mem, to, value)?,
            Operation::Load if self.size.is_short() => cx.set(RAX, cx.get(RAX) & !self.size.mask() | value),
            Operation::Load => cx.set(RAX, value),
            Operation::Compare | Operation::Scan => {
                return Ok(Some(flags::of_comparison(self.size, value, cx.load(mem, to)?)));
            }
        }
        Ok(None)
    }

    fn reads_source(self) -> bool {
        matches!(self.operation, Operation::Move | Operation::Load | Operation::Compare)
    }

    fn advance(self, cx: &mut Context<'_>, run: u64, left: u64) {
        let len = run * self.size.bytes() as u64;
        let step = if is_backward(cx) { len.wrapping_neg() } else { len };
        for (register, used) in [(RSI, self.reads_source()), (RDI, self.operation != Operation::Load)] {
            if used {
                cx.set(register, cx.get(register).wrapping_add(step) & self.address_size.mask());
            }
        }
        if self.repeat != Repeat::Once {
            cx.set(RCX, left);
        }
    }
}
