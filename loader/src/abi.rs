//! Which variant of its port's ABI a file follows.

use isasim_core::{Family, Port};

use crate::Image;
use crate::bytes::{number, slice, uleb128};

/// How MIPS code uses the floating-point registers: the values of `Tag_GNU_MIPS_ABI_FP`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MipsFpAbi {
    /// No floating point.
    Any,
    /// The ABI's usual registers: FR=0 under o32, FR=1 under n64.
    Double,
    Single,
    Soft,
    Old64,
    /// o32 code that runs under either FR mode.
    Xx,
    /// o32 code that needs FR=1.
    Fp64,
    /// As `Fp64`, without the odd single-precision registers.
    Fp64a,
}

/// The two ABIs of 64-bit POWER.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PpcAbi {
    /// A function pointer is the address of a descriptor: code address, TOC, environment.
    ElfV1,
    /// A function has a global entry, which derives the TOC from r12, and a local one.
    ElfV2,
}

impl PpcAbi {
    pub(crate) fn of(port: Port, elf_flags: u32) -> Option<Self> {
        match (port, elf_flags & 3) {
            (Port::Ppc64, 0 | 1) => Some(Self::ElfV1),
            (Port::Ppc64 | Port::Ppc64le, _) => Some(Self::ElfV2),
            _ => None,
        }
    }
}

impl Image {
    /// `None` on other ports.
    pub fn ppc_abi(&self) -> Option<PpcAbi> {
        PpcAbi::of(self.port, self.elf_flags())
    }

    /// `None` on other ports, and when the file does not say.
    pub fn mips_fp_abi(&self) -> Option<MipsFpAbi> {
        use MipsFpAbi::*;
        const PT_MIPS_ABIFLAGS: u32 = 0x7000_0003;
        const FP_ABI_OFFSET: usize = 7;
        if self.port.family() != Family::Mips {
            return None;
        }
        let flags = self.program_header(PT_MIPS_ABIFLAGS).map(|header| self.file_data(header));
        let value = match flags.or_else(|| self.section_data(".MIPS.abiflags")) {
            Some(flags) => usize::from(*flags.get(FP_ABI_OFFSET)?),
            None => self.gnu_fp_attribute()? as usize,
        };
        [Any, Double, Single, Soft, Old64, Xx, Fp64, Fp64a].get(value).copied()
    }

    fn gnu_fp_attribute(&self) -> Option<u64> {
        const TAG_GNU_MIPS_ABI_FP: u64 = 4;
        // A version, a length, the vendor, Tag_File, and a length that counts the tag and itself.
        let file = self.section_data(".gnu.attributes")?.strip_prefix(b"A")?.get(4..)?.strip_prefix(b"gnu\0\x01")?;
        let mut attributes = slice(file, 4, number(file, 0, 4, self.port.endian())?.checked_sub(5)?)?;
        loop {
            let (tag, value) = (uleb128(&mut attributes)?, uleb128(&mut attributes)?);
            if tag == TAG_GNU_MIPS_ABI_FP {
                return Some(value);
            }
        }
    }
}
