//! Decoders made from tables of rows.

mod index;
mod pattern;
mod row;
mod text;

use std::sync::OnceLock;

use index::Index;
pub use pattern::Fields;
use pattern::Pattern;
pub use row::{Extension, Lowering, Row, privileged, row, unimplemented};
pub use text::Operand;

use crate::{Builder, Cpu, DecodeError, Decoder, Endian, FieldSpan, Form, Insn};

/// How an instruction's bytes make the word that patterns describe.
#[derive(Clone, Copy)]
pub struct Layout {
    /// An instruction is a run of units of this many bytes, each in the port's byte order.
    pub unit: usize,
    /// The length in bytes, at most eight, of the instruction that starts with a unit.
    pub length: fn(u64) -> usize,
    /// Whether the first unit is the word's least or most significant.
    pub order: Endian,
}

impl Layout {
    /// Every instruction is one 32-bit word.
    pub const WORD: Self = Self { unit: 4, length: |_| 4, order: Endian::Big };

    #[inline]
    fn word(&self, endian: Endian, bytes: &[u8]) -> u64 {
        let push = |word: u64, unit| word << (8 * self.unit) | endian.read(unit);
        match self.order {
            Endian::Big => bytes.chunks(self.unit).fold(0, push),
            Endian::Little => bytes.chunks(self.unit).rev().fold(0, push),
        }
    }

    fn bytes(&self, endian: Endian, word: u64, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        for (index, unit) in bytes.chunks_mut(self.unit).enumerate() {
            let place = if self.order == Endian::Big { len / self.unit - 1 - index } else { index };
            endian.write(unit, word >> (8 * self.unit * place));
        }
        bytes
    }
}

/// A decoder for instructions of up to 64 bits. Where patterns overlap, the one that fixes more bits wins, and
/// then the earlier one.
pub struct Table {
    layout: Layout,
    extensions: &'static [Extension],
    operand: Operand,
    prepared: OnceLock<Prepared>,
}

struct Prepared {
    entries: Vec<Entry>,
    /// For each length in bytes.
    indexes: [Index; 9],
}

struct Entry {
    row: &'static Row,
    extension: &'static Extension,
    pattern: Pattern,
}

impl Table {
    pub const fn new(layout: Layout, extensions: &'static [Extension], operand: Operand) -> Self {
        Self { layout, extensions, operand, prepared: OnceLock::new() }
    }

    fn prepared(&self) -> &Prepared {
        self.prepared.get_or_init(|| {
            let entries_of = |extension: &'static Extension| {
                extension.rows.iter().map(move |row| Entry { row, extension, pattern: Pattern::new(row.pattern) })
            };
            let entries: Vec<_> = self.extensions.iter().flat_map(entries_of).collect();
            let indexes = std::array::from_fn(|len| {
                let of_length = entries.iter().enumerate().filter(|(_, entry)| entry.pattern.len == len);
                Index::new(of_length.map(|(form, entry)| (form, entry.pattern.fixed)).collect())
            });
            Prepared { entries, indexes }
        })
    }

    fn open(&'static self, cpu: Cpu, insn: &Insn) -> (&'static Row, Fields) {
        let entry = &self.prepared().entries[insn.form];
        (entry.row, entry.pattern.fields(cpu, insn.pc, self.layout.word(cpu.port().endian(), insn.bytes())))
    }
}

impl Decoder for Table {
    fn decode(&'static self, cpu: Cpu, pc: u64, bytes: &[u8]) -> Result<Insn, DecodeError> {
        let endian = cpu.port().endian();
        let len = (self.layout.length)(endian.read(bytes.get(..self.layout.unit).ok_or(DecodeError::Truncated)?));
        let bytes = bytes.get(..len).ok_or(DecodeError::Truncated)?;
        let (word, prepared) = (self.layout.word(endian, bytes), self.prepared());
        let accepts = |&form: &usize| {
            let entry = &prepared.entries[form];
            entry.row.guard.is_none_or(|guard| guard(entry.pattern.fields(cpu, pc, word)))
        };
        let form = prepared.indexes[len].matches(word).find(accepts).ok_or(DecodeError::Undefined { len })?;
        Ok(Insn::new(pc, form, bytes))
    }

    fn lower(&'static self, b: &mut Builder, insn: &Insn) {
        let (row, fields) = self.open(b.cpu(), insn);
        (row.lowering)(b, fields);
    }

    fn text(&'static self, cpu: Cpu, insn: &Insn) -> String {
        let (row, fields) = self.open(cpu, insn);
        match row.alias.and_then(|alias| alias(fields)) {
            Some(template) => text::expand(&template, fields, self.operand),
            None => text::expand(&format!("{} {}", row.mnemonic, row.operands), fields, self.operand),
        }
    }

    fn fields(&'static self, cpu: Cpu, insn: &Insn) -> Vec<FieldSpan> {
        self.open(cpu, insn).1.spans()
    }

    fn form_count(&'static self) -> usize {
        self.prepared().entries.len()
    }

    fn form(&'static self, index: usize) -> Form {
        let Entry { row, extension, .. } = self.prepared().entries[index];
        Form { extension: extension.name, needs: extension.needs | row.needs, support: row.support }
    }

    fn form_name(&'static self, index: usize) -> String {
        text::without_placeholders(self.prepared().entries[index].row.mnemonic)
    }

    fn generate(&'static self, cpu: Cpu, form: usize, rng: &mut fastrand::Rng) -> Option<Vec<u8>> {
        let pattern = &self.prepared().entries[form].pattern;
        let bytes = self.layout.bytes(cpu.port().endian(), pattern.random_word(rng), pattern.len);
        self.decode(cpu, 0, &bytes).is_ok_and(|insn| insn.form == form).then_some(bytes)
    }
}
