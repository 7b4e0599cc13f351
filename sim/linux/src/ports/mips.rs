//! Linux on MIPS, under the o32 and n64 ABIs. Its numbers and structures come from IRIX, so few are generic.

use crate::Process;
use crate::abi::*;
use crate::calls::{Answer, Request, Syscall, call};
use crate::signal::{Frame, Signal, SignalInfo, code};
use isasim_core::{Cpu, Port, Trap};
use isasim_loader::{Image, MipsFpAbi};
use syscalls::{Errno, mips, mips64};

pub fn abi(port: Port) -> &'static KernelAbi {
    if port.word_size() == 4 { &O32 } else { &N64 }
}

const REGISTERS: CallRegisters = CallRegisters {
    number: "r2",
    arguments: &["r4", "r5", "r6", "r7", "r8", "r9"],
    result: "r2",
    failure: Failure::FlagRegister { register: "r7" },
    instruction_size: 4,
};

#[rustfmt::skip]
const N64: KernelAbi = KernelAbi {
    machine: "mips64",
    stack_pointer: "r29",
    registers: REGISTERS,
    call_name: |number| Some(mips64::Sysno::new(number as usize)?.name()),
    calls: CALLS,
    set_tls,
    select_mode,
    capabilities: |cpu| Capabilities { hwcap: u64::from(cpu.has("msa")) << 1, ..Capabilities::default() },
    trap_signal,
    enter_handler,
    trampoline,
    sigset_size: 16,
    si_code_offset: 4,
    sigaction: Layout(&[(Sigaction::Flags, 4), (Sigaction::Pad, 4), (Sigaction::Handler, 8)]),
    stack: Layout(&[(Stack::Base, 8), (Stack::Size, 8), (Stack::Flags, 4), (Stack::Pad, 4)]),
    stat: {
        use Stat::*;
        Layout(&[
            (Dev, 4), (Pad, 12), (Ino, 8), (Mode, 4), (Nlink, 4), (Uid, 4), (Gid, 4), (Rdev, 4), (Pad, 12), (Size, 8),
            (Atime, 4), (AtimeNsec, 4), (Mtime, 4), (MtimeNsec, 4), (Ctime, 4), (CtimeNsec, 4), (Blksize, 4), (Pad, 4),
            (Blocks, 8),
        ])
    },
    statfs: {
        use Statfs::*;
        Layout(&[
            (Type, 8), (Bsize, 8), (Frsize, 8), (Blocks, 8), (Bfree, 8), (Files, 8), (Ffree, 8), (Bavail, 8),
            (Fsid0, 4), (Fsid1, 4), (Namelen, 8), (Flags, 8), (Pad, 40),
        ])
    },
    termios: Termios {
        size: 40,
        // IEXTEN, TOSTOP and FLUSHO.
        flags: [Bits::SAME, Bits::SAME, Bits::SAME, Bits(&[(0x100, 0x8000), (0x8000, 0x100), (0x2000, 0x1000)])],
        character_indices: [0, 1, 2, 3, 16, 5, 4, 7, 8, 9, 10, 17, 12, 13, 14, 15, 6],
        ..GENERIC_TERMIOS
    },
    errnos: ERRNOS,
    signals: SIGNALS,
    signal_codes: Numbers(&[(-2, libc::SI_ASYNCIO), (-3, libc::SI_TIMER), (-4, libc::SI_MESGQ)]),
    sigaction_flags: Bits(&[(8, libc::SA_SIGINFO as u32), (0x1_0000, libc::SA_NOCLDWAIT as u32)]),
    mask_operations: Numbers(&[(1, libc::SIG_BLOCK), (2, libc::SIG_UNBLOCK), (3, libc::SIG_SETMASK)]),
    // O_APPEND, O_DSYNC, O_NONBLOCK, O_CREAT, O_TRUNC, O_EXCL, O_NOCTTY, FASYNC, O_LARGEFILE, __O_SYNC and O_DIRECT.
    open_flags: Bits(&[
        (0x8, 0o2000), (0x10, 0o10000), (0x80, 0o4000), (0x100, 0o100), (0x200, 0o1000), (0x400, 0o200), (0x800, 0o400),
        (0x1000, 0o20000), (0x2000, 0o100000), (0x4000, 0o4000000), (0x8000, 0o40000),
    ]),
    fcntl_commands: Numbers(&[
        (14, libc::F_GETLK), (6, libc::F_SETLK), (7, libc::F_SETLKW), (24, libc::F_SETOWN), (23, libc::F_GETOWN),
        (33, libc::F_GETLK), (34, libc::F_SETLK), (35, libc::F_SETLKW),
    ]),
    ioctls: IOCTLS,
    // POLLWRBAND. POLLWRNORM is POLLOUT.
    poll_events: Bits(&[(0x100, 0x200)]),
    // MAP_NORESERVE, MAP_ANONYMOUS, MAP_GROWSDOWN, MAP_DENYWRITE, MAP_EXECUTABLE, MAP_LOCKED, MAP_POPULATE,
    // MAP_NONBLOCK, MAP_STACK and MAP_HUGETLB.
    mmap_flags: Bits(&[
        (0x400, 0x4000), (0x800, 0x20), (0x1000, 0x100), (0x2000, 0x800), (0x4000, 0x1000), (0x8000, 0x2000),
        (0x1_0000, 0x8000), (0x2_0000, 0x1_0000), (0x4_0000, 0x2_0000), (0x8_0000, 0x4_0000),
    ]),
    // RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_RSS, RLIMIT_NPROC and RLIMIT_MEMLOCK.
    resources: Numbers(&[(5, 7), (6, 9), (7, 5), (8, 6), (9, 8)]),
    socket_types: Numbers(&[(1, libc::SOCK_DGRAM), (2, libc::SOCK_STREAM)]),
    socket_levels: Numbers(&[(0xffff, libc::SOL_SOCKET)]),
    socket_options: SOCKET_OPTIONS,
    ..GENERIC
};

