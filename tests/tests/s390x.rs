//! s390x rules that the oracles get wrong or cannot show, with values from the manual and the NIST standards.

use std::process::Command;

use isasim_core::{Endian, Illegal, Port, Trap};
use isasim_engine::{Machine, Permissions, Stop};
use isasim_tests::succeed;

const CODE: u64 = 0x10000;
/// One page, which register 12 points at.
const DATA: u64 = 0x20000;

/// Assembles statements, and an SVC to end them.
fn assemble(source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| {
        let mut words = line.split(' ');
        succeed(Command::new(words.next().unwrap()).args(words).current_dir(&folder))
    };
    std::fs::write(folder.path().join("a.s"), format!("{source}; svc 0\n")).unwrap();
    run("llvm-mc -triple=s390x -mcpu=z15 -filetype=obj a.s -o a.o");
    run("llvm-objcopy -O binary a.o a.bin");
    std::fs::read(folder.path().join("a.bin")).unwrap()
}

/// Items of `register=hex` or `offset=bytes`, the offset in decimal from [`DATA`].
fn items(list: &str) -> impl Iterator<Item = (&str, Vec<u8>)> {
    let bytes = |digits: &str| {
        let digits = format!("{}{digits}", "0".repeat(digits.len() % 2));
        (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
    };
    list.split_whitespace().map(|item| item.split_once('=').unwrap()).map(move |(place, digits)| (place, bytes(digits)))
}

/// Runs `source` from the `given` state, checks the `expected` one, and says why it stopped.
#[track_caller]
fn run(cpu: &str, source: &str, given: &str, expected: &str) -> Trap {
    let cpu = isasim_decoders::cpu(Port::S390x, cpu).unwrap();
    let mut machine = Machine::new(cpu).unwrap();
    [CODE, DATA].into_iter().for_each(|address| machine.memory.map(address, 4096, Permissions::all()).unwrap());
    machine.memory.write(CODE, &assemble(source)).unwrap();
    machine.regs.pc = CODE;
    for (place, bytes) in items(given).chain(items("r12=20000")) {
        match place.parse::<u64>() {
            Ok(offset) => machine.memory.write(DATA + offset, &bytes).unwrap(),
            Err(_) => cpu.register(place).unwrap().set(&mut machine.regs, Endian::Big.read(&bytes)),
        }
    }
    let Stop::Trap(trap) = machine.run(100) else { panic!("{source} does not end") };
    for (place, bytes) in items(expected) {
        if let Ok(offset) = place.parse::<u64>() {
            let mut found = vec![0; bytes.len()];
            machine.memory.read(DATA + offset, &mut found).unwrap();
            assert!(found == bytes, "{source}: at {place} is {found:02x?} after {trap}");
        } else {
            let found = cpu.register(place).unwrap().get(&machine.regs);
            assert!(found == Endian::Big.read(&bytes), "{source}: {place} is {found:x} after {trap}");
        }
    }
    trap
}

#[track_caller]
fn check(source: &str, given: &str, expected: &str) {
    assert_eq!(run("max", source, given, expected), Trap::Syscall, "{source}");
}

fn is_specification(trap: Trap) -> bool {
    matches!(trap, Trap::Illegal(Illegal::Invalid(_)))
}

#[test]
fn execute_changes_the_second_byte_and_links_past_itself() {
    let exrl = |target: &str| format!("exrl %r1, 1f; j 2f; 1: {target}; lghi %r5, 1; 2: nopr");
    check(&exrl("mvc 1(1,%r12), 0(%r12)"), "r1=102 0=0102030405", "0=0101010105");
    check(&exrl("xc 0(1,%r12), 0(%r12)"), "r1=1 0=010203 cc=3", "0=000003 cc=0");
    check(&exrl("clc 0(1,%r12), 2(%r12)"), "r1=1 0=01020103", "cc=1");
    check(&exrl("lr %r0, %r0"), "r1=23 r3=7", "r2=7 r5=0");
    check(&exrl("larl %r2, 1b"), "r1=0", "r2=1000a");
    check(&exrl("bras %r14, .+4"), "r1=0", "r14=10006 r5=1");
    check("ex %r0, 0(%r12)", "r0=ff r3=7 0=1823", "r2=7");
    assert_eq!(run("max", &exrl("ex %r0, 0"), "", "").to_string(), "execute exception");
    assert!(is_specification(run("max", "ex %r0, 1(%r12)", "", "")));
}

#[test]
fn a_fault_keeps_a_long_move_but_none_of_a_store_multiple() {
    let trap = run(
        "max",
        "mvcl %r2, %r4",
        "r2=20ffe r3=5 r4=20000 r5=7f000004 0=01020304",
        "4094=0102 r2=21000 r3=3 r5=7f000002",
    );
    assert!(matches!(trap, Trap::Memory(fault) if fault.address == 0x21000));
    assert!(matches!(run("max", "stmg %r1, %r2, 4088(%r12)", "r1=1", "4088=0000000000000000"), Trap::Memory(_)));
    check("mvcl %r2, %r4", "r2=20001 r3=2 r4=20000 r5=2 0=010203", "cc=3 0=010203 r2=20001");
    check("mvcle %r2, %r4, 0x55", "r2=20008 r3=4 r4=20000 r5=2 0=0102", "cc=2 8=0102555500 r3=0 r4=20002");
}

#[test]
fn general_instructions_that_qemu_lacks_or_gets_wrong() {
    check("stmh %r1, %r2, 0(%r12)", "r1=1122334455667788 r2=99aabbcc00000000", "0=1122334499aabbcc");
    check("lmd %r1, %r2, 0(%r12), 8(%r12)", "0=00000001000000020000000300000004", "r1=100000003 r2=200000004");
    check("cpya %a3, %a4", "a4=12345678", "a3=12345678");
    check("epsw %r1, %r2", "cc=2", "r1=07052001 r2=80000000");
    check("larl %r2, 1f; oill %r2, 1; bassm %r14, %r2; lghi %r5, 1; 1: bsm %r6, %r0", "", "r14=1000d r5=0 r6=1");
    check("stck 0(%r12); stckf 8(%r12); stcke 16(%r12)", "cc=3", "cc=0 0=7d91048b 8=7d91048b 16=007d91048b");
    check("ecag %r1, %r0, 0; ecag %r2, %r0, 16", "r1=5", "r1=0 r2=ffffffffffffffff");
    check("cuse %r2, %r4", "r0=2 r2=20000 r3=5 r4=20008 r5=5 0=0102030405 8=0109030409", "cc=0 r2=20002 r3=3 r4=2000a");
    check("cuse %r2, %r4", "r0=2 r2=20000 r3=2 r4=20008 r5=2 0=0102 8=0902", "cc=1 r2=20001 r3=1");
    check("trte %r2, %r4", "r1=20100 r2=20000 r3=3 0=010203 258=77", "cc=1 r2=20001 r3=2 r4=77");
    check("trtre %r2, %r4", "r1=20100 r2=20002 r3=3 0=010203 257=77", "cc=1 r2=20000 r3=1 r4=77");
    check("trot %r2, %r4", "r0=4d16 r1=20100 r2=20008 r3=1 r4=20000 256=0016", "cc=0 8=0016");
    check("troo %r2, %r4", "r3=0 cc=3", "cc=0");
    check("vlrl %v1, 0(%r12), 2; vstrlr %v1, %r1, 8(%r12); vst %v1, 16(%r12)", "r1=1 0=010203", "8=020300 28=00010203");
}

/// Most are the examples of the manual's appendix A.
#[test]
fn decimal_instructions() {
    check("ap 0(3,%r12), 8(4,%r12)", "0=38460d 8=0112345c", "0=73885c cc=2");
    check("sp 0(1,%r12), 8(1,%r12)", "0=5d 8=5c", "0=0d cc=3");
    check("zap 0(5,%r12), 8(3,%r12)", "0=1234567890 8=38460d", "0=000038460d cc=1");
    check("cp 0(4,%r12), 8(3,%r12)", "0=1725356d 8=72142d", "cc=1");
    check("mp 0(5,%r12), 8(2,%r12)", "0=000038460d 8=321d", "0=012345660c");
    check("dp 0(5,%r12), 8(2,%r12)", "0=012345678c 8=321d", "0=38460d018c");
    check("srp 0(5,%r12), 3, 0", "0=000012345c", "0=012345000c cc=2");
    check("srp 0(5,%r12), 61, 5", "0=012396500d", "0=000012397d cc=1");
    check("unpk 0(5,%r12), 8(3,%r12)", "8=12345d", "0=f1f2f3f4d5");
    check("pka 0(%r12), 32(3,%r12)", "32=313233", "12=0000123c");
    check("pku 0(%r12), 32(4,%r12)", "32=00310032", "12=0000012c");
    let pattern = "0=4020206b2021204b202040c3d9";
    check("ed 0(13,%r12), 16(%r12)", &format!("{pattern} 16=0257426c"), "0=4040f26bf5f7f44bf2f6404040 cc=2");
    check("ed 0(13,%r12), 16(%r12)", &format!("{pattern} 16=0000026d"), "0=404040404040f04bf2f640c3d9 cc=1");
    check("edmk 0(13,%r12), 16(%r12)", &format!("{pattern} 16=0257426c"), "r1=20002");
    assert_eq!(run("max", "ap 0(1,%r12), 1(1,%r12)", "0=1c11", "0=1c").to_string(), "data exception");
    assert_eq!(run("max", "dp 0(2,%r12), 2(1,%r12)", "0=001c0c", "").to_string(), "decimal-divide exception");
}

#[test]
fn floating_point_rules_beyond_ieee_754() {
    check("ltdbr %f1, %f2", "f2=7ff0000000000001", "f1=7ff8000000000001 cc=3 fpc=800000");
    check("cgdbr %r1, 5, %f2", "f2=7ff8000000000000", "r1=8000000000000000 cc=3 fpc=880000");
    check("wcgdb %f1, %f2, 0, 5", "f2=7fe0000000000000", "f1=7fffffffffffffff fpc=880000");
    check("wfmadb %f1, %f2, %f3, %f4", "f2=7ff8000000000002 f3=7ff8000000000003", "f1=7ff8000000000003");
    check("wfidb %f1, %f2, 4, 7", "f2=3ff8000000000000", "f1=3ff0000000000000 fpc=0");
    check("mdebr %f1, %f2", "f1=7fc0000000000000 f2=7fa0000000000000", "f1=7ffc000000000000 fpc=800000");
    // 1 + 2^-60, rounded up and then negated.
    check("wfnmadb %f1, %f2, %f2, %f4", "fpc=2 f2=3ff0000000000000 f4=3c30000000000000", "f1=bff0000000000001");
    // 7 is 4 * 2 - 1 to the nearest even quotient, and 3 * 2 + 1 towards zero.
    check(
        "didbr %f0, %f2, %f4, 4",
        "f0=401c000000000000 f4=4000000000000000",
        "f0=bff0000000000000 f2=4010000000000000 cc=0",
    );
    check(
        "diebr %f0, %f2, %f4, 5",
        "f0=40e0000000000000 f4=4000000000000000",
        "f0=3f80000000000000 f2=4040000000000000",
    );
    assert!(is_specification(run("max", "vflr %v1, %v2, 2, 0, 0", "", "")));
    assert!(is_specification(run("max", "vfll %v1, %v2, 0, 0", "", "")));
    let trap = run("max", "ddbr %f0, %f2", "fpc=40000000 f0=3ff0000000000000", "fpc=40004000 f0=3ff0000000000000");
    assert!(matches!(trap, Trap::Float(_)));
    // 1 + 2^-30 and 1 - 2^-30 both round to 1, so that the first is truncated and the second incremented.
    for (source, fpc) in [("aebr %f0, %f2", "fpc=08000800"), ("sebr %f0, %f2", "fpc=08000c00")] {
        let trap = run("max", source, "fpc=08000000 f0=3f80000000000000 f2=3080000000000000", fpc);
        assert!(matches!(trap, Trap::Float(_)));
    }
}

/// From SP 800-38A and 38B, FIPS 202, and the GCM specification's second test case.
#[test]
fn cpacf_gives_the_published_results() {
    const KEY: &str = "2b7e151628aed2a6abf7158809cf4f3c";
    const TEXT: &str = "6bc1bee22e409f96e93d7e117393172a";
    let operands = "r1=20100 r2=20020 r4=20000 r5=10";
    let chained = |r0: &str| format!("{operands} r0={r0} 0={TEXT} 256=000102030405060708090a0b0c0d0e0f{KEY}");
    check(
        "km %r2, %r4",
        &format!("{operands} r0=12 0={TEXT} 256={KEY}"),
        "32=3ad77bb40d7a3660a89ecaf32466ef97 r2=20030 r5=0",
    );
    check("kmc %r2, %r4", &chained("12"), "32=7649abac8119b246cee98e9b12e9197d 256=7649abac");
    check("kmac %r0, %r4", &chained("12"), "256=7649abac8119b246cee98e9b12e9197d");
    check("kmo %r2, %r4", &chained("12"), "32=3b3fd92eb72dad20333449f8e83cfb4a");
    check("kmf %r2, %r4", &chained("01000012"), "32=3b79424c9c0dd436bace9e0ed4586a4f");
    let counter = format!("{operands} r0=12 r6=20040 0={TEXT} 64=f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff 256={KEY}");
    check("kmctr %r2, %r6, %r4", &counter, "32=874d6191b620e3261bef6864990db6ce r6=20050");
    check("pcc", &format!("r0=12 r1=20000 0=80 8={TEXT} 40={KEY}"), "24=070a16b46b4d4144f79bdd9dd04a287c");
    check("pcc", &format!("r0=12 r1=20000 40={KEY}"), "24=bb1d6929e95937287fa37d129b756746");
    let gcm = "32=0388dace60b6a392f328c2b971b2fe78 272=ab6e47d42cec13bdf53a67b21257bddf cc=0";
    check("kma %r2, %r6, %r4", &format!("{operands} r0=312 271=01 319=80 335=01"), gcm);
    check("klmd %r0, %r4", "r0=21 r1=20100", "256=a7ffc6f8bf1ed76651c14756a061d662");
    check("klmd %r2, %r4", "r0=24 r1=20100 r2=20000 r3=10", "0=7f9c2ba4e88f827d616045507605853e r0=124");
}

#[test]
fn a_model_reports_what_it_has_and_refuses_the_rest() {
    let ask = "stfle 0(%r12); lghi %r0, 0; la %r1, 32(%r12); kimd %r0, %r2";
    run("z13", ask, "r0=3", "7=00 16=400000 32=f00000000000000040");
    run("z14", ask, "r0=3", "7=20 16=410020 32=f0000000fc00000040");
    run("z15", ask, "r0=3", "7=24 16=41002810");
    run("max,-vx", ask, "r0=3", "7=24 16=000020");
    check("kdsa %r0, %r2", "r1=20000 1=ff", "0=8000 cc=0");
    check("stfle 0(%r12)", "r0=0", "r0=2 cc=3 8=0000");
    for (cpu, source) in [
        ("z13", "mgrk %r2, %r4, %r3"),
        ("z13", "vfasb %v1, %v2, %v3"),
        ("z14", "selgr %r1, %r2, %r3, 8"),
        ("z14", "vcefb %v1, %v2, 0, 0"),
        ("max,-vx", "vzero %v0"),
    ] {
        assert!(matches!(run(cpu, source, "", ""), Trap::Illegal(Illegal::Needs(_))), "{source}");
    }
    assert!(is_specification(run("z13", "kimd %r0, %r2", "r0=21", "")));
    assert_eq!(run("max", "adtr %f0, %f2, %f4", "", ""), Illegal::Unimplemented.into());
}
