//! The x87's arithmetic and comparisons.

use iced_x86::Mnemonic;
use isasim_core::Trap;
use isasim_core::float::{Class, Env, Flags, Int, Operation, Quotient, Relation, Rounding};

use super::transfer::Operand;
use super::unit::{C0, C1, C2, C3, Done, F80, Unit};
use crate::flags::{self, CF, PF, ZF, flag};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The destination is the first operand.
    Forward,
    Reversed,
}

/// What a comparison does with quiet NaNs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nans {
    Quiet,
    Signal,
}

/// The result if an operand is a NaN or unsupported. Otherwise notes denormals.
pub fn screen(env: &mut Env, operands: &[u128]) -> Option<u128> {
    let any = |wanted: fn(Class) -> bool| operands.iter().any(|&x| wanted(F80.classify(x, env.policy)));
    if any(|class| class.is_nan() || class == Class::Unsupported) {
        return Some(env.pick_nan(F80, operands));
    }
    if any(|class| class == Class::Subnormal) {
        env.flags |= Flags::DENORMAL_INPUT;
    }
    None
}

/// An invalid operation, which outranks a denormal operand.
pub fn invalid(env: &mut Env) -> u128 {
    env.flags = Flags::empty();
    env.invalid(F80, Flags::empty())
}

impl Unit<'_, '_> {
    fn obey_precision_control(&mut self) {
        self.env.precision = [Some(24), None, Some(53), None][self.control as usize >> 8 & 3];
    }

    /// Raises the exception of a denormal from memory, unless one that outranks it or a NaN came first.
    fn note_denormal(&mut self, source: &Operand, other: u128) {
        if source.was_denormal
            && !F80.is_nan(other)
            && !self.env.flags.intersects(Flags::INVALID | Flags::DIVIDE_BY_ZERO)
        {
            self.env.flags |= Flags::DENORMAL_INPUT;
        }
    }

    pub fn arithmetic(&mut self, operation: Operation, order: Order) -> Done {
        let dst = if self.i.op_count() == 2 { self.number(0) } else { 0 };
        let (x, source) = (self.get(dst), self.source()?);
        let operands = if order == Order::Forward { [x, source.value, 0] } else { [source.value, x, 0] };
        self.obey_precision_control();
        let result = self.env.narrowing(operation, F80, F80, operands);
        self.note_denormal(&source, x);
        self.deliver(dst, result)
    }

    /// Replaces ST(0).
    pub fn map(&mut self, function: fn(&mut Env, u128) -> u128) -> Done {
        let x = self.get(0);
        let result = function(&mut self.env, x);
        self.deliver(0, result)
    }

    pub fn square_root(&mut self) -> Done {
        self.obey_precision_control();
        self.map(|env, x| env.sqrt(F80, x))
    }

    pub fn scale(&mut self) -> Done {
        const TRAP_BIAS: i32 = 24_576;
        let (x, by, env) = (self.get(0), self.get(1), &mut self.env);
        let result = screen(env, &[x, by]).unwrap_or_else(|| {
            let (negative, down) = (F80.is_negative(x), F80.is_negative(by));
            if F80.is_infinite(by) {
                let undefined = if down { F80.is_infinite(x) } else { F80.is_zero(x) };
                return if undefined {
                    invalid(env)
                } else {
                    F80.zero(negative) | if down { 0 } else { F80.infinity() }
                };
            }
            let mut truncating = Env { rounding: Rounding::TowardZero, ..Env::new(env.policy) };
            let size = (truncating.to_int(F80, F80.abs(by), Int::I32) as u32).min(1 << 20) as i32;
            let by = if down { -size } else { size };
            // What is out of range even with the bias of an unmasked exception is zero or infinite in any mode.
            let exponent = F80.unpack(x).map_or(0, |parts| parts.exponent + by);
            if env.scaled.contains(Flags::UNDERFLOW) && exponent + TRAP_BIAS < F80.min_exponent() {
                env.flags |= Flags::UNDERFLOW | Flags::INEXACT;
                return F80.zero(negative);
            }
            if env.scaled.contains(Flags::OVERFLOW) && exponent - TRAP_BIAS > F80.bias() {
                env.flags |= Flags::OVERFLOW | Flags::INEXACT | Flags::ROUNDED_UP;
                return F80.signed_infinity(negative);
            }
            env.scale(F80, x, by)
        });
        self.deliver(0, result)
    }

