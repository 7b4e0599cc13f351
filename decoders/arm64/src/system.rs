//! Hints, barriers, cache maintenance, flag manipulation and the system registers that user code can reach.

use isasim_core::{Access, Builder, Cond, Extension, Features, Fields, MemoryFault, Reg, Regs, Val, privileged, row};

use crate::address::untagged;
use crate::aliases::provided;
use crate::features::{self, DPB, DPB2, FLAGM, FLAGM2, SB};
use crate::flags::{self, C, N, V, Z};
use crate::float::control::{self, FPCR_SLOTS, FPSR_SLOTS};
use crate::identification::{self, ZERO_BLOCK};
use crate::operands::reg;
use crate::registers::{DIT, DIT_BIT, SSBS, SSBS_BIT, TPIDR};

/// The counter ticks once for each instruction, which takes a nanosecond.
const COUNTER_HERTZ: u64 = 1_000_000_000;

#[rustfmt::skip]
pub const HINTS: Extension = Extension { name: "Base", needs: Features::empty(), rows: &[
    row("nop",   "1101010100 0 00 011 0010 0000 000 11111", "", no_effect),
    row("hint",  "1101010100 0 00 011 0010 imm:7 11111", "#{u imm}", no_effect).alias(hint_name),
    row("clrex", "1101010100 0 00 011 0011 crm:4 010 11111", "#{u crm}", |b, _| b.clear_reservation()).alias(|i| provided(i.u("crm") == 15, "clrex")),
    row("dsb",   "1101010100 0 00 011 0011 crm:4 100 11111", "{barrier}", no_effect).alias(store_bypass_barrier),
    row("dmb",   "1101010100 0 00 011 0011 crm:4 101 11111", "{barrier}", no_effect),
    row("isb",   "1101010100 0 00 011 0011 crm:4 110 11111", "#{u crm}", no_effect).alias(|i| provided(i.u("crm") == 15, "isb")),
    row("sb",    "1101010100 0 00 011 0011 0000 111 11111", "", no_effect).needs(SB),

    row("dc", "1101010100 0 01 011 0111 0100 001 rt:5", "zva, {x rt}", zero_block),
    row("ic", "1101010100 0 01 011 0111 0101 001 rt:5", "ivau, {x rt}", maintain),
    row("dc", "1101010100 0 01 011 0111 1010 001 rt:5", "cvac, {x rt}", maintain),
    row("dc", "1101010100 0 01 011 0111 1011 001 rt:5", "cvau, {x rt}", maintain),
    row("dc", "1101010100 0 01 011 0111 1100 001 rt:5", "cvap, {x rt}", maintain).needs(DPB),
    row("dc", "1101010100 0 01 011 0111 1101 001 rt:5", "cvadp, {x rt}", maintain).needs(DPB2),
    row("dc", "1101010100 0 01 011 0111 1110 001 rt:5", "civac, {x rt}", maintain),
    privileged("sys",  "1101010100 0 01 op1:3 crn:4 crm:4 op2:3 rt:5", "#{u op1}, c{u crn}, c{u crm}, #{u op2}, {x rt}").alias(|i| provided(i.u("rt") == 31, "sys #{u op1}, c{u crn}, c{u crm}, #{u op2}")),
    privileged("sysl", "1101010100 1 01 op1:3 crn:4 crm:4 op2:3 rt:5", "{x rt}, #{u op1}, c{u crn}, c{u crm}, #{u op2}"),
]};

