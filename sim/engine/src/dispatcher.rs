//! Decides which engine runs the next block, and what is hot enough to compile.

use std::ops::Range;

use isasim_core::{Cpu, Regs, Trap};

use crate::block::{BlockBuilder, Exit};
use crate::compiler::Compiler;
use crate::interpreter::{Interpreter, SLICE};
use crate::screen::is_suspicion;
use crate::tape::Planner;
use crate::{Memory, Screen, Tape};

/// What runs the instructions that nobody observes. All give the same results and the same instruction counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// The interpreter, and the compiled tier for hot code on a host that it supports.
    #[default]
    Auto,
    Interpreter,
    /// Compiles code when it is first reached, to test the compiled tier.
    Compiled,
}

/// The interpreter's place is sampled once a slice. A block is compiled when its heat reaches `HOT`, by a few samples
/// or by many exits from compiled code: about when interpreting has cost what compiling will.
const SAMPLE_HEAT: u32 = 64;
const EXIT_HEAT: u32 = 1;
const HOT: u32 = 192;

/// Why the dispatcher hands back.
pub(crate) enum Pause {
    /// The next block is longer than what is left of the limit.
    Limit,
    /// The next instruction needs the stepper.
    Step,
    Trap(Trap),
}

pub(crate) struct Dispatcher {
    cpu: Cpu,
    engine: Engine,
    builder: BlockBuilder,
    interpreter: Interpreter,
    /// Made when something is first hot.
    compiler: Option<Compiler>,
    /// How many more instructions are interpreted before the next sample.
    until_sample: u64,
}

impl Dispatcher {
    pub fn new(cpu: Cpu, engine: Engine) -> Self {
        Self {
            cpu,
            engine,
            builder: BlockBuilder::new(cpu, None, None),
            interpreter: Interpreter::new(cpu),
            compiler: None,
            until_sample: SLICE,
        }
    }

    pub fn engine(&self) -> Engine {
        self.engine
    }

    pub fn has_screen(&self) -> bool {
        self.builder.screen.is_some()
    }

    pub fn set_screen(&mut self, screen: Box<dyn Screen>) {
        self.builder.screen = Some(screen);
        self.restart(self.engine);
    }

    /// Drops all that has been translated.
    fn restart(&mut self, engine: Engine) {
        let old = std::mem::replace(self, Self::new(self.cpu, engine));
        self.builder = BlockBuilder::new(self.cpu, old.builder.screen, old.builder.planner);
        self.interpreter.reel = old.interpreter.reel;
    }

    fn is_taping(&self) -> bool {
        self.builder.planner.is_some()
    }

    /// Makes blocks note what they do on a fresh tape, and leave every trap to the stepper.
    pub fn start_tape(&mut self) {
        self.interpreter.reel.words.clear();
        if self.builder.planner.as_ref().is_none_or(|planner| planner.plans.len() >= Planner::CAPACITY) {
            self.builder.planner = Some(Planner::new(self.cpu));
            self.restart(self.engine);
        }
    }

    pub fn stop_taping(&mut self) {
        if self.builder.planner.take().is_some() {
            self.restart(self.engine);
        }
    }

    /// The tape, on which the instructions with these `numbers` are complete.
    pub fn tape(&self, numbers: Range<u64>) -> Option<Tape<'_>> {
        let Planner { plans, edition, .. } = self.builder.planner.as_ref()?;
        Some(Tape { numbers, words: &self.interpreter.reel.words, plans, edition: *edition })
    }

    /// Runs whole blocks for as long as `instructions` stays within `end`.
    pub fn run(&mut self, regs: &mut Regs, memory: &mut Memory, instructions: &mut u64, end: u64) -> Pause {
        while *instructions < end {
            self.sweep(memory);
            if self.engine == Engine::Compiled {
                self.warm(memory, regs.pc, HOT);
            }
            let (start, entry) = (*instructions, self.interpreter.entry(regs.pc));
            let (exit, heat) = match &mut self.compiler {
                Some(compiler) if entry.is_compiled() && end - start > compiler.margin() => {
                    let exit = compiler.run(regs, memory, instructions, end);
                    (exit, if end - *instructions > compiler.margin() { EXIT_HEAT } else { 0 })
                }
                _ => {
                    let length = match self.interpreter.prepare(entry, &mut self.builder, memory) {
                        Some(length) if length > end - start => break,
                        Some(length) => length,
                        None => return Pause::Step,
                    };
                    let fuel = self.until_sample.clamp(length, end - start);
                    let exit = self.interpreter.run(entry, fuel, regs, memory, instructions);
                    (exit, self.sample(*instructions - start))
                }
            };
            match exit {
                Exit::Continue if heat > 0 => self.warm(memory, regs.pc, heat),
                Exit::Continue => {}
                Exit::Step => return Pause::Step,
                Exit::Trap(trap) if self.is_taping() || self.has_screen() && is_suspicion(trap) => {
                    // The trap was in the delay slot, and the branch is about to be counted again.
                    *instructions -= u64::from(self.builder.is_delayed(memory, regs.pc));
                    return Pause::Step;
                }
                Exit::Trap(trap) => return Pause::Trap(trap),
            }
        }
        Pause::Limit
    }

    /// Counts interpreted instructions, and gives the heat that is due.
    fn sample(&mut self, interpreted: u64) -> u32 {
        self.until_sample = self.until_sample.saturating_sub(interpreted);
        if self.until_sample > u64::from(crate::block::MAX_INSTRUCTIONS) {
            return 0;
        }
        self.until_sample = SLICE;
        SAMPLE_HEAT
    }

    /// Drops what was made from bytes that have changed, and everything if a cache is full.
    #[inline]
    fn sweep(&mut self, memory: &mut Memory) {
        for page in self.interpreter.sweep(memory) {
            for pc in self.compiler.as_mut().map(|compiler| compiler.invalidate(page)).unwrap_or_default() {
                self.interpreter.entry(pc).set_compiled(false);
            }
        }
        if !self.interpreter.has_room() || self.compiler.as_ref().is_some_and(|compiler| !compiler.has_room()) {
            self.restart(self.engine);
        }
    }

    fn warm(&mut self, memory: &mut Memory, pc: u64, heat: u32) {
        let entry = self.interpreter.entry(pc);
        if self.engine != Engine::Interpreter
            && !self.is_taping()
            && !entry.is_compiled()
            && entry.warm(heat) >= HOT
            && !memory.has_stale_code()
        {
            entry.set_compiled(false);
            if self.compile(memory, pc).is_err() {
                self.restart(Engine::Interpreter);
            }
        }
    }

    fn compile(&mut self, memory: &mut Memory, root: u64) -> std::io::Result<()> {
        let compiler = match &mut self.compiler {
            Some(compiler) => compiler,
            none => none.insert(Compiler::new(self.cpu)?),
        };
        let block_at = |pc| {
            let wanted = pc == root || self.engine == Engine::Compiled || self.interpreter.entry(pc).has_run();
            wanted.then(|| self.builder.build(memory, pc).cloned()).flatten()
        };
        for pc in compiler.compile(root, block_at)? {
            self.interpreter.entry(pc).set_compiled(true);
        }
        Ok(())
    }
}
