//! Handlers for loads and stores. Each has a quick path that looks at one page's flags, and an exact one.

use std::hint::select_unpredictable;

use isasim_core::op::{Address, Op, Partial};
use isasim_core::{Access, Endian, Mem, Reg, Side, Val, Vector, sign_extend};

use super::cell::{Cell, Check, Handler, Runtime, Slot, State, Word, evaluate, handler, specialise};
use super::common::Form;
use super::translate::Translator;
use crate::PAGE_SIZE;
use crate::memory::Page;

fn addressed(t: &mut Translator, handler: Handler, address: Address, aux: Word) -> Cell {
    Cell { a: t.slot(address.base), imm: Word { number: address.offset as u64 }, aux, ..Cell::new(handler) }
}

#[inline(always)]
fn address_of(s: State) -> u64 {
    s.a().wrapping_add(s.imm())
}

#[inline(always)]
fn from_bytes<const N: usize>(bytes: [u8; N], big: bool) -> u64 {
    let mut word = [0; 8];
    word[..N].copy_from_slice(&bytes);
    if big { u64::from_be_bytes(word) >> (64 - 8 * N) } else { u64::from_le_bytes(word) }
}

#[inline(always)]
fn to_bytes<const N: usize>(value: u64, big: bool) -> [u8; N] {
    let word = if big { (value << (64 - 8 * N)).to_be_bytes() } else { value.to_le_bytes() };
    *word.first_chunk().unwrap_or(&[0; N])
}

/// A scalar access's shape as its cell's count. They are too many to keep a slow path each.
#[derive(Clone, Copy)]
struct Shape(usize);

impl Shape {
    /// The low byte is the bits that must be zero in the address.
    const ALIGNMENT: usize = 0xff;
    /// How many top bits of a sign-extended load are dropped.
    const DROPPED_SHIFT: usize = 8;
    const BIG: usize = 1 << 15;

    fn new(mem: Mem, endian: Endian) -> Self {
        let size = usize::from(mem.size);
        let (alignment, dropped) = (if mem.aligned { size - 1 } else { 0 }, if mem.signed { 0 } else { 64 - 8 * size });
        Self(alignment | dropped << Self::DROPPED_SHIFT | if endian == Endian::Big { Self::BIG } else { 0 })
    }

    #[inline(always)]
    fn is_big(self) -> bool {
        self.0 & Self::BIG != 0
    }

    #[inline(always)]
    fn kept(self) -> u64 {
        u64::MAX.wrapping_shr((self.0 >> Self::DROPPED_SHIFT) as u32)
    }

    fn mem(self, size: usize, port: Endian) -> Mem {
        let mem = if self.kept() == u64::MAX { Mem::signed(size) } else { Mem::unsigned(size) };
        let mem = if self.0 & Self::ALIGNMENT == 0 { mem } else { mem.aligned() };
        if self.is_big() == (port == Endian::Big) { mem } else { mem.reversed() }
    }
}

/// The address of a scalar access, if it is aligned as it must be.
#[inline(always)]
fn aligned_address<const SIZE: usize>(s: State) -> Option<u64> {
    Some(address_of(s)).filter(|address| SIZE == 1 || *address as u8 & s.count() as u8 == 0)
}

/// Does a load if the check allows it, and says whether it did.
#[inline(always)]
pub(super) fn load_by<const SIZE: usize>(s: State, check: Check) -> bool {
    let Some(address) = aligned_address::<SIZE>(s) else { return false };
    let (Some(bytes), shape) = (s.read::<SIZE>(address, check), Shape(s.count())) else { return false };
    let value = select_unpredictable(shape.is_big(), from_bytes(bytes, true), from_bytes(bytes, false));
    s.put(s.cell().d, if SIZE == 8 { value } else { sign_extend(value, 8 * SIZE as u32) as u64 & shape.kept() });
    true
}

