//! Leaves what is plainly in order to the interpreter.
//!
//! A test goes before each access and each instruction that has not been seen yet. It only picks: whatever it cannot
//! vouch for is run again under the observer, which judges.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};

use isasim_core::op::{Flow, Op};
use isasim_core::{Access, Delay, Insn, Lowered};
use isasim_engine::{Engine, Machine, Memory, SUSPECT, Screen};
use rustc_hash::FxHashSet;

use super::arena::Arena;
use super::watch::{Frame, Laid};

/// Beyond this length, nobody asks which bytes a case has read.
pub(super) const LONGEST_SCAN: u64 = 1 << 13;

#[derive(Default)]
struct Bounds([AtomicU64; 2]);

impl Bounds {
    fn set(&self, range: &Range<u64>) {
        self.0[0].store(range.start, Relaxed);
        self.0[1].store(range.end, Relaxed);
    }

    #[inline]
    fn holds(&self, start: u64, end: u64) -> bool {
        self.0[0].load(Relaxed) <= start && end <= self.0[1].load(Relaxed)
    }

    #[inline]
    fn meets(&self, start: u64, end: u64) -> bool {
        self.0[0].load(Relaxed) < end && start < self.0[1].load(Relaxed)
    }
}

#[derive(Default)]
struct SpanBounds {
    readable: Bounds,
    writable: Bounds,
    pages: Bounds,
}

/// What the tests know of the current case. It has atomics because micro-ops must be `Sync`; only one thread uses it.
struct Shared {
    spans: Vec<SpanBounds>,
    callers: Bounds,
    owned: Bounds,
    /// The low bits that a write of whole words has clear.
    part_of_word: AtomicU64,
    /// Whether the kernel is running, and not its reference.
    is_armed: AtomicBool,
    is_scanning: AtomicBool,
    /// A bit for each byte of the first span that has been read.
    read: [AtomicU64; LONGEST_SCAN as usize / 64],
    settled: Mutex<FxHashSet<u64>>,
}

impl Shared {
    #[inline]
    fn note_read(&self, start: u64, end: u64) {
        let [low, high] = [0, 1].map(|index| self.spans[0].readable.0[index].load(Relaxed));
        let (mut from, to) = (start.max(low) - low, end.min(high).saturating_sub(low));
        while from < to {
            let (word, count) = (&self.read[from as usize / 64], (to - from).min(64 - from % 64));
            word.store(word.load(Relaxed) | u64::MAX >> (64 - count) << (from % 64), Relaxed);
            from += count;
        }
    }

    #[inline]
    fn passes(&self, access: Access, start: u64, len: u64) -> bool {
        let end = start.saturating_add(len);
        if access == Access::Write {
            if self.spans.iter().any(|span| span.writable.holds(start, end)) {
                return (start | end) & self.part_of_word.load(Relaxed) == 0;
            } else if self.callers.meets(start, end) {
                return self.owned.holds(start, end);
            }
        } else if let Some(index) = self.spans.iter().position(|span| span.readable.holds(start, end)) {
            if index == 0 && self.is_scanning.load(Relaxed) {
                self.note_read(start, end);
            }
            return true;
        }
        !self.spans.iter().any(|span| span.pages.meets(start, end))
    }
}

/// The screen, on top of that of the strict checks.
struct Tests(Arc<Shared>, Box<dyn Screen>);

impl Tests {
    fn before(&self, op: &Op) -> Option<Op> {
        let (access, address, size, partial) = match *op {
            Op::Load { mem, address, .. } => (Access::Read, address, mem.size, None),
            Op::Store { mem, address, .. } => (Access::Write, address, mem.size, None),
            Op::LoadVector { size, address, .. } => (Access::Read, address, size, None),
            Op::StoreVector { size, address, .. } => (Access::Write, address, size, None),
            Op::LoadPartial { partial, address, .. } => (Access::Read, address, 0, Some(partial)),
            Op::StorePartial { partial, address, .. } => (Access::Write, address, 0, Some(partial)),
            _ => return None,
        };
        let shared = self.0.clone();
        Some(Op::Helper(Arc::new(move |cx| {
            let start = cx.get(address.base).wrapping_add_signed(address.offset);
            let (start, len) = partial.map_or((start, size.into()), |partial| partial.extent(start));
            if shared.passes(access, start, len as u64) || !shared.is_armed.load(Relaxed) {
                Ok(())
            } else {
                Err(SUSPECT)
            }
        })))
    }
}