#[rustfmt::skip]
const O32: KernelAbi = KernelAbi {
    machine: "mips",
    address_limit: 0x7fff_8000,
    registers: CallRegisters { arguments: &["r4", "r5", "r6", "r7"], ..REGISTERS },
    call_name: |number| Some(mips::Sysno::new(number as usize)?.name()),
    complete_request: complete_o32_request,
    sigaction: Layout(&[(Sigaction::Flags, 4), (Sigaction::Handler, 4)]),
    stack: Layout(&[(Stack::Base, 4), (Stack::Size, 4), (Stack::Flags, 4)]),
    stat: {
        use Stat::*;
        Layout(&[
            (Dev, 4), (Pad, 12), (Ino, 4), (Mode, 4), (Nlink, 4), (Uid, 4), (Gid, 4), (Rdev, 4), (Pad, 8), (Size, 4),
            (Pad, 4), (Atime, 4), (AtimeNsec, 4), (Mtime, 4), (MtimeNsec, 4), (Ctime, 4), (CtimeNsec, 4), (Blksize, 4),
            (Blocks, 4), (Pad, 56),
        ])
    },
    stat64: N64.stat,
    statfs: {
        use Statfs::*;
        Layout(&[
            (Type, 4), (Bsize, 4), (Frsize, 4), (Blocks, 4), (Bfree, 4), (Files, 4), (Ffree, 4), (Bavail, 4),
            (Fsid0, 4), (Fsid1, 4), (Namelen, 4), (Flags, 4), (Pad, 20),
        ])
    },
    statfs64: {
        use Statfs::*;
        Some(Layout(&[
            (Type, 4), (Bsize, 4), (Frsize, 4), (Pad, 4), (Blocks, 8), (Bfree, 8), (Files, 8), (Ffree, 8), (Bavail, 8),
            (Fsid0, 4), (Fsid1, 4), (Namelen, 4), (Flags, 4), (Pad, 24),
        ]))
    },
    ..N64
};