#[inline(always)]
pub(super) fn store_by<const SIZE: usize>(s: State, check: Check) -> bool {
    let Some(address) = aligned_address::<SIZE>(s) else { return false };
    let value = select_unpredictable(Shape(s.count()).is_big(), s.b().swap_bytes() >> (64 - 8 * SIZE), s.b());
    s.write::<SIZE>(address, to_bytes(value, false), check)
}

#[cold]
#[inline(never)]
pub(super) fn exact_load<const SIZE: usize>(
    cell: *const Cell,
    slots: *mut u8,
    fuel: i64,
    runtime: *mut Runtime,
    window: *mut u8,
) -> i64 {
    let s = State::new(cell, slots, fuel, runtime, window);
    if load_by::<SIZE>(s, Check::OnePage) {
        return s.next();
    }
    s.with_context(s.place(), |cell, cx| {
        let mem = Shape(cell.count()).mem(SIZE, cx.cpu().port().endian());
        let value = cx.load(mem, cx.get(cell.a.reg()).wrapping_add(cell.imm()))?;
        cx.set(cell.d.reg(), value);
        Ok(())
    })
}

#[cold]
#[inline(never)]
pub(super) fn exact_store<const SIZE: usize>(
    cell: *const Cell,
    slots: *mut u8,
    fuel: i64,
    runtime: *mut Runtime,
    window: *mut u8,
) -> i64 {
    let s = State::new(cell, slots, fuel, runtime, window);
    if store_by::<SIZE>(s, Check::OnePage) {
        return s.next();
    }
    s.with_context(s.place(), |cell, cx| {
        let mem = Shape(cell.count()).mem(SIZE, cx.cpu().port().endian());
        Ok(cx.store(mem, cx.get(cell.a.reg()).wrapping_add(cell.imm()), cx.get(cell.b.reg()))?)
    })
}

/// Adds a scalar access. `forms` are those for 8, 4 and 1 bytes; the cell's own handler is for 2.
fn scalar(t: &mut Translator, cell: Cell, mem: Mem, endian: Endian, forms: [Form; 3]) {
    let cell = cell.with_count(Shape::new(mem, endian).0);
    match [8, 4, 1].into_iter().zip(forms).find(|(size, _)| *size == mem.size) {
        Some((_, form)) => t.push_common((form, cell)),
        None => t.push(cell),
    }
}

pub(super) fn load(t: &mut Translator, mem: Mem, endian: Endian, dst: Reg, address: Address) {
    let halfword = handler!(|s| if load_by::<2>(s, Check::Quick) { s.next() } else { s.defer_to(exact_load::<2>) });
    let cell = Cell { d: Slot::of(dst), ..addressed(t, halfword, address, Word { place: t.place }) };
    scalar(t, cell, mem, endian, [Form::Load8, Form::Load4, Form::Load1]);
}

pub(super) fn store(t: &mut Translator, mem: Mem, endian: Endian, src: Val, address: Address) {
    let halfword = handler!(|s| if store_by::<2>(s, Check::Quick) { s.next() } else { s.defer_to(exact_store::<2>) });
    let cell = Cell { b: t.slot(src), ..addressed(t, halfword, address, Word { place: t.place }) };
    scalar(t, cell, mem, endian, [Form::Store8, Form::Store4, Form::Store1]);
}

/// Makes a handler that is given the constant shape of a partial access, the aligned word around its address, how many
/// of the word's bits lie below the bytes that move, and the number of those bytes.
macro_rules! partial_handler {
    ($partial:expr, |$s:ident, $shape:ident, $word:ident, $below:ident, $len:ident| $body:expr) => {
        specialise!(SIZE: usize = usize::from($partial.size), [4, 8] =>
            specialise!(SIDE: Side = $partial.side, [Side::Left, Side::Right] =>
                specialise!(BIG: bool = $partial.endian == Endian::Big => handler!(|$s| {
                    let $shape = Partial { size: SIZE as u8, side: SIDE, endian: if BIG { Endian::Big } else { Endian::Little } };
                    let (_, $len) = $shape.extent(address_of($s));
                    let $below = if SIDE == Side::Left { 0 } else { 8 * (SIZE - $len) };
                    let Some(bytes) = $s.read::<SIZE>(address_of($s) & !(SIZE as u64 - 1), Check::OnePage) else {
                        return $s.defer_to(evaluate);
                    };
                    let $word = from_bytes(bytes, BIG);
                    $body
                }))))
    };
}

