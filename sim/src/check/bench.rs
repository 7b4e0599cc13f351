//! A guest that is set up to run one kernel's cases.

use std::ops::Range;

use isasim_core::{Illegal, Register, Trap};
use isasim_linux::{Outcome, Until};
use isasim_loader::Image;

use super::Check;
use super::arena::Arena;
use super::case::Case;
use super::judge::Expected;
use super::kernel::Kernel;
use super::registers::{self, Junk, Kept};
use super::sieve::Sieve;
use super::watch::{Event, Frame, Holder, Key, Laid, Moment, Seen, Watch, on_guard};
use crate::call::Callee;
use crate::convention::Location;
use crate::strict::Strict;
use crate::{Convention, Error, Finding, FindingKind, Guest, Settings, Target, Value, frame};

/// Loads a target any number of times, and builds it once.
pub(super) struct Origin<'a> {
    target: &'a Target,
    built: Option<Vec<u8>>,
}

impl<'a> Origin<'a> {
    pub fn new(target: &'a Target) -> Result<Self, Error> {
        Ok(Self { target, built: matches!(target, Target::Go { .. }).then(|| target.bytes()).transpose()? })
    }

    pub fn load(&self, settings: &Settings) -> Result<Guest, Error> {
        let image = match &self.built {
            Some(bytes) => {
                Image::parse(bytes.clone()).map_err(|error| Error::Input(format!("{}: {error}", self.target)))
            }
            None => self.target.open(),
        };
        Guest::from_image(image?, self.target, settings)
    }
}

/// A guest with pages for buffers.
pub(super) struct Site {
    pub guest: Guest,
    arenas: Vec<Arena>,
}

impl Site {
    pub fn new(guest: Guest) -> Self {
        Self { guest, arenas: Vec::new() }
    }
}

pub(super) struct Bench<'a> {
    pub site: &'a mut Site,
    pub kernel: &'a mut Kernel,
    origin: &'a Origin<'a>,
    pub callee: Callee,
    pub reference: Option<Callee>,
    pub junk: Vec<Junk>,
    /// The bytes of a Go frame that hold no argument, by their offsets.
    gaps: Vec<Range<u64>>,
    pub kept: Vec<Kept>,
    pub stack_pointer: &'static Register,
    max_instructions: Option<u64>,
    strict: Strict,
    /// What the strict checks have found. They say each thing once, so it outlasts its case until it is taken.
    pub offences: Vec<Event>,
    pub sieve: Sieve,
    result_registers: Vec<&'static Register>,
    /// The instructions lost to cases that did not return, or their like in time.
    pub wasted: u64,
    // The rest is of the last case.
    pub has_returned: bool,
    pub spans: Vec<Laid>,
    pub seen: Seen,
    pub expected: Expected,
    pub entry_values: Vec<u128>,
    scalars: Vec<Value>,
}

/// What loading a guest afresh counts as in [`Bench::wasted`].
const RELOAD: u64 = 500_000;
/// A case that has not returned after more instructions is not run again to be seen whole.
pub(super) const LONGEST_REVIEW: u64 = 1_000_000;

impl<'a> Bench<'a> {
    pub fn new(
        origin: &'a Origin<'a>,
        site: &'a mut Site,
        kernel: &'a mut Kernel,
        check: &Check,
    ) -> Result<Self, Error> {
        let (guest, binding) = (&mut site.guest, &kernel.bindings[0]);
        let cpu = guest.machine().cpu();
        let mut callee_of = |name: &str, convention: Option<Convention>| {
            let function = guest.function(name)?;
            let convention = convention.unwrap_or_else(|| Convention::of(cpu, guest.image(), &function));
            guest.callee(&function, convention, &binding.parameters, &binding.results)
        };
        let mut callee = callee_of(&kernel.symbol, Some(kernel.convention))?;
        let reference = kernel.contract.custom().and_then(|custom| custom.reference.as_deref());
        let reference = reference.map(|name| callee_of(name, None)).transpose()?;

        let mut gaps = Vec::new();
        if kernel.convention != Convention::C {
            let (layout, start) = (&mut callee.layout, cpu.abi().go.stack_args);
            // Its results may be more than the contract knows of.
            let declared = guest.image().go_function(callee.function.address).and_then(|go| go.argument_size);
            layout.frame_size = layout.frame_size.max(start + declared.unwrap_or(0).min(512));
            layout.owned.end = layout.frame_size;
            let mut from = start;
            for location in &layout.arguments {
                if let Location::Stack { offset, size } = *location {
                    gaps.push(from..offset);
                    from = offset + size as u64;
                }
            }
            gaps.push(from..layout.frame_size);
            gaps.retain(|gap| !gap.is_empty());
        }
        guest.enter(&callee, &[])?;
        Ok(Self {
            junk: registers::junk(guest.machine(), &callee, &binding.parameters.concat()),
            kept: registers::kept(guest.machine(), kernel.convention),
            stack_pointer: cpu.register(cpu.abi().stack_pointer).expect("every CPU has its ABI's stack pointer"),
            strict: Strict::new(&guest.process, &check.suppress),
            offences: Vec::new(),
            sieve: Sieve::new(binding.grains.len()),
            result_registers: guest.result_registers(&callee),
            site,
            kernel,
            origin,
            callee,
            reference,
            gaps,
            max_instructions: check.max_instructions,
            wasted: 0,
            has_returned: false,
            spans: Vec::new(),
            seen: Seen::default(),
            expected: Expected::default(),
            entry_values: Vec::new(),
            scalars: Vec::new(),
        })
    }

