//! Addition, multiplication and division, with XER's carry and overflow.

use isasim_core::BinOp::{self, DivS, DivU, MulHighS, MulHighU, RemS, RemU};
use isasim_core::Width::{self, S32, U32, W64};
use isasim_core::lanes::Sign::{self, Signed, Unsigned};
use isasim_core::op::Pure;
use isasim_core::{Builder, Cond, Extension, Fields, Reg, Val, row, sign_extend};

use crate::aliases;
use crate::condition::{self, set_recorded, set_result, undefined_result};
use crate::features::{BASE, V3_0, V3_1};
use crate::operands::*;
use crate::registers::{CA, CA32, OV, OV32, SO_MASK, gpr};

#[rustfmt::skip]
pub const ARITHMETIC: Extension = Extension { name: "fixed-point arithmetic", needs: BASE, rows: &[
    row("addi",           "001110 RT:5 RA:5 SI:16", "{RT}, {RA|0}, {SI}",
        |b, i| add_immediate(b, i, 0)).alias(aliases::addi),
    row("addis",          "001111 RT:5 RA:5 SI:16", "{RT}, {RA|0}, {SI}",
        |b, i| add_immediate(b, i, 16)).alias(aliases::addis),
    row("paddi",          "000001 10 0 -- R:1 -- SI:18 001110 RT:5 RA:5 SI:16", "{RT}, {RA|0}, {SI}, {R}",
        |b, i| add_immediate(b, i, 0)).needs(V3_1).alias(aliases::paddi),
    row("addpcis",        "010011 RT:5 D[5:1] D[15:6] 00010 D[0]", "{RT}, {D}",
        |b, i| b.set(rt(i), b.next_pc().wrapping_add_signed(i.s("D") << 16))).needs(V3_0).alias(aliases::addpcis),
    row("add{OE}{Rc}",    "011111 RT:5 RA:5 RB:5 OE:1 100001010 Rc:1", "{RT}, {RA}, {RB}", add),
    row("subf{OE}{Rc}",   "011111 RT:5 RA:5 RB:5 OE:1 000101000 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| subtract(b, i, rb(i).into())).alias(aliases::subf),
    row("neg{OE}{Rc}",    "011111 RT:5 RA:5 ----- OE:1 001101000 Rc:1", "{RT}, {RA}",
        |b, i| subtract(b, i, Val::Imm(0))),
    row("addc{OE}{Rc}",   "011111 RT:5 RA:5 RB:5 OE:1 000001010 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| add_carrying(b, i, set_result)),
    row("addic",          "001100 RT:5 RA:5 SI:16", "{RT}, {RA}, {SI}", |b, i| add_carrying(b, i, set_result)),
    row("addic.",         "001101 RT:5 RA:5 SI:16", "{RT}, {RA}, {SI}",
        |b, i| add_carrying(b, i, |b, _, target, sum| set_recorded(b, target, sum))),
    row("subfc{OE}{Rc}",  "011111 RT:5 RA:5 RB:5 OE:1 000001000 Rc:1", "{RT}, {RA}, {RB}",
        subtract_carrying).alias(aliases::subfc),
    row("subfic",         "001000 RT:5 RA:5 SI:16", "{RT}, {RA}, {SI}", subtract_carrying),
    row("adde{OE}{Rc}",   "011111 RT:5 RA:5 RB:5 OE:1 010001010 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| add_extended(b, i, rb(i))),
    row("addme{OE}{Rc}",  "011111 RT:5 RA:5 ----- OE:1 011101010 Rc:1", "{RT}, {RA}", |b, i| add_extended(b, i, -1)),
    row("addze{OE}{Rc}",  "011111 RT:5 RA:5 ----- OE:1 011001010 Rc:1", "{RT}, {RA}", |b, i| add_extended(b, i, 0)),
    row("subfe{OE}{Rc}",  "011111 RT:5 RA:5 RB:5 OE:1 010001000 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| subtract_extended(b, i, rb(i))),
    row("subfme{OE}{Rc}", "011111 RT:5 RA:5 ----- OE:1 011101000 Rc:1", "{RT}, {RA}",
        |b, i| subtract_extended(b, i, -1)),
    row("subfze{OE}{Rc}", "011111 RT:5 RA:5 ----- OE:1 011001000 Rc:1", "{RT}, {RA}",
        |b, i| subtract_extended(b, i, 0)),
    row("addex",          "011111 RT:5 RA:5 RB:5 CY:2 10101010 -", "{RT}, {RA}, {RB}, {CY}",
        add_with_overflow_as_carry).needs(V3_0),

    row("mulli",         "000111 RT:5 RA:5 SI:16", "{RT}, {RA}, {SI}", multiply),
    row("mulld{OE}{Rc}", "011111 RT:5 RA:5 RB:5 OE:1 011101001 Rc:1", "{RT}, {RA}, {RB}", multiply),
    row("mullw{OE}{Rc}", "011111 RT:5 RA:5 RB:5 OE:1 011101011 Rc:1", "{RT}, {RA}, {RB}", multiply_words),
    row("mulhw{Rc}",     "011111 RT:5 RA:5 RB:5 - 001001011 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| multiply_high(b, i, MulHighS, U32)),
    row("mulhwu{Rc}",    "011111 RT:5 RA:5 RB:5 - 000001011 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| multiply_high(b, i, MulHighU, U32)),
    row("mulhd{Rc}",     "011111 RT:5 RA:5 RB:5 - 001001001 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| multiply_high(b, i, MulHighS, W64)),
    row("mulhdu{Rc}",    "011111 RT:5 RA:5 RB:5 - 000001001 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| multiply_high(b, i, MulHighU, W64)),
    row("maddld",        "000100 RT:5 RA:5 RB:5 RC:5 110011", "{RT}, {RA}, {RB}, {RC}", multiply_add_low).needs(V3_0),
    row("maddhd",        "000100 RT:5 RA:5 RB:5 RC:5 110000", "{RT}, {RA}, {RB}, {RC}",
        |b, i| multiply_add(b, i, |x, y, z, _| ((wide(x) * wide(y) + wide(z)) >> 64) as u64)).needs(V3_0),
    row("maddhdu",       "000100 RT:5 RA:5 RB:5 RC:5 110001", "{RT}, {RA}, {RB}, {RC}",
        |b, i| multiply_add(b, i, |x, y, z, _| ((u128::from(x) * u128::from(y) + u128::from(z)) >> 64) as u64)).needs(V3_0),

    row("divw{OE}{Rc}",   "011111 RT:5 RA:5 RB:5 OE:1 111101011 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| divide(b, i, DivS, U32)),
    row("divwu{OE}{Rc}",  "011111 RT:5 RA:5 RB:5 OE:1 111001011 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| divide(b, i, DivU, U32)),
    row("divd{OE}{Rc}",   "011111 RT:5 RA:5 RB:5 OE:1 111101001 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| divide(b, i, DivS, W64)),
    row("divdu{OE}{Rc}",  "011111 RT:5 RA:5 RB:5 OE:1 111001001 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| divide(b, i, DivU, W64)),
    row("modsw",          "011111 RT:5 RA:5 RB:5 1100001011 -", "{RT}, {RA}, {RB}",
        |b, i| divide(b, i, RemS, S32)).needs(V3_0),
    row("moduw",          "011111 RT:5 RA:5 RB:5 0100001011 -", "{RT}, {RA}, {RB}",
        |b, i| divide(b, i, RemU, U32)).needs(V3_0),
    row("modsd",          "011111 RT:5 RA:5 RB:5 1100001001 -", "{RT}, {RA}, {RB}",
        |b, i| divide(b, i, RemS, W64)).needs(V3_0),
    row("modud",          "011111 RT:5 RA:5 RB:5 0100001001 -", "{RT}, {RA}, {RB}",
        |b, i| divide(b, i, RemU, W64)).needs(V3_0),
    row("divwe{OE}{Rc}",  "011111 RT:5 RA:5 RB:5 OE:1 110101011 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| divide_extended(b, i, Signed, 32)),
    row("divweu{OE}{Rc}", "011111 RT:5 RA:5 RB:5 OE:1 110001011 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| divide_extended(b, i, Unsigned, 32)),
    row("divde{OE}{Rc}",  "011111 RT:5 RA:5 RB:5 OE:1 110101001 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| divide_extended(b, i, Signed, 64)),
    row("divdeu{OE}{Rc}", "011111 RT:5 RA:5 RB:5 OE:1 110001001 Rc:1", "{RT}, {RA}, {RB}",
        |b, i| divide_extended(b, i, Unsigned, 64)),
]};

const HIGH_WORD: u64 = !0 << 32;

/// Sets a flag and, from version 3.0 on, its twin for the low word.
fn set_flags(b: &mut Builder, [flag, twin]: [Reg; 2], [whole, word]: [Val; 2]) {
    if b.cpu().supports(V3_0) {
        b.set(twin, word);
    }
    b.set(flag, whole);
}

pub fn set_carry(b: &mut Builder, carries: [Val; 2]) {
    set_flags(b, [CA, CA32], carries);
}

fn set_overflow(b: &mut Builder, overflows: [Val; 2]) {
    set_flags(b, [OV, OV32], overflows);
    b.helper(|cx| {
        if cx.get(OV) != 0 {
            condition::set_summary_overflow(cx.regs_mut(&[SO_MASK]), true);
        }
        Ok(())
    });
}

/// Whether a relation holds of two registers, and of their low words.
fn both_widths(b: &mut Builder, cond: Cond, x: Val, y: Val) -> [Val; 2] {
    [b.compare(cond.of(x, y)), b.compare(cond.of32(x, y))]
}

/// With OE, records whether `x + y`, with or without a carry, overflowed to make `sum`.
fn check_sum(b: &mut Builder, i: Fields, x: Val, y: Val, sum: Val) {
    if has(i, "OE") {
        let (x_flipped, y_flipped) = (b.xor(x, sum), b.xor(y, sum));
        let both = b.and(x_flipped, y_flipped);
        let overflows = both_widths(b, Cond::LtS, both, Val::Imm(0));
        set_overflow(b, overflows);
    }
}

fn add_immediate(b: &mut Builder, i: Fields, shift: u32) {
    let base = base(b, i);
    let sum = b.add(base, i.s("SI") << shift);
    b.set(rt(i), sum);
}

fn add(b: &mut Builder, i: Fields) {
    let sum = b.add(ra(i), rb(i));
    check_sum(b, i, ra(i).into(), rb(i).into(), sum);
    set_result(b, i, rt(i), sum);
}

fn subtract(b: &mut Builder, i: Fields, from: Val) {
    let difference = b.sub(from, ra(i));
    if has(i, "OE") {
        let complement = b.not(ra(i));
        check_sum(b, i, complement, from, difference);
    }
    set_result(b, i, rt(i), difference);
}

fn add_carrying(b: &mut Builder, i: Fields, finish: fn(&mut Builder, Fields, Reg, Val)) {
    let (x, y) = (ra(i).into(), second(i));
    let sum = b.add(x, y);
    // Comparing with an operand that the sum does not replace saves a move.
    let carries = both_widths(b, Cond::LtU, sum, if rt(i) == ra(i) { y } else { x });
    set_carry(b, carries);
    check_sum(b, i, x, y, sum);
    finish(b, i, rt(i), sum);
}

fn subtract_carrying(b: &mut Builder, i: Fields) {
    let carries = both_widths(b, Cond::GeU, second(i), ra(i).into());
    set_carry(b, carries);
    subtract(b, i, second(i));
}

/// `x + y + flag`, whose carries go back to the flags.
fn sum_with_carry(b: &mut Builder, x: Val, y: Val, flags: [Reg; 2]) -> Val {
    let (sum, carry) = b.add_with_carry(Width::W64, x, y, flags[0].into());
    let differences = b.xor(x, y);
    let carries_in = b.xor(differences, sum);
    let word = b.extract(carries_in, 32, 1);
    set_flags(b, flags, [carry, word]);
    sum
}

fn extended(b: &mut Builder, i: Fields, x: Val, y: Val) {
    let sum = sum_with_carry(b, x, y, [CA, CA32]);
    check_sum(b, i, x, y, sum);
    set_result(b, i, rt(i), sum);
}

fn add_extended(b: &mut Builder, i: Fields, y: impl Into<Val>) {
    match y.into() {
        y @ Val::Imm(_) => extended(b, i, y, ra(i).into()),
        y => extended(b, i, ra(i).into(), y),
    }
}

fn subtract_extended(b: &mut Builder, i: Fields, from: impl Into<Val>) {
    let complement = b.not(ra(i));
    extended(b, i, complement, from.into());
}

fn add_with_overflow_as_carry(b: &mut Builder, i: Fields) {
    invalid_if(b, i.flag("CY"), "CY must be 0");
    let sum = sum_with_carry(b, ra(i).into(), rb(i).into(), [OV, OV32]);
    b.set(rt(i), sum);
}

fn multiply(b: &mut Builder, i: Fields) {
    let product = b.mul(ra(i), second(i));
    if has(i, "OE") {
        let (high, sign) = (b.binary(MulHighS, W64, ra(i), rb(i)), b.sar(product, 63));
        let overflow = b.compare(Cond::Ne.of(high, sign));
        set_overflow(b, [overflow; 2]);
    }
    set_result(b, i, rt(i), product);
}

fn multiply_words(b: &mut Builder, i: Fields) {
    let (x, y) = (b.extend(S32, ra(i)), b.extend(S32, rb(i)));
    let product = b.mul(x, y);
    if i.flag("OE") {
        let word = b.extend(S32, product);
        let overflow = b.compare(Cond::Ne.of(product, word));
        set_overflow(b, [overflow; 2]);
    }
    set_result(b, i, rt(i), product);
}

fn multiply_high(b: &mut Builder, i: Fields, op: BinOp, width: Width) {
    if width != W64 {
        b.note(move |cx| undefined_result(cx, i, HIGH_WORD));
    }
    let product = b.binary(op, width, ra(i), rb(i));
    set_result(b, i, rt(i), product);
}

fn multiply_add_low(b: &mut Builder, i: Fields) {
    let product = b.mul(ra(i), rb(i));
    let sum = b.add(product, gpr(i.index("RC")));
    b.set(rt(i), sum);
}

fn wide(value: u64) -> i128 {
    (value as i64).into()
}

fn multiply_add(b: &mut Builder, i: Fields, high_half: Pure) {
    let high = b.pure(high_half, &[ra(i), rb(i), gpr(i.index("RC"))].map(Val::from));
    b.set(rt(i), high);
}

/// A kind of division.
#[derive(Clone, Copy)]
struct Division {
    sign: Sign,
    bits: u32,
    /// Whether the dividend is shifted left by `bits`.
    extended: bool,
}

impl Division {
    /// `None` if the divisor is zero or the quotient does not fit.
    fn quotient(self, x: u64, y: u64) -> Option<u64> {
        let Self { sign, bits, extended } = self;
        let (mask, shift) = (u64::MAX >> (64 - bits), if extended { bits } else { 0 });
        if sign == Unsigned {
            let quotient = (u128::from(x & mask) << shift).checked_div((y & mask).into())?;
            return (quotient >> bits == 0).then_some(quotient as u64);
        }
        let quotient = (i128::from(sign_extend(x, bits)) << shift).checked_div(sign_extend(y, bits).into())?;
        (quotient == sign_extend(quotient as u64, bits).into()).then_some(quotient as u64)
    }

    /// Says what is undefined, and with OE records an overflow.
    fn check(self, b: &mut Builder, i: Fields) {
        let (x, y) = (ra(i), rb(i));
        b.note(move |cx| match self.quotient(cx.get(x), cx.get(y)) {
            None => undefined_result(cx, i, u64::MAX),
            Some(_) if self.bits == 32 => undefined_result(cx, i, HIGH_WORD),
            Some(_) => {}
        });
        if has(i, "OE") {
            let overflow = b.temporary();
            b.helper(move |cx| {
                cx.set(overflow, self.quotient(cx.get(x), cx.get(y)).is_none().into());
                Ok(())
            });
            set_overflow(b, [overflow.into(); 2]);
        }
    }
}

fn divide(b: &mut Builder, i: Fields, op: BinOp, width: Width) {
    let sign = if matches!(op, DivS | RemS) { Signed } else { Unsigned };
    Division { sign, bits: width.bits(), extended: false }.check(b, i);
    let result = b.binary(op, width, ra(i), rb(i));
    set_result(b, i, rt(i), result);
}

fn divide_extended(b: &mut Builder, i: Fields, sign: Sign, bits: u32) {
    Division { sign, bits, extended: true }.check(b, i);
    let quotient: Pure = |x, y, signed, bits| {
        let sign = if signed == 0 { Unsigned } else { Signed };
        Division { sign, bits: bits as u32, extended: true }.quotient(x, y).unwrap_or(0)
    };
    let result = b.pure(quotient, &[ra(i).into(), rb(i).into(), (sign == Signed).into(), bits.into()]);
    set_result(b, i, rt(i), result);
}
