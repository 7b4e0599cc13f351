//! Blocks: runs of instructions with one entry and any number of exits, as every engine takes them.

use std::ops::Range;

use isasim_core::op::{Flow, Op};
use isasim_core::{
    Access, Builder, Cpu, DecodeError, Delay, Illegal, Insn, JumpKind, MAX_INSN_LEN, MemoryFault, Reg, Test, Trap, Val,
};

use crate::forward::Origins;
use crate::rotation::find_rotations;
use crate::simplify::simplify;
use crate::tape::{Item, Planner};
use crate::{Memory, Screen};

/// A block ends after this many instructions, or one more for a delay slot.
pub(crate) const MAX_INSTRUCTIONS: u32 = 96;
/// So that long straight code falls into the same blocks wherever it is entered, a block also ends at the first branch
/// past a multiple of this. Flags are seldom live there.
const SOFT_BOUNDARY: u64 = 256;
/// Code without branches is cut at multiples of this.
const BOUNDARY: u64 = 1024;

/// Decodes the instruction at `pc`.
pub(crate) fn fetch(cpu: Cpu, memory: &Memory, pc: u64) -> Result<Insn, Trap> {
    MemoryFault::check_alignment(pc, cpu.isa().alignment, Access::Execute)?;
    cpu.decode(pc, memory.code(pc, MAX_INSN_LEN as u64)).map_err(|error| {
        match (error, memory.probe(pc, MAX_INSN_LEN as u64, Access::Execute)) {
            (DecodeError::Truncated, Err(fault)) => fault.into(),
            _ => Illegal::Undefined.into(),
        }
    })
}

/// The instruction at `pc`, if it can be part of a block. Else it is the stepper's, to trap or pause at.
fn fetch_for_block(cpu: Cpu, memory: &Memory, pc: u64) -> Option<Insn> {
    fetch(cpu, memory, pc).ok().filter(|_| !memory.has_breakpoint(pc))
}

/// Where the guest stands if a block is left at a node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub pc: u64,
    /// How many of the block's instructions are complete.
    pub retired: u32,
}

#[derive(Clone)]
pub(crate) enum Action {
    Op(Op),
    /// Leaves for `target` if the test holds. The site's `pc` is where a call returns to.
    Jump {
        test: Test,
        target: Val,
        kind: JumpKind,
    },
    Trap(Trap),
    /// The end of an instruction that stores: the block is left here if that changed decoded instructions.
    Checkpoint,
    /// Leaves the next instruction to the stepper.
    Step,
    /// Only the interpreter is given these.
    Tape(Item),
}

#[derive(Clone)]
pub(crate) struct Node {
    pub site: Site,
    pub action: Action,
}

/// Why an engine stopped running blocks. The program counter says where.
#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Continue,
    Step,
    Trap(Trap),
}

/// Its last node always leaves.
#[derive(Clone)]
pub(crate) struct Block {
    pub code: Range<u64>,
    pub instructions: u32,
    pub nodes: Vec<Node>,
}

/// Makes blocks, and keeps its buffers between them.
pub(crate) struct BlockBuilder {
    builder: Builder,
    block: Block,
    origins: Origins,
    pub screen: Option<Box<dyn Screen>>,
    /// With one, blocks make a tape.
    pub planner: Option<Planner>,
}

impl BlockBuilder {
    pub fn new(cpu: Cpu, screen: Option<Box<dyn Screen>>, planner: Option<Planner>) -> Self {
        let block = Block { code: 0..0, instructions: 0, nodes: Vec::new() };
        let builder = if planner.is_some() { Builder::traced(cpu) } else { Builder::new(cpu) };
        Self { builder, block, origins: Origins::default(), screen, planner }
    }

    /// Whether the instruction at `pc` is a branch with a delay slot.
    pub fn is_delayed(&mut self, memory: &Memory, pc: u64) -> bool {
        self.builder.start_block();
        fetch(self.builder.cpu(), memory, pc).is_ok_and(|insn| {
            matches!(self.builder.lower(&insn).flow, Flow::Jump { delay: Delay::Always | Delay::IfTaken, .. })
        })
    }

    /// Decodes the block at `pc`, and has `memory` watch its bytes.
    pub fn build(&mut self, memory: &mut Memory, pc: u64) -> Option<&Block> {
        let mut insn = fetch_for_block(self.builder.cpu(), memory, pc)?;
        self.builder.start_block();
        self.block.nodes.clear();
        (self.block.code, self.block.instructions) = (pc..pc, 0);
        while self.append(memory, &insn) {
            match fetch_for_block(self.builder.cpu(), memory, self.block.code.end) {
                Some(next) if !self.is_full() => insn = next,
                _ => {
                    self.jump(Test::ALWAYS, Val::Imm(self.block.code.end), JumpKind::Plain);
                    break;
                }
            }
        }
        self.origins.forward(&mut self.block.nodes);
        find_rotations(&mut self.block.nodes);
        simplify(&mut self.block.nodes);
        memory.mark_code(self.block.code.clone());
        Some(&self.block)
    }

