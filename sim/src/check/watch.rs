//! The observer that holds every access of a case to its buffers.

use std::ops::{ControlFlow, Range};

use isasim_core::{Access, Cause, Cpu, Insn, Reg, Regs, Trap};
use isasim_engine::{Observer, Step};

use super::arena::Arena;
use super::coverage::Coverage;
use super::sieve::Sieve;
use crate::FindingKind;
use crate::strict::Strict;

/// One execution of an instruction.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moment {
    pub pc: u64,
    /// How many of the case's instructions came before it.
    pub step: u64,
}

/// What holds a wrong value. The last instruction to write it is to blame.
#[derive(Clone, Debug)]
pub(super) enum Holder {
    Byte(u64),
    Slots(Vec<Reg>),
}

/// Tells faults apart: within a kind, by their instruction or register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub is_note: bool,
    pub kind: FindingKind,
    pub which: u64,
}

/// Something that went wrong in a case.
#[derive(Clone, Debug)]
pub(super) struct Event {
    pub key: Key,
    pub moment: Moment,
    pub holder: Option<Holder>,
    pub text: String,
}

/// A span at its address.
pub(super) struct Laid {
    pub range: Range<u64>,
    pub writable: bool,
    pub arena: usize,
    /// The number of its argument.
    pub argument: usize,
}

/// The stack above a call.
pub(super) struct Frame {
    /// From the stack pointer at entry to the stack's end.
    pub callers: Range<u64>,
    pub owned: Range<u64>,
    /// For a stack that can move, where its end is noted.
    pub note: Option<u64>,
}

/// What is seen of a case.
#[derive(Default)]
pub(super) struct Seen {
    pub events: Vec<Event>,
    /// For each arena, how far reads went before and after its spans.
    pub overshoot: Vec<[u64; 2]>,

    pub last: Moment,
    pub last_jump: Option<Moment>,
    /// The first trap.
    pub trap: Option<(Moment, Trap)>,
    pub blamed: Option<Moment>,
    /// When the strict checks found something.
    pub offences: Vec<Moment>,
    /// What the current instruction has written of the buffers.
    written: Vec<Range<u64>>,
}

impl Seen {
    /// Forgets the last case.
    pub fn reset(&mut self, arenas: usize) {
        self.events.clear();
        self.offences.clear();
        self.overshoot.clear();
        self.overshoot.resize(arenas, [0; 2]);

        (self.last, self.last_jump, self.trap, self.blamed) = Default::default();
    }
}

pub(super) struct Watch<'a> {
    pub coverage: &'a mut Coverage,
    pub strict: &'a mut Strict,
    pub sieve: &'a mut Sieve,
    /// How many more instructions it must see, whatever the sieve says.
    pub alertness: u64,
    pub cpu: Cpu,
    pub length: u64,
    /// The process's instruction count at entry.
    pub start: u64,
    pub arenas: &'a [Arena],
    pub spans: &'a [Laid],
    pub frame: Frame,
    /// The size of the words that must be written whole, or one.
    pub word: u64,
    pub holder: Option<&'a Holder>,
    pub seen: &'a mut Seen,
}

pub(super) fn bytes(count: u64) -> String {
    if count == 1 { "1 byte".into() } else { format!("{count} bytes") }
}

/// The span of an arena that an access was meant for.
fn meant(spans: &[Laid], arena: usize, access: Access) -> Option<&Laid> {
    let within = || spans.iter().filter(|span| span.arena == arena);
    within().find(|span| span.writable == (access == Access::Write)).or_else(|| within().next())
}

/// Names the bytes of an access by an argument, and says how they lie to it.
fn relate(span: &Laid, access: Access, range: &Range<u64>) -> String {
    let (name, offset) = (format!("arg{}", span.argument), range.start.wrapping_sub(span.range.start) as i64);
    let size = bytes(span.range.end - span.range.start);
    let how = match (span.range.start.saturating_sub(range.start), range.end.saturating_sub(span.range.end)) {
        (0, 0) => "which it may only read".into(),
        (0, after) => format!("{} past the end of its {size}", bytes(after)),
        (before, _) => format!("{} before the start of its {size}", bytes(before)),
    };
    let verb = if access == Access::Write { "writes" } else { "reads" };
    format!("it {verb} {} at {name}{offset:+}, {how}", bytes(range.end - range.start))
}

/// Words for a trap, if it is a fault on the guard of a buffer.
pub(super) fn on_guard(trap: Trap, arenas: &[Arena], spans: &[Laid]) -> Option<String> {
    let Trap::Memory(fault) = trap else { return None };
    let arena = arenas.iter().position(|arena| arena.reserved.contains(&fault.address))?;
    let span = meant(spans, arena, fault.access)?;
    let (name, offset) = (format!("arg{}", span.argument), fault.address.wrapping_sub(span.range.start) as i64);
    let why = match (fault.cause, offset) {
        (Cause::Misaligned, _) => "which is misaligned".into(),
        (_, ..0) => format!("on the unmapped page before its {}", bytes(span.range.end - span.range.start)),
        _ => format!("on the unmapped page after its {}", bytes(span.range.end - span.range.start)),
    };
    let verb = match fault.access {
        Access::Read => "reads",
        Access::Write => "writes",
        Access::Execute => "jumps to",
    };
    Some(format!("it {verb} {name}{offset:+}, {why}"))
}

