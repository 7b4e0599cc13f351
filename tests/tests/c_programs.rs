//! glibc programs on every port that has a cross gcc.

#[path = "c_programs/vectorised.rs"]
mod vectorised;

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use isasim_core::Port;
use isasim_tests::{build, gcc, isasim, output, ports, qemu, root, succeed, triple};

/// `tests/guests/c/NAME.c` at -O3 for each port, linked as `link` says.
fn programs(name: &str, link: &str) -> impl Iterator<Item = (Port, PathBuf)> {
    let source = root().join(format!("tests/guests/c/{name}.c"));
    ports().into_iter().filter_map(move |port| {
        let mut compiler = gcc(port)?;
        compiler.args(["-O3", "-g", "-pthread", link]).arg(&source).arg("-lm");
        Some((port, build(&format!("c-{name}{link}-{port}"), &mut compiler)))
    })
}

fn run(options: &[&str], program: &Path) -> Command {
    let mut command = isasim();
    command.arg("run").args(options).arg(program);
    command
}

/// What a command prints when it is run in an empty folder.
fn printed(command: &mut Command) -> String {
    let folder = tempfile::tempdir().unwrap();
    succeed(command.current_dir(&folder))
}

/// The argument `all` adds the checks that qemu-user would fail, which print nothing.
fn agrees_with_qemu(name: &str, schedules: &[&[&str]]) {
    for (port, program) in programs(name, "-static") {
        let expected = printed(qemu(port).arg(&program));
        assert_ne!(expected, "");
        for options in schedules {
            assert_eq!(printed(run(options, &program).arg("all")), expected, "{port} {options:?}");
        }
    }
}

#[test]
fn arithmetic_and_strings() {
    agrees_with_qemu("libc", &[&[], &["--strict"]]);
}

#[test]
fn threads_at_any_quantum() {
    agrees_with_qemu(
        "threads",
        &[&[], &["--quantum", "1"], &["--quantum", "37", "--cpus", "4", "--clock", "virtual", "--strict"]],
    );
}

#[test]
fn signals_and_timers() {
    agrees_with_qemu("signals", &[&[], &["--clock", "virtual", "--strict"]]);
}

#[test]
fn files_sockets_and_children() {
    agrees_with_qemu("files", &[&[], &["--clock", "virtual"]]);
}

#[test]
fn promises_of_linux_and_one_warning_for_an_unknown_call() {
    for (port, program) in programs("kernel", "-static") {
        let folder = tempfile::tempdir().unwrap();
        let result = output(run(&[], &program).current_dir(&folder));
        let warnings = String::from_utf8_lossy(&result.stderr);
        assert_eq!(String::from_utf8_lossy(&result.stdout), "done\n", "{port}: {warnings}");
        assert!(warnings.lines().count() == 1 && warnings.contains("(quotactl)"), "{port}: {warnings}");
    }
}

#[test]
fn dynamic_programs_and_their_faults() {
    for (port, program) in programs("endings", "-pie") {
        // The host's own libraries are in the root.
        let sysroot = Some(format!("/usr/{}", triple(port))).filter(|path| Path::new(path).join("lib").exists());
        let options = ["--sysroot", sysroot.as_deref().unwrap_or("/")];
        assert_eq!(output(run(&options, &program).args(["a", "b"])).status.code(), Some(3), "{port}");

        let result = output(run(&options, &program).arg("fault"));
        let report = String::from_utf8_lossy(&result.stderr);
        assert_eq!(result.status.signal(), Some(libc::SIGSEGV), "{port}: {report}");
        for part in ["segmentation fault at 0x", "store_nowhere", "(endings.c:9)", "write to 0x40, which is not mapped"]
        {
            assert!(report.contains(part), "{port}: {report}");
        }
        if sysroot.is_some() {
            let refusal = output(&mut run(&[], &program));
            assert_eq!(refusal.status.code(), Some(125));
            assert!(String::from_utf8_lossy(&refusal.stderr).contains(&options.join(" ")), "{port}");
        }
    }
}
