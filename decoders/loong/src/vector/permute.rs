//! Moves of vector elements: within and between registers, from constants, and to and from general registers.

use isasim_core::lanes::Bound;
use isasim_core::lanes::Lane::{B, D, H, W};
use isasim_core::lanes::LaneOp::{Broadcast, Extend, FunnelLeft, FunnelRight, Interleave, Lookup, Lookup2, Pick};
use isasim_core::lanes::Part::{Even, High, Low, Odd};
use isasim_core::lanes::Sign::{self, Signed, Unsigned};
use isasim_core::{Extension, Illegal, Reg, Val, row, sign_extend};

use super::*;
use crate::features;
use crate::shapes::{rd, rj, rk};

const VD_RJ_UI: &str = "{v vd}, {r rj}, {ui}";
const RD_VJ_UI: &str = "{r rd}, {v vj}, {ui}";

both_widths! {
    "vpackev.{t}", "010001011 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise_swapped(b, i, Interleave(Even));
    "vpackod.{t}", "010001100 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise_swapped(b, i, Interleave(Odd));
    "vilvl.{t}",   "010001101 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise_swapped(b, i, Interleave(Low));
    "vilvh.{t}",   "010001110 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise_swapped(b, i, Interleave(High));
    "vpickev.{t}", "010001111 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise_swapped(b, i, Pick(Even));
    "vpickod.{t}", "010010000 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| lanewise_swapped(b, i, Pick(Odd));
    "vshuf.{t}",   "010111101 size:2 vk:5 vj:5 vd:5", VD_VJ_VK, |b, i| shuffle(b, i, "vd"), if above_bytes;

    "vshuf4i.b",  "11100100 ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| shuffle_fours(b, i, B);
    "vshuf4i.h",  "11100101 ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| shuffle_fours(b, i, H);
    "vshuf4i.w",  "11100110 ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| shuffle_fours(b, i, W);
    "vshuf4i.d",  "11100111 ui:8 vj:5 vd:5",    VD_VJ_UI, shuffle_doublewords;
    "vpermi.w",   "11111001 ui:8 vj:5 vd:5",    VD_VJ_UI, permute_words;
    "vextrins.b", "11100011 ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| extract_and_insert(b, i, B);
    "vextrins.h", "11100010 ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| extract_and_insert(b, i, H);
    "vextrins.w", "11100001 ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| extract_and_insert(b, i, W);
    "vextrins.d", "11100000 ui:8 vj:5 vd:5",    VD_VJ_UI, |b, i| extract_and_insert(b, i, D);
    "vbsll.v",    "10100011100 ui:5 vj:5 vd:5", VD_VJ_UI, |b, i| shift_bytes(b, i, FunnelLeft);
    "vbsrl.v",    "10100011101 ui:5 vj:5 vd:5", VD_VJ_UI, |b, i| shift_bytes(b, i, FunnelRight);

    "vreplve.{t}",    "010010001 size:2 rk:5 vj:5 vd:5", "{v vd}, {v vj}, {r rk}", replicate_by_register;
    "vreplgr2vr.{t}", "10100111110000 size:2 rj:5 vd:5", "{v vd}, {r rj}",         |b, i| replicate(b, i, lane(i), rj(i).into());
    "vldi",           "11111000 si:13 vd:5",             "{v vd}, {s si}",         load_immediate;
}

