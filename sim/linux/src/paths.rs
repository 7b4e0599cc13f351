//! From a guest's path to the host's: the sysroot, and the parts of `/proc` and `/sys` that describe the guest.

use crate::Process;
use crate::descriptors::Kind;
use crate::host::host;
use crate::threads::ThreadId;
use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use syscalls::Errno;

/// A host path, relative to a host directory descriptor.
pub struct HostPath {
    pub directory: i32,
    pub path: CString,
    /// What the guest should find there instead of what the host has.
    pub own: Option<OwnFile>,
}

/// A file whose content is the guest's own.
#[derive(Clone, Copy, PartialEq)]
pub enum OwnFile {
    Executable,
    Descriptors,
    Maps,
    Auxv,
    Cmdline,
    Environ,
    Comm(ThreadId),
    Cpus,
}

pub const CWD: u64 = libc::AT_FDCWD as u64;

/// The part of `path` after the directory `prefix`, without leading slashes.
fn below<'a>(path: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
    let rest = path.strip_prefix(prefix.as_bytes())?;
    let slashes = rest.iter().take_while(|&&byte| byte == b'/').count();
    (slashes > 0 || rest.is_empty()).then(|| &rest[slashes..])
}

impl Process {
    /// Resolves the path at `address`, relative to the guest's descriptor `directory`.
    pub(crate) fn path_at(&self, directory: u64, address: u64) -> Result<HostPath, Errno> {
        self.resolve(directory, self.path_string(address)?.as_bytes())
    }

    pub(crate) fn resolve(&self, directory: u64, path: &[u8]) -> Result<HostPath, Errno> {
        let (directory, (path, own)) = if path.starts_with(b"/") {
            (libc::AT_FDCWD, self.resolve_absolute(path)?)
        } else if directory as i32 == libc::AT_FDCWD {
            (libc::AT_FDCWD, (path.to_vec(), None))
        } else {
            let open = self.files.get(directory)?;
            match open.kind {
                Kind::DescriptorList { .. } if !path.is_empty() => (open.host, self.resolve_descriptor(path)?),
                _ => (open.host, (path.to_vec(), None)),
            }
        };
        Ok(HostPath { directory, path: CString::new(path).map_err(|_| Errno::EINVAL)?, own })
    }

    fn resolve_absolute(&self, path: &[u8]) -> Result<(Vec<u8>, Option<OwnFile>), Errno> {
        let own_directories = ["/proc/self", "/proc/thread-self", &format!("/proc/{}", self.identity.pid)];
        if let Some(name) = own_directories.iter().find_map(|directory| below(path, directory)) {
            // The host knows none of the guest's threads, so each one's directory shows the process.
            let mut parts = below(name, "task").unwrap_or_default().splitn(2, |&byte| byte == b'/');
            let thread = parts.next().and_then(|name| str::from_utf8(name).ok()?.parse().ok());
            let (thread, name) = match thread.filter(|&id| self.threads.get(id).is_some()) {
                Some(id) => (id, parts.next().unwrap_or(b".")),
                None if path.starts_with(own_directories[1].as_bytes()) => (self.threads.current_id(), name),
                None => (self.identity.pid, name),
            };
            if let Some(rest) = below(name, "fd") {
                return self.resolve_descriptor(rest);
            }
            let own = match name {
                b"exe" => return Ok((self.program.path.as_os_str().as_bytes().to_vec(), Some(OwnFile::Executable))),
                b"maps" => Some(OwnFile::Maps),
                b"auxv" => Some(OwnFile::Auxv),
                b"cmdline" => Some(OwnFile::Cmdline),
                b"environ" => Some(OwnFile::Environ),
                b"comm" => Some(OwnFile::Comm(thread)),
                b"" if !path.starts_with(own_directories[2].as_bytes()) => return Ok((path.to_vec(), None)),
                _ => None,
            };
            return Ok(([b"/proc/self/", name].concat(), own));
        }
        match path {
            b"/dev/stdin" => self.resolve_descriptor(b"0"),
            b"/dev/stdout" => self.resolve_descriptor(b"1"),
            b"/dev/stderr" => self.resolve_descriptor(b"2"),
            b"/sys/devices/system/cpu/online" | b"/sys/devices/system/cpu/possible" => {
                Ok((path.to_vec(), Some(OwnFile::Cpus)))
            }
            _ => match below(path, "/dev/fd") {
                Some(rest) => self.resolve_descriptor(rest),
                None => Ok((self.in_sysroot(path).unwrap_or_else(|| path.to_vec()), None)),
            },
        }
    }

    /// Resolves a path below `/proc/self/fd`.
    fn resolve_descriptor(&self, path: &[u8]) -> Result<(Vec<u8>, Option<OwnFile>), Errno> {
        let (name, rest) = path.split_at(path.iter().position(|&byte| byte == b'/').unwrap_or(path.len()));
        if matches!(name, b"" | b"." | b"..") {
            return Ok(([b"/proc/self/fd/", path].concat(), (name != b"..").then_some(OwnFile::Descriptors)));
        }
        let fd = str::from_utf8(name).ok().and_then(|name| name.parse::<u32>().ok());
        let host = fd.and_then(|fd| self.files.host(fd.into()).ok()).ok_or(Errno::ENOENT)?;
        Ok(([format!("/proc/self/fd/{host}").as_bytes(), rest].concat(), None))
    }

    /// The absolute `path` under the sysroot, if something is there.
    pub(crate) fn in_sysroot(&self, path: &[u8]) -> Option<Vec<u8>> {
        let sysroot = self.options.sysroot.as_ref().filter(|_| path != b"/")?;
        let inside = CString::new([sysroot.as_os_str().as_bytes(), path].concat()).ok()?;
        host!(self, faccessat, libc::AT_FDCWD, &inside, libc::F_OK).ok().map(|_| inside.into_bytes())
    }

    /// The content of `file`, unless the host's file will do.
    pub(crate) fn own_content(&self, file: OwnFile) -> Option<Vec<u8>> {
        let joined = |strings: &[CString]| strings.iter().flat_map(|text| text.as_bytes_with_nul()).copied().collect();
        Some(match file {
            OwnFile::Executable | OwnFile::Descriptors => return None,
            OwnFile::Maps => self.memory_map_text().into_bytes(),
            OwnFile::Auxv => self.program.auxv.clone(),
            OwnFile::Cmdline => joined(&self.program.arguments),
            OwnFile::Environ => joined(&self.program.environment),
            OwnFile::Comm(id) => [&self.threads.get(id)?.name[..], b"\n"].concat(),
            OwnFile::Cpus if self.options.cpus.get() == 1 => b"0\n".to_vec(),
            OwnFile::Cpus => format!("0-{}\n", self.options.cpus.get() - 1).into_bytes(),
        })
    }
}
