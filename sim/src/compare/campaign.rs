//! A whole comparison: loading the builds, running the cases, and reporting the smallest of each kind of difference.

use std::sync::Mutex;

use super::inputs::{Case, Inputs};
use super::outcome::{Gap, Outcome};
use super::panel::{Panel, Ruling, Verdict, partition};
use super::prototype::Prototype;
use super::shrink::shrink;
use super::subject::{Build, Subject};
use super::{Allowance, Answer, Comparison, Difference, Report};
use crate::{Error, Finding, FindingKind, Settings, Target};

const USUAL_CASES: u64 = 10_000;
/// Unless the user says how many cases, they end after the fewest once this many instructions have run.
const USUAL_WORK: u64 = 100_000_000;
const FEWEST_CASES: u64 = 100;
/// What shrinking one case may take.
const SHRINKING_WORK: u64 = 30_000_000;
const SHRINKING_STEPS: u32 = 20_000;
/// Mismatches with further sets of odd ones are counted with the last.
const MOST_MISMATCHES: usize = 8;
/// A run ends after this many cases in a row that take too long, or this many in which only some builds do.
const MOST_SKIPPED: u32 = 24;
const MOST_HUNG: u32 = 5;

#[derive(Clone, PartialEq)]
enum Kind {
    Allowed(Allowance),
    /// By its odd ones.
    Mismatch(Vec<usize>),
}

/// The first case of a kind.
struct Sample {
    kind: Kind,
    count: u64,
    case: Case,
    verdict: Verdict,
}

/// Builds or reads each target's file, several at a time.
fn builds(comparison: &Comparison, targets: &[Target], settings: &Settings) -> Result<Vec<Build>, Error> {
    let build = |target: &Target| {
        let target = target.clone().keeping(&comparison.symbol);
        Ok(Build { bytes: target.bytes()?, target, settings: settings.clone(), symbol: comparison.symbol.clone() })
    };
    let mut done: Vec<Option<Result<Build, Error>>> = targets.iter().map(|_| None).collect();
    let queue = Mutex::new(targets.iter().zip(&mut done));
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from).min(4) {
            scope.spawn(|| {
                while let Some((target, slot)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                    *slot = Some(build(target));
                }
            });
        }
    });
    done.into_iter().flatten().collect()
}

fn convene(comparison: &Comparison, targets: &[Target], settings: &Settings) -> Result<Panel, Error> {
    let (symbol, mut loaded, mut prototypes) = (&comparison.symbol, Vec::new(), Vec::new());
    let given = |port| {
        let parse =
            |text: &String| Prototype::parse(text, port).map_err(|why| format!("the signature {text:?}: {why}"));
        comparison.signature.as_ref().map(parse).transpose().map_err(Error::Input)
    };
    given(isasim_core::Port::Amd64)?;
    if targets.len() < 2 {
        return Err(Error::input(
            "a comparison needs two or more targets, such as go:amd64,arm64:PACKAGE or two files",
        ));
    }
    let advice = "give its types with --sig, as in --sig 'u64,buf,len->i32'";
    for build in builds(comparison, targets, settings)? {
        let (guest, function) = build.load()?;
        let prototype = match given(guest.port())? {
            None => Prototype::of(guest.image(), &function)
                .map_err(|why| Error::Input(format!("cannot make inputs for {symbol}: {why}; {advice}")))?,
            given => given,
        };
        prototypes.push((guest.port().word_size(), prototype));
        loaded.push((build, guest, function));
    }
    let mut subjects: Vec<Subject> = Vec::new();
    for ((build, guest, function), (word, own)) in loaded.into_iter().zip(&prototypes) {
        // Assembly and stripped files have none, so they go by another build's. Its words must be of the same size.
        let borrowed = || prototypes.iter().filter(|(other, _)| other == word).find_map(|(_, other)| other.as_ref());
        let Some(prototype) = own.as_ref().or_else(borrowed) else {
            return Err(Error::Input(format!("{}: no DWARF gives the signature of {symbol}; {advice}", build.target)));
        };
        let unlike = |other: &Subject| !prototype.is_like(&other.prototype, other.port.word_size() == *word);
        if let Some(index) = subjects.iter().position(unlike) {
            let (there, theirs) = (&targets[index], &subjects[index].prototype);
            let why = format!("{symbol} is {prototype} in {}, but {theirs} in {there}; {advice}", build.target);
            return Err(Error::Input(why));
        }
        subjects.push(Subject::new(build, guest, &function, prototype.clone())?);
    }
    let widest = subjects.iter().position(|subject| subject.port.word_size() == 8).unwrap_or(0);
    Ok(Panel { subjects, widest, ulps: comparison.ulps, limit: comparison.max_instructions.max(1) })
}

