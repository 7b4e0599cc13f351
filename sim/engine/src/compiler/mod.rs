//! The compiled tier: hot regions as host code, made in one pass over their micro-ops.

mod allocation;
mod arena;
mod facts;
mod liveness;
mod region;
mod runtime;
mod words;
mod x64;

use std::io;

use arena::{Arena, JUMPS};
use isasim_core::lanes::V128;
use isasim_core::{Cpu, Regs};
use region::Region;
use runtime::{Handover, Runtime};
use rustc_hash::{FxHashMap, FxHashSet};
use x64::Routines;

use crate::block::{Block, Exit};
use crate::{Memory, PAGE_SIZE};

/// What generated code refers to in the arena's data.
struct Links {
    /// The cells of [`arena::Data::links`]. Each holds the code for an address, or the routine that leaves.
    indexes: FxHashMap<u64, usize>,
    constants: FxHashMap<V128, usize>,
    arena: Arena,
    unlinked: u64,
}

impl Links {
    fn cell(&mut self, pc: u64) -> &mut u64 {
        let next = self.indexes.len();
        let index = *self.indexes.entry(pc).or_insert(next);
        let cell = &mut self.arena.data().links[index];
        if index == next {
            *cell = self.unlinked;
        }
        cell
    }

    /// The host address of the cell for `pc`.
    fn address(&mut self, pc: u64) -> u64 {
        std::ptr::from_mut(self.cell(pc)) as u64
    }

    /// The host address of a constant.
    fn constant(&mut self, value: V128) -> u64 {
        let next = self.constants.len();
        let place = &mut self.arena.data().constants[*self.constants.entry(value).or_insert(next)];
        *place = value;
        std::ptr::from_mut(place) as u64
    }

    fn jump(&mut self, pc: u64) -> &mut [u64; 2] {
        &mut self.arena.data().jumps[(pc >> 2) as usize % JUMPS]
    }

    fn set(&mut self, pc: u64, code: u64) {
        *self.cell(pc) = code;
        *self.jump(pc) = [pc, code];
    }
}

pub(crate) struct Compiler {
    cpu: Cpu,
    routines: Routines,
    links: Links,
    handovers: Vec<Handover>,
    /// For each page number, the entries of the regions that have bytes on it.
    by_page: FxHashMap<u64, Vec<u64>>,
    /// The roots of the regions that are stretches of something longer. Other regions end there, so that a long loop
    /// is compiled once, and not once from each place at which it was interrupted.
    stretches: FxHashSet<u64>,
    margin: u64,
}

impl Compiler {
    /// Fails on a host that it cannot generate code for, or that will not run it.
    pub fn new(cpu: Cpu) -> io::Result<Self> {
        if !x64::host_is_supported() {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let mut arena = Arena::new()?;
        let (routines, code) = Routines::generate(arena.cursor(), arena.data_pointer() as u64);
        arena.append(&code)?;
        let mut links =
            Links { indexes: FxHashMap::default(), constants: FxHashMap::default(), arena, unlinked: routines.leave };
        // An empty place in the table holds address zero, which only this one can be asked for.
        *links.jump(0) = [0, routines.leave];
        let (by_page, stretches) = Default::default();
        Ok(Self { cpu, routines, links, handovers: Vec::new(), by_page, stretches, margin: 0 })
    }

    pub fn has_room(&self) -> bool {
        self.links.arena.has_room(self.links.indexes.len(), self.links.constants.len())
    }

    /// Generated code looks at its fuel only now and then, and may run this many instructions in between.
    pub fn margin(&self) -> u64 {
        self.margin
    }

    /// Compiles the region around `root`, and gives the addresses at which it can be entered.
    pub fn compile(&mut self, root: u64, mut block_at: impl FnMut(u64) -> Option<Block>) -> io::Result<Vec<u64>> {
        self.stretches.remove(&root);
        let new_block_at = |pc| if self.stretches.contains(&pc) { None } else { block_at(pc) };
        let Some(region) = Region::discover(root, new_block_at) else { return Ok(Vec::new()) };
        if region.is_stretch() {
            self.stretches.insert(root);
        }
        let (code, entries) = x64::generate(self.cpu, &region, &self.routines, &mut self.links, &mut self.handovers);
        self.links.arena.append(&code)?;
        self.margin = self.margin.max(region.longest_path().into());
        entries.iter().for_each(|&(pc, code)| self.links.set(pc, code));
        let entries: Vec<_> = entries.into_iter().map(|(pc, _)| pc).collect();
        let pages_of = |block: &Block| block.code.start / PAGE_SIZE..block.code.end.div_ceil(PAGE_SIZE);
        let mut pages: Vec<_> = region.blocks.iter().flat_map(|block| pages_of(block)).collect();
        pages.sort_unstable();
        pages.dedup();
        pages.into_iter().for_each(|page| self.by_page.entry(page).or_default().extend(&entries));
        Ok(entries)
    }

    /// Cuts off the regions that have bytes on a page, and gives their entries.
    pub fn invalidate(&mut self, page: u64) -> Vec<u64> {
        let entries = self.by_page.remove(&page).unwrap_or_default();
        for &pc in &entries {
            self.links.set(pc, self.routines.leave);
            self.stretches.remove(&pc);
        }
        entries
    }

    /// Runs from the program counter, which is an entry, while `end` is more than the margin away.
    pub fn run(&mut self, regs: &mut Regs, memory: &mut Memory, instructions: &mut u64, end: u64) -> Exit {
        if self.links.jump(regs.pc)[0] != regs.pc {
            *self.links.jump(regs.pc) = [regs.pc, *self.links.cell(regs.pc)];
        }
        let code = self.links.jump(regs.pc)[1];
        let fuel = (end - *instructions - self.margin - 1).min(i64::MAX as u64 / 2);
        let (data, empty_at) = (self.links.arena.data_pointer(), *instructions + fuel);
        let mut runtime =
            Runtime { cpu: self.cpu, regs, memory, data, handovers: &self.handovers, empty_at, exit: Exit::Continue };
        *instructions = empty_at.wrapping_sub_signed(runtime.run(self.routines.enter, code, fuel as i64));
        runtime.exit
    }
}

#[allow(unsafe_code)]
// SAFETY: the arena and the shared blocks are reached through the compiler alone.
unsafe impl Send for Compiler {}