#[rustfmt::skip]
const ERRNOS: Numbers = {
    use libc::*;
    Numbers(&[
        (35, ENOMSG), (36, EIDRM), (37, ECHRNG), (38, EL2NSYNC), (39, EL3HLT), (40, EL3RST), (41, ELNRNG),
        (42, EUNATCH), (43, ENOCSI), (44, EL2HLT), (45, EDEADLK), (46, ENOLCK), (50, EBADE), (51, EBADR), (52, EXFULL),
        (53, ENOANO), (54, EBADRQC), (55, EBADSLT), (74, EMULTIHOP), (77, EBADMSG), (78, ENAMETOOLONG),
        (79, EOVERFLOW), (80, ENOTUNIQ), (81, EBADFD), (82, EREMCHG), (83, ELIBACC), (84, ELIBBAD), (85, ELIBSCN),
        (86, ELIBMAX), (87, ELIBEXEC), (88, EILSEQ), (89, ENOSYS), (90, ELOOP), (91, ERESTART), (92, ESTRPIPE),
        (93, ENOTEMPTY), (94, EUSERS), (95, ENOTSOCK), (96, EDESTADDRREQ), (97, EMSGSIZE), (98, EPROTOTYPE),
        (99, ENOPROTOOPT), (120, EPROTONOSUPPORT), (121, ESOCKTNOSUPPORT), (122, EOPNOTSUPP), (123, EPFNOSUPPORT),
        (124, EAFNOSUPPORT), (125, EADDRINUSE), (126, EADDRNOTAVAIL), (127, ENETDOWN), (128, ENETUNREACH),
        (129, ENETRESET), (130, ECONNABORTED), (131, ECONNRESET), (132, ENOBUFS), (133, EISCONN), (134, ENOTCONN),
        (135, EUCLEAN), (137, ENOTNAM), (138, ENAVAIL), (139, EISNAM), (140, EREMOTEIO), (143, ESHUTDOWN),
        (144, ETOOMANYREFS), (145, ETIMEDOUT), (146, ECONNREFUSED), (147, EHOSTDOWN), (148, EHOSTUNREACH),
        (149, EALREADY), (150, EINPROGRESS), (151, ESTALE), (158, ECANCELED), (159, ENOMEDIUM), (160, EMEDIUMTYPE),
        (161, ENOKEY), (162, EKEYEXPIRED), (163, EKEYREVOKED), (164, EKEYREJECTED), (165, EOWNERDEAD),
        (166, ENOTRECOVERABLE), (167, ERFKILL), (168, EHWPOISON), (1133, EDQUOT),
    ])
};

/// SIGEMT, which the host lacks, takes the place of SIGSTKFLT, which MIPS lacks.
#[rustfmt::skip]
const SIGNALS: Numbers = {
    use libc::*;
    Numbers(&[
        (7, SIGSTKFLT), (10, SIGBUS), (12, SIGSYS), (16, SIGUSR1), (17, SIGUSR2), (18, SIGCHLD), (19, SIGPWR),
        (20, SIGWINCH), (21, SIGURG), (22, SIGIO), (23, SIGSTOP), (24, SIGTSTP), (25, SIGCONT), (26, SIGTTIN),
        (27, SIGTTOU), (28, SIGVTALRM), (29, SIGPROF), (30, SIGXCPU), (31, SIGXFSZ),
    ])
};

#[rustfmt::skip]
const SOCKET_OPTIONS: Numbers = {
    use libc::*;
    Numbers(&[
        (0x4, SO_REUSEADDR), (0x8, SO_KEEPALIVE), (0x10, SO_DONTROUTE), (0x20, SO_BROADCAST), (0x80, SO_LINGER),
        (0x100, SO_OOBINLINE), (0x200, SO_REUSEPORT), (0x1001, SO_SNDBUF), (0x1002, SO_RCVBUF), (0x1003, SO_SNDLOWAT),
        (0x1004, SO_RCVLOWAT), (0x1005, SO_SNDTIMEO), (0x1006, SO_RCVTIMEO), (0x1007, SO_ERROR), (0x1008, SO_TYPE),
        (0x1009, SO_ACCEPTCONN), (0x1028, SO_PROTOCOL), (0x1029, SO_DOMAIN), (17, SO_PASSCRED), (18, SO_PEERCRED),
        (30, SO_PEERSEC), (31, SO_SNDBUFFORCE),
    ])
};

