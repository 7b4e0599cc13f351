//! The relocations of the LoongArch psABI, version 2. Nothing is relaxed.

use super::site::{displacement, high_adjusted, scaled, sign_extend, signed};
use super::{Dynamic, Fault, Rules, Site, assemble};
use Type::*;

pub(super) const RULES: Rules = Rules {
    name,
    apply,
    dynamic,
    // ld.d $a1, $a0, 8; ld.d $a0, $a0, 0; add.d $a0, $a0, $a1; add.d $a0, $a0, $tp; ret
    tls_get_addr: |port| assemble(port, &[0x28c0_2085, 0x28c0_0084, 0x0010_9484, 0x0010_8884, 0x4c00_0020]),
    // ld.d $a0, $a0, 8; ret
    tls_resolver: |port| assemble(port, &[0x28c0_2084, 0x4c00_0020]),
};

const JIRL: i128 = 0b01_0011;

fn apply(site: &mut Site) -> Result<(), Fault> {
    let ty = Type::from_number(site.kind)?;
    let (x, place) = (operand(site, ty), site.place);
    match ty {
        NONE | RELAX | ALIGN | MARK_LA | MARK_PCREL | TLS_LE_ADD_R | TLS_DESC_LD | TLS_DESC_CALL => Ok(()),
        _64 | TLS_DTPREL64 => site.store(8, x),
        _32 | TLS_DTPREL32 => site.store_checked(4, x),
        _64_PCREL => site.store(8, x - place),
        _32_PCREL => site.store_signed(4, x - place),
        B16 => branch(site, x - place, 16),
        B21 => branch(site, x - place, 21),
        B26 => branch(site, x - place, 26),
        CALL36 => {
            site.field(5, 20, signed(high_adjusted(x - place, 18), 20)?)?;
            site.advance(4)?;
            site.field(10, 16, scaled(x - place, 2)?)
        }
        PCREL20_S2 | TLS_LD_PCREL20_S2 | TLS_GD_PCREL20_S2 | TLS_DESC_PCREL20_S2 => {
            site.field(5, 20, displacement(x - place, 2, 20)?)
        }
        PCALA_LO12 if site.load(4)? >> 26 == JIRL => site.field(10, 16, scaled(sign_extend(x, 12), 2)?),
        ABS_LO12 | GOT_LO12 | TLS_LE_LO12 | TLS_LE_LO12_R | TLS_IE_LO12 | TLS_DESC_LO12 => site.field(10, 12, x),
        PCALA_LO12 | GOT_PC_LO12 | TLS_IE_PC_LO12 | TLS_DESC_PC_LO12 => site.field(10, 12, x),
        ABS_HI20 | GOT_HI20 | TLS_LE_HI20 | TLS_IE_HI20 | TLS_LD_HI20 | TLS_GD_HI20 | TLS_DESC_HI20 => {
            site.field(5, 20, x >> 12)
        }
        TLS_LE_HI20_R => site.field(5, 20, signed(high_adjusted(x, 12), 20)?),
        ABS64_LO20 | GOT64_LO20 | TLS_LE64_LO20 | TLS_IE64_LO20 | TLS_DESC64_LO20 => site.field(5, 20, x >> 32),
        ABS64_HI12 | GOT64_HI12 | TLS_LE64_HI12 | TLS_IE64_HI12 | TLS_DESC64_HI12 => site.field(10, 12, x >> 52),
        PCALA_HI20 | GOT_PC_HI20 | TLS_IE_PC_HI20 | TLS_LD_PC_HI20 | TLS_GD_PC_HI20 | TLS_DESC_PC_HI20 => {
            site.field(5, 20, pages(x, place))
        }
        // These two stand 8 and 12 bytes after their pcalau12i.
        PCALA64_LO20 | GOT64_PC_LO20 | TLS_IE64_PC_LO20 | TLS_DESC64_PC_LO20 => {
            site.field(5, 20, upper_word(x, place - 8))
        }
        PCALA64_HI12 | GOT64_PC_HI12 | TLS_IE64_PC_HI12 | TLS_DESC64_PC_HI12 => {
            site.field(10, 12, upper_word(x, place - 12) >> 20)
        }
        ADD6 => site.insert(1, 0, 6, site.load(1)? + x),
        ADD8 => site.add(1, x),
        ADD16 => site.add(2, x),
        ADD24 => site.add(3, x),
        ADD32 => site.add(4, x),
        ADD64 => site.add(8, x),
        ADD_ULEB128 => site.update_uleb128(|old| old + x),
        SUB6 => site.insert(1, 0, 6, site.load(1)? - x),
        SUB8 => site.add(1, -x),
        SUB16 => site.add(2, -x),
        SUB24 => site.add(3, -x),
        SUB32 => site.add(4, -x),
        SUB64 => site.add(8, -x),
        SUB_ULEB128 => site.update_uleb128(|old| old - x),
        _ => Err(Fault::Unsupported),
    }
}

/// The address or offset that a type works on, which its name tells.
fn operand(site: &mut Site, ty: Type) -> i128 {
    match ty.name() {
        name if name.starts_with("TLS_DESC") => site.got_tls_descriptor(),
        name if name.starts_with("TLS_GD") || name.starts_with("TLS_LD") => site.got_tls_variable(),
        name if name.starts_with("TLS_IE") => site.got_tprel(),
        name if name.starts_with("TLS_LE") => site.tprel(),
        name if name.starts_with("TLS_DTPREL") => site.dtprel(),
        // The dynamic TLS models borrow the GOT's types for all but their first instruction.
        name if name.starts_with("GOT") && site.target.thread_local => site.got_tls_variable(),
        name if name.starts_with("GOT") => site.got(),
        _ if matches!(ty, B16 | B21 | B26 | CALL36) => site.callee(),
        _ => site.value(),
    }
}

