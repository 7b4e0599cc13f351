//! What the fuzzer cannot judge on loong64. Expected values are worked out from the manual, or come from the host.

use std::process::Command;

use isasim_core::{Access, Cause, Illegal, MemoryFault, Port, Trap};
use isasim_engine::{Machine, Permissions, Stop};
use isasim_tests::{build, clang, isasim, qemu, root, succeed};

const CODE: u64 = 0x10000;
const DATA: u64 = 0x20000;
const END: Trap = Trap::Breakpoint { code: 0 };

/// The machine code of `source`, whose instructions semicolons part.
fn assemble(source: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, source.replace(';', "\n") + "\nbreak 0\n").unwrap();
    let listing = succeed(Command::new("llvm-mc").args(["-triple=loongarch64", "-show-encoding"]).arg(file.path()));
    let encodings = listing.lines().filter_map(|line| line.split_once("encoding: [")?.1.strip_suffix(']'));
    encodings.flat_map(|bytes| bytes.split(',')).map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect()
}

/// A machine with `source` to run, and `a0` pointing at a page of zeros.
struct Guest(Machine);

impl Guest {
    fn new(cpu: &str, source: &str, given: &[(&str, u64)]) -> Self {
        let mut machine = Machine::new(isasim_decoders::cpu(Port::Loong64, cpu).unwrap()).unwrap();
        machine.memory.map(CODE, 4096, Permissions::all()).unwrap();
        machine.memory.map(DATA, 4096, Permissions::READ_WRITE).unwrap();
        machine.memory.write(CODE, &assemble(source)).unwrap();
        for (name, value) in [("pc", CODE), ("a0", DATA)].iter().chain(given) {
            machine.cpu().register(name).unwrap().set(&mut machine.regs, *value);
        }
        Self(machine)
    }

    fn run(&mut self) -> Trap {
        match self.0.run(100) {
            Stop::Trap(trap) => trap,
            stop => panic!("{stop:?}"),
        }
    }

    fn get(&self, name: &str) -> u64 {
        self.0.cpu().register(name).unwrap().get(&self.0.regs)
    }
}

#[track_caller]
fn check(source: &str, given: &[(&str, u64)], trap: Trap, expected: &[(&str, u64)]) {
    let mut guest = Guest::new("max", source, given);
    assert_eq!(guest.run(), trap, "{source}");
    for &(name, value) in expected {
        assert_eq!(format!("{:#x}", guest.get(name)), format!("{value:#x}"), "{name} after {source}");
    }
}

fn misaligned(offset: u64, access: Access) -> Trap {
    Trap::Memory(MemoryFault { address: DATA + offset, access, cause: Cause::Misaligned })
}

/// Runs `insn` on a doubleword in memory, and checks `a1` and that doubleword.
#[track_caller]
fn check_atomic(insn: &str, [memory, a1, a2]: [u64; 3], [new_memory, new_a1]: [u64; 2]) {
    let source = format!("st.d $t0, $a0, 0; {insn}; ld.d $t0, $a0, 0");
    check(&source, &[("t0", memory), ("a1", a1), ("a2", a2)], END, &[("t0", new_memory), ("a1", new_a1)]);
}

#[test]
fn byte_and_halfword_atomics_keep_to_their_bytes() {
    for db in ["", "_db"] {
        let given = [0x7777_80f0, 0, 0x1234_9020];
        check_atomic(&format!("amswap{db}.b $a1, $a2, $a0"), given, [0x7777_8020, -0x10_i64 as u64]);
        check_atomic(&format!("amswap{db}.h $a1, $a2, $a0"), given, [0x7777_9020, -0x7f10_i64 as u64]);
        check_atomic(&format!("amadd{db}.b $a1, $a2, $a0"), given, [0x7777_8010, -0x10_i64 as u64]);
        check_atomic(&format!("amadd{db}.h $a1, $a2, $a0"), given, [0x7777_1110, -0x7f10_i64 as u64]);
    }
    check("amadd.h $a1, $a2, $a0", &[("a0", DATA + 1)], misaligned(1, Access::Write), &[]);
}

#[test]
fn compare_and_swap_looks_only_at_its_size() {
    const MEMORY: u64 = 0x8877_6655_c433_a291;
    let sizes = [("b", 0xff, !0x6e), ("h", 0xffff, !0x5d6e), ("w", 0xffff_ffff, !0x3bcc_5d6e), ("d", u64::MAX, MEMORY)];
    for ((size, mask, old), db) in sizes.into_iter().flat_map(|size| [(size, ""), (size, "_db")]) {
        let insn = format!("amcas{db}.{size} $a1, $a2, $a0");
        check_atomic(&insn, [MEMORY, MEMORY & mask, 5], [MEMORY & !mask | 5, old]);
        check_atomic(&insn, [MEMORY, MEMORY ^ 1, 5], [MEMORY, old]);
    }
    check("amcas.d $a1, $a2, $a0", &[("a0", DATA + 4)], misaligned(4, Access::Write), &[]);
}

