//! `--trace` and `isasim trace`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use isasim_core::Port;
use isasim_tests::{build_go, clang, full, isasim, output, ports, root, succeed};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Each stored trace under `traces/examples`, and the call that it records.
const EXAMPLES: [(&str, &str); 2] =
    [("memmove-mips64", "demo:mips64 memmove seq:8 arg0+2 4"), ("fault-riscv64", "demo:riscv64 memcmp seq:4 8 4")];

/// A folder to work in, with the examples and, if it is asked for, the Go guest `calls`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(root().join("traces/examples"), folder.path("examples")).unwrap();
        folder
    }

    fn with_guest() -> Self {
        static GUEST: OnceLock<PathBuf> = OnceLock::new();
        let folder = Self::new();
        std::os::unix::fs::symlink(GUEST.get_or_init(|| build_go(Port::Riscv64, "calls")), folder.path("calls"))
            .unwrap();
        folder
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs `isasim`, which must exit with `status`, and gives its standard output and standard error.
    fn isasim(&self, status: i32, line: &str) -> (String, String) {
        let output = output(isasim().current_dir(&self.0).args(line.split(' ')));
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{line}\n{stdout}{stderr}");
        (stdout, stderr)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn records(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[test]
fn the_examples_are_current_and_stay_readable() {
    let folder = Folder::new();
    for (name, call) in EXAMPLES {
        for ending in ["txt", "jsonl"] {
            let stored = folder.read(&format!("examples/{name}.{ending}"));
            folder.isasim(name.starts_with("fault").into(), &format!("call --trace new.{ending} {call}"));
            assert_eq!(folder.read(&format!("new.{ending}")), stored);
            for source in ["trace", "jsonl"] {
                folder.isasim(0, &format!("trace show examples/{name}.{source} -o copy.{ending}"));
                assert_eq!(folder.read(&format!("copy.{ending}")), stored);
            }
        }
    }
}

#[test]
fn a_cut_trace_is_read_as_far_as_it_goes() {
    let folder = Folder::new();
    for ending in ["trace", "jsonl"] {
        let whole = fs::read(folder.path(format!("examples/memmove-mips64.{ending}"))).unwrap();
        for len in [whole.len() / 2, whole.len() - 2] {
            fs::write(folder.path("cut"), &whole[..len]).unwrap();
            let (text, warning) = folder.isasim(0, "trace show cut");
            assert!(folder.read("examples/memmove-mips64.txt").starts_with(&text) && !text.contains("# end"));
            assert!(
                warning.contains("cut short") && (len == whole.len() / 2 || text.lines().count() > 50),
                "{warning}"
            );
        }
    }
}

#[test]
fn what_cannot_be_written_or_read_is_an_error() {
    let folder = Folder::new();
    for name in ["full.txt", "full.jsonl", "full.trace"] {
        std::os::unix::fs::symlink("/dev/full", folder.path(name)).unwrap();
        assert!(folder.isasim(2, &format!("call --trace {name} {}", EXAMPLES[0].1)).1.contains("No space left"));
    }
    assert!(folder.isasim(2, &format!("call --trace t.log {}", EXAMPLES[0].1)).1.contains(".jsonl"));
    folder.isasim(2, &format!("call --trace t.txt --trace-only absent {}", EXAMPLES[0].1));
    let example = folder.read("examples/fault-riscv64.jsonl");
    fs::write(folder.path("later"), example.replace("\"version\":1", "\"version\":2")).unwrap();
    assert!(folder.isasim(2, "trace stats later").1.contains("version 2"));
    fs::write(folder.path("own.jsonl"), &example).unwrap();
    folder.isasim(2, "trace show own.jsonl -o ./own.jsonl");
    assert_eq!(folder.read("own.jsonl"), example);
}

#[test]
fn diff_finds_the_first_byte_that_differs() {
    let folder = Folder::new();
    folder.isasim(0, "call --trace a.trace demo:arm64 memcmp hex:0102 hex:0105 2");
    folder.isasim(0, "call --trace b.jsonl demo:arm64 memcmp hex:0102 hex:0107 2");
    let (text, _) = folder.isasim(1, "trace diff a.trace b.jsonl");
    let first = text.lines().next().unwrap();
    assert!(first.contains("]=05 against read[") && first.ends_with("]=07"), "{text}");
    folder.isasim(0, "trace diff --path-only a.trace b.jsonl");
}

#[test]
fn diff_lets_a_function_and_its_return_addresses_move() {
    let folder = Folder::new();
    for (name, pc, link) in [("a", 0x1000, 0x1004), ("b", 0x2000, 0x2004), ("c", 0x2000, 0x2010)] {
        let header = json!({"format": "isasim-trace", "version": 1, "port": "riscv64"});
        let call = json!({
            "n": 0, "pc": format!("{pc:#x}"), "bytes": "ef000000", "text": "jal", "regs": {"ra": format!("{link:#x}")},
            "mem": [], "symbol": "f", "offset": "0x0", "last": true,
        });
        fs::write(folder.path(name), format!("{header}\n{call}\n")).unwrap();
    }
    folder.isasim(0, "trace diff a b");
    folder.isasim(1, "trace diff a c");
}

#[test]
fn diff_sees_through_moved_code_and_data_to_a_changed_constant() {
    let folder = Folder::new();
    let source = "#if MOVED\nint pad[9001] = {1};\nint first(int i) { return pad[i] + pad[i + 5]; }\n#endif\n\
                  int table[] = {3, 5, 7};\n__attribute__((noinline)) int at(int i) { return table[i]; }\n\
                  int (*volatile hook)(int) = at;\nint f(int i) { return (at(i) + hook(0)) ^ KEY; }\n";
    fs::write(folder.path("f.c"), source).unwrap();
    for port in ports() {
        for (name, moved, key) in [("old", 0, 9), ("moved", 1, 9), ("wrong", 1, 11)] {
            let flags = format!("-O1 -fno-pic -c f.c -DMOVED={moved} -DKEY={key}");
            succeed(clang(port).current_dir(&folder.0).args(flags.split(' ')));
            folder.isasim(0, &format!("call --trace {name}.trace f.o f 1"));
        }
        folder.isasim(0, "trace diff old.trace moved.trace");
        folder.isasim(1, "trace diff --exact old.trace moved.trace");
        let (text, _) = folder.isasim(1, "trace diff old.trace wrong.trace");
        assert!(text.contains(", at f+") && !text.contains("paths part"), "{port}: {text}");
    }
}

#[test]
fn filters_pick_instructions() {
    let folder = Folder::new();
    let all = folder.records("examples/memmove-mips64.jsonl");
    let start = u64::from_str_radix(&all[0]["pc"].as_str().unwrap()[2..], 16).unwrap();
    let range = format!("{start:#x}..{}", start + 12);
    folder.isasim(0, &format!("call --trace a.jsonl --trace-window 1..9 --trace-range {range} {}", EXAMPLES[0].1));
    folder.isasim(0, &format!("trace show examples/memmove-mips64.trace --window 1.. --range {range} -o b.jsonl"));
    assert_eq!(folder.read("a.jsonl"), folder.read("b.jsonl"));
    assert!(folder.records("a.jsonl").iter().map(|record| &record["n"]).eq([1, 2]));
}

#[test]
fn a_whole_go_program_is_recorded() {
    let folder = Folder::with_guest();
    let (_, plain) = folder.isasim(0, "run --clock virtual --stats ./calls");
    let (_, traced) = folder.isasim(0, "run --clock virtual --stats --trace all.trace ./calls");
    let stats: Value = serde_json::from_str(&folder.isasim(0, "trace stats --json all.trace").0).unwrap();
    let count = format!("isasim: {} instructions in", stats["instructions"]);
    assert_eq!(plain.split_once(&count).unwrap().0, traced.split_once(&count).unwrap().0);
    assert!(stats["syscalls"].as_u64() > Some(10));
    assert!(stats["cut"] == false && stats["symbols"]["main.mix"].is_u64());

    folder.isasim(0, "run --clock virtual --trace only.jsonl --trace-only main.mix ./calls");
    folder.isasim(0, "trace show all.trace --only main.mix -o shown.jsonl");
    assert_eq!(folder.read("only.jsonl"), folder.read("shown.jsonl"));
}

/// Beside a profiler, every instruction goes through the evaluator rather than onto a tape.
#[test]
fn tapes_give_the_trace_that_the_evaluator_does() {
    let folder = Folder::new();
    for port in ports() {
        let guest = build_go(port, "workloads");
        for workload in if full() { &["memmove", "float", "bigint", "sha256", "text"][..] } else { &["float"] } {
            let limit = if full() { 20_000_000 } else { 1_500_000 };
            for (name, beside) in [("taped", ""), ("stepped", " --profile p.pb.gz")] {
                let options = format!("--clock virtual --max-insns {limit} --trace {name}.trace{beside}");
                let line = format!("run {options} {} {workload}", guest.display());
                let ending = output(isasim().current_dir(&folder.0).args(line.split(' ')));
                // With hash instructions, a workload can end within the limit.
                let is_cut = String::from_utf8_lossy(&ending.stderr).contains("--max-insns");
                assert!(is_cut || ending.status.success(), "{line}: {ending:?}");
            }
            folder.isasim(0, "trace diff --exact taped.trace stepped.trace");
        }
    }
}

#[test]
fn callees_system_calls_and_signals_are_recorded() {
    let folder = Folder::with_guest();
    folder.isasim(0, "run --trace t.txt --trace-only runtime.printint --trace-callees ./calls");
    let text = folder.read("t.txt");
    assert!(text.contains("# syscall in thread 0: write(2, \"6\", 1) = 1") && !text.contains(" main.main+"));
    folder.isasim(1, "call --trace t.jsonl --trace-only main.follow ./calls main.follow 0");
    let events = &folder.records("t.jsonl").pop().unwrap()["events"];
    assert!(events.as_array().unwrap().iter().map(|event| &event["kind"]).eq(["fault", "signal"]), "{events}");
}
