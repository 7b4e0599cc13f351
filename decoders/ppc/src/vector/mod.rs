//! The vector facility and VSX, but for their floating point.
//!
//! A register is one 128-bit number in either byte order. The manual counts its elements from the most significant,
//! and the shared lane operations from the least: so even and odd change places, as do the operands of a merge.

pub mod bits;
pub mod crypto;
pub mod decimal;
pub mod integer;
pub mod memory;
pub mod permute;
pub mod shapes;
pub mod vsx;
