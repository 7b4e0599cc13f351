//! Counts every instruction under its call stack.
//!
//! The stack is followed through calls and returns. Where control arrives in another way, such as by a switch of
//! threads or goroutines, it is unwound afresh.

mod pprof;
mod tree;

use std::ops::ControlFlow;

use isasim_core::op::Flow;
use isasim_core::{Delay, Insn, JumpKind, Reg, Regs, Transfer, Trap, Val};
use isasim_engine::{Observer, Step};
use isasim_linux::Process;
use rustc_hash::FxHashMap;

use crate::unwind::Unwinder;
use tree::{Node, Tree};

/// No more frames than this are unwound.
const DEEPEST_UNWIND: usize = 256;
/// Calls that never return are not followed beyond this many.
const MOST_OPEN_CALLS: usize = 1 << 20;

struct OpenCall {
    returns_to: u64,
    /// The stack that the callee runs under.
    node: Node,
}

/// The observer behind `--profile`. It pauses the run when it needs [`attend`](Self::attend).
pub struct Profiler {
    /// Tells this program from one that `exec` has put in its place.
    program: *const u8,
    stack_pointer: Reg,
    unwinder: Unwinder,
    tree: Tree,
    counts: FxHashMap<(Node, u64), u64>,
    calls: Vec<OpenCall>,
    /// The program counter and stack pointer for which `calls` holds.
    expected: Option<(u64, u64)>,
    /// A jump whose delay slot is to run: what it is for, and whether it goes by a register.
    delayed: Option<(JumpKind, bool)>,
    /// Whether the stack pointer has been set from elsewhere since the last call or return.
    switched: bool,
}

fn identity(process: &Process) -> *const u8 {
    process.images()[0].file_bytes().as_ptr()
}

impl Profiler {
    pub fn new(process: &Process) -> Self {
        let cpu = process.machine().cpu();
        let stack_pointer = cpu.register(cpu.abi().stack_pointer).expect("a port has its stack pointer").slots()[0];
        let (unwinder, tree, counts, calls, expected, delayed, switched) = Default::default();
        Self { program: identity(process), stack_pointer, unwinder, tree, counts, calls, expected, delayed, switched }
    }

    fn place(&self, regs: &Regs) -> Option<(u64, u64)> {
        Some((regs.pc, regs[self.stack_pointer]))
    }

    /// Finds the call stack, if it has been lost. A new program starts a new profile.
    pub fn attend(&mut self, process: &Process) {
        if identity(process) != self.program {
            *self = Self::new(process);
        }
        let regs = &process.machine().regs;
        if self.place(regs) != self.expected {
            self.calls.clear();
            for frame in self.unwinder.backtrace(process, regs, DEEPEST_UNWIND)[1..].iter().rev() {
                self.open(frame.address(), frame.pc);
            }
            (self.expected, self.delayed, self.switched) = (self.place(regs), None, false);
        }
    }

    /// The profile in pprof's format, for the program that is called `name`.
    pub fn finish(mut self, process: &Process, name: &str) -> Vec<u8> {
        let mut counts: Vec<_> = self.counts.into_iter().collect();
        counts.sort_unstable();
        let mut profile = pprof::Profile::new(name);
        for ((node, pc), count) in counts {
            let stack = std::iter::once(pc).chain(self.tree.sites(node));
            profile.add(stack, count, |address| {
                let image = self.unwinder.image_at(process, address);
                let function = image.and_then(|image| image.symbolize(address)).map(|(symbol, _)| symbol.name);
                (function, image.and_then(|image| image.source_line(address)))
            });
        }
        profile.finish()
    }

    fn node(&self) -> Node {
        self.calls.last().map_or(Node::ROOT, |call| call.node)
    }

    fn open(&mut self, site: u64, returns_to: u64) {
        let node = self.tree.child(self.node(), site);
        self.calls.push(OpenCall { returns_to, node });
    }

    /// Follows a jump that has just taken effect, from before `next` to `target`. Says whether the stack is still known.
    fn follow(&mut self, (kind, by_register): (JumpKind, bool), next: u64, target: u64) -> bool {
        let returns = self.calls.last().is_some_and(|call| call.returns_to == target);
        match kind {
            // It only reads the program counter.
            JumpKind::Call if target == next => return true,
            JumpKind::Call => self.open(next.wrapping_sub(1), next),
            JumpKind::Plain if !by_register => return true,
            JumpKind::Plain if self.switched => return false,
            _ if returns => drop(self.calls.pop()),
            _ => return kind == JumpKind::Plain,
        }
        self.switched = false;
        self.calls.len() < MOST_OPEN_CALLS
    }
}

impl Observer for Profiler {
    fn before(&mut self, _: &Insn, regs: &Regs) -> ControlFlow<()> {
        if self.place(regs) == self.expected { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        if matches!(step.trap, None | Some(Trap::Syscall)) {
            *self.counts.entry((self.node(), step.insn.pc)).or_default() += 1;
        }
        if step.written.contains(self.stack_pointer) {
            let mut relative = false;
            step.lowered.ops.iter().for_each(|op| op.reads(|span| relative |= span.contains(self.stack_pointer)));
            self.switched |= !relative;
        }
        let mut jump = self.delayed.take().filter(|_| step.trap.is_none());
        if let Some(Transfer { target: Some(_), kind, delay }) = step.transfer {
            let own = Some((kind, matches!(step.lowered.flow, Flow::Jump { target: Val::Reg(_), .. })));
            if delay == Delay::None { jump = own } else { self.delayed = own }
        }
        let known = jump.is_none_or(|jump| self.follow(jump, step.insn.next_pc(), step.regs.pc));
        self.expected = self.place(step.regs).filter(|_| known);
        ControlFlow::Continue(())
    }
}
