//! Linux on 64-bit POWER, in either byte order and under ELFv1 and ELFv2.

use crate::Process;
use crate::abi::*;
use crate::calls::{Answer, Syscall, call};
use crate::record::{Record, reorder_all};
use crate::signal::{Frame, Signal, SignalInfo};
use crate::vdso::FrameDescription;
use isasim_core::{Access, Cause, Cpu, Endian, Port, Trap};
use isasim_loader::PpcAbi;
use syscalls::{Errno, powerpc64::Sysno};

pub fn abi(port: Port) -> &'static KernelAbi {
    if port == Port::Ppc64 { &PPC64 } else { &PPC64LE }
}

const PPC64LE: KernelAbi = KernelAbi { machine: "ppc64le", ..PPC64 };

#[rustfmt::skip]
const PPC64: KernelAbi = KernelAbi {
    machine: "ppc64",
    stack_pointer: "r1",
    // The kernel allows for more than the ABI's 288 bytes.
    red_zone: 512,
    registers: CallRegisters {
        number: "r0",
        arguments: &["r3", "r4", "r5", "r6", "r7", "r8"],
        result: "r3",
        failure: Failure::FlagBits { register: "cr0", mask: 1 },
        instruction_size: 4,
    },
    call_name: |number| Some(Sysno::new(number as usize)?.name()),
    calls: CALLS,
    set_tls: |p, address| p.set("r13", address),
    capabilities,
    start,
    trap_signal,
    enter_handler,
    trampoline,
    frame_description: Some(describe_frame),
    stat: {
        use Stat::*;
        Layout(&[
            (Dev, 8), (Ino, 8), (Nlink, 8), (Mode, 4), (Uid, 4), (Gid, 4), (Pad, 4), (Rdev, 8), (Size, 8), (Blksize, 8),
            (Blocks, 8), (Atime, 8), (AtimeNsec, 8), (Mtime, 8), (MtimeNsec, 8), (Ctime, 8), (CtimeNsec, 8), (Pad, 24),
        ])
    },
    termios: TERMIOS,
    // O_DIRECTORY, O_NOFOLLOW, O_LARGEFILE and O_DIRECT.
    open_flags: Bits(&[(0o40000, 0o200000), (0o100000, 0o400000), (0o200000, 0o100000), (0o400000, 0o40000)]),
    ioctls: {
        use libc::{FIOASYNC, FIOCLEX, FIONBIO, FIONCLEX, FIONREAD, TCFLSH, TCGETS, TCSBRK, TCSETS, TCSETSF, TCSETSW};
        use libc::{TCXONC, TIOCGPGRP, TIOCGPTN, TIOCGWINSZ, TIOCOUTQ, TIOCSPGRP, TIOCSPTLCK, TIOCSWINSZ};
        Numbers(&[
            ioctl(0x2000_6601, FIOCLEX), ioctl(0x2000_6602, FIONCLEX), ioctl(0x8004_667d, FIOASYNC),
            ioctl(0x8004_667e, FIONBIO), ioctl(0x4004_667f, FIONREAD), ioctl(0x402c_7413, TCGETS),
            ioctl(0x802c_7414, TCSETS), ioctl(0x802c_7415, TCSETSW), ioctl(0x802c_7416, TCSETSF),
            ioctl(0x2000_741d, TCSBRK), ioctl(0x2000_741e, TCXONC), ioctl(0x2000_741f, TCFLSH),
            ioctl(0x8008_7467, TIOCSWINSZ), ioctl(0x4008_7468, TIOCGWINSZ), ioctl(0x4004_7473, TIOCOUTQ),
            ioctl(0x8004_7476, TIOCSPGRP), ioctl(0x4004_7477, TIOCGPGRP), ioctl(0x4004_5430, TIOCGPTN),
            ioctl(0x8004_5431, TIOCSPTLCK),
        ])
    },
    // MAP_NORESERVE and MAP_LOCKED.
    mmap_flags: Bits(&[(0x40, 0x4000), (0x80, 0x2000)]),
    // SO_RCVLOWAT, SO_SNDLOWAT, SO_RCVTIMEO, SO_SNDTIMEO, SO_PASSCRED and SO_PEERCRED.
    socket_options: Numbers(&[(16, 18), (17, 19), (18, 20), (19, 21), (20, 16), (21, 17)]),
    ..GENERIC
};

