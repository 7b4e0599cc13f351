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

use crate::forms::Selection;
use crate::generate::Generator;
use crate::judge::{Judge, Trial, Verdict};
use crate::{CaseFile, Error, Oracle, Report};

/// A run ends once this many batches in a row, beyond a turn through the forms, have compared nothing.
const MAX_IDLE_BATCHES: usize = 8;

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
        let mut tally = Tally::new(Judge::new(self.cpu, &self.oracle)?);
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
        let mut judge = Judge::new(self.cpu, &self.oracle)?;
        for number in (worker as u64..).step_by(self.jobs.get()) {
            let stream = number.wrapping_mul(self.shard.count).wrapping_add(self.shard.index);
            let rng = Rng::with_seed(Rng::with_seed(self.seed).u64(..) ^ Rng::with_seed(!stream).u64(..));
            let (profile, oracle) = (judge.profile, self.oracle.kind());
            let cases = Generator { subject: &mut judge.subject, profile, oracle, forms, all_forms, rng }.batch(number);
            if verdicts.send(Ok(judge.judge(cases)?)).is_err() {
                break;
            }
        }
        Ok(())
    }

    /// Runs one saved case in place of random ones.
    pub fn replay(&self, file: &CaseFile) -> Result<Report, Error> {
        let mut tally = Tally::new(Judge::new(self.cpu, &self.oracle)?);
        let case = file.open(&tally.judge.subject.layout)?;
        let mut forms: Vec<_> = case.code.insns().iter().map(|insn| insn.form).collect();
        forms.sort_unstable();
        forms.dedup();
        let verdict = match tally.judge.replay(case)? {
            Verdict::Refused(_, trial) if file.oracle == self.oracle.to_string() => Verdict::Differs(trial),
            verdict => verdict,
        };
        tally.add(verdict)?;
        Ok(tally.finish(&forms))
    }
}

/// Turns verdicts into a report.
struct Tally {
    judge: Judge,
    report: Report,
    /// For each form, whether it did its work in a case that agreed.
    compared: Vec<bool>,
    /// The index of the finding for each list of forms.
    findings: HashMap<Vec<usize>, usize>,
}

impl Tally {
    fn new(judge: Judge) -> Self {
        let compared = vec![false; judge.subject.cpu.isa().decoder.form_count()];
        Self { judge, report: Report::default(), compared, findings: HashMap::new() }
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
            Verdict::Refused(_, trial) | Verdict::Differs(trial) => self.add_finding(*trial)?,
            Verdict::Lost => {
                self.report.skipped += 1;
                self.report.lost += 1;
            }
        }
        Ok(())
    }

    fn add_finding(&mut self, trial: Trial) -> Result<(), Error> {
        let forms: Vec<_> = trial.case.code.insns().iter().map(|insn| insn.form).collect();
        let earlier = forms.chunks(1).chain([&forms[..]]).find_map(|key| self.findings.get(key));
        self.report.cases += 1;
        if let Some(&index) = earlier {
            self.report.findings[index].count += 1;
        } else {
            self.findings.insert(forms, self.report.findings.len());
            self.report.findings.push(self.judge.shrink(trial)?);
        }
        Ok(())
    }

    fn finish(self, implemented: &[usize]) -> Report {
        let decoder = self.judge.subject.cpu.isa().decoder;
        let uncompared = implemented.iter().filter(|form| !self.compared[**form]).map(|form| decoder.form_name(*form));
        Report { implemented: implemented.len(), uncompared: uncompared.collect(), ..self.report }
    }
}
