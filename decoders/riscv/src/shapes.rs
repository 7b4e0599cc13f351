//! The operand lists and lowerings that many instructions share.

use isasim_core::{BinOp, Builder, Fields, Illegal, JumpKind, Reg, Test, Val, Width};

use crate::features;
use crate::registers::x;

pub const RD_RS1: &str = "{x rd}, {x rs1}";
pub const RD_RS1_RS2: &str = "{x rd}, {x rs1}, {x rs2}";
pub const RD_RS1_IMM: &str = "{x rd}, {x rs1}, {s imm}";
pub const RD_RS1_SHAMT: &str = "{x rd}, {x rs1}, {u shamt}";

pub fn rd(i: Fields) -> Reg {
    x(i.index("rd"))
}

pub fn rs1(i: Fields) -> Reg {
    x(i.index("rs1"))
}

pub fn rs2(i: Fields) -> Reg {
    x(i.index("rs2"))
}

/// The second source, whichever kind the encoding has.
pub fn second(i: Fields) -> Val {
    match (i.get("rs2"), i.get("shamt")) {
        (Some(_), _) => rs2(i).into(),
        (_, Some(shamt)) => shamt.into(),
        _ => i.s("imm").into(),
    }
}

/// `rd = compute(rs1, second source)`
pub fn compute(b: &mut Builder, i: Fields, compute: impl FnOnce(&mut Builder, Val, Val) -> Val) {
    let result = compute(b, rs1(i).into(), second(i));
    b.set(rd(i), result);
}

pub fn op(b: &mut Builder, i: Fields, op: BinOp) {
    compute(b, i, |b, x, y| b.binary(op, Width::W64, x, y));
}

/// The same on the low words, with the result sign-extended.
pub fn op_word(b: &mut Builder, i: Fields, op: BinOp) {
    compute(b, i, |b, x, y| b.binary(op, Width::S32, x, y));
}

/// Jumps if `test` holds, and leaves the next instruction's address in `link`.
pub fn transfer(b: &mut Builder, test: Test, target: Val, link: Reg, kind: JumpKind) {
    if !b.cpu().supports(features::C) {
        let off_word = b.and(target, 2);
        let taken = b.select(test, off_word, 0);
        b.trap_if(isasim_core::Cond::Ne.of(taken, 0), Illegal::Needs(features::C));
    }
    b.set(link, b.next_pc());
    b.transfer(test, target, kind, isasim_core::Delay::None);
}

pub fn branch(b: &mut Builder, i: Fields, test: Test) {
    transfer(b, test, i.relative("imm").into(), Reg::ZERO, JumpKind::Plain);
}

/// `x1` and `x5` are the link registers, by which the manual tells calls and returns.
fn is_link(reg: Reg) -> bool {
    reg == x(1) || reg == x(5)
}

pub fn jump(b: &mut Builder, i: Fields, link: Reg) {
    let kind = if is_link(link) { JumpKind::Call } else { JumpKind::Plain };
    transfer(b, Test::ALWAYS, i.relative("imm").into(), link, kind);
}

pub fn jump_register(b: &mut Builder, link: Reg, base: Reg, offset: i64) {
    let kind = match (is_link(link), base == x(1)) {
        (true, _) => JumpKind::Call,
        (false, true) => JumpKind::Return,
        (false, false) => JumpKind::Plain,
    };
    let sum = b.add(base, offset);
    let target = b.and(sum, !1u64);
    transfer(b, Test::ALWAYS, target, link, kind);
}
