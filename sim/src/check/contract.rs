//! What a function is held to.

use std::path::Path;

use super::builtin::{BUILTINS, Builtin};
use super::file::Custom;
use crate::Error;
use crate::argument::read_file;

/// Far above any real contract, and there to stop a device or a mistaken file from being read for ever.
const MAX_FILE: u64 = 16 << 20;

/// The arguments that a function is given, and what it must make of them. It is independent of the calling convention.
#[derive(Clone, Debug, PartialEq)]
pub struct Contract {
    name: String,
    pub(super) terms: Terms,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Terms {
    Builtin(Builtin),
    Custom(Custom),
}

impl Contract {
    /// The names of the built-in contracts.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILTINS.iter().map(|(_, name, _)| *name)
    }

    /// A built-in contract, such as `memmove` or `go-indexbyte`.
    pub fn named(name: &str) -> Result<Self, Error> {
        let found = BUILTINS.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name.trim()));
        found.map(|(builtin, ..)| Self::of(*builtin)).ok_or_else(|| {
            let names = Self::names().collect::<Vec<_>>().join(" ");
            Error::Input(format!("unknown contract {name:?}; give a .toml file, or one of {names}"))
        })
    }

    /// Reads the TOML of a contract file. Reports call it `name`.
    ///
    /// ```
    /// let text = r#"
    ///     sweep = { n = "0..=64" }
    ///     args = ["out:2*n", "in:n", "n"]
    /// "#;
    /// let contract = isasim_sim::check::Contract::parse("hex", text)?;
    /// assert_eq!(contract.name(), "hex");
    /// # Ok::<(), isasim_sim::Error>(())
    /// ```
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        let custom = Custom::parse(text).map_err(|why| Error::Input(format!("{name}: {why}")))?;
        Ok(Self { name: name.into(), terms: Terms::Custom(custom) })
    }

    /// Reads a contract file.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let bytes = read_file(path, MAX_FILE).map_err(|error| Error::Input(format!("{name}: {error}")))?;
        let text = String::from_utf8(bytes).map_err(|_| Error::Input(format!("{name}: it is not UTF-8 text")))?;
        Self::parse(&name, &text)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn of(builtin: Builtin) -> Self {
        Self { name: builtin.name().into(), terms: Terms::Builtin(builtin) }
    }

    pub(super) fn builtin(&self) -> Option<Builtin> {
        match self.terms {
            Terms::Builtin(builtin) => Some(builtin),
            Terms::Custom(_) => None,
        }
    }

    pub(super) fn custom(&self) -> Option<&Custom> {
        match &self.terms {
            Terms::Builtin(_) => None,
            Terms::Custom(custom) => Some(custom),
        }
    }
}
