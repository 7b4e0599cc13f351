//! `isasim run`: a Linux program, from its start to its exit.

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use isasim_linux::{ClockMode, Command, Exit, HostAccess, Options, Process};
use isasim_sim::{Error, Tracer};

use crate::tracing::{TraceOptions, warn_if_empty};

/// Run a Linux program
///
/// It exits as the guest does, or with 125 for an error or limit of its own. Like qemu-user it is no sandbox.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  GOARCH=riscv64 go test -exec 'isasim run' bytes")]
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
    /// How many CPUs the guest sees
    #[arg(long, value_name = "N", default_value = "1", value_parser = parse_cpus)]
    cpus: NonZeroUsize,
    /// The average number of instructions between thread switches
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_QUANTUM)]
    quantum: NonZeroU64,
    /// Where the guest's time comes from
    #[arg(long, value_enum, default_value_t = Clock::Real, ignore_case = true)]
    clock: Clock,
    /// Stop after this many instructions
    #[arg(long, value_name = "N")]
    max_insns: Option<u64>,
    /// Stop if the guest maps more writable memory than this, such as 512M or 2G
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_memory: Option<u64>,
    /// Look here first for the dynamic linker, libraries and other absolute paths
    #[arg(long, value_name = "DIR", value_parser = parse_directory)]
    sysroot: Option<PathBuf>,
    /// Print each system call and signal to standard error
    #[arg(long)]
    strace: bool,
    /// Print counts and speed to standard error at the end
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    tracing: TraceOptions,
    /// The program and its own arguments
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
        options
    }
}

fn run(process: &mut Process, tracing: &TraceOptions) -> Result<Exit, Error> {
    let Some((path, filter)) = tracing.request() else { return Ok(process.run()) };
    let mut tracer = Tracer::create(path, filter, process)?;
    let exit = tracer.run(process)?;
    warn_if_empty(tracer.finish(process)?);
    Ok(exit)
}

pub fn execute(args: Args) -> ExitCode {
    let start = Instant::now();
    let environment = std::env::vars_os().map(|(name, value)| [name, value].join("=".as_ref())).collect();
    let command = Command { path: args.command[0].clone().into(), arguments: args.command.clone(), environment };
    let mut process = match Process::start(&command, args.options()) {
        Ok(process) => process,
        Err(error) => {
            eprintln!("isasim: {}: {error}", command.path.display());
            return Exit::FAILURE_STATUS.into();
        }
    };
    let exit = match run(&mut process, &args.tracing) {
        Ok(exit) => exit,
        Err(error) => {
            eprintln!("isasim: {error}");
            return Exit::FAILURE_STATUS.into();
        }
    };
    if args.stats {
        let (instructions, seconds, counts) =
            (process.instructions(), start.elapsed().as_secs_f64(), process.statistics());
        eprintln!(
            "isasim: {instructions} instructions in {seconds:.3} s, {:.1} million a second\n\
             isasim: {} system calls, {} signals handled, {} threads, {} thread switches",
            instructions as f64 / seconds / 1e6,
            counts.system_calls,
            counts.signals,
            counts.threads_created + 1,
            counts.thread_switches,
        );
    }
    exit.imitate()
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
