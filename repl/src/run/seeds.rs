//! `run --seeds`: the same program under one schedule after another.

use std::ffi::OsString;
use std::io::{IsTerminal, Seek};
use std::ops::RangeInclusive;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use isasim_linux::Exit;
use isasim_sim::Error;

use super::{Args, Clock, Program};
use crate::output::{quoted, say};

pub(super) fn parse(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let number = |text: &str| text.trim().parse::<u64>().ok();
    let range = || match text.split_once("..") {
        None => Some(1..=number(text)?),
        Some((from, to)) => match to.strip_prefix('=') {
            Some(last) => Some(number(from)?..=number(last)?),
            None => Some(number(from)?..=number(to)?.checked_sub(1)?),
        },
    };
    range().filter(|range| !range.is_empty()).ok_or("give a number of seeds, or a range such as 101..=200")
}

/// The options that `run` was given, but for `--seeds`, and with its clock.
fn other_options(args: &Args) -> Vec<OsString> {
    let mut all: Vec<_> = std::env::args_os().skip(1).collect();
    all.remove(all.iter().position(|word| word == "run").unwrap_or(0));
    let mut words = all[..all.len() - args.command.len()].iter().filter(|word| *word != "--").cloned();
    let mut options = Vec::new();
    while let Some(word) = words.next() {
        match word.to_string_lossy().split('=').next() {
            Some("--seeds" | "--clock") if word == "--seeds" || word == "--clock" => drop(words.next()),
            Some("--seeds" | "--clock") => {}
            _ => options.push(word),
        }
    }
    options.extend(["--clock", if matches!(args.clock, Clock::Real) { "real" } else { "virtual" }].map(OsString::from));
    options
}

/// The command that runs a seed in the REPL.
fn in_repl(args: &Args, seed: u64) -> String {
    let mut line = format!("isasim repl --seed {seed} --quantum {} --cpus {}", args.quantum, args.cpus);
    if args.cpu != "max" {
        line += &format!(" --cpu {}", quoted(&args.cpu));
    }
    if let Some(sysroot) = &args.sysroot {
        line += &format!(" --sysroot {}", quoted(sysroot));
    }
    let mut words: Vec<_> = args.command.iter().map(quoted).collect();
    if words.len() > 1 {
        words.insert(1, "--".into());
    }
    format!("{line} -e run {}", words.join(" "))
}

/// Runs each seed in a process of its own, with no input. Only the output of one that fails is shown.
pub(super) fn explore(args: &Args, program: &Program, seeds: RangeInclusive<u64>) -> Result<Exit, Error> {
    let (options, terminal) = (other_options(args), std::io::stderr().is_terminal());
    let progress = if terminal { indicatif::ProgressBar::new_spinner() } else { indicatif::ProgressBar::hidden() };
    let attempt = |seed: u64| {
        progress.set_message(format!("seed {seed} of {}", seeds.end()));
        let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["run", "--seed", &seed.to_string(), "--built"]).arg(&program.path).args(&options);
        command.arg("--").args(&args.command).stdin(Stdio::null());
        let status = command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).status()?;
        if !status.success() {
            progress.finish_and_clear();
            stdout.rewind().and(stderr.rewind())?;
            // A reader that has gone does not change the verdict.
            let _ = std::io::copy(&mut stdout, &mut std::io::stdout());
            let _ = std::io::Write::flush(&mut std::io::stdout());
            let _ = std::io::copy(&mut stderr, &mut std::io::stderr());
        }
        std::io::Result::Ok(status)
    };
    for seed in seeds.clone() {
        let status = attempt(seed).map_err(|error| Error::Input(format!("cannot run seed {seed}: {error}")))?;
        if !status.success() {
            let words: Vec<_> = options.iter().chain(&args.command).map(quoted).collect();
            let mut again = format!("  isasim run --seed {seed} {}", words.join(" "));
            if matches!(args.clock, Clock::Virtual) {
                again += &format!("\n  {}", in_repl(args, seed));
            }
            say(format_args!("seed {seed} is the first that fails ({status}); to see it again:\n{again}"));
            return Ok(Exit::Status(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8));
        }
    }
    progress.finish_and_clear();
    say(format_args!("seeds {} to {} all pass", seeds.start(), seeds.end()));
    Ok(Exit::Status(0))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn seeds_are_a_count_or_a_range() {
        assert_eq!(["3", "0..3", "5..=5"].map(parse), [1..=3, 0..=2, 5..=5].map(Ok));
        assert!(["", "0", "0..0", "4..=3", "..3", "x"].iter().all(|text| parse(text).is_err()));
    }
}
