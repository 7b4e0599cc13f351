//! Run and call machine code of other architectures from Rust.
//!
//! ```
//! use isasim_sim::{Call, Guest, Port, Settings, Target};
//!
//! let mut guest = Guest::load(&Target::Demo(Port::Mips64), &Settings::default())?;
//! let call = Call::new("memmove", ["seq:8".parse()?, "arg0+2".parse()?, "4".parse()?]);
//! let returned = guest.call(&call)?;
//! assert_eq!(returned.buffers[&0], [2, 3, 4, 5, 4, 5, 6, 7]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]

mod argument;
mod call;
pub mod check;
pub mod compare;
mod convention;
#[doc(hidden)]
pub mod debug;
mod error;
mod frame;
mod guest;
mod linkage;
#[doc(hidden)]
pub mod profile;
mod recipe;
mod signature;
#[doc(hidden)]
pub mod strict;
mod target;
mod trace;
#[doc(hidden)]
pub mod unwind;
mod value;

pub use argument::Argument;
pub use call::{Call, Returned};
pub use convention::Convention;
pub use error::{Error, Finding, FindingKind};
pub use guest::{Guest, Settings};
pub use isasim_core::Port;
pub use recipe::Recipe;
pub use strict::Suppression;
pub use target::Target;
pub use trace::{TraceFilter, Tracer};
pub use value::{Type, Value};

/// Reads a target's file without running any of it, for the `isasim` command. The loader's types are not stable.
#[doc(hidden)]
pub fn open_image(target: &Target) -> Result<isasim_loader::Image, Error> {
    target.open()
}
