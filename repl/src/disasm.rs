//! `isasim disasm`: a function's instructions, with their source lines and relocations.

use std::ffi::OsString;
use std::process::ExitCode;

use isasim_core::op::Flow;
use isasim_core::{Builder, Cpu, DecodeError, Insn, MAX_INSN_LEN, Val};
use isasim_loader::{CodeRelocation, Image, Symbol};
use isasim_sim::Target;

use crate::output::{Status, finish, printable, refuse};

/// List a function's instructions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isasim disasm demo:s390x memmove")]
pub struct Args {
    /// An ELF file, demo:PORT, go:PORT or go:PORT:PACKAGE
    target: OsString,
    /// The function [default: all of them]
    symbol: Option<String>,
}

/// The instruction, with the symbol that it branches to.
fn describe(cpu: Cpu, image: &Image, insn: &Insn) -> String {
    let Flow::Jump { target: Val::Imm(target), .. } = Builder::new(cpu).lower(insn).flow else { return cpu.text(insn) };
    match (image.import_at(target), image.symbolize(target)) {
        (Some(import), _) => format!("{} <{}, undefined>", cpu.text(insn), import.name),
        (_, Some((symbol, 0))) => format!("{} <{}>", cpu.text(insn), symbol.name),
        (_, Some((symbol, offset))) => format!("{} <{}+{offset:#x}>", cpu.text(insn), symbol.name),
        _ => cpu.text(insn),
    }
}

fn list(cpu: Cpu, image: &Image, relocations: &[CodeRelocation], symbol: &Symbol) -> String {
    let (mut text, mut pc, mut last_line) = (format!("{}:\n", symbol.name), symbol.address, None);
    let holds = |pc: u64| match symbol.size {
        0 => image.symbolize(pc).is_some_and(|(holder, _)| holder.address == symbol.address),
        size => pc.wrapping_sub(symbol.address) < size,
    };
    while holds(pc)
        && let Some(bytes) = (1..=MAX_INSN_LEN).rev().find_map(|len| image.read(pc, len))
    {
        let (len, meaning) = match cpu.decode(pc, bytes) {
            Ok(insn) => (insn.bytes().len(), describe(cpu, image, &insn)),
            Err(DecodeError::Undefined { len }) => (len.clamp(1, bytes.len()), "(invalid)".into()),
            Err(DecodeError::Truncated) => (bytes.len(), "(invalid)".into()),
        };
        let line = image.source_line(pc).map(|line| line.to_string());
        if let Some(line) = line.as_ref().filter(|_| line != last_line) {
            text += &format!("  {line}\n");
        }
        let (offset, bytes) = (pc.wrapping_sub(symbol.address), hex::encode(&bytes[..len]));
        text += &format!("    {pc:#x}  +{offset:<#6x}  {bytes:12}  {meaning}\n");
        let from_here = &relocations[relocations.partition_point(|relocation| relocation.address < pc)..];
        for CodeRelocation { kind, symbol, addend, .. } in
            from_here.iter().take_while(|at| at.address - pc < len as u64)
        {
            let sign = if *addend < 0 { '-' } else { '+' };
            let addend = if *addend == 0 { String::new() } else { format!("{sign}{:#x}", addend.unsigned_abs()) };
            text += &format!(
                "{:indent$}{}\n",
                "",
                format!("{kind} {symbol}{addend}").trim_end(),
                indent = format!("{pc:#x}").len() + 31
            );
        }
        (pc, last_line) = (pc.wrapping_add(len as u64), line);
    }
    text
}

fn disassemble(args: &Args) -> Result<String, Box<dyn std::error::Error>> {
    let target = args.symbol.iter().fold(Target::parse(&args.target)?, |target, symbol| target.keeping(symbol));
    let image = isasim_sim::open_image(&target)?;
    let cpu = isasim_decoders::cpu(image.port(), "max")?;
    let symbols = match &args.symbol {
        Some(name) => vec![image.symbol(name)?],
        None => image.symbols().filter(Symbol::is_function).collect(),
    };
    if symbols.is_empty() {
        return Err(format!("{target} has no function symbols; `isasim decode` reads bare bytes").into());
    }
    let relocations = image.code_relocations();
    Ok(symbols.iter().map(|symbol| list(cpu, &image, &relocations, symbol) + "\n").collect())
}

pub fn execute(args: Args) -> ExitCode {
    disassemble(&args).map_or_else(refuse, |text| finish(&printable(text.as_bytes()), Status::Well))
}
