//! Why a file cannot be loaded or a symbol found, each in one line.

/// Why a file cannot be loaded. The message leaves the file's name to the caller.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("not an ELF file: it is a directory")]
    Directory,
    #[error("not an ELF file: it is a device, pipe or socket")]
    SpecialFile,
    #[error("not an ELF file: it is empty")]
    Empty,
    #[error("not an ELF file: it is a script (it starts with #!); give the program that it runs")]
    Script,
    #[error("not an ELF file: it is an object from Go's assembler or compiler; name its package as go:PORT:PACKAGE")]
    GoObject,
    #[error("not an ELF file: it is {0}")]
    OtherFormat(&'static str),
    #[error("not an ELF file")]
    NotElf,
    #[error("the file is cut short: it has {size} bytes, and needs {needed} for {what}")]
    Truncated { what: &'static str, needed: u64, size: u64 },
    #[error("{what} would take {size} bytes, over the limit of {limit}; --max-file-size allows more")]
    TooLarge { what: &'static str, size: u64, limit: u64 },
    #[error("unsupported machine: {0}; `isasim isas` lists the supported ones")]
    UnsupportedMachine(String),
    #[error("unsupported: {0}")]
    Unsupported(String),
    #[error("the file is damaged: {0}")]
    Damaged(String),
    #[error("the relocation {name} at {} against `{}` {problem}", place.escape_debug(), symbol.escape_debug())]
    Relocation { name: String, place: String, symbol: String, problem: String },
    #[error("in the member {}: {error}", name.escape_debug())]
    Member { name: String, error: Box<LoadError> },
}

impl LoadError {
    pub(crate) fn damaged(what: impl ToString) -> Self {
        Self::Damaged(what.to_string().replace(char::is_control, " "))
    }
}

/// Why a name has no symbol.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SymbolError {
    #[error("no symbol `{name}`{}", did_you_mean(suggestions))]
    NotFound { name: String, suggestions: Vec<String> },
    #[error("no symbol `{name}`: the file has no symbols; build it without stripping")]
    Stripped { name: String },
}

fn did_you_mean(suggestions: &[String]) -> String {
    if suggestions.is_empty() { String::new() } else { format!("; did you mean `{}`?", suggestions.join("`, `")) }
}
