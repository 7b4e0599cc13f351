//! A process's past: snapshots now and then, and replay to any tick between them.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use isasim_core::Register;
use isasim_engine::{Memory, Observer, Undo, Watch};
use isasim_linux::{Interrupt, Process, Progress, Snapshot};

use super::Trigger;
use crate::{Error, Guest};

/// The most ticks between two looks at the clock and for an interrupt.
const STRETCH: u64 = 1 << 17;
/// A snapshot is due after this much running, which is about what the replay for one step back then costs.
const SNAPSHOT_PERIOD: Duration = Duration::from_millis(25);
/// It waits for this many ticks, or bytes of log, so that saving pages does not become all that a run does.
const SNAPSHOT_TICKS: u64 = 1 << 20;
const SNAPSHOT_LOG: usize = 1 << 20;
/// A long replay leaves a snapshot this far before its end, for the steps back that tend to follow.
const RUN_UP: u64 = 1 << 14;
/// Snapshots are thinned to the first number, and when memory is short to the second.
const MOST_MARKS: usize = 64;
const FEWEST_MARKS: usize = 12;

/// What is being debugged.
pub(super) enum Subject {
    Program(Box<Process>),
    Functions(Box<Guest>),
}

/// A change that the user has made, and that every replay makes again.
pub(super) enum Edit {
    /// The bytes are the least significant first.
    Register {
        thread: i32,
        register: &'static Register,
        bytes: Vec<u8>,
    },
    Memory {
        address: u64,
        bytes: Vec<u8>,
    },
    /// Every edit lets an instruction that has just faulted run again. This one does no more.
    Retry,
}

struct Mark {
    snapshot: Snapshot,
    /// Takes memory from the next mark back to this one. For the last, the journal is still collecting it.
    undo: Undo,
    edits_made: usize,
    log_size: usize,
}

struct Blind;

impl Observer for Blind {}

pub(super) struct Timeline {
    pub subject: Subject,
    /// The most bytes of history.
    pub cap: usize,
    pub interrupt: Interrupt,
    /// Whether a tick that ends in a wait for the host sees that through.
    pub is_patient: bool,
    /// In order of time, and none later than now.
    marks: Vec<Mark>,
    /// With the time of each.
    edits: Vec<(u64, Edit)>,
    edits_made: usize,
    breakpoints: BTreeSet<u64>,
    /// The time spent running since the last mark.
    busy: Duration,
    /// Whether the kernel is in the middle of a wait for the host.
    is_waiting: bool,
}

impl Timeline {
    pub fn new(subject: Subject, cap: usize, interrupt: Interrupt) -> Self {
        let (marks, edits, breakpoints, busy) = Default::default();
        let mut timeline = Self {
            subject,
            cap,
            interrupt,
            is_patient: true,
            marks,
            edits,
            edits_made: 0,
            breakpoints,
            busy,
            is_waiting: false,
        };
        timeline.begin();
        timeline
    }

    /// Forgets the past, and starts the history here.
    pub fn begin(&mut self) {
        let interrupt = self.interrupt.clone();
        self.process_mut().start_recording(interrupt);
        self.memory().end_journal();
        self.mark();
    }

    pub fn process(&self) -> &Process {
        match &self.subject {
            Subject::Program(process) => process,
            Subject::Functions(guest) => &guest.process,
        }
    }

    pub fn process_mut(&mut self) -> &mut Process {
        match &mut self.subject {
            Subject::Program(process) => process,
            Subject::Functions(guest) => &mut guest.process,
        }
    }

    fn memory(&mut self) -> &mut Memory {
        &mut self.process_mut().machine_mut().memory
    }

    pub fn now(&self) -> u64 {
        self.process().ticks()
    }

    /// The earliest time that can be gone back to.
    pub fn start(&self) -> u64 {
        self.marks.first().map_or(self.now(), |mark| mark.snapshot.time())
    }

    /// The time of the last snapshot before `time`.
    pub fn mark_before(&self, time: u64) -> Option<u64> {
        self.marks.iter().map(|mark| mark.snapshot.time()).rfind(|&at| at < time)
    }

    pub fn has_history(&self) -> bool {
        !self.marks.is_empty()
    }

    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    /// The times of the edits.
    pub fn edit_times(&self) -> impl Iterator<Item = u64> {
        self.edits.iter().map(|(time, _)| *time)
    }