#[rustfmt::skip]
const TERMIOS: Termios = Termios {
    size: 44,
    flags: [
        // IXON, IXOFF and IUCLC.
        Bits(&[(0x200, 0x400), (0x400, 0x1000), (0x1000, 0x200)]),
        // ONLCR, OLCUC, and the delays for tabs, returns, form feeds, backspaces and vertical tabs.
        Bits(&[
            (2, 4), (4, 2), (0x400, 0x800), (0x800, 0x1000), (0x1000, 0x200), (0x2000, 0x400), (0x4000, 0x8000),
            (0x8000, 0x2000), (0x1_0000, 0x4000),
        ]),
        // CSIZE, CSTOPB, CREAD, PARENB, PARODD, HUPCL and CLOCAL.
        Bits(&[
            (0x100, 0x10), (0x200, 0x20), (0x400, 0x40), (0x800, 0x80), (0x1000, 0x100), (0x2000, 0x200),
            (0x4000, 0x400), (0x8000, 0x800),
        ]),
        // ISIG, ICANON, XCASE, ECHOE, ECHOK, ECHONL, NOFLSH, TOSTOP, ECHOCTL, ECHOPRT, ECHOKE, FLUSHO, PENDIN, IEXTEN
        // and EXTPROC.
        Bits(&[
            (0x80, 1), (0x100, 2), (0x4000, 4), (2, 0x10), (4, 0x20), (0x10, 0x40), (0x8000_0000, 0x80),
            (0x40_0000, 0x100), (0x40, 0x200), (0x20, 0x400), (1, 0x800), (0x80_0000, 0x1000), (0x2000_0000, 0x4000),
            (0x400, 0x8000), (0x1000_0000, 0x1_0000),
        ]),
    ],
    line: 35,
    characters: 16,
    character_indices: [0, 1, 2, 3, 4, 7, 5, 9, 13, 14, 12, 6, 11, 16, 10, 15, 8],
};

const CALLS: &[Syscall] =
    &[call("rt_sigreturn", "", |p, _| p.return_from_handler(restore_frame)), call("prctl", "dxxxx", prctl)];

/// An exception that FPSCR enables always traps, precisely, whatever mode a program asks for.
fn prctl(p: &mut Process, args: [u64; 6]) -> Answer {
    match args[0] as i32 {
        libc::PR_SET_FPEXC if args[1] > libc::PR_FP_EXC_PRECISE as u64 => Err(Errno::EINVAL.into()),
        libc::PR_SET_FPEXC => Ok(0),
        libc::PR_GET_FPEXC => Ok(p.store_number(args[1], 4, libc::PR_FP_EXC_PRECISE as u64).map(|()| 0)?),
        _ => crate::calls::system::prctl(p, args),
    }
}

fn capabilities(cpu: Cpu) -> Capabilities {
    // 32, 64, HAS_FPU, HAS_MMU, SMT, ICACHE_SNOOP, ARCH_2_06, PSERIES_PERFMON_COMPAT and TRUE_LE.
    const HWCAP: u64 = 0xcc00_6142;
    // ARCH_2_07, DSCR, ISEL and TAR.
    const HWCAP2: u64 = 0xac00_0000;
    // AT_DCACHEBSIZE, AT_ICACHEBSIZE and AT_UCACHEBSIZE.
    const CACHE_BLOCKS: [(u64, u64); 3] = [(19, 128), (20, 128), (21, 0)];
    let bits = |feature, bits: u64| if cpu.has(feature) { bits } else { 0 };
    // ARCH_3_00 comes with DARN, and with HAS_IEEE128 if there is VSX.
    let power9 = bits("isa3.0", 0xa0_0000 | bits("vsx", 0x40_0000));
    let platforms = [("isa3.1", "power10"), ("isa3.0", "power9")];
    Capabilities {
        hwcap: HWCAP | bits("vmx", 0x1000_0000) | bits("vsx", 0x80),
        hwcap2: Some(HWCAP2 | bits("crypto", 0x200_0000) | power9 | bits("isa3.1", 0x4_0000)),
        platform: Some(platforms.into_iter().find(|(feature, _)| cpu.has(feature)).map_or("power8", |found| found.1)),
        extra: CACHE_BLOCKS.into(),
    }
}

fn trap_signal(p: &mut Process, trap: Trap) -> SignalInfo {
    const BUS_OBJERR: i32 = 3;
    match trap {
        // The only one is a paste to ordinary memory.
        Trap::Architectural { .. } => SignalInfo::fault(Signal::BUS, BUS_OBJERR, p.pc()),
        _ => SignalInfo::for_trap(trap, p.pc()),
    }
}

/// Goes to the function that `pointer` names, as a call through it would.
fn enter(p: &mut Process, pointer: u64) -> Result<(), Errno> {
    if p.images()[0].ppc_abi() == Some(PpcAbi::ElfV1) {
        let descriptor = p.fetch(pointer, 16)?;
        p.set_pc(descriptor.word(0));
        p.set("r2", descriptor.word(1));
    } else {
        p.set_pc(pointer);
        p.set("r12", pointer);
    }
    Ok(())
}

