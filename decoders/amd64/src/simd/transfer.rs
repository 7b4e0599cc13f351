//! Moves of vectors and of their parts.

use iced_x86::{Instruction, Mnemonic};
use isasim_core::lanes::Lane::{self, B, D, H, W};
use isasim_core::lanes::{LaneOp, Part, Sign};
use isasim_core::op::Pure;
use isasim_core::{Builder, Cond, Mem, Val, Vector};

use super::shapes::*;
use crate::operands::{Address, Place, bytes, is_memory};
use crate::registers::xmm;
use crate::{GENERAL_PROTECTION, Lowering, mxcsr};

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic::*;
    use Sign::{Signed, Unsigned};
    Some(match mnemonic {
        Movups | Vmovups | Movupd | Vmovupd | Movdqu | Vmovdqu | Lddqu | Vlddqu => copy,
        Movaps | Vmovaps | Movapd | Vmovapd | Movdqa | Vmovdqa => copy,
        Movntps | Vmovntps | Movntpd | Vmovntpd | Movntdq | Vmovntdq | Movntdqa | Vmovntdqa => copy,
        Movd | Vmovd => |b, i| copy_low(b, i, W),
        Movq | Vmovq => |b, i| copy_low(b, i, D),
        Movss | Vmovss => |b, i| copy_scalar(b, i, W),
        Movsd | Vmovsd => |b, i| copy_scalar(b, i, D),
        Movlps | Vmovlps | Movlpd | Vmovlpd => |b, i| copy_quadword(b, i, 0),
        Movhps | Vmovhps | Movhpd | Vmovhpd | Movlhps | Vmovlhps => |b, i| copy_quadword(b, i, 1),
        Movhlps | Vmovhlps => {
            |b, i| write_element(b, i, register(i, last(i) - 1), D, 0, register(i, last(i)).high().into())
        }

        Pextrb | Vpextrb => |b, i| extract(b, i, B, i.immediate8()),
        Pextrw | Vpextrw => |b, i| extract(b, i, H, i.immediate8()),
        Pextrd | Vpextrd | Extractps | Vextractps => |b, i| extract(b, i, W, i.immediate8()),
        Pextrq | Vpextrq => |b, i| extract(b, i, D, i.immediate8()),
        Pinsrb | Vpinsrb => |b, i| insert(b, i, B, i.immediate8()),
        Pinsrw | Vpinsrw => |b, i| insert(b, i, H, i.immediate8()),
        Pinsrd | Vpinsrd => |b, i| insert(b, i, W, i.immediate8()),
        Pinsrq | Vpinsrq => |b, i| insert(b, i, D, i.immediate8()),
        Insertps | Vinsertps => insert_single,
        Vextractf128 | Vextracti128 => |b, i| write(b, i, |_, _| half(register(i, 1), usize::from(i.immediate8() & 1))),
        Vinsertf128 | Vinserti128 => insert_half,

        Vpbroadcastb => |b, i| broadcast(b, i, B),
        Vpbroadcastw => |b, i| broadcast(b, i, H),
        Vpbroadcastd | Vbroadcastss => |b, i| broadcast(b, i, W),
        Vpbroadcastq | Vbroadcastsd => |b, i| broadcast(b, i, D),
        Vbroadcastf128 | Vbroadcasti128 => |b, i| {
            let x = read(b, i, 1);
            write(b, i, |_, _| x);
        },

        Pmovsxbw | Vpmovsxbw => |b, i| extend(b, i, Signed, B, H),
        Pmovsxbd | Vpmovsxbd => |b, i| extend(b, i, Signed, B, W),
        Pmovsxbq | Vpmovsxbq => |b, i| extend(b, i, Signed, B, D),
        Pmovsxwd | Vpmovsxwd => |b, i| extend(b, i, Signed, H, W),
        Pmovsxwq | Vpmovsxwq => |b, i| extend(b, i, Signed, H, D),
        Pmovsxdq | Vpmovsxdq => |b, i| extend(b, i, Signed, W, D),
        Pmovzxbw | Vpmovzxbw => |b, i| extend(b, i, Unsigned, B, H),
        Pmovzxbd | Vpmovzxbd => |b, i| extend(b, i, Unsigned, B, W),
        Pmovzxbq | Vpmovzxbq => |b, i| extend(b, i, Unsigned, B, D),
        Pmovzxwd | Vpmovzxwd => |b, i| extend(b, i, Unsigned, H, W),
        Pmovzxwq | Vpmovzxwq => |b, i| extend(b, i, Unsigned, H, D),
        Pmovzxdq | Vpmovzxdq => |b, i| extend(b, i, Unsigned, W, D),

        Pmovmskb | Vpmovmskb => |b, i| sign_mask(b, i, signs::<8>),
        Movmskps | Vmovmskps => |b, i| sign_mask(b, i, signs::<32>),
        Movmskpd | Vmovmskpd => |b, i| sign_mask(b, i, signs::<64>),

        Vzeroupper => |b, _| clear(b, (0..16).map(|n| xmm(n).next())),
        Vzeroall => |b, _| clear(b, (0..16).flat_map(|n| [xmm(n), xmm(n).next()])),
        Ldmxcsr | Vldmxcsr => load_mxcsr,
        Stmxcsr | Vstmxcsr => |b, i| {
            let address = Address::of(b, i).value(b);
            b.helper(move |cx| Ok(cx.store(Mem::U32, cx.get(address), mxcsr::get(cx.regs()))?));
        },
        _ => return None,
    })
}

