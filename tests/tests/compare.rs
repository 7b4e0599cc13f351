//! `isasim compare`: on miscompiles that Go has had, on planted ones, and on what languages let ports differ in.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use isasim_core::Port::{self, *};
use isasim_tests::{build, build_go, clang, full, go, go_release, guest_dir, isasim, output, root, succeed};
use serde_json::{Value, json};

const PORTS: [Port; 6] = [Mips, Riscv64, Ppc64le, S390x, Arm64, Amd64];

fn name(path: PathBuf) -> String {
    path.file_name().unwrap().to_str().unwrap().into()
}

/// The names of the Go guest's builds in the guests' folder.
fn go_builds() -> &'static str {
    static NAMES: OnceLock<String> = OnceLock::new();
    NAMES.get_or_init(|| PORTS.map(|port| name(build_go(port, "compare"))).join(" "))
}

fn c_builds() -> &'static str {
    static NAMES: OnceLock<String> = OnceLock::new();
    let source = root().join("tests/guests/compare.c");
    let one = |port| name(build(&format!("compare-{port}.o"), clang(port).args(["-O2", "-g", "-c"]).arg(&source)));
    NAMES.get_or_init(|| PORTS.map(one).join(" "))
}

fn built_by(release: &str, port: Port) -> String {
    let is_at_hand = succeed(go(port).args(["env", "GOVERSION"])).trim() == format!("go{release}");
    let mut compiler = Command::new(if is_at_hand { "go".into() } else { go_release(release).join("go") });
    compiler.envs(go(port).get_envs().filter_map(|(name, value)| Some((name, value?)))).env_remove("GOROOT");
    compiler.current_dir(root().join("tests/guests/compare")).args(["build", "-buildvcs=false"]);
    name(build(&format!("compare-{port}-go{release}"), &mut compiler))
}

