//! Merges, packs, permutations, and shifts of a whole vector.

use isasim_core::lanes::Lane::{self, B, Q};
use isasim_core::lanes::Sign::{Signed, Unsigned};
use isasim_core::lanes::{Bound, Count, Kernel, LaneOp, Narrowing, Part, Shift, Sign, V128};
use isasim_core::{Builder, Extension, Fields, Val, Vector, row};

use super::{B_TO_F, B_TO_G, H_TO_G, size, summarise, v1, v2, v3, v4};
use crate::exceptions::{RESERVED_FIELD, require};
use crate::features::{VX, VXE, VXE2};

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "vector", needs: VX, rows: &[
    row("vmrh",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 01100001",        "{v1}, {v2}, {v3}, {m4}",       |b, i| merge(b, i, Part::High)),
    row("vmrl",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 01100000",        "{v1}, {v2}, {v3}, {m4}",       |b, i| merge(b, i, Part::Low)),
    row("vpk",    "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 10010100",        "{v1}, {v2}, {v3}, {m4}",       pack),
    row("vpks",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m5:4 ---- m4:4 v1[4] v2[4] v3[4] - 10010111",       "{v1}, {v2}, {v3}, {m4}, {m5}", |b, i| pack_saturate(b, i, Signed)),
    row("vpkls",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m5:4 ---- m4:4 v1[4] v2[4] v3[4] - 10010101",       "{v1}, {v2}, {v3}, {m4}, {m5}", |b, i| pack_saturate(b, i, Unsigned)),
    row("vuph",   "11100111 v1[3:0] v2[3:0] -------- -------- m3:4 v1[4] v2[4] -- 11010111",                 "{v1}, {v2}, {m3}",             |b, i| unpack(b, i, Signed, Part::High)),
    row("vupl",   "11100111 v1[3:0] v2[3:0] -------- -------- m3:4 v1[4] v2[4] -- 11010110",                 "{v1}, {v2}, {m3}",             |b, i| unpack(b, i, Signed, Part::Low)),
    row("vuplh",  "11100111 v1[3:0] v2[3:0] -------- -------- m3:4 v1[4] v2[4] -- 11010101",                 "{v1}, {v2}, {m3}",             |b, i| unpack(b, i, Unsigned, Part::High)),
    row("vupll",  "11100111 v1[3:0] v2[3:0] -------- -------- m3:4 v1[4] v2[4] -- 11010100",                 "{v1}, {v2}, {m3}",             |b, i| unpack(b, i, Unsigned, Part::Low)),
    row("vseg",   "11100111 v1[3:0] v2[3:0] -------- -------- m3:4 v1[4] v2[4] -- 01011111",                 "{v1}, {v2}, {m3}",             sign_extend_to_doubleword),
    row("vperm",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10001100", "{v1}, {v2}, {v3}, {v4}",       permute),
    row("vpdi",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 10000100",        "{v1}, {v2}, {v3}, {m4}",       permute_doublewords),
    row("vbperm", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 10000101",        "{v1}, {v2}, {v3}",             permute_bits).needs(VXE),
    row("vsel",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10001101", "{v1}, {v2}, {v3}, {v4}",       |b, i| assign(b, i, LaneOp::Select, B, &[v3(i), v2(i), v4(i)])),

    row("vsl",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01110100", "{v1}, {v2}, {v3}",         |b, i| shift_by_bits(b, i, |x, counts, _| shift_bytes(x, counts, Shift::Left))),
    row("vsrl",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01111100", "{v1}, {v2}, {v3}",         |b, i| shift_by_bits(b, i, |x, counts, _| shift_bytes(x, counts, Shift::Right))),
    row("vsra",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01111110", "{v1}, {v2}, {v3}",         |b, i| shift_by_bits(b, i, |x, counts, _| shift_bytes(x, counts, Shift::Arithmetic))),
    row("vslb",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01110101", "{v1}, {v2}, {v3}",         |b, i| shift_by_bytes(b, i, Shift::Left)),
    row("vsrlb", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01111101", "{v1}, {v2}, {v3}",         |b, i| shift_by_bytes(b, i, Shift::Right)),
    row("vsrab", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01111111", "{v1}, {v2}, {v3}",         |b, i| shift_by_bytes(b, i, Shift::Arithmetic)),
    row("vsldb", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- i4:8 ---- v1[4] v2[4] v3[4] - 01110111",     "{v1}, {v2}, {v3}, {u i4}", shift_double_by_bytes),
    row("vsld",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- i4:8 ---- v1[4] v2[4] v3[4] - 10000110",     "{v1}, {v2}, {v3}, {u i4}", |b, i| shift_double_by_bits(b, i, i.u("i4") % 8)).needs(VXE2),
    row("vsrd",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- i4:8 ---- v1[4] v2[4] v3[4] - 10000111",     "{v1}, {v2}, {v3}, {u i4}", |b, i| shift_double_by_bits(b, i, 128 - i.u("i4") % 8)).needs(VXE2),
]};

/// `V1 = op(args)`
pub fn assign(b: &mut Builder, i: Fields, op: LaneOp, lane: Lane, args: &[Vector]) {
    let result = b.lanes(op, lane, args);
    b.set_vector(v1(i), result);
}

/// `V1 = kernel(args)`
pub fn assign_kernel(b: &mut Builder, i: Fields, kernel: Kernel, args: &[Vector]) {
    let result = b.kernel(kernel, args);
    b.set_vector(v1(i), result);
}

fn assign_halves(b: &mut Builder, i: Fields, high: Val, low: Val) {
    b.set(v1(i).high(), high);
    b.set(v1(i).low(), low);
}

fn merge(b: &mut Builder, i: Fields, part: Part) {
    let lane = size(b, i.u("m4"), B_TO_G);
    assign(b, i, LaneOp::Interleave(part), lane, &[v3(i), v2(i)]);
}

/// The size of a pack's results, which is half of that which M4 names.
fn packed_size(b: &mut Builder, i: Fields) -> Lane {
    size(b, i.u("m4"), H_TO_G).narrower().unwrap_or(B)
}

fn pack(b: &mut Builder, i: Fields) {
    let lane = packed_size(b, i);
    assign(b, i, LaneOp::Pack(Narrowing::Truncate), lane, &[v3(i), v2(i)]);
}

fn pack_saturate(b: &mut Builder, i: Fields, sign: Sign) {
    let lane = packed_size(b, i);
    let narrowing = if sign == Signed { Narrowing::Signed } else { Narrowing::Unsigned };
    let result = b.lanes(LaneOp::Pack(narrowing), lane, &[v3(i), v2(i)]);
    if i.u("m5") & 1 != 0 {
        let [low, high] = [(Part::Low, v3(i)), (Part::High, v2(i))].map(|(part, source)| {
            let restored = b.lanes(LaneOp::Extend(sign, part), lane, &[result]);
            b.lanes(LaneOp::Ne, lane.wider().unwrap_or(Q), &[restored, source])
        });
        let saturated = b.lanes(LaneOp::Pack(Narrowing::Truncate), lane, &[low, high]);
        summarise(b, saturated, [3, 0]);
    }
    b.set_vector(v1(i), result);
}

fn unpack(b: &mut Builder, i: Fields, sign: Sign, part: Part) {
    let lane = size(b, i.u("m3"), B_TO_F);
    assign(b, i, LaneOp::Extend(sign, part), lane, &[v2(i)]);
}

fn sign_extend_to_doubleword(b: &mut Builder, i: Fields) {
    let lane = size(b, i.u("m3"), B_TO_F);
    let [high, low] = [v2(i).high(), v2(i).low()].map(|half| b.extract_signed(half, 0, lane.bits()));
    assign_halves(b, i, high, low);
}

fn permute(b: &mut Builder, i: Fields) {
    let from_right = b.lanes(LaneOp::Not, B, &[v4(i)]);
    assign(b, i, LaneOp::Lookup2(Bound::Modulo), B, &[v3(i), v2(i), from_right]);
}

fn permute_doublewords(b: &mut Builder, i: Fields) {
    let [high, low] = [(v2(i), 4), (v3(i), 1)]
        .map(|(from, right)| b.copy(if i.u("m4") & right != 0 { from.low() } else { from.high() }));
    assign_halves(b, i, high, low);
}

/// Each byte of V3 picks a bit of V2, and the sixteen bits end the left doubleword.
fn permute_bits(b: &mut Builder, i: Fields) {
    fn gather(source: V128, indexes: V128, _: V128) -> V128 {
        let pick = |index: u8| (source.to_u128().unbounded_shl(index.into()) >> 127) as u64;
        V128([0, indexes.to_bytes().into_iter().rev().fold(0, |bits, index| bits << 1 | pick(index))])
    }
    assign_kernel(b, i, gather, &[v2(i), v3(i)]);
}

/// Each byte is what a shift of the whole vector by that byte's own count would leave there.
fn shift_bytes(x: V128, counts: V128, shift: Shift) -> V128 {
    let shifted = |count: u64| {
        V128::from_u128(match shift {
            Shift::Left => x.to_u128() << (count % 8),
            Shift::Right => x.to_u128() >> (count % 8),
            Shift::Arithmetic => (x.to_u128() as i128 >> (count % 8)) as u128,
        })
    };
    if is_uniform(counts) {
        shifted(counts.0[0])
    } else {
        V128::from_fn(B, |at| shifted(counts.lane(B, at)).lane(B, at))
    }
}

fn is_uniform(counts: V128) -> bool {
    (counts.to_u128() ^ counts.to_u128().rotate_left(8)) & V128::splat(B, 7).to_u128() == 0
}

fn shift_by_bits(b: &mut Builder, i: Fields, kernel: Kernel) {
    let counts = v3(i);
    if !b.cpu().supports(VXE2) {
        b.note(move |cx| {
            if !is_uniform(cx.vector(counts)) {
                cx.unpredictable("before z15, every byte must hold the same shift count");
            }
        });
    }
    assign_kernel(b, i, kernel, &[v2(i), counts]);
}

/// Byte 7 of V3 has the count, in bits.
fn shift_by_bytes(b: &mut Builder, i: Fields, shift: Shift) {
    let bits = b.and(v3(i).high(), 0x78);
    let count = b.vector(bits, 0);
    assign(b, i, LaneOp::Shift(shift, Count::Scalar), Q, &[v2(i), count]);
}

/// The 128 bits of V2 and V3 together that start `start` bits from the left.
fn shift_double(b: &mut Builder, i: Fields, start: u32) {
    let words = [v2(i).high(), v2(i).low(), v3(i).high(), v3(i).low()];
    let (first, within) = (start as usize / 64, start % 64);
    let [high, low] = [first, first + 1].map(|word| {
        if within == 0 {
            return b.copy(words[word]);
        }
        let right = b.shr(words[word + 1], 64 - within);
        b.insert(right, words[word], within, 64 - within)
    });
    assign_halves(b, i, high, low);
}

fn shift_double_by_bytes(b: &mut Builder, i: Fields) {
    if i.u("i4") >= 16 {
        b.note(|cx| cx.unpredictable("the left four bits of the byte count should be zeros"));
    }
    shift_double(b, i, 8 * (i.u("i4") % 16));
}

fn shift_double_by_bits(b: &mut Builder, i: Fields, start: u32) {
    require(b, i.u("i4") < 8, RESERVED_FIELD);
    shift_double(b, i, start);
}
