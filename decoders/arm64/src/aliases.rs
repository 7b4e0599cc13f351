//! The preferred spellings of integer instructions, as LLVM picks them.

use isasim_core::lanes::Sign;
use isasim_core::{Fields, sign_extend};

use crate::integer::{bitmask, wide};
use crate::operands::width;

pub fn provided(applies: bool, text: &str) -> Option<String> {
    applies.then(|| text.into())
}

/// `text`, if the result goes to the zero register.
pub fn discarded(i: Fields, text: &str) -> Option<String> {
    provided(i.u("rd") == 31, text)
}

/// `text`, if the first source is the zero register.
pub fn from_zero(i: Fields, text: &str) -> Option<String> {
    provided(i.u("rn") == 31, text)
}

pub fn no_addend(i: Fields, text: &str) -> Option<String> {
    provided(i.u("ra") == 31, text)
}

pub fn test(i: Fields) -> Option<String> {
    discarded(i, "tst {r rn}, {second}")
}

pub fn compare_or_negate(i: Fields) -> Option<String> {
    discarded(i, "cmp {r rn}, {second}").or_else(|| from_zero(i, "negs {r rd}, {second}"))
}

pub fn move_stack(i: Fields) -> Option<String> {
    provided(i.u("imm12") | i.u("sh") == 0 && (i.u("rd") == 31 || i.u("rn") == 31), "mov {rsp rd}, {rsp rn}")
}

pub fn move_register(i: Fields) -> Option<String> {
    provided(i.u("rn") == 31 && i.u("shift") | i.u("imm6") == 0, "mov {r rd}, {r rm}")
}

/// Whether `movz` can make the value.
fn is_one_halfword(value: u64) -> bool {
    (0..4).any(|index| value & !(0xffff << (16 * index)) == 0)
}

fn move_constant(i: Fields, destination: &str, value: u64) -> String {
    format!("mov {destination}, #{}", sign_extend(value, width(i).bits()))
}

/// Zero is preferred with no shift.
fn is_canonical_wide(i: Fields) -> bool {
    i.flag("imm16") || !i.flag("hw")
}

pub fn move_wide(i: Fields) -> Option<String> {
    is_canonical_wide(i).then(|| move_constant(i, "{r rd}", wide(i)))
}

pub fn move_inverted(i: Fields) -> Option<String> {
    let value = width(i).extend(!wide(i));
    (is_canonical_wide(i) && !is_one_halfword(value)).then(|| move_constant(i, "{r rd}", value))
}

pub fn move_bitmask(i: Fields) -> Option<String> {
    let value = bitmask(i)?;
    let needs_bitmask = !is_one_halfword(value) && !is_one_halfword(width(i).extend(!value));
    (i.u("rn") == 31 && needs_bitmask).then(|| move_constant(i, "{rsp rd}", value))
}

pub fn field(i: Fields, sign: Sign) -> Option<String> {
    let (r, s, bits, signed) = (i.u("immr"), i.u("imms"), width(i).bits(), sign == Sign::Signed);
    let (prefix, right_shift) = if signed { ('s', "asr") } else { ('u', "lsr") };
    let extension = [(7, 'b'), (15, 'h'), (31, 'w')].into_iter().find(|(top, _)| (r, s) == (0, *top));
    Some(match extension {
        _ if s + 1 == bits => format!("{right_shift} {{r rd}}, {{r rn}}, #{r}"),
        Some((_, size)) if signed || bits == 32 => format!("{prefix}xt{size} {{r rd}}, {{w rn}}"),
        _ if !signed && s + 1 == r => format!("lsl {{r rd}}, {{r rn}}, #{}", bits - r),
        _ if s < r => format!("{prefix}bfiz {{r rd}}, {{r rn}}, #{}, #{}", bits - r, s + 1),
        _ => format!("{prefix}bfx {{r rd}}, {{r rn}}, #{r}, #{}", s + 1 - r),
    })
}

pub fn insert(i: Fields) -> Option<String> {
    let (r, s, bits) = (i.u("immr"), i.u("imms"), width(i).bits());
    Some(if i.u("rn") == 31 && (r == 0 || s < r) {
        format!("bfc {{r rd}}, #{}, #{}", (bits - r) % bits, s + 1)
    } else if s < r {
        format!("bfi {{r rd}}, {{r rn}}, #{}, #{}", bits - r, s + 1)
    } else {
        format!("bfxil {{r rd}}, {{r rn}}, #{r}, #{}", s + 1 - r)
    })
}

pub fn rotate(i: Fields) -> Option<String> {
    provided(i.u("rn") == i.u("rm"), "ror {r rd}, {r rn}, #{u imms}")
}

/// The names for a conditional select of two zero registers, and of one register twice.
pub fn select(i: Fields, of_zero: Option<&str>, of_same: &str) -> Option<String> {
    (i.u("rn") == i.u("rm") && i.u("cond") < 14).then(|| match of_zero.filter(|_| i.u("rn") == 31) {
        Some(name) => format!("{name} {{r rd}}, {{inverse}}"),
        None => format!("{of_same} {{r rd}}, {{r rn}}, {{inverse}}"),
    })
}
