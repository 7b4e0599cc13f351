//! The `isasim` command.
// They panic when their pipe is closed; `output` has what to use instead.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod call;
mod check;
mod compare;
mod decode;
mod demo;
mod disasm;
mod encodings;
mod fuzz;
mod gdb;
mod isas;
mod manual;
mod output;
mod repl;
mod run;
mod trace;
mod tracing;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

#[derive(Parser)]
#[command(name = "isasim", version, about)]
#[command(after_help = "Examples:
  isasim demo
  isasim check go:all
  GOARCH=riscv64 go test -exec 'isasim run' bytes")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The largest ELF file or archive to load, also once its sections are inflated [default: 2G]
    #[arg(long, global = true, value_name = "SIZE", value_parser = run::parse_size, hide_short_help = true)]
    max_file_size: Option<u64>,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Run(run::Args),
    Call(call::Args),
    Check(check::Args),
    Compare(compare::Args),
    Repl(repl::Args),
    Trace(trace::Args),
    Decode(decode::Args),
    Disasm(disasm::Args),
    Encodings(encodings::Args),
    Fuzz(fuzz::Args),
    Isas(isas::Args),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
}

fn main() -> ExitCode {
    let name = std::env::args_os().nth(1).unwrap_or_default();
    let words = std::env::args_os().map(|word| if name == "call" { call::shield_negative_number(word) } else { word });
    let cli = match Cli::try_parse_from(words) {
        Ok(cli) => cli,
        // The other statuses are the guest's.
        Err(error) if name == "run" && error.use_stderr() => {
            let _ = error.print();
            return isasim_linux::Exit::FAILURE_STATUS.into();
        }
        Err(error) => error.exit(),
    };
    isasim_loader::set_size_limit(cli.max_file_size.unwrap_or(isasim_loader::DEFAULT_SIZE_LIMIT));
    match cli.command {
        Command::Demo(args) => demo::execute(args),
        Command::Call(args) => call::execute(args),
        Command::Check(args) => check::execute(args),
        Command::Compare(args) => compare::execute(args),
        Command::Repl(args) => repl::execute(args),
        Command::Encodings(args) => encodings::execute(args),
        Command::Isas(args) => isas::execute(args),
        Command::Run(args) => run::execute(args),
        Command::Trace(args) => trace::execute(args),
        Command::Decode(args) => decode::execute(args),
        Command::Disasm(args) => disasm::execute(args),
        Command::Fuzz(args) => fuzz::execute(args),
        Command::Completions(args) => manual::completions(args, Cli::command()),
        Command::Man(args) => manual::man(args, Cli::command()),
    }
}
