//! A guest that asks too much gets an error, and isasim says which limit it has met.

use std::path::Path;
use std::process::Command;

use isasim_tests::{isasim, isasim_path, ports};

use crate::{assert_in_order, build_c, outcome};

/// Standard output and standard error of a run in an empty folder that ends well.
fn run(options: &[&str], program: &Path, arguments: &[&str]) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let (status, printed, errors) =
        outcome(isasim().arg("run").args(options).arg(program).args(arguments).current_dir(&folder));
    assert_eq!(status, Some(0), "{program:?} {arguments:?}\n{printed}{errors}");
    (printed, errors)
}

#[test]
fn wild_arguments_and_truncated_files_are_the_guests_trouble() {
    for program in ports().into_iter().filter_map(|port| build_c(port, "limits", "-static")) {
        for mode in ["wild", "truncate"] {
            assert_eq!(run(&[], &program, &[mode]), ("done\n".into(), String::new()));
        }
    }
}

#[test]
fn limits_name_the_flag_that_lifts_them() {
    let mut wide = ports().into_iter().filter(|port| port.word_size() == 8);
    let Some(program) = wide.find_map(|port| build_c(port, "limits", "-static")) else { return };
    assert_eq!(run(&[], &program, &["threads", "10000"]).0, "done\n");
    let (printed, errors) = run(&["--max-threads", "5"], &program, &["threads", "9"]);
    assert_in_order(&(printed + &errors), &["thread 5: EAGAIN", "--max-threads"]);
    let (printed, errors) = run(&[], &program, &["memory", "257"]);
    assert_in_order(&(printed + &errors), &["ENOMEM", "--max-memory"]);
    assert_eq!(run(&["--max-memory", "258G"], &program, &["memory", "257"]).0, "done\n");

    let script = r#"ulimit -v 8000000 && exec "$0" run "$1" memory 1"#;
    let (status, _, errors) = outcome(Command::new("bash").args(["-c", script]).arg(isasim_path()).arg(&program));
    assert!(status == Some(125) && errors.contains("ulimit -v"), "{errors}");
}
