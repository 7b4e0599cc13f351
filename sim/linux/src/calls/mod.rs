//! System calls: from the registers to a handler, and back.
//!
//! Handlers are found by the kernel's name for the call, so that all ports share them. A handler that cannot finish
//! returns [`Halt::Block`]; its thread is parked, and the handler is called again when there is reason to.

mod descriptor;
mod exec;
mod files;
mod futex;
mod io;
mod ioctl;
pub mod limits;
pub mod memory;
mod poll;
mod signal;
mod socket;
mod socket_options;
pub mod spawn;
mod stat;
mod strace;
pub mod system;
mod time;
mod wait;

use crate::Process;
use crate::abi::{Failure, KernelAbi};
use crate::threads::{Interruption, Wait};
use isasim_core::{Cpu, Endian, Register};
use std::collections::BTreeMap;
use syscalls::Errno;

const TABLES: &[&[Syscall]] = &[
    descriptor::CALLS,
    exec::CALLS,
    files::CALLS,
    futex::CALLS,
    io::CALLS,
    ioctl::CALLS,
    limits::CALLS,
    memory::CALLS,
    poll::CALLS,
    signal::CALLS,
    socket::CALLS,
    socket_options::CALLS,
    spawn::CALLS,
    stat::CALLS,
    system::CALLS,
    time::CALLS,
    wait::CALLS,
];

/// Why a call has no result to give.
pub enum Halt {
    Error(Errno),
    /// The thread must wait.
    Block(Wait),
    /// The handler has dealt with the registers itself, or the thread is gone.
    NoResult,
}

impl From<Errno> for Halt {
    fn from(error: Errno) -> Self {
        Self::Error(error)
    }
}

impl From<Wait> for Halt {
    fn from(wait: Wait) -> Self {
        Self::Block(wait)
    }
}

pub type Answer = Result<u64, Halt>;

/// One row of a table of calls.
pub struct Syscall {
    name: &'static str,
    signature: &'static str,
    handler: fn(&mut Process, [u64; 6]) -> Answer,
}

/// A row. The signature has a letter for each argument, which says how it is widened and how `--strace` shows it:
/// `d` an `int`; `l` a signed `long`; `q` 64 bits, which take an aligned pair of slots on a 32-bit port; `u`, `x`
/// and `o` an unsigned word in decimal, hex or octal; `s` a string; `b` bytes, counted by the next argument.
pub const fn call(
    name: &'static str,
    signature: &'static str,
    handler: fn(&mut Process, [u64; 6]) -> Answer,
) -> Syscall {
    Syscall { name, signature, handler }
}

/// A call as the guest made it: a number and word-sized slots.
pub struct Request {
    pub number: u64,
    pub slots: [u64; 8],
}

/// What a call remembers while it is being tried again.
#[derive(Clone, Copy, Default)]
pub struct Attempt {
    /// Whether its times have 64-bit fields even on a 32-bit port.
    pub time64: bool,
    pub deadline: Option<u64>,
    /// The bytes transferred so far.
    pub done: usize,
    /// Whether it has been parked before.
    pub resumed: bool,
    /// Whether a futex wake has chosen it.
    pub woken: bool,
}

/// A call in progress.
#[derive(Clone, Copy)]
pub struct Call {
    binding: Binding,
    args: [u64; 6],
    pub attempt: Attempt,
}

impl Call {
    pub fn name(&self) -> &'static str {
        self.binding.name
    }
}

/// What a call number means.
#[derive(Clone, Copy)]
struct Binding {
    name: &'static str,
    row: &'static Syscall,
    time64: bool,
}

/// The port's calling convention, looked up once.
#[derive(Clone)]
pub struct Dispatch {
    number: &'static Register,
    arguments: Vec<&'static Register>,
    result: &'static Register,
    stack_pointer: &'static Register,
    /// The register that flags failure, the bits to clear in it, and those to set on failure.
    flag: Option<(&'static Register, u64, u64)>,
    /// The numbers met so far; `None` for those that have drawn their warning.
    bindings: BTreeMap<u64, Option<Binding>>,
}

impl Dispatch {
    pub fn new(cpu: Cpu, abi: &KernelAbi) -> Self {
        let register = |name: &str| crate::access::register(cpu, name);
        Self {
            number: register(abi.registers.number),
            arguments: abi.registers.arguments.iter().map(|name| register(name)).collect(),
            result: register(abi.registers.result),
            stack_pointer: register(abi.stack_pointer),
            flag: match abi.registers.failure {
                Failure::NegativeResult => None,
                Failure::FlagRegister { register: name } => Some((register(name), u64::MAX, 1)),
                Failure::FlagBits { register: name, mask } => Some((register(name), mask, mask)),
            },
            bindings: BTreeMap::new(),
        }
    }
}

fn bind(abi: &KernelAbi, name: &'static str) -> Option<Binding> {
    // The 32-bit ports' calls with 64-bit times are named `futex_time64`, `clock_gettime64` and so on.
    let time64 = name.ends_with("time64");
    let base = if time64 { name.strip_suffix("_time64").or(name.strip_suffix("64"))? } else { name };
    let row = abi.calls.iter().chain(TABLES.iter().copied().flatten()).find(|row| row.name == base)?;
    Some(Binding { name, row, time64 })
}

impl Process {
    pub(crate) fn stack_pointer(&self) -> u64 {
        self.dispatch.stack_pointer.get(&self.machine.regs)
    }

