//! `isasim compare`.

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_: Args) -> std::process::ExitCode {
    crate::output::refuse("compare is not implemented")
}
