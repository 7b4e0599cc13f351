//! The relocations of the s390x ELF ABI supplement.

use super::site::{displacement, signed, unsigned};
use super::{Dynamic, Fault, Rules, Site};
use Type::*;

pub(super) const RULES: Rules = Rules {
    name,
    apply,
    dynamic,
    // This port's __tls_get_offset takes an offset into the GOT, and leaves adding the thread pointer to its caller.
    // la %r1, 0(%r2,%r12); lg %r2, 0(%r1); ag %r2, 8(%r1); br %r14
    tls_get_addr: |_| b"\x41\x12\xc0\x00\xe3\x20\x10\x00\x00\x04\xe3\x20\x10\x08\x00\x08\x07\xfe".to_vec(),
    tls_resolver: |_| Vec::new(),
};

fn apply(site: &mut Site) -> Result<(), Fault> {
    let ty = Type::from_number(site.kind)?;
    let x = formula(site, ty);
    match ty {
        NONE | TLS_LOAD | TLS_GDCALL | TLS_LDCALL => Ok(()),
        _8 => site.store_checked(1, x),
        _12 | GOT12 | GOTPLT12 | TLS_GOTIE12 => site.insert(2, 0, 12, unsigned(x, 12)?),
        _16 | PC16 | GOT16 | GOTPLT16 | GOTOFF16 | PLTOFF16 => site.store_checked(2, x),
        _20 | GOT20 | GOTPLT20 | TLS_GOTIE20 => {
            site.field(16, 12, signed(x, 20)?)?;
            site.field(8, 8, x >> 12)
        }
        _32 | PC32 | PLT32 | GOT32 | GOTPLT32 | GOTOFF | PLTOFF32 | TLS_LDO32 => site.store_checked(4, x),
        _64 | PC64 | PLT64 | GOT64 | GOTPLT64 | GOTOFF64 | PLTOFF64 | GOTPC => site.store(8, x),
        TLS_GD64 | TLS_LDM64 | TLS_LDO64 | TLS_GOTIE64 | TLS_IE64 | TLS_LE64 => site.store(8, x),
        PC12DBL | PLT12DBL => site.insert(2, 0, 12, displacement(x, 1, 12)?),
        PC16DBL | PLT16DBL => site.store(2, displacement(x, 1, 16)?),
        PC24DBL | PLT24DBL => site.store(3, displacement(x, 1, 24)?),
        PC32DBL | PLT32DBL | GOTPCDBL | GOTENT | GOTPLTENT | TLS_IEENT => site.store(4, displacement(x, 1, 32)?),
        _ => Err(Fault::Unsupported),
    }
}

fn formula(site: &mut Site, ty: Type) -> i128 {
    let (place, got) = (site.place, site.got_base());
    match ty {
        PC16 | PC32 | PC64 | PC12DBL | PC16DBL | PC24DBL | PC32DBL => site.relative(),
        PLT32 | PLT64 | PLT12DBL | PLT16DBL | PLT24DBL | PLT32DBL => site.callee() - place,
        GOTOFF16 | GOTOFF | GOTOFF64 => site.value() - got,
        PLTOFF16 | PLTOFF32 | PLTOFF64 => site.callee() - got,
        GOTPC | GOTPCDBL => got + site.addend - place,
        GOT12 | GOT16 | GOT20 | GOT32 | GOT64 | GOTPLT12 | GOTPLT16 | GOTPLT20 | GOTPLT32 | GOTPLT64 => {
            site.take_addend() + site.got() - got
        }
        GOTENT | GOTPLTENT => site.take_addend() + site.got() - place,
        TLS_GD64 => site.take_addend() + site.got_tls_variable() - got,
        TLS_LDM64 => site.take_addend() + site.got_tls_module() - got,
        TLS_GOTIE12 | TLS_GOTIE20 | TLS_GOTIE64 => site.take_addend() + site.got_tprel() - got,
        TLS_IE64 => site.take_addend() + site.got_tprel(),
        TLS_IEENT => site.take_addend() + site.got_tprel() - place,
        TLS_LDO32 | TLS_LDO64 => site.dtprel(),
        TLS_LE64 => site.tprel(),
        _ => site.value(),
    }
}

fn dynamic(kind: u32) -> Option<Dynamic> {
    Some(match Type::from_number(kind).ok()? {
        NONE => Dynamic::Nothing,
        RELATIVE => Dynamic::Relative,
        _64 | GLOB_DAT => Dynamic::Address,
        JMP_SLOT => Dynamic::JumpSlot,
        COPY => Dynamic::Copy,
        IRELATIVE => Dynamic::Irelative,
        TLS_DTPMOD => Dynamic::TlsModule,
        TLS_DTPOFF => Dynamic::Dtprel,
        TLS_TPOFF => Dynamic::Tprel,
        _ => return None,
    })
}

relocation_types! {
    "R_390":
    NONE = 0, _8, _12, _16, _32, PC32, GOT12, GOT32, PLT32, COPY, GLOB_DAT = 10, JMP_SLOT, RELATIVE, GOTOFF, GOTPC,
    GOT16, PC16, PC16DBL, PLT16DBL, PC32DBL, PLT32DBL = 20, GOTPCDBL, _64, PC64, GOT64, PLT64, GOTENT, GOTOFF16,
    GOTOFF64, GOTPLT12, GOTPLT16 = 30, GOTPLT32, GOTPLT64, GOTPLTENT, PLTOFF16, PLTOFF32, PLTOFF64, TLS_LOAD,
    TLS_GDCALL, TLS_LDCALL, TLS_GD32 = 40, TLS_GD64, TLS_GOTIE12, TLS_GOTIE32, TLS_GOTIE64, TLS_LDM32, TLS_LDM64,
    TLS_IE32, TLS_IE64, TLS_IEENT, TLS_LE32 = 50, TLS_LE64, TLS_LDO32, TLS_LDO64, TLS_DTPMOD, TLS_DTPOFF, TLS_TPOFF,
    _20, GOT20, GOTPLT20, TLS_GOTIE20 = 60, IRELATIVE, PC12DBL, PLT12DBL, PC24DBL, PLT24DBL,
}
