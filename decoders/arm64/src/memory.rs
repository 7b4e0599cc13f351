//! Loads and stores of one register or a pair.

use isasim_core::{Access, Builder, Endian, Extension, Features, Fields, Mem, Val, Vector, Width, row};

use crate::address::Address;
use crate::operands::{reg, vreg};
use crate::shape::write_scalar;
use crate::system::no_effect;

pub const SINGLE: &str = "{t rt}, {address}";
pub const PAIR: &str = "{t rt}, {t rt2}, {address}";
const FLOAT: &str = "{ft rt}, {address}";
const FLOAT_PAIR: &str = "{ft rt}, {ft rt2}, {address}";
const PREFETCH: &str = "{prefetch}, {address}";

#[rustfmt::skip]
pub const GENERAL: Extension = Extension { name: "Base", needs: Features::empty(), rows: &[
    row("str{bh}",    "size:2 111 0 01 00 imm12:12 rn:5 rt:5", SINGLE, store),
    row("ldr{bh}",    "size:2 111 0 01 01 imm12:12 rn:5 rt:5", SINGLE, load),
    row("ldrs{bhw}",  "size:2 111 0 01 1 w:1 imm12:12 rn:5 rt:5", SINGLE, load).when(extends),
    row("prfm",       "11 111 0 01 10 imm12:12 rn:5 rt:5", PREFETCH, no_effect),

    row("str{bh}",    "size:2 111 0 00 00 0 imm9:9 pre:1 1 rn:5 rt:5", SINGLE, store),
    row("ldr{bh}",    "size:2 111 0 00 01 0 imm9:9 pre:1 1 rn:5 rt:5", SINGLE, load),
    row("ldrs{bhw}",  "size:2 111 0 00 1 w:1 0 imm9:9 pre:1 1 rn:5 rt:5", SINGLE, load).when(extends),

    row("str{bh}",    "size:2 111 0 00 00 1 rm:5 option:3 s:1 10 rn:5 rt:5", SINGLE, store).when(index_fits),
    row("ldr{bh}",    "size:2 111 0 00 01 1 rm:5 option:3 s:1 10 rn:5 rt:5", SINGLE, load).when(index_fits),
    row("ldrs{bhw}",  "size:2 111 0 00 1 w:1 1 rm:5 option:3 s:1 10 rn:5 rt:5", SINGLE, load).when(|i| index_fits(i) && extends(i)),
    row("prfm",       "11 111 0 00 10 1 rm:5 option:3 s:1 10 rn:5 rt:5", PREFETCH, no_effect).when(index_fits),

    row("stur{bh}",   "size:2 111 0 00 00 0 imm9:9 00 rn:5 rt:5", SINGLE, store),
    row("ldur{bh}",   "size:2 111 0 00 01 0 imm9:9 00 rn:5 rt:5", SINGLE, load),
    row("ldurs{bhw}", "size:2 111 0 00 1 w:1 0 imm9:9 00 rn:5 rt:5", SINGLE, load).when(extends),
    row("prfum",      "11 111 0 00 10 0 imm9:9 00 rn:5 rt:5", PREFETCH, no_effect),

    row("sttr{bh}",   "size:2 111 0 00 00 0 imm9:9 10 rn:5 rt:5", SINGLE, store),
    row("ldtr{bh}",   "size:2 111 0 00 01 0 imm9:9 10 rn:5 rt:5", SINGLE, load),
    row("ldtrs{bhw}", "size:2 111 0 00 1 w:1 0 imm9:9 10 rn:5 rt:5", SINGLE, load).when(extends),

    row("ldr",   "0 sf:1 011 0 00 imm[20:2] rt:5", "{r rt}, {rel imm}", load),
    row("ldrsw", "10 011 0 00 imm[20:2] rt:5",     "{x rt}, {rel imm}", |b, i| load_as(b, i, Mem::I32)),
    row("prfm",  "11 011 0 00 imm[20:2] rt:5",     "{prefetch}, {rel imm}", no_effect),

    row("stnp",  "sf:1 0 101 0 000 0 imm7:7 rt2:5 rn:5 rt:5", PAIR, store_pair),
    row("ldnp",  "sf:1 0 101 0 000 1 imm7:7 rt2:5 rn:5 rt:5", PAIR, |b, i| load_pair(b, i, mem(i))),
    row("stp",   "sf:1 0 101 0 010 0 imm7:7 rt2:5 rn:5 rt:5", PAIR, store_pair),
    row("ldp",   "sf:1 0 101 0 010 1 imm7:7 rt2:5 rn:5 rt:5", PAIR, |b, i| load_pair(b, i, mem(i))),
    row("stp",   "sf:1 0 101 0 0 pre:1 1 0 imm7:7 rt2:5 rn:5 rt:5", PAIR, store_pair),
    row("ldp",   "sf:1 0 101 0 0 pre:1 1 1 imm7:7 rt2:5 rn:5 rt:5", PAIR, |b, i| load_pair(b, i, mem(i))),
    row("ldpsw", "01 101 0 010 1 imm7:7 rt2:5 rn:5 rt:5",       "{x rt}, {x rt2}, {address}", |b, i| load_pair(b, i, Mem::I32)),
    row("ldpsw", "01 101 0 0 pre:1 1 1 imm7:7 rt2:5 rn:5 rt:5", "{x rt}, {x rt2}, {address}", |b, i| load_pair(b, i, Mem::I32)),
]};

