//! Checks a decoder against `llvm-mc`: the same validity, length, mnemonic and operands.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{Seek, Write};
use std::ops::ControlFlow;
use std::process::Command;

use fastrand::Rng;
use isasim_core::{Cpu, DecodeError, FieldSpan, Insn, MAX_INSN_LEN, Support};

use crate::forms::{Selection, matches};
use crate::{Disassembler, Error, families};

/// How many encodings one run of `llvm-mc` gets.
const CHUNK: usize = 50_000;
const RESERVED_BITS: &str = "llvm-mc refuses an instruction with bits set that hardware ignores";

/// Bytes that the two sides read differently.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mismatch {
    pub cpu: Cpu,
    pub bytes: Vec<u8>,
    /// What isasim makes of them, even if the CPU lacks it.
    pub insn: Option<Insn>,
    /// `None` if they are no instruction of this CPU.
    pub ours: Option<String>,
    /// `None` if they are not whole instructions.
    pub theirs: Option<String>,
    /// How many mismatches had these two mnemonics.
    pub count: u64,
}

fn mnemonic(text: Option<&String>) -> Option<&str> {
    text?.split_whitespace().next()
}

impl Mismatch {
    /// Whether isasim's mnemonic matches one of `patterns`, which spaces part and `*` widens.
    pub fn ours_is(&self, patterns: &str) -> bool {
        mnemonic(self.ours.as_ref()).is_some_and(|name| patterns.split_whitespace().any(|each| matches(each, name)))
    }

    /// The same for `llvm-mc`'s.
    pub fn theirs_is(&self, patterns: &str) -> bool {
        mnemonic(self.theirs.as_ref()).is_some_and(|name| patterns.split_whitespace().any(|each| matches(each, name)))
    }

    fn sets_reserved_bits(&self) -> bool {
        let fields = self.insn.iter().flat_map(|insn| self.cpu.isa().decoder.fields(self.cpu, insn));
        self.theirs.is_none() && fields.into_iter().any(|field| field.name == FieldSpan::RESERVED && field.value != 0)
    }
}

/// The outcome of [`check_decoder`].
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct DecoderReport {
    /// Encodings that were compared.
    pub cases: u64,
    /// Encodings of instructions that isasim knows by name only.
    pub skipped: u64,
    pub known: BTreeMap<&'static str, u64>,
    pub mismatches: Vec<Mismatch>,
    pub implemented: usize,
    /// The forms of which no encoding agreed.
    pub uncompared: Vec<String>,
}

