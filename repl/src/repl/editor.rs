//! The terminal: line editing, history and completion.

use std::path::PathBuf;

use isasim_sim::debug::Debugger;
use rustyline::completion::{Completer, FilenameCompleter};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor};

use super::commands::{self, COMMANDS};
use super::inspect::TOPICS;
use super::screen::{ALARM, paint};
use super::session::{Failure, Outcome, Session};

/// The names that the open target has.
#[derive(Default)]
struct Names {
    /// The target, and how many symbols and buffers it had.
    source: (String, usize, usize),
    symbols: Vec<String>,
    values: Vec<String>,
}

impl Names {
    fn refresh(&mut self, target: String, debugger: &Debugger) {
        let program = &debugger.process().images()[0];
        let source = (target, program.file_bytes().len(), debugger.buffers().count());
        if source == self.source {
            return;
        }
        let registers = debugger.cpu().registers().iter();
        let names = registers
            .flat_map(|register| [&register.name].into_iter().chain(&register.aliases).chain(&register.go_name));
        self.values = names.cloned().chain(debugger.buffers().map(|(index, _)| format!("arg{index}"))).collect();
        let symbols = program.symbols().map(|symbol| symbol.name.trim_end_matches(".abi0").to_owned());
        self.symbols = symbols.filter(|name| !name.contains(char::is_control)).collect();
        self.source = source;
    }
}

impl Completer for Names {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..end].rfind([' ', '$', '%', '+', ',', '=', '&', '[', '\'']).map_or(0, |at| at + 1);
        let start = end - line[start..end].trim_start_matches(['*', '(']).len();
        let mut before = line[..start].split_whitespace();
        let command = before.next().map(|name| commands::find(name.split('/').next().unwrap_or(name)));
        let symbols = self.symbols.iter().map(String::as_str);
        let choices: Vec<&str> = match command.map(|command| command.map_or("", |command| command.names[0])) {
            None | Some("help") => COMMANDS.iter().map(|command| command.names[0]).collect(),
            Some("info") if before.next().is_none() => TOPICS.iter().map(|topic| topic.0[0]).collect(),
            Some("file" | "source" | "trace" | "run") => {
                let (start, paths) = FilenameCompleter::new().complete_path(line, end)?;
                return Ok((start, paths.into_iter().map(|path| path.replacement).collect()));
            }
            Some("start" | "call") if before.next().is_some() => {
                vec!["buf:", "seq:", "hex:", "str:", "file:", "slice:", "string:", "arg0"]
            }
            Some("start" | "call" | "list" | "disas") => symbols.collect(),
            Some("regs") => self.values.iter().map(String::as_str).collect(),
            Some(_) => self.values.iter().map(String::as_str).chain(symbols).collect(),
        };
        let mut fitting: Vec<_> =
            choices.into_iter().filter(|choice| choice.starts_with(&line[start..end])).map(String::from).collect();
        fitting.sort_unstable();
        fitting.dedup();
        Ok((start, fitting))
    }
}

impl rustyline::hint::Hinter for Names {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Names {}
impl rustyline::validate::Validator for Names {}
impl rustyline::Helper for Names {}

fn history_file() -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("isasim");
    std::fs::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}

/// Takes commands until the user quits. `outcome` is that of the commands that came before.
pub fn converse(session: &mut Session, mut outcome: Outcome) -> Outcome {
    let broken = |error: ReadlineError| Failure::Wrong(format!("cannot read the terminal: {error}"));
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(1000).map_err(broken)?;
    let mut editor = Editor::<Names, FileHistory>::with_config(config.build()).map_err(broken)?;
    editor.set_helper(Some(Names::default()));
    // The REPL works as well without a history.
    let history = history_file();
    history.iter().for_each(|path| drop(editor.load_history(path)));
    loop {
        // The user has seen what the guest did, and needs no exit status to say so.
        session.went_wrong = (false, false);
        match outcome {
            Err(Failure::Quit) => return Ok(()),
            Err(failure) => session.screen.say(paint(ALARM, failure))?,
            Ok(()) => {}
        }
        if let Some(names) = editor.helper_mut() {
            names.refresh(session.launch.target().to_string(), &session.debugger);
        }
        outcome = match editor.readline("(isasim) ") {
            Ok(line) if line.trim().is_empty() => session.obey(&session.repeat.clone()),
            Ok(line) => {
                let _ = editor.add_history_entry(&line);
                history.iter().for_each(|path| drop(editor.append_history(path)));
                line.lines().try_for_each(|line| session.obey(line))
            }
            Err(ReadlineError::Interrupted | ReadlineError::Signal(_)) => Ok(()),
            Err(ReadlineError::Eof) => Err(Failure::Quit),
            Err(ReadlineError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                Err("that is no UTF-8".into())
            }
            Err(error) => return Err(broken(error)),
        };
    }
}
