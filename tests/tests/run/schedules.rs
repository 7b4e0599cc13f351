//! Seeds that bring out races.

use std::path::Path;

use isasim_core::Port;
use isasim_tests::{build_go, full, isasim, root};

use crate::{build_old_go, ending, instructions, run};

/// Go 1.22 popped a large arm64 frame in two steps, and a collection could stop the goroutine between them.
#[test]
fn a_preemption_within_an_epilogue_is_found_and_repeats() {
    let attempt = |program: &Path, more: &[&str]| {
        let options = [&["--seed", "1", "--quantum", "500", "--clock", "virtual", "--stats"], more].concat();
        // The schedule depends on the arguments and the environment.
        let name = Path::new(".").join(program.file_name().unwrap());
        ending(run(&options, name).current_dir(program.parent().unwrap()).env_clear())
    };
    // With one CPU the goroutine is preempted only every 10 ms, so that takes longer.
    let cpus: &[&str] = if full() { &[] } else { &["--cpus", "2"] };
    let old = build_old_go("1.22.3", Port::Arm64, "wide");
    let [first, second] = [(); 2].map(|()| {
        let (status, errors) = attempt(&old, cpus);
        assert!(status == Some(2) && errors.contains("traceback did not unwind completely"), "{errors}");
        instructions(&errors)
    });
    assert_eq!(first, second);

    // It runs for eight seconds, which on the virtual clock are eight billion instructions.
    let limit = (2 * first).max(100_000_000).to_string();
    let more = if full() { Vec::new() } else { [cpus, &["--max-insns", &limit]].concat() };
    let (_, errors) = attempt(&build_go(Port::Arm64, "go/wide"), &more);
    assert!(errors.contains(if full() { "survived" } else { "raise --max-insns" }), "{errors}");
}

#[test]
fn the_first_seed_that_fails_is_printed_and_fails_again() {
    let program = build_go(Port::Riscv64, "go/race");
    let (status, errors) = ending(&mut run(&["--seeds", "200", "--cpus", "4", "--quantum=50"], &program));
    assert_eq!(status, Some(3), "{errors}");
    let counted = errors.lines().next().unwrap();
    let again = errors.lines().find_map(|line| line.strip_prefix("  isasim run ")).unwrap();
    assert_eq!(ending(isasim().arg("run").args(again.split(' '))), (Some(3), format!("{counted}\n")));

    let seed = again.split(' ').nth(1).unwrap();
    assert!(errors.contains(&format!("seed {seed} is the first that fails")), "{errors}");
    if seed != "1" {
        let earlier = format!("1..{seed}");
        assert_eq!(ending(&mut run(&["--seeds", &earlier, "--cpus", "4", "--quantum=50"], &program)).0, Some(0));
    }
    assert_eq!(ending(&mut run(&["--seeds", "3"], &program)), (Some(0), "isasim: seeds 1 to 3 all pass\n".into()));
}

#[test]
fn go_targets_are_built_and_run() {
    let folder = root().join("tests/guests/go");
    let (status, errors) = ending(
        run(&["--strict", "--seeds", "200", "--cpus", "4", "--quantum", "50"], "go:riscv64:./race")
            .current_dir(&folder),
    );
    assert!(status == Some(3) && errors.contains("virtual go:riscv64:./race\n"), "{errors}");
    for (target, words) in [("go:vax", "vax"), ("go:riscv64:./none", "`go` failed"), ("demo:mips", "isasim call")] {
        let (status, errors) = ending(run(&[], target).current_dir(&folder));
        assert!(status == Some(125) && errors.contains(words), "{errors}");
    }
}
