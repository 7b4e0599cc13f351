//! Bounds-checked reading at offsets that come from the file.

use isasim_core::Endian;

pub(crate) fn slice(bytes: &[u8], offset: u64, len: u64) -> Option<&[u8]> {
    tail(bytes, offset)?.get(..usize::try_from(len).ok()?)
}

pub(crate) fn tail(bytes: &[u8], offset: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)
}

/// The unsigned number of `size` bytes at `offset`.
pub(crate) fn number(bytes: &[u8], offset: u64, size: u64, endian: Endian) -> Option<u64> {
    slice(bytes, offset, size).map(|field| endian.read(field))
}

/// The NUL-terminated UTF-8 string at `offset`. The limit on its length keeps a table without NULs cheap.
pub(crate) fn string(bytes: &[u8], offset: u64) -> Option<&str> {
    const LONGEST: usize = 1 << 14;
    let rest = tail(bytes, offset)?;
    std::ffi::CStr::from_bytes_until_nul(&rest[..rest.len().min(LONGEST)]).ok()?.to_str().ok()
}

/// Takes an unsigned LEB128 number off the front of `bytes`.
pub(crate) fn uleb128(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}
