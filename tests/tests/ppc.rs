//! POWER rules that the oracles get wrong or cannot show, with values worked out from the manual.

use std::io::Write;
use std::process::Command;

use isasim_core::float::Flags;
use isasim_core::{Access, Cause, Illegal, MemoryFault, Port, Trap};
use isasim_engine::{Machine, Observer, Permissions, Stop};
use isasim_tests::{build, gcc, isasim, ports, root, succeed, triple};

const CODE: u64 = 0x10000;
/// Holds the bytes 0, 1, 2 and so on.
const DATA: u128 = 0x20000;
const END: Trap = Trap::Breakpoint { code: 0 };

const ONE: u128 = 0x3ff0 << 48;
const TEN: u128 = 0x4024 << 48;
const THREE: u128 = 0x4008 << 48;
const INFINITY: u128 = 0x7ff0 << 48;
const SIGNALLING_NAN: u128 = INFINITY | 1;

// Bits of FPSCR.
const FX: u128 = 1 << 31;
const FEX: u128 = 1 << 30;
const VX: u128 = 1 << 29;
const OX: u128 = 1 << 28;
const UX: u128 = 1 << 27;
const ZX: u128 = 1 << 26;
const XX: u128 = 1 << 25;
const VXSNAN: u128 = 1 << 24;
const VXVC: u128 = 1 << 19;
const FR: u128 = 1 << 18;
const FI: u128 = 1 << 17;
const CLASS: u128 = 1 << 16;
const LESS: u128 = 8 << 12;
const GREATER: u128 = 4 << 12;
const UNORDERED: u128 = 1 << 12;
const VXSOFT: u128 = 1 << 10;
const VE: u128 = 1 << 7;
const ZE: u128 = 1 << 4;
const ROUND_UP: u128 = 2;

/// Assembles statements that have no labels.
fn assemble(port: Port, source: &str) -> Vec<u8> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    writeln!(file, "{source}; trap").unwrap();
    let flags = [&format!("-triple={}", triple(port)), "-mcpu=pwr10", "-show-encoding"];
    let listing = succeed(Command::new("llvm-mc").args(flags).arg(file.path()));
    let encodings = listing.lines().filter_map(|line| line.split_once("encoding: [")?.1.strip_suffix(']'));
    let bytes = encodings.flat_map(|list| list.split(',')).filter(|byte| !byte.is_empty());
    bytes.map(|byte| u8::from_str_radix(&byte.trim()[2..], 16).unwrap()).collect()
}

struct Unwatched;

impl Observer for Unwatched {}

