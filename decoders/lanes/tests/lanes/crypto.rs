//! The cryptographic pieces, against the vectors of their standards.

use isasim_lanes::V128;
use isasim_lanes::crypto::{self, Sha1Function, aes};

fn block(text: &str) -> V128 {
    V128::from_bytes(hex::decode(text).unwrap().try_into().unwrap())
}

/// FIPS 197, appendix C.1, round 1.
#[test]
fn aes_steps() {
    let start = block("00102030405060708090a0b0c0d0e0f0");
    let substituted = block("63cab7040953d051cd60e0e7ba70e18c");
    let shifted = block("6353e08c0960e104cd70b751bacad0e7");
    let mixed = block("5f72641557f5bc92f7be3b291db9f91a");
    let key = block("d6aa74fdd2af72fadaa678f1d6ab76fe");
    assert_eq!((aes::sub_bytes(start), aes::inv_sub_bytes(substituted)), (substituted, start));
    assert_eq!((aes::shift_rows(substituted), aes::inv_shift_rows(shifted)), (shifted, substituted));
    assert_eq!((aes::mix_columns(shifted), aes::inv_mix_columns(mixed)), (mixed, shifted));
    assert_eq!(aes::encrypt_round(start, key), mixed ^ key);
    assert_eq!(aes::encrypt_last_round(start, key), shifted ^ key);
    assert_eq!(aes::decrypt_last_round(shifted, key), start ^ key);
    assert_eq!(aes::sub_word(0xcf4f_3c09), 0x8a84_eb01);
}

#[test]
fn sboxes_agree_with_whole_rounds() {
    for x in 0..=255 {
        let state = V128::from_bytes([x; 16]);
        assert_eq!(aes::encrypt_round(state, state), aes::mix_columns(aes::sub_bytes(state)) ^ state);
        assert_eq!(aes::decrypt_round(state, state), aes::inv_mix_columns(aes::inv_sub_bytes(state)) ^ state);
    }
}

/// FIPS 197, appendix C.
#[test]
fn aes_blocks() {
    let key: Vec<u8> = (0..32).collect();
    let plain = block("00112233445566778899aabbccddeeff");
    for (length, expected) in [
        (16, "69c4e0d86a7b0430d8cdb78070b4c55a"),
        (24, "dda97ca4864cdfe06eaf70a0ec0d7191"),
        (32, "8ea2b7ca516745bfeafc49904b496089"),
    ] {
        let cipher = aes::Cipher::new(&key[..length]).unwrap();
        assert_eq!((cipher.encrypt(plain), cipher.decrypt(block(expected))), (block(expected), plain));
    }
    assert!(aes::Cipher::new(&key[..20]).is_none());
}

/// Test case 2 of the GCM specification, then algorithm 1 of SP 800-38D.
#[test]
fn ghash() {
    let h = 0x66e94bd4ef8a2c3b884cfa59ca342b2e;
    let x = crypto::ghash_multiply(0x0388dace60b6a392f328c2b971b2fe78, h);
    assert_eq!(crypto::ghash_multiply(x ^ 128, h), 0xf38cbb1ad69223dcc3457ae5b6b0f885);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let (x, y) = (rng.u128(..), rng.u128(..));
        let (z, _) =
            (0..128).rev().fold((0, y), |(z, v), i| (z ^ ((x >> i & 1) * v), v >> 1 ^ ((v & 1) * (0xe1 << 120))));
        assert_eq!(crypto::ghash_multiply(x, y), z);
    }
}

#[test]
fn crc_check_values_in_steps_of_any_size() {
    for size in 1..=9 {
        assert_eq!(!b"123456789".chunks(size).fold(!0, crypto::crc32), 0xcbf4_3926);
        assert_eq!(!b"123456789".chunks(size).fold(!0, crypto::crc32c), 0xe306_9283);
    }
}

/// The padded message "abc" of the FIPS 180 examples.
fn abc<const N: usize>() -> [u8; N] {
    let mut block = [0; N];
    block[..4].copy_from_slice(b"abc\x80");
    block[N - 1] = 24;
    block
}

#[test]
fn sha1() {
    let initial = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0];
    let digest = [0xa9993e36, 0x4706816a, 0xba3e2571, 0x7850c26c, 0x9cd0d89d];
    let mut state = initial;
    crypto::sha1_compress(&mut state, &abc());
    assert_eq!(state, digest);

    let mut w: Vec<u32> = abc::<64>().as_chunks().0.iter().map(|&word| u32::from_be_bytes(word)).collect();
    let worked = (0..80).fold(initial, |state, t| {
        w.push((w[t] ^ w[t + 2] ^ w[t + 8] ^ w[t + 13]).rotate_left(1));
        let (function, k) = Sha1Function::STAGES[t / 20];
        crypto::sha1_round(state, function, w[t].wrapping_add(k))
    });
    assert_eq!(std::array::from_fn(|i| worked[i].wrapping_add(initial[i])), digest);
}

/// The first 64 bits of the fractions of the `n`th roots of the primes, which define SHA-2's constants.
fn root_fractions(n: u32) -> impl Iterator<Item = u64> {
    (2u32..).filter(|&p| (2..p).all(|d| p % d != 0)).map(move |p| {
        let scaled = ethnum::U256::from(p) << (64 * n);
        let fits = |root: u128| ethnum::U256::from(root).pow(n) <= scaled;
        (0..68).rev().fold(0, |root, bit| if fits(root | 1 << bit) { root | 1 << bit } else { root }) as u64
    })
}

macro_rules! sha2_test {
    ($name:ident, $word:ty, $rounds:literal, $compress:path, $digest:expr) => {
        #[test]
        fn $name() {
            let constants = |n| root_fractions(n).map(|fraction| (fraction >> (64 - <$word>::BITS)) as $word);
            let initial: [$word; 8] = constants(2).take(8).collect::<Vec<_>>().try_into().unwrap();
            let (mut state, block) = (initial, abc());
            $compress(&mut state, &block);
            assert_eq!(hex::encode(state.map(<$word>::to_be_bytes).as_flattened()), $digest);

            let mut w: Vec<$word> = block.as_chunks().0.iter().map(|&word| <$word>::from_be_bytes(word)).collect();
            let worked = (0..$rounds).zip(constants(3)).fold(initial, |state, (t, k)| {
                w.push(crypto::sha2_schedule(w[t], w[t + 1], w[t + 9], w[t + 14]));
                crypto::sha2_round(state, w[t].wrapping_add(k))
            });
            assert_eq!(std::array::from_fn(|i| worked[i].wrapping_add(initial[i])), state);
        }
    };
}

sha2_test!(
    sha256,
    u32,
    64,
    crypto::sha256_compress,
    "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
);
sha2_test!(
    sha512,
    u64,
    80,
    crypto::sha512_compress,
    "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a\
     2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f"
);

#[test]
fn sha3_256_of_the_empty_message() {
    let mut state = [0; 25];
    (state[0], state[16]) = (6, 1 << 63);
    crypto::keccak_f1600(&mut state);
    let digest = hex::encode(state.map(u64::to_le_bytes)[..4].as_flattened());
    assert_eq!(digest, "a7ffc6f8bf1ed76651c14756a061d662f580ff4de43b49fa82d80a4b80f8434a");
}
