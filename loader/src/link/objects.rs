//! Linking relocatable objects: resolving their symbols and applying their relocations.

use std::collections::HashMap;

use goblin::elf::program_header::PT_TLS;
use goblin::elf::section_header::*;
use goblin::elf::sym::{STB_LOCAL, STB_WEAK, STT_GNU_IFUNC, STT_TLS};
use goblin::elf::{Header, Sym};
use isasim_core::Family;

use super::imports::Imports;
use super::input::{Object, in_member};
use super::layout::{Layout, Placement};
use super::listing::symbol_name;
use super::{Linkage, global_pointer_rule};
use crate::elf::Section;
use crate::image::PAGE_SIZE;
use crate::reloc::{self, Fault, Relocation, Rules, Site, Tables, Target};
use crate::symbols::SymbolTable;
use crate::tls::TlsLayout;
use crate::{Image, Kind, LoadError, Symbol, SymbolKind};

/// Where the support code goes. The stubs come next, so that the code after them can branch to them.
const BASE: u64 = 0x40_0000;

impl Image {
    /// Links relocatable objects and archives of them into one image at a fixed address. Every member of an archive is
    /// taken, and of two definitions of a name the first wins, unless it is weak. The image has no entry point.
    pub fn link(files: &[&[u8]]) -> Result<Self, LoadError> {
        let mut objects = Vec::new();
        for file in files {
            objects.extend(Object::read_all(file)?);
        }
        let first = objects.first().ok_or_else(|| LoadError::Unsupported("an archive with no objects".to_owned()))?;
        if let Some(other) = objects.iter().find(|object| object.port != first.port) {
            let error = LoadError::Unsupported(format!("linking {} code with {} code", other.port, first.port));
            return Err(in_member(&other.member, error));
        }
        let mut linker = Linker::new(&objects)?;
        // Calls under ELFv1 look their targets up in descriptors, so those are filled in first.
        for descriptors in [true, false] {
            for (number, object) in objects.iter().enumerate() {
                linker.relocate_object(number, descriptors).map_err(|error| in_member(&object.member, error))?;
            }
        }
        Ok(linker.finish())
    }
}

struct Linker<'a> {
    objects: &'a [Object<'a>],
    layout: Layout,
    /// The definition of each global name, with the index of its object.
    globals: HashMap<&'a str, (usize, Sym)>,
    imports: Imports,
    tables: Tables,
    /// The relocations of code, at their final addresses.
    applied: Vec<(Relocation, String)>,
}

