//! Short seeded runs of the fuzzer on every port, the cases that once disagreed, and the command itself.
//!
//! `ISASIM_FULL=1` makes the runs long.

#[path = "fuzz/command.rs"]
mod command;
#[path = "fuzz/planted.rs"]
mod planted;

use std::collections::HashSet;
use std::fs;
use std::ops::ControlFlow;

use isasim_core::{Family, Port, Support};
use isasim_fuzz::{Campaign, CaseFile, Oracle, Report};
use isasim_tests::{ports, root};

/// Enough cases for each form to have some dozens.
fn cases(port: Port) -> u64 {
    let forms = isasim_decoders::cpu(port, "max").unwrap().isa().decoder.form_count() as u64;
    if std::env::var_os("ISASIM_FULL").is_some() { 1_000_000 } else { (16 * forms).max(10_000) }
}

/// Runs on each CPU that matches the oracle, and wants no finding.
fn agree(port: Port, oracle: &Oracle, cases: u64) -> Vec<Report> {
    let run = |spec: &&str| {
        let campaign = Campaign::new(isasim_decoders::cpu(port, spec).unwrap(), oracle.clone(), cases, 1);
        let report = campaign.run(|_| ControlFlow::Continue(())).unwrap_or_else(|error| panic!("{port}: {error}"));
        let findings: Vec<_> = report.findings.iter().map(|finding| finding.description.as_str()).collect();
        assert!(findings.is_empty(), "{:?} against {oracle}:\n{}", campaign.cpu, findings.join("\n"));
        assert_eq!(report.cases, cases, "{:?} against {oracle}", campaign.cpu);
        report
    };
    isasim_fuzz::cpus(port, oracle.kind()).unwrap().iter().map(run).collect()
}

/// The forms that no run compared.
fn never_compared(reports: &[Report]) -> Vec<&String> {
    let others: Vec<HashSet<_>> = reports[1..].iter().map(|report| report.uncompared.iter().collect()).collect();
    reports[0].uncompared.iter().filter(|name| others.iter().all(|set| set.contains(name))).collect()
}

#[test]
fn qemu_agrees_and_compares_nine_instructions_in_ten() {
    for port in ports() {
        let reports = agree(port, &Oracle::Qemu, cases(port));
        let never = never_compared(&reports);
        assert!(10 * never.len() <= reports[0].implemented, "{port}: qemu never compared {never:?}");
    }
}

/// The extensions that unicorn runs, with `|` between them.
fn unicorns_extensions(family: Family) -> &'static str {
    match family {
        Family::Mips => "arithmetic|multiply|load and store|branch|FPU|MSA",
        Family::Riscv => "I|M|A|F|D|C",
        Family::Ppc => {
            "branch|fixed-point arithmetic|floating point|VMX integer|VMX floating point|VMX cryptography|\
            VSX scalar floating point|VSX vector floating point|VSX loads and stores"
        }
        Family::S390x => "general|binary floating point|vector",
        Family::Arm64 => "Base|FP|AdvSIMD|LSE|AES|SHA1|SHA256|SHA512|SHA3|CRC32|FP16",
        Family::Amd64 => "base|SSE|SSE2|SSE3|SSSE3|SSE4.1|SSE4.2|AES|PCLMULQDQ|BMI1|BMI2|ADX",
        Family::Loong => "",
    }
}

#[test]
fn unicorn_agrees_and_compares_the_extensions_that_it_runs() {
    for port in ports().into_iter().filter(|port| *port != Port::Loong64) {
        let reports = agree(port, &Oracle::Unicorn, cases(port) / 2);
        for report in &reports {
            assert!(report.skipped < report.cases, "{port}: unicorn skipped {} cases", report.skipped);
        }
        let cpu = isasim_decoders::cpu(port, isasim_fuzz::cpus(port, Oracle::Unicorn.kind()).unwrap()[0]).unwrap();
        let (decoder, never) = (cpu.isa().decoder, never_compared(&reports));
        for extension in unicorns_extensions(port.family()).split('|') {
            let belongs = |index: &usize| {
                let form = decoder.form(*index);
                let is_there = cpu.supports(form.needs) || extension == "MSA";
                form.extension == extension && form.support == Support::Implemented && is_there
            };
            let names: Vec<_> = (0..decoder.form_count()).filter(belongs).map(|form| decoder.form_name(form)).collect();
            let missed: Vec<_> = names.iter().filter(|name| never.contains(name)).collect();
            // Most of RISC-V's F counts as known, since unicorn does not box a single-precision result.
            assert!(3 * missed.len() < 2 * names.len(), "{port}: of {extension}, unicorn never compared {missed:?}");
        }
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn the_host_agrees() {
    let host: Port = std::env::consts::ARCH.parse().unwrap();
    for port in ports().into_iter().filter(|port| *port == host) {
        agree(port, &Oracle::Native, cases(port));
    }
}

#[test]
fn the_engines_agree() {
    for port in ports() {
        agree(port, &Oracle::Engines, cases(port) / 4);
    }
}

#[test]
fn saved_cases_give_the_outcome_on_record() {
    let (ports, mut seen) = (ports(), 0);
    for folder in fs::read_dir(root().join("tests/fuzz-cases")).unwrap() {
        for path in fs::read_dir(folder.unwrap().path()).unwrap().map(|entry| entry.unwrap().path()) {
            let fail = |error: isasim_fuzz::Error| -> ! { panic!("{}: {error}", path.display()) };
            let file = CaseFile::parse(&fs::read_to_string(&path).unwrap()).unwrap_or_else(|error| fail(error));
            let port = file.port().unwrap_or_else(|error| fail(error));
            seen += 1;
            if ports.contains(&port) {
                let cpu = isasim_decoders::cpu(port, &file.cpu).unwrap();
                let difference = file.check(cpu).unwrap_or_else(|error| fail(error));
                assert!(difference.is_none(), "{}:\n{}", path.display(), difference.unwrap_or_default());
            }
        }
    }
    assert!(seen > 0);
}
