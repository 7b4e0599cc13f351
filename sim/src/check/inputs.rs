//! What the buffers of a built-in contract hold, for a given length and place.

use super::builtin::Builtin::{self, *};
use super::case::{Case, Place, Span};
use super::sieve::LONGEST_SCAN;
use super::trial::{Stop, Trial};
use crate::Recipe;

/// Bytes that differ, the lesser first. The first three would be the other way round if they had a sign.
const UNEQUAL: [[u8; 2]; 6] = [[0x7f, 0x80], [0x01, 0xff], [0x00, 0x80], [0x00, 0x01], [0x41, 0x42], [0xfe, 0xff]];

pub(super) struct Inputs<'a, 'b> {
    pub trial: &'a mut Trial<'b>,
    builtin: Builtin,
    random: fastrand::Rng,
}

fn put(recipe: Recipe, place: Place, around: u8) -> Recipe {
    Recipe { at: place.at(recipe.len), around, ..recipe }
}

impl<'a, 'b> Inputs<'a, 'b> {
    pub fn new(trial: &'a mut Trial<'b>, builtin: Builtin) -> Self {
        Self { trial, builtin, random: fastrand::Rng::with_seed(0) }
    }

    pub fn buffers(&self) -> usize {
        self.trial.bench.kernel.bindings[0].grains.len()
    }

    /// Half of the time, one of the bytes that tricks with whole words get wrong.
    fn byte(&mut self) -> u8 {
        [0, 1, 0x7f, 0x80, 0xff].get(self.random.usize(..10)).copied().unwrap_or_else(|| self.random.u8(..))
    }

    fn seed(&mut self) -> u64 {
        self.random.u64(..1000)
    }

    fn any_places(&mut self) -> [Place; 2] {
        let alignment = self.trial.bench.kernel.bindings[0].grains[0].alignment;
        Place::pair(self.random.u64(..256), self.random.u64(..16)).map(|place| match place {
            Place::Inside(offset) => Place::Inside(offset / alignment * alignment),
            other => other,
        })
    }

    /// The cases for one length and place, which is number `index` of that length's.
    pub fn placed(&mut self, n: u64, places: [Place; 2], index: usize) -> Result<(), Stop> {
        let (typical, last, somewhere) = (index == 0, n.checked_sub(1), (n > 1).then(|| self.random.u64(..n - 1)));
        // A long case costs too much to be run in all its kinds at every place.
        let is_varied = n <= 1024 || index != 1;
        let run = |inputs: &mut Self, make: &dyn Fn(&mut Self) -> Case| {
            let case = make(inputs);
            inputs.trial.run(&case)
        };
        match self.builtin {
            Memmove | Memcpy | GoMemmove => {
                run(self, &|inputs| Case { typical, ..inputs.apart(n, places) })?;
                // The same alignments again in one buffer, with either argument the lower.
                let ahead = places[0].at(n).wrapping_sub(places[1].at(n)).wrapping_sub(1) % 16 + 1;
                let behind = if ahead == 16 { 16 } else { 16 - ahead };
                let clear = if self.builtin == Memcpy { n.next_multiple_of(16) } else { 0 };
                if is_varied {
                    run(self, &|inputs| inputs.within(n, -((behind + clear) as i64), places[0]))?;
                }
                if self.builtin != Memcpy {
                    run(self, &|inputs| inputs.within(n, ahead as i64, places[1]))?;
                }
            }
            GoMemclr => run(self, &|inputs| Case { typical, ..inputs.fill(n, places[0], 0) })?,
            Memset => {
                // Only the low byte of the `int` counts.
                let value = i64::from(self.random.u8(1..)) + [0, 0x100, -0x100, 0x1234_5600][self.random.usize(..4)];
                run(self, &|inputs| Case { typical, ..inputs.fill(n, places[0], value) })?;
                run(self, &|inputs| inputs.fill(n, places[0], 0))?;
            }
            Memcmp | GoMemequal | GoCompare => {
                run(self, &|inputs| Case {
                    typical,
                    scans: n <= LONGEST_SCAN,
                    ..inputs.compared([n, n], places, None)
                })?;
                let (unread, is_less) = (self.trial.unread, self.random.bool());
                for (at, is_less) in [(unread, true), (last, is_less), (somewhere, !is_less)] {
                    if let Some(at) = at.filter(|_| is_varied) {
                        run(self, &|inputs| inputs.compared([n, n], places, Some((at, is_less))))?;
                    }
                }
            }
            Memchr | GoIndexByte | GoCount => {
                run(self, &|inputs| Case { typical, scans: n <= LONGEST_SCAN, ..inputs.searched(n, places[0], None) })?;
                for at in [self.trial.unread, last, somewhere, last.and(Some(0))].into_iter().filter(|_| is_varied) {
                    if at.is_some() {
                        run(self, &|inputs| inputs.searched(n, places[0], at))?;
                    }
                }
                // Every other byte counts, and then every one, which overflows a narrow counter.
                for and in [1, 0].into_iter().filter(|_| self.builtin == GoCount && is_varied).collect::<Vec<_>>() {
                    let mut case = self.searched(n, places[0], None);
                    case.buffers[0].and = and;
                    self.trial.run(&case)?;
                }
            }
            Strlen => {
                let plain = Recipe::filled([1, 0x80, 0xff, b'a'][self.random.usize(..4)], n + 1);
                for (mut text, around) in [(Recipe::without(0, n + 1, self.seed()), 0), (plain, 0xff)] {
                    text.patch(n, &[0]);
                    self.trial.run(&Case { typical, ..Case::new(n, [(put(text, places[0], around), false)]) })?;
                }
            }
            GoIndex if n > 0 && self.trial.needle_limit >= 2 => {
                let longest = self.trial.needle_limit.min(n + 1);
                let m = if typical { longest.min(8) } else { self.random.u64(2..=longest) };
                let kind = if typical { 0 } else { self.random.u8(..4) };
                let at = n.checked_sub(m).map(|last| if kind == 1 { last } else { self.random.u64(..=last) });
                let flaw = self.random.u64(..m);
                let mut case = self.indexed([n, m], places, at.filter(|_| kind > 0), (kind > 0).then_some(flaw));
                if kind == 3 {
                    // With two letters, parts of the needle are everywhere.
                    case.buffers[0].and = 1;
                }
                self.trial.run(&Case { typical, ..case })?;
            }
            GoIndex => {}
        }
        Ok(())
    }

