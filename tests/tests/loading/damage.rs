//! A seeded run of what `tests/readers` fuzzes: damaged input never panics a reader.

#[path = "../../readers/src/code.rs"]
mod code;
#[path = "../../readers/src/lib.rs"]
mod readers;

use fastrand::Rng;
use isasim_core::Port;
use isasim_tests::{build, clang, go, isasim, output, root};

/// A few runs of bytes are overwritten, and at times the end is cut off.
fn damaged(rng: &mut Rng, file: &[u8]) -> Vec<u8> {
    let mut bytes = file.to_vec();
    for _ in 0..rng.usize(1..4) {
        let (at, byte) = (rng.usize(..file.len()), [0, 0x7f, 0x80, 0xff, rng.u8(..)][rng.usize(..5)]);
        bytes[at..].iter_mut().take([1, 1, 4, 8][rng.usize(..4)]).for_each(|place| *place = byte);
    }
    bytes.truncate(if rng.u8(..10) == 0 { rng.usize(..file.len()) } else { file.len() });
    bytes
}

fn noise(rng: &mut Rng, len: usize) -> Vec<u8> {
    (0..len).map(|_| rng.u8(..)).collect()
}

#[test]
fn objects() {
    let mut rng = Rng::with_seed(1);
    for &port in Port::ALL {
        let source = root().join("tests/guests/loading/forms.c");
        let object =
            build(&format!("forms-{port}.o"), clang(port).args(["-O1", "-g", "-DINCOMPLETE", "-c"]).arg(source));
        let file = std::fs::read(object).unwrap();
        (0..300).for_each(|_| readers::elf(&damaged(&mut rng, &file)));
    }
}

#[test]
fn go_tables() {
    let (mut rng, mut compiler) = (Rng::with_seed(1), go(Port::Riscv64));
    compiler.current_dir(root().join("tests/guests/calls")).args(["build", "-buildvcs=false", "-ldflags=-s -w"]);
    let program = std::fs::read(build("calls-stripped", &mut compiler)).unwrap();
    (0..60).for_each(|round| readers::go(&program, &noise(&mut rng, 7 << (round % 4))));
}

#[test]
fn traces() {
    let mut rng = Rng::with_seed(1);
    let text = std::fs::read(root().join("traces/examples/fault-riscv64.jsonl")).unwrap();
    (0..500).for_each(|_| readers::trace(&damaged(&mut rng, &text)));
    // A new site with a read, a register and an event; the same site twice more; and the end.
    let records =
        b"\x1c\0\x10\x01\x13\x03nop\x01f\0\x03f.s\x07\x02\0\x04\x02\x02r1\x08\x40\x09\x83\x01\x01\x02\0\x02hi\
                    \0\x08\x01\x02\x05\x07\x01\0\0\x03\x80";
    (0..1500).for_each(|_| readers::trace(&damaged(&mut rng, records)));
}

#[test]
fn instructions() {
    let mut rng = Rng::with_seed(1);
    (0..20_000).for_each(|_| code::decode(&noise(&mut rng, 17)));
}

#[test]
fn lines_of_encodings() {
    let (mut rng, folder) = (Rng::with_seed(1), tempfile::tempdir().unwrap());
    let pieces =
        ["R1", "V99", "F2.", "g", "·é", "st(", "$", "%", "(SB)", "SP", ",", " ", ":", "/*", "*/", "//", " or "];
    for port in ["mips64le", "riscv64", "loong64", "ppc64le", "s390x", "arm64", "amd64"] {
        let line = |_| {
            let operands: String = (0..rng.usize(..8)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let len = rng.usize(..9);
            format!("*/ MOV {operands} // {}\n", hex::encode(noise(&mut rng, len)))
        };
        std::fs::write(folder.path().join("t.s"), (0..100).map(line).collect::<String>()).unwrap();
        let ending = output(isasim().current_dir(&folder).args(["encodings", "--isa", port, "t.s"]));
        assert!(matches!(ending.status.code(), Some(1 | 2)), "{port}: {}", String::from_utf8_lossy(&ending.stderr));
    }
}
