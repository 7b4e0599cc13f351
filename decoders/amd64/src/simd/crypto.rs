//! AES-NI, PCLMULQDQ and the SHA extensions.

use iced_x86::{Instruction, Mnemonic};
use isasim_core::Builder;
use isasim_core::lanes::crypto::{Sha1Function, aes, sha1_round};
use isasim_core::lanes::{Lane, LaneOp, Part, Sha256Step, V128};

use super::shapes::{by_halves, unary, with_kernel};
use crate::Lowering;
use crate::registers::xmm;

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic::*;
    Some(match mnemonic {
        Aesenc | Vaesenc => |b, i| with_kernel(b, i, |state, key, _| aes::encrypt_round(state, key)),
        Aesenclast | Vaesenclast => |b, i| with_kernel(b, i, |state, key, _| aes::encrypt_last_round(state, key)),
        Aesdec | Vaesdec => |b, i| with_kernel(b, i, |state, key, _| aes::decrypt_round(state, key)),
        Aesdeclast | Vaesdeclast => |b, i| with_kernel(b, i, |state, key, _| aes::decrypt_last_round(state, key)),
        Aesimc | Vaesimc => |b, i| unary(b, i, |b, key| b.kernel(|key, _, _| aes::inv_mix_columns(key), &[key])),
        Aeskeygenassist | Vaeskeygenassist => |b, i| with_kernel(b, i, assist_key_schedule),
        Pclmulqdq | Vpclmulqdq => multiply_carryless,
        Sha1rnds4 => |b, i| with_kernel(b, i, sha1_rounds),
        Sha1nexte => |b, i| with_kernel(b, i, sha1_next_e),
        Sha1msg1 => |b, i| with_kernel(b, i, sha1_message_1),
        Sha1msg2 => |b, i| with_kernel(b, i, sha1_message_2),
        Sha256rnds2 => |b, i| sha256(b, i, Sha256Step::TwoRounds),
        Sha256msg1 => |b, i| sha256(b, i, Sha256Step::StartSchedule),
        Sha256msg2 => |b, i| sha256(b, i, Sha256Step::FinishSchedule),
        _ => return None,
    })
}

fn words(x: V128) -> [u32; 4] {
    x.to_array::<u32>()
}

fn assist_key_schedule(_: V128, key: V128, rcon: V128) -> V128 {
    let ([_, x1, _, x3], rcon) = (words(key).map(aes::sub_word), rcon.0[0] as u32);
    V128::from_array([x1, x1.rotate_right(8) ^ rcon, x3, x3.rotate_right(8) ^ rcon])
}

fn multiply_carryless(b: &mut Builder, i: &Instruction) {
    let [first, second] = [0, 4].map(|bit| usize::from(i.immediate8() >> bit & 1));
    by_halves(b, i, |b, [x, y], _| {
        let y = if first == second { y } else { b.splat(Lane::D, y.low().plus(second)) };
        b.lanes(LaneOp::WideClmul([Part::Low, Part::High][first]), Lane::D, &[x, y])
    });
}

// SHA-1 keeps its first word in the highest lane.

fn sha1_rounds(state: V128, message: V128, stage: V128) -> V128 {
    let ([d, c, b, a], (function, k)) = (words(state), Sha1Function::STAGES[stage.0[0] as usize & 3]);
    // E has been added to the first word.
    let round = |state, &w: &u32| sha1_round(state, function, w.wrapping_add(k));
    let [a, b, c, d, _] = words(message).iter().rev().fold([a, b, c, d, 0], round);
    V128::from_array([d, c, b, a])
}

fn sha1_next_e(state: V128, message: V128, _: V128) -> V128 {
    let [w3, w2, w1, w0] = words(message);
    V128::from_array([w3, w2, w1, w0.wrapping_add(words(state)[3].rotate_left(30))])
}

fn sha1_message_1(x: V128, y: V128, _: V128) -> V128 {
    x ^ V128([y.0[1], x.0[0]])
}

fn sha1_message_2(x: V128, y: V128, _: V128) -> V128 {
    let ([x19, x18, x17, x16], [w15, w14, w13, _]) = (words(x), words(y));
    let w16 = (x16 ^ w13).rotate_left(1);
    V128::from_array([(x19 ^ w16).rotate_left(1), (x18 ^ w15).rotate_left(1), (x17 ^ w14).rotate_left(1), w16])
}

fn sha256(b: &mut Builder, i: &Instruction, step: Sha256Step) {
    by_halves(b, i, |b, [x, y], _| b.lanes(LaneOp::Sha256(step), Lane::W, &[x, y, xmm(0)]));
}
