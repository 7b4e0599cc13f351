//! IEEE 754 arithmetic with each architecture's policy, for isasim.
//!
//! A value is the raw bits of its [`Format`], zero-extended to `u128`. An [`Env`] holds what a control register
//! selects and collects [`Flags`]; its [`Policy`] holds what the standard leaves to the architecture.
//!
//! ```
//! use isasim_float::{Env, Flags, Format, Policy, Rounding};
//!
//! let mut env = Env { rounding: Rounding::TowardZero, ..Env::new(&Policy::RISCV) };
//! let third = env.div(Format::Single, 0x3f80_0000, 0x4040_0000);
//! assert_eq!((third, env.flags), (0x3eaa_aaaa, Flags::INEXACT));
//! ```

#![forbid(unsafe_code)]

mod arithmetic;
mod compare;
mod convert;
mod env;
mod finite;
mod format;
mod nan;
mod policy;
mod remainder;
mod round;
mod wide;

pub use arithmetic::{Negate, Operation};
pub use compare::{MinMax, Relation};
pub use convert::Int;
pub use env::{Env, Flags, Rounding};
pub use finite::Finite;
pub use format::{Class, Format};
pub use policy::{InfTimesZeroPlusNan, InvalidInts, Limit, NanChoice, NanEncoding, NanOrder, Policy, Tininess};
pub use remainder::{Quotient, Remainder};
