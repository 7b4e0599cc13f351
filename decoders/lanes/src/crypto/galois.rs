//! Polynomial arithmetic over GF(2): carry-less products, GHASH and CRCs.

/// The carry-less product of `a` and `b`.
pub fn clmul(a: u64, b: u64) -> u128 {
    // With only every fourth bit of each factor kept, an integer product sums its columns in four bits each, so no
    // carry reaches the next column. Sixteen terms would overflow that, so the low four bits of `a` go separately.
    const SPACED: u128 = u128::MAX / 15;
    let part = |x: u64, i: usize| u128::from(x & (SPACED as u64) << i);
    let mut product = 0;
    for column in 0..4 {
        let mut sums = 0;
        for i in 0..4 {
            sums ^= part(a & !15, i) * part(b, (column + 4 - i) % 4);
        }
        product ^= sums & SPACED << column;
        product ^= u128::from(a & 1 << column) * u128::from(b);
    }
    product
}

/// The product of two GHASH blocks (NIST SP 800-38D, 6.3), each read from memory as a big-endian number.
pub fn ghash_multiply(x: u128, h: u128) -> u128 {
    let halves = |v: u128| (v as u64, (v >> 64) as u64);
    let ((x0, x1), (h0, h1)) = (halves(x), halves(h));
    let (low, high) = (clmul(x0, h0), clmul(x1, h1));
    let middle = clmul(x0 ^ x1, h0 ^ h1) ^ low ^ high;
    let (low, high) = (low ^ middle << 64, high ^ middle >> 64);
    // The top bit is the coefficient of x^0, so the 255-bit product moves up one place, and its low half is the
    // excess to reduce by x^128 = x^7 + x^2 + x + 1.
    let (excess, kept) = (low << 1, high << 1 | low >> 127);
    let excess = excess ^ excess << 126 ^ excess << 121;
    kept ^ excess ^ excess >> 1 ^ excess >> 2 ^ excess >> 7
}

/// Updates a reflected CRC-32 with `bytes`, inverting nothing. For a register, pass `&value.to_le_bytes()[..n]`.
pub fn crc32(crc: u32, bytes: &[u8]) -> u32 {
    static TABLES: CrcTables = crc_tables(0xedb8_8320);
    crc_update(&TABLES, crc, bytes)
}

/// Updates a reflected CRC-32C with `bytes`, inverting nothing. For a register, pass `&value.to_le_bytes()[..n]`.
pub fn crc32c(crc: u32, bytes: &[u8]) -> u32 {
    static TABLES: CrcTables = crc_tables(0x82f6_3b78);
    crc_update(&TABLES, crc, bytes)
}

/// Entry `[n][byte]` is the CRC of `byte` followed by `n` zero bytes.
type CrcTables = [[u32; 256]; 8];

const fn crc_tables(polynomial: u32) -> CrcTables {
    let mut tables = [[0; 256]; 8];
    let mut byte = 0;
    while byte < 256 {
        let mut crc = byte as u32;
        let mut bit = 0;
        while bit < 64 {
            crc = (crc >> 1) ^ ((crc & 1) * polynomial);
            tables[bit / 8][byte] = crc;
            bit += 1;
        }
        byte += 1;
    }
    tables
}

fn crc_update(tables: &CrcTables, mut crc: u32, bytes: &[u8]) -> u32 {
    for chunk in bytes.chunks(8) {
        let mut pending = crc;
        crc = 0;
        for (&byte, table) in chunk.iter().zip(tables[..chunk.len()].iter().rev()) {
            crc ^= table[usize::from(byte ^ pending as u8)];
            pending >>= 8;
        }
        crc ^= pending;
    }
    crc
}
