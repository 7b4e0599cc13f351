//! Stepping through a call, and what scripts can count on.

use isasim_tests::{isasim, ports, root, succeed};

use crate::{assert_in_order, number_after, outcome, repl};

/// The offset and bytes of each write to the first buffer that a transcript shows.
fn writes(transcript: &str) -> Vec<(usize, Vec<u8>)> {
    let write = |line: &str| {
        let (offset, bytes) = line.strip_prefix("     write ")?.split_once("<arg0")?.1.split_once(">: ")?;
        Some((offset.parse().unwrap_or(0), hex::decode(bytes.replace(' ', "")).unwrap()))
    };
    transcript.lines().filter_map(write).collect()
}

#[test]
fn memmove_is_walked_on_every_port() {
    let mut expected: Vec<u8> = (0..64).collect();
    expected.copy_within(3..40, 0);
    for port in ports() {
        for (kind, symbol, source) in [("demo", "memmove", "kernels.S:"), ("go", "runtime.memmove", ".s:")] {
            let (target, start) = (format!("{kind}:{port}"), format!("start {symbol} seq:64 arg0+3 37"));
            let script = format!(
                "{start}\nregs all\nstep 10000\necho ----\nwho arg0+5\nwho arg0+37\necho ----\n\
                 back 10000\nregs all\nwatch arg0+36\ncontinue\nprint arg0[36]\nreverse-continue\nprint arg0[36]"
            );
            let transcript = succeed(&mut repl(&[&target], &script));
            let [walk, who, again] = transcript.split("----\n").collect::<Vec<_>>()[..] else { panic!("{transcript}") };

            let mut buffer: Vec<u8> = (0..64).collect();
            writes(walk).iter().for_each(|(offset, bytes)| buffer[*offset..][..bytes.len()].copy_from_slice(bytes));
            assert_eq!(buffer, expected, "{target}\n{walk}");
            let steps: Vec<_> = walk.lines().filter(|line| line.starts_with("   0x")).collect();
            assert_eq!(steps.len() as f64, number_after(walk, " after "), "{target}");
            assert!(steps.iter().all(|line| line.contains(source)), "{target}\n{walk}");
            assert_eq!(walk.contains("(delay slot)"), port.name().starts_with("mips"), "{target}");
            assert_in_order(walk, &["arg0+32  23 24 25 26 27 25 26", "\n            == == == == ==\n"]);

            let last = writes(walk).into_iter().rfind(|(offset, bytes)| (*offset..offset + bytes.len()).contains(&5));
            assert!(writes(who).contains(&last.unwrap()), "{target}\n{who}");
            assert_in_order(who, &["arg0+5 was last written", source, "nothing has written arg0+37"]);

            let registers = walk.split_once("=> ").unwrap().1.split_once("\n   0x").unwrap().0;
            assert_in_order(again, &["the history starts here", registers, "arg0[36] = 0x27", "arg0[36] = 0x24"]);
        }
    }
}

#[test]
fn the_tutorial_is_a_true_transcript() {
    let manual = std::fs::read_to_string(root().join("docs/repl.md")).unwrap();
    let session = manual.split_once("```console\n$ isasim repl ").unwrap().1.split_once("```").unwrap().0;
    let (target, expected) = session.split_once('\n').unwrap();
    // An empty line steps only at a terminal, where another test tries it.
    let typed = expected.lines().filter_map(|line| Some((line, line.strip_prefix("(isasim)")?.trim())));
    let script: String = typed
        .map(|(line, typed)| format!("echo {line}\n{}\n", if typed.is_empty() { "step" } else { typed }))
        .collect();
    assert_eq!(succeed(&mut repl(&[target], &script)), expected);
}

#[test]
fn registers_and_expressions_mean_what_the_manuals_say() {
    let cases: &[(&str, &str, &[&str])] = &[
        (
            "riscv64",
            "p x12\np X12\np $a2 * 2 + 1\np/d a1 - arg0\np g == s11",
            &["(37)", "(37)", "(75)", "= 3\n", "= 0x1\n"],
        ),
        ("riscv64", "p/x *(u16*)arg1\np {u8}(arg0+9) << 4\np (i8)0xff\np 1.5 * 3", &["0x403", "0x90", "(-1)", "4.5"]),
        ("s390x", "p/x *(u16*)arg1\nset v1.u32[0] = 0x3ff00000\np f1", &["0x304", "(1.0)"]),
        ("mips64", "set f2 = -2\np/x w2.u32\np R6", &["[0x0, 0xc0000000, 0x0, 0x0]", "(37)"]),
        ("mips", "set a0 = -1\np a0 == 0xffffffff && a0 < 0\np a0", &["= 0x1\n", "0xffffffff (-1)"]),
        (
            "arm64",
            "set Z = 1\nset C = 1\np nzcv\nset v0.f32[1] = 2\np/x d0",
            &["0x60000000 [Z C]", "0x4000000000000000"],
        ),
        (
            "amd64",
            "set eflags = 0x41\np ZF\np SF\np DX\nset xmm1 = 0x0100000000000000ff\np X1.u64",
            &["0x1\n", "0x0\n", "(37)", "[255, 1]"],
        ),
        ("ppc64le", "set cr1.EQ = 1\np cr\nset f1.f32 = 0.5\np f1", &["0x2000000 [cr1=[EQ]]", "0x3fe0000000000000"]),
        ("loong64", "set fa0.f32 = 1\np/x xr0.u32[0]\np R6", &["0x3f800000", "(37)"]),
    ];
    for (port, commands, expected) in cases {
        let transcript =
            succeed(&mut repl(&[&format!("demo:{port}"), "-e", "start memmove seq:64 arg0+3 37"], commands));
        assert_in_order(transcript.split_once("=> ").unwrap().1, expected);
    }
}

