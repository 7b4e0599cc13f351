//! Runs the cases of one kernel on one CPU, and keeps the smallest of those that show each fault.

use std::collections::BTreeMap;

use super::bench::{Bench, LONGEST_REVIEW};
use super::builtin::Builtin;
use super::case::Case;
use super::coverage::{FIRST_LOOK, News, Scope};
use super::kernel::needle_limit;
use super::sweep::{self, Effort};
use super::watch::{Event, Key};
use super::{Sweep, custom};
use crate::{Error, FindingKind};

/// A sweep ends when its failures have cost as much as this many instructions.
const MOST_WASTED: u64 = 20_000_000;
/// Longer cases cost too much to be tried on every CPU.
const LONGEST_WITNESS: u64 = 1 << 16;
/// So many faults of one kind are reported for a kernel.
const MOST_OF_A_KIND: usize = 3;

/// Why a sweep ends early.
pub(super) enum Stop {
    GaveUp,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// The smallest case that has shown a fault.
pub(super) struct Smallest {
    pub case: Case,
    pub event: Event,
    /// How many cases have shown it.
    pub count: u64,
    /// How many cases came before this one.
    order: u64,
}

pub(super) struct Trial<'a> {
    pub bench: Bench<'a>,
    pub needle_limit: u64,
    /// The constants that the kernel has compared its length with, for the sweep to take.
    pub thresholds: Vec<u64>,
    /// The work so far, in instructions.
    pub spent: u64,
    /// The first byte that the last case had to read, and did not.
    pub unread: Option<u64>,
    /// In a sweep, the length at which the sieve is next started afresh. Otherwise every case is seen whole.
    sieve_from: Option<u64>,
    /// The most that a case has done anew.
    news: News,
    scope: Scope,
    faults: BTreeMap<Key, Smallest>,
    sweep: Sweep,
}

impl<'a> Trial<'a> {
    pub fn new(bench: Bench<'a>) -> Self {
        let guest = bench.guest();
        let is_index = bench.kernel.contract.builtin() == Some(Builtin::GoIndex);
        Self {
            needle_limit: if is_index { needle_limit(guest, &bench.kernel.symbol) } else { u64::MAX },
            scope: Scope::new(guest.image(), &bench.callee.function),
            sweep: Sweep { cpu: guest.machine().cpu().spec().into(), cases: 0, is_complete: true, costs: Vec::new() },
            bench,
            thresholds: Vec::new(),
            spent: 0,
            unread: None,
            news: News::Nothing,
            sieve_from: None,
            faults: BTreeMap::new(),
        }
    }

    /// Runs a case, unless the function's types rule it out.
    pub fn run(&mut self, case: &Case) -> Result<(), Stop> {
        self.unread = None;
        if !self.bench.kernel.bindings[0].admits(case)
            || case.spans.get(1).is_some_and(|needle| needle.len > self.needle_limit)
        {
            return Ok(());
        }
        self.record(case)?;
        let seen = &self.bench.seen;
        let is_in_order = seen.events.iter().all(|event| event.key.is_note);
        let unread = (case.scans && is_in_order).then(|| self.bench.sieve.unread(case.spans[0].len)).flatten();
        if self.sieve_from.is_some() && seen.overshoot.iter().any(|overshoot| *overshoot != [0; 2]) {
            self.push_to_edges(case, &seen.overshoot.clone())?;
        }
        self.unread = unread;
        Ok(())
    }

    /// After a read outside a buffer, runs the case with that buffer as near to the unmapped page as its alignment
    /// allows, if the same read would then reach it.
    fn push_to_edges(&mut self, case: &Case, overshoot: &[[u64; 2]]) -> Result<(), Stop> {
        for (index, (buffer, &[before, after])) in case.buffers.iter().zip(overshoot).enumerate() {
            let slack = buffer.room() - buffer.at - buffer.len;
            let places = [16, 64].into_iter().flat_map(|alignment| {
                let start = (buffer.at % alignment < before).then_some(buffer.at % alignment);
                start.into_iter().chain((slack % alignment < after).then_some(buffer.at + slack - slack % alignment))
            });
            let mut tried = vec![buffer.at];
            for at in places {
                if !tried.contains(&at) {
                    tried.push(at);
                    let mut moved = Case { typical: false, ..case.clone() };
                    moved.buffers[index].at = at;
                    self.record(&moved)?;
                }
            }
        }
        Ok(())
    }

    /// Gives a case's instruction count, and what it has done anew.
    fn attempt(&mut self, case: &Case, is_seen_whole: bool) -> Result<(u64, News), Error> {
        let instructions = self.bench.attempt(case, 0..self.bench.junk.len(), None, is_seen_whole)?;
        let Bench { kernel, site, .. } = &mut self.bench;
        Ok((instructions, kernel.coverage.take_news(&self.scope, site.guest.image(), &mut self.thresholds)))
    }

