//! Cells, and the state that their handlers pass along in host registers.
//!
//! It rests on what the translator guarantees: a cell's slots lie in the register file, its words are what its handler
//! takes them for, and control leaves a block by its last cell at the latest. The interpreter keeps every cell, entry and
//! slow path alive until the handlers have returned.
#![allow(unsafe_code)]

use isasim_core::lanes::{Kernel, V128};
use isasim_core::op::{Op, Pure};
use isasim_core::{Access, Context, Cpu, Reg, Register, Regs, Trap};

use super::Interpreter;
use super::entry::EntryRef;
use crate::block::Exit;
use crate::bus::MemoryBus;
use crate::memory::{PAGES, Page};
use crate::tape::Reel;
use crate::{Memory, PAGE_SIZE};

/// Runs a cell, then the next. The fuel is how many instructions may follow the current block.
pub(super) type Handler = fn(*const Cell, *mut u8, i64, *mut Runtime, *mut u8) -> i64;

/// Makes a [`Handler`] from a body that is given the [`State`].
macro_rules! handler {
    (|$state:ident| $body:expr) => {
        (|cell, slots, fuel, runtime, window| {
            let $state = $crate::interpreter::cell::State::new(cell, slots, fuel, runtime, window);
            $body
        }) as $crate::interpreter::cell::Handler
    };
}
pub(super) use handler;

/// Evaluates `$body` with `$name` a constant that equals `$value`, so that each case gets its own handler.
macro_rules! specialise {
    ($name:ident: bool = $value:expr => $body:expr) => {
        specialise!($name: bool = $value, [false, true] => $body)
    };
    ($name:ident: $type:ty = $value:expr, [$($case:expr),+] => $body:expr) => {
        match $value {
            $(value if value == $case => {
                const $name: $type = $case;
                $body
            })+
            value => unreachable!("no handler for {value:?}"),
        }
    };
}
pub(super) use specialise;

/// A slot's offset in the register file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Slot(u16);

impl Slot {
    pub const fn of(reg: Reg) -> Self {
        Self(reg.index() as u16 * 8)
    }

    /// Sixteen bits for a handler that has no use for this operand.
    pub fn from_number(number: u64) -> Self {
        Self(number as u16)
    }

    #[inline(always)]
    pub fn number(self) -> u64 {
        self.0.into()
    }

    pub fn reg(self) -> Reg {
        Reg::new(usize::from(self.0 / 8))
    }
}

/// A place in a block, packed: the program counter, and how many of the block's instructions are still to complete.
#[derive(Clone, Copy)]
pub(super) struct Place(u64);

impl Place {
    pub fn new(pc: u64, unretired: u32) -> Self {
        Self(pc << 8 | u64::from(unretired))
    }
}

/// A micro-op for the core's evaluator, which does whatever a handler's quick path does not.
pub(super) struct Slow {
    pub op: Op,
    pub place: Place,
}

#[derive(Clone, Copy)]
pub(super) union Word {
    pub number: u64,
    pub slot: Slot,
    pub place: Place,
    pub entry: EntryRef,
    pub slow: *const Slow,
    pub pure: Pure,
    pub kernel: Kernel,
    pub register: &'static Register,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Cell {
    pub handler: Handler,
    pub d: Slot,
    pub a: Slot,
    pub b: Slot,
    /// A third operand's slot, or a small number.
    pub c: Slot,
    pub imm: Word,
    pub aux: Word,
}

impl Cell {
    pub fn new(handler: Handler) -> Self {
        let (none, zero) = (Slot::default(), Word { number: 0 });
        Self { handler, d: none, a: none, b: none, c: none, imm: zero, aux: zero }
    }

    pub fn with_count(self, count: usize) -> Self {
        Self { c: Slot(count as u16), ..self }
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        self.c.0.into()
    }

    #[inline(always)]
    pub fn imm(self) -> u64 {
        // SAFETY: only handlers whose cells have a number there ask for it.
        unsafe { self.imm.number }
    }
}

// SAFETY: every pointer in the interpreter leads to something that it owns itself.
unsafe impl Send for Interpreter {}

