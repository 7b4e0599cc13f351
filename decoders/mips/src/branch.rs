//! Jumps and branches, each with its delay slot.

use isasim_core::Cond::{self, Eq, GeS, GtS, LeS, LtS, Ne};
use isasim_core::Delay::{self, Always, IfTaken};
use isasim_core::{Builder, Extension, Features, Fields, JumpKind, Reg, Test, Val, row};

use crate::features::R1;
use crate::registers::RA;
use crate::shapes::*;

const TWO: &str = "{r rs}, {r rt}, {target}";
const ONE: &str = "{r rs}, {target}";

#[rustfmt::skip]
pub const BRANCH: Extension = Extension { name: "branch", needs: Features::empty(), rows: &[
    row("j",       "000010 index[27:2]", "{target}", |b, i| b.transfer(Test::ALWAYS, target(i), JumpKind::Plain, Always)),
    row("jal",     "000011 index[27:2]", "{target}", |b, i| call(b, i, Test::ALWAYS, Always)),
    row("jr",      "000000 rs:5 00000 00000 00000 001000", "{r rs}", |b, i| jump_register(b, i, Reg::ZERO)),
    row("jr.hb",   "000000 rs:5 00000 00000 10000 001000", "{r rs}", |b, i| jump_register(b, i, Reg::ZERO)).needs(R1),
    row("jalr",    "000000 rs:5 00000 rd:5 00000 001001", "{r rd}, {r rs}", |b, i| jump_register(b, i, rd(i))).alias(as_short_jalr),
    row("jalr.hb", "000000 rs:5 00000 rd:5 10000 001001", "{r rd}, {r rs}", |b, i| jump_register(b, i, rd(i))).needs(R1)
        .alias(|i| alias_if(rd(i) == RA, "jalr.hb {r rs}")),

    row("beq",     "000100 rs:5 rt:5 offset[17:2]",  TWO, |b, i| compare(b, i, Eq, Always))
        .alias(|i| alias_if(!i.flag("rt"), if i.flag("rs") { "beqz {r rs}, {target}" } else { "b {target}" })),
    row("bne",     "000101 rs:5 rt:5 offset[17:2]",  TWO, |b, i| compare(b, i, Ne, Always)).alias(|i| against_zero(i, "bnez")),
    row("blez",    "000110 rs:5 00000 offset[17:2]", ONE, |b, i| compare(b, i, LeS, Always)),
    row("bgtz",    "000111 rs:5 00000 offset[17:2]", ONE, |b, i| compare(b, i, GtS, Always)),
    row("bltz",    "000001 rs:5 00000 offset[17:2]", ONE, |b, i| compare(b, i, LtS, Always)),
    row("bgez",    "000001 rs:5 00001 offset[17:2]", ONE, |b, i| compare(b, i, GeS, Always)),
    row("bltzal",  "000001 rs:5 10000 offset[17:2]", ONE, |b, i| call_if(b, i, LtS, Always)),
    row("bgezal",  "000001 rs:5 10001 offset[17:2]", ONE, |b, i| call_if(b, i, GeS, Always)).alias(|i| alias_if(!i.flag("rs"), "bal {target}")),

    row("beql",    "010100 rs:5 rt:5 offset[17:2]",  TWO, |b, i| compare(b, i, Eq, IfTaken)).alias(|i| against_zero(i, "beqzl")),
    row("bnel",    "010101 rs:5 rt:5 offset[17:2]",  TWO, |b, i| compare(b, i, Ne, IfTaken)).alias(|i| against_zero(i, "bnezl")),
    row("blezl",   "010110 rs:5 00000 offset[17:2]", ONE, |b, i| compare(b, i, LeS, IfTaken)),
    row("bgtzl",   "010111 rs:5 00000 offset[17:2]", ONE, |b, i| compare(b, i, GtS, IfTaken)),
    row("bltzl",   "000001 rs:5 00010 offset[17:2]", ONE, |b, i| compare(b, i, LtS, IfTaken)),
    row("bgezl",   "000001 rs:5 00011 offset[17:2]", ONE, |b, i| compare(b, i, GeS, IfTaken)),
    row("bltzall", "000001 rs:5 10010 offset[17:2]", ONE, |b, i| call_if(b, i, LtS, IfTaken)),
    row("bgezall", "000001 rs:5 10011 offset[17:2]", ONE, |b, i| call_if(b, i, GeS, IfTaken)),
]};

fn against_zero(i: Fields, mnemonic: &str) -> Option<String> {
    (!i.flag("rt")).then(|| format!("{mnemonic} {ONE}"))
}

fn as_short_jalr(i: Fields) -> Option<String> {
    alias_if(rd(i) == RA, "jalr {r rs}").or_else(|| alias_if(rd(i) == Reg::ZERO, "jr {r rs}"))
}

/// A branch is relative to its delay slot, and a jump stays in that slot's 256 MiB region.
pub fn target(i: Fields) -> u64 {
    let slot = i.pc.wrapping_add(4);
    let target = match i.get("index") {
        Some(index) => slot & !0x0fff_ffff | u64::from(index),
        None => slot.wrapping_add_signed(i.s("offset")),
    };
    target & u64::MAX >> (64 - native(i.cpu).bits())
}

pub fn branch(b: &mut Builder, i: Fields, test: Test, delay: Delay) {
    b.transfer(test, target(i), JumpKind::Plain, delay);
}

fn compare(b: &mut Builder, i: Fields, cond: Cond, delay: Delay) {
    branch(b, i, cond.of(rs(i), i.get("rt").map_or(Reg::ZERO, |_| rt(i))), delay);
}

fn return_address(i: Fields) -> u64 {
    native(i.cpu).extend(i.pc.wrapping_add(8))
}

/// `rs` as it is before `link` is written.
fn source_beside(b: &mut Builder, i: Fields, link: Reg) -> Val {
    let same = rs(i) == link && link != Reg::ZERO;
    unpredictable_if(b, same, "a branch that links into its own source cannot be restarted");
    if same { b.copy(rs(i)) } else { rs(i).into() }
}

/// The link is written whether or not the branch is taken.
fn call(b: &mut Builder, i: Fields, test: Test, delay: Delay) {
    // Linking to the return address itself is how code reads the program counter.
    let kind = if target(i) == return_address(i) { JumpKind::Plain } else { JumpKind::Call };
    b.set(RA, return_address(i));
    b.transfer(test, target(i), kind, delay);
}

fn call_if(b: &mut Builder, i: Fields, cond: Cond, delay: Delay) {
    let source = source_beside(b, i, RA);
    call(b, i, cond.of(source, 0), delay);
}

fn jump_register(b: &mut Builder, i: Fields, link: Reg) {
    let kind = match (link, rs(i)) {
        (Reg::ZERO, RA) => JumpKind::Return,
        (Reg::ZERO, _) => JumpKind::Plain,
        _ => JumpKind::Call,
    };
    let target = source_beside(b, i, link);
    b.set(link, return_address(i));
    b.transfer(Test::ALWAYS, target, kind, Always);
}
