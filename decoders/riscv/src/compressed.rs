//! C and Zcb: compressed instructions. What the manual calls hints run as the instruction that they look like.

use isasim_core::BinOp::{self, Add, And, Mul, Or, Sar, Shl, Shr, Sub, Xor};
use isasim_core::Width::{self, S32, W64};
use isasim_core::{Builder, Cond, Extension, Fields, Mem, Reg, Trap, Val, row};

use crate::bitmanip::extend;
use crate::features::{self, D, M, ZBA, ZBB};
use crate::registers::{RA, SP, f, x};
use crate::shapes::{branch, jump, jump_register, rd, rs1, rs2};

const RD_IMM: &str = "{x rd}, {s imm}";
const SHORT_SHIFT: &str = "{x' rd}, {u imm}";
const SHORT_PAIR: &str = "{x' rd}, {x' rs2}";
const SHORT_MEMORY: &str = "{x' r}, {u imm}({x' rs1})";
const SHORT_FLOAT_MEMORY: &str = "{f' r}, {u imm}({x' rs1})";
const STACK: &str = "{x r}, {u imm}(sp)";
const FLOAT_STACK: &str = "{f r}, {u imm}(sp)";

#[rustfmt::skip]
pub const C: Extension = Extension { name: "C", needs: features::C, rows: &[
    row("c.addi4spn", "000 imm[5:4|9:6|2|3] rd:3 00", "{x' rd}, sp, {u imm}", add_to_sp).when(|i| i.flag("imm")),
    row("c.fld", "001 imm[5:3] rs1:3 imm[7:6] r:3 00", SHORT_FLOAT_MEMORY, |b, i| load(b, i, Mem::U64, f)).needs(D),
    row("c.lw",  "010 imm[5:3] rs1:3 imm[2|6] r:3 00", SHORT_MEMORY, |b, i| load(b, i, Mem::I32, x)),
    row("c.ld",  "011 imm[5:3] rs1:3 imm[7:6] r:3 00", SHORT_MEMORY, |b, i| load(b, i, Mem::U64, x)),
    row("c.fsd", "101 imm[5:3] rs1:3 imm[7:6] r:3 00", SHORT_FLOAT_MEMORY, |b, i| store(b, i, Mem::U64, f)).needs(D),
    row("c.sw",  "110 imm[5:3] rs1:3 imm[2|6] r:3 00", SHORT_MEMORY, |b, i| store(b, i, Mem::U32, x)),
    row("c.sd",  "111 imm[5:3] rs1:3 imm[7:6] r:3 00", SHORT_MEMORY, |b, i| store(b, i, Mem::U64, x)),

    row("c.nop",   "000 imm:1 00000 imm:5 01", "{s imm}", |_, _| {}).alias(|i| (!i.flag("imm")).then(|| "c.nop".into())),
    row("c.addi",  "000 imm:1 rd:5 imm:5 01", RD_IMM, |b, i| update(b, rd(i), Add, W64, i.s("imm"))),
    row("c.addiw", "001 imm:1 rd:5 imm:5 01", RD_IMM, |b, i| update(b, rd(i), Add, S32, i.s("imm"))).when(|i| i.flag("rd")),
    row("c.li",    "010 imm:1 rd:5 imm:5 01", RD_IMM, |b, i| b.set(rd(i), i.s("imm"))),
    row("c.addi16sp", "011 imm[9] 00010 imm[4|6|8:7|5] 01", "sp, {s imm}", |b, i| update(b, SP, Add, W64, i.s("imm")))
        .when(|i| i.flag("imm")),
    row("c.lui", "011 imm[17] rd:5 imm[16:12] 01", "{x rd}, {upper imm}", |b, i| b.set(rd(i), i.s("imm")))
        .when(|i| i.flag("imm") && i.u("rd") != 2),
    row("c.srli", "100 imm:1 00 rd:3 imm:5 01", SHORT_SHIFT, |b, i| update(b, short(i, "rd"), Shr, W64, i.u("imm"))),
    row("c.srai", "100 imm:1 01 rd:3 imm:5 01", SHORT_SHIFT, |b, i| update(b, short(i, "rd"), Sar, W64, i.u("imm"))),
    row("c.andi", "100 imm:1 10 rd:3 imm:5 01", "{x' rd}, {s imm}", |b, i| update(b, short(i, "rd"), And, W64, i.s("imm"))),
    row("c.sub",  "100 0 11 rd:3 00 rs2:3 01", SHORT_PAIR, |b, i| update_short(b, i, Sub, W64)),
    row("c.xor",  "100 0 11 rd:3 01 rs2:3 01", SHORT_PAIR, |b, i| update_short(b, i, Xor, W64)),
    row("c.or",   "100 0 11 rd:3 10 rs2:3 01", SHORT_PAIR, |b, i| update_short(b, i, Or, W64)),
    row("c.and",  "100 0 11 rd:3 11 rs2:3 01", SHORT_PAIR, |b, i| update_short(b, i, And, W64)),
    row("c.subw", "100 1 11 rd:3 00 rs2:3 01", SHORT_PAIR, |b, i| update_short(b, i, Sub, S32)),
    row("c.addw", "100 1 11 rd:3 01 rs2:3 01", SHORT_PAIR, |b, i| update_short(b, i, Add, S32)),
    row("c.j",    "101 imm[11|4|9:8|10|6|7|3:1|5] 01", "{rel imm}", |b, i| jump(b, i, Reg::ZERO)),
    row("c.beqz", "110 imm[8|4:3] rs1:3 imm[7:6|2:1|5] 01", "{x' rs1}, {rel imm}", |b, i| branch_zero(b, i, Cond::Eq)),
    row("c.bnez", "111 imm[8|4:3] rs1:3 imm[7:6|2:1|5] 01", "{x' rs1}, {rel imm}", |b, i| branch_zero(b, i, Cond::Ne)),

    row("c.slli",   "000 imm:1 rd:5 imm:5 10", "{x rd}, {u imm}", |b, i| update(b, rd(i), Shl, W64, i.u("imm"))),
    row("c.fldsp",  "001 imm[5] r:5 imm[4:3|8:6] 10", FLOAT_STACK, |b, i| load(b, i, Mem::U64, f)).needs(D),
    row("c.lwsp",   "010 imm[5] r:5 imm[4:2|7:6] 10", STACK, |b, i| load(b, i, Mem::I32, x)).when(|i| i.flag("r")),
    row("c.ldsp",   "011 imm[5] r:5 imm[4:3|8:6] 10", STACK, |b, i| load(b, i, Mem::U64, x)).when(|i| i.flag("r")),
    row("c.jr",     "100 0 rs1:5 00000 10", "{x rs1}", |b, i| jump_register(b, Reg::ZERO, rs1(i), 0)).when(|i| i.flag("rs1")),
    row("c.mv",     "100 0 rd:5 rs2:5 10", "{x rd}, {x rs2}", |b, i| b.set(rd(i), rs2(i))).when(|i| i.flag("rs2")),
    row("c.ebreak", "100 1 00000 00000 10", "", |b, _| b.trap(Trap::Breakpoint { code: 0 })),
    row("c.jalr",   "100 1 rs1:5 00000 10", "{x rs1}", |b, i| jump_register(b, RA, rs1(i), 0)),
    row("c.add",    "100 1 rd:5 rs2:5 10", "{x rd}, {x rs2}", |b, i| update(b, rd(i), Add, W64, rs2(i))),
    row("c.fsdsp",  "101 imm[5:3|8:6] r:5 10", FLOAT_STACK, |b, i| store(b, i, Mem::U64, f)).needs(D),
    row("c.swsp",   "110 imm[5:2|7:6] r:5 10", STACK, |b, i| store(b, i, Mem::U32, x)),
    row("c.sdsp",   "111 imm[5:3|8:6] r:5 10", STACK, |b, i| store(b, i, Mem::U64, x)),
]};

