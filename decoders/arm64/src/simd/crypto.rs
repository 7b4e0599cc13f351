//! The cryptographic extension.

use isasim_core::lanes::crypto::{Sha1Function, Sha2Word, Sigma, aes, choose, majority, sha1_round, sha2_round};
use isasim_core::lanes::{Kernel, Lane, LaneOp, V128};
use isasim_core::{BinOp, Builder, Extension, Fields, Width, row};

use crate::features;
use crate::operands::vreg;
use crate::shape::write_scalar;

const TWO_BYTES: &str = "v{u rd}.16b, v{u rn}.16b";
const FOUR_BYTES: &str = "v{u rd}.16b, v{u rn}.16b, v{u rm}.16b, v{u ra}.16b";
const TWO_WORDS: &str = "v{u rd}.4s, v{u rn}.4s";
const THREE_WORDS: &str = "v{u rd}.4s, v{u rn}.4s, v{u rm}.4s";
const THREE_DOUBLES: &str = "v{u rd}.2d, v{u rn}.2d, v{u rm}.2d";
const SHA1_ROUNDS: &str = "q{u rd}, s{u rn}, v{u rm}.4s";

#[rustfmt::skip]
pub const AES: Extension = Extension { name: "AES", needs: features::AES, rows: &[
    row("aese",   "01001110 00 10100 00100 10 rn:5 rd:5", TWO_BYTES, |b, i| update(b, i, |state, key, _| aes::encrypt_last_round(state ^ key, V128::ZERO))),
    row("aesd",   "01001110 00 10100 00101 10 rn:5 rd:5", TWO_BYTES, |b, i| update(b, i, |state, key, _| aes::decrypt_last_round(state ^ key, V128::ZERO))),
    row("aesmc",  "01001110 00 10100 00110 10 rn:5 rd:5", TWO_BYTES, |b, i| update(b, i, |_, state, _| aes::mix_columns(state))),
    row("aesimc", "01001110 00 10100 00111 10 rn:5 rd:5", TWO_BYTES, |b, i| update(b, i, |_, state, _| aes::inv_mix_columns(state))),
]};

#[rustfmt::skip]
pub const SHA1: Extension = Extension { name: "SHA1", needs: features::SHA1, rows: &[
    row("sha1c",   "01011110 00 0 rm:5 0 000 00 rn:5 rd:5", SHA1_ROUNDS, |b, i| update(b, i, |abcd, e, wk| sha1_rounds(abcd, e, wk, Sha1Function::Choose))),
    row("sha1p",   "01011110 00 0 rm:5 0 001 00 rn:5 rd:5", SHA1_ROUNDS, |b, i| update(b, i, |abcd, e, wk| sha1_rounds(abcd, e, wk, Sha1Function::Parity))),
    row("sha1m",   "01011110 00 0 rm:5 0 010 00 rn:5 rd:5", SHA1_ROUNDS, |b, i| update(b, i, |abcd, e, wk| sha1_rounds(abcd, e, wk, Sha1Function::Majority))),
    row("sha1su0", "01011110 00 0 rm:5 0 011 00 rn:5 rd:5", THREE_WORDS, |b, i| update(b, i, |w0, w4, w8| w0 ^ V128([w0.0[1], w4.0[0]]) ^ w8)),

    row("sha1h",   "01011110 00 10100 00000 10 rn:5 rd:5", "s{u rd}, s{u rn}", sha1_rotate),
    row("sha1su1", "01011110 00 10100 00001 10 rn:5 rd:5", TWO_WORDS, |b, i| update(b, i, sha1_schedule)),
]};

