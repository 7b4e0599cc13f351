//! The ELF container: which machine a file is for, and its tables of segments, sections and symbols.

use std::borrow::Cow;
use std::io::Read;

use goblin::container::{Container, Ctx};
use goblin::elf::header::*;
use goblin::elf::section_header::{SHF_COMPRESSED, SHN_XINDEX, SHT_NOBITS};
use goblin::elf::{Elf, Header, ProgramHeader, SectionHeader, Sym, Symtab};
use isasim_core::{Endian, Family, Port};
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use crate::bytes::{number, slice, string};
use crate::{LoadError, limit};

const EM_LOONGARCH: u16 = 258;

/// The header of a file for one of the ports.
pub(crate) fn identify(bytes: &[u8]) -> Result<(Port, Header), LoadError> {
    if !bytes.starts_with(ELFMAG) {
        return Err(not_elf(bytes));
    }
    let wide = bytes.get(EI_CLASS) == Some(&ELFCLASS64);
    require(bytes, "the ELF header", 0, if wide { 64 } else { 52 })?;
    let header = Elf::parse_header(bytes).map_err(LoadError::damaged)?;
    let big = bytes[EI_DATA] == ELFDATA2MSB;
    let unsupported = |name: &str| Err(LoadError::UnsupportedMachine(name.to_owned()));
    let port = match (header.e_machine, wide, big) {
        (EM_MIPS, false, true) => Port::Mips,
        (EM_MIPS, false, false) => Port::Mipsle,
        (EM_MIPS, true, true) => Port::Mips64,
        (EM_MIPS, true, false) => Port::Mips64le,
        (EM_RISCV, true, false) => Port::Riscv64,
        (EM_LOONGARCH, true, false) => Port::Loong64,
        (EM_PPC64, true, true) => Port::Ppc64,
        (EM_PPC64, true, false) => Port::Ppc64le,
        (EM_S390, true, true) => Port::S390x,
        (EM_AARCH64, true, false) => Port::Arm64,
        (EM_X86_64, true, false) => Port::Amd64,
        (EM_ARM, ..) => return unsupported("32-bit arm"),
        (EM_386, ..) => return unsupported("386 (32-bit x86)"),
        (EM_PPC, ..) => return unsupported("32-bit PowerPC"),
        (EM_RISCV, false, _) => return unsupported("riscv32"),
        (EM_RISCV, true, true) => return unsupported("big-endian riscv64"),
        (EM_LOONGARCH, false, _) => return unsupported("loong32"),
        (EM_S390, false, _) => return unsupported("31-bit s390"),
        (EM_AARCH64, false, _) => return unsupported("arm64 with the ILP32 ABI"),
        (EM_AARCH64, true, true) => return unsupported("big-endian arm64"),
        (EM_X86_64, false, _) => return unsupported("amd64 with the x32 ABI"),
        (other, ..) => return unsupported(&format!("{} (e_machine {other})", machine_to_str(other))),
    };
    match unsupported_mips(header.e_flags) {
        Some(name) if port.family() == Family::Mips => unsupported(name),
        _ => Ok((port, header)),
    }
}

fn unsupported_mips(flags: u32) -> Option<&'static str> {
    const EF_MIPS_ABI2: u32 = 0x20;
    const EF_MIPS_MICROMIPS: u32 = 0x0200_0000;
    const EF_MIPS_ARCH_ASE_M16: u32 = 0x0400_0000;
    let (architecture, abi) = (flags >> 28, flags >> 12 & 0xf);
    [
        (flags & EF_MIPS_ABI2 != 0, "MIPS with the n32 ABI"),
        (matches!(architecture, 9 | 10), "MIPS Release 6 (R6)"),
        (flags & EF_MIPS_MICROMIPS != 0, "microMIPS"),
        (flags & EF_MIPS_ARCH_ASE_M16 != 0, "MIPS16"),
        (abi > 1, "MIPS with the o64 ABI or the EABI"),
    ]
    .into_iter()
    .find_map(|(applies, name)| applies.then_some(name))
}

fn not_elf(bytes: &[u8]) -> LoadError {
    match bytes {
        [] => LoadError::Empty,
        [b'#', b'!', ..] => LoadError::Script,
        [b'M', b'Z', ..] => LoadError::OtherFormat("a Windows executable; build for Linux"),
        [0xcf, 0xfa, 0xed, 0xfe, ..] => LoadError::OtherFormat("a Mach-O file; build for Linux"),
        [b'B', b'C', 0xc0, 0xde, ..] => LoadError::OtherFormat("LLVM bitcode; compile without -flto"),
        _ if bytes.starts_with(b"go object ") || bytes.starts_with(b"!<arch>\n__.PKGDEF") => LoadError::GoObject,
        _ if bytes.starts_with(b"!<thin>\n") => LoadError::OtherFormat("a thin archive; make a regular one"),
        _ if ELFMAG.starts_with(bytes) => {
            LoadError::Truncated { what: "the ELF header", needed: 52, size: bytes.len() as u64 }
        }
        _ => LoadError::NotElf,
    }
}

/// The `len` bytes at `offset`, without which the file is cut short.
pub(crate) fn require<'a>(bytes: &'a [u8], what: &'static str, offset: u64, len: u64) -> Result<&'a [u8], LoadError> {
    let needed = offset.saturating_add(len);
    slice(bytes, offset, len).ok_or(LoadError::Truncated { what, needed, size: bytes.len() as u64 })
}

