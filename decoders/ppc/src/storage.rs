//! Book II: reservations, atomic memory operations, barriers and caches.

use isasim_core::BinOp::{self, Add, And, MaxS, MaxU, MinS, MinU, Or, Xor};
use isasim_core::{
    Access, Builder, Cause, Cond, Endian, Extension, Fields, Illegal, Mem, MemoryFault, Reg, Trap, Val, Width, row,
};

use crate::aliases;
use crate::condition::FOLLOWS_XER;
use crate::features::{BASE, V3_0, V3_1, VMX};
use crate::fixed::memory::pair;
use crate::operands::*;
use crate::registers::{RESERVED_SECOND, cr, gpr};

#[rustfmt::skip]
pub const STORAGE: Extension = Extension { name: "storage control", needs: BASE, rows: &[
    row("lbarx",  "011111 RT:5 RA:5 RB:5 0000110100 EH:1", "{RT}, {RA|0}, {RB}{EH}",
        |b, i| load_and_reserve(b, i, Mem::U8)),
    row("lharx",  "011111 RT:5 RA:5 RB:5 0001110100 EH:1", "{RT}, {RA|0}, {RB}{EH}",
        |b, i| load_and_reserve(b, i, Mem::U16)),
    row("lwarx",  "011111 RT:5 RA:5 RB:5 0000010100 EH:1", "{RT}, {RA|0}, {RB}{EH}",
        |b, i| load_and_reserve(b, i, Mem::U32)),
    row("ldarx",  "011111 RT:5 RA:5 RB:5 0001010100 EH:1", "{RT}, {RA|0}, {RB}{EH}",
        |b, i| load_and_reserve(b, i, Mem::U64)),
    row("lqarx",  "011111 RTp:5 RA:5 RB:5 0100010100 EH:1", "{RTp}, {RA|0}, {RB}{EH}", load_quadword_and_reserve),
    row("stbcx.", "011111 RS:5 RA:5 RB:5 1010110110 1", "{RS}, {RA|0}, {RB}", |b, i| store_conditional(b, i, Mem::U8)),
    row("sthcx.", "011111 RS:5 RA:5 RB:5 1011010110 1", "{RS}, {RA|0}, {RB}", |b, i| store_conditional(b, i, Mem::U16)),
    row("stwcx.", "011111 RS:5 RA:5 RB:5 0010010110 1", "{RS}, {RA|0}, {RB}", |b, i| store_conditional(b, i, Mem::U32)),
    row("stdcx.", "011111 RS:5 RA:5 RB:5 0011010110 1", "{RS}, {RA|0}, {RB}", |b, i| store_conditional(b, i, Mem::U64)),
    row("stqcx.", "011111 RSp:5 RA:5 RB:5 0010110110 1", "{RSp}, {RA|0}, {RB}", store_quadword_conditional),
    row("lwat",   "011111 RT:5 RA:5 FC:5 1001000110 -", "{RT}, {RA|0}, {FC}",
        |b, i| load_atomic(b, i, Mem::U32)).needs(V3_0),
    row("ldat",   "011111 RT:5 RA:5 FC:5 1001100110 -", "{RT}, {RA|0}, {FC}",
        |b, i| load_atomic(b, i, Mem::U64)).needs(V3_0),
    row("stwat",  "011111 RS:5 RA:5 FC:5 1011000110 -", "{RS}, {RA|0}, {FC}",
        |b, i| store_atomic(b, i, Mem::U32)).needs(V3_0),
    row("stdat",  "011111 RS:5 RA:5 FC:5 1011100110 -", "{RS}, {RA|0}, {FC}",
        |b, i| store_atomic(b, i, Mem::U64)).needs(V3_0),

    // Threads take turns and see one memory, so barriers and hints have nothing to do.
    row("sync",    "011111 -- L:3 --- SC:2 ----- 1001010110 -", "{L}, {SC}", nothing).alias(aliases::sync),
    row("wait",    "011111 --- WC:2 --- PL:2 ----- 0000011110 -", "{WC}, {PL}",
        nothing).needs(V3_0).alias(aliases::wait),
    row("isync",   "010011 --------------- 0010010110 -", "", nothing),
    row("eieio",   "011111 --------------- 1101010110 -", "", nothing),
    row("icbt",    "011111 - CT:4 RA:5 RB:5 0000010110 -", "{CT}, {RA|0}, {RB}", nothing),
    row("cpabort", "011111 --------------- 1101000110 -", "", nothing).needs(V3_0),
    row("dcbt",    "011111 TH:5 RA:5 RB:5 0100010110 -", "{RA|0}, {RB}, {TH}", nothing).alias(aliases::dcbt),
    row("dcbtst",  "011111 TH:5 RA:5 RB:5 0011110110 -", "{RA|0}, {RB}, {TH}", nothing).alias(aliases::dcbtst),
    row("dst{T}",   "011111 T:1 -- STRM:2 RA:5 RB:5 0101010110 -", "{RA}, {RB}, {STRM}", nothing).needs(VMX),
    row("dstst{T}", "011111 T:1 -- STRM:2 RA:5 RB:5 0101110110 -", "{RA}, {RB}, {STRM}", nothing).needs(VMX),
    row("dss",      "011111 0 -- STRM:2 ---------- 1100110110 -", "{STRM}", nothing).needs(VMX),
    row("dssall",   "011111 1 -------------- 1100110110 -", "", nothing).needs(VMX),
    row("dcbf",   "011111 -- L:3 RA:5 RB:5 0001010110 -", "{RA|0}, {RB}, {L}", flush_data).alias(aliases::dcbf),
    row("dcbst",  "011111 ----- RA:5 RB:5 0000110110 -", "{RA|0}, {RB}", flush),
    row("icbi",   "011111 ----- RA:5 RB:5 1111010110 -", "{RA|0}, {RB}", flush),
    row("dcbz",   "011111 ----- RA:5 RB:5 1111110110 -", "{RA|0}, {RB}", zero_block),
    row("copy",   "011111 ---- 1 RA:5 RB:5 1100000110 -", "{RA|0}, {RB}", copy).needs(V3_0),
    row("paste.", "011111 ---- L:1 RA:5 RB:5 1110000110 1", "{RA|0}, {RB}, {L}",
        paste).needs(V3_0).alias(aliases::paste),
    // These are no-ops before version 3.1B, and after it unless the system turns them on.
    row("hashst",  "011111 D[7:3] RA:5 RB:5 1011010010 D[8]", "{RB}, {offset}({RA})", hash),
    row("hashchk", "011111 D[7:3] RA:5 RB:5 1011110010 D[8]", "{RB}, {offset}({RA})", hash),
]};

