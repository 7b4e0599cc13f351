//! Reads of data that lies, or has lain, where a signal's frame would have gone.

use std::ops::Range;

use isasim_core::op::{Address, Op};
use isasim_core::{Access, BinOp, Delay, JumpKind, Lowered, Reg, Regs, Transfer, Trap, Val};
use isasim_engine::{Machine, MemoryAccess, Step};
use rustc_hash::FxHashMap;

use super::{Offence, Offences, Rules, slot};
use crate::FindingKind;

/// How many instructions may lie between raising the stack pointer and lowering it again for that to be noticed.
pub(super) const RELEASE_REACH: u64 = 6;
/// No more than this many bytes of one access or release are watched, in no more than this many places.
const LONGEST_MARK: u64 = 128;
const MOST_MARKS: usize = 32;
/// What lies further than this from the stack pointer is taken for no part of its stack.
const LARGEST_OFFSET: u64 = 1 << 20;
/// While there are marks every instruction is observed. So that a run stays quick, an instruction's marks may last
/// this many instructions in all.
const PATIENCE: u64 = 1 << 20;

/// How far below the red zone an access by another register than the stack pointer is looked for. A goroutine's stack
/// may end little further down, with heap objects beyond it.
pub(super) fn window(rules: Rules) -> u64 {
    if rules.is_go { 512 } else { 4096 }
}

pub(super) fn address_of(op: &Op) -> Option<Address> {
    match *op {
        Op::Load { address, .. }
        | Op::Store { address, .. }
        | Op::LoadPartial { address, .. }
        | Op::StorePartial { address, .. }
        | Op::LoadVector { address, .. }
        | Op::StoreVector { address, .. } => Some(address),
        _ => None,
    }
}

/// The slots that hold the stack pointer's first value plus a constant, along some micro-ops.
pub(super) struct Offsets {
    stack_pointer: Reg,
    known: Vec<(Reg, i64)>,
}

impl Offsets {
    pub fn new(stack_pointer: Reg) -> Self {
        Self { stack_pointer, known: vec![(stack_pointer, 0)] }
    }

    fn of(&self, val: Val) -> Option<i64> {
        self.known.iter().find(|(slot, _)| val == Val::Reg(*slot)).map(|&(_, offset)| offset)
    }

    pub fn of_stack_pointer(&self) -> Option<i64> {
        self.of(self.stack_pointer.into())
    }

    pub fn of_address(&self, address: Address) -> Option<i64> {
        self.of(address.base)?.checked_add(address.offset)
    }

    pub fn apply(&mut self, op: &Op) {
        let Some(span) = op.writes() else { return };
        let result = match *op {
            Op::Move { src, .. } => self.of(src),
            Op::Binary { op: BinOp::Add, a, b: Val::Imm(by), .. } => self.of(a).and_then(|a| a.checked_add(by as i64)),
            Op::Binary { op: BinOp::Sub, a, b: Val::Imm(by), .. } => self.of(a).and_then(|a| a.checked_sub(by as i64)),
            _ => None,
        };
        self.known.retain(|(slot, _)| !span.contains(*slot));
        self.known.extend(result.filter(|offset| offset.unsigned_abs() < 1 << 32).map(|offset| (span.first, offset)));
    }
}

/// Bytes that were below the stack pointer after they were written.
struct Mark {
    address: u64,
    /// For each, whether it has not been written again.
    stale: Vec<bool>,
    /// The instruction that put them there, and how.
    cause: (&'static str, u64),
    number: u64,
    /// The mark ends with the frame of this stack pointer.
    frame: u64,
}

impl Mark {
    /// The part that an access covers.
    fn overlap(&mut self, access: MemoryAccess<'_>) -> &mut [bool] {
        let index = |address: u64| address.saturating_sub(self.address).min(self.stale.len() as u64) as usize;
        let range = index(access.address)..index(access.address + access.bytes.len() as u64);
        &mut self.stale[range]
    }
}

pub(super) struct Stack {
    rules: Rules,
    /// The first thread's stack, unless this is Go.
    main: Range<u64>,
    g: Reg,
    /// The stack pointer before this instruction.
    before: u64,
    /// Where the last instruction went, and the stack pointer that it left.
    expected: (u64, u64),
    marks: Vec<Mark>,
    /// How long each instruction's marks have lasted.
    spent: FxHashMap<u64, u64>,
    /// The instruction that has lately raised the stack pointer, its number, and where that was.
    release: Option<(u64, u64, u64)>,
    /// Whether this instruction is the delay slot of a return.
    returning: bool,
}

impl Stack {
    pub fn new(rules: Rules, machine: &Machine) -> Self {
        let (cpu, abi) = (rules.cpu, rules.cpu.abi());
        let main = machine.memory.region_at(machine.regs[rules.stack_pointer]).filter(|_| !rules.is_go);
        Self {
            rules,
            main: main.map_or(0..0, |region| region.range.clone()),
            g: slot(cpu, abi.go.g),
            before: 0,
            expected: (0, 0),
            marks: Vec::new(),
            spent: FxHashMap::default(),
            release: None,
            returning: false,
        }
    }

