//! The relocations of the x86-64 psABI.

use super::site::unsigned;
use super::{Dynamic, Fault, Rules, Site};
use Type::*;

pub(super) const RULES: Rules = Rules {
    name,
    apply,
    dynamic,
    // mov %fs:0, %rax; add (%rdi), %rax; add 8(%rdi), %rax; ret
    tls_get_addr: |_| b"\x64\x48\x8b\x04\x25\0\0\0\0\x48\x03\x07\x48\x03\x47\x08\xc3".to_vec(),
    // mov 8(%rax), %rax; ret
    tls_resolver: |_| b"\x48\x8b\x40\x08\xc3".to_vec(),
};

fn apply(site: &mut Site) -> Result<(), Fault> {
    let (place, got) = (site.place, site.got_base());
    match Type::from_number(site.kind)? {
        NONE | TLSDESC_CALL => Ok(()),
        _64 => site.store(8, site.value()),
        _32 => site.store(4, unsigned(site.value(), 32)?),
        _32S => site.store_signed(4, site.value()),
        _16 => site.store_checked(2, site.value()),
        _8 => site.store_checked(1, site.value()),
        PC64 => site.store(8, site.relative()),
        PC32 => site.store_signed(4, site.relative()),
        PC16 => site.store_signed(2, site.relative()),
        PC8 => site.store_signed(1, site.relative()),
        PLT32 => site.store_signed(4, site.callee() - place),
        PLTOFF64 => site.store(8, site.callee() - got),
        GOTOFF64 => site.store(8, site.value() - got),
        GOTPC32 => site.store_signed(4, got + site.addend - place),
        GOTPC64 => site.store(8, got + site.addend - place),
        GOT32 => entry(site, 4, Site::got, got),
        GOT64 | GOTPLT64 => entry(site, 8, Site::got, got),
        GOTPCREL | GOTPCRELX | REX_GOTPCRELX | CODE_4_GOTPCRELX => entry(site, 4, Site::got, place),
        GOTPCREL64 => entry(site, 8, Site::got, place),
        TPOFF32 => site.store_signed(4, site.tprel()),
        TPOFF64 => site.store(8, site.tprel()),
        DTPOFF32 => site.store_signed(4, site.dtprel()),
        DTPOFF64 => site.store(8, site.dtprel()),
        GOTTPOFF | CODE_4_GOTTPOFF | CODE_6_GOTTPOFF => entry(site, 4, Site::got_tprel, place),
        TLSGD => entry(site, 4, Site::got_tls_variable, place),
        TLSLD => entry(site, 4, Site::got_tls_module, place),
        GOTPC32_TLSDESC | CODE_4_GOTPC32_TLSDESC => entry(site, 4, Site::got_tls_descriptor, place),
        _ => Err(Fault::Unsupported),
    }
}

/// Stores the distance from `base` to a GOT entry, plus the addend.
fn entry<'a>(site: &mut Site<'a>, size: usize, entry: fn(&mut Site<'a>) -> i128, base: i128) -> Result<(), Fault> {
    let value = site.take_addend() + entry(site) - base;
    site.store_signed(size, value)
}

fn dynamic(kind: u32) -> Option<Dynamic> {
    Some(match Type::from_number(kind).ok()? {
        NONE => Dynamic::Nothing,
        RELATIVE => Dynamic::Relative,
        _64 | GLOB_DAT => Dynamic::Address,
        JUMP_SLOT => Dynamic::JumpSlot,
        COPY => Dynamic::Copy,
        IRELATIVE => Dynamic::Irelative,
        DTPMOD64 => Dynamic::TlsModule,
        DTPOFF64 => Dynamic::Dtprel,
        TPOFF64 => Dynamic::Tprel,
        TLSDESC => Dynamic::TlsDescriptor,
        _ => return None,
    })
}

relocation_types! {
    "R_X86_64":
    NONE = 0, _64, PC32, GOT32, PLT32, COPY, GLOB_DAT, JUMP_SLOT, RELATIVE, GOTPCREL, _32 = 10, _32S, _16, PC16, _8,
    PC8, DTPMOD64, DTPOFF64, TPOFF64, TLSGD, TLSLD = 20, DTPOFF32, GOTTPOFF, TPOFF32, PC64, GOTOFF64, GOTPC32, GOT64,
    GOTPCREL64, GOTPC64, GOTPLT64 = 30, PLTOFF64, SIZE32, SIZE64, GOTPC32_TLSDESC, TLSDESC_CALL, TLSDESC, IRELATIVE,
    GOTPCRELX = 41, REX_GOTPCRELX, CODE_4_GOTPCRELX, CODE_4_GOTTPOFF, CODE_4_GOTPC32_TLSDESC, CODE_6_GOTTPOFF = 50,
}
