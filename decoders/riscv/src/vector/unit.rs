//! The vector unit as one instruction sees it: its configuration, the rules for register groups, and their elements.

use std::ops::Range;

use isasim_core::float::{Format, Policy};
use isasim_core::{Builder, Context, Features, Fields, Illegal, Trap};

use super::config::Vtype;
use super::forms::{Operands, Source, V0};
use crate::features::{self, vlenb};
use crate::float::nan_box;
use crate::registers::{VECTORS, VL, VSTART, VTYPE};

/// The bytes in eight registers of the greatest VLEN.
pub const MAX_GROUP: usize = 1024;
/// The width of a mask's elements. Like every width here, it is the base-two logarithm of a size in bytes.
pub const BIT: i32 = -3;

pub fn require(holds: bool, otherwise: &'static str) -> Result<(), Trap> {
    if holds { Ok(()) } else { Err(Illegal::Invalid(otherwise).into()) }
}

/// The registers that hold one operand.
#[derive(Clone, Copy)]
pub struct Group {
    first: usize,
    /// The base-two logarithm of EMUL.
    emul: i32,
    pub width: i32,
    /// Where it starts in the register file, in bytes.
    offset: usize,
}

impl Group {
    pub fn new(vlenb: usize, first: usize, width: i32, emul: i32) -> Result<Self, Trap> {
        require((-3..=3).contains(&emul), "an operand's EMUL is outside 1/8 to 8")?;
        let group = Self { first, emul, width, offset: first * vlenb };
        require(first.is_multiple_of(group.count()), "a register group does not start at a multiple of its size")?;
        Ok(group)
    }

    pub fn count(self) -> usize {
        1 << self.emul.max(0)
    }

    fn end(self) -> usize {
        self.first + self.count()
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first < other.end() && other.first < self.end()
    }

    /// Checks that this destination overlaps `source` only as the manual allows.
    pub fn may_overwrite(self, source: Self) -> Result<(), Trap> {
        let allowed = !self.overlaps(source)
            || self.width == source.width
            || self.width < source.width && self.first == source.first
            || self.width > source.width && source.emul >= 0 && self.end() == source.end();
        require(allowed, "the destination overlaps a source of another width in a reserved way")
    }

    pub fn apart_from(self, source: Self) -> Result<(), Trap> {
        require(!self.overlaps(source), "this instruction's destination may not overlap a source")
    }

    /// Checks that two sources do not give one register two widths.
    pub fn read_beside(self, other: Self) -> Result<(), Trap> {
        require(self.width == other.width || !self.overlaps(other), "a register is read with two element widths")
    }

    /// The bytes of some elements, which for a mask are its bytes.
    fn span(self, elements: Range<usize>) -> Range<usize> {
        let width = self.width.max(0);
        self.offset + (elements.start << width)..self.offset + (elements.end << width)
    }

    pub fn bytes<'a>(self, cx: &'a Context<'_>, elements: Range<usize>) -> &'a [u8] {
        let span = self.span(elements);
        &cx.regs().bytes(VECTORS, span.end)[span.start..]
    }

    pub fn bytes_mut<'a>(self, cx: &'a mut Context<'_>, elements: Range<usize>) -> &'a mut [u8] {
        let span = self.span(elements);
        &mut cx.bytes_mut(VECTORS.plus(span.start / 8), span.start % 8 + span.len())[span.start % 8..]
    }

    /// One element, zero-extended.
    pub fn get(self, cx: &Context<'_>, index: usize) -> u64 {
        let (at, ones) = self.place(index);
        cx.regs()[VECTORS.plus(at / 64)] >> (at % 64) & ones
    }

    pub fn set(self, cx: &mut Context<'_>, index: usize, value: u64) {
        let (at, ones) = self.place(index);
        merge(cx, at / 64, value << (at % 64), ones << (at % 64));
    }

    /// An element's lowest bit in the register file, and as many ones as it has bits.
    fn place(self, index: usize) -> (usize, u64) {
        (8 * self.offset + (index << (self.width + 3)), u64::MAX >> (64 - self.bits()))
    }

    pub fn bits(self) -> u32 {
        1 << (self.width + 3)
    }

    /// The bits of a mask from `64 * word` up.
    pub fn word(self, cx: &Context<'_>, word: usize) -> u64 {
        cx.regs()[VECTORS.plus(self.offset / 8 + word)]
    }

    /// Sets those of them that `chosen` has.
    pub fn set_word(self, cx: &mut Context<'_>, word: usize, value: u64, chosen: u64) {
        merge(cx, self.offset / 8 + word, value, chosen);
    }
}

fn merge(cx: &mut Context<'_>, slot: usize, value: u64, chosen: u64) {
    let slot = VECTORS.plus(slot);
    cx.set(slot, cx.regs()[slot] & !chosen | value & chosen);
}

/// The format of floating-point elements of a width that [`Unit::check_float`] has passed.
pub fn format(bits: u32) -> Format {
    match bits {
        16 => Format::Half,
        32 => Format::Single,
        _ => Format::Double,
    }
}

/// An instruction's operands under the current `vtype`.
pub struct Unit {
    pub vlenb: usize,
    pub vtype: Vtype,
    pub vstart: usize,
    pub vl: usize,
    pub operands: Operands,
}

