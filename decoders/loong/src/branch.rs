//! Branches and jumps.

use isasim_core::Cond::{self, Eq, GeS, GeU, LtS, LtU, Ne};
use isasim_core::{Builder, Extension, Features, Fields, JumpKind, Reg, row};

use crate::registers::{RA, fcc};
use crate::shapes::{rd, rj};

const COMPARE: &str = "{r rj}, {r rd}, {rel offs}";
const REGISTER: &str = "{r rj}, {rel offs}";
const FLAG: &str = "{fcc cj}, {rel offs}";

#[rustfmt::skip]
pub const BRANCHES: Extension = Extension { name: "base", needs: Features::empty(), rows: &[
    row("beq",  "010110 offs[17:2] rj:5 rd:5", COMPARE, |b, i| branch(b, i, Eq, rj(i), rd(i))),
    row("bne",  "010111 offs[17:2] rj:5 rd:5", COMPARE, |b, i| branch(b, i, Ne, rj(i), rd(i))),
    row("blt",  "011000 offs[17:2] rj:5 rd:5", COMPARE, |b, i| branch(b, i, LtS, rj(i), rd(i))),
    row("bge",  "011001 offs[17:2] rj:5 rd:5", COMPARE, |b, i| branch(b, i, GeS, rj(i), rd(i))),
    row("bltu", "011010 offs[17:2] rj:5 rd:5", COMPARE, |b, i| branch(b, i, LtU, rj(i), rd(i))),
    row("bgeu", "011011 offs[17:2] rj:5 rd:5", COMPARE, |b, i| branch(b, i, GeU, rj(i), rd(i))),

    row("beqz",  "010000 offs[17:2] rj:5 offs[22:18]",    REGISTER, |b, i| branch(b, i, Eq, rj(i), Reg::ZERO)),
    row("bnez",  "010001 offs[17:2] rj:5 offs[22:18]",    REGISTER, |b, i| branch(b, i, Ne, rj(i), Reg::ZERO)),
    row("bceqz", "010010 offs[17:2] 00 cj:3 offs[22:18]", FLAG,     |b, i| branch(b, i, Eq, fcc(i.index("cj")), Reg::ZERO)),
    row("bcnez", "010010 offs[17:2] 01 cj:3 offs[22:18]", FLAG,     |b, i| branch(b, i, Ne, fcc(i.index("cj")), Reg::ZERO)),

    row("b",  "010100 offs[17:2|27:18]", "{rel offs}", |b, i| b.jump(i.relative("offs"), JumpKind::Plain)),
    row("bl", "010101 offs[17:2|27:18]", "{rel offs}", call),

    row("jirl", "010011 offs[17:2] rj:5 rd:5", "{r rd}, {r rj}, {s offs}", jump_register),
]};

fn branch(b: &mut Builder, i: Fields, cond: Cond, x: Reg, y: Reg) {
    b.branch(cond.of(x, y), i.relative("offs"));
}

fn call(b: &mut Builder, i: Fields) {
    b.set(RA, b.next_pc());
    b.jump(i.relative("offs"), JumpKind::Call);
}

fn jump_register(b: &mut Builder, i: Fields) {
    let kind = match (rd(i), rj(i)) {
        (RA, _) => JumpKind::Call,
        (Reg::ZERO, RA) => JumpKind::Return,
        _ => JumpKind::Plain,
    };
    let target = b.add(rj(i), i.s("offs"));
    b.set(rd(i), b.next_pc());
    b.jump(target, kind);
}
