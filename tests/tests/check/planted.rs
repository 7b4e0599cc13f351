//! Faults of each kind in C, and their right twins.

use std::path::Path;
use std::process::{Command, Stdio};

use isasim_core::{Family, Port};
use isasim_sim::check::Check;
use isasim_sim::{Call, Guest, Settings, Target};
use isasim_tests::{full, isasim, isasim_path, output, ports, succeed};

use crate::{assert_quiet, check, finding, list, planted};

/// Each function with its finding's kind and words, and its smallest length.
const FAULTS: [(&str, &str, &str, u64); 12] = [
    ("memcpy_wrong", "wrong-result", "leaves arg0+40", 77),
    ("memcpy_returns_its_end", "wrong-result", "returns arg0+77, where arg0+0", 77),
    ("memcpy_wrong_when_long", "wrong-result", "leaves arg0+0", 1311),
    ("memcmp_skips", "wrong-result", "it returns", 77),
    ("memcpy_reads_on", "out-of-bounds-read", "reads arg1+92, on the unmapped page after", 77),
    ("memcpy_reads_before", "out-of-bounds-read", "reads arg1-16, on the unmapped page before", 77),
    ("memcpy_writes_on", "out-of-bounds-write", "arg0+77", 77),
    ("memcpy_writes_its_source", "out-of-bounds-write", "arg1+0, which it may only read", 77),
    ("memcpy_writes_its_caller", "out-of-bounds-write", "caller's frame", 77),
    ("memcpy_clobbers", "clobbered-register", "must keep", 77),
    ("memcpy_hangs", "no-return", "no return", 77),
    ("memcpy_parks", "below-stack", "below the stack pointer", 77),
];

fn assert_all_caught(port: Port, object: &Path, options: &str) {
    let mut faults = FAULTS.to_vec();
    if matches!(port.family(), Family::Mips | Family::Riscv) {
        faults.push(("memcpy_misaligns", "misaligned", "", 77));
    }
    if port.family() == Family::Mips && port.word_size() == 8 {
        faults.push(("memcpy_adds_halves", "unpredictable", "", 77));
    }
    faults.push(("memcpy_needs_more", "illegal-instruction", "it needs", 77));
    let oldest = match port.family() {
        Family::Mips => ["mips32", "mips64"][port.word_size() / 8],
        _ => (isasim_decoders::cpu(port, "max").unwrap().isa().models)(port)[0].names[0],
    };
    let symbols: Vec<_> = faults.iter().map(|fault| fault.0).collect();
    let report = check(object, &format!("{options} --cpu {oldest} --max-insns 1200000 {}", symbols.join(" ")));
    for (symbol, kind, words, length) in faults {
        let found = finding(&report, symbol, kind, words);
        assert_eq!(found["case"]["length"], length, "{found:#}");
        // clang gives no line to the move that sets this one's result.
        let has_line = found["source"].as_str().is_some_and(|line| line.starts_with("planted.c:"));
        assert!(has_line || symbol == "memcmp_skips", "{found:#}");
    }
    let report = check(object, &format!("{options} --contract go-memmove move_tears move_ignores_overlap"));
    assert_eq!(finding(&report, "move_tears", "torn-pointer", "1 byte")["case"]["length"], 72);
    assert_eq!(finding(&report, "move_ignores_overlap", "wrong-result", "leaves")["case"]["length"], 77);
}

#[test]
fn a_fault_of_each_kind_is_caught_on_every_port() {
    for port in ports() {
        assert_all_caught(port, &planted(port, &["-g"]), "--quick");
    }
}

#[test]
fn a_fault_at_one_length_and_pair_of_alignments_is_caught() {
    for port in if full() { ports() } else { ports().split_off(ports().len() - 1) } {
        let object = planted(port, &["-g", "-DNARROW"]);
        if full() {
            assert_all_caught(port, &object, "");
        }
        let report = check(&object, "memcpy_reads_on memcmp_skips");
        for found in [
            finding(&report, "memcpy_reads_on", "out-of-bounds-read", ""),
            finding(&report, "memcmp_skips", "wrong-result", ""),
        ] {
            assert_eq!(found["case"]["summary"], "length 77, arg0 at alignment 3, arg1 at alignment 9");
        }
    }
}

#[test]
fn right_kernels_stay_quiet() {
    for port in ports() {
        let (bare, described) = (planted(port, &[]), planted(port, &["-g"]));
        let report = check(&bare, "--quick");
        assert_quiet(&report);
        assert_eq!(list(&report, "kernels").len(), 2);
        assert!(list(&report, "notes").iter().all(|note| note["symbol"] == "strlen") && report["notes"][0].is_object());
        assert_quiet(&check(&bare, "--quick --contract go-memmove move_right"));
        assert_quiet(&check(&bare, "--quick --contract go-count count"));
        assert_quiet(&check(&bare, "--quick memcpy_needs_more"));
        assert_quiet(&check(&described, "--quick --contract memcpy copy_record"));
    }
}

