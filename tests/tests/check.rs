//! `isasim check`.

#[path = "check/contracts.rs"]
mod contracts;
#[path = "check/go.rs"]
mod go;
#[path = "check/planted.rs"]
mod planted;

use std::ffi::OsStr;
use std::path::PathBuf;

use isasim_core::{Family, Port};
use isasim_tests::{build, clang, isasim, output, root};
use serde_json::Value;

/// The JSON of a check whose exit status agrees with its findings. `line` is the symbols and options.
fn check(target: impl AsRef<OsStr>, line: &str) -> Value {
    let mut command = isasim();
    command.current_dir(root().join("tests/guests/check/go")).args(["check", "--json"]).arg(target);
    let result = output(command.args(line.split_whitespace()));
    let complaint = String::from_utf8_lossy(&result.stderr);
    let report: Value = serde_json::from_slice(&result.stdout).unwrap_or_else(|_| panic!("{command:?}: {complaint}"));
    assert_eq!(result.status.code(), Some(i32::from(!list(&report, "findings").is_empty())), "{command:?}");
    report
}

fn list<'a>(report: &'a Value, key: &str) -> &'a [Value] {
    report[key].as_array().unwrap()
}

#[track_caller]
fn assert_quiet(report: &Value) {
    assert!(list(report, "findings").is_empty(), "{:#}", report["findings"]);
    assert!(list(report, "kernels").iter().all(|kernel| kernel["cases"].as_u64() > Some(0)), "{report:#}");
}

/// The first finding in a function, all of whose findings are of one kind.
#[track_caller]
fn finding<'a>(report: &'a Value, symbol: &str, kind: &str, words: &str) -> &'a Value {
    let own: Vec<_> = list(report, "findings").iter().filter(|finding| finding["symbol"] == symbol).collect();
    let port = &report["kernels"][0]["port"];
    assert!(!own.is_empty() && own.iter().all(|finding| finding["kind"] == kind), "{port} {symbol}: {own:#?}");
    assert!(own[0]["message"].as_str().unwrap().contains(words), "{:#}", own[0]);
    own[0]
}

/// The planted faults as an object for the port's oldest CPU.
fn planted(port: Port, options: &[&str]) -> PathBuf {
    let mut compiler = clang(port);
    compiler.args(["-c", "-O1", "-ffreestanding", "-fno-strict-aliasing", "-w"]).args(options);
    compiler.args(match port.family() {
        Family::Mips if port.word_size() == 4 => Some("-march=mips32"),
        Family::Mips => Some("-march=mips64"),
        Family::Loong => Some("-mno-lsx"),
        _ => None,
    });
    build(&format!("planted{}-{port}.o", options.concat()), compiler.arg(root().join("tests/guests/check/planted.c")))
}
