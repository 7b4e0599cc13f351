//! Vector loads and stores, and moves of single elements.

use isasim_core::Endian::{self, Big, Little};
use isasim_core::lanes::Lane::{self, B, D, H, Q, W};
use isasim_core::lanes::{LaneOp, V128};
use isasim_core::{BinOp, Builder, Extension, Fields, Mem, Val, Vector, Width, row};

use super::{B_TO_G, H_TO_G, constant, lane_of, require_facility, size, v1, v2, v3};
use crate::exceptions::{RESERVED_FIELD, require};
use crate::features::{VX, VXD, VXE, VXE2};
use crate::general::load_store::count_to_boundary;
use crate::general::shift::bit_range;
use crate::operands::{Address, r1, r2, r3};
use crate::registers::v;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "vector", needs: VX, rows: &[
    row("vl",      "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000110",                "{v1}, {d2}, {m3}",       load),
    row("vlr",     "11100111 v1[3:0] v2[3:0] -------- -------- ---- v1[4] v2[4] -- 01010110", "{v1}, {v2}",             |b, i| b.set_vector(v1(i), v2(i))),
    row("vlm",     "11100111 v1[3:0] v3[3:0] b2:4 d2:12 m4:4 v1[4] v3[4] -- 00110110",        "{v1}, {v3}, {d2}, {m4}", load_multiple),
    row("vlrep",   "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000101",                "{v1}, {d2}, {m3}",       |b, i| load_and_replicate(b, i, Big)),
    row("vllez",   "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000100",                "{v1}, {d2}, {m3}",       |b, i| load_element_and_zero(b, i, Big)),
    row("vleb",    "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000000",                "{v1}, {d2}, {m3}",       |b, i| load_element(b, i, B, Big)),
    row("vleh",    "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000001",                "{v1}, {d2}, {m3}",       |b, i| load_element(b, i, H, Big)),
    row("vlef",    "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000011",                "{v1}, {d2}, {m3}",       |b, i| load_element(b, i, W, Big)),
    row("vleg",    "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000010",                "{v1}, {d2}, {m3}",       |b, i| load_element(b, i, D, Big)),
    row("vgef",    "11100111 v1[3:0] v2[3:0] b2:4 d2:12 m3:4 v1[4] v2[4] -- 00010011",        "{v1}, {d2}, {m3}",       |b, i| load_element(b, i, W, Big)),
    row("vgeg",    "11100111 v1[3:0] v2[3:0] b2:4 d2:12 m3:4 v1[4] v2[4] -- 00010010",        "{v1}, {d2}, {m3}",       |b, i| load_element(b, i, D, Big)),
    row("vll",     "11100111 v1[3:0] r3:4 b2:4 d2:12 ---- v1[4] --- 00110111",                "{v1}, {r3}, {d2}",       |b, i| load_with_length(b, i, Side::Left)),
    row("vlbb",    "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000111",                "{v1}, {d2}, {m3}",       load_to_boundary),
    row("vlrl",    "11100110 i3:8 b2:4 d2:12 v1[3:0] --- v1[4] 00110101",                     "{v1}, {d2}, {u i3}",     |b, i| load_with_length(b, i, Side::Right)).needs(VXD),
    row("vlrlr",   "11100110 ---- r3:4 b2:4 d2:12 v1[3:0] --- v1[4] 00110111",                "{v1}, {r3}, {d2}",       |b, i| load_with_length(b, i, Side::Right)).needs(VXD),
    row("vlbr",    "11100110 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000110",                "{v1}, {d2}, {m3}",       |b, i| load_reversed(b, i, Reversal::Bytes)).needs(VXE2),
    row("vler",    "11100110 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000111",                "{v1}, {d2}, {m3}",       |b, i| load_reversed(b, i, Reversal::Elements)).needs(VXE2),
    row("vlbrrep", "11100110 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000101",                "{v1}, {d2}, {m3}",       |b, i| load_and_replicate(b, i, Little)).needs(VXE2),
    row("vllebrz", "11100110 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000100",                "{v1}, {d2}, {m3}",       |b, i| load_element_and_zero(b, i, Little)).needs(VXE2),
    row("vlebrh",  "11100110 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000001",                "{v1}, {d2}, {m3}",       |b, i| load_element(b, i, H, Little)).needs(VXE2),
    row("vlebrf",  "11100110 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000011",                "{v1}, {d2}, {m3}",       |b, i| load_element(b, i, W, Little)).needs(VXE2),
    row("vlebrg",  "11100110 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00000010",                "{v1}, {d2}, {m3}",       |b, i| load_element(b, i, D, Little)).needs(VXE2),

    row("vst",     "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00001110",         "{v1}, {d2}, {m3}",       store),
    row("vstm",    "11100111 v1[3:0] v3[3:0] b2:4 d2:12 m4:4 v1[4] v3[4] -- 00111110", "{v1}, {v3}, {d2}, {m4}", store_multiple),
    row("vsteb",   "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00001000",         "{v1}, {d2}, {m3}",       |b, i| store_element(b, i, B, Big)),
    row("vsteh",   "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00001001",         "{v1}, {d2}, {m3}",       |b, i| store_element(b, i, H, Big)),
    row("vstef",   "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00001011",         "{v1}, {d2}, {m3}",       |b, i| store_element(b, i, W, Big)),
    row("vsteg",   "11100111 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00001010",         "{v1}, {d2}, {m3}",       |b, i| store_element(b, i, D, Big)),
    row("vscef",   "11100111 v1[3:0] v2[3:0] b2:4 d2:12 m3:4 v1[4] v2[4] -- 00011011", "{v1}, {d2}, {m3}",       |b, i| store_element(b, i, W, Big)),
    row("vsceg",   "11100111 v1[3:0] v2[3:0] b2:4 d2:12 m3:4 v1[4] v2[4] -- 00011010", "{v1}, {d2}, {m3}",       |b, i| store_element(b, i, D, Big)),
    row("vstl",    "11100111 v1[3:0] r3:4 b2:4 d2:12 ---- v1[4] --- 00111111",         "{v1}, {r3}, {d2}",       |b, i| store_with_length(b, i, Side::Left)),
    row("vstrl",   "11100110 i3:8 b2:4 d2:12 v1[3:0] --- v1[4] 00111101",              "{v1}, {d2}, {u i3}",     |b, i| store_with_length(b, i, Side::Right)).needs(VXD),
    row("vstrlr",  "11100110 ---- r3:4 b2:4 d2:12 v1[3:0] --- v1[4] 00111111",         "{v1}, {r3}, {d2}",       |b, i| store_with_length(b, i, Side::Right)).needs(VXD),
    row("vstbr",   "11100110 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00001110",         "{v1}, {d2}, {m3}",       |b, i| store_reversed(b, i, Reversal::Bytes)).needs(VXE2),
    row("vster",   "11100110 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00001111",         "{v1}, {d2}, {m3}",       |b, i| store_reversed(b, i, Reversal::Elements)).needs(VXE2),
    row("vstebrh", "11100110 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00001001",         "{v1}, {d2}, {m3}",       |b, i| store_element(b, i, H, Little)).needs(VXE2),
    row("vstebrf", "11100110 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00001011",         "{v1}, {d2}, {m3}",       |b, i| store_element(b, i, W, Little)).needs(VXE2),
    row("vstebrg", "11100110 v1[3:0] x2:4 b2:4 d2:12 m3:4 v1[4] --- 00001010",         "{v1}, {d2}, {m3}",       |b, i| store_element(b, i, D, Little)).needs(VXE2),

    row("vleib", "11100111 v1[3:0] ---- i2:16 m3:4 v1[4] --- 01000000",              "{v1}, {s i2}, {m3}",         |b, i| load_element_immediate(b, i, B)),
    row("vleih", "11100111 v1[3:0] ---- i2:16 m3:4 v1[4] --- 01000001",              "{v1}, {s i2}, {m3}",         |b, i| load_element_immediate(b, i, H)),
    row("vleif", "11100111 v1[3:0] ---- i2:16 m3:4 v1[4] --- 01000011",              "{v1}, {s i2}, {m3}",         |b, i| load_element_immediate(b, i, W)),
    row("vleig", "11100111 v1[3:0] ---- i2:16 m3:4 v1[4] --- 01000010",              "{v1}, {s i2}, {m3}",         |b, i| load_element_immediate(b, i, D)),
    row("vlgv",  "11100111 r1:4 v3[3:0] b2:4 d2:12 m4:4 - v3[4] -- 00100001",        "{r1}, {v3}, {d2}, {m4}",     element_to_register),
    row("vlvg",  "11100111 v1[3:0] r3:4 b2:4 d2:12 m4:4 v1[4] --- 00100010",         "{v1}, {r3}, {d2}, {m4}",     element_from_register),
    row("vlvgp", "11100111 v1[3:0] r2:4 r3:4 ---- -------- ---- v1[4] --- 01100010", "{v1}, {r2}, {r3}",           |b, i| set_halves(b, v1(i), r2(i).into(), r3(i).into())),
    row("vgbm",  "11100111 v1[3:0] ---- i2:16 ---- v1[4] --- 01000100",              "{v1}, {u i2}",               |b, i| set_constant(b, i, V128::from_fn(B, |lane| (i.u64("i2") >> lane & 1) * 0xff))),
    row("vgm",   "11100111 v1[3:0] ---- i2:8 i3:8 m4:4 v1[4] --- 01000110",          "{v1}, {u i2}, {u i3}, {m4}", generate_mask),
    row("vrepi", "11100111 v1[3:0] ---- i2:16 m3:4 v1[4] --- 01000101",              "{v1}, {s i2}, {m3}",         replicate_immediate),
    row("vrep",  "11100111 v1[3:0] v3[3:0] i2:16 m4:4 v1[4] v3[4] -- 01001101",      "{v1}, {v3}, {u i2}, {m4}",   replicate),
]};

