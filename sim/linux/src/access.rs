//! The kernel's access to the guest's registers and memory. A bad address is EFAULT.

use crate::Process;
use crate::record::Record;
use isasim_core::{Access, Cpu, Port, Register};
use std::ffi::CString;
use syscalls::Errno;

/// The most bytes that one call transfers, as in Linux.
const MAX_TRANSFER: u64 = 0x7fff_f000;

/// The `(address, length)` pieces of guest memory that a transfer fills or drains.
pub struct Buffers(Vec<(u64, u64)>);

impl Buffers {
    pub fn one(address: u64, length: u64) -> Self {
        Self(vec![(address, length)])
    }

    /// The pieces that hold `length` bytes from `offset` on.
    fn window(&self, offset: usize, length: usize) -> impl Iterator<Item = (u64, u64)> {
        let (mut skip, mut left) = (offset as u64, length as u64);
        self.0.iter().map(move |&(address, size)| {
            let skipped = skip.min(size);
            let taken = left.min(size - skipped);
            (skip, left) = (skip - skipped, left - taken);
            (address.wrapping_add(skipped), taken)
        })
    }
}

/// A register that a port's description names.
pub fn register(cpu: Cpu, name: &str) -> &'static Register {
    cpu.register(name).unwrap_or_else(|| panic!("the Linux port names {name}, which is no register of {cpu:?}"))
}

impl Process {
    pub fn port(&self) -> Port {
        self.machine.cpu().port()
    }

    pub(crate) fn word_size(&self) -> usize {
        self.port().word_size()
    }

    pub(crate) fn pc(&self) -> u64 {
        self.machine.regs.pc
    }

    pub(crate) fn set_pc(&mut self, pc: u64) {
        self.machine.regs.pc = pc;
    }

    /// The low 64 bits of one of the current thread's registers.
    pub(crate) fn get(&self, name: &str) -> u64 {
        register(self.machine.cpu(), name).get(&self.machine.regs)
    }

    pub(crate) fn set(&mut self, name: &str, value: u64) {
        register(self.machine.cpu(), name).set(&mut self.machine.regs, value);
    }

    /// All of a register's bytes, the least significant first.
    pub(crate) fn get_bytes(&self, name: &str) -> Vec<u8> {
        let register = register(self.machine.cpu(), name);
        let mut bytes = vec![0; register.size()];
        register.read(&self.machine.regs, &mut bytes);
        bytes
    }

    pub(crate) fn set_bytes(&mut self, name: &str, bytes: &[u8]) {
        register(self.machine.cpu(), name).write(&mut self.machine.regs, bytes);
    }

    /// Copies the registers `PREFIX0`, `PREFIX1` and so on, by `numbers`, to their 64-bit places in an array at
    /// `offset`.
    pub(crate) fn save_bank(&self, prefix: &str, numbers: std::ops::Range<usize>, record: &mut Record, offset: usize) {
        numbers.for_each(|n| record.put(offset + 8 * n, 8, self.get(&format!("{prefix}{n}"))));
    }

    /// The reverse of [`Self::save_bank`].
    pub(crate) fn restore_bank(
        &mut self,
        prefix: &str,
        numbers: std::ops::Range<usize>,
        record: &Record,
        offset: usize,
    ) {
        numbers.for_each(|n| self.set(&format!("{prefix}{n}"), record.get(offset + 8 * n, 8)));
    }

    /// A structure of `size` zero bytes in the guest's form.
    pub(crate) fn record(&self, size: usize) -> Record {
        Record::guest(self.port(), size)
    }

    fn bytes(&self, address: u64, length: u64) -> Result<&[u8], Errno> {
        self.machine.memory.slice(address, length).map_err(|_| Errno::EFAULT)
    }

    pub(crate) fn fetch(&self, address: u64, size: usize) -> Result<Record, Errno> {
        let mut record = self.record(0);
        record.bytes.extend_from_slice(self.bytes(address, size as u64)?);
        Ok(record)
    }

    /// The one path by which a call's results reach guest memory.
    pub(crate) fn store_bytes(&mut self, address: u64, bytes: &[u8]) -> Result<(), Errno> {
        self.machine.memory.write(address, bytes).map_err(|_| Errno::EFAULT)?;
        if let Some(loan) = &mut self.family.loan {
            loan.note_write(address, bytes.len());
        }
        Ok(())
    }

