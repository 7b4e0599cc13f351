//! Finds what works under an emulator and may not on hardware.
//!
//! [`Strict`] judges every instruction that it is shown. To spare it most of them, `guards` adds tests to the code
//! that the fast engines run, which pick out the executions worth a look.

mod alignment;
mod guards;
mod notes;
mod reserved;
mod shadow;
mod stack;
mod suppression;

use std::fmt::Write;
use std::ops::ControlFlow;

use isasim_core::{Cpu, Family, Insn, Reg, Register, Regs, Trap};
use isasim_engine::{Observer, Step};
use isasim_linux::Process;
use rustc_hash::FxHashSet;

use crate::unwind::{Frame, Unwinder};
use crate::{Finding, FindingKind};
use guards::Guards;
use reserved::ReservedBits;
use shadow::Shadow;
use stack::Stack;
pub use suppression::Suppression;

const BACKTRACE_FRAMES: usize = 16;

/// What the checks need to know of a program.
#[derive(Clone, Copy)]
struct Rules {
    cpu: Cpu,
    stack_pointer: Reg,
    /// The bytes below the stack pointer that a signal spares.
    red_zone: u64,
    is_go: bool,
    /// The link register, on the ports where Go saves it before it makes a large frame, and relies on signal handlers
    /// having a stack of their own.
    early_link: Option<&'static Register>,
}

impl Rules {
    fn of(process: &Process) -> Self {
        let (cpu, is_go) = (process.machine().cpu(), process.images()[0].go_version().is_some());
        let abi = cpu.abi();
        let red_zone = abi.c.red_zone.max(if is_go { abi.go.red_zone } else { 0 });
        let saves_early = is_go && matches!(cpu.port().family(), Family::Arm64 | Family::Ppc);
        let early_link = abi.link.filter(|_| saves_early).and_then(|name| cpu.register(name));
        Self { cpu, stack_pointer: slot(cpu, abi.stack_pointer), red_zone, is_go, early_link }
    }
}

fn slot(cpu: Cpu, name: &str) -> Reg {
    cpu.register(name).expect("a port has the registers that its ABI names").slots()[0]
}

/// A finding that is still to be given names and a backtrace.
struct Offence {
    kind: FindingKind,
    insn: Insn,
    why: String,
    /// Another instruction that has a part in it, after words that say which.
    other: Option<(&'static str, u64)>,
}

/// The offences that have been seen, each once for its instruction.
#[derive(Default)]
struct Offences {
    seen: FxHashSet<(FindingKind, u64)>,
    /// With the address of the instruction that showed each, and the registers to unwind from.
    waiting: Vec<(Offence, u64, Box<Regs>)>,
}

impl Offences {
    fn is_new(&self, kind: FindingKind, pc: u64) -> bool {
        !self.seen.contains(&(kind, pc))
    }

    fn add(&mut self, offence: Offence, at: u64, regs: &Regs) {
        if self.seen.insert((offence.kind, offence.insn.pc)) {
            self.waiting.push((offence, at, Box::new(regs.clone())));
        }
    }

    fn add_at(&mut self, step: &Step<'_>, offence: Offence) {
        let mut regs = step.regs.clone();
        if step.transfer.is_some() {
            regs.pc = step.insn.pc;
        }
        self.add(offence, step.insn.pc, &regs);
    }

    /// Adds an offence of the instruction that has just run, if `why` finds one.
    fn judge(&mut self, step: &Step<'_>, kind: FindingKind, why: impl FnOnce() -> String) {
        if self.is_new(kind, step.insn.pc) {
            self.add_at(step, Offence { kind, insn: *step.insn, why: why(), other: None });
        }
    }
}

/// The observer behind `--strict`. It pauses the run when it has something for [`take_findings`](Self::take_findings).
pub struct Strict {
    rules: Rules,
    suppressions: Vec<Suppression>,
    unwinder: Unwinder,
    offences: Offences,
    reserved: ReservedBits,
    stack: Stack,
    shadow: Shadow,
    /// Whether the machine has this observer's guards.
    screened: bool,
    /// A pause that is owed, because the last instruction trapped. One for a system call can wait.
    owed: Option<Trap>,
}

impl Strict {
    pub fn new(process: &Process, suppressions: &[Suppression]) -> Self {
        let rules = Rules::of(process);
        Self {
            rules,
            suppressions: suppressions.iter().cloned().chain(Suppression::built_in()).collect(),
            unwinder: Unwinder::default(),
            offences: Offences::default(),
            reserved: ReservedBits::new(rules.cpu),
            stack: Stack::new(rules, process.machine()),
            shadow: Shadow::new(rules),
            screened: false,
            owed: None,
        }
    }

