//! Source files, and the commands that list code.

use std::collections::HashMap;
use std::path::Path;

use isasim_loader::SourceLine;
use isasim_sim::debug::{Reading, Trigger};

use super::screen::{BOLD, DIM, clean, paint};
use super::session::{Outcome, Session};

/// A larger file is not taken for source.
const LARGEST_SOURCE: u64 = 64 << 20;
const LISTED_LINES: u32 = 10;
/// The most instructions in one listing, and how many there are where no function is known.
const MOST_INSTRUCTIONS: u64 = 100_000;
const FEW_INSTRUCTIONS: u64 = 16;

/// The lines of the source files that have been asked for, by the paths that their compiler recorded.
#[derive(Default)]
pub struct Sources(HashMap<String, Vec<String>>);

fn read_lines(path: &Path) -> Option<Vec<String>> {
    std::fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= LARGEST_SOURCE)?;
    let text = String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned();
    Some(text.trim_start_matches('\u{feff}').lines().map(String::from).collect())
}

impl Sources {
    pub fn line(&mut self, at: &SourceLine) -> Option<&str> {
        let read = || read_lines(at.file.as_ref()).or_else(|| read_lines(at.file_name().as_ref())).unwrap_or_default();
        let lines = self.0.entry(at.file.clone()).or_insert_with(read);
        lines.get((at.line as usize).checked_sub(1)?).map(String::as_str)
    }
}

impl Session {
    fn place_or_pc(&self, text: &str) -> Result<u64, isasim_sim::Error> {
        Ok(if text.is_empty() { self.debugger.regs().pc } else { self.debugger.find_code(text)?[0] })
    }

    pub fn list(&mut self, text: &str) -> Outcome {
        let here = self.debugger.site(self.debugger.regs().pc).line;
        let named = text
            .rsplit_once(':')
            .and_then(|(file, line)| Some(SourceLine { file: file.into(), line: line.parse().ok()? }));
        let middle = match named {
            Some(named)
                if named.file.contains('/')
                    && self.sources.line(&SourceLine { line: 1, ..named.clone() }).is_some() =>
            {
                named
            }
            _ => {
                let address = self.place_or_pc(text)?;
                let line = self.debugger.site(address).line;
                line.ok_or_else(|| {
                    format!("no source line is known for {}; `disas` lists the code", self.address(address))
                })?
            }
        };
        let first = middle.line.saturating_sub(LISTED_LINES / 2).max(1);
        self.screen.say(paint(DIM, format!("{}:{}", middle.file, middle.line)))?;
        if self.sources.line(&SourceLine { line: 1, ..middle.clone() }).is_none() {
            return self.screen.say("that file cannot be read here; `disas` lists the code");
        }
        for line in first..first.saturating_add(LISTED_LINES) {
            let at = SourceLine { line, ..middle.clone() };
            let Some(text) = self.sources.line(&at) else { return Ok(()) };
            let row = format!("{line:5}  {}", text.replace('\t', "    ")).trim_end().to_owned();
            self.screen.say(if here.as_ref() == Some(&at) {
                paint(BOLD, format!("=>{row}"))
            } else {
                clean(format!("  {row}"))
            })?;
        }
        self.repeat = format!("list {}:{}", middle.file, first.saturating_add(LISTED_LINES + LISTED_LINES / 2));
        Ok(())
    }

    /// Lists up to `count` instructions from `pc` on and before `end`, and gives the address after them.
    pub fn list_instructions(&mut self, mut pc: u64, end: u64, count: u64) -> Result<u64, super::Failure> {
        self.debugger.read_memory(pc, 1)?;
        for _ in 0..count {
            if pc >= end || self.debugger.read_memory(pc, 1).is_err() || self.debugger.is_interrupted() {
                break;
            }
            let mut triggers = self.debugger.points.values().map(|point| &point.trigger);
            let has_breakpoint =
                triggers.any(|trigger| matches!(trigger, Trigger::Code(addresses) if addresses.contains(&pc)));
            let marker = if pc == self.debugger.regs().pc {
                "=>"
            } else if has_breakpoint {
                " *"
            } else {
                ""
            };
            let line = self.instruction_at(marker, pc, false);
            self.screen.say(line)?;
            pc = self.decode(pc).map_or(pc + self.debugger.cpu().isa().alignment, |insn| insn.next_pc());
        }
        Ok(pc)
    }

    pub fn disassemble(&mut self, text: &str) -> Outcome {
        let (place, end) = text.split_once(',').map_or((text, None), |(place, end)| (place.trim(), Some(end.trim())));
        let start = self.place_or_pc(place)?;
        let (range, count) = match (end, self.debugger.function_around(start)) {
            (Some(end), _) => {
                let (base, end) = end.strip_prefix('+').map_or((0, end), |length| (start, length));
                (
                    start..base.saturating_add(self.debugger.address(&self.debugger.parse(end, Reading::Addresses)?)?),
                    MOST_INSTRUCTIONS,
                )
            }
            (None, Some(function)) => (function, MOST_INSTRUCTIONS),
            (None, None) => (start..u64::MAX, FEW_INSTRUCTIONS),
        };
        let reached = self.list_instructions(range.start, range.end, count)?;
        if reached < range.end {
            self.repeat = format!("x/{FEW_INSTRUCTIONS}i {reached:#x}");
        }
        Ok(())
    }

    pub fn backtrace(&mut self, text: &str) -> Outcome {
        const DEFAULT: u64 = 200;
        let limit = self.count(text, DEFAULT)?.min(1 << 24) as usize;
        let frames = self.debugger.frames(limit + 1);
        for (number, frame) in frames.iter().take(limit).enumerate() {
            self.screen.say(format!("#{number:<2} {}", self.debugger.describe_frame(frame)))?;
        }
        if frames.len() > limit { self.screen.say(paint(DIM, "there are more; `bt N` shows N frames")) } else { Ok(()) }
    }
}
