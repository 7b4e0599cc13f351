//! Unpacking, packing, shuffles and blends. Unless it is said otherwise, they stay within each 128 bits.

use iced_x86::{Instruction, Mnemonic};
use isasim_core::lanes::Bound::{Modulo, ZeroIfNegative};
use isasim_core::lanes::Lane::{self, B, D, H, W};
use isasim_core::lanes::{Bound, LaneOp, Narrowing, Part, V128};
use isasim_core::{Builder, Vector};

use super::shapes::*;
use crate::Lowering;
use crate::registers::{ZEROS, xmm};

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use LaneOp::{FunnelLeft, FunnelRight, Interleave, Pack};
    use Mnemonic::*;
    Some(match mnemonic {
        Punpcklbw | Vpunpcklbw => |b, i| lanewise(b, i, Interleave(Part::Low), B),
        Punpcklwd | Vpunpcklwd => |b, i| lanewise(b, i, Interleave(Part::Low), H),
        Punpckldq | Vpunpckldq | Unpcklps | Vunpcklps => |b, i| lanewise(b, i, Interleave(Part::Low), W),
        Punpcklqdq | Vpunpcklqdq | Unpcklpd | Vunpcklpd => |b, i| lanewise(b, i, Interleave(Part::Low), D),
        Punpckhbw | Vpunpckhbw => |b, i| lanewise(b, i, Interleave(Part::High), B),
        Punpckhwd | Vpunpckhwd => |b, i| lanewise(b, i, Interleave(Part::High), H),
        Punpckhdq | Vpunpckhdq | Unpckhps | Vunpckhps => |b, i| lanewise(b, i, Interleave(Part::High), W),
        Punpckhqdq | Vpunpckhqdq | Unpckhpd | Vunpckhpd => |b, i| lanewise(b, i, Interleave(Part::High), D),
        Packsswb | Vpacksswb => |b, i| lanewise(b, i, Pack(Narrowing::Signed), B),
        Packssdw | Vpackssdw => |b, i| lanewise(b, i, Pack(Narrowing::Signed), H),
        Packuswb | Vpackuswb => |b, i| lanewise(b, i, Pack(Narrowing::SignedToUnsigned), B),
        Packusdw | Vpackusdw => |b, i| lanewise(b, i, Pack(Narrowing::SignedToUnsigned), H),

        Pshufb | Vpshufb => |b, i| look_up(b, i, ZeroIfNegative, B),
        Pshufd | Vpshufd => shuffle_doublewords,
        Pshuflw | Vpshuflw => |b, i| permute(b, i, H, |n| if n < 4 { selector(i, n) } else { n }),
        Pshufhw | Vpshufhw => |b, i| permute(b, i, H, |n| if n < 4 { n } else { 4 + selector(i, n - 4) }),
        Movsldup | Vmovsldup => |b, i| duplicate(b, i, Part::Even, W),
        Movshdup | Vmovshdup => |b, i| duplicate(b, i, Part::Odd, W),
        Movddup | Vmovddup => |b, i| duplicate(b, i, Part::Even, D),
        Shufps | Vshufps => shuffle_singles,
        Shufpd | Vshufpd => |b, i| by_halves(b, i, |b, sources, index| pick_doubles(b, i, sources, index)),
        Vpermilps => |b, i| if has_immediate(i) { shuffle_doublewords(b, i) } else { look_up(b, i, Modulo, W) },
        Vpermilpd => permute_doubles,
        Palignr | Vpalignr => |b, i| by_halves(b, i, |b, [x, y], _| funnel(b, i, FunnelRight, x, y)),
        Psrldq | Vpsrldq => |b, i| unary(b, i, |b, x| funnel(b, i, FunnelRight, ZEROS, x)),
        Pslldq | Vpslldq => |b, i| unary(b, i, |b, x| funnel(b, i, FunnelLeft, x, ZEROS)),

        Vpermd | Vpermps => permute_all_doublewords,
        Vpermq | Vpermpd => permute_all_quadwords,
        Vperm2f128 | Vperm2i128 => permute_halves,

        Pblendw | Vpblendw => |b, i| blend(b, i, H),
        Blendps | Vblendps | Vpblendd => |b, i| blend(b, i, W),
        Blendpd | Vblendpd => |b, i| blend(b, i, D),
        Pblendvb | Vpblendvb => |b, i| blend_by_signs(b, i, B),
        Blendvps | Vblendvps => |b, i| blend_by_signs(b, i, W),
        Blendvpd | Vblendvpd => |b, i| blend_by_signs(b, i, D),
        _ => return None,
    })
}

