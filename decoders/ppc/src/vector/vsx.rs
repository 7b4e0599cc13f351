//! VSX moves, logic and permutations.

use isasim_core::Width::{self, S32, U32, W64};
use isasim_core::float::{Env, Format, Int, Policy};
use isasim_core::lanes::Lane::{self, B, D, H, Q, W};
use isasim_core::lanes::LaneOp::{And, AndNot, Blend, Interleave, Nand, Nor, OrNot, ReverseBytes, Select, Xnor};
use isasim_core::lanes::Part::{High, Low};
use isasim_core::lanes::V128;
use isasim_core::{Builder, Extension, Fields, Illegal, Reg, Val, Vector, row};

use super::bits::{LOW_BITS, or, xor};
use super::permute::End::{Left, Right};
use super::permute::{extract_at, insert_at, permute, set_doublewords, shift_pair, splat};
use super::shapes::*;
use crate::aliases;
use crate::condition::{EQ, LT};
use crate::features::{V3_0, V3_1, VSX};
use crate::float::double_from_single;
use crate::operands::*;

#[rustfmt::skip]
pub const MOVES: Extension = Extension { name: "VSX moves and logic", needs: VSX, rows: &[
    row("mfvsrd",  "011111 XS[4:0] RA:5 ----- 0000110011 XS[5]", "{RA}, {XS}",
        |b, i| move_from(b, i, W64)).alias(aliases::mfvsrd),
    row("mfvsrwz", "011111 XS[4:0] RA:5 ----- 0001110011 XS[5]", "{RA}, {XS}",
        |b, i| move_from(b, i, U32)).alias(aliases::mfvsrwz),
    row("mfvsrld", "011111 XS[4:0] RA:5 ----- 0100110011 XS[5]", "{RA}, {XS}",
        |b, i| b.set(ra(i), xt(i).low())).needs(V3_0),
    row("mtvsrd",  "011111 XT[4:0] RA:5 ----- 0010110011 XT[5]", "{XT}, {RA}",
        |b, i| move_to(b, i, W64)).alias(aliases::mtvsrd),
    row("mtvsrwa", "011111 XT[4:0] RA:5 ----- 0011010011 XT[5]", "{XT}, {RA}",
        |b, i| move_to(b, i, S32)).alias(aliases::mtvsrwa),
    row("mtvsrwz", "011111 XT[4:0] RA:5 ----- 0011110011 XT[5]", "{XT}, {RA}",
        |b, i| move_to(b, i, U32)).alias(aliases::mtvsrwz),
    row("mtvsrdd", "011111 XT[4:0] RA:5 RB:5 0110110011 XT[5]", "{XT}, {RA}, {RB}",
        |b, i| set_doublewords(b, i, ra_or_zero(i), rb(i))).needs(V3_0),
    row("mtvsrws", "011111 XT[4:0] RA:5 ----- 0110010011 XT[5]", "{XT}, {RA}", move_and_splat).needs(V3_0),

    row("xxland",    "111100 XT[4:0] XA[4:0] XB[4:0] 10000010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}",
        |b, i| lanes(b, i, And, D)),
    row("xxlandc",   "111100 XT[4:0] XA[4:0] XB[4:0] 10001010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}",
        |b, i| lanes(b, i, AndNot, D)),
    row("xxlorc",    "111100 XT[4:0] XA[4:0] XB[4:0] 10101010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}",
        |b, i| lanes(b, i, OrNot, D)),
    row("xxlnor",    "111100 XT[4:0] XA[4:0] XB[4:0] 10100010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}",
        |b, i| lanes(b, i, Nor, D)),
    row("xxlnand",   "111100 XT[4:0] XA[4:0] XB[4:0] 10110010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}",
        |b, i| lanes(b, i, Nand, D)),
    row("xxleqv",    "111100 XT[4:0] XA[4:0] XB[4:0] 10111010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}",
        |b, i| lanes(b, i, Xnor, D)),
    row("xxsel",     "111100 XT[4:0] XA[4:0] XB[4:0] XC[4:0] 11 XC[5] XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}, {XC}",
        |b, i| lanes(b, i, Select, D)),
    row("xxlor",     "111100 XT[4:0] XA[4:0] XB[4:0] 10010010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}", or),
    row("xxlxor",    "111100 XT[4:0] XA[4:0] XB[4:0] 10011010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}", xor),
    row("xxeval",    "000001 01 0000 ------------ IMM:8 100010 XT[4:0] XA[4:0] XB[4:0] XC[4:0] 01 XC[5] XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}, {XC}, {IMM}",
        evaluate).needs(V3_1),
    row("xxblendvb", "000001 01 0000 -------------------- 100001 XT[4:0] XA[4:0] XB[4:0] XC[4:0] 00 XC[5] XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}, {XC}",
        |b, i| blend(b, i, B)).needs(V3_1),
    row("xxblendvh", "000001 01 0000 -------------------- 100001 XT[4:0] XA[4:0] XB[4:0] XC[4:0] 01 XC[5] XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}, {XC}",
        |b, i| blend(b, i, H)).needs(V3_1),
    row("xxblendvw", "000001 01 0000 -------------------- 100001 XT[4:0] XA[4:0] XB[4:0] XC[4:0] 10 XC[5] XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}, {XC}",
        |b, i| blend(b, i, W)).needs(V3_1),
    row("xxblendvd", "000001 01 0000 -------------------- 100001 XT[4:0] XA[4:0] XB[4:0] XC[4:0] 11 XC[5] XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}, {XC}",
        |b, i| blend(b, i, D)).needs(V3_1),
    row("xvtlsbb",   "111100 BF:3 -- 00010 XB[4:0] 111011011 XB[5] -", "{BF}, {XB}", test_low_bits).needs(V3_1),

    row("xxmrghw",     "111100 XT[4:0] XA[4:0] XB[4:0] 00010010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}",
        |b, i| swapped(b, i, Interleave(High), W)),
    row("xxmrglw",     "111100 XT[4:0] XA[4:0] XB[4:0] 00110010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}",
        |b, i| swapped(b, i, Interleave(Low), W)),
    row("xxpermdi",    "111100 XT[4:0] XA[4:0] XB[4:0] 0 DM:2 01010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}, {DM}",
        permute_doublewords).alias(aliases::xxpermdi),
    row("xxsldwi",     "111100 XT[4:0] XA[4:0] XB[4:0] 0 SHW:2 00010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}, {SHW}",
        |b, i| shift_pair(b, i, 4 * i.u("SHW"))),
    row("xxperm",      "111100 XT[4:0] XA[4:0] XB[4:0] 00011010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}",
        |b, i| permute(b, i, Left, with_target(i))).needs(V3_0),
    row("xxpermr",     "111100 XT[4:0] XA[4:0] XB[4:0] 00111010 XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}",
        |b, i| permute(b, i, Right, with_target(i))).needs(V3_0),
    row("xxpermx",     "000001 01 0000 ----------------- UIM:3 100010 XT[4:0] XA[4:0] XB[4:0] XC[4:0] 00 XC[5] XA[5] XB[5] XT[5]", "{XT}, {XA}, {XB}, {XC}, {UIM}",
        permute_extended).needs(V3_1),
    row("xxbrh",       "111100 XT[4:0] 00111 XB[4:0] 111011011 XB[5] XT[5]", "{XT}, {XB}",
        |b, i| lanes(b, i, ReverseBytes, H)).needs(V3_0),
    row("xxbrw",       "111100 XT[4:0] 01111 XB[4:0] 111011011 XB[5] XT[5]", "{XT}, {XB}",
        |b, i| lanes(b, i, ReverseBytes, W)).needs(V3_0),
    row("xxbrd",       "111100 XT[4:0] 10111 XB[4:0] 111011011 XB[5] XT[5]", "{XT}, {XB}",
        |b, i| lanes(b, i, ReverseBytes, D)).needs(V3_0),
    row("xxbrq",       "111100 XT[4:0] 11111 XB[4:0] 111011011 XB[5] XT[5]", "{XT}, {XB}",
        |b, i| lanes(b, i, ReverseBytes, Q)).needs(V3_0),
    row("xxextractuw", "111100 XT[4:0] - UIM:4 XB[4:0] 010100101 XB[5] XT[5]", "{XT}, {XB}, {UIM}",
        |b, i| extract_at(b, i, W)).needs(V3_0),
    row("xxinsertw",   "111100 XT[4:0] - UIM:4 XB[4:0] 010110101 XB[5] XT[5]", "{XT}, {XB}, {UIM}",
        |b, i| insert_at(b, i, W)).needs(V3_0),
    row("xxgenpcvbm",  "111100 XT[4:0] IMM:5 VRB:5 1110010100 XT[5]", "{XT}, {VRB}, {IMM}",
        |b, i| generate_control(b, i, B)).needs(V3_1),
    row("xxgenpcvhm",  "111100 XT[4:0] IMM:5 VRB:5 1110010101 XT[5]", "{XT}, {VRB}, {IMM}",
        |b, i| generate_control(b, i, H)).needs(V3_1),
    row("xxgenpcvwm",  "111100 XT[4:0] IMM:5 VRB:5 1110110100 XT[5]", "{XT}, {VRB}, {IMM}",
        |b, i| generate_control(b, i, W)).needs(V3_1),
    row("xxgenpcvdm",  "111100 XT[4:0] IMM:5 VRB:5 1110110101 XT[5]", "{XT}, {VRB}, {IMM}",
        |b, i| generate_control(b, i, D)).needs(V3_1),

    row("xxspltw",     "111100 XT[4:0] --- UIM:2 XB[4:0] 010100100 XB[5] XT[5]", "{XT}, {XB}, {UIM}",
        |b, i| splat(b, i, W)),
    row("xxspltib",    "111100 XT[4:0] 00 IMM8:8 0101101000 XT[5]", "{XT}, {IMM8}",
        |b, i| set_constant(b, i, V128::splat(B, i.u64("IMM8")))).needs(V3_0),
    row("xxspltiw",    "000001 01 0000 ---- IMM32:16 100000 XT[4:0] 0011 XT[5] IMM32:16", "{XT}, {IMM32}",
        splat_word).needs(V3_1),
    row("xxspltidp",   "000001 01 0000 ---- IMM32:16 100000 XT[4:0] 0010 XT[5] IMM32:16", "{XT}, {IMM32}",
        splat_double).needs(V3_1),
    row("xxsplti32dx", "000001 01 0000 ---- IMM32:16 100000 XT[4:0] 000 IX:1 XT[5] IMM32:16", "{XT}, {IX}, {IMM32}",
        insert_words).needs(V3_1),
    row("lxvkq",       "111100 XT[4:0] 11111 UIM:5 0101101000 XT[5]", "{XT}, {UIM}", load_special_value).needs(V3_1),
]};

