//! Vector logic, shifts, and the instructions that gather or test one bit of each lane.

use isasim_core::lanes::LaneOp::*;
use isasim_core::lanes::Shift::{self as Direction, Arithmetic, Left, Right};
use isasim_core::lanes::Sign::{self, Signed, Unsigned};
use isasim_core::lanes::{Count, Narrowing, Part};
use isasim_core::{Cond, Extension, Val, row};

use super::*;
use crate::features;
use crate::registers::fcc;

const CD_VJ: &str = "{fcc cd}, {v vj}";

const SLL: LaneOp = Shift(Left, Count::Modulo);
const SRL: LaneOp = Shift(Right, Count::Modulo);
const SRA: LaneOp = Shift(Arithmetic, Count::Modulo);
const SRLR: LaneOp = ShiftRightRound(Unsigned);
const SRAR: LaneOp = ShiftRightRound(Signed);

both_widths! {
    "vand.v",     "01001001100 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, And);
    "vor.v",      "01001001101 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Or);
    "vxor.v",     "01001001110 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Xor);
    "vnor.v",     "01001001111 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, Nor);
    "vandn.v",    "01001010000 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise_swapped(b, i, AndNot);
    "vorn.v",     "01001010001 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, OrNot);
    "vandi.b",    "11110100 ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| lanewise(b, i, And);
    "vori.b",     "11110101 ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| lanewise(b, i, Or);
    "vxori.b",    "11110110 ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| lanewise(b, i, Xor);
    "vnori.b",    "11110111 ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| lanewise(b, i, Nor);
    "vbitseli.b", "11110001 ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| lanewise(b, i, Select);

    "vbitclr.{t}",  "010000110 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, BitClear);
    "vbitset.{t}",  "010000111 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, BitSet);
    "vbitrev.{t}",  "010001000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, BitFlip);
    "vbitclri.{t}", "110001000 size_ui:7 vj:5 vd:5",   VD_VJ_UI, |b, i| lanewise(b, i, BitClear), if is_sized;
    "vbitseti.{t}", "110001010 size_ui:7 vj:5 vd:5",   VD_VJ_UI, |b, i| lanewise(b, i, BitSet), if is_sized;
    "vbitrevi.{t}", "110001100 size_ui:7 vj:5 vd:5",   VD_VJ_UI, |b, i| lanewise(b, i, BitFlip), if is_sized;
    "vclo.{t}",     "10100111000000 size:2 vj:5 vd:5", VD_VJ,    |b, i| lanewise(b, i, LeadingOnes);
    "vclz.{t}",     "10100111000001 size:2 vj:5 vd:5", VD_VJ,    |b, i| lanewise(b, i, LeadingZeros);
    "vpcnt.{t}",    "10100111000010 size:2 vj:5 vd:5", VD_VJ,    |b, i| lanewise(b, i, Popcount);

    "vsll.{t}",   "001110100 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, SLL);
    "vsrl.{t}",   "001110101 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, SRL);
    "vsra.{t}",   "001110110 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, SRA);
    "vrotr.{t}",  "001110111 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, RotateRight);
    "vsrlr.{t}",  "001111000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, SRLR);
    "vsrar.{t}",  "001111001 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise(b, i, SRAR);
    "vslli.{t}",  "110010110 size_ui:7 vj:5 vd:5",   VD_VJ_UI, |b, i| shift(b, i, Left), if is_sized;
    "vsrli.{t}",  "110011000 size_ui:7 vj:5 vd:5",   VD_VJ_UI, |b, i| shift(b, i, Right), if is_sized;
    "vsrai.{t}",  "110011010 size_ui:7 vj:5 vd:5",   VD_VJ_UI, |b, i| shift(b, i, Arithmetic), if is_sized;
    "vrotri.{t}", "101010000 size_ui:7 vj:5 vd:5",   VD_VJ_UI, |b, i| lanewise(b, i, RotateRight), if is_sized;
    "vsrlri.{t}", "101010010 size_ui:7 vj:5 vd:5",   VD_VJ_UI, |b, i| lanewise(b, i, SRLR), if is_sized;
    "vsrari.{t}", "101010100 size_ui:7 vj:5 vd:5",   VD_VJ_UI, |b, i| lanewise(b, i, SRAR), if is_sized;

    "vsllwil.{wide}.{t}",   "1100001000 size_ui:6 vj:5 vd:5", VD_VJ_UI, |b, i| widen(b, i, Signed), if is_sized;
    "vsllwil.{wide}u.{t}u", "1100001100 size_ui:6 vj:5 vd:5", VD_VJ_UI, |b, i| widen(b, i, Unsigned), if is_sized;

    "vsrln.{narrow}.{t}",     "001111010 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, SRL, None), if above_bytes;
    "vsran.{narrow}.{t}",     "001111011 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, SRA, None), if above_bytes;
    "vsrlrn.{narrow}.{t}",    "001111100 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, SRLR, None), if above_bytes;
    "vsrarn.{narrow}.{t}",    "001111101 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, SRAR, None), if above_bytes;
    "vssrln.{narrow}.{t}",    "001111110 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, SRL, Some(Signed)), if above_bytes;
    "vssran.{narrow}.{t}",    "001111111 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, SRA, Some(Signed)), if above_bytes;
    "vssrlrn.{narrow}.{t}",   "010000000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, SRLR, Some(Signed)), if above_bytes;
    "vssrarn.{narrow}.{t}",   "010000001 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, SRAR, Some(Signed)), if above_bytes;
    "vssrln.{narrow}u.{t}",   "010000010 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, SRL, Some(Unsigned)), if above_bytes;
    "vssran.{narrow}u.{t}",   "010000011 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, SRA, Some(Unsigned)), if above_bytes;
    "vssrlrn.{narrow}u.{t}",  "010000100 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, SRLR, Some(Unsigned)), if above_bytes;
    "vssrarn.{narrow}u.{t}",  "010000101 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| narrow(b, i, SRAR, Some(Unsigned)), if above_bytes;
    "vsrlni.{narrow}.{t}",    "11010000 size_ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| narrow(b, i, SRL, None), if above_bytes;
    "vsrani.{narrow}.{t}",    "11010110 size_ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| narrow(b, i, SRA, None), if above_bytes;
    "vsrlrni.{narrow}.{t}",   "11010001 size_ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| narrow(b, i, SRLR, None), if above_bytes;
    "vsrarni.{narrow}.{t}",   "11010111 size_ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| narrow(b, i, SRAR, None), if above_bytes;
    "vssrlni.{narrow}.{t}",   "11010010 size_ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| narrow(b, i, SRL, Some(Signed)), if above_bytes;
    "vssrani.{narrow}.{t}",   "11011000 size_ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| narrow(b, i, SRA, Some(Signed)), if above_bytes;
    "vssrlrni.{narrow}.{t}",  "11010100 size_ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| narrow(b, i, SRLR, Some(Signed)), if above_bytes;
    "vssrarni.{narrow}.{t}",  "11011010 size_ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| narrow(b, i, SRAR, Some(Signed)), if above_bytes;
    "vssrlni.{narrow}u.{t}",  "11010011 size_ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| narrow(b, i, SRL, Some(Unsigned)), if above_bytes;
    "vssrani.{narrow}u.{t}",  "11011001 size_ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| narrow(b, i, SRA, Some(Unsigned)), if above_bytes;
    "vssrlrni.{narrow}u.{t}", "11010101 size_ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| narrow(b, i, SRLR, Some(Unsigned)), if above_bytes;
    "vssrarni.{narrow}u.{t}", "11011011 size_ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| narrow(b, i, SRAR, Some(Unsigned)), if above_bytes;

    "vmskltz.{t}", "10100111000100 size:2 vj:5 vd:5",  VD_VJ,    |b, i| gather_signs(b, i, |_, x| x);
    "vmskgez.b",   "1010011100010100 vj:5 vd:5",       VD_VJ,    |b, i| gather_signs(b, i, |b, x| b.lanes(Not, Lane::B, &[x]));
    "vmsknz.b",    "1010011100011000 vj:5 vd:5",       VD_VJ,    |b, i| gather_signs(b, i, |b, x| b.lanes(TestBits, Lane::B, &[x, x]));
    "vfrstp.{t}",  "0100101011 size:1 vk:5 vj:5 vd:5", VD_VJ_VK, first_negative_by_register;
    "vfrstpi.{t}", "1010011010 size:1 ui:5 vj:5 vd:5", VD_VJ_UI, first_negative_by_immediate;

    "vseteqz.v",      "1010011100100110 vj:5 00 cd:3",      CD_VJ, |b, i| set_flag(b, i, Cond::Eq, |_, x| x);
    "vsetnez.v",      "1010011100100111 vj:5 00 cd:3",      CD_VJ, |b, i| set_flag(b, i, Cond::Ne, |_, x| x);
    "vsetanyeqz.{t}", "10100111001010 size:2 vj:5 00 cd:3", CD_VJ, |b, i| set_flag_by_zero_lanes(b, i, Cond::Ne);
    "vsetallnez.{t}", "10100111001011 size:2 vj:5 00 cd:3", CD_VJ, |b, i| set_flag_by_zero_lanes(b, i, Cond::Eq);
}

