//! C structures as bytes, in the guest's or the host's byte order and word size.

use isasim_core::{Endian, Port};

/// The bytes of one structure. Offsets and widths come from our own tables, never from the guest.
#[derive(Clone, Debug)]
pub struct Record {
    pub bytes: Vec<u8>,
    endian: Endian,
    word_size: usize,
}

impl Record {
    /// `size` zero bytes for a guest of `port`.
    pub fn guest(port: Port, size: usize) -> Self {
        Self { bytes: vec![0; size], endian: port.endian(), word_size: port.word_size() }
    }

    /// `size` zero bytes for the host kernel.
    pub fn host(size: usize) -> Self {
        Self { bytes: vec![0; size], endian: Endian::Little, word_size: 8 }
    }

    /// A host structure made of `long`s.
    pub fn host_words(words: &[u64]) -> Self {
        Self::host(0).with_words(words)
    }

    /// This record with `words` appended.
    pub fn with_words(mut self, words: &[u64]) -> Self {
        words.iter().for_each(|&word| self.push(self.word_size, word));
        self
    }

    /// The unsigned field of `width` bytes at `offset`.
    pub fn get(&self, offset: usize, width: usize) -> u64 {
        self.endian.read(&self.bytes[offset..offset + width])
    }

    /// The signed field of `width` bytes at `offset`.
    pub fn signed(&self, offset: usize, width: usize) -> i64 {
        let unused = 64 - 8 * width;
        (self.get(offset, width) << unused) as i64 >> unused
    }

    /// The `int` at `offset`.
    pub fn int(&self, offset: usize) -> i32 {
        self.get(offset, 4) as i32
    }

    /// The `index`th `long`.
    pub fn word(&self, index: usize) -> u64 {
        self.get(index * self.word_size, self.word_size)
    }

    pub fn put(&mut self, offset: usize, width: usize, value: u64) {
        self.endian.write(&mut self.bytes[offset..offset + width], value);
    }

    pub fn put_word(&mut self, index: usize, value: u64) {
        self.put(index * self.word_size, self.word_size, value);
    }

    pub fn put_bytes(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..offset + bytes.len()].copy_from_slice(bytes);
    }

    /// Appends a field.
    pub fn push(&mut self, width: usize, value: u64) {
        let offset = self.bytes.len();
        self.bytes.resize(offset + width, 0);
        self.put(offset, width, value);
    }

    /// Pads with zeros to a multiple of `alignment`.
    pub fn align(&mut self, alignment: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(alignment), 0);
    }
}

/// Converts the fields at `(offset, width)` between the host's byte order and `guest`'s, in either direction.
/// Fields that `bytes` is too short for are left out.
pub fn reorder(guest: Endian, bytes: &mut [u8], fields: impl IntoIterator<Item = (usize, usize)>) {
    if guest == Endian::Big {
        for (offset, width) in fields {
            if let Some(field) = bytes.get_mut(offset..offset + width) {
                field.reverse();
            }
        }
    }
}

/// [`reorder`] for a structure whose fields are all `width` bytes wide.
pub fn reorder_all(guest: Endian, bytes: &mut [u8], width: usize) {
    let fields = (0..bytes.len()).step_by(width).map(|offset| (offset, width));
    reorder(guest, bytes, fields);
}