#[test]
fn a_store_conditional_needs_its_load_linked() {
    check_atomic("llacq.w $a1, $a0; screl.w $a2, $a0", [0x1_8000_0000, 0, 7], [0x1_0000_0007, !0x7fff_ffff]);
    check_atomic("llacq.d $a2, $a0; screl.d $a1, $a0", [u64::MAX, 7, 0], [7, 1]);
    check_atomic("screl.d $a1, $a0", [3, 7, 0], [3, 0]);
    let (pair, given) = ("sc.q $a1, $a2, $a0; ld.d $t0, $a0, 0; ld.d $t1, $a0, 8", [("a1", 11), ("a2", 22)]);
    check(&format!("ll.d $t0, $a0, 0; {pair}"), &given, END, &[("a1", 1), ("t0", 11), ("t1", 22)]);
    // The store stands for another thread's.
    check(&format!("ll.d $t0, $a0, 0; st.d $a1, $a0, 8; {pair}"), &given, END, &[("a1", 0), ("t0", 0), ("t1", 11)]);
    let filled = format!("st.d $a1, $a0, 8; ll.d $t0, $a0, 0; {pair}");
    check(&filled, &given, END, &[("a1", 1), ("t0", 11), ("t1", 22)]);
    check(pair, &given, END, &[("a1", 0), ("t0", 0), ("t1", 0)]);
    check(pair, &[("a0", DATA + 8)], misaligned(8, Access::Write), &[]);
}

#[test]
fn bound_checked_accesses_check_the_bound_and_the_alignment() {
    let beyond = Trap::Architectural { name: "bound check exception", code: 0xa };
    check("ldle.d $a1, $a0, $a2", &[("a1", 1), ("a2", DATA)], END, &[("a1", 0)]);
    check("ldgt.d $a1, $a0, $a2", &[("a1", 1), ("a2", DATA)], beyond, &[("a1", 1)]);
    check("ldgt.w $a1, $a0, $zero", &[("a0", DATA + 2)], misaligned(2, Access::Read), &[]);
    check("fstgt.d $fa0, $a0, $zero", &[("a0", DATA + 4)], misaligned(4, Access::Write), &[]);
}

#[test]
fn a_bound_is_no_part_of_a_floating_point_address() {
    let (value, beyond) = (0x1122_3344_5566_7788, Trap::Architectural { name: "bound check exception", code: 0xa });
    for (format, mask) in [("s", 0xffff_ffff), ("d", u64::MAX)] {
        for (relation, within, outside) in [("le", DATA, DATA - 1), ("gt", DATA - 1, DATA)] {
            let store = format!("fst{relation}.{format} $fa1, $a0, $a2; ld.d $a1, $a0, 0");
            let load =
                format!("fst.d $fa1, $a0, 0; fld{relation}.{format} $fa0, $a0, $a2; movfr2gr.{format} $a1, $fa0");
            for source in [store, load] {
                check(&source, &[("fa1", value), ("a2", within)], END, &[("a1", value & mask)]);
                check(&source, &[("fa1", value), ("a2", outside)], beyond, &[("a1", 0)]);
            }
        }
    }
}

#[test]
fn a_negated_fused_result_is_rounded_first() {
    // Rounding up, 1 * 1 + 2^-100 is just above one, and 1 * 1 - 2^-100 is one.
    let given = [("fa1", 1f64.to_bits()), ("fa2", (1023 - 100) << 52), ("fcsr", 0x200)];
    for (prefix, register) in [("", "$f"), ("v", "$vr"), ("xv", "$xr")] {
        let operands = format!("{register}0, {register}1, {register}1, {register}2");
        check(&format!("{prefix}fnmadd.d {operands}"), &given, END, &[("fa0", (-1f64).to_bits() + 1)]);
        check(&format!("{prefix}fnmsub.d {operands}"), &given, END, &[("fa0", (-1f64).to_bits())]);
    }
}

#[test]
fn xvhseli_picks_a_doubleword_within_each_half() {
    let inserts = (0..4).map(|n| format!("ori $a1, $zero, {}; xvinsgr2vr.d $xr0, $a1, {n};", 10 + n));
    let picks = (0..4).map(|n| format!("; xvpickve2gr.d $t{n}, $xr0, {n}"));
    let source: String = inserts.chain(["xvhseli.d $xr0, $xr0, 0b1101".into()]).chain(picks).collect();
    check(&source, &[], END, &[("t0", 11), ("t1", 10), ("t2", 13), ("t3", 13)]);
}

