//! A comparison's report, as text and as JSON.

use isasim_sim::compare::{Allowance, Answer, Difference, Report};
use isasim_sim::{FindingKind, Target};
use serde_json::{Value, json};

use super::Args;
use crate::output::{quoted, table};

pub struct Printer<'a> {
    pub args: &'a Args,
    pub symbol: &'a str,
    pub targets: &'a [Target],
    pub report: &'a Report,
}

fn reason(allowance: Allowance) -> &'static str {
    match allowance {
        Allowance::WordSize => "a word has 32 bits on some ports and 64 on others",
        Allowance::CharSign => "char is signed on some ports only",
        Allowance::NanPayload => "all are NaNs, whose sign and payload are the port's own",
        Allowance::FusedMultiplyAdd => "they agree once fused multiply-adds round their products",
        Allowance::FloatToInteger => "a float is converted to an integer that cannot hold it",
        Allowance::Division => "C leaves division by zero, and its overflow, undefined",
        _ => "--ulps allows it",
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// An argument or result for people: without its type, and a large integer in hexadecimal too.
fn readable(word: &str) -> String {
    let is_type = |name: &str| name.parse::<isasim_sim::Type>().is_ok();
    let word = word.split_once(':').filter(|(ty, _)| is_type(ty)).map_or(word, |(_, number)| number);
    match word.parse::<u64>() {
        Ok(number @ 10..) => format!("{number} ({number:#x})"),
        _ => word.into(),
    }
}

impl Printer<'_> {
    /// A target goes by its port alone if all are one source built on demand.
    fn name(&self, index: usize) -> String {
        let source = |target: &Target| match target {
            Target::Demo(port) => Some((*port, None)),
            Target::Go { port, package, .. } => Some((*port, Some(package.clone()))),
            _ => None,
        };
        match source(&self.targets[index]) {
            Some((port, own)) if self.targets.iter().all(|other| source(other).is_some_and(|(_, of)| of == own)) => {
                port.to_string()
            }
            _ => self.targets[index].to_string(),
        }
    }

    fn names(&self, indices: &[usize]) -> Vec<String> {
        indices.iter().map(|&index| self.name(index)).collect()
    }

    /// The command that makes the first answer's call again.
    fn command(&self, difference: &Difference) -> String {
        let answer = &difference.answers[0];
        let mut words = vec!["isasim".into(), "call".to_owned()];
        if self.args.cpu != "max" {
            words.push(format!("--cpu={}", self.args.cpu));
        }
        words.extend(self.args.sysroot.iter().map(|path| format!("--sysroot={}", path.display())));
        let results = self.report.signature.rsplit("->").next().unwrap_or_default();
        if self.args.sig.is_some() && results.split(',').all(|name| name.parse::<isasim_sim::Type>().is_ok()) {
            words.push(format!("--ret={results}"));
        }
        words.extend([self.targets[answer.targets[0]].to_string(), self.symbol.into()]);
        words.iter().chain(&answer.arguments).map(quoted).collect::<Vec<_>>().join(" ")
    }

    fn blame(&self, difference: &Difference) -> String {
        match &self.names(&difference.odd_ones)[..] {
            [] => "no side has a majority".into(),
            [one] => format!("{one} is the odd one out"),
            several => format!("{} are the odd ones out", several.join(", ")),
        }
    }

    fn answers(&self, difference: &Difference) -> String {
        let list = |words: &[String]| words.iter().map(|word| readable(word)).collect::<Vec<_>>().join(", ");
        let rows = |answer: &Answer| {
            let outcome = match &answer.results {
                Ok(results) if results.is_empty() => "returns, and changes nothing".into(),
                Ok(results) => list(results),
                Err(why) => why.clone(),
            };
            let mut label = format!("    {}", self.names(&answer.targets).join(" "));
            outcome.lines().map(|line| vec![std::mem::take(&mut label), line.into()]).collect::<Vec<_>>()
        };
        let apart = difference.ulps.map_or(String::new(), |ulps| format!(", {} apart", counted(ulps, "ULP")));
        let table = table(&difference.answers.iter().flat_map(rows).collect::<Vec<_>>());
        format!("  {}({}){apart}\n{table}", self.symbol, list(&difference.answers[0].arguments))
    }

    pub fn text(&self) -> String {
        let (report, builds) = (self.report, self.targets.len());
        let mut text =
            format!("{} {}: {} on {builds} builds", self.symbol, report.signature, counted(report.cases, "case"));
        if report.failed_everywhere > 0 {
            text += &format!("; {} panicked or faulted on all", report.failed_everywhere);
        }
        if report.skipped > 0 {
            text += &format!("; {} more ran past --max-insns, so later integers were kept small", report.skipped);
        }
        text += "\n";
        for (allowance, difference) in &report.allowed {
            let (name, cases) = (allowance.name(), counted(difference.cases, "case"));
            text += &format!("\nallowed ({name}) in {cases}: {}\n{}", reason(*allowance), self.answers(difference));
        }
        for mismatch in &report.mismatches {
            let (cases, blame) = (counted(mismatch.cases, "case"), self.blame(mismatch));
            text += &format!("\nmismatch in {cases}: {blame}\n{}", self.answers(mismatch));
            text.extend(mismatch.hint.map(|hint| format!("  note: {hint}\n")));
            text += &format!("  {}\n", self.command(mismatch));
        }
        if let Some(furthest) = &report.furthest {
            text += &format!("\nlargest float difference\n{}", self.answers(furthest));
        }
        text + match (report.mismatches.is_empty(), report.allowed.is_empty()) {
            (true, true) => "all agree",
            (true, false) => "\nno mismatch",
            (false, _) if report.mismatches.iter().all(|mismatch| mismatch.ulps.is_some()) => {
                "\n--ulps N lets floats differ by N"
            }
            (false, _) => "",
        }
    }

    fn difference(&self, kind: &str, message: String, difference: &Difference) -> Value {
        let answer = |answer: &Answer| match &answer.results {
            Ok(results) => json!({"targets": self.names(&answer.targets), "results": results}),
            Err(why) => json!({"targets": self.names(&answer.targets), "failure": why}),
        };
        json!({
            "kind": kind,
            "message": format!("{message}\n{}", self.answers(difference).trim_end()),
            "cases": difference.cases,
            "odd_ones": self.names(&difference.odd_ones),
            "arguments": difference.answers[0].arguments,
            "answers": difference.answers.iter().map(answer).collect::<Vec<_>>(),
            "ulps": difference.ulps,
            "command": self.command(difference),
        })
    }

    pub fn json(&self) -> Value {
        let (report, all) = (self.report, (0..self.targets.len()).collect::<Vec<_>>());
        let mismatch = |one: &Difference| self.difference(FindingKind::Mismatch.name(), self.blame(one), one);
        let allowed = |(why, one): &(Allowance, Difference)| self.difference(why.name(), reason(*why).into(), one);
        let furthest = report.furthest.as_ref();
        json!({
            "symbol": self.symbol,
            "signature": report.signature,
            "targets": self.names(&all),
            "cases": report.cases,
            "failed_everywhere": report.failed_everywhere,
            "skipped": report.skipped,
            "max_ulps": furthest.and_then(|furthest| furthest.ulps).unwrap_or(0),
            "furthest": furthest.map(|one| self.difference("furthest", "the largest float difference".into(), one)),
            "allowed": report.allowed.iter().map(allowed).collect::<Vec<_>>(),
            "findings": report.mismatches.iter().map(mismatch).collect::<Vec<_>>(),
        })
    }
}
