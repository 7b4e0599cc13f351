//! Linux on RISC-V, which is the generic ABI almost throughout.

use crate::Process;
use crate::abi::{CallRegisters, Capabilities, Failure, GENERIC, KernelAbi, SIGACTION_WITHOUT_RESTORER};
use crate::calls::{Answer, Syscall, call};
use crate::signal::Frame;
use isasim_core::{Cpu, Port};
use syscalls::{Errno, riscv64::Sysno};

pub fn abi(_port: Port) -> &'static KernelAbi {
    &RISCV64
}

static RISCV64: KernelAbi = KernelAbi {
    machine: "riscv64",
    stack_pointer: "sp",
    registers: CallRegisters {
        number: "a7",
        arguments: &["a0", "a1", "a2", "a3", "a4", "a5"],
        result: "a0",
        failure: Failure::NegativeResult,
        instruction_size: 4,
    },
    call_name: |number| Some(Sysno::new(number as usize)?.name()),
    calls: CALLS,
    set_tls: |p, address| p.set("tp", address),
    capabilities,
    enter_handler,
    // li a7, 139; ecall. Unwinders know a signal frame by these very instructions.
    trampoline: |_| [0x08b0_0893u32, 0x0000_0073].map(u32::to_le_bytes).concat(),
    sigaction: SIGACTION_WITHOUT_RESTORER,
    ..GENERIC
};

const CALLS: &[Syscall] = &[
    call("rt_sigreturn", "", |p, _| p.return_from_handler(restore_frame)),
    call("riscv_hwprobe", "xuuxx", hwprobe),
    call("riscv_flush_icache", "xxx", |p, _| {
        p.flush_instruction_cache();
        Ok(0)
    }),
];

/// The bits of those features that `cpu` has.
fn bits<'a>(cpu: Cpu, features: impl IntoIterator<Item = (usize, &'a str)>) -> u64 {
    features.into_iter().filter(|(_, name)| cpu.has(name)).map(|(bit, _)| 1 << bit).sum()
}

fn capabilities(cpu: Cpu) -> Capabilities {
    const AT_MINSIGSTKSZ: u64 = 51;
    let letter = |name: &'static str| (usize::from(name.as_bytes()[0] - b'a'), name);
    // Linux needs I, M and A, and the other single letters are extensions.
    let base: u64 = ["i", "m", "a"].map(|name| 1 << letter(name).0).iter().sum();
    let hwcap = base | bits(cpu, ["f", "d", "c", "v"].map(letter));
    Capabilities { hwcap, extra: vec![(AT_MINSIGSTKSZ, frame_size(cpu) as u64)], ..Capabilities::default() }
}

/// The bits of `RISCV_HWPROBE_KEY_IMA_EXT_0`, from bit 0 up.
const PROBED_EXTENSIONS: &str = "d c v zba zbb zbs zicboz zbc zbkb zbkc zbkx zknd zkne zknh zksed zksh zkt zvbb zvbc \
    zvkb zvkg zvkned zvknha zvknhb zvksed zvksh zvkt zfh zfhmin zihintntl zvfh zvfhmin zfa ztso zacas zicond \
    zihintpause zve32x zve32f zve64x zve64f zve64d zimop zca zcb zcd zcf zcmop zawrs";

/// The feature that brings an extension which has none of its own.
fn provider(extension: &str) -> &str {
    match extension {
        "zca" => "c",
        _ if extension.starts_with("zve") => "v",
        _ => extension,
    }
}

fn probed_extensions(cpu: Cpu) -> u64 {
    const ZICBOM: usize = 55;
    let compressed_doubles = if cpu.has("c") { "d" } else { "c" };
    let features =
        PROBED_EXTENSIONS.split(' ').map(|name| if name == "zcd" { compressed_doubles } else { provider(name) });
    bits(cpu, features.enumerate().chain([(ZICBOM, "zicbom")]))
}

fn hwprobe(p: &mut Process, [pairs, count, _, _, flags, _]: [u64; 6]) -> Answer {
    const SLOW: u64 = 2;
    const FAST: u64 = 3;
    let misaligned = if p.options.slow_misaligned { SLOW } else { FAST };
    if flags as u32 != 0 {
        return Err(Errno::EINVAL.into());
    }
    let cpu = p.machine.cpu();
    for address in (0..count).map(|index| pairs.wrapping_add(16 * index)) {
        let key = p.fetch(address, 16)?.word(0);
        let pair = match key {
            // The vendor, architecture and implementation IDs.
            0..=2 => [key, 0],
            // The base behaviour is IMA.
            3 => [key, 1],
            4 => [key, probed_extensions(cpu)],
            5 | 9 => [key, misaligned],
            6 => [key, if cpu.has("zicboz") { 64 } else { 0 }],
            7 => [key, p.space.limit - 1],
            // The speed of misaligned vector accesses, where 4 means that there are none.
            10 => [key, if cpu.has("v") { misaligned } else { 4 }],
            12 => [key, if cpu.has("zicbom") { 64 } else { 0 }],
            _ => [u64::MAX, 0],
        };
        p.store(address, &p.record(0).with_words(&pair))?;
    }
    Ok(0)
}

