//! What one call came to, in terms that do not depend on the port, and how near two of those are.

use super::number::{is_nan, spell, ulps};
use crate::{Finding, Type};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Datum {
    Number(Type, u64),
    /// What a returned slice or string holds.
    Elements(Type, Vec<u64>),
    /// A pointer into this argument's buffer, by the number of the element.
    Within(usize, u64),
    Null,
    /// A pointer to anything else, whose value says nothing.
    Elsewhere,
    /// What this argument's buffer holds after a call that changed it, as far as it was given or is not zeros.
    Changed(usize, Type, Vec<u64>),
    Unchanged,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Outcome {
    /// The results, then one for each buffer.
    Returned(Vec<Datum>),
    Panicked,
    Faulted(Finding),
    Endless,
}

/// How two outcomes differ, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    None,
    /// Only in the sign or payload of NaNs.
    Nan,
    /// Only in floats, by at most this many ULPs.
    Ulps(u64),
    Other,
}

/// Calls `visit` with each pair of numbers that differ, and says whether all else is equal.
fn pair_up(a: &[Datum], b: &[Datum], mut visit: impl FnMut(Type, u64, u64)) -> bool {
    let mut rest_is_equal = true;
    for pair in a.iter().zip(b) {
        let (ty, a, b) = match pair {
            (Datum::Number(ty, a), Datum::Number(_, b)) => (ty, std::slice::from_ref(a), std::slice::from_ref(b)),
            (Datum::Elements(ty, a), Datum::Elements(_, b)) if a.len() == b.len() => (ty, &a[..], &b[..]),
            (Datum::Changed(_, ty, a), Datum::Changed(_, _, b)) => (ty, &a[..], &b[..]),
            (a, b) => {
                rest_is_equal &= a == b;
                continue;
            }
        };
        let at = |values: &[u64], index| values.get(index).copied().unwrap_or(0);
        let pairs = (0..if a == b { 0 } else { a.len().max(b.len()) }).map(|index| (at(a, index), at(b, index)));
        pairs.filter(|(a, b)| a != b).for_each(|(a, b)| visit(*ty, a, b));
    }
    rest_is_equal
}

impl Outcome {
    /// With `float_bits`, integers may be the bits of floats, so two that would be NaNs are taken for NaNs.
    pub fn gap(&self, other: &Self, float_bits: bool) -> Gap {
        match (self, other) {
            (Self::Returned(a), Self::Returned(b)) => {
                let mut gap = Gap::None;
                let rest_is_equal = pair_up(a, b, |ty, a, b| {
                    let as_float = match ty {
                        Type::U64 if float_bits => Type::F64,
                        Type::U32 if float_bits => Type::F32,
                        ty => ty,
                    };
                    let both_nan = is_nan(as_float, a) && is_nan(as_float, b);
                    gap = gap.max(if both_nan { Gap::Nan } else { ulps(ty, a, b).map_or(Gap::Other, Gap::Ulps) });
                });
                if rest_is_equal { gap } else { Gap::Other }
            }
            // Ports have their own ways to stop: one `__builtin_trap` is illegal here and a breakpoint there.
            _ if std::mem::discriminant(self) == std::mem::discriminant(other) => Gap::None,
            _ => Gap::Other,
        }
    }

    /// The results, with an entry for each changed buffer after them.
    pub fn spelled(&self) -> Vec<String> {
        let list = |ty: Type, values: &[u64]| match ty {
            Type::U8 | Type::I8 => format!("hex:{}", values.iter().map(|v| format!("{v:02x}")).collect::<String>()),
            _ => format!("[{}]", values.iter().map(|bits| spell(ty, *bits)).collect::<Vec<_>>().join(" ")),
        };
        let one = |datum: &Datum| {
            Some(match datum {
                Datum::Number(ty, bits) if is_nan(*ty, *bits) => format!("NaN({bits:#x})"),
                Datum::Number(ty, bits) => spell(*ty, *bits),
                Datum::Elements(ty, values) => list(*ty, values),
                Datum::Within(argument, offset) => format!("arg{argument}+{offset}"),
                Datum::Null => "null".into(),
                Datum::Elsewhere => "a pointer to no argument".into(),
                Datum::Changed(argument, ty, values) => format!("arg{argument}={}", list(*ty, values)),
                Datum::Unchanged => return None,
            })
        };
        if let Self::Returned(data) = self { data.iter().filter_map(one).collect() } else { Vec::new() }
    }
}
