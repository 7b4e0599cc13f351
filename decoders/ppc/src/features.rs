//! Versions of the architecture, its optional units, and the processors that have them.

use isasim_core::{Feature, Features, Model};

/// Power ISA 2.07, which every model has.
pub const BASE: Features = Features::empty();
pub const V3_0: Features = Features::bit(0);
pub const V3_1: Features = Features::bit(1);
pub const VMX: Features = Features::bit(2);
pub const VSX: Features = Features::bit(3);
pub const VCRYPTO: Features = Features::bit(4);

pub const FEATURES: &[Feature] = &[
    Feature::new(V3_0, &["isa3.0", "arch_3_00"], "Power ISA 3.0"),
    Feature::new(V3_1, &["isa3.1", "arch_3_1"], "Power ISA 3.1").requires(V3_0),
    Feature::new(VMX, &["vmx", "altivec"], "the vector facility"),
    Feature::new(VSX, &["vsx"], "the vector-scalar extension").requires(VMX),
    Feature::new(VCRYPTO, &["crypto", "vcrypto"], "vector cryptography").requires(VMX),
];

const POWER8: Features = Features::of(&[VMX, VSX, VCRYPTO]);
const POWER10: Features = Features::of(&[POWER8, V3_0, V3_1]);

pub const MODELS: &[Model] = &[
    Model { names: &["power8", "pwr8"], features: POWER8 },
    Model { names: &["power9", "pwr9"], features: POWER8.union(V3_0) },
    Model { names: &["power10", "pwr10"], features: POWER10 },
    Model { names: &["max"], features: POWER10 },
];