/// Compares some encodings of every form that `only` picks, and without `only` also `random` random ones.
pub fn check_decoder(
    cpu: Cpu,
    only: Option<&str>,
    random: u64,
    seed: u64,
    mut progress: impl FnMut(&DecoderReport) -> ControlFlow<()>,
) -> Result<DecoderReport, Error> {
    let (disassembler, decoder) = (&families::profile(cpu.port()).disassembler, cpu.isa().decoder);
    let (selection, mut rng) = (Selection::new(cpu, only)?, Rng::with_seed(seed));
    let per_form = (random as usize / 4 / selection.runnable.len()).clamp(8, 256);
    let mut of_forms = Vec::new();
    for &form in &selection.runnable {
        of_forms.extend((0..16 * per_form).filter_map(|_| decoder.generate(cpu, form, &mut rng)).take(per_form));
    }
    let mut tool = Tool::new(cpu, disassembler, &of_forms)?;
    let (mut privileged, mut other_rng) = (Vec::new(), Rng::with_seed(!seed));
    let is_privileged = |form: &usize| only.is_none() && decoder.form(*form).support == Support::Privileged;
    for form in (0..decoder.form_count()).filter(is_privileged) {
        privileged.extend((0..8).filter_map(|_| decoder.generate(cpu, form, &mut other_rng)));
    }
    // Half are one bit away from an instruction, where a pattern that is too wide or too narrow shows.
    let words = (0..if only.is_some() { 0 } else { random }).map(|index| {
        let mut bytes: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(MAX_INSN_LEN).collect();
        if index % 2 == 1 {
            let near = &of_forms[rng.usize(..of_forms.len())];
            bytes[..near.len()].copy_from_slice(near);
            bytes[rng.usize(..near.len())] ^= 1 << rng.u32(..8);
        }
        bytes.truncate(match cpu.decode(0, &bytes) {
            Ok(insn) => insn.bytes().len(),
            Err(DecodeError::Undefined { len }) => len,
            Err(DecodeError::Truncated) => MAX_INSN_LEN,
        });
        bytes
    });

    let mut samples = of_forms.iter().cloned().chain(privileged).chain(words).peekable();
    let (mut report, mut agreed, mut seen) = (DecoderReport::default(), HashSet::new(), HashMap::new());
    while samples.peek().is_some() && progress(&report).is_continue() {
        let chunk: Vec<_> = samples.by_ref().take(CHUNK).collect();
        for (bytes, theirs) in tool.disassemble(chunk)? {
            let insn = cpu.decode(0, &bytes).ok();
            if insn.is_some_and(|insn| decoder.form(insn.form).support == Support::Unimplemented) {
                report.skipped += 1;
                continue;
            }
            let ours = insn.filter(|insn| cpu.supports(decoder.form(insn.form).needs)).map(|insn| cpu.text(&insn));
            let same = match (&insn, &ours, &theirs) {
                (Some(insn), Some(ours), Some(theirs)) => tool.tokens(insn, ours) == tool.tokens(insn, theirs),
                _ => ours == theirs,
            };
            if same {
                report.cases += 1;
                agreed.extend(insn.map(|insn| insn.form));
                continue;
            }
            let mismatch = Mismatch { cpu, bytes, insn, ours, theirs, count: 0 };
            let known = disassembler.known.iter().find(|known| (known.applies)(&mismatch)).map(|known| known.rule);
            if let Some(rule) = known.or_else(|| mismatch.sets_reserved_bits().then_some(RESERVED_BITS)) {
                *report.known.entry(rule).or_default() += 1;
                continue;
            }
            report.cases += 1;
            let key = [&mismatch.ours, &mismatch.theirs].map(|text| mnemonic(text.as_ref()).map(str::to_owned));
            let index = *seen.entry(key).or_insert_with(|| {
                report.mismatches.push(mismatch);
                report.mismatches.len() - 1
            });
            report.mismatches[index].count += 1;
        }
    }
    let uncompared = selection.implemented.iter().filter(|form| !agreed.contains(*form));
    let uncompared = uncompared.map(|form| decoder.form_name(*form)).collect();
    Ok(DecoderReport { implemented: selection.implemented.len(), uncompared, ..report })
}

/// Bytes, and their text if they are whole instructions.
type Reading = (Vec<u8>, Option<String>);

/// `llvm-mc`, which prints nothing for what it cannot read. So a marker follows each sample, to keep them apart.
struct Tool {
    cpu: Cpu,
    disassembler: &'static Disassembler,
    marker: Vec<u8>,
    marker_text: String,
}

impl Tool {
    /// The marker is the one of `candidates` that is least likely to come up by chance.
    fn new(cpu: Cpu, disassembler: &'static Disassembler, candidates: &[Vec<u8>]) -> Result<Self, Error> {
        let mut tool = Self { cpu, disassembler, marker: Vec::new(), marker_text: String::new() };
        let mut candidates: Vec<_> = candidates.iter().step_by(candidates.len() / 64 + 1).collect();
        candidates.sort_by_cached_key(|bytes| cpu.decode(0, bytes).map_or(0, |insn| cpu.text(&insn).len()));
        let mut complaints = String::new();
        for candidate in candidates.into_iter().rev() {
            let lines;
            (lines, complaints) = tool.run([candidate, candidate].into_iter())?;
            if let [text, again] = &lines[..]
                && text == again
                && complaints.is_empty()
            {
                (tool.marker, tool.marker_text) = (candidate.clone(), text.clone());
                return Ok(tool);
            }
        }
        Err(tool.failure("reads none of the instructions cleanly", &complaints))
    }