fn move_from(b: &mut Builder, i: Fields, width: Width) {
    let value = b.extend(width, xt(i).high());
    b.set(ra(i), value);
}

fn move_to(b: &mut Builder, i: Fields, width: Width) {
    let value = b.extend(width, ra(i));
    b.set(xt(i).high(), value);
    undefined(b, xt(i).low(), u64::MAX);
}

fn move_and_splat(b: &mut Builder, i: Fields) {
    let result = b.splat(W, ra(i));
    b.set_vector(xt(i), result);
}

/// IMM is a truth table, whose top bit is for three zeros.
fn evaluate(b: &mut Builder, i: Fields) {
    check_prefix(b);
    let table = i.u("IMM");
    whole(b, i, move |x, y, z| {
        let term = |row: u32| {
            [(x, 4), (y, 2), (z, 1)]
                .into_iter()
                .fold(u128::MAX, |term, (v, bit)| term & if row & bit == 0 { !v } else { v })
        };
        (0..8).filter(|row| table << row & 0x80 != 0).fold(0, |result, row| result | term(row))
    });
}

fn blend(b: &mut Builder, i: Fields, lane: Lane) {
    check_prefix(b);
    lanes(b, i, Blend, lane);
}

fn test_low_bits(b: &mut Builder, i: Fields) {
    let (source, ones) = (sources(i)[0], Val::from(LOW_BITS as u64));
    let test = |low: u64, high, ones, _| {
        (LT * u64::from(low & high & ones == ones)) | (EQ * u64::from((low | high) & ones == 0))
    };
    let field = b.pure(test, &[source.low().into(), source.high().into(), ones]);
    b.set(bf(i), field);
}

