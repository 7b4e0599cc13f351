//! Standard output, in colour where that is a terminal that wants it.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};

use super::session::Failure;
use crate::output::printable;

pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();
pub const PLACE: Style = AnsiColor::Blue.on_default();
pub const READ: Style = AnsiColor::Cyan.on_default().bold();
pub const WRITTEN: Style = AnsiColor::Yellow.on_default().bold();
pub const DONE: Style = AnsiColor::Green.on_default();
pub const ALARM: Style = AnsiColor::Red.on_default().bold();

/// Text that may be the guest's, made safe for a terminal.
pub fn clean(text: impl Display) -> String {
    printable(text.to_string().as_bytes())
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", clean(text))
}

pub struct Screen(anstream::Stdout);

impl Screen {
    pub fn new() -> Self {
        Self(anstream::stdout())
    }

    /// Prints lines. When the reader has gone, the REPL quits.
    pub fn say(&mut self, text: impl Display) -> Result<(), Failure> {
        self.0.write_all(format!("{text}\n").as_bytes()).map_err(|error| match error.kind() {
            ErrorKind::BrokenPipe => Failure::Quit,
            _ => format!("cannot write the output: {error}").into(),
        })
    }
}
