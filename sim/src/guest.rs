//! A loaded program, brought to the point where its functions can be called.

use std::num::NonZeroU64;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use isasim_core::{Insn, Port, Regs, Trap};
use isasim_engine::{Machine, Observer, PAGE_SIZE, Permissions, Step};
use isasim_linux::{Command, Exit, Options, Outcome, Process, Until};
use isasim_loader::{Image, Kind};

use crate::frame::{get, read, register, set, write};
use crate::{Error, Finding, FindingKind, Suppression, Target, TraceFilter, Tracer};

/// Where an image that can go anywhere goes, unless it has an interpreter to place it.
const LIBRARY_ADDRESS: u64 = 0x4000_0000;
/// Where buffers go: within reach of 32-bit ports, and clear of the lowest pages.
const BUFFER_AREA: std::ops::Range<u64> = 0x1_0000..0x7000_0000;

/// How a guest is loaded and run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// `MODEL[,+FEATURE][,-FEATURE]`
    pub cpu: String,
    /// Where a dynamic executable's linker and libraries are. Without it they are not loaded.
    pub sysroot: Option<PathBuf>,
    /// A call that takes more instructions than this counts as never returning.
    pub max_instructions: u64,
    /// Whether a call is watched for what works here and may fail on hardware: misaligned accesses, data left below the
    /// stack pointer, unpredictable results and reserved encodings.
    pub strict: bool,
    /// Those findings that are left out.
    pub suppress: Vec<Suppression>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { cpu: "max".into(), sysroot: None, max_instructions: 10_000_000_000, strict: true, suppress: Vec::new() }
    }
}

/// A program whose functions can be called. It can change nothing on the host.
///
/// A Go program has run up to `main.main`, and a C program with a C library up to `main`, so that their runtimes are
/// set up for the CPU. Anything else has not run at all.
pub struct Guest {
    pub(crate) process: Process,
    pub(crate) settings: Settings,
    /// The registers that every call starts from.
    pub(crate) base: Box<Regs>,
    pub(crate) goroutine: Option<Goroutine>,
    /// Where calls return to.
    pub(crate) landing: u64,
    tracer: Option<Tracer>,
}

/// The main goroutine, on whose stack calls are made.
///
/// The runtime must be able to walk that stack, to grow it and to scan it. So a call returns into `runtime.goexit`, as
/// a goroutine's first function does, and the goroutine's note of its topmost frame is moved to match.
pub(crate) struct Goroutine {
    g: u64,
    /// The address of `g.stktopsp`.
    top_frame: u64,
    /// How far below the stack's high end calls start. The stack itself may move.
    depth: u64,
    /// The thread that it was last seen on.
    thread: i32,
}

/// Why a run ended well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// It got where it was going: for a call, back to its caller.
    Arrived,
    /// The observer asked for it.
    Paused,
}

/// An observer under which a breakpoint is passed.
struct StepOver;

impl Observer for StepOver {}

/// Pauses at a breakpoint, which an observed run would pass.
struct Stopping<'a> {
    breakpoint: Option<u64>,
    observer: &'a mut dyn Observer,
    /// Whether it was the inner observer that paused.
    asked: bool,
}

