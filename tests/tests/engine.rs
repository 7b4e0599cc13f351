//! What every engine owes its users: exact limits, precise faults, and code that may change.

use std::process::Command;

use isasim_core::{Access, Cause, MemoryFault, Port, Trap};
use isasim_engine::{ADDRESS_LIMIT, Engine, Machine, Memory, PAGE_SIZE, Permissions, Stop};
use isasim_tests::{clang, succeed};

const CODE: u64 = 0x1_0000;
/// One page, with none on either side.
const DATA: u64 = 0x4_0000;
const ENGINES: [Engine; 3] = [Engine::Interpreter, Engine::Compiled, Engine::Auto];
const ENOUGH: u64 = 100_000_000;

fn assemble(port: Port, source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let [text, object, binary] = ["a.s", "a.o", "a.bin"].map(|name| folder.path().join(name));
    let prelude = if port == Port::Riscv64 { ".option norvc; .option norelax" } else { ".set noreorder" };
    std::fs::write(&text, format!("{prelude}\n{source}\n")).unwrap();
    succeed(clang(port).args(["-c", "-fno-pic", "-o"]).args([&object, &text]));
    succeed(Command::new("llvm-objcopy").args(["-O", "binary", "-j", ".text"]).args([&object, &binary]));
    std::fs::read(binary).unwrap()
}

/// A machine for each engine, about to run `source` with `a0` at the data page.
fn machines(port: Port, source: &str) -> impl Iterator<Item = Machine> {
    let (cpu, code) = (isasim_decoders::cpu(port, "max").unwrap(), assemble(port, source));
    ENGINES.into_iter().map(move |engine| {
        let mut machine = Machine::new(cpu).unwrap();
        machine.set_engine(engine);
        machine.memory.map(CODE, PAGE_SIZE, Permissions::all()).unwrap();
        machine.memory.write(CODE, &code).unwrap();
        machine.memory.map(DATA, PAGE_SIZE, Permissions::READ_WRITE).unwrap();
        machine.regs.pc = CODE;
        cpu.register("a0").unwrap().set(&mut machine.regs, DATA);
        machine
    })
}

fn get(machine: &Machine, name: &str) -> u64 {
    machine.cpu().register(name).unwrap().get(&machine.regs)
}

fn fault(address: u64, access: Access, cause: Cause) -> Stop {
    Stop::Trap(Trap::Memory(MemoryFault { address, access, cause }))
}

const BREAK: Stop = Stop::Trap(Trap::Breakpoint { code: 0 });

#[test]
fn a_limit_is_met_to_the_instruction() {
    for mut machine in machines(Port::Riscv64, "1: addi t0, t0, 1; jal 2f; j 1b; 2: addi t1, t1, 1; ret") {
        let mut total = 0;
        for limit in [1, 2, 3, 7, 4095, 4096, 4097, 1_000_003, 5, 999_999] {
            total += limit;
            assert_eq!((machine.run(limit), machine.instructions()), (Stop::Limit, total));
            assert_eq!([get(&machine, "t0"), get(&machine, "t1")], [total.div_ceil(5), (total + 2) / 5]);
        }
    }
}

#[test]
fn a_limit_never_parts_a_branch_from_its_delay_slot() {
    for mut machine in machines(Port::Mips64, "1: b 1b; daddiu $a1, $a1, 1") {
        assert_eq!((machine.run(100_001), machine.instructions()), (Stop::Limit, 100_002));
        assert_eq!((get(&machine, "a1"), machine.regs.pc), (50_001, CODE));
    }
}

#[test]
fn a_loop_that_runs_off_its_page_stops_before_the_store() {
    for mut machine in machines(Port::Riscv64, "li t0, -1; addi a0, a0, 4; 1: sd t0, 0(a0); addi a0, a0, 8; j 1b") {
        assert_eq!(machine.run(ENOUGH), fault(DATA + PAGE_SIZE, Access::Write, Cause::Unmapped));
        assert_eq!((machine.regs.pc, machine.instructions()), (CODE + 8, 2 + 3 * 511));
        // The store that straddles the page's end wrote nothing.
        assert_eq!(machine.memory.slice(DATA + PAGE_SIZE - 5, 5).unwrap(), [0xff, 0, 0, 0, 0]);
    }
}

