//! Linux on amd64.

use crate::Process;
use crate::abi::{CallRegisters, Capabilities, CloneOrder, Failure, GENERIC, KernelAbi, Layout, Stat};
use crate::calls::{Answer, Syscall, call};
use crate::signal::{Frame, Signal, SignalInfo, code};
use isasim_amd64::xsave;
use isasim_core::{Access, Cause, Cpu, Illegal, MemoryFault, Port, Trap};
use syscalls::{Errno, x86_64::Sysno};

pub fn abi(_port: Port) -> &'static KernelAbi {
    &AMD64
}

static AMD64: KernelAbi = KernelAbi {
    machine: "x86_64",
    stack_pointer: "rsp",
    red_zone: 128,
    registers: CallRegisters {
        number: "rax",
        arguments: &["rdi", "rsi", "rdx", "r10", "r8", "r9"],
        result: "rax",
        failure: Failure::NegativeResult,
        instruction_size: 2,
    },
    call_name: |number| Some(Sysno::new(number as u32 as usize)?.name()),
    calls: CALLS,
    clone_order: CloneOrder { flags: 0, stack: 1, parent_tid: 2, child_tid: 3, tls: 4 },
    set_tls: |p, address| p.set("fs_base", address),
    capabilities,
    trap_signal,
    enter_handler,
    stat: STAT,
    epoll_event_size: 12,
    ..GENERIC
};

#[rustfmt::skip]
const STAT: Layout<Stat> = {
    use Stat::*;
    Layout(&[
        (Dev, 8), (Ino, 8), (Nlink, 8), (Mode, 4), (Uid, 4), (Gid, 4), (Pad, 4), (Rdev, 8), (Size, 8), (Blksize, 8),
        (Blocks, 8), (Atime, 8), (AtimeNsec, 8), (Mtime, 8), (MtimeNsec, 8), (Ctime, 8), (CtimeNsec, 8), (Pad, 8),
        (Pad, 8), (Pad, 8),
    ])
};

const CALLS: &[Syscall] =
    &[call("rt_sigreturn", "", |p, _| p.return_from_handler(restore_frame)), call("arch_prctl", "xx", arch_prctl)];

fn arch_prctl(p: &mut Process, [request, address, ..]: [u64; 6]) -> Answer {
    const ARCH_SET_GS: u32 = 0x1001;
    const ARCH_SET_FS: u32 = 0x1002;
    const ARCH_GET_FS: u32 = 0x1003;
    const ARCH_GET_GS: u32 = 0x1004;
    const ARCH_GET_CPUID: u32 = 0x1011;
    const TASK_SIZE: u64 = (1 << 47) - 4096;
    match request as u32 {
        ARCH_SET_FS | ARCH_SET_GS if address >= TASK_SIZE => return Err(Errno::EPERM.into()),
        ARCH_SET_FS => p.set("fs_base", address),
        ARCH_SET_GS => p.set("gs_base", address),
        ARCH_GET_FS => p.store_number(address, 8, p.get("fs_base"))?,
        ARCH_GET_GS => p.store_number(address, 8, p.get("gs_base"))?,
        ARCH_GET_CPUID => return Ok(1),
        _ => return Err(Errno::EINVAL.into()),
    }
    Ok(0)
}

fn capabilities(cpu: Cpu) -> Capabilities {
    const AT_MINSIGSTKSZ: u64 = 51;
    const HWCAP2_FSGSBASE: u64 = 2;
    let with_padding = FRAME_SIZE + 16 + state_size(cpu) + 64;
    Capabilities {
        hwcap: isasim_amd64::CPUID_1_EDX.into(),
        hwcap2: Some(if cpu.has("fsgsbase") { HWCAP2_FSGSBASE } else { 0 }),
        platform: Some("x86_64"),
        extra: vec![(AT_MINSIGSTKSZ, with_padding.next_multiple_of(16) as u64)],
    }
}

const DIVIDE_ERROR: u64 = 0;
const DEBUG: u64 = 1;
const BREAKPOINT: u64 = 3;
const INVALID_OPCODE: u64 = 6;
const GENERAL_PROTECTION: u64 = 13;
const PAGE_FAULT: u64 = 14;
const X87_ERROR: u64 = 16;
const SIMD_ERROR: u64 = 19;

