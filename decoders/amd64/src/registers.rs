//! Where the registers live, and what they are called.

use isasim_core::{Cpu, Reg, Register, RegisterClass, Vector};

use crate::{features, flags, mxcsr, x87};

/// A general register, by its number in an encoding.
pub const fn gpr(number: usize) -> Reg {
    Reg::new(number)
}

pub const RAX: Reg = gpr(0);
pub const RCX: Reg = gpr(1);
pub const RDX: Reg = gpr(2);
pub const RBX: Reg = gpr(3);
pub const RSP: Reg = gpr(4);
pub const RBP: Reg = gpr(5);
pub const RSI: Reg = gpr(6);
pub const RDI: Reg = gpr(7);
pub const R11: Reg = gpr(11);

/// The first of the five slots of RFLAGS.
pub const FLAGS: Reg = Reg::new(16);
pub const FS_BASE: Reg = Reg::new(21);
pub const GS_BASE: Reg = Reg::new(22);
/// MXCSR without its flags, which the core keeps.
pub const MXCSR_MODES: Reg = Reg::new(23);
pub const X87_CONTROL: Reg = Reg::new(24);
pub const X87_STATUS: Reg = Reg::new(25);
/// A bit for each physical register that is not empty, as FXSAVE stores it.
pub const X87_TAGS: Reg = Reg::new(26);
/// Never written.
pub const ZEROS: Vector = Vector::at(Reg::new(28));

/// An XMM register. The rest of its YMM register is the [next](Vector::next) vector.
pub const fn xmm(number: usize) -> Vector {
    Vector::at(Reg::new(32 + 4 * number))
}

/// A register of the x87's stack, counted from the top.
pub const fn st(number: usize) -> Vector {
    Vector::at(Reg::new(96 + 2 * number))
}

/// The names of the low 16 bits of the first eight general registers, with their DWARF numbers.
const LEGACY: [(&str, usize); 8] =
    [("ax", 0), ("cx", 2), ("dx", 1), ("bx", 3), ("sp", 7), ("bp", 6), ("si", 4), ("di", 5)];

fn general(number: usize) -> Register {
    let named = |name| Register::new(name, RegisterClass::Integer, 64, gpr(number));
    match LEGACY.get(number) {
        Some(&(name, dwarf)) => named(format!("r{name}")).go(name.to_uppercase()).dwarf(dwarf),
        None if number == 14 => named("r14".into()).go("R14").alias("g").dwarf(14),
        None => named(format!("r{number}")).go(format!("R{number}")).dwarf(number),
    }
}

/// The low 32 and 8 bits. The names of the low 16 are Go's for the whole register.
fn general_views(number: usize) -> [Register; 2] {
    let (long, byte) = match LEGACY.get(number) {
        Some((name, _)) => (format!("e{name}"), format!("{}l", name.trim_end_matches('x'))),
        None => (format!("r{number}d"), format!("r{number}b")),
    };
    [(long, 32), (byte, 8)].map(|(name, bits)| Register::new(name, RegisterClass::Integer, bits, gpr(number)).view())
}

pub fn describe(cpu: Cpu) -> Vec<Register> {
    use RegisterClass::{Control, Flags, Float, System};
    let mut registers: Vec<_> = (0..16).map(general).collect();
    let rflags = Register::computed("rflags", Flags, 64, &flags::SLOTS, flags::rflags, flags::set_rflags);
    registers.extend([
        rflags.alias("eflags").dwarf(49).fields(flags::FIELDS),
        Register::new("fs_base", System, 64, FS_BASE).dwarf(58),
        Register::new("gs_base", System, 64, GS_BASE).dwarf(59),
    ]);
    let vector = |name: String, bits, n| Register::new(name, RegisterClass::Vector, bits, xmm(n).low());
    let narrow = (0..16).map(|n| vector(format!("xmm{n}"), 128, n).go(format!("X{n}")).dwarf(17 + n));
    if cpu.supports(features::AVX) {
        registers.extend((0..16).map(|n| vector(format!("ymm{n}"), 256, n).go(format!("Y{n}"))));
        registers.extend(narrow.map(Register::view));
    } else {
        registers.extend(narrow);
    }
    registers.push(
        Register::computed("mxcsr", Control, 32, &mxcsr::SLOTS, mxcsr::get, mxcsr::set).dwarf(64).fields(mxcsr::FIELDS),
    );
    registers.extend(
        (0..8).map(|n| Register::new(format!("st{n}"), Float, 80, st(n).low()).go(format!("F{n}")).dwarf(33 + n)),
    );
    let control = Register::computed("fctrl", Control, 16, &[X87_CONTROL], |regs| regs[X87_CONTROL], x87::set_control);
    let status = Register::computed("fstat", Control, 16, &[X87_STATUS], x87::status, x87::set_status);
    registers.extend([
        control.alias("fcw").dwarf(65).fields(x87::CONTROL_FIELDS),
        status.alias("fsw").dwarf(66).fields(x87::STATUS_FIELDS),
        Register::new("ftw", Control, 8, X87_TAGS),
        Register::computed("rip", RegisterClass::Integer, 64, &[], |regs| regs.pc, |regs, pc| regs.pc = pc)
            .dwarf(16)
            .view(),
    ]);
    registers.extend((0..16).flat_map(general_views));
    registers
}
