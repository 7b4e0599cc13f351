//! What the commands share in how they print and end.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::ExitCode;

/// All is well, the guest did wrong, or the request did.
#[derive(Clone, Copy)]
pub enum Status {
    Well = 0,
    Finding = 1,
    BadInput = 2,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// Prints `text` as lines, and ends with `status`. A reader that has gone is no error.
pub fn finish(text: &str, status: Status) -> ExitCode {
    match writeln!(std::io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => refuse(format_args!("cannot write the output: {error}")),
        _ => status.into(),
    }
}

pub fn refuse(why: impl std::fmt::Display) -> ExitCode {
    say(why);
    Status::BadInput.into()
}

/// Tells the user something on standard error. If that is closed, there is nobody to tell.
pub fn say(text: impl std::fmt::Display) {
    let _ = std::io::stderr().write_all(format!("isasim: {text}\n").as_bytes());
}

/// Writes a file whole or not at all. A device or pipe is written as it is.
pub fn replace_file(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let path = std::fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, bytes);
    }
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}

/// A word as a shell would have to be given it.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "+,-./:=@_".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// Rows of cells in left-aligned columns.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// Text from a guest, with its control characters escaped.
pub fn printable(bytes: &[u8]) -> String {
    let escape =
        |c: char| if c.is_control() && !matches!(c, '\n' | '\t') { c.escape_default().to_string() } else { c.into() };
    String::from_utf8_lossy(bytes).chars().map(escape).collect()
}