#[rustfmt::skip]
pub const REGISTERS: Extension = Extension { name: "Base", needs: Features::empty(), rows: &[
    row("mrs", "1101010100 1 11 011 0100 0010 000 rt:5", "{x rt}, NZCV", read_flags),
    row("msr", "1101010100 0 11 011 0100 0010 000 rt:5", "NZCV, {x rt}", write_flags),
    row("mrs", "1101010100 1 11 011 0100 0100 000 rt:5", "{x rt}, FPCR", |b, i| read(b, i, control::fpcr)),
    row("msr", "1101010100 0 11 011 0100 0100 000 rt:5", "FPCR, {x rt}", |b, i| write(b, i, FPCR_SLOTS, control::fpcr_setter(i.cpu))),
    row("mrs", "1101010100 1 11 011 0100 0100 001 rt:5", "{x rt}, FPSR", |b, i| read(b, i, control::fpsr)),
    row("msr", "1101010100 0 11 011 0100 0100 001 rt:5", "FPSR, {x rt}", |b, i| write(b, i, FPSR_SLOTS, control::set_fpsr)),
    row("mrs", "1101010100 1 11 011 1101 0000 010 rt:5", "{x rt}, TPIDR_EL0", |b, i| b.set(reg(i, "rt"), TPIDR)),
    row("msr", "1101010100 0 11 011 1101 0000 010 rt:5", "TPIDR_EL0, {x rt}", |b, i| b.set(TPIDR, reg(i, "rt"))),
    row("mrs", "1101010100 1 11 011 1101 0000 011 rt:5", "{x rt}, TPIDRRO_EL0", |b, i| b.set(reg(i, "rt"), 0)),
    row("mrs", "1101010100 1 11 011 0000 0000 001 rt:5", "{x rt}, CTR_EL0", |b, i| b.set(reg(i, "rt"), identification::CTR)),
    row("mrs", "1101010100 1 11 011 0000 0000 111 rt:5", "{x rt}, DCZID_EL0", |b, i| b.set(reg(i, "rt"), identification::DCZID)),
    row("mrs", "1101010100 1 11 011 1110 0000 000 rt:5", "{x rt}, CNTFRQ_EL0", |b, i| b.set(reg(i, "rt"), COUNTER_HERTZ)),
    row("mrs", "1101010100 1 11 011 1110 0000 010 rt:5", "{x rt}, CNTVCT_EL0", read_counter),
    row("mrs", "1101010100 1 11 000 0000 crm:4 op2:3 rt:5", "{x rt}, {identification}", identify).when(|i| identification::read(i).is_some()),

    row("mrs", "1101010100 1 11 011 0100 0010 101 rt:5",   "{x rt}, DIT",    |b, i| b.set(reg(i, "rt"), DIT)).needs(features::DIT),
    row("msr", "1101010100 0 11 011 0100 0010 101 rt:5",   "DIT, {x rt}",    |b, i| write_state(b, i, DIT, DIT_BIT)).needs(features::DIT),
    row("msr", "1101010100 0 00 011 0100 crm:4 010 11111", "DIT, #{u crm}",  |b, i| write_state(b, i, DIT, DIT_BIT)).needs(features::DIT),
    row("mrs", "1101010100 1 11 011 0100 0010 110 rt:5",   "{x rt}, SSBS",   |b, i| b.set(reg(i, "rt"), SSBS)).needs(features::SSBS),
    row("msr", "1101010100 0 11 011 0100 0010 110 rt:5",   "SSBS, {x rt}",   |b, i| write_state(b, i, SSBS, SSBS_BIT)).needs(features::SSBS),
    row("msr", "1101010100 0 00 011 0100 crm:4 001 11111", "SSBS, #{u crm}", |b, i| write_state(b, i, SSBS, SSBS_BIT)).needs(features::SSBS),

    privileged("msr", "1101010100 0 00 000 0100 crm:4 101 11111", "SPSel, #{u crm}"),
    privileged("msr", "1101010100 0 00 011 0100 crm:4 110 11111", "DAIFSet, #{u crm}"),
    privileged("msr", "1101010100 0 00 011 0100 crm:4 111 11111", "DAIFClr, #{u crm}"),
    privileged("mrs", "1101010100 1 op0:2 op1:3 crn:4 crm:4 op2:3 rt:5", "{x rt}, S{u op0}_{u op1}_C{u crn}_C{u crm}_{u op2}"),
    privileged("msr", "1101010100 0 op0:2 op1:3 crn:4 crm:4 op2:3 rt:5", "S{u op0}_{u op1}_C{u crn}_C{u crm}_{u op2}, {x rt}"),
]};

#[rustfmt::skip]
pub const FLAG_MANIPULATION: Extension = Extension { name: "FlagM", needs: FLAGM, rows: &[
    row("cfinv",  "1101010100 0 00 000 0100 0000 000 11111", "", |b, _| change_flags(b, |b, nzcv| b.xor(nzcv, C))),
    row("xaflag", "1101010100 0 00 000 0100 0000 001 11111", "", |b, _| change_flags(b, from_external)).needs(FLAGM2),
    row("axflag", "1101010100 0 00 000 0100 0000 010 11111", "", |b, _| change_flags(b, to_external)).needs(FLAGM2),
    row("rmif",   "101 11010000 imm6:6 00001 rn:5 0 mask:4", "{x rn}, #{u imm6}, #{u mask}", rotate_into_flags),
    row("setf8",  "001 11010000 000000 0 0010 rn:5 0 1101", "{w rn}", |b, i| evaluate_into_flags(b, i, 8)),
    row("setf16", "001 11010000 000000 1 0010 rn:5 0 1101", "{w rn}", |b, i| evaluate_into_flags(b, i, 16)),
]};

/// Hints, prefetches and barriers: instructions run one at a time, in order, with no caches.
pub fn no_effect(_: &mut Builder, _: Fields) {}

