//! RFLAGS, kept lazily.
//!
//! An instruction leaves a [`Recipe`] and up to three values. The recipe is a constant, so later instructions of the
//! block know it and test the values directly; only a reader at the start of a block has to work the flags out.

mod recipe;

use iced_x86::ConditionCode;
use isasim_core::{Builder, Cond, Context, Reg, Regs, Test, Val};
pub use recipe::{Carry, Source, flag};
use recipe::{LESS, Recipe};

use crate::operands::Size;
use crate::registers::FLAGS;

pub const CF: u64 = 1;
pub const PF: u64 = 1 << 2;
pub const AF: u64 = 1 << 4;
pub const ZF: u64 = 1 << 6;
pub const SF: u64 = 1 << 7;
pub const TF: u64 = 1 << 8;
const IF: u64 = 1 << 9;
pub const DF: u64 = 1 << 10;
pub const OF: u64 = 1 << 11;
const NT: u64 = 1 << 14;
pub const AC: u64 = 1 << 18;
const ID: u64 = 1 << 21;
pub const STATUS: u64 = CF | PF | AF | ZF | SF | OF;
/// What user code always sees set.
pub const FIXED: u64 = 2 | IF;
/// The bits that [`CONTROL`] holds.
const CONTROLS: u64 = DF | NT | ID;

pub const FIELDS: &[(&str, u8, u8)] =
    &[("OF", 11, 1), ("DF", 10, 1), ("SF", 7, 1), ("ZF", 6, 1), ("AF", 4, 1), ("PF", 2, 1), ("CF", 0, 1)];

const RECIPE: Reg = FLAGS;
const A: Reg = FLAGS.plus(1);
const B: Reg = FLAGS.plus(2);
const C: Reg = FLAGS.plus(3);
/// The writable bits that are no status flags, in their places.
pub const CONTROL: Reg = FLAGS.plus(4);
pub const SLOTS: [Reg; 5] = [RECIPE, A, B, C, CONTROL];

pub fn rflags(regs: &Regs) -> u64 {
    recipe::status(regs[RECIPE], regs[A], regs[B], regs[C]) & STATUS | regs[CONTROL] | FIXED
}

pub fn set_rflags(regs: &mut Regs, value: u64) {
    (regs[RECIPE], regs[A], regs[CONTROL]) = (Recipe::BITS.pack(), value & STATUS, value & CONTROLS);
}

/// Sets the status flags from a helper.
pub fn assign(cx: &mut Context<'_>, bits: u64) {
    cx.set(RECIPE, Recipe::BITS.pack());
    cx.set(A, bits);
}

/// The status flags after a comparison.
pub fn of_comparison(size: Size, a: u64, b: u64) -> u64 {
    recipe::status(Recipe::new(Source::Sub, size).pack(), a, b, 0) & STATUS
}

fn known(b: &Builder) -> Option<Recipe> {
    b.known(RECIPE).map(Recipe::unpack)
}

/// The status flags in their places, with junk above bit 31.
fn status(b: &mut Builder) -> Val {
    let simple =
        |recipe: Recipe| recipe.carry == Carry::Source && matches!(recipe.source, Source::Logic | Source::Bits);
    // Leaving out what is not read lets constants fold.
    let used = if known(b).is_some_and(simple) { 2 } else { 4 };
    b.pure(recipe::status, &[RECIPE, A, B, C].map(Val::from)[..used])
}

/// The whole register.
pub fn read(b: &mut Builder) -> Val {
    let status = status(b);
    let status = b.and(status, STATUS);
    let control = b.or(CONTROL, FIXED);
    b.or(status, control)
}

/// Sets all that user code can of the whole register.
pub fn write(b: &mut Builder, value: Val) {
    let control = b.and(value, CONTROLS);
    b.set(CONTROL, control);
    set_bits(b, value);
}

/// Sets the status flags to those in `bits`.
pub fn set_bits(b: &mut Builder, bits: Val) {
    b.set(A, bits);
    b.set(RECIPE, Recipe::BITS.pack());
}

/// New flags, which are [committed](Self::commit) once the instruction has written its result and cannot fault.
#[must_use]
pub struct Update {
    recipe: Recipe,
    values: [Option<Val>; 3],
    count: Val,
}

