//! The commands in the manual's recipes.

use std::path::Path;

use isasim_tests::{root, succeed};
use serde_json::Value;

use crate::shell;

/// The fenced blocks of one language on a page.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(root().join("docs").join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| Some(block.strip_prefix(language)?.to_owned())).collect()
}

fn write(folder: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
}

#[test]
fn completions_and_man_pages_are_installed() {
    let home = tempfile::tempdir().unwrap();
    succeed(shell(&blocks("install.md", "sh")[0], home.path()).env("HOME", home.path()));
    for file in ["bash-completion/completions/isasim", "man/man1/isasim-run.1"] {
        assert!(std::fs::read_to_string(home.path().join(".local/share").join(file)).unwrap().contains("strict"));
    }
}

#[test]
fn go_tests_run_through_exec() {
    let folder = tempfile::tempdir().unwrap();
    let test = r#"package p
        import ("runtime"; "testing")
        func TestPort(t *testing.T) { if runtime.GOARCH != "riscv64" && runtime.GOARCH != "s390x" { t.Fail() } }"#;
    write(folder.path(), &[("go.mod", "module p\n"), ("p_test.go", test)]);
    let printed = succeed(shell(&blocks("recipes.md", "sh").concat(), folder.path()).env("GOFLAGS", "-vet=off"));
    assert_eq!(printed.lines().filter(|line| line.starts_with("ok ")).count(), 4, "{printed}");
}

#[test]
fn cargo_runs_tests_through_the_runner() {
    const HOST: &str = "x86_64-unknown-linux-gnu";
    let config = blocks("recipes.md", "toml")[0].replace("riscv64gc-unknown-linux-gnu", HOST);
    let config = config.replace("/usr/riscv64-linux-gnu", "/ --cpu v1").replace("riscv64-linux-gnu-gcc", "cc");
    let folder = tempfile::tempdir().unwrap();
    // No real host is that old.
    let test = r#"#[test] fn is_simulated() { assert!(!is_x86_feature_detected!("sse4.2")) }"#;
    let manifest = "[package]\nname = \"p\"\nedition = \"2024\"\n[workspace]\n";
    write(folder.path(), &[(".cargo/config.toml", &config), ("Cargo.toml", manifest), ("src/lib.rs", test)]);
    let script = format!("'{}' test --offline --lib --target-dir target --target {HOST}", env!("CARGO"));
    assert!(succeed(&mut shell(&script, folder.path())).contains("test is_simulated ... ok"));
}

#[test]
fn a_ci_job_shards_a_fuzz_run() {
    let (job, folder) = (blocks("recipes.md", "yaml").remove(0), tempfile::tempdir().unwrap());
    let script = job.lines().find_map(|line| line.trim().strip_prefix("- ")).unwrap().replace("1000000", "300");
    let shards = job.lines().find_map(|line| line.trim().strip_prefix("parallel: ")).unwrap();
    for index in ["1", shards] {
        let variables = [("CI_PIPELINE_ID", "7"), ("CI_NODE_INDEX", index), ("CI_NODE_TOTAL", shards)];
        let report: Value = serde_json::from_str(&succeed(shell(&script, folder.path()).envs(variables))).unwrap();
        assert!(report["cases"].as_u64() >= Some(300), "{report}");
    }
}
