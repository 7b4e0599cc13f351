//! Where the registers live, and what they are called.

use isasim_core::{Cpu, Reg, Register, RegisterClass, Regs, Vector};

use crate::cc;
use crate::features::VX;
use crate::float::control;

pub const fn r(number: usize) -> Reg {
    Reg::new(number)
}

pub const fn v(number: usize) -> Vector {
    Vector::at(Reg::new(16 + 2 * number))
}

/// A floating-point register is the left half of a vector register.
pub const fn f(number: usize) -> Reg {
    v(number).high()
}

pub const fn access(number: usize) -> Reg {
    Reg::new(80 + number)
}

/// The condition code, as [`cc`] holds it.
pub const CC: Reg = Reg::new(96);
pub const PROGRAM_MASK: Reg = Reg::new(97);
/// The FPC without the five IEEE flags, which the core keeps.
pub const FPC: Reg = Reg::new(98);
/// The interruption code of the last SUPERVISOR CALL.
pub const SVC_CODE: Reg = Reg::new(99);

/// The PSW mask of a Linux process: translation and interruptions on, the problem state, 64-bit addresses.
const PROCESS_PSW_MASK: u64 = 0x0705_0001_8000_0000;

pub fn psw_mask(regs: &Regs) -> u64 {
    PROCESS_PSW_MASK | cc::get(regs) << 44 | regs[PROGRAM_MASK] << 40
}

fn set_psw_mask(regs: &mut Regs, mask: u64) {
    cc::put(regs, mask >> 44);
    regs[PROGRAM_MASK] = mask >> 40 & 15;
}

fn thread_pointer(regs: &Regs) -> u64 {
    regs[access(0)] << 32 | regs[access(1)]
}

fn set_thread_pointer(regs: &mut Regs, value: u64) {
    (regs[access(0)], regs[access(1)]) = (value >> 32, value & 0xffff_ffff);
}

/// DWARF numbers each eight registers in the order 0, 2, 4, 6, 1, 3, 5, 7.
fn float_dwarf(n: usize) -> usize {
    (if n < 16 { 16 } else { 68 }) + (n & 8) + (n & 1) * 4 + (n & 7) / 2
}

pub fn describe(cpu: Cpu) -> Vec<Register> {
    use RegisterClass::{Control, Flags, Float, Integer, System};
    let general = |n| {
        let register = Register::new(format!("r{n}"), Integer, 64, r(n)).go(format!("R{n}")).dwarf(n);
        match n {
            13 => register.alias("g"),
            14 => register.alias("lr"),
            15 => register.alias("sp"),
            _ => register,
        }
    };
    let float = |n| {
        let register = Register::new(format!("f{n}"), Float, 64, f(n)).go(format!("F{n}")).dwarf(float_dwarf(n));
        if cpu.supports(VX) { register.view() } else { register }
    };
    let vector = |n| {
        let register = Register::new(format!("v{n}"), RegisterClass::Vector, 128, v(n).low()).go(format!("V{n}"));
        if n < 16 { register } else { register.dwarf(float_dwarf(n)) }
    };
    let access_register = |n| {
        Register::new(format!("a{n}"), Integer, 32, access(n))
            .alias(format!("acr{n}"))
            .go(format!("AR{n}"))
            .dwarf(48 + n)
    };
    let mut registers: Vec<_> = (0..16).map(general).chain((0..16).map(float)).collect();
    if cpu.supports(VX) {
        registers.extend((0..32).map(vector));
    }
    registers.extend((0..16).map(access_register));
    registers.extend([
        Register::computed("cc", Flags, 2, &[CC], cc::get, cc::put),
        Register::new("pm", Control, 4, PROGRAM_MASK),
        Register::computed("fpc", Control, 32, control::SLOTS, control::fpc, control::set_fpc).fields(control::FIELDS),
        Register::new("svc", System, 8, SVC_CODE),
        Register::computed("pswm", System, 64, &[CC, PROGRAM_MASK], psw_mask, set_psw_mask).dwarf(64).view(),
        Register::computed("tp", System, 64, &[access(0), access(1)], thread_pointer, set_thread_pointer).view(),
    ]);
    registers
}
