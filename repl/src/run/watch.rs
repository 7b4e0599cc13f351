//! Runs a process under `--strict`, `--profile` and `--trace`, in any combination.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use isasim_core::{Insn, Regs};
use isasim_engine::{Observer, Step};
use isasim_linux::{Exit, Outcome, Process, Until};
use isasim_sim::profile::Profiler;
use isasim_sim::strict::Strict;
use isasim_sim::{Error, Tracer};

use super::Args;
use crate::output::{replace_file, say};
use crate::tracing::warn_if_empty;

struct Both<'a>(&'a mut Profiler, &'a mut Strict);

impl Observer for Both<'_> {
    fn before(&mut self, insn: &Insn, regs: &Regs) -> ControlFlow<()> {
        self.0.before(insn, regs)?;
        self.1.before(insn, regs)
    }

    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let first = self.0.after(step);
        self.1.after(step)?;
        first
    }
}

fn cannot_write(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::Input(format!("{}: cannot write the profile: {why}", path.display()))
}

/// Where the profile will go, wherever the guest has moved by then. A hopeless place is refused before the run.
fn profile_path(given: &Path) -> Result<PathBuf, Error> {
    let path = std::path::absolute(given).map_err(|error| cannot_write(given, error))?;
    match path.parent() {
        Some(folder) if !path.exists() => {
            tempfile::tempfile_in(folder).map(|_| path.clone()).map_err(|error| cannot_write(given, error.kind()))
        }
        _ if path.is_dir() => Err(cannot_write(given, "it is a directory")),
        _ => Ok(path),
    }
}

pub(super) fn run(process: &mut Process, args: &Args) -> Result<Exit, Error> {
    let path = args.profile.as_deref().map(profile_path).transpose()?;
    let mut profiler = path.is_some().then(|| Profiler::new(process));
    let mut strict = args.strict.then(|| Strict::new(process, &args.suppress));
    let mut tracer = args.tracing.request().map(|(path, filter)| Tracer::create(path, filter, process)).transpose()?;
    let mut findings = 0;
    let exit = loop {
        strict.iter_mut().for_each(|strict| strict.screen(process));
        profiler.iter_mut().for_each(|profiler| profiler.attend(process));
        let observer: Option<&mut dyn Observer> = match (&mut profiler, &mut strict) {
            (Some(profiler), Some(strict)) => Some(&mut Both(profiler, strict)),
            (Some(profiler), None) => Some(profiler),
            (None, Some(strict)) => Some(strict),
            (None, None) => None,
        };
        let outcome = match &mut tracer {
            Some(tracer) => tracer.resume_beside(process, Until::default(), None, observer)?,
            None => process.resume(Until::default(), observer),
        };
        for finding in strict.iter_mut().flat_map(|strict| strict.take_findings(process)) {
            say(finding);
            findings += 1;
        }
        if let Outcome::Exited(exit) = outcome {
            break exit;
        }
    };
    if let Some(tracer) = tracer {
        warn_if_empty(tracer.finish(process)?);
    }
    if let Some((profiler, path)) = profiler.zip(path) {
        let profile = profiler.finish(process, &args.command[0].to_string_lossy());
        replace_file(&path, &profile).map_err(|error| cannot_write(&path, error))?;
    }
    if findings == 0 {
        return Ok(exit);
    }
    let plural = if findings == 1 { "" } else { "s" };
    say(format_args!("{findings} finding{plural} under --strict; --suppress KIND:SYMBOL leaves one out"));
    Ok(Exit::Status(Exit::FAILURE_STATUS))
}
