//! A row: one instruction's encoding, text and meaning.

use super::Fields;
use crate::{Builder, Features, Support};

/// Says what an instruction does.
pub type Lowering = fn(&mut Builder, Fields);

/// One instruction, made by [`row()`], [`privileged`] or [`unimplemented()`].
#[derive(Clone, Copy)]
pub struct Row {
    pub(super) mnemonic: &'static str,
    pub(super) pattern: &'static str,
    pub(super) operands: &'static str,
    pub(super) lowering: Lowering,
    pub(super) support: Support,
    pub(super) needs: Features,
    pub(super) guard: Option<fn(Fields) -> bool>,
    pub(super) alias: Option<fn(Fields) -> Option<String>>,
}

/// An instruction that isasim runs.
///
/// The **pattern** lists the bits from the most significant down, in words with spaces between them:
///
/// | Word | Means |
/// |---|---|
/// | `0110` | fixed bits |
/// | `---` | bits that hardware ignores, and that should be zero |
/// | `rd:5` | a field of five bits; if the name comes again, the later part is the less significant |
/// | `imm[12\|10:5]` | bit 12, then bits 10 to 5, of a field; bits that no word names are zero |
///
/// The **mnemonic** and **operands** are text with placeholders. `{u name}` is a field in decimal, `{s name}` the same
/// signed, `{hex name}` in hexadecimal, and `{rel name}` the instruction's address plus the signed field. Any other
/// `{kind name}` or `{kind}` goes to the table's [`Operand`](super::Operand) function.
pub const fn row(mnemonic: &'static str, pattern: &'static str, operands: &'static str, lowering: Lowering) -> Row {
    let (support, needs) = (Support::Implemented, Features::empty());
    Row { mnemonic, pattern, operands, lowering, support, needs, guard: None, alias: None }
}

/// An instruction that user code may not run.
pub const fn privileged(mnemonic: &'static str, pattern: &'static str, operands: &'static str) -> Row {
    Row { support: Support::Privileged, ..row(mnemonic, pattern, operands, |b, _| b.trap(crate::Illegal::Privileged)) }
}

/// An instruction that isasim knows by name only.
pub const fn unimplemented(mnemonic: &'static str, pattern: &'static str, operands: &'static str) -> Row {
    let lowering: Lowering = |b, _| b.trap(crate::Illegal::Unimplemented);
    Row { support: Support::Unimplemented, ..row(mnemonic, pattern, operands, lowering) }
}

impl Row {
    /// Needs these features beside its extension's.
    pub const fn needs(self, needs: Features) -> Self {
        Self { needs: self.needs.union(needs), ..self }
    }

    /// Matches only where `guard` holds.
    pub const fn when(self, guard: fn(Fields) -> bool) -> Self {
        Self { guard: Some(guard), ..self }
    }

    /// Is written as the text that `alias` gives, where it gives any. That text may have placeholders.
    pub const fn alias(self, alias: fn(Fields) -> Option<String>) -> Self {
        Self { alias: Some(alias), ..self }
    }
}

/// The rows of one part of an architecture.
#[derive(Clone, Copy)]
pub struct Extension {
    pub name: &'static str,
    pub needs: Features,
    pub rows: &'static [Row],
}
