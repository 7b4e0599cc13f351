//! The lazy condition flags.
//!
//! An instruction that sets NZCV records what kind of operation it was, with up to three values. Within a block the
//! kind is a known constant, so a condition becomes a plain test of those values. Elsewhere a call works NZCV out.

use isasim_core::{BinOp, Builder, Cond, Reg, Regs, Test, Val, Width, sign_extend};

use crate::registers::FLAG_SLOTS;

const RECIPE: Reg = FLAG_SLOTS[0];
const FIRST: Reg = FLAG_SLOTS[1];
const SECOND: Reg = FLAG_SLOTS[2];
const CARRY: Reg = FLAG_SLOTS[3];

pub const N: u64 = 8;
pub const Z: u64 = 4;
pub const C: u64 = 2;
pub const V: u64 = 1;

/// Where the four flags stand in the NZCV register.
pub const POSITION: u32 = 28;

/// NZCV after a floating-point comparison: less, equal, greater and unordered.
pub const FLOAT_FLAGS: [u8; 4] = [0b1000, 0b0110, 0b0010, 0b0011];
/// What such a comparison gives to [`record_relation`].
pub const FLOAT_RELATIONS: [u8; 4] = [1, 2, 4, 8];

/// What the values mean.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The first is NZCV itself.
    Plain,
    /// The first minus the second.
    Subtract,
    /// The first minus the recipe's constant.
    SubtractConstant,
    /// The first is an addend, and the second the sum.
    Add,
    /// The first is the exclusive or of the addends, the second their sum with a carry in, and the third the carry out.
    AddWithCarry,
    /// The first is the result.
    Logical,
    /// The first is one of [`FLOAT_RELATIONS`].
    Relation,
}

/// The content of [`RECIPE`]. Keeping a small constant here saves a micro-op on most comparisons.
#[derive(Clone, Copy)]
struct Recipe {
    kind: Kind,
    width: Width,
    constant: i32,
}

impl Recipe {
    fn pack(self) -> u64 {
        (self.kind as i64 | i64::from(self.width != Width::W64) << 3 | i64::from(self.constant) << 4) as u64
    }

    #[inline]
    fn unpack(bits: u64) -> Self {
        use Kind::*;
        Self {
            kind: [Plain, Subtract, SubtractConstant, Add, AddWithCarry, Logical, Relation, Plain][bits as usize & 7],
            width: if bits & 8 == 0 { Width::W64 } else { Width::U32 },
            constant: (bits >> 4) as i32,
        }
    }
}

/// The flags of the manual's `AddWithCarry`.
#[inline]
pub fn of_sum(width: Width, a: u64, b: u64, carry: u64) -> u64 {
    let (sum, top) = (width.extend(a.wrapping_add(b).wrapping_add(carry)), width.bits() - 1);
    let (carries, overflows) = (a & b | (a | b) & !sum, (a ^ sum) & (b ^ sum));
    (sum >> top) << 3 | u64::from(sum == 0) << 2 | (carries >> top & 1) << 1 | overflows >> top & 1
}

fn evaluate(recipe: u64, first: u64, second: u64, carry: u64) -> u64 {
    let Recipe { kind, width, constant } = Recipe::unpack(recipe);
    match kind {
        Kind::Plain => first,
        Kind::Subtract => of_sum(width, first, !second, 1),
        Kind::SubtractConstant => of_sum(width, first, !(constant as u64), 1),
        Kind::Add => of_sum(width, first, second.wrapping_sub(first), 0),
        Kind::AddWithCarry => {
            let carry_into_sign = (first ^ second) >> (width.bits() - 1) & 1;
            of_sum(width, second, 0, 0) | carry << 1 | carry_into_sign ^ carry
        }
        Kind::Logical => of_sum(width, first, 0, 0),
        Kind::Relation => FLOAT_FLAGS[first.trailing_zeros() as usize % 4].into(),
    }
}

/// The NZCV register.
pub fn get(regs: &Regs) -> u64 {
    evaluate(regs[RECIPE], regs[FIRST], regs[SECOND], regs[CARRY]) << POSITION
}

pub fn set(regs: &mut Regs, value: u64) {
    (regs[RECIPE], regs[FIRST]) = (Kind::Plain as u64, value >> POSITION & 15);
}

fn record(b: &mut Builder, kind: Kind, width: Width, first: Val) {
    b.set(FIRST, first);
    b.set(RECIPE, Recipe { kind, width, constant: 0 }.pack());
}

/// Sets the flags to the four bits of `nzcv`.
pub fn record_plain(b: &mut Builder, nzcv: Val) {
    record(b, Kind::Plain, Width::W64, nzcv);
}

pub fn record_logical(b: &mut Builder, width: Width, result: Val) {
    record(b, Kind::Logical, width, result);
}

pub fn record_relation(b: &mut Builder, relation: Val) {
    record(b, Kind::Relation, Width::W64, relation);
}

fn small_constant(b: &Builder, width: Width, value: Val) -> Option<i32> {
    b.known(value).and_then(|value| sign_extend(value, width.bits()).try_into().ok())
}

fn record_constant(b: &mut Builder, width: Width, x: Val, constant: i32) {
    b.set(FIRST, x);
    b.set(RECIPE, Recipe { kind: Kind::SubtractConstant, width, constant }.pack());
}

