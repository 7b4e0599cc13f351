//! The general-purpose instructions.

mod arithmetic;
mod bits;
mod control;
mod shift;
pub mod string;
mod transfer;

use crate::Chapter;

pub const CHAPTERS: &[Chapter] = &[transfer::rows, arithmetic::rows, shift::rows, bits::rows, control::rows];
