//! The memory image of a file: what to map, and where.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use goblin::elf::header::{ET_CORE, ET_DYN, ET_EXEC, ET_REL};
use goblin::elf::program_header::{PT_DYNAMIC, PT_GNU_STACK, PT_INTERP, PT_LOAD, PT_TLS};
use goblin::elf::{Header, ProgramHeader};
use isasim_core::Port;

use crate::bytes::{number, slice, string, tail};
use crate::dwarf::DebugInfo;
use crate::elf::{self, Section};
use crate::link::Linkage;
use crate::pclntab::Pclntab;
use crate::symbols::SymbolTable;
use crate::{LoadError, limit};

pub(crate) const PAGE_SIZE: u64 = 4096;

/// What sort of file an image came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A program at a fixed address, static or dynamic.
    Executable,
    /// A position-independent program, static or dynamic.
    PieExecutable,
    SharedObject,
    /// A relocatable object, which the loader has linked.
    Object,
    /// An `ar` archive of relocatable objects, which the loader has linked.
    Archive,
}

/// A range of memory to map: `data`, then zeros up to `memory_size`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment<'a> {
    pub address: u64,
    pub memory_size: u64,
    pub file_offset: u64,
    pub data: &'a [u8],
    pub readable: bool,
    pub writable: bool,
    pub executable: bool,
}

/// The values of `AT_PHDR`, `AT_PHENT` and `AT_PHNUM`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProgramHeaders {
    pub address: u64,
    pub entry_size: u64,
    pub count: u64,
}

/// What each thread's block of thread-local storage starts as: `data`, then zeros up to `memory_size`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TlsTemplate<'a> {
    pub address: u64,
    pub data: &'a [u8],
    pub memory_size: u64,
    pub alignment: u64,
}

/// A loaded file. Addresses inside are the file's own; the public methods add and remove the bias.
pub struct Image {
    pub(crate) bytes: Vec<u8>,
    pub(crate) port: Port,
    pub(crate) kind: Kind,
    pub(crate) header: Header,
    pub(crate) program: Vec<ProgramHeader>,
    pub(crate) sections: Vec<Section>,
    pub(crate) bias: u64,
    pub(crate) linkage: Option<Linkage>,
    pub(crate) symbols: OnceLock<SymbolTable>,
    pub(crate) debug_info: OnceLock<Option<DebugInfo>>,
    pub(crate) pclntab: OnceLock<Option<Pclntab>>,
}

