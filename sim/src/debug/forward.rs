//! Going forwards: by a step, over a call, out of a function, or until something stops the guest.

use isasim_core::{Delay, JumpKind, Trap};

use super::points::{Hit, Interest};
use super::timeline::Subject;
use super::{Debugger, Executed, Stop};
use crate::Error;
use crate::frame::{get, read};

/// A frame that is being waited for, told from others that run the same code.
#[derive(Clone, Copy)]
struct Goal {
    pc: u64,
    thread: i32,
    sp: u64,
    /// The goroutine, and the frame's depth in its stack. The stack may move, and the goroutine change threads.
    goroutine: Option<(u64, u64)>,
}

impl Debugger {
    /// The running goroutine and the depth of `sp` in its stack, if `g` holds one whose stack that is.
    fn goroutine(&self, sp: u64) -> Option<(u64, u64)> {
        let (machine, word) = (self.process().machine(), self.cpu().port().word_size());
        let g = get(machine, self.cpu().abi().go.g);
        let (low, high) = (read(machine, g, word).ok()?, read(machine, g.wrapping_add(word as u64), word).ok()?);
        (low..=high).contains(&sp).then(|| (g, high - sp))
    }

    fn stack_pointer(&self) -> u64 {
        get(self.process().machine(), self.cpu().abi().stack_pointer)
    }

    fn goal(&self, pc: u64, sp: u64) -> Goal {
        let goroutine = self.process().images()[0].go_function(self.pc()).and_then(|_| self.goroutine(sp));
        Goal { pc, thread: self.process().current_thread(), sp, goroutine }
    }

    fn is_at(&self, goal: &Goal) -> bool {
        let (sp, is_same_thread) = (self.stack_pointer(), self.process().current_thread() == goal.thread);
        self.pc() == goal.pc
            && match (goal.goroutine, self.goroutine(sp)) {
                (Some((g, depth)), Some(now)) => now.0 == g && now.1 <= depth,
                (Some(_), None) => is_same_thread && sp == goal.sp,
                (None, _) => is_same_thread && sp >= goal.sp,
            }
    }

    /// Why the guest cannot go on, if it cannot.
    fn ending(&self) -> Option<Stop> {
        // Compiled Go code leaves nil checks and division by zero to the runtime's signal handler.
        let is_handled = |trap| {
            matches!(trap, Trap::Memory(_) | Trap::IntegerDivide)
                && self.process().images()[0].go_function(self.pc()).is_some_and(|function| !function.assembly)
        };
        match (self.process().exit(), self.process().fault()) {
            (Some(exit), _) => Some(Stop::Exited(exit)),
            (_, Some(trap)) if self.call.is_some() && !is_handled(trap) => Some(Stop::Fault(trap)),
            _ => self.has_returned().then_some(Stop::Returned),
        }
    }

    /// Gets ready to run, and says why not if the guest cannot.
    fn set_out(&mut self) -> Result<Option<Stop>, Error> {
        if matches!(self.timeline.subject, Subject::Functions(_)) && self.call.is_none() {
            return Err(Error::input("nothing has been started; type `start SYMBOL [ARG...]`"));
        }
        self.selected = None;
        self.timeline.settle()?;
        Ok(if self.timeline.is_waiting() { Some(Stop::Interrupted) } else { self.ending() })
    }

    /// What stops the guest after a tick with these hits.
    fn judge(&mut self, hits: &[Hit]) -> Option<Stop> {
        if let Some(&hit) = hits.iter().find(|hit| self.holds(hit.point)) {
            self.count_hit(hit.point);
            return Some(Stop::Watchpoint(hit));
        }
        let stop = self.process().fault().map(Stop::Fault).or_else(|| self.ending());
        stop.or_else(|| {
            let number = self.breakpoint_here().filter(|_| !self.timeline.is_waiting())?;
            self.count_hit(number);
            Some(Stop::Breakpoint(number))
        })
    }

    /// The breakpoint at the very first instruction of a run, which going on would pass.
    pub fn stop_at_entry(&mut self) -> Option<Stop> {
        self.judge(&[])
    }

    /// What the last tick did. It is known after a step, and after a stop at a watchpoint going forwards.
    pub fn last_tick(&self) -> Executed {
        let after = self.process().thread_registers().find(|(id, _)| *id == self.recorder.thread);
        self.recorder.executed(self.cpu(), after.map(|(_, regs)| regs), Vec::new())
    }

