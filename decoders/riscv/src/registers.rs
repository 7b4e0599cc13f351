//! Where the registers live, and what they are called.

use isasim_core::{Cpu, Reg, Register, RegisterClass, Regs};

use crate::{csr, features};

pub const X_NAMES: [&str; 32] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "s2",
    "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
];

pub const F_NAMES: [&str; 32] = [
    "ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7", "fs0", "fs1", "fa0", "fa1", "fa2", "fa3", "fa4", "fa5",
    "fa6", "fa7", "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11",
];

pub const fn x(number: usize) -> Reg {
    if number == 0 { Reg::ZERO } else { Reg::new(number) }
}

pub const fn f(number: usize) -> Reg {
    Reg::new(32 + number)
}

pub const RA: Reg = x(1);
pub const SP: Reg = x(2);
/// The rounding mode as it was written, which may be a reserved one.
pub const FRM: Reg = Reg::new(64);
pub const VL: Reg = Reg::new(65);
pub const VTYPE: Reg = Reg::new(66);
pub const VSTART: Reg = Reg::new(67);
pub const VCSR: Reg = Reg::new(68);
/// The vector registers follow from here with no gaps, so a group's elements are adjacent.
pub const VECTORS: Reg = Reg::new(72);

const FCSR_FIELDS: &[(&str, u8, u8)] =
    &[("frm", 5, 3), ("NV", 4, 1), ("DZ", 3, 1), ("OF", 2, 1), ("UF", 1, 1), ("NX", 0, 1)];

pub fn describe(cpu: Cpu) -> Vec<Register> {
    let integer = |(n, name): (usize, &str)| {
        let register = Register::new(name, RegisterClass::Integer, 64, x(n));
        let register = register.alias(format!("x{n}")).go(format!("X{n}")).dwarf(n);
        match n {
            8 => register.alias("fp"),
            27 => register.alias("g"),
            _ => register,
        }
    };
    let float = |(n, name): (usize, &str)| {
        Register::new(name, RegisterClass::Float, 64, f(n)).alias(format!("f{n}")).go(format!("F{n}")).dwarf(32 + n)
    };
    let mut registers: Vec<_> = X_NAMES.into_iter().enumerate().map(integer).collect();
    if cpu.supports(features::F) {
        registers.extend(F_NAMES.into_iter().enumerate().map(float));
        let fcsr = Register::computed("fcsr", RegisterClass::Control, 32, csr::FCSR_SLOTS, csr::fcsr, csr::set_fcsr);
        registers.push(fcsr.fields(FCSR_FIELDS));
    }
    if cpu.supports(features::V) {
        registers.extend(vector_registers(features::vlenb(cpu)));
    }
    registers
}

fn vector_registers(vlenb: usize) -> impl Iterator<Item = Register> {
    use RegisterClass::{Control, System, Vector};
    const VTYPE_FIELDS: &[(&str, u8, u8)] =
        &[("vill", 63, 1), ("vma", 7, 1), ("vta", 6, 1), ("vsew", 3, 3), ("vlmul", 0, 3)];
    let vector = move |n: usize| {
        Register::new(format!("v{n}"), Vector, 8 * vlenb, VECTORS.plus(n * vlenb / 8)).go(format!("V{n}")).dwarf(96 + n)
    };
    let length: fn(&Regs) -> u64 = match vlenb {
        16 => |_| 16,
        32 => |_| 32,
        64 => |_| 64,
        _ => |_| 128,
    };
    (0..32).map(vector).chain([
        Register::new("vl", Control, 64, VL),
        Register::new("vtype", Control, 64, VTYPE).fields(VTYPE_FIELDS),
        Register::new("vstart", Control, 64, VSTART),
        Register::computed("vcsr", Control, 64, &[VCSR], |regs| regs[VCSR], |regs, value| regs[VCSR] = value & 7)
            .fields(&[("vxrm", 1, 2), ("vxsat", 0, 1)]),
        // DWARF numbers a CSR from 4096.
        Register::computed("vlenb", System, 64, &[], length, |_, _| {}).dwarf(4096 + 0xc22).view(),
    ])
}
