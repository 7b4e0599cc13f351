//! `isasim call`: one function, with chosen arguments.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use isasim_sim::{Call, Convention, Error, Finding, Guest, Returned, Settings, Suppression, Target, Type, Value};
use serde_json::json;

use crate::output::{Status, finish, printable, refuse, say};
use crate::tracing::{TraceOptions, warn_if_empty};

/// Call one function of a program
#[derive(clap::Args)]
#[command(after_help = "\
Arguments:
  42  -1  0xff  i32:-5  u8:7      an integer
  1.5  f32:1.5                    a float
  buf:64  seq:64  hex:00ff        a pointer to a new buffer: zeros, 0 1 2 ..., or these bytes
  mix:64,at=4032                  mixed bytes that end at an unmapped page
  str:text  file:PATH             text and a NUL, or a file's content
  arg0+3                          a pointer into an earlier argument's buffer
  slice:BUFFER  string:text       a Go slice or string

Example:
  isasim call demo:mips64 memmove seq:8 arg0+2 4")]
pub struct Args {
    /// The CPU, as MODEL[,+FEATURE][,-FEATURE]
    #[arg(long, default_value = "max", allow_hyphen_values = true)]
    cpu: String,
    /// The calling convention: c, go (ABIInternal) or go0 (ABI0) [default: what the file says]
    #[arg(long)]
    abi: Option<Convention>,
    /// The types of the results, such as i64,bool; empty for none [default: from DWARF]
    #[arg(long, value_name = "TYPES")]
    ret: Option<String>,
    /// Load a dynamic executable's linker and libraries from here
    #[arg(long, value_name = "DIR")]
    sysroot: Option<PathBuf>,
    /// Give up after this many instructions
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_instructions)]
    max_insns: u64,
    /// Leave out the strict checks' findings of this kind, or only those in a function; give it again for more
    #[arg(long, value_name = "KIND[:SYMBOL]")]
    suppress: Vec<Suppression>,
    #[command(flatten)]
    tracing: TraceOptions,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// An ELF file, demo:PORT, go:PORT or go:PORT:PACKAGE
    target: OsString,
    symbol: String,
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,
}

/// Marks negative numbers, which the option parser would take for options, by a space before them.
pub fn shield_negative_number(word: OsString) -> OsString {
    let is_negative = |text: &&str| text.starts_with('-') && text.parse::<isasim_sim::Argument>().is_ok();
    word.to_str().filter(is_negative).map_or(word.clone(), |text| format!(" {text}").into())
}

fn call(args: &Args) -> Result<Returned, Error> {
    let arguments = args.arguments.iter().map(|text| text.trim_start().parse());
    let mut call = Call::new(&args.symbol, arguments.collect::<Result<Vec<_>, _>>()?);
    let types =
        |list: &String| list.split(',').filter(|name| !matches!(name.trim(), "" | "void")).map(str::parse).collect();
    (call.convention, call.results) = (args.abi, args.ret.as_ref().map(types).transpose()?);
    let mut settings = Settings::default();
    (settings.cpu, settings.sysroot, settings.max_instructions) =
        (args.cpu.clone(), args.sysroot.clone(), args.max_insns);
    settings.suppress.clone_from(&args.suppress);
    let mut guest = Guest::load(&Target::parse(&args.target)?.keeping(&args.symbol), &settings)?;
    let Some((path, filter)) = args.tracing.request() else { return guest.call(&call) };
    guest.start_trace(path, filter)?;
    let returned = guest.call(&call);
    if !matches!(returned, Err(Error::Input(_))) {
        warn_if_empty(guest.finish_trace()?);
    }
    returned
}

/// A result for people: a pointer by its buffer, and a large integer in hexadecimal too.
fn describe(value: Value, returned: &Returned) -> String {
    let offset_in = |(index, address): (&usize, &u64)| {
        let offset =
            value.bits().checked_sub(*address).filter(|offset| *offset <= returned.buffers[index].len() as u64)?;
        Some(if offset == 0 { format!("arg{index}") } else { format!("arg{index}+{offset}") })
    };
    match value.ty() {
        Type::Pointer => {
            returned.addresses.iter().find_map(offset_in).unwrap_or_else(|| format!("{:#x}", value.bits()))
        }
        Type::Bool => (value.bits() != 0).to_string(),
        Type::F32 | Type::F64 => value.to_string(),
        _ if value.bits() as i64 > 9 => format!("{value} ({:#x})", value.bits()),
        _ => value.to_string(),
    }
}

fn text(returned: &Returned) -> String {
    let mut lines = Vec::new();
    lines.extend(returned.results.iter().map(|value| format!("result  {} {}", value.ty(), describe(*value, returned))));
    for (index, bytes) in &returned.buffers {
        for (number, row) in bytes.chunks(16).enumerate() {
            let label = if number == 0 { format!("arg{index}") } else { format!(" +{}", 16 * number) };
            lines.push(format!(
                "{label:7} {}",
                row.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
            ));
        }
    }
    lines.push(format!("{} instructions", returned.instructions));
    lines.join("\n")
}

fn to_json(returned: &Returned) -> serde_json::Value {
    let buffers: serde_json::Map<_, _> =
        returned.buffers.iter().map(|(index, bytes)| (index.to_string(), hex::encode(bytes).into())).collect();
    let results: Vec<_> = returned.results.iter().map(Value::to_string).collect();
    let findings: Vec<_> = returned.findings.iter().map(finding_to_json).collect();
    json!({"results": results, "buffers": buffers, "instructions": returned.instructions, "findings": findings})
}

fn finding_to_json(finding: &Finding) -> serde_json::Value {
    json!({"kind": finding.kind.name(), "message": finding.message})
}

/// Ends a command whose guest has gone wrong before there was anything else to report.
pub fn report_fault(finding: &Finding, json: bool) -> ExitCode {
    say(finding);
    let report = json!({"findings": [finding_to_json(finding)]});
    if json { finish(&report.to_string(), Status::Finding) } else { Status::Finding.into() }
}

pub fn execute(args: Args) -> ExitCode {
    match call(&args) {
        Ok(returned) => {
            // If standard error is closed, there is nobody to tell.
            let _ = write!(std::io::stderr(), "{}{}", printable(&returned.stdout), printable(&returned.stderr));
            returned.findings.iter().for_each(say);
            let status = if returned.findings.is_empty() { Status::Well } else { Status::Finding };
            finish(&if args.json { to_json(&returned).to_string() } else { text(&returned) }, status)
        }
        Err(Error::Guest(finding)) => report_fault(&finding, args.json),
        Err(error) => refuse(error),
    }
}
