//! The micro-ops that send suspect executions from the fast engines to the observer.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use isasim_core::op::{Address, Bits, Flow, Op};
use isasim_core::{BinOp, Builder, Cond, Delay, Family, Insn, Lowered, MAX_INSN_LEN, Reg, Test, Trap, Val, Width};
use isasim_engine::{Memory, SUSPECT, Screen};
use rustc_hash::FxHashMap;

use super::notes::Trial;
use super::reserved::ReservedBits;
use super::stack::{Offsets, RELEASE_REACH, address_of, window};
use super::{Rules, alignment};

/// The last temporary, which no lowering is long enough to reach.
const SPARE: Reg = Reg::new(999);

/// How many times an instruction is observed before sampling sets in: for no other reason than what it is, and for
/// having a suspect operand.
const FIRST_EXECUTIONS: u32 = 8;
const FIRST_SUSPICIONS: u32 = 256;
/// After that it is observed at each power of two, and then this seldom.
const SAMPLE_PERIOD: u32 = 1 << 16;

/// Counts the occasions for observing an instruction, and picks some.
#[derive(Clone)]
struct Gate {
    count: Arc<AtomicU32>,
    first: u32,
}

impl Gate {
    #[inline]
    fn pass(&self) -> Result<(), Trap> {
        let count = self.count.load(Relaxed).wrapping_add(1);
        self.count.store(count, Relaxed);
        let picked = count <= self.first || count.is_power_of_two() || count.is_multiple_of(SAMPLE_PERIOD);
        if picked { Err(SUSPECT) } else { Ok(()) }
    }

    fn is_past_first(&self) -> bool {
        self.count.load(Relaxed) >= self.first
    }

    fn op(&self) -> Op {
        let gate = self.clone();
        Op::Helper(Arc::new(move |_| gate.pass()))
    }
}

pub(super) struct Guards {
    rules: Rules,
    reserved: ReservedBits,
    trial: Trial,
    /// For reading ahead.
    builder: Builder,
    /// They outlive translations, so that code which has got hot can do without some.
    gates: FxHashMap<(u64, u32), Gate>,
}

fn suspect_if(test: Test) -> Op {
    Op::TrapIf { test, trap: SUSPECT }
}

impl Guards {
    pub fn new(rules: Rules) -> Self {
        let (reserved, trial) = (ReservedBits::new(rules.cpu), Trial::new(rules.cpu));
        Self { rules, reserved, trial, builder: Builder::new(rules.cpu), gates: FxHashMap::default() }
    }

    fn gate(&mut self, insn: &Insn, first: u32) -> Gate {
        self.gates.entry((insn.pc, first)).or_insert_with(|| Gate { count: Arc::default(), first }).clone()
    }

    /// Shows `verdict` the micro-ops of up to `count` straight instructions from `insn` on, each with where the stack
    /// pointer then is, until it gives one.
    fn read_ahead(
        &mut self,
        insn: &Insn,
        count: u64,
        memory: &Memory,
        mut verdict: impl FnMut(&Op, &Offsets) -> Option<bool>,
    ) -> bool {
        let (mut pc, mut offsets) = (insn.pc, Offsets::new(self.rules.stack_pointer));
        self.builder.start_block();
        for _ in 0..count {
            let Ok(insn) = self.rules.cpu.decode(pc, memory.code(pc, MAX_INSN_LEN as u64)) else { break };
            let lowered = self.builder.lower(&insn);
            for op in &lowered.ops {
                if let Some(verdict) = verdict(op, &offsets) {
                    return verdict;
                }
                offsets.apply(op);
            }
            if !matches!(lowered.flow, Flow::Next | Flow::Jump { test: Test::NEVER, .. }) {
                break;
            }
            pc = insn.next_pc();
        }
        false
    }

    /// Whether a store below the stack pointer is made again as soon as that has come down, as in Go's prologues.
    fn is_stored_again(&mut self, insn: &Insn, offset: i64, memory: &Memory) -> bool {
        let mut first = None;
        self.read_ahead(insn, 4, memory, |op, offsets| match *op {
            Op::Store { mem, address, .. } if first.is_some() => Some(
                first == Some(mem.size)
                    && offsets.of_address(address) == Some(offset)
                    && offsets.of_stack_pointer().is_some_and(|now| now <= offset),
            ),
            Op::Store { mem, .. } => first.replace(mem.size).map(|_| false),
            _ => (op.may_store() || address_of(op).is_some()).then_some(false),
        })
    }

    /// Whether the stack pointer comes down again soon after this instruction has raised it.
    fn is_taken_back(&mut self, insn: &Insn, raised: i64, memory: &Memory) -> bool {
        let mut risen = false;
        self.read_ahead(insn, RELEASE_REACH + 2, memory, |_, offsets| {
            let now = offsets.of_stack_pointer()?;
            risen |= now == raised;
            (risen && now < raised).then_some(true)
        })
    }

