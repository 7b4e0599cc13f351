//! Files that are foreign, cut short or corrupt get one line, and never a panic.

use isasim_core::Port;
use isasim_loader::Image;

use crate::tools::{compile, shell, triple};

fn exercise(bytes: Vec<u8>) {
    let result = Image::parse(bytes).and_then(|mut image| {
        for symbol in image.symbols().take(12) {
            let at = symbol.address;
            drop((image.symbolize(at), image.source_line(at), image.signature(at)));
        }
        drop((image.symbol("twise"), image.program_headers(), image.mips_fp_abi(), image.global_pointer()));
        image.apply_dynamic_relocations()
    });
    if let Err(error) = result {
        assert!(!error.to_string().contains('\n'), "{error}");
    }
}

#[test]
fn damage_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    for port in [Port::Mips, Port::Mips64le, Port::Riscv64, Port::Loong64, Port::Ppc64le, Port::Arm64] {
        let dir = tempfile::tempdir().unwrap();
        compile(dir.path(), &format!("clang --target={} -fPIC", triple(port)));
        shell(dir.path(), "ld.lld -shared main.o other.o -o both.so");
        for name in ["main.o", "both.a", "both.so"] {
            let file = std::fs::read(dir.path().join(name)).unwrap();
            // Most of the file is one array of zeros, where damage would do nothing.
            let busy: Vec<_> = (0..file.len() - 8).filter(|&at| file[at..at + 8] != [0; 8]).collect();
            for round in 0..100 {
                let mut bytes = file.clone();
                for _ in 0..4 {
                    bytes[busy[random.usize(..busy.len())]..][..random.usize(1..8)]
                        .fill(random.u8(..) | [0, 0xff][round % 2]);
                }
                bytes.truncate(if round % 10 == 0 { random.usize(..file.len()) } else { file.len() });
                exercise(bytes);
            }
        }
    }
}

#[test]
fn foreign_files_are_named() {
    let dir = tempfile::tempdir().unwrap();
    let says = |bytes: &[u8], words| {
        let error = Image::parse(bytes.to_vec()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    };
    says(b"", "empty");
    says(b"#!/bin/sh\n", "script");
    says(b"go object linux amd64", "go:PORT:PACKAGE");
    says(b"\x7fELF\x02", "cut short");
    assert!(Image::open(dir.path()).unwrap_err().to_string().contains("directory"));
    for (target, words) in [
        ("armv7-linux-gnueabi", "32-bit arm"),
        ("i386-linux-gnu", "386"),
        ("riscv32-linux-gnu", "riscv32"),
        ("mips64-linux-gnuabin32", "n32"),
        ("mipsisa32r6-linux-gnu", "R6"),
        ("mips-linux-gnu -mmicromips", "microMIPS"),
    ] {
        shell(dir.path(), &format!("clang --target={target} -c GUESTS/other.c"));
        says(&std::fs::read(dir.path().join("other.o")).unwrap(), words);
    }
}
