//! The Linux process that isasim gives its guests: a [`Process`] around a machine.
//!
//! All ports share one implementation. What differs between them is a file in `ports`, which fills in the
//! description in `abi`. Calls are handled in `calls`; they reach the host only through `host`, and guest memory
//! only through `access`.

mod abi;
mod access;
mod calls;
mod clock;
mod descriptors;
mod host;
mod options;
mod paths;
mod ports;
mod process;
mod program;
mod record;
mod replay;
mod report;
mod scheduler;
mod signal;
mod space;
mod threads;
mod timers;
mod vdso;

pub use host::block_host_signals;
pub use options::{ClockMode, Command, HostAccess, Options};
pub use process::{Exit, Failure, Outcome, Process, Statistics, Until};
pub use program::StartError;
pub use replay::{Interrupt, Progress, Snapshot};
pub use signal::Signal;
