//! Notes what instructions do while they run in blocks, for an observer that can be told afterwards.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use isasim_core::op::{Address, Flow, Op, Partial};
use isasim_core::{Access, Cpu, Delay, Endian, Insn, JumpKind, Lowered, Reg, Register, SlotSet, Test, Val};
use rustc_hash::FxHashMap;

use crate::Memory;
use crate::block::Action;

/// What a stretch of instructions did. None of them trapped.
#[non_exhaustive]
pub struct Tape<'a> {
    /// How many instructions came before each.
    pub numbers: Range<u64>,
    /// For each, the index of its plan; for each access, the address and the data; and then each register. Data is in
    /// numbers of up to eight bytes, in the port's byte order. A register is in words, the least significant first.
    pub words: &'a [u64],
    pub plans: &'a [Plan],
    /// Tapes of one edition have the same plans, but for those that are added.
    pub edition: u64,
}

/// What an instruction leaves on a tape.
#[non_exhaustive]
pub struct Plan {
    pub insn: Insn,
    /// With their lengths.
    pub accesses: Vec<(Access, usize)>,
    /// The registers that it writes.
    pub registers: Vec<&'static Register>,
    /// A call is always taken.
    pub flow: Flow,
}

/// Finds the registers that slots are part of.
pub struct RegisterIndex {
    registers: &'static [Register],
    by_slot: Vec<Vec<usize>>,
}

impl RegisterIndex {
    pub fn new(cpu: Cpu) -> Self {
        let (registers, mut by_slot) = (cpu.registers(), vec![Vec::new(); Reg::COUNT]);
        for (index, register) in registers.iter().enumerate().filter(|(_, one)| !one.is_view && !one.is_zero()) {
            register.slots().iter().for_each(|slot| by_slot[slot.index()].push(index));
        }
        Self { registers, by_slot }
    }

    /// Lists the registers over `slots` by their places in [`Cpu::registers`], in that order. Views are left out.
    pub fn find(&self, slots: &SlotSet, places: &mut Vec<usize>) {
        places.clear();
        slots.iter().for_each(|slot| places.extend(&self.by_slot[slot.index()]));
        places.sort_unstable();
        places.dedup();
    }
}

/// Something that a block puts on the tape.
#[derive(Clone, Copy)]
pub(crate) enum Item {
    /// The bits of a value under a mask.
    Word(Val, u64),
    Computed(&'static Register),
    /// The address of an access of so many bytes, which comes next.
    Address(Address, u8),
    /// The same in place of the plan's index too, as there is a plan for each length, from this index on.
    Partial(Address, Partial, u32),
    /// What memory holds after the access.
    Data,
}

/// The words of a tape, as it is being made.
#[derive(Default)]
pub(crate) struct Reel {
    pub words: Vec<u64>,
    /// The length of the access whose address is the last word.
    len: usize,
}

impl Reel {
    #[inline]
    pub fn push_address(&mut self, address: u64, len: usize) {
        self.words.push(address);
        self.len = len;
    }

    #[inline]
    pub fn push_data(&mut self, memory: &Memory, endian: Endian) {
        let address = self.words.last().copied().unwrap_or(0);
        let bytes = memory.slice(address, self.len as u64).unwrap_or(&[0; 32][..self.len]);
        let (whole, rest) = bytes.as_chunks();
        for &word in whole {
            self.words.push(if endian == Endian::Big { u64::from_be_bytes(word) } else { u64::from_le_bytes(word) });
        }
        if !rest.is_empty() {
            self.words.push(endian.read(rest));
        }
    }
}

/// Weaves items into instructions' micro-ops, and keeps their plans.
pub(crate) struct Planner {
    index: RegisterIndex,
    pub plans: Vec<Plan>,
    pub edition: u64,
    by_address: FxHashMap<u64, usize>,
}

/// The access that a micro-op makes, and its item if the plan's index is `plan`.
fn access_of(op: &Op, plan: usize) -> Option<(Access, Item)> {
    let access = if op.may_store() { Access::Write } else { Access::Read };
    let item = match *op {
        Op::Load { mem, address, .. } | Op::Store { mem, address, .. } => Item::Address(address, mem.size),
        Op::LoadVector { size, address, .. } | Op::StoreVector { size, address, .. } => Item::Address(address, size),
        Op::LoadPartial { partial, address, .. } | Op::StorePartial { partial, address, .. } => {
            Item::Partial(address, partial, plan as u32)
        }
        _ => return None,
    };
    Some((access, item))
}

/// Whether an instruction always has the same effects, and can be run again by the stepper if it traps.
fn is_plain(lowered: &Lowered) -> bool {
    let ops = &lowered.ops;
    let commits = |op: &Op| op.writes().is_some_and(|span| span.first.index() < Reg::ISA_SLOTS);
    let flows_plainly = match lowered.flow {
        Flow::Next => true,
        Flow::Trap(_) => false,
        Flow::Jump { test, kind, delay, .. } => {
            (kind != JumpKind::Call || test == Test::ALWAYS) && (delay == Delay::None || !ops.iter().any(Op::may_trap))
        }
    };
    let items = || ops.iter().filter_map(|op| access_of(op, 0));
    flows_plainly
        && !ops.iter().any(|op| matches!(op, Op::Helper(_)))
        && !ops.iter().skip_while(|op| !commits(op)).skip(1).any(Op::may_trap)
        && (items().count() == 1 || !items().any(|(_, item)| matches!(item, Item::Partial(..))))
}

fn items_of(register: &'static Register) -> Vec<Item> {
    if register.is_computed() {
        return vec![Item::Computed(register)];
    }
    let mask = |word: usize| u64::MAX >> (64 * word + 64).saturating_sub(register.bits);
    register.slots().into_iter().enumerate().map(|(word, slot)| Item::Word(Val::Reg(slot), mask(word))).collect()
}

impl Planner {
    /// A new edition starts when there are this many plans, which bounds their memory.
    pub const CAPACITY: usize = 1 << 18;

