//! The profile of each family.

mod amd64;
mod arm64;
mod loong;
mod mips;
mod ppc;
mod riscv;
mod s390x;

use isasim_core::{Family, Port};

use crate::{Error, OracleKind, Profile};

pub(crate) fn profile(port: Port) -> Result<&'static Profile, Error> {
    let profile = match port.family() {
        Family::Mips => &mips::PROFILE,
        Family::Riscv => &riscv::PROFILE,
        Family::Loong => &loong::PROFILE,
        Family::Ppc => &ppc::PROFILE,
        Family::S390x => &s390x::PROFILE,
        Family::Arm64 => &arm64::PROFILE,
        Family::Amd64 => &amd64::PROFILE,
    };
    profile.as_ref().ok_or(Error::NoProfile(port))
}

/// The `--cpu` values that match an oracle, the default first. There is at least one.
pub fn cpus(port: Port, oracle: OracleKind) -> Result<&'static [&'static str], Error> {
    let cpus = match oracle {
        OracleKind::Engines => &["max"],
        _ => (profile(port)?.cpus)(port, oracle),
    };
    if cpus.is_empty() { Err(Error::Unsupported { oracle, port }) } else { Ok(cpus) }
}
