//! Random encodings, laid out from iced's description of an opcode.

use fastrand::Rng;
use iced_x86::{EncodingKind, MandatoryPrefix, OpCodeInfo, OpCodeOperandKind as Kind, OpCodeTableKind};

const REX_W: u8 = 8;

/// Bytes that may well start with an instruction of this opcode.
pub fn attempt(info: &OpCodeInfo, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(32);
    let modrm = modrm(info, rng);
    if info.address_size() == 32 || info.address_size() == 0 && rng.u8(..32) == 0 {
        bytes.push(0x67);
    }
    if info.can_use_lock_prefix() && rng.u8(..8) == 0 {
        bytes.push(0xf0);
    }
    match info.encoding() {
        EncodingKind::Legacy | EncodingKind::D3NOW => legacy_prefixes(info, rng, &mut bytes),
        _ => vector_prefix(info, rng, &mut bytes),
    }
    let is_3dnow = info.encoding() == EncodingKind::D3NOW;
    if is_3dnow {
        bytes.push(0x0f);
    } else {
        let in_opcode = has(info, |kind| {
            matches!(kind, Kind::r8_opcode | Kind::r16_opcode | Kind::r32_opcode | Kind::r64_opcode | Kind::sti_opcode)
        });
        let opcode = info.op_code() | if in_opcode { rng.u32(..8) } else { 0 };
        bytes.extend(&opcode.to_be_bytes()[4 - info.op_code_len() as usize..]);
    }
    if let Some(modrm) = modrm {
        address(modrm, rng, &mut bytes);
    }
    if is_3dnow {
        bytes.push(info.op_code() as u8);
    }
    bytes.extend(constant(rng).to_le_bytes());
    bytes
}

fn has(info: &OpCodeInfo, wanted: impl Fn(Kind) -> bool) -> bool {
    info.op_kinds().iter().any(|&kind| wanted(kind))
}

fn legacy_prefixes(info: &OpCodeInfo, rng: &mut Rng, bytes: &mut Vec<u8>) {
    if info.operand_size() == 16 {
        bytes.push(0x66);
    }
    match info.mandatory_prefix() {
        MandatoryPrefix::P66 => bytes.push(0x66),
        MandatoryPrefix::PF3 => bytes.push(0xf3),
        MandatoryPrefix::PF2 => bytes.push(0xf2),
        _ if info.can_use_repne_prefix() && rng.u8(..3) == 0 => bytes.push(0xf2),
        _ if info.can_use_rep_prefix() && rng.bool() => bytes.push(0xf3),
        _ => {}
    }
    let wide = info.operand_size() == 64 && !info.default_op_size64();
    if wide || rng.bool() {
        bytes.push(0x40 | if wide { REX_W } else { 0 } | rng.u8(..8));
    }
    bytes.extend(match info.table() {
        OpCodeTableKind::Normal => &[][..],
        OpCodeTableKind::T0F38 => &[0x0f, 0x38],
        OpCodeTableKind::T0F3A => &[0x0f, 0x3a],
        _ => &[0x0f],
    });
}

/// VEX, XOP or EVEX.
fn vector_prefix(info: &OpCodeInfo, rng: &mut Rng, bytes: &mut Vec<u8>) {
    use OpCodeTableKind::*;
    let map = match info.table() {
        Normal => 0,
        T0F => 1,
        T0F38 => 2,
        T0F3A => 3,
        MAP5 => 5,
        MAP6 => 6,
        MAP8 => 8,
        MAP9 => 9,
        _ => 10,
    };
    let pp = match info.mandatory_prefix() {
        MandatoryPrefix::P66 => 1,
        MandatoryPrefix::PF3 => 2,
        MandatoryPrefix::PF2 => 3,
        _ => 0,
    };
    use Kind::*;
    let has_vvvv = has(info, |kind| {
        matches!(
            kind,
            r32_vvvv | r64_vvvv | k_vvvv | xmm_vvvv | xmmp3_vvvv | ymm_vvvv | zmm_vvvv | zmmp3_vvvv | tmm_vvvv
        )
    });
    let vvvv = if has_vvvv { rng.u8(..16) } else { 15 };
    let w = if info.is_wig() { rng.u8(..2) } else { info.w() as u8 };
    let l = if info.is_lig() { rng.u8(..2) } else { info.l() as u8 };
    let rxb = rng.u8(..8) << 5;
    match info.encoding() {
        EncodingKind::EVEX => {
            let mask = if info.can_use_op_mask_register() { rng.u8(..8) } else { 0 };
            bytes.extend([0x62, rxb | 0x10 | map, w << 7 | vvvv << 3 | 4 | pp, l << 5 | 8 | mask]);
        }
        EncodingKind::XOP => bytes.extend([0x8f, rxb | map, w << 7 | vvvv << 3 | l << 2 | pp]),
        _ if map == 1 && w == 0 && rng.bool() => bytes.extend([0xc5, rxb & 0x80 | vvvv << 3 | l << 2 | pp]),
        _ => bytes.extend([0xc4, rxb | map, w << 7 | vvvv << 3 | l << 2 | pp]),
    }
}

/// A ModR/M byte, if the opcode takes one.
fn modrm(info: &OpCodeInfo, rng: &mut Rng) -> Option<u8> {
    use Kind::*;
    let needs_sib = has(info, |kind| {
        matches!(kind, mem_vsib32x | mem_vsib64x | mem_vsib32y | mem_vsib64y | mem_vsib32z | mem_vsib64z | sibmem)
    });
    let memory = needs_sib || has(info, |kind| kind == mem);
    let either = has(info, |kind| {
        matches!(
            kind,
            r8_or_mem
                | r16_or_mem
                | r32_or_mem
                | r64_or_mem
                | mm_or_mem
                | xmm_or_mem
                | ymm_or_mem
                | zmm_or_mem
                | k_or_mem
        )
    });
    let register =
        has(info, |kind| matches!(kind, r16_rm | r32_rm | r64_rm | k_rm | mm_rm | xmm_rm | ymm_rm | tmm_rm | tmm_reg));
    if !(memory || either || register) {
        return Option::None;
    }
    let mode = if memory || either && rng.u8(..3) == 0 { rng.u8(..3) } else { 3 };
    let reg = if info.is_group() { info.group_index() as u8 } else { rng.u8(..8) };
    let rm = if needs_sib || mode != 3 && rng.u8(..4) == 0 { 4 } else { rng.u8(..8) };
    Some(mode << 6 | reg << 3 | rm)
}

/// Adds a ModR/M byte with the SIB byte and displacement that it asks for.
fn address(modrm: u8, rng: &mut Rng, bytes: &mut Vec<u8>) {
    bytes.push(modrm);
    let (mode, mut base) = (modrm >> 6, modrm & 7);
    if mode != 3 && base == 4 {
        let sib = rng.u8(..);
        bytes.push(sib);
        base = sib & 7;
    }
    match (mode, base) {
        (1, _) => bytes.push(rng.u8(..)),
        (2, _) | (0, 5) => bytes.extend(i32::from(rng.i16(..)).to_le_bytes()),
        _ => {}
    }
}

/// An immediate of any size, often one at an edge.
fn constant(rng: &mut Rng) -> u64 {
    match rng.u8(..8) {
        0 => rng.u64(..66),
        1 => rng.u64(..3).wrapping_sub(1),
        2 => (1u64 << ((8 << rng.u32(..4)) - 1)).wrapping_sub(rng.u64(..2)),
        _ => rng.u64(..),
    }
}
