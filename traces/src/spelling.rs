//! What the text and JSON formats share: numbers as digits, and the words for each site, worked out once.

use std::io;
use std::sync::Arc;

use crate::Site;

fn digits(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

pub(crate) fn push_hex(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend(bytes.iter().flat_map(|&byte| digits(byte)));
}

/// A number whose least significant byte is first, with `0x` and no leading zeros.
pub(crate) fn push_number(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend(b"0x");
    let top = bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0);
    out.extend(digits(bytes[top]).into_iter().skip((bytes[top] < 16).into()));
    out.extend(bytes[..top].iter().rev().flat_map(|&byte| digits(byte)));
}

/// With spaces before it, to make up `width`.
pub(crate) fn push_decimal(out: &mut Vec<u8>, number: u64, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    out.resize(out.len() + width.saturating_sub(digits.len()), b' ');
    out.extend_from_slice(digits.as_bytes());
}

/// The two runs of bytes that a format has for a site, with a record's own parts between them.
type Parts = [Vec<u8>; 2];

/// A direct-mapped cache of them.
pub(crate) struct Spellings(Vec<(Arc<Site>, Parts)>);

impl Spellings {
    const SIZE: usize = 1 << 14;
    /// Sites with longer texts all share one place, which bounds the memory.
    const LONGEST: usize = 1024;

    pub fn of(&mut self, site: &Arc<Site>, spell: fn(&Site, &mut Parts) -> io::Result<()>) -> io::Result<&Parts> {
        let is_long = |name: Option<&String>| name.is_some_and(|name| name.len() > Self::LONGEST);
        let texts = [Some(&site.text), site.symbol.as_ref().map(|named| &named.0), site.line.as_ref().map(|at| &at.0)];
        let is_short = site.bytes.len() <= Self::LONGEST && !texts.into_iter().any(is_long);
        let place = if is_short { (site.pc ^ site.pc >> 14) as usize % Self::SIZE } else { 0 };
        let (known, parts) = &mut self.0[place];
        if !Arc::ptr_eq(known, site) {
            parts.iter_mut().for_each(Vec::clear);
            *known = site.clone();
            spell(site, parts)?;
        }
        Ok(parts)
    }
}

impl Default for Spellings {
    fn default() -> Self {
        Self(vec![Default::default(); Self::SIZE])
    }
}
