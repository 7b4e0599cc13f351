//! Linux on arm64.

use crate::Process;
use crate::abi::{ARM64_OPEN_FLAGS, CallRegisters, Capabilities, Failure, GENERIC, KernelAbi};
use crate::calls::{Syscall, call};
use crate::signal::Frame;
use isasim_core::{Access, Cause, Cpu, MemoryFault, Port, Trap};
use syscalls::{Errno, aarch64::Sysno};

pub fn abi(_port: Port) -> &'static KernelAbi {
    &ARM64
}

static ARM64: KernelAbi = KernelAbi {
    machine: "aarch64",
    stack_pointer: "sp",
    registers: CallRegisters {
        number: "x8",
        arguments: &["x0", "x1", "x2", "x3", "x4", "x5"],
        result: "x0",
        failure: Failure::NegativeResult,
        instruction_size: 4,
    },
    call_name: |number| Some(Sysno::new(number as usize)?.name()),
    calls: CALLS,
    set_tls: |p, address| p.set("tpidr_el0", address),
    capabilities,
    enter_handler,
    // mov x8, #139; svc #0. Unwinders know a signal frame by these very instructions.
    trampoline: |_| [0xd280_1168u32, 0xd400_0001].map(u32::to_le_bytes).concat(),
    open_flags: ARM64_OPEN_FLAGS,
    ..GENERIC
};

const CALLS: &[Syscall] = &[call("rt_sigreturn", "", |p, _| p.return_from_handler(restore_frame))];

/// The bits of `AT_HWCAP` and `AT_HWCAP2`, from bit 0 up.
const HWCAP: &str = "fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm jscvt fcma lrcpc \
    dcpop sha3 sm3 sm4 asimddp sha512 sve asimdfhm dit uscat ilrcpc flagm ssbs sb";
const HWCAP2: &str = "dcpodp sve2 sveaes svepmull svebitperm svesha3 svesm4 flagm2 frint";

fn capabilities(cpu: Cpu) -> Capabilities {
    const AT_MINSIGSTKSZ: u64 = 51;
    let has = |name| matches!(name, "fp" | "asimd" | "cpuid") || cpu.has(name);
    let bits = |names: &'static str| names.split(' ').enumerate().map(|(bit, name)| u64::from(has(name)) << bit).sum();
    Capabilities {
        hwcap: bits(HWCAP),
        hwcap2: Some(bits(HWCAP2)),
        platform: Some("aarch64"),
        // Aligning the frame may take 16 bytes more.
        extra: vec![(AT_MINSIGSTKSZ, FRAME_SIZE as u64 + 16)],
    }
}

// Offsets in `struct rt_sigframe`: a `siginfo_t` and then a `ucontext`.
const UCONTEXT: usize = 128;
const UC_STACK: usize = UCONTEXT + 16;
const UC_SIGMASK: usize = UCONTEXT + 40;
const FAULT_ADDRESS: usize = UCONTEXT + 176;
const REGS: usize = FAULT_ADDRESS + 8;
const SP: usize = REGS + 8 * 31;
const PC: usize = SP + 8;
const PSTATE: usize = PC + 8;
/// 4 KiB of records, each headed by a magic number and its size. A header of zeros ends the list.
const RECORDS: usize = PSTATE + 16;
/// Above the frame lie x29 and x30, which keep the chain of frame pointers whole.
const FRAME_RECORD: usize = RECORDS + 4096;
const FRAME_SIZE: usize = FRAME_RECORD + 16;

const FPSIMD_MAGIC: u64 = 0x4650_8001;
const FPSIMD_SIZE: usize = 16 + 32 * 16;
const ESR_MAGIC: u64 = 0x4553_5201;

/// The registers that show parts of PSTATE, each with its bits where the saved PSTATE has them.
fn state_registers(cpu: Cpu) -> impl Iterator<Item = &'static str> {
    ["nzcv", "dit", "ssbs"].into_iter().filter(move |name| cpu.register(name).is_some())
}