impl Image {
    /// Reads and parses the file at `path`.
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        Self::parse(limit::read_file(path)?)
    }

    /// Parses a whole file. A relocatable object or an archive is [linked](Self::link).
    pub fn parse(bytes: Vec<u8>) -> Result<Self, LoadError> {
        if bytes.starts_with(goblin::archive::MAGIC) {
            return Self::link(&[&bytes]);
        }
        let (port, header) = elf::identify(&bytes)?;
        let kind = match header.e_type {
            ET_REL => return Self::link(&[&bytes]),
            ET_EXEC => Kind::Executable,
            ET_DYN => Kind::SharedObject,
            ET_CORE => return Err(LoadError::Unsupported("a core dump; give the program itself".to_owned())),
            other => return Err(LoadError::Unsupported(format!("ELF file type {other}"))),
        };
        let program = elf::program_headers(&bytes, port, &header)?;
        check_segments(&bytes, port, &program)?;
        // Linux runs a program whatever its section headers hold, but a missing end is worth telling.
        let sections = match elf::sections(&bytes, port, &header) {
            Err(error @ (LoadError::Truncated { .. } | LoadError::TooLarge { .. })) => return Err(error),
            sections => sections.unwrap_or_default(),
        };
        let mut image = Self::new(bytes, port, kind, header, program, sections);
        if kind == Kind::SharedObject && image.is_program() {
            image.kind = Kind::PieExecutable;
        }
        Ok(image)
    }

    pub(crate) fn new(
        bytes: Vec<u8>,
        port: Port,
        kind: Kind,
        header: Header,
        program: Vec<ProgramHeader>,
        sections: Vec<Section>,
    ) -> Self {
        let (symbols, debug_info, pclntab) = Default::default();
        Self { bytes, port, kind, header, program, sections, bias: 0, linkage: None, symbols, debug_info, pclntab }
    }

    /// The port of the ELF file that starts with `header` (64 bytes are enough), if it is a supported one.
    pub fn sniff(header: &[u8]) -> Option<Port> {
        elf::identify(header).ok().map(|(port, _)| port)
    }

    pub fn port(&self) -> Port {
        self.port
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The header's `e_flags`.
    pub fn elf_flags(&self) -> u32 {
        self.header.e_flags
    }

    /// The header's `e_entry`, as `AT_ENTRY` wants it. Under ppc64's ELFv1 it is the address of a function descriptor.
    pub fn entry(&self) -> u64 {
        self.biased(self.header.e_entry)
    }

    /// The path of the dynamic linker that the file asks for.
    pub fn interpreter(&self) -> Option<&str> {
        string(self.file_data(self.program_header(PT_INTERP)?), 0)
    }

    /// Whether the image may be moved with [`rebase`](Self::rebase).
    pub fn is_position_independent(&self) -> bool {
        matches!(self.kind, Kind::PieExecutable | Kind::SharedObject)
    }

    /// Places the image `bias` bytes above the file's own addresses, in place of any earlier bias. From then on every
    /// address given or taken includes it. The contents do not change.
    pub fn rebase(&mut self, bias: u64) {
        self.bias = bias;
    }

    pub fn bias(&self) -> u64 {
        self.bias
    }

    /// The whole pages from the lowest segment to the highest.
    pub fn span(&self) -> Range<u64> {
        let start = self.loads().map(|load| load.p_vaddr).min().unwrap_or(0);
        let end = self.loads().map(|load| load.p_vaddr.saturating_add(load.p_memsz)).max().unwrap_or(0);
        self.biased(start & !(PAGE_SIZE - 1))..self.biased(end.next_multiple_of(PAGE_SIZE))
    }

    /// What a bias should be a multiple of: a power of two from a page to 1 GiB.
    pub fn alignment(&self) -> u64 {
        let alignments = self.loads().map(|load| load.p_align).filter(|alignment| alignment.is_power_of_two());
        alignments.fold(PAGE_SIZE, u64::max).min(1 << 30)
    }

    /// The loadable segments that are not empty, in the file's order.
    pub fn segments(&self) -> impl Iterator<Item = Segment<'_>> {
        self.loads().map(|load| Segment {
            address: self.biased(load.p_vaddr),
            memory_size: load.p_memsz,
            file_offset: load.p_offset,
            data: self.file_data(load),
            readable: load.is_read(),
            writable: load.is_write(),
            executable: load.is_executable(),
        })
    }

    /// Where the program headers lie in memory. If no segment holds them, the address is the bias alone, as in Linux.
    pub fn program_headers(&self) -> ProgramHeaders {
        let address = self.loads().find_map(|load| {
            let offset = self.header.e_phoff.checked_sub(load.p_offset).filter(|&offset| offset < load.p_filesz)?;
            Some(load.p_vaddr + offset)
        });
        ProgramHeaders {
            address: self.biased(address.unwrap_or(0)),
            entry_size: self.header.e_phentsize.into(),
            count: self.header.e_phnum.into(),
        }
    }

    /// Whether `PT_GNU_STACK` asks for an executable stack.
    pub fn executable_stack(&self) -> bool {
        self.program_header(PT_GNU_STACK).is_some_and(ProgramHeader::is_executable)
    }

    pub fn tls(&self) -> Option<TlsTemplate<'_>> {
        self.program_header(PT_TLS).map(|tls| TlsTemplate {
            address: self.biased(tls.p_vaddr),
            data: self.file_data(tls),
            memory_size: tls.p_memsz,
            alignment: tls.p_align.max(1),
        })
    }

    /// The `len` bytes at `address`, if one segment's data holds them all.
    pub fn read(&self, address: u64, len: usize) -> Option<&[u8]> {
        self.data_from(self.unbiased(address))?.get(..len)
    }

    /// The whole file; for an object or archive, the result of linking it.
    pub fn file_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn biased(&self, address: u64) -> u64 {
        address.wrapping_add(self.bias)
    }

    pub(crate) fn unbiased(&self, address: u64) -> u64 {
        address.wrapping_sub(self.bias)
    }

    pub(crate) fn word_size(&self) -> u64 {
        self.port.word_size() as u64
    }

    pub(crate) fn loads(&self) -> impl Iterator<Item = &ProgramHeader> {
        self.program.iter().filter(|header| header.p_type == PT_LOAD && header.p_memsz > 0)
    }

    pub(crate) fn program_header(&self, kind: u32) -> Option<&ProgramHeader> {
        self.program.iter().find(|header| header.p_type == kind)
    }

    pub(crate) fn file_data(&self, header: &ProgramHeader) -> &[u8] {
        slice(&self.bytes, header.p_offset, header.p_filesz).unwrap_or_default()
    }

    /// A segment's data from an unbiased address to its end.
    pub(crate) fn data_from(&self, address: u64) -> Option<&[u8]> {
        self.loads()
            .find_map(|load| tail(self.file_data(load), address.checked_sub(load.p_vaddr)?).filter(|d| !d.is_empty()))
    }

    /// Element `index` of the array of words at an unbiased address.
    pub(crate) fn word(&self, address: u64, index: u64) -> Option<u64> {
        number(self.data_from(address)?, index.checked_mul(self.word_size())?, self.word_size(), self.port.endian())
    }

    pub(crate) fn section(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name == name)
    }

    pub(crate) fn section_data(&self, name: &str) -> Option<&[u8]> {
        self.section(name)?.data(&self.bytes)
    }

    /// The value of a tag of the dynamic section.
    pub(crate) fn dynamic(&self, tag: u64) -> Option<u64> {
        let (word, endian) = (self.port.word_size(), self.port.endian());
        self.file_data(self.program_header(PT_DYNAMIC)?)
            .chunks_exact(2 * word)
            .map(|entry| (endian.read(&entry[..word]), endian.read(&entry[word..])))
            .take_while(|&(found, _)| found != goblin::elf::dynamic::DT_NULL)
            .find_map(|(found, value)| (found == tag).then_some(value))
    }

    fn is_program(&self) -> bool {
        use goblin::elf::dynamic::{DF_1_PIE, DT_FLAGS_1, DT_SONAME};
        self.dynamic(DT_FLAGS_1).is_some_and(|flags| flags & DF_1_PIE != 0)
            || self.interpreter().is_some() && self.dynamic(DT_SONAME).is_none()
    }
}