/// The number of the exception behind a trap.
fn vector(p: &Process, trap: Trap) -> u64 {
    const ERROR_SUMMARY: u64 = 0x80;
    let is_canonical = |address: u64| isasim_core::sign_extend(address, 48) as u64 == address;
    match trap {
        Trap::IntegerDivide => DIVIDE_ERROR,
        Trap::Breakpoint { code } | Trap::Architectural { code, .. } => code.into(),
        Trap::Memory(fault) if fault.cause != Cause::Misaligned && is_canonical(fault.address) => PAGE_FAULT,
        Trap::Memory(_) | Trap::Illegal(Illegal::Privileged) => GENERAL_PROTECTION,
        Trap::Float(_) if p.get("fstat") & ERROR_SUMMARY != 0 => X87_ERROR,
        Trap::Float(_) => SIMD_ERROR,
        _ => INVALID_OPCODE,
    }
}

fn trap_signal(p: &mut Process, trap: Trap) -> SignalInfo {
    const ILL_ILLOPN: i32 = 2;
    const OVERFLOW: u64 = 4;
    let (vector, pc) = (vector(p, trap), p.pc());
    if matches!(vector, DEBUG | BREAKPOINT | OVERFLOW) {
        // These are traps in the manual's sense: the program goes on after the instruction.
        let next = p.machine.cpu().decode(pc, p.machine.memory.code(pc, 15)).map_or(pc, |insn| insn.next_pc());
        p.set_pc(next);
    }
    match vector {
        DEBUG => SignalInfo::fault(Signal::TRAP, code::TRAP_BRKPT, p.pc()),
        BREAKPOINT => SignalInfo::from_kernel(Signal::TRAP),
        OVERFLOW | GENERAL_PROTECTION => SignalInfo::from_kernel(Signal::SEGV),
        INVALID_OPCODE => SignalInfo::fault(Signal::ILL, ILL_ILLOPN, pc),
        _ => SignalInfo::for_trap(trap, pc),
    }
}

// Offsets in `struct rt_sigframe`: the return address, a `ucontext` and a `siginfo_t`.
const UCONTEXT: usize = 8;
const UC_STACK: usize = UCONTEXT + 16;
const SC_REGS: usize = UCONTEXT + 40;
const SAVED: [&str; 18] = [
    "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp", "pc",
    "rflags",
];
/// CS, GS, FS and SS.
const SC_SELECTORS: usize = SC_REGS + 8 * SAVED.len();
const SC_ERR: usize = SC_SELECTORS + 8;
const SC_TRAPNO: usize = SC_ERR + 8;
const SC_OLDMASK: usize = SC_TRAPNO + 8;
const SC_CR2: usize = SC_OLDMASK + 8;
const SC_FPSTATE: usize = SC_CR2 + 8;
const UC_SIGMASK: usize = SC_FPSTATE + 72;
const SIGINFO: usize = UC_SIGMASK + 8;
const FRAME_SIZE: usize = SIGINFO + 128;

/// `struct _fpx_sw_bytes`, in a part of FXSAVE's image that is left to software. It says that XSAVE's follows.
const SOFTWARE_BYTES: usize = 464;
const FP_XSTATE_MAGIC1: u64 = 0x4650_5853;
const FP_XSTATE_MAGIC2: u64 = 0x4650_5845;

/// The bytes of the floating-point state, with the magic number that ends it.
fn state_size(cpu: Cpu) -> usize {
    xsave::size(cpu) + if cpu.has("xsave") { 4 } else { 0 }
}

/// Stores the floating-point state below `stack`, and gives its address.
fn save_state(p: &mut Process, stack: u64) -> Result<u64, Errno> {
    let cpu = p.machine.cpu();
    let mut state = p.record(state_size(cpu));
    state.put_bytes(0, &xsave::save(cpu, &p.machine.regs));
    if cpu.has("xsave") {
        state.put(SOFTWARE_BYTES, 4, FP_XSTATE_MAGIC1);
        state.put(SOFTWARE_BYTES + 4, 4, state_size(cpu) as u64);
        state.put(SOFTWARE_BYTES + 8, 8, xsave::enabled(cpu).bits());
        state.put(SOFTWARE_BYTES + 16, 4, xsave::size(cpu) as u64);
        state.put(xsave::size(cpu), 4, FP_XSTATE_MAGIC2);
    }
    let address = stack.wrapping_sub(state_size(cpu) as u64) & !63;
    p.store(address, &state).map(|()| address)
}

