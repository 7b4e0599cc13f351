//! What a trace holds, whatever its format.

use std::sync::Arc;

use isasim_core::{Endian, Port};
use serde::{Deserialize, Serialize};

/// What a trace was made on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub port: Port,
    /// The `--cpu` value.
    pub cpu: String,
    pub layout: Option<Layout>,
}

/// Where things lay when a trace started, by which two builds' addresses are told from their other values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The program's lowest address, and the one after its highest.
    pub program: [u64; 2],
    pub stack: u64,
}

/// An instruction at its address, which is the same each time that it runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Site {
    pub pc: u64,
    pub bytes: Vec<u8>,
    pub text: String,
    /// The name, and the offset from it.
    pub symbol: Option<(String, u64)>,
    /// The file's name, and the line in it.
    pub line: Option<(String, u32)>,
}

impl Site {
    /// `SYMBOL+OFFSET`, or the address if it has no symbol.
    pub fn label(&self) -> String {
        self.symbol.as_ref().map_or_else(|| format!("{:#x}", self.pc), |(name, offset)| format!("{name}+{offset:#x}"))
    }
}

/// What an effect is on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Arc<str>),
    Read,
    Write,
}

/// A register written, or an access to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect<'a> {
    pub place: &'a Place,
    /// Zero for a register.
    pub address: u64,
    /// In memory order. For a register, as few whole 64-bit words as hold it, the least significant byte first.
    pub bytes: &'a [u8],
}

/// The effects of one instruction: its accesses in order, and then its registers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// Each one's place, address and length.
    pub(crate) entries: Vec<(Place, u64, usize)>,
    /// Their bytes, each filled up to whole words with zeros.
    pub(crate) words: Vec<[u8; 8]>,
}

impl Effects {
    #[inline]
    pub fn clear(&mut self) {
        self.entries.clear();
        self.words.clear();
    }

    #[inline]
    pub fn push(&mut self, place: Place, address: u64, mut bytes: &[u8]) {
        let mut len = bytes.len();
        if matches!(place, Place::Register(_)) {
            len = bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0) / 8 * 8 + 8;
            bytes = if bytes.is_empty() { &[0] } else { &bytes[..len.min(bytes.len())] };
        }
        let (whole, rest) = bytes.as_chunks();
        whole.iter().for_each(|word| self.words.push(*word));
        if !rest.is_empty() {
            self.words.push(Endian::Little.read(rest).to_le_bytes());
        }
        self.entries.push((place, address, len));
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Effect<'_>> {
        let mut rest = self.words.as_slice();
        self.entries.iter().map(move |(place, address, len)| {
            let (words, after) = rest.split_at(len.div_ceil(8));
            rest = after;
            Effect { place, address: *address, bytes: &words.as_flattened()[..*len] }
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    Syscall,
    Signal,
    Fault,
}

/// Something that the kernel did or saw.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub kind: EventKind,
    pub thread: u32,
    pub text: String,
}

/// One execution of an instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// How many instructions had completed before it.
    pub number: u64,
    /// Threads are numbered from zero, in the order in which they first run.
    pub thread: u32,
    pub site: Arc<Site>,
    pub effects: Effects,
    /// What happened between it and the next instruction.
    pub events: Vec<Event>,
}
