//! The `--trace` options that `run` and `call` share.

use std::ops::Range;
use std::path::{Path, PathBuf};

use isasim_sim::TraceFilter;

use crate::output::say;

#[derive(clap::Args)]
pub struct TraceOptions {
    /// Record each instruction in FILE.txt (to read), FILE.jsonl (for scripts) or FILE.trace (compact)
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Record only this function; give it again for more
    #[arg(long, value_name = "SYMBOL", requires = "trace")]
    trace_only: Vec<String>,
    /// Record what those functions call, too
    #[arg(long, requires = "trace_only")]
    trace_callees: bool,
    /// Record only instructions at these addresses
    #[arg(long, value_name = "FROM..TO", requires = "trace", value_parser = parse_range)]
    trace_range: Option<Range<u64>>,
    /// Record only the instructions with these numbers, counted from 0
    #[arg(long, value_name = "FROM..TO", requires = "trace", value_parser = parse_range)]
    trace_window: Option<Range<u64>>,
}

impl TraceOptions {
    /// The file and the filter, if a trace is wanted.
    pub fn request(&self) -> Option<(&Path, TraceFilter)> {
        let mut filter = TraceFilter::default();
        (filter.symbols, filter.callees) = (self.trace_only.clone(), self.trace_callees);
        (filter.addresses, filter.window) = (self.trace_range.clone(), self.trace_window.clone());
        Some((self.trace.as_deref()?, filter))
    }
}

pub fn warn_if_empty(instructions: u64) {
    if instructions == 0 {
        say("warning: the trace is empty, as no instruction passed its filters");
    }
}

pub fn parse_range(text: &str) -> Result<Range<u64>, &'static str> {
    let bound = |text: &str, default| match text.strip_prefix("0x") {
        _ if text.is_empty() => Some(default),
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    };
    let range = text.split_once("..").and_then(|(from, to)| Some(bound(from, 0)?..bound(to, u64::MAX)?));
    range.filter(|range| !range.is_empty()).ok_or("give FROM..TO with FROM below TO, such as 100..200 or 0x11000..")
}
