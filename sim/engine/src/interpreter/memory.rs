//! Handlers for loads and stores. Each has a quick path that looks at one page's flags, and an exact one.

use isasim_core::op::{Address, Op, Partial};
use isasim_core::{Access, Endian, Mem, Reg, Side, Val, Vector, sign_extend};

use super::cell::{Cell, Handler, Runtime, Slot, State, Word, evaluate, handler, specialise};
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
    std::array::from_fn(|index| word[index])
}

/// Scalar accesses are too many to keep a slow path each, so a cell carries their shape in its count.
fn pack(mem: Mem, reversed: bool) -> usize {
    usize::from(mem.size) | usize::from(mem.signed) << 4 | usize::from(mem.aligned) << 5 | usize::from(reversed) << 6
}

fn unpack(shape: usize) -> Mem {
    let mem = if shape & 16 == 0 { Mem::unsigned(shape & 15) } else { Mem::signed(shape & 15) };
    let mem = if shape & 32 == 0 { mem } else { mem.aligned() };
    if shape & 64 == 0 { mem } else { mem.reversed() }
}

fn scalar(t: &mut Translator, handler: Handler, mem: Mem, endian: Endian, address: Address) -> Cell {
    addressed(t, handler, address, Word { place: t.place }).with_count(pack(mem, endian != t.cpu.port().endian()))
}

#[cold]
#[inline(never)]
fn exact_load(cell: *const Cell, slots: *mut u8, fuel: i64, runtime: *mut Runtime, window: *mut u8) -> i64 {
    let s = State::new(cell, slots, fuel, runtime, window);
    s.with_context(s.place(), |cell, cx| {
        let value = cx.load(unpack(cell.count()), cx.get(cell.a.reg()).wrapping_add(cell.imm()))?;
        cx.set(cell.d.reg(), value);
        Ok(())
    })
}

#[cold]
#[inline(never)]
fn exact_store(cell: *const Cell, slots: *mut u8, fuel: i64, runtime: *mut Runtime, window: *mut u8) -> i64 {
    let s = State::new(cell, slots, fuel, runtime, window);
    s.with_context(s.place(), |cell, cx| {
        Ok(cx.store(unpack(cell.count()), cx.get(cell.a.reg()).wrapping_add(cell.imm()), cx.get(cell.b.reg()))?)
    })
}

pub(super) fn load(t: &mut Translator, mem: Mem, endian: Endian, dst: Reg, address: Address) {
    let handler = specialise!(SIZE: usize = usize::from(mem.size), [1, 2, 4, 8] =>
    specialise!(SIGNED: bool = mem.signed => specialise!(BIG: bool = endian == Endian::Big =>
        specialise!(ALIGNED: bool = mem.aligned => handler!(|s| {
            let address = address_of(s);
            match s.quick_read::<SIZE>(address).filter(|_| !ALIGNED || address.is_multiple_of(SIZE as u64)) {
                Some(bytes) if SIGNED => s.finish(sign_extend(from_bytes(bytes, BIG), 8 * SIZE as u32) as u64),
                Some(bytes) => s.finish(from_bytes(bytes, BIG)),
                None => s.defer_to(exact_load),
            }
        })))));
    let cell = Cell { d: Slot::of(dst), ..scalar(t, handler, mem, endian, address) };
    t.push(cell);
}

pub(super) fn store(t: &mut Translator, mem: Mem, endian: Endian, src: Val, address: Address) {
    let handler = specialise!(SIZE: usize = usize::from(mem.size), [1, 2, 4, 8] =>
    specialise!(BIG: bool = endian == Endian::Big => specialise!(ALIGNED: bool = mem.aligned => handler!(|s| {
        let address = address_of(s);
        if (!ALIGNED || address.is_multiple_of(SIZE as u64)) && s.quick_write::<SIZE>(address, to_bytes(s.b(), BIG)) {
            s.next()
        } else {
            s.defer_to(exact_store)
        }
    }))));
    let cell = Cell { b: t.slot(src), ..scalar(t, handler, mem, endian, address) };
    t.push(cell);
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
                    let Some(bytes) = $s.quick_read::<SIZE>(address_of($s) & !(SIZE as u64 - 1)) else {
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
        if s.quick_write::<SIZE>(address_of(s) & !(SIZE as u64 - 1), merged) { s.next() } else { s.defer_to(evaluate) }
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
        let Some(bytes) = s.quick_read::<SIZE>(address_of(s)) else { return s.defer_to(evaluate) };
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
        if s.quick_write(address_of(s), bytes) { s.next() } else { s.defer_to(evaluate) }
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
