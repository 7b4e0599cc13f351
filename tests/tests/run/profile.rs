//! Profiles, as `go tool pprof` reads them.

use std::path::Path;
use std::process::Command;

use isasim_core::Port;
use isasim_tests::{build_go, ports, succeed};

use crate::{ending, instructions, run};

/// Each stack with its count, the innermost function first.
fn stacks(profile: &Path) -> Vec<(u64, Vec<String>)> {
    let text = succeed(Command::new("go").args(["tool", "pprof", "-traces"]).arg(profile));
    let stack = |block: &str| {
        let mut words = block.lines().skip(1).flat_map(str::split_whitespace);
        Some((words.next()?.parse().unwrap(), words.map(String::from).collect()))
    };
    text.split("-----------+").skip(1).filter_map(stack).collect()
}

#[test]
fn every_instruction_is_counted_under_its_callers() {
    let folder = tempfile::tempdir().unwrap();
    for port in ports() {
        let options = ["--profile", "cpu.pprof", "--stats", "--clock", "virtual", "--cpus", "2", "--quantum", "3000"];
        let (status, errors) = ending(run(&options, build_go(port, "go/profile")).current_dir(&folder));
        assert_eq!(status, Some(0), "{port}: {errors}");
        let stacks = stacks(&folder.path().join("cpu.pprof"));
        let under = |functions: &[&str]| -> u64 {
            let matching = stacks.iter().filter(|(_, stack)| stack.iter().take(functions.len()).eq(functions));
            matching.map(|(count, _)| count).sum()
        };
        assert_eq!(under(&[]), instructions(&errors), "{port}");
        let [heavy, light] = ["main.heavy", "main.light"].map(|caller| under(&["main.leaf", caller, "main.worker"]));
        assert!(light > 100 * 200 && heavy == 3 * light, "{port}: {heavy} and {light}");
        assert_eq!(under(&["main.leaf"]), heavy + light, "{port}");
        let mut recursive = stacks.iter().filter(|(_, stack)| stack[0] == "main.fib");
        assert!(recursive.all(|(_, stack)| stack.len() < 9 && stack.contains(&"main.worker".into())), "{port}");
    }
}

#[test]
fn a_place_that_cannot_be_written_is_refused_before_the_run() {
    let (status, errors) =
        ending(&mut run(&["--stats", "--profile", "/no/such/cpu.pprof"], build_go(Port::Mips, "go/profile")));
    assert!(
        status == Some(125) && errors.contains("cannot write the profile") && errors.lines().count() == 1,
        "{errors}"
    );
}