/// A way to let an access through by one page's flags. Either may refuse one that is allowed.
#[derive(Clone, Copy)]
pub(super) enum Check {
    /// Refuses the last page of a mapping.
    Quick,
    /// Refuses an access that crosses pages.
    OnePage,
}

/// What handlers seldom need.
pub(super) struct Runtime {
    cpu: Cpu,
    memory: *mut Memory,
    interpreter: *mut Interpreter,
    jumps: *const EntryRef,
    /// The instruction count at which the fuel is zero.
    empty_at: u64,
    exit: Exit,
}

/// Runs from a prepared entry whose block is within `fuel`.
pub(super) fn run(
    interpreter: &mut Interpreter,
    entry: EntryRef,
    fuel: i64,
    regs: &mut Regs,
    memory: &mut Memory,
    instructions: &mut u64,
) -> Exit {
    let (cpu, jumps) = (interpreter.translator.cpu, interpreter.jumps.as_ptr());
    let (window, empty_at) = (memory.base(), *instructions + fuel as u64);
    let mut runtime = Runtime { cpu, memory, interpreter, jumps, empty_at, exit: Exit::Continue };
    let slots = std::ptr::from_mut(regs).cast();
    let first = State::new(entry.cells(), slots, fuel - entry.instructions() as i64, &raw mut runtime, window);
    *instructions = empty_at - first.defer_to(first.cell().handler) as u64;
    runtime.exit
}

#[derive(Clone, Copy)]
pub(super) struct State {
    cell: *const Cell,
    slots: *mut u8,
    fuel: i64,
    runtime: *mut Runtime,
    window: *mut u8,
}

/// Defines methods that read one member of a cell's word.
macro_rules! word_readers {
    ($($name:ident: $word:ident.$member:ident -> $type:ty),+) => {$(
        #[inline(always)]
        pub fn $name(self) -> $type {
            // SAFETY: the translator filled the word with this member.
            unsafe { self.cell().$word.$member }
        }
    )+};
}

impl State {
    #[inline(always)]
    pub fn new(cell: *const Cell, slots: *mut u8, fuel: i64, runtime: *mut Runtime, window: *mut u8) -> Self {
        Self { cell, slots, fuel, runtime, window }
    }

    #[inline(always)]
    pub fn cell(self) -> Cell {
        // SAFETY: a handler is given its own cell, which the interpreter keeps alive.
        unsafe { *self.cell }
    }

