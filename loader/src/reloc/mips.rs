//! The relocations of MIPS o32, whose addends lie in the code, and n64, which composes up to three at a place.

use std::collections::HashMap;

use isasim_core::{Endian, Port};

use super::site::{displacement, high_adjusted, scaled, sign_extend, signed};
use super::{Dynamic, Fault, Relocation, Rules, Site, Target, assemble};
use crate::bytes::number;
use Type::*;

pub(super) const RULES: Rules = Rules { name, apply, dynamic, tls_get_addr, tls_resolver: |_| Vec::new() };

const EF_MIPS_PIC: u32 = 2;

fn tls_get_addr(port: Port) -> Vec<u8> {
    // rdhwr $3, $29; lw $2, 0($4); lw $4, 4($4); addu $2, $2, $4; jr $ra; addu $2, $2, $3; or their 64-bit forms
    match port.word_size() {
        4 => assemble(port, &[0x7c03_e83b, 0x8c82_0000, 0x8c84_0004, 0x0044_1021, 0x03e0_0008, 0x0043_1021]),
        _ => assemble(port, &[0x7c03_e83b, 0xdc82_0000, 0xdc84_0008, 0x0044_102d, 0x03e0_0008, 0x0043_102d]),
    }
}

/// Fills in the addends of a `SHT_REL` table from the bytes of its section.
pub(crate) fn read_addends(table: &mut [Relocation], bytes: &[u8], endian: Endian, is_local: impl Fn(usize) -> bool) {
    // A high half takes the rest of its addend from the next low half for the same symbol.
    let mut next_low = HashMap::new();
    for relocation in table.iter_mut().rev() {
        let Ok(ty) = Type::from_number(relocation.kind) else { continue };
        let read = |size| i128::from(number(bytes, relocation.offset, size, endian).unwrap_or(0));
        let (word, local) = (read(4), is_local(relocation.symbol));
        let whole = |low| sign_extend(word << 16, 32) + next_low.get(&(low, relocation.symbol)).unwrap_or(&0);
        let addend = match ty {
            _64 | TLS_DTPREL64 => read(8),
            _32 | PC32 | GPREL32 | TLS_DTPREL32 | TLS_TPREL32 => sign_extend(word, 32),
            _26 if local => (word & 0x3ff_ffff) << 2,
            _26 => sign_extend(word << 2, 28),
            PC16 => sign_extend(word << 2, 18),
            HI16 => whole(LO16),
            GOT16 if local => whole(LO16),
            TLS_TPREL_HI16 => whole(TLS_TPREL_LO16),
            TLS_DTPREL_HI16 => whole(TLS_DTPREL_LO16),
            _ => sign_extend(word, 16),
        };
        next_low.insert((ty, relocation.symbol), addend);
        relocation.addend = addend as i64;
    }
}

fn apply(site: &mut Site) -> Result<(), Fault> {
    let mut ty = Type::from_number(site.kind)?;
    let mut x = formula(site, ty)?;
    for kind in site.composed.into_iter().filter(|&kind| kind != 0) {
        (site.target, site.addend) = (Target::default(), x);
        ty = Type::from_number(kind.into())?;
        x = formula(site, ty)?;
    }
    match ty {
        NONE | JALR => Ok(()),
        _64 | SUB | TLS_DTPREL64 | TLS_TPREL64 => site.store(8, x),
        _32 | PC32 | GPREL32 | TLS_DTPREL32 | TLS_TPREL32 => site.store_checked(4, x),
        _26 if x >> 28 != (site.place + 4) >> 28 => Err(Fault::OutOfRange),
        _26 => site.field(0, 26, scaled(x, 2)?),
        PC16 => site.field(0, 16, displacement(x, 2, 16)?),
        LO16 | GOT_LO16 | CALL_LO16 | GOT_OFST | TLS_TPREL_LO16 | TLS_DTPREL_LO16 => site.field(0, 16, x),
        HI16 | GOT_HI16 | CALL_HI16 | TLS_TPREL_HI16 | TLS_DTPREL_HI16 => site.field(0, 16, high_adjusted(x, 16)),
        HIGHER => site.field(0, 16, (x + 0x8000_8000) >> 32),
        HIGHEST => site.field(0, 16, (x + 0x8000_8000_8000) >> 48),
        _ => site.field(0, 16, signed(x, 16)?),
    }
}