impl Update {
    /// `values` are those of `A` and `B`, as they are now.
    pub fn new(b: &mut Builder, source: Source, size: Size, values: &[Val]) -> Self {
        let mut kept = [None; 3];
        for (kept, &value) in kept.iter_mut().zip(values) {
            *kept = Some(b.copy(value));
        }
        Self { recipe: Recipe::new(source, size), values: kept, count: Val::Imm(0) }
    }

    /// Flags that follow from a result, which may lie under anything, and perhaps one more value.
    pub fn of_result(b: &mut Builder, source: Source, size: Size, result: Val, other: Option<Val>) -> Self {
        let result = if size.is_short() { b.extract_signed(result, 0, size.bits()) } else { result };
        let values = [Some(result), other.map(|value| b.copy(value)), None];
        Self { recipe: Recipe::new(source, size), values, count: Val::Imm(0) }
    }

    pub fn logic(b: &mut Builder, size: Size, result: Val) -> Self {
        Self::of_result(b, Source::Logic, size, result, None)
    }

    /// The same, but with this CF.
    pub fn carrying(mut self, carry: Val) -> Self {
        (self.recipe.carry, self.values[2]) = (Carry::Bit, Some(carry));
        self
    }

    /// The flags of a shift, which stay as they are if `count` is zero.
    pub fn commit_shift(self, b: &mut Builder, count: Val) {
        b.when(Cond::Ne.of(count, 0), |b| Self { count, ..self }.commit(b));
    }

    pub fn commit(self, b: &mut Builder) {
        // Overwriting a carry that is no longer needed lets the block drop the work of finding it.
        if self.recipe.carry == Carry::Source && known(b).is_some_and(|old| old.carry != Carry::Source) {
            b.set(C, 0);
        }
        for (slot, value) in [A, B, C].into_iter().zip(self.values) {
            if let Some(value) = value {
                b.set(slot, value);
            }
        }
        let recipe = b.add_scaled(self.recipe.pack(), self.count, Recipe::COUNT_SHIFT);
        b.set(RECIPE, recipe);
    }
}

/// Takes CF, and OF for a rotation, from `value`. The other flags stay.
pub fn set_carry_from(b: &mut Builder, carry: Carry, value: Val) {
    let would_lose_overflow =
        |old: &Recipe| old.source == Source::Carried || !matches!(old.carry, Carry::Source | Carry::Bit);
    let recipe = known(b).filter(|old| carry != Carry::Bit || !would_lose_overflow(old)).unwrap_or_else(|| {
        let status = status(b);
        b.set(A, status);
        Recipe::BITS
    });
    b.set(C, value);
    b.set(RECIPE, Recipe { carry, ..recipe }.pack());
}

/// One of the two flags that can carry.
#[derive(Clone, Copy)]
pub enum Chain {
    Carry,
    Overflow,
}

/// Gives CF and OF a slot each, and returns one, which holds zero or one and may be written.
pub fn split(b: &mut Builder, chain: Chain) -> Reg {
    match known(b) {
        Some(Recipe { carry: Carry::Split, .. }) => {}
        // XOR or TEST starts most chains.
        Some(recipe @ Recipe { source: Source::Logic, carry: Carry::Source, .. }) => {
            b.set(B, 0);
            b.set(C, 0);
            b.set(RECIPE, Recipe { carry: Carry::Split, ..recipe }.pack());
        }
        _ => {
            b.when(Cond::Ne.of(RECIPE, Recipe::SPLIT.pack()), |b| {
                let status = status(b);
                b.set(A, status);
                for (slot, bit) in [(B, OF), (C, CF)] {
                    let value = b.extract(A, bit.trailing_zeros(), 1);
                    b.set(slot, value);
                }
            });
            b.set(RECIPE, Recipe::SPLIT.pack());
        }
    }
    match chain {
        Chain::Carry => C,
        Chain::Overflow => B,
    }
}

/// CF as zero or one.
pub fn carry(b: &mut Builder) -> Val {
    match known(b) {
        Some(Recipe { carry: Carry::Bit | Carry::Split, .. }) => b.copy(C),
        recipe => match recipe.and_then(|recipe| direct(b, recipe, CF)) {
            Some(test) => b.compare(test),
            None => b.pure(recipe::carry, &[RECIPE, A, B, C].map(Val::from)),
        },
    }
}

