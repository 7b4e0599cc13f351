//! The interface through which a front end says what an instruction does.

mod arithmetic;
mod memory;
mod tidy;
mod vector;

use std::sync::Arc;

use crate::op::{Flow, Op};
use crate::{Context, Cpu, Delay, Illegal, Insn, JumpKind, Lowered, Reg, Support, Test, Trap, Val};

/// Collects the micro-ops of an instruction.
///
/// An operation returns a constant or a fresh temporary, which later writes to its operands do not change; a register
/// used as an operand is read where that operation stands. Constants are folded and needless temporaries removed, so
/// `let sum = b.add(x, y); b.set(z, sum)` is one micro-op.
///
/// Faults must be precise: do everything that can fault before the first [`set`](Self::set) of a register, and
/// [`probe`](Self::probe) before the first of several stores.
pub struct Builder {
    cpu: Cpu,
    observed: bool,
    keeps_notes: bool,
    pc: u64,
    next_pc: u64,
    lowered: Lowered,
    next_temporary: usize,
    /// How many conditional regions are open.
    depth: usize,
    /// Slots that this or an earlier instruction of the block set to a constant.
    constants: Vec<(Reg, u64)>,
}

impl Builder {
    /// A builder for blocks of instructions that nobody watches.
    pub fn new(cpu: Cpu) -> Self {
        Self {
            cpu,
            observed: false,
            keeps_notes: false,
            pc: 0,
            next_pc: 0,
            lowered: Lowered::default(),
            next_temporary: Reg::TEMPORARIES.start,
            depth: 0,
            constants: Vec::new(),
        }
    }

    /// A builder that takes each instruction alone, and keeps the writes that change nothing.
    pub fn traced(cpu: Cpu) -> Self {
        Self { observed: true, ..Self::new(cpu) }
    }

    /// The same, and it keeps [notes](Self::note).
    pub fn observed(cpu: Cpu) -> Self {
        Self { keeps_notes: true, ..Self::traced(cpu) }
    }

    /// Forgets what earlier instructions did, as control may reach the next one from elsewhere.
    pub fn start_block(&mut self) {
        self.constants.clear();
    }

    /// Lowers the next instruction of the block. One that this CPU cannot run becomes a trap.
    pub fn lower(&mut self, insn: &Insn) -> &mut Lowered {
        if self.observed {
            self.start_block();
        }
        (self.pc, self.next_pc) = (insn.pc, insn.next_pc());
        self.lowered.ops.clear();
        self.lowered.flow = Flow::Next;
        self.next_temporary = Reg::TEMPORARIES.start;
        let decoder = self.cpu.isa().decoder;
        let form = decoder.form(insn.form);
        match form.support {
            Support::Unimplemented => self.trap(Illegal::Unimplemented),
            _ if !self.cpu.supports(form.needs) => self.trap(Illegal::Needs(form.needs - self.cpu.features())),
            Support::Privileged => self.trap(Illegal::Privileged),
            Support::Implemented => decoder.lower(self, insn),
        }
        tidy::tidy(&mut self.lowered, self.observed);
        &mut self.lowered
    }

    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    /// The address of this instruction.
    pub fn pc(&self) -> u64 {
        self.pc
    }

    /// The address just past this instruction.
    pub fn next_pc(&self) -> u64 {
        self.next_pc
    }

    /// The value of an operand, if this block has made it a constant. Lazy flags use it: when the kind of the last
    /// flag-setting operation is known, a condition becomes a plain test of that operation's operands.
    pub fn known(&self, val: impl Into<Val>) -> Option<u64> {
        self.constant(val.into())
    }

    fn constant(&self, val: Val) -> Option<u64> {
        match val {
            Val::Imm(value) => Some(value),
            Val::Reg(reg) => self.constants.iter().find(|(known, _)| *known == reg).map(|(_, value)| *value),
        }
    }

    fn resolve(&self, val: Val) -> Val {
        self.constant(val).map_or(val, Val::Imm)
    }

    fn resolve_test(&self, test: Test) -> Test {
        let test = Test { a: self.resolve(test.a), b: self.resolve(test.b), ..test };
        match test.constant() {
            Some(true) => Test::ALWAYS,
            Some(false) => Test::NEVER,
            None => test.normalised(),
        }
    }

