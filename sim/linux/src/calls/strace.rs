//! The lines of `--strace`.

use super::{Answer, Call, Halt};
use crate::Process;

/// How many bytes of a buffer are shown.
const SHOWN_BYTES: u64 = 32;

impl Process {
    /// The call with its arguments, taken before the handler can change the memory that they point to.
    pub(super) fn show_call(&self, call: &Call) -> String {
        let letters = call.binding.row.signature.bytes().enumerate();
        let args: Vec<_> = letters.map(|(index, letter)| self.show_argument(letter, &call.args[index..])).collect();
        format!("[{}] {}({})", self.threads.current_id(), call.binding.name, args.join(", "))
    }

    fn show_argument(&self, letter: u8, args: &[u64]) -> String {
        let value = args[0];
        let text = match letter {
            b'd' | b'l' | b'q' => return (value as i64).to_string(),
            b'u' => return value.to_string(),
            b'o' => return format!("0{value:o}"),
            b's' => self.path_string(value).map(|text| (text.into_bytes(), "")),
            b'b' => (self.fetch(value, args[1].min(SHOWN_BYTES) as usize))
                .map(|data| (data.bytes, if args[1] > SHOWN_BYTES { "..." } else { "" })),
            _ => return format!("{value:#x}"),
        };
        text.map_or_else(|_| format!("{value:#x}"), |(bytes, more)| format!("\"{}\"{more}", bytes.escape_ascii()))
    }

    pub(super) fn trace_answer(&mut self, shown: &str, call: &Call, answer: &Answer) {
        let ending = match answer {
            Ok(value) if matches!(call.binding.name, "mmap" | "mmap2" | "mremap" | "brk") => format!("= {value:#x}"),
            Ok(value) => format!("= {value}"),
            Err(Halt::Error(error)) => format!("= -1 {}", error.name().unwrap_or("?")),
            Err(Halt::NoResult) => "= ?".into(),
            Err(Halt::Block(_)) if call.attempt.resumed => return,
            Err(Halt::Block(_)) => "waits".into(),
        };
        self.say(&format!("{shown} {ending}"));
    }

    pub(super) fn trace_unknown(&mut self, number: u64) {
        if self.options.strace {
            let name = (self.abi.call_name)(number).map_or_else(|| format!("syscall_{number}"), String::from);
            self.say(&format!("[{}] {name}(...) = -1 ENOSYS", self.threads.current_id()));
        }
    }
}
