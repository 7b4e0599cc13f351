//! Reading relocatable objects, alone or from an `ar` archive.

use goblin::archive::{Archive, MAGIC};
use goblin::elf::header::ET_REL;
use goblin::elf::section_header::{SHN_COMMON, SHN_UNDEF, SHT_SYMTAB};
use goblin::elf::{Header, Sym};
use isasim_core::{Family, Port};

use crate::LoadError;
use crate::bytes::number;
use crate::elf::{self, Section};

const SHN_MIPS_SCOMMON: usize = 0xff03;
const SHN_MIPS_SUNDEFINED: usize = 0xff04;

pub(super) struct Object<'a> {
    /// Its name in its archive.
    pub member: Option<String>,
    pub bytes: &'a [u8],
    pub port: Port,
    pub header: Header,
    pub sections: Vec<Section>,
    pub symbols: Vec<(&'a str, Sym)>,
}

impl<'a> Object<'a> {
    /// The object that `file` is, or those that it holds.
    pub fn read_all(file: &'a [u8]) -> Result<Vec<Self>, LoadError> {
        if !file.starts_with(MAGIC) || file.starts_with(b"!<arch>\n__.PKGDEF") {
            return Ok(vec![Self::read(file, None)?]);
        }
        let archive = Archive::parse(file).map_err(|error| LoadError::damaged(format!("in its archive: {error}")))?;
        let members = (0..archive.len()).filter_map(|index| archive.get_at(index));
        members
            .map(|member| {
                let name = Some(member.extended_name().to_owned());
                let bytes = elf::require(file, "an archive member", member.offset, member.size() as u64)?;
                Self::read(bytes, name.clone()).map_err(|error| in_member(&name, error))
            })
            .collect()
    }

    fn read(bytes: &'a [u8], member: Option<String>) -> Result<Self, LoadError> {
        let (port, header) = elf::identify(bytes)?;
        if header.e_type != ET_REL {
            return Err(LoadError::Unsupported("linking a file that is not a relocatable object".to_owned()));
        }
        let sections = elf::sections(bytes, port, &header)?;
        let mut symbols = match sections.iter().find(|section| section.header.sh_type == SHT_SYMTAB) {
            Some(table) => elf::symbols(bytes, port, &sections, table)
                .ok_or_else(|| LoadError::damaged("its symbol table lies outside it"))?,
            None => Vec::new(),
        };
        if port.family() == Family::Mips {
            for (_, symbol) in &mut symbols {
                match symbol.st_shndx {
                    SHN_MIPS_SCOMMON => symbol.st_shndx = SHN_COMMON as usize,
                    SHN_MIPS_SUNDEFINED => symbol.st_shndx = SHN_UNDEF as usize,
                    _ => {}
                }
            }
        }
        Ok(Self { member, bytes, port, header, sections, symbols })
    }

    /// The `$gp` that a MIPS object records, which is zero unless it comes from a partial link.
    pub fn assumed_gp(&self) -> u64 {
        let (name, offset, size) =
            if self.port.word_size() == 4 { (".reginfo", 20, 4) } else { (".MIPS.options", 32, 8) };
        let section = self.sections.iter().find(|section| section.name == name);
        section.and_then(|section| number(section.data(self.bytes)?, offset, size, self.port.endian())).unwrap_or(0)
    }
}

/// Adds the archive member's name, if there is one, to an error.
pub(super) fn in_member(member: &Option<String>, error: LoadError) -> LoadError {
    match member {
        Some(name) => LoadError::Member { name: name.clone(), error: Box::new(error) },
        None => error,
    }
}
