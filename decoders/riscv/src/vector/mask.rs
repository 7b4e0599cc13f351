//! V: instructions on masks.

use isasim_core::{Builder, Extension, Fields, row};

use super::forms::{BINARY, UNARY, V0, rows};
use super::unit::lower;
use crate::features;
use crate::shapes::rd;

const TO_INTEGER: &str = "{x rd}, v{u vs2}{vm}";

#[rustfmt::skip]
pub const V: Extension = Extension { name: "V", needs: features::V, rows: rows! {
    "vmandn.m" "011000" [mask] BINARY |b, i| logic(b, i, |x, y| x & !y);
    "vmand.m"  "011001" [mask] BINARY |b, i| logic(b, i, |x, y| x & y);
    "vmor.m"   "011010" [mask] BINARY |b, i| logic(b, i, |x, y| x | y);
    "vmxor.m"  "011011" [mask] BINARY |b, i| logic(b, i, |x, y| x ^ y);
    "vmorn.m"  "011100" [mask] BINARY |b, i| logic(b, i, |x, y| x | !y);
    "vmnand.m" "011101" [mask] BINARY |b, i| logic(b, i, |x, y| !(x & y));
    "vmnor.m"  "011110" [mask] BINARY |b, i| logic(b, i, |x, y| !(x | y));
    "vmxnor.m" "011111" [mask] BINARY |b, i| logic(b, i, |x, y| !(x ^ y));
    ..[
        row("vcpop.m",  "010000 vm:1 vs2:5 10000 010 rd:5 1010111", TO_INTEGER, population),
        row("vfirst.m", "010000 vm:1 vs2:5 10001 010 rd:5 1010111", TO_INTEGER, find_first),
        row("vmsbf.m",  "010100 vm:1 vs2:5 00001 010 vd:5 1010111", UNARY, |b, i| around_first(b, i, |x| !x & x.wrapping_sub(1))),
        row("vmsof.m",  "010100 vm:1 vs2:5 00010 010 vd:5 1010111", UNARY, |b, i| around_first(b, i, |x| x & x.wrapping_neg())),
        row("vmsif.m",  "010100 vm:1 vs2:5 00011 010 vd:5 1010111", UNARY, |b, i| around_first(b, i, |x| x ^ x.wrapping_sub(1))),
        row("viota.m",  "010100 vm:1 vs2:5 10000 010 vd:5 1010111", UNARY, iota),
        row("vid.v",    "010100 vm:1 00000 10001 010 vd:5 1010111", "v{u vd}{vm}", indices),
    ]
}};

fn logic(b: &mut Builder, i: Fields, op: fn(u64, u64) -> u64) {
    lower(b, i, move |cx, unit| {
        let [vd, vs2, vs1] = [unit.operands.vd, unit.vs2(), unit.vs1()].map(|number| unit.mask(number));
        for word in unit.words() {
            let (result, active) = (op(vs2.word(cx, word), vs1.word(cx, word)), unit.active(cx, word));
            vd.set_word(cx, word, result, active);
        }
        Ok(())
    });
}

fn population(b: &mut Builder, i: Fields) {
    let rd = rd(i);
    lower(b, i, move |cx, unit| {
        unit.check_unstarted()?;
        let ones = |word| (unit.mask(unit.vs2()).word(cx, word) & unit.active(cx, word)).count_ones();
        let count: u32 = unit.words().map(ones).sum();
        cx.set(rd, count.into());
        Ok(())
    });
}

fn find_first(b: &mut Builder, i: Fields) {
    let rd = rd(i);
    lower(b, i, move |cx, unit| {
        unit.check_unstarted()?;
        let first = unit.words().find_map(|word| {
            let set = unit.mask(unit.vs2()).word(cx, word) & unit.active(cx, word);
            (set != 0).then(|| 64 * word as u64 + u64::from(set.trailing_zeros()))
        });
        cx.set(rd, first.unwrap_or(u64::MAX));
        Ok(())
    });
}

/// `op` makes the words up to the first that has an active one. Later words are zero.
fn around_first(b: &mut Builder, i: Fields, op: fn(u64) -> u64) {
    lower(b, i, move |cx, unit| {
        let (vd, vs2, mut found) = (unit.mask(unit.operands.vd), unit.mask(unit.vs2()), false);
        unit.check_unstarted()?;
        vd.apart_from(vs2)?;
        if unit.operands.v0 == V0::Mask {
            vd.apart_from(unit.mask(0))?;
        }
        for word in unit.words() {
            let active = unit.active(cx, word);
            let set = vs2.word(cx, word) & active;
            vd.set_word(cx, word, if found { 0 } else { op(set) }, active);
            found |= set != 0;
        }
        Ok(())
    });
}

fn iota(b: &mut Builder, i: Fields) {
    lower(b, i, |cx, unit| {
        let (vd, vs2, mut count) = (unit.destination(unit.operands.vd, 0)?, unit.mask(unit.vs2()), 0);
        unit.check_unstarted()?;
        vd.apart_from(vs2)?;
        unit.each_active(cx, |cx, index| {
            vd.set(cx, index, count);
            count += vs2.get(cx, index);
        });
        Ok(())
    });
}

fn indices(b: &mut Builder, i: Fields) {
    lower(b, i, |cx, unit| {
        let vd = unit.destination(unit.operands.vd, 0)?;
        unit.each_active(cx, |cx, index| vd.set(cx, index, index as u64));
        Ok(())
    });
}