const CACHE_BLOCK: u64 = 128;

fn nothing(_: &mut Builder, _: Fields) {}

/// Flushing faults as a load does.
fn flush(b: &mut Builder, i: Fields) {
    let address = indexed(b, i);
    b.probe(Access::Read, address, 0, 1);
}

fn flush_data(b: &mut Builder, i: Fields) {
    invalid_if(b, matches!(i.u("L"), 2 | 5 | 7), "this value of L is reserved");
    flush(b, i);
}

fn hash(b: &mut Builder, i: Fields) {
    invalid_if(b, b.cpu().supports(V3_1) && !i.flag("RA"), "RA must not be 0");
}

/// Nothing can be pasted, so the copy buffer need not be kept.
fn copy(b: &mut Builder, i: Fields) {
    let address = indexed(b, i);
    b.check_alignment(Access::Read, address, 0, CACHE_BLOCK as u8);
    b.helper(move |cx| {
        let block = cx.get(address);
        Ok(cx.bus().read(block, &mut [0; CACHE_BLOCK as usize])?)
    });
}

/// The target must belong to an accelerator, and there is none.
fn paste(b: &mut Builder, i: Fields) {
    let address = indexed(b, i);
    b.check_alignment(Access::Write, address, 0, CACHE_BLOCK as u8);
    b.probe(Access::Write, address, 0, CACHE_BLOCK as usize);
    b.trap(Trap::Architectural { name: "data storage interrupt: paste to ordinary memory", code: 0x300 });
}

fn zero_block(b: &mut Builder, i: Fields) {
    let address = indexed(b, i);
    b.helper(move |cx| {
        let block = cx.get(address) & !(CACHE_BLOCK - 1);
        Ok(cx.bus().fill(block, CACHE_BLOCK, 0)?)
    });
}

fn load_and_reserve(b: &mut Builder, i: Fields, mem: Mem) {
    let address = indexed(b, i);
    let value = b.load_linked(mem, address);
    b.set(rt(i), value);
}

fn report_store(b: &mut Builder, stored: Val) {
    let field = b.add_scaled(FOLLOWS_XER, stored, 1);
    b.set(cr(0), field);
}

fn store_conditional(b: &mut Builder, i: Fields, mem: Mem) {
    let address = indexed(b, i);
    let stored = b.store_conditional(mem, address, rs(i));
    report_store(b, stored);
}

fn load_quadword_and_reserve(b: &mut Builder, i: Fields) {
    invalid_if(b, rt(i) == ra(i) || rt(i) == rb(i), "a quadword load cannot have RA or RB as its target");
    let ([low, high], address) = (pair(b, i), indexed(b, i));
    b.check_alignment(Access::Read, address, 0, 16);
    let value = b.load_vector(endian(b), address, 0);
    let [first, second] = in_memory_order(b, [value.low(), value.high()]);
    b.reserve(address, first.into());
    b.set(RESERVED_SECOND, second);
    b.set(low, value.low());
    b.set(high, value.high());
}

