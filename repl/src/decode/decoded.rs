//! Bytes as instructions, with what is wrong with each, and how two differ.

use isasim_core::op::Flow;
use isasim_core::{Builder, Cpu, DecodeError, FieldSpan, Illegal, Insn, Trap};
use serde::Serialize;

use super::bits::{self, Difference, Field};
use super::operands::{self, Operands};
use crate::output::table;

/// One instruction, or the bytes that are none.
#[derive(Serialize)]
pub struct Decoded {
    pub bytes: String,
    pub text: Option<String>,
    pub problem: Option<String>,
    #[serde(flatten)]
    meaning: Option<Meaning>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    nearest: Vec<Neighbour>,
    #[serde(skip)]
    pub raw: Vec<u8>,
    #[serde(skip)]
    insn: Option<Insn>,
}

#[derive(Serialize)]
struct Meaning {
    fields: Vec<Field>,
    extension: &'static str,
    features: Vec<&'static str>,
    lowest_cpu: Option<&'static str>,
    #[serde(flatten)]
    operands: Operands,
}

#[derive(Serialize)]
struct Neighbour {
    bytes: String,
    text: String,
    differences: Vec<Difference>,
}

impl Decoded {
    fn valid(cpu: Cpu, insn: Insn) -> Self {
        let (form, fields) = (cpu.isa().decoder.form(insn.form), bits::fields(cpu, &insn));
        let mut builder = Builder::observed(cpu);
        let lowered = builder.lower(&insn);
        let problem = match lowered.flow {
            Flow::Trap(Trap::Illegal(why @ (Illegal::Needs(_) | Illegal::Invalid(_)))) => Some(cpu.explain(why)),
            _ if fields.iter().any(|field| field.name == FieldSpan::RESERVED && field.value != 0) => {
                Some("it sets reserved bits, which should be zero".into())
            }
            _ => None,
        };
        let meaning = Meaning {
            fields,
            extension: form.extension,
            features: cpu.describe(form.needs).map(|feature| feature.names[0]).collect(),
            lowest_cpu: cpu.oldest_model_with(form.needs).map(|model| model.names[0]),
            operands: operands::operands(cpu, lowered),
        };
        let (raw, text) = (insn.bytes().to_vec(), Some(cpu.text(&insn)));
        Self {
            bytes: hex::encode(&raw),
            text,
            problem,
            meaning: Some(meaning),
            nearest: Vec::new(),
            raw,
            insn: Some(insn),
        }
    }

    fn invalid(cpu: Cpu, raw: &[u8], mut problem: String, nearest: Vec<Insn>) -> Self {
        let reversed: Vec<_> = raw.iter().rev().copied().collect();
        if let Some(insn) = cpu.decode(0, &reversed).ok().filter(|insn| raw.len() == 4 && insn.bytes().len() == 4) {
            problem += &format!("; in the other byte order it is {}", cpu.text(&insn));
        }
        let describe = |insn: &Insn| Neighbour {
            bytes: hex::encode(insn.bytes()),
            text: cpu.text(insn),
            differences: bits::differences(cpu, insn, raw),
        };
        let nearest = nearest.iter().map(describe).collect();
        Self {
            bytes: hex::encode(raw),
            text: None,
            problem: Some(problem),
            meaning: None,
            nearest,
            raw: raw.into(),
            insn: None,
        }
    }

    /// The same instruction with one small field changed, in each way that leaves nothing wrong with it.
    pub fn valid_variations(&self, cpu: Cpu) -> Vec<Self> {
        let all = self.insn.iter().flat_map(|insn| bits::variations(cpu, insn)).map(|insn| Self::valid(cpu, insn));
        all.filter(|decoded| decoded.problem.is_none()).collect()
    }

    pub fn operands(&self) -> Option<&Operands> {
        self.meaning.as_ref().map(|meaning| &meaning.operands)
    }

