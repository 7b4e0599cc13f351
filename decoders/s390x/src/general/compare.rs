//! Comparisons, alone or with a branch or a trap.

use isasim_core::Cond::{self, LtS, LtU};
use isasim_core::{Builder, Extension, Fields, Mem, Test, Width, row};

use crate::cc::{self, test};
use crate::exceptions::compare_and_trap;
use crate::features::BASE;
use crate::operands::Part::{self, Full, High, Low};
use crate::operands::{Address, I8, I16, I32, U8, U16, U32, U64, extended, r1, r2, second};

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("cr",    "00011001 r1:4 r2:4",                            "{r1}, {r2}",      |b, i| compare(b, i, LtS, Low, I32)),
    row("c",     "01011001 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",      |b, i| compare(b, i, LtS, Low, I32)),
    row("cy",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01011001", "{r1}, {d2}",      |b, i| compare(b, i, LtS, Low, I32)),
    row("cfi",   "11000010 r1:4 1101 i2:32",                      "{r1}, {s i2}",    |b, i| compare(b, i, LtS, Low, I32)),
    row("crl",   "11000110 r1:4 1101 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| compare(b, i, LtS, Low, I32)),
    row("ch",    "01001001 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",      |b, i| compare(b, i, LtS, Low, I16)),
    row("chy",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01111001", "{r1}, {d2}",      |b, i| compare(b, i, LtS, Low, I16)),
    row("chi",   "10100111 r1:4 1110 i2:16",                      "{r1}, {s i2}",    |b, i| compare(b, i, LtS, Low, I16)),
    row("chrl",  "11000110 r1:4 0101 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| compare(b, i, LtS, Low, I16)),
    row("cgr",   "10111001 00100000 -------- r1:4 r2:4",          "{r1}, {r2}",      |b, i| compare(b, i, LtS, Full, U64)),
    row("cg",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00100000", "{r1}, {d2}",      |b, i| compare(b, i, LtS, Full, U64)),
    row("cgrl",  "11000110 r1:4 1000 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| compare(b, i, LtS, Full, U64)),
    row("cgfr",  "10111001 00110000 -------- r1:4 r2:4",          "{r1}, {r2}",      |b, i| compare(b, i, LtS, Full, I32)),
    row("cgf",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00110000", "{r1}, {d2}",      |b, i| compare(b, i, LtS, Full, I32)),
    row("cgfi",  "11000010 r1:4 1100 i2:32",                      "{r1}, {s i2}",    |b, i| compare(b, i, LtS, Full, I32)),
    row("cgfrl", "11000110 r1:4 1100 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| compare(b, i, LtS, Full, I32)),
    row("cgh",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00110100", "{r1}, {d2}",      |b, i| compare(b, i, LtS, Full, I16)),
    row("cghi",  "10100111 r1:4 1111 i2:16",                      "{r1}, {s i2}",    |b, i| compare(b, i, LtS, Full, I16)),
    row("cghrl", "11000110 r1:4 0100 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| compare(b, i, LtS, Full, I16)),
    row("chlr",  "10111001 11011101 -------- r1:4 r2:4",          "{r1}, {r2}",      |b, i| compare(b, i, LtS, High, I32)),
    row("chf",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 11001101", "{r1}, {d2}",      |b, i| compare(b, i, LtS, High, I32)),
    row("cih",   "11001100 r1:4 1101 i2:32",                      "{r1}, {s i2}",    |b, i| compare(b, i, LtS, High, I32)),
    row("chhr",  "10111001 11001101 -------- r1:4 r2:4",          "{r1}, {r2}",      |b, i| compare_high(b, i, LtS)),
    row("chhsi", "11100101 01010100 b1:4 d1:12 i2:16",            "{d1}, {s i2}",    |b, i| compare_storage(b, i, LtS, I16, I16)),
    row("chsi",  "11100101 01011100 b1:4 d1:12 i2:16",            "{d1}, {s i2}",    |b, i| compare_storage(b, i, LtS, I32, I16)),
    row("cghsi", "11100101 01011000 b1:4 d1:12 i2:16",            "{d1}, {s i2}",    |b, i| compare_storage(b, i, LtS, U64, I16)),

    row("clr",    "00010101 r1:4 r2:4",                            "{r1}, {r2}",      |b, i| compare(b, i, LtU, Low, U32)),
    row("cl",     "01010101 r1:4 x2:4 b2:4 d2:12",                 "{r1}, {d2}",      |b, i| compare(b, i, LtU, Low, U32)),
    row("cly",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 01010101", "{r1}, {d2}",      |b, i| compare(b, i, LtU, Low, U32)),
    row("clfi",   "11000010 r1:4 1111 i2:32",                      "{r1}, {u i2}",    |b, i| compare(b, i, LtU, Low, U32)),
    row("clrl",   "11000110 r1:4 1111 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| compare(b, i, LtU, Low, U32)),
    row("clhrl",  "11000110 r1:4 0111 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| compare(b, i, LtU, Low, U16)),
    row("clgr",   "10111001 00100001 -------- r1:4 r2:4",          "{r1}, {r2}",      |b, i| compare(b, i, LtU, Full, U64)),
    row("clg",    "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00100001", "{r1}, {d2}",      |b, i| compare(b, i, LtU, Full, U64)),
    row("clgrl",  "11000110 r1:4 1010 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| compare(b, i, LtU, Full, U64)),
    row("clgfr",  "10111001 00110001 -------- r1:4 r2:4",          "{r1}, {r2}",      |b, i| compare(b, i, LtU, Full, U32)),
    row("clgf",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00110001", "{r1}, {d2}",      |b, i| compare(b, i, LtU, Full, U32)),
    row("clgfi",  "11000010 r1:4 1110 i2:32",                      "{r1}, {u i2}",    |b, i| compare(b, i, LtU, Full, U32)),
    row("clgfrl", "11000110 r1:4 1110 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| compare(b, i, LtU, Full, U32)),
    row("clghrl", "11000110 r1:4 0110 ri2[32:1]",                  "{r1}, {rel ri2}", |b, i| compare(b, i, LtU, Full, U16)),
    row("clhlr",  "10111001 11011111 -------- r1:4 r2:4",          "{r1}, {r2}",      |b, i| compare(b, i, LtU, High, U32)),
    row("clhf",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 11001111", "{r1}, {d2}",      |b, i| compare(b, i, LtU, High, U32)),
    row("clih",   "11001100 r1:4 1111 i2:32",                      "{r1}, {u i2}",    |b, i| compare(b, i, LtU, High, U32)),
    row("clhhr",  "10111001 11001111 -------- r1:4 r2:4",          "{r1}, {r2}",      |b, i| compare_high(b, i, LtU)),
    row("cli",    "10010101 i2:8 b1:4 d1:12",                      "{d1}, {u i2}",    |b, i| compare_storage(b, i, LtU, U8, U8)),
    row("cliy",   "11101011 i2:8 b1:4 dl1:12 dh1:8 01010101",      "{d1}, {u i2}",    |b, i| compare_storage(b, i, LtU, U8, U8)),
    row("clhhsi", "11100101 01010101 b1:4 d1:12 i2:16",            "{d1}, {u i2}",    |b, i| compare_storage(b, i, LtU, U16, U16)),
    row("clfhsi", "11100101 01011101 b1:4 d1:12 i2:16",            "{d1}, {u i2}",    |b, i| compare_storage(b, i, LtU, U32, U16)),
    row("clghsi", "11100101 01011001 b1:4 d1:12 i2:16",            "{d1}, {u i2}",    |b, i| compare_storage(b, i, LtU, U64, U16)),

    row("crj",   "11101100 r1:4 r2:4 ri4[16:1] m3:4 ---- 01110110",  "{r1}, {r2}, {m3}, {rel ri4}",   |b, i| and_branch(b, i, LtS, Low, I32)),
    row("crb",   "11101100 r1:4 r2:4 b4:4 d4:12 m3:4 ---- 11110110", "{r1}, {r2}, {m3}, {d4}",        |b, i| and_branch(b, i, LtS, Low, I32)),
    row("cij",   "11101100 r1:4 m3:4 ri4[16:1] i2:8 01111110",       "{r1}, {s i2}, {m3}, {rel ri4}", |b, i| and_branch(b, i, LtS, Low, I8)),
    row("cib",   "11101100 r1:4 m3:4 b4:4 d4:12 i2:8 11111110",      "{r1}, {s i2}, {m3}, {d4}",      |b, i| and_branch(b, i, LtS, Low, I8)),
    row("cgrj",  "11101100 r1:4 r2:4 ri4[16:1] m3:4 ---- 01100100",  "{r1}, {r2}, {m3}, {rel ri4}",   |b, i| and_branch(b, i, LtS, Full, U64)),
    row("cgrb",  "11101100 r1:4 r2:4 b4:4 d4:12 m3:4 ---- 11100100", "{r1}, {r2}, {m3}, {d4}",        |b, i| and_branch(b, i, LtS, Full, U64)),
    row("cgij",  "11101100 r1:4 m3:4 ri4[16:1] i2:8 01111100",       "{r1}, {s i2}, {m3}, {rel ri4}", |b, i| and_branch(b, i, LtS, Full, I8)),
    row("cgib",  "11101100 r1:4 m3:4 b4:4 d4:12 i2:8 11111100",      "{r1}, {s i2}, {m3}, {d4}",      |b, i| and_branch(b, i, LtS, Full, I8)),
    row("clrj",  "11101100 r1:4 r2:4 ri4[16:1] m3:4 ---- 01110111",  "{r1}, {r2}, {m3}, {rel ri4}",   |b, i| and_branch(b, i, LtU, Low, U32)),
    row("clrb",  "11101100 r1:4 r2:4 b4:4 d4:12 m3:4 ---- 11110111", "{r1}, {r2}, {m3}, {d4}",        |b, i| and_branch(b, i, LtU, Low, U32)),
    row("clij",  "11101100 r1:4 m3:4 ri4[16:1] i2:8 01111111",       "{r1}, {u i2}, {m3}, {rel ri4}", |b, i| and_branch(b, i, LtU, Low, U8)),
    row("clib",  "11101100 r1:4 m3:4 b4:4 d4:12 i2:8 11111111",      "{r1}, {u i2}, {m3}, {d4}",      |b, i| and_branch(b, i, LtU, Low, U8)),
    row("clgrj", "11101100 r1:4 r2:4 ri4[16:1] m3:4 ---- 01100101",  "{r1}, {r2}, {m3}, {rel ri4}",   |b, i| and_branch(b, i, LtU, Full, U64)),
    row("clgrb", "11101100 r1:4 r2:4 b4:4 d4:12 m3:4 ---- 11100101", "{r1}, {r2}, {m3}, {d4}",        |b, i| and_branch(b, i, LtU, Full, U64)),
    row("clgij", "11101100 r1:4 m3:4 ri4[16:1] i2:8 01111101",       "{r1}, {u i2}, {m3}, {rel ri4}", |b, i| and_branch(b, i, LtU, Full, U8)),
    row("clgib", "11101100 r1:4 m3:4 b4:4 d4:12 i2:8 11111101",      "{r1}, {u i2}, {m3}, {d4}",      |b, i| and_branch(b, i, LtU, Full, U8)),

    row("crt",   "10111001 01110010 m3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {m3}",   |b, i| and_trap(b, i, LtS, Low, I32)),
    row("cit",   "11101100 r1:4 ---- i2:16 m3:4 ---- 01110010",   "{r1}, {s i2}, {m3}", |b, i| and_trap(b, i, LtS, Low, I16)),
    row("cgrt",  "10111001 01100000 m3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {m3}",   |b, i| and_trap(b, i, LtS, Full, U64)),
    row("cgit",  "11101100 r1:4 ---- i2:16 m3:4 ---- 01110000",   "{r1}, {s i2}, {m3}", |b, i| and_trap(b, i, LtS, Full, I16)),
    row("clrt",  "10111001 01110011 m3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {m3}",   |b, i| and_trap(b, i, LtU, Low, U32)),
    row("clt",   "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 00100011", "{r1}, {m3}, {d2}",   |b, i| and_trap(b, i, LtU, Low, U32)),
    row("clfit", "11101100 r1:4 ---- i2:16 m3:4 ---- 01110011",   "{r1}, {u i2}, {m3}", |b, i| and_trap(b, i, LtU, Low, U16)),
    row("clgrt", "10111001 01100001 m3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {m3}",   |b, i| and_trap(b, i, LtU, Full, U64)),
    row("clgt",  "11101011 r1:4 m3:4 b2:4 dl2:12 dh2:8 00101011", "{r1}, {m3}, {d2}",   |b, i| and_trap(b, i, LtU, Full, U64)),
    row("clgit", "11101100 r1:4 ---- i2:16 m3:4 ---- 01110001",   "{r1}, {u i2}, {m3}", |b, i| and_trap(b, i, LtU, Full, U16)),
]};

fn first_is_low(b: &mut Builder, i: Fields, less: Cond, part: Part, shape: Mem) -> Test {
    test(less, part.width(), part.read(b, r1(i)), second(b, i, part, shape))
}

fn compare(b: &mut Builder, i: Fields, less: Cond, part: Part, shape: Mem) {
    let low = first_is_low(b, i, less, part, shape);
    cc::compare(b, low);
}

fn compare_high(b: &mut Builder, i: Fields, less: Cond) {
    let low = test(less, Width::U32, High.read(b, r1(i)), High.read(b, r2(i)));
    cc::compare(b, low);
}

fn compare_storage(b: &mut Builder, i: Fields, less: Cond, mem: Mem, shape: Mem) {
    let low = less.of(Address::first(i).load(b, mem), extended(b, i.u("i2"), shape));
    cc::compare(b, low);
}

/// The relation that M3 names by its bits for equal, low and high.
fn relation(b: &mut Builder, i: Fields, less: Cond, part: Part, shape: Mem) -> Test {
    let low = first_is_low(b, i, less, part, shape);
    let cond = match i.u("m3") >> 1 {
        0b000 => return Test::NEVER,
        0b001 => less.swapped(),
        0b010 => less,
        0b011 => Cond::Ne,
        0b100 => Cond::Eq,
        0b101 => less.negated(),
        0b110 => less.swapped().negated(),
        _ => return Test::ALWAYS,
    };
    Test { cond, ..low }
}

fn and_branch(b: &mut Builder, i: Fields, less: Cond, part: Part, shape: Mem) {
    let holds = relation(b, i, less, part, shape);
    let target = if i.get("b4").is_some() { Address::fourth(i).value(b) } else { i.relative("ri4").into() };
    b.branch(holds, target);
}

fn and_trap(b: &mut Builder, i: Fields, less: Cond, part: Part, shape: Mem) {
    let holds = relation(b, i, less, part, shape);
    b.when(holds, |b| b.helper(compare_and_trap));
}
