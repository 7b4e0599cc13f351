//! Relocations: reading their tables, and handing each to its family.
#![allow(clippy::just_underscores_and_digits, reason = "`_64` is a variant, and not a variable")]

/// Declares a family's relocation types as the enum `Type`. Variants have the ABI's names without `$prefix`, and with an
/// underscore before a leading digit.
macro_rules! relocation_types {
    ($prefix:literal: $($name:ident $(= $number:literal)?),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        enum Type { $($name $(= $number)?),* }

        impl Type {
            fn from_number(number: u32) -> Result<Self, super::Fault> {
                [$(Self::$name),*].into_iter().find(|&ty| ty as u32 == number).ok_or(super::Fault::Unsupported)
            }

            fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name)),* }.trim_start_matches('_')
            }
        }

        fn name(number: u32) -> String {
            match Type::from_number(number) {
                Ok(ty) => format!("{}_{}", $prefix, ty.name()),
                Err(_) => format!("{} type {number}", $prefix),
            }
        }
    };
}

mod amd64;
mod arm64;
mod loong;
pub(crate) mod mips;
mod ppc;
mod riscv;
mod s390x;
mod site;

use goblin::elf::section_header::SHT_RELA;
use isasim_core::{Family, Port};

use crate::LoadError;
use crate::elf::Section;
pub(crate) use site::{Fault, Site, Tables, Target};

/// An entry of a relocation table.
#[derive(Clone, Copy)]
pub(crate) struct Relocation {
    pub offset: u64,
    pub symbol: usize,
    pub kind: u32,
    /// MIPS64's second and third types, each of which works on the result of the one before.
    pub composed: [u8; 2],
    /// Zero in a `SHT_REL` table, whose addends lie in the bytes to relocate.
    pub addend: i64,
}

/// What a dynamic relocation asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dynamic {
    Nothing,
    Relative,
    Address,
    JumpSlot,
    Copy,
    Irelative,
    /// ELFv1's `IRELATIVE` for a whole function descriptor.
    IrelativeDescriptor,
    TlsModule,
    Dtprel,
    Tprel,
    TlsDescriptor,
}

/// What the linkers need to know of a family.
pub(crate) struct Rules {
    pub name: fn(u32) -> String,
    pub apply: fn(&mut Site) -> Result<(), Fault>,
    pub dynamic: fn(u32) -> Option<Dynamic>,
    /// The code of `__tls_get_addr`, for an argument whose two words add up to the offset from the thread pointer.
    pub tls_get_addr: fn(Port) -> Vec<u8>,
    /// The code of a TLS descriptor's resolver, which returns the descriptor's second word.
    pub tls_resolver: fn(Port) -> Vec<u8>,
}

impl Rules {
    pub fn of(port: Port) -> &'static Self {
        match port.family() {
            Family::Mips => &mips::RULES,
            Family::Riscv => &riscv::RULES,
            Family::Loong => &loong::RULES,
            Family::Ppc => &ppc::RULES,
            Family::S390x => &s390x::RULES,
            Family::Arm64 => &arm64::RULES,
            Family::Amd64 => &amd64::RULES,
        }
    }
}

impl Relocation {
    pub fn name(&self, port: Port) -> String {
        let composed = self.composed.into_iter().filter(|&kind| kind != 0).map(u32::from);
        [self.kind].into_iter().chain(composed).map(Rules::of(port).name).collect::<Vec<_>>().join("/")
    }

    /// The error for this relocation, which lies at `place` and refers to `symbol`.
    pub fn error(&self, port: Port, fault: Fault, place: String, symbol: &str) -> LoadError {
        LoadError::Relocation { name: self.name(port), place, symbol: symbol.to_owned(), problem: fault.to_string() }
    }
}

/// The entries of a `SHT_REL` or `SHT_RELA` section.
pub(crate) fn read_table(bytes: &[u8], port: Port, table: &Section) -> Result<Vec<Relocation>, LoadError> {
    let (word, endian) = (port.word_size(), port.endian());
    let data = crate::elf::require(bytes, "a relocation table", table.header.sh_offset, table.header.sh_size)?;
    let entry = |entry: &[u8]| {
        let (offset, info, addend) = (&entry[..word], &entry[word..2 * word], &entry[2 * word..]);
        let (offset, addend, number) = (endian.read(offset), endian.read(addend), endian.read(info));
        let (symbol, kind, composed, addend) = match (word, port.family()) {
            (4, _) => (number >> 8, u32::from(number as u8), [0; 2], i64::from(addend as i32)),
            (_, Family::Mips) => (endian.read(&info[..4]), info[7].into(), [info[6], info[5]], addend as i64),
            _ => (number >> 32, number as u32, [0; 2], addend as i64),
        };
        Relocation { offset, symbol: symbol as usize, kind, composed, addend }
    };
    Ok(data.chunks_exact(if table.header.sh_type == SHT_RELA { 3 * word } else { 2 * word }).map(entry).collect())
}

/// Four-byte instructions in the port's byte order.
fn assemble(port: Port, instructions: &[u32]) -> Vec<u8> {
    let mut code = vec![0; 4 * instructions.len()];
    for (bytes, &instruction) in code.chunks_exact_mut(4).zip(instructions) {
        port.endian().write(bytes, instruction.into());
    }
    code
}