    fn is_full(&self) -> bool {
        let Block { code, instructions, nodes } = &self.block;
        let crosses = |boundary| code.start / boundary != code.end / boundary;
        let has_branched = || nodes.last().is_some_and(|node| matches!(node.action, Action::Jump { .. }));
        *instructions >= MAX_INSTRUCTIONS || crosses(BOUNDARY) || crosses(SOFT_BOUNDARY) && has_branched()
    }

    /// The place after the last instruction that was added.
    fn here(&self) -> Site {
        Site { pc: self.block.code.end, retired: self.block.instructions }
    }

    fn push(&mut self, site: Site, action: Action) {
        self.block.nodes.push(Node { site, action });
    }

    fn jump(&mut self, test: Test, target: Val, kind: JumpKind) {
        if test != Test::NEVER {
            self.push(self.here(), Action::Jump { test, target, kind });
        }
    }

    /// Adds an instruction's micro-ops, whose faults are reported at `pc`. Says also whether they store. `None` if
    /// the screen or the planner wants it left to the stepper.
    fn lower(&mut self, memory: &Memory, insn: &Insn, pc: u64) -> Option<(Flow, bool)> {
        let site = Site { pc, retired: self.block.instructions };
        let lowered = self.builder.lower(insn);
        let stores = lowered.ops.iter().any(Op::may_store);
        self.block.code.end = insn.next_pc();
        self.block.instructions += 1;
        if let Some(planner) = &mut self.planner {
            self.block.nodes.extend(planner.weave(insn, lowered)?.into_iter().map(|action| Node { site, action }));
        } else if self.screen.as_mut().is_none_or(|screen| screen.guard(insn, lowered, memory)) {
            self.block.nodes.extend(lowered.ops.drain(..).map(|op| Node { site, action: Action::Op(op) }));
        } else {
            return None;
        }
        Some((lowered.flow, stores))
    }

    /// Adds an instruction, and says whether control can go on to the next.
    fn append(&mut self, memory: &Memory, insn: &Insn) -> bool {
        let (before, first_node) = (self.here(), self.block.nodes.len());
        let Some((flow, mut stores)) = self.lower(memory, insn, insn.pc) else {
            self.block.nodes.truncate(first_node);
            self.push(before, Action::Step);
            return false;
        };
        match flow {
            Flow::Next => {}
            Flow::Trap(trap) => {
                self.push(if trap == Trap::Syscall { self.here() } else { before }, Action::Trap(trap));
                return false;
            }
            Flow::Jump { test, target, kind, delay: Delay::None } => self.jump(test, target, kind),
            Flow::Jump { test, target, kind, delay } => {
                let Some(slot_stores) = self.delayed(memory, insn, (test, target, kind), delay) else {
                    self.block.nodes.truncate(first_node);
                    self.push(before, Action::Step);
                    return false;
                };
                stores |= slot_stores;
            }
        }
        let left = self.block.nodes[first_node..].last();
        if left.is_some_and(|node| matches!(node.action, Action::Jump { test: Test::ALWAYS, .. })) {
            return false;
        }
        if stores {
            self.push(self.here(), Action::Checkpoint);
        }
        true
    }

    /// Adds a branch's delay slot and then its jump, and says whether the slot stores. `None` if the slot does not
    /// simply run.
    fn delayed(&mut self, memory: &Memory, branch: &Insn, jump: (Test, Val, JumpKind), delay: Delay) -> Option<bool> {
        let (mut test, mut target, kind) = jump;
        let slot = fetch_for_block(self.builder.cpu(), memory, branch.next_pc())?;
        if delay == Delay::IfTaken {
            let annulled =
                test.constant().map_or(test.negated(), |taken| if taken { Test::NEVER } else { Test::ALWAYS });
            self.jump(annulled, Val::Imm(slot.next_pc()), JumpKind::Plain);
            if annulled == Test::ALWAYS {
                return Some(false);
            }
            test = Test::ALWAYS;
        }
        let (site, first_node) = (self.here(), self.block.nodes.len());
        let (Flow::Next, stores) = self.lower(memory, &slot, branch.pc)? else { return None };
        for (operand, held) in [&mut test.a, &mut test.b, &mut target].into_iter().zip(Reg::HELD) {
            let Val::Reg(reg) = *operand else { continue };
            let changes = |node: &Node| match &node.action {
                Action::Op(op) => matches!(op, Op::Helper(_)) || op.writes().is_some_and(|span| span.contains(reg)),
                _ => false,
            };
            if self.block.nodes[first_node..].iter().any(changes) {
                let action = Action::Op(Op::Move { dst: held, src: *operand });
                self.block.nodes.insert(first_node, Node { site, action });
                *operand = Val::Reg(held);
            }
        }
        self.jump(test, target, kind);
        Some(stores)
    }
}
