//! Runs cases in isasim, and decides which of them an oracle may be given.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use isasim_core::op::{Flow, Op};
use isasim_core::{
    Access, Builder, Cause, Cpu, Delay, Illegal, Insn, Lowered, Reg, Regs, Remark, SlotSet, Support, Trap, Val,
};
use isasim_engine::{Engine, Machine, Observer, Permissions, Step, Stop};

use crate::case::{Case, Code, Data, Ending, Outcome, is_landing, is_unmapped};
use crate::layout::{CODE, CODE_SIZE, DATA, DATA_SIZE, MAX_CODE};
use crate::profile::register;
use crate::state::StateLayout;
use crate::{Error, Profile};

/// A case that loops for longer is dropped.
const MAX_STEPS: u64 = 24;
/// Up to this many undefined flags are followed through the instructions after them.
const MAX_FOLLOWED_BITS: u32 = 8;

/// What the reference engine saw of one run.
pub(crate) struct Trace {
    /// `None` if it did not end.
    pub ending: Option<Ending>,
    pub steps: u64,
    /// The index of the last instruction that started.
    pub last: usize,
    /// A bit for each instruction that did its work.
    pub executed: u64,
    /// The offsets in the data page that it reached.
    pub touched: Option<Range<usize>>,
    pub last_read: Option<Range<usize>>,
    /// The slots that micro-ops named as operands, and whether a helper may have read others.
    pub operands: SlotSet,
    pub used_helper: bool,
    /// With the number of the step that made each.
    remarks: Vec<(u64, Remark)>,
}

/// Why a run may not go to an oracle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unfit {
    /// It reaches an address that may hold anything there.
    Stray {
        address: u64,
        access: Access,
    },
    Hopeless,
}

impl Trace {
    pub fn fitness(&self, cpu: Cpu, code: &Code) -> Result<Ending, Unfit> {
        let ending = self.ending.ok_or(Unfit::Hopeless)?;
        match ending {
            Ending::Next(pc) if pc == code.end() || is_landing(pc) && pc.is_multiple_of(cpu.isa().alignment) => {}
            Ending::Next(address) => return Err(Unfit::Stray { address, access: Access::Execute }),
            Ending::Trap { trap: Trap::Memory(fault), .. } => {
                let in_data = (DATA..DATA + DATA_SIZE as u64).contains(&fault.address);
                if !(is_unmapped(fault.address) || in_data && fault.cause == Cause::Misaligned) {
                    return Err(Unfit::Stray { address: fault.address, access: fault.access });
                }
            }
            Ending::Trap { trap: Trap::Illegal(Illegal::Invalid(_)), .. } => {}
            Ending::Trap { trap: Trap::Syscall | Trap::Illegal(_), .. } => return Err(Unfit::Hopeless),
            _ => {}
        }
        let unpredictable = self.remarks.iter().any(|(_, remark)| matches!(remark, Remark::Unpredictable(_)));
        if unpredictable { Err(Unfit::Hopeless) } else { Ok(ending) }
    }
}

struct Tracer<'a> {
    code: &'a Code,
    trace: Trace,
    pause_after: Option<u64>,
}

impl Observer for Tracer<'_> {
    fn before(&mut self, insn: &Insn, _: &Regs) -> ControlFlow<()> {
        let Some(index) = self.code.index_of(insn.pc) else { return ControlFlow::Break(()) };
        self.trace.last = index;
        ControlFlow::Continue(())
    }

    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let trace = &mut self.trace;
        trace.steps += 1;
        if !matches!(step.trap, Some(Trap::Memory(_) | Trap::Illegal(_))) {
            trace.executed |= 1 << trace.last;
        }
        for op in &step.lowered.ops {
            op.reads(|span| trace.operands.insert(span.first));
            trace.used_helper |= matches!(op, Op::Helper(_));
        }
        if let Flow::Jump { target: Val::Reg(slot), .. } = step.lowered.flow {
            trace.operands.insert(slot);
        }
        for access in step.accesses() {
            let start = access.address.wrapping_sub(DATA) as usize;
            let range = start..start + access.bytes.len();
            let old = trace.touched.take().unwrap_or(range.clone());
            trace.touched = Some(old.start.min(range.start)..old.end.max(range.end));
            if access.access == Access::Read {
                trace.last_read = Some(range);
            }
        }
        trace.remarks.extend(step.remarks.iter().map(|remark| (trace.steps, *remark)));
        if self.pause_after == Some(trace.steps) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// Flags that one step leaves undefined, and that are to take their other value right after it.
#[derive(Clone, Copy)]
struct Flip {
    step: u64,
    bits: u64,
}

/// What isasim says that a case does.
pub(crate) struct Expected {
    pub outcome: Outcome,
    /// A state block with ones where the manual leaves the result undefined.
    pub undefined: Option<Vec<u8>>,
    pub executed: u64,
    /// What the fast engine left, if that is not the same.
    pub fast: Option<Outcome>,
}

pub(crate) struct Subject {
    pub cpu: Cpu,
    pub layout: StateLayout,
    machine: Machine,
    builder: Builder,
    filler: u8,
    placed: Option<Code>,
}