#[rustfmt::skip]
pub const LSX_ONLY: Extension = Extension { name: "LSX", needs: features::LSX, rows: &[
    row("vshuf.b", "000011010101 va:5 vk:5 vj:5 vd:5", VD_VJ_VK_VA, |b, i| shuffle(b, i, "va")),

    row("vreplvei.b",    "011100101111011110 ui:4 vj:5 vd:5",    VD_VJ_UI, |b, i| replicate_in_halves(b, i, B)),
    row("vreplvei.h",    "0111001011110111110 ui:3 vj:5 vd:5",   VD_VJ_UI, |b, i| replicate_in_halves(b, i, H)),
    row("vreplvei.w",    "01110010111101111110 ui:2 vj:5 vd:5",  VD_VJ_UI, |b, i| replicate_in_halves(b, i, W)),
    row("vreplvei.d",    "011100101111011111110 ui:1 vj:5 vd:5", VD_VJ_UI, |b, i| replicate_in_halves(b, i, D)),
    row("vinsgr2vr.b",   "011100101110101110 ui:4 rj:5 vd:5",    VD_RJ_UI, |b, i| insert(b, i, B, rj(i))),
    row("vinsgr2vr.h",   "0111001011101011110 ui:3 rj:5 vd:5",   VD_RJ_UI, |b, i| insert(b, i, H, rj(i))),
    row("vinsgr2vr.w",   "01110010111010111110 ui:2 rj:5 vd:5",  VD_RJ_UI, |b, i| insert(b, i, W, rj(i))),
    row("vinsgr2vr.d",   "011100101110101111110 ui:1 rj:5 vd:5", VD_RJ_UI, |b, i| insert(b, i, D, rj(i))),
    row("vpickve2gr.b",  "011100101110111110 ui:4 vj:5 rd:5",    RD_VJ_UI, |b, i| to_integer(b, i, B, Signed)),
    row("vpickve2gr.h",  "0111001011101111110 ui:3 vj:5 rd:5",   RD_VJ_UI, |b, i| to_integer(b, i, H, Signed)),
    row("vpickve2gr.w",  "01110010111011111110 ui:2 vj:5 rd:5",  RD_VJ_UI, |b, i| to_integer(b, i, W, Signed)),
    row("vpickve2gr.d",  "011100101110111111110 ui:1 vj:5 rd:5", RD_VJ_UI, |b, i| to_integer(b, i, D, Signed)),
    row("vpickve2gr.bu", "011100101111001110 ui:4 vj:5 rd:5",    RD_VJ_UI, |b, i| to_integer(b, i, B, Unsigned)),
    row("vpickve2gr.hu", "0111001011110011110 ui:3 vj:5 rd:5",   RD_VJ_UI, |b, i| to_integer(b, i, H, Unsigned)),
    row("vpickve2gr.wu", "01110010111100111110 ui:2 vj:5 rd:5",  RD_VJ_UI, |b, i| to_integer(b, i, W, Unsigned)),
    row("vpickve2gr.du", "011100101111001111110 ui:1 vj:5 rd:5", RD_VJ_UI, |b, i| to_integer(b, i, D, Unsigned)),
]};