#[rustfmt::skip]
pub const ZCB: Extension = Extension { name: "Zcb", needs: features::ZCB, rows: &[
    row("c.lbu", "100 000 rs1:3 imm[0|1] r:3 00", SHORT_MEMORY, |b, i| load(b, i, Mem::U8, x)),
    row("c.lhu", "100 001 rs1:3 0 imm[1] r:3 00", SHORT_MEMORY, |b, i| load(b, i, Mem::U16, x)),
    row("c.lh",  "100 001 rs1:3 1 imm[1] r:3 00", SHORT_MEMORY, |b, i| load(b, i, Mem::I16, x)),
    row("c.sb",  "100 010 rs1:3 imm[0|1] r:3 00", SHORT_MEMORY, |b, i| store(b, i, Mem::U8, x)),
    row("c.sh",  "100 011 rs1:3 0 imm[1] r:3 00", SHORT_MEMORY, |b, i| store(b, i, Mem::U16, x)),
    row("c.zext.b", "100 111 rd:3 11 000 01", "{x' rd}", |b, i| extend_short(b, i, Mem::U8)),
    row("c.sext.b", "100 111 rd:3 11 001 01", "{x' rd}", |b, i| extend_short(b, i, Mem::I8)).needs(ZBB),
    row("c.zext.h", "100 111 rd:3 11 010 01", "{x' rd}", |b, i| extend_short(b, i, Mem::U16)).needs(ZBB),
    row("c.sext.h", "100 111 rd:3 11 011 01", "{x' rd}", |b, i| extend_short(b, i, Mem::I16)).needs(ZBB),
    row("c.zext.w", "100 111 rd:3 11 100 01", "{x' rd}", |b, i| extend_short(b, i, Mem::U32)).needs(ZBA),
    row("c.not",    "100 111 rd:3 11 101 01", "{x' rd}", |b, i| update(b, short(i, "rd"), Xor, W64, -1)),
    row("c.mul",    "100 111 rd:3 10 rs2:3 01", SHORT_PAIR, |b, i| update_short(b, i, Mul, W64)).needs(M),
]};

