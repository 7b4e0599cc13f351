//! LSX and LASX. Nearly every LASX instruction does to each 128-bit half what its LSX twin does to a whole register.

/// Defines `LSX` and `LASX` from one list of rows. The pattern starts after the major opcode, which tells the two
/// apart, and a LASX mnemonic has an `x` before it.
macro_rules! both_widths {
    ($($rows:tt)*) => {
        pub const LSX: isasim_core::Extension = both_widths_table!(LSX, "", "011100 ", $($rows)*);
        pub const LASX: isasim_core::Extension = both_widths_table!(LASX, "x", "011101 ", $($rows)*);
    };
}

macro_rules! both_widths_table {
    (
        $unit:ident, $prefix:literal, $major:literal,
        $($mnemonic:literal, $pattern:literal, $operands:expr, $lowering:expr $(, if $guard:path)? $(, needs $needs:path)?;)*
    ) => {
        isasim_core::Extension { name: stringify!($unit), needs: crate::features::$unit, rows: &[$(
            isasim_core::row(concat!($prefix, $mnemonic), concat!($major, $pattern), $operands, $lowering)
                $(.when($guard))? $(.needs($needs))?
        ),*]}
    };
}

pub mod arithmetic;
pub mod bits;
pub mod float;
pub mod memory;
pub mod permute;

use isasim_core::lanes::{Lane, LaneOp, V128};
use isasim_core::{Builder, Fields, Vector};

use crate::float::undefined_above;
use crate::registers::f;

const VD_VJ: &str = "{v vd}, {v vj}";
const VD_VJ_VK: &str = "{v vd}, {v vj}, {v vk}";
const VD_VJ_VK_VA: &str = "{v vd}, {v vj}, {v vk}, {v va}";
const VD_VJ_SI: &str = "{v vd}, {v vj}, {s si}";
const VD_VJ_UI: &str = "{v vd}, {v vj}, {ui}";

/// Whether a vector instruction works on 256 bits. Each group of opcodes has its own bit for that.
pub fn is_lasx(i: Fields) -> bool {
    let bit = match i.word >> 24 {
        0x09 | 0x0a | 0x30..=0x33 => 25,
        0x0c | 0x2c => 23,
        0x0d => 21,
        0x38 => 19,
        _ => 26,
    };
    i.word >> bit & 1 != 0
}

/// The size that a `size` field gives, or the leading one of `size_ui`, whose other bits number a bit of such a lane.
/// An instruction with neither works on bytes.
pub fn lane(i: Fields) -> Lane {
    let log2 = i.get("size").or_else(|| i.get("size_ui").map(|field| field.ilog2() - 3));
    Lane::ALL[log2.unwrap_or(0) as usize]
}

pub fn unsigned_immediate(i: Fields) -> u32 {
    i.get("size_ui").map_or_else(|| i.u("ui"), |field| field - lane(i).bits())
}

/// Whether `size_ui` names a size.
fn is_sized(i: Fields) -> bool {
    i.u("size_ui") >= 8
}

/// Whether the lanes are wider than bytes.
fn above_bytes(i: Fields) -> bool {
    i.get("size").map_or_else(|| i.u("size_ui") >= 16, |size| size != 0)
}

/// One 128-bit half of an instruction's registers.
#[derive(Clone, Copy)]
struct Half {
    i: Fields,
    index: usize,
}

impl Half {
    fn low(i: Fields) -> Self {
        Self { i, index: 0 }
    }

    fn all(i: Fields) -> impl Iterator<Item = Self> {
        (0..=usize::from(is_lasx(i))).map(move |index| Self { i, index })
    }

    fn get(self, name: &str) -> Option<Vector> {
        self.i.get(name).map(|_| self.register(name))
    }

    fn register(self, name: &str) -> Vector {
        Vector::at(f(self.i.index(name)).plus(2 * self.index))
    }

    fn vd(self) -> Vector {
        self.register("vd")
    }

    fn vj(self) -> Vector {
        self.register("vj")
    }

    fn vk(self) -> Vector {
        self.register("vk")
    }
}

/// Follows a write to `vd`: LSX leaves anything in the upper half.
fn wrote_vd(b: &mut Builder, i: Fields) {
    if !is_lasx(i) {
        undefined_above(b, Half::low(i).vd().low(), 128);
    }
}

/// Sets each half of `vd` to what `compute` gives. Both halves are computed before either is written.
fn each_half(b: &mut Builder, i: Fields, mut compute: impl FnMut(&mut Builder, Half) -> Vector) {
    let results: Vec<_> = Half::all(i).map(|half| (half.vd(), compute(b, half))).collect();
    results.into_iter().for_each(|(dst, result)| b.set_vector(dst, result));
    wrote_vd(b, i);
}

/// Lets `change` write to each half of `vd` in turn.
fn update_halves(b: &mut Builder, i: Fields, mut change: impl FnMut(&mut Builder, Half)) {
    Half::all(i).for_each(|half| change(b, half));
    wrote_vd(b, i);
}

fn constant(b: &mut Builder, V128([low, high]): V128) -> Vector {
    if low == high { b.splat(Lane::D, low) } else { b.vector(low, high) }
}

/// The immediate in every lane, if the encoding has one.
fn immediate_vector(b: &mut Builder, i: Fields, lane: Lane) -> Option<Vector> {
    let value = match (i.get("si"), i.get("ui").or(i.get("size_ui"))) {
        (Some(_), _) => i.s("si") as u64,
        (_, Some(_)) => unsigned_immediate(i).into(),
        _ => return None,
    };
    Some(constant(b, V128::splat(lane, value)))
}

/// `vd = op(vj, vk or the immediate, vd)`, of which an operation ignores what it does not need.
fn lanewise(b: &mut Builder, i: Fields, op: LaneOp) {
    lanewise_as(b, i, op, lane(i));
}

fn lanewise_as(b: &mut Builder, i: Fields, op: LaneOp, lane: Lane) {
    let immediate = immediate_vector(b, i, lane);
    each_half(b, i, |b, half| {
        let second = immediate.or_else(|| half.get("vk")).unwrap_or_else(|| half.vj());
        b.lanes(op, lane, &[half.vj(), second, half.vd()])
    });
}

/// `vd = op(vk, vj)`
fn lanewise_swapped(b: &mut Builder, i: Fields, op: LaneOp) {
    each_half(b, i, |b, half| b.lanes(op, lane(i), &[half.vk(), half.vj()]));
}
