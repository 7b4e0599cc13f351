//! Where operands are, and the ways to get them into host registers.

use iced_x86::Code::{self, *};
use isasim_core::{Cond, Reg, Test, Val};

use super::asm::*;
use super::{Emitter, Extra, Leftover, PINNED, SLOT_BIAS, SLOTS};
use crate::compiler::allocation::{PINS, PinSet, Pins};

/// A slot in the register file.
pub(super) fn home(reg: Reg) -> Operand {
    SLOTS.at(reg.index() as i32 * 8 - SLOT_BIAS)
}

/// `value` as the immediate of an operation on `size` bytes, if it can be one.
pub(super) fn immediate(value: u64, size: u8) -> Option<i32> {
    if size == 8 { i32::try_from(value as i64).ok() } else { Some(value as i32) }
}

/// An instruction's codes for 64 and for 32 bits.
#[derive(Clone, Copy)]
pub(super) struct Sized(pub Code, pub Code);

impl Sized {
    pub fn of(self, size: u8) -> Code {
        if size == 8 { self.0 } else { self.1 }
    }
}

/// One of the instructions that take a register, memory or an immediate second.
#[derive(Clone, Copy)]
pub(super) struct Alu {
    pub register: Sized,
    short: Sized,
    long: Sized,
}

pub(super) const ADD: Alu = Alu::new(
    Sized(Add_r64_rm64, Add_r32_rm32),
    Sized(Add_rm64_imm8, Add_rm32_imm8),
    Sized(Add_rm64_imm32, Add_rm32_imm32),
);
pub(super) const ADC: Alu = Alu::new(
    Sized(Adc_r64_rm64, Adc_r32_rm32),
    Sized(Adc_rm64_imm8, Adc_rm32_imm8),
    Sized(Adc_rm64_imm32, Adc_rm32_imm32),
);
pub(super) const SUB: Alu = Alu::new(
    Sized(Sub_r64_rm64, Sub_r32_rm32),
    Sized(Sub_rm64_imm8, Sub_rm32_imm8),
    Sized(Sub_rm64_imm32, Sub_rm32_imm32),
);
pub(super) const AND: Alu = Alu::new(
    Sized(And_r64_rm64, And_r32_rm32),
    Sized(And_rm64_imm8, And_rm32_imm8),
    Sized(And_rm64_imm32, And_rm32_imm32),
);
pub(super) const OR: Alu =
    Alu::new(Sized(Or_r64_rm64, Or_r32_rm32), Sized(Or_rm64_imm8, Or_rm32_imm8), Sized(Or_rm64_imm32, Or_rm32_imm32));
pub(super) const XOR: Alu = Alu::new(
    Sized(Xor_r64_rm64, Xor_r32_rm32),
    Sized(Xor_rm64_imm8, Xor_rm32_imm8),
    Sized(Xor_rm64_imm32, Xor_rm32_imm32),
);
pub(super) const CMP: Alu = Alu::new(
    Sized(Cmp_r64_rm64, Cmp_r32_rm32),
    Sized(Cmp_rm64_imm8, Cmp_rm32_imm8),
    Sized(Cmp_rm64_imm32, Cmp_rm32_imm32),
);

impl Alu {
    const fn new(register: Sized, short: Sized, long: Sized) -> Self {
        Self { register, short, long }
    }

    pub fn with_immediate(self, a: &mut Assembler, size: u8, dst: Operand, value: i32) {
        a.emit(if i8::try_from(value).is_ok() { self.short } else { self.long }.of(size), &[dst, Imm(value)]);
    }
}

fn is_comparison(cond: Cond) -> bool {
    !matches!(cond, Cond::NoBits | Cond::AnyBits | Cond::SumOverflows | Cond::SumFits)
}

/// The host's condition for a relation, after the instruction that [`Emitter::test`] tests it with.
fn condition(cond: Cond) -> Cc {
    match cond {
        Cond::Eq | Cond::NoBits => Cc::EQUAL,
        Cond::Ne | Cond::AnyBits => Cc::EQUAL.negated(),
        Cond::SumOverflows => Cc::OVERFLOW,
        Cond::SumFits => Cc::OVERFLOW.negated(),
        Cond::LtS => Cc::LESS,
        Cond::GeS => Cc::LESS.negated(),
        Cond::GtS => Cc::GREATER,
        Cond::LeS => Cc::GREATER.negated(),
        Cond::LtU => Cc::BELOW,
        Cond::GeU => Cc::BELOW.negated(),
        Cond::GtU => Cc::ABOVE,
        Cond::LeU => Cc::ABOVE.negated(),
    }
}