fn mem(lane: Lane, endian: Endian) -> Mem {
    let mem = Mem::unsigned(lane.bytes());
    if endian == Big { mem } else { mem.reversed() }
}

fn set_halves(b: &mut Builder, vector: Vector, high: Val, low: Val) {
    b.set(vector.high(), high);
    b.set(vector.low(), low);
}

fn set_constant(b: &mut Builder, i: Fields, value: V128) {
    let value = constant(b, value);
    b.set_vector(v1(i), value);
}

fn load(b: &mut Builder, i: Fields) {
    let address = Address::second(b, i);
    b.load_vector_into(v1(i), 16, Big, address.base, address.offset);
}

fn store(b: &mut Builder, i: Fields) {
    let address = Address::second(b, i);
    b.store_vector(v1(i), 16, Big, address.base, address.offset);
}

/// Up to 16 registers from V1 to V3, each with its address.
fn multiple(b: &mut Builder, i: Fields) -> Vec<(Vector, Address)> {
    let (numbers, address) = (i.index("v1")..i.index("v3") + 1, Address::second(b, i));
    require(b, (1..=16).contains(&numbers.len()), RESERVED_FIELD);
    numbers.take(16).enumerate().map(|(index, number)| (v(number), address.plus(16 * index))).collect()
}

fn load_multiple(b: &mut Builder, i: Fields) {
    let registers = multiple(b, i);
    let values: Vec<_> = registers.iter().map(|(_, at)| b.load_vector(Big, at.base, at.offset)).collect();
    registers.into_iter().zip(values).for_each(|((register, _), value)| b.set_vector(register, value));
}

