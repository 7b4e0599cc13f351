//! Vector operands, and the shapes that most instructions have.
//!
//! A legacy form's destination is also its first source, and a VEX form names that source next. So in both, the
//! sources are the last operands before any immediate.

use iced_x86::{EncodingKind, Instruction, Mnemonic, OpKind};
use isasim_core::lanes::{Kernel, Lane, LaneOp, V128};
use isasim_core::{Access, Builder, Endian, Mem, Val, Vector};

use crate::operands::{Address, Place, bytes, is_memory};
use crate::registers::xmm;

pub fn is_vex(i: &Instruction) -> bool {
    i.encoding() == EncodingKind::VEX
}

pub fn has_immediate(i: &Instruction) -> bool {
    i.op_kind(i.op_count() - 1) == OpKind::Immediate8
}

/// The number of the last operand that is no immediate.
pub fn last(i: &Instruction) -> u32 {
    i.op_count() - 1 - u32::from(has_immediate(i))
}

pub fn is_wide(i: &Instruction, operand: u32) -> bool {
    bytes(i, operand) == 32
}

pub fn register(i: &Instruction, operand: u32) -> Vector {
    xmm(i.op_register(operand).number())
}

/// The low or the high 128 bits of what starts at `vector`.
pub fn half(vector: Vector, index: usize) -> Vector {
    if index == 0 { vector } else { vector.next() }
}

pub fn constant(b: &mut Builder, value: V128) -> Vector {
    let [low, high] = value.0;
    if low == high { b.splat(Lane::D, low) } else { b.vector(low, high) }
}

/// Whether a whole vector in memory must lie at a multiple of its size.
fn needs_alignment(i: &Instruction) -> bool {
    use Mnemonic::*;
    match i.mnemonic() {
        Movups | Movupd | Movdqu | Lddqu => false,
        Pcmpestri | Pcmpestri64 | Pcmpestrm | Pcmpestrm64 | Pcmpistri | Pcmpistrm => false,
        Vmovaps | Vmovapd | Vmovdqa | Vmovntps | Vmovntpd | Vmovntdq | Vmovntdqa => true,
        _ => !is_vex(i),
    }
}

fn vector_address(b: &mut Builder, i: &Instruction, access: Access) -> Address {
    let address = Address::of(b, i);
    if needs_alignment(i) {
        b.check_alignment(access, address.base, address.offset, i.memory_size().size() as u8);
    }
    address
}

/// Loads the memory operand, of 16 or 32 bytes.
pub fn load_into(b: &mut Builder, i: &Instruction, dst: Vector) {
    let Address { base, offset } = vector_address(b, i, Access::Read);
    b.load_vector_into(dst, i.memory_size().size() as u8, Endian::Little, base, offset);
}

/// Stores to the memory operand, of 16 or 32 bytes.
pub fn store(b: &mut Builder, i: &Instruction, src: Vector) {
    let Address { base, offset } = vector_address(b, i, Access::Write);
    b.store_vector(src, i.memory_size().size() as u8, Endian::Little, base, offset);
}

/// A vector operand. One in memory that is shorter than 16 bytes is zero-extended.
pub fn read(b: &mut Builder, i: &Instruction, operand: u32) -> Vector {
    if !is_memory(i, operand) {
        return register(i, operand);
    }
    if bytes(i, operand) < 16 {
        let low = read_scalar(b, i, operand);
        return b.vector(low, 0);
    }
    let [dst, _] = [b.temporary_vector(), b.temporary_vector()];
    load_into(b, i, dst);
    dst
}

/// The lowest element of a vector register, or a general register, under anything; or a scalar in memory.
pub fn read_scalar(b: &mut Builder, i: &Instruction, operand: u32) -> Val {
    if i.op_register(operand).is_vector_register() {
        register(i, operand).low().into()
    } else {
        Place::of(b, i, operand).low_bits(b)
    }
}

/// The two sources.
pub fn sources(b: &mut Builder, i: &Instruction) -> (Vector, Vector) {
    (register(i, last(i) - 1), read(b, i, last(i)))
}

/// A VEX form that writes an XMM register clears the rest of the YMM register.
pub fn clear_upper(b: &mut Builder, i: &Instruction) {
    if is_vex(i) && i.op0_register().is_xmm() {
        // As constants, these are dropped if the block has cleared them before.
        let upper = register(i, 0).next();
        b.set(upper.low(), 0);
        b.set(upper.high(), 0);
    }
}

