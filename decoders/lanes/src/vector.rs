//! The 128-bit vector value, and the widths that its lanes can have.

use std::ops::{BitAnd, BitOr, BitXor, Not};

// Unlike `cast`, this leaves no run-time checks in builds with debug assertions.
use bytemuck::must_cast;

use crate::Element;

/// A lane width: 8, 16, 32, 64 or 128 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lane {
    B,
    H,
    W,
    D,
    Q,
}

impl Lane {
    /// Every width, narrowest first.
    pub const ALL: [Lane; 5] = [Lane::B, Lane::H, Lane::W, Lane::D, Lane::Q];

    pub const fn bits(self) -> u32 {
        8 << self.log2()
    }

    pub const fn bytes(self) -> usize {
        1 << self.log2()
    }

    /// How many lanes a [`V128`] has.
    pub const fn count(self) -> usize {
        16 >> self.log2()
    }

    /// The base-2 logarithm of the width in bytes.
    pub const fn log2(self) -> u32 {
        self as u32
    }

    /// The lane of 2^`n` bytes, if there is one.
    pub const fn from_log2(n: u32) -> Option<Lane> {
        if n <= Lane::Q.log2() { Some(Lane::ALL[n as usize]) } else { None }
    }

    /// The lane of twice the width, if there is one.
    pub const fn wider(self) -> Option<Lane> {
        Lane::from_log2(self.log2() + 1)
    }

    /// The lane of half the width, if there is one.
    pub const fn narrower(self) -> Option<Lane> {
        Lane::from_log2(self.log2().wrapping_sub(1))
    }

    /// A lane of all ones.
    pub const fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits())
    }

    /// The position of the lowest bit of lane `i`, with `i` taken modulo the number of lanes.
    const fn offset(self, i: usize) -> u32 {
        (i % self.count()) as u32 * self.bits()
    }
}

/// A 128-bit vector, low half first. Lane 0 is always the least significant; big-endian ISAs renumber.
///
/// Methods that take a [`Lane`] take lane numbers modulo the number of lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct V128(pub [u64; 2]);

impl V128 {
    pub const ZERO: V128 = V128([0; 2]);
    pub const ONES: V128 = V128([u64::MAX; 2]);

    #[inline]
    pub const fn from_u128(value: u128) -> V128 {
        V128([value as u64, (value >> 64) as u64])
    }

    #[inline]
    pub const fn to_u128(self) -> u128 {
        (self.0[1] as u128) << 64 | self.0[0] as u128
    }

    /// Byte 0 is the least significant.
    #[inline]
    pub const fn from_bytes(bytes: [u8; 16]) -> V128 {
        V128::from_u128(u128::from_le_bytes(bytes))
    }

    /// Byte 0 is the least significant.
    #[inline]
    pub const fn to_bytes(self) -> [u8; 16] {
        self.to_u128().to_le_bytes()
    }

    /// Reverses all 16 bytes.
    #[inline]
    pub const fn swap_bytes(self) -> V128 {
        V128::from_u128(self.to_u128().swap_bytes())
    }

    /// Lane `i`, zero-extended (the low half of a `Q` lane).
    #[inline]
    pub const fn lane(self, lane: Lane, i: usize) -> u64 {
        (self.to_u128() >> lane.offset(i) & lane.mask()) as u64
    }

    /// Lane `i`, sign-extended (the low half of a `Q` lane).
    #[inline]
    pub const fn signed_lane(self, lane: Lane, i: usize) -> i64 {
        let spare = 64u32.saturating_sub(lane.bits());
        (self.lane(lane, i) << spare) as i64 >> spare
    }

    /// A copy whose lane `i` is `value`, truncated or zero-extended to fit.
    #[inline]
    #[must_use]
    pub const fn with_lane(self, lane: Lane, i: usize, value: u64) -> V128 {
        let offset = lane.offset(i);
        V128::from_u128(self.to_u128() & !(lane.mask() << offset) | (value as u128 & lane.mask()) << offset)
    }