#[rustfmt::skip]
pub const LASX_ONLY: Extension = Extension { name: "LASX", needs: features::LASX, rows: &[
    row("xvshuf.b",  "000011010110 va:5 vk:5 vj:5 vd:5", VD_VJ_VK_VA, |b, i| shuffle(b, i, "va")),
    row("xvperm.w",  "01110101011111010 vk:5 vj:5 vd:5", VD_VJ_VK,    permute_words_across),
    row("xvpermi.d", "01110111111010 ui:8 vj:5 vd:5",    VD_VJ_UI,    |b, i| gather(b, i, |n| slot(i, "vj", selector(i, n)))),
    row("xvpermi.q", "01110111111011 ui:8 vj:5 vd:5",    VD_VJ_UI,    permute_halves),
    row("xvhseli.d", "01110110100111111 ui:5 vj:5 vd:5", VD_VJ_UI,    |b, i| gather(b, i, |n| slot(i, "vj", n & 2 | i.index("ui") >> n & 1))),

    row("xvrepl128vei.b", "011101101111011110 ui:4 vj:5 vd:5",    VD_VJ_UI, |b, i| replicate_in_halves(b, i, B)),
    row("xvrepl128vei.h", "0111011011110111110 ui:3 vj:5 vd:5",   VD_VJ_UI, |b, i| replicate_in_halves(b, i, H)),
    row("xvrepl128vei.w", "01110110111101111110 ui:2 vj:5 vd:5",  VD_VJ_UI, |b, i| replicate_in_halves(b, i, W)),
    row("xvrepl128vei.d", "011101101111011111110 ui:1 vj:5 vd:5", VD_VJ_UI, |b, i| replicate_in_halves(b, i, D)),
    row("xvreplve0.b",    "0111011100000111000000 vj:5 vd:5",     VD_VJ,    |b, i| replicate(b, i, B, slot(i, "vj", 0).into())),
    row("xvreplve0.h",    "0111011100000111100000 vj:5 vd:5",     VD_VJ,    |b, i| replicate(b, i, H, slot(i, "vj", 0).into())),
    row("xvreplve0.w",    "0111011100000111110000 vj:5 vd:5",     VD_VJ,    |b, i| replicate(b, i, W, slot(i, "vj", 0).into())),
    row("xvreplve0.d",    "0111011100000111111000 vj:5 vd:5",     VD_VJ,    |b, i| replicate(b, i, D, slot(i, "vj", 0).into())),
    row("xvreplve0.q",    "0111011100000111111100 vj:5 vd:5",     VD_VJ,    |b, i| each_half(b, i, |_, _| Half::low(i).vj())),
    row("xvinsve0.w",     "0111011011111111110 ui:3 vj:5 vd:5",   VD_VJ_UI, |b, i| insert(b, i, W, slot(i, "vj", 0))),
    row("xvinsve0.d",     "01110110111111111110 ui:2 vj:5 vd:5",  VD_VJ_UI, |b, i| insert(b, i, D, slot(i, "vj", 0))),
    row("xvpickve.w",     "0111011100000011110 ui:3 vj:5 vd:5",   VD_VJ_UI, |b, i| to_first_lane(b, i, W)),
    row("xvpickve.d",     "01110111000000111110 ui:2 vj:5 vd:5",  VD_VJ_UI, |b, i| to_first_lane(b, i, D)),
    row("xvinsgr2vr.w",   "0111011011101011110 ui:3 rj:5 vd:5",   VD_RJ_UI, |b, i| insert(b, i, W, rj(i))),
    row("xvinsgr2vr.d",   "01110110111010111110 ui:2 rj:5 vd:5",  VD_RJ_UI, |b, i| insert(b, i, D, rj(i))),
    row("xvpickve2gr.w",  "0111011011101111110 ui:3 vj:5 rd:5",   RD_VJ_UI, |b, i| to_integer(b, i, W, Signed)),
    row("xvpickve2gr.d",  "01110110111011111110 ui:2 vj:5 rd:5",  RD_VJ_UI, |b, i| to_integer(b, i, D, Signed)),
    row("xvpickve2gr.wu", "0111011011110011110 ui:3 vj:5 rd:5",   RD_VJ_UI, |b, i| to_integer(b, i, W, Unsigned)),
    row("xvpickve2gr.du", "01110110111100111110 ui:2 vj:5 rd:5",  RD_VJ_UI, |b, i| to_integer(b, i, D, Unsigned)),

    row("vext2xv.h.b",   "0111011010011111000100 vj:5 vd:5", VD_VJ, |b, i| extend_across(b, i, Signed, B, H)),
    row("vext2xv.w.b",   "0111011010011111000101 vj:5 vd:5", VD_VJ, |b, i| extend_across(b, i, Signed, B, W)),
    row("vext2xv.d.b",   "0111011010011111000110 vj:5 vd:5", VD_VJ, |b, i| extend_across(b, i, Signed, B, D)),
    row("vext2xv.w.h",   "0111011010011111000111 vj:5 vd:5", VD_VJ, |b, i| extend_across(b, i, Signed, H, W)),
    row("vext2xv.d.h",   "0111011010011111001000 vj:5 vd:5", VD_VJ, |b, i| extend_across(b, i, Signed, H, D)),
    row("vext2xv.d.w",   "0111011010011111001001 vj:5 vd:5", VD_VJ, |b, i| extend_across(b, i, Signed, W, D)),
    row("vext2xv.hu.bu", "0111011010011111001010 vj:5 vd:5", VD_VJ, |b, i| extend_across(b, i, Unsigned, B, H)),
    row("vext2xv.wu.bu", "0111011010011111001011 vj:5 vd:5", VD_VJ, |b, i| extend_across(b, i, Unsigned, B, W)),
    row("vext2xv.du.bu", "0111011010011111001100 vj:5 vd:5", VD_VJ, |b, i| extend_across(b, i, Unsigned, B, D)),
    row("vext2xv.wu.hu", "0111011010011111001101 vj:5 vd:5", VD_VJ, |b, i| extend_across(b, i, Unsigned, H, W)),
    row("vext2xv.du.hu", "0111011010011111001110 vj:5 vd:5", VD_VJ, |b, i| extend_across(b, i, Unsigned, H, D)),
    row("vext2xv.du.wu", "0111011010011111001111 vj:5 vd:5", VD_VJ, |b, i| extend_across(b, i, Unsigned, W, D)),
]};

