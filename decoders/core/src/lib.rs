//! Micro-ops, decode tables and register descriptions, for isasim.

mod port;

pub use port::{Endian, Family, Port, UnknownPort};
