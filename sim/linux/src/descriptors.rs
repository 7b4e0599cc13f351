//! The guest's descriptor table. Each guest descriptor has a host descriptor of its own behind it.

use crate::Process;
use crate::host::{HostFd, host};
use crate::options::HostAccess;
use crate::record::Record;
use crate::signal::SignalSet;
use crate::threads::ThreadId;
use crate::timers::TimerId;
use syscalls::Errno;

/// How a descriptor is read and written.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A regular file or a directory, which never blocks.
    File,
    /// A pipe, a terminal or the like, which may block.
    Stream,
    /// An eventfd.
    Counter,
    Inotify,
    Socket,
    /// A timerfd. The host descriptor is an event counter that the timer adds to.
    Timer(TimerId),
    /// A signalfd. The host descriptor is an event counter that is non-zero while one of these signals is pending.
    Signals(SignalSet),
    /// `/dev/urandom` under the virtual clock.
    Random,
    /// A thread's `comm` in `/proc`, through which it can be renamed.
    ThreadName(ThreadId),
    /// Standard output (0) or standard error (1) of an isolated guest.
    Captured(usize),
    /// `/proc/self/fd`, listed up to the guest descriptor `next`.
    DescriptorList {
        next: usize,
    },
}

/// Who can make a descriptor ready. The virtual clock skips idle time only while all waits are `Inside`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Reach {
    #[default]
    Inside,
    Outside,
}

/// What calls need to know of a descriptor.
#[derive(Clone, Copy)]
pub struct Open {
    pub host: i32,
    pub kind: Kind,
    pub reach: Reach,
}

#[derive(Clone)]
pub struct Descriptor {
    pub host: HostFd,
    pub kind: Kind,
    pub reach: Reach,
    pub close_on_exec: bool,
    /// For a directory of a 32-bit guest, the host offsets that the guest knows as 1, 2, 3 and so on.
    pub directory_offsets: Vec<u64>,
}

impl Descriptor {
    /// Of the generic open `flags`, only `O_CLOEXEC` counts here.
    pub fn new(host: HostFd, kind: Kind, reach: Reach, flags: i32) -> Self {
        Self { host, kind, reach, close_on_exec: flags & libc::O_CLOEXEC != 0, directory_offsets: Vec::new() }
    }
}

#[derive(Clone, Default)]
pub struct Descriptors {
    table: Vec<Option<Descriptor>>,
    /// No number below this one is free.
    first_free: usize,
}

impl Descriptors {
    pub fn entry(&self, fd: u64) -> Result<&Descriptor, Errno> {
        self.table.get(fd as u32 as usize).and_then(Option::as_ref).ok_or(Errno::EBADF)
    }

    pub fn entry_mut(&mut self, fd: u64) -> Result<&mut Descriptor, Errno> {
        self.table.get_mut(fd as u32 as usize).and_then(Option::as_mut).ok_or(Errno::EBADF)
    }

    pub fn get(&self, fd: u64) -> Result<Open, Errno> {
        self.entry(fd).map(|entry| Open { host: entry.host.raw(), kind: entry.kind, reach: entry.reach })
    }

    /// The host's number for `fd`.
    pub fn host(&self, fd: u64) -> Result<i32, Errno> {
        Ok(self.entry(fd)?.host.raw())
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, &Descriptor)> {
        self.table.iter().enumerate().filter_map(|(fd, entry)| Some((fd as u64, entry.as_ref()?)))
    }

    pub fn hosts_mut(&mut self) -> impl Iterator<Item = &mut HostFd> {
        self.table.iter_mut().flatten().map(|entry| &mut entry.host)
    }

    /// No descriptor is this high.
    pub fn bound(&self) -> usize {
        self.table.len()
    }

    /// After a fork, another process holds every descriptor too.
    pub fn share_all(&mut self) {
        self.table.iter_mut().flatten().for_each(|entry| entry.reach = Reach::Outside);
    }

    fn lowest_free(&mut self, least: usize) -> usize {
        let free_from = |start: usize| (start..self.table.len()).find(|&fd| self.table[fd].is_none());
        let first = free_from(self.first_free).unwrap_or(self.table.len());
        let found = free_from(least.max(first)).unwrap_or(least.max(self.table.len()));
        self.first_free = first;
        found
    }

    fn place(&mut self, fd: usize, descriptor: Descriptor) {
        if fd >= self.table.len() {
            self.table.resize_with(fd + 1, || None);
        }
        self.table[fd] = Some(descriptor);
    }
}

impl Process {
    /// Gives `descriptor` the lowest free number.
    pub(crate) fn install(&mut self, descriptor: Descriptor) -> Result<u64, Errno> {
        self.install_from(0, descriptor)
    }

