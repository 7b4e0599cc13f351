//! `isasim check`.

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_: Args) -> std::process::ExitCode {
    crate::output::refuse("check is not implemented")
}
