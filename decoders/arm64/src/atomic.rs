//! Exclusive, ordered and atomic accesses. Instructions run one at a time, so their ordering needs no more.

use isasim_core::BinOp::{self, Add, AndNot, MaxS, MaxU, MinS, MinU, Or, Xor};
use isasim_core::{Access, Builder, Cond, Endian, Extension, Features, Fields, Mem, Val, Width, row};

use crate::address::Address;
use crate::features;
use crate::memory::{PAIR, SINGLE, check_distinct, extends, mem, set_loaded};
use crate::operands::reg;
use crate::registers::{RESERVED_REST, x};

const STATUS: &str = "{w rs}, {t rt}, {address}";
const STATUS_PAIR: &str = "{w rs}, {t rt}, {t rt2}, {address}";
const ATOMIC: &str = "{t rs}, {t rt}, {address}";

#[rustfmt::skip]
pub const EXCLUSIVE: Extension = Extension { name: "Base", needs: Features::empty(), rows: &[
    row("stxr{bh}",  "size:2 001000 000 rs:5 0 11111 rn:5 rt:5",  STATUS, store_exclusive),
    row("stlxr{bh}", "size:2 001000 000 rs:5 1 11111 rn:5 rt:5",  STATUS, store_exclusive),
    row("ldxr{bh}",  "size:2 001000 010 11111 0 11111 rn:5 rt:5", SINGLE, load_exclusive),
    row("ldaxr{bh}", "size:2 001000 010 11111 1 11111 rn:5 rt:5", SINGLE, load_exclusive),
    row("stxp",      "1 sf:1 001000 001 rs:5 0 rt2:5 rn:5 rt:5",  STATUS_PAIR, store_exclusive_pair),
    row("stlxp",     "1 sf:1 001000 001 rs:5 1 rt2:5 rn:5 rt:5",  STATUS_PAIR, store_exclusive_pair),
    row("ldxp",      "1 sf:1 001000 011 11111 0 rt2:5 rn:5 rt:5", PAIR, load_exclusive_pair),
    row("ldaxp",     "1 sf:1 001000 011 11111 1 rt2:5 rn:5 rt:5", PAIR, load_exclusive_pair),
    row("stlr{bh}",  "size:2 001000 100 11111 1 11111 rn:5 rt:5", SINGLE, store_ordered),
    row("ldar{bh}",  "size:2 001000 110 11111 1 11111 rn:5 rt:5", SINGLE, load_ordered),
    row("stllr{bh}", "size:2 001000 100 11111 0 11111 rn:5 rt:5", SINGLE, store_ordered).needs(features::LOR),
    row("ldlar{bh}", "size:2 001000 110 11111 0 11111 rn:5 rt:5", SINGLE, load_ordered).needs(features::LOR),
]};

#[rustfmt::skip]
pub const RCPC: Extension = Extension { name: "LRCPC", needs: features::RCPC, rows: &[
    row("ldapr{bh}",    "size:2 111000 101 11111 1 100 00 rn:5 rt:5", SINGLE, load_ordered),
    row("stlur{bh}",    "size:2 011001 00 0 imm9:9 00 rn:5 rt:5",     SINGLE, store_ordered).needs(features::RCPC2),
    row("ldapur{bh}",   "size:2 011001 01 0 imm9:9 00 rn:5 rt:5",     SINGLE, load_ordered).needs(features::RCPC2),
    row("ldapurs{bhw}", "size:2 011001 1 w:1 0 imm9:9 00 rn:5 rt:5",  SINGLE, load_ordered).needs(features::RCPC2).when(extends),
]};

