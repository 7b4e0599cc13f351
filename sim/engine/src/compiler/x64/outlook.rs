//! What the next code to be made will do with a micro-op's result.

use isasim_core::op::Op;
use isasim_core::{BinOp, SlotSet, Test, Val};

use crate::block::{Action, Node};

#[derive(Clone, Copy, Default)]
pub(super) struct Outlook {
    /// It takes the result from a scratch register and replaces it, so the result need not reach the register file.
    pub is_passed_on: bool,
    /// It adds the result to something else, and nothing else sees the result.
    pub is_only_added: bool,
    /// What it tests.
    pub test: Option<Test>,
}

/// Whether `op` leaves its result to be stored last of all, and `next` at once takes it up and replaces it.
fn is_passed_on(op: &Op, next: &Op) -> bool {
    use BinOp::*;
    let is_simple = |op: &Op| {
        matches!(
            op,
            Op::Binary { op: Add | Sub | And | Or | Xor, .. } | Op::Binary { op: Shl | Shr | Sar, b: Val::Imm(_), .. }
        )
    };
    let Op::Binary { op: operation, dst, a, b, .. } = next else { return false };
    let result = Val::Reg(*dst);
    (is_simple(op) || matches!(op, Op::Load { .. } | Op::Extract { .. } | Op::Move { src: Val::Reg(_), .. }))
        && is_simple(next)
        && op.writes() == next.writes()
        && a != b
        && (*a == result || *b == result && operation.commutes())
}

impl Outlook {
    /// `emitted` has the micro-ops that code is made from, and `dead` the slots that are dead after each node.
    pub fn after(index: usize, nodes: &[Node], emitted: &[Option<Op>], dead: &[SlotSet]) -> Self {
        let makes_code = |&next: &usize| {
            emitted[next].is_some() || !matches!(nodes[next].action, Action::Op(_) | Action::Checkpoint)
        };
        let (Some(op), Some(next)) = (&emitted[index], (index + 1..nodes.len()).find(makes_code)) else {
            return Self::default();
        };
        let test = match (&emitted[next], &nodes[next].action) {
            (Some(Op::Compare { test, .. } | Op::Select { test, .. }), _) | (_, Action::Jump { test, .. }) => {
                Some(*test)
            }
            _ => None,
        };
        // What is skipped in between may be run by the evaluator, or on a way out.
        let is_adjacent = next == index + 1;
        let is_only_added = match (op.writes(), &emitted[next]) {
            (Some(result), &Some(Op::Binary { op: BinOp::Add, dst, a, b, .. })) if is_adjacent && a != b => {
                [a, b].contains(&Val::Reg(result.first)) && (dst == result.first || dead[next].contains(result.first))
            }
            _ => false,
        };
        let is_passed_on = is_adjacent && emitted[next].as_ref().is_some_and(|next| is_passed_on(op, next));
        Self { is_passed_on, is_only_added, test }
    }
}
