//! The cases: every combination of the plainest edge values first, then a seeded mix of edges and random values.

use fastrand::Rng;

use super::number::{LONGEST, allows, fit, from_float, from_rank, is_nan, rank, size, to_float};
use super::prototype::{Domain, Item};
use crate::Type;

/// For each parameter, the bits of a scalar or of a buffer's elements.
pub(super) type Case = Vec<Vec<u64>>;

/// At most this many cases are combinations of edge values.
const COMBINATIONS: usize = 2000;

const FLOAT_EDGES: [f64; 16] = {
    use std::f64::consts::{FRAC_PI_2, PI};
    [0.0, 1.0, f64::INFINITY, 0.5, 2.0, 0.1, 1.5, 2.5, 3.0, 10.0, PI, FRAC_PI_2, 1e-9, 1e9, 1e-30, 1e30]
};

fn edges(ty: Type) -> Vec<u64> {
    let top = 1 << (8 * size(ty) - 1);
    let mut edges = if ty.is_float() {
        let (largest, smallest_normal) = match ty {
            Type::F32 => (f32::MAX.into(), f32::MIN_POSITIVE.into()),
            _ => (f64::MAX, f64::MIN_POSITIVE),
        };
        let values = FLOAT_EDGES[..4].iter().copied().chain([largest, smallest_normal]);
        let positive = values.map(|value| from_float(ty, value)).chain([1]);
        positive.flat_map(|bits| [bits, bits | top]).chain([from_float(ty, f64::NAN)]).collect()
    } else {
        [0, 1, u64::MAX, 2, top - 1, top, 0x7f, 0x80, 0xff, 0x8000, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, 1 << 32]
            .map(|bits| fit(ty, bits))
            .to_vec()
    };
    let mut seen = Vec::new();
    edges.retain(|bits| (!seen.contains(bits)).then(|| seen.push(*bits)).is_some());
    edges
}

pub(super) struct Inputs {
    rng: Rng,
    parameters: Vec<Item>,
    edges: Vec<Vec<u64>>,
    made: usize,
    /// Constants that the function was seen to use.
    pub constants: Vec<u64>,
    /// How many low bits of an integer argument are used.
    pub integer_bits: u32,
}

impl Inputs {
    pub fn new(parameters: &[Item], seed: u64) -> Self {
        let of = |item: &Item| match *item {
            Item::Scalar(_, Domain::Length) => vec![0, 1, 2, 8],
            Item::Scalar(ty, domain) => {
                let mut edges = match domain {
                    Domain::Integers(low, high) => vec![low as u64, high as u64],
                    Domain::Floats(low, high) => vec![from_float(ty, low), from_float(ty, high)],
                    _ => Vec::new(),
                };
                edges.extend(self::edges(ty).into_iter().filter(|bits| allows(domain, ty, *bits)));
                edges
            }
            _ => vec![0],
        };
        let (rng, edges) = (Rng::with_seed(seed), parameters.iter().map(of).collect());
        Self { rng, parameters: parameters.to_vec(), edges, made: 0, constants: Vec::new(), integer_bits: 64 }
    }

    pub fn next(&mut self) -> Case {
        let combinations = self.edges.iter().fold(1usize, |product, edges| product.saturating_mul(edges.len()));
        // Every other case is random from the start, so that a short run has both kinds.
        let mut combination =
            Some(self.made / 2).filter(|n| self.made.is_multiple_of(2) && *n < combinations.min(COMBINATIONS));
        self.made += 1;
        let (mut case, mut counted) = (vec![Vec::new(); self.parameters.len()], 0);
        for (index, item) in self.parameters.clone().into_iter().enumerate() {
            let Item::Scalar(ty, domain) = item else { continue };
            let edges = &self.edges[index];
            let bits = match &mut combination {
                Some(_) if combinations > COMBINATIONS => edges[self.rng.usize(..edges.len())],
                Some(rest) => edges[std::mem::replace(rest, *rest / edges.len()) % edges.len()],
                None => {
                    let earlier = self.pick_earlier(&case[..index], item);
                    self.scalar(ty, domain, earlier.map(|earlier| earlier[0]))
                }
            };
            let is_cut = domain == Domain::Any && !ty.is_float() && self.integer_bits < 64;
            case[index] = vec![if is_cut { fit(ty, bits & !(u64::MAX << self.integer_bits)) } else { bits }];
            counted += if domain == Domain::Length { bits } else { 0 };
        }
        let common = self.rng.bool().then(|| self.length());
        for (index, item) in self.parameters.clone().into_iter().enumerate().filter(|(_, item)| item.is_buffer()) {
            let len = match item {
                Item::Array(_, count) => count as u64,
                // What lies just past the counted elements is not all zeros, so that a stray zero there shows.
                Item::Pointer(_) if counted > 0 => counted.min(2 * LONGEST) + self.rng.u64(..8),
                _ => common.unwrap_or_else(|| self.length()),
            };
            let earlier = self.pick_earlier(&case[..index], item);
            case[index] = self.buffer(item.ty(), len as usize, earlier);
        }
        case
    }