/// Writes the destination, whose halves `result` makes. The high one must not be the destination's low half itself.
pub fn write(b: &mut Builder, i: &Instruction, mut result: impl FnMut(&mut Builder, usize) -> Vector) {
    let low = result(b, 0);
    if is_memory(i, 0) {
        return match bytes(i, 0) {
            16 => store(b, i, low),
            len => {
                let Address { base, offset } = Address::of(b, i);
                b.store(Mem::unsigned(len), base, offset, low.low());
            }
        };
    }
    let (dst, high) = (register(i, 0), is_wide(i, 0).then(|| result(b, 1)));
    b.set_vector(dst, low);
    match high {
        Some(high) => b.set_vector(dst.next(), high),
        None => clear_upper(b, i),
    }
}

/// Writes an XMM register from two quadwords, of which the second is not that register's low one.
pub fn write_quadwords(b: &mut Builder, i: &Instruction, low: impl Into<Val>, high: impl Into<Val>) {
    let dst = register(i, 0);
    b.set(dst.low(), low);
    b.set(dst.high(), high);
    clear_upper(b, i);
}

/// Writes `rest`, with `value` as its element `index`, to an XMM register.
pub fn write_element(b: &mut Builder, i: &Instruction, rest: Vector, lane: Lane, index: usize, value: Val) {
    let (dst, position) = (register(i, 0), index as u32 * lane.bits());
    let (changed, kept) = if position < 64 { (0, 1) } else { (1, 0) };
    let merged =
        if lane == Lane::D { value } else { b.insert(rest.low().plus(changed), value, position % 64, lane.bits()) };
    b.set(dst.low().plus(changed), merged);
    b.set(dst.low().plus(kept), rest.low().plus(kept));
    clear_upper(b, i);
}

/// Element `index` of a vector of any length, under anything.
pub fn element(b: &mut Builder, vector: Vector, lane: Lane, index: usize) -> Val {
    let position = index * lane.bits() as usize;
    b.shr(vector.low().plus(position / 64), position % 64)
}

/// Writes the destination from zero-extended elements, with zeros after them.
pub fn write_elements(b: &mut Builder, i: &Instruction, lane: Lane, elements: &[Val]) {
    let mut quadwords = [Val::Imm(0); 4];
    for (quadword, elements) in quadwords.iter_mut().zip(elements.chunks(lane.count() / 2)) {
        let place = |below, (index, &value)| b.add_scaled(below, value, index as u32 * lane.bits());
        *quadword = elements.iter().enumerate().skip(1).fold(elements[0], place);
    }
    if is_memory(i, 0) {
        return write(b, i, |b, _| b.vector(quadwords[0], quadwords[1]));
    }
    for (index, &quadword) in quadwords[..bytes(i, 0) / 8].iter().enumerate() {
        b.set(register(i, 0).low().plus(index), quadword);
    }
    clear_upper(b, i);
}

/// Works on each half of the last source.
pub fn unary(b: &mut Builder, i: &Instruction, operation: impl Fn(&mut Builder, Vector) -> Vector) {
    let x = read(b, i, last(i));
    write(b, i, |b, index| operation(b, half(x, index)));
}

/// Works on the matching halves of the two sources, and is told which they are.
pub fn by_halves(b: &mut Builder, i: &Instruction, operation: impl Fn(&mut Builder, [Vector; 2], usize) -> Vector) {
    let (x, y) = sources(b, i);
    write(b, i, |b, index| operation(b, [half(x, index), half(y, index)], index));
}

pub fn lanewise(b: &mut Builder, i: &Instruction, op: LaneOp, lane: Lane) {
    by_halves(b, i, |b, sources, _| b.lanes(op, lane, &sources));
}

/// A function of the matching halves of the two sources and of any immediate, which is in its third argument.
pub fn with_kernel(b: &mut Builder, i: &Instruction, kernel: Kernel) {
    let immediate = has_immediate(i).then(|| b.splat(Lane::D, i.immediate8()));
    by_halves(b, i, |b, [x, y], _| b.kernel(kernel, &[x, y, immediate.unwrap_or(x)]));
}