fn page_fault_code(fault: MemoryFault) -> u64 {
    const PRESENT: u64 = 1;
    const USER: u64 = 4;
    let kind = match fault.access {
        Access::Read => 0,
        Access::Write => 2,
        Access::Execute => 16,
    };
    USER | kind | if fault.cause == Cause::Protected { PRESENT } else { 0 }
}

fn enter_handler(p: &mut Process, signal: &Frame) -> Result<(), Errno> {
    const UC_SIGCONTEXT_SS: u64 = 2;
    const UC_STRICT_RESTORE_SS: u64 = 4;
    const DF: u64 = 1 << 10;
    // This port has no trampoline of the kernel's.
    let restorer = signal.restorer.ok_or(Errno::EFAULT)?;
    let state = save_state(p, signal.stack)?;
    // The handler starts as if it had been called.
    let address = (state.wrapping_sub(FRAME_SIZE as u64) & !15).wrapping_sub(8);
    let mut frame = p.record(FRAME_SIZE);
    frame.put(0, 8, restorer);
    frame.put(UCONTEXT, 8, u64::from(p.machine.cpu().has("xsave")) | UC_SIGCONTEXT_SS | UC_STRICT_RESTORE_SS);
    frame.put_bytes(UC_STACK, &signal.alt_stack.bytes);
    SAVED.iter().enumerate().for_each(|(index, name)| frame.put(SC_REGS + 8 * index, 8, p.get(name)));
    frame.put(SC_SELECTORS, 8, 0x2b << 48 | 0x33);
    frame.put(SC_TRAPNO, 8, signal.trap.map_or(0, |trap| vector(p, trap)));
    if let Some(trap @ Trap::Memory(fault)) = signal.trap
        && vector(p, trap) == PAGE_FAULT
    {
        frame.put(SC_ERR, 8, page_fault_code(fault));
        frame.put(SC_CR2, 8, fault.address);
    }
    frame.put(SC_FPSTATE, 8, state);
    frame.put_bytes(SC_OLDMASK, &signal.mask.bytes);
    frame.put_bytes(UC_SIGMASK, &signal.mask.bytes);
    frame.put_bytes(SIGINFO, &signal.info.bytes);
    p.store(address, &frame)?;
    let (info, ucontext, rflags) = (address + SIGINFO as u64, address + UCONTEXT as u64, p.get("rflags") & !DF);
    for (name, value) in
        [("rdi", signal.signal), ("rsi", info), ("rdx", ucontext), ("rax", 0), ("rsp", address), ("rflags", rflags)]
    {
        p.set(name, value);
    }
    xsave::reset(&mut p.machine.regs);
    p.set_pc(signal.handler);
    Ok(())
}

fn restore_state(p: &mut Process, address: u64) -> Result<(), Errno> {
    if address == 0 {
        xsave::reset(&mut p.machine.regs);
        return Ok(());
    }
    let (cpu, mut state) = (p.machine.cpu(), p.fetch(address, xsave::LEGACY_SIZE)?);
    if cpu.has("xsave") && state.get(SOFTWARE_BYTES, 4) == FP_XSTATE_MAGIC1 {
        state = p.fetch(address, xsave::size(cpu))?;
    }
    xsave::restore(cpu, &mut p.machine.regs, &state.bytes).map_err(|_| Errno::EINVAL)
}

fn restore_frame(p: &mut Process) -> Result<(), Errno> {
    // The handler's return has popped the first word.
    let frame = p.fetch(p.get("rsp").wrapping_sub(8), SIGINFO)?;
    restore_state(p, frame.get(SC_FPSTATE, 8))?;
    SAVED.iter().enumerate().for_each(|(index, name)| p.set(name, frame.get(SC_REGS + 8 * index, 8)));
    p.restore_mask(&frame, UC_SIGMASK);
    p.restore_alt_stack(&frame, UC_STACK);
    Ok(())
}
