//! `isasim run`: a Linux program, from its start to its exit.

mod seeds;
mod watch;

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::RangeInclusive;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use isasim_linux::{ClockMode, Command, Exit, HostAccess, Options, Process};
use isasim_sim::strict::Suppression;
use isasim_sim::{Error, Target};
use tempfile::TempDir;

use crate::gdb;
use crate::output::say;
use crate::tracing::TraceOptions;

/// Run a Linux program
///
/// It exits as the guest does, or with 125 for an error or limit of its own, or a --strict finding. Like
/// qemu-user it is no sandbox.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  GOARCH=s390x go test -exec 'isasim run --strict' bytes
  isasim run --seeds 100 --quantum 500 --cpus 4 go:arm64:sync -test.run Mutex
  isasim run --profile cpu.pprof ./server.s390x")]
pub struct Args {
    /// The CPU, as MODEL[,+FEATURE][,-FEATURE]
    #[arg(long, default_value = "max", allow_hyphen_values = true)]
    cpu: String,
    /// What runs the instructions; the results are the same
    #[arg(long, value_enum, default_value_t = Engine::Auto, ignore_case = true)]
    engine: Engine,
    /// Picks the thread schedule, and under the virtual clock the random bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Try the seeds from 1 to N, or FROM..=TO, and stop at the first that fails
    #[arg(long, value_name = "N", value_parser = seeds::parse, conflicts_with_all = ["seed", "trace", "profile"])]
    seeds: Option<RangeInclusive<u64>>,
    /// How many CPUs the guest sees
    #[arg(long, value_name = "N", default_value = "1", value_parser = parse_cpus)]
    cpus: NonZeroUsize,
    /// The average number of instructions between thread switches
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_QUANTUM)]
    quantum: NonZeroU64,
    /// Where the guest's time comes from; with --seeds it is virtual unless given
    #[arg(long, value_enum, default_value_t = Clock::Real, ignore_case = true)]
    #[arg(default_value_if("seeds", clap::builder::ArgPredicate::IsPresent, "virtual"))]
    clock: Clock,
    /// Report what hardware need not tolerate: misaligned, below-stack, unpredictable, encoding
    #[arg(long)]
    strict: bool,
    /// Leave out findings of this kind, or only those in a function, where * is any text; give it again for more
    #[arg(long, value_name = "KIND[:SYMBOL]", requires = "strict")]
    suppress: Vec<Suppression>,
    /// Stop after this many instructions
    #[arg(long, value_name = "N")]
    max_insns: Option<u64>,
    /// Stop if the guest maps more writable memory than this, such as 512M or 2G; else mappings past 256G fail
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_memory: Option<u64>,
    /// The most threads that the guest can have
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_MAX_THREADS)]
    max_threads: NonZeroUsize,
    /// Look here first for the dynamic linker, libraries and other absolute paths
    #[arg(long, value_name = "DIR", value_parser = parse_directory)]
    sysroot: Option<PathBuf>,
    /// Print each system call and signal to standard error
    #[arg(long)]
    strace: bool,
    /// Print counts and speed to standard error at the end
    #[arg(long)]
    stats: bool,
    /// Count each instruction under its call stack, for `go tool pprof`
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Wait for GDB at PORT (on loopback), HOST:PORT, or the path of a Unix socket
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = ["seeds", "strict", "trace", "profile"])]
    gdb: Option<gdb::Address>,
    /// The most memory for GDB's reverse execution; past it the oldest history goes [default: 512M]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, requires = "gdb")]
    max_history: Option<u64>,
    #[command(flatten)]
    tracing: TraceOptions,
    /// The target's file, which --seeds builds once for all its runs
    #[arg(long, hide = true)]
    built: Option<PathBuf>,
    /// An executable, go:PORT or go:PORT:PACKAGE, and then its own arguments
    #[arg(value_name = "TARGET", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Engine {
    /// The interpreter, and the compiled tier for hot code
    Auto,
    /// The interpreter alone
    Interp,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Clock {
    /// The host's
    Real,
    /// 1 ns for each instruction, with idle time skipped, so that runs repeat exactly
    Virtual,
}

pub fn parse_cpus(text: &str) -> Result<NonZeroUsize, &'static str> {
    // The size of glibc's `cpu_set_t`.
    text.parse().ok().filter(|cpus: &NonZeroUsize| cpus.get() <= 1024).ok_or("give a number from 1 to 1024")
}

