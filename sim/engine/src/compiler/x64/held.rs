//! The host's vector registers as a cache of the register file, within a block.
//!
//! Every result is stored as well, so a way out of the block owes the register file nothing.

use iced_x86::Code::*;
use isasim_core::lanes::V128;
use isasim_core::op::{Op, Span};
use isasim_core::{Reg, SlotSet, Val, Vector};

use super::Emitter;
use super::asm::*;
use super::operands::home;
use crate::block::Action;
use crate::compiler::region::Region;

/// The registers below this are scratch within a micro-op.
pub(super) const FIRST_HELD: u32 = 4;
pub(super) const HELD: usize = 12;

/// One of the registers that hold slots.
#[derive(Clone, Copy)]
pub(super) struct Holder(usize);

impl Holder {
    pub fn xmm(self) -> Operand {
        xmm(FIRST_HELD + self.0 as u32)
    }
}

pub(super) struct Held {
    /// What each register holds: a vector, or one slot in its low half.
    spans: [Option<Span>; HELD],
    /// When each was last used, by `clock`.
    used: [u32; HELD],
    clock: u32,
    /// The registers that this micro-op has left its result in, a bit each.
    results: u16,
    /// The slots that may just have been stored on their own. The host stalls if it loads two of them at once.
    halved: SlotSet,
    halved_at_start: SlotSet,
    constants: Vec<(Reg, u64)>,
}

fn span_of(vector: Vector) -> Span {
    Span { first: vector.low(), len: 2 }
}

impl Held {
    pub fn new(region: &Region) -> Self {
        let mut halved = SlotSet::default();
        for node in region.blocks.iter().flat_map(|block| &block.nodes) {
            match &node.action {
                // Floats come from callers too.
                Action::Op(Op::Float { .. } | Op::Helper(_)) => halved = SlotSet::ALL,
                Action::Op(op) => {
                    op.writes().filter(|span| span.len == 1).into_iter().for_each(|span| halved.insert(span.first))
                }
                _ => {}
            }
        }
        let (spans, used, halved_at_start) = ([None; HELD], [0; HELD], halved);
        Self { spans, used, clock: 0, results: 0, halved, halved_at_start, constants: Vec::new() }
    }

    /// For a place that control can reach in more than one way.
    pub fn forget(&mut self) {
        self.clobber();
        self.halved = self.halved_at_start;
        self.constants.clear();
    }

    /// For a call, which preserves no vector register.
    pub fn clobber(&mut self) {
        (self.spans, self.used) = ([None; HELD], [0; HELD]);
    }

    /// Brings the cache past a micro-op whose code has been made.
    pub fn pass(&mut self, op: &Op) {
        let results = std::mem::take(&mut self.results);
        if matches!(op, Op::Helper(_) | Op::EndIf) {
            return self.forget();
        }
        let Some(written) = op.writes() else { return };
        for (index, span) in self.spans.iter_mut().enumerate().filter(|(index, _)| results >> index & 1 == 0) {
            if span.take_if(|span| span.overlaps(written)).is_some() {
                self.used[index] = 0;
            }
        }
        let is_whole = written.len > 1 && results != 0;
        written.slots().for_each(|slot| if is_whole { self.halved.remove(slot) } else { self.halved.insert(slot) });
        self.constants.retain(|(slot, _)| !written.contains(*slot));
        match *op {
            Op::Move { dst, src: Val::Imm(value) } if dst.is_temporary() => self.constants.push((dst, value)),
            Op::Splat { lane, src: Val::Imm(value), .. } => {
                self.constants.extend(written.slots().zip(V128::splat(lane, value).0))
            }
            _ => {}
        }
    }

    pub fn constant(&self, vector: Vector) -> Option<V128> {
        let half = |slot| self.constants.iter().find(|(known, _)| *known == slot).map(|(_, value)| *value);
        Some(V128([half(vector.low())?, half(vector.high())?]))
    }

    fn is_halved(&self, vector: Vector) -> bool {
        span_of(vector).slots().any(|slot| self.halved.contains(slot))
    }

