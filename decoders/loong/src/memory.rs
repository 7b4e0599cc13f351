//! Integer loads and stores, with and without a bound check.

use isasim_core::Cond::{self, GtU, LeU};
use isasim_core::{Builder, Extension, Features, Fields, Mem, Trap, row};

use crate::shapes::*;

const RJ_RK: &str = "{r rj}, {r rk}";

#[rustfmt::skip]
pub const COMMON: Extension = Extension { name: "base", needs: Features::empty(), rows: &[
    row("ld.b",  "0010100000 si:12 rj:5 rd:5", RD_RJ_SI, |b, i| load(b, i, Mem::I8)),
    row("ld.h",  "0010100001 si:12 rj:5 rd:5", RD_RJ_SI, |b, i| load(b, i, Mem::I16)),
    row("ld.w",  "0010100010 si:12 rj:5 rd:5", RD_RJ_SI, |b, i| load(b, i, Mem::I32)),
    row("ld.d",  "0010100011 si:12 rj:5 rd:5", RD_RJ_SI, |b, i| load(b, i, Mem::U64)),
    row("ld.bu", "0010101000 si:12 rj:5 rd:5", RD_RJ_SI, |b, i| load(b, i, Mem::U8)),
    row("ld.hu", "0010101001 si:12 rj:5 rd:5", RD_RJ_SI, |b, i| load(b, i, Mem::U16)),
    row("ld.wu", "0010101010 si:12 rj:5 rd:5", RD_RJ_SI, |b, i| load(b, i, Mem::U32)),
    row("st.b",  "0010100100 si:12 rj:5 rd:5", RD_RJ_SI, |b, i| store(b, i, Mem::U8)),
    row("st.h",  "0010100101 si:12 rj:5 rd:5", RD_RJ_SI, |b, i| store(b, i, Mem::U16)),
    row("st.w",  "0010100110 si:12 rj:5 rd:5", RD_RJ_SI, |b, i| store(b, i, Mem::U32)),
    row("st.d",  "0010100111 si:12 rj:5 rd:5", RD_RJ_SI, |b, i| store(b, i, Mem::U64)),

    row("ldx.b",  "00111000000000000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| load(b, i, Mem::I8)),
    row("ldx.h",  "00111000000001000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| load(b, i, Mem::I16)),
    row("ldx.w",  "00111000000010000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| load(b, i, Mem::I32)),
    row("ldx.d",  "00111000000011000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| load(b, i, Mem::U64)),
    row("ldx.bu", "00111000001000000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| load(b, i, Mem::U8)),
    row("ldx.hu", "00111000001001000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| load(b, i, Mem::U16)),
    row("ldx.wu", "00111000001010000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| load(b, i, Mem::U32)),
    row("stx.b",  "00111000000100000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| store(b, i, Mem::U8)),
    row("stx.h",  "00111000000101000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| store(b, i, Mem::U16)),
    row("stx.w",  "00111000000110000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| store(b, i, Mem::U32)),
    row("stx.d",  "00111000000111000 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| store(b, i, Mem::U64)),

    row("ldptr.w", "00100100 si[15:2] rj:5 rd:5", RD_RJ_SI, |b, i| load(b, i, Mem::I32)),
    row("ldptr.d", "00100110 si[15:2] rj:5 rd:5", RD_RJ_SI, |b, i| load(b, i, Mem::U64)),
    row("stptr.w", "00100101 si[15:2] rj:5 rd:5", RD_RJ_SI, |b, i| store(b, i, Mem::U32)),
    row("stptr.d", "00100111 si[15:2] rj:5 rd:5", RD_RJ_SI, |b, i| store(b, i, Mem::U64)),

    row("preld",  "0010101011 si:12 rj:5 hint:5",       "{u hint}, {r rj}, {s si}", prefetch),
    row("preldx", "00111000001011000 rk:5 rj:5 hint:5", "{u hint}, {r rj}, {r rk}", prefetch),
]};

#[rustfmt::skip]
pub const BOUND_CHECKED: Extension = Extension { name: "base", needs: Features::empty(), rows: &[
    row("ldgt.{t}", "001110000111100 size:2 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| load_checked(b, i, GtU)),
    row("ldle.{t}", "001110000111101 size:2 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| load_checked(b, i, LeU)),
    row("stgt.{t}", "001110000111110 size:2 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| store_checked(b, i, GtU)),
    row("stle.{t}", "001110000111111 size:2 rk:5 rj:5 rd:5", RD_RJ_RK, |b, i| store_checked(b, i, LeU)),
    row("asrtgt.d", "00000000000000011 rk:5 rj:5 00000",     RJ_RK,    |b, i| check_bound(b, i, GtU)),
    row("asrtle.d", "00000000000000010 rk:5 rj:5 00000",     RJ_RK,    |b, i| check_bound(b, i, LeU)),
]};

fn load(b: &mut Builder, i: Fields, mem: Mem) {
    let (base, offset) = address(b, i);
    let value = b.load(mem, base, offset);
    b.set(rd(i), value);
}

fn store(b: &mut Builder, i: Fields, mem: Mem) {
    let (base, offset) = address(b, i);
    b.store(mem, base, offset, rd(i));
}

/// There is no cache to fill, and a prefetch never faults.
fn prefetch(_: &mut Builder, _: Fields) {}

/// Raises BCE unless `rj` has that relation to `rk`.
pub fn check_bound(b: &mut Builder, i: Fields, within: Cond) {
    b.trap_if(within.negated().of(rj(i), rk(i)), Trap::Architectural { name: "bound check exception", code: 0xa });
}

fn load_checked(b: &mut Builder, i: Fields, within: Cond) {
    check_bound(b, i, within);
    let value = b.load(Mem::signed(1 << i.u("size")).aligned(), rj(i), 0);
    b.set(rd(i), value);
}

fn store_checked(b: &mut Builder, i: Fields, within: Cond) {
    check_bound(b, i, within);
    b.store(Mem::unsigned(1 << i.u("size")).aligned(), rj(i), 0, rd(i));
}
