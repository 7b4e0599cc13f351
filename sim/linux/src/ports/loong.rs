//! Linux on LoongArch: the generic ABI, with a signal frame that ends in a list of extension contexts.

use crate::Process;
use crate::abi::{Capabilities, CloneOrder, GENERIC, KernelAbi, SIGACTION_WITHOUT_RESTORER};
use crate::calls::{Syscall, call};
use crate::signal::{Frame, Signal, SignalInfo};
use isasim_core::float::Flags;
use isasim_core::{Cpu, Port, Trap};
use syscalls::{Errno, loongarch64::Sysno};

pub fn abi(_port: Port) -> &'static KernelAbi {
    &LOONG64
}

static LOONG64: KernelAbi = KernelAbi {
    machine: "loongarch64",
    call_name: |number| Some(Sysno::new(number as usize)?.name()),
    calls: CALLS,
    clone_order: CloneOrder { flags: 0, stack: 1, parent_tid: 2, child_tid: 3, tls: 4 },
    capabilities,
    trap_signal,
    enter_handler,
    // ori $a7, $zero, 139; syscall 0. Unwinders know a signal frame by these very instructions.
    trampoline: |_| [0x0382_2c0bu32, 0x002b_0000].map(u32::to_le_bytes).concat(),
    sigaction: SIGACTION_WITHOUT_RESTORER,
    ..GENERIC
};

const CALLS: &[Syscall] = &[call("rt_sigreturn", "", |p, _| p.return_from_handler(restore_frame))];

fn capabilities(cpu: Cpu) -> Capabilities {
    // CPUCFG, LAM, UAL and FPU.
    const ALWAYS: u64 = 0xf;
    let optional: u64 =
        [(4, "lsx"), (5, "lasx"), (6, "crc")].map(|(bit, name)| u64::from(cpu.has(name)) << bit).iter().sum();
    Capabilities { hwcap: ALWAYS | optional, platform: Some("loongarch"), ..Capabilities::default() }
}

fn trap_signal(p: &mut Process, trap: Trap) -> SignalInfo {
    const BRK_OVERFLOW: u32 = 6;
    const BRK_DIVZERO: u32 = 7;
    const SEGV_BNDERR: i32 = 3;
    let trap = match trap {
        Trap::Illegal(_) => return SignalInfo::from_kernel(Signal::ILL),
        // A failed bound check. The address is in `rj`.
        Trap::Architectural { .. } => {
            let address = p.fetch(p.pc(), 4).map_or(0, |insn| p.get(&format!("r{}", insn.get(0, 4) >> 5 & 31)));
            return SignalInfo::fault(Signal::SEGV, SEGV_BNDERR, address);
        }
        Trap::Breakpoint { code: BRK_OVERFLOW } => Trap::IntegerOverflow,
        Trap::Breakpoint { code: BRK_DIVZERO } => Trap::IntegerDivide,
        // The kernel reports the causes that are enabled, and clears them.
        Trap::Float(_) => {
            let fcsr = p.get("fcsr");
            let enabled = fcsr >> 24 & fcsr & 0x1f;
            p.set("fcsr", fcsr & !(enabled << 24));
            Trap::Float(Flags::from_bits_retain(enabled as u32))
        }
        trap => trap,
    };
    SignalInfo::for_trap(trap, p.pc())
}

// Offsets in `struct rt_sigframe`: a `siginfo_t` and then a `ucontext`.
const UCONTEXT: usize = 128;
const UC_STACK: usize = UCONTEXT + 16;
const UC_SIGMASK: usize = UCONTEXT + 40;
const SC_PC: usize = UCONTEXT + 176;
const SC_REGS: usize = SC_PC + 8;
const SC_FLAGS: usize = SC_REGS + 256;
const SC_USED_FP: u64 = 1;
/// The first `struct sctx_info`: a magic number, and the distance to the next. One of zeros ends the list.
const SC_EXTCONTEXT: usize = SC_FLAGS + 8;
const HEADER_SIZE: usize = 16;
const CONTEXT: usize = SC_EXTCONTEXT + HEADER_SIZE;

