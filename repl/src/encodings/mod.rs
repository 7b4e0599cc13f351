//! `isasim encodings`: checks the expected encodings in a test file of Go's assembler.

mod assemble;
mod audit;
mod registers;
mod source;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use isasim_core::{Cpu, Port};
use isasim_sim::FindingKind;
use serde_json::json;

use crate::output::{Status, finish, printable, refuse, say};
use audit::{Auditor, Flaw, Problem};

/// A hundred times the largest of Go's own files.
const LARGEST_FILE: u64 = 64 << 20;

/// Check the encodings in a test file of Go's assembler
#[derive(clap::Args)]
#[command(after_help = "\
A line is an instruction and its encoding:
  SRAD $4, R5, R8 // eb850004000a

Example:
  isasim encodings --isa s390x --assemble $(go env GOROOT)/src/cmd/asm/internal/asm/testdata/s390x.s")]
pub struct Args {
    /// The port
    #[arg(long, value_name = "PORT")]
    isa: Port,
    /// The CPU, as MODEL[,+FEATURE][,-FEATURE]
    #[arg(long, default_value = "max", allow_hyphen_values = true)]
    cpu: String,
    /// Also run `go tool asm`, and explain where it gives other bytes
    #[arg(long)]
    assemble: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[arg(value_name = "FILE.s", required = true)]
    files: Vec<PathBuf>,
}

#[derive(serde::Serialize)]
struct Entry {
    kind: &'static str,
    file: String,
    #[serde(flatten)]
    flaw: Flaw,
}

/// How many lines of a file have an encoding, and what is wrong with them.
fn audit(cpu: Cpu, path: &Path, assemble: bool) -> Result<(usize, Vec<Flaw>), String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
    read.map_err(|error| error.to_string())?;
    if bytes.contains(&0) {
        return Err("it is not text in UTF-8, as Go's assembler needs".into());
    } else if bytes.len() as u64 > LARGEST_FILE {
        return Err(format!("it has over {} MiB; split it into several files", LARGEST_FILE >> 20));
    }
    let text = source::normalise(&bytes);
    let lines = source::lines(&text);
    let assembled = assemble.then(|| assemble::assemble(cpu.port(), path, &text)).transpose()?;
    let auditor = Auditor::new(cpu, &lines);
    let flaws = lines.iter().filter_map(|line| auditor.audit(line, assembled.as_ref())).collect();
    Ok((lines.iter().filter(|line| line.encodings.is_ok()).count(), flaws))
}

fn encodings(args: &Args) -> Result<ExitCode, String> {
    let cpu = isasim_decoders::cpu(args.isa, &args.cpu).map_err(|error| error.to_string())?;
    let (mut lines, mut findings, mut notes, mut text) = (0, Vec::new(), Vec::new(), String::new());
    for path in &args.files {
        let file = path.display().to_string();
        let (count, flaws) = audit(cpu, path, args.assemble).map_err(|why| format!("{file}: {why}"))?;
        if count == 0 {
            say(format_args!("{file} has no line with an encoding, such as `SRAD $4, R5, R8 // eb850004000a`"));
        }
        lines += count;
        for flaw in flaws {
            if flaw.problems.contains(&Problem::Unreadable) {
                say(format_args!("{file}:{}: {}", flaw.line, printable(flaw.message.as_bytes())));
            } else {
                text += &format!("{file}:{}: {}\n", flaw.line, flaw.instruction);
                text.extend(flaw.message.lines().map(|line| format!("    {line}\n")));
            }
            let list = if flaw.is_note() { &mut notes } else { &mut findings };
            list.push(Entry { kind: FindingKind::Encoding.name(), file: file.clone(), flaw });
        }
    }
    let status = match findings.iter().any(|entry| entry.flaw.problems.contains(&Problem::Unreadable)) {
        true => Status::BadInput,
        false if findings.is_empty() => Status::Well,
        false => Status::Finding,
    };
    text += &format!("lines with an encoding: {lines}; findings: {}; notes: {}", findings.len(), notes.len());
    let report = json!({"port": args.isa.name(), "lines": lines, "findings": findings, "notes": notes});
    Ok(finish(&if args.json { report.to_string() } else { printable(text.as_bytes()) }, status))
}

pub fn execute(args: Args) -> ExitCode {
    encodings(&args).unwrap_or_else(|why| refuse(printable(why.as_bytes())))
}
