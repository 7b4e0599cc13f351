//! Profiles, as `go tool pprof` reads them.

use std::path::Path;
use std::process::Command;

use isasim_core::Port;
use isasim_tests::{build_go, full, ports, succeed};

use crate::{ending, instructions, run};

/// What pprof's `-tree` says of the program's own functions, without what the runtime does when it interrupts them.
fn tree(profile: &Path) -> String {
    let options = ["-tree", "-nodefraction=0", "-edgefraction=0", r"-show=^main\.", "-ignore=asyncPreempt|morestack"];
    succeed(Command::new("go").args(["tool", "pprof"]).args(options).arg(profile))
}

/// The count of a function with all that it calls, and its callers with their shares.
fn entry<'a>(tree: &'a str, function: &str) -> (u64, Vec<(&'a str, u64)>) {
    let block = tree.split("-+-").find(|block| block.contains(&format!("| {function}\n"))).expect(tree);
    let number = |line: &str, column| line.split_whitespace().nth(column).unwrap().parse().unwrap();
    let mut lines = block.lines().skip(1).peekable();
    let callers = std::iter::from_fn(|| lines.next_if(|line| line.contains("|   ")));
    let callers = callers.map(|line| (line.split_once("|   ").unwrap().1, number(line, 0))).collect();
    (number(lines.next().unwrap(), 3), callers)
}

#[test]
fn every_instruction_is_counted_under_its_callers() {
    let folder = tempfile::tempdir().unwrap();
    // A return address on the stack, and one in a register with delay slots.
    for port in if full() { ports() } else { vec![Port::Amd64, Port::Mips64] } {
        let options = ["--profile", "cpu.pprof", "--stats", "--clock", "virtual", "--cpus", "2", "--quantum", "3000"];
        let (status, errors) = ending(run(&options, build_go(port, "go/profile")).current_dir(&folder));
        assert_eq!(status, Some(0), "{port}: {errors}");
        let tree = tree(&folder.path().join("cpu.pprof"));
        assert!(tree.contains(&format!(" of {} total", instructions(&errors))), "{port}: {errors}{tree}");

        let (leaf, callers) = entry(&tree, "main.leaf");
        let [("main.heavy", heavy), ("main.light", light)] = callers[..] else { panic!("{port}: {tree}") };
        assert_eq!(leaf, heavy + light, "{port}: {tree}");
        assert!(light > 100 * 200 && heavy == 3 * light, "{port}: {tree}");
        for function in ["main.heavy", "main.light", "main.fib"] {
            let (all, callers) = entry(&tree, function);
            assert_eq!(callers, [("main.worker", all)], "{port}: {tree}");
        }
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