/// Lowers an instruction that is illegal while `vill` is set, and that clears `vstart` when it completes.
pub fn lower(
    b: &mut Builder,
    i: Fields,
    run: impl Fn(&mut Context<'_>, &Unit) -> Result<(), Trap> + Send + Sync + 'static,
) {
    let (operands, vlenb) = (Operands::of(i), vlenb(i.cpu));
    b.helper(move |cx| {
        run(cx, &Unit::open(cx, operands, vlenb)?)?;
        clear_vstart(cx);
        Ok(())
    });
}

pub fn clear_vstart(cx: &mut Context<'_>) {
    if cx.regs()[VSTART] != 0 {
        cx.set(VSTART, 0);
    }
}

impl Unit {
    fn open(cx: &Context<'_>, operands: Operands, vlenb: usize) -> Result<Self, Trap> {
        let regs = cx.regs();
        let vtype = Vtype::new(regs[VTYPE]).ok_or(Illegal::Invalid("vtype is not valid (vill); run vsetvli first"))?;
        // A debugger can put anything in these.
        let (vstart, vl) = (regs[VSTART] as usize % (8 * vlenb), vtype.vlmax(vlenb).min(regs[VL] as usize));
        Ok(Self { vlenb, vtype, vstart, vl, operands })
    }

    pub fn vlmax(&self) -> usize {
        self.vtype.vlmax(self.vlenb)
    }

    /// The group from `first` on whose elements are `scale` times doubled from SEW.
    pub fn group(&self, first: usize, scale: i32) -> Result<Group, Trap> {
        Group::new(self.vlenb, first, self.width(scale)?, self.vtype.lmul + scale)
    }

    /// A single register, of which only element zero counts.
    pub fn scalar_register(&self, number: usize, scale: i32) -> Result<Group, Trap> {
        Group::new(self.vlenb, number, self.width(scale)?, 0)
    }

    fn width(&self, scale: i32) -> Result<i32, Trap> {
        let width = self.vtype.sew + scale;
        require((0..=3).contains(&width), "an operand's elements would be outside 8 to 64 bits").map(|()| width)
    }

    pub fn mask(&self, number: usize) -> Group {
        Group { first: number, emul: 0, width: BIT, offset: number * self.vlenb }
    }

    /// A group that the instruction writes, and that is no mask.
    pub fn destination(&self, first: usize, scale: i32) -> Result<Group, Trap> {
        require(first != 0 || self.operands.v0 == V0::Unused, "the destination overlaps the mask in v0")?;
        self.group(first, scale)
    }

    /// A group that the instruction reads.
    pub fn source(&self, first: usize, scale: i32) -> Result<Group, Trap> {
        let group = self.group(first, scale)?;
        if self.operands.v0 != V0::Unused {
            group.read_beside(self.mask(0))?;
        }
        Ok(group)
    }

    /// The number in the `vs2` field, of an encoding that has one.
    pub fn vs2(&self) -> usize {
        self.operands.vs2.unwrap_or_default()
    }

    /// The same for `vs1`.
    pub fn vs1(&self) -> usize {
        if let Source::Vector(number) = self.operands.source { number } else { 0 }
    }

    /// The scalar operand. A floating-point one that is not properly boxed counts as the canonical NaN.
    pub fn scalar(&self, cx: &Context<'_>) -> u64 {
        match self.operands.source {
            Source::Integer(value) => cx.get(value),
            Source::Float(reg) => {
                let (value, format) = (cx.get(reg), format(8 << self.vtype.sew));
                if value >= nan_box(format) { value } else { Policy::RISCV.default_nan(format) as u64 }
            }
            Source::Vector(_) | Source::None => 0,
        }
    }

    /// Checks a floating-point instruction whose narrowest such operand is `scale` times doubled from SEW, and that
    /// needs `half` for half precision. A reserved `frm` stops even those that do not round.
    pub fn check_float(&self, cx: &Context<'_>, scale: i32, half: Features) -> Result<(), Trap> {
        require(!cx.regs().float_control().reserved_rounding, "frm holds a reserved rounding mode")?;
        match self.vtype.sew + scale {
            1 if !cx.cpu().supports(half) => Err(Illegal::Needs(half).into()),
            width => require(width > 0, "there is no floating-point format of 8 bits"),
        }
    }

    /// The same for an instruction that has such operands only if its scalar is one.
    pub fn check_scalar(&self, cx: &Context<'_>) -> Result<(), Trap> {
        match self.operands.source {
            Source::Float(_) => self.check_float(cx, 0, features::ZVFH),
            _ => Ok(()),
        }
    }

    pub fn check_unstarted(&self) -> Result<(), Trap> {
        require(self.vstart == 0, "this instruction cannot resume from a vstart other than zero")
    }

    /// The indices of the mask words that the body touches.
    pub fn words(&self) -> Range<usize> {
        if self.vstart < self.vl { self.vstart / 64..self.vl.div_ceil(64) } else { 0..0 }
    }

    /// Which of the elements of one of those are active.
    pub fn active(&self, cx: &Context<'_>, word: usize) -> u64 {
        let below = |index: usize| !u64::MAX.unbounded_shl(index.saturating_sub(64 * word) as u32);
        let enabled = if self.operands.v0 == V0::Mask { self.mask(0).word(cx, word) } else { u64::MAX };
        below(self.vl) & !below(self.vstart) & enabled
    }

    /// Visits the active elements in order.
    pub fn each_active(&self, cx: &mut Context<'_>, mut visit: impl FnMut(&mut Context<'_>, usize)) {
        for word in self.words() {
            let mut rest = self.active(cx, word);
            while rest != 0 {
                visit(cx, 64 * word + rest.trailing_zeros() as usize);
                rest &= rest - 1;
            }
        }
    }
}
