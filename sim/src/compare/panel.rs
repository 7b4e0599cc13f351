//! Gives one case to every build, and judges what comes back.

use isasim_core::Port;

use super::Allowance;
use super::inputs::Case;
use super::number::{fit, size};
use super::outcome::{Datum, Gap, Outcome};
use super::prototype::{Domain, Item};
use super::subject::{Run, Subject};
use crate::Error;

/// A build that is out of instructions where others returned gets this many times more.
const PATIENCE: u64 = 20;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ruling {
    Same,
    /// It ran too long to be compared.
    Skipped,
    Allowed(Allowance),
    /// The builds in each group agree. One that the language lets differ from them all is in none.
    Mismatch(Vec<Vec<usize>>),
}

pub(super) struct Verdict {
    pub ruling: Ruling,
    pub outcomes: Vec<Outcome>,
}

pub(super) struct Panel {
    pub subjects: Vec<Subject>,
    /// The build whose types the cases are made for.
    pub widest: usize,
    pub ulps: u64,
    pub limit: u64,
}

/// Splits `members` into the groups that chains of `joined` pairs make.
pub(super) fn partition(members: &[usize], joined: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for &member in members {
        let near = groups.extract_if(.., |group| group.iter().any(|&other| joined(other, member)));
        let mut group: Vec<_> = near.flatten().chain([member]).collect();
        group.sort();
        groups.push(group);
    }
    groups.sort();
    groups
}

impl Panel {
    pub fn work(&self) -> u64 {
        self.subjects.iter().fold(0, |sum, subject| sum.saturating_add(subject.work))
    }

    pub fn parameters(&self) -> &[Item] {
        &self.subjects[self.widest].prototype.parameters
    }

    pub fn gap(&self, a: &Outcome, b: &Outcome) -> Gap {
        a.gap(b, self.parameters().iter().any(|item| item.ty().is_float()))
    }

    /// The outcomes, unless the case is too long for most builds.
    fn run(&mut self, case: &Case) -> Result<Option<Vec<Outcome>>, Error> {
        let mut outcomes = Vec::new();
        for subject in &mut self.subjects {
            outcomes.push(subject.run(case, self.limit, false)?.outcome);
            if outcomes.len() == 2 && outcomes.iter().all(|outcome| *outcome == Outcome::Endless) {
                // Ports of one family come together, so the last is the likeliest to be built another way.
                break;
            }
        }
        let last = self.subjects.len() - 1;
        if outcomes.iter().all(|outcome| *outcome == Outcome::Endless)
            && (last == 1 || self.subjects[last].run(case, self.limit, false)?.outcome == Outcome::Endless)
        {
            return Ok(None);
        }
        outcomes.resize(last + 1, Outcome::Endless);
        for (subject, outcome) in self.subjects.iter_mut().zip(&mut outcomes) {
            if *outcome == Outcome::Endless && subject.ends(case, self.limit.saturating_mul(PATIENCE))? {
                *outcome = subject.run(case, self.limit.saturating_mul(PATIENCE), false)?.outcome;
            }
        }
        Ok(Some(outcomes))
    }

    pub fn judge(&mut self, case: &Case) -> Result<Verdict, Error> {
        let Some(outcomes) = self.run(case)? else {
            return Ok(Verdict { ruling: Ruling::Skipped, outcomes: Vec::new() });
        };
        let ruling = match self.widest_gap(&outcomes) {
            Gap::None => Ruling::Same,
            Gap::Nan => Ruling::Allowed(Allowance::NanPayload),
            Gap::Ulps(ulps) if ulps <= self.ulps => Ruling::Allowed(Allowance::WithinUlps),
            _ => self.explain(case, &outcomes)?,
        };
        Ok(Verdict { ruling, outcomes })
    }

