//! Extensions and profiles.

use isasim_core::{Feature, Features, Model};

pub const M: Features = Features::bit(0);
pub const A: Features = Features::bit(1);
pub const F: Features = Features::bit(2);
pub const D: Features = Features::bit(3);
pub const C: Features = Features::bit(4);
pub const ZBA: Features = Features::bit(5);
pub const ZBB: Features = Features::bit(6);
pub const ZBC: Features = Features::bit(7);
pub const ZBS: Features = Features::bit(8);
pub const ZICOND: Features = Features::bit(9);

pub const FEATURES: &[Feature] = &[
    Feature::new(M, &["m"], "M: multiplication and division"),
    Feature::new(A, &["a"], "A: atomics"),
    Feature::new(F, &["f"], "F: single precision"),
    Feature::new(D, &["d"], "D: double precision").requires(F),
    Feature::new(C, &["c"], "C: compressed instructions"),
    Feature::new(ZBA, &["zba"], "Zba: address generation"),
    Feature::new(ZBB, &["zbb"], "Zbb: basic bit manipulation"),
    Feature::new(ZBC, &["zbc"], "Zbc: carry-less multiplication"),
    Feature::new(ZBS, &["zbs"], "Zbs: single-bit instructions"),
    Feature::new(ZICOND, &["zicond"], "Zicond: conditional zeroing"),
];

const RVA20: Features = Features::of(&[M, A, F, D, C]);

pub const MODELS: &[Model] = &[
    Model { names: &["rva20u64", "rv64gc"], features: RVA20 },
    Model { names: &["max"], features: Features::of(&[RVA20, ZBA, ZBB, ZBC, ZBS, ZICOND]) },
];
