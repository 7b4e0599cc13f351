//! General registers, memory and immediates as operands.

use iced_x86::{Instruction, OpKind, Register};
use isasim_core::{BinOp, Builder, Mem, Reg, Val, Width, sign_extend};

use crate::registers::{FS_BASE, GS_BASE, gpr};

/// An operand size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
}

impl Size {
    pub const ALL: [Self; 4] = [Self::Byte, Self::Word, Self::Dword, Self::Qword];

    pub fn of_bytes(bytes: usize) -> Self {
        Self::ALL[bytes.trailing_zeros() as usize]
    }

    /// The size of a register or memory operand.
    pub fn of(i: &Instruction, operand: u32) -> Self {
        Self::of_bytes(bytes(i, operand))
    }

    pub const fn bytes(self) -> usize {
        1 << self as usize
    }

    pub const fn bits(self) -> u32 {
        8 << self as u32
    }

    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub const fn signed(self, value: u64) -> i64 {
        sign_extend(value, self.bits())
    }

    pub const fn mem(self) -> Mem {
        Mem::unsigned(self.bytes())
    }

    /// The width of micro-op whose result is ready to be [written](Place::write).
    pub fn width(self) -> Width {
        if self == Self::Dword { Width::U32 } else { Width::W64 }
    }

    /// Whether micro-ops lack this width.
    pub fn is_short(self) -> bool {
        self < Self::Dword
    }
}

/// How many bytes a register or memory operand has.
pub fn bytes(i: &Instruction, operand: u32) -> usize {
    if i.op_kind(operand) == OpKind::Register { i.op_register(operand).size() } else { i.memory_size().size() }
}

pub fn is_memory(i: &Instruction, operand: u32) -> bool {
    i.op_kind(operand) == OpKind::Memory
}

/// Whether two operands are one register.
pub fn same_register(i: &Instruction, first: u32, second: u32) -> bool {
    [first, second].iter().all(|&n| i.op_kind(n) == OpKind::Register) && i.op_register(first) == i.op_register(second)
}

/// The slot that holds a general register of any size.
pub fn slot(register: Register) -> Reg {
    gpr(register.full_register().number())
}

/// The base of the memory operand's segment. Only FS and GS have one.
pub fn segment_base(i: &Instruction) -> Val {
    match i.memory_segment() {
        Register::FS => FS_BASE.into(),
        Register::GS => GS_BASE.into(),
        _ => Val::Imm(0),
    }
}

/// `base + offset`
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Val,
    pub offset: i64,
}

impl Address {
    /// The memory operand's address within its segment, plus `extra`. A vector index is left out.
    pub fn effective(b: &mut Builder, i: &Instruction, extra: Val) -> Self {
        let (base, index) = (i.memory_base(), i.memory_index());
        // iced has added the instruction pointer to the displacement.
        let mut sum = if base.is_gpr() { slot(base).into() } else { Val::Imm(0) };
        if index == Register::AL {
            let index = b.extract(slot(index), 0, 8);
            sum = b.add(sum, index);
        } else if index.is_gpr() {
            sum = b.add_scaled(sum, slot(index), i.memory_index_scale().trailing_zeros());
        }
        if extra != Val::Imm(0) {
            sum = b.add(sum, extra);
        }
        let offset = i.memory_displacement64() as i64;
        if has_short_address(i) {
            return Self { base: b.binary(BinOp::Add, Width::U32, sum, offset), offset: 0 };
        }
        Self { base: sum, offset }
    }

    /// The memory operand's linear address, with `extra` added within the segment.
    pub fn displaced(b: &mut Builder, i: &Instruction, extra: Val) -> Self {
        let address = Self::effective(b, i, extra);
        match segment_base(i) {
            Val::Imm(_) => address,
            segment => Self { base: b.add(address.base, segment), ..address },
        }
    }

    /// The memory operand's linear address.
    pub fn of(b: &mut Builder, i: &Instruction) -> Self {
        Self::displaced(b, i, Val::Imm(0))
    }

    pub fn value(self, b: &mut Builder) -> Val {
        b.add(self.base, self.offset)
    }
}

/// Whether a prefix makes the memory operand's address wrap at 32 bits.
pub fn has_short_address(i: &Instruction) -> bool {
    let base = i.memory_base();
    base.is_gpr32() || base == Register::EIP || i.memory_index().is_gpr32() || i.memory_displ_size() == 4
}

