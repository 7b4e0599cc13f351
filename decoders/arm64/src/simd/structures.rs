//! Loads and stores of structures, whose members go to consecutive registers.

use isasim_core::lanes::{Lane, V128};
use isasim_core::{Access, Builder, Extension, Features, Fields, Mem, Val, Vector, row};

use crate::address::base;
use crate::memory::{load_all, store_all};
use crate::operands::{reg, reg_or_sp};
use crate::registers::v;
use crate::shape::{Extent, Shape, write_scalar};

const WHOLE: &str = "{registers}, [{xsp rn}]{step}";
const LANE: &str = "{lanes}, [{xsp rn}]{step}";

#[rustfmt::skip]
pub const STRUCTURES: Extension = Extension { name: "AdvSIMD", needs: Features::empty(), rows: &[
    row("st1", "0 q:1 001100 post:1 0 0 rm:5 op:4 size:2 rn:5 rt:5", WHOLE, store_multiple).when(is_multiple::<1>),
    row("st2", "0 q:1 001100 post:1 0 0 rm:5 op:4 size:2 rn:5 rt:5", WHOLE, store_multiple).when(is_multiple::<2>),
    row("st3", "0 q:1 001100 post:1 0 0 rm:5 op:4 size:2 rn:5 rt:5", WHOLE, store_multiple).when(is_multiple::<3>),
    row("st4", "0 q:1 001100 post:1 0 0 rm:5 op:4 size:2 rn:5 rt:5", WHOLE, store_multiple).when(is_multiple::<4>),
    row("ld1", "0 q:1 001100 post:1 1 0 rm:5 op:4 size:2 rn:5 rt:5", WHOLE, load_multiple).when(is_multiple::<1>),
    row("ld2", "0 q:1 001100 post:1 1 0 rm:5 op:4 size:2 rn:5 rt:5", WHOLE, load_multiple).when(is_multiple::<2>),
    row("ld3", "0 q:1 001100 post:1 1 0 rm:5 op:4 size:2 rn:5 rt:5", WHOLE, load_multiple).when(is_multiple::<3>),
    row("ld4", "0 q:1 001100 post:1 1 0 rm:5 op:4 size:2 rn:5 rt:5", WHOLE, load_multiple).when(is_multiple::<4>),

    row("st1", "0 at[3] 001101 post:1 0 0 rm:5 scale:2 0 at[2:0] rn:5 rt:5", LANE, store_single).when(is_single),
    row("st2", "0 at[3] 001101 post:1 0 1 rm:5 scale:2 0 at[2:0] rn:5 rt:5", LANE, store_single).when(is_single),
    row("st3", "0 at[3] 001101 post:1 0 0 rm:5 scale:2 1 at[2:0] rn:5 rt:5", LANE, store_single).when(is_single),
    row("st4", "0 at[3] 001101 post:1 0 1 rm:5 scale:2 1 at[2:0] rn:5 rt:5", LANE, store_single).when(is_single),
    row("ld1", "0 at[3] 001101 post:1 1 0 rm:5 scale:2 0 at[2:0] rn:5 rt:5", LANE, load_single).when(is_single),
    row("ld2", "0 at[3] 001101 post:1 1 1 rm:5 scale:2 0 at[2:0] rn:5 rt:5", LANE, load_single).when(is_single),
    row("ld3", "0 at[3] 001101 post:1 1 0 rm:5 scale:2 1 at[2:0] rn:5 rt:5", LANE, load_single).when(is_single),
    row("ld4", "0 at[3] 001101 post:1 1 1 rm:5 scale:2 1 at[2:0] rn:5 rt:5", LANE, load_single).when(is_single),

    row("ld1r", "0 q:1 001101 post:1 1 0 rm:5 11 0 0 size:2 rn:5 rt:5", WHOLE, load_replicated).when(step_fits),
    row("ld2r", "0 q:1 001101 post:1 1 1 rm:5 11 0 0 size:2 rn:5 rt:5", WHOLE, load_replicated).when(step_fits),
    row("ld3r", "0 q:1 001101 post:1 1 0 rm:5 11 1 0 size:2 rn:5 rt:5", WHOLE, load_replicated).when(step_fits),
    row("ld4r", "0 q:1 001101 post:1 1 1 rm:5 11 1 0 size:2 rn:5 rt:5", WHOLE, load_replicated).when(step_fits),
]};

fn step_fits(i: Fields) -> bool {
    i.flag("post") || !i.flag("rm")
}

/// How many members a structure has, and how many registers move, in an access to multiple structures.
fn layout(i: Fields) -> Option<(usize, usize)> {
    Some(match i.get("op")? {
        0b0000 => (4, 4),
        0b0010 => (1, 4),
        0b0100 => (3, 3),
        0b0110 => (1, 3),
        0b0111 => (1, 1),
        0b1000 => (2, 2),
        0b1010 => (1, 2),
        _ => return None,
    })
}

fn is_multiple<const MEMBERS: usize>(i: Fields) -> bool {
    step_fits(i)
        && layout(i).is_some_and(|(members, _)| members == MEMBERS)
        && (MEMBERS == 1 || Shape::of(i).count() > 1)
}

