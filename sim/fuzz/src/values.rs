//! Random values that lean to where instructions go wrong.

use std::cell::OnceCell;

use fastrand::Rng;
use isasim_core::float::Format;
use isasim_core::op::Op;
use isasim_core::{Cpu, FloatOp, Register, RegisterClass, Regs, SingleLayout, sign_extend};

/// The kind of element that floating-point registers, vectors and memory are filled with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    Integer { bits: u32 },
    Float { exponent: u32, fraction: u32 },
}

const HALF: Element = Element::Float { exponent: 5, fraction: 10 };
const SINGLE: Element = Element::Float { exponent: 8, fraction: 23 };
const DOUBLE: Element = Element::Float { exponent: 11, fraction: 52 };
const QUAD: Element = Element::Float { exponent: 15, fraction: 112 };

/// The format of the first floating-point operand, where a micro-op shows it.
pub(crate) fn float_format(ops: &[Op]) -> Option<Element> {
    ops.iter().find_map(|op| match op {
        Op::Float { float, .. } if !matches!(float.op, FloatOp::FromInt(_)) => Some(Element::of(float.format)),
        _ => None,
    })
}

impl Element {
    fn of(format: Format) -> Self {
        match format {
            Format::Half => HALF,
            Format::Single => SINGLE,
            Format::Double => DOUBLE,
            _ => QUAD,
        }
    }

    fn any(rng: &mut Rng) -> Self {
        match rng.u32(..12) {
            0..3 => SINGLE,
            3..6 => DOUBLE,
            6 => HALF,
            7 => QUAD,
            n => Self::Integer { bits: 8 << (n - 8) },
        }
    }

    fn bits(self) -> u32 {
        match self {
            Self::Integer { bits } => bits,
            Self::Float { exponent, fraction } => 1 + exponent + fraction,
        }
    }

    /// One of the few values that most special cases are about.
    fn extreme(self, rng: &mut Rng) -> u128 {
        let sign = 1u128 << (self.bits() - 1);
        match self {
            Self::Integer { bits } => [0, 1, 2 * sign - 1, sign, sign - 1, bits.into()][rng.usize(..6)],
            Self::Float { fraction, .. } => {
                let (normal, quiet) = (1u128 << fraction, 1u128 << (fraction - 1));
                let infinity = sign - normal;
                let one = infinity >> 1 & infinity;
                let magnitudes = [0, 0, 1, normal, one, infinity - 1, infinity, infinity | 1, infinity | quiet | 2];
                magnitudes[rng.usize(..magnitudes.len())] | if rng.bool() { sign } else { 0 }
            }
        }
    }

    fn draw(self, rng: &mut Rng) -> u128 {
        match self {
            Self::Integer { bits } => (integer(rng, bits) & u64::MAX >> (64 - bits)).into(),
            Self::Float { exponent, fraction } => float(rng, exponent, fraction),
        }
    }
}

/// A value whose low `bits` are often at an edge.
fn integer(rng: &mut Rng, bits: u32) -> u64 {
    let (choice, random) = (rng.u64(..), rng.u64(..));
    let (place, other) = ((choice >> 8) as u32 % bits, (choice >> 16) as u32 % bits);
    let nudge = ((choice >> 24) % 3).wrapping_sub(1);
    match choice % 16 {
        0 => 0,
        1 => nudge,
        2 => random % u64::from(2 * bits + 2),
        3 => (random % u64::from(bits + 2)).wrapping_neg(),
        4 => (1u64 << place).wrapping_add(nudge),
        5 => (u64::MAX << place).wrapping_add(nudge),
        6 => (1u64 << (bits - 1)).wrapping_add(nudge),
        7 => (u64::MAX << (bits - 1)).wrapping_add(nudge),
        8 => u64::MAX << place ^ u64::MAX << other,
        9 => random >> (63 - place),
        10 => random & rng.u64(..) & rng.u64(..),
        _ => random,
    }
}

fn float(rng: &mut Rng, exponent_bits: u32, fraction_bits: u32) -> u128 {
    let (top, ones) = ((1u32 << exponent_bits) - 1, (1u128 << fraction_bits) - 1);
    let bias = top / 2;
    let exponent = match rng.u32(..16) {
        0 | 1 => 0,
        2 | 3 => top,
        4 => rng.u32(1..3),
        5 => top - rng.u32(1..3),
        // Where integers end, and where narrower formats do.
        6 => bias + [7, 15, 31, 63, fraction_bits, 23][rng.usize(..6)] + rng.u32(..3) - 1,
        7 => bias.saturating_add_signed([127, -126, -149, 15, -14, -24, 1023, -1022][rng.usize(..8)] + rng.i32(-1..2)),
        // Whose products just underflow or overflow.
        8 => bias / 2 + bias * rng.u32(..2) + rng.u32(..3),
        9..12 => bias + rng.u32(..5) - 2,
        12 | 13 => bias + rng.u32(..66),
        _ => rng.u32(..top),
    };
    let place = rng.u32(..fraction_bits);
    let fraction = match rng.u32(..10) {
        0..3 => 0,
        3 => ones >> rng.u32(..2),
        4 => 1 << place,
        5 => ones << place,
        6 => rng.u128(..) << place,
        7 => rng.u128(..8) << (fraction_bits - 3) | rng.u128(..2),
        _ => rng.u128(..),
    };
    (u128::from(rng.bool()) << exponent_bits | u128::from(exponent.min(top))) << fraction_bits | fraction & ones
}

/// Drawing every wide register afresh would be much of the cost of a case, so they are put together from this many
/// pieces of 64 bits, or of 128 if the elements are that wide.
const PIECES: usize = 32;