    /// The cases of a length that are not tried at every place: each overlap, or each position of the byte that decides.
    pub fn specials(&mut self, n: u64, budget: u64) -> Result<(), Stop> {
        let end = self.trial.spent.saturating_add(budget);
        let telling = [0, n, n.saturating_sub(1), 8, n / 2 / 8 * 8, 1, n.saturating_sub(8), 64, 256, 32];
        let positions = telling.into_iter().filter(|at| *at <= n).chain((1..n.min(4096)).map(|index| index * 7919 % n));
        for (index, at) in positions.enumerate() {
            if self.trial.spent > end || budget == 0 && index > 0 {
                break;
            }
            let places = if index < telling.len() && at % 8 == 0 { Place::pair(0, 0) } else { self.any_places() };
            let cases = match self.builtin {
                Memmove | GoMemmove => [1, -1].map(|sign| self.within(n, sign * at as i64, places[0])).into(),
                Memcpy if at == n => [1, -1].map(|sign| self.within(n, sign * at as i64, places[0])).into(),
                Memcmp | GoMemequal | GoCompare => {
                    let difference = (at < n).then_some((at, self.random.bool()));
                    let mut cases = vec![self.compared([n, n], places, difference)];
                    // One is the start of the other, or differs from it in its last byte.
                    let lengths = if self.random.bool() { [n, at] } else { [at, n] };
                    let difference =
                        at.checked_sub(1).filter(|_| index % 3 == 2).map(|last| (last, self.random.bool()));
                    cases.extend((self.builtin == GoCompare).then(|| self.compared(lengths, places, difference)));
                    if index < telling.len() {
                        let mut same = self.within(n, 0, places[0]);
                        same.spans[0].writable = false;
                        if self.builtin == GoCompare {
                            (same.spans[0].len, same.spans[1].len) = lengths.into();
                        }
                        cases.push(same);
                    }
                    cases
                }
                Memchr | GoIndexByte | GoCount if at < n => vec![self.searched(n, places[0], Some(at))],
                // Here the number is the needle's length.
                GoIndex if (2..=self.trial.needle_limit).contains(&at) => {
                    let (found, flaw) = (self.random.u64(..=n - at), (n + index as u64) % at);
                    vec![
                        self.indexed([n, at], places, Some(found), None),
                        self.indexed([n, at], places, None, Some(flaw)),
                    ]
                }
                _ => Vec::new(),
            };
            cases.iter().try_for_each(|case| self.trial.run(case))?;
        }
        Ok(())
    }

