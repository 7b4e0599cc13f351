//! Architecture levels and CPU models. MIPS II is the base.

use isasim_core::{Feature, Features, Model, Port};

pub const GP64: Features = Features::bit(0);
pub const CONDMOVE: Features = Features::bit(1);
pub const COP1X: Features = Features::bit(2);
pub const R1: Features = Features::bit(3);
pub const R2: Features = Features::bit(4);
/// A mode, Status.FR, which a program's floating-point ABI picks.
pub const FR1: Features = Features::bit(5);
pub const MSA: Features = Features::bit(6);

pub const FEATURES: &[Feature] = &[
    Feature::new(GP64, &["gp64"], "the doubleword instructions of the 64-bit ports").wide(),
    Feature::new(CONDMOVE, &["condmove"], "conditional moves, prefetch and eight condition codes"),
    Feature::new(COP1X, &["cop1x"], "indexed floating-point accesses, multiply-add and reciprocals").requires(CONDMOVE),
    Feature::new(R1, &["r1"], "release 1 of MIPS32 and MIPS64").requires(CONDMOVE),
    Feature::new(R2, &["r2"], "release 2 of MIPS32 and MIPS64").requires(R1.union(COP1X)),
    Feature::new(FR1, &["fr1", "fp64"], "64-bit floating-point registers"),
    Feature::new(MSA, &["msa"], "the MIPS SIMD Architecture").requires(R2),
];

const MODELS_32: &[Model] = &[
    Model { names: &["mips2"], features: Features::empty() },
    Model { names: &["mips32", "mips32r1"], features: R1 },
    Model { names: &["mips32r2"], features: R2 },
    Model { names: &["max"], features: MSA },
];

const MIPS3: Features = GP64.union(FR1);

const MODELS_64: &[Model] = &[
    Model { names: &["mips3"], features: MIPS3 },
    Model { names: &["mips4"], features: MIPS3.union(COP1X) },
    Model { names: &["mips64", "mips64r1"], features: Features::of(&[MIPS3, COP1X, R1]) },
    Model { names: &["mips64r2"], features: MIPS3.union(R2) },
    Model { names: &["max"], features: MIPS3.union(MSA) },
];

pub fn models(port: Port) -> &'static [Model] {
    if port.word_size() == 8 { MODELS_64 } else { MODELS_32 }
}
