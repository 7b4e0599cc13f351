//! `isasim decode`: what some bytes mean, field by field.

mod bits;
mod decoded;
mod operands;

use std::process::ExitCode;

use isasim_core::{Family, Port};
use serde_json::json;

use crate::output::{Status, finish, refuse};
pub use bits::Difference;
pub use decoded::{Decoded, contrast, decode_all, show_differences};

/// Say what some bytes mean
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isasim decode --isa s390x e7a08003948f --against e7a08300948f")]
pub struct Args {
    /// The port
    #[arg(long, value_name = "PORT")]
    isa: Port,
    /// The CPU, as MODEL[,+FEATURE][,-FEATURE]
    #[arg(long, default_value = "max", allow_hyphen_values = true)]
    cpu: String,
    /// Show the bit fields, the features needed, and what is read and written
    #[arg(long)]
    explain: bool,
    /// Name the fields in which this encoding differs
    #[arg(long, value_name = "HEX")]
    against: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Bytes in memory order; with 0x before it, one instruction word as a number
    #[arg(required = true)]
    hex: Vec<String>,
}

fn parse_word(port: Port, word: &str) -> Result<Vec<u8>, String> {
    let wrong = |_| format!("{word:?} is not hex; give pairs of digits in memory order, or 0x and an instruction word");
    let Some(digits) = word.strip_prefix("0x").or(word.strip_prefix("0X")).filter(|digits| !digits.is_empty()) else {
        return hex::decode(word).map_err(wrong);
    };
    let unit = match port.family() {
        Family::Amd64 => 2,
        Family::S390x => 4,
        // The low two bits of all but a compressed instruction are ones.
        Family::Riscv if !digits.ends_with(['3', '7', 'b', 'B', 'f', 'F']) => 4,
        _ => 8,
    };
    let padded = "0".repeat(digits.len().next_multiple_of(unit) - digits.len()) + digits;
    Ok(bits::drawn(port, &hex::decode(padded).map_err(wrong)?))
}

fn parse(port: Port, arguments: &[String]) -> Result<Vec<u8>, String> {
    let words = arguments.iter().flat_map(|argument| argument.split_whitespace());
    let bytes = words.map(|word| parse_word(port, word)).collect::<Result<Vec<_>, _>>()?.concat();
    if bytes.is_empty() { Err("there are no bytes to decode".into()) } else { Ok(bytes) }
}

fn decode(args: &Args) -> Result<ExitCode, String> {
    let cpu = isasim_decoders::cpu(args.isa, &args.cpu).map_err(|error| error.to_string())?;
    let all = decode_all(cpu, &parse(args.isa, &args.hex)?);
    let others =
        if args.against.is_some() { decode_all(cpu, &parse(args.isa, args.against.as_slice())?) } else { Vec::new() };
    let mut text: String = all.iter().chain(&others).map(|decoded| decoded.show(args.explain)).collect();
    let problem = |decoded: &Decoded| {
        Some(json!({"kind": "encoding", "message": format!("{}: {}", decoded.bytes, decoded.problem.as_ref()?)}))
    };
    let mut findings: Vec<_> = all.iter().chain(&others).filter_map(problem).collect();
    let mut report = json!({"port": args.isa.name(), "instructions": all});
    match (&all[..], &others[..]) {
        (_, []) => {}
        ([ours], [theirs]) => {
            let same = ours.raw == theirs.raw;
            let (differences, summary) =
                if same { (Vec::new(), "they are the same".into()) } else { contrast(cpu, ours, theirs) };
            text += &format!("{summary}\n{}", show_differences(&differences));
            findings.extend((!same).then(|| json!({"kind": "mismatch", "message": summary})));
            (report["against"], report["differences"]) = (json!(theirs), json!(differences));
        }
        _ => {
            return Err(format!(
                "--against compares one instruction with one, not {} with {}",
                all.len(),
                others.len()
            ));
        }
    }
    let status = if findings.is_empty() { Status::Well } else { Status::Finding };
    report["findings"] = findings.into();
    Ok(finish(&if args.json { report.to_string() } else { text }, status))
}

pub fn execute(args: Args) -> ExitCode {
    decode(&args).unwrap_or_else(refuse)
}
