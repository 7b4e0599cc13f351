//! Vector packing, merging, splatting and permuting, and access to single elements.

use isasim_core::lanes::Bound::Modulo;
use isasim_core::lanes::Lane::{self, B, D, H, W};
use isasim_core::lanes::LaneOp::{Extend, FunnelLeft, Interleave, Lookup2, Not, Pack};
use isasim_core::lanes::Narrowing::{Signed, SignedToUnsigned, Truncate, Unsigned};
use isasim_core::lanes::Part::{Even, High, Low, Odd};
use isasim_core::lanes::{Sign, V128};
use isasim_core::{Builder, Extension, Fields, Reg, Vector, row};

use self::End::{Left, Right};
use super::shapes::*;
use crate::condition::EQ;
use crate::features::{V3_0, V3_1, VMX};
use crate::operands::*;
use crate::registers::cr;

#[rustfmt::skip]
pub const PERMUTE: Extension = Extension { name: "VMX permutation", needs: VMX, rows: &[
    row("vpkuhum", "000100 VRT:5 VRA:5 VRB:5 00000001110", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Pack(Truncate), B)),
    row("vpkuwum", "000100 VRT:5 VRA:5 VRB:5 00001001110", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Pack(Truncate), H)),
    row("vpkudum", "000100 VRT:5 VRA:5 VRB:5 10001001110", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Pack(Truncate), W)),
    row("vpkuhus", "000100 VRT:5 VRA:5 VRB:5 00010001110", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Pack(Unsigned), B)),
    row("vpkuwus", "000100 VRT:5 VRA:5 VRB:5 00011001110", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Pack(Unsigned), H)),
    row("vpkudus", "000100 VRT:5 VRA:5 VRB:5 10011001110", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Pack(Unsigned), W)),
    row("vpkshss", "000100 VRT:5 VRA:5 VRB:5 00110001110", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Pack(Signed), B)),
    row("vpkswss", "000100 VRT:5 VRA:5 VRB:5 00111001110", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Pack(Signed), H)),
    row("vpksdss", "000100 VRT:5 VRA:5 VRB:5 10111001110", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Pack(Signed), W)),
    row("vpkshus", "000100 VRT:5 VRA:5 VRB:5 00100001110", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Pack(SignedToUnsigned), B)),
    row("vpkswus", "000100 VRT:5 VRA:5 VRB:5 00101001110", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Pack(SignedToUnsigned), H)),
    row("vpksdus", "000100 VRT:5 VRA:5 VRB:5 10101001110", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Pack(SignedToUnsigned), W)),
    row("vupkhsb", "000100 VRT:5 ----- VRB:5 01000001110", "{VRT}, {VRB}",
        |b, i| lanes(b, i, Extend(Sign::Signed, High), B)),
    row("vupkhsh", "000100 VRT:5 ----- VRB:5 01001001110", "{VRT}, {VRB}",
        |b, i| lanes(b, i, Extend(Sign::Signed, High), H)),
    row("vupkhsw", "000100 VRT:5 ----- VRB:5 11001001110", "{VRT}, {VRB}",
        |b, i| lanes(b, i, Extend(Sign::Signed, High), W)),
    row("vupklsb", "000100 VRT:5 ----- VRB:5 01010001110", "{VRT}, {VRB}",
        |b, i| lanes(b, i, Extend(Sign::Signed, Low), B)),
    row("vupklsh", "000100 VRT:5 ----- VRB:5 01011001110", "{VRT}, {VRB}",
        |b, i| lanes(b, i, Extend(Sign::Signed, Low), H)),
    row("vupklsw", "000100 VRT:5 ----- VRB:5 11011001110", "{VRT}, {VRB}",
        |b, i| lanes(b, i, Extend(Sign::Signed, Low), W)),
    row("vpkpx",   "000100 VRT:5 VRA:5 VRB:5 01100001110", "{VRT}, {VRA}, {VRB}",
        |b, i| whole(b, i, |x, y, _| from_elements(H, |n| pack_pixel(element([x, y][n / 4], W, n % 4))))),
    row("vupkhpx", "000100 VRT:5 ----- VRB:5 01101001110", "{VRT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| from_elements(W, |n| unpack_pixel(element(x, H, n))))),
    row("vupklpx", "000100 VRT:5 ----- VRB:5 01111001110", "{VRT}, {VRB}",
        |b, i| whole(b, i, |x, _, _| from_elements(W, |n| unpack_pixel(element(x, H, 4 + n))))),

    row("vmrghb",   "000100 VRT:5 VRA:5 VRB:5 00000001100", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Interleave(High), B)),
    row("vmrghh",   "000100 VRT:5 VRA:5 VRB:5 00001001100", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Interleave(High), H)),
    row("vmrghw",   "000100 VRT:5 VRA:5 VRB:5 00010001100", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Interleave(High), W)),
    row("vmrglb",   "000100 VRT:5 VRA:5 VRB:5 00100001100", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Interleave(Low), B)),
    row("vmrglh",   "000100 VRT:5 VRA:5 VRB:5 00101001100", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Interleave(Low), H)),
    row("vmrglw",   "000100 VRT:5 VRA:5 VRB:5 00110001100", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Interleave(Low), W)),
    row("vmrgew",   "000100 VRT:5 VRA:5 VRB:5 11110001100", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Interleave(Odd), W)),
    row("vmrgow",   "000100 VRT:5 VRA:5 VRB:5 11010001100", "{VRT}, {VRA}, {VRB}",
        |b, i| swapped(b, i, Interleave(Even), W)),
    row("vspltb",   "000100 VRT:5 - UIM:4 VRB:5 01000001100", "{VRT}, {VRB}, {UIM}", |b, i| splat(b, i, B)),
    row("vsplth",   "000100 VRT:5 -- UIM:3 VRB:5 01001001100", "{VRT}, {VRB}, {UIM}", |b, i| splat(b, i, H)),
    row("vspltw",   "000100 VRT:5 --- UIM:2 VRB:5 01010001100", "{VRT}, {VRB}, {UIM}", |b, i| splat(b, i, W)),
    row("vspltisb", "000100 VRT:5 SIM:5 ----- 01100001100", "{VRT}, {SIM}",
        |b, i| set_constant(b, i, V128::splat(B, i.s("SIM") as u64))),
    row("vspltish", "000100 VRT:5 SIM:5 ----- 01101001100", "{VRT}, {SIM}",
        |b, i| set_constant(b, i, V128::splat(H, i.s("SIM") as u64))),
    row("vspltisw", "000100 VRT:5 SIM:5 ----- 01110001100", "{VRT}, {SIM}",
        |b, i| set_constant(b, i, V128::splat(W, i.s("SIM") as u64))),
    row("vperm",    "000100 VRT:5 VRA:5 VRB:5 VRC:5 101011", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| permute(b, i, Left, three_sources(i))),
    row("vpermr",   "000100 VRT:5 VRA:5 VRB:5 VRC:5 111011", "{VRT}, {VRA}, {VRB}, {VRC}",
        |b, i| permute(b, i, Right, three_sources(i))).needs(V3_0),
    row("vsldoi",   "000100 VRT:5 VRA:5 VRB:5 - SHB:4 101100", "{VRT}, {VRA}, {VRB}, {SHB}",
        |b, i| shift_pair(b, i, i.u("SHB"))),

    row("vextractub", "000100 VRT:5 - UIM:4 VRB:5 01000001101", "{VRT}, {VRB}, {UIM}",
        |b, i| extract_at(b, i, B)).needs(V3_0),
    row("vextractuh", "000100 VRT:5 - UIM:4 VRB:5 01001001101", "{VRT}, {VRB}, {UIM}",
        |b, i| extract_at(b, i, H)).needs(V3_0),
    row("vextractuw", "000100 VRT:5 - UIM:4 VRB:5 01010001101", "{VRT}, {VRB}, {UIM}",
        |b, i| extract_at(b, i, W)).needs(V3_0),
    row("vextractd",  "000100 VRT:5 - UIM:4 VRB:5 01011001101", "{VRT}, {VRB}, {UIM}",
        |b, i| extract_at(b, i, D)).needs(V3_0),
    row("vextublx",   "000100 RT:5 RA:5 VRB:5 11000001101", "{RT}, {RA}, {VRB}",
        |b, i| extract_indexed(b, i, B, Left)).needs(V3_0),
    row("vextubrx",   "000100 RT:5 RA:5 VRB:5 11100001101", "{RT}, {RA}, {VRB}",
        |b, i| extract_indexed(b, i, B, Right)).needs(V3_0),
    row("vextuhlx",   "000100 RT:5 RA:5 VRB:5 11001001101", "{RT}, {RA}, {VRB}",
        |b, i| extract_indexed(b, i, H, Left)).needs(V3_0),
    row("vextuhrx",   "000100 RT:5 RA:5 VRB:5 11101001101", "{RT}, {RA}, {VRB}",
        |b, i| extract_indexed(b, i, H, Right)).needs(V3_0),
    row("vextuwlx",   "000100 RT:5 RA:5 VRB:5 11010001101", "{RT}, {RA}, {VRB}",
        |b, i| extract_indexed(b, i, W, Left)).needs(V3_0),
    row("vextuwrx",   "000100 RT:5 RA:5 VRB:5 11110001101", "{RT}, {RA}, {VRB}",
        |b, i| extract_indexed(b, i, W, Right)).needs(V3_0),
    row("vextdubvlx", "000100 VRT:5 VRA:5 VRB:5 RC:5 011000", "{VRT}, {VRA}, {VRB}, {RC}",
        |b, i| extract_from_pair(b, i, B, Left)).needs(V3_1),
    row("vextdubvrx", "000100 VRT:5 VRA:5 VRB:5 RC:5 011001", "{VRT}, {VRA}, {VRB}, {RC}",
        |b, i| extract_from_pair(b, i, B, Right)).needs(V3_1),
    row("vextduhvlx", "000100 VRT:5 VRA:5 VRB:5 RC:5 011010", "{VRT}, {VRA}, {VRB}, {RC}",
        |b, i| extract_from_pair(b, i, H, Left)).needs(V3_1),
    row("vextduhvrx", "000100 VRT:5 VRA:5 VRB:5 RC:5 011011", "{VRT}, {VRA}, {VRB}, {RC}",
        |b, i| extract_from_pair(b, i, H, Right)).needs(V3_1),
    row("vextduwvlx", "000100 VRT:5 VRA:5 VRB:5 RC:5 011100", "{VRT}, {VRA}, {VRB}, {RC}",
        |b, i| extract_from_pair(b, i, W, Left)).needs(V3_1),
    row("vextduwvrx", "000100 VRT:5 VRA:5 VRB:5 RC:5 011101", "{VRT}, {VRA}, {VRB}, {RC}",
        |b, i| extract_from_pair(b, i, W, Right)).needs(V3_1),
    row("vextddvlx",  "000100 VRT:5 VRA:5 VRB:5 RC:5 011110", "{VRT}, {VRA}, {VRB}, {RC}",
        |b, i| extract_from_pair(b, i, D, Left)).needs(V3_1),
    row("vextddvrx",  "000100 VRT:5 VRA:5 VRB:5 RC:5 011111", "{VRT}, {VRA}, {VRB}, {RC}",
        |b, i| extract_from_pair(b, i, D, Right)).needs(V3_1),
    row("vinsertb",   "000100 VRT:5 - UIM:4 VRB:5 01100001101", "{VRT}, {VRB}, {UIM}",
        |b, i| insert_at(b, i, B)).needs(V3_0),
    row("vinserth",   "000100 VRT:5 - UIM:4 VRB:5 01101001101", "{VRT}, {VRB}, {UIM}",
        |b, i| insert_at(b, i, H)).needs(V3_0),
    row("vinsertw",   "000100 VRT:5 - UIM:4 VRB:5 01110001101", "{VRT}, {VRB}, {UIM}",
        |b, i| insert_at(b, i, W)).needs(V3_0),
    row("vinsertd",   "000100 VRT:5 - UIM:4 VRB:5 01111001101", "{VRT}, {VRB}, {UIM}",
        |b, i| insert_at(b, i, D)).needs(V3_0),
    row("vinsw",      "000100 VRT:5 - UIM:4 RB:5 00011001111", "{VRT}, {RB}, {UIM}",
        |b, i| insert_at(b, i, W)).needs(V3_1),
    row("vinsd",      "000100 VRT:5 - UIM:4 RB:5 00111001111", "{VRT}, {RB}, {UIM}",
        |b, i| insert_at(b, i, D)).needs(V3_1),
    row("vinsblx",    "000100 VRT:5 RA:5 RB:5 01000001111", "{VRT}, {RA}, {RB}",
        |b, i| insert_indexed(b, i, B, Left)).needs(V3_1),
    row("vinsbrx",    "000100 VRT:5 RA:5 RB:5 01100001111", "{VRT}, {RA}, {RB}",
        |b, i| insert_indexed(b, i, B, Right)).needs(V3_1),
    row("vinshlx",    "000100 VRT:5 RA:5 RB:5 01001001111", "{VRT}, {RA}, {RB}",
        |b, i| insert_indexed(b, i, H, Left)).needs(V3_1),
    row("vinshrx",    "000100 VRT:5 RA:5 RB:5 01101001111", "{VRT}, {RA}, {RB}",
        |b, i| insert_indexed(b, i, H, Right)).needs(V3_1),
    row("vinswlx",    "000100 VRT:5 RA:5 RB:5 01010001111", "{VRT}, {RA}, {RB}",
        |b, i| insert_indexed(b, i, W, Left)).needs(V3_1),
    row("vinswrx",    "000100 VRT:5 RA:5 RB:5 01110001111", "{VRT}, {RA}, {RB}",
        |b, i| insert_indexed(b, i, W, Right)).needs(V3_1),
    row("vinsdlx",    "000100 VRT:5 RA:5 RB:5 01011001111", "{VRT}, {RA}, {RB}",
        |b, i| insert_indexed(b, i, D, Left)).needs(V3_1),
    row("vinsdrx",    "000100 VRT:5 RA:5 RB:5 01111001111", "{VRT}, {RA}, {RB}",
        |b, i| insert_indexed(b, i, D, Right)).needs(V3_1),
    row("vinsbvlx",   "000100 VRT:5 RA:5 VRB:5 00000001111", "{VRT}, {RA}, {VRB}",
        |b, i| insert_indexed(b, i, B, Left)).needs(V3_1),
    row("vinsbvrx",   "000100 VRT:5 RA:5 VRB:5 00100001111", "{VRT}, {RA}, {VRB}",
        |b, i| insert_indexed(b, i, B, Right)).needs(V3_1),
    row("vinshvlx",   "000100 VRT:5 RA:5 VRB:5 00001001111", "{VRT}, {RA}, {VRB}",
        |b, i| insert_indexed(b, i, H, Left)).needs(V3_1),
    row("vinshvrx",   "000100 VRT:5 RA:5 VRB:5 00101001111", "{VRT}, {RA}, {VRB}",
        |b, i| insert_indexed(b, i, H, Right)).needs(V3_1),
    row("vinswvlx",   "000100 VRT:5 RA:5 VRB:5 00010001111", "{VRT}, {RA}, {VRB}",
        |b, i| insert_indexed(b, i, W, Left)).needs(V3_1),
    row("vinswvrx",   "000100 VRT:5 RA:5 VRB:5 00110001111", "{VRT}, {RA}, {VRB}",
        |b, i| insert_indexed(b, i, W, Right)).needs(V3_1),

    row("vclrlb",      "000100 VRT:5 VRA:5 RB:5 00110001101", "{VRT}, {VRA}, {RB}",
        |b, i| whole(b, i, |x, kept, _| x & !u128::MAX.unbounded_shl(8 * kept.min(16) as u32))).needs(V3_1),
    row("vclrrb",      "000100 VRT:5 VRA:5 RB:5 00111001101", "{VRT}, {VRA}, {RB}",
        |b, i| whole(b, i, |x, kept, _| x & !u128::MAX.unbounded_shr(8 * kept.min(16) as u32))).needs(V3_1),
    row("vstribl{Rc}", "000100 VRT:5 00000 VRB:5 Rc:1 0000001101", "{VRT}, {VRB}",
        |b, i| isolate_string(b, i, B, Left)).needs(V3_1),
    row("vstribr{Rc}", "000100 VRT:5 00001 VRB:5 Rc:1 0000001101", "{VRT}, {VRB}",
        |b, i| isolate_string(b, i, B, Right)).needs(V3_1),
    row("vstrihl{Rc}", "000100 VRT:5 00010 VRB:5 Rc:1 0000001101", "{VRT}, {VRB}",
        |b, i| isolate_string(b, i, H, Left)).needs(V3_1),
    row("vstrihr{Rc}", "000100 VRT:5 00011 VRB:5 Rc:1 0000001101", "{VRT}, {VRB}",
        |b, i| isolate_string(b, i, H, Right)).needs(V3_1),
]};