fn pins_in(pins: Pins, set: PinSet) -> impl Iterator<Item = (Gpr, Reg)> {
    (0..PINS).filter(move |at| set >> at & 1 != 0).filter_map(move |at| Some((PINNED[at], pins[at]?)))
}

impl Emitter<'_> {
    pub(super) fn position(&self, reg: Reg) -> Option<usize> {
        self.at.pins.iter().position(|pin| *pin == Some(reg))
    }

    pub(super) fn pinned(&self, val: Val) -> Option<Gpr> {
        Some(PINNED[self.position(val.reg()?)?])
    }

    /// An operand's low `size` bytes as a register or memory. A constant goes by way of `scratch`.
    pub(super) fn operand(&mut self, val: Val, size: u8, scratch: Gpr) -> Operand {
        match (self.pinned(val), val) {
            (None, Val::Reg(reg)) => home(reg),
            _ => self.register(val, scratch).sized(size),
        }
    }

    /// The same for an operand that the very next host instruction reads, which may find it still in `rax`.
    pub(super) fn first_operand(&mut self, val: Val, size: u8) -> Operand {
        if self.is_at_hand(val) { RAX.sized(size) } else { self.operand(val, size, RAX) }
    }

    /// The register that an operand is pinned to, or else `scratch` loaded with it. It must not be changed.
    pub(super) fn register(&mut self, val: Val, scratch: Gpr) -> Gpr {
        self.pinned(val).unwrap_or_else(|| {
            self.fetch(scratch, val);
            scratch
        })
    }

    /// Copies an operand to `dst`, and leaves the flags alone.
    pub(super) fn fetch(&mut self, dst: Gpr, val: Val) {
        match (self.pinned(val), val) {
            (Some(src), _) if src == dst => {}
            (Some(src), _) => self.a.load(dst, src.q()),
            (None, Val::Reg(_)) if self.is_at_hand(val) => {
                if dst != RAX {
                    self.a.load(dst, RAX.q());
                }
            }
            (None, Val::Reg(reg)) => self.a.load(dst, home(reg)),
            (None, Val::Imm(value)) => self.a.constant(dst, value),
        }
    }

    /// The register in which to work out `dst`: its own, unless it has none or one of `later` is still to be read
    /// from that.
    pub(super) fn target(&self, dst: Reg, later: &[Val]) -> Gpr {
        self.pinned(Val::Reg(dst)).filter(|_| !later.contains(&Val::Reg(dst))).unwrap_or(RAX)
    }

    /// Makes the value in `src` that of `dst`.
    pub(super) fn commit(&mut self, dst: Reg, src: Gpr) {
        match self.pinned(Val::Reg(dst)) {
            Some(pin) if pin == src => {}
            Some(pin) => self.a.load(pin, src.q()),
            None if self.outlook.is_passed_on && src == RAX => {}
            None => self.a.store(home(dst), src),
        }
        self.leftover = Some(Leftover { result: dst, end: self.a.here(), in_rax: src == RAX, extra: Extra::Nothing });
    }

    /// What is left of the micro-op that made `val`, if nothing has come between.
    pub(super) fn leftover_of(&self, val: Val) -> Option<Leftover> {
        self.leftover.filter(|leftover| val == Val::Reg(leftover.result) && self.a.follows(leftover.end))
    }

    /// Whether the last micro-op made `val`, and `rax` still has it.
    pub(super) fn is_at_hand(&self, val: Val) -> bool {
        self.leftover_of(val).is_some_and(|leftover| leftover.in_rax)
    }

    /// Notes what else the micro-op that has just committed its result has left behind.
    pub(super) fn leave_behind(&mut self, extra: Extra) {
        self.leftover.iter_mut().for_each(|leftover| leftover.extra = extra);
    }

    pub(super) fn left_behind(&self) -> Extra {
        self.leftover.filter(|leftover| self.a.follows(leftover.end)).map_or(Extra::Nothing, |leftover| leftover.extra)
    }

    /// The condition under which `test` holds, if the host's flags tell already.
    pub(super) fn test_by_leftover(&self, test: Test) -> Option<Cc> {
        match self.left_behind() {
            Extra::Truth(known, holds) if known == test => Some(holds),
            Extra::Truth(known, holds) if known.negated() == test => Some(holds.negated()),
            Extra::Comparison(known) if is_comparison(test.cond) && (Test { cond: test.cond, ..known }) == test => {
                Some(condition(test.cond))
            }
            _ => None,
        }
    }

    /// `dst = dst op src`. It may use `rcx`.
    pub(super) fn alu(&mut self, alu: Alu, size: u8, dst: Gpr, src: Val) {
        match src {
            Val::Imm(value) if let Some(value) = immediate(value, size) => {
                alu.with_immediate(&mut self.a, size, dst.sized(size), value)
            }
            _ => {
                let src = if self.is_at_hand(src) { RAX.sized(size) } else { self.operand(src, size, RCX) };
                self.a.emit(alu.register.of(size), &[dst.sized(size), src]);
            }
        }
    }

    /// Sets the host's flags, and gives the condition under which `test` holds. It may use `rax` and `rcx`.
    pub(super) fn test(&mut self, test: Test) -> Cc {
        if let Some(holds) = self.test_by_leftover(test) {
            return holds;
        }
        let size = if test.narrow { 4 } else { 8 };
        let constant = if let Val::Imm(value) = test.b { immediate(value, size) } else { None };
        match (matches!(test.cond, Cond::NoBits | Cond::AnyBits), constant) {
            _ if matches!(test.cond, Cond::SumOverflows | Cond::SumFits) => {
                self.fetch(RAX, test.a);
                self.alu(ADD, size, RAX, test.b);
            }
            (true, Some(mask)) => {
                let a = self.operand(test.a, size, RAX);
                self.a.emit(Sized(Test_rm64_imm32, Test_rm32_imm32).of(size), &[a, Imm(mask)]);
            }
            (true, None) => {
                let (a, b) = (self.operand(test.a, size, RAX), self.register(test.b, RCX));
                self.a.emit(Sized(Test_rm64_r64, Test_rm32_r32).of(size), &[a, b.sized(size)]);
            }
            (false, Some(value)) => {
                let a = self.first_operand(test.a, size);
                CMP.with_immediate(&mut self.a, size, a, value);
            }
            (false, None) => {
                let a = self.register(test.a, RAX);
                self.alu(CMP, size, a, test.b);
            }
        }
        condition(test.cond)
    }

    /// Loads registers with their own slots.
    pub(super) fn load_pins(&mut self, set: PinSet) {
        pins_in(self.allocation.pins, set).for_each(|(gpr, reg)| self.a.load(gpr, home(reg)));
    }

    /// Stores those that outlive their instruction.
    pub(super) fn store_pins(&mut self, set: PinSet) {
        pins_in(self.at.pins, set)
            .filter(|(_, reg)| !reg.is_temporary())
            .for_each(|(gpr, reg)| self.a.store(home(reg), gpr));
    }

    pub(super) fn store_all_pins(&mut self, set: PinSet) {
        pins_in(self.at.pins, set).for_each(|(gpr, reg)| self.a.store(home(reg), gpr));
    }

    /// Calls a host function whose arguments `prepare` sets up, and keeps the pins. The result is in `rax`.
    pub(super) fn call_host(&mut self, function: *const (), prepare: impl FnOnce(&mut Self)) {
        let used = self.at.pins.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        // An even number keeps the stack aligned.
        let saved = &PINNED[3..3 + used.saturating_sub(3).next_multiple_of(2)];
        saved.iter().for_each(|&gpr| self.a.push(gpr));
        prepare(self);
        self.a.constant(RAX, function as u64);
        self.a.emit(Call_rm64, &[RAX.q()]);
        saved.iter().rev().for_each(|&gpr| self.a.pop(gpr));
        self.held.clobber();
    }
}
