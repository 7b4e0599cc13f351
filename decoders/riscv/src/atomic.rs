//! A: atomic instructions.

use isasim_core::BinOp::{self, Add, And, MaxS, MaxU, MinS, MinU, Or, Xor};
use isasim_core::{Builder, Extension, Fields, Mem, Width, row};

use crate::features;
use crate::shapes::{rd, rs1, rs2};

const AMO: &str = "{x rd}, {x rs2}, ({x rs1})";

#[rustfmt::skip]
pub const A: Extension = Extension { name: "A", needs: features::A, rows: &[
    row("lr.w{aqrl}",      "00010 aq:1 rl:1 00000 rs1:5 010 rd:5 0101111", "{x rd}, ({x rs1})", load_reserved),
    row("sc.w{aqrl}",      "00011 aq:1 rl:1 rs2:5 rs1:5 010 rd:5 0101111", AMO, store_conditional),
    row("amoswap.w{aqrl}", "00001 aq:1 rl:1 rs2:5 rs1:5 010 rd:5 0101111", AMO, |b, i| amo(b, i, None)),
    row("amoadd.w{aqrl}",  "00000 aq:1 rl:1 rs2:5 rs1:5 010 rd:5 0101111", AMO, |b, i| amo(b, i, Some(Add))),
    row("amoxor.w{aqrl}",  "00100 aq:1 rl:1 rs2:5 rs1:5 010 rd:5 0101111", AMO, |b, i| amo(b, i, Some(Xor))),
    row("amoand.w{aqrl}",  "01100 aq:1 rl:1 rs2:5 rs1:5 010 rd:5 0101111", AMO, |b, i| amo(b, i, Some(And))),
    row("amoor.w{aqrl}",   "01000 aq:1 rl:1 rs2:5 rs1:5 010 rd:5 0101111", AMO, |b, i| amo(b, i, Some(Or))),
    row("amomin.w{aqrl}",  "10000 aq:1 rl:1 rs2:5 rs1:5 010 rd:5 0101111", AMO, |b, i| amo(b, i, Some(MinS))),
    row("amomax.w{aqrl}",  "10100 aq:1 rl:1 rs2:5 rs1:5 010 rd:5 0101111", AMO, |b, i| amo(b, i, Some(MaxS))),
    row("amominu.w{aqrl}", "11000 aq:1 rl:1 rs2:5 rs1:5 010 rd:5 0101111", AMO, |b, i| amo(b, i, Some(MinU))),
    row("amomaxu.w{aqrl}", "11100 aq:1 rl:1 rs2:5 rs1:5 010 rd:5 0101111", AMO, |b, i| amo(b, i, Some(MaxU))),
    row("lr.d{aqrl}",      "00010 aq:1 rl:1 00000 rs1:5 011 rd:5 0101111", "{x rd}, ({x rs1})", load_reserved),
    row("sc.d{aqrl}",      "00011 aq:1 rl:1 rs2:5 rs1:5 011 rd:5 0101111", AMO, store_conditional),
    row("amoswap.d{aqrl}", "00001 aq:1 rl:1 rs2:5 rs1:5 011 rd:5 0101111", AMO, |b, i| amo(b, i, None)),
    row("amoadd.d{aqrl}",  "00000 aq:1 rl:1 rs2:5 rs1:5 011 rd:5 0101111", AMO, |b, i| amo(b, i, Some(Add))),
    row("amoxor.d{aqrl}",  "00100 aq:1 rl:1 rs2:5 rs1:5 011 rd:5 0101111", AMO, |b, i| amo(b, i, Some(Xor))),
    row("amoand.d{aqrl}",  "01100 aq:1 rl:1 rs2:5 rs1:5 011 rd:5 0101111", AMO, |b, i| amo(b, i, Some(And))),
    row("amoor.d{aqrl}",   "01000 aq:1 rl:1 rs2:5 rs1:5 011 rd:5 0101111", AMO, |b, i| amo(b, i, Some(Or))),
    row("amomin.d{aqrl}",  "10000 aq:1 rl:1 rs2:5 rs1:5 011 rd:5 0101111", AMO, |b, i| amo(b, i, Some(MinS))),
    row("amomax.d{aqrl}",  "10100 aq:1 rl:1 rs2:5 rs1:5 011 rd:5 0101111", AMO, |b, i| amo(b, i, Some(MaxS))),
    row("amominu.d{aqrl}", "11000 aq:1 rl:1 rs2:5 rs1:5 011 rd:5 0101111", AMO, |b, i| amo(b, i, Some(MinU))),
    row("amomaxu.d{aqrl}", "11100 aq:1 rl:1 rs2:5 rs1:5 011 rd:5 0101111", AMO, |b, i| amo(b, i, Some(MaxU))),
]};

/// The low bit of `funct3` tells a doubleword from a word.
fn size(i: Fields) -> (Mem, Width) {
    if i.word >> 12 & 1 == 0 { (Mem::I32, Width::S32) } else { (Mem::U64, Width::W64) }
}

fn load_reserved(b: &mut Builder, i: Fields) {
    let value = b.load_linked(size(i).0, rs1(i));
    b.set(rd(i), value);
}

fn store_conditional(b: &mut Builder, i: Fields) {
    let stored = b.store_conditional(size(i).0, rs1(i), rs2(i));
    let failed = b.xor(stored, 1);
    b.set(rd(i), failed);
}

/// With no operation, it swaps.
fn amo(b: &mut Builder, i: Fields, op: Option<BinOp>) {
    let ((mem, width), operand) = (size(i), rs2(i).into());
    let old =
        b.read_modify_write(mem, rs1(i).into(), |b, old| op.map_or(operand, |op| b.binary(op, width, old, operand)));
    b.set(rd(i), old);
}
