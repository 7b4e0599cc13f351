//! The Linux process: Go's runtime on every port, the ways in which a run ends, and the library's interface.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;

use isasim_core::{Family, Port, Trap};
use isasim_linux::{Exit, Failure, Options, Outcome, Process, Until};
use isasim_tests::{build, build_go, gcc, isasim, output, ports, root, succeed};

fn run(options: &[&str], program: &Path) -> Command {
    let mut command = isasim();
    command.arg("run").args(options).arg(program);
    command
}

fn errors(result: &Output) -> String {
    String::from_utf8_lossy(&result.stderr).into_owned()
}

#[test]
fn garbage_is_collected_around_a_spinning_goroutine_and_virtual_runs_repeat() {
    for port in ports() {
        let program = build_go(port, "go/preempt");
        assert!(succeed(&mut run(&[], &program)).starts_with("collected"), "{port}");
        let seeded = |seed| succeed(&mut run(&["--clock", "virtual", "--seed", seed], &program));
        let first = seeded("1");
        assert_eq!(first, seeded("1"), "{port}");
        assert_ne!(first, seeded("2"), "{port}");
    }
}

#[test]
fn tcp_on_loopback() {
    for port in ports() {
        let printed = succeed(&mut run(&[], &build_go(port, "go/socket")));
        assert_eq!(printed, "timed out true\nechoed true\nrefused true\n", "{port}");
    }
}

/// Go takes long to build its HTTP packages for a port, and they ask no more of the kernel than TCP does.
#[test]
fn http_on_loopback() {
    for port in [Port::Riscv64, Port::Mips64] {
        assert_eq!(succeed(&mut run(&[], &build_go(port, "go/http"))), "200 OK true\n", "{port}");
    }
}

#[test]
fn children_are_guests_with_the_same_options_or_host_programs() {
    let expected = "guest: INPUT on 3 CPUs: exit status 3\nhost: input: exit status 4\n\
        script: wrapper argument: <nil>\nmissing: true\nsleeper: signal: killed\n";
    for port in ports() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(
            succeed(run(&["--cpus", "3"], &build_go(port, "go/spawn")).current_dir(&folder)),
            expected,
            "{port}"
        );
    }
}

#[test]
fn go_recovers_from_faults_and_an_illegal_instruction_is_reported() {
    let expected = "runtime error: invalid memory address or nil pointer dereference\n\
        runtime error: integer divide by zero\nwrite to a read-only page at offset 0\n";
    for port in ports() {
        let program = build_go(port, "go/fault");
        let result = output(&mut run(&[], &program));
        assert_eq!((&*String::from_utf8_lossy(&result.stdout), &*errors(&result)), (expected, ""), "{port}");

        // Encodings that the manuals keep undefined. MIPS's is a reserved major opcode in either byte order.
        let undefined = match port.family() {
            Family::Amd64 => "0f 0b",
            Family::Mips => "ec 00 00 ec",
            _ => "00 00",
        };
        let result = output(run(&[], &program).arg(undefined.replace(' ', "")));
        let report = errors(&result);
        assert_eq!(result.status.code(), Some(2), "{port}: {report}");
        let (_, ours) =
            report.split_once("isasim: illegal instruction at 0x").unwrap_or_else(|| panic!("{port}: {report}"));
        assert!(ours.contains(&format!("\n  {undefined}")), "{port}: {ours}");
    }
}

/// `endings.c`, for what is the same on every port.
fn endings() -> &'static Path {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    PROGRAM.get_or_init(|| {
        let mut compiler = gcc(Port::Riscv64).unwrap();
        build("c-endings", compiler.args(["-O2", "-static", "-pthread"]).arg(root().join("tests/guests/c/endings.c")))
    })
}

#[test]
fn the_exit_is_the_guests() {
    assert_eq!(output(run(&[], endings()).args(["--stats", "--help", "--"])).status.code(), Some(4));
    assert_eq!(output(run(&[], endings()).arg("abort")).status.signal(), Some(libc::SIGABRT));
}