    pub fn widest_gap(&self, outcomes: &[Outcome]) -> Gap {
        if outcomes.iter().all(|outcome| *outcome == outcomes[0]) {
            return Gap::None;
        }
        let pairs = (0..outcomes.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        pairs.map(|(a, b)| self.gap(&outcomes[a], &outcomes[b])).max().unwrap_or(Gap::None)
    }

    /// Looks for what lets the outcomes differ. The case is run again with no multiply-add fused.
    fn explain(&mut self, case: &Case, outcomes: &[Outcome]) -> Result<Ruling, Error> {
        let mut again = Vec::new();
        for (subject, outcome) in self.subjects.iter_mut().zip(outcomes) {
            again.push(match outcome {
                Outcome::Endless => Run { outcome: Outcome::Endless, invalid_conversion: false, bad_division: false },
                _ => subject.run(case, self.limit.saturating_mul(PATIENCE), true)?,
            });
        }
        if again.iter().any(|run| run.bad_division) {
            return Ok(Ruling::Allowed(Allowance::Division));
        }
        if again.iter().any(|run| run.invalid_conversion) {
            return Ok(Ruling::Allowed(Allowance::FloatToInteger));
        }
        // An outcome is sound if another build has it too, or would have if neither fused.
        let equal = |a: usize, b: usize| {
            self.gap(&outcomes[a], &outcomes[b]).min(self.gap(&again[a].outcome, &again[b].outcome)) <= Gap::Nan
        };
        let groups = |members: &[usize]| self.within_tolerance(partition(members, equal), outcomes);
        let all: Vec<_> = (0..outcomes.len()).collect();
        if groups(&all).len() == 1 {
            return Ok(Ruling::Allowed(Allowance::FusedMultiplyAdd));
        }
        let (by_word, by_char) = (self.word_size_matters(outcomes), self.char_sign_matters(case, outcomes));
        let same_word = |a: usize, b: usize| self.subjects[a].port.word_size() == self.subjects[b].port.word_size();
        let chars = |index: usize| self.subjects[index].prototype.items().map(Item::ty).filter(|ty| size(*ty) == 1);
        let dialects = partition(&all, |a, b| (!by_word || same_word(a, b)) && (!by_char || chars(a).eq(chars(b))));
        let split = dialects.iter().map(|dialect| groups(dialect)).filter(|groups| groups.len() > 1);
        Ok(match split.max_by_key(|groups| groups.concat().len()) {
            Some(groups) => Ruling::Mismatch(groups),
            None if partition(&all, same_word).iter().all(|ports| groups(ports).len() == 1) => {
                Ruling::Allowed(Allowance::WordSize)
            }
            None => Ruling::Allowed(Allowance::CharSign),
        })
    }

    /// Joins the groups that are near enough. A chain of small steps that spans more than the tolerance joins none.
    fn within_tolerance(&self, groups: Vec<Vec<usize>>, outcomes: &[Outcome]) -> Vec<Vec<usize>> {
        let is_close = |a: usize, b: usize| self.gap(&outcomes[a], &outcomes[b]) <= Gap::Ulps(self.ulps);
        let near = |a: usize, b: usize| groups[a].iter().any(|&a| groups[b].iter().any(|&b| is_close(a, b)));
        let all: Vec<_> = (0..groups.len()).collect();
        let joined = partition(&all, near);
        if joined.len() == 1 && all.iter().any(|&a| all.iter().any(|&b| !near(a, b))) {
            return groups;
        }
        joined.iter().map(|set| set.iter().flat_map(|&index| groups[index].iter().copied()).collect()).collect()
    }

    /// Whether the function's types let 32-bit ports differ from the others. A word-sized result alone, such as an
    /// index, does so only if its value needs more than 32 bits.
    fn word_size_matters(&self, outcomes: &[Outcome]) -> bool {
        let Some(narrow) = self.subjects.iter().find(|subject| subject.port.word_size() == 4) else { return false };
        let (narrow, wide) = (&narrow.prototype, &self.subjects[self.widest].prototype);
        let is_word = |narrow: &Item, wide: &Item| size(narrow.ty()) != size(wide.ty());
        let takes_word = |(narrow, wide)| is_word(narrow, wide) && !matches!(wide, Item::Scalar(_, Domain::Length));
        let overflows = |(index, (narrow, wide)): (usize, (&Item, &Item))| {
            let is_large = |outcome: &Outcome| match outcome {
                Outcome::Returned(data) if let Datum::Number(_, bits) = data[index] => fit(narrow.ty(), bits) != bits,
                _ => true,
            };
            is_word(narrow, wide) && (self.parameters().is_empty() || outcomes.iter().any(is_large))
        };
        narrow.parameters.iter().zip(&wide.parameters).any(takes_word)
            || narrow.results.iter().zip(&wide.results).enumerate().any(overflows)
    }

    /// Whether a `char` that is signed on some ports only has its top bit set.
    fn char_sign_matters(&self, case: &Case, outcomes: &[Outcome]) -> bool {
        let first = &self.subjects[0].prototype;
        let varies = |index: usize| {
            let ty = |subject: &Subject| subject.prototype.items().nth(index).map(Item::ty).filter(|ty| size(*ty) == 1);
            self.subjects.iter().any(|subject| ty(subject) != ty(&self.subjects[0]))
        };
        let is_high = |index: usize, outcome: &Outcome| matches!(outcome, Outcome::Returned(data) if matches!(data[index], Datum::Number(_, 0x80..)));
        case.iter().enumerate().any(|(index, values)| varies(index) && values.iter().any(|value| value & 0x80 != 0))
            || (0..first.results.len())
                .any(|index| varies(case.len() + index) && outcomes.iter().any(|outcome| is_high(index, outcome)))
    }

    /// The builds outside the one group with the most votes, if there is such a group. Ports that share a back end
    /// vote once, but several builds for one port each have a vote.
    pub fn odd_ones(&self, groups: &[Vec<usize>]) -> Vec<usize> {
        let votes = |group: &Vec<usize>| -> usize {
            let port = |index: usize| self.subjects[index].port;
            let builds = |of: Port| group.iter().filter(|&&index| port(index) == of).count();
            let families = partition(group, |a, b| port(a).family() == port(b).family());
            families.iter().filter_map(|family| family.iter().map(|&index| builds(port(index))).max()).sum()
        };
        let one_family = self.subjects.iter().all(|subject| subject.port.family() == self.subjects[0].port.family());
        let score = |group: &Vec<usize>| if one_family { group.len() } else { votes(group) };
        let best = groups.iter().map(score).max();
        let (winners, others): (Vec<_>, Vec<_>) = groups.iter().partition(|group| Some(score(group)) == best);
        let mut odd: Vec<_> = others.into_iter().flatten().copied().filter(|_| winners.len() == 1).collect();
        odd.sort();
        odd
    }

    /// What else may explain a mismatch, though nothing shows that it does.
    pub fn hint(&self, groups: &[Vec<usize>]) -> Option<&'static str> {
        let splits_by = |property: fn(Port) -> bool| {
            let has = |index: &usize| property(self.subjects[*index].port);
            matches!(groups, [a, b] if a.iter().all(|a| b.iter().all(|b| has(a) != has(b))))
        };
        let has_buffer = self.parameters().iter().any(|item| item.is_buffer());
        if splits_by(|port| port.word_size() == 4) {
            Some("the 32-bit ports stand apart, as they may if the function uses a word-sized type inside")
        } else if has_buffer && splits_by(|port| port.endian() == isasim_core::Endian::Big) {
            Some("the big-endian ports stand apart, as they may if the function reads memory in its own byte order")
        } else if self.subjects.iter().any(|subject| !subject.is_go) {
            Some("in C, undefined behaviour (a shift by the width, signed overflow) also shows as a mismatch")
        } else {
            None
        }
    }
}