impl Observer for Stopping<'_> {
    fn before(&mut self, insn: &Insn, regs: &Regs) -> ControlFlow<()> {
        if self.breakpoint == Some(insn.pc) {
            return ControlFlow::Break(());
        }
        self.asked = self.observer.before(insn, regs).is_break();
        if self.asked { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn after(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        self.asked = self.observer.after(step).is_break();
        if self.asked { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn is_alert(&self) -> bool {
        self.observer.is_alert()
    }
}

/// The symbol at which a program's runtime is ready, if it has a runtime that can be started.
fn ready_point(image: &Image, settings: &Settings) -> Option<&'static str> {
    let runs = matches!(image.kind(), Kind::Executable | Kind::PieExecutable)
        && (image.interpreter().is_none() || settings.sysroot.is_some());
    let has_libc = image.interpreter().is_some() || image.find_symbol("__libc_start_main").is_some();
    let name = if image.go_version().is_some() { Some("main.main") } else { has_libc.then_some("main") };
    name.filter(|name| runs && image.find_symbol(name).is_some())
}

impl Guest {
    pub fn load(target: &Target, settings: &Settings) -> Result<Self, Error> {
        Self::from_image(target.open()?, target, settings)
    }

    /// The same for a target that has been opened already.
    pub(crate) fn from_image(mut image: Image, target: &Target, settings: &Settings) -> Result<Self, Error> {
        let about_target = |error: &dyn std::fmt::Display| Error::Input(format!("{target}: {error}"));
        let mut options =
            Options::new(|port, spec| isasim_decoders::cpu(port, spec).map_err(|error| error.to_string()));
        (options.cpu, options.sysroot) = (settings.cpu.clone(), settings.sysroot.clone());
        // Other threads run only while the caller waits, so a call's instruction count is its own.
        options.quantum = NonZeroU64::MAX;
        let ready = ready_point(&image, settings);
        let process = if ready.is_some() {
            Process::from_image(image, &Command::new(target.to_string()), options)
        } else {
            if image.is_position_independent() {
                image.rebase(LIBRARY_ADDRESS);
            }
            image.apply_dynamic_relocations().map_err(|error| about_target(&error))?;
            Process::without_start(image, options)
        };
        let process = process.map_err(|error| about_target(&error))?;
        let mut guest = Self {
            process,
            settings: settings.clone(),
            base: Box::default(),
            goroutine: None,
            landing: 0,
            tracer: None,
        };
        guest.landing = guest.allocate(PAGE_SIZE, Permissions::empty())?;
        match ready.and_then(|name| guest.image().find_symbol(name)) {
            Some(main) => guest.start(main.address + main.local_entry_offset)?,
            None => guest.set_up_c().map_err(|error| about_target(&error))?,
        }
        guest.base = guest.machine().regs.clone();
        guest.bind_ifuncs();
        Ok(guest)
    }

    pub fn port(&self) -> Port {
        self.image().port()
    }

    /// Records the calls from now on, in the format that the ending of `path` picks: `.txt`, `.jsonl` or `.trace`.
    pub fn start_trace(&mut self, path: &Path, filter: TraceFilter) -> Result<(), Error> {
        self.finish_trace()?;
        self.tracer = Some(Tracer::create(path, filter, &mut self.process)?);
        Ok(())
    }

    /// Makes the trace whole, if there is one, and says how many instructions it has.
    pub fn finish_trace(&mut self) -> Result<u64, Error> {
        self.tracer.take().map_or(Ok(0), |tracer| tracer.finish(&mut self.process))
    }

    pub(crate) fn image(&self) -> &Image {
        &self.process.images()[0]
    }

    pub(crate) fn machine(&self) -> &Machine {
        self.process.machine()
    }

    pub(crate) fn machine_mut(&mut self) -> &mut Machine {
        self.process.machine_mut()
    }

    /// Maps pages with an unmapped one on either side.
    pub(crate) fn allocate(&mut self, len: u64, permissions: Permissions) -> Result<u64, Error> {
        let (memory, len) = (&mut self.machine_mut().memory, len.max(1).next_multiple_of(PAGE_SIZE));
        let free = memory.find_free(len + 2 * PAGE_SIZE, BUFFER_AREA);
        let address =
            free.ok_or_else(|| Error::Input(format!("the guest has no room for {len} more bytes")))? + PAGE_SIZE;
        memory.map(address, len, permissions).map_err(Error::input)?;
        Ok(address)
    }

    /// Runs the program's start-up code.
    fn start(&mut self, main: u64) -> Result<(), Error> {
        self.run_to(main, |_| true, None, 0).map_err(|error| match error {
            Error::Guest(finding) => Error::Guest(Finding { message: format!("before main: {finding}"), ..finding }),
            error => error,
        })?;
        self.machine_mut().set_breakpoint(main, false);
        if let Some(goexit) = self.image().find_symbol("runtime.goexit") {
            let unknown =
                || Error::input("cannot find the main goroutine's stack; isasim does not know this Go runtime");
            self.goroutine = Some(Goroutine::find(&self.process).ok_or_else(unknown)?);
            self.landing = self.machine().fetch(goexit.address).map_err(|_| unknown())?.next_pc();
        }
        Ok(())
    }

    /// Gives code that has no start-up code its global pointer and thread-local storage.
    fn set_up_c(&mut self) -> Result<(), Error> {
        // Room for the control block that C libraries keep beside the variables.
        const CONTROL_BLOCK: u64 = 0x8000;
        let (abi, word) = (self.machine().cpu().abi(), self.port().word_size());
        if let Some((name, value)) = abi.c.global_pointer.zip(self.image().global_pointer()) {
            set(self.machine_mut(), name, value);
        }
        let (template, size) = self.image().tls().map_or((Vec::new(), 0), |tls| (tls.data.to_vec(), tls.memory_size));
        let block = self
            .allocate(size.saturating_add(2 * CONTROL_BLOCK).min(BUFFER_AREA.end), Permissions::READ_WRITE)?
            + CONTROL_BLOCK;
        let pointer = block.wrapping_sub_signed(self.image().tls_block_offset());
        self.machine_mut().memory.write(block, &template).map_err(Error::input)?;
        if self.port() == Port::Amd64 {
            write(self.machine_mut(), pointer, word, pointer).map_err(Error::input)?;
        }
        set(self.machine_mut(), abi.thread_pointer, pointer);
        Ok(())
    }

    /// Resets the registers for a call, and gives the stack pointer at its entry, under a frame of `frame_size` bytes.
    pub(crate) fn open_frame(&mut self, frame_size: u64) -> Result<u64, Error> {
        let (word, thread) = (self.port().word_size() as u64, self.process.current_thread());
        let (landing, machine) = (self.landing, self.process.machine_mut());
        let abi = machine.cpu().abi();
        // A goroutine that has waited may have come back on another thread.
        if self.goroutine.as_mut().is_some_and(|goroutine| std::mem::replace(&mut goroutine.thread, thread) != thread)
            && let Some(pointer) = register(machine, abi.thread_pointer)
        {
            pointer.set(&mut self.base, pointer.get(&machine.regs));
        }
        machine.regs.clone_from(&self.base);
        machine.forget_branch();
        let top = match &self.goroutine {
            Some(goroutine) => {
                read(machine, goroutine.g + word, word as usize).map_err(Error::input)? - goroutine.depth
            }
            None => get(machine, abi.stack_pointer),
        };
        let caller = (top - frame_size) & !15;
        if let Some(goroutine) = &self.goroutine {
            write(machine, goroutine.top_frame, word as usize, caller).map_err(Error::input)?;
        }
        let stack = if abi.link.is_some() { caller } else { caller - word };
        match abi.link {
            Some(link) => set(machine, link, landing),
            None => write(machine, stack, word as usize, landing).map_err(Error::input)?,
        }
        set(machine, abi.stack_pointer, stack);
        Ok(stack)
    }

    /// Runs the call that has been set up, until it returns or `observer` pauses it.
    pub(crate) fn run_call(&mut self, observer: Option<&mut dyn Observer>) -> Result<Halt, Error> {
        self.continue_call(observer, self.process.instructions())
    }

    /// The same for a call that was entered when the process's instruction count was `start`.
    pub(crate) fn continue_call(&mut self, observer: Option<&mut dyn Observer>, start: u64) -> Result<Halt, Error> {
        self.run_to(self.landing, Self::is_on_own_stack, observer, start)
    }

    /// Whether the call that was set up is back at its caller.
    pub(crate) fn has_returned(&self) -> bool {
        self.machine().regs.pc == self.landing && self.is_on_own_stack()
    }

    /// Other goroutines end at the same place as a call, on stacks of their own.
    fn is_on_own_stack(&self) -> bool {
        let (machine, word) = (self.machine(), self.port().word_size());
        self.goroutine.as_ref().is_none_or(|Goroutine { g, .. }| {
            let bound = |index| read(machine, g + index * word as u64, word).unwrap_or(0);
            (bound(0)..bound(1)).contains(&get(machine, machine.cpu().abi().stack_pointer))
        })
    }

    /// Where the main goroutine notes the high end of its stack, which changes when the stack moves.
    pub(crate) fn stack_note(&self) -> Option<u64> {
        self.goroutine.as_ref().map(|goroutine| goroutine.g + self.port().word_size() as u64)
    }

    /// After a return, the stack pointer as it was at entry, wherever the stack is now.
    pub(crate) fn entry_stack(&self) -> u64 {
        let abi = self.machine().cpu().abi();
        let popped = if abi.link.is_some() { 0 } else { self.port().word_size() as u64 };
        get(self.machine(), abi.stack_pointer).wrapping_sub(popped)
    }

    /// Runs until a thread of which `is_ours` holds is at `address`. The breakpoint there stays, since setting one
    /// drops the decoded instructions of its page.
    fn run_to(
        &mut self,
        address: u64,
        is_ours: impl Fn(&Self) -> bool,
        observer: Option<&mut dyn Observer>,
        start: u64,
    ) -> Result<Halt, Error> {
        let (end, mut handled) = (start.saturating_add(self.settings.max_instructions), None);
        let mut stopping = observer.map(|observer| Stopping { breakpoint: None, observer, asked: false });
        self.machine_mut().set_breakpoint(address, true);
        let mut outcome = Outcome::Counted;
        loop {
            let (left, pc) = (end.saturating_sub(self.process.instructions()), self.machine().regs.pc);
            let one = Until { instructions: Some(1), ..Until::default() };
            let (until, breakpoint) = match outcome {
                Outcome::Paused if stopping.as_ref().is_some_and(|stopping| stopping.asked) => return Ok(Halt::Paused),
                // There need be no code at the address.
                Outcome::Paused | Outcome::Trapped(_) if pc == address && is_ours(self) => return Ok(Halt::Arrived),
                Outcome::Paused => (one, None),
                // Compiled Go code leaves nil checks and division by zero to the runtime's signal handler.
                Outcome::Trapped(trap @ (Trap::Memory(_) | Trap::IntegerDivide))
                    if self.goroutine.is_some() && self.image().go_function(pc).is_some_and(|go| !go.assembly) =>
                {
                    handled = Some(self.fault(trap));
                    (one, Some(address))
                }
                Outcome::Trapped(trap) => return Err(Error::Guest(self.fault(trap))),
                Outcome::Exited(exit) => return Err(Error::Guest(self.ending(exit, handled))),
                _ if left == 0 => {
                    let (limit, place) = (self.settings.max_instructions, self.process.describe_address(pc));
                    let message = format!("no return after {limit} instructions, at {place}; --max-insns allows more");
                    return Err(Error::Guest(Finding { kind: FindingKind::NoReturn, message }));
                }
                _ => (Until { instructions: Some(left), address: None, trap: true }, Some(address)),
            };
            outcome = self.resume(until, breakpoint, stopping.as_mut())?;
        }
    }

    /// Runs on, and pauses at `breakpoint`. Without one, the breakpoint that is set is passed.
    fn resume(
        &mut self,
        until: Until,
        breakpoint: Option<u64>,
        stopping: Option<&mut Stopping<'_>>,
    ) -> Result<Outcome, Error> {
        match (&mut self.tracer, stopping) {
            (Some(tracer), None) => tracer.resume(&mut self.process, until, breakpoint),
            (Some(tracer), Some(stopping)) => {
                tracer.resume_beside(&mut self.process, until, breakpoint, Some(stopping))
            }
            (None, Some(stopping)) => {
                stopping.breakpoint = breakpoint;
                Ok(self.process.resume(until, Some(stopping)))
            }
            (None, None) if breakpoint.is_some() => Ok(self.process.resume(until, None)),
            (None, None) => Ok(self.process.resume(until, Some(&mut StepOver))),
        }
    }

    /// The finding for a trap that the current thread has just had.
    pub(crate) fn fault(&self, trap: Trap) -> Finding {
        let pc = self.machine().regs.pc;
        let address = if let Trap::Memory(fault) = trap { fault.address } else { pc };
        let message = match self.import_at(address) {
            Some(import) => format!("the code reached {}, which the file does not define", import.name.escape_debug()),
            None => self.process.describe_trap(pc, trap),
        };
        Finding { kind: FindingKind::of(trap), message }
    }

    /// `cause` is the last fault that the guest's own handler was given.
    pub(crate) fn ending(&mut self, exit: Exit, cause: Option<Finding>) -> Finding {
        let how = match exit {
            Exit::Status(status) => format!("the program exited with status {status}"),
            Exit::Signal(signal) => format!("the program died of {signal}"),
            Exit::Failure(failure) => failure.to_string(),
        };
        let said = String::from_utf8_lossy(&self.process.take_stderr())
            .replace(|c: char| c.is_control() && !c.is_whitespace(), "\u{fffd}");
        let (kind, first) =
            cause.map_or((FindingKind::NoReturn, String::new()), |cause| (cause.kind, cause.message + "\n"));
        Finding { kind, message: format!("{first}{how}\n{said}").trim_end().into() }
    }
}

impl Goroutine {
    /// Reads the running goroutine. Every Go release starts `g` with its stack's bounds, and of the fields that point
    /// to the very top of that stack, `stktopsp` is the last.
    fn find(process: &Process) -> Option<Self> {
        let machine = process.machine();
        let (abi, word) = (machine.cpu().abi(), machine.cpu().port().word_size());
        let g = get(machine, abi.go.g);
        let fields: Vec<_> =
            (0..24).map(|index| read(machine, g + (index * word) as u64, word).ok()).collect::<Option<_>>()?;
        let high = fields[1];
        let index = fields.iter().rposition(|field| (1..=128).contains(&high.wrapping_sub(*field)))?;
        Some(Self {
            g,
            top_frame: g + (index * word) as u64,
            depth: high.checked_sub(get(machine, abi.stack_pointer))?,
            thread: process.current_thread(),
        })
    }
}
