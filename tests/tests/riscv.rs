//! What the fuzzer cannot judge on riscv64. Expected values are worked out from the manual, or come from the host.

use std::path::PathBuf;
use std::process::Command;

use isasim_core::{Illegal, Port, Trap};
use isasim_engine::{Machine, Permissions, Stop};
use isasim_tests::{build, clang, isasim, root, succeed};

const CODE: u64 = 0x10000;
const DATA: u64 = 0x20000;
const END: Trap = Trap::Breakpoint { code: 0 };

/// The machine code of `source`, whose instructions semicolons part.
fn assemble(source: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("{source}; .word 0x00100073\n")).unwrap();
    let (object, binary) = (tempfile::NamedTempFile::new().unwrap(), tempfile::NamedTempFile::new().unwrap());
    let flags = ["-triple=riscv64", "-mattr=+rva23u64,+zfh,+zbc", "-filetype=obj", "-o"];
    succeed(Command::new("llvm-mc").args(flags).arg(object.path()).arg(file.path()));
    succeed(Command::new("llvm-objcopy").args(["-Obinary", "-j.text"]).arg(object.path()).arg(binary.path()));
    std::fs::read(binary).unwrap()
}

/// Runs `code` with `a0` pointing at the last ten bytes of a page of ones.
fn run(cpu: &str, code: &[u8]) -> (Trap, Machine) {
    let mut machine = Machine::new(isasim_decoders::cpu(Port::Riscv64, cpu).unwrap()).unwrap();
    machine.memory.map(CODE, 4096, Permissions::all()).unwrap();
    machine.memory.map(DATA, 4096, Permissions::READ_WRITE).unwrap();
    machine.memory.write(CODE, code).unwrap();
    machine.memory.write(DATA, &[1; 4096]).unwrap();
    for (name, value) in [("pc", CODE), ("a0", DATA + 4086)] {
        machine.cpu().register(name).unwrap().set(&mut machine.regs, value);
    }
    match machine.run(100) {
        Stop::Trap(trap) => (trap, machine),
        stop => panic!("{stop:?}"),
    }
}

fn get(machine: &Machine, name: &str) -> u64 {
    machine.cpu().register(name).unwrap().get(&machine.regs)
}

#[test]
fn each_profile_has_its_extensions() {
    // An instruction, and which of these CPUs have it.
    let cpus = ["rva20u64", "rva22u64", "rva23u64", "max"];
    let instructions = [
        ("prefetch.r 0(a0); ntl.all; pause", "1111"),
        ("cbo.zero (a0)", "0111"),
        ("fcvt.s.h fa0, fa0", "0111"),
        ("c.not a0", "0011"),
        ("fli.s fa0, 0.5", "0011"),
        ("mop.r.3 a1, a0", "0011"),
        ("wrs.sto", "0011"),
        ("vsetivli a1, 1, e16, m1, ta, ma; vclz.v v1, v1; vfwcvt.f.f.v v2, v1", "0011"),
        ("vsetivli a1, 1, e16, m1, ta, ma; vfadd.vv v1, v1, v1", "0001"),
        ("fadd.h fa0, fa0, fa0", "0001"),
    ];
    for (source, present) in instructions {
        let code = assemble(source);
        for (cpu, present) in cpus.into_iter().zip(present.bytes()) {
            let trap = run(cpu, &code).0;
            let right = if present == b'1' { trap == END } else { matches!(trap, Trap::Illegal(Illegal::Needs(_))) };
            assert!(right, "{source} on {cpu}: {trap:?}");
        }
    }
}

#[test]
fn the_vector_length_follows_the_cpu() {
    let code = assemble("vsetvli a1, zero, e32, m4, ta, ma; csrr a2, vlenb");
    for (cpu, bytes) in [("max", 16), ("vlen=128", 16), ("vlen=256", 32), ("rva23u64,+zvl512b", 64), ("vlen=1024", 128)]
    {
        let machine = run(cpu, &code).1;
        assert_eq!(["a1", "a2", "vlenb"].map(|name| get(&machine, name)), [bytes; 3], "{cpu}");
    }
}

#[test]
fn a_fault_keeps_the_earlier_elements() {
    let load = |insn| run("max", &assemble(&format!("vsetivli zero, 4, e32, m1, ta, ma; {insn} v2, (a0)")));
    let (trap, machine) = load("vle32.v");
    assert!(matches!(trap, Trap::Memory(fault) if fault.address == DATA + 4096));
    assert_eq!(["vl", "vstart", "v2"].map(|name| get(&machine, name)), [4, 2, 0x0101_0101_0101_0101]);
    let (trap, machine) = load("vle32ff.v");
    assert_eq!((trap, get(&machine, "vl"), get(&machine, "vstart")), (END, 2, 0));
    let (trap, machine) = load("vlseg2e32ff.v");
    assert_eq!((trap, ["vl", "v2", "v3"].map(|name| get(&machine, name))), (END, [1, 0x0101_0101, 0x0101_0101]));
}

#[test]
fn reserved_uses_of_the_vector_unit_are_illegal() {
    let cases = [
        ("e8, m2", "vadd.vv v2, v4, v6", true),
        ("e8, m2", "vadd.vv v2, v4, v7", false),
        ("e64, mf2", "vadd.vv v2, v4, v6", false),
        ("e8, m1", "vzext.vf2 v2, v4", false),
        ("e32, m8", "vzext.vf4 v0, v6", true),
        ("e32, m8", "vzext.vf4 v0, v4", false),
        ("e8, m1", "vnsrl.wi v2, v2, 3", true),
        ("e8, m1", "vnsrl.wi v3, v2, 3", false),
        ("e8, m1", "vwadd.wv v2, v4, v5", false),
        ("e8, m2", "vlseg4e8.v v26, (a0)", false),
        ("e8, m1", "csrwi vstart, 1; vredsum.vs v1, v2, v3", false),
        ("e32, m1", "csrwi frm, 5; vfsgnj.vv v1, v2, v3", false),
    ];
    for (vtype, source, legal) in cases {
        let trap = run("max", &assemble(&format!("vsetivli zero, 1, {vtype}, ta, ma; {source}"))).0;
        let right = if legal { trap == END } else { matches!(trap, Trap::Illegal(Illegal::Invalid(_))) };
        assert!(right, "{source} under {vtype}: {trap:?}");
    }
}

fn build_c(name: &str, source: &str, flags: &[&str]) -> PathBuf {
    build(name, clang(Port::Riscv64).args(flags).arg("-static").arg(root().join("tests/guests").join(source)))
}

#[test]
fn linux_reports_the_cpu_and_keeps_vectors_across_a_signal() {
    let guest = build_c("vector-state-riscv64", "riscv/vector_state.c", &["-O1", "-march=rv64gc"]);
    let output = |cpu| succeed(isasim().args(["run", "--cpu", cpu]).arg(&guest));
    // D, C, Zca and Zcd; then V and its five Zve subsets.
    let (scalar, vector) = (3_u64 | 1 << 43 | 1 << 45, 1 << 2 | 31 << 37);
    assert_eq!(output("rv64gc"), format!("v 0, extensions {scalar:#x}\n"));
    for (cpu, vl) in [("rv64gc,+v", 64), ("rv64gc,vlen=1024", 512)] {
        let state = format!("vl {vl}, vtype 0x8b, vcsr 5, vstart 3 and 3, greatest {}", vl - 1);
        assert_eq!(output(cpu), format!("v 1, extensions {:#x}\n{state}\n", scalar | vector));
    }
}
