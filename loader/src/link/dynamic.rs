//! Applying a linked file's dynamic relocations as its dynamic linker would, but with no other library loaded.

use std::collections::BTreeMap;

use goblin::elf::Sym;
use goblin::elf::dynamic::DT_PLTGOT;
use goblin::elf::program_header::{PF_R, PF_X, PT_DYNAMIC};
use goblin::elf::section_header::{SHF_ALLOC, SHN_ABS, SHN_UNDEF, SHT_DYNSYM, SHT_REL, SHT_RELA};
use goblin::elf::sym::STT_GNU_IFUNC;
use isasim_core::Family;

use super::imports::Imports;
use super::{Filling, IrelativeSlot, Linkage, append_segment};
use crate::elf::{self, Section};
use crate::reloc::{self, Dynamic, Fault, Relocation, Rules, Target};
use crate::{Image, LoadError, PpcAbi};

const SHT_RELR: u32 = 19;
const DT_MIPS_LOCAL_GOTNO: u64 = 0x7000_000a;
const DT_MIPS_GOTSYM: u64 = 0x7000_0013;

/// How far into a segment's zeros a relocation may lie. POWER's PLT is there, near the start.
const ZEROS_LIMIT: u64 = 16 << 20;

impl Image {
    /// Makes the file's functions callable with neither its dynamic linker nor its start-up code. Call it after
    /// [`rebase`](Self::rebase) and before reading the segments, which gain one of support code. Undefined symbols
    /// become [`imports`](Self::imports), IFUNCs become [`irelative_slots`](Self::irelative_slots), and a variable that
    /// would be copied from a library stays zero. For a linked object, or a second time, it does nothing.
    pub fn apply_dynamic_relocations(&mut self) -> Result<(), LoadError> {
        if self.linkage.is_some() {
            return Ok(());
        }
        if self.sections.is_empty() && self.program_header(PT_DYNAMIC).is_some() {
            return Err(LoadError::Unsupported("calls into a dynamic file with no section headers".to_owned()));
        }
        let table = self.sections.iter().find(|section| section.header.sh_type == SHT_DYNSYM);
        let symbols = table.and_then(|table| elf::symbols(&self.bytes, self.port, &self.sections, table));
        let symbols = symbols.unwrap_or_default();
        let stubs = self.span().end;
        let support = stubs.wrapping_add(Imports::area_size(symbols.len()));
        let imports = Imports::new(self.port, support, stubs);
        let mut relocator = Relocator { image: self, symbols, imports, words: BTreeMap::new() };
        relocator.relocate_all()?;
        let Relocator { symbols, imports, words, .. } = relocator;
        let has_symbols = !symbols.is_empty();
        if !words.is_empty() {
            // These read addresses from the segments, and expect the file's own.
            self.symbol_table();
            self.go_function(0);
            self.store_words(&words);
        }
        if has_symbols {
            let (address, code) = (self.unbiased(support), Imports::support_code(self.port, 0));
            self.program.push(append_segment(&mut self.bytes, address, &code, code.len() as u64, PF_R | PF_X));
        }
        let library = has_symbols.then(|| imports.library_address());
        self.linkage =
            Some(Linkage { imports: imports.list, irelative_slots: imports.slots, library, ..Linkage::default() });
        Ok(())
    }

    /// Gives each segment that changes a new copy of its data, long enough to hold the changes.
    fn store_words(&mut self, words: &Words) {
        let size = self.port.word_size();
        let mut copies: BTreeMap<usize, Vec<u8>> = BTreeMap::new();
        for (&address, &(index, value)) in words {
            let load = &self.program[index];
            let data = copies.entry(index).or_insert_with(|| self.file_data(load).to_vec());
            let offset = (address - load.p_vaddr) as usize;
            data.resize(data.len().max(offset + size), 0);
            self.port.endian().write(&mut data[offset..][..size], value);
        }
        for (index, data) in copies {
            let load = &mut self.program[index];
            let copy = append_segment(&mut self.bytes, load.p_vaddr, &data, load.p_memsz, load.p_flags);
            (load.p_offset, load.p_filesz) = (copy.p_offset, copy.p_filesz);
        }
    }
}

