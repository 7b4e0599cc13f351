//! Loads, stores and insertions.

use isasim_core::{BinOp, Builder, Cond, Extension, Fields, Mem, Reg, UnOp, Val, Width, row};

use crate::cc::{self, bit, test};
use crate::exceptions::{RESERVED_FIELD, compare_and_trap, require};
use crate::features::{BASE, MIE3, VX};
use crate::operands::Part::{self, Full, High, Low};
use crate::operands::{
    Address, I8, I16, I32, U8, U16, U32, U64, extended, r1, r2, r3, register_range, second, storage,
};
use crate::registers::{CC, access, r};

const BITS_31: u64 = 0x7fff_ffff;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("lr",     "00011000 r1:4 r2:4",                               "{r1}, {r2}",       |b, i| load(b, i, Low, U32)),
    row("l",      "01011000 r1:4 x2:4 b2:4 d2:12",                    "{r1}, {d2}",       |b, i| load(b, i, Low, U32)),
    row("ly",     "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01011000",    "{r1}, {d2}",       |b, i| load(b, i, Low, U32)),
    row("lrl",    "11000100 r1:4 1101 ri2[32:1]",                     "{r1}, {rel ri2}",  |b, i| load(b, i, Low, U32)),
    row("lhr",    "10111001 00100111 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| load(b, i, Low, I16)),
    row("lh",     "01001000 r1:4 x2:4 b2:4 d2:12",                    "{r1}, {d2}",       |b, i| load(b, i, Low, I16)),
    row("lhy",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01111000",    "{r1}, {d2}",       |b, i| load(b, i, Low, I16)),
    row("lhi",    "10100111 r1:4 1000 i2:16",                         "{r1}, {s i2}",     |b, i| load(b, i, Low, I16)),
    row("lhrl",   "11000100 r1:4 0101 ri2[32:1]",                     "{r1}, {rel ri2}",  |b, i| load(b, i, Low, I16)),
    row("lbr",    "10111001 00100110 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| load(b, i, Low, I8)),
    row("lb",     "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01110110",    "{r1}, {d2}",       |b, i| load(b, i, Low, I8)),
    row("llhr",   "10111001 10010101 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| load(b, i, Low, U16)),
    row("llh",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10010101",    "{r1}, {d2}",       |b, i| load(b, i, Low, U16)),
    row("llhrl",  "11000100 r1:4 0010 ri2[32:1]",                     "{r1}, {rel ri2}",  |b, i| load(b, i, Low, U16)),
    row("llcr",   "10111001 10010100 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| load(b, i, Low, U8)),
    row("llc",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10010100",    "{r1}, {d2}",       |b, i| load(b, i, Low, U8)),
    row("lgr",    "10111001 00000100 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| load(b, i, Full, U64)),
    row("lg",     "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00000100",    "{r1}, {d2}",       |b, i| load(b, i, Full, U64)),
    row("lgrl",   "11000100 r1:4 1000 ri2[32:1]",                     "{r1}, {rel ri2}",  |b, i| load(b, i, Full, U64)),
    row("lgfr",   "10111001 00010100 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| load(b, i, Full, I32)),
    row("lgf",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00010100",    "{r1}, {d2}",       |b, i| load(b, i, Full, I32)),
    row("lgfi",   "11000000 r1:4 0001 i2:32",                         "{r1}, {s i2}",     |b, i| load(b, i, Full, I32)),
    row("lgfrl",  "11000100 r1:4 1100 ri2[32:1]",                     "{r1}, {rel ri2}",  |b, i| load(b, i, Full, I32)),
    row("lghr",   "10111001 00000111 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| load(b, i, Full, I16)),
    row("lgh",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00010101",    "{r1}, {d2}",       |b, i| load(b, i, Full, I16)),
    row("lghi",   "10100111 r1:4 1001 i2:16",                         "{r1}, {s i2}",     |b, i| load(b, i, Full, I16)),
    row("lghrl",  "11000100 r1:4 0100 ri2[32:1]",                     "{r1}, {rel ri2}",  |b, i| load(b, i, Full, I16)),
    row("lgbr",   "10111001 00000110 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| load(b, i, Full, I8)),
    row("lgb",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01110111",    "{r1}, {d2}",       |b, i| load(b, i, Full, I8)),
    row("llgfr",  "10111001 00010110 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| load(b, i, Full, U32)),
    row("llgf",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00010110",    "{r1}, {d2}",       |b, i| load(b, i, Full, U32)),
    row("llgfrl", "11000100 r1:4 1110 ri2[32:1]",                     "{r1}, {rel ri2}",  |b, i| load(b, i, Full, U32)),
    row("llghr",  "10111001 10000101 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| load(b, i, Full, U16)),
    row("llgh",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10010001",    "{r1}, {d2}",       |b, i| load(b, i, Full, U16)),
    row("llghrl", "11000100 r1:4 0110 ri2[32:1]",                     "{r1}, {rel ri2}",  |b, i| load(b, i, Full, U16)),
    row("llgcr",  "10111001 10000100 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| load(b, i, Full, U8)),
    row("llgc",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10010000",    "{r1}, {d2}",       |b, i| load(b, i, Full, U8)),
    row("lfh",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 11001010",    "{r1}, {d2}",       |b, i| load(b, i, High, U32)),
    row("lhh",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 11000100",    "{r1}, {d2}",       |b, i| load(b, i, High, I16)),
    row("lbh",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 11000000",    "{r1}, {d2}",       |b, i| load(b, i, High, I8)),
    row("llhh",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 11000110",    "{r1}, {d2}",       |b, i| load(b, i, High, U16)),
    row("llch",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 11000010",    "{r1}, {d2}",       |b, i| load(b, i, High, U8)),
    row("llgtr",  "10111001 00010111 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| load_masked(b, i, Full, U32, BITS_31)),
    row("llgt",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00010111",    "{r1}, {d2}",       |b, i| load_masked(b, i, Full, U32, BITS_31)),
    row("lzrf",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00111011",    "{r1}, {d2}",       |b, i| load_masked(b, i, Low, U32, !0xff)),
    row("lzrg",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00101010",    "{r1}, {d2}",       |b, i| load_masked(b, i, Full, U64, !0xff)),
    row("llzrgf", "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00111010",    "{r1}, {d2}",       |b, i| load_masked(b, i, Full, U32, !0xff)),
    row("lat",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10011111",    "{r1}, {d2}",       |b, i| load_and_trap(b, i, Low, U32, u64::MAX)),
    row("lgat",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10000101",    "{r1}, {d2}",       |b, i| load_and_trap(b, i, Full, U64, u64::MAX)),
    row("lfhat",  "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 11001000",    "{r1}, {d2}",       |b, i| load_and_trap(b, i, High, U32, u64::MAX)),
    row("llgfat", "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10011101",    "{r1}, {d2}",       |b, i| load_and_trap(b, i, Full, U32, u64::MAX)),
    row("llgtat", "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10011100",    "{r1}, {d2}",       |b, i| load_and_trap(b, i, Full, U32, BITS_31)),
    row("lrvr",   "10111001 00011111 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| reverse(b, i, Low)),
    row("lrvgr",  "10111001 00001111 -------- r1:4 r2:4",             "{r1}, {r2}",       |b, i| reverse(b, i, Full)),
    row("lrvh",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00011111",    "{r1}, {d2}",       |b, i| insert(b, i, U16.reversed(), 0)),
    row("lrv",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00011110",    "{r1}, {d2}",       |b, i| insert(b, i, U32.reversed(), 0)),
    row("lrvg",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00001111",    "{r1}, {d2}",       |b, i| insert(b, i, U64.reversed(), 0)),
    row("la",     "01000001 r1:4 x2:4 b2:4 d2:12",                    "{r1}, {d2}",       load_address),
    row("lay",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01110001",    "{r1}, {d2}",       load_address),
    row("larl",   "11000000 r1:4 0000 ri2[32:1]",                     "{r1}, {rel ri2}",  load_address),
    row("lae",    "01010001 r1:4 x2:4 b2:4 d2:12",                    "{r1}, {d2}",       load_address_extended),
    row("laey",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01110101",    "{r1}, {d2}",       load_address_extended),
    row("lcbb",   "11100111 r1:4 x2:4 b2:4 d2:12 m3:4 ---- 00100111", "{r1}, {d2}, {m3}", load_count_to_boundary).needs(VX),

    row("llihf", "11000000 r1:4 1110 i2:32",                      "{r1}, {u i2}", |b, i| b.set(r1(i), i.u64("i2") << 32)),
    row("llilf", "11000000 r1:4 1111 i2:32",                      "{r1}, {u i2}", |b, i| b.set(r1(i), i.u64("i2"))),
    row("llill", "10100101 r1:4 1111 i2:16",                      "{r1}, {u i2}", |b, i| b.set(r1(i), i.u64("i2"))),
    row("llihh", "10100101 r1:4 1100 i2:16",                      "{r1}, {u i2}", |b, i| b.set(r1(i), i.u64("i2") << 48)),
    row("llihl", "10100101 r1:4 1101 i2:16",                      "{r1}, {u i2}", |b, i| b.set(r1(i), i.u64("i2") << 32)),
    row("llilh", "10100101 r1:4 1110 i2:16",                      "{r1}, {u i2}", |b, i| b.set(r1(i), i.u64("i2") << 16)),
    row("iihf",  "11000000 r1:4 1000 i2:32",                      "{r1}, {u i2}", |b, i| insert(b, i, U32, 32)),
    row("iilf",  "11000000 r1:4 1001 i2:32",                      "{r1}, {u i2}", |b, i| insert(b, i, U32, 0)),
    row("iihh",  "10100101 r1:4 0000 i2:16",                      "{r1}, {u i2}", |b, i| insert(b, i, U16, 48)),
    row("iihl",  "10100101 r1:4 0001 i2:16",                      "{r1}, {u i2}", |b, i| insert(b, i, U16, 32)),
    row("iilh",  "10100101 r1:4 0010 i2:16",                      "{r1}, {u i2}", |b, i| insert(b, i, U16, 16)),
    row("iill",  "10100101 r1:4 0011 i2:16",                      "{r1}, {u i2}", |b, i| insert(b, i, U16, 0)),
    row("ic",    "01000011 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",   |b, i| insert(b, i, U8, 0)),
    row("icy",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01110011", "{r1}, {d2}",   |b, i| insert(b, i, U8, 0)),

    row("st",    "01010000 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",      |b, i| store(b, i, Low, U32)),
    row("sty",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01010000", "{r1}, {d2}",      |b, i| store(b, i, Low, U32)),
    row("strl",  "11000100 r1:4 1111 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| store(b, i, Low, U32)),
    row("sth",   "01000000 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",      |b, i| store(b, i, Low, U16)),
    row("sthy",  "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01110000", "{r1}, {d2}",      |b, i| store(b, i, Low, U16)),
    row("sthrl", "11000100 r1:4 0111 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| store(b, i, Low, U16)),
    row("stc",   "01000010 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",      |b, i| store(b, i, Low, U8)),
    row("stcy",  "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01110010", "{r1}, {d2}",      |b, i| store(b, i, Low, U8)),
    row("stg",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00100100", "{r1}, {d2}",      |b, i| store(b, i, Full, U64)),
    row("stgrl", "11000100 r1:4 1011 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| store(b, i, Full, U64)),
    row("stfh",  "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 11001011", "{r1}, {d2}",      |b, i| store(b, i, High, U32)),
    row("sthh",  "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 11000111", "{r1}, {d2}",      |b, i| store(b, i, High, U16)),
    row("stch",  "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 11000011", "{r1}, {d2}",      |b, i| store(b, i, High, U8)),
    row("strvh", "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00111111", "{r1}, {d2}",      |b, i| store(b, i, Low, U16.reversed())),
    row("strv",  "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00111110", "{r1}, {d2}",      |b, i| store(b, i, Low, U32.reversed())),
    row("strvg", "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00101111", "{r1}, {d2}",      |b, i| store(b, i, Full, U64.reversed())),
    row("mvi",   "10010010 i2:8 b1:4 d1:12",                      "{d1}, {u i2}",    |b, i| move_immediate(b, i, U8)),
    row("mviy",  "11101011 i2:8 b1:4 dl1:12 dh1:8 01010010",      "{d1}, {u i2}",    |b, i| move_immediate(b, i, U8)),
    row("mvhhi", "11100101 01000100 b1:4 d1:12 i2:16",            "{d1}, {s i2}",    |b, i| move_immediate(b, i, U16)),
    row("mvhi",  "11100101 01001100 b1:4 d1:12 i2:16",            "{d1}, {s i2}",    |b, i| move_immediate(b, i, U32)),
    row("mvghi", "11100101 01001000 b1:4 d1:12 i2:16",            "{d1}, {s i2}",    |b, i| move_immediate(b, i, U64)),

    row("locr",   "10111001 11110010 m3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {m3}",       |b, i| select(b, i, Low, r1(i), "m3")),
    row("locgr",  "10111001 11100010 m3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {m3}",       |b, i| select(b, i, Full, r1(i), "m3")),
    row("locfhr", "10111001 11100000 m3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {m3}",       |b, i| select(b, i, High, r1(i), "m3")),
    row("selr",   "10111001 11110000 r3:4 m4:4 r1:4 r2:4",         "{r1}, {r2}, {r3}, {m4}", |b, i| select(b, i, Low, r3(i), "m4")).needs(MIE3),
    row("selgr",  "10111001 11100011 r3:4 m4:4 r1:4 r2:4",         "{r1}, {r2}, {r3}, {m4}", |b, i| select(b, i, Full, r3(i), "m4")).needs(MIE3),
    row("selfhr", "10111001 11000000 r3:4 m4:4 r1:4 r2:4",         "{r1}, {r2}, {r3}, {m4}", |b, i| select(b, i, High, r3(i), "m4")).needs(MIE3),
    row("lochi",  "11101100 r1:4 m3:4 i2:16 -------- 01000010",    "{r1}, {s i2}, {m3}",     |b, i| immediate_on_condition(b, i, Low)),
    row("locghi", "11101100 r1:4 m3:4 i2:16 -------- 01000110",    "{r1}, {s i2}, {m3}",     |b, i| immediate_on_condition(b, i, Full)),
    row("lochhi", "11101100 r1:4 m3:4 i2:16 -------- 01001110",    "{r1}, {s i2}, {m3}",     |b, i| immediate_on_condition(b, i, High)),
    row("loc",    "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 11110010", "{r1}, {d2}, {m3}",       |b, i| on_condition(b, i, Low, load)),
    row("locg",   "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 11100010", "{r1}, {d2}, {m3}",       |b, i| on_condition(b, i, Full, load)),
    row("locfh",  "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 11100000", "{r1}, {d2}, {m3}",       |b, i| on_condition(b, i, High, load)),
    row("stoc",   "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 11110011", "{r1}, {d2}, {m3}",       |b, i| on_condition(b, i, Low, store)),
    row("stocg",  "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 11100011", "{r1}, {d2}, {m3}",       |b, i| on_condition(b, i, Full, store)),
    row("stocfh", "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 11100001", "{r1}, {d2}, {m3}",       |b, i| on_condition(b, i, High, store)),

    row("lm",   "10011000 r1:4 r3:4 b2:4 d2:12",                 "{r1}, {r3}, {d2}",       |b, i| load_multiple(b, i, Low)),
    row("lmy",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 10011000", "{r1}, {r3}, {d2}",       |b, i| load_multiple(b, i, Low)),
    row("lmg",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00000100", "{r1}, {r3}, {d2}",       |b, i| load_multiple(b, i, Full)),
    row("lmh",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 10010110", "{r1}, {r3}, {d2}",       |b, i| load_multiple(b, i, High)),
    row("lmd",  "11101111 r1:4 r3:4 b2:4 d2:12 b4:4 d4:12",      "{r1}, {r3}, {d2}, {d4}", load_multiple_disjoint),
    row("stm",  "10010000 r1:4 r3:4 b2:4 d2:12",                 "{r1}, {r3}, {d2}",       |b, i| store_multiple(b, i, Low, r)),
    row("stmy", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 10010000", "{r1}, {r3}, {d2}",       |b, i| store_multiple(b, i, Low, r)),
    row("stmg", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00100100", "{r1}, {r3}, {d2}",       |b, i| store_multiple(b, i, Full, r)),
    row("stmh", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00100110", "{r1}, {r3}, {d2}",       |b, i| store_multiple(b, i, High, r)),

    row("icm",   "10111111 r1:4 m3:4 b2:4 d2:12",                 "{r1}, {m3}, {d2}", |b, i| insert_under_mask(b, i, 0)),
    row("icmy",  "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 10000001", "{r1}, {m3}, {d2}", |b, i| insert_under_mask(b, i, 0)),
    row("icmh",  "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 10000000", "{r1}, {m3}, {d2}", |b, i| insert_under_mask(b, i, 32)),
    row("stcm",  "10111110 r1:4 m3:4 b2:4 d2:12",                 "{r1}, {m3}, {d2}", |b, i| store_under_mask(b, i, 0)),
    row("stcmy", "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 00101101", "{r1}, {m3}, {d2}", |b, i| store_under_mask(b, i, 0)),
    row("stcmh", "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 00101100", "{r1}, {m3}, {d2}", |b, i| store_under_mask(b, i, 32)),
    row("clm",   "10111101 r1:4 m3:4 b2:4 d2:12",                 "{r1}, {m3}, {d2}", |b, i| compare_under_mask(b, i, 0)),
    row("clmy",  "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 00100001", "{r1}, {m3}, {d2}", |b, i| compare_under_mask(b, i, 0)),
    row("clmh",  "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 00100000", "{r1}, {m3}, {d2}", |b, i| compare_under_mask(b, i, 32)),

    row("ear",   "10110010 01001111 -------- r1:4 r2:4",          "{r1}, {a2}",       |b, i| Low.write(b, r1(i), access(i.index("r2")))),
    row("sar",   "10110010 01001110 -------- r1:4 r2:4",          "{a1}, {r2}",       |b, i| set_access(b, i, r2(i))),
    row("cpya",  "10110010 01001101 -------- r1:4 r2:4",          "{a1}, {a2}",       |b, i| set_access(b, i, access(i.index("r2")))),
    row("lam",   "10011010 r1:4 r3:4 b2:4 d2:12",                 "{a1}, {a3}, {d2}", load_access_multiple),
    row("lamy",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 10011010", "{a1}, {a3}, {d2}", load_access_multiple),
    row("stam",  "10011011 r1:4 r3:4 b2:4 d2:12",                 "{a1}, {a3}, {d2}", store_access_multiple),
    row("stamy", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 10011011", "{a1}, {a3}, {d2}", store_access_multiple),
]};

fn load(b: &mut Builder, i: Fields, part: Part, shape: Mem) {
    let value = second(b, i, part, shape);
    part.write(b, r1(i), value);
}

fn load_masked(b: &mut Builder, i: Fields, part: Part, shape: Mem, mask: u64) {
    let value = second(b, i, part, shape);
    let value = b.and(value, mask);
    part.write(b, r1(i), value);
}

/// The load completes even if it traps.
fn load_and_trap(b: &mut Builder, i: Fields, part: Part, shape: Mem, mask: u64) {
    load_masked(b, i, part, shape, mask);
    let value = part.read(b, r1(i));
    b.when(test(Cond::Eq, part.width(), value, 0), |b| b.helper(compare_and_trap));
}

fn reverse(b: &mut Builder, i: Fields, part: Part) {
    let value = b.unary(UnOp::SwapBytes, part.width(), r2(i));
    part.write(b, r1(i), value);
}

fn insert(b: &mut Builder, i: Fields, shape: Mem, lsb: u32) {
    let value = second(b, i, Full, shape);
    let merged = b.insert(r1(i), value, lsb, shape.bits());
    b.set(r1(i), merged);
}

fn load_address(b: &mut Builder, i: Fields) {
    let address = Address::second(b, i).value(b);
    b.set(r1(i), address);
}

/// A process runs in the primary-space mode, whose access-list token is zero.
fn load_address_extended(b: &mut Builder, i: Fields) {
    load_address(b, i);
    b.set(access(i.index("r1")), 0);
}

/// How many of 16 bytes from `address` come before the block boundary that M3 names.
pub fn count_to_boundary(b: &mut Builder, i: Fields, address: Val) -> Val {
    require(b, i.u("m3") <= 6, RESERVED_FIELD);
    let block = 64u64 << i.u("m3");
    let within = b.and(address, block - 1);
    let room = b.sub(block, within);
    b.binary(BinOp::MinU, Width::W64, room, 16)
}

fn load_count_to_boundary(b: &mut Builder, i: Fields) {
    let address = Address::second(b, i).value(b);
    let count = count_to_boundary(b, i, address);
    Low.write(b, r1(i), count);
    let code = b.select(Cond::Eq.of(count, 16), bit(0), bit(3));
    b.set(CC, code);
}

fn store(b: &mut Builder, i: Fields, part: Part, mem: Mem) {
    let value = part.read(b, r1(i));
    storage(b, i, mem).store(b, mem, value);
}

fn move_immediate(b: &mut Builder, i: Fields, mem: Mem) {
    Address::first(i).store(b, mem, i.s("i2"));
}

fn select(b: &mut Builder, i: Fields, part: Part, otherwise: Reg, mask: &str) {
    let (then, otherwise) = (part.read(b, r2(i)), part.read(b, otherwise));
    let value = b.select(cc::selected(i.u(mask)), then, otherwise);
    part.write(b, r1(i), value);
}

fn immediate_on_condition(b: &mut Builder, i: Fields, part: Part) {
    let old = part.read(b, r1(i));
    let value = b.select(cc::selected(i.u("m3")), i.s("i2"), old);
    part.write(b, r1(i), value);
}

fn on_condition(b: &mut Builder, i: Fields, part: Part, transfer: fn(&mut Builder, Fields, Part, Mem)) {
    b.when(cc::selected(i.u("m3")), |b| transfer(b, i, part, part.mem()));
}

/// Fetches a value for each register of the range, before any of them changes.
fn fetch_multiple(b: &mut Builder, i: Fields, address: Address, mem: Mem) -> Vec<(usize, Val)> {
    let fetch = |(index, number)| (number, address.plus(index * usize::from(mem.size)).load(b, mem));
    register_range(i).enumerate().map(fetch).collect()
}

fn load_multiple(b: &mut Builder, i: Fields, part: Part) {
    let address = Address::second(b, i);
    for (number, value) in fetch_multiple(b, i, address, part.mem()) {
        part.write(b, r(number), value);
    }
}

fn load_multiple_disjoint(b: &mut Builder, i: Fields) {
    let address = Address::second(b, i);
    let (highs, lows) = (fetch_multiple(b, i, address, U32), fetch_multiple(b, i, Address::fourth(i), U32));
    for ((number, high), (_, low)) in highs.into_iter().zip(lows) {
        let value = b.insert(low, high, 32, 32);
        b.set(r(number), value);
    }
}

fn store_multiple(b: &mut Builder, i: Fields, part: Part, file: fn(usize) -> Reg) {
    let (address, size) = (Address::second(b, i), usize::from(part.mem().size));
    address.probe_store(b, size * register_range(i).len());
    for (index, number) in register_range(i).enumerate() {
        let value = part.read(b, file(number));
        address.plus(index * size).store(b, part.mem(), value);
    }
}

/// The lowest bit of each byte that M3 selects in the word from `lsb` up, from the left.
fn selected_bytes(i: Fields, lsb: u32) -> Vec<u32> {
    (0..4).rev().filter(|byte| i.u("m3") >> byte & 1 != 0).map(|byte| lsb + 8 * byte).collect()
}

fn gather(b: &mut Builder, reg: Reg, bytes: &[u32]) -> Val {
    bytes.iter().fold(Val::Imm(0), |left, &lsb| {
        let byte = b.extract(reg, lsb, 8);
        b.add_scaled(byte, left, 8)
    })
}

/// Fetches a number of up to four bytes. With none, one byte must still be accessible.
fn fetch_bytes(b: &mut Builder, i: Fields, len: usize) -> Val {
    let address = Address::second(b, i);
    match len {
        0 => {
            b.probe(isasim_core::Access::Read, address.base, address.offset, 1);
            Val::Imm(0)
        }
        3 => {
            let (left, right) = (address.load(b, U16), address.plus(2).load(b, U8));
            b.add_scaled(right, left, 8)
        }
        _ => address.load(b, Mem::unsigned(len)),
    }
}

fn insert_under_mask(b: &mut Builder, i: Fields, lsb: u32) {
    let bytes = selected_bytes(i, lsb);
    let value = fetch_bytes(b, i, bytes.len());
    for (index, &lsb) in bytes.iter().rev().enumerate() {
        let byte = b.shr(value, 8 * index);
        let merged = b.insert(r1(i), byte, lsb, 8);
        b.set(r1(i), merged);
    }
    let leftmost_first = b.shl(value, 64 - 8 * bytes.len());
    cc::sign(b, Width::W64, leftmost_first);
}

fn store_under_mask(b: &mut Builder, i: Fields, lsb: u32) {
    let bytes = selected_bytes(i, lsb);
    let (address, value) = (Address::second(b, i), gather(b, r1(i), &bytes));
    match bytes.len() {
        0 => {}
        3 => {
            address.probe_store(b, 3);
            let left = b.shr(value, 8);
            address.store(b, U16, left);
            address.plus(2).store(b, U8, value);
        }
        len => address.store(b, Mem::unsigned(len), value),
    }
}

fn compare_under_mask(b: &mut Builder, i: Fields, lsb: u32) {
    let bytes = selected_bytes(i, lsb);
    let low = Cond::LtU.of(gather(b, r1(i), &bytes), fetch_bytes(b, i, bytes.len()));
    cc::compare(b, low);
}

fn set_access(b: &mut Builder, i: Fields, source: Reg) {
    let value = extended(b, source, U32);
    b.set(access(i.index("r1")), value);
}

fn load_access_multiple(b: &mut Builder, i: Fields) {
    let address = Address::second(b, i).aligned(b, 4);
    for (number, value) in fetch_multiple(b, i, address, U32) {
        b.set(access(number), value);
    }
}

fn store_access_multiple(b: &mut Builder, i: Fields) {
    Address::second(b, i).aligned(b, 4);
    store_multiple(b, i, Low, access);
}
