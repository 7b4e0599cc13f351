//! The register stack, the control and status words, and the response to exceptions.

use iced_x86::{Instruction, Mnemonic};
use isasim_core::float::{Env, Flags, Format, Policy};
use isasim_core::{Builder, Context, Regs, Trap, Val};

use crate::mxcsr::{exception_bits, exceptions, rounding};
use crate::operands::{Address, is_memory};
use crate::registers::{X87_CONTROL, X87_STATUS, X87_TAGS, st};

pub const F80: Format = Format::Extended;
/// The result of an invalid operation.
pub const INDEFINITE: u128 = Policy::X87.default_nan(F80);
pub const INITIAL_CONTROL: u64 = 0x37f;

/// The six flags of the status word, and their masks in the control word.
pub const EXCEPTIONS: u64 = 0x3f;
pub const STACK_FAULT: u64 = 1 << 6;
/// ES and B, which say that an unmasked exception is pending.
const SUMMARY: u64 = 1 << 7 | 1 << 15;
pub const C0: u64 = 1 << 8;
pub const C1: u64 = 1 << 9;
pub const C2: u64 = 1 << 10;
pub const C3: u64 = 1 << 14;
const TOP_SHIFT: u32 = 11;

pub const CONTROL_FIELDS: &[(&str, u8, u8)] =
    &[("RC", 10, 2), ("PC", 8, 2), ("PM", 5, 1), ("UM", 4, 1), ("OM", 3, 1), ("ZM", 2, 1), ("DM", 1, 1), ("IM", 0, 1)];
#[rustfmt::skip]
pub const STATUS_FIELDS: &[(&str, u8, u8)] = &[
    ("C3", 14, 1), ("TOP", 11, 3), ("C2", 10, 1), ("C1", 9, 1), ("C0", 8, 1), ("ES", 7, 1), ("SF", 6, 1),
    ("PE", 5, 1), ("UE", 4, 1), ("OE", 3, 1), ("ZE", 2, 1), ("DE", 1, 1), ("IE", 0, 1),
];

/// A control word with its reserved bits as they read.
pub fn control_word(value: u64) -> u64 {
    value & 0x1f3f | 0x40
}

pub fn status_word(status: u64, control: u64) -> u64 {
    status & !SUMMARY | if status & !control & EXCEPTIONS != 0 { SUMMARY } else { 0 }
}

pub fn set_control(regs: &mut Regs, value: u64) {
    regs[X87_CONTROL] = control_word(value);
}

pub fn status(regs: &Regs) -> u64 {
    status_word(regs[X87_STATUS], regs[X87_CONTROL])
}

pub fn set_status(regs: &mut Regs, value: u64) {
    regs[X87_STATUS] = value & !SUMMARY;
}

pub type Done = Result<(), Trap>;
type Meaning = fn(&mut Unit<'_, '_>) -> Done;

/// An instruction that first reports an unmasked exception which an earlier one left pending.
pub fn numeric(b: &mut Builder, i: &Instruction, meaning: Meaning) {
    b.helper(|cx| match cx.get(X87_STATUS) & !cx.get(X87_CONTROL) & EXCEPTIONS {
        0 => Ok(()),
        pending => Err(Trap::Float(exceptions(pending))),
    });
    control(b, i, meaning);
}

/// An instruction that does not wait.
pub fn control(b: &mut Builder, i: &Instruction, meaning: Meaning) {
    let (i, address) = (*i, if is_memory(i, 0) { Address::of(b, i).value(b) } else { Val::Imm(0) });
    b.helper(move |cx| {
        let mut unit = Unit::open(cx, i, address);
        meaning(&mut unit)?;
        unit.commit();
        Ok(())
    });
}

/// The unit while it runs one instruction. Nothing reaches the registers if that faults.
pub struct Unit<'a, 'b> {
    pub cx: &'a mut Context<'b>,
    pub i: Instruction,
    /// Of the memory operand.
    pub address: u64,
    /// The top first.
    pub stack: [u128; 8],
    pub control: u64,
    pub status: u64,
    /// A bit for each physical register that is in use.
    pub tags: u8,
    /// With the full precision, which only some operations narrow.
    pub env: Env,
    fault: Option<StackFault>,
    /// A bit for each register of the stack that has been written.
    written: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum StackFault {
    Underflow,
    Overflow,
}

impl<'a, 'b> Unit<'a, 'b> {
    fn open(cx: &'a mut Context<'b>, i: Instruction, address: Val) -> Self {
        let control = cx.get(X87_CONTROL);
        let scaled = exceptions(!control) & (Flags::OVERFLOW | Flags::UNDERFLOW);
        Self {
            i,
            address: cx.get(address),
            stack: std::array::from_fn(|n| cx.vector(st(n)).to_u128()),
            control,
            status: cx.get(X87_STATUS),
            tags: cx.get(X87_TAGS) as u8,
            env: Env { rounding: rounding(control >> 10), scaled, ..Env::new(&Policy::X87) },
            fault: None,
            written: 0,
            cx,
        }
    }

