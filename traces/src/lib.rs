//! The trace formats of isasim: a [`Writer`] and a [`Reader`] of [`Record`]s, and where two traces first part.
#![forbid(unsafe_code)]

mod binary;
mod diff;
mod json;
mod moves;
mod pattern;
mod read;
mod record;
mod spelling;
mod text;
mod write;

pub use diff::{Comparison, Divergence, Scope, compare};
pub use pattern::Pattern;
pub use read::Reader;
pub use record::{Effect, Effects, Event, EventKind, Header, Layout, Place, Record, Site};
pub use text::Listing;
pub use write::Writer;

/// What every trace calls its format.
const FORMAT: &str = "isasim-trace";
/// The version of all three formats.
const VERSION: u64 = 1;

/// A trace that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {why}", path.display())]
pub struct Error {
    path: std::path::PathBuf,
    why: String,
}

impl Error {
    fn new(path: &std::path::Path, why: impl ToString) -> Self {
        Self { path: path.into(), why: why.to_string() }
    }
}

fn too_large(limit: u64) -> std::io::Error {
    std::io::Error::other(format!("reading on would take over {limit} bytes of memory; --max-file-size allows more"))
}

fn damaged(what: impl ToString) -> std::io::Error {
    std::io::Error::new(std::io::ErrorKind::InvalidData, what.to_string())
}
