//! Follows an unpredictable result to where it is used.
//!
//! A second set of registers has the doubtful bits inverted, and runs the same instructions. The result is used when
//! the two runs part: at a branch, an address, a store, a trap or a system call.

use isasim_core::op::{Flow, Op};
use isasim_core::{
    Access, Bus, Cond, Context, Insn, JumpKind, MemoryFault, Reg, Register, Regs, Remark, SlotSet, Test, Transfer,
    Trap, Val,
};
use isasim_engine::Step;
use rustc_hash::FxHashMap;

use super::notes::{integer_slots, matters, refuse};
use super::{Offence, Offences, Rules, slot};
use crate::FindingKind;

/// Under guards, a result that nothing has read for this many instructions is taken to be dead,
const HORIZON: u64 = 256;
/// and one that goes on being read is given up after this many.
const LONGEST_CHASE: u64 = 1 << 14;
/// How often an instruction that its guard did not pick may prolong the observing.
const CHANCE_FOLLOWS: u32 = 16;
/// A register that was set this recently is taken for an argument of a system call.
const ARGUMENT_AGE: u64 = 16;
/// A store this near to the stack pointer may be one that only keeps a register.
const FRAME_REACH: u64 = 4096;

/// A slot that differs between the two runs, and the instruction that it has that from.
#[derive(Clone, Copy)]
struct Doubt {
    slot: Reg,
    insn: Insn,
    why: &'static str,
    /// Whether storing it on the stack is no use of it: a callee saves dead registers, and a spill may be wider than
    /// its value.
    may_be_saved: bool,
    /// The numbers of that instruction, and of the last one that passed the doubt on.
    born: u64,
    moved: u64,
}

impl Doubt {
    fn offence(&self, role: &'static str, pc: u64) -> Offence {
        Offence { kind: FindingKind::Unpredictable, insn: self.insn, why: self.why.into(), other: Some((role, pc)) }
    }
}

pub(super) struct Shadow {
    rules: Rules,
    integers: SlotSet,
    arguments: Vec<Reg>,
    /// The second run's, while there are doubts.
    regs: Box<Regs>,
    doubts: Vec<Doubt>,
    /// The last instruction, and the program counter and stack pointer that it left.
    last: u64,
    expected: (u64, u64),
    /// The registers before this instruction, as far as the two runs differ.
    real: Vec<(Reg, u64)>,
    follows: FxHashMap<u64, u32>,
}

impl Shadow {
    pub fn new(rules: Rules) -> Self {
        let arguments = rules.cpu.abi().c.integer_args.iter().map(|name| slot(rules.cpu, name)).collect();
        let (regs, doubts, real, follows) = Default::default();
        Self {
            rules,
            integers: integer_slots(rules.cpu),
            arguments,
            regs,
            doubts,
            last: 0,
            expected: (0, 0),
            real,
            follows,
        }
    }

    pub fn is_alert(&self) -> bool {
        !self.doubts.is_empty()
    }

    pub fn before(&mut self, regs: &Regs) {
        if self.is_alert() {
            // Another thread or a signal handler has registers of its own.
            if (regs.pc, regs[self.rules.stack_pointer]) != self.expected {
                self.doubts.clear();
            }
            self.real.clear();
            self.real.extend(self.doubts.iter().map(|doubt| (doubt.slot, regs[doubt.slot])));
        }
    }

    pub fn after(&mut self, step: &Step<'_>, screened: bool, offences: &mut Offences) {
        let by_chance = screened && self.is_alert();
        if self.is_alert() {
            self.follow(step, offences);
            let is_live =
                |doubt: &Doubt| step.number - doubt.moved < HORIZON && step.number - doubt.born < LONGEST_CHASE;
            self.settle(step.regs, |doubt| screened && !is_live(doubt));
        }
        for remark in step.remarks {
            if offences.is_new(FindingKind::Unpredictable, step.insn.pc)
                && matters(self.rules.cpu, step.insn, &self.integers, remark)
            {
                self.start(step, *remark, by_chance, offences);
            }
        }
        (self.last, self.expected) = (step.insn.pc, (step.regs.pc, step.regs[self.rules.stack_pointer]));
    }

