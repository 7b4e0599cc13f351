//! AES, SHA-2 and polynomial arithmetic.

use isasim_core::lanes::Lane::{self, B, D, H, W};
use isasim_core::lanes::crypto::{Sigma, aes};
use isasim_core::lanes::{LaneOp, V128};
use isasim_core::{Builder, Extension, Fields, row};

use super::shapes::*;
use crate::features::{VCRYPTO, VMX};
use crate::operands::*;

#[rustfmt::skip]
pub const CRYPTO: Extension = Extension { name: "VMX cryptography", needs: VCRYPTO, rows: &[
    row("vcipher",      "000100 VRT:5 VRA:5 VRB:5 10100001000", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, |state, key, _| on_block(state, aes::encrypt_round) ^ key)),
    row("vcipherlast",  "000100 VRT:5 VRA:5 VRB:5 10100001001", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, |state, key, _| on_block(state, aes::encrypt_last_round) ^ key)),
    row("vncipherlast", "000100 VRT:5 VRA:5 VRB:5 10101001001", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, |state, key, _| on_block(state, aes::decrypt_last_round) ^ key)),
    row("vncipher",     "000100 VRT:5 VRA:5 VRB:5 10101001000", "{VRT}, {VRA}, {VRB}",
        |b, i| kernel(b, i, decrypt_round)),
    row("vsbox",        "000100 VRT:5 VRA:5 ----- 10111001000", "{VRT}, {VRA}",
        |b, i| kernel(b, i, |state, _, _| aes::sub_bytes(state))),
    row("vshasigmaw",   "000100 VRT:5 VRA:5 ST:1 SIX:4 11010000010", "{VRT}, {VRA}, {ST}, {SIX}", |b, i| sigma(b, i, W)),
    row("vshasigmad",   "000100 VRT:5 VRA:5 ST:1 SIX:4 11011000010", "{VRT}, {VRA}, {ST}, {SIX}", |b, i| sigma(b, i, D)),
]};

/// These are outside the category Vector.Crypto, so a processor without cryptography has them.
#[rustfmt::skip]
pub const POLYNOMIAL: Extension = Extension { name: "VMX cryptography", needs: VMX, rows: &[
    row("vpmsumb",      "000100 VRT:5 VRA:5 VRB:5 10000001000", "{VRT}, {VRA}, {VRB}", |b, i| multiply_sum(b, i, B)),
    row("vpmsumh",      "000100 VRT:5 VRA:5 VRB:5 10001001000", "{VRT}, {VRA}, {VRB}", |b, i| multiply_sum(b, i, H)),
    row("vpmsumw",      "000100 VRT:5 VRA:5 VRB:5 10010001000", "{VRT}, {VRA}, {VRB}", |b, i| multiply_sum(b, i, W)),
    row("vpmsumd",      "000100 VRT:5 VRA:5 VRB:5 10011001000", "{VRT}, {VRA}, {VRB}", |b, i| multiply_sum(b, i, D)),
    row("vpermxor",     "000100 VRT:5 VRA:5 VRB:5 VRC:5 101101", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| kernel(b, i, permute_xor)),
]};

/// Runs a round with no key. A block's first byte is the register's most significant.
fn on_block(state: V128, round: fn(V128, V128) -> V128) -> V128 {
    round(state.swap_bytes(), V128::ZERO).swap_bytes()
}

/// The key is added before the columns are mixed.
fn decrypt_round(state: V128, key: V128, _: V128) -> V128 {
    on_block(on_block(state, aes::decrypt_last_round) ^ key, |block, _| aes::inv_mix_columns(block))
}

/// ST picks the functions of the rounds or of the schedule, and a bit of SIX picks one of the two for each element.
fn sigma(b: &mut Builder, i: Fields, lane: Lane) {
    let functions = if i.flag("ST") { [Sigma::Big0, Sigma::Big1] } else { [Sigma::Small0, Sigma::Small1] };
    let (functions, six) = (functions.map(LaneOp::Sigma), i.u("SIX"));
    match from_elements(lane, |n| u128::from(six >> (3 - n * 4 / lane.count()) & 1).wrapping_neg()) {
        0 => lanes_of(b, i, functions[0], lane, &sources(i)),
        u128::MAX => lanes_of(b, i, functions[1], lane, &sources(i)),
        mask => {
            let [first, second] = functions.map(|function| b.lanes(function, lane, &sources(i)));
            let mask = b.vector(mask as u64, (mask >> 64) as u64);
            lanes_of(b, i, LaneOp::Select, D, &[first, second, mask]);
        }
    }
}

fn multiply_sum(b: &mut Builder, i: Fields, lane: Lane) {
    let ([x, y, _], zero) = (three_sources(i), b.splat(D, 0));
    lanes_of(b, i, LaneOp::ClmulSum, lane, &[x, y, zero]);
}

fn permute_xor(x: V128, y: V128, indexes: V128) -> V128 {
    let [x, y] = [x, y].map(|table| table.to_u128().to_be_bytes());
    indexes.map(|index: u8| x[usize::from(index >> 4)] ^ y[usize::from(index & 15)])
}