const IOCTLS: Numbers = Numbers(&[
    ioctl(0x5405, libc::TCSBRK),
    ioctl(0x5406, libc::TCXONC),
    ioctl(0x5407, libc::TCFLSH),
    ioctl(0x540d, libc::TCGETS),
    ioctl(0x540e, libc::TCSETS),
    ioctl(0x540f, libc::TCSETSW),
    ioctl(0x5410, libc::TCSETSF),
    ioctl(0x740d, libc::TIOCEXCL),
    ioctl(0x740e, libc::TIOCNXCL),
    ioctl(0x7472, libc::TIOCOUTQ),
    ioctl(0x5470, libc::TIOCPKT),
    ioctl(0x5471, libc::TIOCNOTTY),
    ioctl(0x5480, libc::TIOCSCTTY),
    ioctl(0x7416, libc::TIOCGSID),
    ioctl(0x8008_7467, libc::TIOCSWINSZ),
    ioctl(0x4008_7468, libc::TIOCGWINSZ),
    ioctl(0x8004_7476, libc::TIOCSPGRP),
    ioctl(0x4004_7477, libc::TIOCGPGRP),
    ioctl(0x4004_5430, libc::TIOCGPTN),
    ioctl(0x8004_5431, libc::TIOCSPTLCK),
    ioctl(0x6601, libc::FIOCLEX),
    ioctl(0x6602, libc::FIONCLEX),
    ioctl(0x667d, libc::FIOASYNC),
    ioctl(0x667e, libc::FIONBIO),
    ioctl(0x467f, libc::FIONREAD),
    ioctl(0x4004_7307, SIOCATMARK),
]);

const CALLS: &[Syscall] = &[
    call("rt_sigreturn", "", |p, _| p.return_from_handler(|p| restore_frame(p, Shape::new(p, true)))),
    call("sigreturn", "", |p, _| p.return_from_handler(|p| restore_frame(p, Shape::new(p, false)))),
    call("set_thread_area", "x", |p, a| {
        set_tls(p, a[0]);
        Ok(0)
    }),
    call("cacheflush", "xux", |p, _| {
        p.flush_instruction_cache();
        Ok(0)
    }),
    call("pipe", "", pipe),
    call("prctl", "dxxxx", prctl),
];

fn set_tls(p: &mut Process, address: u64) {
    p.set("userlocal", address);
}

/// Both descriptors come back in registers.
fn pipe(p: &mut Process, _: [u64; 6]) -> Answer {
    let [reader, writer] = p.install_pair(p.host_pipe(0)?, crate::descriptors::Kind::Stream, 0)?;
    p.set("r3", writer);
    Ok(reader)
}

/// glibc's dynamic linker asks for the FPU's mode, and changes it to suit the libraries.
fn prctl(p: &mut Process, args: [u64; 6]) -> Answer {
    let mode = u64::from(p.machine.cpu().has("fr1"));
    match args[0] as i32 {
        libc::PR_GET_FP_MODE => Ok(mode),
        libc::PR_SET_FP_MODE if args[1] == mode => Ok(0),
        libc::PR_SET_FP_MODE => Err(Errno::EOPNOTSUPP.into()),
        _ => crate::calls::system::prctl(p, args),
    }
}

/// Arguments after the fourth are on the stack, and call 4000 takes the real number as its first.
fn complete_o32_request(p: &Process, request: &mut Request) -> Result<(), Errno> {
    // A call with few arguments works even at the very top of a stack.
    let sp = p.stack_pointer();
    for (index, slot) in request.slots.iter_mut().enumerate().skip(4) {
        *slot = p.machine.memory.slice(sp + 4 * index as u64, 4).map_or(0, |bytes| p.port().endian().read(bytes));
    }
    if request.number == mips::Sysno::syscall.id() as u64 {
        request.number = std::mem::take(&mut request.slots[0]);
        request.slots.rotate_left(1);
    }
    Ok(())
}