#[test]
fn junk_lies_above_a_narrow_argument_only_where_the_abi_allows_it() {
    let line = "--quick --contract go-count count_trusts";
    for (port, name) in [(Port::Arm64, "x3"), (Port::Amd64, "rcx")] {
        let report = check(planted(port, &[]), line);
        finding(&report, "count_trusts", "wrong-result", &format!("the bits above the argument in {name}"));
    }
    assert_quiet(&check(planted(Port::Riscv64, &[]), line));
}

#[test]
fn the_guilty_instruction_is_the_one_that_did_it() {
    let report = check(planted(Port::Riscv64, &["-g"]), "--quick memcpy_clobbers memcpy_wrong memcpy_writes_on");
    let text = |symbol, kind| finding(&report, symbol, kind, "")["instruction"]["text"].as_str().unwrap();
    assert!(text("memcpy_clobbers", "clobbered-register").contains("s9"));
    assert!(text("memcpy_wrong", "wrong-result").ends_with(", 40(a0)"));
    assert!(text("memcpy_writes_on", "out-of-bounds-write").starts_with("sb zero"));
}

#[test]
fn a_finding_happens_again_in_a_call_and_in_the_repl() {
    let object = planted(Port::Mips64, &["-g"]);
    let mut check = Check::default();
    (check.quick, check.symbols) = (true, vec!["memcpy_reads_on".into()]);
    let fault = check.run(&Target::File(object.clone())).unwrap().remove(0).faults.remove(0);
    let call = Call::new("memcpy_reads_on", fault.arguments.iter().map(|word| word.parse().unwrap()));
    let error = Guest::load(&Target::File(object.clone()), &Settings::default()).unwrap().call(&call).unwrap_err();
    assert!(error.to_string().contains(&fault.instruction.place), "{error}");

    let report = crate::check(&object, "--quick memcpy_reads_on");
    let command = report["findings"][0]["repl"].as_str().unwrap().replacen("isasim", "\"$0\"", 1) + " -e continue";
    let result = output(Command::new("sh").args(["-c", &command]).arg(isasim_path()).stdin(Stdio::null()));
    let said = String::from_utf8([result.stdout, result.stderr].concat()).unwrap();
    assert!(said.contains(&fault.instruction.place) && said.contains("not mapped"), "{command}: {said}");
}

#[test]
fn a_call_has_the_strict_checks_too() {
    let object = planted(Port::Riscv64, &["-g"]);
    let call = |options: &[&str]| {
        output(isasim().args(["call", "--json"]).args(options).arg(&object).args([
            "memcpy_parks",
            "buf:77",
            "seq:77",
            "77",
        ]))
    };
    let result = call(&[]);
    let report: serde_json::Value = serde_json::from_slice(&result.stdout).unwrap();
    assert_eq!((result.status.code(), &report["findings"][0]["kind"]), (Some(1), &"below-stack".into()));
    assert!(call(&["--suppress", "below-stack:memcpy_*"]).status.success());
    assert_quiet(&check(&object, "--quick --suppress below-stack memcpy_parks"));
}

#[test]
fn the_report_is_one_page_with_the_guests_text_escaped() {
    let folder = tempfile::tempdir().unwrap();
    let [source, object, page] = ["k.s", "k.o", "k.html"].map(|name| folder.path().join(name));
    let code = ".globl \"<b>memset\"\n\"<b>memset\":\n li s1, 0 # <script>\n beqz s1, 1f\n li a0, 7\n1: ret\n";
    std::fs::write(&source, code).unwrap();
    succeed(isasim_tests::clang(Port::Riscv64).args(["-c", "-g", "-o"]).args([&object, &source]));
    let report = check(&object, &format!("--quick --report {}", page.display()));
    assert_eq!(report["kernels"][0]["coverage"]["unreached"][0]["line"], 5);
    let page = std::fs::read_to_string(page).unwrap();
    for words in ["&lt;b&gt;memset", "# &lt;script&gt;", "<polyline", ", 7</mark>", "clobbered-register"] {
        assert!(page.contains(words), "{words}");
    }
    assert!(["<b>memset", "<script", "src=", "://"].iter().all(|words| !page.contains(words)));
}

#[test]
fn bare_code_can_be_checked_on_every_port() {
    for port in ports() {
        let image = isasim_sim::open_image(&Target::Demo(port)).unwrap();
        let memset = image.symbol("memset").unwrap();
        let size = image.symbol("memcmp").unwrap().address - memset.address;
        let bytes = image.read(memset.address, size as usize).unwrap().into();
        let mut check = Check::default();
        check.quick = true;
        let verdict = check.run(&Target::Code { port, name: "memset".into(), bytes }).unwrap().remove(0);
        assert!(verdict.passed() && verdict.cases() > 500, "{port}: {:?}", verdict.faults);
    }
}
