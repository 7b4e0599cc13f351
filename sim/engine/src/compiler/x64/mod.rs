//! Generates x86-64 code for a region.
//!
//! `rax`, `rcx` and `rdx` are scratch within a micro-op. A guest call is a host call under the guest's return address,
//! so that the host predicts returns; that stack is dropped whenever generated code is left.

mod asm;
mod carry;
mod control;
mod float;
mod held;
mod integer;
mod lending;
mod memory;
mod operands;
mod outlook;
mod recipes;
mod routines;
mod vector;

use std::rc::Rc;

use asm::{Assembler, Cc, Gpr, Label, RAX};
use carry::Carry;
use float::Modes;
use held::Held;
use isasim_core::op::Op;
use isasim_core::{Cpu, Reg, SlotSet, Test, Val};
use lending::Uses;
use outlook::Outlook;
pub(super) use routines::Routines;

use super::Links;
use super::allocation::{Allocation, PINS, PinSet, Pins};
use super::facts::Facts;
use super::liveness::{dead_after, is_barrier};
use super::region::Region;
use super::runtime::Handover;
use super::words::{Unextended, spare_extensions};
use crate::block::Action;
use crate::simplify::dead_writes;

/// Points [`SLOT_BIAS`] bytes into the register file, so that 32 slots are within a one-byte displacement.
const SLOTS: Gpr = Gpr(3);
const SLOT_BIAS: i32 = 128;
/// How many more instructions may start, less the margin.
const FUEL: Gpr = Gpr(14);
const WINDOW: Gpr = Gpr(15);
/// Those that a host call preserves come first.
const PINNED: [Gpr; PINS] = [Gpr(5), Gpr(12), Gpr(13), Gpr(6), Gpr(7), Gpr(8), Gpr(9), Gpr(10), Gpr(11)];

/// Whether the host is an x86-64-v3 with carry-less multiplication.
pub(super) fn host_is_supported() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        let scalar = has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("movbe") && has!("popcnt");
        scalar && has!("avx2") && has!("fma") && has!("pclmulqdq")
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

fn host_has_sha() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("sha");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Where the emitter is, and what it owes the register file and the fuel there.
#[derive(Clone, Copy, Default)]
struct Position {
    block: usize,
    node: usize,
    /// The slots that the host's registers hold here.
    pins: Pins,
    dirty: PinSet,
    /// How many of the block's instructions have been taken from the fuel. Below zero, earlier blocks' are still owed.
    charged: i32,
}

/// What the last micro-op left in the host's scratch state, beside its result.
#[derive(Clone, Copy)]
struct Leftover {
    result: Reg,
    /// Where its code ended.
    end: u64,
    in_rax: bool,
    extra: Extra,
}

#[derive(Clone, Copy)]
enum Extra {
    Nothing,
    /// The host's condition under which a test holds.
    Truth(Test, Cc),
    /// The host's flags compare the operands of this test.
    Comparison(Test),
    /// `rax` has the product of these, of so many bytes.
    Product([Val; 2], u8),
    /// The host's carry flag is that of this sum, of so many bytes.
    Sum([Val; 3], u8),
}

/// The start of a block, and what the jumps to it so far agree on.
struct Start {
    label: Label,
    facts: Option<Facts>,
    /// How many instructions are still to be taken from the fuel. The first jump to the block decides.
    owed: Option<i32>,
}

type Stub<'a> = Box<dyn FnOnce(&mut Emitter<'a>) + 'a>;

struct Emitter<'a> {
    a: Assembler,
    cpu: Cpu,
    region: &'a Region,
    allocation: Allocation,
    routines: &'a Routines,
    links: &'a mut Links,
    handovers: &'a mut Vec<Handover>,
    at: Position,
    facts: Facts,
    held: Held,
    modes: Modes,
    leftover: Option<Leftover>,
    carry: Option<Carry>,
    /// Whether this micro-op's result is the host's carry flag.
    made_carry: bool,
    outlook: Outlook,
    uses: Uses,
    starts: Vec<Start>,
    /// For each block, its code for those who come from outside.
    entries: Vec<Option<u64>>,
    /// For each block so far.
    unextended: Vec<Unextended>,
    /// For each check of a page, the bytes past the checked address that rely on it.
    checks: Vec<std::ops::Range<u64>>,
    /// The ends of the open conditional regions, with the facts that hold if they are skipped.
    conditionals: Vec<(Label, Facts)>,
    /// Code that seldom runs, which goes after the blocks.
    stubs: Vec<(Label, Position, Stub<'a>)>,
}

