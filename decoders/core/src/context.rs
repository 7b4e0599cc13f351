//! How a helper reaches registers and memory.

use isasim_float::{Env, Flags};
use isasim_lanes::V128;

use crate::fpu;
use crate::{Access, Cpu, Mem, MemoryFault, Reg, Regs, SlotSet, Trap, Val, Vector, sign_extend};

/// Something that the manual says of an execution, beyond its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remark {
    /// These bits of a slot may hold anything on real hardware.
    UndefinedSlot { slot: Reg, mask: u64 },
    /// These bits of a register that is worked out from other slots, such as lazy flags, may hold anything.
    UndefinedBits { register: &'static str, mask: u64 },
    /// The manual does not say what the instruction does here at all.
    Unpredictable(&'static str),
}

/// The world outside the registers. An access that faults changes nothing.
pub trait Bus {
    fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryFault>;
    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryFault>;
    /// Reads for the simulator's own bookkeeping, which is no access of the guest's.
    fn peek(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryFault> {
        self.read(address, bytes)
    }
    /// Reads instruction bytes.
    fn fetch(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryFault>;
    /// Faults as an access would, without making one.
    fn probe(&mut self, address: u64, len: u64, access: Access) -> Result<(), MemoryFault>;
    /// Reads the whole source, then writes the whole destination.
    fn copy(&mut self, to: u64, from: u64, len: u64) -> Result<(), MemoryFault>;
    fn fill(&mut self, address: u64, len: u64, byte: u8) -> Result<(), MemoryFault>;
    /// How many instructions came before this one.
    fn instructions(&self) -> u64;
    fn remark(&mut self, _remark: Remark) {}
}

/// The state that one instruction works on.
///
/// A helper keeps faults precise itself: it writes registers after its last access, and probes before the first of
/// several stores. It never changes the program counter; it leaves a target in a slot for the instruction's jump.
pub struct Context<'a> {
    cpu: Cpu,
    regs: &'a mut Regs,
    bus: &'a mut dyn Bus,
    written: Option<&'a mut SlotSet>,
}

impl<'a> Context<'a> {
    /// Each slot that is written is added to `written`.
    #[inline]
    pub fn new(cpu: Cpu, regs: &'a mut Regs, bus: &'a mut dyn Bus, written: Option<&'a mut SlotSet>) -> Self {
        Self { cpu, regs, bus, written }
    }

    #[inline]
    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    #[inline]
    pub fn regs(&self) -> &Regs {
        self.regs
    }

    /// The registers, for a function that changes only the `changed` slots.
    #[inline]
    pub fn regs_mut(&mut self, changed: &[Reg]) -> &mut Regs {
        changed.iter().for_each(|&reg| self.mark(reg, 1));
        self.regs
    }

    #[inline]
    pub fn bus(&mut self) -> &mut dyn Bus {
        self.bus
    }

    #[inline]
    fn mark(&mut self, first: Reg, count: usize) {
        if let Some(written) = &mut self.written {
            (0..count).for_each(|index| written.insert(first.plus(index)));
        }
    }

    #[inline]
    pub fn get(&self, val: impl Into<Val>) -> u64 {
        self.regs.value(val.into())
    }

    #[inline]
    pub fn set(&mut self, reg: Reg, value: u64) {
        if reg != Reg::ZERO {
            self.mark(reg, 1);
            self.regs[reg] = value;
        }
    }

    #[inline]
    pub fn vector(&self, vector: Vector) -> V128 {
        self.regs.vector(vector)
    }

    #[inline]
    pub fn set_vector(&mut self, vector: Vector, value: V128) {
        self.mark(vector.low(), 2);
        self.regs.set_vector(vector, value);
    }

    /// As [`Regs::bytes_mut`].
    #[inline]
    pub fn bytes_mut(&mut self, first: Reg, len: usize) -> &mut [u8] {
        self.mark(first, len.div_ceil(8));
        self.regs.bytes_mut(first, len)
    }

    pub fn load(&mut self, mem: Mem, address: u64) -> Result<u64, MemoryFault> {
        if mem.aligned {
            MemoryFault::check_alignment(address, mem.size.into(), Access::Read)?;
        }
        let bytes = &mut [0; 8][..mem.size.into()];
        self.bus.read(address, bytes)?;
        let value = self.cpu.endian_of(mem).read(bytes);
        Ok(if mem.signed { sign_extend(value, mem.bits()) as u64 } else { value })
    }

    pub fn store(&mut self, mem: Mem, address: u64, value: u64) -> Result<(), MemoryFault> {
        if mem.aligned {
            MemoryFault::check_alignment(address, mem.size.into(), Access::Write)?;
        }
        let bytes = &mut [0; 8][..mem.size.into()];
        self.cpu.endian_of(mem).write(bytes, value);
        self.bus.write(address, bytes)
    }

    /// What a cycle or time counter reads: one tick, or nanosecond, for each instruction.
    pub fn ticks(&self) -> u64 {
        self.bus.instructions()
    }

    /// Runs `operations` in the current floating-point modes, as one operation whose flags are then raised.
    pub fn float<T>(&mut self, operations: impl FnOnce(&mut Env) -> T) -> Result<T, Trap> {
        let mut env = self.float_env();
        let result = operations(&mut env);
        self.raise(env.flags).map(|()| result)
    }

    /// The current floating-point modes, with no flags.
    pub fn float_env(&self) -> Env {
        self.regs.float_control().env(self.cpu.isa().float.policy)
    }

    /// Makes `flags` those of the last operation, then traps if one is enabled, and else adds them to the sticky ones.
    pub fn raise(&mut self, flags: Flags) -> Result<(), Trap> {
        self.mark(Reg::FLOAT_CONTROL, 1);
        fpu::raise(&self.cpu.isa().float, self.regs, flags)
    }

    /// Says that the manual leaves these bits of a slot undefined after this instruction.
    pub fn undefined(&mut self, slot: Reg, mask: u64) {
        self.bus.remark(Remark::UndefinedSlot { slot, mask });
    }

    /// Says the same of a register that is worked out from other slots.
    pub fn undefined_bits(&mut self, register: &'static str, mask: u64) {
        self.bus.remark(Remark::UndefinedBits { register, mask });
    }

    /// Says that the manual does not define this execution at all.
    pub fn unpredictable(&mut self, why: &'static str) {
        self.bus.remark(Remark::Unpredictable(why));
    }
}