impl Watch<'_> {
    #[cold]
    fn report(&mut self, kind: FindingKind, is_note: bool, text: impl FnOnce() -> String) {
        let key = Key { is_note, kind, which: self.seen.last.pc };
        // An unrolled loop that has gone astray has many instructions, and one fault.
        if !self.seen.events.iter().any(|event| (event.key.is_note, event.key.kind) == (is_note, kind)) {
            self.seen.events.push(Event { key, moment: self.seen.last, holder: None, text: text() });
        }
    }

    fn read(&mut self, arena: usize, range: Range<u64>) {
        let spans = self.spans;
        self.sieve.note_read(&range);
        if !spans.iter().any(|span| span.range.start <= range.start && range.end <= span.range.end)
            && let Some(span) = meant(spans, arena, Access::Read)
        {
            let [before, after] = &mut self.seen.overshoot[arena];
            *before = span.range.start.saturating_sub(range.start).max(*before);
            *after = range.end.saturating_sub(span.range.end).max(*after);
            self.report(FindingKind::OutOfBoundsRead, true, || {
                relate(span, Access::Read, &range) + ", and within its page"
            });
        }
    }

    fn write(&mut self, arena: usize, range: Range<u64>) {
        let spans = self.spans;
        if !spans.iter().any(|span| span.writable && span.range.start <= range.start && range.end <= span.range.end) {
            if let Some(span) = meant(spans, arena, Access::Write) {
                self.report(FindingKind::OutOfBoundsWrite, false, || relate(span, Access::Write, &range));
            }
        } else if self.word > 1 {
            match self.seen.written.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                Some(last) if last.start == range.end => last.start = range.start,
                _ => self.seen.written.push(range),
            }
        }
    }

    fn write_elsewhere(&mut self, step: &Step<'_>, range: Range<u64>) {
        let Frame { callers, owned, note } = &self.frame;
        let is_above = range.end > callers.start && range.start < callers.end;
        let is_owned = !owned.is_empty() && range.start.max(callers.start) >= owned.start && range.end <= owned.end;
        let end = |note| {
            step.memory
                .slice(note, self.cpu.port().word_size() as u64)
                .map(|bytes| self.cpu.port().endian().read(bytes))
        };
        let has_moved = || note.is_some_and(|note| end(note) != Ok(callers.end));
        if is_above && !is_owned && !has_moved() {
            let offset = |address: u64| address.wrapping_sub(callers.start) as i64;
            let own = match owned.is_empty() {
                true => "none of which is its own".into(),
                false => {
                    format!("of which only sp{:+} to sp{:+} is its own", offset(owned.start), offset(owned.end - 1))
                }
            };
            let (size, offset) = (bytes(range.end - range.start), offset(range.start));
            self.report(FindingKind::OutOfBoundsWrite, false, || {
                format!("it writes {size} at the entry's sp{offset:+}, in the caller's frame, {own}")
            });
        }
    }

    /// Looks at all that an instruction wrote, since a vector or string instruction may write a word in parts.
    fn find_torn(&mut self) {
        let word = self.word;
        let torn = self.seen.written.drain(..).find(|range| !(range.start | range.end).is_multiple_of(word));
        if let Some(range) = torn {
            let (size, offset) = (bytes(range.end - range.start), range.start - self.spans[0].range.start);
            self.report(FindingKind::TornPointer, false, || {
                format!("it writes {size} at arg0+{offset}, so only a part of an aligned {word}-byte word")
            });
        }
    }
}

/// It never pauses: a case runs to its end, so that it leaves a runtime in order.
impl Observer for Watch<'_> {
    fn before(&mut self, insn: &Insn, regs: &Regs) -> ControlFlow<()> {
        while self.strict.before(insn, regs).is_break() {}
        ControlFlow::Continue(())
    }

    fn is_alert(&self) -> bool {
        self.alertness > 0 || self.strict.is_alert()
    }

    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let moment = Moment { pc: step.insn.pc, step: step.number - self.start };
        self.seen.last = moment;
        // New code tends to go on, and stepping through it is cheaper than translating it from each instruction.
        let least = if self.sieve.see(moment.pc) { 16 } else { 0 };
        self.alertness = self.alertness.saturating_sub(1).max(least);
        if step.transfer.is_some() {
            self.seen.last_jump = Some(moment);
        }
        if self.strict.after(step).is_break() {
            self.seen.offences.push(moment);
        }
        match step.trap {
            None | Some(Trap::Syscall) => self.coverage.visit(self.cpu, step, self.length),
            Some(trap) => drop(self.seen.trap.get_or_insert((moment, trap))),
        }
        for access in step.accesses() {
            let range = access.address..access.address + access.bytes.len() as u64;
            if access.access == Access::Write && matches!(self.holder, Some(Holder::Byte(at)) if range.contains(at)) {
                self.seen.blamed = Some(moment);
            }
            match (self.arenas.iter().position(|arena| arena.open.contains(&range.start)), access.access) {
                (Some(arena), Access::Write) => self.write(arena, range),
                (Some(arena), _) => self.read(arena, range),
                (None, Access::Write) => self.write_elsewhere(step, range),
                (None, _) => {}
            }
        }
        if !self.seen.written.is_empty() {
            self.find_torn();
        }
        if matches!(self.holder, Some(Holder::Slots(slots)) if slots.iter().any(|slot| step.written.contains(*slot))) {
            self.seen.blamed = Some(moment);
        }
        ControlFlow::Continue(())
    }
}