    /// `value`, truncated or zero-extended, in every lane.
    #[inline]
    pub const fn splat(lane: Lane, value: u64) -> V128 {
        match lane {
            Lane::B => V128([value as u8 as u64 * 0x0101_0101_0101_0101; 2]),
            Lane::H => V128([value as u16 as u64 * 0x0001_0001_0001_0001; 2]),
            Lane::W => V128([value as u32 as u64 * 0x0000_0001_0000_0001; 2]),
            Lane::D => V128([value; 2]),
            Lane::Q => V128([value, 0]),
        }
    }

    /// Lane `i` is `f(i)`, truncated or zero-extended. Calls `f` in rising order.
    #[inline]
    pub fn from_fn(lane: Lane, mut f: impl FnMut(usize) -> u64) -> V128 {
        (0..lane.count()).fold(V128::ZERO, |v, i| v.with_lane(lane, i, f(i)))
    }

    /// Bit `i` is the top bit of lane `i`.
    #[inline]
    pub fn sign_mask(self, lane: Lane) -> u64 {
        (0..lane.count())
            .fold(0, |mask, i| mask | ((self.to_u128() >> (lane.offset(i) + lane.bits() - 1)) as u64 & 1) << i)
    }

    /// The lanes as an array: `v.to_array::<i16>()` is an `[i16; 8]`.
    #[inline]
    pub fn to_array<T: Element>(self) -> T::Array {
        must_cast(self.0)
    }

    /// The vector with these lanes.
    #[inline]
    pub fn from_array<T: Element<Array = [T; N]>, const N: usize>(lanes: [T; N]) -> V128 {
        V128(must_cast::<T::Array, _>(lanes))
    }

    /// Lane `i` is `f(i)`. Calls `f` in rising order.
    #[inline(always)]
    pub fn build<T: Element>(mut f: impl FnMut(usize) -> T) -> V128 {
        let mut lanes = V128::ZERO.to_array::<T>();
        // A range iterator would have to be optimised away again in each of a thousand kernels.
        let mut i = 0;
        while i < T::COUNT {
            lanes[i] = f(i);
            i = i.wrapping_add(1);
        }
        V128(must_cast(lanes))
    }

    /// Applies `f` to each lane: `a.map(|x: i16| x >> 1)`.
    #[inline(always)]
    pub fn map<T: Element>(self, mut f: impl FnMut(T) -> T) -> V128 {
        let a = self.to_array::<T>();
        V128::build(|i| f(a[i]))
    }

    /// Applies `f` to the matching lanes of two vectors: `a.zip(b, u8::wrapping_add)`.
    #[inline(always)]
    pub fn zip<T: Element>(self, b: V128, mut f: impl FnMut(T, T) -> T) -> V128 {
        let (a, b) = (self.to_array::<T>(), b.to_array::<T>());
        V128::build(|i| f(a[i], b[i]))
    }

    /// Applies `f` to the matching lanes of three vectors.
    #[inline(always)]
    pub fn zip3<T: Element>(self, b: V128, c: V128, mut f: impl FnMut(T, T, T) -> T) -> V128 {
        let (a, b, c) = (self.to_array::<T>(), b.to_array::<T>(), c.to_array::<T>());
        V128::build(|i| f(a[i], b[i], c[i]))
    }
}

impl From<u128> for V128 {
    #[inline]
    fn from(value: u128) -> V128 {
        V128::from_u128(value)
    }
}

impl From<V128> for u128 {
    #[inline]
    fn from(value: V128) -> u128 {
        value.to_u128()
    }
}

macro_rules! bitwise {
    ($($name:ident $method:ident),*) => {$(
        impl $name for V128 {
            type Output = V128;

            #[inline]
            fn $method(self, b: V128) -> V128 {
                V128([self.0[0].$method(b.0[0]), self.0[1].$method(b.0[1])])
            }
        }
    )*};
}

bitwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for V128 {
    type Output = V128;

    #[inline]
    fn not(self) -> V128 {
        self ^ V128::ONES
    }
}