/// A relation between two values of a size, as [`Source`] says that they lie in their slots.
pub fn sized(cond: Cond, size: Size, a: impl Into<Val>, b: impl Into<Val>) -> Test {
    if size == Size::Dword { cond.of32(a, b) } else { cond.of(a, b) }
}

/// The test for a condition code. It reads the flags' slots, so it must be used before they are set again.
pub fn condition(b: &mut Builder, code: ConditionCode) -> Test {
    use ConditionCode as Cc;
    let (mask, negated) = match code {
        Cc::None => return Test::ALWAYS,
        Cc::o | Cc::no => (OF, code == Cc::no),
        Cc::b | Cc::ae => (CF, code == Cc::ae),
        Cc::e | Cc::ne => (ZF, code == Cc::ne),
        Cc::be | Cc::a => (CF | ZF, code == Cc::a),
        Cc::s | Cc::ns => (SF, code == Cc::ns),
        Cc::p | Cc::np => (PF, code == Cc::np),
        Cc::l | Cc::ge => (LESS, code == Cc::ge),
        Cc::le | Cc::g => (LESS | ZF, code == Cc::g),
    };
    let test = known(b).and_then(|recipe| direct(b, recipe, mask)).unwrap_or_else(|| Cond::AnyBits.of(status(b), mask));
    if negated { test.negated() } else { test }
}

/// Whether any flag of `mask` is set, where a plain test says so.
fn direct(b: &mut Builder, recipe: Recipe, mask: u64) -> Option<Test> {
    use Source::*;
    const BELOW_OR_EQUAL: u64 = CF | ZF;
    const LESS_OR_EQUAL: u64 = LESS | ZF;
    let overridden = match recipe.carry {
        Carry::Source => 0,
        Carry::Split if mask == OF => return Some(Cond::Ne.of(B, 0)),
        Carry::Bit | Carry::Split if mask == CF => return Some(Cond::Ne.of(C, 0)),
        Carry::Bit => CF,
        Carry::Split | Carry::Rol(_) | Carry::Ror(_) => CF | OF | LESS,
    };
    let Recipe { size, count, .. } = recipe;
    let (operands, result) = (|cond| sized(cond, size, A, B), |cond| sized(cond, size, A, 0));
    Some(match (recipe.source, mask) {
        _ if mask & overridden != 0 => return None,
        (Bits, _) if mask & LESS == 0 => Cond::AnyBits.of(A, mask),
        (Sub, ZF) => operands(Cond::Eq),
        (Sub | Add, CF) => operands(Cond::LtU),
        (Sub, BELOW_OR_EQUAL) => operands(Cond::LeU),
        (Sub, LESS) => operands(Cond::LtS),
        (Sub, LESS_OR_EQUAL) => operands(Cond::LeS),
        (Sub, SF) => Cond::AnyBits.of(b.sub(A, B), size.sign_bit()),
        (Logic | Add | Carried | Inc | Dec, ZF) | (Logic, BELOW_OR_EQUAL) => result(Cond::Eq),
        (Logic | Add | Carried | Inc | Dec, SF) | (Logic, LESS) => result(Cond::LtS),
        (Logic, LESS_OR_EQUAL) => result(Cond::LeS),
        (Logic, CF | OF) => Test::NEVER,
        // These ask how the operand stood to one.
        (Dec, LESS | LESS_OR_EQUAL) if !size.is_short() => {
            sized(if mask == LESS { Cond::LtS } else { Cond::LeS }, size, b.add(A, 1), 1)
        }
        (Mul, CF | OF) => result(Cond::Ne),
        (Shr | Sar, ZF) if count < size.bits() => Cond::NoBits.of(A, size.mask() >> count << count),
        (Shl, ZF) => Cond::NoBits.of(A, size.mask() >> count),
        (Shr | Sar, CF) if count < size.bits() => Cond::AnyBits.of(A, 1u64 << (count - 1)),
        (Shl, CF) if count < size.bits() => Cond::AnyBits.of(A, 1u64 << (size.bits() - count)),
        _ => return None,
    })
}

/// Says that the manual leaves these flags undefined.
pub fn undefined(b: &mut Builder, mask: u64) {
    b.note(move |cx| cx.undefined_bits("rflags", mask));
}