pub(super) fn load_partial(t: &mut Translator, op: &Op, partial: Partial, dst: Reg, old: Val, address: Address) {
    let handler =
        partial_handler!(partial, |s, shape, word, below, len| s.finish(shape.merge(s.b(), word >> below, len)));
    let aux = t.slow_path(op);
    let cell = Cell { d: Slot::of(dst), b: t.slot(old), ..addressed(t, handler, address, aux) };
    t.push(cell);
}

pub(super) fn store_partial(t: &mut Translator, op: &Op, partial: Partial, src: Val, address: Address) {
    let handler = partial_handler!(partial, |s, shape, word, below, len| {
        let bits = isasim_core::op::Bits { lsb: below as u8, len: 8 * len as u8 };
        let merged = to_bytes(bits.insert(word, s.b() >> shape.shift(len)), BIG);
        if s.write::<SIZE>(address_of(s) & !(SIZE as u64 - 1), merged, Check::OnePage) {
            s.next()
        } else {
            s.defer_to(evaluate)
        }
    });
    let aux = t.slow_path(op);
    let cell = Cell { b: t.slot(src), ..addressed(t, handler, address, aux) };
    t.push(cell);
}

#[inline(always)]
fn ordered<const N: usize>(bytes: [u8; N], big: bool) -> [u8; N] {
    if big { std::array::from_fn(|index| bytes[N - 1 - index]) } else { bytes }
}

pub(super) fn load_vector(t: &mut Translator, op: &Op, size: u8, endian: Endian, dst: Vector, address: Address) {
    let handler = specialise!(SIZE: usize = usize::from(size), [16, 32] =>
    specialise!(BIG: bool = endian == Endian::Big => handler!(|s| {
        let Some(bytes) = s.read::<SIZE>(address_of(s), Check::OnePage) else { return s.defer_to(evaluate) };
        s.put_bytes(s.cell().d, ordered(bytes, BIG));
        s.next()
    })));
    let aux = t.slow_path(op);
    let cell = Cell { d: Slot::of(dst.low()), ..addressed(t, handler, address, aux) };
    t.push(cell);
}

pub(super) fn store_vector(t: &mut Translator, op: &Op, size: u8, endian: Endian, src: Vector, address: Address) {
    let handler = specialise!(SIZE: usize = usize::from(size), [16, 32] =>
    specialise!(BIG: bool = endian == Endian::Big => handler!(|s| {
        let bytes = ordered(s.get_bytes::<SIZE>(s.cell().b), BIG);
        if s.write(address_of(s), bytes, Check::OnePage) { s.next() } else { s.defer_to(evaluate) }
    })));
    let aux = t.slow_path(op);
    let cell = Cell { b: Slot::of(src.low()), ..addressed(t, handler, address, aux) };
    t.push(cell);
}

pub(super) fn probe(t: &mut Translator, op: &Op, access: Access, size: u16, alignment: u8, address: Address) {
    let flag = match access {
        _ if size == 0 => Page::empty(),
        Access::Read if u64::from(size) <= PAGE_SIZE => Page::QUICK_READ,
        Access::Write if u64::from(size) <= PAGE_SIZE => Page::QUICK_WRITE,
        _ => return t.evaluated(op),
    };
    let handler = specialise!(FLAG: Page = flag, [Page::empty(), Page::QUICK_READ, Page::QUICK_WRITE] => handler!(|s| {
        let address = address_of(s);
        let passes = address & s.count() as u64 == 0 && (FLAG.is_empty() || s.page_has(address, FLAG));
        if passes { s.next() } else { s.defer_to(evaluate) }
    }));
    let aux = t.slow_path(op);
    let cell = addressed(t, handler, address, aux).with_count(usize::from(alignment) - 1);
    t.push(cell);
}