#[rustfmt::skip]
pub const LSX_SELECT: Extension = Extension { name: "LSX", needs: features::LSX, rows: &[
    row("vbitsel.v", "000011010001 va:5 vk:5 vj:5 vd:5", VD_VJ_VK_VA, select),
]};

#[rustfmt::skip]
pub const LASX_SELECT: Extension = Extension { name: "LASX", needs: features::LASX, rows: &[
    row("xvbitsel.v", "000011010010 va:5 vk:5 vj:5 vd:5", VD_VJ_VK_VA, select),
]};

fn select(b: &mut Builder, i: Fields) {
    each_half(b, i, |b, half| b.lanes(Select, Lane::B, &[half.vj(), half.vk(), half.register("va")]));
}

fn shift(b: &mut Builder, i: Fields, direction: Direction) {
    let count = b.splat(Lane::D, unsigned_immediate(i));
    each_half(b, i, |b, half| b.lanes(Shift(direction, Count::Scalar), lane(i), &[half.vj(), count]));
}

fn widen(b: &mut Builder, i: Fields, sign: Sign) {
    let (count, wide) = (b.splat(Lane::D, unsigned_immediate(i)), Lane::ALL[lane(i) as usize + 1]);
    each_half(b, i, |b, half| {
        let extended = b.lanes(Extend(sign, Part::Low), lane(i), &[half.vj()]);
        b.lanes(Shift(Left, Count::Scalar), wide, &[extended, count])
    });
}

