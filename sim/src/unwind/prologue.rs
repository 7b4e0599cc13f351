//! Works out the frame of a function that has no table, from its micro-ops.

use std::ops::Range;

use isasim_core::op::{Flow, Op};
use isasim_core::{BinOp, Builder, Delay, JumpKind, Reg, Test, Val};
use rustc_hash::FxHashMap;

use super::Program;
use super::rule::{Place, Rule};

/// No more of a function than this many bytes is read.
const LONGEST: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
enum Content {
    /// The stack pointer at entry, plus this.
    Stack(i64),
    ReturnAddress,
}

#[derive(Clone, Default)]
struct State {
    slots: FxHashMap<Reg, Content>,
    /// Where the return address has been stored, from the stack pointer at entry.
    saved: Option<i64>,
}

impl State {
    fn content(&self, val: Val) -> Option<Content> {
        self.slots.get(&val.reg()?).copied()
    }

    fn offset(&self, val: Val) -> Option<i64> {
        match self.content(val)? {
            Content::Stack(offset) => Some(offset),
            Content::ReturnAddress => None,
        }
    }

    fn apply(&mut self, op: &Op) {
        let moved = |a, by: u64| Some(Content::Stack(self.offset(a)?.wrapping_add(by as i64)));
        let result = match *op {
            Op::Move { src, .. } => self.content(src),
            Op::Binary { op: BinOp::Add, a, b: Val::Imm(by), .. } => moved(a, by),
            Op::Binary { op: BinOp::Sub, a, b: Val::Imm(by), .. } => moved(a, by.wrapping_neg()),
            Op::Store { src, address, .. } if self.content(src) == Some(Content::ReturnAddress) => {
                let place = self.offset(address.base).map(|base| base.wrapping_add(address.offset));
                self.saved = self.saved.or(place);
                None
            }
            _ => None,
        };
        for slot in op.writes().into_iter().flat_map(|span| span.slots()) {
            match result {
                Some(content) => self.slots.insert(slot, content),
                None => self.slots.remove(&slot),
            };
        }
    }
}

/// The rule at the end of `code`, which starts at the function's entry.
pub(super) fn rule(program: Program<'_>, code: Range<u64>) -> Rule {
    let stack_pointer = program.stack_pointer();
    let state = follow(program, code);
    let frame_pointer = program.machine.cpu().abi().frame_pointer.map(|name| program.register(name));
    let mut bases = [Some(stack_pointer), frame_pointer].into_iter().flatten();
    let base = bases.find_map(|register| Some((register, state.offset(register.slots()[0].into())?.wrapping_neg())));
    let return_address = match (base, state.saved) {
        (Some(_), Some(offset)) => Place::Memory(offset),
        (Some(_), None) if program.link().is_some() => Place::Link,
        _ => Place::Lost,
    };
    Rule {
        base: base.unwrap_or((stack_pointer, 0)),
        return_address,
        stack_pointer: Place::Address(program.pushed_by_call() as i64),
        saved: Vec::new(),
    }
}

/// Reads straight through `code`. What follows an unconditional jump has the state of an earlier branch to it, or
/// failing that the state of the last branch.
fn follow(program: Program<'_>, code: Range<u64>) -> State {
    let mut state = State::default();
    state.slots.insert(program.stack_pointer().slots()[0], Content::Stack(0));
    match program.link() {
        Some(link) => drop(state.slots.insert(link.slots()[0], Content::ReturnAddress)),
        None => state.saved = Some(0),
    }
    let (mut at_targets, mut at_last_branch) = (FxHashMap::default(), state.clone());
    let (mut builder, mut pc) = (Builder::new(program.machine.cpu()), code.start);
    let mut delayed = None;
    while pc < code.end.min(code.start.saturating_add(LONGEST))
        && let Ok(insn) = program.machine.fetch(pc)
    {
        let lowered = builder.lower(&insn);
        pc = insn.next_pc();
        let flow = match lowered.flow {
            // What a call does to the stack is undone by the time that it returns.
            Flow::Jump { kind: JumpKind::Call, .. } => continue,
            flow => flow,
        };
        lowered.ops.iter().for_each(|op| state.apply(op));
        let jump = match flow {
            Flow::Jump { test, target, kind, delay: Delay::None } => Some((test, target, kind)),
            Flow::Jump { test, target, kind, .. } => delayed.replace((test, target, kind)),
            _ => delayed.take(),
        };
        let Some((test, target, kind)) = jump else { continue };
        if let Val::Imm(target) = target {
            at_targets.entry(target).or_insert_with(|| state.clone());
        }
        if test == Test::ALWAYS {
            state = at_targets.get(&pc).unwrap_or(&at_last_branch).clone();
            builder.start_block();
        } else if kind == JumpKind::Plain {
            at_last_branch = state.clone();
        }
    }
    state
}
