//! The commands that show and change registers and memory, and that list threads and the like.

use isasim_core::{Register, RegisterClass, sign_extend};
use isasim_engine::Permissions;
use isasim_sim::debug::{Datum, Reading};
use isasim_sim::unwind::Frame;

use super::commands::pick;
use super::screen::{PLACE, clean, paint};
use super::session::{Failure, Outcome, Session};
use super::show::{counted, hex_number};
use crate::output::table;

type Topic = (&'static [&'static str], fn(&mut Session, &str) -> Outcome);

/// What `info` knows.
pub const TOPICS: &[Topic] = &[
    (&["breakpoints", "watchpoints"], Session::list_points),
    (&["registers", "r"], Session::registers),
    (&["all-registers"], |session, _| session.registers("all")),
    (&["float"], |session, _| session.registers("float")),
    (&["vector"], |session, _| session.registers("vector")),
    (&["threads"], |session, _| session.thread("")),
    (&["history", "record"], Session::show_history),
    (&["mappings", "proc"], Session::show_mappings),
    (&["functions"], Session::list_functions),
    (&["stack", "frame"], Session::backtrace),
];

/// The most of a string that `x/s` shows.
const LONGEST_STRING: u64 = 200;

/// What follows a slash.
#[derive(Default)]
struct Format {
    count: Option<u64>,
    letter: Option<char>,
    size: Option<usize>,
}

fn split_format<'a>(text: &'a str, letters: &str) -> Result<(Format, &'a str), Failure> {
    let Some(text) = text.strip_prefix('/') else { return Ok((Format::default(), text)) };
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(text.len()));
    let (digits, word) = word.split_at(word.find(|c: char| !c.is_ascii_digit()).unwrap_or(word.len()));
    let count =
        (!digits.is_empty()).then(|| digits.parse().map_err(|_| format!("{digits} is too many"))).transpose()?;
    let mut format = Format { count, ..Format::default() };
    for letter in word.to_ascii_lowercase().chars() {
        match "bhwg".find(letter) {
            Some(power) => format.size = Some(1 << power),
            None if letters.contains(letter) => format.letter = Some(letter),
            None => return Err(format!("/{letter} is no format; they are {letters}, and the sizes bhwg").into()),
        }
    }
    Ok((format, rest.trim()))
}

impl Session {
    /// The low `size` bytes of `bits` in one of the formats.
    fn formatted(&self, bits: u64, size: usize, letter: char) -> String {
        let bits = bits & u64::MAX >> (64 - 8 * size);
        match letter {
            'd' => sign_extend(bits, 8 * size as u32).to_string(),
            'u' => bits.to_string(),
            'o' => format!("{bits:#o}"),
            't' => format!("{bits:b}"),
            'c' => format!("'{}'", (bits as u8).escape_ascii()),
            'a' => self.address(bits),
            'f' if size == 4 => format!("{:?}", f32::from_bits(bits as u32)),
            'f' => format!("{:?}", f64::from_bits(bits)),
            'z' => format!("{bits:#0width$x}", width = 2 + 2 * size),
            _ => format!("{bits:#x}"),
        }
    }

    fn value_line(&self, text: &str) -> Result<String, Failure> {
        let (Format { letter, .. }, text) = split_format(text, "xduotcafz")?;
        let expression = self.debugger.parse(text, Reading::Values)?;
        let register = expression.register().map(|register| (register, self.debugger.read_register(register)));
        let value = match (self.debugger.evaluate(&expression)?, letter, register) {
            (_, None, Some((register, bytes))) => self.register_value(register, &bytes, true),
            (Datum::Float(_), Some('x' | 'z'), Some((_, bytes))) => hex_number(&bytes),
            (Datum::Integer { value, size }, None, _) => self.integer(value, size),
            (Datum::Integer { value, size }, Some(letter), _) => {
                self.formatted(value as u64, if size == 0 { 8 } else { size }, letter)
            }
            (Datum::Float(value), None | Some('f'), _) => format!("{value:?}"),
            (Datum::Float(value), Some(letter), _) => self.formatted(value as i64 as u64, 8, letter),
            (Datum::Wide(bytes), ..) => hex_number(&bytes),
            (Datum::Lanes(lanes, size), ..) => {
                let show = |lane: &isasim_sim::Value| {
                    letter.map_or_else(|| lane.to_string(), |letter| self.formatted(lane.bits(), size, letter))
                };
                format!("[{}]", lanes.iter().map(show).collect::<Vec<_>>().join(", "))
            }
        };
        Ok(clean(format!("{text} = {value}")))
    }