/// By unbiased address, the index of a word's program header and its new value.
type Words = BTreeMap<u64, (usize, u64)>;

struct Relocator<'a> {
    image: &'a Image,
    symbols: Vec<(&'a str, Sym)>,
    imports: Imports,
    words: Words,
}

impl Relocator<'_> {
    fn relocate_all(&mut self) -> Result<(), LoadError> {
        let image = self.image;
        let tables = |kind| image.sections.iter().filter(move |s| s.has(SHF_ALLOC) && s.header.sh_type == kind);
        let outside = |_| LoadError::damaged("a word to relocate lies outside its segments");
        if image.port.family() == Family::Mips {
            self.relocate_mips_got().map_err(outside)?;
        }
        tables(SHT_RELR).try_for_each(|table| self.relocate_packed(table)).map_err(outside)?;
        for table in tables(SHT_REL).chain(tables(SHT_RELA)) {
            for relocation in reloc::read_table(&image.bytes, image.port, table)? {
                self.relocate(&relocation, table.header.sh_type == SHT_REL).map_err(|fault| {
                    let symbol = self.symbols.get(relocation.symbol).map_or("", |(name, _)| name);
                    relocation.error(image.port, fault, format!("{:#x}", relocation.offset), symbol)
                })?;
            }
        }
        Ok(())
    }

    fn load(&self, address: u64) -> u64 {
        self.words.get(&address).map(|&(_, value)| value).or_else(|| self.image.word(address, 0)).unwrap_or(0)
    }

    fn store(&mut self, address: u64, words: &[u64]) -> Result<(), Fault> {
        let size = self.image.word_size();
        let index = self.image.program.iter().position(|load| {
            let room = load.p_memsz.min(load.p_filesz.saturating_add(ZEROS_LIMIT));
            let end =
                address.checked_sub(load.p_vaddr).and_then(|offset| offset.checked_add(size * words.len() as u64));
            load.p_type == goblin::elf::program_header::PT_LOAD && end.is_some_and(|end| end <= room)
        });
        let index = index.ok_or(Fault::Outside)?;
        self.words.extend(words.iter().zip(0..).map(|(&word, n)| (address + n * size, (index, word))));
        Ok(())
    }

    fn add_bias(&mut self, address: u64) -> Result<(), Fault> {
        self.store(address, &[self.image.biased(self.load(address))])
    }

    /// `SHT_RELR`: an even word is an address, and an odd one a bitmap of the words that follow.
    fn relocate_packed(&mut self, table: &Section) -> Result<(), Fault> {
        let (image, size) = (self.image, self.image.word_size());
        let mut next = 0_u64;
        for entry in table.data(&image.bytes).ok_or(Fault::Outside)?.chunks_exact(size as usize) {
            let entry = image.port.endian().read(entry);
            let (start, bitmap, count) = if entry & 1 == 0 { (entry, 1, 1) } else { (next, entry >> 1, 8 * size - 1) };
            for bit in (0..count).filter(|bit| bitmap >> bit & 1 != 0) {
                self.add_bias(start.wrapping_add(bit * size))?;
            }
            next = start.wrapping_add(count * size);
        }
        Ok(())
    }

    /// MIPS's GOT has no relocations: two reserved words and the local addresses come first, then a word for each
    /// symbol from `DT_MIPS_GOTSYM` on.
    fn relocate_mips_got(&mut self) -> Result<(), Fault> {
        let image = self.image;
        let [Some(got), Some(locals), Some(first)] =
            [DT_PLTGOT, DT_MIPS_LOCAL_GOTNO, DT_MIPS_GOTSYM].map(|tag| image.dynamic(tag))
        else {
            return Ok(());
        };
        image.word(got, locals.saturating_sub(1)).ok_or(Fault::Outside)?;
        let slot = |index: u64| got + index * image.word_size();
        (2..locals).try_for_each(|index| self.add_bias(slot(index)))?;
        for (symbol, index) in (first as usize..self.symbols.len()).zip(locals..) {
            let address = self.target(symbol)?.address;
            self.store(slot(index), &[address])?;
        }
        Ok(())
    }

    fn target(&mut self, index: usize) -> Result<Target, Fault> {
        if index == 0 {
            return Ok(Target::at(self.image.bias));
        }
        let (name, symbol) = self.symbols.get(index).ok_or(Fault::NoSymbol)?;
        Ok(match symbol.st_shndx as u32 {
            SHN_UNDEF => self.imports.resolve(name, symbol),
            SHN_ABS => Target::at(symbol.st_value),
            _ => Target::at(self.image.biased(symbol.st_value)),
        })
    }

    fn relocate(&mut self, relocation: &Relocation, addend_in_place: bool) -> Result<(), Fault> {
        let (image, place) = (self.image, relocation.offset);
        let kind = (Rules::of(image.port).dynamic)(relocation.kind).ok_or(Fault::Unsupported)?;
        let addend = match addend_in_place {
            true if kind == Dynamic::JumpSlot => 0,
            true => self.load(place),
            false => relocation.addend as u64,
        };
        let symbol = self.symbols.get(relocation.symbol).map(|(_, symbol)| *symbol).unwrap_or_default();
        let defined = symbol.st_shndx != SHN_UNDEF as usize;
        let descriptor = kind == Dynamic::JumpSlot && image.ppc_abi() == Some(PpcAbi::ElfV1);
        let value = match (kind, self.symbols.get(relocation.symbol)) {
            // Another library's variable, such as errno, lies far past this one's, where nothing is mapped.
            (Dynamic::Dtprel | Dynamic::Tprel | Dynamic::TlsDescriptor, Some((name, _)))
                if relocation.symbol != 0 && !defined =>
            {
                self.imports.stub(name)
            }
            _ => symbol.st_value,
        };
        let (tls, offset) = (image.tls_layout(), i128::from(value.wrapping_add(addend)));
        match kind {
            Dynamic::Nothing | Dynamic::Copy => Ok(()),
            Dynamic::Relative => self.store(place, &[image.biased(addend)]),
            Dynamic::Irelative => self.defer(place, addend, false),
            Dynamic::IrelativeDescriptor => self.defer(place, addend, true),
            Dynamic::Address | Dynamic::JumpSlot if defined && symbol.st_type() == STT_GNU_IFUNC => {
                self.defer(place, symbol.st_value, descriptor)
            }
            Dynamic::JumpSlot if descriptor && defined => {
                self.store(place, &[0, 8, 16].map(|field| self.load(symbol.st_value.wrapping_add(field))))
            }
            Dynamic::JumpSlot => {
                let entry = self.target(relocation.symbol)?.entry.wrapping_add(addend);
                // A PLT stub takes a null TOC for a slot that is yet to be bound.
                if descriptor { self.store(place, &[entry, entry, 0]) } else { self.store(place, &[entry]) }
            }
            Dynamic::Address => {
                let address = self.target(relocation.symbol)?.address;
                self.store(place, &[address.wrapping_add(addend)])
            }
            Dynamic::TlsModule => self.store(place, &[tls.module() as u64]),
            Dynamic::Dtprel => self.store(place, &[tls.dtprel(offset) as u64]),
            Dynamic::Tprel => self.store(place, &[tls.tprel(offset) as u64]),
            Dynamic::TlsDescriptor => self.store(place, &[self.imports.tls_resolver(), tls.tprel(offset) as u64]),
        }
    }

    /// Notes a slot for the resolver at an unbiased address, and leaves it null.
    fn defer(&mut self, place: u64, resolver: u64, descriptor: bool) -> Result<(), Fault> {
        let resolver = match self.image.ppc_abi() {
            Some(PpcAbi::ElfV1) => self.image.word(resolver, 0).ok_or(Fault::Outside)?,
            _ => resolver,
        };
        let (address, resolver) = (self.image.biased(place), self.image.biased(resolver));
        let filling = if descriptor { Filling::Descriptor } else { Filling::Pointer };
        self.imports.slots.push(IrelativeSlot { address, resolver, filling });
        self.store(place, &[0])
    }
}