fn start(p: &mut Process) -> Result<(), Errno> {
    enter(p, p.pc())?;
    // Nothing has relocated the entry's descriptor yet.
    if let Some(bias) =
        p.images().last().filter(|image| image.ppc_abi() == Some(PpcAbi::ElfV1)).map(|image| image.bias())
    {
        p.set_pc(p.pc().wrapping_add(bias));
        p.set("r2", p.get("r2").wrapping_add(bias));
    }
    Ok(())
}

/// `addi r1, r1, 128; li r0, 172; sc`. libgcc knows a signal frame by these very instructions, and tells its layout
/// from that of Linux 2.4.19 by the number that follows them.
fn trampoline(cpu: Cpu) -> Vec<u8> {
    let mut code = Record::guest(cpu.port(), 0);
    [0x3821_0080, 0x3800_00ac, 0x4400_0002, 0, 0, 0, 0, 0].into_iter().for_each(|word| code.push(4, word));
    code.with_words(&[(-21i64 * 8) as u64]).bytes
}

/// The handler's caller has a frame of this size, below the `struct rt_sigframe`.
const CALLER_FRAME: u64 = 128;
// Offsets in that structure, which starts with a `ucontext`.
const UC_STACK: usize = 16;
const UC_SIGMASK: usize = 40;
const MCONTEXT: usize = 168;
const SC_SIGNAL: usize = MCONTEXT + 32;
/// Followed by the old mask and the address of `GP_REGS`.
const SC_HANDLER: usize = MCONTEXT + 40;
const GP_REGS: usize = MCONTEXT + 64;
const NIP: usize = GP_REGS + 8 * 32;
const MSR: usize = GP_REGS + 8 * 33;
const SPECIAL: usize = GP_REGS + 8 * 35;
const SPECIAL_NAMES: [&str; 4] = ["ctr", "lr", "xer", "cr"];
/// The interrupt's vector, then DAR and DSISR.
const TRAP: usize = GP_REGS + 8 * 40;
const FP_REGS: usize = GP_REGS + 8 * 48;
const FPSCR: usize = FP_REGS + 8 * 32;
/// The address of `VMX`.
const V_REGS: usize = FPSCR + 8;
const VMX: usize = (V_REGS + 8).next_multiple_of(16);
/// A whole vector, of which it is the low word.
const VSCR: usize = VMX + 16 * 32;
const VRSAVE: usize = VSCR + 16;
/// The halves of vs0 to vs31 that are not FPRs.
const VSX: usize = VRSAVE + 16;
const UCONTEXT_END: usize = V_REGS + 8 + 8 * 101;
/// The addresses of the `siginfo_t` and the `ucontext`.
const POINTERS: usize = UCONTEXT_END + 48;
const INFO: usize = POINTERS + 16;
const FRAME_SIZE: usize = INFO + 128;

/// GCC 12's unwinder recognises the trampoline, and then aborts unless the frame has been described to it.
fn describe_frame(cpu: Cpu) -> FrameDescription {
    const NIP_COLUMN: u8 = 67;
    let bank =
        |first: u8, offset: usize, size: usize| (0..32).map(move |n| (first + n, offset + size * usize::from(n)));
    let cr = SPECIAL + 24 + if cpu.port().endian() == Endian::Big { 4 } else { 0 };
    // LR, and the fields of CR that a callee preserves.
    let others = [(65, SPECIAL + 8), (NIP_COLUMN, NIP), (70, cr), (71, cr), (72, cr)];
    let saved = bank(0, GP_REGS, 8).chain(bank(32, FP_REGS, 8)).chain(bank(77, VMX, 16)).chain(others);
    let saved = saved.map(|(register, offset)| (register, CALLER_FRAME as usize + offset)).collect();
    FrameDescription { stack_pointer: 1, return_address: NIP_COLUMN, saved }
}

const MSR_VEC: u64 = 1 << 25;
const MSR_VSX: u64 = 1 << 23;

fn machine_state(cpu: Cpu) -> u64 {
    // SF, EE, PR, FP, ME, FE0, FE1, IR, DR and RI.
    const USER: u64 = 1 << 63 | 0xf932;
    let when = |on, bit| if on { bit } else { 0 };
    USER | when(cpu.has("vmx"), MSR_VEC)
        | when(cpu.has("vsx"), MSR_VSX)
        | when(cpu.port().endian() == Endian::Little, 1)
}

