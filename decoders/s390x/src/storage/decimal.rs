//! Arithmetic on packed decimal integers.

use isasim_core::{Builder, Context, Extension, Fields, Trap, row};

use super::{Field, on_fields};
use crate::cc;
use crate::exceptions::{BAD_LENGTH, DECIMAL_DIVIDE, DECIMAL_OVERFLOW, decimal_data, ensure};
use crate::features::BASE;
use crate::operands::Part::{self, Full, Low};
use crate::operands::{Address, r1};
use crate::registers::PROGRAM_MASK;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "decimal", needs: BASE, rows: &[
    row("ap",   "11111010 l1:4 l2:4 b1:4 d1:12 b2:4 d2:12",        "{d1}, {d2}",         |b, i| on_fields(b, i, |cx, first, second| add(cx, first, second, 1))),
    row("sp",   "11111011 l1:4 l2:4 b1:4 d1:12 b2:4 d2:12",        "{d1}, {d2}",         |b, i| on_fields(b, i, |cx, first, second| add(cx, first, second, -1))),
    row("zap",  "11111000 l1:4 l2:4 b1:4 d1:12 b2:4 d2:12",        "{d1}, {d2}",         |b, i| on_fields(b, i, zero_and_add)),
    row("cp",   "11111001 l1:4 l2:4 b1:4 d1:12 b2:4 d2:12",        "{d1}, {d2}",         |b, i| on_fields(b, i, compare)),
    row("mp",   "11111100 l1:4 l2:4 b1:4 d1:12 b2:4 d2:12",        "{d1}, {d2}",         |b, i| on_fields(b, i, multiply)),
    row("dp",   "11111101 l1:4 l2:4 b1:4 d1:12 b2:4 d2:12",        "{d1}, {d2}",         |b, i| on_fields(b, i, divide)),
    row("srp",  "11110000 l1:4 i3:4 b1:4 d1:12 b2:4 d2:12",        "{d1}, {d2}, {u i3}", shift_and_round),
    row("tp",   "11101011 l1:4 ---- b1:4 d1:12 -------- 11000000", "{d1}",               test),
    row("cvb",  "01001111 r1:4 x2:4 b2:4 d2:12",                   "{r1}, {d2}",         |b, i| convert_to_binary(b, i, Low)),
    row("cvby", "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00000110",   "{r1}, {d2}",         |b, i| convert_to_binary(b, i, Low)),
    row("cvbg", "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00001110",   "{r1}, {d2}",         |b, i| convert_to_binary(b, i, Full)),
    row("cvd",  "01001110 r1:4 x2:4 b2:4 d2:12",                   "{r1}, {d2}",         |b, i| convert_to_decimal(b, i, Low)),
    row("cvdy", "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00100110",   "{r1}, {d2}",         |b, i| convert_to_decimal(b, i, Low)),
    row("cvdg", "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 00101110",   "{r1}, {d2}",         |b, i| convert_to_decimal(b, i, Full)),
]};

/// The bit of the program mask that makes a decimal overflow interrupt.
const OVERFLOW_MASK: u64 = 4;

/// Up to 31 digits. Zero may have either sign.
#[derive(Clone, Copy)]
struct Decimal {
    negative: bool,
    magnitude: u128,
}

impl Decimal {
    fn new(value: i128) -> Self {
        Self { negative: value < 0, magnitude: value.unsigned_abs() }
    }

    fn value(self) -> i128 {
        if self.negative { -(self.magnitude as i128) } else { self.magnitude as i128 }
    }

    /// Its rightmost digits and the preferred sign, in `len` bytes.
    fn encode(self, len: usize) -> Vec<u8> {
        let digits = (0..31).map(|place| (self.magnitude / 10u128.pow(place) % 10) << (4 * place + 4));
        (digits.sum::<u128>() | if self.negative { 0xd } else { 0xc }).to_be_bytes()[16 - len..].into()
    }
}

pub fn is_minus(sign: u8) -> bool {
    matches!(sign, 0xb | 0xd)
}

/// One more than the largest magnitude that `len` bytes hold.
fn capacity(len: usize) -> u128 {
    10u128.pow(2 * len as u32 - 1)
}

/// A field's magnitude if its digits are valid, and its sign code.
fn parse(cx: &mut Context<'_>, field: Field) -> Result<(Option<u128>, u8), Trap> {
    let mut bytes = [0; 16];
    field.read(cx, &mut bytes[16 - field.len..])?;
    let packed = u128::from_be_bytes(bytes);
    let mut digits = (1..32).rev().map(|place| packed >> (4 * place) & 15);
    Ok((digits.try_fold(0, |number, digit| (digit < 10).then_some(10 * number + digit)), packed as u8 & 15))
}

fn fetch(cx: &mut Context<'_>, field: Field) -> Result<Decimal, Trap> {
    match parse(cx, field)? {
        (Some(magnitude), sign @ 10..) => Ok(Decimal { negative: is_minus(sign), magnitude }),
        _ => Err(decimal_data(cx)),
    }
}

