//! The floating-point instructions that only move bits, and so raise nothing.

use isasim_core::BinOp::{self, AndNot, Xor};
use isasim_core::Cond::{self, GtU, LeU};
use isasim_core::{Builder, Extension, Features, Fields, Mem, Reg, Width, row};

use super::status::{ALIASES, SLOTS, fcsr, set_fcsr};
use super::*;
use crate::memory::check_bound;
use crate::registers::fcc;
use crate::shapes::{address, rd, rj};

const FD_RJ: &str = "{f fd}, {r rj}";
const RD_FJ: &str = "{r rd}, {f fj}";
const FD_RJ_SI: &str = "{f fd}, {r rj}, {s si}";
const FD_RJ_RK: &str = "{f fd}, {r rj}, {r rk}";

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "FP", needs: Features::empty(), rows: &[
    row("fmov.{fmt}",      "00000001000101001001 fmt:2 fj:5 fd:5", FD_FJ,    |b, i| write(b, i, format(i).bits(), fj(i).into())).when(is_format),
    row("fabs.{fmt}",      "00000001000101000000 fmt:2 fj:5 fd:5", FD_FJ,    |b, i| change_sign(b, i, AndNot)).when(is_format),
    row("fneg.{fmt}",      "00000001000101000001 fmt:2 fj:5 fd:5", FD_FJ,    |b, i| change_sign(b, i, Xor)).when(is_format),
    row("fcopysign.{fmt}", "000000010001001 fmt:2 fk:5 fj:5 fd:5", FD_FJ_FK, copy_sign).when(is_format),

    row("fsel", "00001101000000 ca:3 fk:5 fj:5 fd:5", "{f fd}, {f fj}, {f fk}, {fcc ca}", select),

    row("movgr2fr.w",  "0000000100010100101001 rj:5 fd:5", FD_RJ, |b, i| write(b, i, 32, rj(i).into())),
    row("movgr2fr.d",  "0000000100010100101010 rj:5 fd:5", FD_RJ, |b, i| write(b, i, 64, rj(i).into())),
    row("movgr2frh.w", "0000000100010100101011 rj:5 fd:5", FD_RJ, to_high_word),
    row("movfr2gr.s",  "0000000100010100101101 fj:5 rd:5", RD_FJ, |b, i| to_integer(b, i, 0, 32)),
    row("movfr2gr.d",  "0000000100010100101110 fj:5 rd:5", RD_FJ, |b, i| to_integer(b, i, 0, 64)),
    row("movfrh2gr.s", "0000000100010100101111 fj:5 rd:5", RD_FJ, |b, i| to_integer(b, i, 32, 32)),

    row("movgr2fcsr", "0000000100010100110000 rj:5 000 fcsr:2", "{fcsr fcsr}, {r rj}", write_status),
    row("movfcsr2gr", "0000000100010100110010 000 fcsr:2 rd:5", "{r rd}, {fcsr fcsr}", read_status),
    row("movfr2cf",   "0000000100010100110100 fj:5 00 cd:3",    "{fcc cd}, {f fj}",    |b, i| to_flag(b, i, fj(i))),
    row("movgr2cf",   "0000000100010100110110 rj:5 00 cd:3",    "{fcc cd}, {r rj}",    |b, i| to_flag(b, i, rj(i))),
    row("movcf2fr",   "0000000100010100110101 00 cj:3 fd:5",    "{f fd}, {fcc cj}",    |b, i| write(b, i, 64, fcc(i.index("cj")).into())),
    row("movcf2gr",   "0000000100010100110111 00 cj:3 rd:5",    "{r rd}, {fcc cj}",    |b, i| b.set(rd(i), fcc(i.index("cj")))),

    row("fld.s",   "0010101100 si:12 rj:5 fd:5",       FD_RJ_SI, |b, i| load(b, i, Mem::U32)),
    row("fld.d",   "0010101110 si:12 rj:5 fd:5",       FD_RJ_SI, |b, i| load(b, i, Mem::U64)),
    row("fst.s",   "0010101101 si:12 rj:5 fd:5",       FD_RJ_SI, |b, i| store(b, i, Mem::U32)),
    row("fst.d",   "0010101111 si:12 rj:5 fd:5",       FD_RJ_SI, |b, i| store(b, i, Mem::U64)),
    row("fldx.s",  "00111000001100000 rk:5 rj:5 fd:5", FD_RJ_RK, |b, i| load(b, i, Mem::U32)),
    row("fldx.d",  "00111000001101000 rk:5 rj:5 fd:5", FD_RJ_RK, |b, i| load(b, i, Mem::U64)),
    row("fstx.s",  "00111000001110000 rk:5 rj:5 fd:5", FD_RJ_RK, |b, i| store(b, i, Mem::U32)),
    row("fstx.d",  "00111000001111000 rk:5 rj:5 fd:5", FD_RJ_RK, |b, i| store(b, i, Mem::U64)),
    row("fldgt.s", "00111000011101000 rk:5 rj:5 fd:5", FD_RJ_RK, |b, i| load_checked(b, i, Mem::U32, GtU)),
    row("fldgt.d", "00111000011101001 rk:5 rj:5 fd:5", FD_RJ_RK, |b, i| load_checked(b, i, Mem::U64, GtU)),
    row("fldle.s", "00111000011101010 rk:5 rj:5 fd:5", FD_RJ_RK, |b, i| load_checked(b, i, Mem::U32, LeU)),
    row("fldle.d", "00111000011101011 rk:5 rj:5 fd:5", FD_RJ_RK, |b, i| load_checked(b, i, Mem::U64, LeU)),
    row("fstgt.s", "00111000011101100 rk:5 rj:5 fd:5", FD_RJ_RK, |b, i| store_checked(b, i, Mem::U32, GtU)),
    row("fstgt.d", "00111000011101101 rk:5 rj:5 fd:5", FD_RJ_RK, |b, i| store_checked(b, i, Mem::U64, GtU)),
    row("fstle.s", "00111000011101110 rk:5 rj:5 fd:5", FD_RJ_RK, |b, i| store_checked(b, i, Mem::U32, LeU)),
    row("fstle.d", "00111000011101111 rk:5 rj:5 fd:5", FD_RJ_RK, |b, i| store_checked(b, i, Mem::U64, LeU)),
]};