#[test]
fn breakpoints_take_symbols_lines_and_conditions() {
    let kernels = std::fs::read_to_string(root().join("decoders/riscv/demo/kernels.S")).unwrap();
    let store = kernels.lines().position(|line| line.split_whitespace().eq(["sb", "t0,", "0(a3)"])).unwrap() + 1;
    let script = format!(
        "break memmove\nbreak kernels.S:{store} if t0 % 10 == 0\ncall memmove seq:64 arg0+3 37\n\
         c\np/d t0\nc\np/d t0\nrc\np/d t0\nrc\ndelete\nrwatch arg0+39\nc\np/d t0\nc"
    );
    let expected = [
        "breakpoint 1 (memmove)",
        "t0 = 10",
        "t0 = 20",
        "t0 = 10",
        "breakpoint 1 (",
        "a read at",
        "t0 = 39",
        "returned",
    ];
    assert_in_order(&succeed(&mut repl(&["demo:riscv64"], &script)), &expected);
}

#[test]
fn a_change_in_the_past_drops_the_future_and_is_itself_replayed() {
    let script =
        "call memset buf:4 7 4\nback 1000\nset a1 = 9\nwho a1\nstep\nset a2 = 2\nc\nx/4xb arg0\nrc\nc\nx/4xb arg0";
    let expected = ["07 07 07 07", "a1 was set by you", "<arg0>: 09 09 00 00", "history starts", "<arg0>: 09 09 00 00"];
    assert_in_order(&succeed(&mut repl(&["demo:riscv64"], script)), &expected);
}

#[test]
fn a_fault_can_be_looked_into_and_mended() {
    let (status, transcript, _) = outcome(&mut repl(&["demo:mips64"], "call memset 64 7 1\nbt\nc\nback\nstep"));
    assert_eq!(status, Some(1));
    assert_in_order(&transcript, &["write to 0x40, which is not mapped", "#0", "not mapped", "=>", "not mapped"]);
    let mended = succeed(&mut repl(&["demo:riscv64"], "call memcmp 64 str:a 1\nset a0 = arg1\nc"));
    assert_in_order(&mended, &["not mapped", "returned 0"]);
    let (status, transcript, _) =
        outcome(&mut repl(&["--max-insns", "50", "demo:riscv64"], "call memset buf:999 7 999"));
    assert!(status == Some(1) && transcript.contains("--max-insns"), "{transcript}");
}

#[test]
fn a_trace_is_the_one_that_call_writes() {
    let folder = tempfile::tempdir().unwrap();
    let script = "trace live.txt\nstart memmove seq:64 arg0+3 37\nstep 9\nback 4\nc\ntrace off\ntrace save later.txt";
    succeed(repl(&["demo:mips64"], script).current_dir(&folder));
    succeed(
        isasim().current_dir(&folder).args("call --trace call.txt demo:mips64 memmove seq:64 arg0+3 37".split(' ')),
    );
    let [live, later, call] = ["live", "later", "call"]
        .map(|name| std::fs::read_to_string(folder.path().join(name).with_extension("txt")).unwrap());
    assert!(call.lines().count() > 20);
    assert_eq!((&live, &later), (&call, &call));
}

#[test]
fn a_script_stops_at_its_first_error() {
    let deep = format!("print {}1{}", "(".repeat(100_000), ")".repeat(100_000));
    let long = format!("print 1{}", "+1".repeat(100_000));
    let errors = [
        ("contineu", "did you mean `continue`?"),
        ("start memmov", "did you mean `memmove`"),
        ("step", "nothing has been started"),
        ("print 1 / 0", "division by zero"),
        ("print *0", "not mapped"),
        ("set a0 = ", "a value is missing"),
        ("break nowhere.s:3", "no code"),
        (&deep, "--max-expression"),
        (&long, "--max-expression"),
    ];
    for (line, complaint) in errors {
        let (status, transcript, errors) =
            outcome(&mut repl(&["demo:riscv64"], &format!("echo one\n{line}\necho two")));
        assert_eq!((status, transcript.as_str()), (Some(2), "one\n"), "{complaint}");
        assert_in_order(&errors, &["line 2: ", complaint]);
    }
    let deepest = format!("print {}1{}", "(".repeat(2000), ")".repeat(2000));
    assert!(succeed(&mut repl(&["--max-expression", "2000", "demo:riscv64"], &deepest)).ends_with("= 0x1\n"));
}

#[test]
fn a_script_reads_the_same_however_it_was_saved() {
    let plain = succeed(&mut repl(&["demo:arm64"], "start memset buf:8 1 8\nstep\nprint x2\n"));
    let script = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&script, "\u{feff}START memset BUF:8 1 8\r\n\r\n  # a comment\r\nStep\r\n\r\n\r\nPRINT x2").unwrap();
    assert_eq!(succeed(&mut repl(&["-x", script.path().to_str().unwrap(), "demo:arm64"], "echo unread")), plain);
    assert!(!plain.contains('\x1b'));
}

#[test]
fn every_example_in_the_help_works() {
    let (list, mut count) = (succeed(&mut repl(&["demo:riscv64"], "help")), 0);
    let names = list.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    // The demos are no programs.
    for name in names.filter(|name| !matches!(*name, "run" | "starti")) {
        let help = succeed(&mut repl(&["demo:riscv64"], &format!("help {name}")));
        let example = help.split_once("Example: ").unwrap().1;
        succeed(&mut repl(&["demo:riscv64"], &format!("start memmove seq:64 arg0+3 37\nbreak memset\n{example}")));
        count += 1;
    }
    assert!(count > 30);
    assert_in_order(&succeed(&mut repl(&[], "start memmove seq:64 arg0+3 37")), &["Type", "start memmove", "=>"]);
}
