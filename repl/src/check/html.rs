//! The verdicts as one page that needs no other file, and has no script.

use std::collections::BTreeMap;
use std::fmt::Write;

use isasim_sim::check::{Fault, Instruction, Verdict};

use super::Checked;
use super::plot::plot;
use super::text::{counted, coverage, kinds};
use crate::output::printable;

/// A larger file is no source.
const LARGEST_SOURCE: u64 = 16 << 20;
/// So many lines without instructions, such as labels and comments, are shown before a line that has some.
const CONTEXT: u32 = 6;

pub fn escape(text: &str) -> String {
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#39;")];
    entities.into_iter().fold(printable(text.as_bytes()), |text, (sign, entity)| text.replace(sign, entity))
}

/// The lines of a source file. The guest's file names it, and a report is passed around, so only what has a source
/// file's ending is read.
fn source(path: &str) -> Vec<String> {
    const ENDINGS: [&str; 13] = ["s", "asm", "inc", "c", "h", "cc", "cpp", "cxx", "hpp", "go", "rs", "zig", "ll"];
    let is_source = path.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&ending.to_lowercase().as_str()))
        && std::fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() <= LARGEST_SOURCE);
    let bytes = if is_source { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    String::from_utf8_lossy(&bytes).lines().map(String::from).collect()
}

/// One row of a listing: a line of source, and the instructions that came of it.
fn row(number: &str, line: &str, instructions: &[&(Instruction, bool)]) -> String {
    let (class, mark) = match instructions.iter().filter(|(_, is_reached)| *is_reached).count() {
        _ if instructions.is_empty() => ("", ""),
        0 => ("bad", "✗"),
        reached if reached == instructions.len() => ("good", "✓"),
        _ => ("part", "◐"),
    };
    let show = |(instruction, is_reached): &&(Instruction, bool)| match is_reached {
        true => escape(&instruction.text),
        false => format!("<mark>{}</mark>", escape(&instruction.text)),
    };
    let (number, line, code) =
        (escape(number), escape(line), instructions.iter().map(show).collect::<Vec<_>>().join("\n"));
    format!("<tr class=\"{class}\"><td>{mark}<td class=\"number\">{number}<td>{line}<td>{code}\n")
}

fn listing(verdict: &Verdict) -> String {
    let (mut files, mut rows) = (BTreeMap::<_, BTreeMap<_, Vec<_>>>::new(), String::new());
    for entry in &verdict.instructions {
        match &entry.0.source {
            Some((path, line)) => files.entry(path).or_default().entry(*line).or_default().push(entry),
            None => rows += &row("", &entry.0.place, &[entry]),
        }
    }
    for (path, lines) in files {
        let (text, mut next) = (source(path), 1);
        let line = |number: u32| text.get((number as usize).wrapping_sub(1));
        let _ = writeln!(rows, "<tr><th colspan=\"4\">{}", escape(path));
        for (number, instructions) in lines {
            let first = number.saturating_sub(CONTEXT).max(next);
            if first > next && next > 1 {
                rows += &row("⋮", "", &[]);
            }
            rows.extend((first..number).filter_map(|number| Some(row(&number.to_string(), line(number)?, &[]))));
            rows += &row(&number.to_string(), line(number).unwrap_or(&instructions[0].0.place), &instructions);
            next = number.saturating_add(1);
        }
    }
    format!("<div class=\"wide\"><table class=\"listing\">\n{rows}</table></div>\n")
}

fn fault(checked: &Checked, fault: &Fault, class: &str) -> String {
    let (verdict, kind) = (&checked.verdict, fault.kind.name());
    let [symbol, cpu, message, instruction, case, command] = [
        &verdict.symbol,
        &fault.cpu,
        &fault.message,
        &fault.instruction.to_string(),
        &fault.case,
        &checked.command(fault),
    ]
    .map(|text| escape(text));
    format!(
        "<div class=\"{class}\"><p><b>{kind}</b> in <code>{symbol}</code> on {} <small>--cpu {cpu}</small>\
         <pre>{message}\nat {instruction}</pre><p>Smallest case: {case}<pre class=\"command\">{command}</pre></div>\n",
        verdict.port
    )
}

/// The values of a key, each once, in the order in which they first come.
fn distinct<'a, T: PartialEq>(all: &'a [Checked], key: impl Fn(&'a Verdict) -> T) -> Vec<T> {
    all.iter().map(|checked| key(&checked.verdict)).fold(Vec::new(), |mut keys, key| {
        if !keys.contains(&key) {
            keys.push(key);
        }
        keys
    })
}