fn change_sign(b: &mut Builder, i: Fields, op: BinOp) {
    let result = b.binary(op, Width::W64, fj(i), format(i).sign_bit() as u64);
    write(b, i, format(i).bits(), result);
}

fn copy_sign(b: &mut Builder, i: Fields) {
    let bits = format(i).bits();
    let result = b.insert(fk(i), fj(i), 0, bits - 1);
    write(b, i, bits, result);
}

fn select(b: &mut Builder, i: Fields) {
    let result = b.select(Cond::Ne.of(fcc(i.index("ca")), 0), fk(i), fj(i));
    write(b, i, 64, result);
}

fn to_high_word(b: &mut Builder, i: Fields) {
    let result = b.insert(fd(i), rj(i), 32, 32);
    write(b, i, 64, result);
}

fn to_integer(b: &mut Builder, i: Fields, lsb: u32, len: u32) {
    let result = b.extract_signed(fj(i), lsb, len);
    b.set(rd(i), result);
}

fn to_flag(b: &mut Builder, i: Fields, source: Reg) {
    let bit = b.and(source, 1);
    b.set(fcc(i.index("cd")), bit);
}

/// A cause that it sets never traps, even if that is enabled.
fn write_status(b: &mut Builder, i: Fields) {
    let (source, shown) = (rj(i), ALIASES[i.index("fcsr")]);
    b.helper(move |cx| {
        let value = fcsr(cx.regs()) & !shown | cx.get(source) & shown;
        set_fcsr(cx.regs_mut(SLOTS), value);
        Ok(())
    });
}

fn read_status(b: &mut Builder, i: Fields) {
    let (dst, shown) = (rd(i), ALIASES[i.index("fcsr")]);
    b.helper(move |cx| {
        cx.set(dst, fcsr(cx.regs()) & shown);
        Ok(())
    });
}

fn load(b: &mut Builder, i: Fields, mem: Mem) {
    let (base, offset) = address(b, i);
    let value = b.load(mem, base, offset);
    write(b, i, mem.bits(), value);
}

fn store(b: &mut Builder, i: Fields, mem: Mem) {
    let (base, offset) = address(b, i);
    b.store(mem, base, offset, fd(i));
}

fn load_checked(b: &mut Builder, i: Fields, mem: Mem, within: Cond) {
    check_bound(b, i, within);
    let value = b.load(mem.aligned(), rj(i), 0);
    write(b, i, mem.bits(), value);
}

fn store_checked(b: &mut Builder, i: Fields, mem: Mem, within: Cond) {
    check_bound(b, i, within);
    b.store(mem.aligned(), rj(i), 0, fd(i));
}
