//! Asks Go's assembler for the bytes of each line.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Output};

use isasim_core::Port;

/// By line number, the bytes of each instruction that the line became.
pub type Assembled = HashMap<usize, Vec<Vec<u8>>>;

/// The name of the copy that is assembled.
const COPY: &str = "isasim-encodings.s";

fn go(port: Port, arguments: impl FnOnce(&mut Command) -> &mut Command) -> Result<Output, String> {
    let mut command = Command::new("go");
    arguments(command.envs([("GOOS", "linux"), ("GOARCH", port.name())])).output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => "--assemble needs a `go` on PATH".into(),
        _ => format!("cannot run `go`: {error}"),
    })
}

/// Reads what `-S` prints: for each function, its instructions with their offsets and lines, then its bytes.
fn read_listing(listing: &str) -> Assembled {
    type Starts = Vec<(usize, Option<usize>)>;
    let mut functions: Vec<(Starts, Vec<u8>)> = Vec::new();
    for line in listing.lines() {
        if !line.starts_with('\t') {
            functions.push(Default::default());
        }
        let (Some((starts, code)), Some((offset, rest))) =
            (functions.last_mut(), line.strip_prefix("\t0x").and_then(|line| line.split_once(' ')))
        else {
            continue;
        };
        // The bytes come in pairs of digits, and an instruction has its offset again in five or more.
        if rest.find(' ') == Some(2) {
            let pairs = rest.split("  ").next().unwrap_or_default().replace(' ', "");
            code.extend(hex::decode(pairs).unwrap_or_default());
        } else if let Ok(offset) = usize::from_str_radix(offset, 16) {
            let number =
                rest.split_once(&format!("{COPY}:")).and_then(|(_, rest)| rest.split(')').next()?.parse().ok());
            starts.push((offset, number));
        }
    }
    let mut assembled = Assembled::new();
    for (starts, code) in functions {
        let ends = starts.iter().skip(1).map(|(end, _)| *end).chain([code.len()]);
        for (&(start, number), end) in starts.iter().zip(ends) {
            let parts = number.map(|number| assembled.entry(number).or_default());
            let bytes = code.get(start..end.min(code.len())).filter(|bytes| !bytes.is_empty());
            parts.into_iter().for_each(|parts| parts.extend(bytes.map(<[u8]>::to_vec)));
        }
    }
    assembled
}

/// Assembles `text`, which is the content of the file at `path`, as Go's own test does.
pub fn assemble(port: Port, path: &Path, text: &str) -> Result<Assembled, String> {
    let scratch = |error| format!("cannot write a temporary file: {error}");
    let folder = tempfile::tempdir().map_err(scratch)?;
    // Bare instructions get a function with no frame. It shares the first line, so that the numbers stay.
    let first_code = text.lines().position(|line| line.trim_start().starts_with(char::is_alphabetic));
    let is_bare = !text.lines().any(|line| line.trim_start().starts_with("TEXT"));
    let with_function = |(index, line): (usize, &str)| match is_bare && Some(index) == first_code {
        true => format!("TEXT bare(SB), 516, $0; {line}\n"),
        false => format!("{line}\n"),
    };
    let copy = folder.path().join(COPY);
    // A return at the end keeps the function's padding apart from its last line.
    let end = if is_bare && first_code.is_none() { "" } else { "RET\n" };
    std::fs::write(&copy, text.lines().enumerate().map(with_function).collect::<String>() + end).map_err(scratch)?;
    let root = String::from_utf8_lossy(&go(port, |go| go.args(["env", "GOROOT"]))?.stdout).trim().to_owned();
    let beside = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let attempt = |more: &[&str]| {
        go(port, |go| {
            go.args(["tool", "asm", "-S", "-p", "runtime"]).args(more).arg("-I").arg(beside);
            go.arg("-I").arg(Path::new(&root).join("pkg/include")).arg("-o").arg(folder.path().join("out.o")).arg(&copy)
        })
    };
    // The test does not compress instructions unasked. Older releases have no such flag.
    let mut output = attempt(if port == Port::Riscv64 { &["-d", "compressinstructions=0"] } else { &[] })?;
    if port == Port::Riscv64 && !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        if complaint.contains("unknown debug key") || complaint.contains("flag provided but not defined") {
            output = attempt(&[])?;
        }
    }
    let printed = String::from_utf8_lossy(&output.stdout);
    if output.status.success() {
        return Ok(read_listing(&printed));
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let said =
        printed.lines().filter(|line| !line.starts_with('\t') && !line.contains(" size=")).chain(complaint.lines());
    let said = said.collect::<Vec<_>>().join("\n").replace(&*copy.to_string_lossy(), &path.to_string_lossy());
    Err(format!("`go tool asm` failed:\n{said}"))
}