/// Shifts `vj` and packs it into the low lanes, saturating to `range` if there is one. The high lanes take the same
/// of `vd` when the count is an immediate, and are otherwise zero.
fn narrow(b: &mut Builder, i: Fields, shift: LaneOp, range: Option<Sign>) {
    let (wide, narrow) = (lane(i), Lane::ALL[lane(i) as usize - 1]);
    let (narrowing, cap) = match (range, matches!(shift, SRA | SRAR)) {
        (None, _) => (Narrowing::Truncate, None),
        (Some(Signed), true) => (Narrowing::Signed, None),
        (Some(Unsigned), true) => (Narrowing::SignedToUnsigned, None),
        (Some(Unsigned), false) => (Narrowing::Unsigned, None),
        (Some(Signed), false) => (Narrowing::Truncate, Some(constant(b, V128::splat(wide, narrow.mask() as u64 >> 1)))),
    };
    let shifted = |b: &mut Builder, x, count| {
        let x = b.lanes(shift, wide, &[x, count]);
        cap.map_or(x, |cap| b.lanes(Min(Unsigned), wide, &[x, cap]))
    };
    let immediate = immediate_vector(b, i, wide);
    each_half(b, i, |b, half| {
        let parts = match immediate {
            Some(count) => [shifted(b, half.vj(), count), shifted(b, half.vd(), count)],
            None => [shifted(b, half.vj(), half.vk()), constant(b, V128::ZERO)],
        };
        b.lanes(Pack(narrowing), narrow, &parts)
    });
}

/// Bit `n` is the sign of lane `n`.
fn signs(b: &mut Builder, lane: Lane, x: Vector) -> Val {
    let args = [x.low().into(), x.high().into(), lane.log2().into()];
    b.pure(|low, high, log2, _| V128([low, high]).sign_mask(Lane::ALL[log2 as usize]), &args)
}

fn gather_signs(b: &mut Builder, i: Fields, prepare: fn(&mut Builder, Vector) -> Vector) {
    update_halves(b, i, |b, half| {
        let prepared = prepare(b, half.vj());
        let mask = signs(b, lane(i), prepared);
        b.set(half.vd().low(), mask);
        b.set(half.vd().high(), 0);
    });
}

/// The number of the first negative lane, or the number of lanes.
fn first_negative(b: &mut Builder, lane: Lane, x: Vector) -> Val {
    let mask = signs(b, lane, x);
    let bounded = b.or(mask, 1 << lane.count());
    b.unary(isasim_core::UnOp::TrailingZeros, isasim_core::Width::W64, bounded)
}

fn first_negative_by_immediate(b: &mut Builder, i: Fields) {
    let lane = lane(i);
    update_halves(b, i, |b, half| {
        let found = first_negative(b, lane, half.vj());
        b.set_lane(half.vd(), lane, i.index("ui") % lane.count(), found);
    });
}

/// The first lane of `vk` says which lane of `vd` takes the result.
fn first_negative_by_register(b: &mut Builder, i: Fields) {
    let lane = lane(i);
    let numbers = constant(b, V128::from_fn(lane, |n| n as u64));
    each_half(b, i, |b, half| {
        let (found, place) = (first_negative(b, lane, half.vj()), b.and(half.vk().low(), lane.count() - 1));
        let (found, place) = (b.splat(lane, found), b.splat(lane, place));
        let chosen = b.lanes(Eq, lane, &[numbers, place]);
        b.lanes(Select, lane, &[half.vd(), found, chosen])
    });
}

/// Sets a flag to how the whole of `prepare(vj)` compares with zero.
fn set_flag(b: &mut Builder, i: Fields, cond: Cond, prepare: impl Fn(&mut Builder, Vector) -> Vector) {
    let any = Half::all(i).fold(Val::Imm(0), |any, half| {
        let x = prepare(b, half.vj());
        let bits = b.or(x.low(), x.high());
        b.or(bits, any)
    });
    let holds = b.compare(cond.of(any, 0));
    b.set(fcc(i.index("cd")), holds);
}

fn set_flag_by_zero_lanes(b: &mut Builder, i: Fields, cond: Cond) {
    let zero = constant(b, V128::ZERO);
    set_flag(b, i, cond, |b, x| b.lanes(Eq, lane(i), &[x, zero]));
}