/// Draws the values of one case, which are often equal or close to each other.
pub(crate) struct Values {
    cpu: Cpu,
    element: Element,
    shared_integer: u64,
    shared_element: u128,
    /// If set, nearly every value is an extreme one, with integers of this width. Rare pairs of them then meet.
    extreme_bits: Option<u32>,
    pieces: [OnceCell<u128>; PIECES],
}

impl Values {
    /// `hint` is the format that the instructions are known to work on.
    pub fn new(cpu: Cpu, hint: Option<Element>, rng: &mut Rng) -> Self {
        let element = hint.filter(|_| rng.u32(..8) != 0).unwrap_or_else(|| Element::any(rng));
        let extreme_bits = [64, 64, 64, 32, 32, 32, 16, 8].get(rng.usize(..40)).copied();
        let (shared_integer, shared_element) = (Self::fresh_integer(rng), element.draw(rng));
        Self { cpu, element, extreme_bits, shared_integer, shared_element, pieces: Default::default() }
    }

    fn fresh_integer(rng: &mut Rng) -> u64 {
        match rng.u32(..16) {
            0..4 => integer(rng, 32) as i32 as u64,
            4 => integer(rng, 32) & 0xffff_ffff,
            5 => integer(rng, 32) & 0xffff_ffff | rng.u64(..) << 32,
            6 => integer(rng, 16),
            7 => integer(rng, 8),
            _ => integer(rng, 64),
        }
    }

    fn integer(&self, rng: &mut Rng) -> u64 {
        if let Some(bits) = self.extreme_bits.filter(|_| rng.u32(..16) != 0) {
            return sign_extend(Element::Integer { bits }.extreme(rng) as u64, bits) as u64;
        }
        match rng.u32(..32) {
            0..3 => self.shared_integer,
            3 => self.shared_integer.wrapping_neg(),
            4 => !self.shared_integer,
            5 => self.shared_integer.wrapping_add(1),
            _ => Self::fresh_integer(rng),
        }
    }

    fn element(&self, rng: &mut Rng) -> u128 {
        match rng.u32(..16) {
            1.. if self.extreme_bits.is_some() => self.element.extreme(rng),
            0 | 1 => self.shared_element,
            2 => self.shared_element ^ 1 << (self.element.bits() - 1),
            3 => self.shared_element ^ rng.u128(..8),
            _ => self.element.draw(rng),
        }
    }

    /// 64 bits of elements. Of a wider element, it is the upper half or the lower.
    fn lanes(&self, rng: &mut Rng) -> u64 {
        match self.element.bits() {
            128 => (self.element(rng) >> (64 * rng.u32(..2))) as u64,
            // Drawing every narrow lane by itself would be most of the cost of a case.
            8 | 16 if rng.u32(..4) != 0 => {
                let (bits, random) = (self.element.bits(), rng.u64(..));
                let (lane, place) = (u64::MAX >> (64 - bits), rng.u32(..64) & !(bits - 1));
                let base = if random & 1 == 0 { rng.u64(..) } else { self.element(rng) as u64 * (u64::MAX / lane) };
                base & !(lane << place) | (self.element(rng) as u64) << place
            }
            bits => (0..64 / bits).fold(0, |word, lane| word | (self.element(rng) as u64) << (lane * bits)),
        }
    }

    fn piece(&self, rng: &mut Rng) -> u128 {
        let piece = &self.pieces[rng.usize(..PIECES)];
        *piece.get_or_init(|| if self.element == QUAD { self.element(rng) } else { self.lanes(rng).into() })
    }

    fn scalar_float(&self, rng: &mut Rng) -> u64 {
        let bits = self.element.bits();
        if bits >= 64 || matches!(self.element, Element::Integer { .. }) || rng.u32(..16) == 0 {
            return self.lanes(rng);
        }
        let value = self.element(rng) as u64;
        match self.cpu.abi().single {
            SingleLayout::NanBoxed => u64::MAX << bits | value,
            SingleLayout::Double if bits == 32 => f64::from(f32::from_bits(value as u32)).to_bits(),
            _ => self.lanes(rng),
        }
    }

    /// Eight bytes of memory, as a number.
    pub fn word(&self, rng: &mut Rng) -> u64 {
        if rng.bool() { self.integer(rng) } else { self.lanes(rng) }
    }

    /// The 80-bit format, whose integer bit is explicit and now and then wrong.
    fn extended(&self, rng: &mut Rng) -> u128 {
        let quad = if self.element == QUAD { self.element(rng) } else { QUAD.draw(rng) };
        let integer_bit = (quad >> 112 & 0x7fff != 0) != (rng.u32(..64) == 0);
        quad >> 112 << 64 | u128::from(integer_bit) << 63 | quad >> 49 & (u64::MAX >> 1) as u128
    }

    /// Gives a register a value, unless only the kernel sets it.
    pub fn fill(&self, register: &Register, regs: &mut Regs, rng: &mut Rng) {
        match (register.class, register.bits) {
            (RegisterClass::System, _) => {}
            (_, 80) => register.write(regs, &self.extended(rng).to_le_bytes()[..10]),
            (_, 65..) => {
                let mut bytes = [0; 128];
                for quadword in bytes[..register.size().next_multiple_of(16)].as_chunks_mut::<16>().0 {
                    let high = if self.element == QUAD { 0 } else { self.piece(rng) << 64 };
                    *quadword = (high | self.piece(rng)).to_le_bytes();
                }
                register.write(regs, &bytes[..register.size()]);
            }
            (RegisterClass::Integer, _) => register.set(regs, self.integer(rng)),
            (RegisterClass::Float | RegisterClass::Vector, _) => register.set(regs, self.scalar_float(rng)),
            _ => register.set(regs, rng.u64(..)),
        }
    }
}
