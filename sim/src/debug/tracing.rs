//! Writing a stretch of the past to a trace file, by running it again.

use std::collections::BTreeSet;
use std::path::Path;

use isasim_linux::Until;

use super::Debugger;
use crate::{Error, TraceFilter, Tracer};

impl Debugger {
    /// Writes the instructions from the time `from` until now, as far as the history has them, and counts them.
    pub fn write_trace(&mut self, path: &Path, from: u64) -> Result<u64, Error> {
        let now = self.time();
        let written = self.trace_stretch(path, from.clamp(self.timeline.start(), now), now);
        self.timeline.process_mut().keep_notes(false);
        self.timeline.seek(now).and(written)
    }

    fn trace_stretch(&mut self, path: &Path, from: u64, to: u64) -> Result<u64, Error> {
        // The tracer knows nothing of edits, so it runs from one to the next.
        let mut ends: Vec<_> = self.timeline.edit_times().filter(|time| (from + 1..to).contains(time)).collect();
        ends.push(to);
        self.timeline.seek(from)?;
        let mut tracer = Tracer::create(path, TraceFilter::default(), self.timeline.process_mut())?;
        for end in ends {
            let (start, first) = (self.time(), self.process().instructions());
            self.timeline.process_mut().keep_notes(false);
            self.timeline.seek(end)?;
            let (count, ends_in_fault) = (self.process().instructions() - first, self.process().fault().is_some());
            self.timeline.seek(start)?;
            self.timeline.look_out(&BTreeSet::new(), &[]);
            let process = self.timeline.process_mut();
            process.keep_notes(true);
            let mut traced = tracer.resume(process, Until { instructions: Some(count), ..Until::default() }, None);
            if ends_in_fault && end > start && traced.is_ok() {
                traced = tracer.resume(process, Until { instructions: Some(1), address: None, trap: true }, None);
            }
            process.keep_notes(false);
            self.timeline.rewind(start);
            self.timeline.seek(end).and(traced)?;
        }
        tracer.finish(self.timeline.process_mut())
    }
}
