//! Junk in the registers that a function may not rely on, and a watch on those that it must keep.

use isasim_core::{NarrowIntegers, Reg, Register, RegisterClass, Regs, SlotSet};
use isasim_engine::Machine;

use crate::call::Callee;
use crate::convention::Location;
use crate::{Convention, Type};

/// Junk in the bits of `mask` of one slot.
#[derive(Clone, Copy)]
pub(super) struct Junk {
    pub register: &'static Register,
    slot: Reg,
    mask: u64,
    bits: u64,
}

impl Junk {
    pub fn apply(&self, regs: &mut Regs) {
        regs[self.slot] = regs[self.slot] & !self.mask | self.bits & self.mask;
    }

    /// The REPL command that puts it there, unless the register is a vector.
    pub fn command(&self) -> Option<String> {
        let (name, bits) =
            (&self.register.name, self.bits & self.mask & u64::MAX >> 64usize.saturating_sub(self.register.bits));
        let argument = if self.is_partial() { format!("${name} & {:#x} | ", !self.mask) } else { String::new() };
        (self.register.bits <= 64).then(|| format!("set ${name} = {argument}{bits:#x}"))
    }

    /// Whether it lies above a narrow argument.
    pub fn is_partial(&self) -> bool {
        self.mask & 1 == 0
    }
}

/// The junk for a function that `machine` is about to enter. `parameters` are the types of its scalars.
pub(super) fn junk(machine: &Machine, callee: &Callee, parameters: &[Type]) -> Vec<Junk> {
    let (cpu, mut random) = (machine.cpu(), fastrand::Rng::with_seed(0));
    let (abi, port, is_c) = (cpu.abi(), cpu.port(), callee.convention == Convention::C);
    let mut needed = [Some(abi.stack_pointer), abi.link, abi.c.entry_address].into_iter().flatten().collect::<Vec<_>>();
    if !is_c && (callee.convention == Convention::Go || abi.link.is_some()) {
        needed.extend(abi.go.zeroed);
    }
    needed.extend([Some(abi.go.g), abi.go.static_base, abi.frame_pointer].into_iter().flatten().filter(|_| !is_c));
    // Nothing can depend on one of these that nobody has set.
    let is_set = |name: &&str| cpu.register(name).is_some_and(|register| register.get(&machine.regs) != 0);
    needed.extend([Some(abi.thread_pointer), abi.c.global_pointer].into_iter().flatten().filter(is_set));

    let mut junk = Vec::new();
    for (location, ty) in callee.layout.arguments.iter().zip(parameters) {
        match *location {
            Location::Integer(name) | Location::Float(name) => needed.push(name),
            Location::Pair(names) => needed.extend(names),
            Location::Stack { .. } => {}
        }
        let defined = match abi.c.narrow {
            _ if !is_c => ty.size(port),
            NarrowIntegers::Unspecified => ty.size(port),
            NarrowIntegers::Extended32 => ty.size(port).max(4),
            NarrowIntegers::Extended | NarrowIntegers::SignExtended32 => 8,
        };
        if let (Location::Integer(name), ..8) = (location, defined)
            && let Some(register) = cpu.register(name).filter(|register| register.bits == 64)
        {
            let mask = u64::MAX << (8 * defined);
            junk.push(Junk { register, slot: register.slots()[0], mask, bits: random.u64(..) | mask ^ mask << 1 });
        }
    }
    let mut kept = SlotSet::default();
    needed.iter().filter_map(|name| cpu.register(name)).flat_map(Register::slots).for_each(|slot| kept.insert(slot));

    let mut scratch = machine.regs.clone();
    for register in cpu.registers().iter().filter(|register| !register.is_view && !register.is_computed()) {
        if matches!(register.class, RegisterClass::Integer | RegisterClass::Float | RegisterClass::Vector) {
            let bytes: Vec<_> = (0..register.size()).map(|_| random.u8(..)).collect();
            register.write(&mut scratch, &bytes);
            let free = register.slots().into_iter().filter(|slot| !kept.contains(*slot) && !register.is_zero());
            junk.extend(free.map(|slot| Junk { register, slot, mask: u64::MAX, bits: scratch[slot] }));
        }
    }
    junk
}

/// Some bits of a register that a function must leave as it found them.
#[derive(Clone, Copy)]
pub(super) struct Kept {
    pub register: &'static Register,
    /// The name of the bits, if they are not all.
    pub field: Option<&'static str>,
    mask: u128,
}

impl Kept {
    pub fn value(&self, regs: &Regs) -> u128 {
        if self.register.bits != 128 {
            return u128::from(self.register.get(regs)) & self.mask;
        }
        let mut bytes = [0; 16];
        self.register.read(regs, &mut bytes);
        u128::from_le_bytes(bytes)
    }
}

/// What a function must keep, beside the stack pointer: the ABI's registers, and the modes that all code assumes.
pub(super) fn kept(machine: &Machine, convention: Convention) -> Vec<Kept> {
    // The direction of string instructions, and each manual's name for the rounding mode.
    const MODES: [&str; 7] = ["df", "rc", "rm", "rn", "frm", "rmode", "brm"];
    let cpu = machine.cpu();
    let registers = convention.preserved(cpu).into_iter().filter_map(|name| cpu.register(name));
    let mut kept: Vec<Kept> = Vec::new();
    for register in registers {
        if !kept.iter().any(|other| other.register.name == register.name) {
            kept.push(Kept { register, field: None, mask: u128::MAX });
        }
    }
    for register in cpu.registers().iter().filter(|register| !register.is_view) {
        let modes =
            register.fields.iter().filter(|(name, ..)| MODES.iter().any(|mode| mode.eq_ignore_ascii_case(name)));
        kept.extend(modes.map(|&(name, low, width)| Kept {
            register,
            field: Some(name),
            mask: ((1 << width) - 1) << low,
        }));
    }
    kept
}
