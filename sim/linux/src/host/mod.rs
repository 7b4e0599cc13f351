//! The one door to the host kernel.
//!
//! A host call takes numbers and buffers of our own, never guest memory. What it returns and what it leaves in
//! those buffers is all that the outside world can tell a guest.
#![allow(unsafe_code)]

mod log;
mod process;

pub use log::{HostFd, Position, Question};
pub use process::{HostAction, block_host_signals, exit, stop_by};

use crate::abi::Bits;
use crate::options::HostAccess;
use crate::record::Record;
use log::Log;
use std::ffi::{CStr, CString};
use syscalls::{Errno, Sysno};

#[cfg(not(all(target_os = "linux", target_endian = "little", target_pointer_width = "64")))]
compile_error!("isasim-linux needs a little-endian 64-bit Linux host");

/// The host's `O_` flags against the generic ones.
pub const OPEN_FLAGS: Bits = if cfg!(target_arch = "aarch64") { crate::abi::ARM64_OPEN_FLAGS } else { Bits::SAME };

/// `host!(process, NAME, ARG...)` makes a host system call. See [`Arg`] for how arguments are passed.
macro_rules! host {
    ($process:expr, $name:ident $(, $arg:expr)*) => {
        $process.host.call(syscalls::Sysno::$name, &mut [$($crate::host::Arg::from($arg)),*])
    };
}
pub(crate) use host;

/// An argument of a host call.
pub enum Arg<'a> {
    Number(u64),
    Text(&'a CStr),
    /// A structure of the size that the call expects: its address.
    In(&'a Record),
    Out(&'a mut Record),
    /// A buffer: its address, and then its length as the next argument.
    InBuffer(&'a [u8]),
    OutBuffer(&'a mut [u8]),
}

impl Arg<'_> {
    fn output(&mut self) -> Option<&mut [u8]> {
        match self {
            Self::Out(record) => Some(&mut record.bytes),
            Self::OutBuffer(bytes) => Some(bytes),
            _ => None,
        }
    }
}

/// A buffer as the log keeps it, without the zeros at its end.
fn without_zeros(bytes: &[u8]) -> Vec<u8> {
    bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)].to_vec()
}

fn refill(bytes: &mut [u8], kept: &[u8]) {
    let (front, rest) = bytes.split_at_mut(kept.len().min(bytes.len()));
    front.copy_from_slice(&kept[..front.len()]);
    rest.fill(0);
}

macro_rules! arguments {
    ($($source:ty => |$value:ident| $arg:expr;)*) => {$(
        impl<'a> From<$source> for Arg<'a> {
            fn from($value: $source) -> Self {
                $arg
            }
        }
    )*};
}

arguments! {
    u64 => |number| Self::Number(number);
    i32 => |number| Self::Number(number as u64);
    u32 => |number| Self::Number(number.into());
    usize => |number| Self::Number(number as u64);
    &'a HostFd => |fd| Self::Number(fd.raw() as u64);
    &'a CStr => |text| Self::Text(text);
    &'a CString => |text| Self::Text(text);
    &'a Record => |record| Self::In(record);
    &'a mut Record => |record| Self::Out(record);
    &'a [u8] => |bytes| Self::InBuffer(bytes);
    &'a mut [u8] => |bytes| Self::OutBuffer(bytes);
}

impl<'a, T: Into<Arg<'a>>> From<Option<T>> for Arg<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Number(0), T::into)
    }
}

/// What came with the data of a received message.
#[derive(Clone)]
pub struct Received {
    /// With `MSG_TRUNC` this may be more than the buffer holds.
    pub length: usize,
    pub sender: Vec<u8>,
    pub control: Record,
    pub flags: i32,
}

/// The host kernel, as far as the guest may use it.
pub struct Host {
    access: HostAccess,
    /// Where the host's signals arrive, once they are taken over.
    signals: Option<HostFd>,
    pub log: Log,
}

impl Host {
    pub fn new(access: HostAccess) -> Self {
        Self { access, signals: None, log: Log::default() }
    }

