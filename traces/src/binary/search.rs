//! How the encoder finds a rule for a field whose values take many bytes. Any rule is valid, so this is free to change.

use super::rule::{Operation, Rule, Width};
use super::values::{Field, Values, zigzag};

/// How many of the streams that were last written are tried as operands.
const OPERANDS: usize = 40;
/// A rule is good if it misses by less, as by a carry or a displacement.
const NEAR: u64 = 1 << 12;

/// The nearest rule so far.
struct Search {
    value: u64,
    width: Width,
    mask: u64,
    best: Option<Rule>,
    miss: u64,
}

impl Search {
    #[inline(always)]
    fn consider(&mut self, operation: Operation, (a, x): (u16, u64), (b, y): (u16, u64)) {
        let predicted = self.width.apply(operation.apply(x, y, b.into())) & self.mask;
        let miss = zigzag(self.value.wrapping_sub(predicted));
        if miss < self.miss {
            (self.best, self.miss) = (Some(Rule { operation, width: self.width, a, b }), miss);
        }
    }

    /// Each operation has loops of its own, which is several times as quick.
    fn consider_all<const OPERATION: usize>(&mut self, operands: &[(u16, u64)]) {
        let operation = Operation::ALL[OPERATION];
        for &a in operands.iter().take(if self.miss == 0 { 0 } else { OPERANDS }) {
            if operation.takes_count() {
                (1..64).for_each(|count| self.consider(operation, a, (count, 0)));
            } else {
                operands.iter().for_each(|&b| self.consider(operation, a, b));
            }
        }
    }
}

/// The rule that predicts `value` best, unless none comes near. A simple one is less often right by chance.
pub(super) fn find_rule(values: &Values, field: &Field, value: u64) -> Option<Rule> {
    let is_near = |rule: &Rule| zigzag(value.wrapping_sub(values.predict(*rule, field))) < NEAR;
    if let Some(rule) = [Operation::Own, Operation::Memory].map(Rule::plain).into_iter().find(is_near) {
        return Some(rule);
    }
    let operands = values.latest(OPERANDS);
    let mut search = Search { value, width: Width::of(value), mask: field.mask(), best: None, miss: NEAR };
    for operation in [Operation::Copy, Operation::SwapBytes, Operation::SwapBytesOfHalves] {
        operands.iter().for_each(|&a| search.consider(operation, a, (0, 0)));
    }
    if search.best.is_none() {
        macro_rules! consider {
            ($($operation:ident)+) => { $(search.consider_all::<{ Operation::$operation as usize }>(&operands);)+ };
        }
        consider!(Add Xor RotateWordRight Mul MulHigh ShiftLeft ShiftRight ShiftWordRight RotateRight And Or Sub AndNot);
        consider!(MulHighOfWords AddHalves Straddle);
    }
    search.best
}
