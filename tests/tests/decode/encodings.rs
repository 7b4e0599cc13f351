//! `isasim encodings`, on Go's own test data and on bugs that its assembler has had.

use std::path::{Path, PathBuf};

use isasim_tests::{goroot, isasim, output};
use serde_json::{Value, json};

/// The exit status, the JSON and standard error.
fn on_files(options: &str, files: &[PathBuf]) -> (i32, Value, String) {
    let output = output(isasim().args(["encodings", "--json"]).args(options.split(' ')).args(files));
    let report = serde_json::from_slice(&output.stdout).unwrap_or_default();
    (output.status.code().unwrap(), report, String::from_utf8(output.stderr).unwrap())
}

fn on_text(options: &str, text: &str) -> (i32, Value, String) {
    let file = tempfile::Builder::new().suffix(".s").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    on_files(options, &[file.path().into()])
}

fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap()
}

/// Each port's files, and the mnemonics of the lines that are truly wrong in Go 1.26. `docs/encodings.md` says why.
const DATA: [(&str, &str, &str); 9] = [
    ("mips", "mips", ""),
    ("mips64", "mips64", ""),
    ("mips64le", "mips64", ""),
    ("riscv64", "riscv64", "CSRRC CSRRCI CSRRS CSRRSI CSRRW CSRRWI"),
    ("loong64", "loong64enc1 loong64enc2 loong64enc3 loong64enc4 loong64enc5 loong64enc6", "MOVF MOVD MOVWP"),
    ("ppc64", "ppc64 ppc64_p10", "ADDEX DMUL DMULQ LXVKQ PSTQ"),
    ("s390x", "s390x", "VFMINSB"),
    ("arm64", "arm64 arm64enc", ""),
    ("amd64", "amd64 amd64enc amd64enc_extra", "UD1 VMOVHPD VMOVLPD"),
];

fn paths(names: &str) -> Vec<PathBuf> {
    let folder = goroot().join("src/cmd/asm/internal/asm/testdata");
    names.split(' ').map(|name| folder.join(Path::new(name).with_extension("s"))).collect()
}

#[test]
fn gos_test_data_has_only_its_known_faults() {
    for (port, names, wrong) in DATA {
        let (_, report, complaint) = on_files(&format!("--isa {port} --assemble"), &paths(names));
        assert!(report["lines"].as_u64() > Some(100 * findings(&report).len() as u64), "{port}: {complaint}{report:#}");
        for finding in findings(&report) {
            let mnemonic = finding["instruction"].as_str().unwrap().split(' ').next().unwrap();
            let is_known = wrong.split(' ').any(|known| known == mnemonic);
            assert!(
                is_known && finding["problems"].as_array().unwrap().iter().all(|one| one != "assembler"),
                "{finding:#}"
            );
        }
    }
}

/// Each line of Go's data that names a numbered register gets one that it does not have in place of the first.
#[test]
fn another_register_is_nearly_always_noticed() {
    for (port, names, _) in DATA {
        let change = |line: &str| {
            let (code, hex) = (line.split("//").next()?, line.rsplit_once("//")?.1);
            let is_register = |word: &&str| {
                word.strip_prefix(['R', 'X', 'F', 'V']).is_some_and(|digits| digits.parse::<u8>().is_ok())
            };
            let word = code.split(|c: char| !c.is_alphanumeric()).find(is_register)?;
            let other = ["12", "14", "13"].into_iter().find(|number| !code.contains(number))?;
            let at = word.as_ptr() as usize - code.as_ptr() as usize + 1;
            Some(format!("{}{other}{}//{hex}\n", &code[..at], &code[at + word.len() - 1..]))
        };
        let text: String = paths(names).iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
        let (_, report, _) = on_text(&format!("--isa {port}"), &text.lines().filter_map(change).collect::<String>());
        let (lines, found) = (report["lines"].as_u64().unwrap(), findings(&report).len() as u64);
        assert!(lines > 0 && 100 * found >= 98 * lines, "{port}: {found} of {lines}");
    }
}

#[test]
fn past_bugs_are_made_plain() {
    for (port, line, problem, fields, words) in [
        // golang/go#17444
        ("s390x", "VFMADB V16, V8, V9, V10 // e7a08003948f", "invalid", &["m6", "m5"][..], "values are swapped"),
        // golang/go#42368
        (
            "ppc64",
            "RLWNM R3, R4, $29, $31, R6 // 54861f7e",
            "registers",
            &["opcode"],
            "names R3, and the encoding does not",
        ),
        // golang/go#26556
        (
            "arm64",
            "FLDPD (R0), (F1, F2) // 010840a9",
            "registers",
            &["sf", "opcode"],
            "F1, F2, but the encoding names x1, x2",
        ),
    ] {
        let (status, plain, _) = on_text(&format!("--isa {port}"), line);
        assert_eq!((status, &plain["lines"], &findings(&plain)[0]["problems"]), (1, &json!(1), &json!([problem])));
        let (_, report, _) = on_text(&format!("--isa {port} --assemble"), line);
        let finding = &findings(&report)[0];
        let named = finding["differences"].as_array().unwrap().iter().map(|difference| &difference["field"]);
        assert!(named.eq(fields) && finding["message"].as_str().unwrap().contains(words), "{finding:#}");
    }
    assert_eq!(on_text("--isa arm64", "LDP (R0), (F1, F2) // 010840a9").0, 1);
}

#[test]
fn each_kind_of_fault_has_its_line() {
    let text = "ADD R1, R2, R3 // 7c620a14\n\
                ADD R1, R2, R3 // 7c620a14 or 00000000\n\
                ADD R1, R2, R3 // 7c221a14\n\
                NEG R1, R2 // 7c4108d0\n\
                ADD R1, R2, R3 // 7c620a1\n\
                ADD R1, R2, R3 // 7c620z14\n\
                ADD R1, R2, R3 // add them\n\
                MOVDU 8(R3), R3 // e8630009\n";
    let (status, report, complaint) = on_text("--isa ppc64", text);
    let found: Vec<_> =
        findings(&report).iter().map(|finding| json!([finding["line"], finding["problems"][0]])).collect();
    assert_eq!(
        json!(found),
        json!([[2, "invalid"], [3, "registers"], [4, "invalid"], [5, "unreadable"], [6, "unreadable"]])
    );
    assert_eq!((status, &report["lines"], &report["notes"][0]["line"]), (2, &json!(5), &json!(8)));
    assert!(complaint.contains(".s:5: ") && complaint.contains(".s:6: "), "{complaint}");
    assert!(on_text("--isa ppc64 --assemble", "\nNOSUCH R1 // 7c620a14").2.contains(".s:2: unrecognized instruction"));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let plain = "TEXT f(SB), 4, $0\nagain:\tMOVD\t$65537, R5\t// 6405000160a50001 or 0600000138a00001\n\tADD\tR1, R2\t// 7c420a14\n";
    let upper = plain.replace("6405000160a50001 or", "64050001 60A50001 OR").replace("7c420a14", "7C420A14");
    let memory_order =
        plain.replace("6405000160a50001 or 0600000138a00001", "010005640100a560").replace("7c420a14", "140a427c");
    for text in [
        plain,
        &upper,
        &memory_order,
        &plain.replace('\t', "  "),
        &format!("\u{feff}{}", plain.replace('\n', "\r\n\r\n")),
    ] {
        let (status, report, complaint) = on_text("--isa ppc64le --assemble", text);
        assert_eq!((status, &report["lines"]), (0, &json!(2)), "{text}{complaint}{report:#}");
    }
}