fn permute_doublewords(b: &mut Builder, i: Fields) {
    let [x, y, _] = three_sources(i);
    let pick = |source: Vector, bit: u32| -> Reg { if i.u("DM") & bit == 0 { source.high() } else { source.low() } };
    set_doublewords(b, i, pick(x, 2), pick(y, 1));
}

/// The table is XA and XT, and XB has the indexes.
fn with_target(i: Fields) -> [Vector; 3] {
    let [x, indexes, _] = three_sources(i);
    [x, xt(i), indexes]
}

/// XA and XB are the part of a 256-byte table that UIM names.
fn permute_extended(b: &mut Builder, i: Fields) {
    check_prefix(b);
    let part = i.index("UIM");
    whole(b, i, move |x, y, indexes| {
        from_elements(B, |n| match element(indexes, B, n) as usize {
            index if index / 32 == part => element([x, y][index / 16 % 2], B, index % 16),
            _ => 0,
        })
    });
}

/// Makes the indexes for a permutation that spreads elements out to those that a mask marks, or gathers those.
fn generate_control(b: &mut Builder, i: Fields, lane: Lane) {
    invalid_if(b, i.u("IMM") > 3, "IMM must be 0 to 3");
    let (operands, gathers, from_right) = (Operands::of(i), i.u("IMM") & 1 != 0, i.u("IMM") & 2 != 0);
    let to_vector = move |bytes| if from_right { u128::from_le_bytes(bytes) } else { u128::from_be_bytes(bytes) };
    b.helper(move |cx| {
        let [mask, ..] = operands.read(cx);
        let place = |n| if from_right { lane.count() - 1 - n } else { n };
        let is_marked = |byte: &usize| element(mask, lane, place(byte / lane.bytes())) > lane.mask() / 2;
        let mut indexes: [u8; 16] = std::array::from_fn(|byte| if gathers { 0 } else { 16 + byte as u8 });
        let mut unused = [if gathers { 0xff } else { 0 }; 16];
        for (packed, spread) in (0..16).filter(is_marked).enumerate() {
            let (to, from) = if gathers { (packed, spread) } else { (spread, packed) };
            (indexes[to], unused[to]) = (from as u8, 0);
        }
        operands.undefined(cx, to_vector(unused));
        operands.write(cx, to_vector(indexes));
        Ok(())
    });
}

