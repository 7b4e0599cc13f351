//! Interlocked updates and concurrent accesses. Every instruction is atomic, as threads switch only between them.

use isasim_core::{Builder, Cond, Endian, Extension, Fields, Val, row};

use super::Operation;
use super::arithmetic::{add, add_logical};
use super::logical::{and, or, xor};
use crate::cc::{bit, test};
use crate::features::BASE;
use crate::operands::Part::{self, Full, Low};
use crate::operands::{Address, Place, U8, U64, pair, r1, r3};
use crate::registers::CC;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("cs",    "10111010 r1:4 r3:4 b2:4 d2:12",                 "{r1}, {r3}, {d2}", |b, i| compare_and_swap(b, i, Low)),
    row("csy",   "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00010100", "{r1}, {r3}, {d2}", |b, i| compare_and_swap(b, i, Low)),
    row("csg",   "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00110000", "{r1}, {r3}, {d2}", |b, i| compare_and_swap(b, i, Full)),
    row("cds",   "10111011 r1:4 r3:4 b2:4 d2:12",                 "{r1}, {r3}, {d2}", compare_double_and_swap),
    row("cdsy",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00110001", "{r1}, {r3}, {d2}", compare_double_and_swap),
    row("cdsg",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 00111110", "{r1}, {r3}, {d2}", compare_quadword_and_swap),
    row("ts",    "10010011 -------- b2:4 d2:12",                  "{d2}",             test_and_set),
    row("laa",   "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11111000", "{r1}, {r3}, {d2}", |b, i| load_and(b, i, Low, add)),
    row("laag",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11101000", "{r1}, {r3}, {d2}", |b, i| load_and(b, i, Full, add)),
    row("laal",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11111010", "{r1}, {r3}, {d2}", |b, i| load_and(b, i, Low, add_logical)),
    row("laalg", "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11101010", "{r1}, {r3}, {d2}", |b, i| load_and(b, i, Full, add_logical)),
    row("lan",   "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11110100", "{r1}, {r3}, {d2}", |b, i| load_and(b, i, Low, and)),
    row("lang",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11100100", "{r1}, {r3}, {d2}", |b, i| load_and(b, i, Full, and)),
    row("lao",   "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11110110", "{r1}, {r3}, {d2}", |b, i| load_and(b, i, Low, or)),
    row("laog",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11100110", "{r1}, {r3}, {d2}", |b, i| load_and(b, i, Full, or)),
    row("lax",   "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11110111", "{r1}, {r3}, {d2}", |b, i| load_and(b, i, Low, xor)),
    row("laxg",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 11100111", "{r1}, {r3}, {d2}", |b, i| load_and(b, i, Full, xor)),
    row("lpd",   "11001000 r3:4 0100 b1:4 d1:12 b2:4 d2:12",      "{r3}, {d1}, {d2}", |b, i| load_pair_disjoint(b, i, Low)),
    row("lpdg",  "11001000 r3:4 0101 b1:4 d1:12 b2:4 d2:12",      "{r3}, {d1}, {d2}", |b, i| load_pair_disjoint(b, i, Full)),
    row("lpq",   "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10001111", "{r1}, {d2}",       load_pair),
    row("stpq",  "11100011 r1:4 x2:4 b2:4 dl2:12 dh2:8 10001110", "{r1}, {d2}",       store_pair),
]};

/// The second operand, which must be aligned, and writable whether or not it will be changed.
fn updatable(b: &mut Builder, i: Fields, size: u8) -> Address {
    let address = Address::second(b, i).aligned(b, size);
    address.probe_store(b, size.into());
    address
}

/// Stores `new` if the operand is `expected`, and gives what the operand was.
fn swap(b: &mut Builder, i: Fields, part: Part, expected: Val, new: Val) -> Val {
    let address = updatable(b, i, part.mem().size);
    let old = address.load(b, part.mem());
    let equal = test(Cond::Eq, part.width(), old, expected);
    b.when(equal, |b| address.store(b, part.mem(), new));
    let code = b.select(equal, bit(0), bit(1));
    b.set(CC, code);
    old
}

fn compare_and_swap(b: &mut Builder, i: Fields, part: Part) {
    let old = swap(b, i, part, r1(i).into(), r3(i).into());
    b.when(Cond::Eq.of(CC, bit(1)), |b| part.write(b, r1(i), old));
}

fn compare_double_and_swap(b: &mut Builder, i: Fields) {
    let ((even, odd), (new_even, new_odd)) = (pair(b, i, "r1"), pair(b, i, "r3"));
    let (expected, new) = (b.insert(odd, even, 32, 32), b.insert(new_odd, new_even, 32, 32));
    let old = swap(b, i, Full, expected, new);
    b.when(Cond::Eq.of(CC, bit(1)), |b| {
        let high = b.shr(old, 32);
        Low.write(b, even, high);
        Low.write(b, odd, old);
    });
}

fn compare_quadword_and_swap(b: &mut Builder, i: Fields) {
    let ((even, odd), (new_even, new_odd)) = (pair(b, i, "r1"), pair(b, i, "r3"));
    let address = updatable(b, i, 16);
    let (old, new) = (b.load_vector(Endian::Big, address.base, 0), b.vector(new_odd, new_even));
    let (high, low) = (b.xor(old.high(), even), b.xor(old.low(), odd));
    let equal = Cond::Eq.of(b.or(high, low), 0);
    b.when(equal, |b| b.store_vector(new, 16, Endian::Big, address.base, 0));
    let code = b.select(equal, bit(0), bit(1));
    b.set(CC, code);
    b.when(equal.negated(), |b| {
        b.set(even, old.high());
        b.set(odd, old.low());
    });
}

fn test_and_set(b: &mut Builder, i: Fields) {
    let address = Address::second(b, i);
    let old = address.load(b, U8);
    address.store(b, U8, 0xff);
    let code = b.select(Cond::NoBits.of(old, 0x80), bit(0), bit(1));
    b.set(CC, code);
}

fn load_and(b: &mut Builder, i: Fields, part: Part, operation: Operation) {
    let address = Address::second(b, i).aligned(b, part.mem().size);
    let old = address.load(b, part.mem());
    operation(b, Place::Storage(part.mem(), address), old, r3(i).into());
    part.write(b, r1(i), old);
}

fn load_pair_disjoint(b: &mut Builder, i: Fields, part: Part) {
    let ((even, odd), mem) = (pair(b, i, "r3"), part.mem());
    let addresses = [Address::first(i), Address::second(b, i)].map(|address| address.aligned(b, mem.size));
    let [first, second] = addresses.map(|address| address.load(b, mem));
    part.write(b, even, first);
    part.write(b, odd, second);
    b.set(CC, bit(0));
}

fn load_pair(b: &mut Builder, i: Fields) {
    let ((even, odd), address) = (pair(b, i, "r1"), Address::second(b, i).aligned(b, 2 * U64.size));
    let value = b.load_vector(Endian::Big, address.base, 0);
    b.set(even, value.high());
    b.set(odd, value.low());
}

fn store_pair(b: &mut Builder, i: Fields) {
    let ((even, odd), address) = (pair(b, i, "r1"), Address::second(b, i).aligned(b, 2 * U64.size));
    let value = b.vector(odd, even);
    b.store_vector(value, 16, Endian::Big, address.base, 0);
}
