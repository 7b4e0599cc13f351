//! Values, each coded against what its field's rule predicts.

use std::io::{self, BufRead};

use isasim_core::Endian;

use super::rule::{Operation, Rule, STREAMS};
use super::search::find_rule;
use super::wire::{get, put};
use crate::{Place, damaged};

// The streams that are not registers'.
const ADDRESS: u16 = 0;
/// What the last register word held before it was written.
const REPLACED: u16 = 1;
const DATA: u16 = 4;
/// An effect has a field and a stream for each of its first words. The last of them also takes all later whole words.
pub(super) const WORDS: usize = 4;
pub(super) const FIRST_REGISTER: usize = DATA as usize + WORDS;

/// The bytes of the model of memory, in which addresses wrap.
const MEMORY: usize = 1 << 22;
const TABLE: u64 = 256;
/// The encoder looks for a rule when a field's long values have taken this many bytes, and then ever more seldom.
const FIRST_PATIENCE: u32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Address,
    Data,
    Register,
}

/// A place for a value in a site's records.
pub(super) struct Field {
    own: u64,
    rule: Rule,
    role: Role,
    /// Of a value, in bytes.
    size: u8,
    stream: u16,
    /// How many values in a row it takes.
    pub count: u32,
    /// The encoder's alone: the bytes that long values have taken, and at how many it next looks for a rule.
    cost: u32,
    patience: u32,
}

impl Field {
    /// Adds those of an effect. `register` is the first stream of its register, if it has one.
    pub fn add_all(fields: &mut Vec<Self>, place: &Place, len: u32, register: usize) {
        let field = |role, operation, stream: usize, size: u32, count| {
            let (rule, stream) = (Rule::plain(operation), (stream % STREAMS) as u16);
            Self { own: 0, rule, role, size: size as u8, stream, count, cost: 0, patience: FIRST_PATIENCE }
        };
        let (role, operation, first) = match place {
            Place::Register(_) => (Role::Register, Operation::Own, register),
            Place::Read => (Role::Data, Operation::Memory, DATA.into()),
            Place::Write => (Role::Data, Operation::Own, DATA.into()),
        };
        fields.extend((role == Role::Data).then(|| field(Role::Address, Operation::Own, ADDRESS.into(), 8, 1)));
        let (whole, last) = (len as usize / 8, WORDS - 1);
        for word in 0..whole.min(WORDS) {
            fields.push(field(role, operation, first + word, 8, if word == last { whole - last } else { 1 } as u32));
        }
        fields.extend((!len.is_multiple_of(8)).then(|| field(role, operation, first + whole.min(last), len % 8, 1)));
    }

    #[inline(always)]
    pub fn mask(&self) -> u64 {
        u64::MAX.wrapping_shr(64 - 8 * u32::from(self.size))
    }
}

#[derive(Clone, Copy, Default)]
struct Stream {
    value: u64,
    /// How many values had come when it was last written.
    time: u64,
}

/// What both ends know of the values so far.
pub(super) struct Values {
    streams: Box<[Stream; STREAMS]>,
    time: u64,
    previous: u64,
    table: [u64; TABLE as usize],
    /// Backwards on a big-endian port, so that a value's least significant byte is always first.
    memory: Box<[u8; MEMORY + 8]>,
    endian: Endian,
    /// The address of the next word of data.
    cursor: u64,
}

#[inline(always)]
pub(super) fn zigzag(difference: u64) -> u64 {
    difference << 1 ^ (difference as i64 >> 63) as u64
}