/// `x - y`, which sets the flags.
pub fn subtract(b: &mut Builder, width: Width, x: Val, y: Val) -> Val {
    if let Some(constant) = small_constant(b, width, y) {
        record_constant(b, width, x, constant);
    } else {
        b.set(SECOND, y);
        record(b, Kind::Subtract, width, x);
    }
    b.binary(BinOp::Sub, width, x, y)
}

/// `x + y`, which sets the flags.
pub fn add(b: &mut Builder, width: Width, x: Val, y: Val) -> Val {
    // Adding a positive number sets the same flags as subtracting its negation.
    if let Some(constant @ 1..) = small_constant(b, width, y) {
        record_constant(b, width, x, -constant);
        return b.binary(BinOp::Add, width, x, y);
    }
    record(b, Kind::Add, width, x);
    let sum = b.binary(BinOp::Add, width, x, y);
    b.set(SECOND, sum);
    sum
}

/// `x + y + C`, which sets the flags.
pub fn add_with_carry(b: &mut Builder, width: Width, x: Val, y: Val) -> Val {
    let (carry, differences) = (carry(b), b.xor(x, y));
    record(b, Kind::AddWithCarry, width, differences);
    let (sum, carry) = b.add_with_carry(width, x, y, carry);
    b.set(CARRY, carry);
    b.set(SECOND, sum);
    sum
}

fn recipe(b: &Builder) -> Option<Recipe> {
    b.known(RECIPE).map(Recipe::unpack)
}

/// The four flags as a number.
pub fn nzcv(b: &mut Builder) -> Val {
    match recipe(b) {
        Some(Recipe { kind: Kind::Plain, .. }) => b.copy(FIRST),
        _ => b.pure(evaluate, &FLAG_SLOTS.map(Val::from)),
    }
}

/// The C flag as a number.
pub fn carry(b: &mut Builder) -> Val {
    if let Some(Recipe { kind: Kind::AddWithCarry, .. }) = recipe(b) {
        return b.copy(CARRY);
    }
    let set = positive(b, Base::Cs);
    b.compare(set)
}

/// A relation between two registers of that width.
pub fn test(cond: Cond, width: Width, a: impl Into<Val>, b: impl Into<Val>) -> Test {
    if width == Width::W64 { cond.of(a, b) } else { cond.of32(a, b) }
}

/// The upper three bits of a condition code. The lowest one negates it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    Eq,
    Cs,
    Mi,
    Vs,
    Hi,
    Ge,
    Gt,
}

impl Base {
    const ALL: [Self; 7] = [Self::Eq, Self::Cs, Self::Mi, Self::Vs, Self::Hi, Self::Ge, Self::Gt];

    fn holds(self, nzcv: u64) -> bool {
        let [n, z, c, v] = [N, Z, C, V].map(|flag| nzcv & flag != 0);
        [z, c, n, v, c && !z, n == v, n == v && !z][self as usize]
    }

    /// The relation between the operands of a subtraction for which it holds.
    fn relation(self) -> Option<Cond> {
        [Some(Cond::Eq), Some(Cond::GeU), None, None, Some(Cond::GtU), Some(Cond::GeS), Some(Cond::GtS)][self as usize]
    }

    /// Bit `n` says whether it holds for the `n`th of `states`.
    fn truth_table(self, states: impl DoubleEndedIterator<Item = u8>) -> u64 {
        states.rev().fold(0, |table, nzcv| table << 1 | u64::from(self.holds(nzcv.into())))
    }
}

/// The test for a condition code. It reads the flags' slots, so it must be used before they are set again.
pub fn condition(b: &mut Builder, code: u32) -> Test {
    let Some(&base) = Base::ALL.get(code as usize >> 1) else { return Test::ALWAYS };
    let test = positive(b, base);
    if code & 1 == 0 { test } else { test.negated() }
}

fn positive(b: &mut Builder, base: Base) -> Test {
    if let Some(test) = recipe(b).and_then(|recipe| direct(b, recipe, base)) {
        return test;
    }
    let nzcv = nzcv(b);
    match [Z, C, N, V].get(base as usize) {
        Some(&flag) => Cond::AnyBits.of(nzcv, flag),
        None => Cond::AnyBits.of(b.shr(base.truth_table(0..16), nzcv), 1),
    }
}

/// The test that needs no flags to be worked out, if there is one.
fn direct(b: &mut Builder, Recipe { kind, width, constant }: Recipe, base: Base) -> Option<Test> {
    use Kind::*;
    let subtrahend = if kind == Subtract { SECOND.into() } else { Val::from(constant) };
    Some(match (kind, base) {
        (Subtract | SubtractConstant | Logical, Base::Mi) => test(Cond::LtS, width, b.sub(FIRST, subtrahend), 0),
        (Logical, Base::Cs | Base::Hi | Base::Vs) => Test::NEVER,
        (Subtract | SubtractConstant | Logical, _) => test(base.relation()?, width, FIRST, subtrahend),
        (Add | AddWithCarry, Base::Eq) => test(Cond::Eq, width, SECOND, 0),
        (Add | AddWithCarry, Base::Mi) => test(Cond::LtS, width, SECOND, 0),
        (Add, Base::Cs) => test(Cond::LtU, width, SECOND, FIRST),
        (AddWithCarry, Base::Cs) => Cond::Ne.of(CARRY, 0),
        (Relation, _) => Cond::AnyBits.of(FIRST, base.truth_table(FLOAT_FLAGS.into_iter())),
        _ => return None,
    })
}
