//! Every encoding in the test data of Go's assembler decodes, and runs unless the manual says that it is left out.

use std::collections::BTreeMap;

use isasim_core::{Port, Support};
use isasim_tests::{goroot, ports};

/// The files for a port whose byte order is the one that their comments are written in.
fn files(port: Port) -> &'static [&'static str] {
    match port {
        Port::Mips => &["mips"],
        Port::Mips64 => &["mips64"],
        Port::Riscv64 => &["riscv64"],
        Port::Loong64 => &["loong64enc1", "loong64enc2", "loong64enc3", "loong64enc4", "loong64enc5", "loong64enc6"],
        Port::Ppc64 => &["ppc64", "ppc64_p10"],
        Port::S390x => &["s390x"],
        Port::Arm64 => &["arm64", "arm64enc"],
        Port::Amd64 => &["amd64", "amd64enc", "amd64enc_extra"],
        _ => &[],
    }
}

/// The encoding in a line's last comment, or the first if it has alternatives, unless the line is data.
fn encoding(port: Port, line: &str) -> Option<Vec<u8>> {
    let directive = line.split_whitespace().next()?;
    let is_data = match port {
        // These two stand for an operation code that the manual keeps unassigned.
        Port::S390x => ["UNDEF", "BRRK"].contains(&directive),
        // Go leaves out the ModR/M byte that the manual gives it.
        Port::Amd64 => directive == "UD1",
        _ => false,
    };
    let is_code =
        !is_data && !directive.starts_with("//") && !["BYTE", "WORD", "LONG", "DWORD", "QUAD"].contains(&directive);
    let digits = line.rsplit_once("//").filter(|_| is_code)?.1.split(" or ").next()?;
    hex::decode(digits.replace([' ', '\t'], "")).ok().filter(|bytes| !bytes.is_empty())
}

/// The extensions that docs/ports leaves out.
fn is_left_out(port: Port, extension: &str) -> bool {
    let names: &[&str] = match port {
        Port::Ppc64 => &["decimal floating point", "matrix-multiply assist"],
        Port::Amd64 => &["AVX-512", "MMX", "segments", "other"],
        _ => &[],
    };
    names.contains(&extension)
}

#[test]
fn every_encoding_decodes_and_runs() {
    let (folder, mut problems) = (goroot().join("src/cmd/asm/internal/asm/testdata"), BTreeMap::<_, Vec<_>>::new());
    for (port, file) in ports().into_iter().flat_map(|port| files(port).iter().map(move |file| (port, file))) {
        let (cpu, text) = (
            isasim_decoders::cpu(port, "max").unwrap(),
            std::fs::read_to_string(folder.join(format!("{file}.s"))).unwrap(),
        );
        let mut count = 0;
        for (line, encoding) in text.lines().filter_map(|line| Some((line, encoding(port, line)?))) {
            let mut rest = &encoding[..];
            count += 1;
            while !rest.is_empty() {
                let Ok(insn) = cpu.decode(0, rest) else {
                    problems.entry(format!("{port}: does not decode")).or_default().push(line.trim().to_owned());
                    break;
                };
                let form = cpu.isa().decoder.form(insn.form);
                if form.support == Support::Unimplemented && !is_left_out(port, form.extension) {
                    problems
                        .entry(format!("{port}: {} is not implemented", form.extension))
                        .or_default()
                        .push(cpu.text(&insn));
                }
                rest = &rest[insn.bytes().len()..];
            }
        }
        assert!(count > 0, "{file}.s has no encodings");
    }
    let summary: Vec<_> = problems
        .iter()
        .map(|(kind, lines)| format!("{kind} ({}): {:?}", lines.len(), &lines[..lines.len().min(12)]))
        .collect();
    assert!(problems.is_empty(), "{}", summary.join("\n"));
}
