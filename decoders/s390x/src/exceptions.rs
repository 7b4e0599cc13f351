//! The program interruptions that the core has no name for.

use isasim_core::{Builder, Cond, Context, Illegal, Trap, Val};

use crate::float::control;

pub const ODD_PAIR: Illegal = Illegal::Invalid("specification exception: a register pair starts at an even register");
pub const MISALIGNED: Illegal = Illegal::Invalid("specification exception: the operand is off its boundary");
pub const RESERVED_FIELD: Illegal = Illegal::Invalid("specification exception: a field has a reserved value");
pub const BAD_LENGTH: Illegal = Illegal::Invalid("specification exception: the operand cannot have this length");
pub const RESERVED_R0: Illegal = Illegal::Invalid("specification exception: reserved bits of %r0 are set");

pub const EXECUTE: Trap = Trap::Architectural { name: "execute exception", code: 0x03 };
pub const DECIMAL_OVERFLOW: Trap = Trap::Architectural { name: "decimal-overflow exception", code: 0x0a };
pub const DECIMAL_DIVIDE: Trap = Trap::Architectural { name: "decimal-divide exception", code: 0x0b };

/// A data exception for a bad digit or sign.
pub fn decimal_data(cx: &mut Context<'_>) -> Trap {
    control::set_dxc(cx, 0);
    Trap::Architectural { name: "data exception", code: 0x07 }
}

/// The data exception of the compare-and-trap and load-and-trap instructions.
pub fn compare_and_trap(cx: &mut Context<'_>) -> Result<(), Trap> {
    control::set_dxc(cx, 0xff);
    Err(Trap::Conditional { code: 0xff })
}

/// Refuses the instruction unless its fields are `valid`.
pub fn require(b: &mut Builder, valid: bool, why: Illegal) {
    if !valid {
        b.trap(why);
    }
}

pub fn require_aligned(b: &mut Builder, address: Val, boundary: u8) {
    b.trap_if(Cond::AnyBits.of(address, boundary - 1), MISALIGNED);
}

/// The same as [`require`], in a helper.
pub fn ensure(valid: bool, why: Illegal) -> Result<(), Trap> {
    if valid { Ok(()) } else { Err(why.into()) }
}
