//! Cache-block operations, waits and may-be-operations: the small extensions that do little or nothing here.

use isasim_core::{Builder, Extension, Features, Fields, MemoryFault, row};

use crate::features;
use crate::shapes::{RD_RS1, RD_RS1_RS2, rd, rs1};

const BLOCK_SIZE: u64 = 64;
const BLOCK: &str = "({x rs1})";
const PREFETCH: &str = "{s imm}({x rs1})";

#[rustfmt::skip]
pub const ZICBOM: Extension = Extension { name: "Zicbom", needs: features::ZICBOM, rows: &[
    row("cbo.inval", "000000000000 rs1:5 010 00000 0001111", BLOCK, manage),
    row("cbo.clean", "000000000001 rs1:5 010 00000 0001111", BLOCK, manage),
    row("cbo.flush", "000000000010 rs1:5 010 00000 0001111", BLOCK, manage),
]};

#[rustfmt::skip]
pub const ZICBOZ: Extension = Extension { name: "Zicboz", needs: features::ZICBOZ, rows: &[
    row("cbo.zero", "000000000100 rs1:5 010 00000 0001111", BLOCK, zero),
]};

/// These are forms of `ori` that write `x0`, so every CPU runs them.
#[rustfmt::skip]
pub const ZICBOP: Extension = Extension { name: "Zicbop", needs: Features::empty(), rows: &[
    row("prefetch.i", "imm[11:5] 00000 rs1:5 110 00000 0010011", PREFETCH, |_, _| {}),
    row("prefetch.r", "imm[11:5] 00001 rs1:5 110 00000 0010011", PREFETCH, |_, _| {}),
    row("prefetch.w", "imm[11:5] 00011 rs1:5 110 00000 0010011", PREFETCH, |_, _| {}),
]};

/// A wait may end at any time, and these end at once.
#[rustfmt::skip]
pub const ZAWRS: Extension = Extension { name: "Zawrs", needs: features::ZAWRS, rows: &[
    row("wrs.nto", "000000001101 00000 000 00000 1110011", "", |_, _| {}),
    row("wrs.sto", "000000011101 00000 000 00000 1110011", "", |_, _| {}),
]};

#[rustfmt::skip]
pub const ZIMOP: Extension = Extension { name: "Zimop", needs: features::ZIMOP, rows: &[
    row("mop.r.{u n}",  "1 n:1 00 n:2 0111 n:2 rs1:5 100 rd:5 1110011", RD_RS1, |b, i| b.set(rd(i), 0)),
    row("mop.rr.{u n}", "1 n:1 00 n:2 1 rs2:5 rs1:5 100 rd:5 1110011", RD_RS1_RS2, |b, i| b.set(rd(i), 0)),
]};

#[rustfmt::skip]
pub const ZCMOP: Extension = Extension { name: "Zcmop", needs: features::ZCMOP, rows: &[
    row("c.mop.{u n}", "011 0 0 n:4 00000 01", "", |_, _| {}).when(|i| i.u("n") & 1 == 1),
]};

/// There is no cache, but a block that can be neither read nor written faults, as a store.
fn manage(b: &mut Builder, i: Fields) {
    use isasim_core::Access::{Read, Write};
    let base = rs1(i);
    b.helper(move |cx| {
        let address = cx.get(base);
        Ok(cx.bus().probe(address, 1, Read).or_else(|_| cx.bus().probe(address, 1, Write))?)
    });
}

/// A fault reports the address in `rs1`, not the block's.
fn zero(b: &mut Builder, i: Fields) {
    let base = rs1(i);
    b.helper(move |cx| {
        let address = cx.get(base);
        let filled = cx.bus().fill(address & !(BLOCK_SIZE - 1), BLOCK_SIZE, 0);
        Ok(filled.map_err(|fault| MemoryFault { address, ..fault })?)
    });
}
