//! The few forms that most micro-ops can be cast in, and a handler for every run of up to three of them.
//!
//! An indirect jump costs the host more than a simple operation does, and it predicts only so many. So a form is as
//! general as it can be without a branch, which keeps the forms few enough to combine.

use isasim_core::op::Bits;
use isasim_core::{BinOp, Cond, Reg, Test, Val, Width};

use super::cell::{Cell, Check, Handler, Runtime, Slot, State, Word};
use super::memory::{exact_load, exact_store, load_by, store_by};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// `a + imm`
    Offset,
    /// `a + (b ^ aux) + imm`
    Add,
    /// The same as a word, sign-extended, without its top `count` bits.
    Add32,
    /// `a` rotated left by `count`, and `imm`.
    Rotate,
    /// The same with a word, sign-extended before the mask.
    Rotate32,
    /// These three work on `a` and `b ^ imm`, and keep the bits in `aux`.
    And,
    Or,
    Xor,
    /// `a + aux < b + imm`, unsigned.
    Less,
    Load8,
    Load4,
    Load1,
    Store8,
    Store4,
    Store1,
    /// Branches keep their [`Sense`] in `d`.
    BranchEqual,
    BranchLess,
    /// These two end a run.
    Jump,
    JumpComputed,
}

impl Form {
    pub fn stores(self) -> bool {
        matches!(self, Self::Store8 | Self::Store4 | Self::Store1)
    }
}

/// How many forms can go on to the next cell.
const OPEN: usize = Form::Jump as usize;
const ALL: usize = Form::JumpComputed as usize + 1;

/// How a branch reads its comparison.
struct Sense;

impl Sense {
    /// A shift count that moves a word to the top.
    const NARROW: u64 = 32;
    const NEGATED: u64 = 1 << 8;
    const SIGNED: u64 = 1 << 15;
}

/// The work of a form's cell. It says whether control goes on to the next cell, and else [`Step::leave`] is to run.
trait Step {
    fn run(s: State) -> bool;

    fn leave(s: State) -> i64 {
        s.next()
    }
}

/// A form as a type.
struct Of<const FORM: usize>;

/// Defines the steps of forms: what each does, and how it leaves.
macro_rules! steps {
    ($($form:expr => |$s:ident| $run:expr $(, else $leave:expr)?;)+) => {$(
        impl Step for Of<{ $form as usize }> {
            #[inline(always)]
            fn run($s: State) -> bool {
                $run
            }
            $(
                #[inline(always)]
                fn leave($s: State) -> i64 {
                    $leave
                }
            )?
        }
    )+};
}

#[inline(always)]
fn put(s: State, value: u64) -> bool {
    s.put(s.cell().d, value);
    true
}

#[inline(always)]
fn sum(s: State) -> u64 {
    s.a().wrapping_add(s.b() ^ s.aux()).wrapping_add(s.imm())
}

#[inline(always)]
fn kept(s: State) -> u64 {
    u64::MAX.wrapping_shr(s.count() as u32)
}

/// Moves a branch's operand to the top if it is a word.
#[inline(always)]
fn raised(s: State, value: u64) -> u64 {
    value.wrapping_shl(s.cell().d.number() as u32)
}

#[inline(always)]
fn falls_through(s: State, holds: bool) -> bool {
    holds == (s.cell().d.number() & Sense::NEGATED != 0)
}

#[inline(always)]
fn is_less(s: State) -> bool {
    let bias = (s.cell().d.number() / Sense::SIGNED) << 63;
    raised(s, s.a()) ^ bias < raised(s, s.b() ^ s.imm()) ^ bias
}

steps! {
    Form::Offset => |s| put(s, s.a().wrapping_add(s.imm()));
    Form::Add => |s| put(s, sum(s));
    Form::Add32 => |s| put(s, Width::S32.extend(sum(s)) & kept(s));
    Form::Rotate => |s| put(s, s.a().rotate_left(s.count() as u32) & s.imm());
    Form::Rotate32 => |s| put(s, Width::S32.extend((s.a() as u32).rotate_left(s.count() as u32).into()) & s.imm());
    Form::And => |s| put(s, s.a() & (s.b() ^ s.imm()) & s.aux());
    Form::Or => |s| put(s, (s.a() | s.b() ^ s.imm()) & s.aux());
    Form::Xor => |s| put(s, (s.a() ^ s.b() ^ s.imm()) & s.aux());
    Form::Less => |s| put(s, (s.a().wrapping_add(s.aux()) < s.b().wrapping_add(s.imm())).into());
    Form::Load8 => |s| load_by::<8>(s, Check::Quick), else s.defer_to(exact_load::<8>);
    Form::Load4 => |s| load_by::<4>(s, Check::Quick), else s.defer_to(exact_load::<4>);
    Form::Load1 => |s| load_by::<1>(s, Check::Quick), else s.defer_to(exact_load::<1>);
    Form::Store8 => |s| store_by::<8>(s, Check::Quick), else s.defer_to(exact_store::<8>);
    Form::Store4 => |s| store_by::<4>(s, Check::Quick), else s.defer_to(exact_store::<4>);
    Form::Store1 => |s| store_by::<1>(s, Check::Quick), else s.defer_to(exact_store::<1>);
    Form::BranchEqual => |s| falls_through(s, s.a() == s.b() ^ s.imm()), else s.enter(s.entry(), s.count());
    Form::BranchLess => |s| falls_through(s, is_less(s)), else s.enter(s.entry(), s.count());
    Form::Jump => |_s| false, else _s.enter(_s.entry(), _s.count());
    Form::JumpComputed => |_s| false, else _s.enter_address(_s.a(), _s.count());
}