    /// Gives `descriptor` the lowest free number that is at least `least`.
    pub(crate) fn install_from(&mut self, least: u64, descriptor: Descriptor) -> Result<u64, Errno> {
        let fd = self.files.lowest_free(least as usize);
        if fd as u64 >= self.limits.descriptors() {
            return Err(Errno::EMFILE);
        }
        self.files.place(fd, descriptor);
        Ok(fd as u64)
    }

    /// Gives `descriptor` the number `fd`, closing what had it.
    pub(crate) fn install_at(&mut self, fd: u64, descriptor: Descriptor) {
        let _ = self.close(fd);
        self.files.place(fd as usize, descriptor);
        self.follow_standard_error(fd as usize);
    }

    /// In a child, isasim's own standard error goes wherever the guest's does, so that it holds no pipe open behind
    /// the guest's back. A trace stays in one place.
    fn follow_standard_error(&self, changed: usize) {
        if changed == 2 && self.family.is_unattended() && !self.options.strace {
            let _ = match self.files.host(2) {
                Ok(file) => host!(self, dup3, file, 2, 0),
                Err(_) => self.open_null(libc::O_WRONLY).and_then(|null| host!(self, dup3, &null, 2, 0)),
            };
        }
    }

    fn open_null(&self, mode: i32) -> Result<HostFd, Errno> {
        host!(self, openat, libc::AT_FDCWD, c"/dev/null", mode | libc::O_CLOEXEC).map(|fd| self.host.adopt(fd))
    }

    pub(crate) fn close(&mut self, fd: u64) -> Result<(), Errno> {
        let fd = fd as u32 as usize;
        let closed = self.files.table.get_mut(fd).and_then(Option::take).ok_or(Errno::EBADF)?;
        self.files.first_free = self.files.first_free.min(fd);
        self.follow_standard_error(fd);
        if let Kind::Timer(id) = closed.kind
            && self.files.iter().all(|(_, entry)| entry.kind != closed.kind)
        {
            self.timers.remove(&id);
        }
        Ok(())
    }

    /// A second host descriptor for the file behind `host`.
    pub(crate) fn copy_host_fd(&self, host: i32) -> Result<HostFd, Errno> {
        host!(self, fcntl, host, libc::F_DUPFD_CLOEXEC, 3).map(|fd| self.host.adopt(fd))
    }

    /// The descriptor for a host file of unknown type.
    pub(crate) fn describe(&self, host: HostFd, flags: i32) -> Descriptor {
        let mut status = Record::host(256);
        let _ = host!(self, statx, &host, c"", libc::AT_EMPTY_PATH, libc::STATX_TYPE, &mut status);
        let device = (status.get(128, 4), status.get(132, 4));
        let (kind, reach) = match status.get(28, 2) as u32 & libc::S_IFMT {
            libc::S_IFCHR if matches!(device, (1, 8 | 9)) && self.clock.is_virtual() => (Kind::Random, Reach::Inside),
            // Major 1 holds the memory devices, such as /dev/null.
            libc::S_IFCHR if device.0 == 1 => (Kind::File, Reach::Inside),
            libc::S_IFREG | libc::S_IFDIR | libc::S_IFBLK | libc::S_IFLNK => (Kind::File, Reach::Inside),
            libc::S_IFSOCK => (Kind::Socket, Reach::Outside),
            _ => (Kind::Stream, Reach::Outside),
        };
        Descriptor::new(host, kind, reach, flags)
    }

    /// Fills the table of a new process, as its access to the host allows.
    pub(crate) fn inherit_descriptors(&mut self) -> Result<(), Errno> {
        let mut inherited = Vec::new();
        match self.options.host_access {
            HostAccess::Isolated => {
                for (fd, kind) in [Kind::File, Kind::Captured(0), Kind::Captured(1)].into_iter().enumerate() {
                    inherited.push((fd, Descriptor::new(self.open_null(libc::O_RDONLY)?, kind, Reach::Inside, 0)));
                }
            }
            HostAccess::Shared => {
                inherited
                    .extend((0..3).filter_map(|fd| Some((fd, self.describe(self.copy_host_fd(fd as i32).ok()?, 0)))));
            }
            HostAccess::Owner => {
                let null = self.open_null(libc::O_RDWR);
                for fd in self.host.inherited_descriptors() {
                    inherited.push((fd as usize, self.describe(self.copy_host_fd(fd)?, 0)));
                    // The guest's copy must be the only one, or a peer would never see it closed. Standard error
                    // stays, for isasim's own messages.
                    let _ = match (fd, &null) {
                        (0 | 1, Ok(null)) => host!(self, dup3, null, fd, 0),
                        (0..=2, _) => continue,
                        _ => host!(self, close, fd),
                    };
                }
            }
        }
        inherited.into_iter().for_each(|(fd, descriptor)| self.files.place(fd, descriptor));
        Ok(())
    }
}
