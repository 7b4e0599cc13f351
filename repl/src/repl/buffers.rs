//! The view of a call's buffers, with the bytes just read, just written and written so far marked.

use std::ops::Range;

use isasim_core::Access;
use isasim_sim::debug::{Reading, Touch};

use super::screen::{DIM, DONE, READ, WRITTEN, paint};
use super::session::{Outcome, Session};

const ROW: u64 = 16;
/// How many bytes of a buffer are shown at a stop, and how many when the user asks.
const GLANCE: u64 = 8 * ROW;
const PAGE: u64 = 64 * ROW;

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

impl Session {
    pub fn is_in_buffer(&self, range: &Range<u64>) -> bool {
        self.debugger.buffers().any(|(_, buffer)| overlap(&buffer, range))
    }

    pub fn show_legend(&mut self) -> Outcome {
        if self.debugger.buffers().next().is_none() {
            return Ok(());
        }
        let [read, written, done] =
            [(READ, "rr"), (WRITTEN, "ww"), (DONE, "==")].map(|(style, mark)| paint(style, mark));
        self.screen.say(format!("under a byte: {read} just read, {written} just written, {done} written so far"))
    }

    fn show_rows(&mut self, index: usize, buffer: &Range<u64>, offset: u64, len: u64, touches: &[Touch]) -> Outcome {
        let part = buffer.start + offset..buffer.end.min(buffer.start + offset + len);
        // The guest may have unmapped it.
        let Ok(bytes) = self.debugger.read_memory(part.start, (part.end - part.start) as usize) else { return Ok(()) };
        let written = self.debugger.written(index, part.clone())?;
        let cell = |(address, (byte, is_done)): (u64, (u8, bool))| {
            let had = |access| touches.iter().any(|touch| touch.access == access && touch.range.contains(&address));
            let (style, mark) = match (had(Access::Read), had(Access::Write)) {
                (true, true) => (WRITTEN, "rw"),
                (false, true) => (WRITTEN, "ww"),
                (true, false) => (READ, "rr"),
                _ if is_done => (DONE, "=="),
                _ => return (format!(" {byte:02x}"), "   ".into()),
            };
            (format!(" {}", paint(style, format!("{byte:02x}"))), format!(" {}", paint(style, mark)))
        };
        let cells: Vec<(String, String)> = part.clone().zip(bytes.into_iter().zip(written)).map(cell).collect();
        for (row, offset) in cells.chunks(ROW as usize).zip((offset..).step_by(ROW as usize)) {
            let label = if offset == 0 { format!("arg{index}") } else { format!("arg{index}+{offset}") };
            let (bytes, marks): (String, String) = row.iter().cloned().unzip();
            let width = format!("arg{index}+{}", part.end - buffer.start).len().max(8);
            self.screen.say(format!("   {label:width$}{bytes}"))?;
            if !marks.trim().is_empty() {
                self.screen.say(format!("   {:width$}{}", "", marks.trim_end()))?;
            }
        }
        if part == *buffer {
            return Ok(());
        }
        self.screen
            .say(paint(DIM, format!("   arg{index} has {} bytes; `buffers` shows more", buffer.end - buffer.start)))
    }

    /// Shows each buffer, or of a long one the part around what was touched.
    pub fn show_buffers(&mut self, touches: &[Touch]) -> Outcome {
        for (index, buffer) in self.debugger.buffers().collect::<Vec<_>>() {
            let touch = touches.iter().rfind(|touch| overlap(&touch.range, &buffer));
            let offset = touch.map_or(0, |touch| touch.range.start.saturating_sub(buffer.start + 2 * ROW));
            let last = (buffer.end - buffer.start).next_multiple_of(ROW).saturating_sub(GLANCE);
            self.show_rows(index, &buffer, (offset / ROW * ROW).min(last), GLANCE, touches)?;
        }
        Ok(())
    }

    pub fn buffers(&mut self, text: &str) -> Outcome {
        let buffers: Vec<_> = self.debugger.buffers().collect();
        if buffers.is_empty() {
            return Err("there are no buffers until a call with some starts".into());
        }
        if text.is_empty() {
            return buffers.iter().try_for_each(|(index, buffer)| self.show_rows(*index, buffer, 0, PAGE, &[]));
        }
        let address = self.debugger.address(&self.debugger.parse(text, Reading::Addresses)?)?;
        let found = buffers.iter().find(|(_, buffer)| buffer.contains(&address));
        let (index, buffer) = found.ok_or_else(|| format!("{text} lies in no buffer"))?;
        let offset = (address - buffer.start) / ROW * ROW;
        if buffer.start + offset + PAGE < buffer.end {
            self.repeat = format!("buffers arg{index}+{}", offset + PAGE);
        }
        self.show_rows(*index, buffer, offset, PAGE, &[])
    }
}
