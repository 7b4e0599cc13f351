//! The reasons why an instruction does not simply complete.

use std::fmt;

use isasim_float::Flags;

use crate::Features;

/// An exception that an instruction raises.
///
/// After `Syscall` the program counter is past the instruction. After any other trap it is at the instruction, or at
/// its branch if it is in a delay slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trap {
    Syscall,
    /// A breakpoint instruction, with the code that it carries.
    Breakpoint {
        code: u32,
    },
    /// A compare-and-trap instruction whose condition held, with the code that it carries.
    Conditional {
        code: u32,
    },
    Illegal(Illegal),
    Memory(MemoryFault),
    IntegerOverflow,
    IntegerDivide,
    /// A floating-point exception whose trap is enabled, with the operation's flags.
    Float(Flags),
    /// An exception of one architecture, by the manual's name and number.
    Architectural {
        name: &'static str,
        code: u32,
    },
}

/// Why an instruction is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Illegal {
    /// The bytes are no instruction that isasim knows.
    Undefined,
    /// The CPU lacks these features.
    Needs(Features),
    /// The architecture has the instruction, and isasim does not.
    Unimplemented,
    Privileged,
    /// The manual forbids these operands, or this instruction in this state.
    Invalid(&'static str),
}

/// What an access to memory is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Execute,
}

/// Why an access to memory failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    Unmapped,
    Protected,
    Misaligned,
    /// The page maps a part of a file that lies past its end.
    BeyondFile,
}

/// A failed access. The address is that of the first byte that could not be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryFault {
    pub address: u64,
    pub access: Access,
    pub cause: Cause,
}

impl MemoryFault {
    /// Checks that `address` is a multiple of `alignment`, a power of two.
    #[inline]
    pub fn check_alignment(address: u64, alignment: u64, access: Access) -> Result<(), Self> {
        if address & (alignment - 1) == 0 { Ok(()) } else { Err(Self { address, access, cause: Cause::Misaligned }) }
    }
}

impl From<MemoryFault> for Trap {
    fn from(fault: MemoryFault) -> Self {
        Self::Memory(fault)
    }
}

impl From<Illegal> for Trap {
    fn from(why: Illegal) -> Self {
        Self::Illegal(why)
    }
}

impl fmt::Display for MemoryFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.access {
            Access::Read => "read of",
            Access::Write => "write to",
            Access::Execute => "jump to",
        };
        let state = match (self.cause, self.access) {
            (Cause::Unmapped, _) => "is not mapped",
            (Cause::Protected, Access::Read) => "is not readable",
            (Cause::Protected, Access::Write) => "is not writable",
            (Cause::Protected, Access::Execute) => "is not executable",
            (Cause::Misaligned, _) => "is misaligned",
            (Cause::BeyondFile, _) => "lies past the end of its file",
        };
        write!(f, "{verb} {:#x}, which {state}", self.address)
    }
}

impl std::error::Error for MemoryFault {}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syscall => f.write_str("system call"),
            Self::Breakpoint { .. } => f.write_str("breakpoint"),
            Self::Conditional { .. } => f.write_str("conditional trap"),
            Self::Illegal(_) => f.write_str("illegal instruction"),
            Self::Memory(fault) => fault.fmt(f),
            Self::IntegerOverflow => f.write_str("integer overflow"),
            Self::IntegerDivide => f.write_str("integer division fault"),
            Self::Float(_) => f.write_str("floating-point exception"),
            Self::Architectural { name, .. } => f.write_str(name),
        }
    }
}

impl std::error::Error for Trap {}
