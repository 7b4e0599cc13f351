//! Loads and stores of vector and vector-scalar registers.

use isasim_core::lanes::Lane::{self, B, D, H, W};
use isasim_core::lanes::{LaneOp, V128};
use isasim_core::{Builder, Context, Endian, Extension, Fields, Mem, Val, Vector, row};

use self::Stored::{Bits, Single};
use super::bits::LOW_BITS;
use super::shapes::{Operands, whole};
use crate::features::{V3_0, V3_1, VMX, VSX};
use crate::float::{double_from_single, single_from_double};
use crate::operands::*;
use crate::registers::vsr;

#[rustfmt::skip]
pub const VMX_MEMORY: Extension = Extension { name: "VMX loads and stores", needs: VMX, rows: &[
    row("lvx",    "011111 VRT:5 RA:5 RB:5 0001100111 -", "{VRT}, {RA|0}, {RB}", load_aligned),
    row("lvxl",   "011111 VRT:5 RA:5 RB:5 0101100111 -", "{VRT}, {RA|0}, {RB}", load_aligned),
    row("stvx",   "011111 VRS:5 RA:5 RB:5 0011100111 -", "{VRS}, {RA|0}, {RB}", store_aligned),
    row("stvxl",  "011111 VRS:5 RA:5 RB:5 0111100111 -", "{VRS}, {RA|0}, {RB}", store_aligned),
    row("lvebx",  "011111 VRT:5 RA:5 RB:5 0000000111 -", "{VRT}, {RA|0}, {RB}", |b, i| load_element(b, i, B)),
    row("lvehx",  "011111 VRT:5 RA:5 RB:5 0000100111 -", "{VRT}, {RA|0}, {RB}", |b, i| load_element(b, i, H)),
    row("lvewx",  "011111 VRT:5 RA:5 RB:5 0001000111 -", "{VRT}, {RA|0}, {RB}", |b, i| load_element(b, i, W)),
    row("stvebx", "011111 VRS:5 RA:5 RB:5 0010000111 -", "{VRS}, {RA|0}, {RB}", |b, i| store_element(b, i, B)),
    row("stvehx", "011111 VRS:5 RA:5 RB:5 0010100111 -", "{VRS}, {RA|0}, {RB}", |b, i| store_element(b, i, H)),
    row("stvewx", "011111 VRS:5 RA:5 RB:5 0011000111 -", "{VRS}, {RA|0}, {RB}", |b, i| store_element(b, i, W)),
    row("lvsl",   "011111 VRT:5 RA:5 RB:5 0000000110 -", "{VRT}, {RA|0}, {RB}",
        |b, i| shift_control(b, i, |offset| offset)),
    row("lvsr",   "011111 VRT:5 RA:5 RB:5 0000100110 -", "{VRT}, {RA|0}, {RB}",
        |b, i| shift_control(b, i, |offset| 16 - offset)),
]};

