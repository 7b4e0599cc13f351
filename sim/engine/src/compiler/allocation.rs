//! Which slots own the host registers of a region, and where they must be loaded and stored.

use isasim_core::op::{Op, Span};
use isasim_core::{FloatOp, Reg, SlotSet};

use super::liveness::reads;
use super::region::Region;
use crate::block::Action;

/// How many host registers hold slots.
pub(super) const PINS: usize = 9;

/// A set of pinned slots, by their place in [`Allocation::pins`].
pub(super) type PinSet = u16;

pub(super) type Pins = [Option<Reg>; PINS];

pub(super) struct Allocation {
    pub pins: Pins,
    /// The pins that die with their instruction.
    temporaries: PinSet,
    unpinnable: SlotSet,
    /// For each block, the pins that may be newer than the register file when it starts.
    pub dirty: Vec<PinSet>,
    /// For each block, the pins that must be loaded when it starts. The dirty ones are among them.
    pub needed: Vec<PinSet>,
}

/// The slots that are better off in memory: parts of vectors, and floating-point values and state.
fn unpinnable(op: &Op, excluded: &mut SlotSet) {
    let mut exclude = |span: Span| span.slots().for_each(|slot| excluded.insert(slot));
    op.vector_operands(&mut exclude);
    op.writes().filter(|span| span.len > 1).into_iter().for_each(&mut exclude);
    if let Op::Float { float, .. } = op {
        let mut exclude_lasting = |span: Span| {
            if !span.first.is_temporary() {
                exclude(span);
            }
        };
        if !matches!(float.op, FloatOp::FromInt(_)) {
            op.reads(&mut exclude_lasting);
        }
        if !matches!(float.op, FloatOp::ToInt(_) | FloatOp::Compare { .. }) {
            op.writes().into_iter().for_each(exclude_lasting);
        }
    }
}

/// Picks the slots that are used most, counting a use in a loop many times. Gives also those that cannot be picked.
fn choose_pins(region: &Region) -> (Pins, SlotSet) {
    let nodes = || region.blocks.iter().flat_map(|block| &block.nodes);
    let starts: Vec<_> =
        region.blocks.iter().scan(0, |at, block| Some(std::mem::replace(at, *at + block.nodes.len()))).collect();
    let mut loop_ends = vec![0; starts.len()];
    for (position, node) in nodes().enumerate() {
        if let Some(head) = region.edge(node).filter(|&head| starts[head] <= position) {
            loop_ends[head] = position + 1;
        }
    }
    let loops: Vec<_> =
        starts.iter().zip(loop_ends).map(|(&start, end)| start..end).filter(|body| !body.is_empty()).collect();

    let (mut read, mut written, mut excluded) = ([0u32; Reg::COUNT], [0; Reg::COUNT], SlotSet::default());
    [Reg::FLOAT_CONTROL, Reg::FLOAT_LAST]
        .into_iter()
        .chain(Reg::FLOAT_LAST_OPERANDS)
        .for_each(|reg| excluded.insert(reg));
    let mut deferred = region
        .deferrals
        .iter()
        .zip(&starts)
        .flat_map(|(all, start)| all.iter().map(move |one| start + one.node))
        .peekable();
    for (position, node) in nodes().enumerate() {
        if deferred.next_if_eq(&position).is_some() {
            continue;
        }
        // The root is known to be hot.
        let depth = loops.iter().filter(|body| body.contains(&position)).count().min(3);
        let weight = 1 << (2 * depth + usize::from(position < region.blocks[0].nodes.len()));
        reads(node, |reg| read[reg.index()] += weight);
        if let Action::Op(op) = &node.action {
            op.writes().into_iter().for_each(|span| written[span.first.index()] += weight);
            unpinnable(op, &mut excluded);
        }
    }
    // Storing costs no more than moving, so a slot that is mostly written, as flags are, gains little.
    let weight = |reg: &Reg| 2 * read[reg.index()] + written[reg.index()].min(read[reg.index()]);
    let worthwhile = |reg: &Reg| weight(reg) > 4 && !excluded.contains(*reg);
    let mut candidates: Vec<_> = (0..Reg::COUNT).map(Reg::new).filter(worthwhile).collect();
    candidates.sort_by_key(|reg| std::cmp::Reverse(weight(reg)));
    (std::array::from_fn(|index| candidates.get(index).copied()), excluded)
}

/// A jump within the region, with the pins that its block has written by then.
struct Edge {
    from: usize,
    to: usize,
    written: PinSet,
}

impl Allocation {
    pub fn new(region: &Region) -> Self {
        let ((pins, unpinnable), none) = (choose_pins(region), vec![0; region.blocks.len()]);
        let mut allocation = Self { pins, temporaries: 0, unpinnable, dirty: none.clone(), needed: none };
        allocation.temporaries =
            pins.iter().flatten().filter(|reg| reg.is_temporary()).map(|&reg| allocation.pin_of(reg)).sum();
        let edges = allocation.scan(region);
        let Self { dirty, needed, .. } = &mut allocation;
        let grow = |set: &mut PinSet, more: PinSet| std::mem::replace(set, *set | more) != *set;
        while edges.iter().fold(false, |grew, edge| {
            let arriving = dirty[edge.from] | edge.written;
            let grew = grew | grow(&mut dirty[edge.to], arriving) | grow(&mut needed[edge.to], dirty[edge.to]);
            let expected = needed[edge.to] & !edge.written;
            grew | grow(&mut needed[edge.from], expected)
        }) {}
        allocation
    }

    /// Notes the pins that each block reads before it writes them, and lists the edges.
    fn scan(&mut self, region: &Region) -> Vec<Edge> {
        let mut edges = Vec::new();
        for (from, block) in region.blocks.iter().enumerate() {
            let (mut written, mut exposed, mut depth) = (0, 0, 0);
            for node in &block.nodes {
                reads(node, |reg| exposed |= self.pin_of(reg) & !written);
                match &node.action {
                    Action::Op(Op::If(_)) => depth += 1,
                    Action::Op(Op::EndIf) => depth -= 1,
                    Action::Op(op) => {
                        // A write that may be skipped leaves the old value, which must then be there.
                        exposed |= if depth > 0 { self.written_by(op) & !written } else { 0 };
                        written |= self.written_by(op);
                    }
                    _ => edges.extend(region.edge(node).map(|to| Edge {
                        from,
                        to,
                        written: written & !self.temporaries,
                    })),
                }
            }
            self.needed[from] = exposed & !self.temporaries;
        }
        edges
    }

    pub fn position(&self, reg: Reg) -> Option<usize> {
        self.pins.iter().position(|pin| *pin == Some(reg))
    }

    pub fn can_pin(&self, reg: Reg) -> bool {
        !self.unpinnable.contains(reg)
    }

    fn pin_of(&self, reg: Reg) -> PinSet {
        self.position(reg).map_or(0, |position| 1 << position)
    }

    fn written_by(&self, op: &Op) -> PinSet {
        op.writes().map_or(0, |span| self.pin_of(span.first))
    }
}
