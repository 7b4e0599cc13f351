//! Makes a unicorn engine for each port, with its floating-point and vector units on.

use unicorn_engine::{
    Arch, Arm64CpuModel, Mips32CpuModel, Mips64CpuModel, Mode, Prot, RegisterARM64, RegisterMIPS, RegisterPPC,
    RegisterRISCV, RegisterS390X, RegisterX86, TlbType, Unicorn, X86CpuModel,
};

use crate::Result;
use crate::guest::Events;

pub type Engine = Unicorn<'static, Events>;

pub struct Machine {
    pub engine: Engine,
    /// The exception numbers that mean an illegal instruction and nothing else.
    pub illegal: &'static [u32],
    pub stack_pointer: i32,
}

fn engine(arch: Arch, mode: Mode, model: Option<i32>) -> Result<Engine> {
    let mut engine = Unicorn::new_with_data(arch, mode, Events::default())?;
    if let Some(model) = model {
        engine.ctl_set_cpu_model(model)?;
    }
    engine.ctl_set_tlb_type(TlbType::VIRTUAL)?;
    Ok(engine)
}

/// `features` are the names of those that isasim's CPU has.
pub fn machine(port: &str, features: &[&str]) -> Result<Machine> {
    let (engine, illegal, stack_pointer): (_, &[u32], i32) = match port {
        "mips" | "mipsle" | "mips64" | "mips64le" => (mips(port, features)?, &[20], RegisterMIPS::SP.into()),
        "riscv64" => (riscv()?, &[2], RegisterRISCV::SP.into()),
        "ppc64" | "ppc64le" => (ppc(port == "ppc64le")?, &[96], RegisterPPC::R1.into()),
        "s390x" => (s390x()?, &[], RegisterS390X::R15.into()),
        "arm64" => {
            (engine(Arch::ARM64, Mode::LITTLE_ENDIAN, Some(Arm64CpuModel::MAX as i32))?, &[1], RegisterARM64::SP.into())
        }
        "amd64" => (amd64()?, &[6], RegisterX86::RSP.into()),
        _ => return Err(format!("unicorn does not run {port} code").into()),
    };
    Ok(Machine { engine, illegal, stack_pointer })
}

fn mips(port: &str, features: &[&str]) -> Result<Engine> {
    const CU1: u64 = 1 << 29;
    const FR: u64 = 1 << 26;
    /// `lui $1, 0x800; mtc0 $1, $16, 5`: only the guest can set Config5.MSAEn.
    const ENABLE_MSA: [u32; 2] = [0x3c01_0800, 0x4081_8005];
    const BOOT: u64 = 0x5000_0000;

    let (wide, little, msa) = (port.contains("64"), port.ends_with("le"), features.contains(&"msa"));
    let model = match (wide, msa) {
        (false, false) => Mips32CpuModel::Model_74KF as i32,
        (false, true) => Mips32CpuModel::P5600 as i32,
        (true, false) => Mips64CpuModel::MIPS64R2_GENERIC as i32,
        (true, true) => Mips64CpuModel::I6400 as i32,
    };
    let mode =
        if wide { Mode::MIPS64 } else { Mode::MIPS32 } | if little { Mode::LITTLE_ENDIAN } else { Mode::BIG_ENDIAN };
    let mut engine = engine(Arch::MIPS, mode, Some(model))?;
    let status = engine.reg_read(RegisterMIPS::CP0_STATUS)? & !FR | CU1;
    engine.reg_write(RegisterMIPS::CP0_STATUS, if wide || features.contains(&"fr1") { status | FR } else { status })?;
    if msa {
        let code = ENABLE_MSA.map(if little { u32::to_le_bytes } else { u32::to_be_bytes }).concat();
        engine.mem_map(BOOT, 0x1_0000, Prot::ALL)?;
        engine.mem_write(BOOT, &code)?;
        engine.emu_start(BOOT, BOOT + code.len() as u64, 0, 0)?;
    }
    Ok(engine)
}

fn riscv() -> Result<Engine> {
    const FLOAT_DIRTY: u64 = 0x6000;
    let mut engine = engine(Arch::RISCV, Mode::RISCV64, None)?;
    engine.reg_write(RegisterRISCV::MSTATUS, FLOAT_DIRTY)?;
    Ok(engine)
}

/// Setting any model breaks unicorn's 64-bit POWER, whose default is the newest that it has.
fn ppc(little_endian: bool) -> Result<Engine> {
    const SF_VEC_VSX_FP: u64 = 1 << 63 | 1 << 25 | 1 << 23 | 1 << 13;
    let mut engine = engine(Arch::PPC, Mode::PPC64 | Mode::BIG_ENDIAN, None)?;
    engine.reg_write(RegisterPPC::MSR, SF_VEC_VSX_FP | u64::from(little_endian))?;
    Ok(engine)
}

fn s390x() -> Result<Engine> {
    const AFP_AND_VECTOR: u64 = 0x6_0000;
    const ADDRESSING_64: u64 = 0x1_8000_0000;
    let mut engine = engine(Arch::S390X, Mode::BIG_ENDIAN, None)?;
    engine.reg_write(RegisterS390X::CR0, engine.reg_read(RegisterS390X::CR0)? | AFP_AND_VECTOR)?;
    engine.reg_write(RegisterS390X::PSWM, ADDRESSING_64)?;
    Ok(engine)
}

fn amd64() -> Result<Engine> {
    const OSFXSR: u64 = 1 << 9;
    let mut engine = engine(Arch::X86, Mode::MODE_64, Some(X86CpuModel::SKYLAKE_CLIENT as i32))?;
    engine.reg_write(RegisterX86::CR4, engine.reg_read(RegisterX86::CR4)? | OSFXSR)?;
    Ok(engine)
}