    /// A move between two buffers that agree in no byte.
    fn apart(&mut self, n: u64, places: [Place; 2]) -> Case {
        let byte = self.random.u8(..);
        let (to, from) = (Recipe::filled(byte, n), Recipe::without(byte, n, self.seed()));
        Case::new(n, [(put(to, places[0], 0), true), (put(from, places[1], 0), false)])
    }

    /// Two spans of one buffer, the first `distance` bytes above the second. `place` is that of the lower.
    fn within(&mut self, n: u64, distance: i64, place: Place) -> Case {
        let buffer = put(Recipe::without(self.random.u8(..), n + distance.unsigned_abs(), self.seed()), place, 0);
        let span = |distance: i64, writable| Span { buffer: 0, offset: distance.max(0) as u64, len: n, writable };
        Case {
            length: n,
            buffers: vec![buffer],
            spans: vec![span(distance, true), span(-distance, false)],
            ..Case::default()
        }
    }

    fn fill(&mut self, n: u64, place: Place, value: i64) -> Case {
        let buffer = put(Recipe::without(value as u8, n, self.seed()), place, 0);
        Case { numbers: vec![value as u64], ..Case::new(n, [(buffer, true)]) }
    }

    /// Two buffers that are the same but for a difference at an index, by which the first is the lesser or not. What
    /// lies around them differs.
    fn compared(&mut self, lengths: [u64; 2], places: [Place; 2], difference: Option<(u64, bool)>) -> Case {
        let (missing, seed, around) = (self.random.u8(..), self.seed(), if self.random.bool() { 0 } else { 0xff });
        let mut buffers = [0, 1]
            .map(|side| put(Recipe::without(missing, lengths[side], seed), places[side], [around, !around][side]));
        if let Some((at, is_less)) = difference {
            let is_last = at + 1 == lengths[0].min(lengths[1]);
            let bytes = UNEQUAL[self.random.usize(..if is_last { 3 } else { UNEQUAL.len() })];
            // A next byte that points the other way shows words that are compared in the wrong byte order.
            let count = if self.builtin != GoMemequal && self.random.bool() { 2 } else { 1 };
            buffers[usize::from(!is_less)].patch(at, &[bytes[0], 0xff][..count]);
            buffers[usize::from(is_less)].patch(at, &[bytes[1], 0][..count]);
        }
        Case::new(lengths[0].max(lengths[1]), buffers.map(|buffer| (buffer, false)))
    }

    /// A buffer that has a byte first at an index, or not at all, and is surrounded by it.
    fn searched(&mut self, n: u64, place: Place, at: Option<u64>) -> Case {
        let byte = self.byte();
        let mut buffer = put(Recipe::without(byte, n, self.seed()), place, byte);
        if let Some(at) = at {
            buffer.patch(at, &[byte]);
            if self.random.bool() {
                buffer.patch(at + self.random.u64(1..20), &[byte]);
            }
        }
        let above = if self.builtin == Memchr { [0, 0x100, -0x100][self.random.usize(..3)] } else { 0 };
        Case { numbers: vec![(i64::from(byte) + above) as u64], ..Case::new(n, [(buffer, false)]) }
    }

    /// A haystack that has its needle at an index, or not at all. It may start with a copy that is wrong at `flaw`, and
    /// else ends in all of the needle but the last byte, which is what surrounds it.
    fn indexed(&mut self, [n, m]: [u64; 2], places: [Place; 2], at: Option<u64>, flaw: Option<u64>) -> Case {
        let (byte, seed) = (self.byte(), self.seed());
        let mut needle =
            Recipe { and: if self.random.bool() { 1 } else { 0xff }, ..Recipe::without(byte, m, seed + 1) };
        needle.patch(m - 1, &[byte]);
        let (mut haystack, bytes) = (put(Recipe::without(byte, n, seed), places[0], byte), needle.bytes());
        haystack.patch((n + 1).saturating_sub(m), &bytes);
        if let Some(flaw) = flaw {
            let mut flawed = bytes.clone();
            flawed[flaw as usize] ^= 1 << self.random.u8(..8);
            haystack.patch(self.random.u64(..=at.unwrap_or(n).saturating_sub(m)), &flawed);
        }
        if let Some(at) = at {
            haystack.patch(at, &bytes);
        }
        Case::new(n, [(haystack, false), (put(needle, places[1], !byte), false)])
    }
}
