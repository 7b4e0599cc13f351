//! Go's build information: the release and the settings that a binary was built with.

use std::fmt;

use crate::Image;
use crate::bytes::{number, slice, uleb128};

/// A Go release, such as 1.26.3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GoVersion {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl GoVersion {
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self { major, minor, patch }
    }

    /// Reads `go1.26.3`, `go1.27rc1` or `devel go1.27-abcdef`.
    fn parse(text: &str) -> Option<Self> {
        let (_, rest) = text.split_once("go")?;
        let digits = rest.split(|c: char| c != '.' && !c.is_ascii_digit()).next()?;
        let mut parts = digits.split('.').map_while(|part| part.parse().ok());
        Some(Self::new(parts.next()?, parts.next().unwrap_or(0), parts.next().unwrap_or(0)))
    }
}

impl fmt::Display for GoVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "go{}.{}.{}", self.major, self.minor, self.patch)
    }
}

impl Image {
    /// The release of Go that linked the file; `None` if it is not Go's.
    pub fn go_version(&self) -> Option<GoVersion> {
        GoVersion::parse(std::str::from_utf8(self.go_build_info()?.0).ok()?)
    }

    /// The settings that `go version -m` prints, such as `("GOAMD64", "v1")`.
    pub fn go_build_settings(&self) -> impl Iterator<Item = (&str, &str)> {
        let modules = self.go_build_info().map(|(_, modules)| modules).unwrap_or_default();
        modules.split(|&byte| byte == b'\n').filter_map(|line| {
            let (key, value) = std::str::from_utf8(line).ok()?.strip_prefix("build\t")?.split_once('=')?;
            Some((key, value.trim_matches('"')))
        })
    }

    /// One of [`go_build_settings`](Self::go_build_settings).
    pub fn go_build_setting(&self, key: &str) -> Option<&str> {
        self.go_build_settings().find_map(|(found, value)| (found == key).then_some(value))
    }

    /// The version string and the module information.
    fn go_build_info(&self) -> Option<(&[u8], &[u8])> {
        const INLINE_STRINGS: u8 = 2;
        let info = self.section_data(".go.buildinfo").filter(|info| info.starts_with(b"\xff Go buildinf:"))?;
        if info.get(15)? & INLINE_STRINGS == 0 {
            // Before Go 1.18 the header points at two string variables.
            let string = |index: u64| {
                let variable = number(info, 16 + index * self.word_size(), self.word_size(), self.port.endian())?;
                slice(self.data_from(self.word(variable, 0)?)?, 0, self.word(variable, 1)?)
            };
            return Some((string(0)?, string(1).unwrap_or_default()));
        }
        let mut rest = info.get(32..)?;
        let mut string = || {
            let len = usize::try_from(uleb128(&mut rest)?).ok()?;
            rest.split_off(..len)
        };
        Some((string()?, string().unwrap_or_default()))
    }
}
