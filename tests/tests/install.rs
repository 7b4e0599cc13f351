//! Getting isasim and fitting it in: packages, help, completions, man pages, recipes and pipes.

#[path = "install/help.rs"]
mod help;
#[path = "install/packages.rs"]
mod packages;
#[path = "install/recipes.rs"]
mod recipes;
