//! Tests, scans and counts of bits, BMI1, BMI2's fields, and CRC32.

use iced_x86::{Instruction, Mnemonic, OpKind};
use isasim_core::lanes::crypto::crc32c;
use isasim_core::op::Pure;
use isasim_core::{BinOp, Builder, Cond, UnOp, Val, Width};

use crate::Lowering;
use crate::flags::{self, AF, Carry, OF, PF, SF, STATUS, Update, ZF, sized};
use crate::operands::{Address, Place, Size, is_memory, pair, slot};

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic::*;
    Some(match mnemonic {
        Bt => |b, i| test_bit(b, i, None),
        Bts => |b, i| test_bit(b, i, Some(BinOp::Or)),
        Btr => |b, i| test_bit(b, i, Some(BinOp::AndNot)),
        Btc => |b, i| test_bit(b, i, Some(BinOp::Xor)),
        Bsf => |b, i| scan(b, i, UnOp::TrailingZeros),
        Bsr => |b, i| scan(b, i, UnOp::LeadingZeros),
        Tzcnt => |b, i| count_zeros(b, i, UnOp::TrailingZeros),
        Lzcnt => |b, i| count_zeros(b, i, UnOp::LeadingZeros),
        Popcnt => count_ones,
        Andn => and_not,
        Blsi => |b, i| lowest_bit(b, i, BinOp::AndNot, Cond::Ne),
        Blsr => |b, i| lowest_bit(b, i, BinOp::And, Cond::Eq),
        Blsmsk => |b, i| lowest_bit(b, i, BinOp::Xor, Cond::Eq),
        Bextr => extract_field,
        Bzhi => zero_high_bits,
        Pdep => |b, i| by_mask(b, i, |x, mask, _, _| set_bits(mask).map(|(nth, bit)| (x >> nth & 1) << bit).sum()),
        Pext => |b, i| by_mask(b, i, |x, mask, _, _| set_bits(mask).map(|(nth, bit)| (x >> bit & 1) << nth).sum()),
        Crc32 => crc32,
        _ => return None,
    })
}

fn test_bit(b: &mut Builder, i: &Instruction, change: Option<BinOp>) {
    flags::undefined(b, OF | SF | AF | PF);
    let (size, offset) = (Size::of(i, 0), Place::of(b, i, 1).signed(b));
    let dst = if is_memory(i, 0) && i.op1_kind() == OpKind::Register {
        // An offset in a register reaches any bit of a string.
        let element = b.sar(offset, size.bits().trailing_zeros());
        let bytes = b.shl(element, size.bytes().trailing_zeros());
        Place::memory(Address::displaced(b, i, bytes), size)
    } else {
        Place::of(b, i, 0)
    };
    let x = dst.low_bits(b);
    let index = if size == Size::Qword { offset } else { b.and(offset, size.bits() - 1) };
    let bit = match b.known(index) {
        Some(index) => b.extract(x, index as u32 % 64, 1),
        None => {
            let shifted = b.shr(x, index);
            b.and(shifted, 1)
        }
    };
    if let Some(op) = change {
        let mask = b.shl(1, index);
        let result = b.binary(op, size.width(), x, mask);
        dst.write(b, result);
    }
    flags::set_carry_from(b, Carry::Bit, bit);
}

/// A source of zero leaves the whole destination as it was.
fn scan(b: &mut Builder, i: &Instruction, op: UnOp) {
    flags::undefined(b, STATUS & !ZF);
    let (dst, src) = pair(b, i);
    let x = src.unsigned(b);
    let zeros = b.unary(op, Width::W64, x);
    let index = if op == UnOp::LeadingZeros { b.xor(zeros, 63) } else { zeros };
    Update::logic(b, dst.size, x).commit(b);
    b.when(Cond::Ne.of(x, 0), |b| dst.write(b, index));
}

