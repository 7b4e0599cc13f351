//! Signals, in the generic numbering: their names, sets and information, and the guest's forms of those.

mod delivery;

pub use delivery::{Action, AltStack, Frame, Pending, Signals, Target};

use crate::Process;
use crate::record::Record;
use isasim_core::{Cause, Trap};
use std::fmt;
use syscalls::Errno;

/// A signal by its generic number, which is the host's. MIPS has numbers above the host's 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signal(u8);

impl Signal {
    pub const ILL: Self = Self(4);
    pub const TRAP: Self = Self(5);
    pub const BUS: Self = Self(7);
    pub const FPE: Self = Self(8);
    pub const KILL: Self = Self(9);
    pub const SEGV: Self = Self(11);
    pub const PIPE: Self = Self(13);
    pub const ALRM: Self = Self(14);
    pub const CHLD: Self = Self(17);
    pub const CONT: Self = Self(18);
    pub const STOP: Self = Self(19);
    pub const TSTP: Self = Self(20);
    pub const TTIN: Self = Self(21);
    pub const TTOU: Self = Self(22);
    pub const URG: Self = Self(23);
    pub const XFSZ: Self = Self(25);
    pub const VTALRM: Self = Self(26);
    pub const PROF: Self = Self(27);
    pub const WINCH: Self = Self(28);
    pub const SYS: Self = Self(31);
    pub(crate) const LAST_OF_HOST: Self = Self(64);

    pub fn new(number: i32) -> Option<Self> {
        (1..=128).contains(&number).then_some(Self(number as u8))
    }

    pub fn number(self) -> i32 {
        self.0.into()
    }

    /// Whether it queues up, rather than merging with one that is pending.
    fn is_realtime(self) -> bool {
        self.0 >= 32
    }