/// The end of a register that an index counts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Left,
    Right,
}

impl End {
    /// How many bits lie below the element at byte `index` of `len` bytes, if it lies within them.
    fn shift(self, lane: Lane, index: u128, len: u32) -> Option<u32> {
        let beyond = len.checked_sub(index as u32 + lane.bytes() as u32)?;
        Some(8 * if self == Left { beyond } else { index as u32 })
    }
}

fn pack_pixel(word: u128) -> u128 {
    (word >> 19 & 63) << 10 | (word >> 11 & 31) << 5 | word >> 3 & 31
}

fn unpack_pixel(pixel: u128) -> u128 {
    ((pixel >> 15) * 0xff) << 24 | (pixel >> 10 & 31) << 16 | (pixel >> 5 & 31) << 8 | pixel & 31
}

pub fn splat(b: &mut Builder, i: Fields, lane: Lane) {
    let value = b.lane(sources(i)[0], lane, lane.count() - 1 - i.index("UIM") % lane.count());
    let result = b.splat(lane, value);
    b.set_vector(xt(i), result);
}

pub fn permute(b: &mut Builder, i: Fields, end: End, [high, low, indexes]: [Vector; 3]) {
    let indexes = if end == Left { b.lanes(Not, D, &[indexes]) } else { indexes };
    lanes_of(b, i, Lookup2(Modulo), B, &[low, high, indexes]);
}

