//! What `isasim run` adds to running a program: `--strict`, `--seeds`, `--profile` and Go targets.

#[path = "run/profile.rs"]
mod profile;
#[path = "run/schedules.rs"]
mod schedules;
#[path = "run/strict.rs"]
mod strict;

use std::ffi::OsStr;
use std::process::Command;

fn run(options: &[&str], program: impl AsRef<OsStr>) -> Command {
    let mut command = isasim_tests::isasim();
    command.arg("run").args(options).arg(program);
    command
}

/// The exit status, unless a signal ended the command, and standard error.
fn ending(command: &mut Command) -> (Option<i32>, String) {
    let result = isasim_tests::output(command);
    (result.status.code(), String::from_utf8_lossy(&result.stderr).into_owned())
}

/// The instruction count in what `--stats` prints.
fn instructions(errors: &str) -> u64 {
    let line = errors.lines().find(|line| line.contains(" instructions in ")).unwrap_or_else(|| panic!("{errors}"));
    line.split(' ').nth(1).unwrap().parse().unwrap()
}
