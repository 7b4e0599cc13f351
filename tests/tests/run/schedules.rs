//! Seeds that bring out races.

use isasim_core::Port;
use isasim_tests::{build, build_go, full, go, go_release, isasim, root};

use crate::{ending, run};

/// Go 1.22 popped a large arm64 frame in two steps, and a collection could stop the goroutine between them.
#[test]
fn a_preemption_within_an_epilogue_is_found_and_repeats() {
    let options = ["--seed", "1", "--quantum", "500", "--clock", "virtual", "--stats"];
    let mut compiler = go(Port::Arm64);
    compiler.env("PATH", go_release("1.22.3")).env_remove("GOROOT").env("GO111MODULE", "off");
    compiler.current_dir(root().join("tests/guests/go/wide")).args(["build", "-buildvcs=false"]);
    let old = build("go-1.22-wide-arm64", &mut compiler);
    let [first, second] = [(); 2].map(|()| {
        let (status, errors) = ending(&mut run(&options, &old));
        assert!(status == Some(2) && errors.contains("traceback did not unwind completely"), "{errors}");
        crate::instructions(&errors)
    });
    assert_eq!(first, second);

    // It runs for eight seconds, which on the virtual clock are eight billion instructions.
    let limit = (4 * first).max(100_000_000).to_string();
    let mut options = options.to_vec();
    if !full() {
        options.extend(["--max-insns", &limit]);
    }
    let (_, errors) = ending(&mut run(&options, build_go(Port::Arm64, "go/wide")));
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
