//! C that clang vectorises gives the host's unoptimised results on every vector unit.

use std::path::PathBuf;
use std::process::Command;

use isasim_core::Port::{self, Amd64, Arm64, Loong64, Mips, Mips64, Mips64le, Mipsle, Ppc64, Ppc64le, Riscv64, S390x};
use isasim_tests::{build, clang, full, gcc, isasim, ports, root, succeed};

/// The port, clang's flags, the CPUs to run on, and the start of a vector instruction that must be among the code.
type Unit = (Port, &'static str, &'static [&'static str], &'static str);

const UNITS: &[Unit] = &[
    (Mips64, "-mmsa", &["max"], "addv.b"),
    (Riscv64, "-march=rva23u64", &["rva23u64", "rva23u64,vlen=256", "rva23u64,vlen=1024"], "vadd.v"),
    (Loong64, "-march=la64v1.0", &["la64v1.0"], "vmadd.b"),
    (Loong64, "-march=la664", &["la664"], "xvmadd.b"),
    (Ppc64le, "-mcpu=power10", &["power10"], "xvdivdp"),
    (S390x, "-march=z15", &["z15"], "vfdsb"),
    (Arm64, "-march=armv8.4-a", &["v8.4"], "uqadd"),
    (Amd64, "-march=x86-64-v3", &["v3"], "vpaddusb"),
];

/// The other byte orders and levels.
const MORE_UNITS: &[Unit] = &[
    (Mips64le, "-mmsa", &["max"], "addv.b"),
    (Mips, "-mmsa -mfp64", &["max"], "addv.b"),
    (Mipsle, "-mmsa -mfp64", &["max"], "addv.b"),
    (Ppc64, "-mcpu=power8", &["power8"], "xvdivdp"),
    (Ppc64, "-mcpu=power9", &["power9"], "xvdivdp"),
    (Ppc64le, "-mcpu=power8", &["power8"], "xvdivdp"),
    (Ppc64le, "-mcpu=power9", &["power9"], "xvdivdp"),
    (S390x, "-march=z13", &["z13"], "vfddb"),
    (S390x, "-march=z14", &["z14"], "vfdsb"),
    (Arm64, "-march=armv8-a", &["v8.0"], "uqadd"),
    (Amd64, "-march=x86-64", &["v1"], "paddusb"),
    (Amd64, "-march=x86-64-v2", &["v2"], "paddusb"),
];

/// These make the results the same everywhere.
const EXACT: [&str; 3] = ["-ffp-contract=off", "-fwrapv", "-fno-math-errno"];

fn source() -> PathBuf {
    root().join("tests/guests/c/loops.c")
}

fn compile(&(port, flags, cpus, instruction): &Unit) -> PathBuf {
    let (name, mut compiler) = (format!("loops-{port}-{}", cpus[0]), clang(port));
    compiler.args(["-O3", "-S"]).args(EXACT).args(flags.split(' ')).arg(source());
    compiler.args(gcc(port).is_none().then_some("-ffreestanding"));
    let assembly = build(&format!("{name}.s"), &mut compiler);
    let text = std::fs::read_to_string(&assembly).unwrap();
    assert!(text.lines().any(|line| line.trim_start().starts_with(instruction)), "{name} has no {instruction}");
    let object = build(&format!("{name}.o"), clang(port).args(flags.split(' ')).arg("-c").arg(assembly));
    match gcc(port) {
        Some(mut linker) => build(&name, linker.arg("-static").arg(object)),
        None => build(&name, clang(port).args(["-static", "-nostdlib"]).arg(object)),
    }
}

#[test]
fn every_vector_unit_gives_the_hosts_results() {
    let host = build("loops-host", Command::new("clang").arg("-O0").args(EXACT).arg(source()));
    let expected = succeed(&mut Command::new(host));
    assert_ne!(expected, "");
    let units = UNITS.iter().chain(MORE_UNITS.iter().filter(|_| full()));
    for unit @ (port, _, cpus, _) in units.filter(|(port, ..)| ports().contains(port)) {
        let guest = compile(unit);
        for cpu in *cpus {
            let results = succeed(isasim().args(["run", "--cpu", cpu]).arg(&guest));
            let wrong = results.lines().zip(expected.lines()).position(|(ours, hosts)| ours != hosts);
            assert!(results == expected, "{port} --cpu {cpu}: the first wrong loop is {wrong:?}");
        }
    }
}
