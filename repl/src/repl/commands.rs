//! The commands: their names, their help, and what carries them out.

use super::screen::{BOLD, clean, paint};
use super::session::{Failure, Outcome, Session};

pub struct Command {
    /// Its name, and then GDB's other names and abbreviations. Any prefix that fits one command alone will do too.
    pub names: &'static [&'static str],
    operands: &'static str,
    /// A line for the list, and then what only `help COMMAND` says.
    help: &'static str,
    example: &'static str,
    /// Whether an empty line does it again.
    pub repeats: bool,
    pub run: fn(&mut Session, &str) -> Outcome,
}

const fn command(
    names: &'static [&'static str],
    operands: &'static str,
    help: &'static str,
    example: &'static str,
    run: fn(&mut Session, &str) -> Outcome,
) -> Command {
    Command { names, operands, help, example, repeats: false, run }
}

impl Command {
    const fn repeating(self) -> Self {
        Self { repeats: true, ..self }
    }
}

const EXPRESSIONS: &str = "\
Expressions have C's operators, over 64-bit signed integers and doubles:
  a0  x10  X10  $sp  g  pc       a register, by its name in the manual, the ABI or Go
  Z  CF  fcsr.RM                 a flag or field
  v0.u8  v0.f32[2]  f0.f32       a vector's lanes, one lane, or a register's bits as a type
  arg0  arg0[5]                  an argument of the call, and a byte that it points to
  main.count  &main.count  'g'   a variable, its address, and a symbol that needs quotes
  *sp  *(u16*)(arg0+2)  (i8)a0   a word of memory, memory of a type, and a conversion
The types are u8 i8 u16 i16 u32 i32 u64 i64 f32 f64 ptr. In x, who, watch and disas a symbol is always its address.";

#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    command(&["start"], "[SYMBOL [ARG...]]",
        "Call a function and stop at its first instruction; alone, run the program to main\n\
         An ARG is 42, -1, i32:5, 1.5, f32:1.5, a buffer (buf:64, seq:64, hex:00ff, str:text, file:PATH), arg0+3,\n\
         slice:BUFFER or string:text. --abi c|go|go0 and --ret TYPES are as for `isasim call`.",
        "start memmove seq:64 arg0+3 37", Session::start),
    command(&["call"], "SYMBOL [ARG...]", "Call a function, and run to its return or a breakpoint",
        "call memcmp str:abc str:abd 3", Session::call),
    command(&["run", "r"], "[ARG...] [< FILE]",
        "Run the program from its start\nWithout arguments it gets those that it had last.",
        "run -test.run=TestIndex", Session::run),
    command(&["starti"], "[ARG...] [< FILE]", "Start the program, and stop at its very first instruction",
        "starti", Session::start_at_entry),
    command(&["step", "s", "si", "stepi"], "[N]",
        "Run one instruction, or N, and show what each changed\n\
         Beyond 10000 they run at full speed, and only the last is shown.",
        "step 5", Session::step).repeating(),
    command(&["next", "n", "ni", "nexti"], "[N]", "The same, but a call runs until it returns",
        "next", Session::next).repeating(),
    command(&["finish", "fin"], "", "Run until the current function returns", "finish", Session::finish).repeating(),
    command(&["continue", "c", "cont", "fg"], "", "Run to a breakpoint, a watchpoint, a fault or the end",
        "continue", Session::resume).repeating(),
    command(&["until", "u", "advance"], "PLACE", "Run to a place, given as for break", "until memmove+0x20", Session::until),
    command(&["back", "rs", "rsi", "reverse-step", "reverse-stepi"], "[N]", "Undo one instruction, or N",
        "back 3", Session::back).repeating(),
    command(&["reverse-continue", "rc"], "", "Go back to a breakpoint, a watchpoint or the start",
        "reverse-continue", Session::reverse_continue).repeating(),
    command(&["who"], "ADDRESS[, LENGTH]|REGISTER", "Show the instruction that last wrote a byte or a register",
        "who arg0+5", Session::who),
    command(&["break", "b", "br"], "[PLACE] [if CONDITION]",
        "Stop at a function, FILE:LINE or address", "break memmove+8 if arg0[0] == 0", |s, text| s.break_at(text, false)),
    command(&["tbreak"], "[PLACE] [if CONDITION]", "The same, once", "tbreak memmove", |s, text| s.break_at(text, true)),
    command(&["watch", "wa"], "WHAT[, LENGTH] [if CONDITION]",
        "Stop after a write to an address, a variable, a whole argN or a register\n\
         A write of the value that was there counts too.",
        "watch arg0+32, 4", |s, text| s.watch(text, false, true)),
    command(&["rwatch"], "WHAT[, LENGTH] [if CONDITION]", "The same after a read", "rwatch arg0+39",
        |s, text| s.watch(text, true, false)),
    command(&["awatch"], "WHAT[, LENGTH] [if CONDITION]", "The same after either", "awatch arg0",
        |s, text| s.watch(text, true, true)),
    command(&["condition"], "N [CONDITION]", "Set or clear the condition of a breakpoint or watchpoint",
        "condition 1 arg0[1] != 1", Session::condition),
    command(&["disable", "dis"], "[N...]", "Switch breakpoints and watchpoints off", "disable 1", |s, text| s.enable(text, false)),
    command(&["enable"], "[N...]", "Switch them on again", "enable 1", |s, text| s.enable(text, true)),
    command(&["delete", "d"], "[N...]", "Delete them; without numbers, all", "delete 1", Session::delete),
    command(&["regs", "registers"], "[all|float|vector|REGISTER...]", "Show registers", "regs float", Session::registers),
    command(&["print", "p", "output"], "[/FORMAT] EXPRESSION",
        "Show a value; `help expressions` says what can stand there\n\
         FORMAT is x (hex), d (signed), u (unsigned), o (octal), t (binary), c (character), a (address) or f (float).",
        "print/x *(u32*)(arg0+4)", Session::print),
    command(&["x"], "[/COUNT FORMAT SIZE] ADDRESS",
        "Show memory\nFORMAT is as for print, s (string) or i (instruction). SIZE is b, h, w or g: 1, 2, 4 or 8 bytes.",
        "x/4xw arg0", Session::examine),
    command(&["buffers"], "[argN[+OFFSET]]", "Show the call's buffers, and what has been written so far",
        "buffers", Session::buffers),
    command(&["set"], "WHAT = EXPRESSION",
        "Change a register, flag, lane, variable or memory\n\
         In the past, this drops the future. After a fault, the instruction gets another try.",
        "set arg0[3] = 0xff", Session::set),
    command(&["display"], "[EXPRESSION]", "Print an expression at every stop", "display sp", Session::display),
    command(&["undisplay"], "", "Stop that", "undisplay", Session::undisplay),
    command(&["disas", "disassemble"], "[PLACE[, END|+LENGTH]]", "List a function's instructions", "disas memset",
        Session::disassemble),
    command(&["list", "l"], "[PLACE]", "Show the source around a place", "list", Session::list),
    command(&["bt", "backtrace", "where"], "[N]", "Show the stack's frames", "bt", Session::backtrace),
    command(&["frame", "f"], "", "Show the next instruction again", "frame", |s, _| s.show_position()),
    command(&["thread", "t"], "[ID]", "List the threads, or show one of them until the guest moves", "thread", Session::thread),
    command(&["info", "i"], "breakpoints|registers|threads|history|mappings|functions",
        "List one of those\n`info functions TEXT` lists the functions whose names hold the text.",
        "info breakpoints", Session::info),
    command(&["trace"], "[N|FILE|off|save FILE]",
        "Show the last instructions, or record those to come in FILE.txt, .jsonl or .trace\n\
         The file is written at `trace off`, the next start, or the end. `trace save FILE` writes the run so far.",
        "trace 3", Session::trace),
    command(&["file"], "TARGET", "Open another target", "file demo:s390x", Session::file),
    command(&["source"], "SCRIPT", "Run the commands in a file", "source /dev/null", |s, text| s.obey_file(text.as_ref())),
    command(&["echo"], "[TEXT]", "Print a line of text", "echo after the loop",
        |s, text| s.screen.say(clean(text.strip_suffix("\\n").unwrap_or(text).replace("\\n", "\n")))),
    command(&["help", "h", "?"], "[COMMAND|expressions]", "Say more of a command", "help break", help),
    command(&["quit", "q", "exit"], "", "Leave", "quit", |_, _| Err(Failure::Quit)),
];