    /// Lets the instructions that raise no suspicion run unobserved. Call it again after each pause, to keep up with a
    /// program that has run `exec`.
    pub fn screen(&mut self, process: &mut Process) {
        if !process.machine().has_screen() {
            if self.screened {
                *self = Self::new(process, &self.suppressions);
            }
            process.machine_mut().set_screen(Box::new(Guards::new(self.rules)));
        }
        self.screened = true;
    }

    /// The guards, for a caller that puts them into a screen of its own.
    pub(crate) fn guards(&mut self) -> Box<dyn isasim_engine::Screen> {
        self.screened = true;
        Box::new(Guards::new(self.rules))
    }

    /// Ends a call, whose `results` count as used, and forgets what it left behind.
    pub fn end_call(&mut self, results: &[&Register]) {
        self.shadow.use_results(results, &mut self.offences);
        self.stack.forget();
    }

    /// The findings since the last time, but for those that are suppressed.
    pub fn take_findings(&mut self, process: &Process) -> Vec<Finding> {
        let waiting = std::mem::take(&mut self.offences.waiting);
        waiting.into_iter().filter_map(|(offence, at, regs)| self.finding(process, &offence, at, &regs)).collect()
    }

    /// The same as each one's kind, instruction and reason, for a caller that has its own way to say where.
    pub(crate) fn take_reasons(&mut self, process: &Process) -> Vec<(FindingKind, u64, String)> {
        let waiting = std::mem::take(&mut self.offences.waiting);
        let reason = |(offence, at, regs): (Offence, u64, Box<Regs>)| {
            self.finding(process, &offence, at, &regs)?;
            let other = offence.other.map(|(role, pc)| format!("; {role} at {}", process.describe_address(pc)));
            Some((offence.kind, offence.insn.pc, offence.why + &other.unwrap_or_default()))
        };
        waiting.into_iter().filter_map(reason).collect()
    }

    fn finding(&mut self, process: &Process, offence: &Offence, at: u64, regs: &Regs) -> Option<Finding> {
        let &Offence { kind, insn, ref why, other } = offence;
        let mut function = |pc| Some(self.unwinder.image_at(process, pc)?.symbolize(pc)?.0.name);
        let functions = [function(insn.pc), other.and_then(|(_, pc)| function(pc))];
        if self.suppressions.iter().any(|suppression| suppression.covers(kind, functions.iter().flatten())) {
            return None;
        }
        let mut frames = self.unwinder.backtrace(process, regs, BACKTRACE_FRAMES);
        frames[0].pc = at;
        let mut describe = |frame: &Frame| self.unwinder.describe(process, frame);
        let mut place = |pc| describe(&Frame { pc, sp: 0, after_call: false });
        let bytes: Vec<_> = insn.bytes().iter().map(|byte| format!("{byte:02x}")).collect();
        let (name, text) = (kind.name(), self.rules.cpu.text(&insn));
        let mut message = format!("{name} at {}\n  {}   {text}\n{why}", place(insn.pc), bytes.join(" "));
        if let Some((role, pc)) = other {
            let _ = write!(message, "\n{role} at {}", place(pc));
        }
        for (depth, frame) in frames.iter().enumerate() {
            let _ = write!(message, "\n  #{depth:<2} {}", describe(frame));
        }
        Some(Finding { kind, message })
    }
}

impl Observer for Strict {
    fn before(&mut self, _: &Insn, regs: &Regs) -> ControlFlow<()> {
        if self.owed.take().is_some() {
            return ControlFlow::Break(());
        }
        self.stack.before(regs);
        self.shadow.before(regs);
        ControlFlow::Continue(())
    }

    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let (waiting, offences) = (self.offences.waiting.len(), &mut self.offences);
        if !matches!(step.trap, Some(Trap::Illegal(_))) && self.reserved.are_set(step.insn) {
            offences.judge(step, FindingKind::Encoding, || self.reserved.explain(step.insn));
        }
        alignment::check(self.rules.cpu, step, offences);
        self.stack.after(step, self.screened, offences);
        self.shadow.after(step, self.screened, offences);
        let found = offences.waiting.len() > waiting;
        self.owed = step.trap.filter(|&trap| found || self.screened && trap == Trap::Syscall);
        if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn is_alert(&self) -> bool {
        self.owed.is_some_and(|trap| trap != Trap::Syscall) || self.stack.is_alert() || self.shadow.is_alert()
    }
}
