//! Differential fuzzing: runs random instructions in isasim and on an oracle, and compares all that they leave.
//!
//! A [`Campaign`] draws encodings from a front end's own decoder and states from its register description, so it
//! knows no instruction set. What it must be told of one is in that family's [`Profile`].

mod campaign;
mod case;
mod case_file;
mod compare;
mod decoder;
mod engines;
mod error;
mod families;
mod forms;
mod generate;
mod judge;
mod layout;
mod oracle;
mod profile;
mod report;
mod state;
mod steer;
mod subject;
mod values;

pub use campaign::{Campaign, Shard};
pub use case::Ending;
pub use case_file::CaseFile;
pub use compare::Disagreement;
pub use decoder::{DecoderReport, Mismatch, check_decoder};
pub use error::Error;
pub use families::cpus;
pub use layout::Signal;
pub use oracle::{Oracle, OracleKind};
pub use profile::{Disassembler, Draw, KnownFault, KnownMismatch, Profile};
pub use report::{Finding, Report};
