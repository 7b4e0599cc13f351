//! The registers, immediates and addresses that an instruction's fields name.

use isasim_core::{Access, Builder, Cause, Endian, Fields, Illegal, MemoryFault, Reg, Val, Vector};

use crate::features::V3_1;
use crate::registers::{cr, gpr, vr, vsr};

/// RT or RS, which share their place.
pub fn rt(i: Fields) -> Reg {
    gpr((i.word >> 21 & 31) as usize)
}

pub use rt as rs;

pub fn ra(i: Fields) -> Reg {
    gpr((i.word >> 16 & 31) as usize)
}

/// The manual's (RA|0).
pub fn ra_or_zero(i: Fields) -> Reg {
    if ra(i) == gpr(0) { Reg::ZERO } else { ra(i) }
}

pub fn rb(i: Fields) -> Reg {
    gpr((i.word >> 11 & 31) as usize)
}

/// RB, or the immediate that stands in for it.
pub fn second(i: Fields) -> Val {
    match (i.get("RB"), i.get("UI")) {
        (Some(_), _) => rb(i).into(),
        (_, Some(unsigned)) => unsigned.into(),
        _ => i.s("SI").into(),
    }
}

pub fn bf(i: Fields) -> Reg {
    cr(i.index("BF"))
}

/// Whether the instruction has this one-bit field, and it is set.
pub fn has(i: Fields, flag: &str) -> bool {
    i.get(flag) == Some(1)
}

/// The vector-scalar register that an operand names as a VSR, a VR or an FPR.
pub fn wide(i: Fields, [x, v, f]: [&str; 3]) -> Option<Vector> {
    let number = |name| i.get(name).map(|number| number as usize);
    number(f).or_else(|| number(x)).map(vsr).or_else(|| number(v).map(vr))
}

/// The target, or the source of a store.
pub fn xt(i: Fields) -> Vector {
    wide(i, ["XT", "VRT", "FRT"]).or_else(|| wide(i, ["XS", "VRS", "FRS"])).expect("the row has a T or S field")
}

pub const SOURCE_NAMES: [[&str; 3]; 3] = [["XA", "VRA", "FRA"], ["XB", "VRB", "FRB"], ["XC", "VRC", "FRC"]];

/// Those of the vector-scalar operands A, B and C that the instruction has.
pub fn sources(i: Fields) -> Vec<Vector> {
    SOURCE_NAMES.into_iter().filter_map(|names| wide(i, names)).collect()
}

/// The same, with the last repeated to make three.
pub fn three_sources(i: Fields) -> [Vector; 3] {
    let sources = sources(i);
    std::array::from_fn(|n| sources[n.min(sources.len() - 1)])
}

/// Sets doubleword 0 of a register. Version 3.1 clears doubleword 1, as earlier processors did without a promise.
pub fn set_scalar(b: &mut Builder, target: Vector, value: impl Into<Val>) {
    b.set(target.high(), value);
    b.set(target.low(), 0);
    undefined_before_3_1(b, target.low(), u64::MAX);
}

pub fn undefined(b: &mut Builder, slot: Reg, mask: u64) {
    b.note(move |cx| cx.undefined(slot, mask));
}

pub fn undefined_before_3_1(b: &mut Builder, slot: Reg, mask: u64) {
    if !b.cpu().supports(V3_1) {
        undefined(b, slot, mask);
    }
}

/// Refuses what the manual calls an invalid form.
pub fn invalid_if(b: &mut Builder, invalid: bool, why: &'static str) {
    if invalid {
        b.trap(Illegal::Invalid(why));
    }
}

pub fn endian(b: &Builder) -> Endian {
    b.cpu().port().endian()
}

/// A prefixed instruction that crosses a 64-byte boundary takes an alignment interrupt.
pub fn check_prefix(b: &mut Builder) {
    if b.pc() % 64 == 60 {
        b.trap(MemoryFault { address: b.pc(), access: Access::Execute, cause: Cause::Misaligned });
    }
}

pub fn is_prefixed(i: Fields) -> bool {
    i.word >> 32 != 0
}

/// What a displacement is added to: (RA|0), or the instruction's own address if a prefix says so.
pub fn base(b: &mut Builder, i: Fields) -> Val {
    if is_prefixed(i) {
        check_prefix(b);
        if i.flag("R") {
            invalid_if(b, ra(i) != gpr(0), "RA must be 0 when the address is relative to the instruction");
            return i.pc.into();
        }
    }
    ra_or_zero(i).into()
}

/// The effective address of an indexed form.
pub fn indexed(b: &mut Builder, i: Fields) -> Val {
    b.add(ra_or_zero(i), rb(i))
}

/// The effective address of any load or store, as a base and an offset.
pub fn address(b: &mut Builder, i: Fields) -> (Val, i64) {
    if i.get("RB").is_some() { (indexed(b, i), 0) } else { (base(b, i), i.s("D")) }
}

/// Makes an access, and leaves its effective address in RA.
pub fn updating(b: &mut Builder, i: Fields, access: impl FnOnce(&mut Builder, (Val, i64))) {
    invalid_if(b, ra(i) == gpr(0), "an update form's RA must not be 0");
    let (base, offset) = address(b, i);
    access(b, (base, offset));
    let address = b.add(base, offset);
    b.set(ra(i), address);
}
