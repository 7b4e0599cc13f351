//! M: multiplication and division.

use isasim_core::BinOp::{DivS, DivU, Mul, MulHighS, MulHighSU, MulHighU, RemS, RemU};
use isasim_core::{Extension, row};

use crate::features;
use crate::shapes::{RD_RS1_RS2, op, op_word};

#[rustfmt::skip]
pub const M: Extension = Extension { name: "M", needs: features::M, rows: &[
    row("mul",    "0000001 rs2:5 rs1:5 000 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, Mul)),
    row("mulh",   "0000001 rs2:5 rs1:5 001 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, MulHighS)),
    row("mulhsu", "0000001 rs2:5 rs1:5 010 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, MulHighSU)),
    row("mulhu",  "0000001 rs2:5 rs1:5 011 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, MulHighU)),
    row("div",    "0000001 rs2:5 rs1:5 100 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, DivS)),
    row("divu",   "0000001 rs2:5 rs1:5 101 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, DivU)),
    row("rem",    "0000001 rs2:5 rs1:5 110 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, RemS)),
    row("remu",   "0000001 rs2:5 rs1:5 111 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, RemU)),
    row("mulw",   "0000001 rs2:5 rs1:5 000 rd:5 0111011", RD_RS1_RS2, |b, i| op_word(b, i, Mul)),
    row("divw",   "0000001 rs2:5 rs1:5 100 rd:5 0111011", RD_RS1_RS2, |b, i| op_word(b, i, DivS)),
    row("divuw",  "0000001 rs2:5 rs1:5 101 rd:5 0111011", RD_RS1_RS2, |b, i| op_word(b, i, DivU)),
    row("remw",   "0000001 rs2:5 rs1:5 110 rd:5 0111011", RD_RS1_RS2, |b, i| op_word(b, i, RemS)),
    row("remuw",  "0000001 rs2:5 rs1:5 111 rd:5 0111011", RD_RS1_RS2, |b, i| op_word(b, i, RemU)),
]};
