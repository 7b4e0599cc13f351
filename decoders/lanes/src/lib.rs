//! Lane-wise vector operations and cryptographic rounds, for isasim.
//!
//! A front end names an operation with a [`LaneOp`] and a [`Lane`] width, and [`kernel`] gives the function for it.
//!
//! ```
//! use isasim_lanes::{Lane, LaneOp, Sign, V128, kernel, saturation};
//!
//! let op = LaneOp::AddSat(Sign::Unsigned);
//! let (a, b) = (V128::splat(Lane::B, 200), V128::splat(Lane::B, 100));
//! assert_eq!(kernel(op, Lane::B).unwrap()(a, b, V128::ZERO), V128::splat(Lane::B, 255));
//! assert_ne!(saturation(op, Lane::B).unwrap()(a, b, V128::ZERO), V128::ZERO);
//! ```
#![forbid(unsafe_code)]

pub mod crypto;
mod element;
mod kernels;
mod op;
mod vector;

pub use element::Element;
pub use kernels::{Kernel, kernel, saturation};
pub use op::{Bound, Count, Fold, LaneOp, Narrowing, Part, Rounding, Sha256Step, Shift, Sign, Signs};
pub use vector::{Lane, V128};
