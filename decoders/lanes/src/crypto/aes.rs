//! AES (FIPS 197). Byte `i` of a [`V128`] is byte `i` of the block in memory: row `i % 4` of column `i / 4`.

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256, Block, hazmat};

use crate::V128;

/// The substitution box.
pub static SBOX: [u8; 256] = sbox();
/// The inverse of [`SBOX`].
pub static INV_SBOX: [u8; 256] = invert(sbox());

/// The inverse in GF(2^8), then the affine map of section 5.1.1.
const fn sbox() -> [u8; 256] {
    // 3 generates the multiplicative group, so the inverse of its nth power is its (255 - n)th.
    let mut powers = [1u8; 256];
    let mut n = 1;
    while n < 256 {
        let x = powers[n - 1];
        powers[n] = x ^ (x << 1) ^ ((x >> 7) * 0x1b);
        n += 1;
    }
    let mut table = [0x63; 256];
    while n > 1 {
        n -= 1;
        let x = powers[255 - n];
        table[powers[n] as usize] ^= x ^ x.rotate_left(1) ^ x.rotate_left(2) ^ x.rotate_left(3) ^ x.rotate_left(4);
    }
    table
}

const fn invert(table: [u8; 256]) -> [u8; 256] {
    let mut inverse = [0; 256];
    let mut i = 0;
    while i < 256 {
        inverse[table[i] as usize] = i as u8;
        i += 1;
    }
    inverse
}

#[inline]
fn on_block(state: V128, f: impl FnOnce(&mut Block)) -> V128 {
    let mut block = Block::from(state.to_bytes());
    f(&mut block);
    V128::from_bytes(block.into())
}

pub fn sub_bytes(state: V128) -> V128 {
    state.map(|x: u8| SBOX[usize::from(x)])
}

pub fn inv_sub_bytes(state: V128) -> V128 {
    state.map(|x: u8| INV_SBOX[usize::from(x)])
}

/// The S-box applied to each byte of a word of the key schedule.
pub fn sub_word(word: u32) -> u32 {
    u32::from_le_bytes(word.to_le_bytes().map(|x| SBOX[usize::from(x)]))
}

pub fn shift_rows(state: V128) -> V128 {
    let bytes = state.to_bytes();
    V128::build(|i| bytes[i * 5 % 16])
}

pub fn inv_shift_rows(state: V128) -> V128 {
    let bytes = state.to_bytes();
    V128::build(|i| bytes[i * 13 % 16])
}

pub fn mix_columns(state: V128) -> V128 {
    on_block(state, hazmat::mix_columns)
}

pub fn inv_mix_columns(state: V128) -> V128 {
    on_block(state, hazmat::inv_mix_columns)
}

/// SubBytes, ShiftRows, MixColumns, then xor with `key` (AESENC, VCIPHER).
pub fn encrypt_round(state: V128, key: V128) -> V128 {
    on_block(state, |block| hazmat::cipher_round(block, &key.to_bytes().into()))
}

/// SubBytes, ShiftRows, then xor with `key` (AESENCLAST, VCIPHERLAST).
pub fn encrypt_last_round(state: V128, key: V128) -> V128 {
    shift_rows(sub_bytes(state)) ^ key
}

/// InvSubBytes, InvShiftRows, InvMixColumns, then xor with `key` (AESDEC; VNCIPHER adds its key before the mixing).
pub fn decrypt_round(state: V128, key: V128) -> V128 {
    on_block(state, |block| hazmat::equiv_inv_cipher_round(block, &key.to_bytes().into()))
}

/// InvSubBytes, InvShiftRows, then xor with `key` (AESDECLAST, VNCIPHERLAST).
pub fn decrypt_last_round(state: V128, key: V128) -> V128 {
    inv_shift_rows(inv_sub_bytes(state)) ^ key
}

/// An expanded key, for whole blocks.
#[derive(Clone, Debug)]
pub struct Cipher(Schedule);

#[derive(Clone, Debug)]
enum Schedule {
    Aes128(Aes128),
    Aes192(Aes192),
    Aes256(Aes256),
}

impl Cipher {
    /// Expands a key of 16, 24 or 32 bytes; any other length gives `None`.
    pub fn new(key: &[u8]) -> Option<Cipher> {
        let schedule = match key.len() {
            16 => Aes128::new_from_slice(key).map(Schedule::Aes128),
            24 => Aes192::new_from_slice(key).map(Schedule::Aes192),
            _ => Aes256::new_from_slice(key).map(Schedule::Aes256),
        };
        schedule.ok().map(Cipher)
    }

    pub fn encrypt(&self, block: V128) -> V128 {
        on_block(block, |block| match &self.0 {
            Schedule::Aes128(keys) => keys.encrypt_block(block),
            Schedule::Aes192(keys) => keys.encrypt_block(block),
            Schedule::Aes256(keys) => keys.encrypt_block(block),
        })
    }

    pub fn decrypt(&self, block: V128) -> V128 {
        on_block(block, |block| match &self.0 {
            Schedule::Aes128(keys) => keys.decrypt_block(block),
            Schedule::Aes192(keys) => keys.decrypt_block(block),
            Schedule::Aes256(keys) => keys.decrypt_block(block),
        })
    }
}