/// Stores a result and sets the code. One that lost digits keeps its sign, even if those that are left are zeros.
fn deliver(cx: &mut Context<'_>, to: Field, result: Decimal) -> Result<(), Trap> {
    let overflow = result.magnitude >= capacity(to.len);
    to.write(cx, &result.encode(to.len))?;
    cc::set(cx, if overflow { 3 } else { cc::of_ordering(result.value().cmp(&0)) });
    if overflow && cx.get(PROGRAM_MASK) & OVERFLOW_MASK != 0 { Err(DECIMAL_OVERFLOW) } else { Ok(()) }
}

fn add(cx: &mut Context<'_>, first: Field, second: Field, factor: i128) -> Result<(), Trap> {
    let sum = fetch(cx, first)?.value() + factor * fetch(cx, second)?.value();
    deliver(cx, first, Decimal::new(sum))
}

fn zero_and_add(cx: &mut Context<'_>, first: Field, second: Field) -> Result<(), Trap> {
    let value = fetch(cx, second)?.value();
    deliver(cx, first, Decimal::new(value))
}

fn compare(cx: &mut Context<'_>, first: Field, second: Field) -> Result<(), Trap> {
    let ordering = fetch(cx, first)?.value().cmp(&fetch(cx, second)?.value());
    cc::set(cx, cc::of_ordering(ordering));
    Ok(())
}

/// The operands of a product or quotient, whose second has at most eight bytes and fewer than the first.
fn factors(cx: &mut Context<'_>, first: Field, second: Field) -> Result<(Decimal, Decimal), Trap> {
    ensure(second.len <= 8 && second.len < first.len, BAD_LENGTH)?;
    Ok((fetch(cx, first)?, fetch(cx, second)?))
}

fn multiply(cx: &mut Context<'_>, first: Field, second: Field) -> Result<(), Trap> {
    let (x, y) = factors(cx, first, second)?;
    // The multiplicand must start with as many bytes of zeros as the multiplier has bytes.
    if x.magnitude >= capacity(first.len - second.len) {
        return Err(decimal_data(cx));
    }
    first.write(
        cx,
        &Decimal { negative: x.negative != y.negative, magnitude: x.magnitude * y.magnitude }.encode(first.len),
    )
}

/// The quotient and then the remainder replace the dividend.
fn divide(cx: &mut Context<'_>, first: Field, second: Field) -> Result<(), Trap> {
    let ((x, y), room) = (factors(cx, first, second)?, first.len.saturating_sub(second.len));
    let magnitude = x.magnitude.checked_div(y.magnitude).filter(|it| *it < capacity(room)).ok_or(DECIMAL_DIVIDE)?;
    let quotient = Decimal { negative: x.negative != y.negative, magnitude };
    let remainder = Decimal { magnitude: x.magnitude % y.magnitude, ..x };
    first.write(cx, &[quotient.encode(room), remainder.encode(second.len)].concat())
}

fn shift_and_round(b: &mut Builder, i: Fields) {
    let (address, len, count) = (Address::first(i), i.index("l1") + 1, Address::second(b, i));
    let rounding = u128::from(i.u("i3"));
    b.helper(move |cx| {
        let field = Field { address: address.get(cx), len };
        let x = fetch(cx, field)?;
        if rounding > 9 {
            return Err(decimal_data(cx));
        }
        let magnitude = match isasim_core::sign_extend(count.get(cx), 6) {
            // Past the field's capacity, all that matters is that it overflowed.
            left @ 0.. => (0..left).fold(x.magnitude, |number, _| {
                let limit = capacity(len);
                if 10 * number >= limit { 10 * number % limit + limit } else { 10 * number }
            }),
            right => (x.magnitude / 10u128.pow((-right - 1) as u32) + rounding) / 10,
        };
        deliver(cx, field, Decimal { negative: x.negative && magnitude != 0, magnitude })
    });
}

fn test(b: &mut Builder, i: Fields) {
    let (address, len) = (Address::first(i), i.index("l1") + 1);
    b.helper(move |cx| {
        let (magnitude, sign) = parse(cx, Field { address: address.get(cx), len })?;
        cc::set(cx, 2 * u8::from(magnitude.is_none()) + u8::from(sign < 10));
        Ok(())
    });
}

/// A word that does not fit is still delivered, cut short, and a doubleword is not.
fn convert_to_binary(b: &mut Builder, i: Fields, part: Part) {
    let (reg, address) = (r1(i), Address::second(b, i));
    b.helper(move |cx| {
        let value = fetch(cx, Field { address: address.get(cx), len: 2 * usize::from(part.mem().size) })?.value();
        let fits = matches!(value >> (part.width().bits() - 1), 0 | -1);
        if fits || part == Low {
            part.put(cx, reg, value as u64);
        }
        if fits { Ok(()) } else { Err(Trap::IntegerDivide) }
    });
}

fn convert_to_decimal(b: &mut Builder, i: Fields, part: Part) {
    let (reg, address) = (r1(i), Address::second(b, i));
    b.helper(move |cx| {
        let field = Field { address: address.get(cx), len: 2 * usize::from(part.mem().size) };
        let value = isasim_core::sign_extend(cx.get(reg), part.width().bits());
        field.write(cx, &Decimal::new(value.into()).encode(field.len))
    });
}
