//! `isasim call`, `demo` and `isas`.

use std::ffi::OsStr;
use std::path::PathBuf;

use isasim_core::Port;
use isasim_tests::{build, build_go, clang, isasim, output, ports, root, succeed};
use serde_json::{Value, json};

/// The exit status, the JSON and standard error of a call. `line` is the symbol, arguments and options.
fn try_call(target: impl AsRef<OsStr>, line: &str) -> (i32, Value, String) {
    let result = output(isasim().args(["call", "--json"]).arg(target).args(line.split(' ')));
    let report = serde_json::from_slice(&result.stdout).unwrap_or_default();
    (result.status.code().unwrap(), report, String::from_utf8(result.stderr).unwrap())
}

fn call(target: impl AsRef<OsStr>, line: &str) -> Value {
    let (status, report, complaint) = try_call(&target, line);
    assert_eq!(status, 0, "{:?} {line}: {complaint}", target.as_ref());
    report
}

#[track_caller]
fn assert_results(target: &PathBuf, line: &str, expected: &[&str]) {
    assert_eq!(call(target, line)["results"], json!(expected), "{target:?} {line}");
}

#[track_caller]
fn assert_fails(target: impl AsRef<OsStr>, line: &str, status: i32, words: &[&str]) -> Value {
    let (actual, report, complaint) = try_call(&target, line);
    assert!(
        actual == status && words.iter().all(|word| complaint.contains(word)),
        "{:?} {line}: {actual} {complaint}",
        target.as_ref()
    );
    report
}

fn c_functions(port: Port) -> PathBuf {
    let mut compiler = clang(port);
    compiler.args(["-O2", "-g", "-nostdlib", "-static", "-Wl,-e,bump"]).arg(root().join("tests/guests/calls.c"));
    // lld makes nothing else.
    compiler.args((port == Port::Ppc64).then_some("-mabi=elfv2"));
    build(&format!("calls-c-{port}"), &mut compiler)
}

#[test]
fn the_demo_passes_on_every_port() {
    let table = succeed(isasim().arg("demo"));
    for port in Port::ALL {
        let row = table.lines().find(|line| line.split(' ').next() == Some(port.name())).unwrap();
        assert_eq!(row.matches(" ok ").count(), 3, "{row}");
    }
}

#[test]
fn c_functions_take_and_give_every_scalar() {
    for port in ports() {
        let program = c_functions(port);
        assert_results(&program, "widths -5 65535 -0x100000000 4000000000", &["-294901766"]);
        assert_results(&program, "below 1 0xffffffff", &["1"]);
        assert_results(&program, "scale 1.5 -2 0.25", &["-2.75"]);
        assert_results(&program, "bump 2", &["42"]);
        // The sums of the squares of 1 to 11 and of 1 to 15.
        assert_results(&program, "many 1 1 2 2 3 3 4 4 5 5 6 6 7 7 8 8 9 9 10 10 11 12 13 14 15 11", &["5061240"]);
        let report = assert_fails(&program, "forever --max-insns 1000", 1, &["no return", "in forever", "calls.c:"]);
        assert_eq!(report["findings"][0]["kind"], "no-return");
    }
}