    /// When the user last changed some bytes or a register in the history.
    pub fn last_edit(&self, trigger: &Trigger) -> Option<u64> {
        let concerns = |edit: &Edit| match (edit, trigger) {
            (Edit::Memory { address, bytes }, Trigger::Memory(watch)) => {
                watch.overlaps(&(*address..address + bytes.len() as u64))
            }
            (Edit::Register { thread, register, .. }, Trigger::Register(owner, other)) => {
                thread == owner && register.slots().iter().any(|slot| other.slots().contains(slot))
            }
            _ => false,
        };
        let last = self.edits[..self.edits_made].iter().rfind(|(_, edit)| concerns(edit));
        last.map(|(time, _)| *time).filter(|&time| time >= self.start())
    }

    /// The bytes that the history takes, without the pages saved since the last snapshot.
    pub fn size(&self) -> usize {
        self.process().log_size() + self.marks.iter().map(|mark| mark.snapshot.size() + mark.undo.size()).sum::<usize>()
    }

    /// Says what makes an unobserved stretch end early.
    pub fn look_out(&mut self, breakpoints: &BTreeSet<u64>, watches: &[Watch]) {
        self.memory().set_watches(watches);
        for address in std::mem::replace(&mut self.breakpoints, breakpoints.clone()).difference(breakpoints) {
            self.process_mut().machine_mut().set_breakpoint(*address, false);
        }
        breakpoints.iter().for_each(|&address| self.process_mut().machine_mut().set_breakpoint(address, true));
    }

    /// Takes a snapshot, if one can be taken here.
    fn mark(&mut self) {
        if !self.memory().has_journal() {
            self.marks.clear();
        }
        let limit = self.cap / 4;
        if let Some(snapshot) = self.process().snapshot() {
            let undo = self.memory().seal();
            if let Some((undo, last)) = undo.zip(self.marks.last_mut()) {
                last.undo = undo;
            }
            if self.has_history() || self.memory().start_journal(limit) {
                self.marks.push(Mark { snapshot, undo: Undo::default(), edits_made: self.edits_made, log_size: 0 });
            }
            self.busy = Duration::ZERO;
        }
        self.thin(self.cap - limit);
        let log_size = self.process().log_size();
        self.marks.last_mut().into_iter().for_each(|last| last.log_size = log_size);
    }

    /// Keeps snapshots closer together the more recent they are, and gives up the oldest when that is not enough.
    fn thin(&mut self, room: usize) {
        loop {
            let marks = std::mem::take(&mut self.marks);
            self.process_mut().forget_past(marks.first().map(|mark| &mark.snapshot));
            self.marks = marks;
            let (count, is_full) = (self.marks.len(), self.size() > room);
            if count <= if is_full { 1 } else { MOST_MARKS } {
                return;
            }
            if is_full && (count <= FEWEST_MARKS || self.process().log_size() > room / 2) {
                self.marks.remove(0);
                continue;
            }
            let time = |index: usize| self.marks[index].snapshot.time() as f64;
            let loss = |&index: &usize| (time(index + 1) - time(index - 1)) / (time(count - 1) - time(index) + 1.0);
            let index = (1..count - 1).min_by(|a, b| loss(a).total_cmp(&loss(b))).unwrap_or(1);
            let undo = self.marks.remove(index).undo;
            self.marks[index - 1].undo.extend(undo);
        }
    }

    fn advance(&mut self, end: u64, observer: Option<&mut dyn Observer>) -> Result<Progress, Error> {
        let began = Instant::now();
        let progress = self.process_mut().advance(end, observer);
        if self.process().has_diverged() {
            return Err(Error::input("the replay has gone another way than the first run; start the program again"));
        }
        self.busy += began.elapsed();
        let is_due = |last: &Mark| {
            self.busy >= SNAPSHOT_PERIOD && self.now() - last.snapshot.time() >= SNAPSHOT_TICKS
                || self.process().log_size() > last.log_size + SNAPSHOT_LOG
                || self.process().machine().memory.is_journal_heavy()
        };
        // A stretch that has touched something is about to be run again.
        if !self.process().machine().memory.has_journal()
            || progress != Progress::Touched && self.marks.last().is_none_or(is_due)
        {
            self.mark();
        }
        Ok(progress)
    }

    /// Lets the kernel finish its work, and makes the edits that are due. A wait for the host ends at an interrupt or,
    /// unless `is_patient`, where the log does.
    fn conclude(&mut self, mut progress: Progress, is_patient: bool) -> Result<(), Error> {
        loop {
            match progress {
                Progress::Waiting if !self.process().is_replaying() && (!is_patient || (self.interrupt)()) => {
                    self.is_waiting = true;
                    return Ok(());
                }
                Progress::Settled | Progress::Breakpoint => match self.edits.get(self.edits_made) {
                    Some((time, _)) if *time <= self.now() => self.make_edit(),
                    _ => {
                        self.is_waiting = false;
                        return Ok(());
                    }
                },
                _ => {}
            }
            progress = self.advance(self.now(), Some(&mut Blind))?;
        }
    }