impl Panel {
    fn kind(&self, ruling: &Ruling) -> Option<Kind> {
        match ruling {
            Ruling::Same | Ruling::Skipped => None,
            Ruling::Allowed(allowance) => Some(Kind::Allowed(*allowance)),
            Ruling::Mismatch(groups) => Some(Kind::Mismatch(self.odd_ones(groups))),
        }
    }

    fn smallest(&mut self, Sample { kind, count, case, mut verdict }: Sample) -> Difference {
        let (end, parameters, mut steps) = (self.work().saturating_add(SHRINKING_WORK), self.parameters().to_vec(), 0);
        let case = shrink(&parameters, case, |case| {
            steps += 1;
            let judged = (self.work() < end && steps < SHRINKING_STEPS).then(|| self.judge(case).ok())??;
            Some((self.kind(&judged.ruling).as_ref() == Some(&kind)).then(|| verdict = judged).is_some())
        });
        self.difference(&case, &verdict, count)
    }

    fn difference(&self, case: &Case, Verdict { ruling, outcomes }: &Verdict, cases: u64) -> Difference {
        let (members, odd_ones, hint) = match ruling {
            Ruling::Mismatch(groups) => (groups.concat(), self.odd_ones(groups), self.hint(groups)),
            _ => ((0..outcomes.len()).collect(), Vec::new(), None),
        };
        let alike = if *ruling == Ruling::Allowed(Allowance::NanPayload) { Gap::None } else { Gap::Nan };
        let mut groups = partition(&members, |a, b| self.gap(&outcomes[a], &outcomes[b]) <= alike);
        groups.sort_by_key(|group| !group.iter().all(|index| odd_ones.contains(index)));
        let firsts: Vec<_> = groups.iter().map(|group| outcomes[group[0]].clone()).collect();
        let ulps = if let Gap::Ulps(ulps) = self.widest_gap(&firsts) { Some(ulps) } else { None };
        let answer = |(targets, outcome): (Vec<usize>, Outcome)| Answer {
            arguments: self.subjects[targets[0]].arguments(case),
            targets,
            results: match outcome {
                Outcome::Returned(_) => Ok(outcome.spelled()),
                Outcome::Panicked => Err("panics".into()),
                Outcome::Faulted(finding) => Err(finding.message),
                Outcome::Endless => Err("does not return".into()),
            },
        };
        let hint = hint.filter(|_| ulps.is_none());
        Difference { cases, answers: groups.into_iter().zip(firsts).map(answer).collect(), odd_ones, ulps, hint }
    }
}

fn record(samples: &mut Vec<Sample>, kind: Kind, case: Case, verdict: Verdict) {
    let is_mismatch = |kind: &Kind| matches!(kind, Kind::Mismatch(_));
    let full = is_mismatch(&kind) && samples.iter().filter(|s| is_mismatch(&s.kind)).count() >= MOST_MISMATCHES;
    let known = samples.iter().position(|sample| sample.kind == kind);
    match known.or_else(|| samples.iter().rposition(|sample| full && is_mismatch(&sample.kind))) {
        Some(index) => samples[index].count += 1,
        None => samples.push(Sample { kind, count: 1, case, verdict }),
    }
}