/// A context for the floating-point unit: 32 registers, a byte for each condition flag, and the FCSR.
struct Context {
    magic: u64,
    prefix: &'static str,
    register_size: usize,
}

const CONTEXTS: [Context; 3] = [
    Context { magic: 0x4153_5801, prefix: "xr", register_size: 32 },
    Context { magic: 0x5358_0001, prefix: "vr", register_size: 16 },
    Context { magic: 0x4650_5501, prefix: "f", register_size: 8 },
];

impl Context {
    /// Those whose registers the CPU has, the widest first.
    fn all(cpu: Cpu) -> &'static [Self] {
        &CONTEXTS[usize::from(!cpu.has("lasx")) + usize::from(!cpu.has("lsx"))..]
    }

    fn fcc(&self) -> usize {
        32 * self.register_size
    }

    fn fcsr(&self) -> usize {
        self.fcc() + 8
    }

    fn size(&self) -> usize {
        self.fcc() + 16
    }
}

fn enter_handler(p: &mut Process, signal: &Frame) -> Result<(), Errno> {
    let context = &Context::all(p.machine.cpu())[0];
    let mut frame = p.record(CONTEXT + context.size() + HEADER_SIZE);
    // The context is aligned for its registers, and the frame is then aligned too.
    let address = ((signal.stack - (context.size() + HEADER_SIZE) as u64) & !31) - CONTEXT as u64;
    frame.put_bytes(0, &signal.info.bytes);
    frame.put_bytes(UC_STACK, &signal.alt_stack.bytes);
    frame.put_bytes(UC_SIGMASK, &signal.mask.bytes);
    frame.put(SC_PC, 8, p.pc());
    p.save_bank("r", 1..32, &mut frame, SC_REGS);
    frame.put(SC_FLAGS, 4, SC_USED_FP);
    frame.put(SC_EXTCONTEXT, 4, context.magic);
    frame.put(SC_EXTCONTEXT + 4, 4, (HEADER_SIZE + context.size()) as u64);
    for n in 0..32 {
        frame.put_bytes(CONTEXT + n * context.register_size, &p.get_bytes(&format!("{}{n}", context.prefix)));
    }
    (0..8).for_each(|n| frame.put(CONTEXT + context.fcc() + n, 1, p.get(&format!("fcc{n}"))));
    frame.put(CONTEXT + context.fcsr(), 4, p.get("fcsr"));
    p.store(address, &frame)?;
    let (ucontext, trampoline) = (address + UCONTEXT as u64, signal.trampoline);
    for (name, value) in [("a0", signal.signal), ("a1", address), ("a2", ucontext), ("ra", trampoline), ("sp", address)]
    {
        p.set(name, value);
    }
    p.set_pc(signal.handler);
    Ok(())
}

fn restore_frame(p: &mut Process) -> Result<(), Errno> {
    let address = p.get("sp");
    let frame = p.fetch(address, CONTEXT)?;
    let magic = frame.get(SC_EXTCONTEXT, 4);
    if magic != 0 {
        let context = Context::all(p.machine.cpu()).iter().find(|known| known.magic == magic).ok_or(Errno::EINVAL)?;
        let state = p.fetch(address + CONTEXT as u64, context.size())?;
        for (n, bytes) in state.bytes.chunks(context.register_size).take(32).enumerate() {
            p.set_bytes(&format!("{}{n}", context.prefix), bytes);
        }
        (0..8).for_each(|n| p.set(&format!("fcc{n}"), state.get(context.fcc() + n, 1)));
        p.set("fcsr", state.get(context.fcsr(), 4));
    }
    p.restore_bank("r", 1..32, &frame, SC_REGS);
    p.set_pc(frame.get(SC_PC, 8));
    p.restore_mask(&frame, UC_SIGMASK);
    p.restore_alt_stack(&frame, UC_STACK);
    Ok(())
}
