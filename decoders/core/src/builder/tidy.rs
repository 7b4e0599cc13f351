//! Removes the temporaries and moves that an instruction's micro-ops can do without.

use crate::op::{Flow, Op, Span};
use crate::{Lowered, Reg, SlotSet, Test, Val};

/// With `observed`, a register that is set to its own value still counts as written.
pub(super) fn tidy(lowered: &mut Lowered, observed: bool) {
    end_at_certain_trap(lowered);
    if lowered.ops.iter().all(|op| op.writes().is_none_or(|span| !span.first.is_temporary())) {
        return;
    }
    propagate_copies(lowered);
    drop_unused(lowered);
    let mut index = 0;
    while index < lowered.ops.len() {
        if !coalesce(lowered, index) {
            index += 1;
        }
    }
    if !observed {
        lowered.ops.retain(|op| !matches!(*op, Op::Move { dst, src } if src == Val::Reg(dst)));
    }
}

fn end_at_certain_trap(lowered: &mut Lowered) {
    let mut depth = 0;
    for (index, op) in lowered.ops.iter().enumerate() {
        match *op {
            Op::If(_) => depth += 1,
            Op::EndIf => depth -= 1,
            Op::TrapIf { test: Test::ALWAYS, trap } if depth == 0 => {
                lowered.flow = Flow::Trap(trap);
                return lowered.ops.truncate(index);
            }
            _ => {}
        }
    }
}

/// Whether nothing may be assumed, or moved, across `op`.
fn is_barrier(op: &Op) -> bool {
    matches!(op, Op::Helper(_) | Op::If(_) | Op::EndIf)
}

fn writes(op: &Op, span: Span) -> bool {
    op.writes().is_some_and(|written| written.overlaps(span))
}

fn reads(op: &Op, span: Span) -> bool {
    let mut found = false;
    op.reads(|read| found |= read.overlaps(span));
    found
}

fn single(first: Reg) -> Span {
    Span { first, len: 1 }
}

/// Makes the readers of `copy`, from micro-op `start` on, read `original` for as long as the two are equal.
fn forward(lowered: &mut Lowered, start: usize, copy: Reg, original: Val) {
    let replace = |val: &mut Val| {
        if *val == Val::Reg(copy) {
            *val = original;
        }
    };
    for op in &mut lowered.ops[start..] {
        op.operands_mut(replace);
        let changes_original = match original {
            // Floating point changes the core's own slots behind the scenes.
            Val::Reg(reg) => {
                writes(op, single(reg)) || matches!(op, Op::Float { .. }) && reg.index() >= Reg::TEMPORARIES.end
            }
            Val::Imm(_) => false,
        };
        if is_barrier(op) || changes_original || writes(op, single(copy)) {
            return;
        }
    }
    lowered.flow.operands_mut().for_each(replace);
}

fn propagate_copies(lowered: &mut Lowered) {
    for index in 0..lowered.ops.len() {
        if let Op::Move { dst, src } = lowered.ops[index]
            && dst.is_temporary()
        {
            forward(lowered, index + 1, dst, src);
        }
    }
}

fn drop_unused(lowered: &mut Lowered) {
    let mut used = SlotSet::default();
    for val in lowered.flow.operands_mut() {
        if let Val::Reg(reg) = *val {
            used.insert(reg);
        }
    }
    for index in (0..lowered.ops.len()).rev() {
        let op = &lowered.ops[index];
        if matches!(op, Op::Helper(_)) {
            return;
        }
        let unused = |span: Span| span.first.is_temporary() && !span.slots().any(|slot| used.contains(slot));
        if op.is_pure() && op.writes().is_some_and(unused) {
            lowered.ops.remove(index);
        } else {
            op.reads(|span| span.slots().for_each(|slot| used.insert(slot)));
        }
    }
}

/// If micro-op `index` moves a temporary to a register, tries to have the temporary's producer write that register.
fn coalesce(lowered: &mut Lowered, index: usize) -> bool {
    let (dst, src) = match lowered.ops[index] {
        Op::Move { dst, src: Val::Reg(src) } => (single(dst), single(src)),
        Op::MoveVector { dst, src } => (Span { first: dst.low(), len: 2 }, Span { first: src.low(), len: 2 }),
        _ => return false,
    };
    let Some(producer) = lowered.ops[..index].iter().rposition(|op| writes(op, src)) else { return false };
    let in_the_way = |op: &Op| is_barrier(op) || op.may_trap() || reads(op, src) || reads(op, dst) || writes(op, dst);
    if !src.first.is_temporary()
        || dst.first.index() >= Reg::TEMPORARIES.end
        || lowered.ops[producer].writes() != Some(src)
        || lowered.ops[producer + 1..index].iter().any(in_the_way)
    {
        return false;
    }
    if src.len == 1 {
        forward(lowered, index + 1, src.first, Val::Reg(dst.first));
    }
    let still_read = lowered.ops[index + 1..].iter().any(|op| matches!(op, Op::Helper(_)) || reads(op, src))
        || lowered.flow.operands_mut().any(|val| matches!(*val, Val::Reg(reg) if src.contains(reg)));
    if !still_read {
        lowered.ops[producer].redirect(dst.first);
        lowered.ops.remove(index);
    }
    !still_read
}
