//! Whole programs in the REPL.

use isasim_tests::{build_go, isasim, ports, succeed};

use crate::{assert_in_order, build_c, number_after, one_port, outcome, repl, sysroot};

/// The transcript of a session with the Go ledger, and the journal that it leaves.
fn with_ledger(script: &str) -> (String, String) {
    let (program, folder) = (build_go(one_port(), "go/ledger"), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("journal"), "balance\n").unwrap();
    let arguments = ["--cpus", "4", "--quantum", "500", "--seed", "3", program.to_str().unwrap(), "journal"];
    let transcript = succeed(repl(&arguments, script).current_dir(&folder));
    (transcript, std::fs::read_to_string(folder.path().join("journal")).unwrap())
}

const JOURNAL: &str = "balance\nround 0\nround 1\nround 2\nchild\n";

#[test]
fn the_host_sees_nothing_twice() {
    let (transcript, journal) = with_ledger("run\nback 1000000\nc\nrc\nc\nbreak main.round\nrc\nrc\ndelete\nc");
    assert_eq!(journal, JOURNAL);
    assert_eq!(transcript.matches("total 150 5050\n").count(), 1, "{transcript}");
    let endings: Vec<_> = transcript.lines().filter(|line| line.contains("exited with status 0")).collect();
    assert_eq!(endings, [endings[0]; 4]);
}

#[test]
fn writers_are_found_across_threads_and_in_the_kernel() {
    let script = "break main.audit\nrun\nbt\nthread\nwho main.total\nwho main.opening+2\ndelete\n\
                  watch main.total if main.total == 150\nrc\nbt\np main.total < 150\nstep\np main.total";
    let expected = [
        "#0  0x",
        "main.audit (main.go:",
        "#1  0x",
        "main.main+",
        "runtime.main+",
        "waits in futex",
        "main.total was last written",
        "main.deposit+",
        "// the deposit",
        "by the kernel",
        "read(3, ",
        "8) = 8",
        "which comes next",
        "main.deposit+",
        "main.round.func1+",
        "= 0x1\n",
        "(150)",
    ];
    assert_in_order(&with_ledger(script).0, &expected);
}

#[test]
fn next_and_finish_follow_a_stack_that_moves() {
    let script = "tbreak main.descend\nrun\nfinish\nbt 1\ntbreak main.audit\nrc\nnext 30\nbt 1";
    let (transcript, _) = with_ledger(script);
    assert_in_order(
        &transcript,
        &["main.descend+0x0", "#0  0x", " in main.audit+", "main.audit+0x0", "#0  0x", " in main.audit+"],
    );
    assert!(!transcript.split_once("#0").unwrap().1.contains("main.descend+0x4"), "{transcript}");
}

#[test]
fn a_changed_past_reads_its_closed_file_again() {
    let script = "run\nbreak os.(*File).Read\nrc\ndelete\nset main.total = 1000\nc\nrc\nc\np main.total";
    let (transcript, journal) = with_ledger(script);
    assert_in_order(
        &transcript,
        &["total 150 ", "opening \"balance\\n\"", "total 1150 ", "opening \"balance\\n\"", "(1150)"],
    );
    assert_eq!(journal, JOURNAL.to_owned() + &JOURNAL["balance\n".len()..]);
}

#[test]
fn a_seed_runs_as_it_does_in_run() {
    let program = build_go(one_port(), "workloads");
    let counts = ["1", "2"].map(|seed| {
        let arguments = ["--seed", seed, "--cpus", "4", "--quantum", "200", program.to_str().unwrap(), "start"];
        let (_, _, statistics) = outcome(isasim().args(["run", "--clock", "virtual", "--stats"]).args(arguments));
        let count = number_after(&succeed(&mut repl(&arguments, "run")), "status 0 after ");
        assert_eq!(count, number_after(&statistics, "isasim: "));
        count
    });
    assert_ne!(counts[0], counts[1]);
}

#[test]
fn history_stays_under_its_cap() {
    let program = build_go(one_port(), "workloads");
    let arguments = ["--max-history", "2M", program.to_str().unwrap(), "heap", "100"];
    let transcript = succeed(&mut repl(&arguments, "step 300000000\ninfo history\nback\nrc\nstep 20000"));
    assert!(number_after(&transcript, "history takes ") <= 2.0, "{transcript}");
    assert!((1.0..3e8).contains(&number_after(&transcript, "can go back ")), "{transcript}");
    assert_in_order(&transcript, &["<- 0x", "the history starts here"]);
}

#[test]
fn c_frames_and_libraries_are_known() {
    let script =
        "start\nbreak deposit\nbreak fflush\nc\nbt\nfinish\np total\ndelete 1\nc\nbt\nc\nwho total\nc\nback 2\nbt";
    for port in ports() {
        let Some(program) = build_c(port, "ledger", "-pie") else { continue };
        let arguments = ["--sysroot", &sysroot(port), program.to_str().unwrap(), "fault"];
        let (status, transcript, errors) = outcome(&mut repl(&arguments, script));
        let expected = [
            " main+0x",
            "breakpoint 1 (deposit)",
            "#1  0x",
            " in worker+",
            "total = 0xa (10)",
            "breakpoint 2 (fflush)",
            "#1  0x",
            " in main+",
            "total 60",
            "write to 0x0",
            "in thread ",
            "deposit+",
            "died of SIGSEGV",
            " in main+",
        ];
        assert_eq!(status, Some(1), "{port}\n{transcript}{errors}");
        assert_in_order(&transcript, &expected);
    }
}
