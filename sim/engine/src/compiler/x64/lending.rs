//! Lends a host register to a slot that the next stretch of a block uses more than the register's own.
//!
//! Every register is back with its own slot wherever paths within the region meet.

use isasim_core::op::Op;
use isasim_core::{Reg, SlotSet, Val};

use super::operands::home;
use super::{Emitter, PINNED};
use crate::compiler::allocation::PINS;

/// How many nodes ahead uses are counted.
const REACH: usize = 28;

/// How often each slot is used from the current node on, within reach and before the next barrier.
pub(super) struct Uses {
    counts: Box<[u8; Reg::COUNT]>,
    /// The first node that is not counted.
    end: usize,
}

fn slots_of(op: &Op, mut visit: impl FnMut(Reg)) {
    op.operands(|val| val.reg().into_iter().for_each(&mut visit));
    op.writes().into_iter().for_each(|span| visit(span.first));
}

impl Uses {
    pub fn new() -> Self {
        Self { counts: Box::new([0; _]), end: 0 }
    }

    /// Moves on to a node. It is to be told of each in turn, and no count is left after a block's last.
    pub fn advance(&mut self, node: usize, emitted: &[Option<Op>], is_barrier: impl Fn(usize) -> bool) {
        match node.checked_sub(1) {
            None => self.end = 0,
            Some(last) if last < self.end => {
                emitted[last].iter().for_each(|op| slots_of(op, |slot| self.counts[slot.index()] -= 1));
            }
            Some(_) => self.end = node,
        }
        while self.end < emitted.len().min(node + REACH) && !is_barrier(self.end) {
            emitted[self.end].iter().for_each(|op| slots_of(op, |slot| self.counts[slot.index()] += 1));
            self.end += 1;
        }
    }

    fn of(&self, slot: Reg) -> u32 {
        self.counts[slot.index()].into()
    }
}

impl Emitter<'_> {
    /// Emits a move between a pin and the register file, after which what the last micro-op left is still there.
    fn move_aside(&mut self, emit: impl FnOnce(&mut Self)) {
        let leftover = self.leftover.filter(|leftover| self.a.follows(leftover.end));
        emit(self);
        self.leftover = leftover.map(|leftover| super::Leftover { end: self.a.here(), ..leftover });
    }

    /// Frees a host register. Its slot is stored if it has to be.
    fn vacate(&mut self, position: usize, dead: &SlotSet) {
        let is_dirty = self.at.dirty >> position & 1 != 0;
        if let Some(slot) = self.at.pins[position].take().filter(|&slot| is_dirty && !dead.contains(slot)) {
            self.move_aside(|e| e.a.store(home(slot), PINNED[position]));
        }
        self.at.dirty &= !(1 << position);
    }

    /// Finds registers for those of a micro-op's slots for which that saves accesses to memory. `dead` has the slots
    /// whose values are not needed before it.
    pub(super) fn lend(&mut self, op: &Op, dead: &SlotSet) {
        let mut wanted = [None; 6];
        let mut count = 0;
        slots_of(op, |slot| (wanted[count], count) = (Some(slot), count + 1));
        for slot in wanted.into_iter().flatten() {
            if self.uses.of(slot) < 2 || self.position(slot).is_some() || !self.allocation.can_pin(slot) {
                continue;
            }
            // Taking a register from its own slot costs a store now, or at least a load later.
            let cost = |position: usize| match self.at.pins[position] {
                None => 0,
                held if wanted.contains(&held) => u32::MAX - 1,
                Some(held) if self.allocation.pins[position] == Some(held) && !held.is_temporary() => {
                    self.uses.of(held) + 1 + u32::from(self.at.dirty >> position & 1)
                }
                Some(held) => self.uses.of(held),
            };
            // Its own register costs a slot less, as it would come back there anyway.
            let own = self.allocation.position(slot);
            let Some(position) = (0..PINS).min_by_key(|&at| (cost(at), own != Some(at))) else { continue };
            if cost(position) + 1 < self.uses.of(slot) {
                self.vacate(position, dead);
                let mut is_read = false;
                op.operands(|val| is_read |= *val == Val::Reg(slot));
                if is_read {
                    self.move_aside(|e| e.fetch(PINNED[position], Val::Reg(slot)));
                }
                self.at.pins[position] = Some(slot);
            }
        }
    }

    /// Gives each register back to its own slot.
    pub(super) fn take_back(&mut self, dead: &SlotSet) {
        let own = self.allocation.pins;
        let lent = std::array::from_fn::<_, PINS, _>(|position| self.at.pins[position] != own[position]);
        (0..PINS).filter(|&position| lent[position]).for_each(|position| self.vacate(position, dead));
        for position in (0..PINS).filter(|&position| lent[position]) {
            if let Some(slot) = own[position].filter(|&slot| !dead.contains(slot)) {
                self.move_aside(|e| e.a.load(PINNED[position], home(slot)));
            }
        }
        self.at.pins = own;
    }
}