    pub fn is_alert(&self) -> bool {
        !self.marks.is_empty() || self.release.is_some()
    }

    pub fn forget(&mut self) {
        (self.release, self.returning) = (None, false);
        self.marks.clear();
    }

    pub fn before(&mut self, regs: &Regs) {
        self.before = regs[self.rules.stack_pointer];
        // Another thread has a stack of its own, and a signal's frame has been written unseen.
        if (regs.pc, self.before) != self.expected {
            self.forget();
        }
    }

    pub fn after(&mut self, step: &Step<'_>, screened: bool, offences: &mut Offences) {
        let now = step.regs[self.rules.stack_pointer];
        self.expected = (step.regs.pc, now);
        // An instruction that also moves the stack pointer is one step to a signal.
        let limit = self.before.min(now).saturating_sub(self.rules.red_zone);
        for access in step.accesses() {
            if access.access == Access::Write {
                self.marks.iter_mut().for_each(|mark| mark.overlap(access).fill(false));
            } else if !self.marks.is_empty() {
                self.read_marks(step, access, offences);
            }
            if access.address < limit && self.is_on_stack(step, access.address, limit) {
                self.below(step, access, limit, offences);
            }
        }
        if now != self.before || self.release.is_some() {
            self.follow_release(step, now);
        }
        let (returns, delay) = match step.transfer {
            Some(Transfer { target: Some(_), kind: JumpKind::Return, delay }) => (true, delay != Delay::None),
            _ => (false, false),
        };
        let returned = std::mem::replace(&mut self.returning, returns && delay) || returns && !delay;
        self.marks.retain(|mark| {
            let age = step.number.saturating_sub(mark.number);
            let in_frame =
                mark.frame.checked_sub(now).is_some_and(|depth| (returned.into()..LARGEST_OFFSET).contains(&depth));
            // What the kernel writes is not seen.
            let may_be_filled = step.trap == Some(Trap::Syscall) && mark.address >= limit;
            let lives = mark.stale.contains(&true) && in_frame && !may_be_filled;
            let kept = lives && !(screened && age > PATIENCE);
            // Those of a prologue cost no more than its own steps.
            if !kept && screened && age > RELEASE_REACH {
                *self.spent.entry(mark.cause.1).or_default() += age;
            }
            kept
        });
    }

    fn read_marks(&mut self, step: &Step<'_>, access: MemoryAccess<'_>, offences: &mut Offences) {
        for mark in &mut self.marks {
            if mark.overlap(access).contains(&true) && !is_probe(step.lowered) {
                let why = format!(
                    "it reads data at {:#x} that was left below the stack pointer, where a signal would have destroyed it",
                    access.address.max(mark.address)
                );
                let (kind, other) = (FindingKind::BelowStack, Some(mark.cause));
                offences.add_at(step, Offence { kind, insn: *step.insn, why, other });
                mark.overlap(access).fill(false);
            }
        }
    }

