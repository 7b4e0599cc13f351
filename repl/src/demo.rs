//! `isasim demo`: a quick check of the project's own kernels on every port.

use std::process::ExitCode;

use isasim_sim::check::{Check, Verdict};
use isasim_sim::{Port, Target};

use crate::check::{run_all, status, text};
use crate::output::{finish, refuse, table};

/// Check the built-in memmove, memset and memcmp on every port
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isasim demo")]
pub struct Args {}

/// The length whose instruction counts are shown.
const SHOWN: u64 = 256;

fn cell(verdict: &Verdict) -> String {
    match verdict.sweeps[0].costs.iter().find(|(length, _)| *length == SHOWN) {
        Some((_, instructions)) if verdict.passed() => format!("ok {instructions:5}"),
        _ => "FAILED".into(),
    }
}

pub fn execute(Args {}: Args) -> ExitCode {
    let mut check = Check::default();
    check.quick = true;
    let all = match run_all(&check, &Port::ALL.iter().copied().map(Target::Demo).collect::<Vec<_>>()) {
        Ok(all) => all,
        Err(error) => return refuse(error),
    };
    let verdicts: Vec<_> = all.iter().map(|checked| &checked.verdict).collect();
    let mut rows = Vec::new();
    for port in verdicts.chunk_by(|a, b| a.port == b.port) {
        if rows.is_empty() {
            rows.push(["port".into()].into_iter().chain(port.iter().map(|verdict| verdict.symbol.clone())).collect());
        }
        rows.push([port[0].port.to_string()].into_iter().chain(port.iter().copied().map(cell)).collect());
    }
    let legend = format!(
        "This was `isasim check --quick demo:all`: {} cases, checked for their results, bounds and registers.\n\
         The numbers are instructions for {SHOWN} bytes.\n\
         Try: isasim call demo:mips64 memmove seq:8 arg0+2 4",
        verdicts.iter().map(|verdict| verdict.cases()).sum::<u64>(),
    );
    finish(&format!("{}{}\n{legend}", table(&rows), text::faults(&all)), status(&all))
}
