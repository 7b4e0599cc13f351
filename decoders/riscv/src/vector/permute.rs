//! V: moves, slides, gathers and compression.

use isasim_core::{Builder, Context, Extension, Fields, Trap, row, sign_extend};

use super::forms::{BINARY, Source, rows};
use super::unit::{Group, Unit, format, lower};
use crate::features;
use crate::float::nan_box;
use crate::registers::f;
use crate::shapes::rd;

#[rustfmt::skip]
pub const V: Extension = Extension { name: "V", needs: features::V, rows: rows! {
    "vrgather.v"     "001100" [iv ix iu] BINARY |b, i| lower(b, i, |cx, unit| gather(cx, unit, 0));
    "vrgatherei16.v" "001110" [iv]       BINARY |b, i| lower(b, i, |cx, unit| gather(cx, unit, 1 - unit.vtype.sew));
    "vslideup.v"     "001110" [ix iu]    BINARY |b, i| lower(b, i, slide_up);
    "vslidedown.v"   "001111" [ix iu]    BINARY |b, i| lower(b, i, slide_down);
    "vslide1up.v"    "001110" [mx]       BINARY |b, i| lower(b, i, slide_one_up);
    "vslide1down.v"  "001111" [mx]       BINARY |b, i| lower(b, i, slide_one_down);
    "vfslide1up.v"   "001110" [ff]       BINARY |b, i| lower(b, i, slide_one_up);
    "vfslide1down.v" "001111" [ff]       BINARY |b, i| lower(b, i, slide_one_down);
    "vcompress.v"    "010111" [mask]     BINARY |b, i| lower(b, i, compress);
    ..[
        row("vmv.x.s",  "010000 1 vs2:5 00000 010 rd:5 1010111", "{x rd}, v{u vs2}", to_integer),
        row("vfmv.f.s", "010000 1 vs2:5 00000 001 rd:5 1010111", "{f rd}, v{u vs2}", to_float),
        row("vmv.s.x",  "010000 1 00000 rs1:5 110 vd:5 1010111", "v{u vd}, {source}", |b, i| lower(b, i, from_scalar)),
        row("vfmv.s.f", "010000 1 00000 fs1:5 101 vd:5 1010111", "v{u vd}, {source}", |b, i| lower(b, i, from_scalar)),
        row("vmv1r.v",  "100111 1 vs2[4:0] 00000 011 vd[4:0] 1010111",         PAIR, whole_registers::<0>),
        row("vmv2r.v",  "100111 1 vs2[4:1] 0 00001 011 vd[4:1] 0 1010111",     PAIR, whole_registers::<1>),
        row("vmv4r.v",  "100111 1 vs2[4:2] 00 00011 011 vd[4:2] 00 1010111",   PAIR, whole_registers::<2>),
        row("vmv8r.v",  "100111 1 vs2[4:3] 000 00111 011 vd[4:3] 000 1010111", PAIR, whole_registers::<3>),
    ]
}};

const PAIR: &str = "v{u vd}, v{u vs2}";

/// `vd` and `vs2`.
fn groups(cx: &Context<'_>, unit: &Unit) -> Result<(Group, Group), Trap> {
    unit.check_scalar(cx)?;
    Ok((unit.destination(unit.operands.vd, 0)?, unit.source(unit.vs2(), 0)?))
}

/// Sets each active element to what `pick` gives for its index.
fn fill(cx: &mut Context<'_>, unit: &Unit, vd: Group, pick: impl Fn(&Context<'_>, usize) -> u64) -> Result<(), Trap> {
    unit.each_active(cx, |cx, index| {
        let value = pick(cx, index);
        vd.set(cx, index, value);
    });
    Ok(())
}

/// Elements from VLMAX on read as zero.
fn element(cx: &Context<'_>, unit: &Unit, group: Group, index: u64) -> u64 {
    if index < unit.vlmax() as u64 { group.get(cx, index as usize) } else { 0 }
}

