//! The `isasim` command.

mod fuzz;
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
    Run(run::Args),
    Fuzz(fuzz::Args),
}

fn main() -> ExitCode {
    match Cli::parse().command {
        Command::Run(args) => run::execute(args),
        Command::Fuzz(args) => fuzz::execute(args),
    }
}
