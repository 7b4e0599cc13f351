//! What sets one port's Linux apart from another's. A port is a [`KernelAbi`] that overrides part of [`GENERIC`].
//!
//! Inside isasim every number and flag has its generic value, which is also the host's.

mod layout;
mod numbering;

pub use layout::*;
pub use numbering::*;

use crate::Process;
use crate::calls::{Request, Syscall};
use crate::signal::{Frame, SignalInfo};
use crate::vdso::FrameDescription;
use isasim_core::{Cpu, Trap};
use isasim_loader::Image;
use syscalls::Errno;

/// How a system call reports failure.
#[derive(Clone, Copy)]
pub enum Failure {
    /// The result is the negated error number.
    NegativeResult,
    /// The result is the error number, and `register` is 1; on success it is 0.
    FlagRegister { register: &'static str },
    /// The result is the error number, and the bits of `mask` are set in `register`; on success they are clear.
    FlagBits { register: &'static str, mask: u64 },
}

/// The registers of a system call, by the names that the front end gives them.
#[derive(Clone, Copy)]
pub struct CallRegisters {
    pub number: &'static str,
    pub arguments: &'static [&'static str],
    pub result: &'static str,
    pub failure: Failure,
    /// The length of the instruction, by which the program counter steps back to restart a call.
    pub instruction_size: u64,
}

/// Where `clone` takes each of its arguments.
#[derive(Clone, Copy)]
pub struct CloneOrder {
    pub flags: usize,
    pub stack: usize,
    pub parent_tid: usize,
    pub tls: usize,
    pub child_tid: usize,
}

/// What the auxiliary vector says about the CPU.
#[derive(Default)]
pub struct Capabilities {
    pub hwcap: u64,
    pub hwcap2: Option<u64>,
    /// `AT_PLATFORM`.
    pub platform: Option<&'static str>,
    /// Further `(tag, value)` entries, such as ppc64's cache line sizes.
    pub extra: Vec<(u64, u64)>,
}

/// One port's interface to the kernel.
#[derive(Clone, Copy)]
pub struct KernelAbi {
    /// What `uname -m` prints.
    pub machine: &'static str,
    /// The end of a process's address space, where the port has less than the simulator's window.
    pub address_limit: u64,
    pub stack_pointer: &'static str,
    /// The bytes below the stack pointer that a signal frame leaves alone.
    pub red_zone: u64,

    pub registers: CallRegisters,
    /// The kernel's name for a call number, from the `syscalls` crate.
    pub call_name: fn(u64) -> Option<&'static str>,
    /// Amends what was read from the registers: for a number in the instruction, or arguments on the stack.
    pub complete_request: fn(&Process, &mut Request) -> Result<(), Errno>,
    /// Calls that only this port has, `rt_sigreturn` among them. They take precedence over the shared ones.
    pub calls: &'static [Syscall],
    pub clone_order: CloneOrder,
    /// Sets the current thread's thread pointer.
    pub set_tls: fn(&mut Process, u64),

    /// Puts the CPU in the mode that a program asks for, or says why it cannot run.
    pub select_mode: fn(Cpu, &Image) -> Result<Cpu, String>,
    pub capabilities: fn(Cpu) -> Capabilities,
    /// Finishes the first registers. The stack pointer is set, and the program counter is the ELF entry of the
    /// dynamic linker if there is one, or else of the program.
    pub start: fn(&mut Process) -> Result<(), Errno>,

    /// The signal for a trap at the current program counter. See [`SignalInfo::for_trap`].
    pub trap_signal: fn(&mut Process, Trap) -> SignalInfo,
    /// Writes a signal frame below [`Frame::stack`], and sets the registers to enter the handler.
    pub enter_handler: fn(&mut Process, &Frame) -> Result<(), Errno>,
    /// The code through which a handler without a restorer returns. It lies at [`Frame::trampoline`].
    pub trampoline: fn(Cpu) -> Vec<u8>,
    /// For a port whose unwinders cannot be left to recognise the trampoline by its instructions.
    pub frame_description: Option<fn(Cpu) -> FrameDescription>,
    /// The size of the kernel's `sigset_t`.
    pub sigset_size: usize,
    /// The offset of `si_code`.
    pub si_code_offset: usize,
    pub sigaction: Layout<Sigaction>,
    pub stack: Layout<Stack>,

    pub stat: Layout<Stat>,
    /// For the calls whose names end in `64`, which only 32-bit ports have.
    pub stat64: Layout<Stat>,
    pub statfs: Layout<Statfs>,
    /// If it differs from `statfs`.
    pub statfs64: Option<Layout<Statfs>>,
    pub termios: Termios,
    /// 12 where `struct epoll_event` is packed.
    pub epoll_event_size: usize,

    pub errnos: Numbers,
    pub signals: Numbers,
    pub signal_codes: Numbers,
    pub sigaction_flags: Bits,
    /// `SIG_BLOCK`, `SIG_UNBLOCK` and `SIG_SETMASK`.
    pub mask_operations: Numbers,
    pub open_flags: Bits,
    pub fcntl_commands: Numbers,
    /// Made with [`ioctl`]. The requests that matter are those in `calls/ioctl.rs`.
    pub ioctls: Numbers,
    pub poll_events: Bits,
    pub mmap_flags: Bits,
    pub resources: Numbers,
    pub socket_types: Numbers,
    /// `SOL_SOCKET`.
    pub socket_levels: Numbers,
    /// The options and control messages of `SOL_SOCKET`.
    pub socket_options: Numbers,
}

/// A 64-bit port with the numbers and structures of `asm-generic`. Every port overrides the fields that name
/// registers, `machine`, `call_name`, `calls`, `set_tls`, `enter_handler` and `trampoline`.
pub const GENERIC: KernelAbi = KernelAbi {
    machine: "",
    address_limit: u64::MAX,
    stack_pointer: "sp",
    red_zone: 0,
    registers: CallRegisters {
        number: "a7",
        arguments: &["a0", "a1", "a2", "a3", "a4", "a5"],
        result: "a0",
        failure: Failure::NegativeResult,
        instruction_size: 4,
    },
    call_name: |_| None,
    complete_request: |_, _| Ok(()),
    calls: &[],
    clone_order: CloneOrder { flags: 0, stack: 1, parent_tid: 2, tls: 3, child_tid: 4 },
    set_tls: |p, address| p.set("tp", address),
    select_mode: |cpu, _| Ok(cpu),
    capabilities: |_| Capabilities::default(),
    start: |_| Ok(()),
    trap_signal: |p, trap| SignalInfo::for_trap(trap, p.pc()),
    enter_handler: |_, _| Err(Errno::ENOSYS),
    trampoline: |_| Vec::new(),
    frame_description: None,
    sigset_size: 8,
    si_code_offset: 8,
    sigaction: SIGACTION_WITH_RESTORER,
    stack: GENERIC_STACK,
    stat: GENERIC_STAT,
    stat64: GENERIC_STAT,
    statfs: GENERIC_STATFS,
    statfs64: None,
    termios: GENERIC_TERMIOS,
    epoll_event_size: 16,
    errnos: Numbers::SAME,
    signals: Numbers::SAME,
    signal_codes: Numbers::SAME,
    sigaction_flags: Bits::SAME,
    mask_operations: Numbers::SAME,
    open_flags: Bits::SAME,
    fcntl_commands: Numbers::SAME,
    ioctls: Numbers::SAME,
    poll_events: Bits::SAME,
    mmap_flags: Bits::SAME,
    resources: Numbers::SAME,
    socket_types: Numbers::SAME,
    socket_levels: Numbers::SAME,
    socket_options: Numbers::SAME,
};
