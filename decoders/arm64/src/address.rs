//! The addressing modes of loads and stores. The fields that a row has say which one it uses.

use isasim_core::{Access, Builder, Cond, Fields, Reg, Val};

use crate::features;
use crate::integer::extended;
use crate::operands::reg_or_sp;
use crate::registers::SP;

/// Where an access goes, and what then happens to its base register.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Val,
    pub offset: i64,
    writeback: Option<(Reg, i64)>,
}

/// The constant offset, for an access of `1 << scale` bytes.
pub fn displacement(i: Fields, scale: u32) -> i64 {
    if let Some(imm12) = i.get("imm12") {
        i64::from(imm12) << scale
    } else if i.get("imm7").is_some() {
        i.s("imm7") << scale
    } else {
        i.get("imm9").map_or(0, |_| i.s("imm9"))
    }
}

/// An address as translation takes it.
pub fn untagged(b: &mut Builder, address: impl Into<Val>) -> Val {
    if b.cpu().supports(features::TBI) { b.and(address, u64::MAX >> 8) } else { address.into() }
}

/// The address in the base register `rn`.
pub fn base(b: &mut Builder, i: Fields) -> Val {
    let base = base_register(b, i);
    untagged(b, base)
}

fn base_register(b: &mut Builder, i: Fields) -> Reg {
    let base = reg_or_sp(i, "rn");
    if base == SP {
        b.note(|cx| {
            if !cx.get(SP).is_multiple_of(16) {
                cx.unpredictable("sp is not a multiple of 16, so hardware that checks its alignment faults here");
            }
        });
    }
    base
}

impl Address {
    /// The address of an access of `1 << scale` bytes.
    pub fn of(b: &mut Builder, i: Fields, scale: u32) -> Self {
        if i.get("rn").is_none() {
            return Self { base: i.relative("imm").into(), offset: 0, writeback: None };
        }
        let base = base_register(b, i);
        if let Some(scaled) = i.get("s") {
            let index = extended(b, i);
            let sum = b.add_scaled(base, index, scaled * scale);
            return Self { base: untagged(b, sum), offset: 0, writeback: None };
        }
        let (step, pre) = (displacement(i, scale), i.get("pre"));
        Self {
            base: untagged(b, base),
            offset: if pre == Some(0) { 0 } else { step },
            writeback: pre.map(|_| (base, step)),
        }
    }

    /// The address of an atomic or ordered access. It must be aligned, or with LSE2 lie within 16 aligned bytes.
    pub fn ordered(b: &mut Builder, i: Fields, size: u8, access: Access) -> Val {
        let Self { base, offset, .. } = Self::of(b, i, 0);
        let address = b.add(base, offset);
        if size > 1 && !b.cpu().supports(features::LSE2) {
            b.check_alignment(access, address, 0, size);
        } else if size > 1 {
            let within = b.and(address, 15);
            b.when(Cond::GtU.of(within, 16 - size), |b| b.check_alignment(access, address, 0, size));
        }
        address
    }

    /// Notes a clash between the writeback and a general register that is transferred.
    pub fn check_overlap(self, b: &mut Builder, transferred: Reg) {
        if self.writeback.is_some_and(|(base, _)| base == transferred) {
            b.note(|cx| cx.unpredictable("the base register is both transferred and written back"));
        }
    }

    pub fn write_back(self, b: &mut Builder) {
        if let Some((base, step)) = self.writeback {
            let moved = b.add(base, step);
            b.set(base, moved);
        }
    }
}
