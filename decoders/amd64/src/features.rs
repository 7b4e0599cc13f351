//! CPUID features and the psABI's levels.

use iced_x86::CpuidFeature;
use isasim_core::{Feature, Features, Model};

pub const CX16: Features = Features::bit(0);
pub const LAHF: Features = Features::bit(1);
pub const POPCNT: Features = Features::bit(2);
pub const SSE3: Features = Features::bit(3);
pub const SSSE3: Features = Features::bit(4);
pub const SSE4_1: Features = Features::bit(5);
pub const SSE4_2: Features = Features::bit(6);
pub const XSAVE: Features = Features::bit(7);
pub const AVX: Features = Features::bit(8);
pub const AVX2: Features = Features::bit(9);
pub const BMI1: Features = Features::bit(10);
pub const BMI2: Features = Features::bit(11);
pub const F16C: Features = Features::bit(12);
pub const FMA: Features = Features::bit(13);
pub const LZCNT: Features = Features::bit(14);
pub const MOVBE: Features = Features::bit(15);
pub const ADX: Features = Features::bit(16);
pub const AES: Features = Features::bit(17);
pub const PCLMUL: Features = Features::bit(18);
pub const SHA: Features = Features::bit(19);
pub const XSAVEOPT: Features = Features::bit(20);
pub const XSAVEC: Features = Features::bit(21);
pub const FSGSBASE: Features = Features::bit(22);
pub const RDTSCP: Features = Features::bit(23);
pub const CLFLUSHOPT: Features = Features::bit(24);
pub const ERMS: Features = Features::bit(25);
pub const FSRM: Features = Features::bit(26);

pub const FEATURES: &[Feature] = &[
    Feature::new(CX16, &["cx16", "cmpxchg16b"], "CMPXCHG16B"),
    Feature::new(LAHF, &["lahf", "sahf", "lahf_lm"], "LAHF and SAHF"),
    Feature::new(POPCNT, &["popcnt"], "POPCNT"),
    Feature::new(SSE3, &["sse3", "pni"], "SSE3"),
    Feature::new(SSSE3, &["ssse3"], "SSSE3").requires(SSE3),
    Feature::new(SSE4_1, &["sse4.1", "sse4_1", "sse41"], "SSE4.1").requires(SSSE3),
    Feature::new(SSE4_2, &["sse4.2", "sse4_2", "sse42"], "SSE4.2").requires(SSE4_1),
    Feature::new(XSAVE, &["xsave", "osxsave"], "XSAVE"),
    Feature::new(AVX, &["avx"], "AVX").requires(SSE4_2.union(XSAVE)),
    Feature::new(AVX2, &["avx2"], "AVX2").requires(AVX),
    Feature::new(BMI1, &["bmi1", "bmi"], "BMI1"),
    Feature::new(BMI2, &["bmi2"], "BMI2"),
    Feature::new(F16C, &["f16c"], "F16C: half-precision conversions").requires(AVX),
    Feature::new(FMA, &["fma"], "FMA: fused multiply-add").requires(AVX),
    Feature::new(LZCNT, &["lzcnt", "abm"], "LZCNT"),
    Feature::new(MOVBE, &["movbe"], "MOVBE"),
    Feature::new(ADX, &["adx"], "ADX: ADCX and ADOX"),
    Feature::new(AES, &["aes"], "AES-NI"),
    Feature::new(PCLMUL, &["pclmul", "pclmulqdq"], "PCLMULQDQ"),
    Feature::new(SHA, &["sha", "sha_ni"], "SHA extensions"),
    Feature::new(XSAVEOPT, &["xsaveopt"], "XSAVEOPT").requires(XSAVE),
    Feature::new(XSAVEC, &["xsavec"], "XSAVEC").requires(XSAVE),
    Feature::new(FSGSBASE, &["fsgsbase"], "FSGSBASE: the segment bases"),
    Feature::new(RDTSCP, &["rdtscp"], "RDTSCP"),
    Feature::new(CLFLUSHOPT, &["clflushopt"], "CLFLUSHOPT"),
    Feature::new(ERMS, &["erms"], "the hint that REP MOVSB and STOSB are fast"),
    Feature::new(FSRM, &["fsrm"], "the hint that a short REP MOVSB is fast"),
];

