//! Going backwards. A search replays ever earlier and longer windows of the past, and takes the last find.

use super::points::{Hit, Interest};
use super::{Debugger, Executed, Stop, Trigger};
use crate::Error;

/// The lengths of the first and the longest window, in ticks.
const FIRST_WINDOW: u64 = 1 << 10;
const LONGEST_WINDOW: u64 = 1 << 23;

/// The answer to [`Debugger::last_writer`].
#[derive(Clone, Debug)]
pub enum Writer {
    Found {
        executed: Executed,
        /// One is the last tick.
        ticks_ago: u64,
        /// Whether it was the kernel, in its work after the instruction.
        by_kernel: bool,
    },
    /// The user did, this many ticks ago.
    User(u64),
    /// Nothing wrote it in the whole history, which has this many ticks.
    Nobody(u64),
    Interrupted,
}

enum Search<T> {
    /// With the time before the tick that it was found in.
    Found(u64, T),
    Exhausted,
    /// Everything from this time on has been searched.
    Interrupted(u64),
}

impl Debugger {
    /// Finds the last tick before now that `before` or `after` picks, and leaves the guest anywhere in its past.
    fn search<T>(
        &mut self,
        interest: &Interest,
        before: impl Fn(&Self) -> Option<T>,
        after: impl Fn(&Self, &[Hit]) -> Option<T>,
    ) -> Result<Search<T>, Error> {
        let (mut end, mut window) = (self.timeline.now(), FIRST_WINDOW);
        self.selected = None;
        while end > self.timeline.start() {
            let start = end.saturating_sub(window).max(self.timeline.mark_before(end).unwrap_or(0));
            self.timeline.seek(start)?;
            let start = self.timeline.now();
            self.look_out(interest);
            let mut found = None;
            while self.timeline.now() < end && self.process().exit().is_none() {
                let now = self.timeline.now();
                found = before(self).map(|find| (now, find)).or(found);
                let hits = self.in_past(|debugger| debugger.proceed(end, interest))?;
                found = after(self, &hits).map(|find| (now, find)).or(found);
                if self.is_interrupted() {
                    return Ok(Search::Interrupted(end));
                }
            }
            if let Some((time, find)) = found {
                return Ok(Search::Found(time, find));
            }
            (end, window) = (start, (window * 4).min(LONGEST_WINDOW));
        }
        Ok(Search::Exhausted)
    }

    /// Undoes `ticks` ticks, or as many as the history has.
    pub fn back(&mut self, ticks: u64) -> Result<Stop, Error> {
        let (time, start) = (self.timeline.now().checked_sub(ticks), self.timeline.start());
        self.selected = None;
        self.timeline.seek(time.unwrap_or(0).max(start))?;
        Ok(if time.is_some_and(|time| time >= start) { Stop::Done } else { Stop::HistoryStart })
    }

    /// What the next tick does, which must have run before.
    pub fn preview(&mut self) -> Result<Executed, Error> {
        let now = self.timeline.now();
        let (executed, _) = self.in_past(|debugger| debugger.tick_aloud(&Interest::default()))?;
        self.timeline.seek(now)?;
        Ok(executed)
    }

    /// The watchpoint that the next tick hits, which must have run before.
    pub fn next_hit(&mut self) -> Result<Option<Hit>, Error> {
        let (now, interest) = (self.timeline.now(), self.interest());
        let (_, hits) = self.in_past(|debugger| debugger.tick_aloud(&interest))?;
        self.timeline.seek(now).map(|()| hits.first().copied())
    }

    /// What the last `count` ticks did, as far as the history has them.
    pub fn last_ticks(&mut self, count: u64) -> Result<Vec<Executed>, Error> {
        let (now, start) = (self.timeline.now(), self.timeline.start());
        self.back(count)?;
        let tick = |_| Ok(self.in_past(|debugger| debugger.tick_aloud(&Interest::default()))?.0);
        (now.saturating_sub(count).max(start)..now).map(tick).collect()
    }

    /// Undoes the last tick of `thread`, and those of other threads since.
    pub fn back_in_thread(&mut self, thread: i32) -> Result<Stop, Error> {
        let mut interest = Interest::default();
        interest.is_careful = true;
        let is_its_turn = |debugger: &Self| (debugger.process().current_thread() == thread).then_some(Stop::Done);
        let search = self.search(&interest, is_its_turn, |_, _| None)?;
        self.arrive(search)
    }

    /// Goes back to the last breakpoint that was passed, or to just before the last hit of a watchpoint.
    pub fn reverse_continue(&mut self) -> Result<Stop, Error> {
        if self.points.values().all(|point| !point.is_enabled) {
            return self.back(u64::MAX).map(|_| Stop::HistoryStart);
        }
        let search = self.search(
            &self.interest(),
            |debugger| debugger.breakpoint_here().map(Stop::Breakpoint),
            |debugger, hits| hits.iter().copied().find(|hit| debugger.holds(hit.point)).map(Stop::Watchpoint),
        )?;
        let stop = self.arrive(search)?;
        if let Stop::Breakpoint(point) | Stop::Watchpoint(Hit { point, .. }) = stop {
            self.count_hit(point);
        }
        Ok(stop)
    }

    fn arrive(&mut self, search: Search<Stop>) -> Result<Stop, Error> {
        let (time, stop) = match search {
            Search::Found(time, stop) => (time, stop),
            Search::Exhausted => (self.timeline.start(), Stop::HistoryStart),
            Search::Interrupted(time) => (time, Stop::Interrupted),
        };
        self.timeline.seek(time).map(|()| stop)
    }

    /// Finds what last wrote some bytes or a register. The guest stays where it is.
    pub fn last_writer(&mut self, trigger: &Trigger) -> Result<Writer, Error> {
        let (now, selected, mut interest) = (self.timeline.now(), self.selected, Interest::default());
        let history = now - self.timeline.start();
        interest.add(0, trigger);
        let edited = self.timeline.last_edit(trigger);
        let writer = match self.search(&interest, |_| None, |_, hits| hits.first().copied())? {
            Search::Found(time, _) if let Some(edited) = edited.filter(|&edited| edited > time) => {
                Writer::User(now - edited)
            }
            Search::Exhausted if let Some(edited) = edited => Writer::User(now - edited),
            Search::Found(time, hit) => {
                self.timeline.seek(time)?;
                let (executed, _) = self.in_past(|debugger| debugger.tick_aloud(&Interest::default()))?;
                Writer::Found { executed, ticks_ago: now - time, by_kernel: hit.by_kernel }
            }
            Search::Exhausted => Writer::Nobody(history),
            Search::Interrupted(_) => Writer::Interrupted,
        };
        self.timeline.seek(now)?;
        self.selected = selected;
        Ok(writer)
    }

    /// Does something that only repeats the past, and so must not wait for the host where the past ends.
    pub(super) fn in_past<T>(&mut self, action: impl FnOnce(&mut Self) -> T) -> T {
        self.timeline.is_patient = false;
        let result = action(self);
        self.timeline.is_patient = true;
        result
    }
}
