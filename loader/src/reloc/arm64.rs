//! The relocations of ELF for the Arm 64-bit architecture.

use super::site::{displacement, scaled, signed, unsigned};
use super::{Dynamic, Fault, Rules, Site, assemble};
use Type::*;

pub(super) const RULES: Rules = Rules {
    name,
    apply,
    dynamic,
    // ldp x0, x1, [x0]; add x0, x0, x1; mrs x1, tpidr_el0; add x0, x0, x1; ret
    tls_get_addr: |port| assemble(port, &[0xa940_0400, 0x8b01_0000, 0xd53b_d041, 0x8b01_0000, 0xd65f_03c0]),
    // ldr x0, [x0, #8]; ret
    tls_resolver: |port| assemble(port, &[0xf940_0400, 0xd65f_03c0]),
};

fn apply(site: &mut Site) -> Result<(), Fault> {
    let ty = Type::from_number(site.kind)?;
    let (x, place) = (operand(site, ty), site.place);
    match ty {
        NONE | TLSDESC_CALL | TLSDESC_LDR | TLSDESC_ADD => Ok(()),
        ABS64 | TLS_DTPREL64 => site.store(8, x),
        ABS32 => site.store_checked(4, x),
        ABS16 => site.store_checked(2, x),
        PREL64 => site.store(8, x - place),
        PREL32 | PLT32 => site.store_signed(4, x - place),
        PREL16 => site.store_signed(2, x - place),
        CALL26 | JUMP26 => site.field(0, 26, displacement(x - place, 2, 26)?),
        TSTBR14 => site.field(5, 14, displacement(x - place, 2, 14)?),
        CONDBR19 | LD_PREL_LO19 | GOT_LD_PREL19 | TLSIE_LD_GOTTPREL_PREL19 | TLSDESC_LD_PREL19 => {
            site.field(5, 19, displacement(x - place, 2, 19)?)
        }
        ADR_PREL_LO21 | TLSGD_ADR_PREL21 | TLSDESC_ADR_PREL21 => adr(site, signed(x - place, 21)?),
        ADR_PREL_PG_HI21 | ADR_GOT_PAGE | TLSGD_ADR_PAGE21 | TLSIE_ADR_GOTTPREL_PAGE21 | TLSDESC_ADR_PAGE21 => {
            adr(site, signed((x >> 12) - (place >> 12), 21)?)
        }
        ADR_PREL_PG_HI21_NC => adr(site, (x >> 12) - (place >> 12)),
        ADD_ABS_LO12_NC | LDST8_ABS_LO12_NC | TLSGD_ADD_LO12_NC | TLSDESC_ADD_LO12 => low12(site, x, 0),
        TLSLE_ADD_TPREL_LO12_NC | TLSLD_ADD_DTPREL_LO12_NC | TLSLE_LDST8_TPREL_LO12_NC => low12(site, x, 0),
        LDST16_ABS_LO12_NC | TLSLE_LDST16_TPREL_LO12_NC => low12(site, x, 1),
        LDST32_ABS_LO12_NC | TLSLE_LDST32_TPREL_LO12_NC => low12(site, x, 2),
        LDST64_ABS_LO12_NC | TLSLE_LDST64_TPREL_LO12_NC => low12(site, x, 3),
        LD64_GOT_LO12_NC | TLSIE_LD64_GOTTPREL_LO12_NC | TLSDESC_LD64_LO12 => low12(site, x, 3),
        LDST128_ABS_LO12_NC | TLSLE_LDST128_TPREL_LO12_NC => low12(site, x, 4),
        TLSLE_ADD_TPREL_LO12 | TLSLD_ADD_DTPREL_LO12 => site.field(10, 12, unsigned(x, 12)?),
        TLSLE_ADD_TPREL_HI12 | TLSLD_ADD_DTPREL_HI12 => site.field(10, 12, unsigned(x >> 12, 12)?),
        LD64_GOTPAGE_LO15 => site.field(10, 12, unsigned(scaled(x - (site.got_base() & !0xfff), 3)?, 12)?),
        MOVW_UABS_G0_NC | TLSLE_MOVW_TPREL_G0_NC => site.field(5, 16, x),
        MOVW_UABS_G1_NC | TLSLE_MOVW_TPREL_G1_NC => site.field(5, 16, x >> 16),
        MOVW_UABS_G2_NC => site.field(5, 16, x >> 32),
        MOVW_UABS_G3 => site.field(5, 16, x >> 48),
        // An offset from the thread pointer is never negative, so its MOVZ stays one.
        MOVW_UABS_G0 | TLSLE_MOVW_TPREL_G0 => site.field(5, 16, unsigned(x, 16)?),
        MOVW_UABS_G1 | TLSLE_MOVW_TPREL_G1 => site.field(5, 16, unsigned(x >> 16, 16)?),
        MOVW_UABS_G2 | TLSLE_MOVW_TPREL_G2 => site.field(5, 16, unsigned(x >> 32, 16)?),
        _ => Err(Fault::Unsupported),
    }
}

/// The address or offset that a type works on, which its name tells.
fn operand(site: &mut Site, ty: Type) -> i128 {
    match ty.name() {
        name if name.starts_with("TLSDESC") => site.got_tls_descriptor(),
        name if name.starts_with("TLSGD") => site.got_tls_variable(),
        name if name.starts_with("TLSIE") => site.got_tprel(),
        name if name.starts_with("TLSLE") => site.tprel(),
        name if name.contains("DTPREL") => site.dtprel(),
        name if name.contains("GOT") => site.got(),
        _ if matches!(ty, CALL26 | JUMP26 | CONDBR19 | TSTBR14 | PLT32) => site.callee(),
        _ => site.value(),
    }
}

