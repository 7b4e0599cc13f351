//! Decimal integer arithmetic.

use isasim_core::lanes::Lane::{B, H};
use isasim_core::{Builder, Extension, Fields, row};

use super::shapes::*;
use crate::condition::{EQ, GT, LT, SO};
use crate::features::{V3_0, VMX};
use crate::operands::*;
use crate::registers::cr;

#[rustfmt::skip]
pub const DECIMAL: Extension = Extension { name: "VMX decimal", needs: VMX, rows: &[
    row("bcdadd.",    "000100 VRT:5 VRA:5 VRB:5 1 PS:1 000000001", "{VRT}, {VRA}, {VRB}, {PS}",
        |b, i| decimal(b, i, |x, y, ps| Some(sum(Decimal::packed(x)?.value() + Decimal::packed(y)?.value(), ps)))),
    row("bcdsub.",    "000100 VRT:5 VRA:5 VRB:5 1 PS:1 001000001", "{VRT}, {VRA}, {VRB}, {PS}",
        |b, i| decimal(b, i, |x, y, ps| Some(sum(Decimal::packed(x)?.value() - Decimal::packed(y)?.value(), ps)))),
    row("bcdcpsgn.",  "000100 VRT:5 VRA:5 VRB:5 01101000001", "{VRT}, {VRA}, {VRB}",
        |b, i| decimal(b, i, copy_sign)).needs(V3_0),
    row("bcdsetsgn.", "000100 VRT:5 11111 VRB:5 1 PS:1 110000001", "{VRT}, {VRB}, {PS}",
        |b, i| decimal(b, i, set_sign)).needs(V3_0),
    row("bcds.",      "000100 VRT:5 VRA:5 VRB:5 1 PS:1 011000001", "{VRT}, {VRA}, {VRB}, {PS}",
        |b, i| decimal(b, i, shift)).needs(V3_0),
    row("bcdsr.",     "000100 VRT:5 VRA:5 VRB:5 1 PS:1 111000001", "{VRT}, {VRA}, {VRB}, {PS}",
        |b, i| decimal(b, i, shift_and_round)).needs(V3_0),
    row("bcdus.",     "000100 VRT:5 VRA:5 VRB:5 1 - 010000001", "{VRT}, {VRA}, {VRB}",
        |b, i| decimal(b, i, shift_unsigned)).needs(V3_0),
    row("bcdtrunc.",  "000100 VRT:5 VRA:5 VRB:5 1 PS:1 100000001", "{VRT}, {VRA}, {VRB}, {PS}",
        |b, i| decimal(b, i, truncate)).needs(V3_0),
    row("bcdutrunc.", "000100 VRT:5 VRA:5 VRB:5 1 - 101000001", "{VRT}, {VRA}, {VRB}",
        |b, i| decimal(b, i, truncate_unsigned)).needs(V3_0),
    row("bcdcfn.",    "000100 VRT:5 00111 VRB:5 1 PS:1 110000001", "{VRT}, {VRB}, {PS}",
        |b, i| decimal(b, i, from_national)).needs(V3_0),
    row("bcdctn.",    "000100 VRT:5 00101 VRB:5 1 - 110000001", "{VRT}, {VRB}",
        |b, i| decimal(b, i, to_national)).needs(V3_0),
    row("bcdcfz.",    "000100 VRT:5 00110 VRB:5 1 PS:1 110000001", "{VRT}, {VRB}, {PS}",
        |b, i| decimal(b, i, from_zoned)).needs(V3_0),
    row("bcdctz.",    "000100 VRT:5 00100 VRB:5 1 PS:1 110000001", "{VRT}, {VRB}, {PS}",
        |b, i| decimal(b, i, to_zoned)).needs(V3_0),
    row("bcdcfsq.",   "000100 VRT:5 00010 VRB:5 1 PS:1 110000001", "{VRT}, {VRB}, {PS}",
        |b, i| decimal(b, i, from_binary)).needs(V3_0),
    row("bcdctsq.",   "000100 VRT:5 00000 VRB:5 1 - 110000001", "{VRT}, {VRB}",
        |b, i| decimal(b, i, to_binary)).needs(V3_0),

    row("vmul10uq",   "000100 VRT:5 VRA:5 ----- 01000000001", "{VRT}, {VRA}",
        |b, i| whole(b, i, |x, digit, _| x.wrapping_mul(10).wrapping_add(digit & 15))).needs(V3_0),
    row("vmul10euq",  "000100 VRT:5 VRA:5 VRB:5 01001000001", "{VRT}, {VRA}, {VRB}",
        |b, i| whole(b, i, |x, digit, _| x.wrapping_mul(10).wrapping_add(digit & 15))).needs(V3_0),
    row("vmul10cuq",  "000100 VRT:5 VRA:5 ----- 00000000001", "{VRT}, {VRA}",
        |b, i| whole(b, i, |x, digit, _| carry_of_ten_times(x, digit & 15))).needs(V3_0),
    row("vmul10ecuq", "000100 VRT:5 VRA:5 VRB:5 00001000001", "{VRT}, {VRA}, {VRB}",
        |b, i| whole(b, i, |x, digit, _| carry_of_ten_times(x, digit & 15))).needs(V3_0),
]};

