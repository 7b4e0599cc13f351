//! Binary arithmetic and logic, with ADX and MULX.

use iced_x86::{Instruction, Mnemonic};
use isasim_core::lanes::Sign;
use isasim_core::{BinOp, Builder, Cond, Trap, Val};

use crate::Lowering;
use crate::flags::{self, AF, Chain, PF, SF, STATUS, Source, Update, ZF, sized};
use crate::operands::{Place, Size, pair, same_register};
use crate::registers::{RAX, RDX};

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic::*;
    Some(match mnemonic {
        Add => |b, i| binary(b, i, add),
        Adc => |b, i| binary(b, i, |b, size, x, y| with_carry(b, BinOp::Add, size, x, y)),
        Sub => |b, i| cancelling(b, i, sub),
        Sbb => |b, i| cancelling(b, i, |b, size, x, y| with_carry(b, BinOp::Sub, size, x, y)),
        And => |b, i| binary(b, i, |b, size, x, y| logic(b, BinOp::And, size, x, y)),
        Or => |b, i| binary(b, i, |b, size, x, y| logic(b, BinOp::Or, size, x, y)),
        Xor => |b, i| cancelling(b, i, |b, size, x, y| logic(b, BinOp::Xor, size, x, y)),
        Cmp => compare,
        Test => test,
        Inc => |b, i| unary(b, i, |b, size, x| step(b, Source::Inc, size, x, 1)),
        Dec => |b, i| unary(b, i, |b, size, x| step(b, Source::Dec, size, x, -1)),
        Neg => |b, i| unary(b, i, |b, size, x| sub(b, size, Val::Imm(0), x)),
        Not => not,
        Xadd => exchange_and_add,
        Adcx => |b, i| add_chained(b, i, Chain::Carry),
        Adox => |b, i| add_chained(b, i, Chain::Overflow),
        Mul => |b, i| multiply_wide(b, i, Sign::Unsigned),
        Imul => |b, i| if i.op_count() == 1 { multiply_wide(b, i, Sign::Signed) } else { multiply(b, i) },
        Mulx => multiply_flagless,
        Div => |b, i| divide(b, i, Sign::Unsigned),
        Idiv => |b, i| divide(b, i, Sign::Signed),
        _ => return None,
    })
}

/// A result with its flags.
type Outcome = (Val, Update);
type Operation = fn(&mut Builder, Size, Val, Val) -> Outcome;

fn finish(b: &mut Builder, dst: Place, (result, update): Outcome) {
    dst.write(b, result);
    update.commit(b);
}

fn unary(b: &mut Builder, i: &Instruction, operation: fn(&mut Builder, Size, Val) -> Outcome) {
    let dst = Place::of(b, i, 0);
    let x = dst.read(b);
    let outcome = operation(b, dst.size, x);
    finish(b, dst, outcome);
}

fn binary(b: &mut Builder, i: &Instruction, operation: Operation) {
    let (dst, src) = pair(b, i);
    let (x, y) = (dst.read(b), src.read(b));
    let outcome = operation(b, dst.size, x, y);
    finish(b, dst, outcome);
}

/// An operation that, on one register twice, does not depend on its value.
fn cancelling(b: &mut Builder, i: &Instruction, operation: Operation) {
    if !same_register(i, 0, 1) {
        return binary(b, i, operation);
    }
    let dst = Place::of(b, i, 0);
    let outcome = operation(b, dst.size, Val::Imm(0), Val::Imm(0));
    finish(b, dst, outcome);
}

fn add(b: &mut Builder, size: Size, x: Val, y: Val) -> Outcome {
    let y = b.copy(y);
    let sum = b.binary(BinOp::Add, size.width(), x, y);
    (sum, Update::of_result(b, Source::Add, size, sum, Some(y)))
}

fn sub(b: &mut Builder, size: Size, x: Val, y: Val) -> Outcome {
    let update = Update::new(b, Source::Sub, size, &[x, y]);
    (b.binary(BinOp::Sub, size.width(), x, y), update)
}

fn logic(b: &mut Builder, op: BinOp, size: Size, x: Val, y: Val) -> Outcome {
    flags::undefined(b, AF);
    let result = b.binary(op, size.width(), x, y);
    (result, Update::logic(b, size, result))
}

