//! Where the registers live, and what they are called.

use isasim_core::{Cpu, Reg, Register, RegisterClass};

use crate::features;
use crate::float::status;

pub const R_NAMES: [&str; 32] = [
    "zero", "ra", "tp", "sp", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "t0", "t1", "t2", "t3", "t4", "t5", "t6",
    "t7", "t8", "r21", "fp", "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8",
];

pub const F_NAMES: [&str; 32] = [
    "fa0", "fa1", "fa2", "fa3", "fa4", "fa5", "fa6", "fa7", "ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7",
    "ft8", "ft9", "ft10", "ft11", "ft12", "ft13", "ft14", "ft15", "fs0", "fs1", "fs2", "fs3", "fs4", "fs5", "fs6",
    "fs7",
];

pub const fn r(number: usize) -> Reg {
    if number == 0 { Reg::ZERO } else { Reg::new(number) }
}

/// A condition flag: zero or one.
pub const fn fcc(number: usize) -> Reg {
    Reg::new(32 + number)
}

/// A floating-point register, which is the first of the four slots of the vector register with its number.
pub const fn f(number: usize) -> Reg {
    Reg::new(64 + 4 * number)
}

pub const RA: Reg = r(1);
/// The upper half of the 16 bytes around the last `ll.d`, as it was then. A program cannot see it.
pub const RESERVED_HIGH: Reg = Reg::new(40);

pub fn describe(cpu: Cpu) -> Vec<Register> {
    let (lsx, lasx) = (cpu.supports(features::LSX), cpu.supports(features::LASX));
    let view_if = |covered, register: Register| if covered { register.view() } else { register };
    let integer = |(n, name): (usize, &str)| {
        let register = Register::new(name, RegisterClass::Integer, 64, r(n)).go(format!("R{n}")).dwarf(n);
        match n {
            21 => register.alias("u0"),
            22 => register.alias("r22").alias("s9").alias("g"),
            _ => register.alias(format!("r{n}")),
        }
    };
    let float = |(n, name): (usize, &str)| {
        let register = Register::new(name, RegisterClass::Float, 64, f(n));
        view_if(lsx, register.alias(format!("f{n}")).go(format!("F{n}")).dwarf(32 + n))
    };
    let vector = |name: String, bits, n| Register::new(name, RegisterClass::Vector, bits, f(n));

    let mut registers: Vec<_> = R_NAMES.into_iter().enumerate().map(integer).collect();
    registers.extend(F_NAMES.into_iter().enumerate().map(float));
    registers.extend(
        (0..8).map(|n| Register::new(format!("fcc{n}"), RegisterClass::Flags, 1, fcc(n)).go(format!("FCC{n}"))),
    );
    let fcsr = Register::computed("fcsr0", RegisterClass::Control, 32, status::SLOTS, status::fcsr, status::set_fcsr);
    registers.push(fcsr.alias("fcsr").go("FCSR0").fields(status::FIELDS));
    if lsx {
        registers.extend((0..32).map(|n| view_if(lasx, vector(format!("vr{n}"), 128, n).go(format!("V{n}")))));
    }
    if lasx {
        registers.extend((0..32).map(|n| vector(format!("xr{n}"), 256, n).go(format!("X{n}"))));
    }
    registers
}