    fn push(&mut self, mut op: Op) {
        op.operands_mut(|val| *val = self.resolve(*val));
        match op.writes() {
            Some(span) => self.constants.retain(|(reg, _)| !span.contains(*reg)),
            None if matches!(op, Op::Helper(_)) => self.constants.clear(),
            None => {}
        }
        if let Op::Move { dst, src: Val::Imm(value) } = op
            && self.depth == 0
            && dst.index() < Reg::ISA_SLOTS
        {
            self.constants.push((dst, value));
        }
        self.lowered.ops.push(op);
    }

    fn temporaries(&mut self, count: usize) -> Reg {
        self.next_temporary += count;
        assert!(self.next_temporary <= Reg::TEMPORARIES.end, "a lowering this long belongs in a helper");
        Reg::new(self.next_temporary - count)
    }

    /// A slot for this instruction alone, for a helper's result or a value set in a conditional region.
    pub fn temporary(&mut self) -> Reg {
        self.temporaries(1)
    }

    /// Emits a micro-op whose result is a fresh temporary.
    fn define(&mut self, op: impl FnOnce(Reg) -> Op) -> Val {
        let dst = self.temporary();
        self.push(op(dst));
        Val::Reg(dst)
    }

    pub fn set(&mut self, dst: Reg, src: impl Into<Val>) {
        self.assign(dst, src.into());
    }

    fn assign(&mut self, dst: Reg, src: Val) {
        let src = self.resolve(src);
        let unchanged = !self.observed && self.resolve(Val::Reg(dst)) == src;
        if dst != Reg::ZERO && !unchanged {
            self.push(Op::Move { dst, src });
        }
    }

    /// The value that `src` has now, whatever is written to it later.
    pub fn copy(&mut self, src: impl Into<Val>) -> Val {
        match self.resolve(src.into()) {
            constant @ Val::Imm(_) => constant,
            src => self.define(|dst| Op::Move { dst, src }),
        }
    }

    /// Runs the micro-ops of `body` only if `test` holds. It may hold no jump.
    pub fn when(&mut self, test: Test, body: impl FnOnce(&mut Self)) {
        match self.resolve_test(test) {
            Test::ALWAYS => body(self),
            Test::NEVER => {}
            test => {
                self.push(Op::If(test));
                self.depth += 1;
                body(self);
                self.depth -= 1;
                self.push(Op::EndIf);
            }
        }
    }

    /// Calls `helper`, for what is rare or peculiar. It may read this instruction's temporaries.
    pub fn helper(&mut self, helper: impl Fn(&mut Context<'_>) -> Result<(), Trap> + Send + Sync + 'static) {
        self.push(Op::Helper(Arc::new(helper)));
    }

    /// Calls `note` only when the instruction is observed, to say what the manual leaves
    /// [undefined](Context::undefined) or [unpredictable](Context::unpredictable). It must change nothing.
    pub fn note(&mut self, note: impl Fn(&mut Context<'_>) + Send + Sync + 'static) {
        if self.keeps_notes {
            self.helper(move |cx| {
                note(cx);
                Ok(())
            });
        }
    }

    /// Ends the instruction with a trap, whatever else the lowering goes on to say.
    pub fn trap(&mut self, trap: impl Into<Trap>) {
        match trap.into() {
            Trap::Syscall => self.finish(Flow::Trap(Trap::Syscall)),
            trap => self.trap_if(Test::ALWAYS, trap),
        }
    }

    pub fn trap_if(&mut self, test: Test, trap: impl Into<Trap>) {
        let test = self.resolve_test(test);
        if test != Test::NEVER {
            self.push(Op::TrapIf { test, trap: trap.into() });
        }
    }

    fn finish(&mut self, flow: Flow) {
        assert!(self.depth == 0 && self.lowered.flow == Flow::Next, "an instruction has one way out");
        self.lowered.flow = flow;
    }

    /// Goes to `target`. Like every jump, it is the last thing that a lowering says.
    pub fn jump(&mut self, target: impl Into<Val>, kind: JumpKind) {
        self.transfer(Test::ALWAYS, target, kind, Delay::None);
    }

    /// Goes to `target` if `test` holds.
    pub fn branch(&mut self, test: Test, target: impl Into<Val>) {
        self.transfer(test, target, JumpKind::Plain, Delay::None);
    }

    /// The general jump. Its operands are read before any delay slot runs.
    pub fn transfer(&mut self, test: Test, target: impl Into<Val>, kind: JumpKind, delay: Delay) {
        self.finish(Flow::Jump { test: self.resolve_test(test), target: self.resolve(target.into()), kind, delay });
    }
}
