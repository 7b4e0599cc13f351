//! `isasim check`: kernels against their contracts.

mod html;
mod json;
mod plot;
pub mod text;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};
use isasim_sim::check::{Check, Contract, Fault, Verdict};
use isasim_sim::{Convention, Error, Suppression, Target};

use crate::output::{Status, finish, printable, quoted, refuse, replace_file};

/// Check kernels against their contracts, over lengths, alignments and CPU features
#[derive(clap::Args)]
#[command(after_help = "\
Built-in contracts:
  memmove memcpy memset memcmp memchr strlen
  go-memmove go-memclr go-memequal go-compare go-indexbyte go-count go-index

A contract file:
  sweep = { n = \"0..=64\" }
  args = [\"slice:out:n+12\", \"slice:in:n\"]
  reference = \"main.sealGeneric\"

Examples:
  isasim check demo:riscv64
  isasim check --report kernels.html go:all
  isasim check --contract memmove copy.o my_copy")]
pub struct Args {
    /// The CPU, as MODEL[,+FEATURE][,-FEATURE]; under max, also each CPU on which a kernel takes another path
    #[arg(long, default_value = "max", allow_hyphen_values = true)]
    cpu: String,
    /// A built-in contract or a file [default: by the symbol's name]
    #[arg(long, value_name = "NAME|FILE.toml")]
    contract: Option<PathBuf>,
    /// Write the verdicts, plots and coverage as one HTML page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also list each read that leaves a buffer but not its page, and each instruction that no case reached
    #[arg(long, short)]
    verbose: bool,
    /// Try only a few alignments of each length, and no long lengths
    #[arg(long)]
    quick: bool,
    /// The calling convention: c, go (ABIInternal) or go0 (ABI0) [default: what the file says]
    #[arg(long)]
    abi: Option<Convention>,
    /// The bytes that a function without a length parameter works on [default: the size that its pointers point to]
    #[arg(long, value_name = "N")]
    length: Option<u64>,
    /// Load a dynamic executable's linker and libraries from here
    #[arg(long, value_name = "DIR")]
    sysroot: Option<PathBuf>,
    /// Leave out the strict checks' findings of this kind, or only those in a function; give it again for more
    #[arg(long, value_name = "KIND[:SYMBOL]")]
    suppress: Vec<Suppression>,
    /// Take a case to never return after this many instructions [default: grows with its length]
    #[arg(long, value_name = "N")]
    max_insns: Option<u64>,
    /// The most sets of values that a contract file's variables may have
    #[arg(long, value_name = "N", default_value_t = Check::default().max_sweep)]
    max_sweep: u64,
    /// How deep a contract file's parentheses may go
    #[arg(long, value_name = "N", default_value_t = Check::default().max_nesting)]
    max_nesting: usize,
    /// An ELF file, demo:PORT, go:PORT or go:PORT:PACKAGE, where PORT may be a comma list or all
    target: OsString,
    /// The functions to check [default: every kernel that has a built-in contract]
    #[arg(value_name = "SYMBOL")]
    symbols: Vec<String>,
}

/// A verdict, and where it comes from.
pub struct Checked {
    target: Target,
    sysroot: Option<PathBuf>,
    pub verdict: Verdict,
}

impl Checked {
    /// The shell command that opens a fault's case in the REPL.
    fn command(&self, fault: &Fault) -> String {
        let mut words = vec!["isasim repl".to_owned()];
        words.extend((fault.cpu != "max").then(|| format!("--cpu {}", quoted(&fault.cpu))));
        words.extend(self.sysroot.as_ref().map(|sysroot| format!("--sysroot {}", quoted(sysroot))));
        words.push(quoted(self.target.to_string()));
        words.extend(fault.commands.iter().map(|command| format!("-e {}", quoted(command))));
        words.join(" ")
    }
}

/// Checks the targets side by side, and gives their verdicts in order. The first error ends it.
pub fn run_all(check: &Check, targets: &[Target]) -> Result<Vec<Checked>, Error> {
    let progress = ProgressBar::new(targets.len() as u64);
    progress
        .set_style(ProgressStyle::with_template("{spinner} checking {pos}/{len} {elapsed}").expect("a valid template"));
    progress.enable_steady_tick(std::time::Duration::from_millis(200));
    let (next, outcomes) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    // In `all` the quickest ports come first, and they are the ones to end with.
    let work = || {
        while let Some(index) = targets.len().checked_sub(1 + next.fetch_add(1, Ordering::Relaxed)) {
            let outcome = check.run(&targets[index]);
            if outcome.is_err() {
                next.store(targets.len(), Ordering::Relaxed);
            }
            outcomes.lock().unwrap_or_else(PoisonError::into_inner).push((index, outcome));
            progress.inc(1);
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(targets.len()) {
            // With fewer threads it only takes longer.
            let _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    progress.finish_and_clear();
    let mut outcomes = outcomes.into_inner().unwrap_or_else(PoisonError::into_inner);
    outcomes.sort_by_key(|(index, _)| *index);
    let mut all = Vec::new();
    for (index, outcome) in outcomes {
        let checked = |verdict| Checked { target: targets[index].clone(), sysroot: check.sysroot.clone(), verdict };
        all.extend(outcome?.into_iter().map(checked));
    }
    Ok(all)
}

pub fn status(all: &[Checked]) -> Status {
    if all.iter().all(|checked| checked.verdict.passed()) { Status::Well } else { Status::Finding }
}

/// A name is a built-in contract's even if a file has it.
fn contract(word: &Path) -> Result<Contract, Error> {
    let is_path = word.exists() || word.extension().is_some() || word.components().count() > 1;
    Contract::named(&word.to_string_lossy()).or_else(|error| if is_path { Contract::open(word) } else { Err(error) })
}

fn check(args: &Args) -> Result<Vec<Checked>, Error> {
    let mut check = Check::default();
    check.contract = args.contract.as_deref().map(contract).transpose()?;
    (check.symbols, check.cpu, check.sysroot) = (args.symbols.clone(), args.cpu.clone(), args.sysroot.clone());
    (check.convention, check.length, check.quick, check.suppress) =
        (args.abi, args.length, args.quick, args.suppress.clone());
    (check.max_instructions, check.max_sweep, check.max_nesting) = (args.max_insns, args.max_sweep, args.max_nesting);
    run_all(&check, &Target::parse_list(&args.target)?)
}

pub fn execute(args: Args) -> ExitCode {
    let folder = args.report.as_deref().and_then(Path::parent).filter(|folder| !folder.as_os_str().is_empty());
    if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
        return refuse(format_args!("cannot write the report: {} is no folder", folder.display()));
    }
    let all = match check(&args) {
        Ok(all) => all,
        Err(Error::Guest(finding)) => return crate::call::report_fault(&finding, args.json),
        Err(error) => return refuse(printable(error.to_string().as_bytes())),
    };
    let written = args.report.as_deref().map_or(Ok(()), |path| {
        let page = html::page(&args.target.to_string_lossy(), &all);
        replace_file(path, page.as_bytes()).map_err(|error| format!("cannot write {}: {error}", path.display()))
    });
    let output = if args.json { json::report(&all).to_string() } else { text::report(&all, args.verbose) };
    let status = finish(&output, status(&all));
    written.map_or_else(refuse, |()| status)
}