#[rustfmt::skip]
pub const SHA256: Extension = Extension { name: "SHA256", needs: features::SHA2, rows: &[
    row("sha256h",   "01011110 00 0 rm:5 0 100 00 rn:5 rd:5", "q{u rd}, q{u rn}, v{u rm}.4s", |b, i| update(b, i, |abcd, efgh, wk| sha256_rounds(abcd, efgh, wk).0)),
    row("sha256h2",  "01011110 00 0 rm:5 0 101 00 rn:5 rd:5", "q{u rd}, q{u rn}, v{u rm}.4s", |b, i| update(b, i, |efgh, abcd, wk| sha256_rounds(abcd, efgh, wk).1)),
    row("sha256su1", "01011110 00 0 rm:5 0 110 00 rn:5 rd:5", THREE_WORDS, |b, i| update(b, i, sha256_finish_schedule)),

    row("sha256su0", "01011110 00 10100 00010 10 rn:5 rd:5", TWO_WORDS, |b, i| update(b, i, sha256_start_schedule)),
]};

#[rustfmt::skip]
pub const SHA512: Extension = Extension { name: "SHA512", needs: features::SHA512, rows: &[
    row("sha512h",   "11001110 011 rm:5 1000 00 rn:5 rd:5", "q{u rd}, q{u rn}, v{u rm}.2d", |b, i| update(b, i, sha512_first_part)),
    row("sha512h2",  "11001110 011 rm:5 1000 01 rn:5 rd:5", "q{u rd}, q{u rn}, v{u rm}.2d", |b, i| update(b, i, sha512_second_part)),
    row("sha512su1", "11001110 011 rm:5 1000 10 rn:5 rd:5", THREE_DOUBLES, |b, i| update(b, i, sha512_finish_schedule)),

    row("sha512su0", "11001110 110 00000 1000 00 rn:5 rd:5", "v{u rd}.2d, v{u rn}.2d", |b, i| update(b, i, sha512_start_schedule)),
]};

#[rustfmt::skip]
pub const SHA3: Extension = Extension { name: "SHA3", needs: features::SHA3, rows: &[
    row("eor3", "11001110 000 rm:5 0 ra:5 rn:5 rd:5", FOUR_BYTES, xor_three),
    row("bcax", "11001110 001 rm:5 0 ra:5 rn:5 rd:5", FOUR_BYTES, clear_and_xor),
    row("rax1", "11001110 011 rm:5 100011 rn:5 rd:5", THREE_DOUBLES, rotate_and_xor),
    row("xar",  "11001110 100 rm:5 imm6:6 rn:5 rd:5", "v{u rd}.2d, v{u rn}.2d, v{u rm}.2d, #{u imm6}", xor_and_rotate),
]};

/// `rd = kernel(rd, rn, rm)`
fn update(b: &mut Builder, i: Fields, kernel: Kernel) {
    let (rd, rn) = (vreg(i, "rd"), vreg(i, "rn"));
    let result = b.kernel(kernel, &[rd, rn, i.get("rm").map_or(rn, |_| vreg(i, "rm"))]);
    b.set_vector(rd, result);
}

fn words(vector: V128) -> [u32; 4] {
    vector.to_array::<u32>()
}

fn sha1_rounds(abcd: V128, e: V128, wk: V128, function: Sha1Function) -> V128 {
    let [a, b, c, d] = words(abcd);
    let [a, b, c, d, _] =
        words(wk).into_iter().fold([a, b, c, d, words(e)[0]], |state, wk| sha1_round(state, function, wk));
    V128::from_array([a, b, c, d])
}

fn sha1_rotate(b: &mut Builder, i: Fields) {
    let rotated = b.binary(BinOp::Rotl, Width::U32, vreg(i, "rn").low(), 30);
    write_scalar(b, vreg(i, "rd"), rotated);
}

/// The last of the four new words depends on the first.
fn sha1_schedule(partial: V128, w12: V128, _: V128) -> V128 {
    let [a, b, c, d] = words(partial ^ V128::from_u128(w12.to_u128() >> 32)).map(|word| word.rotate_left(1));
    V128::from_array([a, b, c, d ^ a.rotate_left(1)])
}

fn sha256_rounds(abcd: V128, efgh: V128, wk: V128) -> (V128, V128) {
    let ([a, b, c, d], [e, f, g, h]) = (words(abcd), words(efgh));
    let [a, b, c, d, e, f, g, h] = words(wk).into_iter().fold([a, b, c, d, e, f, g, h], sha2_round);
    (V128::from_array([a, b, c, d]), V128::from_array([e, f, g, h]))
}

