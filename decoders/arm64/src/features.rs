//! Architecture extensions and CPU models. Floating point and Advanced SIMD are part of every model.

use isasim_core::{Feature, Features, Model};

pub const CRC: Features = Features::bit(0);
pub const AES: Features = Features::bit(1);
pub const PMULL: Features = Features::bit(2);
pub const SHA1: Features = Features::bit(3);
pub const SHA2: Features = Features::bit(4);
pub const SHA512: Features = Features::bit(5);
pub const SHA3: Features = Features::bit(6);
pub const LSE: Features = Features::bit(7);
pub const LSE2: Features = Features::bit(8);
pub const RDM: Features = Features::bit(9);
pub const LOR: Features = Features::bit(10);
pub const FP16: Features = Features::bit(11);
pub const FHM: Features = Features::bit(12);
pub const DOTPROD: Features = Features::bit(13);
pub const DPB: Features = Features::bit(14);
pub const DPB2: Features = Features::bit(15);
pub const JSCVT: Features = Features::bit(16);
pub const FCMA: Features = Features::bit(17);
pub const RCPC: Features = Features::bit(18);
pub const RCPC2: Features = Features::bit(19);
pub const FLAGM: Features = Features::bit(20);
pub const FLAGM2: Features = Features::bit(21);
pub const DIT: Features = Features::bit(22);
pub const FRINTTS: Features = Features::bit(23);
pub const SB: Features = Features::bit(24);
pub const SSBS: Features = Features::bit(25);
/// No model has it, so that garbage in the top byte of an address shows.
pub const TBI: Features = Features::bit(26);

pub const FEATURES: &[Feature] = &[
    Feature::new(CRC, &["crc", "crc32"], "FEAT_CRC32: checksums"),
    Feature::new(AES, &["aes"], "FEAT_AES: AES rounds"),
    Feature::new(PMULL, &["pmull"], "FEAT_PMULL: 64-bit polynomial multiplication").requires(AES),
    Feature::new(SHA1, &["sha1"], "FEAT_SHA1: SHA-1 rounds"),
    Feature::new(SHA2, &["sha2", "sha256"], "FEAT_SHA256: SHA-256 rounds").requires(SHA1),
    Feature::new(SHA512, &["sha512"], "FEAT_SHA512: SHA-512 rounds").requires(SHA2),
    Feature::new(SHA3, &["sha3"], "FEAT_SHA3: steps of Keccak").requires(SHA2),
    Feature::new(LSE, &["lse", "atomics"], "FEAT_LSE: atomic instructions"),
    Feature::new(LSE2, &["lse2", "uscat"], "FEAT_LSE2: unaligned atomic accesses").requires(LSE),
    Feature::new(RDM, &["rdm", "asimdrdm"], "FEAT_RDM: rounding doubling multiply-accumulate"),
    Feature::new(LOR, &["lor"], "FEAT_LOR: limited ordering regions"),
    Feature::new(FP16, &["fp16", "fphp", "asimdhp"], "FEAT_FP16: half-precision arithmetic"),
    Feature::new(FHM, &["fhm", "fp16fml", "asimdfhm"], "FEAT_FHM: widening half-precision products").requires(FP16),
    Feature::new(DOTPROD, &["dotprod", "asimddp"], "FEAT_DotProd: dot products of bytes"),
    Feature::new(DPB, &["dpb", "dcpop"], "FEAT_DPB: cleaning to the point of persistence"),
    Feature::new(DPB2, &["dpb2", "dcpodp"], "FEAT_DPB2: cleaning to deep persistence").requires(DPB),
    Feature::new(JSCVT, &["jscvt"], "FEAT_JSCVT: JavaScript's conversion"),
    Feature::new(FCMA, &["fcma"], "FEAT_FCMA: complex numbers"),
    Feature::new(RCPC, &["rcpc", "lrcpc"], "FEAT_LRCPC: weaker load-acquire"),
    Feature::new(RCPC2, &["rcpc2", "ilrcpc"], "FEAT_LRCPC2: ordered accesses with offsets").requires(RCPC),
    Feature::new(FLAGM, &["flagm"], "FEAT_FlagM: flag manipulation"),
    Feature::new(FLAGM2, &["flagm2"], "FEAT_FlagM2: flag format conversion").requires(FLAGM),
    Feature::new(DIT, &["dit"], "FEAT_DIT: data-independent timing"),
    Feature::new(FRINTTS, &["frintts", "frint"], "FEAT_FRINTTS: rounding to 32 or 64 bits"),
    Feature::new(SB, &["sb"], "FEAT_SB: speculation barrier"),
    Feature::new(SSBS, &["ssbs"], "FEAT_SSBS: speculative store bypass control"),
    Feature::new(TBI, &["tbi"], "data accesses ignore the top byte of an address"),
];

const CRYPTO: Features = Features::of(&[AES, PMULL, SHA1, SHA2]);

// Each version has what a compiler may assume of it.
const V8_1: Features = Features::of(&[CRC, LSE, RDM, LOR]);
const V8_2: Features = Features::of(&[V8_1, DPB]);
const V8_3: Features = Features::of(&[V8_2, JSCVT, FCMA, RCPC]);
const V8_4: Features = Features::of(&[V8_3, DOTPROD, RCPC2, FLAGM, DIT, LSE2]);
const V8_5: Features = Features::of(&[V8_4, DPB2, FLAGM2, FRINTTS, SB]);

pub const MODELS: &[Model] = &[
    Model { names: &["v8.0", "armv8-a", "armv8.0-a"], features: Features::empty() },
    Model { names: &["v8.1", "armv8.1-a"], features: V8_1 },
    Model { names: &["v8.2", "armv8.2-a"], features: V8_2 },
    Model { names: &["v8.3", "armv8.3-a"], features: V8_3 },
    Model { names: &["v8.4", "armv8.4-a"], features: V8_4 },
    Model { names: &["v8.5", "armv8.5-a"], features: V8_5 },
    Model { names: &["cortex-a53"], features: Features::of(&[CRC, CRYPTO]) },
    Model { names: &["cortex-a72"], features: Features::of(&[CRC, CRYPTO]) },
    Model { names: &["neoverse-n1"], features: Features::of(&[V8_2, CRYPTO, FP16, DOTPROD, RCPC, SSBS]) },
    Model { names: &["max"], features: Features::of(&[V8_5, CRYPTO, SHA512, SHA3, FP16, FHM, SSBS]) },
];
