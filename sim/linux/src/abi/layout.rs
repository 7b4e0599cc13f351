//! The structures whose layout differs between ports, written down field by field as in the kernel's headers.

use super::Bits;
use crate::record::Record;
use isasim_core::Port;

/// A structure's fields in order, each with its width in bytes. Padding is spelled out.
#[derive(Clone, Copy)]
pub struct Layout<F: 'static>(pub &'static [(F, usize)]);

impl<F: Copy + PartialEq> Layout<F> {
    pub fn size(self) -> usize {
        self.0.iter().map(|field| field.1).sum()
    }

    /// The structure with each field set to its `value`.
    pub fn encode(self, port: Port, value: impl Fn(F) -> u64) -> Record {
        let mut record = Record::guest(port, self.size());
        let mut offset = 0;
        for &(field, width) in self.0 {
            record.put(offset, width.min(8), value(field));
            offset += width;
        }
        record
    }

    /// The value of `wanted`; zero if the port's structure lacks it.
    pub fn get(self, record: &Record, wanted: F) -> u64 {
        let mut offset = 0;
        for &(field, width) in self.0 {
            if field == wanted {
                return record.get(offset, width);
            }
            offset += width;
        }
        0
    }
}

/// The fields of `struct stat`.
#[derive(Clone, Copy, PartialEq)]
pub enum Stat {
    Dev,
    Ino,
    Mode,
    Nlink,
    Uid,
    Gid,
    Rdev,
    Size,
    Blksize,
    Blocks,
    Atime,
    AtimeNsec,
    Mtime,
    MtimeNsec,
    Ctime,
    CtimeNsec,
    Pad,
}

#[rustfmt::skip]
pub const GENERIC_STAT: Layout<Stat> = {
    use Stat::*;
    Layout(&[
        (Dev, 8), (Ino, 8), (Mode, 4), (Nlink, 4), (Uid, 4), (Gid, 4), (Rdev, 8), (Pad, 8), (Size, 8), (Blksize, 4),
        (Pad, 4), (Blocks, 8), (Atime, 8), (AtimeNsec, 8), (Mtime, 8), (MtimeNsec, 8), (Ctime, 8), (CtimeNsec, 8),
        (Pad, 8),
    ])
};

/// The fields of `struct statfs`.
#[derive(Clone, Copy, PartialEq)]
pub enum Statfs {
    Type,
    Bsize,
    Blocks,
    Bfree,
    Bavail,
    Files,
    Ffree,
    Fsid0,
    Fsid1,
    Namelen,
    Frsize,
    Flags,
    Pad,
}

#[rustfmt::skip]
pub const GENERIC_STATFS: Layout<Statfs> = {
    use Statfs::*;
    Layout(&[
        (Type, 8), (Bsize, 8), (Blocks, 8), (Bfree, 8), (Bavail, 8), (Files, 8), (Ffree, 8), (Fsid0, 4), (Fsid1, 4),
        (Namelen, 8), (Frsize, 8), (Flags, 8), (Pad, 32),
    ])
};

/// The fields of the kernel's `struct sigaction` that come before its mask.
#[derive(Clone, Copy, PartialEq)]
pub enum Sigaction {
    Handler,
    Flags,
    Restorer,
    Pad,
}

/// For the ports that define `SA_RESTORER`.
pub const SIGACTION_WITH_RESTORER: Layout<Sigaction> =
    Layout(&[(Sigaction::Handler, 8), (Sigaction::Flags, 8), (Sigaction::Restorer, 8)]);

/// For the ports that always return from a handler through the kernel's trampoline.
pub const SIGACTION_WITHOUT_RESTORER: Layout<Sigaction> = Layout(&[(Sigaction::Handler, 8), (Sigaction::Flags, 8)]);

/// The fields of `stack_t`.
#[derive(Clone, Copy, PartialEq)]
pub enum Stack {
    Base,
    Flags,
    Size,
    Pad,
}

pub const GENERIC_STACK: Layout<Stack> =
    Layout(&[(Stack::Base, 8), (Stack::Flags, 4), (Stack::Pad, 4), (Stack::Size, 8)]);

/// The kernel's `struct termios`, which starts with four flag words on every port.
#[derive(Clone, Copy)]
pub struct Termios {
    pub size: usize,
    /// `c_iflag`, `c_oflag`, `c_cflag` and `c_lflag`.
    pub flags: [Bits; 4],
    /// The offset of `c_line`.
    pub line: usize,
    /// The offset of `c_cc`.
    pub characters: usize,
    /// The port's `VINTR VQUIT VERASE VKILL VEOF VTIME VMIN VSWTC VSTART VSTOP VSUSP VEOL VREPRINT VDISCARD VWERASE
    /// VLNEXT VEOL2`.
    pub character_indices: [usize; 17],
}

pub const GENERIC_TERMIOS: Termios = Termios {
    size: 36,
    flags: [Bits::SAME; 4],
    line: 16,
    characters: 17,
    character_indices: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16],
};
