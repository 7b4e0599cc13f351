//! What `isasim run` adds to running a program: `--strict`, `--seeds`, `--profile` and Go targets.

#[path = "run/profile.rs"]
mod profile;
#[path = "run/schedules.rs"]
mod schedules;
#[path = "run/strict.rs"]
mod strict;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use isasim_core::Port;
use isasim_tests::{build, go, go_release, root};

/// Builds a program of `tests/guests/go` with an older release, which the module there does not allow.
fn build_old_go(release: &str, port: Port, name: &str) -> PathBuf {
    let mut compiler = go(port);
    compiler.env("PATH", go_release(release)).env_remove("GOROOT").env("GO111MODULE", "off");
    compiler.current_dir(root().join("tests/guests/go").join(name)).args(["build", "-buildvcs=false"]);
    build(&format!("go-{release}-{name}-{port}"), &mut compiler)
}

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
