//! System calls, traps and hardware registers.

use isasim_core::Cond::{self, Eq, GeS, GeU, LtS, LtU, Ne};
use isasim_core::{Builder, Extension, Features, Fields, Illegal, Trap, Width, row};

use crate::features::R2;
use crate::registers::USER_LOCAL;
use crate::shapes::*;

const TRAP: &str = "{r rs}, {r rt}{more code}";
const TRAP_IMMEDIATE: &str = "{r rs}, {s imm}";

#[rustfmt::skip]
pub const SYSTEM: Extension = Extension { name: "system", needs: Features::empty(), rows: &[
    row("syscall", "000000 code:20 001100", "{optional code}", |b, _| b.trap(Trap::Syscall)),
    row("break",   "000000 code:20 001101", "{break code}", |b, i| b.trap(Trap::Breakpoint { code: i.u("code") })),

    row("tge",   "000000 rs:5 rt:5 code:10 110000", TRAP, |b, i| trap(b, i, GeS)),
    row("tgeu",  "000000 rs:5 rt:5 code:10 110001", TRAP, |b, i| trap(b, i, GeU)),
    row("tlt",   "000000 rs:5 rt:5 code:10 110010", TRAP, |b, i| trap(b, i, LtS)),
    row("tltu",  "000000 rs:5 rt:5 code:10 110011", TRAP, |b, i| trap(b, i, LtU)),
    row("teq",   "000000 rs:5 rt:5 code:10 110100", TRAP, |b, i| trap(b, i, Eq)),
    row("tne",   "000000 rs:5 rt:5 code:10 110110", TRAP, |b, i| trap(b, i, Ne)),
    row("tgei",  "000001 rs:5 01000 imm:16", TRAP_IMMEDIATE, |b, i| trap_immediate(b, i, GeS)),
    row("tgeiu", "000001 rs:5 01001 imm:16", TRAP_IMMEDIATE, |b, i| trap_immediate(b, i, GeU)),
    row("tlti",  "000001 rs:5 01010 imm:16", TRAP_IMMEDIATE, |b, i| trap_immediate(b, i, LtS)),
    row("tltiu", "000001 rs:5 01011 imm:16", TRAP_IMMEDIATE, |b, i| trap_immediate(b, i, LtU)),
    row("teqi",  "000001 rs:5 01100 imm:16", TRAP_IMMEDIATE, |b, i| trap_immediate(b, i, Eq)),
    row("tnei",  "000001 rs:5 01110 imm:16", TRAP_IMMEDIATE, |b, i| trap_immediate(b, i, Ne)),

    // Linux emulates the thread pointer's form on older CPUs, and every C library relies on that.
    row("rdhwr", "011111 00000 rt:5 11101 00000 111011", "{r rt}, $29", |b, i| b.set(rt(i), USER_LOCAL)),
    row("rdhwr", "011111 00000 rt:5 rd:5 00000 111011", "{r rt}, ${u rd}", read_hardware_register).needs(R2),
]};

fn trap(b: &mut Builder, i: Fields, cond: Cond) {
    b.trap_if(cond.of(rs(i), rt(i)), Trap::Conditional { code: i.u("code") });
}

fn trap_immediate(b: &mut Builder, i: Fields, cond: Cond) {
    b.trap_if(cond.of(rs(i), i.s("imm")), Trap::Conditional { code: 0 });
}

fn read_hardware_register(b: &mut Builder, i: Fields) {
    const CPU_NUM: u32 = 0;
    const SYNCI_STEP: u32 = 1;
    const CC: u32 = 2;
    const CC_RES: u32 = 3;
    let dst = rt(i);
    match i.u("rd") {
        CPU_NUM => b.set(dst, 0),
        SYNCI_STEP => b.set(dst, 32),
        CC => b.helper(move |cx| {
            cx.set(dst, Width::S32.extend(cx.ticks()));
            Ok(())
        }),
        CC_RES => b.set(dst, 1),
        _ => return b.trap(Illegal::Invalid("user code can read only hardware registers 0 to 3 and 29")),
    }
    // Each CPU has its own values.
    b.note(move |cx| cx.undefined(dst, u64::MAX));
}
