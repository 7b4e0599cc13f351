//! `isasim completions` and `isasim man`: what a shell and `man` need, made from the commands' own descriptions.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::output::{Status, finish, refuse, replace_file};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isasim completions bash > ~/.local/share/bash-completion/completions/isasim")]
pub struct CompletionsArgs {
    /// The shell
    #[arg(value_enum, ignore_case = true)]
    shell: clap_complete::Shell,
}

/// Print the man page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  isasim man | man -l -\n  isasim man --into ~/.local/share/man/man1")]
pub struct ManArgs {
    /// Write isasim.1, isasim-run.1 and so on into this folder
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
}

pub fn completions(args: CompletionsArgs, mut command: clap::Command) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "isasim", &mut script);
    finish(&String::from_utf8_lossy(&script), Status::Well)
}

/// The file names and contents of the pages of a command, and of those beneath it.
fn pages(command: &clap::Command) -> std::io::Result<Vec<(String, Vec<u8>)>> {
    let man = clap_mangen::Man::new(command.clone()).source(concat!("isasim ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render(&mut page)?;
    let mut all = vec![(man.get_filename(), page)];
    for subcommand in command.get_subcommands() {
        all.extend(pages(subcommand)?);
    }
    Ok(all)
}

pub fn man(args: ManArgs, command: clap::Command) -> ExitCode {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let written = pages(&command).and_then(|pages| {
        let Some(folder) = &args.into else { return Ok(finish(&String::from_utf8_lossy(&pages[0].1), Status::Well)) };
        std::fs::create_dir_all(folder)?;
        pages.iter().try_for_each(|(name, page)| replace_file(&folder.join(name), page))?;
        Ok(Status::Well.into())
    });
    written.unwrap_or_else(|error| refuse(format_args!("cannot write the man pages: {error}")))
}
