//! Binary floating point: the floating-point facility, and its counterparts in VMX and VSX.

mod compute;
mod parts;
pub mod scalar;
pub mod status;
pub mod vmx;
pub mod vsx;

pub use parts::{double_from_single, single_from_double};
