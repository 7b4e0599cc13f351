//! Integer helpers for significands: sticky shifts and 256-bit arithmetic.

/// Shifts right, and sets the last bit if any one was lost.
#[inline(always)]
pub(crate) fn shift_right_sticky(x: u128, count: u32) -> u128 {
    let kept = x >> count.min(127);
    kept | u128::from(kept << count.min(127) != x)
}

/// Room for the exact product of two significands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct U256 {
    pub high: u128,
    pub low: u128,
}

impl U256 {
    pub fn product(a: u128, b: u128) -> U256 {
        let (low, high) = a.carrying_mul(b, 0);
        U256 { high, low }
    }

    pub fn plus(self, other: U256) -> U256 {
        let (low, carry) = self.low.overflowing_add(other.low);
        U256 { high: self.high + other.high + u128::from(carry), low }
    }

    pub fn distance(self, other: U256) -> U256 {
        let (large, small) = (self.max(other), self.min(other));
        let (low, borrow) = large.low.overflowing_sub(small.low);
        U256 { high: large.high - small.high - u128::from(borrow), low }
    }

    pub fn shift_right_sticky(self, count: u32) -> U256 {
        if count < 128 {
            let low = self.high.unbounded_shl(128 - count) | shift_right_sticky(self.low, count);
            U256 { high: self.high >> count, low }
        } else {
            U256 { high: 0, low: shift_right_sticky(self.high, count - 128) | u128::from(self.low != 0) }
        }
    }

    /// The number of leading zeros, and the 128 bits after them with the last one sticky.
    pub fn leading_bits(self) -> (u32, u128) {
        if self.high == 0 {
            let zeros = self.low.leading_zeros();
            return (128 + zeros, self.low.unbounded_shl(zeros));
        }
        let zeros = self.high.leading_zeros();
        (zeros, self.shift_right_sticky(128 - zeros).low)
    }
}
