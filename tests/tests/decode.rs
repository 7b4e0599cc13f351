//! `isasim decode`, `disasm` and `encodings`, on bugs that Go's assembler has had.

#[path = "decode/encodings.rs"]
mod encodings;

use isasim_tests::{isasim, output, ports, succeed};
use serde_json::{Value, json};

/// The exit status and standard output.
fn decode(line: &str) -> (i32, String) {
    let output = output(isasim().arg("decode").args(line.split(' ')));
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

fn report(line: &str) -> Value {
    serde_json::from_str(&decode(&format!("--json {line}")).1).unwrap()
}

/// golang/go#17444
#[test]
fn swapped_s390x_masks_are_named() {
    let (status, text) = decode("--isa s390x e7a08003948f --against e7a08300948f");
    assert!(status == 1 && text.contains("they differ in m6, m5, whose values are swapped"), "{text}");
}

/// golang/go#42368: `rlwinm` has the primary opcode 21, and `rlwnm` 23.
#[test]
fn a_wrong_ppc64_opcode_is_named() {
    for line in ["--isa ppc64 54861f7e --against 5c861f7e", "--isa ppc64le 7e1f8654 --against 0x5c861f7e"] {
        let expected = json!([{"field": "opcode", "bits": ["010101", "010111"], "values": [21, 23]}]);
        assert_eq!(report(line)["differences"], expected);
    }
}

/// golang/go#26556: `LDP (R0), (F1, F2)`
#[test]
fn arm64_integer_registers_are_seen() {
    let insn = &report("--isa arm64 01 08 40 A9")["instructions"][0];
    assert_eq!(insn["text"], "ldp x1, x2, [x0]");
    assert_eq!((&insn["reads"], &insn["writes"]), (&json!(["x0", "memory"]), &json!(["x1", "x2"])));
    assert_eq!(decode("--isa arm64 --explain 0xa9400801"), decode("--isa arm64 --explain 010840a9"));
}

#[test]
fn an_invalid_word_has_neighbours() {
    let (status, text) = decode("--isa riscv64 0x04b50533");
    let near = text.lines().find(|line| line.contains("add a0, a0, a1")).unwrap();
    assert!(status == 1 && near.ends_with("where opcode is 0000000, not 0000010"), "{text}");
}

#[test]
fn an_instruction_outside_the_cpu_is_a_finding() {
    let (status, text) = decode("--isa s390x --cpu z13 b9ec3024");
    assert!(status == 1 && text.contains("needs z14"), "{text}");
    assert_eq!(decode("--isa s390x --cpu z14 b9ec3024").0, 0);
}

#[test]
fn bad_input_is_refused() {
    for line in ["arm64 xyz", "arm64 123", "arm64 0x", "vax 00", "amd64 9090 --against 90"] {
        assert_eq!(decode(&format!("--isa {line}")), (2, String::new()), "{line}");
    }
    assert_eq!(decode("--isa arm64 0108").0, 1);
}

#[test]
fn every_demo_kernel_is_listed_with_its_lines() {
    for port in ports() {
        let text = succeed(isasim().args(["disasm", &format!("demo:{port}"), "memmove"]));
        assert!(text.starts_with("memmove:\n") && text.contains(".S:") && !text.contains("invalid"), "{text}");
    }
}
