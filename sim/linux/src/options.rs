//! What to run, and how.

use isasim_core::{Cpu, Port};
use isasim_engine::Engine;
use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

/// A program with its arguments and environment.
#[derive(Clone, Debug)]
pub struct Command {
    pub path: PathBuf,
    /// The first is the program's name.
    pub arguments: Vec<OsString>,
    /// Each is `NAME=VALUE`.
    pub environment: Vec<OsString>,
}

impl Command {
    /// `path` with no further arguments and an empty environment.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { arguments: vec![path.clone().into()], path, environment: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClockMode {
    Real,
    /// An instruction takes 1 ns, idle time is skipped, and randomness comes from the seed.
    Virtual,
}

/// How much of the host a guest gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostAccess {
    /// It can read files and can change nothing. Its input is empty, and its output is captured.
    Isolated,
    /// It makes any call, and shares the caller's standard streams. The caller keeps the host's signals.
    Shared,
    /// It takes over the host process, with its descriptors and signals, and may replace it by `exec`. The
    /// caller must have no other threads.
    Owner,
}

/// The settings of a process, which its children inherit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Turns a `--cpu` value into a port's CPU.
    pub find_cpu: fn(Port, &str) -> Result<Cpu, String>,
    pub cpu: String,
    /// Whether a guest that asks is told that misaligned accesses are slow, so that it avoids them.
    pub slow_misaligned: bool,
    pub engine: Engine,
    pub host_access: HostAccess,
    pub clock: ClockMode,
    /// Picks the schedule, and under the virtual clock the random bytes.
    pub seed: u64,
    /// The average number of instructions in a thread's turn.
    pub quantum: NonZeroU64,
    /// How many CPUs the guest sees.
    pub cpus: NonZeroUsize,
    /// Where absolute paths are looked for first.
    pub sysroot: Option<PathBuf>,
    pub strace: bool,
    pub max_instructions: Option<u64>,
    /// The most writable memory, in bytes, that the guest may have mapped; a guest that wants more is ended. Without it,
    /// a mapping beyond [`Self::DEFAULT_MAX_MEMORY`] fails.
    pub max_memory: Option<u64>,
    /// Beyond this many threads, `clone` fails.
    pub max_threads: NonZeroUsize,
}

impl Options {
    pub const DEFAULT_QUANTUM: NonZeroU64 = NonZeroU64::new(1_000_000).unwrap();
    pub const DEFAULT_MAX_MEMORY: u64 = 256 << 30;
    pub const DEFAULT_MAX_THREADS: NonZeroUsize = NonZeroUsize::new(100_000).unwrap();

    /// An isolated process on the virtual clock, with one CPU that has every feature.
    pub fn new(find_cpu: fn(Port, &str) -> Result<Cpu, String>) -> Self {
        Self {
            find_cpu,
            cpu: "max".into(),
            slow_misaligned: false,
            engine: Engine::Auto,
            host_access: HostAccess::Isolated,
            clock: ClockMode::Virtual,
            seed: 0,
            quantum: Self::DEFAULT_QUANTUM,
            cpus: NonZeroUsize::MIN,
            sysroot: None,
            strace: false,
            max_instructions: None,
            max_memory: None,
            max_threads: Self::DEFAULT_MAX_THREADS,
        }
    }
}
