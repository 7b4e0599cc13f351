//! A place being relocated: the terms of the ABIs' formulas, and ways to store a result.
//!
//! Values are `i128`, so that no formula overflows before its range is checked.

use std::collections::HashMap;

use isasim_core::Port;

use crate::tls::TlsLayout;

/// Why a relocation cannot be applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("is not supported; link the file with the port's own linker")]
    Unsupported,
    #[error("is out of range; try a larger code model")]
    OutOfRange,
    #[error("has a misaligned target")]
    Misaligned,
    #[error("lies outside the bytes that it should change")]
    Outside,
    #[error("lacks the relocation that it pairs with")]
    Unpaired,
    #[error("refers to a symbol beyond the end of the symbol table")]
    NoSymbol,
    #[error("needs a linker's stub, as caller and callee differ in how they reach their data; compile both alike")]
    NeedsStub,
}

/// The symbol that a relocation refers to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Target {
    pub address: u64,
    /// Where a call goes. An undefined weak symbol has the address zero, but a stub to call.
    pub entry: u64,
    pub local: bool,
    pub thread_local: bool,
    /// Whether it lies in ELFv1's `.opd`.
    pub descriptor: bool,
    /// Whether it is MIPS's `_gp_disp`.
    pub gp_disp: bool,
    pub st_other: u8,
    /// The `e_flags` of the object that defines it.
    pub elf_flags: u32,
}

impl Target {
    pub fn at(address: u64) -> Self {
        Self { address, entry: address, ..Self::default() }
    }
}

/// What all relocations of a link share.
pub(crate) struct Tables {
    pub port: Port,
    pub got_address: u64,
    /// The global offset table, which grows as entries are asked for.
    pub got: Vec<u64>,
    /// The index in `got` of each run of words.
    pub got_index: HashMap<Vec<u64>, usize>,
    /// `$gp` or the TOC pointer.
    pub global_pointer: u64,
    pub tls: TlsLayout,
    pub tls_resolver: u64,
    /// Results that other relocations refer to, by place.
    pub results: HashMap<i128, i128>,
}

pub(crate) struct Site<'a> {
    pub tables: &'a mut Tables,
    pub kind: u32,
    pub composed: [u8; 2],
    /// The section from the place onwards.
    pub bytes: &'a mut [u8],
    pub place: i128,
    pub addend: i128,
    pub target: Target,
    /// The `e_flags` of the object that holds the place.
    pub elf_flags: u32,
    /// The `$gp` that a MIPS object's addends assume.
    pub assumed_gp: i128,
}

