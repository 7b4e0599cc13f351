//! ELF files as memory images with symbols and source lines, for isasim.
//!
//! An [`Image`] says what to map and where; it runs nothing. Opening one reads only the headers. Symbols, DWARF and
//! Go's tables are parsed on first use, and when they are damaged they count as absent.
#![forbid(unsafe_code)]

mod abi;
mod bytes;
mod dwarf;
mod elf;
mod error;
mod go;
mod image;
mod limit;
mod link;
mod pclntab;
mod reloc;
mod signature;
mod symbols;
mod tls;

pub use abi::{MipsFpAbi, PpcAbi};
pub use dwarf::SourceLine;
pub use error::{LoadError, SymbolError};
pub use go::GoVersion;
pub use image::{Image, Kind, ProgramHeaders, Segment, TlsTemplate};
pub use limit::{DEFAULT_SIZE_LIMIT, read_file, set_size_limit, size_limit};
pub use link::{CodeRelocation, Filling, Import, IrelativeSlot};
pub use pclntab::GoFunction;
pub use signature::{Language, Parameter, Pointee, Signature, Type};
pub use symbols::{Symbol, SymbolKind};
