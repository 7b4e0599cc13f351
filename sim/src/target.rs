//! Where a guest's code comes from.

use std::ffi::OsStr;
use std::fmt;
use std::path::PathBuf;

use isasim_core::Port;
use isasim_loader::Image;

use crate::Error;

/// The code to load.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// An ELF file, or an archive of them.
    File(PathBuf),
    /// The project's own `memmove`, `memset` and `memcmp`.
    Demo(Port),
}

impl Target {
    /// Reads a path or `demo:PORT`.
    pub fn parse(text: impl AsRef<OsStr>) -> Result<Self, Error> {
        match text.as_ref().to_str().and_then(|text| text.strip_prefix("demo:")) {
            Some(port) => Ok(Self::Demo(port.parse().map_err(Error::input)?)),
            None => Ok(Self::File(text.as_ref().into())),
        }
    }

    pub(crate) fn open(&self) -> Result<Image, Error> {
        let image = match self {
            Self::File(path) => Image::open(path),
            Self::Demo(port) => {
                let cpu = isasim_decoders::cpu(*port, "max").map_err(Error::input)?;
                Image::parse((cpu.isa().demo)(*port).to_vec())
            }
        };
        image.map_err(|error| Error::Input(format!("{self}: {error}")))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Demo(port) => write!(f, "demo:{port}"),
        }
    }
}
