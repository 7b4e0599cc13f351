//! The condition register, and the instructions that compare into it, move it and select by it.
//!
//! Each field has a slot. A comparison copies XER's SO into its field, but SO hardly ever changes: so the comparison
//! only marks the field [`FOLLOWS_XER`], and whatever changes SO first settles the marked fields. [`SO_MASK`] holds the
//! bits of a field's slot that mean that its SO is set, which makes testing any bit one operation.

use isasim_core::BinOp::{self, And, AndNot, Nor, Or, OrNot, Xnor, Xor};
use isasim_core::{Builder, Cond, Context, Extension, Fields, Reg, Regs, Test, Val, Width, row};

use crate::aliases;
use crate::features::{BASE, V3_0, V3_1};
use crate::operands::*;
use crate::registers::{CA, CA32, OV, OV32, SO_MASK, cr};

#[rustfmt::skip]
pub const CONDITION: Extension = Extension { name: "condition register", needs: BASE, rows: &[
    row("cmp",    "011111 BF:3 - L:1 RA:5 RB:5 0000000000 -", "{BF}, {L}, {RA}, {RB}",
        |b, i| compare(b, i, Cond::LtS)).alias(aliases::cmp),
    row("cmpi",   "001011 BF:3 - L:1 RA:5 SI:16", "{BF}, {L}, {RA}, {SI}",
        |b, i| compare(b, i, Cond::LtS)).alias(aliases::cmp),
    row("cmpl",   "011111 BF:3 - L:1 RA:5 RB:5 0000100000 -", "{BF}, {L}, {RA}, {RB}",
        |b, i| compare(b, i, Cond::LtU)).alias(aliases::cmpl),
    row("cmpli",  "001010 BF:3 - L:1 RA:5 UI:16", "{BF}, {L}, {RA}, {UI}",
        |b, i| compare(b, i, Cond::LtU)).alias(aliases::cmpl),
    row("cmprb",  "011111 BF:3 - L:1 RA:5 RB:5 0011000000 -", "{BF}, {L}, {RA}, {RB}",
        |b, i| compare_bytes(b, i, in_ranges)).needs(V3_0),
    row("cmpeqb", "011111 BF:3 -- RA:5 RB:5 0011100000 -", "{BF}, {RA}, {RB}",
        |b, i| compare_bytes(b, i, in_set)).needs(V3_0),

    row("crand",  "010011 BT:5 BA:5 BB:5 0100000001 -", "{BT}, {BA}, {BB}", |b, i| logical(b, i, And)),
    row("crandc", "010011 BT:5 BA:5 BB:5 0010000001 -", "{BT}, {BA}, {BB}", |b, i| logical(b, i, AndNot)),
    row("crorc",  "010011 BT:5 BA:5 BB:5 0110100001 -", "{BT}, {BA}, {BB}", |b, i| logical(b, i, OrNot)),
    row("crnand", "010011 BT:5 BA:5 BB:5 0011100001 -", "{BT}, {BA}, {BB}", nand),
    row("cror",   "010011 BT:5 BA:5 BB:5 0111000001 -", "{BT}, {BA}, {BB}",
        |b, i| logical(b, i, Or)).alias(aliases::cror),
    row("crnor",  "010011 BT:5 BA:5 BB:5 0000100001 -", "{BT}, {BA}, {BB}",
        |b, i| logical(b, i, Nor)).alias(aliases::crnor),
    row("crxor",  "010011 BT:5 BA:5 BB:5 0011000001 -", "{BT}, {BA}, {BB}",
        |b, i| logical(b, i, Xor)).alias(aliases::crxor),
    row("creqv",  "010011 BT:5 BA:5 BB:5 0100100001 -", "{BT}, {BA}, {BB}",
        |b, i| logical(b, i, Xnor)).alias(aliases::creqv),

    row("mcrf",   "010011 BF:3 -- BFA:3 ------- 0000000000 -", "{BF}, {BFA}", |b, i| b.set(bf(i), cr(i.index("BFA")))),
    row("mcrxrx", "011111 BF:3 ------------ 1001000000 -", "{BF}", move_from_xer).needs(V3_0),
    row("mfcr",   "011111 RT:5 0 --------- 0000010011 -", "{RT}", move_from_all),
    row("mfocrf", "011111 RT:5 1 FXM:8 - 0000010011 -", "{RT}, {FXM}", move_from_one),
    row("mtcrf",  "011111 RS:5 0 FXM:8 - 0010010000 -", "{FXM}, {RS}", move_to_fields).alias(aliases::mtcrf),
    row("mtocrf", "011111 RS:5 1 FXM:8 - 0010010000 -", "{FXM}, {RS}", move_to_one),

    row("isel",    "011111 RT:5 RA:5 RB:5 BC:5 01111 -", "{RT}, {RA|0}, {RB}, {BC}",
        |b, i| select(b, i, bit(i.u("BC")), ra_or_zero(i), rb(i))).alias(aliases::isel),
    row("setb",    "011111 RT:5 BFA:3 ------- 0010000000 -", "{RT}, {BFA}", set_boolean).needs(V3_0),
    row("setbc",   "011111 RT:5 BI:5 ----- 0110000000 -", "{RT}, {BI}",
        |b, i| select(b, i, bit(i.u("BI")), 1, 0)).needs(V3_1),
    row("setbcr",  "011111 RT:5 BI:5 ----- 0110100000 -", "{RT}, {BI}",
        |b, i| select(b, i, bit(i.u("BI")), 0, 1)).needs(V3_1),
    row("setnbc",  "011111 RT:5 BI:5 ----- 0111000000 -", "{RT}, {BI}",
        |b, i| select(b, i, bit(i.u("BI")), -1, 0)).needs(V3_1),
    row("setnbcr", "011111 RT:5 BI:5 ----- 0111100000 -", "{RT}, {BI}",
        |b, i| select(b, i, bit(i.u("BI")), 0, -1)).needs(V3_1),
]};

