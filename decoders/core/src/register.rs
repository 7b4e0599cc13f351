//! The description of a register, from which debuggers, traces and the fuzzer work.

use crate::{Reg, Regs};

/// What a register is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterClass {
    ProgramCounter,
    /// General and special integer registers, which can hold any value.
    Integer,
    Float,
    Vector,
    /// Condition codes and integer flags.
    Flags,
    /// Floating-point and vector modes and status.
    Control,
    /// What only the kernel sets for a program, such as a thread pointer.
    System,
}

#[derive(Clone, Debug)]
enum Storage {
    Pc,
    Slots(Reg),
    /// One slot, which holds the value sign-extended.
    SignExtended(Reg),
    Computed {
        get: fn(&Regs) -> u64,
        set: fn(&mut Regs, u64),
        slots: Vec<Reg>,
    },
}

/// A register as the manual shows it.
#[derive(Clone, Debug)]
pub struct Register {
    /// The name that disassembly uses, in lower case and without a sigil.
    pub name: String,
    pub aliases: Vec<String>,
    /// The name in Go's assembler.
    pub go_name: Option<String>,
    pub class: RegisterClass,
    pub bits: usize,
    pub dwarf: Option<u16>,
    /// Named runs of bits: the name, the lowest bit and the width.
    pub fields: &'static [(&'static str, u8, u8)],
    /// Whether it only shows a part of other registers. Those that are not views are the whole state, once.
    pub is_view: bool,
    storage: Storage,
}

impl Register {
    fn with_storage(name: String, class: RegisterClass, bits: usize, storage: Storage) -> Self {
        Self {
            name,
            aliases: Vec::new(),
            go_name: None,
            class,
            bits,
            dwarf: None,
            fields: &[],
            is_view: false,
            storage,
        }
    }

    pub(crate) fn pc(bits: usize) -> Self {
        Self::with_storage("pc".into(), RegisterClass::ProgramCounter, bits, Storage::Pc).go("PC")
    }

    /// A register in the low `bits` of the slots from `first` on. Setting it leaves the other bytes alone.
    pub fn new(name: impl Into<String>, class: RegisterClass, bits: usize, first: Reg) -> Self {
        Self::with_storage(name.into(), class, bits, Storage::Slots(first))
    }

    /// A register of `bits` whose slot holds it sign-extended.
    pub fn sign_extended(name: impl Into<String>, class: RegisterClass, bits: usize, slot: Reg) -> Self {
        Self::with_storage(name.into(), class, bits, Storage::SignExtended(slot))
    }

    /// A register of up to 64 bits that is worked out from `slots`. `set` drops the bits that cannot be written.
    pub fn computed(
        name: impl Into<String>,
        class: RegisterClass,
        bits: usize,
        slots: &[Reg],
        get: fn(&Regs) -> u64,
        set: fn(&mut Regs, u64),
    ) -> Self {
        Self::with_storage(name.into(), class, bits, Storage::Computed { get, set, slots: slots.to_vec() })
    }

    pub fn alias(mut self, name: impl Into<String>) -> Self {
        self.aliases.push(name.into());
        self
    }

    pub fn go(self, name: impl Into<String>) -> Self {
        Self { go_name: Some(name.into()), ..self }
    }

    pub fn dwarf(self, number: usize) -> Self {
        Self { dwarf: Some(number as u16), ..self }
    }

    pub fn fields(self, fields: &'static [(&'static str, u8, u8)]) -> Self {
        Self { fields, ..self }
    }

    pub fn view(self) -> Self {
        Self { is_view: true, ..self }
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.bits.div_ceil(8)
    }

    /// Whether it always reads as zero.
    pub fn is_zero(&self) -> bool {
        matches!(self.storage, Storage::Slots(Reg::ZERO) | Storage::SignExtended(Reg::ZERO))
    }

    /// Whether it is worked out from its slots, rather than held in them.
    pub fn is_computed(&self) -> bool {
        matches!(self.storage, Storage::Computed { .. })
    }

    /// The slots that it depends on; for one that is held in them, the least significant first.
    pub fn slots(&self) -> Vec<Reg> {
        match &self.storage {
            Storage::Pc => Vec::new(),
            Storage::Slots(first) | Storage::SignExtended(first) => {
                (0..self.bits.div_ceil(64)).map(|index| first.plus(index)).collect()
            }
            Storage::Computed { slots, .. } => slots.clone(),
        }
    }

    /// Its low 64 bits, zero-extended.
    pub fn get(&self, regs: &Regs) -> u64 {
        let value = match self.storage {
            Storage::Pc => regs.pc,
            Storage::Slots(slot) | Storage::SignExtended(slot) => regs[slot],
            Storage::Computed { get, .. } => get(regs),
        };
        value & self.low_mask()
    }

    /// Sets its low 64 bits.
    pub fn set(&self, regs: &mut Regs, value: u64) {
        let value = value & self.low_mask();
        match self.storage {
            _ if self.is_zero() => {}
            Storage::Pc => regs.pc = value,
            Storage::Slots(slot) => regs[slot] = regs[slot] & !self.low_mask() | value,
            Storage::SignExtended(slot) => regs[slot] = crate::sign_extend(value, self.bits as u32) as u64,
            Storage::Computed { set, .. } => set(regs, value),
        }
    }

    fn low_mask(&self) -> u64 {
        u64::MAX >> 64usize.saturating_sub(self.bits)
    }

    /// Copies its [`size`](Self::size) bytes out, the least significant first.
    pub fn read(&self, regs: &Regs, bytes: &mut [u8]) {
        match self.storage {
            Storage::Slots(first) if self.bits > 64 => bytes.copy_from_slice(regs.bytes(first, self.size())),
            _ => bytes.copy_from_slice(&self.get(regs).to_le_bytes()[..self.size()]),
        }
    }

    /// Sets its [`size`](Self::size) bytes, the least significant first.
    pub fn write(&self, regs: &mut Regs, bytes: &[u8]) {
        match self.storage {
            Storage::Slots(first) if self.bits > 64 => regs.bytes_mut(first, self.size()).copy_from_slice(bytes),
            _ => self.set(regs, crate::Endian::Little.read(bytes)),
        }
    }
}
