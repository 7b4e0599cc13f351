//! Bit patterns, and the fields that they name.

use std::sync::OnceLock;

use super::index::Fixed;
use crate::{Cpu, FieldSpan, sign_extend};

/// A row's pattern. Its fields are parsed when first needed, since a run uses few of the rows.
pub(super) struct Pattern {
    text: &'static str,
    /// In bytes.
    pub len: usize,
    pub fixed: Fixed,
    pieces: OnceLock<Vec<Piece>>,
}

/// Adjacent bits of a word that are adjacent in one field too.
#[derive(Clone, Copy)]
struct Piece {
    name: &'static str,
    width: u32,
    /// The lowest bit's place in the word.
    position: u32,
    /// The lowest bit's place in the field.
    significance: u32,
}

impl Piece {
    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    fn value(self, word: u64) -> u64 {
        word >> self.position & self.mask()
    }

    fn is_field(self) -> bool {
        self.name != FieldSpan::OPCODE && self.name != FieldSpan::RESERVED
    }
}

/// Visits the parts of a pattern in order: the text of fixed or ignored bits or a field's name, the width, and the
/// significance if the pattern gives it.
fn parts(pattern: &'static str, mut visit: impl FnMut(&'static str, u32, Option<u32>)) {
    let number = |text: &str| text.parse::<u32>().unwrap_or_else(|_| panic!("{text:?} is no number in {pattern:?}"));
    for word in pattern.split_ascii_whitespace() {
        match word.bytes().position(|byte| matches!(byte, b':' | b'[')) {
            None => visit(word, word.len() as u32, None),
            Some(at) if word.as_bytes()[at] == b':' => visit(&word[..at], number(&word[at + 1..]), None),
            Some(at) => {
                for range in word[at + 1..].trim_end_matches(']').split('|') {
                    let (high, low) = range.split_once(':').unwrap_or((range, range));
                    visit(&word[..at], number(high) + 1 - number(low), Some(number(low)));
                }
            }
        }
    }
}

fn is_literal(part: &str) -> bool {
    part.starts_with(['0', '1', '-'])
}

impl Pattern {
    pub fn new(text: &'static str) -> Self {
        let (mut fixed, mut bits) = (Fixed { mask: 0, value: 0 }, 0);
        parts(text, |part, width, _| {
            bits += width;
            if is_literal(part) {
                for bit in part.bytes() {
                    assert!(matches!(bit, b'0' | b'1' | b'-'), "{part:?} is not bits in {text:?}");
                    fixed.mask = fixed.mask << 1 | u64::from(bit != b'-');
                    fixed.value = fixed.value << 1 | u64::from(bit == b'1');
                }
            } else {
                fixed = Fixed { mask: fixed.mask << width, value: fixed.value << width };
            }
        });
        assert!(bits % 16 == 0 && bits <= 64, "{text:?} has {bits} bits");
        Self { text, len: bits as usize / 8, fixed, pieces: OnceLock::new() }
    }

    fn pieces(&self) -> &[Piece] {
        self.pieces.get_or_init(|| {
            let (mut pieces, mut position) = (Vec::<Piece>::new(), self.len as u32 * 8);
            parts(self.text, |name, width, significance| {
                if is_literal(name) {
                    for run in name.as_bytes().chunk_by(|a, b| (*a == b'-') == (*b == b'-')) {
                        let name = if run[0] == b'-' { FieldSpan::RESERVED } else { FieldSpan::OPCODE };
                        position -= run.len() as u32;
                        pieces.push(Piece { name, width: run.len() as u32, position, significance: 0 });
                    }
                    return;
                }
                if significance.is_none() {
                    pieces.iter_mut().filter(|piece| piece.name == name).for_each(|piece| piece.significance += width);
                }
                position -= width;
                pieces.push(Piece { name, width, position, significance: significance.unwrap_or(0) });
            });
            pieces
        })
    }

    pub fn fields(&'static self, cpu: Cpu, pc: u64, word: u64) -> Fields {
        Fields { pattern: self, cpu, pc, word }
    }

    /// A word with the fixed bits, whose fields are random, extreme, or equal to each other.
    pub fn random_word(&self, rng: &mut fastrand::Rng) -> u64 {
        let shared = rng.u64(..);
        let fields = self.pieces().iter().filter(|piece| piece.is_field());
        fields.fold(self.fixed.value, |word, piece| {
            let value = match rng.u32(..16) {
                0 | 1 => 0,
                2 => u64::MAX,
                3 => 1 << rng.u32(..piece.width),
                4 => rng.u64(..8),
                5..=7 => shared,
                _ => rng.u64(..),
            };
            word | (value & piece.mask()) << piece.position
        })
    }
}

/// The fields of one instruction. Asking for one that its pattern lacks is a fault in the table, and panics.
#[derive(Clone, Copy)]
pub struct Fields {
    pattern: &'static Pattern,
    pub cpu: Cpu,
    pub pc: u64,
    /// The whole encoding.
    pub word: u64,
}

impl Fields {
    /// A field's value and width.
    fn find(self, name: &str) -> Option<(u64, u32)> {
        let pieces = self.pattern.pieces().iter().filter(|piece| piece.name == name);
        pieces
            .map(|piece| (piece.value(self.word) << piece.significance, piece.significance + piece.width))
            .reduce(|(value, width), (more, top)| (value | more, width.max(top)))
    }

    fn field(self, name: &str) -> (u64, u32) {
        self.find(name).unwrap_or_else(|| panic!("{:?} has no field {name:?}", self.pattern.text))
    }

    /// The field, if the pattern has it.
    pub fn get(self, name: &str) -> Option<u32> {
        self.find(name).map(|(value, _)| value as u32)
    }

    /// A field of up to 32 bits, unsigned.
    pub fn u(self, name: &str) -> u32 {
        self.field(name).0 as u32
    }

    /// A field of any width, unsigned.
    pub fn u64(self, name: &str) -> u64 {
        self.field(name).0
    }

    /// A field as a register number or other index.
    pub fn index(self, name: &str) -> usize {
        self.field(name).0 as usize
    }

    /// A field sign-extended from its top bit.
    pub fn s(self, name: &str) -> i64 {
        let (value, width) = self.field(name);
        sign_extend(value, width)
    }

    /// Whether a field is not zero.
    pub fn flag(self, name: &str) -> bool {
        self.field(name).0 != 0
    }

    /// The instruction's address plus a signed field.
    pub fn relative(self, name: &str) -> u64 {
        self.pc.wrapping_add_signed(self.s(name))
    }

    pub(super) fn spans(self) -> Vec<FieldSpan> {
        let span = |piece: &Piece| FieldSpan { name: piece.name, width: piece.width, value: piece.value(self.word) };
        self.pattern.pieces().iter().map(span).collect()
    }
}
