//! Linux on s390x, whose numbers are the generic ones.

use crate::Process;
use crate::abi::{CallRegisters, Capabilities, CloneOrder, Failure, GENERIC, KernelAbi, Layout, Stat, Statfs};
use crate::calls::{Request, Syscall, call};
use crate::record::Record;
use crate::signal::{Frame, Signal, SignalInfo, code};
use isasim_core::{Cpu, Illegal, Port, Trap};
use syscalls::{Errno, s390x::Sysno};

pub fn abi(_port: Port) -> &'static KernelAbi {
    &S390X
}

static S390X: KernelAbi = KernelAbi {
    machine: "s390x",
    stack_pointer: "r15",
    registers: CallRegisters {
        number: "r1",
        arguments: &["r2", "r3", "r4", "r5", "r6", "r7"],
        result: "r2",
        failure: Failure::NegativeResult,
        instruction_size: 2,
    },
    call_name: |number| Some(Sysno::new(number as usize)?.name()),
    complete_request,
    calls: CALLS,
    clone_order: CloneOrder { stack: 0, flags: 1, parent_tid: 2, child_tid: 3, tls: 4 },
    set_tls: |p, address| p.set("tp", address),
    capabilities,
    trap_signal,
    enter_handler,
    // svc 173; svc 119. Unwinders know a signal frame by these very instructions.
    trampoline: |_| vec![0x0a, 173, 0x0a, 119],
    stat: STAT,
    statfs: STATFS,
    ..GENERIC
};

const CALLS: &[Syscall] = &[
    call("rt_sigreturn", "", |p, _| p.return_from_handler(restore_rt_frame)),
    call("sigreturn", "", |p, _| p.return_from_handler(restore_plain_frame)),
    call("mmap", "x", |p, a| p.forward_call("mmap", a[0])),
];

#[rustfmt::skip]
const STAT: Layout<Stat> = {
    use Stat::*;
    Layout(&[
        (Dev, 8), (Ino, 8), (Nlink, 8), (Mode, 4), (Uid, 4), (Gid, 4), (Pad, 4), (Rdev, 8), (Size, 8), (Atime, 8),
        (AtimeNsec, 8), (Mtime, 8), (MtimeNsec, 8), (Ctime, 8), (CtimeNsec, 8), (Blksize, 8), (Blocks, 8), (Pad, 24),
    ])
};

#[rustfmt::skip]
const STATFS: Layout<Statfs> = {
    use Statfs::*;
    Layout(&[
        (Type, 4), (Bsize, 4), (Blocks, 8), (Bfree, 8), (Bavail, 8), (Files, 8), (Ffree, 8), (Fsid0, 4), (Fsid1, 4),
        (Namelen, 4), (Frsize, 4), (Flags, 4), (Pad, 20),
    ])
};

/// Only `svc 0` takes its number from the low halfword of register 1.
fn complete_request(p: &Process, request: &mut Request) -> Result<(), Errno> {
    request.number = match p.get("svc") {
        0 => request.number & 0xffff,
        number => number,
    };
    Ok(())
}

fn capabilities(cpu: Cpu) -> Capabilities {
    // esan3, zarch, stfle, ldisp, eimm, etf3eh and highgprs.
    const BASE: u64 = 0x337;
    let optional = [(3, "msa"), (11, "vx"), (13, "vxe"), (15, "vxe2")];
    let hwcap = optional.iter().filter(|(_, name)| cpu.has(name)).fold(BASE, |bits, (bit, _)| bits | 1 << bit);
    let newest = [("mie3", "z15"), ("mie2", "z14")].into_iter().find(|(feature, _)| cpu.has(feature));
    Capabilities { hwcap, platform: Some(newest.map_or("z13", |(_, model)| model)), ..Capabilities::default() }
}

/// The first two bytes of the current instruction.
fn opcode(p: &Process) -> u64 {
    p.fetch(p.pc(), 2).map_or(0, |bytes| bytes.get(0, 2))
}

