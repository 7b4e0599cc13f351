//! Calling into every kind of file that clang, gcc and Go make, and reading damaged ones.

#[path = "loading/damage.rs"]
mod damage;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use isasim_core::{Family, Port};
use isasim_tests::{clang, full, gcc, go, isasim, output, ports, root, succeed, triple};

/// The exit status, and both streams.
fn run(folder: &Path, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> (i32, String) {
    let output = output(isasim().current_dir(folder).args(words));
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Runs a compiler in `folder`. Sources are those of `tests/guests/loading`.
fn compile(mut compiler: Command, folder: &Path, line: &str) {
    let place =
        |word: &str| if word.ends_with(".c") { root().join("tests/guests/loading").join(word) } else { word.into() };
    succeed(compiler.current_dir(folder).args(line.split_whitespace().map(place)));
}

fn compiler(port: Port, name: &str) -> Option<Command> {
    if name == "gcc" { gcc(port) } else { Some(clang(port)) }
}

#[test]
fn supplied_functions_give_what_libgcc_and_glibc_do() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    compile(gcc(Port::Amd64).unwrap(), folder, "-O1 -g -static helpers.c -o linked");
    let mut objects = Vec::new();
    for (port, name) in ports().into_iter().flat_map(|port| [(port, "clang"), (port, "gcc")]) {
        // When it is to save space, a compiler calls out to save registers.
        let more = if port.family() == Family::Riscv { "-msave-restore" } else { "" };
        if let Some(compiler) = compiler(port, name) {
            compile(compiler, folder, &format!("-Os -g -ffreestanding {more} -c helpers.c -o {port}-{name}.o"));
            objects.push((port, format!("{port}-{name}.o")));
        }
    }
    for function in ["memory", "narrow", "wide", "atomics"] {
        let objects = objects.iter().filter(|(port, _)| function != "wide" || port.word_size() == 8);
        let cases = if full() { "20000" } else { "150" };
        let words = ["compare", "--cases", cases, "linked"].into_iter().chain(objects.map(|(_, name)| name.as_str()));
        let (status, text) = run(folder, words.chain([function]));
        assert!(status == 0 && text.ends_with("builds\nall agree\n"), "{text}");
    }
}

#[test]
fn every_kind_of_file_is_called() {
    let mut failures = Vec::new();
    for (port, name) in ports().into_iter().flat_map(|port| [(port, "clang"), (port, "gcc")]) {
        let (folder, cc) = (tempfile::tempdir().unwrap(), || compiler(port, name).unwrap());
        let folder = folder.path();
        if compiler(port, name).is_none() {
            continue;
        }
        let mut expect = |line: &str, status, words: &str| {
            let (actual, text) = run(folder, line.split(' '));
            if actual != status || !text.contains(words) {
                failures.push(format!("{port} {name}: {line}: {text}"));
            }
        };
        for (model, file) in [("-fno-pic", "fixed.a"), ("-fPIC", "pic.a")] {
            compile(cc(), folder, &format!("-O2 -g {model} -DINCOMPLETE -c forms.c elsewhere.c"));
            succeed(Command::new("llvm-ar").current_dir(folder).args(["rc", file, "forms.o", "elsewhere.o"]));
        }
        expect("call forms.o all 1", 1, "reached elsewhere");
        expect("disasm forms.o calls_absent", 0, " absent");
        let mut files = vec!["fixed.a", "pic.a"];
        // lld has no ELFv1.
        if name == "gcc" || port != Port::Ppc64 {
            compile(cc(), folder, "-shared -nostdlib forms.o elsewhere.o -o shared.so");
            files.push("shared.so");
        }
        for file in files {
            expect(&format!("call {file} all 1"), 0, "i32 168");
            expect(&format!("call {file} calls_absent 0"), 0, "i32 5");
            expect(&format!("call {file} calls_absent 1"), 1, "reached absent,");
            expect(&format!("call {file} reads_absent 1"), 1, "reached absent_table");
            expect(&format!("call {file} reads_absent_local"), 1, "reached absent_local");
        }
        let has_programs = name == "gcc" && (full() || matches!(port, Port::Mips | Port::Ppc64 | Port::Arm64));
        let sysroot = if port == Port::Amd64 { "/".into() } else { format!("/usr/{}", triple(port)) };
        for flags in ["-fno-pic -no-pie", "-fPIE -pie", "-static"].into_iter().filter(|_| has_programs) {
            compile(cc(), folder, &format!("-O2 -g {flags} forms.c elsewhere.c -o program"));
            expect("call program all 1", 0, "i32 168");
            expect(&format!("call --sysroot {sysroot} program all 1"), 0, "i32 168");
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_listing_has_relocations_and_names_its_callees() {
    let folder = tempfile::tempdir().unwrap();
    compile(clang(Port::Arm64), folder.path(), "-O2 -g -fno-pic -DINCOMPLETE -c forms.c");
    let (_, text) = run(folder.path(), ["disasm", "forms.o"]);
    for words in ["<absent, undefined>", "R_AARCH64_CALL26 absent\n", "<isasim:memset>", "R_AARCH64_ADR_PREL_PG_HI21 "]
    {
        assert!(text.contains(words), "{words}\n{text}");
    }
}

#[test]
fn what_go_makes_is_called_or_explained() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for port in if full() { ports() } else { vec![Port::Riscv64] } {
        let build = ["build", "-buildvcs=false", "-ldflags=-s -w", "-o"];
        succeed(go(port).current_dir(root().join("tests/guests/calls")).args(build).arg(folder.join("stripped")));
        let (_, text) = run(folder, "call stripped internal/bytealg.IndexByte slice:seq:200 150".split(' '));
        assert!(text.contains(" 150 "), "{port}: {text}");
        let (status, text) = run(folder, "call stripped main.follow 0".split(' '));
        assert!(status == 1 && text.contains("in main.follow") && text.contains("main.go:"), "{port}: {text}");
    }
    std::fs::write(folder.join("f.s"), "TEXT ·f(SB), 4, $0\n\tRET\n").unwrap();
    succeed(go(Port::S390x).current_dir(folder).args(["tool", "asm", "-p", "main", "f.s"]));
    let (status, text) = run(folder, ["call", "f.o", "main.f"]);
    assert!(status == 2 && text.contains("go:PORT:PACKAGE"), "{text}");
}

#[test]
fn a_limit_names_the_flag_that_lifts_it() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::File::create(folder.join("huge")).unwrap().set_len(3 << 30).unwrap();
    std::fs::write(folder.join("f.s"), ".globl f\nf: ret\n.section .debug_str\n.zero 1 << 20\n").unwrap();
    succeed(clang(Port::Arm64).current_dir(folder).args(["-c", "-gz=zlib", "f.s"]));
    succeed(clang(Port::Arm64).current_dir(folder).args(["-c", "-gz=zstd", "f.s", "-o", "z.o"]));
    let small = ["call --max-file-size 512K f.o f", "call --max-file-size 512K z.o f"];
    for line in ["call huge f", "compare huge huge f"].into_iter().chain(small) {
        let (status, text) = run(folder, line.split(' '));
        assert!(status == 2 && text.contains("--max-file-size allows more"), "{line}: {text}");
    }
    assert_eq!(run(folder, "call --max-file-size 2M f.o f".split(' ')).0, 0);
}

#[test]
fn compressed_dwarf_gives_lines() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    // A section is compressed only if that makes it smaller.
    let sums = "  *p += 1;\n".repeat(200);
    std::fs::write(folder.join("f.c"), format!("void f(volatile int *p) {{\n{sums}}}\n")).unwrap();
    for port in [Port::Mips, Port::Arm64] {
        for method in ["zlib", "zstd"] {
            succeed(clang(port).current_dir(folder).args(["-c", "-O1", "-g", &format!("-gz={method}"), "f.c"]));
            let headers = succeed(Command::new("llvm-readelf").current_dir(folder).args(["-S", "f.o"]));
            assert!(headers.lines().any(|line| line.contains(" .debug_line ") && line.contains(" C ")), "{headers}");
            let (status, text) = run(folder, ["disasm", "f.o", "f"]);
            assert!(status == 0 && text.contains("f.c:201"), "{port} {method}: {text}");
        }
    }
}