/// The code of a region, and the guest and host addresses of its entries.
pub(super) fn generate(
    cpu: Cpu,
    region: &Region,
    routines: &Routines,
    links: &mut Links,
    handovers: &mut Vec<Handover>,
) -> (Vec<u8>, Vec<(u64, u64)>) {
    let mut a = Assembler::new(links.arena.cursor());
    let start = |block| Start { label: a.label(), facts: None, owed: region.is_entry(block).then_some(0) };
    let starts = (0..region.blocks.len()).map(start).collect();
    let mut emitter = Emitter {
        a,
        cpu,
        region,
        allocation: Allocation::new(region),
        routines,
        links,
        handovers,
        at: Position::default(),
        facts: Facts::default(),
        held: Held::new(region),
        modes: Modes::Unknown,
        leftover: None,
        carry: None,
        made_carry: false,
        outlook: Outlook::default(),
        uses: Uses::new(),
        starts,
        entries: vec![None; region.blocks.len()],
        unextended: Vec::new(),
        checks: Vec::new(),
        conditionals: Vec::new(),
        stubs: Vec::new(),
    };
    emitter.entry(0, true);
    (0..region.blocks.len()).for_each(|block| emitter.block(block));
    for block in 0..region.blocks.len() {
        if region.is_entry(block) && emitter.entries[block].is_none() {
            emitter.entry(block, false);
        }
    }
    while let Some((label, at, stub)) = emitter.stubs.pop() {
        emitter.a.bind(label);
        emitter.at = at;
        stub(&mut emitter);
    }
    let entries = region.blocks.iter().zip(emitter.entries).filter_map(|(block, code)| Some((block.code.start, code?)));
    (emitter.a.finish(), entries.collect())
}

/// For each node of a block, the micro-op that its code is made from, unless it needs none or is no micro-op.
fn emitted_ops(region: &Region, block: usize, sure: &[bool]) -> Vec<Option<Op>> {
    let nodes = &region.blocks[block].nodes;
    let mut emitted: Vec<_> =
        nodes.iter().map(|node| if let Action::Op(op) = &node.action { Some(op.clone()) } else { None }).collect();
    let deferred = region.deferrals[block].iter().map(|deferral| deferral.node);
    dead_writes(nodes, Some(sure)).into_iter().chain(deferred).for_each(|index| emitted[index] = None);
    emitted
}

impl<'a> Emitter<'a> {
    fn block(&mut self, block: usize) {
        let start = &mut self.starts[block];
        let (pins, dirty) = (self.allocation.pins, self.allocation.dirty[block]);
        self.at = Position { block, node: 0, pins, dirty, charged: -*start.owed.get_or_insert(0) };
        self.facts = start.facts.take().filter(|_| !self.region.is_entry(block)).unwrap_or_default();
        self.a.bind(start.label);
        self.held.forget();
        self.modes = Modes::Unknown;
        if self.region.is_loop_head[block] {
            self.check_fuel(self.region.blocks[block].code.start, self.at.dirty);
        }
        let (region, nodes) = (self.region, &self.region.blocks[block].nodes);
        let sure = memory::sure_nodes(nodes, self.facts.clone());
        let (mut emitted, dead) = (emitted_ops(region, block, &sure), dead_after(nodes, &sure));
        self.unextended.push(spare_extensions(nodes, &sure, &mut emitted));
        let nothing_dead = SlotSet::default();
        for (index, node) in nodes.iter().enumerate() {
            self.at.node = index;
            self.uses.advance(index, &emitted, |index| is_barrier(region, &nodes[index]));
            let (stubs, dead_before) =
                (self.stubs.len(), index.checked_sub(1).map_or(&nothing_dead, |last| &dead[last]));
            if is_barrier(region, node) {
                self.take_back(dead_before);
            }
            match node.action {
                Action::Op(ref original) => {
                    if let Some(op) = &emitted[index] {
                        if self.conditionals.is_empty() && !is_barrier(region, node) {
                            self.lend(op, dead_before);
                        }
                        self.outlook = Outlook::after(index, nodes, &emitted, &dead);
                        self.emit(op);
                    } else {
                        self.forget_carry_in(original);
                    }
                    self.facts.pass(original);
                }
                Action::Jump { test, target, kind } => self.jump(node, test, target, kind),
                Action::Trap(_) | Action::Step => self.hand_over(false),
                Action::Checkpoint => {}
                Action::Tape(_) => unreachable!("a block that makes a tape is never compiled"),
            }
            assert!(!sure[index] || self.stubs.len() == stubs, "a covered access has no way out");
        }
    }

