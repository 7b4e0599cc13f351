//! Where a guest's code comes from.

mod code;
mod go;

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
    /// Go code, built on demand with the `go` on `PATH`.
    Go {
        port: Port,
        /// Its test binary, unless it is a command. Without one, the runtime's and `internal/bytealg`'s kernels.
        package: Option<String>,
        /// Functions of the package that the linker must keep, by their symbols.
        keep: Vec<String>,
    },
    /// One function in bare machine code, such as a JIT compiler's. It is placed at the start of a page.
    Code {
        port: Port,
        /// The symbol by which it is called.
        name: String,
        bytes: Vec<u8>,
    },
}

impl Target {
    /// Reads a path, `demo:PORT`, `go:PORT` or `go:PORT:PACKAGE`.
    pub fn parse(text: impl AsRef<OsStr>) -> Result<Self, Error> {
        let port = |name: &str| name.parse().map_err(Error::input);
        let parts: Vec<_> = text.as_ref().to_str().unwrap_or_default().splitn(3, ':').collect();
        Ok(match parts[..] {
            ["demo", name] => Self::Demo(port(name)?),
            ["go", name, ..] => Self::Go {
                port: port(name)?,
                package: parts.get(2).map(|package| package.to_string()),
                keep: Vec::new(),
            },
            _ => Self::File(text.as_ref().into()),
        })
    }

    /// The same, where PORT may be a comma list or `all`: one target for each port.
    pub fn parse_list(text: impl AsRef<OsStr>) -> Result<Vec<Self>, Error> {
        let parts: Vec<_> = text.as_ref().to_str().unwrap_or_default().splitn(3, ':').collect();
        let [scheme @ ("demo" | "go"), list, ref package @ ..] = parts[..] else {
            return Ok(vec![Self::parse(text)?]);
        };
        let ports = match list.trim() {
            all if all.eq_ignore_ascii_case("all") => Port::ALL.iter().map(|port| port.name()).collect(),
            list => list.split(',').map(str::trim).collect::<Vec<_>>(),
        };
        let mut targets = Vec::new();
        for port in ports {
            let target = Self::parse([&[scheme, port], package].concat().join(":"))?;
            if !targets.contains(&target) {
                targets.push(target);
            }
        }
        Ok(targets)
    }

    /// The same target, made sure to hold `symbol` if it is built on demand.
    pub fn keeping(mut self, symbol: &str) -> Self {
        if let Self::Go { keep, .. } = &mut self {
            keep.push(symbol.into());
        }
        self
    }

    /// The bytes of its file, built if need be.
    #[doc(hidden)]
    pub fn bytes(&self) -> Result<Vec<u8>, Error> {
        let bytes = match self {
            Self::File(path) => isasim_loader::read_file(path).map_err(|error| error.to_string()),
            Self::Go { port, package, keep } => go::build(*port, package.as_deref(), keep),
            Self::Code { bytes, .. } if bytes.is_empty() => Err("there is no code".into()),
            Self::Code { port, name, bytes } => Ok(code::executable(*port, name, bytes)),
            Self::Demo(port) => isasim_decoders::cpu(*port, "max")
                .map(|cpu| (cpu.isa().demo)(*port).to_vec())
                .map_err(|error| error.to_string()),
        };
        bytes.map_err(|why| Error::Input(format!("{self}: {why}")))
    }

    pub(crate) fn open(&self) -> Result<Image, Error> {
        let image = match self {
            Self::File(path) => Image::open(path),
            _ => Image::parse(self.bytes()?),
        };
        image.map_err(|error| Error::Input(format!("{self}: {error}")))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Code { port, name, .. } => write!(f, "{name} for {port}"),
            Self::Demo(port) => write!(f, "demo:{port}"),
            Self::Go { port, package: None, .. } => write!(f, "go:{port}"),
            Self::Go { port, package: Some(package), .. } => write!(f, "go:{port}:{package}"),
        }
    }
}
