//! amd64 rules that single random instructions do not show, with values worked out from the manuals.

use std::io::Write;
use std::process::Command;

use isasim_core::{Access, Cause, Illegal, MemoryFault, Port, Trap};
use isasim_engine::{Machine, Permissions, Stop};
use isasim_tests::{build, gcc, isasim, root, succeed};

const CODE: u64 = 0x10000;
/// One page, which holds the bytes 0, 1, 2 and so on.
const DATA: u64 = 0x20000;
const DATA_END: u64 = DATA + 4096;
const END: Trap = Trap::Breakpoint { code: 3 };

/// The bytes of each of some statements, which have no labels.
fn assemble(source: &str) -> Vec<Vec<u8>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    writeln!(file, "{source}").unwrap();
    let listing = succeed(Command::new("llvm-mc").args(["-triple=x86_64", "-show-encoding"]).arg(file.path()));
    let encodings = listing.lines().filter_map(|line| line.split_once("encoding: [")?.1.strip_suffix(']'));
    encodings.map(|list| list.split(',').map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect()).collect()
}

fn machine(cpu: &str) -> Machine {
    let mut machine = Machine::new(isasim_decoders::cpu(Port::Amd64, cpu).unwrap()).unwrap();
    for address in [CODE, DATA] {
        machine.memory.map(address, 4096, Permissions::all()).unwrap();
    }
    machine.memory.write(DATA, &(0..4096).map(|n| n as u8).collect::<Vec<_>>()).unwrap();
    machine
}

fn get(machine: &Machine, name: &str) -> u64 {
    machine.cpu().register(name).unwrap().get(&machine.regs)
}

