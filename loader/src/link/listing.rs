//! The relocations of a file's code, for a disassembly to show.

use goblin::elf::section_header::{SHF_EXECINSTR, SHT_REL, SHT_RELA};

use crate::elf::{self, Section};
use crate::reloc::{self, Relocation};
use crate::{Image, Kind};

/// A place in code that a linker fills in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeRelocation {
    pub address: u64,
    /// The ABI's name for it, such as `R_RISCV_CALL_PLT`.
    pub kind: String,
    /// A symbol's or section's name, or nothing.
    pub symbol: String,
    pub addend: i64,
}

/// The name of a relocation's symbol, which for a section's own symbol is the section's.
pub(super) fn symbol_name<'a>(
    relocation: &Relocation,
    symbols: &[(&'a str, goblin::elf::Sym)],
    sections: &'a [Section],
) -> &'a str {
    match symbols.get(relocation.symbol) {
        Some(("", symbol)) => sections.get(symbol.st_shndx).map_or("", |section| &section.name),
        Some((name, _)) => name,
        None => "",
    }
}

impl Image {
    /// In order of address. A linked file has them if it was linked with `--emit-relocs`, or its code is patched at
    /// run time.
    pub fn code_relocations(&self) -> Vec<CodeRelocation> {
        let describe = |relocation: &Relocation, symbol: &str| CodeRelocation {
            address: self.biased(relocation.offset),
            kind: relocation.name(self.port),
            symbol: symbol.to_owned(),
            addend: relocation.addend,
        };
        let mut all = Vec::new();
        if let (Kind::Object | Kind::Archive, Some(linkage)) = (self.kind, &self.linkage) {
            all.extend(linkage.relocations.iter().map(|(relocation, symbol)| describe(relocation, symbol)));
        }
        let is_code = |section: &Section| section.has(SHF_EXECINSTR);
        let code: Vec<_> = self.loads().filter(|load| load.is_executable()).collect();
        for table in self.sections.iter().filter(|table| matches!(table.header.sh_type, SHT_REL | SHT_RELA)) {
            let (names, target) = (self.sections.get(table.header.sh_link as usize), table.header.sh_info as usize);
            if target != 0 && !self.sections.get(target).is_some_and(is_code) {
                continue;
            }
            let symbols = names.and_then(|names| elf::symbols(&self.bytes, self.port, &self.sections, names));
            let symbols = symbols.unwrap_or_default();
            let relocations = reloc::read_table(&self.bytes, self.port, table).unwrap_or_default();
            let in_code =
                |at: &&Relocation| code.iter().any(|load| at.offset.wrapping_sub(load.p_vaddr) < load.p_memsz);
            let named = |relocation| describe(relocation, symbol_name(relocation, &symbols, &self.sections));
            all.extend(relocations.iter().filter(in_code).filter(|relocation| relocation.kind != 0).map(named));
        }
        all.sort_by_key(|relocation| relocation.address);
        all
    }
}