/// The exception syndrome of a failed access: its class, whether it was a write, and the fault status code.
fn syndrome(fault: MemoryFault) -> u64 {
    let (class, status) = match (fault.access, fault.cause) {
        (Access::Execute, Cause::Misaligned) => (0x22, 0),
        (_, Cause::Misaligned) => (0x24, 0x21),
        (access, cause) => {
            (if access == Access::Execute { 0x20 } else { 0x24 }, if cause == Cause::Protected { 0xf } else { 7 })
        }
    };
    class << 26 | 1 << 25 | u64::from(fault.access == Access::Write) << 6 | status
}

fn enter_handler(p: &mut Process, signal: &Frame) -> Result<(), Errno> {
    let mut frame = p.record(FRAME_SIZE);
    let address = signal.stack.wrapping_sub(FRAME_SIZE as u64) & !15;
    frame.put_bytes(0, &signal.info.bytes);
    frame.put_bytes(UC_STACK, &signal.alt_stack.bytes);
    frame.put_bytes(UC_SIGMASK, &signal.mask.bytes);
    p.save_bank("x", 0..31, &mut frame, REGS);
    frame.put(SP, 8, p.get("sp"));
    frame.put(PC, 8, p.pc());
    frame.put(PSTATE, 8, state_registers(p.machine.cpu()).map(|name| p.get(name)).sum());
    for (index, value) in [FPSIMD_MAGIC, FPSIMD_SIZE as u64, p.get("fpsr"), p.get("fpcr")].into_iter().enumerate() {
        frame.put(RECORDS + 4 * index, 4, value);
    }
    (0..32).for_each(|n| frame.put_bytes(RECORDS + 16 + 16 * n, &p.get_bytes(&format!("v{n}"))));
    if let Some(Trap::Memory(fault)) = signal.trap {
        frame.put(FAULT_ADDRESS, 8, fault.address);
        frame.put(RECORDS + FPSIMD_SIZE, 8, 16 << 32 | ESR_MAGIC);
        frame.put(RECORDS + FPSIMD_SIZE + 8, 8, syndrome(fault));
    }
    frame.put(FRAME_RECORD, 8, p.get("x29"));
    frame.put(FRAME_RECORD + 8, 8, p.get("x30"));
    p.store(address, &frame)?;
    if signal.wants_info {
        p.set("x1", address);
        p.set("x2", address + UCONTEXT as u64);
    }
    let (chain, link) = (address + FRAME_RECORD as u64, signal.restorer.unwrap_or(signal.trampoline));
    for (name, value) in [("x0", signal.signal), ("x29", chain), ("x30", link), ("sp", address)] {
        p.set(name, value);
    }
    p.set_pc(signal.handler);
    Ok(())
}

fn restore_frame(p: &mut Process) -> Result<(), Errno> {
    let address = p.get("sp");
    let frame = p.fetch(address, RECORDS + FPSIMD_SIZE)?;
    if !address.is_multiple_of(16) || frame.get(RECORDS, 8) != (FPSIMD_SIZE as u64) << 32 | FPSIMD_MAGIC {
        return Err(Errno::EINVAL);
    }
    p.restore_bank("x", 0..31, &frame, REGS);
    p.set("sp", frame.get(SP, 8));
    p.set_pc(frame.get(PC, 8));
    state_registers(p.machine.cpu()).for_each(|name| p.set(name, frame.get(PSTATE, 8)));
    p.set("fpsr", frame.get(RECORDS + 8, 4));
    p.set("fpcr", frame.get(RECORDS + 12, 4));
    frame.bytes[RECORDS + 16..].chunks(16).enumerate().for_each(|(n, bytes)| p.set_bytes(&format!("v{n}"), bytes));
    p.restore_mask(&frame, UC_SIGMASK);
    p.restore_alt_stack(&frame, UC_STACK);
    Ok(())
}