    fn touch(&mut self, index: usize) -> Holder {
        self.clock += 1;
        self.used[index] = self.clock;
        Holder(index)
    }

    /// A register whose low `len` slots are those from `first`.
    fn find(&mut self, first: Reg, len: usize) -> Option<Holder> {
        let index =
            self.spans.iter().position(|span| span.is_some_and(|span| span.first == first && span.len >= len))?;
        Some(self.touch(index))
    }

    /// The register that has been idle longest, and so is none of this micro-op's operands.
    pub fn spare(&mut self) -> Holder {
        let index = (0..HELD).min_by_key(|&index| self.used[index]).unwrap_or(0);
        self.spans[index] = None;
        self.touch(index)
    }

    pub fn hold_result(&mut self, holder: Holder, span: Span) {
        self.spans[holder.0] = Some(span);
        self.results |= 1 << holder.0;
    }

    pub fn now(&self) -> u32 {
        self.clock
    }

    /// The registers that have been used since `time`, with what they hold.
    pub fn used_since(&self, time: u32) -> Vec<(Holder, Span)> {
        (0..HELD)
            .filter(|&index| self.used[index] > time)
            .filter_map(|index| Some((Holder(index), self.spans[index]?)))
            .collect()
    }
}

impl Emitter<'_> {
    /// A constant in memory.
    pub(super) fn constant(&mut self, value: V128) -> Operand {
        absolute(self.links.constant(value))
    }

    /// The register that holds a vector. It must not be changed.
    pub(super) fn vector(&mut self, vector: Vector) -> Operand {
        if let Some(holder) = self.held.find(vector.low(), 2) {
            return holder.xmm();
        }
        let (low, holder) = (self.held.find(vector.low(), 1), self.held.spare());
        if let Some(value) = self.held.constant(vector) {
            let value = self.constant(value);
            self.a.emit(VEX_Vmovdqu_xmm_xmmm128, &[holder.xmm(), value]);
        } else if self.held.is_halved(vector) {
            if low.is_none() {
                self.a.emit(VEX_Vmovq_xmm_rm64, &[holder.xmm(), home(vector.low())]);
            }
            self.a.emit(VEX_Vmovhps_xmm_xmm_m64, &[holder.xmm(), low.unwrap_or(holder).xmm(), home(vector.high())]);
        } else {
            self.reload(holder, span_of(vector));
        }
        self.held.spans[holder.0] = Some(span_of(vector));
        holder.xmm()
    }

    /// A register whose low half is an operand: one that holds it, or else `scratch`. It must not be changed.
    pub(super) fn scalar(&mut self, val: Val, scratch: Operand) -> Operand {
        if let Some(holder) = val.reg().and_then(|reg| self.held.find(reg, 1)) {
            return holder.xmm();
        }
        let src = self.operand(val, 8, RAX);
        self.a.emit(VEX_Vmovq_xmm_rm64, &[scratch, src]);
        scratch
    }

    /// Stores a vector again if it was stored in halves, for a function that will load it whole.
    pub(super) fn store_whole(&mut self, vector: Vector) {
        if self.held.is_halved(vector) {
            let value = self.vector(vector);
            self.a.emit(VEX_Vmovdqu_xmmm128_xmm, &[home(vector.low()), value]);
            span_of(vector).slots().for_each(|slot| self.held.halved.remove(slot));
        }
    }

    pub(super) fn reload(&mut self, holder: Holder, span: Span) {
        let load = if span.len == 1 { VEX_Vmovq_xmm_rm64 } else { VEX_Vmovdqu_xmm_xmmm128 };
        self.a.emit(load, &[holder.xmm(), home(span.first)]);
    }

    pub(super) fn commit_vector(&mut self, dst: Vector, holder: Holder) {
        self.a.emit(VEX_Vmovdqu_xmmm128_xmm, &[home(dst.low()), holder.xmm()]);
        self.held.hold_result(holder, span_of(dst));
    }
}