    pub fn use_results(&mut self, results: &[&Register], offences: &mut Offences) {
        for doubt in self.doubts.drain(..) {
            if results.iter().any(|register| register.slots().contains(&doubt.slot)) && !doubt.may_be_saved {
                offences.add(doubt.offence("its result is returned", self.last), self.last, &self.regs);
            }
        }
    }

    /// Ends the doubts that are `over`.
    fn settle(&mut self, real: &Regs, over: impl Fn(&Doubt) -> bool) {
        for doubt in self.doubts.extract_if(.., |doubt| over(doubt)) {
            self.regs[doubt.slot] = real[doubt.slot];
        }
    }

    fn start(&mut self, step: &Step<'_>, remark: Remark, by_chance: bool, offences: &mut Offences) {
        let (why, slots, mask) = match remark {
            Remark::UndefinedSlot { slot, mask: u64::MAX } => {
                ("the manual leaves a register undefined after it", vec![slot], u64::MAX)
            }
            Remark::UndefinedSlot { slot, mask } => {
                ("the manual leaves a part of its result undefined", vec![slot], mask)
            }
            Remark::Unpredictable(why) => {
                let slots: Vec<_> = step.written.iter().filter(|slot| !slot.is_temporary()).collect();
                let only_computes = step.transfer.is_none()
                    && step.trap.is_none()
                    && step.accesses().next().is_none()
                    && slots.iter().all(|&slot| self.integers.contains(slot));
                if !only_computes {
                    return offences.judge(step, FindingKind::Unpredictable, || why.into());
                }
                (why, slots, u64::MAX)
            }
            _ => return,
        };
        if by_chance {
            let follows = self.follows.entry(step.insn.pc).or_default();
            *follows = follows.saturating_add(1);
            if *follows > CHANCE_FOLLOWS {
                return;
            }
        }
        if self.doubts.is_empty() {
            (*self.regs).clone_from(step.regs);
        }
        for slot in slots {
            self.regs[slot] = step.regs[slot] ^ mask;
            self.doubts.retain(|doubt| doubt.slot != slot);
            let (insn, born, may_be_saved) = (*step.insn, step.number, mask != u64::MAX);
            self.doubts.push(Doubt { slot, insn, why, may_be_saved, born, moved: born });
        }
    }

    /// The doubt that an instruction may read: one that it names, or for a helper, the latest.
    fn source(&self, step: &Step<'_>) -> Option<Doubt> {
        let (mut named, mut has_helper) = (SlotSet::default(), false);
        for op in &step.lowered.ops {
            op.reads(|span| span.slots().for_each(|slot| named.insert(slot)));
            has_helper |= matches!(op, Op::Helper(_));
        }
        if let Flow::Jump { test, target, .. } = step.lowered.flow {
            [test.a, test.b, target].into_iter().filter_map(Val::reg).for_each(|slot| named.insert(slot));
        }
        let latest = self.doubts.last().filter(|_| has_helper);
        self.doubts.iter().rfind(|doubt| named.contains(doubt.slot)).or(latest).copied()
    }

    fn follow(&mut self, step: &Step<'_>, offences: &mut Offences) {
        if step.trap == Some(Trap::Syscall) {
            let is_argument = |doubt: &&Doubt| {
                self.arguments.contains(&doubt.slot) && step.number - doubt.moved <= ARGUMENT_AGE && !doubt.may_be_saved
            };
            for doubt in self.doubts.iter().filter(is_argument) {
                offences.add_at(step, doubt.offence("its result goes to the kernel", step.insn.pc));
            }
            return self.doubts.clear();
        }
        let (source, mut written) = (self.source(step), *step.written);
        if let Some(source) = source
            && self.runs_apart(step, source, &mut written)
        {
            offences.add_at(step, source.offence("its result is used", step.insn.pc));
            return self.doubts.clear();
        }
        for slot in written.iter().filter(|slot| !slot.is_temporary()) {
            self.doubts.retain(|doubt| doubt.slot != slot);
            match source {
                Some(source) if self.regs[slot] != step.regs[slot] => {
                    self.doubts.push(Doubt { slot, moved: step.number, ..source });
                }
                _ => self.regs[slot] = step.regs[slot],
            }
        }
        if step.trap.is_some() {
            self.doubts.clear();
        } else if matches!(step.transfer, Some(Transfer { target: Some(_), kind: JumpKind::Call, .. })) {
            self.doubts.iter_mut().for_each(|doubt| doubt.may_be_saved |= !self.arguments.contains(&doubt.slot));
        }
    }

