//! Finds the operands that an instruction's fields designate.

use isasim_core::{Builder, Context, Fields, Mem, Reg, Val, Width};

use crate::exceptions::{ODD_PAIR, require, require_aligned};
use crate::registers::r;

pub const I8: Mem = Mem::I8;
pub const I16: Mem = Mem::I16;
pub const I32: Mem = Mem::I32;
pub const U8: Mem = Mem::U8;
pub const U16: Mem = Mem::U16;
pub const U32: Mem = Mem::U32;
pub const U64: Mem = Mem::U64;

pub fn r1(i: Fields) -> Reg {
    r(i.index("r1"))
}

pub fn r2(i: Fields) -> Reg {
    r(i.index("r2"))
}

pub fn r3(i: Fields) -> Reg {
    r(i.index("r3"))
}

/// The even and odd registers of the pair that a field names.
pub fn pair(b: &mut Builder, i: Fields, name: &str) -> (Reg, Reg) {
    let number = i.index(name);
    require(b, number.is_multiple_of(2), ODD_PAIR);
    (r(number & !1), r(number | 1))
}

/// A base or index register, of which number 0 stands for none.
pub fn unless_r0(number: u32) -> Reg {
    if number == 0 { Reg::ZERO } else { r(number as usize) }
}

/// The address of a storage operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub base: Val,
    pub offset: i64,
}

impl Address {
    pub fn at(base: impl Into<Val>) -> Self {
        Self { base: base.into(), offset: 0 }
    }

    /// `D1(B1)`
    pub fn first(i: Fields) -> Self {
        Self { base: unless_r0(i.u("b1")).into(), offset: displacement(i, ["d1", "dl1", "dh1"]) }
    }

    /// `D2(B2)`, `D2(X2,B2)` or `RI2`.
    pub fn second(b: &mut Builder, i: Fields) -> Self {
        let Some(base) = i.get("b2").map(unless_r0) else { return Self::at(i.relative("ri2")) };
        let base = match (base, i.get("x2").map_or(Reg::ZERO, unless_r0)) {
            (only, Reg::ZERO) | (Reg::ZERO, only) => only.into(),
            (base, index) => b.add(base, index),
        };
        Self { base, offset: displacement(i, ["d2", "dl2", "dh2"]) }
    }

    /// `D4(B4)`
    pub fn fourth(i: Fields) -> Self {
        Self { base: unless_r0(i.u("b4")).into(), offset: i.u("d4").into() }
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes as i64, ..self }
    }

    pub fn value(self, b: &mut Builder) -> Val {
        b.add(self.base, self.offset)
    }

    /// Its value in a helper.
    pub fn get(self, cx: &Context<'_>) -> u64 {
        cx.get(self.base).wrapping_add_signed(self.offset)
    }

    /// The same address, which must be on a boundary.
    pub fn aligned(self, b: &mut Builder, boundary: u8) -> Self {
        let address = self.value(b);
        require_aligned(b, address, boundary);
        Self::at(address)
    }

    pub fn load(self, b: &mut Builder, mem: Mem) -> Val {
        b.load(mem, self.base, self.offset)
    }

    pub fn store(self, b: &mut Builder, mem: Mem, value: impl Into<Val>) {
        b.store(mem, self.base, self.offset, value);
    }

    /// Faults as a store of `len` bytes would.
    pub fn probe_store(self, b: &mut Builder, len: usize) {
        b.probe(isasim_core::Access::Write, self.base, self.offset, len);
    }
}

/// An unsigned displacement of 12 bits, or a signed one of 20 in two fields.
pub fn displacement(i: Fields, [short, low, high]: [&str; 3]) -> i64 {
    i.get(short).map_or_else(|| i.s(high) << 12 | i64::from(i.u(low)), i64::from)
}

/// The second operand's address, for an access of that shape. A relative one must be on its boundary.
pub fn storage(b: &mut Builder, i: Fields, mem: Mem) -> Address {
    let address = Address::second(b, i);
    if i.get("b2").is_none() { address.aligned(b, mem.size) } else { address }
}

/// The part of a general register that an instruction works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// Bits 0-63.
    Full,
    /// Bits 32-63.
    Low,
    /// Bits 0-31.
    High,
}

impl Part {
    pub fn width(self) -> Width {
        if self == Self::Full { Width::W64 } else { Width::U32 }
    }

    pub fn mem(self) -> Mem {
        if self == Self::Full { U64 } else { U32 }
    }

    /// A word comes in the low half, under anything.
    pub fn read(self, b: &mut Builder, reg: Reg) -> Val {
        if self == Self::High { b.shr(reg, 32) } else { reg.into() }
    }

    pub fn write(self, b: &mut Builder, reg: Reg, value: impl Into<Val>) {
        let merged = match self {
            Self::Full => value.into(),
            Self::Low => b.insert(reg, value, 0, 32),
            Self::High => b.insert(reg, value, 32, 32),
        };
        b.set(reg, merged);
    }

    /// The same, in a helper.
    pub fn put(self, cx: &mut Context<'_>, reg: Reg, value: u64) {
        const LOW: u64 = 0xffff_ffff;
        let merged = match self {
            Self::Full => value,
            Self::Low => cx.get(reg) & !LOW | value & LOW,
            Self::High => cx.get(reg) & LOW | value << 32,
        };
        cx.set(reg, merged);
    }
}

/// Where a result goes.
#[derive(Clone, Copy)]
pub enum Place {
    Register(Part, Reg),
    Storage(Mem, Address),
}

impl Place {
    pub fn width(self) -> Width {
        match self {
            Self::Register(part, _) => part.width(),
            Self::Storage(U64, _) => Width::W64,
            Self::Storage(..) => Width::U32,
        }
    }

    pub fn write(self, b: &mut Builder, value: Val) {
        match self {
            Self::Register(part, reg) => part.write(b, reg, value),
            Self::Storage(mem, address) => address.store(b, mem, value),
        }
    }
}

/// The low bits of `value` that `shape` covers, extended as it says.
pub fn extended(b: &mut Builder, value: impl Into<Val>, shape: Mem) -> Val {
    if shape.signed { b.extract_signed(value, 0, shape.bits()) } else { b.extract(value, 0, shape.bits()) }
}

/// The second operand, which has that `shape`, extended to the width of `part`. It is a register, an immediate or in
/// storage, whichever the format has.
pub fn second(b: &mut Builder, i: Fields, part: Part, shape: Mem) -> Val {
    if let Some(number) = i.get("r2") {
        let reg = r(number as usize);
        return if shape.size < part.mem().size { extended(b, reg, shape) } else { reg.into() };
    }
    match i.get("i2") {
        Some(immediate) => extended(b, immediate, shape),
        None => storage(b, i, shape).load(b, shape),
    }
}

/// The registers from `first` to `last`, wrapping from 15 to 0.
pub fn register_range(i: Fields) -> impl ExactSizeIterator<Item = usize> {
    let (first, last) = (i.index("r1"), i.index("r3"));
    (0..(last + 16 - first) % 16 + 1).map(move |step| (first + step) % 16)
}