    /// Carries out the call that the current thread has just trapped with.
    pub(crate) fn system_call(&mut self) {
        self.statistics.system_calls += 1;
        let mut request = Request { number: self.dispatch.number.get(&self.machine.regs), slots: [0; 8] };
        for (slot, register) in request.slots.iter_mut().zip(&self.dispatch.arguments) {
            *slot = register.get(&self.machine.regs);
        }
        if let Err(error) = (self.abi.complete_request)(self, &mut request) {
            return self.set_result(Err(error));
        }
        let Some(binding) = self.binding(request.number) else {
            self.trace_unknown(request.number);
            return self.set_result(Err(Errno::ENOSYS));
        };
        let args = self.widen(binding.row.signature, &request.slots);
        self.attempt_call(Call { binding, args, attempt: Attempt { time64: binding.time64, ..Attempt::default() } });
    }

    fn binding(&mut self, number: u64) -> Option<Binding> {
        /// A guest that tries numbers at random gets no more warnings, nor memory, after this many.
        const MAX_BINDINGS: usize = 1024;
        if let Some(&known) = self.dispatch.bindings.get(&number) {
            return known;
        }
        let name = (self.abi.call_name)(number);
        let binding = name.and_then(|name| bind(self.abi, name));
        if self.dispatch.bindings.len() < MAX_BINDINGS {
            self.dispatch.bindings.insert(number, binding);
            if binding.is_none() {
                let name = name.map_or(String::new(), |name| format!(" ({name})"));
                self.say(&format!(
                    "isasim: warning: system call {number}{name} is not supported; it fails with ENOSYS"
                ));
            }
        }
        binding
    }

    /// The arguments that `slots` hold, each widened to 64 bits.
    fn widen(&self, signature: &str, slots: &[u64; 8]) -> [u64; 6] {
        let (mut args, mut next, narrow) = ([0; 6], 0usize, self.word_size() == 4);
        for (arg, letter) in args.iter_mut().zip(signature.bytes()) {
            *arg = match letter {
                b'q' if narrow => {
                    next = next.next_multiple_of(2) + 1;
                    let (first, second) = (slots[next - 1], slots[next]);
                    if self.port().endian() == Endian::Big { first << 32 | second } else { second << 32 | first }
                }
                b'l' if narrow => slots[next] as i32 as u64,
                b'd' => slots[next] as i32 as u64,
                _ => slots[next],
            };
            next += 1;
        }
        args
    }

    /// Hands over to the shared call `name`, for calls that stand for others. Its arguments are at `address`.
    pub(crate) fn forward_call(&mut self, name: &'static str, address: u64) -> Answer {
        let row = TABLES.iter().copied().flatten().find(|row| row.name == name).ok_or(Errno::ENOSYS)?;
        let (words, mut slots) = (self.fetch(address, row.signature.len() * self.word_size())?, [0; 8]);
        (0..row.signature.len()).for_each(|index| slots[index] = words.word(index));
        (row.handler)(self, self.widen(row.signature, &slots))
    }

    /// Runs a call's handler, for the first time or after a wait.
    pub(crate) fn attempt_call(&mut self, mut call: Call) {
        let shown = self.options.strace.then(|| self.show_call(&call));
        self.attempt = call.attempt;
        let mut answer = (call.binding.row.handler)(self, call.args);
        self.follow_truncations(call.name());
        if let Err(Halt::Block(wait)) = &answer
            && let Some(action) = self.interrupting_action()
        {
            let restarts = match wait.interruption {
                Interruption::Deferred => (!action.has_handler()).then_some(false),
                Interruption::Restarts => Some(true),
                Interruption::Restartable => Some(!action.has_handler() || action.flags & libc::SA_RESTART != 0),
                Interruption::Fails => Some(false),
            };
            if restarts == Some(true) {
                self.set_pc(self.pc().wrapping_sub(self.abi.registers.instruction_size));
                answer = Err(Halt::NoResult);
            } else if restarts == Some(false) {
                answer = Err(Errno::EINTR.into());
            }
        }
        if let Some(shown) = shown {
            self.trace_answer(&shown, &call, &answer);
        }
        match answer {
            Ok(value) => self.finish_call(Ok(value)),
            Err(Halt::Error(error)) => self.finish_call(Err(error)),
            Err(Halt::NoResult) => {}
            Err(Halt::Block(wait)) => {
                call.attempt = Attempt { resumed: true, ..self.attempt };
                self.park(call, wait);
            }
        }
    }

    fn finish_call(&mut self, result: Result<u64, Errno>) {
        // An interrupted call keeps its temporary mask until the handler's frame is written.
        if result != Err(Errno::EINTR) {
            self.end_temporary_mask();
        }
        self.set_result(result);
    }

    /// Puts a call's result in the current thread's registers.
    pub(crate) fn set_result(&mut self, result: Result<u64, Errno>) {
        let result = result.map_err(|error| self.abi.errnos.to_guest(error.into_raw()) as u64);
        let regs = &mut self.machine.regs;
        let value = match self.dispatch.flag {
            None => result.unwrap_or_else(u64::wrapping_neg),
            Some((flag, cleared, set)) => {
                flag.set(regs, flag.get(regs) & !cleared | if result.is_err() { set } else { 0 });
                result.unwrap_or_else(|number| number)
            }
        };
        self.dispatch.result.set(regs, value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn each_row_names_one_real_call() {
        let mut known: HashSet<_> = syscalls::mips::Sysno::iter().map(|call| call.name()).collect();
        known.extend(syscalls::powerpc64::Sysno::iter().map(|call| call.name()));
        known.extend(syscalls::aarch64::Sysno::iter().map(|call| call.name()));
        for row in TABLES.iter().copied().flatten() {
            assert!(known.remove(row.name), "{} is misspelled, or listed twice", row.name);
            assert!(row.signature.len() <= 6 && row.signature.chars().all(|letter| "dlquxosb".contains(letter)));
        }
    }
}