    pub fn print(&mut self, text: &str) -> Outcome {
        if self.debugger.parse_start(text, Reading::Values).is_ok_and(|(_, rest)| rest.starts_with('=')) {
            return self.set(text);
        }
        self.screen.say(self.value_line(text)?)
    }

    pub fn set(&mut self, text: &str) -> Outcome {
        let text = match text.split_once(char::is_whitespace) {
            Some(("var" | "variable", rest)) => rest,
            _ => text,
        };
        let (target, rest) = self.debugger.parse_start(text, Reading::Values)?;
        let value = self.debugger.parse(rest.strip_prefix('=').unwrap_or(rest), Reading::Values)?;
        self.debugger.assign(&target, &value)?;
        self.trace.iter_mut().for_each(|(_, from)| *from = self.debugger.time().min(*from));
        self.screen.say(self.value_line(target.text())?)
    }

    pub fn display(&mut self, text: &str) -> Outcome {
        if text.is_empty() {
            return self.show_displays();
        }
        self.screen.say(self.value_line(text)?)?;
        self.displays.push(text.into());
        Ok(())
    }

    pub fn undisplay(&mut self, _: &str) -> Outcome {
        self.displays.clear();
        Ok(())
    }

    pub fn show_displays(&mut self) -> Outcome {
        for text in &self.displays {
            let line = self.value_line(text).unwrap_or_else(|failure| format!("{}: {failure}", clean(text)));
            self.screen.say(format!("   {line}"))?;
        }
        Ok(())
    }

    pub fn examine(&mut self, text: &str) -> Outcome {
        let (format, place) = split_format(text, "xduotcafzsi")?;
        let mut address = self.debugger.address(&self.debugger.parse(place, Reading::Addresses)?)?;
        let (letter, port) = (format.letter.unwrap_or('x'), self.debugger.cpu().port());
        let size = match letter {
            'a' => port.word_size(),
            'f' => format.size.unwrap_or(8).max(4),
            _ => format.size.unwrap_or(1),
        };
        let is_bare = format.letter.is_none() && format.size.is_none();
        let count = format.count.unwrap_or(if is_bare { 64 } else { 1 });
        let per_row = if matches!(letter, 'a' | 's') {
            1
        } else if letter == 'x' {
            16 / size
        } else {
            (8 / size).max(2)
        };
        let mut left = count;
        if letter == 'i' {
            (address, left) = (self.list_instructions(address, u64::MAX, count)?, 0);
        }
        while left > 0 && !self.debugger.is_interrupted() {
            let taken = left.min(per_row as u64);
            let (cells, len) = if letter == 's' {
                self.string_at(address)?
            } else {
                let bytes = self.debugger.read_memory(address, taken as usize * size)?;
                let cell = |bytes: &[u8]| match (port.endian().read(bytes), letter) {
                    (byte, 'x') if size == 1 => format!("{byte:02x}"),
                    (bits, 'x') => self.formatted(bits, size, 'z'),
                    (bits, _) => self.formatted(bits, size, letter),
                };
                (bytes.chunks(size).map(cell).collect::<Vec<_>>().join(" "), bytes.len() as u64)
            };
            self.screen.say(format!("{}: {cells}", paint(PLACE, self.address(address))))?;
            (address, left) = (address + len, left - taken);
        }
        self.repeat = format!("x/{count}{letter}{} {address:#x}", ["b", "h", "w", "g"][size.ilog2() as usize]);
        Ok(())
    }

    /// A C string in quotes, and how many bytes it takes.
    fn string_at(&self, address: u64) -> Result<(String, u64), Failure> {
        self.debugger.read_memory(address, 1)?;
        let bytes = (address..address + LONGEST_STRING)
            .map_while(|address| Some(self.debugger.read_memory(address, 1).ok()?[0]));
        let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
        let is_cut = bytes.len() as u64 == LONGEST_STRING;
        Ok((
            format!("\"{}\"{}", bytes.escape_ascii(), if is_cut { "..." } else { "" }),
            bytes.len() as u64 + u64::from(!is_cut),
        ))
    }

