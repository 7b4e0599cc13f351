//! V: reductions. The unordered sums add in element order too.

use isasim_core::{Builder, Context, Extension, Fields, Trap};

use super::elementwise::{Lane, Operation, Status};
use super::float::{Function, add, maximum, minimum};
use super::forms::{BINARY, rows};
use super::unit::{self, Unit};
use crate::features;

#[rustfmt::skip]
pub const V: Extension = Extension { name: "V", needs: features::V, rows: rows! {
    "vredsum.v"    "000000" [mred] BINARY |b, i| integer(b, i, 0, |e| e.a.wrapping_add(e.b));
    "vredand.v"    "000001" [mred] BINARY |b, i| integer(b, i, 0, |e| e.a & e.b);
    "vredor.v"     "000010" [mred] BINARY |b, i| integer(b, i, 0, |e| e.a | e.b);
    "vredxor.v"    "000011" [mred] BINARY |b, i| integer(b, i, 0, |e| e.a ^ e.b);
    "vredminu.v"   "000100" [mred] BINARY |b, i| integer(b, i, 0, |e| e.a.min(e.b));
    "vredmin.v"    "000101" [mred] BINARY |b, i| integer(b, i, 0, |e| e.sa().min(e.sb()) as u64);
    "vredmaxu.v"   "000110" [mred] BINARY |b, i| integer(b, i, 0, |e| e.a.max(e.b));
    "vredmax.v"    "000111" [mred] BINARY |b, i| integer(b, i, 0, |e| e.sa().max(e.sb()) as u64);
    "vwredsumu.v"  "110000" [ired] BINARY |b, i| integer(b, i, 1, |e| e.a.wrapping_add(e.b));
    "vwredsum.v"   "110001" [ired] BINARY |b, i| integer(b, i, 1, |e| e.a.wrapping_add_signed(e.sb()));
    "vfredusum.v"  "000001" [fred] BINARY |b, i| float(b, i, 0, add);
    "vfredosum.v"  "000011" [fred] BINARY |b, i| float(b, i, 0, add);
    "vfredmin.v"   "000101" [fred] BINARY |b, i| float(b, i, 0, minimum);
    "vfredmax.v"   "000111" [fred] BINARY |b, i| float(b, i, 0, maximum);
    "vfwredusum.v" "110001" [fred] BINARY |b, i| float(b, i, 1, add);
    "vfwredosum.v" "110011" [fred] BINARY |b, i| float(b, i, 1, add);
}};

fn integer(b: &mut Builder, i: Fields, scale: i32, op: impl Operation) {
    unit::lower(b, i, move |cx, unit| reduce(cx, unit, scale, op));
}

fn float(b: &mut Builder, i: Fields, scale: i32, op: Function) {
    unit::lower(b, i, move |cx, unit| {
        unit.check_float(cx, 0, features::ZVFH)?;
        reduce(cx, unit, scale, op)
    });
}

/// `op` gets the total so far as `a`, which is `scale` times doubled from SEW, and an element as `b`.
fn reduce(cx: &mut Context<'_>, unit: &Unit, scale: i32, op: impl Operation) -> Result<(), Trap> {
    unit.check_unstarted()?;
    let (vd, vs1) = (unit.scalar_register(unit.operands.vd, scale)?, unit.scalar_register(unit.vs1(), scale)?);
    let vs2 = unit.group(unit.vs2(), 0)?;
    let (mut total, mut status, bits) = (vs1.get(cx, 0), Status::new(cx), vd.bits());
    unit.each_active(cx, |cx, index| {
        let (a, b) = (total & u64::MAX >> (64 - bits), vs2.get(cx, index));
        total = op(Lane { a, b, d: 0, a_bits: bits, sew: vs2.bits(), d_bits: bits, status: &mut status });
    });
    if unit.vl > 0 {
        vd.set(cx, 0, total);
    }
    status.commit(cx)
}