type Registers<'a> = &'a [(&'a str, u64)];

fn run(machine: &mut Machine, inputs: Registers) -> Stop {
    machine.regs.pc = CODE;
    for (name, value) in inputs {
        machine.cpu().register(name).unwrap().set(&mut machine.regs, *value);
    }
    machine.run(1000)
}

#[track_caller]
fn check(cpu: &str, source: &str, inputs: Registers, trap: Trap, outputs: Registers) -> Machine {
    let mut machine = machine(cpu);
    machine.memory.write(CODE, &assemble(&format!("{source}; int3")).concat()).unwrap();
    assert_eq!(run(&mut machine, inputs), Stop::Trap(trap), "{source}");
    for (name, expected) in outputs {
        assert_eq!(get(&machine, name), *expected, "{source}: {name}");
    }
    machine
}

/// The manual's table of conditions, by their number in an opcode.
fn holds(condition: u8, rflags: u64) -> bool {
    let [cf, pf, zf, sf, of] = [0, 2, 6, 7, 11].map(|bit| rflags >> bit & 1 != 0);
    [of, cf, zf, cf || zf, sf, pf, sf != of, zf || sf != of][usize::from(condition / 2)] != (condition & 1 != 0)
}

/// The fuzzer checks the flags that each instruction leaves. Within a block, conditions take shortcuts past them.
#[test]
fn conditions_agree_with_the_flags_of_the_instructions_before_them() {
    let mut setters = String::from(
        "btl %ecx, %eax; stc; cmc; adcx %rcx, %rax; adox %rcx, %rax; popcnt %rcx, %rax; tzcnt %ecx, %eax; blsr %rcx, %rax; bsf %cx, %ax; sahf",
    );
    for (a, c) in [("%al", "%cl"), ("%ax", "%cx"), ("%eax", "%ecx"), ("%rax", "%rcx")] {
        setters.extend("add adc sub sbb cmp and xor test".split(' ').map(|name| format!("; {name} {c}, {a}")));
        setters.extend("inc dec neg mul imul".split(' ').map(|name| format!("; {name} {a}")));
        for count in ["$1", "$7", "$20", "%cl"] {
            setters.extend("shl shr sar rol ror".split(' ').map(|name| format!("; {name} {count}, {a}")));
        }
    }
    let setters = assemble(&setters);
    // `setcc N(%rdi)` for each condition N, and then `int3`.
    let readers: Vec<u8> =
        (0..16).flat_map(|condition| [0x0f, 0x90 + condition, 0x47, condition]).chain([0xcc]).collect();
    let edges = [0u64, 1, 1 << 7, 1 << 15, 1 << 31, 1 << 32, 1 << 63]
        .map(|edge| [edge, edge.wrapping_sub(1), edge + 1])
        .concat();
    let (mut machine, mut rng) = (machine("max"), fastrand::Rng::with_seed(1));
    for (index, last) in setters.iter().cycle().take(8 * setters.len()).enumerate() {
        let earlier = if index < setters.len() { &[][..] } else { &setters[rng.usize(..setters.len())] };
        machine.memory.write(CODE, &[earlier, last, &readers].concat()).unwrap();
        for _ in 0..40 {
            let [rax, rcx] = [(); 2].map(|()| edges[rng.usize(..edges.len())]);
            let inputs = [("rax", rax), ("rcx", rcx), ("rdi", DATA), ("rflags", rng.u64(..))];
            assert_eq!(run(&mut machine, &inputs), Stop::Trap(END));
            let expected: Vec<_> =
                (0..16).map(|condition| u8::from(holds(condition, get(&machine, "rflags")))).collect();
            assert_eq!(machine.memory.slice(DATA, 16).unwrap(), expected, "{earlier:x?} {last:x?} on {inputs:x?}");
        }
    }
}

#[test]
fn a_repeat_is_one_instruction_and_stops_at_the_element_that_faults() {
    let past_the_end = Trap::Memory(MemoryFault { address: DATA_END, access: Access::Write, cause: Cause::Unmapped });
    let inputs = [("rsi", DATA), ("rdi", DATA_END - 803), ("rcx", u64::MAX)];
    let outputs = [("rsi", DATA + 800), ("rdi", DATA_END - 3), ("rcx", u64::MAX - 100), ("pc", CODE)];
    let machine = check("v1", "rep movsq", &inputs, past_the_end, &outputs);
    assert_eq!(machine.memory.slice(DATA_END - 5, 5).unwrap(), [30, 31, 253, 254, 255]);

    let machine = check("v1", "rep stosb", &[("rax", 7), ("rdi", DATA), ("rcx", 4096)], END, &[("rdi", DATA_END)]);
    assert_eq!((machine.instructions(), machine.memory.slice(DATA, 4096).unwrap()), (1, &[7; 4096][..]));
}

#[test]
fn a_store_faults_even_if_it_would_store_nothing() {
    let fault = Trap::Memory(MemoryFault { address: DATA_END, access: Access::Write, cause: Cause::Unmapped });
    check("v1", "maskmovdqu %xmm0, %xmm0", &[("rdi", DATA_END)], fault, &[]);
    // The stack is empty, and that exception is unmasked.
    check("v1", "fsts (%rdi)", &[("rdi", DATA_END), ("fctrl", 0x37e)], fault, &[("fstat", 0)]);
}

#[test]
fn an_overlapping_copy_reads_what_it_has_written() {
    let machine = check("v1", "rep movsb", &[("rsi", DATA), ("rdi", DATA + 3), ("rcx", 7)], END, &[]);
    assert_eq!(machine.memory.slice(DATA, 11).unwrap(), [0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 10]);
    let machine = check("v1", "std; rep movsb", &[("rsi", DATA + 9), ("rdi", DATA + 7), ("rcx", 7)], END, &[]);
    assert_eq!(machine.memory.slice(DATA, 11).unwrap(), [0, 9, 8, 9, 8, 9, 8, 9, 8, 9, 10]);
}

#[test]
fn each_level_refuses_the_next_one_s_instructions() {
    let needing = [
        ("v1", "v2", "popcnt %eax, %eax; lahf; pshufb %xmm0, %xmm0; crc32 %al, %eax"),
        ("v2", "v3", "vzeroupper; lzcnt %eax, %eax; shlx %eax, %eax, %eax; vpaddb %ymm0, %ymm0, %ymm0; xgetbv"),
        ("v3", "max", "adcx %eax, %eax; aesenc %xmm0, %xmm0; sha1msg1 %xmm0, %xmm0"),
    ];
    for (older, newer, source) in needing {
        for code in assemble(source) {
            let [refused, ran] = [older, newer].map(|cpu| {
                let mut machine = machine(cpu);
                machine.memory.write(CODE, &[&code[..], &[0xcc]].concat()).unwrap();
                run(&mut machine, &[])
            });
            assert!(matches!(refused, Stop::Trap(Trap::Illegal(Illegal::Needs(_)))), "{code:x?} on {older}");
            assert_eq!(ran, Stop::Trap(END), "{code:x?} on {newer}");
        }
    }
}

#[test]
fn cpuid_follows_the_model() {
    // The psABI's lists: SSE3, SSSE3, CX16, SSE4.1, SSE4.2 and POPCNT; then FMA, MOVBE, XSAVE, OSXSAVE, AVX and F16C.
    for (cpu, rcx) in [("x86-64", 0), ("x86-64-v2", 0x0098_2201), ("x86-64-v3", 0x3cd8_3201)] {
        check(cpu, "cpuid", &[("rax", 1)], END, &[("rcx", rcx)]);
    }
    check("v3", "cpuid", &[("rax", 7)], END, &[("rbx", 1 << 3 | 1 << 5 | 1 << 8)]);
    check("v3", "xgetbv", &[], END, &[("rax", 7)]);
    check("v3,-avx", "xgetbv", &[], END, &[("rax", 3)]);
}

#[test]
fn tzcnt_is_bsf_without_bmi1() {
    check("v2", "tzcnt %ecx, %eax", &[("rax", 9)], END, &[("rax", 9)]);
    check("v3", "tzcnt %ecx, %eax", &[("rax", 9)], END, &[("rax", 32)]);
}

#[test]
fn what_is_left_out_traps_by_name() {
    for source in ["paddb %mm0, %mm1", "vpaddb %zmm0, %zmm0, %zmm1", "rdrand %eax", "mov %ax, %fs"] {
        check("max", source, &[], Illegal::Unimplemented.into(), &[]);
    }
    check("max", "hlt", &[], Illegal::Privileged.into(), &[]);
    for source in ["ud2", "ud1 %eax, %ebx", "ud1 (%rax), %rbx"] {
        check("max", source, &[], Illegal::Invalid("it is defined to be invalid").into(), &[]);
    }
}

#[test]
fn syscall_leaves_its_return_address_and_the_flags() {
    check("v1", "stc; syscall", &[], Trap::Syscall, &[("rcx", CODE + 3), ("r11", 0x203)]);
}

#[test]
fn saved_state_comes_back() {
    for save in ["xsave", "xsavec", "xsaveopt"] {
        let source = format!(
            "vmovdqu 1024(%rdi), %ymm3; fld1; vmovups %ymm0, 512(%rdi); vmovups %ymm0, 544(%rdi); {save} (%rdi); \
             vzeroall; fninit; xrstor (%rdi); vextracti128 $1, %ymm3, %xmm0; fistpl (%rdi); mov (%rdi), %ebx"
        );
        check("max", &source, &[("rdi", DATA), ("rax", 7)], END, &[("xmm0", 0x1716_1514_1312_1110), ("rbx", 1)]);
    }
    // A header of zeros asks for the initial state.
    let source = "vmovups %ymm0, 512(%rdi); vmovups %ymm0, 544(%rdi); movl $0x1f80, 24(%rdi); fld1; xrstor (%rdi)";
    check("v3", source, &[("rdi", DATA), ("rax", 7), ("xmm5", 5)], END, &[("xmm5", 0), ("ftw", 0), ("fctrl", 0x37f)]);
}

#[test]
fn traps_frames_and_long_double_are_as_on_linux() {
    let source = root().join("tests/guests/amd64/kernel.c");
    let guest = build("amd64-kernel", gcc(Port::Amd64).unwrap().args(["-O1", "-static"]).arg(source).arg("-lm"));
    for cpu in ["v1", "max"] {
        assert_eq!(succeed(isasim().args(["run", "--cpu", cpu]).arg(&guest)), "ok\n");
    }
}