    pub fn show(&self, explain: bool) -> String {
        const SHOWN: usize = 8;
        let mut text = format!("{:12}  {}\n", self.bytes, self.text.as_deref().unwrap_or("(invalid)"));
        let mut more = self.problem.as_ref().map_or(String::new(), |problem| format!("{problem}\n"));
        let neighbour = |near: &Neighbour| {
            let change = |part: &Difference| format!("{} is {}, not {}", part.field, part.bits[0], part.bits[1]);
            let changes: Vec<_> = near.differences.iter().map(change).collect();
            vec!["near".into(), near.bytes.clone(), near.text.clone(), format!("where {}", changes.join(" and "))]
        };
        more += &table(&self.nearest.iter().take(SHOWN).map(neighbour).collect::<Vec<_>>());
        if let Some(meaning) = self.meaning.as_ref().filter(|_| explain) {
            more += &meaning.show();
        }
        text.extend(more.lines().map(|line| format!("    {line}\n")));
        text
    }
}

impl Meaning {
    fn show(&self) -> String {
        let row = |cell: fn(&Field) -> String| self.fields.iter().map(cell).collect();
        let fields = table(&[
            row(|field| field.name.into()),
            row(|field| field.bits.clone()),
            row(|field| field.value.to_string()),
        ]);
        let list = |names: &[&str]| match (names.join(" "), self.operands.complete) {
            (names, true) if names.is_empty() => "nothing".into(),
            (names, true) => names,
            (names, false) if names.is_empty() => "(not listed; a trace shows it)".into(),
            (names, false) => names + " (and perhaps more)",
        };
        let features = if self.features.is_empty() { "no feature".into() } else { self.features.join(" ") };
        let needs = format!("{features} ({}); lowest CPU {}", self.extension, self.lowest_cpu.unwrap_or("none"));
        format!(
            "{fields}needs   {needs}\nreads   {}\nwrites  {}\n",
            list(&self.operands.reads),
            list(&self.operands.writes)
        )
    }
}

pub fn decode_all(cpu: Cpu, bytes: &[u8]) -> Vec<Decoded> {
    let (mut all, mut start) = (Vec::new(), 0);
    while start < bytes.len() {
        let (pc, rest) = (start as u64, &bytes[start..]);
        let decoded = match cpu.decode(pc, rest) {
            Ok(insn) => Decoded::valid(cpu, insn),
            Err(DecodeError::Truncated) => {
                Decoded::invalid(cpu, rest, "the bytes end inside an instruction".into(), Vec::new())
            }
            Err(DecodeError::Undefined { len }) => {
                let raw = &rest[..len.clamp(1, rest.len())];
                Decoded::invalid(cpu, raw, cpu.explain(Illegal::Undefined), bits::nearest(cpu, pc, raw))
            }
        };
        start += decoded.raw.len();
        all.push(decoded);
    }
    all
}

/// How two encodings differ, by the fields of the first that is valid, and in words.
pub fn contrast(cpu: Cpu, ours: &Decoded, theirs: &Decoded) -> (Vec<Difference>, String) {
    if ours.raw.len() != theirs.raw.len() {
        return (Vec::new(), format!("they differ in length: {} bytes against {}", ours.raw.len(), theirs.raw.len()));
    }
    let swap = |Difference { field, bits: [a, b], values: [x, y] }| Difference { field, bits: [b, a], values: [y, x] };
    let differences = match (&ours.insn, &theirs.insn) {
        (Some(insn), _) => bits::differences(cpu, insn, &theirs.raw),
        (None, Some(insn)) => bits::differences(cpu, insn, &ours.raw).into_iter().map(swap).collect(),
        (None, None) => return (Vec::new(), "they differ, and neither is an instruction".into()),
    };
    let names: Vec<_> = differences.iter().map(|difference| difference.field).collect();
    let swapped = matches!(&differences[..], [a, b] if a.bits[0] == b.bits[1] && a.bits[1] == b.bits[0] && a.field != b.field && a.bits[0].len() > 1);
    let summary =
        format!("they differ in {}{}", names.join(", "), if swapped { ", whose values are swapped" } else { "" });
    (differences, summary)
}

/// A line for each field that differs.
pub fn show_differences(differences: &[Difference]) -> String {
    let row = |Difference { field, bits, values }: &Difference| {
        let side = |side: usize| format!("{} ({})", bits[side], values[side]);
        vec![format!("    {field}"), side(0), "against".into(), side(1)]
    };
    table(&differences.iter().map(row).collect::<Vec<_>>())
}