pub fn parse_size(text: &str) -> Result<u64, &'static str> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = unit.trim().to_ascii_uppercase();
    let prefix =
        unit.strip_suffix("IB").filter(|prefix| !prefix.is_empty()).or(unit.strip_suffix('B')).unwrap_or(&unit);
    let power = ["", "K", "M", "G", "T"].iter().position(|&known| known == prefix);
    let size = digits.parse::<u64>().ok().zip(power).and_then(|(count, power)| count.checked_mul(1 << (10 * power)));
    size.ok_or("give a number of bytes, or a whole number with K, M, G or T after it")
}

/// The absolute path, which stays right when the guest changes directory.
pub fn parse_directory(text: &str) -> Result<PathBuf, String> {
    let path = std::fs::canonicalize(text).map_err(|error| error.to_string())?;
    if path.is_dir() { Ok(path) } else { Err("it is not a directory".into()) }
}

impl Args {
    fn options(&self) -> Options {
        let mut options =
            Options::new(|port, spec| isasim_decoders::cpu(port, spec).map_err(|error| error.to_string()));
        options.host_access = HostAccess::Owner;
        options.cpu.clone_from(&self.cpu);
        options.slow_misaligned = self.strict;
        options.sysroot.clone_from(&self.sysroot);
        options.engine = match self.engine {
            Engine::Auto => isasim_engine::Engine::Auto,
            Engine::Interp => isasim_engine::Engine::Interpreter,
        };
        options.clock = match self.clock {
            Clock::Real => ClockMode::Real,
            Clock::Virtual => ClockMode::Virtual,
        };
        (options.seed, options.cpus, options.quantum) = (self.seed, self.cpus, self.quantum);
        (options.max_instructions, options.max_memory, options.strace) = (self.max_insns, self.max_memory, self.strace);
        options.max_threads = self.max_threads;
        options
    }
}

/// The guest's file. One that has been built lasts as long as this does.
struct Program {
    path: PathBuf,
    _folder: Option<TempDir>,
}

impl Program {
    fn of(args: &Args) -> Result<Self, Error> {
        let at = |path| Ok(Self { path, _folder: None });
        match (Target::parse(&args.command[0])?, args.built.clone()) {
            (Target::File(path), _) | (_, Some(path)) => at(path),
            (target @ Target::Demo(_), _) => {
                Err(Error::Input(format!("{target} has functions but no program; try `isasim call {target} memset`")))
            }
            (target, _) => {
                let bytes = target.bytes()?;
                let write = || {
                    let folder = tempfile::tempdir()?;
                    let path = std::path::absolute(folder.path().join("guest"))?;
                    File::options().write(true).create_new(true).mode(0o755).open(&path)?.write_all(&bytes)?;
                    Ok(Self { path, _folder: Some(folder) })
                };
                write()
                    .map_err(|error: std::io::Error| Error::Input(format!("cannot keep {target} in a file: {error}")))
            }
        }
    }
}

fn run(args: &Args, program: &Program) -> Result<Exit, Error> {
    let start = Instant::now();
    let environment = std::env::vars_os().map(|(name, value)| [name, value].join("=".as_ref())).collect();
    let command = Command { path: program.path.clone(), arguments: args.command.clone(), environment };
    let load = |options| {
        Process::start(&command, options)
            .map_err(|error| Error::Input(format!("{}: {error}", args.command[0].display())))
    };
    let (process, exit) = match &args.gdb {
        Some(address) => gdb::serve(address, load, args.options(), args.max_history)?,
        None => {
            load(args.options()).and_then(|mut process| watch::run(&mut process, args).map(|exit| (process, exit)))?
        }
    };
    if args.stats {
        let (instructions, seconds, counts) =
            (process.instructions(), start.elapsed().as_secs_f64(), process.statistics());
        say(format_args!(
            "{instructions} instructions in {seconds:.3} s, {:.1} million a second\n\
             isasim: {} system calls, {} signals handled, {} threads, {} thread switches",
            instructions as f64 / seconds / 1e6,
            counts.system_calls,
            counts.signals,
            counts.threads_created + 1,
            counts.thread_switches,
        ));
    }
    // Taking the guest's memory apart would only delay the exit.
    std::mem::forget(process);
    Ok(exit)
}

pub fn execute(args: Args) -> ExitCode {
    let exit = Program::of(&args).and_then(|program| match args.seeds.clone() {
        Some(seeds) => seeds::explore(&args, &program, seeds),
        None => run(&args, &program),
    });
    match exit {
        Ok(exit) => exit.imitate(),
        Err(error) => {
            say(error);
            Exit::FAILURE_STATUS.into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_take_binary_units() {
        assert_eq!(["12", "4k", "3MB", "2GiB"].map(parse_size), [12, 4 << 10, 3 << 20, 2 << 30].map(Ok));
        assert!(["", "G", "1.5G", "1X", "-1", "99999999999T"].iter().all(|text| parse_size(text).is_err()));
    }
}
