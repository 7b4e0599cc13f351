//! A fuzzing run: workers judge numbered batches, and their verdicts are counted in order, so that the report depends
//! on the seed alone.

use std::collections::HashMap;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::str::FromStr;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use fastrand::Rng;
use isasim_core::Cpu;

use crate::case::{Case, Code};
use crate::engines::Engines;
use crate::forms::Selection;
use crate::generate::Generator;
use crate::judge::{Judge, Verdict};
use crate::{CaseFile, Error, Oracle, Report};

/// A run ends once this many batches in a row, beyond a turn through the forms, have compared nothing.
const MAX_IDLE_BATCHES: usize = 8;
const OUTRANKED: &str = "this machine's CPU ran the case too, and agrees with isasim against the emulator";

/// One of several runs with the same seed that share no case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };
}

impl FromStr for Shard {
    type Err = String;

    /// Reads `I/N`. Shard N is shard 0, so they may be counted from zero or from one.
    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Option<(u64, u64)> =
            text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match numbers {
            Some((index, count @ 1..)) if index <= count => Ok(Self { index: index % count, count }),
            _ => Err("a shard is I/N with I at most N, such as 2/8".into()),
        }
    }
}

/// What to fuzz, and for how long.
#[derive(Clone, Debug)]
pub struct Campaign {
    pub cpu: Cpu,
    pub oracle: Oracle,
    /// How many cases to compare.
    pub cases: u64,
    pub seed: u64,
    /// A comma list of instructions or extensions, in which `*` stands for any text.
    pub only: Option<String>,
    pub shard: Shard,
    pub jobs: NonZero<usize>,
}

impl Campaign {
    /// A run over every instruction, on every core.
    pub fn new(cpu: Cpu, oracle: Oracle, cases: u64, seed: u64) -> Self {
        let jobs = thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        Self { cpu, oracle, cases, seed, only: None, shard: Shard::WHOLE, jobs }
    }

    /// Runs it. `progress` sees the report after each batch, and can end the run early.
    pub fn run(&self, mut progress: impl FnMut(&Report) -> ControlFlow<()>) -> Result<Report, Error> {
        let selection = Selection::new(self.cpu, self.only.as_deref())?;
        let all = Selection::new(self.cpu, None)?;
        let mut tally = Tally::new(self);
        let patience = MAX_IDLE_BATCHES + selection.runnable.len() / crate::generate::SLOTS as usize;
        thread::scope(|scope| {
            let start = |worker| {
                let (sender, receiver) = sync_channel(1);
                let (forms, all) = (&selection.runnable, &all.runnable);
                scope.spawn(move || {
                    self.work(worker, forms, all, &sender).map_err(|error| sender.send(Err(error))).ok()
                });
                receiver
            };
            let workers: Vec<_> = (0..self.jobs.get()).map(start).collect();
            let mut idle = 0;
            for verdicts in workers.iter().cycle().map_while(|worker| worker.recv().ok()) {
                let before = tally.report.cases;
                for verdict in verdicts? {
                    if tally.report.cases < self.cases {
                        tally.add(verdict)?;
                    }
                }
                idle = if tally.report.cases == before { idle + 1 } else { 0 };
                if progress(&tally.report).is_break() || tally.report.cases == self.cases || idle == patience {
                    break;
                }
            }
            Ok::<_, Error>(())
        })?;
        Ok(tally.finish(&selection.implemented))
    }

    fn work(
        &self,
        worker: usize,
        forms: &[usize],
        all_forms: &[usize],
        verdicts: &SyncSender<Result<Vec<Verdict>, Error>>,
    ) -> Result<(), Error> {
        let mut bench = Bench::new(self)?;
        for number in (worker as u64..).step_by(self.jobs.get()) {
            let stream = number.wrapping_mul(self.shard.count).wrapping_add(self.shard.index);
            let rng = Rng::with_seed(Rng::with_seed(self.seed).u64(..) ^ Rng::with_seed(!stream).u64(..));
            let batch = match &mut bench {
                Bench::Engines(engines) => engines.batch(number, forms, all_forms, rng),
                Bench::Oracle(judge) => {
                    let (profile, oracle) = (judge.profile, self.oracle.kind());
                    let cases =
                        Generator { subject: &mut judge.subject, profile, oracle, forms, all_forms, rng }.batch(number);
                    judge.judge(cases)?
                }
            };
            if verdicts.send(Ok(batch)).is_err() {
                break;
            }
        }
        Ok(())
    }