/// The register that a three-bit field names.
fn short(i: Fields, name: &str) -> Reg {
    x(8 + i.index(name))
}

fn update(b: &mut Builder, reg: Reg, op: BinOp, width: Width, operand: impl Into<Val>) {
    let result = b.binary(op, width, reg, operand);
    b.set(reg, result);
}

fn update_short(b: &mut Builder, i: Fields, op: BinOp, width: Width) {
    update(b, short(i, "rd"), op, width, short(i, "rs2"));
}

fn extend_short(b: &mut Builder, i: Fields, part: Mem) {
    extend(b, short(i, "rd"), short(i, "rd"), part);
}

fn add_to_sp(b: &mut Builder, i: Fields) {
    let sum = b.add(SP, i.u("imm"));
    b.set(short(i, "rd"), sum);
}

fn branch_zero(b: &mut Builder, i: Fields, cond: Cond) {
    branch(b, i, cond.of(short(i, "rs1"), 0));
}

/// The base and data registers of an access: both short, or the stack pointer and any of `file`.
fn operands(i: Fields, file: fn(usize) -> Reg) -> (Reg, Reg) {
    if i.get("rs1").is_some() { (short(i, "rs1"), file(8 + i.index("r"))) } else { (SP, file(i.index("r"))) }
}

fn load(b: &mut Builder, i: Fields, mem: Mem, file: fn(usize) -> Reg) {
    let (base, data) = operands(i, file);
    let value = b.load(mem, base, i.u("imm").into());
    b.set(data, value);
}

fn store(b: &mut Builder, i: Fields, mem: Mem, file: fn(usize) -> Reg) {
    let (base, data) = operands(i, file);
    b.store(mem, base, i.u("imm").into(), data);
}
