//! Every front end of isasim, by port.

use isasim_core::{Cpu, Family, Isa, Port};

/// Why there is no such CPU.
#[derive(Debug, thiserror::Error)]
pub enum CpuError {
    #[error("isasim does not run {0} code")]
    Unsupported(Port),
    #[error(transparent)]
    Spec(#[from] isasim_core::CpuError),
}

fn isa(port: Port) -> Option<&'static Isa> {
    match port.family() {
        Family::Mips => isasim_mips::isa(),
        Family::Riscv => Some(&isasim_riscv::ISA),
        Family::Loong => isasim_loong::isa(),
        Family::Ppc => isasim_ppc::isa(),
        Family::S390x => isasim_s390x::isa(),
        Family::Arm64 => isasim_arm64::isa(),
        Family::Amd64 => isasim_amd64::isa(),
    }
}

/// The ports that have a front end.
pub fn ports() -> impl Iterator<Item = Port> {
    Port::ALL.iter().copied().filter(|port| isa(*port).is_some())
}

/// The CPU that a `--cpu` value names: `MODEL[,+FEATURE][,-FEATURE]`.
pub fn cpu(port: Port, spec: &str) -> Result<Cpu, CpuError> {
    Ok(Cpu::new(isa(port).ok_or(CpuError::Unsupported(port))?, port, spec)?)
}