fn step(b: &mut Builder, source: Source, size: Size, x: Val, by: i64) -> Outcome {
    let carry = flags::carry(b);
    let result = b.binary(BinOp::Add, size.width(), x, by);
    (result, Update::of_result(b, source, size, result, None).carrying(carry))
}

/// Adds or subtracts `y` and then `carry`, and gives the result and the carry out.
fn chain(b: &mut Builder, op: BinOp, size: Size, x: Val, y: Val, carry: Val) -> (Val, Val) {
    if size.is_short() {
        let (x, y) = (b.extract(x, 0, size.bits()), b.extract(y, 0, size.bits()));
        let partial = b.binary(op, size.width(), x, y);
        let result = b.binary(op, size.width(), partial, carry);
        return (result, b.extract(result, size.bits(), 1));
    }
    if op == BinOp::Add {
        return b.add_with_carry(size.width(), x, y, carry);
    }
    let partial = b.binary(op, size.width(), x, y);
    if partial == Val::Imm(0) {
        return (b.binary(op, size.width(), partial, carry), carry);
    }
    let [first, second] = [(x, y), (partial, carry)].map(|(x, y)| b.compare(sized(Cond::LtU, size, x, y)));
    (b.binary(op, size.width(), partial, carry), b.or(first, second))
}

fn with_carry(b: &mut Builder, op: BinOp, size: Size, x: Val, y: Val) -> Outcome {
    let carry = flags::carry(b);
    let differences = b.xor(x, y);
    let (result, carry) = chain(b, op, size, x, y, carry);
    (result, Update::of_result(b, Source::Carried, size, result, Some(differences)).carrying(carry))
}

fn add_chained(b: &mut Builder, i: &Instruction, which: Chain) {
    let (dst, src) = pair(b, i);
    let (x, y) = (dst.read(b), src.read(b));
    let flag = flags::split(b, which);
    let (sum, carry) = chain(b, BinOp::Add, dst.size, x, y, flag.into());
    b.set(flag, carry);
    dst.write(b, sum);
}

fn compare(b: &mut Builder, i: &Instruction) {
    let (left, right) = pair(b, i);
    let (x, y) = (left.read(b), right.read(b));
    Update::new(b, Source::Sub, left.size, &[x, y]).commit(b);
}

fn test(b: &mut Builder, i: &Instruction) {
    flags::undefined(b, AF);
    let (left, right) = pair(b, i);
    let mut common = left.read(b);
    if !same_register(i, 0, 1) {
        let y = right.read(b);
        common = b.and(common, y);
    }
    Update::new(b, Source::Logic, left.size, &[common]).commit(b);
}

fn not(b: &mut Builder, i: &Instruction) {
    let dst = Place::of(b, i, 0);
    let x = dst.low_bits(b);
    let result = b.binary(BinOp::Xor, dst.size.width(), x, u64::MAX);
    dst.write(b, result);
}

fn exchange_and_add(b: &mut Builder, i: &Instruction) {
    let (dst, src) = pair(b, i);
    let (old, y) = (dst.unsigned(b), src.read(b));
    let outcome = add(b, dst.size, old, y);
    finish(b, dst, outcome);
    if !same_register(i, 0, 1) {
        src.write(b, old);
    }
}

fn extended(b: &mut Builder, place: Place, sign: Sign) -> Val {
    if sign == Sign::Signed { place.signed(b) } else { place.unsigned(b) }
}

/// The halves of the double-width accumulator, the low one first.
fn accumulator(size: Size) -> (Place, Place) {
    (Place::register(RAX, size), if size == Size::Byte { Place::high_byte(RAX) } else { Place::register(RDX, size) })
}

/// The halves of the product of two extended values, the low one first.
fn product(b: &mut Builder, size: Size, sign: Sign, x: Val, y: Val) -> (Val, Val) {
    if size == Size::Qword {
        let high = b.binary(if sign == Sign::Signed { BinOp::MulHighS } else { BinOp::MulHighU }, size.width(), x, y);
        return (b.mul(x, y), high);
    }
    let whole = b.mul(x, y);
    (b.extract(whole, 0, size.bits()), b.extract(whole, size.bits(), size.bits()))
}

