//! V and its kin: the vector extensions.
//!
//! `vtype` is known only when an instruction runs, so most lower to a helper that opens a [`unit::Unit`], checks its
//! register groups against that, and runs one of a few loops.

pub mod bitmanip;
pub mod config;
mod elementwise;
mod estimate;
pub mod fixed;
pub mod float;
mod forms;
pub mod integer;
pub mod mask;
pub mod memory;
pub mod permute;
pub mod reduce;
mod unit;
