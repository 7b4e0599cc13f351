//! The ports: an instruction set with a word size and a byte order, under Go's names.

use std::fmt;
use std::str::FromStr;

/// The order of a number's bytes in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Endian {
    Little,
    Big,
}

impl Endian {
    /// The number that up to eight `bytes` hold.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> u64 {
        let push = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        match self {
            Self::Little => bytes.iter().rev().fold(0, push),
            Self::Big => bytes.iter().fold(0, push),
        }
    }

    /// Fills up to eight `bytes` with the low end of `value`.
    #[inline]
    pub fn write(self, bytes: &mut [u8], value: u64) {
        match self {
            Self::Little => bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]),
            Self::Big => bytes.copy_from_slice(&value.to_be_bytes()[8 - bytes.len()..]),
        }
    }

    /// The other order.
    pub fn reversed(self) -> Self {
        match self {
            Self::Little => Self::Big,
            Self::Big => Self::Little,
        }
    }
}

/// A machine that isasim simulates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Port {
    Mips,
    Mipsle,
    Mips64,
    Mips64le,
    Riscv64,
    Loong64,
    Ppc64,
    Ppc64le,
    S390x,
    Arm64,
    Amd64,
}

/// The instruction set that one or more ports share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Mips,
    Riscv,
    Loong,
    Ppc,
    S390x,
    Arm64,
    Amd64,
}

impl Port {
    /// Every port, in the order that reports list them.
    pub const ALL: &[Self] = &[
        Self::Mips,
        Self::Mipsle,
        Self::Mips64,
        Self::Mips64le,
        Self::Riscv64,
        Self::Loong64,
        Self::Ppc64,
        Self::Ppc64le,
        Self::S390x,
        Self::Arm64,
        Self::Amd64,
    ];

    /// Go's name, then GNU's.
    fn names(self) -> [&'static str; 2] {
        match self {
            Self::Mips => ["mips", "mips"],
            Self::Mipsle => ["mipsle", "mipsel"],
            Self::Mips64 => ["mips64", "mips64"],
            Self::Mips64le => ["mips64le", "mips64el"],
            Self::Riscv64 => ["riscv64", "riscv64"],
            Self::Loong64 => ["loong64", "loongarch64"],
            Self::Ppc64 => ["ppc64", "powerpc64"],
            Self::Ppc64le => ["ppc64le", "powerpc64le"],
            Self::S390x => ["s390x", "s390x"],
            Self::Arm64 => ["arm64", "aarch64"],
            Self::Amd64 => ["amd64", "x86_64"],
        }
    }

    /// The port's `GOARCH`.
    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The first part of the port's GNU target triple.
    pub fn gnu_name(self) -> &'static str {
        self.names()[1]
    }

    pub fn family(self) -> Family {
        match self {
            Self::Mips | Self::Mipsle | Self::Mips64 | Self::Mips64le => Family::Mips,
            Self::Riscv64 => Family::Riscv,
            Self::Loong64 => Family::Loong,
            Self::Ppc64 | Self::Ppc64le => Family::Ppc,
            Self::S390x => Family::S390x,
            Self::Arm64 => Family::Arm64,
            Self::Amd64 => Family::Amd64,
        }
    }

    pub fn endian(self) -> Endian {
        match self {
            Self::Mips | Self::Mips64 | Self::Ppc64 | Self::S390x => Endian::Big,
            _ => Endian::Little,
        }
    }

    /// The size of a pointer in bytes.
    pub fn word_size(self) -> usize {
        match self {
            Self::Mips | Self::Mipsle => 4,
            _ => 8,
        }
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that is no port's.
#[derive(Debug, thiserror::Error)]
#[error("unknown port {0:?}; the ports are {ports}", ports = Port::ALL.iter().map(|port| port.name()).collect::<Vec<_>>().join(" "))]
pub struct UnknownPort(String);

impl FromStr for Port {
    type Err = UnknownPort;

    fn from_str(text: &str) -> Result<Self, UnknownPort> {
        let name = text.trim().to_ascii_lowercase();
        let name = match name.as_str() {
            "x86-64" => "amd64",
            "ppc64el" => "ppc64le",
            name => name,
        };
        Self::ALL.iter().copied().find(|port| port.names().contains(&name)).ok_or_else(|| UnknownPort(text.to_owned()))
    }
}
