//! Loads and stores of the general registers.

use isasim_core::Side::{self, Left, Right};
use isasim_core::{Access, BinOp, Builder, Extension, Features, Fields, Mem, Val, row};

use crate::features::{CONDMOVE, GP64, R2};
use crate::shapes::*;

const ACCESS: &str = "{r rt}, {s offset}({r base})";

#[rustfmt::skip]
pub const MEMORY: Extension = Extension { name: "load and store", needs: Features::empty(), rows: &[
    row("lb",  "100000 base:5 rt:5 offset:16", ACCESS, |b, i| load(b, i, Mem::I8)),
    row("lh",  "100001 base:5 rt:5 offset:16", ACCESS, |b, i| load(b, i, Mem::I16.aligned())),
    row("lw",  "100011 base:5 rt:5 offset:16", ACCESS, |b, i| load(b, i, Mem::I32.aligned())),
    row("lbu", "100100 base:5 rt:5 offset:16", ACCESS, |b, i| load(b, i, Mem::U8)),
    row("lhu", "100101 base:5 rt:5 offset:16", ACCESS, |b, i| load(b, i, Mem::U16.aligned())),
    row("lwu", "100111 base:5 rt:5 offset:16", ACCESS, |b, i| load(b, i, Mem::U32.aligned())).needs(GP64),
    row("ld",  "110111 base:5 rt:5 offset:16", ACCESS, |b, i| load(b, i, Mem::U64.aligned())).needs(GP64),
    row("sb",  "101000 base:5 rt:5 offset:16", ACCESS, |b, i| store(b, i, Mem::U8)),
    row("sh",  "101001 base:5 rt:5 offset:16", ACCESS, |b, i| store(b, i, Mem::U16.aligned())),
    row("sw",  "101011 base:5 rt:5 offset:16", ACCESS, |b, i| store(b, i, Mem::U32.aligned())),
    row("sd",  "111111 base:5 rt:5 offset:16", ACCESS, |b, i| store(b, i, Mem::U64.aligned())).needs(GP64),

    row("lwl", "100010 base:5 rt:5 offset:16", ACCESS, |b, i| load_part(b, i, 4, Left)),
    row("lwr", "100110 base:5 rt:5 offset:16", ACCESS, |b, i| load_part(b, i, 4, Right)),
    row("ldl", "011010 base:5 rt:5 offset:16", ACCESS, |b, i| load_part(b, i, 8, Left)).needs(GP64),
    row("ldr", "011011 base:5 rt:5 offset:16", ACCESS, |b, i| load_part(b, i, 8, Right)).needs(GP64),
    row("swl", "101010 base:5 rt:5 offset:16", ACCESS, |b, i| store_part(b, i, 4, Left)),
    row("swr", "101110 base:5 rt:5 offset:16", ACCESS, |b, i| store_part(b, i, 4, Right)),
    row("sdl", "101100 base:5 rt:5 offset:16", ACCESS, |b, i| store_part(b, i, 8, Left)).needs(GP64),
    row("sdr", "101101 base:5 rt:5 offset:16", ACCESS, |b, i| store_part(b, i, 8, Right)).needs(GP64),

    row("ll",  "110000 base:5 rt:5 offset:16", ACCESS, |b, i| load_linked(b, i, Mem::I32)),
    row("lld", "110100 base:5 rt:5 offset:16", ACCESS, |b, i| load_linked(b, i, Mem::U64)).needs(GP64),
    row("sc",  "111000 base:5 rt:5 offset:16", ACCESS, |b, i| store_conditional(b, i, Mem::U32)),
    row("scd", "111100 base:5 rt:5 offset:16", ACCESS, |b, i| store_conditional(b, i, Mem::U64)).needs(GP64),

    row("pref",  "110011 base:5 hint:5 offset:16", "{u hint}, {s offset}({r base})", no_effect).needs(CONDMOVE),
    row("sync",  "000000 00000 00000 00000 stype:5 001111", "{u stype}", no_effect).alias(|i| alias_if(!i.flag("stype"), "sync")),
    row("synci", "000001 base:5 11111 offset:16", "{s offset}({r base})", synchronise_caches).needs(R2),
]};

fn load(b: &mut Builder, i: Fields, mem: Mem) {
    let value = b.load(mem, base(i), i.s("offset"));
    b.set(rt(i), value);
}

fn store(b: &mut Builder, i: Fields, mem: Mem) {
    b.store(mem, base(i), i.s("offset"), rt(i));
}

fn load_part(b: &mut Builder, i: Fields, size: u8, side: Side) {
    let value = b.load_partial(size, side, base(i), i.s("offset"), rt(i));
    b.set(rt(i), value);
}

fn store_part(b: &mut Builder, i: Fields, size: u8, side: Side) {
    b.store_partial(size, side, base(i), i.s("offset"), rt(i));
}

fn address(b: &mut Builder, i: Fields) -> Val {
    b.binary(BinOp::Add, native(i.cpu), base(i), i.s("offset"))
}

fn load_linked(b: &mut Builder, i: Fields, mem: Mem) {
    let address = address(b, i);
    let value = b.load_linked(mem, address);
    b.set(rt(i), value);
}

fn store_conditional(b: &mut Builder, i: Fields, mem: Mem) {
    let address = address(b, i);
    let stored = b.store_conditional(mem, address, rt(i));
    b.set(rt(i), stored);
}

/// A store already reaches decoded instructions, so all that is left is the translation of the address.
fn synchronise_caches(b: &mut Builder, i: Fields) {
    b.probe(Access::Read, base(i), i.s("offset"), 1);
}