impl Subject {
    pub fn new(cpu: Cpu, profile: &Profile) -> Result<Self, Error> {
        let mut machine = Machine::new(cpu)?;
        machine.set_engine(Engine::Interpreter);
        // The slots cannot be read, since an oracle has its stubs and other cases in them.
        machine.memory.map(CODE, CODE_SIZE, Permissions::EXECUTE)?;
        machine.memory.map(DATA, DATA_SIZE as u64, Permissions::READ_WRITE)?;
        machine.memory.poke(CODE, &vec![profile.filler; CODE_SIZE as usize]).expect("the slots are mapped");
        let layout = StateLayout::new(cpu, profile);
        Ok(Self { cpu, layout, machine, builder: Builder::observed(cpu), filler: profile.filler, placed: None })
    }

    pub fn lower(&mut self, insn: &Insn) -> &Lowered {
        self.builder.lower(insn)
    }

    pub fn has_delay_slot(&mut self, insn: &Insn) -> bool {
        matches!(self.lower(insn).flow, Flow::Jump { delay: Delay::Always | Delay::IfTaken, .. })
    }

    /// Whether code is safe to run whichever way its branches go: it has no system call, no instruction that isasim
    /// cannot judge, no branch that loops or strays, and no delay slot that is missing or holds a branch.
    pub fn is_safe(&mut self, code: &Code) -> bool {
        let mut in_slot = false;
        let is_ahead = |insn: &Insn, to: u64| to > insn.pc && (to == code.end() || code.index_of(to).is_some());
        for insn in code.insns() {
            let form = self.cpu.isa().decoder.form(insn.form);
            if form.support != Support::Implemented || !self.cpu.supports(form.needs) {
                return false;
            }
            in_slot = match self.lower(insn).flow {
                Flow::Trap(Trap::Syscall) => return false,
                Flow::Jump { .. } if in_slot => return false,
                Flow::Jump { target: Val::Imm(to), .. } if !is_ahead(insn, to) && !is_landing(to) => return false,
                Flow::Jump { delay, .. } => delay != Delay::None,
                _ => false,
            };
        }
        !in_slot && code.fits_a_slot()
    }

    fn data_page(&mut self) -> &mut [u8] {
        self.machine.memory.slice_mut(DATA, DATA_SIZE as u64).expect("the data page is mapped")
    }

    fn load(&mut self, code: &Code, regs: &Regs, data: &Data) {
        if self.placed.as_ref() != Some(code) {
            let memory = &mut self.machine.memory;
            if let Some(old) = self.placed.replace(code.clone()) {
                memory.poke(old.start(), &[self.filler; MAX_CODE]).expect("the slots are mapped");
            }
            memory.poke(code.start(), &code.bytes()).expect("the slots are mapped");
        }
        let page = self.data_page();
        page.fill(0);
        page[data.range()].copy_from_slice(&data.bytes);
        Regs::clone_from(&mut self.machine.regs, regs);
        self.machine.set_instructions(0);
        self.machine.forget_branch();
    }

    fn ending(&self, code: &Code, stop: Stop) -> Option<Ending> {
        let pc = self.machine.regs.pc;
        match stop {
            Stop::Trap(trap) if trap == Trap::Syscall || code.index_of(pc).is_some() => Some(Ending::Trap { trap, pc }),
            _ if code.index_of(pc).is_some() => None,
            _ => Some(Ending::Next(pc)),
        }
    }

    fn outcome(&mut self, ending: Ending) -> Outcome {
        Outcome { ending, state: self.layout.pack(&self.machine.regs), data: Data::trimmed(0, self.data_page()) }
    }

    /// Runs the reference engine.
    pub fn trace(&mut self, code: &Code, regs: &Regs, data: &Data) -> Trace {
        self.trace_flipping(code, regs, data, None)
    }

    fn trace_flipping(&mut self, code: &Code, regs: &Regs, data: &Data, flip: Option<Flip>) -> Trace {
        self.load(code, regs, data);
        let trace = Trace {
            ending: None,
            steps: 0,
            last: 0,
            executed: 0,
            touched: None,
            last_read: None,
            operands: SlotSet::default(),
            used_helper: false,
            remarks: Vec::new(),
        };
        let mut tracer = Tracer { code, trace, pause_after: flip.map(|flip| flip.step) };
        let mut stop = self.machine.run_observed(MAX_STEPS, &mut tracer);
        if let Some(Flip { step, bits }) = flip {
            for (_, remark) in tracer.trace.remarks.iter().filter(|(at, _)| *at == step) {
                flip_undefined(self.cpu, &mut self.machine.regs, *remark, bits);
            }
            stop = self.machine.run_observed(MAX_STEPS, &mut tracer);
        }
        Trace { ending: self.ending(code, stop), ..tracer.trace }
    }

