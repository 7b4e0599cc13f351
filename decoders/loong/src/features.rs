//! Optional instructions, CPU models, and the words in which `cpucfg` reports them.

use isasim_core::{Feature, Features, Model};

pub const CRC: Features = Features::bit(0);
pub const LSX: Features = Features::bit(1);
pub const LASX: Features = Features::bit(2);
pub const FRECIPE: Features = Features::bit(3);
pub const DIV32: Features = Features::bit(4);
pub const LAM_BH: Features = Features::bit(5);
pub const LAMCAS: Features = Features::bit(6);
pub const LLACQ_SCREL: Features = Features::bit(7);
pub const SCQ: Features = Features::bit(8);

pub const FEATURES: &[Feature] = &[
    Feature::new(CRC, &["crc", "crc32"], "CRC: checksums"),
    Feature::new(LSX, &["lsx"], "LSX: 128-bit vectors"),
    Feature::new(LASX, &["lasx"], "LASX: 256-bit vectors").requires(LSX),
    Feature::new(FRECIPE, &["frecipe"], "FRECIPE: reciprocal estimates"),
    Feature::new(DIV32, &["div32"], "DIV32: word division ignores the upper halves"),
    Feature::new(LAM_BH, &["lam-bh", "lam_bh"], "LAM_BH: byte and halfword atomics"),
    Feature::new(LAMCAS, &["lamcas"], "LAMCAS: compare and swap"),
    Feature::new(LLACQ_SCREL, &["llacq-screl", "llacq_screl"], "LLACQ_SCREL: ordered LL and SC"),
    Feature::new(SCQ, &["scq"], "SCQ: 128-bit store-conditional"),
];

const V1_0: Features = Features::of(&[CRC, LSX]);
const V1_1: Features = Features::of(&[V1_0, FRECIPE, DIV32, LAM_BH, LAMCAS, LLACQ_SCREL, SCQ]);

pub const MODELS: &[Model] = &[
    Model { names: &["loongarch64", "generic"], features: CRC },
    Model { names: &["la64v1.0"], features: V1_0 },
    Model { names: &["la464", "3a5000"], features: V1_0.union(LASX) },
    Model { names: &["la64v1.1"], features: V1_1 },
    Model { names: &["la664", "3a6000"], features: V1_1.union(LASX) },
    Model { names: &["max"], features: V1_1.union(LASX) },
];

/// Configuration word `number` of a CPU. Words that describe nothing here, such as the caches, are zero.
pub fn configuration_word(features: Features, number: u64) -> u32 {
    const PRID_LA464: u32 = 0x14_c010;
    const PRID_LA664: u32 = 0x14_d000;
    // LA64, PGMMU, IOCSR, 48 bits of physical and of virtual address, then UAL, RI, EP, RPLV and HP.
    const ARCHITECTURE: u32 = 2 | 1 << 2 | 1 << 3 | 47 << 4 | 47 << 12 | 0x1f << 20;
    // FP, FP_SP, FP_DP and FP_ver 1; LLFTP and LLFTP_ver 1; LSPW and LAM.
    const UNITS: u32 = 0xf | 3 << 14 | 3 << 21;
    let bits = |places: &[(Features, u32)]| {
        places.iter().map(|&(feature, place)| u32::from(features.contains(feature)) << place).sum::<u32>()
    };
    match number {
        0 if features.intersects(V1_1 - V1_0) => PRID_LA664,
        0 => PRID_LA464,
        1 => ARCHITECTURE | bits(&[(CRC, 25)]),
        2 => {
            let atomics = bits(&[(LAM_BH, 27), (LAMCAS, 28), (LLACQ_SCREL, 29), (SCQ, 30)]);
            UNITS | atomics | bits(&[(LSX, 6), (LASX, 7), (FRECIPE, 25), (DIV32, 26)])
        }
        // The stable counter's frequency, then its multiplier and divisor.
        4 => 1_000_000_000,
        5 => 1 | 1 << 16,
        _ => 0,
    }
}