    /// Takes charge of the descriptor that a host call has just returned.
    pub fn adopt(&self, number: u64) -> HostFd {
        self.log.adopt(number)
    }

    pub fn own_descriptor(&self) -> Option<&HostFd> {
        self.signals.as_ref()
    }

    pub fn call(&self, name: Sysno, args: &mut [Arg]) -> Result<u64, Errno> {
        if !self.log.is_on() {
            return self.call_now(name, args);
        }
        let first = if let Some(Arg::Number(number)) = args.first() { *number as i32 } else { 0 };
        let (result, outputs) = self.log.once(Question::Call(name, first), || {
            let result = self.call_now(name, args);
            let outputs: Vec<_> = args.iter_mut().filter_map(Arg::output).map(|bytes| without_zeros(bytes)).collect();
            let size = outputs.iter().map(|bytes| bytes.len() + size_of_val(bytes)).sum();
            ((result, outputs), size)
        })?;
        args.iter_mut().filter_map(Arg::output).zip(outputs).for_each(|(bytes, kept)| refill(bytes, &kept));
        result
    }

    fn call_now(&self, name: Sysno, args: &mut [Arg]) -> Result<u64, Errno> {
        if self.access == HostAccess::Isolated && !is_harmless(name, args) {
            return Err(Errno::EPERM);
        }
        let (mut raw, mut count) = ([0; 6], 0);
        let mut push = |value: usize| {
            raw[count] = value;
            count += 1;
        };
        for arg in args {
            match arg {
                Arg::Number(number) => push(*number as usize),
                Arg::Text(text) => push(text.as_ptr() as usize),
                Arg::In(record) => push(record.bytes.as_ptr() as usize),
                Arg::Out(record) => push(record.bytes.as_mut_ptr() as usize),
                Arg::InBuffer(bytes) => [bytes.as_ptr() as usize, bytes.len()].into_iter().for_each(&mut push),
                Arg::OutBuffer(bytes) => [bytes.as_mut_ptr() as usize, bytes.len()].into_iter().for_each(&mut push),
            }
        }
        // SAFETY: every address is that of a borrow which outlives the call. A buffer goes with its own length, and
        // this crate sizes each record for its call and never passes a guest's number where an address is expected.
        unsafe { syscalls::syscall6(name, raw[0], raw[1], raw[2], raw[3], raw[4], raw[5]) }.map(|value| value as u64)
    }

    /// A host clock in nanoseconds.
    pub fn now(&self, clock: libc::clockid_t) -> u64 {
        let read = || {
            let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
            // SAFETY: `time` is a valid place for the result. libc's version avoids entering the kernel.
            unsafe { libc::clock_gettime(clock, &mut time) };
            (time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64, 0)
        };
        self.log.once(Question::Clock, read).unwrap_or(0)
    }

    /// The events that occur on each `(descriptor, events)` within `timeout` nanoseconds.
    pub fn poll(&self, wanted: &[(i32, i16)], timeout: Option<u64>) -> Result<Vec<i16>, Errno> {
        let mut list = Record::host(8 * wanted.len());
        for (i, &(fd, events)) in wanted.iter().enumerate() {
            list.put(8 * i, 4, fd as u64);
            list.put(8 * i + 4, 2, events as u64);
        }
        let mut timeout = timeout.map(|time| Record::host_words(&[time / 1_000_000_000, time % 1_000_000_000]));
        match self.call(Sysno::ppoll, &mut [(&mut list).into(), wanted.len().into(), timeout.as_mut().into()]) {
            Ok(_) | Err(Errno::EINTR) => Ok((0..wanted.len()).map(|i| list.get(8 * i + 6, 2) as i16).collect()),
            Err(error) => Err(error),
        }
    }

