//! Run and call machine code of other architectures from Rust.
