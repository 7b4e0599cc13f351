//! Has micro-ops read the values that a copy or a comparison was made from, rather than its result.
//!
//! A branch on condition flags then waits for no flags, and is often the only reader that they had.

use isasim_core::op::{Op, Span};
use isasim_core::{Cond, Reg, Test, Val};

use crate::block::{Action, Node};

/// What a slot was made from.
#[derive(Clone, Copy)]
enum Origin {
    Copy(Reg),
    Order {
        less: Test,
        results: [u8; 3],
    },
    /// One of the first values if the test holds, else one of the second.
    Choice {
        test: Test,
        values: [[u8; 3]; 2],
    },
}

impl Origin {
    fn depends_on(self, span: Span) -> bool {
        match self {
            Self::Copy(src) => span.contains(src),
            Self::Order { less: test, .. } | Self::Choice { test, .. } => {
                [test.a, test.b].into_iter().filter_map(Val::reg).any(|reg| span.contains(reg))
            }
        }
    }

    /// The test of the original operands that says whether the slot's value is one for which `holds`.
    fn test(self, holds: impl Fn(u8) -> bool) -> Option<Test> {
        match self {
            Self::Copy(_) => None,
            Self::Order { less, results } => {
                let at_most = if less.cond == Cond::LtS { Cond::LeS } else { Cond::LeU };
                let cond = match results.map(holds) {
                    [true, false, false] => less.cond,
                    [false, true, true] => less.cond.negated(),
                    [true, true, false] => at_most,
                    [false, false, true] => at_most.negated(),
                    [false, true, false] => Cond::Eq,
                    [true, false, true] => Cond::Ne,
                    [true, true, true] | [false, false, false] => return None,
                };
                Some(Test { cond, ..less })
            }
            Self::Choice { test, values } => match values.map(|values| values.map(&holds)) {
                [[true, true, true], [false, false, false]] => Some(test),
                [[false, false, false], [true, true, true]] => Some(test.negated()),
                _ => None,
            },
        }
    }
}

/// The origins that still hold.
#[derive(Default)]
pub(crate) struct Origins(Vec<(Reg, Origin)>);

impl Origins {
    pub fn forward(&mut self, nodes: &mut [Node]) {
        self.0.clear();
        for node in nodes {
            match &mut node.action {
                Action::Op(op) => self.pass(op),
                Action::Jump { test, .. } => {
                    [&mut test.a, &mut test.b].into_iter().for_each(|val| self.forward_value(val));
                    self.forward_test(test);
                }
                _ => {}
            }
        }
    }

    fn pass(&mut self, op: &mut Op) {
        if !self.0.is_empty() {
            op.operands_mut(|val| self.forward_value(val));
            if let Op::Compare { test, .. } | Op::Select { test, .. } | Op::If(test) = op {
                self.forward_test(test);
            }
        }
        if matches!(op, Op::Helper(_) | Op::EndIf) {
            self.0.clear();
        } else if let Some(span) = op.writes() {
            let new = self.origin_of(op).filter(|origin| !origin.depends_on(span));
            self.0.retain(|(reg, origin)| !span.contains(*reg) && !origin.depends_on(span));
            self.0.extend(new.map(|origin| (span.first, origin)));
        }
    }

    fn find(&self, val: Val) -> Option<Origin> {
        self.0.iter().find(|(reg, _)| val == Val::Reg(*reg)).map(|(_, origin)| *origin)
    }

    fn forward_value(&self, val: &mut Val) {
        if let Some(Origin::Copy(src)) = self.find(*val) {
            *val = Val::Reg(src);
        }
    }

    fn forward_test(&self, test: &mut Test) {
        let (Some(origin), Val::Imm(constant)) = (self.find(test.a), test.b) else { return };
        *test = origin.test(|value| test.cond.holds(test.narrow, value.into(), constant)).unwrap_or(*test);
    }

    fn origin_of(&self, op: &Op) -> Option<Origin> {
        let is_guest = |reg: Reg| reg.index() < Reg::ISA_SLOTS;
        // Floating point changes the core's own slots behind the scenes.
        let is_stable = |reg: Reg| is_guest(reg) || reg.is_temporary();
        let lasts = |test: Test| test.a.reg().is_some_and(is_stable) && test.b.reg().is_none_or(is_stable);
        let values = |val| match (val, self.find(val)) {
            (Val::Imm(value), _) => Some([value.try_into().ok()?; 3]),
            (_, Some(Origin::Order { results, .. })) => Some(results),
            _ => None,
        };
        match *op {
            Op::Move { dst, src: Val::Reg(src) } if is_guest(dst) && is_guest(src) => Some(Origin::Copy(src)),
            Op::Order { dst, less, results } if is_stable(dst) && lasts(less) => Some(Origin::Order { less, results }),
            Op::Select { dst, test, then, otherwise } if is_guest(dst) && lasts(test) => {
                Some(Origin::Choice { test, values: [values(then)?, values(otherwise)?] })
            }
            _ => None,
        }
    }
}