fn check_segments(bytes: &[u8], port: Port, program: &[ProgramHeader]) -> Result<(), LoadError> {
    let limit = if port.word_size() == 8 { 1 << 63 } else { 1 << 32 };
    for header in program.iter().filter(|header| matches!(header.p_type, PT_LOAD | PT_TLS | PT_INTERP)) {
        let damaged = |how| Err(LoadError::Damaged(format!("the segment at {:#x} {how}", header.p_vaddr)));
        if header.p_filesz > 0 {
            elf::require(bytes, "a segment", header.p_offset, header.p_filesz)?;
        }
        if header.p_filesz > header.p_memsz {
            return damaged("is larger in the file than in memory");
        }
        if header.p_vaddr.saturating_add(header.p_memsz) > limit {
            return damaged("reaches beyond a process's address space");
        }
        if header.p_type == PT_TLS && header.p_align > 0 && !header.p_align.is_power_of_two() {
            return damaged("has an alignment that is not a power of two");
        }
    }
    let loads = program.iter().filter(|header| header.p_type == PT_LOAD);
    limit::check("its segments", loads.fold(0, |sum, load| load.p_filesz.saturating_add(sum)))?;
    if program.iter().any(|header| header.p_type == PT_LOAD && header.p_memsz > 0) {
        Ok(())
    } else {
        Err(LoadError::damaged("it has no segment to load"))
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({} {:?} at {:#x?})", self.port, self.kind, self.span())
    }
}