#[test]
fn junk_in_the_upper_bits_of_an_address_faults_even_into_the_zero_register() {
    for mut machine in machines(Port::Riscv64, "li t0, 1; slli t0, t0, 40; add a0, a0, t0; ld zero, 0(a0); ebreak") {
        assert_eq!(machine.run(ENOUGH), fault(ADDRESS_LIMIT + DATA, Access::Read, Cause::Unmapped));
    }
}

#[test]
fn a_fault_in_a_delay_slot_reports_the_branch() {
    for mut machine in machines(Port::Mips64, "nop; b 1f; lw $a1, 2($a0); 1: break") {
        assert_eq!(
            (machine.run(ENOUGH), machine.regs.pc),
            (fault(DATA + 2, Access::Read, Cause::Misaligned), CODE + 4)
        );
    }
}

#[test]
fn a_branch_reads_its_operands_before_its_delay_slot_and_a_likely_one_annuls() {
    let source = "beqz $a1, 1f; daddiu $a1, $a1, 1; break 1; 1: beqzl $a1, 2f; daddiu $a1, $a1, 10; 2: break";
    for mut machine in machines(Port::Mips64, source) {
        assert_eq!((machine.run(ENOUGH), get(&machine, "a1"), machine.instructions()), (BREAK, 1, 3));
    }
}

#[test]
fn two_shifts_are_a_rotation_only_if_they_make_one() {
    const X: u64 = 0x8123_4567_f9ab_cdef;
    let word = |value: u32| value as i32 as u64;
    for (source, expected) in [
        ("slli t0, a1, 9; srli t1, a1, 55; or a2, t0, t1", X.rotate_left(9)),
        ("srliw t0, a1, 7; slliw a2, a1, 25; xor a2, t0, a2", word((X as u32).rotate_right(7))),
        ("slliw t0, a1, 5; srliw t1, a1, 27; or a2, t1, t0", word((X as u32).rotate_left(5))),
        ("slli t0, a1, 9; srli t1, a1, 54; or a2, t0, t1", X << 9 | X >> 54),
        ("slli t0, a1, 9; srai t1, a1, 55; or a2, t0, t1", X << 9 | (X as i64 >> 55) as u64),
        ("slli t0, a1, 9; srli a1, a1, 55; or a2, t0, a1", X.rotate_left(9)),
        ("slli t0, a1, 9; not a1, a1; srli t1, a1, 55; or a2, t0, t1", X << 9 | !X >> 55),
        ("slli t0, a1, 9; srli t1, a1, 55; li a1, 0; or a2, t0, t1", X.rotate_left(9)),
        ("slliw t0, a1, 9; srli t1, a1, 23; or a2, t0, t1", word((X as u32) << 9) | X >> 23),
        ("slli t0, a1, 0; srli t1, a1, 0; xor a2, t0, t1", 0),
    ] {
        for mut machine in machines(Port::Riscv64, &format!("{source}; ebreak")) {
            machine.cpu().register("a1").unwrap().set(&mut machine.regs, X);
            assert_eq!((machine.run(ENOUGH), get(&machine, "a2")), (BREAK, expected), "{source}");
        }
    }
}

#[test]
fn a_store_changes_the_very_next_instruction() {
    // Each round raises the immediate of the `addi` that follows the store.
    let source = "auipc t0, 0; lw t1, 24(t0); lui t2, 0x100; li t3, 100
                  1: add t1, t1, t2; sw t1, 24(t0); addi a1, a1, 0; addi t3, t3, -1; bnez t3, 1b; ebreak";
    for mut machine in machines(Port::Riscv64, source) {
        assert_eq!((machine.run(ENOUGH), get(&machine, "a1")), (BREAK, 5050));
    }
}