    /// Gets to where an instruction is next, unless the user interrupts a wait.
    pub fn settle(&mut self) -> Result<(), Error> {
        self.conclude(Progress::Touched, true)
    }

    /// Runs one tick, from a settled state.
    pub fn tick(&mut self, observer: &mut dyn Observer) -> Result<(), Error> {
        self.memory().forget_touches();
        let progress = self.advance(self.now() + 1, Some(observer))?;
        self.conclude(progress, self.is_patient)
    }

    /// Runs at full speed towards `end`, which is at least two ticks away. If it may have touched something watched it
    /// says so, and the caller must [`seek`](Self::seek).
    pub fn dash(&mut self, end: u64) -> Result<bool, Error> {
        let (now, end) = (self.now(), self.edit_times().nth(self.edits_made).map_or(end, |time| time.min(end)));
        self.memory().forget_touches();
        // A branch may take its delay slot along.
        let mut progress = self.advance((end - 1).clamp(now, now + STRETCH), None)?;
        if progress == Progress::Touched {
            return Ok(true);
        }
        if self.now() == now && matches!(progress, Progress::Settled | Progress::Breakpoint) {
            progress = self.advance(now + 1, Some(&mut Blind))?;
        }
        self.conclude(progress, false)?;
        Ok(self.memory().is_touched())
    }

    /// Whether the next tick is the last before an edit.
    pub fn is_edit_next(&self) -> bool {
        self.edit_times().nth(self.edits_made) == Some(self.now() + 1)
    }

    /// Goes to a time that has been before, or as near to it as the history reaches.
    pub fn seek(&mut self, time: u64) -> Result<(), Error> {
        if time < self.now() {
            self.rewind(time);
        }
        self.memory().set_watches(&[]);
        self.conclude(Progress::Touched, false)?;
        if time > self.now() + 2 * RUN_UP {
            self.look_out(&BTreeSet::new(), &[]);
            self.replay(time - RUN_UP)?;
            self.mark();
        }
        self.replay(time)
    }

    fn replay(&mut self, time: u64) -> Result<(), Error> {
        while self.now() < time && self.process().exit().is_none() && !self.is_waiting {
            self.dash(time)?;
        }
        Ok(())
    }

    /// Goes back to the last snapshot that is no later than `time`, or else to the first.
    pub fn rewind(&mut self, time: u64) {
        let Some(undo) = self.memory().seal() else { return };
        self.memory().undo(undo);
        let mut marks = std::mem::take(&mut self.marks);
        while marks.len() > 1 && marks.pop_if(|mark| mark.snapshot.time() > time).is_some() {
            let undo = marks.last_mut().map(|mark| std::mem::take(&mut mark.undo));
            undo.into_iter().for_each(|undo| self.memory().undo(undo));
        }
        if let Some(mark) = marks.last() {
            self.process_mut().restore(&mark.snapshot);
            self.edits_made = mark.edits_made;
        }
        (self.marks, self.busy) = (marks, Duration::ZERO);
    }

    /// Makes now the end of history.
    pub fn forget_future(&mut self) -> Result<(), Error> {
        self.edits.truncate(self.edits_made);
        let result = self.process_mut().forget_future();
        result.map_err(|error| Error::Input(format!("cannot open a file of the guest's again: {error}")))
    }

    /// Changes the state, and so drops the future.
    pub fn edit(&mut self, edit: Edit) -> Result<(), Error> {
        if self.is_waiting {
            return Err(Error::input("the guest is in the middle of a wait; go back a step to change it"));
        }
        self.forget_future()?;
        self.edits.push((self.now(), edit));
        self.settle()
    }

    fn make_edit(&mut self) {
        let process = match &mut self.subject {
            Subject::Program(process) => process,
            Subject::Functions(guest) => &mut guest.process,
        };
        match &self.edits[self.edits_made].1 {
            Edit::Register { thread, register, bytes } => {
                process.thread_registers_mut(*thread).into_iter().for_each(|regs| register.write(regs, bytes));
            }
            // The address was checked when the edit was first made.
            Edit::Memory { address, bytes } => drop(process.machine_mut().memory.poke(*address, bytes)),
            Edit::Retry => {}
        }
        process.cancel_fault();
        process.machine_mut().memory.forget_touches();
        self.edits_made += 1;
    }
}
