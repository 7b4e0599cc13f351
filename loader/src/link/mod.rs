//! Making a file's code callable with no outside linker, and what that leaves to the caller.

mod dynamic;
mod imports;
mod input;
mod layout;
mod library;
mod listing;
mod objects;

use goblin::elf::ProgramHeader;
use goblin::elf::dynamic::DT_PLTGOT;
use goblin::elf::program_header::PT_LOAD;
use isasim_core::Family;

use crate::image::PAGE_SIZE;
use crate::reloc::Relocation;
use crate::{Image, Symbol, SymbolKind};
pub use imports::Import;
pub use listing::CodeRelocation;

/// A word to fill with what an IFUNC's resolver returns, before any other code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IrelativeSlot {
    pub address: u64,
    /// The resolver's first instruction.
    pub resolver: u64,
    pub filling: Filling,
}

/// What goes in an [`IrelativeSlot`]. They are all the same but under ELFv1, where a resolver returns a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filling {
    /// What the resolver returns.
    Pointer,
    /// The address of the function's first instruction.
    Entry,
    /// A copy of the descriptor's three words.
    Descriptor,
}

/// The outcome of linking or relocating.
#[derive(Default)]
pub(crate) struct Linkage {
    imports: Vec<Import>,
    irelative_slots: Vec<IrelativeSlot>,
    global_pointer: Option<u64>,
    /// Where the support library's code starts.
    library: Option<u64>,
    /// Those of an object's code, at their final addresses, with their symbols' names.
    relocations: Vec<(Relocation, String)>,
}

impl Image {
    /// The undefined symbols, once an object is linked or [dynamic relocations](Self::apply_dynamic_relocations) are
    /// applied. A weak one is null, but has a stub for direct calls.
    pub fn imports(&self) -> &[Import] {
        self.linkage.as_ref().map_or(&[], |linkage| &linkage.imports)
    }

    /// The import that a call to `address`, or an access of it, was meant for.
    pub fn import_at(&self, address: u64) -> Option<&Import> {
        let offset = address.checked_sub(self.imports().first()?.address)?;
        self.imports().get(usize::try_from(offset / imports::STUB_SIZE).ok()?)
    }

    /// The function that holds `address`, if it is one that the loader has supplied. No name finds it.
    pub(crate) fn supplied_function(&self, address: u64) -> Option<Symbol> {
        let start = self.linkage.as_ref()?.library?;
        let (name, offset, size) = library::Library::of(self.port).function_at(address.checked_sub(start)?)?;
        Some(Symbol::new(format!("isasim:{name}"), start + offset, size, SymbolKind::Function))
    }

    /// The slots that linking or [relocating](Self::apply_dynamic_relocations) could not fill without running code.
    pub fn irelative_slots(&self) -> &[IrelativeSlot] {
        self.linkage.as_ref().map_or(&[], |linkage| &linkage.irelative_slots)
    }

    /// What C code expects in MIPS's `$gp`, RISC-V's `gp` or POWER's TOC register.
    pub fn global_pointer(&self) -> Option<u64> {
        if let Some(value) = self.linkage.as_ref().and_then(|linkage| linkage.global_pointer) {
            return Some(value);
        }
        let (name, offset) = global_pointer_rule(self.port.family())?;
        let got = || match self.port.family() {
            Family::Mips => self.dynamic(DT_PLTGOT).or_else(|| Some(self.section(".got")?.header.sh_addr)),
            Family::Ppc => Some(self.section(".got")?.header.sh_addr),
            _ => None,
        };
        self.symbol_value(name).or_else(|| got()?.checked_add(offset)).map(|value| self.biased(value))
    }
}

/// The global pointer's symbol, and its distance from the start of the data that it serves.
fn global_pointer_rule(family: Family) -> Option<(&'static str, u64)> {
    match family {
        Family::Mips => Some(("_gp", 0x7ff0)),
        Family::Ppc => Some((".TOC.", 0x8000)),
        Family::Riscv => Some(("__global_pointer$", 0x800)),
        _ => None,
    }
}

/// Appends `data` to `file`, and describes it as a segment.
fn append_segment(file: &mut Vec<u8>, address: u64, data: &[u8], memory_size: u64, flags: u32) -> ProgramHeader {
    let offset = (file.len() as u64).next_multiple_of(PAGE_SIZE) + address % PAGE_SIZE;
    file.resize(offset as usize, 0);
    file.extend(data);
    ProgramHeader {
        p_type: PT_LOAD,
        p_flags: flags,
        p_offset: offset,
        p_vaddr: address,
        p_paddr: address,
        p_filesz: data.len() as u64,
        p_memsz: memory_size,
        p_align: PAGE_SIZE,
    }
}