    pub fn registers(&mut self, text: &str) -> Outcome {
        use RegisterClass::{Control, Flags, Float, Integer, ProgramCounter, Vector};
        let cpu = self.debugger.cpu();
        let class = |wanted: &dyn Fn(&Register) -> bool| -> Vec<_> {
            cpu.registers().iter().filter(|register| wanted(register)).collect()
        };
        let widest_float = class(&|register| register.class == Float).iter().map(|register| register.bits).max();
        let mut chosen = Vec::new();
        for word in if text.is_empty() { "general" } else { text }.split([' ', ',']).filter(|word| !word.is_empty()) {
            chosen.extend(match word.to_lowercase().as_str() {
                "general" => {
                    class(&|register| !register.is_view && matches!(register.class, Integer | Flags | ProgramCounter))
                }
                "all" => class(&|register| !register.is_view),
                "float" => class(&|register| {
                    register.class == Control || register.class == Float && Some(register.bits) == widest_float
                }),
                "vector" => class(&|register| !register.is_view && matches!(register.class, Vector | Control)),
                _ => {
                    let register = self.debugger.parse(word, Reading::Values)?.register();
                    vec![register.ok_or_else(|| format!("{word} is no register; `print {word}` shows it"))?]
                }
            });
        }
        let row = |register: &Register| {
            let mut names = vec![register.name.as_str()];
            for name in register.aliases.iter().chain(&register.go_name).filter(|name| name.parse::<u8>().is_err()) {
                if !names.iter().any(|known| known.eq_ignore_ascii_case(name)) {
                    names.push(name);
                }
            }
            let value = self.register_value(register, &self.debugger.read_register(register), false);
            vec![names[0].into(), names[1..].join(" "), value]
        };
        let rows: Vec<_> = chosen.into_iter().map(row).collect();
        self.screen.say(table(&rows).trim_end())
    }

    pub fn thread(&mut self, text: &str) -> Outcome {
        if !text.is_empty() {
            self.debugger.select_thread(text.parse().map_err(|_| "give a thread's ID; `thread` lists them")?)?;
            return self.show_position();
        }
        let (debugger, process) = (&self.debugger, self.debugger.process());
        let mut threads: Vec<_> = process.thread_registers().map(|(id, regs)| (id, regs.pc)).collect();
        threads.sort_unstable();
        let row = |(id, pc)| {
            let state = if id == process.current_thread() { "runs" } else { "is ready" };
            let state = process.waiting_call(id).map_or(state.into(), |call| format!("waits in {call}"));
            let place = debugger.describe_frame(&Frame { pc, sp: 0, after_call: false });
            vec![format!("{} {id}", if id == debugger.thread() { '*' } else { ' ' }), state, place]
        };
        let rows: Vec<_> = threads.into_iter().map(row).collect();
        self.screen.say(table(&rows).trim_end())
    }

    pub fn info(&mut self, text: &str) -> Outcome {
        let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        pick(name, TOPICS, |topic| topic.0, "topic of `info`")?.1(self, rest.trim())
    }

    fn show_history(&mut self, _: &str) -> Outcome {
        let (history, mebibytes) = (self.debugger.history(), |bytes: usize| bytes as f64 / f64::from(1 << 20));
        self.screen.say(format!(
            "the process has run {}, and can go back {}\nthe history takes {:.1} MiB of {:.0} MiB; --max-history sets that",
            counted(self.debugger.process().instructions(), "instruction"),
            counted(history.ticks, "step"),
            mebibytes(history.size),
            mebibytes(history.cap),
        ))
    }

    fn show_mappings(&mut self, _: &str) -> Outcome {
        for region in self.debugger.process().machine().memory.regions() {
            let letters = [(Permissions::READ, 'r'), (Permissions::WRITE, 'w'), (Permissions::EXECUTE, 'x')];
            let letters =
                letters.map(|(permission, letter)| if region.permissions.contains(permission) { letter } else { '-' });
            self.screen.say(format!(
                "{:#12x} {:#12x} {}",
                region.range.start,
                region.range.end,
                String::from_iter(letters)
            ))?;
        }
        Ok(())
    }

    fn list_functions(&mut self, text: &str) -> Outcome {
        let symbols = self.debugger.process().images()[0].symbols();
        let mut wanted = symbols.filter(|symbol| symbol.is_function() && symbol.name.contains(text));
        wanted.try_for_each(|symbol| self.screen.say(format!("{:#x} {}", symbol.address, clean(symbol.name))))
    }
}