fn store_multiple(b: &mut Builder, i: Fields) {
    let registers = multiple(b, i);
    Address::second(b, i).probe_store(b, 16 * registers.len());
    registers.into_iter().for_each(|(register, at)| b.store_vector(register, 16, Big, at.base, at.offset));
}

/// A single byte cannot be reversed.
fn element_size(b: &mut Builder, control: u32, endian: Endian) -> Lane {
    size(b, control, if endian == Big { B_TO_G } else { H_TO_G })
}

fn load_and_replicate(b: &mut Builder, i: Fields, endian: Endian) {
    let lane = element_size(b, i.u("m3"), endian);
    let value = Address::second(b, i).load(b, mem(lane, endian));
    let all = b.splat(lane, value);
    b.set_vector(v1(i), all);
}

/// The element ends the left doubleword, or with control 6 is the word that starts it.
fn load_element_and_zero(b: &mut Builder, i: Fields, endian: Endian) {
    let left_aligned = i.u("m3") == 6;
    require_facility(b, left_aligned, VXE);
    let lane = if left_aligned { W } else { element_size(b, i.u("m3"), endian) };
    let value = Address::second(b, i).load(b, mem(lane, endian));
    let high = b.shl(value, if left_aligned { 32 } else { 0 });
    set_halves(b, v1(i), high, Val::Imm(0));
}

