//! What can go wrong: with the request, or in the guest.

use std::fmt;

use isasim_core::{Access, Cause, Trap};

/// Why a request could not be carried out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A target, symbol, argument or option is wrong. The text says which, and what to try.
    #[error("{0}")]
    Input(String),
    /// The guest's code went wrong.
    #[error("{0}")]
    Guest(Finding),
}

impl Error {
    pub(crate) fn input(text: impl ToString) -> Self {
        Self::Input(text.to_string())
    }
}

/// Something that a guest's code did wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    pub kind: FindingKind,
    /// What happened, where and why, on one or more lines.
    pub message: String,
}

/// The kinds of finding, as reports name them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// A result or a buffer is not what the contract says.
    WrongResult,
    OutOfBoundsRead,
    OutOfBoundsWrite,
    /// One instruction wrote only part of an aligned word that could hold a pointer.
    TornPointer,
    /// A register that the function must keep was changed.
    ClobberedRegister,
    /// An instruction does not exist, or is beyond the CPU.
    IllegalInstruction,
    Misaligned,
    /// Memory below the stack pointer and its red zone was used.
    BelowStack,
    /// The manual does not say what an instruction does.
    Unpredictable,
    NoReturn,
    /// Two builds of one function disagree.
    Mismatch,
    /// An instruction's bytes are not what its source says.
    Encoding,
}

impl FindingKind {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfBoundsRead => "out-of-bounds-read",
            Self::OutOfBoundsWrite => "out-of-bounds-write",
            Self::IllegalInstruction => "illegal-instruction",
            Self::Misaligned => "misaligned",
            Self::NoReturn => "no-return",
            Self::WrongResult => "wrong-result",
            Self::TornPointer => "torn-pointer",
            Self::ClobberedRegister => "clobbered-register",
            Self::BelowStack => "below-stack",
            Self::Unpredictable => "unpredictable",
            Self::Mismatch => "mismatch",
            Self::Encoding => "encoding",
        }
    }

    pub(crate) fn of(trap: Trap) -> Self {
        match trap {
            Trap::Illegal(_) => Self::IllegalInstruction,
            Trap::Memory(fault) if fault.cause == Cause::Misaligned => Self::Misaligned,
            Trap::Memory(fault) if fault.access == Access::Read => Self::OutOfBoundsRead,
            Trap::Memory(fault) if fault.access == Access::Write => Self::OutOfBoundsWrite,
            _ => Self::NoReturn,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