/// The four words that start one word into `low`.
fn next_words(low: V128, high: V128) -> V128 {
    V128::from_u128(low.to_u128() >> 32 | high.to_u128() << 96)
}

fn sha256_start_schedule(w0: V128, w4: V128, _: V128) -> V128 {
    w0.zip(next_words(w0, w4), |word: u32, next| word.wrapping_add(next.sigma(Sigma::Small0)))
}

fn sha256_finish_schedule(partial: V128, w8: V128, w12: V128) -> V128 {
    let (sums, [.., w14, w15]) = (words(partial.zip(next_words(w8, w12), u32::wrapping_add)), words(w12));
    let word = |index: usize, before_last: u32| sums[index].wrapping_add(before_last.sigma(Sigma::Small1));
    let (w16, w17) = (word(0, w14), word(1, w15));
    V128::from_array([w16, w17, word(2, w16), word(3, w17)])
}

/// T1 of two rounds, the earlier in the high half.
fn sha512_first_part(V128(sums): V128, V128([f, g]): V128, V128([d, e]): V128) -> V128 {
    let t1 = |sum: u64, e: u64, f, g| sum.wrapping_add(choose(e, f, g)).wrapping_add(e.sigma(Sigma::Big1));
    let earlier = t1(sums[1], e, f, g);
    V128([t1(sums[0], earlier.wrapping_add(d), e, f), earlier])
}

/// T1 + T2 of the same two rounds.
fn sha512_second_part(V128(t1): V128, V128([c, _]): V128, V128([a, b]): V128) -> V128 {
    let next = |t1: u64, a: u64, b, c| t1.wrapping_add(majority(a, b, c)).wrapping_add(a.sigma(Sigma::Big0));
    let earlier = next(t1[1], a, b, c);
    V128([next(t1[0], earlier, a, b), earlier])
}

fn sha512_start_schedule(w0: V128, w2: V128, _: V128) -> V128 {
    w0.zip(V128([w0.0[1], w2.0[0]]), |word: u64, next| word.wrapping_add(next.sigma(Sigma::Small0)))
}

fn sha512_finish_schedule(partial: V128, w14: V128, w9: V128) -> V128 {
    partial.zip3(w14, w9, |sum: u64, before_last, seventh| {
        sum.wrapping_add(before_last.sigma(Sigma::Small1)).wrapping_add(seventh)
    })
}

fn xor_three(b: &mut Builder, i: Fields) {
    let result = b.lanes(LaneOp::Xor3, Lane::B, &["rn", "rm", "ra"].map(|name| vreg(i, name)));
    b.set_vector(vreg(i, "rd"), result);
}

fn clear_and_xor(b: &mut Builder, i: Fields) {
    let cleared = b.lanes(LaneOp::AndNot, Lane::B, &[vreg(i, "rm"), vreg(i, "ra")]);
    let result = b.lanes(LaneOp::Xor, Lane::B, &[vreg(i, "rn"), cleared]);
    b.set_vector(vreg(i, "rd"), result);
}

fn rotate_and_xor(b: &mut Builder, i: Fields) {
    let count = b.splat(Lane::D, 1);
    let rotated = b.lanes(LaneOp::RotateLeft, Lane::D, &[vreg(i, "rm"), count]);
    let result = b.lanes(LaneOp::Xor, Lane::B, &[vreg(i, "rn"), rotated]);
    b.set_vector(vreg(i, "rd"), result);
}

fn xor_and_rotate(b: &mut Builder, i: Fields) {
    let (mixed, count) =
        (b.lanes(LaneOp::Xor, Lane::B, &[vreg(i, "rn"), vreg(i, "rm")]), b.splat(Lane::D, i.u("imm6")));
    let result = b.lanes(LaneOp::RotateRight, Lane::D, &[mixed, count]);
    b.set_vector(vreg(i, "rd"), result);
}
