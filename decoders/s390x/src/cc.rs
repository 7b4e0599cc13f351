//! The condition code.
//!
//! Its slot holds the bit of a branch mask that selects it: 8, 4, 2 or 1 for the codes 0 to 3. So a comparison is one
//! micro-op, and so is the branch on it.

use std::cmp::Ordering;

use isasim_core::{Builder, Cond, Context, Regs, Test, Val, Width};

use crate::registers::CC;

/// What the slot holds for a code.
pub const fn bit(code: u8) -> u8 {
    8 >> code
}

/// The codes of a comparison, for low, equal and high.
pub const ORDER: [u8; 3] = [bit(1), bit(0), bit(2)];

pub fn get(regs: &Regs) -> u64 {
    3 - u64::from(regs[CC].trailing_zeros() % 4)
}

pub fn put(regs: &mut Regs, code: u64) {
    regs[CC] = bit(code as u8 % 4).into();
}

/// Sets it from a helper.
pub fn set(cx: &mut Context<'_>, code: u8) {
    cx.set(CC, bit(code).into());
}

pub fn of_ordering(ordering: Ordering) -> u8 {
    match ordering {
        Ordering::Equal => 0,
        Ordering::Less => 1,
        Ordering::Greater => 2,
    }
}

/// Whether `mask` selects the code.
pub fn selected(mask: u32) -> Test {
    match mask {
        0 => Test::NEVER,
        15 => Test::ALWAYS,
        _ => Cond::AnyBits.of(CC, mask),
    }
}

/// A relation between operands of a width.
pub fn test(cond: Cond, width: Width, x: impl Into<Val>, y: impl Into<Val>) -> Test {
    if width == Width::W64 { cond.of(x, y) } else { cond.of32(x, y) }
}

/// 0 for equal, 1 for low and 2 for high.
pub fn compare(b: &mut Builder, less: Test) {
    let code = b.order(less, ORDER);
    b.set(CC, code);
}

/// 0 for zero, 1 for negative and 2 for positive.
pub fn sign(b: &mut Builder, width: Width, value: Val) {
    compare(b, test(Cond::LtS, width, value, 0));
}

/// 0 for zero, else 1.
pub fn nonzero(b: &mut Builder, width: Width, value: Val) {
    let code = b.order(test(Cond::LtU, width, value, 0), [bit(1), bit(0), bit(1)]);
    b.set(CC, code);
}

/// The same as [`sign`], but 3 if `overflow` holds.
pub fn sign_or_overflow(b: &mut Builder, width: Width, value: Val, overflow: Test) {
    let sign = b.order(test(Cond::LtS, width, value, 0), ORDER);
    let code = b.select(overflow, bit(3), sign);
    b.set(CC, code);
}
