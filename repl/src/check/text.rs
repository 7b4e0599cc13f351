//! The verdicts for a terminal.

use std::fmt::Write;

use isasim_sim::check::{Fault, Verdict};

use super::Checked;
use crate::output::{printable, table};

/// So many places are named for what a kernel's cases did not reach, unless all are asked for.
const UNREACHED_SHOWN: usize = 8;

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How many of its instructions were reached, of how many.
pub fn coverage(verdict: &Verdict) -> (usize, usize) {
    (verdict.instructions.len() - verdict.unreached().count(), verdict.instructions.len())
}

/// The kinds of its faults, each once.
pub fn kinds(verdict: &Verdict) -> Vec<&'static str> {
    let mut kinds: Vec<_> = verdict.faults.iter().map(|fault| fault.kind.name()).collect();
    kinds.sort_unstable();
    kinds.dedup();
    kinds
}

fn row(verdict: &Verdict) -> Vec<String> {
    let (reached, total) = coverage(verdict);
    let cpus: Vec<_> = verdict.sweeps.iter().map(|sweep| sweep.cpu.as_str()).collect();
    let outcome = match (verdict.passed(), verdict.sweeps.iter().all(|sweep| sweep.is_complete)) {
        (true, _) if verdict.notes.is_empty() => "ok".into(),
        (true, _) => "ok, with notes".into(),
        (false, is_complete) => {
            format!("FAILED: {}{}", kinds(verdict).join(", "), if is_complete { "" } else { " (cut short)" })
        }
    };
    let (port, cases) = (verdict.port.to_string(), verdict.cases().to_string());
    vec![
        port,
        verdict.symbol.clone(),
        verdict.contract.clone(),
        cpus.join(" "),
        cases,
        format!("{reached}/{total}"),
        outcome,
    ]
}

fn paragraph(checked: &Checked, fault: &Fault, title: &str) -> String {
    let Fault { message, instruction, step, case, cases, cpu, .. } = fault;
    let line = instruction.line().map_or(String::new(), |line| format!(" ({line})"));
    let bytes: Vec<_> = instruction.bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    let cpu = if cpu == "max" { String::new() } else { format!(" under --cpu {cpu}") };
    let others = if *cases > 1 { format!("smallest of {cases} cases") } else { "case".into() };
    format!(
        "\n{title}{} in {} on {}{cpu}\n  {}\n  at {}{line}, after {}\n    {}   {}\n  {others}: {case}\n    {}\n",
        fault.kind.name(),
        checked.verdict.symbol,
        checked.verdict.port,
        message.replace('\n', "\n  "),
        instruction.place,
        counted(*step, "instruction"),
        bytes.join(" "),
        instruction.text,
        checked.command(fault),
    )
}

/// A paragraph for each fault.
pub fn faults(all: &[Checked]) -> String {
    let paragraphs =
        all.iter().flat_map(|checked| checked.verdict.faults.iter().map(|fault| paragraph(checked, fault, "")));
    printable(paragraphs.collect::<String>().as_bytes())
}

/// Where each run of unreached instructions starts, and its length.
fn unreached(verdict: &Verdict) -> String {
    let runs = verdict.instructions.chunk_by(|a, b| a.1 == b.1).filter(|run| !run[0].1);
    let mut places: Vec<_> = runs
        .map(|run| format!("{} at {}", run.len(), run[0].0.line().unwrap_or_else(|| run[0].0.place.clone())))
        .collect();
    if places.len() > UNREACHED_SHOWN {
        places.truncate(UNREACHED_SHOWN);
        places.push("and more".into());
    }
    places.join(", ")
}

pub fn report(all: &[Checked], is_verbose: bool) -> String {
    let verdicts = || all.iter().map(|checked| &checked.verdict);
    let mut rows = vec![["port", "kernel", "contract", "CPUs", "cases", "reached", "verdict"].map(String::from).into()];
    rows.extend(verdicts().map(row));
    let mut text = table(&rows);
    for (index, verdict) in verdicts().filter(|verdict| verdict.unreached().next().is_some()).enumerate() {
        text += if index == 0 { "\nInstructions that no case reached:\n" } else { "" };
        let _ = writeln!(text, "  {} {}: {}", verdict.port, verdict.symbol, unreached(verdict));
        text.extend(verdict.unreached().filter(|_| is_verbose).map(|instruction| format!("    {instruction}\n")));
    }
    for checked in all.iter().filter(|_| is_verbose) {
        text.extend(checked.verdict.notes.iter().map(|note| paragraph(checked, note, "note: ")));
    }
    text += &faults(all);
    let (kernels, cases) = (counted(all.len() as u64, "kernel"), counted(verdicts().map(Verdict::cases).sum(), "case"));
    let _ = match verdicts().filter(|verdict| !verdict.passed()).count() {
        0 => write!(text, "\n{kernels} passed {cases}."),
        failed => write!(text, "\n{failed} of {kernels} failed, in {cases}."),
    };
    if !is_verbose && verdicts().any(|verdict| !verdict.notes.is_empty()) {
        text += " A note is a read outside a buffer that stays in its page; --verbose lists them.";
    }
    printable(text.as_bytes())
}