fn adr(site: &mut Site, immediate: i128) -> Result<(), Fault> {
    site.field(29, 2, immediate)?;
    site.field(5, 19, immediate >> 2)
}

fn low12(site: &mut Site, value: i128, scale: u32) -> Result<(), Fault> {
    site.field(10, 12, scaled(value & 0xfff, scale)?)
}

fn dynamic(kind: u32) -> Option<Dynamic> {
    Some(match Type::from_number(kind).ok()? {
        NONE => Dynamic::Nothing,
        RELATIVE => Dynamic::Relative,
        ABS64 | GLOB_DAT => Dynamic::Address,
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
    "R_AARCH64":
    NONE = 0, ABS64 = 257, ABS32, ABS16, PREL64 = 260, PREL32, PREL16, MOVW_UABS_G0, MOVW_UABS_G0_NC, MOVW_UABS_G1,
    MOVW_UABS_G1_NC, MOVW_UABS_G2, MOVW_UABS_G2_NC, MOVW_UABS_G3, MOVW_SABS_G0 = 270, MOVW_SABS_G1, MOVW_SABS_G2,
    LD_PREL_LO19, ADR_PREL_LO21, ADR_PREL_PG_HI21, ADR_PREL_PG_HI21_NC, ADD_ABS_LO12_NC, LDST8_ABS_LO12_NC, TSTBR14,
    CONDBR19 = 280, JUMP26 = 282, CALL26, LDST16_ABS_LO12_NC, LDST32_ABS_LO12_NC, LDST64_ABS_LO12_NC, MOVW_PREL_G0,
    MOVW_PREL_G0_NC, MOVW_PREL_G1, MOVW_PREL_G1_NC = 290, MOVW_PREL_G2, MOVW_PREL_G2_NC, MOVW_PREL_G3,
    LDST128_ABS_LO12_NC = 299, MOVW_GOTOFF_G0 = 300, MOVW_GOTOFF_G0_NC, MOVW_GOTOFF_G1, MOVW_GOTOFF_G1_NC,
    MOVW_GOTOFF_G2, MOVW_GOTOFF_G2_NC, MOVW_GOTOFF_G3, GOTREL64, GOTREL32, GOT_LD_PREL19, LD64_GOTOFF_LO15 = 310,
    ADR_GOT_PAGE, LD64_GOT_LO12_NC, LD64_GOTPAGE_LO15, PLT32, GOTPCREL32, PATCHINST, FUNCINIT64, TLSGD_ADR_PREL21 = 512,
    TLSGD_ADR_PAGE21, TLSGD_ADD_LO12_NC, TLSGD_MOVW_G1, TLSGD_MOVW_G0_NC, TLSLD_ADR_PREL21, TLSLD_ADR_PAGE21,
    TLSLD_ADD_LO12_NC, TLSLD_MOVW_G1 = 520, TLSLD_MOVW_G0_NC, TLSLD_LD_PREL19, TLSLD_MOVW_DTPREL_G2,
    TLSLD_MOVW_DTPREL_G1, TLSLD_MOVW_DTPREL_G1_NC, TLSLD_MOVW_DTPREL_G0, TLSLD_MOVW_DTPREL_G0_NC, TLSLD_ADD_DTPREL_HI12,
    TLSLD_ADD_DTPREL_LO12, TLSLD_ADD_DTPREL_LO12_NC = 530, TLSLD_LDST8_DTPREL_LO12, TLSLD_LDST8_DTPREL_LO12_NC,
    TLSLD_LDST16_DTPREL_LO12, TLSLD_LDST16_DTPREL_LO12_NC, TLSLD_LDST32_DTPREL_LO12, TLSLD_LDST32_DTPREL_LO12_NC,
    TLSLD_LDST64_DTPREL_LO12, TLSLD_LDST64_DTPREL_LO12_NC, TLSIE_MOVW_GOTTPREL_G1, TLSIE_MOVW_GOTTPREL_G0_NC = 540,
    TLSIE_ADR_GOTTPREL_PAGE21, TLSIE_LD64_GOTTPREL_LO12_NC, TLSIE_LD_GOTTPREL_PREL19, TLSLE_MOVW_TPREL_G2,
    TLSLE_MOVW_TPREL_G1, TLSLE_MOVW_TPREL_G1_NC, TLSLE_MOVW_TPREL_G0, TLSLE_MOVW_TPREL_G0_NC, TLSLE_ADD_TPREL_HI12,
    TLSLE_ADD_TPREL_LO12 = 550, TLSLE_ADD_TPREL_LO12_NC, TLSLE_LDST8_TPREL_LO12, TLSLE_LDST8_TPREL_LO12_NC,
    TLSLE_LDST16_TPREL_LO12, TLSLE_LDST16_TPREL_LO12_NC, TLSLE_LDST32_TPREL_LO12, TLSLE_LDST32_TPREL_LO12_NC,
    TLSLE_LDST64_TPREL_LO12, TLSLE_LDST64_TPREL_LO12_NC, TLSDESC_LD_PREL19 = 560, TLSDESC_ADR_PREL21,
    TLSDESC_ADR_PAGE21, TLSDESC_LD64_LO12, TLSDESC_ADD_LO12, TLSDESC_OFF_G1, TLSDESC_OFF_G0_NC, TLSDESC_LDR,
    TLSDESC_ADD, TLSDESC_CALL, TLSLE_LDST128_TPREL_LO12 = 570, TLSLE_LDST128_TPREL_LO12_NC, TLSLD_LDST128_DTPREL_LO12,
    TLSLD_LDST128_DTPREL_LO12_NC, COPY = 1024, GLOB_DAT, JUMP_SLOT, RELATIVE, TLS_DTPMOD64, TLS_DTPREL64,
    TLS_TPREL64 = 1030, TLSDESC, IRELATIVE,
}