    /// Adds a test before each access that could lie below the stack pointer. Says whether one is known to.
    fn guard_stack(&mut self, insn: &Insn, lowered: &mut Lowered, memory: &Memory) -> bool {
        let Rules { cpu, stack_pointer, red_zone, .. } = self.rules;
        let is_link = |slot: Reg| self.rules.early_link.is_some_and(|link| link.slots() == [slot]);
        if lowered.ops.iter().any(|op| matches!(*op, Op::Store { src: Val::Reg(slot), .. } if is_link(slot))) {
            return false;
        }
        let mut after = Offsets::new(stack_pointer);
        lowered.ops.iter().for_each(|op| after.apply(op));
        let moved = after.of_stack_pointer().unwrap_or(0);
        let mut known = moved > red_zone as i64 && self.is_taken_back(insn, moved, memory);

        let (mut offsets, mut guarded, mut index) = (Offsets::new(stack_pointer), None, 0);
        while let Some(op) = lowered.ops.get(index) {
            let access = address_of(op).map(|address| (address, offsets.of_address(address)));
            offsets.apply(op);
            let tests = match access {
                Some((address, _)) if address.base.reg().is_none() || guarded == Some(address.base) => Vec::new(),
                Some((_, Some(offset))) => {
                    known |= offset < moved.min(0) - red_zone as i64 && !self.is_stored_again(insn, offset, memory);
                    let checks_alignment = cpu.port().family() == Family::Arm64;
                    Vec::from_iter(checks_alignment.then(|| suspect_if(Cond::AnyBits.of(stack_pointer, 15))))
                }
                Some((Address { base, offset }, None)) => {
                    let (width, below) = (Width::W64, (offset as u64).wrapping_add(red_zone + 1));
                    vec![
                        Op::Binary { op: BinOp::Sub, width, dst: SPARE, a: stack_pointer.into(), b: base },
                        Op::Binary {
                            op: BinOp::Add,
                            width,
                            dst: SPARE,
                            a: SPARE.into(),
                            b: below.wrapping_neg().into(),
                        },
                        suspect_if(Cond::LtU.of(SPARE, window(self.rules))),
                    ]
                }
                None => Vec::new(),
            };
            guarded = access.map(|(address, _)| address.base).or(guarded);
            let added = tests.len();
            lowered.ops.splice(index..index, tests);
            index += added + 1;
        }
        known
    }

    /// A helper's accesses and remarks cannot be foreseen, so its executions are sampled.
    fn guard_helper(&mut self, insn: &Insn, lowered: &mut Lowered) {
        let Some(first) = lowered.ops.iter().position(|op| matches!(op, Op::Helper(_))) else { return };
        let gate = self.gate(insn, FIRST_EXECUTIONS);
        let commits = |op: &Op| op.may_store() || op.writes().is_some_and(|span| !span.first.is_temporary());
        if lowered.ops[..first].iter().any(commits) {
            lowered.ops.insert(0, gate.op());
        } else if let Op::Helper(helper) = lowered.ops[first].clone() {
            lowered.ops[first] = Op::Helper(Arc::new(move |cx| gate.pass().and_then(|()| helper(cx))));
        }
    }
}

impl Screen for Guards {
    fn guard(&mut self, insn: &Insn, lowered: &mut Lowered, memory: &Memory) -> bool {
        let occasions = self.trial.occasions(insn, lowered);
        let always = occasions.always || self.reserved.are_set(insn);
        match lowered.flow {
            Flow::Trap(Trap::Syscall) => return false,
            Flow::Jump { delay: Delay::Always | Delay::IfTaken, .. } => return !always,
            _ => {}
        }
        self.guard_helper(insn, lowered);
        if self.guard_stack(insn, lowered, memory) {
            return false;
        }
        alignment::guard(self.rules.cpu, insn, lowered);

        let mut first = Vec::new();
        if always && !self.gate(insn, FIRST_EXECUTIONS).is_past_first() {
            first.push(self.gate(insn, FIRST_EXECUTIONS).op());
        }
        for slot in occasions.when_zero {
            first.extend([Op::If(Cond::Eq.of(slot, 0)), self.gate(insn, FIRST_SUSPICIONS).op(), Op::EndIf]);
        }
        for slot in occasions.when_no_word {
            let word = Op::Extract { dst: SPARE, a: Val::Reg(slot), bits: Bits { lsb: 0, len: 32 }, signed: true };
            first.extend([word, Op::If(Cond::Ne.of(slot, SPARE)), self.gate(insn, FIRST_SUSPICIONS).op(), Op::EndIf]);
        }
        lowered.ops.splice(..0, first);
        true
    }
}
