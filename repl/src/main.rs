//! The `isasim` command.

mod call;
mod demo;
mod fuzz;
mod isas;
mod output;
mod run;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(name = "isasim", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Run(run::Args),
    Call(call::Args),
    Fuzz(fuzz::Args),
    Isas(isas::Args),
}

fn main() -> ExitCode {
    let is_call = std::env::args_os().nth(1).is_some_and(|command| command == "call");
    let words = std::env::args_os().map(|word| if is_call { call::shield_negative_number(word) } else { word });
    match Cli::parse_from(words).command {
        Command::Demo(args) => demo::execute(args),
        Command::Call(args) => call::execute(args),
        Command::Isas(args) => isas::execute(args),
        Command::Run(args) => run::execute(args),
        Command::Fuzz(args) => fuzz::execute(args),
    }
}
