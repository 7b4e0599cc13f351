//! Guest memory as helpers see it.

use isasim_core::{Access, Bus, MemoryFault, Remark};

use crate::Memory;
use crate::observer::AccessLog;

/// What an observer is told of one instruction, beside the registers.
#[derive(Default)]
pub(crate) struct Record {
    pub accesses: AccessLog,
    pub remarks: Vec<Remark>,
}

pub(crate) struct MemoryBus<'a> {
    pub memory: &'a mut Memory,
    pub instructions: u64,
    pub record: Option<&'a mut Record>,
}

impl MemoryBus<'_> {
    /// Records an access that succeeded, with what memory holds now.
    #[inline]
    fn log(&mut self, access: Access, address: u64, len: u64) {
        if let Some(record) = &mut self.record {
            record.accesses.record(access, address, self.memory.slice(address, len).unwrap_or_default());
        }
    }
}

impl Bus for MemoryBus<'_> {
    fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryFault> {
        self.memory.read(address, bytes).map(|()| self.log(Access::Read, address, bytes.len() as u64))
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryFault> {
        self.memory.write(address, bytes).map(|()| self.log(Access::Write, address, bytes.len() as u64))
    }

    fn peek(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryFault> {
        self.memory.read(address, bytes)
    }

    fn fetch(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryFault> {
        self.memory.probe(address, bytes.len() as u64, Access::Execute)?;
        bytes.copy_from_slice(self.memory.code(address, bytes.len() as u64));
        Ok(())
    }

    fn probe(&mut self, address: u64, len: u64, access: Access) -> Result<(), MemoryFault> {
        self.memory.probe(address, len, access).map(drop)
    }

    fn copy(&mut self, to: u64, from: u64, len: u64) -> Result<(), MemoryFault> {
        if self.record.is_some() {
            self.probe(from, len, Access::Read)?;
            self.probe(to, len, Access::Write)?;
            self.log(Access::Read, from, len);
        }
        self.memory.copy(to, from, len).map(|()| self.log(Access::Write, to, len))
    }

    fn fill(&mut self, address: u64, len: u64, byte: u8) -> Result<(), MemoryFault> {
        self.memory.slice_mut(address, len)?.fill(byte);
        self.log(Access::Write, address, len);
        Ok(())
    }

    fn instructions(&self) -> u64 {
        self.instructions
    }

    fn remark(&mut self, remark: Remark) {
        if let Some(record) = &mut self.record {
            record.remarks.push(remark);
        }
    }
}
