//! Branches, traps and system calls.

use isasim_core::{Builder, Cond, Delay, Extension, Fields, Illegal, JumpKind, Reg, Test, Trap, Val, row};

use crate::features::BASE;
use crate::operands::{invalid_if, ra, second};
use crate::registers::{CTR, LR, TAR};
use crate::{aliases, condition};

#[rustfmt::skip]
pub const BRANCH: Extension = Extension { name: "branch", needs: BASE, rows: &[
    row("b{LK}{AA}",  "010010 LI[25:2] AA:1 LK:1", "{target}",
        |b, i| transfer(b, i, Test::ALWAYS, target(i).into(), JumpKind::Plain)),
    row("bc{LK}{AA}", "010000 BO:5 BI:5 BD[15:2] AA:1 LK:1", "{BO}, {BI}, {target}", conditional).alias(aliases::bc),
    row("bclr{LK}",   "010011 BO:5 BI:5 --- BH:2 0000010000 LK:1", "{BO}, {BI}, {BH}",
        |b, i| to_register(b, i, LR)).alias(aliases::bclr),
    row("bcctr{LK}",  "010011 BO:5 BI:5 --- BH:2 1000010000 LK:1", "{BO}, {BI}, {BH}",
        |b, i| to_register(b, i, CTR)).alias(aliases::bcctr),
    row("bctar{LK}",  "010011 BO:5 BI:5 --- BH:2 1000110000 LK:1", "{BO}, {BI}, {BH}", |b, i| to_register(b, i, TAR)),
    row("sc",         "010001 -------------- LEV:7 --- 1 -", "{LEV}", system_call).alias(aliases::sc),
    row("tw",         "011111 TO:5 RA:5 RB:5 0000000100 -", "{TO}, {RA}, {RB}",
        |b, i| trap(b, i, Cond::of32)).alias(aliases::tw),
    row("twi",        "000011 TO:5 RA:5 SI:16", "{TO}, {RA}, {SI}", |b, i| trap(b, i, Cond::of32)).alias(aliases::tw),
    row("td",         "011111 TO:5 RA:5 RB:5 0001000100 -", "{TO}, {RA}, {RB}",
        |b, i| trap(b, i, Cond::of)).alias(aliases::td),
    row("tdi",        "000010 TO:5 RA:5 SI:16", "{TO}, {RA}, {SI}", |b, i| trap(b, i, Cond::of)).alias(aliases::td),
]};

/// The bits of BO.
const IGNORE_CR: u32 = 16;
const IF_SET: u32 = 8;
const IGNORE_CTR: u32 = 4;
const IF_ZERO: u32 = 2;

pub fn target(i: Fields) -> u64 {
    let field = if i.get("LI").is_some() { "LI" } else { "BD" };
    if i.flag("AA") { i.s(field) as u64 } else { i.relative(field) }
}

/// Counts CTR down if BO says so, and gives the test for taking the branch.
fn taken(b: &mut Builder, i: Fields) -> Test {
    let bo = i.u("BO");
    let bit = condition::bit(i.u("BI"));
    let bit = if bo & IF_SET == 0 { bit.negated() } else { bit };
    if bo & IGNORE_CTR != 0 {
        return if bo & IGNORE_CR == 0 { bit } else { Test::ALWAYS };
    }
    let count = b.sub(CTR, 1);
    b.set(CTR, count);
    let counted = if bo & IF_ZERO == 0 { Cond::Ne } else { Cond::Eq }.of(CTR, 0);
    if bo & IGNORE_CR != 0 {
        return counted;
    }
    let counted = b.compare(counted);
    Cond::Ne.of(b.select(bit, counted, 0), 0)
}

fn transfer(b: &mut Builder, i: Fields, test: Test, target: Val, mut kind: JumpKind) {
    if i.flag("LK") {
        b.set(LR, b.next_pc());
        // Linking to the next instruction is how code finds its own address.
        kind = if target == b.next_pc().into() { JumpKind::Plain } else { JumpKind::Call };
    }
    b.transfer(test, target, kind, Delay::None);
}

fn conditional(b: &mut Builder, i: Fields) {
    let test = taken(b, i);
    transfer(b, i, test, target(i).into(), JumpKind::Plain);
}

fn to_register(b: &mut Builder, i: Fields, register: Reg) {
    invalid_if(b, register == CTR && i.u("BO") & IGNORE_CTR == 0, "a branch to CTR cannot count it down");
    let (target, test) = (b.and(register, !3u64), taken(b, i));
    transfer(b, i, test, target, if register == LR && !i.flag("BH") { JumpKind::Return } else { JumpKind::Plain });
}

fn system_call(b: &mut Builder, i: Fields) {
    b.trap(if i.flag("LEV") { Illegal::Privileged.into() } else { Trap::Syscall });
}

fn trap(b: &mut Builder, i: Fields, of: fn(Cond, Reg, Val) -> Test) {
    let (to, trap) = (i.u("TO"), Trap::Conditional { code: 0 });
    if to == 31 {
        return b.trap(Trap::Breakpoint { code: 0 });
    }
    for (bit, cond) in [(16, Cond::LtS), (8, Cond::GtS), (4, Cond::Eq), (2, Cond::LtU), (1, Cond::GtU)] {
        if to & bit != 0 {
            b.trap_if(of(cond, ra(i), second(i)), trap);
        }
    }
}