    fn failure(&self, problem: &'static str, output: &str) -> Error {
        let command = format!("llvm-mc --disassemble {}", (self.disassembler.arguments)(self.cpu).join(" "));
        Error::Oracle { command, problem, output: output.lines().take(6).collect::<Vec<_>>().join("\n") }
    }

    /// Its instructions, one a line, and its complaints.
    fn run<'a>(&self, blocks: impl Iterator<Item = &'a Vec<u8>>) -> Result<(Vec<String>, String), Error> {
        let mut text = Vec::new();
        for block in blocks {
            text.push(b'[');
            block.iter().try_for_each(|byte| write!(text, "{byte} "))?;
            text.extend_from_slice(b"]\n");
        }
        let mut input = tempfile::tempfile()?;
        input.write_all(&text)?;
        input.rewind()?;
        let mut command = Command::new("llvm-mc");
        let output = command.arg("--disassemble").args((self.disassembler.arguments)(self.cpu)).stdin(input).output();
        let remedy = "install LLVM 22, and put its programs on PATH";
        let output = output.map_err(|source| Error::Spawn { program: "llvm-mc".into(), source, remedy })?;
        let lines = String::from_utf8_lossy(&output.stdout);
        let lines = lines.lines().map(|line| without_comment(&line.replace('\t', " ")).trim().to_owned());
        let lines = lines.filter(|line| !line.is_empty() && line != ".text").collect();
        Ok((lines, String::from_utf8_lossy(&output.stderr).into_owned()))
    }

    /// Samples that read as the marker does, or that crash the tool, are left out.
    fn disassemble(&mut self, mut samples: Vec<Vec<u8>>) -> Result<Vec<Reading>, Error> {
        samples.retain(|sample| *sample != self.marker);
        let (lines, complaints) = self.run(samples.iter().flat_map(|sample| [sample, &self.marker]))?;
        let texts: Vec<_> = lines.split(|line| *line == self.marker_text).collect();
        if texts.len() != samples.len() + 1 {
            if samples.len() <= 1 {
                return Ok(Vec::new());
            }
            let second = samples.split_off(samples.len() / 2);
            return Ok([self.disassemble(samples)?, self.disassemble(second)?].concat());
        }
        let line_of = |complaint: &str| complaint.split(':').nth(1)?.parse::<usize>().ok();
        let invalid: HashSet<_> = complaints
            .lines()
            .filter(|line| line.ends_with("invalid instruction encoding"))
            .filter_map(line_of)
            .collect();
        let text = |index: usize| (!invalid.contains(&(2 * index + 1))).then(|| texts[index].join(" "));
        Ok(samples.into_iter().enumerate().map(|(index, bytes)| (bytes, text(index))).collect())
    }

    /// Words, numbers and punctuation. A number is in decimal, and wraps at the port's word.
    fn tokens(&self, insn: &Insn, text: &str) -> Vec<String> {
        let text = (self.disassembler.normalise)(insn, without_comment(text)).to_ascii_lowercase();
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.';
        let (mut tokens, mut rest) = (Vec::new(), text.trim());
        while let Some(first) = rest.chars().next() {
            let sign = usize::from(first == '-');
            let len = rest[sign..].find(|c| !is_word(c)).map_or(rest.len(), |len| sign + len).max(first.len_utf8());
            let word = &rest[sign..len];
            let number = word.strip_prefix("0x").map_or_else(|| word.parse(), |digits| u64::from_str_radix(digits, 16));
            let wrap = |number: u64| {
                (if sign == 1 { number.wrapping_neg() } else { number })
                    & u64::MAX >> (64 - 8 * self.cpu.port().word_size())
            };
            tokens.push(number.map_or_else(|_| rest[..len].into(), |number| wrap(number).to_string()));
            rest = rest[len..].trim_start();
        }
        tokens
    }
}

fn without_comment(line: &str) -> &str {
    [" # ", "//"].iter().fold(line, |line, start| line.split_once(start).map_or(line, |(before, _)| before))
}