/// The immediate's `n`th field of two bits.
fn selector(i: &Instruction, n: usize) -> usize {
    usize::from(i.immediate8()) >> (2 * n) & 3
}

fn look_up(b: &mut Builder, i: &Instruction, bound: Bound, lane: Lane) {
    by_halves(b, i, |b, [table, indices], _| b.lanes(LaneOp::Lookup(bound), lane, &[table, table, indices]));
}

/// Element `n` comes from element `from(n)`.
fn permute(b: &mut Builder, i: &Instruction, lane: Lane, from: impl Fn(usize) -> usize) {
    let indices = constant(b, V128::from_fn(lane, |n| from(n) as u64));
    unary(b, i, |b, x| b.lanes(LaneOp::Lookup(Modulo), lane, &[x, x, indices]));
}

fn shuffle_doublewords(b: &mut Builder, i: &Instruction) {
    permute(b, i, W, |n| selector(i, n));
}

fn duplicate(b: &mut Builder, i: &Instruction, part: Part, lane: Lane) {
    unary(b, i, |b, x| b.lanes(LaneOp::Interleave(part), lane, &[x, x]));
}

fn shuffle_singles(b: &mut Builder, i: &Instruction) {
    let indices = constant(b, V128::from_fn(W, |n| (n / 2 * 4 + selector(i, n)) as u64));
    by_halves(b, i, |b, [x, y], _| b.lanes(LaneOp::Lookup2(Modulo), W, &[x, y, indices]));
}

/// One quadword of each source, as two bits of the immediate say for this half.
fn pick_doubles(b: &mut Builder, i: &Instruction, [x, y]: [Vector; 2], index: usize) -> Vector {
    let bits = selector(i, index);
    b.vector(x.low().plus(bits & 1), y.low().plus(bits >> 1))
}

fn permute_doubles(b: &mut Builder, i: &Instruction) {
    if !has_immediate(i) {
        return with_kernel(b, i, |x, control, _| V128(control.0.map(|bits| x.0[bits as usize >> 1 & 1])));
    }
    let x = read(b, i, 1);
    write(b, i, |b, index| pick_doubles(b, i, [half(x, index); 2], index));
}

fn funnel(b: &mut Builder, i: &Instruction, op: LaneOp, high: Vector, low: Vector) -> Vector {
    let count = b.splat(D, i.immediate8());
    b.lanes(op, B, &[high, low, count])
}

fn permute_all_doublewords(b: &mut Builder, i: &Instruction) {
    let (indices, table) = sources(b, i);
    write(b, i, |b, index| b.lanes(LaneOp::Lookup2(Modulo), W, &[table, table.next(), half(indices, index)]));
}

fn permute_all_quadwords(b: &mut Builder, i: &Instruction) {
    let x = read(b, i, 1);
    let quadwords = [0, 1, 2, 3].map(|n| b.copy(x.low().plus(selector(i, n))));
    write_elements(b, i, D, &quadwords);
}

fn permute_halves(b: &mut Builder, i: &Instruction) {
    let (x, y) = sources(b, i);
    write(b, i, |b, index| {
        let (control, copy) = (usize::from(i.immediate8()) >> (4 * index), b.temporary_vector());
        b.set_vector(copy, if control & 8 != 0 { ZEROS } else { [x, x.next(), y, y.next()][control & 3] });
        copy
    });
}

fn blend(b: &mut Builder, i: &Instruction, lane: Lane) {
    by_halves(b, i, |b, [x, y], index| {
        let chosen = |n| u64::from(i.immediate8() >> ((index * lane.count() + n) % 8) & 1);
        let mask = constant(b, V128::from_fn(lane, |n| chosen(n).wrapping_neg()));
        b.lanes(LaneOp::Select, D, &[x, y, mask])
    });
}

/// The signs are in a fourth operand, or else in XMM0.
fn blend_by_signs(b: &mut Builder, i: &Instruction, lane: Lane) {
    let (first, signs) = if is_vex(i) { (1, register(i, 3)) } else { (0, xmm(0)) };
    let sources = [register(i, first), read(b, i, first + 1), signs];
    write(b, i, |b, index| b.lanes(LaneOp::Blend, lane, &sources.map(|source| half(source, index))));
}