/// Makes a handler that runs a cell of each of these forms in turn.
macro_rules! run_of {
    ($name:ident: $($form:ident),+) => {
        fn $name<$($form: Step),+>(cell: *const Cell, slots: *mut u8, fuel: i64, runtime: *mut Runtime, window: *mut u8) -> i64 {
            let s = State::new(cell, slots, fuel, runtime, window);
            $(
                if !$form::run(s) {
                    return $form::leave(s);
                }
                let s = s.advanced(1);
            )+
            s.defer_to(s.cell().handler)
        }
    };
}
run_of!(one: A);
run_of!(two: A, B);
#[cfg(not(quick_build))]
run_of!(three: A, B, C);

/// An array of `$element` with `$name` each form's type in turn: those that go on, or all.
macro_rules! by_form {
    (open $name:ident => $element:expr) => { by_form!($name: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 => $element) };
    (all $name:ident => $element:expr) => { by_form!($name: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 => $element) };
    ($name:ident: $($index:literal)+ => $element:expr) => { [$({ type $name = Of<$index>; $element }),+] };
}

static ONE: [Handler; ALL] = by_form!(all A => one::<A>);
static TWO: [[Handler; ALL]; OPEN] = by_form!(open A => by_form!(all B => two::<A, B> as Handler));
/// These take most of the time that the crate takes to build.
#[cfg(not(quick_build))]
static THREE: [[[Handler; ALL]; OPEN]; OPEN] =
    by_form!(open A => by_form!(open B => by_form!(all C => three::<A, B, C> as Handler)));

/// The handler for the cell with the first of `forms`, which goes on as far as it can, if that cell has a form.
pub(super) fn handler_for(forms: &[Option<Form>]) -> Option<Handler> {
    let form = |index: usize| forms.get(index).copied().flatten().map(|form| form as usize);
    Some(match (form(0)?, form(1), form(2)) {
        #[cfg(not(quick_build))]
        (a @ ..OPEN, Some(b @ ..OPEN), Some(c)) => THREE[a][b][c],
        (a @ ..OPEN, Some(b), _) => TWO[a][b],
        (a, ..) => ONE[a],
    })
}

/// A cell whose handler is chosen when its block is complete.
pub(super) fn blank() -> Cell {
    Cell::new(ONE[0])
}

/// An operand as a slot and a constant, of which one is zero.
fn split(val: Val) -> (Slot, u64) {
    match val {
        Val::Reg(reg) => (Slot::of(reg), 0),
        Val::Imm(value) => (Slot::of(Reg::ZERO), value),
    }
}

fn cell(dst: Reg, a: Slot, b: Slot, imm: u64, aux: u64) -> Cell {
    Cell { d: Slot::of(dst), a, b, imm: Word { number: imm }, aux: Word { number: aux }, ..blank() }
}

/// `a` rotated left and masked, as a result of that width.
fn rotate(width: Width, dst: Reg, a: Slot, count: u64, mask: u64) -> (Form, Cell) {
    let form = if width == Width::W64 { Form::Rotate } else { Form::Rotate32 };
    (form, cell(dst, a, a, width.extend(mask), 0).with_count(count as usize % 64))
}

pub(super) fn extract(dst: Reg, a: Slot, bits: Bits, signed: bool) -> Option<(Form, Cell)> {
    match (signed, bits.lsb, bits.len) {
        (false, lsb, _) => Some(rotate(Width::W64, dst, a, 64 - u64::from(lsb), bits.mask() >> lsb)),
        (true, 0, 32) => Some(rotate(Width::S32, dst, a, 0, u64::MAX)),
        _ => None,
    }
}