/// Doubleword `n` of a register.
fn slot(i: Fields, name: &str, n: usize) -> Reg {
    f(i.index(name)).plus(n)
}

/// Bits `2n + 1` and `2n` of the immediate.
fn selector(i: Fields, n: usize) -> usize {
    i.index("ui") >> (2 * n) & 3
}

/// The half of a register that holds lane `n` of the whole, and that lane's number within it.
fn locate(i: Fields, name: &str, lane: Lane, n: usize) -> (Vector, usize) {
    (Half { i, index: n / lane.count() }.register(name), n % lane.count())
}

/// Lane `n` of a whole register, zero-extended.
pub(super) fn element(b: &mut Builder, i: Fields, name: &str, lane: Lane, n: usize) -> Val {
    let (half, n) = locate(i, name, lane, n);
    b.lane(half, lane, n)
}

fn insert(b: &mut Builder, i: Fields, lane: Lane, source: Reg) {
    let (half, n) = locate(i, "vd", lane, i.index("ui"));
    b.set_lane(half, lane, n, source);
    wrote_vd(b, i);
}

fn to_integer(b: &mut Builder, i: Fields, lane: Lane, sign: Sign) {
    let value = element(b, i, "vj", lane, i.index("ui"));
    let value = if sign == Signed { b.extract_signed(value, 0, lane.bits()) } else { value };
    b.set(rd(i), value);
}

fn to_first_lane(b: &mut Builder, i: Fields, lane: Lane) {
    let value = element(b, i, "vj", lane, i.index("ui"));
    (0..4).for_each(|n| b.set(slot(i, "vd", n), if n == 0 { value } else { Val::Imm(0) }));
}

/// Doubleword `n` of `vd` takes `source(n)`.
fn gather(b: &mut Builder, i: Fields, source: impl Fn(usize) -> Reg) {
    let values: Vec<_> = (0..2 * Half::all(i).count()).map(|n| b.copy(source(n))).collect();
    values.into_iter().enumerate().for_each(|(n, value)| b.set(slot(i, "vd", n), value));
    wrote_vd(b, i);
}

pub(super) fn replicate(b: &mut Builder, i: Fields, lane: Lane, value: Val) {
    each_half(b, i, |b, _| b.splat(lane, value));
}

fn replicate_in_halves(b: &mut Builder, i: Fields, lane: Lane) {
    each_half(b, i, |b, half| {
        let value = b.lane(half.vj(), lane, i.index("ui"));
        b.splat(lane, value)
    });
}

fn replicate_by_register(b: &mut Builder, i: Fields) {
    let number = b.splat(D, rk(i));
    each_half(b, i, |b, half| b.lanes(Broadcast, lane(i), &[half.vj(), number]));
}

/// Looks up the lanes of the register `indices` in `vj:vk`.
fn shuffle(b: &mut Builder, i: Fields, indices: &str) {
    each_half(b, i, |b, half| {
        b.lanes(Lookup2(Bound::Modulo), lane(i), &[half.vk(), half.vj(), half.register(indices)])
    });
}

fn shuffle_fours(b: &mut Builder, i: Fields, lane: Lane) {
    let indices = constant(b, V128::from_fn(lane, |n| (n & !3 | selector(i, n % 4)) as u64));
    each_half(b, i, |b, half| b.lanes(Lookup(Bound::Modulo), lane, &[half.vj(), half.vj(), indices]));
}

