//! Faulty programs are caught, and correct ones are left alone.

use std::path::{Path, PathBuf};

use isasim_core::{Family, Port};
use isasim_loader::Image;
use isasim_tests::{build, build_go, clang, full, gcc, output, ports, root, strict_options};

use crate::{build_old_go, ending, instructions, run};

const KINDS: [&str; 4] = ["misaligned", "below-stack", "unpredictable", "encoding"];

/// The kind of each finding in a report.
fn kinds(errors: &str) -> Vec<&str> {
    let titles = errors.lines().filter_map(|line| line.strip_prefix("isasim: ")?.split_once(" at "));
    titles.map(|(kind, _)| kind).filter(|kind| KINDS.contains(kind)).collect()
}

/// The programs of `faults.S` by name: copies of one file that differ in their entry points.
fn faults(port: Port, folder: &Path) -> Vec<(String, PathBuf)> {
    let mut compiler = clang(port);
    compiler.args(["-g", "-nostdlib", "-static", "-Wl,-e,probe_twin"]).arg(root().join("tests/guests/strict/faults.S"));
    match port.family() {
        Family::S390x => compiler.arg("-march=z13"),
        Family::Ppc => compiler.arg("-mabi=elfv2"),
        Family::Mips => compiler.args(["-fno-pic", "-mno-abicalls"]),
        _ => &mut compiler,
    };
    let image = Image::open(&build(&format!("strict-faults-{port}"), &mut compiler)).unwrap();
    let programs = image.symbols().filter(|symbol| symbol.is_function() && !symbol.name.starts_with(['_', '.', '$']));
    let copy = |symbol: isasim_loader::Symbol| {
        const ENTRY: usize = 24;
        let (mut bytes, path) = (image.file_bytes().to_vec(), folder.join(&symbol.name));
        port.endian().write(&mut bytes[ENTRY..ENTRY + port.word_size()], symbol.address);
        std::fs::write(&path, bytes).unwrap();
        (symbol.name, path)
    };
    programs.map(copy).collect()
}

