//! Vector loads and stores, none of which needs alignment.

use isasim_core::lanes::Lane::{B, D, H, W};
use isasim_core::{Endian, Extension, Mem, row};

use super::permute::{element, replicate};
use super::*;
use crate::features;
use crate::shapes::address;

const OFFSET: &str = "{v vd}, {r rj}, {s si}";
const INDEXED: &str = "{v vd}, {r rj}, {r rk}";
const ELEMENT: &str = "{v vd}, {r rj}, {s si}, {u idx}";

#[rustfmt::skip]
pub const LSX: Extension = Extension { name: "LSX", needs: features::LSX, rows: &[
    row("vld",       "0010110000 si:12 rj:5 vd:5",             OFFSET,  load),
    row("vst",       "0010110001 si:12 rj:5 vd:5",             OFFSET,  store),
    row("vldx",      "00111000010000000 rk:5 rj:5 vd:5",       INDEXED, load),
    row("vstx",      "00111000010001000 rk:5 rj:5 vd:5",       INDEXED, store),
    row("vldrepl.b", "0011000010 si:12 rj:5 vd:5",             OFFSET,  |b, i| load_element(b, i, B)),
    row("vldrepl.h", "00110000010 si[11:1] rj:5 vd:5",         OFFSET,  |b, i| load_element(b, i, H)),
    row("vldrepl.w", "001100000010 si[11:2] rj:5 vd:5",        OFFSET,  |b, i| load_element(b, i, W)),
    row("vldrepl.d", "0011000000010 si[11:3] rj:5 vd:5",       OFFSET,  |b, i| load_element(b, i, D)),
    row("vstelm.b",  "0011000110 idx:4 si:8 rj:5 vd:5",        ELEMENT, |b, i| store_element(b, i, B)),
    row("vstelm.h",  "00110001010 idx:3 si[8:1] rj:5 vd:5",    ELEMENT, |b, i| store_element(b, i, H)),
    row("vstelm.w",  "001100010010 idx:2 si[9:2] rj:5 vd:5",   ELEMENT, |b, i| store_element(b, i, W)),
    row("vstelm.d",  "0011000100010 idx:1 si[10:3] rj:5 vd:5", ELEMENT, |b, i| store_element(b, i, D)),
]};

#[rustfmt::skip]
pub const LASX: Extension = Extension { name: "LASX", needs: features::LASX, rows: &[
    row("xvld",       "0010110010 si:12 rj:5 vd:5",            OFFSET,  load),
    row("xvst",       "0010110011 si:12 rj:5 vd:5",            OFFSET,  store),
    row("xvldx",      "00111000010010000 rk:5 rj:5 vd:5",      INDEXED, load),
    row("xvstx",      "00111000010011000 rk:5 rj:5 vd:5",      INDEXED, store),
    row("xvldrepl.b", "0011001010 si:12 rj:5 vd:5",            OFFSET,  |b, i| load_element(b, i, B)),
    row("xvldrepl.h", "00110010010 si[11:1] rj:5 vd:5",        OFFSET,  |b, i| load_element(b, i, H)),
    row("xvldrepl.w", "001100100010 si[11:2] rj:5 vd:5",       OFFSET,  |b, i| load_element(b, i, W)),
    row("xvldrepl.d", "0011001000010 si[11:3] rj:5 vd:5",      OFFSET,  |b, i| load_element(b, i, D)),
    row("xvstelm.b",  "001100111 idx:5 si:8 rj:5 vd:5",        ELEMENT, |b, i| store_element(b, i, B)),
    row("xvstelm.h",  "0011001101 idx:4 si[8:1] rj:5 vd:5",    ELEMENT, |b, i| store_element(b, i, H)),
    row("xvstelm.w",  "00110011001 idx:3 si[9:2] rj:5 vd:5",   ELEMENT, |b, i| store_element(b, i, W)),
    row("xvstelm.d",  "001100110001 idx:2 si[10:3] rj:5 vd:5", ELEMENT, |b, i| store_element(b, i, D)),
]};

fn size(i: Fields) -> u8 {
    if is_lasx(i) { 32 } else { 16 }
}

fn load(b: &mut Builder, i: Fields) {
    let (base, offset) = address(b, i);
    b.load_vector_into(Half::low(i).vd(), size(i), Endian::Little, base, offset);
    wrote_vd(b, i);
}

fn store(b: &mut Builder, i: Fields) {
    let (base, offset) = address(b, i);
    b.store_vector(Half::low(i).vd(), size(i), Endian::Little, base, offset);
}

fn load_element(b: &mut Builder, i: Fields, lane: Lane) {
    let (base, offset) = address(b, i);
    let value = b.load(Mem::unsigned(lane.bytes()), base, offset);
    replicate(b, i, lane, value);
}

fn store_element(b: &mut Builder, i: Fields, lane: Lane) {
    let ((base, offset), value) = (address(b, i), element(b, i, "vd", lane, i.index("idx")));
    b.store(Mem::unsigned(lane.bytes()), base, offset, value);
}