pub(super) fn binary(op: BinOp, width: Width, dst: Reg, a: Val, b: Val) -> Option<(Form, Cell)> {
    use BinOp::*;
    let (is_constant, (a, a_constant), (b, constant)) = (matches!(b, Val::Imm(_)), split(a), split(b));
    let (bits, dropped) = (u64::from(width.bits()), if width == Width::U32 { 32 } else { 0 });
    let (count, ones) = (constant % bits, u64::MAX >> (64 - bits));
    let add = |imm: u64, aux| {
        let form = if width == Width::W64 { Form::Add } else { Form::Add32 };
        Some((form, cell(dst, a, b, imm.wrapping_add(a_constant), aux).with_count(dropped)))
    };
    let logic = |form, b_flips: u64| (width != Width::S32).then(|| (form, cell(dst, a, b, constant ^ b_flips, ones)));
    match op {
        Add if width == Width::W64 && (is_constant || a == Slot::of(Reg::ZERO)) => {
            Some((Form::Offset, cell(dst, if is_constant { a } else { b }, b, constant.wrapping_add(a_constant), 0)))
        }
        Add => add(constant, 0),
        Sub => add(1u64.wrapping_sub(constant), u64::MAX),
        _ if a_constant != 0 => None,
        And if is_constant => Some(rotate(width, dst, a, 0, constant)),
        Shl if is_constant => Some(rotate(width, dst, a, count, ones << count)),
        Shr if is_constant => Some(rotate(width, dst, a, bits - count, ones >> count)),
        Rotl if is_constant => Some(rotate(width, dst, a, count, ones)),
        Rotr if is_constant => Some(rotate(width, dst, a, bits - count, ones)),
        And => logic(Form::And, 0),
        AndNot => logic(Form::And, u64::MAX),
        Or => logic(Form::Or, 0),
        OrNot => logic(Form::Or, u64::MAX),
        Xor => logic(Form::Xor, 0),
        Xnor => logic(Form::Xor, u64::MAX),
        Nor if is_constant && constant == 0 => logic(Form::Xor, u64::MAX),
        _ => None,
    }
}

/// The same test as "less" or its negation, where it can be one.
fn as_less(test: Test) -> Test {
    let (at_most, signed) = (matches!(test.cond, Cond::LeS | Cond::LeU), matches!(test.cond, Cond::LeS | Cond::GtS));
    let less = if signed { Cond::LtS } else { Cond::LtU };
    match (test.cond, test.b) {
        (Cond::LeS | Cond::LeU | Cond::GtS | Cond::GtU, Val::Imm(value))
            if less.holds(test.narrow, value, value.wrapping_add(1)) =>
        {
            Test { cond: if at_most { less } else { less.negated() }, b: Val::Imm(value.wrapping_add(1)), ..test }
        }
        (Cond::LeS | Cond::LeU | Cond::GtS | Cond::GtU, _) => {
            Test { cond: test.cond.swapped(), a: test.b, b: test.a, ..test }
        }
        _ => test,
    }
}

/// A test's first slot, second slot and constant, unless its first operand is a constant other than zero.
fn operands(test: Test) -> Option<(Slot, Slot, u64)> {
    let ((a, 0), (b, constant)) = (split(test.a), split(test.b)) else { return None };
    Some((a, b, constant))
}

pub(super) fn compare(dst: Reg, test: Test) -> Option<(Form, Cell)> {
    let test = as_less(test);
    let (a, b, constant) = operands(test).filter(|_| !test.narrow && matches!(test.cond, Cond::LtS | Cond::LtU))?;
    let bias = u64::from(test.cond == Cond::LtS) << 63;
    Some((Form::Less, cell(dst, a, b, constant.wrapping_add(bias), bias)))
}

/// A branch's cell, but for where it goes.
pub(super) fn branch(test: Test) -> Option<(Form, Cell)> {
    let test = as_less(test);
    let (a, b, number) = operands(test)?;
    let (form, sense) = match test.cond {
        Cond::Eq if !test.narrow => (Form::BranchEqual, 0),
        Cond::Ne if !test.narrow => (Form::BranchEqual, Sense::NEGATED),
        Cond::LtU => (Form::BranchLess, 0),
        Cond::GeU => (Form::BranchLess, Sense::NEGATED),
        Cond::LtS => (Form::BranchLess, Sense::SIGNED),
        Cond::GeS => (Form::BranchLess, Sense::SIGNED | Sense::NEGATED),
        _ => return None,
    };
    let d = Slot::from_number(sense | if test.narrow { Sense::NARROW } else { 0 });
    Some((form, Cell { d, a, b, imm: Word { number }, ..blank() }))
}