/// The exit status, and both streams.
fn run(folder: &Path, line: &str) -> (i32, String) {
    let output = output(isasim().current_dir(folder).args(line.split_whitespace()));
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn compare(targets: &str, rest: &str) -> Value {
    let cases = if rest.contains("--cases") { "" } else { "--cases 400" };
    let (status, text) = run(&guest_dir(), &format!("compare --json {cases} {targets} {rest}"));
    let report: Value = serde_json::from_str(&text).unwrap_or_else(|_| panic!("{rest}: {text}"));
    assert_eq!(status, i32::from(report["findings"] != json!([])), "{text}");
    report
}

/// There is one mismatch, with this odd one out and smallest input, and these results from it and from the rest.
#[track_caller]
fn assert_mismatch(report: &Value, odd: &str, arguments: &[&str], results: [&str; 2]) {
    let finding = &report["findings"][0];
    let answers = [0, 1].map(|side| finding["answers"][side]["results"][0].clone());
    let found =
        json!([report["findings"].as_array().unwrap().len(), finding["odd_ones"], finding["arguments"], answers]);
    assert_eq!(found, json!([1, [odd], arguments, results]), "{report:#}");
    assert_eq!(finding["kind"], "mismatch");
}

#[track_caller]
fn assert_allowed(report: &Value, kinds: &[&str]) {
    let mut found: Vec<_> = report["allowed"].as_array().unwrap().iter().map(|one| one["kind"].as_str()).collect();
    found.sort();
    assert!(report["findings"] == json!([]) && found.into_iter().flatten().eq(kinds.iter().copied()), "{report:#}");
}

/// golang/go#79182
#[test]
fn go_1_26_3_shifts_a_doubled_number_wrongly_on_amd64() {
    let builds = [Amd64, Arm64, Riscv64].map(|port| built_by("1.26.3", port));
    let report = compare(&builds.join(" "), "main.w64");
    assert_mismatch(&report, &builds[0], &["u64:1"], ["1", "0"]);
    assert_mismatch(
        &compare(&builds.join(" "), "main.w32 --sig u32:77..77->u32"),
        &builds[0],
        &["u32:77"],
        ["77", "0"],
    );
    let again = report["findings"][0]["command"].as_str().unwrap().strip_prefix("isasim ").unwrap();
    assert!(run(&guest_dir(), again).1.starts_with("result  u64 1\n"));
}

/// golang/go#61297
#[test]
fn go_1_18_5_masks_a_signed_byte_wrongly_on_ppc64le() {
    if full() {
        let old = built_by("1.18.5", Ppc64le);
        assert_mismatch(&compare(go_builds(), &format!("{old} main.field")), &old, &["i64:128"], ["0", "39936"]);
    }
}

#[test]
fn the_math_kernels_of_s390x_are_within_a_few_ulps_of_other_ports() {
    let cases = if full() { 20_000 } else { 600 };
    // Nearer to 1, the portable arc cosine loses ever more digits.
    for (function, ulps) in [("Asin", 16), ("Acos --sig f64:-1..0.99->f64", 64), ("Erf", 4), ("Log1p", 4)] {
        let report = compare(go_builds(), &format!("--cases {cases} math.{function}"));
        let furthest = report["max_ulps"].as_u64().unwrap();
        assert!((1..=ulps).contains(&furthest), "{function}: {furthest}");
        assert_eq!(report["findings"][0]["odd_ones"], json!(["compare-s390x"]), "{report:#}");
        let report = compare(go_builds(), &format!("--cases {cases} --ulps {furthest} math.{function}"));
        assert_eq!(report["findings"], json!([]));
    }
}

#[test]
fn what_the_language_allows_is_no_mismatch() {
    assert_allowed(&compare(go_builds(), "main.square"), &["word-size"]);
    assert_allowed(&compare(go_builds(), "main.ratio"), &["nan-payload"]);
    assert_allowed(&compare(go_builds(), "main.truncate"), &["float-to-integer"]);
    assert_allowed(&compare(c_builds(), "quotient"), &["undefined-division"]);
    assert_allowed(&compare(c_builds(), "widen"), &["char-sign"]);
}

#[test]
fn fusing_is_told_from_a_float_that_is_one_off() {
    for function in ["main.fused", "main.fused32"] {
        assert_allowed(&compare(go_builds(), function), &["fused-multiply-add", "nan-payload"]);
    }
    let report = compare(go_builds(), "main.wrongFloat");
    assert_eq!(
        (&report["findings"][0]["odd_ones"], &report["findings"][0]["ulps"]),
        (&json!(["compare-riscv64"]), &json!(1))
    );
}

#[test]
fn buffers_panics_and_long_loops_agree() {
    for function in ["main.rescue", "main.join", "--max-insns 5000 main.sum"] {
        assert_allowed(&compare(go_builds(), function), &[]);
    }
    let report = compare(go_builds(), "main.at");
    assert_allowed(&report, &[]);
    assert!((1..400).contains(&report["failed_everywhere"].as_u64().unwrap()));
    assert_allowed(&compare(c_builds(), "total"), &[]);
    assert_allowed(&compare("demo:all", "memcmp"), &[]);
}

#[test]
fn planted_faults_are_found_and_shrunk() {
    let report = compare(go_builds(), "--cases 10000 main.magic");
    assert_mismatch(&report, "compare-riscv64", &["u32:1592594996", "u32:1001"], ["0", "1592595997"]);
    let changed = ["arg0=hex:555555555500", "arg0=hex:555555555555"];
    assert_mismatch(&compare(go_builds(), "main.scramble"), "compare-riscv64", &["slice:hex:000000000000"], changed);
    let report = compare(c_builds(), "--cases 2000 last");
    assert_mismatch(&report, "compare-s390x.o", &["buf:16", "u64:37"], ["arg0+35", "arg0+36"]);
    let report = compare(go_builds(), "--max-insns 1000 main.stuck");
    assert_eq!(
        report["findings"][0]["answers"][0],
        json!({"targets": ["compare-riscv64"], "failure": "does not return"})
    );
    // Two builds make no majority.
    assert_eq!(compare("compare-s390x.o compare-mips.o", "--cases 2000 last")["findings"][0]["odd_ones"], json!([]));
}

#[test]
fn nothing_passes_without_being_compared() {
    let two = &c_builds()[..c_builds().match_indices(' ').nth(1).unwrap().0];
    for (line, status, words) in [
        ("demo:mips memmove".into(), 2, "two or more targets"),
        ("demo:all memove".into(), 2, "did you mean `memmove`"),
        ("demo:all memmove --cases 0".into(), 2, "at least one case"),
        ("demo:all memmove --sig u64".into(), 2, "PARAMETERS->RESULTS"),
        (format!("{two} first"), 2, "--sig"),
        (format!("{two} crash --cases 5"), 1, "nothing was compared"),
    ] {
        let (actual, text) = run(&guest_dir(), &format!("compare {line}"));
        assert!(actual == status && text.contains(words), "{line}: {text}");
    }
}
