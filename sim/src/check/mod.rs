//! Holding a kernel to its contract.