pub const LT: u64 = 8;
pub const GT: u64 = 4;
pub const EQ: u64 = 2;
pub const SO: u64 = 1;
/// The field's SO is whatever XER's is.
pub const FOLLOWS_XER: u64 = 16;

pub const FIELDS: [Reg; 8] = [cr(0), cr(1), cr(2), cr(3), cr(4), cr(5), cr(6), cr(7)];

pub fn field(regs: &Regs, number: usize) -> u64 {
    regs[cr(number)] & (LT | GT | EQ) | u64::from(regs[cr(number)] & regs[SO_MASK] != 0)
}

pub fn cr_value(regs: &Regs) -> u64 {
    (0..8).fold(0, |value, number| value << 4 | field(regs, number))
}

pub fn set_cr(regs: &mut Regs, value: u64) {
    (0..8).for_each(|number| regs[cr(number)] = value >> (28 - 4 * number) & 15);
}

pub fn summary_overflow(regs: &Regs) -> bool {
    regs[SO_MASK] != SO
}

/// Changes XER's SO. The slots of CR may change too, but not its value.
pub fn set_summary_overflow(regs: &mut Regs, set: bool) {
    set_cr(regs, cr_value(regs));
    regs[SO_MASK] = if set { SO | FOLLOWS_XER } else { SO };
}

/// Whether a bit of CR is set. Bit 0 is the most significant.
pub fn bit(number: u32) -> Test {
    let mask = LT >> (number % 4);
    Cond::AnyBits.of(cr(number as usize / 4), if mask == SO { Val::from(SO_MASK) } else { mask.into() })
}

fn set_bit(b: &mut Builder, number: u32, value: Val) {
    let slot = cr(number as usize / 4);
    let old = if number % 4 == 3 { b.and(slot, !FOLLOWS_XER) } else { slot.into() };
    let new = b.insert(old, value, 3 - number % 4, 1);
    b.set(slot, new);
}

fn order(b: &mut Builder, field: Reg, less: Test) {
    let order = b.order(less, [LT, EQ, GT].map(|bit| (bit | FOLLOWS_XER) as u8));
    b.set(field, order);
}

/// Sets a register, and compares it with zero into CR0.
pub fn set_recorded(b: &mut Builder, target: Reg, value: Val) {
    b.set(target, value);
    order(b, cr(0), Cond::LtS.of(target, 0));
}

