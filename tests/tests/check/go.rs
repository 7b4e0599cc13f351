//! Go's own kernels, and compiled Go.

use isasim_core::Port;
use isasim_tests::{full, ports};
use serde_json::Value;

use crate::contracts::contract;
use crate::{assert_quiet, check, finding, list};

/// All ports in the full suite, and else one with each of Go's conventions.
fn go_ports() -> String {
    let ports = ports().into_iter().filter(|port| full() || matches!(port, Port::Mips | Port::Loong64));
    let list = ports.map(Port::name).collect::<Vec<_>>().join(",");
    if list.is_empty() { "riscv64".into() } else { list }
}

#[test]
fn the_runtimes_kernels_pass() {
    let report = check(format!("go:{}", go_ports()), if full() { "" } else { "--quick" });
    // The one true fault, which docs/check.md describes.
    let is_known = |finding: &&Value| {
        finding["message"].as_str().unwrap().contains("relies on v9")
            && finding["source"].as_str().unwrap().starts_with("index_ppc64x.s")
    };
    let others: Vec<_> = list(&report, "findings").iter().filter(|finding| !is_known(finding)).collect();
    assert!(others.is_empty(), "{others:#?}");
    for kernel in list(&report, "kernels") {
        let count = |key| kernel["coverage"][key].as_f64().unwrap();
        assert!(count("reached") / count("instructions") > 0.75, "{kernel:#}");
        if kernel["port"] == "loong64" && kernel["symbol"] == "runtime.memmove" {
            assert_eq!(list(kernel, "sweeps").len(), 3, "LASX, LSX and neither: {kernel:#}");
        }
    }
}

#[test]
fn compiled_code_is_held_to_the_built_in_contracts() {
    let target = format!("go:{}:.", go_ports());
    assert_quiet(&check(&target, "--quick --contract go-memmove main.moveArray main.moveWords"));
    assert_quiet(&check(&target, "--quick --contract go-memclr main.clearArray"));
}

#[test]
fn a_go_function_may_grow_its_stack_or_panic() {
    let (_file, option) = contract("sweep = { n = [1, 2, 3, 40] }\nargs = ['slice:in:n']");
    let report = check("go:amd64:.", &format!("--quick --cpu v3 {option} main.deep main.third"));
    assert_eq!(report["kernels"][0]["passed"], true, "{report:#}");
    finding(&report, "main.third", "no-return", "index out of range [2] with length 1");
}

#[test]
fn aes_gcm_writes_past_a_short_tag() {
    let (_file, option) = contract("sweep = { n = '1..=4' }\nargs = ['slice:out:n+12', 'slice:in:n']");
    for port in ["amd64", "arm64"].into_iter().take(if full() { 2 } else { 1 }) {
        let report = check(format!("go:{port}:."), &format!("--quick {option} main.seal"));
        let found = finding(&report, "main.seal", "out-of-bounds-write", "3 bytes past the end of its 13 bytes");
        assert!(found["source"].as_str().unwrap().starts_with(&format!("gcm_{port}.s:")), "{found:#}");
    }
}
