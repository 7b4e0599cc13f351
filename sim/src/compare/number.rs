//! Numbers as the bits of a [`Type`]. Those of a signed integer are sign-extended.

use isasim_core::Port;

use super::prototype::{Domain, is_signed};
use crate::{Type, Value};

/// No type that is compared is a pointer, so any port gives the same sizes.
const ANY_PORT: Port = Port::Amd64;

pub(super) fn size(ty: Type) -> usize {
    ty.size(ANY_PORT)
}

pub(super) fn fit(ty: Type, bits: u64) -> u64 {
    if ty == Type::Bool { bits & 1 } else { Value::new(ty, bits, ANY_PORT).bits() }
}

pub(super) fn to_float(ty: Type, bits: u64) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

pub(super) fn from_float(ty: Type, value: f64) -> u64 {
    if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

pub(super) fn to_integer(ty: Type, bits: u64) -> i128 {
    if is_signed(ty) { (bits as i64).into() } else { bits.into() }
}

pub(super) fn is_nan(ty: Type, bits: u64) -> bool {
    ty.is_float() && to_float(ty, bits).is_nan()
}

/// A float's place among all the floats of its type. The two zeros are neighbours.
pub(super) fn rank(ty: Type, bits: u64) -> i64 {
    let sign = 1 << (8 * size(ty) - 1);
    if bits & sign == 0 { bits as i64 } else { !(bits & (sign - 1)) as i64 }
}

pub(super) fn from_rank(ty: Type, rank: i64) -> u64 {
    if rank >= 0 { rank as u64 } else { !rank as u64 | 1 << (8 * size(ty) - 1) }
}

/// How many steps apart two floats are, unless one is a NaN.
pub(super) fn ulps(ty: Type, a: u64, b: u64) -> Option<u64> {
    (ty.is_float() && !is_nan(ty, a) && !is_nan(ty, b)).then(|| rank(ty, a).abs_diff(rank(ty, b)))
}

/// The longest that a buffer's content gets, in elements, unless it is an array.
pub(super) const LONGEST: u64 = 256;

pub(super) fn allows(domain: Domain, ty: Type, bits: u64) -> bool {
    match domain {
        Domain::Any => true,
        Domain::Length => bits <= LONGEST,
        Domain::Integers(low, high) => (low..=high).contains(&to_integer(ty, bits)),
        Domain::Floats(low, high) => (low..=high).contains(&to_float(ty, bits)),
    }
}

/// In decimal, as `call` reads it.
pub(super) fn spell(ty: Type, bits: u64) -> String {
    match ty {
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits)),
        _ => to_integer(ty, bits).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_the_floats_between_two() {
        let apart = |a: f64, b: f64| ulps(Type::F64, a.to_bits(), b.to_bits());
        assert_eq!(apart(1.0, 1.0 + f64::EPSILON), Some(1));
        assert_eq!(apart(1.0, 2.0), Some(1 << 52));
        assert_eq!(apart(-5e-324, 5e-324), Some(3));
        assert_eq!(apart(f64::MAX, f64::INFINITY), Some(1));
        assert_eq!(apart(f64::NAN, 1.0), None);
        assert_eq!(ulps(Type::F32, from_float(Type::F32, -1.0), from_float(Type::F32, -2.0)), Some(1 << 23));
        assert_eq!(from_rank(Type::F32, rank(Type::F32, 0xbf80_0000)), 0xbf80_0000);
    }
}
