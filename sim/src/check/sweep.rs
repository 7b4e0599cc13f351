//! The lengths and places that a built-in contract is swept over.

use std::collections::BTreeMap;

use super::builtin::Builtin;
use super::case::Place;
use super::inputs::Inputs;
use super::trial::{Stop, Trial};

/// Up to this length, every pair of alignments is tried.
pub(super) const FULLY_SWEPT: u64 = 128;
/// Up to this one, every length is.
const EVERY_LENGTH: u64 = 320;
/// The largest power of two that is tried without the kernel asking for it.
const LARGEST_POWER: u32 = 16;
/// So many of the constants that a kernel compares with are followed up.
const MOST_THRESHOLDS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// A few alignments of the short lengths.
    Quick,
    /// Some alignments of all the lengths.
    Brief,
    Full,
}

/// How many instructions a length is worth. It gets its first few cases whatever they cost.
mod budget {
    pub const ALL: u64 = u64::MAX;
    pub const QUICK: u64 = 4000;
    pub const ORDINARY: u64 = 25_000;
    pub const NEAR_THRESHOLD: u64 = 300_000;
    pub const THRESHOLD: u64 = 8_000_000;
}

/// The places for a length, the most telling first.
pub(super) fn places(buffers: usize, salt: u64) -> impl Iterator<Item = [Place; 2]> {
    use Place::Inside;
    let (edges, pair) = (Place::EDGES, move |index| Place::pair(index, salt));
    let first = [pair(0), edges[0], pair(1), edges[1], [Inside(8); 2], edges[4]];
    let mixed = [edges[2], edges[3], [Inside(0), Inside(8)], [Inside(8), Inside(0)], [Inside(4); 2]];
    let pairs = mixed.into_iter().chain((2..256).map(pair)).filter(move |_| buffers > 1);
    // A lone buffer gets the alignments within 64 bytes, each 16 in a row having all those within 16.
    let alone = (1..=64).map(move |index| [Inside(index * 37 % 64 + salt % 4 * 64); 2]).filter(move |_| buffers == 1);
    first.into_iter().take(if buffers == 0 { 1 } else { first.len() }).chain(alone).chain(pairs)
}

fn sweep_length(inputs: &mut Inputs<'_, '_>, length: u64, budget: u64) -> Result<(), Stop> {
    let end = inputs.trial.spent.saturating_add(budget);
    for (index, places) in places(inputs.buffers(), length).enumerate() {
        match index {
            2 => inputs.specials(length, budget / 2)?,
            3.. if inputs.trial.spent > end => break,
            _ => {}
        }
        if index != 2 || inputs.trial.spent <= end {
            inputs.placed(length, places, index)?;
        }
    }
    Ok(())
}

/// A few short cases.
pub(super) fn sample(trial: &mut Trial<'_>, builtin: Builtin) -> Result<(), Stop> {
    let mut inputs = Inputs::new(trial, builtin);
    [3, 8, 21].into_iter().try_for_each(|length| sweep_length(&mut inputs, length, 0))
}

pub(super) fn run(trial: &mut Trial<'_>, builtin: Builtin, effort: Effort) -> Result<(), Stop> {
    let is_quick = effort == Effort::Quick;
    let binding = &trial.bench.kernel.bindings[0];
    let (fixed, unit) = (binding.fixed_length, binding.grains[0].unit);
    let mut inputs = Inputs::new(trial, builtin);
    if let Some(length) = fixed {
        return sweep_length(
            &mut inputs,
            length,
            if is_quick { budget::NEAR_THRESHOLD } else { 4 * budget::THRESHOLD },
        );
    }
    let scaled = |budget: u64| match effort {
        Effort::Quick => budget::QUICK,
        Effort::Brief => budget.min(budget::ORDINARY),
        Effort::Full => budget,
    };
    let mut waiting = BTreeMap::new();
    waiting.extend((0..=EVERY_LENGTH).map(|length| (length, scaled(budget::ORDINARY))));
    waiting.extend((0..=FULLY_SWEPT).map(|length| (length, scaled(budget::ALL))));
    for power in (9..=if is_quick { 12 } else { LARGEST_POWER }).map(|exponent| 1u64 << exponent) {
        waiting.extend([power - 1, power, power + 1].map(|length| (length, scaled(budget::ORDINARY))));
    }
    if is_quick {
        waiting.retain(|length, _| !(FULLY_SWEPT + 2..255).contains(length) && !(258..=EVERY_LENGTH).contains(length));
    }
    let (mut done, mut thresholds) = (BTreeMap::new(), Vec::new());
    while let Some((length, budget)) = waiting.pop_first() {
        // A slice of larger elements has only some lengths.
        let length = if length > EVERY_LENGTH { length.next_multiple_of(unit) } else { length };
        if done.get(&length).is_none_or(|earlier| *earlier < budget) {
            done.insert(length, budget);
            sweep_length(&mut inputs, length, budget)?;
        }
        for threshold in std::mem::take(&mut inputs.trial.thresholds) {
            let is_wanted = thresholds.len() < MOST_THRESHOLDS && !(is_quick && threshold > 1 << LARGEST_POWER);
            if is_wanted && !thresholds.contains(&threshold) {
                thresholds.push(threshold);
                for (length, budget) in around(threshold) {
                    let known = waiting.entry(length).or_default();
                    *known = scaled(budget).max(*known);
                }
            }
        }
    }
    Ok(())
}

/// The lengths to try for a constant that the kernel compares with. The last is well past it, since a kernel may first
/// take a head off its length.
fn around(threshold: u64) -> Vec<(u64, u64)> {
    let beyond = threshold + threshold.min(4096) / 4 + 383;
    if threshold > 1 << LARGEST_POWER {
        return [threshold - 1, threshold, threshold + 1, beyond].map(|length| (length, 0)).into();
    }
    let tails = (2..=17).chain([31, 32, 33, 63, 64, 65, 127]).map(|tail| (threshold + tail, budget::ORDINARY));
    let near = [threshold - 1, threshold + 1, beyond].map(|length| (length, budget::NEAR_THRESHOLD));
    tails.chain(near).chain([(threshold, budget::THRESHOLD)]).collect()
}