fn place_in_table(value: u64) -> usize {
    (value.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize
}

fn zeroed<T: Clone + Default, const N: usize>() -> Box<[T; N]> {
    vec![T::default(); N].try_into().unwrap_or_else(|_| unreachable!("it has that length"))
}

impl Values {
    pub fn new(endian: Endian) -> Self {
        Self { streams: zeroed(), time: 0, previous: 0, table: [0; _], memory: zeroed(), endian, cursor: 0 }
    }

    #[inline(always)]
    fn stream(&self, number: u16) -> u64 {
        self.streams[usize::from(number) % STREAMS].value
    }

    /// The streams that were last written, with their values, which are all different and not tiny.
    pub fn latest(&self, count: usize) -> Vec<(u16, u64)> {
        let mut written: Vec<_> = (0..).zip(self.streams.iter()).filter(|(_, stream)| stream.value >= 32).collect();
        written.sort_unstable_by_key(|(_, stream)| std::cmp::Reverse(stream.time));
        let mut latest: Vec<(u16, u64)> = Vec::with_capacity(count);
        for (number, stream) in written {
            if latest.len() < count && latest.iter().all(|(_, value)| *value != stream.value) {
                latest.push((number, stream.value));
            }
        }
        latest
    }

    /// Where the model has the next word of data.
    #[inline(always)]
    fn place_in_memory(&self, size: u8) -> usize {
        let is_big = self.endian == Endian::Big;
        (if is_big { self.cursor.wrapping_add(size.into()).wrapping_neg() } else { self.cursor }) as usize % MEMORY
    }

    #[inline(always)]
    fn word_at(&self, place: usize) -> u64 {
        u64::from_le_bytes(*self.memory[place..].first_chunk().unwrap_or(&[0; 8]))
    }

    #[inline(always)]
    pub fn predict(&self, rule: Rule, field: &Field) -> u64 {
        match rule.operation {
            Operation::Own => field.own,
            Operation::Memory => self.word_at(self.place_in_memory(field.size)) & field.mask(),
            operation => {
                let result = operation.apply(self.stream(rule.a), self.stream(rule.b), rule.b.into());
                rule.width.apply(result) & field.mask()
            }
        }
    }

    #[inline(always)]
    fn learn(&mut self, field: &mut Field, value: u64) {
        self.time += 1;
        let new = Stream { value, time: self.time };
        let old = std::mem::replace(&mut self.streams[usize::from(field.stream) % STREAMS], new);
        (field.own, self.previous) = (value, value);
        match field.role {
            Role::Register => self.streams[usize::from(REPLACED)] = Stream { time: self.time - 1, ..old },
            Role::Address => self.cursor = value,
            Role::Data => {
                let place = self.place_in_memory(field.size);
                let word = self.word_at(place) & !field.mask() | value & field.mask();
                self.memory[place..place + 8].copy_from_slice(&word.to_le_bytes());
                self.cursor = self.cursor.wrapping_add(field.size.into());
            }
        }
    }

    #[inline(always)]
    pub fn encode(&mut self, out: &mut Vec<u8>, field: &mut Field, value: u64) {
        match zigzag(value.wrapping_sub(self.predict(field.rule, field))) {
            miss @ 0..32 => out.push((miss << 2) as u8),
            miss => self.encode_surprise(out, field, value, miss),
        }
        self.learn(field, value);
    }

    #[inline(never)]
    fn encode_surprise(&mut self, out: &mut Vec<u8>, field: &mut Field, value: u64, mut miss: u64) {
        const LONG: u64 = 1 << 12;
        if miss >= LONG && field.cost >= field.patience {
            (field.cost, field.patience) = (0, field.patience.saturating_mul(3));
            if let Some(rule) = find_rule(self, field, value) {
                put(out, u128::from(TABLE + rule.number()) << 2 | 3);
                field.rule = rule;
                miss = zigzag(value.wrapping_sub(self.predict(rule, field)));
            }
        }
        let [from_stream, from_previous] =
            [self.stream(field.stream), self.previous].map(|base| zigzag(value.wrapping_sub(base)));
        let (least, place) = (miss.min(from_stream).min(from_previous), place_in_table(value));
        let (rest, tag) = if least >= LONG && self.table[place] == value {
            (place as u64, 3)
        } else {
            (least, u8::from(least != miss) << u8::from(least != from_stream))
        };
        let start = out.len();
        put(out, u128::from(rest) << 2 | u128::from(tag));
        if rest >= 32 {
            self.table[place] = value;
        }
        if least >= LONG {
            field.cost = field.cost.saturating_add((out.len() - start) as u32);
        }
    }

    pub fn decode(&mut self, input: &mut impl BufRead, field: &mut Field) -> io::Result<u64> {
        let (rest, base) = loop {
            let code: u128 = get(input)?;
            match ((code >> 2) as u64, code & 3) {
                (rest, 0) => break (rest, Some(self.predict(field.rule, field))),
                (rest, 1) => break (rest, Some(self.stream(field.stream))),
                (rest, 2) => break (rest, Some(self.previous)),
                (rest @ ..TABLE, _) => break (rest, None),
                (rest, _) => {
                    field.rule = Rule::from_number(rest - TABLE).ok_or_else(|| damaged("a rule is of no known kind"))?
                }
            }
        };
        let difference = rest >> 1 ^ (rest & 1).wrapping_neg();
        let value = base.map_or_else(|| self.table[rest as usize], |base| base.wrapping_add(difference));
        if rest >= 32 {
            self.table[place_in_table(value)] = value;
        }
        self.learn(field, value);
        Ok(value)
    }
}