#[test]
fn hot_code_notices_a_write_a_breakpoint_and_an_unmapping() {
    for mut machine in machines(Port::Riscv64, "1: addi a1, a1, 1; j 1b") {
        machine.run(200_000);
        machine.memory.write(CODE, &assemble(Port::Riscv64, "addi a1, a1, 2")).unwrap();
        machine.run(200_000);
        assert_eq!(get(&machine, "a1"), 300_000);
        machine.set_breakpoint(CODE + 4, true);
        assert_eq!((machine.run(ENOUGH), machine.regs.pc, get(&machine, "a1")), (Stop::Paused, CODE + 4, 300_002));
        machine.set_breakpoint(CODE + 4, false);
        machine.run(200_001);
        machine.memory.protect(CODE, PAGE_SIZE, Permissions::READ).unwrap();
        assert_eq!(machine.run(ENOUGH), fault(CODE, Access::Execute, Cause::Protected));
    }
}

#[test]
fn calls_that_never_return_do_not_use_up_the_host_stack() {
    for mut machine in machines(Port::Riscv64, "1: addi a1, a1, 1; jal 1b") {
        assert_eq!((machine.run(10_000_000), get(&machine, "a1")), (Stop::Limit, 5_000_000));
    }
}

#[test]
fn a_jump_to_zero_or_to_all_ones_faults() {
    for (source, target) in [("jr zero", 0), ("li ra, -1; ret", !1)] {
        for mut machine in machines(Port::Riscv64, source) {
            assert_eq!(
                (machine.run(ENOUGH), machine.regs.pc),
                (fault(target, Access::Execute, Cause::Unmapped), target)
            );
        }
    }
}

/// Random changes to a few pages, beside a plain list of what each page should be.
#[test]
fn mappings_behave_as_a_list_of_pages() {
    const PAGES: usize = 12;
    let (mut memory, mut rng) = (Memory::new().unwrap(), fastrand::Rng::with_seed(1));
    let mut model = [None::<(Permissions, u8)>; PAGES];
    let address = |page: usize| DATA + page as u64 * PAGE_SIZE;
    for round in 0..3000 {
        let count = rng.usize(1..4);
        let (first, other, len) = (rng.usize(..=PAGES - count), rng.usize(..=PAGES - count), count as u64 * PAGE_SIZE);
        let permissions = [Permissions::empty(), Permissions::READ, Permissions::READ_WRITE][rng.usize(..3)];
        let pages = &mut model[first..first + count];
        let is_mapped = pages.iter().all(Option::is_some);
        match rng.u8(..5) {
            0 | 1 => {
                memory.map(address(first), len, permissions).unwrap();
                pages.fill(Some((permissions, 0)));
            }
            2 => {
                memory.unmap(address(first), len).unwrap();
                pages.fill(None);
            }
            3 => {
                assert_eq!(memory.protect(address(first), len, permissions).is_ok(), is_mapped);
                pages.iter_mut().flatten().filter(|_| is_mapped).for_each(|page| page.0 = permissions);
            }
            _ => {
                let moves = is_mapped && first.abs_diff(other) >= count;
                assert_eq!(memory.relocate(address(first), len, address(other)).is_ok(), moves);
                (0..count).filter(|_| moves).for_each(|index| model[other + index] = model[first + index].take());
            }
        }
        for (page, expected) in model.iter_mut().enumerate() {
            let allowing = |needed| expected.filter(|(permissions, _)| permissions.contains(needed));
            assert_eq!(
                memory.slice(address(page), 1).ok().map(|bytes| bytes[0]),
                allowing(Permissions::READ).map(|page| page.1)
            );
            assert_eq!(memory.is_free(address(page), 1), expected.is_none());
            let written = memory.write(address(page), &[round as u8]).is_ok();
            assert_eq!(written, allowing(Permissions::WRITE).is_some());
            expected.iter_mut().filter(|_| written).for_each(|page| page.1 = round as u8);
        }
    }
}
