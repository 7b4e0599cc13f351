//! V: fixed-point arithmetic.

use isasim_core::Extension;

use super::elementwise::{Lane, narrowing, single};
use super::forms::{BINARY, rows};
use crate::features;

#[rustfmt::skip]
pub const V: Extension = Extension { name: "V", needs: features::V, rows: rows! {
    "vsaddu.v"  "100000" [iv ix ii] BINARY |b, i| single(b, i, |e| clip_unsigned(sum(e.a, e.b), e));
    "vsadd.v"   "100001" [iv ix ii] BINARY |b, i| single(b, i, |e| clip_signed(sum(e.sa(), e.sb()), e));
    "vssubu.v"  "100010" [iv ix]    BINARY |b, i| single(b, i, |e| clip_unsigned(difference(e.a, e.b), e));
    "vssub.v"   "100011" [iv ix]    BINARY |b, i| single(b, i, |e| clip_signed(difference(e.sa(), e.sb()), e));
    "vaaddu.v"  "001000" [mv mx]    BINARY |b, i| single(b, i, |e| round_off(sum(e.a, e.b), 1, &e) as u64);
    "vaadd.v"   "001001" [mv mx]    BINARY |b, i| single(b, i, |e| round_off(sum(e.sa(), e.sb()), 1, &e) as u64);
    "vasubu.v"  "001010" [mv mx]    BINARY |b, i| single(b, i, |e| round_off(difference(e.a, e.b), 1, &e) as u64);
    "vasub.v"   "001011" [mv mx]    BINARY |b, i| single(b, i, |e| round_off(difference(e.sa(), e.sb()), 1, &e) as u64);
    "vsmul.v"   "100111" [iv ix]    BINARY |b, i| single(b, i, multiply_fractions);
    "vssrl.v"   "101010" [iv ix iu] BINARY |b, i| single(b, i, |e| round_off(e.a.into(), e.shift(), &e) as u64);
    "vssra.v"   "101011" [iv ix iu] BINARY |b, i| single(b, i, |e| round_off(e.sa().into(), e.shift(), &e) as u64);
    "vnclipu.w" "101110" [iv ix iu] BINARY |b, i| narrowing(b, i, |e| clip_unsigned(round_off(e.a.into(), e.shift(), &e), e));
    "vnclip.w"  "101111" [iv ix iu] BINARY |b, i| narrowing(b, i, |e| clip_signed(round_off(e.sa().into(), e.shift(), &e), e));
}};

fn sum<T: Into<i128>>(x: T, y: T) -> i128 {
    x.into() + y.into()
}

fn difference<T: Into<i128>>(x: T, y: T) -> i128 {
    x.into() - y.into()
}

fn multiply_fractions(e: Lane<'_>) -> u64 {
    clip_signed(round_off(i128::from(e.sa()) * i128::from(e.sb()), e.sew - 1, &e), e)
}

/// Shifts right, rounding as `vxrm` says: to nearest with ties up or to even, down, or to odd.
#[inline]
fn round_off(value: i128, shift: u32, e: &Lane<'_>) -> i128 {
    const HALF: u64 = 1 << 63;
    let (kept, lost) = (value >> shift, (value as u64).unbounded_shl(64 - shift));
    match e.status.vxrm {
        0 => kept + i128::from(lost >= HALF),
        1 => kept + i128::from(lost > HALF || lost == HALF && kept & 1 != 0),
        2 => kept,
        _ => kept | i128::from(lost != 0),
    }
}

#[inline]
fn clip(value: i128, least: i128, e: Lane<'_>) -> u64 {
    let clipped = value.clamp(least, least + (1 << e.sew) - 1);
    e.status.saturated |= clipped != value;
    clipped as u64
}

#[inline]
fn clip_unsigned(value: i128, e: Lane<'_>) -> u64 {
    clip(value, 0, e)
}

#[inline]
fn clip_signed(value: i128, e: Lane<'_>) -> u64 {
    clip(value, -1 << (e.sew - 1), e)
}