const V2: Features = Features::of(&[CX16, LAHF, POPCNT, SSE3, SSSE3, SSE4_1, SSE4_2]);
const V3: Features = Features::of(&[V2, XSAVE, AVX, AVX2, BMI1, BMI2, F16C, FMA, LZCNT, MOVBE]);
const MAX: Features =
    Features::of(&[V3, ADX, AES, PCLMUL, SHA, XSAVEOPT, XSAVEC, FSGSBASE, RDTSCP, CLFLUSHOPT, ERMS, FSRM]);

pub const MODELS: &[Model] = &[
    Model { names: &["v1", "x86-64-v1", "x86-64"], features: Features::empty() },
    Model { names: &["v2", "x86-64-v2"], features: V2 },
    Model { names: &["v3", "x86-64-v3"], features: V3 },
    Model { names: &["max"], features: MAX },
];

/// The extension that one of iced's features stands for, and what it needs. `None` if no model has it.
pub fn extension(feature: CpuidFeature) -> Option<(&'static str, Features)> {
    use CpuidFeature as Id;
    const V1: Features = Features::empty();
    Some(match feature {
        Id::INTEL8086 | Id::INTEL186 | Id::INTEL286 | Id::INTEL386 | Id::INTEL486 | Id::X64 => ("base", V1),
        Id::CMOV | Id::CX8 | Id::CPUID | Id::TSC | Id::SYSCALL | Id::CLFSH | Id::PAUSE => ("base", V1),
        // These lie in the space of hints, which a processor that lacks them runs as NOPs.
        Id::MULTIBYTENOP | Id::PREFETCHW | Id::PREFETCHWT1 | Id::PREFETCHITI | Id::CLDEMOTE => ("base", V1),
        Id::CET_IBT | Id::CET_SS => ("CET", V1),
        Id::FPU | Id::FPU287 | Id::FPU387 => ("x87", V1),
        Id::FXSR => ("FXSR", V1),
        Id::SSE => ("SSE", V1),
        Id::SSE2 => ("SSE2", V1),
        Id::CMPXCHG16B => ("CMPXCHG16B", CX16),
        Id::POPCNT => ("POPCNT", POPCNT),
        Id::SSE3 => ("SSE3", SSE3),
        Id::SSSE3 => ("SSSE3", SSSE3),
        Id::SSE4_1 => ("SSE4.1", SSE4_1),
        Id::SSE4_2 => ("SSE4.2", SSE4_2),
        Id::XSAVE => ("XSAVE", XSAVE),
        Id::AVX => ("AVX", AVX),
        Id::AVX2 => ("AVX2", AVX2),
        Id::BMI1 => ("BMI1", BMI1),
        Id::BMI2 => ("BMI2", BMI2),
        Id::F16C => ("F16C", F16C),
        Id::FMA => ("FMA", FMA),
        Id::LZCNT => ("LZCNT", LZCNT),
        Id::MOVBE => ("MOVBE", MOVBE),
        Id::ADX => ("ADX", ADX),
        Id::AES => ("AES", AES),
        Id::PCLMULQDQ => ("PCLMULQDQ", PCLMUL),
        Id::SHA => ("SHA", SHA),
        Id::XSAVEOPT => ("XSAVEOPT", XSAVEOPT),
        Id::XSAVEC => ("XSAVEC", XSAVEC),
        Id::FSGSBASE => ("FSGSBASE", FSGSBASE),
        Id::RDTSCP => ("RDTSCP", RDTSCP),
        Id::CLFLUSHOPT => ("CLFLUSHOPT", CLFLUSHOPT),
        _ => return None,
    })
}
