//! Integer operations.

use iced_x86::Code::*;
use isasim_core::lanes::V128;
use isasim_core::op::{Bits, Pure};
use isasim_core::{BinOp, Cond, Reg, Test, UnOp, Val, Width};

use super::asm::*;
use super::operands::*;
use super::{Emitter, Extra};
use crate::compiler::runtime::call_pure;

const NOT: Sized = Sized(Not_rm64, Not_rm32);

fn size_of(width: Width) -> u8 {
    (width.bits() / 8) as u8
}

impl Emitter<'_> {
    /// Commits a result that an operation of that width left in `src`.
    pub(super) fn commit_extended(&mut self, dst: Reg, src: Gpr, width: Width) {
        let extended = if width == Width::S32 { self.target(dst, &[]) } else { src };
        if width == Width::S32 {
            self.a.emit(Movsxd_r64_rm32, &[extended.q(), src.d()]);
        }
        self.commit(dst, extended);
    }

    pub(super) fn copy(&mut self, dst: Reg, src: Val) {
        match (self.pinned(Val::Reg(dst)), src) {
            (Some(pin), _) => self.fetch(pin, src),
            (None, Val::Imm(value)) if let Some(value) = immediate(value, 8) => {
                self.a.emit(Mov_rm64_imm32, &[home(dst), Imm(value)])
            }
            (None, _) => {
                let src = self.register(src, RAX);
                self.commit(dst, src);
            }
        }
    }

    pub(super) fn unary(&mut self, op: UnOp, width: Width, dst: Reg, a: Val) {
        let (size, target) = (size_of(width), self.target(dst, &[]));
        let count = match op {
            UnOp::LeadingZeros => Sized(Lzcnt_r64_rm64, Lzcnt_r32_rm32),
            UnOp::TrailingZeros => Sized(Tzcnt_r64_rm64, Tzcnt_r32_rm32),
            UnOp::CountOnes => Sized(Popcnt_r64_rm64, Popcnt_r32_rm32),
            UnOp::SwapBytes => {
                self.fetch(target, a);
                self.a.emit(Sized(Bswap_r64, Bswap_r32).of(size), &[target.sized(size)]);
                return self.commit_extended(dst, target, width);
            }
            UnOp::ReverseBits => {
                let reverse: Pure = |a, width, _, _| UnOp::ReverseBits.apply(Width::ALL[width as usize], a);
                return self.pure(reverse, dst, [a, Val::Imm(width as u64), Val::Imm(0), Val::Imm(0)]);
            }
        };
        let a = self.operand(a, size, RAX);
        self.a.emit(count.of(size), &[target.sized(size), a]);
        self.commit(dst, target);
    }

    pub(super) fn binary(&mut self, op: BinOp, width: Width, dst: Reg, a: Val, b: Val) {
        use BinOp::*;
        let is_at_hand = |val| self.is_at_hand(val);
        let b_first = b == Val::Reg(dst) || is_at_hand(b) && (a != Val::Reg(dst) || self.pinned(a).is_none());
        let (a, b) = if op.commutes() && b_first && !is_at_hand(a) { (b, a) } else { (a, b) };
        let size = size_of(width);
        let mut extra = self.flags_wanted(op, size, dst, [a, b]);
        let result = match op {
            Add if a != b && self.is_carry(b) => self.add_carry(size, dst, a),
            Add if a != b && self.is_carry(a) => self.add_carry(size, dst, b),
            Add if matches!(extra, Extra::Nothing) => self.add(size, dst, a, b),
            Add => self.two_address(ADD, size, dst, a, b),
            Sub => self.two_address(SUB, size, dst, a, b),
            And => self.two_address(AND, size, dst, a, b),
            Mul if matches!(self.left_behind(), Extra::Product(of, made) if made == size && [[a, b], [b, a]].contains(&of)) => {
                RAX
            }
            Nor | Xnor if b == Val::Imm(0) => {
                let target = self.target(dst, &[]);
                self.fetch(target, a);
                target
            }
            Or | Nor => self.two_address(OR, size, dst, a, b),
            Xor | Xnor => self.two_address(XOR, size, dst, a, b),
            AndNot | OrNot => {
                // `a | !b` is `!(b & !a)`.
                let (kept, inverted) = if op == AndNot { (a, b) } else { (b, a) };
                let (inverted, kept) = (self.register(inverted, RAX), self.operand(kept, size, RCX));
                let target = self.target(dst, &[]);
                self.a.emit(
                    Sized(VEX_Andn_r64_r64_rm64, VEX_Andn_r32_r32_rm32).of(size),
                    &[target.sized(size), inverted.sized(size), kept],
                );
                target
            }
            Shl | Shr | Sar | Rotl | Rotr => self.shift(op, size, dst, a, b),
            Mul => {
                let target = self.target(dst, &[b]);
                self.fetch(target, a);
                let b = self.operand(b, size, RCX);
                self.a.emit(Sized(Imul_r64_rm64, Imul_r32_rm32).of(size), &[target.sized(size), b]);
                target
            }
            MulHighS | MulHighU => {
                // Extending the high half would go by way of `rax` if it has no register.
                let keeps_low_half = width != Width::S32 || self.position(dst).is_some();
                if keeps_low_half && ![a, b].contains(&Val::Reg(dst)) {
                    extra = Extra::Product([a, b], size);
                }
                self.fetch(RAX, a);
                let b = self.operand(b, size, RCX);
                self.a.emit(
                    if op == MulHighS { Sized(Imul_rm64, Imul_rm32) } else { Sized(Mul_rm64, Mul_rm32) }.of(size),
                    &[b],
                );
                RDX
            }
            MulHighSU => return self.hand_over(true),
            DivS | DivU | RemS | RemU => return self.divide(op, width, dst, a, b),
            MinS | MinU | MaxS | MaxU => {
                let cond = if matches!(op, MinS | MaxS) { Cond::LtS } else { Cond::LtU };
                let (then, otherwise) = if matches!(op, MinS | MinU) { (a, b) } else { (b, a) };
                let target = self.choose(dst, Test { cond, narrow: size == 4, a, b }, then, otherwise);
                if width == Width::U32 {
                    self.a.emit(Mov_r32_rm32, &[target.d(), target.d()]);
                }
                target
            }
        };
        if matches!(op, Nor | Xnor | OrNot) {
            self.a.emit(NOT.of(size), &[result.sized(size)]);
        }
        self.commit_extended(dst, result, width);
        self.leave_behind(extra);
    }

    /// The next node's test, if the flags of the host's instruction for this operation decide it.
    fn flags_wanted(&self, op: BinOp, size: u8, dst: Reg, operands: [Val; 2]) -> Extra {
        use BinOp::*;
        let result = Val::Reg(dst);
        let Some(test) = self.outlook.test.filter(|test| test.a == result && test.narrow == (size == 4)) else {
            return Extra::Nothing;
        };
        match (op, test.cond) {
            (Add, Cond::LtU | Cond::GeU) if test.b != result && operands.contains(&test.b) => {
                Extra::Truth(Test { cond: Cond::LtU, ..test }, Cc::BELOW)
            }
            (Add | Sub | And | Or | Xor, Cond::Eq | Cond::Ne) if test.b == Val::Imm(0) => {
                Extra::Truth(Test { cond: Cond::Eq, ..test }, Cc::EQUAL)
            }
            _ => Extra::Nothing,
        }
    }

    fn two_address(&mut self, alu: Alu, size: u8, dst: Reg, a: Val, b: Val) -> Gpr {
        let target = self.target(dst, if a == b { &[] } else { std::slice::from_ref(&b) });
        self.fetch(target, a);
        self.alu(alu, size, target, b);
        target
    }

    fn add(&mut self, size: u8, dst: Reg, a: Val, b: Val) -> Gpr {
        let sum = match (self.pinned(a).filter(|_| a != Val::Reg(dst)), self.pinned(b), b) {
            (Some(a), Some(b), _) => a.indexed(b, 0, 0),
            (Some(a), _, Val::Imm(value)) if let Some(value) = immediate(value, size) => a.at(value),
            _ => return self.two_address(ADD, size, dst, a, b),
        };
        let target = self.target(dst, &[]);
        self.a.emit(Sized(Lea_r64_m, Lea_r32_m).of(size), &[target.sized(size), sum]);
        target
    }

    fn shift(&mut self, op: BinOp, size: u8, dst: Reg, a: Val, b: Val) -> Gpr {
        let (target, bits) = (self.target(dst, &[]), u64::from(size) * 8);
        let (by_constant, by_register) = match op {
            BinOp::Shl => (Sized(Shl_rm64_imm8, Shl_rm32_imm8), Sized(VEX_Shlx_r64_rm64_r64, VEX_Shlx_r32_rm32_r32)),
            BinOp::Shr => (Sized(Shr_rm64_imm8, Shr_rm32_imm8), Sized(VEX_Shrx_r64_rm64_r64, VEX_Shrx_r32_rm32_r32)),
            BinOp::Sar => (Sized(Sar_rm64_imm8, Sar_rm32_imm8), Sized(VEX_Sarx_r64_rm64_r64, VEX_Sarx_r32_rm32_r32)),
            _ => {
                if let Val::Imm(count) = b {
                    let right = if op == BinOp::Rotr { count } else { count.wrapping_neg() } % bits;
                    let a = self.first_operand(a, size);
                    self.a.emit(
                        Sized(VEX_Rorx_r64_rm64_imm8, VEX_Rorx_r32_rm32_imm8).of(size),
                        &[target.sized(size), a, Imm(right as i32)],
                    );
                } else {
                    self.fetch(RCX, b);
                    self.fetch(target, a);
                    let rotate = if op == BinOp::Rotr {
                        Sized(Ror_rm64_CL, Ror_rm32_CL)
                    } else {
                        Sized(Rol_rm64_CL, Rol_rm32_CL)
                    };
                    self.a.emit(rotate.of(size), &[target.sized(size), RCX.sized(1)]);
                }
                return target;
            }
        };
        if let Val::Imm(count) = b {
            self.fetch(target, a);
            self.a.emit(by_constant.of(size), &[target.sized(size), Imm((count % bits) as i32)]);
        } else {
            let (a, count) = (self.operand(a, size, RAX), self.register(b, RCX));
            self.a.emit(by_register.of(size), &[target.sized(size), a, count.sized(size)]);
        }
        target
    }

    /// The divisors on which the host can trap, zero and minus one, go to the evaluator.
    fn divide(&mut self, op: BinOp, width: Width, dst: Reg, a: Val, b: Val) {
        let size = size_of(width);
        self.with_fallback(|e, slow| {
            e.fetch(RCX, b);
            e.a.lea(RAX, RCX.at(1));
            CMP.with_immediate(&mut e.a, size, RAX.sized(size), 2);
            e.a.jump_if(Cc::BELOW, slow);
            e.fetch(RAX, a);
            if matches!(op, BinOp::DivS | BinOp::RemS) {
                e.a.emit(Sized(Cqo, Cdq).of(size), &[]);
                e.a.emit(Sized(Idiv_rm64, Idiv_rm32).of(size), &[RCX.sized(size)]);
            } else {
                e.a.constant(RDX, 0);
                e.a.emit(Sized(Div_rm64, Div_rm32).of(size), &[RCX.sized(size)]);
            }
            e.commit_extended(dst, if matches!(op, BinOp::DivS | BinOp::DivU) { RAX } else { RDX }, width);
        });
    }

    pub(super) fn add_scaled(&mut self, dst: Reg, a: Val, b: Val, shift: u8) {
        let (base, target) = (self.register(a, RAX), self.target(dst, &[]));
        let sum = if shift <= 3 {
            base.indexed(self.register(b, RCX), shift, 0)
        } else {
            self.fetch(RCX, b);
            self.a.emit(Shl_rm64_imm8, &[RCX.q(), Imm(shift.into())]);
            base.indexed(RCX, 0, 0)
        };
        self.a.lea(target, sum);
        self.commit(dst, target);
    }

    /// Puts a field of `a` in the low bits of `target`.
    fn extract_to(&mut self, target: Gpr, a: Val, bits: Bits, signed: bool) {
        let extend = match (bits.lsb, bits.len, signed) {
            (0, 8, false) => Some((Movzx_r32_rm8, 4)),
            (0, 16, false) => Some((Movzx_r32_rm16, 4)),
            (0, 32, false) => Some((Mov_r32_rm32, 4)),
            (0, 8, true) => Some((Movsx_r64_rm8, 8)),
            (0, 16, true) => Some((Movsx_r64_rm16, 8)),
            (0, 32, true) => Some((Movsxd_r64_rm32, 8)),
            _ => None,
        };
        if let Some((code, size)) = extend {
            let a = self.operand(a, bits.len / 8, target);
            return self.a.emit(code, &[target.sized(size), a]);
        }
        if bits.lsb + bits.len == 32 && !signed {
            self.extract_to(target, a, Bits { lsb: 0, len: 32 }, false);
            return self.a.emit(Shr_rm32_imm8, &[target.d(), Imm(bits.lsb.into())]);
        }
        self.fetch(target, a);
        if bits.lsb + bits.len < 64 {
            self.a.emit(Shl_rm64_imm8, &[target.q(), Imm((64 - bits.lsb - bits.len).into())]);
        }
        self.a.emit(if signed { Sar_rm64_imm8 } else { Shr_rm64_imm8 }, &[target.q(), Imm((64 - bits.len).into())]);
    }

    pub(super) fn extract(&mut self, dst: Reg, a: Val, bits: Bits, signed: bool) {
        let target = self.target(dst, &[]);
        self.extract_to(target, a, bits, signed);
        self.commit(dst, target);
    }

    pub(super) fn insert(&mut self, dst: Reg, base: Val, field: Val, bits: Bits) {
        self.extract_to(RDX, field, Bits { lsb: 0, ..bits }, false);
        if bits.lsb != 0 {
            self.a.emit(Shl_rm64_imm8, &[RDX.q(), Imm(bits.lsb.into())]);
        }
        let target = self.target(dst, &[]);
        self.fetch(target, base);
        self.alu(AND, 8, target, Val::Imm(!bits.mask()));
        self.a.emit(Or_r64_rm64, &[target.q(), RDX.q()]);
        self.commit(dst, target);
    }

    pub(super) fn compare(&mut self, dst: Reg, test: Test) {
        let holds = self.test(test);
        self.commit_truth(dst, holds);
    }

    /// Sets `dst` to one of `results`, for less, equal and greater, by the host's flags.
    pub(super) fn commit_order(&mut self, dst: Reg, less: Cc, greater: Cc, results: &[u8]) {
        let target = self.target(dst, &[]);
        self.a.constant(target, results[1].into());
        for (cc, result) in [(less, results[0]), (greater, results[2])] {
            if result != results[1] {
                let result = self.constant(V128([result.into(), 0]));
                self.a.move_if(cc, target, result);
            }
        }
        self.commit(dst, target);
    }

    pub(super) fn order(&mut self, dst: Reg, less: Test, results: [u8; 3]) {
        let (below, greater) = (self.test(less), if less.cond == Cond::LtS { Cc::GREATER } else { Cc::ABOVE });
        self.commit_order(dst, below, greater, &results);
        if ![less.a, less.b].contains(&Val::Reg(dst)) {
            self.leave_behind(Extra::Comparison(less));
        }
    }

    fn choose(&mut self, dst: Reg, test: Test, then: Val, otherwise: Val) -> Gpr {
        let (holds, target) = (self.test(test), self.target(dst, &[then]));
        self.fetch(target, otherwise);
        let then = self.operand(then, 8, RCX);
        self.a.move_if(holds, target, then);
        target
    }

    pub(super) fn select(&mut self, dst: Reg, test: Test, then: Val, otherwise: Val) {
        let target = self.choose(dst, test, then, otherwise);
        self.commit(dst, target);
    }

    pub(super) fn pure(&mut self, function: Pure, dst: Reg, args: [Val; 4]) {
        self.call_host(call_pure as *const (), |e| {
            // The first two go to registers that may hold the others.
            [RCX, RDX, RAX, RDI]
                .into_iter()
                .zip([args[3], args[2], args[1], args[0]])
                .for_each(|(gpr, arg)| e.fetch(gpr, arg));
            e.a.load(RSI, RAX.q());
            e.a.constant(R8, function as *const () as u64);
        });
        self.commit(dst, RAX);
    }
}
