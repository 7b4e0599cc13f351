//! Handlers for integer operations.

use isasim_core::op::{Bits, Pure, SumPart};
use isasim_core::{BinOp, Cond, Reg, Test, UnOp, Val, Width};

use super::cell::{Cell, Handler, Slot, Word, handler, specialise};
use super::common;
use super::translate::{Translator, test_handler};

fn emit(t: &mut Translator, handler: Handler, dst: Reg, a: Val, b: Val, aux: u64) {
    let cell = t.two_operands(handler, a, b);
    t.push(Cell { d: Slot::of(dst), aux: Word { number: aux }, ..cell });
}

pub(super) fn copy(t: &mut Translator, dst: Reg, src: Val) {
    binary(t, BinOp::Add, Width::W64, dst, Val::Imm(0), src);
}

pub(super) fn unary(t: &mut Translator, op: UnOp, width: Width, dst: Reg, a: Val) {
    use UnOp::*;
    let handler = specialise!(OP: UnOp = op, [LeadingZeros, TrailingZeros, CountOnes, SwapBytes, ReverseBits] =>
        specialise!(WIDTH: Width = width, [Width::W64, Width::S32, Width::U32] =>
            handler!(|s| s.finish(OP.apply(WIDTH, s.a())))));
    emit(t, handler, dst, a, Val::Imm(0), 0);
}

pub(super) fn binary(t: &mut Translator, op: BinOp, width: Width, dst: Reg, a: Val, b: Val) {
    use BinOp::*;
    if let Some(common) = common::binary(op, width, dst, a, b) {
        return t.push_common(common);
    }
    let handler = specialise!(OP: BinOp = op, [
        And, Or, Xor, AndNot, OrNot, Nor, Xnor, Shl, Shr, Sar, Rotl, Rotr,
        Mul, MulHighS, MulHighU, MulHighSU, DivS, DivU, RemS, RemU, MinS, MinU, MaxS, MaxU
    ] => specialise!(WIDTH: Width = width, [Width::W64, Width::S32, Width::U32] =>
        specialise!(IMM: bool = matches!(b, Val::Imm(_)) =>
            handler!(|s| s.finish(OP.apply(WIDTH, s.a(), s.b_or_imm(IMM)))))));
    emit(t, handler, dst, a, b, 0);
}

pub(super) fn add_scaled(t: &mut Translator, dst: Reg, a: Val, b: Val, shift: u8) {
    let handler = specialise!(IMM: bool = matches!(b, Val::Imm(_)) =>
        handler!(|s| s.finish(s.a().wrapping_add(s.b_or_imm(IMM) << s.aux()))));
    emit(t, handler, dst, a, b, shift.into());
}

pub(super) fn add_with_carry(t: &mut Translator, part: SumPart, width: Width, dst: Reg, args: [Val; 3]) {
    let handler = specialise!(PART: SumPart = part, [SumPart::Sum, SumPart::Carry] =>
        specialise!(WIDTH: Width = width, [Width::W64, Width::S32, Width::U32] =>
            handler!(|s| s.finish(PART.apply(WIDTH, [s.a(), s.b(), s.c()])))));
    let [a, b, c] = args.map(|arg| t.slot(arg));
    t.push(Cell { d: Slot::of(dst), a, b, c, ..Cell::new(handler) });
}

pub(super) fn extract(t: &mut Translator, dst: Reg, a: Val, bits: Bits, signed: bool) {
    let a = t.slot(a);
    if let Some(common) = common::extract(dst, a, bits, signed) {
        return t.push_common(common);
    }
    let handler = handler!(|s| s.finish(((s.a() << s.imm()) as i64 >> s.count()) as u64));
    let cell =
        Cell { d: Slot::of(dst), a, imm: Word { number: (64 - bits.lsb - bits.len).into() }, ..Cell::new(handler) };
    t.push(cell.with_count((64 - bits.len).into()));
}

pub(super) fn insert(t: &mut Translator, dst: Reg, base: Val, field: Val, bits: Bits) {
    let handler = specialise!(IMM: bool = matches!(field, Val::Imm(_)) =>
        handler!(|s| s.finish(s.a() & !s.aux() | s.b_or_imm(IMM) << s.count() & s.aux())));
    let cell = t.two_operands(handler, base, field).with_count(bits.lsb.into());
    t.push(Cell { d: Slot::of(dst), aux: Word { number: bits.mask() }, ..cell });
}

pub(super) fn compare(t: &mut Translator, dst: Reg, test: Test) {
    match common::compare(dst, test) {
        Some(common) => t.push_common(common),
        None => emit(t, test_handler!(test, |s, holds| s.finish(holds.into())), dst, test.a, test.b, 0),
    }
}

pub(super) fn order(t: &mut Translator, dst: Reg, less: Test, results: [u8; 3]) {
    let handler = specialise!(LESS: Cond = less.cond, [Cond::LtS, Cond::LtU] =>
    specialise!(NARROW: bool = less.narrow => specialise!(IMM: bool = matches!(less.b, Val::Imm(_)) => handler!(|s| {
        let (a, b) = (s.a(), s.b_or_imm(IMM));
        let index = 1 + u32::from(LESS.holds(NARROW, b, a)) - u32::from(LESS.holds(NARROW, a, b));
        s.finish(s.aux() >> (8 * index) & 0xff)
    }))));
    emit(t, handler, dst, less.a, less.b, u32::from_le_bytes([results[0], results[1], results[2], 0]).into());
}

pub(super) fn select(t: &mut Translator, dst: Reg, test: Test, then: Val, otherwise: Val) {
    if test.cond == Cond::Eq {
        return select(t, dst, test.negated(), otherwise, then);
    }
    let c = t.truth(test);
    let handler = specialise!(IMM: bool = matches!(otherwise, Val::Imm(_)) =>
        handler!(|s| s.finish(std::hint::select_unpredictable(s.c() != 0, s.a(), s.b_or_imm(IMM)))));
    let cell = t.two_operands(handler, then, otherwise);
    t.push(Cell { d: Slot::of(dst), c, ..cell });
}

pub(super) fn pure(t: &mut Translator, function: Pure, dst: Reg, args: [Val; 4]) {
    let handler = handler!(|s| s.finish(s.pure()(s.a(), s.b(), s.c(), s.get(s.aux_slot()))));
    let [a, b, c, slot] = args.map(|arg| t.slot(arg));
    t.push(Cell { handler, d: Slot::of(dst), a, b, c, imm: Word { pure: function }, aux: Word { slot } });
}
