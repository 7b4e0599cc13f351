//! Finds rotations that are spelled as two shifts, as they are where a port has no instruction for them.

use isasim_core::op::Op;
use isasim_core::{BinOp, Reg, Val, Width};

use crate::block::{Action, Node};

/// How many nodes back the shifts are looked for.
const REACH: usize = 8;

/// Has the micro-op that joins the shifts rotate their source. They are then often dead.
pub(crate) fn find_rotations(nodes: &mut [Node]) {
    for index in 0..nodes.len() {
        if let Action::Op(join) = &nodes[index].action
            && let Some(rotation) = rotation(join, &nodes[index.saturating_sub(REACH)..index])
        {
            nodes[index].action = Action::Op(rotation);
        }
    }
}

fn rotation(join: &Op, before: &[Node]) -> Option<Op> {
    let Op::Binary { op: BinOp::Or | BinOp::Xor, width, dst, a: Val::Reg(a), b: Val::Reg(b) } = *join else {
        return None;
    };
    let (left, right) = match (Shift::behind(a, before)?, Shift::behind(b, before)?) {
        (left, right) | (right, left) if left.op == BinOp::Shl && right.op == BinOp::Shr => (left, right),
        _ => return None,
    };
    let width = match (width, left.width) {
        (Width::W64, shifted) => shifted,
        (_, Width::W64) => return None,
        (joined, _) => joined,
    };
    let is_whole = left.count + right.count == u64::from(left.width.bits());
    let rotation = Op::Binary { op: BinOp::Rotl, width, dst, a: Val::Reg(left.source), b: Val::Imm(left.count) };
    (is_whole && left.source == right.source && left.width == right.width).then_some(rotation)
}

/// A shift by a constant, of a slot that has kept its value since.
#[derive(Clone, Copy)]
struct Shift {
    op: BinOp,
    width: Width,
    source: Reg,
    count: u64,
}

impl Shift {
    /// The one that gave `slot` its value.
    fn behind(slot: Reg, before: &[Node]) -> Option<Self> {
        let changes = |node: &Node, slot: Reg| match &node.action {
            Action::Op(Op::Helper(_) | Op::If(_) | Op::EndIf) => true,
            Action::Op(op) => op.writes().is_some_and(|span| span.contains(slot)),
            _ => false,
        };
        let since = &before[before.iter().rposition(|node| changes(node, slot))?..];
        let Action::Op(Op::Binary { op, width, a: Val::Reg(source), b: Val::Imm(count), .. }) = since[0].action else {
            return None;
        };
        let are_guests = slot.index().max(source.index()) < Reg::ISA_SLOTS;
        let suits = are_guests && (1..width.bits().into()).contains(&count);
        (suits && !since.iter().any(|node| changes(node, source))).then_some(Self { op, width, source, count })
    }
}
