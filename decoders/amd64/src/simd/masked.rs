//! Loads, stores and gathers that touch only the elements which a mask picks.

use iced_x86::{Instruction, Mnemonic};
use isasim_core::lanes::Lane::{self, B, D, W};
use isasim_core::{Access, Builder, Context, Mem, Val, Vector};

use super::shapes::{half, register, write};
use crate::Lowering;
use crate::operands::{Address, bytes, has_short_address, is_memory, segment_base};
use crate::registers::RDI;

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic::*;
    Some(match mnemonic {
        Vmaskmovps | Vpmaskmovd => |b, i| copy(b, i, W),
        Vmaskmovpd | Vpmaskmovq => |b, i| copy(b, i, D),
        Maskmovdqu | Vmaskmovdqu => store_bytes,
        Vpgatherdd | Vgatherdps => |b, i| gather(b, i, W, W),
        Vpgatherdq | Vgatherdpd => |b, i| gather(b, i, W, D),
        Vpgatherqd | Vgatherqps => |b, i| gather(b, i, D, W),
        Vpgatherqq | Vgatherqpd => |b, i| gather(b, i, D, D),
        _ => return None,
    })
}

/// Element `index` of a vector of any length, sign-extended.
fn get(cx: &Context<'_>, vector: Vector, lane: Lane, index: usize) -> i64 {
    cx.vector(half(vector, index / lane.count())).signed_lane(lane, index)
}

fn set(cx: &mut Context<'_>, vector: Vector, lane: Lane, index: usize, value: u64) {
    let vector = half(vector, index / lane.count());
    cx.set_vector(vector, cx.vector(vector).with_lane(lane, index, value));
}

fn copy(b: &mut Builder, i: &Instruction, lane: Lane) {
    let (address, mask, count) = (Address::of(b, i).value(b), register(i, 1), bytes(i, 1) / lane.bytes());
    if is_memory(i, 0) {
        return store(b, address, lane, count, register(i, 2), mask);
    }
    let loaded = [b.temporary_vector(), b.temporary_vector()];
    b.helper(move |cx| {
        for index in 0..count {
            let address = cx.get(address).wrapping_add((index * lane.bytes()) as u64);
            let value = if get(cx, mask, lane, index) < 0 { cx.load(Mem::unsigned(lane.bytes()), address)? } else { 0 };
            set(cx, loaded[0], lane, index, value);
        }
        Ok(())
    });
    write(b, i, |_, index| loaded[index]);
}

fn store(b: &mut Builder, address: Val, lane: Lane, count: usize, src: Vector, mask: Vector) {
    b.helper(move |cx| {
        let picked = (0..count).filter(|&index| get(cx, mask, lane, index) < 0);
        let place =
            |index: usize| (cx.get(address).wrapping_add((index * lane.bytes()) as u64), get(cx, src, lane, index));
        let stores: Vec<_> = picked.map(place).collect();
        for &(address, _) in &stores {
            cx.bus().probe(address, lane.bytes() as u64, Access::Write)?;
        }
        for (address, value) in stores {
            cx.store(Mem::unsigned(lane.bytes()), address, value as u64)?;
        }
        Ok(())
    });
}

fn store_bytes(b: &mut Builder, i: &Instruction) {
    let offset = b.extract(RDI, 0, if i.op0_kind() == iced_x86::OpKind::MemorySegEDI { 32 } else { 64 });
    let address = b.add(offset, segment_base(i));
    // Unlike the others, this one faults for any of its bytes.
    b.probe(Access::Write, address, 0, B.count());
    store(b, address, B, B.count(), register(i, 1), register(i, 2));
}

/// The mask is first reduced to its signs, and loses each element as it is loaded, so that the instruction can go on
/// after a fault.
fn gather(b: &mut Builder, i: &Instruction, index_lane: Lane, lane: Lane) {
    let (dst, mask, indices) = (register(i, 0), register(i, 2), crate::registers::xmm(i.memory_index().number()));
    let count = (bytes(i, 0) / lane.bytes()).min(i.memory_index().size() / index_lane.bytes());
    let (base, segment) = (Address::effective(b, i, Val::Imm(0)).value(b), segment_base(i));
    let (scale, wrap) =
        (i64::from(i.memory_index_scale()), if has_short_address(i) { u32::MAX.into() } else { u64::MAX });
    b.helper(move |cx| {
        for index in 0..2 * lane.count() {
            let is_picked = index < count && get(cx, mask, lane, index) < 0;
            set(cx, mask, lane, index, if is_picked { u64::MAX } else { 0 });
        }
        for index in 0..count {
            if get(cx, mask, lane, index) < 0 {
                let offset = cx.get(base).wrapping_add_signed(get(cx, indices, index_lane, index).wrapping_mul(scale));
                let value = cx.load(Mem::unsigned(lane.bytes()), (offset & wrap).wrapping_add(cx.get(segment)))?;
                set(cx, dst, lane, index, value);
            }
            set(cx, mask, lane, index, 0);
        }
        (count..2 * lane.count()).for_each(|index| set(cx, dst, lane, index, 0));
        Ok(())
    });
}
