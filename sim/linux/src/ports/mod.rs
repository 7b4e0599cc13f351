//! One file for each instruction set, which describes its Linux.

mod amd64;
mod arm64;
mod loong;
mod mips;
mod ppc;
mod riscv;
mod s390x;

use crate::abi::KernelAbi;
use isasim_core::{Family, Port};

pub fn abi(port: Port) -> &'static KernelAbi {
    match port.family() {
        Family::Mips => mips::abi(port),
        Family::Riscv => riscv::abi(port),
        Family::Loong => loong::abi(port),
        Family::Ppc => ppc::abi(port),
        Family::S390x => s390x::abi(port),
        Family::Arm64 => arm64::abi(port),
        Family::Amd64 => amd64::abi(port),
    }
}
