//! The call that has been started: its arguments, its end, and which bytes of its buffers it has written so far.

use std::collections::BTreeMap;
use std::ops::Range;

use isasim_core::Access;

use super::Debugger;
use super::points::Interest;
use super::timeline::Subject;
use crate::call::Prepared;
use crate::{Argument, Call, Error, Guest, Returned};

/// Writes are followed in this many bytes of each buffer. Beyond them, a byte counts as written once it differs.
const FOLLOWED_BYTES: u64 = 1 << 16;
/// The same holds after a run of more ticks than this, which is not worth repeating.
const FOLLOWED_TICKS: u64 = 1 << 18;

pub(super) struct OpenCall {
    pub prepared: Prepared,
    pub start: u64,
    /// What `argN` stands for.
    arguments: Vec<Option<u64>>,
    /// The buffers as they were at the start.
    contents: BTreeMap<usize, Vec<u8>>,
    /// By address, the time after its first write.
    first_writes: BTreeMap<u64, u64>,
    followed_until: u64,
}

impl OpenCall {
    pub fn new(guest: &Guest, call: &Call, prepared: Prepared) -> Self {
        let value = |(index, mut argument): (usize, &Argument)| {
            if let Argument::Slice(pointer) = argument {
                argument = pointer;
            }
            match argument {
                Argument::Integer(value, _) => Some(*value as u64),
                Argument::Within { argument, offset } => {
                    Some(prepared.buffers.get(argument)?.start.wrapping_add_signed(*offset))
                }
                _ => prepared.buffers.get(&index).map(|buffer| buffer.start),
            }
        };
        let content = |buffer: &Range<u64>| {
            guest.machine().memory.slice(buffer.start, buffer.end - buffer.start).unwrap_or_default().to_vec()
        };
        let start = guest.process.ticks();
        Self {
            arguments: call.arguments.iter().enumerate().map(value).collect(),
            contents: prepared.buffers.iter().map(|(&index, buffer)| (index, content(buffer))).collect(),
            first_writes: BTreeMap::new(),
            followed_until: start,
            prepared,
            start,
        }
    }
}

impl Debugger {
    fn guest(&self) -> Option<&Guest> {
        match &self.timeline.subject {
            Subject::Functions(guest) if self.call.is_some() => Some(guest),
            _ => None,
        }
    }

    /// Where the call returns to.
    pub fn landing(&self) -> Option<u64> {
        self.guest().map(|guest| guest.landing)
    }

    pub fn has_returned(&self) -> bool {
        self.guest().is_some_and(Guest::has_returned)
    }

    /// The results and output of a call that has returned.
    pub fn returned(&mut self) -> Result<Returned, Error> {
        match (&mut self.timeline.subject, &self.call) {
            (Subject::Functions(guest), Some(call)) => guest.collect(&call.prepared),
            _ => Err(Error::input("no call has been started")),
        }
    }

    /// Takes what a call has written to standard output and standard error.
    pub fn take_output(&mut self) -> Vec<u8> {
        let process = self.timeline.process_mut();
        [process.take_stdout(), process.take_stderr()].concat()
    }

    /// The report on the fault that the guest stands at.
    pub fn describe_fault(&self) -> Option<String> {
        let trap = self.process().fault()?;
        Some(
            self.guest()
                .map_or_else(|| self.process().describe_trap(self.pc(), trap), |guest| guest.fault(trap).message),
        )
    }

    /// The call's buffers, by the number of their argument.
    pub fn buffers(&self) -> impl Iterator<Item = (usize, Range<u64>)> {
        self.call.iter().flat_map(|call| &call.prepared.buffers).map(|(&index, buffer)| (index, buffer.clone()))
    }

    /// The value of `argN`: the address of its buffer, or else the pointer or integer that it is.
    pub(super) fn argument(&self, index: usize) -> Result<u64, Error> {
        let call =
            self.call.as_ref().ok_or_else(|| Error::Input(format!("there is no arg{index} until a call starts")))?;
        let value = call.arguments.get(index).copied().flatten();
        value.ok_or_else(|| Error::Input(format!("the call has no pointer or integer arg{index}")))
    }

    /// Takes in the writes of the tick that the recorder has just seen.
    pub(super) fn note_step(&mut self) {
        let now = self.timeline.now();
        let Some(call) = self.call.as_mut().filter(|call| call.followed_until + 1 == now) else { return };
        call.followed_until = now;
        for touch in self.recorder.touches.iter().filter(|touch| touch.access == Access::Write) {
            for buffer in call.prepared.buffers.values() {
                let end = touch.range.end.min(buffer.end).min(buffer.start + FOLLOWED_BYTES);
                for address in touch.range.start.max(buffer.start)..end {
                    call.first_writes.entry(address).or_insert(now);
                }
            }
        }
    }

    pub(super) fn forget_later_writes(&mut self) {
        let now = self.timeline.now();
        if let Some(call) = &mut self.call {
            call.first_writes.retain(|_, time| *time <= now);
            call.followed_until = call.followed_until.min(now);
        }
    }

    /// For each byte in a part of a buffer, whether the call has written it so far.
    pub fn written(&mut self, index: usize, part: Range<u64>) -> Result<Vec<bool>, Error> {
        let (now, selected) = (self.timeline.now(), self.selected);
        let from = self.call.as_ref().map_or(now, |call| call.followed_until);
        if from < now && now - from <= FOLLOWED_TICKS && from >= self.timeline.start() {
            self.timeline.seek(from)?;
            for _ in from..now {
                self.in_past(|debugger| debugger.tick(&Interest::default()))?;
                self.note_step();
            }
            self.selected = selected;
        }
        let bytes = self.read_memory(part.start, (part.end - part.start) as usize)?;
        let is_written = |(address, byte): (u64, u8)| {
            let call = self.call.as_ref()?;
            let old =
                call.contents.get(&index)?.get(address.checked_sub(call.prepared.buffers[&index].start)? as usize)?;
            Some(*old != byte || call.first_writes.get(&address).is_some_and(|time| *time <= now))
        };
        Ok(part.zip(bytes).map(|pair| is_written(pair).unwrap_or(false)).collect())
    }
}