/// Sets the target from doublewords that may be its own.
pub fn set_doublewords(b: &mut Builder, i: Fields, high: Reg, low: Reg) {
    let low = b.copy(low);
    b.set(xt(i).high(), high);
    b.set(xt(i).low(), low);
}

/// The high half of A and B together, shifted left by whole bytes.
pub fn shift_pair(b: &mut Builder, i: Fields, bytes: u32) {
    let [x, y, _] = three_sources(i);
    match bytes {
        0 => b.set_vector(xt(i), x),
        8 => set_doublewords(b, i, x.low(), y.high()),
        _ => {
            let count = b.splat(D, bytes);
            lanes_of(b, i, FunnelLeft, B, &[x, y, count]);
        }
    }
}

pub fn extract_at(b: &mut Builder, i: Fields, lane: Lane) {
    let shift = Left.shift(lane, i.u("UIM").into(), 16);
    Operands::of(i).compute(b, move |x, _, _| Some((x >> shift? & lane.mask()) << 64));
}

fn extract_indexed(b: &mut Builder, i: Fields, lane: Lane, end: End) {
    Operands::of(i).compute(b, move |index, x, _| Some(x >> end.shift(lane, index & 15, 16)? & lane.mask()));
}

fn extract_from_pair(b: &mut Builder, i: Fields, lane: Lane, end: End) {
    Operands::of(i).compute(b, move |high, low, index| {
        let shifted = match end.shift(lane, index & 31, 32)? {
            shift @ ..128 => low >> shift | high.unbounded_shl(128 - shift),
            shift => high >> (shift - 128),
        };
        Some((shifted & lane.mask()) << 64)
    });
}