/// The lane of the element that a field names.
fn named_lane(b: &mut Builder, lane: Lane, index: usize) -> usize {
    require(b, index < lane.count(), RESERVED_FIELD);
    lane_of(lane, index)
}

/// The lane that M3 names, and its address. A gather or scatter adds the same element of V2.
fn element_operand(b: &mut Builder, i: Fields, lane: Lane) -> (usize, Address) {
    let (index, mut address) = (named_lane(b, lane, i.index("m3")), Address::second(b, i));
    if i.get("v2").is_some() {
        let offset = b.lane(v2(i), lane, index);
        address.base = b.add(address.base, offset);
    }
    (index, address)
}

fn load_element(b: &mut Builder, i: Fields, lane: Lane, endian: Endian) {
    let (index, address) = element_operand(b, i, lane);
    let value = address.load(b, mem(lane, endian));
    b.set_lane(v1(i), lane, index, value);
}

fn store_element(b: &mut Builder, i: Fields, lane: Lane, endian: Endian) {
    let (index, address) = element_operand(b, i, lane);
    let value = b.lane(v1(i), lane, index);
    address.store(b, mem(lane, endian), value);
}

/// The end of a register that a part of it lies at.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

impl Side {
    fn bytes(self, len: u64) -> std::ops::Range<usize> {
        match self {
            Self::Left => 0..len as usize,
            Self::Right => 16 - len as usize..16,
        }
    }
}

/// R3 or I3 has the index of the last byte.
fn length(b: &mut Builder, i: Fields) -> Val {
    let immediate = i.get("i3");
    require(b, immediate.is_none_or(|last| last < 16), RESERVED_FIELD);
    let last = b.binary(BinOp::MinU, Width::U32, immediate.map_or_else(|| r3(i).into(), Val::from), 15);
    b.add(last, 1)
}

fn load_part(b: &mut Builder, register: Vector, address: Address, len: Val, side: Side) {
    b.helper(move |cx| {
        let (mut bytes, address, range) = ([0; 16], address.get(cx), side.bytes(cx.get(len)));
        cx.bus().read(address, &mut bytes[range])?;
        cx.set_vector(register, V128::from_u128(u128::from_be_bytes(bytes)));
        Ok(())
    });
}

fn load_with_length(b: &mut Builder, i: Fields, side: Side) {
    let (address, len) = (Address::second(b, i), length(b, i));
    load_part(b, v1(i), address, len, side);
}

/// The bytes that are not loaded are zeros here, and unpredictable in the manual.
fn load_to_boundary(b: &mut Builder, i: Fields) {
    let (register, address) = (v1(i), Address::second(b, i).value(b));
    let len = count_to_boundary(b, i, address);
    load_part(b, register, Address::at(address), len, Side::Left);
    b.note(move |cx| {
        let rest = u128::MAX.unbounded_shr(8 * cx.get(len) as u32);
        cx.undefined(register.high(), (rest >> 64) as u64);
        cx.undefined(register.low(), rest as u64);
    });
}

