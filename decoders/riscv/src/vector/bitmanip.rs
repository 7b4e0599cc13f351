//! Zvkb, Zvbb and Zvbc: vector bit manipulation.

use isasim_core::lanes::crypto::clmul;
use isasim_core::{Builder, Extension, Fields, row};

use super::elementwise::{Rules, lower, single, widening};
use super::forms::{BINARY, UNARY, rows};
use crate::features;

#[rustfmt::skip]
pub const ZVKB: Extension = Extension { name: "Zvkb", needs: features::ZVKB, rows: rows! {
    "vandn.v" "000001" [iv ix] BINARY |b, i| single(b, i, |e| e.a & !e.b);
    "vror.v"  "010100" [iv ix] BINARY rotate_right;
    "vrol.v"  "010101" [iv ix] BINARY |b, i| single(b, i, |e| e.a << e.shift() | e.a.unbounded_shr(e.sew - e.shift()));
    ..[
        row("vror.vi",  "01010 uimm:1 vm:1 vs2:5 uimm:5 011 vd:5 1010111", BINARY, rotate_right),
        row("vbrev8.v", "010010 vm:1 vs2:5 01000 010 vd:5 1010111", UNARY, |b, i| single(b, i, |e| e.a.reverse_bits().swap_bytes())),
        row("vrev8.v",  "010010 vm:1 vs2:5 01001 010 vd:5 1010111", UNARY, |b, i| single(b, i, |e| e.a.swap_bytes() >> (64 - e.sew))),
    ]
}};

#[rustfmt::skip]
pub const ZVBB: Extension = Extension { name: "Zvbb", needs: features::ZVBB, rows: rows! {
    "vwsll.v" "110101" [iv ix iu] BINARY |b, i| widening(b, i, |e| e.a << e.shift());
    ..[
        row("vbrev.v", "010010 vm:1 vs2:5 01010 010 vd:5 1010111", UNARY, |b, i| single(b, i, |e| e.a.reverse_bits() >> (64 - e.sew))),
        row("vclz.v",  "010010 vm:1 vs2:5 01100 010 vd:5 1010111", UNARY, |b, i| single(b, i, |e| (e.a.leading_zeros() + e.sew - 64).into())),
        row("vctz.v",  "010010 vm:1 vs2:5 01101 010 vd:5 1010111", UNARY, |b, i| single(b, i, |e| e.a.trailing_zeros().min(e.sew).into())),
        row("vcpop.v", "010010 vm:1 vs2:5 01110 010 vd:5 1010111", UNARY, |b, i| single(b, i, |e| e.a.count_ones().into())),
    ]
}};

#[rustfmt::skip]
pub const ZVBC: Extension = Extension { name: "Zvbc", needs: features::ZVBC, rows: rows! {
    "vclmul.v"  "001100" [mv mx] BINARY carryless::<0>;
    "vclmulh.v" "001101" [mv mx] BINARY carryless::<64>;
}};

fn rotate_right(b: &mut Builder, i: Fields) {
    single(b, i, |e| e.a >> e.shift() | e.a.unbounded_shl(e.sew - e.shift()));
}

/// The product's 64 bits from bit `LOWEST` up.
fn carryless<const LOWEST: u32>(b: &mut Builder, i: Fields) {
    lower::<0, 0>(b, i, Rules { only_64: true, ..Rules::INTEGER }, |e| (clmul(e.a, e.b) >> LOWEST) as u64);
}