#[rustfmt::skip]
pub const VSX_MEMORY: Extension = Extension { name: "VSX loads and stores", needs: VSX, rows: &[
    row("lxsd",    "111001 VRT:5 RA:5 D[15:2] 10", "{VRT}, {D}({RA|0})",
        |b, i| load_scalar(b, i, Bits(Mem::U64))).needs(V3_0),
    row("lxsdx",   "011111 XT[4:0] RA:5 RB:5 1001001100 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_scalar(b, i, Bits(Mem::U64))),
    row("plxsd",   "000001 00 0 -- R:1 -- D:18 101010 VRT:5 RA:5 D:16", "{VRT}, {D}({RA|0}), {R}",
        |b, i| load_scalar(b, i, Bits(Mem::U64))).needs(V3_1),
    row("lxsibzx", "011111 XT[4:0] RA:5 RB:5 1100001101 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_scalar(b, i, Bits(Mem::U8))).needs(V3_0),
    row("lxsihzx", "011111 XT[4:0] RA:5 RB:5 1100101101 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_scalar(b, i, Bits(Mem::U16))).needs(V3_0),
    row("lxsiwzx", "011111 XT[4:0] RA:5 RB:5 0000001100 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_scalar(b, i, Bits(Mem::U32))),
    row("lxsiwax", "011111 XT[4:0] RA:5 RB:5 0001001100 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_scalar(b, i, Bits(Mem::I32))),
    row("lxssp",   "111001 VRT:5 RA:5 D[15:2] 11", "{VRT}, {D}({RA|0})", |b, i| load_scalar(b, i, Single)).needs(V3_0),
    row("lxsspx",  "011111 XT[4:0] RA:5 RB:5 1000001100 XT[5]", "{XT}, {RA|0}, {RB}", |b, i| load_scalar(b, i, Single)),
    row("plxssp",  "000001 00 0 -- R:1 -- D:18 101011 VRT:5 RA:5 D:16", "{VRT}, {D}({RA|0}), {R}",
        |b, i| load_scalar(b, i, Single)).needs(V3_1),
    row("stxsd",   "111101 VRS:5 RA:5 D[15:2] 10", "{VRS}, {D}({RA|0})",
        |b, i| store_scalar(b, i, Bits(Mem::U64))).needs(V3_0),
    row("stxsdx",  "011111 XS[4:0] RA:5 RB:5 1011001100 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_scalar(b, i, Bits(Mem::U64))),
    row("pstxsd",  "000001 00 0 -- R:1 -- D:18 101110 VRS:5 RA:5 D:16", "{VRS}, {D}({RA|0}), {R}",
        |b, i| store_scalar(b, i, Bits(Mem::U64))).needs(V3_1),
    row("stxsibx", "011111 XS[4:0] RA:5 RB:5 1110001101 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_scalar(b, i, Bits(Mem::U8))).needs(V3_0),
    row("stxsihx", "011111 XS[4:0] RA:5 RB:5 1110101101 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_scalar(b, i, Bits(Mem::U16))).needs(V3_0),
    row("stxsiwx", "011111 XS[4:0] RA:5 RB:5 0010001100 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_scalar(b, i, Bits(Mem::U32))),
    row("stxssp",  "111101 VRS:5 RA:5 D[15:2] 11", "{VRS}, {D}({RA|0})", |b, i| store_scalar(b, i, Single)).needs(V3_0),
    row("stxsspx", "011111 XS[4:0] RA:5 RB:5 1010001100 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_scalar(b, i, Single)),
    row("pstxssp", "000001 00 0 -- R:1 -- D:18 101111 VRS:5 RA:5 D:16", "{VRS}, {D}({RA|0}), {R}",
        |b, i| store_scalar(b, i, Single)).needs(V3_1),

    row("lxv",     "111101 XT[4:0] RA:5 D[15:4] XT[5] 001", "{XT}, {D}({RA|0})", load_quadword).needs(V3_0),
    row("lxvx",    "011111 XT[4:0] RA:5 RB:5 0100001100 XT[5]", "{XT}, {RA|0}, {RB}", load_quadword).needs(V3_0),
    row("plxv",    "000001 00 0 -- R:1 -- D:18 11001 XT[5] XT[4:0] RA:5 D:16", "{XT}, {D}({RA|0}), {R}",
        load_quadword).needs(V3_1),
    row("lxvd2x",  "011111 XT[4:0] RA:5 RB:5 1101001100 XT[5]", "{XT}, {RA|0}, {RB}", |b, i| load_elements(b, i, D)),
    row("lxvw4x",  "011111 XT[4:0] RA:5 RB:5 1100001100 XT[5]", "{XT}, {RA|0}, {RB}", |b, i| load_elements(b, i, W)),
    row("lxvh8x",  "011111 XT[4:0] RA:5 RB:5 1100101100 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_elements(b, i, H)).needs(V3_0),
    row("lxvb16x", "011111 XT[4:0] RA:5 RB:5 1101101100 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_elements(b, i, B)).needs(V3_0),
    row("lxvdsx",  "011111 XT[4:0] RA:5 RB:5 0101001100 XT[5]", "{XT}, {RA|0}, {RB}", |b, i| load_and_splat(b, i, D)),
    row("lxvwsx",  "011111 XT[4:0] RA:5 RB:5 0101101100 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_and_splat(b, i, W)).needs(V3_0),
    row("lxvrbx",  "011111 XT[4:0] RA:5 RB:5 0000001101 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_rightmost(b, i, Mem::U8)).needs(V3_1),
    row("lxvrhx",  "011111 XT[4:0] RA:5 RB:5 0000101101 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_rightmost(b, i, Mem::U16)).needs(V3_1),
    row("lxvrwx",  "011111 XT[4:0] RA:5 RB:5 0001001101 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_rightmost(b, i, Mem::U32)).needs(V3_1),
    row("lxvrdx",  "011111 XT[4:0] RA:5 RB:5 0001101101 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_rightmost(b, i, Mem::U64)).needs(V3_1),
    row("lxvl",    "011111 XT[4:0] RA:5 RB:5 0100001101 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_with_length(b, i, endian(b))).needs(V3_0),
    row("lxvll",   "011111 XT[4:0] RA:5 RB:5 0100101101 XT[5]", "{XT}, {RA|0}, {RB}",
        |b, i| load_with_length(b, i, Endian::Big)).needs(V3_0),
    row("lxvp",    "000110 XTp[4:1] XTp[5] RA:5 D[15:4] 0000", "{XTp}, {D}({RA|0})", load_pair).needs(V3_1),
    row("lxvpx",   "011111 XTp[4:1] XTp[5] RA:5 RB:5 0101001101 -", "{XTp}, {RA|0}, {RB}", load_pair).needs(V3_1),
    row("plxvp",   "000001 00 0 -- R:1 -- D:18 111010 XTp[4:1] XTp[5] RA:5 D:16", "{XTp}, {D}({RA|0}), {R}",
        load_pair).needs(V3_1),

    row("stxv",     "111101 XS[4:0] RA:5 D[15:4] XS[5] 101", "{XS}, {D}({RA|0})", store_quadword).needs(V3_0),
    row("stxvx",    "011111 XS[4:0] RA:5 RB:5 0110001100 XS[5]", "{XS}, {RA|0}, {RB}", store_quadword).needs(V3_0),
    row("pstxv",    "000001 00 0 -- R:1 -- D:18 11011 XS[5] XS[4:0] RA:5 D:16", "{XS}, {D}({RA|0}), {R}",
        store_quadword).needs(V3_1),
    row("stxvd2x",  "011111 XS[4:0] RA:5 RB:5 1111001100 XS[5]", "{XS}, {RA|0}, {RB}", |b, i| store_elements(b, i, D)),
    row("stxvw4x",  "011111 XS[4:0] RA:5 RB:5 1110001100 XS[5]", "{XS}, {RA|0}, {RB}", |b, i| store_elements(b, i, W)),
    row("stxvh8x",  "011111 XS[4:0] RA:5 RB:5 1110101100 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_elements(b, i, H)).needs(V3_0),
    row("stxvb16x", "011111 XS[4:0] RA:5 RB:5 1111101100 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_elements(b, i, B)).needs(V3_0),
    row("stxvrbx",  "011111 XS[4:0] RA:5 RB:5 0010001101 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_rightmost(b, i, Mem::U8)).needs(V3_1),
    row("stxvrhx",  "011111 XS[4:0] RA:5 RB:5 0010101101 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_rightmost(b, i, Mem::U16)).needs(V3_1),
    row("stxvrwx",  "011111 XS[4:0] RA:5 RB:5 0011001101 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_rightmost(b, i, Mem::U32)).needs(V3_1),
    row("stxvrdx",  "011111 XS[4:0] RA:5 RB:5 0011101101 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_rightmost(b, i, Mem::U64)).needs(V3_1),
    row("stxvl",    "011111 XS[4:0] RA:5 RB:5 0110001101 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_with_length(b, i, endian(b))).needs(V3_0),
    row("stxvll",   "011111 XS[4:0] RA:5 RB:5 0110101101 XS[5]", "{XS}, {RA|0}, {RB}",
        |b, i| store_with_length(b, i, Endian::Big)).needs(V3_0),
    row("stxvp",    "000110 XSp[4:1] XSp[5] RA:5 D[15:4] 0001", "{XSp}, {D}({RA|0})", store_pair).needs(V3_1),
    row("stxvpx",   "011111 XSp[4:1] XSp[5] RA:5 RB:5 0111001101 -", "{XSp}, {RA|0}, {RB}", store_pair).needs(V3_1),
    row("pstxvp",   "000001 00 0 -- R:1 -- D:18 111110 XSp[4:1] XSp[5] RA:5 D:16", "{XSp}, {D}({RA|0}), {R}",
        store_pair).needs(V3_1),
]};

/// How memory holds the scalar of doubleword 0.
#[derive(Clone, Copy)]
pub enum Stored {
    Bits(Mem),
    /// In the single format, where the register has the double one.
    Single,
}

impl Stored {
    pub fn load(self, b: &mut Builder, target: Vector, (base, offset): (Val, i64)) {
        let value = match self {
            Bits(mem) => b.load(mem, base, offset),
            Single => {
                let word = b.load(Mem::U32, base, offset);
                b.pure(|word, _, _, _| double_from_single(word), &[word])
            }
        };
        set_scalar(b, target, value);
    }

    pub fn store(self, b: &mut Builder, source: Vector, (base, offset): (Val, i64)) {
        match self {
            Bits(mem) => b.store(mem, base, offset, source.high()),
            Single => {
                let word = b.pure(|double, _, _, _| single_from_double(double), &[source.high().into()]);
                b.store(Mem::U32, base, offset, word);
            }
        }
    }
}

pub fn load_scalar(b: &mut Builder, i: Fields, stored: Stored) {
    let address = address(b, i);
    stored.load(b, xt(i), address);
}

pub fn store_scalar(b: &mut Builder, i: Fields, stored: Stored) {
    let address = address(b, i);
    stored.store(b, xt(i), address);
}

/// VMX ignores the low bits of an address.
fn aligned(b: &mut Builder, i: Fields, size: usize) -> Val {
    let address = indexed(b, i);
    b.and(address, size.wrapping_neg())
}

fn load_aligned(b: &mut Builder, i: Fields) {
    let address = aligned(b, i, 16);
    b.load_vector_into(xt(i), 16, endian(b), address, 0);
}

fn store_aligned(b: &mut Builder, i: Fields) {
    let address = aligned(b, i, 16);
    b.store_vector(xt(i), 16, endian(b), address, 0);
}

/// The lane that a whole vector's load would fill from `address`.
fn lane_at(cx: &Context<'_>, lane: Lane, address: u64) -> usize {
    let index = address as usize % 16 / lane.bytes();
    if cx.cpu().port().endian() == Endian::Big { lane.count() - 1 - index } else { index }
}

fn load_element(b: &mut Builder, i: Fields, lane: Lane) {
    let (address, target, operands) = (aligned(b, i, lane.bytes()), xt(i), Operands::of(i));
    b.helper(move |cx| {
        let address = cx.get(address);
        let (value, index) = (cx.load(Mem::unsigned(lane.bytes()), address)?, lane_at(cx, lane, address));
        operands.undefined(cx, V128::ONES.with_lane(lane, index, 0).into());
        cx.set_vector(target, cx.vector(target).with_lane(lane, index, value));
        Ok(())
    });
}

fn store_element(b: &mut Builder, i: Fields, lane: Lane) {
    let (address, source) = (aligned(b, i, lane.bytes()), xt(i));
    b.helper(move |cx| {
        let address = cx.get(address);
        let value = cx.vector(source).lane(lane, lane_at(cx, lane, address));
        Ok(cx.store(Mem::unsigned(lane.bytes()), address, value)?)
    });
}

/// Sixteen rising bytes, of which `first` gives the first from the address's low bits.
fn shift_control(b: &mut Builder, i: Fields, first: fn(u128) -> u128) {
    let has_base = u128::from(i.flag("RA"));
    whole(b, i, move |base, index, _| {
        0x0001_0203_0405_0607_0809_0a0b_0c0d_0e0f + LOW_BITS * first((base * has_base + index) % 16)
    });
}

fn load_quadword(b: &mut Builder, i: Fields) {
    let (base, offset) = address(b, i);
    b.load_vector_into(xt(i), 16, endian(b), base, offset);
}

fn store_quadword(b: &mut Builder, i: Fields) {
    let (base, offset) = address(b, i);
    b.store_vector(xt(i), 16, endian(b), base, offset);
}

/// Element 0 is first in memory in either byte order.
fn load_elements(b: &mut Builder, i: Fields, lane: Lane) {
    let address = indexed(b, i);
    if endian(b) == Endian::Big || lane == B {
        return b.load_vector_into(xt(i), 16, Endian::Big, address, 0);
    }
    let backwards = b.load_vector(Endian::Little, address, 0);
    let value = b.lanes(LaneOp::ReverseLanes, lane, &[backwards]);
    b.set_vector(xt(i), value);
}

fn store_elements(b: &mut Builder, i: Fields, lane: Lane) {
    let address = indexed(b, i);
    if endian(b) == Endian::Big || lane == B {
        return b.store_vector(xt(i), 16, Endian::Big, address, 0);
    }
    let backwards = b.lanes(LaneOp::ReverseLanes, lane, &[xt(i)]);
    b.store_vector(backwards, 16, Endian::Little, address, 0);
}

fn load_and_splat(b: &mut Builder, i: Fields, lane: Lane) {
    let address = indexed(b, i);
    let value = b.load(Mem::unsigned(lane.bytes()), address, 0);
    let result = b.splat(lane, value);
    b.set_vector(xt(i), result);
}

fn load_rightmost(b: &mut Builder, i: Fields, mem: Mem) {
    let address = indexed(b, i);
    let value = b.load(mem, address, 0);
    b.set(xt(i).low(), value);
    b.set(xt(i).high(), 0);
}

fn store_rightmost(b: &mut Builder, i: Fields, mem: Mem) {
    let address = indexed(b, i);
    b.store(mem, address, 0, xt(i).low());
}

/// The length is the top byte of RB.
fn length(rb: u64) -> usize {
    (rb >> 56).min(16) as usize
}

/// Turns a register into its bytes in memory order, or back.
fn in_order(value: V128, endian: Endian) -> V128 {
    if endian == Endian::Big { value.swap_bytes() } else { value }
}

fn load_with_length(b: &mut Builder, i: Fields, endian: Endian) {
    let (base, len, target) = (ra_or_zero(i), rb(i), xt(i));
    b.helper(move |cx| {
        let (address, len, mut bytes) = (cx.get(base), length(cx.get(len)), [0; 16]);
        if len != 0 {
            cx.bus().read(address, &mut bytes[..len])?;
        }
        cx.set_vector(target, in_order(V128::from_bytes(bytes), endian));
        Ok(())
    });
}

fn store_with_length(b: &mut Builder, i: Fields, endian: Endian) {
    let (base, len, source) = (ra_or_zero(i), rb(i), xt(i));
    b.helper(move |cx| {
        let (address, len, bytes) = (cx.get(base), length(cx.get(len)), in_order(cx.vector(source), endian).to_bytes());
        if len != 0 {
            cx.bus().write(address, &bytes[..len])?;
        }
        Ok(())
    });
}

fn load_pair(b: &mut Builder, i: Fields) {
    let (base, offset) = address(b, i);
    b.load_vector_into(vsr(i.index("XTp") + 1), 32, endian(b), base, offset);
}

fn store_pair(b: &mut Builder, i: Fields) {
    let (base, offset) = address(b, i);
    b.store_vector(vsr(i.index("XSp") + 1), 32, endian(b), base, offset);
}
