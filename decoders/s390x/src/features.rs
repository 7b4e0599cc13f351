//! Facilities, the machines that have them, and the list that STFLE stores.

use isasim_core::{Cpu, Feature, Features, Model};

/// What every machine from z13 on has.
pub const BASE: Features = Features::empty();
pub const VX: Features = Features::bit(0);
pub const VXE: Features = Features::bit(1);
pub const VXE2: Features = Features::bit(2);
pub const MIE2: Features = Features::bit(3);
pub const MIE3: Features = Features::bit(4);
pub const MSA: Features = Features::bit(5);
pub const MSA6: Features = Features::bit(6);
pub const MSA8: Features = Features::bit(7);
pub const VXD: Features = Features::bit(8);
pub const MSA9: Features = Features::bit(9);

pub const FEATURES: &[Feature] = &[
    Feature::new(VX, &["vx", "vector"], "vector facility"),
    Feature::new(VXE, &["vxe", "vxeh"], "vector-enhancements facility 1").requires(VX),
    Feature::new(VXE2, &["vxe2", "vxeh2"], "vector-enhancements facility 2").requires(VXE),
    Feature::new(VXD, &["vxd", "vxpd"], "vector-packed-decimal facility").requires(VX),
    Feature::new(MIE2, &["mie2", "minste2"], "miscellaneous-instruction-extensions 2"),
    Feature::new(MIE3, &["mie3", "minste3"], "miscellaneous-instruction-extensions 3"),
    Feature::new(MSA, &["msa", "cpacf"], "message-security assist, to extension 4"),
    Feature::new(MSA6, &["msa6", "sha3"], "message-security-assist extension 6").requires(MSA),
    Feature::new(MSA8, &["msa8"], "message-security-assist extension 8").requires(MSA),
    Feature::new(MSA9, &["msa9"], "message-security-assist extension 9").requires(MSA),
];

const Z13: Features = Features::of(&[VX, MSA]);
const Z14: Features = Features::of(&[Z13, VXE, VXD, MIE2, MSA6, MSA8]);
const Z15: Features = Features::of(&[Z14, VXE2, MIE3, MSA9]);

pub const MODELS: &[Model] = &[
    Model { names: &["z13", "arch11"], features: Z13 },
    Model { names: &["z14", "arch12"], features: Z14 },
    Model { names: &["z15", "arch13"], features: Z15 },
    Model { names: &["max"], features: Z15 },
];

/// The facility bits whose problem-state instructions are implemented, with the feature that each goes with.
const FACILITIES: &[(usize, Features)] = &[
    (0, BASE),   // N3 instructions
    (1, BASE),   // z/Architecture installed
    (2, BASE),   // z/Architecture active
    (7, BASE),   // store facility list extended
    (16, BASE),  // extended translation 2
    (17, MSA),   // message-security assist
    (18, BASE),  // long displacement
    (19, BASE),  // long displacement has high performance
    (21, BASE),  // extended immediate
    (22, BASE),  // extended translation 3
    (24, BASE),  // ETF2 enhancement
    (25, BASE),  // store clock fast
    (26, BASE),  // parsing enhancement
    (30, BASE),  // ETF3 enhancement
    (34, BASE),  // general instructions extension
    (35, BASE),  // execute extensions
    (37, BASE),  // floating-point extension
    (41, BASE),  // floating-point-support enhancement
    (45, BASE),  // distinct operands, high word, interlocked access 1, load/store on condition 1, population count
    (49, BASE),  // execution hint, load and trap, miscellaneous instruction extensions 1, processor assist
    (52, BASE),  // interlocked access 2
    (53, BASE),  // load/store on condition 2, load and zero rightmost byte
    (58, MIE2),  // miscellaneous instruction extensions 2
    (61, MIE3),  // miscellaneous instruction extensions 3
    (76, MSA),   // message-security-assist extension 3
    (77, MSA),   // message-security-assist extension 4
    (129, VX),   // vector
    (135, VXE),  // vector enhancements 1
    (146, MSA8), // message-security-assist extension 8
    (148, VXE2), // vector enhancements 2
    (155, MSA9), // message-security-assist extension 9
];

/// A list of bits, numbered from the left, in which those that `cpu` has the feature for are set.
pub fn bit_list<const BYTES: usize>(cpu: Cpu, bits: impl Iterator<Item = (usize, Features)>) -> [u8; BYTES] {
    let mut list = [0; BYTES];
    bits.filter(|(_, needs)| cpu.supports(*needs)).for_each(|(bit, _)| list[bit / 8] |= 0x80 >> (bit % 8));
    list
}

pub fn facility_list(cpu: Cpu) -> [u8; 24] {
    bit_list(cpu, FACILITIES.iter().copied())
}
