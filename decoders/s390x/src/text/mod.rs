//! The text of instructions.

mod extended;

use isasim_core::{Builder, Cpu, DecodeError, Decoder, FieldSpan, Fields, Form, Insn, Table};

use crate::operands::displacement;

/// A placeholder is a letter and an operand number: `{r1}`, `{f2}`, `{v3}`, `{a1}` and `{c1}` are general,
/// floating-point, vector, access and control registers, `{m3}` is a mask, and `{d2}` is an operand in storage.
pub fn operand(i: Fields, kind: &str, _: &str) -> String {
    match kind.split_at(1) {
        ("m", _) => i.u(kind).to_string(),
        ("v", _) => format!("%v{}", i.u(kind)),
        ("d", number) => storage(i, number),
        (file, number) => format!("%{file}{}", i.u(&format!("r{number}"))),
    }
}

/// `D(X,B)`, `D(L,B)` or `D(V,B)`, without the parts that are absent.
fn storage(i: Fields, number: &str) -> String {
    let [d, dl, dh, b, x, l, v] = ["d", "dl", "dh", "b", "x", "l", "v"].map(|field| format!("{field}{number}"));
    let (displacement, base) = (displacement(i, [&d, &dl, &dh]), i.u(&b));
    let length = i.get(&l).map(|code| (code + 1).to_string());
    let length = length.or_else(|| i.get("rl").filter(|_| number == "1").map(|length| format!("%r{length}")));
    let index = i.get(&x).filter(|index| *index != 0).map(|index| format!("%r{index}"));
    match (length, index.or_else(|| i.get(&v).map(|index| format!("%v{index}"))), base) {
        (None, None, 0) => displacement.to_string(),
        (None, None, _) => format!("{displacement}(%r{base})"),
        (Some(length), _, 0) => format!("{displacement}({length})"),
        (_, Some(index), 0) => format!("{displacement}({index},0)"),
        (Some(first), ..) | (_, Some(first), _) => format!("{displacement}({first},%r{base})"),
    }
}

/// A table whose rows have the manual's base mnemonics, and whose text has the extended ones.
pub struct ExtendedMnemonics(pub &'static Table);

impl Decoder for ExtendedMnemonics {
    fn text(&'static self, cpu: Cpu, insn: &Insn) -> String {
        extended::rewrite(&self.0.text(cpu, insn))
    }

    fn decode(&'static self, cpu: Cpu, pc: u64, bytes: &[u8]) -> Result<Insn, DecodeError> {
        self.0.decode(cpu, pc, bytes)
    }

    fn lower(&'static self, b: &mut Builder, insn: &Insn) {
        self.0.lower(b, insn);
    }

    fn fields(&'static self, cpu: Cpu, insn: &Insn) -> Vec<FieldSpan> {
        self.0.fields(cpu, insn)
    }

    fn form_count(&'static self) -> usize {
        self.0.form_count()
    }

    fn form(&'static self, index: usize) -> Form {
        self.0.form(index)
    }

    fn form_name(&'static self, index: usize) -> String {
        self.0.form_name(index)
    }

    fn generate(&'static self, cpu: Cpu, form: usize, rng: &mut fastrand::Rng) -> Option<Vec<u8>> {
        self.0.generate(cpu, form, rng)
    }
}
