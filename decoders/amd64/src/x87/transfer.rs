//! Loads, stores and moves of the x87's registers.

use iced_x86::{MemorySize, Mnemonic};
use isasim_core::float::{Env, Flags, Format, Int, Rounding};
use isasim_core::{Access, Trap};

use super::quad::Quad;
use super::unit::{C1, Done, F80, Unit};
use crate::flags::{CF, PF, ZF, rflags};
use crate::mxcsr::exceptions;
use crate::operands::is_memory;

const BCD_DIGITS: u32 = 18;
const BCD_INDEFINITE: u128 = 0xffff_c000 << 48;

/// What a memory operand holds.
enum Type {
    Narrow(Format),
    Extended,
    Integer(Int),
    Decimal,
}

/// A value that is wider than it was in memory, and so may no longer look denormal.
pub struct Operand {
    pub value: u128,
    pub was_denormal: bool,
}

impl Unit<'_, '_> {
    fn memory_type(&self) -> Type {
        match self.i.memory_size() {
            MemorySize::Float32 => Type::Narrow(Format::Single),
            MemorySize::Float64 => Type::Narrow(Format::Double),
            MemorySize::Float80 => Type::Extended,
            MemorySize::Bcd => Type::Decimal,
            integer => Type::Integer(Int { bits: 8 * integer.size() as u8, signed: true }),
        }
    }

    /// The last operand, in memory or on the stack. A NaN still signals if it did.
    pub fn source(&mut self) -> Result<Operand, Trap> {
        if !is_memory(&self.i, 0) {
            return Ok(Operand { value: self.get(self.number(self.i.op_count() - 1)), was_denormal: false });
        }
        let (bits, mut exact) = (self.read()?, Env::new(self.env.policy));
        let value = match self.memory_type() {
            Type::Narrow(format) => {
                let value = exact.convert(format, F80, bits);
                if exact.flags.contains(Flags::INVALID) { value & !F80.quiet_bit() } else { value }
            }
            Type::Extended => bits,
            Type::Integer(int) => exact.from_int(F80, bits, int),
            Type::Decimal => {
                let magnitude = (0..BCD_DIGITS).map(|place| (bits >> (4 * place) & 15) * 10u128.pow(place)).sum();
                exact.from_int(F80, magnitude, Int::U64) | bits & F80.sign_bit()
            }
        };
        Ok(Operand { value, was_denormal: exact.flags.contains(Flags::DENORMAL_INPUT) })
    }

    pub fn load(&mut self) -> Done {
        let Operand { mut value, was_denormal } = self.source()?;
        if is_memory(&self.i, 0) && matches!(self.memory_type(), Type::Narrow(_)) && F80.is_nan(value) {
            value = self.env.pick_nan(F80, &[value]);
        }
        self.env.flags.set(Flags::DENORMAL_INPUT, was_denormal);
        self.deliver_on_top(value)
    }

    /// It is rounded, yet raises nothing.
    pub fn load_constant(&mut self, constant: Quad) -> Done {
        let value = { self.env }.convert(Format::Quad, F80, constant.0);
        self.deliver_on_top(value)
    }

    fn deliver_on_top(&mut self, value: u128) -> Done {
        self.expect_room();
        // A denormal is loaded even if its exception is unmasked.
        if self.settle() || self.env.flags == Flags::DENORMAL_INPUT && !self.has_stack_fault() {
            self.push(self.unless_faulted(value));
        }
        Ok(())
    }

    pub fn store(&mut self) -> Done {
        // This alias of FSTP does not mind an empty stack.
        if self.i.mnemonic() == Mnemonic::Fstpnce && self.is_empty(0) {
            self.set_codes(C1, 0);
            self.pop();
            return Ok(());
        }
        let x = self.get(0);
        if !is_memory(&self.i, 0) {
            return self.deliver(self.number(0), x);
        }
        self.cx.bus().probe(self.address, self.i.memory_size().size() as u64, Access::Write)?;
        if self.i.mnemonic() == Mnemonic::Fisttp {
            self.env.rounding = Rounding::TowardZero;
        }
        let bits = match self.memory_type() {
            Type::Narrow(format) => self.env.convert(F80, format, x),
            Type::Extended => x,
            Type::Integer(int) => self.env.to_int(F80, x, int),
            Type::Decimal => to_decimal(&mut self.env, x),
        };
        // Memory has no room for a scaled result.
        let out_of_range = self.env.flags & exceptions(!self.control) & (Flags::OVERFLOW | Flags::UNDERFLOW);
        if !out_of_range.is_empty() {
            self.env.flags = out_of_range;
        }
        if self.settle() && out_of_range.is_empty() {
            self.write(bits)?;
            self.pop();
        }
        Ok(())
    }

    pub fn exchange(&mut self) -> Done {
        let other = self.number(1);
        let (x, y) = (self.get(0), self.get(other));
        if self.settle() {
            self.set(0, y);
            self.set(other, x);
        }
        Ok(())
    }

    pub fn move_if(&mut self) -> Done {
        use Mnemonic::*;
        let mnemonic = self.i.mnemonic();
        let mask = match mnemonic {
            Fcmovb | Fcmovnb => CF,
            Fcmove | Fcmovne => ZF,
            Fcmovbe | Fcmovnbe => CF | ZF,
            _ => PF,
        };
        let holds = (rflags(self.cx.regs()) & mask != 0) == matches!(mnemonic, Fcmovb | Fcmove | Fcmovbe | Fcmovu);
        let (old, new) = (self.get(0), self.get(self.number(1)));
        if self.has_stack_fault() {
            return self.deliver(0, old);
        }
        self.set(0, if holds { new } else { old });
        Ok(())
    }

    pub fn turn(&mut self, by: usize) -> Done {
        self.set_top(self.top() + by);
        self.set_codes(C1, 0);
        Ok(())
    }

    pub fn free(&mut self) -> Done {
        self.tags &= !self.tag(self.number(0));
        self.pop();
        self.cx.undefined_bits("fstat", C1);
        Ok(())
    }
}

fn to_decimal(env: &mut Env, x: u128) -> u128 {
    let magnitude = u128::from((env.to_int(F80, x, Int::I64) as i64).unsigned_abs());
    if magnitude >= 10u128.pow(BCD_DIGITS) {
        env.flags = Flags::INVALID;
        return BCD_INDEFINITE;
    }
    (0..BCD_DIGITS).map(|place| (magnitude / 10u128.pow(place) % 10) << (4 * place)).sum::<u128>() | x & F80.sign_bit()
}
