//! Makes a case smaller, one step at a time, while it still shows the same thing.

use super::inputs::Case;
use super::number::{allows, fit, from_float, size, to_float, to_integer};
use super::prototype::{Domain, Item};
use crate::Type;

/// Orders the values of a type from the plainest up.
fn weight(ty: Type, bits: u64) -> (u32, u128, bool) {
    if !ty.is_float() {
        let value = to_integer(ty, bits);
        return ((value < 0).into(), value.unsigned_abs(), false);
    }
    let value = to_float(ty, bits);
    let (exponent, fraction) = (value.to_bits() >> 52 & 0x7ff, value.to_bits() << 12);
    match value {
        0.0 => (0, 0, value.is_sign_negative()),
        _ if value.is_nan() => (u32::MAX, 0, false),
        _ => (65 - fraction.trailing_zeros(), exponent.abs_diff(1023).into(), value < 0.0),
    }
}

/// Plainer values, the plainest first.
fn plainer(ty: Type, domain: Domain, bits: u64) -> Vec<u64> {
    let width = 8 * size(ty) as u32;
    let mut values: Vec<u64> = if ty.is_float() {
        let value = to_float(ty, bits);
        let exponent = if value.is_normal() { value.abs().log2().floor() as i32 } else { 0 };
        let scaled = [exponent, exponent / 2, exponent.signum()].map(|shift| value / 2f64.powi(shift));
        let cut = (1..width).step_by(3).map(|low| bits >> low << low);
        [0.0, 1.0, value.abs(), value.trunc()].into_iter().chain(scaled).map(|v| from_float(ty, v)).chain(cut).collect()
    } else {
        let (value, magnitude) = (to_integer(ty, bits), to_integer(ty, bits).unsigned_abs() as u64);
        let signed = |magnitude: u64| if value < 0 { magnitude.wrapping_neg() } else { magnitude };
        let smaller = (0..width).flat_map(|n| [magnitude & !(1 << n), magnitude - (magnitude >> n), magnitude >> n]);
        let low_parts = (0..width).map(|n| bits & !(u64::MAX << n));
        [1, magnitude].into_iter().chain(smaller.map(signed)).chain(low_parts).map(|bits| fit(ty, bits)).collect()
    };
    values.retain(|&value| weight(ty, value) < weight(ty, bits) && allows(domain, ty, value));
    values.sort_by_key(|&value| (weight(ty, value), value));
    values.dedup();
    values
}

/// `shows` says whether a case still shows it, or `None` when no more may be tried.
pub(super) fn shrink(parameters: &[Item], mut case: Case, mut shows: impl FnMut(&Case) -> Option<bool>) -> Case {
    while pass(parameters, &mut case, &mut shows) == Some(true) {}
    case
}

/// Tries each kind of step, and says whether any was taken.
fn pass(parameters: &[Item], case: &mut Case, shows: &mut impl FnMut(&Case) -> Option<bool>) -> Option<bool> {
    let before = case.clone();
    let mut attempt = |case: &mut Case, change: &dyn Fn(&mut Case)| {
        let mut smaller = case.clone();
        change(&mut smaller);
        let taken = smaller != *case && shows(&smaller)?;
        if taken {
            *case = smaller;
        }
        Some(taken)
    };
    let can_shorten = |index: &usize| parameters[*index].is_buffer() && !matches!(parameters[*index], Item::Array(..));
    let buffers: Vec<_> = (0..parameters.len()).filter(can_shorten).collect();
    let is_length = |index: &usize| matches!(parameters[*index], Item::Scalar(_, Domain::Length));
    let lengths: Vec<_> = (0..parameters.len()).filter(is_length).collect();
    // Buffers that must be of one length lose their elements together, and their counts follow.
    let together = std::iter::once((&buffers[..], &lengths[..]));
    for (group, lengths) in together.chain(buffers.chunks(1).map(|one| (one, &[][..]))) {
        let longest = |case: &Case| group.iter().map(|&index| case[index].len()).max().unwrap_or(0);
        let mut chunk = longest(case);
        while chunk > 0 {
            for start in (0..longest(case)).step_by(chunk).rev() {
                attempt(case, &|case| {
                    for &index in group {
                        let len = case[index].len();
                        case[index].drain(start.min(len)..(start + chunk).min(len));
                    }
                    lengths.iter().for_each(|&index| case[index][0] = case[index][0].saturating_sub(chunk as u64));
                })?;
            }
            chunk /= 2;
        }
    }
    for (index, item) in parameters.iter().enumerate() {
        let domain = if let Item::Scalar(_, domain) = item { *domain } else { Domain::Any };
        if item.is_buffer() {
            attempt(case, &|case| case[index].fill(0))?;
        }
        for element in 0..case[index].len() {
            let old = case[index][element];
            // Arguments that are equal may have to stay so.
            let twins = |case: &mut Case, value| {
                let alike = case.iter_mut().zip(parameters).filter(|(_, other)| *other == item);
                alike.filter_map(|(values, _)| values.get_mut(element)).filter(|v| **v == old).for_each(|v| *v = value);
            };
            let has_twin = (0..case.len())
                .any(|other| other != index && parameters[other] == *item && case[other].get(element) == Some(&old));
            for value in plainer(item.ty(), domain, old) {
                if attempt(case, &|case| case[index][element] = value)?
                    || has_twin && attempt(case, &|case| twins(case, value))?
                {
                    break;
                }
            }
        }
    }
    Some(*case != before)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_boundary() {
        let integer = [Item::Scalar(Type::I64, Domain::Any)];
        assert_eq!(shrink(&integer, vec![vec![-77i64 as u64]], |case| Some(case[0][0] & 0x80 != 0)), [[0x80]]);
        assert_eq!(shrink(&integer, vec![vec![1 << 50]], |case| Some(case[0][0] >= 1234)), [[1234]]);
        let equal = |case: &Case| Some(case[0] == case[1] && case[0][0] > 4);
        assert_eq!(shrink(&[integer[0]; 2], vec![vec![999]; 2], equal), [[5], [5]]);
        let float = [Item::Scalar(Type::F64, Domain::Any)];
        let large = |case: &Case| Some(f64::from_bits(case[0][0]) > 100.0);
        assert_eq!(shrink(&float, vec![vec![1.234e200f64.to_bits()]], large), [[128f64.to_bits()]]);
        let bytes = [Item::Slice(Type::U8)];
        assert_eq!(shrink(&bytes, vec![(0..200).collect()], |case| Some(case[0].iter().any(|&b| b > 150))), [[151]]);
    }
}
