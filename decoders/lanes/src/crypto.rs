//! Pure building blocks of cryptographic instructions. They model results, and are not constant-time.

mod galois;

pub use galois::{clmul, crc32, crc32c, ghash_multiply};
