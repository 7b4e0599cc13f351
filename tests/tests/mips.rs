//! MIPS rules that the oracles get wrong or cannot show, with values worked out from the manuals.

use std::io::Write;
use std::process::Command;

use isasim_core::float::Flags;
use isasim_core::{Access, Cause, Illegal, MemoryFault, Port, Remark, Trap};
use isasim_engine::{Machine, Observer, Permissions, Step, Stop};
use isasim_tests::succeed;

const CODE: u64 = 0x10000;
/// Holds the bytes 0, 1, 2 and so on.
const DATA: u64 = 0x20000;
const END: Trap = Trap::Breakpoint { code: 0 };

/// Assembles statements that have no labels, for the widest CPU of the port's byte order.
fn assemble(port: Port, source: &str) -> Vec<u8> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    writeln!(file, ".set noreorder; .set noat; {source}; break").unwrap();
    let triple = if matches!(port, Port::Mips | Port::Mips64) { "-triple=mips64" } else { "-triple=mips64el" };
    let flags = [triple, "-mcpu=mips64r5", "-mattr=+msa", "-show-encoding"];
    let listing = succeed(Command::new("llvm-mc").args(flags).arg(file.path()));
    let encodings = listing.lines().filter_map(|line| line.split_once("encoding: [")?.1.strip_suffix(']'));
    encodings.flat_map(|list| list.split(',')).map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect()
}

#[derive(Default)]
struct Remarks(Vec<Remark>);

impl Observer for Remarks {
    fn after(&mut self, step: &Step<'_>) -> std::ops::ControlFlow<()> {
        self.0.extend(step.remarks);
        std::ops::ControlFlow::Continue(())
    }
}

