//! The operands that many instructions share.

use isasim_core::{Builder, Fields, Reg, Val};

use crate::registers::r;

pub const RD_RJ: &str = "{r rd}, {r rj}";
pub const RD_RJ_RK: &str = "{r rd}, {r rj}, {r rk}";
pub const RD_RJ_SI: &str = "{r rd}, {r rj}, {s si}";

pub fn rd(i: Fields) -> Reg {
    r(i.index("rd"))
}

pub fn rj(i: Fields) -> Reg {
    r(i.index("rj"))
}

pub fn rk(i: Fields) -> Reg {
    r(i.index("rk"))
}

/// The base and offset of an access: `rj` plus `rk` or the immediate, if the encoding has either.
pub fn address(b: &mut Builder, i: Fields) -> (Val, i64) {
    match (i.get("si"), i.get("rk")) {
        (Some(_), _) => (rj(i).into(), i.s("si")),
        (_, Some(_)) => (b.add(rj(i), rk(i)), 0),
        _ => (rj(i).into(), 0),
    }
}