#[rustfmt::skip]
pub const LSE: Extension = Extension { name: "LSE", needs: features::LSE, rows: &[
    row("ldadd{order}{bh}",  "size:2 111000 a:1 r:1 1 rs:5 0 000 00 rn:5 rt:5", ATOMIC, |b, i| update(b, i, Some(Add))).alias(|i| store_alias(i, "add")),
    row("ldclr{order}{bh}",  "size:2 111000 a:1 r:1 1 rs:5 0 001 00 rn:5 rt:5", ATOMIC, |b, i| update(b, i, Some(AndNot))).alias(|i| store_alias(i, "clr")),
    row("ldeor{order}{bh}",  "size:2 111000 a:1 r:1 1 rs:5 0 010 00 rn:5 rt:5", ATOMIC, |b, i| update(b, i, Some(Xor))).alias(|i| store_alias(i, "eor")),
    row("ldset{order}{bh}",  "size:2 111000 a:1 r:1 1 rs:5 0 011 00 rn:5 rt:5", ATOMIC, |b, i| update(b, i, Some(Or))).alias(|i| store_alias(i, "set")),
    row("ldsmax{order}{bh}", "size:2 111000 a:1 r:1 1 rs:5 0 100 00 rn:5 rt:5", ATOMIC, |b, i| update(b, i, Some(MaxS))).alias(|i| store_alias(i, "smax")),
    row("ldsmin{order}{bh}", "size:2 111000 a:1 r:1 1 rs:5 0 101 00 rn:5 rt:5", ATOMIC, |b, i| update(b, i, Some(MinS))).alias(|i| store_alias(i, "smin")),
    row("ldumax{order}{bh}", "size:2 111000 a:1 r:1 1 rs:5 0 110 00 rn:5 rt:5", ATOMIC, |b, i| update(b, i, Some(MaxU))).alias(|i| store_alias(i, "umax")),
    row("ldumin{order}{bh}", "size:2 111000 a:1 r:1 1 rs:5 0 111 00 rn:5 rt:5", ATOMIC, |b, i| update(b, i, Some(MinU))).alias(|i| store_alias(i, "umin")),
    row("swp{order}{bh}",    "size:2 111000 a:1 r:1 1 rs:5 1 000 00 rn:5 rt:5", ATOMIC, |b, i| update(b, i, None)),
    row("cas{order}{bh}",    "size:2 0010001 a:1 1 rs:5 r:1 11111 rn:5 rt:5",   ATOMIC, compare_and_swap),
    row("casp{order}",       "0 sf:1 0010000 a:1 1 rs[4:1] 0 r:1 11111 rn:5 rt[4:1] 0", "{pair rs}, {pair rt}, {address}", compare_and_swap_pair),
]};

fn store_alias(i: Fields, operation: &str) -> Option<String> {
    (i.u("rt") == 31 && !i.flag("a")).then(|| format!("st{operation}{{order}}{{bh}} {{t rs}}, {{address}}"))
}

/// Loads a value and marks its address.
fn load_reserved(b: &mut Builder, i: Fields, mem: Mem) -> Val {
    let address = Address::ordered(b, i, mem.size, Access::Read);
    let value = b.load(mem, address, 0);
    b.reserve(address, value);
    b.set(RESERVED_REST, value);
    value
}

/// Ends the reservation unless the `size` bytes at `address + offset` still hold [`RESERVED_REST`].
fn check_rest(b: &mut Builder, address: Val, offset: u64, size: u8) {
    b.helper(move |cx| {
        let (address, expected, mut now) = (cx.get(address).wrapping_add(offset), cx.get(RESERVED_REST), [0; 8]);
        if cx.bus().peek(address, &mut now[..size.into()]).is_err() || u64::from_le_bytes(now) != expected {
            cx.regs_mut(&[]).clear_reservation();
        }
        Ok(())
    });
}

/// Stores a value if its address is still marked, and gives one if it did.
fn store_reserved(b: &mut Builder, i: Fields, mem: Mem, value: Val) -> Val {
    let (address, stored) = (Address::ordered(b, i, mem.size, Access::Write), b.temporary());
    let aligned = Cond::NoBits.of(address, mem.size - 1);
    b.when(aligned, |b| {
        let outcome = b.store_conditional(mem, address, value);
        b.set(stored, outcome);
    });
    // The core's reservations are for aligned values, so the first byte stands for a misaligned one.
    b.when(aligned.negated(), |b| {
        check_rest(b, address, 0, mem.size);
        let outcome = b.store_conditional(Mem::U8, address, value);
        b.when(Cond::Ne.of(outcome, 0), |b| b.store(mem, address, 0, value));
        b.set(stored, outcome);
    });
    stored.into()
}

fn load_exclusive(b: &mut Builder, i: Fields) {
    let value = load_reserved(b, i, mem(i));
    b.set(reg(i, "rt"), value);
}

/// Runs `store`, which gives one for success, and reports to the status register.
fn with_status(b: &mut Builder, i: Fields, store: impl FnOnce(&mut Builder) -> Val) {
    let rs = i.u("rs");
    if rs == i.u("rt") || Some(rs) == i.get("rt2") || rs == i.u("rn") && rs != 31 {
        b.note(|cx| cx.unpredictable("the status register is also the data or the address"));
    }
    let stored = store(b);
    let failed = b.xor(stored, 1);
    b.set(reg(i, "rs"), failed);
}

fn store_exclusive(b: &mut Builder, i: Fields) {
    with_status(b, i, |b| store_reserved(b, i, mem(i), reg(i, "rt").into()));
}