    word_readers!(imm: imm.number -> u64, pure: imm.pure -> Pure, kernel: imm.kernel -> Kernel);
    word_readers!(register: imm.register -> &'static Register);
    word_readers!(aux: aux.number -> u64, aux_slot: aux.slot -> Slot, place: aux.place -> Place, entry: aux.entry -> EntryRef);

    #[inline(always)]
    pub fn count(self) -> usize {
        self.cell().count()
    }

    #[inline(always)]
    pub fn get(self, slot: Slot) -> u64 {
        // SAFETY: a `Slot` that a handler takes for one was made from a `Reg`, which lies in the register file.
        unsafe { self.slots.add(slot.0.into()).cast::<u64>().read() }
    }

    #[inline(always)]
    pub fn put(self, slot: Slot, value: u64) {
        // SAFETY: as for `get`.
        unsafe { self.slots.add(slot.0.into()).cast::<u64>().write(value) }
    }

    /// The `N` bytes from a slot on, which the translator took from a vector operand of that size.
    #[inline(always)]
    pub fn get_bytes<const N: usize>(self, slot: Slot) -> [u8; N] {
        // SAFETY: a vector operand lies in the register file.
        unsafe { self.slots.add(slot.0.into()).cast::<[u8; N]>().read() }
    }

    #[inline(always)]
    pub fn put_bytes<const N: usize>(self, slot: Slot, bytes: [u8; N]) {
        // SAFETY: as for `get_bytes`.
        unsafe { self.slots.add(slot.0.into()).cast::<[u8; N]>().write(bytes) }
    }

    #[inline(always)]
    pub fn get_vector(self, slot: Slot) -> V128 {
        // SAFETY: as for `get_bytes`.
        unsafe { self.slots.add(slot.0.into()).cast::<V128>().read_unaligned() }
    }

    #[inline(always)]
    pub fn put_vector(self, slot: Slot, value: V128) {
        // SAFETY: as for `get_bytes`.
        unsafe { self.slots.add(slot.0.into()).cast::<V128>().write_unaligned(value) }
    }

    #[inline(always)]
    pub fn a(self) -> u64 {
        self.get(self.cell().a)
    }

    #[inline(always)]
    pub fn b(self) -> u64 {
        self.get(self.cell().b)
    }

    #[inline(always)]
    pub fn c(self) -> u64 {
        self.get(self.cell().c)
    }

    /// The second operand of a cell that comes in two forms.
    #[inline(always)]
    pub fn b_or_imm(self, is_imm: bool) -> u64 {
        if is_imm { self.imm() } else { self.b() }
    }

    /// Applies the cell's kernel. Its operands go by the stack, so it has a frame of its own, gone before the tail call.
    #[inline(always)]
    pub fn run_kernel(self) {
        #[inline(never)]
        fn call(cell: *const Cell, slots: *mut u8) {
            let s = State::new(cell, slots, 0, std::ptr::null_mut(), std::ptr::null_mut());
            let Cell { d, a, b, c, .. } = s.cell();
            s.put_vector(d, s.kernel()(s.get_vector(a), s.get_vector(b), s.get_vector(c)));
        }
        call(self.cell, self.slots);
    }

    /// Writes the result and goes on.
    #[inline(always)]
    pub fn finish(self, value: u64) -> i64 {
        self.put(self.cell().d, value);
        self.next()
    }

    #[inline(always)]
    pub fn next(self) -> i64 {
        self.skip(0)
    }

    /// Goes on after `count` more cells.
    #[inline(always)]
    pub fn skip(self, count: usize) -> i64 {
        let next = self.advanced(1 + count);
        next.defer_to(next.cell().handler)
    }

    #[inline(always)]
    pub fn advanced(self, cells: usize) -> Self {
        Self { cell: self.cell.wrapping_add(cells), ..self }
    }

    /// Lets another handler run this cell.
    #[inline(always)]
    pub fn defer_to(self, handler: Handler) -> i64 {
        handler(self.cell, self.slots, self.fuel, self.runtime, self.window)
    }

    /// Leaves this block, of which `unretired` instructions did not run, for another.
    #[inline(always)]
    pub fn enter(self, entry: EntryRef, unretired: usize) -> i64 {
        let fuel = self.fuel + unretired as i64;
        if fuel < entry.cost() {
            std::hint::cold_path();
            return self.leave_for(entry.pc(), unretired);
        }
        let next = Self { cell: entry.cells(), fuel: fuel - entry.cost(), ..self };
        next.defer_to(next.cell().handler)
    }

    /// The same for a computed address.
    #[inline(always)]
    pub fn enter_address(self, pc: u64, unretired: usize) -> i64 {
        // SAFETY: the index is within the table of jumps.
        let entry = unsafe { *(*self.runtime).jumps.add(Interpreter::jump_index(pc)) };
        if entry.pc() == pc { self.enter(entry, unretired) } else { self.leave_for(pc, unretired) }
    }

    #[inline(always)]
    fn leave_for(self, pc: u64, unretired: usize) -> i64 {
        // SAFETY: `slots` points at the whole of the `Regs`, and no reference to them is alive.
        unsafe { (*self.slots.cast::<Regs>()).pc = pc };
        self.fuel + unretired as i64
    }

    /// Returns from all handlers.
    #[inline(always)]
    pub fn leave(self, place: Place, exit: Exit) -> i64 {
        // SAFETY: the runtime outlives the handlers.
        unsafe { (*self.runtime).exit = exit };
        self.leave_for(place.0 >> 8, place.0 as u8 as usize)
    }

    /// Whether the page of `address` has `flag`.
    #[inline(always)]
    pub fn page_has(self, address: u64, flag: Page) -> bool {
        let page = (address / PAGE_SIZE) as usize;
        // SAFETY: the flags of the `PAGES` pages lie just below the window.
        page < PAGES && unsafe { *self.window.sub(PAGES).add(page) } & flag.bits() != 0
    }

    /// Whether an access of `size` bytes, far less than a page, passes a check.
    #[inline(always)]
    fn allows(self, address: u64, size: usize, access: Access, check: Check) -> bool {
        match (check, access) {
            (Check::Quick, Access::Write) => self.page_has(address, Page::QUICK_WRITE),
            (Check::Quick, _) => self.page_has(address, Page::QUICK_READ),
            (Check::OnePage, _) if address % PAGE_SIZE > PAGE_SIZE - size as u64 => false,
            (Check::OnePage, Access::Write) => {
                self.page_has(address, Page::WRITE) && !self.page_has(address, Page::CODE)
            }
            (Check::OnePage, _) => self.page_has(address, Page::READ),
        }
    }

    /// Reads guest memory, if the check allows it.
    #[inline(always)]
    pub fn read<const N: usize>(self, address: u64, check: Check) -> Option<[u8; N]> {
        // SAFETY: either check vouches for all `N` bytes.
        self.allows(address, N, Access::Read, check)
            .then(|| unsafe { self.window.add(address as usize).cast::<[u8; N]>().read() })
    }

    /// Writes guest memory on the same terms, and says whether it did.
    #[inline(always)]
    pub fn write<const N: usize>(self, address: u64, bytes: [u8; N], check: Check) -> bool {
        let writable = self.allows(address, N, Access::Write, check);
        if writable {
            // SAFETY: either check vouches for all `N` bytes.
            unsafe { self.window.add(address as usize).cast::<[u8; N]>().write(bytes) };
        }
        writable
    }

    /// Lets `action` add to the tape, and goes on.
    #[inline(always)]
    pub fn with_reel(self, action: impl FnOnce(Self, &mut Reel, &Regs, &Memory)) -> i64 {
        // SAFETY: `run` lent these for as long as the handlers run, and no other reference to them is alive.
        let (reel, regs, memory) =
            unsafe { (&mut (*(*self.runtime).interpreter).reel, &*self.slots.cast(), &*(*self.runtime).memory) };
        action(self, reel, regs, memory);
        self.next()
    }

    /// Runs `action` on the whole machine, then goes on unless it traps.
    #[inline(always)]
    pub fn with_context(self, place: Place, action: impl FnOnce(Cell, &mut Context<'_>) -> Result<(), Trap>) -> i64 {
        // The action's frame is gone before the tail call.
        #[inline(never)]
        fn call(
            cell: *const Cell,
            runtime: *mut Runtime,
            regs: *mut Regs,
            fuel: i64,
            action: impl FnOnce(Cell, &mut Context<'_>) -> Result<(), Trap>,
        ) -> bool {
            // SAFETY: `run` lent these for as long as the handlers run, and no other reference to them is alive.
            let (cell, runtime, memory, regs) = unsafe { (*cell, &mut *runtime, &mut *(*runtime).memory, &mut *regs) };
            let mut bus = MemoryBus { memory, instructions: runtime.empty_at - fuel as u64, record: None };
            let result = action(cell, &mut Context::new(runtime.cpu, regs, &mut bus, None));
            if memory.has_stale_code() {
                // SAFETY: likewise; invalidation frees nothing.
                unsafe { (*runtime.interpreter).invalidate(memory) };
            }
            result.map_err(|trap| runtime.exit = Exit::Trap(trap)).is_ok()
        }
        let unretired = place.0 as u8;
        if call(self.cell, self.runtime, self.slots.cast(), self.fuel + i64::from(unretired), action) {
            self.next()
        } else {
            self.leave_for(place.0 >> 8, unretired.into())
        }
    }
}

/// The handler of a cell whose `aux` is a [`Slow`].
#[inline(never)]
pub(super) fn evaluate(cell: *const Cell, slots: *mut u8, fuel: i64, runtime: *mut Runtime, window: *mut u8) -> i64 {
    let state = State::new(cell, slots, fuel, runtime, window);
    // SAFETY: the translator filled the word with a pointer to what the block owns.
    let slow = unsafe { &*state.cell().aux.slow };
    state.with_context(slow.place, |_, cx| cx.evaluate(&slow.op))
}