/// The digits of a signed number. An unsigned one has one more.
const DIGITS: u32 = 31;
const LIMIT: u128 = 10u128.pow(DIGITS);
const MINUS: u128 = 0xd;

/// The value of PS.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Preferred {
    /// Plus is 0xC, and zones are ASCII.
    C,
    /// Plus is 0xF, and zones are EBCDIC.
    F,
}

#[derive(Clone, Copy)]
struct Decimal {
    negative: bool,
    magnitude: u128,
}

struct Outcome {
    /// `None` if the manual leaves it undefined.
    result: Option<u128>,
    /// For CR6.
    field: u64,
}

/// The number with these digits, the most significant first.
fn parse(mut digits: impl Iterator<Item = u128>) -> Option<u128> {
    digits.try_fold(0, |value, digit| (digit < 10).then(|| value * 10 + digit))
}

fn digit(magnitude: u128, place: usize) -> u128 {
    magnitude / 10u128.pow(place as u32) % 10
}

/// The low digits of a number, one to a nibble.
fn nibbles(magnitude: u128) -> u128 {
    (0..32).map(|place| digit(magnitude, place) << (4 * place)).sum()
}

fn is_negative(sign: u128) -> Option<bool> {
    (sign >= 0xa).then_some(matches!(sign, 0xb | MINUS))
}

impl Decimal {
    fn unsigned(x: u128) -> Option<Self> {
        Some(Self { negative: false, magnitude: parse((0..32).rev().map(|place| x >> (4 * place) & 15))? })
    }

    fn packed(x: u128) -> Option<Self> {
        Some(Self { negative: is_negative(x & 15)?, ..Self::unsigned(x >> 4)? })
    }

    fn of(value: i128) -> Self {
        Self { negative: value < 0, magnitude: value.unsigned_abs() }
    }

    fn value(self) -> i128 {
        if self.negative { (self.magnitude as i128).wrapping_neg() } else { self.magnitude as i128 }
    }

    /// A result, with this number's relation to zero.
    fn gives(self, result: u128, overflow: bool) -> Outcome {
        let relation = if self.magnitude == 0 {
            EQ
        } else if self.negative {
            LT
        } else {
            GT
        };
        Outcome { result: Some(result), field: relation | u64::from(overflow) }
    }

    /// The same, where the result is `digits` with this number's sign.
    fn signs(self, digits: u128, ps: Preferred, overflow: bool) -> Outcome {
        let plus = if ps == Preferred::C { 0xc } else { 0xf };
        self.gives(digits << 4 | if self.negative { MINUS } else { plus }, overflow)
    }
}

/// `operation` gives `None` for an operand that is no valid number.
fn decimal(b: &mut Builder, i: Fields, operation: fn(u128, u128, Preferred) -> Option<Outcome>) {
    let (operands, ps) = (Operands::of(i), if has(i, "PS") { Preferred::F } else { Preferred::C });
    b.helper(move |cx| {
        let [x, y, _] = operands.read(cx);
        let Outcome { result, field } = operation(x, y, ps).unwrap_or(Outcome { result: None, field: SO });
        operands.undefined(cx, result.map_or(u128::MAX, |_| 0));
        operands.write(cx, result.unwrap_or(0));
        cx.set(cr(6), field);
        Ok(())
    });
}

fn sum(value: i128, ps: Preferred) -> Outcome {
    let sum = Decimal::of(value);
    sum.signs(nibbles(sum.magnitude), ps, sum.magnitude >= LIMIT)
}

fn copy_sign(x: u128, y: u128, _: Preferred) -> Option<Outcome> {
    Some(Decimal { negative: Decimal::packed(y)?.negative, ..Decimal::packed(x)? }.gives(x & !15 | y & 15, false))
}

fn set_sign(x: u128, _: u128, ps: Preferred) -> Option<Outcome> {
    Some(Decimal::packed(x)?.signs(x >> 4, ps, false))
}

/// Keeps the low `count` digits, and says whether the others mattered.
fn kept(digits: u128, count: u32) -> (u128, bool) {
    let lost = digits & u128::MAX.unbounded_shl(4 * count);
    (digits ^ lost, lost != 0)
}