fn splat_word(b: &mut Builder, i: Fields) {
    check_prefix(b);
    set_constant(b, i, V128::splat(W, i.u64("IMM32")));
}

fn splat_double(b: &mut Builder, i: Fields) {
    check_prefix(b);
    set_constant(b, i, V128::splat(D, double_from_single(i.u64("IMM32"))));
    if Format::Single.is_subnormal(i.u("IMM32").into()) {
        [xt(i).low(), xt(i).high()].into_iter().for_each(|slot| undefined(b, slot, u64::MAX));
    }
}

fn insert_words(b: &mut Builder, i: Fields) {
    check_prefix(b);
    [1, 3].into_iter().for_each(|word| b.set_lane(xt(i), W, word - i.index("IX"), i.u("IMM32")));
}

/// UIM is a sign, and then a small integer, infinity or a NaN.
fn load_special_value(b: &mut Builder, i: Fields) {
    let (negative, quad) = (i.u("UIM") >= 16, Format::Quad);
    let magnitude = match (i.u("UIM") % 16, negative) {
        (0, true) => 0,
        (integer @ 1..=7, _) => Env::new(&Policy::POWER).from_int(quad, integer.into(), Int::U32),
        (8, _) => quad.infinity(),
        (9, false) => Policy::POWER.default_nan(quad),
        _ => return b.trap(Illegal::Invalid("UIM names no special value")),
    };
    set_constant(b, i, (quad.zero(negative) | magnitude).into());
}