/// Why nothing was compared, given the first case that was not skipped.
fn nothing_returned(comparison: &Comparison, panel: &Panel, first: Option<(Case, Outcome)>) -> Error {
    let symbol = &comparison.symbol;
    let (kind, how) = match &first {
        Some((_, Outcome::Faulted(finding))) => (finding.kind, finding.message.clone()),
        Some(_) => (FindingKind::NoReturn, "it panics".into()),
        None => (FindingKind::NoReturn, format!("it takes over {} instructions; --max-insns allows more", panel.limit)),
    };
    let arguments = first.map(|(case, _)| format!("with ({}), ", panel.subjects[0].arguments(&case).join(" ")));
    let message =
        format!("{symbol} returned in no case, so nothing was compared: {}{how}", arguments.unwrap_or_default());
    Error::Guest(Finding { kind, message })
}

pub(super) fn run(comparison: &Comparison, targets: &[Target], settings: &Settings) -> Result<Report, Error> {
    if comparison.cases == Some(0) {
        return Err(Error::input("a comparison needs at least one case"));
    }
    let mut panel = convene(comparison, targets, settings)?;
    let mut inputs = Inputs::new(panel.parameters(), comparison.seed);
    let wanted = comparison.cases.unwrap_or(if panel.parameters().is_empty() { 1 } else { USUAL_CASES });
    let (mut cases, mut failed_everywhere, mut skipped, mut skipped_in_a_row, mut hung) = (0, 0, 0u64, 0, 0);
    let (mut samples, mut first_failure, mut furthest) = (Vec::new(), None, None::<Difference>);
    while cases < wanted
        && skipped_in_a_row < MOST_SKIPPED
        && hung < MOST_HUNG
        && (comparison.cases.is_some() || cases < FEWEST_CASES || panel.work() < USUAL_WORK)
    {
        if cases.is_power_of_two() {
            inputs.constants = panel.subjects.iter().flat_map(Subject::constants).copied().collect();
        }
        let case = inputs.next();
        let verdict = panel.judge(&case)?;
        if verdict.ruling == Ruling::Skipped {
            // An integer is probably the count of a loop.
            (skipped, skipped_in_a_row) = (skipped + 1, skipped_in_a_row + 1);
            inputs.integer_bits =
                if skipped.is_multiple_of(3) { (inputs.integer_bits / 2).max(2) } else { inputs.integer_bits };
            continue;
        }
        (cases, skipped_in_a_row) = (cases + 1, 0);
        hung += u32::from(verdict.outcomes.contains(&Outcome::Endless));
        let Some(kind) = panel.kind(&verdict.ruling) else {
            if !matches!(verdict.outcomes[0], Outcome::Returned(_)) {
                failed_everywhere += 1;
                first_failure.get_or_insert((case, verdict.outcomes[0].clone()));
            }
            continue;
        };
        let is_rounding =
            matches!(kind, Kind::Mismatch(_) | Kind::Allowed(Allowance::FusedMultiplyAdd | Allowance::WithinUlps));
        if let Gap::Ulps(ulps) = panel.widest_gap(&verdict.outcomes)
            && is_rounding
            && furthest.as_ref().is_none_or(|furthest| furthest.ulps < Some(ulps))
        {
            furthest = Some(panel.difference(&case, &verdict, 1)).filter(|found| found.ulps == Some(ulps)).or(furthest);
        }
        record(&mut samples, kind, case, verdict);
    }
    if cases == failed_everywhere {
        return Err(nothing_returned(comparison, &panel, first_failure));
    }
    let (signature, mut mismatches, mut allowed) = (panel.subjects[panel.widest].prototype.to_string(), vec![], vec![]);
    samples.sort_by_key(|sample| std::cmp::Reverse(sample.count));
    for sample in samples {
        match sample.kind {
            Kind::Allowed(allowance) => allowed.push((allowance, panel.smallest(sample))),
            Kind::Mismatch(_) => mismatches.push(panel.smallest(sample)),
        }
    }
    Ok(Report { signature, cases, failed_everywhere, skipped, mismatches, allowed, furthest })
}
