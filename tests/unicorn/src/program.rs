//! Runs the benchmark's kernel loop, a program that makes no system call.

use elf::ElfBytes;
use elf::endian::{AnyEndian, EndianParse};
use unicorn_engine::Prot;

use crate::Result;
use crate::guest::load;
use crate::setup::Machine;

const STACK: u64 = 0x3000_0000;
const STACK_SIZE: u64 = 0x1_0000;

/// Runs from `_start` to `finished`, and gives the word at `checksum`.
pub fn run(Machine { mut engine, stack_pointer, .. }: Machine, program: &[u8]) -> Result<u32> {
    let elf = ElfBytes::<AnyEndian>::minimal_parse(program)?;
    let symbols = load(&mut engine, &elf)?;
    let symbol = |name: &str| symbols.get(name).copied().ok_or_else(|| format!("the program has no {name}"));
    engine.mem_map(STACK, STACK_SIZE, Prot::READ | Prot::WRITE)?;
    // POWER and s390x use the caller's frame, and amd64 expects a return address.
    engine.reg_write(stack_pointer, STACK + STACK_SIZE / 2 - 8)?;
    if elf.ehdr.e_machine == elf::abi::EM_PPC64 {
        engine.reg_write(unicorn_engine::RegisterPPC::R12, symbol("_start")?)?;
    }
    engine.emu_start(symbol("_start")?, symbol("finished")?, 0, 0)?;
    Ok(elf.ehdr.endianness.parse_u32_at(&mut 0, &engine.mem_read_as_vec(symbol("checksum")?, 4)?)?)
}