#[test]
fn go_functions_and_kernels_run_on_a_started_runtime() {
    for port in ports() {
        let program = build_go(port, "calls");
        let moved = call(&program, "runtime·memmove seq:8 arg0+2 4");
        assert_eq!((&moved["results"], &moved["buffers"]), (&json!([]), &json!({"0": "0203040504050607"})), "{port}");
        assert_results(&program, "internal/bytealg.IndexByte slice:seq:200 150", &["150"]);
        assert_results(&program, "internal/bytealg.Compare slice:hex:0102 slice:hex:0103", &["-1"]);
        assert_results(&program, "runtime.memequal seq:70 seq:70 70", &["1"]);
        assert_results(&program, "main.mix -1 65535 0x100000000 1.5 true -4", &["4295032830", "-6", "0"]);
        let slices: Vec<_> = (1..=6).map(|len| format!("slice:buf:{len}")).collect();
        assert_results(&program, &format!("main.spill {} string:1234567 8", slices.join(" ")), &["87654321"]);
        assert_results(&program, "main.deep 2000", &["2001000"]);
        assert_results(&program, "main.relay 100000", &["100000"]);
        assert_fails(&program, "main.at slice:buf:3 3", 1, &["index out of range [3] with length 3"]);
        assert_fails(&program, "main.follow 0", 1, &["in main.follow", "main.go:", "0x0, which is not mapped"]);

        let folder = tempfile::tempdir().unwrap();
        assert_results(&program, &format!("main.create string:{}/new", folder.path().display()), &["0"]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_fault_names_the_instruction_place_and_address() {
    for port in ports() {
        let words = ["segmentation fault", "in memset+0x", "(kernels.S:", "write to 0x1", "not mapped"];
        let report = assert_fails(format!("demo:{port}"), "memset 16 0 1", 1, &words);
        assert_eq!(report["findings"][0]["kind"], "out-of-bounds-write");
    }
}

#[test]
fn bad_input_gets_one_line_and_status_two() {
    let folder = tempfile::tempdir().unwrap();
    let (text, cut) = (folder.path().join("text"), folder.path().join("cut"));
    std::fs::write(&text, "hello").unwrap();
    std::fs::write(&cut, &std::fs::read(root().join("decoders/riscv/demo/riscv64.elf")).unwrap()[..100]).unwrap();
    let cases: [(&OsStr, _, _); 8] = [
        (text.as_ref(), "f", "not an ELF"),
        (cut.as_ref(), "f", "cut short"),
        ("demo:vax".as_ref(), "f", "unknown port"),
        ("demo:RISCV64".as_ref(), "memove", "memmove"),
        ("demo:riscv64".as_ref(), "memmove buf:1", "takes (ptr, ptr, u64)"),
        ("demo:riscv64".as_ref(), "memmove buf:1 arg2 0", "arg2"),
        ("demo:riscv64".as_ref(), "memset buf:1 u8:256 0", "does not fit"),
        ("demo:riscv64".as_ref(), "memset --cpu z13", "rva20u64"),
    ];
    for (target, line, words) in cases {
        let (status, _, complaint) = try_call(target, line);
        assert!(
            status == 2 && complaint.contains(words) && complaint.lines().count() == 1,
            "{target:?} {line}: {complaint}"
        );
    }
}

#[test]
fn isas_lists_each_instruction_with_its_feature() {
    let report: Value = serde_json::from_str(&succeed(isasim().args(["isas", "riscv64", "--json"]))).unwrap();
    let entry = report["instructions"].as_array().unwrap().iter().find(|entry| entry["name"] == "sh1add").unwrap();
    assert_eq!((&entry["features"], &entry["support"]), (&json!(["zba"]), &json!("implemented")));
    let overview = succeed(isasim().arg("isas"));
    assert!(Port::ALL.iter().all(|port| overview.contains(port.name())), "{overview}");
}

#[test]
fn go_targets_are_built_on_demand() {
    assert_eq!(call("go:mips64", "runtime.memmove seq:8 arg0+2 4")["buffers"]["0"], "0203040504050607");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("go.mod"), "module example/small\n\ngo 1.26\n").unwrap();
    let attempt = |body: &str, symbol: &str| {
        let source = format!("package small\n\nfunc unused(x int32) int32 {{ return {body} }}\n");
        std::fs::write(folder.path().join("small.go"), source).unwrap();
        let result = output(isasim().current_dir(&folder).args(["call", "--json", "go:riscv64:.", symbol, "-7"]));
        String::from_utf8([result.stdout, result.stderr].concat()).unwrap()
    };
    assert!(attempt("x * 3", "example/small.unused").contains(r#"["-21"]"#));
    assert!(attempt("x * 4", "example/small.unused").contains(r#"["-28"]"#));
    assert!(attempt("y", "example/small.unused").contains("undefined: y"));
}
