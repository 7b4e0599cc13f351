//! Contract files.

use isasim_core::Port;
use isasim_sim::check::{Check, Contract};
use isasim_sim::{Error, Target};
use isasim_tests::{isasim, output, ports};
use tempfile::NamedTempFile;

use crate::{assert_quiet, check, finding, planted};

pub fn contract(text: &str) -> (NamedTempFile, String) {
    let file = NamedTempFile::with_suffix(".toml").unwrap();
    std::fs::write(&file, text).unwrap();
    let option = format!("--contract {}", file.path().display());
    (file, option)
}

#[test]
fn a_function_is_held_to_its_reference_and_its_lengths() {
    let widen =
        |length: &str| format!("sweep = {{ n = '0..=40' }}\nargs = ['out:{length}', 'in:n', 'n']\nreference = 'widen'");
    let (_right, right) = contract(&widen("2*n"));
    let (_short, short) = contract(&widen("2*(n - n/33)").replace("reference", "# reference"));
    let tenth = |ulps| contract(&format!("args = ['-1e9..=1e9']\nreference = 'tenth'\nulps = {ulps}"));
    let ((_exact, exact), (_near, near)) = (tenth(0), tenth(1));
    for port in ports() {
        let object = planted(port, &["-g"]);
        let report = check(&object, &format!("--quick {right} widen widen_wrong"));
        assert_eq!(report["kernels"][0]["passed"], true);
        assert_eq!(finding(&report, "widen_wrong", "wrong-result", "leaves arg0+4")["case"]["length"], 21);
        let report = check(&object, &format!("--quick {short} widen"));
        assert_eq!(finding(&report, "widen", "out-of-bounds-write", "arg0+64")["case"]["length"], 33);
        finding(
            &check(&object, &format!("--quick {exact} tenth_quickly")),
            "tenth_quickly",
            "wrong-result",
            "ULPs apart",
        );
        assert_quiet(&check(&object, &format!("--quick {near} tenth_quickly")));
    }
}

#[test]
fn a_limit_refuses_at_once_and_names_its_flag() {
    let nested = format!("args = ['out:4', 0, '{}4{}']", "(".repeat(100_000), ")".repeat(100_000));
    let wide = "sweep = { n = '0..1000000', m = '0..1000000' }\nargs = ['out:n', 'm', 'n']";
    let cases = [
        (nested.as_str(), "--max-nesting"),
        (wide, "--max-sweep"),
        ("sweep = { n = 3 }\nargs = ['out:n-4', 0, 0]", "at n = 3, arg0 has the length -1"),
        ("args = ['out:4']", "takes (ptr, i32, u64)"),
    ];
    for (text, words) in cases {
        let (_file, option) = contract(text);
        let result = output(isasim().args(["check", "demo:riscv64", "memset"]).args(option.split(' ')));
        let complaint = String::from_utf8(result.stderr).unwrap();
        assert!(result.status.code() == Some(2) && complaint.contains(words), "{complaint}");
    }
    let (_file, option) = contract(&nested.replace(&"(".repeat(99_900), "").replace(&")".repeat(99_900), ""));
    assert_quiet(&check("demo:riscv64", &format!("{option} --max-nesting 100 memset")));
}

#[test]
fn a_damaged_contract_is_refused_or_run_and_never_panics() {
    let sample = "version = 1\nsweep = { n = '0..=2', m = [1, '4..9 step 4'] }\n\
                  args = ['inout:u8:(n + 1)*m', 'i32:-5..=9', 'n*m/1']\nresults = ['ptr']\nreference = 'memset'\nulps = 0\n";
    let pieces = [
        "'", "(", ")", "-", "..", "=", ":", "/0", "*", ",", "\n", "[", "]", "é", "\0", "nan", "inf", "1e999", "f32:",
        "slice:",
    ];
    let numbers = ["9223372036854775807", "-9223372036854775808", "18446744073709551615", "0"];
    let (mut random, mut check, mut counts) = (fastrand::Rng::with_seed(6), Check::default(), [0; 3]);
    (check.symbols, check.cpu, check.quick) = (vec!["memset".into()], "rva20u64".into(), true);
    (check.max_sweep, check.max_instructions) = (50, Some(1000));
    for _ in 0..3000 {
        let mut text: Vec<_> = sample.chars().collect();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..text.len());
            let piece = if text[at].is_ascii_digit() {
                numbers[random.usize(..4)]
            } else {
                pieces[random.usize(..pieces.len())]
            };
            text.splice(at..(at + random.usize(..3)).min(text.len()), piece.chars());
        }
        let outcome = Contract::parse("damaged", &String::from_iter(text)).map(|contract| {
            check.contract = Some(contract);
            check.run(&Target::Demo(Port::Riscv64))
        });
        match outcome {
            Err(Error::Input(why)) if why.starts_with("damaged: ") => counts[0] += 1,
            Ok(Err(_)) => counts[1] += 1,
            Ok(Ok(_)) => counts[2] += 1,
            Err(other) => panic!("{other}"),
        }
    }
    assert!(counts.iter().all(|count| *count > 10), "{counts:?}");
}
