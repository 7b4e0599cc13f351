//! What one tick did.

use std::ops::{ControlFlow, Range};

use isasim_core::{Access, Cpu, Insn, Register, RegisterClass, Regs, SlotSet, Transfer};
use isasim_engine::{Observer, Step};

/// How many bytes of one access are kept.
const KEPT: usize = 64;

/// A read or write.
#[derive(Clone, Debug)]
pub struct Touch {
    pub access: Access,
    pub range: Range<u64>,
    /// The first of them, in memory order.
    pub bytes: Vec<u8>,
}

/// A register's bytes, the least significant first, before and after it was written.
#[derive(Clone, Debug)]
pub struct Change {
    pub register: &'static Register,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// One tick, with the kernel's work that followed it.
#[derive(Clone, Debug)]
pub struct Executed {
    pub thread: i32,
    /// There is none for the delivery of a fault's signal, or a jump to where no instruction is.
    pub insn: Option<Insn>,
    pub is_delay_slot: bool,
    pub transfer: Option<Transfer>,
    pub changes: Vec<Change>,
    pub touches: Vec<Touch>,
    /// Lines about system calls and signals.
    pub notes: Vec<String>,
}

/// Keeps the last instruction that it has seen.
#[derive(Default)]
pub(super) struct Recorder {
    pub thread: i32,
    pub before: Box<Regs>,
    pub is_delay_slot: bool,
    pub insn: Option<Insn>,
    pub transfer: Option<Transfer>,
    pub written: SlotSet,
    pub touches: Vec<Touch>,
}

impl Observer for Recorder {
    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        (self.insn, self.transfer, self.written) = (Some(*step.insn), step.transfer, *step.written);
        for access in step.accesses() {
            let range = access.address..access.address + access.bytes.len() as u64;
            // A string instruction reads and writes in turn, and is shown as one read and one write.
            let mut recent = self.touches.iter_mut().rev().take(2);
            match recent.find(|touch| touch.access == access.access && touch.range.end == range.start) {
                Some(touch) => {
                    touch.range.end = range.end;
                    touch.bytes.extend(access.bytes.iter().take(KEPT - touch.bytes.len()));
                }
                None => {
                    let bytes = access.bytes.iter().copied().take(KEPT).collect();
                    self.touches.push(Touch { access: access.access, range, bytes });
                }
            }
        }
        ControlFlow::Continue(())
    }
}

pub(super) fn bytes_of(register: &Register, regs: &Regs) -> Vec<u8> {
    let mut bytes = vec![0; register.size()];
    register.read(regs, &mut bytes);
    bytes
}

impl Recorder {
    /// Gets ready for a tick of `thread`.
    pub fn reset(&mut self, thread: i32, regs: &Regs, is_delay_slot: bool) {
        (*self.before).clone_from(regs);
        (self.thread, self.is_delay_slot) = (thread, is_delay_slot);
        (self.insn, self.transfer, self.written) = (None, None, SlotSet::default());
        self.touches.clear();
    }

    pub fn wrote(&self, register: &Register) -> bool {
        register.slots().into_iter().any(|slot| self.written.contains(slot))
    }

    /// The narrowest view of a vector register that shows all that was written, such as the float that overlays it.
    fn narrowed(&self, cpu: Cpu, register: &'static Register) -> &'static Register {
        let slots = register.slots();
        let written: Vec<_> = slots.iter().filter(|slot| self.written.contains(**slot)).collect();
        let shows_all = |view: &&Register| {
            let own = view.slots();
            own.iter().all(|slot| slots.contains(slot)) && written.iter().all(|slot| own.contains(slot))
        };
        let views = cpu.registers().iter().filter(|view| view.is_view && view.bits >= 64 && !view.is_computed());
        let is_vector = register.class == RegisterClass::Vector && !written.is_empty();
        views.filter(|_| is_vector).filter(shows_all).min_by_key(|view| view.bits).unwrap_or(register)
    }

    /// `after` is the thread's registers now, if it still lives.
    pub fn executed(&self, cpu: Cpu, after: Option<&Regs>, notes: Vec<String>) -> Executed {
        let state = cpu.registers().iter().filter(|register| {
            !register.is_view && !register.is_zero() && register.class != RegisterClass::ProgramCounter
        });
        let change = |register: &'static Register| {
            let register = if self.wrote(register) { self.narrowed(cpu, register) } else { register };
            let (old, new) = (bytes_of(register, &self.before), bytes_of(register, after?));
            (old != new || self.wrote(register) && !register.is_computed()).then_some(Change { register, old, new })
        };
        Executed {
            thread: self.thread,
            insn: self.insn,
            is_delay_slot: self.is_delay_slot,
            transfer: self.transfer,
            changes: state.filter_map(change).collect(),
            touches: self.touches.clone(),
            notes,
        }
    }
}
