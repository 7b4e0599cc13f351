//! Giving the sections of relocatable objects their addresses.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use goblin::elf::ProgramHeader;
use goblin::elf::program_header::{PF_R, PF_W, PF_X, PT_TLS};
use goblin::elf::section_header::*;

use super::append_segment;
use super::input::{Object, in_member};
use crate::elf::{self, Section};
use crate::image::PAGE_SIZE;
use crate::{LoadError, limit};

/// Every address stays below this, where 32-bit absolute relocations reach.
const ADDRESS_LIMIT: u64 = 0x7000_0000;
/// The most zeros that may lie between two sections with contents.
const LARGEST_GAP: u64 = 16 << 20;

/// The parts of the output, in order of address. The GOT follows the last, so it can grow while relocations are applied.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Text,
    ReadOnly,
    TlsData,
    TlsZeros,
    Zeros,
    Data,
    /// What is addressed from the global pointer.
    Small,
}

impl Group {
    fn of(section: &Section) -> Option<Self> {
        let zeros = section.header.sh_type == SHT_NOBITS;
        let small = [".sdata", ".sbss", ".srodata", ".lit4", ".lit8", ".toc", ".got"];
        Some(match () {
            _ if !section.has(SHF_ALLOC) => return None,
            _ if section.has(SHF_TLS) && zeros => Self::TlsZeros,
            _ if section.has(SHF_TLS) => Self::TlsData,
            _ if section.has(SHF_EXECINSTR) => Self::Text,
            _ if small.iter().any(|prefix| section.name.starts_with(prefix)) => Self::Small,
            _ if zeros => Self::Zeros,
            _ if section.has(SHF_WRITE) => Self::Data,
            _ => Self::ReadOnly,
        })
    }
}

/// An input section in its place.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    /// For a debugging section, its offset among those of the same name.
    pub address: u64,
    /// Where its contents are in the output file.
    pub offset: usize,
    pub len: usize,
}

#[derive(Default)]
pub(super) struct Layout {
    pub file: Vec<u8>,
    pub program: Vec<ProgramHeader>,
    pub sections: Vec<Section>,
    /// By the index of the object and of the section in it.
    pub placements: HashMap<(usize, usize), Placement>,
    pub commons: HashMap<String, u64>,
    pub small_data: u64,
    /// The next free address.
    pub end: u64,
}

impl Layout {
    /// Lays `objects` out from `start`, after `support` code at `support_address`.
    pub fn new(objects: &[Object], support_address: u64, support: &[u8], start: u64) -> Result<Self, LoadError> {
        let mut layout = Self { end: start, ..Self::default() };
        let page = append_segment(&mut layout.file, support_address, support, support.len() as u64, PF_R | PF_X);
        layout.program.push(page);
        layout.place_debug_sections(objects)?;
        layout.segment(objects, &[Group::Text], PF_R | PF_X)?;
        layout.segment(objects, &[Group::ReadOnly], PF_R)?;
        let tls = layout.segment(objects, &[Group::TlsData, Group::TlsZeros], PF_R)?;
        layout.program.extend((tls.p_memsz > 0).then_some(ProgramHeader { p_type: PT_TLS, ..tls }));
        layout.segment(objects, &[Group::Zeros], PF_R | PF_W)?;
        layout.segment(objects, &[Group::Data, Group::Small], PF_R | PF_W)?;
        Ok(layout)
    }

    /// Appends the GOT to the last segment, which ends the file.
    pub fn append_got(&mut self, got: &[u8]) {
        self.file.extend(got);
        if let Some(data) = self.program.last_mut() {
            data.p_filesz += got.len() as u64;
            data.p_memsz += got.len() as u64;
        }
    }

    fn allocate(&mut self, size: u64, alignment: u64) -> Result<u64, LoadError> {
        let address = self.end.checked_next_multiple_of(alignment.max(1));
        let address = address.filter(|address| address.saturating_add(size) < ADDRESS_LIMIT).ok_or_else(too_large)?;
        self.end = address + size;
        Ok(address)
    }

    /// Extends the file with zeros up to `offset`, and then with `contents`.
    fn write(&mut self, offset: u64, contents: &[u8]) -> Result<(), LoadError> {
        limit::check("its sections, once linked,", offset + contents.len() as u64)?;
        if offset - self.file.len() as u64 > LARGEST_GAP {
            return Err(too_large());
        }
        self.file.resize(offset as usize, 0);
        self.file.extend(contents);
        Ok(())
    }