/// The two words of a doubleword, the low one first.
fn split(b: &mut Builder, both: Val) -> [Val; 2] {
    [0, 32].map(|lsb| b.extract(both, lsb, 32))
}

fn load_exclusive_pair(b: &mut Builder, i: Fields) {
    check_distinct(b, i);
    let [first, second] = if i.flag("sf") {
        let address = Address::ordered(b, i, 16, Access::Read);
        let both = b.load_vector(Endian::Little, address, 0);
        b.reserve(address, both.low().into());
        b.set(RESERVED_REST, both.high());
        [both.low().into(), both.high().into()]
    } else {
        let both = load_reserved(b, i, Mem::U64);
        split(b, both)
    };
    b.set(reg(i, "rt"), first);
    b.set(reg(i, "rt2"), second);
}

fn store_exclusive_pair(b: &mut Builder, i: Fields) {
    let (first, second) = (reg(i, "rt"), reg(i, "rt2"));
    with_status(b, i, |b| {
        if !i.flag("sf") {
            let both = b.insert(first, second, 32, 32);
            return store_reserved(b, i, Mem::U64, both);
        }
        let address = Address::ordered(b, i, 16, Access::Write);
        check_rest(b, address, 8, 8);
        let stored = b.store_conditional(Mem::U64, address, first);
        b.when(Cond::Ne.of(stored, 0), |b| b.store(Mem::U64, address, 8, second));
        stored
    });
}

fn load_ordered(b: &mut Builder, i: Fields) {
    let address = Address::ordered(b, i, mem(i).size, Access::Read);
    let value = b.load(mem(i), address, 0);
    set_loaded(b, i, value);
}

fn store_ordered(b: &mut Builder, i: Fields) {
    let address = Address::ordered(b, i, mem(i).size, Access::Write);
    b.store(mem(i), address, 0, reg(i, "rt"));
}

/// The address of an atomic access, which faults as a write whether or not it comes to write.
fn writable(b: &mut Builder, i: Fields, size: u8) -> Val {
    let address = Address::ordered(b, i, size, Access::Write);
    b.probe(Access::Write, address, 0, size.into());
    address
}

/// With no operation, it swaps.
fn update(b: &mut Builder, i: Fields, op: Option<BinOp>) {
    let (mem, operand) = (mem(i), Val::from(reg(i, "rs")));
    let address = writable(b, i, mem.size);
    let old = b.load(mem, address, 0);
    let new = op.map_or(operand, |op| {
        // Sign extension keeps the unsigned order too.
        let [x, y] = [old, operand].map(|value| match op {
            MaxS | MinS | MaxU | MinU => b.extract_signed(value, 0, mem.bits()),
            _ => value,
        });
        b.binary(op, Width::W64, x, y)
    });
    b.store(mem, address, 0, new);
    b.set(reg(i, "rt"), old);
}

/// Stores `new` if memory holds the low bits of `expected`, and returns what it held.
fn swap_if_equal(b: &mut Builder, i: Fields, mem: Mem, expected: Val, new: Val) -> Val {
    let address = writable(b, i, mem.size);
    let (old, expected) = (b.load(mem, address, 0), b.extract(expected, 0, mem.bits()));
    b.when(Cond::Eq.of(old, expected), |b| b.store(mem, address, 0, new));
    old
}

fn compare_and_swap(b: &mut Builder, i: Fields) {
    let old = swap_if_equal(b, i, mem(i), reg(i, "rs").into(), reg(i, "rt").into());
    b.set(reg(i, "rs"), old);
}

fn compare_and_swap_pair(b: &mut Builder, i: Fields) {
    let [expected, new] = ["rs", "rt"].map(|name| [x(i.index(name)), x(i.index(name) + 1)]);
    let old = if i.flag("sf") {
        let address = writable(b, i, 16);
        let (old, new) = (b.load_vector(Endian::Little, address, 0), b.vector(new[0], new[1]));
        let (low, high) = (b.xor(old.low(), expected[0]), b.xor(old.high(), expected[1]));
        let difference = b.or(low, high);
        b.when(Cond::Eq.of(difference, 0), |b| b.store_vector(new, 16, Endian::Little, address, 0));
        [old.low().into(), old.high().into()]
    } else {
        let [expected, new] = [expected, new].map(|[low, high]| b.insert(low, high, 32, 32));
        let old = swap_if_equal(b, i, Mem::U64, expected, new);
        split(b, old)
    };
    b.set(expected[0], old[0]);
    b.set(expected[1], old[1]);
}
