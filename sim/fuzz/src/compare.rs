//! Compares what isasim and an oracle left.

use std::cell::OnceCell;
use std::fmt::Write;

use isasim_core::{Cause, Cpu, Endian, Insn, Trap};

use crate::Signal;
use crate::case::{Case, Ending, Outcome};
use crate::forms::matches;
use crate::layout::DATA;
use crate::state::{Cell, StateLayout, show};

/// Two outcomes of one case, as a [`KnownFault`](crate::KnownFault) examines them.
pub struct Disagreement<'a> {
    pub(crate) layout: &'a StateLayout,
    pub(crate) case: &'a Case,
    pub(crate) ours: &'a Outcome,
    pub(crate) theirs: &'a Outcome,
    undefined: Option<&'a [u8]>,
    /// Each instruction's mnemonic and the name of its form. Most rules ask for these two.
    names: OnceCell<Vec<[String; 2]>>,
    differing: OnceCell<Vec<&'a Cell>>,
}

/// Whether Linux may send `signal` for `trap` on some port.
fn may_signal(trap: Trap, signal: Signal) -> bool {
    match (trap, signal) {
        (_, Signal::Unknown) => true,
        (Trap::Illegal(_), _) => signal == Signal::Illegal,
        (Trap::Memory(fault), Signal::Illegal) => fault.cause == Cause::Misaligned,
        (Trap::Memory(_), _) => signal == Signal::Memory,
        (Trap::Float(_) | Trap::IntegerDivide | Trap::IntegerOverflow, _) => signal == Signal::Arithmetic,
        (Trap::Breakpoint { .. } | Trap::Conditional { .. }, _) => signal != Signal::Memory,
        _ => true,
    }
}