    fn segment(&mut self, objects: &[Object], groups: &[Group], flags: u32) -> Result<ProgramHeader, LoadError> {
        let mut members: Vec<_> = input_sections(objects)
            .filter_map(|(key, object, section)| Some((Group::of(section)?, key, object, section)))
            .filter(|(group, ..)| groups.contains(group))
            .collect();
        members.sort_by_key(|&(group, key, ..)| (group, key));
        let alignment = members.iter().map(|(.., section)| section.header.sh_addralign).fold(1, u64::max);
        if !alignment.is_power_of_two() {
            return Err(LoadError::damaged("a section has an alignment that is not a power of two"));
        }
        let start = self.allocate(0, alignment.max(PAGE_SIZE))?;
        let mut header = append_segment(&mut self.file, start, &[], 0, flags);
        let mut small_data = None;
        for (group, key, object, section) in members {
            // The TOC pointer must be as aligned as the offsets that DS-form instructions take from it.
            let least = if group == Group::Small { 16 } else { 1 };
            let address = self.allocate(section.header.sh_size, section.header.sh_addralign.max(least))?;
            small_data = small_data.or((group == Group::Small).then_some(address));
            let mut placement = Placement { address, offset: 0, len: 0 };
            let offset = header.p_offset + (address - start);
            if section.header.sh_type != SHT_NOBITS {
                let contents =
                    elf::require(object.bytes, "a section", section.header.sh_offset, section.header.sh_size)
                        .map_err(|error| in_member(&object.member, error))?;
                self.write(offset, contents)?;
                placement = Placement { address, offset: offset as usize, len: contents.len() };
            }
            self.placements.insert(key, placement);
            let header = SectionHeader { sh_addr: address, sh_offset: offset, ..section.header.clone() };
            self.sections.push(Section { name: section.name.clone(), header });
        }
        if groups.contains(&Group::Zeros) {
            self.place_commons(objects, Group::Zeros)?;
        }
        if groups.contains(&Group::Small) {
            let commons = self.allocate(0, 16)?;
            self.place_commons(objects, Group::Small)?;
            let got = self.allocate(0, 16)?;
            self.write(header.p_offset + (got - start), &[])?;
            self.small_data = small_data.unwrap_or(commons);
        }
        (header.p_filesz, header.p_memsz) = (self.file.len() as u64 - header.p_offset, self.end - start);
        header.p_align = alignment;
        self.program.push(header.clone());
        Ok(header)
    }

    /// Places the common symbols of `group`. MIPS code expects those of up to eight bytes near its global pointer.
    fn place_commons(&mut self, objects: &[Object], group: Group) -> Result<(), LoadError> {
        let mut commons: BTreeMap<&str, (u64, u64)> = BTreeMap::new();
        for (name, symbol) in objects.iter().flat_map(|object| &object.symbols) {
            if symbol.st_shndx == SHN_COMMON as usize {
                let (size, alignment) = commons.entry(name).or_default();
                (*size, *alignment) = (symbol.st_size.max(*size), symbol.st_value.max(*alignment));
            }
        }
        for (name, (size, alignment)) in commons {
            if (size <= 8) != (group == Group::Small) {
                continue;
            }
            let address = self.allocate(size, alignment)?;
            self.commons.insert(name.to_owned(), address);
        }
        Ok(())
    }

    /// Joins the debugging sections of each name. If any cannot be read, the objects go without them all.
    fn place_debug_sections(&mut self, objects: &[Object]) -> Result<(), LoadError> {
        let mut by_name: BTreeMap<&str, Vec<(_, Cow<[u8]>)>> = BTreeMap::new();
        let mut total = 0;
        for (key, object, section) in input_sections(objects) {
            if section.name.starts_with(".debug_") && !section.has(SHF_ALLOC) {
                let Some(contents) = section.contents(object.bytes, object.port) else { return Ok(()) };
                total += contents.len() as u64;
                limit::check("its debugging sections", total)?;
                by_name.entry(&section.name).or_default().push((key, contents));
            }
        }
        for (name, parts) in by_name {
            let start = self.file.len();
            for (key, contents) in parts {
                let offset = self.file.len();
                self.placements
                    .insert(key, Placement { address: (offset - start) as u64, offset, len: contents.len() });
                self.file.extend(&*contents);
            }
            let (sh_offset, sh_size) = (start as u64, (self.file.len() - start) as u64);
            let header = SectionHeader { sh_type: SHT_PROGBITS, sh_offset, sh_size, ..SectionHeader::default() };
            self.sections.push(Section { name: name.to_owned(), header });
        }
        Ok(())
    }
}

fn input_sections<'a>(objects: &'a [Object]) -> impl Iterator<Item = ((usize, usize), &'a Object<'a>, &'a Section)> {
    objects.iter().enumerate().flat_map(|(number, object)| {
        object.sections.iter().enumerate().map(move |(index, section)| ((number, index), object, section))
    })
}

fn too_large() -> LoadError {
    LoadError::Unsupported("sections too large to link here; link them with the port's own linker".to_owned())
}