/// The interrupt's vector, DAR and DSISR.
fn interrupt(trap: Option<Trap>) -> [u64; 3] {
    const STORE: u64 = 0x200_0000;
    match trap {
        None => [0x900, 0, 0],
        Some(Trap::Memory(fault)) => {
            let vector = match (fault.cause, fault.access) {
                (Cause::Misaligned, _) => 0x600,
                (_, Access::Execute) => 0x400,
                _ => 0x300,
            };
            [vector, fault.address, if fault.access == Access::Write { STORE } else { 0 }]
        }
        Some(_) => [0x700, 0, 0],
    }
}

/// Turns a vector's bytes, the least significant first, into the guest's order, or back.
fn in_guest_order(p: &Process, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    reorder_all(p.port().endian(), &mut bytes, 16);
    bytes
}

fn vscr_offset(p: &Process) -> usize {
    if p.port().endian() == Endian::Big { VSCR + 12 } else { VSCR }
}

fn enter_handler(p: &mut Process, signal: &Frame) -> Result<(), Errno> {
    let mut frame = p.record(FRAME_SIZE);
    let address = signal.stack.wrapping_sub(FRAME_SIZE as u64) & !15;
    let at = |offset: usize| address.wrapping_add(offset as u64);
    let mut put_words = |offset, words: &[u64]| frame.put_bytes(offset, &p.record(0).with_words(words).bytes);
    put_words(SC_HANDLER, &[signal.handler, signal.mask.word(0), at(GP_REGS)]);
    put_words(NIP, &[p.pc()]);
    put_words(MSR, &[machine_state(p.machine.cpu())]);
    put_words(SPECIAL, &SPECIAL_NAMES.map(|name| p.get(name)));
    put_words(TRAP, &interrupt(signal.trap));
    put_words(FPSCR, &[p.get("fpscr"), at(VMX)]);
    put_words(POINTERS, &[at(INFO), address]);
    frame.put_bytes(UC_STACK, &signal.alt_stack.bytes);
    frame.put_bytes(UC_SIGMASK, &signal.mask.bytes);
    frame.put_bytes(INFO, &signal.info.bytes);
    frame.put(SC_SIGNAL, 4, signal.signal);
    frame.put(vscr_offset(p), 4, p.get("vscr"));
    frame.put(VRSAVE, 4, p.get("vrsave"));
    p.save_bank("r", 0..32, &mut frame, GP_REGS);
    p.save_bank("f", 0..32, &mut frame, FP_REGS);
    p.save_bank("vs", 0..32, &mut frame, VSX);
    (0..32).for_each(|n| frame.put_bytes(VMX + 16 * n, &in_guest_order(p, &p.get_bytes(&format!("v{n}")))));

    let stack = address.wrapping_sub(CALLER_FRAME);
    p.store(address, &frame)?;
    p.store_number(stack, 8, p.get("r1"))?;
    enter(p, signal.handler)?;
    if signal.wants_info {
        [("r4", at(INFO)), ("r5", address), ("r6", address)].into_iter().for_each(|(name, value)| p.set(name, value));
    } else {
        p.set("r4", at(MCONTEXT));
    }
    // The kernel ignores `sa_restorer`.
    for (name, value) in [("r1", stack), ("r3", signal.signal), ("lr", signal.trampoline), ("fpscr", 0)] {
        p.set(name, value);
    }
    Ok(())
}

fn restore_frame(p: &mut Process) -> Result<(), Errno> {
    let frame = p.fetch(p.get("r1"), UCONTEXT_END)?;
    let state = frame.get(MSR, 8);
    if state & MSR_VEC != 0 {
        for (n, bytes) in frame.bytes[VMX..VSCR].chunks(16).enumerate() {
            p.set_bytes(&format!("v{n}"), &in_guest_order(p, bytes));
        }
        p.set("vscr", frame.get(vscr_offset(p), 4));
        p.set("vrsave", frame.get(VRSAVE, 4));
    }
    if state & MSR_VSX != 0 {
        p.restore_bank("vs", 0..32, &frame, VSX);
    }
    p.restore_bank("f", 0..32, &frame, FP_REGS);
    p.set("fpscr", frame.get(FPSCR, 8));
    p.restore_bank("r", 0..32, &frame, GP_REGS);
    SPECIAL_NAMES.into_iter().enumerate().for_each(|(index, name)| p.set(name, frame.get(SPECIAL + 8 * index, 8)));
    p.set_pc(frame.get(NIP, 8) & !3);
    p.restore_mask(&frame, UC_SIGMASK);
    p.restore_alt_stack(&frame, UC_STACK);
    Ok(())
}