fn branch(site: &mut Site, distance: i128, width: u32) -> Result<(), Fault> {
    let offset = displacement(distance, 2, width)?;
    site.field(10, 16, offset)?;
    site.field(0, width - 16, offset >> 16)
}

fn pages(address: i128, pcalau12i: i128) -> i128 {
    high_adjusted(address, 12) - (pcalau12i >> 12)
}

/// Bits 63 to 32 of what the extreme code model must add to the result of its `pcalau12i`.
fn upper_word(address: i128, pcalau12i: i128) -> i128 {
    (address - (((pcalau12i >> 12) + sign_extend(pages(address, pcalau12i), 20)) << 12)) >> 32
}

fn dynamic(kind: u32) -> Option<Dynamic> {
    Some(match Type::from_number(kind).ok()? {
        NONE => Dynamic::Nothing,
        RELATIVE => Dynamic::Relative,
        _64 => Dynamic::Address,
        JUMP_SLOT => Dynamic::JumpSlot,
        COPY => Dynamic::Copy,
        IRELATIVE => Dynamic::Irelative,
        TLS_DTPMOD64 => Dynamic::TlsModule,
        TLS_DTPREL64 => Dynamic::Dtprel,
        TLS_TPREL64 => Dynamic::Tprel,
        TLS_DESC64 => Dynamic::TlsDescriptor,
        _ => return None,
    })
}

relocation_types! {
    "R_LARCH":
    NONE = 0, _32, _64, RELATIVE, COPY, JUMP_SLOT, TLS_DTPMOD32, TLS_DTPMOD64, TLS_DTPREL32, TLS_DTPREL64,
    TLS_TPREL32 = 10, TLS_TPREL64, IRELATIVE, TLS_DESC32, TLS_DESC64, MARK_LA = 20, MARK_PCREL, SOP_PUSH_PCREL,
    SOP_PUSH_ABSOLUTE, SOP_PUSH_DUP, SOP_PUSH_GPREL, SOP_PUSH_TLS_TPREL, SOP_PUSH_TLS_GOT, SOP_PUSH_TLS_GD,
    SOP_PUSH_PLT_PCREL, SOP_ASSERT = 30, SOP_NOT, SOP_SUB, SOP_SL, SOP_SR, SOP_ADD, SOP_AND, SOP_IF_ELSE,
    SOP_POP_32_S_10_5, SOP_POP_32_U_10_12, SOP_POP_32_S_10_12 = 40, SOP_POP_32_S_10_16, SOP_POP_32_S_10_16_S2,
    SOP_POP_32_S_5_20, SOP_POP_32_S_0_5_10_16_S2, SOP_POP_32_S_0_10_10_16_S2, SOP_POP_32_U, ADD8, ADD16, ADD24,
    ADD32 = 50, ADD64, SUB8, SUB16, SUB24, SUB32, SUB64, GNU_VTINHERIT, GNU_VTENTRY, B16 = 64, B21, B26, ABS_HI20,
    ABS_LO12, ABS64_LO20, ABS64_HI12 = 70, PCALA_HI20, PCALA_LO12, PCALA64_LO20, PCALA64_HI12, GOT_PC_HI20, GOT_PC_LO12,
    GOT64_PC_LO20, GOT64_PC_HI12, GOT_HI20, GOT_LO12 = 80, GOT64_LO20, GOT64_HI12, TLS_LE_HI20, TLS_LE_LO12,
    TLS_LE64_LO20, TLS_LE64_HI12, TLS_IE_PC_HI20, TLS_IE_PC_LO12, TLS_IE64_PC_LO20, TLS_IE64_PC_HI12 = 90, TLS_IE_HI20,
    TLS_IE_LO12, TLS_IE64_LO20, TLS_IE64_HI12, TLS_LD_PC_HI20, TLS_LD_HI20, TLS_GD_PC_HI20, TLS_GD_HI20, _32_PCREL,
    RELAX = 100, ALIGN = 102, PCREL20_S2, ADD6 = 105, SUB6, ADD_ULEB128, SUB_ULEB128, _64_PCREL, CALL36 = 110,
    TLS_DESC_PC_HI20, TLS_DESC_PC_LO12, TLS_DESC64_PC_LO20, TLS_DESC64_PC_HI12, TLS_DESC_HI20, TLS_DESC_LO12,
    TLS_DESC64_LO20, TLS_DESC64_HI12, TLS_DESC_LD, TLS_DESC_CALL = 120, TLS_LE_HI20_R, TLS_LE_ADD_R, TLS_LE_LO12_R,
    TLS_LD_PCREL20_S2, TLS_GD_PCREL20_S2, TLS_DESC_PCREL20_S2, CALL30, PCADD_HI20, PCADD_LO12, GOT_PCADD_HI20 = 130,
    GOT_PCADD_LO12, TLS_IE_PCADD_HI20, TLS_IE_PCADD_LO12, TLS_LD_PCADD_HI20, TLS_LD_PCADD_LO12, TLS_GD_PCADD_HI20,
    TLS_GD_PCADD_LO12, TLS_DESC_PCADD_HI20, TLS_DESC_PCADD_LO12,
}
