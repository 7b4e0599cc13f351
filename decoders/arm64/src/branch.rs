//! Branches and exceptions.

use isasim_core::{Builder, Cond, Extension, Features, Fields, Illegal, JumpKind, Test, Trap, Val, privileged, row};

use crate::aliases::provided;
use crate::flags;
use crate::operands::{reg, width};
use crate::registers::LR;

const TEST_BIT: &str = "{tested}, #{u bit}, {rel imm}";

#[rustfmt::skip]
pub const BRANCHES: Extension = Extension { name: "Base", needs: Features::empty(), rows: &[
    row("b",        "0 00101 imm[27:2]", "{rel imm}", |b, i| b.jump(i.relative("imm"), JumpKind::Plain)),
    row("bl",       "1 00101 imm[27:2]", "{rel imm}", |b, i| call(b, i.relative("imm").into())),
    row("b.{cond}", "01010100 imm[20:2] 0 cond:4", "{rel imm}", conditional),
    row("cbz",      "sf:1 011010 0 imm[20:2] rt:5", "{r rt}, {rel imm}", |b, i| branch(b, i, is_zero(i))),
    row("cbnz",     "sf:1 011010 1 imm[20:2] rt:5", "{r rt}, {rel imm}", |b, i| branch(b, i, is_zero(i).negated())),
    row("tbz",      "bit:1 011011 0 bit:5 imm[15:2] rt:5", TEST_BIT, |b, i| branch(b, i, is_clear(i))),
    row("tbnz",     "bit:1 011011 1 bit:5 imm[15:2] rt:5", TEST_BIT, |b, i| branch(b, i, is_clear(i).negated())),
    row("br",       "1101011 0000 11111 000000 rn:5 00000", "{x rn}", |b, i| b.jump(reg(i, "rn"), JumpKind::Plain)),
    row("blr",      "1101011 0001 11111 000000 rn:5 00000", "{x rn}", |b, i| call(b, reg(i, "rn").into())),
    row("ret",      "1101011 0010 11111 000000 rn:5 00000", "{x rn}", |b, i| b.jump(reg(i, "rn"), JumpKind::Return)).alias(|i| provided(i.u("rn") == 30, "ret")),

    row("svc", "11010100 000 imm16:16 000 01", "{code}", |b, _| b.trap(Trap::Syscall)),
    row("brk", "11010100 001 imm16:16 000 00", "{code}", |b, i| b.trap(Trap::Breakpoint { code: i.u("imm16") })),
    row("udf", "0000000000000000 imm16:16", "#{u imm16}", |b, _| b.trap(Illegal::Invalid("it is permanently undefined"))),
    privileged("hvc",   "11010100 000 imm16:16 000 10", "{code}"),
    privileged("smc",   "11010100 000 imm16:16 000 11", "{code}"),
    privileged("hlt",   "11010100 010 imm16:16 000 00", "{code}"),
    privileged("dcps1", "11010100 101 imm16:16 000 01", "{code}").alias(|i| provided(!i.flag("imm16"), "dcps1")),
    privileged("dcps2", "11010100 101 imm16:16 000 10", "{code}").alias(|i| provided(!i.flag("imm16"), "dcps2")),
    privileged("dcps3", "11010100 101 imm16:16 000 11", "{code}").alias(|i| provided(!i.flag("imm16"), "dcps3")),
    privileged("eret",  "1101011 0100 11111 000000 11111 00000", ""),
    privileged("drps",  "1101011 0101 11111 000000 11111 00000", ""),
]};

fn call(b: &mut Builder, target: Val) {
    let target = b.copy(target);
    b.set(LR, b.next_pc());
    b.jump(target, JumpKind::Call);
}

fn branch(b: &mut Builder, i: Fields, test: Test) {
    b.branch(test, i.relative("imm"));
}

fn conditional(b: &mut Builder, i: Fields) {
    let holds = flags::condition(b, i.u("cond"));
    branch(b, i, holds);
}

fn is_zero(i: Fields) -> Test {
    flags::test(Cond::Eq, width(i), reg(i, "rt"), 0)
}

fn is_clear(i: Fields) -> Test {
    Cond::NoBits.of(reg(i, "rt"), 1u64 << i.u("bit"))
}
