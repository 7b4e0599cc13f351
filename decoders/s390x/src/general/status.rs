//! The PSW, the clock, the facility list, supervisor calls and hints.

use isasim_core::{Builder, Cond, Context, Extension, Fields, Illegal, Trap, UnOp, Width, row};

use crate::cc::{self, bit};
use crate::exceptions::{RESERVED_FIELD, require};
use crate::features::{BASE, facility_list};
use crate::operands::Part::Low;
use crate::operands::{Address, r1, r2};
use crate::registers::{CC, PROGRAM_MASK, SVC_CODE, psw_mask, r};

#[rustfmt::skip]
pub const ROWS: Extension = Extension { name: "general", needs: BASE, rows: &[
    row("svc",   "00001010 i1:8",                                 "{u i1}",                     supervisor_call),
    row("ipm",   "10110010 00100010 -------- r1:4 ----",          "{r1}",                       insert_program_mask),
    row("spm",   "00000100 r1:4 ----",                            "{r1}",                       set_program_mask),
    row("epsw",  "10111001 10001101 -------- r1:4 r2:4",          "{r1}, {r2}",                 extract_psw),
    row("tam",   "00000001 00001011",                             "",                           |b, _| b.set(CC, bit(3))),
    row("sam64", "00000001 00001110",                             "",                           no_effect),
    row("stfle", "10110010 10110000 b2:4 d2:12",                  "{d2}",                       store_facility_list),
    row("stck",  "10110010 00000101 b2:4 d2:12",                  "{d2}",                       |b, i| store_clock(b, i, Clock::Basic)),
    row("stckf", "10110010 01111100 b2:4 d2:12",                  "{d2}",                       |b, i| store_clock(b, i, Clock::Basic)),
    row("stcke", "10110010 01111000 b2:4 d2:12",                  "{d2}",                       |b, i| store_clock(b, i, Clock::Extended)),
    row("ecag",  "11101011 r1:4 r3:4 b2:4 dl2:12 dh2:8 01001100", "{r1}, {r3}, {d2}",           extract_cpu_attribute),
    row("mc",    "10101111 i2:8 b1:4 d1:12",                      "{d1}, {u i2}",               monitor_call),
    row("pfd",   "11100011 m1:4 x2:4 b2:4 dl2:12 dh2:8 00110110", "{m1}, {d2}",                 no_effect),
    row("pfdrl", "11000110 m1:4 0010 ri2[32:1]",                  "{m1}, {rel ri2}",            no_effect),
    row("bpp",   "11000111 m1:4 ---- b3:4 d3:12 ri2[16:1]",       "{m1}, {rel ri2}, {d3}",      no_effect),
    row("bprp",  "11000101 m1:4 ri2[12:1] ri3[24:1]",             "{m1}, {rel ri2}, {rel ri3}", no_effect),
    row("niai",  "10110010 11111010 -------- i1:4 i2:4",          "{u i1}, {u i2}",             no_effect),
    row("ppa",   "10110010 11101000 m3:4 ---- r1:4 r2:4",         "{r1}, {r2}, {m3}",           no_effect),
]};

/// The bit of the program mask that makes a fixed-point overflow interrupt.
const FIXED_POINT_OVERFLOW_MASK: u64 = 8;

/// Hints change nothing that a program can see, and neither does choosing the addressing mode that is in force.
fn no_effect(_: &mut Builder, _: Fields) {}

fn supervisor_call(b: &mut Builder, i: Fields) {
    b.set(SVC_CODE, i.u("i1"));
    b.trap(Trap::Syscall);
}

fn insert_program_mask(b: &mut Builder, i: Fields) {
    let zeros = b.unary(UnOp::TrailingZeros, Width::W64, CC);
    let code = b.xor(zeros, 3);
    let byte = b.add_scaled(PROGRAM_MASK, code, 4);
    let merged = b.insert(r1(i), byte, 24, 8);
    b.set(r1(i), merged);
}

fn set_program_mask(b: &mut Builder, i: Fields) {
    let (code, mask) = (b.extract(r1(i), 28, 2), b.extract(r1(i), 24, 4));
    // Additions do not look at the mask, so a program that sets it would silently miss its interruptions.
    b.trap_if(Cond::AnyBits.of(mask, FIXED_POINT_OVERFLOW_MASK), Illegal::Unimplemented);
    let code = b.shr(bit(0), code);
    b.set(CC, code);
    b.set(PROGRAM_MASK, mask);
}

fn extract_psw(b: &mut Builder, i: Fields) {
    let (left, right) = (r1(i), i.flag("r2").then(|| r2(i)));
    b.helper(move |cx| {
        let mask = psw_mask(cx.regs());
        Low.put(cx, left, mask >> 32);
        right.inspect(|&right| Low.put(cx, right, mask));
        Ok(())
    });
}

/// The low byte of register 0 counts the doublewords, less one, that there is room for, and then that the list has.
fn store_facility_list(b: &mut Builder, i: Fields) {
    let address = Address::second(b, i).aligned(b, 8);
    b.helper(move |cx| {
        let (list, address, r0) = (facility_list(cx.cpu()), address.get(cx), cx.get(r(0)));
        let room = 8 * (usize::from(r0 as u8) + 1);
        cx.bus().write(address, &list[..room.min(list.len())])?;
        cx.set(r(0), r0 & !0xff | (list.len() as u64 / 8 - 1));
        cc::set(cx, if room < list.len() { 3 } else { 0 });
        Ok(())
    });
}

#[derive(Clone, Copy)]
enum Clock {
    Basic,
    /// With an epoch index before it, and more bits after.
    Extended,
}

/// The TOD clock counts 4096 to the microsecond from 1900. It starts here at 1970.
fn time_of_day(cx: &Context<'_>) -> u64 {
    const UNIX_EPOCH: u64 = 0x7d91_048b_ca00_0000;
    UNIX_EPOCH.wrapping_add((u128::from(cx.ticks()) * 4096 / 1000) as u64)
}

fn store_clock(b: &mut Builder, i: Fields, clock: Clock) {
    let address = Address::second(b, i);
    b.helper(move |cx| {
        let (address, time) = (address.get(cx), time_of_day(cx));
        match clock {
            Clock::Basic => cx.bus().write(address, &time.to_be_bytes())?,
            Clock::Extended => cx.bus().write(address, &(u128::from(time) << 56).to_be_bytes())?,
        }
        cc::set(cx, 0);
        Ok(())
    });
}

/// There are no caches: the summary of their topology is empty, and every other attribute is all ones.
fn extract_cpu_attribute(b: &mut Builder, i: Fields) {
    let request = Address::second(b, i).value(b);
    let answer = b.select(Cond::NoBits.of(request, 0xff_fff0), 0, u64::MAX);
    b.set(r1(i), answer);
}

/// Linux enables no monitor class.
fn monitor_call(b: &mut Builder, i: Fields) {
    require(b, i.u("i2") < 16, RESERVED_FIELD);
}
