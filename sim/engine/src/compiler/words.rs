//! Spares the sign extension of 32-bit results whose upper halves nothing sees.

use isasim_core::op::{Bits, Op, Span};
use isasim_core::{BinOp, Cond, Mem, Reg, SlotSet, Test, Val, Width};

use super::liveness::reads;
use crate::block::{Action, Node};

/// The slots that a way out at a node must sign-extend, by the node's index.
pub(super) type Unextended = Vec<(usize, Box<[Reg]>)>;

/// Rewrites the micro-ops that will be emitted, one or none for each node. Wherever the block can be left, which is
/// not at `sure` nodes, every slot has the value that it would have had, or else is listed.
pub(super) fn spare_extensions(nodes: &[Node], sure: &[bool], emitted: &mut [Option<Op>]) -> Unextended {
    let extends = |op: &Op| match *op {
        Op::Binary { width, .. } | Op::AddWithCarry { width, .. } => width == Width::S32,
        _ => false,
    };
    if !emitted.iter().flatten().any(extends) {
        return Vec::new();
    }
    let words = narrow_tests(nodes, emitted);
    drop_extensions(nodes, sure, &words, emitted)
}

/// Two sign-extended words compare as their lower halves do. Gives the slots that hold such words before each node.
fn narrow_tests(nodes: &[Node], emitted: &mut [Option<Op>]) -> Vec<SlotSet> {
    use BinOp::*;
    let (mut words, mut before) = (SlotSet::default(), Vec::with_capacity(nodes.len()));
    for (node, emitted) in nodes.iter().zip(emitted) {
        before.push(words);
        let Action::Op(op) = &node.action else { continue };
        let is_word = |val| match val {
            Val::Reg(reg) => words.contains(reg),
            Val::Imm(value) => Width::S32.extend(value) == value,
        };
        if let Some(Op::Compare { test, .. } | Op::Select { test, .. }) = emitted {
            let compares = !matches!(test.cond, Cond::SumOverflows | Cond::SumFits);
            test.narrow |= compares && is_word(test.a) && is_word(test.b);
        }
        let gives_word = match *op {
            Op::Binary { width: Width::S32, .. } | Op::Compare { .. } => true,
            Op::Binary { op: And | Or | Xor | Nor | AndNot, width: Width::W64, a, b, .. } => is_word(a) && is_word(b),
            Op::Move { src, .. } => is_word(src),
            Op::Load { mem, .. } => mem.size < 4 || mem.size == 4 && mem.signed,
            Op::Extract { bits, signed, .. } => bits.len < 32 || bits.len == 32 && signed,
            _ => false,
        };
        if matches!(op, Op::Helper(_) | Op::EndIf) {
            words = SlotSet::default();
        }
        for slot in op.writes().into_iter().flat_map(Span::slots) {
            if gives_word { words.insert(slot) } else { words.remove(slot) }
        }
    }
    before
}

/// Whether a micro-op reads only the lower halves of its operands, given whether only that of its result matters.
fn reads_words(op: &Op, gives_word: bool) -> bool {
    use BinOp::*;
    match *op {
        Op::Binary { width: Width::S32 | Width::U32, .. } | Op::Unary { width: Width::S32 | Width::U32, .. } => true,
        Op::Compare { test: Test { narrow, .. }, .. } => narrow,
        Op::Extract { bits, .. } => bits.lsb + bits.len <= 32,
        Op::Binary { op: Add | Sub | Mul | And | Or | Xor | Nor | Xnor | AndNot | OrNot | Shl, .. }
        | Op::Move { .. }
        | Op::AddScaled { .. } => gives_word,
        _ => false,
    }
}

fn drop_extensions(nodes: &[Node], sure: &[bool], words: &[SlotSet], emitted: &mut [Option<Op>]) -> Unextended {
    // The slots whose upper halves do not matter from here on.
    let (mut halved, mut unextended, mut depth) = (SlotSet::default(), Vec::new(), 0);
    for (index, (node, emitted)) in nodes.iter().zip(emitted).enumerate().rev() {
        let Action::Op(original) = &node.action else {
            if !matches!(node.action, Action::Checkpoint) {
                halved = SlotSet::default();
            }
            continue;
        };
        depth += i32::from(matches!(original, Op::EndIf)) - i32::from(matches!(original, Op::If(_)));
        let gives_word = original.writes().is_some_and(|span| span.len == 1 && halved.contains(span.first));
        match emitted {
            Some(Op::Binary { width: width @ Width::S32, .. }) if gives_word => *width = Width::U32,
            Some(Op::Load { mem: mem @ Mem { size: 4, .. }, .. }) if gives_word => mem.signed = false,
            Some(Op::Extract { bits: Bits { lsb: 0, len: 32 }, signed, .. }) if gives_word => *signed = false,
            _ => {}
        }
        original.writes().into_iter().flat_map(Span::slots).for_each(|slot| halved.insert(slot));
        let op = emitted.as_ref().unwrap_or(original);
        let (may_leave, is_access) = (op.may_trap() && !sure[index], matches!(op, Op::Load { .. } | Op::Store { .. }));
        match *op {
            _ if depth > 0 || may_leave && !is_access => halved = SlotSet::default(),
            Op::Store { mem: Mem { size: ..=4, .. }, address, .. } => {
                address.base.reg().into_iter().for_each(|base| halved.remove(base));
            }
            _ if reads_words(op, gives_word) => {}
            _ => reads(node, |slot| halved.remove(slot)),
        }
        if may_leave {
            halved.retain_all_in(&words[index]);
            unextended.push((index, halved.iter().collect()));
        }
    }
    unextended
}