    pub fn new(cpu: Cpu) -> Self {
        static EDITIONS: AtomicU64 = AtomicU64::new(1);
        let (index, edition) = (RegisterIndex::new(cpu), EDITIONS.fetch_add(1, Relaxed));
        Self { index, plans: Vec::new(), edition, by_address: FxHashMap::default() }
    }

    /// The instruction's micro-ops with its items, unless it is for the stepper.
    pub fn weave(&mut self, insn: &Insn, lowered: &Lowered) -> Option<Vec<Action>> {
        if !is_plain(lowered) || !self.is_unconditional(&lowered.ops) {
            return None;
        }
        let known = self.by_address.get(&insn.pc).copied().filter(|&plan| self.plans[plan].insn == *insn);
        let plan = known.unwrap_or_else(|| self.add_plans(insn, lowered));
        let mut actions = vec![Action::Tape(Item::Word(plan.into(), u64::MAX))];
        for op in &lowered.ops {
            let item = access_of(op, plan).map(|(_, item)| item);
            if matches!(item, Some(Item::Partial(..))) {
                actions.remove(0);
            }
            actions.extend(item.map(Action::Tape));
            actions.push(Action::Op(op.clone()));
            actions.extend(item.map(|_| Action::Tape(Item::Data)));
        }
        actions.extend(self.plans[plan].registers.iter().flat_map(|register| items_of(register)).map(Action::Tape));
        Some(actions)
    }

    /// Whether the micro-ops that may be skipped only write registers that others write too.
    fn is_unconditional(&self, ops: &[Op]) -> bool {
        let ([mut always, mut ever], mut depth) = ([SlotSet::default(); 2], 0);
        for op in ops {
            depth += i32::from(matches!(op, Op::If(_))) - i32::from(matches!(op, Op::EndIf));
            if depth > 0 && (op.may_trap() || matches!(op, Op::Float { .. })) {
                return false;
            }
            for slot in op.writes().into_iter().flat_map(|span| span.slots()) {
                ever.insert(slot);
                if depth == 0 {
                    always.insert(slot);
                }
            }
        }
        let registers = |slots| {
            let mut places = Vec::new();
            self.index.find(slots, &mut places);
            places
        };
        registers(&always) == registers(&ever)
    }

    /// Gives the index of the first.
    fn add_plans(&mut self, insn: &Insn, lowered: &Lowered) -> usize {
        let (mut written, mut places, mut shapes) = (SlotSet::default(), Vec::new(), vec![Vec::new()]);
        for op in &lowered.ops {
            op.writes().into_iter().flat_map(|span| span.slots()).for_each(|slot| written.insert(slot));
            match access_of(op, 0) {
                Some((access, Item::Address(_, len))) => shapes[0].push((access, len.into())),
                Some((access, Item::Partial(_, partial, _))) => {
                    shapes = (1..=partial.size).map(|len| vec![(access, len.into())]).collect();
                }
                _ if matches!(op, Op::Float { .. }) => written.insert(Reg::FLOAT_CONTROL),
                _ => {}
            }
        }
        self.index.find(&written, &mut places);
        let registers: Vec<_> = places.into_iter().map(|place| &self.index.registers[place]).collect();
        let first = self.plans.len();
        self.by_address.insert(insn.pc, first);
        let plan = |accesses| Plan { insn: *insn, accesses, registers: registers.clone(), flow: lowered.flow };
        self.plans.extend(shapes.into_iter().map(plan));
        first
    }
}
