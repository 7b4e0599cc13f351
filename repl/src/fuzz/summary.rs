//! The report of `isasim fuzz`, as text and as JSON.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::HumanCount;
use isasim_core::Cpu;
use isasim_fuzz::{Campaign, CaseFile, DecoderReport, Report};
use serde_json::{Value, json};

/// Of the instructions that were not compared, the text names this many.
const MAX_NAMED: usize = 200;

pub struct Summary {
    pub cpu: Cpu,
    pub oracle: String,
    pub seed: Option<u64>,
    pub elapsed: Option<Duration>,
    pub interrupted: bool,
    pub cases: u64,
    pub skipped: u64,
    pub lost: u64,
    pub known: BTreeMap<&'static str, u64>,
    pub findings: Vec<Entry>,
    pub implemented: usize,
    pub uncompared: Vec<String>,
}

pub struct Entry {
    kind: &'static str,
    instruction: String,
    description: String,
    count: u64,
    case: Option<CaseFile>,
    file: Option<PathBuf>,
}

/// A case that cannot be saved is still reported.
fn save(folder: &Path, cpu: Cpu, instruction: &str, case: &CaseFile) -> Option<PathBuf> {
    let (json, mut hasher) = (case.to_json(), DefaultHasher::new());
    json.hash(&mut hasher);
    let mnemonic =
        instruction.split([' ', ';']).next().unwrap_or_default().replace(|c: char| !c.is_alphanumeric(), "_");
    let path = folder.join(format!("{}-{mnemonic}-{:06x}.json", cpu.port(), hasher.finish() >> 40));
    let saved = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, json));
    saved
        .map_err(|error| crate::output::say(format_args!("cannot save {}: {error}; try --save FOLDER", path.display())))
        .ok()?;
    Some(path)
}

impl Summary {
    pub fn of_campaign(campaign: &Campaign, report: Report, folder: Option<&Path>) -> Self {
        let entry = |finding: isasim_fuzz::Finding| Entry {
            kind: "mismatch",
            file: folder.and_then(|folder| save(folder, campaign.cpu, &finding.instruction, &finding.case)),
            instruction: finding.instruction,
            description: finding.description,
            count: finding.count,
            case: Some(finding.case),
        };
        Self {
            cpu: campaign.cpu,
            oracle: campaign.oracle.to_string(),
            seed: None,
            elapsed: None,
            interrupted: false,
            cases: report.cases,
            skipped: report.skipped,
            lost: report.lost,
            known: report.known,
            findings: report.findings.into_iter().map(entry).collect(),
            implemented: report.implemented,
            uncompared: report.uncompared,
        }
    }

    pub fn of_decoder(cpu: Cpu, report: DecoderReport) -> Self {
        let entry = |mismatch: isasim_fuzz::Mismatch| {
            let [ours, theirs] =
                [mismatch.ours, mismatch.theirs].map(|text| text.unwrap_or_else(|| "(invalid)".into()));
            Entry {
                kind: "encoding",
                instruction: hex::encode(mismatch.bytes),
                description: format!("  isasim     {ours}\n  llvm-mc    {theirs}\n"),
                count: mismatch.count,
                case: None,
                file: None,
            }
        };
        Self {
            cpu,
            oracle: "llvm-mc".into(),
            seed: None,
            elapsed: None,
            interrupted: false,
            cases: report.cases,
            skipped: report.skipped,
            lost: 0,
            known: report.known,
            findings: report.mismatches.into_iter().map(entry).collect(),
            implemented: report.implemented,
            uncompared: report.uncompared,
        }
    }

    fn compared(&self) -> usize {
        self.implemented - self.uncompared.len()
    }

    /// A reader that has gone away is no error.
    pub fn print(&self, as_json: bool) {
        let out = &mut io::stdout().lock();
        _ = if as_json { writeln!(out, "{:#}", self.json()) } else { self.write_text(out) };
    }

    fn json(&self) -> Value {
        let finding = |entry: &Entry| {
            let Entry { kind, instruction, description, count, case, file } = entry;
            let file = file.as_ref().map(|path| path.to_string_lossy());
            json!({"kind": kind, "instruction": instruction, "description": description, "count": count, "file": file, "case": case})
        };
        json!({
            "port": self.cpu.port().name(),
            "cpu": self.cpu.spec(),
            "oracle": self.oracle,
            "seed": self.seed,
            "interrupted": self.interrupted,
            "cases": self.cases,
            "skipped": self.skipped,
            "oracle_crashes": self.lost,
            "known": self.known.iter().map(|(rule, count)| json!({"rule": rule, "count": count})).collect::<Vec<_>>(),
            "findings": self.findings.iter().map(finding).collect::<Vec<_>>(),
            "instructions": {"implemented": self.implemented, "compared": self.compared()},
            "uncompared": self.uncompared,
        })
    }

    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        for Entry { kind, instruction, description, count, file, .. } in &self.findings {
            write!(out, "{kind}: {instruction} ({count} of the cases)\n{description}")?;
            if let Some(path) = file {
                writeln!(out, "  again: isasim fuzz --replay {}", path.display())?;
            }
            writeln!(out)?;
        }
        let seed = self.seed.map(|seed| format!(", seed {seed}")).unwrap_or_default();
        writeln!(
            out,
            "{:?} against {}{seed}{}",
            self.cpu,
            self.oracle,
            if self.interrupted { ", interrupted" } else { "" }
        )?;
        let time = self.elapsed.map(|time| format!(" in {time:.1?}")).unwrap_or_default();
        writeln!(out, "  compared      {} cases{time}", HumanCount(self.cases))?;
        let lost =
            if self.lost > 0 { format!(" (the oracle crashed or hung on {})", self.lost) } else { String::new() };
        writeln!(out, "  skipped       {}{lost}", HumanCount(self.skipped))?;
        for (rule, count) in &self.known {
            writeln!(out, "  known         {}: {rule}", HumanCount(*count))?;
        }
        writeln!(out, "  instructions  {} of {} compared", self.compared(), self.implemented)?;
        if !self.uncompared.is_empty() {
            let more = if self.uncompared.len() > MAX_NAMED { ", and more that --json lists" } else { "" };
            writeln!(
                out,
                "  not compared  {}{more}",
                self.uncompared[..self.uncompared.len().min(MAX_NAMED)].join(", ")
            )?;
        }
        writeln!(out, "  findings      {}", self.findings.len())
    }
}
