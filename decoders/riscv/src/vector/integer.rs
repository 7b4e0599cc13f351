//! V: integer arithmetic.

use isasim_core::{Builder, Extension, Fields, row};

use super::elementwise::{Lane, Operation, Rules, compare, lower, narrowing, single, wide, widening};
use super::forms::{BINARY, MULTIPLY_ADD, UNARY, rows};
use crate::features;

#[rustfmt::skip]
pub const V: Extension = Extension { name: "V", needs: features::V, rows: rows! {
    "vadd.v"   "000000" [iv ix ii] BINARY |b, i| single(b, i, |e| e.a.wrapping_add(e.b));
    "vsub.v"   "000010" [iv ix]    BINARY |b, i| single(b, i, |e| e.a.wrapping_sub(e.b));
    "vrsub.v"  "000011" [ix ii]    BINARY |b, i| single(b, i, |e| e.b.wrapping_sub(e.a));
    "vminu.v"  "000100" [iv ix]    BINARY |b, i| single(b, i, |e| e.a.min(e.b));
    "vmin.v"   "000101" [iv ix]    BINARY |b, i| single(b, i, |e| e.sa().min(e.sb()) as u64);
    "vmaxu.v"  "000110" [iv ix]    BINARY |b, i| single(b, i, |e| e.a.max(e.b));
    "vmax.v"   "000111" [iv ix]    BINARY |b, i| single(b, i, |e| e.sa().max(e.sb()) as u64);
    "vand.v"   "001001" [iv ix ii] BINARY |b, i| single(b, i, |e| e.a & e.b);
    "vor.v"    "001010" [iv ix ii] BINARY |b, i| single(b, i, |e| e.a | e.b);
    "vxor.v"   "001011" [iv ix ii] BINARY |b, i| single(b, i, |e| e.a ^ e.b);
    "vsll.v"   "100101" [iv ix iu] BINARY |b, i| single(b, i, |e| e.a << e.shift());
    "vsrl.v"   "101000" [iv ix iu] BINARY |b, i| single(b, i, |e| e.a >> e.shift());
    "vsra.v"   "101001" [iv ix iu] BINARY |b, i| single(b, i, |e| (e.sa() >> e.shift()) as u64);
    "vnsrl.w"  "101100" [iv ix iu] BINARY |b, i| narrowing(b, i, |e| e.a >> e.shift());
    "vnsra.w"  "101101" [iv ix iu] BINARY |b, i| narrowing(b, i, |e| (e.sa() >> e.shift()) as u64);

    "vadc.v"   "010000" [ivm ixm iim] BINARY |b, i| single(b, i, |e| e.a.wrapping_add(e.b).wrapping_add(e.d));
    "vsbc.v"   "010010" [ivm ixm]     BINARY |b, i| single(b, i, |e| e.a.wrapping_sub(e.b).wrapping_sub(e.d));
    "vmerge.v" "010111" [ivm ixm iim] BINARY |b, i| single(b, i, merge);
    "vmadc.v"  "010001" [ivm ixm iim iv1 ix1 ii1] BINARY |b, i| compare(b, i, carries);
    "vmsbc.v"  "010011" [ivm ixm iv1 ix1]         BINARY |b, i| compare(b, i, |e| e.a < e.b || e.a == e.b && e.d != 0);

    "vmseq.v"  "011000" [iv ix ii] BINARY |b, i| compare(b, i, |e| e.a == e.b);
    "vmsne.v"  "011001" [iv ix ii] BINARY |b, i| compare(b, i, |e| e.a != e.b);
    "vmsltu.v" "011010" [iv ix]    BINARY |b, i| compare(b, i, |e| e.a < e.b);
    "vmslt.v"  "011011" [iv ix]    BINARY |b, i| compare(b, i, |e| e.sa() < e.sb());
    "vmsleu.v" "011100" [iv ix ii] BINARY |b, i| compare(b, i, |e| e.a <= e.b);
    "vmsle.v"  "011101" [iv ix ii] BINARY |b, i| compare(b, i, |e| e.sa() <= e.sb());
    "vmsgtu.v" "011110" [ix ii]    BINARY |b, i| compare(b, i, |e| e.a > e.b);
    "vmsgt.v"  "011111" [ix ii]    BINARY |b, i| compare(b, i, |e| e.sa() > e.sb());

    "vdivu.v"   "100000" [mv mx] BINARY |b, i| single(b, i, |e| e.a.checked_div(e.b).unwrap_or(u64::MAX));
    "vdiv.v"    "100001" [mv mx] BINARY |b, i| single(b, i, |e| if e.b == 0 { u64::MAX } else { e.sa().wrapping_div(e.sb()) as u64 });
    "vremu.v"   "100010" [mv mx] BINARY |b, i| single(b, i, |e| e.a.checked_rem(e.b).unwrap_or(e.a));
    "vrem.v"    "100011" [mv mx] BINARY |b, i| single(b, i, |e| if e.b == 0 { e.a } else { e.sa().wrapping_rem(e.sb()) as u64 });
    "vmulhu.v"  "100100" [mv mx] BINARY |b, i| single(b, i, |e| high(e.a, e.b, e.sew));
    "vmul.v"    "100101" [mv mx] BINARY |b, i| single(b, i, |e| e.a.wrapping_mul(e.b));
    "vmulhsu.v" "100110" [mv mx] BINARY |b, i| single(b, i, |e| high(e.sa(), e.b, e.sew));
    "vmulh.v"   "100111" [mv mx] BINARY |b, i| single(b, i, |e| high(e.sa(), e.sb(), e.sew));
    "vmadd.v"   "101001" [mv mx] MULTIPLY_ADD |b, i| accumulate::<0>(b, i, |e| e.a.wrapping_add(e.b.wrapping_mul(e.d)));
    "vnmsub.v"  "101011" [mv mx] MULTIPLY_ADD |b, i| accumulate::<0>(b, i, |e| e.a.wrapping_sub(e.b.wrapping_mul(e.d)));
    "vmacc.v"   "101101" [mv mx] MULTIPLY_ADD |b, i| accumulate::<0>(b, i, |e| e.d.wrapping_add(e.b.wrapping_mul(e.a)));
    "vnmsac.v"  "101111" [mv mx] MULTIPLY_ADD |b, i| accumulate::<0>(b, i, |e| e.d.wrapping_sub(e.b.wrapping_mul(e.a)));

    "vwaddu.v"   "110000" [mv mx] BINARY |b, i| widening(b, i, |e| e.a + e.b);
    "vwadd.v"    "110001" [mv mx] BINARY |b, i| widening(b, i, |e| (e.sa() + e.sb()) as u64);
    "vwsubu.v"   "110010" [mv mx] BINARY |b, i| widening(b, i, |e| e.a.wrapping_sub(e.b));
    "vwsub.v"    "110011" [mv mx] BINARY |b, i| widening(b, i, |e| (e.sa() - e.sb()) as u64);
    "vwaddu.w"   "110100" [mv mx] BINARY |b, i| wide(b, i, |e| e.a.wrapping_add(e.b));
    "vwadd.w"    "110101" [mv mx] BINARY |b, i| wide(b, i, |e| e.a.wrapping_add_signed(e.sb()));
    "vwsubu.w"   "110110" [mv mx] BINARY |b, i| wide(b, i, |e| e.a.wrapping_sub(e.b));
    "vwsub.w"    "110111" [mv mx] BINARY |b, i| wide(b, i, |e| e.a.wrapping_add_signed(-e.sb()));
    "vwmulu.v"   "111000" [mv mx] BINARY |b, i| widening(b, i, |e| e.a * e.b);
    "vwmulsu.v"  "111010" [mv mx] BINARY |b, i| widening(b, i, |e| (e.sa() * e.b as i64) as u64);
    "vwmul.v"    "111011" [mv mx] BINARY |b, i| widening(b, i, |e| (e.sa() * e.sb()) as u64);
    "vwmaccu.v"  "111100" [mv mx] MULTIPLY_ADD |b, i| accumulate::<1>(b, i, |e| e.d.wrapping_add(e.b * e.a));
    "vwmacc.v"   "111101" [mv mx] MULTIPLY_ADD |b, i| accumulate::<1>(b, i, |e| e.d.wrapping_add_signed(e.sb() * e.sa()));
    "vwmaccus.v" "111110" [mx]    MULTIPLY_ADD |b, i| accumulate::<1>(b, i, |e| e.d.wrapping_add_signed(e.b as i64 * e.sa()));
    "vwmaccsu.v" "111111" [mv mx] MULTIPLY_ADD |b, i| accumulate::<1>(b, i, |e| e.d.wrapping_add_signed(e.sb() * e.a as i64));
    ..[
        row("vmv.v.v", "010111 1 00000 vs1:5 000 vd:5 1010111",  "v{u vd}, {source}", copy),
        row("vmv.v.x", "010111 1 00000 rs1:5 100 vd:5 1010111",  "v{u vd}, {source}", copy),
        row("vmv.v.i", "010111 1 00000 simm:5 011 vd:5 1010111", "v{u vd}, {source}", copy),
        row("vzext.vf8", "010010 vm:1 vs2:5 00010 010 vd:5 1010111", UNARY, zero_extend::<-3>),
        row("vsext.vf8", "010010 vm:1 vs2:5 00011 010 vd:5 1010111", UNARY, sign_extend::<-3>),
        row("vzext.vf4", "010010 vm:1 vs2:5 00100 010 vd:5 1010111", UNARY, zero_extend::<-2>),
        row("vsext.vf4", "010010 vm:1 vs2:5 00101 010 vd:5 1010111", UNARY, sign_extend::<-2>),
        row("vzext.vf2", "010010 vm:1 vs2:5 00110 010 vd:5 1010111", UNARY, zero_extend::<-1>),
        row("vsext.vf2", "010010 vm:1 vs2:5 00111 010 vd:5 1010111", UNARY, sign_extend::<-1>),
    ]
}};

pub fn merge(e: Lane<'_>) -> u64 {
    if e.d == 0 { e.a } else { e.b }
}

fn carries(e: Lane<'_>) -> bool {
    (u128::from(e.a) + u128::from(e.b) + u128::from(e.d)) >> e.sew != 0
}

/// The upper half of a product of two elements of `bits`.
fn high(x: impl Into<i128>, y: impl Into<i128>, bits: u32) -> u64 {
    (x.into().wrapping_mul(y.into()) >> bits) as u64
}

fn accumulate<const D: i32>(b: &mut Builder, i: Fields, op: impl Operation) {
    lower::<D, 0>(b, i, Rules { accumulates: true, ..Rules::INTEGER }, op);
}

fn copy(b: &mut Builder, i: Fields) {
    single(b, i, |e| e.b);
}

fn zero_extend<const A: i32>(b: &mut Builder, i: Fields) {
    lower::<0, A>(b, i, Rules::INTEGER, |e| e.a);
}

fn sign_extend<const A: i32>(b: &mut Builder, i: Fields) {
    lower::<0, A>(b, i, Rules::INTEGER, |e| e.sa() as u64);
}
