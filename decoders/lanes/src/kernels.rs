//! Finds the function for an operation at a lane width.
//!
//! Each family states an operation once, as a closure over type aliases. The macros here compile that closure once for
//! each width and sign, so that no kernel decides anything at run time.
#![allow(clippy::unnecessary_cast, clippy::modulo_one, reason = "what is idle at one width is needed at the others")]

use crate::{Lane, LaneOp, V128};

/// A function of the operands `a`, `b` and `c`. It ignores those that its operation does not use.
pub type Kernel = fn(V128, V128, V128) -> V128;

/// One kernel for each listed width, with `U` and `S` its unsigned and signed types, and `WU` and `WS` twice as wide.
macro_rules! widths {
    ($lane:expr, $kernel:expr, $($name:ident($u:ty, $s:ty $(, $wu:ty, $ws:ty)?))*) => {{
        #[allow(dead_code, unreachable_patterns, reason = "each kernel uses only some of the aliases and widths")]
        let kernel: Option<Kernel> = match $lane {
            $(Lane::$name => {
                type U = $u;
                type S = $s;
                $(type WU = $wu; type WS = $ws;)?
                Some($kernel)
            })*
            _ => None,
        };
        kernel
    }};
}

/// A kernel for each width from `B` to `Q`.
macro_rules! all {
    ($lane:expr, $kernel:expr) => {
        widths!($lane, $kernel, B(u8, i8) H(u16, i16) W(u32, i32) D(u64, i64) Q(u128, i128))
    };
}

/// A kernel for each width that has a wider one.
macro_rules! narrow {
    ($lane:expr, $kernel:expr) => {
        widths!($lane, $kernel, B(u8, i8, u16, i16) H(u16, i16, u32, i32) W(u32, i32, u64, i64) D(u64, i64, u128, i128))
    };
}

/// A kernel for each sign, with `T` standing for `S` or `U`.
macro_rules! signed {
    ($sign:expr, $kernel:expr) => {
        match $sign {
            $crate::Sign::Signed => {
                type T = S;
                $kernel
            }
            $crate::Sign::Unsigned => {
                type T = U;
                $kernel
            }
        }
    };
}

/// A kernel for each part, with `at(i)` giving the lane that holds element `i`.
macro_rules! parts {
    ($part:expr, $kernel:expr) => {
        parts!($part, $kernel, Low(0, 1) High(8 / size_of::<U>(), 1) Even(0, 2) Odd(1, 2))
    };
    ($part:expr, $kernel:expr, $($name:ident($first:expr, $step:expr))*) => {
        match $part {
            $($crate::Part::$name => {
                #[inline(always)]
                fn at(i: usize) -> usize {
                    i.wrapping_mul($step).wrapping_add($first)
                }
                $kernel
            })*
        }
    };
}

mod arithmetic;
mod bits;
mod permute;
mod saturating;
mod sha256;
mod widening;

/// The function that does `op` on lanes of the given width, or `None` where that width makes no sense.
pub fn kernel(op: LaneOp, lane: Lane) -> Option<Kernel> {
    let families = [
        arithmetic::kernel,
        bits::kernel,
        permute::kernel,
        saturating::kernel::<false>,
        sha256::kernel,
        widening::kernel,
    ];
    families.iter().find_map(|family| family(op, lane))
}

/// The function that gives all ones in each result lane that `op` saturates, and zero in the others, or `None` if `op`
/// never saturates. Or-ing its result into a register keeps a sticky flag such as POWER's SAT or arm64's QC.
pub fn saturation(op: LaneOp, lane: Lane) -> Option<Kernel> {
    saturating::kernel::<true>(op, lane)
}
