//! Checks against Rust's own floats, the host's FPU and C library, and the manuals.

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod host;
mod inputs;
mod manuals;
mod native;
