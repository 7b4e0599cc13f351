//! Every front end of isasim, by port.

use isasim_core::{Cpu, CpuError, Family, Isa, Port};

fn isa(port: Port) -> &'static Isa {
    match port.family() {
        Family::Mips => &isasim_mips::ISA,
        Family::Riscv => &isasim_riscv::ISA,
        Family::Loong => &isasim_loong::ISA,
        Family::Ppc => &isasim_ppc::ISA,
        Family::S390x => &isasim_s390x::ISA,
        Family::Arm64 => &isasim_arm64::ISA,
        Family::Amd64 => &isasim_amd64::ISA,
    }
}

/// Every port.
pub fn ports() -> impl Iterator<Item = Port> {
    Port::ALL.iter().copied()
}

/// The CPU that a `--cpu` value names: `MODEL[,+FEATURE][,-FEATURE]`.
pub fn cpu(port: Port, spec: &str) -> Result<Cpu, CpuError> {
    Cpu::new(isa(port), port, spec)
}
