//! Branches.

use isasim_core::{Builder, Cond, Delay, Extension, Fields, Illegal, JumpKind, Test, Val, row};

use crate::cc::{self, test};
use crate::features::{BASE, MIE2};
use crate::operands::Part::{self, Full, High, Low};
use crate::operands::{Address, U64, r1, r2, r3};
use crate::registers::r;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("bcr",   "00000111 m1:4 r2:4",                             "{m1}, {r2}",            on_condition),
    row("bc",    "01000111 m1:4 x2:4 b2:4 d2:12",                  "{m1}, {d2}",            on_condition),
    row("brc",   "10100111 m1:4 0100 ri2[16:1]",                   "{m1}, {rel ri2}",       on_condition),
    row("brcl",  "11000000 m1:4 0100 ri2[32:1]",                   "{m1}, {rel ri2}",       on_condition),
    row("bic",   "11100011 m1:4 x2:4 b2:4 dl2:12 dh2:8 01000111",  "{m1}, {d2}",            indirect_on_condition).needs(MIE2),
    row("basr",  "00001101 r1:4 r2:4",                             "{r1}, {r2}",            and_save),
    row("bas",   "01001101 r1:4 x2:4 b2:4 d2:12",                  "{r1}, {d2}",            and_save),
    row("balr",  "00000101 r1:4 r2:4",                             "{r1}, {r2}",            and_save),
    row("bal",   "01000101 r1:4 x2:4 b2:4 d2:12",                  "{r1}, {d2}",            and_save),
    row("bras",  "10100111 r1:4 0101 ri2[16:1]",                   "{r1}, {rel ri2}",       and_save),
    row("brasl", "11000000 r1:4 0101 ri2[32:1]",                   "{r1}, {rel ri2}",       and_save),
    row("bassm", "00001100 r1:4 r2:4",                             "{r1}, {r2}",            and_save_and_set_mode),
    row("bsm",   "00001011 r1:4 r2:4",                             "{r1}, {r2}",            and_set_mode),
    row("bctr",  "00000110 r1:4 r2:4",                             "{r1}, {r2}",            |b, i| on_count(b, i, Low)),
    row("bct",   "01000110 r1:4 x2:4 b2:4 d2:12",                  "{r1}, {d2}",            |b, i| on_count(b, i, Low)),
    row("brct",  "10100111 r1:4 0110 ri2[16:1]",                   "{r1}, {rel ri2}",       |b, i| on_count(b, i, Low)),
    row("bctgr", "10111001 01000110 -------- r1:4 r2:4",           "{r1}, {r2}",            |b, i| on_count(b, i, Full)),
    row("bctg",  "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01000110",  "{r1}, {d2}",            |b, i| on_count(b, i, Full)),
    row("brctg", "10100111 r1:4 0111 ri2[16:1]",                   "{r1}, {rel ri2}",       |b, i| on_count(b, i, Full)),
    row("brcth", "11001100 r1:4 0110 ri2[32:1]",                   "{r1}, {rel ri2}",       |b, i| on_count(b, i, High)),
    row("bxh",   "10000110 r1:4 r3:4 b2:4 d2:12",                  "{r1}, {r3}, {d2}",      |b, i| on_index(b, i, Low, Cond::GtS)),
    row("brxh",  "10000100 r1:4 r3:4 ri2[16:1]",                   "{r1}, {r3}, {rel ri2}", |b, i| on_index(b, i, Low, Cond::GtS)),
    row("bxhg",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 01000100",  "{r1}, {r3}, {d2}",      |b, i| on_index(b, i, Full, Cond::GtS)),
    row("brxhg", "11101100 r1:4 r3:4 ri2[16:1] -------- 01000100", "{r1}, {r3}, {rel ri2}", |b, i| on_index(b, i, Full, Cond::GtS)),
    row("bxle",  "10000111 r1:4 r3:4 b2:4 d2:12",                  "{r1}, {r3}, {d2}",      |b, i| on_index(b, i, Low, Cond::LeS)),
    row("brxle", "10000101 r1:4 r3:4 ri2[16:1]",                   "{r1}, {r3}, {rel ri2}", |b, i| on_index(b, i, Low, Cond::LeS)),
    row("bxleg", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 01000101",  "{r1}, {r3}, {d2}",      |b, i| on_index(b, i, Full, Cond::LeS)),
    row("brxlg", "11101100 r1:4 r3:4 ri2[16:1] -------- 01000101", "{r1}, {r3}, {rel ri2}", |b, i| on_index(b, i, Full, Cond::LeS)),
]};

/// The branch address as it is before any register changes. An R2 field of zero means that there is no branch.
fn target(b: &mut Builder, i: Fields) -> Option<Val> {
    match i.get("r2") {
        Some(0) => None,
        Some(_) => Some(b.copy(r2(i))),
        None => Some(Address::second(b, i).value(b)),
    }
}

fn on_condition(b: &mut Builder, i: Fields) {
    let kind = if i.get("r2") == Some(14) { JumpKind::Return } else { JumpKind::Plain };
    if let Some(target) = target(b, i) {
        b.transfer(cc::selected(i.u("m1")), target, kind, Delay::None);
    }
}

fn indirect_on_condition(b: &mut Builder, i: Fields) {
    let (taken, address, target) = (cc::selected(i.u("m1")), Address::second(b, i), b.temporary());
    b.when(taken, |b| {
        let loaded = address.load(b, U64);
        b.set(target, loaded);
    });
    b.branch(taken, target);
}

fn and_save(b: &mut Builder, i: Fields) {
    let target = target(b, i);
    b.set(r1(i), b.next_pc());
    if let Some(target) = target {
        // Any other link register is a way to find the data that the branch jumps over.
        b.jump(target, if r1(i) == r(14) { JumpKind::Call } else { JumpKind::Plain });
    }
}

/// Bit 63 of the branch address asks for the 64-bit addressing mode, which is the only one that isasim has.
fn target_with_mode(b: &mut Builder, i: Fields) -> Option<Val> {
    let target = target(b, i)?;
    b.trap_if(Cond::NoBits.of(target, 1), Illegal::Unimplemented);
    Some(b.and(target, !1u64))
}

fn and_save_and_set_mode(b: &mut Builder, i: Fields) {
    let target = target_with_mode(b, i);
    b.set(r1(i), b.next_pc() | 1);
    if let Some(target) = target {
        b.jump(target, JumpKind::Call);
    }
}

fn and_set_mode(b: &mut Builder, i: Fields) {
    let target = target_with_mode(b, i);
    if i.flag("r1") {
        let marked = b.or(r1(i), 1);
        b.set(r1(i), marked);
    }
    if let Some(target) = target {
        b.branch(Test::ALWAYS, target);
    }
}

fn on_count(b: &mut Builder, i: Fields, part: Part) {
    let (target, count) = (target(b, i), part.read(b, r1(i)));
    let count = b.sub(count, 1);
    part.write(b, r1(i), count);
    if let Some(target) = target {
        b.branch(test(Cond::Ne, part.width(), count, 0), target);
    }
}

/// R3 is the increment, and the odd register of its pair the limit.
fn on_index(b: &mut Builder, i: Fields, part: Part, cond: Cond) {
    let (target, limit) = (Address::second(b, i).value(b), b.copy(r(i.index("r3") | 1)));
    let sum = b.add(r1(i), r3(i));
    part.write(b, r1(i), sum);
    b.branch(test(cond, part.width(), sum, limit), target);
}
