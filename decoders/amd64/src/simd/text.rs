//! The string and text comparisons of SSE4.2.

use iced_x86::{Instruction, Mnemonic};
use isasim_core::lanes::{Lane, V128};
use isasim_core::{Builder, Val};

use super::shapes::{is_vex, sources};
use crate::Lowering;
use crate::flags::{self, CF, OF, SF, ZF, flag};
use crate::registers::{RAX, RCX, RDX, ZEROS, xmm};

pub fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic::*;
    Some(match mnemonic {
        Pcmpistri | Vpcmpistri => |b, i| lower(b, i, Lengths::Implicit, to_index),
        Pcmpistrm | Vpcmpistrm => |b, i| lower(b, i, Lengths::Implicit, to_mask),
        Pcmpestri | Vpcmpestri => |b, i| lower(b, i, Lengths::Explicit { bits: 32 }, to_index),
        Pcmpestrm | Vpcmpestrm => |b, i| lower(b, i, Lengths::Explicit { bits: 32 }, to_mask),
        Pcmpestri64 | Vpcmpestri64 => |b, i| lower(b, i, Lengths::Explicit { bits: 64 }, to_index),
        Pcmpestrm64 | Vpcmpestrm64 => |b, i| lower(b, i, Lengths::Explicit { bits: 64 }, to_mask),
        _ => return None,
    })
}

enum Lengths {
    /// A string ends at its first zero.
    Implicit,
    /// The magnitudes of so many bits of RAX and RDX.
    Explicit { bits: u32 },
}

const WORDS: u64 = 1;
const SIGNED: u64 = 1 << 1;
const NEGATE: u64 = 1 << 4;
const ONLY_VALID: u64 = 1 << 5;
/// The last index rather than the first, or a mask of elements rather than of bits.
const OTHER_OUTPUT: u64 = 1 << 6;
/// Stands for a length that the string itself gives.
const IMPLICIT: u64 = u64::MAX;

fn lane(control: u64) -> Lane {
    if control & WORDS != 0 { Lane::H } else { Lane::B }
}

fn lower(b: &mut Builder, i: &Instruction, lengths: Lengths, output: fn(&mut Builder, &Instruction, Val)) {
    let (x, y) = sources(b, i);
    let lengths = match lengths {
        Lengths::Implicit => Val::Imm(IMPLICIT),
        Lengths::Explicit { bits } => {
            let both = [RAX, RDX].map(|length| b.extract_signed(length, 0, bits));
            b.pure(|x, y, _, _| (x as i64).unsigned_abs().min(16) | (y as i64).unsigned_abs().min(16) << 8, &both)
        }
    };
    let settings = b.vector(i.immediate8(), lengths);
    let outcome = b.kernel(compare, &[x, y, settings]);
    output(b, i, outcome.low().into());
    flags::set_bits(b, outcome.high().into());
}

/// Gives the manual's IntRes2 and the flags. `settings` holds the control byte and the lengths.
fn compare(x: V128, y: V128, V128([control, lengths]): V128) -> V128 {
    let (lane, count) = (lane(control), lane(control).count());
    let open = |vector: V128, length: u8| {
        let get = |n| if control & SIGNED != 0 { vector.signed_lane(lane, n) } else { vector.lane(lane, n) as i64 };
        let elements: [i64; 16] = std::array::from_fn(get);
        let length =
            if lengths == IMPLICIT { elements.iter().position(|&e| e == 0).unwrap_or(count) } else { length.into() };
        (elements, length.min(count))
    };
    let ((x, x_len), (y, y_len)) = (open(x, lengths as u8), open(y, (lengths >> 8) as u8));
    let (x, y) = (&x[..x_len], &y[..y_len]);
    let matches = |n: usize| match control >> 2 & 3 {
        0 => y.get(n).is_some_and(|e| x.contains(e)),
        1 => y.get(n).is_some_and(|e| x.chunks_exact(2).any(|range| (range[0]..=range[1]).contains(e))),
        2 => x.get(n) == y.get(n),
        // A substring may run off the end of the register, but not off the end of a shorter string.
        _ => x.iter().zip(n..count).all(|(e, place)| y.get(place) == Some(e)),
    };
    let mut found: u64 = (0..count).map(|n| u64::from(matches(n)) << n).sum();
    if control & NEGATE != 0 {
        found ^= (1 << if control & ONLY_VALID != 0 { y_len } else { count }) - 1;
    }
    V128([found, flag(found != 0, CF) | flag(y_len < count, ZF) | flag(x_len < count, SF) | flag(found & 1 != 0, OF)])
}

fn to_index(b: &mut Builder, i: &Instruction, found: Val) {
    fn index(found: u64, control: u64, _: u64, _: u64) -> u64 {
        match found {
            0 => lane(control).count() as u64,
            _ if control & OTHER_OUTPUT != 0 => found.ilog2().into(),
            _ => found.trailing_zeros().into(),
        }
    }
    let index = b.pure(index, &[found, i.immediate8().into()]);
    b.set(RCX, index);
}

fn to_mask(b: &mut Builder, i: &Instruction, found: Val) {
    fn mask(V128([found, control]): V128, _: V128, _: V128) -> V128 {
        if control & OTHER_OUTPUT == 0 {
            V128([found, 0])
        } else {
            V128::from_fn(lane(control), |n| (found >> n & 1).wrapping_neg())
        }
    }
    let both = b.vector(found, i.immediate8());
    let mask = b.kernel(mask, &[both]);
    b.set_vector(xmm(0), mask);
    if is_vex(i) {
        b.set_vector(xmm(0).next(), ZEROS);
    }
}
