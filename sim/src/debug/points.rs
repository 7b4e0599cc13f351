//! Breakpoints and watchpoints, and running to the next tick that concerns one.

use std::collections::BTreeSet;

use isasim_core::{Access, Register};
use isasim_engine::Watch;

use super::step::bytes_of;
use super::{Debugger, Expression};
use crate::Error;

/// What makes a point stop the guest.
#[derive(Clone, Debug)]
pub enum Trigger {
    /// A thread is about to run the instruction at one of these addresses.
    Code(Vec<u64>),
    /// An instruction has touched these bytes, or the kernel has written them.
    Memory(Watch),
    /// This register of a thread has been written.
    Register(i32, &'static Register),
}

/// A breakpoint or watchpoint.
#[derive(Clone, Debug)]
pub struct Point {
    pub trigger: Trigger,
    /// The place as the user gave it.
    pub text: String,
    pub condition: Option<Expression>,
    pub is_enabled: bool,
    /// Whether it is deleted when it first stops the guest.
    pub is_temporary: bool,
    pub hits: u64,
}

impl Point {
    pub fn new(trigger: Trigger, text: impl Into<String>) -> Self {
        Self { trigger, text: text.into(), condition: None, is_enabled: true, is_temporary: false, hits: 0 }
    }
}

/// A watched thing that the last tick touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit {
    /// The number of its point.
    pub point: u32,
    pub access: Access,
    /// The first watched byte that was touched; zero for a register.
    pub address: u64,
    /// Whether it was no instruction's doing.
    pub by_kernel: bool,
}

/// What a run looks out for.
#[derive(Default)]
pub(super) struct Interest {
    pub code: BTreeSet<u64>,
    /// Whether every tick must be looked at.
    pub is_careful: bool,
    watches: Vec<Watch>,
    watch_points: Vec<u32>,
    registers: Vec<(u32, i32, &'static Register)>,
}

impl Interest {
    pub fn add(&mut self, point: u32, trigger: &Trigger) {
        match trigger {
            Trigger::Code(addresses) => self.code.extend(addresses),
            Trigger::Memory(watch) => {
                self.watches.push(watch.clone());
                self.watch_points.push(point);
            }
            Trigger::Register(thread, register) => {
                self.registers.push((point, *thread, register));
                self.is_careful = true;
            }
        }
    }
}

impl Debugger {
    /// Adds a point, and gives its number.
    pub fn add_point(&mut self, point: Point) -> u32 {
        self.last_point += 1;
        self.points.insert(self.last_point, point);
        self.last_point
    }

    pub(super) fn interest(&self) -> Interest {
        let mut interest = Interest::default();
        for (&number, point) in self.points.iter().filter(|(_, point)| point.is_enabled) {
            interest.add(number, &point.trigger);
        }
        interest
    }

    /// Whether a point's condition holds. One that cannot be worked out does, so that the user gets to see why.
    pub(super) fn holds(&self, number: u32) -> bool {
        let condition = self.points.get(&number).and_then(|point| point.condition.as_ref());
        condition.is_none_or(|condition| self.test(condition).unwrap_or(true))
    }

    /// The first breakpoint that stops the guest where it stands.
    pub(super) fn breakpoint_here(&self) -> Option<u32> {
        let pc = Some(self.pc()).filter(|_| self.process().fault().is_none() && self.process().exit().is_none())?;
        let is_here = |point: &Point| matches!(&point.trigger, Trigger::Code(addresses) if addresses.contains(&pc));
        let here = self.points.iter().filter(|(_, point)| point.is_enabled && is_here(point));
        here.map(|(&number, _)| number).find(|&number| self.holds(number))
    }

    pub(super) fn count_hit(&mut self, number: u32) {
        self.points.entry(number).and_modify(|point| point.hits += 1);
        self.points.retain(|&other, point| other != number || !point.is_temporary);
    }

    /// Runs one tick under the recorder.
    pub(super) fn tick(&mut self, interest: &Interest) -> Result<Vec<Hit>, Error> {
        let read_registers = |debugger: &mut Self| -> Vec<_> {
            let process = debugger.timeline.process_mut();
            let read = |&(_, thread, register)| Some(bytes_of(register, process.thread_registers_mut(thread)?));
            interest.registers.iter().map(read).collect()
        };
        let old = read_registers(self);
        let (thread, machine) = (self.timeline.process().current_thread(), self.timeline.process().machine());
        self.recorder.reset(thread, &machine.regs, machine.pending_branch().is_some());
        self.timeline.tick(&mut self.recorder)?;

        let mut hits = Vec::new();
        for (index, (watch, &point)) in interest.watches.iter().zip(&interest.watch_points).enumerate() {
            let is_wanted = |access| if access == Access::Write { watch.writes } else { watch.reads };
            let mut touches = self.recorder.touches.iter().rev();
            if self.process().machine().memory.written_watches().contains(&index) {
                hits.push(Hit { point, access: Access::Write, address: watch.range.start, by_kernel: true });
            } else if let Some(touch) = touches.find(|touch| is_wanted(touch.access) && watch.overlaps(&touch.range)) {
                let address = touch.range.start.max(watch.range.start);
                hits.push(Hit { point, access: touch.access, address, by_kernel: false });
            }
        }
        let new = read_registers(self);
        for (&(point, owner, register), (old, new)) in interest.registers.iter().zip(old.into_iter().zip(new)) {
            let by_instruction = owner == thread && self.recorder.wrote(register);
            if by_instruction || new.is_some() && old != new {
                let by_kernel = !by_instruction && !register.slots().is_empty();
                hits.push(Hit { point, access: Access::Write, address: 0, by_kernel });
            }
        }
        Ok(hits)
    }

    pub(super) fn look_out(&mut self, interest: &Interest) {
        self.timeline.look_out(&interest.code, &interest.watches);
    }

    /// Runs towards `end`, and no further than the first fault, breakpoint or hit. It may also stop short for no reason.
    /// [`look_out`](Self::look_out) must have been called.
    ///
    /// No engine stops at a watch. A stretch that may have touched one is run again, tick by tick.
    pub(super) fn proceed(&mut self, end: u64, interest: &Interest) -> Result<Vec<Hit>, Error> {
        let now = self.timeline.now();
        let is_careful = end - now < 2
            || self.suspect.contains(&now)
            || self.timeline.is_edit_next()
            || interest.code.contains(&self.pc())
            || interest.is_careful
            || !interest.watches.is_empty() && !self.timeline.has_history();
        if is_careful {
            return self.tick(interest);
        }
        if self.timeline.dash(end)? {
            self.suspect = now..self.timeline.now() + 1;
            self.timeline.seek(now)?;
            self.look_out(interest);
            return self.tick(interest);
        }
        Ok(Vec::new())
    }
}