/// The size and index of the element in an access to one lane. `at` is its offset in bytes, plus one for a doubleword.
pub fn single_lane(i: Fields) -> Option<(Lane, usize)> {
    let (lane, offset) = match (i.u("scale"), i.index("at")) {
        (0, at) => (Lane::B, at),
        (1, at) => (Lane::H, at),
        (2, at) if at & 1 == 0 => (Lane::W, at),
        (2, at) => (Lane::D, at - 1),
        _ => return None,
    };
    offset.is_multiple_of(lane.bytes()).then_some((lane, offset / lane.bytes()))
}

fn is_single(i: Fields) -> bool {
    step_fits(i) && single_lane(i).is_some()
}

/// How many registers move. For a single structure, the low bit of the opcode and R give it.
pub fn count(i: Fields) -> usize {
    layout(i).map_or((i.word >> 12 & 2 | i.word >> 21 & 1) as usize + 1, |(_, registers)| registers)
}

/// How many bytes move for each register.
pub fn size(i: Fields) -> usize {
    match (i.get("op"), i.get("at").and_then(|_| single_lane(i))) {
        (Some(_), _) => Shape::of(i).bits() as usize / 8,
        (_, Some((lane, _))) => lane.bytes(),
        _ => Shape::of(i).lane.bytes(),
    }
}

fn registers(i: Fields) -> Vec<Vector> {
    (0..count(i)).map(|index| v(i.index("rt") + index)).collect()
}

fn write_back(b: &mut Builder, i: Fields) {
    if i.flag("post") {
        let step = if i.u("rm") == 31 { Val::from(count(i) * size(i)) } else { reg(i, "rm").into() };
        let moved = b.add(reg_or_sp(i, "rn"), step);
        b.set(reg_or_sp(i, "rn"), moved);
    }
}

/// Fills `to` with the elements of `from`, each taken from the place that `source` gives. Places run through a list of
/// registers, one after another.
fn shuffle(
    b: &mut Builder,
    shape: Shape,
    from: Vec<Vector>,
    to: Vec<Vector>,
    source: impl Fn(usize) -> usize + Send + Sync + 'static,
) {
    let (lane, count) = (shape.lane, shape.count());
    b.helper(move |cx| {
        for (number, &vector) in to.iter().enumerate() {
            let value = (0..count).fold(V128::ZERO, |value, index| {
                let place = source(number * count + index);
                value.with_lane(lane, index, cx.vector(from[place / count]).lane(lane, place % count))
            });
            cx.set_vector(vector, value);
        }
        Ok(())
    });
}

/// Temporaries for what memory holds, if that is not what the registers hold.
fn interleaved(b: &mut Builder, i: Fields) -> Option<Vec<Vector>> {
    layout(i)
        .filter(|(members, _)| *members > 1)
        .map(|(members, _)| (0..members).map(|_| b.temporary_vector()).collect())
}

fn load_multiple(b: &mut Builder, i: Fields) {
    let (address, shape, members) = (base(b, i), Shape::of(i), count(i));
    if let Some(image) = interleaved(b, i) {
        load_all(b, &image, size(i), address, 0);
        shuffle(b, shape, image, registers(i), move |place| place % shape.count() * members + place / shape.count());
    } else {
        load_all(b, &registers(i), size(i), address, 0);
    }
    write_back(b, i);
}

fn store_multiple(b: &mut Builder, i: Fields) {
    let (address, shape, members) = (base(b, i), Shape::of(i), count(i));
    let image = interleaved(b, i).inspect(|image| {
        shuffle(b, shape, registers(i), image.clone(), move |place| place % members * shape.count() + place / members);
    });
    store_all(b, &image.unwrap_or_else(|| registers(i)), size(i), address, 0);
    write_back(b, i);
}

/// Loads the members of one structure, and has `put` write each to its register.
fn load_members(b: &mut Builder, i: Fields, put: impl Fn(&mut Builder, Vector, Val)) {
    let (address, size) = (base(b, i), size(i));
    let members: Vec<_> =
        (0..count(i)).map(|index| b.load(Mem::unsigned(size), address, (index * size) as i64)).collect();
    registers(i).into_iter().zip(members).for_each(|(vector, value)| put(b, vector, value));
    write_back(b, i);
}

fn load_single(b: &mut Builder, i: Fields) {
    let (lane, index) = single_lane(i).expect("the row's guard has checked it");
    load_members(b, i, |b, vector, value| b.set_lane(vector, lane, index, value));
}

fn load_replicated(b: &mut Builder, i: Fields) {
    let shape = Shape::of(i);
    load_members(b, i, |b, vector, value| {
        let all = b.splat(shape.lane, value);
        if shape.extent == Extent::Full { b.set_vector(vector, all) } else { write_scalar(b, vector, all.low().into()) }
    });
}

fn store_single(b: &mut Builder, i: Fields) {
    let (address, (lane, index)) = (base(b, i), single_lane(i).expect("the row's guard has checked it"));
    if count(i) > 1 {
        b.probe(Access::Write, address, 0, count(i) * lane.bytes());
    }
    for (vector, offset) in registers(i).into_iter().zip((0..).step_by(lane.bytes())) {
        let value = b.lane(vector, lane, index);
        b.store(Mem::unsigned(lane.bytes()), address, offset, value);
    }
    write_back(b, i);
}
