//! How a floating-point or Advanced SIMD instruction divides its registers into elements.

use isasim_core::float::Format;
use isasim_core::lanes::Lane;
use isasim_core::{Builder, Fields, Val, Vector};

use crate::operands::vreg;
use crate::registers::v;

/// How much of a register an instruction uses. It clears the rest of its destination.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// The low 64 bits.
    Half,
    Full,
    /// The lowest element.
    Scalar,
}

/// The manual's arrangement specifier, such as `4s`, or the size of a scalar.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub lane: Lane,
    pub extent: Extent,
}

/// Sets of shapes, for [`fits`]. There is a bit for each lane, four for each extent.
pub mod sets {
    pub const B: u16 = 0x011;
    pub const H: u16 = 0x022;
    pub const S: u16 = 0x044;
    /// Only `2d`, since `1d` is reserved nearly everywhere.
    pub const D: u16 = 0x080;
    pub const ONE_D: u16 = 0x008;
    pub const FOUR_S: u16 = 0x040;
    pub const HS: u16 = H | S;
    pub const BHS: u16 = B | H | S;
    pub const VECTORS: u16 = BHS | D;
    pub const SCALAR_H: u16 = 0x200;
    pub const SCALAR_S: u16 = 0x400;
    pub const SCALAR_D: u16 = 0x800;
    pub const SCALAR_HS: u16 = 0x600;
    pub const SCALAR_BHS: u16 = 0x700;
    pub const SCALARS: u16 = 0xf00;
    pub const ALL: u16 = VECTORS | SCALARS;
}

/// Whether an instruction's shape is one of a set. A scalar form has its Q bit set, and a doubleword's index no L bit.
pub fn fits<const SET: u16>(i: Fields) -> bool {
    let Some(lane) = lane(i).filter(|&lane| lane < Lane::Q) else { return false };
    let reserved = (i.get("scalar"), i.get("q")) == (Some(1), Some(0)) || (lane, i.get("l")) == (Lane::D, Some(1));
    !reserved && SET >> (4 * extent(i) as u32 + lane.log2()) & 1 != 0
}

/// The element size, from whichever field gives it. Half precision has encodings of its own, with no such field.
fn lane(i: Fields) -> Option<Lane> {
    Lane::from_log2(if let Some(sz) = i.get("sz") {
        2 + sz
    } else if let Some(size) = i.get("size") {
        size
    } else if let Some(wide) = i.get("wide") {
        1 + wide
    } else if let Some(immh) = i.get("immh") {
        immh.checked_ilog2()?
    } else {
        i.get("imm5").map_or(1, u32::trailing_zeros)
    })
}

fn extent(i: Fields) -> Extent {
    match i.get("q") {
        Some(0) => Extent::Half,
        Some(_) if i.get("scalar") != Some(1) => Extent::Full,
        _ => Extent::Scalar,
    }
}

impl Shape {
    /// Where two element sizes are involved, this is the one that the size field gives.
    pub fn of(i: Fields) -> Self {
        Self::with_lane(i, lane(i).expect("the row's guard has checked it"))
    }

    pub fn with_lane(i: Fields, lane: Lane) -> Self {
        Self { lane, extent: extent(i) }
    }

    pub fn count(self) -> usize {
        [self.lane.count() / 2, self.lane.count(), 1][self.extent as usize]
    }

    pub fn bits(self) -> u32 {
        self.count() as u32 * self.lane.bits()
    }

    /// Elements of twice the size, in as much of a register.
    pub fn paired(self) -> Self {
        Self { lane: self.lane.wider().expect("a narrow element has a wider one"), ..self }
    }

    /// The other side of a lengthening or narrowing instruction: a whole register, or a scalar.
    pub fn wide(self) -> Self {
        Self { extent: if self.extent == Extent::Scalar { Extent::Scalar } else { Extent::Full }, ..self.paired() }
    }

    /// The narrow side of such an instruction, as the low half of a vector or a scalar.
    pub fn narrow(self) -> Self {
        Self { extent: if self.extent == Extent::Scalar { Extent::Scalar } else { Extent::Half }, ..self }
    }

    pub fn scalar(self) -> Self {
        Self { extent: Extent::Scalar, ..self }
    }

    pub fn format(self) -> Format {
        match self.lane {
            Lane::H => Format::Half,
            Lane::W => Format::Single,
            _ => Format::Double,
        }
    }

    /// Element `index` of `vector` in the low bits of a value, under anything.
    pub fn element(self, b: &mut Builder, vector: Vector, index: usize) -> Val {
        let position = index * self.lane.bits() as usize;
        let slot = vector.low().plus(position / 64);
        if position.is_multiple_of(64) { slot.into() } else { b.shr(slot, position % 64) }
    }

    /// Writes `rd` with as much of `value` as this shape covers.
    pub fn write(self, b: &mut Builder, i: Fields, value: Vector) {
        let rd = vreg(i, "rd");
        if self.extent == Extent::Full {
            b.set_vector(rd, value);
        } else {
            let low = b.extract(value.low(), 0, self.bits());
            write_scalar(b, rd, low);
        }
    }

    /// Writes `rd` with the zero-extended elements that `element` gives.
    pub fn write_elements(self, b: &mut Builder, i: Fields, element: impl FnMut(&mut Builder, usize) -> Val) {
        let ([low, high], rd) = (self.gather(b, element), vreg(i, "rd"));
        b.set(rd.low(), low);
        b.set(rd.high(), high);
    }

    /// The two halves of a vector of the zero-extended elements that `element` gives.
    pub fn gather(self, b: &mut Builder, mut element: impl FnMut(&mut Builder, usize) -> Val) -> [Val; 2] {
        let mut halves = [Val::Imm(0); 2];
        for index in 0..self.count() {
            let (value, position) = (element(b, index), index as u32 * self.lane.bits());
            let half = &mut halves[position as usize / 64];
            *half = if position.is_multiple_of(64) { value } else { b.add_scaled(*half, value, position % 64) };
        }
        halves
    }

    /// Writes the result of a narrowing instruction. Its second form fills the high half and keeps the low one.
    pub fn write_narrowed(self, b: &mut Builder, i: Fields, value: Val) {
        if self.extent == Extent::Full {
            b.set(vreg(i, "rd").high(), value);
        } else {
            let value = b.extract(value, 0, self.bits());
            write_scalar(b, vreg(i, "rd"), value);
        }
    }
}

/// Writes the low half of a register, and clears the high one.
pub fn write_scalar(b: &mut Builder, vector: Vector, value: Val) {
    b.set(vector.low(), value);
    b.set(vector.high(), 0);
}

/// The register number and index of the second source of a by-element instruction, if it is one.
pub fn indexed(i: Fields, lane: Lane) -> Option<(usize, usize)> {
    let (h, l, m, rm) = (i.get("h")? as usize, i.index("l"), i.index("m"), i.index("rm"));
    Some(match lane {
        Lane::H => (rm, h << 2 | l << 1 | m),
        Lane::W => (m << 4 | rm, h << 1 | l),
        _ => (m << 4 | rm, h),
    })
}

/// The register and index of the element of the second source that goes with element `index` of the first.
pub fn second_element(i: Fields, lane: Lane, index: usize) -> (Vector, usize) {
    indexed(i, lane).map_or_else(|| (vreg(i, "rm"), index), |(number, index)| (v(number), index))
}
