//! Steps of SHA-256 on four words.

use crate::crypto::{Sha2Word, Sigma, sha2_round};
use crate::{Kernel, Lane, LaneOp, Sha256Step, V128};

pub(super) fn kernel(op: LaneOp, lane: Lane) -> Option<Kernel> {
    match (op, lane) {
        (LaneOp::Sha256(Sha256Step::TwoRounds), Lane::W) => Some(two_rounds),
        (LaneOp::Sha256(Sha256Step::StartSchedule), Lane::W) => Some(start_schedule),
        (LaneOp::Sha256(Sha256Step::FinishSchedule), Lane::W) => Some(finish_schedule),
        _ => None,
    }
}

fn words(x: V128) -> [u32; 4] {
    x.to_array::<u32>()
}

fn two_rounds(x: V128, y: V128, wk: V128) -> V128 {
    let ([h, g, d, c], [f, e, b, a], [first, second, ..]) = (words(x), words(y), words(wk));
    let [a, b, _, _, e, f, _, _] = sha2_round(sha2_round([a, b, c, d, e, f, g, h], first), second);
    V128::from_array([f, e, b, a])
}

fn start_schedule(x: V128, y: V128, _: V128) -> V128 {
    let [_, w1, w2, w3] = words(x);
    x.zip(V128::from_array([w1, w2, w3, words(y)[0]]), |w: u32, next| w.wrapping_add(next.sigma(Sigma::Small0)))
}

fn finish_schedule(x: V128, y: V128, _: V128) -> V128 {
    let ([x16, x17, x18, x19], [_, _, w14, w15]) = (words(x), words(y));
    let next = |partial: u32, earlier: u32| partial.wrapping_add(earlier.sigma(Sigma::Small1));
    let (w16, w17) = (next(x16, w14), next(x17, w15));
    V128::from_array([w16, w17, next(x18, w16), next(x19, w17)])
}
