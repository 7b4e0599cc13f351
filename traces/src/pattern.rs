//! What stays the same from one execution of an instruction to the next.

use std::cell::Cell;
use std::sync::Arc;

use isasim_core::Endian;

use crate::binary::Mark;
use crate::{Effects, Place, Record, Site};

/// The places and lengths of an instruction's effects.
pub(crate) type Shape = [(Place, usize)];

/// A record but for its number, its thread and its values.
///
/// The values are, for each effect, its address unless it is on a register, and then its bytes, eight at a time: those
/// of memory as numbers in the port's byte order, and those of a register from its low end.
pub struct Pattern {
    pub(crate) site: Arc<Site>,
    pub(crate) shape: Box<Shape>,
    endian: Endian,
    values: usize,
    /// Where the binary encoder has it.
    pub(crate) mark: Cell<Mark>,
}

/// The order of the bytes in an effect's values.
pub(crate) fn order_of(place: &Place, port: Endian) -> Endian {
    if matches!(place, Place::Register(_)) { Endian::Little } else { port }
}

/// Makes `effects` those that have this shape and these values.
pub(crate) fn fill(effects: &mut Effects, shape: &Shape, port: Endian, mut values: impl FnMut() -> u64) {
    effects.clear();
    for (place, len) in shape {
        let (is_register, first) = (matches!(place, Place::Register(_)), effects.words.len());
        let address = if is_register { 0 } else { values() };
        for start in (0..*len).step_by(8) {
            let (value, unused) = (values(), 8 * (start + 8).saturating_sub(*len));
            effects.words.push(match order_of(place, port) {
                Endian::Big => (value << unused).to_be_bytes(),
                Endian::Little => (value << unused >> unused).to_le_bytes(),
            });
        }
        let mut len = *len;
        if is_register {
            len = 8 * effects.words[first..].iter().rposition(|word| *word != [0; 8]).unwrap_or(0) + 8;
            effects.words.resize(first + len / 8, [0; 8]);
        }
        effects.entries.push((place.clone(), address, len));
    }
}

impl Pattern {
    /// `effects` has each one's place and length in bytes: the accesses in order, and then the registers.
    pub fn new(site: Arc<Site>, port: Endian, effects: impl IntoIterator<Item = (Place, usize)>) -> Self {
        let is_register = |place: &Place| matches!(place, Place::Register(_));
        let whole =
            |(place, len): (Place, usize)| (len.next_multiple_of(if is_register(&place) { 8 } else { 1 }), place);
        let shape: Box<Shape> = effects.into_iter().map(whole).map(|(len, place)| (place, len)).collect();
        let values = shape.iter().map(|(place, len)| usize::from(!is_register(place)) + len.div_ceil(8)).sum();
        Self { site, shape, endian: port, values, mark: Cell::default() }
    }

    /// How many values it takes.
    #[inline]
    pub fn values(&self) -> usize {
        self.values
    }

    /// Makes `record` an execution with no events.
    pub fn fill(&self, record: &mut Record, number: u64, thread: u32, values: &[u64]) {
        (record.number, record.thread, record.site) = (number, thread, self.site.clone());
        record.events.clear();
        let mut values = values.iter().copied();
        fill(&mut record.effects, &self.shape, self.endian, || values.next().unwrap_or(0));
    }
}
