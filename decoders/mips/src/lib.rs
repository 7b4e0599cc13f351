//! The MIPS front end of isasim.

/// The front end, once there is one.
pub fn isa() -> Option<&'static isasim_core::Isa> {
    None
}