    pub fn guest(&self) -> &Guest {
        &self.site.guest
    }

    /// Lets the cases that need not be seen whole run in the interpreter, once each instruction has been seen again.
    pub fn start_sieve(&mut self) {
        self.sieve.install(self.site.guest.machine_mut(), self.strict.guards());
    }

    /// Makes a case's buffers and scalars.
    fn lay(&mut self, case: &Case) -> Result<(), Error> {
        let (Site { guest, arenas }, binding) = (&mut *self.site, &self.kernel.bindings[0]);
        arenas.resize_with(arenas.len().max(case.buffers.len()), Arena::default);
        for (arena, recipe) in arenas.iter_mut().zip(&case.buffers) {
            arena.open(guest, recipe.room())?;
            recipe.lay(guest.machine_mut().memory.slice_mut(arena.open.start, recipe.room()).map_err(Error::input)?);
        }
        let arguments = binding.roles.iter().enumerate().filter(|(_, role)| role.span().is_some());
        self.spans.clear();
        self.spans.extend(case.spans.iter().zip(arguments).map(|(span, (argument, _))| {
            let start = arenas[span.buffer].open.start + case.start(span);
            Laid { range: start..start + span.len, writable: span.writable, arena: span.buffer, argument }
        }));
        self.scalars.clear();
        binding.scalars(case, |span| self.spans[span].range.start, guest.port(), &mut self.scalars);

        let bytes: u64 = case.spans.iter().map(|span| span.len).sum();
        let allowance = if self.kernel.contract.builtin().is_some() { 2_000_000 } else { 50_000_000 };
        guest.settings.max_instructions =
            self.max_instructions.unwrap_or(allowance + 1000 * bytes.min(1 << 14) + 32 * bytes);
        Ok(())
    }

    /// Works out what a case must give, and leaves its buffers as they are at entry.
    fn foresee(&mut self, case: &Case) -> Result<(), Error> {
        self.lay(case)?;
        if let Some(builtin) = self.kernel.contract.builtin() {
            self.expected.model(builtin, case, &self.spans, &self.site.guest);
        } else if let Some(reference) = &self.reference {
            let results = self.site.guest.invoke(reference, &self.scalars).map_err(|error| {
                let (name, arguments) = (reference.function.name.escape_debug(), self.spell(case).join(" "));
                Error::Input(format!("the reference {name} fails on {arguments}: {error}"))
            })?;
            self.expected.copy(results, &self.spans, &self.site.guest);
            self.lay(case)?;
        }
        Ok(())
    }