#[test]
fn limits_and_bad_files_exit_with_125_and_one_line() {
    let cases = [
        (output(run(&["--max-insns", "100000"], endings()).arg("spin")), "--max-insns"),
        (output(run(&["--max-memory", "16M"], endings()).arg("grow")), "--max-memory"),
        (output(&mut run(&["--cpu", "z13"], endings())), "no CPU model"),
        (output(&mut run(&[], &root().join("Cargo.toml"))), "not an ELF file"),
        (output(&mut run(&[], &root().join("missing"))), "No such file"),
    ];
    for (result, message) in cases {
        let text = errors(&result);
        assert!(text.contains(message) && text.lines().count() == 1, "{text}");
        assert_eq!(result.status.code(), Some(125), "{text}");
    }
}

#[test]
fn the_virtual_clock_skips_idle_time() {
    let result = output(run(&["--clock", "virtual", "--strace", "--stats"], endings()).arg("sleep"));
    assert_eq!(result.stdout, b"86400\n");
    for part in ["write(1, \"86400\\n\", 6) = 6", " instructions in "] {
        assert!(errors(&result).contains(part), "{}", errors(&result));
    }
}

#[test]
fn a_blocked_read_lets_other_threads_run_and_the_hosts_signals_in() {
    for (signal, status) in [("-TERM", (Some(15), None)), ("-USR1", (None, Some(libc::SIGUSR1)))] {
        let mut child = run(&[], endings()).arg("read").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (_open_input, mut line) = (child.stdin.take(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line, "ready\n");
        succeed(Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]));
        let ended = child.wait().unwrap();
        assert_eq!((ended.code(), ended.signal()), status);
    }
}

fn isolated(program: &Path, arguments: &[&str]) -> Process {
    let mut command = isasim_linux::Command::new(program);
    command.arguments.extend(arguments.iter().map(Into::into));
    let options = Options::new(|port, spec| isasim_decoders::cpu(port, spec).map_err(|error| error.to_string()));
    Process::start(&command, options).unwrap()
}

#[test]
fn an_isolated_guest_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let mut process = isolated(endings(), &["write", path.to_str().unwrap()]);
    assert_eq!(process.run(), Exit::Status(3));
    assert_eq!(process.take_stdout(), b"created: 0\nforked: 0\n");
    assert!(!path.exists());
    assert_eq!(isolated(endings(), &["deadlock"]).run(), Exit::Failure(Failure::Deadlock));
}

#[test]
fn a_run_can_stop_at_a_trap() {
    let mut process = isolated(endings(), &["fault"]);
    let outcome = process.resume(Until { trap: true, ..Until::default() }, None);
    assert!(matches!(outcome, Outcome::Trapped(Trap::Memory(fault)) if fault.address == 64), "{outcome:?}");
    assert!(process.describe_address(process.machine().regs.pc).contains("store_nowhere"));
}

#[test]
fn a_run_in_pieces_is_the_same_run() {
    for port in ports() {
        let program = build_go(port, "go/fault");
        let (mut whole, mut pieces) = (isolated(&program, &[]), isolated(&program, &[]));
        assert_eq!(whole.run(), Exit::Status(0), "{port}");

        assert_eq!(pieces.resume(Until { instructions: Some(1234), ..Until::default() }, None), Outcome::Counted);
        let main = pieces.images()[0].symbol("main.main").unwrap().address;
        assert_eq!(pieces.resume(Until { address: Some(main), ..Until::default() }, None), Outcome::Reached);
        assert_eq!(pieces.machine().regs.pc, main);
        while pieces.resume(Until { instructions: Some(997), ..Until::default() }, None) == Outcome::Counted {}
        assert_eq!(
            (pieces.instructions(), pieces.take_stdout()),
            (whole.instructions(), whole.take_stdout()),
            "{port}"
        );
    }
}
