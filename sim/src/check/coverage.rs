//! Which instructions have run, which ways their branches went, and which lengths they compare with.

use std::collections::{BTreeMap, BTreeSet};

use isasim_core::op::{Flow, Op};
use isasim_core::{BinOp, Builder, Cpu, Delay, Illegal, Insn, JumpKind, Test, Trap, Val};
use isasim_engine::Step;
use isasim_loader::{Image, Symbol};
use rustc_hash::FxHashMap;

use super::sweep::FULLY_SWEPT;
use crate::Guest;
use crate::argument::integer;

/// A larger constant is taken to be no length.
const LARGEST_THRESHOLD: u64 = 64 << 20;
/// A walk through a kernel's code ends after this many instructions.
const LARGEST_KERNEL: usize = 1 << 16;
/// Operands are first looked at in a case of this length, which stands out from the small numbers in any code.
pub(super) const FIRST_LOOK: u64 = 100;

/// Starts the names of the functions that the loader supplies for undefined ones.
const SUPPLIED: &str = "isasim:";

/// What a kernel has done that it had not before.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum News {
    #[default]
    Nothing,
    /// A branch has gone its other way.
    Way,
    /// An instruction has run.
    Code,
}

struct Site {
    /// A bit for going on to the next instruction, and one for jumping.
    ways: u8,
    /// The length from which on its operands are worth another look.
    next_look: u64,
}

#[derive(Default)]
pub(super) struct Coverage {
    sites: FxHashMap<u64, Site>,
    /// The instructions that have done something new since the news was last taken.
    fresh: Vec<(u64, News)>,
    /// Instructions, with the constants that they have compared the length with since then.
    compared: Vec<(u64, u64)>,
}

/// The numbers in an instruction's text, after any shift that it spells.
fn written_constants(text: &str) -> Vec<u64> {
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let constant = |index: usize| match words[index..] {
        [number, "lsl", shift, ..] => (integer(number)? as u64).checked_shl(integer(shift)? as u32),
        _ => integer(words[index]).map(|number| number as u64),
    };
    (1..words.len()).filter_map(constant).collect()
}

/// The operands with which an instruction may compare, as they are after it, and whether it wrote them.
fn operands(cpu: Cpu, step: &Step<'_>) -> Vec<(Val, u64, bool)> {
    let mut operands = Vec::new();
    for op in &step.lowered.ops {
        match *op {
            Op::Compare { test, .. } | Op::Order { less: test, .. } | Op::Select { test, .. } => {
                operands.extend([test.a, test.b])
            }
            // Lazy flags keep a comparison's operands by moving them, and may pack a constant with other bits.
            Op::Move { src: Val::Imm(_), .. } => {
                operands.extend(written_constants(&cpu.text(step.insn)).into_iter().map(Val::Imm))
            }
            Op::Move { .. } | Op::If(_) | Op::Binary { op: BinOp::Add | BinOp::Sub | BinOp::Xor, .. } => {
                op.operands(|operand| operands.push(*operand))
            }
            Op::Store { .. } | Op::StoreVector { .. } | Op::LoadVector { .. } => return Vec::new(),
            _ => {}
        }
    }
    if let Flow::Jump { test, .. } = step.lowered.flow {
        operands.extend([test.a, test.b]);
    }
    let is_written = |operand: Val| operand.reg().is_some_and(|slot| step.written.contains(slot));
    operands.into_iter().map(|operand| (operand, step.regs.value(operand), is_written(operand))).collect()
}

/// The constants that an instruction holds against something close to `length`.
fn thresholds(cpu: Cpu, step: &Step<'_>, length: u64) -> Vec<u64> {
    let operands = operands(cpu, step);
    let is_close = |value: u64| value.abs_diff(length) <= (length / 2).min(512);
    let threshold = |&(operand, value, _): &(Val, u64, bool)| {
        let constant =
            if value >> 32 == 0 { (value as i32).unsigned_abs().into() } else { (value as i64).unsigned_abs() };
        let meets = |&(other, held, is_written): &(Val, u64, bool)| {
            let before =
                [held.wrapping_add(constant), (held as u32).wrapping_add(constant as u32).into(), held ^ constant];
            other != operand
                && other.reg().is_some()
                && (is_close(held) || is_written && before.into_iter().any(is_close))
        };
        let is_constant = operand.reg().is_none_or(|_| !is_close(constant) && value == constant);
        (is_constant && (FULLY_SWEPT + 1..=LARGEST_THRESHOLD).contains(&constant) && operands.iter().any(meets))
            .then_some(constant)
    };
    operands.iter().filter_map(threshold).collect()
}

impl Coverage {
    /// Notes an instruction of a case with `length` bytes.
    #[inline]
    pub fn visit(&mut self, cpu: Cpu, step: &Step<'_>, length: u64) {
        let site = self.sites.entry(step.insn.pc).or_insert(Site { ways: 0, next_look: FIRST_LOOK });
        let way = if step.transfer.is_some_and(|transfer| transfer.target.is_some()) { 2 } else { 1 };
        if site.ways & way == 0 {
            self.fresh.push((step.insn.pc, if site.ways == 0 { News::Code } else { News::Way }));
            site.ways |= way;
        }
        if length >= site.next_look {
            site.next_look = 2 * length + 1;
            self.compared.extend(thresholds(cpu, step, length).into_iter().map(|constant| (step.insn.pc, constant)));
        }
    }

