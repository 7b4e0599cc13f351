//! The report on a fault that ends the guest.

use crate::signal::Signal;
use crate::threads::ThreadId;
use crate::{Exit, Process};
use isasim_core::op::Flow;
use isasim_core::{Access, Builder, Cause, Delay, Trap};
use isasim_loader::Image;
use std::fmt::Write;

/// A trap that became a signal.
#[derive(Clone, Copy)]
pub struct Fault {
    pub pc: u64,
    pub trap: Trap,
    pub signal: Signal,
    pub thread: ThreadId,
}

/// Text from the guest's file, made safe for a terminal.
fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

/// `in SYMBOL+OFFSET (FILE:LINE)`, as far as `image` knows.
fn place_in(image: &Image, address: u64) -> String {
    let symbol = image.symbolize(address).map(|(symbol, offset)| match offset {
        0 => format!(" in {}", symbol.name),
        _ => format!(" in {}+{offset:#x}", symbol.name),
    });
    let line = image.source_line(address).map(|line| format!(" ({}:{})", line.file_name(), line.line));
    printable(&(symbol.unwrap_or_default() + &line.unwrap_or_default()))
}

impl Process {
    /// `address` with its symbol and source line, such as `0x9a1c4 in main.mul+0x14 (mul_s390x.s:31)`.
    pub fn describe_address(&self, address: u64) -> String {
        let place = match self.images().iter().find(|image| image.span().contains(&address)) {
            Some(image) => place_in(image, address),
            None => self.place_in_library(address).unwrap_or_default(),
        };
        format!("{address:#x}{place}")
    }

    fn place_in_library(&self, address: u64) -> Option<String> {
        self.machine.memory.region_at(address)?;
        let (path, offset) = self.space.file_at(address)?;
        let mut image = Image::open(path).ok()?;
        let holds = |start: u64, length: usize| offset.checked_sub(start).filter(|&inside| inside < length as u64);
        let own = image
            .segments()
            .find_map(|segment| Some(segment.address + holds(segment.file_offset, segment.data.len())?))?;
        image.rebase(address.wrapping_sub(own));
        Some(format!("{} of {}", place_in(&image, address), printable(&path.file_name()?.to_string_lossy())))
    }

    /// What happened at `pc`, the instruction there, and why, on several lines.
    pub fn describe_trap(&self, pc: u64, trap: Trap) -> String {
        let cpu = self.machine.cpu();
        let (title, cause) = match trap {
            Trap::Illegal(why) => (trap.to_string(), Some(cpu.explain(why))),
            Trap::Memory(fault) if matches!(fault.cause, Cause::Misaligned | Cause::BeyondFile) => {
                ("bus error".into(), Some(fault.to_string()))
            }
            Trap::Memory(fault) => ("segmentation fault".into(), Some(fault.to_string())),
            _ => (trap.to_string(), None),
        };
        let slot = self.delay_slot(pc);
        let (pc, branch) =
            (slot.unwrap_or(pc), slot.map(|_| format!("it is in the delay slot of the branch at {pc:#x}")));
        let mut report = format!("{title} at {}", self.describe_address(pc));
        let mut show = |bytes: &[u8], text: &str| {
            let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            let _ = write!(report, "{}", format!("\n  {}   {text}", bytes.join(" ")).trim_end());
        };
        match self.machine.fetch(pc) {
            Ok(insn) => show(insn.bytes(), &cpu.text(&insn)),
            Err(_) if matches!(trap, Trap::Memory(fault) if fault.access == Access::Execute) => {}
            Err(_) => show(self.machine.memory.code(pc, 4), ""),
        }
        cause.into_iter().chain(branch).fold(report, |report, cause| format!("{report}\n{cause}"))
    }

    /// The delay slot of the branch at `pc`, whose traps the architecture lays at the branch's door.
    fn delay_slot(&self, pc: u64) -> Option<u64> {
        let (insn, cpu) = (self.machine.fetch(pc).ok()?, self.machine.cpu());
        let flow = Builder::new(cpu).lower(&insn).flow;
        matches!(flow, Flow::Jump { delay: Delay::Always | Delay::IfTaken, .. }).then(|| insn.next_pc())
    }

    /// What to tell the user about `exit`.
    pub(crate) fn last_words(&self, exit: Exit) -> Option<String> {
        // A runtime such as Go's catches an illegal instruction only to die of it, without saying what it was.
        let dies_in_handler = |fault: Fault| {
            matches!(fault.trap, Trap::Illegal(_))
                && self.threads.get(fault.thread).is_some_and(|thread| thread.mask.contains(fault.signal))
        };
        let fault = match (exit, self.handled_fault) {
            (Exit::Failure(failure), _) => {
                return Some(format!("stopped at {}: {failure}", self.describe_address(self.pc())));
            }
            (Exit::Signal(signal), Some(fault)) if signal == fault.signal => fault,
            (Exit::Status(1..) | Exit::Signal(_), Some(fault)) if dies_in_handler(fault) => fault,
            _ => return None,
        };
        Some(self.describe_trap(fault.pc, fault.trap))
    }
}
