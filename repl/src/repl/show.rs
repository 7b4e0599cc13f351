//! How instructions, their effects and values are written.

use isasim_core::{Access, Cpu, Insn, Register, RegisterClass};
use isasim_sim::debug::{Datum, Executed};
use isasim_sim::{Type, Value};

use super::screen::{BOLD, DIM, PLACE, READ, WRITTEN, clean, paint};
use super::session::{Outcome, Session};

/// Of one instruction's accesses, this many are shown.
const MOST_TOUCHES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forwards,
    /// The instruction has been undone.
    Backwards,
}

pub fn counted(count: u64, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

pub fn hex_bytes(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}

/// Bytes, the least significant first, as one number. A wide one keeps its zeros, in groups of 64 bits.
pub fn hex_number(bytes: &[u8]) -> String {
    let group = |bytes: &[u8]| bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect::<String>();
    match bytes.len() {
        ..=8 => format!("{:#x}", isasim_core::Endian::Little.read(bytes)),
        _ => format!("0x{}", bytes.chunks(8).rev().map(group).collect::<Vec<_>>().join("_")),
    }
}

/// The flags that are set, and the wider fields that are not zero.
fn fields(cpu: Cpu, register: &Register, value: u64) -> String {
    let field = |&(name, low, width): &(&str, u8, u8)| match value >> low & u64::MAX >> (64 - width) {
        0 => None,
        _ if width == 1 => Some(name.to_owned()),
        value if let Some(part) = cpu.register(name).filter(|part| !part.fields.is_empty()) => {
            Some(format!("{name}={}", fields(cpu, part, value)))
        }
        value => Some(format!("{name}={value}")),
    };
    format!("[{}]", register.fields.iter().filter_map(field).collect::<Vec<_>>().join(" "))
}

impl Session {
    /// `argN+OFFSET` or `SYMBOL+OFFSET`, if the address has such a name.
    pub fn name_of(&self, address: u64) -> Option<String> {
        let in_buffer = self.debugger.buffers().find(|(_, buffer)| (buffer.start..=buffer.end).contains(&address));
        Some(match in_buffer {
            Some((index, buffer)) if address == buffer.start => format!("arg{index}"),
            Some((index, buffer)) => format!("arg{index}+{}", address - buffer.start),
            None if self.debugger.landing() == Some(address) => "the caller".into(),
            None => match self.debugger.site(address).symbol? {
                (symbol, 0) => clean(symbol.name),
                (symbol, offset) => format!("{}+{offset:#x}", clean(symbol.name)),
            },
        })
    }

    /// An address, with its name if it has one.
    pub fn address(&self, address: u64) -> String {
        self.name_of(address).map_or_else(|| format!("{address:#x}"), |name| format!("{address:#x} <{name}>"))
    }

    /// An integer of `size` bytes in hexadecimal, and then by its name as an address, or in decimal.
    pub fn integer(&self, value: i64, size: usize) -> String {
        let bits = if (1..8).contains(&size) { value as u64 & ((1 << (8 * size)) - 1) } else { value as u64 };
        match self.name_of(bits) {
            _ if bits < 10 => format!("{bits:#x}"),
            Some(name) if bits >= isasim_engine::PAGE_SIZE => format!("{bits:#x} <{name}>"),
            _ => format!("{bits:#x} ({value})"),
        }
    }

    pub fn result(&self, value: Value) -> String {
        match value.ty() {
            Type::Pointer => self.address(value.bits()),
            Type::Bool => (value.bits() != 0).to_string(),
            Type::F32 | Type::F64 => value.to_string(),
            _ if let Some(name) = self.name_of(value.bits()).filter(|name| name.starts_with("arg")) => {
                format!("{value} <{name}>")
            }
            _ => value.to_string(),
        }
    }

    /// A register's bits, and what they mean. Unless it `is_thorough`, a large integer is left in hexadecimal.
    pub fn register_value(&self, register: &Register, bytes: &[u8], is_thorough: bool) -> String {
        match Datum::in_register(self.debugger.cpu(), register, bytes) {
            Datum::Float(value) => format!("{} ({value:?})", hex_number(bytes)),
            Datum::Integer { value, .. } if !register.fields.is_empty() => {
                format!("{value:#x} {}", fields(self.debugger.cpu(), register, value as u64))
            }
            Datum::Integer { value, size } if is_thorough || value.unsigned_abs() < 1 << 20 => {
                self.integer(value, size)
            }
            Datum::Integer { value, .. } if register.class == RegisterClass::Integer => {
                self.address(value as u64 & u64::MAX >> (64 - register.bits))
            }
            _ => hex_number(bytes),
        }
    }

    fn instruction_line(&mut self, marker: &str, pc: u64, text: String, is_delay_slot: bool) -> String {
        let site = self.debugger.site(pc);
        let name = site.symbol.map_or(String::new(), |(symbol, offset)| format!(" {}+{offset:<#5x}", symbol.name));
        let text = if is_delay_slot { format!("{text} (delay slot)") } else { text };
        let source = site.line.map(|line| {
            let words = self.sources.line(&line).map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
            format!("{line}  {}", words.unwrap_or_default()).trim_end().chars().take(120).collect::<String>()
        });
        let place = paint(PLACE, format!("{pc:#x}{name}"));
        match source {
            Some(source) => format!("{marker:2} {place} {} {}", paint(BOLD, format!("{text:31}")), paint(DIM, source)),
            None => format!("{marker:2} {place} {}", paint(BOLD, text)),
        }
    }

    pub fn decode(&self, pc: u64) -> Option<Insn> {
        self.debugger.process().machine().fetch(pc).ok()
    }

    pub fn instruction_at(&mut self, marker: &str, pc: u64, is_delay_slot: bool) -> String {
        let text = self.decode(pc).map_or("(no instruction)".into(), |insn| self.debugger.cpu().text(&insn));
        self.instruction_line(marker, pc, text, is_delay_slot)
    }

    /// An instruction, and under it what it changed.
    pub fn show_executed(&mut self, executed: &Executed, direction: Direction) -> Outcome {
        let mut lines = Vec::new();
        if let Some(insn) = &executed.insn {
            let marker = if direction == Direction::Forwards { "" } else { "<-" };
            lines.push(self.instruction_line(marker, insn.pc, self.debugger.cpu().text(insn), executed.is_delay_slot));
        }
        for touch in executed.touches.iter().take(MOST_TOUCHES) {
            let (len, place) = (touch.range.end - touch.range.start, self.address(touch.range.start));
            let rest = if len > touch.bytes.len() as u64 { format!(" ... ({len} bytes)") } else { String::new() };
            lines.push(match (touch.access, direction) {
                (Access::Write, Direction::Backwards) => {
                    let bytes = self.debugger.read_memory(touch.range.start, touch.bytes.len()).unwrap_or_default();
                    format!(
                        "     {} {place}: {} -> {}{rest}",
                        paint(WRITTEN, "undo "),
                        hex_bytes(&touch.bytes),
                        hex_bytes(&bytes)
                    )
                }
                (Access::Write, _) => {
                    format!("     {} {place}: {}{rest}", paint(WRITTEN, "write"), hex_bytes(&touch.bytes))
                }
                (_, Direction::Forwards) => {
                    format!("     {} {place}: {}{rest}", paint(READ, "read "), hex_bytes(&touch.bytes))
                }
                (_, Direction::Backwards) => continue,
            });
        }
        if let Some(more @ 1..) = executed.touches.len().checked_sub(MOST_TOUCHES) {
            lines.push(format!("     and {more} more"));
        }
        lines.extend(executed.notes.iter().map(|note| format!("     {}", clean(note))));
        for change in &executed.changes {
            let [old, new] = [&change.old, &change.new].map(|bytes| self.register_value(change.register, bytes, false));
            let (old, new) = if direction == Direction::Forwards { (old, new) } else { (new, old) };
            let name = paint(WRITTEN, format!("{:5}", change.register.name));
            lines.push(match change.new.len() {
                _ if old == new => format!("     {name} {new}, as before"),
                ..=16 => format!("     {name} {old} -> {new}"),
                _ => format!("     {name} {old}\n        -> {new}"),
            });
        }
        if lines.is_empty() { Ok(()) } else { self.screen.say(lines.join("\n")) }
    }
}
