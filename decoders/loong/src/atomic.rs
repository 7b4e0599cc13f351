//! Atomic accesses and barriers. Accesses happen in program order, so the `_db` forms mean the same as the others.

use isasim_core::BinOp::{self, Add, And, MaxS, MaxU, MinS, MinU, Or, Xor};
use isasim_core::{Access, Builder, Cond, Context, Extension, Features, Fields, Illegal, Mem, Reg, Val, Width, row};

use crate::features;
use crate::registers::RESERVED_HIGH;
use crate::shapes::*;

const RD_RK_RJ: &str = "{r rd}, {r rk}, {r rj}";

#[rustfmt::skip]
pub const BASE: Extension = Extension { name: "base", needs: Features::empty(), rows: &[
    row("ll.w", "00100000 si[15:2] rj:5 rd:5", RD_RJ_SI, |b, i| load_linked(b, i, Mem::I32)),
    row("sc.w", "00100001 si[15:2] rj:5 rd:5", RD_RJ_SI, |b, i| store_conditional(b, i, Mem::I32)),
    row("ll.d", "00100010 si[15:2] rj:5 rd:5", RD_RJ_SI, |b, i| load_linked(b, i, Mem::U64)),
    row("sc.d", "00100011 si[15:2] rj:5 rd:5", RD_RJ_SI, |b, i| store_conditional(b, i, Mem::U64)),

    row("amswap.{wd}",    "0011100001100000 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, None)).alias(undefined),
    row("amadd.{wd}",     "0011100001100001 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(Add))),
    row("amand.{wd}",     "0011100001100010 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(And))),
    row("amor.{wd}",      "0011100001100011 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(Or))),
    row("amxor.{wd}",     "0011100001100100 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(Xor))),
    row("ammax.{wd}",     "0011100001100101 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(MaxS))),
    row("ammin.{wd}",     "0011100001100110 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(MinS))),
    row("ammax.{wd}u",    "0011100001100111 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(MaxU))),
    row("ammin.{wd}u",    "0011100001101000 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(MinU))),
    row("amswap_db.{wd}", "0011100001101001 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, None)),
    row("amadd_db.{wd}",  "0011100001101010 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(Add))),
    row("amand_db.{wd}",  "0011100001101011 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(And))),
    row("amor_db.{wd}",   "0011100001101100 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(Or))),
    row("amxor_db.{wd}",  "0011100001101101 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(Xor))),
    row("ammax_db.{wd}",  "0011100001101110 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(MaxS))),
    row("ammin_db.{wd}",  "0011100001101111 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(MinS))),
    row("ammax_db.{wd}u", "0011100001110000 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(MaxU))),
    row("ammin_db.{wd}u", "0011100001110001 size:1 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| word(b, i, Some(MinU))),

    row("dbar", "00111000011100100 hint:15", "{u hint}", barrier),
    row("ibar", "00111000011100101 hint:15", "{u hint}", barrier),
]};

#[rustfmt::skip]
pub const LAM_BH: Extension = Extension { name: "LAM_BH", needs: features::LAM_BH, rows: &[
    row("amswap.b",    "00111000010111000 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| update(b, i, Mem::I8, None)),
    row("amswap.h",    "00111000010111001 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| update(b, i, Mem::I16, None)),
    row("amadd.b",     "00111000010111010 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| update(b, i, Mem::I8, Some(Add))),
    row("amadd.h",     "00111000010111011 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| update(b, i, Mem::I16, Some(Add))),
    row("amswap_db.b", "00111000010111100 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| update(b, i, Mem::I8, None)),
    row("amswap_db.h", "00111000010111101 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| update(b, i, Mem::I16, None)),
    row("amadd_db.b",  "00111000010111110 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| update(b, i, Mem::I8, Some(Add))),
    row("amadd_db.h",  "00111000010111111 rk:5 rj:5 rd:5", RD_RK_RJ, |b, i| update(b, i, Mem::I16, Some(Add))),
]};

#[rustfmt::skip]
pub const LAMCAS: Extension = Extension { name: "LAMCAS", needs: features::LAMCAS, rows: &[
    row("amcas.{t}",    "001110000101100 size:2 rk:5 rj:5 rd:5", RD_RK_RJ, compare_and_swap),
    row("amcas_db.{t}", "001110000101101 size:2 rk:5 rj:5 rd:5", RD_RK_RJ, compare_and_swap),
]};

#[rustfmt::skip]
pub const LLACQ_SCREL: Extension = Extension { name: "LLACQ_SCREL", needs: features::LLACQ_SCREL, rows: &[
    row("llacq.w", "0011100001010111100000 rj:5 rd:5", RD_RJ, |b, i| load_linked(b, i, Mem::I32)),
    row("screl.w", "0011100001010111100001 rj:5 rd:5", RD_RJ, |b, i| store_conditional(b, i, Mem::I32)),
    row("llacq.d", "0011100001010111100010 rj:5 rd:5", RD_RJ, |b, i| load_linked(b, i, Mem::U64)),
    row("screl.d", "0011100001010111100011 rj:5 rd:5", RD_RJ, |b, i| store_conditional(b, i, Mem::U64)),
]};

#[rustfmt::skip]
pub const SCQ: Extension = Extension { name: "SCQ", needs: features::SCQ, rows: &[
    row("sc.q", "00111000010101110 rk:5 rj:5 rd:5", RD_RK_RJ, store_conditional_pair),
]};

/// Accesses already happen in program order, and a store already reaches decoded instructions.
fn barrier(_: &mut Builder, _: Fields) {}

/// Assemblers keep `amswap.w rd, $ra, rd`, which always traps, as the undefined instruction.
fn undefined(i: Fields) -> Option<String> {
    (!i.flag("size") && i.u("rk") == 1 && i.u("rd") == i.u("rj")).then(|| "ud {u rd}".into())
}

fn linked_address(b: &mut Builder, i: Fields) -> Val {
    let (base, offset) = address(b, i);
    b.add(base, offset)
}

/// The upper half of the aligned 16 bytes around `address`. If it cannot be read, neither can the lower half, and the
/// instruction's own access faults.
fn peek_high(cx: &mut Context<'_>, address: Val) -> u64 {
    let (address, mut bytes) = (cx.get(address) | 8, [0; 8]);
    cx.bus().peek(address, &mut bytes).map_or(0, |()| u64::from_le_bytes(bytes))
}

/// A reservation holds while the value does, so `sc.q` needs to know the half that `ll.d` does not load.
fn load_linked(b: &mut Builder, i: Fields, mem: Mem) {
    let address = linked_address(b, i);
    let value = b.load_linked(mem, address);
    if mem.size == 8 && b.cpu().supports(features::SCQ) {
        b.helper(move |cx| {
            let high = peek_high(cx, address);
            cx.set(RESERVED_HIGH, high);
            Ok(())
        });
    }
    b.set(rd(i), value);
}

fn store_conditional(b: &mut Builder, i: Fields, mem: Mem) {
    let address = linked_address(b, i);
    let stored = b.store_conditional(mem, address, rd(i));
    b.set(rd(i), stored);
}

/// Stores `rk:rd`. Both halves lie in one page, so the second cannot fault once the first is stored.
fn store_conditional_pair(b: &mut Builder, i: Fields) {
    b.check_alignment(Access::Write, rj(i), 0, 16);
    let (address, high) = (rj(i).into(), b.temporary());
    b.helper(move |cx| {
        let now = peek_high(cx, address);
        cx.set(high, now);
        Ok(())
    });
    b.when(Cond::Ne.of(high, RESERVED_HIGH), Builder::clear_reservation);
    let stored = b.store_conditional(Mem::U64, rj(i), rd(i));
    b.when(Cond::Ne.of(stored, 0), |b| b.store(Mem::U64, rj(i), 8, rk(i)));
    b.set(rd(i), stored);
}

fn word(b: &mut Builder, i: Fields, op: Option<BinOp>) {
    update(b, i, Mem::signed(4 << i.u("size")), op);
}

/// With no operation, it swaps.
fn update(b: &mut Builder, i: Fields, mem: Mem, op: Option<BinOp>) {
    let (dst, operand) = (rd(i), rk(i).into());
    if dst != Reg::ZERO && dst == rj(i) {
        return b.trap(Illegal::Invalid("an atomic instruction may not name one register as rd and rj"));
    }
    if dst != Reg::ZERO && dst == rk(i) {
        b.note(|cx| cx.unpredictable("an atomic instruction names one register as rd and rk"));
    }
    let width = if mem.size == 8 { Width::W64 } else { Width::S32 };
    let old =
        b.read_modify_write(mem, rj(i).into(), |b, old| op.map_or(operand, |op| b.binary(op, width, old, operand)));
    b.set(dst, old);
}

/// It faults as a write whether or not it stores.
fn compare_and_swap(b: &mut Builder, i: Fields) {
    let mem = Mem::signed(1 << i.u("size"));
    b.check_alignment(Access::Write, rj(i), 0, mem.size);
    b.probe(Access::Write, rj(i), 0, mem.size.into());
    let (old, expected) = (b.load(mem, rj(i), 0), b.extract_signed(rd(i), 0, mem.bits()));
    b.when(Cond::Eq.of(old, expected), |b| b.store(mem, rj(i), 0, rk(i)));
    b.set(rd(i), old);
}
