//! `isasim run --gdb`.