type Registers<'a> = &'a [(&'a str, u128)];

/// Runs `source` in blocks and then step by step.
#[track_caller]
fn check(port: Port, cpu: &str, source: &str, inputs: Registers, trap: impl Into<Trap>, outputs: Registers) {
    let (cpu, code, trap) = (isasim_decoders::cpu(port, cpu).unwrap(), assemble(port, source), trap.into());
    for observed in [false, true] {
        let mut machine = Machine::new(cpu).unwrap();
        for (address, bytes) in [(CODE, &code), (DATA as u64, &(0..=255).collect())] {
            machine.memory.map(address, 4096, Permissions::all()).unwrap();
            machine.memory.write(address, bytes).unwrap();
        }
        machine.regs.pc = CODE;
        for (name, value) in inputs {
            let register = cpu.register(name).unwrap();
            register.write(&mut machine.regs, &value.to_le_bytes()[..register.size()]);
        }
        let stop = if observed { machine.run_observed(100, &mut Unwatched) } else { machine.run(100) };
        assert_eq!(stop, Stop::Trap(trap), "{source}");
        for (name, expected) in outputs {
            let (register, mut bytes) = (cpu.register(name).unwrap(), [0; 16]);
            register.read(&machine.regs, &mut bytes[..register.size()]);
            let value = u128::from_le_bytes(bytes);
            assert!(value == *expected, "{source}: {name} is {value:#x}, not {expected:#x}");
        }
    }
}

#[track_caller]
fn gives(source: &str, inputs: Registers, outputs: Registers) {
    check(Port::Ppc64, "max", source, inputs, END, outputs);
}

#[test]
fn fr_says_whether_rounding_increased_the_fraction() {
    // 1/10 is 0x1.999…9|99, and 1/3 is 0x1.555…5|55. With XX set already, the host does the division.
    for old in [0, FX | XX] {
        let inputs = [("f1", ONE), ("f2", TEN), ("f3", THREE), ("fpscr", old)];
        gives("fdiv 0, 1, 2", &inputs, &[("f0", 0x3fb9_9999_9999_999a), ("fpscr", FX | XX | FR | FI | GREATER)]);
        gives("fdiv 0, 1, 3", &inputs, &[("f0", 0x3fd5_5555_5555_5555), ("fpscr", FX | XX | FI | GREATER)]);
        gives("fdivs 0, 1, 3", &inputs, &[("f0", 0x3fd5_5555_6000_0000), ("fpscr", FX | XX | FR | FI | GREATER)]);
        gives("fdiv 0, 1, 2; fadd 0, 1, 2", &inputs, &[("fpscr", FX | XX | GREATER)]);
        // Neither a comparison nor a vector instruction changes FR or FI.
        gives("fdiv 0, 1, 2; fcmpu 0, 1, 2; xvadddp 0, 1, 1", &inputs, &[("fpscr", FX | XX | FR | FI | LESS)]);
    }
}

#[test]
fn fx_is_set_only_when_an_exception_bit_changes() {
    let inputs = [("f1", ONE), ("f3", THREE), ("fpscr", XX)];
    gives("fdiv. 0, 1, 3", &inputs, &[("fpscr", XX | FI | GREATER), ("cr1", 0)]);
    gives("fdiv. 0, 1, 2", &inputs, &[("fpscr", FX | ZX | XX | GREATER | UNORDERED), ("cr1", 8)]);
    gives("mtfsb1 21", &[], &[("fpscr", FX | VX | VXSOFT)]);
    gives("mtfsfi 1, 2", &[], &[("fpscr", XX)]);
}

#[test]
fn fprf_classes_a_result_in_its_own_precision() {
    gives("frsp 0, 1", &[("f1", 0x3800 << 48)], &[("f0", 0x3800 << 48), ("fpscr", CLASS | GREATER)]);
    gives("fcfidus 0, 1", &[("f1", 10)], &[("f0", TEN), ("fpscr", GREATER)]);
    gives("fcmpu 0, 1, 2", &[("f1", ONE), ("fpscr", CLASS | LESS)], &[("fpscr", CLASS | GREATER)]);
    gives("fre 0, 1", &[], &[("f0", INFINITY), ("fpscr", FX | ZX | GREATER | UNORDERED)]);
    // 2^-127 is a positive subnormal single, and no zero.
    gives("xststdcsp 0, 1, 2; xststdcsp 1, 1, 8", &[("f1", 0x3800 << 48)], &[("cr0", 2), ("cr1", 0)]);
}

#[test]
fn a_negated_fused_result_is_rounded_before_it_is_negated() {
    let inputs = [("f1", ONE), ("f2", 1), ("fpscr", ROUND_UP)];
    gives("fnmadd 0, 1, 1, 2", &inputs, &[("f0", 1 << 63 | ONE | 1)]);
    // -(1 * 1 - tiny) is rounded to the odd number just short of one.
    let one = 0x3fff << 112;
    gives("xsnmsubqpo 0, 1, 1", &[("v0", 1), ("v1", one)], &[("v0", 1 << 127 | (one - 1))]);
}

#[test]
fn each_element_of_a_vector_raises_its_own_exceptions() {
    gives("xvmuldp 0, 1, 1", &[("vs1", 0x7fe0 << 112 | 1)], &[("vs0", INFINITY << 64), ("fpscr", FX | OX | UX | XX)]);
}

#[test]
fn an_enabled_exception_traps_and_keeps_the_target() {
    let (inputs, trap) = ([("f0", TEN), ("f1", ONE), ("fpscr", ZE)], Trap::Float(Flags::DIVIDE_BY_ZERO));
    check(Port::Ppc64, "max", "fdiv 0, 1, 2", &inputs, trap, &[("f0", TEN), ("fpscr", FX | FEX | ZX | ZE)]);
    // An ordered comparison of a signalling NaN raises VXVC only while VE is clear.
    gives("fcmpo 0, 1, 1", &[("f1", SIGNALLING_NAN)], &[("fpscr", FX | VX | VXSNAN | VXVC | UNORDERED)]);
    let trap = Trap::Float(Flags::INVALID | Flags::INVALID_SNAN | Flags::INVALID_COMPARE);
    let inputs = [("f1", SIGNALLING_NAN), ("fpscr", VE)];
    check(Port::Ppc64, "max", "fcmpo 0, 1, 1", &inputs, trap, &[("fpscr", FX | FEX | VX | VXSNAN | VE)]);
    let trap = Trap::Float(Flags::DIVIDE_BY_ZERO);
    check(Port::Ppc64, "max", "mtfsfi. 6, 1", &[("fpscr", ZX)], trap, &[("cr1", 4)]);
}

#[test]
fn a_comparison_keeps_the_summary_overflow_of_its_own_time() {
    let source = "cmpd 1, 3, 3; addo 4, 3, 3; cmpd 2, 3, 3; mtxer 0; cmpd 3, 3, 3; mfcr 5";
    gives(source, &[("r3", 1 << 62)], &[("r5", 0x0232_0000), ("xer", 0)]);
    // 2^62 * 2^64 / (2^63 - 1) is just over 2^63.
    gives("divdeo 5, 3, 4", &[("r3", 1 << 62), ("r4", i64::MAX as u128)], &[("xer", 0xc008_0000)]);
}

#[test]
fn vector_instructions_that_qemu_gets_wrong() {
    // Bits 56 to 59 take the source rotated left by four.
    let inputs = [("v0", u128::MAX), ("v1", 5), ("v2", 0x38_3b04 << 64 | 0x38_3b04)];
    gives("vrldmi 0, 1, 2", &inputs, &[("v0", 0xffff_ffff_ffff_ff0f_ffff_ffff_ffff_ff5f)]);
    let inputs = [("r3", DATA + 0x80), ("vs1", u128::MAX)];
    gives("lxsiwax 1, 0, 3", &inputs, &[("vs1", 0xffff_ffff_8081_8283 << 64)]);
    // 2^-1, 2^0, 2^3 and 2^-infinity.
    let inputs = [("v1", 0xbf800000_00000000_40400000_ff800000)];
    gives("vexptefp 0, 1", &inputs, &[("v0", 0x3f000000_3f800000_41000000_00000000)]);
    gives("xsmaxcdp 0, 1, 2", &[("f2", 1 << 63)], &[("f0", 1 << 63)]);
    // An unsigned decimal number is never negative, whatever its last digit.
    gives("bcdus. 0, 1, 2", &[("v1", 1 << 64), ("v2", 0x19)], &[("v0", 0x190), ("cr6", 4)]);
}

#[test]
fn memory_rules() {
    let misaligned = |address, access| MemoryFault { address, access, cause: Cause::Misaligned };
    gives("lswi 31, 3, 6", &[("r3", DATA + 1)], &[("r31", 0x0102_0304), ("r0", 0x0506_0000)]);
    check(Port::Ppc64le, "max", "lmw 30, 0(3)", &[("r3", DATA)], misaligned(DATA as u64, Access::Read), &[]);
    let fault = misaligned(DATA as u64 + 2, Access::Write);
    check(Port::Ppc64, "max", "stwcx. 4, 0, 3", &[("r3", DATA + 2)], fault, &[]);
    let refused = Trap::Architectural { name: "data storage interrupt: paste to ordinary memory", code: 0x300 };
    check(Port::Ppc64, "max", "copy 0, 3; paste. 0, 3", &[("r3", DATA)], refused, &[]);
    // The two words differ, so "increment equal" reports the bound.
    gives("lwat 4, 3, 25", &[("r3", DATA)], &[("r4", 0x8000_0000)]);
    // The word below is the bound of a decrement.
    gives(
        "stw 5, 12(3); addi 3, 3, 8; lwat 4, 3, 28; lwz 6, 0(3)",
        &[("r3", DATA), ("r5", 0x0809_0a0b)],
        &[("r6", 0x0809_0a0a)],
    );
    gives("stwat 4, 3, 5; icbt 0, 0, 3; wait; lwz 5, 0(3)", &[("r3", DATA), ("r4", 1 << 31)], &[("r5", 0x0001_0203)]);
    let source = "lqarx 4, 0, 3; stqcx. 6, 0, 3; mcrf 1, 0; stqcx. 4, 0, 3; ld 8, 8(3)";
    gives(source, &[("r3", DATA), ("r7", 7)], &[("r5", 0x0809_0a0b_0c0d_0e0f), ("cr1", 2), ("cr0", 0), ("r8", 7)]);
    // With no reservation it reaches no memory, like the narrower ones.
    gives("stqcx. 4, 0, 3", &[("r3", 0x40), ("cr0", 2)], &[("cr0", 0)]);
}

#[test]
fn the_time_base_runs_at_512_megahertz() {
    gives(&format!("{} mftb 3, 268; mftb 4, 269", "nop;".repeat(8)), &[("r4", 1)], &[("r3", 4), ("r4", 0)]);
}

#[test]
fn a_matrix_instruction_names_its_register_pair() {
    let cpu = isasim_decoders::cpu(Port::Ppc64, "max").unwrap();
    let insn = cpu.decode(0, &assemble(Port::Ppc64, "xvf64ger 1, 34, 1")).unwrap();
    assert_eq!(cpu.text(&insn), "xvf64ger 1, vs34, vs1");
}

#[test]
fn an_older_cpu_refuses_newer_instructions_and_lacks_ca32() {
    for (source, old, new) in [("modsd 3, 4, 5", "power8", "power9"), ("pli 3, 1", "power9", "power10")] {
        let [old_has, new_has] = [old, new].map(|name| isasim_decoders::cpu(Port::Ppc64le, name).unwrap().features());
        check(Port::Ppc64le, old, source, &[], Illegal::Needs(new_has - old_has), &[]);
        check(Port::Ppc64le, new, source, &[], END, &[]);
    }
    for (cpu, xer) in [("power8", 0x2000_0000), ("power9", 0x2004_0000)] {
        check(Port::Ppc64le, cpu, "addic 3, 3, -1", &[("r3", 1)], END, &[("xer", xer)]);
    }
}

#[test]
fn a_signal_frame_holds_what_the_kernel_headers_say() {
    for port in ports().into_iter().filter(|port| matches!(port, Port::Ppc64 | Port::Ppc64le)) {
        let mut compiler = gcc(port).unwrap();
        compiler.args(["-O1", "-static", "-mcpu=power8"]).arg(root().join("tests/guests/ppc/signal_frame.c"));
        let guest = build(&format!("signal-frame-{port}"), &mut compiler);
        // A vector's first doubleword in memory is its low one on ppc64le.
        let (found, changed) =
            if port == Port::Ppc64 { ("3344 5566", "3346 5566") } else { ("5566 3344", "3344 5568") };
        let expected = format!(
            "signal 4 at its address: 1\nr14 10 ctr 10 f2 0x1.8p+0\nv3 {found} vs2 1122\nunwinds past the frame: 1\n\
             4008000000000000 1125 {changed} 11\n"
        );
        assert_eq!(succeed(isasim().arg("run").arg(&guest)), expected, "{port}");
    }
}
