//! Cases as JSON files.

use isasim_core::{Cpu, Port};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::case::{Case, Code, Data, Ending, Outcome, SIGNALS, signal_name};
use crate::layout::{DATA, DATA_SIZE};
use crate::state::{StateLayout, show};
use crate::subject::Subject;
use crate::{Disagreement, Error, families};

const FORMAT: &str = "isasim-fuzz-case";
const VERSION: u32 = 1;

/// A case that can be saved and run again, with what the oracle made of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseFile {
    format: String,
    version: u32,
    port: String,
    pub cpu: String,
    pub oracle: String,
    pc: String,
    /// In memory order.
    code: String,
    /// For the reader only.
    #[serde(default)]
    text: Vec<String>,
    /// Registers that are left out are as in a new process.
    before: Snapshot,
    /// Registers that are left out are as before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    after: Option<After>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Snapshot {
    #[serde(default)]
    registers: Map<String, Value>,
    /// Bytes by address. The rest of the data page is zero.
    #[serde(default)]
    memory: Map<String, Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct After {
    pc: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signal: Option<String>,
    #[serde(flatten)]
    snapshot: Snapshot,
}

fn bad(problem: String) -> Error {
    Error::CaseFile(problem)
}

/// The `size` bytes of a hexadecimal number, the least significant first.
fn number(text: &str, size: usize) -> Result<Vec<u8>, Error> {
    let digits = text.strip_prefix("0x").map(|digits| format!("{digits:0>width$}", width = 2 * size));
    let bytes = digits.and_then(|digits| hex::decode(digits).ok()).filter(|bytes| bytes.len() == size);
    let bytes = bytes.ok_or_else(|| bad(format!("{text:?} is not 0x and at most {} hexadecimal digits", 2 * size)))?;
    Ok(bytes.into_iter().rev().collect())
}

fn address(text: &str) -> Result<u64, Error> {
    Ok(isasim_core::Endian::Little.read(&number(text, 8)?))
}

fn bytes(text: &str) -> Result<Vec<u8>, Error> {
    hex::decode(text.replace(' ', "")).map_err(|_| bad(format!("{text:?} is not bytes in hexadecimal")))
}

impl Snapshot {
    fn new(layout: &StateLayout, base: &[u8], state: &[u8], data: &Data) -> Self {
        let changed = layout.cells.iter().filter(|cell| state[cell.range.clone()] != base[cell.range.clone()]);
        let row =
            |(index, bytes)| (format!("{:#x}", DATA as usize + data.offset + 32 * index), hex::encode(bytes).into());
        Self {
            registers: changed
                .map(|cell| (cell.register.name.clone(), show(&layout.value(state, cell)).into()))
                .collect(),
            memory: data.bytes.chunks(32).enumerate().map(row).collect(),
        }
    }

    fn open(&self, layout: &StateLayout, mut state: Vec<u8>) -> Result<(Vec<u8>, Data), Error> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        for (name, value) in &self.registers {
            let cell = layout.cell(name).ok_or_else(|| bad(format!("a case of {:?} has no {name}", layout.cpu)))?;
            layout.set_value(&mut state, cell, &number(&text(value), cell.register.size())?);
        }
        let mut page = vec![0; DATA_SIZE];
        for (start, value) in &self.memory {
            let (offset, bytes) = (address(start)?.wrapping_sub(DATA) as usize, bytes(&text(value))?);
            let place = page.get_mut(offset..).and_then(|rest| rest.get_mut(..bytes.len()));
            place.ok_or_else(|| bad(format!("{start} is not in the data page at {DATA:#x}")))?.copy_from_slice(&bytes);
        }
        Ok((state, Data::trimmed(0, &page)))
    }
}

impl CaseFile {
    pub(crate) fn new(layout: &StateLayout, oracle: &str, case: &Case, theirs: Option<&Outcome>) -> Self {
        let after = |theirs: &Outcome| {
            let (pc, signal) = match theirs.ending {
                Ending::Signal { signal, pc } => (pc, Some(signal_name(signal).into())),
                Ending::Next(pc) | Ending::Trap { pc, .. } => (pc, None),
            };
            After {
                pc: format!("{pc:#x}"),
                signal,
                snapshot: Snapshot::new(layout, &case.state, &theirs.state, &theirs.data),
            }
        };
        Self {
            format: FORMAT.into(),
            version: VERSION,
            port: layout.cpu.port().name().into(),
            cpu: layout.cpu.spec().into(),
            oracle: oracle.into(),
            pc: format!("{:#x}", case.code.start()),
            code: hex::encode(case.code.bytes()),
            text: case.code.insns().iter().map(|insn| layout.cpu.text(insn)).collect(),
            before: Snapshot::new(layout, &layout.pack(&layout.initial), &case.state, &case.data),
            after: theirs.map(after),
        }
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        let value: Value = serde_json::from_str(text).map_err(|error| bad(format!("it is not JSON: {error}")))?;
        if value["format"] != FORMAT {
            return Err(bad(format!("its \"format\" is not {FORMAT:?}")));
        }
        if value["version"] != VERSION {
            return Err(bad(format!("it is of version {}, and this isasim reads version {VERSION}", value["version"])));
        }
        serde_json::from_value(value).map_err(|error| bad(error.to_string()))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("it is made of strings") + "\n"
    }

    pub fn port(&self) -> Result<Port, Error> {
        self.port.parse().map_err(|error| bad(format!("{error}")))
    }

    pub(crate) fn open(&self, layout: &StateLayout) -> Result<Case, Error> {
        let pc = address(&self.pc)?;
        let code = Code::decode(layout.cpu, pc.min(u64::from(u32::MAX)), &bytes(&self.code)?);
        let code = code.ok_or_else(|| bad(format!("its code is not {} instructions", self.port)))?;
        let (state, data) = self.before.open(layout, layout.pack(&layout.initial))?;
        // Registers drop the bits that they cannot hold.
        Ok(Case { state: layout.pack(&layout.unpack(&state, pc)), code, data })
    }

    /// Runs the case in both engines, with no oracle. Says how they differ from the outcome on record, if they do.
    pub fn check(&self, cpu: Cpu) -> Result<Option<String>, Error> {
        let mut subject = Subject::new(cpu, families::profile(cpu.port()))?;
        let case = self.open(&subject.layout)?;
        let after = self.after.as_ref().ok_or_else(|| bad("it has no outcome on record".into()))?;
        let pc = address(&after.pc)?;
        let ending = match &after.signal {
            None => Ending::Next(pc),
            Some(name) => {
                let signal = SIGNALS.into_iter().find(|signal| signal_name(*signal) == name);
                Ending::Signal { signal: signal.ok_or_else(|| bad(format!("{name:?} is no signal")))?, pc }
            }
        };
        let (state, data) = after.snapshot.open(&subject.layout, case.state.clone())?;
        let theirs = &Outcome { ending, state, data };
        let expected = subject.expect(&case).ok_or_else(|| bad("the manual does not define what it does".into()))?;
        let (layout, undefined) = (&subject.layout, expected.undefined.as_deref());
        let compare = |ours| Disagreement::new(layout, &case, [ours, theirs], undefined);
        let mut both = [Some(&expected.outcome), expected.fast.as_ref()].into_iter().flatten().map(compare);
        Ok(both.find(|each| !each.is_empty()).map(|each| each.describe("isasim", &self.oracle)))
    }
}