#[rustfmt::skip]
pub const VECTOR: Extension = Extension { name: "FP", needs: Features::empty(), rows: &[
    row("str",  "size[1:0] 111 1 01 size[2] 0 imm12:12 rn:5 rt:5", FLOAT, store_vectors).when(size_exists),
    row("ldr",  "size[1:0] 111 1 01 size[2] 1 imm12:12 rn:5 rt:5", FLOAT, load_vectors).when(size_exists),
    row("str",  "size[1:0] 111 1 00 size[2] 0 0 imm9:9 pre:1 1 rn:5 rt:5", FLOAT, store_vectors).when(size_exists),
    row("ldr",  "size[1:0] 111 1 00 size[2] 1 0 imm9:9 pre:1 1 rn:5 rt:5", FLOAT, load_vectors).when(size_exists),
    row("str",  "size[1:0] 111 1 00 size[2] 0 1 rm:5 option:3 s:1 10 rn:5 rt:5", FLOAT, store_vectors).when(|i| size_exists(i) && index_fits(i)),
    row("ldr",  "size[1:0] 111 1 00 size[2] 1 1 rm:5 option:3 s:1 10 rn:5 rt:5", FLOAT, load_vectors).when(|i| size_exists(i) && index_fits(i)),
    row("stur", "size[1:0] 111 1 00 size[2] 0 0 imm9:9 00 rn:5 rt:5", FLOAT, store_vectors).when(size_exists),
    row("ldur", "size[1:0] 111 1 00 size[2] 1 0 imm9:9 00 rn:5 rt:5", FLOAT, load_vectors).when(size_exists),
    row("ldr",  "opc:2 011 1 00 imm[20:2] rt:5", "{ft rt}, {rel imm}", load_vectors).when(size_exists),
    row("stnp", "opc:2 101 1 000 0 imm7:7 rt2:5 rn:5 rt:5", FLOAT_PAIR, store_vectors).when(size_exists),
    row("ldnp", "opc:2 101 1 000 1 imm7:7 rt2:5 rn:5 rt:5", FLOAT_PAIR, load_vectors).when(size_exists),
    row("stp",  "opc:2 101 1 010 0 imm7:7 rt2:5 rn:5 rt:5", FLOAT_PAIR, store_vectors).when(size_exists),
    row("ldp",  "opc:2 101 1 010 1 imm7:7 rt2:5 rn:5 rt:5", FLOAT_PAIR, load_vectors).when(size_exists),
    row("stp",  "opc:2 101 1 0 pre:1 1 0 imm7:7 rt2:5 rn:5 rt:5", FLOAT_PAIR, store_vectors).when(size_exists),
    row("ldp",  "opc:2 101 1 0 pre:1 1 1 imm7:7 rt2:5 rn:5 rt:5", FLOAT_PAIR, load_vectors).when(size_exists),
]};

/// The base-2 logarithm of the bytes that move for each register.
pub fn scale(i: Fields) -> u32 {
    let from_words = || i.get("sf").or_else(|| i.get("opc")).map(|steps| 2 + steps);
    // What is left is `prfm`, which counts doublewords, and `ldpsw`.
    i.get("size").or_else(from_words).unwrap_or(2 + (i.word >> 31) as u32)
}

/// The access of a general register. A load with a `w` field extends the sign.
pub fn mem(i: Fields) -> Mem {
    if i.get("w").is_some() { Mem::signed(1 << scale(i)) } else { Mem::unsigned(1 << scale(i)) }
}

/// Whether a signed load is narrower than its register.
pub fn extends(i: Fields) -> bool {
    i.u("size") + i.u("w") < 3
}