impl Screen for Tests {
    fn guard(&mut self, insn: &Insn, lowered: &mut Lowered, memory: &Memory) -> bool {
        // A helper's accesses cannot be foreseen.
        if lowered.ops.iter().any(|op| matches!(op, Op::Helper(_))) || !self.1.guard(insn, lowered, memory) {
            return false;
        }
        let mut ops = Vec::new();
        // A branch with a delay slot may have no test, and is seen along with its slot.
        if !self.0.settled.lock().unwrap_or_else(PoisonError::into_inner).contains(&insn.pc)
            && !matches!(lowered.flow, Flow::Jump { delay: Delay::Always | Delay::IfTaken, .. })
        {
            let (shared, is_done) = (self.0.clone(), AtomicBool::new(false));
            let is_due =
                move || shared.is_armed.load(Relaxed) && !is_done.load(Relaxed) && !is_done.swap(true, Relaxed);
            ops.push(Op::Helper(Arc::new(move |_| if is_due() { Err(SUSPECT) } else { Ok(()) })));
        }
        for op in lowered.ops.drain(..) {
            ops.extend(self.before(&op));
            ops.push(op);
        }
        lowered.ops = ops;
        true
    }
}

pub(super) struct Sieve {
    shared: Arc<Shared>,
    /// The instructions that the observer has seen, and those of them that still have their test.
    seen: FxHashSet<u64>,
    fresh: Vec<u64>,
}

impl Sieve {
    pub fn new(spans: usize) -> Self {
        let (callers, owned, part_of_word, is_armed, is_scanning, settled) = Default::default();
        let (spans, read) = ((0..spans).map(|_| SpanBounds::default()).collect(), std::array::from_fn(|_| 0.into()));
        let shared = Shared { spans, callers, owned, part_of_word, is_armed, is_scanning, read, settled };
        Self { shared: Arc::new(shared), seen: FxHashSet::default(), fresh: Vec::new() }
    }

    /// Puts the tests into a machine's code. Each instruction is then seen once more.
    pub fn install(&mut self, machine: &mut Machine, strict: Box<dyn Screen>) {
        *self = Self::new(self.shared.spans.len());
        // Each test is a helper, and compiled code takes longer to call one than it saves.
        machine.set_engine(Engine::Interpreter);
        machine.set_screen(Box::new(Tests(self.shared.clone(), strict)));
    }

    /// Starts a case, whose writes must be of whole units of `word` bytes.
    pub fn arm(&self, spans: &[Laid], arenas: &[Arena], frame: &Frame, word: u64, scans: bool) {
        let shared = &*self.shared;
        for (bounds, span) in shared.spans.iter().zip(spans) {
            bounds.readable.set(&span.range);
            bounds.writable.set(if span.writable { &span.range } else { &(0..0) });
            bounds.pages.set(&arenas[span.arena].open);
        }
        shared.callers.set(&frame.callers);
        shared.owned.set(&frame.owned);
        shared.part_of_word.store(word - 1, Relaxed);
        shared.is_scanning.store(scans, Relaxed);
        let words = if scans { (spans[0].range.end - spans[0].range.start).div_ceil(64) } else { 0 };
        shared.read[..words as usize].iter().for_each(|word| word.store(0, Relaxed));
        shared.is_armed.store(true, Relaxed);
    }

    /// Ends a case, and takes the tests off the instructions that it has shown.
    pub fn disarm(&mut self, machine: &mut Machine) {
        self.shared.is_armed.store(false, Relaxed);
        if !self.fresh.is_empty() {
            self.fresh.iter().for_each(|pc| machine.memory.invalidate_code(*pc, 1));
            self.shared.settled.lock().unwrap_or_else(PoisonError::into_inner).extend(self.fresh.drain(..));
        }
    }

    /// Notes that the observer has seen an instruction, and says whether that is the first time.
    #[inline]
    pub fn see(&mut self, pc: u64) -> bool {
        let is_first = self.seen.insert(pc);
        self.fresh.extend(is_first.then_some(pc));
        is_first
    }

    /// Notes a read that the observer has seen.
    #[inline]
    pub fn note_read(&self, range: &Range<u64>) {
        if self.shared.is_scanning.load(Relaxed) {
            self.shared.note_read(range.start, range.end);
        }
    }

    /// Of the `len` bytes of a scanning case's first span, the first that was not read.
    pub fn unread(&self, len: u64) -> Option<u64> {
        let mut words = self.shared.read.iter().map(|word| word.load(Relaxed)).zip((0..len).step_by(64));
        let first =
            words.find(|(word, _)| *word != u64::MAX).map(|(word, start)| start + u64::from(word.trailing_ones()));
        first.filter(|first| *first < len)
    }
}