/// Picks the item that `word` names or, failing that, the only one that it starts.
pub fn pick<'a, T>(word: &str, items: &'a [T], names: fn(&T) -> &[&'static str], what: &str) -> Result<&'a T, Failure> {
    let word = word.to_lowercase();
    let having = |fits: &dyn Fn(&str) -> bool| -> Vec<_> {
        items.iter().filter(|item| names(item).iter().any(|name| fits(name))).collect()
    };
    let (exact, started) = (having(&|name| name == word), having(&|name| name.starts_with(&word)));
    let list = |items: &[&T]| items.iter().map(|item| format!("`{}`", names(item)[0])).collect::<Vec<_>>().join(" or ");
    match (&exact[..], &started[..]) {
        ([item, ..], _) | (_, [item]) => Ok(item),
        (_, []) => {
            let word: String = word.chars().take(40).collect();
            let near = |most| having(&|name| name.len() > 2 && strsim::osa_distance(name, &word) <= most);
            let advice = [1, 2].into_iter().map(near).find(|near| !near.is_empty());
            let advice = advice.map_or("`help` lists them".into(), |near| format!("did you mean {}?", list(&near)));
            Err(format!("`{word}` is no {what}; {advice}").into())
        }
        _ => Err(format!("give {}", list(&started)).into()),
    }
}

pub fn find(name: &str) -> Result<&'static Command, Failure> {
    pick(name, COMMANDS, |command| command.names, "command")
}

fn help(session: &mut Session, topic: &str) -> Outcome {
    if topic.to_lowercase().starts_with("expr") {
        return session.screen.say(EXPRESSIONS);
    }
    if topic.is_empty() {
        for command in COMMANDS {
            let summary = command.help.lines().next().unwrap_or_default();
            session.screen.say(format!("  {}  {summary}", paint(BOLD, format!("{:16}", command.names[0]))))?;
        }
        return session.screen.say(
            "`help COMMAND` has the operands and an example, such as `start memmove seq:64 arg0+3 37`.\n\
             Tab completes, an empty line repeats a step, and Ctrl-C stops the guest.",
        );
    }
    let Command { names, operands, help, example, .. } = find(topic)?;
    let others = if names.len() > 1 { format!("\nAlso: {}", names[1..].join(", ")) } else { String::new() };
    session.screen.say(format!("{} {operands}\n{help}{others}\nExample: {example}", paint(BOLD, names[0])))
}
