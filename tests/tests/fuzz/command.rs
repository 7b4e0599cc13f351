//! `isasim fuzz` as a user runs it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use isasim_tests::{isasim, output, root, succeed};
use serde_json::{Value, json};

const QEMU: &str = "qemu-riscv64 -cpu max,zama16b=false";

fn fuzz(arguments: &[&str]) -> Command {
    let mut command = isasim();
    command.args(["fuzz", "--isa", "riscv64", "--cpu", "rv64gc,+zbb", "--seed", "1", "--json"]).args(arguments);
    command
}

fn report(command: &mut Command) -> Value {
    serde_json::from_str(&succeed(command)).unwrap()
}

fn script(path: &Path, body: &str) {
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn the_report_depends_on_the_seed_and_shard_alone() {
    let run = |more: &[&str]| report(fuzz(&["--cases", "6000", "--only", "sc.*,add"]).args(more));
    let (first, second) = (run(&["--jobs", "1", "--shard", "1/2"]), run(&["--jobs", "3", "--shard", "1/2"]));
    assert_eq!(first, second);
    assert_eq!((&first["cases"], &first["findings"]), (&json!(6000), &json!([])));
    assert_eq!(first["instructions"], json!({"implemented": 3, "compared": 3}));
    assert_ne!(first["known"], run(&["--shard", "2/2"])["known"]);
}

#[test]
fn what_the_oracle_lacks_is_skipped_and_never_agreed() {
    let runner = "qemu-riscv64 -cpu rv64,zbb=false";
    let report = report(&mut fuzz(&["--cases", "1000", "--only", "xor,clz", "--runner", runner]));
    assert!(report["skipped"].as_u64().unwrap() > 500, "{report}");
    assert_eq!(report["uncompared"], json!(["clz"]));
}

#[test]
fn a_disagreement_is_saved_and_replayed() {
    // With Zama16b, a misaligned atomic does not trap.
    let (folder, runner) = (tempfile::tempdir().unwrap(), "qemu-riscv64 -cpu max {}");
    let found = output(fuzz(&["--cases", "5000", "--only", "amoadd.w", "--runner", runner]).current_dir(&folder));
    assert_eq!(found.status.code(), Some(1));
    let findings = serde_json::from_slice::<Value>(&found.stdout).unwrap()["findings"].take();
    assert_eq!((findings.as_array().unwrap().len(), &findings[0]["kind"]), (1, &json!("mismatch")));
    let replay = |more: &[&str]| {
        let file = findings[0]["file"].as_str().unwrap();
        output(isasim().args(["fuzz", "--replay", file]).args(more).current_dir(&folder))
    };
    let again = replay(&["--runner", runner]);
    assert_eq!(again.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&again.stdout).contains("which is misaligned"));
    assert_eq!(replay(&["--oracle", "qemu"]).status.code(), Some(0));
}

#[test]
fn an_oracle_that_dies_is_restarted() {
    let runner = format!("{QEMU} {{}} | dd bs=4096 count=100 2>/dev/null");
    let report = report(&mut fuzz(&["--cases", "3000", "--jobs", "1", "--only", "add", "--runner", &runner]));
    assert_eq!(report["cases"], 3000);
    assert!(report["oracle_crashes"].as_u64().unwrap() > 0, "{report}");
    assert_eq!(report["skipped"], report["oracle_crashes"]);
}

#[test]
fn the_harness_is_sent_through_ssh() {
    // It stands in for ssh, and for a board that executes what is uploaded.
    let folder = tempfile::tempdir().unwrap();
    let ssh = folder.path().join("ssh");
    script(&ssh, &format!(r#"[ "$1" = board ] && exec sh -c "$(echo "$2" | sed 's/&& $f;/\&\& {QEMU} $f;/')""#));
    let runner = format!("{} board", ssh.display());
    let mut command = fuzz(&["--cases", "2000", "--only", "M", "--runner", &runner]);
    assert_eq!(report(command.env("TMPDIR", folder.path()))["cases"], 2000);
}

#[test]
fn an_interrupted_run_still_reports() {
    let folder = tempfile::tempdir().unwrap();
    let runner = format!("kill -INT $PPID; {QEMU}");
    let mut command = fuzz(&["--cases", "1000000000", "--jobs", "1", "--runner", &runner]);
    let report = report(command.current_dir(&folder).stdin(Stdio::null()));
    assert_eq!(report["interrupted"], true);
    assert!(report["cases"].as_u64().unwrap() > 0);
}

#[test]
fn bad_requests_say_what_to_try() {
    let refused = |command: &mut Command, advice: &str| {
        let Output { status, stderr, .. } = output(command);
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(status.code() == Some(2) && stderr.contains(advice), "{command:?}: {status}: {stderr}");
    };
    refused(&mut fuzz(&["--only", "nonesuch"]), "isasim isas");
    refused(&mut fuzz(&["--only", "ecall"]), "no case was compared");
    refused(&mut fuzz(&["--shard", "3/2"]), "I/N");
    refused(&mut fuzz(&["--runner", "echo no board >&2; false"]), "no board");
    refused(fuzz(&[]).env("PATH", "/nonexistent"), "install qemu-user");
    refused(fuzz(&["--replay"]).arg(root().join("Cargo.toml")), "not JSON");

    let folder = tempfile::tempdir().unwrap();
    let (alone, case) = (folder.path().join("isasim"), folder.path().join("case.json"));
    succeed(Command::new("cp").arg(isasim_tests::isasim_path()).arg(&alone));
    let mut without_unicorn = Command::new(alone);
    without_unicorn.args(["fuzz", "--isa", "riscv64", "--oracle", "unicorn"]).env("PATH", "/nonexistent");
    refused(&mut without_unicorn, "tests/unicorn");

    let ecall = json!({"format": "isasim-fuzz-case", "version": 1, "port": "riscv64", "cpu": "max", "oracle": "qemu",
        "pc": "0x20000020", "code": "73000000", "before": {}});
    for (key, value, advice) in [
        ("oracle", json!("qemu"), "leaves the harness"),
        ("version", json!(2), "version 2"),
        ("code", json!("73"), "not riscv64 instructions"),
        ("before", json!({"registers": {"q9": "0x1"}}), "no q9"),
        ("before", json!({"memory": {"0x10": "00"}}), "not in the data page"),
    ] {
        let mut file = ecall.clone();
        file[key] = value;
        fs::write(&case, file.to_string()).unwrap();
        refused(fuzz(&["--replay"]).arg(&case), advice);
    }
}
