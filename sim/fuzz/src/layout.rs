//! The memory that cases run in, and the protocol that carries them. `isasim-unicorn` includes this file too.
//!
//! An oracle writes [`GREETING`], then answers batches until its input ends. Numbers are 32 bits wide unless said
//! otherwise, and in the guest's byte order.
//!
//! | Message | Content |
//! |---|---|
//! | batch | bytes of requests, their count, state size, filler byte, whether to flush each reply, 0; the requests |
//! | request | pc, code size, data offset, data size; [`MAX_CODE`] bytes of code; the state block; the data |
//! | reply | [`Signal`] or 0, data offset, data size, 0; the signal's pc in 64 bits; the state block; the data |
//!
//! The data page is zero outside the part that a message carries. Offsets and sizes are multiples of eight.

pub const GREETING: &[u8] = b"isf1";
pub const BATCH_HEADER: usize = 24;
pub const REQUEST_HEADER: usize = 16;
pub const REPLY_HEADER: usize = 24;

/// The slots. The first half of each holds a case between the harness's stubs, and the rest illegal instructions.
pub const CODE: u64 = 0x2000_0000;
pub const CODE_SIZE: u64 = 0x1_0000;
pub const SLOT_SIZE: u64 = 256;
pub const MAX_CODE: usize = 64;

/// The one page that a case may read and write.
pub const DATA: u64 = 0x2002_f000;
pub const DATA_SIZE: usize = 0x1000;

/// What ended a case early on an oracle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Illegal = 1,
    Trap,
    Arithmetic,
    Memory,
    /// An exception, from an oracle that does not say which.
    Unknown,
}
