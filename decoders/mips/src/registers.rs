//! Where the registers live, and what they are called.

use isasim_core::{Cpu, Reg, Register, RegisterClass, Regs, Vector};

use crate::features::{FR1, MSA};
use crate::fpu::control;

pub const fn r(number: usize) -> Reg {
    if number == 0 { Reg::ZERO } else { Reg::new(number) }
}

pub const fn w(number: usize) -> Vector {
    Vector::at(Reg::new(32 + 2 * number))
}

/// The low half of a vector register. With FR=0, an even one holds its whole pair, and the odd ones are unused.
pub const fn f(number: usize) -> Reg {
    w(number).low()
}

/// A floating-point condition code: zero or one.
pub const fn fcc(number: usize) -> Reg {
    Reg::new(96 + number)
}

pub const RA: Reg = r(31);
pub const HI: Reg = Reg::new(104);
pub const LO: Reg = Reg::new(105);
pub const USER_LOCAL: Reg = Reg::new(106);
pub const MSACSR: Reg = Reg::new(107);

/// The bits of MSACSR that exist.
pub const MSACSR_MASK: u64 = 0x0107_ffff;

const O32_NAMES: [&str; 32] = [
    "zero", "at", "v0", "v1", "a0", "a1", "a2", "a3", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "t7", "s0", "s1", "s2",
    "s3", "s4", "s5", "s6", "s7", "t8", "t9", "k0", "k1", "gp", "sp", "fp", "ra",
];

/// What n64 calls r8 to r15.
const N64_NAMES: [&str; 8] = ["a4", "a5", "a6", "a7", "t0", "t1", "t2", "t3"];

const FCSR_FIELDS: &[(&str, u8, u8)] = &[
    ("FCC7-1", 25, 7),
    ("FS", 24, 1),
    ("FCC0", 23, 1),
    ("Cause", 12, 6),
    ("Enables", 7, 5),
    ("Flags", 2, 5),
    ("RM", 0, 2),
];

const MSACSR_FIELDS: &[(&str, u8, u8)] =
    &[("FS", 24, 1), ("NX", 18, 1), ("Cause", 12, 6), ("Enables", 7, 5), ("Flags", 2, 5), ("RM", 0, 2)];

pub fn describe(cpu: Cpu) -> Vec<Register> {
    let bits = 8 * cpu.port().word_size();
    let word = |name: &str, class, slot| match bits {
        32 => Register::sign_extended(name, class, bits, slot),
        _ => Register::new(name, class, bits, slot),
    };
    let general = |n: usize| {
        let abi_name = if bits == 64 && (8..16).contains(&n) { N64_NAMES[n - 8] } else { O32_NAMES[n] };
        let register = word(&format!("r{n}"), RegisterClass::Integer, r(n));
        let register = register.alias(abi_name).alias(n.to_string()).go(format!("R{n}")).dwarf(n);
        if n == 30 { register.alias("s8").alias("g") } else { register }
    };
    let mut registers: Vec<_> = (0..32).map(general).collect();
    registers.push(word("hi", RegisterClass::Integer, HI).go("HI").dwarf(64));
    registers.push(word("lo", RegisterClass::Integer, LO).go("LO").dwarf(65));
    registers.extend((0..32).map(|n| float(cpu, n).go(format!("F{n}")).dwarf(32 + n)));
    let fcsr = Register::computed("fcsr", RegisterClass::Control, 32, control::SLOTS, control::fcsr, control::set_fcsr);
    registers.push(fcsr.alias("fcr31").go("FCR31").fields(FCSR_FIELDS));
    if cpu.supports(MSA | FR1) {
        let vector = |n| Register::new(format!("w{n}"), RegisterClass::Vector, 128, f(n)).go(format!("W{n}"));
        registers.extend((0..32).map(vector));
        let set = |regs: &mut Regs, value| regs[MSACSR] = value & MSACSR_MASK;
        let msacsr = Register::computed("msacsr", RegisterClass::Control, 32, &[MSACSR], |regs| regs[MSACSR], set);
        registers.push(msacsr.fields(MSACSR_FIELDS));
    }
    registers.push(word("userlocal", RegisterClass::System, USER_LOCAL));
    registers
}

fn float(cpu: Cpu, n: usize) -> Register {
    macro_rules! upper_words {
        ($($even:literal)*) => { [$(upper_word::<$even>),*] };
    }
    if n % 2 == 1 && !cpu.supports(FR1) {
        return upper_words!(0 2 4 6 8 10 12 14 16 18 20 22 24 26 28 30)[n / 2]();
    }
    let register = Register::new(format!("f{n}"), RegisterClass::Float, 64, f(n));
    if cpu.supports(MSA | FR1) { register.view() } else { register }
}

/// The odd register of a pair with FR=0.
fn upper_word<const EVEN: usize>() -> Register {
    let set = |regs: &mut Regs, value: u64| regs[f(EVEN)] = regs[f(EVEN)] & 0xffff_ffff | value << 32;
    Register::computed(format!("f{}", EVEN + 1), RegisterClass::Float, 32, &[f(EVEN)], |regs| regs[f(EVEN)] >> 32, set)
        .view()
}
