//! What CPUID says of a CPU.

use isasim_core::{Cpu, Features};

use crate::features::*;
use crate::xsave;

const LAST_BASIC: u32 = 0xd;
const LAST_EXTENDED: u32 = 0x8000_0008;
/// glibc reads no features from a vendor that it does not know.
const VENDOR: &[u8] = b"GenuineIntel";
const BRAND: &[u8] = b"isasim virtual CPU";
const FAMILY: u32 = 6;
const LINE_BYTES: u32 = 64;
/// FPU, TSC, CX8, CMOV, CLFSH, MMX, FXSR, SSE and SSE2. The loader of glibc refuses a CPU without MMX.
pub const CPUID_1_EDX: u32 = 1 | 1 << 4 | 1 << 8 | 1 << 15 | 1 << 19 | 0b1111 << 23;
/// SYSCALL, NX and LM.
const LONG_MODE: u32 = 1 << 11 | 1 << 20 | 1 << 29;

#[rustfmt::skip]
const LEAF_1_ECX: &[(Features, u32)] = &[
    (SSE3, 0), (PCLMUL, 1), (SSSE3, 9), (FMA, 12), (CX16, 13), (SSE4_1, 19), (SSE4_2, 20), (MOVBE, 22), (POPCNT, 23),
    (AES, 25), (XSAVE, 26), (XSAVE, 27), (AVX, 28), (F16C, 29),
];
const LEAF_7_EBX: &[(Features, u32)] =
    &[(FSGSBASE, 0), (BMI1, 3), (AVX2, 5), (BMI2, 8), (ERMS, 9), (ADX, 19), (CLFLUSHOPT, 23), (SHA, 29)];

/// The type (data, instruction or unified), level and KiB of each cache.
const CACHES: [(u32, u32, u32); 4] = [(1, 1, 32), (2, 1, 32), (3, 2, 256), (3, 3, 8192)];
const WAYS: u32 = 8;

/// Four characters, padded with zeros.
fn word(text: &[u8], index: u32) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|byte| text.get(4 * index as usize + byte).copied().unwrap_or(0)))
}

/// EAX, EBX, ECX and EDX.
pub fn leaf(cpu: Cpu, leaf: u32, subleaf: u32) -> [u32; 4] {
    let bits =
        |table: &[(Features, u32)]| table.iter().map(|&(feature, bit)| u32::from(cpu.supports(feature)) << bit).sum();
    let area = xsave::size(cpu) as u32;
    match (leaf, subleaf) {
        (0, _) => [LAST_BASIC, word(VENDOR, 0), word(VENDOR, 2), word(VENDOR, 1)],
        (1, _) => [FAMILY << 8, 1 << 16 | (LINE_BYTES / 8) << 8, bits(LEAF_1_ECX), CPUID_1_EDX],
        // The one descriptor says to ask leaf 4.
        (2, _) => [0xff01, 0, 0, 0],
        (4, 0..4) => {
            let (kind, level, kib) = CACHES[subleaf as usize];
            [kind | level << 5 | 1 << 8, (WAYS - 1) << 22 | (LINE_BYTES - 1), kib * 1024 / WAYS / LINE_BYTES - 1, 0]
        }
        (7, 0) => [0, bits(LEAF_7_EBX), 0, bits(&[(FSRM, 4)])],
        // One thread in a core, and one core.
        (0xb, 0 | 1) => [0, 1, (subleaf + 1) << 8 | subleaf, 0],
        (0xd, 0) if cpu.supports(XSAVE) => [xsave::enabled(cpu).bits() as u32, area, area, 0],
        (0xd, 1) if cpu.supports(XSAVE) => [bits(&[(XSAVEOPT, 0), (XSAVEC, 1)]), area, 0, 0],
        (0xd, 2) if cpu.supports(AVX) => [xsave::UPPER_HALVES.len() as u32, xsave::UPPER_HALVES.start as u32, 0, 0],
        (0x8000_0000, _) => [LAST_EXTENDED, 0, 0, 0],
        (0x8000_0001, _) => [0, 0, bits(&[(LAHF, 0), (LZCNT, 5)]), LONG_MODE | bits(&[(RDTSCP, 27)])],
        (0x8000_0002..=0x8000_0004, _) => [0, 1, 2, 3].map(|index| word(BRAND, 4 * (leaf - 0x8000_0002) + index)),
        // The widths of linear and physical addresses.
        (LAST_EXTENDED, _) => [48 << 8 | 40, 0, 0, 0],
        _ => [0; 4],
    }
}