fn select_mode(cpu: Cpu, image: &Image) -> Result<Cpu, String> {
    Ok(match image.mips_fp_abi() {
        _ if cpu.port().word_size() == 8 => cpu.with("fr1", true),
        Some(MipsFpAbi::Fp64 | MipsFpAbi::Fp64a | MipsFpAbi::Old64) => cpu.with("fr1", true),
        // Code that runs in either mode gets the one that MSA needs, as in Linux.
        Some(MipsFpAbi::Xx) => cpu.with("fr1", cpu.has("msa") || cpu.has("fr1")),
        _ => cpu.with("fr1", false),
    })
}

fn trap_signal(p: &mut Process, trap: Trap) -> SignalInfo {
    const FCSR_CAUSE: u64 = 0x3f << 12;
    match trap {
        // Assemblers put a single code in the upper half of BREAK's field.
        Trap::Breakpoint { code } | Trap::Conditional { code } => {
            match if code % 1024 == 0 { code >> 10 } else { code } {
                6 => return SignalInfo::fault(Signal::FPE, code::FPE_INTOVF, p.pc()),
                7 => return SignalInfo::fault(Signal::FPE, code::FPE_INTDIV, p.pc()),
                _ => {}
            }
        }
        // Or the handler's first floating-point instruction would trap again.
        Trap::Float(_) => p.set("fcsr", p.get("fcsr") & !FCSR_CAUSE),
        _ => {}
    }
    SignalInfo::for_trap(trap, p.pc())
}

/// The offset of `sigreturn`'s trampoline, after `rt_sigreturn`'s.
const OLD_TRAMPOLINE: u64 = 8;

/// `li v0, NUMBER; syscall` for each. Unwinders know a signal frame by these very instructions.
fn trampoline(cpu: Cpu) -> Vec<u8> {
    let numbers = match cpu.port().word_size() {
        4 => vec![mips::Sysno::rt_sigreturn.id(), mips::Sysno::sigreturn.id()],
        _ => vec![mips64::Sysno::rt_sigreturn.id()],
    };
    let mut code = crate::record::Record::guest(cpu.port(), 0);
    numbers.into_iter().flat_map(|number| [0x2402_0000 | number as u64, 0xc]).for_each(|word| code.push(4, word));
    code.bytes
}

/// The offsets in a signal frame: `struct rt_sigframe`, or o32's `struct sigframe` without `SA_SIGINFO`.
struct Shape {
    /// The `ucontext`, which follows the `siginfo_t`.
    ucontext: Option<usize>,
    sigcontext: usize,
    pc: usize,
    regs: usize,
    fpregs: usize,
    fcsr: usize,
    used_math: usize,
    hi: usize,
    lo: usize,
    mask: usize,
    /// Where the extended contexts start.
    end: usize,
}

/// Either frame starts after room for four arguments and two words of padding.
const FRAME_HEAD: usize = 24;

// The bits of `sc_used_math`.
const USED_FP: u64 = 1;
const USED_FR1: u64 = 2;
const USED_EXTCONTEXT: u64 = 8;

/// `struct msa_extcontext`: a magic number, a size, the upper halves of the vector registers, and MSACSR.
const MSA_MAGIC: u64 = 0x784d_5341;
const MSA_SIZE: usize = 272;
const END_MAGIC: u64 = 0x7845_4e44;

impl Shape {
    fn new(p: &Process, wants_info: bool) -> Self {
        let is_o32 = p.word_size() == 4;
        let ucontext = (wants_info || !is_o32).then_some(FRAME_HEAD + 128);
        let sigcontext = ucontext.map_or(FRAME_HEAD, |at| at + if is_o32 { 24 } else { 40 });
        let offsets =
            if is_o32 { [8, 16, 272, 532, 540, 552, 560, 592] } else { [576, 0, 256, 584, 588, 512, 544, 600] };
        let [pc, regs, fpregs, fcsr, used_math, hi, lo, mask] = offsets.map(|offset| sigcontext + offset);
        Self { ucontext, sigcontext, pc, regs, fpregs, fcsr, used_math, hi, lo, mask, end: mask + 16 }
    }
}

