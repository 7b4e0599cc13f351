//! Getting isasim and fitting it in: packages, help, completions, man pages, recipes and pipes.

#[path = "install/help.rs"]
mod help;
#[path = "install/packages.rs"]
mod packages;
#[path = "install/recipes.rs"]
mod recipes;
#[path = "install/transcripts.rs"]
mod transcripts;

use std::path::Path;
use std::process::Command;

use isasim_tests::isasim_path;

/// A shell in `folder`, with the isasim under test on its path.
fn shell(script: &str, folder: &Path) -> Command {
    let path = format!("{}:{}", isasim_path().parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("bash");
    command.args(["-euc", script]).current_dir(folder).env("PATH", path);
    command
}