    /// Whether a test's operands differ between the runs. Its outcome may be the same for inverted bits, and not for
    /// others.
    fn is_in_doubt(&self, test: Test) -> bool {
        let mask = if test.narrow { u32::MAX.into() } else { u64::MAX };
        let mask = match test {
            Test { cond: Cond::NoBits | Cond::AnyBits, b: Val::Imm(bits), .. } => mask & bits,
            _ => mask,
        };
        self.real
            .iter()
            .any(|&(slot, real)| [test.a, test.b].contains(&slot.into()) && (self.regs[slot] ^ real) & mask != 0)
    }

    /// Runs the instruction on the second registers, and says whether anything but registers comes out otherwise.
    fn runs_apart(&mut self, step: &Step<'_>, source: Doubt, written: &mut SlotSet) -> bool {
        if matches!(step.lowered.flow, Flow::Jump { test, .. } if self.is_in_doubt(test)) {
            return true;
        }
        let comparison = step.lowered.ops.iter().find_map(|op| match *op {
            Op::Compare { dst, test } if self.integers.contains(dst) && self.is_in_doubt(test) => Some(dst),
            _ => None,
        });
        let sp = step.regs[self.rules.stack_pointer];
        let frame = source.may_be_saved.then(|| sp.saturating_sub(self.rules.red_zone)..sp.saturating_add(FRAME_REACH));
        let mut bus = Replay { step, frame };
        let outcome = Context::new(self.rules.cpu, &mut self.regs, &mut bus, Some(written)).execute(step.lowered);
        if let Some(slot) = comparison {
            self.regs[slot] = step.regs[slot] ^ 1;
        }
        match (outcome, step.trap) {
            (Ok(transfer), None) => transfer != step.transfer,
            (outcome, trap) => outcome.is_err() != trap.is_some(),
        }
    }
}

/// Lets the second run make the accesses that the first one made, and no others.
struct Replay<'a, 'b> {
    step: &'a Step<'b>,
    /// Where it may store something else.
    frame: Option<std::ops::Range<u64>>,
}

impl Replay<'_, '_> {
    fn made(&self, kind: Access, address: u64, len: u64) -> Result<&[u8], MemoryFault> {
        let mut accesses = self.step.accesses();
        match accesses.find(|made| (made.access, made.address, made.bytes.len() as u64) == (kind, address, len)) {
            Some(made) => Ok(made.bytes),
            None if len == 0 => Ok(&[]),
            None => refuse(address, kind).map(|()| &[][..]),
        }
    }
}

impl Bus for Replay<'_, '_> {
    fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryFault> {
        self.made(Access::Read, address, bytes.len() as u64).map(|made| bytes.copy_from_slice(made))
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryFault> {
        let same = self.made(Access::Write, address, bytes.len() as u64)? == bytes;
        let spared = self.frame.as_ref().is_some_and(|frame| frame.contains(&address));
        if same || spared { Ok(()) } else { refuse(address, Access::Write) }
    }

    fn peek(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryFault> {
        self.step.memory.read(address, bytes)
    }

    fn fetch(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryFault> {
        self.step.memory.peek(address, bytes)
    }

    fn probe(&mut self, address: u64, len: u64, access: Access) -> Result<(), MemoryFault> {
        self.step.memory.probe(address, len, access).map(drop)
    }

    fn copy(&mut self, to: u64, from: u64, len: u64) -> Result<(), MemoryFault> {
        self.made(Access::Read, from, len).and(self.made(Access::Write, to, len)).map(drop)
    }

    fn fill(&mut self, address: u64, len: u64, byte: u8) -> Result<(), MemoryFault> {
        let same = self.made(Access::Write, address, len)?.iter().all(|&made| made == byte);
        if same { Ok(()) } else { refuse(address, Access::Write) }
    }

    fn instructions(&self) -> u64 {
        self.step.number
    }
}
