//! An encoding as the manual draws it: its fields, how two differ, and the valid ones nearest to an invalid one.

use isasim_core::{Cpu, Endian, Family, FieldSpan, Insn, Port};
use serde::Serialize;

/// Turns memory order into the order in which the manual draws the bytes, and back.
pub fn drawn(port: Port, bytes: &[u8]) -> Vec<u8> {
    let unit = match port.family() {
        _ if port.endian() == Endian::Big => 1,
        Family::Amd64 => 1,
        Family::Riscv => bytes.len().max(1),
        _ => 4,
    };
    bytes.chunks(unit).flat_map(|unit| unit.iter().rev().copied()).collect()
}

fn digits(port: Port, bytes: &[u8]) -> String {
    drawn(port, bytes).iter().map(|byte| format!("{byte:08b}")).collect()
}

fn value(digits: &str) -> u64 {
    digits.bytes().fold(0, |value, digit| value << 1 | u64::from(digit == b'1'))
}

#[derive(Serialize)]
pub struct Field {
    pub name: &'static str,
    pub bits: String,
    pub value: u64,
}

/// Adjacent runs of opcode bits make one field.
pub fn fields(cpu: Cpu, insn: &Insn) -> Vec<Field> {
    let spans = cpu.isa().decoder.fields(cpu, insn);
    let field = |run: &[FieldSpan]| {
        let bits: String = run.iter().map(|span| format!("{:01$b}", span.value, span.width as usize)).collect();
        Field { name: run[0].name, value: value(&bits), bits }
    };
    spans.chunk_by(|a, b| a.name == FieldSpan::OPCODE && b.name == FieldSpan::OPCODE).map(field).collect()
}

/// A field of one encoding, and the bits that another has in its place.
#[derive(Serialize)]
pub struct Difference {
    pub field: &'static str,
    pub bits: [String; 2],
    pub values: [u64; 2],
}

/// The fields of `insn` in which `other`, of the same length, differs.
pub fn differences(cpu: Cpu, insn: &Insn, other: &[u8]) -> Vec<Difference> {
    let (other, mut start) = (digits(cpu.port(), other), 0);
    let compare = |field: Field| {
        start += field.bits.len();
        let theirs = other.get(start - field.bits.len()..start).filter(|theirs| *theirs != field.bits)?;
        Some(Difference { field: field.name, values: [field.value, value(theirs)], bits: [field.bits, theirs.into()] })
    };
    fields(cpu, insn).into_iter().filter_map(compare).collect()
}

/// The encodings of the same form that differ from `insn` in one field of up to five bits.
pub fn variations(cpu: Cpu, insn: &Insn) -> Vec<Insn> {
    let (all, mut end, mut found) = (digits(cpu.port(), insn.bytes()), 0, Vec::new());
    for width in fields(cpu, insn).iter().map(|field| field.bits.len()) {
        end += width;
        for bits in (0..if width <= 5 && end <= all.len() { 1 << width } else { 0 }).map(|n| format!("{n:0width$b}")) {
            let changed = [&all[..end - width], &bits, &all[end..]].concat();
            let bytes: Vec<_> = (0..changed.len()).step_by(8).map(|at| value(&changed[at..at + 8]) as u8).collect();
            found.extend(cpu.decode(insn.pc, &drawn(cpu.port(), &bytes)).ok());
        }
    }
    found.retain(|other| other.form == insn.form && other != insn);
    found
}

/// The instructions that the fewest flipped bits, at most two, make of `bytes`: one of each form.
pub fn nearest(cpu: Cpu, pc: u64, bytes: &[u8]) -> Vec<Insn> {
    let flip = |bits: &[usize]| {
        let mut bytes = bytes.to_vec();
        bits.iter().for_each(|bit| bytes[bit / 8] ^= 1 << (bit % 8));
        cpu.decode(pc, &bytes).ok().filter(|insn| insn.bytes().len() == bytes.len())
    };
    let bits = 0..8 * bytes.len();
    let mut found: Vec<_> = bits.clone().filter_map(|bit| flip(&[bit])).collect();
    if found.is_empty() {
        found.extend(bits.flat_map(|high| (0..high).map(move |low| [low, high])).filter_map(|pair| flip(&pair)));
    }
    found.sort_by_key(|insn| insn.form);
    found.dedup_by_key(|insn| insn.form);
    found
}