/// An index is a word or a doubleword.
fn index_fits(i: Fields) -> bool {
    i.u("option") & 2 != 0
}

fn size_exists(i: Fields) -> bool {
    scale(i) <= 4
}

fn store(b: &mut Builder, i: Fields) {
    let (address, rt) = (Address::of(b, i, scale(i)), reg(i, "rt"));
    address.check_overlap(b, rt);
    b.store(mem(i), address.base, address.offset, rt);
    address.write_back(b);
}

fn load(b: &mut Builder, i: Fields) {
    load_as(b, i, mem(i));
}

fn load_as(b: &mut Builder, i: Fields, mem: Mem) {
    let address = Address::of(b, i, mem.size.ilog2());
    address.check_overlap(b, reg(i, "rt"));
    let value = b.load(mem, address.base, address.offset);
    set_loaded(b, i, value);
    address.write_back(b);
}

/// Writes `rt`, of which a signed load may fill only the low half.
pub fn set_loaded(b: &mut Builder, i: Fields, value: Val) {
    let value = if i.get("w") == Some(1) { b.extend(Width::U32, value) } else { value };
    b.set(reg(i, "rt"), value);
}

fn store_pair(b: &mut Builder, i: Fields) {
    let (mem, address) = (mem(i), Address::of(b, i, scale(i)));
    b.probe(Access::Write, address.base, address.offset, 2 * usize::from(mem.size));
    for (name, offset) in [("rt", 0), ("rt2", mem.size.into())] {
        address.check_overlap(b, reg(i, name));
        b.store(mem, address.base, address.offset + offset, reg(i, name));
    }
    address.write_back(b);
}

pub fn check_distinct(b: &mut Builder, i: Fields) {
    if i.get("rt2") == Some(i.u("rt")) {
        b.note(|cx| cx.unpredictable("both halves of the pair are loaded into one register"));
    }
}

fn load_pair(b: &mut Builder, i: Fields, mem: Mem) {
    let (address, rt, rt2) = (Address::of(b, i, mem.size.ilog2()), reg(i, "rt"), reg(i, "rt2"));
    check_distinct(b, i);
    address.check_overlap(b, rt);
    address.check_overlap(b, rt2);
    let [first, second] = [0, mem.size.into()].map(|offset: i64| b.load(mem, address.base, address.offset + offset));
    b.set(rt2, second);
    b.set(rt, first);
    address.write_back(b);
}

/// Stores the low `size` bytes of each vector, one after another.
pub fn store_all(b: &mut Builder, vectors: &[Vector], size: usize, base: Val, offset: i64) {
    if vectors.len() > 1 {
        b.probe(Access::Write, base, offset, size * vectors.len());
    }
    for (&vector, offset) in vectors.iter().zip((offset..).step_by(size)) {
        match size {
            16 => b.store_vector(vector, 16, Endian::Little, base, offset),
            _ => b.store(Mem::unsigned(size), base, offset, vector.low()),
        }
    }
}

/// Loads the low `size` bytes of each vector, one after another, and clears the rest.
pub fn load_all(b: &mut Builder, vectors: &[Vector], size: usize, base: Val, offset: i64) {
    let places = vectors.iter().zip((offset..).step_by(size));
    // The last load can go straight to its register, so the registers are written backwards.
    if size == 16 {
        let loaded: Vec<_> = places.map(|(&to, offset)| (to, b.load_vector(Endian::Little, base, offset))).collect();
        loaded.into_iter().rev().for_each(|(to, value)| b.set_vector(to, value));
    } else {
        let loaded: Vec<_> = places.map(|(&to, offset)| (to, b.load(Mem::unsigned(size), base, offset))).collect();
        loaded.into_iter().rev().for_each(|(to, value)| write_scalar(b, to, value));
    }
}

fn transfer_vectors(b: &mut Builder, i: Fields, transfer: fn(&mut Builder, &[Vector], usize, Val, i64)) {
    let (address, size) = (Address::of(b, i, scale(i)), 1 << scale(i));
    match i.get("rt2") {
        Some(_) => transfer(b, &[vreg(i, "rt"), vreg(i, "rt2")], size, address.base, address.offset),
        None => transfer(b, &[vreg(i, "rt")], size, address.base, address.offset),
    }
    address.write_back(b);
}

fn store_vectors(b: &mut Builder, i: Fields) {
    transfer_vectors(b, i, store_all);
}

fn load_vectors(b: &mut Builder, i: Fields) {
    check_distinct(b, i);
    transfer_vectors(b, i, load_all);
}