/// Sets a register, and CR0 if the instruction's Rc says so.
pub fn set_result(b: &mut Builder, i: Fields, target: Reg, value: Val) {
    if has(i, "Rc") { set_recorded(b, target, value) } else { b.set(target, value) }
}

/// Says that some bits of a result are undefined, and with them its comparison with zero.
pub fn undefined_result(cx: &mut Context<'_>, i: Fields, mask: u64) {
    cx.undefined(rt(i), mask);
    if has(i, "Rc") {
        cx.undefined_bits("cr", (LT | GT | EQ) << 28);
    }
}

fn compare(b: &mut Builder, i: Fields, less: Cond) {
    order(b, bf(i), if i.flag("L") { less.of(ra(i), second(i)) } else { less.of32(ra(i), second(i)) });
}

fn compare_bytes(b: &mut Builder, i: Fields, matches: isasim_core::op::Pure) {
    let field = b.pure(matches, &[ra(i).into(), rb(i).into(), has(i, "L").into()]);
    b.set(bf(i), field);
}

fn in_ranges(byte: u64, bounds: u64, both: u64, _: u64) -> u64 {
    let within = |bounds: u64| (bounds as u8..=(bounds >> 8) as u8).contains(&(byte as u8));
    GT * u64::from(within(bounds) || both != 0 && within(bounds >> 16))
}

fn in_set(byte: u64, set: u64, _: u64, _: u64) -> u64 {
    GT * u64::from(set.to_le_bytes().contains(&(byte as u8)))
}

fn combine(b: &mut Builder, i: Fields, op: BinOp) -> Val {
    let [x, y] = ["BA", "BB"].map(|name| b.compare(bit(i.u(name))));
    b.binary(op, Width::W64, x, y)
}

fn logical(b: &mut Builder, i: Fields, op: BinOp) {
    let value = combine(b, i, op);
    set_bit(b, i.u("BT"), value);
}

fn nand(b: &mut Builder, i: Fields) {
    let both = combine(b, i, And);
    let value = b.not(both);
    set_bit(b, i.u("BT"), value);
}

fn move_from_xer(b: &mut Builder, i: Fields) {
    let field = [OV, OV32, CA, CA32].into_iter().fold(Val::Imm(0), |field, flag| b.add_scaled(flag, field, 1));
    b.set(bf(i), field);
}

fn move_from_all(b: &mut Builder, i: Fields) {
    let target = rt(i);
    b.helper(move |cx| {
        cx.set(target, cr_value(cx.regs()));
        Ok(())
    });
}

/// The numbers of the fields that FXM names.
fn named_fields(i: Fields) -> impl Iterator<Item = usize> {
    let mask = i.u("FXM");
    (0..8).filter(move |number| mask << number & 0x80 != 0)
}

fn note_unless_one_field(b: &mut Builder, i: Fields) {
    if !i.u("FXM").is_power_of_two() {
        b.note(|cx| cx.unpredictable("FXM must name exactly one field"));
    }
}

fn move_from_one(b: &mut Builder, i: Fields) {
    note_unless_one_field(b, i);
    let number = named_fields(i).next().unwrap_or(0);
    let (overflow, shift) = (b.compare(bit(4 * number as u32 + 3)), 28 - 4 * number);
    let order = b.and(cr(number), LT | GT | EQ);
    let field = b.or(order, overflow);
    let placed = b.shl(field, shift);
    b.set(rt(i), placed);
    if !b.cpu().supports(V3_0) {
        undefined(b, rt(i), !(15 << shift));
    }
}

fn move_to_fields(b: &mut Builder, i: Fields) {
    for number in named_fields(i) {
        let field = b.extract(rs(i), 28 - 4 * number as u32, 4);
        b.set(cr(number), field);
    }
}

fn move_to_one(b: &mut Builder, i: Fields) {
    note_unless_one_field(b, i);
    move_to_fields(b, i);
}

fn select(b: &mut Builder, i: Fields, test: Test, then: impl Into<Val>, otherwise: impl Into<Val>) {
    let value = b.select(test, then, otherwise);
    b.set(rt(i), value);
}

fn set_boolean(b: &mut Builder, i: Fields) {
    let first = 4 * i.u("BFA");
    let greater = b.compare(bit(first + 1));
    select(b, i, bit(first), -1, greater);
}