impl<'a> Linker<'a> {
    fn new(objects: &'a [Object<'a>]) -> Result<Self, LoadError> {
        let port = objects[0].port;
        let strength = |symbol: &Sym| (symbol.st_bind() != STB_WEAK, symbol.st_shndx != SHN_COMMON as usize);
        let (mut globals, mut stubs, mut ifuncs) = (HashMap::new(), 0, 0);
        for (number, object) in objects.iter().enumerate() {
            for &(name, symbol) in object.symbols.iter().skip(1) {
                stubs += usize::from(is_undefined(&symbol));
                ifuncs += usize::from(symbol.st_type() == STT_GNU_IFUNC);
                if !is_undefined(&symbol) && symbol.st_bind() != STB_LOCAL {
                    let known = globals.entry(name).or_insert((number, symbol));
                    if strength(&symbol) > strength(&known.1) {
                        *known = (number, symbol);
                    }
                }
            }
        }
        let support = Imports::support_code(port, ifuncs);
        let first_stub = BASE + (support.len() as u64).next_multiple_of(PAGE_SIZE);
        let imports = Imports::new(port, BASE, first_stub);
        let layout = Layout::new(objects, BASE, &support, first_stub + Imports::area_size(stubs))?;
        let tls = layout.program.iter().find(|header| header.p_type == PT_TLS).cloned().unwrap_or_default();
        let tables = Tables {
            port,
            got_address: layout.end,
            got: Vec::new(),
            got_index: HashMap::new(),
            global_pointer: layout.small_data + global_pointer_rule(port.family()).map_or(0, |(_, offset)| offset),
            tls: TlsLayout::new(port, tls.p_vaddr, tls.p_memsz, tls.p_align),
            tls_resolver: imports.tls_resolver(),
            results: HashMap::new(),
        };
        Ok(Self { objects, layout, globals, imports, tables, applied: Vec::new() })
    }

    fn relocate_object(&mut self, number: usize, descriptors: bool) -> Result<(), LoadError> {
        const SHT_CREL: u32 = 0x4000_0014;
        let object = &self.objects[number];
        let assumed_gp = object.assumed_gp();
        for table in object.sections.iter().filter(|s| matches!(s.header.sh_type, SHT_REL | SHT_RELA | SHT_CREL)) {
            let index = table.header.sh_info as usize;
            let Some(&placement) = self.layout.placements.get(&(number, index)) else { continue };
            let section = &object.sections[index];
            if (section.name == ".opd") != descriptors {
                continue;
            }
            let mut relocations = reloc::read_table(object.bytes, object.port, table)?;
            if table.header.sh_type == SHT_REL && object.port.family() == Family::Mips {
                let is_local =
                    |index| object.symbols.get(index).is_some_and(|(_, s): &(_, Sym)| s.st_bind() == STB_LOCAL);
                let bytes = &self.layout.file[placement.offset..][..placement.len];
                reloc::mips::read_addends(&mut relocations, bytes, object.port.endian(), is_local);
            } else if table.header.sh_type != SHT_RELA {
                return Err(LoadError::Unsupported(format!("the format of the relocation table {:?}", table.name)));
            }
            self.applied.extend(relocations.iter().filter(|_| section.has(SHF_EXECINSTR)).map(|relocation| {
                let offset = placement.address.wrapping_add(relocation.offset);
                (
                    Relocation { offset, ..*relocation },
                    symbol_name(relocation, &object.symbols, &object.sections).into(),
                )
            }));
            // The low half of a pair may come before its high half, so it gets a second try.
            let mut unpaired = Vec::new();
            for relocation in &relocations {
                match self.relocate(number, placement, relocation, assumed_gp) {
                    Err(Fault::Unpaired) => unpaired.push(relocation),
                    result => result.map_err(|fault| describe(object, section, relocation, fault))?,
                }
            }
            for relocation in unpaired {
                self.relocate(number, placement, relocation, assumed_gp)
                    .map_err(|fault| describe(object, section, relocation, fault))?;
            }
        }
        Ok(())
    }

    fn relocate(
        &mut self,
        number: usize,
        at: Placement,
        relocation: &Relocation,
        assumed_gp: u64,
    ) -> Result<(), Fault> {
        let target = self.target(number, relocation.symbol)?;
        let bytes = self.layout.file[at.offset..][..at.len].get_mut(relocation.offset as usize..);
        (Rules::of(self.tables.port).apply)(&mut Site {
            tables: &mut self.tables,
            kind: relocation.kind,
            composed: relocation.composed,
            bytes: bytes.ok_or(Fault::Outside)?,
            place: (at.address + relocation.offset).into(),
            addend: relocation.addend.into(),
            target,
            elf_flags: self.objects[number].header.e_flags,
            assumed_gp: assumed_gp.into(),
        })
    }

    fn target(&mut self, number: usize, index: usize) -> Result<Target, Fault> {
        if index == 0 {
            return Ok(Target::default());
        }
        let &(name, symbol) = self.objects[number].symbols.get(index).ok_or(Fault::NoSymbol)?;
        let local = symbol.st_bind() == STB_LOCAL;
        let (number, symbol) = self.globals.get(name).filter(|_| !local).copied().unwrap_or((number, symbol));
        if is_undefined(&symbol) {
            return Ok(self.undefined(name, &symbol));
        }
        let (object, address) = (&self.objects[number], self.address(number, name, &symbol));
        if symbol.st_type() == STT_GNU_IFUNC {
            let code = self.tables.results.get(&address.into()).filter(|_| object.port.family() == Family::Ppc);
            return Ok(Target::at(self.imports.indirect(code.map_or(address, |&code| code as u64))));
        }
        let section = object.sections.get(symbol.st_shndx);
        Ok(Target {
            local,
            thread_local: section.is_some_and(|section| section.has(SHF_TLS)),
            descriptor: section.is_some_and(|section| section.name == ".opd"),
            st_other: symbol.st_other,
            elf_flags: object.header.e_flags,
            ..Target::at(address)
        })
    }

    /// A symbol that no object defines, though a linker may.
    fn undefined(&mut self, name: &str, symbol: &Sym) -> Target {
        let global_pointer = Target::at(self.tables.global_pointer);
        match name {
            "_GLOBAL_OFFSET_TABLE_" => Target::at(self.tables.got_address),
            "_TLS_MODULE_BASE_" => Target::at(self.tables.tls.address),
            "_gp" | "__gnu_local_gp" | ".TOC." | "__global_pointer$" => global_pointer,
            "_gp_disp" => Target { gp_disp: true, ..global_pointer },
            _ if symbol.st_type() == STT_TLS => {
                Target { thread_local: true, ..Target::at(self.tables.tls.address + self.imports.stub(name)) }
            }
            _ => self.imports.resolve(name, symbol),
        }
    }

    fn address(&self, number: usize, name: &str, symbol: &Sym) -> u64 {
        match self.layout.placements.get(&(number, symbol.st_shndx)) {
            _ if symbol.st_shndx == SHN_COMMON as usize => self.layout.commons[name],
            Some(placement) => placement.address.wrapping_add(symbol.st_value),
            None => symbol.st_value,
        }
    }

    fn finish(mut self) -> Image {
        let first = &self.objects[0];
        let port = first.port;
        let mut got = vec![0; self.tables.got.len() * port.word_size()];
        for (bytes, &word) in got.chunks_exact_mut(port.word_size()).zip(&self.tables.got) {
            port.endian().write(bytes, word);
        }
        self.layout.append_got(&got);
        let kind = if first.member.is_some() { Kind::Archive } else { Kind::Object };
        let header = Header { e_entry: 0, e_phoff: 0, e_phnum: 0, ..first.header };
        let (file, sections) = (std::mem::take(&mut self.layout.file), std::mem::take(&mut self.layout.sections));
        let mut image = Image::new(file, port, kind, header, self.layout.program.clone(), sections);
        image.symbols = SymbolTable::new(self.symbols(&image)).into();
        let global_pointer = global_pointer_rule(port.family()).map(|_| self.tables.global_pointer);
        image.linkage = Some(Linkage {
            library: Some(self.imports.library_address()),
            imports: self.imports.list,
            irelative_slots: self.imports.slots,
            global_pointer,
            relocations: self.applied,
        });
        image
    }

    fn symbols(&self, image: &Image) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        for (number, object) in self.objects.iter().enumerate() {
            for &(name, entry) in object.symbols.iter().filter(|(_, entry)| !is_undefined(entry)) {
                let chosen = self.globals.get(name) == Some(&(number, entry));
                let entry = Sym { st_value: self.address(number, name, &entry), ..entry };
                if let Some(section) = object.sections.get(entry.st_shndx) {
                    let symbol = image.convert_symbol(name, &entry, section);
                    symbols.extend(symbol.map(|symbol| Symbol { global: chosen, ..symbol }));
                } else if chosen && entry.st_shndx == SHN_COMMON as usize {
                    symbols.push(Symbol::new(name.to_owned(), entry.st_value, entry.st_size, SymbolKind::Object));
                }
            }
        }
        symbols
    }
}

fn is_undefined(symbol: &Sym) -> bool {
    symbol.st_shndx == SHN_UNDEF as usize
}

fn describe(object: &Object, section: &Section, relocation: &Relocation, fault: Fault) -> LoadError {
    let symbol = symbol_name(relocation, &object.symbols, &object.sections);
    relocation.error(object.port, fault, format!("{}+{:#x}", section.name, relocation.offset), symbol)
}