    pub fn extract(&mut self) -> Done {
        let (x, env) = (self.get(0), &mut self.env);
        let (exponent, significand) = match (screen(env, &[x]), F80.unpack(x)) {
            (Some(nan), _) => (nan, nan),
            (_, Some(parts)) => {
                let exponent = env.from_int(F80, parts.exponent as u128, Int::I32);
                (exponent, F80.pack(parts.negative, F80.bias() as u32, parts.significand >> 64))
            }
            _ if F80.is_zero(x) => {
                env.flags |= Flags::DIVIDE_BY_ZERO;
                (F80.signed_infinity(true), x)
            }
            _ => (F80.infinity(), x),
        };
        self.deliver_pair(exponent, significand)
    }

    pub fn remainder(&mut self, kind: Quotient) -> Done {
        let (x, y) = (self.get(0), self.get(1));
        let gap = F80.unpack(x).zip(F80.unpack(y)).map_or(0, |(x, y)| x.exponent - y.exponent);
        let (value, mask, codes) = if gap < 64 {
            let result = self.env.remainder(F80, x, y, kind);
            let bit = |index: u32, code| flag(result.quotient >> index & 1 != 0, code);
            let mask = if F80.is_nan(result.value) { C2 } else { C0 | C1 | C2 | C3 };
            (result.value, mask, bit(2, C0) | bit(1, C3) | bit(0, C1))
        } else {
            // One step removes from 32 to 63 binades; the manual leaves the number open.
            let divisor = self.env.scale(F80, y, gap - (32 + gap % 32));
            (self.env.remainder(F80, x, divisor, Quotient::Truncated).value, C0 | C1 | C2 | C3, C2)
        };
        if self.settle() {
            self.set(0, self.unless_faulted(value));
            self.set_codes(mask, codes);
        } else {
            self.set_codes(C2, 0);
        }
        Ok(())
    }

    /// Compares ST(0) with the source, and pops unless an exception stops the instruction.
    fn relation(&mut self, nans: Nans) -> Result<Relation, Trap> {
        let source = match self.i.op_count() {
            0 => Operand {
                value: if self.i.mnemonic() == Mnemonic::Ftst { 0 } else { self.get(1) },
                was_denormal: false,
            },
            _ => self.source()?,
        };
        let x = self.get(0);
        let relation = self.env.compare(F80, x, source.value, nans == Nans::Signal);
        self.note_denormal(&source, x);
        if self.settle() {
            self.pop();
        }
        Ok(relation)
    }

    pub fn compare(&mut self, nans: Nans) -> Done {
        let codes = [C0, C3, 0, C3 | C2 | C0][self.relation(nans)? as usize];
        self.set_codes(C3 | C2 | C0, codes);
        Ok(())
    }

    pub fn compare_to_flags(&mut self, nans: Nans) -> Done {
        let before = self.status;
        let status = [CF, ZF, 0, ZF | PF | CF][self.relation(nans)? as usize];
        if !self.has_stack_fault() {
            self.set_codes(C1, before & C1);
        }
        flags::assign(self.cx, status);
        Ok(())
    }

    pub fn examine(&mut self) -> Done {
        let class = match F80.classify(self.stack[0], self.env.policy) {
            _ if self.is_empty(0) => C3 | C0,
            Class::Unsupported => 0,
            Class::QuietNan | Class::SignallingNan => C0,
            Class::Normal => C2,
            Class::Infinite => C2 | C0,
            Class::Zero => C3,
            Class::Subnormal => C3 | C2,
        };
        self.set_codes(C3 | C2 | C1 | C0, class | flag(F80.is_negative(self.stack[0]), C1));
        Ok(())
    }
}
