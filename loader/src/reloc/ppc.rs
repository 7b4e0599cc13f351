//! The relocations of 64-bit POWER's ELFv1 and ELFv2. A link has one TOC, so calls need no stubs.

use super::site::{displacement, high_adjusted, scaled, signed};
use super::{Dynamic, Fault, Rules, Site, assemble};
use crate::symbols::local_entry_offset;
use Type::*;

pub(super) const RULES: Rules = Rules {
    name,
    apply,
    dynamic,
    // ld r4, 8(r3); ld r3, 0(r3); add r3, r3, r4; add r3, r3, r13; blr
    tls_get_addr: |port| assemble(port, &[0xe883_0008, 0xe863_0000, 0x7c63_2214, 0x7c63_6a14, 0x4e80_0020]),
    tls_resolver: |_| Vec::new(),
};

fn apply(site: &mut Site) -> Result<(), Fault> {
    let ty = Type::from_number(site.kind)?;
    match ty {
        NONE | TLS | TLSGD | TLSLD | TOCSAVE | ENTRY | PCREL_OPT | PLTSEQ | PLTCALL | PLTSEQ_NOTOC | PLTCALL_NOTOC => {
            Ok(())
        }
        ADDR64 | UADDR64 => {
            // If this is the first word of a descriptor, calls will want it.
            site.tables.results.insert(site.place, site.value());
            site.store(8, site.value())
        }
        ADDR32 | UADDR32 => site.store_checked(4, site.value()),
        REL64 => site.store(8, site.relative()),
        REL32 => site.store_signed(4, site.relative()),
        TOC => site.store(8, site.global_pointer() + site.addend),
        TPREL64 => site.store(8, site.tprel()),
        DTPREL64 => site.store(8, site.dtprel()),
        DTPMOD64 => site.store(8, site.tables.tls.module()),
        REL24 | REL24_NOTOC => site.field(2, 24, displacement(callee(site, ty)? - site.place, 2, 24)?),
        REL14 | REL14_BRTAKEN | REL14_BRNTAKEN => {
            site.field(2, 14, displacement(callee(site, ty)? - site.place, 2, 14)?)
        }
        PCREL34 => prefixed_relative(site, |site| site.value()),
        GOT_PCREL34 | PLT_PCREL34 | PLT_PCREL34_NOTOC => prefixed_relative(site, Site::got),
        GOT_TPREL_PCREL34 => prefixed_relative(site, Site::got_tprel),
        GOT_TLSGD_PCREL34 => prefixed_relative(site, Site::got_tls_variable),
        GOT_TLSLD_PCREL34 => prefixed_relative(site, Site::got_tls_module),
        TPREL34 => prefixed(site, site.tprel()),
        DTPREL34 => prefixed(site, site.dtprel()),
        _ => halfword(site, ty),
    }
}

fn callee(site: &Site, ty: Type) -> Result<i128, Fault> {
    if site.target.descriptor {
        return site.tables.results.get(&site.value()).copied().ok_or(Fault::Unpaired);
    }
    // The top of st_other is 1 for a function that may clobber r2, and more for one that needs the TOC there.
    match (ty, site.target.st_other >> 5) {
        (REL24_NOTOC, 2..) | (REL24, 1) => Err(Fault::NeedsStub),
        _ => Ok(site.callee() + i128::from(local_entry_offset(site.target.st_other))),
    }
}

/// The many 16-bit types, whose names are a formula, `16`, and which part of the result to take.
fn halfword(site: &mut Site, ty: Type) -> Result<(), Fault> {
    let (formula, part) = ty.name().split_once("16").ok_or(Fault::Unsupported)?;
    let toc = site.global_pointer();
    let x = match formula {
        "ADDR" => site.value(),
        "REL" => site.relative(),
        "TOC" => site.value() - toc,
        "TPREL" => site.tprel(),
        "DTPREL" => site.dtprel(),
        "GOT" => site.got() - toc,
        "PLT" if site.elf_flags & 3 == 2 => site.got() - toc,
        "GOT_TPREL" => site.got_tprel() - toc,
        "GOT_DTPREL" => site.got_entry(&[site.dtprel()]) - toc,
        "GOT_TLSGD" => site.got_tls_variable() - toc,
        "GOT_TLSLD" => site.got_tls_module() - toc,
        _ => return Err(Fault::Unsupported),
    };
    let adjusted = high_adjusted(x, 16);
    match part {
        "" => site.store_signed(2, x),
        "_LO" => site.store(2, x),
        "_DS" => site.insert(2, 2, 14, displacement(x, 2, 14)?),
        "_LO_DS" => site.insert(2, 2, 14, scaled(x, 2)?),
        "_HI" => site.store_signed(2, x >> 16),
        "_HA" => site.store_signed(2, adjusted),
        "_HIGH" => site.store(2, x >> 16),
        "_HIGHA" => site.store(2, adjusted),
        "_HIGHER" => site.store(2, x >> 32),
        "_HIGHERA" => site.store(2, adjusted >> 16),
        "_HIGHEST" => site.store(2, x >> 48),
        "_HIGHESTA" => site.store(2, adjusted >> 32),
        _ => Err(Fault::Unsupported),
    }
}