    fn below(&mut self, step: &Step<'_>, access: MemoryAccess<'_>, limit: u64, offences: &mut Offences) {
        let (port, address) = (self.rules.cpu.port(), access.address);
        if access.access == Access::Write {
            let saves = |link: u64| {
                step.accesses()
                    .flat_map(|made| made.bytes.chunks(port.word_size()))
                    .any(|word| port.endian().read(word) == link)
            };
            if !self.rules.early_link.is_some_and(|link| saves(link.get(step.regs))) {
                let len = (access.bytes.len() as u64).min(limit - address);
                self.mark(step, address, len, ("it was written", step.insn.pc), self.before);
            }
            return;
        }
        // A routine that reads whole aligned blocks may start below a buffer that lies at the stack pointer.
        let is_below = |access: MemoryAccess<'_>| access.address + access.bytes.len() as u64 <= limit;
        if step.accesses().filter(|access| access.access == Access::Read).all(is_below) && !is_probe(step.lowered) {
            offences.judge(step, FindingKind::BelowStack, || {
                let (depth, red_zone) = (self.before - address, self.rules.red_zone);
                let granted = if red_zone == 0 { String::new() } else { format!("; the ABI grants {red_zone}") };
                format!("it reads {depth} bytes below the stack pointer, where a signal destroys data{granted}")
            });
        }
    }

    fn mark(&mut self, step: &Step<'_>, address: u64, len: u64, cause: (&'static str, u64), frame: u64) {
        if self.spent.get(&cause.1).is_none_or(|&spent| spent < PATIENCE) {
            if self.marks.len() == MOST_MARKS {
                let oldest = self.marks.remove(0);
                *self.spent.entry(oldest.cause.1).or_default() += step.number.saturating_sub(oldest.number);
            }
            let stale = vec![true; len.min(LONGEST_MARK) as usize];
            self.marks.push(Mark { address, stale, cause, number: step.number, frame });
        }
    }

    /// Marks what is given up and at once taken back, with no jump between.
    fn follow_release(&mut self, step: &Step<'_>, now: u64) {
        let in_reach = |&(_, number, _): &(u64, u64, u64)| step.number.wrapping_sub(number) <= RELEASE_REACH;
        self.release = self.release.filter(in_reach);
        let (red_zone, is_near) = (self.rules.red_zone, now.abs_diff(self.before) <= window(self.rules));
        if step.transfer.is_some_and(|transfer| transfer.target.is_some()) || self.returning || !is_near {
            self.release = None;
        } else if now > self.before.saturating_add(red_zone) {
            self.release = Some((step.insn.pc, step.number, self.before));
        } else if now < self.before
            && let Some((pc, _, from)) = self.release.take()
            && step.accesses().next().is_none()
        {
            let start = from.max(now);
            let len = self.before.saturating_sub(red_zone).saturating_sub(start);
            self.mark(step, start, len, ("the stack pointer was raised past it", pc), now);
        }
    }

    /// Whether `address`, which lies below `limit`, is part of the stack rather than of whatever lies beyond it.
    fn is_on_stack(&self, step: &Step<'_>, address: u64, limit: u64) -> bool {
        if limit - address > LARGEST_OFFSET {
            return false;
        }
        let mut offsets = Offsets::new(self.rules.stack_pointer);
        let by_stack_pointer = step.lowered.ops.iter().any(|op| {
            let offset = address_of(op).and_then(|address| offsets.of_address(address));
            offsets.apply(op);
            offset.is_some_and(|offset| self.before.wrapping_add_signed(offset) == address)
        });
        let holds_both = |stack: &Range<u64>| stack.start <= address && self.before <= stack.end;
        by_stack_pointer || limit - address <= window(self.rules) && self.bounds(step).is_some_and(|at| holds_both(&at))
    }

    /// The current stack: the goroutine's, the first thread's, or a mapping with a guard under it.
    fn bounds(&self, step: &Step<'_>) -> Option<Range<u64>> {
        if self.rules.is_go {
            let port = self.rules.cpu.port();
            let words = step.memory.slice(step.regs[self.g], 2 * port.word_size() as u64).ok()?;
            let (low, high) = words.split_at(port.word_size());
            return Some(port.endian().read(low)..port.endian().read(high));
        }
        let region = step.memory.region_at(self.before)?;
        let under = step.memory.region_at(region.range.start.checked_sub(1)?);
        let is_stack = self.main.contains(&self.before) || under.is_some_and(|under| under.permissions.is_empty());
        is_stack.then(|| region.range.clone())
    }
}

/// Whether an instruction only touches memory, as one that probes the stack does, and keeps nothing of what it reads.
fn is_probe(lowered: &Lowered) -> bool {
    matches!(lowered.ops[..], [Op::Load { dst, .. }] | [Op::Helper(_), Op::Load { dst, .. }] if dst.is_temporary())
}
