//! Entries: the ways into blocks. A branch points at one whether or not its block has been decoded.
#![allow(unsafe_code)]

use std::cell::Cell as Shared;
use std::ptr::NonNull;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cell::Cell;

/// More than any fuel.
const CLOSED: i64 = i64::MAX / 2;

struct Entry {
    pc: u64,
    /// What a handler pays to enter: the block's instructions, or `CLOSED` to send it back to the dispatcher.
    cost: Shared<i64>,
    cells: Shared<*const Cell>,
    instructions: Shared<u8>,
    compiled: Shared<bool>,
    heat: Shared<u32>,
}

#[derive(Default)]
pub(super) struct Entries(FxHashMap<u64, Rc<Entry>>);

impl Entries {
    pub fn at(&mut self, pc: u64) -> EntryRef {
        let closed = || {
            let (cost, cells) = (CLOSED.into(), Shared::new(std::ptr::null()));
            Rc::new(Entry { pc, cost, cells, instructions: 0.into(), compiled: false.into(), heat: 0.into() })
        };
        EntryRef(NonNull::from(&**self.0.entry(pc).or_insert_with(closed)))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// An entry that the interpreter owns.
#[derive(Clone, Copy)]
pub(crate) struct EntryRef(NonNull<Entry>);

impl EntryRef {
    #[inline(always)]
    fn get(&self) -> &Entry {
        // SAFETY: entries are freed only with the interpreter, which the dispatcher holds no entry across.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub(super) fn pc(self) -> u64 {
        self.get().pc
    }

    #[inline(always)]
    pub(super) fn cost(self) -> i64 {
        self.get().cost.get()
    }

    #[inline(always)]
    pub(super) fn cells(self) -> *const Cell {
        self.get().cells.get()
    }

    pub(super) fn instructions(self) -> u64 {
        self.get().instructions.get().into()
    }

    /// Whether the interpreter has translated its block.
    pub fn has_run(self) -> bool {
        !self.cells().is_null()
    }

    pub fn is_compiled(self) -> bool {
        self.get().compiled.get()
    }

    fn update_cost(self) {
        self.get().cost.set(if self.has_run() && !self.is_compiled() { self.instructions() as i64 } else { CLOSED });
    }

    pub(super) fn open(self, cells: &[Shared<Cell>], instructions: u32) {
        self.get().cells.set(cells.as_ptr().cast());
        self.get().instructions.set(instructions as u8);
        self.update_cost();
    }

    pub(super) fn close(self) {
        self.get().cells.set(std::ptr::null());
        self.get().heat.set(0);
        self.update_cost();
    }

    /// Says whether compiled code starts here. Either way the entry is cold again.
    pub fn set_compiled(self, compiled: bool) {
        self.get().compiled.set(compiled);
        self.get().heat.set(0);
        self.update_cost();
    }

    /// Adds to its heat, and gives the sum.
    pub fn warm(self, heat: u32) -> u32 {
        self.get().heat.update(|old| old.saturating_add(heat));
        self.get().heat.get()
    }
}