pub(crate) fn context(port: Port) -> Ctx {
    let container = if port.word_size() == 8 { Container::Big } else { Container::Little };
    Ctx::new(container, (port.endian() == Endian::Little).into())
}

pub(crate) fn program_headers(bytes: &[u8], port: Port, header: &Header) -> Result<Vec<ProgramHeader>, LoadError> {
    let (count, size) = (usize::from(header.e_phnum), ProgramHeader::size(context(port)));
    if usize::from(header.e_phentsize) != size {
        return Err(LoadError::Damaged(format!("a program header has {} bytes, not {size}", header.e_phentsize)));
    }
    let table = require(bytes, "the program headers", header.e_phoff, (count * size) as u64)?;
    ProgramHeader::parse(table, 0, count, context(port)).map_err(LoadError::damaged)
}

#[derive(Clone)]
pub(crate) struct Section {
    pub name: String,
    pub header: SectionHeader,
}

impl Section {
    pub fn has(&self, flag: u32) -> bool {
        self.header.sh_flags & u64::from(flag) != 0
    }

    pub fn contains(&self, address: u64) -> bool {
        address.wrapping_sub(self.header.sh_addr) < self.header.sh_size
    }

    /// The section as it lies in the file.
    pub fn data<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        slice(bytes, self.header.sh_offset, self.header.sh_size).filter(|_| self.header.sh_type != SHT_NOBITS)
    }

    /// Its stream, if it is compressed in either the gABI's way or GNU's older one.
    fn compressed<'a>(&self, bytes: &'a [u8], port: Port) -> Option<Compressed<'a>> {
        let (data, word) = (self.data(bytes)?, port.word_size() as u64);
        let (method, size, stream) = if self.has(SHF_COMPRESSED) {
            let method = match number(data, 0, 4, port.endian())? {
                1 => Method::Zlib,
                2 => Method::Zstd,
                _ => return None,
            };
            (method, number(data, word, word, port.endian())?, data.get(3 * port.word_size()..)?)
        } else if self.name.starts_with(".zdebug") && data.starts_with(b"ZLIB") {
            (Method::Zlib, number(data, 4, 8, Endian::Big)?, data.get(12..)?)
        } else {
            return None;
        };
        Some(Compressed { method, size: size.min(method.greatest_growth() * stream.len() as u64), stream })
    }

    /// The section's contents, inflated if need be.
    pub fn contents<'a>(&self, bytes: &'a [u8], port: Port) -> Option<Cow<'a, [u8]>> {
        match self.compressed(bytes, port) {
            Some(compressed) => compressed.inflate().map(Cow::Owned),
            None => self.data(bytes).filter(|_| !self.has(SHF_COMPRESSED)).map(Cow::Borrowed),
        }
    }
}

#[derive(Clone, Copy)]
enum Method {
    Zlib,
    Zstd,
}

impl Method {
    /// No stream grows by a larger factor, whatever a damaged header says.
    fn greatest_growth(self) -> u64 {
        match self {
            Self::Zlib => 1032,
            Self::Zstd => 1 << 15,
        }
    }
}

struct Compressed<'a> {
    method: Method,
    /// The most that it inflates to.
    size: u64,
    stream: &'a [u8],
}

impl Compressed<'_> {
    fn inflate(&self) -> Option<Vec<u8>> {
        match self.method {
            Method::Zlib => decompress_to_vec_zlib_with_limit(self.stream, self.size.try_into().ok()?).ok(),
            Method::Zstd => {
                let mut contents = Vec::new();
                zstd::Decoder::with_buffer(self.stream).ok()?.take(self.size).read_to_end(&mut contents).ok()?;
                Some(contents)
            }
        }
    }
}

pub(crate) fn sections(bytes: &[u8], port: Port, header: &Header) -> Result<Vec<Section>, LoadError> {
    if header.e_shoff == 0 {
        return Ok(Vec::new());
    }
    let size = SectionHeader::size(context(port)) as u64;
    require(bytes, "the section headers", header.e_shoff, u64::from(header.e_shnum.max(1)) * size)?;
    let headers = SectionHeader::parse(bytes, header.e_shoff as usize, header.e_shnum.into(), context(port))
        .map_err(LoadError::damaged)?;
    let index = match u32::from(header.e_shstrndx) {
        SHN_XINDEX => headers.first().map_or(0, |first| first.sh_link),
        index => index,
    };
    let names = headers.get(index as usize).and_then(|names| slice(bytes, names.sh_offset, names.sh_size));
    let name = |header: &SectionHeader| string(names?, header.sh_name as u64).map(str::to_owned);
    let sections: Vec<_> =
        headers.into_iter().map(|header| Section { name: name(&header).unwrap_or_default(), header }).collect();
    let sizes = sections.iter().filter_map(|section| Some(section.compressed(bytes, port)?.size));
    limit::check("its compressed sections, once inflated,", sizes.fold(0, u64::saturating_add))?;
    Ok(sections)
}

/// Every entry of a symbol table, with its name.
pub(crate) fn symbols<'a>(
    bytes: &'a [u8],
    port: Port,
    sections: &[Section],
    table: &Section,
) -> Option<Vec<(&'a str, Sym)>> {
    let (entries, names) = (table.data(bytes)?, sections.get(table.header.sh_link as usize)?.data(bytes)?);
    let count = entries.len() / Sym::size(context(port).container);
    let table = Symtab::parse(entries, 0, count, context(port)).ok()?;
    Some(table.iter().map(|entry| (string(names, entry.st_name as u64).unwrap_or_default(), entry)).collect())
}