fn prefixed(site: &mut Site, value: i128) -> Result<(), Fault> {
    site.field(0, 18, signed(value, 34)? >> 16)?;
    site.advance(4)?;
    site.field(0, 16, value)
}

fn prefixed_relative<'a>(site: &mut Site<'a>, address: fn(&mut Site<'a>) -> i128) -> Result<(), Fault> {
    let distance = address(site) - site.place;
    prefixed(site, distance)
}

fn dynamic(kind: u32) -> Option<Dynamic> {
    Some(match Type::from_number(kind).ok()? {
        NONE => Dynamic::Nothing,
        RELATIVE => Dynamic::Relative,
        ADDR64 | UADDR64 | GLOB_DAT => Dynamic::Address,
        JMP_SLOT => Dynamic::JumpSlot,
        COPY => Dynamic::Copy,
        IRELATIVE => Dynamic::Irelative,
        JMP_IREL => Dynamic::IrelativeDescriptor,
        DTPMOD64 => Dynamic::TlsModule,
        DTPREL64 => Dynamic::Dtprel,
        TPREL64 => Dynamic::Tprel,
        _ => return None,
    })
}

relocation_types! {
    "R_PPC64":
    NONE = 0, ADDR32, ADDR24, ADDR16, ADDR16_LO, ADDR16_HI, ADDR16_HA, ADDR14, ADDR14_BRTAKEN, ADDR14_BRNTAKEN,
    REL24 = 10, REL14, REL14_BRTAKEN, REL14_BRNTAKEN, GOT16, GOT16_LO, GOT16_HI, GOT16_HA, COPY = 19, GLOB_DAT = 20,
    JMP_SLOT, RELATIVE, UADDR32 = 24, UADDR16, REL32, PLT16_LO = 29, PLT16_HI = 30, PLT16_HA, ADDR64 = 38,
    ADDR16_HIGHER, ADDR16_HIGHERA = 40, ADDR16_HIGHEST, ADDR16_HIGHESTA, UADDR64, REL64, TOC16 = 47, TOC16_LO, TOC16_HI,
    TOC16_HA = 50, TOC, ADDR16_DS = 56, ADDR16_LO_DS, GOT16_DS, GOT16_LO_DS, PLT16_LO_DS = 60, TOC16_DS = 63,
    TOC16_LO_DS, TLS = 67, DTPMOD64, TPREL16, TPREL16_LO = 70, TPREL16_HI, TPREL16_HA, TPREL64, DTPREL16, DTPREL16_LO,
    DTPREL16_HI, DTPREL16_HA, DTPREL64, GOT_TLSGD16, GOT_TLSGD16_LO = 80, GOT_TLSGD16_HI, GOT_TLSGD16_HA, GOT_TLSLD16,
    GOT_TLSLD16_LO, GOT_TLSLD16_HI, GOT_TLSLD16_HA, GOT_TPREL16_DS, GOT_TPREL16_LO_DS, GOT_TPREL16_HI,
    GOT_TPREL16_HA = 90, GOT_DTPREL16_DS, GOT_DTPREL16_LO_DS, GOT_DTPREL16_HI, GOT_DTPREL16_HA, TPREL16_DS,
    TPREL16_LO_DS, TPREL16_HIGHER, TPREL16_HIGHERA, TPREL16_HIGHEST, TPREL16_HIGHESTA = 100, DTPREL16_DS,
    DTPREL16_LO_DS, DTPREL16_HIGHER, DTPREL16_HIGHERA, DTPREL16_HIGHEST, DTPREL16_HIGHESTA, TLSGD, TLSLD, TOCSAVE,
    ADDR16_HIGH = 110, ADDR16_HIGHA, TPREL16_HIGH, TPREL16_HIGHA, DTPREL16_HIGH, DTPREL16_HIGHA, REL24_NOTOC,
    ENTRY = 118, PLTSEQ, PLTCALL = 120, PLTSEQ_NOTOC, PLTCALL_NOTOC, PCREL_OPT, PCREL34 = 132, GOT_PCREL34, PLT_PCREL34,
    PLT_PCREL34_NOTOC, TPREL34 = 146, DTPREL34, GOT_TLSGD_PCREL34, GOT_TLSLD_PCREL34, GOT_TPREL_PCREL34 = 150,
    JMP_IREL = 247, IRELATIVE, REL16, REL16_LO = 250, REL16_HI, REL16_HA,
}
