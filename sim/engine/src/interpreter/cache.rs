//! The translated blocks, by address.

use isasim_core::{Cpu, Trap};
use rustc_hash::FxHashMap;

use super::cell::{Entry, EntryRef};
use super::translate::{Translation, Translator};
use crate::block::BlockBuilder;
use crate::{Memory, PAGE_SIZE};

const JUMPS: usize = 1 << 13;
/// Past this many cells or entries, of 32 bytes each, everything is dropped and decoded afresh.
const CAPACITY: usize = 4 << 20;

/// The entries that branches point at.
#[derive(Default)]
pub(super) struct Entries(FxHashMap<u64, Box<Entry>>);

impl Entries {
    pub fn at(&mut self, pc: u64) -> EntryRef {
        EntryRef::to(self.0.entry(pc).or_insert_with(|| Box::new(Entry::closed(pc))))
    }
}

pub(super) struct Cache {
    cpu: Cpu,
    builder: BlockBuilder,
    translator: Translator,
    entries: Entries,
    blocks: FxHashMap<u64, Translation>,
    /// For each page number, the addresses of the blocks that have bytes on it.
    by_page: FxHashMap<u64, Vec<u64>>,
    /// Invalid blocks, of which one may still be running.
    retired: Vec<Translation>,
    /// A direct-mapped table of the targets of computed jumps.
    jumps: Vec<EntryRef>,
    cells: usize,
}

impl Cache {
    pub fn new(cpu: Cpu) -> Self {
        let mut entries = Entries::default();
        Self {
            cpu,
            builder: BlockBuilder::new(cpu),
            translator: Translator::new(cpu),
            jumps: vec![entries.at(0); JUMPS],
            entries,
            blocks: FxHashMap::default(),
            by_page: FxHashMap::default(),
            retired: Vec::new(),
            cells: 0,
        }
    }

    #[inline(always)]
    pub fn jump_index(pc: u64) -> usize {
        (pc >> 2) as usize % JUMPS
    }

    pub fn jumps(&self) -> *const EntryRef {
        self.jumps.as_ptr()
    }

    /// The open entry of the block at `pc`.
    pub fn prepare(&mut self, memory: &mut Memory, pc: u64) -> Result<EntryRef, Trap> {
        let recent = &mut self.jumps[Self::jump_index(pc)];
        if recent.pc() != pc {
            *recent = self.entries.at(pc);
        }
        let entry = *recent;
        if !entry.is_open() {
            let block = self.builder.build(memory, pc)?;
            let translation = self.translator.translate(block, &mut self.entries);
            entry.open(translation.cells(), block.instructions);
            self.cells += translation.cells().len();
            self.blocks.insert(pc, translation);
            for page in pc / PAGE_SIZE..block.code.end.div_ceil(PAGE_SIZE) {
                self.by_page.entry(page).or_default().push(pc);
            }
        }
        Ok(entry)
    }

    /// Closes the blocks whose bytes have changed. One that is running leaves after its current instruction.
    pub fn invalidate(&mut self, memory: &mut Memory) {
        for page in memory.take_stale_code() {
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

    /// Frees what is no longer valid. No handler may be running.
    #[inline]
    pub fn sweep(&mut self, memory: &mut Memory) {
        if memory.has_stale_code() {
            self.invalidate(memory);
        }
        self.retired.clear();
        if self.cells.max(self.entries.0.len()) > CAPACITY {
            *self = Self::new(self.cpu);
        }
    }
}
