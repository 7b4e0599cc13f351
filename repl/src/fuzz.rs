//! `isasim fuzz`.

mod interrupt;
mod summary;

use std::error::Error;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Instant, SystemTime};

use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressStyle};
use isasim_core::{Cpu, Port};
use isasim_fuzz::{Campaign, CaseFile, Oracle, Shard};
use summary::Summary;

use crate::output::say;

/// Compare random instructions with another implementation
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isasim fuzz --isa riscv64 --only Zbb --cases 20000")]
pub struct Args {
    /// The port to fuzz
    #[arg(long, value_name = "PORT", required_unless_present = "replay")]
    isa: Option<Port>,
    /// What to compare with [default: qemu]
    #[arg(long, value_enum)]
    oracle: Option<OracleName>,
    /// Run the harness under a shell command, such as `ssh board`; its path replaces {} or comes last
    #[arg(long, value_name = "COMMAND")]
    runner: Option<String>,
    /// MODEL[,+FEATURE][,-FEATURE] [default: what the oracle has]
    #[arg(long, allow_hyphen_values = true)]
    cpu: Option<String>,
    /// How many cases to compare
    #[arg(long, value_name = "N", default_value = "100000")]
    cases: NonZero<u64>,
    /// The same seed gives the same cases [default: from the clock]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Only these instructions or extensions: a comma list, in which * stands for any text
    #[arg(long, value_name = "PATTERN")]
    only: Option<String>,
    /// Be one of N runs that share a seed and no case
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// How many oracles to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<u8>>,
    /// Run a saved case again
    #[arg(long, value_name = "FILE", conflicts_with_all = ["only", "shard"])]
    replay: Option<PathBuf>,
    /// Where to save the cases that disagree
    #[arg(long, value_name = "FOLDER", default_value = "fuzz-findings")]
    save: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum OracleName {
    /// The isasim-unicorn program
    Unicorn,
    /// qemu-user
    Qemu,
    /// This machine's CPU
    Native,
    /// isasim's reference engine, against its fast ones
    Engines,
    /// LLVM's disassembler, against the decoder
    LlvmMc,
}

pub fn execute(args: Args) -> ExitCode {
    match fuzz(&args) {
        Ok(summary) => {
            summary.print(args.json);
            if summary.cases == 0 && summary.known.is_empty() {
                say("no case was compared; the oracle may lack these instructions");
                return ExitCode::from(2);
            }
            ExitCode::from(u8::from(!summary.findings.is_empty()))
        }
        Err(error) => {
            say(error);
            ExitCode::from(2)
        }
    }
}

fn fuzz(args: &Args) -> Result<Summary, Box<dyn Error>> {
    if let Some(path) = &args.replay {
        let text = std::fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        return replay(args, &text).map_err(|error| format!("{}: {error}", path.display()).into());
    }
    let port = args.isa.ok_or("--isa is missing")?;
    let seed =
        args.seed.unwrap_or_else(|| SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_nanos().into()));
    let (bar, started) = (progress_bar(args.cases.get()), Instant::now());
    interrupt::catch();
    let progress = |cases: u64, findings: usize| {
        bar.set_position(cases);
        bar.set_message(format!("{findings} found"));
        if interrupt::happened() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let summary = if args.oracle == Some(OracleName::LlvmMc) && args.runner.is_none() {
        if args.shard.is_some() {
            return Err("the decoder check has no shards; give each run its own --seed".into());
        }
        let cpu = isasim_decoders::cpu(port, args.cpu.as_deref().unwrap_or("max"))?;
        let report = isasim_fuzz::check_decoder(cpu, args.only.as_deref(), args.cases.get(), seed, |report| {
            progress(report.cases, report.mismatches.len())
        });
        Summary::of_decoder(cpu, report?)
    } else {
        let oracle = oracle(args, OracleName::Qemu)?;
        let cpu = cpu(port, &oracle, args.cpu.as_deref())?;
        let mut campaign = Campaign::new(cpu, oracle, args.cases.get(), seed);
        campaign.only.clone_from(&args.only);
        campaign.shard = args.shard.unwrap_or(campaign.shard);
        campaign.jobs = args.jobs.map_or(campaign.jobs, NonZero::from);
        let report = campaign.run(|report| progress(report.cases, report.findings.len()))?;
        Summary::of_campaign(&campaign, report, Some(&args.save))
    };
    Ok(Summary { seed: Some(seed), elapsed: Some(started.elapsed()), interrupted: interrupt::happened(), ..summary })
}

fn replay(args: &Args, text: &str) -> Result<Summary, Box<dyn Error>> {
    let file = CaseFile::parse(text)?;
    let port = file.port()?;
    if let Some(asked) = args.isa.filter(|asked| *asked != port) {
        return Err(format!("it is a case of {port}, not {asked}").into());
    }
    let oracle = oracle(args, OracleName::from_str(&file.oracle, true).unwrap_or(OracleName::Qemu))?;
    let campaign = Campaign::new(cpu(port, &oracle, args.cpu.as_deref().or(Some(&file.cpu)))?, oracle, 1, 0);
    Ok(Summary::of_campaign(&campaign, campaign.replay(&file)?, None))
}

fn oracle(args: &Args, default: OracleName) -> Result<Oracle, &'static str> {
    match (&args.runner, args.oracle) {
        (Some(command), _) if command.trim().is_empty() => Err("--runner needs a command"),
        (Some(command), None | Some(OracleName::Native | OracleName::Qemu)) => Ok(Oracle::Runner(command.clone())),
        (Some(_), _) => Err("--runner runs the harness, which this oracle does not use; leave out one of the two"),
        (None, name) => match name.unwrap_or(default) {
            OracleName::Unicorn => Ok(Oracle::Unicorn),
            OracleName::Qemu => Ok(Oracle::Qemu),
            OracleName::Native => Ok(Oracle::Native),
            OracleName::Engines => Ok(Oracle::Engines),
            OracleName::LlvmMc => Err("llvm-mc cannot run a case; pick another --oracle"),
        },
    }
}

fn cpu(port: Port, oracle: &Oracle, spec: Option<&str>) -> Result<Cpu, Box<dyn Error>> {
    let matching = isasim_fuzz::cpus(port, oracle.kind())?;
    Ok(isasim_decoders::cpu(port, spec.unwrap_or(matching[0]))?)
}

/// It draws on standard error, and only if that is a terminal.
fn progress_bar(cases: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} cases, {msg}, {eta} left");
    ProgressBar::new(cases).with_style(style.expect("the template is valid"))
}