    /// Runs one tick, and tells all about it.
    pub(super) fn tick_aloud(&mut self, interest: &Interest) -> Result<(Executed, Vec<Hit>), Error> {
        self.look_out(interest);
        self.timeline.process_mut().keep_notes(true);
        let hits = self.tick(interest);
        let notes = self.timeline.process_mut().take_notes();
        self.timeline.process_mut().keep_notes(false);
        Ok((Executed { notes, ..self.last_tick() }, hits?))
    }

    /// Runs one tick, of whichever thread has its turn.
    pub fn step(&mut self) -> Result<(Option<Executed>, Stop), Error> {
        if let Some(stop) = self.set_out()? {
            return Ok((None, stop));
        }
        let (executed, hits) = self.tick_aloud(&self.interest())?;
        self.note_step();
        let otherwise = if self.timeline.is_waiting() { Stop::Interrupted } else { Stop::Done };
        Ok((Some(executed), self.judge(&hits).unwrap_or(otherwise)))
    }

    /// Runs until `thread` has had one tick.
    pub fn step_thread(&mut self, thread: i32) -> Result<Stop, Error> {
        if let Some(stop) = self.set_out()? {
            return Ok(stop);
        }
        let interest = self.interest();
        self.look_out(&interest);
        loop {
            let hits = self.tick(&interest)?;
            let is_done =
                self.recorder.thread == thread || self.timeline.process_mut().thread_registers_mut(thread).is_none();
            match self.judge(&hits) {
                Some(Stop::Breakpoint(_)) if is_done && self.process().current_thread() != thread => {}
                Some(stop) => return Ok(stop),
                None if self.timeline.is_waiting() || self.is_interrupted() => return Ok(Stop::Interrupted),
                None => {}
            }
            if is_done {
                return Ok(Stop::Done);
            }
        }
    }

    /// As [`step`](Self::step), but a call runs until it has returned.
    pub fn step_over(&mut self) -> Result<(Option<Executed>, Stop), Error> {
        let mut goal = self.goal(0, self.stack_pointer());
        let (executed, stop) = self.step()?;
        let call = executed.as_ref().and_then(|executed| executed.insn.zip(executed.transfer));
        let Some((insn, transfer)) = call.filter(|(_, transfer)| transfer.kind == JumpKind::Call) else {
            return Ok((executed, stop));
        };
        goal.pc = insn.next_pc() + if transfer.delay == Delay::None { 0 } else { insn.bytes().len() as u64 };
        let is_over = stop != Stop::Done || transfer.target.is_none() || self.is_at(&goal);
        Ok((executed, if is_over { stop } else { self.run(u64::MAX, Some(goal))? }))
    }

    /// Runs until the current function has returned.
    pub fn finish(&mut self) -> Result<Stop, Error> {
        if let Some(stop) = self.set_out()? {
            return Ok(stop);
        }
        match self.frames(2).get(1) {
            Some(caller) => self.run(u64::MAX, Some(self.goal(caller.pc, caller.sp))),
            None if self.call.is_some() => self.resume(u64::MAX),
            None => Err(Error::input("there is no frame to return to from here")),
        }
    }

    /// Runs for up to `ticks`, at full speed.
    pub fn resume(&mut self, ticks: u64) -> Result<Stop, Error> {
        self.run(ticks, None)
    }

    fn run(&mut self, ticks: u64, goal: Option<Goal>) -> Result<Stop, Error> {
        if let Some(stop) = self.set_out()? {
            return Ok(stop);
        }
        let mut interest = self.interest();
        interest.code.extend(goal.map(|goal| goal.pc).into_iter().chain(self.landing()));
        self.look_out(&interest);
        let limit = self.max_instructions.filter(|&limit| limit < ticks);
        let end = self.timeline.now().saturating_add(limit.unwrap_or(ticks));
        while self.timeline.now() < end {
            let hits = self.proceed(end, &interest)?;
            if self.timeline.is_waiting() {
                self.timeline.settle()?;
            }
            if let Some(stop) = self.judge(&hits) {
                return Ok(stop);
            } else if self.timeline.is_waiting() || self.is_interrupted() {
                return Ok(Stop::Interrupted);
            } else if goal.is_some_and(|goal| self.is_at(&goal)) {
                return Ok(Stop::Done);
            }
        }
        Ok(limit.map_or(Stop::Done, Stop::Limit))
    }
}
