//! Why fuzzing could not go on.

use isasim_core::Port;

use crate::OracleKind;

/// A fault in the request or the surroundings, rather than a finding.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the {oracle} oracle cannot run {port} code here; try --oracle qemu")]
    Unsupported { oracle: OracleKind, port: Port },
    #[error("cannot run {program}: {source}; {remedy}")]
    Spawn { program: String, source: std::io::Error, remedy: &'static str },
    #[error("`{command}` {problem}{}{output}", if output.is_empty() { "" } else { "; it said:\n" })]
    Oracle { command: String, problem: &'static str, output: String },
    #[error("no instruction or extension of {cpu} matches {pattern:?}; `isasim isas PORT` lists them")]
    NoMatch { cpu: String, pattern: String },
    #[error("bad case file: {0}")]
    CaseFile(String),
    #[error(transparent)]
    Memory(#[from] isasim_engine::MapError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
