//! Special-purpose registers and random numbers.

use isasim_core::{Builder, Context, Cpu, Extension, Fields, Illegal, Reg, row};

use crate::aliases;
use crate::features::{BASE, V3_0, V3_1};
use crate::operands::*;
use crate::registers::{self, CTR, DSCR, LR, TAR, VRSAVE, XER_BITS, XER_BITS_3_0, XER_SLOTS};

#[rustfmt::skip]
pub const SPECIAL: Extension = Extension { name: "special registers", needs: BASE, rows: &[
    row("mfspr", "011111 RT:5 SPR[4:0|9:5] 0101010011 -", "{RT}, {SPR}", move_from).alias(aliases::mfspr),
    row("mftb",  "011111 RT:5 SPR[4:0|9:5] 0101110011 -", "{RT}, {SPR}",
        move_from).when(|i| matches!(i.u("SPR"), TIME_BASE | TIME_BASE_UPPER)).alias(aliases::mftb),
    row("mtspr", "011111 RS:5 SPR[4:0|9:5] 0111010011 -", "{SPR}, {RS}", move_to).alias(aliases::mtspr),
    row("darn",  "011111 RT:5 --- L:2 ----- 1011110011 -", "{RT}, {L}", random).needs(V3_0),
]};

const XER: u32 = 1;
/// Linux keeps the number of the CPU here.
const SPRG3: u32 = 259;
const TIME_BASE: u32 = 268;
const TIME_BASE_UPPER: u32 = 269;
/// It is privileged, but Linux emulates reading it.
const PVR: u32 = 287;

/// A register that simply holds a value, and its width. Linux emulates DSCR's privileged number.
fn plain(number: u32) -> Option<(Reg, u32)> {
    match number {
        3 | 17 => Some((DSCR, 25)),
        8 => Some((LR, 64)),
        9 => Some((CTR, 64)),
        256 => Some((VRSAVE, 32)),
        815 => Some((TAR, 64)),
        _ => None,
    }
}

fn refuse(b: &mut Builder, number: u32) {
    b.trap(if number & 16 == 0 { Illegal::Unimplemented } else { Illegal::Privileged });
}

fn processor_version(cpu: Cpu) -> u64 {
    let versions = [(V3_1, 0x0080_0200), (V3_0, 0x004e_1202)];
    versions.into_iter().find(|(needs, _)| cpu.supports(*needs)).map_or(0x004d_0200, |(_, version)| version)
}

fn read(b: &mut Builder, i: Fields, value: impl Fn(&Context<'_>) -> u64 + Send + Sync + 'static) {
    let target = rt(i);
    b.helper(move |cx| {
        cx.set(target, value(cx));
        Ok(())
    });
}

/// The time base runs at 512 MHz.
fn time_base(cx: &Context<'_>) -> u64 {
    (u128::from(cx.ticks()) * 512 / 1000) as u64
}

fn move_from(b: &mut Builder, i: Fields) {
    match (i.u("SPR"), plain(i.u("SPR"))) {
        (_, Some((register, _))) => b.set(rt(i), register),
        (XER, _) => read(b, i, |cx| registers::xer(cx.regs())),
        (SPRG3, _) => b.set(rt(i), 0),
        (TIME_BASE, _) => read(b, i, time_base),
        (TIME_BASE_UPPER, _) => read(b, i, |cx| time_base(cx) >> 32),
        (PVR, _) => b.set(rt(i), processor_version(b.cpu())),
        (number, _) => refuse(b, number),
    }
}

fn move_to(b: &mut Builder, i: Fields) {
    let source = rs(i);
    match (i.u("SPR"), plain(i.u("SPR"))) {
        (_, Some((register, bits))) => {
            let value = b.extract(source, 0, bits);
            b.set(register, value);
        }
        (XER, _) => b.helper(move |cx| {
            let (value, cpu) = (cx.get(source), cx.cpu());
            // A reserved bit that was set may read as anything.
            cx.undefined_bits("xer", value & !XER_BITS & if cpu.supports(V3_0) { !XER_BITS_3_0 } else { !0 });
            registers::xer_setter(cpu)(cx.regs_mut(XER_SLOTS), value);
            Ok(())
        }),
        (number, _) => refuse(b, number),
    }
}

/// The number is a hash of the instruction count, so that a run repeats.
fn random(b: &mut Builder, i: Fields) {
    invalid_if(b, i.u("L") == 3, "L must not be 3");
    let mask = if i.flag("L") { u64::MAX } else { u32::MAX.into() };
    undefined(b, rt(i), mask);
    // All ones would report a failure.
    read(b, i, move |cx| fastrand::Rng::with_seed(cx.ticks()).u64(..u64::MAX) & mask);
}