    fn commit(self) {
        for (n, value) in self.stack.into_iter().enumerate() {
            if self.written >> n & 1 != 0 || self.cx.vector(st(n)).to_u128() != value {
                self.cx.set_vector(st(n), value.into());
            }
        }
        let words = [(X87_CONTROL, self.control), (X87_STATUS, self.status & !SUMMARY), (X87_TAGS, self.tags.into())];
        for (slot, value) in words {
            if self.cx.get(slot) != value {
                self.cx.set(slot, value);
            }
        }
    }

    pub fn top(&self) -> usize {
        (self.status >> TOP_SHIFT & 7) as usize
    }

    /// Moves the top of the stack, and leaves the physical registers as they are.
    pub fn set_top(&mut self, top: usize) {
        let by = (top + 8 - self.top()) % 8;
        self.stack.rotate_left(by);
        self.written = self.written.rotate_right(by as u32);
        self.status = self.status & !(7 << TOP_SHIFT) | (top as u64 % 8) << TOP_SHIFT;
    }

    pub fn set_status(&mut self, status: u64) {
        self.set_top((status >> TOP_SHIFT & 7) as usize);
        self.status = status;
    }

    /// The bit of `tags` for ST(n).
    pub fn tag(&self, n: usize) -> u8 {
        1 << ((self.top() + n) % 8)
    }

    pub fn is_empty(&self, n: usize) -> bool {
        self.tags & self.tag(n) == 0
    }

    /// The place on the stack of a register operand.
    pub fn number(&self, operand: u32) -> usize {
        self.i.op_register(operand).number()
    }

    /// ST(n) as an operand, which must not be empty.
    pub fn get(&mut self, n: usize) -> u128 {
        if self.is_empty(n) {
            self.fault = Some(StackFault::Underflow);
            return INDEFINITE;
        }
        self.stack[n]
    }

    pub fn set(&mut self, n: usize, value: u128) {
        self.stack[n] = value;
        self.tags |= self.tag(n);
        self.written |= 1 << n;
    }

    /// Says that the instruction will push, and so needs an empty register.
    pub fn expect_room(&mut self) {
        if !self.is_empty(7) {
            self.fault.get_or_insert(StackFault::Overflow);
        }
    }

    pub fn push(&mut self, value: u128) {
        self.set_top(self.top() + 7);
        self.set(0, value);
    }

    /// Pops as many registers as the mnemonic says.
    pub fn pop(&mut self) {
        let count =
            if self.i.mnemonic() == Mnemonic::Ffreep { 1 } else { self.i.fpu_stack_increment_info().increment() };
        for _ in 0..count {
            self.tags &= !self.tag(0);
            self.set_top(self.top() + 1);
        }
    }

    pub fn set_codes(&mut self, mask: u64, codes: u64) {
        self.status = self.status & !mask | codes;
    }

    pub fn has_stack_fault(&self) -> bool {
        self.fault.is_some()
    }

    /// `value`, unless a stack fault has made the result indefinite.
    pub fn unless_faulted(&self, value: u128) -> u128 {
        if self.has_stack_fault() { INDEFINITE } else { value }
    }

    /// Records what the operation raised, and says whether it goes on to deliver a result.
    pub fn settle(&mut self) -> bool {
        let mut flags = if self.has_stack_fault() { Flags::INVALID } else { self.env.flags };
        let stops =
            flags & exceptions(!self.control) & (Flags::INVALID | Flags::DENORMAL_INPUT | Flags::DIVIDE_BY_ZERO);
        if !stops.is_empty() {
            flags = stops;
        }
        let up = flags.contains(Flags::ROUNDED_UP) || self.fault == Some(StackFault::Overflow);
        self.set_codes(C1, if up { C1 } else { 0 });
        self.status |= exception_bits(flags) | if self.has_stack_fault() { STACK_FAULT } else { 0 };
        stops.is_empty()
    }

    /// Ends an operation whose result goes to ST(n).
    pub fn deliver(&mut self, n: usize, value: u128) -> Done {
        if self.settle() {
            self.set(n, self.unless_faulted(value));
            self.pop();
        }
        Ok(())
    }

    /// Ends an operation that replaces ST(0) and then pushes.
    pub fn deliver_pair(&mut self, below: u128, top: u128) -> Done {
        self.expect_room();
        if self.settle() {
            self.set(0, self.unless_faulted(below));
            self.push(self.unless_faulted(top));
        }
        Ok(())
    }

    /// The memory operand, of up to 16 bytes.
    pub fn read(&mut self) -> Result<u128, Trap> {
        let mut bytes = [0; 16];
        self.cx.bus().read(self.address, &mut bytes[..self.i.memory_size().size()])?;
        Ok(u128::from_le_bytes(bytes))
    }

    pub fn write(&mut self, value: u128) -> Done {
        Ok(self.cx.bus().write(self.address, &value.to_le_bytes()[..self.i.memory_size().size()])?)
    }
}
