//! The layout of the guest's address space, and which file each part of it came from.

use crate::Process;
use isasim_engine::{Backing, PAGE_SIZE, Permissions, Sharing};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Nothing is mapped below this, as with Linux's usual `vm.mmap_min_addr`.
pub const LOWEST_ADDRESS: u64 = 0x1_0000;

/// From the top down: the page of the signal trampoline, the stack, a gap, and then mappings.
#[derive(Clone)]
pub struct Space {
    pub limit: u64,
    pub vdso: u64,
    pub stack: Range<u64>,
    /// From the end of the program to the break.
    pub heap: Range<u64>,
    /// By start address.
    files: BTreeMap<u64, FilePart>,
}

#[derive(Clone)]
struct FilePart {
    end: u64,
    path: PathBuf,
    offset: u64,
    /// Whether the guest mapped it for its content, rather than as a program or library.
    is_data: bool,
}

impl Space {
    pub fn new(limit: u64, stack_size: u64) -> Self {
        let vdso = limit - 16 * PAGE_SIZE;
        let top = vdso - PAGE_SIZE;
        Self { limit, vdso, stack: top - stack_size..top, heap: 0..0, files: BTreeMap::new() }
    }

    /// Where mappings go unless the guest says otherwise. The gap lets a stack overflow fault.
    pub fn mapping_area(&self) -> Range<u64> {
        LOWEST_ADDRESS..self.stack.start - (16 << 20)
    }

    /// Notes that `range` now shows a file from an offset on, or no file.
    pub fn set_file(&mut self, range: Range<u64>, file: Option<(PathBuf, u64)>) {
        let overlapping = self.files.range(..range.end).rev().take_while(|(_, part)| part.end > range.start);
        for (start, part) in overlapping.map(|(&start, part)| (start, part.clone())).collect::<Vec<_>>() {
            self.files.remove(&start);
            if part.end > range.end {
                let offset = part.offset.wrapping_add(range.end - start);
                self.files.insert(range.end, FilePart { offset, ..part.clone() });
            }
            if start < range.start {
                self.files.insert(start, FilePart { end: range.start, ..part });
            }
        }
        self.files.extend(
            file.map(|(path, offset)| (range.start, FilePart { end: range.end, path, offset, is_data: false })),
        );
    }

    pub fn mark_data(&mut self, start: u64) {
        self.files.entry(start).and_modify(|part| part.is_data = true);
    }

    pub fn data_files(&self) -> impl Iterator<Item = Range<u64>> {
        self.files.iter().filter(|(_, part)| part.is_data).map(|(&start, part)| start..part.end)
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    /// The file that is mapped at `address`, and the offset there.
    pub fn file_at(&self, address: u64) -> Option<(&Path, u64)> {
        let (start, part) = self.files.range(..=address).next_back().filter(|(_, part)| address < part.end)?;
        Some((&part.path, part.offset.wrapping_add(address - start)))
    }
}

impl Process {
    pub(crate) fn is_shared_memory(&self, address: u64) -> bool {
        self.machine.memory.region_at(address).is_some_and(|region| region.sharing == Sharing::Shared)
    }

    /// Makes code that was written through another mapping of its pages take effect. Other writes do so at once.
    pub(crate) fn flush_instruction_cache(&mut self) {
        let aliased = self.machine.memory.regions().filter(|region| {
            region.permissions.contains(Permissions::EXECUTE)
                && (region.sharing == Sharing::Shared || region.backing != Backing::Anonymous)
        });
        for range in aliased.map(|region| region.range.clone()).collect::<Vec<_>>() {
            self.machine.memory.invalidate_code(range.start, range.end - range.start);
        }
    }

    /// The content of `/proc/self/maps`.
    pub(crate) fn memory_map_text(&self) -> String {
        let (mut text, space) = (String::new(), &self.space);
        for region in self.machine.memory.regions() {
            let letter = |permission, letter| if region.permissions.contains(permission) { letter } else { '-' };
            let (read, write) = (letter(Permissions::READ, 'r'), letter(Permissions::WRITE, 'w'));
            let execute = letter(Permissions::EXECUTE, 'x');
            let sharing = if region.sharing == Sharing::Shared { 's' } else { 'p' };
            // The engine joins like neighbours, which may have come from different places.
            let edges = space.files.range(region.range.clone()).flat_map(|(&start, part)| [start, part.end]);
            let mut start = region.range.start;
            for end in edges.chain([region.range.end]).map(|edge| edge.min(region.range.end)) {
                if end == start {
                    continue;
                }
                let (name, offset) = match space.file_at(start) {
                    Some((path, offset)) => (path.to_string_lossy(), offset),
                    None if (start..end).contains(&(space.stack.end - 1)) => ("[stack]".into(), 0),
                    None if (start..end).contains(&space.heap.end.wrapping_sub(1)) => ("[heap]".into(), 0),
                    None => ("".into(), 0),
                };
                let inode = u8::from(name.starts_with('/'));
                let line = format!("{start:08x}-{end:08x} {read}{write}{execute}{sharing} {offset:08x} 00:00 {inode} ");
                let _ = writeln!(text, "{line:<0$}{name}", if name.is_empty() { 0 } else { 73 });
                start = end;
            }
        }
        text
    }
}