#[test]
fn each_fault_is_caught_once_and_its_twin_is_not() {
    let mut wrong = Vec::new();
    for port in ports() {
        let (folder, mut caught) = (tempfile::tempdir().unwrap(), Vec::new());
        for (name, program) in faults(port, folder.path()) {
            let kind = KINDS.into_iter().find(|kind| name.replace('_', "-").starts_with(kind));
            let expected = Vec::from_iter(kind.filter(|_| !name.ends_with("_twin")));
            let (status, errors) = ending(&mut run(&["--strict"], &program));
            let is_placed = errors.contains(&format!(" in {name}")) && errors.contains("(faults.S:");
            let ends_well = if expected.is_empty() { status == Some(0) } else { status == Some(125) && is_placed };
            if kinds(&errors) != expected || !ends_well {
                wrong.push(format!("{port} {name}: {status:?}\n{errors}"));
            }
            caught.extend(expected);
        }
        // The other ports refuse reserved bits outright, and their hardware takes misaligned accesses.
        let applies = |kind: &&str| match *kind {
            "misaligned" => matches!(port.family(), Family::Mips | Family::Riscv),
            "encoding" => matches!(port.family(), Family::Riscv | Family::Ppc | Family::S390x | Family::Arm64),
            _ => true,
        };
        assert!(KINDS.into_iter().filter(applies).all(|kind| caught.contains(&kind)), "{port}: {caught:?}");
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn findings_are_suppressed_by_kind_and_symbol() {
    let folder = tempfile::tempdir().unwrap();
    faults(Port::Riscv64, folder.path());
    let status =
        |suppression| ending(&mut run(&["--strict", "--suppress", suppression], folder.path().join("misaligned_load")));
    for quiet in ["misaligned", "misaligned:misaligned_load", "*:mis*"] {
        assert_eq!(status(quiet), (Some(0), String::new()), "{quiet}");
    }
    for loud in ["below-stack", "misaligned:main"] {
        assert_eq!(kinds(&status(loud).1), ["misaligned"], "{loud}");
    }
    assert!(matches!(status("crooked"), (Some(125), errors) if errors.contains("KIND is misaligned, below-stack")));
}

#[test]
fn a_trace_and_a_profile_do_not_hide_a_finding() {
    let folder = tempfile::tempdir().unwrap();
    faults(Port::Mips64, folder.path());
    let options = ["--strict", "--trace", "t.txt", "--profile", "p"];
    let (status, errors) = ending(run(&options, "./unpredictable_word_status").current_dir(&folder));
    assert_eq!((status, kinds(&errors)), (Some(125), vec!["unpredictable"]), "{errors}");
    assert!(std::fs::read_to_string(folder.path().join("t.txt")).unwrap().contains("syscall"));
    assert!(folder.path().join("p").exists());
}

#[test]
fn a_backtrace_goes_through_the_c_library() {
    for (port, mut compiler) in ports().into_iter().filter_map(|port| Some((port, gcc(port)?))) {
        compiler.args(["-O2", "-g", "-static"]).arg(root().join("tests/guests/strict/dangling.c"));
        let (status, errors) =
            ending(&mut run(&["--strict"], build(&format!("strict-dangling-{port}"), &mut compiler)));
        assert_eq!((status, kinds(&errors)), (Some(125), vec!["below-stack"]), "{port}: {errors}");
        let frames: Vec<_> = errors.lines().filter(|line| line.starts_with("  #")).collect();
        let depth = |text| frames.iter().position(|frame| frame.contains(text));
        assert_eq!(depth("(dangling.c:15)"), Some(0), "{port}: {errors}");
        assert!(depth("(dangling.c:20)") > Some(1), "{port}: {errors}");
    }
}

/// The guards must not change the instruction count either, or a seed would give another schedule under `--strict`.
#[test]
fn correct_programs_run_as_they_do_without_it() {
    let workloads = ["start", "memmove", "sort", "heap", "sha256", "flate", "float", "bigint", "text"];
    for port in ports() {
        let mut runs = vec![(build_go(port, "go/profile"), "")];
        if full() {
            let program = build_go(port, "workloads");
            runs.extend(workloads.map(|workload| (program.clone(), workload)));
        }
        for (program, argument) in runs {
            let outcome = |more: &[&str]| {
                let options = [&["--clock", "virtual", "--cpus", "2", "--quantum", "20000", "--stats"], more].concat();
                let result = output(run(&options, &program).arg(argument));
                let errors = String::from_utf8_lossy(&result.stderr);
                assert!(result.status.success(), "{port} {argument}: {errors}");
                (result.stdout, instructions(&errors))
            };
            assert_eq!(outcome(strict_options(port)), outcome(&[]), "{port} {argument}");
        }
    }
}

#[test]
fn past_bugs_of_go_are_caught() {
    // Each is the kind of a finding, and a function in its backtrace.
    // A comparison of records used wider loads than their alignment allows.
    const EQUALITY: (&str, &str) = ("misaligned", "type:.eq.main.record");
    // Prologues saved the link register below the stack pointer, and only there.
    const PROLOGUE: (&str, &str) = ("below-stack", "runtime.mallocgc");
    // A copy by words aligned its source alone.
    const COPY: (&str, &str) = ("misaligned", "runtime.memmove");
    let mut programs = vec![("1.22.3", Port::Riscv64, "equal", vec![EQUALITY])];
    if full() {
        programs.extend([Port::Mips64, Port::S390x].map(|port| ("1.18.5", port, "race", vec![PROLOGUE])));
        programs.push(("1.18.5", Port::Riscv64, "race", vec![PROLOGUE, COPY]));
    }
    for (release, port, name, bugs) in programs {
        let (status, errors) = ending(&mut run(&["--strict"], build_old_go(release, port, name)));
        assert_eq!(status, Some(125), "{port}: {errors}");
        for (kind, function) in &bugs {
            let mut reports = errors.split("isasim: ");
            let is_found = reports.any(|report| report.starts_with(kind) && report.contains(function));
            assert!(is_found, "{port} {function}: {errors}");
        }
        assert!(kinds(&errors).iter().all(|found| bugs.iter().any(|(kind, _)| kind == found)), "{port}: {errors}");
        assert_eq!(ending(&mut run(&["--strict"], build_go(port, &format!("go/{name}")))).0, Some(0), "{port}");
    }
}

#[test]
fn the_poller_of_go_1_26_makes_misaligned_loads_on_riscv64() {
    let program = build_go(Port::Riscv64, "go/poll");
    let (status, errors) = ending(&mut run(&["--strict"], &program));
    assert!(status == Some(125) && errors.contains("netpoll_epoll.go"), "{errors}");
    let quiet = ending(&mut run(&["--strict", "--suppress", "misaligned:runtime.netpoll"], &program));
    assert_eq!(quiet, (Some(0), String::new()));
}

#[test]
fn an_instruction_beyond_the_model_names_the_one_it_needs() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("mgrk.s");
    std::fs::write(&source, ".globl _start\n_start: mgrk %r2, %r4, %r3\nlghi %r2, 0\nsvc 1\n").unwrap();
    let program = build("strict-mgrk", clang(Port::S390x).args(["-march=z14", "-nostdlib", "-static"]).arg(source));
    let (status, errors) = ending(&mut run(&["--cpu", "z13"], &program));
    assert!(status.is_none() && errors.contains("it needs z14") && errors.contains("--cpu z13"), "{errors}");
    assert_eq!(ending(&mut run(&["--cpu", "z14"], &program)), (Some(0), String::new()));
}
