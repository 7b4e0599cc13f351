//! The integer types that a lane can be viewed as.

use std::ops::IndexMut;

use bytemuck::Pod;

const _: () =
    assert!(cfg!(target_endian = "little"), "array views put lane 0 first, so the host must be little-endian");

/// An integer of 8 to 128 bits.
pub trait Element: Pod + Ord {
    /// How many fit in a vector.
    const COUNT: usize = 16 / size_of::<Self>();
    /// A whole vector of them, lane 0 first.
    type Array: Pod + IndexMut<usize, Output = Self>;
}

macro_rules! elements {
    ($($t:ty),*) => {$(
        impl Element for $t {
            type Array = [$t; 16 / size_of::<$t>()];
        }
    )*};
}

elements!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128);