// Offsets in `struct rt_sigframe`: a `siginfo_t` and then a `ucontext`.
const UCONTEXT: usize = 128;
const UC_STACK: usize = UCONTEXT + 16;
const UC_SIGMASK: usize = UCONTEXT + 40;
/// The program counter stands in x0's place.
const SC_REGS: usize = UCONTEXT + 176;
const SC_FPREGS: usize = SC_REGS + 256;
const SC_FCSR: usize = SC_FPREGS + 256;
/// The first extension's magic number and size. A header of zeros ends the list.
const EXTENSION: usize = SC_FPREGS + 520;
/// `struct __riscv_v_ext_state`: these registers, `vlenb`, and the address of the vector registers, which follow.
const VECTOR_STATE: usize = EXTENSION + 8;
const VECTOR_CSRS: [&str; 4] = ["vstart", "vl", "vtype", "vcsr"];
const VECTOR_DATA: usize = VECTOR_STATE + 48;
const VECTOR_MAGIC: u64 = 0x5346_5457;

/// The bytes in a vector register, if the CPU has them.
fn vector_size(cpu: Cpu) -> Option<usize> {
    cpu.register("v0").filter(|_| cpu.has("v")).map(|register| register.size())
}

fn frame_size(cpu: Cpu) -> usize {
    vector_size(cpu).map_or(VECTOR_STATE, |size| VECTOR_DATA + 32 * size + 8).next_multiple_of(16)
}

fn enter_handler(p: &mut Process, signal: &Frame) -> Result<(), Errno> {
    let cpu = p.machine.cpu();
    let mut frame = p.record(frame_size(cpu));
    let address = (signal.stack - frame.bytes.len() as u64) & !15;
    frame.put_bytes(0, &signal.info.bytes);
    frame.put_bytes(UC_STACK, &signal.alt_stack.bytes);
    frame.put_bytes(UC_SIGMASK, &signal.mask.bytes);
    frame.put(SC_REGS, 8, p.pc());
    p.save_bank("x", 1..32, &mut frame, SC_REGS);
    if cpu.has("f") {
        p.save_bank("f", 0..32, &mut frame, SC_FPREGS);
        frame.put(SC_FCSR, 4, p.get("fcsr"));
    }
    if let Some(size) = vector_size(cpu) {
        frame.put(EXTENSION, 4, VECTOR_MAGIC);
        frame.put(EXTENSION + 4, 4, (VECTOR_DATA + 32 * size - EXTENSION) as u64);
        let state = VECTOR_CSRS.map(|name| p.get(name));
        let state = p.record(0).with_words(&state).with_words(&[size as u64, address + VECTOR_DATA as u64]);
        frame.put_bytes(VECTOR_STATE, &state.bytes);
        (0..32).for_each(|n| frame.put_bytes(VECTOR_DATA + n * size, &p.get_bytes(&format!("v{n}"))));
    }
    p.store(address, &frame)?;
    if vector_size(cpu).is_some() {
        p.set("vstart", 0);
    }
    let (ucontext, trampoline) = (address + UCONTEXT as u64, signal.trampoline);
    for (name, value) in [("a0", signal.signal), ("a1", address), ("a2", ucontext), ("ra", trampoline), ("sp", address)]
    {
        p.set(name, value);
    }
    p.set_pc(signal.handler);
    Ok(())
}

fn restore_frame(p: &mut Process) -> Result<(), Errno> {
    let (cpu, address) = (p.machine.cpu(), p.get("sp"));
    let frame = p.fetch(address, VECTOR_STATE)?;
    if let Some(size) = vector_size(cpu).filter(|_| frame.get(EXTENSION, 4) == VECTOR_MAGIC) {
        let state = p.fetch(address + VECTOR_STATE as u64, VECTOR_DATA - VECTOR_STATE)?;
        let data = p.fetch(state.word(5), 32 * size)?;
        data.bytes.chunks(size).enumerate().for_each(|(n, bytes)| p.set_bytes(&format!("v{n}"), bytes));
        // `vtype` goes in before the `vl` that it bounds.
        VECTOR_CSRS.iter().enumerate().rev().for_each(|(index, name)| p.set(name, state.word(index)));
    }
    if cpu.has("f") {
        p.restore_bank("f", 0..32, &frame, SC_FPREGS);
        p.set("fcsr", frame.get(SC_FCSR, 4));
    }
    p.restore_bank("x", 1..32, &frame, SC_REGS);
    p.set_pc(frame.get(SC_REGS, 8));
    p.restore_mask(&frame, UC_SIGMASK);
    p.restore_alt_stack(&frame, UC_STACK);
    Ok(())
}