    /// At times an earlier argument like `item`, since equal and nearly equal operands have paths of their own.
    fn pick_earlier(&mut self, case: &[Vec<u64>], item: Item) -> Option<Vec<u64>> {
        let index = self.rng.usize(..3 * case.len().max(1));
        case.get(index).filter(|_| self.parameters[index] == item).cloned()
    }

    fn length(&mut self) -> u64 {
        let longest = [8, 20, 80, LONGEST][self.rng.usize(..4)];
        self.rng.u64(..=longest)
    }

    fn scalar(&mut self, ty: Type, domain: Domain, earlier: Option<u64>) -> u64 {
        let bits = if ty.is_float() { self.float(ty, earlier) } else { self.integer(ty, earlier) };
        match domain {
            Domain::Any => bits,
            _ if allows(domain, ty, bits) && self.rng.bool() => bits,
            Domain::Length => self.length(),
            Domain::Integers(low, high) => self.rng.i128(low..=high) as u64,
            Domain::Floats(low, high) => {
                let share = self.rng.f64();
                let even = from_float(ty, low * (1.0 - share) + high * share);
                let [low, high] = [low, high].map(|bound| rank(ty, from_float(ty, bound)));
                let by_rank = from_rank(ty, self.rng.i64(low.min(high)..=high.max(low)));
                if allows(domain, ty, even) && self.rng.u8(..4) > 0 { even } else { by_rank }
            }
        }
    }

    fn constant(&mut self) -> u64 {
        self.rng.choice(&self.constants).copied().unwrap_or(0)
    }

    fn integer(&mut self, ty: Type, earlier: Option<u64>) -> u64 {
        let (width, nudge) = (8 * size(ty) as u32, [0, 0, 1, u64::MAX][self.rng.usize(..4)]);
        let bits = match (earlier, self.rng.u8(..8)) {
            (Some(earlier), ..4) => earlier.wrapping_add(nudge),
            (_, 0) => (1u64 << self.rng.u32(..width)).wrapping_add(nudge),
            (_, 1) => self.rng.u64(..=8),
            (_, 2) => self.rng.u64(..=70),
            (_, 3) => self.constant().wrapping_add(nudge),
            // A run of ones, as masks and carry chains have.
            (_, 4) => u64::MAX >> self.rng.u32(..64) << self.rng.u32(..width),
            (_, 5) => self.rng.u64(..) >> self.rng.u32(64 - width..64),
            _ => self.rng.u64(..),
        };
        fit(ty, if self.rng.u8(..6) == 0 { bits.wrapping_neg() } else { bits })
    }

    fn float(&mut self, ty: Type, earlier: Option<u64>) -> u64 {
        let (sign, fraction) = (1 << (8 * size(ty) - 1), self.rng.f64());
        let (bits, nudged) = match (earlier, self.rng.u8(..10)) {
            (Some(earlier), ..4) => (earlier, true),
            (_, 0) => (from_float(ty, FLOAT_EDGES[self.rng.usize(..FLOAT_EDGES.len())]), true),
            (_, 1) => (from_float(ty, 2f64.powi(self.rng.i32(-66..=66))), true),
            (_, 2) => (from_float(ty, f64::from(self.rng.u8(..)) / 2.0), false),
            (_, 3) => (fit(ty, self.constant()), true),
            (_, 4) => (fit(ty, self.rng.u64(..)), false),
            (_, 5) => (from_float(ty, (1.0 + fraction) * 2f64.powi(self.rng.i32(-40..=70))), false),
            (_, 6 | 7) => (from_float(ty, (1.0 + fraction) * 2f64.powi(self.rng.i32(-4..=6))), false),
            _ => (from_float(ty, fraction), false),
        };
        let nudge = if nudged && to_float(ty, bits).is_finite() { [0, 0, 1, -1][self.rng.usize(..4)] } else { 0 };
        let bits = from_rank(ty, rank(ty, bits) + nudge) ^ if self.rng.u8(..3) == 0 { sign } else { 0 };
        // There is one NaN, since `call` can spell no other.
        if is_nan(ty, bits) { from_float(ty, f64::NAN) } else { bits }
    }

    fn buffer(&mut self, ty: Type, len: usize, earlier: Option<Vec<u64>>) -> Vec<u64> {
        let few = [(); 3].map(|()| self.scalar(ty, Domain::Any, None));
        let style = self.rng.u8(..5);
        let mut element = |index: usize| match (earlier.as_ref().and_then(|earlier| earlier.get(index)), style) {
            (Some(&same), _) => same,
            (None, 0) => few[self.rng.usize(..3)],
            (None, 1) => self.scalar(ty, Domain::Any, None),
            (None, _) if ty.is_float() => from_float(ty, self.rng.f64() * 4.0 - 2.0),
            (None, 2) => fit(ty, self.rng.u64(0x20..0x7f)),
            (None, _) => fit(ty, self.rng.u64(..)),
        };
        let mut content: Vec<_> = (0..len).map(&mut element).collect();
        if len > 0 && self.rng.bool() {
            let index = self.rng.usize(..len);
            content[index] = self.scalar(ty, Domain::Any, None);
        }
        content
    }
}
