//! Shifts and rotations, with those of BMI2 that leave the flags alone.

use iced_x86::{Instruction, Mnemonic};
use isasim_core::{BinOp, Builder, Cond, Val};

use crate::Lowering;
use crate::flags::{self, AF, CF, Carry, Chain, OF, Source, Update, flag};
use crate::operands::{Place, Size, pair};

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic::*;
    Some(match mnemonic {
        Shl | Sal => |b, i| shift(b, i, BinOp::Shl, Source::Shl),
        Shr => |b, i| shift(b, i, BinOp::Shr, Source::Shr),
        Sar => |b, i| shift(b, i, BinOp::Sar, Source::Sar),
        Shld => |b, i| shift_double(b, i, Source::Shld),
        Shrd => |b, i| shift_double(b, i, Source::Shrd),
        Rol => |b, i| rotate(b, i, BinOp::Rotl, Carry::Rol),
        Ror => |b, i| rotate(b, i, BinOp::Rotr, Carry::Ror),
        Rcl => rotate_through_carry::<true>,
        Rcr => rotate_through_carry::<false>,
        Shlx => |b, i| flagless(b, i, BinOp::Shl),
        Shrx => |b, i| flagless(b, i, BinOp::Shr),
        Sarx => |b, i| flagless(b, i, BinOp::Sar),
        Rorx => |b, i| flagless(b, i, BinOp::Rotr),
        _ => return None,
    })
}

/// The last operand, masked to five or six bits.
fn count(b: &mut Builder, i: &Instruction, size: Size) -> Val {
    let count = Place::of(b, i, i.op_count() - 1).low_bits(b);
    b.and(count, if size == Size::Qword { 63 } else { 31 })
}

/// Notes that OF is defined only for a count of one, and that `others` of the count are undefined unless it is zero.
fn undefined(b: &mut Builder, count: Val, others: impl Fn(u64) -> u64 + Send + Sync + 'static) {
    b.note(move |cx| {
        let count = cx.get(count);
        if count != 0 {
            cx.undefined_bits("rflags", flag(count > 1, OF) | others(count));
        }
    });
}

fn shift(b: &mut Builder, i: &Instruction, op: BinOp, source: Source) {
    let dst = Place::of(b, i, 0);
    let (size, x) = (dst.size, dst.read(b));
    let count = count(b, i, size);
    undefined(b, count, move |count| AF | flag(op != BinOp::Sar && count >= size.bits().into(), CF));
    let update = Update::new(b, source, size, &[x]);
    let x = if op == BinOp::Shr && size.is_short() { b.extract(x, 0, size.bits()) } else { x };
    let result = b.binary(op, size.width(), x, count);
    dst.write(b, result);
    update.commit_shift(b, count);
}

fn shift_double(b: &mut Builder, i: &Instruction, source: Source) {
    let (dst, src) = pair(b, i);
    let (size, x, fill) = (dst.size, dst.unsigned(b), src.unsigned(b));
    let count = count(b, i, size);
    undefined(b, count, |_| AF);
    b.note(move |cx| {
        if cx.get(count) > size.bits().into() {
            cx.unpredictable("a double shift's count is greater than its operand size");
        }
    });
    let (towards, back) = if source == Source::Shld { (BinOp::Shl, BinOp::Shr) } else { (BinOp::Shr, BinOp::Shl) };
    let rest = b.sub(size.bits(), count);
    let (kept, entering) = (b.binary(towards, size.width(), x, count), b.binary(back, size.width(), fill, rest));
    let entering = b.select(Cond::Eq.of(count, 0), 0, entering);
    let result = b.or(kept, entering);
    let update = Update::of_result(b, source, size, result, Some(x));
    dst.write(b, result);
    update.commit_shift(b, count);
}

fn rotate(b: &mut Builder, i: &Instruction, op: BinOp, carry: fn(Size) -> Carry) {
    let dst = Place::of(b, i, 0);
    let size = dst.size;
    let x = if size.is_short() {
        // A quadword of copies rotates as each of them does.
        let x = dst.unsigned(b);
        b.mul(x, u64::MAX / size.mask())
    } else {
        dst.read(b)
    };
    let count = count(b, i, size);
    undefined(b, count, |_| 0);
    let result = b.binary(op, size.width(), x, count);
    dst.write(b, result);
    b.when(Cond::Ne.of(count, 0), |b| flags::set_carry_from(b, carry(size), result));
}

/// Rotates the `bits` of `x` with `carry` above them.
fn ring<const LEFT: bool>(x: u64, carry: u64, count: u64, bits: u64) -> u128 {
    let (ring, len) = (u128::from(carry) << bits | u128::from(x), bits + 1);
    let left = if LEFT { count % len } else { len - count % len };
    (ring << left | ring >> (len - left)) & ((1 << len) - 1)
}

fn rotate_through_carry<const LEFT: bool>(b: &mut Builder, i: &Instruction) {
    let dst = Place::of(b, i, 0);
    let (size, x) = (dst.size, dst.unsigned(b));
    let (count, carry) = (count(b, i, size), flags::carry(b));
    undefined(b, count, |_| 0);
    let operands = [x, carry, count, size.bits().into()];
    let result = b.pure(|x, carry, count, bits| ring::<LEFT>(x, carry, count, bits) as u64, &operands);
    let carry = b.pure(|x, carry, count, bits| (ring::<LEFT>(x, carry, count, bits) >> bits) as u64, &operands);
    let changes = b.xor(x, result);
    dst.write_low_bits(b, result);
    let slots = [Chain::Carry, Chain::Overflow].map(|chain| flags::split(b, chain));
    b.when(Cond::Ne.of(count, 0), |b| {
        let overflow = b.extract(changes, size.bits() - 1, 1);
        b.set(slots[1], overflow);
        b.set(slots[0], carry);
    });
}

fn flagless(b: &mut Builder, i: &Instruction, op: BinOp) {
    let (dst, src) = pair(b, i);
    let (x, count) = (src.read(b), Place::of(b, i, 2).low_bits(b));
    let result = b.binary(op, dst.size.width(), x, count);
    dst.write(b, result);
}