/// With FR=0 the even registers hold the pairs, and the frame's odd places are unused.
fn float_registers(cpu: Cpu) -> impl Iterator<Item = usize> {
    (0..32).step_by(if cpu.has("fr1") { 1 } else { 2 })
}

fn has_vectors(cpu: Cpu) -> bool {
    cpu.has("msa") && cpu.has("fr1")
}

fn enter_handler(p: &mut Process, signal: &Frame) -> Result<(), Errno> {
    let (cpu, shape) = (p.machine.cpu(), Shape::new(p, signal.wants_info));
    let mut frame = p.record(shape.end);
    if let Some(ucontext) = shape.ucontext {
        frame.put_bytes(FRAME_HEAD, &signal.info.bytes);
        frame.put_bytes(ucontext + 2 * p.word_size(), &signal.alt_stack.bytes);
    }
    frame.put_bytes(shape.mask, &signal.mask.bytes);
    frame.put(shape.pc, 8, p.pc());
    frame.put(shape.hi, 8, p.get("hi"));
    frame.put(shape.lo, 8, p.get("lo"));
    frame.put(shape.fcsr, 4, p.get("fcsr"));
    p.save_bank("r", 1..32, &mut frame, shape.regs);
    float_registers(cpu).for_each(|n| frame.put(shape.fpregs + 8 * n, 8, p.get(&format!("f{n}"))));
    let mut used = USED_FP | if cpu.has("fr1") { USED_FR1 } else { 0 };
    if has_vectors(cpu) {
        used |= USED_EXTCONTEXT;
        frame.push(4, MSA_MAGIC);
        frame.push(4, MSA_SIZE as u64);
        (0..32).for_each(|n| frame.push(8, isasim_core::Endian::Little.read(&p.get_bytes(&format!("w{n}"))[8..])));
        frame.push(4, p.get("msacsr"));
        frame.align(8);
        frame.push(4, END_MAGIC);
    }
    frame.put(shape.used_math, 4, used);
    // Linux leaves 32 bytes free below the stack pointer.
    let address = (signal.stack - 32 - frame.bytes.len() as u64) & !15;
    p.store(address, &frame)?;
    let (info, context, trampoline) = match shape.ucontext {
        Some(ucontext) => (address + FRAME_HEAD as u64, ucontext, signal.trampoline),
        None => (0, shape.sigcontext, signal.trampoline + OLD_TRAMPOLINE),
    };
    let arguments = [("r4", signal.signal), ("r5", info), ("r6", address + context as u64)];
    for (name, value) in arguments.into_iter().chain([("r25", signal.handler), ("r29", address), ("r31", trampoline)]) {
        p.set(name, value);
    }
    p.set_pc(signal.handler);
    Ok(())
}

fn restore_frame(p: &mut Process, shape: Shape) -> Result<(), Errno> {
    let (cpu, address) = (p.machine.cpu(), p.get("r29"));
    let frame = p.fetch(address, shape.end)?;
    if frame.get(shape.used_math, 4) & USED_EXTCONTEXT != 0 && has_vectors(cpu) {
        let msa = Some(p.fetch(address + shape.end as u64, MSA_SIZE)?).filter(|msa| msa.get(0, 4) == MSA_MAGIC);
        let msa = msa.ok_or(Errno::EINVAL)?;
        (0..32).for_each(|n| p.set_bytes(&format!("w{n}"), &(u128::from(msa.get(8 + 8 * n, 8)) << 64).to_le_bytes()));
        p.set("msacsr", msa.get(264, 4));
    }
    p.restore_bank("r", 1..32, &frame, shape.regs);
    float_registers(cpu).for_each(|n| p.set(&format!("f{n}"), frame.get(shape.fpregs + 8 * n, 8)));
    p.set("hi", frame.get(shape.hi, 8));
    p.set("lo", frame.get(shape.lo, 8));
    p.set("fcsr", frame.get(shape.fcsr, 4));
    p.set("pc", frame.get(shape.pc, 8));
    p.restore_mask(&frame, shape.mask);
    if let Some(ucontext) = shape.ucontext {
        p.restore_alt_stack(&frame, ucontext + 2 * p.word_size());
    }
    Ok(())
}