fn store_with_length(b: &mut Builder, i: Fields, side: Side) {
    let (register, address, len) = (v1(i), Address::second(b, i), length(b, i));
    b.helper(move |cx| {
        let (bytes, address, range) =
            (cx.vector(register).to_u128().to_be_bytes(), address.get(cx), side.bytes(cx.get(len)));
        Ok(cx.bus().write(address, &bytes[range])?)
    });
}

#[derive(Clone, Copy)]
enum Reversal {
    /// Within each element.
    Bytes,
    Elements,
}

impl Reversal {
    fn operation(self, b: &mut Builder, i: Fields) -> (LaneOp, Lane) {
        match self {
            Self::Bytes => (LaneOp::ReverseBytes, size(b, i.u("m3"), 1..=Q.log2())),
            Self::Elements => (LaneOp::ReverseLanes, size(b, i.u("m3"), H_TO_G)),
        }
    }
}

fn load_reversed(b: &mut Builder, i: Fields, reversal: Reversal) {
    let ((op, lane), address) = (reversal.operation(b, i), Address::second(b, i));
    let value = b.load_vector(Big, address.base, address.offset);
    let reversed = b.lanes(op, lane, &[value]);
    b.set_vector(v1(i), reversed);
}

fn store_reversed(b: &mut Builder, i: Fields, reversal: Reversal) {
    let ((op, lane), address) = (reversal.operation(b, i), Address::second(b, i));
    let reversed = b.lanes(op, lane, &[v1(i)]);
    b.store_vector(reversed, 16, Big, address.base, address.offset);
}

fn load_element_immediate(b: &mut Builder, i: Fields, lane: Lane) {
    let index = named_lane(b, lane, i.index("m3"));
    b.set_lane(v1(i), lane, index, i.s("i2"));
}

/// The size that M4 names, and the element number in the low twelve bits of the second-operand address.
fn addressed_element(b: &mut Builder, i: Fields) -> (Lane, Val) {
    let (lane, address) = (size(b, i.u("m4"), B_TO_G), Address::second(b, i).value(b));
    let index = b.and(address, 0xfff);
    b.note(move |cx| {
        if cx.get(index) >= lane.count() as u64 {
            cx.unpredictable("the vector has no element of that number");
        }
    });
    (lane, index)
}

fn element_to_register(b: &mut Builder, i: Fields) {
    fn pick(low: u64, high: u64, log2: u64, index: u64) -> u64 {
        super::element(V128([low, high]), Lane::ALL[log2 as usize], index as usize)
    }
    let value = match addressed_element(b, i) {
        (lane, Val::Imm(index)) => b.lane(v3(i), lane, lane_of(lane, index as usize)),
        (lane, index) => b.pure(pick, &[v3(i).low().into(), v3(i).high().into(), lane.log2().into(), index]),
    };
    b.set(r1(i), value);
}

fn element_from_register(b: &mut Builder, i: Fields) {
    let (register, source) = (v1(i), r3(i));
    match addressed_element(b, i) {
        (lane, Val::Imm(index)) => b.set_lane(register, lane, lane_of(lane, index as usize), source),
        (lane, index) => b.helper(move |cx| {
            let index = lane_of(lane, cx.get(index) as usize);
            cx.set_vector(register, cx.vector(register).with_lane(lane, index, cx.get(source)));
            Ok(())
        }),
    }
}

fn generate_mask(b: &mut Builder, i: Fields) {
    let lane = size(b, i.u("m4"), B_TO_G);
    set_constant(b, i, V128::splat(lane, bit_range(i.u("i2"), i.u("i3"), lane.bits())));
}

fn replicate_immediate(b: &mut Builder, i: Fields) {
    let lane = size(b, i.u("m3"), B_TO_G);
    set_constant(b, i, V128::splat(lane, i.s("i2") as u64));
}

fn replicate(b: &mut Builder, i: Fields) {
    let lane = size(b, i.u("m4"), B_TO_G);
    let index = named_lane(b, lane, i.index("i2"));
    let value = b.lane(v3(i), lane, index);
    let all = b.splat(lane, value);
    b.set_vector(v1(i), all);
}
