//! The functions, rounds and whole-block steps of SHA-1, SHA-2 (FIPS 180-4) and SHA-3 (FIPS 202).

use std::num::Wrapping;
use std::ops::{Add, BitAnd, BitXor};
use std::slice;

/// Ch: each bit from `y` where `x` has a one, otherwise from `z`.
pub fn choose<T: Copy + BitAnd<Output = T> + BitXor<Output = T>>(x: T, y: T, z: T) -> T {
    z ^ (x & (y ^ z))
}

/// Maj: each bit as at least two of the arguments have it.
pub fn majority<T: Copy + BitAnd<Output = T> + BitXor<Output = T>>(x: T, y: T, z: T) -> T {
    (x & y) ^ (z & (x ^ y))
}

/// The logical function of a SHA-1 round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sha1Function {
    Choose,
    Parity,
    Majority,
}

impl Sha1Function {
    /// The function and the constant K of each group of 20 rounds.
    pub const STAGES: [(Sha1Function, u32); 4] = [
        (Sha1Function::Choose, 0x5a82_7999),
        (Sha1Function::Parity, 0x6ed9_eba1),
        (Sha1Function::Majority, 0x8f1b_bcdc),
        (Sha1Function::Parity, 0xca62_c1d6),
    ];
}

/// One SHA-1 round on the working variables `a` to `e`, where `wk` is the message word plus the round constant.
#[inline]
pub fn sha1_round([a, b, c, d, e]: [u32; 5], function: Sha1Function, wk: u32) -> [u32; 5] {
    let f = match function {
        Sha1Function::Choose => choose(b, c, d),
        Sha1Function::Parity => b ^ c ^ d,
        Sha1Function::Majority => majority(b, c, d),
    };
    [sum([a.rotate_left(5), f, e, wk]), a, b.rotate_left(30), c, d]
}

/// One of the four functions of a SHA-2 word that combine three of its rotations or shifts by exclusive or.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sigma {
    /// Σ0 and Σ1, of the rounds.
    Big0,
    Big1,
    /// σ0 and σ1, of the message schedule.
    Small0,
    Small1,
}

impl Sigma {
    /// How far right each term is rotated, in a word of 32 or 64 bits.
    pub const fn counts(self, bits: u32) -> [u32; 3] {
        const SHA256: [[u32; 3]; 4] = [[2, 13, 22], [6, 11, 25], [7, 18, 3], [17, 19, 10]];
        const SHA512: [[u32; 3]; 4] = [[28, 34, 39], [14, 18, 41], [1, 8, 7], [19, 61, 6]];
        (if bits == 32 { SHA256 } else { SHA512 })[self as usize]
    }

    /// Whether the last term is shifted instead.
    pub const fn shifts_last(self) -> bool {
        matches!(self, Self::Small0 | Self::Small1)
    }
}

/// A word of SHA-256 (`u32`) or SHA-512 (`u64`).
pub trait Sha2Word: Copy + BitAnd<Output = Self> + BitXor<Output = Self> {
    fn sigma(self, which: Sigma) -> Self;
}

macro_rules! sha2_words {
    ($($word:ty),*) => {$(
        impl Sha2Word for $word {
            #[inline(always)]
            fn sigma(self, which: Sigma) -> Self {
                let [first, second, last] = which.counts(Self::BITS);
                let last = if which.shifts_last() { self >> last } else { self.rotate_right(last) };
                self.rotate_right(first) ^ self.rotate_right(second) ^ last
            }
        }
    )*};
}
sha2_words!(u32, u64);

/// One SHA-2 round on the working variables `a` to `h`, where `wk` is the message word plus the round constant.
#[inline]
pub fn sha2_round<T: Sha2Word>([a, b, c, d, e, f, g, h]: [T; 8], wk: T) -> [T; 8]
where
    Wrapping<T>: Add<Output = Wrapping<T>>,
{
    let t1 = sum([h, e.sigma(Sigma::Big1), choose(e, f, g), wk]);
    [sum([t1, a.sigma(Sigma::Big0), majority(a, b, c)]), a, b, c, sum([d, t1]), e, f, g]
}

/// The next SHA-2 message word, from those 16, 15, 7 and 2 places before it.
#[inline]
pub fn sha2_schedule<T: Sha2Word>(w16: T, w15: T, w7: T, w2: T) -> T
where
    Wrapping<T>: Add<Output = Wrapping<T>>,
{
    sum([w16, w15.sigma(Sigma::Small0), w7, w2.sigma(Sigma::Small1)])
}

#[inline]
fn sum<T: Copy, const N: usize>(words: [T; N]) -> T
where
    Wrapping<T>: Add<Output = Wrapping<T>>,
{
    words[1..].iter().fold(Wrapping(words[0]), |total, &word| total + Wrapping(word)).0
}

/// Adds one message block, as it lies in memory, to a SHA-1 hash value.
pub fn sha1_compress(state: &mut [u32; 5], block: &[u8; 64]) {
    sha1::block_api::compress(state, slice::from_ref(block));
}

/// Adds one message block, as it lies in memory, to a SHA-256 hash value.
pub fn sha256_compress(state: &mut [u32; 8], block: &[u8; 64]) {
    sha2::block_api::compress256(state, slice::from_ref(block));
}

/// Adds one message block, as it lies in memory, to a SHA-512 hash value.
pub fn sha512_compress(state: &mut [u64; 8], block: &[u8; 128]) {
    sha2::block_api::compress512(state, slice::from_ref(block));
}

/// The Keccak-f\[1600\] permutation. Word `x + 5y` is lane (x, y), read from the byte string as little-endian.
pub fn keccak_f1600(state: &mut [u64; 25]) {
    keccak::Keccak::new().with_f1600(|permute| permute(state));
}
