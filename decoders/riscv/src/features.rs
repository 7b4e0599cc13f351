//! Extensions and profiles.

use isasim_core::{Cpu, Feature, Features, Model};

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
pub const ZFHMIN: Features = Features::bit(10);
pub const ZFH: Features = Features::bit(11);
pub const ZFA: Features = Features::bit(12);
pub const ZCB: Features = Features::bit(13);
pub const ZICBOM: Features = Features::bit(14);
pub const ZICBOZ: Features = Features::bit(15);
pub const ZICBOP: Features = Features::bit(16);
pub const ZIHINTPAUSE: Features = Features::bit(17);
pub const ZIHINTNTL: Features = Features::bit(18);
pub const ZAWRS: Features = Features::bit(19);
pub const ZIMOP: Features = Features::bit(20);
pub const ZCMOP: Features = Features::bit(21);
pub const V: Features = Features::bit(22);
pub const ZVL256B: Features = Features::bit(23);
pub const ZVL512B: Features = Features::bit(24);
pub const ZVL1024B: Features = Features::bit(25);
pub const ZVFHMIN: Features = Features::bit(26);
pub const ZVFH: Features = Features::bit(27);
pub const ZVKB: Features = Features::bit(28);
pub const ZVBB: Features = Features::bit(29);
pub const ZVBC: Features = Features::bit(30);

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
    Feature::new(ZFHMIN, &["zfhmin"], "Zfhmin: half-precision moves and conversions").requires(F),
    Feature::new(ZFH, &["zfh"], "Zfh: half precision").requires(ZFHMIN),
    Feature::new(ZFA, &["zfa"], "Zfa: additional floating point").requires(F),
    Feature::new(ZCB, &["zcb"], "Zcb: more compressed instructions").requires(C),
    Feature::new(ZICBOM, &["zicbom"], "Zicbom: cache-block management"),
    Feature::new(ZICBOZ, &["zicboz"], "Zicboz: cache-block zeroing"),
    Feature::new(ZICBOP, &["zicbop"], "Zicbop: prefetch hints"),
    Feature::new(ZIHINTPAUSE, &["zihintpause"], "Zihintpause: the pause hint"),
    Feature::new(ZIHINTNTL, &["zihintntl"], "Zihintntl: non-temporal hints"),
    Feature::new(ZAWRS, &["zawrs"], "Zawrs: waiting on a reservation"),
    Feature::new(ZIMOP, &["zimop"], "Zimop: may-be-operations"),
    Feature::new(ZCMOP, &["zcmop"], "Zcmop: compressed may-be-operations").requires(C),
    Feature::new(V, &["v", "zvl128b", "vlen=128"], "V: vectors").requires(D),
    Feature::new(ZVL256B, &["zvl256b", "vlen=256"], "Zvl256b: a VLEN of 256").requires(V),
    Feature::new(ZVL512B, &["zvl512b", "vlen=512"], "Zvl512b: a VLEN of 512").requires(ZVL256B),
    Feature::new(ZVL1024B, &["zvl1024b", "vlen=1024"], "Zvl1024b: a VLEN of 1024").requires(ZVL512B),
    Feature::new(ZVFHMIN, &["zvfhmin"], "Zvfhmin: vector half-precision conversions").requires(V),
    Feature::new(ZVFH, &["zvfh"], "Zvfh: vector half precision").requires(ZVFHMIN.union(ZFHMIN)),
    Feature::new(ZVKB, &["zvkb"], "Zvkb: vector bit manipulation for cryptography").requires(V),
    Feature::new(ZVBB, &["zvbb"], "Zvbb: vector bit manipulation").requires(ZVKB),
    Feature::new(ZVBC, &["zvbc"], "Zvbc: vector carry-less multiplication").requires(V),
];

const RVA20: Features = Features::of(&[M, A, F, D, C]);
const RVA22: Features = Features::of(&[RVA20, ZBA, ZBB, ZBS, ZFHMIN, ZICBOM, ZICBOZ, ZICBOP, ZIHINTPAUSE]);
const RVA23: Features = Features::of(&[RVA22, V, ZVFHMIN, ZVBB, ZIHINTNTL, ZICOND, ZIMOP, ZCMOP, ZCB, ZFA, ZAWRS]);

pub const MODELS: &[Model] = &[
    Model { names: &["rva20u64", "rv64gc"], features: RVA20 },
    Model { names: &["rva22u64"], features: RVA22 },
    Model { names: &["rva23u64"], features: RVA23 },
    Model { names: &["max"], features: Features::of(&[RVA23, ZBC, ZFH, ZVFH, ZVBC]) },
];

/// The bytes in a vector register.
pub fn vlenb(cpu: Cpu) -> usize {
    16 << [ZVL256B, ZVL512B, ZVL1024B].into_iter().filter(|&length| cpu.supports(length)).count()
}
