//! Makes a block cheaper, and leaves the state as it was wherever the block can be left.

use isasim_core::op::{Bits, Op, Span};
use isasim_core::{BinOp, Reg, SlotSet, Val, Width};

use crate::block::{Action, Node};

pub(crate) fn simplify(nodes: &mut Vec<Node>) {
    nodes.dedup_by(|second, first| match (&mut first.action, &second.action) {
        (Action::Op(first), Action::Op(second)) => combined(first, second).map(|both| *first = both).is_some(),
        _ => false,
    });
    for index in dead_writes(nodes, None) {
        nodes.remove(index);
    }
}

/// One micro-op for two, of which the second replaces the result of the first.
fn combined(first: &Op, second: &Op) -> Option<Op> {
    use BinOp::{Add, Sar, Shl, Shr};
    let with_constant = |op: &Op| match *op {
        Op::Binary { op, width: Width::W64, dst, a, b: Val::Imm(constant) } => Some((op, dst, a, constant)),
        _ => None,
    };
    let ((first, dst, a, x), (second, same, source, y)) = (with_constant(first)?, with_constant(second)?);
    match (first, second) {
        _ if same != dst || source != Val::Reg(dst) => None,
        (Add, Add) => Some(Op::Binary { op: Add, width: Width::W64, dst, a, b: Val::Imm(x.wrapping_add(y)) }),
        (Shl, Shr | Sar) if x <= y && (1..64).contains(&y) => {
            Some(Op::Extract { dst, a, bits: Bits { lsb: (y - x) as u8, len: 64 - y as u8 }, signed: second == Sar })
        }
        _ => None,
    }
}

/// The nodes, last first, whose results are overwritten before anything can read them or leave the block. Most flags
/// are such.
///
/// The compiled tier skips them but leaves them in the block, where the evaluator runs them if it takes over. It says
/// in `sure` which nodes it knows cannot leave.
pub(crate) fn dead_writes(nodes: &[Node], sure: Option<&[bool]>) -> Vec<usize> {
    let [mut overwritten, mut wanted_temporaries, mut read_by_dead] = [SlotSet::default(); 3];
    let (mut dead, mut depth) = (Vec::new(), 0);
    for (index, node) in nodes.iter().enumerate().rev() {
        let mut leaves = !sure.is_some_and(|sure| sure[index]);
        match &node.action {
            Action::Op(op) => {
                match op {
                    Op::EndIf => depth += 1,
                    Op::If(_) => depth -= 1,
                    Op::Helper(_) => wanted_temporaries = SlotSet::ALL,
                    _ => {}
                }
                let written = || op.writes().into_iter().flat_map(Span::slots);
                let is_dead = |slot: Reg| {
                    if slot.is_temporary() { !wanted_temporaries.contains(slot) } else { overwritten.contains(slot) }
                };
                let is_dead = op.is_pure() && op.writes().is_some() && written().all(is_dead);
                for slot in written().filter(|_| depth == 0) {
                    overwritten.insert(slot);
                    wanted_temporaries.remove(slot);
                    read_by_dead.remove(slot);
                }
                if is_dead {
                    op.reads(|span| span.slots().for_each(|slot| read_by_dead.insert(slot)));
                    dead.push(index);
                    continue;
                }
                op.reads(|span| {
                    for slot in span.slots() {
                        overwritten.remove(slot);
                        wanted_temporaries.insert(slot);
                    }
                });
                leaves &= op.may_trap();
            }
            Action::Jump { test, target, .. } => [test.a, test.b, *target]
                .into_iter()
                .filter_map(Val::reg)
                .for_each(|reg| wanted_temporaries.insert(reg)),
            _ => {}
        }
        if leaves {
            overwritten = SlotSet::default();
            if sure.is_some() {
                wanted_temporaries.extend(&read_by_dead);
            }
        }
    }
    dead
}