    fn op(&mut self, op: &Op) {
        match *op {
            Op::Move { dst, src } => self.copy(dst, src),
            Op::Unary { op, width, dst, a } => self.unary(op, width, dst, a),
            Op::Binary { op, width, dst, a, b } => self.binary(op, width, dst, a, b),
            Op::AddScaled { dst, a, b, shift } => self.add_scaled(dst, a, b, shift),
            Op::AddWithCarry { part, width, dst, args } => self.add_with_carry(part, width, dst, args),
            Op::Extract { dst, a, bits, signed } => self.extract(dst, a, bits, signed),
            Op::Insert { dst, base, field, bits } => self.insert(dst, base, field, bits),
            Op::Compare { dst, test } => self.compare(dst, test),
            Op::Order { dst, less, results } => self.order(dst, less, results),
            Op::Select { dst, test, then, otherwise } => self.select(dst, test, then, otherwise),
            Op::Pure { function, dst, args } => self.pure(function, dst, args),
            Op::Load { mem, endian, dst, address } => self.load(mem, endian, dst, address),
            Op::Store { mem, endian, src, address } => self.store(mem, endian, src, address),
            Op::LoadPartial { partial, dst, old, address } => self.load_partial(partial, dst, old, address),
            Op::StorePartial { partial, src, address } => self.store_partial(partial, src, address),
            Op::LoadVector { size, endian, dst, address } => self.load_vector(size, endian, dst, address),
            Op::StoreVector { size, endian, src, address } => self.store_vector(size, endian, src, address),
            Op::Probe { access, size, alignment, address } => self.probe(access, size, alignment, address),
            Op::Float { float, dst, args } => self.float(float, dst, args),
            Op::MoveVector { dst, src } => self.copy_vector(dst, src),
            Op::Splat { lane, dst, src } => self.splat(lane, dst, src),
            Op::Lanes { kernel, name, dst, args } => self.lanes(kernel, name, dst, args),
            Op::Helper(_) => self.helper(),
            Op::TrapIf { test, .. } => {
                let (traps, stub) = (self.test(test), self.bail_out());
                self.a.jump_if(traps, stub);
            }
            Op::If(test) => {
                let (holds, end) = (self.test(test), self.a.label());
                self.a.jump_if(holds.negated(), end);
                self.conditionals.push((end, self.facts.clone()));
            }
            Op::EndIf => {
                let (end, skipped) = self.conditionals.pop().expect("regions nest");
                self.a.bind(end);
                self.facts.meet(&skipped);
            }
        }
    }

    /// Emits a micro-op, and notes what it has changed.
    fn emit(&mut self, op: &Op) {
        self.op(op);
        let position = op.writes().and_then(|span| self.position(span.first));
        self.at.dirty |= position.map_or(0, |position| 1 << position);
        self.pass_carry(op);
        self.held.pass(op);
        self.modes = self.modes.after(op);
    }

    /// The nodes that are still to be run if the block is left here.
    fn deferred(&self) -> impl Iterator<Item = usize> + use<'a> {
        let (deferrals, here) = (&self.region.deferrals[self.at.block], self.at.node);
        deferrals.iter().filter(move |deferral| deferral.is_owed_at(here)).map(|deferral| deferral.node)
    }

    fn emit_deferred(&mut self) {
        self.outlook = Outlook::default();
        for node in self.deferred() {
            if let Action::Op(op) = &self.region.blocks[self.at.block].nodes[node].action {
                self.emit(op);
            }
        }
    }

    /// The label of code that is made later, out of the way, as if from here.
    fn stub(&mut self, body: impl FnOnce(&mut Self) + 'a) -> Label {
        let label = self.a.label();
        self.stubs.push((label, self.at, Box::new(body)));
        label
    }

    /// Has the core's evaluator run this node, and unless generated code `resumes`, the rest of the block.
    fn hand_over(&mut self, resumes: bool) {
        self.hand_over_by(self.routines.hand_over, self.at.pins, resumes);
        self.held.clobber();
    }

    /// Helpers can be hot, so the pins are moved here rather than by the runtime.
    fn helper(&mut self) {
        self.store_all_pins(self.at.dirty);
        self.hand_over_by(self.routines.hand_over, [None; PINS], true);
        self.load_pins(PinSet::MAX);
    }

    fn hand_over_by(&mut self, routine: u64, pins: Pins, resumes: bool) {
        let Position { block, node, dirty, charged, .. } = self.at;
        let deferred = self.deferred().map(|node| node as u16).collect();
        let listed = self.unextended[block].iter().find(|(index, _)| *index == node);
        let unextended = listed.map(|(_, slots)| slots.clone()).unwrap_or_default();
        let block = Rc::clone(&self.region.blocks[block]);
        self.a.constant(RAX, self.handovers.len() as u64);
        self.a.call(routine);
        self.handovers.push(Handover { block, pins, unextended, deferred, node: node as u16, dirty, charged, resumes });
    }

    /// A stub that leaves the rest of the block to the evaluator.
    fn bail_out(&mut self) -> Label {
        self.stub(|e| e.hand_over(false))
    }

    /// Emits the quick path of this node. It may jump to the label that it is given, before it has written anything,
    /// to have the evaluator do the node instead.
    fn with_fallback(&mut self, quick: impl FnOnce(&mut Self, Label)) {
        let (slow, done, start) = (self.a.label(), self.a.label(), self.held.now());
        quick(self, slow);
        self.a.bind(done);
        let unsure = self.held.used_since(start);
        let stub = move |e: &mut Self| {
            e.hand_over_by(e.routines.hand_over_keeping_vectors, e.at.pins, true);
            unsure.into_iter().for_each(|(holder, span)| e.reload(holder, span));
            e.a.jump(done);
        };
        self.stubs.push((slow, self.at, Box::new(stub)));
    }
}