type Registers<'a> = &'a [(&'a str, u128)];

/// Runs `source` in blocks and then step by step, and says whether it was noted as unpredictable.
#[track_caller]
fn check(port: Port, cpu: &str, source: &str, inputs: Registers, trap: Trap, outputs: Registers) -> bool {
    let (cpu, code) = (isasim_decoders::cpu(port, cpu).unwrap(), assemble(port, source));
    let mut remarks = Remarks::default();
    for observed in [false, true] {
        let mut machine = Machine::new(cpu).unwrap();
        for (address, bytes) in [(CODE, &code), (DATA, &(0..=255).collect())] {
            machine.memory.map(address, 4096, Permissions::all()).unwrap();
            machine.memory.write(address, bytes).unwrap();
        }
        machine.regs.pc = CODE;
        for (name, value) in inputs {
            let register = cpu.register(name).unwrap();
            register.write(&mut machine.regs, &value.to_le_bytes()[..register.size()]);
        }
        let stop = if observed { machine.run_observed(100, &mut remarks) } else { machine.run(100) };
        assert_eq!(stop, Stop::Trap(trap), "{source}");
        for (name, expected) in outputs {
            let (register, mut bytes) = (cpu.register(name).unwrap(), [0; 16]);
            register.read(&machine.regs, &mut bytes[..register.size()]);
            let value = u128::from_le_bytes(bytes);
            assert!(value == *expected, "{source}: {name} is {value:#x}, not {expected:#x}");
        }
    }
    remarks.0.iter().any(|remark| matches!(remark, Remark::Unpredictable(_)))
}

#[track_caller]
fn gives(source: &str, inputs: Registers, outputs: Registers) {
    assert!(!check(Port::Mips64, "max", source, inputs, END, outputs));
}

#[test]
fn delay_slots_run_after_the_decision_and_the_link() {
    gives("beqz $2, 8; li $2, 1; li $3, 1", &[], &[("r2", 1), ("r3", 0)]);
    gives("bnezl $2, 8; li $2, 1; li $3, 1", &[], &[("r2", 0), ("r3", 1)]);
    gives("bltzal $2, 8; move $3, $ra", &[], &[("r3", 0x10008)]);
}

#[test]
fn a_misaligned_access_in_a_delay_slot_reports_the_branch() {
    let fault = MemoryFault { address: DATA + 2, access: Access::Read, cause: Cause::Misaligned };
    check(Port::Mips, "max", "nop; b 8; lw $2, 2($4)", &[("a0", DATA.into())], fault.into(), &[("pc", 0x10004)]);
}

#[test]
fn word_arithmetic_is_unpredictable_on_a_value_that_is_no_word() {
    for (source, unpredictable) in [("addiu $2, $4, 1", true), ("sra $2, $4, 1", true), ("sll $2, $4, 0", false)] {
        assert_eq!(check(Port::Mips64, "max", source, &[("a0", 0x8000_0000)], END, &[]), unpredictable);
        assert!(!check(Port::Mips, "max", source, &[("a0", 0x8000_0000)], END, &[]));
    }
}

#[test]
fn each_level_refuses_what_came_later() {
    for (port, cpu, source, missing) in [
        (Port::Mips, "max", "daddu $2, $3, $4", "gp64"),
        (Port::Mips, "max", "cvt.d.l $f0, $f2", "fr1"),
        (Port::Mips, "mips32", "madd.d $f0, $f2, $f4, $f6", "cop1x"),
        (Port::Mips64, "mips3", "c.eq.d $fcc1, $f0, $f2", "condmove"),
        (Port::Mips64, "mips4", "mul $2, $3, $4", "r1"),
        (Port::Mips64, "mips64", "rotr $2, $3, 1", "r2"),
        (Port::Mips64, "mips64r2", "ldi.b $w0, 0", "msa"),
    ] {
        let feature = isasim_decoders::cpu(port, cpu).unwrap().isa().features.iter().find(|f| f.names[0] == missing);
        check(port, cpu, source, &[], Illegal::Needs(feature.unwrap().bit).into(), &[]);
    }
}

#[test]
fn a_double_is_a_pair_of_registers_only_with_fr_0() {
    let (source, inputs) = ("mtc1 $4, $f3; mtc1 $0, $f2; add.d $f0, $f2, $f2; mfc1 $2, $f1", [("a0", 0x3ff0_0000)]);
    check(Port::Mips, "max", source, &inputs, END, &[("v0", 0x4000_0000), ("f1", 0x4000_0000)]);
    check(Port::Mips, "max,+fr1", source, &inputs, END, &[("v0", 0), ("f0", 0)]);
}

#[test]
fn an_indexed_address_wraps_at_32_bits() {
    let inputs = [("a0", 0x8000_0000), ("a1", 0x8002_0004)];
    check(Port::Mipsle, "max", "lwxc1 $f1, $4($5)", &inputs, END, &[("f1", 0x0706_0504)]);
}

#[test]
fn multiply_add_rounds_its_product_and_keeps_that_cause() {
    // (1 + 2^-23)^2 rounds to 1 + 2^-22, and taking that away is exact.
    let inputs = [("f2", 0x3f80_0001), ("f4", 0x3f80_0002), ("f0", 1)];
    gives("msub.s $f0, $f4, $f2, $f2", &inputs, &[("f0", 0), ("fcsr", 0x1004)]);
}

#[test]
fn abs_and_neg_are_arithmetic() {
    gives("neg.s $f0, $f2", &[("f2", 1), ("fcsr", 0x1004)], &[("f0", 0x8000_0001), ("fcsr", 4)]);
    gives("abs.s $f0, $f2", &[("f2", 0xffc0_0000)], &[("f0", 0x7fbf_ffff), ("fcsr", 0x1_0040)]);
    gives("abs.s $f0, $f2", &[("f2", 0x7f80_0001)], &[("f0", 0x7f80_0001), ("fcsr", 0x1_0040)]);
}

#[test]
fn an_enabled_exception_sets_its_cause_and_nothing_else() {
    let (one, half) = (0x3f80_0000, 0x3f00_0000);
    let (inputs, trap) = ([("f2", one), ("f0", 7), ("fcsr", 0x400)], Trap::Float(Flags::DIVIDE_BY_ZERO));
    check(Port::Mips64, "max", "div.s $f0, $f2, $f4", &inputs, trap, &[("f0", 7), ("fcsr", 0x8400)]);
    // With its trap enabled, underflow needs no loss of accuracy.
    let inputs = [("f2", 0x0080_0000), ("f4", half), ("fcsr", 0x100)];
    check(Port::Mips64, "max", "mul.s $f0, $f2, $f4", &inputs, Trap::Float(Flags::TINY), &[("fcsr", 0x2100)]);
}

#[test]
fn fccr_fexr_and_fenr_show_parts_of_fcsr() {
    let outputs = [("r2", 0x81), ("r3", 0x1008), ("r4", 0x807)];
    gives("cfc1 $2, $25; cfc1 $3, $26; cfc1 $4, $28", &[("fcsr", 0x8180_180b)], &outputs);
    let refused = Illegal::Invalid("the FPU's control registers are 25, 26, 28, 31 and the read-only 0").into();
    for source in ["cfc1 $2, $5", "ctc1 $2, $0"] {
        assert!(check(Port::Mips, "max", source, &[], refused, &[]));
    }
}

#[test]
fn vector_elements_keep_their_order_in_memory() {
    let (source, inputs) = ("ld.w $w0, 4($4)", [("a0", u128::from(DATA) - 3)]);
    check(Port::Mips64, "max", source, &inputs, END, &[("w0", 0x0d0e0f10_090a0b0c_05060708_01020304)]);
    check(Port::Mips64le, "max", source, &inputs, END, &[("w0", 0x100f0e0d_0c0b0a09_08070605_04030201)]);
}

#[test]
fn a_non_trapping_exception_marks_its_element() {
    let inputs = [("w1", 0x3f800000_3f800000_3f800000_3f800000), ("w2", 0x3f800000_3f800000_3f800000 << 32)];
    let outputs = [("w0", 0x3f800000_3f800000_3f800000_7f800008), ("msacsr", 0x4_0400)];
    gives("fdiv.w $w0, $w1, $w2", &[inputs[0], inputs[1], ("msacsr", 0x4_0400)], &outputs);
}

#[test]
fn flog2_is_the_exponent() {
    // 10, -0.25, 0 and the smallest subnormal give 3, -2, minus infinity and -149.
    let outputs = [("w0", 0x40400000_c0000000_ff800000_c3150000), ("msacsr", 0x8020)];
    gives("flog2.w $w0, $w1", &[("w1", 0x41200000_be800000_00000000_00000001)], &outputs);
}
