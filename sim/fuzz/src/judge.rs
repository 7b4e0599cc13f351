//! Gives a verdict on each case, and shrinks those that disagree.

use isasim_core::{Cpu, RegisterClass};

use crate::case::{Case, Code, Data, Ending, Outcome};
use crate::oracle::Connection;
use crate::subject::{Expected, Subject};
use crate::{CaseFile, Disagreement, Error, Finding, Oracle, Profile, Signal, families};

/// A case that loops could be advanced for ever.
const MAX_SHRINKS: usize = 64;

pub(crate) enum Verdict {
    /// With a bit for each instruction that did its work.
    Agreed(Code, u64),
    /// The oracle crashed or hung.
    Lost,
    /// The oracle calls the instruction of this form illegal: it lacks it, unless it runs it in other cases.
    Refused(usize, Box<Trial>),
    /// By this rule.
    Known(&'static str),
    Differs(Box<Trial>),
    /// The engines differ on this code, which is already shrunk.
    Found(Code, Box<Finding>),
}

/// A case that has run on both sides.
pub(crate) struct Trial {
    pub case: Case,
    expected: Expected,
    theirs: Outcome,
}

pub(crate) struct Judge {
    pub subject: Subject,
    pub profile: &'static Profile,
    oracle: Oracle,
    connection: Connection,
    significant: Vec<u8>,
}

impl Judge {
    pub fn new(cpu: Cpu, oracle: &Oracle) -> Result<Self, Error> {
        let profile = families::profile(cpu.port());
        let (subject, connection) = (Subject::new(cpu, profile)?, Connection::open(oracle, cpu, profile)?);
        Ok(Self { significant: subject.layout.significant(), subject, profile, oracle: oracle.clone(), connection })
    }

    fn try_all(&mut self, cases: Vec<(Case, Expected)>) -> Result<Vec<Option<Trial>>, Error> {
        let outcomes =
            self.connection.run(&self.subject.layout, &cases.iter().map(|(case, _)| case).collect::<Vec<_>>())?;
        let trial = |((case, expected), theirs): ((Case, Expected), Option<Outcome>)| {
            let mut theirs = theirs?;
            for (word, mask) in theirs.state.as_chunks_mut().0.iter_mut().zip(self.significant.as_chunks().0) {
                *word = (u64::from_ne_bytes(*word) & u64::from_ne_bytes(*mask)).to_ne_bytes();
            }
            Some(Trial { case, expected, theirs })
        };
        Ok(cases.into_iter().zip(outcomes).map(trial).collect())
    }

    /// Runs those of `cases` that are fit for the oracle, and keeps the ones that disagree.
    fn failing(&mut self, cases: Vec<Case>) -> Result<Vec<Trial>, Error> {
        let fit = cases.into_iter().filter_map(|case| self.subject.expect(&case).map(|expected| (case, expected)));
        let fit = fit.collect();
        let trials = self.try_all(fit)?.into_iter().flatten();
        Ok(trials.filter(|trial| trial.expected.fast.is_some() || !self.compare(trial).is_empty()).collect())
    }

    /// The reference engine against the fast one if those differ, and else against the oracle.
    fn compare<'a>(&'a self, Trial { case, expected, theirs }: &'a Trial) -> Disagreement<'a> {
        let (theirs, undefined) = match &expected.fast {
            Some(fast) => (fast, None),
            None => (theirs, expected.undefined.as_deref()),
        };
        Disagreement::new(&self.subject.layout, case, [&expected.outcome, theirs], undefined)
    }

    fn known(&self, trial: &Trial) -> Option<&'static str> {
        let (kind, disagreement) = (self.oracle.kind(), self.compare(trial));
        let mut faults =
            self.profile.known.iter().chain(families::COMMON_FAULTS).filter(|_| trial.expected.fast.is_none());
        faults.find(|fault| fault.oracles.contains(&kind) && (fault.applies)(&disagreement)).map(|fault| fault.rule)
    }

    /// The form that the oracle, and not isasim, calls illegal.
    fn refused(&self, trial: &Trial) -> Option<usize> {
        let (code, runs) = (&trial.case.code, matches!(trial.expected.outcome.ending, Ending::Next(_)));
        let (pc, advance) = match trial.theirs.ending {
            Ending::Signal { signal: Signal::Illegal, pc } => (pc, self.profile.filler_advance),
            Ending::Signal { signal: Signal::Unknown, pc } if runs => (pc, 0),
            _ => return None,
        };
        let at = if advance == 0 { code.index_of(pc) } else { code.insns().iter().position(|i| i.next_pc() == pc) };
        at.filter(|_| trial.expected.fast.is_none()).map(|index| code.insns()[index].form)
    }

