//! The fixed-point facility.

pub mod arithmetic;
pub mod logical;
pub mod memory;
pub mod rotate;
pub mod special;