/// It is rounded down, so that 100 means all.
fn percent(verdict: &Verdict) -> usize {
    let (reached, total) = coverage(verdict);
    100 * reached / total.max(1)
}

fn grid(all: &[Checked], symbols: &[&String]) -> String {
    let ports = distinct(all, |verdict| verdict.port);
    let mut table: String = ports.iter().map(|port| format!("<th>{port}")).collect();
    table += "<tbody>\n";
    for symbol in symbols {
        let _ = write!(table, "<tr><th><code>{}</code>", escape(symbol));
        for port in &ports {
            let mut verdicts = all.iter().map(|checked| &checked.verdict).enumerate();
            let Some((index, verdict)) =
                verdicts.find(|(_, verdict)| (verdict.port, &verdict.symbol) == (*port, symbol))
            else {
                table += "<td>–";
                continue;
            };
            let (class, words) =
                if verdict.passed() { ("good", "ok".into()) } else { ("bad", kinds(verdict).join("<br>")) };
            let _ = writeln!(
                table,
                "<td class=\"{class}\"><a href=\"#k{index}\">{words} <small>{}%</small></a>",
                percent(verdict)
            );
        }
    }
    format!("<div class=\"wide\"><table class=\"verdicts\"><thead><tr><th>{table}</table></div>\n")
}

/// One kernel on all its ports.
fn section(all: &[Checked], symbol: &str) -> String {
    let own = || all.iter().enumerate().filter(|(_, checked)| checked.verdict.symbol == symbol);
    let is_alone = own().count() == 1;
    // Across ports, only each one's first CPU is drawn.
    let lines = |verdict: &'_ Verdict| if is_alone { verdict.sweeps.len() } else { 1 };
    let mut series = Vec::new();
    for verdict in own().map(|(_, checked)| &checked.verdict) {
        let sweeps = verdict.sweeps.iter().take(lines(verdict));
        series.extend(sweeps.map(|sweep| (format!("{} {}", verdict.port, sweep.cpu), sweep.costs.as_slice())));
    }
    let mut html = format!("<h2><code>{}</code></h2>\n{}", escape(symbol), plot(&series).unwrap_or_default());
    for (index, checked) in own() {
        let (verdict, (reached, total)) = (&checked.verdict, coverage(&checked.verdict));
        let cpus = escape(&verdict.sweeps.iter().map(|sweep| sweep.cpu.as_str()).collect::<Vec<_>>().join("; "));
        let _ = write!(
            html,
            "<details{}><summary><b>{}</b>: {} {} of {} under {cpus}; {reached} of {total} instructions reached</summary>\
             <div id=\"k{index}\">",
            if is_alone || !verdict.passed() { " open" } else { "" },
            verdict.port,
            if verdict.passed() { "passed" } else { "failed, in" },
            counted(verdict.cases(), "case"),
            escape(&verdict.contract),
        );
        if !is_alone && verdict.sweeps.len() > 1 {
            let series: Vec<_> =
                verdict.sweeps.iter().map(|sweep| (sweep.cpu.clone(), sweep.costs.as_slice())).collect();
            html += &plot(&series).unwrap_or_default();
        }
        html.extend(verdict.notes.iter().map(|note| fault(checked, note, "note")));
        html += &(listing(verdict) + "</div></details>\n");
    }
    html
}

pub fn page(target: &str, all: &[Checked]) -> String {
    let (title, symbols) = (format!("isasim check {}", escape(target)), distinct(all, |verdict| &verdict.symbol));
    let failed = all.iter().filter(|checked| !checked.verdict.passed()).count();
    let (kernels, cases) =
        (counted(all.len() as u64, "kernel"), counted(all.iter().map(|each| each.verdict.cases()).sum(), "case"));
    let outcome = if failed == 0 {
        format!("{kernels} passed {cases}")
    } else {
        format!("{failed} of {kernels} failed, in {cases}")
    };
    let faults: String = all
        .iter()
        .flat_map(|checked| checked.verdict.faults.iter().map(|each| fault(checked, each, "fault")))
        .collect();
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{}</style>\n<h1>{title}</h1>\n\
         <p>{outcome}. A percentage is the share of a kernel's instructions that the cases reached.</p>\n{}{}{faults}{}</html>",
        include_str!("report.css"),
        grid(all, &symbols),
        if faults.is_empty() { "" } else { "<h2>Findings</h2>\n" },
        symbols.iter().map(|symbol| section(all, symbol)).collect::<String>(),
    )
}