#[derive(Clone, Copy)]
enum Location {
    Register(Reg),
    /// AH, CH, DH or BH.
    HighByte(Reg),
    Memory(Address),
    Immediate(u64),
}

/// An integer operand.
#[derive(Clone, Copy)]
pub struct Place {
    location: Location,
    pub size: Size,
}

impl Place {
    pub fn of(b: &mut Builder, i: &Instruction, operand: u32) -> Self {
        match i.op_kind(operand) {
            OpKind::Register => {
                let register = i.op_register(operand);
                let high = matches!(register, Register::AH | Register::CH | Register::DH | Register::BH);
                let location = if high { Location::HighByte } else { Location::Register };
                Self { location: location(slot(register)), size: Size::of_bytes(register.size()) }
            }
            OpKind::Memory => Self::memory(Address::of(b, i), Size::of(i, operand)),
            kind => {
                let size = match kind {
                    OpKind::Immediate8 => Size::Byte,
                    OpKind::Immediate16 | OpKind::Immediate8to16 => Size::Word,
                    OpKind::Immediate32 | OpKind::Immediate8to32 => Size::Dword,
                    _ => Size::Qword,
                };
                Self { location: Location::Immediate(i.immediate(operand)), size }
            }
        }
    }

    pub fn register(slot: Reg, size: Size) -> Self {
        Self { location: Location::Register(slot), size }
    }

    pub fn high_byte(slot: Reg) -> Self {
        Self { location: Location::HighByte(slot), size: Size::Byte }
    }

    pub fn memory(address: Address, size: Size) -> Self {
        Self { location: Location::Memory(address), size }
    }

    /// The value as arithmetic and flags take it: a short one sign-extended, and a doubleword under anything. It may
    /// be the register itself.
    pub fn read(self, b: &mut Builder) -> Val {
        if self.size.is_short() { self.signed(b) } else { self.low_bits(b) }
    }

    /// The value under anything. It may be the register itself.
    pub fn low_bits(self, b: &mut Builder) -> Val {
        match self.location {
            Location::Register(slot) => slot.into(),
            Location::Immediate(_) => self.signed(b),
            _ => self.unsigned(b),
        }
    }

    pub fn unsigned(self, b: &mut Builder) -> Val {
        match self.location {
            Location::Register(slot) => b.extract(slot, 0, self.size.bits()),
            Location::HighByte(slot) => b.extract(slot, 8, 8),
            Location::Memory(Address { base, offset }) => b.load(self.size.mem(), base, offset),
            Location::Immediate(value) => Val::Imm(value & self.size.mask()),
        }
    }

    pub fn signed(self, b: &mut Builder) -> Val {
        match self.location {
            Location::Register(slot) => b.extract_signed(slot, 0, self.size.bits()),
            Location::HighByte(slot) => b.extract_signed(slot, 8, 8),
            Location::Memory(Address { base, offset }) => b.load(Mem::signed(self.size.bytes()), base, offset),
            Location::Immediate(value) => self.size.signed(value).into(),
        }
    }

    /// Writes a value that, if it is a doubleword, is zero-extended. A short register keeps its other bits.
    pub fn write(self, b: &mut Builder, value: Val) {
        let (slot, value) = match self.location {
            Location::Register(slot) if self.size.is_short() => (slot, b.insert(slot, value, 0, self.size.bits())),
            Location::Register(slot) => (slot, value),
            Location::HighByte(slot) => (slot, b.insert(slot, value, 8, 8)),
            Location::Memory(Address { base, offset }) => return b.store(self.size.mem(), base, offset, value),
            Location::Immediate(_) => unreachable!("no instruction writes to an immediate"),
        };
        b.set(slot, value);
    }

    /// Writes the low bits of any value.
    pub fn write_low_bits(self, b: &mut Builder, value: Val) {
        let extends = matches!((self.location, self.size), (Location::Register(_), Size::Dword));
        let value = if extends { b.extend(Width::U32, value) } else { value };
        self.write(b, value);
    }
}

/// The first two operands.
pub fn pair(b: &mut Builder, i: &Instruction) -> (Place, Place) {
    (Place::of(b, i, 0), Place::of(b, i, 1))
}
