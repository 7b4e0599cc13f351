//! The identification registers, as Linux shows them to user code.

use isasim_core::{Cpu, Features, Fields};

use crate::features::*;

/// The bytes that `dc zva` clears.
pub const ZERO_BLOCK: u64 = 64;
pub const DCZID: u64 = (ZERO_BLOCK / 4).ilog2() as u64;
/// Lines and granules of 64 bytes, and caches that need the usual maintenance after code is written.
pub const CTR: u64 = 0x8444_c004;

/// A four-bit field by its lowest bit. It counts how many of these features the CPU has, so one may be listed twice.
type Field = (u32, &'static [Features]);

const ISAR0: &[Field] = &[
    (4, &[AES, PMULL]),
    (8, &[SHA1]),
    (12, &[SHA2, SHA512]),
    (16, &[CRC]),
    (20, &[LSE, LSE]),
    (28, &[RDM]),
    (32, &[SHA3]),
    (44, &[DOTPROD]),
    (48, &[FHM]),
    (52, &[FLAGM, FLAGM2]),
];
const ISAR1: &[Field] =
    &[(0, &[DPB, DPB2]), (12, &[JSCVT]), (16, &[FCMA]), (20, &[RCPC, RCPC2]), (32, &[FRINTTS]), (36, &[SB])];
const PFR0: &[Field] = &[(16, &[FP16]), (20, &[FP16]), (48, &[DIT])];
const PFR1: &[Field] = &[(4, &[SSBS, SSBS])];
const MMFR2: &[Field] = &[(32, &[LSE2])];

fn fields(cpu: Cpu, fields: &[Field]) -> u64 {
    let level = |features: &[Features]| features.iter().filter(|&&feature| cpu.supports(feature)).count() as u64;
    fields.iter().map(|(lsb, features)| level(features) << lsb).sum()
}

/// A model that is no real core has implementer zero, which is reserved for software.
fn midr(cpu: Cpu) -> u64 {
    match cpu.spec().split(',').next() {
        Some("cortex-a53") => 0x410f_d034,
        Some("cortex-a72") => 0x410f_d083,
        Some("neoverse-n1") => 0x414f_d0c1,
        _ => 0x000f_0000,
    }
}

/// The register that `crm` and `op2` name, if Linux emulates reading it. Fields that it hides have their safe values.
pub fn read(i: Fields) -> Option<u64> {
    Some(match (i.u("crm"), i.u("op2")) {
        (0, 0) => midr(i.cpu),
        (0, 5) => 1 << 31,
        (4, 0) => fields(i.cpu, PFR0) | 0x11,
        (4, 1) => fields(i.cpu, PFR1),
        (5, 0) => 6,
        (6, 0) => fields(i.cpu, ISAR0),
        (6, 1) => fields(i.cpu, ISAR1),
        (7, 0) => 0x111_ff00_0000,
        (7, 2) => fields(i.cpu, MMFR2),
        (0, 6) | (2..=7, _) => 0,
        _ => return None,
    })
}

pub fn name(i: Fields) -> String {
    const NAMES: [&str; 8] = [
        "MIDR - - - - MPIDR REVIDR",
        "-",
        "ID_ISAR0 ID_ISAR1 ID_ISAR2 ID_ISAR3 ID_ISAR4 ID_ISAR5 ID_MMFR4 ID_ISAR6",
        "MVFR0 MVFR1 MVFR2 - ID_PFR2 ID_DFR1 ID_MMFR5",
        "ID_AA64PFR0 ID_AA64PFR1 ID_AA64PFR2 - ID_AA64ZFR0 ID_AA64SMFR0 - ID_AA64FPFR0",
        "ID_AA64DFR0 ID_AA64DFR1 ID_AA64DFR2 - ID_AA64AFR0 ID_AA64AFR1",
        "ID_AA64ISAR0 ID_AA64ISAR1 ID_AA64ISAR2 ID_AA64ISAR3",
        "ID_AA64MMFR0 ID_AA64MMFR1 ID_AA64MMFR2 ID_AA64MMFR3 ID_AA64MMFR4",
    ];
    let (crm, op2) = (i.index("crm"), i.index("op2"));
    match NAMES.get(crm).and_then(|names| names.split(' ').nth(op2)) {
        Some("-") | None => format!("S3_0_C0_C{crm}_{op2}"),
        Some(name) => format!("{name}_EL1"),
    }
}
