//! The floating-point-control register.

use isasim_core::float::{Flags, Policy, Rounding};
use isasim_core::{Builder, Context, Extension, Fields, FloatControl, FloatUnit, Illegal, Reg, Regs, Trap, Val, row};

use crate::exceptions::ensure;
use crate::features::BASE;
use crate::operands::Part::Low;
use crate::operands::{Address, U32, r1};
use crate::registers::FPC;

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "floating-point support", needs: BASE, rows: &[
    row("efpc",  "10110011 10001100 -------- r1:4 ----", "{r1}", extract),
    row("stfpc", "10110010 10011100 b2:4 d2:12",         "{d2}", store),
    row("sfpc",  "10110011 10000100 -------- r1:4 ----", "{r1}", |b, i| replace(b, i, install)),
    row("lfpc",  "10110010 10011101 b2:4 d2:12",         "{d2}", |b, i| replace(b, i, install)),
    row("sfasr", "10110011 10000101 -------- r1:4 ----", "{r1}", |b, i| replace(b, i, install_and_signal)),
    row("lfas",  "10110010 10111101 b2:4 d2:12",         "{d2}", |b, i| replace(b, i, install_and_signal)),
    row("srnm",  "10110010 10011001 b2:4 d2:12",         "{d2}", |b, i| set_mode(b, i, 0x03, BFP_ROUNDING)),
    row("srnmb", "10110010 10111000 b2:4 d2:12",         "{d2}", |b, i| set_mode(b, i, 0xff, BFP_ROUNDING)),
    row("srnmt", "10110010 10111001 b2:4 d2:12",         "{d2}", |b, i| set_mode(b, i, 0x07, DFP_ROUNDING)),
]};

pub const UNIT: FloatUnit = FloatUnit { on_trap, ..FloatUnit::new(&Policy::S390X) };

pub const SLOTS: &[Reg] = &[FPC, Reg::FLOAT_CONTROL];

#[rustfmt::skip]
pub const FIELDS: &[(&str, u8, u8)] = &[
    ("IMi", 31, 1), ("IMz", 30, 1), ("IMo", 29, 1), ("IMu", 28, 1), ("IMx", 27, 1), ("IMq", 26, 1),
    ("SFi", 23, 1), ("SFz", 22, 1), ("SFo", 21, 1), ("SFu", 20, 1), ("SFx", 19, 1), ("SFq", 18, 1),
    ("DXC", 8, 8), ("DRM", 4, 3), ("BRM", 0, 3),
];

/// The five IEEE masks and flags lie in the order of [`Flags`], from these bits up.
const MASKS_SHIFT: u32 = 27;
const FLAGS_SHIFT: u32 = 19;
const DXC: u64 = 0xff00;
const DFP_ROUNDING: u64 = 0x70;
const BFP_ROUNDING: u64 = 0x07;
const RESERVED: u64 = 0x0303_0088;

const BAD_FPC: Illegal = Illegal::Invalid("specification exception: the FPC cannot hold this value");

pub fn fpc(regs: &Regs) -> u64 {
    regs[FPC] | u64::from((regs.float_control().sticky & Flags::IEEE).bits()) << FLAGS_SHIFT
}

fn rounding(fpc: u64) -> Option<Rounding> {
    match fpc & BFP_ROUNDING {
        mode @ ..4 => Some([Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down][mode as usize]),
        7 => Some(Rounding::Odd),
        _ => None,
    }
}

/// Drops what the register cannot hold.
pub fn set_fpc(regs: &mut Regs, value: u64) {
    let value = value & !RESERVED & if rounding(value).is_some() { u64::MAX } else { !4 };
    let ieee = |shift: u32| Flags::from_bits_retain((value >> shift) as u32) & Flags::IEEE;
    let mut traps = ieee(MASKS_SHIFT);
    // With its mask on, a tiny result is an underflow even if it is exact.
    traps.set(Flags::TINY, traps.contains(Flags::UNDERFLOW));
    let rounding = rounding(value).unwrap_or(Rounding::NearestEven);
    regs.set_float_control(FloatControl { sticky: ieee(FLAGS_SHIFT), traps, rounding, ..regs.float_control() });
    regs[FPC] = value & !(u64::from(Flags::IEEE.bits()) << FLAGS_SHIFT);
}

pub fn set_dxc(cx: &mut Context<'_>, code: u8) {
    cx.set(FPC, cx.get(FPC) & !DXC | u64::from(code) << 8);
}

/// The data-exception code names the first of the exceptions that is enabled, and says whether an overflow or an
/// underflow was inexact too.
fn data_exception_code(raised: u64, enabled: u64) -> u64 {
    const INEXACT: u64 = 0x08;
    match 1 << (raised & enabled).checked_ilog2().unwrap_or(0) {
        first @ (0x10 | 0x20) => first | raised & INEXACT,
        first => first,
    }
}

fn on_trap(regs: &mut Regs, mut flags: Flags) {
    flags.set(Flags::UNDERFLOW, flags.intersects(Flags::UNDERFLOW | Flags::TINY));
    let code = data_exception_code(u64::from((flags & Flags::IEEE).bits()) << 3, regs[FPC] >> 24);
    let incremented = if code & 0x08 != 0 && flags.contains(Flags::ROUNDED_UP) { 0x04 } else { 0 };
    regs[FPC] = regs[FPC] & !DXC | (code | incremented) << 8;
}

fn extract(b: &mut Builder, i: Fields) {
    let reg = r1(i);
    b.helper(move |cx| {
        Low.put(cx, reg, fpc(cx.regs()));
        Ok(())
    });
}

fn store(b: &mut Builder, i: Fields) {
    let address = Address::second(b, i);
    b.helper(move |cx| Ok(cx.store(U32, address.get(cx), fpc(cx.regs()))?));
}

fn install(cx: &mut Context<'_>, value: u64) -> Result<(), Trap> {
    ensure(value & RESERVED == 0 && rounding(value).is_some(), BAD_FPC)?;
    set_fpc(cx.regs_mut(SLOTS), value);
    Ok(())
}

/// Keeps the flags that were set, and simulates the exception of one that the new masks enable.
fn install_and_signal(cx: &mut Context<'_>, value: u64) -> Result<(), Trap> {
    const SIMULATED: u64 = 0x03;
    let (raised, enabled) = (fpc(cx.regs()) >> 16 & 0xfc, value >> 24);
    install(cx, value | raised << 16)?;
    if raised & enabled == 0 {
        return Ok(());
    }
    set_dxc(cx, (data_exception_code(raised, enabled) | SIMULATED) as u8);
    Err(Trap::Float(Flags::from_bits_retain((raised & enabled) as u32 >> 3)))
}

fn replace(b: &mut Builder, i: Fields, install: fn(&mut Context<'_>, u64) -> Result<(), Trap>) {
    let value: Val = if i.get("r1").is_some() { r1(i).into() } else { Address::second(b, i).load(b, U32) };
    b.helper(move |cx| install(cx, cx.get(value) & 0xffff_ffff));
}

/// Sets a field from the `significant` bits of the second-operand address.
fn set_mode(b: &mut Builder, i: Fields, significant: u64, field: u64) {
    let address = Address::second(b, i);
    b.helper(move |cx| {
        let mode = (address.get(cx) & significant) << field.trailing_zeros();
        ensure(mode & !field == 0, BAD_FPC)?;
        install(cx, fpc(cx.regs()) & !field | mode)
    });
}
