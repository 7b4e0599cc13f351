//! `isasim compare`: one function from several builds, on the same inputs.

mod report;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use isasim_sim::compare::Comparison;
use isasim_sim::{Error, Settings, Target};
use serde_json::json;

use crate::output::{Status, finish, printable, refuse, say};
use report::Printer;

/// Compare one function across ports or compiler versions
#[derive(clap::Args)]
#[command(
    override_usage = "isasim compare [OPTIONS] <TARGET>... <SYMBOL>",
    after_help = "\
Types in --sig:
  bool  i8 to i64  u8 to u64  f32  f64    a number; int and uint are a word
  u32:0..31  f64:-1..1                    the same within a range
  buf  *f64  buf:16  *u32:4               a pointer to bytes or other numbers, or to exactly so many
  len                                     a count of the elements behind the pointers
  slice  []u64  string                    a Go slice or string

Examples:
  isasim compare demo:all memmove
  isasim compare --ulps 2 go:s390x,arm64,riscv64:math math.Asin
  isasim compare --sig 'buf,len->u32' old.o new.o checksum"
)]
pub struct Args {
    /// The types, such as 'u64,i32->u64' [default: from DWARF]
    #[arg(long, value_name = "TYPES", allow_hyphen_values = true)]
    sig: Option<String>,
    /// Let floats differ by this many units in the last place
    #[arg(long, value_name = "N", default_value_t = 0)]
    ulps: u64,
    /// How many inputs to try [default: 10000, or fewer if the function is slow]
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// Picks the random inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The CPU of every target, as MODEL[,+FEATURE][,-FEATURE]
    #[arg(long, default_value = "max", allow_hyphen_values = true)]
    cpu: String,
    /// Load a dynamic executable's linker and libraries from here
    #[arg(long, value_name = "DIR")]
    sysroot: Option<PathBuf>,
    /// Skip a case that takes more instructions than this
    #[arg(long, value_name = "N", default_value_t = Comparison::new("").max_instructions)]
    max_insns: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// ELF files, demo:PORTS, go:PORTS or go:PORTS:PACKAGE (PORTS is a comma list or all), and then the function
    #[arg(value_name = "TARGET", required = true)]
    words: Vec<OsString>,
}

fn compare(args: &Args) -> Result<ExitCode, Error> {
    let (symbol, words) =
        args.words.split_last().filter(|(_, words)| !words.is_empty()).ok_or(Error::Input(
            "give the targets and then the function, as in: isasim compare demo:all memmove".into(),
        ))?;
    let targets = words.iter().map(Target::parse_list).collect::<Result<Vec<_>, _>>()?.concat();
    let mut comparison = Comparison::new(symbol.to_string_lossy());
    (comparison.signature, comparison.cases) = (args.sig.clone(), args.cases);
    (comparison.seed, comparison.ulps, comparison.max_instructions) = (args.seed, args.ulps, args.max_insns);
    let mut settings = Settings::default();
    (settings.cpu, settings.sysroot) = (args.cpu.clone(), args.sysroot.clone());
    let spinner = indicatif::ProgressBar::new_spinner().with_message(format!("comparing {} builds", targets.len()));
    spinner.enable_steady_tick(std::time::Duration::from_millis(200));
    let report = comparison.run(&targets, &settings);
    spinner.finish_and_clear();
    let printer = Printer { args, symbol: &comparison.symbol, targets: &targets, report: &report? };
    let status = if printer.report.mismatches.is_empty() { Status::Well } else { Status::Finding };
    Ok(finish(&if args.json { printer.json().to_string() } else { printable(printer.text().as_bytes()) }, status))
}

pub fn execute(args: Args) -> ExitCode {
    match compare(&args) {
        Ok(status) => status,
        Err(Error::Guest(finding)) => {
            say(printable(finding.message.as_bytes()));
            let report = json!({"findings": [{"kind": finding.kind.name(), "message": finding.message}]});
            if args.json { finish(&report.to_string(), Status::Finding) } else { Status::Finding.into() }
        }
        Err(error) => refuse(error),
    }
}