fn trap_signal(p: &mut Process, trap: Trap) -> SignalInfo {
    const BREAKPOINT: u64 = 0x0001;
    const DECIMAL_OVERFLOW: u32 = 0x0a;
    const DECIMAL_DIVIDE: u32 = 0x0b;
    const FPE_DECOVF: i32 = 9;
    const FPE_DECDIV: i32 = 10;
    let (signal, code) = match trap {
        // The hardware tells the kernel only the page.
        Trap::Memory(mut fault) => {
            fault.address &= !0xfff;
            return SignalInfo::for_trap(fault.into(), p.pc());
        }
        Trap::Illegal(Illegal::Undefined) if opcode(p) == BREAKPOINT => (Signal::TRAP, code::TRAP_BRKPT),
        Trap::Illegal(Illegal::Privileged) => (Signal::ILL, code::ILL_PRVOPC),
        Trap::Conditional { .. } => (Signal::FPE, 0),
        Trap::Architectural { code: DECIMAL_OVERFLOW, .. } => (Signal::FPE, FPE_DECOVF),
        Trap::Architectural { code: DECIMAL_DIVIDE, .. } => (Signal::FPE, FPE_DECDIV),
        Trap::Illegal(Illegal::Invalid(_)) | Trap::Architectural { .. } => (Signal::ILL, code::ILL_ILLOPN),
        _ => return SignalInfo::for_trap(trap, p.pc()),
    };
    SignalInfo::fault(signal, code, p.pc())
}

/// Both kinds of frame start with a save area for the handler.
const SAVE_AREA: usize = 160;

// Offsets in `struct rt_sigframe`.
const SIGINFO: usize = SAVE_AREA + 8;
const UCONTEXT: usize = SIGINFO + 128;
const UC_STACK: usize = UCONTEXT + 16;
const UC_SIGMASK: usize = UCONTEXT + 40 + SIGREGS_SIZE;
const RT: Places = Places { registers: UCONTEXT + 40, vectors: UC_SIGMASK + 128 };
/// The bit of `uc_flags` that says that the vector registers are there.
const UC_VXRS: u64 = 2;

// Offsets in `struct sigframe`, which a handler without `SA_SIGINFO` gets.
const SIGCONTEXT: usize = SAVE_AREA;
const SIGNO: usize = PLAIN.registers + SIGREGS_SIZE;
const PLAIN: Places = Places { registers: SIGCONTEXT + 16, vectors: SIGCONTEXT + 16 + SIGREGS_SIZE + 8 };

// Offsets in `_sigregs`, which starts with the PSW.
const GPRS: usize = 16;
const ACRS: usize = GPRS + 128;
const FPC: usize = ACRS + 64;
const FPRS: usize = FPC + 8;
const SIGREGS_SIZE: usize = FPRS + 128;

/// Where a frame has its `_sigregs` and its `_sigregs_ext`.
#[derive(Clone, Copy)]
struct Places {
    registers: usize,
    vectors: usize,
}

impl Places {
    fn frame_size(self) -> usize {
        self.vectors + 512
    }

    /// The place and size of what the floating-point registers leave out of each vector register.
    fn vector_parts(self, cpu: Cpu) -> impl Iterator<Item = (String, usize, usize)> {
        let part = move |n: usize| {
            let (offset, size) = if n < 16 { (8 * n, 8) } else { (16 * n - 128, 16) };
            (format!("v{n}"), self.vectors + offset, size)
        };
        (0..if cpu.has("vx") { 32 } else { 0 }).map(part)
    }

