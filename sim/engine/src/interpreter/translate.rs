//! Turns a block's nodes into cells.

use std::cell::Cell as Shared;
use std::rc::Rc;

use isasim_core::op::Op;
use isasim_core::{Cond, Cpu, Reg, Test, Val};

use super::cell::{Cell, Handler, Place, Slot, Slow, Word, evaluate, handler};
use super::common::{self, Form};
use super::entry::Entries;
use super::{control, float, integer, memory, tape, vector};
use crate::block::{Action, Block, Exit};

/// The cells of a block, with what they point at.
pub(super) struct Translation {
    cells: Box<[Shared<Cell>]>,
    _slow_paths: Vec<Rc<Slow>>,
    /// The index of the cell after each checkpoint.
    checkpoints: Box<[(usize, Place)]>,
}

impl Translation {
    pub fn cells(&self) -> &[Shared<Cell>] {
        &self.cells
    }

    /// Makes the block leave at its next checkpoint.
    pub fn arm_checkpoints(&self) {
        for &(index, place) in self.checkpoints.iter().rev() {
            let leave = handler!(|s| s.leave(s.place(), Exit::Continue));
            self.cells[index].set(Cell { aux: Word { place }, ..Cell::new(leave) });
        }
    }
}

pub(super) struct Translator {
    pub cpu: Cpu,
    /// The place of the node that is being translated.
    pub place: Place,
    cells: Vec<Cell>,
    /// The common form of each cell that has one.
    forms: Vec<Option<Form>>,
    slow_paths: Vec<Rc<Slow>>,
    checkpoints: Vec<(usize, Place)>,
    /// The indexes of the cells that skip the open conditional regions.
    open_regions: Vec<usize>,
    scratch_used: usize,
}

impl Translator {
    pub fn new(cpu: Cpu) -> Self {
        Self {
            cpu,
            place: Place::new(0, 0),
            cells: Vec::new(),
            forms: Vec::new(),
            slow_paths: Vec::new(),
            checkpoints: Vec::new(),
            open_regions: Vec::new(),
            scratch_used: 0,
        }
    }

    pub fn translate(&mut self, block: &Block, entries: &mut Entries) -> Translation {
        // For each checkpoint, the first cell since the one before that may write memory.
        let (mut first_writers, mut writer) = (Vec::new(), None);
        for node in &block.nodes {
            let unretired = block.instructions - node.site.retired;
            (self.place, self.scratch_used) = (Place::new(node.site.pc, unretired), 0);
            match node.action {
                Action::Op(ref op) => {
                    self.op(op);
                    if op.may_store() {
                        writer = writer.or(Some(self.cells.len() - 1));
                    }
                }
                Action::Jump { test, target, .. } => control::jump(self, test, target, unretired, entries),
                Action::Trap(trap) => control::trap(self, trap),
                Action::Checkpoint => {
                    self.checkpoints.push((self.cells.len(), self.place));
                    first_writers.push(writer.take());
                }
                Action::Step => self.leave(handler!(|s| s.leave(s.place(), Exit::Step))),
                Action::Tape(item) => tape::item(self, item),
            }
        }
        // Any cell may be the first to run, after a skip or a slow path. A run passes a checkpoint only if it has every
        // store that could arm it, since such a store's slow path ends the run.
        let mut checkpoints = self.checkpoints.iter().map(|&(index, _)| index).zip(first_writers).peekable();
        for (index, cell) in self.cells.iter_mut().enumerate() {
            while checkpoints.next_if(|&(checkpoint, _)| checkpoint <= index).is_some() {}
            let has_store = |end: usize| self.forms[index..end].iter().flatten().any(|form| form.stores());
            let end = match checkpoints.peek() {
                Some(&(end, writer)) if end < index + 3 && !(writer >= Some(index) && has_store(end)) => end,
                _ => self.forms.len(),
            };
            cell.handler = common::handler_for(&self.forms[index..end]).unwrap_or(cell.handler);
        }
        self.forms.clear();
        Translation {
            cells: self.cells.drain(..).map(Shared::new).collect(),
            _slow_paths: std::mem::take(&mut self.slow_paths),
            checkpoints: self.checkpoints.drain(..).collect(),
        }
    }