    /// `sendmsg`. An empty `receiver` means the connected peer.
    pub fn send(&self, fd: i32, receiver: &[u8], data: &[u8], control: &[u8], flags: i32) -> Result<usize, Errno> {
        let part = |bytes: &[u8]| [if bytes.is_empty() { 0 } else { bytes.as_ptr() as u64 }, bytes.len() as u64];
        let vector = Record::host_words(&part(data));
        let header = [part(receiver), [vector.bytes.as_ptr() as u64, 1], part(control), [0; 2]];
        let header = Record::host_words(header.as_flattened());
        Ok(self.call(Sysno::sendmsg, &mut [fd.into(), (&header).into(), flags.into()])? as usize)
    }

    /// `recvmsg`, with room for `control_size` bytes of control messages.
    pub fn receive(&self, fd: i32, data: &mut [u8], control_size: usize, flags: i32) -> Result<Received, Errno> {
        let (received, kept) = self.log.once(Question::Call(Sysno::recvmsg, fd), || {
            let received = self.receive_now(fd, data, control_size, flags);
            let length = received.as_ref().map_or(0, |received| received.length.min(data.len()));
            let kept = if self.log.is_on() { data[..length].to_vec() } else { Vec::new() };
            ((received, kept), length + control_size + size_of::<libc::sockaddr_storage>())
        })?;
        data.iter_mut().zip(kept).for_each(|(byte, kept)| *byte = kept);
        received
    }

    fn receive_now(&self, fd: i32, data: &mut [u8], control_size: usize, flags: i32) -> Result<Received, Errno> {
        let (mut sender, mut control) = (vec![0; size_of::<libc::sockaddr_storage>()], Record::host(control_size));
        let part = |bytes: &mut [u8]| [bytes.as_mut_ptr() as u64, bytes.len() as u64];
        let vector = Record::host_words(&part(data));
        let header = [part(&mut sender), [vector.bytes.as_ptr() as u64, 1], part(&mut control.bytes), [0; 2]];
        let mut header = Record::host_words(header.as_flattened());
        let length = self.call_now(Sysno::recvmsg, &mut [fd.into(), (&mut header).into(), flags.into()])? as usize;
        sender.truncate(header.get(8, 4) as usize);
        control.bytes.truncate(header.word(5) as usize);
        Ok(Received { length, sender, control, flags: header.int(48) })
    }
}

/// Whether an isolated guest may have this call made. Its descriptors are files opened for reading, and pipes and
/// counters of its own, so any transfer on them is harmless.
fn is_harmless(name: Sysno, args: &[Arg]) -> bool {
    use Sysno::*;
    let number = |index: usize| if let Some(Arg::Number(number)) = args.get(index) { *number as i32 } else { -1 };
    match name {
        openat => number(2) & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) == libc::O_RDONLY,
        fcntl => matches!(number(1), libc::F_DUPFD_CLOEXEC | libc::F_GETFD | libc::F_GETFL | libc::F_SETFL),
        prlimit64 => number(2) == 0,
        read | pread64 | write | pwrite64 | lseek | getdents64 | readlinkat | getcwd | faccessat | faccessat2 => true,
        statx | statfs | fstatfs | pipe2 | eventfd2 | memfd_create | ppoll | getrandom | getrusage => true,
        epoll_create1 | epoll_ctl | epoll_pwait | uname | sysinfo | getpid | getppid | getpgid | getsid => true,
        getuid | geteuid | getgid | getegid | getresuid | getresgid | getgroups | getpriority => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn isolation_refuses_whatever_could_change_the_host() {
        let open = |flags: i32| is_harmless(Sysno::openat, &[0.into(), c"x".into(), flags.into()]);
        assert!(open(libc::O_RDONLY | libc::O_CLOEXEC));
        assert!(!open(libc::O_WRONLY) && !open(libc::O_RDWR) && !open(libc::O_CREAT) && !open(libc::O_TRUNC));
        for name in [Sysno::unlinkat, Sysno::fchmod, Sysno::socket, Sysno::kill, Sysno::ioctl, Sysno::chdir] {
            assert!(!is_harmless(name, &[]), "{name}");
        }
    }
}
