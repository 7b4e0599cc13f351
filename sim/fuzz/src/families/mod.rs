//! The profile of each family.

mod amd64;
mod arm64;
mod loong;
mod mips;
mod ppc;
mod riscv;
mod s390x;

use isasim_core::{Access, Family, MemoryFault, Port, Trap};

use crate::layout::{DATA, DATA_SIZE};
use crate::{Error, KnownFault, OracleKind, Profile};

/// The known faults that are no family's own.
pub(crate) const COMMON_FAULTS: &[KnownFault] = &[KnownFault {
    oracles: &[OracleKind::Unicorn],
    rule: "unicorn keeps the first bytes of a store that runs into an unmapped page; isasim's faults change nothing",
    applies: |d| {
        let at_the_end = |fault: MemoryFault| fault.access == Access::Write && fault.address == DATA + DATA_SIZE as u64;
        matches!(d.our_trap(), Some(Trap::Memory(fault)) if at_the_end(fault))
            && d.same_ending()
            && d.registers().count() == 0
    },
}];

pub(crate) fn profile(port: Port) -> &'static Profile {
    match port.family() {
        Family::Mips => &mips::PROFILE,
        Family::Riscv => &riscv::PROFILE,
        Family::Loong => &loong::PROFILE,
        Family::Ppc => &ppc::PROFILE,
        Family::S390x => &s390x::PROFILE,
        Family::Arm64 => &arm64::PROFILE,
        Family::Amd64 => &amd64::PROFILE,
    }
}

/// The `--cpu` values that match an oracle, the default first. There is at least one.
pub fn cpus(port: Port, oracle: OracleKind) -> Result<&'static [&'static str], Error> {
    let cpus = match oracle {
        OracleKind::Engines => &["max"],
        _ => (profile(port).cpus)(port, oracle),
    };
    if cpus.is_empty() { Err(Error::Unsupported { oracle, port }) } else { Ok(cpus) }
}