    fn save(self, p: &Process, frame: &mut Record, pc: u64) {
        frame.put(self.registers, 8, p.get("pswm"));
        frame.put(self.registers + 8, 8, pc);
        p.save_bank("r", 0..16, frame, self.registers + GPRS);
        (0..16).for_each(|n| frame.put(self.registers + ACRS + 4 * n, 4, p.get(&format!("a{n}"))));
        frame.put(self.registers + FPC, 4, p.get("fpc"));
        p.save_bank("f", 0..16, frame, self.registers + FPRS);
        for (name, offset, size) in self.vector_parts(p.machine.cpu()) {
            frame.put_bytes(offset, &p.get_bytes(&name)[..size]);
            frame.bytes[offset..offset + size].reverse();
        }
    }

    /// Sets the registers from the frame at the stack pointer, and gives it.
    fn restore(self, p: &mut Process) -> Result<Record, Errno> {
        let frame = p.fetch(p.get("r15"), self.frame_size())?;
        for (name, offset, size) in self.vector_parts(p.machine.cpu()) {
            let mut bytes: Vec<_> = frame.bytes[offset..offset + size].iter().rev().copied().collect();
            bytes.resize(16, 0);
            p.set_bytes(&name, &bytes);
        }
        p.set("pswm", frame.get(self.registers, 8));
        p.set_pc(frame.get(self.registers + 8, 8));
        p.restore_bank("r", 0..16, &frame, self.registers + GPRS);
        (0..16).for_each(|n| p.set(&format!("a{n}"), frame.get(self.registers + ACRS + 4 * n, 4)));
        p.set("fpc", frame.get(self.registers + FPC, 4));
        p.restore_bank("f", 0..16, &frame, self.registers + FPRS);
        Ok(frame)
    }
}

/// After any program interruption but an access exception, the PSW is past the instruction.
fn resume_address(p: &Process, trap: Option<Trap>) -> u64 {
    match trap {
        None | Some(Trap::Memory(_) | Trap::Syscall) => p.pc(),
        Some(_) => p.pc() + [2, 4, 4, 6][opcode(p) as usize >> 14],
    }
}

fn enter_handler(p: &mut Process, signal: &Frame) -> Result<(), Errno> {
    let places = if signal.wants_info { RT } else { PLAIN };
    let address = signal.stack.wrapping_sub(places.frame_size() as u64) & !7;
    let at = |offset: usize| address.wrapping_add(offset as u64);
    let mut frame = p.record(places.frame_size());
    // The back chain.
    frame.put(0, 8, p.get("r15"));
    places.save(p, &mut frame, resume_address(p, signal.trap));
    let (trampoline, arguments) = if signal.wants_info {
        frame.put_bytes(SIGINFO, &signal.info.bytes);
        frame.put(UCONTEXT, 8, if p.machine.cpu().has("vx") { UC_VXRS } else { 0 });
        frame.put_bytes(UC_STACK, &signal.alt_stack.bytes);
        frame.put_bytes(UC_SIGMASK, &signal.mask.bytes);
        (signal.trampoline, [at(SIGINFO), at(UCONTEXT)])
    } else {
        frame.put_bytes(SIGCONTEXT, &signal.mask.bytes);
        frame.put(SIGCONTEXT + 8, 8, at(PLAIN.registers));
        frame.put(SIGNO, 4, signal.signal);
        (signal.trampoline + 2, [at(SIGCONTEXT), 0])
    };
    p.store(address, &frame)?;
    let link = signal.restorer.unwrap_or(trampoline);
    for (name, value) in
        [("r2", signal.signal), ("r3", arguments[0]), ("r4", arguments[1]), ("r14", link), ("r15", address)]
    {
        p.set(name, value);
    }
    p.set_pc(signal.handler);
    Ok(())
}

fn restore_rt_frame(p: &mut Process) -> Result<(), Errno> {
    let frame = RT.restore(p)?;
    p.restore_mask(&frame, UC_SIGMASK);
    p.restore_alt_stack(&frame, UC_STACK);
    Ok(())
}

fn restore_plain_frame(p: &mut Process) -> Result<(), Errno> {
    let frame = PLAIN.restore(p)?;
    p.restore_mask(&frame, SIGCONTEXT);
    Ok(())
}
