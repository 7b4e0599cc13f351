//! Numbers and strings in the binary format.

use std::io::{self, BufRead, Read};

use crate::damaged;

pub(super) fn put(out: &mut Vec<u8>, mut value: u128) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub(super) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put(out, bytes.len() as u128);
    out.extend_from_slice(bytes);
}

pub(super) fn byte(input: &mut impl BufRead) -> io::Result<u8> {
    let byte = *input.fill_buf()?.first().ok_or(io::ErrorKind::UnexpectedEof)?;
    input.consume(1);
    Ok(byte)
}

pub(super) fn get<T: TryFrom<u128>>(input: &mut impl BufRead) -> io::Result<T> {
    let mut value = 0;
    for shift in (0..70).step_by(7) {
        let byte = byte(input)?;
        value |= u128::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return value.try_into().map_err(|_| damaged("a number is too large"));
        }
    }
    Err(damaged("a number is too long"))
}

pub(super) fn get_bytes(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    const LONGEST: u64 = 16 << 20;
    let (len, mut bytes) = (get(input)?, Vec::new());
    if len > LONGEST {
        return Err(damaged("a text is too long"));
    }
    if (input.take(len).read_to_end(&mut bytes)? as u64) < len {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(bytes)
}

pub(super) fn get_string(input: &mut impl BufRead) -> io::Result<String> {
    String::from_utf8(get_bytes(input)?).map_err(damaged)
}

pub(super) fn put_named(out: &mut Vec<u8>, named: Option<(&String, u64)>) {
    let (name, number) = named.map_or(("", 0), |(name, number)| (name, number));
    put_bytes(out, name.as_bytes());
    put(out, number.into());
}

pub(super) fn get_named<T: TryFrom<u128>>(input: &mut impl BufRead) -> io::Result<Option<(String, T)>> {
    Ok(Some((get_string(input)?, get(input)?)).filter(|(name, _)| !name.is_empty()))
}
