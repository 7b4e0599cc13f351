//! The vector facility and its enhancements.
//!
//! The manual numbers elements from the left, and the core numbers lanes from the right. So the manual's even elements
//! are the odd lanes.

pub mod float;
pub mod integer;
pub mod load_store;
pub mod permute;
pub mod string;

use std::ops::RangeInclusive;

use isasim_core::lanes::{Lane, V128};
use isasim_core::{Builder, Cond, Features, Fields, Illegal, Val, Vector};

use crate::cc::bit;
use crate::exceptions::{RESERVED_FIELD, require};
use crate::registers::{CC, v};

fn v1(i: Fields) -> Vector {
    v(i.index("v1"))
}

fn v2(i: Fields) -> Vector {
    v(i.index("v2"))
}

fn v3(i: Fields) -> Vector {
    v(i.index("v3"))
}

fn v4(i: Fields) -> Vector {
    v(i.index("v4"))
}

/// The element sizes that an instruction has.
type Sizes = RangeInclusive<u32>;

const B_TO_F: Sizes = 0..=2;
const B_TO_G: Sizes = 0..=3;
const B_TO_Q: Sizes = 0..=4;
const H_TO_G: Sizes = 1..=3;
const ONLY_Q: Sizes = 4..=4;

/// The size that an element-size control names. If it is none of `sizes`, the instruction traps.
fn size(b: &mut Builder, control: u32, sizes: Sizes) -> Lane {
    require(b, sizes.contains(&control), RESERVED_FIELD);
    Lane::ALL[control.clamp(*sizes.start(), *sizes.end()) as usize]
}

/// Refuses a value of a field that came with a later facility.
fn require_facility(b: &mut Builder, used: bool, facility: Features) {
    if used && !b.cpu().supports(facility) {
        b.trap(Illegal::Needs(facility));
    }
}

/// The lane that is element `index`.
fn lane_of(lane: Lane, index: usize) -> usize {
    lane.count() - 1 - index % lane.count()
}

fn element(vector: V128, lane: Lane, index: usize) -> u64 {
    vector.lane(lane, lane_of(lane, index))
}

fn constant(b: &mut Builder, value: V128) -> Vector {
    b.vector(value.0[0], value.0[1])
}

/// Sets the code to `all` if every bit of `mask` is one, to `none` if none is, and else to 1.
fn summarise(b: &mut Builder, mask: Vector, [all, none]: [u8; 2]) {
    let (every, any) = (b.and(mask.low(), mask.high()), b.or(mask.low(), mask.high()));
    set_summary(b, every, any, [all, none]);
}

fn set_summary(b: &mut Builder, every: Val, any: Val, [all, none]: [u8; 2]) {
    let some = b.select(Cond::Eq.of(every, u64::MAX), bit(all), bit(1));
    let code = b.select(Cond::Eq.of(any, 0), bit(none), some);
    b.set(CC, code);
}

/// The condition-code-set bit, in a field that has no other.
fn sets_code(b: &mut Builder, control: u32) -> bool {
    require(b, control <= 1, RESERVED_FIELD);
    control == 1
}
