//! Linux on LoongArch.

use crate::abi::KernelAbi;
use isasim_core::Port;

/// `None`: the port is not supported.
pub fn abi(_port: Port) -> Option<&'static KernelAbi> {
    None
}