    pub(crate) fn store(&mut self, address: u64, record: &Record) -> Result<(), Errno> {
        self.store_bytes(address, &record.bytes)
    }

    pub(crate) fn store_number(&mut self, address: u64, width: usize, value: u64) -> Result<(), Errno> {
        let bytes = &mut [0; 8][..width];
        self.port().endian().write(bytes, value);
        self.store_bytes(address, bytes)
    }

    /// The string at `address`. If it has no end within `limit` bytes, the error is `too_long`.
    pub(crate) fn string(&self, address: u64, limit: u64, too_long: Errno) -> Result<CString, Errno> {
        let readable = self.accessible(address, limit, Access::Read);
        match std::ffi::CStr::from_bytes_until_nul(self.bytes(address, readable)?) {
            Ok(text) => Ok(text.into()),
            Err(_) => Err(if readable == limit { too_long } else { Errno::EFAULT }),
        }
    }

    pub(crate) fn path_string(&self, address: u64) -> Result<CString, Errno> {
        self.string(address, libc::PATH_MAX as u64, Errno::ENAMETOOLONG)
    }

    /// The buffers that an array of `struct iovec` describes.
    pub(crate) fn buffers(&self, address: u64, count: u64) -> Result<Buffers, Errno> {
        let count = Some(count as usize).filter(|&count| count <= libc::UIO_MAXIOV as usize).ok_or(Errno::EINVAL)?;
        let (word, array) = (self.word_size(), self.fetch(address, 2 * count * self.word_size())?);
        let piece = |i: usize| Some((array.word(2 * i), array.signed((2 * i + 1) * word, word).try_into().ok()?));
        (0..count).map(piece).collect::<Option<_>>().map(Buffers).ok_or(Errno::EINVAL)
    }

    /// How many of `length` bytes at `address` come before the first that cannot be accessed.
    fn accessible(&self, address: u64, length: u64, access: Access) -> u64 {
        self.machine.memory.probe(address, length, access).map_or_else(|fault| fault.address - address, |_| length)
    }

    /// How much of `buffers` a transfer can use. It stops short at a bad page, unless that is the first.
    fn usable_length(&self, buffers: &Buffers, access: Access) -> Result<usize, Errno> {
        if buffers.0.iter().any(|&(address, length)| length > 0 && address.saturating_add(length) > self.space.limit) {
            return Err(Errno::EFAULT);
        }
        let mut total = 0;
        for (address, length) in buffers.window(0, MAX_TRANSFER as usize) {
            let usable = self.accessible(address, length, access);
            total += usable as usize;
            if usable < length {
                return if total == 0 { Err(Errno::EFAULT) } else { Ok(total) };
            }
        }
        Ok(total)
    }

    /// Never less than the call has transferred already, whatever other threads have unmapped since.
    pub(crate) fn readable_length(&self, buffers: &Buffers) -> Result<usize, Errno> {
        Ok(self.usable_length(buffers, Access::Read)?.max(self.attempt.done))
    }

    pub(crate) fn writable_length(&self, buffers: &Buffers) -> Result<usize, Errno> {
        Ok(self.usable_length(buffers, Access::Write)?.max(self.attempt.done))
    }

    /// `length` bytes of `buffers`, from `offset` on.
    pub(crate) fn gather(&self, buffers: &Buffers, offset: usize, length: usize) -> Result<Vec<u8>, Errno> {
        let mut data = Vec::with_capacity(length);
        for (address, length) in buffers.window(offset, length) {
            data.extend_from_slice(self.bytes(address, length)?);
        }
        Ok(data)
    }

    /// Stores `data` in `buffers`, from `offset` on.
    pub(crate) fn scatter(&mut self, buffers: &Buffers, offset: usize, mut data: &[u8]) -> Result<(), Errno> {
        for (address, length) in buffers.window(offset, data.len()) {
            let (piece, rest) = data.split_at(length as usize);
            self.store_bytes(address, piece)?;
            data = rest;
        }
        Ok(())
    }
}
