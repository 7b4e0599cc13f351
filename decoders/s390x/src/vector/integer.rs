//! Vector integer and Boolean operations.

use isasim_core::lanes::Lane::{self, B, D, Q, W};
use isasim_core::lanes::LaneOp::{self, *};
use isasim_core::lanes::Sign::{Signed, Unsigned};
use isasim_core::lanes::{self, Count, Part, Rounding, Sign, V128};
use isasim_core::{BinOp, Builder, Cond, Extension, Fields, Vector, Width, row};

use super::permute::{assign, assign_kernel};
use super::{B_TO_F, B_TO_G, B_TO_Q, ONLY_Q, Sizes, constant, require_facility, set_summary, size, summarise};
use super::{v1, v2, v3, v4};
use crate::cc;
use crate::features::{VX, VXE};
use crate::operands::Address;

/// The manual's even and odd elements.
const EVEN: Part = Part::Odd;
const ODD: Part = Part::Even;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "vector", needs: VX, rows: &[
    row("vn",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01101000", "{v1}, {v2}, {v3}", |b, i| boolean(b, i, And)),
    row("vnc", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01101001", "{v1}, {v2}, {v3}", |b, i| boolean(b, i, AndNot)),
    row("vo",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01101010", "{v1}, {v2}, {v3}", |b, i| boolean(b, i, Or)),
    row("vno", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01101011", "{v1}, {v2}, {v3}", |b, i| boolean(b, i, Nor)),
    row("vx",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01101101", "{v1}, {v2}, {v3}", |b, i| boolean(b, i, Xor)),
    row("vnn", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01101110", "{v1}, {v2}, {v3}", |b, i| boolean(b, i, Nand)).needs(VXE),
    row("vnx", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01101100", "{v1}, {v2}, {v3}", |b, i| boolean(b, i, Xnor)).needs(VXE),
    row("voc", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01101111", "{v1}, {v2}, {v3}", |b, i| boolean(b, i, OrNot)).needs(VXE),

    row("vlc",    "11100111 v1[3:0] v2[3:0] -------- -------- m3:4 v1[4] v2[4] -- 11011110",          "{v1}, {v2}, {m3}",       |b, i| unary(b, i, Neg)),
    row("vlp",    "11100111 v1[3:0] v2[3:0] -------- -------- m3:4 v1[4] v2[4] -- 11011111",          "{v1}, {v2}, {m3}",       |b, i| unary(b, i, Abs)),
    row("vclz",   "11100111 v1[3:0] v2[3:0] -------- -------- m3:4 v1[4] v2[4] -- 01010011",          "{v1}, {v2}, {m3}",       |b, i| unary(b, i, LeadingZeros)),
    row("vctz",   "11100111 v1[3:0] v2[3:0] -------- -------- m3:4 v1[4] v2[4] -- 01010010",          "{v1}, {v2}, {m3}",       |b, i| unary(b, i, TrailingZeros)),
    row("vpopct", "11100111 v1[3:0] v2[3:0] -------- -------- m3:4 v1[4] v2[4] -- 01010000",          "{v1}, {v2}, {m3}",       population_count),
    row("va",     "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 11110011", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, Add, B_TO_Q)),
    row("vacc",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 11110001", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, Carry, B_TO_Q)),
    row("vs",     "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 11110111", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, Sub, B_TO_Q)),
    row("vscbi",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 11110101", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, NoBorrow, B_TO_Q)),
    row("vavg",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 11110010", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, Average(Signed, Rounding::HalfUp), B_TO_G)),
    row("vavgl",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 11110000", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, Average(Unsigned, Rounding::HalfUp), B_TO_G)),
    row("vmx",    "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 11111111", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, Max(Signed), B_TO_G)),
    row("vmxl",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 11111101", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, Max(Unsigned), B_TO_G)),
    row("vmn",    "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 11111110", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, Min(Signed), B_TO_G)),
    row("vmnl",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 11111100", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, Min(Unsigned), B_TO_G)),
    row("vsum",   "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 01100100", "{v1}, {v2}, {v3}, {m4}", |b, i| sum_across(b, i, 0..=1, W)),
    row("vsumg",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 01100101", "{v1}, {v2}, {v3}, {m4}", |b, i| sum_across(b, i, 1..=2, D)),
    row("vsumq",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 01100111", "{v1}, {v2}, {v3}, {m4}", |b, i| sum_across(b, i, 2..=3, Q)),
    row("vcksm",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- ---- v1[4] v2[4] v3[4] - 01100110", "{v1}, {v2}, {v3}",       |b, i| assign_kernel(b, i, checksum, &[v2(i), v3(i)])),

    row("vml",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 10100010", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, Mul, B_TO_F)),
    row("vmh",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 10100011", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, MulHigh(Signed), B_TO_F)),
    row("vmlh", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 10100001", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, MulHigh(Unsigned), B_TO_F)),
    row("vme",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 10100110", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, WideMul(Signed.into(), EVEN), B_TO_F)),
    row("vmle", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 10100100", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, WideMul(Unsigned.into(), EVEN), B_TO_F)),
    row("vmo",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 10100111", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, WideMul(Signed.into(), ODD), B_TO_F)),
    row("vmlo", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 10100101", "{v1}, {v2}, {v3}, {m4}", |b, i| binary(b, i, WideMul(Unsigned.into(), ODD), B_TO_F)),
    row("vgfm", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 10110100", "{v1}, {v2}, {v3}, {m4}", galois_multiply),

    row("vac",    "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10111011",  "{v1}, {v2}, {v3}, {v4}, {m5}",       |b, i| ternary(b, i, AddExtended, ONLY_Q)),
    row("vaccc",  "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10111001",  "{v1}, {v2}, {v3}, {v4}, {m5}",       |b, i| ternary(b, i, AddExtendedCarry, ONLY_Q)),
    row("vsbi",   "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10111111",  "{v1}, {v2}, {v3}, {v4}, {m5}",       |b, i| ternary(b, i, SubExtended, ONLY_Q)),
    row("vsbcbi", "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10111101",  "{v1}, {v2}, {v3}, {v4}, {m5}",       |b, i| ternary(b, i, SubExtendedCarry, ONLY_Q)),
    row("vmal",   "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10101010",  "{v1}, {v2}, {v3}, {v4}, {m5}",       |b, i| ternary(b, i, MulAdd, B_TO_F)),
    row("vmah",   "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10101011",  "{v1}, {v2}, {v3}, {v4}, {m5}",       |b, i| multiply_and_add_high(b, i, Signed)),
    row("vmalh",  "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10101001",  "{v1}, {v2}, {v3}, {v4}, {m5}",       |b, i| multiply_and_add_high(b, i, Unsigned)),
    row("vmae",   "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10101110",  "{v1}, {v2}, {v3}, {v4}, {m5}",       |b, i| ternary(b, i, WideMulAdd(Signed.into(), EVEN), B_TO_F)),
    row("vmale",  "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10101100",  "{v1}, {v2}, {v3}, {v4}, {m5}",       |b, i| ternary(b, i, WideMulAdd(Unsigned.into(), EVEN), B_TO_F)),
    row("vmao",   "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10101111",  "{v1}, {v2}, {v3}, {v4}, {m5}",       |b, i| ternary(b, i, WideMulAdd(Signed.into(), ODD), B_TO_F)),
    row("vmalo",  "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10101101",  "{v1}, {v2}, {v3}, {v4}, {m5}",       |b, i| ternary(b, i, WideMulAdd(Unsigned.into(), ODD), B_TO_F)),
    row("vgfma",  "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 -------- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10111100",  "{v1}, {v2}, {v3}, {v4}, {m5}",       |b, i| ternary(b, i, ClmulSum, B_TO_G)),
    row("vmsl",   "11100111 v1[3:0] v2[3:0] v3[3:0] m5:4 m6:4 ---- v4[3:0] v1[4] v2[4] v3[4] v4[4] 10111000", "{v1}, {v2}, {v3}, {v4}, {m5}, {m6}", multiply_sum).needs(VXE),

    row("veslv",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 01110000", "{v1}, {v2}, {v3}, {m4}",         |b, i| binary(b, i, Shift(lanes::Shift::Left, Count::Modulo), B_TO_G)),
    row("vesrlv", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 01111000", "{v1}, {v2}, {v3}, {m4}",         |b, i| binary(b, i, Shift(lanes::Shift::Right, Count::Modulo), B_TO_G)),
    row("vesrav", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 01111010", "{v1}, {v2}, {v3}, {m4}",         |b, i| binary(b, i, Shift(lanes::Shift::Arithmetic, Count::Modulo), B_TO_G)),
    row("verllv", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- -------- m4:4 v1[4] v2[4] v3[4] - 01110011", "{v1}, {v2}, {v3}, {m4}",         |b, i| binary(b, i, RotateLeft, B_TO_G)),
    row("vesl",   "11100111 v1[3:0] v3[3:0] b2:4 d2:12 m4:4 v1[4] v3[4] -- 00110000",                 "{v1}, {v3}, {d2}, {m4}",         |b, i| shift(b, i, lanes::Shift::Left)),
    row("vesrl",  "11100111 v1[3:0] v3[3:0] b2:4 d2:12 m4:4 v1[4] v3[4] -- 00111000",                 "{v1}, {v3}, {d2}, {m4}",         |b, i| shift(b, i, lanes::Shift::Right)),
    row("vesra",  "11100111 v1[3:0] v3[3:0] b2:4 d2:12 m4:4 v1[4] v3[4] -- 00111010",                 "{v1}, {v3}, {d2}, {m4}",         |b, i| shift(b, i, lanes::Shift::Arithmetic)),
    row("verll",  "11100111 v1[3:0] v3[3:0] b2:4 d2:12 m4:4 v1[4] v3[4] -- 00110011",                 "{v1}, {v3}, {d2}, {m4}",         rotate),
    row("verim",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- i4:8 m5:4 v1[4] v2[4] v3[4] - 01110010",     "{v1}, {v2}, {v3}, {u i4}, {m5}", rotate_and_insert),

    row("vceq", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m5:4 ---- m4:4 v1[4] v2[4] v3[4] - 11111000", "{v1}, {v2}, {v3}, {m4}, {m5}", |b, i| compare(b, i, Eq)),
    row("vch",  "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m5:4 ---- m4:4 v1[4] v2[4] v3[4] - 11111011", "{v1}, {v2}, {v3}, {m4}, {m5}", |b, i| compare(b, i, Gt(Signed))),
    row("vchl", "11100111 v1[3:0] v2[3:0] v3[3:0] ---- m5:4 ---- m4:4 v1[4] v2[4] v3[4] - 11111001", "{v1}, {v2}, {v3}, {m4}, {m5}", |b, i| compare(b, i, Gt(Unsigned))),
    row("vec",  "11100111 v1[3:0] v2[3:0] -------- -------- m3:4 v1[4] v2[4] -- 11011011",           "{v1}, {v2}, {m3}",             |b, i| compare_element(b, i, Cond::LtS)),
    row("vecl", "11100111 v1[3:0] v2[3:0] -------- -------- m3:4 v1[4] v2[4] -- 11011001",           "{v1}, {v2}, {m3}",             |b, i| compare_element(b, i, Cond::LtU)),
    row("vtm",  "11100111 v1[3:0] v2[3:0] -------- -------- ---- v1[4] v2[4] -- 11011000",           "{v1}, {v2}",                   test_under_mask),
]};

fn boolean(b: &mut Builder, i: Fields, op: LaneOp) {
    assign(b, i, op, D, &[v2(i), v3(i)]);
}

fn unary(b: &mut Builder, i: Fields, op: LaneOp) {
    let lane = size(b, i.u("m3"), B_TO_G);
    assign(b, i, op, lane, &[v2(i)]);
}

fn population_count(b: &mut Builder, i: Fields) {
    require_facility(b, (1..=3).contains(&i.u("m3")), VXE);
    unary(b, i, Popcount);
}

fn binary(b: &mut Builder, i: Fields, op: LaneOp, sizes: Sizes) {
    let lane = size(b, i.u("m4"), sizes);
    assign(b, i, op, lane, &[v2(i), v3(i)]);
}

fn ternary(b: &mut Builder, i: Fields, op: LaneOp, sizes: Sizes) {
    let lane = size(b, i.u("m5"), sizes);
    assign(b, i, op, lane, &[v2(i), v3(i), v4(i)]);
}

/// Each wide element is the sum of the narrow ones of V2 within it, and of the last such one of V3.
fn sum_across(b: &mut Builder, i: Fields, sizes: Sizes, wide: Lane) {
    let narrow = size(b, i.u("m4"), sizes);
    let steps = &Lane::ALL[narrow.log2() as usize..wide.log2() as usize];
    let sums = steps.iter().fold(v2(i), |sums, &lane| b.lanes(HorizontalAdd(Unsigned), lane, &[sums, sums]));
    let rightmost = constant(b, V128::splat(wide, narrow.mask() as u64));
    let last = b.lanes(And, B, &[v3(i), rightmost]);
    assign(b, i, Add, wide, &[sums, last]);
}

/// Adds the words of `x` to word 1 of `total`, and each carry back in.
fn checksum(x: V128, total: V128, _: V128) -> V128 {
    let sum = x.to_array::<u32>().into_iter().fold(total.0[1] as u32, |sum, word| {
        let (sum, carry) = sum.overflowing_add(word);
        sum + u32::from(carry)
    });
    V128([0, sum.into()])
}

fn galois_multiply(b: &mut Builder, i: Fields) {
    let (lane, zero) = (size(b, i.u("m4"), B_TO_G), constant(b, V128::ZERO));
    assign(b, i, ClmulSum, lane, &[v2(i), v3(i), zero]);
}

fn multiply_and_add_high(b: &mut Builder, i: Fields, sign: Sign) {
    let lane = size(b, i.u("m5"), B_TO_F);
    let sums = [Part::Low, Part::High].map(|part| {
        let addend = b.lanes(Extend(sign, part), lane, &[v4(i)]);
        b.lanes(WideMulAdd(sign.into(), part), lane, &[v2(i), v3(i), addend])
    });
    assign(b, i, Pick(Part::Odd), lane, &sums);
}

/// Adds both products of doublewords to V4, each doubled if M6 says so.
fn multiply_sum(b: &mut Builder, i: Fields) {
    size(b, i.u("m5"), 3..=3);
    let mut sum = v4(i);
    for (part, doubled) in [(EVEN, 8), (ODD, 4)] {
        for _ in 0..if i.u("m6") & doubled != 0 { 2 } else { 1 } {
            sum = b.lanes(WideMulAdd(Unsigned.into(), part), D, &[v2(i), v3(i), sum]);
        }
    }
    b.set_vector(v1(i), sum);
}

fn shift(b: &mut Builder, i: Fields, shift: lanes::Shift) {
    let (lane, address) = (size(b, i.u("m4"), B_TO_G), Address::second(b, i).value(b));
    let count = b.and(address, lane.bits() - 1);
    let count = b.splat(D, count);
    assign(b, i, Shift(shift, Count::Scalar), lane, &[v3(i), count]);
}

fn rotate(b: &mut Builder, i: Fields) {
    let (lane, count) = (size(b, i.u("m4"), B_TO_G), Address::second(b, i).value(b));
    let counts = b.splat(lane, count);
    assign(b, i, RotateLeft, lane, &[v3(i), counts]);
}

fn rotate_and_insert(b: &mut Builder, i: Fields) {
    let lane = size(b, i.u("m5"), B_TO_G);
    let counts = b.splat(lane, i.u("i4"));
    let rotated = b.lanes(RotateLeft, lane, &[v2(i), counts]);
    assign(b, i, Select, lane, &[v1(i), rotated, v3(i)]);
}

fn compare(b: &mut Builder, i: Fields, op: LaneOp) {
    binary(b, i, op, B_TO_G);
    if i.u("m5") & 1 != 0 {
        summarise(b, v1(i), [0, 3]);
    }
}

/// Compares the elements that end the left doublewords.
fn compare_element(b: &mut Builder, i: Fields, less: Cond) {
    let unused = 64 - size(b, i.u("m3"), B_TO_G).bits();
    let [x, y] = [v1(i), v2(i)].map(|vector| b.shl(vector.high(), unused));
    cc::compare(b, less.of(x, y));
}

fn test_under_mask(b: &mut Builder, i: Fields) {
    let mut halves = |op, join| {
        let [low, high] = [Vector::low, Vector::high].map(|half| b.binary(op, Width::W64, half(v1(i)), half(v2(i))));
        b.binary(join, Width::W64, low, high)
    };
    let (every, any) = (halves(BinOp::OrNot, BinOp::And), halves(BinOp::And, BinOp::Or));
    set_summary(b, every, any, [3, 0]);
}
