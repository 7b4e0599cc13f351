//! Starting a target's program or one of its functions, again and again.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use isasim_linux::{Command, Interrupt, Options, Process};
use isasim_loader::Image;
use tempfile::TempDir;

use super::buffers::OpenCall;
use super::timeline::Subject;
use super::{Debugger, Reading, Trigger};
use crate::{Call, Error, Guest, Settings, Target};

/// A target, and how to run it.
pub struct Launch {
    target: Target,
    /// What Go has built for it.
    built: Option<TempDir>,
    /// A call takes the CPU and the sysroot from these.
    pub options: Options,
    /// Those after the program's name.
    pub arguments: Vec<OsString>,
    pub environment: Vec<OsString>,
    /// The program's standard input, unless that is isasim's own.
    pub input: Option<PathBuf>,
    /// The most bytes of history.
    pub history: u64,
    interrupt: Interrupt,
}

impl Launch {
    pub fn new(target: Target, options: Options, interrupt: Interrupt) -> Self {
        let (arguments, environment, history) = (Vec::new(), Vec::new(), super::DEFAULT_HISTORY);
        Self { target, built: None, options, arguments, environment, input: None, history, interrupt }
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The same settings for another target.
    pub fn with_target(&self, target: Target) -> Self {
        let (environment, input) = (self.environment.clone(), self.input.clone());
        Self {
            environment,
            input,
            history: self.history,
            ..Self::new(target, self.options.clone(), self.interrupt.clone())
        }
    }

    /// The program's file. One that Go has built lies where `isasim run` would put it, so that the stacks are alike.
    fn path(&mut self) -> Result<PathBuf, Error> {
        if let Target::File(path) = &self.target {
            return Ok(path.clone());
        }
        let cannot = |error: std::io::Error| Error::Input(format!("cannot keep {} in a file: {error}", self.target));
        let folder = match self.built.take() {
            Some(folder) => folder,
            None => {
                let (bytes, folder) = (self.target.bytes()?, tempfile::tempdir().map_err(cannot)?);
                let file = File::options().write(true).create_new(true).mode(0o755).open(folder.path().join("guest"));
                file.and_then(|mut file| file.write_all(&bytes)).map_err(cannot)?;
                folder
            }
        };
        Ok(self.built.insert(folder).path().join("guest"))
    }

    /// A file is read afresh each time, so that a new build is picked up.
    fn image(&mut self) -> Result<Image, Error> {
        if matches!(self.target, Target::Go { .. }) { Target::File(self.path()?).open() } else { self.target.open() }
    }

    fn program(&mut self) -> Result<Subject, Error> {
        let path = self.path()?;
        let name =
            if matches!(self.target, Target::File(_)) { path.clone().into() } else { self.target.to_string().into() };
        let arguments = [name].into_iter().chain(self.arguments.iter().cloned()).collect();
        let command = Command { path, arguments, environment: self.environment.clone() };
        let process = Process::from_image(self.image()?, &command, self.options.clone());
        let mut process = process.map_err(|error| Error::Input(format!("{}: {error}", self.target)))?;
        if let Some(path) = &self.input {
            process.redirect_input(path).map_err(|error| Error::Input(format!("{}: {error}", path.display())))?;
        }
        Ok(Subject::Program(process.into()))
    }

    fn guest(&mut self) -> Result<Guest, Error> {
        let (cpu, sysroot) = (self.options.cpu.clone(), self.options.sysroot.clone());
        Guest::from_image(self.image()?, &self.target, &Settings { cpu, sysroot, ..Settings::default() })
    }

    /// Whether the target is there to be run, rather than for its functions.
    pub fn is_program(&self) -> bool {
        matches!(self.target, Target::File(_) | Target::Go { package: Some(_), .. })
    }

    /// Loads the target. A program stands at its first instruction; anything else waits for a call.
    pub fn open(&mut self) -> Result<Debugger, Error> {
        let program = if self.is_program() { self.program().ok() } else { None };
        let subject = program.map_or_else(|| self.guest().map(|guest| Subject::Functions(guest.into())), Ok)?;
        Debugger::new(subject, self.history, self.interrupt.clone())
    }

    /// Puts a new process in the debugger. Its points stay, and breakpoints are looked up again.
    fn replace(&self, debugger: &mut Debugger, subject: Subject) -> Result<(), Error> {
        let former = std::mem::replace(debugger, Debugger::new(subject, self.history, self.interrupt.clone())?);
        (debugger.last_point, debugger.max_expression_size) = (former.last_point, former.max_expression_size);
        for (number, mut point) in former.points {
            // A library's symbols are not there yet, and will be where they were.
            if matches!(point.trigger, Trigger::Code(_))
                && let Some(addresses) = debugger.find_named_code(&point.text)
            {
                point.trigger = Trigger::Code(addresses);
            }
            point.condition = point.condition.map(|old| debugger.parse(old.text(), Reading::Values).unwrap_or(old));
            debugger.points.insert(number, point);
        }
        Ok(())
    }

    /// Starts the program afresh, at its first instruction.
    pub fn start_program(&mut self, debugger: &mut Debugger) -> Result<(), Error> {
        if matches!(self.target, Target::Demo(_)) {
            return Err(Error::Input(format!(
                "{} has only functions; type `start memmove seq:64 arg0+3 37`",
                self.target
            )));
        }
        let subject = self.program()?;
        self.replace(debugger, subject)
    }

    /// Starts a call, at its first instruction. What earlier calls that returned did to the guest's variables stays. If
    /// the call is wrong, the debugger is left as it was.
    pub fn start_call(&mut self, debugger: &mut Debugger, call: &Call) -> Result<(), Error> {
        let is_missing = debugger.process().images()[0].find_symbol(&call.symbol).is_none();
        let is_rebuilt = is_missing && matches!(self.target, Target::Go { package: Some(_), .. });
        if is_rebuilt {
            (self.target, self.built) = (self.target.clone().keeping(&call.symbol), None);
        }
        // A call that was left half-way is undone, since a runtime may be in the middle of something.
        let now = debugger.time();
        let clean = debugger.call.as_ref().filter(|_| !debugger.has_returned()).map_or(now, |call| call.start);
        let is_reusable = matches!(debugger.timeline.subject, Subject::Functions(_))
            && clean >= debugger.timeline.start()
            && !debugger.process().has_diverged();
        if is_rebuilt || !is_reusable {
            let mut guest = self.guest()?;
            let open = guest.prepare(call).map(|prepared| OpenCall::new(&guest, call, prepared))?;
            self.replace(debugger, Subject::Functions(guest.into()))?;
            debugger.call = Some(open);
            return Ok(());
        }
        debugger.timeline.seek(clean)?;
        let Subject::Functions(guest) = &mut debugger.timeline.subject else { unreachable!("it is reusable") };
        let released = debugger.call.as_ref().map_or(Ok(()), |former| guest.release(&former.prepared.buffers));
        match released.and_then(|()| guest.prepare(call)) {
            Ok(prepared) => {
                (debugger.call, debugger.selected) = (Some(OpenCall::new(guest, call, prepared)), None);
                debugger.timeline.forget_future()?;
                debugger.timeline.begin();
                debugger.timeline.settle()
            }
            Err(error) => {
                debugger.timeline.rewind(clean);
                debugger.timeline.seek(now).and(Err(error))
            }
        }
    }
}