fn formula(site: &mut Site, ty: Type) -> Result<i128, Fault> {
    let gp = site.global_pointer();
    let page = high_adjusted(site.value(), 16) << 16;
    Ok(match ty {
        NONE | JALR => 0,
        HI16 if site.target.gp_disp => gp + site.addend - site.place,
        LO16 if site.target.gp_disp => gp + site.addend - site.place + 4,
        _32 | _64 | HI16 | LO16 | HIGHER | HIGHEST => site.value(),
        // Position-independent code expects its own address in $t9, where a jal does not put it.
        _26 if site.target.elf_flags & !site.elf_flags & EF_MIPS_PIC != 0 => return Err(Fault::NeedsStub),
        _26 => site.callee(),
        PC16 => site.callee() - site.place,
        PC32 => site.relative(),
        SUB => i128::from(site.target.address) - site.addend,
        GPREL16 | GPREL32 | LITERAL if site.target.local => site.value() + site.assumed_gp - gp,
        GPREL16 | GPREL32 | LITERAL => site.value() - gp,
        GOT16 if site.target.local => site.got_entry(&[page]) - gp,
        GOT_PAGE => site.got_entry(&[page]) - gp,
        GOT_OFST => site.value() - page,
        GOT16 | GOT_DISP | GOT_HI16 | GOT_LO16 | CALL16 | CALL_HI16 | CALL_LO16 => site.got() - gp,
        TLS_GD => site.got_tls_variable() - gp,
        TLS_LDM => site.got_tls_module() - gp,
        TLS_GOTTPREL => site.got_tprel() - gp,
        TLS_TPREL_HI16 | TLS_TPREL_LO16 | TLS_TPREL32 | TLS_TPREL64 => site.tprel(),
        TLS_DTPREL_HI16 | TLS_DTPREL_LO16 | TLS_DTPREL32 | TLS_DTPREL64 => site.dtprel(),
        _ => return Err(Fault::Unsupported),
    })
}

fn dynamic(kind: u32) -> Option<Dynamic> {
    Some(match Type::from_number(kind).ok()? {
        NONE => Dynamic::Nothing,
        REL32 => Dynamic::Address,
        JUMP_SLOT => Dynamic::JumpSlot,
        COPY => Dynamic::Copy,
        TLS_DTPMOD32 | TLS_DTPMOD64 => Dynamic::TlsModule,
        TLS_DTPREL32 | TLS_DTPREL64 => Dynamic::Dtprel,
        TLS_TPREL32 | TLS_TPREL64 => Dynamic::Tprel,
        _ => return None,
    })
}

relocation_types! {
    "R_MIPS":
    NONE = 0, _16, _32, REL32, _26, HI16, LO16, GPREL16, LITERAL, GOT16, PC16 = 10, CALL16, GPREL32, UNUSED1, UNUSED2,
    UNUSED3, SHIFT5, SHIFT6, _64, GOT_DISP, GOT_PAGE = 20, GOT_OFST, GOT_HI16, GOT_LO16, SUB, INSERT_A, INSERT_B,
    DELETE, HIGHER, HIGHEST, CALL_HI16 = 30, CALL_LO16, SCN_DISP, REL16, ADD_IMMEDIATE, PJUMP, RELGOT, JALR,
    TLS_DTPMOD32, TLS_DTPREL32, TLS_DTPMOD64 = 40, TLS_DTPREL64, TLS_GD, TLS_LDM, TLS_DTPREL_HI16, TLS_DTPREL_LO16,
    TLS_GOTTPREL, TLS_TPREL32, TLS_TPREL64, TLS_TPREL_HI16, TLS_TPREL_LO16 = 50, GLOB_DAT, PC21_S2 = 60, PC26_S2,
    PC18_S3, PC19_S2, PCHI16, PCLO16, COPY = 126, JUMP_SLOT, NUM = 218, PC32 = 248, EH,
}
