//! Vector logic, shifts, bit counts and masks.

use isasim_core::lanes::Count::Modulo;
use isasim_core::lanes::Lane::{self, B, D, H, Q, W};
use isasim_core::lanes::LaneOp::{self, *};
use isasim_core::lanes::Shift::{Arithmetic, Left, Right};
use isasim_core::lanes::V128;
use isasim_core::{Builder, Extension, Fields, row};

use super::shapes::*;
use crate::aliases;
use crate::features::{V3_0, V3_1, VMX};
use crate::fixed::logical::{
    byte_parity, centrifuge, deposit, gather, leading_zeros_under, permute_bits, trailing_zeros_under,
};
use crate::operands::*;

#[rustfmt::skip]
pub const BITS: Extension = Extension { name: "VMX logic and shifts", needs: VMX, rows: &[
    row("vand",  "000100 VRT:5 VRA:5 VRB:5 10000000100", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, And, D)),
    row("vandc", "000100 VRT:5 VRA:5 VRB:5 10001000100", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, AndNot, D)),
    row("vorc",  "000100 VRT:5 VRA:5 VRB:5 10101000100", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, OrNot, D)),
    row("vnand", "000100 VRT:5 VRA:5 VRB:5 10110000100", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Nand, D)),
    row("veqv",  "000100 VRT:5 VRA:5 VRB:5 11010000100", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, Xnor, D)),
    row("vsel",  "000100 VRT:5 VRA:5 VRB:5 VRC:5 101010", "{VRT}, {VRA}, {VRB}, {VRC}", |b, i| lanes(b, i, Select, D)),
    row("vor",   "000100 VRT:5 VRA:5 VRB:5 10010000100", "{VRT}, {VRA}, {VRB}", or).alias(aliases::vor),
    row("vnor",  "000100 VRT:5 VRA:5 VRB:5 10100000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Nor, D)).alias(aliases::vnor),
    row("vxor",  "000100 VRT:5 VRA:5 VRB:5 10011000100", "{VRT}, {VRA}, {VRB}", xor),

    row("vslb",   "000100 VRT:5 VRA:5 VRB:5 00100000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Shift(Left, Modulo), B)),
    row("vslh",   "000100 VRT:5 VRA:5 VRB:5 00101000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Shift(Left, Modulo), H)),
    row("vslw",   "000100 VRT:5 VRA:5 VRB:5 00110000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Shift(Left, Modulo), W)),
    row("vsld",   "000100 VRT:5 VRA:5 VRB:5 10111000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Shift(Left, Modulo), D)),
    row("vsrb",   "000100 VRT:5 VRA:5 VRB:5 01000000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Shift(Right, Modulo), B)),
    row("vsrh",   "000100 VRT:5 VRA:5 VRB:5 01001000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Shift(Right, Modulo), H)),
    row("vsrw",   "000100 VRT:5 VRA:5 VRB:5 01010000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Shift(Right, Modulo), W)),
    row("vsrd",   "000100 VRT:5 VRA:5 VRB:5 11011000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Shift(Right, Modulo), D)),
    row("vsrab",  "000100 VRT:5 VRA:5 VRB:5 01100000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Shift(Arithmetic, Modulo), B)),
    row("vsrah",  "000100 VRT:5 VRA:5 VRB:5 01101000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Shift(Arithmetic, Modulo), H)),
    row("vsraw",  "000100 VRT:5 VRA:5 VRB:5 01110000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Shift(Arithmetic, Modulo), W)),
    row("vsrad",  "000100 VRT:5 VRA:5 VRB:5 01111000100", "{VRT}, {VRA}, {VRB}",
        |b, i| lanes(b, i, Shift(Arithmetic, Modulo), D)),
    row("vrlb",   "000100 VRT:5 VRA:5 VRB:5 00000000100", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, RotateLeft, B)),
    row("vrlh",   "000100 VRT:5 VRA:5 VRB:5 00001000100", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, RotateLeft, H)),
    row("vrlw",   "000100 VRT:5 VRA:5 VRB:5 00010000100", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, RotateLeft, W)),
    row("vrld",   "000100 VRT:5 VRA:5 VRB:5 00011000100", "{VRT}, {VRA}, {VRB}", |b, i| lanes(b, i, RotateLeft, D)),
    row("vslq",   "000100 VRT:5 VRA:5 VRB:5 00100000101", "{VRT}, {VRA}, {VRB}",
        |b, i| shift_quadword(b, i, Shift(Left, Modulo))).needs(V3_1),
    row("vsrq",   "000100 VRT:5 VRA:5 VRB:5 01000000101", "{VRT}, {VRA}, {VRB}",
        |b, i| shift_quadword(b, i, Shift(Right, Modulo))).needs(V3_1),
    row("vsraq",  "000100 VRT:5 VRA:5 VRB:5 01100000101", "{VRT}, {VRA}, {VRB}",
        |b, i| shift_quadword(b, i, Shift(Arithmetic, Modulo))).needs(V3_1),
    row("vrlq",   "000100 VRT:5 VRA:5 VRB:5 00000000101", "{VRT}, {VRA}, {VRB}",
        |b, i| shift_quadword(b, i, RotateLeft)).needs(V3_1),
    row("vrlwnm", "000100 VRT:5 VRA:5 VRB:5 00110000101", "{VRT}, {VRA}, {VRB}",
        |b, i| each(b, i, W, |x, control, _| rotate_under_mask(W, x, control, 0))).needs(V3_0),
    row("vrldnm", "000100 VRT:5 VRA:5 VRB:5 00111000101", "{VRT}, {VRA}, {VRB}",
        |b, i| each(b, i, D, |x, control, _| rotate_under_mask(D, x, control, 0))).needs(V3_0),
    row("vrlqnm", "000100 VRT:5 VRA:5 VRB:5 00101000101", "{VRT}, {VRA}, {VRB}",
        |b, i| each(b, i, Q, |x, control, _| rotate_under_mask(Q, x, control, 0))).needs(V3_1),
    row("vrlwmi", "000100 VRT:5 VRA:5 VRB:5 00010000101", "{VRT}, {VRA}, {VRB}",
        |b, i| each(b, i, W, |x, control, old| rotate_under_mask(W, x, control, old))).needs(V3_0),
    row("vrldmi", "000100 VRT:5 VRA:5 VRB:5 00011000101", "{VRT}, {VRA}, {VRB}",
        |b, i| each(b, i, D, |x, control, old| rotate_under_mask(D, x, control, old))).needs(V3_0),
    row("vrlqmi", "000100 VRT:5 VRA:5 VRB:5 00001000101", "{VRT}, {VRA}, {VRB}",
        |b, i| each(b, i, Q, |x, control, old| rotate_under_mask(Q, x, control, old))).needs(V3_1),
    row("vsl",    "000100 VRT:5 VRA:5 VRB:5 00111000100", "{VRT}, {VRA}, {VRB}",
        |b, i| shift_by_bits(b, i, Shift(Left, Modulo))),
    row("vsr",    "000100 VRT:5 VRA:5 VRB:5 01011000100", "{VRT}, {VRA}, {VRB}",
        |b, i| shift_by_bits(b, i, Shift(Right, Modulo))),
    row("vslo",   "000100 VRT:5 VRA:5 VRB:5 10000001100", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, |x, y, _| (x.to_u128() << (y.0[0] & 0x78)).into())),
    row("vsro",   "000100 VRT:5 VRA:5 VRB:5 10001001100", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, |x, y, _| (x.to_u128() >> (y.0[0] & 0x78)).into())),
    row("vslv",   "000100 VRT:5 VRA:5 VRB:5 11101000100", "{VRT}, {VRA}, {VRB}",
        |b, i| whole(b, i, |x, y, _| from_elements(B, |n| x << (8 * n) << (element(y, B, n) & 7) >> 120))).needs(V3_0),
    row("vsrv",   "000100 VRT:5 VRA:5 VRB:5 11100000100", "{VRT}, {VRA}, {VRB}",
        |b, i| whole(b, i, |x, y, _| from_elements(B, |n| x >> (120 - 8 * n) >> (element(y, B, n) & 7)))).needs(V3_0),
    row("vsldbi", "000100 VRT:5 VRA:5 VRB:5 00 SH:3 010110", "{VRT}, {VRA}, {VRB}, {SH}",
        |b, i| shift_pair_left(b, i, i.u("SH"))).needs(V3_1),
    row("vsrdbi", "000100 VRT:5 VRA:5 VRB:5 01 SH:3 010110", "{VRT}, {VRA}, {VRB}, {SH}",
        |b, i| shift_pair_left(b, i, 128 - i.u("SH"))).needs(V3_1),

    row("vclzb",    "000100 VRT:5 ----- VRB:5 11100000010", "{VRT}, {VRB}", |b, i| lanes(b, i, LeadingZeros, B)),
    row("vclzh",    "000100 VRT:5 ----- VRB:5 11101000010", "{VRT}, {VRB}", |b, i| lanes(b, i, LeadingZeros, H)),
    row("vclzw",    "000100 VRT:5 ----- VRB:5 11110000010", "{VRT}, {VRB}", |b, i| lanes(b, i, LeadingZeros, W)),
    row("vclzd",    "000100 VRT:5 ----- VRB:5 11111000010", "{VRT}, {VRB}", |b, i| lanes(b, i, LeadingZeros, D)),
    row("vctzb",    "000100 VRT:5 11100 VRB:5 11000000010", "{VRT}, {VRB}",
        |b, i| lanes(b, i, TrailingZeros, B)).needs(V3_0),
    row("vctzh",    "000100 VRT:5 11101 VRB:5 11000000010", "{VRT}, {VRB}",
        |b, i| lanes(b, i, TrailingZeros, H)).needs(V3_0),
    row("vctzw",    "000100 VRT:5 11110 VRB:5 11000000010", "{VRT}, {VRB}",
        |b, i| lanes(b, i, TrailingZeros, W)).needs(V3_0),
    row("vctzd",    "000100 VRT:5 11111 VRB:5 11000000010", "{VRT}, {VRB}",
        |b, i| lanes(b, i, TrailingZeros, D)).needs(V3_0),
    row("vpopcntb", "000100 VRT:5 ----- VRB:5 11100000011", "{VRT}, {VRB}", |b, i| lanes(b, i, Popcount, B)),
    row("vpopcnth", "000100 VRT:5 ----- VRB:5 11101000011", "{VRT}, {VRB}", |b, i| lanes(b, i, Popcount, H)),
    row("vpopcntw", "000100 VRT:5 ----- VRB:5 11110000011", "{VRT}, {VRB}", |b, i| lanes(b, i, Popcount, W)),
    row("vpopcntd", "000100 VRT:5 ----- VRB:5 11111000011", "{VRT}, {VRB}", |b, i| lanes(b, i, Popcount, D)),
    row("vprtybw",  "000100 VRT:5 01000 VRB:5 11000000010", "{VRT}, {VRB}",
        |b, i| each(b, i, W, |x, _, _| byte_parity((x ^ x >> 64) as u64).into())).needs(V3_0),
    row("vprtybd",  "000100 VRT:5 01001 VRB:5 11000000010", "{VRT}, {VRB}",
        |b, i| each(b, i, D, |x, _, _| byte_parity((x ^ x >> 64) as u64).into())).needs(V3_0),
    row("vprtybq",  "000100 VRT:5 01010 VRB:5 11000000010", "{VRT}, {VRB}",
        |b, i| each(b, i, Q, |x, _, _| byte_parity((x ^ x >> 64) as u64).into())).needs(V3_0),
    row("vclzlsbb", "000100 RT:5 00000 VRB:5 11000000010", "{RT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| ((x & LOW_BITS).leading_zeros() / 8).into())).needs(V3_0),
    row("vctzlsbb", "000100 RT:5 00001 VRB:5 11000000010", "{RT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| ((x & LOW_BITS).trailing_zeros() / 8).into())).needs(V3_0),

    row("vpdepd",  "000100 VRT:5 VRA:5 VRB:5 10111001101", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, |x, mask, _| x.zip(mask, deposit))).needs(V3_1),
    row("vpextd",  "000100 VRT:5 VRA:5 VRB:5 10110001101", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, |x, mask, _| x.zip(mask, gather))).needs(V3_1),
    row("vcfuged", "000100 VRT:5 VRA:5 VRB:5 10101001101", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, |x, mask, _| x.zip(mask, centrifuge))).needs(V3_1),
    row("vclzdm",  "000100 VRT:5 VRA:5 VRB:5 11110000100", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, |x, mask, _| x.zip(mask, leading_zeros_under))).needs(V3_1),
    row("vctzdm",  "000100 VRT:5 VRA:5 VRB:5 11111000100", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, |x, mask, _| x.zip(mask, trailing_zeros_under))).needs(V3_1),
    row("vbpermd", "000100 VRT:5 VRA:5 VRB:5 10111001100", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, |x, indexes, _| indexes.zip(x, permute_bits))).needs(V3_0),
    row("vbpermq", "000100 VRT:5 VRA:5 VRB:5 10101001100", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, permute_quadword_bits)),
    row("vgbbd",   "000100 VRT:5 ----- VRB:5 10100001100", "{VRT}, {VRB}",
        |b, i| kernel(b, i, |x, _, _| x.map(transpose))),
    row("vgnb",    "000100 RT:5 -- N:3 VRB:5 10011001100", "{RT}, {VRB}, {N}", gather_every_nth).needs(V3_1),

    row("mtvsrbm",    "000100 VRT:5 10000 RB:5 11001000010", "{VRT}, {RB}",
        |b, i| whole(b, i, |bits, _, _| expand(B, bits as u64))).needs(V3_1),
    row("mtvsrhm",    "000100 VRT:5 10001 RB:5 11001000010", "{VRT}, {RB}",
        |b, i| whole(b, i, |bits, _, _| expand(H, bits as u64))).needs(V3_1),
    row("mtvsrwm",    "000100 VRT:5 10010 RB:5 11001000010", "{VRT}, {RB}",
        |b, i| whole(b, i, |bits, _, _| expand(W, bits as u64))).needs(V3_1),
    row("mtvsrdm",    "000100 VRT:5 10011 RB:5 11001000010", "{VRT}, {RB}",
        |b, i| whole(b, i, |bits, _, _| expand(D, bits as u64))).needs(V3_1),
    row("mtvsrqm",    "000100 VRT:5 10100 RB:5 11001000010", "{VRT}, {RB}",
        |b, i| whole(b, i, |bits, _, _| expand(Q, bits as u64))).needs(V3_1),
    row("mtvsrbmi",   "000100 VRT:5 bm[5:1] bm[15:6] 01010 bm[0]", "{VRT}, {bm}",
        |b, i| set_constant(b, i, expand(B, i.u64("bm")).into())).needs(V3_1),
    row("vexpandbm",  "000100 VRT:5 00000 VRB:5 11001000010", "{VRT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| expand(B, V128::from(x).sign_mask(B)))).needs(V3_1),
    row("vexpandhm",  "000100 VRT:5 00001 VRB:5 11001000010", "{VRT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| expand(H, V128::from(x).sign_mask(H)))).needs(V3_1),
    row("vexpandwm",  "000100 VRT:5 00010 VRB:5 11001000010", "{VRT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| expand(W, V128::from(x).sign_mask(W)))).needs(V3_1),
    row("vexpanddm",  "000100 VRT:5 00011 VRB:5 11001000010", "{VRT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| expand(D, V128::from(x).sign_mask(D)))).needs(V3_1),
    row("vexpandqm",  "000100 VRT:5 00100 VRB:5 11001000010", "{VRT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| expand(Q, V128::from(x).sign_mask(Q)))).needs(V3_1),
    row("vextractbm", "000100 RT:5 01000 VRB:5 11001000010", "{RT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| V128::from(x).sign_mask(B).into())).needs(V3_1),
    row("vextracthm", "000100 RT:5 01001 VRB:5 11001000010", "{RT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| V128::from(x).sign_mask(H).into())).needs(V3_1),
    row("vextractwm", "000100 RT:5 01010 VRB:5 11001000010", "{RT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| V128::from(x).sign_mask(W).into())).needs(V3_1),
    row("vextractdm", "000100 RT:5 01011 VRB:5 11001000010", "{RT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| V128::from(x).sign_mask(D).into())).needs(V3_1),
    row("vextractqm", "000100 RT:5 01100 VRB:5 11001000010", "{RT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| V128::from(x).sign_mask(Q).into())).needs(V3_1),
    row("vcntmbb",    "000100 RT:5 1100 MP:1 VRB:5 11001000010", "{RT}, {VRB}, {MP}",
        |b, i| count_mask_bits(b, i, B)).needs(V3_1),
    row("vcntmbh",    "000100 RT:5 1101 MP:1 VRB:5 11001000010", "{RT}, {VRB}, {MP}",
        |b, i| count_mask_bits(b, i, H)).needs(V3_1),
    row("vcntmbw",    "000100 RT:5 1110 MP:1 VRB:5 11001000010", "{RT}, {VRB}, {MP}",
        |b, i| count_mask_bits(b, i, W)).needs(V3_1),
    row("vcntmbd",    "000100 RT:5 1111 MP:1 VRB:5 11001000010", "{RT}, {VRB}, {MP}",
        |b, i| count_mask_bits(b, i, D)).needs(V3_1),
]};

/// The low bit of every byte.
pub const LOW_BITS: u128 = u128::MAX / 0xff;

/// With equal operands, this is how a register is copied.
pub fn or(b: &mut Builder, i: Fields) {
    let [x, y, _] = three_sources(i);
    if x == y { b.set_vector(xt(i), x) } else { lanes(b, i, Or, D) }
}

/// With equal operands, this is how a register is cleared.
pub fn xor(b: &mut Builder, i: Fields) {
    let [x, y, _] = three_sources(i);
    if x == y { set_constant(b, i, V128::ZERO) } else { lanes(b, i, Xor, D) }
}

/// The count is in doubleword 0.
fn shift_quadword(b: &mut Builder, i: Fields, op: LaneOp) {
    let [x, y, _] = three_sources(i);
    let count = b.vector(y.high(), 0);
    lanes_of(b, i, op, Q, &[x, count]);
}

/// The low three bytes of `control`, or of its doubleword 0, are where the mask begins and ends, and the count.
fn rotate_under_mask(lane: Lane, x: u128, control: u128, old: u128) -> u128 {
    let control = if lane == Q { control >> 64 } else { control };
    let [begin, end, count] = [16, 8, 0].map(|at| (control >> at) as u32 % lane.bits());
    let (from, to) = (lane.mask() >> begin, u128::MAX << (lane.bits() - 1 - end));
    let mask = if begin <= end { from & to } else { from | to };
    (x << count | x.unbounded_shr(lane.bits() - count)) & mask | old & !mask
}

fn shift_by_bits(b: &mut Builder, i: Fields, op: LaneOp) {
    let ([x, y, _], operands) = (three_sources(i), Operands::of(i));
    b.note(move |cx| {
        let counts = cx.vector(y).to_u128() & (7 * LOW_BITS);
        if counts != counts.rotate_left(8) {
            operands.undefined(cx, u128::MAX);
        }
    });
    let count = b.and(y.low(), 7);
    let count = b.vector(count, 0);
    lanes_of(b, i, op, Q, &[x, count]);
}

/// The high half of A and B together, shifted left.
fn shift_pair_left(b: &mut Builder, i: Fields, count: u32) {
    whole(b, i, move |x, y, _| x.unbounded_shl(count) | y.unbounded_shr(128 - count));
}

fn permute_quadword_bits(x: V128, indexes: V128, _: V128) -> V128 {
    let bit = |index: u8| (x.to_u128().unbounded_shl(index.into()) >> 127) as u64;
    V128([0, indexes.to_u128().to_be_bytes().into_iter().fold(0, |bits, index| bits << 1 | bit(index))])
}

/// Transposes a matrix of eight by eight bits, by swapping ever larger blocks.
fn transpose(matrix: u64) -> u64 {
    let steps = [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0xf0f0_f0f0)];
    steps.into_iter().fold(matrix, |matrix, (distance, mask)| {
        let changes = (matrix ^ matrix >> distance) & mask;
        matrix ^ changes ^ changes << distance
    })
}

fn gather_every_nth(b: &mut Builder, i: Fields) {
    let step = i.index("N");
    Operands::of(i).compute(b, move |x, _, _| {
        (step >= 2).then(|| (0..128).step_by(step).zip((0..64).rev()).map(|(from, to)| x << from >> 127 << to).sum())
    });
}

/// Fills each element with one of `bits`, of which the lowest is for the last.
fn expand(lane: Lane, bits: u64) -> u128 {
    from_elements(lane, |n| u128::from(bits >> (lane.count() - 1 - n) & 1).wrapping_neg())
}

/// The result is the size in bytes of the elements whose top bit equals MP, where a load with length wants it.
fn count_mask_bits(b: &mut Builder, i: Fields, lane: Lane) {
    let flip = if i.flag("MP") { 0 } else { u128::MAX };
    whole(b, i, move |x, _, _| u128::from(V128::from(x ^ flip).sign_mask(lane).count_ones()) << (56 + lane.log2()));
}