    /// Runs a case with a part of the junk, and gives its instruction count. What went wrong is in `seen`.
    /// Only if it is seen whole are all its moments and branches known.
    pub fn attempt(
        &mut self,
        case: &Case,
        junk: Range<usize>,
        holder: Option<&Holder>,
        is_seen_whole: bool,
    ) -> Result<u64, Error> {
        self.foresee(case)?;
        let Site { guest, arenas } = &mut *self.site;
        let (stack, word) = (guest.enter(&self.callee, &self.scalars)?, guest.port().word_size());
        let machine = guest.machine_mut();
        self.junk[junk].iter().for_each(|junk| junk.apply(&mut machine.regs));
        for gap in &self.gaps {
            machine.memory.slice_mut(stack + gap.start, gap.end - gap.start).map_err(Error::input)?.fill(0xa5);
        }
        self.entry_values.clear();
        self.entry_values.extend(self.kept.iter().map(|kept| kept.value(&machine.regs)));

        let top = |guest: &Guest| guest.stack_note().and_then(|note| frame::read(guest.machine(), note, word).ok());
        let (old_top, owned, process) = (top(guest), &self.callee.layout.owned, &guest.process);
        let end = old_top.or_else(|| Some(process.machine().memory.region_at(stack)?.range.end)).unwrap_or(stack);
        let frame =
            Frame { callers: stack..end, owned: stack + owned.start..stack + owned.end, note: guest.stack_note() };
        let (start, switches) = (process.instructions(), process.statistics().thread_switches);
        let is_aligned = self.spans.iter().all(|span| (span.range.start | span.range.end).is_multiple_of(word as u64));
        let keeps_words =
            is_aligned && self.kernel.contract.builtin().is_some_and(|builtin| builtin.keeps_words_whole());
        let unit = if keeps_words { word as u64 } else { 1 };
        self.seen.reset(arenas.len());
        self.sieve.arm(&self.spans, arenas, &frame, unit, case.scans);
        let mut watch = Watch {
            coverage: &mut self.kernel.coverage,
            strict: &mut self.strict,
            cpu: guest.machine().cpu(),
            length: case.length,
            start,
            arenas,
            spans: &self.spans,
            frame,
            word: unit,
            sieve: &mut self.sieve,
            alertness: if is_seen_whole { u64::MAX } else { 0 },
            holder,
            seen: &mut self.seen,
        };
        let outcome = guest.run_call(Some(&mut watch));
        let instructions = guest.process.instructions() - start;
        self.sieve.disarm(guest.machine_mut());
        self.has_returned = outcome.is_ok();
        guest.process.take_stdout();
        self.strict.end_call(if outcome.is_ok() { &self.result_registers } else { &[] });
        for (kind, pc, text) in self.strict.take_reasons(&guest.process) {
            let moments = &self.seen.offences;
            let step =
                moments.iter().find(|moment| moment.pc == pc).or(moments.first()).unwrap_or(&self.seen.last).step;
            let key = Key { is_note: false, kind, which: pc };
            self.offences.push(Event { key, moment: Moment { pc, step }, holder: None, text });
        }
        match outcome {
            Ok(_) => {
                guest.process.take_stderr();
                let moved = top(guest).zip(old_top).map_or(0, |(new, old)| new.wrapping_sub(old));
                let is_undisturbed = moved == 0 && guest.process.statistics().thread_switches == switches;
                self.judge(stack.wrapping_add(moved), is_undisturbed)?;
            }
            Err(Error::Guest(finding)) => self.recover(finding, instructions, is_seen_whole)?,
            Err(error) => return Err(error),
        }
        Ok(instructions)
    }

    /// Notes why a case did not return, and makes the guest fit for the next.
    fn recover(&mut self, finding: Finding, instructions: u64, is_seen_whole: bool) -> Result<(), Error> {
        let Site { guest, arenas } = &mut *self.site;
        let here = Moment { pc: guest.machine().regs.pc, step: instructions };
        let (moment, kind, text) = match self.seen.trap {
            _ if !is_seen_whole => (here, finding.kind, finding.message),
            Some((moment, trap)) => {
                let text = on_guard(trap, arenas, &self.spans).unwrap_or_else(|| match trap {
                    Trap::Illegal(why) => guest.machine().cpu().explain(why),
                    _ if guest.has_exited() => finding.message,
                    Trap::Memory(fault) if guest.image().import_at(fault.address).is_some() => finding.message,
                    _ => format!("it traps: {trap}"),
                });
                (moment, FindingKind::of(trap), text)
            }
            // Bytes that are no instruction are never observed.
            None if finding.kind == FindingKind::IllegalInstruction => {
                (here, finding.kind, guest.machine().cpu().explain(Illegal::Undefined))
            }
            // A wild jump, or the branch of an endless loop.
            None => (self.seen.last_jump.unwrap_or(self.seen.last), finding.kind, finding.message),
        };
        let key = Key { is_note: false, kind, which: if kind == FindingKind::NoReturn { 0 } else { moment.pc } };
        self.seen.events.retain(|event| (event.key.is_note, event.key.kind) != (false, kind));
        self.seen.events.push(Event { key, moment, holder: None, text });
        if kind == FindingKind::NoReturn {
            self.wasted += instructions;
        }
        // Go's runtime may have been left in the middle of anything.
        let is_compiled = guest.image().go_function(self.callee.function.address).is_some_and(|go| !go.assembly);
        if is_compiled || guest.has_exited() {
            let settings =
                Settings { max_instructions: Settings::default().max_instructions, ..guest.settings.clone() };
            *self.site = Site::new(self.origin.load(&settings)?);
            self.start_sieve();
            self.wasted += RELOAD;
        }
        Ok(())
    }
}

impl Guest {
    fn has_exited(&mut self) -> bool {
        matches!(self.process.resume(Until { instructions: Some(0), ..Until::default() }, None), Outcome::Exited(_))
    }
}
