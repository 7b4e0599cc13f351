//! Sums with a carry, which stays in the host's carry flag for as long as it can.

use iced_x86::Code::*;
use isasim_core::op::{Op, SumPart};
use isasim_core::{Reg, Val, Width};

use super::asm::*;
use super::operands::{ADC, ADD};
use super::{Emitter, Extra};

/// A slot that holds, or stands for, the host's carry flag while the flags are at a version.
#[derive(Clone, Copy)]
pub(super) struct Carry {
    slot: Reg,
    version: u32,
}

impl Emitter<'_> {
    pub(super) fn is_carry(&self, val: Val) -> bool {
        self.carry.is_some_and(|carry| val == Val::Reg(carry.slot) && carry.version == self.a.flags_version())
    }

    /// Brings what is known of the carry past a micro-op, whether its code was made or not.
    pub(super) fn pass_carry(&mut self, op: &Op) {
        let slot = match *op {
            _ if std::mem::take(&mut self.made_carry) => op.writes().map(|span| span.first),
            Op::Move { dst, src } if self.is_carry(src) => Some(dst),
            _ => return self.forget_carry_in(op),
        };
        self.carry = slot.map(|slot| Carry { slot, version: self.a.flags_version() });
    }

    pub(super) fn forget_carry_in(&mut self, op: &Op) {
        self.carry.take_if(|carry| op.writes().is_some_and(|span| span.contains(carry.slot)));
    }

    /// Makes `dst` one if a condition holds, else zero. A carry that is just added to something stays in the flags.
    pub(super) fn commit_truth(&mut self, dst: Reg, holds: Cc) {
        self.made_carry = holds == Cc::BELOW;
        if !(self.made_carry && self.outlook.is_only_added) {
            let target = self.target(dst, &[]);
            self.a.set_al(holds);
            self.a.emit(Movzx_r32_rm8, &[target.d(), RAX.sized(1)]);
            self.commit(dst, target);
            self.leave_behind(Extra::Truth(isasim_core::Cond::Ne.of(dst, 0), holds));
        }
    }

    /// `addend` plus the host's carry flag.
    pub(super) fn add_carry(&mut self, size: u8, dst: Reg, addend: Val) -> Gpr {
        let target = self.target(dst, &[]);
        self.fetch(target, addend);
        ADC.with_immediate(&mut self.a, size, target.sized(size), 0);
        target
    }

    pub(super) fn add_with_carry(&mut self, part: SumPart, width: Width, dst: Reg, operands: [Val; 3]) {
        let size = (width.bits() / 8) as u8;
        let is_summed = matches!(self.left_behind(), Extra::Sum(of, made) if (of, made) == (operands, size));
        match part {
            SumPart::Carry if is_summed => self.commit_truth(dst, Cc::BELOW),
            SumPart::Carry => {
                self.sum(size, RAX, operands);
                self.commit_truth(dst, Cc::BELOW);
            }
            SumPart::Sum => {
                let target = self.target(dst, &operands[1..]);
                self.sum(size, target, operands);
                self.commit_extended(dst, target, width);
                if !operands.contains(&Val::Reg(dst)) {
                    self.leave_behind(Extra::Sum(operands, size));
                }
            }
        }
    }

    fn sum(&mut self, size: u8, target: Gpr, [a, b, carry]: [Val; 3]) {
        self.fetch(target, a);
        match carry {
            Val::Imm(carry) if carry & 1 == 0 => return self.alu(ADD, size, target, b),
            Val::Imm(_) => self.a.emit(Stc, &[]),
            _ if self.is_carry(carry) => {}
            _ => {
                let carry = self.operand(carry, 4, RCX);
                self.a.emit(Bt_rm32_imm8, &[carry, Imm(0)]);
            }
        }
        self.alu(ADC, size, target, b);
    }
}
