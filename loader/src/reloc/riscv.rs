//! The relocations of the RISC-V psABI. Nothing is relaxed, so every instruction stays as it was assembled.

use super::site::{displacement, high_adjusted, signed};
use super::{Dynamic, Fault, Rules, Site, assemble};
use Type::*;

pub(super) const RULES: Rules = Rules {
    name,
    apply,
    dynamic,
    // ld a1, 8(a0); ld a0, 0(a0); add a0, a0, a1; add a0, a0, tp; ret
    tls_get_addr: |port| assemble(port, &[0x0085_3583, 0x0005_3503, 0x00b5_0533, 0x0045_0533, 0x0000_8067]),
    // ld a0, 8(a0); jr t0
    tls_resolver: |port| assemble(port, &[0x0085_3503, 0x0002_8067]),
};

/// A piece of an immediate: its lowest bit in the instruction, its width, and its lowest bit in the value.
type Piece = (u32, u32, u32);

const I_TYPE: &[Piece] = &[(20, 12, 0)];
const S_TYPE: &[Piece] = &[(25, 7, 5), (7, 5, 0)];
const B_TYPE: &[Piece] = &[(31, 1, 12), (25, 6, 5), (8, 4, 1), (7, 1, 11)];
const J_TYPE: &[Piece] = &[(31, 1, 20), (21, 10, 1), (20, 1, 11), (12, 8, 12)];
const CB_TYPE: &[Piece] = &[(12, 1, 8), (10, 2, 3), (5, 2, 6), (3, 2, 1), (2, 1, 5)];
const CJ_TYPE: &[Piece] = &[(12, 1, 11), (11, 1, 4), (9, 2, 8), (8, 1, 10), (7, 1, 6), (6, 1, 7), (3, 3, 1), (2, 1, 5)];

fn apply(site: &mut Site) -> Result<(), Fault> {
    let (value, jump) = (site.value(), site.callee() - site.place);
    let even = |bits: u32| displacement(jump, 1, bits - 1).map(|_| jump);
    match Type::from_number(site.kind)? {
        NONE | RELAX | ALIGN | TPREL_ADD | TLSDESC_CALL => Ok(()),
        _64 => site.store(8, value),
        _32 => site.store_checked(4, value),
        _32_PCREL => site.store_signed(4, site.relative()),
        PLT32 => site.store_signed(4, jump),
        BRANCH => scatter(site, 4, B_TYPE, even(13)?),
        JAL => scatter(site, 4, J_TYPE, even(21)?),
        RVC_BRANCH => scatter(site, 2, CB_TYPE, even(9)?),
        RVC_JUMP => scatter(site, 2, CJ_TYPE, even(12)?),
        CALL | CALL_PLT => {
            upper(site, jump)?;
            site.advance(4)?;
            scatter(site, 4, I_TYPE, jump)
        }
        HI20 => upper(site, value),
        LO12_I => scatter(site, 4, I_TYPE, value),
        LO12_S => scatter(site, 4, S_TYPE, value),
        TPREL_HI20 => upper(site, site.tprel()),
        TPREL_LO12_I => scatter(site, 4, I_TYPE, site.tprel()),
        TPREL_LO12_S => scatter(site, 4, S_TYPE, site.tprel()),
        PCREL_HI20 => auipc(site, |site| site.value()),
        GOT_HI20 => auipc(site, Site::got),
        TLS_GOT_HI20 => auipc(site, Site::got_tprel),
        TLS_GD_HI20 => auipc(site, Site::got_tls_variable),
        TLSDESC_HI20 => auipc(site, Site::got_tls_descriptor),
        PCREL_LO12_I | TLSDESC_LOAD_LO12 | TLSDESC_ADD_LO12 => scatter(site, 4, I_TYPE, paired(site)?),
        PCREL_LO12_S => scatter(site, 4, S_TYPE, paired(site)?),
        TLS_DTPREL32 => site.store(4, site.dtprel()),
        TLS_DTPREL64 => site.store(8, site.dtprel()),
        ADD8 => site.add(1, value),
        ADD16 => site.add(2, value),
        ADD32 => site.add(4, value),
        ADD64 => site.add(8, value),
        SUB6 => site.insert(1, 0, 6, site.load(1)? - value),
        SUB8 => site.add(1, -value),
        SUB16 => site.add(2, -value),
        SUB32 => site.add(4, -value),
        SUB64 => site.add(8, -value),
        SET6 => site.insert(1, 0, 6, value),
        SET8 => site.store(1, value),
        SET16 => site.store(2, value),
        SET32 => site.store(4, value),
        SET_ULEB128 => site.update_uleb128(|_| value),
        SUB_ULEB128 => site.update_uleb128(|old| old - value),
        _ => Err(Fault::Unsupported),
    }
}

fn scatter(site: &mut Site, size: usize, pieces: &[Piece], value: i128) -> Result<(), Fault> {
    pieces.iter().try_for_each(|&(low, width, from)| site.insert(size, low, width, value >> from))
}

fn upper(site: &mut Site, value: i128) -> Result<(), Fault> {
    site.field(12, 20, signed(high_adjusted(value, 12), 20)?)
}

fn auipc<'a>(site: &mut Site<'a>, address: fn(&mut Site<'a>) -> i128) -> Result<(), Fault> {
    let distance = address(site) - site.place;
    site.tables.results.insert(site.place, distance);
    upper(site, distance)
}

/// The low half of a pair names the `auipc` of its high half, and not the target.
fn paired(site: &Site) -> Result<i128, Fault> {
    Ok(site.tables.results.get(&site.target.address.into()).ok_or(Fault::Unpaired)? + site.addend)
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
        TLSDESC => Dynamic::TlsDescriptor,
        _ => return None,
    })
}

relocation_types! {
    "R_RISCV":
    NONE = 0, _32, _64, RELATIVE, COPY, JUMP_SLOT, TLS_DTPMOD32, TLS_DTPMOD64, TLS_DTPREL32, TLS_DTPREL64,
    TLS_TPREL32 = 10, TLS_TPREL64, TLSDESC, BRANCH = 16, JAL, CALL, CALL_PLT, GOT_HI20 = 20, TLS_GOT_HI20, TLS_GD_HI20,
    PCREL_HI20, PCREL_LO12_I, PCREL_LO12_S, HI20, LO12_I, LO12_S, TPREL_HI20, TPREL_LO12_I = 30, TPREL_LO12_S,
    TPREL_ADD, ADD8, ADD16, ADD32, ADD64, SUB8, SUB16, SUB32, SUB64 = 40, GOT32_PCREL, ALIGN = 43, RVC_BRANCH, RVC_JUMP,
    RELAX = 51, SUB6, SET6, SET8, SET16, SET32, _32_PCREL, IRELATIVE, PLT32, SET_ULEB128 = 60, SUB_ULEB128,
    TLSDESC_HI20, TLSDESC_LOAD_LO12, TLSDESC_ADD_LO12, TLSDESC_CALL, VENDOR = 191,
}
