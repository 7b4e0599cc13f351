//! SSE to AVX2. One lowering serves a mnemonic's legacy and VEX forms, of either length.

mod convert;
mod crypto;
mod float;
mod integer;
mod masked;
mod shapes;
mod shuffle;
mod text;
mod transfer;

use crate::Chapter;

pub const CHAPTERS: &[Chapter] =
    &[transfer::rows, integer::rows, shuffle::rows, float::rows, convert::rows, masked::rows, text::rows, crypto::rows];