fn in_memory_order(b: &Builder, [low, high]: [Reg; 2]) -> [Reg; 2] {
    if endian(b) == Endian::Big { [high, low] } else { [low, high] }
}

/// The core's reservation covers the first doubleword. Checking the second is no access of the guest's.
fn store_quadword_conditional(b: &mut Builder, i: Fields) {
    let (halves, address, stored) = (pair(b, i), indexed(b, i), b.temporary());
    let [first, second] = in_memory_order(b, halves);
    b.check_alignment(Access::Write, address, 0, 16);
    b.set(stored, 0);
    let (unchanged, endian) = (b.temporary(), endian(b));
    b.helper(move |cx| {
        let (at, mut now) = (cx.get(address) + 8, [0; 8]);
        let holds = cx.bus().peek(at, &mut now).is_ok() && endian.read(&now) == cx.get(RESERVED_SECOND);
        cx.set(unchanged, holds.into());
        Ok(())
    });
    b.when(Cond::Ne.of(unchanged, 0), |b| {
        let succeeded = b.store_conditional(Mem::U64, address, first);
        b.when(Cond::Ne.of(succeeded, 0), |b| b.store(Mem::U64, address, 8, second));
        b.set(stored, succeeded);
    });
    b.clear_reservation();
    report_store(b, stored.into());
}

/// The function codes that loads and stores share.
const FUNCTIONS: [BinOp; 8] = [Add, Xor, Or, And, MaxU, MaxS, MinU, MinS];
const SWAP: usize = 8;
const SWAP_IF_NOT_EQUAL: usize = 16;
const INCREMENT_BOUNDED: usize = 24;
const INCREMENT_EQUAL: usize = 25;
const DECREMENT_BOUNDED: usize = 28;
const STORE_TWIN: usize = 24;
const NO_SUCH_FUNCTION: Illegal = Illegal::Invalid("the function code is reserved");

fn width(mem: Mem) -> Width {
    if mem.size == 4 { Width::U32 } else { Width::W64 }
}

/// Reads an operand and the one `step` bytes from it, which must lie in the same aligned 32 bytes.
fn load_twins(b: &mut Builder, mem: Mem, address: Val, step: i64) -> [Val; 2] {
    b.check_alignment(Access::Write, address, 0, mem.size);
    let neighbour = b.add(address, step);
    let apart = b.xor(address, neighbour);
    b.helper(move |cx| match cx.get(apart) & 32 {
        0 => Ok(()),
        _ => Err(MemoryFault { address: cx.get(address), access: Access::Write, cause: Cause::Misaligned }.into()),
    });
    b.probe(Access::Write, address, 0, mem.size.into());
    [b.load(mem, address, 0), b.load(mem, neighbour, 0)]
}

fn load_atomic(b: &mut Builder, i: Fields, mem: Mem) {
    let (address, code, width) = (Val::from(ra_or_zero(i)), i.index("FC"), width(mem));
    let [first, second] = [1, 2].map(|n| gpr((rt(i).index() + n) % 32));
    let old = match code {
        ..SWAP => b.read_modify_write(mem, address, |b, old| b.binary(FUNCTIONS[code], width, old, first)),
        SWAP => b.read_modify_write(mem, address, |_, _| first.into()),
        SWAP_IF_NOT_EQUAL => b.read_modify_write(mem, address, |b, old| {
            let comparand = b.extend(width, first);
            b.select(Cond::Ne.of(old, comparand), second, old)
        }),
        INCREMENT_BOUNDED | INCREMENT_EQUAL | DECREMENT_BOUNDED => {
            let step = if code == DECREMENT_BOUNDED { -1 } else { 1 };
            let [old, bound] = load_twins(b, mem, address, step * i64::from(mem.size));
            let allowed = if code == INCREMENT_EQUAL { Cond::Eq } else { Cond::Ne }.of(old, bound);
            let new = b.add(old, step);
            b.when(allowed, |b| b.store(mem, address, 0, new));
            b.select(allowed, old, 1u64 << (mem.bits() - 1))
        }
        _ => return b.trap(NO_SUCH_FUNCTION),
    };
    b.set(rt(i), old);
}

fn store_atomic(b: &mut Builder, i: Fields, mem: Mem) {
    let address = Val::from(ra_or_zero(i));
    match i.index("FC") {
        code @ ..SWAP => {
            b.read_modify_write(mem, address, |b, old| b.binary(FUNCTIONS[code], width(mem), old, rs(i)));
        }
        STORE_TWIN => {
            let [first, second] = load_twins(b, mem, address, mem.size.into());
            b.when(Cond::Eq.of(first, second), |b| {
                b.store(mem, address, 0, rs(i));
                b.store(mem, address, mem.size.into(), rs(i));
            });
        }
        _ => b.trap(NO_SUCH_FUNCTION),
    }
}