fn count_zeros(b: &mut Builder, i: &Instruction, op: UnOp) {
    flags::undefined(b, OF | SF | AF | PF);
    let (dst, src) = pair(b, i);
    let x = src.read(b);
    let empty = b.compare(sized(Cond::Eq, dst.size, x, 0));
    let count = match (dst.size, op) {
        // Ones beside a word stop the count at its width.
        (Size::Word, _) => {
            let padded = b.insert(u64::MAX, x, if op == UnOp::LeadingZeros { 48 } else { 0 }, 16);
            b.unary(op, Width::W64, padded)
        }
        (size, _) => b.unary(op, size.width(), x),
    };
    dst.write(b, count);
    Update::logic(b, dst.size, count).carrying(empty).commit(b);
}

fn count_ones(b: &mut Builder, i: &Instruction) {
    let (dst, src) = pair(b, i);
    let x = if dst.size.is_short() { src.unsigned(b) } else { src.read(b) };
    let count = b.unary(UnOp::CountOnes, dst.size.width(), x);
    dst.write(b, count);
    let status = b.order(Cond::LtU.of(count, 0), [0, ZF as u8, 0]);
    flags::set_bits(b, status);
}

/// Writes the result of a BMI instruction, with its flags.
fn finish(b: &mut Builder, dst: Place, result: Val, carry: Option<Val>) {
    dst.write(b, result);
    let update = Update::logic(b, dst.size, result);
    if let Some(carry) = carry { update.carrying(carry) } else { update }.commit(b);
}

fn and_not(b: &mut Builder, i: &Instruction) {
    flags::undefined(b, AF | PF);
    let (dst, inverted) = pair(b, i);
    let (x, y) = (Place::of(b, i, 2).read(b), inverted.read(b));
    let result = b.binary(BinOp::AndNot, dst.size.width(), x, y);
    finish(b, dst, result, None);
}

/// `x op (x - 1)`, with CF set if `x` stands in that relation to zero.
fn lowest_bit(b: &mut Builder, i: &Instruction, op: BinOp, carry: Cond) {
    flags::undefined(b, AF | PF);
    let (dst, src) = pair(b, i);
    let x = src.read(b);
    let (carry, below) = (b.compare(sized(carry, dst.size, x, 0)), b.sub(x, 1));
    let result = b.binary(op, dst.size.width(), x, below);
    finish(b, dst, result, Some(carry));
}

/// The low `len` bits of `x`, or all of them.
fn low_bits(x: u64, len: u8) -> u64 {
    x & !u64::MAX.unbounded_shl(len.into())
}

fn extract_field(b: &mut Builder, i: &Instruction) {
    flags::undefined(b, SF | AF | PF);
    let (dst, src) = pair(b, i);
    let operands = [src.unsigned(b), slot(i.op2_register()).into()];
    let field =
        b.pure(|x, control, _, _| low_bits(x.unbounded_shr(control as u32 & 0xff), (control >> 8) as u8), &operands);
    finish(b, dst, field, None);
}

fn zero_high_bits(b: &mut Builder, i: &Instruction) {
    flags::undefined(b, AF | PF);
    let (dst, src) = pair(b, i);
    let (x, len) = (src.read(b), b.extract(slot(i.op2_register()), 0, 8));
    let beyond = b.compare(Cond::GeU.of(len, dst.size.bits()));
    let high = b.shl(u64::MAX, len);
    let high = b.select(Cond::Ne.of(beyond, 0), 0, high);
    let result = b.binary(BinOp::AndNot, dst.size.width(), x, high);
    finish(b, dst, result, Some(beyond));
}

/// The positions of the ones in `mask`, numbered.
fn set_bits(mask: u64) -> impl Iterator<Item = (usize, u32)> {
    let rests = std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(u64::trailing_zeros).enumerate()
}

fn by_mask(b: &mut Builder, i: &Instruction, function: Pure) {
    let (dst, src) = pair(b, i);
    let operands = [src.read(b), Place::of(b, i, 2).unsigned(b)];
    let result = b.pure(function, &operands);
    dst.write(b, result);
}

fn crc32(b: &mut Builder, i: &Instruction) {
    let (dst, src) = pair(b, i);
    let operands = [dst.read(b), src.low_bits(b), src.size.bytes().into()];
    let crc = b.pure(|crc, data, len, _| crc32c(crc as u32, &data.to_le_bytes()[..len as usize]).into(), &operands);
    dst.write(b, crc);
}