    fn stops(self) -> bool {
        matches!(self, Self::STOP | Self::TSTP | Self::TTIN | Self::TTOU)
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT \
            STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
        match NAMES.split(' ').nth(usize::from(self.0) - 1) {
            Some(name) => write!(f, "SIG{name}"),
            None => write!(f, "signal {}", self.0),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct SignalSet(u128);

impl SignalSet {
    pub const ALL: Self = Self(u128::MAX);

    pub fn of(signal: Signal) -> Self {
        Self(1 << (signal.0 - 1))
    }

    pub fn from_host_bits(bits: u64) -> Self {
        Self(bits.into())
    }

    pub fn host_bits(self) -> u64 {
        self.0 as u64
    }

    pub fn contains(self, signal: Signal) -> bool {
        self.0 >> (signal.0 - 1) & 1 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Without the two signals that cannot be blocked.
    pub fn blockable(self) -> Self {
        self.without(Self::of(Signal::KILL)).without(Self::of(Signal::STOP))
    }

    pub fn iter(self) -> impl Iterator<Item = Signal> {
        (1..=128 - self.0.leading_zeros() as u8).map(Signal).filter(move |&signal| self.contains(signal))
    }
}

impl FromIterator<Signal> for SignalSet {
    fn from_iter<I: IntoIterator<Item = Signal>>(signals: I) -> Self {
        signals.into_iter().map(Self::of).fold(Self::default(), Self::union)
    }
}

/// The values of `si_code`.
pub mod code {
    pub use libc::{SI_KERNEL, SI_TIMER, SI_TKILL, SI_USER};
    pub const ILL_ILLOPC: i32 = 1;
    pub const ILL_ILLOPN: i32 = 2;
    pub const ILL_PRVOPC: i32 = 5;
    pub const FPE_INTDIV: i32 = 1;
    pub const FPE_INTOVF: i32 = 2;
    pub const FPE_FLTDIV: i32 = 3;
    pub const FPE_FLTOVF: i32 = 4;
    pub const FPE_FLTUND: i32 = 5;
    pub const FPE_FLTRES: i32 = 6;
    pub const FPE_FLTINV: i32 = 7;
    pub const SEGV_MAPERR: i32 = 1;
    pub const SEGV_ACCERR: i32 = 2;
    pub const BUS_ADRALN: i32 = 1;
    pub const BUS_ADRERR: i32 = 2;
    pub const TRAP_BRKPT: i32 = 1;
}

/// What a `siginfo_t` says.
#[derive(Clone, Copy)]
pub struct SignalInfo {
    pub signal: Signal,
    pub code: i32,
    pub detail: Detail,
}

/// The union in a `siginfo_t`.
#[derive(Clone, Copy)]
pub enum Detail {
    Sender { pid: i32, uid: u32, value: u64 },
    Fault { address: u64 },
    Child { pid: i32, uid: u32, status: i32 },
    Timer { id: i32, overrun: i32, value: u64 },
}

impl SignalInfo {
    pub fn fault(signal: Signal, code: i32, address: u64) -> Self {
        Self { signal, code, detail: Detail::Fault { address } }
    }

    /// A signal that the kernel sends without further information.
    pub fn from_kernel(signal: Signal) -> Self {
        Self::fault(signal, code::SI_KERNEL, 0)
    }

    /// The signal that most ports raise for `trap` at `pc`.
    pub fn for_trap(trap: Trap, pc: u64) -> Self {
        use isasim_core::float::Flags;
        const FLOAT_CODES: [(Flags, i32); 4] = [
            (Flags::INVALID, code::FPE_FLTINV),
            (Flags::DIVIDE_BY_ZERO, code::FPE_FLTDIV),
            (Flags::OVERFLOW, code::FPE_FLTOVF),
            (Flags::UNDERFLOW, code::FPE_FLTUND),
        ];
        match trap {
            Trap::Memory(fault) => match fault.cause {
                Cause::Misaligned => Self::fault(Signal::BUS, code::BUS_ADRALN, fault.address),
                Cause::BeyondFile => Self::fault(Signal::BUS, code::BUS_ADRERR, fault.address),
                Cause::Protected => Self::fault(Signal::SEGV, code::SEGV_ACCERR, fault.address),
                _ => Self::fault(Signal::SEGV, code::SEGV_MAPERR, fault.address),
            },
            Trap::Breakpoint { .. } | Trap::Conditional { .. } => Self::fault(Signal::TRAP, code::TRAP_BRKPT, pc),
            Trap::IntegerDivide => Self::fault(Signal::FPE, code::FPE_INTDIV, pc),
            Trap::IntegerOverflow => Self::fault(Signal::FPE, code::FPE_INTOVF, pc),
            Trap::Float(flags) => {
                let found = FLOAT_CODES.iter().find(|pair| flags.contains(pair.0));
                Self::fault(Signal::FPE, found.map_or(code::FPE_FLTRES, |pair| pair.1), pc)
            }
            _ => Self::fault(Signal::ILL, code::ILL_ILLOPC, pc),
        }
    }
}

impl Process {
    pub(crate) fn signal_from_guest(&self, number: u64) -> Result<Signal, Errno> {
        let known = self.abi.signals.to_generic(number as i32).filter(|&n| n <= 8 * self.abi.sigset_size as i32);
        known.and_then(Signal::new).ok_or(Errno::EINVAL)
    }

    pub(crate) fn signal_for_guest(&self, signal: Signal) -> u64 {
        self.abi.signals.to_guest(signal.number()) as u64
    }

    /// The guest's `sigset_t`.
    pub(crate) fn encode_set(&self, set: SignalSet) -> Record {
        let numbered = |signal| Signal(self.signal_for_guest(signal) as u8);
        let SignalSet(bits) = if self.abi.signals.0.is_empty() { set } else { set.iter().map(numbered).collect() };
        let (mut record, word) = (self.record(0), self.word_size());
        (0..self.abi.sigset_size).step_by(word).for_each(|at| record.push(word, (bits >> (8 * at)) as u64));
        record
    }

    /// Reads the guest's `sigset_t` at `offset` in `record`.
    pub(crate) fn decode_set(&self, record: &Record, offset: usize) -> SignalSet {
        let word = self.word_size();
        let words =
            (0..self.abi.sigset_size).step_by(word).map(|at| u128::from(record.get(offset + at, word)) << (8 * at));
        let set = SignalSet(words.sum());
        if self.abi.signals.0.is_empty() {
            return set;
        }
        set.iter().filter_map(|signal| self.signal_from_guest(signal.0.into()).ok()).collect()
    }

    /// The offset of the union in a `siginfo_t`.
    pub(crate) fn detail_offset(&self) -> usize {
        12usize.next_multiple_of(self.word_size())
    }

    /// The guest's `siginfo_t`.
    pub(crate) fn encode_info(&self, info: &SignalInfo) -> Record {
        let (mut record, at, word) = (self.record(128), self.detail_offset(), self.word_size());
        record.put(0, 4, self.signal_for_guest(info.signal));
        record.put(self.abi.si_code_offset, 4, self.abi.signal_codes.to_guest(info.code) as u64);
        let (first, second, third, width) = match info.detail {
            Detail::Fault { address } => {
                record.put(at, word, address);
                return record;
            }
            Detail::Sender { pid, uid, value } => (pid, uid, value, word),
            Detail::Timer { id, overrun, value } => (id, overrun as u32, value, word),
            Detail::Child { pid, uid, status } if info.code == libc::CLD_EXITED => (pid, uid, status as u64, 4),
            Detail::Child { pid, uid, status } => (pid, uid, self.abi.signals.to_guest(status) as u64, 4),
        };
        record.put(at, 4, first as u64);
        record.put(at + 4, 4, second.into());
        record.put(at + 8, width, third);
        record
    }
}
