//! `isasim repl`: stepping through a function or a program, forwards and backwards.

mod buffers;
mod commands;
mod editor;
mod inspect;
mod interrupt;
mod listing;
mod motion;
mod points;
mod screen;
mod session;
mod show;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use isasim_linux::{HostAccess, Options};
use isasim_sim::debug::{DEFAULT_EXPRESSION_SIZE, DEFAULT_HISTORY, Launch};
use isasim_sim::{Port, Target};
use session::{Failure, Session};

use crate::output::refuse;
use crate::run::{parse_cpus, parse_directory, parse_size};

/// Step through a function or a program, forwards and backwards
///
/// Commands come from the terminal, a pipe or -x; `help` lists them. A script stops at its first error.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  isasim repl go:mips64 -e 'start runtime.memmove seq:64 arg0+3 37'
  isasim repl --seed 7 --quantum 500 -e run ./program.arm64 -- -its-own-flag")]
pub struct Args {
    /// Run the commands in this file, and quit
    #[arg(short = 'x', long, value_name = "SCRIPT")]
    script: Vec<PathBuf>,
    /// Run this command first; give it again for more
    #[arg(short, long, value_name = "COMMAND")]
    execute: Vec<String>,
    /// After -x, go on to the terminal or pipe
    #[arg(short, long)]
    interactive: bool,
    /// The CPU, as MODEL[,+FEATURE][,-FEATURE]
    #[arg(long, default_value = "max", allow_hyphen_values = true)]
    cpu: String,
    /// Picks a program's thread schedule and random bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many CPUs a program sees
    #[arg(long, value_name = "N", default_value = "1", value_parser = parse_cpus)]
    cpus: NonZeroUsize,
    /// The average number of instructions between a program's thread switches
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_QUANTUM)]
    quantum: NonZeroU64,
    /// Look here first for the dynamic linker, libraries and other absolute paths
    #[arg(long, value_name = "DIR", value_parser = parse_directory)]
    sysroot: Option<PathBuf>,
    /// Stop a command after this many instructions [default: 10000000000 in a call, else none]
    #[arg(long, value_name = "N")]
    max_insns: Option<u64>,
    /// Stop a program that maps more writable memory than this [default: mappings past 256G fail]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_memory: Option<u64>,
    /// The most threads that a program can have
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_MAX_THREADS)]
    max_threads: NonZeroUsize,
    /// The most memory for going backwards; past it the oldest history goes [default: 512M]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_history: Option<u64>,
    /// The most operators and brackets in an expression
    #[arg(long, value_name = "N", default_value_t = DEFAULT_EXPRESSION_SIZE as u16, value_parser = clap::value_parser!(u16).range(1..=2000))]
    max_expression: u16,
    /// An ELF file, demo:PORT, go:PORT or go:PORT:PACKAGE [default: a demo]
    target: Option<OsString>,
    /// The program's own arguments; put -- before them if they look like options
    #[arg(value_name = "GUEST-ARGS", trailing_var_arg = true)]
    arguments: Vec<OsString>,
}

const WELCOME: &str = "\
This is isasim's own memmove for riscv64. Type

    start memmove seq:64 arg0+3 37

to move 37 bytes down by three, and then press Enter for each instruction. `back` undoes one, `continue` runs to the
end, and `who arg0+5` says which instruction wrote that byte. `file demo:s390x` or `file go:mips64` opens other code,
and `help` lists the rest.";

impl Args {
    fn launch(&self) -> Result<Launch, Failure> {
        let mut options =
            Options::new(|port, spec| isasim_decoders::cpu(port, spec).map_err(|error| error.to_string()));
        (options.host_access, options.cpu, options.sysroot) =
            (HostAccess::Shared, self.cpu.clone(), self.sysroot.clone());
        (options.seed, options.cpus, options.quantum) = (self.seed, self.cpus, self.quantum);
        (options.max_memory, options.max_threads) = (self.max_memory, self.max_threads);
        let target = self.target.as_ref().map_or(Ok(Target::Demo(Port::Riscv64)), Target::parse)?;
        let mut launch = Launch::new(target, options, Arc::new(interrupt::happened));
        launch.arguments.clone_from(&self.arguments);
        launch.environment = std::env::vars_os().map(|(name, value)| [name, value].join("=".as_ref())).collect();
        launch.history = self.max_history.unwrap_or(DEFAULT_HISTORY);
        // The guest must not eat the commands.
        launch.input = (self.reads_input() && !std::io::stdin().is_terminal()).then(|| "/dev/null".into());
        Ok(launch)
    }

    fn reads_input(&self) -> bool {
        self.script.is_empty() || self.interactive
    }

    fn converse(&self, session: &mut Session) -> Result<(), Failure> {
        if self.target.is_none() && self.script.is_empty() && self.execute.is_empty() {
            session.screen.say(WELCOME)?;
        }
        let scripted = (self.execute.iter().try_for_each(|line| session.obey(line)))
            .and_then(|()| self.script.iter().try_for_each(|path| session.obey_file(path)));
        match scripted {
            _ if !self.reads_input() => scripted,
            Ok(()) | Err(Failure::Wrong(_)) if std::io::stdin().is_terminal() => editor::converse(session, scripted),
            Ok(()) => session.obey_lines(std::io::stdin().lock(), None),
            Err(_) => scripted,
        }
    }
}

pub fn execute(args: Args) -> ExitCode {
    let mut session =
        match args.launch().and_then(|launch| Session::open(launch, args.max_insns, args.max_expression.into())) {
            Ok(session) => session,
            Err(failure) => return refuse(failure),
        };
    let conversation = args.converse(&mut session);
    match (conversation, session.end_trace()) {
        (Err(failure @ Failure::Wrong(_)), _) | (_, Err(failure @ Failure::Wrong(_))) => refuse(failure),
        _ => session.status().into(),
    }
}
