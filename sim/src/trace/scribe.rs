//! Turns notes of what the guest did into records, and writes those that are chosen. It never looks at the process.

use std::ops::Range;

use isasim_traces::{Error, Event, EventKind, Pattern, Record, Writer};

use super::choice::{Candidate, Choice, TraceFilter};

pub(super) enum Note {
    /// The pattern for the next plan.
    Plan(Pattern, Candidate),
    /// The plans are numbered from zero again.
    ForgetPlans,
    /// No call that is open will return.
    ForgetCalls,
    /// Its words are the batch's next `len`.
    Tape {
        numbers: Range<u64>,
        thread: u32,
        len: usize,
    },
    /// An instruction that is on no tape.
    Step(Record, Candidate),
    Event(Event),
}

#[derive(Default)]
pub(super) struct Batch {
    pub notes: Vec<Note>,
    pub words: Vec<u64>,
}

pub(super) struct Scribe {
    writer: Writer,
    choice: Choice,
    patterns: Vec<(Pattern, Candidate)>,
    /// The last instruction, which is held back for the events that follow it.
    record: Record,
    holding: bool,
    recorded: u64,
}

impl Scribe {
    pub fn new(writer: Writer, filter: TraceFilter) -> Self {
        let choice = Choice { filter, calls: Vec::new() };
        Self { writer, choice, patterns: Vec::new(), record: Record::default(), holding: false, recorded: 0 }
    }

    /// Works through a batch, and leaves it empty.
    pub fn take(&mut self, batch: &mut Batch) -> Result<(), Error> {
        let mut words = batch.words.as_slice();
        let taken = batch.notes.drain(..).try_for_each(|note| self.take_note(note, &mut words));
        batch.words.clear();
        taken
    }

    fn take_note(&mut self, note: Note, words: &mut &[u64]) -> Result<(), Error> {
        match note {
            Note::Plan(pattern, candidate) => self.patterns.push((pattern, candidate)),
            Note::ForgetPlans => self.patterns.clear(),
            Note::ForgetCalls => self.choice.calls.clear(),
            Note::Tape { numbers, thread, len } => {
                self.play(numbers, thread, words.split_off(..len).expect("a tape's words come with it"))?
            }
            Note::Step(record, candidate) => {
                self.release()?;
                self.holding = self.choice.takes(&candidate, record.number, record.thread);
                self.recorded += u64::from(self.holding);
                self.record = record;
            }
            Note::Event(event) => {
                // A fault that is reported to the caller comes again if it goes on to the guest's handler.
                if self.holding && (event.kind != EventKind::Fault || self.record.events.last() != Some(&event)) {
                    self.record.events.push(event);
                }
            }
        }
        Ok(())
    }

    fn play(&mut self, numbers: Range<u64>, thread: u32, mut words: &[u64]) -> Result<(), Error> {
        self.release()?;
        let last = numbers.end - 1;
        for number in numbers {
            let (pattern, candidate) = &self.patterns[words[0] as usize];
            let values;
            (values, words) = words[1..].split_at(pattern.values());
            if !self.choice.takes(candidate, number, thread) {
                continue;
            }
            self.recorded += 1;
            if number == last {
                pattern.fill(&mut self.record, number, thread, values);
                self.holding = true;
            } else {
                self.writer.write_pattern(number, thread, pattern, values)?;
            }
        }
        Ok(())
    }

    fn release(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.holding) { self.writer.write(&self.record) } else { Ok(()) }
    }

    /// Puts all but the last instruction in the file.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.writer.flush()
    }

    /// Ends the trace, and says how many instructions it has.
    pub fn finish(mut self) -> Result<u64, Error> {
        self.release()?;
        self.writer.finish().map(|()| self.recorded)
    }
}
