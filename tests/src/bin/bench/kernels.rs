//! Times isasim beside unicorn, which runs no Linux programs, on a loop around the demo kernels.

use std::path::PathBuf;
use std::process::Command;

use isasim_core::{Family, Port};
use isasim_tests::{build, clang, isasim, ports, root};

use crate::sample::quickest;
use crate::{print_heading, print_row};

const ROUNDS: u32 = 1_000_000;

/// The program for a port, unless unicorn cannot run it.
fn program(port: Port, scale: u32) -> Option<PathBuf> {
    let (folder, flags): (_, &[&str]) = match port.family() {
        Family::Riscv => ("riscv", &["-march=rv64gc", "-mno-relax"]),
        // Unicorn lacks LoongArch, and on MIPS it stops this program with a write to unmapped memory.
        Family::Loong | Family::Mips => return None,
        Family::Ppc => ("ppc", &["-mcpu=pwr8", "-mabi=elfv2"]),
        Family::S390x => ("s390x", &["-march=z13"]),
        Family::Arm64 => ("arm64", &[]),
        Family::Amd64 => ("amd64", &[]),
    };
    let mut clang = clang(port);
    clang.args(flags).arg(format!("-DROUNDS={}", ROUNDS * scale));
    clang.args(["-O2", "-ffreestanding", "-fno-pic", "-nostdlib", "-static", "-Wl,--image-base=0x40000000"]);
    clang.current_dir(root()).args(["tests/guests/kernel_loop.c", &format!("decoders/{folder}/demo/kernels.S")]);
    Some(build(&format!("kernel-loop-{port}"), &mut clang))
}

pub fn time(scale: u32, runs: u32) {
    print_heading(&[&["port", "unicorn, s", "isasim, s", "multiple of unicorn's speed"]]);
    for (port, program) in ports().into_iter().filter_map(|port| Some((port, program(port, scale)?))) {
        let mut commands = [Command::new("isasim-unicorn"), isasim()];
        commands[0].args(["time", port.name(), ""]).arg(&program);
        commands[1]
            .args(["call", "--json", "--ret", "u32", "--max-insns", &(u64::MAX / 2).to_string()])
            .arg(&program)
            .arg("drive");
        let samples = quickest(&mut commands, runs);
        let returned: serde_json::Value = serde_json::from_str(&samples[1].output).expect("`call` prints JSON");
        assert_eq!(returned["results"][0], samples[0].output.trim(), "{port}: the checksums differ");
        let figures = [samples[0].wall, samples[1].wall, samples[0].wall / samples[1].wall];
        print_row(std::iter::once(port.to_string()).chain(figures.map(|figure| format!("{figure:.2}"))));
    }
}
