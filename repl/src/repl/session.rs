//! The state of a REPL, and how it takes lines.

use std::fmt;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use isasim_sim::debug::{Debugger, Launch};
use isasim_sim::{Settings, Target};

use super::listing::Sources;
use super::screen::{Screen, clean};
use super::{commands, interrupt};
use crate::output::Status;

/// No line is longer, so that a file without line ends is refused quickly.
const LONGEST_LINE: u64 = 64 << 20;
/// A script that runs itself ends here.
const DEEPEST_SCRIPT: usize = 32;

/// Why a command did not end well.
pub enum Failure {
    Wrong(String),
    Quit,
}

pub type Outcome = Result<(), Failure>;

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Wrong(why) = self { f.write_str(&clean(why)) } else { Ok(()) }
    }
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self::Wrong(why)
    }
}

impl From<&str> for Failure {
    fn from(why: &str) -> Self {
        Self::Wrong(why.into())
    }
}

impl From<isasim_sim::Error> for Failure {
    fn from(error: isasim_sim::Error) -> Self {
        Self::Wrong(error.to_string())
    }
}

pub struct Session {
    pub launch: Launch,
    pub debugger: Debugger,
    pub screen: Screen,
    pub sources: Sources,
    /// What an empty line at the terminal does.
    pub repeat: String,
    /// The expressions to print at each stop.
    pub displays: Vec<String>,
    /// The trace that is wanted, and the time that it starts at.
    pub trace: Option<(PathBuf, u64)>,
    /// Whether this run, and whether an earlier one, has gone wrong in the guest.
    pub went_wrong: (bool, bool),
    max_instructions: Option<u64>,
    /// Where isasim was started. A guest can change directory, and takes isasim along.
    home: PathBuf,
    depth: usize,
}

/// Splits a line at spaces, but for those within quotes.
pub fn words(line: &str) -> Result<Vec<String>, Failure> {
    let (mut words, mut word, mut quote, mut chars) = (Vec::new(), None::<String>, None, line.chars());
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('"' | '\'', None) => (word, quote) = (word.or(Some(String::new())), Some(c)),
            _ if quote == Some(c) => quote = None,
            ('\\', None | Some('"')) => word.get_or_insert_default().extend(chars.next()),
            (_, None) if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    quote.map_or(Ok(words), |quote| Err(format!("a closing {quote} is missing").into()))
}

impl Session {
    pub fn open(
        mut launch: Launch,
        max_instructions: Option<u64>,
        max_expression_size: usize,
    ) -> Result<Self, Failure> {
        let mut debugger = launch.open()?;
        debugger.max_expression_size = max_expression_size;
        Ok(Self {
            launch,
            debugger,
            screen: Screen::new(),
            sources: Sources::default(),
            repeat: String::new(),
            displays: Vec::new(),
            trace: None,
            went_wrong: (false, false),
            max_instructions,
            home: std::env::current_dir().unwrap_or_default(),
            depth: 0,
        })
    }

    pub fn status(&self) -> Status {
        if self.went_wrong == (false, false) { Status::Well } else { Status::Finding }
    }

    /// A path as the user means it.
    pub fn path(&self, text: impl AsRef<Path>) -> PathBuf {
        self.home.join(text)
    }

    /// Starts something new in the directory where isasim was started. A trace of the run so far ends.
    pub fn begin(
        &mut self,
        start: impl FnOnce(&mut Launch, &mut Debugger) -> Result<(), isasim_sim::Error>,
    ) -> Outcome {
        if self.trace.as_ref().is_some_and(|(_, from)| *from < self.debugger.time()) {
            self.end_trace()?;
        }
        let guest_directory = std::env::current_dir();
        // A directory that is gone shows in what is started.
        let _ = std::env::set_current_dir(&self.home);
        start(&mut self.launch, &mut self.debugger)
            .inspect_err(|_| drop(guest_directory.and_then(std::env::set_current_dir)))?;
        self.trace.iter_mut().for_each(|(_, from)| *from = self.debugger.time());
        self.went_wrong = (false, self.went_wrong.0 || self.went_wrong.1);
        self.apply_limit();
        Ok(())
    }

    fn apply_limit(&mut self) {
        let in_call = self.debugger.landing().map(|_| Settings::default().max_instructions);
        self.debugger.max_instructions = self.max_instructions.or(in_call);
    }

    /// `file TARGET`
    pub fn file(&mut self, text: &str) -> Outcome {
        let [target] = &words(text)?[..] else { return Err("give one target, as in `file go:mips64`".into()) };
        let target = Target::parse(target)?;
        self.begin(|launch, debugger| {
            let (mut new, size) = (launch.with_target(target), debugger.max_expression_size);
            (*debugger, *launch) = (new.open()?, new);
            debugger.max_expression_size = size;
            Ok(())
        })?;
        self.displays.clear();
        self.screen.say(format!("{} is open, for {}", clean(self.launch.target()), self.debugger.cpu().port()))
    }

    /// Carries out one line.
    pub fn obey(&mut self, line: &str) -> Outcome {
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() || line.starts_with('#') {
            return Ok(());
        }
        let end = line.find(|c: char| !c.is_alphanumeric() && !"-_?".contains(c)).unwrap_or(line.len());
        let (name, rest) = line.split_at(if end == 0 { line.len() } else { end });
        let (command, _caught) = (commands::find(name)?, interrupt::catch());
        self.repeat = if command.repeats { line.into() } else { String::new() };
        self.apply_limit();
        (command.run)(self, rest.trim()).inspect_err(|_| self.repeat.clear())
    }

    /// Carries out lines up to the first that is wrong. Ctrl-C ends a file, and lets a pipe go on.
    pub fn obey_lines(&mut self, mut input: impl BufRead, file: Option<&Path>) -> Outcome {
        let name = file.map_or("line ".into(), |path| format!("{}:", path.display()));
        for number in 1.. {
            let mut line = Vec::new();
            let outcome = match input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line) {
                Ok(0) => break,
                Ok(len) if len as u64 == LONGEST_LINE => {
                    Err("the line does not end; give a large buffer as file:PATH".into())
                }
                Ok(_) => self.obey(&String::from_utf8_lossy(&line)),
                Err(error) => Err(error.to_string().into()),
            };
            match outcome {
                Err(Failure::Wrong(why)) => return Err(format!("{name}{number}: {why}").into()),
                Ok(()) if file.is_some() && interrupt::happened() => {
                    return Err(format!("{name}{number}: interrupted").into());
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    pub fn obey_file(&mut self, path: &Path) -> Outcome {
        if self.depth == DEEPEST_SCRIPT {
            return Err("scripts keep running each other".into());
        }
        let file = std::fs::File::open(self.path(path)).map_err(|error| format!("{}: {error}", path.display()))?;
        self.depth += 1;
        let outcome = self.obey_lines(BufReader::new(file), Some(path));
        self.depth -= 1;
        outcome
    }
}
