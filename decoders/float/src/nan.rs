//! NaN operands: what they signal and which of them propagates.

use crate::{Class, Env, Flags, Format, InfTimesZeroPlusNan, NanChoice, NanOrder};

impl Env {
    /// The quiet result of an operation on `operands`, given in order of priority; the default NaN if none is a NaN.
    /// Raises invalid if one signals.
    pub fn pick_nan(&mut self, f: Format, operands: &[u128]) -> u128 {
        let policy = self.policy;
        let find = |class| operands.iter().copied().find(|&x| f.classify(x, policy) == class);
        if find(Class::Unsupported).is_some() {
            return self.invalid(f, Flags::empty());
        }
        let signalling = find(Class::SignallingNan);
        if signalling.is_some() {
            self.flags |= Flags::INVALID | Flags::INVALID_SNAN;
        }
        let mut nans = operands.iter().copied().filter(|&x| f.is_nan(x));
        let chosen = match policy.nan_choice {
            _ if self.default_nan => None,
            NanChoice::Default => None,
            NanChoice::First => nans.next(),
            NanChoice::SignallingFirst => signalling.or(nans.next()),
            NanChoice::LargerSignificand => nans.max_by_key(|&x| (f.fraction(x), !f.is_negative(x))),
        };
        chosen.map_or(policy.default_nan(f), |nan| policy.quiet(f, nan))
    }

    /// [`Env::pick_nan`] for a result in another format, which keeps the payload's leading bits.
    pub(crate) fn propagate_nan(&mut self, from: Format, to: Format, operands: &[u128]) -> u128 {
        let nan = self.pick_nan(from, operands);
        let fraction = from.fraction(nan) << (128 - from.precision()) >> (128 - to.precision());
        // A legacy MIPS NaN can lose its whole payload, and one default NaN does not widen to another.
        let generated = nan == self.policy.default_nan(from) && (self.default_nan || !operands.contains(&nan));
        if generated || fraction == 0 {
            return self.policy.default_nan(to);
        }
        to.pack(from.is_negative(nan), to.max_biased_exponent(), fraction)
    }

    /// The result of `a * b + c` when one of them is not a number.
    pub(crate) fn mul_add_nan(&mut self, from: Format, to: Format, [a, b, c]: [u128; 3]) -> u128 {
        let ordered = match self.policy.mul_add_nan_order {
            NanOrder::Abc => [a, b, c],
            NanOrder::Acb => [a, c, b],
            NanOrder::Cab => [c, a, b],
        };
        let nan = self.propagate_nan(from, to, &ordered);
        if !(from.is_infinite(a) && from.is_zero(b) || from.is_zero(a) && from.is_infinite(b)) {
            return nan;
        }
        let signalling = from.classify(c, self.policy) == Class::SignallingNan;
        match self.policy.inf_times_zero_plus_nan {
            InfTimesZeroPlusNan::Propagate => nan,
            InfTimesZeroPlusNan::InvalidDefaultIfQuiet if signalling => nan,
            InfTimesZeroPlusNan::InvalidPropagate => {
                self.flags |= Flags::INVALID | Flags::INVALID_INF_TIMES_ZERO;
                nan
            }
            InfTimesZeroPlusNan::InvalidDefaultIfQuiet | InfTimesZeroPlusNan::InvalidDefault => {
                self.invalid(to, Flags::INVALID_INF_TIMES_ZERO)
            }
        }
    }
}