#[test]
fn estimates_are_exact_for_powers_of_two() {
    let (given, half, quarter) = ([("fa1", 4f64.to_bits())], 0.5f64.to_bits(), 0.25f64.to_bits());
    check("frecipe.d $fa0, $fa1; frsqrte.d $fa2, $fa1", &given, END, &[("fa0", quarter), ("fa2", half), ("fcsr", 0)]);
    for (x, v) in [("", "$vr"), ("x", "$xr")] {
        let source = format!("{x}vreplgr2vr.w {v}1, $a1; {x}vfrecipe.s {v}0, {v}1; {x}vfrsqrte.s {v}2, {v}1");
        let expected = [("fa0", 0x3e80_0000_3e80_0000), ("fa2", 0x3f00_0000_3f00_0000)];
        check(&source, &[("a1", 4f32.to_bits().into())], END, &expected);
    }
    check("frecipe.d $fa0, $fa1", &[], END, &[("fa0", f64::INFINITY.to_bits()), ("fcsr", 0x0808_0000)]);
}

#[test]
fn an_enabled_underflow_traps_on_an_exact_result_and_keeps_the_destination() {
    let given = |fcsr| [("fa0", 9), ("fa1", f64::MIN_POSITIVE.to_bits()), ("fa2", 0.5f64.to_bits()), ("fcsr", fcsr)];
    check("fmul.d $fa0, $fa1, $fa2", &given(0), END, &[("fa0", 1 << 51), ("fcsr", 0)]);
    for source in ["fmul.d $fa0, $fa1, $fa2", "xvfmul.d $xr0, $xr1, $xr2"] {
        let mut guest = Guest::new("max", source, &given(2));
        assert!(matches!(guest.run(), Trap::Float(_)), "{source}");
        assert_eq!([guest.get("fa0"), guest.get("fcsr")], [9, 0x0200_0002], "{source}");
    }
}

#[test]
fn the_counter_counts_instructions() {
    let source = "nop; nop; rdtime.d $a1, $a2; rdtimel.w $a3, $zero; rdtimeh.w $a4, $zero";
    check(source, &[("a2", 9), ("a4", 9)], END, &[("a1", 2), ("a2", 0), ("a3", 3), ("a4", 0)]);
}

#[test]
fn cpucfg_and_the_decoder_follow_the_model() {
    // A feature's word and bit, an instruction that needs it, and the CPUs below that have it.
    let features = [
        ("a1", 25, "crc.w.b.w $a1, $a1, $a1", "11111110"),
        ("a2", 6, "vadd.b $vr0, $vr0, $vr0", "01111110"),
        ("a2", 7, "vext2xv.h.b $xr0, $xr0", "00101100"),
        ("a2", 25, "frecipe.s $fa0, $fa0", "00011111"),
        ("a2", 27, "amadd.b $a1, $a2, $a0", "00011111"),
        ("a2", 28, "amcas.w $a1, $a2, $a0", "00011111"),
        ("a2", 29, "llacq.w $a1, $a0", "00011111"),
        ("a2", 30, "sc.q $a1, $a2, $a0", "00011111"),
    ];
    let cpus = ["loongarch64", "la64v1.0", "la464", "la64v1.1", "la664", "max", "max,-lasx", "max,-lsx,-crc"];
    for (word, bit, insn, present) in features {
        let mut guest =
            Guest::new("max", &format!("cpucfg $a1, $a3; cpucfg $a2, $a4; {insn}"), &[("a3", 1), ("a4", 2)]);
        for (cpu, present) in cpus.into_iter().zip(present.bytes().map(|digit| digit == b'1')) {
            guest.0.set_cpu(isasim_decoders::cpu(Port::Loong64, cpu).unwrap());
            guest.0.regs.pc = CODE;
            assert_eq!(guest.0.run(2), Stop::Limit);
            assert_eq!(guest.get(word) >> bit & 1 != 0, present, "bit {bit} on {cpu}");
            assert_eq!(matches!(guest.run(), Trap::Illegal(Illegal::Needs(_))), !present, "{insn} on {cpu}");
        }
    }
}

#[test]
fn binary_translation_and_privileged_instructions_trap_by_name() {
    check("adc.d $a1, $a2, $a3", &[], Trap::Illegal(Illegal::Unimplemented), &[]);
    check("csrrd $a1, 0", &[], Trap::Illegal(Illegal::Privileged), &[]);
}

#[test]
fn a_signal_frame_holds_the_widest_registers() {
    let source = root().join("tests/guests/loong/signal_frame.S");
    let guest = build("signal-frame-loong64", clang(Port::Loong64).args(["-nostdlib", "-static"]).arg(source));
    succeed(qemu(Port::Loong64).arg(&guest));
    succeed(isasim().arg("run").arg(&guest));
}