/// Picks from `vj:vd` in each half.
fn shuffle_doublewords(b: &mut Builder, i: Fields) {
    gather(b, i, |n| {
        let choice = selector(i, n % 2);
        slot(i, ["vd", "vj"][choice / 2], n & 2 | choice & 1)
    });
}

/// Two words of `vj`, below two of `vd`.
fn permute_words(b: &mut Builder, i: Fields) {
    let indices = constant(b, V128::from_fn(W, |n| (n / 2 * 4 + selector(i, n)) as u64));
    each_half(b, i, |b, half| b.lanes(Lookup2(Bound::Modulo), W, &[half.vj(), half.vd(), indices]));
}

fn permute_words_across(b: &mut Builder, i: Fields) {
    let table = Half::low(i).vj();
    each_half(b, i, |b, half| b.lanes(Lookup2(Bound::Modulo), W, &[table, table.next(), half.vk()]));
}

/// Each nibble of the immediate picks a half of `vd:vj`.
fn permute_halves(b: &mut Builder, i: Fields) {
    gather(b, i, |n| {
        let choice = selector(i, n & 2);
        slot(i, ["vj", "vd"][choice / 2], choice % 2 * 2 + n % 2)
    });
}

/// The low nibble of the immediate names a lane of `vj`, and the high one its place in `vd`.
fn extract_and_insert(b: &mut Builder, i: Fields, lane: Lane) {
    update_halves(b, i, |b, half| {
        let value = b.lane(half.vj(), lane, i.index("ui") % lane.count());
        b.set_lane(half.vd(), lane, (i.index("ui") >> 4) % lane.count(), value);
    });
}

fn shift_bytes(b: &mut Builder, i: Fields, funnel: LaneOp) {
    let (zero, count) = (constant(b, V128::ZERO), b.splat(D, i.u("ui") % 16));
    each_half(b, i, |b, half| {
        let args = if funnel == FunnelLeft { [half.vj(), zero, count] } else { [zero, half.vj(), count] };
        b.lanes(funnel, B, &args)
    });
}

/// Fills both halves of `vd` from the lowest lanes of `vj`.
fn extend_across(b: &mut Builder, i: Fields, sign: Sign, from: Lane, to: Lane) {
    let last = to as usize - 1;
    let steps = Lane::ALL[from as usize..last].iter();
    let source = steps.fold(Half::low(i).vj(), |x, &lane| b.lanes(Extend(sign, Low), lane, &[x]));
    each_half(b, i, |b, half| b.lanes(Extend(sign, [Low, High][half.index]), Lane::ALL[last], &[source]));
}

/// With its top bit clear the immediate is a size and a signed number; with it set, a mode and a byte.
fn load_immediate(b: &mut Builder, i: Fields) {
    let immediate = i.u64("si");
    let byte = immediate & 0xff;
    // A sign, three bits of exponent around the bias, and four of fraction.
    let float = |bits: u32, exponent_bits: u32| {
        let upper_exponent = (1 << (exponent_bits - 3)) - (byte >> 6 & 1);
        byte >> 7 << (bits - 1) | (upper_exponent << 6 | byte & 0x3f) << (bits - exponent_bits - 5)
    };
    let (lane, value) = match immediate >> 8 {
        ..0x10 => (Lane::ALL[immediate as usize >> 10], sign_extend(immediate, 10) as u64),
        mode @ 0x10..=0x13 => (W, byte << (mode % 4 * 8)),
        mode @ (0x14 | 0x15) => (H, byte << (mode % 2 * 8)),
        0x16 => (W, byte << 8 | 0xff),
        0x17 => (W, byte << 16 | 0xffff),
        0x18 => (B, byte),
        0x19 => (D, (0..8).map(|n| ((byte >> n & 1) * 0xff) << (8 * n)).sum()),
        0x1a => (W, float(32, 8)),
        0x1b => (D, float(32, 8)),
        0x1c => (D, float(64, 11)),
        _ => return b.trap(Illegal::Invalid("its immediate has a reserved mode")),
    };
    replicate(b, i, lane, value.into());
}