impl Site<'_> {
    /// S + A.
    pub fn value(&self) -> i128 {
        i128::from(self.target.address) + self.addend
    }

    /// S + A - P.
    pub fn relative(&self) -> i128 {
        self.value() - self.place
    }

    /// L + A: where a call goes.
    pub fn callee(&self) -> i128 {
        i128::from(self.target.entry) + self.addend
    }

    pub fn got_base(&self) -> i128 {
        self.tables.got_address.into()
    }

    pub fn global_pointer(&self) -> i128 {
        self.tables.global_pointer.into()
    }

    /// The offset of S + A from the thread pointer.
    pub fn tprel(&self) -> i128 {
        self.tables.tls.tprel(self.value() - i128::from(self.tables.tls.address))
    }

    /// The offset of S + A from what `__tls_get_addr` returns for the module.
    pub fn dtprel(&self) -> i128 {
        self.tables.tls.dtprel(self.value() - i128::from(self.tables.tls.address))
    }

    /// Takes the addend away, for formulas that add it to a GOT entry's address instead of its contents.
    pub fn take_addend(&mut self) -> i128 {
        std::mem::take(&mut self.addend)
    }

    /// The address of a GOT entry that holds `words`.
    pub fn got_entry(&mut self, words: &[i128]) -> i128 {
        let Tables { got, got_index, .. } = self.tables;
        let index = *got_index.entry(words.iter().map(|&word| word as u64).collect()).or_insert_with_key(|words| {
            got.extend(words);
            got.len() - words.len()
        });
        self.got_base() + (index * self.tables.port.word_size()) as i128
    }

    /// The GOT entry for S + A.
    pub fn got(&mut self) -> i128 {
        self.got_entry(&[self.value()])
    }

    /// The GOT entry of the initial-exec model.
    pub fn got_tprel(&mut self) -> i128 {
        self.got_entry(&[self.tprel()])
    }

    /// The GOT entry of the general-dynamic model.
    pub fn got_tls_variable(&mut self) -> i128 {
        self.got_entry(&[self.tables.tls.module(), self.dtprel()])
    }

    /// The GOT entry of the local-dynamic model.
    pub fn got_tls_module(&mut self) -> i128 {
        self.got_entry(&[self.tables.tls.module(), 0])
    }

    pub fn got_tls_descriptor(&mut self) -> i128 {
        self.got_entry(&[self.tables.tls_resolver.into(), self.tprel()])
    }

    /// The unsigned number of `size` bytes at the place.
    pub fn load(&self, size: usize) -> Result<i128, Fault> {
        Ok(self.tables.port.endian().read(self.bytes.get(..size).ok_or(Fault::Outside)?).into())
    }

    /// Stores the low `size` bytes of `value`.
    pub fn store(&mut self, size: usize, value: i128) -> Result<(), Fault> {
        self.tables.port.endian().write(self.bytes.get_mut(..size).ok_or(Fault::Outside)?, value as u64);
        Ok(())
    }

    /// Stores a `value` that must fit, as either a signed or an unsigned number.
    pub fn store_checked(&mut self, size: usize, value: i128) -> Result<(), Fault> {
        self.store(size, signed(value, 8 * size as u32).or(unsigned(value, 8 * size as u32))?)
    }

    pub fn store_signed(&mut self, size: usize, value: i128) -> Result<(), Fault> {
        self.store(size, signed(value, 8 * size as u32)?)
    }

    pub fn add(&mut self, size: usize, value: i128) -> Result<(), Fault> {
        self.store(size, self.load(size)? + value)
    }

    /// Puts the low `width` bits of `value` at bit `low` of the number of `size` bytes at the place.
    pub fn insert(&mut self, size: usize, low: u32, width: u32, value: i128) -> Result<(), Fault> {
        let mask = ((1 << width) - 1) << low;
        self.store(size, self.load(size)? & !mask | value << low & mask)
    }

    /// As [`insert`](Self::insert), in a four-byte instruction.
    pub fn field(&mut self, low: u32, width: u32, value: i128) -> Result<(), Fault> {
        self.insert(4, low, width, value)
    }

    /// Moves the place on, to the second instruction of a pair.
    pub fn advance(&mut self, distance: usize) -> Result<(), Fault> {
        self.bytes.split_off_mut(..distance).map(drop).ok_or(Fault::Outside)
    }

    /// Changes the ULEB128 number at the place, keeping its length.
    pub fn update_uleb128(&mut self, update: impl FnOnce(i128) -> i128) -> Result<(), Fault> {
        let mut rest = &*self.bytes;
        let value = update(crate::bytes::uleb128(&mut rest).ok_or(Fault::Outside)?.into());
        let len = self.bytes.len() - rest.len();
        for (index, byte) in self.bytes[..len].iter_mut().enumerate() {
            *byte = *byte & 0x80 | (value >> (7 * index)) as u8 & 0x7f;
        }
        Ok(())
    }
}

pub(super) fn sign_extend(value: i128, bits: u32) -> i128 {
    value << (128 - bits) >> (128 - bits)
}

pub(super) fn signed(value: i128, bits: u32) -> Result<i128, Fault> {
    // Addresses wrap at 64 bits, which is how an absolute symbol can be negative.
    let value = sign_extend(value, 64);
    if sign_extend(value, bits) == value { Ok(value) } else { Err(Fault::OutOfRange) }
}

pub(super) fn unsigned(value: i128, bits: u32) -> Result<i128, Fault> {
    if value >> bits == 0 { Ok(value) } else { Err(Fault::OutOfRange) }
}

/// `value` in units of `1 << shift` bytes.
pub(super) fn scaled(value: i128, shift: u32) -> Result<i128, Fault> {
    if value.trailing_zeros() >= shift { Ok(value >> shift) } else { Err(Fault::Misaligned) }
}

/// A signed `width`-bit count of units of `1 << shift` bytes.
pub(super) fn displacement(value: i128, shift: u32, width: u32) -> Result<i128, Fault> {
    signed(scaled(value, shift)?, width)
}

/// What is left of `value` above its `low` bits, when those are added to it as a signed number.
pub(super) fn high_adjusted(value: i128, low: u32) -> i128 {
    (value + (1 << (low - 1))) >> low
}