    fn record(&mut self, case: &Case) -> Result<(), Stop> {
        // With the first length that stands out, each instruction is seen again for what it compares that with.
        if self.sieve_from.is_some_and(|from| case.length >= from) {
            self.sieve_from = Some(if case.length < FIRST_LOOK { FIRST_LOOK } else { u64::MAX });
            self.bench.start_sieve();
        }
        let (instructions, news) = self.attempt(case, self.sieve_from.is_none())?;
        let is_witness = news > News::Nothing && case.length <= LONGEST_WITNESS && self.bench.has_returned;
        self.news = self.news.max(news);
        if self.sieve_from.is_some()
            && if self.bench.has_returned { is_witness } else { instructions <= LONGEST_REVIEW }
        {
            self.attempt(case, true)?;
        }
        let Bench { kernel, seen, offences, has_returned, .. } = &mut self.bench;
        kernel.witnesses.extend((is_witness && kernel.verdict.sweeps.is_empty()).then(|| case.clone()));
        seen.events.append(offences);
        for event in &seen.events {
            let smallest =
                |count| Smallest { case: case.clone(), event: event.clone(), count, order: self.sweep.cases };
            let known = self.faults.entry(event.key).or_insert_with(|| smallest(0));
            known.count += 1;
            if case.length < known.case.length {
                *known = smallest(known.count);
            }
        }
        if case.typical && *has_returned {
            self.sweep.costs.push((case.length, instructions));
        }
        self.sweep.cases += 1;
        // Making and judging a case takes time too.
        self.spent += instructions + 200 + case.buffers.iter().map(|buffer| buffer.len / 32).sum::<u64>();
        if self.bench.wasted > MOST_WASTED { Err(Stop::GaveUp) } else { Ok(()) }
    }

    /// Turns giving up into an answer: whether `work` got to its end.
    fn finishes(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Stop>) -> Result<bool, Error> {
        match work(self) {
            Err(Stop::Failed(error)) => Err(error),
            result => Ok(result.is_ok()),
        }
    }

    /// Whether a few short cases return with the right results.
    pub fn sample(mut self, builtin: Builtin) -> Result<bool, Error> {
        // One case that does not return is answer enough.
        self.bench.wasted = MOST_WASTED;
        let is_finished = self.finishes(|trial| sweep::sample(trial, builtin))?;
        Ok(is_finished
            && !self.sweep.costs.is_empty()
            && self.faults.keys().all(|key| key.kind != FindingKind::WrongResult))
    }

    /// Whether the kernel does anything on this CPU that it has not done on the earlier ones.
    pub fn has_other_path(&mut self) -> Result<bool, Error> {
        let witnesses = self.bench.kernel.witnesses.clone();
        self.finishes(|trial| witnesses.iter().try_for_each(|case| trial.run(case)))?;
        // A CPU that lacks just one feature may never have been made, so it counts only if the kernel has code for it.
        // Nor does a branch say much in the libraries that compiled Go reaches.
        if self.sweep.cpu.contains(",-") || self.scope.is_compiled_go {
            return Ok(self.news == News::Code);
        }
        let kernel = &self.bench.kernel;
        // A function that only needs more than this CPU has is not meant for it.
        let counts = |key: &&Key| !key.is_note && (kernel.is_runtime || key.kind != FindingKind::IllegalInstruction);
        let is_known = |key: &Key| kernel.reported.iter().any(|known| !known.is_note && known.kind == key.kind);
        Ok(self.news > News::Nothing || !self.faults.keys().filter(counts).all(is_known))
    }

    /// Runs the whole sweep, and adds its outcome to the kernel's verdict.
    pub fn sweep(mut self, is_quick: bool) -> Result<(), Error> {
        let effort = match (is_quick, self.bench.kernel.is_twin) {
            (true, _) => Effort::Quick,
            (_, true) => Effort::Brief,
            _ => Effort::Full,
        };
        self.sieve_from = Some(0);
        self.bench.kernel.coverage.start_sweep();
        self.sweep.costs.clear();
        let contract = self.bench.kernel.contract.clone();
        self.sweep.is_complete = self.finishes(|trial| match contract.builtin() {
            Some(builtin) => sweep::run(trial, builtin, effort),
            None => contract.custom().map_or(Ok(()), |contract| custom::run(trial, contract, is_quick)),
        })?;
        if self.sweep.cases == 0 {
            return Err(Error::Input(format!(
                "{}: its types allow none of the contract's cases",
                self.bench.kernel.symbol.escape_debug()
            )));
        }
        self.sweep.costs.sort_unstable();
        self.sweep.costs.dedup_by_key(|(length, _)| *length);

        let mut faults: Vec<_> = std::mem::take(&mut self.faults).into_values().collect();
        faults.sort_by_key(|fault| (fault.case.length, fault.order));
        for smallest in faults {
            let (key, reported) = (smallest.event.key, &self.bench.kernel.reported);
            let alike = reported.iter().filter(|other| (other.is_note, other.kind) == (key.is_note, key.kind));
            if !reported.contains(&key) && alike.count() < MOST_OF_A_KIND {
                let fault = self.bench.explain(smallest)?;
                let kernel = &mut self.bench.kernel;
                kernel.reported.push(key);
                if key.is_note { &mut kernel.verdict.notes } else { &mut kernel.verdict.faults }.push(fault);
            }
        }
        let Bench { kernel, site, .. } = self.bench;
        let instructions = kernel.coverage.instructions(&self.scope, &site.guest).into_values();
        kernel.verdict.instructions =
            instructions.map(|(insn, is_reached)| (super::Instruction::at(&site.guest, insn.pc), is_reached)).collect();
        kernel.verdict.sweeps.push(self.sweep);
        Ok(())
    }
}