fn gather(cx: &mut Context<'_>, unit: &Unit, index_scale: i32) -> Result<(), Trap> {
    let (vd, vs2) = groups(cx, unit)?;
    vd.apart_from(vs2)?;
    let Source::Vector(first) = unit.operands.source else {
        let value = element(cx, unit, vs2, unit.scalar(cx));
        return fill(cx, unit, vd, |_, _| value);
    };
    let vs1 = unit.source(first, index_scale)?;
    vd.apart_from(vs1)?;
    vs1.read_beside(vs2)?;
    fill(cx, unit, vd, |cx, index| element(cx, unit, vs2, vs1.get(cx, index)))
}

fn slide_up(cx: &mut Context<'_>, unit: &Unit) -> Result<(), Trap> {
    let ((vd, vs2), offset) = (groups(cx, unit)?, unit.scalar(cx).min(unit.vl as u64) as usize);
    vd.apart_from(vs2)?;
    fill(cx, &Unit { vstart: unit.vstart.max(offset), ..*unit }, vd, |cx, index| vs2.get(cx, index - offset))
}

fn slide_down(cx: &mut Context<'_>, unit: &Unit) -> Result<(), Trap> {
    let ((vd, vs2), offset) = (groups(cx, unit)?, unit.scalar(cx));
    fill(cx, unit, vd, |cx, index| element(cx, unit, vs2, offset.saturating_add(index as u64)))
}

fn slide_one_up(cx: &mut Context<'_>, unit: &Unit) -> Result<(), Trap> {
    let ((vd, vs2), scalar) = (groups(cx, unit)?, unit.scalar(cx));
    vd.apart_from(vs2)?;
    fill(cx, unit, vd, |cx, index| if index == 0 { scalar } else { vs2.get(cx, index - 1) })
}

fn slide_one_down(cx: &mut Context<'_>, unit: &Unit) -> Result<(), Trap> {
    let ((vd, vs2), scalar) = (groups(cx, unit)?, unit.scalar(cx));
    fill(cx, unit, vd, |cx, index| if index + 1 == unit.vl { scalar } else { vs2.get(cx, index + 1) })
}

fn compress(cx: &mut Context<'_>, unit: &Unit) -> Result<(), Trap> {
    let ((vd, vs2), chosen, mut packed) = (groups(cx, unit)?, unit.mask(unit.vs1()), 0);
    unit.check_unstarted()?;
    vd.apart_from(vs2)?;
    vd.apart_from(chosen)?;
    vs2.read_beside(chosen)?;
    for index in 0..unit.vl {
        if chosen.get(cx, index) != 0 {
            let value = vs2.get(cx, index);
            vd.set(cx, packed, value);
            packed += 1;
        }
    }
    Ok(())
}

fn to_integer(b: &mut Builder, i: Fields) {
    let rd = rd(i);
    lower(b, i, move |cx, unit| {
        let vs2 = unit.scalar_register(unit.vs2(), 0)?;
        cx.set(rd, sign_extend(vs2.get(cx, 0), vs2.bits()) as u64);
        Ok(())
    });
}

fn to_float(b: &mut Builder, i: Fields) {
    let rd = f(i.index("rd"));
    lower(b, i, move |cx, unit| {
        unit.check_float(cx, 0, features::ZVFH)?;
        let vs2 = unit.scalar_register(unit.vs2(), 0)?;
        cx.set(rd, vs2.get(cx, 0) | nan_box(format(vs2.bits())));
        Ok(())
    });
}

fn from_scalar(cx: &mut Context<'_>, unit: &Unit) -> Result<(), Trap> {
    unit.check_scalar(cx)?;
    if unit.vstart < unit.vl {
        let value = unit.scalar(cx);
        unit.scalar_register(unit.operands.vd, 0)?.set(cx, 0, value);
    }
    Ok(())
}

/// Copies `2^EMUL` registers whatever `vl` is, though `vstart` counts elements of SEW.
fn whole_registers<const EMUL: i32>(b: &mut Builder, i: Fields) {
    lower(b, i, |cx, unit| {
        let (vd, vs2) =
            (Group::new(unit.vlenb, unit.operands.vd, 0, EMUL)?, Group::new(unit.vlenb, unit.vs2(), 0, EMUL)?);
        let start = unit.vstart << unit.vtype.sew;
        for word in start / 8..(unit.vlenb << EMUL) / 8 {
            let value = vs2.word(cx, word);
            vd.set_word(cx, word, value, u64::MAX << (8 * start.saturating_sub(8 * word)));
        }
        Ok(())
    });
}