fn multiply_wide(b: &mut Builder, i: &Instruction, sign: Sign) {
    flags::undefined(b, SF | ZF | AF | PF);
    let src = Place::of(b, i, 0);
    let (low, high) = accumulator(src.size);
    let (y, x) = (extended(b, src, sign), extended(b, low, sign));
    let halves = product(b, src.size, sign, x, y);
    let update = match sign {
        Sign::Signed => Update::new(b, Source::Imul, src.size, &[x, y]),
        Sign::Unsigned => Update::of_result(b, Source::Mul, src.size, halves.1, None),
    };
    low.write(b, halves.0);
    finish(b, high, (halves.1, update));
}

fn multiply(b: &mut Builder, i: &Instruction) {
    flags::undefined(b, SF | ZF | AF | PF);
    let dst = Place::of(b, i, 0);
    let [x, y] = [2, 1].map(|from_end| Place::of(b, i, i.op_count() - from_end).read(b));
    let update = Update::new(b, Source::Imul, dst.size, &[x, y]);
    let result = b.binary(BinOp::Mul, dst.size.width(), x, y);
    finish(b, dst, (result, update));
}

fn multiply_flagless(b: &mut Builder, i: &Instruction) {
    let (high, low) = pair(b, i);
    let (y, x) = (Place::of(b, i, 2).unsigned(b), Place::register(RDX, high.size).unsigned(b));
    let halves = product(b, high.size, Sign::Unsigned, x, y);
    low.write(b, halves.0);
    high.write(b, halves.1);
}

fn divide(b: &mut Builder, i: &Instruction, sign: Sign) {
    flags::undefined(b, STATUS);
    let src = Place::of(b, i, 0);
    let (size, divisor) = (src.size, extended(b, src, sign));
    let (low, high) = accumulator(size);
    let (dividend, quotient) = if size == Size::Qword {
        (RAX.into(), quotient_of_128(b, sign, divisor))
    } else {
        b.trap_if(Cond::Eq.of(divisor, 0), Trap::IntegerDivide);
        let (upper, lower) = (extended(b, high, sign), low.unsigned(b));
        let dividend = b.add_scaled(lower, upper, size.bits());
        let (op, bias) = if sign == Sign::Signed { (BinOp::DivS, size.sign_bit()) } else { (BinOp::DivU, 0) };
        let quotient = b.binary(op, Size::Qword.width(), dividend, divisor);
        let biased = b.add(quotient, bias);
        b.trap_if(Cond::GtU.of(biased, size.mask()), Trap::IntegerDivide);
        (dividend, quotient)
    };
    let whole = b.mul(quotient, divisor);
    let remainder = b.binary(BinOp::Sub, size.width(), dividend, whole);
    high.write(b, remainder);
    low.write_low_bits(b, quotient);
}

/// Divides RDX:RAX, and traps unless the quotient fits.
fn quotient_of_128(b: &mut Builder, sign: Sign, divisor: Val) -> Val {
    fn join(high: u64, low: u64) -> u128 {
        u128::from(high) << 64 | u128::from(low)
    }
    fn signed(high: u64, low: u64, divisor: u64) -> Option<i64> {
        if high as i64 == low as i64 >> 63 {
            return (low as i64).checked_div(divisor as i64);
        }
        (join(high, low) as i128).checked_div((divisor as i64).into())?.try_into().ok()
    }
    let operands = [RDX.into(), RAX.into(), divisor];
    if sign == Sign::Signed {
        let quotient = b.pure(|high, low, by, _| signed(high, low, by).unwrap_or(i64::MIN) as u64, &operands);
        // Only the one quotient that also stands for failure costs a second division.
        b.when(Cond::Eq.of(quotient, i64::MIN), |b| {
            let fits = b.pure(|high, low, by, _| signed(high, low, by).is_some().into(), &operands);
            b.trap_if(Cond::Eq.of(fits, 0), Trap::IntegerDivide);
        });
        return quotient;
    }
    b.trap_if(Cond::GeU.of(RDX, divisor), Trap::IntegerDivide);
    if b.known(RDX) == Some(0) {
        return b.binary(BinOp::DivU, Size::Qword.width(), RAX, divisor);
    }
    b.pure(|high, low, by, _| join(high, low).checked_div(by.into()).unwrap_or(0) as u64, &operands)
}