    /// Has every instruction's operands looked at again.
    pub fn start_sweep(&mut self) {
        self.sites.values_mut().for_each(|site| site.next_look = FIRST_LOOK);
    }

    /// Says what the kernel has done anew, and adds the constants that it has compared the length with.
    pub fn take_news(&mut self, scope: &Scope, image: &Image, thresholds: &mut Vec<u64>) -> News {
        thresholds.extend(
            self.compared.drain(..).filter(|(pc, _)| scope.picks_paths(image, *pc)).map(|(_, constant)| constant),
        );
        self.fresh
            .drain(..)
            .filter(|(pc, _)| scope.picks_paths(image, *pc))
            .map(|(_, news)| news)
            .max()
            .unwrap_or_default()
    }

    /// The kernel's instructions by address, each with whether it has run: those that jumps can reach from the entry or
    /// from any of its instructions that has run.
    pub fn instructions(&self, scope: &Scope, guest: &Guest) -> BTreeMap<u64, (Insn, bool)> {
        let (machine, image) = (guest.machine(), guest.image());
        let (mut builder, mut found, mut listed) = (Builder::new(machine.cpu()), BTreeMap::new(), BTreeSet::new());
        let mut flow_of = |insn: &Insn| {
            builder.start_block();
            let lowered = builder.lower(insn);
            (lowered.flow, lowered.ops.is_empty())
        };
        let mut roots: Vec<_> = self.sites.keys().copied().filter(|pc| scope.counts(image, *pc)).collect();
        roots.sort_unstable();
        roots.push(scope.function.address);
        while let Some(pc) = roots.pop().filter(|_| found.len() < LARGEST_KERNEL) {
            let Some(insn) = machine.fetch(pc).ok().filter(|_| !found.contains_key(&pc)) else { continue };
            found.insert(pc, insn);
            let function =
                image.symbolize(pc).map(|(symbol, _)| symbol.address..symbol.address.saturating_add(symbol.size));
            let mut next = Some(insn.next_pc());
            match flow_of(&insn).0 {
                Flow::Next | Flow::Trap(Trap::Syscall | Trap::Illegal(Illegal::Needs(_))) => {}
                Flow::Trap(_) => next = None,
                Flow::Jump { test, target, kind, delay } => {
                    if let Some(slot) = machine.fetch(insn.next_pc()).ok().filter(|_| delay != Delay::None) {
                        found.insert(slot.pc, slot);
                        next = Some(slot.next_pc());
                    }
                    next = next.filter(|_| test != Test::ALWAYS || kind == JumpKind::Call);
                    match (kind, target, &function) {
                        (JumpKind::Plain, Val::Imm(target), _)
                            if test != Test::NEVER && scope.counts(image, target) =>
                        {
                            roots.push(target)
                        }
                        // A table of jumps may lead anywhere in its function, but for the padding.
                        (JumpKind::Plain, Val::Reg(_), Some(function)) if listed.insert(function.start) => {
                            let all = std::iter::successors(machine.fetch(function.start).ok(), |insn| {
                                machine.fetch(insn.next_pc()).ok()
                            });
                            let all = all.take_while(|insn| insn.pc < function.end).take(LARGEST_KERNEL);
                            let works = |insn: &Insn| !matches!(flow_of(insn), (Flow::Next | Flow::Trap(_), true));
                            roots.extend(all.filter(works).map(|insn| insn.pc));
                        }
                        _ => {}
                    }
                }
            }
            // A call at a function's end is one that does not return.
            roots.extend(next.filter(|next| function.as_ref().is_none_or(|f| f.is_empty() || f.contains(next))));
        }
        found.into_iter().map(|(pc, insn)| (pc, (insn, self.sites.contains_key(&pc)))).collect()
    }
}

/// Tells a kernel's code from that of the runtime around it.
pub(super) struct Scope {
    function: Symbol,
    pub is_compiled_go: bool,
}

impl Scope {
    pub fn new(image: &Image, function: &Symbol) -> Self {
        Self {
            function: function.clone(),
            is_compiled_go: image.go_function(function.address).is_some_and(|go| !go.assembly),
        }
    }

    fn holds(&self, pc: u64) -> bool {
        pc.wrapping_sub(self.function.address) < self.function.size
    }

    /// Whether the way that an instruction goes says something of the kernel. In Go's runtime it says more of the heap.
    fn picks_paths(&self, image: &Image, pc: u64) -> bool {
        let is_runtime = |name: &str| name.starts_with("runtime.") || name.starts_with("internal/runtime/");
        self.holds(pc)
            || image.go_function(pc).is_none_or(|go| {
                !is_runtime(&go.name) || go.assembly && !self.is_compiled_go && is_runtime(&self.function.name)
            })
    }

    /// Whether an instruction that the kernel reaches is its own. Compiled Go reaches whole libraries, which are not;
    /// nor is what the loader supplies.
    fn counts(&self, image: &Image, pc: u64) -> bool {
        let is_supplied = || image.symbolize(pc).is_some_and(|(symbol, _)| symbol.name.starts_with(SUPPLIED));
        self.holds(pc) || !self.is_compiled_go && self.picks_paths(image, pc) && !is_supplied()
    }
}
