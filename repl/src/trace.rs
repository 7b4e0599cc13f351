//! `isasim trace`: showing, counting and comparing recorded traces.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use isasim_core::Features;
use isasim_traces::{EventKind, Listing, Place, Reader, Record, Scope, Site, Writer, compare};
use serde_json::json;

use crate::output::{Status, finish, printable, refuse, say, table};
use crate::tracing::parse_range;

/// Show, count or compare traces that --trace has recorded
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  isasim call --trace a.trace demo:mips64 memmove seq:8 arg0+2 4
  isasim trace show a.trace")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Show(Show),
    Stats(Stats),
    Diff(Diff),
}

/// Print a trace, or convert it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isasim trace show --only runtime.memmove -o memmove.jsonl a.trace")]
struct Show {
    /// Keep only this function; give it again for more
    #[arg(long, value_name = "SYMBOL")]
    only: Vec<String>,
    /// Keep only instructions at these addresses
    #[arg(long, value_name = "FROM..TO", value_parser = parse_range)]
    range: Option<Range<u64>>,
    /// Keep only the instructions with these numbers
    #[arg(long, value_name = "FROM..TO", value_parser = parse_range)]
    window: Option<Range<u64>>,
    /// Write FILE.txt, FILE.jsonl or FILE.trace instead of printing
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// A .trace or .jsonl file
    file: PathBuf,
}

/// Count a trace's instructions by mnemonic, function and CPU feature
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isasim trace stats a.trace")]
struct Stats {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// A .trace or .jsonl file
    file: PathBuf,
}

/// Find where two traces first part
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isasim trace diff old.trace new.trace")]
struct Diff {
    /// Compare only which instructions run, and not their values
    #[arg(long)]
    path_only: bool,
    /// Count an address that has moved as a difference
    #[arg(long, conflicts_with = "path_only")]
    exact: bool,
    /// How many instructions to show before the difference
    #[arg(long, value_name = "N", default_value_t = 5)]
    context: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    first: PathBuf,
    second: PathBuf,
}

type Ending = Result<ExitCode, Box<dyn Error>>;

fn open(path: &Path) -> Result<Reader, isasim_traces::Error> {
    Reader::with_limit(path, isasim_loader::size_limit())
}

/// Says so if the trace was cut.
fn is_cut(reader: &Reader) -> bool {
    reader.cut().inspect(|cut| say(format_args!("warning: {cut}"))).is_some()
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(a).is_some_and(|a| identity(b) == Some(a))
}

impl Show {
    fn keeps(&self, record: &Record) -> bool {
        let within = |range: &Option<Range<u64>>, value| range.as_ref().is_none_or(|range| range.contains(&value));
        let is_chosen = |(name, _): &(String, u64)| {
            self.only.iter().any(|only| only == name || Some(only.as_str()) == name.strip_suffix(".abi0"))
        };
        within(&self.range, record.site.pc)
            && within(&self.window, record.number)
            && (self.only.is_empty() || record.site.symbol.as_ref().is_some_and(is_chosen))
    }

    fn execute(mut self) -> Ending {
        self.only.iter_mut().for_each(|name| *name = name.replace('·', ".").replace('∕', "/"));
        let mut reader = open(&self.file)?;
        match &self.output {
            Some(path) => self.convert(&mut reader, path)?,
            None => self.print(&mut reader)?,
        }
        Ok(Status::Well.into())
    }

    fn convert(&self, reader: &mut Reader, path: &Path) -> Result<(), Box<dyn Error>> {
        if is_same_file(path, &self.file) {
            return Err(format!("{} is the trace that is being read; write to another file", path.display()).into());
        }
        // A file that is there stays until its successor is whole.
        let path = &std::path::absolute(path)?;
        let folder = path
            .parent()
            .filter(|_| path.is_file() && !path.is_symlink())
            .and_then(|parent| tempfile::tempdir_in(parent).ok());
        let draft = folder.as_ref().zip(path.file_name()).map(|(folder, name)| folder.path().join(name));
        let mut writer = Writer::create(draft.as_ref().unwrap_or(path), reader.header())?;
        while let Some(record) = reader.read()? {
            if self.keeps(record) {
                writer.write(record)?;
            }
        }
        if is_cut(reader) { writer.leave_cut() } else { writer.finish() }?;
        Ok(draft.map_or(Ok(()), |draft| std::fs::rename(draft, path))?)
    }

    fn print(&self, reader: &mut Reader) -> Result<(), Box<dyn Error>> {
        let (mut out, mut listing, mut lines) =
            (io::BufWriter::new(io::stdout().lock()), Listing::default(), Vec::new());
        writeln!(out, "{}", Listing::heading(reader.header()))?;
        while let Some(record) = reader.read()? {
            if self.keeps(record) {
                lines.clear();
                listing.push(&mut lines, record)?;
                out.write_all(&lines)?;
            }
        }
        out.flush()?;
        if !is_cut(reader) {
            writeln!(out, "{}", Listing::END)?;
        }
        Ok(out.flush()?)
    }
}

/// Names with their counts.
#[derive(Default)]
struct Tally(BTreeMap<String, u64>);

impl Tally {
    fn add(&mut self, name: &str, count: u64) {
        *self.0.entry(name.into()).or_default() += count;
    }

    /// The commonest, under a title.
    fn table(&self, title: &str, total: u64, limit: usize) -> String {
        let mut counts: Vec<_> = self.0.iter().collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let row = |(name, count): &(&String, &u64)| {
            let share = 100.0 * **count as f64 / total as f64;
            format!("{count:>12}  {share:5.1}%  {}\n", printable(name.as_bytes()))
        };
        let rows: String = counts.iter().take(limit).map(row).collect();
        match counts.len() {
            0 => String::new(),
            len if len > limit => format!("\n{title} (the first {limit} of {len})\n{rows}"),
            _ => format!("\n{title}\n{rows}"),
        }
    }
}