    fn op(&mut self, op: &Op) {
        match *op {
            Op::Move { dst, src } => integer::copy(self, dst, src),
            Op::Unary { op, width, dst, a } => integer::unary(self, op, width, dst, a),
            Op::Binary { op, width, dst, a, b } => integer::binary(self, op, width, dst, a, b),
            Op::AddScaled { dst, a, b, shift } => integer::add_scaled(self, dst, a, b, shift),
            Op::AddWithCarry { part, width, dst, args } => integer::add_with_carry(self, part, width, dst, args),
            Op::Extract { dst, a, bits, signed } => integer::extract(self, dst, a, bits, signed),
            Op::Insert { dst, base, field, bits } => integer::insert(self, dst, base, field, bits),
            Op::Compare { dst, test } => integer::compare(self, dst, test),
            Op::Order { dst, less, results } => integer::order(self, dst, less, results),
            Op::Select { dst, test, then, otherwise } => integer::select(self, dst, test, then, otherwise),
            Op::Pure { function, dst, args } => integer::pure(self, function, dst, args),
            Op::Load { mem, endian, dst, address } => memory::load(self, mem, endian, dst, address),
            Op::Store { mem, endian, src, address } => memory::store(self, mem, endian, src, address),
            Op::LoadPartial { partial, dst, old, address } => {
                memory::load_partial(self, op, partial, dst, old, address)
            }
            Op::StorePartial { partial, src, address } => memory::store_partial(self, op, partial, src, address),
            Op::LoadVector { size, endian, dst, address } => memory::load_vector(self, op, size, endian, dst, address),
            Op::StoreVector { size, endian, src, address } => {
                memory::store_vector(self, op, size, endian, src, address)
            }
            Op::Probe { access, size, alignment, address } => memory::probe(self, op, access, size, alignment, address),
            Op::Float { float, dst, args } => float::float(self, op, float, dst, args),
            Op::MoveVector { dst, src } => vector::copy(self, dst, src),
            Op::Splat { lane, dst, src } => vector::splat(self, lane, dst, src),
            Op::Lanes { kernel, dst, args, .. } => vector::lanes(self, kernel, dst, args),
            Op::Helper(_) => self.evaluated(op),
            Op::TrapIf { test, .. } => control::trap_if(self, op, test),
            Op::If(test) => {
                control::skip_unless(self, test, 0);
                self.open_regions.push(self.cells.len() - 1);
            }
            Op::EndIf => {
                let skip = self.open_regions.pop().expect("regions nest");
                self.cells[skip] = self.cells[skip].with_count(self.cells.len() - skip - 1);
            }
        }
    }

    pub fn push(&mut self, cell: Cell) {
        self.cells.push(cell);
        self.forms.push(None);
    }

    pub fn push_common(&mut self, (form, cell): (Form, Cell)) {
        self.cells.push(cell);
        self.forms.push(Some(form));
    }

    /// Adds a cell that needs nothing but its place.
    pub fn leave(&mut self, handler: Handler) {
        self.push(Cell { aux: Word { place: self.place }, ..Cell::new(handler) });
    }

    /// The word by which a cell can fall back on the core's evaluator.
    pub fn slow_path(&mut self, op: &Op) -> Word {
        let slow = Rc::new(Slow { op: op.clone(), place: self.place });
        let word = Word { slow: Rc::as_ptr(&slow) };
        self.slow_paths.push(slow);
        word
    }

    /// Adds a cell that leaves all of `op` to the core's evaluator.
    pub fn evaluated(&mut self, op: &Op) {
        let aux = self.slow_path(op);
        self.push(Cell { aux, ..Cell::new(evaluate) });
    }

    pub fn scratch(&mut self) -> Reg {
        self.scratch_used += 1;
        Reg::SCRATCH[self.scratch_used - 1]
    }

    /// The slot of an operand. A constant is put in a scratch slot first.
    pub fn slot(&mut self, val: Val) -> Slot {
        Slot::of(match val {
            Val::Reg(reg) => reg,
            Val::Imm(0) => Reg::ZERO,
            Val::Imm(_) => {
                let scratch = self.scratch();
                integer::copy(self, scratch, val);
                scratch
            }
        })
    }

    /// A cell with two operands, of which the second may be a constant.
    pub fn two_operands(&mut self, handler: Handler, a: Val, b: Val) -> Cell {
        let cell = Cell { a: self.slot(a), ..Cell::new(handler) };
        match b {
            Val::Reg(b) => Cell { b: Slot::of(b), ..cell },
            Val::Imm(number) => Cell { imm: Word { number }, ..cell },
        }
    }

    /// A slot that is not zero exactly if `test` holds.
    pub fn truth(&mut self, test: Test) -> Slot {
        if let Test { cond: Cond::Ne, narrow: false, a, b: Val::Imm(0) } = test {
            return self.slot(a);
        }
        let scratch = self.scratch();
        integer::compare(self, scratch, test);
        Slot::of(scratch)
    }
}

/// Makes a handler for a [`Test`] whose operands are laid out by [`Translator::two_operands`].
macro_rules! test_handler {
    ($test:expr, |$state:ident, $holds:ident| $body:expr) => {{
        use isasim_core::Cond::{self, *};
        use $crate::interpreter::cell::{handler, specialise};
        specialise!(COND: Cond = $test.cond, [Eq, Ne, LtS, GeS, LeS, GtS, LtU, GeU, LeU, GtU, NoBits, AnyBits, SumOverflows, SumFits] =>
            specialise!(NARROW: bool = $test.narrow =>
                specialise!(IMM: bool = matches!($test.b, isasim_core::Val::Imm(_)) => handler!(|$state| {
                    let $holds = COND.holds(NARROW, $state.a(), $state.b_or_imm(IMM));
                    $body
                }))))
    }};
}
pub(super) use test_handler;
