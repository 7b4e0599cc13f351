//! The threaded interpreter: each block becomes an array of cells whose handlers call one another in turn.

mod cell;
mod common;
mod control;
mod entry;
mod float;
mod integer;
mod memory;
mod tape;
mod translate;
mod vector;

use entry::{Entries, EntryRef};
use isasim_core::{Cpu, Regs};
use rustc_hash::FxHashMap;
use translate::{Translation, Translator};

use crate::block::{BlockBuilder, Exit};
use crate::tape::Reel;
use crate::{Memory, PAGE_SIZE};

/// The most instructions that run before the handlers return. Where their tail calls are not made jumps, it bounds the
/// stack.
pub(crate) const SLICE: u64 = if cfg!(optimised) { 4096 } else { 128 };
const JUMPS: usize = 1 << 13;
/// The cap on cells and on entries, of 32 bytes each.
const CAPACITY: usize = 4 << 20;

pub(crate) struct Interpreter {
    translator: Translator,
    entries: Entries,
    blocks: FxHashMap<u64, Translation>,
    /// For each page number, the addresses of the blocks that have bytes on it.
    by_page: FxHashMap<u64, Vec<u64>>,
    /// Invalid blocks, of which one may still be running.
    retired: Vec<Translation>,
    /// The pages that have been invalidated since the last sweep.
    invalidated: Vec<u64>,
    /// A direct-mapped table of the targets of computed jumps.
    jumps: Vec<EntryRef>,
    cells: usize,
    pub reel: Reel,
}

impl Interpreter {
    pub fn new(cpu: Cpu) -> Self {
        let mut entries = Entries::default();
        Self {
            translator: Translator::new(cpu),
            jumps: vec![entries.at(0); JUMPS],
            entries,
            blocks: FxHashMap::default(),
            by_page: FxHashMap::default(),
            retired: Vec::new(),
            invalidated: Vec::new(),
            cells: 0,
            reel: Reel::default(),
        }
    }

    pub fn has_room(&self) -> bool {
        self.cells.max(self.entries.len()) < CAPACITY
    }

    #[inline(always)]
    fn jump_index(pc: u64) -> usize {
        (pc >> 2) as usize % JUMPS
    }

    /// The entry for an address. It is good for as long as the interpreter lives.
    #[inline]
    pub fn entry(&mut self, pc: u64) -> EntryRef {
        let recent = &mut self.jumps[Self::jump_index(pc)];
        if recent.pc() != pc {
            *recent = self.entries.at(pc);
        }
        *recent
    }

    /// Translates an entry's block if need be, and gives the number of its instructions.
    pub fn prepare(&mut self, entry: EntryRef, builder: &mut BlockBuilder, memory: &mut Memory) -> Option<u64> {
        if !entry.has_run() {
            let block = builder.build(memory, entry.pc())?;
            let translation = self.translator.translate(block, &mut self.entries);
            entry.open(translation.cells(), block.instructions);
            self.cells += translation.cells().len();
            self.blocks.insert(entry.pc(), translation);
            for page in entry.pc() / PAGE_SIZE..block.code.end.div_ceil(PAGE_SIZE) {
                self.by_page.entry(page).or_default().push(entry.pc());
            }
        }
        Some(entry.instructions())
    }

    /// Runs whole blocks from a prepared entry, until the next is beyond `fuel`, not translated, or compiled.
    pub fn run(
        &mut self,
        entry: EntryRef,
        fuel: u64,
        regs: &mut Regs,
        memory: &mut Memory,
        instructions: &mut u64,
    ) -> Exit {
        assert!(entry.has_run() && entry.instructions() <= fuel);
        cell::run(self, entry, fuel as i64, regs, memory, instructions)
    }

    /// Closes the blocks whose bytes have changed. One that is running leaves after its current instruction.
    fn invalidate(&mut self, memory: &mut Memory) {
        for page in memory.take_stale_code() {
            self.invalidated.push(page);
            for pc in self.by_page.remove(&page).unwrap_or_default() {
                if let Some(translation) = self.blocks.remove(&pc) {
                    self.entries.at(pc).close();
                    translation.arm_checkpoints();
                    self.cells -= translation.cells().len();
                    self.retired.push(translation);
                }
            }
        }
    }

    /// Frees the blocks whose bytes have changed, and gives the numbers of their pages.
    #[inline]
    pub fn sweep(&mut self, memory: &mut Memory) -> Vec<u64> {
        if memory.has_stale_code() {
            self.invalidate(memory);
        }
        self.retired.clear();
        std::mem::take(&mut self.invalidated)
    }
}
