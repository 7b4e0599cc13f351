//! Compares one function across ports or compiler versions.
//!
//! Every build gets the same edge and random inputs. Where they disagree, the input is shrunk and the odd one out is
//! named, unless the language allows the difference.
//!
//! ```
//! use isasim_sim::compare::Comparison;
//! use isasim_sim::{Settings, Target};
//!
//! let mut comparison = Comparison::new("memmove");
//! comparison.cases = Some(100);
//! let report = comparison.run(&Target::parse_list("demo:mips,s390x,arm64")?, &Settings::default())?;
//! assert_eq!((report.cases, report.mismatches.len()), (100, 0));
//! # Ok::<(), isasim_sim::Error>(())
//! ```

mod campaign;
mod inputs;
mod number;
mod outcome;
mod panel;
mod prototype;
mod shrink;
mod subject;
mod watch;

use crate::{Error, Settings, Target};

/// A function to compare, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    pub symbol: String,
    /// Its types, such as `u64,i32->u64` or `buf,len->u32`. Unless they are given, they come from DWARF or a known
    /// kernel's signature.
    pub signature: Option<String>,
    /// How many inputs to try. Unless it is given, 10,000, or fewer if the function is slow.
    pub cases: Option<u64>,
    pub seed: u64,
    /// How far floats may differ.
    pub ulps: u64,
    /// A case that takes more instructions than this is skipped, unless other builds return.
    pub max_instructions: u64,
}

impl Comparison {
    pub fn new(symbol: impl Into<String>) -> Self {
        Self { symbol: symbol.into(), signature: None, cases: None, seed: 0, ulps: 0, max_instructions: 1_000_000 }
    }

    /// Compares two or more builds. It is an error if no case returns, since then nothing was compared.
    pub fn run(&self, targets: &[Target], settings: &Settings) -> Result<Report, Error> {
        campaign::run(self, targets, settings)
    }
}

/// What a comparison found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The types that the inputs were made for, as [`Comparison::signature`] spells them.
    pub signature: String,
    /// How many inputs were compared.
    pub cases: u64,
    /// How many of those every build panicked or faulted on.
    pub failed_everywhere: u64,
    /// How many more ran too long.
    pub skipped: u64,
    /// One for each set of odd ones out.
    pub mismatches: Vec<Difference>,
    pub allowed: Vec<(Allowance, Difference)>,
    /// The case whose floats lie furthest apart, as it was found, if any differ.
    pub furthest: Option<Difference>,
}

/// Why builds may differ without any being wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Allowance {
    /// A parameter or result has 32 bits on some ports and 64 on others.
    WordSize,
    /// C's `char` is signed on some ports only.
    CharSign,
    /// The results are all NaNs.
    NanPayload,
    /// The results are the same when every multiply-add rounds its product.
    FusedMultiplyAdd,
    /// A float was converted to an integer type that cannot hold it.
    FloatToInteger,
    /// C code divided by zero, or its quotient overflowed.
    Division,
    /// Floats differ by no more than [`Comparison::ulps`].
    WithinUlps,
}

impl Allowance {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::WordSize => "word-size",
            Self::CharSign => "char-sign",
            Self::NanPayload => "nan-payload",
            Self::FusedMultiplyAdd => "fused-multiply-add",
            Self::FloatToInteger => "float-to-integer",
            Self::Division => "undefined-division",
            Self::WithinUlps => "within-ulps",
        }
    }
}

/// An input on which builds differ: the smallest found of its kind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// How many cases were of this kind.
    pub cases: u64,
    /// The different things that came back. The first is from an odd one out, if there is one.
    pub answers: Vec<Answer>,
    /// The targets that a majority contradicts, by their index. None are named on a tie.
    pub odd_ones: Vec<usize>,
    /// How far apart the answers are, if they differ only in floats.
    pub ulps: Option<u64>,
    /// What else may explain a mismatch.
    pub hint: Option<&'static str>,
}

/// What some of the builds made of an input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// By their index.
    pub targets: Vec<usize>,
    /// The input for the first of them, as [`Argument`](crate::Argument)s are spelled.
    pub arguments: Vec<String>,
    /// The results in decimal, then each buffer that changed; or else why the call did not return.
    pub results: Result<Vec<String>, String>,
}