    /// An emulator's wrong store can spoil the slots for later cases, so a fresh one must confirm a disagreement.
    pub fn judge(&mut self, cases: Vec<(Case, Expected)>) -> Result<Vec<Verdict>, Error> {
        let mut verdicts = self.judge_once(cases)?;
        if !matches!(self.oracle, Oracle::Qemu | Oracle::Unicorn) {
            return Ok(verdicts);
        }
        let (mut places, mut again) = (Vec::new(), Vec::new());
        for (place, verdict) in verdicts.iter_mut().enumerate().filter(|(_, each)| matches!(each, Verdict::Differs(_)))
        {
            if let Verdict::Differs(trial) = std::mem::replace(verdict, Verdict::Lost) {
                places.push(place);
                again.push((trial.case, trial.expected));
            }
        }
        if !again.is_empty() {
            self.connection.restart();
            places.into_iter().zip(self.judge_once(again)?).for_each(|(place, verdict)| verdicts[place] = verdict);
        }
        Ok(verdicts)
    }

    fn judge_once(&mut self, cases: Vec<(Case, Expected)>) -> Result<Vec<Verdict>, Error> {
        let trials = self.try_all(cases)?;
        trials.into_iter().map(|trial| trial.map_or(Ok(Verdict::Lost), |trial| self.verdict(trial))).collect()
    }

    fn verdict(&mut self, trial: Trial) -> Result<Verdict, Error> {
        if trial.expected.fast.is_none() && self.compare(&trial).is_empty() {
            return Ok(Verdict::Agreed(trial.case.code, trial.expected.executed));
        }
        if let Some(rule) = self.known(&trial) {
            return Ok(Verdict::Known(rule));
        }
        let pieces = self.pieces(&trial.case);
        let mut failing = self.failing(pieces)?;
        let rule = failing.first().and_then(|piece| self.known(piece));
        failing.retain(|piece| self.known(piece).is_none());
        let trial = match (failing.into_iter().next(), rule) {
            (Some(piece), _) => piece,
            (None, Some(rule)) => return Ok(Verdict::Known(rule)),
            (None, None) => trial,
        };
        Ok(match self.refused(&trial) {
            Some(form) => Verdict::Refused(form, trial.into()),
            None => Verdict::Differs(trial.into()),
        })
    }

    /// Each step of a sequence as a case of its own, from the state that isasim has before it.
    fn pieces(&mut self, case: &Case) -> Vec<Case> {
        let (mut pieces, whole) = (Vec::new(), case.code.insns().len());
        for steps in (0..2 * whole as u64).filter(|_| whole > 1) {
            let Some(rest) = self.subject.advance(case, steps) else { break };
            let insns = rest.code.insns();
            let len = 1 + usize::from(self.subject.has_delay_slot(&insns[0]));
            let code = insns.get(..len).and_then(Code::of).filter(|code| *code != case.code);
            pieces.extend(code.map(|code| Case { code, ..rest.clone() }));
        }
        pieces
    }

    /// The case with one thing less: an instruction at either end, a register's value, or its data.
    fn simpler(&mut self, case: &Case) -> Vec<Case> {
        let insns = case.code.insns();
        let mut simpler: Vec<_> =
            self.subject.advance(case, 1).filter(|rest| rest.code != case.code).into_iter().collect();
        simpler.extend(Code::of(&insns[..insns.len() - 1]).map(|code| Case { code, ..case.clone() }));
        simpler.extend((!case.data.bytes.is_empty()).then(|| Case { data: Data::default(), ..case.clone() }));
        let layout = &self.subject.layout;
        let initial = layout.pack(&layout.initial);
        // Control registers may depend on each other, so that only the profile can change them.
        let cells = layout.cells.iter().filter(|cell| cell.register.class != RegisterClass::Control);
        let set: Vec<_> =
            cells.map(|cell| &cell.range).filter(|&at| case.state[at.clone()] != initial[at.clone()]).collect();
        for size in [16, 4, 1] {
            simpler.extend(set.chunks(size).map(|group| {
                let mut case = case.clone();
                group.iter().for_each(|&at| case.state[at.clone()].copy_from_slice(&initial[at.clone()]));
                case
            }));
        }
        simpler
    }

    /// Judges a case that the generator did not make.
    pub fn replay(&mut self, case: Case) -> Result<Verdict, Error> {
        let unfit = || Error::CaseFile("its code leaves the harness, or does what the manual does not define".into());
        let expected = self.subject.expect(&case).ok_or_else(unfit)?;
        Ok(self.judge(vec![(case, expected)])?.remove(0))
    }

    /// The simplest form of a case that disagrees.
    pub fn shrink(&mut self, mut best: Trial) -> Result<Finding, Error> {
        for _ in 0..MAX_SHRINKS {
            let simpler = self.simpler(&best.case);
            let failing = self.failing(simpler)?;
            let alike = |trial: &Trial| self.known(trial).is_none() && self.refused(trial) == self.refused(&best);
            match failing.into_iter().find(alike) {
                Some(trial) => best = trial,
                None => break,
            }
        }
        let (disagreement, oracle) = (self.compare(&best), self.oracle.to_string());
        let (us, them) =
            if best.expected.fast.is_some() { ("reference", "interp") } else { ("isasim", oracle.as_str()) };
        let file = CaseFile::new(&self.subject.layout, &oracle, &best.case, Some(&best.theirs));
        Ok(Finding::new(&best.case, self.subject.cpu, disagreement.describe(us, them), file))
    }
}
