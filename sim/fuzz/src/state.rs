//! The state block: the registers as the harness loads and stores them.

use std::ops::Range;

use isasim_core::{Cpu, Endian, Register, RegisterClass, Regs};

use crate::Profile;
use crate::profile::register;

/// Where the profile's mode lies. The case's address comes before it, and the registers after.
const MODE: Range<usize> = 8..12;
const REGISTERS: usize = 16;

/// One register's place in the block.
pub(crate) struct Cell {
    pub register: &'static Register,
    pub range: Range<usize>,
}

pub(crate) struct StateLayout {
    pub cpu: Cpu,
    /// Every register that is drawn and compared, which leaves out the spare ones.
    pub cells: Vec<Cell>,
    pub size: usize,
    pub initial: Box<Regs>,
    spare: Vec<&'static Register>,
    mode: u32,
    endian: Endian,
    wide_order: Endian,
}

impl StateLayout {
    pub fn new(cpu: Cpu, profile: &Profile) -> Self {
        let registers = (profile.state)(cpu).iter().map(|name| register(cpu, name)).collect();
        let spare = profile.spare.iter().map(|name| register(cpu, name)).collect();
        Self {
            mode: (profile.mode)(cpu),
            wide_order: (profile.wide_order)(cpu.port()),
            ..Self::of(cpu, registers, spare)
        }
    }

    /// Every register, for cases that never leave isasim.
    pub fn whole(cpu: Cpu) -> Self {
        let is_state =
            |each: &&Register| !each.is_view && !each.is_zero() && each.class != RegisterClass::ProgramCounter;
        Self::of(cpu, cpu.registers().iter().filter(is_state).collect(), Vec::new())
    }

    fn of(cpu: Cpu, registers: Vec<&'static Register>, spare: Vec<&'static Register>) -> Self {
        let mut end = REGISTERS;
        let place = |register: &'static Register| {
            let size = register.size().next_power_of_two().max(4);
            let start = end.next_multiple_of(size.min(16));
            end = start + size;
            Cell { register, range: start..end }
        };
        let mut cells: Vec<_> = registers.into_iter().map(place).collect();
        cells.retain(|cell| spare.iter().all(|spare| spare.name != cell.register.name));
        Self {
            cpu,
            cells,
            size: end.next_multiple_of(8),
            initial: Box::new(cpu.initial_regs()),
            spare,
            mode: 0,
            endian: cpu.port().endian(),
            wide_order: cpu.port().endian(),
        }
    }

    pub fn cell(&self, name: &str) -> Option<&Cell> {
        let register = self.cpu.register(name)?;
        self.cells.iter().find(|cell| std::ptr::eq(cell.register, register))
    }

    /// Turns a cell's bytes from the least significant first to the block's order, or back.
    fn reorder(&self, bytes: &mut [u8]) {
        let (words, narrow) = bytes.as_chunks_mut();
        if self.wide_order == Endian::Big {
            words.reverse();
        }
        if self.endian == Endian::Big {
            words.iter_mut().for_each(|word| *word = u64::from_le_bytes(*word).to_be_bytes());
            narrow.reverse();
        }
    }

    /// A register's bytes, the least significant first.
    pub fn value(&self, block: &[u8], cell: &Cell) -> Vec<u8> {
        let mut bytes = block[cell.range.clone()].to_vec();
        self.reorder(&mut bytes);
        bytes.truncate(cell.register.size());
        bytes
    }

    pub fn set_value(&self, block: &mut [u8], cell: &Cell, value: &[u8]) {
        let bytes = &mut block[cell.range.clone()];
        bytes.fill(0);
        bytes[..value.len()].copy_from_slice(value);
        self.reorder(bytes);
    }

    pub fn pack(&self, regs: &Regs) -> Vec<u8> {
        let mut block = vec![0; self.size];
        for Cell { register, range } in &self.cells {
            let bytes = &mut block[range.start..range.end];
            if let Some(word) = bytes.as_mut_array::<8>() {
                let value = register.get(regs);
                *word = if self.endian == Endian::Big { value.to_be_bytes() } else { value.to_le_bytes() };
            } else {
                register.read(regs, &mut bytes[..register.size()]);
                self.reorder(bytes);
            }
        }
        block
    }

    /// The registers at the start of a case at `pc`.
    pub fn unpack(&self, block: &[u8], pc: u64) -> Box<Regs> {
        let mut regs = self.initial.clone();
        let mut block = block.to_vec();
        for Cell { register, range } in &self.cells {
            let bytes = &mut block[range.clone()];
            self.reorder(bytes);
            register.write(&mut regs, &bytes[..register.size()]);
        }
        self.start_at(&mut regs, pc);
        regs
    }

    pub fn start_at(&self, regs: &mut Regs, pc: u64) {
        regs.pc = pc;
        self.spare.iter().for_each(|spare| spare.set(regs, pc));
    }

    /// Fills in what the harness reads beside the registers.
    pub fn write_header(&self, block: &mut [u8], pc: u64) {
        self.endian.write(&mut block[..self.cpu.port().word_size()], pc);
        self.endian.write(&mut block[MODE], self.mode.into());
    }

    /// The block with ones in the bits that belong to a compared register.
    pub fn significant(&self) -> Vec<u8> {
        let mut block = vec![0; self.size];
        self.cells.iter().for_each(|cell| self.set_value(&mut block, cell, &vec![0xff; cell.register.size()]));
        block
    }
}

/// A value as `0x` and hexadecimal digits, from its bytes with the least significant first.
pub(crate) fn show(value: &[u8]) -> String {
    format!("0x{}", hex::encode(value.iter().rev().copied().collect::<Vec<_>>()))
}
