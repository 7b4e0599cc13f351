//! What the fuzzer cannot judge on arm64. Expected values are worked out from the manual, or come from qemu.

use std::process::Command;

use isasim_core::{Access, Builder, Cause, Cpu, Illegal, MemoryFault, Port, Trap, op::Op};
use isasim_engine::{Machine, Permissions, Stop};
use isasim_tests::{build, gcc, isasim, qemu, root, succeed};

const CODE: u64 = 0x10000;
const DATA: u64 = 0x20000;
const END: Trap = Trap::Breakpoint { code: 0 };

/// The machine code of `source`, whose instructions semicolons part.
fn assemble(source: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, source.replace(';', "\n") + "\n").unwrap();
    let listing =
        succeed(Command::new("llvm-mc").args(["-triple=aarch64", "-mattr=+all", "-show-encoding"]).arg(file.path()));
    let encodings = listing.lines().filter_map(|line| line.split_once("encoding: [")?.1.strip_suffix(']'));
    encodings.flat_map(|bytes| bytes.split(',')).map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect()
}

fn cpu(spec: &str) -> Cpu {
    isasim_decoders::cpu(Port::Arm64, spec).unwrap()
}

/// Runs `source` with `x0` pointing at a page of zeros, and checks how it ends and what it leaves.
#[track_caller]
fn check(spec: &str, source: &str, given: &[(&str, u64)], trap: Trap, expected: &[(&str, u64)]) {
    let (mut machine, register) = (Machine::new(cpu(spec)).unwrap(), |name| cpu(spec).register(name).unwrap());
    machine.memory.map(CODE, 4096, Permissions::all()).unwrap();
    machine.memory.map(DATA, 4096, Permissions::READ_WRITE).unwrap();
    machine.memory.write(CODE, &assemble(&format!("{source}; brk #0"))).unwrap();
    for &(name, value) in [("pc", CODE), ("x0", DATA)].iter().chain(given) {
        register(name).set(&mut machine.regs, value);
    }
    assert_eq!(machine.run(1000), Stop::Trap(trap), "{source} on {spec}");
    for &(name, value) in expected {
        assert_eq!(
            format!("{:#x}", register(name).get(&machine.regs)),
            format!("{value:#x}"),
            "{name} after {source} on {spec}"
        );
    }
}

fn fault(address: u64, access: Access, cause: Cause) -> Trap {
    Trap::Memory(MemoryFault { address, access, cause })
}

#[test]
fn a_store_exclusive_needs_its_load_and_unchanged_memory() {
    for offset in [0, 3] {
        let given = [("x0", DATA + offset), ("x2", 0x1122_3344_5566_7788), ("x4", 1)];
        for (before, status, left) in [
            ("ldxr x1, [x0]", 0, 0x1122_3344_5566_7788),
            ("nop", 1, 0),
            ("ldxr x1, [x0]; clrex", 1, 0),
            // The store stands for another thread's.
            ("ldxr x1, [x0]; strb w4, [x0, #7]", 1, 1 << 56),
        ] {
            check(
                "max",
                &format!("{before}; stxr w3, x2, [x0]; ldr x1, [x0]"),
                &given,
                END,
                &[("x3", status), ("x1", left)],
            );
        }
    }
    let (pair, given) = ("stxp w3, x4, x5, [x0]; ldp x1, x2, [x0]", [("x4", 11), ("x5", 22)]);
    check("max", &format!("ldxp x1, x2, [x0]; {pair}"), &given, END, &[("x3", 0), ("x1", 11), ("x2", 22)]);
    check(
        "max",
        &format!("ldxp x1, x2, [x0]; str x4, [x0, #8]; {pair}"),
        &given,
        END,
        &[("x3", 1), ("x1", 0), ("x2", 11)],
    );
}

#[test]
fn lse2_lets_an_atomic_access_lie_anywhere_within_16_bytes() {
    for (insn, access) in [
        ("ldar x1, [x0]", Access::Read),
        ("ldaxr x1, [x0]", Access::Read),
        ("stxr w2, x1, [x0]", Access::Write),
        ("ldaddal x1, x2, [x0]", Access::Write),
        ("cas x1, x2, [x0]", Access::Write),
    ] {
        check("v8.3", insn, &[("x0", DATA + 4)], fault(DATA + 4, access, Cause::Misaligned), &[]);
        check("v8.4", insn, &[("x0", DATA + 4)], END, &[]);
        check("v8.4", insn, &[("x0", DATA + 9)], fault(DATA + 9, access, Cause::Misaligned), &[]);
    }
}

