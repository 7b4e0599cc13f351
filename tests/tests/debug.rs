//! The REPL, the GDB stub and the debugger beneath them, and the kernel's limits.

#[path = "debug/calls.rs"]
mod calls;
#[path = "debug/gdb.rs"]
mod gdb;
#[path = "debug/limits.rs"]
mod limits;
#[path = "debug/programs.rs"]
mod programs;
#[path = "debug/replay.rs"]
mod replay;
#[path = "debug/terminal.rs"]
mod terminal;

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use isasim_core::Port;
use isasim_tests::{build, gcc, isasim, output, ports, root, triple};

/// `isasim repl` with `commands` as its standard input.
fn repl(arguments: &[&str], commands: &str) -> Command {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(commands.as_bytes()).and_then(|()| input.rewind()).unwrap();
    let mut command = isasim();
    command.arg("repl").args(arguments).stdin(input);
    command
}

/// The exit status, standard output and standard error.
fn outcome(command: &mut Command) -> (Option<i32>, String, String) {
    let (ended, text) = (output(command), |bytes| String::from_utf8(bytes).unwrap());
    (ended.status.code(), text(ended.stdout), text(ended.stderr))
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part:?} should come next in\n{rest}\nof\n{text}")).1;
    }
}

/// The number that follows `lead`.
#[track_caller]
fn number_after(text: &str, lead: &str) -> f64 {
    let word = text.split_once(lead).and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
    word.unwrap_or_else(|| panic!("no number after {lead:?} in\n{text}"))
}

/// A port for what is alike on all of them.
fn one_port() -> Port {
    ports()[0]
}

/// Where a port's libraries are. The host's own port has no cross folder.
fn sysroot(port: Port) -> String {
    let cross = format!("/usr/{}", triple(port));
    if std::fs::exists(&cross).unwrap() { cross } else { "/".into() }
}

/// `tests/guests/c/NAME.c`, if the port has a cross gcc.
fn build_c(port: Port, name: &str, link: &str) -> Option<PathBuf> {
    let source = root().join(format!("tests/guests/c/{name}.c"));
    Some(build(&format!("c-{name}{link}-{port}"), gcc(port)?.args(["-O1", "-g", "-pthread", link]).arg(source)))
}