/// The value to insert ends a general register, or doubleword 0 of a vector one.
fn inserter(i: Fields, lane: Lane) -> impl Fn(u128, u128, u32) -> u128 {
    let source_shift = if i.get("RB").is_some() { 0 } else { 64 };
    move |old, source, shift| old & !(lane.mask() << shift) | (source >> source_shift & lane.mask()) << shift
}

pub fn insert_at(b: &mut Builder, i: Fields, lane: Lane) {
    let (insert, shift) = (inserter(i, lane), Left.shift(lane, i.u("UIM").into(), 16));
    Operands::merging(i).compute(b, move |source, _, old| Some(insert(old, source, shift?)));
}

fn insert_indexed(b: &mut Builder, i: Fields, lane: Lane, end: End) {
    let insert = inserter(i, lane);
    Operands::merging(i)
        .compute(b, move |index, source, old| Some(insert(old, source, end.shift(lane, index & 15, 16)?)));
}

/// Clears everything beyond the first element that is zero.
fn isolate_string(b: &mut Builder, i: Fields, lane: Lane, end: End) {
    let (operands, records) = (Operands::of(i), i.flag("Rc"));
    b.helper(move |cx| {
        let ([x, ..], place) = (operands.read(cx), |n| if end == Left { n } else { lane.count() - 1 - n });
        let len = (0..lane.count()).position(|n| element(x, lane, place(n)) == 0);
        operands.write(
            cx,
            from_elements(lane, |n| if len.is_none_or(|len| place(n) < len) { element(x, lane, n) } else { 0 }),
        );
        if records {
            cx.set(cr(6), len.map_or(0, |_| EQ));
        }
        Ok(())
    });
}
