//! Floating-point loads, stores, moves and branches, none of which raises a flag.

use isasim_core::Delay::{self, Always, IfTaken};
use isasim_core::{Builder, Cond, Extension, Features, Fields, Mem, Test, Val, Width, row};

use super::Size::{self, Doubleword, Word};
use super::{condition, destination, format, read};
use crate::branch::branch;
use crate::features::{CONDMOVE, COP1X, FR1, GP64, R1, R2};
use crate::shapes::*;

const OFFSET: &str = "{f ft}, {s offset}({r base})";
const LOAD_INDEXED: &str = "{f fd}, {r index}({r base})";
const STORE_INDEXED: &str = "{f fs}, {r index}({r base})";
const RT_FS: &str = "{r rt}, {f fs}";
const ON_REGISTER: &str = "{f fd}, {f fs}, {r rt}";
const ON_CODE: &str = "{f fd}, {f fs}, $fcc{u cc}";
const GENERAL_ON_CODE: &str = "{r rd}, {r rs}, $fcc{u cc}";
const BRANCH: &str = "{cc}{target}";

const UNALIGNED: Features = Features::of(&[COP1X, R1, FR1]);

#[rustfmt::skip]
pub const MOVES: Extension = Extension { name: "FPU", needs: Features::empty(), rows: &[
    row("lwc1",  "110001 base:5 ft:5 offset:16", OFFSET, |b, i| load(b, i, Word, offset)),
    row("ldc1",  "110101 base:5 ft:5 offset:16", OFFSET, |b, i| load(b, i, Doubleword, offset)),
    row("swc1",  "111001 base:5 ft:5 offset:16", OFFSET, |b, i| store(b, i, Word, offset)),
    row("sdc1",  "111101 base:5 ft:5 offset:16", OFFSET, |b, i| store(b, i, Doubleword, offset)),
    row("lwxc1", "010011 base:5 index:5 00000 fd:5 000000", LOAD_INDEXED, |b, i| load(b, i, Word, index)).needs(COP1X),
    row("ldxc1", "010011 base:5 index:5 00000 fd:5 000001", LOAD_INDEXED, |b, i| load(b, i, Doubleword, index)).needs(COP1X),
    row("luxc1", "010011 base:5 index:5 00000 fd:5 000101", LOAD_INDEXED, |b, i| load(b, i, Doubleword, rounded_down)).needs(UNALIGNED),
    row("swxc1", "010011 base:5 index:5 fs:5 00000 001000", STORE_INDEXED, |b, i| store(b, i, Word, index)).needs(COP1X),
    row("sdxc1", "010011 base:5 index:5 fs:5 00000 001001", STORE_INDEXED, |b, i| store(b, i, Doubleword, index)).needs(COP1X),
    row("suxc1", "010011 base:5 index:5 fs:5 00000 001101", STORE_INDEXED, |b, i| store(b, i, Doubleword, rounded_down)).needs(UNALIGNED),
    row("prefx", "010011 base:5 index:5 hint:5 00000 001111", "{u hint}, {r index}({r base})", no_effect).needs(COP1X),

    row("mfc1",  "010001 00000 rt:5 fs:5 00000000000", RT_FS, |b, i| move_from(b, i, Word, Width::S32)),
    row("dmfc1", "010001 00001 rt:5 fs:5 00000000000", RT_FS, |b, i| move_from(b, i, Doubleword, Width::W64)).needs(GP64),
    row("mfhc1", "010001 00011 rt:5 fs:5 00000000000", RT_FS, move_from_high).needs(R2),
    row("mtc1",  "010001 00100 rt:5 fs:5 00000000000", RT_FS, |b, i| destination(b, i, "fs", Word).write(b, rt(i).into())),
    row("dmtc1", "010001 00101 rt:5 fs:5 00000000000", RT_FS, |b, i| destination(b, i, "fs", Doubleword).write(b, rt(i).into())).needs(GP64),
    row("mthc1", "010001 00111 rt:5 fs:5 00000000000", RT_FS, move_to_high).needs(R2),

    row("mov.{fmt}",  "010001 1000 fmt:1 00000 fs:5 fd:5 000110",    "{f fd}, {f fs}", |b, i| move_if(b, i, Test::ALWAYS)),
    row("movf.{fmt}", "010001 1000 fmt:1 cc:3 0 0 fs:5 fd:5 010001", ON_CODE, move_on_code).needs(CONDMOVE),
    row("movt.{fmt}", "010001 1000 fmt:1 cc:3 0 1 fs:5 fd:5 010001", ON_CODE, move_on_code).needs(CONDMOVE),
    row("movz.{fmt}", "010001 1000 fmt:1 rt:5 fs:5 fd:5 010010", ON_REGISTER, |b, i| move_if(b, i, Cond::Eq.of(rt(i), 0))).needs(CONDMOVE),
    row("movn.{fmt}", "010001 1000 fmt:1 rt:5 fs:5 fd:5 010011", ON_REGISTER, |b, i| move_if(b, i, Cond::Ne.of(rt(i), 0))).needs(CONDMOVE),
    row("movf", "000000 rs:5 cc:3 0 0 rd:5 00000 000001", GENERAL_ON_CODE, move_general).needs(CONDMOVE),
    row("movt", "000000 rs:5 cc:3 0 1 rd:5 00000 000001", GENERAL_ON_CODE, move_general).needs(CONDMOVE),

    row("bc1f",  "010001 01000 cc:3 0 0 offset[17:2]", BRANCH, |b, i| branch_on_code(b, i, Always)),
    row("bc1t",  "010001 01000 cc:3 0 1 offset[17:2]", BRANCH, |b, i| branch_on_code(b, i, Always)),
    row("bc1fl", "010001 01000 cc:3 1 0 offset[17:2]", BRANCH, |b, i| branch_on_code(b, i, IfTaken)),
    row("bc1tl", "010001 01000 cc:3 1 1 offset[17:2]", BRANCH, |b, i| branch_on_code(b, i, IfTaken)),
]};