    /// Sums up the run that made `trace`, which was the last one. `None` if it is unfit for an oracle, or if an
    /// undefined value decides something that is defined.
    pub fn conclude(&mut self, code: &Code, regs: &Regs, data: &Data, trace: &Trace) -> Option<Expected> {
        let outcome = self.outcome(trace.fitness(self.cpu, code).ok()?);
        let undefined = match trace.remarks.is_empty() {
            true => None,
            false => Some(self.undefined(code, regs, data, trace, &outcome)?),
        };
        self.load(code, regs, data);
        // The limit leaves room for a whole block, or the reference engine would run it.
        let stop = self.machine.run(4 * MAX_STEPS);
        let fast = self.outcome(self.ending(code, stop).unwrap_or(Ending::Next(self.machine.regs.pc)));
        Some(Expected { fast: (fast != outcome).then_some(fast), outcome, undefined, executed: trace.executed })
    }

    pub fn expect(&mut self, case: &Case) -> Option<Expected> {
        if !self.is_safe(&case.code) {
            return None;
        }
        let regs = self.layout.unpack(&case.state, case.code.start());
        let trace = self.trace(&case.code, &regs, &case.data);
        self.conclude(&case.code, &regs, &case.data, &trace)
    }

    /// The bits of the final state that are undefined: those that the last instruction says are, and those flags that
    /// an earlier one said were and nothing has written since.
    fn undefined(&mut self, code: &Code, regs: &Regs, data: &Data, trace: &Trace, end: &Outcome) -> Option<Vec<u8>> {
        let (mut undefined, mut ever) = (vec![0; self.layout.size], vec![0; self.layout.size]);
        let mut followed = BTreeMap::<u64, u64>::new();
        for &(step, remark) in &trace.remarks {
            let bits = self.bits_of(remark, &end.state);
            merge(&mut ever, &bits);
            match remark {
                _ if step == trace.steps => merge(&mut undefined, &bits),
                Remark::UndefinedBits { mask, .. } => *followed.entry(step).or_default() |= mask,
                Remark::UndefinedSlot { slot: Reg::ZERO, .. } | Remark::UndefinedSlot { mask: 0, .. } => {}
                _ => return None,
            }
        }
        if followed.values().any(|bits| bits.count_ones() > MAX_FOLLOWED_BITS) {
            return None;
        }
        let flips = followed.into_iter().flat_map(|(step, all)| {
            // Each alone, all but each, and all: every combination of the three flags that a condition may read.
            let singly = (0..64).map(move |bit| all & 1 << bit).filter(move |bits| ![0, all].contains(bits));
            let partly = singly.flat_map(move |bit| [bit, all ^ bit]);
            partly.chain([all]).filter(|bits| *bits != 0).map(move |bits| Flip { step, bits })
        });
        for flip in flips {
            let ending = self.trace_flipping(code, regs, data, Some(flip)).ending?;
            let other = self.outcome(ending);
            let changed = difference(&end.state, &other.state);
            let spread = changed.iter().zip(&ever).any(|(changed, ever)| changed & !ever != 0);
            if spread || other.ending != end.ending || other.data != end.data {
                return None;
            }
            merge(&mut undefined, &changed);
        }
        Some(undefined)
    }

    /// The bits of the block that a remark is about. `state` is the block of the machine's registers.
    fn bits_of(&self, remark: Remark, state: &[u8]) -> Vec<u8> {
        if let Remark::UndefinedBits { register, mask } = remark
            && let Some(cell) = self.layout.cell(register)
        {
            let mut bits = vec![0; self.layout.size];
            self.layout.set_value(&mut bits, cell, &mask.to_le_bytes()[..cell.register.size().min(8)]);
            return bits;
        }
        let mut flipped = self.machine.regs.clone();
        flip_undefined(self.cpu, &mut flipped, remark, u64::MAX);
        difference(state, &self.layout.pack(&flipped))
    }

    /// The state and data after `steps` instructions, as a case for the code from there on.
    pub fn advance(&mut self, case: &Case, steps: u64) -> Option<Case> {
        let regs = self.layout.unpack(&case.state, case.code.start());
        self.load(&case.code, &regs, &case.data);
        if self.machine.run(steps) != Stop::Limit {
            return None;
        }
        let code = Code::of(&case.code.insns()[case.code.index_of(self.machine.regs.pc)?..])?;
        let Outcome { state, data, .. } = self.outcome(Ending::Next(code.start()));
        Some(Case { code, state, data })
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        if let Some(code) = self.placed.as_ref().filter(|_| std::thread::panicking()) {
            eprintln!("the last code that the fuzzer ran was {} on {:?}", hex::encode(code.bytes()), self.cpu);
        }
    }
}

fn flip_undefined(cpu: Cpu, regs: &mut Regs, remark: Remark, flip: u64) {
    match remark {
        Remark::UndefinedSlot { slot, mask } if slot != Reg::ZERO => regs[slot] ^= mask & flip,
        Remark::UndefinedBits { register: name, mask } => {
            let register = register(cpu, name);
            register.set(regs, register.get(regs) ^ mask & flip);
        }
        _ => {}
    }
}

fn difference(a: &[u8], b: &[u8]) -> Vec<u8> {
    a.iter().zip(b).map(|(a, b)| a ^ b).collect()
}

fn merge(into: &mut [u8], bits: &[u8]) {
    into.iter_mut().zip(bits).for_each(|(into, bits)| *into |= bits);
}
