//! What is wrong with the encodings of one file.

use isasim_core::{Cpu, Endian, Family};
use serde::Serialize;

use super::assemble::Assembled;
use super::registers::Registers;
use super::source::Line;
use crate::decode::{Decoded, Difference, contrast, decode_all, show_differences};

/// What stands for data, or for bytes that are no instruction on purpose.
const NOT_CODE: [&str; 9] = ["BYTE", "WORD", "LONG", "DWORD", "QUAD", "PCALIGN", "UNDEF", "BRRK", "UD2"];

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Problem {
    Unreadable,
    /// It is no instruction, or sets reserved bits, or lies outside the CPU.
    Invalid,
    Registers,
    /// The assembler gives other bytes.
    Assembler,
    /// The encoding is true to the line, but the manual forbids the line's choice of registers.
    Forbidden,
}

/// All that is wrong with one line.
#[derive(Serialize)]
pub struct Flaw {
    pub line: usize,
    pub instruction: String,
    pub problems: Vec<Problem>,
    pub message: String,
    /// The fields in which the line's encoding differs from the assembler's.
    pub differences: Vec<Difference>,
}

impl Flaw {
    /// Whether the encoder is blameless.
    pub fn is_note(&self) -> bool {
        self.problems == [Problem::Forbidden]
    }
}

pub struct Auditor {
    cpu: Cpu,
    registers: Registers,
    /// Whether the file has the words of a little-endian port in big-endian order.
    swapped: bool,
}

impl Auditor {
    /// Go writes the test data of MIPS and POWER for their big-endian ports only. So for the others, a file is read
    /// that way unless more of it makes sense in memory order.
    pub fn new(cpu: Cpu, lines: &[Line]) -> Self {
        let reading = |swapped| Self { cpu, registers: Registers::new(cpu), swapped };
        if cpu.port().endian() == Endian::Big || !matches!(cpu.port().family(), Family::Mips | Family::Ppc) {
            return reading(false);
        }
        let flaws = |auditor: &Self| lines.iter().take(200).filter_map(|line| auditor.audit(line, None)).count();
        let (swapped, plain) = (reading(true), reading(false));
        if flaws(&plain) < flaws(&swapped) { plain } else { swapped }
    }

    /// Turns the file's byte order into memory's, and back.
    fn turned(&self, bytes: &[u8]) -> Vec<u8> {
        bytes.chunks(if self.swapped { 4 } else { 1 }).flat_map(|word| word.iter().rev().copied()).collect()
    }

    fn decode(&self, bytes: &[u8]) -> Vec<Decoded> {
        let mut all = decode_all(self.cpu, &self.turned(bytes));
        all.iter_mut().for_each(|decoded| decoded.bytes = hex::encode(self.turned(&decoded.raw)));
        all
    }

    fn judge(&self, line: &Line, bytes: &[u8]) -> Option<(Problem, String)> {
        let decoded = self.decode(bytes);
        let named = |one: &Decoded| self.registers.named(std::slice::from_ref(one));
        let needs_other_register =
            |one: &Decoded| one.valid_variations(self.cpu).iter().any(|valid| named(valid) != named(one));
        let invalid: Vec<_> = decoded.iter().filter(|one| one.problem.is_some()).collect();
        let (problem, why) = match self.registers.check(line, &decoded).filter(|_| !decoded.is_empty()) {
            _ if !invalid.iter().copied().all(needs_other_register) => {
                (Problem::Invalid, "the encoding is not valid".into())
            }
            Some(why) => (Problem::Registers, why),
            None if invalid.is_empty() => return None,
            None => {
                (Problem::Forbidden, "note: the encoding has the line's registers, but the manual forbids them".into())
            }
        };
        Some((problem, format!("{why}\n{}", listing(&decoded))))
    }

    /// How the assembler's bytes differ from the nearest alternative, unless one of those is what it gave.
    fn against(&self, encodings: &[Vec<u8>], parts: &[Vec<u8>]) -> Option<(String, Vec<Difference>)> {
        // Go's test looks only at the first instruction of a line that becomes several, such as a return.
        let [first, whole] = [&parts[..parts.len().min(1)], parts].map(|parts| self.turned(&parts.concat()));
        if encodings.contains(&first) || encodings.contains(&whole) {
            return None;
        }
        let made = if encodings.iter().any(|bytes| bytes.len() == first.len()) { first } else { whole };
        let flips = |bytes: &[u8]| bytes.iter().zip(&made).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>();
        let nearest = encodings.iter().min_by_key(|bytes| (bytes.len().abs_diff(made.len()), flips(bytes)))?;
        let (ours, theirs) = (self.decode(nearest), self.decode(&made));
        let (mut text, mut fields) = (format!("the assembler gives {}\n", hex::encode(&made)), Vec::new());
        if ours.len() != theirs.len() {
            return Some((format!("{text}the line has\n{}against\n{}", listing(&ours), listing(&theirs)), fields));
        }
        for (ours, theirs) in ours.iter().zip(&theirs).filter(|(ours, theirs)| ours.raw != theirs.raw) {
            let (differences, summary) = contrast(self.cpu, ours, theirs);
            text += &format!("{}{}{summary}\n{}", ours.show(false), theirs.show(false), show_differences(&differences));
            fields.extend(differences);
        }
        Some((text, fields))
    }

    pub fn audit(&self, line: &Line, assembled: Option<&Assembled>) -> Option<Flaw> {
        let (mut found, mut differences) = (Vec::new(), Vec::new());
        match &line.encodings {
            Err(why) => found.push((Problem::Unreadable, format!("cannot read the encoding: {why}\n"))),
            Ok(encodings) => {
                let is_code = !NOT_CODE.contains(&line.instruction.split(' ').next().unwrap_or_default());
                found.extend(encodings.iter().filter(|_| is_code).filter_map(|bytes| self.judge(line, bytes)));
                let parts = assembled.map(|assembled| assembled.get(&line.number).map_or(&[][..], Vec::as_slice));
                if let Some((text, fields)) = parts.and_then(|parts| self.against(encodings, parts)) {
                    found.push((Problem::Assembler, text));
                    differences = fields;
                }
            }
        }
        let (mut problems, message): (Vec<_>, String) = found.into_iter().unzip();
        problems.dedup();
        let (instruction, message) = (line.instruction.clone(), message.trim_end().to_owned());
        (!problems.is_empty()).then_some(Flaw { line: line.number, instruction, problems, message, differences })
    }
}

fn listing(decoded: &[Decoded]) -> String {
    decoded.iter().map(|decoded| decoded.show(false)).collect()
}
