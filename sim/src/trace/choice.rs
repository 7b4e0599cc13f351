//! Which instructions a trace records.

use std::ops::Range;

use isasim_core::{Delay, Insn};

/// Which instructions a trace records: those that meet every condition given.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TraceFilter {
    /// The functions to record, unless it is empty.
    pub symbols: Vec<String>,
    /// Whether what those functions call is recorded too.
    pub callees: bool,
    pub addresses: Option<Range<u64>>,
    /// By instruction number, where the first after the trace starts is zero.
    pub window: Option<Range<u64>>,
}

/// What a filter goes by, of an instruction that has run.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub pc: u64,
    /// Whether it lies in one of the functions to record.
    pub chosen: bool,
    /// Where it comes back to, if it was a call.
    pub returns_to: Option<u64>,
}

pub(super) fn return_address(call: &Insn, delay: Delay) -> u64 {
    call.next_pc() + if delay == Delay::None { 0 } else { call.bytes().len() as u64 }
}

pub(super) struct Choice {
    pub filter: TraceFilter,
    /// The thread and return address of each open call that a chosen function has made.
    pub calls: Vec<(u32, u64)>,
}

impl Choice {
    /// Whether an instruction is recorded. It is to be asked about each in turn.
    #[inline]
    pub fn takes(&mut self, candidate: &Candidate, number: u64, thread: u32) -> bool {
        if candidate.chosen && self.filter.callees {
            self.follow_calls(candidate, thread);
        }
        let within = |range: &Option<Range<u64>>, value| range.as_ref().is_none_or(|range| range.contains(&value));
        (candidate.chosen || self.calls.iter().any(|call| call.0 == thread))
            && within(&self.filter.addresses, candidate.pc)
            && within(&self.filter.window, number)
    }

    /// Notes the calls that a chosen function makes, and its being returned to.
    fn follow_calls(&mut self, candidate: &Candidate, thread: u32) {
        /// Goroutines do not return in the order of their calls, so this many are looked through.
        const REACH: usize = 16;
        const MAX_OPEN: usize = 1 << 20;
        if let Some(back) = self.calls.iter().rev().take(REACH).position(|call| call.1 == candidate.pc) {
            self.calls.remove(self.calls.len() - 1 - back);
        }
        if self.calls.len() < MAX_OPEN {
            self.calls.extend(candidate.returns_to.map(|address| (thread, address)));
        }
    }
}