fn copy(b: &mut Builder, i: &Instruction) {
    if is_memory(i, 0) {
        store(b, i, register(i, 1));
    } else if is_memory(i, 1) {
        load_into(b, i, register(i, 0));
        clear_upper(b, i);
    } else {
        unary(b, i, |_, x| x);
    }
}

/// Moves one element, and clears the rest of a vector register.
fn copy_low(b: &mut Builder, i: &Instruction, lane: Lane) {
    if !i.op0_register().is_xmm() {
        return extract(b, i, lane, 0);
    }
    let value = read_scalar(b, i, 1);
    let value = if is_memory(i, 1) { value } else { b.extract(value, 0, lane.bits()) };
    write_quadwords(b, i, value, 0);
}

fn copy_scalar(b: &mut Builder, i: &Instruction, lane: Lane) {
    if is_memory(i, 0) || is_memory(i, 1) { copy_low(b, i, lane) } else { insert(b, i, lane, 0) }
}

fn copy_quadword(b: &mut Builder, i: &Instruction, index: u8) {
    if is_memory(i, 0) { extract(b, i, D, index) } else { insert(b, i, D, index) }
}

fn extract(b: &mut Builder, i: &Instruction, lane: Lane, index: u8) {
    let (src, index) = (register(i, 1), usize::from(index) % lane.count());
    let value = if is_memory(i, 0) { element(b, src, lane, index) } else { b.lane(src, lane, index) };
    Place::of(b, i, 0).write(b, value);
}

fn insert(b: &mut Builder, i: &Instruction, lane: Lane, index: u8) {
    let value = read_scalar(b, i, last(i));
    write_element(b, i, register(i, last(i) - 1), lane, usize::from(index) % lane.count(), value);
}

fn insert_single(b: &mut Builder, i: &Instruction) {
    let (control, (x, y)) = (usize::from(i.immediate8()), sources(b, i));
    let value = b.lane(y, W, if is_memory(i, last(i)) { 0 } else { control >> 6 });
    let elements = [0, 1, 2, 3].map(|index| match index {
        _ if control >> index & 1 != 0 => Val::Imm(0),
        _ if control >> 4 & 3 == index => value,
        _ => b.lane(x, W, index),
    });
    write_elements(b, i, W, &elements);
}

fn insert_half(b: &mut Builder, i: &Instruction) {
    let ((x, y), dst, index) = (sources(b, i), register(i, 0), usize::from(i.immediate8() & 1));
    b.set_vector(half(dst, index), y);
    b.set_vector(half(dst, 1 - index), half(x, 1 - index));
}

fn broadcast(b: &mut Builder, i: &Instruction, lane: Lane) {
    let value = read_scalar(b, i, 1);
    write(b, i, |b, _| b.splat(lane, value));
}

fn extend(b: &mut Builder, i: &Instruction, sign: Sign, from: Lane, to: Lane) {
    let (mut x, last_step) = (read(b, i, 1), to as usize - 1);
    for &lane in &Lane::ALL[from as usize..last_step] {
        x = b.lanes(LaneOp::Extend(sign, Part::Low), lane, &[x]);
    }
    write(b, i, |b, index| b.lanes(LaneOp::Extend(sign, [Part::Low, Part::High][index]), Lane::ALL[last_step], &[x]));
}

/// The top bit of each element of four quadwords.
fn signs<const BITS: u32>(a: u64, b: u64, c: u64, d: u64) -> u64 {
    let of = |quadword: u64| match BITS {
        // Each top bit has one term of the product to itself in the highest byte.
        8 => (quadword & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56,
        32 => quadword >> 31 & 1 | quadword >> 63 << 1,
        _ => quadword >> 63,
    };
    let each = 64 / BITS;
    of(a) | of(b) << each | of(c) << (2 * each) | of(d) << (3 * each)
}

fn sign_mask(b: &mut Builder, i: &Instruction, signs: Pure) {
    let quadwords = [0, 1, 2, 3].map(|index| register(i, 1).low().plus(index).into());
    let mask = b.pure(signs, &quadwords[..bytes(i, 1) / 8]);
    Place::of(b, i, 0).write(b, mask);
}

fn clear(b: &mut Builder, vectors: impl Iterator<Item = Vector>) {
    for vector in vectors {
        let zeros = b.splat(D, 0);
        b.set_vector(vector, zeros);
    }
}

fn load_mxcsr(b: &mut Builder, i: &Instruction) {
    let value = Place::of(b, i, 0).unsigned(b);
    b.trap_if(Cond::AnyBits.of(value, !mxcsr::MASK), GENERAL_PROTECTION);
    b.helper(move |cx| {
        let value = cx.get(value);
        mxcsr::set(cx.regs_mut(&mxcsr::SLOTS), value);
        Ok(())
    });
}
