//! The registers that an instruction's fields name.

use isasim_core::{Fields, Reg, Vector, Width};

use crate::registers::{v, x, x_or_sp};

/// A general register where 31 means zero.
pub fn reg(i: Fields, name: &str) -> Reg {
    x(i.index(name))
}

/// A general register where 31 means the stack pointer.
pub fn reg_or_sp(i: Fields, name: &str) -> Reg {
    x_or_sp(i.index(name))
}

pub fn vreg(i: Fields, name: &str) -> Vector {
    v(i.index(name))
}

/// The width that `sf` picks.
pub fn width(i: Fields) -> Width {
    if i.flag("sf") { Width::W64 } else { Width::U32 }
}

/// A number whose low `len` bits are ones.
pub const fn ones(len: u32) -> u64 {
    !u64::MAX.unbounded_shl(len)
}
