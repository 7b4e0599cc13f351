//! `isasim fuzz`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_: Args) -> ExitCode {
    eprintln!("isasim: fuzz is not built yet");
    ExitCode::from(2)
}