impl Stats {
    fn execute(self) -> Ending {
        const SHOWN: usize = 20;
        let mut reader = open(&self.file)?;
        let cpu = isasim_decoders::cpu(reader.header().port, &reader.header().cpu)?;
        let ([mut mix, mut symbols, mut features], mut used) = (<[Tally; 3]>::default(), Features::empty());
        let mut tally = |(site, count): (Arc<Site>, u64)| {
            mix.add(site.text.split_whitespace().next().unwrap_or_default(), count);
            symbols.add(site.symbol.as_ref().map_or("?", |(name, _)| name), count);
            let needs = cpu.decode(site.pc, &site.bytes).map(|insn| cpu.isa().decoder.form(insn.form).needs);
            used |= needs.unwrap_or_default();
            cpu.describe(needs.unwrap_or_default()).for_each(|feature| features.add(feature.names[0], count));
        };
        // Counts gather here by address, and are tallied when another instruction wants their place.
        let mut recent: Vec<Option<(Arc<Site>, u64)>> = vec![None; 1 << 16];
        let [mut total, mut reads, mut writes, mut calls, mut signals, mut faults] = [0u64; 6];
        while let Some(record) = reader.read()? {
            match &mut recent[usize::from((record.site.pc ^ record.site.pc >> 16) as u16)] {
                Some((site, count)) if *site == record.site => *count += 1,
                place => place.replace((record.site.clone(), 1)).into_iter().for_each(&mut tally),
            }
            total += 1;
            for effect in record.effects.iter() {
                reads += u64::from(*effect.place == Place::Read);
                writes += u64::from(*effect.place == Place::Write);
            }
            for event in &record.events {
                *match event.kind {
                    EventKind::Syscall => &mut calls,
                    EventKind::Signal => &mut signals,
                    EventKind::Fault => &mut faults,
                } += u64::from(!event.text.ends_with(" waits"));
            }
        }
        recent.into_iter().flatten().for_each(tally);
        let (model, cut) = (cpu.oldest_model_with(used).map(|model| model.names[0]), is_cut(&reader));
        if self.json {
            let report = json!({
                "port": cpu.port().name(), "instructions": total, "reads": reads, "writes": writes, "syscalls": calls,
                "signals": signals, "faults": faults, "lowest_cpu": model, "features": features.0, "mix": mix.0,
                "symbols": symbols.0, "cut": cut, "findings": [],
            });
            return Ok(finish(&report.to_string(), Status::Well));
        }
        let rows = [
            ("port", cpu.port().to_string()),
            ("instructions", total.to_string()),
            ("memory", format!("{reads} reads, {writes} writes")),
            ("kernel", format!("{calls} system calls, {signals} signals, {faults} faults")),
            ("lowest CPU", model.unwrap_or("none").into()),
        ];
        let text = table(&rows.map(|(name, value)| vec![name.into(), value]))
            + &features.table("Features", total, usize::MAX)
            + &symbols.table("Functions", total, SHOWN)
            + &mix.table("Instructions", total, SHOWN);
        Ok(finish(&text, Status::Well))
    }
}

impl Diff {
    fn execute(self) -> Ending {
        let (mut first, mut second) = (open(&self.first)?, open(&self.second)?);
        let scope = match (self.path_only, self.exact) {
            (true, _) => Scope::Path,
            (_, true) => Scope::Exact,
            _ => Scope::Effects,
        };
        let comparison = compare(&mut first, &mut second, scope, self.context)?;
        let (agreed, cut) = (comparison.agreed, is_cut(&first) | is_cut(&second));
        let Some(divergence) = comparison.divergence else {
            let report = json!({"agreed": agreed, "cut": cut, "findings": []});
            let text =
                if self.json { report.to_string() } else { format!("the traces agree in all {agreed} instructions") };
            return Ok(finish(&text, Status::Well));
        };
        let place = divergence.records.iter().flatten().next().map(|record| record.site.label()).unwrap_or_default();
        let message = format!("the traces differ after {agreed} instructions, at {place}: {}", divergence.reason);
        if self.json {
            let numbers = divergence.records.each_ref().map(|record| record.as_ref().map(|record| record.number));
            let finding = json!({"kind": "mismatch", "message": message, "at": place, "n": numbers});
            return Ok(finish(
                &json!({"agreed": agreed, "cut": cut, "findings": [finding]}).to_string(),
                Status::Finding,
            ));
        }
        let (mut text, mut listing) = (printable(message.as_bytes()) + "\n", Listing::default());
        let parted =
            ['-', '+'].into_iter().zip(&divergence.records).filter_map(|(mark, record)| Some((mark, record.as_ref()?)));
        for (mark, record) in divergence.context.iter().map(|record| (' ', record)).chain(parted) {
            let mut lines = Vec::new();
            listing.push(&mut lines, record)?;
            text.extend(printable(&lines).lines().map(|line| format!("{mark}{line}\n")));
        }
        Ok(finish(&text, Status::Finding))
    }
}

pub fn execute(args: Args) -> ExitCode {
    let ending = match args.command {
        Command::Show(show) => show.execute(),
        Command::Stats(stats) => stats.execute(),
        Command::Diff(diff) => diff.execute(),
    };
    ending.unwrap_or_else(|error| match error.downcast_ref::<io::Error>() {
        Some(error) if error.kind() == io::ErrorKind::BrokenPipe => Status::Well.into(),
        Some(error) => refuse(format_args!("cannot write the output: {error}")),
        None => refuse(error),
    })
}
