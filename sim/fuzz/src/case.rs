//! A case, and what running it leaves.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use isasim_core::{Cpu, Insn, Trap};

use crate::Signal;
use crate::layout::{CODE, CODE_SIZE, DATA, DATA_SIZE, MAX_CODE, SLOT_SIZE};

/// The room at the start of a slot for the harness's prologue.
pub(crate) const PROLOGUE: u64 = 32;
/// Nothing but the slots and the data page is mapped here on any oracle. A 32-bit guest's stack under qemu starts at
/// `0x2aaa_b000`.
const QUIET: Range<u64> = 0x1000_0000..0x2800_0000;
/// The data page, with what shares it where pages are 64 KiB.
const DATA_BLOCK: Range<u64> = DATA & !0xffff..DATA + DATA_SIZE as u64;

/// Whether an access to `address` faults on every oracle.
pub(crate) fn is_unmapped(address: u64) -> bool {
    QUIET.contains(&address) && !(CODE..CODE + CODE_SIZE).contains(&address) && !DATA_BLOCK.contains(&address)
}

/// Whether a jump to `target` ends a case on every oracle, before anything else runs.
pub(crate) fn is_landing(target: u64) -> bool {
    let in_filler = (SLOT_SIZE / 2..SLOT_SIZE - 8).contains(&(target % SLOT_SIZE));
    is_unmapped(target) || (CODE..CODE + CODE_SIZE).contains(&target) && in_filler
}

/// One or more adjacent instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Code(Arc<[Insn]>);

impl Code {
    /// `None` unless the bytes are whole instructions.
    pub fn decode(cpu: Cpu, pc: u64, bytes: &[u8]) -> Option<Self> {
        let (mut insns, mut offset) = (Vec::new(), 0);
        while offset < bytes.len() {
            let insn = cpu.decode(pc + offset as u64, &bytes[offset..]).ok()?;
            offset += insn.bytes().len();
            insns.push(insn);
        }
        Self::of(&insns)
    }

    pub fn of(insns: &[Insn]) -> Option<Self> {
        (!insns.is_empty()).then(|| Self(insns.into()))
    }

    pub fn insns(&self) -> &[Insn] {
        &self.0
    }

    pub fn start(&self) -> u64 {
        self.0[0].pc
    }

    pub fn end(&self) -> u64 {
        self.0[self.0.len() - 1].next_pc()
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.iter().map(Insn::bytes).collect::<Vec<_>>().concat()
    }

    pub fn forms(&self) -> Vec<usize> {
        self.0.iter().map(|insn| insn.form).collect()
    }

    pub fn index_of(&self, pc: u64) -> Option<usize> {
        self.0.iter().position(|insn| insn.pc == pc)
    }

    pub fn fits_a_slot(&self) -> bool {
        let slot = self.start() / SLOT_SIZE * SLOT_SIZE;
        (CODE..CODE + CODE_SIZE).contains(&slot)
            && self.start() >= slot + PROLOGUE
            && self.end() <= slot + PROLOGUE + MAX_CODE as u64
    }
}

/// The content of the data page: zero, but for `bytes` at `offset`. Both are in whole words of eight bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Data {
    pub offset: usize,
    pub bytes: Vec<u8>,
}

impl Data {
    /// The shortest form of a page that is zero but for `bytes` at `offset`.
    pub fn trimmed(offset: usize, mut bytes: &[u8]) -> Self {
        static ZEROS: [u8; DATA_SIZE] = [0; DATA_SIZE];
        let mut offset = offset;
        for step in [DATA_SIZE, 512, 64, 8] {
            while let Some(rest) = bytes.strip_prefix(&ZEROS[..step]) {
                (bytes, offset) = (rest, offset + step);
            }
            while let Some(rest) = bytes.strip_suffix(&ZEROS[..step]) {
                bytes = rest;
            }
        }
        if bytes.is_empty() { Self::default() } else { Self { offset, bytes: bytes.into() } }
    }

    pub fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.bytes.len()
    }

    pub fn page(&self) -> Vec<u8> {
        let mut page = vec![0; DATA_SIZE];
        page[self.range()].copy_from_slice(&self.bytes);
        page
    }

    /// Grows to cover `range`, with new words from `fresh`.
    pub fn cover(&mut self, range: Range<usize>, mut fresh: impl FnMut() -> [u8; 8]) {
        let (start, end) = (range.start / 8 * 8, range.end.next_multiple_of(8).min(DATA_SIZE));
        if self.bytes.is_empty() {
            self.offset = start;
        }
        let old = self.range();
        let mut bytes = Vec::new();
        (start..old.start).step_by(8).for_each(|_| bytes.extend_from_slice(&fresh()));
        bytes.extend_from_slice(&self.bytes);
        (old.end..end).step_by(8).for_each(|_| bytes.extend_from_slice(&fresh()));
        *self = Self { offset: start.min(old.start), bytes };
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub code: Code,
    pub state: Vec<u8>,
    pub data: Data,
}

/// How a case ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Control left it for this address.
    Next(u64),
    /// In isasim.
    Trap { trap: Trap, pc: u64 },
    /// On an oracle.
    Signal { signal: Signal, pc: u64 },
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Next(pc) => write!(f, "goes on at {pc:#x}"),
            Self::Trap { trap: Trap::Illegal(isasim_core::Illegal::Invalid(why)), pc } => {
                write!(f, "illegal instruction at {pc:#x}: {why}")
            }
            Self::Trap { trap, pc } => write!(f, "{trap}, at {pc:#x}"),
            Self::Signal { signal, pc } => write!(f, "{} at {pc:#x}", signal_name(*signal)),
        }
    }
}

pub(crate) const SIGNALS: [Signal; 5] =
    [Signal::Illegal, Signal::Trap, Signal::Arithmetic, Signal::Memory, Signal::Unknown];

pub(crate) fn signal_name(signal: Signal) -> &'static str {
    match signal {
        Signal::Illegal => "SIGILL",
        Signal::Trap => "SIGTRAP",
        Signal::Arithmetic => "SIGFPE",
        Signal::Memory => "SIGSEGV or SIGBUS",
        Signal::Unknown => "exception",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub ending: Ending,
    pub state: Vec<u8>,
    pub data: Data,
}
