//! Which slots matter where in a block, and which results matter only to those who leave it early.

use isasim_core::op::{Op, Span};
use isasim_core::{BinOp, Reg, SlotSet, Val};

use super::region::Region;
use crate::block::{Action, Node};

/// Visits the slots that a node names as operands.
pub(super) fn reads(node: &Node, mut visit: impl FnMut(Reg)) {
    match &node.action {
        Action::Op(op) => op.reads(|span| span.slots().for_each(&mut visit)),
        Action::Jump { test, target, .. } => [test.a, test.b, *target].into_iter().filter_map(Val::reg).for_each(visit),
        _ => {}
    }
}

/// Whether the block can be left at a node. A checkpoint is passed unless a store has been handed over.
fn is_exit(node: &Node) -> bool {
    match &node.action {
        Action::Op(op) => op.may_trap(),
        action => !matches!(action, Action::Checkpoint),
    }
}

/// Whether a node may read any slot, or is a place where paths part or meet.
pub(super) fn is_barrier(region: &Region, node: &Node) -> bool {
    matches!(node.action, Action::Op(Op::Helper(_) | Op::If(_) | Op::EndIf)) || region.edge(node).is_some()
}

/// A micro-op whose result is overwritten unread unless the block is left first, so that only the ways out run it.
#[derive(Clone, Copy)]
pub(super) struct Deferral {
    pub node: usize,
    /// The last node at which the block can be left. The operands keep their values until then.
    pub last_exit: usize,
}

impl Deferral {
    pub fn is_owed_at(self, node: usize) -> bool {
        self.node < node && node <= self.last_exit
    }
}

/// The result of a short micro-op on the guest's own slots, which can as well be run later.
fn deferrable_result(op: &Op) -> Option<Reg> {
    use BinOp::*;
    let (Op::Move { dst, .. }
    | Op::Compare { dst, .. }
    | Op::Order { dst, .. }
    | Op::Extract { dst, .. }
    | Op::Binary { op: Add | Sub | And | Or | Xor | Shl | Shr | Sar, dst, .. }) = *op
    else {
        return None;
    };
    let mut suits = dst.index() < Reg::ISA_SLOTS;
    op.reads(|span| suits &= span.first.index() < Reg::ISA_SLOTS && span.first != dst);
    suits.then_some(dst)
}

/// Finds them in order. Flags before a load or a bounds check are the commonest.
pub(super) fn deferrals(region: &Region, nodes: &[Node]) -> Vec<Deferral> {
    // Those whose results are not yet read or overwritten, with whether their operands still hold.
    let (mut open, mut found, mut depth) = (Vec::<(Deferral, &Op, Reg, bool)>::new(), Vec::new(), 0);
    for (index, node) in nodes.iter().enumerate() {
        if is_barrier(region, node) {
            open.clear();
        }
        reads(node, |slot| open.retain(|(_, _, result, _)| *result != slot));
        if is_exit(node) {
            open.retain(|(.., operands_hold)| *operands_hold);
            open.iter_mut().for_each(|(deferral, ..)| deferral.last_exit = index);
        }
        let Action::Op(op) = &node.action else { continue };
        depth += i32::from(matches!(op, Op::If(_))) - i32::from(matches!(op, Op::EndIf));
        let Some(written) = op.writes() else { continue };
        found.extend(open.extract_if(.., |(_, _, result, _)| written.contains(*result)).map(|(deferral, ..)| deferral));
        for (_, op, _, operands_hold) in &mut open {
            op.reads(|span| *operands_hold &= !span.overlaps(written));
        }
        let result = deferrable_result(op).filter(|_| depth == 0);
        open.extend(result.map(|result| (Deferral { node: index, last_exit: index }, op, result, true)));
    }
    found.sort_unstable_by_key(|deferral| deferral.node);
    found
}

/// For each node, the slots whose values nothing will see once it has run. `sure` nodes cannot leave the block.
pub(super) fn dead_after(nodes: &[Node], sure: &[bool]) -> Vec<SlotSet> {
    let (mut dead, mut all) = (SlotSet::TEMPORARIES, vec![SlotSet::default(); nodes.len()]);
    let mut depth = 0;
    for (index, node) in nodes.iter().enumerate().rev() {
        all[index] = dead;
        match &node.action {
            Action::Op(Op::Helper(_)) => dead = SlotSet::default(),
            Action::Op(Op::EndIf) => depth += 1,
            Action::Op(Op::If(_)) => depth -= 1,
            Action::Op(op) if depth == 0 => {
                op.writes().into_iter().flat_map(Span::slots).for_each(|reg| dead.insert(reg))
            }
            _ => {}
        }
        if is_exit(node) && !sure[index] {
            dead.retain_all_in(&SlotSet::TEMPORARIES);
        }
        reads(node, |slot| dead.remove(slot));
    }
    all
}