    /// Runs one saved case in place of random ones.
    pub fn replay(&self, file: &CaseFile) -> Result<Report, Error> {
        let mut bench = Bench::new(self)?;
        let case = file.open(match &bench {
            Bench::Engines(engines) => &engines.layout,
            Bench::Oracle(judge) => &judge.subject.layout,
        })?;
        let mut forms = case.code.forms();
        forms.sort_unstable();
        forms.dedup();
        let verdict = match &mut bench {
            Bench::Engines(engines) => engines.replay(case)?,
            Bench::Oracle(judge) => judge.replay(case)?,
        };
        let mut tally = Tally::new(self);
        tally.add(match verdict {
            Verdict::Refused(_, trial) if file.oracle == self.oracle.to_string() => Verdict::Differs(trial),
            verdict => verdict,
        })?;
        Ok(tally.finish(&forms))
    }
}

/// What one worker runs its cases on.
enum Bench {
    Engines(Box<Engines>),
    Oracle(Box<Judge>),
}

impl Bench {
    fn new(campaign: &Campaign) -> Result<Self, Error> {
        Ok(match &campaign.oracle {
            Oracle::Engines => Self::Engines(Engines::new(campaign.cpu)?.into()),
            oracle => Self::Oracle(Judge::new(campaign.cpu, oracle)?.into()),
        })
    }
}

/// Turns verdicts into a report.
struct Tally<'a> {
    campaign: &'a Campaign,
    /// Shrinks the first case of each finding.
    judge: Option<Judge>,
    /// The native oracle, once it has been looked for.
    host: Option<Option<Judge>>,
    report: Report,
    /// For each form, whether it did its work in a case that agreed.
    compared: Vec<bool>,
    /// The index of the finding for each list of forms.
    findings: HashMap<Vec<usize>, usize>,
}

impl<'a> Tally<'a> {
    fn new(campaign: &'a Campaign) -> Self {
        let compared = vec![false; campaign.cpu.isa().decoder.form_count()];
        Self { campaign, judge: None, host: None, report: Report::default(), compared, findings: HashMap::new() }
    }

    fn add(&mut self, verdict: Verdict) -> Result<(), Error> {
        match verdict {
            Verdict::Agreed(code, executed) => {
                self.report.cases += 1;
                for (index, insn) in code.insns().iter().enumerate() {
                    self.compared[insn.form] |= executed >> index & 1 != 0;
                }
            }
            Verdict::Known(rule) => *self.report.known.entry(rule).or_default() += 1,
            Verdict::Refused(form, _) if !self.compared[form] => self.report.skipped += 1,
            Verdict::Lost => {
                self.report.skipped += 1;
                self.report.lost += 1;
            }
            Verdict::Refused(_, trial) | Verdict::Differs(trial) if self.host_agrees(&trial.case) => {
                *self.report.known.entry(OUTRANKED).or_default() += 1;
            }
            Verdict::Refused(_, trial) | Verdict::Differs(trial) => {
                if self.count_disagreement(&trial.case.code) {
                    let judge = match &mut self.judge {
                        Some(judge) => judge,
                        none => none.insert(Judge::new(self.campaign.cpu, &self.campaign.oracle)?),
                    };
                    self.report.findings.push(judge.shrink(*trial)?);
                }
            }
            Verdict::Found(code, finding) => {
                if self.count_disagreement(&code) {
                    self.report.findings.push(*finding);
                }
            }
        }
        Ok(())
    }

    /// Whether this machine's CPU, which outranks an emulator of it, does what isasim does.
    fn host_agrees(&mut self, case: &Case) -> bool {
        let Campaign { cpu, oracle, .. } = self.campaign;
        let is_emulator = matches!(oracle, Oracle::Qemu | Oracle::Unicorn);
        let host =
            self.host.get_or_insert_with(|| is_emulator.then(|| Judge::new(*cpu, &Oracle::Native).ok()).flatten());
        matches!(host.as_mut().map(|host| host.replay(case.clone())), Some(Ok(Verdict::Agreed(..) | Verdict::Known(_))))
    }

    /// Adds it to an earlier finding about the same instruction, or else says that it needs the next one.
    fn count_disagreement(&mut self, code: &Code) -> bool {
        let forms = code.forms();
        let earlier = forms.chunks(1).chain([&forms[..]]).find_map(|key| self.findings.get(key)).copied();
        self.report.cases += 1;
        match earlier {
            Some(index) => self.report.findings[index].count += 1,
            None => _ = self.findings.insert(forms, self.report.findings.len()),
        }
        earlier.is_none()
    }

    fn finish(self, implemented: &[usize]) -> Report {
        let decoder = self.campaign.cpu.isa().decoder;
        let uncompared = implemented.iter().filter(|form| !self.compared[**form]).map(|form| decoder.form_name(*form));
        Report { implemented: implemented.len(), uncompared: uncompared.collect(), ..self.report }
    }
}