/// Pointer authentication and BTI are among these, and do nothing, as on a CPU that lacks them.
#[rustfmt::skip]
const HINT_NAMES: &[(u32, &str)] = &[
    (1, "yield"), (2, "wfe"), (3, "wfi"), (4, "sev"), (5, "sevl"), (6, "dgh"), (7, "xpaclri"),
    (8, "pacia1716"), (10, "pacib1716"), (12, "autia1716"), (14, "autib1716"), (16, "esb"), (20, "csdb"),
    (24, "paciaz"), (25, "paciasp"), (26, "pacibz"), (27, "pacibsp"),
    (28, "autiaz"), (29, "autiasp"), (30, "autibz"), (31, "autibsp"),
    (32, "bti"), (34, "bti c"), (36, "bti j"), (38, "bti jc"),
];

fn hint_name(i: Fields) -> Option<String> {
    HINT_NAMES.iter().find_map(|(number, name)| provided(*number == i.u("imm"), name))
}

fn store_bypass_barrier(i: Fields) -> Option<String> {
    provided(i.u("crm") == 0, "ssbb").or_else(|| provided(i.u("crm") == 4, "pssbb"))
}

fn zero_block(b: &mut Builder, i: Fields) {
    let address = untagged(b, reg(i, "rt"));
    b.helper(move |cx| {
        let address = cx.get(address);
        let filled = cx.bus().fill(address & !(ZERO_BLOCK - 1), ZERO_BLOCK, 0);
        Ok(filled.map_err(|fault| MemoryFault { address, ..fault })?)
    });
}

/// There is no cache, but the address must be one that the program can read.
fn maintain(b: &mut Builder, i: Fields) {
    let address = untagged(b, reg(i, "rt"));
    b.probe(Access::Read, address, 0, 1);
}

fn read(b: &mut Builder, i: Fields, get: fn(&Regs) -> u64) {
    let rt = reg(i, "rt");
    b.helper(move |cx| {
        cx.set(rt, get(cx.regs()));
        Ok(())
    });
}

fn write(b: &mut Builder, i: Fields, slots: &'static [Reg], set: fn(&mut Regs, u64)) {
    let rt = reg(i, "rt");
    b.helper(move |cx| {
        let value = cx.get(rt);
        set(cx.regs_mut(slots), value);
        Ok(())
    });
}

fn read_counter(b: &mut Builder, i: Fields) {
    let rt = reg(i, "rt");
    b.helper(move |cx| {
        cx.set(rt, cx.ticks());
        Ok(())
    });
}

fn identify(b: &mut Builder, i: Fields) {
    b.set(reg(i, "rt"), identification::read(i).expect("the row's guard has checked it"));
}

/// Sets a bit of PSTATE from its place in a register, or from the low bit of a constant.
fn write_state(b: &mut Builder, i: Fields, slot: Reg, bit: u8) {
    let source = i.get("crm").map_or_else(|| reg(i, "rt").into(), |crm| Val::from(crm << bit));
    let value = b.and(source, 1u64 << bit);
    b.set(slot, value);
}

fn read_flags(b: &mut Builder, i: Fields) {
    let nzcv = flags::nzcv(b);
    let value = b.shl(nzcv, flags::POSITION);
    b.set(reg(i, "rt"), value);
}

fn write_flags(b: &mut Builder, i: Fields) {
    let nzcv = b.extract(reg(i, "rt"), flags::POSITION, 4);
    flags::record_plain(b, nzcv);
}

fn change_flags(b: &mut Builder, change: impl FnOnce(&mut Builder, Val) -> Val) {
    let old = flags::nzcv(b);
    let new = change(b, old);
    flags::record_plain(b, new);
}

/// Z and C, read as a number, say less, greater, unordered or equal.
fn from_external(b: &mut Builder, nzcv: Val) -> Val {
    b.pure(|nzcv, _, _, _| [N, C, C | V, Z | C][(nzcv as usize >> 1) & 3], &[nzcv])
}

fn to_external(b: &mut Builder, nzcv: Val) -> Val {
    let ordered = b.and(nzcv, Z | C);
    b.select(Cond::AnyBits.of(nzcv, V), Z, ordered)
}

fn rotate_into_flags(b: &mut Builder, i: Fields) {
    change_flags(b, |b, nzcv| {
        let rotated = b.rotr(reg(i, "rn"), i.u("imm6"));
        let (taken, kept) = (b.and(rotated, i.u("mask")), b.and_not(nzcv, i.u("mask")));
        b.or(taken, kept)
    });
}

/// The flags of a result of `bits` that was worked out in a wider register. C is kept.
fn evaluate_into_flags(b: &mut Builder, i: Fields, bits: u32) {
    let evaluate = |nzcv: u64, value: u64, bits: u64, _| {
        let (sign, beyond) = (value >> (bits - 1) & 1, value >> bits & 1);
        (sign * N) | (u64::from(value << (64 - bits) == 0) * Z) | nzcv & C | ((sign ^ beyond) * V)
    };
    change_flags(b, |b, nzcv| b.pure(evaluate, &[nzcv, reg(i, "rn").into(), bits.into()]));
}
