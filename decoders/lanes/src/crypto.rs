//! Pure building blocks of cryptographic instructions. They model results, and are not constant-time.

pub mod aes;
mod galois;
mod sha;

pub use galois::{clmul, crc32, crc32c, ghash_multiply};
pub use sha::{Sha1Function, Sha2Word, Sigma, choose, keccak_f1600, majority, sha1_round, sha2_round, sha2_schedule};
pub use sha::{sha1_compress, sha256_compress, sha512_compress};
