//! Handlers for jumps, skips and traps.

use isasim_core::op::Op;
use isasim_core::{BinOp, Cond, Test, Trap, Val, Width};

use super::cell::{Cell, Word, evaluate, handler};
use super::common::{self, Form};
use super::entry::Entries;
use super::integer;
use super::translate::{Translator, test_handler};
use crate::block::Exit;

pub(super) fn jump(t: &mut Translator, test: Test, target: Val, unretired: u32, entries: &mut Entries) {
    // What has no form of its own is a test of a result against zero.
    let mut against_zero = |op, cond: Cond| {
        let scratch = t.scratch();
        integer::binary(t, op, if test.narrow { Width::U32 } else { Width::W64 }, scratch, test.a, test.b);
        cond.of(scratch, 0)
    };
    let test = match test.cond {
        Cond::Eq | Cond::Ne if test.narrow => against_zero(BinOp::Xor, test.cond),
        Cond::NoBits => against_zero(BinOp::And, Cond::Eq),
        Cond::AnyBits => against_zero(BinOp::And, Cond::Ne),
        _ => test,
    };
    let (form, cell) = match (target, common::branch(test).filter(|_| test != Test::ALWAYS)) {
        (Val::Imm(pc), Some((form, cell))) => (form, Cell { aux: Word { entry: entries.at(pc) }, ..cell }),
        _ => {
            if test != Test::ALWAYS {
                skip_unless(t, test, 1);
            }
            match target {
                Val::Imm(pc) => (Form::Jump, Cell { aux: Word { entry: entries.at(pc) }, ..common::blank() }),
                Val::Reg(_) => (Form::JumpComputed, Cell { a: t.slot(target), ..common::blank() }),
            }
        }
    };
    t.push_common((form, cell.with_count(unretired as usize)));
}

pub(super) fn skip_unless(t: &mut Translator, test: Test, count: usize) {
    let handler = test_handler!(test, |s, holds| if holds { s.next() } else { s.skip(s.count()) });
    let cell = t.two_operands(handler, test.a, test.b);
    t.push(cell.with_count(count));
}

pub(super) fn trap(t: &mut Translator, trap: Trap) {
    match trap {
        Trap::Syscall => t.leave(handler!(|s| s.leave(s.place(), Exit::Trap(Trap::Syscall)))),
        _ => t.evaluated(&Op::TrapIf { test: Test::ALWAYS, trap }),
    }
}

pub(super) fn trap_if(t: &mut Translator, op: &Op, test: Test) {
    let handler = test_handler!(test, |s, traps| if traps { s.defer_to(evaluate) } else { s.next() });
    let cell = Cell { aux: t.slow_path(op), ..t.two_operands(handler, test.a, test.b) };
    t.push(cell);
}
