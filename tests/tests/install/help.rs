//! What every command has in common.

use std::process::{Command, Stdio};

use isasim_core::Port;
use isasim_tests::{build_go, isasim, output, root, succeed};

/// The words of a command, and of every command beneath it, each with its help.
fn commands(words: &[&str]) -> Vec<(String, String)> {
    let help = succeed(isasim().args(words).arg("--help"));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let beneath: Vec<_> = names.flat_map(|name| commands(&[words, &[name]].concat())).collect();
    [([&["isasim"], words].concat().join(" "), help)].into_iter().chain(beneath).collect()
}

#[test]
fn every_command_has_an_example_a_man_page_and_completions() {
    let (commands, folder) = (commands(&[]), tempfile::tempdir().unwrap());
    assert!(commands.len() > 15);
    succeed(isasim().args(["man", "--into"]).arg(folder.path().join("man1")));
    let scripts = ["bash", "zsh", "fish"].map(|shell| succeed(isasim().args(["completions", shell])));
    for (name, help) in &commands {
        let examples = help.split_once("\nExample").unwrap_or_else(|| panic!("{name} has no example")).1;
        assert!(examples.contains(name), "{name}: {examples}");
        let page = std::fs::read_to_string(folder.path().join(format!("man1/{}.1", name.replace(' ', "-")))).unwrap();
        assert!(page.contains(".SH SYNOPSIS") && page.contains("Example"), "{name}");
        assert!(scripts.iter().all(|script| script.contains(name.rsplit(' ').next().unwrap())), "{name}");
    }
    assert!(succeed(isasim().arg("man")).contains(r"isasim\-run(1)"));
    assert_eq!(succeed(isasim().arg("--version")), format!("isasim {}\n", env!("CARGO_PKG_VERSION")));

    let ask = "COMP_WORDS=(isasim run --stri); COMP_CWORD=2; _isasim isasim --stri run; echo \"${COMPREPLY[@]}\"";
    let script = folder.path().join("complete.bash");
    std::fs::write(&script, format!("{}\n{ask}", scripts[0])).unwrap();
    assert_eq!(succeed(Command::new("bash").arg(script)), "--strict\n");
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.s"), "SRAD $4, R5, R8 // eb850004000a\n").unwrap();
    std::fs::write(folder.path().join("script"), "start memset buf:8 1 8\nregs\ncontinue\n").unwrap();
    for name in ["memmove-mips64.trace", "fault-riscv64.trace"] {
        std::fs::copy(root().join("traces/examples").join(name), folder.path().join(name)).unwrap();
    }
    std::fs::copy(build_go(Port::Riscv64, "go/race"), folder.path().join("race")).unwrap();
    let lines = [
        "--help",
        "--version",
        "bogus",
        "demo",
        "run",
        "run --stats --strace --strict ./race",
        "run --seeds 1 ./race",
        "run ./missing",
        "call demo:riscv64 memset buf:8 1 8",
        "call demo:riscv64 memset 0 1 8",
        "call --trace empty.txt --trace-window 999.. demo:riscv64 memset buf:8 1 8",
        "check demo:riscv64 memset",
        "compare --cases 5 --sig u64->u64 demo:riscv64 demo:mips64 missing",
        "repl -x script demo:riscv64",
        "trace show memmove-mips64.trace",
        "trace stats memmove-mips64.trace",
        "trace diff memmove-mips64.trace fault-riscv64.trace",
        "decode --isa s390x --explain e7a08003948f",
        "disasm demo:s390x",
        "encodings --isa s390x a.s",
        "fuzz --isa riscv64 --oracle engines --cases 20 --seed 1 --jobs 1",
        "fuzz --replay missing.json",
        "isas",
        "isas amd64",
        "completions zsh",
        "man",
    ];
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for line in lines {
        let command = || {
            let mut command = isasim();
            command.args(line.split(' ')).current_dir(&folder).stdin(Stdio::null());
            command
        };
        let without_output = output(command().stdout(closed()));
        let errors = String::from_utf8_lossy(&without_output.stderr);
        assert!(matches!(without_output.status.code(), Some(0..=2 | 125)), "{line}: {errors}");
        assert!(!errors.contains("pipe") && !errors.contains("panicked"), "{line}: {errors}");
        assert_eq!(output(command().stdout(closed()).stderr(closed())).status, without_output.status, "{line}");
    }
}