impl<'a> Disagreement<'a> {
    pub(crate) fn new(
        layout: &'a StateLayout,
        case: &'a Case,
        [ours, theirs]: [&'a Outcome; 2],
        undefined: Option<&'a [u8]>,
    ) -> Self {
        Self { layout, case, ours, theirs, undefined, names: OnceCell::new(), differing: OnceCell::new() }
    }

    pub fn cpu(&self) -> Cpu {
        self.layout.cpu
    }

    /// One instruction, or a branch and its delay slot, unless it takes a sequence to disagree.
    pub fn insns(&self) -> &[Insn] {
        self.case.code.insns()
    }

    /// The first instruction whose mnemonic or form matches one of `patterns`, which spaces part and `*` widens.
    pub fn find(&self, patterns: &str) -> Option<&Insn> {
        let names_of = |insn: &Insn| {
            let mnemonic = self.cpu().text(insn).split_whitespace().next().unwrap_or_default().into();
            [mnemonic, self.cpu().isa().decoder.form_name(insn.form)]
        };
        let names = self.names.get_or_init(|| self.insns().iter().map(names_of).collect());
        let is_named = |names: &[String; 2]| {
            patterns.split_ascii_whitespace().any(|pattern| names.iter().any(|name| matches(pattern, name)))
        };
        names.iter().position(is_named).map(|index| &self.insns()[index])
    }

    /// Whether there is such an instruction.
    pub fn is(&self, patterns: &str) -> bool {
        self.find(patterns).is_some()
    }

    fn low_bits(&self, state: &[u8], name: &str) -> u128 {
        let Some(register) = self.cpu().register(name) else { return 0 };
        let mut bytes = vec![0; register.size().max(16)];
        let value = &mut bytes[..register.size()];
        match self.layout.cell(name) {
            Some(cell) => value.copy_from_slice(&self.layout.value(state, cell)),
            None => register.read(&self.layout.unpack(state, self.case.code.start()), value),
        }
        u128::from(Endian::Little.read(&bytes[8..16])) << 64 | u128::from(Endian::Little.read(&bytes[..8]))
    }

    /// The low 128 bits of a register at the start; zero if the CPU lacks it.
    pub fn before(&self, name: &str) -> u128 {
        self.low_bits(&self.case.state, name)
    }

    /// The same at the end in isasim.
    pub fn ours(&self, name: &str) -> u128 {
        self.low_bits(&self.ours.state, name)
    }

    /// The same at the end on the oracle.
    pub fn theirs(&self, name: &str) -> u128 {
        self.low_bits(&self.theirs.state, name)
    }

    pub fn our_trap(&self) -> Option<Trap> {
        if let Ending::Trap { trap, .. } = self.ours.ending { Some(trap) } else { None }
    }

    pub fn their_signal(&self) -> Option<Signal> {
        if let Ending::Signal { signal, .. } = self.theirs.ending { Some(signal) } else { None }
    }

    pub fn same_ending(&self) -> bool {
        match (self.ours.ending, self.theirs.ending) {
            (Ending::Trap { trap, pc }, Ending::Signal { signal, pc: their_pc }) => {
                // Some architectures report a trap with the address of the next instruction.
                let next = self.case.code.index_of(pc).map(|index| self.insns()[index].next_pc());
                let may_be_past =
                    signal != Signal::Memory && !matches!(trap, Trap::Memory(f) if f.cause != Cause::Misaligned);
                may_signal(trap, signal) && (their_pc == pc || may_be_past && Some(their_pc) == next)
            }
            (ours, theirs) => ours == theirs,
        }
    }

    pub fn same_memory(&self) -> bool {
        self.ours.data == self.theirs.data
    }

    /// The defined bits in which a register differs, the least significant byte first.
    fn difference(&self, cell: &Cell) -> Vec<u8> {
        let value = |state: &[u8]| self.layout.value(state, cell);
        let mut bits = value(&self.ours.state);
        bits.iter_mut().zip(value(&self.theirs.state)).for_each(|(bits, theirs)| *bits ^= theirs);
        bits.iter_mut().zip(self.undefined.map(value).unwrap_or_default()).for_each(|(bits, mask)| *bits &= !mask);
        bits
    }

    fn differing(&self) -> impl Iterator<Item = &Cell> {
        let differs = |cell: &&Cell| self.ours.state[cell.range.clone()] != self.theirs.state[cell.range.clone()];
        let matters = |cell: &&Cell| self.difference(cell).iter().any(|bits| *bits != 0);
        self.differing
            .get_or_init(|| self.layout.cells.iter().filter(differs).filter(matters).collect())
            .iter()
            .copied()
    }

    /// The names of the registers that differ.
    pub fn registers(&self) -> impl Iterator<Item = &str> {
        self.differing().map(|cell| cell.register.name.as_str())
    }

    /// Whether nothing differs but these bits of these registers. A name may have `*`; a mask holds for each 64 bits.
    pub fn only_in(&self, allowed: &[(&str, u64)]) -> bool {
        self.same_ending() && self.same_memory() && self.registers_only_in(allowed)
    }

    /// The same, whatever the endings and the memory.
    pub(crate) fn registers_only_in(&self, allowed: &[(&str, u64)]) -> bool {
        let is_allowed = |cell: &Cell| {
            let named = allowed.iter().filter(|(pattern, _)| matches(pattern, &cell.register.name));
            let mask = named.fold(0, |mask, (_, bits)| mask | bits);
            self.difference(cell).chunks(8).all(|bits| Endian::Little.read(bits) & !mask == 0)
        };
        self.differing().all(is_allowed)
    }

    /// Whether the two in fact agree.
    pub(crate) fn is_empty(&self) -> bool {
        self.same_ending() && self.same_memory() && (self.ours.state == self.theirs.state || self.only_in(&[]))
    }

    /// The instructions, the inputs that are not as in a new process, and what differs.
    pub(crate) fn describe(&self, us: &str, them: &str) -> String {
        let (layout, mut text) = (self.layout, String::new());
        let mut line = |label: &str, rest: String| _ = writeln!(text, "  {label:<10} {rest}");
        for insn in self.insns() {
            line(&format!("{:#x}", insn.pc), format!("{:<16} {}", hex::encode(insn.bytes()), self.cpu().text(insn)));
        }
        let initial = layout.pack(&layout.initial);
        for cell in
            layout.cells.iter().filter(|cell| self.case.state[cell.range.clone()] != initial[cell.range.clone()])
        {
            line("given", format!("{} = {}", cell.register.name, show(&layout.value(&self.case.state, cell))));
        }
        for (index, bytes) in self.case.data.bytes.chunks(32).enumerate().take(16) {
            line(
                "given",
                format!("[{:#x}] = {}", DATA as usize + self.case.data.offset + 32 * index, hex::encode(bytes)),
            );
        }
        let (our_page, their_page) = (self.ours.data.page(), self.theirs.data.page());
        for (who, outcome, page) in [(us, self.ours, &our_page), (them, self.theirs, &their_page)] {
            if !self.same_ending() || self.our_trap().is_some() {
                line(who, outcome.ending.to_string());
            }
            for cell in self.differing() {
                line(who, format!("{} = {}", cell.register.name, show(&layout.value(&outcome.state, cell))));
            }
            for at in (0..page.len()).step_by(16).filter(|&at| our_page[at..at + 16] != their_page[at..at + 16]).take(8)
            {
                line(who, format!("[{:#x}] = {}", DATA as usize + at, hex::encode(&page[at..at + 16])));
            }
        }
        text
    }
}