/// Byte 7 of A says how many places to shift left.
fn shift_count(control: u128) -> i8 {
    element(control, B, 7) as i8
}

/// Shifts a number that has room for `room` digits, and says whether it overflowed.
fn shifted(digits: u128, count: i8, room: u32) -> (u128, bool) {
    let places = u32::from(count.unsigned_abs());
    if count < 0 {
        return (digits.unbounded_shr(4 * places), false);
    }
    let (digits, overflow) = kept(digits, room.saturating_sub(places));
    (digits.unbounded_shl(4 * places), overflow)
}

fn shift(control: u128, x: u128, ps: Preferred) -> Option<Outcome> {
    let (digits, overflow) = shifted(x >> 4, shift_count(control), DIGITS);
    Some(Decimal::packed(x)?.signs(digits, ps, overflow))
}

fn shift_and_round(control: u128, x: u128, ps: Preferred) -> Option<Outcome> {
    let count = shift_count(control);
    if count >= 0 {
        return shift(control, x, ps);
    }
    let (source, unit) = (Decimal::packed(x)?, 10u128.pow(u32::from(count.unsigned_abs()).min(DIGITS)));
    Some(source.signs(nibbles((source.magnitude + unit / 2) / unit), ps, false))
}

fn shift_unsigned(control: u128, x: u128, _: Preferred) -> Option<Outcome> {
    let (digits, overflow) = shifted(x, shift_count(control), DIGITS + 1);
    Some(Decimal::unsigned(x)?.gives(digits, overflow))
}

fn truncate(control: u128, x: u128, ps: Preferred) -> Option<Outcome> {
    let (digits, overflow) = kept(x >> 4, element(control, H, 3) as u32);
    Some(Decimal::packed(x)?.signs(digits, ps, overflow))
}

fn truncate_unsigned(control: u128, x: u128, _: Preferred) -> Option<Outcome> {
    let (digits, overflow) = kept(x, element(control, H, 3) as u32);
    Some(Decimal::unsigned(x)?.gives(digits, overflow))
}

/// The national format is seven UTF-16 digits and a sign.
fn from_national(x: u128, _: u128, ps: Preferred) -> Option<Outcome> {
    let negative = b"+-".iter().position(|&sign| element(x, H, 7) == sign.into())? == 1;
    let magnitude = parse((0..7).map(|n| element(x, H, n) ^ u128::from(b'0')))?;
    Some(Decimal { negative, magnitude }.signs(nibbles(magnitude), ps, false))
}

fn to_national(x: u128, _: u128, _: Preferred) -> Option<Outcome> {
    let source = Decimal::packed(x)?;
    let sign = if source.negative { b'-' } else { b'+' };
    let text =
        from_elements(H, |n| if n == 7 { sign.into() } else { u128::from(b'0') + digit(source.magnitude, 6 - n) });
    Some(source.gives(text, x >> 32 != 0))
}

fn zone(ps: Preferred) -> u128 {
    if ps == Preferred::C { 0x30 } else { 0xf0 }
}

/// The zoned format is sixteen digits, of which the last has the sign for its zone.
fn from_zoned(x: u128, _: u128, ps: Preferred) -> Option<Outcome> {
    let negative = if ps == Preferred::C { x & 0x40 != 0 } else { is_negative(x >> 4 & 15)? };
    let magnitude = parse((0..15).map(|n| element(x, B, n) ^ zone(ps)).chain([x & 15]))?;
    Some(Decimal { negative, magnitude }.signs(nibbles(magnitude), Preferred::C, false))
}

fn to_zoned(x: u128, _: u128, ps: Preferred) -> Option<Outcome> {
    let source = Decimal::packed(x)?;
    let sign = if ps == Preferred::C { [0x30, 0x70] } else { [0xc0, 0xd0] }[usize::from(source.negative)];
    let text = from_elements(B, |n| digit(source.magnitude, 15 - n) | if n == 15 { sign } else { zone(ps) });
    Some(source.gives(text, x >> 68 != 0))
}

fn from_binary(x: u128, _: u128, ps: Preferred) -> Option<Outcome> {
    let outcome = sum(x as i128, ps);
    Some(Outcome { result: outcome.result.filter(|_| outcome.field & SO == 0), ..outcome })
}

fn to_binary(x: u128, _: u128, _: Preferred) -> Option<Outcome> {
    let source = Decimal::packed(x)?;
    Some(source.gives(source.value() as u128, false))
}

/// The part of `10 * x + digit` that lies above 128 bits.
fn carry_of_ten_times(x: u128, digit: u128) -> u128 {
    let low = u128::from(x as u64) * 10 + digit;
    ((x >> 64) * 10 + (low >> 64)) >> 64
}
