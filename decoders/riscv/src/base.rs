//! RV64I, with Zifencei and Zicond.

use isasim_core::BinOp::{Add, And, Or, Sar, Shl, Shr, Sub, Xor};
use isasim_core::{Builder, Cond, Extension, Features, Fields, Mem, Trap, privileged, row};

use crate::features;
use crate::shapes::*;

const UPPER: &str = "{x rd}, {upper imm}";
const BRANCH: &str = "{x rs1}, {x rs2}, {rel imm}";
const LOAD: &str = "{x rd}, {s imm}({x rs1})";
const STORE: &str = "{x rs2}, {s imm}({x rs1})";

#[rustfmt::skip]
pub const I: Extension = Extension { name: "I", needs: Features::empty(), rows: &[
    row("lui",   "imm[31:12] rd:5 0110111", UPPER, |b, i| b.set(rd(i), i.s("imm"))),
    row("auipc", "imm[31:12] rd:5 0010111", UPPER, |b, i| b.set(rd(i), i.relative("imm"))),
    row("jal",   "imm[20|10:1|11|19:12] rd:5 1101111", "{x rd}, {rel imm}", |b, i| jump(b, i, rd(i))),
    row("jalr",  "imm:12 rs1:5 000 rd:5 1100111", LOAD, |b, i| jump_register(b, rd(i), rs1(i), i.s("imm"))),

    row("beq",  "imm[12|10:5] rs2:5 rs1:5 000 imm[4:1|11] 1100011", BRANCH, |b, i| branch_if(b, i, Cond::Eq)),
    row("bne",  "imm[12|10:5] rs2:5 rs1:5 001 imm[4:1|11] 1100011", BRANCH, |b, i| branch_if(b, i, Cond::Ne)),
    row("blt",  "imm[12|10:5] rs2:5 rs1:5 100 imm[4:1|11] 1100011", BRANCH, |b, i| branch_if(b, i, Cond::LtS)),
    row("bge",  "imm[12|10:5] rs2:5 rs1:5 101 imm[4:1|11] 1100011", BRANCH, |b, i| branch_if(b, i, Cond::GeS)),
    row("bltu", "imm[12|10:5] rs2:5 rs1:5 110 imm[4:1|11] 1100011", BRANCH, |b, i| branch_if(b, i, Cond::LtU)),
    row("bgeu", "imm[12|10:5] rs2:5 rs1:5 111 imm[4:1|11] 1100011", BRANCH, |b, i| branch_if(b, i, Cond::GeU)),

    row("lb",  "imm:12 rs1:5 000 rd:5 0000011", LOAD, |b, i| load(b, i, Mem::I8)),
    row("lh",  "imm:12 rs1:5 001 rd:5 0000011", LOAD, |b, i| load(b, i, Mem::I16)),
    row("lw",  "imm:12 rs1:5 010 rd:5 0000011", LOAD, |b, i| load(b, i, Mem::I32)),
    row("ld",  "imm:12 rs1:5 011 rd:5 0000011", LOAD, |b, i| load(b, i, Mem::U64)),
    row("lbu", "imm:12 rs1:5 100 rd:5 0000011", LOAD, |b, i| load(b, i, Mem::U8)),
    row("lhu", "imm:12 rs1:5 101 rd:5 0000011", LOAD, |b, i| load(b, i, Mem::U16)),
    row("lwu", "imm:12 rs1:5 110 rd:5 0000011", LOAD, |b, i| load(b, i, Mem::U32)),
    row("sb",  "imm:7 rs2:5 rs1:5 000 imm:5 0100011", STORE, |b, i| store(b, i, Mem::U8)),
    row("sh",  "imm:7 rs2:5 rs1:5 001 imm:5 0100011", STORE, |b, i| store(b, i, Mem::U16)),
    row("sw",  "imm:7 rs2:5 rs1:5 010 imm:5 0100011", STORE, |b, i| store(b, i, Mem::U32)),
    row("sd",  "imm:7 rs2:5 rs1:5 011 imm:5 0100011", STORE, |b, i| store(b, i, Mem::U64)),

    row("addi",  "imm:12 rs1:5 000 rd:5 0010011", RD_RS1_IMM, |b, i| op(b, i, Add)),
    row("slti",  "imm:12 rs1:5 010 rd:5 0010011", RD_RS1_IMM, |b, i| set_if(b, i, Cond::LtS)),
    row("sltiu", "imm:12 rs1:5 011 rd:5 0010011", RD_RS1_IMM, |b, i| set_if(b, i, Cond::LtU)),
    row("xori",  "imm:12 rs1:5 100 rd:5 0010011", RD_RS1_IMM, |b, i| op(b, i, Xor)),
    row("ori",   "imm:12 rs1:5 110 rd:5 0010011", RD_RS1_IMM, |b, i| op(b, i, Or)),
    row("andi",  "imm:12 rs1:5 111 rd:5 0010011", RD_RS1_IMM, |b, i| op(b, i, And)),
    row("addiw", "imm:12 rs1:5 000 rd:5 0011011", RD_RS1_IMM, |b, i| op_word(b, i, Add)),
    row("slli",  "000000 shamt:6 rs1:5 001 rd:5 0010011",  RD_RS1_SHAMT, |b, i| op(b, i, Shl)),
    row("srli",  "000000 shamt:6 rs1:5 101 rd:5 0010011",  RD_RS1_SHAMT, |b, i| op(b, i, Shr)),
    row("srai",  "010000 shamt:6 rs1:5 101 rd:5 0010011",  RD_RS1_SHAMT, |b, i| op(b, i, Sar)),
    row("slliw", "0000000 shamt:5 rs1:5 001 rd:5 0011011", RD_RS1_SHAMT, |b, i| op_word(b, i, Shl)),
    row("srliw", "0000000 shamt:5 rs1:5 101 rd:5 0011011", RD_RS1_SHAMT, |b, i| op_word(b, i, Shr)),
    row("sraiw", "0100000 shamt:5 rs1:5 101 rd:5 0011011", RD_RS1_SHAMT, |b, i| op_word(b, i, Sar)),

    row("add",  "0000000 rs2:5 rs1:5 000 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, Add)),
    row("sub",  "0100000 rs2:5 rs1:5 000 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, Sub)),
    row("sll",  "0000000 rs2:5 rs1:5 001 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, Shl)),
    row("slt",  "0000000 rs2:5 rs1:5 010 rd:5 0110011", RD_RS1_RS2, |b, i| set_if(b, i, Cond::LtS)),
    row("sltu", "0000000 rs2:5 rs1:5 011 rd:5 0110011", RD_RS1_RS2, |b, i| set_if(b, i, Cond::LtU)),
    row("xor",  "0000000 rs2:5 rs1:5 100 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, Xor)),
    row("srl",  "0000000 rs2:5 rs1:5 101 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, Shr)),
    row("sra",  "0100000 rs2:5 rs1:5 101 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, Sar)),
    row("or",   "0000000 rs2:5 rs1:5 110 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, Or)),
    row("and",  "0000000 rs2:5 rs1:5 111 rd:5 0110011", RD_RS1_RS2, |b, i| op(b, i, And)),
    row("addw", "0000000 rs2:5 rs1:5 000 rd:5 0111011", RD_RS1_RS2, |b, i| op_word(b, i, Add)),
    row("subw", "0100000 rs2:5 rs1:5 000 rd:5 0111011", RD_RS1_RS2, |b, i| op_word(b, i, Sub)),
    row("sllw", "0000000 rs2:5 rs1:5 001 rd:5 0111011", RD_RS1_RS2, |b, i| op_word(b, i, Shl)),
    row("srlw", "0000000 rs2:5 rs1:5 101 rd:5 0111011", RD_RS1_RS2, |b, i| op_word(b, i, Shr)),
    row("sraw", "0100000 rs2:5 rs1:5 101 rd:5 0111011", RD_RS1_RS2, |b, i| op_word(b, i, Sar)),

    row("fence",     "---- pred:4 succ:4 ----- 000 ----- 0001111", "{iorw pred}, {iorw succ}", fence),
    row("fence.tso", "1000 0011 0011 ----- 000 ----- 0001111", "", fence),
    row("pause",     "0000 0001 0000 00000 000 00000 0001111", "", fence),
    row("ecall",     "000000000000 00000 000 00000 1110011", "", |b, _| b.trap(Trap::Syscall)),
    row("ebreak",    "000000000001 00000 000 00000 1110011", "", |b, _| b.trap(Trap::Breakpoint { code: 0 })),
]};

#[rustfmt::skip]
pub const ZIFENCEI: Extension = Extension { name: "Zifencei", needs: Features::empty(), rows: &[
    row("fence.i", "------------ ----- 001 ----- 0001111", "", fence),
]};

#[rustfmt::skip]
pub const ZICOND: Extension = Extension { name: "Zicond", needs: features::ZICOND, rows: &[
    row("czero.eqz", "0000111 rs2:5 rs1:5 101 rd:5 0110011", RD_RS1_RS2, |b, i| keep_if(b, i, Cond::Ne)),
    row("czero.nez", "0000111 rs2:5 rs1:5 111 rd:5 0110011", RD_RS1_RS2, |b, i| keep_if(b, i, Cond::Eq)),
]};

#[rustfmt::skip]
pub const PRIVILEGED: Extension = Extension { name: "privileged", needs: Features::empty(), rows: &[
    privileged("sret",       "0001000 00010 00000 000 00000 1110011", ""),
    privileged("mret",       "0011000 00010 00000 000 00000 1110011", ""),
    privileged("wfi",        "0001000 00101 00000 000 00000 1110011", ""),
    privileged("sfence.vma", "0001001 rs2:5 rs1:5 000 00000 1110011", "{x rs1}, {x rs2}"),
]};

fn branch_if(b: &mut Builder, i: Fields, cond: Cond) {
    branch(b, i, cond.of(rs1(i), rs2(i)));
}

fn load(b: &mut Builder, i: Fields, mem: Mem) {
    let value = b.load(mem, rs1(i), i.s("imm"));
    b.set(rd(i), value);
}

fn store(b: &mut Builder, i: Fields, mem: Mem) {
    b.store(mem, rs1(i), i.s("imm"), rs2(i));
}

fn set_if(b: &mut Builder, i: Fields, cond: Cond) {
    compute(b, i, |b, x, y| b.compare(cond.of(x, y)));
}

fn keep_if(b: &mut Builder, i: Fields, cond: Cond) {
    compute(b, i, |b, value, condition| b.select(cond.of(condition, 0), value, 0));
}

/// Accesses already happen in program order, and a store already reaches decoded instructions.
fn fence(_: &mut Builder, _: Fields) {}