/// Gives a base and an offset.
type Addressing = fn(&mut Builder, Fields) -> (Val, i64);

fn offset(_: &mut Builder, i: Fields) -> (Val, i64) {
    (base(i).into(), i.s("offset"))
}

fn index(b: &mut Builder, i: Fields) -> (Val, i64) {
    (indexed(b, i), 0)
}

fn rounded_down(b: &mut Builder, i: Fields) -> (Val, i64) {
    let address = indexed(b, i);
    (b.and(address, !7u64), 0)
}

fn mem(size: Size) -> Mem {
    if size == Word { Mem::U32.aligned() } else { Mem::U64.aligned() }
}

fn load(b: &mut Builder, i: Fields, size: Size, addressing: Addressing) {
    let dst = destination(b, i, i.get("ft").map_or("fd", |_| "ft"), size);
    let (base, offset) = addressing(b, i);
    let value = b.load(mem(size), base, offset);
    dst.write(b, value);
}

fn store(b: &mut Builder, i: Fields, size: Size, addressing: Addressing) {
    let value = read(b, i, i.get("ft").map_or("fs", |_| "ft"), size);
    let (base, offset) = addressing(b, i);
    b.store(mem(size), base, offset, value);
}

fn move_from(b: &mut Builder, i: Fields, size: Size, width: Width) {
    let value = read(b, i, "fs", size);
    let extended = b.extend(width, value);
    b.set(rt(i), extended);
}

fn move_from_high(b: &mut Builder, i: Fields) {
    let value = read(b, i, "fs", Doubleword);
    let high = b.sar(value, 32);
    b.set(rt(i), high);
}

fn move_to_high(b: &mut Builder, i: Fields) {
    let dst = destination(b, i, "fs", Doubleword);
    let value = b.insert(dst.slot, rt(i), 32, 32);
    dst.write(b, value);
}

fn move_if(b: &mut Builder, i: Fields, test: Test) {
    let (dst, value) = (destination(b, i, "fd", format(i)), read(b, i, "fs", format(i)));
    b.when(test, |b| dst.write(b, value));
}

fn move_on_code(b: &mut Builder, i: Fields) {
    let test = condition(b, i);
    move_if(b, i, test);
}

fn move_general(b: &mut Builder, i: Fields) {
    let test = condition(b, i);
    let value = b.select(test, rs(i), rd(i));
    b.set(rd(i), value);
}

fn branch_on_code(b: &mut Builder, i: Fields, delay: Delay) {
    let test = condition(b, i);
    branch(b, i, test, delay);
}