#[test]
fn the_top_byte_of_an_address_is_ignored_only_with_tbi() {
    let (tagged, given) = (0xa5 << 56 | DATA, [("x0", 0xa5 << 56 | DATA), ("x1", 7), ("x4", 0x10 << 56)]);
    check("max", "ldr x2, [x0]", &given, fault(tagged, Access::Read, Cause::Unmapped), &[]);
    for (source, value, moved) in [
        ("str x1, [x0, #8]!; ldr x2, [x0, x4]", 7, 8),
        ("dup v0.2d, x1; st1 {v0.2d}, [x0], #16; ldp x2, x3, [x0, #-16]", 7, 16),
        ("ldxr x2, [x0]; stxr w3, x1, [x0]; ldadd x1, x2, [x0]", 7, 0),
        ("str x1, [x0]; dc cvau, x0; dc zva, x0; ldr x2, [x0]", 0, 0),
    ] {
        check("max,+tbi", source, &given, END, &[("x2", value), ("x0", tagged + moved)]);
    }
}

#[test]
fn dc_zva_clears_the_block_that_dczid_names() {
    let source = "stp x1, x1, [x0, #56]; stp x1, x1, [x0, #120]; add x2, x0, #100; dc zva, x2
        ldp x2, x3, [x0, #56]; ldp x4, x5, [x0, #120]; mrs x6, dczid_el0";
    check("max", source, &[("x1", 7)], END, &[("x2", 7), ("x3", 0), ("x4", 0), ("x5", 7), ("x6", 4)]);
    check("max", "dc zva, x1", &[("x1", 70)], fault(70, Access::Write, Cause::Unmapped), &[]);
}

#[test]
fn identification_registers_follow_the_model() {
    let source = "mrs x1, midr_el1; mrs x2, id_aa64isar0_el1; mrs x3, id_aa64isar1_el1; mrs x4, id_aa64pfr0_el1";
    // Those of the real cores are from their technical reference manuals, less the fields that Linux hides.
    for (spec, [midr, isar0, isar1, pfr0]) in [
        ("armv8-a", [0xf_0000, 0, 0, 0x11]),
        ("cortex-a53", [0x410f_d034, 0x1_1120, 0, 0x11]),
        ("neoverse-n1", [0x414f_d0c1, 0x1000_1021_1120, 0x10_0001, 0x11_0011]),
        ("max,-aes", [0xf_0000, 0x21_1001_1021_2100, 0x11_0021_1002, 0x1_0000_0011_0011]),
    ] {
        check(spec, source, &[], END, &[("x1", midr), ("x2", isar0), ("x3", isar1), ("x4", pfr0)]);
    }
    let source =
        "nop; nop; mrs x1, cntvct_el0; mrs x2, cntfrq_el0; mrs x3, tpidrro_el0; mrs x4, ctr_el0; ubfx x4, x4, #16, #4";
    check("max", source, &[("x3", 1)], END, &[("x1", 2), ("x2", 1_000_000_000), ("x3", 0), ("x4", 4)]);
}

#[test]
fn each_version_brings_its_instructions() {
    for (insn, first) in [
        ("ldadd x1, x2, [x0]", "v8.1"),
        ("crc32b w1, w1, w1", "v8.1"),
        ("dc cvap, x0", "v8.2"),
        ("fjcvtzs w1, d0", "v8.3"),
        ("msr dit, #1", "v8.4"),
        ("frint32z s0, s0", "v8.5"),
        ("pmull v0.1q, v0.1d, v0.1d", "cortex-a53"),
        ("fadd h0, h0, h0", "neoverse-n1"),
        ("sha512h q0, q1, v2.2d", "max"),
    ] {
        let base = cpu("v8.0");
        let needs = base.isa().decoder.form(base.decode(0, &assemble(insn)).unwrap().form).needs;
        assert_eq!(base.oldest_model_with(needs).unwrap().names[0], first, "{insn}");
        check("v8.0", insn, &[], Trap::Illegal(Illegal::Needs(needs)), &[]);
        check(first, insn, &[], END, &[]);
    }
}

#[test]
fn what_is_left_out_traps_and_hints_do_nothing() {
    check("max", "udf #1", &[], Illegal::Invalid("it is permanently undefined").into(), &[]);
    for insn in ["ptrue p0.b", "ld1b { z0.b }, p0/z, [x0]", "retaa", "pacia x1, x2", "irg x1, x2", "sm4e v0.4s, v1.4s"]
    {
        check("max", insn, &[], Trap::Illegal(Illegal::Unimplemented), &[]);
    }
    for insn in ["mrs x1, sctlr_el1", "msr daifset, #2", "tlbi vmalle1"] {
        check("max", insn, &[], Trap::Illegal(Illegal::Privileged), &[]);
    }
    check("v8.0", "bti c; paciasp; mov x1, x30; autiasp", &[("x30", 0x1234)], END, &[("x1", 0x1234), ("x30", 0x1234)]);
}

/// The fuzzer seldom draws these pairs. An unconditional branch ends the block, so the flags are worked out in full.
#[test]
fn a_condition_is_the_same_within_a_block_as_after_it() {
    const CONDITIONS: [&str; 14] = ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];
    const VALUES: [u64; 10] = [0, 1, 5, !4, u64::MAX, 1 << 63, !0 >> 1, 1 << 31, 0xffff_ffff, 0x7ff8 << 48];
    let gather = |to| CONDITIONS.map(|cond| format!("cset x3, {cond}; add {to}, x3, {to}, lsl #1;")).concat();
    for setter in [
        "cmp x1, x2",
        "cmp w1, w2",
        "cmp x1, #5",
        "cmp w1, #0",
        "cmn x1, x2",
        "cmn w1, w2",
        "cmn w1, #5",
        "cmn x1, #0",
        "tst x1, x2",
        "tst w1, w2",
        "cmp x2, #2; adcs xzr, x1, x2",
        "cmp x1, #2; sbcs wzr, w1, w2",
        "cmn x1, x2; adcs x3, x2, xzr; sbcs x3, x1, x2",
        "fmov d1, x1; fmov d2, x2; fcmp d1, d2",
    ] {
        let code =
            assemble(&format!("mov x4, #0; mov x5, #0; {setter}; {} b #4; {} brk #0", gather("x4"), gather("x5")));
        let (mut machine, register) = (Machine::new(cpu("max")).unwrap(), |name| cpu("max").register(name).unwrap());
        machine.memory.map(CODE, 4096, Permissions::all()).unwrap();
        machine.memory.write(CODE, &code).unwrap();
        for (x1, x2) in VALUES.into_iter().flat_map(|x1| VALUES.map(|x2| (x1, x2))) {
            [("pc", CODE), ("x1", x1), ("x2", x2)]
                .into_iter()
                .for_each(|(name, value)| register(name).set(&mut machine.regs, value));
            assert_eq!(machine.run(1000), Stop::Trap(END));
            assert_eq!(
                register("x4").get(&machine.regs),
                register("x5").get(&machine.regs),
                "{setter} of {x1:#x}, {x2:#x}"
            );
        }
    }
}

#[test]
fn a_branch_after_a_comparison_is_a_plain_test() {
    let (cpu, code) = (cpu("max"), assemble("cmp x1, #5; b.lt #8"));
    let mut builder = Builder::new(cpu);
    assert!(builder.lower(&cpu.decode(0, &code).unwrap()).ops.iter().all(|op| matches!(op, Op::Move { .. })));
    assert!(builder.lower(&cpu.decode(4, &code[4..]).unwrap()).ops.is_empty());
}

#[test]
fn a_signal_frame_is_as_the_kernels_headers_have_it() {
    let source = root().join("tests/guests/arm64/signal_frame.c");
    let guest = build("signal-frame-arm64", gcc(Port::Arm64).unwrap().args(["-O2", "-static"]).arg(source));
    // With SVE, another record would hold the vector registers.
    let expected = succeed(qemu(Port::Arm64).args(["-cpu", "neoverse-n1"]).arg(&guest));
    assert_eq!(succeed(isasim().arg("run").arg(&guest)), expected);
}
